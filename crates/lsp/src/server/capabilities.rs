//! What the two sides tell each other at the start.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::features::Abilities;
use crate::text::{Encoding, uri};

/// What matters of the client's `initialize`. It is read key by key, so that nothing else in it can fail.
pub struct Introduction {
    pub encoding: Encoding,
    pub abilities: Abilities,
    pub folders: Vec<PathBuf>,
    pub options: Value,
    pub gives_configuration: bool,
    pub registers_configuration: bool,
    pub watches_files: bool,
    pub refreshes_lenses: bool,
}

pub fn folder(uri: &Value) -> Option<PathBuf> {
    uri::to_path(&uri::made_legal(uri.as_str()?).parse().ok()?)
}

impl Introduction {
    pub fn new(params: &Value) -> Introduction {
        let capabilities = &params["capabilities"];
        let has = |path: &str| capabilities.pointer(path) == Some(&Value::Bool(true));
        let encodings =
            capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        let mut known = encodings.filter_map(|it| match it.as_str()? {
            "utf-8" => Some(Encoding::Utf8),
            "utf-16" => Some(Encoding::Utf16),
            _ => None,
        });
        let listed = params["workspaceFolders"].as_array().into_iter().flatten();
        let mut folders = Vec::from_iter(listed.filter_map(|it| folder(&it["uri"])));
        if folders.is_empty() {
            folders.extend(
                folder(&params["rootUri"])
                    .or_else(|| params["rootPath"].as_str().map(PathBuf::from)),
            );
        }
        Introduction {
            encoding: known.next().unwrap_or(Encoding::Utf16),
            abilities: Abilities {
                has_symbol_trees: has(
                    "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
                ),
                has_parameter_offsets: has(
                    "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
                ),
                has_versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            },
            folders,
            options: params["initializationOptions"].clone(),
            gives_configuration: has("/workspace/configuration"),
            registers_configuration: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
        }
    }

    pub fn reply(&self) -> Value {
        json!({
            "serverInfo": { "name": "ferrofx", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
                "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true },
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "completionProvider": { "triggerCharacters": [".", ":", "#", "[", "\"", "/"] },
                "signatureHelpProvider": { "triggerCharacters": ["(", ","], "retriggerCharacters": [")"] },
                "renameProvider": { "prepareProvider": true },
                "documentSymbolProvider": true,
                "workspaceSymbolProvider": true,
                "codeLensProvider": { "resolveProvider": false },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }
}
