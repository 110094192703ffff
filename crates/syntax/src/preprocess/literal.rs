//! Where literals end, and what they are worth.

use super::token::Kind;
use crate::ast::{FloatSuffix, IntSuffix};

/// The spellings that the C runtime prints for values that are not finite.
const SPECIAL_FLOATS: [(&[u8], f64); 4] = [
    (b"1.#INF", f64::INFINITY),
    (b"1.#IND", f64::from_bits(0xfff8 << 48)),
    (b"1.#QNAN", f64::from_bits(u64::MAX >> 1)),
    (b"1.#SNAN", f64::from_bits(0x7ff7_ffff_ffff_ffff)),
];

fn run_end(text: &[u8], start: usize, belongs: impl Fn(&u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|byte| belongs(byte)).count()
}

pub(super) fn number_end(text: &[u8], start: usize) -> (Kind, usize) {
    // The commonest number is one digit.
    if let [b'0'..=b'9', b' ' | b',' | b')' | b';' | b']', ..] = text[start..] {
        return (Kind::Int, start + 1);
    }
    if let Some(end) = float_end(text, start) {
        let has_suffix = matches!(text.get(end), Some(b'f' | b'F' | b'h' | b'H' | b'l' | b'L'));
        return (Kind::Float, end + usize::from(has_suffix));
    }
    let end = match text[start..] {
        [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
            run_end(text, start + 2, u8::is_ascii_hexdigit)
        }
        [b'0', ..] => run_end(text, start, |byte| matches!(byte, b'0'..=b'7')),
        _ => run_end(text, start, u8::is_ascii_digit),
    };
    let suffix = match text[end..] {
        [b'u' | b'U', b'l' | b'L', ..] | [b'l' | b'L', b'u' | b'U', ..] => 2,
        [b'u' | b'U' | b'l' | b'L', ..] => 1,
        _ => 0,
    };
    (Kind::Int, end + suffix)
}

/// As DXC has it. With letters after it that are no suffix, a number is of use only to `##`.
pub(super) fn c_number_end(text: &[u8], start: usize) -> (Kind, usize) {
    let whole = run_end(text, start, u8::is_ascii_digit);
    let (kind, end) = match text[start..] {
        [b'0', b'x' | b'X', ..] if let Some(end) = hex_float_end(text, start + 2) => {
            (Kind::Float, end)
        }
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => {
            (Kind::Int, run_end(text, start + 2, u8::is_ascii_hexdigit))
        }
        [b'0', b'b' | b'B', b'0' | b'1', ..] => {
            (Kind::Int, run_end(text, start + 2, |byte| matches!(byte, b'0' | b'1')))
        }
        // A swizzle, as in `1.xxx`.
        _ if matches!(text[whole..], [b'.', b'x' | b'r', ..]) => (Kind::Int, whole),
        _ if let Some(end) = float_end(text, start) => (Kind::Float, end),
        [b'0', ..] => (Kind::Int, run_end(text, start, |byte| matches!(byte, b'0'..=b'7'))),
        _ => (Kind::Int, whole),
    };
    let last = run_end(text, end, |&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let suffixes: &[&[u8]] = match kind {
        Kind::Float => &[b"", b"f", b"h", b"l"],
        _ => &[b"", b"u", b"l", b"ul", b"lu", b"ll", b"ull", b"llu"],
    };
    let is_number = suffixes.iter().any(|suffix| suffix.eq_ignore_ascii_case(&text[end..last]));
    (if is_number { kind } else { Kind::Stray }, last)
}

fn float_end(text: &[u8], start: usize) -> Option<usize> {
    let whole = run_end(text, start, u8::is_ascii_digit);
    let end = match text[whole..] {
        [b'.', b'#', ..] if let Some((spelling, _)) = special_float(&text[start..]) => {
            return Some(start + spelling.len());
        }
        [b'.', ..] => run_end(text, whole + 1, u8::is_ascii_digit),
        _ => whole,
    };
    match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            Some(run_end(text, end + 2, u8::is_ascii_digit))
        }
        _ => (end > whole).then_some(end),
    }
}

/// From the first digit of `0x1.8p-3`.
fn hex_float_end(text: &[u8], start: usize) -> Option<usize> {
    let whole = run_end(text, start, u8::is_ascii_hexdigit);
    let has_point = text.get(whole) == Some(&b'.');
    let end = if has_point { run_end(text, whole + 1, u8::is_ascii_hexdigit) } else { whole };
    match text[end..] {
        _ if end - start == usize::from(has_point) => None,
        [b'p' | b'P', b'0'..=b'9', ..] | [b'p' | b'P', b'+' | b'-', b'0'..=b'9', ..] => {
            Some(run_end(text, end + 2, u8::is_ascii_digit))
        }
        _ => None,
    }
}

/// The value of what follows `0x`.
fn hex_float(text: &str) -> Option<f64> {
    /// Past this, every exponent gives zero or infinity.
    const FAR: f64 = 2000.0;
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (mut bits, mut exponent) =
        (0u64, exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64);
    for digit in whole.chars().chain(fraction.chars()).filter_map(|it| it.to_digit(16)) {
        match bits.checked_mul(16) {
            Some(shifted) => bits = shifted | u64::from(digit),
            // The digits that do not fit only decide a tie.
            None => (bits, exponent) = (bits | u64::from(digit != 0), exponent + 4.0),
        }
    }
    // In two steps, as the power alone may not fit in a double.
    let exponent = exponent.clamp(-FAR, FAR) as i64;
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(bits as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}

fn special_float(text: &[u8]) -> Option<(&'static [u8], f64)> {
    SPECIAL_FLOATS.into_iter().find(|(spelling, _)| text.starts_with(spelling))
}

/// The end of the string that opens at `start`, and whether a quote closes it.
pub(super) fn string_end(text: &[u8], start: usize) -> (usize, bool) {
    let mut at = start + 1;
    loop {
        at += memchr::memchr3(b'"', b'\n', b'\\', &text[at..]).unwrap_or(text.len() - at);
        at += match text[at..] {
            [b'"', ..] => return (at + 1, true),
            [] | [b'\n', ..] => return (at, false),
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}

pub(super) fn char_end(text: &[u8], start: usize) -> Option<usize> {
    let len = match text[start + 1..] {
        [] | [b'\'' | b'\n', ..] => return None,
        ref rest => first_char(rest).1,
    };
    (text.get(start + 1 + len) == Some(&b'\'')).then_some(start + len + 2)
}

/// The first byte that `text` stands for, and how many bytes spell it.
fn first_char(text: &[u8]) -> (u8, usize) {
    let digits = |skip: usize, most: usize, radix: u32| {
        let values =
            text[skip..].iter().take(most).map_while(|&byte| (byte as char).to_digit(radix));
        let (value, len) =
            values.fold((0, skip), |(sum, len), digit| (sum * radix + digit, len + 1));
        (value as u8, len)
    };
    match *text {
        [b'\\', b'0'..=b'7', ..] => digits(1, 3, 8),
        [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => digits(2, 2, 16),
        [b'\\', letter, ..] => {
            let control = b"abtnvfr".iter().position(|&known| known == letter);
            (control.map_or(letter, |index| 7 + index as u8), 2)
        }
        _ => (text[0], 1),
    }
}

pub(crate) fn char_value(spelling: &[u8]) -> u8 {
    first_char(&spelling[1..]).0
}

/// Whether a string has an escape such as `\777` or `\x100`, which FXC cuts short.
pub(crate) fn has_wide_escape(mut rest: &[u8]) -> bool {
    while let Some(at) = memchr::memchr(b'\\', rest) {
        let is_wide = match rest[at + 1..] {
            [b'4'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => true,
            [b'x', ref digits @ ..] => {
                let digits = digits.iter().take_while(|it| it.is_ascii_hexdigit());
                digits.skip_while(|&&it| it == b'0').count() > 2
            }
            _ => false,
        };
        if is_wide {
            return true;
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    false
}

/// Appends what a string literal stands for.
pub(crate) fn append_string(spelling: &[u8], value: &mut Vec<u8>) {
    let mut rest = &spelling[1..];
    loop {
        let plain = memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
        value.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        let len = match rest {
            [] | [b'"'] => return,
            [b'\\', b'\n', ..] => 2,
            [b'\\', b'\r', b'\n', ..] => 3,
            _ => {
                let (byte, len) = first_char(rest);
                value.push(byte);
                len
            }
        };
        rest = &rest[len..];
    }
}

pub(crate) struct Integer {
    /// The low 64 bits.
    pub value: u64,
    pub suffix: IntSuffix,
    pub radix: u32,
    pub overflows: bool,
}

#[inline]
pub(crate) fn int_value(spelling: &[u8]) -> Integer {
    let (radix, digits) = match spelling {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', digits @ ..] => (8, digits),
        digits => (10, digits),
    };
    let mut integer = Integer { value: 0, suffix: IntSuffix::None, radix, overflows: false };
    for &byte in digits {
        match ((byte as char).to_digit(radix), integer.suffix) {
            (Some(digit), _) => {
                let wide = u128::from(integer.value) * u128::from(radix) + u128::from(digit);
                integer.overflows |= wide >> 64 != 0;
                integer.value = wide as u64;
            }
            (None, IntSuffix::None) if byte.eq_ignore_ascii_case(&b'u') => {
                integer.suffix = IntSuffix::Unsigned;
            }
            (None, IntSuffix::None) => integer.suffix = IntSuffix::Long,
            (None, IntSuffix::Long) if byte.eq_ignore_ascii_case(&b'l') => {
                integer.suffix = IntSuffix::LongLong
            }
            (None, IntSuffix::Long | IntSuffix::Unsigned) => {
                integer.suffix = IntSuffix::UnsignedLong
            }
            (None, _) => integer.suffix = IntSuffix::UnsignedLongLong,
        }
    }
    integer
}

pub(crate) fn float_value(spelling: &[u8]) -> (f64, FloatSuffix) {
    let special =
        spelling.get(2).filter(|&&byte| byte == b'#').and_then(|_| special_float(spelling));
    let (digits, suffix) = match spelling {
        _ if special.is_some_and(|(whole, _)| whole == spelling) => (spelling, FloatSuffix::None),
        [digits @ .., b'f' | b'F'] => (digits, FloatSuffix::Float),
        [digits @ .., b'h' | b'H'] => (digits, FloatSuffix::Half),
        [digits @ .., b'l' | b'L'] => (digits, FloatSuffix::Double),
        digits => (digits, FloatSuffix::None),
    };
    let parsed = || match digits {
        [b'0', b'x' | b'X', rest @ ..] => hex_float(str::from_utf8(rest).ok()?),
        _ => str::from_utf8(digits).ok()?.parse().ok(),
    };
    let value = special.map(|(_, value)| value).or_else(parsed);
    (value.expect("the lexer makes float tokens only of what Rust parses"), suffix)
}
