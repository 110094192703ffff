//! The WebAssembly module inside the npm package. `web/package` wraps it, and documents each option.
//!
//! Uses only the public API of `ferrofx` and `ferrofx-cross`. There is one call, [`answer`]: the input's bytes and a
//! request in JSON go in, and the code's bytes and a report in JSON come out. Only `bindings` knows of JavaScript, so
//! all the rest is tested natively. A target that the `ferrofx` program has too gives the same bytes as there.

#[cfg(target_family = "wasm")]
mod bindings;
mod diagnostics;
mod files;
mod job;
mod lines;
mod request;
#[cfg(test)]
mod tests;
mod webgl;

use ferrofx::{Error, Message, MessageKind, Severity};
use serde_json::{Value, json};

use crate::diagnostics::Converter;
use crate::files::Files;
pub use crate::files::{File, Host, Include};
use crate::job::Job;
use crate::request::Request;

type Result<T> = std::result::Result<T, Error>;

pub struct Answer {
    /// The package's `Result`, without its `code`.
    pub report: Value,
    /// Bytecode, or text in UTF-8. Empty after an error.
    pub code: Vec<u8>,
}

/// Compiles HLSL or translates bytecode.
pub fn answer(input: &[u8], request: &str, host: &mut dyn Host) -> Answer {
    let request = Request::parse(request);
    let name = request.as_ref().map_or("", Request::name).to_owned();
    let mut files = Files::new(&name, input, host);
    let outcome = request.and_then(|request| Job::new(&request, input, &mut files).run());
    let (mut report, code, messages) = match outcome {
        Ok(output) => (output.value.report, output.value.code, output.messages),
        Err(error) => (json!({ "ok": false }), Vec::new(), error.messages),
    };
    let mut converter = Converter::new(&files);
    report["diagnostics"] = messages.iter().map(|it| converter.diagnostic(it)).collect();
    Answer { report, code }
}

fn refusal(kind: MessageKind, text: impl Into<String>) -> Error {
    let mut message = Message::new(Severity::Error, text);
    message.kind = kind;
    message.into()
}

fn bad_options(text: impl Into<String>) -> Error {
    refusal(MessageKind::BadOptions, text)
}
