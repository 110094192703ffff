use super::*;

const MANIFEST: &str = r#"
[[shader]]
file = "a.hlsl"
profile = ["ps_4_0", "ps_5_0"]
matrix = { GAIN = [1, 2.5] }

[[shader]]
file = "b $x.hlsl"
entry = "f"
profile = "ps_5_0"
target = "spirv"
include = ["common"]
defines = { TEXT = "\"'$(touch owned)` | ;\"" }
output = "vulkan/it's {entry}.spv"
"#;

pub fn project() -> Project {
    let project = Project::new();
    project.write("shaders.toml", MANIFEST);
    project.write(
        "b $x.hlsl",
        "#include <gain.hlsli>\nstring s = TEXT;\nfloat f() : SV_Target { return GAIN; }",
    );
    project
}

#[test]
fn only_what_changed_is_built_again() {
    let project = project();
    let builds = |count: usize| {
        let expected = format!("{count} built, {} up to date, 0 failed\n", 5 - count);
        assert_eq!(project.run(FERROFX, "build --depfiles").ok(), expected);
    };
    builds(5);
    project.run(FERROFX, "a.hlsl -T ps_4_0 -D GAIN=2.5 -o single.cso").ok();
    assert_eq!(project.bytes("build/a.ps_4_0.GAIN-2.5.cso"), project.bytes("single.cso"));
    assert!(project.text("build/a.ps_5_0.GAIN-1.cso.d").contains("common/gain.hlsli"));
    project.write("a.hlsl", SHADER);
    builds(0);
    project.write("a.hlsl", SHADER.replace("uv.y", "uv.x"));
    builds(4);
    project.write("common/gain.hlsli", GAIN.replace('2', "3"));
    builds(5);
    project.write("gain.hlsli", GAIN);
    builds(1);
    fs::remove_file(project.path("build/a.ps_5_0.GAIN-1.cso")).unwrap();
    builds(1);
    project.write("shaders.toml", MANIFEST.replace("2.5", "3"));
    let summary = project.run(FERROFX, "build --depfiles").ok();
    assert_eq!(summary, "2 built, 3 up to date, 0 failed, 4 removed\n");
}

#[test]
fn every_failure_is_reported_and_the_rest_is_built() {
    let project = project();
    project.write("shaders.toml", MANIFEST.replace("2.5", "\"none\""));
    let errors = project.run(FERROFX, "build").fails(1, "3 built, 0 up to date, 2 failed");
    assert_eq!(
        (errors.matches("X3004").count(), errors.matches("cannot build").count()),
        (1, 2),
        "{errors}"
    );
    project.run(FERROFX, "build").fails(1, "0 built, 3 up to date, 2 failed");
}

#[test]
fn a_wrong_manifest_builds_nothing() {
    let project = project();
    for (from, to, message) in [
        ("matrix", "matrx", "matrx"),
        ("ps_4_0", "ps_4_9", "ps_4_9"),
        ("[1, 2.5]", "[]", "`GAIN` has no values"),
        ("[1, 2.5]", "[1, true]", "two permutations write"),
        ("[1, 2.5]", "['a', 'A']", "one file on Windows"),
        ("vulkan/it's {entry}.spv", "../A.HLSL", "is an input"),
        ("{entry}", "{FOG}", "{FOG}"),
        ("vulkan/it's {entry}.spv", "../a.hlsl", "is an input"),
        ("target = \"spirv\"", "options = [\"--fast\"]", "--fast"),
    ] {
        project.write("shaders.toml", MANIFEST.replace(from, to));
        project.run(FERROFX, "build").fails(1, message);
    }
    assert!(!project.path("build").exists());
}

#[test]
fn a_folder_of_bytecode_is_decompiled() {
    let project = Project::new();
    project.run(FERROFX, "a.hlsl -T ps_5_0 -o five.cso").ok();
    project.run(FERROFX, "a.hlsl -T ps_6_0 -o six.cso").ok();
    project.write("damaged.cso", &project.bytes("five.cso")[..60]);
    project.write("shaders.toml", "[[shader]]\nfile = '*.cso'\noutput = '{file}.hlsl'");
    project.run(FERROFX, "build").fails(1, "damaged");
    assert_eq!(
        project.text("build/five.hlsl"),
        project.run(FERROFX, "five.cso --target hlsl").ok()
    );
    assert!(project.text("build/six.hlsl").contains("float3 tint;"));
    project.run(FERROFX, "six.cso -E Shade -o named.hlsl").ok();
    project.run(FERROFX, "named.hlsl -T ps_6_0 -E Shade -o again.cso").ok();
}
