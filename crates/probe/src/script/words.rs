//! A cursor over the words of one line.

use ferrofx::spirv::Comparison;
use ferrofx_base::Version;

use super::Scalar;
use crate::Result;

const SEPARATORS: [char; 4] = [' ', '\t', ',', ';'];

pub(super) struct Words<'a>(pub &'a str);

impl<'a> Words<'a> {
    /// The next word or bracket. It is empty at the end of the line and at a comment.
    pub fn next(&mut self) -> &'a str {
        let text = self.0.trim_start_matches(SEPARATORS);
        let end = match text.find(|c| SEPARATORS.contains(&c) || "()%#".contains(c)) {
            Some(0) if text.starts_with(['(', ')']) => 1,
            Some(end) => end,
            None => text.len(),
        };
        self.0 = &text[end..];
        &text[..end]
    }

    pub fn peek(&self) -> &'a str {
        Words(self.0).next()
    }

    /// Takes the words of `phrase` if they come next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let mut ahead = Words(self.0);
        let found = phrase.split(' ').all(|word| ahead.next() == word);
        if found {
            self.0 = ahead.0;
        }
        found
    }

    pub fn expect(&mut self, phrase: &str) -> Result {
        if self.eat(phrase) { Ok(()) } else { Err(format!("expected `{phrase}`")) }
    }

    pub fn end(&mut self) -> Result {
        match self.next() {
            "" => Ok(()),
            word => Err(format!("unexpected `{word}`")),
        }
    }

    /// The value of the first phrase in `table` that comes next.
    pub fn pick<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        match table.iter().find(|(phrase, _)| self.eat(phrase)) {
            Some(&(_, value)) => Ok(value),
            None => Err(format!("unknown word `{}`", self.peek())),
        }
    }

    /// The text between the brackets that come next, if any do.
    pub fn bracketed(&mut self) -> Option<&'a str> {
        let (inside, rest) = self.0.strip_prefix('(')?.split_once(')')?;
        self.0 = rest;
        Some(inside)
    }

    pub fn at_number(&self) -> bool {
        !matches!(self.peek(), "" | "(" | ")")
    }

    /// The bits of the next number.
    pub fn scalar(&mut self, scalar: Scalar) -> Result<u64> {
        let word = self.next();
        let float = if word.ends_with("inf") { word } else { word.trim_end_matches('f') };
        let bits = match scalar {
            Scalar::F32 if word.starts_with("0x") => {
                integer(word).map(|it| (it as f32).to_bits().into())
            }
            Scalar::F32 => float.parse().ok().map(|value: f32| value.to_bits().into()),
            Scalar::F64 => float.parse().ok().map(f64::to_bits),
            Scalar::I32 | Scalar::U32 => integer(word).map(|bits| bits & 0xffff_ffff),
            Scalar::Int64 => integer(word),
        };
        bits.ok_or_else(|| format!("expected a number, found `{word}`"))
    }

    pub fn uint(&mut self) -> Result<u32> {
        Ok(self.scalar(Scalar::U32)? as u32)
    }

    pub fn uint_or(&mut self, default: u32) -> Result<u32> {
        if self.at_number() { self.uint() } else { Ok(default) }
    }

    pub fn float(&mut self) -> Result<f32> {
        Ok(f32::from_bits(self.scalar(Scalar::F32)? as u32))
    }

    pub fn float4(&mut self) -> Result<[f32; 4]> {
        Ok([self.float()?, self.float()?, self.float()?, self.float()?])
    }

    /// All the numbers up to a bracket or the end.
    pub fn scalars(&mut self, scalar: Scalar) -> Result<Vec<u64>> {
        std::iter::from_fn(|| self.at_number().then(|| self.scalar(scalar))).collect()
    }

    pub fn comparison(&mut self) -> Result<Comparison> {
        self.pick(&[
            ("less equal", Comparison::LessEqual),
            ("greater equal", Comparison::GreaterEqual),
            ("not equal", Comparison::NotEqual),
            ("less", Comparison::Less),
            ("greater", Comparison::Greater),
            ("equal", Comparison::Equal),
            ("never", Comparison::Never),
            ("always", Comparison::Always),
        ])
    }
}

fn integer(word: &str) -> Option<u64> {
    let (negative, digits) = word.strip_prefix('-').map_or((false, word), |rest| (true, rest));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };
    Some(if negative { magnitude.wrapping_neg() } else { magnitude })
}

/// `4`, `4.1`, or the first two parts of `1.2.11`.
pub(super) fn version(text: &str) -> Result<Version> {
    let mut parts = text.trim().split('.').map(str::parse);
    match (parts.next(), parts.next().unwrap_or(Ok(0))) {
        (Some(Ok(major)), Ok(minor)) => Ok(Version(major, minor)),
        _ => Err(format!("expected a version, found `{text}`")),
    }
}
