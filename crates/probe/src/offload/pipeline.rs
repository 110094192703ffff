//! A test's `pipeline.yaml`. A key that is not known here is an error, unless only Direct3D needs it.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::format::{Data, Format};
use crate::Result;

/// Declares structs whose keys are their fields' names in Pascal case, each with its default.
macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $field:ident: $ty:ty = $default:expr,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Deserialize)]
        #[serde(rename_all = "PascalCase", deny_unknown_fields, default)]
        pub struct $name { $($(#[$note])* pub $field: $ty,)* }

        impl Default for $name {
            fn default() -> Self {
                $name { $($field: $default,)* }
            }
        }
    )*};
}

macro_rules! choices {
    ($($name:ident { $($variant:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        #[allow(clippy::upper_case_acronyms, clippy::enum_variant_names, reason = "the format names them")]
        pub enum $name { $($variant),* }
    )*};
}

// `Filter`, `Address` and `Comparison` are in Vulkan's order, and each `InstanceFlag` is the number of its bit there.
choices! {
    Stage { Compute, Vertex, Hull, Domain, Geometry, Pixel, Amplification, Mesh, RayGeneration, Miss, ClosestHit, AnyHit, Intersection, Callable }
    Kind {
        Buffer, StructuredBuffer, ByteAddressBuffer, Texture2D, SampledTexture2D, AccelerationStructure, ConstantBuffer, Sampler,
        RWBuffer, RWStructuredBuffer, RWByteAddressBuffer, RWTexture2D
    }
    Rule { BufferExact, BufferFloatULP, BufferFloatEpsilon }
    Denormals { Any, FTZ, Preserve }
    Filter { Nearest, Linear }
    Address { Repeat, Mirror, Clamp, Border, MirrorOnce }
    Comparison { Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always }
    Topology { PointList, LineList, TriangleList, PatchList }
    VertexFormat { RG32Float, RGB32Float }
    IndexFormat { Uint16, Uint32 }
    InstanceFlag { TriangleCullDisable, TriangleFrontCounterclockwise, ForceOpaque, ForceNonOpaque }
    HitGroupType { Triangles, Procedural }
    RootKind { Constant, DescriptorTable, RootDescriptor }
}

/// Three rows of four.
pub type Transform = [f32; 12];

const IDENTITY: Transform = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];

records! {
    Pipeline {
        shaders: Vec<Shader> = Vec::new(),
        buffers: Vec<Buffer> = Vec::new(),
        samplers: Vec<Sampler> = Vec::new(),
        results: Vec<Expectation> = Vec::new(),
        descriptor_sets: Vec<DescriptorSet> = Vec::new(),
        push_constants: Vec<PushConstants> = Vec::new(),
        bindings: RasterBindings = Default::default(),
        dispatch_parameters: Dispatch = Default::default(),
        acceleration_structures: Structures = Default::default(),
        ray_tracing_pipeline_config: RayConfig = Default::default(),
        hit_groups: Vec<HitGroup> = Vec::new(),
        shader_binding_table: ShaderTable = Default::default(),
        runtime_settings: RuntimeSettings = Default::default(),
    }
    Shader {
        stage: Stage = Stage::Compute,
        entry: String = "main".into(),
        specialization_constants: Vec<Specialization> = Vec::new(),
    }
    Specialization {
        #[serde(rename = "ConstantID")]
        id: u32 = 0,
        #[serde(rename = "Type")]
        format: Format = Format::Int32,
        value: String = String::new(),
    }
    Buffer {
        name: String = String::new(),
        format: Format = Format::Hex32,
        channels: usize = 1,
        stride: usize = 0,
        array_size: usize = 1,
        data: Option<Data> = None,
        fill_size: usize = 0,
        fill_value: Option<Data> = None,
        output_props: Size = Default::default(),
    }
    Size {
        width: u32 = 0,
        height: u32 = 0,
        depth: u32 = 1,
        mip_levels: u32 = 1,
    }
    Sampler {
        name: String = String::new(),
        /// It follows from the comparison.
        #[serde(rename = "Kind")]
        _kind: IgnoredAny = IgnoredAny,
        min_filter: Filter = Filter::Linear,
        mag_filter: Filter = Filter::Linear,
        address: Address = Address::Clamp,
        #[serde(rename = "MinLOD")]
        min_lod: f32 = 0.0,
        #[serde(rename = "MaxLOD")]
        max_lod: f32 = f32::MAX,
        #[serde(rename = "MipLODBias")]
        bias: f32 = 0.0,
        comparison_op: Comparison = Comparison::Never,
    }
    Expectation {
        result: String = String::new(),
        rule: Rule = Rule::BufferExact,
        actual: String = String::new(),
        expected: String = String::new(),
        #[serde(rename = "ULPT")]
        ulps: u64 = 0,
        epsilon: f64 = 0.0,
        zero_tolerance: f64 = 0.0,
        denorm_mode: Denormals = Denormals::Any,
    }
    DescriptorSet {
        resources: Vec<Resource> = Vec::new(),
    }
    Resource {
        name: String = String::new(),
        kind: Kind = Kind::Buffer,
        has_counter: bool = false,
        #[serde(rename = "DirectXBinding")]
        register: Option<Register> = None,
        vulkan_binding: Option<VulkanBinding> = None,
        heap_index: Option<u32> = None,
        is_reserved: bool = false,
        tiles_mapped: Option<u32> = None,
    }
    Register {
        register: u32 = 0,
        space: u32 = 0,
    }
    VulkanBinding {
        binding: u32 = 0,
        counter_binding: Option<u32> = None,
    }
    PushConstants {
        /// Every stage gets them.
        #[serde(rename = "Stage")]
        _stage: IgnoredAny = IgnoredAny,
        values: Vec<PushedValue> = Vec::new(),
    }
    PushedValue {
        format: Format = Format::Hex32,
        offset: usize = 0,
        data: Data = Data::List(Vec::new()),
    }
    RasterBindings {
        vertex_buffer: Option<String> = None,
        vertex_attributes: Vec<Attribute> = Vec::new(),
        render_target: String = String::new(),
        topology: Topology = Topology::TriangleList,
        patch_control_points: u32 = 0,
    }
    Attribute {
        name: String = String::new(),
        format: Format = Format::Float32,
        channels: usize = 1,
        offset: u32 = 0,
    }
    Dispatch {
        dispatch_group_count: [u32; 3] = [1; 3],
        vertex_count: Option<u32> = None,
    }
    Structures {
        #[serde(rename = "BLAS")]
        bottom: Vec<BottomLevel> = Vec::new(),
        #[serde(rename = "TLAS")]
        top: Vec<TopLevel> = Vec::new(),
    }
    BottomLevel {
        name: String = String::new(),
        triangles: Vec<Triangles> = Vec::new(),
        #[serde(rename = "AABBs")]
        boxes: Vec<Boxes> = Vec::new(),
    }
    Triangles {
        vertex_buffer: String = String::new(),
        vertex_format: VertexFormat = VertexFormat::RGB32Float,
        vertex_stride: u64 = 12,
        vertex_count: u32 = 0,
        index_buffer: Option<String> = None,
        index_format: IndexFormat = IndexFormat::Uint32,
        index_count: u32 = 0,
        opaque: bool = true,
        transform: Transform = IDENTITY,
    }
    Boxes {
        #[serde(rename = "AABBBuffer")]
        buffer: String = String::new(),
        #[serde(rename = "AABBCount")]
        count: u32 = 0,
        #[serde(rename = "AABBStride")]
        stride: u64 = 24,
        opaque: bool = true,
    }
    TopLevel {
        name: String = String::new(),
        array_size: usize = 1,
        instances: Instances = Instances::Single(Vec::new()),
    }
    Instance {
        #[serde(rename = "BLAS")]
        bottom: String = String::new(),
        transform: Transform = IDENTITY,
        #[serde(rename = "InstanceID")]
        id: u32 = 0,
        instance_mask: u8 = u8::MAX,
        #[serde(rename = "InstanceContributionToHitGroupIndex")]
        hit_group_offset: u32 = 0,
        instance_flags: Vec<InstanceFlag> = Vec::new(),
    }
    RayConfig {
        max_trace_recursion_depth: u32 = 1,
        /// Vulkan finds these two by itself.
        #[serde(rename = "MaxPayloadSizeInBytes")]
        _payload: IgnoredAny = IgnoredAny,
        #[serde(rename = "MaxAttributeSizeInBytes")]
        _attributes: IgnoredAny = IgnoredAny,
    }
    HitGroup {
        name: String = String::new(),
        #[serde(rename = "Type")]
        geometry: HitGroupType = HitGroupType::Triangles,
        closest_hit: Option<String> = None,
        any_hit: Option<String> = None,
        intersection: Option<String> = None,
    }
    ShaderTable {
        ray_gen: ShaderRecord = Default::default(),
        miss: Vec<ShaderRecord> = Vec::new(),
        hit_group: Vec<ShaderRecord> = Vec::new(),
        callable: Vec<ShaderRecord> = Vec::new(),
    }
    ShaderRecord {
        shader_name: String = String::new(),
        local_root_data: Vec<u8> = Vec::new(),
    }
    RuntimeSettings {
        #[serde(rename = "DirectX")]
        direct3d: Direct3dSettings = Default::default(),
    }
    Direct3dSettings {
        root_parameters: Vec<RootParameter> = Vec::new(),
    }
    RootParameter {
        kind: RootKind = RootKind::DescriptorTable,
        #[serde(rename = "Name", alias = "Resource")]
        _source: IgnoredAny = IgnoredAny,
    }
}

/// Of one structure, or of each in an array.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Instances {
    Single(Vec<Instance>),
    Array(Vec<Vec<Instance>>),
}

impl TopLevel {
    pub fn elements(&self) -> &[Vec<Instance>] {
        match &self.instances {
            Instances::Single(only) => std::slice::from_ref(only),
            Instances::Array(all) => &all[..self.array_size.min(all.len())],
        }
    }
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Pipeline> {
        // LLVM's reader lets a list have two commas in a row, and stops at the end of the first document.
        let text = text.replace(",,", ",");
        let document =
            yaml_serde::Deserializer::from_str(&text).next().ok_or("the pipeline is empty")?;
        Pipeline::deserialize(document).map_err(|error| format!("in the pipeline: {error}"))
    }

    pub fn buffer(&self, name: &str) -> Result<&Buffer> {
        self.buffers
            .iter()
            .find(|it| it.name == name)
            .ok_or_else(|| format!("there is no buffer `{name}`"))
    }

    /// Each resource, with its set.
    pub fn resources(&self) -> impl Iterator<Item = (u32, &Resource)> {
        (0..)
            .zip(&self.descriptor_sets)
            .flat_map(|(set, it)| it.resources.iter().map(move |it| (set, it)))
    }

    /// How many descriptors a resource has.
    pub fn length(&self, resource: &Resource) -> Result<usize> {
        let mut structures = self.acceleration_structures.top.iter();
        match resource.kind {
            Kind::Sampler => Ok(1),
            Kind::AccelerationStructure => {
                Ok(structures.find(|it| it.name == resource.name).map_or(1, |it| it.array_size))
            }
            _ => Ok(self.buffer(&resource.name)?.array_size),
        }
    }
}

impl Buffer {
    /// The bytes of each element of the array.
    pub fn contents(&self) -> Result<Vec<Vec<u8>>> {
        let Some(data) = self.data.as_ref().filter(|_| self.fill_size == 0) else {
            let value =
                self.fill_value.as_ref().map_or(Ok(vec![0]), |it| it.encode(self.format))?;
            return Ok(vec![
                value.into_iter().cycle().take(self.fill_size).collect();
                self.array_size
            ]);
        };
        let bytes = data.encode(self.format)?;
        Ok(bytes
            .chunks((bytes.len() / self.array_size.max(1)).max(1))
            .map(<[u8]>::to_vec)
            .collect())
    }
}

impl Kind {
    pub fn is_writable(self) -> bool {
        self as u8 >= Kind::RWBuffer as u8
    }
}
