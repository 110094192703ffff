use ::ferrofx::container::{self, Tag};
use ::ferrofx::dxc::Pdb;

use super::*;

/// The low byte of `E_FAIL`.
const SHADER_ERROR: i32 = 5;

impl Project {
    fn dxc(&self, line: &str) -> Ended {
        self.run(FERROFX, &format!("dxc {line}"))
    }

    #[track_caller]
    fn has_part(&self, name: &str, tag: &[u8; 4]) -> bool {
        container::chunks(&self.bytes(name)).unwrap().iter().any(|chunk| chunk.tag == Tag(*tag))
    }
}

#[test]
fn every_spelling_of_a_command_gives_the_same_bytes() {
    let project = Project::new();
    project.dxc("-T ps_6_0 -E main -D GAIN=3 -Fo a.cso a.hlsl").ok();
    project.write("options", "/T ps_6_0 \"/DGAIN= 3\"\r\n\"-HV 2021\" /Fo \"c d.cso\"\r\n");
    project.dxc("a.hlsl @options").ok();
    let mut absolute = project.command(FERROFX, "dxc -Tps_5_0 -DGAIN=3 -Fob.cso -O3 -Vd -nologo");
    Ended::from(absolute.arg(project.path("a.hlsl")).output().unwrap()).ok();
    project.dxc("-T ps_6_0 -Fo other.cso a.hlsl").ok();
    assert_eq!(project.bytes("a.cso"), project.bytes("b.cso"));
    assert_eq!(project.bytes("a.cso"), project.bytes("c d.cso"));
    assert_ne!(project.bytes("a.cso"), project.bytes("other.cso"));
}

#[test]
fn a_wrong_command_line_is_named() {
    let project = Project::new();
    for (line, wanted) in [
        ("-Tps_6_0 -zi a.hlsl", "Unknown argument: '-zi'"),
        ("-Tps_6_0 /Zx a.hlsl", "Unknown argument: '/Zx'"),
        ("-Tps_6_0 -fcgl a.hlsl", "not implemented: -fcgl"),
        ("-Tps_6_0 -HV 2019 a.hlsl", "-HV cannot be '2019'"),
        ("-Tps_6_0 -Zpr -Zpc a.hlsl", "-Zpr and -Zpc exclude each other"),
        ("-Tps_6_0 -Gec -HV 2018 a.hlsl", "-Gec is for HLSL 2016"),
        ("-Tps_6_0 a.hlsl -E", "-E needs a value"),
        ("-Tps_6_0 a.hlsl b.hlsl", "one input file at a time"),
        ("-Tps_6_0 none.hlsl", "cannot read 'none.hlsl'"),
        ("-Tps_6_0", "no input file"),
    ] {
        project.dxc(line).fails(1, wanted);
    }
    assert!(project.dxc("--version").ok().contains("1.9"));
    assert!(project.dxc("-help").ok().contains("-rootsig-define <name>"));
}

#[test]
fn messages_have_clangs_form() {
    let project = Project::new();
    project.write("common/gain.hlsli", "#define GAIN 2\nfloat f() {\n\treturn oops; }\n");
    let errors = project.dxc("-Tps_6_0 -Fe log a.hlsl").fails(SHADER_ERROR, "oops");
    let lines: Vec<_> = errors.lines().collect();
    assert_eq!(lines[0], "In file included from a.hlsl:1:");
    assert!(lines[1].starts_with("./Common/Gain.hlsli:3:9: error: "), "{errors}");
    assert_eq!(lines[2..], ["        return oops; }", "               ^~~~"]);
    assert_eq!(project.text("log"), errors);
    project.dxc("-Tps_6_0 -fdiagnostics-format=msvc a.hlsl").fails(SHADER_ERROR, "hlsli(3,9) :");
}

#[test]
fn warnings_are_dxcs_and_obey_their_groups() {
    let project = Project::new();
    let narrowing = "float3 main(float4 p : P) : SV_Target { return p; }\n";
    project.write("narrow.hlsl", narrowing);
    for (options, wanted) in [
        ("", Some("warning")),
        ("-WX", Some("error")),
        ("-Werror=conversion", Some("error")),
        ("-WX -Wno-error=conversion", Some("warning")),
        ("-Wno-conversion -Wconversion -Wno-for-redefinition", Some("warning")),
        ("-WX -Wno-conversion", None),
        ("-WX -no-warnings", None),
    ] {
        let ended = project.dxc(&format!("-Tps_6_0 -spirv -Fo a.spv narrow.hlsl {options}"));
        assert_eq!(ended.errors.split(": ").nth(1), wanted, "{options}");
        assert_eq!(ended.status == Some(0), wanted != Some("error"), "{options}");
    }

    let quiet = "#pragma dxc diagnostic push\n#pragma dxc diagnostic ignored \"-Wconversion\"\n\
                 float2 f(float3 p) { return p; }\n#pragma dxc diagnostic pop\n";
    project.write("pragma.hlsl", [quiet, narrowing].concat());
    let errors = project.dxc("-Tps_6_0 -spirv -Fo a.spv pragma.hlsl").errors;
    assert!(errors.starts_with("pragma.hlsl:5:") && errors.lines().count() == 3, "{errors}");

    let exact = "half main(uint u : U, half h : H) : SV_Target {\n\
                   uint64_t count = u; u <<= count; h *= 2.0f; return half(u >> count) * h; }";
    project.write("exact.hlsl", exact);
    project.dxc("-Tps_6_2 -enable-16bit-types -WX -Fo a.cso exact.hlsl").ok();

    // FXC warns of all of these. DXC has only the message, which `-WX` leaves alone.
    let fxcs = "#pragma message(\"hello\")\nTexture2D t; SamplerState s;\n\
                float4 main(uint u : U, int i : I, float2 at : A) : SV_Target {\n\
                  float4 sum = -u;\n  while (i++ < u) sum += t.Sample(s, at += sum.xy);\n  return sum; }";
    project.write("fxcs.hlsl", fxcs);
    let ended = project.dxc("-Tps_6_0 -spirv -WX -Fo a.spv fxcs.hlsl");
    assert!(ended.errors.contains("warning: hello [-W#pragma-messages]"), "{}", ended.errors);
    assert_eq!((ended.errors.lines().count(), ended.status), (3, Some(0)));
}

#[test]
fn a_header_holds_the_listing_and_the_bytes() {
    let project = Project::new();
    let ended = project.dxc(
        "-WX -Zi -Fd a.pdb -Tps_6_0 -Qstrip_reflect -Fh a.h -Vn g_a -Fo a.cso -Fc a.ll a.hlsl",
    );
    assert!(ended.errors.is_empty() && ended.ok().is_empty());
    let header = project.text("a.h");
    let (listing, array) = header.split_once("#endif\n\nconst unsigned char g_a[] = {").unwrap();
    assert!(listing.starts_with("#if 0\n") && listing.contains("define void @main()"));
    let byte = |text: &str| u8::from_str_radix(&text.trim()[2..], 16).unwrap();
    let bytes: Vec<_> = array.strip_suffix("\n};\n").unwrap().split(',').map(byte).collect();
    assert_eq!(bytes, project.bytes("a.cso"));
    assert!(project.text("a.ll").contains("tint") && !project.has_part("a.cso", b"STAT"));
    assert!(project.dxc("-dumpbin a.cso").ok().contains("define void @main()"));
    let named = project.text("a.ll").replace("; shader debug name: a.pdb\n", "");
    assert_eq!(project.dxc("-Tps_6_0 a.hlsl").ok(), named);
}

#[test]
fn debug_information_goes_to_the_object_or_to_a_pdb() {
    let project = Project::new();
    project.write("pdbs/old", "");
    project.dxc("-Tps_6_0 -Zi -Fo embedded.cso a.hlsl").ok();
    project.dxc("-Tps_6_0 -Zi -DGAIN=2 -Fd pdbs\\ -Fo a.cso a.hlsl").ok();
    assert!(project.has_part("embedded.cso", b"ILDB"));
    assert!(!project.has_part("a.cso", b"ILDB") && !project.has_part("a.cso", b"SRCI"));
    let name = Pdb::read(&project.bytes("a.cso")).unwrap().name.unwrap();
    let pdb = Pdb::read(&project.bytes(&format!("pdbs/{name}"))).unwrap();
    assert_eq!(
        Vec::from_iter(pdb.sources.iter().map(|it| &it.1[..])),
        [SHADER, GAIN].map(str::as_bytes)
    );
    assert_eq!(Pdb::words(&pdb.arguments)[..5], ["-T", "ps_6_0", "-Zi", "-D", "GAIN=2"]);
    assert!(project.dxc(&format!("-dumpbin pdbs/{name}")).ok().contains("; line:3 col:"));

    project.dxc("-dumpbin embedded.cso -Fd taken.pdb").ok();
    assert_eq!(Pdb::read(&project.bytes("taken.pdb")).unwrap().sources, pdb.sources);
    project.dxc("-Tps_6_0 -Zs -Zss -Fd pdbs/ -Fo b.cso a.hlsl").ok();
    let other = Pdb::read(&project.bytes("b.cso")).unwrap().name.unwrap();
    let small = Pdb::read(&project.bytes(&format!("pdbs/{other}"))).unwrap();
    assert!(other != name && pdb.is_full && !small.is_full && small.sources == pdb.sources);

    project.dxc("-Tps_6_0 -Fd none.pdb a.hlsl").fails(1, "compile with -Zi or -Zs");
    project.dxc("-Tps_6_0 -Qembed_debug a.hlsl").fails(1, "add -Zi");
}

#[test]
fn parts_go_in_and_out() {
    let project = Project::new();
    let macros = "#define FITS \"CBV(b1)\"\n#define OTHER \"CBV(b2)\"\n";
    project.write("a.hlsl", [macros, SHADER].concat());
    project.write("private", "odd");
    project.dxc("-Trootsig_1_1 -E FITS -Fo fits.rs a.hlsl").ok();
    project.dxc("-Trootsig_1_1 -E OTHER -Fo other.rs a.hlsl").ok();
    project
        .dxc("-Tps_6_0 -rootsig-define FITS -Fo a.cso -Frs a.rs -Fre a.refl -Fsh a.hash a.hlsl")
        .ok();
    assert_eq!(project.bytes("a.rs"), project.bytes("fits.rs"));
    assert!(project.bytes("a.refl").starts_with(b"STAT") && project.bytes("a.hash").len() == 20);
    project.dxc("-Tps_6_0 -rootsig-define OTHER -Fo a.cso a.hlsl").fails(SHADER_ERROR, "b1");

    project.dxc("-dumpbin a.cso -Qstrip_rootsignature -setprivate private -Fo b.cso").ok();
    assert!(!project.has_part("b.cso", b"RTS0"));
    project.dxc("-dumpbin b.cso -verifyrootsignature fits.rs -getprivate back").ok();
    assert_eq!(project.text("back"), "odd");
    project.dxc("-dumpbin b.cso -setrootsignature other.rs -Fo c.cso").fails(SHADER_ERROR, "b1");
    project.dxc("-dumpbin b.cso -setrootsignature fits.rs -Fo c.cso").ok();
    project.dxc("-dumpbin c.cso -extractrootsignature -Fo c.rs").ok();
    assert_eq!(project.bytes("c.rs"), project.bytes("fits.rs"));

    let mut bytes = project.bytes("a.cso");
    bytes[container::DIGEST].fill(0);
    project.write("unsigned.cso", &bytes);
    let listing = project.dxc("-dumpbin unsigned.cso -Qstrip_reflect -Fo d.cso -Fc -").ok();
    assert_eq!(listing, project.dxc("-dumpbin a.cso").ok());
    assert_eq!(project.bytes("d.cso")[container::DIGEST], [0; 16]);
    assert!(project.dxc("-dumpbin a.refl").ok().contains("float3 tint;"));
    bytes[container::DIGEST].fill(7);
    project.write("damaged.cso", &bytes);
    project.dxc("-dumpbin damaged.cso -Fo d.cso").fails(SHADER_ERROR, "checksum");
}

#[test]
fn options_choose_registers() {
    let project = Project::new();
    let source = "Buffer<float> idle[2] : register(t0), gains; float main() : SV_Target { return gains[0]; }";
    project.write("b.hlsl", source);
    for (option, wanted) in
        [("", [0, 0]), ("-flegacy-resource-reservation", [2, 0]), ("-auto-binding-space 3", [0, 3])]
    {
        project.dxc(&format!("-Tps_6_0 -Fo b.cso b.hlsl {option}")).ok();
        let bindings = ::ferrofx::desc::describe(&project.bytes("b.cso")).unwrap().bindings;
        assert_eq!([bindings[0].register, bindings[0].space], wanted, "{option}");
    }
}

#[test]
fn libraries_link() {
    let project = Project::new();
    project.write("gain.hlsl", "export float gain() { return 0.375; }");
    project.write(
        "b.hlsl",
        "float gain(); [shader(\"pixel\")] float shade() : SV_Target { return gain(); }",
    );
    project.dxc("-Tlib_6_3 -Fo gain.lib gain.hlsl").ok();
    project.dxc("-Tlib_6_3 -Fo b.lib b.hlsl").ok();
    assert!(project.dxc("-link gain.lib;b.lib -Tps_6_0 -E shade").ok().contains("3.750000e-01"));
    project.dxc("-link b.lib -Tps_6_0 -E shade").fails(SHADER_ERROR, "gain");
}

#[test]
fn includes_are_listed_and_preprocessed() {
    let project = Project::new();
    let rule = "a.spv: \\\n  a.hlsl \\\n  common/gain.hlsli\n";
    assert_eq!(project.dxc("-Tps_6_0 -M -Fo a.spv a.hlsl").ok(), rule);
    assert!(!project.path("a.spv").exists());
    let shown = project.dxc("-Tps_6_0 -spirv -Vi -MD -MF deps -Fo a.spv a.hlsl").ok();
    assert_eq!(shown, "Opening file [./Common/Gain.hlsli], stack top [0]\n");
    assert!(project.text("deps") == rule && project.path("a.spv").exists());

    project.write("b.hlsl", "#include <gain.hlsli>\n#ifdef __spirv__\nvulkan\n#endif\nGAIN\n");
    project.dxc("-P b.hlsl").fails(SHADER_ERROR, "angle brackets");
    project.dxc("-P -Icommon b.hlsl").ok();
    project.dxc("-P old.i -Icommon -spirv b.hlsl").ok();
    assert!(project.text("b.i").ends_with("\n2\n") && !project.text("b.i").contains("vulkan"));
    assert!(project.text("old.i").contains("vulkan"));

    // The name as it is written wins, wherever it is.
    project.write("other/GAIN.hlsli", "#define GAIN 3\n");
    assert!(project.dxc("-P -Fi - -Iother -Icommon b.hlsl").ok().ends_with("\n2\n"));
    assert!(project.dxc("-P -Fi - -Iother b.hlsl").ok().ends_with("\n3\n"));

    project
        .write("c.hlsl", "#define A 1\n#define CAT(a, b) a##b #b\n#line 100\nCAT(x, A) __LINE__\n");
    assert!(project.dxc("-P -Fi - c.hlsl").ok().ends_with("xA \"A\" 100\n"));
    let legacy = project.dxc("-P -Fi - -flegacy-macro-expansion -ignore-line-directives c.hlsl");
    assert!(legacy.ok().ends_with("x1 \"A\" 4\n"));
}

#[test]
fn a_failure_leaves_earlier_outputs() {
    let project = Project::new();
    project.write("a.spv", "old");
    let compile = |more: &str| project.dxc(&format!("-Tps_6_0 -spirv -Fo a.spv a.hlsl {more}"));
    compile("-DGAIN=none").fails(SHADER_ERROR, "none");
    compile("-Frs a.rs").fails(SHADER_ERROR, "-Frs does not go with -spirv");
    compile("-exports main").fails(SHADER_ERROR, "-exports is for");
    compile("-Fh none/a.h").fails(1, "none/a.h");
    compile("-Fh common/gain.hlsli").fails(1, "it is an input");
    compile("-Fh a.h -Vn a;b").fails(1, "Vn needs a name");
    assert_eq!(project.text("a.spv"), "old");
}
