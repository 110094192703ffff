//! The atomics that WGSL has no single call for, and loads that a whole group agrees on.

use naga::{
    AtomicFunction, BinaryOperator, Block, Expression, MathFunction, PredeclaredType, Statement,
};

use super::Result;
use super::instruction::Instruction;
use super::rewrite::{Expr, Rewriter};

impl Rewriter<'_> {
    /// Gives the value from before.
    pub fn atomic(
        &mut self,
        pointer: Expr,
        fun: AtomicFunction,
        value: Expr,
        instruction: Instruction,
    ) -> Result<Expr> {
        let scalar = self.scalar(pointer);
        if let AtomicFunction::Exchange { compare: Some(expected) } = fun {
            let expected = self.copy(expected)?;
            return self.update(pointer, |this, seen| {
                let condition = this.binary(BinaryOperator::Equal, seen, expected)?;
                this.add(Expression::Select { condition, accept: value, reject: seen })
            });
        }
        // `atomicMin` and `atomicMax` take their sign from the memory's type.
        if let Some(sign) = instruction.sign().filter(|&sign| sign != scalar.kind) {
            let fun =
                if fun == AtomicFunction::Min { MathFunction::Min } else { MathFunction::Max };
            return self.update(pointer, |this, arg| {
                let extreme =
                    Expression::Math { fun, arg, arg1: Some(value), arg2: None, arg3: None };
                this.with_sign(extreme, sign)
            });
        }
        let ty = self.vector_type(scalar, 1);
        let result = self.add(Expression::AtomicResult { ty, comparison: false })?;
        self.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        Ok(result)
    }

    /// Replaces a word by what `change` makes of it. WGSL's exchange may fail for no reason, so even Direct3D's own
    /// comparing exchange needs this loop.
    fn update(
        &mut self,
        pointer: Expr,
        change: impl FnOnce(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        let scalar = self.scalar(pointer);
        let word = self.vector_type(scalar, 1);
        let before = self.variable("before", word)?;
        let body = self.nested(|this| {
            let seen = this.add(Expression::Load { pointer })?;
            this.push(Statement::Store { pointer: before, value: seen });
            let value = change(this, seen)?;
            let outcome = PredeclaredType::AtomicCompareExchangeWeakResult(scalar);
            let ty = this.module.generate_predeclared_type(outcome);
            let result = this.add(Expression::AtomicResult { ty, comparison: true })?;
            let fun = AtomicFunction::Exchange { compare: Some(seen) };
            this.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
            let exchanged = this.add(Expression::AccessIndex { base: result, index: 1 })?;
            let accept = Block::from_vec(vec![Statement::Break]);
            this.push(Statement::If { condition: exchanged, accept, reject: Block::new() });
            Ok(())
        })?;
        self.push(Statement::Loop { body, continuing: Block::new(), break_if: None });
        self.add(Expression::Load { pointer: before })
    }

    pub fn uniform_load(&mut self, pointer: Expr) -> Result<Expr> {
        let ty = self.vector_type(self.scalar(pointer), 1);
        let result = self.add(Expression::WorkGroupUniformLoadResult { ty })?;
        self.push(Statement::WorkGroupUniformLoad { pointer, result });
        Ok(result)
    }
}
