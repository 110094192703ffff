//! Constructors and initial values.

use ferrofx_base::{Code, Span};
use ferrofx_ir::types::{Type, TypeId};

use super::convert::Runs;
use super::expr::{Operand, Operands};
use super::numeric::Shape;
use super::{Checked, Checker, refuse};
use crate::hir::ExprKind;
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident};

impl Checker<'_> {
    pub(super) fn constructor(
        &mut self,
        ty: ast::TypeSpecId,
        arguments: ast::List<ast::ExprId>,
        span: Span,
    ) -> Checked<Operand> {
        let named = self.resolve(ty)?;
        let (ty, mut parts) = (named.ty, self.operands(arguments)?);
        let given = self.total(&parts);
        // DXC takes `T(x)` for a cast, so long as that drops and repeats nothing.
        if !self.dialect.is_fxc()
            && let [only] = parts[..]
            && (only.ty == ty || given == self.count(ty) && (given == 1 || ty.numeric().is_none()))
        {
            return self.newer_cast(Operand { span, ..only }, named);
        }
        if parts.is_empty() && matches!(self.unit.types.get(ty), Type::RayQuery { .. }) {
            return self.temporary(ty, span);
        }
        match Shape::of(ty) {
            Some((_, shape)) if u64::from(shape.count()) == given => {
                self.construct(ty, &mut parts, span)
            }
            _ => self.wrong_constructor(ty, given, span),
        }
    }

    #[cold]
    fn wrong_constructor(&mut self, ty: TypeId, given: u64, span: Span) -> Checked<Operand> {
        let (name, wanted) = (self.spell(ty), self.count(ty));
        if ty.numeric().is_none() {
            return refuse!(
                self,
                Code::NoConstructor,
                span,
                "`{name}` has no constructor, as it is not numeric"
            );
        }
        refuse!(
            self,
            Code::ComponentCount,
            span,
            "a `{name}` takes {wanted} components, not {given}"
        )
    }

    pub(super) fn total(&self, parts: &[Operand]) -> u64 {
        parts.iter().map(|part| self.count(part.ty)).sum()
    }

    /// The parts have the right number of components.
    pub(super) fn construct(
        &mut self,
        ty: TypeId,
        parts: &mut [Operand],
        span: Span,
    ) -> Checked<Operand> {
        if let Some(&void) = parts.iter().find(|part| part.ty == TypeId::VOID) {
            return self.cannot_convert(void, ty);
        }
        if self.contains_objects(ty) || parts.iter().any(|part| self.contains_objects(part.ty)) {
            let mut given = Runs::new();
            parts.iter().for_each(|part| self.add_runs(part.ty, &mut given));
            if !self.components_convert(&given, &self.runs(ty)) {
                let name = self.spell(ty);
                return refuse!(
                    self,
                    Code::CannotConvert,
                    span,
                    "these are not the kinds of value in a `{name}`"
                );
            }
            self.give_entries_their_types(ty, parts);
        }
        if let [only] = *parts
            && only.numeric().is_some_and(|(_, shape)| shape.is_line())
            && ty.numeric().is_some()
        {
            return Ok(Operand { span, ..self.coerce(only, ty) });
        }
        // Doing this now keeps a literal's full precision for a `double`.
        if let Some(scalar) = self.innermost(ty).0.numeric_scalar() {
            for part in parts.iter_mut().filter(|part| part.ty.numeric().is_some()) {
                if part.ty.numeric_scalar() != Some(scalar) {
                    *part = self.coerce(*part, part.ty.with_scalar(scalar));
                }
            }
        }
        let kind = ExprKind::Construct(self.ids(parts));
        Ok(self.node(kind, ty, span))
    }

    /// The expressions in a list and in all the lists within it, whose braces mean nothing.
    pub(super) fn flatten(&mut self, value: ast::ExprId, parts: &mut Operands) -> Checked<()> {
        match self.ast[value].kind {
            Syntax::InitList(items) => {
                self.ast[items].iter().try_for_each(|&item| self.flatten(item, parts))
            }
            _ => self.expr(value).map(|part| parts.push(part)),
        }
    }

    #[cold]
    pub(super) fn wrong_count<T>(
        &mut self,
        name: Ident,
        ty: TypeId,
        given: u64,
        span: Span,
    ) -> Checked<T> {
        let (text, wanted) = (self.unit.name(name.symbol), self.count(ty));
        refuse!(self, Code::CannotConvert, span, "`{text}` takes {wanted} components, not {given}")
    }

    /// An initial value that must be known at compile time.
    pub(super) fn literal_value(
        &mut self,
        name: Ident,
        ty: TypeId,
        is_open: bool,
        value: ast::ExprId,
    ) -> Checked<Operand> {
        match self.watch(|it| it.initial_value(name, ty, is_open, value)) {
            (Ok(value), false) => {
                refuse!(self, Code::NotConstant, value.span, "this value must be a constant")
            }
            (value, _) => value,
        }
    }

    /// With `is_open`, the type is that of an element, and the value gives the array's length.
    pub(super) fn initial_value(
        &mut self,
        name: Ident,
        mut ty: TypeId,
        is_open: bool,
        value: ast::ExprId,
    ) -> Checked<Operand> {
        let ast::Expr { kind, span } = self.ast[value];
        let is_list = matches!(kind, Syntax::InitList(_));
        if !is_list && !is_open {
            let operand = self.expr(value)?;
            return self.convert(operand, ty);
        }
        let mut parts = Operands::new();
        self.flatten(value, &mut parts)?;
        if !self.newer.bit_fields.is_empty()
            && (self.has_bit_fields(ty) || parts.iter().any(|it| self.has_bit_fields(it.ty)))
        {
            return self.list_with_bit_fields(ty, is_open, &parts, span);
        }
        let element = self.innermost(ty).0;
        if !is_open && matches!(self.unit.types.get(element), Type::Interface(_)) {
            // An object of a class counts as one instance, not as its fields.
            for part in &mut parts {
                *part = self.convert(*part, element)?;
            }
        }
        let given = self.total(&parts);
        if is_open {
            let each = self.count(ty);
            if each == 0 || !given.is_multiple_of(each) {
                let element = self.spell(ty);
                return refuse!(
                    self,
                    Code::PartialElement,
                    span,
                    "{given} components do not make whole `{element}`s"
                );
            }
            ty = self.array_of(ty, (given / each) as f64, span)?;
        }
        if !is_list {
            return self.convert(parts[0], ty);
        }
        if given != self.count(ty) {
            return self.wrong_count(name, ty, given, span);
        }
        self.construct(ty, &mut parts, span)
    }
}
