use super::*;

#[test]
fn every_spelling_of_a_command_gives_the_same_bytes() {
    let project = Project::new();
    project.run(FXC, "/T ps_5_0 /E main /D GAIN=3 /Fo a.cso a.hlsl").ok();
    let response = "\u{feff}# options\r\n/T ps_5_0 \"/DGAIN= 3\" /Fo \"c d.cso\"\r\n";
    project
        .write("options", response.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.run(FXC, "a.hlsl @options").ok();
    let absolute = project
        .command(FXC, "-tps_5_0 -DGAIN=3 -Fob.cso -O3 -O1")
        .arg(project.path("a.hlsl"))
        .output();
    Ended::from(absolute.unwrap()).ok();
    assert_eq!(project.bytes("a.cso"), project.bytes("b.cso"));
    assert_eq!(project.bytes("a.cso"), project.bytes("c d.cso"));
}

#[test]
fn a_header_holds_the_listing_and_the_bytes() {
    let project = Project::new();
    let ended = project.run(
        FXC,
        "/nologo /WX /Zi /Fd a.pdb /Vi /Tps_4_0 /Qstrip_reflect /Fh a.h /Fo a.cso a.hlsl",
    );
    assert_eq!(ended.errors, "");
    let resolved = format!(
        "Resolved to [{}]",
        project.path("common/gain.hlsli").canonicalize().unwrap().display()
    );
    assert!(ended.ok().contains(&resolved));
    let header = project.text("a.h");
    let (listing, array) = header.split_once("#endif\n\nconst BYTE g_main[] =\n{\n").unwrap();
    assert!(listing.starts_with("#if 0\n") && listing.contains("\nps_4_0\n"));
    let bytes =
        array.strip_suffix("\n};\n").unwrap().split(',').map(|byte| byte.trim().parse().unwrap());
    assert_eq!(bytes.collect::<Vec<u8>>(), project.bytes("a.cso"));
    assert!(!project.run(FXC, "/dumpbin a.cso").ok().contains("tint"));

    project.write("old.hlsl", "float4 f() : COLOR { return 1; }");
    project.run(FXC, "/Tps_2_0 /Ef /Fh old.h old.hlsl").ok();
    assert!(project.text("old.h").contains("const BYTE g_ps20_f[] ="));
}

#[test]
fn a_failure_leaves_earlier_outputs() {
    let project = Project::new();
    project.write("a.cso", "old");
    let errors = project
        .run(FXC, "/Tps_5_0 /DGAIN=none /Fo a.cso /Fe log a.hlsl")
        .fails(1, "a.hlsl(3,71-74): error X3004: ");
    assert!(errors.starts_with(&project.text("log")));
    project
        .run(FXC, "/Tps_5_0 /DGAIN=float4(1,2,3,4) /WX /Fo a.cso a.hlsl")
        .fails(1, "error X3206");
    project.run(FXC, "/Tps_5_0 /Fo a.cso /Fc none/a.asm a.hlsl").fails(1, "none/a.asm");
    project.run(FXC, "/Tps_5_0 /Fo a.cso /Fc /dev/full a.hlsl").fails(1, "/dev/full");
    project.run(FXC, "/Tps_5_0 /Fo a.cso /Fc common/../a.hlsl a.hlsl").fails(1, "it is an input");
    project.run(FXC, "/Tps_5_0 /Fo a.cso /Fh common/gain.hlsli a.hlsl").fails(1, "it is an input");
    project.run(FXC, "/Tps_5_0 /Fo a.cso /Fh a.h /Vn a;b a.hlsl").fails(1, "/Vn");
    project.run(FXC, "/Xyz a.hlsl").fails(1, "unknown option '/Xyz'");
    assert_eq!((project.text("a.cso"), project.text("a.hlsl")), ("old".into(), SHADER.into()));
    assert_eq!(project.names(""), ["a.cso", "a.hlsl", "common", "log"]);
}

#[test]
fn preprocessed_text_compiles_to_the_same_bytes() {
    let project = Project::new();
    project.write(
        "b.hlsl",
        "#pragma pack_matrix(row_major)\nfloat2x3 m;\n#define GAIN m[1]\n#include \"a.hlsl\"",
    );
    project.run(FXC, "/P b.i b.hlsl").ok();
    project.run(FXC, "/Tps_5_0 /Fo a.cso b.hlsl").ok();
    project.run(FXC, "/Tps_5_0 /Fo b.cso b.i").ok();
    assert_eq!(project.bytes("a.cso"), project.bytes("b.cso"));
}

#[test]
fn root_signatures_and_private_data_go_in_and_out() {
    let project = Project::new();
    project.write(
        "roots.hlsl",
        "#define B \"b1\"\n#define Fits \"CBV(\" B \")\"\n#define Misses \"CBV(b0)\"",
    );
    project.run(FXC, "/Trootsig_1_1 /EFits /Fo fits.cso roots.hlsl").ok();
    project.run(FXC, "/Trootsig_1_1 /EMisses /Fo misses.cso roots.hlsl").ok();
    project.run(FXC, "/Tps_5_1 /Fo plain.cso a.hlsl").ok();
    project.run(FXC, "/dumpbin plain.cso /verifyrootsignature fits.cso").ok();
    project.run(FXC, "/dumpbin plain.cso /verifyrootsignature misses.cso").fails(1, "error");
    project
        .run(FXC, "/dumpbin plain.cso /setrootsignature fits.cso /setprivate a.hlsl /Fo full.cso")
        .ok();
    project.run(FXC, "/dumpbin full.cso /extractrootsignature /Fo root1.cso").ok();
    project.run(FXC, "/dumpbin full.cso /extractrootsignature root2.cso").ok();
    project
        .run(
            FXC,
            "/dumpbin full.cso /getprivate private /Qstrip_priv /Qstrip_rootsignature /Fo bare.cso",
        )
        .ok();
    for (made, expected) in [
        ("root1.cso", "fits.cso"),
        ("root2.cso", "fits.cso"),
        ("private", "a.hlsl"),
        ("bare.cso", "plain.cso"),
    ] {
        assert_eq!(project.bytes(made), project.bytes(expected), "{made}");
    }
}

#[test]
fn an_option_is_never_the_value_of_the_one_before() {
    let project = Project::new();
    project.run(FXC, "/Od /T ps_5_0 /Fo od.cso /Fc od.asm a.hlsl").ok();
    project.write("src/b.fx", SHADER);
    for line in [
        "-Fc -Od -T ps_5_0 -Fo out.cso src/b.fx",
        "/Od /Fc /Tps_5_0 /Fo out.cso src\\b.fx",
        "/Od /T ps_5_0 /Fo out.cso src/b.fx /Fc",
        "/Od /T ps_5_0 /Fo out.cso /Fc src/b.fx",
    ] {
        assert!(project.run(FXC, line).ok().contains("see b.cod"), "{line}");
        assert_eq!(project.bytes("out.cso"), project.bytes("od.cso"), "{line}");
        assert_eq!(project.text("b.cod"), project.text("od.asm"), "{line}");
        fs::remove_file(project.path("b.cod")).unwrap();
    }
    for option in ["Fo", "Fh", "Fe", "Fd", "P", "E", "D", "I", "Vn", "T"] {
        let line = format!("/T ps_5_0 /{option} /Od a.hlsl");
        project.run(FXC, &line).fails(1, &format!("/{option} needs a value"));
    }
}

#[test]
fn an_unknown_option_is_not_a_known_one_with_a_value() {
    let project = Project::new();
    let before = project.names("");
    for option in [
        "/Pedantic",
        "-pack-optimized",
        "/force_all",
        "/debug",
        "-target",
        "/enable_fast",
        "-ignore-line-directives",
        "/setprivatedata",
        "/features",
        "-enable-16bit-types",
    ] {
        let line = format!("{option} /T ps_5_0 /E main a.hlsl");
        project.run(FXC, &line).fails(1, "unknown option");
    }
    assert_eq!(project.names(""), before);
    project.run(FXC, "/Pa.i /dGAIN=3 /icommon a.hlsl").ok();
    project.run(FXC, "/tps_5_0 /emain /Foout a.i").ok();
    assert_eq!(project.names(""), ["a.hlsl", "a.i", "common", "out"]);
}

#[test]
fn paths_may_be_written_for_windows() {
    let project = Project::new();
    project.write("src/b.hlsl", "#include \"near.h\"\n#include <a.hlsl>");
    project.write("src/near.h", "#include <far.h>");
    project.write("lib/inc/far.h", "#define GAIN 3");
    project.write("lib/options", "/I Lib\\Inc\\ /T ps_5_0");
    project.write("out/private", "data");
    project.run(FXC, "/T ps_5_0 /DGAIN=3 /setprivate out/private /Fo a.cso a.hlsl").ok();
    let outputs = "/Fo .\\Out\\B.cso /Fcout\\b.asm /Fh out\\b.h /Fe out\\b.log";
    project.run(FXC, &format!("@lib\\options /setprivate out\\Private {outputs} Src\\B.hlsl")).ok();
    project.run(FXC, "@lib\\options /P out\\b.i src\\b.hlsl").ok();
    assert_eq!(project.bytes("out/B.cso"), project.bytes("a.cso"));
    assert_eq!(project.names("out"), ["B.cso", "b.asm", "b.h", "b.i", "b.log", "private"]);
}

#[test]
fn a_pdb_goes_to_a_file_or_to_a_folder() {
    use ::ferrofx::container::{debug_name, pdb};

    let project = Project::new();
    project.run(FXC, "/T ps_5_0 /Zi /Fd a.pdb /Fo a.cso a.hlsl").ok();
    assert_eq!(pdb(&project.bytes("a.cso")).unwrap(), project.bytes("a.pdb"));
    assert_eq!(debug_name(&project.bytes("a.cso")).unwrap(), b"a.pdb");

    project.run(FXC, "/T ps_5_0 /Fd common\\ /Fo b.cso a.hlsl").ok();
    let stripped = project.bytes("b.cso");
    let name = String::from_utf8_lossy(debug_name(&stripped).unwrap());
    assert!(pdb(&stripped).is_err());
    assert!(project.bytes(&format!("common/{name}")).starts_with(b"Microsoft C/C++ MSF"));
    project.run(FXC, "/T ps_5_0 /Zi /Zss /Zsb a.hlsl").fails(1, "exclude each other");

    project.write("old.hlsl", "float4 main() : COLOR { return 1; }");
    let ended = project.run(FXC, "/T ps_2_0 /Zi /Qstrip_debug /Fd old.pdb /Fo old.cso old.hlsl");
    assert!(ended.errors.starts_with("note: ") && project.bytes("old.pdb").is_empty());
    assert!(!project.run(FXC, "/dumpbin old.cso").ok().contains("#line"));
}

#[test]
fn a_direct2d_effect_carries_its_library() {
    let project = Project::new();
    let source = "#ifdef D2D_FUNCTION\nexport float4 Negative(float4 c : INPUT0) { return c.a - c; }\n#else\n\
                  float4 Negative(float4 c : TEXCOORD) : SV_Target { return c.a - c; }\n#endif";
    project.write("e.hlsl", source);
    project
        .run(FXC, "/T lib_4_0_level_9_3_ps_only e.hlsl /D D2D_FUNCTION /Fl e.fxlib /Fc e.cod")
        .ok();
    project.run(FXC, "/T ps_4_0_level_9_3 e.hlsl /E Negative /setprivate e.fxlib /Fo:e.cso").ok();
    project.run(FXC, "/dumpbin e.cso /getprivate back.fxlib").ok();
    assert_eq!(project.bytes("back.fxlib"), project.bytes("e.fxlib"));
    let listing = project.text("e.cod");
    assert!(listing.contains(
        "// c                    INPUT0                v0    1   xyzw                  in float4\n"
    ));
    assert!(listing.contains("    lib_4_0_ps_2_x\n") && listing.contains("    mov oT0, r0\n"));
    assert!(project.run(FERROFX, "reflect e.fxlib").ok().contains("INPUT0"));
    project.run(FERROFX, "e.fxlib -o e.spv").fails(1, "this is a library");
    project.run(FXC, "/T ps_5_0 a.hlsl /Fl a.fxlib").fails(1, "/Fl needs a library");
}

#[test]
fn compressed_shaders_come_back_in_their_order() {
    let project = Project::new();
    project.run(FXC, "/T ps_5_0 /Fo a.cso a.hlsl").ok();
    project.run(FXC, "/T ps_4_0 /Fo b.cso a.hlsl").ok();
    project.run(FXC, "/compress /Vn Both /Fo both.dcs /Fh both.h a.cso b.cso").ok();
    assert!(project.text("both.h").contains("const BYTE Both[] =\n{\n     66,  83,  67,  68,"));
    assert!(
        project.bytes("both.dcs").len()
            < project.bytes("a.cso").len() + project.bytes("b.cso").len()
    );
    project.run(FXC, "/decompress both.dcs c.cso d.cso").ok();
    assert_eq!(
        ["c.cso", "d.cso"].map(|it| project.bytes(it)),
        ["a.cso", "b.cso"].map(|it| project.bytes(it))
    );
    project.run(FXC, "/decompress both.dcs c.cso d.cso e.cso").fails(1, "holds 2 shaders");
    project.run(FXC, "/compress /Fo both.dcs a.hlsl").fails(1, "compiled shaders");
}
