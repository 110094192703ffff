//! What each profile can do, as one row of one table.
//!
//! Code asks for the feature that it needs, as in `profile.has(Features::ATOMICS)`, and not for a version. A new
//! profile is a row: its name is then accepted, and every stage of the compiler follows its features and limits.

use bitflags::bitflags;

use crate::{Capabilities, Profile, ResourceLimits, Stage, Variant, Version, capabilities};

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        /// Uniforms lie in the `c`, `i` and `b` register sets, and not in constant buffers.
        const REGISTER_SETS = 1 << 0;
        /// A sampler names its texture too.
        const COMBINED_SAMPLERS = 1 << 1;
        /// A semantic names a register of its own. There are no system values, and nothing is packed.
        const FIXED_SEMANTICS = 1 << 2;
        /// Stages meet in fixed colour and texture-coordinate registers. A colour is clamped, and the first is
        /// white unless it is written.
        const FIXED_VARYINGS = 1 << 55;
        /// Zero times anything is zero.
        const ZERO_PRODUCTS = 1 << 3;
        /// `half` asks for partial precision.
        const PARTIAL_PRECISION = 1 << 4;
        /// An `int` is a float that holds a whole number, so it never wraps.
        const UNBOUNDED_INTEGERS = 1 << 5;
        /// The `lit` instruction.
        const LIT = 1 << 6;
        /// A loop counts in an integer register. FXC unrolls most of those that it can count.
        const COUNTED_LOOPS = 1 << 7;

        const LOOPS = 1 << 8;
        /// A loop may end on a test, and not only after its count.
        const BREAKS = 1 << 9;
        const BRANCHES = 1 << 10;
        /// `ddx` and `ddy`, in a stage that has quads.
        const DERIVATIVES = 1 << 11;
        /// Constants can be read at a run-time index.
        const INDEXED_CONSTANTS = 1 << 12;
        /// A sample can be given its level, and a vertex shader can take one.
        const EXPLICIT_LEVELS = 1 << 13;

        /// Integers and operations on their bits.
        const INTEGERS = 1 << 14;
        /// What becomes of a NaN is defined, and roots and logarithms of negative numbers make one.
        const NANS = 1 << 15;
        /// `switch` and `continue`, and gradients within any control flow.
        const JUMPS = 1 << 16;
        /// Local arrays can be read and written at a run-time index.
        const INDEXABLE_TEMPORARIES = 1 << 17;
        /// Inputs can be read at a run-time index.
        const INDEXED_INPUTS = 1 << 18;
        /// Loads of texels, and queries of sizes.
        const TEXEL_LOADS = 1 << 19;
        /// `printf`, `errorf` and `abort`.
        const MESSAGES = 1 << 20;
        const BARRIERS = 1 << 21;
        /// Without them, the runtime works out the distances to `[clipplanes]` from uniforms.
        const CLIP_DISTANCES = 1 << 63;

        /// `Gather`, and comparing samples of texture arrays.
        const GATHER = 1 << 22;
        /// Queries of levels and sample positions, run-time sample indices, and `sample` interpolation.
        const PER_SAMPLE = 1 << 23;
        /// 32 registers between the stages, and not 16.
        const WIDE_SIGNATURES = 1 << 24;

        const DOUBLES = 1 << 25;
        /// Atomic operations, and the counters of buffers.
        const ATOMICS = 1 << 26;
        /// UAVs of every kind, and queries of a buffer's length.
        const UAVS = 1 << 27;
        /// Group-shared memory of any shape, in groups of up to 1,024 threads.
        const SHARED_MEMORY = 1 << 28;
        const TILED_RESOURCES = 1 << 29;
        /// `rcp`, `msad4`, bit fields, and coarse and fine derivatives.
        const EXTENDED_ARITHMETIC = 1 << 30;
        /// Gathers of any channel, with comparisons and run-time offsets.
        const EXTENDED_GATHER = 1 << 31;
        /// `EvaluateAttribute*` and `[earlydepthstencil]`.
        const PIXEL_CONTROL = 1 << 32;
        /// Several streams and instances of a geometry shader.
        const STREAMS = 1 << 33;
        const OBJECTS_IN_STRUCTS = 1 << 34;
        const ROOT_SIGNATURES = 1 << 35;
        /// Calls through interfaces that the application binds.
        const CLASS_LINKAGE = 1 << 36;
        /// Register spaces, and arrays of resources that take a run-time index.
        const DESCRIPTOR_RANGES = 1 << 37;

        /// An effect sets each state in a pass or a state block, and has no state objects.
        const PASS_STATES = 1 << 45;
        /// An effect's blend state can differ for each render target.
        const INDEPENDENT_BLENDING = 1 << 46;
        /// Variables of `min16float` and its family.
        const MINIMUM_PRECISION = 1 << 47;

        /// The container also holds Direct3D 9 code, for the devices of feature level 9.
        const LEVEL_9_CODE = 1 << 56;
        /// The bytecode always has a `dcl_globalFlags`.
        const GLOBAL_FLAGS = 1 << 57;
        /// One instruction can be marked `precise`, so the others may still be refactored.
        const PRECISE_INSTRUCTIONS = 1 << 58;

        /// Shader model 6: the bytecode is DXIL, and the rules for a shader's interface are DXC's.
        const DXIL = 1 << 38;
        /// Wave and quad operations.
        const WAVES = 1 << 39;
        const INT64 = 1 << 40;
        /// `SV_ViewID`, `SV_Barycentrics` and `GetAttributeAtVertex`.
        const VIEWS_AND_BARYCENTRICS = 1 << 41;
        /// `float16_t`, `int16_t` and `uint16_t`, where a flag enables them.
        const NATIVE_16_BIT = 1 << 42;
        /// Acceleration structures, and the stages of ray tracing in a library.
        const RAY_TRACING = 1 << 43;
        /// `dot4add_u8packed` and its family.
        const PACKED_DOTS = 1 << 44;
        const SHADING_RATES = 1 << 48;
        const RAY_QUERIES = 1 << 49;
        /// `WaveMatch` and the `WaveMultiPrefix` family.
        const WAVE_PARTITIONS = 1 << 50;
        /// `ResourceDescriptorHeap` and `SamplerDescriptorHeap`.
        const DESCRIPTOR_HEAPS = 1 << 51;
        /// Atomic operations on 64 bits, and those that compare floats by their bits.
        const WIDE_ATOMICS = 1 << 52;
        /// Compute, mesh and amplification shaders have quads without being asked.
        const GROUP_DERIVATIVES = 1 << 53;
        /// `pack_u8`, `unpack_u8u32` and their families.
        const BYTE_PACKING = 1 << 54;
        /// `SampleCmpLevel`, `GatherRaw`, `RWTexture2DMS`, run-time offsets, samples of integers, `QuadAny` and `QuadAll`.
        const ADVANCED_TEXTURES = 1 << 59;
        /// `SampleCmpBias` and `SampleCmpGrad`, level queries with a comparison sampler, and `Barrier`.
        const EXTENDED_COMPARISONS = 1 << 60;
        /// `SV_StartVertexLocation` and `SV_StartInstanceLocation`.
        const DRAW_PARAMETERS = 1 << 61;
        const SAMPLER_FEEDBACK = 1 << 62;
    }
}

macro_rules! features {
    ($($name:ident = $($part:ident)|+;)*) => {
        impl Features {
            $(const $name: Features = Features::empty()$(.union(Features::$part))+;)*
        }
    };
}

features! {
    DIRECT3D_9 = REGISTER_SETS | COMBINED_SAMPLERS | FIXED_SEMANTICS | ZERO_PRODUCTS | PARTIAL_PRECISION
        | UNBOUNDED_INTEGERS | COUNTED_LOOPS | PASS_STATES;
    VERTEX_1 = DIRECT3D_9 | LIT | INDEXED_CONSTANTS;
    VERTEX_2 = VERTEX_1 | LOOPS | BRANCHES;
    MODEL_3 = DIRECT3D_9 | LOOPS | BREAKS | BRANCHES | DERIVATIVES | EXPLICIT_LEVELS;
    LEVEL_9 = LEVEL_9_CODE | COUNTED_LOOPS | MINIMUM_PRECISION;
    VERTEX_LEVEL_9 = LEVEL_9 | INDEXED_CONSTANTS | LOOPS | BRANCHES;
    MODEL_4_0 = LOOPS | BREAKS | BRANCHES | DERIVATIVES | INDEXED_CONSTANTS | EXPLICIT_LEVELS | INTEGERS | NANS
        | JUMPS | INDEXABLE_TEMPORARIES | INDEXED_INPUTS | TEXEL_LOADS | MESSAGES | BARRIERS | CLIP_DISTANCES
        | MINIMUM_PRECISION;
    MODEL_4_1 = MODEL_4_0 | GATHER | PER_SAMPLE | WIDE_SIGNATURES | GLOBAL_FLAGS | INDEPENDENT_BLENDING;
    MODEL_5 = MODEL_4_1 | DOUBLES | ATOMICS | UAVS | SHARED_MEMORY | TILED_RESOURCES | EXTENDED_ARITHMETIC
        | EXTENDED_GATHER | PIXEL_CONTROL | STREAMS | OBJECTS_IN_STRUCTS | ROOT_SIGNATURES | PRECISE_INSTRUCTIONS;
    MODEL_5_0 = MODEL_5 | CLASS_LINKAGE;
    MODEL_5_1 = MODEL_5 | DESCRIPTOR_RANGES;
    MODEL_6_0 = MODEL_5_1 | DXIL | WAVES | INT64;
    MODEL_6_1 = MODEL_6_0 | VIEWS_AND_BARYCENTRICS;
    MODEL_6_2 = MODEL_6_1 | NATIVE_16_BIT;
    MODEL_6_3 = MODEL_6_2 | RAY_TRACING;
    MODEL_6_4 = MODEL_6_3 | PACKED_DOTS | SHADING_RATES;
    MODEL_6_5 = MODEL_6_4 | RAY_QUERIES | WAVE_PARTITIONS | SAMPLER_FEEDBACK;
    MODEL_6_6 = MODEL_6_5 | DESCRIPTOR_HEAPS | WIDE_ATOMICS | GROUP_DERIVATIVES | BYTE_PACKING;
    MODEL_6_7 = MODEL_6_6 | ADVANCED_TEXTURES;
    MODEL_6_8 = MODEL_6_7 | EXTENDED_COMPARISONS | DRAW_PARAMETERS;
}

#[derive(Debug)]
pub struct Target {
    pub name: &'static str,
    pub profile: Profile,
    /// The machine that runs its Direct3D 9 code.
    pub machine: Capabilities,
    pub resources: ResourceLimits,
    pub features: Features,
}

macro_rules! targets {
    ($($name:ident $stage:ident $major:literal $minor:literal $variant:ident $(($level:literal))?
        $machine:ident $resources:ident $($part:ident)|+;)*) => {
        const TARGETS: &[Target] = &[$(Target {
            name: stringify!($name),
            profile: Profile {
                stage: Stage::$stage,
                version: Version($major, $minor),
                variant: Variant::$variant $(($level))?,
            },
            machine: capabilities::$machine,
            resources: capabilities::$resources,
            features: Features::empty()$(.union(Features::$part))+,
        },)*];
    };
}

// Name, stage, version, variant, Direct3D 9 machine, resource limits and features. The rows of one stage are in the
// order of their versions.
targets! {
    vs_1_0            Vertex        1 0 Plain     VS_1_1 NO_SLOTS   VERTEX_1 | FIXED_VARYINGS;
    vs_1_1            Vertex        1 1 Plain     VS_1_1 NO_SLOTS   VERTEX_1 | FIXED_VARYINGS;
    vs_2_0            Vertex        2 0 Plain     VS_2_0 NO_SLOTS   VERTEX_2 | FIXED_VARYINGS;
    vs_2_sw           Vertex        2 1 Software  VS_2_SW NO_SLOTS  VERTEX_2 | BREAKS | FIXED_VARYINGS;
    vs_2_a            Vertex        2 1 A         VS_2_A NO_SLOTS   VERTEX_2 | BREAKS | FIXED_VARYINGS;
    vs_3_sw           Vertex        3 0 Software  VS_3_SW NO_SLOTS  VERTEX_2 | MODEL_3;
    vs_3_0            Vertex        3 0 Plain     VS_3_0 NO_SLOTS   VERTEX_2 | MODEL_3;
    vs_4_0_level_9_0  Vertex        4 0 Level9(0) VS_2_0 SLOTS_4    VERTEX_LEVEL_9;
    vs_4_0_level_9_1  Vertex        4 0 Level9(1) VS_2_0 SLOTS_4    VERTEX_LEVEL_9;
    vs_4_0_level_9_3  Vertex        4 0 Level9(3) VS_2_A SLOTS_4    VERTEX_LEVEL_9 | BREAKS;
    vs_4_0            Vertex        4 0 Plain     NONE   SLOTS_4    MODEL_4_0;
    vs_4_1            Vertex        4 1 Plain     NONE   SLOTS_4    MODEL_4_1;
    vs_5_0            Vertex        5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    vs_5_1            Vertex        5 1 Plain     NONE   SPACES     MODEL_5_1;
    vs_6_0            Vertex        6 0 Plain     NONE   SPACES     MODEL_6_0;
    vs_6_1            Vertex        6 1 Plain     NONE   SPACES     MODEL_6_1;
    vs_6_2            Vertex        6 2 Plain     NONE   SPACES     MODEL_6_2;
    vs_6_3            Vertex        6 3 Plain     NONE   SPACES     MODEL_6_3;
    vs_6_4            Vertex        6 4 Plain     NONE   SPACES     MODEL_6_4;
    vs_6_5            Vertex        6 5 Plain     NONE   SPACES     MODEL_6_5;
    vs_6_6            Vertex        6 6 Plain     NONE   SPACES     MODEL_6_6;
    vs_6_7            Vertex        6 7 Plain     NONE   SPACES     MODEL_6_7;
    vs_6_8            Vertex        6 8 Plain     NONE   SPACES     MODEL_6_8;

    ps_1_0            Pixel         1 0 Plain     PS_1_1 NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_1_1            Pixel         1 1 Plain     PS_1_1 NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_1_2            Pixel         1 2 Plain     PS_1_2 NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_1_3            Pixel         1 3 Plain     PS_1_3 NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_1_4            Pixel         1 4 Plain     PS_1_4 NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_2_0            Pixel         2 0 Plain     PS_2_0 NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_2_sw           Pixel         2 1 Software  PS_2_SW NO_SLOTS  DIRECT3D_9 | DERIVATIVES | BREAKS | FIXED_VARYINGS;
    ps_2_b            Pixel         2 1 B         PS_2_B NO_SLOTS   DIRECT3D_9 | FIXED_VARYINGS;
    ps_2_a            Pixel         2 1 A         PS_2_A NO_SLOTS   DIRECT3D_9 | DERIVATIVES | BREAKS | FIXED_VARYINGS;
    ps_3_sw           Pixel         3 0 Software  PS_3_SW NO_SLOTS  MODEL_3;
    ps_3_0            Pixel         3 0 Plain     PS_3_0 NO_SLOTS   MODEL_3;
    ps_4_0_level_9_0  Pixel         4 0 Level9(0) PS_2_0 SLOTS_4    LEVEL_9;
    ps_4_0_level_9_1  Pixel         4 0 Level9(1) PS_2_0 SLOTS_4    LEVEL_9;
    ps_4_0_level_9_3  Pixel         4 0 Level9(3) PS_9_3 SLOTS_4    LEVEL_9 | DERIVATIVES | BREAKS;
    ps_4_0            Pixel         4 0 Plain     NONE   SLOTS_4    MODEL_4_0;
    ps_4_1            Pixel         4 1 Plain     NONE   SLOTS_4    MODEL_4_1;
    ps_5_0            Pixel         5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    ps_5_1            Pixel         5 1 Plain     NONE   SPACES     MODEL_5_1;
    ps_6_0            Pixel         6 0 Plain     NONE   SPACES     MODEL_6_0;
    ps_6_1            Pixel         6 1 Plain     NONE   SPACES     MODEL_6_1;
    ps_6_2            Pixel         6 2 Plain     NONE   SPACES     MODEL_6_2;
    ps_6_3            Pixel         6 3 Plain     NONE   SPACES     MODEL_6_3;
    ps_6_4            Pixel         6 4 Plain     NONE   SPACES     MODEL_6_4;
    ps_6_5            Pixel         6 5 Plain     NONE   SPACES     MODEL_6_5;
    ps_6_6            Pixel         6 6 Plain     NONE   SPACES     MODEL_6_6;
    ps_6_7            Pixel         6 7 Plain     NONE   SPACES     MODEL_6_7;
    ps_6_8            Pixel         6 8 Plain     NONE   SPACES     MODEL_6_8;

    gs_4_0            Geometry      4 0 Plain     NONE   SLOTS_4    MODEL_4_0;
    gs_4_1            Geometry      4 1 Plain     NONE   SLOTS_4    MODEL_4_1;
    gs_5_0            Geometry      5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    gs_5_1            Geometry      5 1 Plain     NONE   SPACES     MODEL_5_1;
    gs_6_0            Geometry      6 0 Plain     NONE   SPACES     MODEL_6_0;
    gs_6_1            Geometry      6 1 Plain     NONE   SPACES     MODEL_6_1;
    gs_6_2            Geometry      6 2 Plain     NONE   SPACES     MODEL_6_2;
    gs_6_3            Geometry      6 3 Plain     NONE   SPACES     MODEL_6_3;
    gs_6_4            Geometry      6 4 Plain     NONE   SPACES     MODEL_6_4;
    gs_6_5            Geometry      6 5 Plain     NONE   SPACES     MODEL_6_5;
    gs_6_6            Geometry      6 6 Plain     NONE   SPACES     MODEL_6_6;
    gs_6_7            Geometry      6 7 Plain     NONE   SPACES     MODEL_6_7;
    gs_6_8            Geometry      6 8 Plain     NONE   SPACES     MODEL_6_8;

    cs_4_0            Compute       4 0 Plain     NONE   SLOTS_CS_4 MODEL_4_0;
    cs_4_1            Compute       4 1 Plain     NONE   SLOTS_CS_4 MODEL_4_1;
    cs_5_0            Compute       5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    cs_5_1            Compute       5 1 Plain     NONE   SPACES     MODEL_5_1;
    cs_6_0            Compute       6 0 Plain     NONE   SPACES     MODEL_6_0;
    cs_6_1            Compute       6 1 Plain     NONE   SPACES     MODEL_6_1;
    cs_6_2            Compute       6 2 Plain     NONE   SPACES     MODEL_6_2;
    cs_6_3            Compute       6 3 Plain     NONE   SPACES     MODEL_6_3;
    cs_6_4            Compute       6 4 Plain     NONE   SPACES     MODEL_6_4;
    cs_6_5            Compute       6 5 Plain     NONE   SPACES     MODEL_6_5;
    cs_6_6            Compute       6 6 Plain     NONE   SPACES     MODEL_6_6;
    cs_6_7            Compute       6 7 Plain     NONE   SPACES     MODEL_6_7;
    cs_6_8            Compute       6 8 Plain     NONE   SPACES     MODEL_6_8;

    hs_5_0            Hull          5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    hs_5_1            Hull          5 1 Plain     NONE   SPACES     MODEL_5_1;
    hs_6_0            Hull          6 0 Plain     NONE   SPACES     MODEL_6_0;
    hs_6_1            Hull          6 1 Plain     NONE   SPACES     MODEL_6_1;
    hs_6_2            Hull          6 2 Plain     NONE   SPACES     MODEL_6_2;
    hs_6_3            Hull          6 3 Plain     NONE   SPACES     MODEL_6_3;
    hs_6_4            Hull          6 4 Plain     NONE   SPACES     MODEL_6_4;
    hs_6_5            Hull          6 5 Plain     NONE   SPACES     MODEL_6_5;
    hs_6_6            Hull          6 6 Plain     NONE   SPACES     MODEL_6_6;
    hs_6_7            Hull          6 7 Plain     NONE   SPACES     MODEL_6_7;
    hs_6_8            Hull          6 8 Plain     NONE   SPACES     MODEL_6_8;
    ds_5_0            Domain        5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    ds_5_1            Domain        5 1 Plain     NONE   SPACES     MODEL_5_1;
    ds_6_0            Domain        6 0 Plain     NONE   SPACES     MODEL_6_0;
    ds_6_1            Domain        6 1 Plain     NONE   SPACES     MODEL_6_1;
    ds_6_2            Domain        6 2 Plain     NONE   SPACES     MODEL_6_2;
    ds_6_3            Domain        6 3 Plain     NONE   SPACES     MODEL_6_3;
    ds_6_4            Domain        6 4 Plain     NONE   SPACES     MODEL_6_4;
    ds_6_5            Domain        6 5 Plain     NONE   SPACES     MODEL_6_5;
    ds_6_6            Domain        6 6 Plain     NONE   SPACES     MODEL_6_6;
    ds_6_7            Domain        6 7 Plain     NONE   SPACES     MODEL_6_7;
    ds_6_8            Domain        6 8 Plain     NONE   SPACES     MODEL_6_8;
    ms_6_5            Mesh          6 5 Plain     NONE   SPACES     MODEL_6_5;
    ms_6_6            Mesh          6 6 Plain     NONE   SPACES     MODEL_6_6;
    ms_6_7            Mesh          6 7 Plain     NONE   SPACES     MODEL_6_7;
    ms_6_8            Mesh          6 8 Plain     NONE   SPACES     MODEL_6_8;
    as_6_5            Amplification 6 5 Plain     NONE   SPACES     MODEL_6_5;
    as_6_6            Amplification 6 6 Plain     NONE   SPACES     MODEL_6_6;
    as_6_7            Amplification 6 7 Plain     NONE   SPACES     MODEL_6_7;
    as_6_8            Amplification 6 8 Plain     NONE   SPACES     MODEL_6_8;
    lib_4_0_level_9_1_vs_only Library 4 0 Level9Vertex(1) NONE SLOTS_4 LEVEL_9;
    lib_4_0_level_9_3_vs_only Library 4 0 Level9Vertex(3) NONE SLOTS_4 LEVEL_9;
    lib_4_0_level_9_1_ps_only Library 4 0 Level9Pixel(1)  NONE SLOTS_4 LEVEL_9;
    lib_4_0_level_9_3_ps_only Library 4 0 Level9Pixel(3)  NONE SLOTS_4 LEVEL_9;
    lib_4_0_level_9_1 Library       4 0 Level9(1) NONE   SLOTS_4    LEVEL_9;
    lib_4_0_level_9_3 Library       4 0 Level9(3) NONE   SLOTS_4    LEVEL_9;
    lib_4_0           Library       4 0 Plain     NONE   SLOTS_4    MODEL_4_0;
    lib_4_1           Library       4 1 Plain     NONE   SLOTS_4    MODEL_4_1;
    lib_5_0           Library       5 0 Plain     NONE   SLOTS_5    MODEL_5_0;
    lib_6_3           Library       6 3 Plain     NONE   SPACES     MODEL_6_3;
    lib_6_4           Library       6 4 Plain     NONE   SPACES     MODEL_6_4;
    lib_6_5           Library       6 5 Plain     NONE   SPACES     MODEL_6_5;
    lib_6_6           Library       6 6 Plain     NONE   SPACES     MODEL_6_6;
    lib_6_7           Library       6 7 Plain     NONE   SPACES     MODEL_6_7;
    lib_6_8           Library       6 8 Plain     NONE   SPACES     MODEL_6_8;
    lib_6_x           Library       6 15 Plain    NONE   SPACES     MODEL_6_8;

    fx_2_0            Effect        2 0 Plain     NONE   NO_SLOTS   DIRECT3D_9;
    fx_4_0            Effect        4 0 Plain     NONE   SLOTS_4    MODEL_4_0;
    fx_4_1            Effect        4 1 Plain     NONE   SLOTS_4    MODEL_4_1;
    fx_5_0            Effect        5 0 Plain     NONE   SLOTS_5    MODEL_5_0;

    tx_1_0            Texture       1 0 Plain     NONE   NO_SLOTS   DIRECT3D_9 | INDEXED_CONSTANTS;

    rootsig_1_0       RootSignature 1 0 Plain     NONE   NO_SLOTS   ROOT_SIGNATURES;
    rootsig_1_1       RootSignature 1 1 Plain     NONE   NO_SLOTS   ROOT_SIGNATURES;
}

const MINOR_SHIFT: usize = 4;
const MAJOR_SHIFT: usize = 8;
const STAGE_SHIFT: usize = 11;
const KEYS: usize = (Stage::Texture as usize + 1) << STAGE_SHIFT;

/// A profile's place in [`ROWS`]: the stage, three bits of major and four of minor version, and four of variant.
const fn key(profile: Profile) -> usize {
    let variant = match profile.variant {
        Variant::Plain => 0,
        Variant::A => 1,
        Variant::B => 2,
        Variant::Software => 3,
        Variant::Level9(level) => 4 + level % 4,
        Variant::Level9Vertex(level) => 8 + level % 4,
        Variant::Level9Pixel(level) => 12 + level % 4,
    };
    let Version(major, minor) = profile.version;
    let major = if major < 7 { major } else { 7 };
    (profile.stage as usize) << STAGE_SHIFT
        | (major as usize) << MAJOR_SHIFT
        | (minor as usize % 16) << MINOR_SHIFT
        | variant as usize
}

/// The row of every key. Bytecode may name a version that has none, and gets the latest before it, or
/// else the first of its shader model.
static ROWS: [u8; KEYS] = {
    let (mut rows, mut row) = ([0; KEYS], 0);
    while row < TARGETS.len() {
        let own = key(TARGETS[row].profile);
        let changed = if row == 0 { usize::MAX } else { own ^ key(TARGETS[row - 1].profile) };
        let shift = match (changed >> STAGE_SHIFT, changed >> MAJOR_SHIFT) {
            (1.., _) => STAGE_SHIFT,
            (_, 1..) => MAJOR_SHIFT,
            _ => MINOR_SHIFT,
        };
        let mut at = own >> shift << shift;
        while at >> STAGE_SHIFT == own >> STAGE_SHIFT {
            rows[at] = row as u8;
            at += 1;
        }
        row += 1;
    }
    while row > 0 {
        row -= 1;
        rows[key(TARGETS[row].profile)] = row as u8;
    }
    rows
};

impl Target {
    pub fn all() -> &'static [Target] {
        TARGETS
    }

    pub fn named(name: &str) -> Option<&'static Target> {
        TARGETS.iter().find(|target| target.name == name)
    }

    #[inline]
    pub fn of(profile: Profile) -> &'static Target {
        &TARGETS[usize::from(ROWS[key(profile)])]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_profile_finds_its_own_row_and_prints_its_name() {
        for target in Target::all() {
            assert_eq!(Target::of(target.profile).name, target.name);
            assert_eq!(target.profile.to_string(), target.name);
        }
    }

    #[test]
    fn a_version_without_a_row_gets_the_one_before() {
        assert_eq!(Target::of(Profile::new(Stage::Vertex, 2, 7)).name, "vs_2_a");
        assert_eq!(Target::of(Profile::new(Stage::Hull, 4, 0)).name, "hs_5_0");
        assert_eq!(Target::of(Profile::new(Stage::Library, 6, 1)).name, "lib_6_3");
    }
}
