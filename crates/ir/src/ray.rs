//! What ray queries and the shaders of a ray-tracing library work with.

use ferrofx_base::Name;

use crate::op::stored_enum;
use crate::types::TypeId;
use crate::{Inst, Kind, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayStage {
    Generation,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl RayStage {
    /// As in `[shader("closesthit")]`.
    pub const NAMES: [(&str, RayStage); 6] = [
        ("raygeneration", RayStage::Generation),
        ("intersection", RayStage::Intersection),
        ("anyhit", RayStage::AnyHit),
        ("closesthit", RayStage::ClosestHit),
        ("miss", RayStage::Miss),
        ("callable", RayStage::Callable),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The records that its shaders take.
    pub fn parameters(self) -> &'static [RecordClass] {
        match self {
            RayStage::AnyHit | RayStage::ClosestHit => {
                &[RecordClass::IncomingPayload, RecordClass::HitAttributes]
            }
            RayStage::Miss => &[RecordClass::IncomingPayload],
            RayStage::Callable => &[RecordClass::IncomingCallData],
            RayStage::Generation | RayStage::Intersection => &[],
        }
    }
}

/// One entry point of a library.
#[derive(Clone, Debug, PartialEq)]
pub struct RayShader {
    pub name: Name,
    pub stage: RayStage,
}

/// A struct that the shaders of one ray hand to each other. Its components are its scalars, in source order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub class: RecordClass,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordClass {
    Payload,
    IncomingPayload,
    CallData,
    IncomingCallData,
    HitAttributes,
    /// A parameter or result of a call between DXIL libraries.
    Passed,
    /// A [`SharedStatic`](crate::SharedStatic).
    Static,
}

stored_enum! {
    QueryStep {
        /// Gives whether there is a candidate.
        Proceed,
        Abort,
        CommitTriangle,
        /// Takes the distance.
        CommitProcedural,
    }
}

stored_enum! {
    RayValue {
        /// A query has neither this nor the next two.
        DispatchIndex,
        DispatchSize,
        HitKind,
        Flags,
        TMin,
        T,
        WorldOrigin,
        WorldDirection,
        ObjectOrigin,
        ObjectDirection,
        /// One of the four columns, as for the next.
        ObjectToWorld,
        WorldToObject,
        InstanceIndex,
        InstanceId,
        GeometryIndex,
        PrimitiveIndex,
        /// Only a query has this and the rest. It is a `COMMITTED_` or `CANDIDATE_` constant.
        Status,
        HitGroupOffset,
        Barycentrics,
        IsFrontFace,
        IsNonOpaque,
    }
}

impl RayValue {
    pub fn ty(self) -> Ty {
        use RayValue::*;
        match self {
            DispatchIndex | DispatchSize => Ty::new(Kind::Int, 3),
            HitKind | Flags | InstanceIndex | InstanceId | GeometryIndex | PrimitiveIndex
            | Status | HitGroupOffset => Ty::INT,
            TMin | T => Ty::FLOAT,
            WorldOrigin | WorldDirection | ObjectOrigin | ObjectDirection | ObjectToWorld
            | WorldToObject => Ty::new(Kind::Float, 3),
            Barycentrics => Ty::new(Kind::Float, 2),
            IsFrontFace | IsNonOpaque => Ty::BOOL,
        }
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, RayValue::ObjectToWorld | RayValue::WorldToObject)
    }
}

/// What a `ReadRay` reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RayRead {
    pub value: RayValue,
    /// Of a query's committed hit, and not of its candidate.
    pub is_committed: bool,
    pub column: u8,
}

impl RayRead {
    pub fn bits(self) -> u32 {
        u32::from_le_bytes([self.value as u8, self.is_committed.into(), self.column, 0])
    }
}

impl Inst {
    pub fn ray_read(&self) -> RayRead {
        let [value, is_committed, column, _] = self.imm.to_le_bytes();
        RayRead {
            value: RayValue::ALL[usize::from(value)],
            is_committed: is_committed != 0,
            column,
        }
    }

    pub fn query_step(&self) -> QueryStep {
        QueryStep::ALL[usize::from(self.aux)]
    }
}
