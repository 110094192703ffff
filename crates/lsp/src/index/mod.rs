//! What each name of a source means.
//!
//! The checker's table of references has the exact answer for all that it could check. For the rest (an inactive
//! region, a template without an instance, the body of an unused macro, half-typed text) the index looks the name up
//! among the [`definitions`], by [`scopes`] and by the tokens around it ([`view`]). [`meaning`] puts the two together.

pub mod definitions;
pub mod labels;
pub mod macros;
pub mod meaning;
pub mod places;
pub mod scopes;
pub mod types;
pub mod view;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use ferrofx::unstable::editor::Understood;
use ferrofx_base::{Span, Symbol};
use ferrofx_sema::{Reference, hir};
use rustc_hash::FxHashMap;

use self::definitions::{Definition, DefinitionId, Definitions, Kind};
use self::places::{Inclusion, Place, Places};
use self::view::View;
use crate::files::Reads;
use crate::text::Text;

pub struct Index {
    pub source: Understood,
    pub places: Places,
    pub definitions: Definitions,
    /// By the start of each name, and the name.
    checked: OnceLock<FxHashMap<(u32, Symbol), hir::Declaration>>,
}

impl std::ops::Index<DefinitionId> for Index {
    type Output = Definition;

    fn index(&self, id: DefinitionId) -> &Definition {
        &self.definitions.all[id]
    }
}

impl Index {
    pub fn new(mut source: Understood, root: &Arc<Text>, reads: &Reads) -> Index {
        source.outline.braces.sort_by_key(|it| it.start);
        source.outline.inactive.sort_by_key(|it| it.start);
        let unnamed = source.unit.symbols.get(b"").expect("the preprocessor interns it first");
        Index {
            places: Places::new(&source.sources, root, reads),
            definitions: Definitions::new(&source.ast, &source.outline.braces, unnamed),
            checked: OnceLock::new(),
            source,
        }
    }

    /// A file as it was first included.
    pub fn view(&self, key: &Path) -> Option<View<'_>> {
        self.places.of_file(key).next().map(|inclusion| self.view_of(inclusion))
    }

    pub fn views(&self) -> impl Iterator<Item = View<'_>> {
        self.places.all().iter().map(|inclusion| self.view_of(inclusion))
    }

    pub fn view_of<'a>(&'a self, inclusion: &'a Inclusion) -> View<'a> {
        View { index: self, inclusion, text: &inclusion.text, tokens: inclusion.text.tokens() }
    }

    pub fn spelling(&self, symbol: Symbol) -> &str {
        str::from_utf8(self.source.unit.symbols.bytes(symbol)).unwrap_or_default()
    }

    pub fn symbol(&self, word: &str) -> Option<Symbol> {
        self.source.unit.symbols.get(word.as_bytes())
    }

    pub fn name(&self, id: DefinitionId) -> &str {
        self.spelling(self[id].name.symbol)
    }

    pub fn named(&self, word: &str) -> impl Iterator<Item = DefinitionId> + use<'_> {
        self.symbol(word).map_or(&[][..], |it| self.definitions.named(it)).iter().copied()
    }

    /// The declaration whose name is there.
    pub fn declared_at(&self, start: u32, name: Symbol) -> Option<DefinitionId> {
        self.definitions.named(name).iter().copied().find(|&it| self[it].name.span.start == start)
    }

    pub fn target(&self, reference: &Reference) -> Option<DefinitionId> {
        let definition = reference.referent.definition(&self.source.unit)?;
        self.declared_at(definition.start, reference.symbol)
    }

    /// One for all the declarations of a thing.
    pub fn canonical(&self, id: DefinitionId) -> DefinitionId {
        let Definition { name, kind, .. } = self[id];
        let references = self.source.references.starting_at(name.span.start).iter();
        let mut own = references.filter(|it| kind == Kind::Function && it.symbol == name.symbol);
        self[own.find_map(|it| self.target(it)).unwrap_or(id)].first
    }

    /// The function, and all that must have its name: the method of an interface, and each that implements it.
    pub fn namesakes(&self, id: DefinitionId) -> Vec<DefinitionId> {
        let (unit, mut all) = (&self.source.unit, vec![id]);
        let declared = |function: hir::FunctionId| {
            self.declared_at(unit[function].result.span.start, self[id].name.symbol)
                .map(|it| self.canonical(it))
        };
        let pairs = unit.structs.iter().flat_map(|it| &it.implementations);
        let mut pairs =
            Vec::from_iter(pairs.filter_map(|it| Some([declared(it.0)?, declared(it.1)?])));
        while let Some(at) = pairs.iter().position(|pair| pair.iter().any(|it| all.contains(it))) {
            let new = pairs.swap_remove(at).into_iter().find(|it| !all.contains(it));
            all.extend(new);
        }
        all
    }

    /// All the declarations of a thing, those with a body first.
    pub fn declarations(&self, id: DefinitionId) -> Vec<DefinitionId> {
        let named = self.definitions.named(self[id].name.symbol).iter().copied();
        let canonical = self.canonical(id);
        let mut all = Vec::from_iter(named.filter(|&it| self.canonical(it) == canonical));
        all.sort_by_key(|&it| self[it].body.is_none());
        all
    }

    /// Where a declaration has its name. If a macro made that, it is the use of the macro.
    pub fn place(&self, id: DefinitionId) -> Option<Place> {
        let (mut place, name) = (self.places.place(self[id].name.span)?, self.name(id));
        let tokens = place.text.tokens();
        let within = tokens.from(place.bytes.start)..tokens.from(place.bytes.end);
        if let Some(token) = within.into_iter().find(|&it| place.text.word(it) == name) {
            place.bytes = tokens.list[token].range();
        }
        Some(place)
    }

    /// What the checker made of a variable or a function.
    pub fn checked(&self, id: DefinitionId) -> Option<&hir::Declaration> {
        let all = self.checked.get_or_init(|| {
            let unit = &self.source.unit;
            let declarations = (unit.locals.iter())
                .chain(unit.globals.iter().map(|it| &it.declaration))
                .chain(unit.functions.iter().map(|it| &it.result))
                .chain(unit.structs.iter().flat_map(|it| &it.fields));
            let keyed = declarations.filter_map(|it| {
                let plain = self.symbol(self.spelling(it.name).rsplit(':').next()?)?;
                Some(((it.span.start, plain), *it))
            });
            keyed.collect()
        });
        all.get(&(self[id].name.span.start, self[id].name.symbol))
    }

    /// The source's text, on one line.
    pub fn excerpt(&self, span: Span) -> String {
        let text = String::from_utf8_lossy(self.source.sources.text(span));
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    /// Whether the compiler read `first` before `second`.
    pub fn precedes(&self, first: u32, second: u32) -> bool {
        self.source.sources.reading_order(first) < self.source.sources.reading_order(second)
    }
}
