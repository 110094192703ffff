//! GLSL as `glslangValidator` judges it, and MSL as far as it can be judged without Apple's compiler.

#[macro_use]
extern crate ferrofx_testing;

use ferrofx::{Options, Shader, Source, Stage};
use ferrofx_cross::{Translation, to_glsl, to_msl};
use ferrofx_lab::jobs::check_shaders;
use ferrofx_probe::tools::filter;
use ferrofx_testing::{main, need_tool};

const LIT: &str = "cbuffer Lighting : register(b3) { float4 sun; float3 sky; float haze; }
    Texture2D albedo : register(t2); SamplerState smooth_wrap, sharp;
    static const uint steps[] = { 1, 0x7fc00000, 3 };
    float4 main(float2 uv : TEXCOORD, uint n : N) : SV_Target {
        clip(uv.x);
        return albedo.Sample(smooth_wrap, uv) * sun + albedo.Sample(sharp, uv) * haze + steps[n]; }";

fn lit() -> Shader {
    Shader::from_hlsl(Source::new("lit.hlsl", LIT), &Options::new("ps_5_0").unwrap()).unwrap().value
}

fn checked_glsl(shader: &Shader, version: &str) -> Result<Translation, String> {
    let glsl =
        to_glsl(shader, &Default::default(), version.parse()?).map_err(|it| it.to_string())?;
    let stage = match shader.profile().stage {
        Stage::Vertex => "vert",
        Stage::Hull => "tesc",
        Stage::Domain => "tese",
        Stage::Geometry => "geom",
        Stage::Pixel => "frag",
        _ => "comp",
    };
    let dialect = if version == "vulkan" { " -V -o /dev/null" } else { "" };
    filter(&format!("glslangValidator --stdin -S {stage}{dialect}"), glsl.text.as_bytes())
        .map(|_| glsl)
}

fn places(translation: &Translation) -> Vec<(&str, &str, u32)> {
    translation.bindings.iter().map(|it| (&*it.descriptor.name, it.table, it.index)).collect()
}

#[test]
fn glsl_keeps_names_and_says_where_resources_are() {
    need_tool("glslangValidator");
    for version in ["330", "300es", "320es", "vulkan"] {
        checked_glsl(&lit(), version).expect(version);
    }
    let glsl = checked_glsl(&lit(), "450").unwrap();
    for part in [
        "binding = 3, std140) uniform Lighting",
        "vec4 sky_haze;",
        "binding = 2) uniform sampler2D albedo_smooth_wrap",
        "vec2 uv;",
    ] {
        assert!(glsl.text.contains(part), "no `{part}` in\n{}", glsl.text);
    }
    assert_eq!(
        places(&glsl),
        [
            ("Lighting", "uniform block", 3),
            ("albedo", "texture unit", 2),
            ("albedo", "texture unit", 0)
        ]
    );
}

#[test]
fn msl_keeps_names_and_says_where_resources_are() {
    let msl = to_msl(&lit(), &Default::default(), [3, 1]).unwrap();
    assert_eq!(places(&msl).len(), 4);
    for (name, table, index) in places(&msl).into_iter().skip(1) {
        assert!(msl.text.contains(&format!("{name} [[{table}({index})]]")), "{}", msl.text);
    }
}

#[test]
fn real_shaders_become_valid_glsl() {
    need_tool("glslangValidator");
    check_shaders("samples.tsv", |job| {
        job.shaders()?.iter().try_for_each(|it| checked_glsl(it, "450").map(drop))
    });
}

#[test]
fn real_shaders_become_msl() {
    check_shaders("samples.tsv", |job| match job.options.profile.stage {
        Stage::Vertex | Stage::Pixel | Stage::Compute => {
            to_msl(&job.shaders()?[0], &Default::default(), [3, 1])
                .map(drop)
                .map_err(|it| it.to_string())
        }
        _ => Ok(()),
    });
}

#[test]
fn memory_of_every_kind_is_valid_glsl_from_bytecode() {
    let hlsl =
        "cbuffer Instances { float4 tint[2]; }; RWTexture2D<float> heat; RWByteAddressBuffer flags;
        groupshared uint ready;
        [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            if (id.x == 0) ready = 1;
            while (flags.Load(0) == ready) {}
            float before;
            InterlockedExchange(heat[id.xy], tint[id.x].x, before);
            flags.Store(4 * id.x, asuint(before)); }";
    let options = Options::new("cs_5_0").unwrap();
    let bytecode = ferrofx::compile(Source::new("", hlsl), &options).unwrap().value;
    let shader = Shader::from_bytecode(&bytecode).unwrap();
    need_tool("glslangValidator");
    for version in ["450", "320es", "vulkan"] {
        let glsl = checked_glsl(&shader, version).expect(version).text;
        for part in ["[4096]", "coherent", "imageAtomicExchange"] {
            assert!(glsl.contains(part), "no `{part}` in\n{glsl}");
        }
    }
}
