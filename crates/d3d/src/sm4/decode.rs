//! Tokens to a program.

use ferrofx_base::Version;

use super::token::{self, EXTENDED, EXTENSION, custom, extension, opcode, operand, version};
use super::*;
use crate::bytes::Reader;
use crate::{Chunk, Coded, Result};

/// How deep indices may nest, as in `cb0[x0[r0.x].y]`.
pub(super) const INDEX_DEPTH: usize = 4;

impl Program {
    pub fn read(chunk: Chunk<'_>) -> Result<Program> {
        let mut header = chunk.reader();
        let [token, length] = header.words()?;
        let start = chunk.reader();
        let number = version::STAGE.get(token);
        let Some(&(stage, _)) = token::STAGES.iter().find(|row| row.1 == number) else {
            return Err(start.error(format!("unknown program type {number}")));
        };
        let (major, minor) = (version::MAJOR.get(token), version::MINOR.get(token));
        if !matches!((major, minor), (4 | 5, 0 | 1)) {
            return Err(start.error(format!("unknown shader model {major}.{minor}")));
        }
        let words = (length as usize).saturating_sub(2);
        let mut code = header.block(words.saturating_mul(4))?;
        let mut program = Program::new(stage, Version(major as u8, minor as u8));
        program.reserve(words / 6);
        program.offsets.reserve(words / 6);
        while code.remaining() > 0 {
            let (at, token) = (code.file_offset(), code.u32()?);
            let tokens = statement_tokens(&mut code, token)?;
            program.offsets.push(at as u32);
            Decoder { program: &mut program, tokens, token, at }.statement()?;
        }
        program.offsets.push(code.file_offset() as u32);
        Ok(program)
    }
}

/// The tokens of a statement after its opcode and length.
fn statement_tokens<'a>(code: &mut Reader<'a>, token: u32) -> Result<Reader<'a>> {
    let custom = opcode::CODE.get(token) == DeclarationOpcode::CustomData as u32;
    let words = match opcode::LENGTH.get(token) {
        length @ 1.. if !custom => Some(length - 1),
        _ if custom || EXTENDED.is_set(token) => code.u32()?.checked_sub(2),
        _ => None,
    };
    let words = words.ok_or_else(|| code.error("an instruction has no length"))?;
    code.block((words as usize).saturating_mul(4))
}

struct Decoder<'a> {
    program: &'a mut Program,
    tokens: Reader<'a>,
    /// The opcode token, and its offset in the file.
    token: u32,
    at: usize,
}

impl Decoder<'_> {
    fn statement(&mut self) -> Result<()> {
        let code = opcode::CODE.get(self.token);
        if let Some(opcode) = Opcode::from_code(code) {
            return self.instruction(opcode);
        }
        let opcode = DeclarationOpcode::decode(code, self.at)?;
        let class = opcode::CUSTOM_CLASS.get(self.token);
        if opcode == DeclarationOpcode::CustomData && class == custom::MESSAGE {
            return self.message();
        }
        let declaration = self.declaration(opcode)?;
        self.program.declare(declaration);
        Ok(())
    }

    fn instruction(&mut self, opcode: Opcode) -> Result<()> {
        let mut instruction = Instruction::new(opcode);
        instruction.controls = self.token & opcode::CONTROLS.put(u32::MAX);
        let mut token = self.token;
        while EXTENDED.is_set(token) {
            token = self.tokens.u32()?;
            self.extension(&mut instruction, token)?;
        }
        if opcode == Opcode::FCall {
            instruction.call_site = self.tokens.u32()?;
        }
        let count = opcode.info().destinations.len() + opcode.info().sources.len();
        (instruction.first_operand, instruction.operand_count) =
            (self.program.operands.len() as u32, count as u8);
        for _ in 0..count {
            let operand = self.operand_in_place(0)?;
            self.program.operands.push(operand);
        }
        if self.tokens.remaining() > 0 {
            instruction.spare_word = Some(self.tokens.u32()?);
        }
        self.program.statements.push(Statement::Instruction(instruction));
        Ok(())
    }

    fn extension(&self, instruction: &mut Instruction, token: u32) -> Result<()> {
        let (dimension, return_types) = (Dimension::Unknown, [ReturnType::Mixed; 4]);
        let blank = ResourceInfo { dimension, stride: 0, return_types };
        match EXTENSION.get(token) {
            extension::OFFSET => {
                let signed = |nibble: u32| ((nibble << 4) as i8) >> 4;
                instruction.offset = Some(extension::OFFSETS.map(|field| signed(field.get(token))));
            }
            extension::RESOURCE => {
                let resource = instruction.resource.get_or_insert(blank);
                resource.dimension = Dimension::decode(extension::DIMENSION.get(token), self.at)?;
                resource.stride = extension::STRIDE.get(token) as u16;
            }
            extension::RETURN_TYPE => {
                let types = self.return_types(extension::RETURN_TYPES.get(token))?;
                instruction.resource.get_or_insert(blank).return_types = types;
            }
            0 => {}
            other => return Err(self.tokens.error(format!("unknown opcode extension {other}"))),
        }
        Ok(())
    }

    fn return_types(&self, bits: u32) -> Result<[ReturnType; 4]> {
        let lane = |lane: u32| ReturnType::decode(bits >> (4 * lane) & 0xf, self.at);
        Ok([lane(0)?, lane(1)?, lane(2)?, lane(3)?])
    }

    #[inline(never)]
    fn operand(&mut self, depth: usize) -> Result<Operand> {
        self.operand_in_place(depth)
    }

    #[inline(always)]
    fn operand_in_place(&mut self, depth: usize) -> Result<Operand> {
        use operand::*;
        let (at, token) = (self.at, self.tokens.u32()?);
        let mut value = Operand::new(Register::decode(REGISTER.get(token), at)?);
        let selection = SELECTION.get(token) as u8;
        value.select = match (WIDTH.get(token), MODE.get(token)) {
            (NO_LANES, _) => Select::None,
            (ONE_LANE, _) => Select::Scalar,
            (FOUR_LANES, MASK) => Select::Mask(Mask::from_bits_truncate(selection)),
            (FOUR_LANES, SWIZZLE) => Select::Swizzle(Swizzle(selection)),
            (FOUR_LANES, LANE) => Select::Lane(Lane::new(selection.into())),
            _ => return Err(self.tokens.error("an operand selects its lanes in an unknown way")),
        };
        let mut extension = token;
        while EXTENDED.is_set(extension) {
            extension = self.tokens.u32()?;
            if EXTENSION.get(extension) == MODIFIERS {
                value.modifier = Modifier::decode(MODIFIER.get(extension), at)?;
                value.precision = Precision::decode(PRECISION.get(extension), at)?;
                value.non_uniform = NON_UNIFORM.is_set(extension);
            }
        }
        if value.is_literal() {
            for word in 0..value.literal_words().len() {
                value.values[word] = self.tokens.u32()?;
            }
            return Ok(value);
        }
        value.dimensions = DIMENSIONS.get(token) as u8;
        for (position, form) in INDEX_FORMS.iter().enumerate().take(value.dimensions.into()) {
            match form.get(token) {
                LITERAL => value.values[position] = self.tokens.u32()?,
                form => {
                    Index { offset: value.values[position], relative: value.relative[position] } =
                        self.relative_index(form, depth)?
                }
            }
        }
        Ok(value)
    }

    fn relative_index(&mut self, form: u32, depth: usize) -> Result<Index> {
        let offset = match form {
            operand::RELATIVE => 0,
            operand::LITERAL_PLUS_RELATIVE => self.tokens.u32()?,
            _ => return Err(self.tokens.error(format!("unknown form of index {form}"))),
        };
        if depth == INDEX_DEPTH {
            return Err(self.tokens.error(format!("indices nest over {INDEX_DEPTH} deep")));
        }
        let relative = self.operand(depth + 1)?;
        Ok(Index { offset, relative: Some(self.program.relative(relative)) })
    }

    fn message(&mut self) -> Result<()> {
        let [id, _, len, count, _] = self.tokens.words()?;
        let arguments = (0..count).map(|_| self.operand(0)).collect::<Result<_>>()?;
        let format = self.tokens.bytes(len as usize)?.to_vec();
        self.program.push_message(Message { is_error: id == Message::IDS[1], format, arguments });
        Ok(())
    }

    fn list(&mut self, count: u32) -> Result<Vec<u32>> {
        (0..count).map(|_| self.tokens.u32()).collect()
    }

    fn control<T: Coded>(&self) -> Result<T> {
        T::decode(opcode::CONTROLS.get(self.token), self.at)
    }

    /// The indices of an operand that must be of this register file.
    fn numbers(&mut self, register: Register) -> Result<[u32; 4]> {
        let (start, operand) = (self.tokens, self.operand(0)?);
        if operand.register != register || operand.dimensions == 0 {
            return Err(start.error(format!("expected a `{}` register", register.name())));
        }
        Ok(operand.values)
    }

    /// Reads a binding's operand, what `middle` reads, and the space.
    fn binding<T>(
        &mut self,
        register: Register,
        middle: impl FnOnce(&mut Self, u32) -> Result<T>,
    ) -> Result<(ResourceSlot, T)> {
        let [id, first, last, _] = self.numbers(register)?;
        let middle = middle(self, first)?;
        let space = self.program.has_ranges().then(|| self.tokens.u32()).transpose()?;
        Ok((
            ResourceSlot { id, range: space.map(|space| SlotRange { first, last, space }) },
            middle,
        ))
    }

    fn view(
        &mut self,
        register: Register,
        opcode: DeclarationOpcode,
    ) -> Result<(ResourceSlot, View)> {
        use DeclarationOpcode as Op;
        self.binding(register, |this, _| match opcode {
            Op::ResourceRaw | Op::UavRaw => Ok(View::Raw),
            Op::ResourceStructured | Op::UavStructured => {
                Ok(View::Structured { stride: this.tokens.u32()? })
            }
            _ => {
                let dimension = Dimension::decode(opcode::DIMENSION.get(this.token), this.at)?;
                let samples =
                    if opcode == Op::Resource { opcode::SAMPLES.get(this.token) } else { 0 };
                let types = this.tokens.u32()?;
                let return_types = this.return_types(types)?;
                Ok(View::Typed { dimension, samples: samples as u8, return_types })
            }
        })
    }

    fn system_use(&mut self, opcode: DeclarationOpcode) -> Result<Option<SystemUse>> {
        let read = |generated| Ok(SystemUse { name: self.tokens.coded()?, generated });
        opcode.generated().map(read).transpose()
    }

    fn custom_data(&mut self) -> Result<Declaration> {
        let words = self.list(self.tokens.remaining() as u32 / 4)?;
        match (opcode::CUSTOM_CLASS.get(self.token), words.as_chunks()) {
            (custom::CONSTANTS, (rows, [])) => {
                Ok(Declaration::ImmediateConstantBuffer(rows.to_vec()))
            }
            (custom::CONSTANTS, _) => Err(self.tokens.error("a row of constants is incomplete")),
            (class, _) => Ok(Declaration::CustomData { class, words }),
        }
    }

    fn declaration(&mut self, opcode: DeclarationOpcode) -> Result<Declaration> {
        use {Declaration as D, DeclarationOpcode as Op};
        let (controls, dynamic) =
            (opcode::CONTROLS.get(self.token), opcode::DYNAMIC.is_set(self.token));
        Ok(match opcode {
            Op::CustomData => self.custom_data()?,
            Op::GlobalFlags => D::GlobalFlags(GlobalFlags::from_bits_retain(controls)),
            Op::ConstantBuffer => {
                let (slot, len) =
                    self.binding(Register::ConstantBuffer, |this, second_index| {
                        if this.program.has_ranges() { this.tokens.u32() } else { Ok(second_index) }
                    })?;
                D::ConstantBuffer { slot, len, dynamic }
            }
            Op::Sampler => {
                let (slot, mode) = self.binding(Register::Sampler, |this, _| this.control())?;
                D::Sampler { slot, mode }
            }
            Op::Resource | Op::ResourceRaw | Op::ResourceStructured => {
                let (slot, view) = self.view(Register::Resource, opcode)?;
                D::Resource { slot, view }
            }
            Op::UavTyped | Op::UavRaw | Op::UavStructured => {
                let (slot, view) = self.view(Register::Uav, opcode)?;
                D::Uav { slot, view, flags: UavFlags::from_bits_truncate(self.token) }
            }
            Op::GroupSharedRaw | Op::GroupSharedStructured => {
                let [number, ..] = self.numbers(Register::GroupShared)?;
                let stride =
                    (opcode != Op::GroupSharedRaw).then(|| self.tokens.u32()).transpose()?;
                let size = self.tokens.u32()?.saturating_mul(stride.unwrap_or(1));
                D::GroupShared { number, stride, size }
            }
            Op::Input | Op::InputSgv | Op::InputSiv => {
                let operand = self.operand(0)?;
                D::Input { operand, interpolation: None, name: self.system_use(opcode)? }
            }
            Op::InputPs | Op::InputPsSgv | Op::InputPsSiv => {
                let (operand, interpolation) = (self.operand(0)?, Some(self.control()?));
                D::Input { operand, interpolation, name: self.system_use(opcode)? }
            }
            Op::Output | Op::OutputSgv | Op::OutputSiv => {
                D::Output { operand: self.operand(0)?, name: self.system_use(opcode)? }
            }
            Op::IndexRange => {
                D::IndexRange { operand: self.operand(0)?, count: self.tokens.u32()? }
            }
            Op::Temps => D::Temps(self.tokens.u32()?),
            Op::IndexableTemp => {
                let [number, len, lanes] = self.tokens.words()?;
                D::IndexableTemp { number, len, lanes }
            }
            Op::ThreadGroup => D::ThreadGroup(self.tokens.words()?),
            Op::InputPrimitive => D::InputPrimitive(Primitive::decode(controls, self.at)?),
            Op::OutputTopology => D::OutputTopology(self.control()?),
            Op::MaxOutputVertices => D::MaxOutputVertices(self.tokens.u32()?),
            Op::GsInstances => D::GsInstances(self.tokens.u32()?),
            Op::Stream => D::Stream(self.numbers(Register::Stream)?[0]),
            Op::InputControlPoints => D::InputControlPoints(controls),
            Op::OutputControlPoints => D::OutputControlPoints(controls),
            Op::Domain => D::Domain(self.control()?),
            Op::Partitioning => D::Partitioning(self.control()?),
            Op::TessellatorOutput => D::TessellatorOutput(self.control()?),
            Op::MaxTessFactor => D::MaxTessFactor(self.tokens.u32()?),
            Op::ForkInstances => D::ForkInstances(self.tokens.u32()?),
            Op::JoinInstances => D::JoinInstances(self.tokens.u32()?),
            Op::FunctionBody => D::FunctionBody(self.tokens.u32()?),
            Op::FunctionTable => {
                let [number, count] = self.tokens.words()?;
                D::FunctionTable { number, bodies: self.list(count)? }
            }
            Op::Interface => {
                let [number, call_sites] = self.tokens.words()?;
                let (count, len) = (self.tokens.u16()?.into(), self.tokens.u16()?.into());
                D::Interface { number, dynamic, len, call_sites, tables: self.list(count)? }
            }
        })
    }
}
