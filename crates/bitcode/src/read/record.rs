//! Takes a record apart, and checks each operand.

use ferrofx_base::Name;
use smallvec::SmallVec;

use crate::{Align, Error, Result, limits};

/// The operands of a record that have not been taken yet.
pub(super) struct Record<'a> {
    pub rest: &'a [u64],
    pub offset: usize,
}

impl Record<'_> {
    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error { offset: self.offset, message: message.into() }
    }

    #[inline]
    pub(super) fn require(&self, condition: bool, message: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(self.error(message)) }
    }

    #[inline]
    pub(super) fn some<T>(&self, value: Option<T>, message: &str) -> Result<T> {
        value.ok_or_else(|| self.error(message))
    }

    #[inline]
    pub(super) fn optional(&mut self) -> Option<u64> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub(super) fn next(&mut self) -> Result<u64> {
        let operand = self.optional();
        self.some(operand, "a record has too few operands")
    }

    pub(super) fn flag(&mut self) -> Result<bool> {
        Ok(self.next()? != 0)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        let operand = self.next()?;
        self.some(operand.try_into().ok(), "an operand does not fit 32 bits")
    }

    /// The entry of `table` that the next operand names.
    #[inline]
    pub(super) fn entry<T: Copy>(&mut self, table: &[T], what: &str) -> Result<T> {
        let index = self.next()?;
        self.look_up(index, table, what)
    }

    #[inline]
    pub(super) fn look_up<T: Copy>(&self, index: u64, table: &[T], what: &str) -> Result<T> {
        let entry = usize::try_from(index).ok().and_then(|index| table.get(index));
        entry.copied().ok_or_else(|| self.error(format!("{what} {index} is not defined")))
    }

    /// The entries of `table` that all remaining operands name.
    pub(super) fn entries<T: Copy>(&mut self, table: &[T], what: &str) -> Result<Vec<T>> {
        (0..self.rest.len()).map(|_| self.entry(table, what)).collect()
    }

    /// A variant of an enum, from its `from_code`.
    pub(super) fn coded<T>(&mut self, from_code: fn(u64) -> Option<T>) -> Result<T> {
        let code = self.next()?;
        from_code(code)
            .ok_or_else(|| self.error(format!("an instruction has the unknown variant {code}")))
    }

    pub(super) fn align_from(&self, stored: u64) -> Result<Align> {
        const HIGHEST: u64 = 30;
        self.some((stored <= HIGHEST).then_some(Align(stored as u8)), "an alignment is too large")
    }

    pub(super) fn align(&mut self) -> Result<Align> {
        let stored = self.next()?;
        self.align_from(stored)
    }

    /// All remaining operands, as text.
    pub(super) fn name(&mut self) -> Result<Name> {
        self.text(self.rest.len())
    }

    /// Text that ends at a zero.
    pub(super) fn terminated_name(&mut self) -> Result<Name> {
        let name = self.text(self.rest.iter().take_while(|&&operand| operand != 0).count());
        self.next().and(name)
    }

    fn text(&mut self, len: usize) -> Result<Name> {
        if len > limits::BITCODE_NAME {
            return Err(self.error(format!("a name is longer than {} bytes", limits::BITCODE_NAME)));
        }
        let (text, rest) = self.rest.split_at(len);
        self.rest = rest;
        let bytes = bytes_of(text);
        // The strict test is several times as fast.
        Ok(str::from_utf8(&bytes)
            .map_or_else(|_| Name::new(String::from_utf8_lossy(&bytes)), Name::new))
    }
}

/// Text is stored with an operand for each byte.
#[inline]
pub(super) fn bytes_of(operands: &[u64]) -> SmallVec<[u8; 64]> {
    let mut bytes = SmallVec::from_elem(0, operands.len());
    bytes.iter_mut().zip(operands).for_each(|(byte, &operand)| *byte = operand as u8);
    bytes
}
