//! Literals, which FXC prints in a style that depends on the instruction.

use std::fmt;

use crate::sm4::{Opcode, Role, Traits};

/// Integers beyond this size are printed in hexadecimal.
const LARGEST_DECIMAL: u32 = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Float,
    Integer,
    /// A float if the bits look like one.
    Guess,
    Hex,
}

impl Style {
    pub(super) fn of(opcode: Opcode) -> Style {
        use Opcode::*;
        match opcode {
            Mov | MovC | SwapC | StoreUavTyped | StoreRaw | StoreStructured => Style::Guess,
            DMovC => Style::Float,
            // FXC lists these as integers, although they take floats.
            Lod | DerivRtxCoarse | DerivRtxFine | DerivRtyCoarse | DerivRtyFine | Rcp | DFma
            | DRcp | DtoI | DtoU | EvalSnapped | EvalSampleIndex | EvalCentroid => Style::Integer,
            _ if opcode.has(Traits::INDEXABLE) && opcode.info().sources.contains(&Role::Int) => {
                Style::Integer
            }
            _ => match opcode.info().sources.first() {
                Some(Role::Float | Role::Double) => Style::Float,
                _ => Style::Integer,
            },
        }
    }
}

pub(super) struct Word(pub u32, pub Style);

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Word(bits, style) = *self;
        let float = f32::from_bits(bits);
        let looks_like_float = float.is_normal() || bits == (-0f32).to_bits();
        if style == Style::Float || style == Style::Guess && looks_like_float {
            decimal(f, float.into(), bits == 0xffc0_0000, float.is_sign_negative())
        } else if style != Style::Hex && (bits as i32).unsigned_abs() <= LARGEST_DECIMAL {
            write!(f, "{}", bits as i32)
        } else {
            write!(f, "{bits:#010x}")
        }
    }
}

pub(super) struct Double(pub u64, pub Style);

impl fmt::Display for Double {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Double(bits, style) = *self;
        if style == Style::Hex {
            return write!(f, "{bits:#018x}");
        }
        let value = f64::from_bits(bits);
        decimal(f, value, bits == 0xfff8 << 48, value.is_sign_negative())?;
        f.write_str("l")
    }
}

/// As `%f` in Microsoft's C library.
fn decimal(
    f: &mut fmt::Formatter<'_>,
    value: f64,
    indefinite: bool,
    negative: bool,
) -> fmt::Result {
    let sign = if negative { "-" } else { "" };
    match value {
        _ if indefinite => f.write_str("-1.#IND00"),
        _ if value.is_nan() => write!(f, "{sign}1.#QNAN0"),
        _ if value.is_infinite() => write!(f, "{sign}1.#INF00"),
        _ => write!(f, "{value:.6}"),
    }
}
