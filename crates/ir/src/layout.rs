//! Where the parts of a value lie in a buffer.
//!
//! Objects take no bytes. Sums saturate, so a type that is too large fails its limit and never wraps.

use std::ops::Rem;

use crate::RegisterClass;
use crate::block_layout::{BlockClass, BlockLayout};
use crate::types::{Majority, Scalar, StructId, Type, TypeId, TypeTable};

pub const REGISTER_BYTES: u32 = 16;

/// The greatest step of which two strides are both multiples. Neither may be negative.
pub fn common_divisor<T: Copy + Default + PartialEq + Rem<Output = T>>(mut a: T, mut b: T) -> T {
    while b != T::default() {
        (a, b) = (b, a % b);
    }
    a
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Constant and texture buffers: nothing straddles a register, and each aggregate starts one.
    Constant,
    /// Local arrays: as `Constant`, but a 16-bit number has a word to itself.
    Words,
    /// Structured buffers and group-shared memory: each number is aligned to its own size.
    Tight,
    /// Shader models 1 to 3: each scalar and vector has a register to itself.
    Registers,
}

/// What a type takes up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub bytes: u32,
    pub objects: Objects,
    alignment: u32,
    /// Whether the last number has minimum precision. Such a number shares no register with a full one.
    ends_minimum: Option<bool>,
}

impl Extent {
    pub fn alignment(self) -> u32 {
        self.alignment
    }
}

/// A count of objects: all of them, and those of each class of register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Objects {
    pub all: u32,
    classes: [u32; 4],
}

impl Objects {
    pub fn of_class(self, class: RegisterClass) -> u32 {
        self.classes[class as usize]
    }

    /// These, and `times` as many as `more`.
    #[must_use]
    pub fn plus(self, more: Objects, times: u32) -> Objects {
        let add = |sum: u32, each: u32| sum.saturating_add(each.saturating_mul(times));
        let classes = std::array::from_fn(|at| add(self.classes[at], more.classes[at]));
        Objects { all: add(self.all, more.all), classes }
    }
}

struct StructLayout {
    whole: Extent,
    /// For each field, its offset and the objects before it.
    fields: Vec<(u32, Objects)>,
}

/// One packing, with the structs that it has met.
pub struct Layout {
    packing: Packing,
    structs: Vec<Option<Box<StructLayout>>>,
    untyped: Option<Box<Untyped>>,
}

/// How DXC's SPIR-V finds a value in memory that has no declared type. It overrules the packing.
struct Untyped {
    block: BlockLayout,
    /// In a raw buffer only structs have padding, and matrices may all be stored by rows.
    is_raw: bool,
    has_rows: bool,
}

impl Layout {
    pub fn new(packing: Packing) -> Layout {
        Layout { packing, structs: Vec::new(), untyped: None }
    }

    /// For a raw buffer, or else for memory at an address, with DXC's conventions for SPIR-V.
    pub fn untyped(dxc: crate::DxcSpirv, is_raw: bool) -> Layout {
        let block = BlockLayout::new(dxc.rules, BlockClass::Storage);
        let untyped = Untyped { block, is_raw, has_rows: is_raw && dxc.has_raw_rows };
        Layout { untyped: Some(Box::new(untyped)), ..Layout::new(Packing::Tight) }
    }

    pub fn packing(&self) -> Packing {
        self.packing
    }

    /// Without the padding after its last number.
    pub fn size(&mut self, types: &TypeTable, ty: TypeId) -> u32 {
        self.extent(types, ty).bytes
    }

    /// From one element of an array to the next.
    pub fn stride(&mut self, types: &TypeTable, element: TypeId) -> u32 {
        if let Some(untyped) = &mut self.untyped
            && !(untyped.is_raw && types.innermost(element).0.numeric().is_some())
        {
            return untyped.block.stride(types, element);
        }
        let bytes = self.size(types, element);
        self.padded(bytes)
    }

    pub fn field(&mut self, types: &TypeTable, id: StructId, index: usize) -> u32 {
        match &mut self.untyped {
            Some(untyped) => untyped.block.field(types, id, index),
            None => self.of_struct(types, id).fields[index].0,
        }
    }

    pub fn objects_before(&mut self, types: &TypeTable, id: StructId, index: usize) -> Objects {
        self.of_struct(types, id).fields[index].1
    }

    /// Puts a buffer's member after those that `sum` holds, and returns its offset.
    pub fn append(&mut self, types: &TypeTable, sum: &mut Extent, ty: TypeId) -> u32 {
        let mut member = self.extent(types, ty);
        if types.has_dxil_layout {
            // DXC goes by the member's own type, and takes a matrix's `bool`s for small numbers.
            member.ends_minimum = match types.get(ty) {
                Type::Array { .. } => None,
                _ if member.bytes == 0 => None,
                Type::Struct(_) => Some(false),
                Type::Matrix { scalar: Scalar::Bool, .. } => Some(!types.has_16_bit_types),
                _ => member.ends_minimum,
            };
            member.alignment = if member.bytes == 0 { 1 } else { member.alignment };
            sum.ends_minimum.get_or_insert(false);
        }
        self.place(sum, member)
    }

    fn place(&self, sum: &mut Extent, member: Extent) -> u32 {
        let mut offset = align(sum.bytes, member.alignment);
        let straddles = (offset % REGISTER_BYTES).saturating_add(member.bytes) > REGISTER_BYTES;
        let changes_precision =
            sum.ends_minimum.zip(member.ends_minimum).is_some_and(|(old, new)| old != new);
        if self.packing != Packing::Tight && (straddles || changes_precision) {
            offset = align(offset, REGISTER_BYTES);
        }
        *sum = Extent {
            bytes: offset.saturating_add(member.bytes),
            objects: sum.objects.plus(member.objects, 1),
            alignment: sum.alignment.max(member.alignment),
            ends_minimum: member.ends_minimum.or(sum.ends_minimum),
        };
        offset
    }

    pub fn extent(&mut self, types: &TypeTable, ty: TypeId) -> Extent {
        match types.get(ty) {
            Type::Scalar(scalar) => self.numbers(scalar, 1, 1),
            Type::Vector(scalar, lanes) => self.numbers(scalar, 1, lanes),
            Type::Matrix { scalar, rows, columns, majority } => {
                let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
                let mut extent = self.numbers(scalar, vectors, lanes);
                // DXC leaves room for 32-bit numbers in the last vector.
                if types.has_dxil_layout
                    && self.packing == Packing::Constant
                    && scalar.width() == 16
                {
                    extent.bytes += 2 * u32::from(lanes);
                }
                extent
            }
            Type::Array { element, length } => {
                let each = self.extent(types, element);
                let before_last = self.padded(each.bytes).saturating_mul(length.saturating_sub(1));
                Extent {
                    bytes: before_last.saturating_add(each.bytes),
                    objects: Objects::default().plus(each.objects, length.max(1)),
                    alignment: self.padded(each.alignment.max(1)),
                    ..each
                }
            }
            Type::Struct(_) if types.pointee(ty).is_some() => self.numbers(Scalar::Uint64, 1, 1),
            Type::Struct(id) => self.of_struct(types, id).whole,
            object @ (Type::Void
            | Type::String
            | Type::Sampler(_)
            | Type::Texture(_)
            | Type::Uav { .. }
            | Type::Buffer(_)
            | Type::ConstantBuffer { .. }
            | Type::Stream { .. }
            | Type::Patch { .. }
            | Type::Interface(_)
            | Type::RayQuery { .. }
            | Type::Heap { .. }
            | Type::State(_)
            | Type::RenderTargetView
            | Type::DepthStencilView
            | Type::Shader(_)
            | Type::Technique
            | Type::Pass
            | Type::Group) => {
                let mut objects = Objects { all: 1, classes: [0; 4] };
                if let Some(class) = RegisterClass::of_type(object) {
                    objects.classes[class as usize] = 1;
                }
                Extent { objects, ..Extent::default() }
            }
        }
    }

    /// Gives the type and offset of each number, in source order.
    pub fn component_offsets(
        &mut self,
        types: &TypeTable,
        ty: TypeId,
        mut visit: impl FnMut(Scalar, u32),
    ) {
        self.leaves(types, ty, 0, &mut |layout, leaf, offset| {
            layout.numbers_of(leaf, offset, &mut visit);
        });
    }

    /// Gives each scalar, vector, matrix and object, with its offset, in source order.
    pub fn leaves(
        &mut self,
        types: &TypeTable,
        ty: TypeId,
        offset: u32,
        visit: &mut impl FnMut(&Self, Type, u32),
    ) {
        match types.get(ty) {
            Type::Array { element, length } => {
                let each = self.extent(types, element);
                let stride = self.stride(types, element);
                let is_empty = each.bytes == 0 && each.objects.all == 0;
                for at in 0..if is_empty { 0 } else { length } {
                    self.leaves(
                        types,
                        element,
                        offset.wrapping_add(at.wrapping_mul(stride)),
                        visit,
                    );
                }
            }
            Type::Struct(id) => {
                for (index, field) in types.structs[id].fields.iter().enumerate() {
                    let offset = offset.wrapping_add(self.field(types, id, index));
                    self.leaves(types, field.ty, offset, visit);
                }
            }
            leaf => visit(self, leaf, offset),
        }
    }

    /// Gives the type and offset of each number of a scalar, vector or matrix, row by row.
    pub fn numbers_of(&self, leaf: Type, offset: u32, mut visit: impl FnMut(Scalar, u32)) {
        let (scalar, rows, columns, majority) = match leaf {
            Type::Scalar(scalar) => (scalar, 1, 1, Majority::Row),
            Type::Vector(scalar, lanes) => (scalar, 1, lanes, Majority::Row),
            Type::Matrix { scalar, rows, columns, majority } => (scalar, rows, columns, majority),
            _ => return,
        };
        let untyped = self.untyped.as_deref();
        let majority = if untyped.is_some_and(|it| it.has_rows) { Majority::Row } else { majority };
        let (_, lanes) = majority.vectors_and_lanes(rows, columns);
        let width = self.width(scalar);
        let stride = match untyped.filter(|it| !it.is_raw) {
            Some(untyped) => untyped.block.matrix_stride(scalar, rows, columns, majority),
            None => self.padded(width * u32::from(lanes)),
        };
        for row in 0..rows {
            for column in 0..columns {
                let (vector, lane) = majority.vectors_and_lanes(row, column);
                let within = u32::from(vector) * stride + u32::from(lane) * width;
                visit(scalar, offset.wrapping_add(within));
            }
        }
    }

    fn numbers(&self, scalar: Scalar, vectors: u8, lanes: u8) -> Extent {
        let width = self.width(scalar);
        let vector = width * u32::from(lanes);
        let starts_register = vectors > 1 || self.packing == Packing::Registers;
        Extent {
            bytes: self.padded(vector) * u32::from(vectors - 1) + vector,
            objects: Objects::default(),
            alignment: if starts_register { self.padded(width) } else { width },
            ends_minimum: Some(scalar.is_minimum_precision()),
        }
    }

    fn width(&self, scalar: Scalar) -> u32 {
        match self.packing {
            Packing::Registers => 4,
            Packing::Words => scalar.width().max(32) / 8,
            Packing::Constant | Packing::Tight => scalar.width() / 8,
        }
    }

    fn padded(&self, bytes: u32) -> u32 {
        if self.packing == Packing::Tight { bytes } else { align(bytes, REGISTER_BYTES) }
    }

    fn of_struct(&mut self, types: &TypeTable, id: StructId) -> &StructLayout {
        let index = id.0 as usize;
        if self.structs.len() <= index {
            self.structs.resize_with(types.structs.len(), || None);
        }
        let layout = self.structs[index].take().unwrap_or_else(|| self.lay_out(types, id));
        self.structs[index].insert(layout)
    }

    /// DXC finds the place of a struct's matrix as if it had the default order. Only its size follows its own.
    fn place_field(&mut self, types: &TypeTable, whole: &mut Extent, ty: TypeId) -> u32 {
        let member = self.extent(types, ty);
        match types.get(ty) {
            Type::Matrix { scalar, rows, columns, .. }
                if types.has_dxil_layout && self.packing == Packing::Constant =>
            {
                let usual =
                    if types.has_rows_by_default { Majority::Row } else { Majority::Column };
                let usual = self.extent(types, TypeId::matrix(scalar, rows, columns, usual));
                let offset = self.place(whole, usual);
                whole.bytes = offset.saturating_add(member.bytes);
                offset
            }
            _ => self.place(whole, member),
        }
    }

    fn lay_out(&mut self, types: &TypeTable, id: StructId) -> Box<StructLayout> {
        let mut whole = Extent::default();
        let obeys_offsets = self.packing != Packing::Words && types.dxc_spirv.is_none();
        let fields = types.structs[id].fields.iter().map(|field| {
            let objects = whole.objects;
            if types.has_dxil_layout {
                whole.ends_minimum = None;
            }
            let mut offset = self.place_field(types, &mut whole, field.ty);
            if let Some(given) = field.offset.filter(|_| obeys_offsets) {
                (offset, whole.bytes) = (given, given.saturating_add(whole.bytes - offset));
            }
            (offset, objects)
        });
        let fields = fields.collect();
        match self.packing {
            Packing::Tight => whole.bytes = align(whole.bytes, whole.alignment),
            Packing::Constant | Packing::Words | Packing::Registers => {
                whole.alignment = REGISTER_BYTES
            }
        }
        Box::new(StructLayout { whole, fields })
    }
}

fn align(offset: u32, alignment: u32) -> u32 {
    offset.checked_next_multiple_of(alignment.max(1)).unwrap_or(u32::MAX)
}
