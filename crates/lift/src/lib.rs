//! Direct3D bytecode to IR.
//!
//! Uses `ir`, `d3d` and `bitcode`. Before DXIL, registers are untyped 32-bit lanes: each becomes a variable of the builder, typed by the
//! operation that last wrote it. Subroutines are inlined, and only exact folds are made. Bad bytecode gets an
//! error with its offset. What comes out still holds dead code, and has not been through the binding step.

mod dxil;
mod sm1;
mod sm4;

use ferrofx_base::Diagnostic;
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir::Shader;

type Result<T> = std::result::Result<T, Diagnostic>;

/// What the bytecode itself does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Accepts a container whose checksum is wrong.
    pub ignore_checksum: bool,
    /// For shader models 1 to 3, by sampler.
    pub samplers: [SamplerOptions; SAMPLERS],
}

/// What to take from DXIL.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// One shader of a library.
    pub entry: Option<&'a str>,
    /// The names of the resources. They are in a second module, which takes time to read.
    pub names: bool,
}

/// The samplers that Direct3D 9 has.
pub const SAMPLERS: usize = 16;

/// State of a Direct3D 9 sampler that changes the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SamplerOptions {
    /// What is bound, where the shader does not declare it, as `ps_1_x` never does.
    pub texture: TextureType,
    /// A 2D depth texture is bound, so a sample compares it with the coordinates' z.
    pub shadow: bool,
    /// `D3DTTFF_PROJECTED`: `ps_1_1` to `ps_1_3` divide the coordinates by their w.
    pub projected: bool,
}

/// The shape of a Direct3D 9 texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextureType {
    /// A 2D texture.
    #[default]
    Flat,
    /// A cube map.
    Cube,
    /// A 3D texture.
    Volume,
}

/// As [`lift`], but a Direct3D 9 sample of four coordinates keeps the third as its reference, since a depth texture may
/// be bound.
pub fn lift_with_depths(bytes: &[u8], wanted: Wanted<'_>, options: &Options) -> Result<Shader> {
    match Container::is_container(bytes) {
        true => lift(bytes, wanted, options),
        false => sm1::lift(bytes, options, true),
    }
}

/// Lifts a DXBC container, or the bytecode of shader models 1 to 3.
pub fn lift(bytes: &[u8], wanted: Wanted<'_>, options: &Options) -> Result<Shader> {
    if !Container::is_container(bytes) {
        return sm1::lift(bytes, options, false);
    }
    let container = match options.ignore_checksum {
        true => Container::read_ignoring_checksum(bytes)?,
        false => Container::read(bytes)?,
    };
    match (container.find(Tag::CODE), container.find(&[Tag::DXIL])) {
        (None, Some(part)) => dxil::lift(&container, part, wanted),
        _ => sm4::lift(&container),
    }
}
