//! The methods of resources and streams, one row for each form.

use ferrofx_ir::types::Scalar;

use super::{Atomic, ExprId, List, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The whole family: the arguments' roles tell which.
    Sample,
    SampleCmpLevelZero,
    /// With the channel. It compares if there is a `Reference`.
    Gather(u8),
    GatherRaw,
    /// The whole family, as for `Sample`.
    WriteFeedback,
    /// Of a texture, typed UAV or structured buffer; also `.mips[level][at]` and `.sample[n][at]`.
    Load,
    /// With the number of words.
    LoadRaw(u8),
    StoreRaw(u8),
    InterlockedRaw(Atomic),
    GetDimensions,
    GetSamplePosition,
    LevelOfDetail,
    LevelOfDetailUnclamped,
    IncrementCounter,
    DecrementCounter,
    Append,
    Consume,
    /// A stream's `Append`.
    Emit,
    RestartStrip,
}

/// What an argument is for. The type of an input follows from this and the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Sampler,
    ComparisonSampler,
    /// The texture that feedback is about.
    Texture,
    /// Floats, with the array layer (but for the level queries, which take `Axes`).
    Coordinates,
    Axes,
    /// Integers, with the array layer. Also the index of a structure, and a byte address.
    Address,
    /// `Address` with the mip level as one more lane.
    AddressAndLevel,
    Bias,
    /// A float for sampling, and otherwise a `uint`.
    Level,
    Reference,
    Ddx,
    Ddy,
    /// Integers, one for each axis.
    Offset,
    /// With `Offset`, the four offsets of a gather.
    Offset2,
    Offset3,
    Offset4,
    Clamp,
    SampleIndex,
    Comparand,
    /// For a raw atomic, a `float`, `int` or `uint`, which is also the type of the old value.
    Value,
    // The rest are outputs: places of their own types.
    Status,
    Original,
    /// For a buffer, its elements, or its bytes if it is raw.
    Width,
    Height,
    /// Or the number of layers.
    Depth,
    Levels,
    Samples,
    Stride,
}

impl Role {
    pub fn is_output(self) -> bool {
        self as u8 >= Role::Status as u8
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub role: Role,
    pub value: ExprId,
}

impl Unit {
    pub fn argument(&self, arguments: List<Argument>, role: Role) -> Option<ExprId> {
        self[arguments].iter().find(|argument| argument.role == role).map(|found| found.value)
    }
}

bitflags::bitflags! {
    /// Kinds of object that have methods.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Objects: u32 {
        const BUFFER = 1 << 0;
        const T1D = 1 << 1;
        const T1D_ARRAY = 1 << 2;
        const T2D = 1 << 3;
        const T2D_ARRAY = 1 << 4;
        const MS = 1 << 5;
        const MS_ARRAY = 1 << 6;
        const T3D = 1 << 7;
        const CUBE = 1 << 8;
        const CUBE_ARRAY = 1 << 9;
        const RW_BUFFER = 1 << 10;
        const RW_1D = 1 << 11;
        const RW_1D_ARRAY = 1 << 12;
        const RW_2D = 1 << 13;
        const RW_2D_ARRAY = 1 << 14;
        const RW_MS = 1 << 15;
        const RW_MS_ARRAY = 1 << 16;
        const RW_3D = 1 << 17;
        const RAW = 1 << 20;
        const RW_RAW = 1 << 21;
        const STRUCTURED = 1 << 22;
        const RW_STRUCTURED = 1 << 23;
        const APPEND = 1 << 24;
        const CONSUME = 1 << 25;
        const STREAM = 1 << 26;
        const FEEDBACK = 1 << 27;

        const PLANES = Self::T2D.bits() | Self::T2D_ARRAY.bits();
        const COMPARABLE = Self::T1D.bits() | Self::T1D_ARRAY.bits() | Self::PLANES.bits();
        const GRIDS = Self::COMPARABLE.bits() | Self::T3D.bits();
        const CUBES = Self::CUBE.bits() | Self::CUBE_ARRAY.bits();
        const RW_TYPED = 0x1f << 10 | Self::RW_3D.bits();
    }
}

#[derive(Debug)]
pub struct MethodRow {
    pub name: &'static str,
    pub objects: Objects,
    pub method: Method,
    pub roles: &'static [Role],
    /// How many of the roles a call must give.
    pub required: usize,
}

impl MethodRow {
    /// What an atomic method of shader model 6.6 works on.
    pub fn wide_scalar(&self) -> Option<Scalar> {
        if self.name.ends_with("64") {
            Some(Scalar::Uint64)
        } else {
            self.name.contains("Float").then_some(Scalar::Float)
        }
    }
}

macro_rules! methods {
    ($table:ident: $($name:literal $($object:ident)|+ ($($role:ident),* $(; $($optional:ident),+)?) $method:expr;)*) => {
        pub static $table: &[MethodRow] = {
            use Method::*;
            &[$(MethodRow {
                name: $name,
                objects: Objects::empty()$(.union(Objects::$object))+,
                method: $method,
                roles: &[$(Role::$role,)* $($(Role::$optional),+)?],
                required: <[Role]>::len(&[$(Role::$role),*]),
            },)*]
        };
    };
}

// name, objects (required arguments; optional ones) method. `GatherRed` and its like have the rows
// of `Gather*`, and `GatherCmpRed` those of `GatherCmp*`.
methods! {
    METHODS:
    "Sample" GRIDS (Sampler, Coordinates; Offset, Clamp, Status) Sample;
    "Sample" CUBES (Sampler, Coordinates; Clamp, Status) Sample;
    "SampleLevel" GRIDS (Sampler, Coordinates, Level; Offset, Status) Sample;
    "SampleLevel" CUBES (Sampler, Coordinates, Level; Status) Sample;
    "Load" GRIDS (AddressAndLevel; Offset, Status) Load;
    "Load" MS | MS_ARRAY (Address, SampleIndex; Offset, Status) Load;
    "Load" BUFFER | RW_TYPED | STRUCTURED | RW_STRUCTURED (Address; Status) Load;
    "Load" RAW | RW_RAW (Address; Status) LoadRaw(1);
    "Load2" RAW | RW_RAW (Address; Status) LoadRaw(2);
    "Load3" RAW | RW_RAW (Address; Status) LoadRaw(3);
    "Load4" RAW | RW_RAW (Address; Status) LoadRaw(4);
    "Store" RW_RAW (Address, Value) StoreRaw(1);
    "Store2" RW_RAW (Address, Value) StoreRaw(2);
    "Store3" RW_RAW (Address, Value) StoreRaw(3);
    "Store4" RW_RAW (Address, Value) StoreRaw(4);
    "SampleBias" GRIDS (Sampler, Coordinates, Bias; Offset, Clamp, Status) Sample;
    "SampleBias" CUBES (Sampler, Coordinates, Bias; Clamp, Status) Sample;
    "SampleGrad" GRIDS (Sampler, Coordinates, Ddx, Ddy; Offset, Clamp, Status) Sample;
    "SampleGrad" CUBES (Sampler, Coordinates, Ddx, Ddy; Clamp, Status) Sample;
    "SampleCmp" COMPARABLE (ComparisonSampler, Coordinates, Reference; Offset, Clamp, Status) Sample;
    "SampleCmp" CUBES (ComparisonSampler, Coordinates, Reference; Clamp, Status) Sample;
    "SampleCmpLevelZero" COMPARABLE (ComparisonSampler, Coordinates, Reference; Offset, Status) SampleCmpLevelZero;
    "SampleCmpLevelZero" CUBES (ComparisonSampler, Coordinates, Reference; Status) SampleCmpLevelZero;
    "Gather" PLANES (Sampler, Coordinates; Offset, Status) Gather(0);
    "Gather" CUBES (Sampler, Coordinates; Status) Gather(0);
    "Gather*" PLANES (Sampler, Coordinates; Offset, Status) Gather(0);
    "Gather*" PLANES (Sampler, Coordinates, Offset, Offset2, Offset3, Offset4; Status) Gather(0);
    "Gather*" CUBES (Sampler, Coordinates; Status) Gather(0);
    "GatherCmp" PLANES (ComparisonSampler, Coordinates, Reference; Offset, Status) Gather(0);
    "GatherCmp" CUBES (ComparisonSampler, Coordinates, Reference; Status) Gather(0);
    "GatherCmp*" PLANES (ComparisonSampler, Coordinates, Reference; Offset, Status) Gather(0);
    "GatherCmp*" PLANES (ComparisonSampler, Coordinates, Reference, Offset, Offset2, Offset3, Offset4; Status) Gather(0);
    "GatherCmp*" CUBES (ComparisonSampler, Coordinates, Reference; Status) Gather(0);
    "Append" STREAM (Value) Emit;
    "Append" APPEND (Value) Append;
    "RestartStrip" STREAM () RestartStrip;
    "Consume" CONSUME () Consume;
    "IncrementCounter" RW_STRUCTURED () IncrementCounter;
    "DecrementCounter" RW_STRUCTURED () DecrementCounter;
    "GetDimensions" BUFFER | T1D | RW_BUFFER | RW_1D | RAW | RW_RAW (Width) GetDimensions;
    "GetDimensions" T1D (Level, Width, Levels) GetDimensions;
    "GetDimensions" T1D_ARRAY | RW_1D_ARRAY (Width, Depth) GetDimensions;
    "GetDimensions" T1D_ARRAY (Level, Width, Depth, Levels) GetDimensions;
    "GetDimensions" T2D | CUBE | RW_2D (Width, Height) GetDimensions;
    "GetDimensions" T2D | CUBE (Level, Width, Height, Levels) GetDimensions;
    "GetDimensions" T2D_ARRAY | CUBE_ARRAY | T3D | RW_2D_ARRAY | RW_3D (Width, Height, Depth) GetDimensions;
    "GetDimensions" T2D_ARRAY | CUBE_ARRAY | T3D (Level, Width, Height, Depth, Levels) GetDimensions;
    "GetDimensions" MS (Width, Height, Samples) GetDimensions;
    "GetDimensions" MS_ARRAY (Width, Height, Depth, Samples) GetDimensions;
    "GetDimensions" STRUCTURED | RW_STRUCTURED | APPEND | CONSUME (Width, Stride) GetDimensions;
    "GetSamplePosition" MS | MS_ARRAY (SampleIndex) GetSamplePosition;
    "CalculateLevelOfDetail" GRIDS | CUBES (Sampler, Axes) LevelOfDetail;
    "CalculateLevelOfDetailUnclamped" GRIDS | CUBES (Sampler, Axes) LevelOfDetailUnclamped;
    "InterlockedAdd" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Add);
    "InterlockedAnd" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::And);
    "InterlockedOr" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Or);
    "InterlockedXor" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Xor);
    "InterlockedMin" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Min);
    "InterlockedMax" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Max);
    "InterlockedExchange" RW_RAW (Address, Value, Original) InterlockedRaw(Atomic::Exchange);
    "InterlockedCompareStore" RW_RAW (Address, Comparand, Value) InterlockedRaw(Atomic::CompareExchange);
    "InterlockedCompareExchange" RW_RAW (Address, Comparand, Value, Original) InterlockedRaw(Atomic::CompareExchange);
}

// Those that FXC's dialect lacks. The end of an atomic's name says what type it works on.
methods! {
    MODEL_6_METHODS:
    "SampleCmpLevel" COMPARABLE (ComparisonSampler, Coordinates, Reference, Level; Offset, Status) Sample;
    "SampleCmpLevel" CUBES (ComparisonSampler, Coordinates, Reference, Level; Status) Sample;
    "SampleCmpBias" COMPARABLE (ComparisonSampler, Coordinates, Reference, Bias; Offset, Clamp, Status) Sample;
    "SampleCmpBias" CUBES (ComparisonSampler, Coordinates, Reference, Bias; Clamp, Status) Sample;
    "SampleCmpGrad" COMPARABLE (ComparisonSampler, Coordinates, Reference, Ddx, Ddy; Offset, Clamp, Status) Sample;
    "SampleCmpGrad" CUBES (ComparisonSampler, Coordinates, Reference, Ddx, Ddy; Clamp, Status) Sample;
    "GatherRaw" PLANES (Sampler, Coordinates; Offset, Status) GatherRaw;
    "CalculateLevelOfDetail" GRIDS | CUBES (ComparisonSampler, Axes) LevelOfDetail;
    "CalculateLevelOfDetailUnclamped" GRIDS | CUBES (ComparisonSampler, Axes) LevelOfDetailUnclamped;
    "Load" RW_MS | RW_MS_ARRAY (Address, SampleIndex; Status) Load;
    "GetDimensions" RW_MS (Width, Height, Samples) GetDimensions;
    "GetDimensions" RW_MS_ARRAY (Width, Height, Depth, Samples) GetDimensions;
    "GetSamplePosition" RW_MS | RW_MS_ARRAY (SampleIndex) GetSamplePosition;
    "WriteSamplerFeedback" FEEDBACK (Texture, Sampler, Coordinates; Clamp) WriteFeedback;
    "WriteSamplerFeedbackBias" FEEDBACK (Texture, Sampler, Coordinates, Bias; Clamp) WriteFeedback;
    "WriteSamplerFeedbackGrad" FEEDBACK (Texture, Sampler, Coordinates, Ddx, Ddy; Clamp) WriteFeedback;
    "WriteSamplerFeedbackLevel" FEEDBACK (Texture, Sampler, Coordinates, Level) WriteFeedback;
    "InterlockedAdd64" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Add);
    "InterlockedAnd64" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::And);
    "InterlockedOr64" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Or);
    "InterlockedXor64" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Xor);
    "InterlockedMin64" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Min);
    "InterlockedMax64" RW_RAW (Address, Value; Original) InterlockedRaw(Atomic::Max);
    "InterlockedExchange64" RW_RAW (Address, Value, Original) InterlockedRaw(Atomic::Exchange);
    "InterlockedExchangeFloat" RW_RAW (Address, Value, Original) InterlockedRaw(Atomic::Exchange);
    "InterlockedCompareStore64" RW_RAW (Address, Comparand, Value) InterlockedRaw(Atomic::CompareExchange);
    "InterlockedCompareExchange64" RW_RAW (Address, Comparand, Value, Original) InterlockedRaw(Atomic::CompareExchange);
    "InterlockedCompareStoreFloatBitwise" RW_RAW (Address, Comparand, Value) InterlockedRaw(Atomic::CompareExchange);
    "InterlockedCompareExchangeFloatBitwise" RW_RAW (Address, Comparand, Value, Original) InterlockedRaw(Atomic::CompareExchange);
}
