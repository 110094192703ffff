//! Calls of intrinsic functions, by the rules in their table.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span, Symbol};
use ferrofx_ir::types::{SamplerType, Scalar, Type, TypeId};

use super::assign::PlaceRoot;
use super::expr::Operand;
use super::numeric::{Element, Shape};
use super::scope::NameKind;
use super::{Checked, Checker, refuse};
use crate::hir::{
    self, Atomic, BinaryOp, Class, ExprKind, INTRINSICS, Intrinsic, IntrinsicRow, Parameter,
    Storage,
};
use ferrofx_syntax::ast::Ident;

/// The scalar type that an intrinsic of this class takes for arguments of this one.
fn restrict(row: &IntrinsicRow, Element { scalar, is_untyped }: Element) -> Option<Scalar> {
    use Scalar::*;
    let is_atomic = matches!(row.intrinsic, Intrinsic::Interlocked(_));
    let class = match row.class {
        Class::Bits if scalar.is_float() => return Some(Int),
        Class::Bits => Class::Integer,
        Class::DoubleOrLiteral if is_untyped && scalar.is_float() => return Some(Double),
        Class::DoubleOrLiteral => Class::Double,
        // Even a whole number: `asuint16(1)` is 0x3c00.
        Class::Short if is_untyped => return Some(Float16),
        other => other,
    };
    Some(match (class, scalar) {
        (Class::Short, _) => Some(scalar).filter(|it| it.width() == 16)?,
        (Class::Integer, Int16 | Int64) => scalar,
        (Class::Unsigned, Int16) | (Class::Integer | Class::Unsigned, Uint16) => Uint16,
        (Class::Unsigned, Int64) | (Class::Integer | Class::Unsigned, Uint64) => Uint64,
        (Class::Word, Int64 | Uint64) if is_atomic => scalar,
        (Class::Numeric, Bool) | (Class::Float, Double) | (Class::Word, Half) => Float,
        (Class::Float | Class::FloatOrDouble, _) if !scalar.is_float() => Float,
        (Class::Integer, _) if scalar.is_signed_integer() => Int,
        (Class::Integer | Class::Unsigned, _) => Uint,
        (Class::Double, Double) | (Class::Word, Float | Int | Uint) => scalar,
        (Class::Double | Class::Word, _) => return None,
        _ => scalar,
    })
}

/// What `T` stands for in one call.
#[derive(Clone, Copy)]
struct Generic {
    element: Element,
    shape: Shape,
}

impl Generic {
    fn infer(row: &IntrinsicRow, arguments: &[Operand]) -> Option<Generic> {
        let (mut element, mut shape) = (None::<Element>, Shape::Scalar);
        for (parameter, argument) in row.parameters.iter().zip(arguments) {
            if let hir::Shape::Sampler(_) = parameter.shape {
                continue;
            }
            let (own, own_shape) = argument.numeric()?;
            if parameter.scalar.is_none() {
                element = Some(element.map_or(own, |element| element.common(own)));
            }
            shape = match (parameter.shape, own_shape) {
                (hir::Shape::Common | hir::Shape::CommonVector, Shape::Scalar) => shape,
                (hir::Shape::Common | hir::Shape::CommonVector, Shape::Vector(lanes)) => {
                    match shape {
                        Shape::Scalar => own_shape,
                        Shape::Vector(least) => Shape::Vector(least.min(lanes)),
                        Shape::Matrix(..) => return None,
                    }
                }
                (hir::Shape::Common, Shape::Matrix(rows, columns)) => match shape {
                    Shape::Scalar => own_shape,
                    Shape::Vector(_) => return None,
                    Shape::Matrix(r, c) => Shape::Matrix(r.min(rows), c.min(columns)),
                },
                (hir::Shape::CommonVector, Shape::Matrix(..)) => return None,
                (hir::Shape::Scalar, Shape::Vector(_)) => return None,
                _ => shape,
            };
        }
        let element = element.unwrap_or(Element::typed(Scalar::Float));
        let scalar = restrict(row, element)?;
        let is_untyped = element.is_untyped && matches!(scalar, Scalar::Int | Scalar::Float);
        Some(Generic { element: Element { scalar, is_untyped }, shape })
    }

    fn ty(self, parameter: &Parameter) -> TypeId {
        let shape = match parameter.shape {
            hir::Shape::CommonVector => Shape::Vector(self.shape.count()),
            hir::Shape::Common | hir::Shape::Special => self.shape,
            hir::Shape::Scalar | hir::Shape::FirstLane => Shape::Scalar,
            hir::Shape::Vector(lanes) => Shape::Vector(lanes),
            hir::Shape::Sampler(_) | hir::Shape::Void => return TypeId::VOID,
        };
        shape.with(parameter.scalar.unwrap_or(self.element.scalar))
    }
}

impl Checker<'_> {
    pub(super) fn intrinsic_rows(&mut self, name: Symbol) -> &'static [IntrinsicRow] {
        let newer = if self.knows_model_6() { hir::MODEL_6_INTRINSICS } else { &[] };
        let of_dxc = if self.unit.is_like_dxc { hir::DXC_INTRINSICS } else { &[] };
        let text = self.unit.symbols.bytes(name);
        self.scopes.intrinsics.entry(name).or_insert_with(|| {
            let is_named = |row: &IntrinsicRow| {
                row.name.as_bytes().first() == text.first() && row.name.as_bytes() == text
            };
            let from =
                |table: &'static [IntrinsicRow]| Some(&table[table.iter().position(is_named)?..]);
            let rows = [of_dxc, INTRINSICS, newer].into_iter().find_map(from).unwrap_or_default();
            &rows[..rows.iter().take_while(|row| is_named(row)).count()]
        })
    }

    pub(super) fn intrinsic(
        &mut self,
        name: Ident,
        arguments: &mut [Operand],
        span: Span,
    ) -> Checked<Operand> {
        let rows = self.intrinsic_rows(name.symbol);
        let is_known =
            |row: &&IntrinsicRow| row.intrinsic != Intrinsic::Noise || !self.unit.is_like_dxc;
        let Some(first) = rows.first().filter(is_known) else {
            if self.scopes.find(name.symbol, NameKind::Types).is_some() {
                return refuse!(
                    self,
                    Code::NoConstructor,
                    name.span,
                    "only numeric types have constructors"
                );
            }
            return self.undeclared(name);
        };
        if !self.dialect.is_fxc()
            && let Some(result) = self.evaluate_each_element(first.intrinsic, name, arguments, span)
        {
            return result;
        }
        // The June 2010 compiler takes the bits of a `bool` as those of the float 0 or 1.
        if self.flags.contains(CompileFlags::JUNE_2010)
            && first.class == Class::Word
            && let [argument] = arguments
            && let Some((Element { scalar: Scalar::Bool, .. }, shape)) = argument.numeric()
        {
            *argument = self.convert(*argument, shape.with(Scalar::Float))?;
        }
        let result = match rows.iter().find(|row| row.parameters.len() == arguments.len()) {
            _ if matches!(first.intrinsic, Intrinsic::Printf | Intrinsic::Errorf) => {
                self.message(first.intrinsic, arguments, span)
            }
            _ if let Intrinsic::Model6(which) = first.intrinsic => {
                self.model6_call(which, rows, arguments, span)?
            }
            Some(row) => self.apply(row, arguments, span)?,
            None => None,
        };
        result.map_or_else(|| self.no_form(name, arguments), Ok)
    }

    #[cold]
    pub(super) fn no_form(&mut self, name: Ident, arguments: &[Operand]) -> Checked<Operand> {
        let text = self.unit.name(name.symbol);
        let given = self.spell_all(arguments.iter().map(|argument| argument.ty));
        refuse!(self, Code::NoMatchingOverload, name.span, "no form of `{text}` takes `({given})`")
    }

    /// Returns nothing if the arguments do not fit the row.
    pub(super) fn apply(
        &mut self,
        row: &IntrinsicRow,
        arguments: &mut [Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        let Some(mut generic) = Generic::infer(row, arguments) else { return Ok(None) };
        // Without 16-bit types, DXC's intrinsics have no form for `half`.
        if generic.element.scalar == Scalar::Half && self.unit.is_like_dxc {
            generic.element.scalar = Scalar::Float;
        }
        let scalar = generic.element.scalar;
        if scalar.is_sized()
            && let Some(call) = self.sized_call(row, scalar, arguments, span)?
        {
            return Ok(Some(call));
        }
        let first_shape = arguments.first().and_then(Operand::numeric).map(|(_, shape)| shape);
        let ty = match (row.intrinsic, first_shape) {
            (Intrinsic::Mul, _) => return self.mul(generic.element, arguments, span).map(Some),
            (Intrinsic::Interlocked(op), _) => return self.interlocked(op, row, arguments, span),
            (Intrinsic::Transpose | Intrinsic::Determinant, Some(Shape::Scalar)) => {
                return self.convert(arguments[0], TypeId::scalar(scalar)).map(Some);
            }
            (Intrinsic::Transpose, Some(Shape::Matrix(rows, columns))) => {
                Shape::Matrix(columns, rows).with(scalar)
            }
            (Intrinsic::Determinant, Some(Shape::Matrix(rows, columns))) => {
                let size = rows.min(columns);
                arguments[0] =
                    self.convert(arguments[0], Shape::Matrix(size, size).with(scalar))?;
                TypeId::scalar(scalar)
            }
            (Intrinsic::Transpose | Intrinsic::Determinant, _) => return Ok(None),
            _ if self.pass(row, generic, arguments)? => generic.ty(&row.result),
            _ => return Ok(None),
        };
        let is_untyped = generic.element.is_untyped && row.result.scalar.is_none();
        Ok(Some(self.intrinsic_node(row.intrinsic, arguments, ty, span).untyped_if(is_untyped)))
    }

    fn intrinsic_node(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Operand],
        ty: TypeId,
        span: Span,
    ) -> Operand {
        let arguments = self.ids(arguments);
        self.node(ExprKind::Intrinsic { intrinsic, arguments }, ty, span)
    }

    /// Converts each argument for its parameter, unless one cannot be.
    fn pass(
        &mut self,
        row: &IntrinsicRow,
        generic: Generic,
        arguments: &mut [Operand],
    ) -> Checked<bool> {
        for (parameter, argument) in row.parameters.iter().zip(arguments) {
            let ty = generic.ty(parameter);
            match parameter.shape {
                hir::Shape::Sampler(wanted) => match self.unit.types.get(argument.ty) {
                    Type::Sampler(SamplerType::State) => {}
                    Type::Sampler(SamplerType::Legacy(dimension)) if dimension == wanted => {}
                    _ => return Ok(false),
                },
                hir::Shape::Special => {}
                hir::Shape::Common
                    if parameter.is_output
                        && self.unit.is_like_dxc
                        && self.count(argument.ty) < self.count(ty) =>
                {
                    let whole = self.wider_stand_in(*argument, ty, false)?;
                    *argument = self.output(whole, ty, false)?;
                }
                _ if parameter.is_output => *argument = self.output(*argument, ty, false)?,
                _ if argument.ty == ty => {}
                hir::Shape::Common | hir::Shape::CommonVector => {
                    *argument = self.convert(*argument, ty)?
                }
                _ if self.passes(argument.ty, ty) => *argument = self.convert(*argument, ty)?,
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Whether a parameter of a fixed shape takes this type. It is stricter than a conversion.
    pub(super) fn passes(&self, from: TypeId, to: TypeId) -> bool {
        match (Shape::of(from), Shape::of(to)) {
            (Some((_, Shape::Matrix(..))), _) => false,
            (Some((_, Shape::Vector(lanes))), Some((_, shape))) => lanes >= shape.count(),
            _ => self.converts(from, to),
        }
    }

    fn mul(&mut self, element: Element, arguments: &[Operand], span: Span) -> Checked<Operand> {
        use Shape::{Matrix, Vector};
        let shape = |index: usize| arguments[index].numeric().map_or(Shape::Scalar, |it| it.1);
        let (intrinsic, left, right, result) = match (shape(0), shape(1)) {
            (Vector(a), Vector(b)) => {
                let both = Vector(a.min(b));
                (Some(Intrinsic::Dot), both, both, Shape::Scalar)
            }
            (Vector(lanes), Matrix(rows, columns)) => {
                let inner = lanes.min(rows);
                (Some(Intrinsic::Mul), Vector(inner), Matrix(inner, columns), Vector(columns))
            }
            (Matrix(rows, columns), Vector(lanes)) => {
                let inner = lanes.min(columns);
                (Some(Intrinsic::Mul), Matrix(rows, inner), Vector(inner), Vector(rows))
            }
            (Matrix(rows, a), Matrix(b, columns)) => {
                let (left, right) = (Matrix(rows, a.min(b)), Matrix(a.min(b), columns));
                (Some(Intrinsic::Mul), left, right, Matrix(rows, columns))
            }
            (left, right) => (None, left, right, Shape::Scalar),
        };
        let left = self.convert(arguments[0], left.with(element.scalar))?;
        let right = self.convert(arguments[1], right.with(element.scalar))?;
        let product = match intrinsic {
            Some(it) => self.intrinsic_node(it, &[left, right], result.with(element.scalar), span),
            None => self.binary(BinaryOp::Multiply, left, right, span)?,
        };
        Ok(product.untyped_if(element.is_untyped))
    }

    fn interlocked(
        &mut self,
        op: Atomic,
        row: &IntrinsicRow,
        arguments: &mut [Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        let scalar = |it: &Operand| it.numeric().filter(|&(_, shape)| shape == Shape::Scalar);
        let (Some((stored, _)), Some((value, _)), true) = (
            scalar(&arguments[0]),
            scalar(&arguments[1]),
            arguments.iter().all(|argument| scalar(argument).is_some()),
        ) else {
            return Ok(None);
        };
        let root = self.root(arguments[0]);
        let is_shared = match root {
            PlaceRoot::Global(id) => self.unit[id].storage == Storage::GroupShared,
            PlaceRoot::Resource(_) => self.is_assignable(root),
            // What it is, is known once the call is inlined.
            PlaceRoot::Local(id)
                if self.unit[id].modifiers.contains(hir::Modifiers::OUT)
                    && !self.dialect.is_fxc() =>
            {
                self.unit.locals[id].modifiers |= hir::Modifiers::GROUPSHARED;
                self.body.changes_object |= self.unit[id].name == self.this;
                true
            }
            _ => false,
        };
        let is_integer = matches!(stored.scalar, Scalar::Int | Scalar::Uint);
        let is_wide =
            matches!(stored.scalar, Scalar::Int64 | Scalar::Uint64) || row.class == Class::Float;
        if !is_shared {
            let message = "an atomic operation needs `groupshared` memory or a UAV's element";
            self.defer(Diagnostic::error(Code::AtomicNotShared, arguments[0].span, message));
        } else if !is_integer
            && !is_wide
            && (op != Atomic::Exchange || stored.scalar != Scalar::Float)
        {
            let message = "an atomic operation needs an `int` or a `uint`";
            self.defer(Diagnostic::error(Code::BadAtomicType, arguments[0].span, message));
        }
        self.note_write(root);
        if is_wide {
            self.need(Features::WIDE_ATOMICS, row.name, span);
        }
        // FXC exchanges bits. DXC converts, to and from the type of the memory.
        if is_wide || op == Atomic::Exchange && !self.dialect.is_fxc() {
            self.exact_atomic(op, row, arguments)?;
            return Ok(Some(self.intrinsic_node(row.intrinsic, arguments, TypeId::VOID, span)));
        } else if op == Atomic::Exchange {
            arguments[1] = self.convert(arguments[1], Atomic::word(arguments[1].ty))?;
            arguments[2] = self.output(arguments[2], Atomic::word(arguments[2].ty), false)?;
            return Ok(Some(self.intrinsic_node(row.intrinsic, arguments, TypeId::VOID, span)));
        }
        let mut element = stored;
        if matches!(op, Atomic::Min | Atomic::Max) && stored.common(value).scalar == Scalar::Uint {
            element = Element::typed(Scalar::Uint);
        }
        // A float goes by way of `int` to be compared, and otherwise by way of `uint`.
        let by_way =
            if matches!(op, Atomic::Min | Atomic::Max) { Scalar::Int } else { Scalar::Uint };
        let inputs = if op == Atomic::CompareExchange { 1..3 } else { 1..2 };
        for argument in &mut arguments[inputs] {
            if is_integer && argument.ty.numeric_scalar().is_some_and(Scalar::is_float) {
                *argument = self.convert(*argument, TypeId::scalar(by_way))?;
            }
        }
        self.pass(row, Generic { element, shape: Shape::Scalar }, arguments)?;
        Ok(Some(self.intrinsic_node(row.intrinsic, arguments, TypeId::VOID, span)))
    }

    fn message(&mut self, which: Intrinsic, arguments: &[Operand], span: Span) -> Option<Operand> {
        let (format, values) = arguments.split_first()?;
        let is_number = |value: &Operand| value.numeric().is_some();
        (self.unit.types.get(format.ty) == Type::String && values.iter().all(is_number))
            .then(|| self.intrinsic_node(which, arguments, TypeId::VOID, span))
    }
}
