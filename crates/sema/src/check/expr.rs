//! Expressions: the dispatch, literals and names.

use ferrofx_base::{Code, Span};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_states::State as Row;
use smallvec::SmallVec;

use super::numeric::{Element, Shape};
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, Reported, refuse};
use crate::hir::{Expr, ExprId, ExprKind, List, LocalId, Number};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, FloatSuffix, Ident};

/// What an undeclared name means.
#[derive(Clone, Copy)]
pub(super) enum Unknown {
    Error,
    Integer,
    ValueOf(&'static Row),
    /// The value of a state has had this name, which is an error unless the state is set again.
    Met(&'static Row, Ident),
}

/// A checked expression.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub node: Node,
    pub ty: TypeId,
    pub span: Span,
    /// See [`Element`].
    pub is_untyped: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Node {
    Expr(ExprId),
    /// This number in every component. It has no node yet.
    Constant(Number),
}

pub(super) type Operands = SmallVec<[Operand; 4]>;

impl Operand {
    pub fn constant(value: Number, ty: TypeId, span: Span) -> Operand {
        Operand { node: Node::Constant(value), ty, span, is_untyped: false }
    }

    pub fn untyped_if(self, is_untyped: bool) -> Operand {
        Operand { is_untyped, ..self }
    }

    #[inline]
    pub fn numeric(&self) -> Option<(Element, Shape)> {
        let (scalar, shape) = Shape::of(self.ty)?;
        Some((Element { scalar, is_untyped: self.is_untyped }, shape))
    }
}

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ast::ExprId) -> Checked<Operand> {
        let ast::Expr { ref kind, span } = self.ast[id];
        match *kind {
            Syntax::Name(symbol) => self.variable(Ident { symbol, span }),
            Syntax::Binary(..) | Syntax::Comma(..) => self.chain(id),
            Syntax::Member(object, name) => self.member(object, name, span),
            Syntax::Index(object, index) => self.index(object, index, span),
            Syntax::Unary(op, operand) => self.unary(op, operand, span),
            Syntax::Assign { op, target, value } => self.assignment(op, target, value, span),
            Syntax::Conditional { .. } => self.conditional(id),
            Syntax::Call(callee, arguments) => self.call(callee, arguments, span),
            Syntax::Construct(ty, arguments) => self.constructor(ty, arguments, span),
            Syntax::Cast { ty, dimensions, operand } => self.cast(ty, dimensions, operand, span),
            _ => self.leaf(kind, span),
        }
    }

    fn leaf(&mut self, kind: &Syntax, span: Span) -> Checked<Operand> {
        let number = |value: Number, scalar| Operand::constant(value, TypeId::scalar(scalar), span);
        match *kind {
            Syntax::Error => self.salvage(span),
            Syntax::Bool(value) => Ok(number(value.into(), Scalar::Bool)),
            Syntax::Int(value, suffix) if !self.dialect.is_fxc() => {
                Ok(self.newer_integer(value, suffix, span))
            }
            Syntax::Float(value, suffix) if !self.dialect.is_fxc() => {
                Ok(self.newer_float(value, suffix, span))
            }
            Syntax::Qualified { is_rooted, parts } if !self.dialect.is_fxc() => {
                self.newer_qualified(is_rooted, parts, span)
            }
            Syntax::SizeOf(ty, dimensions) => self.size_of(ty, dimensions, span),
            Syntax::Declared(decl) => self.declared_condition(decl, span),
            Syntax::BaseMember(object, parts) => {
                self.as_base(object, parts).and_then(|(base, name)| self.field(base, name, span))
            }
            Syntax::Int(value, suffix) => {
                let is_unsigned = suffix.is_unsigned();
                let scalar = if is_unsigned { Scalar::Uint } else { Scalar::Int };
                let value = Number::wrapped(scalar, value.into());
                Ok(number(value, scalar).untyped_if(!is_unsigned))
            }
            Syntax::Float(value, suffix) => Ok(match suffix {
                FloatSuffix::None => number(value.into(), Scalar::Float).untyped_if(true),
                FloatSuffix::Half => number(value.into(), Scalar::Half),
                FloatSuffix::Float => number(value.into(), Scalar::Float),
                FloatSuffix::Double if self.profile.takes_double_for_float(self.flags) => {
                    number(value.into(), Scalar::Float)
                }
                FloatSuffix::Double => number(value.into(), Scalar::Double),
            }),
            Syntax::String(text) => {
                let ty = self.unit.types_mut().intern(Type::String);
                Ok(self.node(ExprKind::String(text), ty, span))
            }
            Syntax::Qualified { is_rooted, parts } => {
                let (name, entity) = self.find_qualified(is_rooted, parts)?;
                self.use_entity(entity, Ident { symbol: name.symbol, span })
            }
            Syntax::Null => Ok(self.node(ExprKind::Null, TypeId::VOID, span)),
            _ => self.object_literal(kind, span),
        }
    }

    #[inline(never)]
    fn newer_qualified(
        &mut self,
        is_rooted: bool,
        parts: ast::List<Ident>,
        span: Span,
    ) -> Checked<Operand> {
        let (&name, path) = self.ast[parts].split_last().expect("a path ends in a name");
        if let Some(builtin) = self.builtin_name(path, name) {
            return self.unknown_name(builtin);
        } else if let Some(answer) = self.builtin_trait(path, name) {
            return answer
                .map(|it| Operand::constant(it.into(), TypeId::scalar(Scalar::Bool), span));
        }
        match self.find_instance(is_rooted, path, name, NameKind::Values)? {
            // `Base::field`, which a field of the method's own struct may hide.
            Some(Entity::Field(_) | Entity::InnerField(_) | Entity::BitField(_)) => {
                let (object, scope) = (self.this(name)?, self.find_scope(is_rooted, path)?);
                let base = self.base_with_scope(object, scope, name.span)?;
                self.field(base, name, span)
            }
            entity => self.use_entity(entity, Ident { span, ..name }),
        }
    }

    /// `name<arguments>`, as a value.
    #[inline(never)]
    fn variable_instance(&mut self, name: Ident) -> Checked<Operand> {
        let entity = self.find_instance(false, &[], name, NameKind::Values)?;
        self.use_entity(entity, name)
    }

    pub(super) fn find_qualified(
        &mut self,
        is_rooted: bool,
        parts: ast::List<Ident>,
    ) -> Checked<(Ident, Option<Entity>)> {
        let (&name, path) = self.ast[parts].split_last().expect("a path ends in a name");
        Ok((name, self.find_path(is_rooted, path, name.symbol, NameKind::Values)?))
    }

    pub(super) fn operands(&mut self, list: ast::List<ast::ExprId>) -> Checked<Operands> {
        let mut operands = Operands::with_capacity(list.len());
        self.add_operands(list, &mut operands)?;
        Ok(operands)
    }

    /// Checks all of the list, even after an error in it.
    #[inline]
    pub(super) fn add_operands(
        &mut self,
        list: ast::List<ast::ExprId>,
        operands: &mut Operands,
    ) -> Checked<()> {
        let mut outcome = Ok(());
        for &expr in &self.ast[list] {
            outcome = outcome.and(self.expr(expr).map(|operand| operands.push(operand)));
        }
        outcome
    }

    #[inline]
    pub(super) fn node(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> Operand {
        if let Some(constant) = self.folded(kind, ty, span) {
            return constant;
        }
        let id = self.unit.exprs.push(Expr { kind, ty, span });
        Operand { node: Node::Expr(id), ty, span, is_untyped: false }
    }

    /// The operand's node, which a constant gets now.
    #[inline]
    pub(super) fn id(&mut self, operand: Operand) -> ExprId {
        match operand.node {
            Node::Expr(id) => id,
            Node::Constant(value) => {
                let kind = ExprKind::Literal(value);
                self.unit.exprs.push(Expr { kind, ty: operand.ty, span: operand.span })
            }
        }
    }

    pub(super) fn ids(&mut self, operands: &[Operand]) -> List<ExprId> {
        let start = self.unit.pools.exprs.len();
        for &operand in operands {
            let id = self.id(operand);
            self.unit.pools.exprs.push(id);
        }
        List::new(start..start + operands.len())
    }

    pub(super) fn operand(&self, id: ExprId) -> Operand {
        let Expr { ty, span, .. } = self.unit[id];
        Operand { node: Node::Expr(id), ty, span, is_untyped: false }
    }

    fn variable(&mut self, name: Ident) -> Checked<Operand> {
        self.use_entity(self.scopes.find(name.symbol, NameKind::Values), name)
    }

    pub(super) fn use_entity(&mut self, entity: Option<Entity>, name: Ident) -> Checked<Operand> {
        let span = name.span;
        if self.recorder.is_some() {
            self.refer_to_variable(entity, name);
        }
        match entity {
            Some(Entity::Local { id, is_literal }) if self.in_static_initialiser => {
                self.local_in_static_initialiser(id, is_literal, span)
            }
            Some(Entity::Local { id, is_literal }) => {
                self.reads_variable |= !is_literal;
                Ok(self.node(ExprKind::Local(id), self.unit[id].ty, span))
            }
            Some(Entity::Global { id, is_literal }) => {
                self.reads_variable |= !is_literal;
                Ok(self.node(ExprKind::Global(id), self.unit[id].declaration.ty, span))
            }
            Some(Entity::Constant { ty, value, .. }) => Ok(Operand::constant(value, ty, span)),
            Some(Entity::Field(_) | Entity::InnerField(_) | Entity::BitField(_)) => {
                let object = self.this(name)?;
                self.field(object, name, span)
            }
            Some(Entity::Enumerator { ty, value, alias }) => {
                Ok(self.with_enum(Operand::constant(value, ty, span), Some(alias)))
            }
            None if self.ast.template_names.contains_key(&name.symbol) => {
                self.variable_instance(name)
            }
            Some(Entity::Error) => Err(Reported),
            Some(Entity::Annotation) => {
                refuse!(self, Code::NotConstant, span, "an annotation is not a constant")
            }
            Some(_) if matches!(self.unknown, Unknown::Error) => self.not_a_variable(name),
            _ => self.unknown_name(name),
        }
    }

    #[cold]
    fn not_a_variable(&mut self, name: Ident) -> Checked<Operand> {
        let text = self.unit.name(name.symbol);
        refuse!(self, Code::WrongKindOfName, name.span, "`{text}` is not a variable")
    }

    /// The object of the method being checked, for a use of one of its members.
    pub(super) fn this(&mut self, member: Ident) -> Checked<Operand> {
        if self.scopes.find(self.this, NameKind::Values).is_none() {
            let name = self.unit.name(member.symbol);
            return refuse!(
                self,
                Code::MemberNeedsObject,
                member.span,
                "`{name}` is a member, and needs an object"
            );
        }
        // The source does not name it, so it is no reference.
        let recorder = self.recorder.take();
        let object = self.variable(Ident { symbol: self.this, span: member.span });
        self.recorder = recorder;
        object
    }

    #[cold]
    fn local_in_static_initialiser(
        &mut self,
        local: LocalId,
        is_literal: bool,
        span: Span,
    ) -> Checked<Operand> {
        match self.unit[local].initialiser {
            Some(value) if is_literal => Ok(self.operand(value)),
            _ => refuse!(
                self,
                Code::StaticFromLocal,
                span,
                "a static variable cannot start from a local's value"
            ),
        }
    }
}
