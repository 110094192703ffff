//! The structs of inputs, outputs and patch constants.
//!
//! HLSL cannot name a varying's register, so each struct is written such that a compiler packs it as before. DXIL keeps
//! the order of declaration. Earlier bytecode does not, and there `packing` finds a way.

use std::fmt::Write;

use ferrofx_base::{Features, Name, Stage};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::packing::keep_registers;
use crate::names::{Names, is_identifier, type_name};
use crate::stored::Stored;
use crate::{Result, inexpressible};

/// How the code reaches an element.
#[derive(Clone)]
pub(crate) struct Field {
    pub name: Name,
    /// Its place in the field, if that is an array.
    pub row: Option<u32>,
    pub scalar: Scalar,
    pub lanes: u8,
}

#[derive(Default)]
pub(crate) struct Signatures {
    pub fields: FxHashMap<Port, Field>,
    /// The type and the variable, by side and stream.
    pub structs: FxHashMap<(Side, u8), [Name; 2]>,
    pub definitions: Vec<String>,
}

/// One field, before it is written.
pub(super) struct Run<'a> {
    pub first: &'a Element,
    pub ports: Vec<Port>,
    pub is_array: bool,
    pub interpolation: Interpolation,
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Signatures {
    pub fn declare(shader: &Shader, stored: &Stored, names: &mut Names) -> Result<Signatures> {
        let mut signatures = Signatures::default();
        let streams = shader.interface.settings.streams;
        for side in Side::ALL {
            let has_streams = side == Side::Output && shader.profile.stage == Stage::Geometry;
            for stream in 0..if has_streams { 4 } else { 1 } {
                let runs = runs(shader, stored, side, stream);
                let is_needed = match has_streams {
                    true => streams[usize::from(stream)].is_some(),
                    false => side == Side::Input && shader.interface.settings.input_points > 0,
                };
                if is_needed || !runs.is_empty() {
                    let wanted = struct_names(shader.profile.stage, side);
                    let number = if stream == 0 { String::new() } else { stream.to_string() };
                    let [ty, variable] = wanted.map(|it| names.claim(&format!("{it}{number}")));
                    let fields = signatures.define(shader, stored, side, &runs)?;
                    signatures.definitions.push(format!("struct {ty}\n{{\n{fields}}};\n"));
                    signatures.structs.insert((side, stream), [ty, variable]);
                }
            }
        }
        Ok(signatures)
    }

    fn define(
        &mut self,
        shader: &Shader,
        stored: &Stored,
        side: Side,
        runs: &[Run<'_>],
    ) -> Result<String> {
        let (mut text, mut names) = (String::new(), Names::default());
        for run in runs {
            let element = run.first;
            let semantic =
                stored.element(side, element).map_or(&element.semantic, |it| &it.semantic);
            if !is_identifier(semantic) || semantic.ends_with(|it: char| it.is_ascii_digit()) {
                return Err(inexpressible(format_args!(
                    "the semantic `{}`",
                    semantic.escape_default()
                )));
            }
            let namesakes = runs.iter().filter(|it| it.first.semantic == element.semantic).count();
            let index = match element.semantic_index {
                0 if namesakes == 1 => String::new(),
                index => index.to_string(),
            };
            let name = names.claim(&format!("{}{index}", field_name(semantic)));
            let length =
                if run.is_array { format!("[{}]", run.ports.len()) } else { String::new() };
            let ty = type_name(run.scalar, run.lanes.into());
            let modifiers = modifiers(run, shader.profile.stage, side);
            let _ = writeln!(text, "    {modifiers}{ty} {name}{length} : {semantic}{index};");
            for (row, &port) in (0..).zip(&run.ports) {
                let (row, scalar, lanes) = (run.is_array.then_some(row), run.scalar, run.lanes);
                self.fields.insert(port, Field { name: name.clone(), row, scalar, lanes });
            }
        }
        Ok(text)
    }
}

fn struct_names(stage: Stage, side: Side) -> [&'static str; 2] {
    match (stage, side) {
        (Stage::Mesh, Side::Output) => ["Vertex", "mesh_vertices"],
        (Stage::Mesh, Side::Patch) => ["Primitive", "mesh_primitives"],
        (_, Side::Input) => ["Input", "input"],
        (_, Side::Output) => ["Output", "output"],
        (_, Side::Patch) => ["Patch", "patch"],
    }
}

/// `SV_IsFrontFace` gives `is_front_face`.
fn field_name(semantic: &str) -> String {
    let is_system = semantic.get(..3).is_some_and(|it| it.eq_ignore_ascii_case("SV_"));
    let (mut name, mut last) = (String::new(), '_');
    for letter in semantic[if is_system { 3 } else { 0 }..].chars() {
        if letter.is_ascii_uppercase() && last.is_ascii_lowercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
        last = letter;
    }
    name
}

fn modifiers(run: &Run<'_>, stage: Stage, side: Side) -> String {
    let Interpolation { mode, place } = run.interpolation;
    let is_position =
        (stage, side, run.first.system) == (Stage::Pixel, Side::Input, SystemValue::Position);
    let mode = match mode {
        InterpolationMode::Constant if run.scalar.is_float() => "nointerpolation ",
        InterpolationMode::NoPerspective
            if !is_position && run.first.system != SystemValue::Position =>
        {
            "noperspective "
        }
        _ => "",
    };
    let place = match place {
        SamplePlace::Centre => "",
        SamplePlace::Centroid => "centroid ",
        SamplePlace::Sample => "sample ",
    };
    [mode, place].concat()
}

pub(super) fn is_tess_factor(element: &Element) -> bool {
    matches!(element.system, SystemValue::EdgeTessFactor | SystemValue::InsideTessFactor)
}

/// The fields of one struct, in their order.
fn runs<'a>(shader: &'a Shader, stored: &Stored, side: Side, stream: u8) -> Vec<Run<'a>> {
    let (profile, stage) = (shader.profile, shader.profile.stage);
    let is_dxil = profile.has(Features::DXIL);
    let elements = (0..).zip(shader.interface.signature(side)).filter(|it| it.1.stream == stream);
    // A geometry shader takes it beside its vertices.
    let is_parameter = |it: &Element| {
        (stage, side, it.system) == (Stage::Geometry, Side::Input, SystemValue::PrimitiveId)
    };
    // Older compilers let a vertex shader list it, as its struct was also the pixel shader's.
    let is_refused = |it: &Element| side == Side::Output && it.system == SystemValue::SampleIndex;
    let mut elements =
        Vec::from_iter(elements.filter(|it| !is_parameter(it.1) && !is_refused(it.1)));
    if !is_dxil {
        elements.sort_by_key(|(_, it)| (it.register.unwrap_or(u32::MAX), it.first_lane));
    }
    let mut runs: Vec<Run<'a>> = Vec::new();
    for (index, element) in elements {
        let port = Port { side, index };
        let array = match is_dxil {
            true => runs.last_mut().filter(|run| {
                let rows = run.ports.len() as u32;
                rows < run.first.reach
                    && element.semantic_index == run.first.semantic_index.wrapping_add(rows)
            }),
            false => runs
                .iter_mut()
                .find(|run| is_tess_factor(element) && run.first.system == element.system),
        };
        if let Some(array) = array {
            array.ports.push(port);
            array.is_array = true;
            continue;
        }
        let scalar = match element.system {
            SystemValue::IsFrontFace | SystemValue::CullPrimitive => Scalar::Bool,
            _ => stored.element(side, element).map_or(element.scalar, |it| it.scalar),
        };
        let lanes = if profile.at_least(4, 0) {
            element.lanes
        } else {
            register_lanes(stage, stored, side, element)
        };
        let interpolation = element.interpolation;
        runs.push(Run {
            first: element,
            ports: vec![port],
            is_array: false,
            interpolation,
            scalar,
            lanes,
        });
    }
    let is_packed =
        !matches!((stage, side), (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output));
    if profile.at_least(4, 0) && !is_dxil && is_packed {
        keep_registers(&mut runs, (stage, side) == (Stage::Pixel, Side::Input));
    }
    runs
}

/// Direct3D 9's registers all have four lanes, of which a field has those that matter.
fn register_lanes(stage: Stage, stored: &Stored, side: Side, element: &Element) -> u8 {
    let row = element.register.and_then(|row| stored.output_lanes.get(row as usize));
    let lanes = match (element.system, side, row) {
        (SystemValue::None, Side::Output, _) if element.semantic == "FOG" => Mask::first(1),
        (SystemValue::None, Side::Output, Some(row)) => Mask(row.0 >> element.first_lane),
        (SystemValue::None, Side::Input, _)
            if stage == Stage::Pixel || !element.used.is_empty() =>
        {
            element.used
        }
        _ => Mask::ALL,
    };
    lanes.iter().last().map_or(1, |last| last as u8 + 1).min(element.lanes)
}
