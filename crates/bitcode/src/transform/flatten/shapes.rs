//! How many leaves each type has, and where its members start among them.

use ferrofx_base::IdVec;

use crate::{Module, Type, TypeId};

/// Knows the types that the module had when this was made. A count that overflows stays at its greatest.
pub(super) struct Shapes {
    /// None for a leaf.
    counts: IdVec<TypeId, Option<u32>>,
    /// For a struct, the first leaf of each field.
    starts: IdVec<TypeId, Box<[u32]>>,
}

impl Shapes {
    pub fn new(module: &Module, is_leaf: impl Fn(&Module, TypeId) -> bool) -> Self {
        let mut shapes = Self { counts: IdVec::default(), starts: IdVec::default() };
        for ty in module.types.ids() {
            let mut end = 0u32;
            let starts = module.types.fields(ty).iter().map(|&field| {
                let next = end.saturating_add(shapes.count(field));
                std::mem::replace(&mut end, next)
            });
            let starts = starts.collect();
            shapes.starts.push(starts);
            shapes.counts.push(match module.types[ty] {
                Type::Array { element, len } | Type::Vector { element, len } => {
                    Some(shapes.count(element).saturating_mul(len))
                }
                Type::Struct(_) if !is_leaf(module, ty) => Some(end),
                _ => None,
            });
        }
        shapes
    }

    pub fn is_leaf(&self, ty: TypeId) -> bool {
        self.counts[ty].is_none()
    }

    pub fn count(&self, ty: TypeId) -> u32 {
        self.counts[ty].unwrap_or(1)
    }

    /// The first leaf of a member.
    pub fn offset_of(&self, module: &Module, ty: TypeId, member: u32) -> u32 {
        let of_element = || {
            module.types.member(ty, 0).map_or(0, |element| self.count(element).wrapping_mul(member))
        };
        self.starts[ty].get(member as usize).copied().unwrap_or_else(of_element)
    }

    /// The member that holds a leaf of `ty`, its type, and the leaf's number within it.
    pub fn member_at(&self, module: &Module, ty: TypeId, leaf: u32) -> (u32, TypeId, u32) {
        let member = match module.types[ty] {
            Type::Array { element, .. } | Type::Vector { element, .. } => {
                leaf / self.count(element)
            }
            _ => self.starts[ty].partition_point(|&start| start <= leaf) as u32 - 1,
        };
        (
            member,
            module.types.member(ty, member).expect("a member"),
            leaf - self.offset_of(module, ty, member),
        )
    }

    /// `leaf` is less than the count.
    pub fn leaf_type(&self, module: &Module, mut ty: TypeId, mut leaf: u32) -> TypeId {
        while !self.is_leaf(ty) {
            (_, ty, leaf) = self.member_at(module, ty, leaf);
        }
        ty
    }
}
