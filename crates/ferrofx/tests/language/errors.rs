//! Each file in `tests/errors/` marks every message that it must get, and gets no other.
//!
//! A mark is a comment at the end of the line: `// error X3017: text`, where the message's place is
//! the start of `text` in that line. A message without a code has `// error: text`. After ` => `
//! come words that the message or its help must hold.

use ferrofx::{Message, Severity};

use crate::{compile, files};

fn kind(message: &Message) -> String {
    let severity = if message.severity == Severity::Error { "error" } else { "warning" };
    message.code.map_or(severity.into(), |code| format!("{severity} X{code}"))
}

fn failures(text: &str) -> Vec<String> {
    let mut messages = compile(text).map_or_else(|error| error.messages, |output| output.messages);
    let mut failures = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((code, mark)) = line.split_once(" // ") else { continue };
        let Some((expected, rest)) = mark.split_once(": ") else { continue };
        let (place, words) = rest.split_once(" => ").unwrap_or((rest, ""));
        let found = messages.iter().position(|message| {
            let says = format!("{} {}", message.text, message.help.as_deref().unwrap_or(""));
            let is_there = message.location.as_ref().is_some_and(|at| {
                at.line == number && code[at.column as usize - 1..].starts_with(place)
            });
            is_there && kind(message) == expected && says.contains(words)
        });
        match found {
            Some(at) => drop(messages.remove(at)),
            None => failures.push(format!("line {number} did not get `{mark}`")),
        }
    }
    failures.extend(messages.iter().map(|message| format!("unexpected: {message}")));
    failures
}

#[test]
fn messages_have_their_codes_and_places() {
    let mut all = Vec::new();
    for (path, text) in files("errors", "hlsl") {
        let name = path.file_name().unwrap().display();
        all.extend(failures(&text).into_iter().map(|failure| format!("{name}: {failure}")));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}
