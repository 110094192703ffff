//! A program to tokens.

use ferrofx_base::Version;

use super::token::{self, EXTENDED, custom, extension, opcode, operand, version};
use super::*;
use crate::Tag;
use crate::bytes::halves;

impl Program {
    /// The chunk that FXC would put this code in.
    pub fn tag(&self) -> Tag {
        let extensions = GlobalFlags::RAW_AND_STRUCTURED_BUFFERS | GlobalFlags::MINIMUM_PRECISION;
        let extended = self.global_flags().intersects(extensions);
        let model_5 = self.version.0 >= 5 || self.stage == ferrofx_base::Stage::Compute;
        if model_5 || extended { Tag::SHEX } else { Tag::SHDR }
    }

    /// Appends the chunk's data.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut encoder =
            Encoder { program: self, words: Vec::with_capacity(self.statements().len() * 8 + 2) };
        let Version(major, minor) = self.version;
        let stage = token::STAGES.iter().find(|row| row.0 == self.stage).map_or(0, |row| row.1);
        let model = version::MAJOR.put(major.into()) | version::MINOR.put(minor.into());
        encoder.extend(&[version::STAGE.put(stage) | model, 0]);
        for statement in self.statements() {
            encoder.statement(statement);
        }
        encoder.words[1] = encoder.words.len() as u32;
        out.extend(encoder.words.iter().flat_map(|word| word.to_le_bytes()));
    }
}

struct Encoder<'a> {
    program: &'a Program,
    words: Vec<u32>,
}

fn return_type_bits(types: [ReturnType; 4]) -> u32 {
    types.iter().rev().fold(0, |bits, &each| bits << 4 | each as u32)
}

impl Encoder<'_> {
    fn extend(&mut self, words: &[u32]) {
        self.words.extend_from_slice(words);
    }

    fn statement(&mut self, statement: &Statement) {
        let start = self.words.len();
        self.words.push(0);
        let token = match statement {
            Statement::Instruction(instruction) => self.instruction(instruction),
            Statement::Declaration(declaration) => {
                declaration.opcode() as u32 | self.declaration(declaration)
            }
            Statement::Message(message) => self.message(message),
        };
        let length = (self.words.len() - start) as u32;
        if opcode::CODE.get(token) == DeclarationOpcode::CustomData as u32 {
            self.words[start] = token;
            self.words.insert(start + 1, length + 1);
        } else if length > opcode::LENGTH.max() {
            // Only the tables of class linkage get this long.
            self.words[start] = token | EXTENDED.put(1);
            self.words.insert(start + 1, length + 1);
        } else {
            self.words[start] = token | opcode::LENGTH.put(length);
        }
    }

    /// Writes what follows the opcode token, and returns that token without its length.
    fn instruction(&mut self, instruction: &Instruction) -> u32 {
        let has_resource = EXTENDED.put(instruction.resource.is_some().into());
        if let Some(offset) = instruction.offset {
            let fields = extension::OFFSETS.iter().zip(offset);
            let bits = fields.fold(0, |bits, (field, value)| bits | field.put(value as u32));
            self.words.push(extension::OFFSET | bits | has_resource);
        }
        if let Some(ResourceInfo { dimension, stride, return_types }) = instruction.resource {
            let shape =
                extension::DIMENSION.put(dimension as u32) | extension::STRIDE.put(stride.into());
            let types = extension::RETURN_TYPES.put(return_type_bits(return_types));
            self.extend(&[
                extension::RESOURCE | shape | has_resource,
                extension::RETURN_TYPE | types,
            ]);
        }
        if instruction.opcode == Opcode::FCall {
            self.words.push(instruction.call_site);
        }
        for operand in self.program.operands(instruction) {
            self.operand(operand);
        }
        self.words.extend(instruction.spare_word);
        let extended = has_resource | EXTENDED.put(instruction.offset.is_some().into());
        instruction.opcode as u32 | instruction.controls | extended
    }

    fn operand(&mut self, value: &Operand) {
        use operand::*;
        let lanes = |mode, bits: u8| FOUR_LANES | MODE.put(mode) | SELECTION.put(bits.into());
        let select = match value.select {
            Select::None => NO_LANES,
            Select::Scalar => ONE_LANE,
            Select::Mask(mask) => lanes(MASK, mask.bits()),
            Select::Swizzle(swizzle) => lanes(SWIZZLE, swizzle.0),
            Select::Lane(lane) => lanes(LANE, lane as u8),
        };
        let modifiers = MODIFIER.put(value.modifier as u32)
            | PRECISION.put(value.precision as u32)
            | NON_UNIFORM.put(value.non_uniform.into());
        let start = self.words.len();
        let register =
            REGISTER.put(value.register as u32) | DIMENSIONS.put(value.dimensions.into());
        self.words.push(select | register | EXTENDED.put((modifiers != 0).into()));
        if modifiers != 0 {
            self.words.push(MODIFIERS | modifiers);
        }
        if value.is_literal() {
            return self.extend(value.literal_words());
        }
        for (index, form) in value.indices().zip(INDEX_FORMS) {
            if index.relative.is_none() || index.offset != 0 {
                self.words.push(index.offset);
            }
            if let Some(relative) = index.relative {
                let code = if index.offset == 0 { RELATIVE } else { LITERAL_PLUS_RELATIVE };
                self.words[start] |= form.put(code);
                self.operand(self.program.relative_operand(relative));
            }
        }
    }

    fn message(&mut self, message: &Message) -> u32 {
        let (id, format) = (Message::IDS[usize::from(message.is_error)], &message.format);
        self.extend(&[id, 1, format.len() as u32, message.arguments.len() as u32, 0]);
        let start = self.words.len();
        for argument in &message.arguments {
            self.operand(argument);
        }
        self.words[start - 1] = (self.words.len() - start) as u32;
        let byte = |at: usize| format.get(at).copied().unwrap_or(0);
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|each| byte(at + each)));
        self.words.extend((0..=format.len()).step_by(4).map(word));
        DeclarationOpcode::CustomData as u32 | opcode::CUSTOM_CLASS.put(custom::MESSAGE)
    }

    /// Writes a binding's operand, `words`, and its space.
    fn binding(&mut self, register: Register, slot: ResourceSlot, words: &[u32]) {
        let operand = Operand::new(register).at(slot.id);
        self.operand(&match slot.range {
            Some(range) => operand.at(range.first).at(range.last).swizzle(Swizzle::XYZW),
            None => operand,
        });
        self.extend(words);
        self.words.extend(slot.range.map(|range| range.space));
    }

    fn view(&mut self, register: Register, slot: ResourceSlot, view: View) -> u32 {
        match view {
            View::Typed { dimension, samples, return_types } => {
                self.binding(register, slot, &[return_type_bits(return_types)]);
                return opcode::DIMENSION.put(dimension as u32)
                    | opcode::SAMPLES.put(samples.into());
            }
            View::Raw => self.binding(register, slot, &[]),
            View::Structured { stride } => self.binding(register, slot, &[stride]),
        }
        0
    }

    fn operand_and(&mut self, operand: &Operand, word: Option<u32>) {
        self.operand(operand);
        self.words.extend(word);
    }

    /// Writes what follows the opcode token, and returns that token's controls.
    fn declaration(&mut self, declaration: &Declaration) -> u32 {
        use Declaration as D;
        let controls = |value: u32| opcode::CONTROLS.put(value);
        let name_of = |name: Option<SystemUse>| name.map(|name| name.name as u32);
        match *declaration {
            D::GlobalFlags(flags) => return controls(flags.bits()),
            D::InputPrimitive(primitive) => return controls(primitive.code()),
            D::OutputTopology(topology) => return controls(topology as u32),
            D::InputControlPoints(count) | D::OutputControlPoints(count) => return controls(count),
            D::Domain(domain) => return controls(domain as u32),
            D::Partitioning(partitioning) => return controls(partitioning as u32),
            D::TessellatorOutput(output) => return controls(output as u32),
            D::ImmediateConstantBuffer(ref rows) => {
                self.extend(rows.as_flattened());
                return opcode::CUSTOM_CLASS.put(custom::CONSTANTS);
            }
            D::CustomData { class, ref words } => {
                self.extend(words);
                return opcode::CUSTOM_CLASS.put(class);
            }
            D::ConstantBuffer { slot, len, dynamic } => {
                let register = Register::ConstantBuffer;
                match slot.range {
                    Some(_) => self.binding(register, slot, &[len]),
                    None => self.operand(
                        &Operand::new(register).at(slot.id).at(len).swizzle(Swizzle::XYZW),
                    ),
                }
                return controls(dynamic.into());
            }
            D::Sampler { slot, mode } => {
                self.binding(Register::Sampler, slot, &[]);
                return controls(mode as u32);
            }
            D::Resource { slot, view } => return self.view(Register::Resource, slot, view),
            D::Uav { slot, view, flags } => {
                return self.view(Register::Uav, slot, view) | flags.bits();
            }
            D::Input { ref operand, interpolation, name } => {
                self.operand_and(operand, name_of(name));
                return controls(interpolation.map_or(0, |mode| mode as u32));
            }
            D::Interface { number, dynamic, len, call_sites, ref tables } => {
                self.extend(&[number, call_sites, halves(tables.len() as u16, len as u16)]);
                self.extend(tables);
                return controls(dynamic.into());
            }
            D::GroupShared { number, stride, size } => {
                self.operand_and(&Operand::new(Register::GroupShared).at(number), stride);
                self.words.push(size / stride.unwrap_or(1).max(1));
            }
            D::Output { ref operand, name } => self.operand_and(operand, name_of(name)),
            D::IndexRange { ref operand, count } => self.operand_and(operand, Some(count)),
            D::Stream(number) => self.operand(&Operand::new(Register::Stream).at(number)),
            D::IndexableTemp { number, len, lanes } => self.extend(&[number, len, lanes]),
            D::ThreadGroup(size) => self.extend(&size),
            D::FunctionTable { number, ref bodies } => {
                self.extend(&[number, bodies.len() as u32]);
                self.extend(bodies);
            }
            D::Temps(word)
            | D::MaxOutputVertices(word)
            | D::GsInstances(word)
            | D::MaxTessFactor(word)
            | D::ForkInstances(word)
            | D::JoinInstances(word)
            | D::FunctionBody(word) => self.words.push(word),
        }
        0
    }
}
