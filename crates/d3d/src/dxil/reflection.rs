//! A description in the terms of Direct3D's reflection, which are those of `RDEF`.

use ferrofx_base::Name;
use rustc_hash::FxHashMap;

use super::{
    ComponentType, Count, Counts, Description, Entry, Field, FieldType, Resource, ResourceClass,
    ResourceKind, ShaderKind, StageState, TightLayout,
};
use crate::chunk::rdef::{
    BaseType, Binding, BindingFlags, BindingKind, Buffer, BufferKind, Class, Member,
    ObjectRegisters, Rdef, Type, TypeIndex, Variable, VariableFlags, ViewDimension,
};
use crate::chunk::signature::{self, SystemValue};
use crate::chunk::{Counter, Signature, Statistics};
use crate::sm4::{Precision, ReturnType};
use crate::{Coded, Tag};

impl Resource {
    /// `range` is its range id.
    pub fn binding(&self, range: u32) -> Binding {
        use {BindingKind as B, ResourceKind as K};
        let properties = &self.properties;
        let (kind, is_uav) = (properties.kind, properties.class == ResourceClass::Uav);
        let binding_kind = match (kind, is_uav) {
            (K::ConstantBuffer, _) => B::ConstantBuffer,
            (K::TextureBuffer, _) => B::TextureBuffer,
            (K::Sampler, _) => B::Sampler,
            (K::AccelerationStructure, _) => B::AccelerationStructure,
            (K::FeedbackTexture2D | K::FeedbackTexture2DArray, _) => B::FeedbackUav,
            (K::RawBuffer, false) => B::ByteAddress,
            (K::RawBuffer, true) => B::ByteAddressUav,
            (K::StructuredBuffer, false) => B::Structured,
            (K::StructuredBuffer, true) if properties.has_counter => B::CounterUav,
            (K::StructuredBuffer, true) => B::StructuredUav,
            (_, false) => B::Texture,
            (_, true) => B::TypedUav,
        };
        let mut flags = if kind.is_typed() {
            BindingFlags::of_components(properties.lanes.into())
        } else {
            BindingFlags::empty()
        };
        flags.set(BindingFlags::COMPARISON_SAMPLER, properties.is_comparison);
        flags.set(BindingFlags::USER_PACKED, matches!(kind, K::ConstantBuffer | K::TextureBuffer));
        Binding {
            name: self.name.clone(),
            kind: binding_kind,
            return_type: match kind {
                K::RawBuffer | K::StructuredBuffer => ReturnType::Mixed,
                K::ConstantBuffer | K::TextureBuffer | K::Sampler => ReturnType::None,
                _ => return_type(properties.component),
            },
            dimension: dimension(kind),
            samples: match kind {
                K::StructuredBuffer => properties.bytes,
                K::RawBuffer | K::ConstantBuffer | K::TextureBuffer | K::Sampler => 0,
                _ if kind.is_multisampled() => properties.samples,
                _ => u32::MAX,
            },
            slot: self.lower,
            count: if self.count == Resource::UNBOUNDED { 0 } else { self.count },
            flags,
            space: self.space,
            id: range,
        }
    }
}

fn return_type(component: ComponentType) -> ReturnType {
    use ComponentType::*;
    match component {
        SnormF16 | SnormF32 | SnormF64 => ReturnType::Snorm,
        UnormF16 | UnormF32 | UnormF64 => ReturnType::Unorm,
        F16 | F32 => ReturnType::Float,
        F64 => ReturnType::Double,
        I16 | I32 | I64 => ReturnType::Int,
        U16 | U32 | U64 | PackedI8 | PackedU8 => ReturnType::Uint,
        Invalid | I1 => ReturnType::Mixed,
    }
}

fn dimension(kind: ResourceKind) -> ViewDimension {
    use ResourceKind::*;
    match kind {
        TypedBuffer | RawBuffer | StructuredBuffer => ViewDimension::Buffer,
        Texture1D => ViewDimension::Texture1D,
        Texture1DArray => ViewDimension::Texture1DArray,
        Texture2D | FeedbackTexture2D => ViewDimension::Texture2D,
        Texture2DArray | FeedbackTexture2DArray => ViewDimension::Texture2DArray,
        Texture2DMs => ViewDimension::Texture2DMs,
        Texture2DMsArray => ViewDimension::Texture2DMsArray,
        Texture3D => ViewDimension::Texture3D,
        TextureCube => ViewDimension::TextureCube,
        TextureCubeArray => ViewDimension::TextureCubeArray,
        Invalid | ConstantBuffer | TextureBuffer | Sampler | AccelerationStructure => {
            ViewDimension::Unknown
        }
    }
}

const COUNTERS: [(Counter, &[Count]); 17] = [
    (Counter::Instructions, &[Count::Instructions]),
    (Counter::TempArrays, &[Count::LocalBytes, Count::StaticBytes, Count::SharedBytes]),
    (Counter::Array, &[Count::LocalAccesses, Count::StaticAccesses, Count::SharedAccesses]),
    (Counter::DynamicFlow, &[Count::Branches]),
    (Counter::Float, &[Count::Floats]),
    (Counter::Int, &[Count::Ints]),
    (Counter::Uint, &[Count::Uints]),
    (Counter::Sample, &[Count::Samples]),
    (Counter::Load, &[Count::Loads]),
    (Counter::Compare, &[Count::Comparisons]),
    (Counter::Bias, &[Count::BiasedSamples]),
    (Counter::Gradient, &[Count::GradientSamples]),
    (Counter::Cut, &[Count::Cuts]),
    (Counter::Emit, &[Count::Emits]),
    (Counter::Barrier, &[Count::Barriers]),
    (Counter::Atomic, &[Count::Atomics]),
    (Counter::Store, &[Count::Stores]),
];

impl Counts {
    /// With the settings of `entry`'s stage.
    pub fn statistics(&self, entry: Option<&Entry>) -> Statistics {
        let mut statistics = Statistics::default();
        for (counter, counts) in COUNTERS {
            statistics[counter] =
                counts.iter().fold(0, |sum, &count| self[count].saturating_add(sum));
        }
        statistics[Counter::SampleFrequency] = entry.is_some_and(Entry::is_per_sample).into();
        let settings: &[(Counter, u32)] = match entry.map_or(StageState::None, |entry| entry.state)
        {
            StageState::Geometry { input_primitive, max_vertices, topology, instances, .. } => &[
                (Counter::InputPrimitive, input_primitive),
                (Counter::MaxOutputVertices, max_vertices),
                (Counter::OutputTopology, topology),
                (Counter::GsInstances, instances),
            ],
            StageState::Hull {
                input_points, output_points, domain, partitioning, output, ..
            } => &[
                (Counter::InputPrimitive, StageState::PATCH.saturating_add(input_points)),
                (Counter::ControlPoints, output_points),
                (Counter::Domain, domain as u32),
                (Counter::Partitioning, partitioning as u32),
                (Counter::TessellatorOutput, output as u32),
            ],
            StageState::Domain { domain, input_points } => {
                &[(Counter::ControlPoints, input_points), (Counter::Domain, domain as u32)]
            }
            StageState::Mesh { .. } | StageState::None => &[],
        };
        settings.iter().for_each(|&(counter, value)| statistics[counter] = value);
        statistics
    }
}

impl Description {
    /// The three signatures as DXC's reflection gives them. System values are in capitals, 16-bit numbers show as
    /// 32-bit ones of minimum precision, and even a domain shader's patch constants have the mask of what is *not* used.
    pub fn reflected_signatures(&self) -> [Option<Signature>; 3] {
        [Tag::ISG1, Tag::OSG1, Tag::PSG1].map(|tag| {
            let mut table = self.signature(self.entry()?, tag);
            for element in &mut table.elements {
                if element.system_value != SystemValue::None {
                    element.name = element.name.to_uppercase().into();
                }
                use signature::ComponentType::*;
                (element.component_type, element.precision) = match element.component_type {
                    Float16 => (Float, Precision::Float16),
                    Int16 => (Int, Precision::Int16),
                    Uint16 => (Uint, Precision::Uint16),
                    other => (other, Precision::Full),
                };
                if tag == Tag::PSG1 && self.kind == ShaderKind::Domain {
                    element.usage = !element.usage;
                }
            }
            Some(table)
        })
    }

    /// The bindings and buffers as DXC's reflection gives them: the constant buffers, then those of UAVs, then the rest.
    pub fn rdef(&self) -> Rdef {
        self.rdef_of(self.bindings().collect())
    }

    /// The same, for some of [`Self::bindings`] in their order.
    pub fn rdef_of(&self, bindings: Vec<(u32, &Resource)>) -> Rdef {
        let mut builder = Builder {
            description: self,
            tight: TightLayout::of_all(&self.structs, self.has_16_bit_types()),
            rdef: Rdef::new(self.kind.stage(), self.model, 0, self.creator.clone()),
            types: FxHashMap::default(),
        };
        builder.rdef.bindings =
            bindings.iter().map(|(range, resource)| resource.binding(*range)).collect();
        for class in [ResourceClass::ConstantBuffer, ResourceClass::Uav, ResourceClass::Srv] {
            for (_, resource) in bindings.iter().filter(|(_, it)| it.properties.class == class) {
                let buffer = builder.buffer(resource);
                builder.rdef.buffers.extend(buffer);
            }
        }
        builder.rdef
    }
}

struct Builder<'a> {
    description: &'a Description,
    tight: Vec<TightLayout>,
    rdef: Rdef,
    /// By the number of elements, and whether the type is in a structured buffer.
    types: FxHashMap<(FieldType, u32, bool), TypeIndex>,
}

impl Builder<'_> {
    fn buffer(&mut self, resource: &Resource) -> Option<Buffer> {
        let kind = match resource.properties.kind {
            ResourceKind::ConstantBuffer => BufferKind::Constant,
            ResourceKind::TextureBuffer => BufferKind::Texture,
            ResourceKind::StructuredBuffer => BufferKind::BindInfo,
            _ => return None,
        };
        let (is_tight, bytes) = (kind == BufferKind::BindInfo, resource.properties.bytes);
        let objects = if kind == BufferKind::Constant {
            ObjectRegisters { first: 0, count: 0 }
        } else {
            ObjectRegisters::NONE
        };
        let fields =
            resource.layout.map_or(&[][..], |place| &self.description.structs[place].fields);
        let variable = |field: &Field| {
            // DXC takes the contents of one of an array of constant buffers for an array of one.
            let elements = array_length(field)
                .max((resource.count != 1 && kind == BufferKind::Constant).into());
            Variable {
                name: if is_tight { "$Element".into() } else { field.name.clone() },
                offset: field.offset,
                size: if is_tight { bytes } else { self.size(field) },
                flags: if field.is_used || fields.len() == 1 || kind == BufferKind::Texture {
                    VariableFlags::USED
                } else {
                    VariableFlags::empty()
                },
                ty: self.ty(field.ty, elements, is_tight),
                default: None,
                textures: objects,
                samplers: objects,
            }
        };
        let variables = fields.iter().map(variable).collect();
        let size = if is_tight { bytes } else { whole_rows(bytes) };
        let suffix = if is_tight && resource.count != 1 { "[0]" } else { "" };
        Some(Buffer {
            name: Name::from_iter([&resource.name, suffix]),
            kind,
            size,
            flags: 0,
            variables,
        })
    }

    /// In a constant buffer, without the padding after its last number.
    fn size(&self, field: &Field) -> u32 {
        let repeated = |each: u32, count: u32| {
            whole_rows(each).saturating_mul(count.saturating_sub(1)).saturating_add(each)
        };
        let each = match (field.ty, field.ty.numbers()) {
            (FieldType::Struct(place), _) => self.description.structs[place].bytes,
            (_, numbers) => numbers.map_or(0, |(component, vectors, lanes)| {
                repeated(
                    component.stored_bytes(self.description.has_16_bit_types()) * u32::from(lanes),
                    vectors.into(),
                )
            }),
        };
        repeated(each, field.elements())
    }

    fn ty(&mut self, shape: FieldType, elements: u32, is_tight: bool) -> TypeIndex {
        if let Some(&index) = self.types.get(&(shape, elements, is_tight)) {
            return index;
        }
        let has_16_bit_types = self.description.has_16_bit_types();
        let numeric = |class, component, rows: u8, columns: u8| Type {
            name: Some(match shape {
                FieldType::Scalar(ComponentType::U32) => "dword".into(),
                _ => shape.numeric_name(has_16_bit_types).into(),
            }),
            ..Type::new(class, base_type(component, has_16_bit_types), rows.into(), columns.into())
        };
        let ty = match shape {
            FieldType::Scalar(component) => numeric(Class::Scalar, component, 1, 1),
            FieldType::Vector(component, lanes) => numeric(Class::Vector, component, 1, lanes),
            FieldType::Matrix { component, rows, columns, is_row_major } => numeric(
                if is_row_major { Class::RowMajorMatrix } else { Class::ColumnMajorMatrix },
                component,
                rows,
                columns,
            ),
            FieldType::Struct(place) => self.structure(place, is_tight),
        };
        let index =
            self.rdef.add_type(Type { elements: elements.try_into().unwrap_or(u16::MAX), ..ty });
        self.types.insert((shape, elements, is_tight), index);
        index
    }

    fn with_bit_fields(&mut self, word: TypeIndex, field: &Field) -> TypeIndex {
        let word = self.rdef.ty(word).clone();
        let members = field.bit_fields.iter().map(|it| {
            let ty = self.rdef.add_type(Type {
                class: Class::BitField,
                columns: it.width as u16,
                members: Vec::new(),
                ..word.clone()
            });
            Member { name: it.name.clone(), ty, offset: it.offset }
        });
        let members = members.collect();
        self.rdef.add_type(Type { members, ..word })
    }

    /// A struct has a column for each of its numbers.
    fn structure(&mut self, place: usize, is_tight: bool) -> Type {
        let layout = &self.description.structs[place];
        let mut ty = Type {
            name: Some(layout.source_name().into()),
            ..Type::new(Class::Struct, BaseType::Void, 1, 0)
        };
        for (index, field) in layout.fields.iter().enumerate() {
            let offset = if is_tight { self.tight[place].offsets[index] } else { field.offset };
            let member = self.ty(field.ty, array_length(field), is_tight);
            let member = if field.bit_fields.is_empty() {
                member
            } else {
                self.with_bit_fields(member, field)
            };
            let Type { rows, columns, elements, .. } = *self.rdef.ty(member);
            ty.columns = ty
                .columns
                .saturating_add(rows.saturating_mul(columns).saturating_mul(elements.max(1)));
            ty.members.push(Member { name: field.name.clone(), ty: member, offset });
        }
        ty
    }
}

/// 0 for what is no array.
fn array_length(field: &Field) -> u32 {
    if field.lengths.is_empty() { 0 } else { field.elements() }
}

fn whole_rows(bytes: u32) -> u32 {
    bytes.checked_next_multiple_of(16).unwrap_or(u32::MAX)
}

fn base_type(component: ComponentType, has_16_bit_types: bool) -> BaseType {
    let [float, int, uint] = match component.bits() {
        1 => return BaseType::Bool,
        16 if has_16_bit_types => [BaseType::Float16, BaseType::Int16, BaseType::Uint16],
        16 => [BaseType::Min16Float, BaseType::Min16Int, BaseType::Min16Uint],
        64 => [BaseType::Double, BaseType::Int64, BaseType::Uint64],
        _ => [BaseType::Float, BaseType::Int, BaseType::Uint],
    };
    if component.is_float() {
        float
    } else if component.is_signed_integer() {
        int
    } else {
        uint
    }
}

impl FieldType {
    /// Such as `float3x4`. A struct has none.
    pub fn numeric_name(self, has_16_bit_types: bool) -> String {
        let scalar = |component| match base_type(component, has_16_bit_types) {
            BaseType::Float16 => "half",
            other => other.name(),
        };
        match self {
            Self::Scalar(component) => scalar(component).into(),
            Self::Vector(component, lanes) => format!("{}{lanes}", scalar(component)),
            Self::Matrix { component, rows, columns, .. } => {
                format!("{}{rows}x{columns}", scalar(component))
            }
            Self::Struct(_) => String::new(),
        }
    }
}
