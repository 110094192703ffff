//! The signature parts, which have one record for each row of an element.

use ferrofx_base::Version;

use super::{ComponentType, Description, Element, Entry, SemanticKind, ShaderKind};
use crate::Tag;
use crate::bytes::Writer;
use crate::chunk::Signature;
use crate::chunk::signature::{self, SystemValue};
use crate::sm4::{Domain, Mask, Precision};

const SYSTEM_VALUES: [(SemanticKind, SystemValue); 20] = [
    (SemanticKind::Position, SystemValue::Position),
    (SemanticKind::Target, SystemValue::Target),
    (SemanticKind::VertexId, SystemValue::VertexId),
    (SemanticKind::InstanceId, SystemValue::InstanceId),
    (SemanticKind::RenderTargetArrayIndex, SystemValue::RenderTargetArrayIndex),
    (SemanticKind::ViewportArrayIndex, SystemValue::ViewportArrayIndex),
    (SemanticKind::ClipDistance, SystemValue::ClipDistance),
    (SemanticKind::CullDistance, SystemValue::CullDistance),
    (SemanticKind::PrimitiveId, SystemValue::PrimitiveId),
    (SemanticKind::SampleIndex, SystemValue::SampleIndex),
    (SemanticKind::IsFrontFace, SystemValue::IsFrontFace),
    (SemanticKind::Coverage, SystemValue::Coverage),
    (SemanticKind::InnerCoverage, SystemValue::InnerCoverage),
    (SemanticKind::Depth, SystemValue::Depth),
    (SemanticKind::DepthLessEqual, SystemValue::DepthLessEqual),
    (SemanticKind::DepthGreaterEqual, SystemValue::DepthGreaterEqual),
    (SemanticKind::StencilRef, SystemValue::StencilRef),
    (SemanticKind::Barycentrics, SystemValue::Barycentrics),
    (SemanticKind::ShadingRate, SystemValue::ShadingRate),
    (SemanticKind::CullPrimitive, SystemValue::CullPrimitive),
];

impl Element {
    /// The `D3D_NAME` of one of its rows.
    pub fn system_value(&self, domain: Option<Domain>, semantic_index: u32) -> SystemValue {
        use SemanticKind::{Arbitrary, InsideTessFactor, TessFactor};
        match (self.kind, domain) {
            (Arbitrary, _) => SystemValue::None,
            (TessFactor, Some(Domain::Quad)) => SystemValue::QuadEdge,
            (TessFactor, Some(Domain::Triangle)) => SystemValue::TriEdge,
            (TessFactor, Some(Domain::Isoline)) if semantic_index == 0 => SystemValue::LineDensity,
            (TessFactor, Some(Domain::Isoline)) => SystemValue::LineDetail,
            (InsideTessFactor, Some(Domain::Quad)) => SystemValue::QuadInside,
            (InsideTessFactor, Some(Domain::Triangle)) => SystemValue::TriInside,
            (kind, _) => SYSTEM_VALUES
                .iter()
                .find(|row| row.0 == kind)
                .map_or(SystemValue::None, |row| row.1),
        }
    }
}

impl Description {
    /// The type of an element as `ISG1` and `PSV0` have it.
    pub(super) fn register_type(&self, component: ComponentType) -> signature::ComponentType {
        use signature::ComponentType::*;
        let [float, int, uint] = match component.bits() {
            1 if !self.follows(Version(1, 5)) => return Unknown,
            16 => [Float16, Int16, Uint16],
            64 => [Double, Int64, Uint64],
            _ => [Float, Int, Uint],
        };
        match component {
            ComponentType::Invalid => Unknown,
            _ if (ComponentType::SnormF16..=ComponentType::UnormF64).contains(&component) => {
                Unknown
            }
            _ if component.is_float() => float,
            _ if component.is_signed_integer() => int,
            _ => uint,
        }
    }

    /// One signature, row by row in the order of its elements. `tag` is `ISG1`, `OSG1` or `PSG1`.
    pub fn signature(&self, entry: &Entry, tag: Tag) -> Signature {
        let (elements, is_read) = entry.signature(tag);
        let mut rows = Vec::with_capacity(elements.len());
        for element in elements {
            let used = match self.follows(Version(1, 5)) {
                true => element.in_row(element.used),
                false if is_read => 0,
                false => element.mask(),
            };
            let precision = match element.component {
                _ if self.has_16_bit_types() => Precision::Full,
                ComponentType::F16 => Precision::Float16,
                ComponentType::I16 => Precision::Int16,
                ComponentType::U16 => Precision::Uint16,
                _ => Precision::Full,
            };
            rows.extend((0..).zip(&element.indices).map(|(row, &index)| signature::Element {
                name: element.semantic.clone(),
                index,
                system_value: element.system_value(entry.state.domain(), index),
                component_type: self.register_type(element.component),
                register:
                    element.start.map_or(signature::Element::NO_REGISTER, |start| start.0 + row),
                mask: Mask::from_bits_truncate(element.mask()),
                usage: Mask::from_bits_truncate(if is_read { used } else { !used }),
                stream: element.stream.into(),
                precision,
            }));
        }
        Signature { elements: rows }
    }

    /// Appends the data of a signature part. Its records are in order of register, and its names in order of element.
    pub fn write_signature(&self, entry: &Entry, tag: Tag, out: &mut Vec<u8>) {
        const RECORD_BYTES: u32 = 32;
        const HEADER_BYTES: u32 = 8;
        let (elements, is_read) = entry.signature(tag);
        let rows = self.signature(entry, tag).elements;
        let (names_at, is_compact) =
            (HEADER_BYTES + rows.len() as u32 * RECORD_BYTES, self.follows(Version(1, 7)));
        let (mut names, mut offsets) = (Vec::new(), Vec::<u32>::with_capacity(elements.len()));
        for (id, element) in elements.iter().enumerate() {
            let may_share = is_compact || element.kind != SemanticKind::Arbitrary;
            let earlier =
                elements[..id].iter().position(|it| may_share && it.semantic == element.semantic);
            offsets.push(earlier.map_or(names_at + names.len() as u32, |earlier| offsets[earlier]));
            if earlier.is_none() {
                names.extend(element.semantic.bytes().chain([0]));
            }
        }
        names.resize(if is_compact { names.len().next_multiple_of(4) } else { names.len() }, 0);
        let offsets = elements
            .iter()
            .zip(offsets)
            .flat_map(|(element, offset)| element.indices.iter().map(move |_| offset));
        let mut records: Vec<_> = rows.iter().zip(offsets).collect();
        records.sort_by_key(|&(row, name)| (row.stream, row.register, name));
        let mut writer = Writer::new(out);
        writer.words(&[rows.len() as u32, HEADER_BYTES]);
        for (row, name) in records {
            let usage = if is_read || self.follows(Version(1, 5)) {
                row.usage.bits()
            } else {
                !row.mask.bits()
            };
            writer.words(&[
                row.stream,
                name,
                row.index,
                row.system_value as u32,
                row.component_type as u32,
                row.register,
                u32::from_le_bytes([row.mask.bits(), usage, 0, 0]),
                row.precision as u32,
            ]);
        }
        writer.bytes(&names);
    }
}

impl Entry {
    /// The elements for a part, and whether the shader reads them.
    fn signature(&self, tag: Tag) -> (&[Element], bool) {
        match tag {
            Tag::ISG1 => (&self.inputs, true),
            Tag::OSG1 => (&self.outputs, false),
            _ => (&self.patch_constants, self.kind == ShaderKind::Domain),
        }
    }
}
