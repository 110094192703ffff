//! Describes the uniforms that have registers in the constant table.

use ferrofx_base::{CompileFlags, Name};
use ferrofx_d3d::sm1::ConstantTable;
use ferrofx_d3d::sm1::constant_table::{
    Base, Class, Constant, ConstantType, RegisterSet, TypeIndex,
};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Dimension, Majority, SamplerType, Scalar, TextureType, Type, TypeId};

use super::constants::{Binder, Entry};

/// It ends the table, and must be no shorter than FXC's: MojoShader looks for room after a struct's type.
const CREATOR: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"), " (Direct3D shader compiler)");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Global,
    Parameter,
    Member,
    Sampled(Dimension),
}

impl Binder<'_, '_> {
    pub(super) fn table(mut self) -> ConstantTable {
        let shader = self.uniforms.shader;
        let entries = std::mem::take(&mut self.entries);
        let mut constants: Vec<Constant> =
            entries.iter().map(|entry| self.constant(entry)).collect();
        constants.sort_by(|a, b| a.name.cmp(&b.name).then(b.set.cmp(&a.set)));
        let profile = ferrofx_base::Profile {
            version: shader.profile.version.max(ferrofx_base::Version(1, 1)),
            ..shader.profile
        };
        ConstantTable {
            creator: Name::new_static(CREATOR),
            version: self.target.model.token(),
            flags: (shader.flags | CompileFlags::NO_PRESHADER).bits(),
            target: profile.to_string().into(),
            constants,
            types: self.types,
        }
    }

    fn constant(&mut self, entry: &Entry<'_>) -> Constant {
        let (variable, resources) = (entry.variable, &self.uniforms.shader.interface.resources);
        let role = match entry.dimension {
            Some(dimension) => Role::Sampled(dimension),
            None if variable.name.starts_with('$') => Role::Parameter,
            None => Role::Global,
        };
        Constant {
            name: match entry.sampler {
                Some(sampler) => format!("{}+{}", resources[sampler].name, variable.name).into(),
                None => variable.name.clone(),
            },
            set: entry.set,
            register: entry.register,
            count: entry.count as u16,
            reserved: entry.reserved().map(|_| entry.register + entry.first_read as u16),
            ty: self.type_record(variable.ty, role, variable.alias.clone()),
            default: variable.default.as_deref().and_then(|words| self.default(entry, words)),
        }
    }

    /// A uniform's initial value, as its registers hold it.
    pub(super) fn default(&self, entry: &Entry<'_>, words: &[u32]) -> Option<Vec<u32>> {
        let scalars = self.scalars(entry.variable).into_iter().map(|(ty, byte)| {
            let word = words[byte as usize / 4];
            let value = match ty {
                Scalar::Bool => f32::from(word != 0),
                _ if ty.is_float() => f32::from_bits(word),
                _ if ty.is_signed_integer() => word as i32 as f32,
                _ => word as f32,
            };
            (byte as usize / 4, value)
        });
        let rows = entry.variable.bytes.div_ceil(REGISTER_BYTES) as usize;
        let (blank, convert): ([u32; 4], fn(f32) -> u32) = match entry.set {
            RegisterSet::Float => ([0; 4], f32::to_bits),
            RegisterSet::Integer => ([0, 0, 1, 0], |value| value as i32 as u32),
            RegisterSet::Boolean => {
                return Some(
                    scalars.map(|(_, value)| u32::from(value != 0.0).wrapping_neg()).collect(),
                );
            }
            RegisterSet::Sampler => return None,
        };
        let mut registers = blank.repeat(rows);
        scalars.for_each(|(at, value)| registers[at] = convert(value));
        Some(registers)
    }

    fn type_record(&mut self, id: TypeId, role: Role, alias: Option<Name>) -> TypeIndex {
        let is_array = matches!(self.uniforms.shader.types.get(id), Type::Array { .. });
        let is_shared = role == Role::Member || !matches!(role, Role::Sampled(_)) && !is_array;
        let key = (id, role, alias);
        if let Some(&index) = self.type_ids.get(&key).filter(|_| is_shared) {
            return index;
        }
        let record = self.describe(id, role);
        let index = self.types.push(record);
        self.type_ids.insert(key, index);
        index
    }

    fn describe(&mut self, id: TypeId, role: Role) -> ConstantType {
        let types = &*self.uniforms.shader.types;
        let (id, elements) = types.innermost(id);
        let elements = u16::try_from(elements).unwrap_or(u16::MAX);
        let mut members = Vec::new();
        let (class, base, rows, columns) = match types.get(id) {
            Type::Scalar(scalar) => (Class::Scalar, base_of(scalar), 1, 1),
            Type::Vector(scalar, lanes) => (Class::Vector, base_of(scalar), 1, lanes.into()),
            Type::Matrix { scalar, rows, columns, majority } => {
                let class =
                    if majority == Majority::Row { Class::RowMatrix } else { Class::ColumnMatrix };
                (class, base_of(scalar), rows.into(), columns.into())
            }
            Type::Struct(id) => {
                let mut scalars = 0u16;
                for field in &types.structs[id].fields {
                    let index = self.type_record(field.ty, Role::Member, field.alias.clone());
                    let ConstantType { rows, columns, elements, .. } = self.types[index];
                    scalars = scalars
                        .saturating_add(rows.saturating_mul(columns).saturating_mul(elements));
                    members.push((field.name.clone(), index));
                }
                (Class::Struct, Base::Void, 1, scalars)
            }
            Type::Sampler(sampler) => (Class::Object, sampler_base(sampler, role), 1, 1),
            Type::Texture(TextureType::Typed { dimension, texel, .. }) => {
                let lanes =
                    if let Type::Vector(_, lanes) = types.get(texel.ty) { lanes } else { 1 };
                (Class::Object, by_dimension(dimension, TEXTURES), 1, lanes.into())
            }
            Type::Texture(TextureType::Untyped) => (Class::Object, Base::Texture, 1, 1),
            Type::String => (Class::Object, Base::String, 1, 1),
            Type::Void
            | Type::Array { .. }
            | Type::Uav { .. }
            | Type::Buffer(_)
            | Type::ConstantBuffer { .. }
            | Type::Stream { .. }
            | Type::Patch { .. }
            | Type::Interface(_)
            | Type::State(_)
            | Type::RenderTargetView
            | Type::DepthStencilView
            | Type::Shader(_)
            | Type::Technique
            | Type::Pass
            | Type::Group => (Class::Object, Base::Unsupported, 1, 1),
        };
        ConstantType { class, base, rows, columns, elements, members }
    }
}

fn base_of(scalar: Scalar) -> Base {
    match scalar {
        Scalar::Bool => Base::Bool,
        _ if scalar.is_float() => Base::Float,
        _ => Base::Int,
    }
}

const TEXTURES: [Base; 4] = [Base::Texture1D, Base::Texture2D, Base::Texture3D, Base::TextureCube];
const SAMPLERS: [Base; 4] = [Base::Sampler1D, Base::Sampler2D, Base::Sampler3D, Base::SamplerCube];

fn by_dimension(dimension: Dimension, [line, square, volume, cube]: [Base; 4]) -> Base {
    match dimension {
        Dimension::Texture1D => line,
        Dimension::Texture3D => volume,
        Dimension::Cube => cube,
        _ => square,
    }
}

/// A plain `sampler` is listed as what it is read as.
fn sampler_base(sampler: SamplerType, role: Role) -> Base {
    match (sampler, role) {
        (SamplerType::Legacy(dimension), _) => by_dimension(dimension, SAMPLERS),

        (_, Role::Sampled(dimension)) => by_dimension(dimension, SAMPLERS),
        _ => Base::Sampler,
    }
}
