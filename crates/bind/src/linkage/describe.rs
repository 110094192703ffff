//! The classes, instances and slots of dynamic linkage.

use ferrofx_d3d::chunk::linkage::{ClassInstance, ClassType, InterfaceSlots, Linkage};
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::StructId;
use ferrofx_ir::{RegisterClass, ResourceId, Shader};

/// `None` if no interface is in use. Function tables are numbered by slot, then by class.
pub fn describe(shader: &Shader) -> Option<Linkage> {
    let (linkage, resources) = (&shader.interface.linkage, &shader.interface.resources);
    let bound = Some(linkage.bound()).filter(|bound| !bound.is_empty())?;
    let (classes, mut layout) = (linkage.classes(), Layout::new(Packing::Constant));
    let id_of = |class: StructId| classes.iter().position(|&it| it == class).unwrap_or(0) as u16;
    let class_type = |&class: &StructId| {
        let extent = layout.extent(&shader.types, shader.types.id_of_struct(class));
        let count = |kind| match kind {
            _ if !linkage.reads(resources, class, kind) => 0,
            RegisterClass::ConstantBuffer => extent.bytes.div_ceil(REGISTER_BYTES) as u16,
            _ => extent.objects.of_class(kind) as u16,
        };
        ClassType {
            name: shader.types.structs[class].name.clone(),
            // FXC leaves this zero, and readers count.
            id: 0,
            stride: count(RegisterClass::ConstantBuffer),
            textures: count(RegisterClass::ReadOnly),
            samplers: count(RegisterClass::Sampler),
        }
    };
    let slot_of = |id: Option<ResourceId>| {
        id.and_then(|id| resources[id].slot).map_or(u16::MAX, |slot| slot as u16)
    };
    let mut instances: Vec<_> = linkage.instances.iter().collect();
    instances.sort_by_key(|instance| instance.resources.is_empty());
    let instances = instances.into_iter().map(|instance| {
        let first = |class| {
            instance.resources.iter().copied().find(|&id| resources[id].kind.class() == Some(class))
        };
        ClassInstance {
            name: instance.name.clone(),
            class: id_of(instance.class),
            count: instance.length as u16,
            buffer: slot_of(instance.home.map(|(buffer, _)| buffer)),
            offset: instance.home.map_or(u16::MAX, |(_, offset)| (offset / REGISTER_BYTES) as u16),
            texture: slot_of(first(RegisterClass::ReadOnly)),
            sampler: slot_of(first(RegisterClass::Sampler)),
        }
    });
    let mut tables = 0..;
    let slots = bound.iter().map(|&(_, number)| &linkage.variables[number]).map(|variable| {
        InterfaceSlots {
            span: variable.length,
            tables: variable.classes.iter().map(|&class| id_of(class)).zip(&mut tables).collect(),
        }
    });
    Some(Linkage {
        classes: classes.iter().map(class_type).collect(),
        instances: instances.collect(),
        slots: slots.collect(),
    })
}
