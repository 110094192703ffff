//! Arithmetic as text.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op, Traits};

use super::Printer;
use super::expression::{Expression, Fit, Precedence};
use crate::arrange::{OperandRule, Source, operand_rule};
use crate::graph::*;
use crate::literal::Context;
use crate::translate::opposite;

enum Spelling {
    Infix(&'static str, Precedence),
    Before(&'static str),
    Named(&'static str),
    Cast,
}

/// `scalar` is the type of the result.
fn spelling(function: Function, scalar: Scalar) -> Spelling {
    use {Op::*, Precedence::*, Spelling::*};
    let op = match function {
        Function::Ir(op) => op,
        Function::Subtract => return Infix("-", Sum),
        Function::Sign => return Named("sign"),
        Function::Intrinsic(name) => return Named(name),
    };
    match (op, scalar) {
        (And, Scalar::Bool) => Infix("&&", LogicalAnd),
        (Or, Scalar::Bool) => Infix("||", LogicalOr),
        (Xor, Scalar::Bool) => Infix("!=", Equality),
        (Not, Scalar::Bool) => Before("!"),
        (Bitcast, Scalar::Int) => Named("asint"),
        (Bitcast, Scalar::Uint) => Named("asuint"),
        (Bitcast, Scalar::Int16) => Named("asint16"),
        (Bitcast, Scalar::Uint16) => Named("asuint16"),
        (Bitcast, Scalar::Float16) => Named("asfloat16"),
        (Bitcast, _) => Named("asfloat"),
        (FAdd | IAdd, _) => Infix("+", Sum),
        (FMul | IMul, _) => Infix("*", Product),
        (FDiv | SDiv | UDiv, _) => Infix("/", Product),
        (FRem | SRem | URem, _) => Infix("%", Product),
        (And, _) => Infix("&", BitAnd),
        (Or, _) => Infix("|", BitOr),
        (Xor, _) => Infix("^", BitXor),
        (Shl, _) => Infix("<<", Shift),
        (SShr | UShr, _) => Infix(">>", Shift),
        (FEq | IEq, _) => Infix("==", Equality),
        (FNe | INe, _) => Infix("!=", Equality),
        (FLt | SLt | ULt, _) => Infix("<", Comparison),
        (FGe | SGe | UGe, _) => Infix(">=", Comparison),
        (Not, _) => Before("~"),
        (INeg, _) => Before("-"),
        (FToS | FToU | SToF | UToF | FConvert | SConvert | UConvert, _) => Cast,
        (FMin | SMin | UMin, _) => Named("min"),
        (FMax | SMax | UMax, _) => Named("max"),
        _ => Named(INTRINSICS.iter().find(|row| row.0 == op).map_or(op.info().name, |row| row.1)),
    }
}

/// Those that HLSL does not call what the IR does.
const INTRINSICS: [(Op, &str); 12] = [
    (Op::FMad, "mad"),
    (Op::Rsq, "rsqrt"),
    (Op::RoundEven, "round"),
    (Op::IsNan, "isnan"),
    (Op::IsInf, "isinf"),
    (Op::IsFinite, "isfinite"),
    (Op::CountBits, "countbits"),
    (Op::FirstBitLow, "firstbitlow"),
    (Op::ReverseBits, "reversebits"),
    (Op::F32ToF16, "f32tof16"),
    (Op::F16ToF32, "f16tof32"),
    (Op::MakeDouble, "asdouble"),
];

fn infix(left: Expression, symbol: &str, precedence: Precedence, right: Expression) -> Expression {
    use Precedence::*;
    // Few readers know how the operators on bits bind, or `&&` against `||`.
    let least = match precedence {
        BitOr | BitXor | BitAnd | Shift => Prefix,
        LogicalOr | LogicalAnd => Equality,
        Equality | Comparison => Sum,
        Sum => Product,
        _ => Prefix,
    };
    let chains =
        left.precedence == precedence && !matches!(precedence, Equality | Comparison | Shift);
    let left = if chains { left.text } else { left.within(least) };
    let assigns = precedence >= BitOr && !matches!(precedence, Equality | Comparison);
    Expression {
        left: assigns.then_some(left.len()),
        ..Expression::new(format!("{left} {symbol} {}", right.within(least)), precedence)
    }
}

impl Printer<'_, '_> {
    fn are_constant(&self, lanes: &[Lane]) -> bool {
        lanes.iter().all(|&it| self.graph[it].is_constant())
    }

    /// A condition, and its opposite.
    pub(super) fn conditions(&mut self, lane: Lane) -> [String; 2] {
        let condition = self.vector(&[lane], Scalar::Bool, Fit::LOOSE);
        let is_inline = matches!(self.arrangement.source(self.graph, lane), Source::Pack(it) if self.arrangement.packs[it].is_inline);
        // FXC itself turns `!(a < b)` into `a >= b`.
        let turns = |&op: &Op| !matches!(op, Op::FLt | Op::FGe) || !self.globals.is_dxil();
        let turned = match self.graph[lane].function() {
            Some(Function::Ir(op)) if is_inline => opposite(op).filter(turns),
            _ => None,
        };
        let text = condition.text.clone();
        [
            text,
            turned
                .map_or(condition.prefixed("!"), |op| self.operation(Function::Ir(op), &[lane]))
                .text,
        ]
    }

    /// Lanes of one pack, of which some differ.
    pub(super) fn arithmetic(&mut self, lanes: &[Lane]) -> Expression {
        self.operation(self.graph[lanes[0]].function().expect("phis have variables"), lanes)
    }

    fn operation(&mut self, function: Function, lanes: &[Lane]) -> Expression {
        let (graph, node) = (self.graph, &self.graph[lanes[0]]);
        let operands = Vec::from_iter(
            (0..node.args.len())
                .map(|at| Vector::from_iter(lanes.iter().map(|&it| graph[it].args[at][0]))),
        );
        if function == Function::Ir(Op::Select) {
            return self.choice(node.scalar, &operands);
        }
        let mut texts = Vec::from_iter(
            (0..operands.len()).map(|at| self.operand(function, node.scalar, &operands, at)),
        );
        match spelling(function, node.scalar) {
            Spelling::Named(name) => Expression::call(name, texts),
            Spelling::Before(symbol) => texts.remove(0).prefixed(symbol),
            Spelling::Cast => texts.remove(0).cast(node.scalar, lanes.len()),
            Spelling::Infix(symbol @ ("&&" | "||"), _)
                if lanes.len() > 1 && self.globals.is_dxil() =>
            {
                self.newer_call(if symbol == "&&" { "and" } else { "or" }, texts)
            }
            Spelling::Infix(symbol, precedence) => {
                let (right, left) = (texts.remove(1), texts.remove(0));
                let is_negative = |&it: &Lane| {
                    graph
                        .number(it)
                        .is_some_and(|it| it < 0.0 && (node.scalar.is_float() || it > -65536.0))
                };
                let is_assigned =
                    |it: &Expression| self.assigned.as_ref().is_some_and(|name| *name == it.text);
                let commutes = matches!(function, Function::Ir(op) if op.is(Traits::COMMUTATIVE));
                let saves_brackets = right.precedence == precedence && left.precedence > precedence;
                match symbol {
                    "+" if operands[1].iter().all(is_negative) => infix(
                        left,
                        "-",
                        precedence,
                        self.negative_constants(&operands[1], node.scalar),
                    ),
                    "<" if self.are_constant(&operands[0]) => infix(right, ">", precedence, left),
                    ">=" if self.are_constant(&operands[0]) => infix(right, "<=", precedence, left),
                    _ if commutes
                        && !is_assigned(&left)
                        && (is_assigned(&right) || saves_brackets) =>
                    {
                        infix(right, symbol, precedence, left)
                    }
                    _ => infix(left, symbol, precedence, right),
                }
            }
        }
    }

    fn operand(
        &mut self,
        function: Function,
        result: Scalar,
        operands: &[Vector],
        at: usize,
    ) -> Expression {
        let (lanes, rule) = (&operands[at], operand_rule(function, at));
        let own = self.graph[lanes[0]].scalar;
        let wanted = match rule {
            OperandRule::Own => result,
            OperandRule::Signed(sign) => sign.scalar(Kind::of_scalar(own)),
            OperandRule::Alike => {
                let first = operands.iter().flatten().find(|&&it| !self.graph[it].is_constant());
                at_full_precision(first.map_or(own, |&it| self.graph[it].scalar))
            }
            OperandRule::Any => at_full_precision(own),
        };
        let is_shift = matches!(function, Function::Ir(Op::Shl | Op::SShr | Op::UShr));
        let literals = match function {
            _ if operands.iter().all(|it| self.are_constant(it)) || (is_shift && at == 0) => {
                Context::Alone
            }
            Function::Ir(Op::And | Op::Or | Op::Xor) => Context::Bits,
            _ => Context::Typed,
        };
        // A comparison of floats gives the same at any precision.
        let converts = rule == OperandRule::Alike && wanted.is_float();
        let repeats =
            operands.len() > 1 && !matches!(function, Function::Ir(Op::MakeDouble | Op::Fma));
        let literals = if repeats { literals } else { Context::Alone };
        self.vector(lanes, wanted, Fit { converts, repeats, literals })
    }

    fn newer_call(&mut self, name: &'static str, args: Vec<Expression>) -> Expression {
        self.globals.newer_functions.insert(name);
        Expression::call(name, args)
    }

    fn choice(&mut self, scalar: Scalar, operands: &[Vector]) -> Expression {
        let (conditions, width) = (&operands[0], operands[0].len());
        let is_all = |at: usize, number| {
            operands[at].iter().all(|&it| {
                self.graph.number(it) == Some(number) && self.graph.constant(it) != Some(1 << 31)
            })
        };
        if is_all(1, 1.0) && is_all(2, 0.0) {
            return self.vector(conditions, Scalar::Bool, Fit::LOOSE).cast(scalar, width);
        }
        let literals = if self.are_constant(&operands[1]) && self.are_constant(&operands[2]) {
            Context::Alone
        } else {
            Context::Typed
        };
        let is_one_choice = conditions.iter().all(|&it| it == conditions[0]);
        let condition = self.vector(conditions, Scalar::Bool, Fit::ASSIGNED);
        let [a, b] = [1, 2].map(|at| {
            self.vector(&operands[at], scalar, Fit { converts: false, repeats: true, literals })
        });
        if !is_one_choice && self.globals.is_dxil() {
            return self.newer_call("select", vec![condition, a, b]);
        }
        let (condition, a) =
            (condition.within(Precedence::LogicalOr), a.within(Precedence::LogicalOr));
        Expression::new(format!("{condition} ? {a} : {}", b.text), Precedence::Choice)
    }
}
