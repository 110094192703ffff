use ferrofx::amdgpu::{Generation, Options};
use ferrofx::{DerivativeGroup, Shader, Stage};
use ferrofx_lab::jobs::check_shaders;
use ferrofx_probe::tools::filter;
use ferrofx_testing::need_tool;

use crate::{by_both_routes, shader, shader_with};

const SAMPLE_BEFORE_BRANCH: &str =
    include_str!("../../../../tests/cases/sample-before-branch.hlsl");
const TEXTURES: &str =
    "Texture2D t; TextureCubeArray cubes; SamplerState s; SamplerComparisonState c;";

fn text(shader: &Shader) -> String {
    shader.to_amdgpu(&Options::default()).unwrap().text
}

fn compile(gpu: &str, shader: &Shader) -> Result<(), String> {
    let mut options = Options::default();
    options.generation = Generation::of(gpu);
    let module = shader.to_amdgpu(&options).map_err(|error| error.to_string())?;
    filter(&format!("llc-19 -O1 -mcpu={gpu}"), module.text.as_bytes()).map(drop)
}

fn sinks(text: &str) -> bool {
    let after = filter("opt-19 -passes=sink -S", text.as_bytes()).unwrap();
    after.find("@llvm.amdgcn.image.sample").unwrap() > after.find("br i1").unwrap()
}

#[test]
fn a_sample_stays_above_the_branch_that_uses_it() {
    need_tool("opt-19");
    by_both_routes("ps_5_0", SAMPLE_BEFORE_BRANCH).iter().for_each(|it| assert!(!sinks(&text(it))));
}

#[test]
fn without_its_mark_the_sample_sinks() {
    need_tool("opt-19");
    assert!(sinks(&text(&shader("ps_5_0", SAMPLE_BEFORE_BRANCH)).replace(" convergent", "")));
}

/// Each expression, the intrinsic that it becomes, and whether that needs its neighbours.
const FETCHES: [(&str, &str, bool); 13] = [
    ("t.Sample(s, p.xy, 1)", "sample.o.2d", true),
    ("t.SampleBias(s, p.xy, p.z)", "sample.b.2d", true),
    ("t.SampleCmp(c, p.xy, p.z)", "sample.c.2d", true),
    ("t.CalculateLevelOfDetail(s, p.xy)", "getlod.2d", true),
    ("ddx(p.x)", "mov.dpp", true),
    ("ddy_fine(p.x)", "mov.dpp", true),
    ("t.SampleLevel(s, p.xy, p.z)", "sample.l.2d", false),
    ("t.SampleGrad(s, p.xy, p.z, p.w)", "sample.d.2d", false),
    ("cubes.SampleGrad(s, p, p.yzw, p.zwx)", "sample.d.cube", false),
    ("t.SampleCmpLevelZero(c, p.xy, p.z)", "sample.c.lz.2d", false),
    ("t.GatherGreen(s, p.xy, int2(p.zw))", "gather4.lz.o.2d", false),
    ("t.GatherCmp(c, p.xy, p.z)", "gather4.c.lz.2d", false),
    ("t.Load(p.xyz)", "load.mip.2d", false),
];

fn with_derivative_group(
    group: DerivativeGroup,
    threads: &str,
    value: &str,
) -> Result<Shader, ferrofx::Error> {
    let mut options = ferrofx::Options::new("cs_5_0").unwrap();
    options.derivative_group = Some(group);
    let body = format!("{{ float4 p = u[id.xy]; u[id.xy] = {value}; }}");
    let entry = format!("[numthreads({threads})] void main(uint3 id : SV_DispatchThreadID) {body}");
    shader_with(&options, &format!("{TEXTURES} RWTexture2D<float4> u; {entry}"))
}

#[test]
fn only_what_needs_neighbours_is_convergent() {
    for (value, intrinsic, needs_neighbours) in FETCHES {
        let pixel = shader(
            "ps_5_0",
            &format!("{TEXTURES} float4 main(float4 p : P) : SV_Target {{ return {value}; }}"),
        );
        for shader in
            [pixel, with_derivative_group(DerivativeGroup::Quads, "8, 8, 1", value).unwrap()]
        {
            let text = text(&shader);
            let call = text.lines().find(|line| line.contains(intrinsic)).expect(intrinsic);
            assert_eq!(call.ends_with(" convergent"), needs_neighbours, "{call}");
        }
    }
}

#[test]
fn every_fetch_compiles_for_both_generations() {
    let sum = FETCHES.map(|(value, ..)| value).join(" + ");
    let body = format!("uint status; discard; return {sum} + t.Sample(s, p.zw, 0, p.x, status) + n
        + CheckAccessFullyMapped(status) + EvaluateAttributeAtSample(p, n) + EvaluateAttributeSnapped(p, n);");
    let hlsl = format!(
        "{TEXTURES} float4 main(float4 p : P, uint n : N) : SV_Target {{ {} }}",
        body.replace("discard", "clip(p)")
    );
    need_tool("llc-19");
    ["gfx1030", "gfx1100"]
        .into_iter()
        .for_each(|gpu| compile(gpu, &shader("ps_5_0", &hlsl)).unwrap());
}

#[test]
fn a_derivative_group_must_divide_the_threads() {
    let message = |group, threads| {
        with_derivative_group(group, threads, "ddx(p)").err().map(|it| it.to_string())
    };
    assert!(
        message(DerivativeGroup::Quads, "4, 1, 1").unwrap().contains("does not divide into quads")
    );
    assert!(
        message(DerivativeGroup::Linear, "3, 2, 1").unwrap().contains("does not divide into quads")
    );
    assert_eq!(message(DerivativeGroup::Linear, "4, 1, 1"), None);
}

#[test]
fn other_stages_are_refused() {
    let hlsl = "struct V { float4 p : SV_Position; };
        [maxvertexcount(1)] void main(point V v[1], inout PointStream<V> s) { s.Append(v[0]); }";
    let error = shader("gs_5_0", hlsl).to_amdgpu(&Options::default()).unwrap_err();
    assert!(error.to_string().contains("takes vertex, pixel and compute shaders"));
}

#[test]
fn llc_compiles_real_shaders() {
    need_tool("llc-19");
    check_shaders("samples.tsv", |job| match job.options.profile.stage {
        Stage::Vertex | Stage::Pixel | Stage::Compute => compile("gfx1030", &job.shaders()?[0]),
        _ => Ok(()),
    });
}
