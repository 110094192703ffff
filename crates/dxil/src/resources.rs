//! The records of a shader's resources.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Name};
use ferrofx_d3d::dxil::{self, ComponentType, Properties, ResourceClass, ResourceKind};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::{Dimension, Scalar, TextureType, Type, TypeTable, UavType};
use ferrofx_ir::{
    self as ir, Count, Resource, ResourceId, Shader, TexelKind, UavFlags, Usage, View,
};

use crate::layouts::{Layouts, buffer_bytes, component_type, structured_element};

const CONSTANT_BUFFER_BYTES: u32 = 1 << 16;
const STRUCTURED_STRIDE: u32 = 2048;

/// What the code needs to make a handle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub class: ResourceClass,
    pub range: u32,
    /// The first register and the last.
    pub lower: u32,
    pub upper: u32,
    pub space: u32,
    /// What `annotateHandle` takes.
    pub properties: [u32; 2],
    /// A view of a descriptor heap has no registers, and is in no list.
    pub is_heap: bool,
    /// In a library, the variable that stands for it.
    pub global: Option<ferrofx_bitcode::GlobalId>,
}

pub(crate) struct Resources {
    /// By resource. One that is not used, or is group-shared memory, has none.
    records: Vec<Option<(Record, Properties)>>,
}

impl Resources {
    pub fn new(shader: &Shader) -> Result<Resources, Diagnostic> {
        let mut tight = Layout::new(Packing::Tight);
        let record = |resource: &Resource| {
            let is_used = resource.usage.contains(Usage::USED);
            let Some(properties) =
                is_used.then(|| properties(resource, &shader.types, &mut tight)).flatten()
            else {
                return Ok(None);
            };
            check_size(resource, &properties)?;
            let is_heap = resource.is_heap();
            let lower = resource.slot.filter(|_| !is_heap).unwrap_or(0);
            let upper = match resource.count {
                Count::One | Count::Linked => lower,
                Count::Array(length) => lower.saturating_add(length - 1),
                Count::Unbounded => u32::MAX,
            };
            let (class, range, space) = (properties.class, resource.range, resource.space);
            Ok(Some((
                Record {
                    class,
                    range,
                    lower,
                    upper,
                    space,
                    properties: properties.words(),
                    is_heap,
                    global: None,
                },
                properties,
            )))
        };
        Ok(Resources {
            records: shader.interface.resources.iter().map(record).collect::<Result<_, _>>()?,
        })
    }

    /// For a resource that live code uses, other than group-shared memory.
    pub fn record(&self, id: ResourceId) -> &Record {
        &self.records[id.0 as usize]
            .as_ref()
            .expect("`bind` marks the resource of each live handle")
            .0
    }

    /// Notes the variables of a library's resources, which `description` has from [`Self::describe`].
    pub fn take_globals(&mut self, description: &dxil::Description) {
        for (record, _) in self.records.iter_mut().flatten().filter(|it| !it.0.is_heap) {
            record.global =
                description.resource(record.class, record.range).and_then(|it| it.global);
        }
    }

    /// The records of another shader, from the place that each of its resources has among these.
    pub fn select(&self, places: &[Option<ResourceId>]) -> Resources {
        Resources {
            records: places.iter().map(|place| self.records[(*place)?.0 as usize]).collect(),
        }
    }

    /// Fills in a description's resources, and the layouts of their buffers if `has_layouts`.
    pub fn describe(
        &self,
        shader: &Shader,
        has_layouts: bool,
        description: &mut dxil::Description,
    ) {
        let listed = shader.interface.resources.iter().zip(&self.records);
        let mut listed: Vec<_> = listed
            .filter_map(|(resource, it)| Some((resource, it.as_ref().filter(|it| !it.0.is_heap)?)))
            .collect();
        listed.sort_unstable_by_key(|(_, (record, _))| (record.class, record.range));
        let mut layouts =
            Layouts::new(&shader.types, shader.flags.contains(CompileFlags::ENABLE_16BIT_TYPES));
        for (resource, &(record, properties)) in listed {
            description.resources[record.class as usize].push(dxil::Resource {
                name: name(resource),
                space: record.space,
                lower: record.lower,
                count: match resource.count {
                    Count::Unbounded => dxil::Resource::UNBOUNDED,
                    Count::Array(length) => length,
                    Count::One | Count::Linked => 1,
                },
                properties,
                has_atomics_64: resource.usage.contains(Usage::WIDE_ATOMIC),
                layout: has_layouts.then(|| layouts.of(resource)).flatten(),
                global: None,
            });
        }
        description.structs = layouts.structs;
    }
}

/// DXC spells `n::a[1].b` as `a.1.b`.
fn name(resource: &Resource) -> Name {
    if !resource.name.contains(['[', ':']) {
        return resource.name.clone();
    }
    resource.name.rsplit(':').next().unwrap_or_default().replace('[', ".").replace(']', "").into()
}

fn check_size(resource: &Resource, properties: &Properties) -> Result<(), Diagnostic> {
    let (what, limit) = match properties.kind {
        ResourceKind::ConstantBuffer => ("", CONSTANT_BUFFER_BYTES),
        ResourceKind::StructuredBuffer => ("an element of ", STRUCTURED_STRIDE),
        _ => return Ok(()),
    };
    // The validator measures only what has a register.
    if properties.bytes <= limit || resource.is_heap() {
        return Ok(());
    }
    let message = format!(
        "{what}`{}` has {} bytes, and the limit is {limit}",
        resource.name, properties.bytes
    );
    Err(Diagnostic::error(Code::InvalidBytecode, resource.span, message))
}

/// None for group-shared memory.
fn properties(resource: &Resource, types: &TypeTable, tight: &mut Layout) -> Option<Properties> {
    Some(match resource.kind {
        ir::ResourceKind::ConstantBuffer(ref buffer) => Properties {
            bytes: buffer_bytes(buffer),
            ..Properties::new(ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer)
        },
        ir::ResourceKind::TextureBuffer(ref buffer) => Properties {
            bytes: buffer_bytes(buffer),
            component: ComponentType::U32,
            ..Properties::new(ResourceClass::Srv, ResourceKind::TextureBuffer)
        },
        ir::ResourceKind::Sampler { comparison } => Properties {
            is_comparison: comparison,
            ..Properties::new(ResourceClass::Sampler, ResourceKind::Sampler)
        },
        ir::ResourceKind::ReadOnly(view) => {
            view_properties(ResourceClass::Srv, view, resource, types, tight)
        }
        ir::ResourceKind::Uav { view, flags } => Properties {
            is_globally_coherent: flags.contains(UavFlags::GLOBALLY_COHERENT),
            is_rasterizer_ordered: flags.contains(UavFlags::RASTERIZER_ORDERED),
            has_counter: resource.usage.contains(Usage::COUNTER),
            ..view_properties(ResourceClass::Uav, view, resource, types, tight)
        },
        ir::ResourceKind::GroupShared { .. } => return None,
    })
}

fn view_properties(
    class: ResourceClass,
    view: View,
    resource: &Resource,
    types: &TypeTable,
    tight: &mut Layout,
) -> Properties {
    match view {
        View::Typed { dimension, texel, lanes, samples } => Properties {
            component: texel_component(texel, texel_scalar(resource, types, tight)),
            lanes,
            samples,
            ..Properties::new(class, typed_kind(dimension))
        },
        View::Raw => Properties::new(class, ResourceKind::RawBuffer),
        View::Structured { stride } => {
            let element = structured_element(types, resource).map(|(element, _)| element);
            let record = element.filter(|&element| matches!(types.get(element), Type::Struct(_)));
            let alignment =
                record.map_or(1, |record| tight.extent(types, record).alignment().max(1));
            let alignment_log2 = alignment.ilog2() as u8;
            Properties {
                bytes: stride,
                alignment_log2,
                ..Properties::new(class, ResourceKind::StructuredBuffer)
            }
        }
        View::Feedback { kind, is_array } => {
            let shape = if is_array {
                ResourceKind::FeedbackTexture2DArray
            } else {
                ResourceKind::FeedbackTexture2D
            };
            Properties { feedback: kind as u32, ..Properties::new(class, shape) }
        }
        View::AccelerationStructure => Properties {
            component: ComponentType::I32,
            ..Properties::new(class, ResourceKind::AccelerationStructure)
        },
    }
}

fn typed_kind(dimension: Dimension) -> ResourceKind {
    match dimension {
        Dimension::Buffer => ResourceKind::TypedBuffer,
        Dimension::Texture1D => ResourceKind::Texture1D,
        Dimension::Texture1DArray => ResourceKind::Texture1DArray,
        Dimension::Texture2D => ResourceKind::Texture2D,
        Dimension::Texture2DArray => ResourceKind::Texture2DArray,
        Dimension::Texture2DMs => ResourceKind::Texture2DMs,
        Dimension::Texture2DMsArray => ResourceKind::Texture2DMsArray,
        Dimension::Texture3D => ResourceKind::Texture3D,
        Dimension::Cube => ResourceKind::TextureCube,
        Dimension::CubeArray => ResourceKind::TextureCubeArray,
    }
}

/// The scalar that the source declares. The texture of an old-style sampler has floats.
fn texel_scalar(resource: &Resource, types: &TypeTable, layout: &mut Layout) -> Scalar {
    let mut scalar = Scalar::Float;
    if let Some(
        Type::Texture(TextureType::Typed { texel, .. })
        | Type::Uav { view: UavType::Typed(_, texel, ..), .. },
    ) = resource.ty.map(|ty| types.get(ty))
    {
        layout.component_offsets(types, texel.ty, |each, _| scalar = each);
    }
    scalar
}

/// A `bool`, and a number of 64 bits, are stored as unsigned words.
fn texel_component(texel: TexelKind, scalar: Scalar) -> ComponentType {
    use ComponentType::*;
    match (texel, component_type(scalar)) {
        (_, I1 | I64 | U64 | F64) => U32,
        (TexelKind::Unorm, F16) => UnormF16,
        (TexelKind::Unorm, F32) => UnormF32,
        (TexelKind::Snorm, F16) => SnormF16,
        (TexelKind::Snorm, F32) => SnormF32,
        (_, component) => component,
    }
}
