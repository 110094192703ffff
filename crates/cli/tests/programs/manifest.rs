//! What a manifest can say.

use super::reflection::LIT;
use super::*;

fn with_manifest(manifest: &str) -> Project {
    let project = Project::new();
    project.write("lit.hlsl", LIT);
    project.write("shaders.toml", manifest);
    project
}

/// The outputs in a directory, without the state.
pub fn outputs(project: &Project, directory: &str) -> Vec<String> {
    project.names(directory).into_iter().filter(|name| !name.starts_with('.')).collect()
}

pub const ENGINE: &str = r#"
flip-y = true
reflection = true
rust-structs = "all.rs"

[[shader]]
file = "lit.hlsl"
profile = "vs_5_0+ps_5_0"
entry = "VS+PS"
target = ["dxbc", "spirv"]
output = "{target}/{file}.{stage}.bin"
header = true
c-structs = true
for.spirv = { shift = { b = 0, t = 10, s = 20 } }

[[shader]]
file = "post/**/*.hlsl"
profile = "ps_5_0"
reflection = false
struct-prefix = "{file}_"
output = "post/{file}.cso"
"#;

pub fn engine() -> Project {
    let project = with_manifest(ENGINE);
    project.write("post/blur.hlsl", "float4 radius; float4 main() : SV_Target { return radius; }");
    project
}

#[test]
fn a_pair_gives_what_the_command_line_does() {
    let project = engine();
    assert_eq!(project.run(FERROFX, "build").ok(), "3 built, 0 up to date, 0 failed\n");
    let names = ["lit.bin.h", "lit.bin.json", "lit.bin.structs.h", "lit.ps.bin", "lit.vs.bin"];
    assert_eq!(outputs(&project, "build/spirv"), names);
    let line = "lit.hlsl -T vs_5_0+ps_5_0 -E VS+PS --target spirv --flip-y --shift b=0 --shift t=10 --shift s=20 \
                -o lit.bin --header lit.bin.h --reflection lit.bin.json --c-structs lit.bin.structs.h";
    project.run(FERROFX, line).ok();
    for name in names {
        assert!(project.bytes(name) == project.bytes(&format!("build/spirv/{name}")), "{name}");
    }
    assert!(project.text("lit.bin.h").contains("g_lit_bin_ps[]"));
    fs::remove_file(project.path("build/dxbc/lit.bin.json")).unwrap();
    assert_eq!(project.run(FERROFX, "build").ok(), "1 built, 2 up to date, 0 failed\n");
}

#[test]
fn one_file_gathers_the_structs_of_many_permutations() {
    let project = engine();
    let structs = || {
        project.run(FERROFX, "build").ok();
        let text = project.text("build/all.rs");
        Vec::from_iter(
            text.split("pub struct ").skip(1).map(|it| it.split(' ').next().unwrap().to_owned()),
        )
    };
    assert_eq!(structs(), ["Bone", "Frame_taps", "Frame", "blur_Globals"]);
    project.write("post/deep/glow.hlsl", "float2 size; float2 main() : SV_Target { return size; }");
    assert_eq!(structs(), ["Bone", "Frame_taps", "Frame", "blur_Globals", "deep_glow_Globals"]);
    let before = project.text("build/all.rs");
    project.write("shaders.toml", ENGINE.replace("struct-prefix", "#"));
    project.run(FERROFX, "build").fails(1, "`$Globals`: two shaders give it different members");
    assert_eq!(project.text("build/all.rs"), before);
}

#[test]
fn globs_find_sources_and_only_those() {
    let project = with_manifest(
        "[[shader]]\nfile = ['./**/*.hlsl', '!{a,lit}.hlsl', '!**/old/*', 'odd[1].fx']\nprofile = 'ps_5_0'\n",
    );
    for name in ["x/b.hlsl", "x/y/b.hlsl", "x/old/c.hlsl", "x/.d.hlsl", "build/e.hlsl", "odd[1].fx"]
    {
        project.write(name, "float4 main() : SV_Target { return 1; }");
    }
    std::os::unix::fs::symlink("..", project.path("x/y/circle")).unwrap();
    assert_eq!(project.run(FERROFX, "build").ok(), "3 built, 0 up to date, 0 failed\n");
    for name in ["x/b.ps_5_0.cso", "x/y/b.ps_5_0.cso", "odd[1].ps_5_0.cso"] {
        assert!(project.path("build").join(name).is_file(), "{name}");
    }
}

#[test]
fn entry_points_have_their_own_profiles_and_exclusions_apply() {
    let project = with_manifest(
        "[[shader]]\nfile = 'lit.hlsl'\nentry = { VS = 'vs_5_0', PS = ['ps_4_1', 'ps_5_0'] }\n\
         matrix = { FOG = [false, true], N = [1, 2, 4] }\noutput = '{entry}.{profile}.{FOG}{N}'\n\
         exclude = [{ FOG = false, N = [2, 4] }, { entry = 'VS', FOG = 1 }, { profile = 'ps_4_1', N = [1, 4] }]",
    );
    assert_eq!(project.run(FERROFX, "build").ok(), "6 built, 0 up to date, 0 failed\n");
    let expected = [
        "PS.ps_4_1.12",
        "PS.ps_5_0.01",
        "PS.ps_5_0.11",
        "PS.ps_5_0.12",
        "PS.ps_5_0.14",
        "VS.vs_5_0.01",
    ];
    assert_eq!(outputs(&project, "build"), expected);
}

#[test]
fn mistakes_are_named() {
    let entry = "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\n";
    for (before, after, message) in [
        ("", "flip-y = true", "shader 1: `flip-y` does not apply to the target dxbc"),
        ("", "options = ['--flip-y']", "`flip-y` does not apply"),
        ("flip-y = true\n", "", "`flip-y` does not apply to any target"),
        ("flip_y = true\n", "", "unknown key `flip_y`"),
        ("", "for.dxbc.strip = true", "`for.dxbc` has `strip`"),
        ("", "for.vulkan.strip = true", "\"vulkan\" is not a target"),
        ("", "target = 'spirv'\npreset = 'sld'", "invalid value 'sld'"),
        ("", "entry = { main = 'ps_5_0' }", "leave out `profile`"),
        ("", "exclude = [{ FOG = 1 }]", "`FOG`, which this shader does not set"),
        (
            "",
            "matrix.FOG = [0, 1]\nexclude = [{ FOG = 2 }]",
            "FOG = 2, which is none of its values",
        ),
        ("", "matrix.FOG = [0, 1]\nreflection = 'a.json'", "two permutations write"),
        ("", "c-structs = 'a.x'\nrust-structs = 'a.x'", "two permutations write"),
        ("", "header = '../a.hlsl'", "is an input"),
        ("", "header = 1", "true, false or a file name"),
        ("", "[[shader]]\nfile = 'none/*.hlsl'", "no file matches"),
    ] {
        let project = with_manifest(&format!("{before}{entry}{after}"));
        project.run(FERROFX, "build").fails(1, message);
        assert!(!project.path("build").exists());
    }
}

/// Both have the form of release 0.1.0.
#[test]
fn a_stored_manifest_and_state_still_build() {
    let project = with_manifest(
        "out-dir = 'out'\ninclude = ['common']\noptions = ['--robust-device']\ndefines = { X = 1.5 }\n\
         [[shader]]\nfile = ['a.hlsl']\nentry = 'main'\nprofile = ['ps_4_0', 'ps_5_0']\ntarget = ['dxbc', 'spirv']\n\
         matrix = { GAIN = [3], stage = ['x'] }\noutput = '{file}-{profile}-{stage}.{target}'\n\
         [[shader]]\nfile = 'a.hlsl'\noptions = ['-T', 'ps_5_0', '--first-binding', '8', '-D', 'GAIN=4']\n",
    );
    let state = r#"{"compiler":1,"inputs":{"2":[["a.hlsl",3]]},"records":[{"command":4,"inputs":2,"output":5}]}"#;
    project.write("out/.shaders.toml.state", state);
    let ended = project.run(FERROFX, "build");
    assert!(
        ended.errors.contains("warning: shaders.toml: `first-binding` does not apply"),
        "{}",
        ended.errors
    );
    assert_eq!(ended.ok(), "5 built, 0 up to date, 0 failed\n");
    project.has_gain("out/a-ps_5_0-x.dxbc", 3);
    project.has_gain("out/a.cso", 4);
}

/// Standard input can be read only once, so a second compile would fail.
#[test]
fn an_unread_macro_costs_no_compile() {
    let project = with_manifest(
        "[[shader]]\nfile = '-'\nprofile = 'ps_5_0'\noutput = '{X}'\nmatrix.X = [1, 2, 3]",
    );
    let source = fs::File::open(project.path("a.hlsl")).unwrap();
    let ended = project.command(FERROFX, "build -j1").stdin(source).output().unwrap();
    assert_eq!(Ended::from(ended).ok(), "3 built, 0 up to date, 0 failed\n");
    project.has_gain("build/3", 2);
}

#[test]
fn a_targets_own_keys_can_make_it_obey_an_option() {
    let project = with_manifest(
        "push-constants = 'Frame'\n[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\noutput = 'a.glsl'\n\
         for.glsl.glsl-version = 'vulkan'",
    );
    if cfg!(feature = "cross") {
        project.run(FERROFX, "build").ok();
        assert!(project.text("build/a.glsl").contains("push_constant"));
    }
}

/// Some of these permutations share a compile. Each macro is read in another way, and only under the one before it.
#[test]
fn duplicates_are_as_if_compiled() {
    let project = with_manifest(
        "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\noutput = '{A}{B}{C}{D}.cso'\nheader = true\n\
         matrix = { A = [0, 1], B = [0, 1], C = [2, 3], D = [5, 6], UNUSED = [0] }\n",
    );
    project.write("plain.h", "float f() { return 1; }");
    project.write("pasted.h", "float f() { return C; }");
    project.write(
        "a.hlsl",
        "#if A && defined(D)\n#if B\n#include \"pasted.h\"\n#else\n#include \"plain.h\"\n#endif\n\
         #else\nfloat f() { return float2(D, 0); }\n#endif\nfloat main() : SV_Target { return f(); }",
    );
    let ended = project.run(FERROFX, "build -j1 --depfiles");
    assert_eq!(ended.ok(), "16 built, 0 up to date, 0 failed\n");
    for number in 0..16 {
        let [a, b, c, d] = [number & 1, number >> 1 & 1, 2 + (number >> 2 & 1), 5 + (number >> 3)];
        let name = format!("build/{a}{b}{c}{d}.cso");
        let read = || ["", ".d", ".h"].map(|ending| project.bytes(&format!("{name}{ending}")));
        let (built, defines) = (read(), format!("-DA={a} -DB={b} -DC={c} -DD={d}"));
        project
            .run(
                FERROFX,
                &format!(
                    "a.hlsl -T ps_5_0 {defines} -o {name} --depfile {name}.d --header {name}.h"
                ),
            )
            .ok();
        assert!(built == read(), "{name}");
    }
    project.write("plain.h", "float f() { return 7; }");
    assert_eq!(project.run(FERROFX, "build --depfiles").ok(), "4 built, 12 up to date, 0 failed\n");
}
