//! Describes the uniforms that have registers in the constant table.

use ferrofx_base::{CompileFlags, IdVec, Name, Profile, Version};
use ferrofx_bind::sm1::Uniforms;
use ferrofx_d3d::sm1::constant_table::{
    Base, Class, Constant, ConstantType, RegisterSet, TypeIndex,
};
use ferrofx_d3d::sm1::{ConstantTable, Model};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Dimension, Majority, SamplerType, Scalar, TextureType, Type, TypeId};
use ferrofx_ir::{RegisterRun, Variable};
use rustc_hash::FxHashMap;

/// It ends the table, and must be no shorter than FXC's: MojoShader looks for room after a struct's type.
const CREATOR: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"), " (Direct3D shader compiler)");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Global,
    Parameter,
    Member,
    Sampled(Dimension),
}

struct TableWriter<'a> {
    uniforms: &'a Uniforms<'a>,
    types: IdVec<TypeIndex, ConstantType>,
    /// FXC shares a record between uses of one numeric type in one role.
    type_ids: FxHashMap<(TypeId, Role, Option<Name>), TypeIndex>,
}

pub(super) fn constant_table(uniforms: &Uniforms<'_>, runs: &[RegisterRun]) -> ConstantTable {
    let (shader, model) = (uniforms.shader, Model::of(uniforms.shader.profile));
    let mut writer =
        TableWriter { uniforms, types: IdVec::default(), type_ids: FxHashMap::default() };
    let mut constants: Vec<Constant> = runs.iter().map(|run| writer.constant(run)).collect();
    constants.sort_by(|a, b| a.name.cmp(&b.name).then(b.set.cmp(&a.set)));
    let profile = Profile { version: Version(model.major, model.minor), ..shader.profile };
    ConstantTable {
        creator: Name::new_static(CREATOR),
        version: model.token(),
        flags: ((shader.flags - CompileFlags::OWN) | CompileFlags::NO_PRESHADER).bits(),
        target: profile.to_string().into(),
        constants,
        types: writer.types,
    }
}

impl TableWriter<'_> {
    fn constant(&mut self, run: &RegisterRun) -> Constant {
        let interface = &self.uniforms.shader.interface;
        let (variable, resources) = (interface.variable(run.member), &interface.resources);
        let set = match run.member.set {
            ferrofx_ir::RegisterSet::Float => RegisterSet::Float,
            ferrofx_ir::RegisterSet::Integer => RegisterSet::Integer,
            ferrofx_ir::RegisterSet::Boolean => RegisterSet::Boolean,
            ferrofx_ir::RegisterSet::Sampler => RegisterSet::Sampler,
        };
        let role = match run.dimension {
            Some(dimension) => Role::Sampled(dimension),
            None if variable.name.starts_with('$') => Role::Parameter,
            None => Role::Global,
        };
        Constant {
            name: match run.member.sampler {
                Some(sampler) => format!("{}+{}", resources[sampler].name, variable.name).into(),
                None => variable.name.clone(),
            },
            set,
            register: run.first,
            count: run.count as u16,
            reserved: run.is_reserved.then(|| run.first + run.first_read as u16),
            ty: self.type_record(variable.ty, role, variable.alias.clone()),
            default: variable
                .default
                .as_deref()
                .and_then(|words| self.default(variable, set, words)),
        }
    }

    /// A uniform's initial value, as its registers hold it.
    fn default(&self, variable: &Variable, set: RegisterSet, words: &[u32]) -> Option<Vec<u32>> {
        let scalars = self.uniforms.scalars(variable).into_iter().map(|(ty, byte)| {
            let word = words[byte as usize / 4];
            let value = match ty {
                Scalar::Bool => f32::from(word != 0),
                _ if ty.is_float() => f32::from_bits(word),
                _ if ty.is_signed_integer() => word as i32 as f32,
                _ => word as f32,
            };
            (byte as usize / 4, value)
        });
        let rows = variable.bytes.div_ceil(REGISTER_BYTES) as usize;
        let (blank, convert): ([u32; 4], fn(f32) -> u32) = match set {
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
                for field in types.structs[id].fields.iter() {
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
            | Type::RayQuery { .. }
            | Type::Heap { .. }
            | Type::Texture(TextureType::Subpass { .. })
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
