//! Vectors as text: constructors, swizzles, literals, casts and formulas.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op};

use super::Printer;
use crate::arrange::Source;
use crate::graph::*;
use crate::literal::{Context, literal};
use crate::names::{swizzle, type_name};

/// From the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Choice,
    LogicalOr,
    LogicalAnd,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

pub(super) struct Expression {
    pub text: String,
    pub precedence: Precedence,
    /// For a binary operator that has an assigning form: the length of its left operand.
    pub left: Option<usize>,
}

impl Expression {
    pub fn new(text: String, precedence: Precedence) -> Expression {
        Expression { text, precedence, left: None }
    }

    pub fn call(name: &str, args: impl IntoIterator<Item = Expression>) -> Expression {
        let args = Vec::from_iter(args.into_iter().map(|it| it.text));
        Expression::new(format!("{name}({})", args.join(", ")), Precedence::Postfix)
    }

    /// The text as an operand that must bind at least so tightly.
    pub fn within(self, precedence: Precedence) -> String {
        if self.precedence >= precedence { self.text } else { format!("({})", self.text) }
    }

    pub fn prefixed(self, prefix: &str) -> Expression {
        // `- -x` must not become `--x`, and `(float)-x` is hard to read.
        let least =
            if self.text.starts_with('-') { Precedence::Postfix } else { Precedence::Prefix };
        Expression::new([prefix, &self.within(least)].concat(), Precedence::Prefix)
    }

    pub fn cast(self, scalar: Scalar, width: usize) -> Expression {
        self.prefixed(&format!("({})", type_name(scalar, width)))
    }

    fn swizzled(self, swizzle: String) -> Expression {
        match swizzle.is_empty() {
            true => self,
            false => {
                Expression::new(self.within(Precedence::Postfix) + &swizzle, Precedence::Postfix)
            }
        }
    }

    /// The operator and its right operand, if the left is `name`.
    pub fn applied_to(&self, name: &str) -> Option<(&str, &str)> {
        let (left, rest) = self.text.split_at(self.left?);
        let (operator, operand) = rest.trim_start().split_once(' ').filter(|_| left == name)?;
        let is_balanced = |inner: &&str| {
            let depths = inner.bytes().try_fold(0u32, |depth, byte| match byte {
                b'(' => Some(depth + 1),
                b')' => depth.checked_sub(1),
                _ => Some(depth),
            });
            depths.is_some()
        };
        let inner = operand.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        Some((operator, inner.filter(is_balanced).unwrap_or(operand)))
    }
}

/// What the place of an expression does for it.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// It converts between `int` and `uint`, and between precisions.
    pub converts: bool,
    /// It repeats a scalar to the width that it needs.
    pub repeats: bool,
    pub literals: Context,
}

impl Fit {
    pub const ASSIGNED: Fit = Fit { converts: true, repeats: true, literals: Context::Typed };
    pub const LOOSE: Fit = Fit { converts: true, repeats: false, literals: Context::Typed };
    pub const EXACT: Fit = Fit { converts: false, repeats: false, literals: Context::Alone };
}

impl Printer<'_, '_> {
    /// Expressions nest no deeper than their length allows, which `arrange` bounds.
    pub(super) fn vector(&mut self, mut lanes: &[Lane], wanted: Scalar, fit: Fit) -> Expression {
        if fit.repeats && lanes.iter().all(|&it| self.are_equal(it, lanes[0])) {
            lanes = &lanes[..1];
        }
        let runs = Vec::from_iter(self.arrangement.runs(self.graph, lanes));
        match runs[..] {
            [(Source::Constants, _)] if lanes.len() == 1 => {
                self.literal(self.graph.constant(lanes[0]).unwrap_or(0), wanted, fit.literals)
            }
            [(source, run)] if source != Source::Constants => {
                let value = self.run(source, run);
                if fit.converts || self.graph[run[0]].scalar == wanted {
                    value
                } else {
                    value.cast(wanted, run.len())
                }
            }
            _ => {
                let literals =
                    if fit.literals == Context::Bits { Context::Bits } else { Context::Typed };
                let mut parts = Vec::new();
                for (source, run) in runs {
                    match source {
                        Source::Constants => parts.extend(run.iter().map(|&it| {
                            self.literal(self.graph.constant(it).unwrap_or(0), wanted, literals)
                        })),
                        _ => parts.push(self.run(source, run)),
                    }
                }
                Expression::call(&type_name(wanted, lanes.len()), parts)
            }
        }
    }

    fn are_equal(&self, a: Lane, b: Lane) -> bool {
        let bits = |lane: Lane| {
            self.graph[lane].is_constant().then(|| self.graph.constant(lane).unwrap_or(0))
        };
        a == b || (bits(a).is_some() && bits(a) == bits(b))
    }

    fn literal(&self, bits: u64, scalar: Scalar, mut context: Context) -> Expression {
        if context == Context::Alone && self.globals.is_dxil() {
            context = Context::AloneInDxc;
        }
        let number = ferrofx_ir::eval::to_number(Kind::Float, bits);
        let text =
            match self.globals.profile.at_least(4, 0) && self.globals.stored.level_9.is_none() {
                // There is no `asfloat` there.
                false if scalar.is_float() && !number.is_finite() => {
                    if number < 0.0 { "-1.#INF" } else { "1.#INF" }.into()
                }
                false if scalar.is_float() && number.abs() < f32::MIN_POSITIVE.into() => {
                    literal(scalar, 0, context)
                }
                _ => literal(scalar, bits, context),
            };
        let precedence =
            if text.starts_with('-') { Precedence::Prefix } else { Precedence::Postfix };
        Expression::new(text, precedence)
    }

    /// The negatives of some constants.
    pub(super) fn negative_constants(&self, lanes: &[Lane], scalar: Scalar) -> Expression {
        let kind = Kind::of_scalar(scalar);
        let negative = |&lane: &Lane| {
            let bits = self.graph.constant(lane).unwrap_or(0);
            self.literal(
                if kind.is_float() { bits ^ 1 << (kind.width() - 1) } else { bits.wrapping_neg() },
                scalar,
                Context::Typed,
            )
        };
        match lanes.iter().all(|&it| it == lanes[0]) {
            true => negative(&lanes[0]),
            false => Expression::call(&type_name(scalar, lanes.len()), lanes.iter().map(negative)),
        }
    }

    fn run(&mut self, source: Source, lanes: &[Lane]) -> Expression {
        match source {
            Source::Modified(op) => {
                let operands = Vector::from_iter(lanes.iter().map(|&it| self.graph[it].args[0][0]));
                let operand = self.vector(&operands, self.graph[lanes[0]].scalar, Fit::EXACT);
                match op {
                    Op::FAbs => Expression::call("abs", [operand]),
                    // `-a * b` has the value of `-(a * b)`.
                    _ if operand.precedence == Precedence::Product
                        && !operand.text.starts_with('-') =>
                    {
                        Expression::new(format!("-{}", operand.text), Precedence::Product)
                    }
                    _ => operand.prefixed("-"),
                }
            }
            Source::Pack(id) if let Some(variable) = self.arrangement.packs[id].variable => {
                self.read.push(variable);
                let all = &self.arrangement.packs[id].lanes;
                let places =
                    lanes.iter().map(|lane| all.iter().position(|it| it == lane).unwrap_or(0));
                Expression::new(
                    format!("{}{}", self.name(variable), swizzle(places, all.len())),
                    Precedence::Postfix,
                )
            }
            _ => self.computed(lanes),
        }
    }

    /// The expression that makes some lanes of one pack or plain read.
    pub(super) fn computed(&mut self, lanes: &[Lane]) -> Expression {
        let node = &self.graph[lanes[0]];
        let Action::Formula(formula) = &node.action else {
            // Such operands are written as scalars, as those of `a * b` and `b * a` are, and so is their result.
            let has_first_operands = |&lane: &Lane| {
                let mut pairs = self.graph[lane].args.iter().zip(&node.args);
                pairs.all(|(own, first)| self.are_equal(own[0], first[0]))
            };
            return match lanes.len() > 1 && lanes.iter().all(has_first_operands) {
                true => self.arithmetic(&lanes[..1]).swizzled(swizzle(lanes.iter().map(|_| 0), 1)),
                false => self.arithmetic(lanes),
            };
        };
        if lanes.iter().any(|it| it.node != lanes[0].node) {
            return self.matrix_product(lanes);
        }
        let (text, indices) =
            (self.formula(lanes[0].node), lanes.iter().map(|it| usize::from(it.index)));
        let swizzle = match formula.column {
            Some(column) => {
                indices.fold(".".into(), |all: String, row| format!("{all}_m{row}{column}"))
            }
            None => swizzle(indices, node.width.into()),
        };
        Expression::new(text + &swizzle, Precedence::Postfix)
    }

    /// Dot products of one vector.
    fn matrix_product(&mut self, dots: &[Lane]) -> Expression {
        const LONGEST_MATRIX: usize = 60;
        let (graph, first) = (self.graph, &self.graph[dots[0]]);
        let rows = Vec::from_iter(
            dots.iter().map(|&it| self.vector(&graph[it].args[1], first.scalar, Fit::LOOSE).text),
        );
        let mut list = rows.join(", ");
        if list.len() > LONGEST_MATRIX {
            list = format!("\n{}", rows.join(",\n"));
        }
        let matrix =
            format!("{}{}x{}({list})", first.scalar.name(), dots.len(), first.args[0].len());
        Expression::call(
            "mul",
            [
                Expression::new(matrix, Precedence::Postfix),
                self.vector(&first.args[0], first.scalar, Fit::EXACT),
            ],
        )
    }

    pub(super) fn formula(&mut self, id: NodeId) -> String {
        let node = &self.graph.nodes[id];
        let Action::Formula(formula) = &node.action else { return String::new() };
        let (mut text, mut args) = (String::new(), node.args.iter().zip(&formula.wanted));
        for letter in formula.text.chars() {
            let fit = match letter {
                hole::LOOSE => Fit::LOOSE,
                hole::EXACT => Fit::EXACT,
                hole::ASSIGNED => Fit::ASSIGNED,
                _ => {
                    text.push(letter);
                    continue;
                }
            };
            text.extend(args.next().map(|(lanes, &wanted)| self.vector(lanes, wanted, fit).text));
        }
        text
    }
}
