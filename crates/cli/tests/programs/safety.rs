//! Nothing is lost, and nothing is injected.

use ferrofx_d3d::Container;
use serde_json::Value;

use super::*;

#[test]
fn a_full_disk_leaves_the_earlier_output() {
    let project = Project::new();
    project.write("a.cso", "earlier");
    let before = project.names("");
    // A limit on the size of files fails a write as a full disk does.
    let mut limited = project.command("sh", "-c");
    limited.arg("trap '' XFSZ; ulimit -f 1; exec \"$0\" a.hlsl -T ps_5_0 -o a.cso").arg(FERROFX);
    Ended::from(limited.output().unwrap()).fails(1, "cannot write 'a.cso'");
    assert_eq!((project.text("a.cso").as_str(), project.names("")), ("earlier", before));
}

/// It tries to end a comment, a string and a line, and to go on as code.
const HOSTILE: &str = "a\"*/\\\n#error EVIL;\r@EVIL(";

/// Writes `hostile.cso`, in which a buffer, a constant, a texture and a semantic have that name.
fn with_hostile_names() -> Project {
    let (project, name) = (Project::new(), "n".repeat(HOSTILE.len()));
    let source = format!(
        "cbuffer {name}B {{ float4 {name}C; }} Texture2D {name}T; SamplerState s;\n\
         float4 main(float2 uv : {name}S) : SV_Target {{ return {name}T.Sample(s, uv) * {name}C; }}"
    );
    project.write("b.hlsl", source);
    project.run(FERROFX, "b.hlsl -T ps_5_0 -o b.cso").ok();
    let mut bytes = project.bytes("b.cso");
    while let Some(at) = bytes.windows(name.len()).position(|it| it == name.as_bytes()) {
        bytes[at..][..name.len()].copy_from_slice(HOSTILE.as_bytes());
    }
    project.write("hostile.cso", Container::read_ignoring_checksum(&bytes).unwrap().write());
    project
}

#[test]
fn names_stay_text_in_json_and_in_llvm_ir() {
    let project = with_hostile_names();
    let json = project.run(FERROFX, "reflect hostile.cso --json").ok();
    let shader: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(shader["bindings"][1]["name"], format!("{HOSTILE}T"));
    let module = project.run(FERROFX, "hostile.cso --target amdgpu").ok();
    let named: Vec<_> = module.split(['\n', '\r']).filter(|line| line.contains("EVIL")).collect();
    assert!(!named.is_empty() && named.iter().all(|line| line.starts_with(';')), "{module}");
}

#[test]
#[cfg(feature = "cross")]
fn names_stay_identifiers_in_glsl_and_msl() {
    let project = with_hostile_names();
    for target in ["glsl", "glsl --glsl-version 300es", "msl"] {
        let text = project.run(FERROFX, &format!("hostile.cso --target {target}")).ok();
        let is_code = ["#error", "@", "\"", "*/"].iter().any(|it| text.contains(it));
        assert!(text.contains("EVIL") && !is_code, "{text}");
    }
}

#[test]
fn names_stay_comments_in_a_c_header() {
    let project = with_hostile_names();
    project.run(FXC, "/dumpbin hostile.cso /Vn code /Fh code.h").ok();
    project.write(
        "user.c",
        "typedef unsigned char BYTE;\n#include \"code.h\"\nconst BYTE *p = code;\n",
    );
    project.run("cc", "-fsyntax-only -trigraphs user.c").ok();
}
