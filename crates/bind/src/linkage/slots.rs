//! Gives slots to the interfaces, in order of use, and keeps whatever the application could bind to them.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{ClassInstance, Interface, Linkage, Op, ResourceId, ResourceKind, Shader, Usage};

const SLOTS: u32 = Linkage::SLOTS;

pub(crate) fn assign(shader: &mut Shader) -> Result<(), Diagnostic> {
    let Interface { linkage, resources, .. } = &mut shader.interface;
    if linkage.variables.is_empty() {
        return Ok(());
    }
    let mut next = 0u32;
    for body in &shader.bodies {
        // A call that was dead may have been the first to ask for a slot's value, so only the uses of those count.
        let used = body.insts.ids().flat_map(|user| body.operands(user)).map(|it| &body[it]);
        for inst in used.filter(|inst| matches!(inst.op, Op::ClassOf | Op::Instance)) {
            let variable = &mut linkage.variables[inst.imm as usize];
            variable.is_indexed |= !body.is_constant(inst.arg(0));
            if variable.slot.is_none() {
                variable.slot = Some(next);
                next = next.saturating_add(variable.length);
            }
            if next > SLOTS {
                let message = format!("`{}` is past the {SLOTS} interface slots", variable.name);
                return Err(Diagnostic::error(Code::TooManyInterfaceSlots, variable.span, message));
            }
        }
    }
    let (classes, mut instances) = (linkage.classes(), std::mem::take(&mut linkage.instances));
    instances.retain(|instance| classes.contains(&instance.class));
    for ClassInstance { class, home, resources: own, .. } in &mut instances {
        let is_read = |id: ResourceId| {
            resources[id].kind.class().is_some_and(|kind| linkage.reads(resources, *class, kind))
        };
        home.take_if(|(buffer, _)| !is_read(*buffer));
        own.retain(|&id| is_read(id));
    }
    linkage.instances = instances;
    for instance in &linkage.instances {
        let buffer = instance.home.map(|(buffer, _)| buffer);
        for &id in instance.resources.iter().chain(&buffer) {
            resources[id].usage |= Usage::USED;
        }
        if let Some((buffer, offset)) = instance.home
            && let ResourceKind::ConstantBuffer(buffer) = &mut resources[buffer].kind
            && let Some(variable) = buffer.variables.iter_mut().find(|it| it.offset == offset)
        {
            let end = offset.saturating_add(variable.bytes).div_ceil(REGISTER_BYTES);
            (variable.used, buffer.registers_used) = (true, buffer.registers_used.max(end));
        }
    }
    Ok(())
}
