//! The comments on what a shader needs, reads and writes.

use std::fmt::{self, Write};

use ferrofx_base::Stage;

use super::Text;
use crate::chunk::signature::{Element, SystemValue};
use crate::chunk::{Counter, Features, Signature, Statistics};
use crate::sm4::{GlobalFlags, Lane, Mask, Precision, Statement};
use crate::{Coded, CompiledShader};

/// No flag of the chunk, but of the code. FXC lists it among them.
const EARLY_DEPTH_STENCIL: Features = Features::from_bits_retain(1 << 63);

pub(crate) const FEATURE_NAMES: [(Features, &str); 14] = [
    (Features::DOUBLES, "Double-precision floating point"),
    (EARLY_DEPTH_STENCIL, "Early depth-stencil"),
    (Features::UAVS_AT_EVERY_STAGE, "UAVs at every shader stage"),
    (Features::UAV_SLOTS_64, "64 UAV slots"),
    (Features::MINIMUM_PRECISION, "Minimum-precision data types"),
    (Features::DOUBLE_EXTENSIONS, "Double-precision extensions for 11.1"),
    (Features::SHADER_EXTENSIONS, "Shader extensions for 11.1"),
    (Features::LEVEL_9_COMPARISON_FILTERING, "Comparison filtering for feature level 9"),
    (Features::TILED_RESOURCES, "Tiled resources"),
    (Features::STENCIL_REF, "PS Output Stencil Ref"),
    (Features::INNER_COVERAGE, "PS Inner Coverage"),
    (Features::TYPED_UAV_LOAD_FORMATS, "Typed UAV Load Additional Formats"),
    (Features::RASTERIZER_ORDERED_VIEWS, "Raster Ordered UAVs"),
    (
        Features::ARRAY_INDEX_FROM_ANY_STAGE,
        "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer",
    ),
];

pub(crate) const SIGNATURE_TITLES: [&str; 3] = ["Patch Constant", "Input", "Output"];

/// What stands in the register column for a system value that has no numbered register.
pub(super) const SPECIAL_REGISTERS: [(SystemValue, &str); 7] = [
    (SystemValue::PrimitiveId, "primID"),
    (SystemValue::Depth, "oDepth"),
    (SystemValue::DepthGreaterEqual, "oDepthGE"),
    (SystemValue::DepthLessEqual, "oDepthLE"),
    (SystemValue::Coverage, "oMask"),
    (SystemValue::StencilRef, "   oStencilRef"),
    (SystemValue::InnerCoverage, "special"),
];

pub(super) fn notes(out: &mut Text, shader: &CompiledShader) -> fmt::Result {
    let needs_debug_layer = |statement: &Statement| match statement {
        Statement::Instruction(instruction) => instruction.opcode == crate::sm4::Opcode::Abort,
        other => matches!(other, Statement::Message(_)),
    };
    let early = shader.program.global_flags().contains(GlobalFlags::EARLY_DEPTH_STENCIL);
    let mut features = shader.features - Features::RAW_AND_STRUCTURED_BUFFERS;
    features.set(EARLY_DEPTH_STENCIL, early);
    if shader.program.statements().iter().any(needs_debug_layer) {
        out.write_str(
            "// Note: SHADER WILL ONLY WORK WITH THE DEBUG SDK LAYER ENABLED.\n//\n//\n",
        )?;
    }
    if features.is_empty() {
        return Ok(());
    }
    out.write_str("// Note: shader requires additional functionality:\n")?;
    for (_, name) in FEATURE_NAMES.iter().filter(|(flag, _)| features.contains(*flag)) {
        writeln!(out, "//       {name}")?;
    }
    out.write_str("//\n//\n")
}

pub(super) fn signatures(out: &mut Text, shader: &CompiledShader) -> fmt::Result {
    let is_hull = shader.program.stage == Stage::Hull;
    let tables =
        [(&shader.patch_constants, is_hull), (&shader.inputs, false), (&shader.outputs, true)];
    for (title, (table, written)) in SIGNATURE_TITLES.into_iter().zip(tables) {
        if let Some(table) = table {
            signature(out, title, table, written)?;
        }
    }
    Ok(())
}

fn signature(out: &mut Text, title: &str, table: &Signature, written: bool) -> fmt::Result {
    writeln!(out, "//\n// {title} signature:\n//")?;
    out.write_str("// Name                 Index   Mask Register SysValue  Format   Used\n")?;
    out.write_str("// -------------------- ----- ------ -------- -------- ------- ------\n")?;
    if table.elements.is_empty() {
        return writeln!(out, "// no {title}");
    }
    let has_streams = table.elements.iter().any(|element| element.stream != 0);
    for element in &table.elements {
        let Element { name, index, stream, .. } = element;
        let name = if has_streams { format!("m{stream}:{name}") } else { name.to_string() };
        let value = element.system_value_by_name();
        let used = if written { !element.usage } else { element.usage };
        let (mask, register, used) = if element.register == Element::NO_REGISTER {
            let special = SPECIAL_REGISTERS.iter().find(|row| row.0 == value);
            let used = if used.is_empty() { "NO" } else { "YES" };
            ("N/A".into(), special.map_or("special", |row| row.1).into(), used.into())
        } else {
            (columns(element.mask), element.register.to_string(), columns(used))
        };
        let format = match element.precision {
            Precision::Full => element.component_type.name(),
            precision => precision.name(),
        };
        let value = value.name();
        writeln!(
            out,
            "// {name:20} {index:5} {mask:>6} {register:>8} {value:>8} {format:>7} {used:>6}"
        )?;
    }
    out.write_str("//\n")
}

/// Each lane's letter in its own column.
pub(super) fn columns(mask: Mask) -> String {
    Lane::ALL.iter().map(|&lane| if mask.has(lane) { lane.name() } else { " " }).collect()
}

pub(super) fn stage_settings(out: &mut Text, stage: Stage, stats: &Statistics) -> fmt::Result {
    let name = |counter, names: &[&'static str]| {
        let position = (stats[counter] as usize).wrapping_sub(1);
        names.get(position).copied().unwrap_or("Undefined")
    };
    if stage == Stage::Pixel && stats[Counter::SampleFrequency] != 0 {
        out.write_str("// Pixel Shader runs at sample frequency\n//\n")?;
    }
    if matches!(stage, Stage::Hull | Stage::Domain) {
        let domain = name(Counter::Domain, &["Isoline", "Triangle", "Quadrilateral"]);
        out.write_str("// Tessellation Domain   # of control points\n")?;
        out.write_str("// -------------------- --------------------\n")?;
        writeln!(out, "// {domain:20} {:20}\n//", stats[Counter::ControlPoints])?;
    }
    if stage == Stage::Hull {
        let outputs = ["Point", "Line", "Clockwise Triangles", "Counter-Clockwise Triangles"];
        let spacings = ["Integer", "Integer Power of 2", "Odd Fractional", "Even Fractional"];
        let output = name(Counter::TessellatorOutput, &outputs);
        out.write_str("// Tessellation Output Primitive  Partitioning Type \n")?;
        out.write_str("// ------------------------------ ------------------\n")?;
        writeln!(out, "// {output:30} {:18}\n//", name(Counter::Partitioning, &spacings))?;
    }
    Ok(())
}
