//! From a name to its definition, and to all its uses.

use std::collections::HashSet;
use std::sync::Arc;

use lsp_types::{
    DocumentHighlight, DocumentHighlightParams, GotoDefinitionParams, GotoDefinitionResponse,
    Location, ReferenceParams,
};

use super::Cursor;
use crate::analysis::Analysis;
use crate::index::Index;
use crate::index::definitions::DefinitionId;
use crate::index::macros::Define;
use crate::index::meaning::Meaning;
use crate::index::places::Place;
use crate::index::view::{Role, View};

use crate::workspace::{Answer, Snapshot};

/// What a name stands for within one analysis.
pub enum Subject {
    Declared(Vec<DefinitionId>),
    Macro,
    /// With the place that declares it.
    MacroParameter(Place),
    Builtin,
}

/// A word that stands for a subject, or may.
pub struct Use<'a> {
    pub view: View<'a>,
    pub token: usize,
    pub meaning: Meaning,
}

impl Use<'_> {
    pub fn place(&self) -> Place {
        place_of(self.view, self.token)
    }
}

fn place_of(view: View<'_>, token: usize) -> Place {
    Place { text: view.text.clone(), bytes: view.tokens.list[token].range() }
}

/// Each token with this spelling.
pub fn words<'a>(
    views: impl Iterator<Item = View<'a>>,
    word: &str,
) -> impl Iterator<Item = (View<'a>, usize)> {
    views.flat_map(move |view| view.text.find(word).map(move |token| (view, token)))
}

impl Subject {
    pub fn of(view: View<'_>, token: usize) -> Option<Subject> {
        Some(match view.meaning(token) {
            Meaning::Declared(all) | Meaning::Doubtful(all) if !all.is_empty() => {
                Subject::Declared(all.into_iter().flat_map(|it| view.index.namesakes(it)).collect())
            }
            Meaning::Macro => Subject::Macro,
            Meaning::MacroParameter(declared) => Subject::MacroParameter(place_of(view, declared)),
            Meaning::Builtin(_) => Subject::Builtin,
            _ => return None,
        })
    }

    /// Its words in these files. A file that is included twice counts where it is compiled, if it is at all.
    pub fn uses<'a>(
        &self,
        views: impl Iterator<Item = View<'a>>,
        word: &str,
    ) -> impl Iterator<Item = Use<'a>> {
        let counts = |&(view, token): &(View<'a>, usize)| {
            let is_active = |it: View<'_>| it.inactive_region(view.start(token)).is_none();
            let mut all = view.index.places.of_file(&view.text.name.key);
            is_active(view)
                || all.clone().all(|it| !is_active(view.index.view_of(it)))
                    && all.next().is_some_and(|it| std::ptr::eq(it, view.inclusion))
        };
        let all = words(views, word).filter(counts).map(|(view, token)| Use {
            view,
            token,
            meaning: view.meaning(token),
        });
        all.filter(move |it| match (self, &it.meaning) {
            (Subject::Declared(own), meaning) => {
                meaning.definitions().iter().any(|it| own.contains(it))
            }
            (Subject::MacroParameter(own), &Meaning::MacroParameter(token)) => {
                *own == place_of(it.view, token)
            }
            (Subject::Macro, Meaning::Macro) | (Subject::Builtin, Meaning::Builtin(_)) => true,
            _ => false,
        })
    }

    /// The names in its declarations.
    pub fn declarations(&self, index: &Index, word: &str) -> Vec<Place> {
        match self {
            Subject::Declared(all) => all
                .iter()
                .flat_map(|&it| index.declarations(it))
                .filter_map(|it| index.place(it))
                .collect(),
            Subject::Macro => {
                index.macros_named(word).filter_map(|it| index.places.place(it.name.span)).collect()
            }
            Subject::MacroParameter(place) => vec![place.clone()],
            Subject::Builtin => Vec::new(),
        }
    }

    /// The same thing in another source, which has one of these declarations too.
    fn within(&self, other: &Index, word: &str, declarations: &[Place]) -> Option<Subject> {
        let mut places = declarations.iter().flat_map(|place| {
            other.places.of_file(&place.text.name.key).map(move |it| (place, it))
        });
        if let Subject::Macro = self {
            return places.next().map(|_| Subject::Macro);
        }
        let meant = places.flat_map(|(place, inclusion)| {
            let made_by_macro = other
                .symbol(word)
                .and_then(|it| other.declared_at(inclusion.offset(place.bytes.start), it));
            let (view, mut all) = (
                other.view_of(inclusion),
                Vec::from_iter(made_by_macro.map(|it| other.canonical(it))),
            );
            let token = view.tokens.from(place.bytes.start);
            if view.word(token) == word {
                all.extend(
                    view.meaning(token).definitions().iter().flat_map(|&it| other.namesakes(it)),
                );
            }
            all
        });
        Some(Vec::from_iter(meant)).filter(|it| !it.is_empty()).map(Subject::Declared)
    }

    /// Calls `visit` for this source, and for each other that can name the subject: one that has the declaration, and a
    /// file with the subject's word or the other in it.
    ///
    /// It returns the words that may stand for the subject with other macros, as an inactive `#include` parts the two.
    pub fn in_all_sources(
        &self,
        snapshot: &Snapshot,
        analysis: &Arc<Analysis>,
        [word, other_word]: [&str; 2],
        mut visit: impl FnMut(&Arc<Analysis>, &Subject) -> Answer<()>,
    ) -> Answer<Vec<Place>> {
        visit(analysis, self)?;
        let index = &analysis.index;
        let is_shared = match self {
            Subject::Declared(all) => all.iter().any(|&it| index[it].within.block.is_none()),
            Subject::Macro => true,
            Subject::MacroParameter(_) | Subject::Builtin => false,
        };
        let declarations = self.declarations(index, word);
        let Some(declared) = declarations.first().filter(|_| is_shared) else {
            return Ok(Vec::new());
        };
        let mut out_of_reach = Vec::new();
        let files = |it: &Analysis| {
            Vec::from_iter(it.index.places.all().iter().map(|it| it.text.name.key.clone()))
        };
        let mut seen: HashSet<_> = files(analysis).into_iter().collect();

        for text in snapshot.all_shaders(&[&analysis.root, &declared.text])? {
            if seen.contains(&text.name.key)
                || text.find(word).chain(text.find(other_word)).next().is_none()
            {
                continue;
            }
            let other = snapshot.analysis(&text)?;
            if let Some(subject) = self.within(&other.index, word, &declarations) {
                seen.extend(files(&other));
                visit(&other, &subject)?;
            } else if analysis.could_include(&text) || other.could_include(&declared.text) {
                let is_open = |&(view, token): &(View<'_>, usize)| match view.meaning(token) {
                    Meaning::Macro => other.index.macros_named(word).next().is_none(),
                    Meaning::Unknown => {
                        matches!(view.role(view.start(token)), Role::Plain | Role::Scoped(_))
                    }
                    Meaning::Doubtful(_) => true,
                    _ => false,
                };
                let open =
                    words(other.index.view(&text.name.key).into_iter(), word).filter(is_open);
                out_of_reach.extend(open.map(|(view, token)| place_of(view, token)));
            }
        }
        Ok(out_of_reach)
    }
}

pub fn definition(
    snapshot: &Snapshot,
    params: GotoDefinitionParams,
) -> Answer<Option<GotoDefinitionResponse>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position_params)?;
    let mut places =
        Vec::from_iter(cursor.included(snapshot).map(|it| Place { text: it.0, bytes: 0..0 }));
    if let Some((view, token)) = cursor.word() {
        let index = view.index;
        match view.meaning(token) {
            Meaning::Macro => places.extend(
                view.macro_definitions(token).find_map(|it| index.places.place(it.name.span)),
            ),
            Meaning::MacroParameter(declared) => places.push(place_of(view, declared)),
            meaning => places.extend(
                meaning
                    .definitions()
                    .iter()
                    .filter_map(|&it| index.place(index.declarations(it)[0])),
            ),
        }
    }
    places.dedup();
    let locations =
        Vec::from_iter(places.into_iter().map(|it| it.text.location(it.bytes, snapshot.encoding)));
    Ok((!locations.is_empty()).then_some(GotoDefinitionResponse::Array(locations)))
}

pub fn references(snapshot: &Snapshot, params: ReferenceParams) -> Answer<Option<Vec<Location>>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position)?;
    let Some((view, token)) = cursor.word() else { return Ok(None) };
    let (Some(subject), word) = (Subject::of(view, token), view.word(token)) else {
        return Ok(None);
    };
    let mut places = Vec::new();
    subject.in_all_sources(snapshot, &cursor.analysis, [word; 2], |analysis, subject| {
        let declarations = subject.declarations(&analysis.index, word);
        let is_declaration = |it: &Use<'_>| {
            let define = it
                .view
                .tokens
                .directive_at(it.view.start(it.token))
                .and_then(|line| Define::of(it.view.text, line));
            declarations.contains(&it.place())
                || define.is_some_and(|define| define.name == it.token)
        };
        let uses = subject.uses(analysis.index.views(), word);
        places.extend(
            uses.filter(|it| params.context.include_declaration || !is_declaration(it))
                .map(|it| it.place()),
        );
        Ok(())
    })?;
    Ok(Some(
        in_order(places)
            .into_iter()
            .map(|it| it.text.location(it.bytes, snapshot.encoding))
            .collect(),
    ))
}

/// Each once.
pub fn in_order(mut places: Vec<Place>) -> Vec<Place> {
    places
        .sort_by(|a, b| (&a.text.name.key, a.bytes.start).cmp(&(&b.text.name.key, b.bytes.start)));
    places.dedup();
    places
}

pub fn highlights(
    snapshot: &Snapshot,
    params: DocumentHighlightParams,
) -> Answer<Option<Vec<DocumentHighlight>>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position_params)?;
    Ok(cursor.word().and_then(|(view, token)| {
        let (subject, views) = (
            Subject::of(view, token)?,
            view.index.views().filter(|it| it.text.name.key == view.text.name.key),
        );
        let places = in_order(subject.uses(views, view.word(token)).map(|it| it.place()).collect());
        let highlight = |it: Place| DocumentHighlight {
            range: it.text.range(it.bytes, snapshot.encoding),
            kind: None,
        };
        Some(places.into_iter().map(highlight).collect())
    }))
}
