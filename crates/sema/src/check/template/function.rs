//! Instances of function templates, and the bodies that wait until something calls them.

use ferrofx_base::{Code, Name, Span, limits};
use ferrofx_ir::types::StructId;
use ferrofx_syntax::ast::{self, Ident, Item};

use super::{Arguments, Source, TemplateArgument, TemplateId};
use crate::check::named::Named;
use crate::check::newer::Candidate;
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::{Function, FunctionId, Modifiers, Owner};

#[derive(Clone)]
pub(super) struct LazyBody {
    syntax: ast::Function,
    scope: ScopeId,
    horizon: Option<usize>,
    /// The instance that it is, or is a method of.
    instance: Option<Name>,
    origin: Option<(TemplateId, Arguments)>,
}

/// A type that arguments are deduced from. A literal's yields to any other.
#[derive(Clone, Copy)]
pub(in crate::check) struct Given {
    pub named: Named,
    pub is_literal: bool,
}

impl Checker<'_> {
    /// `home` is where calls find it.
    pub(super) fn function_template(
        &mut self,
        source: Source,
        function: ast::FunctionId,
        home: ScopeId,
        record: Option<StructId>,
    ) -> Checked<()> {
        let syntax = &self.ast[function];
        let (name, arguments) = self.ast.split_name(syntax.name);
        if arguments.is_some() {
            return refuse!(
                self,
                Code::Syntax,
                name.span,
                "a function has no partial specialisations; overload it"
            );
        }
        let owner = match record {
            Some(id) if self.ast[syntax.result].modifiers.contains(Modifiers::STATIC) => {
                Owner::Static(id)
            }
            Some(id) => Owner::Struct(id),
            None if syntax.scopes.is_empty() => Owner::None,
            None => match self.templates_in(home, name).first() {
                Some(&declared) => self.templates.list[declared].owner,
                None => return self.not_declared_there(name),
            },
        };
        let id = self.add_template(name, source, home, owner);
        self.add_candidate(home, name, Candidate::Template(id))
    }

    /// The inner template of `template <class T> template <class U> void S<T>::f(U) {}`.
    pub(super) fn member_template(
        &mut self,
        id: ast::TemplateId,
        home: ScopeId,
        scope: ScopeId,
    ) -> Checked<()> {
        match self.ast[id].item {
            Item::Function(function) if self.ast[id].parameters.is_empty() => {
                self.specialise_function(function, home)
            }
            Item::Function(function) => {
                self.function_template(Source { syntax: id, scope }, function, home, None)
            }
            _ => refuse!(
                self,
                Code::NotImplemented,
                self.ast[id].span,
                "not implemented: a template outside its struct, other than a method"
            ),
        }
    }

    fn templates_in(&self, scope: ScopeId, name: Ident) -> Vec<TemplateId> {
        let templates =
            self.extra_candidates(scope, name.symbol).iter().filter_map(|it| match *it {
                Candidate::Template(id) => Some(id),
                Candidate::Function(_) => None,
            });
        templates.collect()
    }

    fn function_syntax(&self, template: TemplateId) -> Checked<ast::Function> {
        match self.ast[self.templates.list[template].definition.syntax].item {
            Item::Function(function) => Ok(self.ast[function]),
            _ => Err(Reported),
        }
    }

    /// The instance for arguments of these types, and its rank. It reports why there is none.
    pub fn deduce_function(
        &mut self,
        template: TemplateId,
        explicit: &[TemplateArgument],
        given: &[Given],
        result: Option<Named>,
        span: Span,
    ) -> Checked<(FunctionId, u32)> {
        let (source, syntax) =
            (self.templates.list[template].definition, self.function_syntax(template)?);
        let mut deduction = self.deduction(source, explicit);
        for is_weak in [false, true] {
            deduction.is_weak = is_weak;
            for (parameter, given) in self.ast[syntax.parameters].iter().zip(given) {
                if given.is_literal == is_weak {
                    let pattern =
                        ast::TemplateArgument::Type(parameter.ty, parameter.declarator.dimensions);
                    self.match_argument(
                        &mut deduction,
                        pattern,
                        TemplateArgument::Type(given.named),
                    );
                }
            }
        }
        if let Some(result) = result {
            let pattern = ast::TemplateArgument::Type(syntax.result, syntax.dimensions);
            self.match_argument(&mut deduction, pattern, TemplateArgument::Type(result));
        }
        if deduction.has_conflict {
            let types = self.spell_all(given.iter().map(|it| it.named.ty));
            return refuse!(
                self,
                Code::NoMatchingOverload,
                span,
                "`({types})` gives two meanings to one parameter of this template"
            );
        }
        Ok((self.function_instance(template, &deduction.found, span)?, deduction.rank))
    }

    fn function_instance(
        &mut self,
        template: TemplateId,
        given: &[Option<TemplateArgument>],
        span: Span,
    ) -> Checked<FunctionId> {
        let source = self.templates.list[template].definition;
        let (scope, arguments) = self.substitute(source, given, span)?;
        let key = self.instance_key(template, &arguments);
        if let Some(&Entity::Function(known)) = self.templates.instances.get(&key) {
            return Ok(known);
        }
        let (syntax, owner) =
            (self.function_syntax(template)?, self.templates.list[template].owner);
        let id = self.detached(Source { scope, ..source }, span, |this| {
            let function = this.signature(&syntax, owner)?;
            let id = this.add_function(function, None);
            this.unit.instances.insert(id);
            this.function_attributes(id, syntax.attributes).map(|()| id)
        })?;
        let (horizon, instance) = (
            Some(self.templates.list[template].horizon),
            Some(self.spell_instance(template, &arguments)),
        );
        let body =
            LazyBody { syntax, scope, horizon, instance, origin: Some((template, arguments)) };
        self.templates.bodies.insert(id, body);
        self.add_instance(key, Entity::Function(id), span).map(|()| id)
    }

    /// `template <> float f<float>(float x) {}`, or a method of one instance of a struct.
    pub(super) fn specialise_function(
        &mut self,
        function: ast::FunctionId,
        home: ScopeId,
    ) -> Checked<()> {
        let (name, written) = self.ast.split_name(self.ast[function].name);
        let templates = self.templates_in(home, name);
        if templates.is_empty() && written.is_none() {
            return self.function(function);
        }
        let explicit = self.arguments_of(self.ast[function].name)?;
        let (syntax, outer) =
            (ast::Function { name, ..self.ast[function] }, self.scopes.enter(home));
        let mut best = None::<(FunctionId, Function, u32)>;
        for template in templates {
            let Ok(own) = self.signature(&syntax, self.templates.list[template].owner) else {
                break;
            };
            let written =
                own.parameters.ids().map(|id| &self.unit[id]).filter(|it| it.name != self.this);
            let named = |it: &crate::hir::Declaration| Named { alias: it.alias, ..it.ty.into() };
            let given: Vec<_> =
                written.map(|it| Given { named: named(it), is_literal: false }).collect();
            let result = Some(named(&own.result));
            if let Some((id, rank)) = self
                .quietly(|it| it.deduce_function(template, &explicit, &given, result, name.span))
                && self.same_parameters(&self.unit[id], &own)
                && best.is_none_or(|best| rank > best.2)
            {
                best = Some((id, own, rank));
            }
        }
        self.scopes.enter(outer);
        let Some((id, own, _)) = best else {
            let text = self.unit.name(name.symbol);
            return refuse!(
                self,
                Code::NoMatchingOverload,
                name.span,
                "this is no specialisation of a template `{text}`"
            );
        };
        if self
            .templates
            .bodies
            .get(&id)
            .is_some_and(|it| it.origin.is_none() && it.syntax.body.is_some())
        {
            return self.redefinition(name);
        }
        self.redeclare_function(id, own, &syntax)?;
        let horizon = Some(self.unit.functions.len());
        self.templates
            .bodies
            .insert(id, LazyBody { syntax, scope: home, horizon, instance: None, origin: None });
        self.want_body(id);
        Ok(())
    }

    /// Defines a method of an instance, whose text sees the names of `scope`.
    pub(super) fn outer_method(
        &mut self,
        function: ast::FunctionId,
        home: ScopeId,
        scope: ScopeId,
    ) -> Checked<()> {
        let syntax = &self.ast[function];
        let Some(Entity::Function(last)) =
            self.scopes.own_member(home, syntax.name.symbol, NameKind::Values)
        else {
            return self.not_declared_there(syntax.name);
        };
        self.scopes.enter(scope);
        let own = self.signature(syntax, self.unit[last].owner)?;
        let Some(id) =
            self.overloads_from(last).find(|&it| self.same_parameters(&self.unit[it], &own))
        else {
            return self.not_declared_there(syntax.name);
        };
        // A specialisation may have given it a body.
        if self.unit[id].body.is_none() {
            self.redeclare_function(id, own, syntax)?;
            self.defer_body(id, syntax);
        }
        Ok(())
    }

    /// Keeps a method of an instance until something calls it.
    pub fn defer_body(&mut self, id: FunctionId, syntax: &ast::Function) {
        let (horizon, instance) = (self.templates.horizon, self.templates.current.clone());
        let body = LazyBody {
            syntax: *syntax,
            scope: self.scopes.current(),
            horizon,
            instance,
            origin: None,
        };
        self.templates.bodies.insert(id, body);
    }

    /// Notes a call.
    pub fn want_body(&mut self, id: FunctionId) {
        if self.templates.bodies.contains_key(&id) {
            self.leave_cache();
            self.templates.wanted.push((id, self.templates.depth + 1));
        }
    }

    /// After the whole file: checks each body that is called, and those that these call.
    pub fn finish_instances(&mut self) {
        let (mut records, mut functions) = (0, 0);
        let first_expr = self.unit.exprs.len();
        while !self.templates.is_exhausted {
            if let Some(&id) = self.templates.completed.get(records) {
                records += 1;
                // The error is in the list, and the next instance may have another.
                let _ = self.define_outer_members(id);
            } else if let Some(&(id, depth)) = self.templates.wanted.get(functions) {
                functions += 1;
                let span = self.unit[id].result.span;
                if depth > limits::TEMPLATE_DEPTH {
                    self.exhaust(span, limits::TEMPLATE_DEPTH, "instances within one another");
                } else if self.unit.exprs.len() - first_expr > limits::TEMPLATE_EXPRESSIONS {
                    self.exhaust(span, limits::TEMPLATE_EXPRESSIONS, "expressions");
                } else if self.unit[id].body.is_none() {
                    self.templates.depth = depth;
                    self.define_lazy_body(id);
                }
            } else {
                break;
            }
        }
    }

    fn define_lazy_body(&mut self, id: FunctionId) {
        let Some(body) = self.templates.bodies.get(&id).cloned() else { return };
        let Some(body) = (if body.syntax.body.is_some() {
            Some(body)
        } else {
            self.later_definition(id, &body)
        }) else {
            return;
        };
        (self.templates.horizon, self.templates.current) = (body.horizon, body.instance);
        let outer = self.scopes.enter(body.scope);
        self.define_function(id, &body.syntax);
        self.scopes.enter(outer);
        (self.templates.horizon, self.templates.current) = (None, None);
    }

    /// The body for an instance of a prototype: that of the template whose instance has the same signature.
    fn later_definition(&mut self, id: FunctionId, prototype: &LazyBody) -> Option<LazyBody> {
        let (template, arguments) = prototype.origin.as_ref()?;
        let (name, given) =
            (prototype.syntax.name, arguments.iter().copied().map(Some).collect::<Vec<_>>());
        for other in self.templates_in(self.templates.list[*template].home, name) {
            if self.function_syntax(other).is_ok_and(|it| it.body.is_some())
                && let Some(twin) =
                    self.quietly(|this| this.function_instance(other, &given, name.span))
                && self.same_parameters(&self.unit[id], &self.unit[twin])
            {
                self.unit.functions[id].parameters = self.unit[twin].parameters;
                return self.templates.bodies.get(&twin).cloned();
            }
        }
        None
    }
}
