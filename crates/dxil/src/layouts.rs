//! The layouts of buffers, as reflection reports them.

use ferrofx_base::Name;
use ferrofx_d3d::dxil::{BitField, ComponentType, Field, FieldType, Struct};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::{BufferType, Majority, Scalar, StructId, Type, TypeId, TypeTable, UavType};
use ferrofx_ir::{ConstantBuffer, Resource};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn component_type(scalar: Scalar) -> ComponentType {
    match scalar {
        Scalar::Bool => ComponentType::I1,
        Scalar::Int => ComponentType::I32,
        Scalar::Uint => ComponentType::U32,
        Scalar::Half | Scalar::Float => ComponentType::F32,
        Scalar::Double => ComponentType::F64,
        Scalar::Min16Float | Scalar::Min10Float | Scalar::Float16 => ComponentType::F16,
        Scalar::Min16Int | Scalar::Min12Int | Scalar::Int16 => ComponentType::I16,
        Scalar::Min16Uint | Scalar::Uint16 => ComponentType::U16,
        Scalar::Int64 => ComponentType::I64,
        Scalar::Uint64 => ComponentType::U64,
    }
}

/// DXIL's size of a constant buffer ends with its last number.
pub(crate) fn buffer_bytes(buffer: &ConstantBuffer) -> u32 {
    buffer.variables.iter().map(|it| it.offset.saturating_add(it.bytes)).max().unwrap_or(0)
}

/// The element of a structured buffer, and the name of the buffer's class.
pub(crate) fn structured_element(
    types: &TypeTable,
    resource: &Resource,
) -> Option<(TypeId, &'static str)> {
    match types.get(resource.ty?) {
        Type::Buffer(BufferType::Structured(element)) => Some((element, "StructuredBuffer")),
        Type::Uav { view: UavType::Structured(element), rasterizer_ordered: true } => {
            Some((element, "RasterizerOrderedStructuredBuffer"))
        }
        Type::Uav { view: UavType::Structured(element), .. } => {
            Some((element, "RWStructuredBuffer"))
        }
        Type::Uav { view: UavType::Append(element), .. } => {
            Some((element, "AppendStructuredBuffer"))
        }
        Type::Uav { view: UavType::Consume(element), .. } => {
            Some((element, "ConsumeStructuredBuffer"))
        }
        _ => None,
    }
}

/// Collects the structs of a module's buffers, each after its parts.
pub(crate) struct Layouts<'a> {
    types: &'a TypeTable,
    layout: Layout,
    has_16_bit_types: bool,
    places: FxHashMap<StructId, usize>,
    wrappers: FxHashMap<TypeId, usize>,
    names: FxHashSet<Name>,
    pub structs: Vec<Struct>,
}

impl<'a> Layouts<'a> {
    pub fn new(types: &'a TypeTable, has_16_bit_types: bool) -> Self {
        let (places, wrappers, names, structs) = Default::default();
        Layouts {
            types,
            layout: Layout::new(Packing::Constant),
            has_16_bit_types,
            places,
            wrappers,
            names,
            structs,
        }
    }

    /// The place of a resource's layout among the structs, if it has one.
    pub fn of(&mut self, resource: &Resource) -> Option<usize> {
        if let Some(buffer) = resource.kind.constants() {
            let mut variables = Vec::from_iter(&buffer.variables);
            variables.sort_by_key(|it| it.order);
            let fields = variables.into_iter().filter_map(|it| {
                Some(Field { is_used: it.used, ..self.field(it.name.clone(), it.ty, it.offset)? })
            });
            let fields = fields.collect();
            return Some(self.add("", &resource.name, buffer_bytes(buffer), fields));
        }
        let (ty, (element, class)) = (resource.ty?, structured_element(self.types, resource)?);
        if let Some(&place) = self.wrappers.get(&ty) {
            return Some(place);
        }
        let field = self.field(Name::new_static("h"), element, 0)?;
        let name = match field.ty {
            FieldType::Struct(place) => format!("{class}<{}>", self.structs[place].source_name()),
            _ => format!("{class}<{}>", self.numeric_name(element)),
        };
        let bytes = self.layout.size(self.types, element);
        let place = self.add("class.", &name, bytes, vec![field]);
        self.wrappers.insert(ty, place);
        Some(place)
    }

    fn numeric_name(&self, ty: TypeId) -> String {
        match self.types.get(self.types.innermost(ty).0) {
            Type::Vector(scalar, lanes) => format!("vector<{}, {lanes}> ", scalar.name()),
            Type::Matrix { scalar, rows, columns, .. } => {
                format!("matrix<{}, {rows}, {columns}> ", scalar.name())
            }
            Type::Scalar(scalar) => scalar.name().into(),
            _ => String::new(),
        }
    }

    /// None for an object, which takes no room.
    fn field(&mut self, name: Name, mut ty: TypeId, offset: u32) -> Option<Field> {
        let mut lengths = smallvec::SmallVec::new();
        while let Type::Array { element, length } = self.types.get(ty) {
            lengths.push(length);
            ty = element;
        }
        let ty = match self.types.get(ty) {
            Type::Scalar(scalar) => FieldType::Scalar(component_type(scalar)),
            Type::Vector(scalar, lanes) => FieldType::Vector(component_type(scalar), lanes),
            Type::Matrix { scalar, rows, columns, majority } => {
                let is_row_major = majority == Majority::Row;
                FieldType::Matrix { component: component_type(scalar), rows, columns, is_row_major }
            }
            Type::Struct(id) => FieldType::Struct(self.structure(id)),
            _ => return None,
        };
        Some(Field { lengths, ..Field::new(name, offset, ty) })
    }

    /// A base is a first member that has the base's name, without its scope and arguments.
    fn structure(&mut self, id: StructId) -> usize {
        if let Some(&place) = self.places.get(&id) {
            return place;
        }
        let (types, declared) = (self.types, &self.types.structs[id]);
        let mut fields = Vec::with_capacity(declared.fields.len());
        let base = declared.base.filter(|&base| !types.structs[base].fields.is_empty());
        fields.extend(base.and_then(|base| {
            let template = types.structs[base].name.split('<').next()?;
            self.field(Name::new(template.rsplit("::").next()?), types.id_of_struct(base), 0)
        }));
        let inherited = base.map_or(0, |base| types.structs[base].fields.len());
        for (index, field) in declared.fields.iter().enumerate().skip(inherited) {
            let offset = self.layout.field(types, id, index);
            let bits = types.bit_fields.get(&(id, index as u32)).map_or(&[][..], Vec::as_slice);
            let name = if bits.is_empty() { field.name.clone() } else { Name::default() };
            let bit_fields = bits.iter().map(|it| BitField {
                name: it.name.clone(),
                offset: it.offset,
                width: it.width,
            });
            fields.extend(
                self.field(name, field.ty, offset)
                    .map(|it| Field { bit_fields: bit_fields.collect(), ..it }),
            );
        }
        let name = if declared.name.is_empty() { "anon" } else { &declared.name };
        let bytes = self.layout.size(types, types.id_of_struct(id));
        let place =
            self.add(if declared.is_class { "class." } else { "struct." }, name, bytes, fields);
        self.places.insert(id, place);
        place
    }

    fn add(&mut self, keyword: &str, name: &str, bytes: u32, fields: Vec<Field>) -> usize {
        let is_converted = |field: &Field| match field.ty {
            FieldType::Matrix { .. } => true,
            FieldType::Struct(place) => self.structs[place].name.starts_with(Struct::HOST_LAYOUT),
            FieldType::Scalar(it) | FieldType::Vector(it, _) => {
                it.bits() == 16 && !self.has_16_bit_types
            }
        };
        let prefix = if fields.iter().any(is_converted) { Struct::HOST_LAYOUT } else { "" };
        let mut name = Name::from_iter([prefix, keyword, name]);
        // LLVM would take two structs of one name and shape for the same.
        if !self.names.insert(name.clone()) {
            name = format!("{name}.{}", self.structs.len()).into();
        }
        self.structs.push(Struct { name, bytes, fields });
        self.structs.len() - 1
    }
}
