//! The members of constant and structured buffers, as the target can declare them.
//!
//! Every number stays at Direct3D's offset, so the application uploads the same bytes everywhere. What changes is how
//! it is declared, and that follows from the buffer's type and the [`Api`] alone:
//!
//! | Direct3D has | Declared as |
//! | --- | --- |
//! | A matrix | A matrix with a column for each stored vector; an array of them if they are no floats |
//! | A `bool`; a `double` | A `uint`; two of them |
//! | A vector that the target cannot align | Scalars: `v_x`, `v_y` in a constant buffer, an array in a structured one |
//! | A gap, where the language has no explicit offsets | Padding members |
//! | Short vectors in an array of a constant buffer, in WGSL | Vectors of four |
//! | A member in the last register of an array, matrix or struct | No target can: the buffer falls back to registers |
//!
//! A structured buffer is packed tightly, so whether a vector is aligned depends on all the offsets and strides around
//! it. `alignment` carries that down: it is the power of two that divides every address of the value.

use ferrofx_base::{IdVec, ids};
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{Scalar, StructId, Type, TypeId};
use ferrofx_ir::{ConstantBuffer, Resource, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::types::{Id, Num, ValueType};
use crate::{Api, Environment, Features, Options};

const WORD: u32 = 4;
/// SPIR-V's limit.
const MOST_MEMBERS: usize = 16_383;

ids! {
    pub struct NodeId;
}

/// A type in a buffer.
pub(super) struct Node {
    pub form: Form,
    /// With the padding at its end that the target lets no other member use.
    pub size: u32,
    /// Where the target's language would put it without being told.
    pub alignment: u32,
    /// Its SPIR-V type, once that is declared.
    pub id: Option<Id>,
}

#[derive(Clone)]
pub(super) enum Form {
    Vector(ValueType),
    Array {
        element: NodeId,
        length: u32,
        stride: u32,
        is_matrix: bool,
    },
    /// A matrix that is stored column by column, and declared as DXC does: its first index is the row.
    Columns {
        column: ValueType,
        length: u32,
        stride: u32,
    },
    /// The fields are sorted by offset.
    Struct {
        name: String,
        fields: Vec<Field>,
    },
}

#[derive(Clone)]
pub(super) struct Field {
    pub name: String,
    pub offset: u32,
    pub node: NodeId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Buffer {
    Constant,
    Structured,
}

pub(super) struct Members<'a> {
    pub nodes: IdVec<NodeId, Node>,
    shader: &'a Shader,
    api: Api,
    /// Whether Vulkan lets a vector start at any word, as long as it does not cross 16 bytes.
    is_relaxed: bool,
    /// By [`Buffer`].
    layouts: [Layout; 2],
    structs: FxHashMap<(StructId, Buffer, u32), Option<NodeId>>,
    /// The structs that any declared constant buffer holds.
    constant_structs: Option<FxHashSet<StructId>>,
}

/// The greatest power of two that divides both.
fn common_alignment(alignment: u32, offset: u32) -> u32 {
    1 << (alignment | offset).trailing_zeros()
}

fn vector_alignment(words: u32) -> u32 {
    (WORD * words).next_power_of_two()
}

/// The type and the number of the words of a vector.
fn words_of(scalar: Scalar, lanes: u8) -> Option<(Num, u32)> {
    let num = match scalar {
        _ if scalar.is_sized() => return None,
        Scalar::Double => return Some((Num::Uint, 2 * u32::from(lanes))),
        _ if scalar.is_float() => Num::Float,
        _ if scalar.is_signed_integer() => Num::Int,
        _ => Num::Uint,
    };
    Some((num, lanes.into()))
}

/// A scalar, a vector, or a matrix that is stored as one vector.
fn as_vector(ty: Type) -> Option<(Scalar, u8)> {
    match ty {
        Type::Scalar(scalar) => Some((scalar, 1)),
        Type::Vector(scalar, lanes) => Some((scalar, lanes)),
        Type::Matrix { scalar, rows, columns, majority } => {
            let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
            (vectors == 1).then_some((scalar, lanes))
        }
        _ => None,
    }
}

impl<'a> Members<'a> {
    pub fn new(shader: &'a Shader, options: &Options) -> Self {
        let is_relaxed = options.api == Api::Vulkan
            && options.environment == Environment::Vulkan1_1
            && !options.missing.contains(Features::RELAXED_BLOCK_LAYOUT);
        Members {
            nodes: IdVec::default(),
            shader,
            api: if options.environment == Environment::OpenGl { Api::OpenGl } else { options.api },
            is_relaxed,
            layouts: [Packing::Constant, Packing::Tight].map(Layout::new),
            structs: FxHashMap::default(),
            constant_structs: None,
        }
    }

    /// The block of a constant buffer, if the target can declare it. That of a `ConstantBuffer<T>` has the fields of `T`.
    pub fn constant_block(
        &mut self,
        name: &str,
        resource: &Resource,
        buffer: &ConstantBuffer,
    ) -> Option<NodeId> {
        let mut fields = Vec::new();
        match (resource.ty, &buffer.variables[..]) {
            (Some(_), [only]) if let Type::Struct(id) = self.shader.types.get(only.ty) => {
                fields = self.fields(id, Buffer::Constant, REGISTER_BYTES)?;
            }
            (_, variables) => {
                for variable in variables {
                    let (name, offset) = (&variable.name, variable.offset);
                    self.add_field(
                        &mut fields,
                        name,
                        variable.ty,
                        offset,
                        Buffer::Constant,
                        REGISTER_BYTES,
                    )?;
                }
            }
        }
        self.structure(name.into(), fields, None, Buffer::Constant)
    }

    /// The element of a structured buffer.
    pub fn element(&mut self, ty: TypeId, stride: u32) -> Option<NodeId> {
        self.value(ty, Buffer::Structured, common_alignment(REGISTER_BYTES, stride))
    }

    fn value(&mut self, ty: TypeId, buffer: Buffer, alignment: u32) -> Option<NodeId> {
        let types = &*self.shader.types;
        match types.get(ty) {
            whole if let Some((scalar, lanes)) = as_vector(whole) => {
                self.element_vector(words_of(scalar, lanes)?, buffer, alignment)
            }
            Type::Matrix { scalar, rows, columns, majority } => {
                let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
                let words = words_of(scalar, lanes)?;
                let stride =
                    if buffer == Buffer::Constant { REGISTER_BYTES } else { WORD * words.1 };
                let column =
                    self.element_vector(words, buffer, common_alignment(alignment, stride))?;
                let is_matrix = lanes > 1
                    && matches!(self.nodes[column].form, Form::Vector(it) if it.num == Num::Float);
                self.array(column, vectors.into(), stride, is_matrix, buffer)
            }
            Type::Array { element, length } => {
                let stride = self.layouts[buffer as usize].stride(types, element);
                let element = self.value(element, buffer, common_alignment(alignment, stride))?;
                self.array(element, length, stride, false, buffer)
            }
            Type::Struct(id) => self.struct_at(id, buffer, alignment),
            _ => None,
        }
    }

    /// A vector in an array or matrix.
    fn element_vector(
        &mut self,
        (num, words): (Num, u32),
        buffer: Buffer,
        alignment: u32,
    ) -> Option<NodeId> {
        match buffer {
            Buffer::Constant if words > 4 => None,
            // WGSL's strides follow from the type, and only these two give 16.
            Buffer::Constant if self.api == Api::WebGpu && words < 3 => Some(self.vector(num, 4)),
            _ if words <= 4 && alignment >= vector_alignment(words) => {
                Some(self.vector(num, words))
            }
            _ => {
                let scalar = self.vector(num, 1);
                self.array(scalar, words, WORD, false, buffer)
            }
        }
    }

    fn vector(&mut self, num: Num, words: u32) -> NodeId {
        let form = Form::Vector(num.by(words as usize));
        self.nodes.push(Node {
            form,
            size: WORD * words,
            alignment: vector_alignment(words),
            id: None,
        })
    }

    fn array(
        &mut self,
        element: NodeId,
        length: u32,
        stride: u32,
        is_matrix: bool,
        buffer: Buffer,
    ) -> Option<NodeId> {
        let alignment = self.aggregate_alignment(self.nodes[element].alignment, buffer);
        let (form, size) =
            (Form::Array { element, length, stride, is_matrix }, stride.checked_mul(length)?);
        Some(self.nodes.push(Node { form, size, alignment, id: None }))
    }

    fn aggregate_alignment(&self, of_parts: u32, buffer: Buffer) -> u32 {
        if buffer == Buffer::Constant && self.api != Api::WebGpu {
            REGISTER_BYTES
        } else {
            of_parts
        }
    }

    /// Each form of a struct has a name of its own, as GLSL links blocks by the names of their types too.
    fn struct_at(&mut self, id: StructId, buffer: Buffer, alignment: u32) -> Option<NodeId> {
        let types = &*self.shader.types;
        let size = self.layouts[buffer as usize].stride(types, types.id_of_struct(id));
        let best = common_alignment(REGISTER_BYTES, size);
        let alignment = alignment.min(best);
        if let Some(&known) = self.structs.get(&(id, buffer, alignment)) {
            return known;
        }
        let aligned = if alignment < best { self.struct_at(id, buffer, best) } else { None };
        let node = aligned.filter(|&it| self.nodes[it].alignment <= alignment).or_else(|| {
            let mut name = match &*types.structs[id].name {
                "" => format!("Unnamed{}", id.0),
                name => name.to_owned(),
            };
            if alignment < best {
                name += &format!("_at{alignment}");
            } else if buffer == Buffer::Structured && self.is_in_constants(id) {
                name += "_packed";
            }
            let fields = self.fields(id, buffer, alignment)?;
            self.structure(name, fields, Some(size), buffer)
        });
        self.structs.insert((id, buffer, alignment), node);
        node
    }

    fn is_in_constants(&mut self, id: StructId) -> bool {
        let (types, declared) = (&*self.shader.types, &self.shader.interface.declared);
        let find = || {
            let buffers = declared.iter().filter_map(|it| it.resource.kind.constants());
            let mut left = Vec::from_iter(buffers.flat_map(|it| &it.variables).map(|it| it.ty));
            let mut found = FxHashSet::default();
            while let Some(ty) = left.pop() {
                if let Type::Struct(id) = types.get(types.innermost(ty).0)
                    && found.insert(id)
                {
                    left.extend(types.structs[id].fields.iter().map(|field| field.ty));
                }
            }
            found
        };
        self.constant_structs.get_or_insert_with(find).contains(&id)
    }

    fn fields(&mut self, id: StructId, buffer: Buffer, alignment: u32) -> Option<Vec<Field>> {
        let (types, mut fields) = (&*self.shader.types, Vec::new());
        for (index, field) in types.structs[id].fields.iter().enumerate() {
            let offset = self.layouts[buffer as usize].field(types, id, index);
            self.add_field(&mut fields, &field.name, field.ty, offset, buffer, alignment)?;
        }
        Some(fields)
    }

    /// `outer` is the alignment of the struct.
    fn add_field(
        &mut self,
        fields: &mut Vec<Field>,
        name: &str,
        ty: TypeId,
        offset: u32,
        buffer: Buffer,
        outer: u32,
    ) -> Option<()> {
        let (types, alignment) = (&*self.shader.types, common_alignment(outer, offset));
        if self.layouts[buffer as usize].size(types, ty) == 0 {
            return Some(());
        }
        let vector = as_vector(types.get(ty)).and_then(|(scalar, lanes)| words_of(scalar, lanes));
        // SPIRV-Cross gives Metal a packed vector.
        let is_relaxed = self.is_relaxed || (self.api, buffer) == (Api::Metal, Buffer::Constant);
        let fits = |words| {
            alignment >= vector_alignment(words)
                || is_relaxed && outer == REGISTER_BYTES && offset % outer + WORD * words <= outer
        };
        let node = match (vector, buffer) {
            (Some((num, words @ ..=4)), _) if fits(words) => self.vector(num, words),
            (Some((num, words @ ..=4)), Buffer::Constant) => {
                let node = self.vector(num, 1);
                let field = |(word, lane)| Field {
                    name: format!("{name}_{lane}"),
                    offset: offset + WORD * word,
                    node,
                };
                fields.extend((0..words).zip("xyzw".chars()).map(field));
                return Some(());
            }
            (_, Buffer::Constant) if alignment < REGISTER_BYTES => return None,
            _ => self.value(ty, buffer, alignment)?,
        };
        fields.push(Field { name: name.into(), offset, node });
        Some(())
    }

    /// A block has no `size`, as nothing follows it.
    fn structure(
        &mut self,
        name: String,
        mut own: Vec<Field>,
        size: Option<u32>,
        buffer: Buffer,
    ) -> Option<NodeId> {
        own.sort_by_key(|field| field.offset);
        let has_offsets = matches!(self.api, Api::Vulkan | Api::Metal);
        let (mut fields, mut end, mut widest) = (Vec::with_capacity(own.len()), 0u32, WORD);
        for field in own {
            let Node { size, alignment, .. } = self.nodes[field.node];
            if field.offset < end {
                return None;
            } else if !has_offsets && end.next_multiple_of(alignment) != field.offset {
                self.pad(&mut fields, &name, end..field.offset, buffer);
            }
            (end, widest) = (field.offset.checked_add(size)?, widest.max(alignment));
            fields.push(field);
        }
        let alignment = self.aggregate_alignment(widest, buffer);
        if let Some(size) =
            size.filter(|&size| !has_offsets && end.next_multiple_of(alignment) != size)
        {
            self.pad(&mut fields, &name, end..size, buffer);
        }
        let size = size.unwrap_or(end);
        let is_valid = (1..=MOST_MEMBERS).contains(&fields.len()) && end <= size;
        is_valid.then(|| {
            self.nodes.push(Node { form: Form::Struct { name, fields }, size, alignment, id: None })
        })
    }

    /// In GLSL the members of all constant buffers share one scope, so padding is named after its owner.
    fn pad(
        &mut self,
        fields: &mut Vec<Field>,
        owner: &str,
        mut gap: std::ops::Range<u32>,
        buffer: Buffer,
    ) {
        while !gap.is_empty() {
            let is_aligned = buffer == Buffer::Constant && gap.start.is_multiple_of(REGISTER_BYTES);
            let registers = if is_aligned { (gap.end - gap.start) / REGISTER_BYTES } else { 0 };
            let mut node = self.vector(Num::Float, if registers > 0 { 4 } else { 1 });
            if registers > 1 {
                node = self.array(node, registers, REGISTER_BYTES, false, buffer).unwrap_or(node);
            }
            let name = format!("{}_pad{}", owner.trim_start_matches('$'), gap.start);
            fields.push(Field { name, offset: gap.start, node });
            gap.start += self.nodes[node].size;
        }
    }

    /// The scalar or vector that holds a byte.
    pub fn vector_at(&self, mut node: NodeId, mut byte: u32) -> Option<ValueType> {
        loop {
            match &self.nodes[node].form {
                Form::Vector(shape) | Form::Columns { column: shape, .. } => return Some(*shape),
                Form::Array { element, stride, .. } => (node, byte) = (*element, byte % stride),
                Form::Struct { fields, .. } => {
                    let field = fields.iter().rfind(|field| field.offset <= byte)?;
                    (node, byte) = (field.node, byte - field.offset);
                }
            }
        }
    }
}
