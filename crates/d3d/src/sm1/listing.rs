//! Programs as text, as Microsoft's disassembler prints them.

use std::fmt::{self, Display, Formatter, Write};

use super::debug::Annotator;
use super::{
    Comparison, ConstantTable, DebugComment, Declaration, Destination, Extra, Instruction, Model,
    Models, Modifier, Opcode, Program, Register, RegisterFile, Relative, ResultFlags, Source,
    Swizzle, TextureShape, Traits, WriteMask,
};

pub(super) const LANE_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

/// Nesting past this is not indented further, so that a listing stays linear in size.
const MAX_INDENT: usize = 64;

/// The constant table, if there is a readable one, then the code and its size.
pub fn listing(program: &Program) -> String {
    let (debug, problem) = match program.comment(DebugComment::TAG).map(DebugComment::read) {
        Some(Err(error)) => (None, crate::listing::unreadable_debug_information(&error)),
        read => (read.and_then(Result::ok), String::new()),
    };
    let code = fmt::from_fn(|f| program.list(f, debug.as_ref()));
    match program.comment(ConstantTable::TAG).map(ConstantTable::read) {
        Some(Ok(table)) => format!("{table}{problem}{code}"),
        _ => format!("{problem}{code}"),
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.list(f, None)
    }
}

impl Program {
    fn list(&self, f: &mut Formatter<'_>, debug: Option<&DebugComment>) -> fmt::Result {
        let mut annotator = debug.map(Annotator::new);
        writeln!(f, "    {}", self.model)?;
        let mut depth = 0usize;
        for (number, instruction) in self.instructions.iter().enumerate() {
            annotator.iter_mut().try_for_each(|it| it.before(f, number))?;
            depth = depth.saturating_sub(instruction.opcode.is(Traits::CLOSES).into());
            let margin = if instruction.coissue { "  + " } else { "    " };
            write!(f, "{margin}{:1$}", "", 2 * depth.min(MAX_INDENT))?;
            write_instruction(f, instruction, self.model)?;
            annotator.iter().try_for_each(|it| it.after(f, number))?;
            f.write_char('\n')?;
            depth += usize::from(instruction.opcode.is(Traits::OPENS));
        }
        let slots = self.slots();
        if slots.total() == 0 {
            return Ok(());
        }
        let plural = if slots.total() == 1 { "" } else { "s" };
        write!(f, "\n// approximately {} instruction slot{plural} used", slots.total())?;
        if slots.texture > 0 {
            write!(f, " ({} texture, {} arithmetic)", slots.texture, slots.arithmetic)?;
        }
        f.write_char('\n')
    }
}

fn write_instruction(f: &mut Formatter<'_>, line: &Instruction, model: Model) -> fmt::Result {
    if let Some(predicate) = line.predicate {
        write!(f, "({predicate}) ")?;
    }
    f.write_str(line.opcode.mnemonic())?;
    match (line.extra, line.destination) {
        (Extra::Comparison(comparison), _) => {
            write!(f, "_{}", Comparison::ALL[comparison as usize - 1].1)?;
        }
        (Extra::Declaration(declaration), Some(destination)) => {
            write_declaration(f, declaration, destination.register, model)?;
        }
        _ => {}
    }
    let mut separator = " ";
    if let Some(destination) = line.destination {
        match destination.shift {
            0 => {}
            shift @ 1.. => write!(f, "_x{}", 1 << shift)?,
            shift => write!(f, "_d{}", 1 << -shift)?,
        }
        for (_, suffix) in ResultFlags::SUFFIXES.iter().filter(|s| destination.flags.contains(s.0))
        {
            write!(f, "_{suffix}")?;
        }
        write!(f, " {destination}")?;
        separator = ", ";
    }
    for source in &line.sources {
        write!(f, "{separator}{source}")?;
        separator = ", ";
    }
    let Extra::Literal(words) = line.extra else { return Ok(()) };
    match line.opcode {
        Opcode::DefB => write!(f, ", {}", words[0] != 0),
        Opcode::DefI => words.iter().try_for_each(|&word| write!(f, ", {}", word as i32)),
        _ => words.iter().try_for_each(|&word| write!(f, ", {}", General(f32::from_bits(word)))),
    }
}

fn write_declaration(
    f: &mut Formatter<'_>,
    declaration: Declaration,
    register: Register,
    model: Model,
) -> fmt::Result {
    match declaration {
        Declaration::Sampler(TextureShape::Unknown) => Ok(()),
        Declaration::Sampler(shape) => write!(f, "_{}", TextureShape::ALL[shape as usize - 1].1),
        Declaration::PLAIN if model.is_pixel() => Ok(()),
        _ if register.file == RegisterFile::Misc => Ok(()),
        _ if model.is_in(Models::PS_2_0 | Models::PS_2_X) => Ok(()),
        Declaration::Semantic(usage, 0) => write!(f, "_{}", usage.name()),
        Declaration::Semantic(usage, index) => write!(f, "_{}{index}", usage.name()),
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match Register::NAMED.iter().find(|row| row.0 == *self) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "{}{}", self.file.prefix(), self.index),
        }
    }
}

impl Display for Relative {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Relative::Address(swizzle) => {
                write!(f, "[{}]", Source { swizzle, ..Register::ADDRESS.into() })
            }
            Relative::Loop => f.write_str("[aL]"),
        }
    }
}

impl Display for WriteMask {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lanes().try_for_each(|lane| f.write_char(LANE_NAMES[lane]))
    }
}

impl Display for Destination {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.register)?;
        self.relative.iter().try_for_each(|relative| relative.fmt(f))?;
        if self.mask == WriteMask::ALL { Ok(()) } else { write!(f, ".{}", self.mask) }
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (_, before, after) = Modifier::ALL[self.modifier as usize];
        write!(f, "{before}{}{after}", self.register)?;
        self.relative.iter().try_for_each(|relative| relative.fmt(f))?;
        if self.swizzle == Swizzle::IDENTITY {
            return Ok(());
        }
        f.write_char('.')?;
        let count = if self.swizzle.is_replicate() { 1 } else { 4 };
        (0..count).try_for_each(|lane| f.write_char(LANE_NAMES[self.swizzle.lane(lane) as usize]))
    }
}

/// A number as `%.9g` prints it in Microsoft's older C library.
struct General(f32);

impl Display for General {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const DIGITS: i32 = 9;
        const INDEFINITE: u32 = 0xffc0_0000;
        if self.0.is_sign_negative() {
            f.write_char('-')?;
        }
        if self.0.is_nan() {
            return f.write_str(if self.0.to_bits() == INDEFINITE { "1.#IND" } else { "1.#QNAN" });
        }
        // The nudge makes ties round away from zero, as that library does.
        let value = f64::from(self.0.abs()).next_up();
        let scientific = format!("{value:.0$e}", DIGITS as usize - 1);
        let parts = scientific.split_once('e').and_then(|(m, e)| Some((m, e.parse::<i32>().ok()?)));
        let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
        match parts {
            None => f.write_str("1.#INF"),
            Some(_) if self.0 == 0.0 => f.write_char('0'),
            Some((_, exponent)) if exponent == DIGITS - 1 => write!(f, "{value:.0}"),
            Some((_, exponent @ -4..DIGITS)) => {
                f.write_str(&trim(&format!("{value:.0$}", (DIGITS - 1 - exponent) as usize)))
            }
            Some((mantissa, exponent)) => write!(f, "{}e{exponent:+04}", trim(mantissa)),
        }
    }
}
