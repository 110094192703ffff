//! Joins an instruction with those that feed it alone: `mad`, `lrp`, `pow`, `nrm`, `_sat`, and writes straight to outputs.

use ferrofx_base::IdVec;
use ferrofx_d3d::sm1::{Opcode, Traits};
use ferrofx_ir::Mask;
use smallvec::SmallVec;

use super::code::{MachineCode, Node, Operation, Sm1Target, negated, node, setters};
use super::select::Economy;
use super::swizzles::is_splat;
use crate::machine::{File, Modifier, Role, Rules, Scalar, Source, Var, first_place, places_where};

pub(super) fn fuse(code: &mut MachineCode, target: Sm1Target, economy: Economy) {
    let mut fuser = Fuser { uses: code.prune(), setters: setters(code), code, target, economy };
    fuser.share_products();
    fuser.apply(Fuser::contract);
    fuser.recount();
    if fuser.apply(Fuser::absorb_move) {
        fuser.recount();
    }
    if fuser.apply(Fuser::make_macro) {
        code.prune();
    }
}

fn is_literal(source: Source, places: Mask, value: f32) -> bool {
    places.iter().all(|at| source.scalar(at) == Scalar::literal(value.to_bits()))
}

struct Fuser<'a> {
    code: &'a mut MachineCode,
    target: Sm1Target,
    economy: Economy,
    /// As they were before this walk. A rule changes only nodes that the walk has reached.
    uses: IdVec<Var, u32>,
    setters: IdVec<Var, Option<(u32, u8)>>,
}

impl Fuser<'_> {
    /// Returns whether the rule applied anywhere.
    fn apply(&mut self, rule: impl Fn(&mut Self, usize) -> Option<()>) -> bool {
        let mut has_applied = false;
        for at in 0..self.code.nodes.len() {
            has_applied |= self.code.nodes[at].role == Role::Compute && rule(self, at).is_some();
        }
        has_applied
    }

    fn recount(&mut self) {
        (self.uses, self.setters) = (self.code.prune(), setters(self.code));
    }

    fn source(&self, at: usize, index: usize) -> Source {
        self.code.sources_of(&self.code.nodes[at])[index]
    }

    /// Whether nothing but `source` reads the variable in its `place`.
    fn owns(&self, source: &Source, places: Mask, place: usize) -> bool {
        let reads = places_where(places, |at| source.lanes[at] == source.lanes[place]).count();
        source.file == File::Temp && self.uses[Var(source.lanes[place])] == reads as u32
    }

    /// The sources of the plain `opcode` that makes all of `source` for it alone, lined up with its `places`.
    /// The caller sees to a negation.
    #[inline]
    fn made_by<const N: usize>(
        &self,
        source: Source,
        places: Mask,
        opcode: Opcode,
    ) -> Option<[Source; N]> {
        // Most calls end here.
        let first = Var(source.lanes[places.iter().next().filter(|_| source.file == File::Temp)?]);
        let is_made = self.code.nodes[self.setters[first]?.0 as usize].op == opcode.into();
        (is_made && !source.modifier.contains(Modifier::ABSOLUTE))
            .then(|| self.sources_behind(source, places, opcode))?
    }

    #[inline(never)]
    fn sources_behind<const N: usize>(
        &self,
        source: Source,
        places: Mask,
        opcode: Opcode,
    ) -> Option<[Source; N]> {
        let mut joined: Option<[Source; N]> = None;
        for place in places.iter() {
            let var = self.owns(&source, places, place).then(|| Var(source.lanes[place]))?;
            let (setter, from) = self.setters[var]?;
            let setter =
                Some(&self.code.nodes[setter as usize]).filter(|it| it.op == opcode.into())?;
            let sources = self.code.sources_of(setter);
            let lanes: [Scalar; N] = std::array::from_fn(|at| {
                let source = &sources[at];
                source.scalar(if source.follows() {
                    from.into()
                } else {
                    first_place(source.places)
                })
            });
            for (source, lane) in
                joined.get_or_insert(lanes.map(Source::splat)).iter_mut().zip(lanes)
            {
                if (source.file, source.modifier) != (lane.file, lane.modifier) {
                    return None;
                }
                source.lanes[place] = lane.lane;
            }
        }
        joined
    }

    /// Gives the node at `at` another opcode and other sources. What it read before is now dead.
    fn replace(&mut self, at: usize, opcode: Opcode, sources: &[Source]) {
        let old = self.code.nodes[at];
        let mut new = node(Operation { opcode, ..old.op });
        (new.mask, new.results, new.target) = (old.mask, old.results, old.target);
        self.code.nodes[at] = self.code.with_sources(new, sources);
    }

    /// Lets each sum own a product that only sums read, as it then goes away all the same.
    fn share_products(&mut self) {
        let code = &*self.code;
        let is_product = |var: Var| {
            self.setters[var].is_some_and(|it| code.nodes[it.0 as usize].op == Opcode::Mul.into())
        };
        let mut others = self.uses.clone();
        for node in code.nodes.iter().filter(|node| node.op == Opcode::Add.into()) {
            let first = first_place(node.mask);
            let mut products = code
                .sources_of(node)
                .iter()
                .filter(|source| source.file == File::Temp && is_product(Var(source.lanes[first])));
            // A sum of two products takes only one.
            if let (Some(source), None) = (products.next(), products.next())
                && (node.mask.count() == 1 || !is_splat(source, node.mask))
            {
                code.reads_of(source, node.mask, &mut |var| others[var] -= 1);
            }
        }
        for var in code.vars.ids().filter(|&var| others[var] == 0 && is_product(var)) {
            self.uses[var] = 1;
        }
    }

    fn contract(&mut self, at: usize) -> Option<()> {
        let Node { op, mask, .. } = self.code.nodes[at];
        if op != Opcode::Add.into() {
            return None;
        }
        let (a, b) = (self.source(at, 0), self.source(at, 1));
        // A product with `1 - t` is left for `make_macro`, which finds an `lrp` in it.
        let has_complement = |product: Source| {
            let is_complement = |factor: Source| {
                self.made_by(factor, mask, Opcode::Add)
                    .and_then(|terms| self.complemented(terms, factor, mask))
                    .is_some()
            };
            self.made_by::<2>(product, mask, Opcode::Mul)
                .is_some_and(|factors| factors.into_iter().any(is_complement))
        };
        let order = if has_complement(b) { [(a, b), (b, a)] } else { [(b, a), (a, b)] };
        order.into_iter().find_map(|(product, addend)| {
            let signed =
                |factor| if product.modifier.is_empty() { factor } else { negated(factor) };
            if let Some([x, y]) = self.made_by(product, mask, Opcode::Mul) {
                let (x, y) = if x.file == File::Literal { (signed(x), y) } else { (x, signed(y)) };
                match [(x, y), (y, x)]
                    .into_iter()
                    .find_map(|(t, span)| self.blend(mask, t, span, addend))
                {
                    Some(sources) => self.replace(at, Opcode::Lrp, &sources),
                    None => self.replace(at, Opcode::Mad, &[x, y, addend]),
                }
                return Some(());
            }
            let [_, _, zero] =
                self.made_by(product, mask, Opcode::Dp2Add).filter(|_| mask.count() == 1)?;
            let (dot, _) = self.setters[Var(product.lanes[first_place(mask)])]?;
            let sources = [
                signed(self.source(dot as usize, 0)),
                self.source(dot as usize, 1),
                addend.at(mask),
            ];
            (zero.scalar(0) == Scalar::literal(0))
                .then(|| self.replace(at, Opcode::Dp2Add, &sources))
        })
    }

    /// The sources of an `lrp`, if `span` is some value less `from`.
    fn blend(&self, mask: Mask, t: Source, span: Source, from: Source) -> Option<[Source; 3]> {
        let terms =
            self.made_by(span, mask, Opcode::Add).filter(|_| self.target.has(Opcode::Lrp))?;
        let [a, b] = if span.modifier.is_empty() { terms } else { terms.map(negated) };
        let cancels =
            |term: Source| mask.iter().all(|at| negated(term).scalar(at) == from.scalar(at));
        let to = [(a, b), (b, a)].into_iter().find(|&(term, _)| cancels(term))?.1;
        // With two constants or two inputs it would need a move, and save nothing.
        let fixed = [t, to, from].iter().filter(|source| source.file != File::Temp).count();
        (fixed < 3).then_some([t, to, from])
    }

    fn make_macro(&mut self, at: usize) -> Option<()> {
        let Node { op, mask, target, .. } = self.code.nodes[at];
        let needs_move = target.is_some() && !self.target.is_pixel();
        match op.opcode {
            _ if op.precise || !self.target.has(Opcode::Lrp) || needs_move => None,
            Opcode::Exp => self.make_power(at),
            Opcode::Lrp => {
                self.make_choice(at, self.source(at, 0), self.source(at, 1), self.source(at, 2))
            }
            Opcode::Mad => self.make_blend(at),
            Opcode::Mul => {
                let (a, b) = (self.source(at, 0), self.source(at, 1));
                [(a, b), (b, a)].into_iter().find_map(|(value, scale)| {
                    self.make_unit(at, value, scale)
                        .or_else(|| {
                            self.make_choice(at, scale, value, Source::splat(Scalar::literal(0)))
                        })
                        .or_else(|| {
                            let t = self.complemented(
                                self.made_by(scale, mask, Opcode::Add)?,
                                scale,
                                mask,
                            )?;
                            self.replace(at, Opcode::Mad, &[negated(t), value, value]);
                            Some(())
                        })
                })
            }
            _ => None,
        }
    }

    /// A blend by a `cmp` of 1 and 0 is itself a `cmp`.
    fn make_choice(&mut self, at: usize, t: Source, one: Source, zero: Source) -> Option<()> {
        let mask = self.code.nodes[at].mask;
        let [test, high, low] =
            self.made_by(t, mask, Opcode::Cmp).filter(|_| t.modifier.is_empty())?;
        let arm = |weight: Source| {
            [(1.0, one), (0.0, zero)].into_iter().find(|it| is_literal(weight, mask, it.0))
        };
        let sources = [test, arm(high)?.1, arm(low)?.1];
        self.replace(at, Opcode::Cmp, &sources);
        Some(())
    }

    /// The `t` of a `sum` of `terms` that is `1 - t`.
    fn complemented(&self, [a, b]: [Source; 2], sum: Source, mask: Mask) -> Option<Source> {
        let found = [(a, b), (b, a)].into_iter().find(|&(one, _)| is_literal(one, mask, 1.0));
        found
            .filter(|_| sum.modifier.is_empty() && self.target.is_relaxed())
            .map(|(_, rest)| negated(rest))
    }

    /// `t * to + (from - t * from)` is an `lrp`. It rounds, so a vertex shader's choices become one only if they must.
    fn make_blend(&mut self, at: usize) -> Option<()> {
        let (mask, [x, y, rest]) =
            (self.code.nodes[at].mask, [0, 1, 2].map(|index| self.source(at, index)));
        if !self.target.is_pixel() && self.economy == Economy::Instructions
            || !rest.modifier.is_empty()
        {
            return None;
        }
        let is_same = |a: Source, b: Source| mask.iter().all(|at| a.scalar(at) == b.scalar(at));
        let [p, q, from] = self.made_by(rest, mask, Opcode::Mad)?;
        let minus_t = [(p, q), (q, p)].into_iter().find(|&(_, factor)| is_same(factor, from))?.0;
        let (t, to) = [(x, y), (y, x)].into_iter().find(|&(t, _)| is_same(negated(t), minus_t))?;
        self.replace(at, Opcode::Lrp, &[t, to, from]);
        Some(())
    }

    /// A vector's powers share one `mul`, and so take fewer slots without `pow`.
    fn make_power(&mut self, at: usize) -> Option<()> {
        let product = Some(self.source(at, 0)).filter(|source| source.modifier.is_empty())?;
        let places = product.places;
        let [a, b] = self.made_by(product, places, Opcode::Mul)?;
        let (multiply, _) = self.setters[Var(product.lanes[first_place(places)])]?;
        if self.code.nodes[multiply as usize].mask.count() > 1 || self.economy == Economy::Slots {
            return None;
        }
        [(a, b), (b, a)].into_iter().find_map(|(logarithm, power)| {
            let [base] = self.made_by(logarithm, places, Opcode::Log)?;
            let power = if logarithm.modifier.is_empty() { power } else { negated(power) };
            self.replace(at, Opcode::Pow, &[base.at(places), power.at(places)]);
            Some(())
        })
    }

    fn make_unit(&mut self, at: usize, vector: Source, scale: Source) -> Option<()> {
        let Node { mask, results, target, .. } = self.code.nodes[at];
        let (first, xyz) = (first_place(mask), Mask::first(3));
        if mask != xyz {
            return None;
        }

        let [square] = self.made_by(scale, mask, Opcode::Rsq).filter(|_| is_splat(&scale, mask))?;
        self.made_by::<0>(square, Mask::lane(first), Opcode::Dp3)?;
        let (dot, _) = self.setters[Var(square.lanes[first])]?;
        let is_vector = |index| {
            xyz.iter().all(|at| self.source(dot as usize, index).scalar(at) == vector.scalar(at))
        };
        let is_plain = scale.modifier.is_empty() && square.modifier.is_empty();
        (is_plain && is_vector(0) && is_vector(1)).then(|| {
            self.replace(at, Opcode::Nrm, &[vector.at(xyz)]);
            if target.is_none() {
                self.code.pin(results, xyz);
            }
        })
    }

    /// Has the nodes that feed only a `mov` write its destination themselves.
    fn absorb_move(&mut self, at: usize) -> Option<()> {
        let (mov, source) =
            (self.code.nodes[at], *self.code.sources_of(&self.code.nodes[at]).first()?);
        let is_plain = source.file == File::Temp && !source.modifier.contains(Modifier::ABSOLUTE);
        if mov.op.opcode != Opcode::Mov || !source.follows() || !is_plain {
            return None;
        }
        let setters = [0, 1, 2, 3].map(|place| {
            let var = mov.mask.has(place).then(|| Var(source.lanes[place]))?;
            self.setters[var].map(|setter| setter.0)
        });
        for place in mov.mask.iter() {
            let places =
                places_where(self.code.nodes[at].mask, |other| setters[other] == setters[place]);
            if let Some(setter) = setters[place].filter(|_| places.has(place))
                && places.iter().all(|place| self.owns(&source, mov.mask, place))
                && self.redirect(setter as usize, &mov, source, places).is_some()
            {
                self.code.nodes[at].mask = self.code.nodes[at].mask & !places;
            }
        }
        if self.code.nodes[at].mask.is_empty() {
            self.code.nodes[at].role = Role::Removed;
        }
        Some(())
    }

    /// Makes the node at `at` do what `mov` does in `places`.
    fn redirect(&mut self, at: usize, mov: &Node, moved: Source, places: Mask) -> Option<()> {
        let mut node = self.code.nodes[at];
        let opcode = node.op.opcode;
        let from = |place: usize| {
            self.setters[Var(moved.lanes[place])].map_or(0, |setter| usize::from(setter.1))
        };
        let read = places.iter().fold(Mask::NONE, |read, place| read | Mask::lane(from(place)));
        let is_fixed = node.rules.contains(Rules::WHOLE);
        let is_other_read =
            (node.mask & !read).iter().any(|place| self.uses[node.results[place]] > 0);
        let needs_temporary = opcode.is(Traits::MACRO) && !self.target.is_pixel();
        if is_other_read
            || is_fixed && (places != node.mask || places.iter().any(|place| from(place) != place))
            || mov.target.is_some()
                && (needs_temporary || matches!(opcode, Opcode::SinCos | Opcode::Frc) && is_fixed)
            || mov.op.saturate && (opcode.is(Traits::TEXTURE) || opcode == Opcode::SinCosSeries)
        {
            return None;
        }
        let mut sources = SmallVec::<[Source; 4]>::from_slice(self.code.sources_of(&node));
        if !moved.modifier.is_empty() {
            let negated_sources: &[usize] = match opcode {
                _ if node.op.saturate => return None,
                Opcode::Mov | Opcode::Mul | Opcode::Dp3 | Opcode::Dp4 | Opcode::Rcp => &[0],
                Opcode::Add => &[0, 1],
                Opcode::Mad => &[0, 2],
                Opcode::Cmp | Opcode::Lrp => &[1, 2],
                _ => return None,
            };
            negated_sources.iter().for_each(|&index| sources[index] = negated(sources[index]));
        }
        for source in sources.iter_mut().filter(|source| source.follows()) {
            let lanes = source.lanes;
            places.iter().for_each(|place| source.lanes[place] = lanes[from(place)]);
        }
        node.op.saturate |= mov.op.saturate;
        (node.mask, node.results, node.target) = (places, mov.results, mov.target);
        self.code.nodes[at] = self.code.with_sources(node, &sources);
        if mov.target.is_none() {
            places.iter().for_each(|place| {
                self.setters[mov.results[place]] = Some((at as u32, place as u8))
            });
            if is_fixed {
                self.code.pin(mov.results, places);
            }
        }
        Some(())
    }
}
