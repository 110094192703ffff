//! Libraries of shader models 4 and 5. A linked shader must compute what the graph's HLSL does when it is compiled.

use ferrofx::linking::{Graph, Instance, Interpolation, Linker, Module, Node, Varying};
use ferrofx::{CompileFlags, Error, Options, Source, desc};
use ferrofx_base::Stage;
use ferrofx_d3d::library::LibraryWriter;
use ferrofx_d3d::sm1::{Level9, RegisterFile};
use ferrofx_d3d::{Chunk, Container, Tag};
use ferrofx_lab::compare::{self, Effort};

const RESOURCES: &str = "
    Texture2D picture : register(t1); SamplerState smooth : register(s0);
    cbuffer First : register(b0) { float4 gain, rows[3]; } cbuffer Second : register(b1) { float4 bias; }";

/// What any profile has.
const SIMPLE: &str = "
    export float4 Tint(float4 colour) { return colour * gain + 0.25; }
    export float2 Split(float3 v, out float sum, inout float2 pair) { sum = v.x + v.z; pair = pair.yx * bias.xy; return v.yz * 3; }
    export float2x2 Turn(float2 v) { return float2x2(v.x, -v.y, v.y * 2, v.x + 1); }
    export float2 Apply(float2x2 m, float2 v) { return mul(m, v); }";

fn compile(text: &str, profile: &str) -> Vec<u8> {
    ferrofx::compile(Source::new("test.hlsl", text), &Options::new(profile).unwrap()).unwrap().value
}

/// Each is `type name semantic`.
fn varyings(list: &str) -> Vec<Varying> {
    let varying = |text: &str| match Vec::from_iter(text.split_whitespace())[..] {
        [ty, name, semantic] => Varying::new(name, semantic, ty).unwrap(),
        _ => panic!("`{text}` has not three words"),
    };
    list.split(',').map(varying).collect()
}

/// A pass is `from to`, and each end is `node.parameter` or `node.parameter.swizzle`, with `r` for a result.
fn graph(
    module: &Module,
    inputs: &str,
    calls: &str,
    outputs: &str,
    passes: &str,
) -> Result<Graph, Error> {
    let mut graph = Graph::new();
    let mut nodes: Vec<Node> = vec![graph.set_inputs(&varyings(inputs))?];
    for function in calls.split_whitespace() {
        nodes.push(graph.call("", module, function)?);
    }
    nodes.push(graph.set_outputs(&varyings(outputs))?);
    for pass in passes.split(',') {
        let mut ports = pass.split_whitespace().map(|text| {
            let parts = Vec::from_iter(text.split('.'));
            let node = nodes[parts[0].parse::<usize>().unwrap()];
            let port = parts[1].parse().map_or(node.result(), |index| node.parameter(index));
            parts.get(2).map_or(port, |swizzle| port.swizzle(swizzle))
        });
        graph.pass(ports.next().unwrap(), ports.next().unwrap())?;
    }
    Ok(graph)
}

fn linker_in_place(module: &Module) -> Linker {
    let (mut instance, mut linker) = (Instance::new(module, ""), Linker::new());
    (0..2).for_each(|slot| _ = instance.bind_constant_buffer(slot, slot, 0).unwrap());
    instance.bind_resource(0, 0, 4).unwrap();
    instance.bind_sampler(0, 0, 1).unwrap();
    linker.use_library(instance);
    linker
}

/// The Direct3D 9 half, with registers that follow from what they hold.
fn direct3d_9_code(shader: &[u8]) -> Option<Vec<u8>> {
    let chunk =
        Level9::read(Container::read(shader).unwrap().find(&[Tag::AON9])?.reader()).unwrap();
    let mut program = chunk.program.clone();
    for line in &mut program.instructions {
        let sources = line.sources.iter_mut().map(|it| &mut it.register);
        for register in sources.chain(line.destination.iter_mut().map(|it| &mut it.register)) {
            let index = register.index;
            let rows =
                chunk.floats.iter().find(|it| (it.target..it.target + it.count).contains(&index));
            let pair = chunk.samplers.iter().find(|it| u16::from(it.target) == index);
            register.index = match (register.file, rows, pair) {
                (RegisterFile::Constant, Some(it), _) => {
                    16 + 4 * it.buffer + it.first_row + index - it.target
                }
                (RegisterFile::Constant, ..)
                    if chunk.runtime.iter().any(|it| it.target == index) =>
                {
                    15
                }
                (RegisterFile::Sampler, _, Some(pair)) => pair.texture.into(),
                _ => index,
            };
        }
    }
    Some(program.encode())
}

fn assert_same_values(linked: &[u8], compiled: &[u8]) {
    let halves = direct3d_9_code(linked).zip(direct3d_9_code(compiled));
    for (ours, reference) in
        halves.iter().map(|it| (&it.0[..], &it.1[..])).chain([(linked, compiled)])
    {
        let verdict = compare::dxil(ours, reference, Effort::THOROUGH).unwrap().into_result();
        assert_eq!(
            verdict,
            Ok(()),
            "{}",
            ferrofx::disassemble(linked, &Default::default()).unwrap()
        );
    }
}

fn check(
    functions: &str,
    [library, shader]: [&str; 2],
    [inputs, calls, outputs, passes]: [&str; 4],
) {
    let text = format!("{RESOURCES}{functions}");
    let module = Module::load(&compile(&text, library)).unwrap();
    let graph = graph(&module, inputs, calls, outputs, passes).unwrap();
    let linked = linker_in_place(&module).link(&graph, shader).unwrap();
    assert_eq!(direct3d_9_code(&linked).is_some(), shader.contains("level_9"));
    assert_same_values(&linked, &compile(&format!("{text}\n{}", graph.to_hlsl()), shader));
}

#[test]
fn values_reach_their_places_in_every_profile() {
    let calls = "Split Tint Turn Apply Tint";
    let passes = "0.1.zxy 1.0, 0.0.yx 1.2, 1.r 2.0.wx, 1.1 2.0.yz, 1.2 3.0, 3.r 4.0, 2.r.wy 4.1, 4.r.yxxy 5.0, 5.r 6.0";
    for profiles in [
        ["lib_4_0", "vs_5_0"],
        ["lib_4_0_level_9_1", "vs_4_0_level_9_1"],
        ["lib_4_0_level_9_3_vs_only", "vs_4_0_level_9_3"],
    ] {
        let outputs = "float4 p SV_Position, float2 u U, float2 v V, float3 w W";
        check(
            SIMPLE,
            profiles,
            [
                "float2 a A, float4 b B",
                calls,
                outputs,
                &format!("{passes}, 2.r.zw 6.1, 1.r 6.2, 0.1 6.3"),
            ],
        );
    }
    for profiles in [
        ["lib_5_0", "ps_5_0"],
        ["lib_4_1", "ps_4_1"],
        ["lib_4_0_level_9_1_ps_only", "ps_4_0_level_9_1"],
        ["lib_4_0_level_9_3", "ps_4_0_level_9_3"],
    ] {
        let inputs = "float2 a A, float4 b B, float2 c C";
        let outputs = "float4 t SV_Target, float d SV_Depth";
        check(SIMPLE, profiles, [inputs, calls, outputs, &format!("{passes}, 0.2.y 6.1")]);
    }
}

#[test]
fn textures_tables_and_arrays_are_each_functions_own() {
    let sampling = "export float4 Read(float2 uv) { return picture.Sample(smooth, uv) * bias; }";
    let chain = [
        "float4 p SV_Position, float2 a A, float2 b B",
        "Read Read",
        "float4 t SV_Target",
        "0.2 1.0, 1.r.zy 2.0, 2.r 3.0",
    ];
    check(sampling, ["lib_4_0_level_9_1_ps_only", "ps_4_0_level_9_1"], chain);
    let tables = "
        static const float odd[3] = { 1, 3, 5 }, even[3] = { 2, 4, 8 };
        export float Odd(float x) { float at = saturate(x) * 2.5; return odd[at] + rows[at].y; }
        export float Even(float x) { return even[frac(x) * 2.5]; }";
    let chain = [
        "float x X",
        "Odd Even",
        "float4 p SV_Position",
        "0.0 1.0, 1.r 2.0, 1.r 3.0.xy, 2.r 3.0.zw",
    ];
    check(tables, ["lib_4_0_level_9_3_vs_only", "vs_4_0_level_9_3"], chain);
    let arrays = "
        export float4 Row(row_major float4x4 m, uint i) { return m[i & 3]; }
        export row_major float4x4 Fill(float4 v, uint i) { float4 a[4] = { v, -v, v * v, gain }; a[i % 3] = 7; return float4x4(a[1], a[0], a[i & 3], a[2]); }
        export min16float4 Halve(min16float4 v, bool does) { return does ? v / 2 : v; }
        export bool Positive(float x) { return x > 0; }";
    let passes = "0.0 1.0, 0.1 1.1, 1.r 2.0, 0.1 2.1, 0.0.z 3.0, 2.r 4.0, 3.r 4.1, 4.r 5.0";
    check(
        arrays,
        ["lib_5_0", "ps_5_0"],
        ["float4 v V, uint i I", "Fill Row Positive Halve", "float4 t SV_Target", passes],
    );
}

/// FXC's functions may return from anywhere, and ours never do. So this gives one the code of a listing.
#[test]
fn an_early_return_leaves_only_its_function() {
    let listing = "vs_4_0|dcl_input v0.xyzw|dcl_output o0.xyzw|dcl_temps 1|mov o0.xyzw, v0.xyzw|lt r0.x, v0.x, l(0.25)|retc_nz r0.x\
        |mov r0.x, v0.y|loop|mul r0.x, r0.x, r0.x|add r0.x, r0.x, l(0.3)|lt r0.y, l(2.0), r0.x|breakc_nz r0.y\
        |switch l(0)|default|lt r0.y, v0.z, r0.x|if_nz r0.y|mov o0.xyzw, r0.xxxx|ret|endif|break|endswitch|endloop\
        |mov o0.xyzw, -v0.xyzw|ret";
    let source = "export float4 Early(float4 v) {
        if (v.x < 0.25) return v;
        [loop] for (float x = v.y; ;) { x = x * x + 0.3; if (x > 2) break; if (v.z < x) return x; }
        return -v; }
        export float4 Twice(float4 v) { return 2 * v.yzwx; }";
    let assembled = ferrofx::assemble(
        Source::new("", &listing.replace('|', "\n")),
        CompileFlags::SKIP_VALIDATION,
    )
    .unwrap()
    .value;
    let (mut program, mut code) =
        (Container::read(&assembled).unwrap().program().unwrap(), Vec::new());
    program.stage = Stage::Library;
    program.write(&mut code);
    let (compiled, mut writer) = (compile(source, "lib_4_0"), LibraryWriter::default());
    let [early, twice, _] = Container::read(&compiled).unwrap().chunks[..] else {
        panic!("not two functions")
    };
    let mut early = Container::read(early.data).unwrap();
    early.chunks.insert(0, Chunk::new(Tag::SHDR, &code));
    writer.add("Early".into(), [].into_iter(), &early.write());
    writer.add("Twice".into(), [].into_iter(), twice.data);
    let module = Module::load(&writer.finish("a test")).unwrap();
    let passes = "0.0 1.0, 1.r 2.0, 2.r 3.0, 3.r 4.0";
    let graph =
        graph(&module, "float4 v V", "Early Twice Early", "float4 t SV_Target", passes).unwrap();
    let linked = linker_in_place(&module).link(&graph, "ps_4_0").unwrap();
    assert!(ferrofx::disassemble(&linked, &Default::default()).unwrap().contains("endswitch"));
    assert_same_values(&linked, &compile(&format!("{source}{}", graph.to_hlsl()), "ps_4_0"));
}

#[test]
fn resources_go_where_they_are_bound() {
    let functions = "export float4 Mix(float2 uv) { return picture.Sample(smooth, uv) * gain + bias + list[1] + table[2]; }";
    let own =
        format!("{RESOURCES} StructuredBuffer<float4> list; Buffer<float4> table; {functions}");
    let module = Module::load(&compile(&own, "lib_5_0")).unwrap();
    let graph =
        graph(&module, "float2 uv UV", "Mix", "float4 t SV_Target", "0.0 1.0, 1.r 2.0").unwrap();
    let mut instance = Instance::new(&module, "");
    assert_eq!(instance.bind_constant_buffer("Second", 3, 0).ok(), Some(true));
    assert_eq!(instance.bind_constant_buffer(0, 3, 16).ok(), Some(true));
    assert_eq!(instance.bind_resource("missing", 0, 1).ok(), Some(false));
    assert!(instance.bind_constant_buffer("First", 4, 0).is_err());
    instance.bind_resource("picture", 9, 1).unwrap();
    instance.bind_resource_as_uav("list", 1, 1).unwrap();
    instance.bind_resource_as_uav("table", 2, 1).unwrap();
    let unbound = Linker::new().use_library(instance.clone()).link(&graph, "ps_5_0").unwrap_err();
    assert!(
        unbound.to_string().contains("X9207") && unbound.to_string().contains("`smooth`"),
        "{unbound}"
    );
    instance.bind_sampler(0, 5, 1).unwrap();
    let linked = Linker::new().use_library(instance).link(&graph, "ps_5_0").unwrap();

    let moved = "Texture2D picture : register(t9); SamplerState smooth : register(s5); cbuffer Both : register(b3) { float4 bias, gain; }
        RWStructuredBuffer<float4> list : register(u1); RWBuffer<float4> table : register(u2);";
    assert_same_values(
        &linked,
        &compile(&format!("{moved}{functions}{}", graph.to_hlsl()), "ps_5_0"),
    );
    let reflection = ferrofx::reflect(&linked).unwrap();
    let bindings =
        reflection.bindings.iter().map(|it| format!("{} {}{}", it.name, it.class, it.register));
    assert_eq!(
        Vec::from_iter(bindings),
        ["smooth s5", "picture t9", "list u1", "table u2", "First b3", "Second b3"]
    );
    assert_eq!(
        Vec::from_iter(reflection.buffers.iter().map(|it| &*it.name)),
        ["list", "First", "Second"]
    );
    assert_eq!(reflection.buffers[1].variables[1].offset, 32);
}

#[test]
fn a_compute_shader_gets_other_slots() {
    let shader = |slot| {
        let text = format!("RWBuffer<float> results : register(u{slot}); float k;
            [numthreads(2, 1, 1)] void main(uint i : SV_DispatchThreadID) {{ results[i] = k * i; }}");
        compile(&text, "cs_5_0")
    };
    let mut instance = Instance::new(&Module::load(&shader(0)).unwrap(), "");
    instance.bind_uav("results", 4, 1).unwrap();
    assert_same_values(&Linker::link_compute(&instance, "cs_5_0").unwrap(), &shader(4));
}

#[test]
fn clip_planes_are_those_of_the_attribute() {
    let text = format!("{RESOURCES}{SIMPLE}");
    let module = Module::load(&compile(&text, "lib_4_0")).unwrap();
    let graph =
        graph(&module, "float4 a A", "Tint", "float4 p SV_Position", "0.0 1.0, 1.r 2.0").unwrap();
    let mut linker = linker_in_place(&module);
    [(1, 0), (0, 2)].into_iter().for_each(|(slot, row)| linker.add_clip_plane(slot, row).unwrap());
    let main = graph.to_hlsl().replace("void main", "[clipplanes(bias, rows[1])] void main");
    assert_same_values(
        &linker.link(&graph, "vs_4_0").unwrap(),
        &compile(&format!("{text}{main}"), "vs_4_0"),
    );
}

#[test]
fn what_cannot_be_linked_has_microsofts_code() {
    let text = format!("{RESOURCES}{SIMPLE} export float4 Slope(float4 v) {{ return ddx(v); }}");
    let module = Module::load(&compile(&text, "lib_5_0")).unwrap();
    let (inputs, target) = ("float4 a A, uint4 i I", "float4 t SV_Target");
    for (calls, outputs, passes, profile, code) in [
        ("Absent", target, "0.0 2.0", "ps_5_0", 9007),
        ("Tint", target, "0.2 1.0", "ps_5_0", 9008),
        ("Tint Tint", target, "2.r 1.0", "ps_5_0", 9010),
        ("Tint", target, "0.1 1.0", "ps_5_0", 9012),
        ("Tint", target, "0.0.xy 1.0", "ps_5_0", 9012),
        ("Tint", "float4 a SV_Target", "0.0 1.0", "ps_5_0", 9018),
        ("Tint", target, "0.0 1.0, 0.0.x 1.0.w", "ps_5_0", 9027),
        ("Tint", target, "0.0.xg 1.0.xy", "ps_5_0", 9028),
        ("Tint", target, "0.0 1.0", "gs_5_0", 9200),
        ("Tint", target, "0.0 1.0", "ps_4_1", 9211),
        ("Tint", "float4 t COLOR", "0.0 1.0", "ps_5_0", 9213),
        ("Slope", "float4 p SV_Position", "0.0 1.0, 1.r 2.0", "vs_5_0", 8000),
    ] {
        let linked = graph(&module, inputs, calls, outputs, passes)
            .and_then(|it| linker_in_place(&module).link(&it, profile));
        assert_eq!(linked.unwrap_err().messages[0].code, Some(code), "{calls} {passes} {profile}");
    }
}

#[test]
fn a_name_stays_a_name_in_hlsl() {
    let mut graph = Graph::new();
    let input =
        Varying::new("a) { }\n#x", "A", "float").unwrap().interpolation(Interpolation::Constant);
    graph.set_inputs(&[input]).unwrap();
    assert_eq!(graph.to_hlsl(), "\nvoid main(in nointerpolation float a_______x : A)\n{\n}\n");
}

/// The slots and registers are those that FXC gives.
#[test]
fn a_library_has_fxcs_interface() {
    let text = "cbuffer A { float a; } cbuffer B { float b; }
        export float2x3 First(inout float3x2 m : M1, out bool done) { done = true; return a + b; }
        namespace N { export void Second(row_major float2x4 m, out float x) { x = b; } }
        float Third(); export float Third() { return a; }";
    let library = desc::describe_library(&compile(text, "lib_4_1")).unwrap();
    let summary = library.functions.iter().map(|function| {
        let parameters = function.result.iter().chain(&function.parameters);
        let registers = parameters
            .map(|it| [it.first_input, it.first_output].map(|it| it.map_or(-1, i64::from)));
        let slots = function.shader.bindings.iter().map(|it| it.register);
        format!("{} {:?} {:?}", function.name, Vec::from_iter(registers), Vec::from_iter(slots))
    });
    assert_eq!(
        Vec::from_iter(summary),
        [
            "First [[-1, 0], [0, 3], [-1, 5]] [0, 1]",
            "N::Second [[-1, -1], [0, -1], [-1, 0]] [2]",
            "Third [[-1, 0]] [0]"
        ]
    );
}

#[test]
fn a_level_9_function_may_suit_one_stage() {
    let text = format!(
        "{RESOURCES} export float4 Read(float2 uv) {{ return picture.Sample(smooth, uv); }}"
    );
    let build = |profile| ferrofx::compile(Source::new("", &text), &Options::new(profile).unwrap());
    let output = build("lib_4_0_level_9_1").unwrap();
    assert_eq!(Vec::from_iter(output.messages.iter().map(|it| it.code)), [Some(3208)]);
    let function = &desc::describe_library(&output.value).unwrap().functions[0];
    assert!(function.has_level_9_pixel_code && !function.has_level_9_vertex_code);
    assert!(build("lib_4_0_level_9_1_vs_only").is_err());
}
