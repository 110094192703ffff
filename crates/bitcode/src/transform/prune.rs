//! Drops the instructions that have no effect and that nothing uses.

use ferrofx_base::IdVec;

use crate::{AttributeFlags, AttributeTarget, Body, InstId, Module, Op};

pub fn prune(module: &Module, body: &mut Body) {
    let has_effect = |op: Op| match op {
        Op::Call { callee, .. } => {
            let own = module
                .attributes
                .group(module.functions[callee].attributes, AttributeTarget::Function);
            !own.is_some_and(|it| {
                it.flags.intersects(AttributeFlags::READ_NONE | AttributeFlags::READ_ONLY)
            })
        }
        Op::Store { .. }
        | Op::AtomicRmw { .. }
        | Op::CmpXchg { .. }
        | Op::Load { volatile: true, .. } => true,
        _ => op.is_terminator(),
    };
    let mut is_live: IdVec<InstId, bool> = vec![false; body.insts.len()].into();
    let mut pending: Vec<_> = body.laid_out().filter(|&id| has_effect(body[id].op)).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_live[id], true) {
            body.for_each_operand(body[id].op, |value| pending.extend(value.as_inst()));
        }
    }
    body.blocks.iter_mut().for_each(|block| block.insts.retain(|&id| is_live[id]));
}
