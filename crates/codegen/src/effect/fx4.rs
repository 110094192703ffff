//! An effect as `fx_4_0`, `fx_4_1` or `fx_5_0`.

use ferrofx_base::{Name, Stage, Version};
use ferrofx_d3d::Coded;
use ferrofx_d3d::effect::fx4::{self, Class, Object, ShaderForm, Shape, Source};
use ferrofx_ir::effect::{Effect, Expression, Group, Index, ShaderValue, State, Value, Variable};
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{
    BufferType, Dimension, Majority, SamplerType, Scalar, ShaderType, StateType, StructId,
    TextureType, Type, TypeId, UavType,
};
use ferrofx_states::{D3D10, Kind};

use super::expression::{Machine, translate};
use super::{Result, Unfit, flatten, gather, judge, numbers, stored};

type Described<T> = std::result::Result<T, Unfit>;

struct Emitter<'a> {
    effect: &'a Effect,
    version: fx4::Version,
    layout: Layout,
}

pub(super) fn emit(effect: &Effect) -> Result<Vec<u8>> {
    let version = match effect.profile.version {
        Version(4, 0) => fx4::Version::Fx4_0,
        Version(4, _) => fx4::Version::Fx4_1,
        _ => fx4::Version::Fx5_0,
    };
    let mut emitter = Emitter { effect, version, layout: Layout::new(Packing::Constant) };
    let (local, shared, interfaces) = emitter.sections()?;
    let mut groups =
        effect.groups.iter().map(|it| emitter.group(it)).collect::<Result<Vec<_>>>()?;
    if version != fx4::Version::Fx5_0 {
        let techniques = groups.into_iter().flat_map(|group| group.techniques).collect();
        groups = vec![fx4::Group { techniques, ..fx4::Group::default() }];
    }
    Ok(fx4::Effect { version, local, shared, interfaces, groups }.write())
}

fn scalar_of(scalar: Scalar) -> Described<fx4::Scalar> {
    Ok(match stored(scalar).ok_or(Unfit::Type)? {
        Scalar::Bool => fx4::Scalar::Bool,
        Scalar::Int => fx4::Scalar::Int,
        Scalar::Uint => fx4::Scalar::Uint,
        _ => fx4::Scalar::Float,
    })
}

fn texture(dimension: Dimension, is_writable: bool) -> Described<Object> {
    let (read, written) = match dimension {
        Dimension::Buffer => (Object::Buffer, Some(Object::RwBuffer)),
        Dimension::Texture1D => (Object::Texture1D, Some(Object::RwTexture1D)),
        Dimension::Texture1DArray => (Object::Texture1DArray, Some(Object::RwTexture1DArray)),
        Dimension::Texture2D => (Object::Texture2D, Some(Object::RwTexture2D)),
        Dimension::Texture2DArray => (Object::Texture2DArray, Some(Object::RwTexture2DArray)),
        Dimension::Texture2DMs => (Object::Texture2DMs, None),
        Dimension::Texture2DMsArray => (Object::Texture2DMsArray, None),
        Dimension::Texture3D => (Object::Texture3D, Some(Object::RwTexture3D)),
        Dimension::Cube => (Object::TextureCube, None),
        Dimension::CubeArray => (Object::TextureCubeArray, None),
    };
    if is_writable { written.ok_or(Unfit::Type) } else { Ok(read) }
}

fn shader_object(stage: ShaderType, form: ShaderForm) -> Described<Object> {
    Ok(match (stage, form) {
        (ShaderType::Vertex, ShaderForm::Full) => Object::VertexShader5,
        (ShaderType::Vertex, _) => Object::VertexShader,
        (ShaderType::Pixel, ShaderForm::Full) => Object::PixelShader5,
        (ShaderType::Pixel, _) => Object::PixelShader,
        (ShaderType::Geometry, ShaderForm::Full) => Object::GeometryShader5,
        (ShaderType::Geometry, ShaderForm::OneStream) => Object::StreamOutputShader,
        (ShaderType::Geometry, ShaderForm::Code) => Object::GeometryShader,
        (ShaderType::Hull, _) => Object::HullShader5,
        (ShaderType::Domain, _) => Object::DomainShader5,
        (ShaderType::Compute, _) => Object::ComputeShader5,
        (ShaderType::VertexFragment | ShaderType::PixelFragment, _) => return Err(Unfit::Foreign),
    })
}

/// The least form that holds a value.
fn form_of(value: &Value) -> ShaderForm {
    match value {
        Value::Shader(it) if it.streams.len() > 1 || !it.instances.is_empty() => ShaderForm::Full,
        Value::Shader(it) if it.streams.len() == 1 => ShaderForm::OneStream,
        _ => ShaderForm::Code,
    }
}

impl Emitter<'_> {
    /// The local and shared variables, and the interfaces.
    fn sections(&mut self) -> Result<(fx4::Section, fx4::Section, Vec<fx4::Variable>)> {
        let effect = self.effect;
        let has_pool = effect.is_child && self.version != fx4::Version::Fx5_0;
        let (mut local, mut shared) = (fx4::Section::default(), fx4::Section::default());
        let (mut members, mut interfaces) = (vec![Vec::new(); effect.buffers.len()], Vec::new());
        for variable in &effect.variables {
            let Some(stored) = self.variable(variable)? else { continue };
            match (variable.placement, &stored.ty.class) {
                (Some(placement), _) => members[placement.buffer.0 as usize].push(stored),
                (None, Class::Interface) => interfaces.push(stored),
                (None, _) if has_pool && variable.is_shared => shared.objects.push(stored),
                (None, _) => local.objects.push(stored),
            }
        }
        for (buffer, mut variables) in effect.buffers.iter().zip(members) {
            let is_shared = has_pool && buffer.is_shared;
            if is_shared {
                variables.iter_mut().for_each(|variable| variable.value = fx4::Value::None);
            }
            (if is_shared { &mut shared } else { &mut local }).buffers.push(fx4::Buffer {
                name: buffer.name.clone(),
                bytes: buffer.bytes,
                is_texture_buffer: buffer.is_texture_buffer,
                is_single: buffer.is_single && self.version == fx4::Version::Fx5_0,
                register: buffer.register,
                annotations: self.all(&buffer.annotations)?,
                variables,
            });
        }
        Ok((local, shared, interfaces))
    }

    fn describe(&mut self, ty: TypeId, form: ShaderForm) -> Described<fx4::Type> {
        let types = &*self.effect.types;
        let (inner, elements) = flatten(types, ty);
        let (name, class) = self.class(types.get(inner), form)?;
        let (size, packed) = match &class {
            &Class::Numeric { rows, columns, .. } => {
                (self.layout.size(types, inner), 4 * u32::from(rows * columns))
            }
            Class::Struct { members, .. } => {
                (self.layout.size(types, inner), members.iter().map(|it| it.ty.packed_bytes).sum())
            }
            Class::Object(_) => (0, 0),
            Class::Interface => (REGISTER_BYTES, REGISTER_BYTES),
        };
        let (stride, count) = (size.next_multiple_of(REGISTER_BYTES), elements.max(1));
        let (bytes, packed_bytes) = (stride * (count - 1) + size, packed * count);
        Ok(fx4::Type { name, elements, bytes, stride, packed_bytes, class })
    }

    fn class(&mut self, ty: Type, form: ShaderForm) -> Described<(Name, Class)> {
        let is_old = self.version != fx4::Version::Fx5_0;
        let numeric = |shape, scalar, rows, columns, is_column_major| {
            let scalar = scalar_of(scalar)?;
            let class = Class::Numeric { shape, scalar, rows, columns, is_column_major };
            let size = [b'0' + rows, b'x', b'0' + columns].map(char::from);
            let size = match shape {
                Shape::Scalar => &[],
                Shape::Vector => &size[2..],
                Shape::Matrix => &size[..],
            };
            Ok((scalar.name().chars().chain(size.iter().copied()).collect(), class))
        };
        let object = match ty {
            Type::Scalar(scalar) => {
                return numeric(Shape::Scalar, scalar, 1, 1, false);
            }
            Type::Vector(scalar, lanes) => {
                return numeric(Shape::Vector, scalar, 1, lanes, false);
            }
            Type::Matrix { scalar, rows, columns, majority } => {
                return numeric(Shape::Matrix, scalar, rows, columns, majority == Majority::Column);
            }
            Type::Struct(id) => return self.structure(id),
            Type::Interface(_) if is_old => return Err(Unfit::Foreign),
            Type::Interface(id) => {
                return Ok((self.effect.types.interfaces[id].name.clone(), Class::Interface));
            }
            Type::Sampler(SamplerType::Comparison) => {
                return Ok(("SamplerComparisonState".into(), Class::Object(Object::Sampler)));
            }
            Type::Sampler(SamplerType::State | SamplerType::Legacy(_)) => Object::Sampler,
            Type::String => Object::String,
            Type::Texture(TextureType::Untyped) => Object::Texture,
            Type::Texture(TextureType::Typed { dimension, .. }) => texture(dimension, false)?,
            Type::Uav { view, rasterizer_ordered: false } => match view {
                UavType::Typed(dimension, ..) => texture(dimension, true)?,
                UavType::Feedback { .. } => return Err(Unfit::Type),
                UavType::Raw => Object::RwByteAddressBuffer,
                UavType::Structured(_) => Object::RwStructuredBuffer,
                UavType::Append(_) => Object::AppendStructuredBuffer,
                UavType::Consume(_) => Object::ConsumeStructuredBuffer,
            },
            Type::Buffer(BufferType::Raw) => Object::ByteAddressBuffer,
            Type::Buffer(BufferType::Structured(_)) => Object::StructuredBuffer,
            Type::State(StateType::Blend) => Object::Blend,
            Type::State(StateType::DepthStencil) => Object::DepthStencil,
            Type::State(StateType::Rasterizer) => Object::Rasterizer,
            Type::RenderTargetView => Object::RenderTargetView,
            Type::DepthStencilView => Object::DepthStencilView,
            Type::Shader(stage) => shader_object(stage, form)?,
            Type::State(StateType::Block) | Type::Stream { .. } => return Err(Unfit::Foreign),
            Type::Uav { rasterizer_ordered: true, .. }
            | Type::ConstantBuffer { .. }
            | Type::Void
            | Type::Array { .. }
            | Type::Patch { .. }
            | Type::RayQuery { .. }
            | Type::Heap { .. }
            | Type::Texture(TextureType::Subpass { .. })
            | Type::Buffer(BufferType::AccelerationStructure)
            | Type::Technique
            | Type::Pass
            | Type::Group => return Err(Unfit::Type),
        };
        match is_old && object >= Object::PixelShader5 {
            true => Err(Unfit::Foreign),
            false => Ok((Name::new_static(object.name()), Class::Object(object))),
        }
    }

    /// A base is the first member, under the name `$super`.
    fn structure(&mut self, id: StructId) -> Described<(Name, Class)> {
        let types = &*self.effect.types;
        let record = &types.structs[id];
        if record.fields.is_empty() && self.version != fx4::Version::Fx5_0 {
            return Err(Unfit::EmptyStruct);
        }
        let base = record.base.and_then(|base| types.find(Type::Struct(base)));
        let base = base.map(|base| self.describe(base, ShaderForm::Code)).transpose()?;
        let member = |name, semantic, offset, ty| fx4::Member { name, semantic, offset, ty };
        let mut members =
            Vec::from_iter(base.clone().map(|ty| member("$super".into(), None, 0, ty)));
        let inherited = record.base.map(|base| &types.structs[base]);
        for (at, field) in
            record.fields.iter().enumerate().skip(inherited.map_or(0, |it| it.fields.len()))
        {
            let ty = match self.describe(field.ty, ShaderForm::Code) {
                Ok(fx4::Type { class: Class::Object(_) | Class::Interface, .. })
                | Err(Unfit::Foreign) => return Err(Unfit::ObjectInStruct),
                described => described?,
            };
            let offset = self.layout.field(types, id, at);
            members.push(member(field.name.clone(), field.semantic.clone(), offset, ty));
        }
        let own = record.interfaces.iter().skip(inherited.map_or(0, |it| it.interfaces.len()));
        let interfaces = Vec::from_iter(own.map(|&interface| fx4::Type {
            name: types.interfaces[interface].name.clone(),
            elements: 0,
            bytes: 0,
            stride: 0,
            packed_bytes: 0,
            class: Class::Struct { members: Vec::new(), base: None, interfaces: Vec::new() },
        }));
        let name = if record.name.is_empty() { "<unnamed>".into() } else { record.name.clone() };
        Ok((name, Class::Struct { members, base: base.map(Box::new), interfaces }))
    }

    fn all(&mut self, variables: &[Variable]) -> Result<Vec<fx4::Variable>> {
        variables.iter().filter_map(|variable| self.variable(variable).transpose()).collect()
    }

    fn variable(&mut self, variable: &Variable) -> Result<Option<fx4::Variable>> {
        let form = variable.values.iter().map(form_of).max().unwrap_or(ShaderForm::Code);
        let described = self.describe(variable.ty, form);
        let Some(ty) = judge(self.effect, variable, described)? else { return Ok(None) };
        Ok(Some(fx4::Variable {
            name: variable.name.clone(),
            semantic: variable.semantic.clone(),
            offset: variable.placement.map_or(0, |placement| placement.offset),
            is_fixed: variable.placement.is_some_and(|placement| placement.is_fixed),
            value: self.value(&variable.values, &ty)?,
            annotations: self.all(&variable.annotations)?,
            ty,
        }))
    }

    fn value(&self, values: &[Value], ty: &fx4::Type) -> Result<fx4::Value> {
        let elements =
            (0..ty.elements.max(1) as usize).map(|at| values.get(at).unwrap_or(&Value::Null));
        Ok(match ty.class {
            Class::Object(Object::String) => {
                fx4::Value::Strings(Vec::from_iter(elements.map(|value| match value {
                    Value::String(text) => Some(text.clone()),
                    _ => None,
                })))
            }
            Class::Object(object) if object.has_states() => {
                let states = |value: &Value| match value {
                    Value::States(states) => self.states(states),
                    _ => Ok(Vec::new()),
                };
                fx4::Value::Blocks(elements.map(states).collect::<Result<_>>()?)
            }
            Class::Object(object) if object.shader_form().is_some() => {
                fx4::Value::Shaders(Vec::from_iter(elements.map(|value| match value {
                    Value::Shader(shader) => self.shader(shader),
                    _ => fx4::Shader::default(),
                })))
            }
            Class::Interface if matches!(values, [Value::Reference(_), ..]) => {
                fx4::Value::Instances(Vec::from_iter(elements.map(|value| match value {
                    Value::Reference(it) if let Index::Constant(at) = it.index => {
                        (it.variable.clone(), Some(at))
                    }
                    Value::Reference(it) => (it.variable.clone(), None),
                    _ => Default::default(),
                })))
            }
            _ if numbers(values).is_empty() => fx4::Value::None,
            _ => fx4::Value::Numbers(numbers(values).iter().map(|number| number.bits).collect()),
        })
    }

    fn shader(&self, shader: &ShaderValue) -> fx4::Shader {
        fx4::Shader {
            code: self.effect.programs[shader.program].clone(),
            streams: shader.streams.clone(),
            rasterized_stream: shader.rasterized_stream,
            instances: shader.instances.clone(),
        }
    }

    fn group(&mut self, group: &Group) -> Result<fx4::Group> {
        let mut techniques = Vec::new();
        for technique in &group.techniques {
            let mut passes = Vec::new();
            for pass in &technique.passes {
                let (annotations, states) =
                    (self.all(&pass.annotations)?, self.states(&pass.states)?);
                passes.push(fx4::Pass { name: pass.name.clone(), annotations, states });
            }
            let annotations = self.all(&technique.annotations)?;
            techniques.push(fx4::Technique { name: technique.name.clone(), annotations, passes });
        }
        Ok(fx4::Group {
            name: group.name.clone(),
            annotations: self.all(&group.annotations)?,
            techniques,
        })
    }

    fn states(&self, states: &[State]) -> Result<Vec<fx4::State>> {
        let state =
            |it: &State| Ok(fx4::State { id: it.id, index: it.index, source: self.source(it)? });
        gather(states.iter().map(state))
    }

    fn source(&self, state: &State) -> Result<Source> {
        let Version(major, minor) = self.effect.profile.version;
        let code = |it: &Expression, to| translate(it, Machine::Words, Some(to), (major, minor));
        let kind = D3D10[state.id as usize].kind;
        Ok(match &state.value {
            Value::Null => Source::Constant(vec![(fx4::Scalar::Int, 0)]),
            value @ Value::Shader(shader) => {
                let is_new =
                    matches!(kind, Kind::Shader(Stage::Hull | Stage::Domain | Stage::Compute));
                Source::Shader(
                    self.shader(shader),
                    if is_new { ShaderForm::Full } else { form_of(value) },
                )
            }
            Value::Reference(reference) => {
                let name = reference.variable.clone();
                match &reference.index {
                    Index::None => Source::Variable(name),
                    Index::Constant(index) => Source::ConstantIndex(name, *index),
                    Index::Variable(index) => Source::VariableIndex(name, index.clone()),
                    Index::Expression(index) => {
                        Source::ExpressionIndex(name, code(index, Scalar::Uint)?)
                    }
                }
            }
            Value::Expression(expression) => {
                let to = if let Kind::Floats(_) = kind { Scalar::Float } else { Scalar::Uint };
                Source::Expression(code(expression, to)?)
            }
            value => Source::Constant(Vec::from_iter(
                numbers(std::slice::from_ref(value))
                    .iter()
                    .map(|it| (scalar_of(it.scalar).unwrap_or(fx4::Scalar::Float), it.bits)),
            )),
        })
    }
}
