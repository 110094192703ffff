//! Reads the description of a module that any release of DXC may have made.

use ferrofx_base::{Diagnostic, DiagnosticPlace, Version, limits};
use ferrofx_bitcode::{Constant, GlobalId, MetaId, Module, Type, TypeId};

use super::annotations::Layouts;
use super::node::Node;
use super::*;
use crate::dxil::{
    Description, Element, Entry, Properties, Resource, ResourceClass, ResourceKind, ShaderFlags,
    ShaderKind, StageState, ViewState, WaveSize,
};
use crate::{Coded, Result};

/// More than the tables of four full streams take.
const VIEW_STATE_WORDS: usize = 4096;
/// `PSV0` counts a signature's elements in a byte.
const ELEMENTS: usize = 255;

impl Description {
    /// `offset` is where the module starts in its file. An error in the metadata is reported there.
    pub fn decode(module: &Module, offset: usize) -> Result<Description> {
        let root = Node { module, id: MetaId::NULL, offset };
        let model = root.first_named(MODEL);
        let kind = ShaderKind::from_name(&model.at(0).name())
            .ok_or_else(|| root.error("no shader model"))?;
        let mut description = Description::new(kind, version(model.at(1), model.at(2))?);
        if description.model.0 != 6 {
            let what = format!("DXIL of shader model {}", description.model.0);
            return Err(Diagnostic::not_implemented(DiagnosticPlace::Offset(offset), what));
        }
        let validator = root.first_named(VALIDATOR);
        description.validator = if validator.is_null() {
            Version(1, 0)
        } else {
            version(validator.at(0), validator.at(1))?
        };
        description.creator = root.first_named(CREATOR).at(0).name();
        let mut records = root.named(ENTRY_POINTS);
        let first = records.next().ok_or_else(|| root.error("no entry point"))?;
        description.flags = flags(first.at(4))?;
        let mut budget = limits::BYTECODE_RECORDS;
        description.entries = match kind {
            ShaderKind::Library => {
                records.map(|it| entry(it, kind, &mut budget)).collect::<Result<_>>()?
            }
            _ => vec![Entry { flags: ShaderFlags::empty(), ..entry(first, kind, &mut budget)? }],
        };
        let space = first.at(4).tagged(entry_tag::AUTO_BINDING_SPACE);
        description.auto_binding_space = space.map(|it| it.at(0).word()).transpose()?;
        let mut layouts = Layouts::new(root);
        for (&class, list) in ResourceClass::ALL.iter().zip(first.at(3).operands()) {
            let resources =
                (0..).zip(list.operands()).map(|(id, it)| resource(it, class, id, &mut layouts));
            description.resources[class as usize] = resources.collect::<Result<_>>()?;
        }
        description.structs = layouts.structs;
        if kind == ShaderKind::Library {
            description.library = library::decode(root)?;
        }
        let state = root.first_named(VIEW_STATE);
        if !state.is_null() {
            let uses_view = description.flags.contains(ShaderFlags::VIEW_ID);
            let words = state.at(0).array(VIEW_STATE_WORDS);
            let state = words.and_then(|words| ViewState::from_words(&words, kind, uses_view));
            description.view_state = Some(state.ok_or_else(|| root.error("a bad view-ID state"))?);
        }
        Ok(description)
    }
}

fn version(major: Node<'_>, minor: Node<'_>) -> Result<Version> {
    Ok(Version(major.word()? as u8, minor.word()? as u8))
}

fn flags(properties: Node<'_>) -> Result<ShaderFlags> {
    let bits = properties.tagged(entry_tag::FLAGS).map(Node::number).transpose()?;
    Ok(ShaderFlags::from_bits_retain(bits.unwrap_or(0)))
}

/// `budget` counts elements down, as the entry points of a library may all share one long list.
fn entry(record: Node<'_>, kind: ShaderKind, budget: &mut usize) -> Result<Entry> {
    use entry_tag::*;
    let properties = record.at(4);
    let kind = properties.tagged(KIND).map_or(Ok(kind), Node::coded)?;
    let mut signature = |index| -> Result<Vec<Element>> {
        let elements = record.at(2).at(index).operands();
        let left = budget.checked_sub(elements.len()).filter(|_| elements.len() <= ELEMENTS);
        *budget = left.ok_or_else(|| record.error("too many elements in signatures"))?;
        (0..).zip(elements).map(|(id, it)| element(it, id)).collect()
    };
    let mut entry = Entry {
        function: record.at(0).function(),
        inputs: signature(0)?,
        outputs: signature(1)?,
        patch_constants: signature(2)?,
        state: state(properties)?,
        thread_group: properties.tagged(THREAD_GROUP).map(Node::words).transpose()?,
        payload_bytes: properties.tagged_word(PAYLOAD_BYTES)?,
        attribute_bytes: properties.tagged_word(ATTRIBUTE_BYTES)?,
        flags: flags(properties)?,
        ..Entry::new(record.at(1).bounded_name()?, kind)
    };
    for (tag, payload) in [(MESH, 4), (AMPLIFICATION, 1)] {
        if let Some(state) = properties.tagged(tag) {
            entry.thread_group = Some(state.at(0).words()?);
            entry.payload_bytes = Some(state.at(payload).word()?);
        }
    }
    if let Some(range) = properties.tagged(WAVE_SIZE_RANGE) {
        let [min, max, preferred] = range.words()?;
        entry.wave_size = Some(WaveSize { min, max, preferred });
    } else if let Some(size) = properties.tagged(WAVE_SIZE) {
        entry.wave_size = Some(WaveSize { min: size.at(0).word()?, max: 0, preferred: 0 });
    }
    let bytes =
        properties.tagged(ROOT_SIGNATURE).and_then(|it| it.at(0).array(limits::BYTECODE_ARRAY));
    entry.root_signature = bytes.map(|bytes| bytes.into_iter().map(|byte| byte as u8).collect());
    Ok(entry)
}

fn state(properties: Node<'_>) -> Result<StageState> {
    Ok(if let Some(state) = properties.tagged(entry_tag::GEOMETRY) {
        let [input_primitive, max_vertices, streams, topology, instances] = state.words()?;
        StageState::Geometry { input_primitive, max_vertices, streams, topology, instances }
    } else if let Some(state) = properties.tagged(entry_tag::DOMAIN) {
        StageState::Domain { domain: state.at(0).coded()?, input_points: state.at(1).word()? }
    } else if let Some(state) = properties.tagged(entry_tag::HULL) {
        let most = state.at(6).value().and_then(|value| state.module.as_constant(value));
        let Some(Constant::Float(most)) = most else {
            return Err(state.error("no greatest tessellation factor"));
        };
        StageState::Hull {
            patch_function: state.at(0).function(),
            input_points: state.at(1).word()?,
            output_points: state.at(2).word()?,
            domain: state.at(3).coded()?,
            partitioning: state.at(4).coded()?,
            output: state.at(5).coded()?,
            max_tess_factor: f32::from_bits(most as u32),
        }
    } else if let Some(state) = properties.tagged(entry_tag::MESH) {
        StageState::Mesh {
            max_vertices: state.at(1).word()?,
            max_primitives: state.at(2).word()?,
            topology: state.at(3).coded()?,
        }
    } else {
        StageState::None
    })
}

fn element(record: Node<'_>, id: u32) -> Result<Element> {
    let word = |index| record.at(index).word();
    let (rows, columns, row, column) = (word(6)?, word(7)?, word(8)?, word(9)?);
    let tag = |tag| Ok::<_, Diagnostic>(record.at(10).tagged_word(tag)?.unwrap_or(0));
    let (stream, is_placed) = (tag(element_tag::STREAM)?, row != u32::MAX);
    let is_sound = word(0)? == id
        && (1..=Element::MAX_ROWS).contains(&rows)
        // DXC 1.7 gives a mesh shader's output an index for each vertex.
        && record.at(4).operands().len() >= rows as usize
        && (1..=4).contains(&columns)
        && stream < 4
        && (!is_placed || row <= Element::MAX_ROWS - rows && column <= 4 - columns);
    if !is_sound {
        return Err(record.error("an element that does not fit its signature"));
    }
    Ok(Element {
        semantic: record.at(1).bounded_name()?,
        component: record.at(2).coded()?,
        kind: record.at(3).coded()?,
        indices: record
            .at(4)
            .operands()
            .take(rows as usize)
            .map(Node::word)
            .collect::<Result<_>>()?,
        interpolation: record.at(5).coded()?,
        columns: columns as u8,
        start: is_placed.then_some((row, column as u8)),
        stream: stream as u8,
        used: tag(element_tag::USED)? as u8 & 0xf,
        indexed: tag(element_tag::INDEXED)? as u8 & 0xf,
    })
}

fn resource(
    record: Node<'_>,
    class: ResourceClass,
    id: u32,
    layouts: &mut Layouts<'_>,
) -> Result<Resource> {
    let word = |index| record.at(index).word();
    if word(0)? != id {
        return Err(record.error("a resource out of order"));
    }
    let kind = match class {
        ResourceClass::Srv | ResourceClass::Uav => record.at(6).coded()?,
        ResourceClass::ConstantBuffer => ResourceKind::ConstantBuffer,
        ResourceClass::Sampler => ResourceKind::Sampler,
    };
    let mut properties = Properties::new(class, kind);
    let mut tags = Node { id: MetaId::NULL, ..record };
    match class {
        ResourceClass::Srv => (properties.samples, tags) = (word(7)?, record.at(8)),
        ResourceClass::Uav => {
            properties.is_globally_coherent = word(7)? != 0;
            properties.has_counter = word(8)? != 0;
            properties.is_rasterizer_ordered = word(9)? != 0;
            tags = record.at(10);
        }
        ResourceClass::ConstantBuffer => properties.bytes = word(6)?,
        ResourceClass::Sampler => properties.is_comparison = word(6)? == 1,
    }
    if let Some(component) = tags.tagged(resource_tag::COMPONENT) {
        properties.component = component.coded()?;
    }
    properties.bytes = tags.tagged_word(resource_tag::STRIDE)?.unwrap_or(properties.bytes);
    properties.feedback = tags.tagged_word(resource_tag::FEEDBACK)?.unwrap_or(0);
    let ty = record.at(1).ty().map(|pointer| element_type(record.module, pointer));
    let mut layout = None;
    if let Some(ty) = ty {
        use ResourceKind::{ConstantBuffer, StructuredBuffer, TextureBuffer};
        if kind.is_typed() {
            properties.lanes = texel_lanes(record.module, ty);
        } else if matches!(kind, ConstantBuffer | TextureBuffer | StructuredBuffer) {
            layout = layouts.of(ty)?;
        }
    }
    if let (ResourceKind::TextureBuffer, Some(layout)) = (kind, layout) {
        properties.bytes = layouts.structs[layout].bytes;
    }
    Ok(Resource {
        name: record.at(2).bounded_name()?,
        space: word(3)?,
        lower: word(4)?,
        count: word(5)?,
        properties,
        has_atomics_64: tags.tagged_word(resource_tag::ATOMICS_64)?.is_some_and(|it| it != 0),
        layout,
        global: global(record.at(1)),
    })
}

/// The type of one resource, from that of the address of its range.
fn element_type(module: &Module, pointer: TypeId) -> TypeId {
    let mut ty = module.types.pointee(pointer).map_or(pointer, |(pointee, _)| pointee);
    for _ in 0..limits::BYTECODE_TYPE_DEPTH {
        let Type::Array { element, .. } = module.types[ty] else { break };
        ty = element;
    }
    ty
}

/// A texel is a scalar or vector; or, to older compilers, a small struct, array or matrix.
fn texel_lanes(module: &Module, resource: TypeId) -> u8 {
    fn count(module: &Module, ty: TypeId, depth: u32) -> u32 {
        match module.types[ty] {
            _ if depth == 0 => 1,
            Type::Vector { len, .. } => len,
            Type::Array { element, len } => count(module, element, depth - 1).saturating_mul(len),
            Type::Struct(_) => {
                let fields = module.types.fields(ty).iter().take(4);
                fields.map(|&field| count(module, field, depth - 1).min(4)).sum()
            }
            _ => 1,
        }
    }
    module.types.member(resource, 0).map_or(1, |texel| count(module, texel, 3).clamp(1, 4) as u8)
}

fn global(symbol: Node<'_>) -> Option<GlobalId> {
    let value = symbol.value()?;
    match symbol.module.as_constant(value) {
        Some(Constant::Cast { value, .. }) => value.as_global(),
        _ => value.as_global(),
    }
}
