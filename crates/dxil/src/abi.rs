//! How DXC lays out what passes between the functions of libraries, and between the shaders of a ray.
//!
//! A scalar, vector or matrix that is only an input, or is the result, goes by value. All else goes by address, a resource
//! as its handle. A
//! result that is a struct or array is written through a first parameter. By value, a `bool` has one bit and a matrix
//! is in the order of its rows. In memory a `bool` is a word, and a matrix has the order that it is declared with.

use ferrofx_base::PayloadAccess;
use ferrofx_bitcode::{
    AttributeFlags, AttributeGroup, AttributeTarget, FunctionId, Module, TypeId,
};
use ferrofx_d3d::dxil::ParameterAnnotation;
use ferrofx_ir::types::{self, Majority, Scalar, StructId, Type, TypeTable};
use ferrofx_ir::{Prototype, Shader};
use smallvec::SmallVec;

use crate::layouts::component_type;

/// One argument or result in LLVM's terms.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub record: u32,
    pub is_by_value: bool,
    is_input: bool,
    is_output: bool,
}

pub(crate) struct Signature {
    pub parameters: Vec<Slot>,
    /// One that is given by value.
    pub result: Option<Slot>,
    has_result_parameter: bool,
}

/// One scalar of a record, and the indices that lead to it.
pub(crate) struct Component {
    pub scalar: Scalar,
    pub path: SmallVec<[u32; 4]>,
    /// If the last index is a lane of a vector, how many that has. Otherwise 0.
    pub lanes: u8,
}

impl Signature {
    pub fn new(shader: &Shader, prototype: &Prototype) -> Signature {
        let is_numeric =
            |record: u32| shader.interface.records[record as usize].ty.numeric().is_some();
        let result = prototype.result.map(|record| Slot {
            record,
            is_by_value: is_numeric(record),
            is_input: false,
            is_output: true,
        });
        let parameters = prototype.parameters.iter().map(|it| Slot {
            record: it.record,
            is_by_value: is_numeric(it.record) && !it.is_output,
            is_input: it.is_input,
            is_output: it.is_output,
        });
        let through_pointer = result.filter(|slot| !slot.is_by_value);
        Signature {
            parameters: through_pointer.into_iter().chain(parameters).collect(),
            result: result.filter(|slot| slot.is_by_value),
            has_result_parameter: through_pointer.is_some(),
        }
    }

    /// Adds a function of this signature that has no body yet.
    pub fn declare(&self, module: &mut Module, shader: &Shader, symbol: &str) -> FunctionId {
        let result = self.result.map_or(TypeId::VOID, |slot| slot.ty(module, shader));
        let parameters: Vec<_> =
            self.parameters.iter().map(|slot| slot.ty(module, shader)).collect();
        let id = module.add_function(symbol, result, &parameters, AttributeFlags::empty());
        let addresses = self.parameters.iter().zip(0..).filter(|(slot, _)| slot.is_output);
        let groups = addresses.map(|(_, index)| {
            let mut flags = AttributeFlags::NO_ALIAS;
            flags.set(AttributeFlags::STRUCT_RET, index == 0 && self.has_result_parameter);
            AttributeGroup {
                target: AttributeTarget::Parameter(index),
                flags,
                ..AttributeGroup::default()
            }
        });
        let own = AttributeGroup { flags: AttributeFlags::NO_UNWIND, ..AttributeGroup::default() };
        module.functions[id].attributes =
            module.attributes.intern(&groups.chain([own]).collect::<Vec<_>>());
        id
    }

    pub fn annotations(&self, shader: &Shader) -> Vec<ParameterAnnotation> {
        let direction = if self.has_result_parameter {
            ParameterAnnotation::IN
        } else {
            ParameterAnnotation::OUT
        };
        let void = ParameterAnnotation { direction, ..ParameterAnnotation::default() };
        let result = self.result.map_or(void, |slot| slot.annotation(shader));
        [result]
            .into_iter()
            .chain(self.parameters.iter().map(|slot| slot.annotation(shader)))
            .collect()
    }
}

impl Slot {
    pub fn source_type(self, shader: &Shader) -> types::TypeId {
        shader.interface.records[self.record as usize].ty
    }

    pub fn ty(self, module: &mut Module, shader: &Shader) -> TypeId {
        let ty = self.source_type(shader);
        match ty.numeric() {
            Some(Type::Scalar(Scalar::Bool)) if self.is_by_value => TypeId::I1,
            Some(Type::Vector(Scalar::Bool, lanes)) if self.is_by_value => {
                module.types.vector(TypeId::I1, lanes.into())
            }
            _ if self.is_by_value => memory_type(module, &shader.types, ty),
            _ => {
                let pointee = memory_type(module, &shader.types, ty);
                module.types.pointer(pointee, 0)
            }
        }
    }

    fn annotation(self, shader: &Shader) -> ParameterAnnotation {
        let (element, _) = shader.types.innermost(self.source_type(shader));
        ParameterAnnotation {
            direction: match (self.is_input, self.is_output) {
                (_, false) => ParameterAnnotation::IN,
                (false, true) => ParameterAnnotation::OUT,
                (true, true) => ParameterAnnotation::IN_OUT,
            },
            component: element.numeric_scalar().map(component_type).unwrap_or_default(),
            matrix: match element.numeric() {
                Some(Type::Matrix { rows, columns, majority, .. }) => {
                    Some((rows.into(), columns.into(), majority == Majority::Row))
                }
                _ => None,
            },
        }
    }
}

/// A scalar's type in memory, and its name in that of a matrix.
fn stored(scalar: Scalar) -> (TypeId, &'static str) {
    match scalar {
        Scalar::Bool => (TypeId::I32, "bool"),
        Scalar::Int => (TypeId::I32, "int"),
        Scalar::Uint => (TypeId::I32, "unsigned int"),
        Scalar::Half | Scalar::Float => (TypeId::FLOAT, "float"),
        Scalar::Double => (TypeId::DOUBLE, "double"),
        Scalar::Float16 => (TypeId::HALF, "half"),
        Scalar::Min16Float | Scalar::Min10Float => (TypeId::HALF, scalar.name()),
        Scalar::Int16 => (TypeId::I16, "short"),
        Scalar::Uint16 => (TypeId::I16, "unsigned short"),
        Scalar::Min16Int | Scalar::Min12Int | Scalar::Min16Uint => (TypeId::I16, scalar.name()),
        Scalar::Int64 => (TypeId::I64, "long long"),
        Scalar::Uint64 => (TypeId::I64, "unsigned long long"),
    }
}

pub(crate) fn scalar_type(scalar: Scalar) -> TypeId {
    stored(scalar).0
}

/// The members that LLVM's struct has: the base if that has fields, and then the struct's own, each with its place
/// among the source's fields.
fn members(types: &TypeTable, id: StructId) -> impl Iterator<Item = (Option<u32>, types::TypeId)> {
    let base = types.structs[id].base.filter(|&base| !types.structs[base].fields.is_empty());
    let inherited = base.map_or(0, |base| types.structs[base].fields.len());
    let own = (0..)
        .zip(types.structs[id].fields.iter())
        .skip(inherited)
        .map(|(place, field)| (Some(place), field.ty));
    base.map(|base| (None, types.id_of_struct(base))).into_iter().chain(own)
}

/// Types nest only as deep as the checker allows.
pub(crate) fn memory_type(module: &mut Module, types: &TypeTable, ty: types::TypeId) -> TypeId {
    match types.get(ty) {
        Type::Scalar(scalar) => scalar_type(scalar),
        Type::Vector(scalar, lanes) => module.types.vector(scalar_type(scalar), lanes.into()),
        Type::Matrix { scalar, rows, columns, .. } => {
            let row = module.types.vector(scalar_type(scalar), columns.into());
            let numbers = module.types.array(row, rows.into());
            module.types.named_struct(
                &format!("class.matrix.{}.{rows}.{columns}", stored(scalar).1),
                &[numbers],
            )
        }
        Type::Array { element, length } => {
            let element = memory_type(module, types, element);
            module.types.array(element, length)
        }
        Type::Struct(id) => {
            let fields: Vec<_> =
                members(types, id).map(|(_, ty)| memory_type(module, types, ty)).collect();
            let declared = &types.structs[id];
            let name = if declared.name.is_empty() { "anon" } else { &declared.name };
            module.types.named_struct(
                &[if declared.is_class { "class." } else { "struct." }, name].concat(),
                &fields,
            )
        }
        _ => ferrofx_d3d::dxil::handle_type(module),
    }
}

/// Appends the scalars of a type that lies at `path`, in the order of the source.
pub(crate) fn add_components(
    types: &TypeTable,
    ty: types::TypeId,
    is_by_value: bool,
    path: &mut SmallVec<[u32; 4]>,
    components: &mut Vec<Component>,
) {
    let mut add = |scalar, lanes, indices: &[u32]| {
        components.push(Component {
            scalar,
            lanes,
            path: path.iter().chain(indices).copied().collect(),
        });
    };
    let parts: Vec<_> = match types.get(ty) {
        Type::Scalar(scalar) => return add(scalar, 0, &[]),
        Type::Vector(scalar, lanes) => {
            return (0..lanes.into()).for_each(|lane| add(scalar, lanes, &[lane]));
        }
        Type::Matrix { scalar, rows, columns, majority } => {
            let (rows, columns) = (u32::from(rows), u32::from(columns));
            let stored_at = |at| {
                if is_by_value || majority == Majority::Row {
                    at
                } else {
                    at % columns * rows + at / columns
                }
            };
            return (0..rows * columns)
                .map(stored_at)
                .for_each(|at| add(scalar, columns as u8, &[0, at / columns, at % columns]));
        }
        Type::Array { element, length } => vec![element; length as usize],
        Type::Struct(id) => members(types, id).map(|(_, ty)| ty).collect(),
        // A resource.
        _ => return,
    };
    for (at, part) in (0..).zip(parts) {
        path.push(at);
        add_components(types, part, false, path, components);
        path.pop();
    }
}

/// The qualifiers of each member of a struct, if it or a struct in it has any. `known` has those of the structs in it.
pub(crate) fn payload_access(
    types: &TypeTable,
    id: StructId,
    known: impl Fn(types::TypeId) -> bool,
) -> Option<Vec<PayloadAccess>> {
    let access = |(place, ty): (Option<u32>, _)| {
        let own = place.and_then(|place| types.payload_access.get(&(id, place)).copied());
        own.or(known(ty).then(PayloadAccess::default))
    };
    let fields: Vec<_> = members(types, id).map(access).collect();
    // What has no qualifier is left to every stage.
    fields
        .iter()
        .any(Option::is_some)
        .then(|| fields.into_iter().map(|it| it.unwrap_or(PayloadAccess::ALL)).collect())
}
