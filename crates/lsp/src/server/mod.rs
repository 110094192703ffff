//! The protocol. This thread reads the messages and applies the changes, and gives each request a thread of its own.

mod capabilities;
mod client;
mod publish;
#[cfg(test)]
mod tests;
mod watcher;

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{
    ConfigurationItem, ConfigurationParams, MessageType, Registration, RegistrationParams,
    ShowMessageParams,
};
use serde::Deserialize;
use serde_json::{Value, json};

use self::capabilities::Introduction;
use self::client::Client;
use self::watcher::{Event, Watcher};
use crate::analysis::Backstage;
use crate::features::{completion, hover, lenses, navigation, rename, signature, symbols};
use crate::text::{Name, Text, uri};
use crate::workspace::settings::{SECTION, Settings};
use crate::workspace::{Answer, Failure, Snapshot};
use crate::{PANIC, Readers, files};

/// How long `shutdown` waits for the answers to the requests before it.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

/// How long the first diagnostics wait for the settings, without which they may be wrong.
const FIRST_SETTINGS: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// After `shutdown`.
    Orderly,
    Abrupt,
}

/// Speaks the Language Server Protocol until `exit`, or the end of the input.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write + Send + 'static,
    readers: Readers,
) -> Ending {
    let (sender, outgoing) = mpsc::channel::<Option<Message>>();
    let writer = crate::spawn(move || {
        _ = outgoing.iter().map_while(|it| it).try_for_each(|it| it.write(&mut output))
    });
    let (client, mut server, mut ending) = (Client::new(sender), None, Ending::Abrupt);
    let refuse = |id, code: ErrorCode, why: &str| {
        client.send(Response::new_err(id, code as i32, why.into()))
    };
    loop {
        let message = match Message::read(&mut input) {
            Ok(Some(message)) => message,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                client.log_error(format!(
                    "a message was skipped: {}",
                    String::from_iter(error.to_string().chars().take(200))
                ));
                continue;
            }
            Ok(None) | Err(_) => break,
        };
        match (message, &mut server) {
            (Message::Notification(it), _) if it.method == told::Exit::METHOD => break,
            (Message::Request(it), _) if ending == Ending::Orderly => {
                refuse(it.id, ErrorCode::InvalidRequest, "the server has shut down")
            }
            (Message::Request(it), None) if it.method == asked::Initialize::METHOD => {
                server = Some(Server::new(it, &client, readers))
            }
            (Message::Request(it), None) => {
                refuse(it.id, ErrorCode::ServerNotInitialized, "`initialize` comes first")
            }
            (Message::Request(it), Some(_)) if it.method == asked::Shutdown::METHOD => {
                server.take().into_iter().for_each(Server::stop);
                client.send(Response::new_ok(it.id, ()));
                ending = Ending::Orderly;
            }
            (Message::Request(it), Some(server)) => server.request(it),
            (Message::Notification(it), Some(server)) => {
                _ = client.surviving(|| server.notification(it))
            }
            (Message::Response(it), Some(server)) => server.response(it),
            (_, None) => {}
        }
    }
    server.into_iter().for_each(Server::stop);
    client.hang_up();
    _ = writer.join();
    ending
}

struct Server {
    client: Client,
    readers: Readers,
    introduction: Introduction,
    /// The settings that came after the start.
    configuration: Value,
    /// The request for them that is under way.
    asked_configuration: Option<RequestId>,
    /// Those that the user has been told of.
    mistakes: Vec<String>,
    snapshot: Snapshot,
    watcher: Sender<Event>,
}

/// Some clients wrap the settings in their section, and some do not.
fn section(settings: &Value) -> &Value {
    settings.get(SECTION).unwrap_or(settings)
}

fn parse<T: for<'a> Deserialize<'a>>(mut params: Value) -> Result<T, serde_json::Error> {
    if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri") {
        *uri = uri::made_legal(uri);
    }
    serde_json::from_value(params)
}

impl Server {
    fn new(request: Request, client: &Client, readers: Readers) -> Server {
        let (introduction, (watcher, events)) =
            (Introduction::new(&request.params), mpsc::channel());
        client.send(Response::new_ok(request.id, introduction.reply()));
        let (log, waker) = (client.clone(), watcher.clone());
        let backstage = Backstage::new(move |has_panicked| {
            if has_panicked {
                log.log_error(PANIC.into());
            }
            _ = waker.send(Event::CompileEnded);
        });
        let mut snapshot = Snapshot::new(
            Settings::read(&[], readers).0,
            introduction.encoding,
            readers,
            backstage,
        );
        snapshot.folders = introduction.folders.as_slice().into();
        let thread = Watcher {
            client: client.clone(),
            snapshot: snapshot.clone(),

            refreshes_lenses: introduction.refreshes_lenses,
        };
        crate::spawn(move || thread.run(events));
        let (configuration, asked_configuration, mistakes) = Default::default();
        let mut server = Server {
            client: client.clone(),
            readers,
            introduction,
            configuration,
            asked_configuration,
            mistakes,
            snapshot,
            watcher,
        };
        server.configure(Value::Null);
        server
    }

    fn stop(self) {
        let start = Instant::now();
        while self.client.is_waiting() && start.elapsed() < LAST_ANSWERS {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.client.cancel_all();
        _ = self.watcher.send(Event::Shutdown);
    }

    fn request(&self, request: Request) {
        let abilities = self.introduction.abilities;
        let unknown = Some(request)
            .and_then(|it| self.on::<asked::HoverRequest>(it, hover::hover))
            .and_then(|it| self.on::<asked::Completion>(it, completion::complete))
            .and_then(|it| {
                self.on::<asked::SignatureHelpRequest>(it, move |snapshot, it| {
                    signature::help(snapshot, it, abilities)
                })
            })
            .and_then(|it| self.on::<asked::GotoDefinition>(it, navigation::definition))
            .and_then(|it| self.on::<asked::References>(it, navigation::references))
            .and_then(|it| self.on::<asked::DocumentHighlightRequest>(it, navigation::highlights))
            .and_then(|it| self.on::<asked::PrepareRenameRequest>(it, rename::prepare))
            .and_then(|it| {
                self.on::<asked::Rename>(it, move |snapshot, it| {
                    rename::rename(snapshot, it, abilities)
                })
            })
            .and_then(|it| {
                self.on::<asked::DocumentSymbolRequest>(it, move |snapshot, it| {
                    symbols::of_document(snapshot, it, abilities)
                })
            })
            .and_then(|it| self.on::<asked::WorkspaceSymbolRequest>(it, symbols::of_workspace))
            .and_then(|it| self.on::<asked::CodeLensRequest>(it, lenses::lenses));
        if let Some(Request { id, method, .. }) = unknown {
            let code = if method == asked::Initialize::METHOD {
                ErrorCode::InvalidRequest
            } else {
                ErrorCode::MethodNotFound
            };
            self.client.send(Response::new_err(
                id,
                code as i32,
                format!("the server does not answer `{method}` here"),
            ));
        }
    }

    /// Gives the request back if it is of another kind.
    fn on<R: asked::Request>(
        &self,
        request: Request,
        answer: impl FnOnce(&Snapshot, R::Params) -> Answer<R::Result> + Send + 'static,
    ) -> Option<Request> {
        if request.method != R::METHOD {
            return Some(request);
        }
        let (Request { id, params, .. }, client, (snapshot, switch)) =
            (request, self.client.clone(), self.snapshot.for_work());
        client.begin(id.clone(), switch);
        crate::spawn(move || {
            let (code, message) =
                match parse(params).map(|it| client.surviving(|| answer(&snapshot, it))) {
                    Ok(Some(Ok(result))) => return client.respond(Response::new_ok(id, result)),
                    Ok(Some(Err(Failure::Stale))) => {
                        (ErrorCode::ContentModified, "the text has changed".into())
                    }
                    Ok(Some(Err(Failure::Refused(why)))) => (ErrorCode::RequestFailed, why),
                    Ok(None) => (ErrorCode::InternalError, PANIC.into()),
                    Err(error) => (ErrorCode::InvalidParams, error.to_string()),
                };
            client.respond(Response::new_err(id, code as i32, message));
        });
        None
    }

    fn notification(&mut self, Notification { method, params }: Notification) {
        if let Err(error) = self.obey(&method, params) {
            self.client.log_error(format!("`{method}` was skipped: {error}"));
        }
    }

    fn obey(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            told::Initialized::METHOD => self.register(),
            told::Cancel::METHOD => self.client.cancel(RequestId::deserialize(&params["id"])?),
            told::DidOpenTextDocument::METHOD => self.open(parse(params)?),
            told::DidChangeTextDocument::METHOD => self.edit(parse(params)?),
            told::DidCloseTextDocument::METHOD => self.close(parse(params)?),
            told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => {
                self.changed()
            }
            told::DidChangeWorkspaceFolders::METHOD => self.change_folders(&params["event"]),
            told::DidChangeConfiguration::METHOD => match section(&params["settings"]) {
                Value::Object(given)
                    if !given.is_empty() || !self.introduction.gives_configuration =>
                {
                    self.configure(given.clone().into())
                }
                _ => self.ask_configuration(),
            },
            _ => {}
        }
        Ok(())
    }

    fn response(&mut self, response: Response) {
        if self.asked_configuration.take_if(|it| *it == response.id).is_some()
            && let Ok(items) = response.response_result
        {
            self.configure(items[0].clone());
        }
    }

    fn register(&mut self) {
        let watchers = json!({ "watchers": [{ "globPattern": files::watched() }] });
        let wanted = [
            (self.introduction.watches_files, told::DidChangeWatchedFiles::METHOD, watchers),
            (
                self.introduction.registers_configuration,
                told::DidChangeConfiguration::METHOD,
                json!({ "section": SECTION }),
            ),
        ];
        let registrations =
            Vec::from_iter(wanted.into_iter().filter(|it| it.0).map(|(_, method, options)| {
                Registration {
                    id: method.into(),
                    method: method.into(),
                    register_options: Some(options),
                }
            }));
        if !registrations.is_empty() {
            self.client.request::<asked::RegisterCapability>(RegistrationParams { registrations });
        }
        self.ask_configuration();
        if self.introduction.gives_configuration {
            _ = self.watcher.send(Event::Hold(Some(Instant::now() + FIRST_SETTINGS)));
        }
    }

    fn ask_configuration(&mut self) {
        if self.introduction.gives_configuration {
            let items = vec![ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) }];
            self.asked_configuration = Some(
                self.client.request::<asked::WorkspaceConfiguration>(ConfigurationParams { items }),
            );
        }
    }

    fn configure(&mut self, configuration: Value) {
        (self.configuration, self.asked_configuration) = (configuration, None);
        let (settings, mistakes) = Settings::read(
            &[section(&self.introduction.options), &self.configuration],
            self.readers,
        );
        for mistake in mistakes.iter().filter(|it| !self.mistakes.contains(it)) {
            self.client.notify::<told::ShowMessage>(ShowMessageParams {
                typ: MessageType::WARNING,
                message: mistake.clone(),
            });
        }
        (self.snapshot.settings, self.mistakes) = (Arc::new(settings), mistakes);
        self.changed();
        _ = self.watcher.send(Event::Hold(None));
    }

    fn change_folders(&mut self, event: &Value) {
        let [added, removed] = ["added", "removed"].map(|key| {
            Vec::from_iter(
                event[key]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|it| capabilities::folder(&it["uri"])),
            )
        });
        self.snapshot.folders = self
            .snapshot
            .folders
            .iter()
            .filter(|it| !removed.contains(it))
            .cloned()
            .chain(added)
            .collect();
        self.changed();
    }

    fn open(&mut self, params: lsp_types::DidOpenTextDocumentParams) {
        let document = params.text_document;
        self.snapshot.files.set(Text::new(
            Name::of_uri(document.uri),
            Some(document.version),
            document.text,
        ));
        self.changed();
    }

    fn edit(&mut self, params: lsp_types::DidChangeTextDocumentParams) {
        let Some(old) = self.snapshot.files.buffer_of(&params.text_document.uri) else { return };
        let version =
            |string| Text::new(old.name.clone(), Some(params.text_document.version), string);
        let mut text = version(old.as_str().into());
        for change in params.content_changes {
            text = version(match change.range {
                Some(range) => text.edited(range, &change.text, self.snapshot.encoding),
                None => change.text,
            });
        }
        let key = text.name.key.clone();
        self.snapshot.edit(text);
        self.tell_watcher(Some(key));
    }

    fn close(&mut self, params: lsp_types::DidCloseTextDocumentParams) {
        if let Some(text) = self.snapshot.files.buffer_of(&params.text_document.uri).cloned() {
            self.snapshot.files.close(&text.name.key);
            self.changed();
        }
    }

    fn changed(&mut self) {
        self.snapshot.note_change();
        self.tell_watcher(None);
    }

    fn tell_watcher(&self, edited: Option<PathBuf>) {
        _ = self.watcher.send(Event::Changed(self.snapshot.clone(), edited, Instant::now()));
    }
}
