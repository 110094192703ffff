//! The rules for inputs and outputs that hold only for the lanes in use.

use ferrofx_base::{Code, Diagnostic, Features, Stage};
use ferrofx_ir::{BodyKind, Element, Interface, SamplePlace, Shader, SystemValue};

/// In all the control points that a hull shader gives out.
const POINT_SCALARS: u32 = 3968;

pub(super) fn check(shader: &Shader) -> Result<(), Diagnostic> {
    let interface = &shader.interface;
    match shader.profile.stage {
        Stage::Pixel => {
            check_conservative_depth(interface)?;
            check_lane_order(&interface.inputs)
        }
        Stage::Hull if shader.bodies[0].kind == BodyKind::ControlPoints => check_points(interface),
        Stage::Vertex | Stage::Domain => check_lane_order(&interface.outputs),
        Stage::Geometry if shader.profile.has(Features::STREAMS) => {
            check_lane_order(&interface.outputs)
        }
        _ => Ok(()),
    }
}

/// In a register, system values follow the others. Only a forwarded `SV_InstanceID` is ever packed after one.
fn check_lane_order(elements: &[Element]) -> Result<(), Diagnostic> {
    let used = elements.iter().filter(|element| !element.used.is_empty());
    for plain in used.clone().filter(|it| it.system == SystemValue::None && it.first_lane > 0) {
        let is_before = |it: &&Element| {
            (it.register, it.stream) == (plain.register, plain.stream)
                && it.system != SystemValue::None
                && it.first_lane < plain.first_lane
        };
        if let Some(system) = used.clone().find(is_before) {
            let (name, other) = (&plain.name, &system.name);
            let message = format!("`{name}` is packed after the system value `{other}`");
            let help = format!("declare `{name}` before the system values");
            return Err(
                Diagnostic::error(Code::InvalidBytecode, plain.span, message).with_help(help)
            );
        }
    }
    Ok(())
}

fn check_points(interface: &Interface) -> Result<(), Diagnostic> {
    let scalars: u32 = interface.outputs.iter().map(|output| output.used.count() as u32).sum();
    let points = interface.settings.output_points;
    if scalars * points <= POINT_SCALARS {
        return Ok(());
    }
    let message = format!(
        "{points} control points of {scalars} scalars are past the limit of {POINT_SCALARS} scalars"
    );
    Err(Diagnostic::error(Code::InvalidBytecode, interface.span, message))
}

/// Early depth tests go by the samples, so the position must be taken at one.
fn check_conservative_depth(interface: &Interface) -> Result<(), Diagnostic> {
    let is_conservative = |it: &Element| {
        matches!(it.system, SystemValue::DepthGreaterEqual | SystemValue::DepthLessEqual)
    };
    let used = interface.inputs.iter().filter(|input| !input.used.is_empty());
    let is_per_sample = |it: &Element| {
        it.system == SystemValue::SampleIndex || it.interpolation.place == SamplePlace::Sample
    };
    let at_centre = |it: &&Element| {
        it.system == SystemValue::Position && it.interpolation.place == SamplePlace::Centre
    };
    match used.clone().find(at_centre) {
        Some(position)
            if interface.outputs.iter().any(is_conservative)
                && !used.into_iter().any(is_per_sample) =>
        {
            let message = "a shader with a conservative depth output cannot read the position at the pixel's centre";
            Err(Diagnostic::error(Code::InvalidBytecode, position.span, message)
                .with_help("mark it `centroid` or `sample`"))
        }
        _ => Ok(()),
    }
}
