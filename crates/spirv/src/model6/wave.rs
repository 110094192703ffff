//! Wave and quad operations, as those of a subgroup.

use ferrofx_ir::{Combine, Inst, Operand, SystemInput, WaveOp};
use smallvec::SmallVec;
use spirv::{Capability, GroupOperation, Op as Spv, Scope};

use crate::emitter::{Emitter, shape};
use crate::types::{Num, Val, ValueType};

fn combining(combine: Combine, is_float: bool) -> Spv {
    match (combine, is_float) {
        (Combine::Sum, true) => Spv::GroupNonUniformFAdd,
        (Combine::Sum, false) => Spv::GroupNonUniformIAdd,
        (Combine::Product, true) => Spv::GroupNonUniformFMul,
        (Combine::Product, false) => Spv::GroupNonUniformIMul,
        (Combine::SMin, true) => Spv::GroupNonUniformFMin,
        (Combine::SMin, false) => Spv::GroupNonUniformSMin,
        (Combine::SMax, true) => Spv::GroupNonUniformFMax,
        (Combine::SMax, false) => Spv::GroupNonUniformSMax,
        (Combine::UMin, _) => Spv::GroupNonUniformUMin,
        (Combine::UMax, _) => Spv::GroupNonUniformUMax,
        (Combine::And, _) => Spv::GroupNonUniformBitwiseAnd,
        (Combine::Or, _) => Spv::GroupNonUniformBitwiseOr,
        (Combine::Xor, _) => Spv::GroupNonUniformBitwiseXor,
    }
}

const PARTITIONS: &str = "SPV_NV_shader_subgroup_partitioned";

impl Emitter<'_> {
    pub(super) fn wave(&mut self, inst: &Inst) -> Val {
        use Capability::{
            GroupNonUniformArithmetic as Arithmetic, GroupNonUniformBallot as Ballot,
            GroupNonUniformVote as Vote,
        };
        let ((op, combine), shape) = (inst.wave(), shape(inst.ty));
        let takes_part = self.takes_part(op);
        let Some(mut value) = self.optional(inst.arg(0)) else {
            if let Some(takes_part) = takes_part {
                return self.is_first_of(takes_part);
            }
            return self.subgroup(
                Capability::GroupNonUniform,
                Spv::GroupNonUniformElect,
                shape,
                &[],
            );
        };
        if let Some(takes_part) = takes_part {
            value = self.contribution((op, combine), value, takes_part);
        }
        let combining = combining(combine, inst.ty.kind().is_float());
        let (all, below) = (GroupOperation::Reduce as u32, GroupOperation::ExclusiveScan as u32);
        match op {
            WaveOp::IsFirstLane => unreachable!("it has no value"),
            WaveOp::AnyTrue => self.subgroup(Vote, Spv::GroupNonUniformAny, shape, &[value.id]),
            WaveOp::AllTrue => self.subgroup(Vote, Spv::GroupNonUniformAll, shape, &[value.id]),
            WaveOp::AllEqual => {
                let lanes = Vec::from_iter((0..shape.lanes()).map(|lane| {
                    let lane = self.w.lane(value, lane);
                    self.subgroup(Vote, Spv::GroupNonUniformAllEqual, Num::Bool.into(), &[lane.id])
                }));
                self.w.join(&lanes)
            }
            WaveOp::Ballot => self.ballot(value),
            WaveOp::CountBits | WaveOp::PrefixCountBits => {
                let mask = self.ballot(value);
                let which = if op == WaveOp::CountBits { all } else { below };
                self.subgroup(Ballot, Spv::GroupNonUniformBallotBitCount, shape, &[which, mask.id])
            }
            WaveOp::ReadLaneFirst => {
                self.subgroup(Ballot, Spv::GroupNonUniformBroadcastFirst, shape, &[value.id])
            }
            WaveOp::ReadLaneAt => {
                let lane = self.operand(inst.arg(1));
                self.shuffle(value, lane)
            }
            WaveOp::Reduce => self.subgroup(Arithmetic, combining, shape, &[all, value.id]),
            WaveOp::Prefix => self.subgroup(Arithmetic, combining, shape, &[below, value.id]),
            WaveOp::Match => {
                self.w.extension(PARTITIONS, Capability::GroupNonUniformPartitionedNV);
                let alike = self.w.op(Spv::GroupNonUniformPartitionNV, shape, &[value.id]);
                let all = takes_part.map(|it| self.ballot(it));
                all.map_or(alike, |all| self.w.binary(Spv::BitwiseAnd, alike, all))
            }
            WaveOp::MultiPrefix => {
                self.w.extension(PARTITIONS, Capability::GroupNonUniformPartitionedNV);
                let operands = [
                    GroupOperation::PartitionedExclusiveScanNV as u32,
                    value.id,
                    self.operand(inst.arg(1)).id,
                ];
                self.subgroup(Arithmetic, combining, shape, &operands)
            }
            WaveOp::QuadReadLaneAt => self.quad_lane(value, inst.arg(1)),
            WaveOp::QuadAcrossX => self.swap(value, 0),
            WaveOp::QuadAcrossY => self.swap(value, 1),
            WaveOp::QuadAcrossDiagonal => self.swap(value, 2),
            WaveOp::QuadAny | WaveOp::QuadAll => (0..2).fold(value, |own, direction| {
                let other = self.swap(own, direction);
                self.w.binary(
                    if op == WaveOp::QuadAny { Spv::LogicalOr } else { Spv::LogicalAnd },
                    own,
                    other,
                )
            }),
        }
    }

    pub(super) fn subgroup(
        &mut self,
        capability: Capability,
        op: Spv,
        shape: ValueType,
        operands: &[u32],
    ) -> Val {
        self.w.capability(capability);
        let mut all = SmallVec::<[u32; 4]>::from_slice(&[self.w.uint(Scope::Subgroup as u32).id]);
        all.extend_from_slice(operands);
        self.w.op(op, shape, &all)
    }

    pub(super) fn shuffle(&mut self, value: Val, lane: Val) -> Val {
        self.subgroup(
            Capability::GroupNonUniformShuffle,
            Spv::GroupNonUniformShuffle,
            value.shape,
            &[value.id, lane.id],
        )
    }

    fn swap(&mut self, value: Val, direction: u32) -> Val {
        let operands = [value.id, self.w.uint(direction).id];
        self.subgroup(
            Capability::GroupNonUniformQuad,
            Spv::GroupNonUniformQuadSwap,
            value.shape,
            &operands,
        )
    }

    /// SPIR-V 1.3 broadcasts only from a constant lane.
    fn quad_lane(&mut self, value: Val, lane: Operand) -> Val {
        if let Some(lane) = self.constant(lane) {
            let operands = [value.id, self.w.uint(lane % 4).id];
            return self.subgroup(
                Capability::GroupNonUniformQuad,
                Spv::GroupNonUniformQuadBroadcast,
                value.shape,
                &operands,
            );
        }
        let (own, lane) = (self.system(SystemInput::WaveLaneIndex, 0), self.operand(lane));
        let (first, lane) = (
            self.w.binary_with(Spv::BitwiseAnd, own, !3),
            self.w.binary_with(Spv::BitwiseAnd, lane, 3),
        );
        let lane = self.w.binary(Spv::BitwiseOr, first, lane);
        self.shuffle(value, lane)
    }
}
