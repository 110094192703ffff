//! Where DXC's constants have other values than FXC's.

use ferrofx_base::{Code, CompileFlags, Features, Symbol};
use ferrofx_ir::types::{Majority, Scalar, Type, TypeId};
use ferrofx_ir::{Kind, eval};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, TypeSpecKind};

use crate::check::expr::{Operand, Operands};
use crate::check::numeric::Element;
use crate::check::scope::{Entity, NameKind};
use crate::check::{Checked, Checker};
use crate::constant::{self, Number, Overflow};
use crate::hir::{BinaryOp, Declaration, Modifiers};

impl Checker<'_> {
    /// An operator on two constants of the type `element`.
    #[inline]
    pub(in crate::check) fn fold_binary(
        &self,
        op: BinaryOp,
        element: Element,
        operands: [Number; 2],
        overflow: Overflow,
    ) -> Option<Number> {
        if op == BinaryOp::Remainder
            && element.scalar.is_float()
            && self.profile.has(Features::DXIL)
        {
            let is_double = element.is_untyped || element.scalar == Scalar::Double;
            let [a, b] = operands.map(Number::as_float);
            let kind = if is_double { Kind::Double } else { Kind::Float };
            return Some(eval::remainder(kind, a, b).into());
        }
        constant::binary(op, element.scalar, operands, overflow)
    }

    /// The initial value of a variable, as DXC's DXIL has it. Where a `const` or `static` matrix starts as a constructor
    /// of literals, DXC lays the numbers out in the constructor's order and reads them in the variable's. Shaders were
    /// tuned on the result.
    #[inline]
    pub(in crate::check) fn as_dxc_stores(
        &mut self,
        value: Operand,
        Declaration { ty, modifiers, .. }: Declaration,
        init: ast::ExprId,
    ) -> Checked<Operand> {
        match self.ast[init].kind {
            Syntax::Construct(spec, _)
                if self.unit.is_like_dxc
                    && self.unit.types.has_dxil_layout
                    && modifiers.intersects(Modifiers::CONST | Modifiers::STATIC)
                    && matches!(
                        ty.numeric(),
                        Some(Type::Matrix { rows: 2.., columns: 2.., .. })
                    ) =>
            {
                self.reordered(value, ty, spec, init)
            }
            _ => Ok(value),
        }
    }

    fn reordered(
        &mut self,
        value: Operand,
        ty: TypeId,
        spec: ast::TypeSpecId,
        init: ast::ExprId,
    ) -> Checked<Operand> {
        let Some(Type::Matrix { rows, columns, majority, .. }) = ty.numeric() else {
            return Ok(value);
        };
        // A constructor does not follow `#pragma pack_matrix`.
        let said = match self.ast[spec].kind {
            TypeSpecKind::Named(path) => self.type_at(path)?.modifiers,
            _ => Modifiers::empty(),
        };
        let writes_rows = said.contains(Modifiers::ROW_MAJOR)
            || !said.contains(Modifiers::COLUMN_MAJOR)
                && self.flags.contains(CompileFlags::PACK_MATRIX_ROW_MAJOR);
        if writes_rows == (majority == Majority::Row) || !self.is_plain_arithmetic(init) {
            return Ok(value);
        }
        let id = self.id(value);
        let Some(numbers) = self.unit.components(id) else { return Ok(value) };
        let (rows, columns) = (usize::from(rows), usize::from(columns));
        let source = |at: usize| match majority {
            Majority::Row => at % rows * columns + at / rows,
            Majority::Column => at % columns * rows + at / columns,
        };
        if (0..numbers.len()).all(|at| numbers[source(at)] == numbers[at]) {
            return Ok(value);
        }
        let message = "as in DXC, these numbers change places, since the variable's majority is not the constructor's; write them in braces";
        self.warn(Code::Advice, value.span, message);
        let part = |at| {
            let (scalar, number) = numbers[source(at)];
            Operand::constant(number, TypeId::scalar(scalar), value.span)
        };
        let mut parts: Operands = (0..numbers.len()).map(part).collect();
        self.construct(value.ty, &mut parts, value.span)
    }

    fn is_scalar_constant(&self, name: Symbol) -> bool {
        match self.scopes.find(name, NameKind::Values) {
            Some(Entity::Constant { ty, .. }) => matches!(ty.numeric(), Some(Type::Scalar(_))),
            other => matches!(other, Some(Entity::Enumerator { .. })),
        }
    }

    /// Whether Clang itself can work the expression out. It knows no intrinsics.
    fn is_plain_arithmetic(&self, root: ast::ExprId) -> bool {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            match self.ast[id].kind {
                Syntax::Bool(_) | Syntax::Int(..) | Syntax::Float(..) => {}
                Syntax::Name(name) if self.is_scalar_constant(name) => {}
                Syntax::Qualified { .. } => {}
                Syntax::Unary(_, operand) | Syntax::Cast { operand, .. } => pending.push(operand),
                Syntax::Binary(_, left, right) => pending.extend([left, right]),
                Syntax::Construct(_, parts) => pending.extend_from_slice(&self.ast[parts]),
                _ => return false,
            }
        }
        true
    }
}
