//! `STAT`: instruction counts and stage settings, as reflection reports them.

use std::ops::{Index, IndexMut};

use ferrofx_base::{Stage, Version};

use crate::bytes::Writer;
use crate::sm4::{
    Declaration, Instruction, Interpolation, Modifier, Opcode, Primitive, Program, Register,
    Statement, SystemName,
};
use crate::{Chunk, Result};

/// The words of the chunk, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Instructions,
    Temps,
    Defs,
    Declarations,
    Float,
    Int,
    Uint,
    StaticFlow,
    DynamicFlow,
    Macro,
    TempArrays,
    Array,
    Cut,
    Emit,
    Sample,
    Load,
    Compare,
    Bias,
    Gradient,
    Mov,
    Movc,
    Conversion,
    Bitwise,
    InputPrimitive,
    OutputTopology,
    MaxOutputVertices,
    Gather,
    Lod,
    SampleFrequency,
    GsInstances,
    ControlPoints,
    TessellatorOutput,
    Partitioning,
    Domain,
    Barrier,
    Atomic,
    Store,
}

const WORDS: usize = Counter::Store as usize + 1;
const MODEL_4_WORDS: usize = Counter::GsInstances as usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statistics([u32; WORDS]);

impl Default for Statistics {
    fn default() -> Self {
        Statistics([0; WORDS])
    }
}

impl Index<Counter> for Statistics {
    type Output = u32;

    fn index(&self, counter: Counter) -> &u32 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Statistics {
    fn index_mut(&mut self, counter: Counter) -> &mut u32 {
        &mut self.0[counter as usize]
    }
}

impl Statistics {
    /// Counts as FXC does, as far as the final code shows it.
    pub fn of(program: &Program) -> Statistics {
        let mut statistics = Statistics::default();
        for statement in program.statements() {
            match statement {
                Statement::Declaration(declaration) => {
                    statistics.declare(program.stage, declaration)
                }
                Statement::Instruction(instruction) => statistics.count(program, instruction),
                Statement::Message(_) => statistics[Counter::Instructions] += 1,
            }
        }
        statistics
    }

    fn count(&mut self, program: &Program, instruction: &Instruction) {
        let opcode = instruction.opcode;
        if opcode.is_phase() || opcode == Opcode::Label {
            return;
        }
        self[Counter::Instructions] += 1;
        let operands = program.operands(instruction);
        let uses = |register| operands.iter().any(|operand| operand.register == register);
        let counter = match (opcode, opcode.info().counter) {
            (Opcode::Mov | Opcode::DMov, _) if uses(Register::IndexableTemp) => Counter::Array,
            (Opcode::Mov, counter) => match operands.last().map(|source| source.modifier) {
                Some(Modifier::Neg | Modifier::NegAbs) => Counter::Float,
                Some(Modifier::Abs) => return,
                _ => counter,
            },
            (Opcode::If | Opcode::Switch, _) if uses(Register::ConstantBuffer) => {
                Counter::StaticFlow
            }
            (
                Opcode::Frc | Opcode::RoundNe | Opcode::RoundNi | Opcode::RoundPi | Opcode::RoundZ,
                counter,
            ) => {
                self[Counter::Conversion] += 1;
                counter
            }
            (_, Counter::Load | Counter::Store) if uses(Register::GroupShared) => return,
            (_, Counter::Instructions) => return,
            (_, counter) => counter,
        };
        self[counter] += 1;
    }

    fn declare(&mut self, stage: Stage, declaration: &Declaration) {
        use Counter::*;
        let (counter, value) = match *declaration {
            Declaration::Temps(count) => (Temps, self[Temps].max(count)),
            Declaration::IndexableTemp { len, .. } => {
                (TempArrays, self[TempArrays].wrapping_add(len))
            }
            Declaration::ImmediateConstantBuffer(ref rows) => (Defs, rows.len() as u32),
            Declaration::Input { operand, .. }
                if matches!(
                    operand.register,
                    Register::ForkInstanceId | Register::JoinInstanceId
                ) =>
            {
                return;
            }
            Declaration::Input { interpolation, name, .. } => {
                let per_sample = matches!(
                    interpolation,
                    Some(Interpolation::LinearSample | Interpolation::NoPerspectiveSample)
                );
                let sample_index = name.is_some_and(|name| name.name == SystemName::SampleIndex);
                self[SampleFrequency] |= u32::from(per_sample || sample_index);
                (Declarations, self[Declarations] + 1)
            }
            Declaration::Output { .. } => (Declarations, self[Declarations] + 1),
            Declaration::InputPrimitive(primitive) => (InputPrimitive, primitive.code()),
            Declaration::OutputTopology(topology) => (OutputTopology, topology as u32),
            Declaration::MaxOutputVertices(count) => (MaxOutputVertices, count),
            Declaration::GsInstances(count) => (GsInstances, count),
            Declaration::InputControlPoints(count) if stage == Stage::Hull => {
                (InputPrimitive, Primitive::Patch(count).code())
            }
            Declaration::InputControlPoints(count) | Declaration::OutputControlPoints(count) => {
                (ControlPoints, count)
            }
            Declaration::TessellatorOutput(output) => (TessellatorOutput, output as u32),
            Declaration::Partitioning(partitioning) => (Partitioning, partitioning as u32),
            Declaration::Domain(domain) => (Domain, domain as u32),
            _ => return,
        };
        self[counter] = value;
    }

    /// Words that an older chunk lacks are zero.
    pub fn read(chunk: Chunk<'_>) -> Result<Statistics> {
        let (mut reader, mut statistics) = (chunk.reader(), Statistics::default());
        for word in statistics.0.iter_mut().take((chunk.data.len() / 4).max(1)) {
            *word = reader.u32()?;
        }
        Ok(statistics)
    }

    pub fn write(&self, version: Version, out: &mut Vec<u8>) {
        Writer::new(out).words(&self.0[..if version.0 < 5 { MODEL_4_WORDS } else { WORDS }]);
    }
}
