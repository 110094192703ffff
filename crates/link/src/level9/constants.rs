//! The `c#`, `i#`, `b#` and `s#` registers of the Direct3D 9 code. Functions share those that hold the same.

use std::collections::BTreeMap;

use ferrofx_base::Code;
use ferrofx_d3d::sm1::level9::{FloatMapping, SamplerMapping, ScalarMapping};
use ferrofx_d3d::sm1::{
    Destination, Extra, Instruction, Level9, Opcode, Register, RegisterFile, WriteMask,
};
use ferrofx_d3d::sm4;
use rustc_hash::FxHashMap;

use crate::{Instance, Result, refuse};

/// What every device has in a vertex shader, which is more than in any other set.
const MOST_REGISTERS: u16 = 256;

/// What a register holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// One row, with no target yet. So for the next two.
    Row(FloatMapping),
    Scalar(ScalarMapping),
    Sampler(SamplerMapping, Extra),
    Literal(Opcode, [u32; 4]),
    /// The runtime fills it.
    Other,
}

/// The shader's register for each of one function's.
pub(super) struct Renaming(FxHashMap<Register, Register>);

impl Renaming {
    pub fn get(&self, register: Register) -> Option<Register> {
        self.0.get(&register).copied()
    }
}

pub(super) struct Constants {
    chunk: Level9,
    files: BTreeMap<RegisterFile, Vec<Content>>,
}

impl Constants {
    pub fn new(chunk: Level9) -> Constants {
        Constants { chunk, files: BTreeMap::new() }
    }

    pub fn take_float(&mut self) -> Register {
        self.register(RegisterFile::Constant, Content::Other, false)
    }

    pub fn zero(&mut self) -> Register {
        self.register(RegisterFile::Constant, Content::Literal(Opcode::Def, [0; 4]), true)
    }

    fn register(&mut self, file: RegisterFile, content: Content, may_share: bool) -> Register {
        let contents = self.files.entry(file).or_default();
        let index =
            contents.iter().position(|it| may_share && *it == content).unwrap_or_else(|| {
                contents.push(content);
                contents.len() - 1
            });
        Register::new(file, index as u16)
    }

    pub fn add(&mut self, function: &Level9, instance: &Instance) -> Result<Renaming> {
        let code = &function.program.instructions;
        // An index may reach any `c#`, so then they all keep their order.
        let is_indexed =
            code.iter().flat_map(|it| &it.sources).any(|source| source.relative.is_some());
        let (mut renamed, mut next) = (FxHashMap::default(), 0);
        for (own, content) in contents(function, instance)? {
            let keeps_order = is_indexed && own.file == RegisterFile::Constant;
            if keeps_order {
                (next..own.index).for_each(|_| _ = self.take_float());
                next = own.index + 1;
            }
            let new = self.register(own.file, content, !keeps_order);
            if new.index >= MOST_REGISTERS {
                return too_many();
            }
            renamed.insert(own, new);
        }
        Ok(Renaming(renamed))
    }

    /// The chunk with its mappings, and with all that comes before the code.
    pub fn finish(self, inputs: Vec<Instruction>) -> Level9 {
        let Constants { mut chunk, files } = self;
        let (mut header, mut samplers) = (Vec::new(), Vec::new());
        for (file, contents) in files {
            for (target, content) in (0..).zip(contents) {
                let destination =
                    Some(Destination::new(Register::new(file, target), WriteMask::ALL));
                match content {
                    Content::Row(row) => add_row(&mut chunk.floats, FloatMapping { target, ..row }),
                    Content::Scalar(it) if file == RegisterFile::Boolean => {
                        chunk.booleans.push(ScalarMapping { target, ..it })
                    }
                    Content::Scalar(it) => chunk.integers.push(ScalarMapping { target, ..it }),
                    Content::Sampler(pair, shape) => {
                        chunk.samplers.push(SamplerMapping { target: target as u8, ..pair });
                        samplers.push(Instruction::new(Opcode::Dcl, destination, &[]).with(shape));
                    }
                    Content::Literal(opcode, words) => {
                        header.push(
                            Instruction::new(opcode, destination, &[]).with(Extra::Literal(words)),
                        );
                    }
                    Content::Other => {}
                }
            }
        }
        chunk.program.instructions = [header, inputs, samplers].concat();
        chunk
    }
}

fn too_many<T>() -> Result<T> {
    refuse(
        Code::TooManyConstants,
        format!("the shader needs more than {MOST_REGISTERS} constant registers"),
    )
}

fn add_row(rows: &mut Vec<FloatMapping>, new: FloatMapping) {
    let follows = |last: &&mut FloatMapping| {
        let (first_row, target) =
            (last.first_row.wrapping_add(last.count), last.target + last.count);
        new == FloatMapping { first_row, target, count: 1, ..**last }
    };
    match rows.last_mut().filter(follows) {
        Some(last) => last.count += 1,
        None => rows.push(new),
    }
}

/// What each register of a function holds, with the slots that the instance gives.
fn contents(function: &Level9, instance: &Instance) -> Result<BTreeMap<Register, Content>> {
    let moved = |buffer: u16, row: u16| {
        let to = instance.destination(sm4::Register::ConstantBuffer, buffer.into());
        to.map(|to| (to.slot as u16, row.saturating_add(to.first_row() as u16)))
    };
    let mut contents = BTreeMap::new();
    for rows in &function.floats {
        if rows.target.saturating_add(rows.count) > MOST_REGISTERS {
            return too_many();
        }
        for at in 0..rows.count {
            let (buffer, first_row) = moved(rows.buffer, rows.first_row.saturating_add(at))?;
            let row = FloatMapping { buffer, first_row, count: 1, target: 0, ..*rows };
            contents
                .insert(Register::new(RegisterFile::Constant, rows.target + at), Content::Row(row));
        }
    }
    for (file, scalars) in
        [(RegisterFile::Integer, &function.integers), (RegisterFile::Boolean, &function.booleans)]
    {
        for scalar in scalars {
            let (buffer, row) = moved(scalar.buffer, scalar.row)?;
            let content = Content::Scalar(ScalarMapping { buffer, row, target: 0, ..*scalar });
            contents.insert(Register::new(file, scalar.target), content);
        }
    }
    for instruction in &function.program.instructions {
        let Some(Destination { register, .. }) = instruction.destination else { continue };
        let is_sampler = |it: &&SamplerMapping| {
            register == Register::new(RegisterFile::Sampler, it.target.into())
        };
        if let Extra::Literal(words) = instruction.extra {
            contents.insert(register, Content::Literal(instruction.opcode, words));
        } else if let (Opcode::Dcl, Some(pair)) =
            (instruction.opcode, function.samplers.iter().find(is_sampler))
        {
            let slot = |register, own: u8| {
                instance.destination(register, own.into()).map(|to| to.slot as u8)
            };
            let (texture, sampler) = (
                slot(sm4::Register::Resource, pair.texture)?,
                slot(sm4::Register::Sampler, pair.sampler)?,
            );
            contents.insert(
                register,
                Content::Sampler(SamplerMapping { texture, sampler, target: 0 }, instruction.extra),
            );
        }
    }
    Ok(contents)
}
