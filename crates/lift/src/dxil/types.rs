//! The kind in which each of LLVM's scalar types is computed, and where the scalars of other types lie in memory.
//!
//! An integer that is narrower than its kind, such as a `min16int` or the `i33` of a loop's closed form, may have
//! anything in its high bits. The few operations that would notice extend it first.

use ferrofx_base::{IdVec, limits};
use ferrofx_bitcode::{Module, Type, TypeId};
use ferrofx_ir::Kind;
use smallvec::SmallVec;

use super::Lifter;
use crate::Result;

pub(super) const WORD: u32 = 4;

/// Each scalar is aligned to its own size. Sizes and counts stop at the greatest `u32`.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// None for what is no scalar.
    pub kind: Option<Kind>,
    pub bytes: u32,
    alignment: u32,
    /// The size of its smallest scalar.
    pub smallest: u32,
    pub scalars: u32,
    depth: u32,
    /// For a struct, the place of its first field in `Layouts::fields`.
    first_field: u32,
}

/// Where a scalar or member starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub byte: u32,
    /// How many scalars come before it.
    pub scalar: u32,
}

pub(super) struct Layouts<'a> {
    module: &'a Module,
    of_types: IdVec<TypeId, Layout>,
    fields: Vec<Start>,
}

/// The scalars of a type, each with its offset in bytes.
pub(super) type Leaves = SmallVec<[(u32, TypeId); 4]>;

pub(super) fn bytes_of(kind: Kind) -> u32 {
    if kind == Kind::Bool { WORD } else { kind.width() / 8 }
}

fn kind_of(ty: &Type, has_16_bit_types: bool) -> Option<Kind> {
    Some(match ty {
        Type::Int(1) => Kind::Bool,
        Type::Int(16) if has_16_bit_types => Kind::Int16,
        Type::Half if has_16_bit_types => Kind::Float16,
        Type::Int(..=32) => Kind::Int,
        Type::Int(_) => Kind::Int64,
        Type::Half | Type::Float => Kind::Float,
        Type::Double => Kind::Double,
        _ => return None,
    })
}

fn aligned(at: u32, to: u32) -> u32 {
    at.checked_next_multiple_of(to).unwrap_or(u32::MAX)
}

impl<'a> Layouts<'a> {
    pub fn of(module: &'a Module, has_16_bit_types: bool) -> Layouts<'a> {
        let of_types = IdVec::with_capacity(module.types.ids().len());
        let mut layouts = Layouts { module, of_types, fields: Vec::new() };
        for id in module.types.ids() {
            let layout = layouts.layout(id, kind_of(&module.types[id], has_16_bit_types));
            layouts.of_types.push(layout);
        }
        layouts
    }

    fn layout(&mut self, id: TypeId, kind: Option<Kind>) -> Layout {
        let (bytes, first_field) = (kind.map_or(0, bytes_of), self.fields.len() as u32);
        let mut layout = Layout {
            kind,
            bytes,
            alignment: bytes.max(1),
            smallest: kind.map_or(u32::MAX, bytes_of),
            scalars: kind.is_some().into(),
            depth: 0,
            first_field,
        };
        let mut add = |member: Layout, count: u32| {
            let start =
                Start { byte: aligned(layout.bytes, member.alignment), scalar: layout.scalars };
            layout.bytes = start.byte.saturating_add(member.bytes.saturating_mul(count));
            layout.scalars = start.scalar.saturating_add(member.scalars.saturating_mul(count));
            layout.alignment = layout.alignment.max(member.alignment);
            layout.smallest = layout.smallest.min(member.smallest);
            layout.depth = layout.depth.max(member.depth + 1);
            start
        };
        if let Type::Array { element, len } | Type::Vector { element, len } = self.module.types[id]
        {
            add(self.of_types[element], len);
        }
        self.fields
            .extend(self.module.types.fields(id).iter().map(|&it| add(self.of_types[it], 1)));
        Layout { bytes: aligned(layout.bytes, layout.alignment), ..layout }
    }

    #[inline]
    pub fn get(&self, ty: TypeId) -> &Layout {
        &self.of_types[ty]
    }

    /// A field of a struct, or an element of an array or vector, if it has one of that number.
    pub fn member(&self, ty: TypeId, index: u32) -> Option<(TypeId, Start)> {
        match self.module.types[ty] {
            Type::Array { element, len } | Type::Vector { element, len } => {
                let Layout { bytes, scalars, .. } = self.of_types[element];
                let (byte, scalar) = (bytes.wrapping_mul(index), scalars.wrapping_mul(index));
                (index < len).then_some((element, Start { byte, scalar }))
            }
            _ => {
                let field = *self.module.types.fields(ty).get(index as usize)?;
                Some((field, self.fields[(self.of_types[ty].first_field + index) as usize]))
            }
        }
    }

    fn add_leaves(&self, ty: TypeId, byte: u32, leaves: &mut Leaves, visits: &mut usize) {
        *visits += 1;
        if self.of_types[ty].kind.is_some() {
            leaves.push((byte, ty));
        } else if self.of_types[ty].scalars > 0 {
            let members = (0..).map_while(|index| self.member(ty, index));
            for (member, start) in members {
                if *visits <= limits::INLINED_STEPS {
                    self.add_leaves(member, byte + start.byte, leaves, visits);
                }
            }
        }
    }
}

impl Lifter<'_> {
    #[inline]
    pub(super) fn kind(&self, ty: TypeId) -> Result<Kind> {
        self.program.layouts.get(ty).kind.ok_or_else(|| self.error("a number is needed here"))
    }

    /// The layout of a variable, or of a value that is taken apart. It is shallow enough to walk by recursion.
    pub(super) fn bounded_layout(&self, ty: TypeId) -> Result<Layout> {
        let layout = *self.program.layouts.get(ty);
        if layout.depth as usize > limits::BYTECODE_TYPE_DEPTH {
            Err(self.program.past_limit("the types within a type", limits::BYTECODE_TYPE_DEPTH))
        } else if layout.scalars as usize > limits::BYTECODE_ARRAY {
            Err(self.program.past_limit("the scalars of one variable", limits::BYTECODE_ARRAY))
        } else {
            Ok(layout)
        }
    }

    pub(super) fn leaves(&mut self, ty: TypeId) -> Result<Leaves> {
        let (mut leaves, mut visits) = (Leaves::new(), 0);
        self.bounded_layout(ty)?;
        self.program.layouts.add_leaves(ty, 0, &mut leaves, &mut visits);
        self.spend(visits)?;
        Ok(leaves)
    }
}
