//! Source types as the records of an `RDEF` chunk.

use ferrofx_base::{Code, Diagnostic, Name, Span};
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::{self, BaseType, Class, Member, TypeIndex};
use ferrofx_ir::Shader;
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::{InterfaceId, Majority, Scalar, StructId, Type, TypeId, TypeTable};
use rustc_hash::FxHashMap;

/// A type in one place. FXC shares a record between places that agree in all of this, unless it is an array's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TypeUse {
    pub ty: TypeId,
    pub alias: Option<Name>,
    pub is_global: bool,
    /// The length to report of a type that is no array itself.
    pub elements: u16,
}

impl TypeUse {
    pub fn new(ty: TypeId, alias: Option<Name>) -> TypeUse {
        TypeUse { ty, alias, is_global: false, elements: 0 }
    }
}

/// The records made for one packing.
pub(super) struct TypeRecords<'a> {
    types: &'a TypeTable,
    layout: Layout,
    made: FxHashMap<TypeUse, TypeIndex>,
    bases: FxHashMap<StructId, TypeIndex>,
    interfaces: FxHashMap<InterfaceId, TypeIndex>,
}

impl<'a> TypeRecords<'a> {
    pub fn new(shader: &'a Shader, packing: Packing) -> Self {
        let (made, bases, interfaces) = Default::default();
        TypeRecords { types: &shader.types, layout: Layout::new(packing), made, bases, interfaces }
    }

    pub fn add(
        &mut self,
        rdef: &mut Rdef,
        usage: TypeUse,
        span: Span,
    ) -> Result<TypeIndex, Diagnostic> {
        if let Some(&index) = self.made.get(&usage) {
            return Ok(index);
        }
        let mut record = self.record(rdef, usage.ty, span)?;
        record.elements = record.elements.max(usage.elements);
        record.name = usage.alias.clone().or(record.name);
        let index = rdef.add_type(record);
        if !matches!(self.types.get(usage.ty), Type::Array { .. }) {
            self.made.insert(usage, index);
        }
        Ok(index)
    }

    fn record(
        &mut self,
        rdef: &mut Rdef,
        ty: TypeId,
        span: Span,
    ) -> Result<rdef::Type, Diagnostic> {
        Ok(match self.types.get(ty) {
            Type::Scalar(Scalar::Uint) => rdef::Type {
                name: Some(Name::new_static("dword")),
                ..numeric(Class::Scalar, Scalar::Uint, 1, 1)
            },
            numbers @ (Type::Scalar(_) | Type::Vector(..) | Type::Matrix { .. }) => {
                of_numbers(numbers).expect("it is a scalar, vector or matrix")
            }
            Type::Array { element, length } => {
                let element = self.record(rdef, element, span)?;
                let elements = element.elements.max(1).wrapping_mul(length as u16);
                rdef::Type { elements, ..element }
            }
            Type::Struct(id) => self.structure(rdef, id, span)?,
            Type::Interface(id) => rdef::Type {
                name: Some(self.types.interfaces[id].name.clone()),
                pointee: Some(self.interface(rdef, id)),
                ..rdef::Type::new(Class::InterfacePointer, BaseType::InterfacePointer, 1, 4)
            },
            Type::Void
            | Type::String
            | Type::Sampler(_)
            | Type::Texture(_)
            | Type::Uav { .. }
            | Type::Buffer(_)
            | Type::ConstantBuffer { .. }
            | Type::Stream { .. }
            | Type::Patch { .. }
            | Type::State(_)
            | Type::RenderTargetView
            | Type::DepthStencilView
            | Type::Shader(_)
            | Type::RayQuery { .. }
            | Type::Heap { .. }
            | Type::Technique
            | Type::Pass
            | Type::Group => {
                return Err(Diagnostic::error(
                    Code::Unnumbered,
                    span,
                    "a buffer cannot hold this kind of object",
                ));
            }
        })
    }

    fn structure(
        &mut self,
        rdef: &mut Rdef,
        id: StructId,
        span: Span,
    ) -> Result<rdef::Type, Diagnostic> {
        let (types, structure) = (self.types, &self.types.structs[id]);
        let mut record = rdef::Type::new(Class::Struct, BaseType::Void, 1, 0);
        let is_named = !structure.name.is_empty();
        record.name = Some(if is_named { structure.name.clone() } else { "<unnamed>".into() });
        let own = &structure.interfaces
            [structure.base.map_or(0, |base| types.structs[base].interfaces.len())..];
        record.interfaces = own.iter().map(|&it| self.interface(rdef, it)).collect();
        let mut inherited = 0;
        if let Some(base) = structure.base {
            let ty = self.base(rdef, base, span)?;
            (record.base_class, record.columns) = (Some(ty), rdef.ty(ty).columns);
            if !rdef.ty(ty).members.is_empty() {
                record.members.push(Member { name: Name::new_static("$super"), ty, offset: 0 });
            }
            inherited = types.structs[base].fields.len();
        }
        for (index, field) in structure.fields.iter().enumerate().skip(inherited) {
            let extent = self.layout.extent(types, field.ty);
            let mut components = extent.objects.all as u16;
            if extent.bytes > 0 || extent.objects.all == 0 {
                let ty = self.add(rdef, TypeUse::new(field.ty, field.alias.clone()), span)?;
                let offset = self.layout.field(types, id, index);
                record.members.push(Member { name: field.name.clone(), ty, offset });
                let rdef::Type { rows, columns, elements, .. } = *rdef.ty(ty);
                components = rows.wrapping_mul(columns).wrapping_mul(elements.max(1));
            }
            record.columns = record.columns.wrapping_add(components);
        }
        Ok(record)
    }

    fn base(&mut self, rdef: &mut Rdef, id: StructId, span: Span) -> Result<TypeIndex, Diagnostic> {
        if let Some(&index) = self.bases.get(&id) {
            return Ok(index);
        }
        let record = self.structure(rdef, id, span)?;
        Ok(*self.bases.entry(id).or_insert(rdef.add_type(record)))
    }

    fn interface(&mut self, rdef: &mut Rdef, id: InterfaceId) -> TypeIndex {
        *self.interfaces.entry(id).or_insert_with(|| {
            let name = Some(self.types.interfaces[id].name.clone());
            rdef.add_type(rdef::Type {
                name,
                ..rdef::Type::new(Class::Interface, BaseType::Void, 1, 0)
            })
        })
    }
}

/// The record of a scalar, vector or matrix.
pub(super) fn of_numbers(ty: Type) -> Option<rdef::Type> {
    match ty {
        Type::Scalar(scalar) => Some(numeric(Class::Scalar, scalar, 1, 1)),
        Type::Vector(scalar, lanes) => Some(numeric(Class::Vector, scalar, 1, lanes)),
        Type::Matrix { scalar, rows, columns, majority: Majority::Row } => {
            Some(numeric(Class::RowMajorMatrix, scalar, rows, columns))
        }
        Type::Matrix { scalar, rows, columns, majority: Majority::Column } => {
            Some(numeric(Class::ColumnMajorMatrix, scalar, rows, columns))
        }
        _ => None,
    }
}

fn numeric(class: Class, scalar: Scalar, rows: u8, columns: u8) -> rdef::Type {
    let base_type = match scalar {
        Scalar::Bool => BaseType::Bool,
        Scalar::Int => BaseType::Int,
        Scalar::Uint => BaseType::Uint,
        Scalar::Half | Scalar::Float => BaseType::Float,
        Scalar::Double => BaseType::Double,
        Scalar::Min16Float => BaseType::Min16Float,
        Scalar::Min10Float => BaseType::Min10Float,
        Scalar::Min16Int => BaseType::Min16Int,
        Scalar::Min12Int => BaseType::Min12Int,
        Scalar::Min16Uint => BaseType::Min16Uint,
        Scalar::Float16 | Scalar::Int16 | Scalar::Uint16 | Scalar::Int64 | Scalar::Uint64 => {
            unreachable!("`{}` is a type only from shader model 6 on", scalar.name())
        }
    };
    let digit = |count: u8| char::from(b'0' + count);
    let shape: &[char] = match class {
        Class::Scalar => &[],
        Class::Vector => &[digit(columns)],
        _ => &[digit(rows), 'x', digit(columns)],
    };
    let name = Some(scalar.name().chars().chain(shape.iter().copied()).collect());
    rdef::Type { name, ..rdef::Type::new(class, base_type, rows.into(), columns.into()) }
}
