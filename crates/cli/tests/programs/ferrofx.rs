use serde_json::{Value, json};

use super::*;

#[test]
fn the_status_tells_a_wrong_command_from_a_refused_input() {
    let project = Project::new();
    project.run(FERROFX, "a.hlsl").fails(2, "needs a profile");
    project.run(FERROFX, "a.hlsl -T ps_9_9").fails(2, "ps_9_9");
    project.run(FERROFX, "a.hlsl -T ps_5_0 --target none").fails(2, "none");
    project.run(FERROFX, "b.hlsl -T ps_5_0").fails(1, "cannot read 'b.hlsl'");
    project.run(FERROFX, "a.hlsl -T ps_5_0 -o a.hlsl").fails(1, "it is an input");
    let errors = project.run(FERROFX, "a.hlsl -T ps_5_0 -D GAIN=none").fails(1, "error[X3004]: ");
    assert!(errors.contains("--> a.hlsl:3:71") && errors.contains("^^^^\n"), "{errors}");
    let errors =
        project.run(FERROFX, "a.hlsl -T ps_5_0 -D GAIN=none --message-format json").fails(1, "");
    let message: Value = serde_json::from_str(&errors).unwrap();
    assert_eq!(
        [&message["code"], &message["file"], &message["line"]],
        [&json!("X3004"), &json!("a.hlsl"), &json!(3)]
    );
}

#[test]
fn bytecode_is_told_by_content_and_goes_on_to_other_forms() {
    let project = Project::new();
    project.run(FERROFX, "a.hlsl -T ps_5_0 -o code.fx --depfile a.d").ok();
    assert_eq!(project.text("a.d"), "code.fx: \\\n  a.hlsl \\\n  common/gain.hlsli\n");
    project.run(FERROFX, "code.fx --target spirv --bind b1=3:4 -o a.spv").ok();
    assert!(project.bytes("a.spv").starts_with(&0x0723_0203_u32.to_le_bytes()));
    project.run(FERROFX, "code.fx --target spirv --bind b0=3:4").fails(1, "b1");
    project.run(FERROFX, "code.fx -T ps_6_0 -o a.dxil").fails(1, "bytecode for ps_5_0");
    project.write("a.asm", project.run(FERROFX, "code.fx --target asm").ok());
    project.run(FERROFX, "assemble a.asm -o again.cso").ok();
    let code = |name: &str| {
        let listing = project.run(FERROFX, &format!("{name} --target asm")).ok();
        listing.lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(code("again.cso"), code("code.fx"));
    assert!(project.run(FERROFX, "completions bash").ok().contains("--message-format"));
}

#[test]
fn reflection_gives_layout_use_and_coherence() {
    let project = Project::new();
    let table = project.run(FERROFX, "reflect a.hlsl -T ps_5_0").ok();
    assert!(table.contains("\ntint              float3  4       12    yes\n"), "{table}");
    project.write("c.hlsl", "globallycoherent RWStructuredBuffer<int2> b : register(u3);\n[numthreads(8, 2, 1)] void main() { b[0] = 1; }");
    let shader: Value =
        serde_json::from_str(&project.run(FERROFX, "reflect c.hlsl -T cs_5_0 --json").ok())
            .unwrap();
    assert_eq!(shader["thread_group"], json!([8, 2, 1]));
    let fields = ["name", "register", "stride", "globally_coherent"]
        .map(|field| shader["bindings"][0][field].clone());
    assert_eq!(fields, [json!("b"), json!(3), json!(8), json!(true)]);
}

#[test]
fn a_source_saved_another_way_gives_the_same_bytes() {
    let project = Project::new();
    project.run(FERROFX, "a.hlsl -T ps_5_0 -o clean.cso").ok();
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}// 影\n{text}").encode_utf16().flat_map(order).collect()
    };
    type Way<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Way<'_>; 7] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
        &|text| [b"// caf\xe9\n/* \x83\x5c */\n", text.as_bytes()].concat(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.trim_end().into(),
        &|text| format!("{}\x1a", text.trim_end()).into(),
    ];
    for (number, save) in ways.iter().enumerate() {
        project.write("a.hlsl", save(SHADER));
        project.write("common/gain.hlsli", save(GAIN));
        project.run(FERROFX, "a.hlsl -T ps_5_0 -o other.cso").ok();
        assert_eq!(project.bytes("other.cso"), project.bytes("clean.cso"), "way {number}");
    }
}

#[test]
fn only_ferrofx_warns_of_a_swallowed_line() {
    let project = Project::new();
    project.write("b.hlsl", [b"// \x95\x5c\n#error swallowed\n", SHADER.as_bytes()].concat());
    let ended = project.run(FERROFX, "b.hlsl -T ps_5_0 --deny-warnings");
    assert!(ended.errors.contains("Shift-JIS"));
    ended.ok();
    assert_eq!(project.run(FXC, "b.hlsl /T ps_5_0 /WX").errors, "");
}

#[test]
fn a_warning_is_turned_off_by_its_code() {
    let project = Project::new();
    let body = "[unroll] for (int i = 0; i < n; i++) x = sin(x); return x / 0";
    project.write("b.hlsl", format!("int n; float main(float x : X) : SV_Target {{ {body}; }}"));
    let compile = |more| project.run(FERROFX, &format!("b.hlsl -T ps_5_0 --deny-warnings {more}"));
    compile("").fails(1, "X4008");
    let ended = compile("--no-warn X4008");
    assert!(ended.errors.contains("X3511") && !ended.errors.contains("X4008"));
    ended.ok();
    assert_eq!(compile("--no-warn 3511,4008").errors, "");
}

#[test]
fn warning_pragmas_follow_the_order_of_reading() {
    let project = Project::new();
    project.write("quiet.h", "#pragma warning(disable: 3206)\n");
    let truncation = |name| format!("static float {name} = float2(1, 2);\n");
    let [a, b, c] = ["a", "b", "c"].map(truncation);
    project.write(
        "b.hlsl",
        format!("{a}#include \"quiet.h\"\n{b}#pragma warning(error: 3206)\n{c}{SHADER}"),
    );
    let errors = project.run(FERROFX, "b.hlsl -T ps_5_0 --message-format short").fails(1, "");
    let heads: Vec<_> =
        errors.lines().map(|line| (&line[..8], line.split(": ").nth(1).unwrap())).collect();
    assert_eq!(heads, [("b.hlsl(1", "warning X3206"), ("b.hlsl(5", "error X3206")]);
}

#[test]
fn the_name_of_the_output_chooses_the_target_unless_an_option_does() {
    let project = Project::new();
    for (name, target) in [
        ("a.spv", "spirv"),
        ("b.SPV", "spirv"),
        ("a.asm", "asm"),
        ("a.ll", "amdgpu"),
        ("a.bin", "dxbc"),
    ] {
        project.run(FERROFX, &format!("a.hlsl -T ps_5_0 -o {name}")).ok();
        project.run(FERROFX, &format!("a.hlsl -T ps_5_0 --target {target} -o named.metal")).ok();
        assert_eq!(project.bytes(name), project.bytes("named.metal"), "{name}");
    }
    project.write("shaders.toml", "[[shader]]\nfile='a.hlsl'\nprofile='ps_5_0'\noutput='a.spv'");
    project.run(FERROFX, "build").ok();
    assert_eq!(project.bytes("build/a.spv"), project.bytes("a.spv"));
}
