//! The module, with its globals and functions.

use ferrofx_base::{IdVec, Name};

use super::attributes::{AttributeFlags, Attributes};
use super::body::Body;
use super::constants::{Constant, Constants};
use super::instruction::{Align, CastOp};
use super::metadata::Metadata;
use super::types::{Type, Types};
use super::value::{AttributesId, FunctionId, GlobalId, MetaId, TypeId, Value, ValueKind};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub triple: Name,
    pub data_layout: Name,
    pub types: Types,
    pub constants: Constants,
    pub attributes: Attributes,
    pub globals: IdVec<GlobalId, Global>,
    pub functions: IdVec<FunctionId, Function>,
    pub metadata: Metadata,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Appending,
    Internal,
    Private,
    AvailableExternally,
    LinkOnceOdr,
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Unique among globals and functions, or empty.
    pub name: Name,
    /// The type of its address.
    pub ty: TypeId,
    pub value_type: TypeId,
    pub space: u32,
    pub initializer: Option<Value>,
    pub linkage: Linkage,
    pub align: Align,
    pub constant: bool,
    pub unnamed_addr: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Unique among globals and functions.
    pub name: Name,
    /// The type of its address.
    pub ty: TypeId,
    /// A [`Type::Function`].
    pub signature: TypeId,
    pub result: TypeId,
    pub attributes: AttributesId,
    pub linkage: Linkage,
    pub align: Align,
    /// LLVM's `fastcc`, which it gives internal functions.
    pub fast_convention: bool,
    /// A declaration has none.
    pub body: Option<Body>,
}

impl Module {
    /// An empty module for DXIL. Without `native_16_bit_types`, 16-bit values take 32 bits of memory.
    pub fn dxil(native_16_bit_types: bool) -> Self {
        let data_layout = if native_16_bit_types {
            "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
        } else {
            "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
        };
        Self {
            triple: Name::new_static("dxil-ms-dx"),
            data_layout: Name::new_static(data_layout),
            ..Self::default()
        }
    }

    /// Whether `half` and `i16` stand for minimum precision, and so take 32 bits in memory.
    pub fn has_minimum_precision(&self) -> bool {
        self.data_layout.contains("-i16:32-")
    }

    /// Adds an external variable with no initializer. Its other properties are public fields.
    pub fn add_global(
        &mut self,
        name: impl Into<Name>,
        value_type: TypeId,
        space: u32,
    ) -> GlobalId {
        self.globals.push(Global {
            name: name.into(),
            ty: self.types.pointer(value_type, space),
            value_type,
            space,
            initializer: None,
            linkage: Linkage::External,
            align: Align::UNSTATED,
            constant: false,
            unnamed_addr: false,
        })
    }

    /// Adds an external function with no body. The caller sees to it that the name is new.
    pub fn add_function(
        &mut self,
        name: impl Into<Name>,
        result: TypeId,
        parameters: &[TypeId],
        flags: AttributeFlags,
    ) -> FunctionId {
        let signature = self.types.function(result, parameters);
        self.functions.push(Function {
            name: name.into(),
            ty: self.types.pointer(signature, 0),
            signature,
            result,
            attributes: self.attributes.of_function(flags),
            linkage: Linkage::External,
            align: Align::UNSTATED,
            fast_convention: false,
            body: None,
        })
    }

    pub fn parameters(&self, function: FunctionId) -> &[TypeId] {
        self.types
            .signature(self.functions[function].signature)
            .map_or(&[], |signature| signature.1)
    }

    /// The type of a value that `body`, which belongs to `function`, uses.
    #[inline]
    pub fn type_in(&self, function: FunctionId, body: &Body, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Inst(id) => body[id].ty,
            ValueKind::Argument(index) => self.parameters(function)[index as usize],
            _ => self.type_of(value),
        }
    }

    /// The type of a constant, global or function. For other values, see [`Self::type_in`].
    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Const(id) => self.constants.ty(id),
            ValueKind::Global(id) => self.globals[id].ty,
            ValueKind::Function(id) => self.functions[id].ty,
            ValueKind::Argument(_) | ValueKind::Inst(_) => {
                unreachable!("a local value outside its function")
            }
        }
    }

    /// The type of `getelementptr` on a pointer of this type, if the indices fit it.
    pub fn gep_type(&mut self, pointer: TypeId, indices: &[Value]) -> Option<TypeId> {
        let (mut ty, space) = self.types.pointee(pointer)?;
        for &index in indices.iter().skip(1) {
            let field = self.as_int(index).and_then(|index| u32::try_from(index).ok());
            ty = self.types.member(ty, field.unwrap_or(u32::MAX))?;
        }
        Some(self.types.pointer(ty, space))
    }
}

/// Making constants.
impl Module {
    /// An integer, cut to the width of `ty`.
    #[inline]
    pub fn int(&mut self, ty: TypeId, value: u64) -> Value {
        let unused = 64 - self.types.bits(ty).unwrap_or(64);
        self.constants.intern(ty, Constant::Int(value << unused >> unused))
    }

    pub fn i1(&mut self, value: bool) -> Value {
        self.constants.intern(TypeId::I1, Constant::Int(value.into()))
    }

    pub fn i8(&mut self, value: u8) -> Value {
        self.constants.intern(TypeId::I8, Constant::Int(value.into()))
    }

    #[inline]
    pub fn i32(&mut self, value: u32) -> Value {
        self.constants.intern(TypeId::I32, Constant::Int(value.into()))
    }

    pub fn i64(&mut self, value: u64) -> Value {
        self.constants.intern(TypeId::I64, Constant::Int(value))
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.scalar(TypeId::FLOAT, value.to_bits().into())
    }

    /// An integer or a float, from its bits.
    #[inline]
    pub fn scalar(&mut self, ty: TypeId, bits: u64) -> Value {
        let unused = 64 - self.types.bits(ty).unwrap_or(64);
        let bits = bits << unused >> unused;
        self.constants
            .intern(ty, if ty.is_float() { Constant::Float(bits) } else { Constant::Int(bits) })
    }

    pub fn undef(&mut self, ty: TypeId) -> Value {
        self.constants.intern(ty, Constant::Undef)
    }

    /// The zero of any type.
    pub fn null(&mut self, ty: TypeId) -> Value {
        match self.types[ty] {
            Type::Int(_) | Type::Half | Type::Float | Type::Double => self.scalar(ty, 0),
            _ => self.constants.intern(ty, Constant::Null),
        }
    }

    /// An array, vector or struct. One of zeros alone is [`Constant::Null`], as in LLVM.
    pub fn aggregate(&mut self, ty: TypeId, elements: &[Value]) -> Value {
        let is_zero = |&value| {
            matches!(
                self.as_constant(value),
                Some(Constant::Null | Constant::Int(0) | Constant::Float(0))
            )
        };
        if elements.iter().all(is_zero) {
            self.null(ty)
        } else if elements.iter().all(|&value| self.is_undef(value)) {
            self.undef(ty)
        } else {
            self.constants.intern_list(ty, elements, Constant::Aggregate)
        }
    }

    /// A constant address, from a pointer and its indices, if they fit it.
    pub fn const_gep(&mut self, inbounds: bool, operands: &[Value]) -> Option<Value> {
        let (&pointer, indices) = operands.split_first()?;
        let ty = self.gep_type(self.type_of(pointer), indices)?;
        Some(
            self.constants
                .intern_list(ty, operands, |operands| Constant::Gep { inbounds, operands }),
        )
    }

    pub fn const_cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        self.constants.intern(ty, Constant::Cast { op, value })
    }

    pub fn meta_i1(&mut self, value: bool) -> MetaId {
        let value = self.i1(value);
        self.metadata.value(value)
    }

    pub fn meta_i8(&mut self, value: u8) -> MetaId {
        let value = self.i8(value);
        self.metadata.value(value)
    }

    #[inline]
    pub fn meta_i32(&mut self, value: u32) -> MetaId {
        let value = self.i32(value);
        self.metadata.value(value)
    }

    pub fn meta_i64(&mut self, value: u64) -> MetaId {
        let value = self.i64(value);
        self.metadata.value(value)
    }

    /// A node of `i32`s.
    pub fn meta_i32s(&mut self, values: &[u32]) -> MetaId {
        let operands: smallvec::SmallVec<[MetaId; 16]> =
            values.iter().map(|&value| self.meta_i32(value)).collect();
        self.metadata.node(&operands)
    }
}

/// Looking at constants.
impl Module {
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        value.as_const().map(|id| self.constants[id])
    }

    /// An integer constant, zero-extended.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<u64> {
        match self.as_constant(value)? {
            Constant::Int(value) => Some(value),
            _ => None,
        }
    }

    /// An integer constant, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let bits = self.as_int(value)?;
        let unused = 64 - self.types.bits(self.type_of(value))?;
        Some((bits << unused) as i64 >> unused)
    }

    pub fn is_undef(&self, value: Value) -> bool {
        self.as_constant(value) == Some(Constant::Undef)
    }

    /// The integer that this metadata holds, zero-extended.
    pub fn meta_int(&self, id: MetaId) -> Option<u64> {
        self.as_int(self.metadata.as_value(id)?)
    }
}
