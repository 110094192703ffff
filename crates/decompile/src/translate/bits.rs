//! The operations on bits that HLSL has no word for, and the halves of wide numbers.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op};

use super::Translator;
use super::nodes::Phrase;
use crate::declare::Section;
use crate::graph::{Function, Lane, Marks, Sign};

const HALF_OF_DOUBLE: &str =
    "uint @(double number)\n{\n    uint low, high;\n    asuint(number, low, high);\n    return ";

impl Translator<'_, '_> {
    /// None for an operation that HLSL has.
    pub(super) fn expand(&mut self, op: Op, kind: Kind, args: &[Lane]) -> Option<Lane> {
        let last = args[args.len() - 1];
        let expanded = match op {
            Op::UBitExtract | Op::SBitExtract => self.extract(op, kind, [args[0], args[1], last]),
            Op::BitInsert => self.insert(kind, [args[0], args[1], args[2], last]),
            Op::UMulHigh | Op::SMulHigh => self.high_product(op, kind, args[0], last),
            Op::FirstBitHigh | Op::FirstBitSigned => self.first_bit_from_top(op, last),
            Op::DoubleLow | Op::DoubleHigh => return Some(self.half(last, op == Op::DoubleHigh)),
            Op::MakeDouble => return Some(self.join([args[0], last], Kind::Double)),
            Op::Or if kind == Kind::Int64 => return self.rejoined(args[0], last),
            Op::Msad => {
                let (mut phrase, zero) = (Phrase::new("msad4("), self.int(0));
                phrase.then(&args[..1], Scalar::Uint).then(&[args[1], zero], Scalar::Uint);
                phrase.then(&[last, zero, zero, zero], Scalar::Uint).text(")");
                self.formula(&phrase, Scalar::Uint, 4).into()
            }
            Op::IsNormal => {
                let own = self.graph.kind(last);
                let (size, least) = (
                    self.op(Op::FAbs, &[last]),
                    self.number(own, ferrofx_ir::eval::least_normal(own)),
                );
                let tests = [self.op(Op::FGe, &[size, least]), self.op(Op::IsFinite, &[last])];
                self.op(Op::And, &tests)
            }
            _ => return None,
        };
        self.expansions.insert(expanded, (op, last));
        Some(expanded)
    }

    /// `(1 << width) - 1`.
    fn low_ones(&mut self, kind: Kind, width: Lane) -> Lane {
        let one = self.constant(kind, 1);
        let bit = self.op(Op::Shl, &[one, width]);
        self.with(Op::IAdd, bit, -1)
    }

    fn extract(&mut self, op: Op, kind: Kind, [width, offset, value]: [Lane; 3]) -> Lane {
        let (all, is_signed) = (i64::from(kind.width()), op == Op::SBitExtract);
        let known =
            [width, offset].map(|it| self.graph.constant(it).map(|bits| bits as i64 & (all - 1)));
        match known {
            [Some(width @ 1..), Some(offset)] if width + offset >= all => {
                return self.with(if is_signed { Op::SShr } else { Op::UShr }, value, offset);
            }
            [Some(width @ 1..), Some(offset)] if is_signed => {
                let at_top = self.with(Op::Shl, value, all - width - offset);
                return self.with(Op::SShr, at_top, all - width);
            }
            _ => {}
        }
        let shifted = self.op(if is_signed { Op::SShr } else { Op::UShr }, &[value, offset]);
        let ones = self.low_ones(kind, width);
        let field = self.op(Op::And, &[shifted, ones]);
        if !is_signed {
            return field;
        }
        // A shift takes its count modulo the width, and a field of no bits is zero already.
        let spare = self.op(Op::INeg, &[width]);
        let at_top = self.op(Op::Shl, &[field, spare]);
        self.op(Op::SShr, &[at_top, spare])
    }

    fn insert(&mut self, kind: Kind, [width, offset, field, base]: [Lane; 4]) -> Lane {
        let ones = self.low_ones(kind, width);
        let mask = self.op(Op::Shl, &[ones, offset]);
        let reaches_top =
            self.graph.constant(mask).is_some_and(|bits| bits >> (kind.width() - 1) == 1);
        let field = if reaches_top { field } else { self.op(Op::And, &[field, ones]) };
        let (placed, others) = (self.op(Op::Shl, &[field, offset]), self.op(Op::Not, &[mask]));
        let kept = self.op(Op::And, &[base, others]);
        self.op(Op::Or, &[placed, kept])
    }

    /// By halves, as on paper.
    fn high_product(&mut self, op: Op, kind: Kind, a: Lane, b: Lane) -> Lane {
        let half = i64::from(kind.width() / 2);
        let shift = if op == Op::SMulHigh { Op::SShr } else { Op::UShr };
        let [a_low, b_low] = [a, b].map(|it| self.with(Op::And, it, (1 << half) - 1));
        let [a_high, b_high] = [a, b].map(|it| self.with(shift, it, half));
        let product_plus = |this: &mut Self, x, y, term| {
            let product = this.op(Op::IMul, &[x, y]);
            this.op(Op::IAdd, &[product, term])
        };
        let lowest = self.op(Op::IMul, &[a_low, b_low]);
        let carry = self.with(Op::UShr, lowest, half);
        let first = product_plus(self, a_high, b_low, carry);
        let rest = self.with(Op::And, first, (1 << half) - 1);
        let second = product_plus(self, a_low, b_high, rest);
        let carries = [first, second].map(|it| self.with(shift, it, half));
        let carries = self.op(Op::IAdd, &carries);
        product_plus(self, a_high, b_high, carries)
    }

    fn first_bit_from_bottom(&mut self, op: Op, x: Lane) -> Lane {
        let sign = if op == Op::FirstBitSigned { Sign::Signed } else { Sign::Unsigned };
        self.make(Function::Intrinsic("firstbithigh"), sign.scalar(Kind::Int), Marks::empty(), &[x])
    }

    fn first_bit_from_top(&mut self, op: Op, x: Lane) -> Lane {
        let (from_bottom, last, none) =
            (self.first_bit_from_bottom(op, x), self.int(31), self.int(-1));
        let from_top = self.plain(Function::Subtract, Kind::Int, &[last, from_bottom]);
        let has_none = self.op(Op::IEq, &[from_bottom, none]);
        self.plain(Function::Ir(Op::Select), Kind::Int, &[has_none, none, from_top])
    }

    /// The choices that `firstbithigh` and a signed division expand to.
    pub(super) fn integer_idiom(&mut self, condition: Lane, a: Lane, b: Lane) -> Option<Lane> {
        let (test, [tested, limit]) = [Op::IEq, Op::INe]
            .into_iter()
            .find_map(|op| Some((op, self.graph.is(op, condition)?)))?;
        let (if_equal, otherwise) = if test == Op::IEq { (a, b) } else { (b, a) };
        let limit = self.graph.number(limit)?;
        if let Some([last, from_top]) = self.graph.made_by(Function::Subtract, otherwise)
            && let Some(&(op @ (Op::FirstBitHigh | Op::FirstBitSigned), x)) =
                self.expansions.get(&from_top)
            && [last, if_equal].map(|it| self.graph.number(it)) == [Some(31.0), Some(-1.0)]
            && ((tested, limit) == (from_top, -1.0)
                || (tested, limit, op) == (x, 0.0, Op::FirstBitHigh))
        {
            return Some(self.first_bit_from_bottom(op, x));
        }
        let [signs, top] = self.graph.is(Op::And, tested).filter(|_| limit == 0.0)?;
        if self.graph.number(top) != Some(i32::MIN.into())
            || self.graph.is(Op::INeg, otherwise) != Some([if_equal])
        {
            return None;
        }
        let signed = |lane| {
            let magnitude = self.graph.made_by(Function::Intrinsic("abs"), lane).map(|[it]| it);
            magnitude.or(self.graph.number(lane).filter(|&it| it > 0.0).map(|_| lane))
        };
        let mut divisions = [(Op::UDiv, Op::SDiv), (Op::URem, Op::SRem)].into_iter();
        let (op, [x, y]) =
            divisions.find_map(|(unsigned, op)| Some((op, self.graph.is(unsigned, if_equal)?)))?;
        let (x, y) = (signed(x)?, signed(y)?);
        let is_whole = match op {
            Op::SDiv => [Some([x, y]), Some([y, x])].contains(&self.graph.is(Op::Xor, signs)),
            _ => signs == x,
        };
        is_whole.then(|| self.op(op, &[x, y]))
    }

    /// The low or high bits of a number of 32 or 64, as an integer.
    pub(super) fn half(&mut self, whole: Lane, is_high: bool) -> Lane {
        let own = self.graph.kind(whole);
        let kind = if own.width() == 64 { Kind::Int } else { Kind::Int16 };
        let shift = if is_high { kind.width() } else { 0 };
        let half = if let Some(halves) =
            self.halves.get(&whole).filter(|it| it.iter().all(|&it| self.is_in_sight(it)))
        {
            return self.cast(halves[usize::from(is_high)], kind);
        } else if let Some(bits) = self.graph.constant(whole) {
            return self.constant(kind, bits >> shift);
        } else if own == Kind::Double {
            let (wanted, end) =
                if is_high { ("high_word", "high;\n}\n") } else { ("low_word", "low;\n}\n") };
            let name = self.globals.share(Section::Helpers, wanted, [HALF_OF_DOUBLE, end].concat());
            self.formula(
                Phrase::new(&name).text("(").exact(&[whole], Scalar::Double).text(")"),
                Scalar::Uint,
                1,
            )
            .into()
        } else {
            let bits = if own.is_float() { self.cast(whole, Kind::Int) } else { whole };
            let shifted = self.with(Op::UShr, bits, shift.into());
            self.apply(Op::UConvert, kind, &[shifted])
        };
        self.expansions.insert(half, (if is_high { Op::DoubleHigh } else { Op::DoubleLow }, whole));
        half
    }

    /// The number that these are the low and high halves of, if they were taken from one.
    fn whole_of(&self, [low, high]: [Lane; 2]) -> Option<Lane> {
        let (&(Op::DoubleLow, whole), &(Op::DoubleHigh, same)) =
            (self.expansions.get(&low)?, self.expansions.get(&high)?)
        else {
            return None;
        };
        (whole == same).then_some(whole)
    }

    /// A number of `kind` from its low and high halves.
    pub(super) fn join(&mut self, halves: [Lane; 2], kind: Kind) -> Lane {
        let (wide, narrow) =
            if kind.width() == 64 { (Kind::Int64, Kind::Int) } else { (Kind::Int, Kind::Int16) };
        let words = halves.map(|half| self.cast(half, narrow));
        if let Some(whole) = self.whole_of(words).filter(|&it| self.graph.kind(it) == kind) {
            return whole;
        }
        let whole = if kind == Kind::Double {
            self.apply(Op::MakeDouble, kind, &words)
        } else {
            let [low, high] = words.map(|word| self.apply(Op::UConvert, wide, &[word]));
            let high = self.with(Op::Shl, high, narrow.width().into());
            self.op(Op::Or, &[low, high])
        };
        self.halves.insert(whole, halves);
        whole
    }

    /// `low | high << 32`, of the halves of one number.
    fn rejoined(&mut self, a: Lane, b: Lane) -> Option<Lane> {
        let ([high, shift], low) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(it, low)| Some((self.graph.is(Op::Shl, it)?, low)))?;
        let [low, high] = [low, high].map(|it| self.graph.is(Op::UConvert, it).map(|[word]| word));
        let whole =
            self.whole_of([low?, high?]).filter(|_| self.graph.constant(shift) == Some(32))?;
        Some(whole).filter(|&it| self.graph.kind(it) == Kind::Int64)
    }

    /// A half that was joined to another, and is taken out again.
    pub(super) fn part_of_joined(&mut self, op: Op, kind: Kind, args: &[Lane]) -> Option<Lane> {
        let (own, halves) = (self.graph.kind(args[0]), self.halves.get(&args[0]).copied());
        if op == Op::UShr {
            let high = halves
                .filter(|_| self.graph.constant(args[1]) == Some((own.width() / 2).into()))?[1];
            let high = self.cast(high, if own == Kind::Int { Kind::Int16 } else { Kind::Int });
            return Some(self.apply(Op::UConvert, own, &[high]));
        }
        let widened = self
            .graph
            .is(Op::UConvert, args[0])
            .or(self.graph.is(Op::SConvert, args[0]))
            .map(|[it]| it)
            .filter(|_| kind.width() < own.width());
        let part = halves
            .map(|it| it[0])
            .or(widened)
            .filter(|&it| self.graph.kind(it).width() == kind.width())?;
        Some(self.cast(part, kind))
    }
}
