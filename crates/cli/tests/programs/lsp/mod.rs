//! `ferrofx lsp`, through the protocol. In a pattern, `|` marks the cursor.

mod client;
mod completion;
mod diagnostics;
mod hover;
mod navigation;
mod protocol;
mod rename;
mod replay;
mod settings;

use serde_json::{Value, json};

use self::client::{Client, uri};
use crate::{FERROFX, Project};

/// A workspace, with a space and a letter beyond ASCII in its path, and a server for it.
struct Editor {
    project: Project,
    client: Client,
}

impl Editor {
    fn new(files: &[(&str, &str)]) -> Editor {
        Editor::with(files, json!({}))
    }

    /// `params` are those of `initialize`.
    fn with(files: &[(&str, &str)], mut params: Value) -> Editor {
        let project = Project(tempfile::Builder::new().prefix("é shaders").tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        params["rootUri"] = uri(project.0.path()).into();
        Editor { client: Client::start(FERROFX, params), project }
    }

    /// With `a.hlsl` open and not saved.
    fn on(text: &str) -> Editor {
        let mut editor = Editor::new(&[]);
        editor.set("a.hlsl", text);
        editor
    }

    fn uri(&self, name: &str) -> String {
        if name.starts_with("untitled:") { name.into() } else { uri(&self.project.path(name)) }
    }

    fn open(&mut self, name: &str) {
        self.set(name, &self.project.text(name));
    }

    /// Opens a buffer with this text, or replaces its text.
    fn set(&mut self, name: &str, text: &str) {
        let uri = self.uri(name);
        match self.client.buffers.get(&uri) {
            Some((_, old)) => self.client.replace(&uri, 0..old.len(), text),
            None => self.client.open(&uri, text),
        }
    }

    #[track_caller]
    fn find(&self, name: &str, pattern: &str) -> usize {
        let found = self.client.text(&self.uri(name)).find(&pattern.replacen('|', "", 1));
        found.expect("the pattern is in the file") + pattern.find('|').unwrap_or(0)
    }

    #[track_caller]
    fn edit(&mut self, name: &str, old: &str, new: &str) {
        let start = self.find(name, old);
        self.client.replace(&self.uri(name), start..start + old.len(), new);
    }

    #[track_caller]
    fn at(&self, name: &str, pattern: &str) -> Value {
        self.client.at(&self.uri(name), self.find(name, pattern))
    }

    #[track_caller]
    fn ask(&mut self, method: &str, name: &str, pattern: &str) -> Value {
        self.client.ask(&format!("textDocument/{method}"), self.at(name, pattern))
    }

    /// The file's name in the workspace, and its text as the editor has or would show it.
    fn file(&self, uri: &str) -> (String, String) {
        let name = uri.strip_prefix(&self.uri("")).unwrap_or(uri);
        (
            name.into(),
            self.client.buffers.get(uri).map_or_else(|| self.project.text(name), |it| it.1.clone()),
        )
    }

    fn bytes(&self, text: &str, range: &Value) -> std::ops::Range<usize> {
        let byte = |position: &Value| {
            let start = text
                .split_inclusive('\n')
                .take(position["line"].as_u64().unwrap() as usize)
                .map(str::len)
                .sum();
            let mut places = (start..=text.len()).filter(|&it| text.is_char_boundary(it));
            places
                .find(|&it| self.client.position(text, it) == *position)
                .expect("the position is in the text")
        };
        byte(&range["start"])..byte(&range["end"])
    }

    /// As in `a.hlsl:3 tint`: the file, the line and the text.
    fn show(&self, uri: &Value, range: &Value) -> String {
        let (name, text) = self.file(uri.as_str().unwrap());
        format!(
            "{name}:{} {}",
            range["start"]["line"].as_u64().unwrap() + 1,
            &text[self.bytes(&text, range)]
        )
    }

    /// Waits until the file has just these diagnostics, each as in `error X3004 3 tint`, and returns them.
    #[track_caller]
    fn expect(&mut self, name: &str, wanted: &[&str]) -> Value {
        let uri = self.uri(name);
        let (mut last, mut found) = (Value::Null, vec!["nothing yet".to_owned()]);
        while found != wanted {
            self.client.wait_until(|it| it.has_diagnostics(&uri) && it.published[&uri] != last);
            last = self.client.published[&uri].clone();
            let describe = |it: &Value| {
                let severity = ["error", "warning", "note", "hint"]
                    [it["severity"].as_u64().unwrap() as usize - 1];
                let place = self.show(&last["uri"], &it["range"]);
                format!(
                    "{severity} {} {}",
                    it["code"].as_str().unwrap_or("-"),
                    &place[name.len() + 1..]
                )
            };
            found = last["diagnostics"].as_array().unwrap().iter().map(describe).collect();
        }
        last["diagnostics"].take()
    }

    /// Each as in `main ps_5_0: 2 instructions`. A file with errors has none.
    #[track_caller]
    fn lenses(&mut self, name: &str) -> Vec<String> {
        let (uri, lenses) = (json!(self.uri(name)), self.ask("codeLens", name, ""));
        let describe = |it: &Value| {
            let place = self.show(&uri, &it["range"]);
            format!(
                "{} {}",
                place.rsplit(' ').next().unwrap(),
                it["command"]["title"].as_str().unwrap()
            )
        };
        lenses.as_array().unwrap().iter().map(describe).collect()
    }
}

fn strings(list: &Value, key: &str) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|it| it[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn typing_over_a_sample_of_the_corpus_never_panics() {
    let sources = replay::sources(&ferrofx_testing::corpus());
    let is_small = |path: &&std::path::PathBuf| {
        std::fs::read_to_string(path).is_ok_and(|it| it.len() < 2000 && !it.contains("#include"))
    };
    let (mut client, mut tally) = (Client::start(FERROFX, json!({})), replay::Tally::default());
    sources
        .iter()
        .filter(is_small)
        .step_by(250)
        .for_each(|path| replay::replay(&mut client, path, 1, &mut tally));
    assert_eq!(tally.panics, [""; 0]);
    assert!(
        tally.keys > 100 && tally.completions > tally.keys / 3,
        "{} of {}",
        tally.completions,
        tally.keys
    );
}
