//! The signature parts, which have one record for each row of an element.

use ferrofx_base::Version;

use super::{ComponentType, Description, Element, Entry, SemanticKind, ShaderKind};
use crate::Tag;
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
            _ if (ComponentType::SnormF16..=ComponentType::UnormF64).contains(&component) => Unknown,
            _ if component.is_float() => float,
            _ if component.is_signed_integer() => int,
            _ => uint,
        }
    }

    /// One signature, row by row in the order of its elements. `tag` is `ISG1`, `OSG1` or `PSG1`.
    pub fn signature(&self, entry: &Entry, tag: Tag) -> Signature {
        let (elements, is_read) = match tag {
            Tag::ISG1 => (&entry.inputs, true),
            Tag::OSG1 => (&entry.outputs, false),
            _ => (&entry.patch_constants, entry.kind == ShaderKind::Domain),
        };
        let mut rows = Vec::with_capacity(elements.len());
        for element in elements {
            let used = match self.follows(Version(1, 5)) {
                true => element.in_row(element.used),
                false if is_read => 0,
                false => 0xf,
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
        const RECORD: usize = 32;
        const HEADER: usize = 8;
        let (start, signature) = (out.len(), self.signature(entry, tag));
        signature.write_unpadded(tag, out);
        let (records, _) =
            out[start + HEADER..][..signature.elements.len() * RECORD].as_chunks_mut::<RECORD>();
        records.sort_by_key(|record| {
            let word = |index: usize| u32::from_le_bytes(record.as_chunks().0[index]);
            let (stream, name, register) = (word(0), word(1), word(5));
            (stream, register, name)
        });
        if self.follows(Version(1, 7)) {
            out.resize(start + (out.len() - start).next_multiple_of(4), 0);
        }
    }
}
