//! WGSL, which `to_wgsl` has naga read back and validate. The probes check its values.

#[macro_use]
extern crate ferrofx_testing;

use ferrofx::layout::{Access, DescriptorKind, Dimension, ImageFormat, SampleType};
use ferrofx::{Error, MessageKind, Options, Shader, Source, Stage, spirv};
use ferrofx_cross::{Translation, to_wgsl};
use ferrofx_lab::jobs;
use ferrofx_testing::main;

fn with_options(profile: &str, hlsl: &str, options: &spirv::Options) -> Result<Translation, Error> {
    let source = Source::new("test.hlsl", hlsl);
    to_wgsl(&Shader::from_hlsl(source, &Options::new(profile).unwrap()).unwrap().value, options)
}

fn wgsl(profile: &str, hlsl: &str) -> Translation {
    with_options(profile, hlsl, &Default::default()).unwrap()
}

#[track_caller]
fn assert_has(translation: &Translation, parts: &[&str]) {
    for part in parts {
        assert!(translation.text.contains(part), "no `{part}` in\n{}", translation.text);
    }
}

#[test]
fn most_real_shaders_become_wgsl_and_the_rest_say_why_not() {
    for (list, least_share) in [("samples.tsv", 0.9), ("legacy.tsv", 0.9)] {
        let mut jobs = jobs::corpus(list);
        jobs.retain(|it| {
            matches!(it.options.profile.stage, Stage::Vertex | Stage::Pixel | Stage::Compute)
        });
        let mut written = 0;
        for (index, job) in jobs.iter_mut().enumerate() {
            // Alternately from HLSL and from bytecode.
            match to_wgsl(&job.shaders().unwrap()[index % 2], &Default::default()) {
                Ok(_) => written += 1,
                Err(error) => {
                    assert!(error.messages[0].text.starts_with("WebGPU has no "), "{job}: {error}")
                }
            }
        }
        assert!(f64::from(written) >= least_share * jobs.len() as f64, "{written} of {list}");
    }
}

#[test]
fn what_webgpu_lacks_is_named_on_its_line() {
    const TEXTURE: &str = "Texture2D t; SamplerState s; SamplerComparisonState c; float4 u;";
    const PIXEL: &str = "float4 main(float4 v : V) : SV_Target {";
    const COMPUTE: &str = "[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {";
    let pixel = |body: &str| ("ps_5_0", format!("{TEXTURE} {PIXEL}\n{body} }}"));
    let compute = |global: &str, body: &str| ("cs_5_0", format!("\n{global}\n{COMPUTE} {body} }}"));
    let entry = |profile, text: &str| (profile, format!("\n{text}"));
    let cases = [
        ("doubles", pixel("return (double)v.x * u.x;")),
        ("level of detail", pixel("return t.CalculateLevelOfDetail(s, v.xy);")),
        ("clamp on a sample", pixel("return t.Sample(s, v.xy, 0, u.x);")),
        ("evaluate an attribute", pixel("return EvaluateAttributeAtSample(v, 1);")),
        ("with a bias", pixel("return t.SampleCmp(c, v.xy, 0) + t.SampleBias(s, v.xy, 1);")),
        ("atomics on textures", compute("RWTexture2D<uint> t;", "InterlockedAdd(t[id.xx], 1);")),
        ("`rg32f`", compute("RWTexture2D<float2> t;", "t[id.xx] += 1;")),
        ("convert from the format `rgba8`", compute("RWBuffer<unorm float4> b;", "b[id] = 1;")),
        ("`globallycoherent`", compute("globallycoherent RWBuffer<uint> b;", "b[id] = b[id + 4];")),
        (
            "cannot wait",
            entry(
                "cs_5_0",
                &format!(
                    "groupshared uint flag; RWBuffer<uint> b; {COMPUTE} if (id == 0) flag = 1; while (flag == 0) {{}} b[id] = 1; }}"
                ),
            ),
        ),
        (
            "barriers that only some",
            entry(
                "cs_5_0",
                &format!(
                    "RWBuffer<uint> b; {COMPUTE} if (b[9]) AllMemoryBarrierWithGroupSync(); b[id] = 1; }}"
                ),
            ),
        ),
        (
            "barriers that only some",
            entry(
                "cs_5_0",
                &format!(
                    "RWBuffer<uint> b; {COMPUTE} if (id) {{ b[id] = 1; DeviceMemoryBarrier(); b[id + 4] = 2; }} }}"
                ),
            ),
        ),
        (
            "arrays of resources",
            entry(
                "ps_5_1",
                "Texture2D t[2]; float4 main(uint n : N) : SV_Target { return t[n][n.xx]; }",
            ),
        ),
        ("must write a position", entry("vs_5_0", "float4 main(float4 v : V) : V { return v; }")),
        (
            "cull distances",
            entry(
                "vs_5_0",
                "float4 main(out float d : SV_CullDistance) : SV_Position { return d = 1; }",
            ),
        ),
        (
            "point size",
            entry("vs_3_0", "float4 main(out float size : PSIZE) : POSITION { return size = 2; }"),
        ),
        (
            "writable resources in a vertex",
            entry("vs_5_0", "RWBuffer<float> b; float4 main() : SV_Position { return b[0] = 1; }"),
        ),
        (
            "early depth test",
            entry(
                "ps_5_0",
                "[earlydepthstencil] float4 main(float v : V) : SV_Target { clip(v); return 1; }",
            ),
        ),
        (
            "geometry shaders",
            entry(
                "gs_5_0",
                "struct V { float4 p : SV_Position; }; [maxvertexcount(1)] void main(point V v[1], inout PointStream<V> s) { s.Append(v[0]); }",
            ),
        ),
    ];
    for (what, (profile, hlsl)) in cases {
        let error = with_options(profile, &hlsl, &Default::default()).expect_err(&hlsl);
        let message = &error.messages[0];
        assert!(
            message.text.starts_with("WebGPU has no ") && message.text.contains(what),
            "{error}"
        );
        assert_eq!(message.location.as_ref().map(|it| it.line), Some(2), "{error}");
    }
}

/// naga would accept each of these either way.
#[test]
fn browsers_get_what_only_they_demand() {
    let nested = "Texture2D t; SamplerState s; float4 main(float2 v : V) : SV_Target {
        float4 sum = 3.402823466e+38;
        [loop] while (v.x < 1) { sum = min(sum, t.Sample(s, v)); v += sum.x; }
        return sum; }";
    assert_has(
        &wgsl("ps_5_0", nested),
        &["diagnostic(off, derivative_uniformity);", "0x1.fffffep+127f"],
    );

    let barriers = "groupshared uint count; RWBuffer<uint> b; static const uint rounds[] = { 3, 1, 4 };
        [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex, uint group : SV_GroupID) {
            if (id == 0) count = b[0];
            GroupMemoryBarrierWithGroupSync();
            for (uint i = count + rounds[group]; i; i--) { b[id + 1] += i; AllMemoryBarrierWithGroupSync(); } }";
    let barriers = wgsl("cs_5_0", barriers);
    assert_has(&barriers, &["workgroupUniformLoad(", "const table"]);
    assert!(!barriers.text.contains("var<private>"), "{}", barriers.text);
}

#[test]
fn both_ends_of_a_varying_keep_its_interpolation() {
    let varyings = "struct V { centroid float a : A; sample float b : B; noperspective centroid float c : C; int d : D; };";
    let vertex = wgsl(
        "vs_5_0",
        &format!("{varyings} float4 main(out V v) : SV_Position {{ v = (V)1; return 1; }}"),
    );
    let pixel =
        wgsl("ps_5_0", &format!("{varyings} float4 main(V v) : SV_Target {{ return (float4)v; }}"));
    for stage in [vertex, pixel] {
        assert_has(
            &stage,
            &[
                "@location(0) @interpolate(perspective, centroid)",
                "@location(1) @interpolate(perspective, sample)",
                "@location(2) @interpolate(linear, centroid)",
                "@location(3) @interpolate(flat)",
            ],
        );
    }
}

#[test]
fn nesting_is_kept_within_a_browsers_limits() {
    let nest = |depth| {
        let branches =
            "[branch] if (v.x > v.y) { v = sin(v.yx);".repeat(depth) + &"}".repeat(depth);
        let hlsl = format!("float2 main(float2 v : V) : SV_Target {{ {branches} return v; }}");
        with_options("ps_5_0", &hlsl, &Default::default())
    };
    assert!(nest(58).is_ok());
    assert_eq!(nest(59).unwrap_err().kind(), MessageKind::PastLimit);
    let chain = format!(
        "float main(float v : V) : SV_Target {{ {} return v; }}",
        "v = sin(v) + 1;".repeat(2000)
    );
    assert!(wgsl("ps_5_0", &chain).text.lines().all(|line| line.matches('(').count() < 16));
}

#[test]
fn the_layout_is_that_of_the_text() {
    let hlsl = "Texture1D row : register(t0); Buffer<uint2> pairs : register(t1); Texture2D depth : register(t2);
        SamplerComparisonState closer; RWStructuredBuffer<float> sums : register(u0); RWTexture2D<float3> picture : register(u1);
        [numthreads(1, 1, 1)] void main() {
            sums[0] = row[pairs[0].y].x;
            picture[uint2(0, 0)] = depth.SampleCmpLevelZero(closer, 0.5, 0.5); }";
    let translation = wgsl("cs_5_0", hlsl);
    assert_has(
        &translation,
        &[
            "var row: texture_2d<f32>",
            "array<vec2<u32>>",
            "var depth: texture_depth_2d",
            "var<storage, read_write> sums",
            "texture_storage_2d<rgba32float,write>",
        ],
    );
    let find = |name| translation.layout.resources.iter().find(|it| it.name == name).unwrap();
    let image = |name| find(name).image.unwrap();
    assert_eq!(image("row").dimension, Dimension::Texture2D);
    assert_eq!(
        (find("pairs").kind, image("pairs").format),
        (DescriptorKind::StorageBuffer, Some(ImageFormat::Rg32ui))
    );
    assert_eq!(image("depth").sample_type, SampleType::Depth);
    assert_eq!([find("sums").access, find("picture").access], [Access::ReadWrite, Access::Write]);
}

#[test]
fn the_shared_options_are_obeyed() {
    let hlsl = "cbuffer shade2 : register(b1) { float4 tint; }; RWTexture2D<float4> copy : register(u2);
        void main(uint mask : SV_Coverage, out float4 a : SV_Target0, out float4 b : SV_Target1, out uint kept : SV_Coverage) {
            copy[uint2(0, 0)] = a = b = tint; kept = mask & 1; }";
    let mut options = spirv::Options::default();
    options.entry_point = Some("shade2".into());
    options.layout.explicit.push(("b1".parse().unwrap(), spirv::Slot { set: 2, binding: 7 }));
    options.layout.shifts.push("u=40".parse().unwrap());
    options.formats.push(("copy".parse().unwrap(), ImageFormat::Rgba16f));
    options.dual_source_blending = true;
    assert_has(
        &with_options("ps_5_0", hlsl, &options).unwrap(),
        &[
            "fn shade2(@builtin(sample_mask)",
            "@group(2) @binding(7)",
            "@group(0) @binding(42)",
            "rgba16float",
            "@blend_src(0)",
            "@blend_src(1)",
        ],
    );
    options.entry_point = Some("loop".into());
    let error = with_options("ps_5_0", hlsl, &options).unwrap_err();
    assert!(error.to_string().contains("`loop` cannot be the name"), "{error}");
}
