//! Where DXC's SPIR-V puts the members of a buffer.
//!
//! The IR's own offsets stay Direct3D's, and then serve only to name a member. The back end declares each buffer with
//! the offsets from here, and reaches its members by their paths. Memory without a declared type, such as a raw buffer,
//! gets these offsets in the IR itself.

use ferrofx_base::Name;
use rustc_hash::FxHashMap;

use crate::types::{Field, Majority, Scalar, StructId, Type, TypeId, TypeTable};

const VECTOR4_BYTES: u32 = 16;

/// The choice that `-fvk-use-*-layout` makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BlockRules {
    /// OpenGL's, but a vector may start anywhere that it does not cross 16 bytes.
    #[default]
    Relaxed,
    OpenGl,
    Direct3d,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockClass {
    Constant,
    Texture,
    /// Also push constants and shader records.
    Storage,
}

/// A member of a struct as SPIR-V has it. A base is one member, and a resource is none.
#[derive(Clone, Debug)]
pub struct BlockMember {
    pub name: Name,
    pub ty: TypeId,
    pub offset: u32,
    /// Its place among the fields; for a base, that of its first.
    pub field: usize,
}

#[derive(Clone, Copy, Debug)]
struct Extent {
    bytes: u32,
    alignment: u32,
}

pub struct BlockLayout {
    /// A vector's own alignment is that of its lanes.
    aligns_to_lanes: bool,
    /// As a member, a vector needs only to avoid crossing 16 bytes.
    is_relaxed: bool,
    /// Arrays, matrices and structs start at a multiple of 16 bytes.
    has_wide_aggregates: bool,
    structs: FxHashMap<StructId, (Extent, Vec<BlockMember>)>,
}

impl BlockLayout {
    pub fn new(rules: BlockRules, class: BlockClass) -> BlockLayout {
        use {BlockClass as C, BlockRules as R};
        let has_registers = rules == R::Direct3d && class != C::Storage;
        BlockLayout {
            aligns_to_lanes: matches!(rules, R::Direct3d | R::Scalar),
            is_relaxed: rules == R::Relaxed || has_registers,
            has_wide_aggregates: has_registers || class == C::Constant && rules != R::Scalar,
            structs: FxHashMap::default(),
        }
    }

    /// Direct3D's constants, where the next member may follow in an aggregate's last register.
    fn has_registers(&self) -> bool {
        self.aligns_to_lanes && self.has_wide_aggregates
    }

    /// The lanes of a type that is stored as one vector. That is also a matrix of one row or column, unless each of
    /// its numbers has a register.
    pub fn vector_lanes(&self, ty: Type) -> Option<(Scalar, u8)> {
        match ty {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector(scalar, lanes) => Some((scalar, lanes)),
            Type::Matrix { scalar, rows, columns, majority } => {
                let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
                (vectors == 1 || lanes == 1 && !self.has_registers())
                    .then_some((scalar, vectors * lanes))
            }
            _ => None,
        }
    }

    /// From one stored row or column of a matrix to the next.
    pub fn matrix_stride(&self, scalar: Scalar, rows: u8, columns: u8, majority: Majority) -> u32 {
        match majority.vectors_and_lanes(rows, columns) {
            (_, 1) if !self.has_registers() => scalar.width() / 8,
            (_, lanes) => self.element_stride(self.vector(scalar, lanes)),
        }
    }

    /// From one element of an array to the next.
    pub fn stride(&mut self, types: &TypeTable, element: TypeId) -> u32 {
        let extent = self.extent(types, element);
        self.element_stride(extent)
    }

    pub fn members(&mut self, types: &TypeTable, id: StructId) -> &[BlockMember] {
        &self.of_struct(types, id).1
    }

    /// The offset of a field, which may be one of a base.
    pub fn field(&mut self, types: &TypeTable, mut id: StructId, index: usize) -> u32 {
        while let Some(base) = types.structs[id].base
            && index < types.structs[base].fields.len()
        {
            id = base;
        }
        let members = self.members(types, id);
        let after = members.partition_point(|member| member.field <= index);
        members[..after].last().map_or(0, |member| member.offset)
    }

    /// The members of a `cbuffer` or of `$Globals`, with the size of it all. In `$Globals`, those that have no place of
    /// their own come after all that do.
    pub fn block(
        &mut self,
        types: &TypeTable,
        fields: &[Field],
        is_globals: bool,
    ) -> (Vec<BlockMember>, u32) {
        let mut sum = Extent { bytes: 0, alignment: 1 };
        for field in fields.iter().filter(|_| is_globals) {
            let end = field.offset.map(|at| at.saturating_add(self.extent(types, field.ty).bytes));
            sum.bytes = sum.bytes.max(end.unwrap_or(0));
        }
        let (mut members, mut size) = (Vec::with_capacity(fields.len()), sum.bytes);
        for (index, field) in fields.iter().enumerate() {
            let end = sum.bytes;
            members.extend(self.append(types, &mut sum, field, index));
            size = size.max(sum.bytes);
            if is_globals && field.offset.is_some() {
                sum.bytes = end;
            }
        }
        (members, size)
    }

    fn append(
        &mut self,
        types: &TypeTable,
        sum: &mut Extent,
        field: &Field,
        index: usize,
    ) -> Option<BlockMember> {
        let inner = types.get(types.innermost(field.ty).0);
        if !matches!(inner, Type::Struct(_)) && types.innermost(field.ty).0.numeric().is_none() {
            return None;
        }
        let Extent { bytes, alignment } = self.extent(types, field.ty);
        let mut offset = align(sum.bytes, alignment);
        if let Some((scalar, 2..)) = self.vector_lanes(types.get(field.ty))
            && self.is_relaxed
        {
            if scalar.width() <= 32 {
                offset = align(sum.bytes, scalar.width() / 8);
            }
            if offset % VECTOR4_BYTES + bytes > VECTOR4_BYTES {
                offset = align(offset, VECTOR4_BYTES);
            }
        }
        let offset = field.offset.unwrap_or(offset);
        *sum =
            Extent { bytes: offset.saturating_add(bytes), alignment: sum.alignment.max(alignment) };
        Some(BlockMember { name: field.name.clone(), ty: field.ty, offset, field: index })
    }

    fn extent(&mut self, types: &TypeTable, ty: TypeId) -> Extent {
        match types.get(ty) {
            whole if let Some((scalar, lanes)) = self.vector_lanes(whole) => {
                self.vector(scalar, lanes)
            }
            Type::Matrix { scalar, rows, columns, majority } => {
                let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
                self.array(self.vector(scalar, lanes), vectors.into())
            }
            Type::Array { element, length } => {
                let each = self.extent(types, element);
                self.array(each, length)
            }
            Type::Struct(_) if types.pointee(ty).is_some() => self.vector(Scalar::Uint64, 1),
            Type::Struct(id) => self.of_struct(types, id).0,
            _ => Extent { bytes: 0, alignment: 1 },
        }
    }

    fn vector(&self, scalar: Scalar, lanes: u8) -> Extent {
        let (width, lanes) = (scalar.width() / 8, u32::from(lanes));
        let alignment =
            if self.aligns_to_lanes { width } else { width * lanes.next_power_of_two() };
        Extent { bytes: width * lanes, alignment }
    }

    fn array(&self, each: Extent, length: u32) -> Extent {
        let stride = self.element_stride(each);
        let last = if self.has_registers() { each.bytes } else { stride };
        let bytes = stride.saturating_mul(length.saturating_sub(1)).saturating_add(last);
        Extent { bytes, alignment: self.aggregate_alignment(each.alignment) }
    }

    fn element_stride(&self, each: Extent) -> u32 {
        align(each.bytes, self.aggregate_alignment(each.alignment))
    }

    fn aggregate_alignment(&self, of_parts: u32) -> u32 {
        if self.has_wide_aggregates { of_parts.max(VECTOR4_BYTES) } else { of_parts }
    }

    fn of_struct(&mut self, types: &TypeTable, id: StructId) -> &(Extent, Vec<BlockMember>) {
        if !self.structs.contains_key(&id) {
            let laid_out = self.lay_out(types, id);
            self.structs.insert(id, laid_out);
        }
        &self.structs[&id]
    }

    fn lay_out(&mut self, types: &TypeTable, id: StructId) -> (Extent, Vec<BlockMember>) {
        let (whole, mut members) = (&types.structs[id], Vec::new());
        let mut sum = Extent { bytes: 0, alignment: 1 };
        if let Some(base) = whole.base {
            let ty = types.id_of_struct(base);
            sum = self.extent(types, ty);
            members.push(BlockMember { name: Name::default(), ty, offset: 0, field: 0 });
        }
        let inherited = whole.base.map_or(0, |base| types.structs[base].fields.len());
        for (index, field) in whole.fields.iter().enumerate().skip(inherited) {
            members.extend(self.append(types, &mut sum, field, index));
        }
        if !members.is_empty() {
            sum.alignment = self.aggregate_alignment(sum.alignment);
        }
        if !self.has_registers() {
            sum.bytes = align(sum.bytes, sum.alignment);
        }
        (sum, members)
    }
}

fn align(offset: u32, alignment: u32) -> u32 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}
