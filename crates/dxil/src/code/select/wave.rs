//! The operations between the threads of a wave or quad.

use ferrofx_bitcode::{CastOp, Predicate, TypeId, Value};
use ferrofx_d3d::dxil::{Operation, Overloads};
use ferrofx_ir::{Combine, Inst, WaveOp};

use super::{Arguments, Selector};
use crate::code::scalar;

/// An operation, and the constants that end its arguments.
fn operation(op: WaveOp, combine: Combine) -> (Operation, &'static [u8]) {
    use Operation as To;
    // The last number of a pair is 1 for an unsigned operation.
    let arithmetic: &[u8] = match combine {
        Combine::Product => &[1, 0],
        Combine::SMin => &[2, 0],
        Combine::UMin => &[2, 1],
        Combine::SMax => &[3, 0],
        Combine::UMax => &[3, 1],
        _ => &[0, 0],
    };
    match (op, combine) {
        (WaveOp::IsFirstLane, _) => (To::WaveIsFirstLane, &[]),
        (WaveOp::AnyTrue, _) => (To::WaveAnyTrue, &[]),
        (WaveOp::AllTrue, _) => (To::WaveAllTrue, &[]),
        (WaveOp::Ballot, _) => (To::WaveActiveBallot, &[]),
        (WaveOp::CountBits, _) => (To::WaveAllBitCount, &[]),
        (WaveOp::PrefixCountBits, _) => (To::WavePrefixBitCount, &[]),
        (WaveOp::AllEqual, _) => (To::WaveActiveAllEqual, &[]),
        (WaveOp::ReadLaneAt, _) => (To::WaveReadLaneAt, &[]),
        (WaveOp::ReadLaneFirst, _) => (To::WaveReadLaneFirst, &[]),
        (WaveOp::Reduce, Combine::And) => (To::WaveActiveBit, &[0]),
        (WaveOp::Reduce, Combine::Or) => (To::WaveActiveBit, &[1]),
        (WaveOp::Reduce, Combine::Xor) => (To::WaveActiveBit, &[2]),
        (WaveOp::Reduce, _) => (To::WaveActiveOp, arithmetic),
        (WaveOp::Prefix, _) => (To::WavePrefixOp, arithmetic),
        (WaveOp::Match, _) => (To::WaveMatch, &[]),
        (WaveOp::MultiPrefix, Combine::And) => (To::WaveMultiPrefixOp, &[1, 0]),
        (WaveOp::MultiPrefix, Combine::Or) => (To::WaveMultiPrefixOp, &[2, 0]),
        (WaveOp::MultiPrefix, Combine::Xor) => (To::WaveMultiPrefixOp, &[3, 0]),
        (WaveOp::MultiPrefix, Combine::Product) => (To::WaveMultiPrefixOp, &[4, 0]),
        (WaveOp::MultiPrefix, _) => (To::WaveMultiPrefixOp, &[0, 0]),
        (WaveOp::QuadReadLaneAt, _) => (To::QuadReadLaneAt, &[]),
        (WaveOp::QuadAcrossX, _) => (To::QuadOp, &[0]),
        (WaveOp::QuadAcrossY, _) => (To::QuadOp, &[1]),
        (WaveOp::QuadAcrossDiagonal, _) => (To::QuadOp, &[2]),
        (WaveOp::QuadAny, _) => (To::QuadVote, &[0]),
        (WaveOp::QuadAll, _) => (To::QuadVote, &[1]),
    }
}

impl Selector<'_> {
    pub(super) fn wave(&mut self, inst: &Inst) {
        self.control.last_wave = Some(self.at);
        let ((op, combine), mut rest) = (inst.wave(), Arguments::new());
        let (operation, constants) = operation(op, combine);
        self.push_padded(
            &mut rest,
            inst.arg(1),
            inst.arg(1).get().map_or(0, |it| it.width()),
            TypeId::I32,
        );
        if op == WaveOp::QuadReadLaneAt
            && let Some(lane) = self.b.bits(rest[0])
        {
            rest[0] = self.b.int(lane as u32 % 4);
        }
        rest.extend(constants.iter().map(|&constant| self.b.module.i8(constant)));
        match op {
            WaveOp::IsFirstLane => {
                self.lanes[self.at][0] = self.b.read(operation, TypeId::VOID, &[])
            }
            WaveOp::Ballot | WaveOp::Match => {
                let value = self.scalar(inst.arg(0));
                let mask = self.wave_call(operation, value, &rest);
                self.extract_lanes(mask, TypeId::I32);
            }
            _ => self.each_lane(|this, lane| {
                let value = this.lane(inst.arg(0), lane);
                match this.b.parts(value, scalar::Op::Cast(CastOp::ZExt)) {
                    Some([truth])
                        if (op, combine) == (WaveOp::MultiPrefix, Combine::Sum)
                            && (this.b.ty(truth), this.b.ty(value))
                                == (TypeId::I1, TypeId::I32) =>
                    {
                        this.wave_call(Operation::WaveMultiPrefixBitCount, truth, &rest[..4])
                    }
                    _ if operation == Operation::QuadVote && !this.has_model(7) => {
                        this.vote_by_reads(op, value)
                    }
                    _ => this.wave_call(operation, value, &rest),
                }
            }),
        }
    }

    /// A `bool` goes as a word if the operation has no overload for it.
    fn wave_call(&mut self, operation: Operation, value: Value, rest: &[Value]) -> Value {
        let (overloads, ty) = (operation.info().overloads, self.b.ty(value));
        let is_widened =
            ty == TypeId::I1 && !overloads.is_empty() && !overloads.contains(Overloads::I1);
        let value =
            if is_widened { self.b.resize_integer(value, TypeId::I32, false) } else { value };
        let overload = if overloads.is_empty() { TypeId::VOID } else { self.b.ty(value) };
        let args: Arguments = std::iter::once(value).chain(rest.iter().copied()).collect();
        let (result, zero) = (self.b.read(operation, overload, &args), self.b.int(0));
        match is_widened && self.b.ty(result) == TypeId::I32 {
            true => self.b.compare(Predicate::Ne, result, zero),
            false => result,
        }
    }

    /// `QuadAny` and `QuadAll`, before they were operations.
    fn vote_by_reads(&mut self, op: WaveOp, truth: Value) -> Value {
        let join = if op == WaveOp::QuadAny {
            ferrofx_bitcode::BinaryOp::Or
        } else {
            ferrofx_bitcode::BinaryOp::And
        };
        (0..3).fold(truth, |vote, direction| {
            let direction = self.b.module.i8(direction);
            let other = self.wave_call(Operation::QuadOp, truth, &[direction]);
            self.b.bitwise(join, vote, other)
        })
    }
}
