//! The intrinsic functions, one row each.
//!
//! A row is `Variant "name" Class(parameters) -> result`. The class says which scalar types the
//! generic type `T` may have. After it, `= formula` gives the value as operations of the IR on the
//! arguments `x`, `y` and `z`. A row without one depends on types or on the profile, and has its
//! code in `lower/intrinsic`.

use std::f32::consts::{LN_2, LOG2_E, LOG10_2};

use ferrofx_ir::types::{Dimension, Scalar, TypeId};
use ferrofx_ir::{Derivative, Op};

pub enum Formula {
    Argument(usize),
    Number(f32),
    Apply(Op, &'static [Formula]),
}

macro_rules! formula {
    (x) => { Formula::Argument(0) };
    (y) => { Formula::Argument(1) };
    (z) => { Formula::Argument(2) };
    ($op:ident($($part:tt $(($($inner:tt)*))?),*)) => {
        Formula::Apply(Op::$op, &[$(formula!($part $(($($inner)*))?)),*])
    };
    ($number:tt) => { Formula::Number($number) };
}

const DEGREE: f32 = 1f32.to_radians();
const RADIAN: f32 = 1f32.to_degrees();

/// The scalar types that `T` takes. Others are converted or refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Any,
    /// `bool` becomes `float`.
    Numeric,
    /// Integers and `double` become `float`.
    Float,
    /// Integers become `float`.
    FloatOrDouble,
    Double,
    /// Floats without a suffix become `double`.
    DoubleOrLiteral,
    Integer,
    /// The same, but floats become `int`, and not `uint`.
    Bits,
    Unsigned,
    /// `float`, `int` and `uint`, for the bit casts.
    Word,
    /// The three types of 16 bits, likewise.
    Short,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The shape that all such arguments have in common.
    Common,
    /// The same, but not a matrix.
    CommonVector,
    Scalar,
    /// A scalar, or the first lane of a vector.
    FirstLane,
    Vector(u8),
    Sampler(Dimension),
    Void,
    /// The checker has a rule for this intrinsic alone.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub shape: Shape,
    /// `None` for that of `T`.
    pub scalar: Option<Scalar>,
    pub is_output: bool,
}

#[derive(Debug)]
pub struct IntrinsicRow {
    pub intrinsic: Intrinsic,
    pub name: &'static str,
    pub class: Class,
    pub parameters: &'static [Parameter],
    pub result: Parameter,
}

/// How a Direct3D 9 sampling function picks its level. For all but `Implicit` and `Gradient` the
/// coordinate has four lanes, and the last is the bias, level or divisor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LegacySample {
    Implicit,
    Bias,
    Level,
    Gradient,
    Projected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    Exchange,
    /// Both `InterlockedCompareExchange` and `InterlockedCompareStore`.
    CompareExchange,
}

impl Atomic {
    /// The type as whose bits an exchange passes a number, whatever the memory's type is.
    pub fn word(number: TypeId) -> TypeId {
        TypeId::scalar(match number.numeric_scalar() {
            Some(integer @ (Scalar::Int | Scalar::Uint)) => integer,
            Some(wide @ (Scalar::Int64 | Scalar::Uint64)) => wide,
            _ => Scalar::Float,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Group,
    Device,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TessDomain {
    Triangle,
    Quad,
    Quad2D,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Average,
    Max,
    Min,
}

pub(super) const fn input(shape: Shape, scalar: Option<Scalar>) -> Parameter {
    Parameter { shape, scalar, is_output: false }
}

pub(super) const fn out(parameter: Parameter) -> Parameter {
    Parameter { is_output: true, ..parameter }
}

pub(super) const fn like(scalar: Scalar) -> Parameter {
    input(Shape::Common, Some(scalar))
}

pub(super) const fn fixed(scalar: Scalar, lanes: u8) -> Parameter {
    input(if lanes == 1 { Shape::Scalar } else { Shape::Vector(lanes) }, Some(scalar))
}

pub(super) const fn float(lanes: u8) -> Parameter {
    fixed(Scalar::Float, lanes)
}

pub(super) const fn t(lanes: u8) -> Parameter {
    input(if lanes == 1 { Shape::Scalar } else { Shape::Vector(lanes) }, None)
}

const fn sampler(dimension: Dimension) -> Parameter {
    input(Shape::Sampler(dimension), None)
}

const fn takes_vectors(parameters: &[Parameter]) -> bool {
    matches!(parameters, [first, ..] if !matches!(first.shape, Shape::Common))
}

pub(super) const T: Parameter = input(Shape::Common, None);
const V: Parameter = input(Shape::CommonVector, None);
pub(super) const VOID: Parameter = input(Shape::Void, None);
pub(super) const SPECIAL: Parameter = input(Shape::Special, None);
pub(super) const BOOL: Parameter = fixed(Scalar::Bool, 1);
pub(super) const UINT: Parameter = fixed(Scalar::Uint, 1);
pub(super) const BOOLS: Parameter = like(Scalar::Bool);
const INTS: Parameter = like(Scalar::Int);
const UINTS: Parameter = like(Scalar::Uint);
const FLOATS: Parameter = like(Scalar::Float);
const DOUBLES: Parameter = like(Scalar::Double);
const FIRST_FLOAT: Parameter = input(Shape::FirstLane, Some(Scalar::Float));
const S1D: Parameter = sampler(Dimension::Texture1D);
const S2D: Parameter = sampler(Dimension::Texture2D);
const S3D: Parameter = sampler(Dimension::Texture3D);
const CUBE: Parameter = sampler(Dimension::Cube);
const TRIANGLE: [Parameter; 5] = [float(3), float(1), out(float(3)), out(float(1)), out(float(1))];
const QUAD: [Parameter; 5] = [float(4), float(1), out(float(4)), out(float(2)), out(float(2))];
const QUAD_2D: [Parameter; 5] = [float(4), float(2), out(float(4)), out(float(2)), out(float(2))];

macro_rules! intrinsics {
    (
        $($(#[$doc:meta])* $variant:ident $name:literal $class:ident($($parameter:expr),*)
            -> $result:ident $(($($detail:expr),*))? $(= $op:ident $operands:tt)?;)*
        @families
        $($member:expr, $alias:literal $family_class:ident $parameters:expr => $family_result:expr;)*
        @dxc
        $($other:expr, $same:literal $dxc_class:ident $dxc_parameters:expr => $dxc_result:expr;)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
            /// One operation of the IR, lane by lane.
            Single(Op),
            Derive(Op, Derivative),
            /// `tex2D` and its family.
            Tex(Dimension, LegacySample),
            /// The arguments are the place, the comparand if any, the value, and perhaps a place
            /// for the old value. The values have the place's type, but for an unsigned `Min` or
            /// `Max` of an `int` place, where they are `uint`.
            Interlocked(Atomic),
            /// With whether the group's threads wait for each other.
            Barrier(Memory, bool),
            ProcessTessFactors(TessDomain, Reduction),
            Model6(super::Model6),
        }

        impl Intrinsic {
            #[inline]
            pub fn formula(self) -> Option<&'static Formula> {
                match self {
                    $($(Intrinsic::$variant => Some(&formula!($op $operands)),)?)*
                    _ => None,
                }
            }

            /// Whether it takes whole vectors, and does not work lane by lane.
            #[inline]
            pub fn takes_vectors(self) -> bool {
                match self {
                    $(Intrinsic::$variant => const { takes_vectors(&[$($parameter),*]) },)*
                    _ => false,
                }
            }
        }

        pub static INTRINSICS: &[IntrinsicRow] = {
            use {Atomic as A, Dimension::*, Intrinsic::*, LegacySample::*};
            use {Reduction as R, TessDomain::*};
            &[
                $(IntrinsicRow {
                    intrinsic: $variant,
                    name: $name,
                    class: Class::$class,
                    parameters: &[$($parameter),*],
                    result: $result $(($($detail),*))?,
                },)*
                $(IntrinsicRow {
                    intrinsic: $member,
                    name: $alias,
                    class: Class::$family_class,
                    parameters: &$parameters,
                    result: $family_result,
                },)*
            ]
        };

        /// The rows that DXC has in place of those with the same name.
        pub static DXC_INTRINSICS: &[IntrinsicRow] = {
            use Intrinsic::*;
            &[$(IntrinsicRow {
                intrinsic: $other,
                name: $same,
                class: Class::$dxc_class,
                parameters: &$dxc_parameters,
                result: $dxc_result,
            },)*]
        };
    };
}

// Rows of one name are adjacent, and differ in their number of parameters.
intrinsics! {
    Abort "abort" Any() -> VOID;
    Abs "abs" Numeric(T) -> T;
    Acos "acos" Float(T) -> T;
    All "all" Any(T) -> BOOL;
    Any "any" Any(T) -> BOOL;
    /// Each pair of lanes is one number, with its low half first.
    AddUint64 "AddUint64" Any(UINTS, UINTS) -> UINTS;
    AsDouble "asdouble" Any(UINTS, UINTS) -> DOUBLES = MakeDouble(x, y);
    AsFloat "asfloat" Word(T) -> FLOATS;
    Asin "asin" Float(T) -> T;
    AsInt "asint" Word(T) -> INTS;
    AsUint "asuint" Word(T) -> UINTS;
    SplitDouble "asuint" Any(DOUBLES, out(UINTS), out(UINTS)) -> VOID;
    Atan "atan" Float(T) -> T;
    Atan2 "atan2" Float(T, T) -> T;
    CheckAccessFullyMapped "CheckAccessFullyMapped" Any(UINT) -> BOOL;
    Clamp "clamp" Numeric(T, T, T) -> T;
    Clip "clip" Float(T) -> VOID;
    Cosh "cosh" Float(T) -> T;
    Cross "cross" Float(t(3), t(3)) -> t(3);
    ColorToUbyte4 "D3DCOLORtoUBYTE4" Any(float(4)) -> fixed(Scalar::Int, 4);
    Degrees "degrees" Float(T) -> T = FMul(x, RADIAN);
    /// Of a square matrix, or of a scalar.
    Determinant "determinant" Float(SPECIAL) -> SPECIAL;
    Distance "distance" Float(V, V) -> t(1);
    Dot "dot" Numeric(V, V) -> t(1);
    Dst "dst" Numeric(t(4), t(4)) -> t(4);
    /// A string, then any number of values.
    Errorf "errorf" Any(SPECIAL) -> VOID;
    EvaluateAtCentroid "EvaluateAttributeCentroid" Numeric(T) -> T;
    EvaluateAtSample "EvaluateAttributeAtSample" Numeric(T, UINT) -> T;
    EvaluateSnapped "EvaluateAttributeSnapped" Numeric(T, fixed(Scalar::Int, 2)) -> T;
    Exp "exp" Float(T) -> T = Exp2(FMul(x, LOG2_E));
    FaceForward "faceforward" Float(V, V, V) -> V;
    FirstBitHigh "firstbithigh" Integer(T) -> UINTS;
    Fma "fma" Double(T, T, T) -> T = Fma(x, y, z);
    Fmod "fmod" Float(T, T) -> T;
    Frexp "frexp" Float(T, out(T)) -> T;
    Fwidth "fwidth" Float(T) -> T;
    RenderTargetSampleCount "GetRenderTargetSampleCount" Any() -> input(Shape::Vector(1), Some(Scalar::Uint));
    RenderTargetSamplePosition "GetRenderTargetSamplePosition" Any(fixed(Scalar::Int, 1)) -> float(2);
    IsFinite "isfinite" Float(T) -> BOOLS;
    IsInf "isinf" Float(T) -> BOOLS;
    IsNan "isnan" Float(T) -> BOOLS;
    Ldexp "ldexp" Float(T, T) -> T = FMul(x, Exp2(y));
    Length "length" Float(V) -> t(1);
    Lerp "lerp" Float(T, T, T) -> T;
    Lit "lit" Float(t(1), t(1), t(1)) -> t(4);
    Log "log" Float(T) -> T = FMul(Log2(x), LN_2);
    Log10 "log10" Float(T) -> T = FMul(Log2(x), LOG10_2);
    Mad "mad" Numeric(T, T, T) -> T;
    Max "max" Numeric(T, T) -> T;
    Min "min" Numeric(T, T) -> T;
    Modf "modf" Float(T, out(T)) -> T;
    Msad4 "msad4" Any(UINT, fixed(Scalar::Uint, 2), fixed(Scalar::Uint, 4)) -> fixed(Scalar::Uint, 4);
    /// A matrix with a matrix or vector, of one scalar type and with equal inner sizes. The other
    /// forms of `mul` are a product or `Dot`.
    Mul "mul" Numeric(SPECIAL, SPECIAL) -> SPECIAL;
    Noise "noise" Float(V) -> t(1);
    NonUniformResourceIndex "NonUniformResourceIndex" Any(T) -> T;
    Normalize "normalize" Float(V) -> V;
    Pow "pow" Float(T, T) -> T;
    /// A string, then any number of values.
    Printf "printf" Any(SPECIAL) -> VOID;
    ProcessIsolineTessFactors "ProcessIsolineTessFactors" Any(float(1), float(1), out(float(1)), out(float(1))) -> VOID;
    Radians "radians" Float(T) -> T = FMul(x, DEGREE);
    Rcp "rcp" FloatOrDouble(T) -> T;
    Reflect "reflect" Float(V, V) -> V = FAdd(FMul(y, FNeg(FAdd(Dot(x, y), Dot(x, y)))), x);
    Refract "refract" Float(V, V, input(Shape::FirstLane, None)) -> V;
    Sign "sign" Numeric(T) -> INTS;
    SinCos "sincos" Float(T, out(T), out(T)) -> VOID;
    Sinh "sinh" Float(T) -> T;
    SmoothStep "smoothstep" Float(T, T, T) -> T;
    Step "step" Float(T, T) -> T = Select(FGe(y, x), 1.0, 0.0);
    Tan "tan" Float(T) -> T = FDiv(Sin(x), Cos(x));
    Tanh "tanh" Float(T) -> T;
    /// Of a matrix.
    Transpose "transpose" Any(SPECIAL) -> SPECIAL;

    @families
    Single(Op::Ceil), "ceil" Float [T] => T;
    Single(Op::Cos), "cos" Float [T] => T;
    Single(Op::Exp2), "exp2" Float [T] => T;
    Single(Op::Floor), "floor" Float [T] => T;
    Single(Op::Frac), "frac" Float [T] => T;
    Single(Op::Log2), "log2" Float [T] => T;
    Single(Op::RoundEven), "round" Float [T] => T;
    Single(Op::Rsq), "rsqrt" Float [T] => T;
    Single(Op::Saturate), "saturate" FloatOrDouble [T] => T;
    Single(Op::Sin), "sin" Float [T] => T;
    Single(Op::Sqrt), "sqrt" Float [T] => T;
    Single(Op::Trunc), "trunc" Float [T] => T;
    Single(Op::CountBits), "countbits" Unsigned [T] => T;
    Single(Op::F16ToF32), "f16tof32" Any [UINTS] => FLOATS;
    Single(Op::F32ToF16), "f32tof16" Any [FLOATS] => UINTS;
    Single(Op::FirstBitLow), "firstbitlow" Integer [T] => UINTS;
    Single(Op::ReverseBits), "reversebits" Unsigned [T] => T;

    Derive(Op::DerivX, Derivative::Any), "ddx" Float [T] => T;
    Derive(Op::DerivX, Derivative::Coarse), "ddx_coarse" Float [T] => T;
    Derive(Op::DerivX, Derivative::Fine), "ddx_fine" Float [T] => T;
    Derive(Op::DerivY, Derivative::Any), "ddy" Float [T] => T;
    Derive(Op::DerivY, Derivative::Coarse), "ddy_coarse" Float [T] => T;
    Derive(Op::DerivY, Derivative::Fine), "ddy_fine" Float [T] => T;

    Tex(Texture1D, Implicit), "tex1D" Any [S1D, float(1)] => float(4);
    Tex(Texture1D, Gradient), "tex1D" Any [S1D, FIRST_FLOAT, FIRST_FLOAT, FIRST_FLOAT] => float(4);
    Tex(Texture1D, Gradient), "tex1Dgrad" Any [S1D, FIRST_FLOAT, FIRST_FLOAT, FIRST_FLOAT] => float(4);
    Tex(Texture1D, Bias), "tex1Dbias" Any [S1D, float(4)] => float(4);
    Tex(Texture1D, Level), "tex1Dlod" Any [S1D, float(4)] => float(4);
    Tex(Texture1D, Projected), "tex1Dproj" Any [S1D, float(4)] => float(4);
    Tex(Texture2D, Implicit), "tex2D" Any [S2D, float(2)] => float(4);
    Tex(Texture2D, Gradient), "tex2D" Any [S2D, float(2), float(2), float(2)] => float(4);
    Tex(Texture2D, Gradient), "tex2Dgrad" Any [S2D, float(2), float(2), float(2)] => float(4);
    Tex(Texture2D, Bias), "tex2Dbias" Any [S2D, float(4)] => float(4);
    Tex(Texture2D, Level), "tex2Dlod" Any [S2D, float(4)] => float(4);
    Tex(Texture2D, Projected), "tex2Dproj" Any [S2D, float(4)] => float(4);
    Tex(Texture3D, Implicit), "tex3D" Any [S3D, float(3)] => float(4);
    Tex(Texture3D, Gradient), "tex3D" Any [S3D, float(3), float(3), float(3)] => float(4);
    Tex(Texture3D, Gradient), "tex3Dgrad" Any [S3D, float(3), float(3), float(3)] => float(4);
    Tex(Texture3D, Bias), "tex3Dbias" Any [S3D, float(4)] => float(4);
    Tex(Texture3D, Level), "tex3Dlod" Any [S3D, float(4)] => float(4);
    Tex(Texture3D, Projected), "tex3Dproj" Any [S3D, float(4)] => float(4);
    Tex(Cube, Implicit), "texCUBE" Any [CUBE, float(3)] => float(4);
    Tex(Cube, Gradient), "texCUBE" Any [CUBE, float(3), float(3), float(3)] => float(4);
    Tex(Cube, Gradient), "texCUBEgrad" Any [CUBE, float(3), float(3), float(3)] => float(4);
    Tex(Cube, Bias), "texCUBEbias" Any [CUBE, float(4)] => float(4);
    Tex(Cube, Level), "texCUBElod" Any [CUBE, float(4)] => float(4);
    Tex(Cube, Projected), "texCUBEproj" Any [CUBE, float(4)] => float(4);

    Interlocked(A::Add), "InterlockedAdd" Integer [SPECIAL, t(1)] => VOID;
    Interlocked(A::Add), "InterlockedAdd" Integer [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::And), "InterlockedAnd" Integer [SPECIAL, t(1)] => VOID;
    Interlocked(A::And), "InterlockedAnd" Integer [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::Or), "InterlockedOr" Integer [SPECIAL, t(1)] => VOID;
    Interlocked(A::Or), "InterlockedOr" Integer [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::Xor), "InterlockedXor" Integer [SPECIAL, t(1)] => VOID;
    Interlocked(A::Xor), "InterlockedXor" Integer [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::Min), "InterlockedMin" Integer [SPECIAL, t(1)] => VOID;
    Interlocked(A::Min), "InterlockedMin" Integer [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::Max), "InterlockedMax" Integer [SPECIAL, t(1)] => VOID;
    Interlocked(A::Max), "InterlockedMax" Integer [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::Exchange), "InterlockedExchange" Word [SPECIAL, t(1), out(t(1))] => VOID;
    Interlocked(A::CompareExchange), "InterlockedCompareStore" Integer [SPECIAL, t(1), t(1)] => VOID;
    Interlocked(A::CompareExchange), "InterlockedCompareExchange" Integer [SPECIAL, t(1), t(1), out(t(1))] => VOID;

    Barrier(Memory::Group, false), "GroupMemoryBarrier" Any [] => VOID;
    Barrier(Memory::Group, true), "GroupMemoryBarrierWithGroupSync" Any [] => VOID;
    Barrier(Memory::Device, false), "DeviceMemoryBarrier" Any [] => VOID;
    Barrier(Memory::Device, true), "DeviceMemoryBarrierWithGroupSync" Any [] => VOID;
    Barrier(Memory::All, false), "AllMemoryBarrier" Any [] => VOID;
    Barrier(Memory::All, true), "AllMemoryBarrierWithGroupSync" Any [] => VOID;

    ProcessTessFactors(Triangle, R::Average), "ProcessTriTessFactorsAvg" Any TRIANGLE => VOID;
    ProcessTessFactors(Triangle, R::Max), "ProcessTriTessFactorsMax" Any TRIANGLE => VOID;
    ProcessTessFactors(Triangle, R::Min), "ProcessTriTessFactorsMin" Any TRIANGLE => VOID;
    ProcessTessFactors(Quad, R::Average), "ProcessQuadTessFactorsAvg" Any QUAD => VOID;
    ProcessTessFactors(Quad, R::Max), "ProcessQuadTessFactorsMax" Any QUAD => VOID;
    ProcessTessFactors(Quad, R::Min), "ProcessQuadTessFactorsMin" Any QUAD => VOID;
    ProcessTessFactors(Quad2D, R::Average), "Process2DQuadTessFactorsAvg" Any QUAD_2D => VOID;
    ProcessTessFactors(Quad2D, R::Max), "Process2DQuadTessFactorsMax" Any QUAD_2D => VOID;
    ProcessTessFactors(Quad2D, R::Min), "Process2DQuadTessFactorsMin" Any QUAD_2D => VOID;

    @dxc
    Fma, "fma" DoubleOrLiteral [T, T, T] => T;
    Frexp, "frexp" Any [FLOATS, out(FLOATS)] => FLOATS;
    Refract, "refract" Float [V, V, t(1)] => V;
    RenderTargetSampleCount, "GetRenderTargetSampleCount" Any [] => UINT;
    FirstBitHigh, "firstbithigh" Bits [T] => UINTS;
    Single(Op::CountBits), "countbits" Bits [T] => UINTS;
    Single(Op::FirstBitLow), "firstbitlow" Bits [T] => UINTS;
    Single(Op::ReverseBits), "reversebits" Bits [T] => T;
}
