//! The `def`s and `dcl`s, and the registers that they name.

use ferrofx_base::{Code, Diagnostic, IdVec, Span};
use ferrofx_bind::sm1::{Read, Varying, Varyings, number};
use ferrofx_d3d::sm1::{
    Declaration, Destination, Extra, Instruction, Modifier, Opcode, Register, RegisterFile,
    ResultFlags, TextureShape, Usage, WriteMask,
};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Kind, Mask, Op, ResourceId, Shader, TableId, View};
use smallvec::SmallVec;

use super::Pending;
use crate::machine::{AddressId, File};
use crate::sm1::code::{FixedRegister, MachineCode, Sm1Target};
use crate::sm1::literals::{Pool, Request};
use crate::sm1::numbers::RegisterNumbers;

/// The terms that shader model 2's `sincos` must be given, as Direct3D's documentation lists them.
const SERIES: [[f32; 4]; 2] = [
    [-1.550_099_2e-6, -2.170_139e-5, 0.002_604_166_7, 0.000_260_416_68],
    [-0.020_833_334, -0.125, 1.0, 0.5],
];

pub(super) struct Header<'a> {
    target: Sm1Target,
    shader: &'a Shader,
    numbers: RegisterNumbers,
    pub registers: IdVec<AddressId, Register>,
    pub point_size: Option<Register>,
    definitions: Vec<Instruction>,
    declarations: Vec<Instruction>,
}

fn declaration(register: Register, mask: Mask, declaration: Declaration) -> Instruction {
    let destination = Destination::new(register, WriteMask(mask.0));
    Instruction::new(Opcode::Dcl, Some(destination), &[]).with(Extra::Declaration(declaration))
}

/// The lanes that the code reads of each address.
fn lanes_read(code: &MachineCode) -> IdVec<AddressId, Mask> {
    let mut read: IdVec<AddressId, Mask> = vec![Mask::NONE; code.addresses.len()].into();
    for node in &code.nodes {
        for source in code.sources_of(node) {
            if let File::Fixed(id) = source.file {
                source
                    .read(node.mask)
                    .iter()
                    .for_each(|at| read[id] |= Mask::lane(source.lanes[at] as usize));
            }
        }
    }
    read
}

impl<'a> Header<'a> {
    pub(super) fn new(
        code: &MachineCode,
        target: Sm1Target,
        shader: &'a Shader,
        varyings: &Varyings,
        numbers: RegisterNumbers,
    ) -> Result<Self, Diagnostic> {
        let registers = IdVec::with_capacity(code.addresses.len());
        // The whole program will be appended to these.
        let definitions = Vec::with_capacity(code.nodes.len() * 5 / 4 + code.addresses.len() + 8);
        let declarations = Vec::with_capacity(code.addresses.len());
        let mut header = Header {
            target,
            shader,
            numbers,
            registers,
            point_size: None,
            definitions,
            declarations,
        };
        let read = lanes_read(code);
        let mut input_lanes = vec![Mask::NONE; varyings.inputs.len()];
        for (id, address) in code.addresses.enumerate() {
            if let FixedRegister::Input(varying) = address.register {
                input_lanes[usize::from(varying)] |= read[id];
            }
        }
        header.declare_inputs(&varyings.inputs, &input_lanes);
        header.declare_outputs(&varyings.outputs);
        for (id, address) in code.addresses.enumerate() {
            let register = match address.register {
                FixedRegister::Input(varying) => varyings.inputs[usize::from(varying)].register,
                FixedRegister::Output(varying) => varyings.outputs[usize::from(varying)].register,
                _ if read[id].is_empty() => Register::ADDRESS,
                place => header.register_of(place.base(code).unwrap_or(place))?,
            };
            header.registers.push(register);
        }
        Ok(header)
    }

    fn declare_inputs(&mut self, inputs: &[Varying], read: &[Mask]) {
        for (varying, &read) in inputs.iter().zip(read).filter(|(_, read)| !read.is_empty()) {
            let register = varying.register;
            let mask = match register {
                _ if register.is_scalar() || !self.target.is_pixel() => Mask::ALL,
                _ if self.target.is_ps_2() => Mask::first(read.iter().last().unwrap_or(0) + 1),
                _ => read,
            };
            let mut line = declaration(register, mask, varying.declaration);
            line.destination
                .iter_mut()
                .for_each(|it| it.flags.set(ResultFlags::CENTROID, varying.is_centroid));
            self.declarations.push(line);
        }
    }

    fn declare_outputs(&mut self, outputs: &[Varying]) {
        for varying in
            outputs.iter().filter(|varying| varying.is_counted && !varying.lanes.is_empty())
        {
            let register = varying.register;
            let is_size = varying.declaration == Declaration::Semantic(Usage::PointSize, 0);
            self.point_size = self.point_size.or(is_size.then_some(register));
            self.declarations.push(declaration(
                register,
                if is_size { Mask::ALL } else { varying.lanes },
                varying.declaration,
            ));
        }
    }

    /// The register of a constant or sampler. One that the shader supplies itself is defined here.
    fn register_of(&mut self, place: FixedRegister) -> Result<Register, Diagnostic> {
        let known = self.numbers.settled.get(&place).copied();
        let (file, index) = match place {
            FixedRegister::Uniform(Read::Flag { .. }) => (RegisterFile::Boolean, known),
            FixedRegister::Uniform(Read::Count { .. }) => (RegisterFile::Integer, known),
            FixedRegister::Iterations { count, first, step } => {
                let index = self.numbers.integers.take(1, Span::NONE)?;
                self.define(
                    Opcode::DefI,
                    Register::new(RegisterFile::Integer, index),
                    [count, first, step, 0].map(u32::from),
                );
                (RegisterFile::Integer, Some(index))
            }
            FixedRegister::Series(which) => (
                RegisterFile::Constant,
                Some(self.define_row(SERIES[usize::from(which)].map(f32::to_bits))?),
            ),
            FixedRegister::Table(table) => {
                (RegisterFile::Constant, Some(self.define_table(table, known)?))
            }
            FixedRegister::Uniform(Read::Sampler { texture, .. }) => {
                let shape = Declaration::Sampler(self.shape(texture)?);
                self.declarations.extend(known.map(|index| {
                    declaration(Register::new(RegisterFile::Sampler, index), Mask::ALL, shape)
                }));
                (RegisterFile::Sampler, known)
            }
            _ => (RegisterFile::Constant, known),
        };
        let unbound = || {
            Diagnostic::not_implemented(
                Span::NONE,
                format_args!("this kind of uniform in {}", self.target.profile),
            )
        };
        Ok(Register::new(file, index.ok_or_else(unbound)?))
    }

    fn shape(&self, texture: ResourceId) -> Result<TextureShape, Diagnostic> {
        let texture = &self.shader.interface.resources[texture];
        match texture.kind.view() {
            Some(View::Typed {
                dimension: Dimension::Texture1D | Dimension::Texture2D, ..
            }) => Ok(TextureShape::Flat),
            Some(View::Typed { dimension: Dimension::Texture3D, .. }) => Ok(TextureShape::Volume),
            Some(View::Typed { dimension: Dimension::Cube, .. }) => Ok(TextureShape::Cube),
            _ => Err(Diagnostic::error(
                Code::NoInstruction,
                texture.span,
                format!("{} has no such kind of texture", self.target.profile),
            )),
        }
    }

    fn define(&mut self, opcode: Opcode, register: Register, words: [u32; 4]) {
        let destination = Destination::new(register, WriteMask::ALL);
        self.definitions
            .push(Instruction::new(opcode, Some(destination), &[]).with(Extra::Literal(words)));
    }

    fn define_at(&mut self, index: u16, words: [u32; 4]) -> Result<(), Diagnostic> {
        if words.iter().any(|&bits| !f32::from_bits(bits).is_finite()) {
            let message = format!("{} has no infinite or NaN literals", self.target.profile);
            return Err(Diagnostic::error(Code::InfiniteLiteral, Span::NONE, message));
        }
        self.define(Opcode::Def, Register::new(RegisterFile::Constant, index), words);
        Ok(())
    }

    fn define_row(&mut self, words: [u32; 4]) -> Result<u16, Diagnostic> {
        let index = self.numbers.constants.take(1, Span::NONE)?;
        self.define_at(index, words).map(|()| index)
    }

    /// A table may have its registers already, and may even be defined.
    fn define_table(&mut self, table: TableId, known: Option<u16>) -> Result<u16, Diagnostic> {
        let body = &self.shader.bodies[0];
        let rows = &body.tables[table].rows;
        let first =
            known.map_or_else(|| self.numbers.constants.take(rows.len() as u32, Span::NONE), Ok)?;
        self.numbers.settled.insert(FixedRegister::Table(table), first);
        let register = Register::new(RegisterFile::Constant, first);
        if self
            .definitions
            .iter()
            .all(|line| line.destination.is_none_or(|it| it.register != register))
        {
            let load =
                body.insts.iter().find(|inst| inst.op == Op::LoadTable && inst.table() == table);
            let kind = load.map_or(Kind::Float, |load| load.ty.kind());
            for (index, row) in (first..).zip(rows) {
                self.define_at(index, row.map(|bits| number(kind, bits.into()).to_bits()))?;
            }
        }
        Ok(first)
    }

    /// Packs the literals that `lines` read, and points the sources at them.
    pub(super) fn define_literals(
        &mut self,
        lines: &mut [Instruction],
        mut pending: Vec<Pending>,
    ) -> Result<(), Diagnostic> {
        let width = |pending: &Pending| {
            pending.1.iter().map(|(_, request)| request.distinct()).sum::<usize>()
        };
        pending.sort_by_cached_key(|pending| std::cmp::Reverse(width(pending)));
        let (mut pool, mut indices) = (Pool::default(), Vec::new());
        for (line, sources) in pending {
            let requests: SmallVec<[Request; 4]> = sources.iter().map(|source| source.1).collect();
            let apart = || {
                Diagnostic::error(
                    Code::ConstantPorts,
                    Span::NONE,
                    "an instruction's literals do not fit one register",
                )
            };
            let (row, readings) = pool.add(&requests, self.target).ok_or_else(apart)?;
            if row == indices.len() {
                indices.push(self.numbers.constants.take(1, Span::NONE)?);
            }
            for ((index, _), reading) in sources.into_iter().zip(readings) {
                let source = &mut lines[line].sources[index];
                (source.register.index, source.swizzle) = (indices[row], reading.swizzle);
                source.modifier =
                    if reading.is_negated { Modifier::Negate } else { Modifier::None };
            }
        }
        indices.into_iter().zip(pool.rows).try_for_each(|(index, row)| {
            self.define_at(index, row.0.map(Option::unwrap_or_default))
        })
    }

    pub(super) fn finish(mut self) -> Vec<Instruction> {
        let file_rank = |file| {
            [RegisterFile::Sampler, RegisterFile::Output].iter().position(|&other| other == file)
        };
        self.declarations.sort_by_key(|line| {
            line.destination.map(|it| (file_rank(it.register.file), it.register))
        });
        self.definitions.append(&mut self.declarations);
        self.definitions
    }
}
