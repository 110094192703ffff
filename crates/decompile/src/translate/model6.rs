//! Wave operations and packed dot products.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Translator;
use super::nodes::Phrase;
use crate::graph::{Function, Marks, Sign, scalar_of};

/// By [`Combine`]: the name of a reduction, of a prefix among some lanes, and the sign that it needs.
const COMBINED: [(&str, &str, Option<Sign>); 9] = [
    ("WaveActiveSum", "WaveMultiPrefixSum", None),
    ("WaveActiveProduct", "WaveMultiPrefixProduct", None),
    ("WaveActiveMin", "", Some(Sign::Signed)),
    ("WaveActiveMax", "", Some(Sign::Signed)),
    ("WaveActiveMin", "", Some(Sign::Unsigned)),
    ("WaveActiveMax", "", Some(Sign::Unsigned)),
    ("WaveActiveBitAnd", "WaveMultiPrefixBitAnd", Some(Sign::Unsigned)),
    ("WaveActiveBitOr", "WaveMultiPrefixBitOr", Some(Sign::Unsigned)),
    ("WaveActiveBitXor", "WaveMultiPrefixBitXor", Some(Sign::Unsigned)),
];

fn wave_name(op: WaveOp, combine: Combine) -> &'static str {
    match op {
        WaveOp::IsFirstLane => "WaveIsFirstLane",
        WaveOp::AnyTrue => "WaveActiveAnyTrue",
        WaveOp::AllTrue => "WaveActiveAllTrue",
        WaveOp::Ballot => "WaveActiveBallot",
        WaveOp::CountBits => "WaveActiveCountBits",
        WaveOp::PrefixCountBits => "WavePrefixCountBits",
        WaveOp::AllEqual => "WaveActiveAllEqual",
        WaveOp::ReadLaneAt => "WaveReadLaneAt",
        WaveOp::ReadLaneFirst => "WaveReadLaneFirst",
        WaveOp::Reduce => COMBINED[combine as usize].0,
        WaveOp::Prefix if combine == Combine::Sum => "WavePrefixSum",
        WaveOp::Prefix => "WavePrefixProduct",
        WaveOp::Match => "WaveMatch",
        WaveOp::MultiPrefix => COMBINED[combine as usize].1,
        WaveOp::QuadReadLaneAt => "QuadReadLaneAt",
        WaveOp::QuadAcrossX => "QuadReadAcrossX",
        WaveOp::QuadAcrossY => "QuadReadAcrossY",
        WaveOp::QuadAcrossDiagonal => "QuadReadAcrossDiagonal",
        WaveOp::QuadAny => "QuadAny",
        WaveOp::QuadAll => "QuadAll",
    }
}

impl Translator<'_, '_> {
    pub(super) fn packed_dot(&mut self, value: Value) {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let (name, sum) = match inst.aux {
            1 => ("dot4add_i8packed(", Scalar::Int),
            _ => ("dot4add_u8packed(", Scalar::Uint),
        };
        let ([a, b, c], mut call) = ([0, 1, 2].map(|at| self.vector(args[at])), Phrase::new(name));
        call.then(&a, Scalar::Uint).then(&b, Scalar::Uint).then(&c, sum).text(")");
        let node = self.formula(&call, sum, 1);
        self.define(value, node);
    }

    pub(super) fn wave(&mut self, value: Value) {
        use WaveOp::*;
        let (inst, (op, combine)) = (&self.body[value], self.body[value].wave());
        let (name, kind) = (wave_name(op, combine), inst.ty.kind());
        let sign = COMBINED[combine as usize].2.filter(|_| kind.is_int());
        if matches!(
            op,
            ReadLaneFirst | Reduce | Prefix | QuadAcrossX | QuadAcrossY | QuadAcrossDiagonal
        ) {
            let mut marks = Marks::PINNED;
            marks.set(Marks::ANY_SIGN, kind.is_int() && sign.is_none());
            let scalar = sign.map_or(scalar_of(kind), |sign| sign.scalar(kind));
            for lane in self.body.live[value].iter() {
                let operand = self.lane(inst.arg(0), lane);
                self.values[value][lane] =
                    self.make(Function::Intrinsic(name), scalar, marks, &[operand]);
            }
            return;
        }
        let mut call = Phrase::new(name);
        call.text("(");
        if let Some(operand) = inst.arg(0).get() {
            call.exact(&self.vector(operand), Sign::Unsigned.scalar(self.body.kind_of(operand)));
        }
        if let Some(other) = inst.arg(1).get() {
            call.then(&self.vector(other), Scalar::Uint);
        }
        let node = self.formula(
            call.text(")").mark(Marks::PINNED),
            Sign::Unsigned.scalar(kind),
            inst.ty.lanes(),
        );
        self.define(value, node);
    }
}
