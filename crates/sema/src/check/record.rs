//! Structs, classes and interfaces.

use ferrofx_base::{Code, Name, Span, Symbol};
use ferrofx_ir::types::{Field, InterfaceId, InterfaceType, Struct, StructId, Type, TypeId};

use super::named::Named;
use super::scope::{Entity, NameKind, ScopeId};
use super::{Checked, Checker, Reported, refuse};
use crate::hir::{Declaration, FunctionId, Modifiers, Owner, StructDetails};
use ferrofx_syntax::ast::{self, Declarator, Item, RecordKind};

#[derive(Clone)]
pub(super) struct RecordFacts {
    pub scope: ScopeId,
    pub components: u64,
    /// How deep its fields and bases nest.
    pub depth: usize,
    pub contains_objects: bool,
    pub progress: Progress,
    /// Its own and its bases', as indices into the checker's.
    pub bit_fields: Vec<u32>,
    /// Whether it has any at any depth.
    pub has_bit_fields: bool,
}

impl RecordFacts {
    /// Of a built-in struct, before its fields are added.
    pub fn complete(scope: ScopeId) -> RecordFacts {
        RecordFacts {
            scope,
            components: 0,
            depth: 1,
            contains_objects: false,
            progress: Progress::Complete,
            bit_fields: Vec::new(),
            has_bit_fields: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// It has only a name.
    Declared,
    /// Its members are being checked.
    Open,
    Complete,
    /// An instance of a template whose members have errors.
    Failed,
}

type Bases = (Option<StructId>, Vec<InterfaceId>);

/// What the members of a struct leave for its end.
pub(super) struct Members<'a> {
    bodies: Vec<(FunctionId, &'a ast::Function)>,
    pub outcome: Checked<()>,
}

impl Default for Members<'_> {
    fn default() -> Self {
        Members { bodies: Vec::new(), outcome: Ok(()) }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn record(&mut self, id: ast::RecordId) -> Checked<TypeId> {
        let record = &self.ast[id];
        if record.scopes.is_empty() {
            return self.record_here(record);
        }
        let scope = self.find_scope(false, &self.ast[record.scopes])?;
        if let Some(name) = record.name
            && (self.scopes.is_in_block()
                || self.scopes.own_member(scope, name.symbol, NameKind::Types).is_none())
        {
            return self.not_declared_there(name);
        }
        let outer = self.scopes.enter(scope);
        let ty = self.record_here(record);
        self.scopes.enter(outer);
        ty
    }

    fn record_here(&mut self, record: &'a ast::Record) -> Checked<TypeId> {
        let mut declared = None;
        if let Some(name) = record.name
            && let Some(old) = self.scopes.declared_here(name.symbol, NameKind::Types)
        {
            match old {
                Entity::Type(old) if record.is_forward => return Ok(old.ty),
                Entity::Type(Named { ty, alias: None, .. })
                    if let Some(id) = self.undefined_record(ty) =>
                {
                    declared = Some(id)
                }
                _ => return self.redefinition(name),
            }
        }
        let name = record.name.map(|name| self.qualify(name.symbol));
        let ty = match record.kind {
            RecordKind::Interface => self.interface(record, name),
            RecordKind::Struct | RecordKind::Class => self.structure(record, name, declared),
        };
        if let (Err(_), Some(name)) = (ty, record.name) {
            self.scopes.bind(name.symbol, NameKind::Types, Entity::Error);
        }
        ty
    }

    fn name_record(&mut self, record: &ast::Record, ty: Type) -> TypeId {
        let ty = self.unit.types_mut().intern(ty);
        if let Some(name) = record.name {
            self.note_type_definition(ty.into(), name.span);
            self.scopes.bind(name.symbol, NameKind::Types, Entity::Type(ty.into()));
        }
        ty
    }

    fn interface(&mut self, record: &ast::Record, name: Option<Symbol>) -> Checked<TypeId> {
        if !record.bases.is_empty() {
            return refuse!(
                self,
                Code::BaseOfInterface,
                record.span,
                "an interface cannot have a base"
            );
        }
        let text = name.map_or(Name::default(), |name| self.unit.name(name));
        let id = self.unit.types_mut().interfaces.push(InterfaceType { name: text });
        let scope = self.scopes.add_scope(name, None);
        self.interface_scopes.push(scope);
        let ty = self.name_record(record, Type::Interface(id));
        for member in &self.ast[record.members] {
            match member {
                Item::Error => return Err(Reported),
                Item::Ignored => continue,
                _ => {}
            }
            let Item::Function(function) = *member else {
                return refuse!(
                    self,
                    Code::FieldInInterface,
                    record.span,
                    "an interface can only have methods"
                );
            };
            let syntax = &self.ast[function];
            if syntax.body.is_some() {
                return refuse!(
                    self,
                    Code::BodyInInterface,
                    syntax.name.span,
                    "an interface's method has no body"
                );
            }
            self.declare_function(syntax, Owner::Interface(id), Some(scope))?;
        }
        Ok(ty)
    }

    pub(super) fn bases(&mut self, record: &ast::Record) -> Checked<Bases> {
        let (mut base, mut interfaces) = (None, Vec::new());
        for &spec in &self.ast[record.bases] {
            let (ty, span) = (self.resolve(spec)?.ty, self.ast[spec].span);
            match self.unit.types.get(ty) {
                Type::Struct(_) if base.is_some() => {
                    return refuse!(
                        self,
                        Code::SeveralBases,
                        span,
                        "only one base can be a struct or class"
                    );
                }
                Type::Struct(id)
                    if self.records[id].progress != Progress::Complete
                        && !self.dialect.is_fxc() =>
                {
                    return refuse!(self, Code::BadBase, span, "a struct cannot be its own base");
                }
                Type::Struct(id) => {
                    base = Some(id);
                    interfaces.extend_from_slice(&self.unit.types.structs[id].interfaces);
                }
                Type::Interface(id) if interfaces.contains(&id) => {}
                Type::Interface(id) => interfaces.push(id),
                _ => {
                    return refuse!(
                        self,
                        Code::BadBase,
                        span,
                        "a base is a struct, class or interface"
                    );
                }
            }
        }
        Ok((base, interfaces))
    }

    /// A struct without a name: what qualifies its members, and its own name, which is empty unless it is nested.
    fn unnamed(&mut self) -> (Symbol, Name) {
        let plain = self.unit.intern(b"<unnamed>");
        let full = self.qualify(plain);
        (full, if full == plain { Name::default() } else { self.unit.name(full) })
    }

    fn structure(
        &mut self,
        record: &'a ast::Record,
        name: Option<Symbol>,
        declared: Option<StructId>,
    ) -> Checked<TypeId> {
        // In the newer dialects a struct may be an argument of its own base, so it is declared first.
        let early_bases = self.dialect.is_fxc().then(|| self.bases(record)).transpose()?;
        let (qualifier, text) = match name {
            Some(name) => (name, self.unit.name(name)),
            None => self.unnamed(),
        };
        let id = declared.unwrap_or_else(|| self.declare_record(record.kind, qualifier, text));
        let ty = self.name_record(record, Type::Struct(id));
        if record.is_forward {
            return Ok(ty);
        }
        let bases = early_bases.map_or_else(|| self.bases(record), Ok)?;
        self.open_record(id, bases);
        self.unit.structs[id].fields.reserve(record.members.len());
        let (outer, mut members) = (self.scopes.enter(self.records[id].scope), Members::default());
        self.ast[record.members]
            .iter()
            .for_each(|member| self.add_member(id, record, member, &mut members));
        let outcome = self.close_record(id, record, members);
        self.scopes.enter(outer);
        // An editor wants the other members of a struct while one is being typed.
        if self.recorder.is_some() { Ok(ty) } else { outcome.map(|()| ty) }
    }

    /// Declares a struct in the namespace around whatever mentions it.
    #[cold]
    pub(super) fn declare_in_passing(&mut self, name: ast::Ident) {
        self.leave_cache();
        let namespace = self.scopes.namespace_around(self.scopes.current());
        let (blocks, outer) = (self.scopes.suspend_blocks(), self.scopes.enter(namespace));
        let qualified = self.qualify(name.symbol);
        let id = self.declare_record(RecordKind::Struct, qualified, self.unit.name(qualified));
        let ty = self.unit.types.id_of_struct(id);
        self.scopes.bind(name.symbol, NameKind::Types, Entity::Type(ty.into()));
        self.scopes.enter(outer);
        self.scopes.resume_blocks(blocks);
    }

    /// `qualifier` is what the names of its members start with.
    pub(super) fn declare_record(
        &mut self,
        kind: RecordKind,
        qualifier: Symbol,
        name: Name,
    ) -> StructId {
        let types = self.unit.types_mut();
        let id = types.structs.push(Struct {
            name,
            is_class: kind == RecordKind::Class,
            ..Struct::default()
        });
        types.intern(Type::Struct(id));
        self.unit.structs.push(StructDetails::default());
        self.records.push(RecordFacts {
            scope: self.scopes.add_scope(Some(qualifier), None),
            components: 0,
            depth: 1,
            contains_objects: false,
            progress: Progress::Declared,
            bit_fields: Vec::new(),
            has_bit_fields: false,
        })
    }

    pub(super) fn open_record(&mut self, id: StructId, (base, interfaces): Bases) {
        let record = &mut self.unit.types_mut().structs[id];
        (record.base, record.interfaces) = (base, interfaces);
        self.records[id].progress = Progress::Open;
        let Some(base) = base else { return };
        let RecordFacts { scope, depth, ref bit_fields, has_bit_fields, .. } = self.records[base];
        let inherited = (depth + 1, bit_fields.clone(), has_bit_fields);
        let facts = &mut self.records[id];
        (facts.depth, facts.bit_fields, facts.has_bit_fields) = inherited;
        self.scopes.set_base(facts.scope, Some(scope));
        self.unit[base].fields.clone().into_iter().for_each(|field| self.add_field(id, field));
    }

    pub(super) fn add_member(
        &mut self,
        id: StructId,
        record: &ast::Record,
        member: &Item,
        members: &mut Members<'a>,
    ) {
        members.outcome = members.outcome.and(match *member {
            Item::Error => Err(Reported),
            Item::Decl(decl) => self.member_declaration(id, decl).inspect_err(|_| {
                let declarators = &self.ast[self.ast[decl].declarators];
                self.lost_names.extend(declarators.iter().map(|it| it.name.symbol));
            }),
            Item::Function(function) => {
                let syntax = &self.ast[function];
                self.declare_method(id, syntax).map(|method| members.bodies.push((method, syntax)))
            }
            Item::Template(template) => self.template(template, Some(id)),
            Item::Directive(directive) => self.directive(directive),
            Item::Ignored | Item::Needs(_) => Ok(()),
            _ => refuse!(self, Code::Syntax, record.span, "a struct has only fields and methods"),
        });
    }

    /// Bodies come last, so that a method can use the members after it.
    pub(super) fn close_record(
        &mut self,
        id: StructId,
        record: &ast::Record,
        members: Members<'a>,
    ) -> Checked<()> {
        let (ty, Members { bodies, outcome }) = (self.unit.types.id_of_struct(id), members);
        self.records[id].progress = Progress::Complete;
        self.within_limits(ty, record.span)?;
        let fields = self.unit[id].fields.iter().map(|field| Field {
            name: self.unit.name(field.name),
            ty: field.ty,
            alias: field.alias.map(|alias| self.unit.name(alias)),
            semantic: field.semantic.map(|semantic| self.unit.name(semantic)),
            offset: self.unit.vulkan(field.vulkan).and_then(|it| it.offset),
        });
        self.unit.types_mut().structs[id].fields = fields.collect();
        for (method, syntax) in bodies {
            if self.unit[method].body.is_some() && syntax.body.is_some() {
                return self.redefinition(syntax.name);
            }
            match self.templates.is_instantiating() {
                true => self.defer_body(method, syntax),
                false => self.define_function(method, syntax),
            }
        }
        outcome.and_then(|()| self.implement_interfaces(id, record.span))
    }

    fn declare_method(&mut self, id: StructId, syntax: &ast::Function) -> Checked<FunctionId> {
        if self.bytes(syntax.name.symbol) == b"operator T" {
            self.warn(
                Code::Advice,
                syntax.name.span,
                "as in DXC, a cast takes the fields, and never calls this operator",
            );
        }
        let is_static = self.ast[syntax.result].modifiers.contains(Modifiers::STATIC);
        let owner = if is_static { Owner::Static(id) } else { Owner::Struct(id) };
        let method = self.declare_function(syntax, owner, Some(self.records[id].scope));
        match method {
            Ok(method) => self.unit.structs[id].methods.push(method),
            Err(_) => drop(self.lost_names.insert(syntax.name.symbol)),
        }
        method
    }

    fn member_declaration(&mut self, id: StructId, decl: ast::DeclId) -> Checked<()> {
        let decl = self.ast[decl];
        let named =
            if decl.is_typedef { self.resolve_lazily(decl.ty) } else { self.resolve(decl.ty) }?;
        if decl.declarators.is_empty()
            && !self.dialect.is_fxc()
            && let ast::TypeSpecKind::Record(inner) = self.ast[decl.ty].kind
            && self.ast[inner].name.is_none()
        {
            return self.anonymous_member(id, named, self.ast[inner].span);
        }
        self.ast[decl.declarators].iter().try_for_each(|declarator| {
            if decl.is_typedef {
                self.typedef(named, declarator)
            } else if named.modifiers.contains(Modifiers::STATIC) {
                self.global(named, declarator)
            } else {
                self.declare_field(id, named, declarator)?;
                self.field_attributes(id, decl.attributes)
            }
        })
    }

    fn declare_field(
        &mut self,
        id: StructId,
        named: Named,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (name, span) = (declarator.name, declarator.name.span);
        let forbidden = Modifiers::CONST
            | Modifiers::UNIFORM
            | Modifiers::EXTERN
            | Modifiers::SHARED
            | Modifiers::GROUPSHARED
            | Modifiers::INLINE
            | Modifiers::IN
            | Modifiers::OUT;
        self.forbid(named.modifiers & forbidden, "a field", span)?;
        self.forbid_string(named.ty, "a field", span)?;
        match self.unit.types.get(self.innermost(named.ty).0) {
            Type::Void => {
                return refuse!(self, Code::VoidVariable, span, "a field cannot be `void`");
            }
            Type::Interface(_) => {
                return refuse!(self, Code::InterfaceField, span, "a field cannot be an interface");
            }
            Type::Struct(inner) if self.records[inner].progress != Progress::Complete => {
                return refuse!(self, Code::Syntax, span, "a struct cannot contain itself");
            }
            _ if declarator.init.is_some() => {
                return refuse!(
                    self,
                    Code::MisplacedInitialiser,
                    span,
                    "a field cannot have an initial value"
                );
            }
            _ => {}
        }
        let scope = self.records[id].scope;
        if self.scopes.own_member(scope, name.symbol, NameKind::Values).is_some() {
            return self.redefinition(name);
        }
        let ty = self.sized_array(named.ty, declarator.dimensions, span)?;
        if let Some(&ast::Specifier::Width(width)) = self.ast[declarator.specifiers].first() {
            return self.declare_bit_field(id, Named { ty, ..named }, name, width);
        }
        let specifiers = self.specifiers(declarator.specifiers)?;
        let index = self.unit[id].fields.len() as u32;
        self.payload_field(id, index, declarator.specifiers);
        self.scopes.bind_member(scope, name.symbol, NameKind::Values, Entity::Field(index));
        let field = Declaration {
            semantic: specifiers.semantic,
            registers: specifiers.registers,
            ..Declaration::plain(name, Named { ty, ..named })
        };
        self.add_field(id, field);
        Ok(())
    }

    pub(super) fn add_field(&mut self, id: StructId, field: Declaration) {
        let (components, depth) = (self.count(field.ty), self.depth(field.ty) + 1);
        let contains_objects = self.contains_objects(field.ty);
        let has_bit_fields = !self.newer.bit_fields.is_empty() && self.has_bit_fields(field.ty);
        let facts = &mut self.records[id];
        facts.has_bit_fields |= has_bit_fields;
        facts.components += components;
        facts.depth = facts.depth.max(depth);
        facts.contains_objects |= contains_objects;
        self.unit.structs[id].fields.push(field);
    }

    /// For the field that was added last.
    #[inline]
    fn field_attributes(&mut self, id: StructId, list: ast::List<ast::Attribute>) -> Checked<()> {
        let vulkan = self.vulkan_attributes(list, super::vulkan::Site::Field)?;
        if let Some(field) = self.unit.structs[id].fields.last_mut() {
            field.vulkan = vulkan;
        }
        Ok(())
    }

    pub(super) fn field_index(&self, id: StructId, name: Symbol) -> Option<u32> {
        match self.scopes.member(self.records[id].scope, name, NameKind::Values)? {
            Entity::Field(index) => Some(index),
            _ => None,
        }
    }

    fn implement_interfaces(&mut self, id: StructId, span: Span) -> Checked<()> {
        for interface in self.unit.types.structs[id].interfaces.clone() {
            for wanted in self.unit.functions.ids() {
                if self.unit[wanted].owner != Owner::Interface(interface) {
                    continue;
                }
                let Some(found) = self.implementation(id, wanted) else {
                    let name = self.unit.name(self.unit[wanted].result.name);
                    let owner = &self.unit.types.interfaces[interface].name;
                    return refuse!(
                        self,
                        Code::MethodNotImplemented,
                        span,
                        "this class lacks `{owner}::{name}`"
                    );
                };
                self.unit.structs[id].implementations.push((wanted, found));
            }
        }
        Ok(())
    }

    fn implementation(&self, id: StructId, wanted: FunctionId) -> Option<FunctionId> {
        let wanted = &self.unit[wanted];
        let lineage = std::iter::successors(Some(id), |&id| self.unit.types.structs[id].base);
        lineage.flat_map(|id| &self.unit[id].methods).copied().find(|&method| {
            let method = &self.unit[method];
            (method.result.name, method.result.ty) == (wanted.result.name, wanted.result.ty)
                && matches!(method.owner, Owner::Struct(_))
                && self.same_parameters(method, wanted)
        })
    }
}
