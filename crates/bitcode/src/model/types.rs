//! Types.

use std::ops::Index;

use ferrofx_base::{IdVec, Name};

use super::instruction::CastOp;
use super::pool::{ContentIndex, List};
use super::value::TypeId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Half,
    Float,
    Double,
    Label,
    Metadata,
    /// With its width, from 1 to 64 bits.
    Int(u32),
    Pointer {
        pointee: TypeId,
        space: u32,
    },
    Array {
        element: TypeId,
        len: u32,
    },
    Vector {
        element: TypeId,
        len: u32,
    },
    Struct(StructType),
    Function {
        result: TypeId,
        parameters: List<TypeId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    /// A struct without a name is the same type as any other with its fields.
    pub name: Option<Name>,
    pub fields: List<TypeId>,
    pub packed: bool,
    /// Declared without a body.
    pub opaque: bool,
}

macro_rules! predefined {
    ($($index:literal $name:ident $ty:expr;)*) => {
        impl TypeId {
            $(pub const $name: Self = Self($index);)*
        }

        const PREDEFINED: &[Type] = &[$($ty),*];
    };
}

predefined! {
    0  VOID     Type::Void;
    1  I1       Type::Int(1);
    2  I8       Type::Int(8);
    3  I16      Type::Int(16);
    4  I32      Type::Int(32);
    5  I64      Type::Int(64);
    6  HALF     Type::Half;
    7  FLOAT    Type::Float;
    8  DOUBLE   Type::Double;
    9  LABEL    Type::Label;
    10 METADATA Type::Metadata;
}

/// A module's types. Those that nothing uses are not written.
#[derive(Clone, Debug)]
pub struct Types {
    types: IdVec<TypeId, Type>,
    lists: Vec<TypeId>,
    index: ContentIndex,
    /// How many suffixes have been tried on struct names.
    renamed: u32,
}

impl Default for Types {
    fn default() -> Self {
        const TYPICAL: usize = 56;
        let mut types = Vec::with_capacity(TYPICAL);
        types.extend_from_slice(PREDEFINED);
        let index = ContentIndex::with_capacity(TYPICAL);
        Self { types: types.into(), lists: Vec::with_capacity(2 * TYPICAL), index, renamed: 0 }
    }
}

impl Types {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TypeId> + ExactSizeIterator + use<> {
        self.types.ids()
    }

    fn intern(&mut self, ty: Type) -> TypeId {
        let found = self
            .index
            .find_or_claim(&ty, self.types.next_id().0, |id| self.types[TypeId(id)] == ty);
        found.map_or_else(|| self.types.push(ty), TypeId)
    }

    pub fn int(&mut self, bits: u32) -> TypeId {
        let ty = Type::Int(bits);
        match PREDEFINED.iter().position(|predefined| *predefined == ty) {
            Some(index) => TypeId(index as u32),
            None => self.intern(ty),
        }
    }

    pub fn pointer(&mut self, pointee: TypeId, space: u32) -> TypeId {
        self.intern(Type::Pointer { pointee, space })
    }

    pub fn array(&mut self, element: TypeId, len: u32) -> TypeId {
        self.intern(Type::Array { element, len })
    }

    pub fn vector(&mut self, element: TypeId, len: u32) -> TypeId {
        self.intern(Type::Vector { element, len })
    }

    pub fn function(&mut self, result: TypeId, parameters: &[TypeId]) -> TypeId {
        let found = self.index.find_or_claim((result, parameters), self.types.next_id().0, |id| {
            matches!(self.types[TypeId(id)], Type::Function { result: other, parameters: list }
                if other == result && self.lists[list.range()] == *parameters)
        });
        found.map(TypeId).unwrap_or_else(|| {
            self.types
                .push(Type::Function { result, parameters: List::new(&mut self.lists, parameters) })
        })
    }

    /// The struct of this name and these fields. If the name is taken by one with other fields, this
    /// one gets a suffix: `name.0`, `name.1` and so on.
    pub fn named_struct(&mut self, name: &str, fields: &[TypeId]) -> TypeId {
        self.structure(Some(name), Some(fields), false)
    }

    pub fn literal_struct(&mut self, fields: &[TypeId]) -> TypeId {
        self.structure(None, Some(fields), false)
    }

    /// Any struct. Without `fields` it is opaque.
    pub fn structure(
        &mut self,
        name: Option<&str>,
        fields: Option<&[TypeId]>,
        packed: bool,
    ) -> TypeId {
        let (opaque, fields) = (fields.is_none(), fields.unwrap_or_default());
        let same_body = |lists: &[TypeId], ty: &Type| {
            matches!(ty, Type::Struct(other)
                if (other.packed, other.opaque) == (packed, opaque) && lists[other.fields.range()] == *fields)
        };
        let next = self.types.next_id().0;
        let found = self.index.find_or_claim((name, fields, packed), next, |id| {
            let ty = &self.types[TypeId(id)];
            let same_stem = |own: &str| match (own, name) {
                (own, Some(name)) => own
                    .strip_prefix(name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
                _ => false,
            };
            same_body(&self.lists, ty) && struct_name(ty).map_or(name.is_none(), same_stem)
        });
        if let Some(id) = found {
            return TypeId(id);
        }
        let name = name.map(|name| self.claim_name(name));
        let fields = List::new(&mut self.lists, fields);
        self.types.push(Type::Struct(StructType { name, fields, packed, opaque }))
    }

    /// A name like `stem` that no struct has, for the type that is added next.
    fn claim_name(&mut self, stem: &str) -> Name {
        let next = self.types.next_id().0;
        let mut name = Name::new(stem);
        loop {
            let has_name =
                |id| self.types.get(id as usize).and_then(struct_name) == Some(name.as_str());
            if self.index.find_or_claim(name.as_str(), next, has_name).is_none() {
                return name;
            }
            name = Name::new(format!("{stem}.{}", self.renamed));
            self.renamed += 1;
        }
    }

    pub fn struct_name(&self, ty: TypeId) -> Option<&str> {
        struct_name(&self[ty])
    }

    /// A struct's fields. Other types have none.
    pub fn fields(&self, ty: TypeId) -> &[TypeId] {
        match &self[ty] {
            Type::Struct(ty) => &self[ty.fields],
            _ => &[],
        }
    }

    /// The type of a struct's field, or of an array's or vector's element whatever the index.
    pub fn member(&self, ty: TypeId, index: u32) -> Option<TypeId> {
        match self[ty] {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(element),
            _ => self.fields(ty).get(index as usize).copied(),
        }
    }

    /// What a pointer points to, and its address space.
    pub fn pointee(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty] {
            Type::Pointer { pointee, space } => Some((pointee, space)),
            _ => None,
        }
    }

    /// A function type's result and parameters.
    pub fn signature(&self, ty: TypeId) -> Option<(TypeId, &[TypeId])> {
        match self[ty] {
            Type::Function { result, parameters } => Some((result, &self[parameters])),
            _ => None,
        }
    }

    /// The width of an integer or floating-point type.
    pub fn bits(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Int(bits) => Some(bits),
            Type::Half => Some(16),
            Type::Float => Some(32),
            Type::Double => Some(64),
            _ => None,
        }
    }

    /// A vector's element, or any other type itself.
    pub fn scalar_of(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The type of a comparison of two `ty`.
    pub fn condition_of(&mut self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { len, .. } => self.vector(TypeId::I1, len),
            _ => TypeId::I1,
        }
    }

    pub fn can_cast(&self, op: CastOp, from: TypeId, to: TypeId) -> bool {
        let lanes =
            |ty| if let Type::Vector { len, .. } = self[ty] { Some(u64::from(len)) } else { None };
        let (source, target) = (self.scalar_of(from), self.scalar_of(to));
        let (source_bits, target_bits) = (self.bits(source), self.bits(target));
        let is_int = |ty| matches!(self[ty], Type::Int(_));
        let is_pointer = |ty| self.pointee(ty).is_some();
        let fits = match op {
            CastOp::Trunc => is_int(source) && is_int(target) && source_bits > target_bits,
            CastOp::ZExt | CastOp::SExt => {
                is_int(source) && is_int(target) && source_bits < target_bits
            }
            CastOp::FpToUi | CastOp::FpToSi => source.is_float() && is_int(target),
            CastOp::UiToFp | CastOp::SiToFp => is_int(source) && target.is_float(),
            CastOp::FpTrunc => source.is_float() && target.is_float() && source_bits > target_bits,
            CastOp::FpExt => source.is_float() && target.is_float() && source_bits < target_bits,
            CastOp::PtrToInt => is_pointer(source) && is_int(target),
            CastOp::IntToPtr => is_int(source) && is_pointer(target),
            CastOp::Bitcast if !is_pointer(source) => {
                let size = |bits: Option<u32>, ty| {
                    bits.map(|bits| u64::from(bits) * lanes(ty).unwrap_or(1))
                };
                return source_bits.is_some() && size(source_bits, from) == size(target_bits, to);
            }
            CastOp::Bitcast | CastOp::AddrSpaceCast => is_pointer(source) && is_pointer(target),
        };
        fits && lanes(from) == lanes(to)
    }

    /// The types that `ty` is made of.
    pub fn for_each_part(&self, ty: TypeId, mut visit: impl FnMut(TypeId)) {
        match self[ty] {
            Type::Pointer { pointee: part, .. }
            | Type::Array { element: part, .. }
            | Type::Vector { element: part, .. } => visit(part),
            Type::Function { result, parameters } => {
                visit(result);
                self[parameters].iter().copied().for_each(visit);
            }
            _ => self.fields(ty).iter().copied().for_each(visit),
        }
    }
}

fn struct_name(ty: &Type) -> Option<&str> {
    match ty {
        Type::Struct(ty) => ty.name.as_deref(),
        _ => None,
    }
}

impl TypeId {
    pub fn is_float(self) -> bool {
        matches!(self, Self::HALF | Self::FLOAT | Self::DOUBLE)
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}

impl Index<List<TypeId>> for Types {
    type Output = [TypeId];

    #[inline]
    fn index(&self, list: List<TypeId>) -> &[TypeId] {
        &self.lists[list.range()]
    }
}
