//! Recognises what a vertex shader's `lit` instruction computes.

use ferrofx_d3d::sm1::Opcode;
use ferrofx_ir::{Mask, Op, Operand};

use super::Selector;
use super::lanes::{Lanes, ZERO};
use crate::sm1::code::node;

/// `lit` holds its power between this and its negation.
const MOST_POWER: f32 = 127.9961;

impl Selector<'_> {
    /// One `lit` for the present `Select`, if it is `0 < light && 0 < half ? pow(half, power) : 0`.
    pub(super) fn specular(&mut self) -> Option<Lanes> {
        if self.target.is_pixel() || self.body[self.at].ty.lanes() > 1 {
            return None;
        }
        let [light, half, power] = self.lit_arguments()?.map(|lane| self.lanes(lane)[0]);
        let source = self.gathered(Mask::ALL, [light, half, power, power]);
        let [_, diffuse, specular, _] =
            self.pinned(node(Opcode::Lit), Mask::lane(1) | Mask::lane(2), &[source]);
        self.provide(Opcode::Max, &[light, ZERO], diffuse);
        Some([specular; 4])
    }

    fn lit_arguments(&self) -> Option<[Operand; 3]> {
        let [shines, highlight, dark] = self.arguments(Op::Select, self.body.whole(self.at))?;
        let cosine = |test: Operand| {
            let [zero, cosine] = self.arguments(Op::FLt, test)?;
            (self.literal(zero)? == 0.0).then_some(cosine)
        };
        let [a, b] = self.arguments(Op::And, shines).filter(|_| self.literal(dark) == Some(0.0))?;
        let (a, b) = (cosine(a)?, cosine(b)?);
        let [scaled] = self.arguments(Op::Exp2, highlight)?;
        let [x, y] = self.arguments(Op::FMul, scaled)?;
        [(x, y), (y, x)].into_iter().find_map(|(logarithm, power)| {
            let [half] = self.arguments(Op::Log2, logarithm)?;
            let (light, _) = [(a, b), (b, a)].into_iter().find(|pair| pair.1 == half)?;
            Some([light, half, self.unlimited(power)?])
        })
    }

    /// What `lit` must be given to raise to `power`, if its limit changes nothing.
    fn unlimited(&self, power: Operand) -> Option<Operand> {
        if let Some(value) = self.literal(power) {
            return (value.abs() <= MOST_POWER).then_some(power);
        }
        let [raised, most] = self.arguments(Op::FMin, power)?;
        let [given, least] = self.arguments(Op::FMax, raised)?;
        (self.literal(least)? == -MOST_POWER && self.literal(most)? == MOST_POWER).then_some(given)
    }

    /// The lanes that `op` makes `lane` from, if it does and need not be precise.
    fn arguments<const N: usize>(&self, op: Op, lane: Operand) -> Option<[Operand; N]> {
        let inst = Some(&self.body[lane]).filter(|inst| inst.op == op && !inst.is_precise())?;
        Some(std::array::from_fn(|at| self.body.origin(inst.arg(at).through(lane), 0)))
    }
}
