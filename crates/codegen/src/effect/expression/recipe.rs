//! How each operation of the IR is made from those of an effect's expressions.

use ferrofx_d3d::effect::expression::{Operand, Operation};
use ferrofx_ir::{Kind, Op};

use super::{Machine, Translator};

pub(in crate::effect) type Recipe = fn(&mut Translator<'_>, [Operand; 3]) -> Operand;

/// How a machine does an operation whose first argument is of this kind.
pub(in crate::effect) fn recipe(machine: Machine, op: Op, kind: Kind) -> Option<Recipe> {
    use Operation as O;
    macro_rules! just {
        ($operation:ident $arity:literal) => {
            |t, sources| t.emit(O::$operation, &sources[..$arity])
        };
    }
    let is_real = machine == Machine::Reals;
    Some(match op {
        _ if kind == Kind::Double => return None,
        Op::FNeg => just!(Neg 1),
        Op::FAdd => just!(Add 2),
        Op::FMul => just!(Mul 2),
        Op::FMin => just!(Min 2),
        Op::FMax => just!(Max 2),
        Op::Rcp => just!(Rcp 1),
        Op::Rsq => just!(Rsq 1),
        Op::Sin => just!(Sin 1),
        Op::Cos => just!(Cos 1),
        Op::Frac => just!(Frc 1),
        Op::FAbs => |t, [a, ..]| t.then(O::Neg, &[a], |negative| (O::Max, [negative, a])),
        Op::FMad => |t, [a, b, c]| t.then(O::Mul, &[a, b], |product| (O::Add, [product, c])),
        Op::Saturate => |t, [a, ..]| {
            let (zero, one) = (t.real(0.0), t.real(1.0));
            t.then(O::Max, &[a, zero], |positive| (O::Min, [positive, one]))
        },
        _ if is_real => return real_recipe(op, kind),
        Op::Exp2 => just!(Exp 1),
        Op::Log2 => just!(Log 1),
        Op::Select => just!(Movc 3),
        Op::Bitcast => |_, [a, ..]| a,
        Op::FDiv => just!(Div 2),
        Op::Sqrt => just!(Sqrt 1),
        Op::Floor => just!(Floor 1),
        Op::Ceil => just!(Ceil 1),
        Op::RoundEven => just!(Round 1),
        Op::INeg => just!(INeg 1),
        Op::IAdd => just!(IAdd 2),
        Op::IMul => just!(IMul 2),
        Op::UDiv => just!(UDiv 2),
        Op::SMin => just!(IMin 2),
        Op::SMax => just!(IMax 2),
        Op::UMin => just!(UMin 2),
        Op::UMax => just!(UMax 2),
        Op::And => just!(And 2),
        Op::Or => just!(Or 2),
        Op::Xor => just!(Xor 2),
        Op::Not => just!(Not 1),
        Op::Shl => just!(IShl 2),
        Op::SShr => just!(IShr 2),
        Op::UShr => just!(UShr 2),
        Op::IEq => just!(IEq 2),
        Op::INe => just!(INe 2),
        Op::SLt => just!(ILt 2),
        Op::SGe => just!(IGe 2),
        Op::ULt => just!(ULt 2),
        Op::UGe => just!(UGe 2),
        Op::FToS => just!(FToI 1),
        Op::FToU => just!(FToU 1),
        Op::SToF => just!(IToF 1),
        Op::UToF => just!(UToF 1),
        _ => return None,
    })
}

fn real_recipe(op: Op, kind: Kind) -> Option<Recipe> {
    use Operation as O;
    let is_logic = kind == Kind::Bool;
    Some(match op {
        Op::SToF | Op::UToF => |_, [a, ..]| a,
        Op::INeg => |t, [a, ..]| t.emit(O::Neg, &[a]),
        Op::IAdd => |t, [a, b, _]| t.emit(O::Add, &[a, b]),
        Op::IMul => |t, [a, b, _]| t.emit(O::Mul, &[a, b]),
        Op::SMin | Op::UMin => |t, [a, b, _]| t.emit(O::Min, &[a, b]),
        Op::SMax | Op::UMax => |t, [a, b, _]| t.emit(O::Max, &[a, b]),
        Op::And if is_logic => |t, [a, b, _]| t.emit(O::Min, &[a, b]),
        Op::Or if is_logic => |t, [a, b, _]| t.emit(O::Max, &[a, b]),
        Op::Not if is_logic => |t, [a, ..]| {
            let half = t.real(0.5);
            t.emit(O::Lt, &[a, half])
        },
        Op::Xor if is_logic => |t, [a, b, _]| t.compare_both_ways(O::Lt, O::Max, a, b),
        Op::FNe | Op::INe => |t, [a, b, _]| t.compare_both_ways(O::Lt, O::Max, a, b),
        Op::FEq | Op::IEq => |t, [a, b, _]| t.compare_both_ways(O::Ge, O::Min, a, b),
        Op::FLt | Op::SLt | Op::ULt => |t, [a, b, _]| t.emit(O::Lt, &[a, b]),
        Op::FGe | Op::SGe | Op::UGe => |t, [a, b, _]| t.emit(O::Ge, &[a, b]),
        Op::Select => |t, [condition, then, otherwise]| {
            let negative = t.emit(O::Neg, &[condition]);
            t.emit(O::Cmp, &[negative, otherwise, then])
        },
        Op::FDiv => |t, [a, b, _]| t.then(O::Rcp, &[b], |inverse| (O::Mul, [inverse, a])),
        Op::Sqrt => |t, [a, ..]| {
            let inverse = t.emit(O::Rsq, &[a]);
            t.emit(O::Rcp, &[inverse])
        },
        Op::Exp2 => |t, [a, ..]| {
            let [scale, _] = t.log_of_two();
            let exponent = t.emit(O::Mul, &[a, scale]);
            t.emit(O::Exp, &[exponent])
        },
        Op::Log2 => |t, [a, ..]| {
            let [_, inverse] = t.log_of_two();
            t.then(O::Log, &[a], |logarithm| (O::Mul, [inverse, logarithm]))
        },
        Op::Floor => |t, [a, ..]| t.floor(a),
        Op::Ceil => |t, [a, ..]| t.ceil(a),
        Op::RoundEven => |t, [a, ..]| {
            let half = t.real(0.5);
            let raised = t.emit(O::Add, &[a, half]);
            t.floor(raised)
        },
        Op::Trunc | Op::FToS | Op::FToU => |t, [a, ..]| t.truncate(a),
        Op::SDiv | Op::UDiv => |t, [a, b, _]| t.quotient(a, b),
        Op::SRem | Op::URem => |t, [a, b, _]| {
            let quotient = t.quotient(a, b);
            let whole = t.emit(O::Mul, &[quotient, b]);
            t.then(O::Neg, &[whole], |negative| (O::Add, [a, negative]))
        },
        _ => return None,
    })
}
