//! Settings of the fixed-function parts of each stage.

use crate::ResourceId;
use crate::types::Topology;

/// Each stage reads its own fields; the rest keep their defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StageSettings {
    pub thread_group: [u32; 3],
    /// Lets a compute shader take gradients, on the targets that can.
    pub derivative_group: Option<DerivativeGroup>,
    /// `[WaveSize]`: the least, the most and the preferred. Those that it leaves out are 0.
    pub wave_size: Option<[u32; 3]>,
    /// Of 32-bit floats, as DXIL states it.
    pub denormals: Option<Denormals>,
    pub early_depth_stencil: bool,
    /// `[WaveOpsIncludeHelperLanes]`.
    pub waves_include_helpers: bool,
    pub fragment_tests: crate::FragmentTests,
    /// Whether `SV_InnerCoverage` is declared, which needs the feature even if nothing reads it.
    pub inner_coverage: bool,
    /// Whether a `precise` variable gets a value at run time. Shader model 4 can say so only of the whole shader.
    pub has_precise: bool,
    /// See [`Settings::expects_nans`](crate::Settings::expects_nans).
    pub expects_nans: bool,
    /// Whether a run-time double is stored or taken apart. It needs the feature even if only its words move.
    pub splits_doubles: bool,
    /// How many planes a `[clipplanes]` names. Their distances are the last outputs.
    pub clip_planes: u32,
    /// In `level_9`, the buffer and row of each plane, which the runtime clips by itself.
    pub clip_rows: Vec<(ResourceId, u32)>,
    /// Vertices or control points that come in.
    pub input_points: u32,
    pub output_points: u32,
    pub input_primitive: Option<Primitive>,
    /// The topology of each stream that a geometry shader has.
    pub streams: [Option<Topology>; 4],
    pub max_vertices: u32,
    /// None where the source gave no `[instance]`.
    pub instances: Option<u32>,
    /// Whether `SV_GSInstanceID` is declared, though nothing may read it.
    pub takes_instance_id: bool,
    /// How many resources were met before the entry point, or the patch-constant function, first returns early.
    pub resources_before_return: Option<u32>,
    pub domain: Option<Domain>,
    pub partitioning: Option<Partitioning>,
    pub tessellator_output: Option<TessellatorOutput>,
    pub max_tess_factor: Option<f32>,

    /// The most primitives that a mesh shader makes. Its vertices are `max_vertices`.
    pub max_primitives: u32,
    /// Lines or triangles.
    pub mesh_primitive: Option<Primitive>,
    /// The group-shared memory that passes from an amplification shader to its mesh shaders.
    pub mesh_payload: Option<ResourceId>,
    /// Whether that memory is only a copy, which each thread makes of a variable of its own.
    pub copies_payload: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Point,
    Line,
    Triangle,
    LineAdjacency,
    TriangleAdjacency,
    /// Of `input_points` control points.
    Patch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Isoline,
    Triangle,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partitioning {
    Integer,
    Pow2,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TessellatorOutput {
    Point,
    Line,
    TriangleClockwise,
    TriangleCounterClockwise,
}

/// Which four threads of a compute shader stand for a 2×2 block of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivativeGroup {
    /// Neighbours in x and y.
    Quads,
    /// Runs of four in `SV_GroupIndex`.
    Linear,
}

impl DerivativeGroup {
    /// Why a thread group does not divide into such blocks, if it does not.
    pub fn misfit(self, [x, y, z]: [u32; 3]) -> Option<String> {
        let need = match self {
            Self::Quads if x % 2 != 0 || y % 2 != 0 => "an even width and height",
            Self::Linear if x.wrapping_mul(y).wrapping_mul(z) % 4 != 0 => "a multiple of 4 threads",
            Self::Quads | Self::Linear => return None,
        };
        Some(format!(
            "the thread group ({x}, {y}, {z}) does not divide into quads: it needs {need}"
        ))
    }
}

/// Direct3D's standard patterns for 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel.
/// The pattern for n samples starts at n - 1.
#[rustfmt::skip]
pub const SAMPLE_POSITIONS: [[i8; 2]; 31] = [
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// What arithmetic does with a denormal number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    /// As the device likes.
    #[default]
    Any,
    /// Keeps it.
    Preserve,
    /// Takes it for zero.
    FlushToZero,
}
