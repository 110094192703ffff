//! The comments before a module in a listing, as DXC gives them.

use std::fmt::{self, Write};

use ferrofx_base::Version;

use super::super::interface::{FEATURE_NAMES, SPECIAL_REGISTERS, columns};
use crate::Coded;
use crate::chunk::{Features, Signature, signature};
use crate::dxil::{
    Dependence, Description, Element, Entry, Scalars, ShaderFlags, ShaderKind, StageState,
    ViewState, rows,
};
use crate::sm4::{Interpolation, Mask};

const MODEL_6_FEATURES: [(Features, &str); 19] = [
    (Features::RAW_AND_STRUCTURED_BUFFERS, "Raw and Structured buffers"),
    (Features::WAVES, "Wave level operations"),
    (Features::INT64, "64-Bit integer"),
    (Features::VIEW_ID, "View Instancing"),
    (Features::BARYCENTRICS, "Barycentrics"),
    (Features::NATIVE_LOW_PRECISION, "Use native low precision"),
    (Features::SHADING_RATE, "Shading Rate"),
    (Features::RAY_TRACING_1_1, "Raytracing tier 1.1 features"),
    (Features::SAMPLER_FEEDBACK, "Sampler feedback"),
    (Features::ATOMIC_64_ON_TYPED, "64-bit Atomics on Typed Resources"),
    (Features::ATOMIC_64_ON_GROUP_SHARED, "64-bit Atomics on Group Shared"),
    (Features::DERIVATIVES_IN_MESH, "Derivatives in mesh and amplification shaders"),
    (Features::RESOURCE_HEAP, "Resource descriptor heap indexing"),
    (Features::SAMPLER_HEAP, "Sampler descriptor heap indexing"),
    (Features::ATOMIC_64_ON_HEAP, "64-bit Atomics on Heap Resources"),
    (Features::ADVANCED_TEXTURE_OPERATIONS, "Advanced Texture Ops"),
    (Features::WRITABLE_MULTISAMPLED, "Writeable MSAA Textures"),
    (Features::COMPARE_GRADIENT_OR_BIAS, "SampleCmp with gradient or bias"),
    (Features::EXTENDED_COMMAND_INFO, "Extended command info"),
];

pub(super) fn features(out: &mut impl Write, features: Features) -> fmt::Result {
    if features.is_empty() {
        return Ok(());
    }
    out.write_str(";\n; Note: shader requires additional functionality:\n")?;
    for feature in features.iter() {
        if let Some((_, name)) =
            FEATURE_NAMES.iter().chain(&MODEL_6_FEATURES).find(|row| row.0 == feature)
        {
            writeln!(out, ";       {name}")?;
        }
    }
    out.write_str(";\n")
}

/// One of the container's signature parts.
pub(super) fn signature(
    out: &mut impl Write,
    title: &str,
    table: &Signature,
    is_input: bool,
) -> fmt::Result {
    writeln!(out, ";\n; {title} signature:\n;")?;
    out.write_str("; Name                 Index   Mask Register SysValue  Format   Used\n")?;
    out.write_str("; -------------------- ----- ------ -------- -------- ------- ------\n")?;
    if table.elements.is_empty() {
        return out.write_str("; no parameters\n");
    }
    let has_streams = table.elements.iter().any(|element| element.stream != 0);
    for element in &table.elements {
        let signature::Element { name, index, stream, system_value, .. } = element;
        let name = if has_streams { format!("m{stream}:{name}") } else { name.to_string() };
        let used = if is_input { element.usage } else { !element.usage };
        let (mask, register, used) = if element.register == signature::Element::NO_REGISTER {
            let special = SPECIAL_REGISTERS.iter().find(|row| row.0 == *system_value);
            let used = if used.is_empty() { "NO" } else { "YES" };
            ("N/A".into(), special.map_or("special", |row| row.1).into(), used.into())
        } else {
            (columns(element.mask), element.register.to_string(), columns(used))
        };
        let (value, format) = (system_value.name(), element.component_type.name());
        writeln!(
            out,
            "; {name:20} {index:5} {mask:>6} {register:>8}{value:>9} {format:>7} {used:>6}"
        )?;
    }
    out.write_str(";\n")
}

/// What `PSV0` says of the stage.
pub(super) fn pipeline_state(
    out: &mut impl Write,
    description: &Description,
    entry: &Entry,
    shared_bytes: u32,
) -> fmt::Result {
    writeln!(
        out,
        ";\n; Pipeline Runtime Information: \n;\n;PSVRuntimeInfo:\n; {:?} Shader",
        entry.kind
    )?;
    stage_settings(out, entry)?;
    if let Some([x, y, z]) = entry.thread_group.filter(|_| description.follows(Version(1, 6))) {
        writeln!(out, "; NumThreads=({x},{y},{z})")?;
        if description.follows(Version(1, 10)) {
            writeln!(out, "; NumBytesGroupSharedMemory: {shared_bytes}")?;
        }
    }
    match entry.wave_lanes() {
        [least, most] if least == most => writeln!(out, "; WaveSize={least}")?,
        [least, most] => writeln!(
            out,
            "; MinimumExpectedWaveLaneCount: {least}\n; MaximumExpectedWaveLaneCount: {most}"
        )?,
    }
    if !description.follows(Version(1, 1)) {
        return out.write_str(";\n");
    }
    writeln!(out, "; UsesViewID: {}", description.flags.contains(ShaderFlags::VIEW_ID))?;
    for (title, elements) in
        ["Input", "Output", "PatchConstOrPrim"].into_iter().zip(entry.signatures())
    {
        writeln!(out, "; Sig{title}Elements: {}", elements.len())?;
    }
    writeln!(out, "; SigInputVectors: {}", rows(&entry.inputs, 0))?;
    for stream in 0..4 {
        writeln!(out, "; SigOutputVectors[{stream}]: {}", rows(&entry.outputs, stream))?;
    }
    if description.follows(Version(1, 8)) {
        writeln!(out, "; EntryFunctionName: {}", entry.name)?;
    }
    out.write_str(";\n")
}

fn stage_settings(out: &mut impl Write, entry: &Entry) -> fmt::Result {
    const PRIMITIVES: [&str; 8] =
        ["invalid", "point", "line", "triangle", "invalid", "invalid", "lineadj", "triangleadj"];
    const TOPOLOGIES: [&str; 6] = ["invalid", "point", "invalid", "line", "invalid", "triangle"];
    match entry.state {
        StageState::Hull { input_points, output_points, domain, output, .. } => {
            writeln!(
                out,
                "; InputControlPointCount={input_points}\n; OutputControlPointCount={output_points}"
            )?;
            writeln!(out, "; Domain={}", domain.name().trim_start_matches("domain_"))?;
            writeln!(out, "; OutputPrimitive={}", output.name().trim_start_matches("output_"))?;
        }
        StageState::Domain { input_points, .. } => {
            writeln!(out, "; InputControlPointCount={input_points}")?
        }
        StageState::Geometry { input_primitive, streams, topology, .. } => {
            match PRIMITIVES.get(input_primitive as usize) {
                Some(name) => writeln!(out, "; InputPrimitive={name}")?,
                None => {
                    writeln!(out, "; InputPrimitive=patch{}", input_primitive - StageState::PATCH)?
                }
            }
            let topology = TOPOLOGIES.get(topology as usize).unwrap_or(&TOPOLOGIES[0]);
            writeln!(out, "; OutputTopology={topology}\n; OutputStreamMask={}", streams.max(1))?;
        }
        StageState::Mesh { topology, .. } => {
            writeln!(out, "; MeshOutputTopology={}", topology.name())?
        }
        StageState::None => {}
    }
    match entry.kind {
        ShaderKind::Vertex | ShaderKind::Domain | ShaderKind::Geometry => {
            writeln!(out, "; OutputPositionPresent={}", u8::from(entry.writes_position()))
        }
        ShaderKind::Pixel => {
            let [depth, samples] = [entry.writes_depth(), entry.is_per_sample()].map(u8::from);
            writeln!(out, "; DepthOutput={depth}\n; SampleFrequency={samples}")
        }
        _ => Ok(()),
    }
}

/// The module's own signatures, which have an entry for each element and not for each row.
pub(super) fn elements(out: &mut impl Write, entry: &Entry) -> fmt::Result {
    let titles = match entry.kind {
        ShaderKind::Mesh => ["Input", "Vertex Output", "Primitive Output"],
        _ => ["Input", "Output", "Patch Constant"],
    };
    for (title, elements) in
        titles.into_iter().zip(entry.signatures()).filter(|(_, it)| !it.is_empty())
    {
        writeln!(out, ";\n; {title} signature:\n;")?;
        out.write_str("; Name                 Index             InterpMode DynIdx\n")?;
        out.write_str("; -------------------- ----- ---------------------- ------\n")?;
        for Element { semantic, indices, interpolation, indexed, .. } in elements {
            let mode = match interpolation {
                Interpolation::Undefined => "",
                Interpolation::Constant => "nointerpolation",
                other => other.name().trim_start_matches("linear "),
            };
            let indexed = columns(Mask::from_bits_truncate(*indexed)).replace(' ', "");
            writeln!(out, "; {semantic:20} {:5} {mode:>22} {indexed:>6}", indices[0])?;
        }
    }
    Ok(())
}

pub(super) fn view_state(out: &mut impl Write, kind: ShaderKind, state: &ViewState) -> fmt::Result {
    let first = &state.streams[0];
    write!(out, ";\n; ViewId state:\n;\n; Number of inputs: {}, ", first.by_input.len())?;
    // The name of what depends, of what it depends on, and whether it may depend on the view.
    let mut tables = vec![("Outputs".to_owned(), "Inputs", true, first)];
    match (kind, &state.patch) {
        (ShaderKind::Geometry, _) => {
            writeln!(
                out,
                "outputs per stream: {}",
                braced(state.streams.iter().map(|it| it.outputs))
            )?;
            let streams = state.streams.iter().enumerate().filter(|(_, it)| it.outputs > 0);
            tables = streams
                .map(|(stream, it)| (format!("Outputs for Stream {stream}"), "Inputs", true, it))
                .collect();
        }
        (ShaderKind::Domain, Some(patch)) => {
            writeln!(out, "outputs: {}, patchconst: {}", first.outputs, patch.by_input.len())?;
            tables.push(("Outputs".into(), "PCInputs", false, patch));
        }
        (_, Some(patch)) => {
            let (count, name) = if kind == ShaderKind::Mesh {
                ("primitive outputs", "Primitive Outputs")
            } else {
                ("patchconst", "PCOutputs")
            };
            writeln!(out, "outputs: {}, {count}: {}", first.outputs, patch.outputs)?;
            tables.push((name.into(), "Inputs", true, patch));
        }
        (_, None) => writeln!(out, "outputs: {}", first.outputs)?,
    }
    for (outputs, _, _, table) in tables.iter().filter(|(_, _, has_view, _)| *has_view) {
        writeln!(out, "; {outputs} dependent on ViewId: {}", braced(members(table.on_view)))?;
    }
    for (outputs, inputs, _, table) in &tables {
        writeln!(out, "; {inputs} contributing to computation of {outputs}:")?;
        contributions(out, table)?;
    }
    out.write_str(";\n")
}

fn contributions(out: &mut impl Write, table: &Dependence) -> fmt::Result {
    for output in members(table.by_input.iter().fold(0, |all, set| all | set)) {
        let inputs = (0..).zip(&table.by_input).filter(|(_, set)| *set >> output & 1 != 0);
        writeln!(
            out,
            ";   output {output} depends on inputs: {}",
            braced(inputs.map(|(input, _)| input))
        )?;
    }
    Ok(())
}

fn members(set: Scalars) -> impl Iterator<Item = u32> {
    (0..Scalars::BITS).filter(move |scalar| set >> scalar & 1 != 0)
}

fn braced(numbers: impl Iterator<Item = u32>) -> String {
    format!("{{ {} }}", numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(", "))
}
