//! Shader models 1 to 3.
//!
//! Constants come from constant buffers: see [`ConstantSet`]. Sampler n is texture `t<n>` with sampler `s<n>`.

mod arithmetic;
mod flow;
mod registers;
mod signature;
mod texture;

use std::fmt::Display;
use std::sync::Arc;

use ferrofx_base::{CompileFlags, Diagnostic};
use ferrofx_d3d::sm1::{Model, Program};
use ferrofx_ir::{BodyKind, Builder, Flags, Interface, Origin, Settings, Shader};

use self::registers::Registers;
use self::signature::Ports;
use self::texture::Samplers;
use crate::{Options, Result};

/// The constant buffers, by slot. Each constant fills one 16-byte register.
#[derive(Clone, Copy)]
enum ConstantSet {
    Float,
    Int,
    /// True if x is not zero.
    Bool,
    /// Two registers for each stage: the bump matrix (m00, m01, m10, m11), then luminance scale and offset.
    Bump,
}

pub(crate) fn lift(bytes: &[u8], options: &Options, keeps_depths: bool) -> Result<Shader> {
    ferrofx_d3d::effect::refuse(bytes)?;
    let program = Program::decode(bytes)?;
    let mut b = Builder::with_capacity(
        BodyKind::Main,
        Settings::BYTECODE,
        program.instructions.len() * 4 + 16,
    );
    b.set_flags(Flags::D3D9);
    let mut lifter = Lifter {
        program: &program,
        model: program.model,
        options,
        keeps_depths,
        interface: Interface { name: "main".into(), ..Interface::default() },
        registers: Registers::new(&mut b),
        b,
        ports: Ports::default(),
        samplers: Samplers::default(),
        at: 0,
    };
    lifter.declare()?;
    lifter.run()?;
    lifter.write_outputs();
    let Lifter { model, interface, b, .. } = lifter;
    Ok(Shader {
        profile: model.profile(),
        flags: CompileFlags::empty(),
        origin: Origin::Bytecode,
        interface,
        bodies: vec![b.finish()?],
        types: Arc::default(),
    })
}

struct Lifter<'a> {
    program: &'a Program,
    model: Model,
    options: &'a Options,
    keeps_depths: bool,
    interface: Interface,
    b: Builder,
    registers: Registers,
    ports: Ports,
    samplers: Samplers,
    /// The instruction being lifted.
    at: usize,
}

impl Lifter<'_> {
    #[cold]
    fn error(&self, message: impl Display) -> Diagnostic {
        let instruction =
            self.program.instructions.get(self.at).or(self.program.instructions.last());
        Diagnostic::malformed(
            instruction.map_or(0, |each| each.offset as usize),
            message.to_string(),
        )
    }

    fn is_pixel_1(&self) -> bool {
        self.model.is_pixel() && self.model.major == 1
    }

    /// Whether `t#` registers hold results, as they do up to `ps_1_3`, and not coordinates.
    fn has_texture_temps(&self) -> bool {
        self.is_pixel_1() && self.model.minor < 4
    }
}
