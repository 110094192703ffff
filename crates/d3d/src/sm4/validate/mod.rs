//! The rules that Windows holds a shader to when it is created. Wine checks few of them.

mod declarations;
mod flow;
mod group_shared;
mod instructions;
mod operands;
mod resources;
mod signatures;
mod system_values;

use std::ops::Range;

use ferrofx_base::{Code, Diagnostic, Features, Profile, Stage, Target, Version};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::group_shared::shared_bytes_per_thread;
pub use self::resources::MOST_SAMPLES;
use super::*;
use crate::{CompiledShader, Result, Tag};

/// The rule that was broken.
type Verdict = std::result::Result<(), String>;

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
use require;

impl CompiledShader {
    /// The first broken rule, at its statement. Signatures are checked if they are there.
    pub fn validate(&self) -> Result<()> {
        let program = &self.program;
        let mut validator = Validator {
            shader: self,
            program,
            flags: program.global_flags(),
            globals: Globals::default(),
            phase: Phase::default(),
            flow: flow::Flow::default(),
        };
        let invalid = |at, rule| {
            Diagnostic::error(Code::Malformed, program.place(at), format!("invalid shader: {rule}"))
        };
        for (at, statement) in program.statements().iter().enumerate() {
            validator.statement(statement).map_err(|rule| invalid(at, rule))?;
        }
        validator
            .finish()
            .map_err(|rule| invalid(program.statements().len().saturating_sub(1), rule))
    }
}

/// What is declared once for the whole shader.
#[derive(Default)]
struct Globals<'a> {
    /// Bindings, group-shared memory and the parts of class linkage.
    objects: FxHashMap<(Register, u32), &'a Declaration>,
    settings: FxHashSet<DeclarationOpcode>,
    constant_rows: Option<usize>,
    shared_bytes: u64,
    /// The stride and size of each group-shared array, before shader model 5.
    shared_arrays: Vec<(u32, u32)>,
    threads: u32,
    /// The instruction that moves the counter of each UAV, by its indices.
    counters: FxHashMap<[u32; 4], Opcode>,
    /// The lanes of each patch constant that some phase writes.
    patch_lanes: FxHashMap<u32, Mask>,
    tess_factors: FxHashSet<SystemName>,
    domain: Option<Domain>,
    input_points: u32,
    output_points: u32,
    max_vertices: u32,
    streams: Vec<u32>,
    has_strips: bool,
}

/// What each phase of a hull shader declares anew. Any other shader is one phase.
#[derive(Default)]
struct Phase {
    opcode: Option<Opcode>,
    has_code: bool,
    temps: Option<u32>,
    /// The length and lanes of each `x#`.
    arrays: FxHashMap<u32, (u32, u32)>,
    array_registers: u64,
    /// The lanes of each input and output, over all streams.
    lanes: FxHashMap<(Register, u32), Mask>,
    /// The lanes of each output in the stream that was declared last.
    stream_lanes: FxHashMap<u32, Mask>,
    interpolations: FxHashMap<u32, Interpolation>,
    /// The system values in each numbered input and output.
    names: Vec<(Register, u32, SystemName)>,
    /// The lanes without and with a system value, by register and stream.
    plain_and_named: FxHashMap<(Register, u32, usize), (Mask, Mask)>,
    ranges: Vec<(Register, Range<u32>)>,
}

struct Validator<'a> {
    shader: &'a CompiledShader,
    program: &'a Program,
    flags: GlobalFlags,
    globals: Globals<'a>,
    phase: Phase,
    flow: flow::Flow,
}

impl<'a> Validator<'a> {
    fn statement(&mut self, statement: &'a Statement) -> Verdict {
        match statement {
            Statement::Declaration(Declaration::CustomData { .. }) => Ok(()),
            Statement::Declaration(declaration) => {
                require!(!self.phase.has_code, "a declaration follows an instruction");
                self.declaration(declaration)
            }
            Statement::Message(message) => {
                message.arguments.iter().try_for_each(|argument| self.source(argument, Mask::X))
            }
            Statement::Instruction(instruction) => {
                let operands = self.program.operands(instruction);
                self.instruction(instruction, operands)?;
                self.counter(instruction.opcode, operands)?;
                self.flow.step(instruction.opcode, operands)?;
                self.enter(instruction.opcode)
            }
        }
    }

    /// Moves on to the phase that an instruction starts, or into the code of this one.
    fn enter(&mut self, opcode: Opcode) -> Verdict {
        let current = self.phase.opcode;
        if !opcode.is_phase() {
            let is_outside =
                self.is(Stage::Hull) && current.is_none_or(|phase| phase == Opcode::HsDecls);
            require!(!is_outside, "a hull shader's instructions must be in a phase");
            self.phase.has_code = true;
            return Ok(());
        }
        let may_repeat = matches!(opcode, Opcode::HsForkPhase | Opcode::HsJoinPhase);
        let follows = current.map_or(opcode == Opcode::HsDecls, |current| {
            current < opcode || current == opcode && may_repeat
        });
        require!(follows, "`{}` is out of order", opcode.mnemonic());
        self.end_phase()?;
        self.phase = Phase { opcode: Some(opcode), ..Phase::default() };
        Ok(())
    }

    fn finish(&self) -> Verdict {
        self.flow.finish()?;
        self.required_declarations()?;
        self.end_phase()?;
        self.depth_output()?;
        self.all_tess_factors()?;
        self.elements_per_thread()?;
        require!(
            self.shader.code_tag == Tag::SHEX || self.program.tag() == Tag::SHDR,
            "this code must be in a `SHEX` chunk"
        );
        self.overlapping_ranges()
    }

    fn end_phase(&self) -> Verdict {
        self.indexed_registers()?;
        self.control_point_size()
    }

    fn is(&self, stage: Stage) -> bool {
        self.program.stage == stage
    }

    fn is_patch_phase(&self) -> bool {
        matches!(self.phase.opcode, Some(Opcode::HsForkPhase | Opcode::HsJoinPhase))
    }

    fn target(&self) -> &'static Target {
        let Version(major, minor) = self.program.version;
        Target::of(Profile::new(self.program.stage, major, minor))
    }

    fn has(&self, features: Features) -> bool {
        self.target().features.contains(features)
    }

    fn at_least(&self, major: u8, minor: u8) -> bool {
        self.program.version >= Version(major, minor)
    }
}
