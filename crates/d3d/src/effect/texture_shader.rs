//! `tx_1_0`: an [`Expression`] alone in a file, which D3DX runs for each texel of a texture.

use super::expression::{Component, Expression, Instruction, Operand, Table};
use crate::bytes::Reader;
use crate::{Coded, Result};

/// The first word of the file.
pub const VERSION: u32 = u32::from_be_bytes([b'T', b'X', 1, 0]);

/// The semantic and the name of each register of [`Table::Varying`].
pub const VARYINGS: [(&str, &str); 2] = [("POSITION", "vPos"), ("PSIZE", "vPSize")];

pub fn is_texture_shader(bytes: &[u8]) -> bool {
    bytes.starts_with(&VERSION.to_le_bytes())
}

/// The text that FXC prints for it.
pub fn list(bytes: &[u8]) -> Result<String> {
    let shader = Expression::read(Reader::new(bytes, 0))?;
    let mut text = format!("{}    tx_1_0\n", shader.inputs);
    for instruction in &shader.instructions {
        text += &format!("    {}\n", line(&shader, instruction));
    }
    let count = shader.instructions.len();
    let plural = if count == 1 { "" } else { "s" };
    Ok(format!("{text}\n// approximately {count} instruction{plural} used\n"))
}

fn line(shader: &Expression, instruction: &Instruction) -> String {
    let (lanes, operation) = (u32::from(instruction.lanes.min(4)), instruction.operation);
    let describe = |operand: Operand, is_scalar: bool| {
        if operand.slot.table != Table::Literal || operand.index.is_some() {
            return register(operand, if is_scalar { 1 } else { lanes });
        }
        let literals = (0..lanes as usize)
            .map(|at| operand.slot.offset as usize + if is_scalar { 0 } else { at });
        format!("({})", Vec::from_iter(literals.map(|at| shader.literal(at, operation))).join(", "))
    };
    let mut operands = vec![describe(instruction.destination, false)];
    for (at, &source) in instruction.sources.iter().enumerate() {
        operands.push(describe(source, at == 0 && instruction.first_is_scalar));
    }
    format!("{} {}", operation.name(), operands.join(", "))
}

fn register(Operand { slot: Component { table, offset }, index }: Operand, lanes: u32) -> String {
    let (number, first) = (offset as usize / 4, offset as usize % 4);
    let mut text = match (table, VARYINGS.get(number)) {
        (Table::Varying, Some((_, name))) => name.to_string(),
        (Table::Output, _) => format!("oC{number}"),
        _ => format!("{}{number}", table.name()),
    };
    if let Some(slot) = index {
        text += &format!("[{}]", register(Operand { slot, index: None }, 1));
    }
    if (first, lanes) != (0, 4) {
        text.push('.');
        text.extend("xyzw".chars().cycle().skip(first).take(lanes as usize));
    }
    text
}
