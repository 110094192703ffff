//! Raw and structured memory, as arrays of words; and atomics.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Atomic, Inst, Op, Operand, ResourceKind, TexelKind, Usage, View};
use smallvec::SmallVec;
use spirv::{Decoration, MemoryAccess, MemorySemantics, Op as Spv, Scope, StorageClass};

use super::descriptor::{DescriptorPointer, DescriptorType};
use crate::emitter::Emitter;
use crate::value::{Lanes, Num, Ptr, Val};
use crate::writer::Id;
use crate::{BufferKind, DescriptorKind, Environment};

/// A run of words.
struct Run {
    access: DescriptorPointer,
    first: Val,
    /// How many of them lie within the structure.
    words: usize,
    check: Check,
}

#[derive(Clone, Copy)]
enum Check {
    /// Whether all the words are in range, unless that is certain.
    All(Option<Val>),
    /// Each word must lie below this.
    Each(Val),
}

impl Emitter<'_> {
    /// The type of a buffer without a format.
    pub(super) fn words(
        &mut self,
        name: &str,
        kind: BufferKind,
        usage: Usage,
        is_uav: bool,
    ) -> DescriptorType {
        match kind {
            BufferKind::Texel if is_uav => {
                self.storage_image(Dimension::Buffer, TexelKind::Uint, 1, usage | Usage::ATOMIC)
            }
            BufferKind::Texel => self.sampled_image(Dimension::Buffer, TexelKind::Uint),
            BufferKind::Storage => {
                let word = self.w.ty(Num::Uint.into());
                let words = self.w.strided_array(word, None, 4);
                let (class, decoration) = match self.options.environment {
                    Environment::Vulkan1_1 => (StorageClass::StorageBuffer, Decoration::Block),
                    Environment::Vulkan1_0 | Environment::OpenGl => {
                        (StorageClass::Uniform, Decoration::BufferBlock)
                    }
                };
                let ty = self.decorated_block(&format!("{name}_block"), decoration, &[(words, 0)]);
                self.w.member_name(ty, 0, "words");
                DescriptorType { ty, kind: Some(DescriptorKind::StorageBuffer), class, image: None }
            }
        }
    }

    /// The elements of a buffer that is no group-shared memory.
    fn length(&mut self, access: DescriptorPointer) -> Val {
        if access.contents.image.is_none() {
            return self.w.op(Spv::ArrayLength, Num::Uint.into(), &[access.pointer, 0]);
        }
        let image = self.image(access);
        self.size(image, None)
    }

    pub fn query_length(&mut self, inst: &Inst) -> Val {
        let access = self.access_view(inst.arg(0));
        let length = self.length(access);
        match self.resource(inst.arg(0)).kind.view() {
            Some(View::Raw) => self.w.binary_with(Spv::ShiftLeftLogical, length, 2),
            Some(View::Structured { stride }) => {
                self.w.binary_with(Spv::UDiv, length, (stride / 4).max(1))
            }
            Some(View::Typed { .. }) | None => length,
        }
    }

    fn word_of(&mut self, byte: Operand) -> Val {
        if let Some(byte) = self.constant(byte) {
            return self.w.uint(byte / 4);
        }
        let byte = self.operand(byte);
        self.w.binary_with(Spv::ShiftRightLogical, byte, 2)
    }

    /// The run of `words` words at a byte, in an element if the memory is structured.
    fn locate(
        &mut self,
        handle: Operand,
        element: Option<Operand>,
        byte: Operand,
        words: usize,
    ) -> Run {
        let (access, kind) = (self.access_view(handle), &self.resource(handle).kind);
        let fixed_length = match kind {
            ResourceKind::GroupShared { bytes, .. } => Some(bytes / 4),
            _ => None,
        };
        let (offset, fixed_offset) = (self.word_of(byte), self.constant(byte).map(|byte| byte / 4));
        let queried =
            (fixed_length.is_none() && !self.options.robust_device).then(|| self.length(access));
        let (Some(element), Some(View::Structured { stride })) = (element, kind.view()) else {
            let is_safe =
                fixed_offset.zip(fixed_length).is_some_and(|(at, all)| at + words as u32 <= all);
            let length =
                fixed_length.filter(|_| !is_safe).map(|length| self.w.uint(length)).or(queried);
            return Run {
                access,
                first: offset,
                words,
                check: length.map_or(Check::All(None), Check::Each),
            };
        };
        let (stride, index) = ((stride / 4).max(1), self.operand(element));
        let count = match fixed_length.map(|length| length / stride) {
            Some(count) if self.constant(element).is_some_and(|index| index < count) => None,
            Some(count) => Some(self.w.uint(count)),
            None if stride == 1 => queried,
            None => queried.map(|length| self.w.binary_with(Spv::UDiv, length, stride)),
        };
        let in_range = count.map(|count| self.w.compare(Spv::ULessThan, index, count));
        let start = if stride == 1 { index } else { self.w.binary_with(Spv::IMul, index, stride) };
        if let Some(offset) = fixed_offset {
            let words = words.min(stride.saturating_sub(offset) as usize);
            return Run {
                access,
                first: self.add(start, offset),
                words,
                check: Check::All(in_range),
            };
        }
        let first = self.w.binary(Spv::IAdd, start, offset);
        let end = self.add(start, stride);
        let within = self.w.compare_with(Spv::ULessThan, offset, stride);
        let in_range = self.w.both(in_range, Some(within));
        Run { access, first, words, check: Check::Each(self.w.zero_unless(in_range, end)) }
    }

    /// The index of one word of a run, and whether it is in range.
    fn word(&mut self, run: &Run, word: usize) -> (Val, Option<Val>) {
        let index = self.add(run.first, word as u32);
        match run.check {
            Check::All(in_range) => (index, in_range),
            Check::Each(end) => (index, Some(self.w.compare(Spv::ULessThan, index, end))),
        }
    }

    fn word_pointer(&mut self, access: DescriptorPointer, index: Val) -> Ptr {
        if access.contents.image.is_some() {
            return self.texel_pointer(access, index);
        }
        let member = access.contents.kind.map(|_| self.w.uint(0).id);
        let indices: SmallVec<[Id; 2]> = member.into_iter().chain([index.id]).collect();
        let pointer = self.w.chain(access.to(Num::Uint.into()), &indices);
        self.mark(access, pointer.id);
        pointer
    }

    pub fn load_words(&mut self, inst: &Inst) -> Val {
        let (element, byte) = match inst.op {
            Op::LoadStructured => (Some(inst.arg(1)), inst.arg(2)),
            _ => (None, inst.arg(1)),
        };
        let (live, run) =
            (self.live_lanes(), self.locate(inst.arg(0), element, byte, inst.ty.lanes()));
        let words = Lanes::from_iter((0..inst.ty.lanes()).map(|word| {
            if word >= run.words || !live.has(word) {
                return self.w.uint(0);
            }
            let (index, in_range) = self.word(&run, word);
            let index = self.w.zero_unless(in_range, index);
            let value = if run.access.contents.image.is_some() {
                let image = self.image(run.access);
                let texel = self.fetch(image, index, None);
                self.w.lane(texel, 0)
            } else {
                let pointer = self.word_pointer(run.access, index);
                let operands = [pointer.id, MemoryAccess::VOLATILE.bits()];
                self.w.op(Spv::Load, pointer.shape, &operands[..1 + usize::from(inst.is_polled())])
            };
            self.w.zero_unless(in_range, value)
        }));
        self.w.join(&words)
    }

    pub fn store_words(&mut self, inst: &Inst) {
        let (element, byte, value) = match inst.op {
            Op::StoreStructured => (Some(inst.arg(1)), inst.arg(2), inst.arg(3)),
            _ => (None, inst.arg(1), inst.arg(2)),
        };
        let mut run = self.locate(inst.arg(0), element, byte, value.width());
        let mut in_range = None;
        if let Check::All(all) = &mut run.check {
            in_range = all.take();
        }
        let condition = self.may_write(in_range);
        let all = self.w.begin_if(condition);
        for word in 0..run.words {
            let (index, in_range) = self.word(&run, word);
            let (value, one) =
                (self.operand_as(value.lane(word), Num::Uint), self.w.begin_if(in_range));
            if run.access.contents.image.is_some() {
                let (image, texel) = (self.image(run.access), self.w.broadcast(value, 4));
                self.write_texel(image, index, texel);
            } else {
                let pointer = self.word_pointer(run.access, index);
                self.w.store(pointer, &[], value);
            }
            self.w.end_if(one);
        }
        self.w.end_if(all);
    }

    pub fn atomic(&mut self, inst: &Inst) -> Val {
        let (handle, address) = (inst.arg(0), inst.arg(1));
        let (access, index, in_range) = match self.resource(handle).kind.view() {
            Some(View::Typed { .. }) => {
                let (access, coordinates) = (self.access(handle), self.operand(address));
                (access, coordinates, self.texel_in_range(access, coordinates))
            }
            view => {
                let element =
                    matches!(view, Some(View::Structured { .. })).then(|| address.lane(0));
                let run =
                    self.locate(handle, element, address.lane(usize::from(element.is_some())), 1);
                if run.words == 0 {
                    return self.w.uint(0);
                }
                let (index, in_range) = self.word(&run, 0);
                (run.access, index, in_range)
            }
        };
        let condition = self.may_write(in_range);
        let guard = self.w.begin_if(condition);
        let pointer = self.word_pointer(access, index);
        let operands = [inst.arg(2), inst.arg(3)]
            .map(|it| it.get().map(|it| self.operand_as(it, pointer.shape.num)));
        let op = match inst.atomic() {
            Atomic::Exchange => Spv::AtomicExchange,
            _ if pointer.shape.num == Num::Float => {
                self.fail("SPIR-V has no atomic arithmetic on a view of floats");
                Spv::AtomicExchange
            }
            Atomic::Add => Spv::AtomicIAdd,
            Atomic::And => Spv::AtomicAnd,
            Atomic::Or => Spv::AtomicOr,
            Atomic::Xor => Spv::AtomicXor,
            Atomic::SMin => Spv::AtomicSMin,
            Atomic::SMax => Spv::AtomicSMax,
            Atomic::UMin => Spv::AtomicUMin,
            Atomic::UMax => Spv::AtomicUMax,
            Atomic::CompareExchange => Spv::AtomicCompareExchange,
        };
        let scope = if access.contents.kind.is_some() { Scope::Device } else { Scope::Workgroup };
        let old = self.atomic_op(op, scope, pointer, operands);
        self.w.end_if_with(guard, old)
    }

    /// Direct3D's atomics order nothing but themselves.
    fn atomic_op(&mut self, op: Spv, scope: Scope, pointer: Ptr, values: [Option<Val>; 2]) -> Val {
        let [scope, relaxed] =
            [scope as u32, MemorySemantics::NONE.bits()].map(|it| self.w.uint(it).id);
        let mut operands = SmallVec::<[Id; 6]>::from_slice(&[pointer.id, scope, relaxed]);
        operands.extend((op == Spv::AtomicCompareExchange).then_some(relaxed));
        operands.extend(values.into_iter().flatten().map(|value| value.id));
        self.w.op(op, pointer.shape, &operands)
    }

    pub fn count(&mut self, inst: &Inst) -> Val {
        let (access, word) = self.access_counter(inst.arg(0));
        let (word, condition) = (self.w.uint(word), self.may_write(None));
        let guard = self.w.begin_if(condition);
        let pointer = match access.contents.class {
            StorageClass::AtomicCounter => access.to(word.shape),
            _ => self.word_pointer(access, word),
        };
        let count = if inst.op == Op::CounterIncrement {
            self.atomic_op(Spv::AtomicIIncrement, Scope::Device, pointer, [None; 2])
        } else {
            let before = self.atomic_op(Spv::AtomicIDecrement, Scope::Device, pointer, [None; 2]);
            self.w.binary_with(Spv::ISub, before, 1)
        };
        self.w.end_if_with(guard, count)
    }
}
