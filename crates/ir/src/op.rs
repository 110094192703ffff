//! The table of operations, and the small enums that instructions hold in `aux` and `imm`.

use bitflags::bitflags;

use crate::{Kind, Operand, Ty};

bitflags! {
    /// What is true of an operation wherever it stands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Lane n of the result depends on lane n of each argument alone.
        const LANEWISE = 1 << 0;
        /// The first two arguments may be swapped.
        const COMMUTATIVE = 1 << 1;
        /// Float arithmetic, which obeys the `PRECISE` and `D3D9` flags.
        const FLOAT = 1 << 2;
        /// Needs its neighbours, so it never moves into control flow that it was not in.
        const CONVERGENT = 1 << 3;
        /// Goes out to a texture or buffer.
        const FETCH = 1 << 4;
        /// Reads what a store may change.
        const READS = 1 << 5;
        /// Stays even when nothing uses its result.
        const EFFECT = 1 << 6;
        /// Changes memory, or lets other threads do so.
        const WRITES = 1 << 7;
        /// A marker of structure, an exit, or a block's result.
        const CONTROL = 1 << 8;
        /// Ends an arm.
        const EXIT = 1 << 9;
        /// Usually needs no machine instruction.
        const FREE = 1 << 10;
        /// What it gives depends on where it runs. It is never shared with an equal instruction, and a branch around
        /// it is never flattened; but it goes if nothing uses its result.
        const PINNED = 1 << 11;
        /// Only shader model 6 has it. A back end without it calls [`crate::Shader::refuse_model_6`].
        const MODEL_6 = 1 << 12;
    }
}

/// How the type of a result follows from the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    /// The kind and width of the last argument.
    Same,
    Bool,
    Int,
    Float,
    Double,
    /// One lane of the arguments' kind.
    Scalar,
    /// Whoever emits the instruction says.
    Given,
    Nothing,
}

pub struct OpInfo {
    pub name: &'static str,
    /// The number of arguments, absent ones included, or [`VARIADIC`].
    pub arity: u8,
    pub yields: Yields,
    pub traits: Traits,
}

pub const VARIADIC: u8 = u8::MAX;

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $arity:tt $yields:ident $($traits:ident)|*;)*) => {
        /// In the notes, `[a, b?]` lists the arguments; one with a `?` may be [`crate::Operand::NONE`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $op,)* }

        static TABLE: &[OpInfo] = &[$(OpInfo {
            name: $name,
            arity: $arity,
            yields: Yields::$yields,
            traits: Traits::empty()$(.union(Traits::$traits))*,
        },)*];
    };
}

operations! {
    /// Left by the builder in place of what it removed. The optimiser's output has none.
    Nop             "nop"           0 Nothing FREE;
    /// Visible everywhere, wherever it stands. Read it with [`crate::Body::constant`]. One of 64 bits is always one lane.
    Const           "const"         0 Given   FREE;
    /// One lane of anything, visible everywhere. A non-zero `imm` is one more than an index in `Body::deferred_errors`.
    Undefined       "undefined"     0 Given   FREE;
    /// `[x, y, z?, w?]`: a vector of single lanes, none of which is a `Compose` itself.
    Compose         "compose"       4 Given   FREE;
    /// `[condition, if_true, if_false]`, all of one width. Keeps bits exactly.
    Select          "select"        3 Same    LANEWISE;
    /// Between an integer and a float of the same width.
    Bitcast         "bitcast"       1 Given   LANEWISE | FREE;

    FNeg            "fneg"          1 Same    LANEWISE | FLOAT | FREE;
    FAbs            "fabs"          1 Same    LANEWISE | FLOAT | FREE;
    /// A NaN gives 0.
    Saturate        "saturate"      1 Same    LANEWISE | FLOAT | FREE;
    FAdd            "fadd"          2 Same    LANEWISE | FLOAT | COMMUTATIVE;
    FMul            "fmul"          2 Same    LANEWISE | FLOAT | COMMUTATIVE;
    FDiv            "fdiv"          2 Same    LANEWISE | FLOAT;
    /// `a * b + c`, fused or not. Only code that is folded exactly has it; elsewhere the builder splits it, and back ends fuse.
    FMad            "fmad"          3 Same    LANEWISE | FLOAT | COMMUTATIVE;
    /// `a * b + c`, rounded once. The back ends have it for doubles only.
    Fma             "fma"           3 Same    LANEWISE | FLOAT | COMMUTATIVE;
    /// Drops a NaN, as does `FMax`.
    FMin            "fmin"          2 Same    LANEWISE | FLOAT | COMMUTATIVE;
    FMax            "fmax"          2 Same    LANEWISE | FLOAT | COMMUTATIVE;
    /// Of two to four lanes.
    Dot             "dot"           2 Scalar  FLOAT | COMMUTATIVE;
    /// Perlin noise at a point of one to four lanes. Only an effect's runtime can compute it.
    Noise           "noise"         1 Scalar  FLOAT;
    Rcp             "rcp"           1 Same    LANEWISE | FLOAT;
    Rsq             "rsq"           1 Same    LANEWISE | FLOAT;
    Sqrt            "sqrt"          1 Same    LANEWISE | FLOAT;
    Exp2            "exp2"          1 Same    LANEWISE | FLOAT;
    Log2            "log2"          1 Same    LANEWISE | FLOAT;
    Sin             "sin"           1 Same    LANEWISE | FLOAT;
    Cos             "cos"           1 Same    LANEWISE | FLOAT;
    /// From here to `IsNormal`, only shader model 6 has the function as one operation, and none takes a `Double`.
    Tan             "tan"           1 Same    LANEWISE | FLOAT;
    Asin            "asin"          1 Same    LANEWISE | FLOAT;
    Acos            "acos"          1 Same    LANEWISE | FLOAT;
    Atan            "atan"          1 Same    LANEWISE | FLOAT;
    Sinh            "sinh"          1 Same    LANEWISE | FLOAT;
    Cosh            "cosh"          1 Same    LANEWISE | FLOAT;
    Tanh            "tanh"          1 Same    LANEWISE | FLOAT;
    /// Has the sign of the dividend.
    FRem            "frem"          2 Same    LANEWISE | FLOAT;
    /// This and the next three are folded only for a constant, whatever is assumed of floats.
    IsNan           "is_nan"        1 Bool    LANEWISE | FLOAT;
    IsInf           "is_inf"        1 Bool    LANEWISE | FLOAT;
    IsFinite        "is_finite"     1 Bool    LANEWISE | FLOAT;
    IsNormal        "is_normal"     1 Bool    LANEWISE | FLOAT;
    Frac            "frac"          1 Same    LANEWISE | FLOAT;
    Floor           "floor"         1 Same    LANEWISE | FLOAT;
    Ceil            "ceil"          1 Same    LANEWISE | FLOAT;
    Trunc           "trunc"         1 Same    LANEWISE | FLOAT;
    RoundEven       "round_even"    1 Same    LANEWISE | FLOAT;
    FEq             "feq"           2 Bool    LANEWISE | FLOAT | COMMUTATIVE;
    /// True for a NaN, unlike the other three.
    FNe             "fne"           2 Bool    LANEWISE | FLOAT | COMMUTATIVE;
    FLt             "flt"           2 Bool    LANEWISE | FLOAT;
    FGe             "fge"           2 Bool    LANEWISE | FLOAT;
    /// `aux` is a [`Derivative`].
    DerivX          "deriv_x"       1 Same    LANEWISE | FLOAT | CONVERGENT;
    DerivY          "deriv_y"       1 Same    LANEWISE | FLOAT | CONVERGENT;

    INeg            "ineg"          1 Same    LANEWISE | FREE;
    IAdd            "iadd"          2 Same    LANEWISE | COMMUTATIVE;
    IMul            "imul"          2 Same    LANEWISE | COMMUTATIVE;
    SMulHigh        "smul_high"     2 Same    LANEWISE | COMMUTATIVE;
    UMulHigh        "umul_high"     2 Same    LANEWISE | COMMUTATIVE;
    /// `UDiv` of the magnitudes, negated if the signs differ.
    SDiv            "sdiv"          2 Same    LANEWISE;
    /// `URem` of the magnitudes, negated if the dividend is negative.
    SRem            "srem"          2 Same    LANEWISE;
    /// By zero, all ones; so too `URem`.
    UDiv            "udiv"          2 Same    LANEWISE;
    URem            "urem"          2 Same    LANEWISE;
    SMin            "smin"          2 Same    LANEWISE | COMMUTATIVE;
    SMax            "smax"          2 Same    LANEWISE | COMMUTATIVE;
    UMin            "umin"          2 Same    LANEWISE | COMMUTATIVE;
    UMax            "umax"          2 Same    LANEWISE | COMMUTATIVE;
    /// On integers or `Bool`s, as are `Or`, `Xor` and `Not`.
    And             "and"           2 Same    LANEWISE | COMMUTATIVE;
    Or              "or"            2 Same    LANEWISE | COMMUTATIVE;
    Xor             "xor"           2 Same    LANEWISE | COMMUTATIVE;
    Not             "not"           1 Same    LANEWISE;
    /// Shifts take the count modulo the kind's width.
    Shl             "shl"           2 Same    LANEWISE;
    SShr            "sshr"          2 Same    LANEWISE;
    UShr            "ushr"          2 Same    LANEWISE;
    /// On integers. Given `Bool`s, the builder makes an `Xor` of this and of `INe`.
    IEq             "ieq"           2 Bool    LANEWISE | COMMUTATIVE;
    INe             "ine"           2 Bool    LANEWISE | COMMUTATIVE;
    SLt             "slt"           2 Bool    LANEWISE;
    SGe             "sge"           2 Bool    LANEWISE;
    ULt             "ult"           2 Bool    LANEWISE;
    UGe             "uge"           2 Bool    LANEWISE;
    CountBits       "count_bits"    1 Same    LANEWISE;
    /// All ones when there is no such bit, as for the next two.
    FirstBitLow     "first_bit_low" 1 Same    LANEWISE;
    /// Counted from the top, as in the bytecode.
    FirstBitHigh    "first_bit_high" 1 Same   LANEWISE;
    /// The first bit from the top that differs from the sign.
    FirstBitSigned  "first_bit_signed" 1 Same LANEWISE;
    ReverseBits     "reverse_bits"  1 Same    LANEWISE;
    /// `[width, offset, value]`, with width and offset modulo the kind's width.
    UBitExtract     "ubit_extract"  3 Same    LANEWISE;
    SBitExtract     "sbit_extract"  3 Same    LANEWISE;
    /// `[width, offset, field, base]`.
    BitInsert       "bit_insert"    4 Same    LANEWISE;
    /// `[reference, source, sum]`: the bytecode's `msad`. On `Int` alone.
    Msad            "msad"          3 Same    LANEWISE;

    /// To an `Int`, or with [`crate::Builder::convert`] to any width. Clamps, and a NaN gives 0; so too `FToU`.
    FToS            "f_to_s"        1 Int     LANEWISE;
    FToU            "f_to_u"        1 Int     LANEWISE;
    /// This and the next two round once, to the nearest even number.
    SToF            "s_to_f"        1 Given   LANEWISE;
    UToF            "u_to_f"        1 Given   LANEWISE;
    /// Between floats of two widths.
    FConvert        "f_convert"     1 Given   LANEWISE;
    /// Between integers of two widths: drops the high bits, or repeats the sign in them.
    SConvert        "s_convert"     1 Given   LANEWISE;
    /// As `SConvert`, but fills with zeros.
    UConvert        "u_convert"     1 Given   LANEWISE;
    /// To the low 16 bits, rounding towards zero.
    F32ToF16        "f32_to_f16"    1 Int     LANEWISE;
    F16ToF32        "f16_to_f32"    1 Float   LANEWISE;
    /// `[low, high]`. Memory holds no `Double`, so one passes through these three.
    MakeDouble      "make_double"   2 Double  LANEWISE | FREE;
    DoubleLow       "double_low"    1 Int     LANEWISE | FREE;
    DoubleHigh      "double_high"   1 Int     LANEWISE | FREE;

    /// `[point?, index?]`: every lane of the element that the [`crate::Port`] in `imm` names. `point` is the vertex or
    /// control point. An `index` of n reads the same lanes, n registers on.
    Input           "input"         2 Given   FREE;
    /// `[value, index?]`: to the lanes in the mask `aux` of the port `imm`. `value` has one lane for each.
    Output          "output"        2 Nothing EFFECT | FREE;
    /// `imm` is a [`Builtin`].
    Builtin         "builtin"       0 Given   FREE;
    /// `[_, index?]`: as `Input`, at the centroid.
    EvalCentroid    "eval_centroid" 2 Given   ;
    /// `[sample, index?]`.
    EvalSample      "eval_sample"   2 Given   ;
    /// `[offset, index?]`: two `Int` lanes, in sixteenths of a pixel.
    EvalSnapped     "eval_snapped"  2 Given   ;

    /// `[index]`: an element of the [`crate::Local`] in `imm`. Out of range, it is undefined but harmless.
    LoadLocal       "load_local"    1 Given   READS;
    /// `[index, value]`: to the lanes in the mask `aux`. `value` has one lane for each. It stays if a load does.
    StoreLocal      "store_local"   2 Nothing WRITES;
    /// `[index]`: an element of the [`crate::Table`] in `imm`, or zero.
    LoadTable       "load_table"    1 Given   FREE;

    /// `[index?]`: the [`crate::Resource`] in `imm`. An array, and only an array, has an index, from its own start.
    Handle          "handle"        1 Given   FREE;
    /// `[index]`: the class in one slot of the [`crate::InterfaceVariable`] in `imm`. It is only ever a `Switch`'s selector.
    ClassOf         "class_of"      1 Given   FREE;
    /// `[index]`: where that slot's instance lies: its buffer, its first register there, its first texture and sampler.
    Instance        "instance"      1 Given   FREE;
    /// `[buffer, index?]`: four lanes from register `imm + index` of a constant or texture buffer.
    /// Register `imm` lies within the variable that is read.
    LoadConstant    "load_constant" 2 Given   FREE;
    /// `[buffer, byte]`: one to four lanes. This, the next three and `Atomic` may also be of 16 bits, or `Int64`.
    LoadRaw         "load_raw"      2 Given   FETCH | READS;
    /// `[buffer, element, byte]`.
    LoadStructured  "load_structured" 3 Given FETCH | READS;
    /// `[buffer, byte, value]`.
    StoreRaw        "store_raw"     3 Nothing EFFECT | WRITES;
    /// `[buffer, element, byte, value]`.
    StoreStructured "store_structured" 4 Nothing EFFECT | WRITES;
    /// `[view, coordinates, level or sample?, offset?]`: four lanes. Coordinates are `Dimension::coordinates` `Int`s.
    /// Buffers and UAVs have no level. From shader model 6.7 on, no offset need be a constant.
    LoadTexel       "load_texel"    4 Given   FETCH | READS;
    /// `[uav, coordinates, value]`: four lanes. If the view is multisampled, the sample follows the coordinates.
    StoreTexel      "store_texel"   3 Nothing EFFECT | WRITES;
    /// `[memory, address, value, compare?]`: gives the old value. `aux` is an [`Atomic`]. The address is a
    /// typed view's coordinates, a raw one's byte, or a structured one's element and byte.
    Atomic          "atomic"        4 Given   EFFECT | WRITES;
    /// `[uav]`: gives the counter's value from before.
    CounterIncrement "counter_increment" 1 Given EFFECT | WRITES;
    /// `[uav]`: gives the counter's value from after.
    CounterDecrement "counter_decrement" 1 Given EFFECT | WRITES;

    /// The arguments of this and the next seven are a [`Sampling`]. They give four lanes.
    Sample          "sample"        8 Given   FETCH | CONVERGENT;
    SampleBias      "sample_bias"   8 Given   FETCH | CONVERGENT;
    SampleLevel     "sample_level"  8 Given   FETCH;
    SampleGrad      "sample_grad"   8 Given   FETCH;
    /// Gives one lane, as does the next.
    SampleCompare   "sample_compare" 8 Given  FETCH | CONVERGENT;
    SampleCompareZero "sample_compare_zero" 8 Given FETCH;
    /// `aux` is the channel. The offset need not be a constant.
    Gather          "gather"        8 Given   FETCH;
    GatherCompare   "gather_compare" 8 Given  FETCH;
    /// `[fetch]`: the residency code of the load, sample or gather that made the argument.
    Status          "status"        1 Given   FREE;
    /// `[status]`.
    IsResident      "is_resident"   1 Bool    ;
    /// `[texture, sampler, coordinates]`: the clamped level, then the unclamped. Coordinates have no layer.
    QueryLod        "query_lod"     3 Given   FETCH | CONVERGENT;
    /// `[view, level]`: four `Int`s, as from `resinfo_uint`: the sizes and layer count, zeros, and the levels in w.
    QuerySize       "query_size"    2 Given   FETCH;
    /// `[buffer]`: its elements, or a raw one's bytes.
    QueryLength     "query_length"  1 Given   FETCH;
    /// `[texture?]`: its sample count, or the rasterizer's.
    QuerySamples    "query_samples" 1 Given   FETCH;
    /// `[texture?, sample]`: two `Float`s, from the pixel's centre.
    SamplePosition  "sample_position" 2 Given FETCH;

    /// `aux` holds [`BarrierFlags`].
    Barrier         "barrier"       0 Nothing EFFECT | WRITES | CONVERGENT;
    /// `[condition]`. The pixel goes on as a helper.
    Discard         "discard"       1 Nothing EFFECT;
    /// `imm` is the stream, as for `Cut`.
    Emit            "emit"          0 Nothing EFFECT;
    Cut             "cut"           0 Nothing EFFECT;
    /// `printf`, or `errorf` if `aux` is 1. `imm` is an index in `Body::strings`.
    Print           "print"  VARIADIC Nothing EFFECT;
    Abort           "abort"         0 Nothing EFFECT;

    /// `[value?, lane or mask?]`: `aux` is a [`crate::WaveOp`], and `imm` its [`crate::Combine`].
    Wave            "wave"          2 Given   MODEL_6 | PINNED | CONVERGENT;
    /// `imm` is a [`crate::SystemInput`]. For barycentrics, `aux` is a [`crate::SamplePlace`].
    SystemInput     "system_input"  0 Given   MODEL_6 | PINNED | FREE;
    /// `[vertex]`: as `Input`, at one vertex of the primitive.
    InputAtVertex   "input_at_vertex" 1 Given MODEL_6;
    /// `[default]`: Vulkan's specialisation constant number `imm`. The default is a constant.
    SpecConstant    "spec_constant" 1 Given   MODEL_6 | FREE;
    /// `[a, b, sum]`: adds the products of the four bytes of `a` and `b`, which are signed if `aux` is 1.
    PackedDot       "packed_dot"    3 Given   MODEL_6;
    /// As `SampleCompare`, with the arguments of `SampleLevel`, `SampleBias` and `SampleGrad`.
    SampleCompareLevel "sample_compare_level" 8 Given MODEL_6 | FETCH;
    SampleCompareBias "sample_compare_bias" 8 Given MODEL_6 | FETCH | CONVERGENT;
    SampleCompareGrad "sample_compare_grad" 8 Given MODEL_6 | FETCH;
    /// As `Gather`, but gives each texel's bits as one integer of any width.
    GatherRaw       "gather_raw"    8 Given   MODEL_6 | FETCH;
    /// Records what a sample would read. The arguments are a [`Sampling`] whose `reference` is the feedback map, and
    /// `aux` is a [`FeedbackLevel`].
    WriteFeedback   "write_feedback" 8 Nothing MODEL_6 | EFFECT;
    /// Vulkan's `Int64` clock. `imm` is SPIR-V's scope.
    ReadClock       "read_clock"    0 Given   MODEL_6 | EFFECT;
    /// `[attachment, sample?]`: four lanes, at the pixel's own place.
    LoadSubpass     "load_subpass"  2 Given   MODEL_6 | FETCH;
    /// `[address, byte]`: one to four lanes, from an `Int64` address in the device's memory.
    LoadAddress     "load_address"  2 Given   MODEL_6 | FETCH | PINNED;
    /// `[address, byte, value]`.
    StoreAddress    "store_address" 3 Nothing MODEL_6 | EFFECT | WRITES;
    /// `[address, byte, value, compare?]`: as `Atomic`.
    AtomicAddress   "atomic_address" 4 Given  MODEL_6 | EFFECT | WRITES;

    /// `[query, scene, flags, mask, origin, t_min, direction, t_max]`. A query is a constant that names it.
    StartQuery      "start_query"   8 Nothing MODEL_6 | EFFECT;
    /// `[query, t?]`: `aux` is a [`crate::QueryStep`].
    StepQuery       "step_query"    2 Given   MODEL_6 | EFFECT;
    /// `[query?]`: of that query, or of the ray that the shader runs for. `imm` holds a [`crate::RayRead`].
    ReadRay         "read_ray"      1 Given   MODEL_6 | PINNED;
    /// `[scene, (flags, mask, offset, stride), miss, origin, t_min, direction, t_max]`. `imm` is the payload's
    /// [`crate::Record`].
    TraceRay        "trace_ray"     8 Nothing MODEL_6 | EFFECT | WRITES;
    /// `[shader]`. `imm` is the [`crate::Record`] of its data.
    CallShader      "call_shader"   1 Nothing MODEL_6 | EFFECT | WRITES;
    /// `[t, kind]`: whether the hit was accepted.
    ReportHit       "report_hit"    2 Given   MODEL_6 | EFFECT | WRITES;
    /// Ends an any-hit shader, as does the next.
    IgnoreHit       "ignore_hit"    0 Nothing MODEL_6 | EFFECT;
    EndSearch       "end_search"    0 Nothing MODEL_6 | EFFECT;
    /// Calls the function at `imm` in [`crate::Links::imports`], with its records.
    Call            "call"          0 Nothing MODEL_6 | EFFECT | WRITES;
    /// `[component]`: one scalar of the [`crate::Record`] in `imm`. The component is a constant.
    LoadRecord      "load_record"   1 Given   MODEL_6 | PINNED | FREE;
    /// `[component, value]`.
    StoreRecord     "store_record"  2 Nothing MODEL_6 | EFFECT | FREE;

    /// `[vertices, primitives]`.
    SetMeshCounts   "set_mesh_counts" 2 Nothing MODEL_6 | EFFECT;
    /// `[value, element]`: as `Output`, for one vertex; or for one primitive, if the port's side is `Patch`.
    MeshOutput      "mesh_output"   2 Nothing MODEL_6 | EFFECT | FREE;
    /// `[vertices, primitive]`: to the lanes in the mask `aux`.
    MeshIndices     "mesh_indices"  2 Nothing MODEL_6 | EFFECT | FREE;
    /// `[payload, groups]`: the payload is group-shared memory, and the groups are three `Int`s.
    DispatchMesh    "dispatch_mesh" 2 Nothing MODEL_6 | EFFECT | WRITES | CONVERGENT;

    /// `[condition]`. For this, `Loop` and `Switch`, `aux` is a [`Hint`] and `imm` is the `End`.
    If              "if"            1 Nothing CONTROL;
    /// Every `If` has one. For this, `Default`, `End` and the exits, `imm` is the `If`, `Loop` or `Switch`.
    Else            "else"          0 Nothing CONTROL;
    /// The arguments are the first values of the slots of its `Param`s, which follow it.
    Loop            "loop"   VARIADIC Nothing CONTROL;
    /// `[selector]`, an `Int`.
    Switch          "switch"        1 Nothing CONTROL;
    /// `imm` is the value. A run of `Case`s, perhaps with the `Default`, starts an arm.
    Case            "case"          0 Nothing CONTROL;
    /// Every `Switch` has one.
    Default         "default"       0 Nothing CONTROL;
    /// The construct's `Result`s follow it.
    End             "end"           0 Nothing CONTROL;
    /// Lane n takes slot `imm + n` of the `Loop` or `Continue` that control came from.
    Param           "param"         0 Given   CONTROL;
    /// Lane n takes slot `imm + n` of the `Yield` or `Break` that control came from.
    Result          "result"        0 Given   CONTROL;
    /// Leaves an arm of an `If`. The arguments of an exit are single lanes, one for each slot. Here alone an `Int` may stand
    /// for a `Float` or the reverse, and keeps its bits; an `Undefined` may have any kind.
    Yield           "yield"  VARIADIC Nothing CONTROL | EXIT;
    /// Leaves the innermost `Loop` or `Switch`.
    Break           "break"  VARIADIC Nothing CONTROL | EXIT;
    /// Repeats the innermost `Loop`. No `Switch` lies between.
    Continue        "continue" VARIADIC Nothing CONTROL | EXIT;
    /// Follows a construct that control never comes out of.
    Unreachable     "unreachable"   0 Nothing CONTROL | EXIT;
}

impl Op {
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &TABLE[self as usize]
    }

    /// Whether it has any of `traits`.
    #[inline]
    pub fn is(self, traits: Traits) -> bool {
        self.info().traits.intersects(traits)
    }
}

/// Declares an enum that an instruction stores as a number.
macro_rules! stored_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];
        }
    };
}

pub(crate) use stored_enum;

stored_enum! {
    /// What the source asked of a construct.
    Hint {
        None,
        /// `[branch]`, or `[loop]`.
        Keep,
        Flatten,
        /// `[forcecase]` and `[call]`.
        ForceCase,
        /// In Direct3D 9, `if (c) return;`, whose second arm is the rest of the function.
        EarlyReturn,
        /// The same under `[branch]`, which a gradient in the rest may overrule.
        KeptReturn,
        /// In Direct3D 9, a test that FXC leaves to no `b#` or `i#`, though it may fold to one that
        /// could be: `if (b == true)`, or a `break` in place of a loop's condition.
        Computed,
    }
}

stored_enum! {
    Derivative {
        Any,
        Coarse,
        Fine,
    }
}

stored_enum! {
    /// How the sample that feedback stands for finds its level.
    FeedbackLevel {
        Implicit,
        Bias,
        Level,
        Gradient,
    }
}

stored_enum! {
    Atomic {
        Add,
        And,
        Or,
        Xor,
        SMin,
        SMax,
        UMin,
        UMax,
        Exchange,
        CompareExchange,
    }
}

stored_enum! {
    /// The inputs that have no register in a signature. They are `Int`s, but for the domain location.
    Builtin {
        DispatchThreadId,
        GroupId,
        GroupThreadId,
        GroupIndex,
        /// In hull, domain and geometry shaders. A pixel shader's is an `Input`.
        PrimitiveId,
        GsInstanceId,
        OutputControlPointId,
        /// Which instance of a fork or join phase this is.
        PhaseInstanceId,
        /// Three `Float`s.
        DomainLocation,
        Coverage,
        InnerCoverage,
    }
}

impl Builtin {
    pub fn ty(self) -> Ty {
        match self {
            Self::DispatchThreadId | Self::GroupId | Self::GroupThreadId => Ty::new(Kind::Int, 3),
            Self::DomainLocation => Ty::new(Kind::Float, 3),
            _ => Ty::INT,
        }
    }
}

bitflags! {
    /// The values are those of the bytecode's `sync`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct BarrierFlags: u8 {
        const THREADS = 1;
        const GROUP_SHARED = 2;
        const GROUP_UAV = 4;
        const GLOBAL_UAV = 8;
    }
}

impl BarrierFlags {
    /// What does at least as much as `Barrier(memory, semantics)`, whose flags have HLSL's values.
    pub fn of_model_6_8(memory: u32, semantics: u32) -> BarrierFlags {
        const UAV_MEMORY: u32 = 1;
        const GROUP_SHARED_MEMORY: u32 = 2;
        const GROUP_SYNC: u32 = 1;
        const DEVICE_SCOPE: u32 = 4;
        let mut flags = BarrierFlags::empty();
        if memory & UAV_MEMORY != 0 {
            flags = if semantics & DEVICE_SCOPE != 0 { Self::GLOBAL_UAV } else { Self::GROUP_UAV };
        }
        // A `sync` must name some memory.
        let waits = semantics & GROUP_SYNC != 0;
        flags.set(
            Self::GROUP_SHARED,
            memory & GROUP_SHARED_MEMORY != 0 || waits && flags.is_empty(),
        );
        flags.set(Self::THREADS, waits);
        flags
    }
}

/// The arguments of a sample or gather. Those that the operation does not take are `NONE`.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub texture: Operand,
    pub sampler: Operand,
    /// `Dimension::coordinates` `Float`s.
    pub coordinates: Operand,
    /// `Dimension::axes` `Int`s.
    pub offset: Operand,
    /// In Direct3D 9 any sample may have one, which counts only if a depth texture is bound.
    pub reference: Operand,
    /// The bias, the level, or the gradient in x.
    pub level: Operand,
    pub gradient_y: Operand,
    /// The least level to read.
    pub clamp: Operand,
}

impl Sampling {
    pub fn new(texture: Operand, sampler: Operand, coordinates: Operand) -> Self {
        let none = Operand::NONE;
        Self::from_args(&[texture, sampler, coordinates, none, none, none, none, none])
    }

    pub fn from_args(args: &[Operand]) -> Self {
        let [texture, sampler, coordinates, offset, reference, level, gradient_y, clamp] =
            std::array::from_fn(|at| args[at]);
        Self { texture, sampler, coordinates, offset, reference, level, gradient_y, clamp }
    }

    pub fn args(&self) -> [Operand; 8] {
        let Self { texture, sampler, coordinates, offset, reference, level, gradient_y, clamp } =
            *self;
        [texture, sampler, coordinates, offset, reference, level, gradient_y, clamp]
    }
}
