//! The token stream: the bit fields, read and written.

use ferrofx_base::Diagnostic;

use super::{
    Comment, Comparison, Declaration, Destination, Extra, Instruction, Model, Modifier, Opcode,
    Program, Register, RegisterFile, Relative, ResultFlags, Source, Swizzle, TextureShape, Traits,
    Usage, WriteMask,
};
use crate::bytes::{Field, Reader};

const CODE: Field = Field::new(0, 15);
const CONTROL: Field = Field::new(16, 23);
const LENGTH: Field = Field::new(24, 27);
const PREDICATED: Field = Field::new(28, 28);
const COISSUE: Field = Field::new(30, 30);
const COMMENT_LENGTH: Field = Field::new(16, 30);

const NUMBER: Field = Field::new(0, 10);
const FILE_HIGH: Field = Field::new(11, 12);
const RELATIVE: Field = Field::new(13, 13);
const FILE_LOW: Field = Field::new(28, 30);
const MASK: Field = Field::new(16, 19);
const RESULT_FLAGS: Field = Field::new(20, 23);
const SHIFT: Field = Field::new(24, 27);
const SWIZZLE: Field = Field::new(16, 23);
const MODIFIER: Field = Field::new(24, 27);

const USAGE: Field = Field::new(0, 4);
const USAGE_INDEX: Field = Field::new(16, 19);
const SHAPE: Field = Field::new(27, 30);

const OPERAND: u32 = 1 << 31;
const COMMENT: u32 = 0xfffe;
const END: u32 = 0xffff;

/// Constants past the first 2048 lie in three more files, whose codes start here.
const SECOND_CONSTANT_FILE: u32 = 11;
const BANK_BITS: u32 = 11;

/// The size of the input is no measure of a program: D3DX does not know it, and says 64 MB.
const MOST_RESERVED: usize = 1024;

impl Comment {
    /// The most that one comment holds.
    pub const MAX_BYTES: usize = 4 * COMMENT_LENGTH.max() as usize;
}

impl Program {
    /// Whether `bytes` start with the version token of a Direct3D 9 shader.
    pub fn is_bytecode(bytes: &[u8]) -> bool {
        bytes.first_chunk().and_then(|word| Model::from_token(u32::from_le_bytes(*word))).is_some()
    }

    /// Reads up to the end token; what follows it is ignored.
    pub fn decode(bytes: &[u8]) -> Result<Program, Diagnostic> {
        Program::read(Reader::new(bytes, 0))
    }

    /// As [`Self::decode`], for a program inside another file.
    pub fn read(mut reader: Reader<'_>) -> Result<Program, Diagnostic> {
        let start = reader.file_offset();
        let model = Model::from_token(reader.u32()?).ok_or_else(|| {
            Diagnostic::malformed(start, "not the version of a Direct3D 9 shader")
        })?;
        Program::read_code(reader, model)
    }

    /// What follows the version token.
    pub(super) fn read_code(reader: Reader<'_>, model: Model) -> Result<Program, Diagnostic> {
        let mut decoder = Decoder { reader, model };
        let mut program = Program::new(model);
        program.instructions.reserve((reader.remaining() / 16).min(MOST_RESERVED));
        loop {
            let token = decoder.reader.u32()?;
            match CODE.get(token) {
                END => return Ok(program),
                COMMENT => program.comments.push(Comment {
                    before: program.instructions.len(),
                    bytes: decoder.reader.bytes(4 * COMMENT_LENGTH.get(token) as usize)?.to_vec(),
                }),
                _ => program.instructions.push(decoder.instruction(token)?),
            }
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let comment_bytes: usize = self.comments.iter().map(|comment| comment.bytes.len()).sum();
        let bytes = Vec::with_capacity(20 * self.instructions.len() + comment_bytes + 16);
        let mut encoder = Encoder { bytes, model: self.model };
        encoder.word(self.model.token());
        let mut comments = self.comments.iter().peekable();
        for (index, instruction) in self.instructions.iter().enumerate() {
            while let Some(comment) = comments.next_if(|comment| comment.before <= index) {
                encoder.comment(comment);
            }
            encoder.instruction(instruction);
        }
        comments.for_each(|comment| encoder.comment(comment));
        encoder.word(END);
        encoder.bytes
    }
}

/// How many tokens a program has, where nothing else tells. None is read past its end, or past an unknown opcode.
pub fn token_count(token: impl Fn(usize) -> u32) -> usize {
    let Some(model) = Model::from_token(token(0)) else { return 1 };
    let mut count = 1;
    loop {
        let next = token(count);
        count += 1;
        match CODE.get(next) {
            _ if next & OPERAND != 0 => {}
            END => return count,
            COMMENT => count += COMMENT_LENGTH.get(next) as usize,
            code => match Opcode::from_code(code as u16, CONTROL.get(next) as u8, model) {
                // Only literals, after their destination, are not marked as operands.
                Some(opcode) if literal_words(opcode) > 0 => count += 1 + literal_words(opcode),
                Some(_) => {}
                None => return count,
            },
        }
    }
}

fn literal_words(opcode: Opcode) -> usize {
    match opcode {
        Opcode::Def | Opcode::DefI => 4,
        Opcode::DefB => 1,
        _ => 0,
    }
}

struct Decoder<'a> {
    reader: Reader<'a>,
    model: Model,
}

impl Decoder<'_> {
    /// An error in the token just read.
    fn unknown(&self, what: &str, value: u32) -> Diagnostic {
        Diagnostic::malformed(self.reader.file_offset() - 4, format!("unknown {what} {value}"))
    }

    fn instruction(&mut self, token: u32) -> Result<Instruction, Diagnostic> {
        let start = self.reader.file_offset() - 4;
        let (code, control) = (CODE.get(token), CONTROL.get(token));
        let opcode = Opcode::from_code(code as u16, control as u8, self.model)
            .ok_or_else(|| self.unknown("opcode", code))?;
        let mut instruction = Instruction::new(opcode, None, &[]);
        instruction.offset = start as u32;
        instruction.coissue = COISSUE.get(token) != 0;
        if opcode.is(Traits::COMPARES) {
            let found = Comparison::ALL.iter().find(|row| row.0 as u32 == control);
            let row = found.ok_or_else(|| self.unknown("comparison", control))?;
            instruction.extra = Extra::Comparison(row.0);
        }
        let usage = if opcode == Opcode::Dcl { Some(self.reader.u32()?) } else { None };
        if opcode.has_destination() {
            let destination = self.destination()?;
            instruction.destination = Some(destination);
            if let Some(usage) = usage {
                let declaration = declaration(usage, destination.register)
                    .ok_or_else(|| Diagnostic::malformed(start + 4, "unknown declaration"))?;
                instruction.extra = Extra::Declaration(declaration);
            }
        }
        if PREDICATED.get(token) != 0 {
            instruction.predicate = Some(self.source()?);
        }
        for _ in 0..opcode.source_count() {
            instruction.sources.push(self.source()?);
        }
        if literal_words(opcode) > 0 {
            let mut words = [0; 4];
            for word in &mut words[..literal_words(opcode)] {
                *word = self.reader.u32()?;
            }
            instruction.extra = Extra::Literal(words);
        }
        let (stated, read) =
            (LENGTH.get(token) as usize, (self.reader.file_offset() - start) / 4 - 1);
        if self.model.major > 1 && stated != read {
            let name = opcode.mnemonic();
            let message = format!("`{name}` has {read} operand tokens, but claims {stated}");
            return Err(Diagnostic::malformed(start, message));
        }
        Ok(instruction)
    }

    fn register(&mut self) -> Result<(u32, Register), Diagnostic> {
        let token = self.reader.u32()?;
        let (code, number) = (FILE_HIGH.get(token) << 3 | FILE_LOW.get(token), NUMBER.get(token));
        let (file, bank) = match code.checked_sub(SECOND_CONSTANT_FILE) {
            Some(bank @ 0..=2) => (Some(RegisterFile::Constant), bank + 1),
            _ => (RegisterFile::from_code(code, self.model), 0),
        };
        let file = file.ok_or_else(|| self.unknown("register type", code))?;
        Ok((token, Register::new(file, (bank << BANK_BITS | number) as u16)))
    }

    fn relative(&mut self, operand: u32) -> Result<Option<Relative>, Diagnostic> {
        if RELATIVE.get(operand) == 0 {
            return Ok(None);
        }
        if self.model.major == 1 {
            return Ok(Some(Relative::X));
        }
        match self.register()? {
            (token, Register::ADDRESS) => {
                Ok(Some(Relative::Address(Swizzle(SWIZZLE.get(token) as u8))))
            }
            (_, Register::LOOP) => Ok(Some(Relative::Loop)),
            _ => Err(Diagnostic::malformed(
                self.reader.file_offset() - 4,
                "an index must be `a0` or `aL`",
            )),
        }
    }

    fn destination(&mut self) -> Result<Destination, Diagnostic> {
        let (token, register) = self.register()?;
        Ok(Destination {
            register,
            relative: self.relative(token)?,
            mask: WriteMask(MASK.get(token) as u8),
            flags: ResultFlags::from_bits_retain(RESULT_FLAGS.get(token) as u8),
            shift: ((SHIFT.get(token) << 4) as i8) >> 4,
        })
    }

    fn source(&mut self) -> Result<Source, Diagnostic> {
        let (token, register) = self.register()?;
        let code = MODIFIER.get(token);
        let row = Modifier::ALL.get(code as usize);
        Ok(Source {
            register,
            modifier: row.ok_or_else(|| self.unknown("source modifier", code))?.0,
            swizzle: Swizzle(SWIZZLE.get(token) as u8),
            relative: self.relative(token)?,
        })
    }
}

fn declaration(token: u32, register: Register) -> Option<Declaration> {
    if register.file == RegisterFile::Sampler {
        let row = TextureShape::ALL.iter().find(|row| row.0 as u32 == SHAPE.get(token))?;
        return Some(Declaration::Sampler(row.0));
    }
    let row = Usage::ALL.get(USAGE.get(token) as usize)?;
    Some(Declaration::Semantic(row.0, USAGE_INDEX.get(token) as u8))
}

struct Encoder {
    bytes: Vec<u8>,
    model: Model,
}

impl Encoder {
    fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    fn comment(&mut self, comment: &Comment) {
        debug_assert!(comment.bytes.len() <= Comment::MAX_BYTES);
        self.word(COMMENT | COMMENT_LENGTH.put(comment.bytes.len() as u32 / 4));
        self.bytes.extend_from_slice(&comment.bytes);
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let start = self.bytes.len();
        self.word(0);
        let mut control = instruction.opcode.control();
        match instruction.extra {
            Extra::Comparison(comparison) => control = comparison as u8,
            Extra::Declaration(Declaration::Semantic(usage, index)) => {
                self.word(OPERAND | USAGE.put(usage as u32) | USAGE_INDEX.put(index.into()));
            }
            Extra::Declaration(Declaration::Sampler(shape)) => {
                self.word(OPERAND | SHAPE.put(shape as u32));
            }
            Extra::None | Extra::Literal(_) => {}
        }
        if let Some(Destination { register, relative, mask, flags, shift }) =
            instruction.destination
        {
            let fields = MASK.put(mask.0.into())
                | RESULT_FLAGS.put(flags.bits().into())
                | SHIFT.put(shift as u32);
            self.operand(register, relative, fields);
        }
        for source in instruction.predicate.iter().chain(&instruction.sources) {
            let fields =
                SWIZZLE.put(source.swizzle.0.into()) | MODIFIER.put(source.modifier as u32);
            self.operand(source.register, source.relative, fields);
        }
        if let Extra::Literal(words) = instruction.extra {
            words[..literal_words(instruction.opcode)].iter().for_each(|&word| self.word(word));
        }
        let length = if self.model.major > 1 { (self.bytes.len() - start) / 4 - 1 } else { 0 };
        let token = CODE.put(instruction.opcode.code().into())
            | CONTROL.put(control.into())
            | LENGTH.put(length as u32)
            | PREDICATED.put(instruction.predicate.is_some().into())
            | COISSUE.put(instruction.coissue.into());
        self.bytes[start..start + 4].copy_from_slice(&token.to_le_bytes());
    }

    fn operand(&mut self, register: Register, relative: Option<Relative>, fields: u32) {
        let code = match u32::from(register.index) >> BANK_BITS {
            bank @ 1.. if register.file == RegisterFile::Constant => {
                SECOND_CONSTANT_FILE + bank - 1
            }
            _ => register.file.code(),
        };
        let name =
            FILE_LOW.put(code) | FILE_HIGH.put(code >> 3) | NUMBER.put(register.index.into());
        self.word(OPERAND | name | RELATIVE.put(relative.is_some().into()) | fields);
        let (index, swizzle) = match relative {
            Some(Relative::Address(swizzle)) => (Register::ADDRESS, swizzle),
            Some(Relative::Loop) => (Register::LOOP, Swizzle::IDENTITY),
            None => return,
        };
        if self.model.major > 1 {
            self.operand(index, None, SWIZZLE.put(swizzle.0.into()));
        }
    }
}
