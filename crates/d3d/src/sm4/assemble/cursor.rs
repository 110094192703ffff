//! A place in one line of a listing, and the small things that can be read there.

use ferrofx_base::Diagnostic;

use crate::sm4::{Lane, ReturnType};
use crate::{Coded, Result};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    /// The offset of the line's end.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str, start: usize) -> Self {
        Cursor { rest: line, end: start + line.len() }
    }

    /// What is left, from the next mark or word on.
    pub fn rest(&self) -> &'a str {
        self.rest.trim_start_matches([' ', '\t'])
    }

    pub fn offset(&self) -> usize {
        self.end - self.rest().len()
    }

    pub fn is_at_end(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with("//")
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::malformed(self.offset(), message)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        self.error(format!("expected {what}"))
    }

    pub fn take(&mut self, len: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest().split_at(len);
        taken
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|letter| !belongs(letter)).unwrap_or(self.rest().len()))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let matches =
            self.rest().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
        if matches {
            self.take(text.len());
        }
        matches
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    }

    /// Passes over an instruction's number and offset.
    pub fn skip_margin(&mut self) {
        if self.rest().starts_with(|letter: char| letter.is_ascii_digit()) {
            self.take_while(|letter| letter != ':');
            self.eat(":");
        }
    }

    /// The longest name of a `T` that the text starts with.
    pub fn named<T: Coded>(&mut self) -> Result<T> {
        let matches =
            T::ALL.iter().filter(|each| !each.name().is_empty() && { *self }.eat(each.name()));
        let found = matches.rev().max_by_key(|each| each.name().len());
        let found = *found.ok_or_else(|| self.expected(&format!("a known {}", T::WHAT)))?;
        self.take(found.name().len());
        Ok(found)
    }

    /// A whole number, as its 32 bits.
    pub fn number(&mut self) -> Result<u32> {
        let (start, is_negative) = (*self, self.eat("-"));
        let radix = if self.eat("0x") { 16 } else { 10 };
        let number = u32::from_str_radix(self.take_while(|digit| digit.is_digit(radix)), radix);
        let number = number.map_err(|_| start.expected("a whole number of 32 bits"))?;
        Ok(if is_negative { number.wrapping_neg() } else { number })
    }

    /// The number between two marks.
    pub fn number_in(&mut self, before: &str, after: &str) -> Result<u32> {
        self.expect(before)?;
        let number = self.number()?;
        self.expect(after).map(|()| number)
    }

    /// A number that must fit a field of this largest value.
    pub fn number_up_to(&mut self, most: u32) -> Result<u32> {
        let (start, number) = (*self, self.number()?);
        if number <= most {
            Ok(number)
        } else {
            Err(start.expected(&format!("a number up to {most}")))
        }
    }

    fn literal_text(&mut self) -> &'a str {
        self.take_while(|letter| letter.is_ascii_alphanumeric() || ".#+-".contains(letter))
    }

    /// A float if it has a point, and otherwise an integer.
    pub fn literal(&mut self) -> Result<u32> {
        let mut after = *self;
        let text = after.literal_text();
        if !text.contains('.') {
            return self.number();
        }
        let value = special_float(text)
            .map(|bits| (bits >> 32) as u32 & 0xff80_0000 | (bits >> 29) as u32 & 0x40_0000);
        let bits = value
            .or_else(|| text.parse().ok().map(f32::to_bits))
            .ok_or_else(|| self.expected("a number"))?;
        *self = after;
        Ok(bits)
    }

    pub fn double(&mut self) -> Result<u64> {
        let (start, text) = (*self, self.literal_text().trim_end_matches('l'));
        let bits = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => special_float(text).or_else(|| text.parse().ok().map(f64::to_bits)),
        };
        bits.ok_or_else(|| start.expected("a double"))
    }

    /// Items with commas between them, up to `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn exactly<T, const N: usize>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let start = *self;
        self.list(close, item)?.try_into().map_err(|_| start.expected(&format!("{N} items")))
    }

    pub fn return_types(&mut self) -> Result<[ReturnType; 4]> {
        self.expect("(")?;
        self.exactly(")", Cursor::named)
    }

    /// One to four of x, y, z and w.
    pub fn lanes(&mut self) -> Result<Vec<Lane>> {
        let (start, letters) = (*self, self.word());
        let lanes = letters
            .chars()
            .map(|letter| "xyzw".find(letter).map(Lane::new))
            .collect::<Option<Vec<_>>>();
        lanes
            .filter(|lanes| (1..=4).contains(&lanes.len()))
            .ok_or_else(|| start.expected("one to four lanes"))
    }
}

/// The bits of an infinity or NaN, as a double, from the spelling of Microsoft's C library.
fn special_float(text: &str) -> Option<u64> {
    let sign = u64::from(text.starts_with('-')) << 63;
    match text.trim_start_matches('-') {
        "1.#INF00" => Some(sign | f64::INFINITY.to_bits()),
        "1.#QNAN0" | "1.#IND00" => Some(sign | 0x7ff8 << 48),
        _ => None,
    }
}
