//! The options that the portable targets share, and pairs.

use crate::{FERROFX, Project};

const PAIR: &str = "cbuffer Frame { float4 shift; } Texture2D paint; SamplerState smooth;
struct V { float4 p : SV_Position; float2 uv : TEXCOORD0; };
V VS(float4 p : POSITION) { V o = { p + shift, p.xy }; return o; }
float4 PS(V v) : SV_Target { return paint.Sample(smooth, v.uv) + shift; }
float4 Short(float2 uv : TEXCOORD0) : SV_Target { return uv.xyxy; }
float4 Other(float2 uv : TEXCOORD1) : SV_Target { return uv.xyxy; }
";

fn project() -> Project {
    let project = Project::new();
    project.write("pair.hlsl", PAIR);
    project
}

#[test]
fn a_pair_writes_one_file_for_each_stage() {
    let (project, pair) = (project(), "pair.hlsl -T vs_5_0+ps_5_0 -E VS+PS");
    project.run(FERROFX, &format!("{pair} -o lit.spv --depfile lit.d")).ok();
    project.run(FERROFX, &format!("{pair} -o {{stage}}-lit.spv")).ok();
    project.run(FERROFX, &format!("{pair} --stage ps -o one.spv")).ok();
    assert!(project.bytes("lit.vs.spv") == project.bytes("vs-lit.spv"));
    assert!(project.bytes("lit.ps.spv") == project.bytes("one.spv"));
    assert!(project.bytes("lit.vs.spv") != project.bytes("lit.ps.spv"));
    assert!(project.text("lit.d").starts_with("lit.vs.spv lit.ps.spv:"));

    project.run(FERROFX, &format!("{pair} -o lit.cso")).ok();
    project.run(FERROFX, "pair.hlsl -T ps_5_0 -E PS -o alone.cso").ok();
    assert!(project.bytes("lit.ps.cso") == project.bytes("alone.cso"));
}

#[test]
fn a_pair_that_does_not_fit_writes_nothing() {
    let project = project();
    let run = |line: &str| project.run(FERROFX, &format!("pair.hlsl -T vs_5_0+ps_5_0 {line}"));
    run("-E VS+Other -o a.spv").fails(1, "pair.hlsl:6:");
    run("-E VS -o a.spv").fails(1, "two entry points");
    run("-E VS+Short -o a.cso").fails(1, "Direct3D reads `TEXCOORD0` from register 0.xy");
    assert_eq!(project.names("."), ["a.hlsl", "common", "pair.hlsl"]);
    run("-E VS+Short -o a.spv").ok();
}

#[test]
fn an_option_that_the_target_cannot_obey_is_an_error() {
    let project = project();
    let run = |line: &str| project.run(FERROFX, &format!("pair.hlsl -T ps_5_0 -E PS {line}"));
    run("--flip-y").fails(2, "the target dxbc cannot obey --flip-y");
    run("--target msl --push-constants b0").fails(2, "the target msl cannot obey --push-constants");
    run("--target spirv --gpu gfx900").fails(2, "cannot obey --gpu");
    run("--target spirv --missing float65").fails(2, "float64");
    run("--target spirv --entry-name a;b").fails(2, "letters, digits and _");
    run("--push-constants Frame --entry-name shade --missing float64,demote-to-helper -o a.spv")
        .ok();
    assert!(project.bytes("a.spv").windows(6).any(|it| it == b"shade\0"));
}

#[test]
fn an_option_that_names_no_resource_is_an_error() {
    let project = project();
    let run = |line: &str| {
        project.run(FERROFX, &format!("pair.hlsl -T ps_5_0 -E Short --target spirv {line}"))
    };
    run("--push-constants Frane")
        .fails(1, "--push-constants names `Frane`, which the shader does not declare");
    run("--uav-format u3=rgba8").fails(1, "--uav-format names `u3`");
    run("--push-constants Frame").ok();
}
