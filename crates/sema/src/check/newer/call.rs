//! Calls in the newer dialects, where one name may reach several scopes, and templates.

use ferrofx_base::{Code, Diagnostic, Span, Symbol, limits};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident};
use smallvec::SmallVec;

use crate::Referent;
use crate::check::assign::PlaceRoot;
use crate::check::call::Cost;
use crate::check::expr::{Operand, Operands};
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::template::{Given, TemplateArgument, TemplateId};
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::{Declaration, FunctionId, Modifiers, Owner};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::check) enum Candidate {
    Function(FunctionId),
    Template(TemplateId),
}

type Candidates = SmallVec<[Candidate; 4]>;

/// How well a function fits a call. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    cost: Cost,
    /// How many arguments have another type than their parameters, even at no cost.
    inexact: usize,
    is_template: bool,
    generality: u32,
}

impl Checker<'_> {
    pub fn extra_candidates(&self, scope: ScopeId, name: Symbol) -> &[Candidate] {
        self.newer.candidates.get(&(scope, name)).map_or(&[], |it| it)
    }

    pub fn add_candidate(
        &mut self,
        scope: ScopeId,
        name: Ident,
        candidate: Candidate,
    ) -> Checked<()> {
        match self.scopes.own_member(scope, name.symbol, NameKind::Values) {
            None => self.scopes.bind_in(scope, name.symbol, NameKind::Values, Entity::Overloads),
            Some(Entity::Function(_) | Entity::Overloads | Entity::Error) => {}
            Some(_) => return self.redefinition(name),
        }
        let candidates = self.newer.candidates.entry((scope, name.symbol)).or_default();
        candidates.push(candidate);
        if candidates.len() > limits::OVERLOADS {
            let (text, limit) = (self.unit.name(name.symbol), limits::OVERLOADS);
            return refuse!(
                self,
                Code::PastLimit,
                name.span,
                "`{text}` is past the limit of {limit} overloads"
            );
        }
        Ok(())
    }

    fn add_own_candidates(&self, scope: ScopeId, name: Symbol, found: &mut Candidates) {
        if let Some(Entity::Function(last)) = self.scopes.own_member(scope, name, NameKind::Values)
        {
            found.extend(self.overloads_from(last).map(Candidate::Function));
        }
        found.extend_from_slice(self.extra_candidates(scope, name));
    }

    /// Adds those of the scope or of its nearest base that has any, and those of the namespaces that it uses.
    /// Returns whether there were any of the first kind.
    fn add_candidates(&self, scope: ScopeId, name: Symbol, found: &mut Candidates) -> bool {
        let before = found.len();
        let has_own = self.scopes.with_bases(scope).any(|scope| {
            self.add_own_candidates(scope, name, found);
            found.len() > before
        });
        for used in self.scopes.used_namespaces(scope) {
            self.add_own_candidates(used, name, found);
        }
        has_own
    }

    pub fn candidates_in(&self, scope: ScopeId, name: Symbol) -> Candidates {
        let mut found = Candidates::new();
        self.add_candidates(scope, name, &mut found);
        found
    }

    /// Those of the nearest scope, and those in the namespaces of the arguments' types.
    fn visible_candidates(
        &mut self,
        name: Symbol,
        is_declared: bool,
        arguments: &[Operand],
    ) -> Candidates {
        let mut found = Candidates::new();
        if is_declared {
            self.scopes
                .outwards(self.scopes.current())
                .any(|scope| self.add_candidates(scope, name, &mut found));
        }
        let is_free = |it: &Candidate| !matches!(*it, Candidate::Function(id) if self.unit[id].owner != Owner::None);
        let mut has_struct = false;
        if found.iter().all(is_free) {
            for id in arguments
                .iter()
                .filter(|it| it.ty > TypeId::VOID)
                .flat_map(|it| self.lineage(it.ty))
            {
                self.add_own_candidates(
                    self.scopes.namespace_around(self.records[id].scope),
                    name,
                    &mut found,
                );
                has_struct = true;
            }
        }
        // An instance is checked after the whole file, and must not prefer what came after its template.
        if let Some(horizon) = self.templates.horizon.filter(|_| !has_struct && !found.is_empty()) {
            let is_early = |it: &Candidate| !matches!(*it, Candidate::Function(id) if id.0 as usize >= horizon && self.unit[id].owner == Owner::None);
            let early: Candidates = found.iter().copied().filter(is_early).collect();
            if !early.is_empty() || !self.intrinsic_rows(name).is_empty() {
                return early;
            }
        }
        found
    }

    /// A method's object is the first of the operands.
    #[inline(never)]
    pub fn newer_call(
        &mut self,
        callee: ast::ExprId,
        operands: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        let ast::Expr { kind, span: name_span } = self.ast[callee];
        let (scope, written) = match kind {
            Syntax::Member(_, name) => {
                return self.newer_method_call(operands.remove(0), name, operands, span);
            }
            Syntax::BaseMember(object, parts) => {
                let (object, name) = self.as_base(object, parts)?;
                return self.newer_method_call(object, name, operands, span);
            }
            Syntax::Name(symbol) => (None, Ident { symbol, span: name_span }),
            Syntax::Qualified { is_rooted, parts } => {
                let (&name, path) = self.ast[parts].split_last().expect("a path ends in a name");
                if let Some(builtin) = self.builtin_name(path, name) {
                    return self.newer_intrinsic(builtin, name, operands, span);
                }
                (Some(self.find_scope(is_rooted, path)?), name)
            }
            _ => return self.call_object(callee, operands, span),
        };
        let name = self.ast.split_name(written).0;
        let entity = self.scopes.find_in(scope, name.symbol, NameKind::Values);
        let candidates = match (entity, scope) {
            (Some(Entity::Error), _) => return Err(Reported),
            (None | Some(Entity::Function(_) | Entity::Overloads), Some(scope)) => {
                self.candidates_in(scope, name.symbol)
            }
            (None | Some(Entity::Function(_) | Entity::Overloads), None) => {
                self.visible_candidates(name.symbol, entity.is_some(), operands)
            }
            (Some(_), _) => return self.call_object(callee, operands, span),
        };
        if candidates.is_empty() {
            return self.newer_intrinsic(name, written, operands, span);
        }
        let explicit = self.explicit_arguments(written)?;
        let best = self.best_fit(&candidates, name, explicit.as_deref(), operands)?;
        // An intrinsic takes each numeric type as it is, so only an exact function of the user's is as good.
        let is_exact = best.is_some_and(|(_, fit)| fit.cost == 0);
        if !is_exact && self.is_intrinsic(name.symbol) {
            let attempt = self
                .quietly(|this| this.newer_intrinsic(name, written, &mut operands.clone(), span));
            if let Some(call) = attempt {
                return Ok(call);
            }
        }
        let function = self.fitting(best, &candidates, name, explicit.as_deref(), operands)?;
        let object = match self.unit[function].owner {
            Owner::None | Owner::Static(_) => None,
            Owner::Struct(_) | Owner::Interface(_) => Some(self.this(name)?),
        };
        self.finish_newer_call(function, object, operands, span)
    }

    fn explicit_arguments(
        &mut self,
        written: Ident,
    ) -> Checked<Option<crate::check::template::Arguments>> {
        self.ast.split_name(written).1.map(|_| self.arguments_of(written)).transpose()
    }

    /// `vk::name` as one symbol, unless the source has declared it.
    pub fn builtin_name(&mut self, path: &[Ident], name: Ident) -> Option<Ident> {
        let (&[scope], name) = (path, self.ast.split_name(name).0) else { return None };
        let own =
            self.scopes.find(scope.symbol, NameKind::Types).and_then(|it| self.scope_of_entity(it));
        if !matches!(self.bytes(scope.symbol), b"vk" | b"dx")
            || own.is_some_and(|it| self.scopes.member(it, name.symbol, NameKind::Values).is_some())
        {
            return None;
        }
        let symbol =
            self.unit.intern(&[self.bytes(scope.symbol), b"::", self.bytes(name.symbol)].concat());
        self.scopes.make_room(self.unit.symbols.count());
        Some(Ident { symbol, span: scope.span.to(name.span) })
    }

    fn is_intrinsic(&mut self, name: Symbol) -> bool {
        matches!(self.bytes(name), b"and" | b"or" | b"select")
            || !self.intrinsic_rows(name).is_empty()
    }

    fn newer_intrinsic(
        &mut self,
        name: Ident,
        written: Ident,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        let call =
            self.with_explicit(written, |this| match (this.bytes(name.symbol), &arguments[..]) {
                (b"and", &[a, b]) => this.binary(ast::BinaryOp::And, a, b, span),
                (b"or", &[a, b]) => this.binary(ast::BinaryOp::Or, a, b, span),
                (b"select", &[condition, a, b]) => this.select_lanes(condition, a, b, span),
                (b"and" | b"or" | b"select", _) => this.no_form(name, arguments),
                _ => this.intrinsic(name, arguments, span),
            });
        call.inspect(|_| self.refer(name.span, Referent::Intrinsic))
    }

    /// Checks the call of something built in, which must take any template arguments out of [`Self::explicit`].
    fn with_explicit(
        &mut self,
        written: Ident,
        call: impl FnOnce(&mut Self) -> Checked<Operand>,
    ) -> Checked<Operand> {
        let explicit = self.arguments_of(written)?;
        for argument in &explicit {
            if let TemplateArgument::Type(named) = argument {
                self.complete(named.ty, written.span)?;
            }
        }
        self.explicit = explicit;
        let (call, unused) = (call(self), std::mem::take(&mut self.explicit));
        if call.is_ok() && !unused.is_empty() {
            let name = self.unit.name(self.ast.split_name(written).0.symbol);
            return refuse!(
                self,
                Code::NoMatchingOverload,
                written.span,
                "`{name}` takes no template arguments here"
            );
        }
        call
    }

    fn newer_method_call(
        &mut self,
        object: Operand,
        written: Ident,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        self.reads_variable = true;
        let (object, name) = (self.contents(object), self.ast.split_name(written).0);
        let Some(scope) = self.scope_of(object.ty) else {
            let call = self
                .with_explicit(written, |this| this.object_method(object, name, arguments, span));
            return call.inspect(|_| self.refer(name.span, Referent::Intrinsic));
        };
        let candidates = self.candidates_in(scope, name.symbol);
        if candidates.is_empty() {
            if self.scopes.member(scope, name.symbol, NameKind::Values).is_none() {
                return self.no_method(object.ty, name);
            }
            let field = self.field(object, name, name.span)?;
            return self
                .call_operator("()", field, arguments, span)
                .unwrap_or_else(|| self.not_callable(field));
        }
        let explicit = self.explicit_arguments(written)?;
        let best = self.best_fit(&candidates, name, explicit.as_deref(), arguments)?;
        let function = self.fitting(best, &candidates, name, explicit.as_deref(), arguments)?;
        if let Owner::Static(_) = self.unit[function].owner {
            let call = self.finish_newer_call(function, None, arguments, span)?;
            return Ok(if self.is_plain(object) { call } else { self.sequence(object, call) });
        }
        self.finish_newer_call(function, Some(object), arguments, span)
    }

    fn call_object(
        &mut self,
        callee: ast::ExprId,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        let object = self.expr(callee)?;
        self.call_operator("()", object, arguments, span)
            .unwrap_or_else(|| self.not_callable(object))
    }

    #[cold]
    fn not_callable(&mut self, object: Operand) -> Checked<Operand> {
        refuse!(
            self,
            Code::WrongKindOfName,
            object.span,
            "a `{}` is not a function",
            self.spell(object.ty)
        )
    }

    /// The overloads of an operator that a type has.
    pub(super) fn operators(&self, ty: TypeId, spelling: &str) -> Option<(Symbol, Candidates)> {
        let (scope, name) =
            (self.scope_of(ty)?, self.unit.symbols.get(format!("operator{spelling}").as_bytes())?);
        Some((name, self.candidates_in(scope, name))).filter(|it| !it.1.is_empty())
    }

    /// Gives nothing unless the object has such an operator.
    #[inline(never)]
    pub fn call_operator(
        &mut self,
        spelling: &str,
        object: Operand,
        arguments: &[Operand],
        span: Span,
    ) -> Option<Checked<Operand>> {
        let contents = self.contents(object);
        let (symbol, _) = self.operators(contents.ty, spelling)?;
        let first_copy = self.copies.len();
        let call =
            self.newer_method_call(contents, Ident { symbol, span }, &mut arguments.into(), span);
        Some(call.and_then(|call| {
            if self.copies.len() > first_copy {
                self.with_copies(first_copy, call)
            } else {
                Ok(call)
            }
        }))
    }

    fn given(&mut self, arguments: &[Operand]) -> SmallVec<[Given; 4]> {
        let given = |&it: &Operand| Given {
            named: Named { alias: self.enum_of(it), ..it.ty.into() },
            is_literal: it.is_untyped,
        };
        arguments.iter().map(given).collect()
    }

    /// The best of the candidates, if any fits. A tie is an error.
    fn best_fit(
        &mut self,
        candidates: &[Candidate],
        name: Ident,
        explicit: Option<&[TemplateArgument]>,
        arguments: &[Operand],
    ) -> Checked<Option<(FunctionId, Fit)>> {
        let (mut best, mut rival) = (None::<(FunctionId, Fit)>, None);
        for &candidate in candidates {
            let (function, rank) = match candidate {
                Candidate::Function(_) if explicit.is_some() => continue,
                Candidate::Function(function) => (function, None),
                Candidate::Template(template) => {
                    let (given, explicit) = (self.given(arguments), explicit.unwrap_or_default());
                    let found = self.quietly(|this| {
                        this.deduce_function(template, explicit, &given, None, name.span)
                    });
                    let Some((function, rank)) = found else { continue };
                    (function, Some(rank))
                }
            };
            let Some(fit) = self.fit(function, rank, arguments) else { continue };
            match best {
                Some((_, least)) if fit > least => {}
                // The same function by two ways, or a template's prototype and its definition.
                Some((known, least)) if fit == least => {
                    let is_same = known == function
                        || fit.is_template
                            && self.same_parameters(&self.unit[known], &self.unit[function]);
                    rival = rival.or((!is_same).then_some(function));
                }
                _ => (best, rival) = (Some((function, fit)), None),
            }
        }
        match (best, rival) {
            (Some((first, _)), Some(second)) => self.no_overload(
                Code::AmbiguousCall,
                "more than one",
                &[first, second],
                name,
                arguments,
            ),
            _ => Ok(best),
        }
    }

    fn fit(&self, function: FunctionId, rank: Option<u32>, arguments: &[Operand]) -> Option<Fit> {
        let mut fit = Fit {
            cost: 0,
            inexact: 0,
            is_template: rank.is_some(),
            generality: u32::MAX - rank.unwrap_or(0),
        };
        for (parameter, argument) in self.written_parameters(function).iter().zip(arguments) {
            fit.cost = fit.cost.saturating_add(self.newer_cost(argument, parameter)?);
            fit.inexact += usize::from(
                argument.ty != parameter.ty
                    || self.enum_of(*argument) != self.enum_alias(parameter.alias),
            );
        }
        self.takes(function, arguments.len()).then_some(fit)
    }

    fn newer_cost(&self, argument: &Operand, parameter: &Declaration) -> Option<Cost> {
        if self
            .enum_alias(parameter.alias)
            .is_some_and(|wanted| self.enum_of(*argument) != Some(wanted))
            && !self.may_be_any_enum(*argument)
        {
            return None;
        }
        self.steps_to_base(argument.ty, parameter.ty)
            .map(Cost::from)
            .or_else(|| self.cost(argument, parameter))
    }

    /// The best function, or the reason why there is none.
    fn fitting(
        &mut self,
        best: Option<(FunctionId, Fit)>,
        candidates: &[Candidate],
        name: Ident,
        explicit: Option<&[TemplateArgument]>,
        arguments: &[Operand],
    ) -> Checked<FunctionId> {
        if let Some((function, _)) = best {
            self.refer(name.span, Referent::Function(function));
            return Ok(function);
        }
        let mut functions = Vec::new();
        for &candidate in candidates {
            functions.extend(match candidate {
                Candidate::Function(function) => Some(function),
                Candidate::Template(template) => {
                    let (given, explicit) = (self.given(arguments), explicit.unwrap_or_default());
                    let deduce = |this: &mut Self| {
                        this.deduce_function(template, explicit, &given, None, name.span)
                    };
                    if candidates.len() == 1 { Some(deduce(self)?) } else { self.quietly(deduce) }
                        .map(|it| it.0)
                }
            });
        }
        self.no_overload(Code::NoMatchingOverload, "no", &functions, name, arguments)
    }

    pub(super) fn finish_newer_call(
        &mut self,
        function: FunctionId,
        mut object: Option<Operand>,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        self.want_body(function);
        self.complete(self.unit[function].result.ty, span)?;
        for (at, argument) in arguments.iter_mut().enumerate() {
            let ty = self.written_parameters(function)[at].ty;
            if self.steps_to_base(argument.ty, ty).is_some() {
                *argument = self.coerce(*argument, ty);
            }
        }
        match object.map(|it| (it, self.root(it))) {
            Some((_, PlaceRoot::Local(local))) if self.unit[local].name == self.this => {
                self.newer
                    .calls_on_this
                    .extend(self.body.function.map(|caller| (function, caller)));
            }
            // A method may change its copy of what is read-only.
            Some((value, root @ (PlaceRoot::Resource(_) | PlaceRoot::Global(_))))
                if !self.is_assignable(root)
                    && self.unit.parameters(function)[0].modifiers.contains(Modifiers::OUT) =>
            {
                let nothing = Operand::constant(0.into(), TypeId::scalar(Scalar::Int), value.span);
                object = Some(self.sequence(nothing, value));
            }
            _ => {}
        }
        if let Some(object) = object
            && let Owner::Struct(id) = self.unit[function].owner
            && !self.lineage(object.ty).any(|it| it == id)
        {
            let name = self.unit.name(self.unit[function].result.name);
            let error = Diagnostic::error(
                Code::MemberNeedsObject,
                span,
                format!("`{name}` is a member, and needs an object"),
            );
            return Err(self.report(error));
        }
        self.finish_call(function, object, arguments, span)
    }

    /// Until its callees had bodies, a method had to assume that they change its object. Now it is known.
    pub fn settle_methods(&mut self) {
        let mut calls = std::mem::take(&mut self.newer.calls_on_this);
        calls.sort_unstable();
        let is_open = |id| {
            self.overloads[id].changes_object || matches!(self.unit[id].owner, Owner::Interface(_))
        };
        let mut changing: Vec<_> =
            calls.iter().map(|call| call.0).filter(|&id| is_open(id)).collect();
        changing.dedup();
        while let Some(callee) = changing.pop() {
            let first = calls.partition_point(|call| call.0 < callee);
            for &(_, caller) in calls[first..].iter().take_while(|call| call.0 == callee) {
                if !std::mem::replace(&mut self.overloads[caller].changes_object, true) {
                    changing.push(caller);
                }
            }
        }
        for (_, caller) in calls {
            if let Some(object) = self.unit[caller]
                .parameters
                .ids()
                .next()
                .filter(|_| !self.overloads[caller].changes_object)
            {
                self.unit.locals[object].modifiers.remove(Modifiers::OUT);
            }
        }
    }
}
