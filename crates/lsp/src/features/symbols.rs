//! The declarations of a file, and of the workspace.

use std::sync::Arc;

use ferrofx::Source;
use ferrofx::unstable::editor;
use ferrofx_sema::hir::Modifiers;
use ferrofx_syntax::ast::RecordKind;
use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, Location, SymbolInformation,
    SymbolKind, WorkspaceSymbolParams, WorkspaceSymbolResponse,
};

use super::{Abilities, document};
use crate::Route;
use crate::files::Reads;
use crate::index::Index;
use crate::index::definitions::{DefinitionId, Kind};
use crate::index::view::View;
use crate::text::{Encoding, Text};
use crate::workspace::{Answer, Snapshot};

const MOST_MATCHES: usize = 256;

pub fn of_document(
    snapshot: &Snapshot,
    params: DocumentSymbolParams,
    abilities: Abilities,
) -> Answer<Option<DocumentSymbolResponse>> {
    let text = document(snapshot, &params.text_document)?;
    let analysis = snapshot.analysis(&text)?;
    let tree = analysis
        .index
        .view(&text.name.key)
        .map(|it| tree(it, snapshot.encoding))
        .unwrap_or_default();
    Ok(Some(if abilities.has_symbol_trees { tree.into() } else { flat(&text, tree, None).into() }))
}

/// Those whose names have the letters of the query in their order, the closest first.
pub fn of_workspace(
    snapshot: &Snapshot,
    params: WorkspaceSymbolParams,
) -> Answer<Option<WorkspaceSymbolResponse>> {
    let query = params.query.trim().to_lowercase();
    let matches = |name: &str| {
        let mut letters = name.chars().map(|it| it.to_ascii_lowercase());
        query.chars().all(|wanted| letters.any(|it| it == wanted))
    };
    let open = snapshot.files.open().map(|it| snapshot.analysis(it)).collect::<Answer<Vec<_>>>()?;
    let mut found = Vec::new();
    for text in snapshot.all_shaders(&[])? {
        snapshot.go_on()?;
        if !(0..text.tokens().list.len()).any(|it| matches(text.word(it))) {
            continue;
        }
        let tree = match open.iter().find_map(|it| it.index.view(&text.name.key)) {
            Some(view) => tree(view, snapshot.encoding),
            None => without_includes(snapshot, &text)
                .view(&text.name.key)
                .map(|it| tree(it, snapshot.encoding))
                .unwrap_or_default(),
        };
        found.extend(flat(&text, tree, None).into_iter().filter(|it| matches(&it.name)));
    }
    found.sort_by_cached_key(|it| {
        (it.name.to_lowercase().find(&query).unwrap_or(usize::MAX), it.name.len())
    });
    found.truncate(MOST_MATCHES);
    Ok(Some(WorkspaceSymbolResponse::Flat(found)))
}

/// A workspace has too many files to find each one's context. The parser takes an unknown name before another for a
/// type, which is enough for the declarations.
fn without_includes(snapshot: &Snapshot, text: &Arc<Text>) -> Index {
    let profile = if text.as_str().contains("technique") { "fx_5_0" } else { "lib_6_8" };
    let options = ferrofx::Options::new(profile).expect("it is a profile");
    let source = editor::read(Source::new("", text.as_str()), &options, Route::Direct3d);
    Index::new(source, text, &Reads::new(&snapshot.files))
}

#[expect(deprecated, reason = "the protocol's struct still has the field")]
fn flat(text: &Text, tree: Vec<DocumentSymbol>, container: Option<&str>) -> Vec<SymbolInformation> {
    let mut all = Vec::new();
    for DocumentSymbol { name, kind, range, children, .. } in tree {
        let inner = flat(text, children.unwrap_or_default(), Some(&name));
        let (location, container_name) =
            (Location::new(text.name.uri.clone(), range), container.map(String::from));
        all.push(SymbolInformation {
            name,
            kind,
            tags: None,
            deprecated: None,
            location,
            container_name,
        });
        all.extend(inner);
    }
    all
}

#[expect(deprecated, reason = "the protocol's struct still has the field")]
fn symbol(
    name: &str,
    kind: SymbolKind,
    detail: String,
    [range, selection_range]: [lsp_types::Range; 2],
) -> DocumentSymbol {
    DocumentSymbol {
        name: name.into(),
        detail: Some(detail),
        kind,
        tags: None,
        deprecated: None,
        range,
        selection_range,
        children: None,
    }
}

fn tree(view: View<'_>, encoding: Encoding) -> Vec<DocumentSymbol> {
    let index = view.index;
    let own = index.definitions.all.enumerate().filter(|it| {
        it.1.within.block.is_none() && view.inclusion.byte(it.1.name.span.start).is_some()
    });
    // Each comes after its parent, so going backwards meets its children first.
    let mut waiting: Vec<(Option<DefinitionId>, DocumentSymbol)> = Vec::new();
    for (id, definition) in own.rev() {
        let Some(mut symbol) = declared(view, id, encoding) else { continue };
        let mut children = Vec::from_iter(
            std::iter::from_fn(|| waiting.pop_if(|it| it.0 == Some(id))).map(|it| it.1),
        );
        for child in &children {
            symbol.range = lsp_types::Range::new(
                symbol.range.start.min(child.range.start),
                symbol.range.end.max(child.range.end),
            );
        }
        children.sort_by_key(|it| it.selection_range.start);
        symbol.children = Some(children).filter(|it| !it.is_empty());
        waiting.push((definition.within.parent, symbol));
    }
    let macros = index.source.outline.macros.iter().filter_map(|it| {
        let name = view.inclusion.bytes(it.name.span)?;
        let whole = view.tokens.directive_at(name.start)?.bytes.clone();
        let kind = if it.has_parameters { SymbolKind::FUNCTION } else { SymbolKind::CONSTANT };
        Some(symbol(
            index.spelling(it.name.symbol),
            kind,
            "#define".into(),
            [whole, name].map(|it| view.text.range(it, encoding)),
        ))
    });
    let mut all = Vec::from_iter(waiting.into_iter().map(|it| it.1).chain(macros));
    all.sort_by_key(|it| it.selection_range.start);
    all
}

fn declared(view: View<'_>, id: DefinitionId, encoding: Encoding) -> Option<DocumentSymbol> {
    let (index, definition) = (view.index, &view.index[id]);
    let modifiers =
        definition.syntax.map(|it| index.source.ast[it.0].modifiers).unwrap_or_default();
    let kind = match definition.kind {
        Kind::Namespace => SymbolKind::NAMESPACE,
        Kind::Record(RecordKind::Struct) | Kind::Buffer => SymbolKind::STRUCT,
        Kind::Record(RecordKind::Class) | Kind::Typedef => SymbolKind::CLASS,
        Kind::Record(RecordKind::Interface) => SymbolKind::INTERFACE,
        Kind::Enum => SymbolKind::ENUM,
        Kind::Enumerator => SymbolKind::ENUM_MEMBER,
        Kind::Global if modifiers.contains(Modifiers::STATIC | Modifiers::CONST) => {
            SymbolKind::CONSTANT
        }
        Kind::Global => SymbolKind::VARIABLE,
        Kind::Field => SymbolKind::FIELD,
        Kind::Function
            if definition.within.home.is_some_and(|it| index[it].kind != Kind::Namespace) =>
        {
            SymbolKind::METHOD
        }
        Kind::Function => SymbolKind::FUNCTION,
        Kind::Technique => SymbolKind::MODULE,
        Kind::TemplateParameter | Kind::Parameter | Kind::Local => return None,
    };
    let name = index.place(id)?.bytes;
    let token = Some(view.tokens.from(name.start)).filter(|&it| it < view.tokens.list.len())?;
    let tokens = view.declaration_around(token, definition.kind);
    let (start, end) = (view.start(tokens.start), view.tokens.list[tokens.end - 1].end());
    // The parser knows better where a body ends that is being typed.
    let body = definition
        .body
        .filter(|_| definition.kind == Kind::Function)
        .and_then(|it| view.inclusion.bytes(it));
    let whole = start.min(name.start)..body.map_or(end, |it| it.end).max(name.end);
    let label = Some(index.name(id)).filter(|it| !it.is_empty()).unwrap_or("(unnamed)");
    Some(symbol(
        label,
        kind,
        index.label(id),
        [whole, name].map(|it| view.text.range(it, encoding)),
    ))
}
