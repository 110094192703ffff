//! Interface variables, and the class instances that the application binds to them.

use ferrofx_base::{Code, Diagnostic, Name, Span};
use ferrofx_ir::types::{InterfaceId, StructId, Type, TypeId};
use ferrofx_ir::{
    Builder, ClassInstance, ConstantBuffer, Count, Inst, InterfaceVariable, Kind, Op, Operand,
    RegisterClass, Resource, ResourceId, ResourceKind, Ty,
};

use super::{Uniform, UniformPart, Uniforms};
use crate::Result;
use ferrofx_sema::hir::Storage;

/// One element of an interface variable.
#[derive(Clone, Copy)]
pub(crate) struct InterfaceSlot {
    variable: u32,
    index: Operand,
}

impl InterfaceSlot {
    pub fn class(self, b: &mut Builder) -> Operand {
        b.emit(Inst::new(Op::ClassOf, Ty::INT).with_imm(self.variable), &[self.index])
    }
}

impl Uniforms<'_> {
    /// The slot that an interface at `place` is, and the classes that it may hold.
    pub fn slot(
        &mut self,
        b: &mut Builder,
        place: UniformPart,
    ) -> Result<(InterfaceSlot, Vec<StructId>)> {
        if self.interfaces.is_empty() {
            self.declare_linkage()?;
        }
        let variable = self.interfaces.iter().position(|&root| root == place.root);
        let variable = variable.expect("only a uniform itself, or an array, can be an interface");
        let known = b.uint(place.object);
        let index = place.objects.get().map_or(known, |more| b.binary(Op::IAdd, more, known));
        let classes = self.linkage.variables[variable].classes.clone();
        Ok((InterfaceSlot { variable: variable as u32, index }, classes))
    }

    /// The object in a slot, where that is known to be of the class `ty`.
    pub fn instance(
        &mut self,
        b: &mut Builder,
        slot: InterfaceSlot,
        place: UniformPart,
        ty: TypeId,
    ) -> UniformPart {
        let inst = Inst::new(Op::Instance, Ty::new(Kind::Int, 4)).with_imm(slot.variable);
        let instance = b.emit(inst, &[slot.index]);
        let id = self.members.get(&(ty, None)).copied().unwrap_or_else(|| {
            let kind = ResourceKind::ConstantBuffer(ConstantBuffer::default());
            self.add_member(ty, None, Resource::new(Name::default(), Span::NONE, kind), 0)
        });
        let buffer = b.handle(id, &self.resources[id], instance.lane(0), false);
        let class = Some((ty, instance));
        UniformPart { ty, buffer, registers: instance.lane(1), class, ..self.whole(place.root) }
    }

    /// A texture or sampler of the instance that `place` lies in.
    pub(super) fn member_object(
        &mut self,
        b: &mut Builder,
        place: UniformPart,
        ty: TypeId,
        instance: Operand,
    ) -> Result<Operand> {
        let span = self.declaration(place.root).span;
        let (class, lane) = match self.class_of(place.ty) {
            Some(class @ RegisterClass::ReadOnly) => (class, 2),
            Some(class @ RegisterClass::Sampler) => (class, 3),
            _ => {
                return Err(Diagnostic::error(
                    Code::ObjectInStruct,
                    span,
                    "a class behind an interface can hold no objects but textures, read-only buffers and samplers",
                ));
            }
        };
        let id = match self.members.get(&(ty, Some(place.object))) {
            Some(&id) => id,
            None => {
                let mut name = String::new();
                let position = self.find_object(ty, place.object, &mut name).1.of_class(class);
                let kind = self.resource_kind(place.root, place.ty);
                self.add_member(
                    ty,
                    Some(place.object),
                    Resource::new(name.into(), span, kind),
                    position,
                )
            }
        };
        Ok(b.handle(id, &self.resources[id], instance.lane(lane), false))
    }

    fn add_member(
        &mut self,
        ty: TypeId,
        object: Option<u32>,
        resource: Resource,
        position: u32,
    ) -> ResourceId {
        let id = self.resources.push(Resource {
            count: Count::Linked,
            slot: Some(position),
            ..resource
        });
        if let Type::Struct(class) = self.unit.types.get(ty) {
            self.linkage.members.push((class, id));
        }
        *self.members.entry((ty, object)).or_insert(id)
    }

    fn declare_linkage(&mut self) -> Result<()> {
        let globals =
            self.unit.globals.enumerate().filter(|(_, it)| it.storage == Storage::Uniform);
        let parameters = self.parameters.clone().into_iter().map(Uniform::Parameter);
        for root in globals.map(|(id, _)| Uniform::Global(id)).chain(parameters) {
            let declaration = self.declaration(root);
            let (element, length) = self.unit.types.innermost(declaration.ty);
            let length = u32::try_from(length).unwrap_or(u32::MAX);
            match self.unit.types.get(element) {
                Type::Interface(interface) => {
                    let classes = self.unit.types.structs.ids().rev();
                    self.interfaces.push(root);
                    self.linkage.variables.push(InterfaceVariable {
                        name: self.unit.name(declaration.name),
                        span: declaration.span,
                        ty: declaration.ty,
                        length,
                        is_parameter: matches!(root, Uniform::Parameter(_)),
                        classes: classes
                            .filter(|&id| self.interfaces_of(id).any(|it| it == interface))
                            .collect(),
                        slot: None,
                        is_indexed: false,
                    });
                }
                Type::Struct(class)
                    if matches!(root, Uniform::Global(_))
                        && self.interfaces_of(class).next().is_some() =>
                {
                    self.declare_instance(root, class, length)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn declare_instance(&mut self, root: Uniform, class: StructId, length: u32) -> Result<()> {
        let declaration = self.declaration(root);
        let extent = self.layout.extent(&self.unit.types, declaration.ty);
        let home = (extent.bytes > 0).then(|| self.home(root));
        let is_texture_buffer = |(id, _): (ResourceId, u32)| {
            matches!(self.resources[id].kind, ResourceKind::TextureBuffer(_))
        };
        if home.is_some_and(is_texture_buffer) || home.is_none() && extent.objects.all == 0 {
            return Ok(());
        }
        let mut resources = Vec::new();
        for object in 0..extent.objects.all.min(BOUND_OBJECTS) {
            resources.extend(self.declare_nth(root, object)?);
        }
        let name = self.unit.name(declaration.name);
        self.linkage.instances.push(ClassInstance { name, class, length, home, resources });
        Ok(())
    }

    fn interfaces_of(&self, class: StructId) -> impl Iterator<Item = InterfaceId> {
        self.unit.types.structs[class].interfaces.iter().copied()
    }
}

/// More than there are registers for, so the binding step refuses an instance with so many.
const BOUND_OBJECTS: u32 = 256;
