//! Checked functions and globals that are kept between compiles. [`ferrofx_syntax::cache`] decides when one can stand for its text.
//!
//! They live in a [`Unit`] of their own, the store. An item refers to globals, functions and structs outside it,
//! whose ids differ from one compile to the next. In the store, each such id is the index of an [`Origin`], which
//! names it by the key of the item that declares it: the second global of `float a, b;` is that item's key, and 1.

mod copy;

use std::ops::Range;
use std::sync::Arc;

use ferrofx_base::{Diagnostic, Id, Span};
use ferrofx_syntax::arena::Layered;
use ferrofx_syntax::cache::{self as syntax, CachedId, Key};
use ferrofx_syntax::preamble::PreambleId;
use rustc_hash::FxHashMap;

pub(crate) use self::copy::Lengths;
use self::copy::{Copier, Direction};
use crate::check::{CheckedPreamble, Outlook};
use crate::hir::{Function, GlobalId, Number, Unit, Write};

/// All that the front end keeps between compiles. One compile uses it at a time.
#[derive(Default)]
pub struct Cache {
    pub syntax: syntax::Cache,
    store: Unit,
    origins: Origins,
    kept: Vec<Option<Box<Kept>>>,
    kept_bytes: usize,
    /// The checker's table of symbols, which each compile leaves blank.
    slots: Vec<u32>,
    pub(crate) preambles: FxHashMap<(PreambleId, Outlook), Arc<CheckedPreamble>>,
    /// The nodes of the last unit.
    pub(crate) spare: Unit,
}

/// What an item declares.
#[derive(Clone, Copy)]
pub(crate) enum Declared {
    Function(Function),
    /// The item's only global, and what the checker knows of its value.
    Global {
        is_literal: bool,
        value: Option<Number>,
    },
}

/// Where the body of a function is, until it is loaded.
#[derive(Clone, Copy)]
pub(crate) struct CachedBody {
    pub id: CachedId,
    pub start: u32,
}

/// An item in the store. Its spans count from the start of its text, which is 1.
pub(crate) struct Kept {
    declared: Declared,
    /// Where its nodes start, where those of its signature end, and where the rest do. An item with globals
    /// of its own is all signature, as those count even if nothing calls it.
    start: Lengths,
    signature_end: Lengths,
    end: Lengths,
    /// The globals that it assigns, which counts even if nothing calls it.
    assigned: Vec<GlobalId>,
    effects: Effects,
}

/// What checking an item does besides making its nodes.
#[derive(Clone, Default)]
pub(crate) struct Effects {
    pub uses_precise: bool,
    pub warnings: Vec<Diagnostic>,
    /// See [`Unit::deferred`].
    pub deferred: Vec<Diagnostic>,
}

/// An item that has just been checked.
pub(crate) struct Checked {
    pub declared: Declared,
    pub text: Span,
    pub start: Lengths,
    pub signature_end: Lengths,
    pub effects: Effects,
}

impl Cache {
    /// About how many bytes it uses, besides those of its preambles.
    pub fn size(&self) -> usize {
        let origins = self.origins.list.len() * 3 * size_of::<Origin>();
        let units = self.store.room() + self.store.size_of_tables() + self.spare.room();
        self.syntax.size() + units + origins + self.kept_bytes
    }

    /// Takes back a unit that was checked with this cache, so that the next need not copy the nodes of its preambles.
    pub fn recycle(&mut self, mut unit: Unit) {
        unit.park(&mut self.spare);
    }

    /// Lends the checker its table of symbols.
    pub(crate) fn begin(&mut self) -> Vec<u32> {
        self.origins.items.clear();
        std::mem::take(&mut self.slots)
    }

    pub(crate) fn end(&mut self, unit: &Unit, slots: Vec<u32>) {
        self.syntax.names = unit.symbols.clone();
        self.slots = slots;
        self.preambles.retain(|&(id, _), _| self.syntax.preambles.has(id));
    }

    /// Notes that the unit's next ids are those of the item with this key. With the default key they have no origin.
    pub(crate) fn begin_item(&mut self, key: Key, unit: &Unit) {
        self.add_item((key, Table::lengths(unit)));
    }

    pub(crate) fn items(&self) -> &[ItemStart] {
        &self.origins.items
    }

    pub(crate) fn add_item(&mut self, (key, firsts): ItemStart) {
        let Origins { items, item_by_key, .. } = &mut self.origins;
        if item_by_key.len() <= key.index() {
            item_by_key.resize(key.index() + 1, 0);
        }
        item_by_key[key.index()] = items.len() as u32;
        items.push((key, firsts));
    }

    /// Copies an item into the store. It fails if that refers to something which has no origin.
    pub(crate) fn keep(&mut self, id: CachedId, unit: &Unit, checked: Checked) -> Option<()> {
        let Checked { mut declared, text, start, signature_end, mut effects } = checked;
        let (stored, direction) = (Lengths::of(&self.store), Direction::Store(text));
        let nodes = start..Lengths::of(unit);
        let signature_end =
            if nodes.end.globals > start.globals { nodes.end } else { signature_end };
        let mut copier = Copier::new(unit, &mut self.store, &mut self.origins, direction, nodes);
        copier.nodes()?;
        if let Declared::Function(function) = &mut declared {
            *function = copier.function(function)?;
        }
        direction.move_messages(&mut effects)?;
        let writes = &self.store.pools.writes.as_slice()[stored.writes as usize..];
        let assigned = writes.iter().filter_map(|write| match *write {
            Write::Global(global) => Some(global),
            Write::Local(_) | Write::Call(_) => None,
        });
        let assigned: Vec<_> = assigned.collect();
        let messages = effects.warnings.iter().chain(&effects.deferred);
        self.kept_bytes += size_of::<Kept>()
            + size_of_val(&assigned[..])
            + messages.map(|it| size_of_val(&**it) + 2 * it.message.len()).sum::<usize>();
        let (signature_end, end) = (stored.plus(start..signature_end), Lengths::of(&self.store));
        if self.kept.len() <= id.index() {
            self.kept.resize_with(id.index() + 1, || None);
        }
        let kept = Kept { declared, start: stored, signature_end, end, assigned, effects };
        self.kept[id.index()] = Some(Box::new(kept));
        Some(())
    }

    /// Adds an item's signature, for text that begins at the offset `start`, and marks the globals that it assigns.
    /// Also returns whether it has a body to load.
    #[inline]
    pub(crate) fn signature(
        &mut self,
        id: CachedId,
        start: u32,
        unit: &mut Unit,
    ) -> Option<(Declared, bool, Effects)> {
        let kept = self.kept.get(id.index())?.as_deref()?;
        let (direction, nodes) = (Direction::Load(start), kept.start..kept.signature_end);
        let is_whole = kept.end.globals > kept.start.globals;
        let mut copier = Copier::new(&self.store, unit, &mut self.origins, direction, nodes);
        copier.nodes()?;
        let declared = match &kept.declared {
            Declared::Function(function) if is_whole => {
                Declared::Function(copier.function(function)?)
            }
            Declared::Function(function) => Declared::Function(copier.signature(function)?),
            global @ Declared::Global { .. } => *global,
        };
        for global in &kept.assigned {
            let global = self.origins.resolve(global.0, Table::Globals)?;
            unit.globals[GlobalId(global)].is_assigned = true;
        }
        let mut effects = kept.effects.clone();
        direction.move_messages(&mut effects)?;
        Some((declared, !is_whole, effects))
    }

    /// The whole function.
    pub(crate) fn load(&mut self, id: CachedId, start: u32, unit: &mut Unit) -> Option<Function> {
        let kept = self.kept.get(id.index())?.as_deref()?;
        let Declared::Function(function) = &kept.declared else { return None };
        let (direction, nodes) = (Direction::Load(start), kept.start..kept.end);
        let mut copier = Copier::new(&self.store, unit, &mut self.origins, direction, nodes);
        copier.nodes()?;
        copier.function(function)
    }
}

/// The tables of a unit that an item refers to, besides those of its own nodes.
#[derive(Clone, Copy)]
pub(crate) enum Table {
    Functions,
    Globals,
    Structs,
    Interfaces,
}

impl Table {
    /// Indexed by `Table`.
    pub fn lengths(unit: &Unit) -> [u32; 4] {
        [unit.functions.len(), unit.globals.len(), unit.structs.len(), unit.types.interfaces.len()]
            .map(|len| len as u32)
    }
}

/// An item, and its first id in every table.
pub(crate) type ItemStart = (Key, [u32; 4]);

/// An item, and which of the ids that it adds to a table.
type Origin = (Key, u32);

#[derive(Default)]
struct Origins {
    list: Vec<Origin>,
    indices: FxHashMap<Origin, u32>,
    /// Those of this compile.
    items: Vec<ItemStart>,
    /// Indices into `items`. Earlier compiles leave wrong ones, which the key there shows.
    item_by_key: Vec<u32>,
}

impl Origins {
    /// The store's id for one of this compile.
    fn name(&mut self, id: u32, table: Table) -> Option<u32> {
        let later = self.items.partition_point(|item| item.1[table as usize] <= id);
        let (key, firsts) = self.items[later.checked_sub(1)?];
        if key == Key::default() {
            return None;
        }
        let origin = (key, id - firsts[table as usize]);
        Some(*self.indices.entry(origin).or_insert_with(|| {
            self.list.push(origin);
            self.list.len() as u32 - 1
        }))
    }

    /// This compile's id for one of the store.
    #[inline]
    fn resolve(&self, stored: u32, table: Table) -> Option<u32> {
        let (key, ordinal) = self.list[stored as usize];
        let item = self.items.get(*self.item_by_key.get(key.index())? as usize)?;
        (item.0 == key).then(|| item.1[table as usize] + ordinal)
    }
}

type Nodes = Range<Lengths>;

#[cfg(test)]
mod tests {
    use std::io;

    use ferrofx_base::{CompileFlags, Diagnostics, Profile, SourceMap, Stage};
    use ferrofx_syntax::parse_with_cache;
    use ferrofx_syntax::preprocess::{IncludeHandler, IncludeRequest, IncludedFile, Input};

    use super::*;
    use crate::{Reuse, check_with_cache};

    struct Header;

    impl IncludeHandler for Header {
        fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
            if request.path == b"sequel" {
                return Ok(IncludedFile::new("sequel", b"struct T { S x; };".as_slice()));
            }
            let text = "float f(S s) { return s.x * GAIN; }
                float g(S s) { return f(s); }
                #define UNUSED(T) T unused(T x) { return x; }
                UNUSED(float)
                #undef UNUSED";
            Ok(IncludedFile::new("header", text.as_bytes()))
        }
    }

    /// How many functions are parsed, and how many end with a body.
    fn compile(cache: &mut Cache, field: &str, gain: u32) -> (usize, usize) {
        let text = format!(
            "struct S {{ {field} x; }};\n#define GAIN {gain}\n#include <header>\nfloat main(S s) {{ return g(s); }}"
        );
        compile_text(cache, &text)
    }

    fn compile_text(cache: &mut Cache, text: &str) -> (usize, usize) {
        compile_for(cache, text, Stage::Pixel)
    }

    fn compile_for(cache: &mut Cache, text: &str, stage: Stage) -> (usize, usize) {
        let mut input =
            Input { text: text.as_bytes(), includes: Some(&mut Header), ..Input::default() };
        let (profile, flags) = (Profile::new(stage, 5, 0), CompileFlags::empty());
        input.language.profile = profile;
        let (mut sources, mut messages) = (SourceMap::default(), Diagnostics::default());
        cache.syntax.begin(input.language);
        let texts = Some(&mut cache.syntax);
        let ast = parse_with_cache(&mut sources, input, texts, &mut messages);
        let (parsed, reuse) = (ast.functions.len(), Reuse { cache, entry: Some("main") });
        let unit = check_with_cache(ast, &sources, profile, flags, Some(reuse), &mut messages);
        assert!(messages.is_empty());
        let bodies = unit.functions.iter().filter(|function| function.body.is_some()).count();
        cache.recycle(unit);
        (parsed, bodies)
    }

    #[test]
    fn only_functions_that_mean_something_new_are_read_again() {
        let cache = &mut Cache::default();
        assert_eq!([(); 3].map(|()| compile(cache, "float", 1)), [(4, 4), (4, 4), (1, 3)]);
        assert_eq!(compile(cache, "float", 2), (2, 3));
        assert_eq!(compile(cache, "int", 2), (3, 3));
        assert_eq!(compile(cache, "float", 1), (1, 3));
    }

    #[test]
    fn a_preamble_is_kept_for_the_macros_that_it_asks_about() {
        let mut cache = Cache::default();
        let mut preamble_after = |directives: &str| {
            let text = format!("#define S float4\n{directives}\n#include <header>\n");
            compile_text(&mut cache, &text);
            cache.preambles.keys().map(|it| it.0).collect::<Vec<_>>()
        };
        assert_eq!([(); 2].map(|()| preamble_after("#define GAIN 1").len()), [0, 0]);
        let first = preamble_after("#define GAIN 1");
        assert_eq!(first.len(), 1);
        for spare in 0..10 {
            assert_eq!(preamble_after(&format!("#define SPARE {spare}\n#define GAIN 1")), first);
        }
        assert_eq!([(); 3].map(|()| preamble_after("#define GAIN 2").len()), [1, 2, 2]);
    }

    #[test]
    fn headers_in_a_row_become_preambles_one_by_one_for_every_stage() {
        let mut cache = Cache::default();
        let text = "#define S float4\n#define GAIN 1\n#include <header>\n#include <sequel>\n";
        let stages = [Stage::Pixel, Stage::Vertex, Stage::Compute, Stage::Hull];
        let counts = stages.iter().cycle().take(12).map(|&stage| {
            compile_for(&mut cache, text, stage);
            cache.preambles.len()
        });
        assert_eq!(Vec::from_iter(counts), [0, 0, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2]);
    }

    #[test]
    fn macros_that_come_only_once_get_no_preamble_and_delay_no_other() {
        let mut cache = Cache::default();
        let mut count_after = |name: &str| {
            let text = format!(
                "#define S float4\n#define GAIN 1\n#define {name} {name}_\n#include <header>\n"
            );
            compile_text(&mut cache, &text);
            cache.preambles.len()
        };
        assert_eq!(["A", "B", "C", "D", "E"].map(&mut count_after), [0, 0, 1, 1, 1]);
        assert_eq!(["f", "g", "s", "unused", "s"].map(count_after), [1, 1, 1, 1, 2]);
    }
}
