//! A module's text, with the comments that DXC puts after calls of operations.

use std::fmt::Write;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, limits};
use ferrofx_bitcode::{Body, InstId, Module, Value};

use super::{Operation, Properties, ResourceClass, ResourceKind, operation_of};
use crate::Result;

/// By [`ComponentType`](super::ComponentType).
const COMPONENTS: [&str; 19] = [
    "Invalid", "I1", "I16", "U16", "I32", "U32", "I64", "U64", "F16", "F32", "F64", "SNormF16", "UNormF16", "SNormF32",
    "UNormF32", "SNormF64", "UNormF64", "PackedS8x32", "PackedU8x32",
];

/// By [`ResourceKind`].
const KINDS: [&str; 19] = [
    "invalid", "Texture1D", "Texture2D", "Texture2DMS", "Texture3D", "TextureCube", "Texture1DArray", "Texture2DArray",
    "Texture2DMSArray", "TextureCubeArray", "TypedBuffer", "ByteAddressBuffer", "StructuredBuffer", "CBuffer",
    "SamplerState", "TBuffer", "RTAccelerationStructure", "FeedbackTexture2D", "FeedbackTexture2DArray",
];

/// Appends DXC's listing of a module, from `target datalayout` on.
pub fn print_module(module: &Module, out: &mut String) -> Result<()> {
    if ferrofx_bitcode::print(module, &|body, id, out| comment(module, body, id, out), out) {
        return Ok(());
    }
    let message = format!("the listing is over the limit of {} bytes", limits::LISTING);
    Err(Diagnostic::error(Code::PastLimit, DiagnosticPlace::Whole, message))
}

fn comment(module: &Module, body: &Body, id: InstId, out: &mut String) {
    let Some((operation, arguments)) = operation_of(module, body, &body[id]) else { return };
    let info = operation.info();
    _ = write!(out, "  ; {}({})", info.name, info.class.info().parameter_names.join(","));
    if let (Operation::AnnotateHandle, &[_, constant]) = (operation, arguments)
        && let Some(properties) = properties(module, constant)
    {
        out.push_str("  resource: ");
        _ = describe(&properties, out);
    }
}

fn properties(module: &Module, constant: Value) -> Option<Properties> {
    let &[basic, detail] = module.constants.operands(constant.as_const()?) else { return None };
    Properties::from_words([module.as_int(basic)? as u32, module.as_int(detail)? as u32])
}

fn describe(properties: &Properties, out: &mut String) -> std::fmt::Result {
    let Properties { kind, lanes, bytes, .. } = *properties;
    let coherence = if properties.is_globally_coherent { "globallycoherent " } else { "" };
    let access = match properties.class {
        _ if properties.is_rasterizer_ordered => "ROV",
        ResourceClass::Uav if !kind.is_feedback() => "RW",
        _ => "",
    };
    let name = if properties.is_comparison { "SamplerComparisonState" } else { KINDS[kind as usize] };
    write!(out, "{coherence}{access}{name}")?;
    let component = COMPONENTS[properties.component as usize];
    match kind {
        _ if kind.is_typed() && lanes > 1 => write!(out, "<{lanes}x{component}>"),
        _ if kind.is_typed() => write!(out, "<{component}>"),
        _ if kind.is_feedback() => out.write_str(if properties.feedback == 0 { "<MinMip>" } else { "<MipRegionUsed>" }),
        ResourceKind::StructuredBuffer => {
            write!(out, "<stride={bytes}{}>", if properties.has_counter { ", counter" } else { "" })
        }
        _ => Ok(()),
    }
}
