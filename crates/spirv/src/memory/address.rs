//! Where the words of raw, structured and group-shared memory lie, and how they are kept in range.
//!
//! | Out of range | Direct3D | Here |
//! | --- | --- | --- |
//! | A word of a raw buffer | Reads 0, and is not written | A check of each word |
//! | An element of a structured buffer | Reads 0, and is not written | One check for the access |
//! | A byte offset within the element | Undefined | Clamped to the buffer |
//! | Anything in group-shared memory | Undefined | Clamped to the array, or given room |
//!
//! A robust device does the first three itself, and none is needed for an address whose range is known to fit.
//!
//! A reduction reads `tile[thread + 32]` in all 64 threads, and uses only what the first 32 get. A clamp would cost
//! each such read its own address, so where the range passes the end by only a little, the array is padded instead.

use ferrofx_ir::{Operand, ResourceKind, Shader, Traits, View};
use spirv::{GLOp, Op as Spv};

use super::descriptor::DescriptorPointer;
use crate::emitter::Emitter;
use crate::types::Val;

/// The most padding in a shader, as more could lower the number of groups that run at once.
const MOST_PADDING_WORDS: u32 = 256;
/// The group-shared memory that every Vulkan device has.
const CERTAIN_SHARED_WORDS: u32 = 4096;

/// How much a shader's group-shared memory may be padded.
pub(super) fn spare_words(shader: &Shader) -> u32 {
    let spare =
        shader.interface.resources.iter().fold(CERTAIN_SHARED_WORDS, |spare, it| match it.kind {
            ResourceKind::GroupShared { bytes, .. } => spare.saturating_sub(bytes / 4),
            _ => spare,
        });
    spare.min(MOST_PADDING_WORDS)
}

/// A run of words.
pub(super) struct Run {
    pub access: DescriptorPointer,
    /// How many of them lie within the structure.
    pub words: usize,
    /// Whether the element exists, unless that is certain.
    pub in_range: Option<Val>,
    first: Val,
    /// How many words at the start are known to exist, and need no `guard`.
    certain: usize,
    guard: WordGuard,
}

#[derive(Clone, Copy)]
enum WordGuard {
    None,
    /// A word past this one becomes this one.
    Clamp(Val),
    /// A word must lie below this.
    Check(Val),
}

impl Emitter<'_> {
    /// The run of `words` words at a byte, in an element if the memory is structured.
    pub(super) fn locate(
        &mut self,
        handle: Operand,
        element: Option<Operand>,
        byte: Operand,
        words: usize,
    ) -> Run {
        let (access, kind) = (self.access_view(handle), &self.resource(handle).kind);
        let fixed_offset = self.constant(byte).map(|byte| byte / 4);
        let first = match fixed_offset {
            Some(offset) => self.w.uint(offset),
            None => {
                let byte = self.operand(byte);
                self.w.binary_with(Spv::ShiftRightLogical, byte, 2)
            }
        };
        let mut run =
            Run { access, words, in_range: None, first, certain: 0, guard: WordGuard::None };
        let element = match (element, kind.view()) {
            (Some(index), Some(View::Structured { stride })) => Some((index, (stride / 4).max(1))),
            _ => None,
        };
        if let (Some((_, stride)), Some(offset)) = (element, fixed_offset) {
            run.words = words.min(stride.saturating_sub(offset) as usize);
        }
        match *kind {
            ResourceKind::GroupShared { bytes, .. } => {
                self.guard_shared(&mut run, handle, element, byte, (bytes / 4).max(1))
            }
            _ => self.guard_buffer(&mut run, element, byte),
        }
        run
    }

    /// `element` is an index and a stride. It and `length` are in words.
    fn guard_shared(
        &mut self,
        run: &mut Run,
        handle: Operand,
        element: Option<(Operand, u32)>,
        byte: Operand,
        length: u32,
    ) {
        let reach = self.greatest(byte) / 4 + run.words as u64;
        let start = element.map_or(0, |(index, stride)| self.greatest(index) * u64::from(stride));
        if self.pad(handle, start + reach) {
            if let Some((index, stride)) = element {
                let index = self.operand(index);
                self.move_to_element(run, index, stride, byte);
            }
            return;
        }
        // Hardware drops many such writes, so given room they land in a spare element and not in the last one.
        let spare = element.map_or(1, |(_, stride)| stride);
        let writes = self.body[self.at].op.is(Traits::WRITES);
        let has_spare = writes && self.pad(handle, u64::from(length) + u64::from(spare));
        let (length, mut last_start) = (if has_spare { length + spare } else { length }, 0);
        if let Some((index, stride)) = element {
            let last = (length / stride).saturating_sub(1);
            let index = self.clamped(index, last);
            self.move_to_element(run, index, stride, byte);
            last_start = last * stride;
        }
        if u64::from(last_start) + reach > length.into() {
            run.guard = WordGuard::Clamp(self.w.uint(length - 1));
        }
    }

    /// Whether a group-shared array has `words` words, once it has got what padding there is room for.
    fn pad(&mut self, handle: Operand, words: u64) -> bool {
        let length = self.resources.own[self.body[handle].resource()].shared_length;
        length.is_some_and(|it| self.w.lengthen(it, words, &mut self.resources.spare_words))
    }

    /// No buffer is empty, so its first word needs no check.
    fn guard_buffer(&mut self, run: &mut Run, element: Option<(Operand, u32)>, byte: Operand) {
        let length = (!self.options.robust_device).then(|| self.length(run.access));
        let Some((index, stride)) = element else {
            run.certain = usize::from(self.constant(byte) == Some(0));
            run.guard = length.map_or(WordGuard::None, WordGuard::Check);
            return;
        };
        let is_first_word = [index, byte].map(|it| self.constant(it)) == [Some(0); 2];
        let index = self.element_index(index, stride);
        self.move_to_element(run, index, stride, byte);
        let Some(length) = length.filter(|_| !(is_first_word && stride == 1)) else { return };
        let count =
            if stride == 1 { length } else { self.w.binary_with(Spv::UDiv, length, stride) };
        run.in_range = Some(self.w.compare(Spv::ULessThan, index, count));
        if self.greatest(byte) / 4 + run.words as u64 > stride.into() {
            run.guard = WordGuard::Clamp(self.w.binary_with(Spv::ISub, length, 1));
        }
    }

    /// A robust device checks the address, which must not wrap around to a small one. `stride` is in words.
    pub(super) fn element_index(&mut self, index: Operand, stride: u32) -> Val {
        let last = u32::MAX / (4 * stride) - 1;
        let may_wrap = self.options.robust_device
            && self.dxc.is_none()
            && stride > 1
            && self.ranges.unsigned_in_direct3d(self.at, index).high > last.into();
        if may_wrap { self.clamped(index, last) } else { self.operand(index) }
    }

    fn move_to_element(&mut self, run: &mut Run, index: Val, stride: u32, byte: Operand) {
        let start = if stride == 1 { index } else { self.w.binary_with(Spv::IMul, index, stride) };
        run.first = match self.constant(byte) {
            Some(0) => start,
            _ => self.w.binary(Spv::IAdd, start, run.first),
        };
    }

    /// Moves a run whose element does not exist to the buffer's start. Its words stay together, as one load for the driver.
    pub(super) fn make_readable(&mut self, run: &mut Run) {
        if let WordGuard::None = run.guard {
            run.first = self.w.zero_unless(run.in_range, run.first);
        }
    }

    /// The index of one word of a run, and whether it exists, given that the element does.
    pub(super) fn word(&mut self, run: &Run, word: usize) -> (Val, Option<Val>) {
        let index = self.add(run.first, word as u32);
        match run.guard {
            _ if word < run.certain => (index, None),
            WordGuard::None => (index, None),
            WordGuard::Clamp(last) => (self.w.glsl(GLOp::UMin, &[index, last]), None),
            WordGuard::Check(end) => (index, Some(self.w.compare(Spv::ULessThan, index, end))),
        }
    }
}
