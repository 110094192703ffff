//! Implicit conversions and casts.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_ir::RegisterClass;
use ferrofx_ir::types::{SamplerType, TextureType, Type, TypeId};

use super::expr::{Node, Operand};
use super::named::Named;
use super::newer::rounded;
use super::numeric::Shape;
use super::{Checked, Checker, refuse};
use crate::hir::{ExprId, ExprKind};
use ferrofx_syntax::ast;

/// The components of a value in order, as runs of one scalar or object type.
pub(super) type Runs = Vec<(TypeId, u64)>;

impl Checker<'_> {
    /// Converts implicitly, with FXC's warnings.
    #[inline]
    pub(super) fn convert(&mut self, operand: Operand, to: TypeId) -> Checked<Operand> {
        if operand.ty == to {
            return Ok(operand.untyped_if(false));
        }
        self.convert_different(operand, to)
    }

    pub(super) fn converted(&mut self, operand: Operand, to: TypeId) -> Checked<ExprId> {
        let operand = self.convert(operand, to)?;
        Ok(self.id(operand))
    }

    fn convert_different(&mut self, operand: Operand, to: TypeId) -> Checked<Operand> {
        let operand = if self.dialect.is_fxc() {
            self.contents(operand)
        } else {
            rounded(self.contents(operand))
        };
        if !self.converts(operand.ty, to) {
            return self.cannot_convert(operand, to);
        }
        self.warn_of_loss(operand, to);
        Ok(self.coerce(operand, to))
    }

    #[inline]
    pub(super) fn warn_of_loss(&mut self, operand: Operand, to: TypeId) {
        if let (Some((element, from)), Some((scalar, shape))) = (operand.numeric(), Shape::of(to)) {
            if shape.count() < from.count() {
                self.lossy(Code::ImplicitTruncation, "implicit truncation", operand, to);
            }
            // DXC looks at a constant's value, not at its type.
            if element.narrows_to(scalar)
                && (self.dialect.is_fxc() || matches!(operand.node, Node::Expr(_)))
            {
                self.lossy(Code::PrecisionLoss, "possible loss of precision", operand, to);
            }
        }
    }

    #[cold]
    fn lossy(&mut self, code: Code, what: &str, operand: Operand, to: TypeId) {
        let (from, to) = (self.spell(operand.ty), self.spell(to));
        self.warn(code, operand.span, format!("{what} from `{from}` to `{to}`"));
    }

    #[cold]
    pub(super) fn cannot_convert<T>(&mut self, operand: Operand, to: TypeId) -> Checked<T> {
        let (source, target) = (self.spell(operand.ty), self.spell(to));
        let message = format!("cannot convert `{source}` to `{target}`");
        let mut error = Diagnostic::error(Code::CannotConvert, operand.span, message);
        if self.casts(operand.ty, to) {
            error = error.with_help(format!("it needs the cast `({target})`"));
        }
        Err(self.report(error))
    }

    /// Converts without asking whether that is allowed.
    pub(super) fn coerce(&mut self, operand: Operand, to: TypeId) -> Operand {
        if let (Node::Constant(value), Some(from), Some(scalar)) =
            (operand.node, operand.ty.numeric_scalar(), to.numeric_scalar())
            && let Some(value) = self.converted_number(value, from, scalar)
        {
            return Operand::constant(value, to, operand.span);
        }
        if operand.ty == to || Shape::of(to).is_some_and(|it| Some(it) == Shape::of(operand.ty)) {
            return operand.untyped_if(false);
        }
        if operand.ty > TypeId::VOID
            && let Some(resource) = self.entry_as(operand, to)
        {
            return resource;
        }
        let id = self.id(operand);
        self.node(ExprKind::Convert(id), to, operand.span)
    }

    pub(super) fn converts(&self, from: TypeId, to: TypeId) -> bool {
        match (Shape::of(from), Shape::of(to)) {
            (Some((_, from)), Some((_, to))) => {
                from.converts_to(to) || self.shortens_to_column(from, to)
            }
            (None, None) if from == TypeId::VOID || to == TypeId::VOID => false,
            (None, None) if self.is_aggregate(from) && self.is_aggregate(to) => {
                let are_alike = from == to
                    || self.count(from) == self.count(to) && self.runs(from) == self.runs(to);
                if self.dialect.is_fxc() {
                    are_alike
                } else {
                    self.newer_aggregate_converts(from, to, are_alike)
                }
            }
            (None, None) => self.object_converts(from, to),
            _ => false,
        }
    }

    pub(super) fn object_converts(&self, from: TypeId, to: TypeId) -> bool {
        match (self.unit.types.get(from), self.unit.types.get(to)) {
            (Type::Struct(id), Type::Interface(interface)) => {
                self.unit.types.structs[id].interfaces.contains(&interface)
            }
            (Type::Sampler(SamplerType::State), Type::Sampler(SamplerType::Legacy(_))) => true,
            (Type::Heap { is_entry, .. }, to) => is_entry && RegisterClass::of_type(to).is_some(),
            (
                Type::Texture(TextureType::Typed { dimension, texel, samples }),
                Type::Texture(TextureType::Typed {
                    dimension: other,
                    texel: its_texel,
                    samples: count,
                }),
            ) => {
                dimension == other
                    && (samples == count || self.dialect.is_fxc())
                    && (texel == its_texel || texel.ty == its_texel.ty && !self.dialect.is_fxc())
            }
            _ => from == to,
        }
    }

    pub(super) fn cast(
        &mut self,
        ty: ast::TypeSpecId,
        dimensions: ast::List<ast::ArraySize>,
        operand: ast::ExprId,
        span: Span,
    ) -> Checked<Operand> {
        let named = self.resolve(ty)?;
        let (to, is_open) = self.dimensions(named.ty, dimensions, span)?;
        if is_open {
            return refuse!(self, Code::Syntax, span, "a cast to an array needs its length");
        }
        let operand = Operand { span, ..self.expr(operand)? };
        match self.dialect.is_fxc() {
            true => self.cast_to(operand, to),
            false => self.newer_cast(operand, Named { ty: to, ..named }),
        }
    }

    #[inline]
    pub(super) fn cast_to(&mut self, operand: Operand, to: TypeId) -> Checked<Operand> {
        let span = operand.span;
        if !self.casts(operand.ty, to) {
            let (from, to) = (self.spell(operand.ty), self.spell(to));
            return refuse!(self, Code::CannotConvert, span, "cannot convert `{from}` to `{to}`");
        }
        Ok(self.coerce(operand, to))
    }

    fn casts(&self, from: TypeId, to: TypeId) -> bool {
        if self.converts(from, to) {
            return true;
        }
        let (have, want) = (self.count(from), self.count(to));
        let fits = match (Shape::of(from), Shape::of(to)) {
            _ if from == TypeId::VOID || to == TypeId::VOID => false,
            (Some(_), Some(_)) => false,
            (Some(_), None) if have == 1 => return !self.contains_objects(to),
            _ if !self.dialect.is_fxc() => have >= want,
            (Some((_, shape)), None) if !shape.is_line() => have == want,
            (None, Some((_, shape))) if shape.size().0 > 1 => have == want,
            _ => have >= want,
        };
        fits && (!self.contains_objects(from) && !self.contains_objects(to)
            || self.components_convert(&self.runs(from), &self.runs(to)))
    }

    /// Whether each of the first components of `from` converts to its counterpart.
    pub(super) fn components_convert(&self, from: &Runs, to: &Runs) -> bool {
        let each = |&(ty, count): &(TypeId, u64)| std::iter::repeat_n(ty, count as usize);
        from.iter().flat_map(each).zip(to.iter().flat_map(each)).all(|(a, b)| self.converts(a, b))
    }

    pub(super) fn runs(&self, ty: TypeId) -> Runs {
        let mut runs = Runs::new();
        self.add_runs(ty, &mut runs);
        runs
    }

    pub(super) fn add_runs(&self, ty: TypeId, runs: &mut Runs) {
        let (inner, elements) = self.innermost(ty);
        if let Type::Struct(id) = self.unit.types.get(inner) {
            for _ in 0..if self.records[id].components == 0 { 0 } else { elements } {
                self.unit[id].fields.iter().for_each(|field| self.add_runs(field.ty, runs));
            }
            return;
        }
        let component = inner.numeric_scalar().map_or(inner, TypeId::scalar);
        match runs.last_mut() {
            Some((last, count)) if *last == component => *count += self.count(ty),
            _ => runs.push((component, self.count(ty))),
        }
    }
}
