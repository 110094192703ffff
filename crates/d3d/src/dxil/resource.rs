//! A module's resources, and the layouts of their buffers.

use ferrofx_base::Name;
use ferrofx_bitcode::{GlobalId, Module, Value};
use smallvec::SmallVec;

use super::{ComponentType, ResourceClass, ResourceKind};
use crate::Coded;
use crate::bytes::Field as Bits;

/// One range of registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Empty in a module that is stripped of reflection data.
    pub name: Name,
    pub space: u32,
    /// The first register. In a library it may be [`Resource::UNBOUND`].
    pub lower: u32,
    /// How many registers, or [`Resource::UNBOUNDED`].
    pub count: u32,
    pub properties: Properties,
    /// Whether the code has 64-bit atomic operations on it.
    pub has_atomics_64: bool,
    /// A place in [`Description::structs`](super::Description::structs): the members of a constant or texture buffer, or
    /// the wrapper whose one field is a structured buffer's element.
    pub layout: Option<usize>,
    /// In a library, the variable by which the code names it.
    pub global: Option<GlobalId>,
}

impl Resource {
    pub const UNBOUNDED: u32 = u32::MAX;
    pub const UNBOUND: u32 = u32::MAX;

    /// The last register.
    pub fn upper(&self) -> u32 {
        match self.count {
            Self::UNBOUNDED => u32::MAX,
            count => self.lower.saturating_add(count.saturating_sub(1)),
        }
    }
}

/// What kind of resource a range or a handle is: all that `annotateHandle` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Properties {
    pub class: ResourceClass,
    pub kind: ResourceKind,
    /// The type of a typed view's texels, and their lanes.
    pub component: ComponentType,
    pub lanes: u8,
    /// The sample count that the source gave, or 0.
    pub samples: u32,
    /// A structured buffer's stride, or the size of a constant or texture buffer.
    pub bytes: u32,
    /// The logarithm of the alignment of a structured buffer's element, or 0.
    pub alignment_log2: u8,
    /// A feedback texture's kind: 0 for the least mip level, and 1 for the regions in use.
    pub feedback: u32,
    pub is_globally_coherent: bool,
    pub is_rasterizer_ordered: bool,
    pub has_counter: bool,
    pub is_comparison: bool,
}

const KIND: Bits = Bits::new(0, 7);
const ALIGNMENT: Bits = Bits::new(8, 11);
const IS_UAV: Bits = Bits::new(12, 12);
const IS_ORDERED: Bits = Bits::new(13, 13);
const IS_COHERENT: Bits = Bits::new(14, 14);
const COMPARES_OR_COUNTS: Bits = Bits::new(15, 15);

impl Properties {
    pub fn new(class: ResourceClass, kind: ResourceKind) -> Properties {
        Properties {
            class,
            kind,
            component: ComponentType::Invalid,
            lanes: 0,
            samples: 0,
            bytes: 0,
            alignment_log2: 0,
            feedback: 0,
            is_globally_coherent: false,
            is_rasterizer_ordered: false,
            has_counter: false,
            is_comparison: false,
        }
    }

    /// The constant that `annotateHandle` takes.
    pub fn words(&self) -> [u32; 2] {
        let basic = KIND.put(self.kind as u32)
            | ALIGNMENT.put(self.alignment_log2.into())
            | IS_UAV.put((self.class == ResourceClass::Uav).into())
            | IS_ORDERED.put(self.is_rasterizer_ordered.into())
            | IS_COHERENT.put(self.is_globally_coherent.into())
            | COMPARES_OR_COUNTS.put((self.is_comparison || self.has_counter).into());
        let detail = match self.kind {
            kind if kind.is_typed() => {
                u32::from_le_bytes([self.component as u8, self.lanes, self.samples as u8, 0])
            }
            kind if kind.is_feedback() => self.feedback,
            _ => self.bytes,
        };
        [basic, detail]
    }

    /// From the argument of an `annotateHandle`.
    pub fn from_constant(module: &Module, constant: Value) -> Option<Properties> {
        let &[basic, detail] = module.constants.operands(constant.as_const()?) else { return None };
        Properties::from_words([module.as_int(basic)? as u32, module.as_int(detail)? as u32])
    }

    /// None if the words name a kind or a component type that does not exist.
    pub fn from_words([basic, detail]: [u32; 2]) -> Option<Properties> {
        let kind = ResourceKind::from_code(KIND.get(basic))?;
        let class = match kind {
            ResourceKind::ConstantBuffer => ResourceClass::ConstantBuffer,
            ResourceKind::Sampler => ResourceClass::Sampler,
            _ if IS_UAV.is_set(basic) => ResourceClass::Uav,
            _ => ResourceClass::Srv,
        };
        let mut properties = Properties {
            alignment_log2: ALIGNMENT.get(basic) as u8,
            is_globally_coherent: IS_COHERENT.is_set(basic),
            is_rasterizer_ordered: IS_ORDERED.is_set(basic),
            has_counter: class == ResourceClass::Uav && COMPARES_OR_COUNTS.is_set(basic),
            is_comparison: class == ResourceClass::Sampler && COMPARES_OR_COUNTS.is_set(basic),
            ..Properties::new(class, kind)
        };
        if kind.is_typed() {
            let [component, lanes, samples, _] = detail.to_le_bytes();
            properties.component = ComponentType::from_code(component.into())?;
            (properties.lanes, properties.samples) = (lanes, samples.into());
        } else if kind.is_feedback() {
            properties.feedback = detail;
        } else {
            properties.bytes = detail;
        }
        Some(properties)
    }
}

/// A struct with its annotation. Its size and offsets are those that it has in a constant buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    /// As LLVM has it, such as `struct.Light` or `hostlayout.$Globals`.
    pub name: Name,
    pub bytes: u32,
    pub fields: Vec<Field>,
}

impl Struct {
    /// What DXC puts before the name of a struct whose matrices it has turned into arrays.
    pub const HOST_LAYOUT: &str = "hostlayout.";

    /// As the source has it.
    pub fn source_name(&self) -> &str {
        let prefixes = ["dx.alignment.legacy.", Self::HOST_LAYOUT, "struct.", "class."];
        prefixes.iter().fold(&self.name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Empty for the word that holds a run of bit-fields.
    pub name: Name,
    pub offset: u32,
    pub ty: FieldType,
    /// The lengths of the arrays round `ty`, outermost first.
    pub lengths: SmallVec<[u32; 2]>,
    /// Whether the code reads it. Only the members of a buffer itself say so.
    pub is_used: bool,
    pub bit_fields: Vec<BitField>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitField {
    pub name: Name,
    /// In bits, as is the next.
    pub offset: u32,
    pub width: u32,
}

impl Field {
    pub fn new(name: Name, offset: u32, ty: FieldType) -> Field {
        Field { name, offset, ty, lengths: SmallVec::new(), is_used: false, bit_fields: Vec::new() }
    }

    /// How many of `ty` it has.
    pub fn elements(&self) -> u32 {
        self.lengths.iter().fold(1, |all, &length| all.saturating_mul(length))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldType {
    Scalar(ComponentType),
    Vector(ComponentType, u8),
    Matrix {
        component: ComponentType,
        rows: u8,
        columns: u8,
        is_row_major: bool,
    },
    /// A place in [`Description::structs`](super::Description::structs).
    Struct(usize),
}

impl FieldType {
    /// The component type, the vectors that are stored and the lanes of each.
    pub fn numbers(self) -> Option<(ComponentType, u8, u8)> {
        match self {
            Self::Scalar(component) => Some((component, 1, 1)),
            Self::Vector(component, lanes) => Some((component, 1, lanes)),
            Self::Matrix { component, rows, columns, is_row_major: true } => {
                Some((component, rows, columns))
            }
            Self::Matrix { component, rows, columns, .. } => Some((component, columns, rows)),
            Self::Struct(_) => None,
        }
    }
}

/// Where a struct's fields lie in a structured buffer, where each number is aligned to its own size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TightLayout {
    pub bytes: u32,
    pub alignment: u32,
    pub offsets: Vec<u32>,
}

impl TightLayout {
    /// One for each of `structs`.
    pub fn of_all(structs: &[Struct], has_16_bit_types: bool) -> Vec<TightLayout> {
        let align = |at: u32, to: u32| at.checked_next_multiple_of(to).unwrap_or(u32::MAX);
        let mut layouts: Vec<TightLayout> = Vec::with_capacity(structs.len());
        for Struct { fields, .. } in structs {
            let mut layout = TightLayout { alignment: 1, ..TightLayout::default() };
            for field in fields {
                let (bytes, alignment) = match (field.ty, field.ty.numbers()) {
                    (FieldType::Struct(index), _) => {
                        (layouts[index].bytes, layouts[index].alignment)
                    }
                    (_, numbers) => numbers.map_or((0, 1), |(component, vectors, lanes)| {
                        let each = component.stored_bytes(has_16_bit_types);
                        (each * u32::from(vectors) * u32::from(lanes), each)
                    }),
                };
                let offset = align(layout.bytes, alignment);
                layout.offsets.push(offset);
                layout.bytes = offset.saturating_add(bytes.saturating_mul(field.elements()));
                layout.alignment = layout.alignment.max(alignment);
            }
            layout.bytes = align(layout.bytes, layout.alignment);
            layouts.push(layout);
        }
        layouts
    }
}
