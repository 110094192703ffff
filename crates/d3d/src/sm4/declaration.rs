//! Declarations, and the enums that they hold.

use super::{Operand, Register};
use crate::coded::coded;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declaration {
    GlobalFlags(GlobalFlags),
    ImmediateConstantBuffer(Vec<[u32; 4]>),
    /// `len` counts 16-byte registers.
    ConstantBuffer {
        slot: ResourceSlot,
        len: u32,
        dynamic: bool,
    },
    Sampler {
        slot: ResourceSlot,
        mode: SamplerMode,
    },
    Resource {
        slot: ResourceSlot,
        view: View,
    },
    Uav {
        slot: ResourceSlot,
        view: View,
        flags: UavFlags,
    },
    /// Raw if it has no stride. `size` is in bytes.
    GroupShared {
        number: u32,
        stride: Option<u32>,
        size: u32,
    },
    /// Only a pixel shader's `v#` registers have an interpolation.
    Input {
        operand: Operand,
        interpolation: Option<Interpolation>,
        name: Option<SystemUse>,
    },
    Output {
        operand: Operand,
        name: Option<SystemUse>,
    },
    IndexRange {
        operand: Operand,
        count: u32,
    },
    Temps(u32),
    IndexableTemp {
        number: u32,
        len: u32,
        lanes: u32,
    },
    ThreadGroup([u32; 3]),
    InputPrimitive(Primitive),
    OutputTopology(Topology),
    MaxOutputVertices(u32),
    GsInstances(u32),
    Stream(u32),
    InputControlPoints(u32),
    OutputControlPoints(u32),
    Domain(Domain),
    Partitioning(Partitioning),
    TessellatorOutput(TessellatorOutput),
    /// The bits of a float.
    MaxTessFactor(u32),
    ForkInstances(u32),
    JoinInstances(u32),
    FunctionBody(u32),
    FunctionTable {
        number: u32,
        bodies: Vec<u32>,
    },
    Interface {
        number: u32,
        dynamic: bool,
        len: u32,
        call_sites: u32,
        tables: Vec<u32>,
    },
    /// A comment, debug data or another block that does not affect the program.
    CustomData {
        class: u32,
        words: Vec<u32>,
    },
}

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResourceSlot {
    /// The register's number, or from model 5.1 on the range's.
    pub id: u32,
    /// Present exactly from model 5.1 on.
    pub range: Option<SlotRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotRange {
    pub first: u32,
    /// Inclusive, or [`SlotRange::UNBOUNDED`].
    pub last: u32,
    pub space: u32,
}

impl SlotRange {
    pub const UNBOUNDED: u32 = u32::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Typed { dimension: Dimension, samples: u8, return_types: [ReturnType; 4] },
    Raw,
    Structured { stride: u32 },
}

/// A system value on a numbered register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SystemUse {
    pub name: SystemName,
    /// `_sgv`, as against `_siv`: the system makes the value.
    pub generated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Basic(BasicPrimitive),
    /// With 1 to 32 control points.
    Patch(u32),
}

impl Primitive {
    const BEFORE_PATCHES: u32 = 7;

    pub fn code(self) -> u32 {
        match self {
            Primitive::Basic(basic) => basic as u32,
            Primitive::Patch(points) => Self::BEFORE_PATCHES + points,
        }
    }

    pub fn decode(code: u32, offset: usize) -> crate::Result<Primitive> {
        match code.checked_sub(Self::BEFORE_PATCHES) {
            Some(points @ 1..=32) => Ok(Primitive::Patch(points)),
            _ => crate::Coded::decode(code, offset).map(Primitive::Basic),
        }
    }

    pub fn vertices(self) -> u32 {
        match self {
            Primitive::Basic(BasicPrimitive::Point) => 1,
            Primitive::Basic(BasicPrimitive::Line) => 2,
            Primitive::Basic(BasicPrimitive::Triangle) => 3,
            Primitive::Basic(BasicPrimitive::LineAdjacent) => 4,
            Primitive::Basic(BasicPrimitive::TriangleAdjacent) => 6,
            Primitive::Patch(points) => points,
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct GlobalFlags: u32 {
        const REFACTORING_ALLOWED = 1 << 0;
        const DOUBLES = 1 << 1;
        const EARLY_DEPTH_STENCIL = 1 << 2;
        const RAW_AND_STRUCTURED_BUFFERS = 1 << 3;
        const SKIP_OPTIMIZATION = 1 << 4;
        const MINIMUM_PRECISION = 1 << 5;
        const DOUBLE_EXTENSIONS = 1 << 6;
        const SHADER_EXTENSIONS = 1 << 7;
        const ALL_RESOURCES_BOUND = 1 << 8;
    }

    /// Each is in its place in the opcode token. Bit 15, below them, is part of the dimension.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UavFlags: u32 {
        const GLOBALLY_COHERENT = 1 << 16;
        const RASTERIZER_ORDERED = 1 << 17;
        const ORDER_PRESERVING_COUNTER = 1 << 23;
    }
}

coded! {
    Dimension: u8, "resource dimension" {
        Unknown 0 "unknown";
        Buffer 1 "buffer";
        Texture1D 2 "texture1d";
        Texture2D 3 "texture2d";
        Texture2DMs 4 "texture2dms";
        Texture3D 5 "texture3d";
        TextureCube 6 "texturecube";
        Texture1DArray 7 "texture1darray";
        Texture2DArray 8 "texture2darray";
        Texture2DMsArray 9 "texture2dmsarray";
        TextureCubeArray 10 "texturecubearray";
        RawBuffer 11 "raw_buffer";
        StructuredBuffer 12 "structured_buffer";
    }

    ReturnType: u8, "return type" {
        None 0 "NA";
        Unorm 1 "unorm";
        Snorm 2 "snorm";
        Int 3 "sint";
        Uint 4 "uint";
        Float 5 "float";
        Mixed 6 "mixed";
        Double 7 "double";
        Continued 8 "<continued>";
        Unused 9 "<unused>";
    }

    SamplerMode: u8, "sampler mode" {
        Default 0 "mode_default";
        Comparison 1 "mode_comparison";
        Mono 2 "mode_mono";
    }

    Interpolation: u8, "interpolation mode" {
        Undefined 0 "undefined";
        Constant 1 "constant";
        Linear 2 "linear";
        LinearCentroid 3 "linear centroid";
        NoPerspective 4 "linear noperspective";
        NoPerspectiveCentroid 5 "linear noperspective centroid";
        LinearSample 6 "linear sample";
        NoPerspectiveSample 7 "linear noperspective sample";
    }

    SystemName: u8, "system value" {
        Undefined 0 "undefined";
        Position 1 "position";
        ClipDistance 2 "clip_distance";
        CullDistance 3 "cull_distance";
        RenderTargetArrayIndex 4 "rendertarget_array_index";
        ViewportArrayIndex 5 "viewport_array_index";
        VertexId 6 "vertex_id";
        PrimitiveId 7 "primitive_id";
        InstanceId 8 "instance_id";
        IsFrontFace 9 "is_front_face";
        SampleIndex 10 "sampleIndex";
        QuadEdgeU0 11 "finalQuadUeq0EdgeTessFactor";
        QuadEdgeV0 12 "finalQuadVeq0EdgeTessFactor";
        QuadEdgeU1 13 "finalQuadUeq1EdgeTessFactor";
        QuadEdgeV1 14 "finalQuadVeq1EdgeTessFactor";
        QuadInsideU 15 "finalQuadUInsideTessFactor";
        QuadInsideV 16 "finalQuadVInsideTessFactor";
        TriEdgeU 17 "finalTriUeq0EdgeTessFactor";
        TriEdgeV 18 "finalTriVeq0EdgeTessFactor";
        TriEdgeW 19 "finalTriWeq0EdgeTessFactor";
        TriInside 20 "finalTriInsideTessFactor";
        LineDetail 21 "finalLineDetailTessFactor";
        LineDensity 22 "finalLineDensityTessFactor";
    }

    BasicPrimitive: u8, "input primitive" {
        Point 1 "point";
        Line 2 "line";
        Triangle 3 "triangle";
        LineAdjacent 6 "lineadj";
        TriangleAdjacent 7 "triangleadj";
    }

    Topology: u8, "output topology" {
        Undefined 0 "undefined";
        PointList 1 "pointlist";
        LineStrip 3 "linestrip";
        TriangleStrip 5 "trianglestrip";
    }

    Domain: u8, "tessellator domain" {
        Isoline 1 "domain_isoline";
        Triangle 2 "domain_tri";
        Quad 3 "domain_quad";
    }

    Partitioning: u8, "tessellator partitioning" {
        Integer 1 "partitioning_integer";
        Pow2 2 "partitioning_pow2";
        FractionalOdd 3 "partitioning_fractional_odd";
        FractionalEven 4 "partitioning_fractional_even";
    }

    TessellatorOutput: u8, "tessellator output" {
        Point 1 "output_point";
        Line 2 "output_line";
        TriangleCw 3 "output_triangle_cw";
        TriangleCcw 4 "output_triangle_ccw";
    }

    /// The opcodes that are not instructions.
    DeclarationOpcode: u8, "opcode" {
        CustomData 53 "customdata";
        Resource 88 "dcl_resource";
        ConstantBuffer 89 "dcl_constantbuffer";
        Sampler 90 "dcl_sampler";
        IndexRange 91 "dcl_indexrange";
        OutputTopology 92 "dcl_outputtopology";
        InputPrimitive 93 "dcl_inputprimitive";
        MaxOutputVertices 94 "dcl_maxout";
        Input 95 "dcl_input";
        InputSgv 96 "dcl_input_sgv";
        InputSiv 97 "dcl_input_siv";
        InputPs 98 "dcl_input_ps";
        InputPsSgv 99 "dcl_input_ps_sgv";
        InputPsSiv 100 "dcl_input_ps_siv";
        Output 101 "dcl_output";
        OutputSgv 102 "dcl_output_sgv";
        OutputSiv 103 "dcl_output_siv";
        Temps 104 "dcl_temps";
        IndexableTemp 105 "dcl_indexableTemp";
        GlobalFlags 106 "dcl_globalFlags";
        Stream 143 "dcl_stream";
        FunctionBody 144 "dcl_function_body";
        FunctionTable 145 "dcl_function_table";
        Interface 146 "dcl_interface";
        InputControlPoints 147 "dcl_input_control_point_count";
        OutputControlPoints 148 "dcl_output_control_point_count";
        Domain 149 "dcl_tessellator_domain";
        Partitioning 150 "dcl_tessellator_partitioning";
        TessellatorOutput 151 "dcl_tessellator_output_primitive";
        MaxTessFactor 152 "dcl_hs_max_tessfactor";
        ForkInstances 153 "dcl_hs_fork_phase_instance_count";
        JoinInstances 154 "dcl_hs_join_phase_instance_count";
        ThreadGroup 155 "dcl_thread_group";
        UavTyped 156 "dcl_uav_typed";
        UavRaw 157 "dcl_uav_raw";
        UavStructured 158 "dcl_uav_structured";
        GroupSharedRaw 159 "dcl_tgsm_raw";
        GroupSharedStructured 160 "dcl_tgsm_structured";
        ResourceRaw 161 "dcl_resource_raw";
        ResourceStructured 162 "dcl_resource_structured";
        GsInstances 206 "dcl_gsinstances";
    }
}

impl DeclarationOpcode {
    /// For an input or output: whether it has a system value, and if so whether a generated one.
    pub(super) fn generated(self) -> Option<bool> {
        match self {
            Self::InputSgv | Self::InputPsSgv | Self::OutputSgv => Some(true),
            Self::InputSiv | Self::InputPsSiv | Self::OutputSiv => Some(false),
            _ => None,
        }
    }
}

impl Declaration {
    pub fn opcode(&self) -> DeclarationOpcode {
        use DeclarationOpcode as Op;
        let by_view = |view: &View, [typed, raw, structured]: [Op; 3]| match view {
            View::Typed { .. } => typed,
            View::Raw => raw,
            View::Structured { .. } => structured,
        };
        let by_name = |name: &Option<SystemUse>, [plain, sgv, siv]: [Op; 3]| {
            name.map_or(plain, |name| if name.generated { sgv } else { siv })
        };
        match self {
            Self::GlobalFlags(_) => Op::GlobalFlags,
            Self::ImmediateConstantBuffer(_) | Self::CustomData { .. } => Op::CustomData,
            Self::ConstantBuffer { .. } => Op::ConstantBuffer,
            Self::Sampler { .. } => Op::Sampler,
            Self::Resource { view, .. } => {
                by_view(view, [Op::Resource, Op::ResourceRaw, Op::ResourceStructured])
            }
            Self::Uav { view, .. } => by_view(view, [Op::UavTyped, Op::UavRaw, Op::UavStructured]),
            Self::GroupShared { stride: None, .. } => Op::GroupSharedRaw,
            Self::GroupShared { .. } => Op::GroupSharedStructured,
            Self::Input { interpolation: None, name, .. } => {
                by_name(name, [Op::Input, Op::InputSgv, Op::InputSiv])
            }
            Self::Input { name, .. } => {
                by_name(name, [Op::InputPs, Op::InputPsSgv, Op::InputPsSiv])
            }
            Self::Output { name, .. } => by_name(name, [Op::Output, Op::OutputSgv, Op::OutputSiv]),
            Self::IndexRange { .. } => Op::IndexRange,
            Self::Temps(_) => Op::Temps,
            Self::IndexableTemp { .. } => Op::IndexableTemp,
            Self::ThreadGroup(_) => Op::ThreadGroup,
            Self::InputPrimitive(_) => Op::InputPrimitive,
            Self::OutputTopology(_) => Op::OutputTopology,
            Self::MaxOutputVertices(_) => Op::MaxOutputVertices,
            Self::GsInstances(_) => Op::GsInstances,
            Self::Stream(_) => Op::Stream,
            Self::InputControlPoints(_) => Op::InputControlPoints,
            Self::OutputControlPoints(_) => Op::OutputControlPoints,
            Self::Domain(_) => Op::Domain,
            Self::Partitioning(_) => Op::Partitioning,
            Self::TessellatorOutput(_) => Op::TessellatorOutput,
            Self::MaxTessFactor(_) => Op::MaxTessFactor,
            Self::ForkInstances(_) => Op::ForkInstances,
            Self::JoinInstances(_) => Op::JoinInstances,
            Self::FunctionBody(_) => Op::FunctionBody,
            Self::FunctionTable { .. } => Op::FunctionTable,
            Self::Interface { .. } => Op::Interface,
        }
    }

    /// The register file and slot, if this declares something that the application binds.
    pub fn binding(&self) -> Option<(Register, ResourceSlot)> {
        match *self {
            Self::ConstantBuffer { slot, .. } => Some((Register::ConstantBuffer, slot)),
            Self::Sampler { slot, .. } => Some((Register::Sampler, slot)),
            Self::Resource { slot, .. } => Some((Register::Resource, slot)),
            Self::Uav { slot, .. } => Some((Register::Uav, slot)),
            _ => None,
        }
    }
}
