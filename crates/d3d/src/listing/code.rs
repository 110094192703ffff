//! Lists instructions and their operands.

use std::fmt::{self, Write};

use ferrofx_base::{DiagnosticPlace, Profile};

use super::number::{Double, Style, Word};
use super::source::Annotator;
use super::{Options, Text};
use crate::Coded;
use crate::chunk::Counter;
use crate::sm4::*;

pub(crate) const SYNC_SUFFIXES: [(SyncFlags, &str); 4] = [
    (SyncFlags::UAV_GLOBAL, "_uglobal"),
    (SyncFlags::UAV_GROUP, "_ugroup"),
    (SyncFlags::GROUP_SHARED, "_g"),
    (SyncFlags::THREADS, "_t"),
];

pub(crate) const MESSAGE_ESCAPES: [(char, char); 5] =
    [('\n', 'n'), ('\r', 'r'), ('\t', 't'), ('\x08', 'b'), ('\\', '\\')];

/// Code nested deeper is not indented further.
const DEEPEST_INDENT: usize = 128;

/// The name of a register file whose registers are ranges from model 5.1 on.
pub(crate) fn ranged_prefix(register: Register) -> Option<&'static str> {
    match register {
        Register::ConstantBuffer => Some("CB"),
        Register::Resource => Some("T"),
        Register::Sampler => Some("S"),
        Register::Uav => Some("U"),
        _ => None,
    }
}

/// Whether a source is brought to the destination's precision before the operation.
fn converts(opcode: Opcode, source: usize) -> bool {
    use Opcode::*;
    match opcode {
        MovC | DMovC => source > 0,
        IShl | IShr | UShr | UBfe | IBfe | Bfi | EvalSnapped | EvalSampleIndex | DtoF => {
            source == 0
        }
        Eq | Ne | Lt | Ge | IEq | INe | ILt | IGe | ULt | UGe | DEq | DNe | DLt | DGe => false,
        F32toF16 | F16toF32 | SwapC | CheckAccess => false,
        _ => opcode.info().counter != Counter::Conversion && opcode.roles().all(Role::is_value),
    }
}

pub(super) fn list(
    out: &mut Text,
    program: &Program,
    options: &Options,
    mut annotator: Option<Annotator<'_>>,
) -> fmt::Result {
    writeln!(out, "{}", Profile::new(program.stage, program.version.0, program.version.1))?;
    let mut lister = Lister { out, program, options };
    let (mut depth, mut number) = (0usize, 0);
    for (position, statement) in program.statements().iter().enumerate() {
        let opcode = match statement {
            Statement::Instruction(instruction) => Some(instruction.opcode),
            _ => None,
        };
        let has = |traits| opcode.is_some_and(|opcode| opcode.has(traits));
        let counted = !matches!(statement, Statement::Declaration(_)) && !has(Traits::HULL);
        if has(Traits::HULL) {
            number = 0;
        }
        depth = depth.saturating_sub(has(Traits::CLOSES).into());
        let mut annotator = annotator.as_mut().filter(|_| counted);
        annotator
            .iter_mut()
            .try_for_each(|it| it.before(lister.out, program.bytes_of(position)))?;
        lister.margin(counted.then_some(number), program.place(position), depth)?;
        number += usize::from(counted);
        depth += usize::from(has(Traits::OPENS));
        match statement {
            Statement::Declaration(declaration) => lister.declaration(declaration)?,
            Statement::Instruction(instruction) => lister.instruction(instruction)?,
            Statement::Message(message) => lister.message(message)?,
        }
        annotator.iter_mut().try_for_each(|it| it.after(lister.out, program.bytes_of(position)))?;
        lister.out.write_char('\n')?;
    }
    Ok(())
}

pub(super) struct Lister<'a> {
    pub out: &'a mut Text,
    pub program: &'a Program,
    options: &'a Options,
}

impl Lister<'_> {
    fn margin(
        &mut self,
        number: Option<usize>,
        place: DiagnosticPlace,
        depth: usize,
    ) -> fmt::Result {
        let number = number.filter(|_| self.options.numbers);
        match (number, place) {
            (Some(number), DiagnosticPlace::Offset(at)) if self.options.offsets => {
                write!(self.out, "{number:4}  {at:#010X}: ")?;
            }
            (None, DiagnosticPlace::Offset(at)) if self.options.offsets => {
                write!(self.out, "{at:#010X}: ")?
            }
            (Some(number), _) => write!(self.out, "{number:4}: ")?,
            (None, _) => {}
        }
        write!(self.out, "{:1$}", "", 2 * depth.min(DEEPEST_INDENT))
    }

    pub(super) fn style(&self, usual: Style) -> Style {
        if self.options.hex_literals { Style::Hex } else { usual }
    }

    /// Writes the items with `separator` between them.
    pub(super) fn join<T: fmt::Display>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
    ) -> fmt::Result {
        for (position, item) in items.into_iter().enumerate() {
            write!(self.out, "{}{item}", if position == 0 { "" } else { separator })?;
        }
        Ok(())
    }

    pub(super) fn return_types(&mut self, types: [ReturnType; 4]) -> fmt::Result {
        let [x, y, z, w] = types.map(ReturnType::name);
        write!(self.out, "({x},{y},{z},{w})")
    }

    pub(super) fn lanes(&mut self, lanes: impl IntoIterator<Item = Lane>) -> fmt::Result {
        self.join("", lanes.into_iter().map(Lane::name))
    }

    fn instruction(&mut self, instruction: &Instruction) -> fmt::Result {
        let opcode = instruction.opcode;
        self.mnemonic(instruction)?;
        if opcode == Opcode::Sync {
            return Ok(());
        }
        self.out.write_char(' ')?;
        let operands = self.program.operands(instruction);
        let destinations = &operands[..opcode.info().destinations.len().min(operands.len())];
        let computed = destinations.iter().find(|each| each.register != Register::Null);
        for (position, operand) in operands.iter().enumerate() {
            self.out.write_str(if position == 0 { "" } else { ", " })?;
            let converted =
                position.checked_sub(destinations.len()).is_some_and(|at| converts(opcode, at));
            let wanted = computed.filter(|_| converted).unwrap_or(operand).precision;
            self.operand_as(operand, Style::of(opcode), wanted)?;
        }
        if opcode == Opcode::FCall {
            write!(self.out, "[{}]", instruction.call_site)?;
        }
        Ok(())
    }

    fn mnemonic(&mut self, instruction: &Instruction) -> fmt::Result {
        let opcode = instruction.opcode;
        self.out.write_str(opcode.mnemonic())?;
        if opcode.has(Traits::TEST) {
            self.out.write_str(if instruction.test() == Test::Zero { "_z" } else { "_nz" })?;
        }
        self.out.write_str(instruction.offset.map_or("", |_| "_aoffimmi"))?;
        self.out.write_str(instruction.resource.map_or("", |_| "_indexable"))?;
        if instruction.saturates() {
            self.out.write_str("_sat")?;
        }
        match instruction.precise() {
            lanes if lanes.is_empty() => {}
            Mask::XYZW => self.out.write_str(" [precise]")?,
            lanes => {
                self.out.write_str(" [precise(")?;
                self.lanes(lanes.lanes())?;
                self.out.write_str(")]")?;
            }
        }
        self.extensions(instruction)?;
        match (opcode, instruction.query_type()) {
            (Opcode::Sync, _) => {
                let flags = instruction.sync_flags();
                let set = SYNC_SUFFIXES.iter().filter(|(flag, _)| flags.contains(*flag));
                self.join("", set.map(|(_, suffix)| suffix))
            }
            (Opcode::ResInfo | Opcode::SampleInfo, QueryType::Uint) => self.out.write_str("_uint"),
            (Opcode::ResInfo, QueryType::RcpFloat) => self.out.write_str("_rcpFloat"),
            _ => Ok(()),
        }
    }

    fn extensions(&mut self, instruction: &Instruction) -> fmt::Result {
        if let Some([u, v, w]) = instruction.offset {
            write!(self.out, "({u},{v},{w})")?;
        }
        let Some(ResourceInfo { dimension, stride, return_types }) = instruction.resource else {
            return Ok(());
        };
        match dimension {
            Dimension::StructuredBuffer => {
                write!(self.out, "({}, stride={stride})", dimension.name())?
            }
            _ => write!(self.out, "({})", dimension.name())?,
        }
        self.return_types(return_types)
    }

    fn message(&mut self, message: &Message) -> fmt::Result {
        self.out.write_str(if message.is_error { "errorf \"" } else { "printf \"" })?;
        for letter in String::from_utf8_lossy(&message.format).chars() {
            match MESSAGE_ESCAPES.iter().find(|(plain, _)| *plain == letter) {
                Some((_, escape)) => write!(self.out, "\\{escape}")?,
                None => self.out.write_char(letter)?,
            }
        }
        self.out.write_char('"')?;
        for argument in &message.arguments {
            self.out.write_str(", ")?;
            self.operand_as(argument, Style::Guess, argument.precision)?;
        }
        Ok(())
    }

    pub(super) fn operand(&mut self, operand: &Operand) -> fmt::Result {
        self.operand_as(operand, Style::Integer, operand.precision)
    }

    /// `wanted` is the precision that the instruction converts the operand to.
    fn operand_as(&mut self, operand: &Operand, style: Style, wanted: Precision) -> fmt::Result {
        let (before, after) = match operand.modifier {
            Modifier::None => ("", ""),
            Modifier::Neg => ("-", ""),
            Modifier::Abs => ("|", "|"),
            Modifier::NegAbs => ("-|", "|"),
        };
        self.out.write_str(before)?;
        if operand.is_literal() {
            self.literal(operand, style)?;
        } else {
            self.register(operand)?;
        }
        let own = operand.precision;
        if own != wanted {
            write!(self.out, " {{{} as {}}}", own.name(), wanted.name())?;
        } else if own != Precision::Full {
            write!(self.out, " {{{}}}", own.name())?;
        }
        if operand.non_uniform {
            self.out.write_str(" { nonuniform }")?;
        }
        self.out.write_str(after)
    }

    fn literal(&mut self, operand: &Operand, style: Style) -> fmt::Result {
        let separator = if style == Style::Guess { "," } else { ", " };
        let (words, style) = (operand.literal_words(), self.style(style));
        write!(self.out, "{}(", operand.register.name())?;
        if operand.register == Register::Literal64 {
            let double =
                |&[low, high]: &[u32; 2]| Double(u64::from(high) << 32 | u64::from(low), style);
            self.join(separator, words.as_chunks().0.iter().map(double))?;
        } else {
            self.join(separator, words.iter().map(|&word| Word(word, style)))?;
        }
        self.out.write_char(')')
    }

    fn register(&mut self, operand: &Operand) -> fmt::Result {
        let ranged = ranged_prefix(operand.register).filter(|_| self.program.has_ranges());
        self.out.write_str(ranged.unwrap_or(operand.register.name()))?;
        let bracketed = match operand.register {
            Register::ImmediateConstantBuffer | Register::This => true,
            Register::Input | Register::InputControlPoint | Register::OutputControlPoint => {
                operand.dimensions > 1
            }
            _ => false,
        };
        for (position, index) in operand.indices().enumerate() {
            match index.relative {
                Some(relative) => {
                    self.out.write_char('[')?;
                    self.operand(self.program.relative_operand(relative))?;
                    write!(self.out, " + {}]", index.offset as i32)?;
                }
                None if position > 0 || bracketed => write!(self.out, "[{}]", index.offset)?,
                None => write!(self.out, "{}", index.offset)?,
            }
        }
        let lanes: smallvec::SmallVec<[Lane; 4]> = match operand.select {
            Select::None | Select::Scalar => return Ok(()),
            Select::Mask(mask) if mask.is_empty() => return Ok(()),
            Select::Mask(mask) => mask.lanes().collect(),
            Select::Swizzle(swizzle) => Mask::XYZW.lanes().map(|at| swizzle.get(at)).collect(),
            Select::Lane(lane) => [lane].into_iter().collect(),
        };
        self.out.write_char('.')?;
        self.lanes(lanes)
    }
}
