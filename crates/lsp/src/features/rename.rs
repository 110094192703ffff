//! Gives something another name everywhere, or refuses.
//!
//! The edit is tried before it is offered: each source that it touches is read again with the new text, and every name
//! must still mean what it did. That finds a clash, a captured name and a use that `##` makes, with no rule for each.
//! Only inactive text, which the checker never sees, needs rules of its own.

use std::collections::HashMap;
use std::sync::Arc;

use ferrofx_syntax::outline::WordClass;
use lsp_types::{
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, PrepareRenameResponse,
    RenameParams, TextDocumentEdit, TextDocumentPositionParams, TextEdit, WorkspaceEdit,
};

use super::navigation::{Subject, Use, in_order, words};
use super::{Abilities, Cursor};
use crate::analysis::{Analysis, Plan};
use crate::index::Index;
use crate::index::definitions::{DefinitionId, Kind};
use crate::index::meaning::Meaning;
use crate::index::places::Place;
use crate::index::types::is_swizzle;
use crate::index::view::{Role, View};
use crate::reference;
use crate::text::{Text, tokens};
use crate::workspace::{Answer, Failure, Snapshot};

fn refuse<T>(why: String) -> Answer<T> {
    Err(Failure::Refused(why))
}

fn line_of(view: View<'_>, token: usize) -> String {
    format!("line {} of {}", view.text.line_of(view.start(token)) + 1, view.text.file_name())
}

/// What is at the cursor, if that can be renamed.
fn subject(view: View<'_>, token: usize) -> Answer<Subject> {
    let (index, word) = (view.index, view.word(token));
    let is_reserved = ferrofx_syntax::classify_word(index.source.language, word) != WordClass::Free;
    match Subject::of(view, token) {
        _ if let count @ 2.. = view.meaning(token).definitions().len() => {
            refuse(format!("this `{word}` stands for {count} declarations"))
        }
        Some(Subject::Macro)
            if index.macros_named(word).any(|it| index.places.place(it.name.span).is_none()) =>
        {
            refuse(format!("`{word}` is defined by the compiler, the manifest or the settings"))
        }
        Some(Subject::Macro) if index.macros_named(word).next().is_none() => {
            refuse(format!("`{word}` is not defined in this source"))
        }
        Some(Subject::Builtin) => refuse(format!("`{word}` is built in")),
        Some(subject) => Ok(subject),
        None if is_reserved || matches!(view.meaning(token), Meaning::Part(_)) => {
            refuse(format!("`{word}` is built in"))
        }
        None => refuse(format!("no declaration of `{word}` is known here")),
    }
}

pub fn prepare(
    snapshot: &Snapshot,
    params: TextDocumentPositionParams,
) -> Answer<Option<PrepareRenameResponse>> {
    let cursor = Cursor::new(snapshot, &params)?;
    let Some((view, token)) = cursor.word() else { return Ok(None) };
    subject(view, token)?;
    Ok(Some(PrepareRenameResponse::Range(
        view.text.range(view.tokens.list[token].range(), snapshot.encoding),
    )))
}

pub fn rename(
    snapshot: &Snapshot,
    params: RenameParams,
    abilities: Abilities,
) -> Answer<Option<WorkspaceEdit>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position)?;
    let Some((view, token)) = cursor.word() else { return refuse("there is no name here".into()) };
    let (subject, names) =
        (subject(view, token)?, Names { old: view.word(token), new: &params.new_name });
    let mut places = Vec::new();
    if names.old != names.new {
        let out_of_reach = subject.in_all_sources(
            snapshot,
            &cursor.analysis,
            [names.old, names.new],
            |analysis, subject| {
                names.check_new(&analysis.index, subject)?;
                let own = in_order(names.places(analysis, subject)?);
                names.try_out(snapshot, analysis, &own)?;
                places.extend(own);
                Ok(())
            },
        )?;
        if let Some(Place { text, bytes }) = out_of_reach.first() {
            let (old, line, file) = (names.old, text.line_of(bytes.start) + 1, text.file_name());
            return refuse(format!(
                "the `{old}` on line {line} of {file} may be this one, through an `#include` that is inactive"
            ));
        }
    }
    let places = in_order(places);
    let by_file = places.chunk_by(|a, b| a.text.name.key == b.text.name.key).map(|places| {
        let edit = |it: &Place| {
            TextEdit::new(it.text.range(it.bytes.clone(), snapshot.encoding), names.new.into())
        };
        (&places[0].text, Vec::from_iter(places.iter().map(edit)))
    });
    Ok(Some(match abilities.has_versioned_edits {
        true => {
            let edits = by_file.map(|(text, edits)| TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier {
                    uri: text.name.uri.clone(),
                    version: text.version,
                },
                edits: edits.into_iter().map(OneOf::Left).collect(),
            });
            WorkspaceEdit {
                document_changes: Some(DocumentChanges::Edits(edits.collect())),
                ..Default::default()
            }
        }
        false => WorkspaceEdit::new(HashMap::from_iter(
            by_file.map(|(text, edits)| (text.name.uri.clone(), edits)),
        )),
    }))
}

#[derive(Clone, Copy)]
struct Names<'a> {
    old: &'a str,
    new: &'a str,
}

impl Names<'_> {
    fn check_new(self, index: &Index, subject: &Subject) -> Answer<()> {
        let new = self.new;
        let is_word = new.bytes().all(tokens::is_word_byte)
            && new.starts_with(|it: char| !it.is_ascii_digit());
        let hides_intrinsics = match subject {
            Subject::Declared(all) => all
                .iter()
                .any(|&it| index[it].within.block.is_none() && index[it].within.home.is_none()),
            other => matches!(other, Subject::Macro),
        };
        if !is_word {
            return refuse(format!(
                "`{new}` is not a name: it takes letters, digits and `_`, and starts with no digit"
            ));
        } else if ferrofx_syntax::classify_word(index.source.language, new) != WordClass::Free
            || matches!(new, "this" | "defined")
        {
            return refuse(format!("`{new}` is a word of the language"));
        } else if hides_intrinsics && reference::intrinsic(new).is_some() {
            return refuse(format!("`{new}` is an intrinsic"));
        } else if index.macros_named(new).next().is_some() {
            return refuse(format!("`{new}` is a macro"));
        }
        let is_in_the_way = |&(view, token): &(View<'_>, usize)| match subject {
            Subject::Declared(all) => all.iter().any(|&it| could_clash(view, token, it)),
            Subject::MacroParameter(place) => {
                let start = |byte| view.tokens.directive_at(byte).map(|it| it.bytes.start);
                view.text.name.key == place.text.name.key
                    && start(view.start(token)) == start(place.bytes.start)
            }
            Subject::Macro | Subject::Builtin => true,
        };
        match words(index.views(), new).find(is_in_the_way) {
            Some((view, token)) => {
                refuse(format!("`{new}` is already used, on {}", line_of(view, token)))
            }
            None => Ok(()),
        }
    }

    /// The words to replace in one source.
    fn places(self, analysis: &Analysis, subject: &Subject) -> Answer<Vec<Place>> {
        let (old, index) = (self.old, &analysis.index);
        if let (Plan::Manifest(builds), Subject::Declared(all)) = (&analysis.context.plan, subject)
            && all.iter().any(|&it| {
                index[it].kind == Kind::Function
                    && builds.iter().any(|build| build.options.entry == index.full_name(it))
            })
        {
            return refuse(format!("shaders.toml names `{old}` as an entry point"));
        }
        let place = |it: Use<'_>| match it.meaning {
            Meaning::Declared(ref all) | Meaning::Doubtful(ref all) if all.len() > 1 => {
                refuse(format!(
                    "the `{old}` on {} may also stand for another declaration",
                    line_of(it.view, it.token)
                ))
            }
            Meaning::Doubtful(_) if is_swizzle(old) || is_field_elsewhere(index, old) => {
                refuse(format!(
                    "the object of the `{old}` on {} has no known type",
                    line_of(it.view, it.token)
                ))
            }
            _ => Ok(it.place()),
        };
        let places = subject.uses(index.views(), old).map(place).collect::<Answer<Vec<_>>>()?;
        match subject
            .declarations(index, old)
            .iter()
            .all(|it| it.text.as_str().get(it.bytes.clone()) == Some(old))
            || is_in_a_macro(&places)
        {
            true => Ok(places),
            false => refuse(format!("a macro makes the name `{old}`")),
        }
    }

    fn try_out(
        self,
        snapshot: &Snapshot,
        analysis: &Arc<Analysis>,
        places: &[Place],
    ) -> Answer<()> {
        snapshot.go_on()?;
        let mut files = snapshot.files.clone();
        for places in places.chunk_by(|a, b| a.text.name.key == b.text.name.key) {
            let (text, mut string) = (&places[0].text, places[0].text.as_str().to_owned());
            places.iter().rev().for_each(|it| string.replace_range(it.bytes.clone(), self.new));
            files.set(Text::new(text.name.clone(), None, string));
        }
        if analysis
            .again(&files)
            .is_some_and(|after| structure(&after.index) == structure(&analysis.index))
        {
            return Ok(());
        }
        let (Names { old, new }, file) = (self, analysis.root.file_name());
        refuse(format!(
            "with `{new}` for `{old}`, some name in {file} would mean something else: it clashes, or a macro makes it"
        ))
    }
}

fn is_in_a_macro(places: &[Place]) -> bool {
    places.iter().any(|it| it.text.tokens().directive_at(it.bytes.start).is_some())
}

/// Whether an inactive struct that the index does not know has a field of this name.
fn is_field_elsewhere(index: &Index, word: &str) -> bool {
    words(index.views(), word).any(|(view, token)| {
        view.declared_type(token).is_some()
            && view.record_around(token).is_some()
            && matches!(view.meaning(token), Meaning::Unknown)
    })
}

/// Whether a word is a neighbour of the declaration, or is one that the checker has not seen where that is in reach.
fn could_clash(view: View<'_>, token: usize, id: DefinitionId) -> bool {
    let (index, byte) = (view.index, view.start(token));
    let scope_of = |it: DefinitionId| {
        let within = index[it].within;
        // The parameters and the outermost locals of a function have one scope.
        let is_outermost = within
            .parent
            .is_some_and(|it| index[it].body.map(|it| it.end) == within.block.map(|it| it.end));
        (within.home, within.block.map(|it| if is_outermost { it.end } else { it.start }))
    };
    if let Some(declared) =
        index.symbol(view.word(token)).and_then(|it| index.declared_at(view.offset(token), it))
    {
        return scope_of(declared) == scope_of(id);
    }
    let is_in_struct = || {
        view.record_around(token).is_some_and(|it| {
            index[id].within.home.is_some_and(|home| index.name(home) == view.word(it))
        })
    };
    view.inactive_region(byte).is_some()
        && view.role(byte) == Role::Plain
        && (is_in_struct() || index.scope_at(view.offset(token)).nearness(id).is_some())
}

/// All that a new name must leave as it is.
fn structure(index: &Index) -> impl PartialEq + use<> {
    let source = &index.source;
    let targets = Vec::from_iter(source.references.all().iter().map(|it| index.target(it)));
    (
        targets,
        index.definitions.all.len(),
        source.error_count,
        source.sources.macro_uses().len(),
        source.outline.inactive.len(),
    )
}
