//! The shortest text for a constant's bits.

use std::fmt::{Display, LowerExp, Write};

use ferrofx_ir::types::{Scalar, ScalarClass};
use ferrofx_ir::{Kind, eval};

/// What surrounds a literal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Context {
    /// Something beside it has the type already, so `2` will do for a float.
    Typed,
    /// The same, in an operation on bits.
    Bits,
    /// It must bring its own type.
    Alone,
    /// The same for DXC, whose literals may otherwise be of 64 bits.
    AloneInDxc,
}

/// Whether a compiler keeps these bits in a float constant. FXC flushes a denormal, and takes -0 for 0.
pub(crate) fn is_ordinary_float(kind: Kind, bits: u64) -> bool {
    let number = eval::to_number(kind, bits);
    bits == 0 || (number.is_finite() && number.abs() >= eval::least_normal(kind))
}

pub(crate) fn literal(scalar: Scalar, bits: u64, context: Context) -> String {
    match scalar.class() {
        ScalarClass::Bool => (bits != 0).to_string(),
        ScalarClass::Float => float(Kind::of_scalar(scalar), bits, context),
        ScalarClass::Signed | ScalarClass::Unsigned => integer(scalar, bits, context),
    }
}

fn integer(scalar: Scalar, bits: u64, context: Context) -> String {
    let (kind, is_signed) = (Kind::of_scalar(scalar), scalar.is_signed_integer());
    let (bits, name) = (bits & kind.ones(), scalar.name());
    let signed = eval::to_signed(kind, bits);
    let is_mask = bits > 0xff && (context == Context::Bits || (!is_signed && signed < 0));
    let is_least = is_signed && bits == kind.ones() / 2 + 1;
    let digits = match (is_mask, is_signed) {
        _ if is_least => format!("{bits:#x}"),
        (true, false) => format!("{bits:#x}"),
        (true, true) if signed > 0 => format!("{bits:#x}"),
        (_, true) => signed.to_string(),
        (false, false) => bits.to_string(),
    };
    let is_alone = matches!(context, Context::Alone | Context::AloneInDxc);
    let is_wide = if is_signed { i32::try_from(signed).is_err() } else { bits >> 31 != 0 };
    match scalar {
        Scalar::Int64 if is_least => format!("{name}({digits}ull)"),
        Scalar::Int64 if is_alone || is_wide => digits + "ll",
        Scalar::Uint64 if is_alone || is_wide => digits + "ull",
        Scalar::Uint if is_alone || is_wide => digits + "u",
        Scalar::Int if context == Context::Alone && !is_least => digits,
        // FXC takes a hexadecimal literal for unsigned, and so the whole operation.
        _ if is_alone || is_least || (is_signed && digits.starts_with("0x")) => {
            format!("{name}({digits})")
        }
        _ => digits,
    }
}

fn float(kind: Kind, bits: u64, context: Context) -> String {
    let number = eval::to_number(kind, bits);
    if !is_ordinary_float(kind, bits) && (number != 0.0 || kind == Kind::Double) {
        return match kind {
            Kind::Double => format!("asdouble({:#x}u, {:#x}u)", bits as u32, bits >> 32),
            Kind::Float16 => format!("asfloat16(uint16_t({bits:#x}))"),
            _ => format!("asfloat({bits:#x}u)"),
        };
    }
    let mut text = match kind {
        Kind::Double => shorter(number),
        _ => shortest(kind, bits),
    };
    let suffix = match (kind, context) {
        (Kind::Double, _) => "L",
        (Kind::Float16, Context::AloneInDxc) => "h",
        (_, Context::AloneInDxc) => "f",
        _ => "",
    };
    let may_be_integer = matches!(context, Context::Typed | Context::Bits)
        && suffix.is_empty()
        && text.parse::<i32>().is_ok()
        && text != "-0";
    if !may_be_integer && !text.contains(['.', 'e']) {
        text += ".0";
    }
    text + suffix
}

/// A compiler reads a literal as a double, and rounds that.
fn shortest(kind: Kind, bits: u64) -> String {
    const MOST_DIGITS: usize = 17;
    let number = eval::to_number(kind, bits);
    let rounded = (0..MOST_DIGITS).filter_map(|digits| format!("{number:.digits$e}").parse().ok());
    let mut exact = rounded.filter(|&it| eval::from_number(kind, it) == bits);
    shorter(exact.next().unwrap_or(number))
}

/// An exponent must save a few characters to be worth reading.
fn shorter(number: impl Display + LowerExp) -> String {
    let (plain, scientific) = (number.to_string(), format!("{number:e}"));
    if scientific.len() + 2 < plain.len() { scientific } else { plain }
}

/// A literal for each line of a text, each on a line of its own. A compiler joins them.
pub(crate) fn string_of_lines(text: &str) -> String {
    let lines = text.lines().chain(text.is_empty().then_some(""));
    lines.map(|line| format!("\n    {}", string(line))).collect()
}

/// A string literal. Whatever could end it or mean something in a template is escaped.
pub(crate) fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' | b'$' | b'#' | b'~' | b'?' | ..b' ' | 0x7f.. => {
                let _ = write!(quoted, "\\{byte:03o}");
            }
            _ => quoted.push(byte.into()),
        }
    }
    quoted + "\""
}
