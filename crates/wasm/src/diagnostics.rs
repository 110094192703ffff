//! Messages as JSON. The compiler counts columns in bytes, and JavaScript in UTF-16 code units.

use std::collections::HashMap;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use ferrofx::{Location, Message};
use serde_json::{Value, json};

use crate::files::Files;

pub(crate) struct Converter<'a> {
    files: &'a Files<'a>,
    /// The lines of each file that has a message on a line too long for an excerpt.
    lines: HashMap<&'a str, Vec<Vec<u8>>>,
}

impl<'a> Converter<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Converter { files, lines: HashMap::new() }
    }

    pub fn diagnostic(&mut self, message: &'a Message) -> Value {
        json!({
            "severity": message.severity.name(),
            "kind": ferrofx_json::snake_case(&format!("{:?}", message.kind)),
            "code": message.code.map(|code| format!("X{code}")),
            "message": message.text,
            "help": message.help,
            "location": message.location.as_ref().map(|it| self.location(it)),
            "offset": message.offset,
            "notes": message.notes.iter().map(|it| self.diagnostic(it)).collect::<Value>(),
        })
    }

    fn location(&mut self, location: &'a Location) -> Value {
        let line = location.excerpt.as_deref().or_else(|| self.line(location)).unwrap_or_default();
        let column = column_after(line, location.column.saturating_sub(1) as usize);
        json!({
            "file": location.file,
            "line": location.line,
            "column": column,
            "endColumn": column_after(line, location.last_column as usize).max(column + 1),
            "excerpt": location.excerpt.as_deref().map(String::from_utf8_lossy),
        })
    }

    fn line(&mut self, location: &'a Location) -> Option<&[u8]> {
        let contents = self.files.contents(&location.file)?;
        let lines = self.lines.entry(&location.file).or_insert_with(|| decoded_lines(contents));
        lines.get(location.line.checked_sub(1)? as usize).map(Vec::as_slice)
    }
}

/// The column that follows this many bytes of a line. Past its end, each byte counts as one.
fn column_after(line: &[u8], bytes: usize) -> usize {
    let before = &line[..bytes.min(line.len())];
    let units = match before.is_ascii() {
        true => before.len(),
        false => String::from_utf8_lossy(before).encode_utf16().count(),
    };
    1 + units + (bytes - before.len())
}

/// As the compiler reads them: UTF-16 becomes UTF-8, and a byte-order mark is dropped.
fn decoded_lines(contents: &[u8]) -> Vec<Vec<u8>> {
    let mut text = Vec::new();
    let mut reader =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(contents);
    reader.read_to_end(&mut text).expect("a slice can be read");
    text.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
}
