//! Emits instructions on lanes that may lie anywhere, folding and reusing what it can.

use ferrofx_d3d::sm1::{Opcode, Reads};
use ferrofx_ir::Mask;
use smallvec::SmallVec;

use super::Selector;
use crate::machine::{File, Fit, Modifier, Rules, Scalar, Source, first_place, places_where};
use crate::sm1::code::{Node, Operation, negated_bits, node};

pub(super) type Lanes = [Scalar; 4];

/// An operation on single lanes, packed for hashing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(u32, [u64; 3]);

pub(super) const ZERO: Scalar = literal(0.0);
pub(super) const ONE: Scalar = literal(1.0);
pub(super) const X: Mask = Mask::lane(0);

pub(super) const fn literal(value: f32) -> Scalar {
    Scalar::literal(if value == 0.0 { 0 } else { value.to_bits() })
}

pub(super) const fn splat(value: f32) -> Lanes {
    [literal(value); 4]
}

pub(super) fn value_of(scalar: Scalar) -> Option<f32> {
    (scalar.file == File::Literal).then(|| f32::from_bits(scalar.lane))
}

pub(super) fn minus(scalar: Scalar) -> Scalar {
    match scalar.file {
        File::Literal => Scalar::literal(negated_bits(scalar.lane)),
        _ => Scalar { modifier: scalar.modifier ^ Modifier::NEGATE, ..scalar },
    }
}

pub(super) fn negate(lanes: Lanes) -> Lanes {
    lanes.map(minus)
}

/// Whether one source can hold both.
pub(super) fn alike(a: Scalar, b: Scalar) -> bool {
    a.file == b.file && a.modifier == b.modifier
}

/// A source of `lanes`, which are alike in `places`.
pub(super) fn source(lanes: &Lanes, places: Mask) -> Source {
    let first = lanes[first_place(places)];
    Source { lanes: lanes.map(|scalar| scalar.lane), ..Source::splat(first) }
}

/// Splits `mask` into the sets of places that `same` puts together.
pub(super) fn groups(
    mut mask: Mask,
    same: impl Fn(usize, usize) -> bool,
) -> impl Iterator<Item = Mask> {
    std::iter::from_fn(move || {
        let first = mask.iter().next()?;
        let group = places_where(mask, |at| same(first, at));
        mask = mask & !group;
        Some(group)
    })
}

fn key(op: Operation, args: &[Scalar]) -> Key {
    let mut words = [0; 3];
    for (word, scalar) in words.iter_mut().zip(args) {
        let file = match scalar.file {
            File::Temp => 0,
            File::Literal => 1,
            File::Fixed(id) => 2 + u64::from(id.0),
        };
        *word = (file << 2 | u64::from(scalar.modifier.bits())) << 32 | u64::from(scalar.lane);
    }
    if node(op).rules.contains(Rules::COMMUTES) && words[0] > words[1] {
        words.swap(0, 1);
    }
    Key((op.opcode as u32) << 2 | u32::from(op.saturate) << 1 | u32::from(op.precise), words)
}

/// The result, if no instruction is needed for it.
fn fold(op: Operation, args: &[Scalar]) -> Option<Scalar> {
    use Opcode::*;
    let [a, b, c] = [0, 1, 2].map(|at| args.get(at).copied().and_then(value_of));
    let value = match (op.opcode, a, b) {
        (Mov, Some(a), _) if op.saturate => a.clamp(0.0, 1.0),
        (Cmp, Some(a), _) => return Some(args[if a >= 0.0 { 1 } else { 2 }]),
        (Cmp, ..) if args[1] == args[2] => return Some(args[1]),
        (Add, Some(0.0), _) | (Mul, Some(1.0), _) => return Some(args[1]),
        (Add, _, Some(0.0)) | (Mul, _, Some(1.0)) => return Some(args[0]),
        (Mul, Some(-1.0), _) => return Some(minus(args[1])),
        (Mul, _, Some(-1.0)) => return Some(minus(args[0])),
        (Mul, Some(0.0), _) | (Mul, _, Some(0.0)) => 0.0,
        (Add, Some(a), Some(b)) => a + b,
        (Mul, Some(a), Some(b)) => a * b,
        (Mad, Some(a), Some(b)) => a * b + c?,
        (Min, Some(a), Some(b)) => a.min(b),
        (Max, Some(a), Some(b)) => a.max(b),
        (Slt, Some(a), Some(b)) => f32::from(a < b),
        (Sge, Some(a), Some(b)) => f32::from(a >= b),
        (Frc, Some(a), _) => a - a.floor(),
        (Rcp, Some(a), _) => a.recip(),
        (Abs, Some(a), _) => a.abs(),
        (Dsx | Dsy, Some(_), _) => 0.0,
        _ => return None,
    };
    value.is_finite().then(|| literal(value))
}

impl Selector<'_> {
    pub(super) fn add(&mut self, mask: Mask, a: Lanes, b: Lanes) -> Lanes {
        self.emit(Opcode::Add, mask, [a, b])
    }

    pub(super) fn subtract(&mut self, mask: Mask, a: Lanes, b: Lanes) -> Lanes {
        self.add(mask, a, negate(b))
    }

    pub(super) fn multiply(&mut self, mask: Mask, a: Lanes, b: Lanes) -> Lanes {
        self.emit(Opcode::Mul, mask, [a, b])
    }

    /// A product and a sum, which fusing joins.
    pub(super) fn multiply_add(&mut self, mask: Mask, a: Lanes, b: Lanes, c: Lanes) -> Lanes {
        let product = self.multiply(mask, a, b);
        self.add(mask, product, c)
    }

    /// Applies an operation to each place of `mask`, in as few instructions as the sources allow.
    pub(super) fn emit<const N: usize>(
        &mut self,
        op: impl Into<Operation>,
        mask: Mask,
        mut args: [Lanes; N],
    ) -> Lanes {
        let op = Operation { precise: self.body[self.at].is_precise(), ..op.into() };
        let mut made = [ZERO; 4];
        if mask.count() == 1 {
            let at = first_place(mask);
            let column = args.map(|arg| arg[at]);
            made[at] = fold(op, &column).unwrap_or_else(|| {
                self.share(op, mask, &args, &mut made);
                made[at]
            });
            return made;
        }
        let folded = places_where(mask, |at| {
            fold(op, &args.map(|arg| arg[at])).map(|value| made[at] = value).is_some()
        });
        if node(op).rules.contains(Rules::COMMUTES) {
            line_up(mask, &mut args);
        }
        let is_scalar = op.opcode.reads(0) == Reads::Scalar;
        let column = |at: usize| args.map(|arg| arg[at]);
        let together = |a: usize, b: usize| {
            if is_scalar { a == b } else { args.iter().all(|arg| alike(arg[a], arg[b])) }
        };
        // Lanes that one instruction can make are folded all or not at all, which keeps their vector together.
        let is_spared = |group: Mask| {
            let first = made[first_place(group)];
            folded & group == group && group.iter().all(|at| alike(made[at], first))
        };
        let mask = groups(mask, together)
            .filter(|&group| !is_spared(group))
            .fold(Mask::NONE, |all, group| all | group);
        let twin = |at: usize| mask.iter().find(|&other| column(other) == column(at)).unwrap_or(at);
        let distinct = places_where(mask, |at| twin(at) == at);
        for group in groups(distinct, together) {
            self.share(op, group, &args, &mut made);
        }
        mask.iter().for_each(|at| made[at] = made[twin(at)]);
        made
    }

    /// Fills the places of `group` from one instruction: an earlier one, if all are known.
    fn share<const N: usize>(
        &mut self,
        op: Operation,
        group: Mask,
        args: &[Lanes; N],
        made: &mut Lanes,
    ) {
        let keys = [0, 1, 2, 3].map(|at| group.has(at).then(|| key(op, &args.map(|arg| arg[at]))));
        if group.iter().all(|at| self.recall(keys[at]).map(|known| made[at] = known).is_some()) {
            return;
        }
        let reads = if op.opcode.reads(0) == Reads::Scalar { group } else { Mask::NONE };
        let results = self.compute(op, group, args.map(|arg| source(&arg, group).at(reads)));
        for at in group.iter() {
            made[at] = results[at];
            self.remember(keys[at], results[at]);
        }
    }

    fn recall(&self, key: Option<Key>) -> Option<Scalar> {
        let &(scalar, arm) = self.known.get(&key?)?;
        self.flow.is_open(arm).then_some(scalar)
    }

    fn remember(&mut self, key: Option<Key>, scalar: Scalar) {
        self.known.extend(key.map(|key| (key, (scalar, self.flow.arm()))));
    }

    /// Has later instructions take `result` for what `opcode` makes of `args`.
    pub(super) fn provide(&mut self, opcode: Opcode, args: &[Scalar], result: Scalar) {
        self.remember(Some(key(opcode.into(), args)), result);
    }

    fn compute<const N: usize>(
        &mut self,
        op: Operation,
        mask: Mask,
        sources: [Source; N],
    ) -> Lanes {
        if op.opcode == Opcode::Frc && self.target.model.has_slow_macros() {
            return self.fractions_in_pairs(mask, sources[0]);
        }
        self.code.compute(node(op), mask, &sources).map(Scalar::var)
    }

    /// `vs_1_1`'s `frc` writes y, or x and y.
    fn fractions_in_pairs(&mut self, mask: Mask, from: Source) -> Lanes {
        let (mut made, places) = ([ZERO; 4], mask.iter().collect::<SmallVec<[usize; 4]>>());
        for pair in places.chunks(2) {
            let (x, y) = (pair[0], pair[pair.len() - 1]);
            let lanes = [x, y, y, y].map(|at| from.lanes[at]);
            let written = if x == y { Mask::lane(1) } else { Mask::first(2) };
            let results = self.pinned(node(Opcode::Frc), written, &[Source { lanes, ..from }]);
            (made[x], made[y]) = (results[0], results[1]);
        }
        made
    }

    /// An instruction that writes each result to the lane of its place.
    pub(super) fn pinned(&mut self, mut node: Node, mask: Mask, sources: &[Source]) -> Lanes {
        node.rules = Rules::WHOLE;
        let results = self.code.compute(node, mask, sources);
        self.code.pin(results, mask);
        results.map(Scalar::var)
    }

    /// The two results of a `sincos`, which is emitted once for each angle.
    pub(super) fn once(
        &mut self,
        opcode: Opcode,
        angle: Scalar,
        make: impl FnOnce(&mut Self) -> Lanes,
    ) -> [Scalar; 2] {
        let keys = [ZERO, ONE].map(|which| Some(key(opcode.into(), &[angle, which])));
        if let [Some(first), Some(second)] = keys.map(|key| self.recall(key)) {
            return [first, second];
        }
        let [first, second, ..] = make(self);
        self.remember(keys[0], first);
        self.remember(keys[1], second);
        [first, second]
    }

    /// Copies the places of `mask` to new temporaries, one for each.
    pub(super) fn copied(&mut self, mask: Mask, mut lanes: Lanes) -> Lanes {
        let from = lanes;
        for group in groups(mask, |a, b| alike(from[a], from[b])) {
            let results = self.code.compute(node(Opcode::Mov), group, &[source(&from, group)]);
            group.iter().for_each(|at| lanes[at] = Scalar::var(results[at]));
        }
        lanes
    }

    /// The same values, without modifiers.
    pub(super) fn unmodified(&mut self, mask: Mask, lanes: Lanes) -> Lanes {
        self.copied(places_where(mask, |at| !lanes[at].modifier.is_empty()), lanes)
    }

    /// The same values, all in temporaries and without modifiers.
    fn in_temporaries(&mut self, mask: Mask, mut lanes: Lanes) -> Lanes {
        let strays = places_where(mask, |at| !alike(lanes[at], Scalar::new(File::Temp, 0)));
        let from = lanes;
        // Only vectors that start alike share a copy, which would otherwise tie them to one register.
        let companion = from[first_place(mask)];
        let keys = [0, 1, 2, 3].map(|at| Some(key(Opcode::Mov.into(), &[from[at], companion])));
        let missing = places_where(strays, |at| {
            self.recall(keys[at]).map(|known| lanes[at] = known).is_none()
        });
        lanes = self.copied(missing, lanes);
        missing.iter().for_each(|at| self.remember(keys[at], lanes[at]));
        lanes
    }

    /// One source that reads the `places` of `lanes`.
    pub(super) fn gathered(&mut self, places: Mask, mut lanes: Lanes) -> Source {
        if !places.iter().all(|at| alike(lanes[at], lanes[first_place(places)])) {
            lanes = self.in_temporaries(places, lanes);
        }
        source(&lanes, places).at(places)
    }

    /// A temporary with neither swizzle nor modifier.
    pub(super) fn in_place(&mut self, places: Mask, lanes: Lanes) -> Source {
        let is_repeated = |at| places.iter().any(|other| other != at && lanes[other] == lanes[at]);
        let repeated = places_where(places, is_repeated);
        let lanes = self.copied(repeated, lanes);
        let lanes = self.in_temporaries(places, lanes);
        Source { fit: Fit::InPlace, ..source(&lanes, places).at(places) }
    }
}

/// Swaps the first two arguments in those places where that lets them share the first place's sources.
fn line_up(mask: Mask, args: &mut [Lanes]) {
    let ([a, b, ..], first) = (args, first_place(mask)) else { return };
    for at in mask.iter() {
        if !alike(a[at], a[first]) && alike(a[at], b[first]) && alike(b[at], a[first]) {
            std::mem::swap(&mut a[at], &mut b[at]);
        }
    }
}
