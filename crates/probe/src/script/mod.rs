//! The `.shader_test` format: sections that declare shaders and resources, then draw and probe.

mod command;
mod condition;
mod parse;
mod words;

pub use condition::Condition;
pub use parse::parse;

use ash::vk;
use ferrofx::spirv::{Bump, Comparison, Fog, FogSource};
use ferrofx_base::{CompileFlags, Stage, Version};

use crate::device::{DrawCall, Rect, ResourceDesc, SamplerDesc};

/// The shader models that a file is run for, if its requirements allow.
pub const MODELS: [Version; 6] =
    [Version(2, 0), Version(3, 0), Version(4, 0), Version(4, 1), Version(5, 0), Version(5, 1)];

/// This and the later ones run only where a file or the user names them.
pub const MODEL_6: Version = Version(6, 0);

/// Something in a file, with the line that it starts on.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub line: usize,
    pub item: T,
}

#[derive(Clone, Debug)]
pub enum Section {
    /// Applies until the next one.
    Require(Requirements),
    Shader(ShaderBlock),
    /// The output must have the word `pass` and not the word `fail`, unless it must be refused.
    Preprocess {
        source: String,
        refused: bool,
    },
    Resource(ResourceName, ResourceDesc),
    Sampler(u32, SamplerDesc),
    InputLayout(Vec<InputElement>),
    Test(Vec<Located<Guarded>>),
}

#[derive(Clone, Debug)]
pub struct Requirements {
    pub models: std::ops::Range<Version>,
    pub flags: CompileFlags,
    pub dialect: Option<ferrofx::Dialect>,
    /// Names of what the device must have, such as `float64`.
    pub features: Vec<String>,
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            models: Version(1, 0)..Version(u8::MAX, 0),
            flags: CompileFlags::empty(),
            dialect: None,
            features: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ShaderBlock {
    pub stage: Stage,
    pub code: Code,
    /// When the compiler must refuse it.
    pub refused: Condition,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Hlsl(String),
    Assembly(String),
    Bytecode(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceName {
    Target(u32),
    Depth,
    Srv(u32),
    Uav(u32),
    Vertices(u32),
}

#[derive(Clone, Debug)]
pub struct InputElement {
    pub buffer: u32,
    pub format: vk::Format,
    pub size: u32,
    pub semantic: String,
    pub semantic_index: u32,
}

/// A command, and the `if(...)` before it.
#[derive(Clone, Debug)]
pub struct Guarded {
    pub condition: Condition,
    pub command: Command,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// Writes constants to a buffer, from an offset in 32-bit words.
    Uniform(u32, usize, Vec<u32>),
    Set(State),
    Clear(ResourceName, [f32; 4]),
    Copy(ResourceName, ResourceName),
    /// Covers the target with one triangle.
    DrawQuad,
    Draw(DrawCall),
    Dispatch([u32; 3]),
    Probe(Probe),
}

#[derive(Clone, Debug)]
pub enum State {
    AlphaTest(Comparison, f32),
    Bump(usize, Bump),
    ClipPlane(usize, Option<[f32; 4]>),
    DepthBounds(f32, f32),
    DepthTest(Comparison),
    FlatShading(bool),
    /// The colour in it is not used: [`State::FogColour`] sets that.
    Fog(Option<(Fog, FogSource)>),
    FogColour([f32; 4]),
    /// An interface slot, and the name and element of its class instance.
    Instance(u32, String, u32),
    PointSize {
        size: f32,
        min: f32,
        max: f32,
    },
    PointSprite(bool),
    Projection(usize, bool),
    SampleMask(u32),
    Viewport(usize, [f32; 4]),
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub resource: ResourceName,
    pub rect: Rect,
    pub layer: u32,
    pub scalar: Scalar,
    /// The bits of each component.
    pub expected: Vec<u64>,
    /// How many representable numbers away a float may be.
    pub ulps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    F32,
    F64,
    I32,
    U32,
    Int64,
}

impl Scalar {
    /// The size in 32-bit words.
    pub fn words(self) -> usize {
        match self {
            Scalar::F32 | Scalar::I32 | Scalar::U32 => 1,
            Scalar::F64 | Scalar::Int64 => 2,
        }
    }
}
