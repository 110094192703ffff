use ferrofx::spirv::*;
use ferrofx::{DerivativeGroup, Shader};
use ferrofx_lab::jobs::check_shaders;
use ferrofx_probe::tools::{filter, validate};
use ferrofx_testing::need_tool;

use crate::{by_both_routes, shader, shader_with};

const COHERENCE: &str = include_str!("../../../../tests/cases/uav-coherence.hlsl");
const GROUP_BARRIER: &[u8] = include_bytes!("../../../../tests/cases/uav-group-barrier.dxbc");

const DEVICE: u32 = 1;
const WORKGROUP: u32 = 2;
const ACQUIRE_RELEASE: u32 = 0x8;
const UNIFORM_MEMORY: u32 = 0x40;
const WORKGROUP_MEMORY: u32 = 0x100;
const IMAGE_MEMORY: u32 = 0x800;
const UAV_MEMORY: u32 = ACQUIRE_RELEASE | UNIFORM_MEMORY | IMAGE_MEMORY;

/// A valid module's listing.
pub struct Listing(pub String);

impl Listing {
    pub fn of(shader: &Shader, options: &Options) -> Listing {
        let module = shader.to_spirv(options).unwrap();
        need_tool("spirv-val");
        validate(&module).unwrap();
        Listing(filter("spirv-dis --no-indent -", &module.to_bytes()).unwrap())
    }

    #[track_caller]
    pub fn has(&self, parts: &[&str]) {
        parts.iter().for_each(|part| assert!(self.0.contains(part), "no `{part}` in\n{}", self.0));
    }

    #[track_caller]
    pub fn lacks(&self, parts: &[&str]) {
        parts.iter().for_each(|part| assert!(!self.0.contains(part), "`{part}` in\n{}", self.0));
    }

    /// The decorations of the UAV in a register, other than its place.
    fn access(&self, register: u32) -> Vec<&str> {
        let decorations =
            self.0.lines().filter_map(|line| line.strip_prefix("OpDecorate ")?.split_once(' '));
        let binding = format!("Binding {}", 5 * register + RegisterClass::Uav as u32);
        let (variable, _) = decorations.clone().find(|(_, it)| *it == binding).unwrap();
        decorations
            .filter(|&(id, it)| id == variable && !it.contains(' '))
            .map(|(_, it)| it)
            .collect()
    }
}

fn control_barrier(scope: u32, semantics: u32) -> String {
    format!("OpControlBarrier %uint_{WORKGROUP} %uint_{scope} %uint_{semantics}\n")
}

fn register(class: RegisterClass, index: u32) -> Register {
    Register { class, space: 0, index }
}

#[test]
fn uavs_say_how_they_are_shared_and_used() {
    for shader in by_both_routes("cs_5_0", COHERENCE) {
        let listing = Listing::of(&shader, &Options::default());
        assert_eq!(
            [0, 1, 2].map(|it| listing.access(it)),
            [&["Coherent"][..], &[], &["NonReadable"]]
        );
        listing.has(&[&control_barrier(DEVICE, UAV_MEMORY)]);
    }
}

#[test]
fn a_group_barrier_covers_buffers_and_images_within_the_group() {
    let listing = Listing::of(&Shader::from_bytecode(GROUP_BARRIER).unwrap(), &Options::default());
    listing.has(&[&control_barrier(WORKGROUP, UAV_MEMORY)]);
    listing.lacks(&["Coherent"]);
}

#[test]
fn each_barrier_has_its_scope_and_memory() {
    let shared = ACQUIRE_RELEASE | WORKGROUP_MEMORY;
    let barriers = [
        ("GroupMemoryBarrierWithGroupSync", control_barrier(WORKGROUP, shared)),
        ("AllMemoryBarrierWithGroupSync", control_barrier(DEVICE, UAV_MEMORY | shared)),
        ("GroupMemoryBarrier", format!("OpMemoryBarrier %uint_{WORKGROUP} %uint_{shared}\n")),
        ("DeviceMemoryBarrier", format!("OpMemoryBarrier %uint_{DEVICE} %uint_{UAV_MEMORY}\n")),
    ];
    for (call, expected) in barriers {
        let hlsl = format!(
            "globallycoherent RWBuffer<uint> u; groupshared uint g[2]; [numthreads(2, 1, 1)]
            void main(uint id : SV_GroupIndex) {{ u[id] = g[id] = id; {call}(); u[id + 2] = u[1 - id] + g[1 - id]; }}"
        );
        for shader in by_both_routes("cs_5_0", &hlsl) {
            Listing::of(&shader, &Options::default()).has(&[&expected]);
        }
    }
}

#[test]
fn direct3d_rules_that_no_probe_sees() {
    let cases: [(&str, &str, &[&str]); 6] = [
        (
            "vs_5_0",
            "precise float4 main(float4 a : A, float4 b : B) : SV_Position { return a * b + a; }",
            &["Invariant", "NoContraction"],
        ),
        (
            "ps_5_1",
            "RasterizerOrderedTexture2D<float> u; void main(float4 p : SV_Position) { u[p.xy] += 1; }",
            &["PixelInterlockOrderedEXT", "OpBeginInvocationInterlockEXT", "OpEndInvocationInterlockEXT", "Coherent"],
        ),
        (
            "ps_5_1",
            "Texture2D t[8]; SamplerState s; float4 main(float2 p : P, uint n : N) : SV_Target {
                return t[NonUniformResourceIndex(n)].Sample(s, p); }",
            &["SampledImageArrayNonUniformIndexing", " NonUniform\n"],
        ),
        (
            "ps_5_0",
            "Texture2D t; SamplerState s; float4 main(float3 p : P) : SV_Target {
                uint status; float4 texel = t.Sample(s, p.xy, 0, p.z, status);
                return CheckAccessFullyMapped(status) ? texel : 0; }",
            &["OpImageSparseSampleImplicitLod", "MinLod", "OpImageSparseTexelsResident"],
        ),
        (
            "ps_5_0",
            "float main(float x : X) : SV_Target { [loop] while (x < 9) { [branch] if (x > 2) x *= x; x++; } return x; }",
            &["DontUnroll", "DontFlatten"],
        ),
        (
            "gs_5_0",
            "struct V { float4 p : P; }; [maxvertexcount(2)]
            void main(point V v[1], inout PointStream<V> a, inout PointStream<V> b) { a.Append(v[0]); b.Append(v[0]); }",
            &["OpEmitStreamVertex", "Stream 1"],
        ),
    ];
    for (profile, hlsl, expected) in cases {
        Listing::of(&shader(profile, hlsl), &Options::default()).has(expected);
    }
}

#[test]
fn a_map_places_every_kind_of_descriptor() {
    let hlsl = "cbuffer C : register(b1) { float4 tint; } Texture2D joined : register(t0); SamplerState s : register(s2);
        ByteAddressBuffer raw : register(t5); AppendStructuredBuffer<float> list : register(u1);
        float4 main(float2 p : P) : SV_Target { list.Append(raw.Load(0)); return joined.Sample(s, p) * tint; }";
    let slot = |binding| Slot { set: 3, binding };
    let mut run = Binding::new(register(RegisterClass::Resource, 4), slot(1));
    (run.count, run.offset, run.dynamic_offset) = (4, 10, Some(1));
    let mut map = BindingMap::default();
    map.bindings = vec![run, Binding::new(register(RegisterClass::Uav, 1), slot(2))];
    map.offset_table = 32;
    map.push_constants = vec![PushConstants {
        register: register(RegisterClass::Constants, 1),
        offset: 16,
        size: 16,
    }];
    let (texture, sampler) =
        (register(RegisterClass::Resource, 0), Some(register(RegisterClass::Sampler, 2)));
    map.combined_samplers =
        vec![CombinedSampler { texture, sampler, shape: Shape::Image, slot: slot(0) }];
    let mut options = Options::default();
    options.bindings = Some(map.clone());
    (options.raw_srvs, options.counters) = (BufferKind::Texel, BufferKind::Texel);
    let shader = shader("ps_5_0", hlsl);
    assert!(
        shader
            .to_spirv(&options)
            .unwrap_err()
            .to_string()
            .contains("no binding for the counter of u1")
    );

    map.bindings.push(Binding::new(register(RegisterClass::Counter, 1), slot(3)));
    options.bindings = Some(map);
    let mut descriptors = shader.to_spirv(&options).unwrap().descriptors;
    descriptors.sort_by_key(|it| it.slot.binding);
    use DescriptorKind::*;
    let kinds = Vec::from_iter(descriptors.iter().map(|it| it.kind));
    assert_eq!(
        kinds,
        [CombinedImageSampler, UniformTexelBuffer, StorageBuffer, StorageTexelBuffer]
    );
    let expected =
        ["PushConstants 0 Offset 16", "PushConstants 1 Offset 32", "OpIAdd %uint %uint_11 "];
    Listing::of(&shader, &options).has(&expected);
}

#[test]
fn options_shape_the_outputs() {
    let hlsl = "void main(float4 a : A, out float4 x : SV_Target0, out float4 y : SV_Target1) { x = a; y = -a; }";
    let mut options = Options::default();
    (options.dual_source_blending, options.output_swizzles) = (true, vec![[3, 2, 1, 0]]);
    options.fixed_function.alpha_test = Some((Comparison::Less, Parameter::Specialized(7)));
    Listing::of(&shader("ps_5_0", hlsl), &options).has(&[
        "Index 1",
        " 3 2 1 0\n",
        "SpecId 7",
        "OpKill",
    ]);

    let hlsl =
        "void main(float4 a : A, out float4 p : SV_Position, out float4 b : B) { p = a; b = -a; }";
    let element = |semantic: Option<&str>, first_component, component_count| FeedbackElement {
        stream: 0,
        semantic: semantic.map(Into::into),
        semantic_index: 0,
        first_component,
        component_count,
        buffer: 1,
    };
    let elements =
        vec![element(Some("SV_POSITION"), 0, 4), element(None, 0, 1), element(Some("B"), 1, 2)];
    let mut options = Options::default();
    options.transform_feedback = Some(TransformFeedback { elements, strides: Vec::new() });
    options.fixed_function.point_size = Some(Parameter::Buffer(Slot { set: 1, binding: 2 }, 12));
    let expected = [
        "gl_Position XfbBuffer 1",
        "XfbStride 28",
        " Offset 20",
        " 1 2\n",
        "Parameters 0 Offset 12",
    ];
    Listing::of(&shader("vs_5_0", hlsl), &options).has(&expected);
}

#[test]
fn a_device_may_do_more_or_less_itself() {
    let hlsl = "Texture2D t; RWByteAddressBuffer u; void main(float4 p : SV_Position) { clip(p.z); u.Store(p.x, t[p.xy].x); }";
    let (shader, mut options) = (shader("ps_5_0", hlsl), Options::default());
    let checks = ["OpArrayLength", "OpImageQuerySizeLod", "OpDemoteToHelperInvocation"];
    Listing::of(&shader, &options).has(&checks);
    (options.robust_device, options.missing) = (true, Features::DEMOTE_TO_HELPER);
    let listing = Listing::of(&shader, &options);
    listing.lacks(&checks);
    // The store is masked by the flag, and the pixel ends only after it.
    let place = |text| listing.0.find(text).unwrap();
    assert!(
        place("OpLogicalNot") < place("OpAccessChain") && place("OpAccessChain") < place("OpKill")
    );
}

#[test]
fn a_compute_shader_has_gradients_only_with_a_derivative_group() {
    let hlsl = "RWTexture2D<float> u; [numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) { u[id] = ddx(u[id]); }";
    let mut options = ferrofx::Options::new("cs_5_0").unwrap();
    assert!(shader_with(&options, hlsl).err().unwrap().to_string().contains("X4532"));
    options.derivative_group = Some(DerivativeGroup::Linear);
    assert!(
        ferrofx::compile(ferrofx::Source::new("", hlsl), &options)
            .unwrap_err()
            .to_string()
            .contains("X4532")
    );
    let shader = shader_with(&options, hlsl).unwrap();
    Listing::of(&shader, &Options::default()).has(&["DerivativeGroupLinearNV", "OpDPdx"]);
}

#[test]
fn older_environments_get_what_they_can_read() {
    let hlsl = "AppendStructuredBuffer<uint> list;
        float4 main(uint v : SV_VertexID, uint i : SV_InstanceID) : SV_Position { list.Append(v + i); return 0; }";
    let mut options = Options::default();
    let cases = [
        (Environment::Vulkan1_0, "vulkan1.0", "InstanceIndex"),
        (Environment::OpenGl, "opengl4.5", "AtomicCounter"),
    ];
    need_tool("spirv-val");
    for (environment, name, expected) in cases {
        options.environment = environment;
        let bytes = shader("vs_5_1", hlsl).to_spirv(&options).unwrap().to_bytes();
        filter(&format!("spirv-val --target-env {name} -"), &bytes).unwrap();
        Listing(filter("spirv-dis -", &bytes).unwrap()).has(&[expected, "BufferBlock"]);
    }
}

#[test]
fn real_shaders_are_valid_by_both_routes() {
    need_tool("spirv-val");
    check_shaders("samples.tsv", |job| {
        let module =
            |shader: &Shader| shader.to_spirv(&Options::default()).map_err(|it| it.to_string());
        job.shaders()?.iter().try_for_each(|shader| validate(&module(shader)?))
    });
}

const INSTANCES: &str = "cbuffer Instances { float4 base; float4 tint[2]; };
    float4 main(uint n : N) : SV_Target { return base + tint[n]; }";

#[test]
fn bytecode_indexes_all_of_a_bound_constant_buffer() {
    let [direct, lifted] = by_both_routes("ps_5_0", INSTANCES);
    let listing = Listing::of(&lifted, &Options::default());
    listing.has(&["OpTypeArray %v4float %uint_4096\n"]);
    listing.lacks(&["OpULessThan"]);
    let listing = Listing::of(&direct, &Options::default());
    listing.has(&["OpTypeArray %v4float %uint_2\n", "OpULessThan"]);
}

#[test]
fn push_constants_get_only_constant_indices() {
    let mut map = BindingMap::default();
    map.push_constants = vec![PushConstants {
        register: register(RegisterClass::Constants, 0),
        offset: 0,
        size: 64,
    }];
    let mut options = Options::default();
    options.bindings = Some(map);
    for shader in by_both_routes("ps_5_0", INSTANCES) {
        let listing = Listing::of(&shader, &options);
        let chains = listing.0.lines().filter(|it| it.contains("OpAccessChain %_ptr_PushConstant"));
        let mut indices = Vec::from_iter(chains.map(|it| it.rsplit(' ').next().unwrap()));
        indices.sort_unstable();
        indices.dedup();
        assert_eq!(indices, ["%uint_0", "%uint_1", "%uint_2", "%uint_3"]);
        listing.has(&["OpIEqual", "OpSelect"]);
    }
}

#[test]
fn special_floats_are_preserved_where_the_device_can() {
    let floats = shader("ps_5_0", "float main(float a : A) : SV_Target { return isnan(sqrt(a)); }");
    let doubles = shader("ps_5_0", "double d; float main() : SV_Target { return d * d; }");
    let mut options = Options::default();
    let listing = Listing::of(&floats, &options);
    listing.has(&["SPV_KHR_float_controls", "SignedZeroInfNanPreserve 32"]);
    listing.lacks(&["SignedZeroInfNanPreserve 64"]);
    Listing::of(&doubles, &options).has(&["SignedZeroInfNanPreserve 64"]);
    options.missing = Features::FLOAT_CONTROLS;
    Listing::of(&floats, &options).lacks(&["float_controls", "SignedZeroInfNanPreserve"]);
}
