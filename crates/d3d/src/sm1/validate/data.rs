//! The rules that follow values: what is declared, what is written, and chains of texture reads.

use ferrofx_base::Code;

use super::{Machine, Verdict, require};
use crate::sm1::{
    Declaration, Extra, Instruction, Models, Opcode, Reads, Register, RegisterFile, Source, Traits,
    Usage, WriteMask,
};

/// `vs_3_0` has a twelfth `o#`, but only for a shader that writes `PSIZE`.
const OUTPUTS: usize = 11;

/// Only constants and labels have higher numbers, and no rule here is about them.
const TRACKED: usize = 32;

/// How deep in a chain of texture reads each temporary is, as `ps_2_0` counts it.
///
/// A read is dependent if its coordinate is a temporary, or its destination was written before. Its
/// order is then one more than the highest that either register has ever held.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOrders {
    /// The order that a texture read would have by touching each temporary.
    next: [u8; 32],
}

impl ReadOrders {
    pub const LIMIT: u8 = 3;

    /// The least order of a texture read that touches temporary number `index`.
    pub fn of(&self, index: u16) -> u8 {
        self.next.get(usize::from(index)).copied().unwrap_or(0)
    }

    /// Follows one instruction, and returns its order if it is a texture read or `texkill`.
    pub fn step(&mut self, line: &Instruction) -> Option<u8> {
        let written = line.destination?.register;
        let touched = line.sources.iter().map(|source| source.register).chain([written]);
        let temporaries = touched.filter(|register| register.file == RegisterFile::Temporary);
        let order = temporaries.map(|register| self.of(register.index)).max().unwrap_or(0);
        let samples = line.opcode.is(Traits::TEXTURE);
        if let (RegisterFile::Temporary, Some(next)) =
            (written.file, self.next.get_mut(usize::from(written.index)))
        {
            *next = order.saturating_add(samples.into()).max(1);
        }
        (samples || line.opcode == Opcode::TexKill).then_some(order)
    }
}

pub(super) struct Data<'a> {
    machine: Machine<'a>,
    /// The lanes of each register that are declared or, for one that needs no `dcl`, written.
    known: [[u8; TRACKED]; RegisterFile::COUNT],
    axes: [u8; 16],
    orders: ReadOrders,
    has_point_size: bool,
}

impl<'a> Data<'a> {
    pub(super) fn new(machine: Machine<'a>) -> Self {
        let known = [[0; TRACKED]; RegisterFile::COUNT];
        Data { machine, known, axes: [2; 16], orders: ReadOrders::default(), has_point_size: false }
    }

    fn lanes(&self, register: Register) -> u8 {
        self.known[register.file as usize].get(usize::from(register.index)).copied().unwrap_or(0)
    }

    pub(super) fn step(&mut self, line: &Instruction) -> Verdict {
        for (index, source) in line.sources.iter().enumerate() {
            self.read(*source, source.swizzle.select(self.lanes_read(line, index)))?;
        }
        if self.machine.capabilities.limits_dependent_reads {
            let (order, limit) = (self.orders.step(line).unwrap_or(0), ReadOrders::LIMIT);
            require!(
                order <= limit,
                Code::DependentReadOrder,
                "texture reads depend on each other {order} deep; the limit is {limit}"
            );
        }
        if line.opcode == Opcode::Phase {
            // Alpha does not survive it.
            self.known[RegisterFile::Temporary as usize].iter_mut().for_each(|it| *it &= 0b0111);
        }
        let Some(destination) = line.destination else { return Ok(()) };
        let (register, mask) = (destination.register, destination.mask.0);
        let known = self.lanes(register);
        match (line.extra, register.file) {
            (Extra::Declaration(declaration), _) => {
                require!(known & mask == 0, Code::DeclaredTwice, "`{register}` is declared twice");
                self.has_point_size |= register.file == RegisterFile::Output
                    && declaration == Declaration::Semantic(Usage::PointSize, 0);
                if let Declaration::Sampler(shape) = declaration {
                    self.axes[usize::from(register.index)] = shape.axes();
                }
            }
            _ if line.opcode == Opcode::TexKill && self.machine.is_ps_1() => return Ok(()),
            _ if line.opcode == Opcode::TexKill => {
                return self.read(register.into(), WriteMask(mask & 0b0111));
            }
            (_, RegisterFile::Output) if destination.relative.is_none() => {
                require!(
                    mask & !known == 0,
                    Code::WriteUndeclared,
                    "`{destination}` is not declared"
                );
            }
            (_, RegisterFile::Colour | RegisterFile::Depth) if self.machine.is_ps_2() => {
                require!(known == 0, Code::WrittenTwice, "`{register}` is written twice");
            }
            _ => {}
        }
        // The series uses three lanes as scratch.
        let kept = if line.opcode == Opcode::SinCosSeries { known & 0b1000 } else { known };
        if let Some(known) = self.known[register.file as usize].get_mut(usize::from(register.index))
        {
            *known = kept | mask;
        }
        Ok(())
    }

    fn lanes_read(&self, line: &Instruction, index: usize) -> WriteMask {
        match line.opcode.reads(index) {
            Reads::Lanes => line.destination.map_or(WriteMask(1), |destination| destination.mask),
            Reads::Scalar => WriteMask(0b1000),
            Reads::First(count) => WriteMask::first(count),
            Reads::Coordinate => {
                let axes = WriteMask::first(self.axes[usize::from(line.sources[1].register.index)]);
                let reads_w =
                    matches!(line.opcode, Opcode::TexLdP | Opcode::TexLdB | Opcode::TexLdL);
                WriteMask(axes.0 | u8::from(reads_w) << 3)
            }
        }
    }

    fn read(&self, source: Source, lanes: WriteMask) -> Verdict {
        let (register, model) = (source.register, self.machine.model);
        let missing = WriteMask(lanes.0 & !self.lanes(register));
        let is_straight = !Opcode::Rep.is_in(model);
        match register.file {
            _ if missing == WriteMask(0) || source.relative.is_some() => {}
            RegisterFile::Temporary => {
                require!(
                    !is_straight,
                    Code::ReadBeforeWrite,
                    "`{register}.{missing}` is read before it is written"
                )
            }
            RegisterFile::Texture if self.machine.is_ps_1() => {
                require!(
                    model.is_in(Models::PS_1_4),
                    Code::ReadBeforeWrite,
                    "`{register}` is read before it is written"
                );
            }
            RegisterFile::Input if self.machine.is_ps_1() => {}
            RegisterFile::Input
            | RegisterFile::Texture
            | RegisterFile::Misc
            | RegisterFile::Sampler => {
                require!(
                    false,
                    Code::ReadUndeclared,
                    "`{register}.{missing}` is read but not declared"
                );
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Verdict {
        let model = self.machine.model;
        if self.machine.is_ps_1() {
            let result = self.lanes(Register::new(RegisterFile::Temporary, 0));
            require!(
                result == WriteMask::ALL.0,
                Code::ResultNotWritten,
                "{model} must write all of `r0`"
            );
        } else if self.machine.is_ps_2() {
            let written =
                [0, 1, 2, 3].map(|n| self.lanes(Register::new(RegisterFile::Colour, n)) != 0);
            require!(written[0], Code::ColourNotWritten, "{model} must write `oC0`");
            require!(
                written.is_sorted_by(|a, b| a >= b),
                Code::ColourRegisterSkipped,
                "{model} cannot skip an `oC#`"
            );
        }
        let outputs =
            self.known[RegisterFile::Output as usize].iter().filter(|&&it| it != 0).count();
        require!(
            outputs <= OUTPUTS + usize::from(self.has_point_size),
            Code::TooManyOutputRegisters,
            "the shader has {outputs} outputs, and {model} has {OUTPUTS} besides `PSIZE`"
        );
        Ok(())
    }
}
