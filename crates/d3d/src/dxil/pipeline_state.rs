//! `PSV0`: what Direct3D 12's runtime needs to check a pipeline without reading bitcode.
//!
//! It repeats the metadata: the stage's settings, the bindings, the signatures and the view-ID tables, in that order. Each
//! kind of record has grown with the validator's releases, and is stored after its size.

use ferrofx_base::Version;

use super::view_state::push_set;
use super::{
    Dependence, Description, Element, Entry, Resource, ResourceClass, ResourceKind, SemanticKind,
    ShaderFlags, ShaderKind, StageState,
};
use crate::bytes::{Writer, halves};

/// The words of the stage's record, from each release on.
const INFO_WORDS: [(Version, usize); 5] = [
    (Version(1, 10), 14),
    (Version(1, 8), 13),
    (Version(1, 6), 12),
    (Version(1, 1), 9),
    (Version(1, 0), 6),
];
const ELEMENT_BYTES: u32 = 16;
const IS_PLACED: u8 = 0x40;

/// The rows that one stream of a signature spans.
pub(crate) fn rows(signature: &[Element], stream: u8) -> u32 {
    Element::scalars(signature, stream).div_ceil(4)
}

impl Entry {
    pub(crate) fn writes_position(&self) -> bool {
        self.outputs.iter().any(|output| output.kind == SemanticKind::Position)
    }

    pub(crate) fn writes_depth(&self) -> bool {
        let depths = SemanticKind::Depth..=SemanticKind::DepthGreaterEqual;
        self.outputs.iter().any(|output| depths.contains(&output.kind))
    }

    /// The least and the most lanes that a wave may have.
    pub(crate) fn wave_lanes(&self) -> [u32; 2] {
        self.wave_size.map_or([0, u32::MAX], |size| [size.min, size.max.max(size.min)])
    }
}

impl Description {
    /// Appends the part's data. `shared_bytes` is the size of the module's group-shared memory.
    pub fn write_pipeline_state(&self, entry: &Entry, shared_bytes: u32, out: &mut Vec<u8>) {
        let mut tables = Tables { names: vec![0], indices: Vec::new(), elements: Vec::new() };
        for element in entry.signatures().into_iter().flatten() {
            tables.add(element, self.register_type(element.component) as u8);
        }
        let name = if self.follows(Version(1, 8)) { tables.name(&entry.name) } else { 0 };
        let words = INFO_WORDS.iter().find(|row| self.follows(row.0)).map_or(6, |row| row.1);
        let mut writer = Writer::new(out);
        writer.words(&[words as u32 * 4]);
        writer.words(&self.info(entry, name, shared_bytes)[..words]);
        let (count, words) =
            (self.bindings().count(), if self.follows(Version(1, 6)) { 6 } else { 4 });
        writer.words(&[count as u32, words as u32 * 4][..if count == 0 { 1 } else { 2 }]);
        for (_, resource) in self.bindings() {
            writer.words(&binding(resource)[..words]);
        }
        if !self.follows(Version(1, 1)) {
            return;
        }
        tables.names.resize(tables.names.len().next_multiple_of(4), 0);
        writer.words(&[tables.names.len() as u32]);
        writer.bytes(&tables.names);
        writer.words(&[tables.indices.len() as u32]);
        writer.words(&tables.indices);
        if !tables.elements.is_empty() {
            writer.words(&[ELEMENT_BYTES]);
            writer.words(&tables.elements);
        }
        writer.words(&self.dependence_tables(entry));
    }

    fn info(&self, entry: &Entry, name: u32, shared_bytes: u32) -> [u32; 14] {
        let (position, payload) =
            (entry.writes_position().into(), entry.payload_bytes.unwrap_or(0));
        let patch_rows = rows(&entry.patch_constants, 0) as u16;
        let ([a, b, c, d], extra) = match (entry.state, entry.kind) {
            (StageState::Hull { input_points, output_points, domain, output, .. }, _) => {
                ([input_points, output_points, domain as u32, output as u32], patch_rows)
            }
            (StageState::Domain { domain, input_points }, _) => {
                ([input_points, position, domain as u32, 0], patch_rows)
            }
            (StageState::Geometry { input_primitive, max_vertices, streams, topology, .. }, _) => {
                ([input_primitive, topology, streams.max(1), position], max_vertices as u16)
            }
            (StageState::Mesh { max_vertices, max_primitives, topology }, _) => {
                let most = halves(max_vertices as u16, max_primitives as u16);
                (
                    [shared_bytes, 0, payload, most],
                    u16::from_le_bytes([patch_rows as u8, topology as u8]),
                )
            }
            (StageState::None, ShaderKind::Vertex) => ([position, 0, 0, 0], 0),
            (StageState::None, ShaderKind::Pixel) => {
                let switches = [entry.writes_depth().into(), entry.is_per_sample().into(), 0, 0];
                ([u32::from_le_bytes(switches), 0, 0, 0], 0)
            }
            (StageState::None, _) => ([payload, 0, 0, 0], 0),
        };
        let stage = u16::from_le_bytes([
            entry.kind as u8,
            self.flags.contains(ShaderFlags::VIEW_ID).into(),
        ]);
        let [inputs, outputs, patch_constants] = entry.signatures().map(|list| list.len() as u8);
        let counts =
            u32::from_le_bytes([inputs, outputs, patch_constants, rows(&entry.inputs, 0) as u8]);
        let output_rows =
            u32::from_le_bytes([0, 1, 2, 3].map(|stream| rows(&entry.outputs, stream) as u8));
        let ([least, most], [x, y, z]) =
            (entry.wave_lanes(), entry.thread_group.unwrap_or_default());
        [
            a,
            b,
            c,
            d,
            least,
            most,
            halves(stage, extra),
            counts,
            output_rows,
            x,
            y,
            z,
            name,
            shared_bytes,
        ]
    }

    /// As the metadata has them, but with the masks for the view first, and in whole rows.
    fn dependence_tables(&self, entry: &Entry) -> Vec<u32> {
        let (state, empty) = (self.view_state.as_ref(), Dependence::default());
        let (inputs, third) = (rows(&entry.inputs, 0), rows(&entry.patch_constants, 0));
        let streams = (0..4).map(|stream| {
            let table = state.and_then(|it| it.streams.get(usize::from(stream)));
            (table.unwrap_or(&empty), inputs, rows(&entry.outputs, stream), true)
        });
        let patch = state.and_then(|it| it.patch.as_ref()).unwrap_or(&empty);
        let tables = streams.chain([match entry.kind {
            ShaderKind::Domain => (patch, third, rows(&entry.outputs, 0), false),
            _ => (patch, inputs, third, true),
        }]);
        let mut words = Vec::new();
        if self.flags.contains(ShaderFlags::VIEW_ID) {
            for (table, _, outputs, _) in tables.clone().filter(|&(.., has_view)| has_view) {
                push_set(&mut words, table.on_view, outputs * 4);
            }
        }
        for (table, inputs, outputs, _) in tables.filter(|&(_, _, outputs, _)| outputs > 0) {
            for input in 0..inputs as usize * 4 {
                push_set(&mut words, table.by_input.get(input).copied().unwrap_or(0), outputs * 4);
            }
        }
        words
    }
}

fn binding(resource: &Resource) -> [u32; 6] {
    use {
        ResourceClass::*,
        ResourceKind::{AccelerationStructure, RawBuffer, StructuredBuffer},
    };
    let properties = &resource.properties;
    // `PSVResourceType`.
    let ty = match (properties.class, properties.kind) {
        (Sampler, _) => 1,
        (ConstantBuffer, _) => 2,
        (Srv, RawBuffer | AccelerationStructure) => 4,
        (Srv, StructuredBuffer) => 5,
        (Srv, _) => 3,
        (Uav, RawBuffer) => 7,
        (Uav, StructuredBuffer) => 8 + u32::from(properties.has_counter),
        (Uav, _) => 6,
    };
    [
        ty,
        resource.space,
        resource.lower,
        resource.upper(),
        properties.kind as u32,
        resource.has_atomics_64.into(),
    ]
}

/// The signatures' records, and the names and semantic indices that they point to.
struct Tables {
    names: Vec<u8>,
    indices: Vec<u32>,
    elements: Vec<u32>,
}

impl Tables {
    fn name(&mut self, name: &str) -> u32 {
        let offset = self.names.len() as u32;
        self.names.extend(name.bytes().chain([0]));
        offset
    }

    fn add(&mut self, element: &Element, register_type: u8) {
        let name =
            if element.kind == SemanticKind::Arbitrary { self.name(&element.semantic) } else { 0 };
        let known =
            self.indices.windows(element.indices.len()).position(|run| *run == *element.indices);
        let indices = known.unwrap_or_else(|| {
            self.indices.extend_from_slice(&element.indices);
            self.indices.len() - element.indices.len()
        });
        let (row, place) =
            element.start.map_or((0, 0), |(row, column)| (row as u8, column << 4 | IS_PLACED));
        self.elements.extend([
            name,
            indices as u32,
            u32::from_le_bytes([
                element.rows() as u8,
                row,
                element.columns | place,
                element.kind as u8,
            ]),
            u32::from_le_bytes([
                register_type,
                element.interpolation as u8,
                element.indexed | element.stream << 4,
                0,
            ]),
        ]);
    }
}
