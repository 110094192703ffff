//! GLSL, compiled and linked by Mesa.

use std::cell::Cell;
use std::rc::Rc;

use ferrofx::spirv::{Options, Spacing, Tessellator, TessellatorOutput};
use ferrofx::{Error, MessageKind, Shader, Stage};
use ferrofx_cross::{Translation, to_glsl};
use ferrofx_lab::jobs::check_shaders;
use ferrofx_probe::opengl::{Api, Context};
use ferrofx_probe::tools::filter;
use ferrofx_testing::{need, need_tool};

use crate::{LIT, assert_refusal, case, lifted, places, shader};

const DESKTOP: [&str; 8] = ["330", "400", "410", "420", "430", "440", "450", "460"];
const ES: [&str; 3] = ["300es", "310es", "320es"];

fn glsl(shader: &Shader, version: &str) -> Result<Translation, Error> {
    to_glsl(shader, &Options::default(), version.parse().unwrap())
}

/// Calls `test` with a context for each API in turn, and the versions that it takes.
fn with_mesa(mut test: impl FnMut(&Rc<Context>, &[&str])) {
    for (api, versions) in [(Api::Desktop, &DESKTOP[..]), (Api::Es, &ES)] {
        let context = Context::new(api);
        need(context.is_ok(), "an OpenGL driver");
        test(&context.unwrap(), versions);
    }
}

/// Links the stages, and checks that their layouts do not collide.
fn link(
    gl: &Rc<Context>,
    shaders: &[Shader],
    translations: Vec<Translation>,
) -> Result<(), String> {
    // Mesa's software driver stops at 450, and 460 differs in nothing that is checked here but the base vertex.
    let texts = Vec::from_iter(
        translations.iter().map(|it| it.text.replace("#version 460", "#version 450")),
    );
    let stages =
        Vec::from_iter(shaders.iter().zip(&texts).map(|(it, text)| (it.profile().stage, &**text)));
    gl.link(&stages).map_err(|log| format!("{log}\n{}", texts.join("\n")))?;
    let mut layouts = translations.into_iter().map(|it| it.layout);
    layouts
        .try_fold(ferrofx::layout::Layout::default(), |all, it| all.merge(it))
        .map(drop)
        .map_err(|it| it.to_string())
}

/// `refused` has the versions that cannot express the shaders.
fn assert_links(name: &str, shaders: &[Shader], options: &Options, refused: &[&str]) {
    with_mesa(|gl, versions| {
        for version in versions {
            let translations =
                shaders.iter().map(|it| to_glsl(it, options, version.parse().unwrap()));
            match translations.collect::<Result<_, _>>() {
                Ok(_) if refused.contains(version) => panic!("{name} is not refused in {version}"),
                Ok(translations) => {
                    link(gl, shaders, translations).unwrap_or_else(|why| panic!("{name}: {why}"))
                }
                Err(error) => assert!(refused.contains(version), "{name} in {version}: {error}"),
            }
        }
    });
}

fn pair(text: &str, model: &str, compile: fn(&str, &str, &str) -> Shader) -> [Shader; 2] {
    [compile(text, &format!("vs_{model}"), "VS"), compile(text, &format!("ps_{model}"), "PS")]
}

fn linked([mut vertex, mut pixel]: [Shader; 2]) -> [Shader; 2] {
    ferrofx::link(&mut vertex, &mut pixel).unwrap();
    [vertex, pixel]
}

#[test]
fn stages_that_are_compiled_alone_link() {
    for name in [
        "integer-output",
        "block-in-two-stages",
        "two-in-one-register",
        "position-not-read",
        "names",
    ] {
        assert_links(name, &pair(&case(name), "5_0", shader), &Options::default(), &[]);
    }
}

#[test]
fn a_block_has_one_declaration_in_both_stages() {
    let text = "cbuffer Frame { float4x4 camera; float4 tint; }
        float4 VS(float4 p : P) : SV_Position { return mul(p, camera); }
        float4 PS() : SV_Target { return tint; }";
    for stage in pair(text, "5_0", shader) {
        let text = glsl(&stage, "450").unwrap().text;
        let block = "uniform Frame\n{\n    mat4 camera;\n    vec4 tint;\n} Frame_data;";
        assert!(text.contains(block), "{text}");
    }
}

#[test]
fn pairs_link_where_their_stages_differ() {
    let narrower = "float4 VS(float4 p : POSITION, out float4 a : A, out float b : B) : SV_Position { a = p; b = p.x; return p; }
        float4 PS(nointerpolation float b : B, centroid float2 a : A) : SV_Target { return a.xyxy * b; }";
    for text in [&case("b0-in-two-stages"), &case("samplers"), narrower] {
        assert_links(text, &linked(pair(text, "5_0", shader)), &Options::default(), &[]);
    }
}

#[test]
fn a_pair_from_two_sources_has_two_blocks_of_globals() {
    let vertex =
        shader("float4 shift; float4 main() : SV_Position { return shift; }", "vs_5_0", "main");
    let pixel = shader("float3 tint; float3 main() : SV_Target { return tint; }", "ps_5_0", "main");
    assert_links("two sources", &linked([vertex, pixel]), &Options::default(), &[]);
}

#[test]
fn stages_from_bytecode_link() {
    let mut options = Options::default();
    options.layout.shifts.push("ps:b=4".parse().unwrap());
    for name in ["integer-output", "block-in-two-stages", "two-in-one-register", "b0-in-two-stages"]
    {
        assert_links(name, &pair(&case(name), "5_0", lifted), &options, &[]);
    }
    let old = "float4 shift, tint; sampler2D paint;
        float4 VS(float4 p : POSITION, out float2 uv : TEXCOORD1) : POSITION { uv = p.xy; return p + shift; }
        float4 PS(float2 uv : TEXCOORD1) : COLOR { return tex2D(paint, uv) * tint; }";
    for compile in [shader, lifted] {
        assert_links("shader model 3", &pair(old, "3_0", compile), &options, &[]);
    }
}

#[test]
fn the_stages_between_link() {
    let text = case("geometry");
    for compile in [shader, lifted] {
        let stages = [("vs_5_0", "VS"), ("gs_5_0", "GS"), ("ps_5_0", "PS")]
            .map(|it| compile(&text, it.0, it.1));
        assert_links("geometry", &stages, &Options::default(), &["300es"]);
    }
    let text = case("tessellation") + "float4 PS() : SV_Target { return 1; }";
    let mut options = Options::default();
    options.tessellator =
        Some(Tessellator { spacing: Spacing::Equal, output: TessellatorOutput::Clockwise });
    for compile in [shader, lifted] {
        let stages = [("vs_5_0", "VS"), ("hs_5_0", "HS"), ("ds_5_0", "DS"), ("ps_5_0", "PS")];
        assert_links(
            "tessellation",
            &stages.map(|it| compile(&text, it.0, it.1)),
            &options,
            &["300es"],
        );
    }
}

#[test]
fn every_lookup_and_store_compiles_or_is_refused() {
    let text = case("textures");
    for (entry, profile, refused) in [
        ("Rows", "ps_5_0", &[][..]),
        ("Planes", "ps_5_0", &[]),
        ("Shadows", "ps_5_0", &[]),
        ("RowShadows", "ps_5_0", &[]),
        ("Counts", "ps_5_0", &ES),
        ("Waits", "cs_5_0", &["300es"]),
        ("Later", "ps_5_0", &["330", "300es"]),
        ("Interpolated", "ps_5_0", &["300es"]),
        ("Stores", "cs_5_0", &["300es"]),
    ] {
        assert_links(entry, &[shader(&text, profile, entry)], &Options::default(), refused);
    }
}

#[test]
fn a_refusal_points_at_the_source() {
    assert_refusal(
        glsl(&shader(&case("buffer-in-es-300"), "ps_5_0", "PS"), "300es"),
        1,
        "use GLSL ES 310",
    );
    let text = "Texture2D t; SamplerState s; RWTexture2D<float4> both;
        float4 Gather(float2 uv : UV) : SV_Target {
            return t.Gather(s, uv); }
        [numthreads(1, 1, 1)] void Both() { both[uint2(0, 0)] += 1; }
        float4 Wide(float4 inputs[17] : A) : SV_Position { return inputs[16]; }";
    assert_refusal(
        glsl(&shader(text, "ps_5_0", "Gather"), "300es"),
        3,
        "GLSL ES 300 has no `Gather`",
    );
    assert_refusal(glsl(&shader(text, "cs_5_0", "Both"), "320es"), 1, "both read and written");
    assert_refusal(glsl(&shader(text, "vs_5_0", "Wide"), "450"), 5, "A16 is at location 16");
}

#[test]
fn too_much_control_flow_is_refused() {
    let step = "[branch] if (x.x > 0) x = sin(x);".repeat(5001);
    let text = format!("float4 main(float4 x : X) : SV_Target {{ {step} return x; }}");
    assert_eq!(
        glsl(&shader(&text, "ps_5_0", "main"), "450").unwrap_err().kind(),
        MessageKind::PastLimit
    );
}

#[test]
fn names_are_kept_and_bindings_follow_the_options() {
    let lit = shader(LIT, "ps_5_0", "main");
    let plain = glsl(&lit, "450").unwrap();
    for part in [
        "binding = 3, std140) uniform Lighting",
        "float haze;",
        "binding = 2) uniform sampler2D albedo_smooth_wrap",
        "vec2 uv;",
    ] {
        assert!(plain.text.contains(part), "no `{part}` in\n{}", plain.text);
    }
    let expected = [
        ("Lighting", "uniform block", 3),
        ("albedo_smooth_wrap", "texture unit", 2),
        ("albedo_sharp", "texture unit", 4),
    ];
    assert_eq!(places(&plain), expected);
    let units = plain
        .layout
        .resources
        .iter()
        .filter_map(|it| Some((&*it.sampler.as_ref()?.name, it.binding.index)));
    assert_eq!(Vec::from_iter(units), [("smooth_wrap", 2), ("sharp", 4)]);

    let mut options = Options::default();
    options.layout.shifts.push("t=10".parse().unwrap());
    let shifted = to_glsl(&lit, &options, "330".parse().unwrap()).unwrap().text;
    let guarded = "layout(binding = 12) uniform sampler2D albedo_smooth_wrap;\n#else\nuniform sampler2D albedo_smooth_wrap;";
    assert!(shifted.contains(guarded), "{shifted}");
}

#[test]
fn loads_share_the_unit_of_a_sample() {
    let alone = glsl(&shader(&case("samplers"), "ps_5_0", "PS"), "450").unwrap();
    assert_eq!(places(&alone), [("heights", "texture unit", 2), ("shadows", "texture unit", 3)]);
}

fn glslang(shader: &Shader, version: &str) -> Result<Translation, String> {
    let translation = glsl(shader, version).map_err(|it| it.to_string())?;
    let stage = match shader.profile().stage {
        Stage::Vertex => "vert",
        Stage::Hull => "tesc",
        Stage::Domain => "tese",
        Stage::Geometry => "geom",
        Stage::Pixel => "frag",
        _ => "comp",
    };
    let dialect = if version == "vulkan" { " -V -o /dev/null" } else { "" };
    filter(&format!("glslangValidator --stdin -S {stage}{dialect}"), translation.text.as_bytes())
        .map(|_| translation)
}

#[test]
fn glslang_agrees() {
    need_tool("glslangValidator");
    let (textures, names) = (case("textures"), case("names"));
    let entries = ["Rows", "Shadows", "RowShadows"].map(|entry| shader(&textures, "ps_5_0", entry));
    for shader in
        entries.iter().chain([&shader(&names, "ps_5_0", "PS"), &shader(LIT, "ps_5_0", "main")])
    {
        for version in ["330", "460", "300es", "vulkan"] {
            glslang(shader, version).expect(version);
        }
    }
    let vertex =
        shader("float4 main(uint id : SV_VertexID) : SV_Position { return id; }", "vs_5_0", "main");
    for version in ["330", "460"] {
        glslang(&vertex, version).expect(version);
    }
}

#[test]
fn memory_of_every_kind_is_valid_from_bytecode() {
    let hlsl =
        "cbuffer Instances { float4 tint[2]; }; RWTexture2D<float> heat; RWByteAddressBuffer flags;
        groupshared uint ready;
        [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            if (id.x == 0) ready = 1;
            while (flags.Load(0) == ready) {}
            float before;
            InterlockedExchange(heat[id.xy], tint[id.x].x, before);
            flags.Store(4 * id.x, asuint(before)); }";
    need_tool("glslangValidator");
    for version in ["450", "320es", "vulkan"] {
        let text = glslang(&lifted(hlsl, "cs_5_0", "main"), version).expect(version).text;
        for part in ["[4096]", "coherent", "imageAtomicExchange"] {
            assert!(text.contains(part), "no `{part}` in\n{text}");
        }
    }
}

/// The shaders take the versions in turn, from HLSL and from bytecode. GLSL 450 must take all of them.
#[test]
fn real_shaders_compile_or_are_refused_at_a_place() {
    with_mesa(|gl, versions| {
        let turn = Cell::new(0);
        check_shaders("samples.tsv", |job| {
            let [direct, lifted] = job.shaders()?;
            let version =
                versions[turn.replace(turn.get() + 1) % versions.len()].replace("460", "450");
            let full = (gl.api == Api::Desktop).then_some((&lifted, "450"));
            [(&direct, &*version)].into_iter().chain(full).try_for_each(|(shader, version)| {
                match glsl(shader, version) {
                    Ok(it) => gl.compile(shader.profile().stage, &it.text).map(drop),
                    Err(error)
                        if error.messages[0].location.is_some()
                            && error.to_string().contains("has no") =>
                    {
                        Ok(())
                    }
                    Err(error) => Err(error.to_string()),
                }
            })
        });
    });
}
