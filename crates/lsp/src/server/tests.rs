//! The program's tests drive the server as an editor does. Only here can something be made to panic.

use std::io::BufReader;

use ferrofx::Options;
use lsp_server::{ErrorCode, Message, Notification, Request};
use serde_json::{Value, json};

use crate::{Build, Ending, Readers, Route};

#[test]
fn a_panic_fails_only_its_own_request() {
    let readers = Readers {
        manifest: |_, _| panic!("on purpose"),
        command_line: |_| {
            let (options, route) = (Options::new("ps_5_0").unwrap(), Route::Direct3d);
            Ok(Build { options, route, defines: Vec::new(), includes: Vec::new() })
        },
    };
    let ask = |id: i32, method: &str, params: Value| {
        Message::from(Request::new(id.into(), method.into(), params))
    };
    let tell = |method: &str, name: &str| {
        let document = json!({ "uri": format!("file:///C:/nowhere/{name}"), "languageId": "", "version": 1, "text": "float x;" });
        Message::from(Notification::new(
            format!("textDocument/{method}"),
            json!({ "textDocument": document }),
        ))
    };
    let place = json!({ "textDocument": { "uri": "file:///C:/nowhere/a.hlsl" }, "position": { "line": 0, "character": 6 } });
    let mut input = Vec::new();
    for message in [
        ask(1, "initialize", json!({})),
        tell("didOpen", "shaders.toml"),
        tell("didOpen", "a.hlsl"),
        ask(2, "textDocument/hover", place.clone()),
        tell("didClose", "shaders.toml"),
        ask(3, "textDocument/hover", place),
    ] {
        message.write(&mut input).unwrap();
    }
    let ((requests, mut to_server), (responses, to_client)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let server =
        std::thread::spawn(move || super::serve(BufReader::new(requests), to_client, readers));
    std::io::Write::write_all(&mut to_server, &input).unwrap();
    let mut output = BufReader::new(responses);
    let responses =
        std::iter::from_fn(|| Message::read(&mut output).unwrap()).filter_map(|it| match it {
            Message::Response(response) => Some(response),
            _ => None,
        });
    let mut responses = Vec::from_iter(responses.take(3));
    responses.sort_by_key(|it| it.id.clone());
    assert_eq!(
        responses[1].response_result.as_ref().unwrap_err().code,
        ErrorCode::InternalError as i32
    );
    assert!(responses[2].response_result.as_ref().unwrap().to_string().contains("float x"));
    drop(to_server);
    assert_eq!(server.join().unwrap(), Ending::Abrupt);
}
