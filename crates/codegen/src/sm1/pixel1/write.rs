//! Scheduled nodes to a program.

use ferrofx_d3d::sm1::{
    Destination, Extra, Instruction, Opcode, Program, Register, RegisterFile, ResultFlags, Source,
    Swizzle, WriteMask,
};

use super::machine::Machine;
use super::node::{COLOUR, Node, Place};
use super::schedule::Schedule;

pub(super) fn program(
    machine: Machine,
    literals: &[(u16, [Option<f32>; 4])],
    nodes: &[Node],
    schedule: &Schedule,
) -> Program {
    let mut program = Program::new(machine.model);
    let lines = &mut program.instructions;
    for &(number, values) in literals {
        let destination =
            Destination::new(Register::new(RegisterFile::Constant, number), WriteMask::ALL);
        let bits = values.map(|value| value.unwrap_or(0.0).to_bits());
        lines
            .push(Instruction::new(Opcode::Def, Some(destination), &[]).with(Extra::Literal(bits)));
    }
    let mut is_early = false;
    for &(at, coissue) in &schedule.order {
        if std::mem::replace(&mut is_early, nodes[at].is_early) && !is_early {
            lines.push(Instruction::new(Opcode::Phase, None, &[]));
        }
        let line = Instruction { coissue, ..instruction(machine, nodes, at, &schedule.registers) };
        match lines.last_mut().filter(|first| coissue && are_halves(first, &line)) {
            Some(Instruction { destination: Some(whole), .. }) => whole.mask = WriteMask::ALL,
            _ => lines.push(line),
        }
    }
    // `ps_1_4` may sample straight into its result.
    let result = Register::new(RegisterFile::Temporary, 0);
    let copy = Instruction::new(
        Opcode::Mov,
        Some(Destination::new(result, WriteMask::ALL)),
        &[result.into()],
    );
    lines.pop_if(|last| *last == copy);
    program
}

fn instruction(machine: Machine, nodes: &[Node], at: usize, registers: &[u8]) -> Instruction {
    let node = &nodes[at];
    let sources = node.sources.iter().map(|source| {
        let register = match source.place {
            Place::Fixed(register) => register,
            Place::Node(node) => machine.register(registers[node]),
        };
        Source { swizzle: source.swizzle, modifier: source.modifier, ..register.into() }
    });
    let mut sources = Vec::from_iter(sources);
    let mut destination = Destination::new(machine.register(registers[at]), node.mask);
    if node.opcode == Opcode::TexKill {
        // It is written as a destination.
        destination.register = sources.pop().map_or(destination.register, |it| it.register);
    }
    destination.shift = node.shift;
    destination.flags.set(ResultFlags::SATURATE, node.saturates);
    Instruction::new(node.opcode, Some(destination), &sources)
}

/// Whether `colour`, with all four lanes in its mask, would do the work of `alpha` too.
fn are_halves(colour: &Instruction, alpha: &Instruction) -> bool {
    let extends = |(first, second): (&Source, &Source)| {
        *second == Source { swizzle: Swizzle::replicate(first.swizzle.lane(3)), ..*first }
    };
    colour.opcode == alpha.opcode
        && colour.destination == alpha.destination.map(|it| Destination { mask: COLOUR, ..it })
        && colour.sources.iter().zip(&alpha.sources).all(extends)
}
