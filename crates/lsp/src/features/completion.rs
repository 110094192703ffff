//! What can be written at a place. The client narrows the list as the word grows.

use std::collections::HashSet;
use std::path::Path;

use ferrofx::{Dialect, Profile, Stage, Version};
use ferrofx_ir::types::{Dimension, TextureType, Type, TypeId};
use ferrofx_syntax::Language;
use ferrofx_syntax::ast::RecordKind;
use ferrofx_syntax::outline::WordClass;
use lsp_types::{
    CompletionItem, CompletionItemKind as ItemKind, CompletionParams, CompletionResponse,
    Documentation,
};

use super::states::{self, Words};
use super::{Cursor, as_prose, markdown, vocabulary};
use crate::analysis::Plan;
use crate::files;
use crate::index::definitions::{DefinitionId, Kind};
use crate::index::macros::Define;
use crate::index::scopes::Nearness;
use crate::index::types::{LANE_NAMES, Ty};
use crate::index::view::{Role, View};
use crate::reference::{self, Entry};
use crate::text::tokens;
use crate::workspace::{Answer, Snapshot};

/// A macro's text is cut after so many letters.
const LONGEST_DETAIL: usize = 100;

/// The groups of a list, in their order.
#[derive(Clone, Copy)]
enum Rank {
    Local,
    Member,
    Global,
    Builtin,
    Keyword,
}

struct List<'a> {
    view: View<'a>,
    /// What the source could become by the use of a newer word, as its settings are inferred.
    newest: Language,
    /// Where the word starts.
    start: usize,
    items: Vec<CompletionItem>,
    /// The first of a name hides the others.
    names: HashSet<String>,
}

pub fn complete(
    snapshot: &Snapshot,
    params: CompletionParams,
) -> Answer<Option<CompletionResponse>> {
    let cursor = Cursor::new(snapshot, &params.text_document_position)?;
    let Some(view) = cursor.view() else { return Ok(None) };
    let (string, byte) = (view.text.as_str(), cursor.byte);
    let start =
        byte - string[..byte].bytes().rev().take_while(|&it| tokens::is_word_byte(it)).count();
    let start = start.max(view.text.mark_len()).min(byte);
    let mut list = List {
        view,
        newest: newest_language(&cursor),
        start,
        items: Vec::new(),
        names: HashSet::new(),
    };
    let is_closed = |comment: &std::ops::Range<usize>| {
        byte == comment.end && string[comment.clone()].starts_with("/*")
    };
    let last =
        view.tokens.from(byte).checked_sub(1).filter(|&it| byte <= view.tokens.list[it].end());
    let is_asked = params.context.is_none_or(|it| it.trigger_character.is_none());
    match last.map(|it| (it, view.tokens.list[it].kind)) {
        _ if view
            .tokens
            .comment_before(byte)
            .is_some_and(|it| byte <= it.end && !is_closed(&it)) => {}
        Some((name, _)) if view.tokens.includes.contains(&name) => {
            list.files(&cursor, &string[view.start(name) + 1..byte])
        }
        Some((_, tokens::Kind::String | tokens::Kind::Number)) => {}
        _ => match view.role(start) {
            Role::Member(dot) => {
                view.objects(dot).into_iter().for_each(|it| list.members(it, &string[start..byte]))
            }
            Role::Scoped(scope) => list.scoped(scope),
            Role::Semantic => list.semantics(),
            Role::Attribute => list.entries(reference::attributes(), ItemKind::PROPERTY),
            Role::Directive => vocabulary::DIRECTIVES
                .iter()
                .for_each(|it| _ = list.add(it, ItemKind::KEYWORD, Rank::Keyword)),
            Role::Macro if is_asked => list.macros(),
            Role::Plain if is_asked && !list.is_naming() => match states::words_at(view, start) {
                Some(Words::Only(words)) => list.plain(words, ItemKind::PROPERTY),
                Some(Words::Also(words)) => {
                    list.plain(words, ItemKind::ENUM_MEMBER);
                    list.everything();
                }
                None => list.everything(),
            },
            Role::Macro | Role::Plain | Role::Other => {}
        },
    }
    Ok(Some(CompletionResponse::Array(list.items)))
}

fn newest_language(cursor: &Cursor) -> Language {
    let (own, Version(major, minor)) = (cursor.analysis.index.source.language, Version::LATEST);
    match &cursor.analysis.context.plan {
        Plan::Editor { given, has_profile: false, .. }
            if given.options.dialect.is_none() && own.profile.stage != Stage::Effect =>
        {
            Language {
                dialect: Dialect::Hlsl2021,
                profile: Profile::new(Stage::Pixel, major, minor),
                ..own
            }
        }
        _ => own,
    }
}

impl List<'_> {
    fn add(&mut self, name: &str, kind: ItemKind, rank: Rank) -> Option<&mut CompletionItem> {
        if name.is_empty() || !self.names.insert(name.into()) {
            return None;
        }
        let sort_text = Some(format!("{}{name}", rank as u8));
        Some(self.items.push_mut(CompletionItem {
            label: name.into(),
            kind: Some(kind),
            sort_text,
            ..Default::default()
        }))
    }

    /// Whether the word follows a type on its line, and so is a new name that a choice must not replace.
    fn is_naming(&self) -> bool {
        let (view, index) = (self.view, self.view.index);
        let is_on_its_line =
            |&it: &usize| view.text.line_of(view.start(it)) == view.text.line_of(self.start);
        let Some(name) = view.name_before(self.start).filter(is_on_its_line) else { return false };
        let languages = [index.source.language, self.newest];
        languages
            .iter()
            .any(|&it| ferrofx_syntax::classify_word(it, view.word(name)) == WordClass::Type)
            || view.meaning(name).definitions().iter().any(|&it| index[it].kind.is_type())
    }

    fn plain(&mut self, words: Vec<String>, kind: ItemKind) {
        words.iter().for_each(|it| _ = self.add(it, kind, Rank::Local));
    }

    fn definition(&mut self, id: DefinitionId, rank: Rank) {
        let index = self.view.index;
        let is_member = index[id].within.home.is_some_and(|it| index[it].kind != Kind::Namespace);
        let kind = match index[id].kind {
            Kind::Buffer | Kind::Technique => return,
            _ if !index.name(id).bytes().all(tokens::is_word_byte) => return,
            Kind::Namespace => ItemKind::MODULE,
            Kind::Record(RecordKind::Struct) | Kind::Typedef => ItemKind::STRUCT,
            Kind::Record(RecordKind::Class) => ItemKind::CLASS,
            Kind::Record(RecordKind::Interface) => ItemKind::INTERFACE,
            Kind::Enum => ItemKind::ENUM,
            Kind::Enumerator => ItemKind::ENUM_MEMBER,
            Kind::TemplateParameter => ItemKind::TYPE_PARAMETER,
            Kind::Field => ItemKind::FIELD,
            Kind::Function if is_member => ItemKind::METHOD,
            Kind::Function => ItemKind::FUNCTION,
            Kind::Global | Kind::Parameter | Kind::Local => ItemKind::VARIABLE,
        };
        // Finding a comment takes some time, and the headers of an engine declare thousands of names.
        let is_near = !matches!(rank, Rank::Global)
            || self.view.inclusion.byte(index[id].name.span.start).is_some();
        if let Some(item) = self.add(index.name(id), kind, rank) {
            item.detail = Some(index.label(id));
            let comment = is_near.then(|| index.comment(id)).flatten();
            item.documentation =
                comment.map(|it| Documentation::MarkupContent(markdown(as_prose(&it))));
        }
    }

    /// After `vk::`, only those with that prefix.
    fn entries(&mut self, entries: &[Entry], kind: ItemKind) {
        let language = self.view.index.source.language;
        let prefix =
            if self.view.text.as_str()[..self.start].ends_with("vk::") { "vk::" } else { "" };
        for entry in entries {
            let rank =
                match [language, self.newest].map(|it| entry.is_known(it.profile, it.dialect)) {
                    [true, _] => Rank::Builtin,
                    [false, true] => Rank::Keyword,
                    [false, false] => continue,
                };
            if let Some(item) =
                entry.name.strip_prefix(prefix).and_then(|it| self.add(it, kind, rank))
            {
                item.detail = entry.signatures.first().map(|it| it.label.clone());
                item.documentation = Some(Documentation::MarkupContent(markdown(entry.notes())));
            }
        }
    }

    fn builtins(&mut self) {
        self.entries(reference::intrinsics(), ItemKind::FUNCTION);
        self.entries(reference::constants(), ItemKind::CONSTANT);
    }

    fn semantics(&mut self) {
        self.entries(reference::semantics(), ItemKind::PROPERTY);
        ["register", "packoffset"]
            .iter()
            .for_each(|it| _ = self.add(it, ItemKind::KEYWORD, Rank::Keyword));
    }

    fn members(&mut self, object: Ty, typed: &str) {
        let index = self.view.index;
        if let Some(record) = index.record_of(object) {
            let members = index
                .members(record)
                .filter(|&it| matches!(index[it].kind, Kind::Field | Kind::Function));
            return members.for_each(|it| self.definition(it, Rank::Member));
        }
        let Ty::Checked(ty) = object else { return };
        self.entries(&index.methods_of(ty), ItemKind::METHOD);
        let types = &index.source.unit.types;
        if let Type::Texture(TextureType::Typed { dimension, .. }) = types.get(ty)
            && !matches!(dimension, Dimension::Buffer | Dimension::Cube | Dimension::CubeArray)
        {
            self.add(
                if dimension.is_multisampled() { "sample" } else { "mips" },
                ItemKind::FIELD,
                Rank::Keyword,
            );
        }
        let fields = index
            .struct_of(ty)
            .filter(|_| types.pointee(ty).is_none())
            .into_iter()
            .flat_map(|it| &*types.structs[it].fields);
        for (number, name) in
            fields.map(|it| it.name.to_string()).chain(swizzles(ty, typed)).enumerate()
        {
            if let Some(item) = self.add(&name, ItemKind::FIELD, Rank::Member) {
                item.detail = index.part_of(ty, &name).map(|it| index.source.unit.spell(it));
                item.sort_text = Some(format!("{number:03}"));
            }
        }
    }

    fn scoped(&mut self, scope: usize) {
        let index = self.view.index;
        match self.view.owner(scope) {
            Some(Some(owner)) => {
                index.members(owner).for_each(|it| self.definition(it, Rank::Member))
            }
            Some(None) => {}
            None => {
                let globals = index
                    .definitions
                    .all
                    .enumerate()
                    .filter(|it| it.1.within.home.is_none() && it.1.within.block.is_none());
                globals.for_each(|it| self.definition(it.0, Rank::Global));
            }
        }
        if self.view.text.as_str()[..self.start].ends_with("vk::") {
            self.builtins();
        }
    }

    fn macros(&mut self) {
        let index = self.view.index;
        let scope = index.scope_at(self.view.inclusion.offset(self.start));
        for definition in
            index.source.outline.macros.iter().rev().filter(|it| index.holds(it, &scope))
        {
            let kind =
                if definition.has_parameters { ItemKind::FUNCTION } else { ItemKind::CONSTANT };
            let rank = if definition.name.span.start == 0 { Rank::Keyword } else { Rank::Global };
            if let Some(item) = self.add(index.spelling(definition.name.symbol), kind, rank) {
                let text = index.macro_text(definition);
                item.detail =
                    text.lines().next().map(|it| it.chars().take(LONGEST_DETAIL).collect());
            }
        }
    }

    fn everything(&mut self) {
        let (view, index) = (self.view, self.view.index);
        let define = view.tokens.directive_at(self.start).and_then(|it| Define::of(view.text, it));
        for parameter in define.and_then(|it| it.parameters).into_iter().flatten() {
            self.add(view.word(parameter), ItemKind::VARIABLE, Rank::Local);
        }
        let scope = index.scope_at(view.inclusion.offset(self.start));
        let in_reach = index.definitions.all.ids().filter_map(|it| Some((scope.nearness(it)?, it)));
        let mut visible = Vec::from_iter(in_reach.filter(|it| scope.knows(it.1)));
        visible.sort_unstable();
        for (nearness, id) in visible.into_iter().rev() {
            self.definition(
                id,
                match nearness {
                    Nearness::Local(_) => Rank::Local,
                    Nearness::Member(_) => Rank::Member,
                    Nearness::Global => Rank::Global,
                },
            );
        }
        self.macros();
        self.builtins();
        if scope.record().is_some() {
            self.add("this", ItemKind::KEYWORD, Rank::Keyword);
        }
        for (word, class) in vocabulary::words([index.source.language, self.newest]) {
            match class {
                WordClass::Type => self.add(&word, ItemKind::CLASS, Rank::Builtin),
                _ => self.add(&word, ItemKind::KEYWORD, Rank::Keyword),
            };
        }
    }

    /// The files and directories that the start of an included name can go on with.
    fn files(&mut self, cursor: &Cursor, typed: &str) {
        let directory =
            typed.replace('\\', "/").rsplit_once('/').map(|it| it.0.to_owned()).unwrap_or_default();
        let searched = cursor.analysis.context.first_build().includes.iter().map(|it| &**it);
        let bases = cursor
            .text
            .name
            .path
            .parent()
            .filter(|it| it.is_absolute())
            .into_iter()
            .chain(searched);
        let entries =
            bases.filter_map(|it: &Path| it.join(&directory).read_dir().ok()).flatten().flatten();
        for path in entries.map(|it| it.path()).filter(|it| *it != cursor.text.name.path) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() && !name.starts_with('.') {
                self.add(&name, ItemKind::FOLDER, Rank::Global);
            } else if files::is_header(&path) || files::is_shader(&path) {
                self.add(&name, ItemKind::FILE, Rank::Member);
            }
        }
    }
}

/// The lanes of a number, the usual runs of them, and each way to go on from what is typed.
fn swizzles(ty: TypeId, typed: &str) -> Vec<String> {
    let lanes = match ty.numeric() {
        Some(Type::Matrix { rows, columns, .. }) => {
            let places = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
            let from_zero = places.clone().map(|(row, column)| format!("_m{row}{column}"));
            return from_zero
                .chain(places.map(|(row, column)| format!("_{}{}", row + 1, column + 1)))
                .collect();
        }
        Some(Type::Vector(_, lanes)) => usize::from(lanes),
        Some(_) => 1,
        None => return Vec::new(),
    };
    let mut all = Vec::new();
    for names in LANE_NAMES.map(|it| &it[..lanes]) {
        all.extend(names.chars().map(String::from));
        all.extend((2..=lanes).map(|count| names[..count].to_owned()));
        if typed.len() <= 4 && typed.chars().all(|it| names.contains(it)) {
            all.push(typed.into());
            all.extend(
                names.chars().filter(|_| typed.len() < 4).map(|next| format!("{typed}{next}")),
            );
        }
    }
    all
}
