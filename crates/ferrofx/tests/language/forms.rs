//! The files in `tests/forms/` hold small shaders, each with what FXC 10.0.26100 makes of it.
//!
//! A shader starts at a line `// PROFILE`. Its listing must hold the words after each `//+`, and lack those after each
//! `//-`. After `//!` comes the code of the error that refuses it.

use ferrofx::ListingOptions;

use crate::{compile, files};

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn mismatches(shader: &str) -> Vec<String> {
    let outcome = match compile(shader) {
        Ok(output) => ferrofx::disassemble(&output.value, &ListingOptions::default()).unwrap(),
        Err(error) => format!("refused: {error}"),
    };
    let outcome = squeezed(&outcome);
    let is_refused = outcome.starts_with("refused");
    let marks: Vec<_> = shader.lines().filter_map(|line| line.split_at_checked(4)).collect();
    let is_wrong = |&&(mark, words): &&(&str, &str)| match mark {
        "//+ " => is_refused || !outcome.contains(words),
        "//- " => is_refused || outcome.contains(words),
        "//! " => !is_refused || !outcome.contains(words),
        _ => false,
    };
    assert!(marks.iter().any(|mark| ["//+ ", "//- ", "//! "].contains(&mark.0)), "{shader}");
    let wrong = marks.iter().filter(is_wrong);
    wrong.map(|(mark, words)| format!("{mark}{words}\nin {shader}\ngave {outcome}\n")).collect()
}

#[test]
fn declarations_slots_and_refusals_are_fxcs() {
    let mut all = Vec::new();
    for (_, text) in files("forms", "hlsl") {
        all.extend(text.replace('\r', "").split("\n\n").flat_map(mismatches));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}
