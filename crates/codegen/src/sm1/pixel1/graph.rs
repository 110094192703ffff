//! Reads the IR into terms. Both arms of a branch run, integers are whole floats, and a `Bool` is 0 or 1.

use ferrofx_base::{Code, Diagnostic, IdVec, Span};
use ferrofx_bind::sm1::{Read, Uniforms, Varyings, lacks, number};
use ferrofx_d3d::sm1::RegisterFile;
use ferrofx_ir::types::{Dimension, Scalar};
use ferrofx_ir::{Body, Kind, Op, Operand, Sampling, Shader, Traits, Value, View};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Result;
use super::machine::Machine;
use super::terms::{Lane, Leaf, Operation, Terms};

/// One more lane than this fits no profile, so further ones need not be kept.
const MOST_KILLS: usize = 18;
const ZERO: Lane = Lane::number(0.0);
const ONE: Lane = Lane::number(1.0);

pub(super) struct TextureRead {
    pub span: Span,
    pub sampler: Read,
    pub coordinates: SmallVec<[Lane; 3]>,
    pub is_cube: bool,
}

pub(super) struct Graph<'a> {
    pub shader: &'a Shader,
    pub machine: Machine,
    pub terms: Terms,
    pub reads: Vec<TextureRead>,
    /// The pixel is discarded if one of these is negative.
    pub kills: Vec<(Lane, Span)>,
    pub colour: [Lane; 4],
    values: IdVec<Value, [Lane; 4]>,
}

impl<'a> Graph<'a> {
    /// What the machine lacks becomes a term too, and is an error only if it has to be computed.
    pub fn read(uniforms: &Uniforms<'a>) -> Result<Graph<'a>> {
        let (shader, machine) = (uniforms.shader, Machine::of(uniforms.shader.profile));
        let (body, varyings) = (&shader.bodies[0], Varyings::new(shader)?);
        let mut graph = Graph {
            shader,
            machine,
            terms: Terms::new(machine),
            reads: Vec::new(),
            kills: Vec::new(),
            colour: [ZERO; 4],
            values: vec![[ZERO; 4]; body.insts.len()].into(),
        };
        // The conditions under which the present arm runs, and the `End` before the present `Result`s.
        let (mut conditions, mut last_end) = (Vec::new(), Value(0));
        for (value, inst) in body.insts.enumerate() {
            graph.terms.at = value;
            match inst.op {
                Op::If => conditions.push(graph.lane(inst.arg(0), 0)),
                Op::Else => {
                    conditions.last_mut().into_iter().for_each(|it| *it = it.taken_from(1.0))
                }
                Op::End => (_, last_end) = (conditions.pop(), value),
                Op::Loop | Op::Switch => {
                    return Err(lacks(shader.profile, body.span(value), "loops"));
                }
                Op::Nop | Op::Const | Op::Undefined | Op::Handle | Op::Yield => {}
                Op::Discard => graph.discard(value, &conditions),
                Op::Output => {
                    for (from, lane) in inst.write_mask().iter().enumerate() {
                        graph.colour[lane] = graph.lane(inst.arg(0), from);
                    }
                }
                Op::Input if inst.arg(1).is_none() => {
                    let Some(placement) = varyings.placement(inst.port()) else { continue };
                    let register = varyings.inputs[usize::from(placement.varying)].register;
                    let is_colour = register.file == RegisterFile::Input;
                    let leaf = if is_colour { Leaf::Colour } else { Leaf::Coordinates };
                    graph.values[value] = graph.terms.leaf(leaf(register.index));
                }
                Op::LoadConstant if inst.arg(1).is_none() => {
                    let buffer = body[inst.arg(0)].resource();
                    graph.values[value] = graph.terms.leaf(Leaf::Uniform { buffer, row: inst.imm });
                }
                Op::Sample => graph.values[value] = graph.sample(value)?,
                op => {
                    for at in body.live[value].iter() {
                        let made = match op {
                            Op::Result => Some(graph.result(value, at, last_end)),
                            _ => graph.compute(uniforms, value, at),
                        };
                        let other = Operation::Other(value, at as u8);
                        graph.values[value][at] =
                            made.unwrap_or_else(|| graph.terms.add(other, &[]));
                    }
                }
            }
        }
        Ok(graph)
    }

    fn body(&self) -> &'a Body {
        &self.shader.bodies[0]
    }

    pub fn lane(&self, operand: Operand, at: usize) -> Lane {
        match self.body().constant(operand, at) {
            Some(bits) => Lane::number(number(self.body().kind_of(operand), bits)),
            None => self.values[operand.value()][operand.source(at)],
        }
    }

    /// The lanes that the shader's effects need.
    pub fn roots(&self) -> impl Iterator<Item = Lane> {
        self.colour.into_iter().chain(self.kills.iter().map(|kill| kill.0))
    }

    pub fn span(&self, lane: Lane) -> Span {
        match self.body().span(self.terms.origins[lane.term]) {
            Span::NONE => self.shader.interface.span,
            span => span,
        }
    }

    pub fn error(&self, code: Code, span: Span, what: &str) -> Diagnostic {
        let span = if span == Span::NONE { self.shader.interface.span } else { span };
        Diagnostic::error(code, span, format!("{} {what}", self.shader.profile))
    }

    /// The set whose first lanes `lanes` are.
    pub fn coordinate_set(&self, lanes: &[Lane]) -> Option<u16> {
        let Operation::Leaf(leaf @ Leaf::Coordinates(set), _) = self.terms[lanes[0]].operation
        else {
            return None;
        };
        self.terms.find_leaf(leaf)?.starts_with(lanes).then_some(set)
    }

    /// The set that a killing lane is of, if its x, y and z all kill, as with `texkill t#`.
    pub fn killed_set(&self, lane: Lane) -> Option<u16> {
        let Operation::Leaf(leaf @ Leaf::Coordinates(set), ..3) = self.terms[lane].operation else {
            return None;
        };
        let kills = |lane: &Lane| self.kills.iter().any(|kill| kill.0 == *lane);
        (lane.is_bare() && self.terms.find_leaf(leaf)?[..3].iter().all(kills)).then_some(set)
    }

    fn result(&mut self, value: Value, at: usize, end: Value) -> Lane {
        let (body, branch) = (self.body(), self.body()[end].link());
        let exits = [body.else_of(branch), end].map(|it| Value(it.0 - 1));
        let [then, otherwise] = exits.map(|exit| self.lane(body.incoming(exit, value, at), 0));
        self.terms.select(self.lane(body[branch].arg(0), 0), then, otherwise)
    }

    fn sample(&mut self, value: Value) -> Result<[Lane; 4]> {
        let (body, sampling) = (self.body(), Sampling::from_args(self.body().args(value)));
        let span = body.span(value);
        if sampling.offset.get().is_some_and(|offset| body.splat_constant(offset) != Some(0)) {
            return Err(lacks(self.shader.profile, span, "texel offsets"));
        }
        let [texture, sampler] = [sampling.texture, sampling.sampler].map(|it| body[it].resource());
        let view = self.shader.interface.resources[texture].kind.view();
        let coordinates =
            (0..sampling.coordinates.width()).map(|at| self.lane(sampling.coordinates, at));
        self.reads.push(TextureRead {
            span,
            sampler: Read::Sampler { texture, sampler },
            coordinates: coordinates.collect(),
            is_cube: matches!(view, Some(View::Typed { dimension: Dimension::Cube, .. })),
        });
        Ok(self.terms.leaf(Leaf::Texel(self.reads.len() - 1)))
    }

    fn discard(&mut self, value: Value, conditions: &[Lane]) {
        let body = self.body();
        let (mut pending, mut seen) =
            (vec![body.origin(body[value].arg(0), 0)], FxHashSet::default());
        while let Some(part) = pending.pop() {
            if !seen.insert(part) {
                continue;
            } else if body[part].op == Op::Or {
                pending.extend([1, 0].map(|at| body.origin(body[part].arg(at).through(part), 0)));
                continue;
            }
            let own = self.lane(part, 0);
            let condition = conditions.iter().fold(own, |all, &it| self.terms.product(all, it));
            let test = match self.terms.numbers_chosen(condition) {
                Some((test, [0.0, 1.0])) => test,
                _ => condition.taken_from(0.5),
            };
            if self.kills.len() <= MOST_KILLS && self.kills.iter().all(|kill| kill.0 != test) {
                self.kills.push((test, body.span(value)));
            }
        }
    }

    fn dot(&mut self, a: Operand, b: Operand) -> Lane {
        let (mut sum, mut done) = (ZERO, 0);
        if a.width() >= 3 {
            let [a, b] = [a, b].map(|side| [0, 1, 2].map(|at| self.lane(side, at)));
            (sum, done) = (self.terms.dot(a, b), 3);
        }
        for at in done..a.width() {
            let product = self.terms.product(self.lane(a, at), self.lane(b, at));
            sum = self.terms.scalar_sum(sum, product);
        }
        sum
    }

    fn compute(&mut self, uniforms: &Uniforms<'_>, value: Value, at: usize) -> Option<Lane> {
        let (body, inst) = (self.body(), &self.body()[value]);
        match inst.op {
            Op::Compose => return Some(self.lane(body.args(value)[at], 0)),
            Op::Dot => return Some(self.dot(inst.arg(0), inst.arg(1))),
            op if !op.is(Traits::LANEWISE) => return None,
            _ => {}
        }
        let mut args = [ZERO; 4];
        args.iter_mut().zip(body.operands(value)).for_each(|(arg, it)| *arg = self.lane(it, at));
        let ([a, b, c, _], terms) = (args, &mut self.terms);
        let (is_scalar, is_logic) = (body.live[value].count() == 1, inst.ty.kind() == Kind::Bool);
        let is_flag = || {
            let scalar = uniforms.scalar_of(body.origin(inst.arg(0), at));
            b == ZERO && scalar.is_some_and(|it| it.ty == Scalar::Bool)
        };
        let at_least = |terms: &mut Terms, a: Lane, b: Lane| {
            let excess = terms.sum(a, b.times(-1.0));
            terms.choice(excess, ONE, ZERO)
        };
        let equal = |terms: &mut Terms| {
            let excess = terms.sum(a, b.times(-1.0));
            let is_at_most = terms.choice(excess.times(-1.0), ONE, ZERO);
            terms.choice(excess, is_at_most, ZERO)
        };
        Some(match inst.op {
            Op::SToF | Op::UToF => a,
            Op::FNeg | Op::INeg => a.times(-1.0),
            Op::FAdd | Op::IAdd if is_scalar => terms.scalar_sum(a, b),
            Op::FAdd | Op::IAdd => terms.sum(a, b),
            Op::FMul | Op::IMul => terms.product(a, b),
            Op::FMad => {
                let product = terms.product(a, b);
                terms.sum(product, c)
            }
            Op::FDiv if let Some(divisor) = b.as_number() => a.times(1.0 / divisor),
            Op::FDiv => terms.add(Operation::Quotient, &[a, b]),
            Op::Rcp => terms.add(Operation::Quotient, &[ONE, a]),
            Op::Sqrt => terms.add(Operation::Root, &[a]),
            Op::Rsq => terms.add(Operation::InverseRoot, &[a]),
            Op::Saturate => terms.saturate(a),
            Op::FMax | Op::SMax | Op::UMax => terms.maximum(a, b, is_scalar),
            Op::FMin | Op::SMin | Op::UMin => {
                terms.maximum(a.times(-1.0), b.times(-1.0), is_scalar).times(-1.0)
            }
            Op::FAbs => terms.magnitude(a, is_scalar),
            Op::Select => terms.select(a, b, c),
            Op::FGe | Op::SGe | Op::UGe => at_least(terms, a, b),
            Op::FLt | Op::SLt | Op::ULt => at_least(terms, a, b).taken_from(1.0),
            Op::INe if is_flag() => a,
            Op::IEq if is_flag() => a.taken_from(1.0),
            Op::FEq | Op::IEq => equal(terms),
            Op::FNe | Op::INe => equal(terms).taken_from(1.0),
            Op::Not if is_logic => a.taken_from(1.0),
            Op::And if is_logic => terms.product(a, b),
            Op::Or if is_logic => terms.select(a, ONE, b),
            Op::Xor if is_logic => terms.select(a, b.taken_from(1.0), b),
            _ => return None,
        })
    }
}
