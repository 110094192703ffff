//! The intrinsics that came with shader model 6, one row each. FXC's dialect does not see them.

use ferrofx_base::Features;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Combine, QueryStep, RayValue, SystemInput, WaveOp};

use super::intrinsic::{BOOL, BOOLS, SPECIAL, T, UINT, VOID, fixed, float, like, out, t};
use super::{Atomic, Class, Intrinsic, IntrinsicRow, Parameter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model6 {
    /// A minimum or maximum is given as the signed one, and lowering chooses by the type.
    Wave(WaveOp, Combine),
    MultiPrefixCountBits,
    Input(SystemInput),
    AttributeAtVertex,
    /// `asfloat16` and its family.
    CastBits,
    /// On 16 or 64 bits.
    Bits(BitCount),
    PackedDot {
        is_signed: bool,
    },
    Dot2Add,
    Pack(Clamp),
    Unpack {
        is_signed: bool,
    },
    /// `[buffer, byte]`, with the type of the call.
    LoadAs,
    /// `[buffer, byte, status]`.
    LoadAsWithStatus,
    /// `[buffer, byte, value]`.
    StoreAs,
    /// `[address]`.
    LoadAddress,
    /// `[address, value]`.
    StoreAddress,
    /// `[attachment, sample?]`.
    LoadSubpass,
    /// `[id, default]`, both literals.
    SpecConstant,
    /// `[index]`. A conversion to a resource replaces it.
    HeapEntry,
    /// `[query, scene, flags, mask, ray]`.
    StartQuery,
    /// `[query, t?]`.
    StepQuery(QueryStep),
    /// `[query?]`, with whether it is of the committed hit. A matrix is 3×4 or 4×3, as the call's type says.
    ReadRay(RayValue, bool),
    /// The last argument of this and the next is there twice: as an input, and as an output.
    TraceRay,
    CallShader,
    ReportHit,
    IgnoreHit,
    EndSearch,
    SetMeshCounts,
    DispatchMesh,
    /// `[memory, semantics]`.
    Barrier,
    /// `[scope]`.
    ReadClock,
    IsNormal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitCount {
    Count,
    Reverse,
    Lowest,
    Highest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clamp {
    None,
    Unsigned,
    Signed,
}

impl Model6 {
    /// What a profile must have for it.
    pub fn needs(self) -> Features {
        use Model6::*;
        match self {
            Wave(WaveOp::Match | WaveOp::MultiPrefix, _) | MultiPrefixCountBits => {
                Features::WAVE_PARTITIONS
            }

            Wave(..) | Input(_) => Features::WAVES,
            AttributeAtVertex => Features::VIEWS_AND_BARYCENTRICS,
            CastBits => Features::NATIVE_16_BIT,
            PackedDot { .. } | Dot2Add => Features::PACKED_DOTS,
            Pack(_) | Unpack { .. } => Features::BYTE_PACKING,
            Bits(_) | ReadClock | LoadAddress | StoreAddress => Features::INT64,
            LoadAs | LoadAsWithStatus | StoreAs | SpecConstant => Features::empty(),
            Barrier => Features::EXTENDED_COMPARISONS,
            HeapEntry => Features::DESCRIPTOR_HEAPS,
            StartQuery | StepQuery(_) => Features::RAY_QUERIES,
            ReadRay(..) | TraceRay | CallShader | ReportHit | IgnoreHit | EndSearch => {
                Features::RAY_TRACING
            }
            IsNormal | LoadSubpass | SetMeshCounts | DispatchMesh => Features::DXIL,
        }
    }
}

const UINT4: Parameter = fixed(Scalar::Uint, 4);
const INT4: Parameter = fixed(Scalar::Int, 4);
const INT: Parameter = fixed(Scalar::Int, 1);
const UINT3: Parameter = fixed(Scalar::Uint, 3);

const fn wave(op: WaveOp) -> Model6 {
    Model6::Wave(op, Combine::Sum)
}

const fn ray(value: RayValue) -> Model6 {
    Model6::ReadRay(value, false)
}

macro_rules! rows {
    ($($name:literal $class:ident $parameters:tt => $result:expr, $which:expr;)*
     @exchanges $($exchange:literal $places:tt;)*) => {
        /// Rows of one name are adjacent.
        pub static MODEL_6_INTRINSICS: &[IntrinsicRow] = {
            use {Combine::*, Model6::*, RayValue as R, WaveOp as W};
            &[
                $(IntrinsicRow {
                    intrinsic: Intrinsic::Model6($which),
                    name: $name,
                    class: Class::$class,
                    parameters: &$parameters,
                    result: $result,
                },)*
                $(IntrinsicRow {
                    intrinsic: Intrinsic::Interlocked(Atomic::CompareExchange),
                    name: $exchange,
                    class: Class::Float,
                    parameters: &$places,
                    result: VOID,
                },)*
            ]
        };
    };
}

rows! {
    "WaveGetLaneIndex" Any [] => UINT, Input(SystemInput::WaveLaneIndex);
    "WaveGetLaneCount" Any [] => UINT, Input(SystemInput::WaveLaneCount);
    "IsHelperLane" Any [] => BOOL, Input(SystemInput::IsHelperLane);
    "WaveIsFirstLane" Any [] => BOOL, wave(W::IsFirstLane);
    "WaveActiveAnyTrue" Any [BOOL] => BOOL, wave(W::AnyTrue);
    "WaveActiveAllTrue" Any [BOOL] => BOOL, wave(W::AllTrue);
    "WaveActiveBallot" Any [BOOL] => UINT4, wave(W::Ballot);
    "WaveActiveCountBits" Any [BOOL] => UINT, wave(W::CountBits);
    "WavePrefixCountBits" Any [BOOL] => UINT, wave(W::PrefixCountBits);
    "WaveActiveAllEqual" Any [T] => BOOLS, wave(W::AllEqual);
    "WaveReadLaneAt" Any [T, UINT] => T, wave(W::ReadLaneAt);
    "WaveReadLaneFirst" Any [T] => T, wave(W::ReadLaneFirst);
    "WaveActiveSum" Numeric [T] => T, Wave(W::Reduce, Sum);
    "WaveActiveProduct" Numeric [T] => T, Wave(W::Reduce, Product);
    "WaveActiveMin" Numeric [T] => T, Wave(W::Reduce, SMin);
    "WaveActiveMax" Numeric [T] => T, Wave(W::Reduce, SMax);
    "WaveActiveBitAnd" Unsigned [T] => T, Wave(W::Reduce, And);
    "WaveActiveBitOr" Unsigned [T] => T, Wave(W::Reduce, Or);
    "WaveActiveBitXor" Unsigned [T] => T, Wave(W::Reduce, Xor);
    "WavePrefixSum" Numeric [T] => T, Wave(W::Prefix, Sum);
    "WavePrefixProduct" Numeric [T] => T, Wave(W::Prefix, Product);
    "WaveMatch" Any [T] => UINT4, wave(W::Match);
    "WaveMultiPrefixSum" Numeric [T, UINT4] => T, Wave(W::MultiPrefix, Sum);
    "WaveMultiPrefixProduct" Numeric [T, UINT4] => T, Wave(W::MultiPrefix, Product);
    "WaveMultiPrefixBitAnd" Integer [T, UINT4] => T, Wave(W::MultiPrefix, And);
    "WaveMultiPrefixBitOr" Integer [T, UINT4] => T, Wave(W::MultiPrefix, Or);
    "WaveMultiPrefixBitXor" Integer [T, UINT4] => T, Wave(W::MultiPrefix, Xor);
    "WaveMultiPrefixCountBits" Any [BOOL, UINT4] => UINT, MultiPrefixCountBits;
    "QuadReadLaneAt" Any [T, UINT] => T, wave(W::QuadReadLaneAt);
    "QuadReadAcrossX" Any [T] => T, wave(W::QuadAcrossX);
    "QuadReadAcrossY" Any [T] => T, wave(W::QuadAcrossY);
    "QuadReadAcrossDiagonal" Any [T] => T, wave(W::QuadAcrossDiagonal);
    "QuadAny" Any [BOOL] => BOOL, wave(W::QuadAny);
    "QuadAll" Any [BOOL] => BOOL, wave(W::QuadAll);

    "GetAttributeAtVertex" Any [T, UINT] => T, AttributeAtVertex;
    "asfloat16" Short [T] => like(Scalar::Float16), CastBits;
    "asint16" Short [T] => like(Scalar::Int16), CastBits;
    "asuint16" Short [T] => like(Scalar::Uint16), CastBits;
    "dot4add_u8packed" Any [UINT, UINT, UINT] => UINT, PackedDot { is_signed: false };
    "dot4add_i8packed" Any [UINT, UINT, INT] => INT, PackedDot { is_signed: true };
    "dot2add" Any [float(2), float(2), float(1)] => float(1), Dot2Add;
    "pack_u8" Any [UINT4] => UINT, Pack(Clamp::None);
    "pack_s8" Any [INT4] => UINT, Pack(Clamp::None);
    "pack_clamp_u8" Any [INT4] => UINT, Pack(Clamp::Unsigned);
    "pack_clamp_s8" Any [INT4] => UINT, Pack(Clamp::Signed);
    "unpack_u8u32" Any [UINT] => UINT4, Unpack { is_signed: false };
    "unpack_s8s32" Any [UINT] => INT4, Unpack { is_signed: true };
    "unpack_u8u16" Any [UINT] => fixed(Scalar::Uint16, 4), Unpack { is_signed: false };
    "unpack_s8s16" Any [UINT] => fixed(Scalar::Int16, 4), Unpack { is_signed: true };

    "DispatchRaysIndex" Any [] => UINT3, ray(R::DispatchIndex);
    "DispatchRaysDimensions" Any [] => UINT3, ray(R::DispatchSize);
    "HitKind" Any [] => UINT, ray(R::HitKind);
    "RayFlags" Any [] => UINT, ray(R::Flags);
    "RayTMin" Any [] => float(1), ray(R::TMin);
    "RayTCurrent" Any [] => float(1), ray(R::T);
    "WorldRayOrigin" Any [] => float(3), ray(R::WorldOrigin);
    "WorldRayDirection" Any [] => float(3), ray(R::WorldDirection);
    "ObjectRayOrigin" Any [] => float(3), ray(R::ObjectOrigin);
    "ObjectRayDirection" Any [] => float(3), ray(R::ObjectDirection);
    "ObjectToWorld" Any [] => SPECIAL, ray(R::ObjectToWorld);
    "ObjectToWorld3x4" Any [] => SPECIAL, ray(R::ObjectToWorld);
    "ObjectToWorld4x3" Any [] => SPECIAL, ray(R::ObjectToWorld);
    "WorldToObject" Any [] => SPECIAL, ray(R::WorldToObject);
    "WorldToObject3x4" Any [] => SPECIAL, ray(R::WorldToObject);
    "WorldToObject4x3" Any [] => SPECIAL, ray(R::WorldToObject);
    "InstanceIndex" Any [] => UINT, ray(R::InstanceIndex);
    "InstanceID" Any [] => UINT, ray(R::InstanceId);
    "GeometryIndex" Any [] => UINT, ray(R::GeometryIndex);
    "PrimitiveIndex" Any [] => UINT, ray(R::PrimitiveIndex);
    "TraceRay" Any [SPECIAL, UINT, UINT, UINT, UINT, UINT, SPECIAL, SPECIAL] => VOID, TraceRay;
    "CallShader" Any [UINT, SPECIAL] => VOID, CallShader;
    "ReportHit" Any [float(1), UINT, SPECIAL] => BOOL, ReportHit;
    "IgnoreHit" Any [] => VOID, IgnoreHit;
    "AcceptHitAndEndSearch" Any [] => VOID, EndSearch;
    "SetMeshOutputCounts" Any [UINT, UINT] => VOID, SetMeshCounts;
    "DispatchMesh" Any [UINT, UINT, UINT, SPECIAL] => VOID, DispatchMesh;

    "vk::RawBufferLoad" Any [SPECIAL] => SPECIAL, LoadAddress;
    "vk::RawBufferLoad" Any [SPECIAL, UINT] => SPECIAL, LoadAddress;
    "vk::RawBufferStore" Any [SPECIAL, SPECIAL] => VOID, StoreAddress;
    "vk::RawBufferStore" Any [SPECIAL, SPECIAL, UINT] => VOID, StoreAddress;
    "vk::ReadClock" Any [UINT] => fixed(Scalar::Uint64, 1), ReadClock;
    "Barrier" Any [SPECIAL, UINT] => VOID, Barrier;
    "isnormal" Float [T] => BOOLS, IsNormal;

    @exchanges
    "InterlockedCompareStoreFloatBitwise" [SPECIAL, t(1), t(1)];
    "InterlockedCompareExchangeFloatBitwise" [SPECIAL, t(1), t(1), out(t(1))];
}
