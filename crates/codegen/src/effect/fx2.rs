//! An effect as `fx_2_0`.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Name};
use ferrofx_d3d::effect::fx2::{self, IN_SAMPLER, Source};
use ferrofx_d3d::sm1::constant_table::{Base, Class};
use ferrofx_ir::effect::{Effect, Index, Reference, State, Technique, Value, Variable};
use ferrofx_ir::types::{
    Dimension, SamplerType, Scalar, ShaderType, TextureType, Type, TypeId, TypeTable,
};
use ferrofx_states::{D3D9, Kind, Registers};

use super::expression::{Machine, translate};
use super::{Result, Unfit, flatten, gather, judge, numbers, stored};

struct Emitter<'a> {
    effect: &'a Effect,
}

pub(super) fn emit(effect: &Effect) -> Result<Vec<u8>> {
    let (emitter, mut file) = (Emitter { effect }, fx2::Effect::default());
    file.parameters.reserve(effect.variables.len());
    for variable in &effect.variables {
        if let Some(stored) = emitter.variable(variable)? {
            let (is_shared, annotations) =
                (variable.is_shared, emitter.all(&variable.annotations)?);
            file.parameters.push(fx2::Parameter { variable: stored, is_shared, annotations });
        }
    }
    for technique in effect.groups.iter().flat_map(|group| &group.techniques) {
        file.techniques.push(emitter.technique(technique)?);
    }
    let refusal = |message| Diagnostic::error(Code::Unnumbered, DiagnosticPlace::Whole, message);
    if file.techniques.is_empty() {
        return Err(refusal("an fx_2_0 effect needs a `technique`"));
    }
    file.write().ok_or_else(|| refusal("a state's expression is too long for fx_2_0"))
}

fn nameless(base: Base, class: Class, size: [u32; 2]) -> fx2::Type {
    fx2::Type { base, class, name: None, semantic: None, elements: 0, size, members: Vec::new() }
}

fn base_of(scalar: Scalar) -> std::result::Result<Base, Unfit> {
    Ok(match stored(scalar).ok_or(Unfit::Type)? {
        Scalar::Bool => Base::Bool,
        Scalar::Float => Base::Float,
        _ => Base::Int,
    })
}

fn shaped(dimension: Dimension, bases: [Base; 4]) -> std::result::Result<Base, Unfit> {
    use Dimension::*;
    let position = [Texture1D, Texture2D, Texture3D, Cube].iter().position(|&it| it == dimension);
    position.map(|position| bases[position]).ok_or(Unfit::Foreign)
}

fn describe(types: &TypeTable, ty: TypeId) -> std::result::Result<fx2::Type, Unfit> {
    use Base::*;
    let (inner, elements) = flatten(types, ty);
    let object = |base| nameless(base, Class::Object, [0; 2]);
    let described = match types.get(inner) {
        Type::Scalar(scalar) => nameless(base_of(scalar)?, Class::Scalar, [1, 1]),
        Type::Vector(scalar, lanes) => nameless(base_of(scalar)?, Class::Vector, [lanes.into(), 1]),
        Type::Matrix { scalar, rows, columns, .. } => {
            nameless(base_of(scalar)?, Class::RowMatrix, [rows.into(), columns.into()])
        }
        Type::Struct(id) if types.structs[id].fields.is_empty() => return Err(Unfit::EmptyStruct),
        Type::Struct(id) => {
            let members =
                types.structs[id].fields.iter().map(|field| match describe(types, field.ty) {
                    Ok(fx2::Type { class: Class::Object, .. }) | Err(Unfit::Foreign) => {
                        Err(Unfit::ObjectInStruct)
                    }
                    member => {
                        let (name, semantic) = (Some(field.name.clone()), field.semantic.clone());
                        Ok(fx2::Type { name, semantic, ..member? })
                    }
                });
            let members = members.collect::<std::result::Result<_, _>>()?;
            fx2::Type { members, ..nameless(Void, Class::Struct, [0; 2]) }
        }
        Type::String => object(String),
        Type::Texture(_) if elements > 0 => return Err(Unfit::TextureArray),
        Type::Texture(TextureType::Untyped) => object(Texture),
        Type::Texture(TextureType::Typed { dimension, .. }) => {
            object(shaped(dimension, [Texture1D, Texture2D, Texture3D, TextureCube])?)
        }
        Type::Sampler(SamplerType::State) => object(Sampler),
        Type::Sampler(SamplerType::Legacy(dimension)) => {
            object(shaped(dimension, [Sampler1D, Sampler2D, Sampler3D, SamplerCube])?)
        }
        Type::Shader(ShaderType::Vertex) => object(VertexShader),
        Type::Shader(ShaderType::Pixel) => object(PixelShader),
        Type::Sampler(SamplerType::Comparison)
        | Type::Shader(
            ShaderType::Geometry | ShaderType::VertexFragment | ShaderType::PixelFragment,
        )
        | Type::State(_)
        | Type::Stream { .. }
        | Type::RenderTargetView
        | Type::DepthStencilView => return Err(Unfit::Foreign),
        Type::Shader(ShaderType::Hull | ShaderType::Domain | ShaderType::Compute)
        | Type::Uav { .. }
        | Type::Buffer(_)
        | Type::ConstantBuffer { .. }
        | Type::Interface(_)
        | Type::Void
        | Type::Array { .. }
        | Type::Patch { .. }
        | Type::RayQuery { .. }
        | Type::Heap { .. }
        | Type::Texture(TextureType::Subpass { .. })
        | Type::Technique
        | Type::Pass
        | Type::Group => return Err(Unfit::Type),
    };
    Ok(fx2::Type { elements, ..described })
}

impl Emitter<'_> {
    fn all(&self, variables: &[Variable]) -> Result<Vec<fx2::Variable>> {
        variables.iter().filter_map(|variable| self.variable(variable).transpose()).collect()
    }

    fn variable(&self, variable: &Variable) -> Result<Option<fx2::Variable>> {
        let described = describe(&self.effect.types, variable.ty);
        let Some(mut ty) = judge(self.effect, variable, described)? else { return Ok(None) };
        (ty.name, ty.semantic) = (Some(variable.name.clone()), variable.semantic.clone());
        let count = ty.components() as usize;
        let elements = (0..count).map(|at| variable.values.get(at).unwrap_or(&Value::Null));
        let value = if ty.class != Class::Object {
            let given = numbers(&variable.values).iter().map(|number| number.bits);
            fx2::Value::Numbers(given.chain(std::iter::repeat(0)).take(count).collect())
        } else if ty.is_sampler() {
            let states = |value: &Value| match value {
                Value::States(states) => self.states(states, Some(IN_SAMPLER)),
                _ => Ok(Vec::new()),
            };
            fx2::Value::Samplers(elements.map(states).collect::<Result<_>>()?)
        } else {
            fx2::Value::Objects(Vec::from_iter(elements.map(|value| match value {
                Value::String(text) => [&text[..], &[0]].concat(),
                Value::Shader(shader) => self.effect.programs[shader.program].clone(),
                _ => Vec::new(),
            })))
        };
        Ok(Some(fx2::Variable { ty, value }))
    }

    fn technique(&self, technique: &Technique) -> Result<fx2::Technique> {
        let passes = technique.passes.iter().map(|pass| {
            Ok(fx2::Pass {
                name: pass.name.clone().unwrap_or_default(),
                annotations: self.all(&pass.annotations)?,
                states: self.states(&pass.states, None)?,
            })
        });
        Ok(fx2::Technique {
            name: technique.name.clone().unwrap_or_default(),
            annotations: self.all(&technique.annotations)?,
            passes: passes.collect::<Result<_>>()?,
        })
    }

    fn states(&self, states: &[State], index: Option<u32>) -> Result<Vec<fx2::State>> {
        let state = |state: &State| {
            let kind = D3D9[state.id as usize].kind;
            let (variable, source) = match &state.value {
                Value::Shader(shader) => (
                    placeholder(kind),
                    Some(Source::Shader(self.effect.programs[shader.program].clone())),
                ),
                Value::Reference(reference) => (placeholder(kind), Some(source(reference)?)),
                Value::Expression(expression) => {
                    let code = translate(expression, Machine::Reals, None, (2, 0))?;
                    (self.numeric(state, kind, true), Some(Source::Expression(code)))
                }
                _ => (self.numeric(state, kind, false), None),
            };
            Ok(fx2::State { id: state.id, index: index.unwrap_or(state.index), variable, source })
        };
        gather(states.iter().map(state))
    }

    /// A constant gets the state's scalar type, and an expression keeps its own. `NULL` is 0.
    fn numeric(&self, state: &State, kind: Kind, is_computed: bool) -> fx2::Variable {
        let own = describe(&self.effect.types, state.ty).ok().filter(|_| kind.is_numeric());
        let base = match (kind, &own) {
            (_, Some(own)) if is_computed => own.base,
            (Kind::Registers(Registers::Bool), _) => Base::Bool,
            (Kind::Registers(Registers::Int), _) => Base::Int,
            (Kind::Registers(Registers::Float), _) => Base::Float,
            (Kind::Floats(_), _) => Base::Float,
            _ => Base::Int,
        };
        let (size, elements) = match own {
            Some(own) if state.is_list => ([own.components(), 1], 0),
            Some(own) => (own.size, own.elements),
            None => ([1, 1], 0),
        };
        let class =
            if let Kind::Registers(_) = kind { Class::ColumnMatrix } else { Class::RowMatrix };
        let given = numbers(std::slice::from_ref(&state.value)).iter().map(|number| match base {
            Base::Float => (number.value() as f32).to_bits(),
            Base::Bool => (number.value() != 0.0).into(),
            _ => number.value() as i64 as u32,
        });
        let ty = fx2::Type { elements, ..nameless(base, class, size) };
        let words = given.chain(std::iter::repeat(0)).take(ty.components() as usize).collect();
        fx2::Variable { ty, value: fx2::Value::Numbers(words) }
    }
}

/// The value of a state that gets its object from a source.
fn placeholder(kind: Kind) -> fx2::Variable {
    let empty = fx2::Value::Objects(vec![Vec::new()]);
    let (base, value) = match kind {
        Kind::Sampler => (Base::Sampler, fx2::Value::Samplers(vec![Vec::new()])),
        Kind::Shader(ferrofx_base::Stage::Vertex) => (Base::VertexShader, empty),
        Kind::Shader(_) => (Base::PixelShader, empty),
        _ => (Base::Texture, empty),
    };
    fx2::Variable { ty: nameless(base, Class::Object, [0; 2]), value }
}

fn source(Reference { variable, index }: &Reference) -> Result<Source> {
    let element = |index: &dyn std::fmt::Display| Name::from(format!("{variable}[{index}]"));
    Ok(match index {
        Index::None => Source::Parameter(variable.clone()),
        Index::Constant(index) => Source::Parameter(element(index)),
        Index::Variable(index) => Source::Parameter(element(index)),
        Index::Expression(code) => {
            Source::Element(variable.clone(), translate(code, Machine::Reals, None, (2, 0))?)
        }
    })
}
