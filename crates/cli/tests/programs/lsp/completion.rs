//! Completion and signature help, in half-typed code.

use serde_json::json;

use super::{Editor, strings};

const DECLARATIONS: &str = "#define GONE 1\n#undef GONE\n#define KEPT 1\n#define SUN lights[0]\n#define MIX(a, b) lerp(a, b, 0.5)
struct Base { float range; };
struct Light : Base { float3 colour; float power(float gain) { return gain; } };
StructuredBuffer<Light> lights; Texture2D map; SamplerState smooth; float3x2 turn;
namespace sky { float haze; }
Light pick(int first, int second = 0) { float other; return lights[first]; }
Light pick(float3 near) { return lights[0]; }
float4 main(float2 uv : TEXCOORD) : SV_Target {
    { float closed; }
    Light light = pick(0);\n";

/// The two ways that a file can go on after the cursor.
const ENDINGS: [&str; 2] = ["\n    float later = 1;\n    return later;\n}\nfloat after;", ""];

impl Editor {
    /// `wanted` has the labels that must be there, and with a `!` those that must not.
    #[track_caller]
    fn offers(&mut self, text: &str, wanted: &str) {
        self.set("a.hlsl", &text.replacen('|', "", 1));
        let labels = strings(&self.ask("completion", "a.hlsl", text), "label");
        for word in wanted.split_whitespace() {
            let is_there = labels.iter().any(|it| it == word.trim_start_matches('!'));
            assert!(is_there != word.starts_with('!'), "{word} at {text}\n{labels:?}");
        }
        assert!(!wanted.is_empty() || labels.is_empty(), "{text}\n{labels:?}");
    }
}

#[test]
fn what_fits_the_place_is_offered_in_both_dialects() {
    let cases = [
        (
            "float x = li|",
            "uv light lights pick sky KEPT saturate float3 Texture2D return !GONE !closed !other !later !after !range !haze",
        ),
        ("light.|", "colour range power !uv !x"),
        ("if (dot(SUN.co|", "colour"),
        ("float3 c = normalize(pick(1, 2).colour.|", "x z xyz rgb !w"),
        ("return map.Sample(smooth, uv).|", "w rgba"),
        ("for (int i = 0; i < (uv * 2).y|", "y yx yy !yz"),
        ("map.|", "Sample GatherRed Load !Store"),
        ("turn.|", "_m21 _32 !_m22"),
        ("float3 broken = normalize(;\nbroken.|", "xyz"),
        ("float y = MIX(lights[1].|", "colour"),
        ("sky::|", "haze !uv"),
        ("\n#if 0\nLight dark;\ndark.colour.|\n#endif", "xyz"),
        ("[unr|", "unroll !uv"),
        ("uv[|", "light !unroll"),
        ("float z = uv.x ? 1 : |", "light !SV_Target"),
        ("float3 li|", ""),
        ("Light |", ""),
        ("StructuredBuffer<Light> li|", ""),
        ("bool b = uv.x > li|", "light"),
        ("// light.|", ""),
        ("float w = 1.|", ""),
    ];
    for (dialect, ending) in [("fxc", ENDINGS[0]), ("2021", ENDINGS[0]), ("2021", ENDINGS[1])] {
        let mut editor = Editor::with(&[], json!({ "initializationOptions": { "hlsl": dialect } }));
        cases.iter().for_each(|(typed, wanted)| {
            editor.offers(&format!("{DECLARATIONS}{typed}{ending}"), wanted)
        });
    }
}

#[test]
fn declarations_and_directives_have_their_own_lists() {
    let mut editor = Editor::new(&[("lib/noise.hlsli", ""), ("lib/notes.txt", "")]);
    editor.offers("struct V { float4 p : SV_|", "SV_Position TEXCOORD !float4");
    editor.offers("float4 main(float2 uv : |) { }", "TEXCOORD");
    editor.offers("#define A 1\n#if|", "ifdef include");
    editor.offers("#define A 1\n#ifdef |\n#endif", "A !float4");
    editor.offers("#include \"lib/|", "noise.hlsli !notes.txt");
    editor.offers("#include \"missing.h\"\nfloat f(float2 p) { return p.|", "xy");
    editor.offers("struct S { float a; flo b c; float d; };\nfloat f(S s) { return s.|", "a d");
    editor.offers("struct S { float get() { return |; } float later; };", "later");
    editor.offers("enum class E { A, B }; E f() { return E::|; }", "A B !f");
    editor.offers("struct S { int a; }; template <class T> T f(T x, S s) { return s.|; }", "a");
    editor.offers("struct S { int a; }; ConstantBuffer<S> c;\nint f() { return c.|; }", "a");
    editor.offers("void f() { RayQuery<0> q; RayDesc r; r.|; }", "Origin TMax");
    editor.offers("float f() { return Wa|; }", "WaveActiveSum RAY_FLAG_NONE RayQuery");
    editor.offers("sampler s = sampler_state { Min| };", "MinFilter !lerp");
    editor.offers("RasterizerState r { CullMode = | };", "BACK");
    editor.offers("SamplerState f() { | }", "lerp !Filter");
    editor.offers("technique T { pass { Cull| } }", "CullMode");
    editor.offers("technique11 T { pass P { SetPixelShader(CompileShader(|", "ps_5_0 !ps_6_0");
}

#[test]
fn signature_help_follows_the_argument() {
    let cases = [
        ("pick(|", "Light pick(int first, int second = 0)", "int first"),
        ("pick(max(1, 2), |", "Light pick(int first, int second = 0)", "int second = 0"),
        ("pick(float3(1, 2, |3));", "Light pick(float3 near)", "float3 near"),
        ("light.power(|", "float Light::power(float gain)", "float gain"),
        ("float4 c = map.Sample(smooth, |", "float4 Sample(", "float2 "),
        ("if (clamp(uv[0], 0, |", "T clamp(", "T "),
        ("MIX(1, |", "MIX(a, b)", "b"),
    ];
    let mut editor = Editor::new(&[]);
    for (typed, signature, parameter) in cases {
        editor.set("a.hlsl", &format!("{DECLARATIONS}{}{}", typed.replace('|', ""), ENDINGS[0]));
        let help = editor.ask("signatureHelp", "a.hlsl", &format!("pick(0);\n{typed}"));
        let [active, argument] = ["activeSignature", "activeParameter"]
            .map(|it| help[it].as_u64().expect(typed) as usize);
        let active = &help["signatures"][active];
        assert!(active["label"].as_str().unwrap().starts_with(signature), "{typed}: {help}");
        assert!(
            strings(&active["parameters"], "label")[argument].starts_with(parameter),
            "{typed}: {help}"
        );
    }
    assert!(editor.ask("signatureHelp", "a.hlsl", "pick(0)|;").is_null());
}
