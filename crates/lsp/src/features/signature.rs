//! The parameters of the call that the cursor is in.

use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureHelpParams,
    SignatureInformation,
};

use super::{Abilities, Cursor, as_prose, markdown};
use crate::index::definitions::Kind;
use crate::index::macros::Define;
use crate::index::meaning::Meaning;
use crate::index::view::{Bracket, View};
use crate::reference::{self, Entry, Signature};
use crate::text::Encoding;
use crate::workspace::{Answer, Snapshot};

/// One way to call something.
struct Form {
    signature: Signature,
    notes: Option<String>,
    /// Whether the checker has chosen it.
    is_chosen: bool,
}

pub fn help(
    snapshot: &Snapshot,
    params: SignatureHelpParams,
    abilities: Abilities,
) -> Answer<Option<SignatureHelp>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position_params)?;
    let Some((forms, argument)) = cursor.view().and_then(|view| call_around(view, cursor.byte))
    else {
        return Ok(None);
    };
    let has_room = |it: &Form| {
        argument < it.signature.parameters.len().max(1) || it.signature.takes(argument + 1)
    };
    let active = forms
        .iter()
        .position(|it| it.is_chosen && has_room(it))
        .or_else(|| forms.iter().position(has_room));
    Ok(Some(SignatureHelp {
        signatures: forms
            .into_iter()
            .map(|it| information(it, snapshot.encoding, abilities))
            .collect(),
        active_signature: Some(active.unwrap_or(0) as u32),
        active_parameter: Some(argument as u32),
    }))
}

/// The forms of the innermost call that has any, and the number of the argument.
fn call_around(view: View<'_>, byte: usize) -> Option<(Vec<Form>, usize)> {
    let mut commas = 0;
    for (token, bracket) in view.outwards(byte) {
        match (view.word(token), bracket) {
            (";" | "{", _) => break,
            (",", _) => commas += 1,
            (symbol, Bracket::Open) => {
                let callee = view.callee(token).filter(|_| symbol == "(");
                match callee.map(|it| forms(view, it)) {
                    Some(forms) if !forms.is_empty() => return Some((forms, commas)),
                    _ => commas = 0,
                }
            }
            _ => {}
        }
    }
    None
}

fn forms(view: View<'_>, callee: usize) -> Vec<Form> {
    let index = view.index;
    let of_entry = |entry: &Entry| {
        let form = |it: &Signature| Form {
            signature: it.clone(),
            notes: Some(entry.notes()),
            is_chosen: false,
        };
        Vec::from_iter(entry.signatures.iter().map(form))
    };
    match view.meaning(callee) {
        Meaning::Builtin(entry) => of_entry(&entry),
        Meaning::Macro => macro_form(view, callee).into_iter().collect(),
        meaning => {
            let meant = meaning.definitions();
            let homes = Vec::from_iter(
                meant
                    .iter()
                    .filter(|&&it| index[it].kind == Kind::Function)
                    .map(|&it| index[it].within.home),
            );
            let overloads = index.named(view.word(callee)).filter(|&it| {
                index[it].kind == Kind::Function
                    && homes.contains(&index[it].within.home)
                    && index.canonical(it) == it
            });
            let mut forms = Vec::from_iter(overloads.map(|it| {
                Form {
                    signature: index.signature(it),
                    notes: index
                        .declarations(it)
                        .into_iter()
                        .find_map(|it| index.comment(it))
                        .map(|it| as_prose(&it)),
                    is_chosen: meant == [it],
                }
            }));
            let intrinsic =
                reference::intrinsic(view.word(callee)).filter(|_| homes.contains(&None));
            forms.extend(intrinsic.into_iter().flat_map(of_entry));
            forms
        }
    }
}

fn macro_form(view: View<'_>, name: usize) -> Option<Form> {
    let place = view.index.places.place(view.macro_definitions(name).next()?.name.span)?;
    let define = Define::of(&place.text, place.text.tokens().directive_at(place.bytes.start)?)?;
    let mut names = Vec::from_iter(define.parameters?.into_iter().map(|it| place.text.word(it)));
    names.extend((place.text.word(define.body.start - 2) == ".").then_some("..."));
    let signature = Signature::new(format!("{}({})", view.word(name), names.join(", ")));
    Some(Form { signature, notes: None, is_chosen: true })
}

fn information(
    Form { signature, notes, .. }: Form,
    encoding: Encoding,
    abilities: Abilities,
) -> SignatureInformation {
    let label = signature.label;
    let parameter = |place: std::ops::Range<usize>| ParameterInformation {
        label: match abilities.has_parameter_offsets {
            true => ParameterLabel::LabelOffsets(
                [place.start, place.end].map(|it| encoding.length(&label[..it])),
            ),
            false => ParameterLabel::Simple(label[place].into()),
        },
        documentation: None,
    };
    SignatureInformation {
        parameters: Some(signature.parameters.into_iter().map(parameter).collect()),
        documentation: notes.map(|it| Documentation::MarkupContent(markdown(it))),
        active_parameter: None,
        label,
    }
}
