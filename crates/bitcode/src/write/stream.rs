//! Writes the bitstream: nested blocks of records, each a code and a list of numbers.

use smallvec::SmallVec;

use crate::codes::{CHAR6, Field, encoding, entry};

/// An abbreviation, with the id that it has in its block. Its first field is the record's code.
#[derive(Clone, Copy)]
pub(super) struct Abbreviation<'a> {
    pub id: u32,
    pub fields: &'a [Field],
}

const NOT_CHAR6: u8 = u8::MAX;
const CHAR6_CODES: [u8; 256] = {
    let mut codes = [NOT_CHAR6; 256];
    let mut code = 0;
    while code < CHAR6.len() {
        codes[CHAR6[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

pub(super) fn is_char6(text: &[u8]) -> bool {
    text.iter().all(|&byte| CHAR6_CODES[usize::from(byte)] != NOT_CHAR6)
}

/// Some bits, and how many.
type Piece = (u32, u32);

/// The values that take at most two chunks of six bits.
const SHORT: u64 = 1 << 10;

#[inline(always)]
fn short_vbr6(value: u64) -> Piece {
    const MORE: u32 = 1 << 5;
    let value = value as u32;
    if value < MORE { (value, 6) } else { ((value / MORE) << 6 | MORE | (value % MORE), 12) }
}

pub(super) struct Stream {
    bytes: Vec<u8>,
    /// The bits that do not fill a word yet.
    pending: u64,
    pending_len: u32,
    entry_width: u32,
    /// For each open block: the width of entries outside it, and where its contents start.
    open: SmallVec<[(u32, usize); 4]>,
}

impl Stream {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(bytes),
            pending: 0,
            pending_len: 0,
            entry_width: 2,
            open: SmallVec::new(),
        }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.bytes
    }

    #[inline]
    pub(super) fn fixed(&mut self, value: u32, width: u32) {
        self.extend([(value, width)].into_iter());
    }

    #[inline(never)]
    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed((value & (more - 1) | more) as u32, width);
            value >>= width - 1;
        }
        self.fixed(value as u32, width);
    }

    /// Appends pieces of at most 32 bits. What is pending stays in registers from one to the next.
    #[inline(always)]
    fn extend(&mut self, pieces: impl Iterator<Item = Piece>) {
        let (mut pending, mut len) = (self.pending, self.pending_len);
        for (value, width) in pieces {
            debug_assert!(u64::from(value) >> width == 0, "{value} does not fit {width} bits");
            pending |= u64::from(value) << len;
            len += width;
            if len >= 32 {
                self.bytes.extend_from_slice(&(pending as u32).to_le_bytes());
                (pending, len) = (pending >> 32, len - 32);
            }
        }
        (self.pending, self.pending_len) = (pending, len);
    }

    /// Nearly every operand is stored so.
    #[inline(always)]
    fn vbr6s<T: Copy + Into<u64>>(&mut self, values: &[T]) {
        if values.iter().fold(0, |all, &value| all | value.into()) < SHORT {
            self.extend(values.iter().map(|&value| short_vbr6(value.into())));
        } else {
            values.iter().for_each(|&value| self.vbr6(value.into()));
        }
    }

    #[inline(always)]
    fn vbr6(&mut self, value: u64) {
        if value < SHORT {
            self.extend([short_vbr6(value)].into_iter())
        } else {
            self.vbr(value, 6)
        }
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_len) % 32);
    }

    pub(super) fn enter(&mut self, block: u32, entry_width: u32) {
        self.fixed(entry::ENTER_BLOCK, self.entry_width);
        self.vbr(block.into(), 8);
        self.vbr(entry_width.into(), 4);
        self.align();
        self.fixed(0, 32);
        self.open.push((self.entry_width, self.bytes.len()));
        self.entry_width = entry_width;
    }

    pub(super) fn exit(&mut self) {
        self.fixed(entry::END_BLOCK, self.entry_width);
        self.align();
        let (entry_width, start) = self.open.pop().expect("an open block");
        let words = ((self.bytes.len() - start) / 4) as u32;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        self.entry_width = entry_width;
    }

    pub(super) fn define(&mut self, fields: &[Field]) {
        self.fixed(entry::DEFINE_ABBREVIATION, self.entry_width);
        self.vbr(fields.len() as u64, 5);
        for &field in fields {
            let (encoding, width) = match field {
                Field::Literal(value) => {
                    self.fixed(1, 1);
                    self.vbr(value, 8);
                    continue;
                }
                Field::Fixed(width) => (encoding::FIXED, Some(width)),
                Field::Vbr(width) => (encoding::VBR, Some(width)),
                Field::Array => (encoding::ARRAY, None),
                Field::Char6 => (encoding::CHAR6, None),
            };
            self.fixed(encoding << 1, 4);
            if let Some(width) = width {
                self.vbr(width.into(), 5);
            }
        }
    }

    #[inline]
    pub(super) fn record<T: Copy + Into<u64>>(&mut self, code: u32, operands: &[T]) {
        let (code, width) = short_vbr6(code.into());
        self.fixed(code << self.entry_width | entry::UNABBREVIATED, width + self.entry_width);
        self.vbr6(operands.len() as u64);
        self.vbr6s(operands);
    }

    #[inline(always)]
    fn field(&mut self, field: Field, value: u64) {
        match field {
            Field::Literal(literal) => debug_assert_eq!(literal, value),
            Field::Fixed(width) => self.fixed(value as u32, width),
            Field::Vbr(6) => self.vbr6(value),
            Field::Vbr(width) => self.vbr(value, width),
            Field::Char6 => self.fixed(CHAR6_CODES[value as usize].into(), 6),
            Field::Array => unreachable!("an array of arrays"),
        }
    }

    /// Text, `N` characters at a time.
    #[inline(always)]
    fn packed<const N: usize, T: Copy + Into<u64>>(
        &mut self,
        text: &[T],
        width: u32,
        code: impl Fn(u64) -> u32,
    ) {
        let piece = |run: &[T]| {
            let bits = run.iter().rev().fold(0, |bits, &it| bits << width | code(it.into()));
            (bits, width * run.len() as u32)
        };
        let (whole, rest) = text.as_chunks::<N>();
        self.extend(whole.iter().map(|run| piece(run)));
        self.extend([piece(rest)].into_iter());
    }

    /// `scalars` fill the fields after the code, and `array` the array, if there is one.
    #[inline]
    pub(super) fn abbreviated<T: Copy + Into<u64>>(
        &mut self,
        form: Abbreviation,
        scalars: &[u64],
        array: &[T],
    ) {
        self.scalars(form, scalars);
        let rest = &form.fields[1 + scalars.len()..];
        if let [Field::Array, element] = *rest {
            self.vbr6(array.len() as u64);
            let values = array.iter().map(|&value| value.into());
            match element {
                Field::Fixed(8) => self.packed::<4, _>(array, 8, |byte| byte as u32),
                Field::Char6 => self.packed::<5, _>(array, 6, |it| CHAR6_CODES[it as usize].into()),
                Field::Vbr(6) => self.vbr6s(array),
                _ => values.for_each(|value| self.field(element, value)),
            }
        } else {
            debug_assert!(rest.is_empty() && array.is_empty());
        }
    }

    #[inline]
    pub(super) fn scalars(&mut self, form: Abbreviation, scalars: &[u64]) {
        self.fixed(form.id, self.entry_width);
        form.fields[1..].iter().zip(scalars).for_each(|(&field, &value)| self.field(field, value));
    }
}
