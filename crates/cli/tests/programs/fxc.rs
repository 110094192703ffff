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
    assert!(ended.errors.starts_with("note: ") && !ended.errors.contains("warning"));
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
