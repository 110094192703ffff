//! FXLC: straight-line arithmetic that an effect's runtime does on the processor.
//!
//! In `fx_2_0` and in preshaders every number is a `double`, and the parts are comments in a stream
//! of tokens. Later, numbers are untyped words, and the parts are chunks of a container.

use std::ops::Range;

use super::{repeat, text};
use crate::bytes::Reader;
use crate::coded::coded;
use crate::sm1::{Comment, ConstantTable};
use crate::{Coded, Container, ContainerWriter, Result, Tag};

coded! {
    Operation: u16, "operation of an expression" {
        Mov 0x100 "mov"; Neg 0x101 "neg"; Rcp 0x103 "rcp"; Frc 0x104 "frc";
        Exp 0x105 "exp"; Log 0x106 "log"; Rsq 0x107 "rsq"; Sin 0x108 "sin";
        Cos 0x109 "cos"; Asin 0x10a "asin"; Acos 0x10b "acos"; Atan 0x10c "atan";
        Sqrt 0x112 "sqrt"; INeg 0x120 "ineg"; Not 0x121 "not"; IToF 0x130 "itof";
        UToF 0x131 "utof"; FToI 0x132 "ftoi"; FToU 0x133 "ftou"; FToB 0x137 "ftob";
        Round 0x138 "round"; Floor 0x139 "floor"; Ceil 0x13a "ceil";
        Min 0x200 "min"; Max 0x201 "max"; Lt 0x202 "lt"; Ge 0x203 "ge";
        Add 0x204 "add"; Mul 0x205 "mul"; Atan2 0x206 "atan2"; Div 0x208 "div";
        ILt 0x210 "bilt"; IGe 0x211 "bige"; IEq 0x212 "bieq"; INe 0x213 "bine";
        UGe 0x214 "buge"; ULt 0x215 "bult"; IAdd 0x216 "iadd"; IMul 0x219 "imul";
        UDiv 0x21a "udiv"; IMin 0x21d "imin"; IMax 0x21e "imax"; UMin 0x21f "umin";
        UMax 0x220 "umax"; And 0x230 "and"; Or 0x231 "or"; Xor 0x233 "xor";
        IShl 0x234 "ishl"; IShr 0x235 "ishr"; UShr 0x236 "ushr";
        Cmp 0x300 "cmp"; Movc 0x301 "movc"; Dot 0x500 "dot"; Noise 0x502 "noise";
        DotSwizzled 0x70e "d3ds_dotswiz"; NoiseSwizzled 0x711 "d3ds_noiseswiz";
    }

    Table: u8, "table of an expression" {
        Literal 1 "l";
        Input 2 "c";
        Varying 3 "v";
        Output 4 "expr";
        OutputBool 5 "ob";
        OutputInt 6 "oi";
        Temporary 7 "r";
    }
}

/// A component: four to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    pub table: Table,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub slot: Component,
    /// Holds a number of registers to add.
    pub index: Option<Component>,
}

impl Operand {
    /// The component `at` places on, if it is in the same register.
    pub fn lane(self, at: u32) -> Option<Operand> {
        let slot = Component { offset: self.slot.offset + at, ..self.slot };
        (self.slot.offset % 4 + at < 4).then_some(Operand { slot, ..self })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub operation: Operation,
    pub lanes: u16,
    /// Whether the first source is one component, for all lanes.
    pub first_is_scalar: bool,
    pub sources: Vec<Operand>,
    pub destination: Operand,
}

impl Instruction {
    pub fn written_lanes(&self) -> u16 {
        if matches!(self.operation, Operation::Dot | Operation::Noise) { 1 } else { self.lanes }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literals {
    Doubles(Vec<f64>),
    Words(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    /// Its version is the expression's.
    pub inputs: ConstantTable,
    pub literals: Literals,
    pub instructions: Vec<Instruction>,
}

const END: u32 = 0xffff;
const COMMENT: u32 = 0xfffe;
const END_OF_CODE: [u32; 2] = [0xf0f0_f0f0, 0x0f0f_0f0f];
const CODE: Tag = Tag(*b"FXLC");
const DOUBLES: Tag = Tag(*b"CLIT");
const WORDS: Tag = Tag(*b"CLI4");
const OUTPUTS: Tag = Tag(*b"PRSI");
const INPUTS: Tag = Tag(ConstantTable::TAG);

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Expression {
    /// The first word of the comment in which a shader holds its preshader.
    pub const PRESHADER: [u8; 4] = *b"PRES";

    /// The version token for an effect's version, or with 2.1 a preshader's.
    pub const fn version(major: u8, minor: u8) -> u32 {
        u32::from_be_bytes([b'F', b'X', major, minor])
    }

    fn parts(&self) -> [(Tag, Vec<u8>); 3] {
        let mut inputs = Vec::new();
        self.inputs.write(&mut inputs);
        let mut code = vec![self.instructions.len() as u32];
        for instruction in &self.instructions {
            let head = u32::from(instruction.first_is_scalar) << 31
                | (instruction.operation as u32) << 20
                | u32::from(instruction.lanes);
            code.extend([head, instruction.sources.len() as u32]);
            for operand in instruction.sources.iter().chain([&instruction.destination]) {
                code.push(operand.index.is_some().into());
                let slots = operand.index.iter().chain([&operand.slot]);
                code.extend(slots.flat_map(|slot| [slot.table as u32, slot.offset]));
            }
        }
        code.extend(END_OF_CODE);
        let (tag, count, values) = match &self.literals {
            Literals::Doubles(all) => {
                (DOUBLES, all.len(), all.iter().flat_map(|it| it.to_le_bytes()).collect())
            }
            Literals::Words(all) => {
                code.push(END);
                (WORDS, all.len(), to_bytes(all))
            }
        };
        let literals = [to_bytes(&[count as u32]), values].concat();
        [(INPUTS, inputs), (tag, literals), (CODE, to_bytes(&code))]
    }

    /// Gives nothing if a part is too long for a comment.
    pub fn write(&self) -> Option<Vec<u8>> {
        if let Literals::Doubles(_) = self.literals {
            return self.tokens(&self.parts());
        }
        let mut container = ContainerWriter::new();
        for (tag, bytes) in self.parts() {
            container.chunk(tag, |out| out.extend(bytes));
        }
        Some(container.finish())
    }

    /// The comment of a shader whose float registers in `outputs` this sets.
    pub fn to_preshader(&self, outputs: Range<u32>) -> Option<Comment> {
        let (first, count) = (outputs.start, outputs.len() as u32);
        let map = (OUTPUTS, to_bytes(&[first, 0, 0, count, 0, 0, 1, first, count, 0, 0]));
        let [inputs, literals, code] = self.parts();
        let bytes = [&Self::PRESHADER[..], &self.tokens(&[inputs, map, literals, code])?].concat();
        (bytes.len() <= Comment::MAX_BYTES).then_some(Comment { before: 0, bytes })
    }

    fn tokens(&self, parts: &[(Tag, Vec<u8>)]) -> Option<Vec<u8>> {
        let mut out = to_bytes(&[self.inputs.version]);
        for (tag, bytes) in parts {
            let length = Some(bytes.len() + 4).filter(|&it| it <= Comment::MAX_BYTES)?;
            out.extend((COMMENT | (length as u32 / 4) << 16).to_le_bytes());
            out.extend(tag.0.iter().chain(bytes));
        }
        out.extend(END.to_le_bytes());
        Some(out)
    }

    pub fn read(whole: Reader<'_>) -> Result<Expression> {
        let bytes = whole.clone().bytes(whole.remaining())?;
        let mut parts = Vec::new();
        if Container::is_container(bytes) {
            let container = Container::read(bytes).map_err(|it| whole.error(it.message.clone()))?;
            let chunks = [INPUTS, WORDS, CODE].map(|tag| Some((tag, container.find(&[tag])?)));
            for (tag, chunk) in chunks.into_iter().flatten() {
                let part = chunk.reader();
                parts.push((tag, whole.at(part.file_offset() as u32).block(part.remaining())?));
            }
        } else {
            let mut at = whole.at(4);
            while let token = at.u32()?
                && token & END == COMMENT
            {
                let mut comment = at.block((token >> 16) as usize * 4)?;
                parts.push((Tag(comment.array()?), comment.block(comment.remaining())?));
            }
        }
        let find = |tag| parts.iter().find(|part| part.0 == tag).map(|part| part.1);
        let (Some(inputs), Some(mut code)) = (find(INPUTS), find(CODE)) else {
            return Err(whole.error("an expression lacks its inputs or its code"));
        };
        let literals = match (find(DOUBLES), find(WORDS)) {
            (Some(mut at), _) => {
                Literals::Doubles(repeat(at.u32()?, || at.array().map(f64::from_le_bytes))?)
            }
            (None, Some(mut at)) => Literals::Words(repeat(at.u32()?, || at.u32())?),
            (None, None) => Literals::Words(Vec::new()),
        };
        let table = ConstantTable::read(inputs.clone().bytes(inputs.remaining())?);
        Ok(Expression {
            inputs: table.map_err(|error| inputs.error(error.message.clone()))?,
            literals,
            instructions: repeat(code.u32()?, || read_instruction(&mut code))?,
        })
    }

    /// One line for each instruction.
    pub fn lines(&self) -> Vec<String> {
        let line = |instruction: &Instruction| {
            let (lanes, operation) = (u32::from(instruction.lanes.min(4)), instruction.operation);
            let written = instruction.written_lanes().min(4).into();
            let mut operands = vec![self.describe(instruction.destination, written, operation)];
            for (at, &source) in instruction.sources.iter().enumerate() {
                let lanes = if at == 0 && instruction.first_is_scalar { 1 } else { lanes };
                operands.push(self.describe(source, lanes, operation));
            }
            format!("{} {}", operation.name(), operands.join(", "))
        };
        self.instructions.iter().map(line).collect()
    }

    fn describe(&self, Operand { slot, index }: Operand, lanes: u32, user: Operation) -> String {
        let (register, offsets) = (slot.offset / 4, slot.offset..slot.offset.saturating_add(lanes));
        if slot.table == Table::Literal && index.is_none() {
            let literals: Vec<_> = offsets.map(|at| self.literal(at as usize, user)).collect();
            return format!("({})", literals.join(", "));
        }
        let swizzle: String = offsets.map(|at| ['x', 'y', 'z', 'w'][at as usize % 4]).collect();
        let input = self.inputs.constants.iter().find(|it| {
            let first = u32::from(it.register);
            slot.table == Table::Input && (first..first + u32::from(it.count)).contains(&register)
        });
        let (name, row) = match input {
            Some(input) => (input.name.to_string(), register - u32::from(input.register)),
            None if slot.table == Table::Output && slot.offset == 0 => ("expr".into(), 0),
            None => (format!("{}{register}", slot.table.name()), 0),
        };
        match index {
            Some(slot) => {
                let index = self.describe(Operand { slot, index: None }, 1, Operation::Mov);
                let plus = if row == 0 { String::new() } else { format!(" + {row}") };
                format!("{name}[{index}{plus}].{swizzle}")
            }
            None if input.is_some_and(|input| input.count > 1) => {
                format!("{name}[{row}].{swizzle}")
            }
            None => format!("{name}.{swizzle}"),
        }
    }

    pub(super) fn literal(&self, at: usize, user: Operation) -> String {
        let is_integer = (Operation::ILt..=Operation::UShr).contains(&user);
        let text = match &self.literals {
            Literals::Doubles(all) => all.get(at).map(|&value| text::float(value)),
            // Words have no type. As a float, a small integer would be denormal.
            Literals::Words(all) => all.get(at).map(|&word| match f32::from_bits(word) {
                value if value.is_normal() && !is_integer => text::float(value.into()),
                _ => (word as i32).to_string(),
            }),
        };
        text.unwrap_or_else(|| "?".into())
    }
}

fn read_instruction(at: &mut Reader<'_>) -> Result<Instruction> {
    let offset = at.file_offset();
    let [head, sources] = at.words()?;
    let mut operand = || {
        let is_indexed = at.u32()? != 0;
        let mut slot = || Ok(Component { table: at.coded()?, offset: at.u32()? });
        let index = is_indexed.then(&mut slot).transpose()?;
        Ok(Operand { slot: slot()?, index })
    };
    Ok(Instruction {
        operation: Operation::decode(head >> 20 & 0x7ff, offset)?,
        lanes: head as u16,
        first_is_scalar: head >> 31 != 0,
        sources: repeat(sources, &mut operand)?,
        destination: operand()?,
    })
}
