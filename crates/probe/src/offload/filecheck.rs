//! Holds a program's output to the `CHECK` lines of a file, as LLVM's `FileCheck` does.

use std::ops::Range;

use regex_lite::Regex;

use crate::Result;

/// `prefix` may be several, with commas between them.
pub fn check(file: &str, prefix: &str, output: &str) -> Result {
    // The end of the last match; and of the furthest in the present run of `DAG`s, which match in any order.
    let (mut at, mut furthest) = (0, 0);
    let (mut forbidden, mut has_checks) = (Vec::<(usize, Regex)>::new(), false);
    for (line, text) in (1..).zip(file.lines()) {
        let Some((suffix, wanted)) = prefix.split(',').find_map(|it| directive(text, it)) else {
            continue;
        };
        let pattern = pattern(wanted)?;
        has_checks = true;
        if suffix == "-NOT" {
            forbidden.push((line, pattern));
            continue;
        } else if suffix != "-DAG" {
            at = at.max(furthest);
        }
        let breaks = |found: &Range<usize>| output[at..found.start].matches('\n').count();
        let found = pattern.find_at(output, at).map(|it| it.range()).filter(|found| match suffix {
            "-NEXT" => breaks(found) == 1,
            "-SAME" => breaks(found) == 0,
            _ => true,
        });
        let Some(found) = found else {
            let rest = Vec::from_iter(output[at..].split_whitespace().take(40)).join(" ");
            return Err(format!("line {line} wants `{wanted}`, and got `{rest}`"));
        };
        refuse(&std::mem::take(&mut forbidden), &output[at..found.start])?;
        *if suffix == "-DAG" { &mut furthest } else { &mut at } = found.end.max(furthest);
    }
    refuse(&forbidden, &output[at.max(furthest)..])?;
    if has_checks { Ok(()) } else { Err(format!("the file has no `{prefix}` line")) }
}

fn refuse(forbidden: &[(usize, Regex)], text: &str) -> Result {
    match forbidden.iter().find(|it| it.1.is_match(text)) {
        Some((line, _)) => Err(format!("the output has what line {line} forbids")),
        None => Ok(()),
    }
}

/// What follows the prefix, such as `-NEXT`, and the pattern.
fn directive<'a>(line: &'a str, prefix: &str) -> Option<(&'a str, &'a str)> {
    let (before, rest) = line.split_once(prefix)?;
    let (suffix, wanted) = rest.split_once(':')?;
    let is_directive = matches!(suffix, "" | "-NEXT" | "-SAME" | "-NOT" | "-DAG" | "-LABEL")
        && !before.ends_with(|it: char| it.is_alphanumeric() || it == '-');
    is_directive.then_some((suffix, wanted.trim()))
}

/// Text stands for itself, with any amount of space, but for what is between `{{` and `}}`.
fn pattern(wanted: &str) -> Result<Regex> {
    let literal = |text: &str| {
        let words = Vec::from_iter(text.split([' ', '\t']).map(regex_lite::escape));
        let spaced = words.join(" ");
        (0..spaced.len()).fold(spaced, |text, _| text.replace("  ", " ")).replace(' ', "[ \t]+")
    };
    let mut pieces = wanted.split("{{");
    let mut expression = literal(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (own, text) = piece.rsplit_once("}}").ok_or("`{{` has no end")?;
        expression += &format!("(?m:{own}){}", literal(text));
    }
    Regex::new(&expression).map_err(|error| error.to_string())
}

#[test]
fn lines_match_in_order() {
    let passes = |file| check(file, "WANT", "Name:   Out\nData: [ 1, 2.5 ]\nEnd\n").is_ok();
    assert!(passes("WANT: Name: Out\nWANT-NEXT: [ 1, {{2.*}} ]\nWANT-NOT: 7"));
    assert!(passes("WANT-DAG: 2.5\nWANT-DAG: Out\nWANT: End"));
    assert!(!passes("WANT: Data\nWANT: Name"));
    assert!(!passes("WANT: Name\nWANT-NEXT: End"));
    assert!(!passes("WANT: Name\nWANT-NOT: 2.5\nWANT: End"));
    assert!(!passes("WANT: 1. 2"));
    assert!(!passes("nothing"));
}
