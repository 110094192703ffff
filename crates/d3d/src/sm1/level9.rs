//! The `Aon9` chunk: the Direct3D 9 program of a `level_9` shader, and how the runtime feeds it.
//!
//! `XNAS` and `XNAP`, which `level_9_0` adds, have the same layout.

use std::fmt::{self, Display, Formatter};

use super::{Model, Program};
use crate::Result;
use crate::bytes::Reader;

#[derive(Clone, Debug, PartialEq)]
pub struct Level9 {
    pub floats: Vec<FloatMapping>,
    pub integers: Vec<ScalarMapping>,
    pub booleans: Vec<ScalarMapping>,
    pub samplers: Vec<SamplerMapping>,
    pub runtime: Vec<RuntimeConstant>,
    pub program: Program,
    /// In a library's function, the parameters come in `v#` or `t#`, and go out in `oT#` in both stages.
    pub is_function: bool,
}

/// Rows of a constant buffer that are copied to `c#`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMapping {
    pub buffer: u16,
    pub first_row: u16,
    pub count: u16,
    pub target: u16,
    /// What each lane holds in the buffer.
    pub conversions: [Conversion; 4],
}

impl FloatMapping {
    /// The `target` that stands for the first clip plane.
    pub const FIRST_CLIP_PLANE: u16 = 0x1000;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conversion {
    #[default]
    Float,
    Bool,
    Int,
    Uint,
}

const CONVERSIONS: [(Conversion, &str); 4] = [
    (Conversion::Float, "FLT"),
    (Conversion::Bool, "BOOL"),
    (Conversion::Int, "INT"),
    (Conversion::Uint, "UINT"),
];

/// One scalar of a constant buffer that is copied to an `i#` or `b#`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarMapping {
    pub buffer: u16,
    pub row: u16,
    pub lane: u16,
    pub target: u16,
}

/// A texture and a sampler that together become one `s#`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerMapping {
    pub texture: u8,
    pub sampler: u8,
    pub target: u8,
}

/// A `c#` that the runtime fills by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuntimeConstant {
    pub kind: u16,
    pub target: u16,
}

impl RuntimeConstant {
    /// The half pixel by which Direct3D 9's viewport differs.
    pub const POSITION_OFFSET: u16 = 0;
}

/// Which of a container's Direct3D 9 programs a chunk holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `Aon9`.
    Level9,
    /// `XNAS`.
    Xna,
    /// `XNAP`.
    XnaPrepass,
}

const HEADER_BYTES: usize = 36;

fn push_halves(bytes: &mut Vec<u8>, halves: &[u16]) {
    bytes.extend(halves.iter().flat_map(|half| half.to_le_bytes()));
}

/// Reads a count and an offset, and the records that they point to.
fn table<'a, T>(
    header: &mut Reader<'a>,
    size: usize,
    read: impl FnMut(&mut Reader<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let (count, offset) = (header.u16()?, header.u16()?);
    header.table(offset.into(), count.into(), size, read)
}

fn scalar_mapping(at: &mut Reader<'_>) -> Result<ScalarMapping> {
    Ok(ScalarMapping { buffer: at.u16()?, row: at.u16()?, lane: at.u16()?, target: at.u16()? })
}

impl Level9 {
    pub fn new(program: Program) -> Level9 {
        let (floats, integers, booleans, samplers, runtime) = Default::default();
        Level9 { floats, integers, booleans, samplers, runtime, program, is_function: false }
    }

    pub fn read(mut header: Reader<'_>) -> Result<Level9> {
        let [_, _, length, start] = header.words()?;
        let code = header.at(start).block(length as usize)?;
        let function = Model::from_function_token({ code }.u32()?);
        Ok(Level9 {
            floats: table(&mut header, 12, |at| {
                Ok(FloatMapping {
                    buffer: at.u16()?,
                    first_row: at.u16()?,
                    count: at.u16()?,
                    target: at.u16()?,
                    conversions: at.array()?.map(|code| CONVERSIONS[usize::from(code & 3)].0),
                })
            })?,
            integers: table(&mut header, 8, scalar_mapping)?,
            booleans: table(&mut header, 8, scalar_mapping)?,
            samplers: table(&mut header, 4, |at| {
                at.array().map(|[texture, sampler, target]| SamplerMapping {
                    texture,
                    sampler,
                    target,
                })
            })?,
            runtime: table(&mut header, 4, |at| {
                Ok(RuntimeConstant { kind: at.u16()?, target: at.u16()? })
            })?,
            program: match function {
                Some(model) => Program::read_code(code.at(4), model)?,
                None => Program::read(code)?,
            },
            is_function: function.is_some(),
        })
    }

    /// The chunk's body.
    pub fn write(&self) -> Vec<u8> {
        let mut bytes = vec![0; HEADER_BYTES];
        let samplers_at = bytes.len();
        bytes.extend(self.samplers.iter().flat_map(|s| [s.texture, s.sampler, s.target, 0]));
        let floats_at = bytes.len();
        for float in &self.floats {
            push_halves(&mut bytes, &[float.buffer, float.first_row, float.count, float.target]);
            bytes.extend(float.conversions.map(|conversion| conversion as u8));
        }
        let [booleans_at, integers_at] = [&self.booleans, &self.integers].map(|scalars| {
            let at = bytes.len();
            for scalar in scalars {
                push_halves(&mut bytes, &[scalar.buffer, scalar.row, scalar.lane, scalar.target]);
            }
            at
        });
        let runtime_at = bytes.len();
        for constant in &self.runtime {
            push_halves(&mut bytes, &[constant.kind, constant.target]);
        }
        let code_at = bytes.len();
        bytes.extend(self.program.encode());
        let token = if self.is_function { Model::function_token } else { Model::token };
        bytes[code_at..][..4].copy_from_slice(&token(self.program.model).to_le_bytes());
        let header = [
            bytes.len(),
            token(Model { minor: 0, ..self.program.model }) as usize,
            bytes.len() - code_at,
            code_at,
            floats_at << 16 | self.floats.len(),
            integers_at << 16 | self.integers.len(),
            booleans_at << 16 | self.booleans.len(),
            samplers_at << 16 | self.samplers.len(),
            runtime_at << 16 | self.runtime.len(),
        ];
        bytes[..HEADER_BYTES]
            .copy_from_slice(header.map(|w| (w as u32).to_le_bytes()).as_flattened());
        bytes
    }

    /// Its part of a container's listing, which stands between the signatures and the code.
    pub fn listing(&self, role: Role) -> impl Display {
        fmt::from_fn(move |f| {
            self.list_constants(f)?;
            self.list_samplers(f)?;
            self.list_runtime(f)?;
            let name = ["Level9", "XNA", "XNA Prepass"][role as usize];
            write!(f, "//\n// {name} shader bytecode:\n//\n")?;
            match self.is_function {
                true => write!(f, "    lib_4_0_{}", self.program.to_string().trim_start()),
                false => self.program.fmt(f),
            }
        })
    }

    fn list_constants(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.floats.is_empty() && self.integers.is_empty() && self.booleans.is_empty() {
            return Ok(());
        }
        f.write_str("//\n// Constant buffer to DX9 shader constant mappings:\n//\n")?;
        for (set, scalars) in [('b', &self.booleans), ('i', &self.integers)] {
            if scalars.is_empty() {
                continue;
            }
            f.write_str("// Target Reg Buffer  Source Reg Component\n")?;
            f.write_str("// ---------- ------- ---------- ---------\n")?;
            for ScalarMapping { buffer, row, lane, target } in scalars {
                writeln!(f, "// {set}{target:<9} cb{buffer:<5} {row:10} {lane:9}")?;
            }
            f.write_str("//\n")?;
        }
        if self.floats.is_empty() {
            return Ok(());
        }
        f.write_str("// Target Reg Buffer  Start Reg # of Regs        Data Conversion\n")?;
        f.write_str("// ---------- ------- --------- --------- ----------------------\n")?;
        for FloatMapping { buffer, first_row, count, target, conversions } in &self.floats {
            let [x, y, z, w] = conversions.map(|conversion| CONVERSIONS[conversion as usize].1);
            let target = match target.checked_sub(FloatMapping::FIRST_CLIP_PLANE) {
                Some(plane) => format!("clip{plane}"),
                None => format!("c{target}"),
            };
            write!(f, "// {target:<10} cb{buffer:<5} {first_row:9} {count:9}")?;
            writeln!(f, "  ({x:>4},{y:>4},{z:>4},{w:>4})")?;
        }
        f.write_str("//\n")
    }

    fn list_samplers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.samplers.is_empty() {
            return Ok(());
        }
        f.write_str("//\n// Sampler/Resource to DX9 shader sampler mappings:\n//\n")?;
        f.write_str("// Target Sampler Source Sampler  Source Resource\n")?;
        f.write_str("// -------------- --------------- ----------------\n")?;
        for SamplerMapping { texture, sampler, target } in &self.samplers {
            writeln!(f, "// s{target:<13} s{sampler:<14} t{texture:<16}")?;
        }
        f.write_str("//\n")
    }

    fn list_runtime(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.runtime.is_empty() {
            return Ok(());
        }
        f.write_str("//\n// Runtime generated constant mappings:\n//\n")?;
        writeln!(f, "// Target Reg {:>50}\n// ---------- {:-<50}", "Constant Description", "")?;
        for &RuntimeConstant { kind, target } in &self.runtime {
            let known = kind == RuntimeConstant::POSITION_OFFSET;
            let description = if known { "Vertex Shader position offset" } else { "Unknown" };
            writeln!(f, "// c{target:<9} {description:>50}")?;
        }
        f.write_str("//\n")
    }
}
