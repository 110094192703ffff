//! What the caller chooses about a SPIR-V module, and about the languages that are made from one.

pub use ferrofx_ir::Denormals;

use crate::{
    Attribute, BindingLayout, BindingMap, FixedFunction, ImageFormat, Language, Preset, Selector,
};

/// How to write SPIR-V. The default suits Vulkan 1.1 and keeps all of Direct3D's rules.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    pub environment: Environment,
    /// Whose rules the buffers' layouts and the slots follow. The writers of GLSL, MSL and WGSL set it.
    pub api: Api,
    /// What the module will be rewritten as. The writers of GLSL and MSL set it.
    pub language: Option<Language>,
    /// By default an engine's for HLSL, and Direct3D's for bytecode.
    pub conventions: Option<Conventions>,
    /// The entry point's name in the module, if not `main`.
    pub entry_point: Option<String>,
    /// Where resources are bound. By default, Vulkan's set is the register's space, and its binding is
    /// `5 * index + class`, with the classes numbered as in [`RegisterClass`](crate::RegisterClass).
    pub layout: BindingLayout,
    /// A translation layer's map from the bytecode's registers, in place of `layout`.
    pub bindings: Option<BindingMap>,
    /// Moves every binding that is not explicit, so that the stages of a pipeline can stay apart.
    pub first_binding: u32,
    /// What a read-only raw or structured buffer becomes.
    pub raw_srvs: BufferKind,
    /// What a writable raw or structured buffer becomes.
    pub raw_uavs: BufferKind,
    /// What a UAV's counter becomes.
    pub counters: BufferKind,
    pub uav_formats: UavFormats,
    /// The formats of single typed UAVs, in place of `uav_formats`. The last entry that fits counts.
    pub formats: Vec<(Selector, ImageFormat)>,
    /// Negates the y of the position that a vertex, domain or geometry shader writes.
    pub flip_y: bool,
    /// Moves the depth of that position from Direct3D's range, 0 to w, to OpenGL's, -w to w.
    pub remap_depth: bool,
    /// The device has `robustBufferAccess2` and `robustImageAccess2` on, so the module needs no
    /// range checks of its own on buffers and images.
    pub robust_device: bool,
    /// Multiplies as IEEE 754 does in shader models 1 to 3, where zero times anything is otherwise zero.
    pub ieee_multiplication: bool,
    /// For floats of 16, 32 and 64 bits. Any but the default needs `VK_KHR_shader_float_controls`.
    pub denormals: [Denormals; 3],
    /// What the device lacks.
    pub missing: Features,
    /// Leaves out names and debug information.
    pub strip_debug: bool,
    /// The inputs of the next stage. With them, outputs go to the locations of the inputs with
    /// their semantics, and inputs that nothing feeds get Direct3D 9's defaults. Shader models 1
    /// to 3 link this way; later ones link by register, which needs no list.
    pub next_stage: Option<Vec<Attribute>>,
    /// In shader models 1 to 3, takes each location from the register, as later models do.
    /// Otherwise it follows from the semantic, so that most shaders link without `next_stage`.
    pub locations_by_register: bool,
    /// Sends `SV_Target1` to the second blend source of attachment 0.
    pub dual_source_blending: bool,
    /// For each render target, the component of the shader's output that each channel takes.
    pub output_swizzles: Vec<[u8; 4]>,
    /// Puts the origin of `SV_Position` at the lower left, for OpenGL.
    pub origin_lower_left: bool,
    pub transform_feedback: Option<TransformFeedback>,
    /// Repeats the hull shader's settings in a domain shader, where OpenGL and Metal want them.
    pub tessellator: Option<Tessellator>,
    pub fixed_function: FixedFunction,
}

impl Options {
    /// The preset, if it is one for this API.
    pub(crate) fn preset(&self) -> Option<Preset> {
        self.layout.preset.filter(|preset| match preset {
            Preset::Sdl => matches!(self.api, Api::Vulkan | Api::Metal),
            Preset::WebGpu => matches!(self.api, Api::Vulkan | Api::WebGpu),
        })
    }

    /// WebGPU has no combined samplers, and for OpenGL the writer of GLSL joins them.
    pub(crate) fn combines_samplers(&self) -> bool {
        self.preset() == Some(Preset::Sdl)
            || self.layout.combined_samplers && matches!(self.api, Api::Vulkan | Api::Metal)
    }
}

/// The graphics API that will run the shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    #[default]
    Vulkan,
    /// Blocks are std140 or std430 without explicit offsets, and slots are numbered by [`Table`](crate::Table).
    OpenGl,
    /// Slots are numbered by [`Table`](crate::Table).
    Metal,
    /// Blocks follow WGSL's layout rules.
    WebGpu,
}

/// How a shader's interface is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conventions {
    /// Nothing shares a location, buffers have their members, and no binding depends on what the shader uses.
    /// From bytecode, each register of a varying is one variable of four components.
    Engine,
    /// A location is a register, a constant buffer holds registers, and the registers are those that FXC chooses.
    Direct3d,
}

/// What will read the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    /// SPIR-V 1.3.
    #[default]
    Vulkan1_1,
    /// SPIR-V 1.0.
    Vulkan1_0,
    /// SPIR-V 1.0 for OpenGL 4.5. It has no sets, its counters are atomic counters, and the map
    /// must join each texture to its sampler.
    OpenGl,
}

/// The descriptor behind a buffer that has no format in Direct3D.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BufferKind {
    #[default]
    Storage,
    /// A texel buffer of `R32_UINT`.
    Texel,
}

/// The image format of a typed UAV, which HLSL does not state. One with atomics is always `R32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UavFormats {
    /// Any view can be bound. Loads need `shaderStorageImageReadWithoutFormat`.
    #[default]
    Unknown,
    /// `R32` for a UAV that is read, as Direct3D 11.0 demands.
    R32WhenRead,
    /// The widest format of the declared texel: `Rgba32f` for `float4`, `R8` for `unorm float`.
    Declared,
}

bitflags::bitflags! {
    /// Optional parts of Vulkan. A shader that cannot do without a missing one is refused.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Without it, a discarded pixel runs to the end with its stores masked, and is then killed.
        const DEMOTE_TO_HELPER = 1 << 0;
        /// Without it, `SV_VertexID` and `SV_InstanceID` include the draw's base.
        const DRAW_PARAMETERS = 1 << 1;
        const DESCRIPTOR_INDEXING = 1 << 2;
        const STENCIL_EXPORT = 1 << 3;
        /// Layer and viewport outputs in vertex and domain shaders.
        const VIEWPORT_INDEX_LAYER = 1 << 4;
        const FRAGMENT_INTERLOCK = 1 << 5;
        const FLOAT64 = 1 << 6;
        /// Without it, coarse and fine derivatives are both the driver's default kind.
        const DERIVATIVE_CONTROL = 1 << 7;
        /// `VK_KHR_shader_float_controls`, with `shaderSignedZeroInfNanPreserve` for floats, and for doubles
        /// if the shader has any. Without it, a driver may take floats to be finite, and drop a test for NaN.
        const FLOAT_CONTROLS = 1 << 8;
        /// Without it, a UAV of floats that has an `InterlockedExchange` is an image of `R32_UINT`.
        const FLOAT_IMAGE_ATOMICS = 1 << 9;
        /// Without it, each vector in a buffer is aligned as std140 and std430 demand. Vulkan 1.0 never has it.
        const RELAXED_BLOCK_LAYOUT = 1 << 10;
        /// `VK_KHR_shader_non_semantic_info`. Without it, debug information is only `OpLine`s.
        const NON_SEMANTIC_INFO = 1 << 11;
    }
}

/// Direct3D's stream output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TransformFeedback {
    /// In the order of their places in the buffers.
    pub elements: Vec<FeedbackElement>,
    /// Each buffer's stride in bytes. A buffer without one is packed tightly.
    pub strides: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeedbackElement {
    pub stream: u32,
    /// `None` leaves a gap.
    pub semantic: Option<String>,
    pub semantic_index: u32,
    pub first_component: u8,
    pub component_count: u8,
    pub buffer: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tessellator {
    pub spacing: Spacing,
    pub output: TessellatorOutput,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TessellatorOutput {
    Points,
    Lines,
    Clockwise,
    Counterclockwise,
}
