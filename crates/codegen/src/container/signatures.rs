//! The signatures, as their chunks list them.

use ferrofx_base::Stage;
use ferrofx_d3d::chunk::Signature;
use ferrofx_d3d::chunk::signature::{self, ComponentType, SystemValue as Stored};
use ferrofx_d3d::sm4::{Mask, Precision};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Domain, Element, Shader, Side, SystemValue};

pub(super) fn describe(shader: &Shader, side: Side) -> Signature {
    let settings = &shader.interface.settings;
    let elements = shader.interface.signature(side).iter();
    let mut elements: Vec<_> = elements.map(|element| record(element, settings.domain)).collect();
    elements.sort_by(|one, other| {
        let place =
            |it: &signature::Element| (it.stream, it.register, it.mask.bits().trailing_zeros());
        let name = |it: &signature::Element| it.name.to_ascii_lowercase();
        place(one).cmp(&place(other)).then_with(|| name(one).cmp(&name(other)))
    });
    elements.dedup_by(|later, earlier| {
        let key = |it: &signature::Element| (it.stream, it.register, it.index);
        let is_same = key(later) == key(earlier) && later.name == earlier.name;
        if is_same {
            earlier.mask |= later.mask;
            earlier.usage |= later.usage;
        }
        is_same
    });
    if side == Side::Output || side == Side::Patch && shader.profile.stage == Stage::Hull {
        for element in &mut elements {
            // FXC calls every lane of a register with clip planes written.
            let has_planes =
                settings.clip_planes > 0 && element.system_value == Stored::ClipDistance;
            element.usage = if has_planes { Mask::empty() } else { !element.usage };
        }
    }
    Signature { elements }
}

fn record(element: &Element, domain: Option<Domain>) -> signature::Element {
    let scalar = element.scalar;
    signature::Element {
        name: element.semantic.clone(),
        index: element.semantic_index,
        system_value: stored_system_value(element, domain),
        component_type: match scalar {
            _ if scalar.is_float() => ComponentType::Float,
            _ if scalar.is_signed_integer() => ComponentType::Int,
            _ => ComponentType::Uint,
        },
        register: element.register.unwrap_or(signature::Element::NO_REGISTER),
        mask: Mask::from_bits_truncate(element.mask().0),
        usage: Mask::from_bits_truncate(element.in_register(element.used).0),
        stream: element.stream.into(),
        precision: precision(scalar),
    }
}

pub(crate) fn precision(scalar: Scalar) -> Precision {
    match scalar {
        Scalar::Min16Float => Precision::Float16,
        Scalar::Min10Float => Precision::Float10,
        Scalar::Min16Int | Scalar::Min12Int => Precision::Int16,
        Scalar::Min16Uint => Precision::Uint16,
        Scalar::Float16 | Scalar::Int16 | Scalar::Uint16 | Scalar::Int64 | Scalar::Uint64 => {
            Precision::Full
        }
        Scalar::Bool
        | Scalar::Int
        | Scalar::Uint
        | Scalar::Half
        | Scalar::Float
        | Scalar::Double => Precision::Full,
    }
}

fn stored_system_value(element: &Element, domain: Option<Domain>) -> Stored {
    match (element.system, domain) {
        (SystemValue::Position, _) => Stored::Position,
        (SystemValue::ClipDistance, _) => Stored::ClipDistance,
        (SystemValue::CullDistance, _) => Stored::CullDistance,
        (SystemValue::RenderTargetArrayIndex, _) => Stored::RenderTargetArrayIndex,
        (SystemValue::ViewportArrayIndex, _) => Stored::ViewportArrayIndex,
        (SystemValue::VertexId, _) => Stored::VertexId,
        (SystemValue::PrimitiveId, _) => Stored::PrimitiveId,
        (SystemValue::InstanceId, _) => Stored::InstanceId,
        (SystemValue::IsFrontFace, _) => Stored::IsFrontFace,
        (SystemValue::SampleIndex, _) => Stored::SampleIndex,
        (SystemValue::EdgeTessFactor, Some(Domain::Quad)) => Stored::QuadEdge,
        (SystemValue::EdgeTessFactor, Some(Domain::Triangle)) => Stored::TriEdge,
        (SystemValue::EdgeTessFactor, _) if element.semantic_index == 0 => Stored::LineDensity,
        (SystemValue::EdgeTessFactor, _) => Stored::LineDetail,
        (SystemValue::InsideTessFactor, Some(Domain::Quad)) => Stored::QuadInside,
        (SystemValue::InsideTessFactor, _) => Stored::TriInside,
        // Readers tell the pixel shader's outputs by name.
        _ => Stored::None,
    }
}
