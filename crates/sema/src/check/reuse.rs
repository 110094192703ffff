//! Declares the functions that come from the [cache](crate::cache), and puts new ones there.
//!
//! A cached function gets its signature at once, and its body at the end, if anything may call it.

use ferrofx_base::{Span, Symbol};
use ferrofx_syntax::ast;
use ferrofx_syntax::cache::{CachedId, Key, Status};
use rustc_hash::FxHashSet;

use super::function::Overload;
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, Reported};
use crate::cache::{self, Cache, Effects, Lengths, Table};
use crate::hir::{AttributeKind, FunctionId, Write};

/// A cache, and what the unit is for.
pub struct Reuse<'a> {
    pub cache: &'a mut Cache,
    /// The only entry point that will be lowered. With `None`, any function may be.
    pub entry: Option<&'a str>,
}

/// Where the body of a function is, until it is loaded.
#[derive(Clone, Copy)]
pub(super) struct CachedBody {
    id: CachedId,
    start: u32,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn begin_item(&mut self, key: Option<Key>) {
        if let (Some(cache), Some(key)) = (&mut self.cache, key) {
            cache.begin_item(key, &self.unit);
        }
    }

    pub(super) fn cached_function(&mut self, id: CachedId, start: u32) -> Checked<()> {
        let cache = self.cache.as_deref_mut().expect("the parser had this cache");
        let cached = cache.syntax.functions[id];
        cache.begin_item(cached.key, &self.unit);
        let Some((function, effects)) = cache.signature(id, start, &mut self.unit) else {
            assert!(self.diagnostics.has_errors(), "only an error hides a declaration");
            self.scopes.bind(cached.name, NameKind::Values, Entity::Error);
            return Err(Reported);
        };
        let declared = self.unit.functions.push(function);
        let previous = match self.scopes.declared_here(cached.name, NameKind::Values) {
            Some(Entity::Function(last)) => Some(last),
            _ => None,
        };
        let cached_body = Some(CachedBody { id, start });
        self.overloads.push(Overload { previous, changes_object: false, cached_body });
        self.scopes.bind(cached.name, NameKind::Values, Entity::Function(declared));
        self.unit.uses_precise |= effects.uses_precise;
        effects.warnings.into_iter().for_each(|warning| self.diagnostics.push(warning));
        self.unit.deferred.extend(effects.deferred.into_iter().map(|it| (declared, it)));
        Ok(())
    }

    /// Checks a free function, and keeps it unless it has declared anything but itself.
    #[inline(never)]
    pub(super) fn function_to_cache(
        &mut self,
        syntax: &ast::Function,
        (id, text): (CachedId, Span),
    ) -> Checked<()> {
        let (start, mut expected) = (Lengths::of(&self.unit), Table::lengths(&self.unit));
        let (warnings, deferred) = (self.diagnostics.len(), self.unit.deferred.len());
        let was_precise = std::mem::take(&mut self.unit.uses_precise);
        let declared = self.declare_free_function(syntax).map(|function| {
            let signature_end = Lengths::of(&self.unit);
            self.define_function(function, syntax);
            (function, signature_end)
        });
        let uses_precise = self.unit.uses_precise;
        self.unit.uses_precise |= was_precise;
        let (function, signature_end) = declared?;
        let Some(cache) = self.cache.as_deref_mut().filter(|_| !self.diagnostics.has_errors())
        else {
            return Ok(());
        };
        expected[Table::Functions as usize] += 1;
        let effects = Effects {
            uses_precise,
            warnings: self.diagnostics[warnings..].to_vec(),
            deferred: self.unit.deferred[deferred..].iter().map(|it| it.1.clone()).collect(),
        };
        let checked =
            cache::Checked { function: self.unit[function], text, start, signature_end, effects };
        let is_kept = Table::lengths(&self.unit) == expected
            && syntax.annotations.is_empty()
            && cache.keep(id, &self.unit, checked).is_some();
        cache.syntax.functions[id].status = if is_kept { Status::Kept } else { Status::Refused };
        Ok(())
    }

    /// Loads the bodies of the entry point and of every function that the unit calls. The rest become prototypes.
    pub(super) fn load_bodies(&mut self, entry: Option<&str>) {
        if self.diagnostics.has_errors() || self.overloads.iter().all(|it| it.cached_body.is_none())
        {
            return;
        }
        let roots = entry.map(|entry| self.root_names(entry));
        for id in self.unit.functions.ids() {
            let function = &mut self.unit.functions[id];
            if self.overloads[id].cached_body.is_some() {
                function.body = None;
                if roots.as_ref().is_none_or(|roots| roots.contains(&function.result.name)) {
                    self.load_body(id);
                }
            }
        }
        // Each body adds its own calls to this pool.
        for index in 0.. {
            match self.unit.pools.writes.get(index) {
                Some(&Write::Call(callee)) => self.load_body(callee),
                Some(_) => {}
                None => break,
            }
        }
    }

    /// The functions that lowering finds by name.
    fn root_names(&self, entry: &str) -> FxHashSet<Symbol> {
        let attributes = self.unit.pools.attributes.iter();
        let named = attributes.filter_map(|attribute| match attribute.kind {
            AttributeKind::PatchConstantFunc(name) => Some(name),
            _ => None,
        });
        named.chain(self.unit.symbols.get(entry.as_bytes())).collect()
    }

    fn load_body(&mut self, function: FunctionId) {
        if let Some(CachedBody { id, start }) = self.overloads[function].cached_body.take() {
            let loaded =
                self.cache.as_deref_mut().and_then(|it| it.load(id, start, &mut self.unit));
            self.unit.functions[function] = loaded.expect("its declarations are those that it had");
        }
    }
}
