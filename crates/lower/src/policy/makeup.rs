//! What in a Direct3D 9 loop makes FXC keep it, which decides whether its count is in an `i#` or a `c#`.

use ferrofx_ir::{Body, Hint, Op, Operand, Traits, Value};

/// How far back an index is followed to a counter.
const INDEX_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Makeup {
    Plain,
    /// It has a logarithm, a power, a loop, or a texture read without gradients.
    Costly,
    /// It has a branch that would stay one after unrolling.
    Branching,
}

/// Of the loop that has just ended.
pub(super) fn makeup(body: &Body, opener: Value) -> Makeup {
    let mut branch_end = opener;
    let of = |value: Value| {
        let (inst, is_in_branch) = (&body[value], value < branch_end);
        let is_fetch = inst.op.is(Traits::FETCH);
        match inst.op {
            Op::If if inst.hint() == Hint::Keep => Makeup::Branching,
            Op::If => {
                branch_end = branch_end.max(inst.link());
                Makeup::Plain
            }
            Op::LoadConstant if is_in_branch && !is_counted(body, inst.arg(1), INDEX_DEPTH) => {
                Makeup::Branching
            }
            _ if is_fetch && is_in_branch => Makeup::Branching,
            Op::Exp2 | Op::Log2 | Op::Loop => Makeup::Costly,
            op if is_fetch && !op.is(Traits::CONVERGENT) => Makeup::Costly,
            _ => Makeup::Plain,
        }
    };
    (opener.0 + 1..body.insts.len() as u32).map(Value).map(of).max().unwrap_or(Makeup::Plain)
}

/// Whether unrolling would leave nothing of `index`.
fn is_counted(body: &Body, index: Operand, depth: u32) -> bool {
    index.get().is_none_or(|index| match body[index].op {
        Op::Const | Op::Param => true,
        op => {
            let mut args = body.operands(index.value());
            op.is(Traits::LANEWISE) && depth > 0 && args.all(|arg| is_counted(body, arg, depth - 1))
        }
    })
}
