use ferrofx::{Options, Source};
use serde_json::{Value, json};

use crate::{Answer, File, Host, Include};

const HEADER: &str = "float shade(float x) {\n    return sqrt(x);\n}\n";
const SHADER: &str = "#include \"é.h\"\nfloat gain;\nfloat4 main(float x : TEXCOORD) : SV_Target {\n    float y = shade(x);\n    return exp2(y) * gain;\n}\n";

/// Has one header, and counts the requests for it.
#[derive(Default)]
struct Folder {
    reads: usize,
}

impl Host for Folder {
    fn read(&mut self, include: &Include) -> Result<File, String> {
        self.reads += 1;
        match &*include.path {
            "é.h" => Ok(File { name: "lib/é.h".into(), contents: HEADER.into() }),
            _ => Err(format!("{} has no such neighbour", include.from)),
        }
    }
}

fn ask(input: impl AsRef<[u8]>, request: Value) -> Answer {
    crate::answer(input.as_ref(), &request.to_string(), &mut Folder::default())
}

fn text(answer: &Answer) -> &str {
    assert_eq!(answer.report["ok"], true, "{}", answer.report);
    str::from_utf8(&answer.code).unwrap()
}

fn error(answer: Answer) -> Value {
    assert_eq!((&answer.report["ok"], answer.code.len()), (&json!(false), 0));
    answer.report["diagnostics"][0].clone()
}

#[test]
fn options_reach_the_compiler() {
    let hlsl = "template<class T> T twice(T x) { return x * N; } float2x3 m;
                float3 pixel(float2 v : V) : SV_Target { return twice(mul(v, m)); }";
    let request = json!({
        "profile": "ps_5_0", "entry": "pixel", "dialect": "2021", "rowMajor": true, "defines": [["N", "2"]],
    });
    let options = Options::new("ps_5_0").unwrap().entry("pixel");
    let options = options
        .dialect(ferrofx::Dialect::parse("2021").unwrap())
        .flags(ferrofx::CompileFlags::PACK_MATRIX_ROW_MAJOR);
    let expected = ferrofx::compile(Source::new("shader.hlsl", hlsl).define("N", "2"), &options);
    assert_eq!(ask(hlsl, request).code, expected.unwrap().value);
}

#[test]
fn lines_lead_to_their_files_and_change_no_code() {
    let cases = [
        ("ps_3_0", "asm", "rsq ", "exp "),
        ("ps_5_0", "asm", "sqrt ", "exp "),
        ("ps_6_0", "asm", "; Sqrt(", "; Exp("),
        ("ps_5_0", "spirv-asm", " Sqrt ", " Exp2 "),
        ("ps_5_0", "amdgpu", "@llvm.sqrt", "@llvm.exp2"),
    ];
    for (profile, target, root, power) in cases {
        for debug in [false, true] {
            let ask = |lines| {
                ask(
                    SHADER,
                    json!({ "profile": profile, "target": target, "lines": lines, "debug": debug }),
                )
            };
            let (plain, linked) = (ask(false), ask(true));
            assert_eq!(text(&plain), text(&linked));
            let place = |word: &str| {
                let is_quote = |line: &str| line.starts_with(['/', '!']) || line.contains('"');
                let found = text(&linked).lines().position(|it| it.contains(word) && !is_quote(it));
                &linked.report["lines"][found.unwrap_or_else(|| panic!("{}", text(&linked)))]
            };
            let case = format!("{profile} {target} {debug}\n{}", text(&linked));
            assert_eq!(place(power), &json!({ "file": "shader.hlsl", "line": 5 }), "{case}");
            assert_eq!(place(root)["line"], 2, "{case}");
            // Direct3D 9's debug comment is listed in ASCII.
            assert!(profile == "ps_3_0" || place(root)["file"] == "lib/é.h", "{case}");
        }
    }
}

#[test]
fn listings_that_differ_get_no_lines() {
    use crate::lines::{Listing, places};
    let annotated = "#line 3 \"a\"\nadd r0, r1, r2  // r0 <- x\n";
    assert!(places(Listing::Direct3d, "add r0, r1, r2\n", annotated).is_some());
    assert!(places(Listing::Direct3d, "mul r0, r1, r2\n", annotated).is_none());
}

#[test]
fn the_host_is_asked_once_for_a_file() {
    let request =
        json!({ "profile": "ps_5_0", "target": "spirv-asm", "lines": true, "reflect": true });
    let mut folder = Folder::default();
    let answer = crate::answer(SHADER.as_bytes(), &request.to_string(), &mut folder);
    assert_eq!(folder.reads, 1);
    assert_eq!(answer.report["reflection"]["buffers"][0]["variables"][0]["name"], "gain");
    assert_eq!(answer.report["layout"]["resources"][0]["table"], "set");
}

#[test]
fn columns_count_utf16_units() {
    for padding in [0, 2000] {
        let before =
            format!("/* é世😀{} */ float4 main() : SV_Target {{ return ", " ".repeat(padding));
        let line = format!("{before}missing; }}");
        let utf16 = "\u{feff}".encode_utf16().chain(line.encode_utf16()).flat_map(u16::to_le_bytes);
        let column = before.encode_utf16().count() + 1;
        for input in [line.clone().into(), format!("\u{feff}{line}").into(), Vec::from_iter(utf16)]
        {
            let error = error(ask(input, json!({ "profile": "ps_5_0" })));
            let location = &error["location"];
            assert_eq!(error["code"], "X3004");
            assert_eq!([&location["column"], &location["endColumn"]], [column, column + 7]);
        }
    }
}

#[test]
fn refusals_name_their_cause() {
    let cases = [
        (json!({ "target": "glsl" }), "not_implemented", "`glsl`"),
        (json!({ "target": "msl" }), "not_implemented", "`msl`"),
        (json!({ "target": "cuda" }), "bad_options", "`cuda`"),
        (json!({ "entrypoint": "f" }), "bad_options", "`entrypoint`"),
        (json!({ "profile": null }), "bad_options", "needs a profile"),
        (json!({ "profile": "ps_9" }), "unknown_profile", "ps_9"),
        (json!({ "dialect": "2020" }), "bad_options", "2021"),
        (json!({ "interface": { "flipY": true } }), "bad_options", "`interface`"),
        (
            json!({ "target": "spirv", "interface": { "pushConstants": "Gone" } }),
            "bad_options",
            "Gone",
        ),
        (json!({ "partner": { "profile": "ps_5_0" } }), "bad_options", "a vertex shader and"),
    ];
    for (mut request, kind, words) in cases {
        request.as_object_mut().unwrap().entry("profile").or_insert("ps_5_0".into());
        let error = error(ask(SHADER, request));
        assert!(error["kind"] == kind && error.to_string().contains(words), "{error}");
    }
    let missing =
        error(ask("#include \"gone.h\"", json!({ "profile": "ps_5_0", "name": "a.hlsl" })));
    assert!(missing.to_string().contains("a.hlsl has no such neighbour"), "{missing}");
}

#[test]
fn bytecode_is_decompiled_and_damage_refused() {
    let bytecode = ask(SHADER, json!({ "profile": "ps_5_0" })).code;
    let decompiled = ask(&bytecode, json!({ "target": "hlsl" }));
    assert!(text(&decompiled).contains("gain"));
    assert_eq!(ask(&decompiled.code, decompiled.report["recompile"].clone()).report["ok"], true);
    for target in ["dxbc", "asm", "hlsl", "wgsl"] {
        assert_eq!(error(ask(&bytecode[..100], json!({ "target": target })))["kind"], "malformed");
    }
}

#[test]
fn a_partner_decides_the_locations() {
    let vertex = "void main(out float4 p : SV_Position, out float a : A, out float b : B) { p = a = b = 1; }";
    let pixel = "float4 main(float b : B) : SV_Target { return b; }";
    let mut request = json!({ "profile": "ps_5_0", "target": "wgsl" });
    assert!(!text(&ask(pixel, request.clone())).contains("@location(1)"));
    request["partner"] = json!({ "profile": "vs_5_0", "source": vertex });
    assert!(text(&ask(pixel, request)).contains("@location(1)"));
}

#[test]
fn webgl_has_names_to_bind_by() {
    let hlsl = "Texture2D picture; SamplerState smooth; cbuffer Frame { float2 scale; float3 tint; };
                float3 main(float2 uv : UV) : SV_Target { return picture.Sample(smooth, uv * scale).rgb * tint; }";
    let answer = ask(hlsl, json!({ "profile": "ps_5_0", "target": "webgl", "reflect": true }));
    assert!(text(&answer).starts_with("#version 300 es"));
    let resources = answer.report["layout"]["resources"].as_array().unwrap();
    let find = |name| resources.iter().find(|it| it["name"] == name).unwrap();
    assert_eq!((resources.len(), &find("picture")["sampler"]["name"]), (2, &json!("smooth")));
    for (name, before) in [("Frame", "uniform "), ("picture", "sampler2D ")] {
        let declaration = format!("{before}{}", find(name)["target_name"].as_str().unwrap());
        assert!(text(&answer).contains(&declaration), "{}", text(&answer));
    }
}

#[test]
fn webgl_gets_only_what_it_has() {
    let ask = |value: &str| {
        let hlsl = format!(
            "Texture2D t; SamplerState s; float4 main(float2 uv : UV, uint findMSB : N) : SV_Target {{ return {value}; }}"
        );
        ask(hlsl, json!({ "profile": "ps_5_0", "target": "webgl" }))
    };
    assert!(text(&ask("t.Sample(s, uv, int2(3, 3)) + findMSB")).contains("ivec2(3, 3)"));
    for (value, feature) in [("t.Gather(s, uv)", "gathers"), ("countbits(findMSB)", "`countbits`")]
    {
        assert!(error(ask(value))["message"].as_str().unwrap().ends_with(feature));
    }
}

#[test]
fn std140_is_checked() {
    let fits = |members: &str| {
        let wgsl = format!(
            "struct Inner {{ a: f32 }} struct Block {{ {members} }} var<private> it: Block;"
        );
        let module = naga::front::wgsl::parse_str(&wgsl).unwrap();
        let block = module.global_variables.iter().next().unwrap().1.ty;
        crate::webgl::std140_size(&module, block).is_some()
    };
    assert!(fits("a: vec3f, b: f32, c: mat3x3f, d: array<vec4f, 2>, e: Inner"));
    for moved in ["a: mat2x2f", "a: array<f32, 4>", "a: f32, b: Inner", "a: Inner, b: f32"] {
        assert!(!fits(moved), "{moved}");
    }
}
