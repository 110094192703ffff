//! Constant expressions, by lowering them and seeing whether they fold.

use ferrofx_base::{CompileFlags, Profile, Stage};
use ferrofx_ir::Kind;
use ferrofx_ir::types::{Scalar, TypeId};
use smallvec::SmallVec;

use super::Lowerer;
use super::depth::with_enough_stack;
use super::value::kind_of;
use crate::hir::{Expr, ExprId, ExprKind, Literal, Unit};

type Literals = SmallVec<[Literal; 4]>;

/// The components of an expression, if they are all constants. The unit need not be finished.
pub(crate) fn evaluate(unit: &Unit, id: ExprId) -> Option<Literals> {
    if let Some(literals) = written_out(unit, id) {
        return Some(literals);
    }
    let profile = Profile::new(Stage::Pixel, 5, 0);
    let literals = with_enough_stack(|room| {
        let mut lowerer = Lowerer::new(unit, profile, CompileFlags::empty(), None, room);
        let literals = fold(&mut lowerer, id);
        (!lowerer.room.is_too_small).then_some(literals)
    });
    literals.ok()?
}

/// The usual case, which needs no lowering: a literal for each component, of the component's type.
fn written_out(unit: &Unit, id: ExprId) -> Option<Literals> {
    let (Expr { kind, ty, .. }, whole) = (unit[id], [id]);
    let scalar = ty.numeric_scalar()?;
    let parts = if let ExprKind::Construct(parts) = kind { &unit[parts] } else { &whole[..] };
    let literal = |&part: &ExprId| match unit[part] {
        Expr { kind: ExprKind::Literal(it), ty, .. } if ty == TypeId::scalar(scalar) => Some(it),
        _ => None,
    };
    parts.iter().map(literal).collect()
}

fn fold(lowerer: &mut Lowerer<'_, '_>, id: ExprId) -> Option<Literals> {
    let lanes = lowerer.rvalue(id).ok().filter(|_| lowerer.variables.spills.found.is_empty())?;
    let scalars = lowerer.scalars(&[lowerer.unit[id].ty]);
    let literals = lanes
        .into_iter()
        .zip(scalars)
        .map(|(lane, scalar)| Some(literal(scalar?, lowerer.builder.body().constant(lane, 0)?)));
    literals.collect()
}

fn literal(scalar: Scalar, bits: u64) -> Literal {
    match kind_of(scalar) {
        Kind::Bool => Literal::Bool(bits != 0),
        Kind::Double => Literal::Double(f64::from_bits(bits)),
        Kind::Float => Literal::Float(f32::from_bits(bits as u32)),
        _ if scalar.is_signed_integer() => Literal::Int(bits as i32),
        _ => Literal::Uint(bits as u32),
    }
}
