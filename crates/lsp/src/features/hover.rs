//! What a name is.

use ferrofx_sema::hir::Modifiers;
use ferrofx_syntax::ast::TypeSpecKind;
use lsp_types::{Hover, HoverContents, HoverParams};

use super::{Cursor, as_prose, code_block, layout, markdown, vocabulary};
use crate::index::definitions::{DefinitionId, Kind};
use crate::index::labels::comment_on;
use crate::index::meaning::Meaning;
use crate::index::view::{Role, View};
use crate::workspace::{Answer, Snapshot};

/// How many meanings of a name are shown, and how many fields of a struct.
const MOST_MEANINGS: usize = 4;
const MOST_FIELDS: usize = 32;

pub fn hover(snapshot: &Snapshot, params: HoverParams) -> Answer<Option<Hover>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position_params)?;
    let (token, paragraphs) = if let Some((file, token)) = cursor.included(snapshot) {
        (token, vec![as_prose(&file.name.path.to_string_lossy())])
    } else if let Some((view, token)) = cursor.word() {
        (token, describe(snapshot, &cursor, view, token))
    } else {
        return Ok(None);
    };
    Ok((!paragraphs.is_empty()).then(|| Hover {
        contents: HoverContents::Markup(markdown(paragraphs.join("\n\n"))),
        range: Some(cursor.text.range(cursor.text.tokens().list[token].range(), snapshot.encoding)),
    }))
}

fn describe(snapshot: &Snapshot, cursor: &Cursor, view: View<'_>, token: usize) -> Vec<String> {
    let word = view.word(token);
    match view.meaning(token) {
        Meaning::Declared(all) | Meaning::Doubtful(all) => all
            .into_iter()
            .take(MOST_MEANINGS)
            .flat_map(|it| declaration(snapshot, cursor, it))
            .collect(),
        Meaning::Macro => describe_macro(view, token),
        Meaning::MacroParameter(_) => vec![format!("`{word}`: a parameter of this macro")],
        Meaning::Builtin(entry) => vec![entry.markdown()],
        Meaning::Part(ty) => {
            vec![code_block(&format!("{} {word}", view.index.source.unit.spell(ty)))]
        }
        Meaning::Unknown if view.role(view.start(token)) == Role::Plain => {
            vocabulary::describe_type(word)
                .into_iter()
                .flat_map(|about| [code_block(word), about])
                .collect()
        }
        Meaning::Unknown => Vec::new(),
    }
}

fn describe_macro(view: View<'_>, token: usize) -> Vec<String> {
    let (index, word) = (view.index, view.word(token));
    let Some(definition) = view.macro_definitions(token).next() else {
        return vec![format!("`{word}` is not defined")];
    };
    let note = match index.places.place(definition.name.span) {
        Some(place) => {
            let directive = place.text.tokens().directive_at(place.bytes.start);
            let code = directive
                .map(|it| it.bytes.start..place.text.tokens().list[it.tokens.end - 1].end());
            code.and_then(|it| comment_on(&place.text, it)).map(|it| as_prose(&it))
        }
        None if definition.name.span.start == 0 => Some("Predefined by the compiler.".into()),
        None => Some("Defined by the manifest or the settings.".into()),
    };
    [code_block(&index.macro_text(definition))].into_iter().chain(note).collect()
}

fn declaration(snapshot: &Snapshot, cursor: &Cursor, id: DefinitionId) -> Vec<String> {
    let index = &cursor.analysis.index;
    let (declarations, mut label) = (index.declarations(id), index.label(id));
    if let Kind::Record(_) = index[id].kind {
        let mut fields =
            Vec::from_iter(index.members(id).filter(|&it| index[it].kind == Kind::Field));
        fields.sort_unstable();
        let lines =
            fields.iter().take(MOST_FIELDS).map(|&it| format!("    {};\n", index.label(it)));
        let more = if fields.len() > MOST_FIELDS { "    // ...\n" } else { "" };
        if !fields.is_empty() {
            label = format!("{label} {{\n{}{more}}}", lines.collect::<String>());
        }
    }
    let mut facts = Vec::new();
    match index[id].kind {
        Kind::Field => facts.extend(
            index[id]
                .within
                .home
                .map(|it| index.full_name(it))
                .filter(|it| !it.is_empty())
                .map(|it| format!("Field of `{it}`")),
        ),
        Kind::Parameter => facts.extend(
            index[id].within.parent.map(|it| format!("Parameter of `{}`", index.full_name(it))),
        ),
        Kind::Function if snapshot.settings.shows_instruction_counts => {
            facts.extend(instruction_counts(snapshot, cursor, id))
        }
        _ => {}
    }
    if let (Some(checked), Some((spec, _))) = (index.checked(id), index[id].syntax)
        && matches!(index.source.ast[spec].kind, TypeSpecKind::Named(_))
        && checked.ty.numeric().is_some()
        && !index[id].within.is_in_template
        && index.source.unit.enum_name(checked).is_none()
    {
        facts.push(format!("Type: `{}`", index.source.unit.spell(checked.ty)));
    }
    let is_fixed = index[id].kind == Kind::Local
        || index.checked(id).is_some_and(|it| it.modifiers.contains(Modifiers::STATIC));
    let value = index.value(id).filter(|it| is_fixed && !label.ends_with(&format!("= {it}")));
    facts.extend(value.map(|it| format!("Value: `{it}`")));
    facts.extend(layout::describe(snapshot, cursor, id));
    let comment = declarations.into_iter().find_map(|it| index.comment(it)).map(|it| as_prose(&it));
    [code_block(&label)].into_iter().chain(comment).chain(facts).collect()
}

fn instruction_counts(snapshot: &Snapshot, cursor: &Cursor, id: DefinitionId) -> Vec<String> {
    let (analysis, index) = (&cursor.analysis, &cursor.analysis.index);
    let outcome =
        analysis.may_compile(index[id].name.span).then(|| cursor.outcome(snapshot)).flatten();
    let place = index.places.place(index[id].name.span);
    let shaders = outcome.iter().flat_map(|it| &it.shaders);
    shaders.filter(|it| Some(&it.place) == place.as_ref()).map(|it| it.summary.clone()).collect()
}
