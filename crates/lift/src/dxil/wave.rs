//! Operations between threads: those of waves and quads, and barriers.

use ferrofx_bitcode::TypeId;
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::Combine::{self, *};
use ferrofx_ir::{BarrierFlags, Inst, Kind, Op, Operand, Ty, WaveOp};

use super::Lifter;
use super::call::Call;
use super::values::Lifted;
use crate::Result;

/// By an operation's code, and then by whether it has no sign.
const ARITHMETIC: [[Combine; 2]; 4] = [[Sum; 2], [Product; 2], [SMin, UMin], [SMax, UMax]];
const BITWISE: [Combine; 3] = [And, Or, Xor];
const PARTITIONED: [Combine; 5] = [Sum, And, Or, Xor, Product];

/// By the bits of `Barrier`'s mode.
const BARRIER_MODES: [BarrierFlags; 4] = [
    BarrierFlags::THREADS,
    BarrierFlags::GLOBAL_UAV,
    BarrierFlags::GROUP_UAV,
    BarrierFlags::GROUP_SHARED,
];
/// `UAV_MEMORY`, for a barrier on one resource.
const UAV_MEMORY: u32 = 1;

/// Where a constant argument chooses among several, the first of them.
fn counterpart(operation: Operation) -> Option<WaveOp> {
    use Operation::*;
    Some(match operation {
        WaveIsFirstLane => WaveOp::IsFirstLane,
        WaveAnyTrue => WaveOp::AnyTrue,
        WaveAllTrue => WaveOp::AllTrue,
        WaveActiveAllEqual => WaveOp::AllEqual,
        WaveActiveBallot => WaveOp::Ballot,
        WaveReadLaneAt => WaveOp::ReadLaneAt,
        WaveReadLaneFirst => WaveOp::ReadLaneFirst,
        WaveActiveOp | WaveActiveBit => WaveOp::Reduce,
        WavePrefixOp => WaveOp::Prefix,
        WaveAllBitCount => WaveOp::CountBits,
        WavePrefixBitCount => WaveOp::PrefixCountBits,
        WaveMatch => WaveOp::Match,
        WaveMultiPrefixOp | WaveMultiPrefixBitCount => WaveOp::MultiPrefix,
        QuadReadLaneAt => WaveOp::QuadReadLaneAt,
        QuadOp => WaveOp::QuadAcrossX,
        QuadVote => WaveOp::QuadAny,
        _ => return None,
    })
}

pub(super) fn is_between_threads(operation: Operation) -> bool {
    counterpart(operation).is_some()
}

impl Lifter<'_> {
    pub(super) fn wave(&mut self, call: Call<'_>) -> Result<Lifted> {
        use WaveOp::*;
        let op = match counterpart(call.operation).expect("the class has only such operations") {
            QuadAcrossX => self.choice(call, 1, &[QuadAcrossX, QuadAcrossY, QuadAcrossDiagonal])?,
            QuadAny => self.choice(call, 1, &[QuadAny, QuadAll])?,
            op => op,
        };
        let combine = self.combine(call)?;
        let mut value = call.args.first().map_or(Ok(Operand::NONE), |&it| self.scalar(it))?;
        if call.operation == Operation::WaveMultiPrefixBitCount {
            value = self.resized(value, Kind::Int, false);
        } else if matches!(op, AllEqual | Match | Reduce) {
            value = self.extended(value, call.overload, matches!(combine, SMin | SMax));
        }
        let other = match op {
            ReadLaneAt | QuadReadLaneAt => self.scalar(call.args[1])?,
            MultiPrefix => self.vector(&call.args[1..5])?,
            _ => Operand::NONE,
        };
        let kind = self.program.layouts.get(call.result).kind;
        let ty = kind.map_or(Ty::new(Kind::Int, 4), |kind| Ty::new(kind, 1));
        let inst = Inst::new(Op::Wave, ty).with_aux(op as u8).with_imm(combine as u32);
        let result = self.b.emit(inst, &[value, other]);
        Ok(if kind.is_some() { Lifted::Scalar(result) } else { self.parts(result.lanes()) })
    }

    fn combine(&self, call: Call<'_>) -> Result<Combine> {
        let (combine, at) = match call.operation {
            Operation::WaveActiveOp | Operation::WavePrefixOp => {
                let is_unsigned =
                    self.choice(call, 2, &[false, true])? && !call.overload.is_float();
                (self.choice(call, 1, &ARITHMETIC)?[usize::from(is_unsigned)], 1)
            }
            Operation::WaveActiveBit => (self.choice(call, 1, &BITWISE)?, 1),
            Operation::WaveMultiPrefixOp => (self.choice(call, 5, &PARTITIONED)?, 5),
            _ => return Ok(Sum),
        };
        match call.overload == TypeId::I1
            || (call.overload.is_float() && BITWISE.contains(&combine))
        {
            true => Err(self.bad_argument(call, at)),
            false => Ok(combine),
        }
    }

    pub(super) fn barrier(&mut self, call: Call<'_>) -> Result<Operand> {
        let mut flags = match call.operation {
            Operation::BarrierByMemoryType => {
                BarrierFlags::of_model_6_8(self.literal(call, 0)?, self.literal(call, 1)?)
            }
            Operation::BarrierByMemoryHandle => {
                BarrierFlags::of_model_6_8(UAV_MEMORY, self.literal(call, 1)?)
            }
            _ => {
                let mode = self.literal(call, 0)?;
                (0..)
                    .zip(BARRIER_MODES)
                    .filter(|(bit, _)| mode >> bit & 1 != 0)
                    .map(|it| it.1)
                    .collect()
            }
        };
        if !self.shader.stage.has_groups() {
            flags -= BarrierFlags::GROUP_SHARED;
        }
        Ok(self.b.emit(Inst::new(Op::Barrier, Ty::VOID).with_aux(flags.bits()), &[]))
    }
}
