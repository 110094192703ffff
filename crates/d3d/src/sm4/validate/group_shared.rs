//! Group-shared memory. Before shader model 5, each thread writes only an element of its own.

use ferrofx_base::Features;

use super::{Validator, Verdict, require};
use crate::sm4::*;

impl<'a> Validator<'a> {
    pub(super) fn group_shared(
        &mut self,
        declaration: &'a Declaration,
        number: u32,
        stride: Option<u32>,
        size: u32,
    ) -> Verdict {
        let most = u64::from(self.target().resources.shared_bytes);
        self.globals.shared_bytes += u64::from(size);
        require!(
            size > 0 && stride.unwrap_or(size).is_multiple_of(4),
            "group-shared memory comes in words of 4 bytes"
        );
        require!(
            self.globals.shared_bytes <= most,
            "group-shared memory is over the limit of {most} bytes"
        );
        if let Some(stride) = stride.filter(|_| !self.has(Features::SHARED_MEMORY)) {
            self.globals.shared_arrays.push((stride, size));
        }
        self.object(Register::GroupShared, number, declaration)
    }

    pub(super) fn elements_per_thread(&self) -> Verdict {
        let (threads, arrays) = (self.globals.threads, &self.globals.shared_arrays);
        require!(
            arrays.iter().all(|&(stride, size)| stride.checked_mul(threads) == Some(size)),
            "group-shared memory must have one element for each thread"
        );
        let most = shared_bytes_per_thread(threads);
        require!(
            arrays.iter().map(|array| array.0).sum::<u32>() <= most,
            "each of {threads} threads has at most {most} bytes of group-shared memory"
        );
        Ok(())
    }

    pub(super) fn shared_store(&self, opcode: Opcode, operands: &[Operand]) -> Verdict {
        if let (Opcode::StoreStructured, [memory, element, offset, _]) = (opcode, operands)
            && memory.register == Register::GroupShared
            && !self.has(Features::SHARED_MEMORY)
        {
            require!(
                element.register == Register::ThreadIndexInGroup && offset.is_literal(),
                "a thread stores only to its own element, at a literal offset"
            );
        }
        Ok(())
    }
}

/// The group-shared memory that each thread of `cs_4_0` or `cs_4_1` can write.
pub fn shared_bytes_per_thread(threads: u32) -> u32 {
    let share = 16384 / threads.clamp(1, 1024).next_multiple_of(4);
    (share / 16 * 16).min(256)
}
