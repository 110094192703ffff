//! Parses instructions and their operands.

use super::cursor::Cursor;
use crate::listing::code::MESSAGE_ESCAPES;
use crate::listing::code::SYNC_SUFFIXES;
use crate::sm4::decode::INDEX_DEPTH;
use crate::sm4::*;
use crate::{Coded, Result};

pub(super) fn parse(line: &mut Cursor<'_>, program: &mut Program) -> Result<()> {
    for (name, is_error) in [("printf", false), ("errorf", true)] {
        if line.eat(name) {
            let message = message(line, program, is_error)?;
            program.push_message(message);
            return Ok(());
        }
    }
    let mut instruction = mnemonic(line)?;
    let (opcode, mut operands) = (instruction.opcode, Vec::new());
    for position in 0..opcode.roles().count() {
        if position > 0 {
            line.expect(",")?;
        }
        operands.push(operand(line, program, position < opcode.info().destinations.len())?);
    }
    if let (Opcode::FCall, [interface]) = (opcode, &mut operands[..]) {
        // Its last index is the call site.
        instruction.call_site = interface.last_index().offset;
        interface.dimensions = interface.dimensions.saturating_sub(1);
    }
    program.push(instruction, &operands);
    Ok(())
}

fn mnemonic(line: &mut Cursor<'_>) -> Result<Instruction> {
    let word = { *line }.word();
    let ends = word.match_indices('_').map(|(at, _)| at).chain([word.len()]);
    let found = ends.rev().find_map(|end| Opcode::from_name(&word[..end]));
    let opcode = found.ok_or_else(|| line.error(format!("unknown instruction `{word}`")))?;
    line.take(opcode.name().len());
    let mut instruction = Instruction::new(opcode);
    if opcode == Opcode::Sync {
        // Microsoft's disassembler takes the bit of `_ugroup` for `_sat` as well.
        line.eat("_sat");
        let flags = SYNC_SUFFIXES.iter().filter(|(_, suffix)| line.eat(suffix)).map(|row| row.0);
        return Ok(instruction.with_sync_flags(flags.collect()));
    }
    if opcode.has(Traits::TEST) && !line.eat("_z") {
        line.expect("_nz")?;
        instruction = instruction.with_test(Test::NonZero);
    }
    let (has_offset, has_resource) = (line.eat("_aoffimmi"), line.eat("_indexable"));
    instruction = instruction.with_saturate(line.eat("_sat")).with_precise(precise(line)?);
    instruction.offset = has_offset.then(|| texel_offset(line)).transpose()?;
    instruction.resource = has_resource.then(|| resource_info(line)).transpose()?;
    for (suffix, query_type) in [("_uint", QueryType::Uint), ("_rcpFloat", QueryType::RcpFloat)] {
        if matches!(opcode, Opcode::ResInfo | Opcode::SampleInfo) && line.eat(suffix) {
            instruction = instruction.with_query_type(query_type);
        }
    }
    Ok(instruction)
}

fn precise(line: &mut Cursor<'_>) -> Result<Mask> {
    if line.eat("[precise(") {
        let lanes = line.lanes()?.into_iter().map(Mask::of).collect();
        return line.expect(")]").map(|()| lanes);
    }
    Ok(if line.eat("[precise]") { Mask::XYZW } else { Mask::empty() })
}

fn texel_offset(line: &mut Cursor<'_>) -> Result<[i8; 3]> {
    line.expect("(")?;
    line.exactly(")", |line| match (*line, line.number()? as i32) {
        (_, offset @ -8..=7) => Ok(offset as i8),
        (start, _) => Err(start.expected("an offset from -8 to 7")),
    })
}

fn resource_info(line: &mut Cursor<'_>) -> Result<ResourceInfo> {
    line.expect("(")?;
    let dimension = line.named()?;
    let stride = if line.eat(",") {
        line.expect("stride=").and_then(|()| line.number_up_to(0xfff))?
    } else {
        0
    };
    line.expect(")")?;
    Ok(ResourceInfo { dimension, stride: stride as u16, return_types: line.return_types()? })
}

fn message(line: &mut Cursor<'_>, program: &mut Program, is_error: bool) -> Result<Message> {
    // Quotes inside the text are not escaped, but no operand has one.
    let quoted = line.rest().rfind('"').filter(|&end| end > 0 && line.rest().starts_with('"'));
    let end = quoted.ok_or_else(|| line.expected("a text in quotes"))?;
    let (mut letters, mut format) = (line.take(end + 1)[1..end].chars(), String::new());
    while let Some(letter) = letters.next() {
        let escape = if letter == '\\' { letters.next() } else { None };
        format.push(
            MESSAGE_ESCAPES
                .iter()
                .find(|row| Some(row.1) == escape)
                .map_or(escape.unwrap_or(letter), |row| row.0),
        );
    }
    let mut arguments = Vec::new();
    while line.eat(",") {
        arguments.push(operand(line, program, false)?);
    }
    Ok(Message { is_error, format: format.into_bytes(), arguments })
}

/// Where lanes follow a destination they are a mask, and elsewhere a swizzle.
pub(super) fn operand(
    line: &mut Cursor<'_>,
    program: &mut Program,
    is_destination: bool,
) -> Result<Operand> {
    let (negated, absolute) = (line.eat("-"), line.eat("|"));
    let mut operand = bare_operand(line, program, is_destination, 0)?;
    operand.modifier = Modifier::ALL[usize::from(negated) + 2 * usize::from(absolute)];
    if absolute {
        line.expect("|")?;
    }
    Ok(operand)
}

fn bare_operand(
    line: &mut Cursor<'_>,
    program: &mut Program,
    is_destination: bool,
    depth: usize,
) -> Result<Operand> {
    let mut operand = match line.named()? {
        Register::Literal32 => literal(line)?,
        Register::Literal64 => doubles(line)?,
        register => {
            let operand = indices(line, program, register, depth)?;
            Operand { select: select(line, register, is_destination)?, ..operand }
        }
    };
    while line.eat("{") {
        if line.eat("nonuniform") {
            operand.non_uniform = true;
        } else {
            operand.precision = line.named()?;
            line.take_while(|letter| letter != '}');
        }
        line.expect("}")?;
    }
    Ok(operand)
}

fn literal(line: &mut Cursor<'_>) -> Result<Operand> {
    line.expect("(")?;
    let start = *line;
    match line.list(")", Cursor::literal)?[..] {
        [bits] => Ok(Operand::literal(bits)),
        [x, y, z, w] => Ok(Operand::literal4([x, y, z, w])),
        _ => Err(start.expected("one number or four")),
    }
}

fn doubles(line: &mut Cursor<'_>) -> Result<Operand> {
    line.expect("(")?;
    let start = *line;
    match line.list(")", Cursor::double)?[..] {
        [only] => Ok(Operand::doubles([only, 0]).scalar()),
        [first, second] => Ok(Operand::doubles([first, second])),
        _ => Err(start.expected("one double or two")),
    }
}

fn indices(
    line: &mut Cursor<'_>,
    program: &mut Program,
    register: Register,
    depth: usize,
) -> Result<Operand> {
    let starts_number =
        |line: &Cursor<'_>| line.rest().starts_with(|letter: char| letter.is_ascii_digit());
    let mut operand = Operand::new(register);
    if starts_number(line) {
        operand = operand.at(line.number()?);
    }
    while line.eat("[") {
        if operand.dimensions == 3 || depth == INDEX_DEPTH {
            return Err(line.error("an operand has too many indices"));
        }
        let mut index = Index::default();
        if !starts_number(line) {
            let relative = bare_operand(line, program, false, depth + 1)?;
            index.relative = Some(program.relative(relative));
        }
        if index.relative.is_none() || line.eat("+") {
            index.offset = line.number()?;
        }
        line.expect("]")?;
        operand = operand.at(index);
    }
    Ok(operand)
}

fn select(line: &mut Cursor<'_>, register: Register, is_destination: bool) -> Result<Select> {
    use Register::*;
    if !line.eat(".") {
        let is_scalar = match register {
            Depth | DepthGreaterEqual | DepthLessEqual | StencilRef | OutputCoverage => true,
            InputCoverage | InnerCoverage => true,
            PrimitiveId | OutputControlPointId => !is_destination,
            _ => false,
        };
        return Ok(if is_scalar { Select::Scalar } else { Select::None });
    }
    let lanes = line.lanes()?;
    Ok(match lanes[..] {
        _ if is_destination => Select::Mask(lanes.into_iter().map(Mask::of).collect()),
        [lane] => Select::Lane(lane),
        _ => {
            Select::Swizzle(Swizzle::new(std::array::from_fn(|at| lanes[at.min(lanes.len() - 1)])))
        }
    })
}
