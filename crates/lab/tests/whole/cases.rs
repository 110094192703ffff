//! `tests/cases`: one small input for each kind of bug that users have met in other compilers.

use ferrofx::Options;
use ferrofx_lab::jobs::{self, Job};

use crate::{on_small_stack, root};

#[test]
fn every_case_ends_as_its_last_column_says() {
    let list = root().join("tests/cases/cases.tsv");
    let text = std::fs::read_to_string(&list).unwrap();
    let mut wrong = Vec::new();
    for (mut job, line) in jobs::read(&list).unwrap().into_iter().zip(text.lines()) {
        let wanted = line.rsplit('\t').next().unwrap();
        match on_small_stack(|| job.compile()) {
            Ok(_) if wanted == "ok" => {}
            Err(error) if wanted != "ok" && error.contains(wanted) => {}
            outcome => {
                wrong.push(format!("{job}: wanted {wanted}, got {:?}", outcome.map(|_| "ok")))
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_way_a_file_is_saved_changes_no_byte() {
    let clean = std::fs::read_to_string(root().join("examples/histogram.hlsl")).unwrap();
    let compile =
        |text: &[u8]| Job::new("saved.hlsl", text, Options::new("cs_5_0").unwrap()).compile();
    let with_mark = format!("\u{feff}{clean}");
    let variants: [(&str, Vec<u8>); 9] = [
        ("a byte-order mark", with_mark.clone().into()),
        ("UTF-16", with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", with_mark.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Windows-1252", [b"// caf\xe9 \xa9\n", clean.as_bytes()].concat()),
        ("Shift-JIS", [b"// \x95\x5c\x8e\xa6\n", clean.as_bytes()].concat()),
        ("CR LF", clean.replace('\n', "\r\n").into()),
        ("no final newline", clean.trim_end().into()),
        ("Ctrl-Z", format!("{clean}\x1a").into()),
        ("a final NUL", format!("{clean}\0").into()),
    ];
    let expected = compile(clean.as_bytes()).unwrap();
    for (name, text) in variants {
        assert_eq!(compile(&text).as_ref(), Ok(&expected), "{name}");
    }
}
