//! One answer for each kind of request.

pub mod completion;
pub mod hover;
mod layout;
pub mod lenses;
pub mod navigation;
pub mod rename;
pub mod signature;
mod states;
pub mod symbols;
mod vocabulary;

use std::sync::Arc;
use std::time::Duration;

use lsp_types::{MarkupContent, MarkupKind, TextDocumentIdentifier, TextDocumentPositionParams};

use crate::analysis::Analysis;
use crate::analysis::outcome::Outcome;
use crate::index::view::View;
use crate::text::tokens::Kind;
use crate::text::{Name, Text};
use crate::workspace::{Answer, Failure, Snapshot};

/// A hover waits for the compiles only while they are younger than this.
const QUICK_COMPILE: Duration = Duration::from_millis(400);

/// What the client can show.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub has_symbol_trees: bool,
    pub has_parameter_offsets: bool,
    pub has_versioned_edits: bool,
}

fn document(snapshot: &Snapshot, id: &TextDocumentIdentifier) -> Answer<Arc<Text>> {
    let text = snapshot
        .files
        .buffer_of(&id.uri)
        .cloned()
        .or_else(|| snapshot.files.named(&Name::of_uri(id.uri.clone())));
    text.ok_or_else(|| Failure::Refused(format!("{} is neither open nor a file", id.uri.as_str())))
}

/// A place in a file, and the analysis that has the file.
struct Cursor {
    analysis: Arc<Analysis>,
    text: Arc<Text>,
    byte: usize,
}

impl Cursor {
    fn new(snapshot: &Snapshot, at: &TextDocumentPositionParams) -> Answer<Cursor> {
        let text = document(snapshot, &at.text_document)?;
        let analysis = snapshot.analysis(&text)?;
        // A file that is not open may have changed on the disk since.
        let text = analysis.index.view(&text.name.key).map_or(text, |it| it.text.clone());
        Ok(Cursor { byte: text.offset(at.position, snapshot.encoding), analysis, text })
    }

    /// Of the times that the file was included, the first in which the place is compiled. There is none if the compiler
    /// refused the whole file.
    fn view(&self) -> Option<View<'_>> {
        let index = &self.analysis.index;
        let mut views = index.places.of_file(&self.text.name.key).map(|it| index.view_of(it));
        views.clone().find(|it| it.inactive_region(self.byte).is_none()).or_else(|| views.next())
    }

    fn outcome(&self, snapshot: &Snapshot) -> Option<Arc<Outcome>> {
        if self.analysis.has_errors() {
            return None;
        }
        snapshot
            .outcome(&self.analysis, QUICK_COMPILE.saturating_sub(self.analysis.made_at.elapsed()))
    }

    fn word(&self) -> Option<(View<'_>, usize)> {
        Some((self.view()?, self.text.tokens().touching(self.byte, Kind::Word)?))
    }

    /// The file that the `#include` here names, and the token of the name.
    fn included(&self, snapshot: &Snapshot) -> Option<(Arc<Text>, usize)> {
        let (view, tokens) = (self.view()?, self.text.tokens());
        let token =
            tokens.touching(self.byte, Kind::String).filter(|it| tokens.includes.contains(it))?;
        let mut obeyed = view.index.source.outline.includes.iter();
        let places = match obeyed.find(|it| it.0.start == view.offset(token)) {
            Some((_, path)) => vec![path.as_str().into()],
            None => {
                let name = view.word(token).trim_matches(['"', '<', '>']).replace('\\', "/");
                let searched = self.analysis.context.first_build().includes.iter().map(|it| &**it);
                Vec::from_iter(
                    self.text
                        .name
                        .path
                        .parent()
                        .into_iter()
                        .chain(searched)
                        .map(|it| it.join(&name)),
                )
            }
        };
        Some((places.iter().find_map(|it| snapshot.files.find(it).ok()?)?, token))
    }
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// Its fence is longer than any in the user's text.
fn code_block(code: &str) -> String {
    let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}hlsl\n{code}\n{fence}")
}

/// The user's text, such that it makes no link, image, tag or emphasis.
fn as_prose(text: &str) -> String {
    let mut prose = String::new();
    for letter in text.chars() {
        match letter {
            '\\' | '`' | '*' | '[' | ']' | '<' | '#' | '&' | '~' => prose.push('\\'),
            '_' if !prose.ends_with(char::is_alphanumeric) => prose.push('\\'),
            '\n' => prose.push_str("  "),
            _ => {}
        }
        prose.push(letter);
    }
    prose
}
