//! Whether neighbouring pixels may leave a loop at different times.

use ferrofx_base::Id;
use ferrofx_ir::{Op, Operand, Value};
use smallvec::SmallVec;

use super::Lowerer;

impl Lowerer<'_, '_> {
    /// Of a loop that has just ended. It follows data alone, so it errs towards "no".
    pub(super) fn may_diverge(&mut self, opener: Value) -> bool {
        let (body, divergent) = (self.builder.body(), &mut self.loops.divergent);
        let (known, count) = (divergent.len().min(opener.index()), body.insts.len());
        divergent.resize(count, false);
        // The second walk sees what one turn hands to the next.
        for value in (known..count).chain(opener.index()..count).map(Value::new) {
            let inst = &body[value];
            let differs = |operand: Operand| divergent[operand.value().index()];
            let receivers = match inst.op {
                Op::Loop => body.params(value).collect(),
                Op::Continue => body.params(inst.link()).collect(),
                Op::Yield | Op::Break if body[inst.link()].imm != 0 => {
                    body.results(inst.link()).collect()
                }
                Op::Yield | Op::Break => continue,
                op => {
                    let is_source = matches!(op, Op::Input | Op::Builtin | Op::Atomic);
                    divergent[value.index()] |= is_source || body.operands(value).any(differs);
                    continue;
                }
            };
            let receivers: SmallVec<[Value; 8]> = receivers;
            for receiver in receivers {
                let lanes = 0..body[receiver].ty.lanes();
                let mut incoming = lanes.map(|lane| body.incoming(value, receiver, lane));
                divergent[receiver.index()] |= incoming.any(|lane| divergent[lane.value().index()]);
            }
        }
        let mut uneven_until = opener;
        (opener.0..count as u32).map(Value).any(|value| {
            let inst = &body[value];
            if inst.op == Op::If && divergent[value.index()] {
                uneven_until = uneven_until.max(inst.link());
            }
            inst.op == Op::Break && inst.link() == opener && value < uneven_until
        })
    }
}
