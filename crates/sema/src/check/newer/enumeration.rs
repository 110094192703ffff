//! Enums. A value has its enum's integer type, and the enum itself only tells overloads and instances apart.
//!
//! A declaration names its enum by its alias, as it does a typedef.

use ferrofx_base::{Code, Span, Symbol};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_syntax::ast;
use rustc_hash::FxHashSet;

use crate::check::expr::{Node, Operand};
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::{Checked, Checker, refuse};
use crate::hir::{Expr, ExprId, ExprKind, Number};

#[derive(Clone)]
pub(super) struct Enum {
    scope: ScopeId,
    is_defined: bool,
    values: Vec<Number>,
}

impl Checker<'_> {
    #[inline(never)]
    pub fn enumeration(&mut self, id: ast::EnumId) -> Checked<Named> {
        self.leave_cache();
        let syntax = &self.ast[id];
        let ty = syntax
            .underlying
            .map_or(Ok(TypeId::scalar(Scalar::Int)), |it| self.resolve(it).map(|it| it.ty))?;
        let Some(Type::Scalar(scalar)) =
            ty.numeric().filter(|_| !ty.numeric_scalar().is_some_and(Scalar::is_float))
        else {
            return refuse!(
                self,
                Code::NotInteger,
                syntax.span,
                "an enum is based on an integer type, not `{}`",
                self.spell(ty)
            );
        };
        let alias = self.declare_enum(syntax, ty)?;
        let (scope, mut next) = (self.newer.enums[&alias].scope, Number::from(0));
        let block = self.scopes.open_block();
        let values = self.ast[syntax.enumerators].iter().map(|&ast::Enumerator { name, value }| {
            if self.scopes.declared_here(name.symbol, NameKind::Values).is_some() {
                return self.redefinition(name);
            }
            let given = value
                .map_or(Ok(next), |it| self.integer_constant(it, "an enumerator").map(|it| it.1))?;
            let (value, defined_at) = (given.convert(Scalar::Int64, scalar), name.span.start);
            next = Number::wrapped(Scalar::Int64, value.as_integer() + 1);
            self.scopes.bind(
                name.symbol,
                NameKind::Values,
                Entity::Constant { ty, value, defined_at },
            );
            Ok(value)
        });
        let values: Vec<_> = values.collect();
        self.scopes.close_block(block);
        self.newer.enums.entry(alias).and_modify(|it| it.values.extend(values.iter().flatten()));
        let mut outcome = Ok(Named { alias: Some(alias), ..ty.into() });
        for (&ast::Enumerator { name, .. }, value) in
            self.ast[syntax.enumerators].iter().zip(values)
        {
            let entity =
                value.map_or(Entity::Error, |value| Entity::Enumerator { ty, value, alias });
            outcome = value.and(outcome);
            self.scopes.bind_member(scope, name.symbol, NameKind::Values, entity);
            match self.scopes.declared_here(name.symbol, NameKind::Values) {
                _ if syntax.is_scoped => {}
                Some(_) => outcome = self.redefinition(name),
                None => self.scopes.bind(name.symbol, NameKind::Values, entity),
            }
        }
        outcome
    }

    /// Gives its alias, which no typedef and no other enum has.
    fn declare_enum(&mut self, syntax: &ast::Enum, ty: TypeId) -> Checked<Symbol> {
        let is_defined = !syntax.enumerators.is_empty();
        if let Some(name) = syntax.name
            && let Some(old) = self.scopes.declared_here(name.symbol, NameKind::Types)
        {
            if let Entity::Type(Named { alias: Some(alias), .. }) = old
                && let Some(old) =
                    self.newer.enums.get_mut(&alias).filter(|it| !it.is_defined || !is_defined)
            {
                old.is_defined |= is_defined;
                return Ok(alias);
            }
            return self.redefinition(name);
        }
        let name = syntax.name.map(|name| self.qualify(name.symbol));
        let text = format!("enum {}", name.map(|name| self.unit.name(name)).unwrap_or_default());
        let mut alias = self.unit.intern(text.as_bytes());
        if self.newer.enums.contains_key(&alias) {
            alias = self.unit.intern(format!("{text}#{}", self.newer.enums.len()).as_bytes());
        }
        self.newer.enums.insert(
            alias,
            Enum { scope: self.scopes.add_scope(name, None), is_defined, values: Vec::new() },
        );
        if let Some(name) = syntax.name {
            let named = Named { alias: Some(alias), ..ty.into() };
            self.note_type_definition(named, name.span);
            self.scopes.bind(name.symbol, NameKind::Types, Entity::Type(named));
        }
        Ok(alias)
    }

    /// The alias, if it is an enum's.
    #[inline]
    pub fn enum_alias(&self, alias: Option<Symbol>) -> Option<Symbol> {
        alias.filter(|alias| self.newer.enums.contains_key(alias))
    }

    /// Whether the selector is an enum, and there are as many labels as it has values.
    pub fn covers_enum(&self, selector: ExprId, labels: usize) -> bool {
        let Some(alias) = self.enum_of(self.operand(selector)) else { return false };
        let values: FxHashSet<_> =
            self.newer.enums[&alias].values.iter().map(|it| it.as_integer()).collect();
        labels >= values.len()
    }

    pub fn enum_scope(&self, named: Named) -> Option<ScopeId> {
        self.newer.enums.get(&named.alias?).map(|it| it.scope)
    }

    pub fn enum_of(&self, operand: Operand) -> Option<Symbol> {
        let (Node::Expr(mut id), false) = (operand.node, self.newer.enums.is_empty()) else {
            return None;
        };
        let declaration = loop {
            if let Some(&alias) = self.newer.enum_values.get(&id) {
                return Some(alias);
            }
            id = match self.unit[id].kind {
                ExprKind::Local(local) => break &self.unit[local],
                ExprKind::Global(global) => break &self.unit[global].declaration,
                ExprKind::Call { function, .. } => break &self.unit[function].result,
                ExprKind::Field { object, index } => {
                    let Type::Struct(record) = self.unit.types.get(self.unit[object].ty) else {
                        return None;
                    };
                    break &self.unit[record].fields[index as usize];
                }
                ExprKind::Index { object: inner, .. }
                | ExprKind::Assign { target: inner, .. }
                | ExprKind::Sequence(_, inner) => inner,
                _ => return None,
            };
        };
        self.enum_alias(declaration.alias)
    }

    /// Whether it is an integer whose enum, if it has one, is not known: a folded constant, or a resource's element.
    pub fn may_be_any_enum(&self, operand: Operand) -> bool {
        match operand.node {
            Node::Constant(_) => !operand.is_untyped,
            Node::Expr(id) => {
                matches!(self.unit[id].kind, ExprKind::Element { .. } | ExprKind::Method { .. })
            }
        }
    }

    /// The same value, as one of this enum or of none.
    #[inline(never)]
    pub fn with_enum(&mut self, operand: Operand, alias: Option<Symbol>) -> Operand {
        if self.enum_of(operand) == alias {
            return operand;
        }
        let kind = match operand.node {
            Node::Constant(value) => ExprKind::Literal(value),
            Node::Expr(id) if alias.is_none() => {
                return self.node(ExprKind::Convert(id), operand.ty, operand.span);
            }
            Node::Expr(id) if let literal @ ExprKind::Literal(_) = self.unit[id].kind => literal,
            Node::Expr(id) => ExprKind::Convert(id),
        };
        let id = self.unit.exprs.push(Expr { kind, ty: operand.ty, span: operand.span });
        self.newer.enum_values.extend(alias.map(|alias| (id, alias)));
        self.operand(id)
    }

    /// The value of a constant expression that must be one integer or `bool`.
    pub fn integer_constant(&mut self, expr: ast::ExprId, what: &str) -> Checked<(TypeId, Number)> {
        let (operand, is_literal) = self.watch(|checker| checker.expr(expr));
        let (operand, span): (_, Span) = (operand?, self.ast[expr].span);
        match self.number_of(operand, is_literal) {
            Some((scalar, number)) if !scalar.is_float() => Ok((TypeId::scalar(scalar), number)),
            _ => refuse!(self, Code::NotConstant, span, "{what} must be a constant integer"),
        }
    }
}
