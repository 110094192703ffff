//! Intrinsics on constants. They give the function's true value, and not that of its expansion.

use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{Flags, Kind, Op, eval};
use smallvec::{SmallVec, smallvec};

use super::{Number, Overflow, binary, unary};
use crate::hir::{BinaryOp, Intrinsic, UnaryOp};

type Numbers = SmallVec<[Number; 4]>;
type Reals = SmallVec<[f64; 4]>;

/// The components of the result, for an intrinsic that has no effect and needs no pipeline. The arguments have the
/// types that its row gives.
pub fn intrinsic(which: Intrinsic, arguments: &[(TypeId, &[Number])]) -> Option<Numbers> {
    use Intrinsic::*;
    let &(ty, first) = arguments.first()?;
    let scalar = ty.numeric_scalar()?;
    let argument = |at: usize| arguments.get(at).map_or(first, |it| it.1);
    let dot = |a: &[Number], b: &[Number]| dot(scalar, a.iter().copied().zip(b.iter().copied()));
    let rows = if let Some(Type::Matrix { rows, .. }) = ty.numeric() { rows.into() } else { 1 };
    let columns = first.len() / rows;
    Some(match which {
        All => smallvec![first.iter().all(|it| it.is_true()).into()],
        Any => smallvec![first.iter().any(|it| it.is_true()).into()],
        Dot => smallvec![dot(first, argument(1))?],
        Mul => {
            // A vector is a row on the left, and a column on the right.
            let (right, width) = (argument(1), argument(1).len() / columns);
            let column = |at| right.iter().copied().skip(at).step_by(width).collect::<Numbers>();
            let cells = first.chunks(columns).flat_map(|row| (0..width).map(move |at| (row, at)));
            cells.map(|(row, at)| dot(row, &column(at))).collect::<Option<_>>()?
        }
        Transpose => (0..first.len()).map(|at| first[at % rows * columns + at / rows]).collect(),
        Dst => {
            let one = Number::Int(1).convert(Scalar::Int, scalar);
            smallvec![one, dot(&first[1..2], &argument(1)[1..2])?, first[2], argument(1)[3]]
        }
        ColorToUbyte4 => {
            let byte = |at: usize| Number::Float(first[at].as_float() * eval::COLOUR_TO_BYTE);
            [2, 1, 0, 3].map(|at| byte(at).convert(scalar, Scalar::Int)).into()
        }
        _ if which.takes_vectors() || which == Determinant => {
            let reals = [0, 1, 2].map(|at| argument(at).iter().map(|it| it.as_float()).collect());
            geometric(which, reals)?.into_iter().map(Number::Float).collect()
        }
        _ => {
            let lane = |at| lanewise(which, scalar, [0, 1, 2].map(|of| argument(of)[at]));
            let is_lanewise = arguments.iter().all(|it| it.1.len() == first.len());
            (0..first.len()).map(|at| is_lanewise.then(|| lane(at))?).collect::<Option<_>>()?
        }
    })
}

fn dot(scalar: Scalar, pairs: impl Iterator<Item = (Number, Number)>) -> Option<Number> {
    let apply = |op, a, b| binary(op, scalar, [a, b], Overflow::Wraps);
    let mut products = pairs.map(|(a, b)| apply(BinaryOp::Multiply, a, b));
    let first = products.next()??;
    products.try_fold(first, |sum, product| apply(BinaryOp::Add, sum, product?))
}

fn lanewise(which: Intrinsic, scalar: Scalar, [x, y, z]: [Number; 3]) -> Option<Number> {
    use Intrinsic::*;
    let is_less =
        |a, b| binary(BinaryOp::Less, scalar, [a, b], Overflow::Wraps).is_some_and(Number::is_true);
    // In Direct3D 9 an `int` may hold more than fits, until it is computed with.
    let [x, y, z] = [x, y, z].map(|it| it.convert(scalar, scalar));
    let (zero, bits) = (Number::Int(0), x.bits(scalar));
    let on_bits = |op, from| eval::evaluate(op, Flags::empty(), from, Kind::Int, [bits, 0, 0, 0]);
    Some(match which {
        Abs if is_less(x, zero) => unary(UnaryOp::Negate, scalar, x),
        Abs if scalar.is_float() => x.as_float().abs().into(),
        Abs | NonUniformResourceIndex => x,
        Min if scalar.is_float() => x.as_float().min(y.as_float()).into(),
        Max if scalar.is_float() => x.as_float().max(y.as_float()).into(),
        Min if is_less(x, y) => x,
        Max if is_less(y, x) => x,
        Min | Max => y,
        // The lower bound comes first, which shows when it is above the upper.
        Clamp if is_less(x, y) => y,
        Clamp if is_less(z, x) => z,
        Clamp => x,
        Mad => {
            let product = binary(BinaryOp::Multiply, scalar, [x, y], Overflow::Wraps)?;
            binary(BinaryOp::Add, scalar, [product, z], Overflow::Wraps)?
        }
        Sign => (i32::from(is_less(zero, x)) - i32::from(is_less(x, zero))).into(),
        IsNan => x.as_float().is_nan().into(),
        IsInf => x.as_float().is_infinite().into(),
        IsFinite => x.as_float().is_finite().into(),
        AsInt => (bits as i32).into(),
        AsUint => (bits as u32).into(),
        // A NaN's bits would not survive a `Number`.
        AsFloat => {
            Some(f32::from_bits(bits as u32)).filter(|it| !it.is_nan()).map(f64::from)?.into()
        }
        AsDouble => {
            Some(f64::from_bits(bits | y.bits(scalar) << 32)).filter(|it| !it.is_nan())?.into()
        }
        Single(op @ Op::ReverseBits) => {
            Number::from(on_bits(op, Kind::Int)? as u32).convert(Scalar::Uint, scalar)
        }
        Single(op @ (Op::CountBits | Op::FirstBitLow)) => (on_bits(op, Kind::Int)? as u32).into(),
        Single(op @ Op::F32ToF16) => (on_bits(op, Kind::Float)? as u32).into(),
        Single(op @ Op::F16ToF32) => {
            return lanewise(AsFloat, Scalar::Uint, [Number::Uint(on_bits(op, Kind::Int)?); 3]);
        }
        FirstBitHigh => {
            let differing = if is_less(x, zero) { !bits as u32 } else { bits as u32 };
            differing.checked_ilog2().unwrap_or(u32::MAX).into()
        }
        _ => real_function(which)?([x, y, z].map(Number::as_float)).into(),
    })
}

/// An intrinsic that works lane by lane on floats.
pub fn real_function(which: Intrinsic) -> Option<fn([f64; 3]) -> f64> {
    use Intrinsic::*;
    Some(match which {
        Acos => |[x, ..]| libm::acos(x),
        Asin => |[x, ..]| libm::asin(x),
        Atan => |[x, ..]| libm::atan(x),
        Atan2 => |[y, x, _]| libm::atan2(y, x),
        Cosh => |[x, ..]| libm::cosh(x),
        Sinh => |[x, ..]| libm::sinh(x),
        Tanh => |[x, ..]| libm::tanh(x),
        Tan => |[x, ..]| libm::tan(x),
        Degrees => |[x, ..]| x.to_degrees(),
        Radians => |[x, ..]| x.to_radians(),
        Derive(..) | Fwidth => |_| 0.0,
        Exp => |[x, ..]| libm::exp(x),
        Log => |[x, ..]| libm::log(x),
        Log10 => |[x, ..]| libm::log10(x),
        Pow => |[x, y, _]| libm::pow(x, y),
        Ldexp => |[x, y, _]| x * libm::exp2(y),
        Fma => |[x, y, z]| libm::fma(x, y, z),
        Fmod => |[x, y, _]| libm::fmod(x, y),
        Lerp => |[x, y, weight]| x + weight * (y - x),
        Rcp => |[x, ..]| 1.0 / x,
        Step => |[edge, x, _]| (x >= edge).into(),
        SmoothStep => |[low, high, x]| match (x - low) / (high - low) {
            _ if x < low => 0.0,
            t if x < high => t * t * (3.0 - 2.0 * t),
            _ => 1.0,
        },
        Single(Op::Ceil) => |[x, ..]| x.ceil(),
        Single(Op::Floor) => |[x, ..]| x.floor(),
        Single(Op::Trunc) => |[x, ..]| x.trunc(),
        // A half goes up, and not to the even number as it does at run time.
        Single(Op::RoundEven) => |[x, ..]| (x + 0.5).floor(),
        Single(Op::Frac) => |[x, ..]| x - x.floor(),
        Single(Op::Saturate) => |[x, ..]| if x > 0.0 { x.min(1.0) } else { 0.0 },
        Single(Op::Sin) => |[x, ..]| libm::sin(x),
        Single(Op::Cos) => |[x, ..]| libm::cos(x),
        Single(Op::Exp2) => |[x, ..]| libm::exp2(x),
        Single(Op::Log2) => |[x, ..]| libm::log2(x),
        Single(Op::Sqrt) => |[x, ..]| libm::sqrt(x),
        Single(Op::Rsq) => |[x, ..]| 1.0 / libm::sqrt(x),
        _ => return None,
    })
}

fn geometric(which: Intrinsic, [a, b, c]: [Reals; 3]) -> Option<Reals> {
    use Intrinsic::*;
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let blend = |of_a: f64, of_b: f64| {
        a.iter().zip(&b).map(|(a, b)| of_a * a + of_b * b).collect::<Reals>()
    };
    let scaled = |by: f64| a.iter().map(|a| a * by).collect::<Reals>();
    let length = |vector: &[f64]| libm::sqrt(dot(vector, vector));
    Some(match which {
        Length => smallvec![length(&a)],
        Distance => smallvec![length(&blend(1.0, -1.0))],
        Normalize if length(&a) == 0.0 => scaled(0.0),
        Normalize => a.iter().map(|lane| lane / length(&a)).collect(),
        Cross => [(1, 2), (2, 0), (0, 1)].iter().map(|&(i, j)| a[i] * b[j] - a[j] * b[i]).collect(),
        Reflect => blend(1.0, -2.0 * dot(&a, &b)),
        FaceForward => scaled(if dot(&b, &c) < 0.0 { 1.0 } else { -1.0 }),
        Refract => {
            let (cosine, ratio) = (dot(&a, &b), c[0]);
            let bent = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            if bent < 0.0 {
                scaled(0.0)
            } else {
                blend(ratio, -(ratio * cosine + libm::sqrt(bent)))
            }
        }
        Lit => {
            let specular = if a[0] > 0.0 && b[0] > 0.0 { libm::pow(b[0], c[0]) } else { 0.0 };
            smallvec![1.0, a[0].max(0.0), specular, 1.0]
        }
        Determinant => smallvec![determinant(&a)],
        _ => return None,
    })
}

/// By the cofactors of the first row.
fn determinant(cells: &[f64]) -> f64 {
    let size = cells.len().isqrt();
    if size == 1 {
        return cells[0];
    }
    let term = |column: usize| {
        let minor: SmallVec<[f64; 9]> =
            (size..cells.len()).filter(|at| at % size != column).map(|at| cells[at]).collect();
        let sign = if column.is_multiple_of(2) { 1.0 } else { -1.0 };
        sign * cells[column] * determinant(&minor)
    };
    (0..size).map(term).sum()
}
