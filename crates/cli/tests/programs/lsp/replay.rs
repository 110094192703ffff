//! Types lines of real shaders again, key by key, and asks what an editor would.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::client::{Client, uri};

const JOB_LISTS: [&str; 10] = [
    "effects",
    "engine",
    "features",
    "features6",
    "language6",
    "language-spirv",
    "legacy",
    "refused",
    "samples",
    "vulkan",
];

const AT_EACH_KEY: [&str; 4] = ["completion", "signatureHelp", "hover", "definition"];
const AT_EACH_LINE: [&str; 5] =
    ["documentSymbol", "documentHighlight", "prepareRename", "codeLens", "hover"];

/// A longer line is left alone.
const LONGEST_LINE: usize = 120;

#[derive(Default)]
pub struct Tally {
    pub keys: usize,
    /// Those that had items.
    pub completions: usize,
    /// The places where the server panicked.
    pub panics: Vec<String>,
}

/// The sources of the job lists.
pub fn sources(corpus: &Path) -> Vec<PathBuf> {
    let lists =
        JOB_LISTS.map(|it| fs::read_to_string(corpus.join(it).with_extension("tsv")).unwrap());
    let names = lists.iter().flat_map(|it| it.lines()).filter_map(|it| it.split('\t').next());
    BTreeSet::from_iter(names)
        .into_iter()
        .map(|it| corpus.join(it).canonicalize().unwrap())
        .collect()
}

/// Types so many lines, spread over the file. Every other one is typed with nothing after it, as in a new file.
pub fn replay(client: &mut Client, path: &Path, lines: usize, tally: &mut Tally) {
    let (uri, text) = (&uri(path), String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned());
    let is_code = |it: &&str| (4..LONGEST_LINE).contains(&it.len()) && !it.starts_with("//");
    let code = Vec::from_iter(text.lines().map(str::trim).filter(is_code));
    let (step, mut panics) = (code.len().div_ceil(lines).max(1), client.panics);
    client.open(uri, &text);
    for (number, line) in code.iter().skip(text.len() % step).step_by(step).enumerate() {
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        let cut = start + line.len()..if (number + text.len()) % 2 == 0 {
            start + line.len()
        } else {
            text.len()
        };
        client.replace(uri, start..cut.end, "");
        for (at, key) in line.char_indices() {
            client.replace(uri, start + at..start + at, &key.to_string());
            let params = client.at(uri, start + at + key.len_utf8());
            let methods = AT_EACH_KEY.iter().chain(if at == line.len() / 2 {
                &AT_EACH_LINE[..]
            } else {
                &[]
            });
            let ids = Vec::from_iter(
                methods
                    .map(|it| client.send_request(&format!("textDocument/{it}"), params.clone())),
            );
            let responses = Vec::from_iter(ids.into_iter().map(|it| client.response(it)));
            client.wait_until(|it| it.has_diagnostics(uri));
            tally.keys += 1;
            tally.completions += usize::from(responses[0]["result"][0].is_object());
            if std::mem::replace(&mut panics, client.panics) < client.panics {
                tally.panics.push(format!(
                    "{}: after {:?}",
                    path.display(),
                    &line[..at + key.len_utf8()]
                ));
            }
        }
        client.replace(uri, cut.start..cut.start, &text[cut.clone()]);
    }
    assert_eq!(client.text(uri), text);
    client.ask("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }));
    client.close(uri);
}
