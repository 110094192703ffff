//! A short source can describe a huge effect. Each way to do so gets a refusal that names a limit.

use ferrofx_base::limits::{DEFAULT_COMPONENTS, EFFECT_GLOBALS_BY_PROGRAMS, EFFECT_SIZE};

use crate::compile;

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn assert_refused(profile: &str, source: &str, limit: u64) {
    let rest = "technique a { pass {} } technique11 b { pass {} } void main() {}";
    let rest = if profile == "fx_2_0" { "technique a { pass {} }" } else { rest };
    let error = compile(&format!("// {profile}\n{source}\n{rest}")).map(drop).unwrap_err();
    let errors = Vec::from_iter(error.messages.iter().map(|message| &message.text));
    let is_named = |text: &String| text.contains(&format!("limit of {limit}"));
    assert!(matches!(errors[..], [only] if is_named(only)), "{profile} {source:.80}: {errors:?}");
}

#[test]
fn an_effect_past_its_size_is_refused() {
    let doubling = |leaf: &str, depth| {
        let structs = repeat(depth, |i| format!("struct S{} {{ S{i} a, b; }};", i + 1));
        format!("struct S0 {{ {leaf} }}; {structs} S{depth} v;")
    };
    let text = "x".repeat(1 << 16);
    let everywhere = [
        repeat(512, |i| format!("float4x4 m{i}[65536];")),
        repeat(512, |i| format!("sampler s{i}[65536];")),
        repeat(512, |i| format!("PixelShader p{i}[65536];")),
        repeat(512, |i| format!("string s{i}[65536];")),
        doubling("float x;", 21),
        doubling("", 30),
        doubling(&format!("float {text};"), 12),
        format!("static const string t = \"{text}\"; string s[] = {{ {} }};", "t, ".repeat(4000)),
    ];
    for source in &everywhere {
        assert_refused("fx_2_0", source, EFFECT_SIZE >> 20);
        assert_refused("fx_5_0", source, EFFECT_SIZE >> 20);
    }
    let bases = repeat(30, |i| format!("class C{} : C{i} {{ float f{i}; }};", i + 1));
    assert_refused(
        "fx_5_0",
        &format!("class C0 {{ float f; }}; {bases} C30 c;"),
        EFFECT_SIZE >> 20,
    );
    let copies = format!(
        "float4 big[4000]; float4 f() : SV_Target {{ return big[0]; }}
        PixelShader p = compile ps_2_0 f(); PixelShader all[] = {{ {} }};",
        "p, ".repeat(4000)
    );
    assert_refused("fx_2_0", &copies, EFFECT_SIZE >> 20);
    let blocks = format!(
        "stateblock s = stateblock_state {{ {} }}; technique t {{ {} }}",
        repeat(2000, |i| format!("VertexShaderConstant[{i}] = 1;")),
        "pass { StateBlock = (s); }".repeat(2000)
    );
    assert_refused("fx_2_0", &blocks, EFFECT_SIZE >> 20);
}

#[test]
fn default_values_past_their_limit_are_refused() {
    let zeros = "(float4x4[65536])0";
    let defaults = repeat(512, |i| format!("float4x4 m{i}[65536] = {zeros};"));
    for profile in ["vs_2_0", "ps_5_0", "fx_2_0", "fx_5_0"] {
        assert_refused(profile, &defaults, DEFAULT_COMPONENTS);
    }
    let annotations = repeat(512, |i| format!("float f{i} < float4x4 m[65536] = {zeros}; >;"));
    assert_refused("fx_5_0", &annotations, DEFAULT_COMPONENTS);
}

#[test]
fn too_many_globals_for_the_shaders_are_refused() {
    let globals = 50_000;
    let shaders = EFFECT_GLOBALS_BY_PROGRAMS as usize / globals + 1;
    let source = format!(
        "{} float4 f(uniform float k) : COLOR {{ return g7 * k; }} technique many {{ {} }}",
        repeat(globals, |i| format!("float4 g{i};")),
        repeat(shaders, |i| format!("pass {{ PixelShader = compile ps_2_0 f({i}); }}"))
    );
    assert_refused("fx_2_0", &source, EFFECT_GLOBALS_BY_PROGRAMS);
}
