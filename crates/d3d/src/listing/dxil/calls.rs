//! The comment after each call of an operation, which names it and its parameters.

use std::fmt::{self, Write};

use ferrofx_bitcode::{Body, Inst, Module};

use crate::Coded;
use crate::dxil::{Operation, Properties, ResourceClass, ResourceKind, operation_of};

pub(super) fn comment(out: &mut String, module: &Module, body: &Body, inst: &Inst) -> fmt::Result {
    let Some((operation, arguments)) = operation_of(module, body, inst) else { return Ok(()) };
    let info = operation.info();
    write!(out, "  ; {}({})", info.name, info.class.info().parameter_names.join(","))?;
    match (operation, arguments) {
        (Operation::AnnotateHandle, &[_, constant]) => Properties::from_constant(module, constant)
            .map_or(Ok(()), |properties| resource(out, &properties)),
        _ => Ok(()),
    }
}

fn resource(out: &mut String, properties: &Properties) -> fmt::Result {
    out.write_str("  resource: ")?;
    if properties.is_globally_coherent {
        out.write_str("globallycoherent ")?;
    }
    let kind = properties.kind;
    let access = match properties.class {
        ResourceClass::Uav if properties.is_rasterizer_ordered => "ROV",
        ResourceClass::Uav => "RW",
        _ => "",
    };
    match kind {
        ResourceKind::ConstantBuffer => out.write_str("CBuffer"),
        ResourceKind::TextureBuffer => out.write_str("TBuffer"),
        ResourceKind::Sampler if properties.is_comparison => {
            out.write_str("SamplerComparisonState")
        }
        ResourceKind::Sampler => out.write_str("SamplerState"),
        ResourceKind::AccelerationStructure => out.write_str("RTAccelerationStructure"),
        ResourceKind::RawBuffer => write!(out, "{access}ByteAddressBuffer"),
        ResourceKind::StructuredBuffer => {
            let counter = if properties.has_counter { ", counter" } else { "" };
            write!(out, "{access}StructuredBuffer<stride={}{counter}>", properties.bytes)
        }
        _ if kind.is_feedback() => {
            write!(
                out,
                "{kind:?}<{}>",
                if properties.feedback == 0 { "MinMip" } else { "MipRegionUsed" }
            )
        }
        _ => {
            let class = format!("{kind:?}").replace("Ms", "MS");
            let lanes =
                if properties.lanes > 1 { format!("{}x", properties.lanes) } else { String::new() };
            let component = properties.component.name().to_uppercase().replace("NORM_", "Norm");
            write!(out, "{access}{class}<{lanes}{component}>")
        }
    }
}
