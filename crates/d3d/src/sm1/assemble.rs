//! Assembly text to a program, in the syntax of `D3DAssemble` and of an effect's `asm` blocks.

use std::fmt::Display;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};

use super::vocabulary::BANK;
use super::{
    Comparison, Declaration, Destination, Extra, Instruction, Model, Modifier, Opcode, Program,
    Register, RegisterFile, Relative, ResultFlags, ShaderKind, Source, Swizzle, TextureShape,
    Traits, Usage, WriteMask,
};

/// Assembles preprocessed text. Errors, and the instructions, carry byte offsets into it.
/// The result has only registers and modifiers that its model has a word for, but is not validated.
pub fn assemble(text: &[u8]) -> Result<Program, Diagnostic> {
    let model = Model { kind: ShaderKind::Vertex, major: 1, minor: 1 };
    let mut parser = Parser { text, at: 0, start: 0, model };
    parser.model = parser.version().ok_or_else(|| {
        parser.error(Code::MissingVersion, "expected a shader version, such as `ps_2_0`")
    })?;
    let mut program = Program::new(parser.model);
    while parser.peek().is_some() {
        program.instructions.push(parser.instruction()?);
    }
    Ok(program)
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the token under the cursor, or else the last one, starts.
    start: usize,
    model: Model,
}

/// What follows the mnemonic in a word such as `dcl_texcoord1_centroid`.
struct Suffixes {
    flags: ResultFlags,
    shift: i8,
    extra: Extra,
}

impl<'a> Parser<'a> {
    fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, DiagnosticPlace::Offset(self.start), message)
    }

    fn lacks(&self, code: Code, what: impl Display) -> Diagnostic {
        self.error(code, format!("{} has no {what}", self.model))
    }

    /// The next byte that is neither space, comment nor `#line`.
    fn peek(&mut self) -> Option<u8> {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [b';' | b'#', ..] | [b'/', b'/', ..] => {
                    rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())
                }
                [b'/', b'*', inside @ ..] => {
                    inside.windows(2).position(|two| two == b"*/").map_or(rest.len(), |at| at + 4)
                }
                [0 | 0x1a, ..] => rest.len(),
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                _ => {
                    self.start = self.at;
                    return rest.first().copied();
                }
            };
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, byte: u8) -> Result<(), Diagnostic> {
        if self.eat(byte) {
            return Ok(());
        }
        Err(self.error(Code::AssemblySyntax, format!("expected `{}`", char::from(byte))))
    }

    fn run(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
        self.at += length;
        std::str::from_utf8(&rest[..length]).unwrap_or_default()
    }

    /// A run of letters, digits and underscores, in lower case. It may be empty.
    fn word(&mut self) -> String {
        self.peek();
        self.run(|byte| byte.is_ascii_alphanumeric() || byte == b'_').to_ascii_lowercase()
    }

    fn version(&mut self) -> Option<Model> {
        self.peek();
        let name = self.run(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        let name = name.to_ascii_lowercase();
        let [kind, major, minor] = name.split(['_', '.']).collect::<Vec<_>>()[..] else {
            return None;
        };
        let kind = [("vs", ShaderKind::Vertex), ("ps", ShaderKind::Pixel)]
            .into_iter()
            .find_map(|row| (row.0 == kind).then_some(row.1))?;
        let major = major.parse().ok()?;
        let minor = match (major, minor) {
            (1, "0") | (2, "x") => 1,
            (_, "sw") => Model::SOFTWARE,
            _ => minor.parse().ok()?,
        };
        Model::from_token(Model { kind, major, minor }.token())
    }

    fn instruction(&mut self) -> Result<Instruction, Diagnostic> {
        let offset = self.start as u32;
        let coissue = self.eat(b'+');
        if coissue && !self.model.is_ps_1() {
            return Err(self.lacks(Code::NoCoissue, "pairs of instructions"));
        }
        let mut predicate = None;
        if self.eat(b'(') {
            predicate = Some(self.source()?);
            if !Opcode::SetP.is_in(self.model) {
                return Err(self.lacks(Code::NoPredication, "predicates"));
            }
            self.expect(b')')?;
        }
        let (opcode, Suffixes { flags, shift, extra }) = self.opcode()?;
        let mut line = Instruction {
            predicate,
            extra,
            coissue,
            offset,
            ..Instruction::new(opcode, None, &[])
        };
        if opcode.has_destination() {
            line.destination = Some(Destination { flags, shift, ..self.destination()? });
        }
        for index in 0..opcode.source_count() {
            if index > 0 || opcode.has_destination() {
                self.expect(b',')?;
            }
            line.sources.push(self.source()?);
        }
        match (opcode, line.destination) {
            (Opcode::Def | Opcode::DefI | Opcode::DefB, _) => line.extra = self.literal(opcode)?,
            (Opcode::Dcl, Some(destination)) => {
                line.extra = self.declaration(extra, destination.register)?;
            }
            _ => self.canonicalise(&mut line),
        }
        Ok(line)
    }

    fn opcode(&mut self) -> Result<(Opcode, Suffixes), Diagnostic> {
        let word = self.word();
        let mut parts = word.split('_');
        let mnemonic = parts.next().unwrap_or_default();
        let forms = Opcode::named(mnemonic);
        if forms.clone().next().is_none() {
            return Err(self
                .error(Code::AssemblySyntax, format!("expected an instruction, found `{word}`")));
        }
        let bad_suffix = || self.error(Code::BadModifier, format!("invalid modifiers in `{word}`"));
        let suffixes = suffixes(parts, mnemonic == "dcl").ok_or_else(bad_suffix)?;
        let compares = matches!(suffixes.extra, Extra::Comparison(_));
        let mut forms = forms.filter(|form| form.is(Traits::COMPARES) == compares).peekable();
        forms.peek().ok_or_else(bad_suffix)?;
        let opcode = forms
            .find(|form| form.is_in(self.model))
            .ok_or_else(|| self.lacks(Code::NotInModel, format_args!("`{word}` instruction")))?;
        if !self.model.names_result_modifiers(opcode, suffixes.flags, suffixes.shift) {
            return Err(bad_suffix());
        }
        Ok((opcode, suffixes))
    }

    fn declaration(&self, suffix: Extra, register: Register) -> Result<Extra, Diagnostic> {
        let is_sampler = register.file == RegisterFile::Sampler;
        let has_usages = !is_sampler && (!self.model.is_pixel() || self.model.major > 2);
        Ok(Extra::Declaration(match suffix {
            Extra::None if is_sampler && self.model.is_pixel() => {
                Declaration::Sampler(TextureShape::Unknown)
            }
            Extra::None if self.model.is_pixel() => Declaration::PLAIN,
            Extra::Declaration(shape @ Declaration::Sampler(_)) if is_sampler => shape,
            Extra::Declaration(usage @ Declaration::Semantic(..)) if has_usages => usage,
            _ => return Err(self.error(Code::BadModifier, format!("wrong `dcl` for `{register}`"))),
        }))
    }

    /// Rewrites what the bytecode spells differently.
    fn canonicalise(&self, line: &mut Instruction) {
        if line.opcode == Opcode::Sub && !self.model.is_ps_1() {
            line.opcode = Opcode::Add;
            let modifier = &mut line.sources[1].modifier;
            *modifier = match *modifier {
                Modifier::None => Modifier::Negate,
                Modifier::Negate => Modifier::None,
                Modifier::Abs => Modifier::AbsNegate,
                Modifier::AbsNegate => Modifier::Abs,
                other => other,
            };
        }
        let is_scalar = line.opcode.reads(0) == super::Reads::Scalar;
        if self.model.major == 1 && is_scalar && line.sources[0].swizzle == Swizzle::IDENTITY {
            line.sources[0].swizzle = Swizzle::replicate(3);
        }
    }

    fn literal(&mut self, opcode: Opcode) -> Result<Extra, Diagnostic> {
        let mut words = [0; 4];
        for word in &mut words[..if opcode == Opcode::DefB { 1 } else { 4 }] {
            self.expect(b',')?;
            let value = match opcode {
                Opcode::DefB => self.word().parse::<bool>().ok().map(u32::from),
                Opcode::DefI => self.integer(),
                _ => self.number().map(|number| (number as f32).to_bits()),
            };
            *word = value.ok_or_else(|| {
                self.error(Code::AssemblySyntax, "expected a value of the register's type")
            })?;
        }
        Ok(Extra::Literal(words))
    }

    fn integer(&mut self) -> Option<u32> {
        let is_negative = self.eat(b'-');
        self.eat(b'+');
        let magnitude: u32 = self.word().parse().ok()?;
        let has_fraction = self.text.get(self.at) == Some(&b'.');
        (!has_fraction).then_some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
    }

    fn number(&mut self) -> Option<f64> {
        let sign = if self.eat(b'-') { -1.0 } else { 1.0 };
        self.eat(b'+');
        self.peek();
        let start = self.at;
        let part = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'#';
        if self.run(part).ends_with(['e', 'E'])
            && matches!(self.text.get(self.at), Some(b'+' | b'-'))
        {
            self.at += 1;
            self.run(part);
        }
        let magnitude = match std::str::from_utf8(&self.text[start..self.at]).ok()? {
            "1.#INF" => f64::INFINITY,
            "1.#IND" | "1.#QNAN" => f64::NAN,
            digits => digits.strip_suffix(['f', 'F']).unwrap_or(digits).parse().ok()?,
        };
        Some(magnitude.copysign(sign))
    }

    /// A register with its index, and the modifier's suffix that may stand before or after that.
    fn register(&mut self) -> Result<(Register, Option<Relative>, String), Diagnostic> {
        let word = self.word();
        let (model, invalid) =
            (self.model, self.lacks(Code::NoSuchRegister, format_args!("register `{word}`")));
        let (name, suffix) = word.split_at(word.find('_').unwrap_or(word.len()));
        if let Some(row) = Register::NAMED.iter().find(|row| row.1.eq_ignore_ascii_case(name)) {
            let exists = model.named_registers(row.0.file) > 0;
            return exists.then(|| (row.0, None, suffix.to_owned())).ok_or(invalid);
        }
        let (prefix, digits) = split_digits(name);
        let has_numbers = |file: &RegisterFile| Register::NAMED.iter().all(|it| it.0.file != *file);
        let Some(file) = RegisterFile::from_prefix(prefix).filter(has_numbers) else {
            return Err(invalid);
        };
        let (mut number, mut relative, mut suffix) = (digits.parse().ok(), None, suffix.to_owned());
        if self.eat(b'[') {
            if !model.indexes(file) {
                let what = format_args!("index into `{}#`", file.prefix());
                return Err(self.lacks(Code::NoSuchRegister, what));
            }
            let offset;
            (offset, relative) = self.index()?;
            number = offset.checked_add(number.unwrap_or(0));
            if self.peek() == Some(b'_') {
                suffix += &self.word();
            }
        }
        // An index may be negative, and bring a number that is too high back in range.
        let limit = model.named_registers(file).max(if relative.is_some() { BANK } else { 0 });
        let number = number.filter(|&number| number < limit).ok_or(invalid)?;
        Ok((Register::new(file, number as u16), relative, suffix))
    }

    /// The sum between brackets.
    fn index(&mut self) -> Result<(u32, Option<Relative>), Diagnostic> {
        let (mut offset, mut relative) = (0u32, None);
        loop {
            match self.word().as_str() {
                "a0" if self.model.is_pixel() => {
                    return Err(self.lacks(Code::NoSuchRegister, "register `a0`"));
                }
                "al" if !Opcode::Loop.is_in(self.model) => {
                    return Err(self.lacks(Code::NoSuchRegister, "register `aL`"));
                }
                "a0" if relative.is_none() => {
                    relative = Some(Relative::Address(swizzle(&self.lanes()?)));
                    if self.model.major == 1 && relative != Some(Relative::X) {
                        return Err(self.lacks(Code::BadAddressLane, "index but `a0.x`"));
                    }
                }
                "al" if relative.is_none() => relative = Some(Relative::Loop),
                term => {
                    let term = term
                        .parse()
                        .map_err(|_| self.error(Code::AssemblySyntax, "invalid index"))?;
                    offset = offset.saturating_add(term);
                }
            }
            if !self.eat(b'+') {
                return self.expect(b']').map(|()| (offset, relative));
            }
        }
    }

    /// The lanes after a dot, if there is one.
    fn lanes(&mut self) -> Result<Vec<u8>, Diagnostic> {
        if !self.eat(b'.') {
            return Ok(Vec::new());
        }
        let word = self.word();
        let lane = |name| "xyzwrgba".find(name).map(|at| at as u8 % 4);
        let lanes: Option<Vec<u8>> = word.chars().map(lane).collect();
        lanes
            .filter(|lanes| (1..=4).contains(&lanes.len()))
            .ok_or_else(|| self.error(Code::BadSwizzle, format!("invalid lanes `.{word}`")))
    }

    fn lanes_of(&mut self, register: Register) -> Result<Vec<u8>, Diagnostic> {
        let lanes = self.lanes()?;
        let is_control = matches!(
            register.file,
            RegisterFile::Boolean | RegisterFile::Loop | RegisterFile::Label
        );
        if (register.is_scalar() || is_control) && !lanes.is_empty() {
            return Err(
                self.error(Code::ScalarRegister, format!("`{register}` has no lanes to choose"))
            );
        }
        Ok(lanes)
    }

    fn destination(&mut self) -> Result<Destination, Diagnostic> {
        let (register, relative, suffix) = self.register()?;
        if !suffix.is_empty() {
            return Err(
                self.error(Code::NoSuchRegister, format!("a destination cannot take `{suffix}`"))
            );
        }
        if relative.is_some() && (self.model.is_pixel() || self.model.major < 3) {
            return Err(self.lacks(Code::IndexedDestination, "index into a destination"));
        }
        let lanes = self.lanes_of(register)?;
        if !lanes.is_sorted_by(|a, b| a < b) {
            return Err(
                self.error(Code::BadSwizzle, "a write mask names its lanes once and in order")
            );
        }
        let mask = lanes.iter().map(|lane| 1 << lane).reduce(|a, b| a | b);
        Ok(Destination {
            relative,
            ..Destination::new(register, mask.map_or(WriteMask::ALL, WriteMask))
        })
    }

    fn source(&mut self) -> Result<Source, Diagnostic> {
        let prefix = if self.eat(b'1') {
            self.expect(b'-').map(|()| "1-")?
        } else {
            ["-", "!"].into_iter().find(|sign| self.eat(sign.as_bytes()[0])).unwrap_or("")
        };
        let (register, relative, suffix) = self.register()?;
        let suffix = match suffix.as_str() {
            "_db" => "_dz",
            "_da" => "_dw",
            other => other,
        };
        let row = Modifier::ALL.iter().find(|row| (row.1, row.2) == (prefix, suffix));
        let invalid = || format!("invalid modifier in `{prefix}{register}{suffix}`");
        let modifier = row.ok_or_else(|| self.error(Code::NoSuchRegister, invalid()))?.0;
        if !self.model.names_modifier(modifier) {
            let is_complement = modifier == Modifier::Complement;
            let code = if is_complement { Code::NoComplement } else { Code::NoSuchRegister };
            return Err(self.lacks(code, format_args!("`{prefix}{register}{suffix}`")));
        }
        Ok(Source { register, relative, swizzle: swizzle(&self.lanes_of(register)?), modifier })
    }
}

/// The last of the lanes fills the rest.
fn swizzle(lanes: &[u8]) -> Swizzle {
    lanes.last().map_or(Swizzle::IDENTITY, |&last| {
        Swizzle::new(std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(last)))
    })
}

fn split_digits(word: &str) -> (&str, &str) {
    word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

fn suffixes<'a>(parts: impl Iterator<Item = &'a str>, is_declaration: bool) -> Option<Suffixes> {
    const SHIFTS: [(&str, i8); 6] =
        [("x2", 1), ("x4", 2), ("x8", 3), ("d2", -1), ("d4", -2), ("d8", -3)];
    let mut found = Suffixes { flags: ResultFlags::empty(), shift: 0, extra: Extra::None };
    for part in parts {
        if let Some(row) = ResultFlags::SUFFIXES.iter().find(|row| row.1 == part) {
            if found.flags.contains(row.0) {
                return None;
            }
            found.flags |= row.0;
        } else if let Some(row) = SHIFTS.iter().find(|row| row.0 == part) {
            if found.shift != 0 || !found.flags.is_empty() {
                return None;
            }
            found.shift = row.1;
        } else if found.extra != Extra::None {
            return None;
        } else if !is_declaration {
            found.extra = Extra::Comparison(Comparison::ALL.iter().find(|row| row.1 == part)?.0);
        } else if let Some(row) = TextureShape::ALL[1..].iter().find(|row| row.1 == part) {
            found.extra = Extra::Declaration(Declaration::Sampler(row.0));
        } else {
            let (name, digits) = split_digits(part);
            let index =
                if digits.is_empty() { 0 } else { digits.parse().ok().filter(|&i| i < 16)? };
            found.extra = Extra::Declaration(Declaration::Semantic(Usage::from_name(name)?, index));
        }
    }
    Some(found)
}
