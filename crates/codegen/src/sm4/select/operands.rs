//! Turns the lanes of a value into a source, moving them to temporaries where one operand cannot name them.

use ferrofx_d3d::sm4::Opcode;
use ferrofx_ir::{self as ir, Kind, Mask, Operand};

use super::{Lanes, Selector, ValueLanes};
use crate::machine::{File, Modifier, Role, Rules, Scalar, Source, Var, first_place, places_where};
use crate::sm4::op::{Controls, Index, Node};

/// How many earlier moves are searched for one that will do.
const REUSE_WINDOW: usize = 8;
/// How far back to look for proof that an index is not negative.
const SIGN_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Moved {
    from: Lanes,
    to: Lanes,
}

impl Selector<'_> {
    #[inline]
    pub(super) fn lanes_of(&self, operand: Operand) -> ValueLanes {
        self.values[operand.value()].swizzled(operand)
    }

    /// The first lane of `operand`.
    #[inline]
    pub(super) fn scalar(&self, operand: Operand) -> Option<Scalar> {
        match &self.values[operand.value()] {
            ValueLanes::Alike(source) => Some(source.scalar(operand.source(0))),
            ValueLanes::Mixed(lanes) => lanes[operand.source(0)],
        }
    }

    /// The first lane of `operand`, with no modifier.
    #[inline]
    pub(super) fn plain_scalar(&mut self, operand: Operand) -> Option<Scalar> {
        let scalar = self.scalar(operand)?;
        if scalar.modifier.is_empty() {
            Some(scalar)
        } else {
            self.unmodified(operand, Mask::lane(0)).lanes()[0]
        }
    }

    /// The lanes of `operand`, with no modifier in `places`.
    #[inline]
    pub(super) fn unmodified(&mut self, operand: Operand, places: Mask) -> ValueLanes {
        let located = self.lanes_of(operand);
        match located.modified(places) {
            Mask::NONE => located,
            modified => self
                .move_to_temps(located.lanes(), modified, self.body.kind_of(operand), Rules::MERGES)
                .into(),
        }
    }

    /// All of `operand`, for an instruction that takes no modifiers.
    pub(super) fn plain(&mut self, operand: Operand) -> Source {
        let places = Mask::first(operand.width());
        let located = self.unmodified(operand, places);
        self.join(located, places)
    }

    /// All of a `Float` operand.
    pub(super) fn float(&mut self, operand: Operand) -> Source {
        self.join(self.lanes_of(operand), Mask::first(operand.width()))
    }

    /// One source that reads `places` of `located`. Any modifiers are those of floats.
    #[inline]
    pub(super) fn join(&mut self, mut located: ValueLanes, places: Mask) -> Source {
        if located.first_run(places) != places {
            let is_plain_temp = |lane: Scalar| lane.file == File::Temp && lane.modifier.is_empty();
            let lanes = located.lanes();
            let others = places_where(places, |at| !lanes[at].is_none_or(is_plain_temp));
            located =
                ValueLanes::Mixed(self.move_to_temps(lanes, others, Kind::Float, Rules::empty()));
        }
        located.source(places).at(places)
    }

    /// `lanes`, with those in `places` replaced by temporaries.
    pub(super) fn move_to_temps(
        &mut self,
        lanes: Lanes,
        places: Mask,
        kind: Kind,
        rules: Rules,
    ) -> Lanes {
        if places.is_empty() {
            return lanes;
        }
        let mut recent = self.moved.iter().rev().take(REUSE_WINDOW);
        let covers = |moved: &Moved| places.iter().all(|at| moved.to[at] != lanes[at]);
        if let Some(moved) = recent.find(|moved| moved.from == lanes && covers(moved)) {
            return moved.to;
        }
        let (mut to, mut rest) = (lanes, places);
        while !rest.is_empty() {
            let run = ValueLanes::Mixed(lanes).first_run(rest);
            let first_equal =
                |at: usize| first_place(places_where(run, |other| lanes[other] == lanes[at]));
            let distinct = places_where(run, |at| first_equal(at) == at);
            let (opcode, source) = plain_move(ValueLanes::Mixed(lanes).source(distinct), kind);
            let node = Node::new(opcode.into(), Role::Compute, rules);
            let vars = self.code.compute(node, distinct, &[source]);
            run.iter().for_each(|at| to[at] = Some(Scalar::var(vars[first_equal(at)])));
            rest = rest & !run;
        }
        self.moved.push(Moved { from: lanes, to });
        to
    }

    /// One `Int` lane as a register index, added to `base`. It may be absent.
    pub(super) fn index(&mut self, base: u32, mut operand: Operand) -> Index {
        if operand.is_none() {
            return (base, None);
        }
        let mut offset = base;
        if let Some([rest, constant]) = self.made_by(operand, ir::Op::IAdd)
            && let Some(constant) = self.literal(constant).filter(|&constant| constant < 1 << 16)
            && self.is_never_negative(rest, SIGN_DEPTH)
        {
            (operand, offset) = (rest, base.wrapping_add(constant));
        }
        let mut lanes = [self.plain_scalar(operand), None, None, None];
        match lanes[0] {
            None => return (offset, None),
            Some(Scalar { file: File::Literal, lane, .. }) => {
                return (offset.wrapping_add(lane), None);
            }
            Some(Scalar { file: File::Temp, .. }) => {}
            Some(_) => lanes = self.move_to_temps(lanes, Mask::lane(0), Kind::Int, Rules::MERGES),
        }
        (offset, lanes[0].map(|lane| Var(lane.lane)))
    }

    /// Hardware need not wrap a negative register round to a valid one when it adds an offset. A sum or product
    /// of such numbers that overflows is out of range either way.
    fn is_never_negative(&self, lane: Operand, depth: u32) -> bool {
        use ir::Op::*;
        let lane = self.body.origin(lane, 0);
        let inst = &self.body[lane];
        let arg = |at| depth > 0 && self.is_never_negative(inst.arg(at).through(lane), depth - 1);
        match inst.op {
            Const => self.literal(lane).is_some_and(|bits| bits as i32 >= 0),
            Builtin | UShr | CountBits => true,
            And | UMin | SMax => arg(0) || arg(1),
            IAdd | IMul | Or => arg(0) && arg(1),
            Shl | UDiv => arg(0),
            URem => arg(1),
            Select => arg(1) && arg(2),
            _ => false,
        }
    }

    /// The arguments of the lane-wise `op` that makes `operand`, in its swizzle.
    pub(super) fn made_by<const N: usize>(
        &self,
        operand: Operand,
        op: ir::Op,
    ) -> Option<[Operand; N]> {
        let inst = &self.body[operand];
        (inst.op == op).then(|| std::array::from_fn(|at| inst.arg(at).through(operand)))
    }

    /// Something that is zero or not just where `condition` is, or with `IF_ZERO` where it is not.
    pub(super) fn test(&self, mut condition: Operand) -> (Operand, Controls) {
        let mut controls = Controls::empty();
        if let Some([opposite]) = self.made_by(condition, ir::Op::Not) {
            (condition, controls) = (opposite, Controls::IF_ZERO);
        }
        for (op, flip) in [(ir::Op::INe, Controls::empty()), (ir::Op::IEq, Controls::IF_ZERO)] {
            if let Some([number, zero]) = self.made_by(condition, op)
                && self.body.splat_constant(zero) == Some(0)
            {
                return (number, controls ^ flip);
            }
        }
        (condition, controls)
    }
}

/// The instruction that copies `source`, of `kind`, and what it reads. `mov` would negate an integer as a float.
pub(super) fn plain_move(source: Source, kind: Kind) -> (Opcode, Source) {
    if kind == Kind::Int && !source.modifier.is_empty() {
        (Opcode::INeg, Source { modifier: Modifier::empty(), ..source })
    } else {
        (Opcode::Mov, source)
    }
}
