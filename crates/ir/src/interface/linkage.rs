//! Dynamic class linkage: interfaces whose class the application chooses when it binds the shader.
//!
//! A call through one is a `Switch` on [`crate::Op::ClassOf`], with each class's method inlined in its arm.

use ferrofx_base::{Name, Span};

use crate::types::{StructId, TypeId};
use crate::{RegisterClass, Resource, ResourceId, Usage};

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

impl Linkage {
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
