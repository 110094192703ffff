//! Reports the faults whose values are still used once dead code is gone.

use ferrofx_base::{Code, Diagnostic, Diagnostics};
use ferrofx_ir::{Body, Fault, Mask, Op, Traits};

pub(crate) fn report(body: &Body, diagnostics: &mut Diagnostics) {
    let is_fault = |inst: &ferrofx_ir::Inst| inst.op == Op::Undefined && inst.imm != 0;
    if body.faults.is_empty() || !body.insts.iter().any(is_fault) {
        return;
    }
    let mut is_reported = vec![false; body.faults.len()];
    for (user, inst) in body.insts.enumerate().filter(|(_, inst)| inst.op != Op::Compose) {
        let places = if inst.op.is(Traits::LANEWISE) { body.live[user] } else { Mask::ALL };
        for operand in body.operands(user) {
            for at in (places & Mask::first(operand.width())).iter() {
                let source = &body[body.origin(operand, at)];
                if !is_fault(source) || is_reported[source.imm as usize - 1] {
                    continue;
                }
                diagnostics.push(match &body.faults[source.imm as usize - 1] {
                    // Another path may set the variable, and an array may hold an element that is never read.
                    Fault::Uninitialised { .. }
                        if inst.op.is(Traits::EXIT)
                            || matches!(inst.op, Op::Loop | Op::StoreLocal) =>
                    {
                        continue;
                    }
                    Fault::Uninitialised { name, span } => Diagnostic::error(
                        Code::Uninitialised,
                        *span,
                        format!("`{name}` is used before it is completely initialised"),
                    )
                    .with_help("give it a value where it is declared"),
                    Fault::Other(diagnostic) => diagnostic.clone(),
                });
                is_reported[source.imm as usize - 1] = true;
            }
        }
    }
}
