//! Removes the stores to group-shared memory that nothing reads, as FXC does, so what they store may die too.

use ferrofx_ir::{Body, Inst, Interface, Op, ResourceKind, Ty};

/// `body` is pruned. Says whether it must be pruned again.
pub(crate) fn drop_unread(body: &mut Body, interface: &Interface) -> bool {
    let is_shared = |kind: &ResourceKind| matches!(kind, ResourceKind::GroupShared { .. });
    let mut is_unread: Vec<bool> =
        interface.resources.iter().map(|it| is_shared(&it.kind)).collect();
    let memory_of = |body: &Body, inst: &Inst| {
        let handle = &body[inst.arg(0)];
        (handle.op == Op::Handle).then_some(handle.imm as usize)
    };
    for inst in body.insts.iter().filter(|inst| {
        matches!(inst.op, Op::LoadRaw | Op::LoadStructured | Op::Atomic | Op::DispatchMesh)
    }) {
        if let Some(memory) = memory_of(body, inst) {
            is_unread[memory] = false;
        }
    }
    if !is_unread.contains(&true) {
        return false;
    }
    let mut has_dropped = false;
    for value in body.insts.ids() {
        let inst = &body[value];
        if matches!(inst.op, Op::StoreRaw | Op::StoreStructured)
            && memory_of(body, inst).is_some_and(|it| is_unread[it])
        {
            body.insts[value] = Inst::new(Op::Nop, Ty::VOID);
            has_dropped = true;
        }
    }
    has_dropped
}
