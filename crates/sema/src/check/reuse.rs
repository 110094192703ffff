//! Declares the functions and globals that come from the [cache](crate::cache), and puts new ones there.
//!
//! A cached function gets its signature at once, and its body at the end, if anything may call it.

use ferrofx_base::{Span, Symbol};
use ferrofx_syntax::ast;
use ferrofx_syntax::cache::{CachedId, Key, Status};
use rustc_hash::FxHashSet;

use super::function::Overload;
use super::scope::{Entity, NameKind};
use super::variable::DeclarationSite;
use super::{Checked, Checker, Reported};
use crate::cache::{self, Cache, CachedBody, Declared, Effects, Lengths};
use crate::hir::{AttributeKind, FunctionId, Write};

/// A cache, and what the unit is for.
pub struct Reuse<'a> {
    pub cache: &'a mut Cache,
    /// The only entry point that will be lowered. With `None`, any function may be.
    pub entry: Option<&'a str>,
}

impl Checker<'_> {
    /// If the item is to be kept, returns as what, and its text.
    #[inline]
    pub(super) fn begin_item(&mut self, key: Option<Key>) -> Option<(CachedId, Span)> {
        self.cache.as_deref_mut()?.begin_item(key?, &self.unit);
        self.ast.to_cache.get(&key?).copied()
    }

    /// Keeps the current item out of the cache, and any that refers to what it adds to the unit from here on.
    pub(super) fn leave_cache(&mut self) {
        self.uncached_uses += 1;
        if let Some(cache) = self.cache.as_deref_mut() {
            cache.begin_item(Key::default(), &self.unit);
        }
    }

    #[inline(never)]
    pub(super) fn cached_item(&mut self, id: CachedId, start: u32) -> Checked<()> {
        let cache = self.cache.as_deref_mut().expect("the parser had this cache");
        let (cached, global) = (cache.syntax.items[id], self.unit.globals.next_id());
        cache.begin_item(cached.key, &self.unit);
        let Some((declared, lacks_body, effects)) = cache.signature(id, start, &mut self.unit)
        else {
            assert!(self.diagnostics.has_errors(), "only an error hides a declaration");
            self.unit.globals.truncate(global.0 as usize);
            self.scopes.bind(cached.name, NameKind::Values, Entity::Error);
            return Err(Reported);
        };
        let entity = match declared {
            Declared::Function(function) => {
                let function = self.unit.functions.push(function);
                let previous = match self.scopes.declared_here(cached.name, NameKind::Values) {
                    Some(Entity::Function(last)) => Some(last),
                    _ => None,
                };
                let cached_body = lacks_body.then_some(CachedBody { id, start });
                self.overloads.push(Overload { previous, changes_object: false, cached_body });
                self.unit.deferred.extend(effects.deferred.into_iter().map(|it| (function, it)));
                Entity::Function(function)
            }
            Declared::Global { is_literal, value } => {
                if let (Some(own), Some(buffer)) =
                    (&mut self.unit.globals[global].buffer, self.buffer)
                {
                    *own = buffer;
                    self.unit.buffers[buffer].members.push(global);
                }
                let declaration = &self.unit[global].declaration;
                let (ty, defined_at) = (declaration.ty, declaration.span.start);
                let variable = Entity::Global { id: global, is_literal };
                value.map_or(variable, |value| Entity::Constant { ty, value, defined_at })
            }
        };
        self.scopes.bind(cached.name, NameKind::Values, entity);
        self.unit.uses_precise |= effects.uses_precise;
        effects.warnings.into_iter().for_each(|warning| self.diagnostics.push(warning));
        Ok(())
    }

    pub(super) fn function_to_cache(
        &mut self,
        syntax: &ast::Function,
        to_cache: (CachedId, Span),
    ) -> Checked<()> {
        self.check_and_keep(to_cache, |this| {
            let new_id = this.unit.functions.next_id();
            let function = this.declare_free_function(syntax)?;
            let signature_end = Lengths::of(&this.unit);
            this.define_function(function, syntax);
            let is_plain = function == new_id && syntax.annotations.is_empty();
            Ok(is_plain.then_some((Declared::Function(this.unit[function]), signature_end)))
        })
    }

    pub(super) fn global_to_cache(
        &mut self,
        decl: ast::DeclId,
        to_cache: (CachedId, Span),
    ) -> Checked<()> {
        self.check_and_keep(to_cache, |this| {
            let global = this.unit.globals.next_id();
            this.declaration(decl, DeclarationSite::Global)?;
            let name = this.ast[this.ast[decl].declarators][0].name.symbol;
            let declared = match (
                this.scopes.declared_here(name, NameKind::Values),
                &this.unit.globals.as_slice()[global.0 as usize..],
            ) {
                (Some(Entity::Global { is_literal, .. }), [_]) => {
                    Declared::Global { is_literal, value: None }
                }
                (Some(Entity::Constant { ty, value, .. }), [only]) if ty == only.declaration.ty => {
                    Declared::Global { is_literal: true, value: Some(value) }
                }
                _ => return Ok(None),
            };
            Ok(Some((declared, Lengths::of(&this.unit))))
        })
    }

    /// `check` returns what the item declares and where its signature ends, or nothing if it cannot be kept.
    #[inline(never)]
    fn check_and_keep(
        &mut self,
        (id, text): (CachedId, Span),
        check: impl FnOnce(&mut Self) -> Checked<Option<(Declared, Lengths)>>,
    ) -> Checked<()> {
        // What a cached item has no way to add to.
        let uncopied = |this: &Self| {
            let tables = [
                this.unit.structs.len(),
                this.unit.types.interfaces.len(),
                this.unit.objects.len(),
                this.unit.vulkan.len(),
            ];
            (tables, this.uncached_uses, this.default_components, this.copied_states)
        };
        let (start, before) = (Lengths::of(&self.unit), uncopied(self));
        let (warnings, deferred) = (self.diagnostics.len(), self.unit.deferred.len());
        let was_precise = std::mem::take(&mut self.unit.uses_precise);
        let outcome = check(self);
        let uses_precise = self.unit.uses_precise;
        self.unit.uses_precise |= was_precise;
        let declared = outcome?.filter(|_| uncopied(self) == before);
        let Some(cache) = self.cache.as_deref_mut().filter(|_| !self.diagnostics.has_errors())
        else {
            return Ok(());
        };
        let effects = Effects {
            uses_precise,
            warnings: self.diagnostics[warnings..].to_vec(),
            deferred: self.unit.deferred[deferred..].iter().map(|it| it.1.clone()).collect(),
        };
        let kept = declared.and_then(|(declared, signature_end)| {
            cache.keep(
                id,
                &self.unit,
                cache::Checked { declared, text, start, signature_end, effects },
            )
        });
        cache.syntax.items[id].status = kept.map_or(Status::Refused, |()| Status::Kept);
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
