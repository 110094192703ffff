//! Calls in the newer dialects, of functions, methods and overloaded operators.

use ferrofx_base::{Code, Diagnostic, Span, Symbol};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident};

use super::candidate::{Candidate, Candidates};
use crate::Referent;
use crate::check::assign::PlaceRoot;
use crate::check::expr::{Operand, Operands};
use crate::check::scope::{Entity, NameKind};
use crate::check::template::TemplateArgument;
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::{FunctionId, Intrinsic, IntrinsicRow, Modifiers, Owner};

impl Checker<'_> {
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
        // As in DXC, an intrinsic that takes the arguments wins, unless the call names a scope or a method.
        let names_scope = matches!(kind, Syntax::Qualified { parts, .. } if parts.len() > 1);
        if !names_scope
            && self.hides_functions(name.symbol)
            && candidates.iter().all(|&it| self.owner_of(it) == Owner::None)
            && let Some(call) = self
                .quietly(|this| this.newer_intrinsic(name, written, &mut operands.clone(), span))
        {
            self.advise_of_hidden_function(&candidates, name, operands);
            return Ok(call);
        }
        let explicit = self.explicit_arguments(written)?;
        let best = self.best_fit(&candidates, name, explicit.as_deref(), operands)?;
        let function = self.fitting(best, &candidates, name, explicit.as_deref(), operands)?;
        let object = match self.unit[function].owner {
            Owner::None | Owner::Static(_) => None,
            Owner::Struct(_) | Owner::Interface(_) => Some(self.this(name)?),
        };
        self.finish_newer_call(function, object, operands, span)
    }

    #[cold]
    fn advise_of_hidden_function(
        &mut self,
        candidates: &[Candidate],
        name: Ident,
        arguments: &[Operand],
    ) {
        let is_exact = |it: &Candidate| matches!(*it, Candidate::Function(id) if self.written_parameters(id).iter().map(|it| it.ty).eq(arguments.iter().map(|it| it.ty)));
        if candidates.iter().any(is_exact) {
            let message = format!(
                "as in DXC, this calls the intrinsic `{}`, and not your function",
                self.unit.name(name.symbol)
            );
            self.warn(Code::Advice, name.span, message);
        }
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

    /// Not if DXC lacks the intrinsic, or the profile does: the source's function then stands in for it.
    fn hides_functions(&mut self, name: Symbol) -> bool {
        let profile = self.profile;
        let is_there = |row: &IntrinsicRow| match row.intrinsic {
            Intrinsic::Noise | Intrinsic::Errorf => false,
            Intrinsic::Model6(which) => profile.has(which.needs()),
            _ => true,
        };
        matches!(self.bytes(name), b"and" | b"or" | b"select")
            || self.intrinsic_rows(name).first().is_some_and(is_there)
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
                (b"and", &[a, b]) => this.on_lanes(ast::BinaryOp::And, [a, b], span),
                (b"or", &[a, b]) => this.on_lanes(ast::BinaryOp::Or, [a, b], span),
                (b"select", &[condition, a, b]) => this.select_lanes([condition, a, b], span),
                (b"vk::static_pointer_cast", &[pointer]) => this.pointer_cast(pointer, true, span),
                (b"vk::reinterpret_pointer_cast", &[pointer]) => {
                    this.pointer_cast(pointer, false, span)
                }
                (b"and" | b"or" | b"select", _) => this.no_form(name, arguments),
                _ => this.intrinsic(name, arguments, span),
            });
        call.inspect(|_| self.refer(name, Referent::Intrinsic))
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
        if let Some(pointee) = self.pointer_method(object, name, arguments, span)? {
            return Ok(pointee);
        }
        let Some(scope) = self.scope_of(object.ty) else {
            let call = self
                .with_explicit(written, |this| this.object_method(object, name, arguments, span));
            return call.inspect(|_| self.refer(name, Referent::Intrinsic));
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
    fn operators(&self, ty: TypeId, spelling: &str) -> Option<(Symbol, Candidates)> {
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

    fn finish_newer_call(
        &mut self,
        function: FunctionId,
        mut object: Option<Operand>,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        self.want_body(function);
        self.complete(self.unit[function].result.ty, span)?;
        for (at, argument) in arguments.iter_mut().enumerate() {
            let parameter = self.written_parameters(function)[at];
            if self.steps_to_base(argument.ty, parameter.ty).is_some() {
                *argument = self.coerce(*argument, parameter.ty);
            } else if self.is_truncated_output(*argument, &parameter) {
                *argument = self.wider_stand_in(
                    *argument,
                    parameter.ty,
                    parameter.modifiers.contains(Modifiers::IN),
                )?;
            }
        }
        match object.map(|it| (it, self.root(it))) {
            Some((_, PlaceRoot::Local(local))) if self.unit[local].name == self.this => {
                self.newer
                    .calls_on_this
                    .extend(self.body.function.map(|caller| (function, caller)));
            }
            Some((value, root)) if self.needs_copy(function, root) => {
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

    /// Whether a method may change its object, and that is read-only. Lowering copies a uniform by itself.
    fn needs_copy(&self, method: FunctionId, root: PlaceRoot) -> bool {
        let may_change = match root {
            PlaceRoot::Resource(ty)
                if !matches!(self.unit.types.get(ty), Type::ConstantBuffer { .. }) =>
            {
                self.unit.parameters(method)[0].modifiers.contains(Modifiers::OUT)
            }
            PlaceRoot::Resource(_) | PlaceRoot::Global(_) => self.overloads[method].changes_object,
            _ => false,
        };
        may_change && !self.is_assignable(root)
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
