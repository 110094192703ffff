//! The members of buffers, from the reflection data that bytecode stores.
//!
//! Translation does not read that data, so a [`Shader`](crate::Shader) from bytecode has buffers of plain registers.

use std::collections::HashMap;

use ferrofx_d3d::chunk::rdef::{self, BaseType, BufferKind, Class, Rdef};
use ferrofx_d3d::dxil::CompiledModule;
use ferrofx_d3d::{Container, Tag, sm1};
use ferrofx_ir::{NamedRegisters, RegisterSet};

use super::{Buffer, Layout, Matrix, Member, Scalar, Table, Type};
use crate::Error;
use crate::spirv::RegisterClass;

const REGISTER_BYTES: u32 = 16;

impl Layout {
    /// Adds the members of each buffer, if `bytecode` was not stripped of them. The layout must be that of this code.
    pub fn add_members_from(&mut self, bytecode: &[u8]) -> Result<(), Error> {
        if sm1::Program::is_bytecode(bytecode) {
            let program = sm1::Program::decode(bytecode)?;
            if let Some(table) = program.comment(sm1::ConstantTable::TAG) {
                let constants = sm1::ConstantTable::read(table)?.constants;
                let uniforms = Vec::from_iter(constants.into_iter().map(named_registers));
                let is_native =
                    self.resources.iter().all(|it| it.binding.table == Table::Registers);
                self.name_registers(&uniforms, is_native);
            }
            return Ok(());
        }
        let container = Container::read(bytecode)?;
        let rdef = match container.find(&[Tag::RDEF]) {
            Some(chunk) => Rdef::read(chunk)?,
            None if CompiledModule::is_in(&container) => {
                CompiledModule::read(&container)?.description.rdef()
            }
            None => return Ok(()),
        };
        crate::reflection::check_expansion(&rdef)?;
        self.add_members(&rdef);
        Ok(())
    }

    fn add_members(&mut self, rdef: &Rdef) {
        // Only its name ties a buffer to its binding, so one whose name is not its own alone is left out.
        let mut by_name = HashMap::new();
        for buffer in &rdef.buffers {
            let entry = by_name.entry(buffer.name.trim_start_matches("$$"));
            entry.and_modify(|it| *it = None).or_insert(Some(buffer));
        }
        let find =
            |name: &str| *by_name.get(name).or_else(|| by_name.get(&*format!("{name}[0]")))?;
        // The code has a `tbuffer` as a buffer of texels.
        for resource in self.resources.iter_mut().filter(|it| it.image.is_some()) {
            if find(&resource.name).is_some_and(|stored| stored.kind == BufferKind::Texture) {
                resource.buffer = Some(Buffer { size: 0, is_structured: false, ty: None });
            }
        }
        let pushed = self.push_constants.iter_mut().map(|it| (&*it.name, &mut it.buffer));
        let bound =
            self.resources.iter_mut().filter_map(|it| Some((&*it.name, it.buffer.as_mut()?)));
        for (name, buffer) in pushed.chain(bound) {
            if let Some(stored) = find(name)
                && buffer.is_structured == (stored.kind == BufferKind::BindInfo)
            {
                buffer.size = buffer.size.max(stored.size);
                buffer.ty = contents(rdef, name, stored);
            }
        }
    }

    /// Gives Direct3D 9's register sets the names of the uniforms in them. `is_native` if Direct3D 9 holds them,
    /// and not buffers.
    pub(super) fn name_registers(&mut self, uniforms: &[NamedRegisters], is_native: bool) {
        for resource in &mut self.resources {
            let index = resource.register.index;
            if resource.register.class != RegisterClass::Constants {
                resource.name = sampler_name(uniforms, index).unwrap_or(resource.name.clone());
            } else if let Some(buffer) = &mut resource.buffer {
                // `SetPixelShaderConstantB` takes a word for each register.
                let is_packed = is_native && index == RegisterSet::Boolean as u32;
                let stride = if is_packed { Scalar::Bool.size() } else { REGISTER_BYTES };
                let own = uniforms.iter().filter(|it| it.set as u32 == index && it.count > 0);
                let ty = Type::of_members("", own.map(|it| register_member(it, stride)));
                let size = ty.size().next_multiple_of(stride);
                buffer.size = if is_native { size } else { size.max(buffer.size) };
                buffer.ty = Some(ty);
            }
        }
    }
}

fn named_registers(constant: sm1::constant_table::Constant) -> NamedRegisters {
    use sm1::constant_table::RegisterSet as Stored;
    let set = match constant.set {
        Stored::Boolean => RegisterSet::Boolean,
        Stored::Integer => RegisterSet::Integer,
        Stored::Float => RegisterSet::Float,
        Stored::Sampler => RegisterSet::Sampler,
    };
    let (first, count) = (constant.register.into(), constant.count.into());
    NamedRegisters { name: constant.name, set, first, count }
}

fn sampler_name(uniforms: &[NamedRegisters], register: u32) -> Option<String> {
    uniforms.iter().filter(|it| it.set == RegisterSet::Sampler).find_map(|it| {
        let element = register.checked_sub(it.first).filter(|&element| element < it.count)?;
        Some(if it.count == 1 { it.name.to_string() } else { format!("{}[{element}]", it.name) })
    })
}

/// A uniform may end at the last register that is read, so its type here is that of its registers.
fn register_member(uniform: &NamedRegisters, stride: u32) -> Member {
    let register = match uniform.set {
        RegisterSet::Boolean => Type::Scalar(Scalar::Bool),
        RegisterSet::Integer => Type::Vector(Scalar::Int32, 4),
        RegisterSet::Float | RegisterSet::Sampler => Type::Vector(Scalar::Float32, 4),
    };
    let ty =
        if uniform.count == 1 { register } else { Type::array(register, uniform.count, stride) };
    Member { name: uniform.name.to_string(), offset: uniform.first * stride, ty }
}

fn contents(rdef: &Rdef, name: &str, buffer: &rdef::Buffer) -> Option<Type> {
    let types = StoredTypes { rdef, is_tight: buffer.kind == BufferKind::BindInfo };
    match &buffer.variables[..] {
        [element] if types.is_tight => types.convert(element.ty),
        // `ConstantBuffer<T>`, of which an array shows as one of a single element.
        [only]
            if only.name == name
                && only.offset == 0
                && let ty @ rdef::Type { class: Class::Struct, elements: ..=1, .. } =
                    rdef.ty(only.ty) =>
        {
            types.element(ty)
        }
        variables => {
            let members =
                variables.iter().filter_map(|it| types.member(&it.name, it.offset, it.ty));
            Some(Type::of_members("", members))
        }
    }
}

struct StoredTypes<'a> {
    rdef: &'a Rdef,
    /// Whether they are packed as in a structured buffer.
    is_tight: bool,
}

impl StoredTypes<'_> {
    fn member(&self, name: &str, offset: u32, ty: rdef::TypeIndex) -> Option<Member> {
        Some(Member { name: name.into(), offset, ty: self.convert(ty)? })
    }

    /// Nothing, for a type without numbers.
    fn convert(&self, index: rdef::TypeIndex) -> Option<Type> {
        let ty = self.rdef.ty(index);
        let element = self.element(ty)?;
        Some(match ty.elements {
            0 => element,
            length => {
                let stride = self.stride(&element)?;
                Type::array(element, length.into(), stride)
            }
        })
    }

    fn element(&self, ty: &rdef::Type) -> Option<Type> {
        if ty.class == Class::Struct {
            let members =
                ty.members.iter().filter_map(|it| self.member(&it.name, it.offset, it.ty));
            let name = ty.name.as_deref().filter(|name| !name.contains('<')).unwrap_or_default();
            return Some(Type::of_members(name, members)).filter(|ty| ty.size() > 0);
        }
        let scalar = scalar(ty.base_type)?;
        let length = |count: u16| u8::try_from(count).ok().filter(|count| (1..=4).contains(count));
        let (rows, columns) = (length(ty.rows)?, length(ty.columns)?);
        match ty.class {
            Class::Scalar => Some(Type::Scalar(scalar)),
            Class::Vector => Some(Type::Vector(scalar, columns)),
            Class::RowMajorMatrix | Class::ColumnMajorMatrix => {
                let is_row_major = ty.class == Class::RowMajorMatrix;
                let stride =
                    self.stride(&Type::Vector(scalar, if is_row_major { columns } else { rows }))?;
                Some(Type::Matrix(Matrix { scalar, rows, columns, is_row_major, stride }))
            }
            Class::Object
            | Class::Struct
            | Class::Interface
            | Class::InterfacePointer
            | Class::BitField => None,
        }
    }

    fn stride(&self, element: &Type) -> Option<u32> {
        let alignment = if self.is_tight { element.widest_scalar() } else { REGISTER_BYTES };
        element.size().checked_next_multiple_of(alignment)
    }
}

fn scalar(base: BaseType) -> Option<Scalar> {
    use BaseType::*;
    Some(match base {
        Bool => Scalar::Bool,
        Int | Min12Int | Min16Int => Scalar::Int32,
        Uint | Uint8 | Min16Uint => Scalar::Uint32,
        Float | Min8Float | Min10Float | Min16Float => Scalar::Float32,
        Double => Scalar::Float64,
        _ => return None,
    })
}
