//! SPIR-V as text that `spirv-as` turns back into the same module.
//!
//! rspirv knows the grammar. Its own listing loses infinities, NaNs and 16-bit floats, and escapes strings as Rust
//! does, so the literals are written here.

use std::collections::HashMap;

use rspirv::binary::{Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use rspirv::spirv::Op;

const HEADER_WORDS: usize = 5;
/// Where the equals signs line up.
const RESULT_WIDTH: usize = 12;

/// How an id that has an `OpName` is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ids {
    Named,
    Raw,
}

pub struct Listing {
    /// Lines of comments.
    pub header: String,
    /// The offset in bytes and the text of each.
    pub instructions: Vec<(usize, String)>,
}

#[derive(Default)]
struct Module {
    header: String,
    instructions: Vec<Instruction>,
}

impl Consumer for Module {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        let (major, minor) = header.version();
        self.header = format!("; SPIR-V\n; Version: {major}.{minor}\n; Bound: {}", header.bound);
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.instructions.push(instruction);
        ParseAction::Continue
    }
}

struct Printer<'a> {
    definitions: HashMap<u32, &'a Instruction>,
    names: HashMap<u32, &'a str>,
}

pub fn list(words: &[u32], ids: Ids) -> Result<Listing, String> {
    let mut module = Module::default();
    parse_words(words, &mut module).map_err(|why| format!("the module cannot be listed: {why}"))?;
    let all = module.instructions.iter();
    let names = all.clone().filter_map(|it| match (it.class.opcode, &it.operands[..]) {
        (Op::Name, [Operand::IdRef(id), Operand::LiteralString(name)]) => Some((*id, &**name)),
        _ => None,
    });
    let printer = Printer {
        definitions: all.clone().filter_map(|it| Some((it.result_id?, it))).collect(),
        names: names.filter(|_| ids == Ids::Named).collect(),
    };
    let offsets =
        std::iter::successors(Some(HEADER_WORDS), |&at| Some(at + (words.get(at)? >> 16) as usize));
    let lines = offsets.zip(all).map(|(at, it)| (at * size_of::<u32>(), printer.line(it)));
    Ok(Listing { instructions: lines.collect(), header: module.header })
}

impl Printer<'_> {
    fn line(&self, instruction: &Instruction) -> String {
        let mut words = vec![
            match instruction.result_id {
                Some(id) => format!("{:>RESULT_WIDTH$} =", self.id(id)),
                None => " ".repeat(RESULT_WIDTH + 2),
            },
            format!("Op{}", instruction.class.opname),
        ];
        words.extend(instruction.result_type.map(|id| self.id(id)));
        words.extend(instruction.operands.iter().map(|it| self.operand(instruction, it)));
        words.join(" ")
    }

    /// The number stays, as names repeat.
    fn id(&self, id: u32) -> String {
        let Some(name) = self.names.get(&id) else { return format!("%{id}") };
        format!("%{}_{id}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
    }

    fn operand(&self, instruction: &Instruction, operand: &Operand) -> String {
        let is_constant = matches!(instruction.class.opcode, Op::Constant | Op::SpecConstant);
        let definition = |id: Option<u32>| self.definitions.get(&id?);
        let ty = definition(instruction.result_type).filter(|_| is_constant);
        match (operand, ty) {
            (&(Operand::IdRef(id) | Operand::IdScope(id) | Operand::IdMemorySemantics(id)), _) => {
                self.id(id)
            }
            (Operand::LiteralString(text), _) => {
                format!("\"{}\"", text.replace('\\', r"\\").replace('"', r#"\""#))
            }
            (&Operand::LiteralBit32(bits), Some(ty)) => number(ty, bits.into()),
            (&Operand::LiteralBit64(bits), Some(ty)) => number(ty, bits),
            (&Operand::LiteralExtInstInteger(number), _) => {
                let set = definition(instruction.operands[0].id_ref_any());
                let is_glsl = set.is_some_and(|it| it.operands == ["GLSL.std.450".into()]);
                let named =
                    GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number).filter(|_| is_glsl);
                named.map_or_else(|| number.to_string(), |it| it.opname.into())
            }
            _ => operand.disassemble(),
        }
    }
}

/// A float that decimals might not bring back is given as its words.
fn number(ty: &Instruction, bits: u64) -> String {
    use Operand::LiteralBit32 as Literal;
    let (float, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match (ty.class.opcode, &ty.operands[..]) {
        (Op::TypeFloat, [Literal(32)]) if float.is_normal() || float == 0.0 => format!("{float:?}"),
        (Op::TypeFloat, [Literal(64)]) if double.is_normal() || double == 0.0 => {
            format!("{double:?}")
        }
        (Op::TypeFloat, [Literal(64)]) => format!("!{:#x} !{:#x}", bits as u32, bits >> 32),
        (Op::TypeFloat, _) => format!("!{bits:#x}"),
        (_, [Literal(64), Literal(1)]) => bits.cast_signed().to_string(),
        (_, [_, Literal(1)]) => (bits as i32).to_string(),
        _ => bits.to_string(),
    }
}
