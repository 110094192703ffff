//! Fits an expression's temporaries, each of which is written once, into the runtime's registers.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_d3d::effect::expression::{Component, Instruction, Table};
use ferrofx_ir::Mask;

use super::Result;

/// D3DX takes a register's number modulo this, without a word.
const REGISTERS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Temporary {
    components: Mask,
    last_write: usize,
    last_use: usize,
    /// Its register, and the components there. Only a scalar moves to another component.
    home: Option<(usize, Mask)>,
}

fn number(slot: &Component) -> Option<usize> {
    (slot.table == Table::Temporary).then_some(slot.offset as usize / 4)
}

fn slots(instruction: &mut Instruction) -> impl Iterator<Item = &mut Component> {
    let operands = instruction.sources.iter_mut().chain([&mut instruction.destination]);
    operands.flat_map(|operand| operand.index.iter_mut().chain([&mut operand.slot]))
}

fn survey(instructions: &mut [Instruction]) -> Vec<Temporary> {
    let mut all = Vec::new();
    for (at, instruction) in instructions.iter_mut().enumerate() {
        let written = instruction.destination.slot;
        if let Some(number) = number(&written) {
            all.resize(all.len().max(number + 1), Temporary::default());
            let lanes = Mask::first(instruction.written_lanes().into());
            all[number].components |= Mask(lanes.0 << (written.offset % 4));
            all[number].last_write = at;
        }
        slots(instruction).filter_map(|slot| number(slot)).for_each(|it| all[it].last_use = at);
    }
    all
}

/// Writes each output as soon as it is known, so that it holds no register.
fn hoist_outputs(mut instructions: Vec<Instruction>) -> Vec<Instruction> {
    let all = survey(&mut instructions);
    let place = |(at, mut instruction): (usize, Instruction)| {
        let is_output = number(&instruction.destination.slot).is_none();
        let known =
            slots(&mut instruction).filter_map(|slot| number(slot)).map(|it| all[it].last_write);
        (known.max().filter(|_| is_output).unwrap_or(at), instruction)
    };
    let mut placed: Vec<_> = instructions.into_iter().enumerate().map(place).collect();
    placed.sort_by_key(|&(at, _)| at);
    placed.into_iter().map(|(_, instruction)| instruction).collect()
}

pub(super) fn allocate(instructions: Vec<Instruction>, span: Span) -> Result<Vec<Instruction>> {
    let mut instructions = hoist_outputs(instructions);
    let (mut all, mut taken) = (survey(&mut instructions), [Mask::NONE; REGISTERS]);
    for (at, instruction) in instructions.iter_mut().enumerate() {
        // As in FXC's code, a result never takes the place of its own source.
        let mut ended = Vec::new();
        for slot in slots(instruction) {
            let Some(temporary) = number(slot).map(|number| &mut all[number]) else { continue };
            let home = temporary.home.or_else(|| take(&mut taken, temporary.components));
            let (register, components) =
                *temporary.home.insert(home.ok_or_else(|| too_many(span))?);
            let component = match components.count() {
                1 => components.0.trailing_zeros(),
                _ => slot.offset % 4,
            };
            slot.offset = 4 * register as u32 + component;
            ended.extend(home.filter(|_| temporary.last_use == at));
        }
        for (register, components) in ended {
            taken[register] = taken[register] & !components;
        }
    }
    Ok(instructions)
}

fn take(taken: &mut [Mask], components: Mask) -> Option<(usize, Mask)> {
    taken.iter_mut().enumerate().find_map(|(register, taken)| {
        let wanted = match components.count() {
            1 => Mask::lane((!*taken).iter().next()?),
            _ => Some(components).filter(|&it| (it & *taken).is_empty())?,
        };
        *taken |= wanted;
        Some((register, wanted))
    })
}

fn too_many(span: Span) -> Diagnostic {
    let message = format!("the effect's runtime would need over {REGISTERS} temporary registers");
    Diagnostic::error(Code::TooManyTemporaries, span, message)
}
