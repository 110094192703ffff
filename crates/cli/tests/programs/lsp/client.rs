//! An editor's side of the protocol, for the tests and the benchmark.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a server that hangs takes so long.
const TIMEOUT: Duration = Duration::from_secs(60);

const INTERNAL_ERROR: i64 = -32603;

pub struct Client {
    server: Child,
    messages: Receiver<Value>,
    last_id: u64,
    responses: HashMap<u64, Value>,
    /// The version and the text of each open file.
    pub buffers: HashMap<String, (i64, String)>,
    /// The last that came for each file.
    pub published: HashMap<String, Value>,
    /// All else that the server sent by itself.
    pub others: Vec<Value>,
    /// The answer to `workspace/configuration`.
    pub configuration: Value,
    pub capabilities: Value,
    pub panics: usize,
}

pub fn uri(path: &Path) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/.-_~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    format!("file://{}", path.to_str().unwrap().bytes().map(encode).collect::<String>())
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        input.read_line(&mut header).ok().filter(|&count| count > 0)?;
    }
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ")?.parse().ok()?];
    input.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

impl Client {
    /// A server that has had no message.
    pub fn spawn(program: &str) -> Client {
        let mut command = Command::new(program);
        command.args(["lsp", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut server, (sender, messages)) = (command.spawn().unwrap(), mpsc::channel());
        let mut output =
            BufReader::new(Box::new(server.stdout.take().unwrap()) as Box<dyn Read + Send>);
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let (responses, buffers, published, others, configuration, capabilities) =
            Default::default();
        Client {
            server,
            messages,
            last_id: 0,
            responses,
            buffers,
            published,
            others,
            configuration,
            capabilities,
            panics: 0,
        }
    }

    pub fn start(program: &str, params: Value) -> Client {
        let mut client = Client::spawn(program);
        client.capabilities = client.ask("initialize", params)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_text(&mut self, body: &str) {
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(message.as_bytes()).expect("the server runs");
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_text(
            &json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string(),
        );
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_text(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
                .to_string(),
        );
        self.last_id
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_done: impl Fn(&Client) -> bool) {
        while !is_done(self) {
            let Ok(mut message) = self.messages.recv_timeout(TIMEOUT) else {
                panic!("the server has ended or is silent; it has published {:#?}", self.published);
            };
            let text = message["params"]["message"].as_str().unwrap_or_default();
            self.panics += usize::from(text.starts_with("internal error"));
            match (message["method"].as_str(), message["id"].as_u64()) {
                (None, Some(id)) => _ = self.responses.insert(id, message),
                (Some("textDocument/publishDiagnostics"), _) => {
                    self.published.insert(
                        message["params"]["uri"].as_str().unwrap().into(),
                        message["params"].take(),
                    );
                }
                (method, id) => {
                    let result = (method == Some("workspace/configuration"))
                        .then(|| json!([self.configuration]));
                    if let Some(id) = id {
                        self.send_text(
                            &json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string(),
                        );
                    }
                    self.others.push(message);
                }
            }
        }
    }

    pub fn has_response(&self, id: u64) -> bool {
        self.responses.contains_key(&id)
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.wait_until(|it| it.has_response(id));
        let response = self.responses.remove(&id).unwrap();
        self.panics += usize::from(response["error"]["code"] == INTERNAL_ERROR && self.panics == 0);
        response
    }

    /// The result, which must not be an error.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        let mut response = self.response(id);
        assert!(response.get("result").is_some(), "{method}: {response}");
        response["result"].take()
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.buffers.insert(uri.into(), (1, text.into()));
        let document = json!({ "uri": uri, "languageId": "hlsl", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, uri: &str) {
        self.buffers.remove(uri);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    }

    pub fn text(&self, uri: &str) -> &str {
        &self.buffers[uri].1
    }

    /// In the encoding that the server has chosen.
    pub fn position(&self, text: &str, byte: usize) -> Value {
        let line = text[..byte].rsplit('\n').next().unwrap();
        let column = if self.capabilities["positionEncoding"] == "utf-8" {
            line.len()
        } else {
            line.encode_utf16().count()
        };
        json!({ "line": text[..byte].matches('\n').count(), "character": column })
    }

    pub fn replace(&mut self, uri: &str, bytes: std::ops::Range<usize>, new: &str) {
        let [start, end] = [bytes.start, bytes.end].map(|it| self.position(self.text(uri), it));
        let (version, text) = self.buffers.get_mut(uri).unwrap();
        text.replace_range(bytes, new);
        *version += 1;
        let (document, change) = (
            json!({ "uri": uri, "version": version }),
            json!({ "range": { "start": start, "end": end }, "text": new }),
        );
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    /// The parameters of a request about a place, which suit every such request.
    pub fn at(&self, uri: &str, byte: usize) -> Value {
        let context = json!({ "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false });
        json!({ "textDocument": { "uri": uri }, "position": self.position(self.text(uri), byte), "context": context, "newName": "renamed" })
    }

    /// Whether diagnostics have come for the file as it is now.
    pub fn has_diagnostics(&self, uri: &str) -> bool {
        let version = self.buffers.get(uri).map(|it| it.0);
        self.published.get(uri).is_some_and(|it| it["version"].as_i64() == version)
    }

    /// Returns the exit status.
    pub fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
        assert!(self.panics == 0 || std::thread::panicking(), "the server has panicked");
    }
}
