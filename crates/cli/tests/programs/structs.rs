//! Host structs and headers, as C, C++ and Rust compilers take them.

use ferrofx_testing::need_tool;

use super::*;

pub const BUFFERS: &str = include_str!("buffers.hlsl");

/// A struct, a number in it as the host spells that, and the offset that FXC lists for it.
const OFFSETS: [(&str, &str, u32); 29] = [
    ("Globals", "loose[1]", 4),
    ("Frame", "tint[0]", 4),
    ("Frame", "taps[1].value[1]", 36),
    ("Frame", "taps_last[0]", 48),
    ("Frame", "gain", 56),
    ("Frame", "normals[1][2]", 88),
    ("Frame", "normals_last[0]", 96),
    ("Frame", "after_normals", 108),
    ("Frame", "rows[1][0]", 128),
    ("Frame", "columns[1][3]", 172),
    ("Frame", "lights[0].cone[0]", 192),
    ("Frame", "lights_last.range", 220),
    ("Frame", "after_lights", 232),
    ("Frame", "nest.Light.cone[1]", 260),
    ("Frame", "nest.basis_last[2]", 312),
    ("Frame", "after_nest", 316),
    ("Frame", "odd.narrow", 328),
    ("Frame", "after_odd", 332),
    ("Frame", "after_grid", 420),
    ("Frame", "wide[39][3]", 1068),
    ("Frame", "small_number", 1072),
    ("Placed", "early[0]", 8),
    ("Placed", "late", 36),
    ("Names", "type_", 4),
    ("Names", "a_last", 84),
    ("Particle", "mass", 16),
    ("Particle", "frame[1][0]", 36),
    ("Particle", "is_alive", 72),
    ("positions", "value[2]", 8),
];
const SIZES: [(&str, u32); 4] =
    [("Frame", 1088), ("Placed", 48), ("Particle", 80), ("positions", 12)];

/// Builds `main.c` as C and as C++, and returns what both print.
#[track_caller]
fn run_c(project: &Project, program: &str) -> String {
    project.write("main.c", program);
    let [c, cpp] = [("gcc", "-std=gnu11"), ("g++", "-std=gnu++11")].map(|(compiler, standard)| {
        need_tool(compiler);
        project
            .run(
                compiler,
                &format!("{standard} -Wall -Wextra -Wpadded -pedantic -Werror main.c -o main"),
            )
            .ok();
        project.run(project.path("main").to_str().unwrap(), "").ok()
    });
    assert_eq!(c, cpp);
    c
}

fn expected() -> String {
    OFFSETS
        .map(|it| it.2)
        .into_iter()
        .chain(SIZES.map(|it| it.1))
        .map(|number| format!("{number}\n"))
        .collect()
}

#[test]
fn c_structs_have_fxcs_offsets() {
    let project = Project::new();
    project.write("b.hlsl", BUFFERS);
    project.run(FERROFX, "b.hlsl -T cs_5_0 -o b.cso --c-structs from_hlsl.h").ok();
    project.run(FERROFX, "b.cso -o b.spv --c-structs from_bytecode.h").ok();
    let offsets = OFFSETS.map(|(name, path, _)| format!("offsetof({name}, {path})"));
    let numbers = offsets.into_iter().chain(SIZES.map(|(name, _)| format!("sizeof({name})")));
    let prints: String = numbers.map(|number| format!("printf(\"%zu\\n\", {number});\n")).collect();
    for header in ["from_hlsl.h", "from_bytecode.h"] {
        let includes =
            format!("#include <stdio.h>\n#include \"{header}\"\n#include \"{header}\"\n");
        assert_eq!(
            run_c(&project, &format!("{includes}int main(void) {{ {prints} }}\n")),
            expected()
        );
    }
}

#[test]
fn rust_structs_have_fxcs_offsets() {
    need_tool("rustc");
    let project = Project::new();
    project.write("b.hlsl", BUFFERS);
    project.run(FERROFX, "b.hlsl -T cs_5_0 --target spirv --rust-structs b.rs").ok();
    let offsets = OFFSETS.map(|(name, path, _)| {
        format!("{{ let it = {name}::default(); &raw const it.{path} as usize - &raw const it as usize }}")
    });
    let numbers = offsets.into_iter().chain(SIZES.map(|(name, _)| format!("size_of::<{name}>()")));
    let prints: String = numbers.map(|number| format!("println!(\"{{}}\", {number});\n")).collect();
    project.write(
        "main.rs",
        format!("#![forbid(unsafe_code)] include!(\"b.rs\"); fn main() {{ {prints} }}"),
    );
    project.run("rustc", "--edition=2015 -Dwarnings --crate-type=lib --emit=metadata b.rs").ok();
    project.run("rustc", "--edition=2024 -Dwarnings main.rs -o main").ok();
    assert_eq!(project.run(project.path("main").to_str().unwrap(), "").ok(), expected());
}

#[test]
fn a_wrong_offset_does_not_compile() {
    need_tool("gcc");
    let project = Project::new();
    project.run(FERROFX, "a.hlsl -T ps_5_0 --c-structs a.h --struct-prefix Sky").ok();
    let header = project.text("a.h");
    assert!(header.contains("typedef struct SkyFrame {"), "{header}");
    project.write("a.h", header.replace("float unused;", "double unused;"));
    project.run("gcc", "-fsyntax-only a.h").fails(1, "offsetof(SkyFrame, tint) == 4");
}

#[test]
fn stripped_bytecode_has_no_structs() {
    let project = Project::new();
    project.run(FXC, "/T ps_5_0 /Qstrip_reflect /Fo a.cso a.hlsl").ok();
    project.run(FERROFX, "a.cso -o a.spv --c-structs a.h").fails(1, "stripped");
    assert!(!project.path("a.spv").exists());
}

#[test]
fn a_header_has_the_code() {
    let project = Project::new();
    for (output, end) in [("a.spv", ""), ("a.asm", "\0")] {
        project.run(FERROFX, &format!("a.hlsl -T ps_5_0 -o {output} --header 1st-try.h")).ok();
        let program = "#include <stdio.h>\n#include \"1st-try.h\"\n\
                       int main(void) { fwrite(g_1st_try, sizeof g_1st_try, 1, fopen(\"copy\", \"wb\")); }\n";
        run_c(&project, program);
        assert!(project.bytes("copy") == [project.bytes(output), end.into()].concat(), "{output}");
    }
    project
        .run(FERROFX, "a.hlsl -T ps_5_0 --header a.h --header-name a[]={0};int")
        .fails(2, "a name that C allows");
}
