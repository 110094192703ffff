//! From a template and its arguments to an instance.

use super::{Arguments, Identity, InstanceKey, Source, TemplateArgument, TemplateId};
use crate::check::named::MAJORITY;
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::variable::DeclarationSite;
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::Modifiers;
use ferrofx_base::{Code, Name, Span, limits};
use ferrofx_ir::types::{Majority, Type, TypeId};
use ferrofx_syntax::ast::{self, Ident, Item, TypeSpecKind};
use smallvec::SmallVec;

/// The levels of nesting that a chain of aliases and variables takes of the stack before the next is postponed.
const CHAIN_NESTING: usize = 32;

impl Checker<'_> {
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
            // An instance of a variable hides its own template.
            (_, Some(_)) if kind == NameKind::Values && scope.is_none() => {
                let each = self
                    .scopes
                    .outwards(self.scopes.current())
                    .map(|it| self.scopes.member(it, plain.symbol, kind));
                each.flatten().find(|it| matches!(it, Entity::Template(_)))
            }
            (_, Some(_)) => self.scopes.find_in(scope, plain.symbol, kind),
            (Some(Entity::Template(_)), None) => found,
            _ => return Ok(found),
        };
        let template = self.as_template(entity, plain)?;
        let given = self.arguments_of(name)?;
        self.instance(template, &given, name.span).map(Some)
    }

    /// `std::is_same<A, B>::value`, and that of `true_type` and `false_type`, unless the source has declared its own.
    pub fn builtin_trait(&mut self, path: &[Ident], member: Ident) -> Option<Checked<bool>> {
        let &[scope, written] = path else { return None };
        let name = self.ast.split_name(written).0.symbol;
        let own =
            self.scopes.find(scope.symbol, NameKind::Types).and_then(|it| self.scope_of_entity(it));
        if [scope.symbol, member.symbol].map(|it| self.bytes(it)) != [&b"std"[..], b"value"]
            || own.is_some_and(|it| self.scopes.member(it, name, NameKind::Types).is_some())
        {
            return None;
        }
        Some(match self.bytes(name) {
            b"true_type" => Ok(true),
            b"false_type" => Ok(false),
            b"is_same" => self.arguments_of(written).and_then(|arguments| match arguments[..] {
                [a @ TemplateArgument::Type(_), b @ TemplateArgument::Type(_)] => {
                    Ok(self.identity(a) == self.identity(b))
                }
                _ => refuse!(
                    self,
                    Code::NoMatchingOverload,
                    written.span,
                    "`is_same` takes two types"
                ),
            }),
            _ => return None,
        })
    }

    /// The arguments that are written after a name.
    pub fn arguments_of(&mut self, name: Ident) -> Checked<Arguments> {
        let written = self.ast.split_name(name).1.unwrap_or_default();
        self.ast[written].iter().map(|&argument| self.template_argument(argument)).collect()
    }

    fn template_argument(&mut self, argument: ast::TemplateArgument) -> Checked<TemplateArgument> {
        match argument {
            ast::TemplateArgument::Type(spec, dimensions) => {
                if let TypeSpecKind::Named(path) = self.ast[spec].kind
                    && self.ast.split_name(path.name).1.is_none()
                    && let Some(Entity::Template(id)) = self.find_path(
                        path.is_rooted,
                        &self.ast[path.scopes],
                        path.name.symbol,
                        NameKind::Types,
                    )?
                {
                    return Ok(TemplateArgument::Template(id));
                }
                let named = self.resolve_lazily(spec)?;
                let ty = self.any_array(named.ty, dimensions, self.ast[spec].span)?;
                Ok(TemplateArgument::Type(Named { ty, ..named }))
            }
            ast::TemplateArgument::Value(value) => self
                .integer_constant(value, "a template's argument")
                .map(|(ty, number)| TemplateArgument::Value(ty, number)),
        }
    }

    /// Of a struct, an alias or a variable.
    #[inline(never)]
    pub(super) fn instance(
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
        match self.record_of(self.templates.list[template].first.syntax) {
            Some(record) => {
                let entity = self.declare_instance(template, arguments, record.kind);
                self.add_instance(key, entity, span).map(|()| entity)
            }
            None if !self.templates.is_in_chain => {
                self.chain_of_instances((template, arguments), span)
            }
            None if self.templates.nesting > self.templates.chain_base + CHAIN_NESTING => {
                self.templates.postponed = Some((template, arguments));
                Err(Reported)
            }
            None => self.alias_or_variable(template, &arguments, span),
        }
    }

    /// An alias or a variable may need a long chain of others, as `Factorial<20>` does, and the stack holds only a few.
    /// So one that lies too deep is postponed: all that led to it fails, it is made from here, and they are tried again.
    fn chain_of_instances(
        &mut self,
        first: (TemplateId, Arguments),
        span: Span,
    ) -> Checked<Entity> {
        let outer = (self.templates.is_in_chain, self.templates.chain_base);
        (self.templates.is_in_chain, self.templates.chain_base) = (true, self.templates.nesting);
        let (mut waiting, mut outcome) = (vec![first], Err(Reported));
        while let Some((template, arguments)) = waiting.last() {
            let messages = self.diagnostics.len();
            outcome = self.alias_or_variable(*template, arguments, span);
            match self.templates.postponed.take() {
                Some(_) if waiting.len() == limits::TEMPLATE_DEPTH => {
                    self.exhaust(span, limits::TEMPLATE_DEPTH, "instances within one another");
                    break;
                }
                Some(next) => {
                    self.diagnostics.truncate(messages);
                    waiting.push(next);
                }
                None if outcome.is_ok() => drop(waiting.pop()),
                None => break,
            }
        }
        (self.templates.is_in_chain, self.templates.chain_base) = outer;
        outcome
    }

    fn alias_or_variable(
        &mut self,
        template: TemplateId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Entity> {
        let (source, _) = self.choose_definition(template, arguments, span)?;
        let (Item::Decl(decl), head) = (self.ast[source.syntax].item, self.head(source.syntax)?)
        else {
            return Err(Reported);
        };
        self.detached(source, span, |this| this.declaration(decl, DeclarationSite::Global))?;
        let entity =
            self.scopes.own_member(source.scope, head.name.symbol, head.kind).ok_or(Reported)?;
        self.add_instance(self.instance_key(template, arguments), entity, span).map(|()| entity)
    }

    pub(super) fn add_instance(
        &mut self,
        key: InstanceKey,
        entity: Entity,
        span: Span,
    ) -> Checked<()> {
        self.templates.instances.insert(key, entity);
        if self.templates.instances.len() > limits::TEMPLATE_INSTANCES {
            return Err(self.exhaust(span, limits::TEMPLATE_INSTANCES, "instances"));
        }
        Ok(())
    }

    /// Adds the default arguments, and converts the values.
    pub(super) fn complete_arguments(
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
    pub(super) fn substitute(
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
            (TemplateArgument::Template(id), None) if parameter.is_template => {
                (argument, NameKind::Types, Entity::Template(id))
            }
            _ if parameter.is_template => {
                return refuse!(
                    self,
                    code,
                    span,
                    "argument {ordinal} of this template must be a template"
                );
            }
            (TemplateArgument::Type(mut named), None) => {
                // An instance is shared by all majorities, so it has none of them.
                named.ty = self.with_default_majority(named.ty);
                named.modifiers -= MAJORITY;
                (TemplateArgument::Type(named), NameKind::Types, Entity::Type(named))
            }
            // As a type, a template has its default arguments.
            (TemplateArgument::Template(id), None) => {
                let entity @ Entity::Type(named) = self.instance(id, &[], span)? else {
                    return Err(Reported);
                };
                (TemplateArgument::Type(named), NameKind::Types, entity)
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

    pub(super) fn identity(&self, argument: TemplateArgument) -> Identity {
        match argument {
            TemplateArgument::Template(id) => Identity::Template(id),
            TemplateArgument::Value(_, number) => Identity::Value(number.as_integer()),
            TemplateArgument::Type(Named { mut ty, modifiers, alias }) => {
                if let Some(Type::Matrix { scalar, rows, columns, .. }) = ty.numeric() {
                    ty = TypeId::matrix(scalar, rows, columns, Majority::Column);
                }
                Identity::Type(
                    ty,
                    (modifiers - Modifiers::PRECISE - MAJORITY).bits(),
                    self.enum_alias(alias),
                )
            }
        }
    }

    pub(super) fn instance_key(
        &self,
        template: TemplateId,
        arguments: &[TemplateArgument],
    ) -> InstanceKey {
        (template, arguments.iter().map(|&argument| self.identity(argument)).collect())
    }

    /// As in `S<float, 3>`. Names of names can double at each step, so a long one is cut short.
    pub(super) fn spell_instance(
        &self,
        template: TemplateId,
        arguments: &[TemplateArgument],
    ) -> Name {
        const LONGEST: usize = 200;
        let each = arguments.iter().map(|argument| match *argument {
            TemplateArgument::Type(named) => self.spell(named.ty),
            TemplateArgument::Template(id) => {
                self.unit.name(self.templates.list[id].name.symbol).into()
            }
            TemplateArgument::Value(_, number) => number.as_integer().to_string(),
        });
        let list: String = each.collect::<Vec<_>>().join(", ").chars().take(LONGEST).collect();
        format!("{}<{list}>", self.unit.name(self.templates.list[template].name.symbol)).into()
    }
}
