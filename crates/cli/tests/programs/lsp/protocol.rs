//! The life of a server, and positions.

use serde_json::{Value, json};

use super::Editor;
use super::client::Client;
use crate::FERROFX;

fn error_code(client: &mut Client, method: &str, params: Value) -> Value {
    let id = client.send_request(method, params);
    client.response(id)["error"]["code"].take()
}

#[test]
fn mistakes_of_the_client_get_errors_and_end_nothing() {
    let mut client = Client::spawn(FERROFX);
    assert_eq!(error_code(&mut client, "workspace/symbol", json!({ "query": "" })), -32002);
    client.ask("initialize", json!({ "capabilities": {} }));
    client.send_text("{ not JSON");
    client.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    assert_eq!(error_code(&mut client, "textDocument/colour", json!({})), -32601);
    assert_eq!(error_code(&mut client, "textDocument/hover", json!({})), -32602);
    client.open("untitled:1", "float x;");
    let beyond = json!({ "textDocument": { "uri": "untitled:1" }, "position": { "line": 9, "character": 9 } });
    assert_eq!(client.ask("textDocument/hover", beyond), Value::Null);
    assert_eq!(client.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(error_code(&mut client, "workspace/symbol", json!({ "query": "" })), -32600);
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::start(FERROFX, json!({})).exit(), Some(1));
}

#[test]
fn positions_are_right_in_each_encoding_whatever_the_text_holds() {
    let text =
        "\u{feff}/* é😀 */ float gain;\r\n/* 日本語 😀😀 */ float f() { return gain * oops; }\r\n";
    for (offered, chosen) in
        [(json!(null), "utf-16"), (json!(["utf-32", "utf-8", "utf-16"]), "utf-8")]
    {
        let mut editor = Editor::with(
            &[],
            json!({ "capabilities": { "general": { "positionEncodings": offered } } }),
        );
        assert_eq!(editor.client.capabilities["positionEncoding"], chosen);
        editor.set("a.hlsl", text);
        editor.expect("a.hlsl", &["error X3004 2 oops"]);
        let found = editor.ask("definition", "a.hlsl", "gai|n *");
        assert_eq!(editor.show(&found[0]["uri"], &found[0]["range"]), "a.hlsl:1 gain");
        editor.edit("a.hlsl", "oops", "/* 😀 */ 2 * worse");
        editor.expect("a.hlsl", &["error X3004 2 worse"]);
    }
}

#[test]
fn includes_on_disk_count_as_an_editor_would_show_them() {
    let mut editor = Editor::new(&[]);
    let wide = "\u{feff}/* é😀 */ float wide;".encode_utf16().flat_map(u16::to_le_bytes);
    editor.project.write("wide.h", Vec::from_iter(wide));
    editor.project.write("latin.h", b"// Caf\xe9\r\n/* \xe9\xe8 */ float latin;");
    editor.project.write("marked.h", "\u{feff}float marked;");
    editor.set("a.hlsl", "#include \"wide.h\"\n#include \"LATIN.h\"\n#include \"marked.h\"\nfloat f() { return wide + latin + marked; }");
    editor.expect("a.hlsl", &[]);
    for (pattern, line, column) in [("|wide +", 0, 16), ("|latin +", 1, 15), ("|marked;", 0, 6)] {
        let found = editor.ask("definition", "a.hlsl", pattern);
        assert_eq!(
            found[0]["range"]["start"],
            json!({ "line": line, "character": column }),
            "{pattern}"
        );
    }
}

#[test]
fn a_buffer_without_a_file_finds_includes_in_the_workspace() {
    let mut editor = Editor::new(&[("gain.hlsli", "float gain;")]);
    editor.set(
        "untitled:Untitled-1",
        "#include \"gain.hlsli\"\nfloat4 main() : SV_Target { return gain + oops; }",
    );
    editor.expect("untitled:Untitled-1", &["error X3004 2 oops"]);
}

#[test]
fn a_slow_compile_holds_up_neither_requests_nor_the_next_edit() {
    let slow = "float4 main(float4 p : P) : SV_Target {\n\
        [unroll] for (int i = 0; i < 1000; i++) [unroll] for (int j = 0; j < 250; j++) p = sin(p) * j + i;\nreturn p; }";
    let mut editor = Editor::on(slow);
    let lenses = editor.client.send_request("textDocument/codeLens", editor.at("a.hlsl", ""));
    assert!(editor.ask("hover", "a.hlsl", "s|in").is_object());
    editor.edit("a.hlsl", "return p", "return q");
    editor.expect("a.hlsl", &["error X3004 3 q"]);
    assert_eq!(
        editor.client.response(lenses)["error"]["code"],
        -32801,
        "the first compile has not ended"
    );
}

#[test]
fn each_request_of_a_burst_gets_one_response() {
    let mut editor = Editor::on("float f() { return 0; }");
    let ids = Vec::from_iter((0..30).map(|number| {
        editor.edit("a.hlsl", "return ", &format!("return {number} + "));
        let id = editor.client.send_request("textDocument/hover", editor.at("a.hlsl", "|f("));
        editor
            .client
            .notify("$/cancelRequest", json!({ "id": if number % 2 == 0 { id } else { 0 } }));
        id
    }));
    let responses = Vec::from_iter(ids.iter().map(|&it| editor.client.response(it)));
    assert!(responses[29]["result"].is_object());
    editor.expect("a.hlsl", &[]);
    assert!(!ids.iter().any(|&it| editor.client.has_response(it)));
}
