//! Links a vertex shader to a pixel shader by semantic.

use std::collections::BTreeSet;

use ferrofx_base::{Code, Diagnostic, Features, Stage};
use ferrofx_ir::{Element, Interface, Op, ResourceId, Shader, SystemValue};

/// Checks that the vertex shader writes all that the pixel shader takes, and makes each the other's partner.
/// An error lies in the pixel shader's source.
pub fn link(vertex: &mut Shader, pixel: &mut Shader) -> Result<(), Diagnostic> {
    let (from, to) = (vertex.profile, pixel.profile);
    let refuse = |message| Err(Diagnostic::error(Code::BadOptions, pixel.interface.span, message));
    if (from.stage, to.stage) != (Stage::Vertex, Stage::Pixel) {
        return refuse(format!("a pair is a vertex and a pixel shader, not {from} and {to}"));
    }
    if from.has(Features::FIXED_SEMANTICS) != to.has(Features::FIXED_SEMANTICS) {
        return refuse(format!("{from} and {to} never run together"));
    }
    if !vertex.interface.outputs.iter().any(|it| it.system == SystemValue::Position) {
        return refuse(format!(
            "`{}` writes no position for its pixel shader",
            vertex.interface.name
        ));
    }
    for (input, output) in varyings(&vertex.interface, &pixel.interface) {
        check(input, output, &vertex.interface, from.has(Features::FIXED_SEMANTICS))?;
    }
    let alone = |shader: &Shader| Interface {
        partner: None,
        sampled: sampled(shader),
        ..shader.interface.clone()
    };
    let partners = [alone(pixel), alone(vertex)].map(|it| Some(Box::new(it)));
    [vertex.interface.partner, pixel.interface.partner] = partners;
    Ok(())
}

/// An instruction that names two resources has a texture and then its sampler.
fn sampled(shader: &Shader) -> Vec<[ResourceId; 2]> {
    let mut pairs = BTreeSet::new();
    for body in &shader.bodies {
        for value in body.insts.ids() {
            let operands = body.args(value).iter().filter_map(|it| Some(&body[it.get()?]));
            let mut handles = operands.filter(|it| it.op == Op::Handle).map(|it| it.resource());
            pairs.extend(handles.next().zip(handles.next()).map(<[_; 2]>::from));
        }
    }
    pairs.into_iter().collect()
}

/// From shader model 4 on, Direct3D also wants each semantic in the same register at both ends.
pub fn check_registers(vertex: &Shader, pixel: &Shader) -> Result<(), Diagnostic> {
    let place = |it: &Element| (it.register, it.first_lane);
    let misfit = varyings(&vertex.interface, &pixel.interface)
        .filter_map(|(input, output)| Some((input, output?)))
        .find(|&(input, output)| place(input) != place(output));
    let Some((input, output)) = misfit.filter(|_| !pixel.profile.has(Features::FIXED_SEMANTICS))
    else {
        return Ok(());
    };
    let [read, written] = [input, output].map(|it| {
        let lanes = &"xyzw"[it.first_lane.into()..][..it.lanes.into()];
        format!("{}.{lanes}", it.register.unwrap_or(0))
    });
    let (semantic, name) = (spelling(input), &vertex.interface.name);
    let message = format!(
        "Direct3D reads `{semantic}` from register {read}, and `{name}` writes it to {written}"
    );
    let help =
        "declare the inputs as the vertex shader's outputs are declared, `SV_Position` included";
    Err(Diagnostic::error(Code::StagesDoNotLink, input.span, message).with_help(help))
}

/// Each input that the rasterizer does not make by itself, with the output that feeds it.
fn varyings<'a>(
    vertex: &'a Interface,
    pixel: &'a Interface,
) -> impl Iterator<Item = (&'a Element, Option<&'a Element>)> {
    use SystemValue::*;
    pixel.inputs.iter().enumerate().filter_map(|(at, input)| {
        let output = Element::counterpart(&pixel.inputs, at, &vertex.outputs);
        let is_made = matches!(
            input.system,
            PixelPosition
                | Face
                | IsFrontFace
                | SampleIndex
                | PrimitiveId
                | Coverage
                | InnerCoverage
        );
        // These are 0 where no earlier stage writes them.
        let has_default = matches!(input.system, RenderTargetArrayIndex | ViewportArrayIndex);
        (!is_made && (output.is_some() || !has_default))
            .then(|| (input, output.map(|at| &vertex.outputs[at])))
    })
}

fn check(
    input: &Element,
    output: Option<&Element>,
    vertex: &Interface,
    has_whole_registers: bool,
) -> Result<(), Diagnostic> {
    let (semantic, name) = (spelling(input), &vertex.name);
    let error = |message: String| Diagnostic::error(Code::StagesDoNotLink, input.span, message);
    let Some(output) = output else {
        let written = Vec::from_iter(vertex.outputs.iter().map(spelling)).join(", ");
        return Err(error(format!("the vertex shader `{name}` has no output `{semantic}`"))
            .with_help(format!("its outputs are {written}")));
    };
    let class = |it: &Element| (it.scalar.is_float(), it.scalar.is_signed_integer());
    if has_whole_registers || class(input) == class(output) && input.lanes <= output.lanes {
        return Ok(());
    }
    let [read, written] = [input, output].map(|it| match it.lanes {
        1 => it.scalar.name().to_owned(),
        lanes => format!("{}{lanes}", it.scalar.name()),
    });
    Err(error(format!("`{semantic}` is read as `{read}`, and `{name}` writes it as `{written}`")))
}

fn spelling(element: &Element) -> String {
    match (element.system, element.semantic_index) {
        (system, 0) if system != SystemValue::None => element.semantic.to_string(),
        (_, index) => format!("{}{index}", element.semantic),
    }
}
