//! Reports the deferred errors whose values are still used once dead code is gone.

use ferrofx_base::{Code, Diagnostic, Diagnostics};
use ferrofx_ir::{Body, DeferredError, Mask, Op, Traits};

pub(crate) fn report(body: &Body, diagnostics: &mut Diagnostics) {
    let is_error = |inst: &ferrofx_ir::Inst| inst.op == Op::Undefined && inst.imm != 0;
    if body.deferred_errors.is_empty() || !body.insts.iter().any(is_error) {
        return;
    }
    let mut is_reported = vec![false; body.deferred_errors.len()];
    for (user, inst) in body.insts.enumerate().filter(|(_, inst)| inst.op != Op::Compose) {
        let places = if inst.op.is(Traits::LANEWISE) { body.live[user] } else { Mask::ALL };
        for operand in body.operands(user) {
            for at in (places & Mask::first(operand.width())).iter() {
                let source = &body[body.origin(operand, at)];
                if !is_error(source) || is_reported[source.imm as usize - 1] {
                    continue;
                }
                diagnostics.push(match &body.deferred_errors[source.imm as usize - 1] {
                    // Another path may set the variable, and an array may hold an element that is never read.
                    DeferredError::Uninitialised { .. }
                        if inst.op.is(Traits::EXIT)
                            || matches!(inst.op, Op::Loop | Op::StoreLocal) =>
                    {
                        continue;
                    }
                    DeferredError::Uninitialised { name, span } => Diagnostic::error(
                        Code::Uninitialised,
                        *span,
                        format!("`{name}` is used before it is completely initialised"),
                    )
                    .with_help("give it a value where it is declared"),
                    DeferredError::Other(diagnostic) => diagnostic.clone(),
                });
                is_reported[source.imm as usize - 1] = true;
            }
        }
    }
}
