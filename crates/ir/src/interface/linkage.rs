//! Dynamic class linkage: interfaces whose class the application chooses when it binds the shader.
//!
//! A call through one is a `Switch` on [`crate::Op::ClassOf`], with each class's method inlined in its arm.
//!
//! Only Direct3D 11 has such slots. For the other targets, the shader reads them from a constant buffer, the *slot
//! buffer*, which has one register for each: the class's number, and the instance's address, first texture and first
//! sampler. An address counts registers through all the constant buffers.

use ferrofx_base::{Name, Span, Stage};

use crate::layout::REGISTER_BYTES;
use crate::types::{StructId, TypeId};
use crate::{ConstantBuffer, RegisterClass, Resource, ResourceId, ResourceKind, Usage};

/// Empty unless some call goes through an interface.
#[derive(Clone, Debug, Default)]
pub struct Linkage {
    pub variables: Vec<InterfaceVariable>,
    /// The binding step keeps those that fit a variable in use, each with the kinds of member that are read.
    pub instances: Vec<ClassInstance>,
    /// The [`crate::Count::Linked`] resources through which each class's methods reach its members.
    pub members: Vec<(StructId, ResourceId)>,
}

/// A uniform whose type is an interface, or an array of one.
#[derive(Clone, Debug)]
pub struct InterfaceVariable {
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    pub length: u32,
    pub is_parameter: bool,
    /// Those that implement it, the last declared first.
    pub classes: Vec<StructId>,
    /// The first slot. The binding step sets it for those in use, and also `is_indexed`.
    pub slot: Option<u32>,
    pub is_indexed: bool,
}

/// A uniform of a class's type, which the application can bind to an interface by name.
#[derive(Clone, Debug)]
pub struct ClassInstance {
    pub name: Name,
    pub class: StructId,
    pub length: u32,
    /// The buffer and offset of its numbers.
    pub home: Option<(ResourceId, u32)>,
    pub resources: Vec<ResourceId>,
}

impl Resource {
    pub fn slot_buffer(stage: Stage, slots: u32) -> Resource {
        let buffer = ConstantBuffer { bytes: slots.max(1) * REGISTER_BYTES, ..Default::default() };
        let name = Name::from(format!("{stage:?}Interfaces"));
        let mut resource = Resource::new(name, Span::NONE, ResourceKind::ConstantBuffer(buffer));
        (resource.slot, resource.reserved) = (Some(Linkage::REGISTER), Some(Linkage::REGISTER));
        resource.owner.order = u32::MAX;
        resource
    }

    pub fn is_slot_buffer(&self) -> bool {
        self.owner.order == u32::MAX && self.reserved == Some(Linkage::REGISTER)
    }
}

impl Linkage {
    /// How many slots Direct3D has.
    pub const SLOTS: u32 = 253;
    /// The slot buffer's register, which is the first that Direct3D 11 does not have.
    pub const REGISTER: u32 = 14;
    /// The addresses in one constant buffer.
    pub const BUFFER_ADDRESSES: u32 = 4096;

    /// The first slot and the number of each variable in use, by slot.
    pub fn bound(&self) -> Vec<(u32, usize)> {
        let numbered = self.variables.iter().zip(0..);
        let mut bound: Vec<_> =
            numbered.filter_map(|(it, number)| Some((it.slot?, number))).collect();
        bound.sort_unstable();
        bound
    }

    /// Whether live code reads members of `class` from registers of this kind.
    pub fn reads(&self, resources: &[Resource], class: StructId, kind: RegisterClass) -> bool {
        let own = self.members.iter().filter(|member| member.0 == class);
        own.map(|member| &resources[member.1.0 as usize])
            .any(|it| it.usage.contains(Usage::USED) && it.kind.class() == Some(kind))
    }

    /// The classes that fit a variable in use, by their ids.
    pub fn classes(&self) -> Vec<StructId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let all = self
            .bound()
            .into_iter()
            .flat_map(|(_, number)| &self.variables[number].classes)
            .copied();
        all.filter(|&class| seen.insert(class)).collect()
    }
}
