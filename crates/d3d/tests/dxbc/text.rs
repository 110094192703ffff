//! The assembler, the listing and the validator, against each other.

use ferrofx_base::DiagnosticPlace;
use ferrofx_d3d::Tag;
use ferrofx_d3d::listing::{self, Options};
use ferrofx_d3d::sm4::assemble;

fn words(text: &str) -> Vec<u32> {
    let mut bytes = Vec::new();
    assemble(text.as_bytes()).unwrap().program.write(&mut bytes);
    bytes.as_chunks().0[2..].iter().map(|word| u32::from_le_bytes(*word)).collect()
}

#[test]
fn statements_have_their_documented_tokens_and_list_as_written() {
    let cases: [(&str, &[u32]); 10] = [
        ("dcl_uav_raw_glc u1", &[0x0301_009d, 0x0011_e000, 1]),
        ("dcl_uav_structured_opc u0, 16", &[0x0480_009e, 0x0011_e000, 0, 16]),
        (
            "dcl_uav_typed_texture2d_rov (uint,uint,uint,uint) u2",
            &[0x0402_189c, 0x0011_e000, 2, 0x4444],
        ),
        ("sync_g_t", &[0x0100_18be]),
        ("sync_ugroup", &[0x0100_20be]),
        ("sync_uglobal", &[0x0100_40be]),
        ("if_nz r1.z", &[0x0304_001f, 0x0010_002a, 1]),
        ("mov_sat r0.xy, -|v1.yxxx|", &[0x0600_2036, 0x0010_0032, 0, 0x8010_1016, 0xc1, 1]),
        ("frc r0.x, l(-1.#IND00)", &[0x0500_001a, 0x0010_0012, 0, 0x4001, 0xffc0_0000]),
        (
            "mov r0.x, cb1[r2.y + 3].w",
            &[0x0800_0036, 0x0010_0012, 0, 0x0620_803a, 1, 3, 0x0010_001a, 2],
        ),
    ];
    for (statement, tokens) in cases {
        let text = format!("ps_5_0\n{statement}\n");
        assert_eq!(words(&text), tokens, "{statement}");
        let bytes = assemble(text.as_bytes()).unwrap().write();
        assert_eq!(
            listing::list(&bytes, &Options { code_only: true, ..Options::default() }).unwrap(),
            text
        );
    }
}

#[test]
fn a_listing_may_have_numbers_offsets_and_windows_line_ends() {
    let plain = words("vs_4_0\nmov r0.x, l(1)\nret\n");
    assert_eq!(
        words(
            "// é\r\nvs_4_0\r\n   0: mov r0.x, l(1) // one\r\n#line 4\r\n   1  0x00000054: ret \r\n\0"
        ),
        plain
    );
}

#[test]
fn syntax_errors_point_at_the_fault() {
    for text in [
        "ps_5_0\n^mvo r0.x, r1.x",
        "ps_5_0\nmov r0.^q, r1.x",
        "ps_5_0\nadd r0.x, r1.x^",
        "^ps_3_0",
        "ps_5_0\nret ^r0",
    ] {
        let error = assemble(text.replace('^', "").as_bytes()).unwrap_err();
        assert_eq!(error.place, DiagnosticPlace::Offset(text.find('^').unwrap()), "{text}");
    }
}

#[test]
fn each_rule_refuses_its_example() {
    let rows = include_str!("rules.tsv").lines().filter(|row| !row.starts_with('#'));
    for (rule, program) in rows.map(|row| row.split_once('\t').unwrap()) {
        let shader = assemble(program.replace(';', "\n").as_bytes())
            .unwrap_or_else(|error| panic!("{program}: {error:?}"));
        let verdict =
            shader.validate().map_or_else(|error| error.message.clone(), |()| "valid".into());
        let agrees = if rule == "valid" { verdict == rule } else { verdict.contains(rule) };
        assert!(agrees, "{program}: expected `{rule}`, got `{verdict}`");
    }
}

#[test]
fn nesting_and_constants_have_limits() {
    let verdict =
        |code: String| assemble(format!("ps_5_0\n{code}").as_bytes()).unwrap().validate().is_ok();
    let loops = |depth| "loop\n".repeat(depth) + &"endloop\n".repeat(depth);
    assert_eq!((verdict(loops(64)), verdict(loops(65))), (true, false));
    let table = |rows| format!("dcl_immediateConstantBuffer {{{}}}", "{0, 0, 0, 0},".repeat(rows));
    assert_eq!((verdict(table(4096)), verdict(table(4097))), (true, false));
}

#[test]
fn minimum_precision_needs_the_extended_chunk() {
    let mut shader = assemble(b"ps_4_0\ndcl_globalFlags enableMinimumPrecision\nret").unwrap();
    assert_eq!((shader.code_tag, shader.validate()), (Tag::SHEX, Ok(())));
    shader.code_tag = Tag::SHDR;
    assert!(shader.validate().unwrap_err().message.contains("`SHEX`"));
}
