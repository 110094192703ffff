//! The handles of resources.

use ferrofx_bitcode::{Type, TypeId, Value};
use ferrofx_d3d::dxil::{Operation, Slot};
use ferrofx_ir::{Count, Flags, Inst, ResourceId, ResourceKind};

use super::Selector;
use crate::code::declarations::constant_struct;
use crate::code::scalar::{Builder, Op};

impl Selector<'_> {
    /// One that does not depend on a value is made once, at the start.
    pub(super) fn handle(&mut self, inst: &Inst) {
        let id = inst.resource();
        if self.shader.interface.resources[id].kind.class().is_none() {
            return;
        }
        // The validator takes a range of one register for a single resource, which has no index.
        let has_choice = self.shader.interface.resources[id].count != Count::Array(1);
        let index = match inst.arg(0).get().filter(|_| has_choice) {
            Some(index) => self.scalar(index),
            None => self.b.int(0),
        };
        // The validator refuses a constant past the end, which unrolling may leave in a branch that never runs.
        let index = match (self.b.bits(index), self.shader.interface.resources[id].count) {
            (Some(at), Count::Array(length)) if at >= length.into() => self.b.disguise(index),
            _ => index,
        };
        let (source, is_non_uniform) = (self.source, inst.flags.contains(Flags::NON_UNIFORM));
        let mut passed =
            self.shader.interface.links.iter().flat_map(|links| &links.passed_resources);
        if let Some(&(_, record)) = passed.find(|it| it.0 == id) {
            let (address, ty) =
                (self.record_address(record).0, ferrofx_d3d::dxil::handle_type(self.b.module));
            return self.lanes[self.at][0] = self.b.hoisted(|b| {
                let loaded = b.load(address, TypeId::VOID, crate::code::scalar::Sharing::Shared);
                let handle = b.compute(Operation::CreateHandleForLib, ty, &[loaded]);
                annotate(b, handle, source.resources.record(id).properties)
            });
        }
        let is_bound = !source.resources.record(id).is_heap;
        self.lanes[self.at][0] = match index.as_const() {
            Some(_) if is_bound => self.b.hoisted(|b| create_handle(b, source, id, index, false)),
            _ => create_handle(&mut self.b, source, id, index, is_non_uniform),
        };
    }
}

/// `index` counts from the resource's first register.
fn create_handle(
    b: &mut Builder<'_>,
    source: &crate::code::Source<'_>,
    id: ResourceId,
    index: Value,
    is_non_uniform: bool,
) -> Value {
    let (record, is_non_uniform) = (source.resources.record(id), b.module.i1(is_non_uniform));
    let handle = if record.is_heap {
        let kind = &source.shader.interface.resources[id].kind;
        let is_sampler = b.module.i1(matches!(kind, ResourceKind::Sampler { .. }));
        b.compute(
            Operation::CreateHandleFromHeap,
            TypeId::VOID,
            &[index, is_sampler, is_non_uniform],
        )
    } else if let Some(global) = record.global {
        let (ty, is_non_uniform) =
            (b.module.globals[global].value_type, b.bits(is_non_uniform) == Some(1));
        let element =
            if let Type::Array { element, .. } = b.module.types[ty] { Some(element) } else { None };
        let loaded = b.shared(
            Op::Resource(global, is_non_uniform),
            TypeId::VOID,
            element.map(|_| index).as_slice(),
        );
        // A library may not declare a resource that it never loads, and selection can fold the last use away.
        b.keep(loaded);
        let handle = b.compute(Operation::CreateHandleForLib, element.unwrap_or(ty), &[loaded]);
        if !source.shader.profile.at_least(6, 6) {
            return handle;
        }
        handle
    } else {
        let (class, register) =
            (b.module.i8(record.class as u8), b.add_constant(index, record.lower));
        if !source.shader.profile.at_least(6, 6) {
            let args = [class, b.int(record.range), register, is_non_uniform];
            return b.compute(Operation::CreateHandle, TypeId::VOID, &args);
        }
        let fields = [b.int(record.lower), b.int(record.upper), b.int(record.space), class];
        let binding = constant_struct(b.module, Slot::ResourceBinding, &fields);
        b.compute(
            Operation::CreateHandleFromBinding,
            TypeId::VOID,
            &[binding, register, is_non_uniform],
        )
    };
    annotate(b, handle, record.properties)
}

fn annotate(b: &mut Builder<'_>, handle: Value, properties: [u32; 2]) -> Value {
    let fields = properties.map(|word| b.int(word));
    let properties = constant_struct(b.module, Slot::ResourceProperties, &fields);
    b.compute(Operation::AnnotateHandle, TypeId::VOID, &[handle, properties])
}
