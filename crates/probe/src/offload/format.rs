//! The formats of a pipeline's numbers: reading them, printing them and comparing them.

use std::fmt;

use ash::vk;
use serde::Deserialize;
use serde::de::{self, SeqAccess, Visitor};

use crate::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Hex,
    Unsigned,
    Signed,
    Float,
}

macro_rules! formats {
    ($($format:ident $bytes:literal $class:ident $($view:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        pub enum Format { $($format,)* }

        impl Format {
            pub fn bytes(self) -> usize {
                match self { $(Format::$format => $bytes,)* }
            }

            /// How it is written.
            fn class(self) -> Class {
                match self { $(Format::$format => Class::$class,)* }
            }

            /// The format of a view with so many channels.
            pub fn view(self, channels: usize) -> Result<vk::Format> {
                let views: &[vk::Format] = match self { $(Format::$format => &[$(vk::Format::$view),*],)* };
                views.get(channels.wrapping_sub(1)).copied().ok_or_else(|| format!("no view has {channels} {self:?}s"))
            }
        }
    };
}

formats! {
    Hex8    1 Hex;
    Hex16   2 Hex      R16_UINT R16G16_UINT R16G16B16_UINT R16G16B16A16_UINT;
    Hex32   4 Hex      R32_UINT R32G32_UINT R32G32B32_UINT R32G32B32A32_UINT;
    Hex64   8 Hex      R64_UINT;
    UInt16  2 Unsigned R16_UINT R16G16_UINT R16G16B16_UINT R16G16B16A16_UINT;
    UInt32  4 Unsigned R32_UINT R32G32_UINT R32G32B32_UINT R32G32B32A32_UINT;
    UInt64  8 Unsigned R64_UINT;
    Int16   2 Signed   R16_SINT R16G16_SINT R16G16B16_SINT R16G16B16A16_SINT;
    Int32   4 Signed   R32_SINT R32G32_SINT R32G32B32_SINT R32G32B32A32_SINT;
    Int64   8 Signed   R64_SINT;
    Float16 2 Hex      R16_SFLOAT R16G16_SFLOAT R16G16B16_SFLOAT R16G16B16A16_SFLOAT;
    Float32 4 Float    R32_SFLOAT R32G32_SFLOAT R32G32B32_SFLOAT R32G32B32A32_SFLOAT;
    Float64 8 Float;
    Depth32 4 Float    D32_SFLOAT;
    Bool    4 Unsigned R32_UINT R32G32_UINT R32G32B32_UINT R32G32B32A32_UINT;
}

/// A number, which means nothing until its format is known; or a list of them.
#[derive(Clone, Debug)]
pub enum Data {
    Number(String),
    List(Vec<Data>),
}

impl Data {
    /// The numbers in order, whatever lists they are in.
    pub fn encode(&self, format: Format) -> Result<Vec<u8>> {
        match self {
            Data::Number(text) => {
                format.encode(text).ok_or_else(|| format!("`{text}` is no {format:?}"))
            }
            Data::List(items) => {
                Ok(items.iter().map(|it| it.encode(format)).collect::<Result<Vec<_>>>()?.concat())
            }
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: de::Deserializer<'de>>(input: D) -> std::result::Result<Data, D::Error> {
        input.deserialize_any(DataVisitor)
    }
}

struct DataVisitor;

impl<'de> Visitor<'de> for DataVisitor {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a list of them")
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Data, E> {
        Ok(Data::Number(text.into()))
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Data, E> {
        Ok(Data::Number(number.to_string()))
    }

    /// Only a number with a minus sign comes here, and `-0` must keep it.
    fn visit_i64<E>(self, number: i64) -> std::result::Result<Data, E> {
        Ok(Data::Number(format!("-{}", number.unsigned_abs())))
    }

    fn visit_f64<E>(self, number: f64) -> std::result::Result<Data, E> {
        Ok(Data::Number(format!("{number:e}")))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Data, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<std::result::Result<_, _>>()
            .map(Data::List)
    }
}

impl Format {
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let (is_negative, digits) =
            text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
        let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let bits = if self.class() == Class::Float {
            let size = hex.map_or_else(|| digits.parse().ok(), hex_float)?;
            let number = if is_negative { -size } else { size };
            if self.bytes() == 8 { number.to_bits() } else { (number as f32).to_bits().into() }
        } else {
            let size =
                u64::from_str_radix(hex.unwrap_or(digits), if hex.is_some() { 16 } else { 10 })
                    .ok()?;
            if is_negative { size.wrapping_neg() } else { size }
        };
        Some(bits.to_le_bytes()[..self.bytes()].to_vec())
    }

    /// The bits of each number.
    pub fn decode(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes
            .chunks_exact(self.bytes())
            .map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The value of a float's bits.
    pub fn number(self, bits: u64) -> f64 {
        match self.bytes() {
            2 => half::f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// As LLVM prints it.
    pub fn spell(self, bits: u64) -> String {
        let unused = u64::BITS - 8 * self.bytes() as u32;
        match self.class() {
            Class::Hex => format!("0x{bits:X}"),
            Class::Unsigned => bits.to_string(),
            Class::Signed => ((bits << unused) as i64 >> unused).to_string(),
            Class::Float => six_digits(self.number(bits)),
        }
    }
}

/// C's `1.8p-3`, after its `0x`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    // In two steps, as the scale of a denormal is itself too small for a double.
    let scale = exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32;
    Some(significand * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
}

/// C's `%g`.
fn six_digits(number: f64) -> String {
    let scientific = format!("{number:.5e}");
    let Some((digits, Ok(exponent))) =
        scientific.split_once('e').map(|it| (it.0, it.1.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match exponent {
        -4..6 => trim(&format!("{number:.*}", (5 - exponent) as usize)),
        _ => format!("{}e{exponent:+03}", trim(digits)),
    }
}

#[test]
fn floats_are_read_and_printed_as_in_c() {
    let cases = [
        ("-0", "-0"),
        ("0x1.8p+1", "3"),
        ("100", "100"),
        ("1.1", "1.1"),
        ("1234567", "1.23457e+06"),
        ("-Inf", "-inf"),
        ("1e-5", "1e-05"),
    ];
    for (given, printed) in cases {
        let bytes = yaml_serde::from_str::<Data>(given).unwrap().encode(Format::Float32).unwrap();
        assert_eq!(
            Vec::from_iter(Format::Float32.decode(&bytes).map(|it| Format::Float32.spell(it))),
            [printed]
        );
    }
}
