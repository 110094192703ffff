//! Errors, warnings and inactive regions.

use serde_json::json;

use super::Editor;

const USER: &str = "#include \"lib/outer.hlsli\"\nfloat4 main() : SV_Target { return gain; }";

#[test]
fn errors_come_and_go_with_the_text_and_the_file() {
    let mut editor = Editor::on(
        "float4 main(float4 p : P) : SV_Target {\n#line 90 \"other\"\nfloat2 q = p;\nreturn q.xyxy * tint; }",
    );
    editor.expect("a.hlsl", &["warning X3206 3 p", "error X3004 4 tint"]);
    editor.edit("a.hlsl", "tint", "2");
    editor.expect("a.hlsl", &["warning X3206 3 p"]);
    editor.client.close(&editor.uri("a.hlsl"));
    editor.project.write("a.hlsl", "");
    editor.expect("a.hlsl", &[]);
}

#[test]
fn lowering_and_the_back_end_are_heard() {
    let manifest = "[[shader]]\nfile = 'a.hlsl'\nentry = { Unset = 'ps_5_0', Old = 'ps_2_0', Gone = 'vs_5_0' }";
    let text = "float4 Unset() : SV_Target { float x; return x * 2; }\nfloat4 Old(float4 p : TEXCOORD) : COLOR { return ddx(p); }";
    let mut editor = Editor::new(&[("shaders.toml", manifest), ("a.hlsl", text)]);
    editor.open("a.hlsl");
    let whole = format!("error X3501 1 {}", text.lines().next().unwrap());
    editor.expect("a.hlsl", &[&whole, "error X4532 2 ddx(p)", "error X4000 1 x"]);
}

#[test]
fn an_error_in_a_macro_shows_its_definition() {
    let mut editor = Editor::on("#define GAIN (2 * oops)\nfloat f() { return GAIN; }");
    let note =
        editor.expect("a.hlsl", &["error X3004 2 GAIN"])[0]["relatedInformation"][0]["location"]
            .take();
    assert_eq!(editor.show(&note["uri"], &note["range"]), "a.hlsl:1 GAIN");
}

#[test]
fn an_error_in_an_include_shows_there_and_at_each_include() {
    let files = [
        ("a.hlsl", USER),
        ("lib/outer.hlsli", "\n#include \"inner.hlsli\""),
        ("lib/inner.hlsli", "static float gain = oops;"),
    ];
    let mut editor = Editor::new(&files);
    editor.open("a.hlsl");
    let at_include = editor.expect("a.hlsl", &["error X3004 1 \"lib/outer.hlsli\""]);
    assert_eq!(
        at_include[0]["relatedInformation"][0]["location"]["uri"],
        editor.uri("lib/inner.hlsli")
    );
    editor.expect("lib/outer.hlsli", &["error X3004 2 \"inner.hlsli\""]);
    editor.expect("lib/inner.hlsli", &["error X3004 1 oops"]);

    editor.set("lib/inner.hlsli", "static float gain = 2;");
    files.iter().for_each(|it| _ = editor.expect(it.0, &[]));
    editor.edit("lib/inner.hlsli", "gain", "loss");
    editor.expect("a.hlsl", &["error X3004 2 gain"]);

    editor.client.close(&editor.uri("lib/inner.hlsli"));
    editor.expect("lib/inner.hlsli", &["error X3004 1 oops"]);
    editor.client.close(&editor.uri("a.hlsl"));
    files.iter().for_each(|it| _ = editor.expect(it.0, &[]));
}

#[test]
fn an_include_may_appear_as_a_buffer_or_on_the_disk() {
    let mut editor = Editor::on(USER);
    editor.expect("a.hlsl", &["error X1507 1 \"lib/outer.hlsli\""]);
    editor.set("lib/outer.hlsli", "float gain;");
    editor.expect("a.hlsl", &[]);
    editor.client.close(&editor.uri("lib/outer.hlsli"));
    editor.expect("a.hlsl", &["error X1507 1 \"lib/outer.hlsli\""]);
    editor.project.write("lib/outer.hlsli", "float loss;");
    editor.client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    editor.expect("a.hlsl", &["error X3004 2 gain"]);
    // This client watches nothing, so the server looks by itself.
    editor.project.write("lib/outer.hlsli", "float gain;");
    editor.expect("a.hlsl", &[]);
}

#[test]
fn inactive_regions_are_hints() {
    let text = "#if 0\nint a;\n#if 1\nint b;\n#endif\n#elif defined(NO)\nint c;\n#elif 1\nint d;\n  #else\r\nint e;\r\n#endif\n#if 0\n#endif";
    let mut editor = Editor::on(text);
    let hints = editor.expect(
        "a.hlsl",
        &["hint - 2 int a;\n#if 1\nint b;\n#endif", "hint - 7 int c;", "hint - 11 int e;"],
    );
    assert_eq!(hints[0]["tags"], json!([1]));
    editor.client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "ferrofx": { "inactiveRegions": false } } }),
    );
    editor.expect("a.hlsl", &[]);
}

#[test]
fn a_region_that_any_inclusion_compiles_is_not_inactive() {
    let header = "#ifdef SECOND\nint b;\n#else\nint a;\n#endif\n#ifdef THIRD\nint c;\n#endif";
    let mut editor = Editor::new(&[("twice.h", header)]);
    editor.set("a.hlsl", "#include \"twice.h\"\n#define SECOND\n#include \"twice.h\"");
    editor.open("twice.h");
    editor.expect("twice.h", &["hint - 7 int c;"]);
}

#[test]
fn an_instruction_count_is_that_of_the_compiler() {
    let text =
        "float4 tint;\nfloat4 main(float4 p : P) : SV_Target { return normalize(p) * tint; }";
    let mut editor = Editor::on(text);
    let code = ferrofx::compile(
        ferrofx::Source::new("a", text),
        &ferrofx::Options::new("ps_5_0").unwrap(),
    )
    .unwrap();
    let count =
        format!("ps_5_0: {} instructions", ferrofx::reflect(&code.value).unwrap().instructions);
    assert_eq!(editor.lenses("a.hlsl"), [format!("main {count}")]);
    assert!(editor.hover("|main").ends_with(&count));
    editor.edit("a.hlsl", "normalize", "");
    assert_eq!(editor.lenses("a.hlsl"), ["main ps_5_0: 2 instructions"]);
}
