//! Removes a store that a later one replaces unseen, as FXC does, so what it stores may die too.

use ferrofx_ir::{Body, Flags, Inst, Op, Operand, Traits, Ty};
use rustc_hash::FxHashMap;

/// Says whether `body` must be pruned again.
pub(crate) fn drop_stores(body: &mut Body) -> bool {
    // For each address: the stretch of the latest store seen, and how many bits that stretch writes there.
    let mut later: FxHashMap<(Op, [Operand; 3]), (u32, usize)> = FxHashMap::default();
    let (mut stretch, mut has_dropped) = (0, false);
    for value in body.insts.ids().rev() {
        let inst = &body[value];
        let data = match inst.op {
            Op::StoreRaw | Op::StoreTexel => 2,
            Op::StoreStructured => 3,
            _ => {
                stretch += u32::from(may_see_memory(body, inst));
                continue;
            }
        };
        let address = std::array::from_fn(|at| inst.arg(at.min(data - 1)));
        let bits = inst.arg(data).width() * body.kind_of(inst.arg(data)).width() as usize;
        let written = later.entry((inst.op, address)).or_insert((stretch, 0));
        if written.0 == stretch && written.1 >= bits {
            body.insts[value] = Inst::new(Op::Nop, Ty::VOID);
            has_dropped = true;
        } else {
            *written = (stretch, bits);
        }
    }
    has_dropped
}

/// Two views may be of one memory, so a read of any that can be written counts.
fn may_see_memory(body: &Body, inst: &Inst) -> bool {
    inst.op.is(Traits::CONTROL | Traits::EFFECT | Traits::PINNED)
        || inst.op.is(Traits::READS)
            && inst.op != Op::LoadLocal
            && body[inst.arg(0)].flags.contains(Flags::WRITABLE)
}
