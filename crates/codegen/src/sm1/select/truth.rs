//! Booleans. A vertex shader compares to 0 or 1 and blends; a pixel shader subtracts and chooses by sign.

use ferrofx_bind::sm1::comparison;
use ferrofx_d3d::sm1::{Comparison, Opcode};
use ferrofx_ir::{Mask, Op, Operand};

use super::lanes::{Lanes, ONE, ZERO, groups, negate, splat, value_of};
use super::{Result, Selector};
use crate::machine::places_where;

/// When a lane counts as true. Any value that is not a boolean is a `Number`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// It is 1, and otherwise 0.
    Number,
    /// It is 0, and otherwise 1.
    Inverse,
    NotNegative,
    Negative,
}

impl Form {
    fn opposite(self) -> Form {
        match self {
            Form::Number => Form::Inverse,
            Form::Inverse => Form::Number,
            Form::NotNegative => Form::Negative,
            Form::Negative => Form::NotNegative,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Truths {
    pub lanes: Lanes,
    pub forms: [Form; 4],
}

impl Truths {
    pub(super) fn numbers(lanes: Lanes) -> Truths {
        Truths::new(lanes, Form::Number)
    }

    fn new(lanes: Lanes, form: Form) -> Truths {
        Truths { lanes, forms: [form; 4] }
    }

    pub(super) fn not(self) -> Truths {
        Truths { forms: self.forms.map(Form::opposite), ..self }
    }

    pub(super) fn lane(self, at: usize) -> Truths {
        Truths::new([self.lanes[at]; 4], self.forms[at])
    }

    fn take(&mut self, places: Mask, from: Truths) {
        for at in places.iter() {
            (self.lanes[at], self.forms[at]) = (from.lanes[at], from.forms[at]);
        }
    }

    /// The same truths, each told by a sign.
    pub(super) fn signs(mut self) -> Truths {
        for (at, negated) in negate(self.lanes).into_iter().enumerate() {
            (self.lanes[at], self.forms[at]) = match self.forms[at] {
                Form::Number => (negated, Form::Negative),
                Form::Inverse => (negated, Form::NotNegative),
                form => (self.lanes[at], form),
            };
        }
        self
    }

    /// `a` and `b`, exchanged in the places that have `form`.
    fn swapped_where(&self, form: Form, a: Lanes, b: Lanes) -> [Lanes; 2] {
        [(a, b), (b, a)]
            .map(|(a, b)| [0, 1, 2, 3].map(|at| if self.forms[at] == form { b[at] } else { a[at] }))
    }
}

/// A value compares with its negation as it does with zero, and that takes no constant.
fn without_zero(mask: Mask, a: Lanes, b: Lanes) -> [Lanes; 2] {
    match [a, b].map(|side| mask.iter().all(|at| side[at] == ZERO)) {
        [true, _] => [negate(b), b],
        [_, true] => [a, negate(a)],
        _ => [a, b],
    }
}

impl Selector<'_> {
    /// An instruction that yields booleans.
    pub(super) fn logic(&mut self, mask: Mask) -> Result<Truths> {
        let (op, args) = (self.body[self.at].op, self.body.args(self.at));
        if let Some(comparison) = comparison(op) {
            return Ok(self.compare(comparison, mask, args[0], args[1]));
        }
        let [a, b, c] = [0, 1, 2].map(|at| self.truths(args[at.min(args.len() - 1)]));
        Ok(match op {
            Op::Not => a.not(),
            Op::And => self.both(mask, a, b),
            Op::Or => self.both(mask, a.not(), b.not()).not(),
            Op::Xor => self.choose_truths(mask, a, b.not(), b),
            Op::Select => self.choose_truths(mask, a, b, c),
            _ => return Err(self.lacks(format_args!("`{}` operation", op.info().name))),
        })
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        mask: Mask,
        left: Operand,
        right: Operand,
    ) -> Truths {
        let (a, b) = (self.lanes(left), self.lanes(right));
        let passes = match comparison {
            Comparison::Equal | Comparison::NotEqual if self.is_flag_test(left, right) => {
                Truths::new(a, Form::Inverse)
            }
            Comparison::Equal | Comparison::NotEqual => {
                let difference = self.subtract(mask, a, b);
                // FXC squares where there is no `_abs`, so tiny differences count as none there.
                let size = match self.target.model.has_abs_modifier() {
                    true => self.absolute(mask, difference),
                    false => self.multiply(mask, difference, difference),
                };
                match (self.target.is_pixel(), comparison) {
                    (true, _) => Truths::new(negate(size), Form::NotNegative),
                    (false, Comparison::Equal) => {
                        Truths::numbers(self.emit(Opcode::Sge, mask, [negate(size), size]))
                    }
                    (false, _) => Truths::new(
                        self.emit(Opcode::Slt, mask, [negate(size), size]),
                        Form::Inverse,
                    ),
                }
            }
            _ if self.target.is_pixel() => {
                Truths::new(self.subtract(mask, a, b), Form::NotNegative)
            }
            Comparison::Less => {
                Truths::new(self.emit(Opcode::Slt, mask, without_zero(mask, a, b)), Form::Inverse)
            }
            _ => Truths::numbers(self.emit(Opcode::Sge, mask, without_zero(mask, a, b))),
        };
        if matches!(comparison, Comparison::Less | Comparison::NotEqual) {
            passes.not()
        } else {
            passes
        }
    }

    /// Whether this compares `bool` uniforms with zero. They hold 0 or 1.
    pub(super) fn is_flag_test(&self, left: Operand, right: Operand) -> bool {
        self.body.splat_constant(right) == Some(0)
            && (0..left.width()).all(|at| {
                let scalar = self.uniforms.scalar_of(self.body.origin(left, at));
                scalar.is_some_and(|scalar| scalar.ty == ferrofx_ir::types::Scalar::Bool)
            })
    }

    pub(super) fn both(&mut self, mask: Mask, a: Truths, b: Truths) -> Truths {
        let mut made = a;
        let same = |i: usize, j: usize| (a.forms[i], b.forms[i]) == (a.forms[j], b.forms[j]);
        for group in groups(mask, same) {
            let first = crate::machine::first_place(group);
            let (opcode, args, form) = match (a.forms[first], b.forms[first]) {
                (Form::Number, Form::Number) => (Opcode::Mul, [a.lanes, b.lanes], Form::Number),
                (Form::Inverse, Form::Inverse) => (Opcode::Max, [a.lanes, b.lanes], Form::Inverse),
                _ if self.target.is_pixel() => {
                    let both = self.both_by_sign(group, a.signs(), b.signs());
                    made.take(group, both);
                    continue;
                }
                (Form::Number, _) => (Opcode::Slt, [b.lanes, a.lanes], Form::Number),
                _ => (Opcode::Slt, [a.lanes, b.lanes], Form::Number),
            };
            made.take(group, Truths::new(self.emit(opcode, group, args), form));
        }
        made
    }

    /// Each of `a` and `b` has one form throughout `mask`.
    fn both_by_sign(&mut self, mask: Mask, a: Truths, b: Truths) -> Truths {
        let first = crate::machine::first_place(mask);
        let lanes = match (a.forms[first], b.forms[first]) {
            (Form::Negative, Form::Negative) => self.emit(Opcode::Max, mask, [a.lanes, b.lanes]),
            (Form::NotNegative, Form::NotNegative) => {
                self.emit(Opcode::Min, mask, [a.lanes, b.lanes])
            }
            (Form::Negative, _) => self.choose(mask, b, a.lanes, [ZERO; 4]),
            _ => return self.both_by_sign(mask, b, a),
        };
        Truths::new(lanes, a.forms[first])
    }

    /// 1 for true and 0 for false. Other values stay as they are.
    pub(super) fn numbers(&mut self, mask: Mask, truths: Truths) -> Lanes {
        let mut made = truths;
        let others = places_where(mask, |at| truths.forms[at] != Form::Number);
        if !others.is_empty() {
            made.take(others, Truths::numbers(self.choose(others, truths, [ONE; 4], [ZERO; 4])));
        }
        made.lanes
    }

    pub(super) fn choose_truths(
        &mut self,
        mask: Mask,
        test: Truths,
        yes: Truths,
        no: Truths,
    ) -> Truths {
        if mask.iter().all(|at| yes.forms[at] == no.forms[at]) {
            return Truths { lanes: self.choose(mask, test, yes.lanes, no.lanes), ..yes };
        }
        let [yes, no] = [yes, no].map(|arm| self.numbers(mask, arm));
        Truths::numbers(self.choose(mask, test, yes, no))
    }

    pub(super) fn select_instruction(&mut self, mask: Mask) -> Lanes {
        let [test, yes, no] = [0, 1, 2].map(|at| self.body[self.at].arg(at));
        let test = self.truths(test);
        if !self.target.is_pixel() {
            for (test, sum, base) in [(test, yes, no), (test.not(), no, yes)] {
                if let Some(step) = self.added_to(sum, base) {
                    let step = self.choose(mask, test, self.lanes(step), [ZERO; 4]);
                    return self.add(mask, self.lanes(base), step);
                }
            }
        }
        self.choose(mask, test, self.lanes(yes), self.lanes(no))
    }

    /// What makes `sum` when it is added to `base`.
    fn added_to(&self, sum: Operand, base: Operand) -> Option<Operand> {
        let inst = Some(&self.body[sum]).filter(|inst| matches!(inst.op, Op::FAdd | Op::IAdd))?;
        let [a, b] = [0, 1].map(|at| inst.arg(at).through(sum));
        [(a, b), (b, a)].into_iter().find_map(|(first, other)| (first == base).then_some(other))
    }

    pub(super) fn choose(&mut self, mask: Mask, test: Truths, yes: Lanes, no: Lanes) -> Lanes {
        let is_plain = |at: usize| (test.forms[at], yes[at], no[at]) == (Form::Number, ONE, ZERO);
        if mask.iter().all(is_plain) {
            return test.lanes;
        }
        if self.target.is_pixel() {
            let test = test.signs();
            let [yes, no] = test.swapped_where(Form::Negative, yes, no);
            return self.emit(Opcode::Cmp, mask, [test.lanes, yes, no]);
        }
        let [yes, no] = test.swapped_where(Form::Inverse, yes, no);
        let is_exact = |at: usize| match (value_of(yes[at]), value_of(no[at])) {
            (Some(yes), Some(no)) => (yes - no) + no == yes,
            _ => yes[at] == no[at],
        };
        if mask.iter().all(is_exact) {
            let step = [0, 1, 2, 3].map(|at| match (value_of(yes[at]), value_of(no[at])) {
                (Some(yes), Some(no)) => splat(yes - no)[0],
                _ => ZERO,
            });
            return self.multiply_add(mask, test.lanes, step, no);
        }

        // Unlike `no + test * (yes - no)`, this rounds neither.
        let rest = self.multiply_add(mask, negate(test.lanes), no, no);
        self.multiply_add(mask, test.lanes, yes, rest)
    }
}
