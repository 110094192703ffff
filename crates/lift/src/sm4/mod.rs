//! Shader models 4 to 5.1.

mod arithmetic;
mod flow;
mod linkage;
mod memory;
mod outline;
mod registers;
pub(crate) mod resources;
pub(crate) mod signature;
mod sources;
mod texture;

use std::fmt::Display;
use std::sync::Arc;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Profile, Stage};
use ferrofx_d3d::chunk::Features;
use ferrofx_d3d::sm4::{self, GlobalFlags, Instruction, Opcode, Program, Role, Traits};
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir::{
    Body, BodyKind, Builder, Flags, Interface, Origin, Precision, Settings, Shader, Side,
};

use self::linkage::{Classes, computed_objects};
use self::outline::{Outline, Phase};
use self::registers::Registers;
use self::resources::ResourceIds;
use self::signature::Ports;
use crate::Result;

pub(crate) fn lift(container: &Container<'_>) -> Result<Shader> {
    let program = container.program()?;
    let outline = Outline::of(&program)?;
    let mut interface = Interface { name: "main".into(), ..Interface::default() };
    let ports = Ports::declare(container, &program, &mut interface)?;
    let bindings = ResourceIds::declare(container, &program, &mut interface)?;
    let declare_classes = |at| Classes::declare(container, &program, at, &mut interface);
    let classes = outline.interface.map(declare_classes).transpose()?;
    let features = container.find(&[Tag::SFI0]).map(Features::read).transpose()?;
    let may_refactor = program.global_flags().contains(GlobalFlags::REFACTORING_ALLOWED);
    let shared = Shared {
        program: &program,
        outline: &outline,
        ports,
        bindings,
        classes,
        features: features.unwrap_or_default(),
        mode: if may_refactor { Flags::empty() } else { Flags::PRECISE },
    };
    let mut bodies = Vec::new();
    let (kind, main) = match program.stage {
        Stage::Hull => (BodyKind::ControlPoints, outline.control_points),
        _ => (BodyKind::Main, Some(Phase { start: 0, instances: 1 })),
    };
    if let Some(main) = main {
        bodies.push(shared.body(&mut interface, kind, Side::Output, &[main])?);
    }
    if program.stage == Stage::Hull {
        // Run one after another, the phases' instances index their outputs with literals.
        let kind = BodyKind::Fork { instances: 1 };
        bodies.push(shared.body(&mut interface, kind, Side::Patch, &outline.patch_phases)?);
    }
    Ok(Shader {
        profile: Profile::new(program.stage, program.version.0, program.version.1),
        flags: CompileFlags::empty(),
        origin: Origin::Bytecode,
        interface,
        bodies,
        types: Arc::default(),
    })
}

/// What all the bodies of a shader have in common.
struct Shared<'a> {
    program: &'a Program,
    outline: &'a Outline,
    ports: Ports,
    bindings: ResourceIds,
    classes: Option<Classes<'a>>,
    features: Features,
    /// The float mode of an instruction that has none of its own.
    mode: Flags,
}

impl Shared<'_> {
    /// The body that runs `phases` in order, and writes the signature on `side`.
    fn body(
        &self,
        interface: &mut Interface,
        kind: BodyKind,
        side: Side,
        phases: &[Phase],
    ) -> Result<Body> {
        let capacity = self.program.statements().len() * 3;
        let mut b = Builder::with_capacity(kind, Settings::BYTECODE, capacity);
        b.set_group_size(interface.settings.thread_group);
        let registers = Registers::new(&mut b, self.outline.temps, side, interface.signature(side));
        let mut lifter = Lifter { shared: self, interface, b, registers, at: 0, steps: 0 };
        for phase in phases {
            for instance in 0..phase.instances {
                lifter.registers.instance = instance;
                lifter.run(phase.start)?;
            }
        }
        if self.program.stage != Stage::Geometry {
            lifter.write_outputs(0);
        }
        lifter.b.finish()
    }
}

struct Lifter<'a> {
    shared: &'a Shared<'a>,
    interface: &'a mut Interface,
    b: Builder,
    registers: Registers,
    /// The statement being lifted.
    at: usize,
    /// Statements lifted so far, each time that they are inlined.
    steps: usize,
}

impl Lifter<'_> {
    #[cold]
    fn error(&self, message: impl Display) -> Diagnostic {
        error_at(self.shared.program, self.at, message)
    }

    /// Any instruction but control flow.
    fn operation(&mut self, instruction: &Instruction, operands: &[sm4::Operand]) -> Result<()> {
        if self.shared.classes.is_some() && computed_objects(operands) != [None; 2] {
            return self.member_fetch(instruction, operands, computed_objects(operands));
        }
        let precise = !instruction.precise().is_empty();
        let opcode = instruction.opcode;
        let precision = match operands.first().map(|result| result.precision) {
            Some(sm4::Precision::Float16 | sm4::Precision::Float10)
                if !opcode.has(Traits::INDEXABLE) =>
            {
                Precision::Float16
            }
            _ => Precision::Full,
        };
        self.b.set_flags(if precise {
            Flags::PRECISE
        } else {
            self.shared.mode.with_precision(precision)
        });
        if opcode.has(Traits::LANES) {
            return self.arithmetic(instruction, operands);
        }
        if opcode.roles().any(|role| role == Role::Sampler) {
            return self.sampling(instruction, operands);
        }
        match opcode {
            Opcode::ResInfo | Opcode::BufInfo | Opcode::SampleInfo | Opcode::SamplePos => {
                self.query(instruction, operands)
            }
            _ if opcode.roles().all(Role::is_value) => self.arithmetic(instruction, operands),
            _ => self.access(instruction, operands),
        }
    }
}

fn error_at(program: &Program, statement: usize, message: impl Display) -> Diagnostic {
    Diagnostic::error(Code::Malformed, program.place(statement), message.to_string())
}
