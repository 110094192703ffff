//! Parses declarations.

use super::cursor::Cursor;
use super::instruction::operand;
use crate::listing::declaration::{GLOBAL_FLAG_NAMES, UAV_SUFFIXES};
use crate::sm4::token::opcode::{CONTROLS, SAMPLES};
use crate::sm4::*;
use crate::{Coded, Result};

/// A table of constants goes on over the lines in `more`, and leaves `line` at the last of them.
pub(super) fn parse<'a>(
    line: &mut Cursor<'a>,
    program: &mut Program,
    more: &mut impl Iterator<Item = Cursor<'a>>,
) -> Result<Declaration> {
    use {Declaration as D, DeclarationOpcode as Op};
    if line.eat("dcl_immediateConstantBuffer") {
        return constants(line, more);
    }
    if line.eat("dcl_globalFlagsnone") {
        return Ok(D::GlobalFlags(GlobalFlags::empty()));
    }
    let opcode: Op = line.named()?;
    let ranges = program.has_ranges();
    Ok(match opcode {
        Op::CustomData => return Err(line.expected("a declaration")),
        Op::GlobalFlags => D::GlobalFlags(global_flags(line)?),
        Op::ConstantBuffer => {
            let (slot, (len, dynamic)) = slot(line, Register::ConstantBuffer, ranges, |line| {
                let len = line.number_in("[", "]")?;
                line.expect(",")?;
                let dynamic = line.eat("dynamicIndexed");
                line.expect(if dynamic { "" } else { "immediateIndexed" }).map(|()| (len, dynamic))
            })?;
            D::ConstantBuffer { slot, len, dynamic }
        }
        Op::Sampler => {
            let (slot, mode) = slot(line, Register::Sampler, ranges, |line| {
                line.expect(",").and_then(|()| line.named())
            })?;
            D::Sampler { slot, mode }
        }
        Op::Resource | Op::ResourceRaw | Op::ResourceStructured => {
            view(line, opcode, Register::Resource, ranges)?
        }
        Op::UavTyped | Op::UavRaw | Op::UavStructured => view(line, opcode, Register::Uav, ranges)?,
        Op::GroupSharedRaw => {
            D::GroupShared { number: line.number_in("g", ",")?, stride: None, size: line.number()? }
        }
        Op::GroupSharedStructured => {
            let (number, stride) = (line.number_in("g", ",")?, line.number_in("", ",")?);
            D::GroupShared {
                number,
                stride: Some(stride),
                size: line.number()?.saturating_mul(stride),
            }
        }
        Op::Input | Op::InputSgv | Op::InputSiv | Op::InputPs | Op::InputPsSgv | Op::InputPsSiv => {
            let is_pixel = matches!(opcode, Op::InputPs | Op::InputPsSgv | Op::InputPsSiv);
            let interpolation = is_pixel.then(|| line.named()).transpose()?;
            D::Input {
                interpolation,
                operand: operand(line, program, true)?,
                name: system_use(line, opcode)?,
            }
        }
        Op::Output | Op::OutputSgv | Op::OutputSiv => {
            let mut operand = operand(line, program, true)?;
            if operand.register == Register::OutputCoverage {
                // FXC gives it a lane where it is written, but none here.
                operand.select = Select::None;
            }
            D::Output { operand, name: system_use(line, opcode)? }
        }
        Op::IndexRange => {
            D::IndexRange { operand: operand(line, program, true)?, count: line.number()? }
        }
        Op::IndexableTemp => {
            let (number, len) = (line.number_in("x", "")?, line.number_in("[", "]")?);
            D::IndexableTemp { number, len, lanes: line.number_in(",", "")? }
        }
        Op::ThreadGroup => {
            D::ThreadGroup([line.number()?, line.number_in(",", ",")?, line.number()?])
        }
        Op::InputPrimitive if line.eat("patch") => {
            D::InputPrimitive(Primitive::Patch(line.number_up_to(32)?.max(1)))
        }
        Op::InputPrimitive => D::InputPrimitive(Primitive::Basic(line.named()?)),
        Op::OutputTopology => D::OutputTopology(line.named()?),
        Op::Temps => D::Temps(line.number()?),
        Op::MaxOutputVertices => D::MaxOutputVertices(line.number()?),
        Op::GsInstances => D::GsInstances(line.number()?),
        Op::Stream => D::Stream(line.number_in("m", "")?),
        Op::InputControlPoints => D::InputControlPoints(line.number_up_to(CONTROLS.max())?),
        Op::OutputControlPoints => D::OutputControlPoints(line.number_up_to(CONTROLS.max())?),
        Op::Domain => D::Domain(line.named()?),
        Op::Partitioning => D::Partitioning(line.named()?),
        Op::TessellatorOutput => D::TessellatorOutput(line.named()?),
        Op::MaxTessFactor => D::MaxTessFactor(operand(line, program, false)?.values[0]),
        Op::ForkInstances => D::ForkInstances(line.number()?),
        Op::JoinInstances => D::JoinInstances(line.number()?),
        Op::FunctionBody => D::FunctionBody(line.number_in("fb", "")?),
        Op::FunctionTable => {
            D::FunctionTable { number: line.number_in("ft", "")?, bodies: members(line, "fb")? }
        }
        Op::Interface => {
            let (dynamic, number) = (line.eat("_dynamicindexed"), line.number_in("fp", "")?);
            let (len, call_sites) = (line.number_in("[", "]")?, line.number_in("[", "]")?);
            D::Interface { number, dynamic, len, call_sites, tables: members(line, "ft")? }
        }
    })
}

fn global_flags(line: &mut Cursor<'_>) -> Result<GlobalFlags> {
    let mut flags = GlobalFlags::empty();
    while !line.is_at_end() {
        let named = GLOBAL_FLAG_NAMES.iter().find(|(_, name)| line.eat(name));
        flags |= named.ok_or_else(|| line.expected("a global flag"))?.0;
        line.eat("|");
    }
    Ok(flags)
}

fn constants<'a>(
    line: &mut Cursor<'a>,
    more: &mut impl Iterator<Item = Cursor<'a>>,
) -> Result<Declaration> {
    let mut rows = Vec::new();
    line.expect("{")?;
    while !line.eat("}") {
        if line.is_at_end() {
            *line = more.next().ok_or_else(|| line.expected("`}`"))?;
            continue;
        }
        line.expect("{")?;
        rows.push(line.exactly("}", Cursor::literal)?);
        line.eat(",");
    }
    Ok(Declaration::ImmediateConstantBuffer(rows))
}

fn members(line: &mut Cursor<'_>, prefix: &str) -> Result<Vec<u32>> {
    line.expect("=")?;
    line.expect("{")?;
    line.list("}", |line| line.number_in(prefix, ""))
}

fn system_use(line: &mut Cursor<'_>, opcode: DeclarationOpcode) -> Result<Option<SystemUse>> {
    let read = |generated| {
        line.expect(",").and_then(|()| Ok(SystemUse { name: line.named()?, generated }))
    };
    opcode.generated().map(read).transpose()
}

/// The register or range, what `middle` reads, and the space.
fn slot<T>(
    line: &mut Cursor<'_>,
    register: Register,
    has_range: bool,
    middle: impl FnOnce(&mut Cursor<'_>) -> Result<T>,
) -> Result<(ResourceSlot, T)> {
    let id = line.number_in(register.name(), "")?;
    if !has_range {
        return Ok((ResourceSlot { id, range: None }, middle(line)?));
    }
    let first = line.number_in("[", ":")?;
    let last = if line.eat("*]") { SlotRange::UNBOUNDED } else { line.number_in("", "]")? };
    let middle = middle(line)?;
    line.expect(",")?;
    let space = line.number_in("space=", "")?;
    Ok((ResourceSlot { id, range: Some(SlotRange { first, last, space }) }, middle))
}

fn view(
    line: &mut Cursor<'_>,
    opcode: DeclarationOpcode,
    register: Register,
    has_range: bool,
) -> Result<Declaration> {
    use DeclarationOpcode as Op;
    let is_typed = matches!(opcode, Op::Resource | Op::UavTyped);
    let dimension = is_typed.then(|| line.expect("_").and_then(|()| line.named())).transpose()?;
    let mut samples = 0;
    if matches!(dimension, Some(Dimension::Texture2DMs | Dimension::Texture2DMsArray)) {
        line.expect("(")?;
        samples = line.number_up_to(SAMPLES.max())? as u8;
        line.expect(")")?;
    }
    let flags =
        UAV_SUFFIXES.iter().filter(|(_, suffix)| register == Register::Uav && line.eat(suffix));
    let flags = flags.map(|row| row.0).collect();
    let typed =
        |dimension| Ok(View::Typed { dimension, samples, return_types: line.return_types()? });
    let typed: Option<View> = dimension.map(typed).transpose()?;
    let (slot, view) = slot(line, register, has_range, |line| match opcode {
        Op::ResourceStructured | Op::UavStructured => {
            Ok(View::Structured { stride: line.number_in(",", "")? })
        }
        _ => Ok(typed.unwrap_or(View::Raw)),
    })?;
    Ok(if register == Register::Uav {
        Declaration::Uav { slot, view, flags }
    } else {
        Declaration::Resource { slot, view }
    })
}
