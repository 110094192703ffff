//! The operations between the threads of a wave, and the inputs that shader model 6 added.

use crate::op::stored_enum;
use crate::{Inst, Kind, Ty};

stored_enum! {
    /// Only the threads that run the instruction take part. A mask is four `Int`s, with one bit for each lane.
    WaveOp {
        /// Has no argument.
        IsFirstLane,
        /// This and the next four take one `Bool`.
        AnyTrue,
        AllTrue,
        Ballot,
        CountBits,
        PrefixCountBits,
        /// One `Bool` for each lane of the value.
        AllEqual,
        /// `[value, lane]`.
        ReadLaneAt,
        ReadLaneFirst,
        Reduce,
        /// Combines the values of the lanes below this one.
        Prefix,
        /// The mask of the lanes that have this one's value.
        Match,
        /// `[value, mask]`: as `Prefix`, among the lanes in the mask.
        MultiPrefix,
        /// `[value, lane]`.
        QuadReadLaneAt,
        QuadAcrossX,
        QuadAcrossY,
        QuadAcrossDiagonal,
        QuadAny,
        QuadAll,
    }
}

stored_enum! {
    /// How a reduction or prefix joins two values. Floats take the signed forms.
    Combine {
        Sum,
        Product,
        SMin,
        SMax,
        UMin,
        UMax,
        And,
        Or,
        Xor,
    }
}

stored_enum! {
    /// Inputs without a register in a signature.
    SystemInput {
        WaveLaneIndex,
        WaveLaneCount,
        /// True from a `Discard` on, too.
        IsHelperLane,
        ViewId,
        Barycentrics,
        /// The same, without perspective.
        LinearBarycentrics,
        ShadingRate,
        StartVertex,
        StartInstance,
        /// Vulkan alone has this and the next.
        DrawIndex,
        DeviceIndex,
    }
}

impl SystemInput {
    pub fn ty(self) -> Ty {
        match self {
            Self::IsHelperLane => Ty::BOOL,
            Self::Barycentrics | Self::LinearBarycentrics => Ty::new(Kind::Float, 3),
            _ => Ty::INT,
        }
    }
}

impl Inst {
    pub fn wave(&self) -> (WaveOp, Combine) {
        (WaveOp::ALL[usize::from(self.aux)], Combine::ALL[self.imm as usize])
    }

    pub fn system_input(&self) -> SystemInput {
        SystemInput::ALL[self.imm as usize]
    }
}
