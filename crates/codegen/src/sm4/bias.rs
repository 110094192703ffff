//! A constant bias that a sampler cannot take. As FXC does, this clamps it and warns.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Stage};
use ferrofx_ir::{Body, Op, Sampling, Shader, Value, eval};

/// What takes the place of an instruction's bias, if it has such a one.
pub(super) fn clamped(body: &Body, value: Value) -> Option<f32> {
    if body[value].op != Op::SampleBias {
        return None;
    }
    let bits = body.constant(Sampling::from_args(body.args(value)).level, 0)?;
    let bias = f32::from_bits(bits as u32);
    Some(eval::clamped_bias(bias)).filter(|&clamped| clamped != bias && !bias.is_nan())
}

/// For the first. FXC says nothing of a sample that is dead, nor of a constant that `/Od` leaves unfolded.
pub(crate) fn warning(shader: &Shader) -> Option<Diagnostic> {
    let is_checked = shader.profile.stage == Stage::Pixel
        && !shader.flags.contains(CompileFlags::SKIP_OPTIMIZATION);
    let body = shader.bodies.first().filter(|_| is_checked)?;
    body.insts.ids().find_map(|value| {
        let bias = clamped(body, value)?;
        let message = format!("a bias must be from -16 to 15.99, so this one becomes {bias}");
        Some(Diagnostic::warning(Code::BiasClamped, body.span(value), message))
    })
}
