//! Keeps discarded pixels out of wave operations.
//!
//! Vulkan lets a helper take part in them, and Direct3D does not. A branch around the operation would leave a helper
//! without a result, and a loop that waits for one would never end. So a helper gives a value that changes nothing,
//! and counts only once no other pixel is left.

use ferrofx_base::Stage;
use ferrofx_ir::{Combine, Op, SystemInput, WaveOp};
use spirv::{Capability, GroupOperation, Op as Spv};

use crate::emitter::Emitter;
use crate::types::{Num, Val};

impl Emitter<'_> {
    /// Whether this lane counts in the operation, where some may not.
    pub(super) fn takes_part(&mut self, op: WaveOp) -> Option<Val> {
        use WaveOp::*;
        let is_exempt = matches!(
            op,
            ReadLaneAt
                | QuadReadLaneAt
                | QuadAcrossX
                | QuadAcrossY
                | QuadAcrossDiagonal
                | QuadAny
                | QuadAll
        );
        if is_exempt || self.shader.profile.stage != Stage::Pixel || self.kills_at_once() {
            return None;
        }
        let discards = || {
            !self.shader.interface.settings.waves_include_helpers
                && self.body.insts.iter().any(|inst| inst.op == Op::Discard)
        };
        if !*self.model6.discards.get_or_insert_with(discards) {
            return None;
        }
        let is_helper = self.system(SystemInput::IsHelperLane, 0);
        let vote = Capability::GroupNonUniformVote;
        let are_alone =
            self.subgroup(vote, Spv::GroupNonUniformAll, is_helper.shape, &[is_helper.id]);
        let is_live = self.w.unary(Spv::LogicalNot, is_helper);
        Some(self.w.binary(Spv::LogicalOr, is_live, are_alone))
    }

    pub(super) fn ballot(&mut self, condition: Val) -> Val {
        let ballot = Capability::GroupNonUniformBallot;
        self.subgroup(ballot, Spv::GroupNonUniformBallot, Num::Uint.by(4), &[condition.id])
    }

    pub(super) fn is_first_of(&mut self, takes_part: Val) -> Val {
        let operands = [GroupOperation::ExclusiveScan as u32, self.ballot(takes_part).id];
        let ballot = Capability::GroupNonUniformBallot;
        let before =
            self.subgroup(ballot, Spv::GroupNonUniformBallotBitCount, Num::Uint.into(), &operands);
        let is_first = self.w.compare_with(Spv::IEqual, before, 0);
        self.w.binary(Spv::LogicalAnd, is_first, takes_part)
    }

    /// What a lane gives to the operation: `value` if it takes part.
    pub(super) fn contribution(
        &mut self,
        (op, combine): (WaveOp, Combine),
        value: Val,
        takes_part: Val,
    ) -> Val {
        let neutral = match op {
            WaveOp::Match => return value,
            WaveOp::ReadLaneFirst | WaveOp::AllEqual => {
                let (all, ballot) = (self.ballot(takes_part), Capability::GroupNonUniformBallot);
                let first = self.subgroup(
                    ballot,
                    Spv::GroupNonUniformBallotFindLSB,
                    Num::Uint.into(),
                    &[all.id],
                );
                self.shuffle(value, first)
            }
            WaveOp::AllTrue => self.w.splat(value.shape, 1),
            WaveOp::Reduce | WaveOp::Prefix | WaveOp::MultiPrefix => self.identity(combine, value),
            _ => self.w.zero(value.shape),
        };
        self.w.select(takes_part, value, neutral)
    }

    fn identity(&mut self, combine: Combine, like: Val) -> Val {
        let ones = u64::MAX >> (64 - 8 * like.shape.num.bytes());
        let (number, bits) = match combine {
            Combine::Sum => (-0.0, 0),
            Combine::Product => (1.0, 1),
            Combine::SMin => (f64::INFINITY, ones >> 1),
            Combine::SMax => (f64::NEG_INFINITY, ones ^ ones >> 1),
            Combine::UMin | Combine::And => (0.0, ones),
            Combine::UMax | Combine::Or | Combine::Xor => (0.0, 0),
        };
        if like.shape.num.is_float() {
            self.w.number(like.shape, number)
        } else {
            self.w.splat(like.shape, bits)
        }
    }
}
