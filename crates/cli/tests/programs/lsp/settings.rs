//! Where a file's settings come from.

use serde_json::json;

use super::Editor;

const NEEDS_MACRO: &str = "#include <gain.h>\nfloat4 Shade() : SV_Target { return gain * LEVEL; }";

impl Editor {
    /// The entry points and their profiles.
    #[track_caller]
    fn compiled(&mut self, name: &str) -> String {
        Vec::from_iter(self.lenses(name).iter().map(|it| it.split(':').next().unwrap())).join(", ")
    }
}

#[test]
fn a_lone_file_gets_its_dialect_and_its_entry_points() {
    let cases = [
        ("struct V { float4 p : SV_Position; }; V pack(float4 p) { V v = { p }; return v; }
          V VS(float4 p : POSITION) { return pack(p); } float4 PS(V v) : SV_Target { return v.p; }
          [maxvertexcount(1)] void GS(point V v[1], inout PointStream<V> s) { s.Append(v[0]); }
          [numthreads(1, 1, 1)] void CS() {}", "VS vs_5_0, PS ps_5_0, GS gs_5_0, CS cs_5_0"),
        ("struct F { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; }; struct P { float4 p : P; };
          F Factors() { return (F)1; }
          [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]
          [patchconstantfunc(\"Factors\")] P HS(InputPatch<P, 3> p) { return p[0]; }
          [domain(\"tri\")] float4 DS(F f, OutputPatch<P, 3> p) : SV_Position { return p[0].p; }", "HS hs_5_0, DS ds_5_0"),
        ("sampler2D s; float4 main(float2 uv : TEXCOORD) : COLOR { return tex2D(s, uv); }", "main ps_3_0"),
        ("Texture2D t[] : register(t0, space1); uint i; float4 main() : SV_Target { return t[i][uint2(0, 0)]; }", "main ps_5_1"),
        ("template <class T> T twice(T x) { return x + x; } float4 main() : SV_Target { return twice(1.0f); }", "main ps_6_8"),
        ("float4 main(float4 p : P) : SV_Target { return p > 0 && p < 1 ? WaveActiveSum(p) : 0; }", "main ps_6_8"),
        ("float16_t4 main(float16_t4 p : P) : SV_Target { return p; }", "main ps_6_8"),
        ("float4 main(uint view : SV_ViewID) : SV_Target { return view; }", "main ps_6_8"),
        ("[[vk::binding(3)]] Texture2D t; float4 main() : SV_Target { return t[uint2(0, 0)]; }", "main ps_6_8"),
        ("struct P { uint i; }; groupshared P p; [numthreads(1, 1, 1)] void main() { DispatchMesh(1, 1, 1, p); }", "main as_6_8"),
        ("struct P { float4 c; }; [shader(\"miss\")] void Miss(inout P p) { p.c = 1; }", "Miss lib_6_8"),
        ("float4 PS(uniform float k) : COLOR { return k; } technique T { pass { PixelShader = compile ps_2_0 PS(1); } }", "PS ps_2_0"),
        ("float4 PS() : SV_Target { return 1; } technique11 T { pass { SetPixelShader(CompileShader(ps_5_0, PS())); } }", "PS ps_5_0"),
        ("float square(float x) { return x * x; }", ""),
        ("", ""),
    ];
    let mut editor = Editor::new(&[]);
    for (text, wanted) in cases {
        editor.set("a.hlsl", text);
        assert_eq!(editor.compiled("a.hlsl"), wanted, "{text}");
        editor.expect("a.hlsl", &[]);
    }
}

#[test]
fn an_entry_point_in_an_include_has_its_count_at_the_include() {
    let mut editor = Editor::new(&[("body.hlsli", "float4 Shade() : SV_Target { return K; }")]);
    editor.set("a.hlsl", "#define K 2\n#include \"body.hlsli\"");
    assert_eq!(editor.lenses("a.hlsl"), ["\"body.hlsli\" Shade, ps_5_0: 2 instructions"]);
}

#[test]
fn a_mistake_does_not_hide_behind_another_dialect() {
    let mut editor = Editor::on(
        "template <class T> T twice(T x) { return x + x; }\nfloat f() { return twice(oops); }",
    );
    editor.expect("a.hlsl", &["error X3004 2 oops"]);
    editor.set("a.hlsl", "float gain;\nfloat4 main() : SV_Target { gain = 1; return gain; }");
    editor.expect("a.hlsl", &["error X3025 2 gain"]);
    editor.set("a.hlsl", "float4 main() : SV_Target { float x; return x * 2; }");
    editor.expect("a.hlsl", &["error X4000 1 x"]);
    editor.set("a.hlsl", "template <class T> T f(T x) {\nx +;\nx *;\nreturn x; }");
    editor.expect("a.hlsl", &["error X3000 2 ;", "error X3000 3 ;"]);
    editor.set("a.hlsl", "Texture2D t : register(t0, space1); float4 f() { return t.Load(0).; }");
    editor.expect("a.hlsl", &["error X3000 1 ;"]);
}

#[test]
fn a_large_source_changes_its_dialect_too() {
    let mut editor = Editor::on(&format!(
        "/*{}*/\nfloat4 main(float4 p : P) : SV_Target {{ return p; }}",
        " ".repeat(70_000)
    ));
    assert_eq!(editor.compiled("a.hlsl"), "main ps_5_0");
    editor.edit("a.hlsl", "return p", "return WaveActiveSum(p)");
    editor.expect("a.hlsl", &[]);
    assert_eq!(editor.compiled("a.hlsl"), "main ps_6_8");
    editor.edit("a.hlsl", "WaveActiveSum", "");
    assert_eq!(editor.compiled("a.hlsl"), "main ps_5_0");
}

#[test]
fn the_nearest_manifest_that_names_a_file_wins() {
    let outer = "include = ['common']\n[[shader]]\nfile = 'src/**/*.hlsl'\nentry = 'Shade'\nprofile = ['ps_4_0', 'ps_6_0']\n\
                 target = ['dxbc', 'asm']\nmatrix = { LEVEL = ['oops', 2] }\nexclude = [{ LEVEL = 'oops' }]";
    let inner = "[[shader]]\nfile = 'b.hlsl'\nentry = 'Shade'\nprofile = 'ps_4_1'\noptions = ['-I../common', '-DLEVEL']";
    let files = [
        ("shaders.toml", outer),
        ("src/shaders.toml", inner),
        ("common/gain.h", "float gain;"),
        ("src/a.hlsl", NEEDS_MACRO),
        ("src/b.hlsl", NEEDS_MACRO),
    ];
    let mut editor =
        Editor::with(&files, json!({ "initializationOptions": { "profile": "vs_3_0" } }));
    ["src/a.hlsl", "src/b.hlsl"].iter().for_each(|it| editor.open(it));
    assert_eq!(editor.compiled("src/a.hlsl"), "Shade ps_4_0, Shade ps_6_0");
    assert_eq!(editor.compiled("src/b.hlsl"), "Shade ps_4_1");
    editor.project.write("src/shaders.toml", inner.replace(", '-DLEVEL'", ""));
    editor.client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    editor.expect("src/b.hlsl", &["error X3004 2 LEVEL"]);
}

#[test]
fn a_broken_manifest_is_a_warning() {
    let mut editor = Editor::new(&[
        ("shaders.toml", "[[shader]]\nfile = 'a.hlsl'\nprofil = 'ps_5_0'"),
        ("a.hlsl", "float x;"),
    ]);
    editor.open("a.hlsl");
    let warning = editor.expect("a.hlsl", &["warning - 1 float x;"]);
    assert!(warning[0]["message"].as_str().unwrap().contains("unknown key `profil`"));
}

#[test]
fn the_editor_gives_settings_in_three_ways() {
    let options = json!({ "ferrofx": { "include": ["common"], "defines": { "LEVEL": true }, "hlsl": "1999" } });
    let params = json!({ "initializationOptions": options, "capabilities": { "workspace": { "configuration": true } } });
    let mut editor =
        Editor::with(&[("common/gain.h", "float gain;"), ("a.hlsl", NEEDS_MACRO)], params);
    editor.open("a.hlsl");
    assert_eq!(editor.compiled("a.hlsl"), "Shade ps_5_0");
    assert!(
        editor.client.others[0]["params"]["message"]
            .as_str()
            .unwrap()
            .contains("`ferrofx.hlsl` is not used")
    );

    let pushed = json!({ "ferrofx": { "profile": "vs_4_0", "hlsl": 2021 } });
    editor.client.notify("workspace/didChangeConfiguration", json!({ "settings": pushed }));
    assert_eq!(editor.compiled("a.hlsl"), "Shade ps_4_0");

    editor.client.configuration = json!({ "defines": ["OTHER=1"] });
    editor.client.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    editor.expect("a.hlsl", &["error X3004 2 LEVEL"]);
}

#[test]
fn the_first_diagnostics_wait_for_the_settings() {
    let mut editor =
        Editor::with(&[], json!({ "capabilities": { "workspace": { "configuration": true } } }));
    editor.client.configuration = json!({ "defines": { "LEVEL": 1 } });
    editor.set("a.hlsl", "static float x = LEVEL;");
    let uri = editor.uri("a.hlsl");
    editor.client.wait_until(|it| it.has_diagnostics(&uri));
    assert_eq!(editor.client.published[&uri]["diagnostics"], json!([]));
}

#[test]
fn a_header_is_analysed_where_it_is_included() {
    let header = "#ifdef FOG\nfloat fog(Light light) { return light.range; }\n#else\nint none;\n#endif\nLight sun;";
    let user = "struct Light { float range; };\n#include \"fog.hlsli\"\nfloat4 main() : SV_Target { return oops; }";
    let manifest = "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\ndefines = { FOG = true }";
    let mut editor =
        Editor::new(&[("shaders.toml", manifest), ("a.hlsl", user), ("fog.hlsli", header)]);
    editor.open("fog.hlsli");
    editor.expect("fog.hlsli", &["hint - 4 int none;"]);
    assert!(!editor.client.published.contains_key(&editor.uri("a.hlsl")));

    let inactive = "hint - 2 float fog(Light light) { return light.range; }";
    let mut editor = Editor::new(&[("fog.hlsli", header)]);
    editor.open("fog.hlsli");
    editor.expect("fog.hlsli", &["error X3000 6 Light", inactive]);
    editor.set("a.hlsl", user);
    editor.expect("fog.hlsli", &[inactive]);

    let mut editor = Editor::new(&[("a.hlsl", &user.replace("oops", "1")), ("fog.hlsli", header)]);
    editor.open("fog.hlsli");
    editor.expect("fog.hlsli", &[inactive]);
}
