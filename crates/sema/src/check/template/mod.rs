//! Templates.
//!
//! A template's tree is checked anew for each instance, in a scope that binds its parameters, and detached
//! from the place that asked for it. As in C++, nothing is checked before it is needed:
//!
//! - To name `S<int>` only declares a struct. [`record`] completes it once its members or its size matter.
//! - A call instantiates signatures, to choose among them. The chosen body is checked after the whole file, so
//!   functions that instantiate each other take no stack.
//!
//! An item that uses a template is never cached, as which item made an instance differs from compile to compile.

mod deduce;
mod function;
mod record;

use ferrofx_base::{Code, Diagnostic, IdVec, Name, Span, Symbol, ids, limits};
use ferrofx_ir::types::{Majority, StructId, Type, TypeId};
use ferrofx_syntax::ast::{self, Ident, Item, TypeSpecKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::function::Given;
use super::named::Named;
use super::scope::{Entity, NameKind, ScopeId};
use super::variable::DeclarationSite;
use super::{Checked, Checker, Reported, refuse};
use crate::hir::{FunctionId, Modifiers, Number, Owner};

ids! {
    pub(super) struct TemplateId;
}

#[derive(Clone, Copy)]
pub(super) enum TemplateArgument {
    Type(Named),
    Value(TypeId, Number),
}

pub(super) type Arguments = SmallVec<[TemplateArgument; 2]>;

/// Equal for arguments that make the same instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Type(TypeId, u32, Option<Symbol>),
    Value(i128),
}

type InstanceKey = (TemplateId, SmallVec<[Identity; 2]>);

/// The text of a template, and the scope that it stands in.
#[derive(Clone, Copy)]
struct Source {
    syntax: ast::TemplateId,
    scope: ScopeId,
}

struct Template {
    name: Ident,
    /// Its first declaration, which has the default arguments.
    first: Source,
    definition: Source,
    /// That of a function, and the scope in which calls find it.
    owner: Owner,
    home: ScopeId,
    /// How many functions there were at its definition.
    horizon: usize,
    partial_specialisations: Vec<Source>,
    /// Those defined outside it, as in `template <class T> void S<T>::f() {}`.
    members: Vec<Source>,
}

#[derive(Default)]
pub(super) struct Templates {
    list: IdVec<TemplateId, Template>,
    instances: FxHashMap<InstanceKey, Entity>,
    specialisations: FxHashMap<InstanceKey, Source>,
    records: FxHashMap<StructId, record::Instance>,
    /// Those of `records` whose definitions have been read, in that order.
    completed: Vec<StructId>,
    bodies: FxHashMap<FunctionId, function::LazyBody>,
    /// The functions that are called and may lack their bodies, each with how many instances led to it.
    wanted: Vec<(FunctionId, usize)>,
    /// How many instances led to the current one.
    depth: usize,
    /// The levels of nesting that the open instantiations take on the stack.
    nesting: usize,
    /// While an instance is checked: how many functions its template could see.
    pub horizon: Option<usize>,
    /// The instance that is being checked, for messages.
    pub current: Option<Name>,
    /// Counts the errors that are no mere failure to substitute.
    hard_errors: usize,
    substitutions: usize,
    is_exhausted: bool,
}

impl Templates {
    /// Whether declarations are being made for an instance.
    pub fn is_instantiating(&self) -> bool {
        self.nesting > 0
    }
}

/// What an instantiation takes of the stack by itself, in levels of nesting.
const OWN_NESTING: usize = 6;

/// What a template declares.
struct Head {
    scopes: ast::List<Ident>,
    name: Ident,
    kind: NameKind,
}

impl<'a> Checker<'a> {
    /// Declares a template, or a specialisation or a member of one. `owner` is the struct that it stands in.
    #[inline(never)]
    pub fn template(&mut self, id: ast::TemplateId, owner: Option<StructId>) -> Checked<()> {
        self.leave_cache();
        let (syntax, source) = (&self.ast[id], Source { syntax: id, scope: self.scopes.current() });
        let head = self.head(id)?;
        let scopes = &self.ast[head.scopes];
        let instance = scopes.iter().position(|&it| self.ast.split_name(it).1.is_some());
        if let Some(at) = instance.filter(|_| !syntax.parameters.is_empty()) {
            let template = self.template_named(&scopes[..at], scopes[at], NameKind::Types)?;
            self.templates.list[template].members.push(source);
            return Ok(());
        }
        let scope = self.find_scope(false, scopes)?;
        match syntax.item {
            Item::Function(function) if syntax.parameters.is_empty() => {
                self.specialise_function(function, scope)
            }
            Item::Function(function) => {
                self.function_template(Source { scope, ..source }, function, scope, owner)
            }
            Item::Template(inner) => self.member_template(inner, scope, scope),
            _ if self.ast.split_name(head.name).1.is_some() => self.specialise(source, &head),
            Item::Decl(decl) if !scopes.is_empty() => {
                self.declaration(decl, DeclarationSite::Global)
            }
            _ => self.type_or_variable_template(source, &head),
        }
    }

    fn head(&mut self, id: ast::TemplateId) -> Checked<Head> {
        let mut item = self.ast[id].item;
        while let Item::Template(inner) = item {
            item = self.ast[inner].item;
        }
        match item {
            Item::Function(function) => {
                let ast::Function { scopes, name, .. } = self.ast[function];
                return Ok(Head { scopes, name, kind: NameKind::Values });
            }
            Item::Decl(decl) => match (
                &self.ast[self.ast[decl].declarators],
                self.record_of(id).and_then(|it| it.name),
            ) {
                (&[ast::Declarator { scopes, name, .. }], None) => {
                    let kind =
                        if self.ast[decl].is_typedef { NameKind::Types } else { NameKind::Values };
                    return Ok(Head { scopes, name, kind });
                }
                ([], Some(name)) => {
                    return Ok(Head { scopes: ast::List::EMPTY, name, kind: NameKind::Types });
                }
                _ => {}
            },
            _ => {}
        }
        refuse!(
            self,
            Code::Syntax,
            self.ast[id].span,
            "a template declares one function, struct, alias or variable"
        )
    }

    fn record_of(&self, id: ast::TemplateId) -> Option<&'a ast::Record> {
        let Item::Decl(decl) = self.ast[id].item else { return None };
        let TypeSpecKind::Record(record) = self.ast[self.ast[decl].ty].kind else { return None };
        Some(&self.ast[record]).filter(|it| it.kind != ast::RecordKind::Interface)
    }

    fn add_template(
        &mut self,
        name: Ident,
        source: Source,
        home: ScopeId,
        owner: Owner,
    ) -> TemplateId {
        self.templates.list.push(Template {
            name,
            first: source,
            definition: source,
            owner,
            home,
            horizon: self.unit.functions.len(),
            partial_specialisations: Vec::new(),
            members: Vec::new(),
        })
    }

    fn type_or_variable_template(
        &mut self,
        source: Source,
        &Head { name, kind, .. }: &Head,
    ) -> Checked<()> {
        let is_forward =
            |this: &Self, it: Source| this.record_of(it.syntax).map(|it| it.is_forward);
        match self.scopes.declared_here(name.symbol, kind) {
            None => {
                let id = self.add_template(name, source, source.scope, Owner::None);
                self.scopes.bind(name.symbol, kind, Entity::Template(id));
            }
            Some(Entity::Template(id)) => match (
                is_forward(self, self.templates.list[id].definition),
                is_forward(self, source),
            ) {
                (Some(_), Some(true)) => {}
                (Some(true), Some(false)) => {
                    let template = &mut self.templates.list[id];
                    (template.definition, template.horizon) = (source, self.unit.functions.len());
                }
                _ => return self.redefinition(name),
            },
            Some(_) => return self.redefinition(name),
        }
        Ok(())
    }

    /// Of a struct or a variable.
    fn specialise(&mut self, source: Source, head: &Head) -> Checked<()> {
        let template = self.template_named(&self.ast[head.scopes], head.name, head.kind)?;
        if self.record_of(source.syntax).is_some_and(|it| it.is_forward) {
            return Ok(());
        } else if !self.ast[source.syntax].parameters.is_empty() {
            self.templates.list[template].partial_specialisations.push(source);
            return Ok(());
        }
        let given = self.arguments_of(head.name)?;
        let arguments = self.complete_arguments(template, &given, head.name.span)?;
        let key = self.instance_key(template, &arguments);
        let is_late = match self.templates.instances.get(&key) {
            Some(&Entity::Type(named)) => self.undefined_record(named.ty).is_none(),
            other => other.is_some(),
        };
        if is_late || self.templates.specialisations.insert(key, source).is_some() {
            let name = self.spell_instance(template, &arguments);
            return refuse!(
                self,
                Code::Redefinition,
                head.name.span,
                "`{name}` has already been defined or used"
            );
        }
        Ok(())
    }

    fn template_named(
        &mut self,
        scopes: &[Ident],
        name: Ident,
        kind: NameKind,
    ) -> Checked<TemplateId> {
        let name = self.ast.split_name(name).0;
        let entity = self.find_path(false, scopes, name.symbol, kind)?;
        self.as_template(entity, name)
    }

    /// Within an instance of a struct, the template's name stands for both.
    fn as_template(&mut self, entity: Option<Entity>, name: Ident) -> Checked<TemplateId> {
        match entity {
            Some(Entity::Template(id)) => Ok(id),
            Some(Entity::Type(named)) if let Some(instance) = self.instance_of(named.ty) => {
                Ok(instance.template)
            }
            Some(Entity::Error) => Err(Reported),
            _ => {
                self.unless_lost(name.symbol)?;
                refuse!(
                    self,
                    Code::WrongKindOfName,
                    name.span,
                    "`{}` is not a template",
                    self.unit.name(name.symbol)
                )
            }
        }
    }

    /// What a name that may have template arguments means in `scope`, or without one, here. `found` is what it was
    /// found to mean as a whole. An instance of a struct may be incomplete.
    #[inline(never)]
    pub fn instance_named(
        &mut self,
        found: Option<Entity>,
        scope: Option<ScopeId>,
        name: Ident,
        kind: NameKind,
    ) -> Checked<Option<Entity>> {
        let (plain, written) = self.ast.split_name(name);
        let entity = match (found, written) {
            (_, Some(_)) => self.scopes.find_in(scope, plain.symbol, kind),
            (Some(Entity::Template(_)), None) => found,
            _ => return Ok(found),
        };
        let template = self.as_template(entity, plain)?;
        let given = self.arguments_of(name)?;
        self.instance(template, &given, name.span).map(Some)
    }

    /// The arguments that are written after a name.
    pub fn arguments_of(&mut self, name: Ident) -> Checked<Arguments> {
        let written = self.ast.split_name(name).1.unwrap_or_default();
        self.ast[written].iter().map(|&argument| self.template_argument(argument)).collect()
    }

    fn template_argument(&mut self, argument: ast::TemplateArgument) -> Checked<TemplateArgument> {
        match argument {
            ast::TemplateArgument::Type(spec, dimensions) => {
                let named = self.resolve_lazily(spec)?;
                let ty = self.sized_array(named.ty, dimensions, self.ast[spec].span)?;
                Ok(TemplateArgument::Type(Named { ty, ..named }))
            }
            ast::TemplateArgument::Value(value) => self
                .integer_constant(value, "a template's argument")
                .map(|(ty, number)| TemplateArgument::Value(ty, number)),
        }
    }

    /// Of a struct, an alias or a variable.
    #[inline(never)]
    fn instance(
        &mut self,
        template: TemplateId,
        given: &[TemplateArgument],
        span: Span,
    ) -> Checked<Entity> {
        let arguments = self.complete_arguments(template, given, span)?;
        let key = self.instance_key(template, &arguments);
        if let Some(&entity) = self.templates.instances.get(&key) {
            return Ok(entity);
        }
        let entity = match self.record_of(self.templates.list[template].first.syntax) {
            Some(record) => self.declare_instance(template, arguments, record.kind),
            None => {
                let (source, _) = self.choose_definition(template, &arguments, span)?;
                let (Item::Decl(decl), head) =
                    (self.ast[source.syntax].item, self.head(source.syntax)?)
                else {
                    return Err(Reported);
                };
                self.detached(source, span, |this| {
                    this.declaration(decl, DeclarationSite::Global)
                })?;
                self.scopes.own_member(source.scope, head.name.symbol, head.kind).ok_or(Reported)?
            }
        };
        self.add_instance(key, entity, span).map(|()| entity)
    }

    fn add_instance(&mut self, key: InstanceKey, entity: Entity, span: Span) -> Checked<()> {
        self.templates.instances.insert(key, entity);
        if self.templates.instances.len() > limits::TEMPLATE_INSTANCES {
            return Err(self.exhaust(span, limits::TEMPLATE_INSTANCES, "instances"));
        }
        Ok(())
    }

    /// Adds the default arguments, and converts the values.
    fn complete_arguments(
        &mut self,
        template: TemplateId,
        given: &[TemplateArgument],
        span: Span,
    ) -> Checked<Arguments> {
        let given: SmallVec<[_; 4]> = given.iter().copied().map(Some).collect();
        self.substitute(self.templates.list[template].first, &given, span)
            .map(|(_, arguments)| arguments)
    }

    /// Makes a scope in which the parameters stand for what is given, or else for their defaults.
    fn substitute(
        &mut self,
        source: Source,
        given: &[Option<TemplateArgument>],
        span: Span,
    ) -> Checked<(ScopeId, Arguments)> {
        self.templates.substitutions += 1;
        if self.templates.substitutions > limits::TEMPLATE_SUBSTITUTIONS {
            return Err(self.exhaust(span, limits::TEMPLATE_SUBSTITUTIONS, "substitutions"));
        }
        let parameters = &self.ast[self.ast[source.syntax].parameters];
        if given.len() > parameters.len() {
            let (most, given) = (parameters.len(), given.len());
            return refuse!(
                self,
                Code::NoMatchingOverload,
                span,
                "this template takes {most} argument(s), not {given}"
            );
        }
        let scope = self.scopes.add_layer(source.scope);
        self.detached(Source { scope, ..source }, span, |this| {
            let bind = |(at, parameter)| {
                this.bind_parameter(parameter, at, given.get(at).copied().flatten(), span)
            };
            Ok((scope, parameters.iter().enumerate().map(bind).collect::<Checked<_>>()?))
        })
    }

    fn bind_parameter(
        &mut self,
        parameter: &ast::TemplateParameter,
        at: usize,
        given: Option<TemplateArgument>,
        span: Span,
    ) -> Checked<TemplateArgument> {
        let (ordinal, code) = (at + 1, Code::NoMatchingOverload);
        let argument = match (given, parameter.default) {
            (Some(argument), _) => argument,
            (None, Some(default)) => self.template_argument(default)?,
            (None, None) => {
                return refuse!(self, code, span, "argument {ordinal} of this template is missing");
            }
        };
        let (argument, kind, entity) = match (argument, parameter.ty) {
            (TemplateArgument::Type(named), None) => {
                (argument, NameKind::Types, Entity::Type(named))
            }
            (TemplateArgument::Value(from, number), Some(ty)) => {
                let named = self.resolve(ty)?;
                let (Some(from), Some(Type::Scalar(to))) =
                    (from.numeric_scalar(), named.ty.numeric())
                else {
                    return refuse!(
                        self,
                        code,
                        self.ast[ty].span,
                        "a template's parameter is a type or an integer"
                    );
                };
                let (value, defined_at) =
                    (number.convert(from, to), parameter.name.map_or(0, |it| it.span.start));
                let entity = match self.enum_alias(named.alias) {
                    Some(alias) => Entity::Enumerator { ty: named.ty, value, alias },
                    None => Entity::Constant { ty: named.ty, value, defined_at },
                };
                (TemplateArgument::Value(named.ty, value), NameKind::Values, entity)
            }
            (_, None) => {
                return refuse!(
                    self,
                    code,
                    span,
                    "argument {ordinal} of this template must be a type"
                );
            }
            (_, Some(_)) => {
                return refuse!(
                    self,
                    code,
                    span,
                    "argument {ordinal} of this template must be a number"
                );
            }
        };
        parameter.name.into_iter().for_each(|name| self.scopes.bind(name.symbol, kind, entity));
        Ok(argument)
    }

    fn identity(&self, argument: TemplateArgument) -> Identity {
        match argument {
            TemplateArgument::Value(_, number) => Identity::Value(number.as_integer()),
            TemplateArgument::Type(Named { mut ty, modifiers, alias }) => {
                if let Some(Type::Matrix { scalar, rows, columns, .. }) = ty.numeric() {
                    ty = TypeId::matrix(scalar, rows, columns, Majority::Column);
                }
                Identity::Type(ty, (modifiers - Modifiers::PRECISE).bits(), self.enum_alias(alias))
            }
        }
    }

    fn instance_key(&self, template: TemplateId, arguments: &[TemplateArgument]) -> InstanceKey {
        (template, arguments.iter().map(|&argument| self.identity(argument)).collect())
    }

    /// As in `S<float, 3>`. Names of names can double at each step, so a long one is cut short.
    fn spell_instance(&self, template: TemplateId, arguments: &[TemplateArgument]) -> Name {
        const LONGEST: usize = 200;
        let each = arguments.iter().map(|argument| match *argument {
            TemplateArgument::Type(named) => self.spell(named.ty),
            TemplateArgument::Value(_, number) => number.as_integer().to_string(),
        });
        let list: String = each.collect::<Vec<_>>().join(", ").chars().take(LONGEST).collect();
        format!("{}<{list}>", self.unit.name(self.templates.list[template].name.symbol)).into()
    }

    /// Runs `check` in the scope of `source`, as if no function or buffer were open.
    fn detached<T>(
        &mut self,
        source: Source,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.leave_cache();
        let nesting = self.templates.nesting;
        if self.templates.is_exhausted {
            return Err(Reported);
        } else if nesting > limits::TEMPLATE_NESTING {
            return Err(self.exhaust(span, limits::TEMPLATE_NESTING, "levels of nesting"));
        }
        self.templates.nesting += self.ast[source.syntax].nesting + OWN_NESTING;
        let (blocks, scope) = (self.scopes.suspend_blocks(), self.scopes.enter(source.scope));
        let outer = (
            std::mem::take(&mut self.body),
            self.buffer.take(),
            self.reads_variable,
            self.in_static_initialiser,
        );
        self.in_static_initialiser = false;
        let outcome = check(self);
        (self.body, self.buffer, self.reads_variable, self.in_static_initialiser) = outer;
        self.scopes.enter(scope);
        self.scopes.resume_blocks(blocks);
        self.templates.nesting = nesting;
        outcome
    }

    /// Runs `check`, and takes back its messages if it fails, as a failure to substitute is no error.
    pub fn quietly<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let before = (self.diagnostics.len(), self.late_errors.len(), self.templates.hard_errors);
        let undeclared = self.body.undeclared.len();
        let outcome = check(self).ok();
        if outcome.is_none() && self.templates.hard_errors == before.2 {
            self.diagnostics.truncate(before.0);
            self.late_errors.truncate(before.1);
            self.body.undeclared.truncate(undeclared);
        }
        outcome
    }

    /// Reports a limit, after which nothing more is instantiated.
    #[cold]
    fn exhaust(&mut self, span: Span, limit: usize, what: &str) -> Reported {
        self.templates.hard_errors += 1;
        if !std::mem::replace(&mut self.templates.is_exhausted, true) {
            let message = format!("the templates are past the limit of {limit} {what}");
            self.report(Diagnostic::error(Code::PastLimit, span, message));
        }
        Reported
    }
}
