//! What names mean.
//!
//! Globals and locals are in one stack of bindings, found through a table indexed by symbol. The
//! members of namespaces and records are in a map, which most shaders never consult.

use ferrofx_base::{Code, Diagnostic, Id, IdVec, Symbol, ids, limits};
use ferrofx_ir::types::{Type, TypeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::named::Named;

use super::{Checked, Checker, Reported, describe, refuse};
use crate::hir::{FunctionId, GlobalId, IntrinsicRow, LocalId};
use ferrofx_syntax::ast::Ident;

ids! {
    /// A namespace or a record.
    pub(super) struct ScopeId;
    pub(super) struct TemplateId;
}

const ROOT: ScopeId = ScopeId(0);

/// A type and a value may have the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NameKind {
    Values,
    Types,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entity {
    /// A literal one is `const`, with a value known at compile time.
    Local {
        id: LocalId,
        is_literal: bool,
    },
    Global {
        id: GlobalId,
        is_literal: bool,
    },
    /// A `const` variable whose value the checker knows.
    Constant {
        ty: TypeId,
        value: crate::hir::Number,
        /// The offset of its name in its declaration.
        defined_at: u32,
    },
    /// Of the record whose method is being checked.
    Field(u32),
    /// A field of the field with this index, which has no name.
    InnerField(u32),
    /// An index into the checker's bit-fields.
    BitField(u32),
    /// `alias` is its enum's.
    Enumerator {
        ty: TypeId,
        value: crate::hir::Number,
        alias: Symbol,
    },
    /// Of a struct, an alias or a variable.
    Template(TemplateId),
    /// Function templates, or functions that `using` has brought here, and no function of this scope's own.
    Overloads,
    /// The last of its overloads.
    Function(FunctionId),
    Type(Named),
    Namespace(ScopeId),
    /// Or a group.
    Technique,
    Annotation,
    /// Its declaration had an error.
    Error,
}

#[derive(Clone)]
struct ScopeEntry {
    entity: Entity,
    slot: u32,
    /// What the slot held before.
    shadowed: u32,
    depth: u32,
}

#[derive(Clone)]
struct Scope {
    /// Qualified, as in `a::b`.
    name: Option<Symbol>,
    parent: ScopeId,
    base: Option<ScopeId>,
    is_namespace: bool,
}

#[derive(Clone)]
pub(super) struct Scopes {
    /// For each symbol and space, one more than the index of its binding, or 0.
    slots: Vec<u32>,
    bindings: Vec<ScopeEntry>,
    /// How many blocks are open.
    depth: u32,
    scopes: IdVec<ScopeId, Scope>,
    members: FxHashMap<(ScopeId, Symbol, NameKind), Entity>,
    /// A bit for each symbol that names any of them.
    member_names: Vec<u64>,
    current: ScopeId,
    /// What `using namespace` has added to each scope.
    used: FxHashMap<ScopeId, Vec<ScopeId>>,
    /// The rows of each intrinsic that has been called.
    pub intrinsics: FxHashMap<Symbol, &'static [IntrinsicRow]>,
}

/// Where [`Scopes::close_block`] goes back to.
pub(super) struct OpenBlock(usize);

/// The bindings of the blocks that were open, and how many those were.
pub(super) struct SuspendedBlocks(Vec<ScopeEntry>, u32);

impl Scopes {
    /// `slots` is blank, and of any length.
    pub fn new(symbols: usize, mut slots: Vec<u32>) -> Self {
        slots.resize(symbols * 2, 0);
        Self {
            slots,
            member_names: vec![0; symbols.div_ceil(64)],
            bindings: Vec::with_capacity(128),
            depth: 0,
            scopes: vec![Scope { name: None, parent: ROOT, base: None, is_namespace: true }].into(),
            members: FxHashMap::default(),
            current: ROOT,
            used: FxHashMap::default(),
            intrinsics: FxHashMap::with_capacity_and_hasher(28, Default::default()),
        }
    }

    pub fn reserve_members(&mut self, count: usize) {
        self.members.reserve(count);
    }

    /// About how many bytes a copy takes, without the table of symbols.
    pub fn size(&self) -> usize {
        size_of_val(&self.bindings[..])
            + size_of_val(self.scopes.as_slice())
            + size_of_val(&self.member_names[..])
            + self.members.capacity() * size_of::<(ScopeId, Symbol, NameKind, Entity)>()
    }

    /// The table of symbols, blank again.
    pub fn into_slots(mut self) -> Vec<u32> {
        self.bindings.iter().for_each(|binding| self.slots[binding.slot as usize] = 0);
        self.slots
    }

    /// Lends the table of symbols, which is far larger than the bindings that it follows from.
    pub fn take_slots(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.slots)
    }

    /// `slots` is what [`Self::take_slots`] gave, or is blank.
    pub fn give_slots(&mut self, slots: Vec<u32>) {
        self.slots = slots;
        self.make_room(self.slots.len() / 2);
        for (index, binding) in self.bindings.iter().enumerate() {
            self.slots[binding.slot as usize] = index as u32 + 1;
        }
    }

    pub fn open_block(&mut self) -> OpenBlock {
        self.depth += 1;
        OpenBlock(self.bindings.len())
    }

    pub fn close_block(&mut self, block: OpenBlock) {
        self.depth -= 1;
        for binding in self.bindings.drain(block.0..).rev() {
            self.slots[binding.slot as usize] = binding.shadowed;
        }
    }

    pub fn is_in_block(&self) -> bool {
        self.depth > 0
    }

    /// Hides the locals from the text of a template.
    pub fn suspend_blocks(&mut self) -> SuspendedBlocks {
        let locals = self.bindings.split_off(self.bindings.partition_point(|it| it.depth == 0));
        locals
            .iter()
            .rev()
            .for_each(|binding| self.slots[binding.slot as usize] = binding.shadowed);
        SuspendedBlocks(locals, std::mem::take(&mut self.depth))
    }

    pub fn resume_blocks(&mut self, SuspendedBlocks(locals, depth): SuspendedBlocks) {
        self.depth = depth;
        for binding in locals {
            self.slots[binding.slot as usize] = self.bindings.len() as u32 + 1;
            self.bindings.push(binding);
        }
    }

    /// Lets names be looked up that the checker has made.
    pub fn make_room(&mut self, symbols: usize) {
        self.slots.resize(self.slots.len().max(symbols * 2), 0);
        self.member_names.resize(self.member_names.len().max(symbols.div_ceil(64)), 0);
    }

    /// A scope within `parent` that adds nothing to the names of its members.
    pub fn add_layer(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope {
            name: self.scopes[parent].name,
            parent,
            base: None,
            is_namespace: false,
        })
    }

    pub fn set_parent(&mut self, scope: ScopeId, parent: ScopeId) {
        self.scopes[scope].parent = parent;
    }

    pub fn set_base(&mut self, scope: ScopeId, base: Option<ScopeId>) {
        self.scopes[scope].base = base;
    }

    /// The scope, and each around it.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| {
            (scope != ROOT).then(|| self.scopes[scope].parent)
        })
    }

    pub fn with_bases(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].base)
    }

    pub fn namespace_around(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope).find(|&it| self.scopes[it].is_namespace).unwrap_or(ROOT)
    }

    pub fn use_namespace(&mut self, scope: ScopeId, used: ScopeId) {
        let known = self.used.entry(scope).or_default();
        known.extend((!known.contains(&used)).then_some(used));
    }

    /// Those that the scope uses, and those that these do.
    pub fn used_namespaces(&self, scope: ScopeId) -> SmallVec<[ScopeId; 4]> {
        let (mut found, mut next) = (SmallVec::new(), Some(scope));
        for at in 0.. {
            let Some(user) = next else { break };
            for &used in self.used.get(&user).into_iter().flatten() {
                if used != scope && !found.contains(&used) {
                    found.push(used);
                }
            }
            next = found.get(at).copied();
        }
        found
    }

    #[inline]
    fn used_member(&self, scope: ScopeId, symbol: Symbol, space: NameKind) -> Option<Entity> {
        if self.used.is_empty() {
            return None;
        }
        self.search_used(scope, symbol, space)
    }

    #[cold]
    fn search_used(&self, scope: ScopeId, symbol: Symbol, space: NameKind) -> Option<Entity> {
        self.used_namespaces(scope)
            .into_iter()
            .find_map(|used| self.own_member(used, symbol, space))
    }

    /// What the name means in a text that stands in `scope`, outside any block.
    pub fn find_from(&self, scope: ScopeId, symbol: Symbol, space: NameKind) -> Option<Entity> {
        self.outwards(scope).find_map(|scope| self.member(scope, symbol, space))
    }

    /// A member of `scope`, or without one, what the name means here.
    pub fn find_in(
        &self,
        scope: Option<ScopeId>,
        symbol: Symbol,
        space: NameKind,
    ) -> Option<Entity> {
        match scope {
            Some(scope) => self.member(scope, symbol, space),
            None => self.find(symbol, space),
        }
    }

    /// Declares a member of any scope. The file's own can be added to only while no block is open.
    pub fn bind_in(&mut self, scope: ScopeId, symbol: Symbol, space: NameKind, entity: Entity) {
        let outer = self.enter(scope);
        match scope {
            ROOT => self.bind(symbol, space, entity),
            _ => self.bind_member(scope, symbol, space, entity),
        }
        self.enter(outer);
    }

    /// Makes a namespace or record the current one, and returns that which was.
    pub fn enter(&mut self, scope: ScopeId) -> ScopeId {
        std::mem::replace(&mut self.current, scope)
    }

    pub fn current(&self) -> ScopeId {
        self.current
    }

    pub fn add_scope(&mut self, name: Option<Symbol>, base: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope { name, parent: self.current, base, is_namespace: false })
    }

    #[inline]
    fn binding(&self, symbol: Symbol, space: NameKind) -> Option<&ScopeEntry> {
        let index = self.slots[symbol.index() * 2 + space as usize];
        self.bindings.get((index as usize).wrapping_sub(1))
    }

    /// Declares a name in the innermost block, or else in the current scope.
    pub fn bind(&mut self, symbol: Symbol, space: NameKind, entity: Entity) {
        if self.depth == 0 && self.current != ROOT {
            return self.bind_member(self.current, symbol, space, entity);
        }
        let slot = symbol.index() * 2 + space as usize;
        let shadowed = self.slots[slot];
        self.bindings.push(ScopeEntry { entity, slot: slot as u32, shadowed, depth: self.depth });
        self.slots[slot] = self.bindings.len() as u32;
    }

    pub fn bind_member(&mut self, scope: ScopeId, symbol: Symbol, space: NameKind, entity: Entity) {
        self.make_room(symbol.index() + 1);
        self.member_names[symbol.index() / 64] |= 1 << (symbol.index() % 64);
        self.members.insert((scope, symbol, space), entity);
    }

    /// What the name means where [`Self::bind`] would put it.
    pub fn declared_here(&self, symbol: Symbol, space: NameKind) -> Option<Entity> {
        if self.depth == 0 && self.current != ROOT {
            return self.own_member(self.current, symbol, space);
        }
        self.binding(symbol, space).filter(|found| found.depth == self.depth).map(|it| it.entity)
    }

    #[inline]
    pub fn find(&self, symbol: Symbol, space: NameKind) -> Option<Entity> {
        let binding = self.binding(symbol, space);
        if self.current != ROOT
            && binding.is_none_or(|binding| binding.depth == 0)
            && self.member_names[symbol.index() / 64] & 1 << (symbol.index() % 64) != 0
        {
            let enclosing =
                std::iter::successors(Some(self.current), |&scope| Some(self.scopes[scope].parent));
            let mut inner = enclosing.take_while(|&scope| scope != ROOT);
            if let Some(member) = inner.find_map(|scope| self.member(scope, symbol, space)) {
                return Some(member);
            }
        }
        binding.map(|binding| binding.entity).or_else(|| self.used_member(ROOT, symbol, space))
    }

    pub fn own_member(&self, scope: ScopeId, symbol: Symbol, space: NameKind) -> Option<Entity> {
        if scope != ROOT {
            return self.members.get(&(scope, symbol, space)).copied();
        }
        let shadowed = |it: &&ScopeEntry| self.bindings.get((it.shadowed as usize).wrapping_sub(1));
        let mut outwards = std::iter::successors(self.binding(symbol, space), shadowed);
        outwards.find(|binding| binding.depth == 0).map(|binding| binding.entity)
    }

    /// A member of the scope or of its bases.
    pub fn member(&self, scope: ScopeId, symbol: Symbol, space: NameKind) -> Option<Entity> {
        let own = self.with_bases(scope).find_map(|scope| self.own_member(scope, symbol, space));
        own.or_else(|| self.used_member(scope, symbol, space))
    }
}

impl Checker<'_> {
    pub(super) fn open_namespace(&mut self, name: Ident) -> Checked<ScopeId> {
        match self.scopes.declared_here(name.symbol, NameKind::Types) {
            Some(Entity::Namespace(scope)) => Ok(scope),
            Some(_) => self.redefinition(name),
            None => {
                let outer = self.scopes.current;
                let scope = self.scopes.add_layer(outer);
                self.scopes.scopes[scope].is_namespace = true;
                match self.bytes(name.symbol) {
                    b"" => self.scopes.use_namespace(outer, scope),
                    _ => self.scopes.scopes[scope].name = Some(self.qualify(name.symbol)),
                }
                self.scopes.bind(name.symbol, NameKind::Types, Entity::Namespace(scope));
                Ok(scope)
            }
        }
    }

    /// The full name of a member of the current scope.
    pub(super) fn qualify(&mut self, name: Symbol) -> Symbol {
        let Some(scope) = self.scopes.scopes[self.scopes.current].name else { return name };
        let full = [self.bytes(scope), b"::", self.bytes(name)].concat();
        self.unit.intern(&full)
    }

    /// The scope that `A::B::` names.
    pub(super) fn find_scope(&mut self, is_rooted: bool, path: &[Ident]) -> Checked<ScopeId> {
        let mut scope = is_rooted.then_some(ROOT);
        for &part in path {
            let mut entity = self.scopes.find_in(scope, part.symbol, NameKind::Types);
            if !self.dialect.is_fxc() {
                entity = self.instance_named(entity, scope, part, NameKind::Types)?;
                if let Some(Entity::Type(named)) = entity {
                    self.complete(named.ty, part.span)?;
                }
            }
            if let Some(Entity::Error) = entity {
                return Err(Reported);
            }
            scope = entity.and_then(|entity| self.scope_of_entity(entity));
            if scope.is_none() {
                self.unless_lost(part.symbol)?;
                let name = self.unit.name(self.ast.split_name(part).0.symbol);
                return refuse!(
                    self,
                    Code::Undeclared,
                    part.span,
                    "there is no namespace or struct `{name}`"
                );
            }
        }
        Ok(scope.unwrap_or(self.scopes.current))
    }

    pub(super) fn scope_of_entity(&self, entity: Entity) -> Option<ScopeId> {
        match entity {
            Entity::Namespace(scope) => Some(scope),
            Entity::Type(named) => self.scope_of(named.ty).or_else(|| self.enum_scope(named)),
            _ => None,
        }
    }

    /// Like [`Self::find_path`], for a name that may be an instance of a template.
    #[inline(never)]
    pub(super) fn find_instance(
        &mut self,
        is_rooted: bool,
        path: &[Ident],
        name: Ident,
        space: NameKind,
    ) -> Checked<Option<Entity>> {
        let scope = (is_rooted || !path.is_empty())
            .then(|| self.find_scope(is_rooted, path))
            .transpose()?;
        self.instance_named(self.scopes.find_in(scope, name.symbol, space), scope, name, space)
    }

    pub(super) fn scope_of(&self, ty: TypeId) -> Option<ScopeId> {
        match self.unit.types.get(ty) {
            Type::Struct(id) => Some(self.records[id].scope),
            Type::Interface(id) => Some(self.interface_scopes[id]),
            _ => None,
        }
    }

    pub(super) fn find_path(
        &mut self,
        is_rooted: bool,
        path: &[Ident],
        name: Symbol,
        space: NameKind,
    ) -> Checked<Option<Entity>> {
        if path.is_empty() && !is_rooted {
            return Ok(self.scopes.find(name, space));
        }
        let scope = self.find_scope(is_rooted, path)?;
        Ok(self.scopes.member(scope, name, space))
    }

    #[cold]
    pub(super) fn redefinition<T>(&mut self, name: Ident) -> Checked<T> {
        let text = self.unit.name(name.symbol);
        refuse!(self, Code::Redefinition, name.span, "redefinition of `{text}`")
    }

    #[cold]
    pub(super) fn undeclared<T>(&mut self, name: Ident) -> Checked<T> {
        self.unless_lost(name.symbol)?;
        let text = self.unit.name(name.symbol);
        let error = Diagnostic::error(
            Code::Undeclared,
            name.span,
            format!("undeclared identifier `{text}`"),
        );
        if self.diagnostics.error_count() >= limits::ERRORS
            || self.body.undeclared.contains(&name.symbol)
        {
            return Err(Reported);
        }
        self.body.undeclared.push(name.symbol);
        let declared = self.scopes.bindings.iter().rev().map(|it| self.bytes(Symbol(it.slot / 2)));
        let intrinsics = crate::hir::INTRINSICS.iter().map(|row| row.name.as_bytes());
        let error = match self.bytes(name.symbol) {
            b"and" | b"or" | b"select" | b"_Static_assert" | b"_Pragma"
                if self.dialect.is_fxc() =>
            {
                error.with_help("FXC's HLSL lacks this; `--hlsl 2021` has it")
            }
            _ => describe::suggest(error, &text, declared.chain(intrinsics)),
        };
        Err(self.report(error))
    }
}
