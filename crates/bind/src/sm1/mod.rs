//! Binding for shader models 1 to 3, whose uniforms lie in the `c`, `i`, `b` and `s` register sets.
//!
//! Which set a uniform is in depends on how it is used. A `bool` that a branch tests is in a `b#`, an `int` that
//! counts a loop is in an `i#`, and either is in a `c#` if arithmetic reads it. So [`ControlFlow`] first decides which
//! branches and loops stay, `reads` then lists what live code still reads, and `constants` hands out the registers.
//! [`Varyings`] does the same for inputs and outputs.
//!
//! ```text
//! bool fog; int lights; float4 colours[8];
//! for (int i = 0; i < lights; i++) sum += colours[i];      lights: i0    colours: c0 to c7
//! if (fog) sum = ...something long...;                     fog: b0
//! ```
//!
//! The code generator follows these decisions, and so does `portable` for the other targets.

mod constants;
mod flow;
mod occupancy;
mod portable;
mod reads;
mod uniforms;
mod varyings;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Profile, Span, Stage};
use ferrofx_ir::{Kind, Shader};

pub use self::constants::{RegisterMap, place_uniforms};
pub use self::flow::{
    Branch, ControlFlow, Count, Counted, Counter, LoopPlan, MOST_ITERATIONS, comparison, exits,
};
pub use self::occupancy::Occupancy;
pub(crate) use self::portable::portable;
pub use self::reads::{Need, Read};
pub use self::uniforms::{UniformScalar, Uniforms};
pub use self::varyings::{Placement, Varying, Varyings};

type Result<T> = std::result::Result<T, Diagnostic>;

pub(crate) fn assign(shader: &mut Shader) -> Result<()> {
    let span = shader.interface.span;
    let mut assign = || {
        varyings::number(shader)?;
        let uniforms = Uniforms::new(shader);
        let flow = ControlFlow::plan(&uniforms)?;
        shader.interface.register_runs = place_uniforms(&uniforms, &reads::needs(shader, &flow)?)?;
        Ok(())
    };
    assign().map_err(|error| located(error, span))
}

/// An error about the whole shader is shown at its entry point.
pub fn located(mut error: Diagnostic, entry_point: Span) -> Diagnostic {
    if !matches!(error.place, DiagnosticPlace::Source(_)) {
        error.place = entry_point.into();
    }
    error
}

/// The error for something that a profile cannot express.
pub fn lacks(profile: Profile, span: Span, what: impl std::fmt::Display) -> Diagnostic {
    let code =
        if profile.stage == Stage::Pixel { Code::NoInstruction } else { Code::NoInstructionForm };
    Diagnostic::error(code, span, format!("{profile} has no {what}"))
}

/// The float that stands for a constant of any kind.
pub fn number(kind: Kind, bits: u64) -> f32 {
    match kind {
        Kind::Float => f32::from_bits(bits as u32),
        Kind::Double => f64::from_bits(bits) as f32,
        _ => ferrofx_ir::whole::decode(bits) as f32,
    }
}
