//! Arithmetic, with Direct3D's answers where LLVM leaves the result undefined.

use ferrofx_ir::{Derivative, Flags, Inst, Op};

use crate::emitter::{Emitter, Lanes, one};
use crate::llvm::{BOOL, DOUBLE, FLOAT, Function, INT, LONG, Type, V, boolean, int};

enum Direct {
    Binary(&'static str),
    Compare(&'static str),
    Convert(&'static str),
    Exact(&'static str),
    /// An intrinsic for which the hardware's approximation will do, as it does in Direct3D.
    Approximate(&'static str),
}

/// The one instruction that does an operation, if there is one.
fn direct(op: Op) -> Option<Direct> {
    use Direct::*;
    Some(match op {
        Op::FAbs => Exact("fabs"),
        Op::Fma => Exact("fma"),
        Op::FMin => Exact("minnum"),
        Op::FMax => Exact("maxnum"),
        Op::Floor => Exact("floor"),
        Op::Ceil => Exact("ceil"),
        Op::Trunc => Exact("trunc"),
        Op::RoundEven => Exact("rint"),
        Op::Sqrt => Approximate("sqrt"),
        Op::Exp2 => Approximate("exp2"),
        Op::Log2 => Approximate("log2"),
        Op::Sin => Approximate("sin"),
        Op::Cos => Approximate("cos"),
        Op::FEq => Compare("fcmp oeq"),
        Op::FNe => Compare("fcmp une"),
        Op::FLt => Compare("fcmp olt"),
        Op::FGe => Compare("fcmp oge"),
        Op::IAdd => Binary("add"),
        Op::IMul => Binary("mul"),
        Op::And => Binary("and"),
        Op::Or => Binary("or"),
        Op::Xor => Binary("xor"),
        Op::SMin => Exact("smin"),
        Op::SMax => Exact("smax"),
        Op::UMin => Exact("umin"),
        Op::UMax => Exact("umax"),
        Op::CountBits => Exact("ctpop"),
        Op::ReverseBits => Exact("bitreverse"),
        Op::IEq => Compare("icmp eq"),
        Op::INe => Compare("icmp ne"),
        Op::SLt => Compare("icmp slt"),
        Op::SGe => Compare("icmp sge"),
        Op::ULt => Compare("icmp ult"),
        Op::UGe => Compare("icmp uge"),
        Op::SToF => Convert("sitofp"),
        Op::UToF => Convert("uitofp"),
        _ => return None,
    })
}

impl Emitter<'_> {
    pub fn arithmetic(&mut self, inst: &Inst) -> Lanes {
        let args = self.body.args(self.at);
        if inst.op == Op::Dot {
            let pairs = self.lanes(args[0]).into_iter().zip(self.lanes(args[1]));
            let products: Lanes = pairs.map(|(a, b)| multiply(&mut self.f, inst, a, b)).collect();
            return one(products[1..]
                .iter()
                .fold(products[0], |sum, &it| add(&mut self.f, inst, sum, it)));
        }
        self.live_lanes(|this, lane| {
            let args: Lanes =
                args.iter().map(|arg| this.scalar(arg.lane(lane.min(arg.width() - 1)))).collect();
            let result = one_lane(&mut this.f, inst, &args);
            result.unwrap_or_else(|| this.unsupported(format_args!("`{}`", inst.op.info().name)))
        })
    }
}

fn one_lane(f: &mut Function, inst: &Inst, args: &[V]) -> Option<V> {
    let (&a, ty) = (args.first()?, Type::of(inst.ty.kind()));
    Some(match direct(inst.op) {
        Some(Direct::Binary(op)) => f.binary(op, a, args[1]),
        Some(Direct::Compare(op)) => f.compare(op, a, args[1]),
        Some(Direct::Convert(op)) => f.convert(op, a, ty),
        Some(Direct::Exact(name)) => f.math(name, args),
        Some(Direct::Approximate(name)) => approximate(f, name, a),
        None => {
            let result = float_lane(f, inst, args).or_else(|| integer_lane(f, inst.op, args));
            return result.or_else(|| function_lane(f, inst.op, args));
        }
    })
}

fn float_lane(f: &mut Function, inst: &Inst, args: &[V]) -> Option<V> {
    let a = args[0];
    Some(match inst.op {
        Op::Bitcast => a,
        Op::Select => f.select(a, args[1], args[2]),
        Op::FNeg => f.define(a.ty, format_args!("fneg {a}")),
        Op::FAdd => add(f, inst, a, args[1]),
        Op::FMul => multiply(f, inst, a, args[1]),
        Op::FMad => {
            let product = multiply(f, inst, a, args[1]);
            add(f, inst, product, args[2])
        }
        Op::FDiv if inst.flags.contains(Flags::D3D9) => {
            let inverse = divide(f, a.number(1.0), args[1]);
            multiply(f, inst, a, inverse)
        }
        Op::FDiv => divide(f, a, args[1]),
        Op::Rcp => divide(f, a.number(1.0), a),
        Op::Rsq => f.math("amdgcn.rsq", args),
        Op::Frac => f.math("amdgcn.fract", args),
        Op::Saturate => {
            let raised = f.math("maxnum", &[a, a.number(0.0)]);
            f.math("minnum", &[raised, a.number(1.0)])
        }
        Op::DerivX | Op::DerivY => derivative(f, a, inst.op == Op::DerivY, inst.derivative()),
        Op::FToS => f.call(INT, format_args!("fptosi.sat.i32.{}", a.ty.suffix()), args),
        Op::FToU => f.call(INT, format_args!("fptoui.sat.i32.{}", a.ty.suffix()), args),
        Op::FConvert if a.ty == FLOAT => f.convert("fpext", a, DOUBLE),
        Op::FConvert => f.convert("fptrunc", a, FLOAT),
        Op::F32ToF16 => f.call(Type("<2 x half>"), "amdgcn.cvt.pkrtz", &[a, a.number(0.0)]),
        Op::F16ToF32 => {
            let bits = f.convert("trunc", a, Type("i16"));
            let half = f.convert("bitcast", bits, Type("half"));
            f.convert("fpext", half, FLOAT)
        }
        Op::MakeDouble => f.vector(Type("<2 x i32>"), args),
        Op::DoubleLow | Op::DoubleHigh => {
            let halves = f.convert("bitcast", a, Type("<2 x i32>"));
            f.lane(INT, halves, usize::from(inst.op == Op::DoubleHigh))
        }
        _ => return None,
    })
}

/// The functions that shader model 6 has as one operation.
fn function_lane(f: &mut Function, op: Op, args: &[V]) -> Option<V> {
    use std::f32::consts::{FRAC_PI_2, LOG2_E};
    let a = args[0];
    // LLVM's masks of classes.
    let mut is_in = |classes| f.call(BOOL, "is.fpclass.f32", &[a, int(classes)]);
    Some(match op {
        Op::IsNan => is_in(0x003),
        Op::IsInf => is_in(0x204),
        Op::IsFinite => is_in(0x1f8),
        Op::IsNormal => is_in(0x108),
        Op::FRem => f.binary("frem", a, args[1]),
        Op::Tan => {
            let [sine, cosine] = ["sin", "cos"].map(|name| approximate(f, name, a));
            divide(f, sine, cosine)
        }
        Op::Atan => arctangent(f, a),
        Op::Asin | Op::Acos => {
            let [less, more] = ["fsub", "fadd"].map(|op| f.binary(op, a.number(1.0), a));
            let square = f.binary("fmul", less, more);
            let cosine = approximate(f, "sqrt", square);
            let tangent = divide(f, a, cosine);
            let angle = arctangent(f, tangent);
            if op == Op::Asin { angle } else { f.binary("fsub", a.number(FRAC_PI_2), angle) }
        }
        Op::Sinh | Op::Cosh => {
            let [rising, falling] = [LOG2_E, -LOG2_E].map(|scale| {
                let power = f.binary("fmul", a, a.number(scale));
                approximate(f, "exp2", power)
            });
            let twice = f.binary(if op == Op::Sinh { "fsub" } else { "fadd" }, rising, falling);
            f.binary("fmul", twice, a.number(0.5))
        }
        Op::Tanh => {
            let power = f.binary("fmul", a, a.number(2.0 * LOG2_E));
            let rising = approximate(f, "exp2", power);
            let sum = f.binary("fadd", rising, a.number(1.0));
            let rest = divide(f, a.number(2.0), sum);
            f.binary("fsub", a.number(1.0), rest)
        }
        _ => return None,
    })
}

/// Formula 4.4.47 of Abramowitz and Stegun.
fn arctangent(f: &mut Function, a: V) -> V {
    const SERIES: [f32; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let size = f.math("fabs", &[a]);
    let inverse = divide(f, a.number(1.0), size);
    let is_steep = f.compare("fcmp olt", inverse, size);
    let ratio = f.select(is_steep, inverse, size);
    let square = f.binary("fmul", ratio, ratio);
    let sum = SERIES[1..]
        .iter()
        .fold(a.number(SERIES[0]), |sum, &next| f.math("fma", &[sum, square, a.number(next)]));
    let angle = f.binary("fmul", ratio, sum);
    let complement = f.binary("fsub", a.number(std::f32::consts::FRAC_PI_2), angle);
    let angle = f.select(is_steep, complement, angle);
    f.math("copysign", &[angle, a])
}

fn integer_lane(f: &mut Function, op: Op, args: &[V]) -> Option<V> {
    let a = args[0];
    Some(match op {
        Op::INeg => f.binary("sub", int(0), a),
        Op::Not => f.binary("xor", a, if a.ty == BOOL { boolean(true) } else { int(u32::MAX) }),
        Op::SMulHigh | Op::UMulHigh => {
            let extend = if op == Op::SMulHigh { "sext" } else { "zext" };
            let [a, b] = [a, args[1]].map(|it| f.convert(extend, it, LONG));
            let product = f.binary("mul", a, b);
            let high = f.binary("lshr", product, V::constant(LONG, 32));
            f.convert("trunc", high, INT)
        }
        Op::UDiv => unsigned_division(f, "udiv", a, args[1]),
        Op::URem => unsigned_division(f, "urem", a, args[1]),
        Op::SDiv | Op::SRem => {
            let sign = if op == Op::SDiv { f.binary("xor", a, args[1]) } else { a };
            let [a, b] = [a, args[1]].map(|it| f.math("abs", &[it, boolean(false)]));
            let magnitude =
                unsigned_division(f, if op == Op::SDiv { "udiv" } else { "urem" }, a, b);
            let (negative, negated) =
                (f.compare("icmp slt", sign, int(0)), f.binary("sub", int(0), magnitude));
            f.select(negative, negated, magnitude)
        }
        Op::Shl => shift(f, "shl", a, args[1]),
        Op::SShr => shift(f, "ashr", a, args[1]),
        Op::UShr => shift(f, "lshr", a, args[1]),
        Op::FirstBitLow => first_bit(f, "cttz", a),
        Op::FirstBitHigh => first_bit(f, "ctlz", a),
        Op::FirstBitSigned => {
            let signs = f.binary("ashr", a, int(31));
            let differing = f.binary("xor", a, signs);
            first_bit(f, "ctlz", differing)
        }
        Op::UBitExtract => f.math("amdgcn.ubfe", &[args[2], args[1], a]),
        Op::SBitExtract => f.math("amdgcn.sbfe", &[args[2], args[1], a]),
        Op::BitInsert => {
            let limit = shift(f, "shl", int(1), a);
            let ones = f.binary("sub", limit, int(1));
            let [mask, field] = [ones, args[2]].map(|it| shift(f, "shl", it, args[1]));
            let changes = f.binary("xor", args[3], field);
            let changes = f.binary("and", changes, mask);
            f.binary("xor", args[3], changes)
        }
        Op::Msad => f.call(INT, "amdgcn.msad.u8", &[args[1], a, args[2]]),
        // The hardware's status is zero for memory that is mapped.
        Op::IsResident => f.compare("icmp eq", a, int(0)),
        _ => return None,
    })
}

fn add(f: &mut Function, inst: &Inst, a: V, b: V) -> V {
    f.binary(if inst.is_precise() { "fadd" } else { "fadd contract" }, a, b)
}

fn multiply(f: &mut Function, inst: &Inst, a: V, b: V) -> V {
    if inst.flags.contains(Flags::D3D9) {
        let flags = if inst.is_precise() { "" } else { "contract " };
        return f.call_with(flags, FLOAT, "amdgcn.fmul.legacy", &[a, b]);
    }
    f.binary(if inst.is_precise() { "fmul" } else { "fmul contract" }, a, b)
}

/// Direct3D lets floats, but not doubles, be multiplied by a reciprocal.
pub(crate) fn divide(f: &mut Function, a: V, b: V) -> V {
    f.binary(if a.ty == FLOAT { "fdiv afn" } else { "fdiv" }, a, b)
}

fn approximate(f: &mut Function, name: &str, value: V) -> V {
    f.call_with("afn ", value.ty, format_args!("{name}.{}", value.ty.suffix()), &[value])
}

fn shift(f: &mut Function, op: &str, value: V, count: V) -> V {
    let count = f.binary("and", count, int(31));
    f.binary(op, value, count)
}

fn unsigned_division(f: &mut Function, op: &str, a: V, b: V) -> V {
    let (by_zero, divisor) = (f.compare("icmp eq", b, int(0)), f.math("umax", &[b, int(1)]));
    let result = f.binary(op, a, divisor);
    f.select(by_zero, int(u32::MAX), result)
}

fn first_bit(f: &mut Function, count_zeros: &str, value: V) -> V {
    let (none, place) =
        (f.compare("icmp eq", value, int(0)), f.math(count_zeros, &[value, boolean(true)]));
    f.select(none, int(u32::MAX), place)
}

/// The difference across a quad, whose threads are in the order left to right, then down.
pub(crate) fn derivative(f: &mut Function, value: V, is_vertical: bool, kind: Derivative) -> V {
    let step = if is_vertical { 2 } else { 1 };
    let starts =
        [0, 1, 2, 3].map(|thread: u32| if kind == Derivative::Fine { thread & !step } else { 0 });
    let bits = f.cast(value, INT);
    let [start, end] = [0, step].map(|distance| {
        let permutation = starts.iter().rfold(0, |fields, start| fields << 2 | (start + distance));
        let all = int(0xf);
        let moved = f.math("amdgcn.mov.dpp", &[bits, int(permutation), all, all, boolean(true)]);
        f.cast(moved, FLOAT)
    });
    let difference = f.binary("fsub", end, start);
    f.math("amdgcn.wqm", &[difference])
}
