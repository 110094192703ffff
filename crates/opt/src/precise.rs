//! Carries the `precise` mark back from a value to all that it is computed from.

use ferrofx_ir::{Body, Flags, Op, Traits, Value};

/// Returns whether the body has any precise value. Conditions that choose between precise values are precise too.
pub(crate) fn spread(body: &mut Body) -> bool {
    // A `Not` has the mark for a reason of its own.
    let is_root = |&value: &Value| body[value].is_precise() && body[value].op != Op::Not;
    let mut pending: Vec<Value> = body.insts.ids().filter(is_root).collect();
    if pending.is_empty() {
        return false;
    }
    let (mut feeders, mut is_reached) =
        (hidden_feeders(body), vec![false; body.insts.len() + body.locals.len()]);
    while let Some(value) = pending.pop() {
        let index = value.0 as usize;
        if std::mem::replace(&mut is_reached[index], true) {
            continue;
        }
        pending.append(&mut feeders[index]);
        if index < body.insts.len() {
            if !body[value].op.is(Traits::CONTROL) || matches!(body[value].op, Op::If | Op::Switch)
            {
                pending.extend(body.operands(value).map(|operand| operand.value()));
            }
            let is_arithmetic = body[value].op.is(Traits::FLOAT) || body[value].op == Op::Not;
            body.insts[value].flags.set(Flags::PRECISE, is_arithmetic);
        }
    }
    true
}

/// What each value depends on besides its operands. The locals are numbered on from the last instruction.
fn hidden_feeders(body: &Body) -> Vec<Vec<Value>> {
    let count = body.insts.len();
    let mut feeders = vec![Vec::new(); count + body.locals.len()];
    let mut open: Vec<Value> = Vec::new();
    for (value, inst) in body.insts.enumerate() {
        let (opener, targets) = match inst.op {
            Op::Loop => (value, body.params(value)),
            Op::Continue => (inst.link(), body.params(inst.link())),
            Op::Yield | Op::Break => (inst.link(), body.results(inst.link())),
            op => {
                match op {
                    Op::If | Op::Switch => open.push(value),
                    Op::End => drop(open.pop()),
                    Op::StoreLocal => feeders[count + inst.imm as usize].push(value),
                    Op::LoadLocal => feeders[value.0 as usize].push(Value(count as u32 + inst.imm)),
                    _ => {}
                }
                continue;
            }
        };
        if inst.op == Op::Loop {
            open.push(value);
        }
        feeders[opener.0 as usize].extend(open.iter().rev().take_while(|&&around| around > opener));
        for target in targets {
            let incoming =
                (0..body[target].ty.lanes()).map(|lane| body.incoming(value, target, lane).value());
            feeders[target.0 as usize].extend(incoming.chain([opener]));
        }
    }
    feeders
}
