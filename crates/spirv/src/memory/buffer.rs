//! Raw and structured memory, as arrays of words; and atomics.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Atomic, Inst, Op, ResourceId, TexelKind, View};
use smallvec::SmallVec;
use spirv::{Decoration, MemoryAccess, MemorySemantics, Op as Spv, Scope, StorageClass};

use super::descriptor::{DescriptorPointer, DescriptorType};
use crate::emitter::Emitter;
use crate::types::{Id, Lanes, Num, Ptr, Val};
use crate::{BufferKind, DescriptorKind, Environment};

impl Emitter<'_> {
    /// The type of a buffer without a format.
    pub(super) fn words(&mut self, name: &str, kind: BufferKind, is_uav: bool) -> DescriptorType {
        match kind {
            BufferKind::Texel if is_uav => self.writable_words(),
            BufferKind::Texel => self.sampled_image(Dimension::Buffer, TexelKind::Uint),
            BufferKind::Storage => {
                let word = self.w.ty(Num::Uint.into());
                let contents = self.storage_block(name, word, 4);
                self.w.member_name(contents.ty, 0, "words");
                contents
            }
        }
    }

    /// The type of a raw or structured buffer.
    pub(super) fn unformatted(
        &mut self,
        id: ResourceId,
        kind: BufferKind,
        is_uav: bool,
    ) -> DescriptorType {
        let with_members =
            (kind == BufferKind::Storage).then(|| self.structured_block(id)).flatten();
        with_members
            .unwrap_or_else(|| self.words(&self.shader.interface.resources[id].name, kind, is_uav))
    }

    /// That of a storage buffer, with the decoration of its block. DXC keeps the older form as long as SPIR-V does.
    pub(super) fn storage_class(&self) -> (StorageClass, Decoration) {
        let is_newer = match self.dxc {
            Some(dxc) => dxc.environment.minor_version() >= 4,
            None => self.options.environment == Environment::Vulkan1_1,
        };
        match is_newer {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        }
    }

    /// A block of one array that reaches the buffer's end.
    pub(super) fn storage_block(&mut self, name: &str, element: Id, stride: u32) -> DescriptorType {
        let (class, decoration) = self.storage_class();
        let elements = self.w.strided_array(element, None, stride);
        let ty = self.structure(&format!("{name}_block"), &[(elements, 0)]);
        self.w.decorate(ty, decoration, &[]);
        DescriptorType { ty, kind: Some(DescriptorKind::StorageBuffer), class, image: None }
    }

    /// The elements of a buffer that is no group-shared memory.
    pub(super) fn length(&mut self, access: DescriptorPointer) -> Val {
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
            Some(View::Structured { .. }) if self.has_members(inst.arg(0)) => length,
            Some(View::Structured { stride }) => {
                self.w.binary_with(Spv::UDiv, length, (stride / 4).max(1))
            }
            Some(View::Typed { .. } | View::AccelerationStructure | View::Feedback { .. })
            | None => length,
        }
    }

    pub(super) fn word_pointer(&mut self, access: DescriptorPointer, index: Val) -> Ptr {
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
        if self.has_members(inst.arg(0)) {
            return self.load_element(inst);
        }
        let (element, byte) = match inst.op {
            Op::LoadStructured => (Some(inst.arg(1)), inst.arg(2)),
            _ => (None, inst.arg(1)),
        };
        let live = self.live_lanes();
        let reach = live.iter().last().map_or(1, |last| last + 1).min(inst.ty.lanes());
        let mut run = self.locate(inst.arg(0), element, byte, reach);
        self.make_readable(&mut run);
        let words = Lanes::from_iter((0..inst.ty.lanes()).map(|word| {
            if word >= run.words || !live.has(word) {
                return self.w.uint(0);
            }
            let (index, in_range) = self.word(&run, word);
            let index = self.w.zero_unless(in_range, index);
            let in_range = self.w.both(run.in_range, in_range);
            let value = if run.access.contents.image.is_some() {
                let image = self.image(run.access);
                let texel = self.fetch(image, index, None);
                self.w.lane(texel, 0)
            } else {
                let pointer = self.word_pointer(run.access, index);
                let mut memory = MemoryAccess::NONE;
                memory.set(MemoryAccess::VOLATILE, inst.is_polled());
                // The WGSL writer knows a uniform load by this.
                memory.set(
                    MemoryAccess::NONTEMPORAL,
                    self.resources.uniform_loads.contains(&self.at),
                );
                let operands = [pointer.id, memory.bits()];
                self.w.op(
                    Spv::Load,
                    pointer.shape,
                    &operands[..1 + usize::from(!memory.is_empty())],
                )
            };
            self.w.zero_unless(in_range, value)
        }));
        self.w.join(&words)
    }

    pub fn store_words(&mut self, inst: &Inst) {
        if self.has_members(inst.arg(0)) {
            return self.store_element(inst);
        }
        let (element, byte, value) = match inst.op {
            Op::StoreStructured => (Some(inst.arg(1)), inst.arg(2), inst.arg(3)),
            _ => (None, inst.arg(1), inst.arg(2)),
        };
        let run = self.locate(inst.arg(0), element, byte, value.width());
        let condition = self.may_write(run.in_range);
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

    /// The descriptor and the index of an atomic operation's word, and whether that exists. `None` if it never does.
    fn atomic_word(&mut self, inst: &Inst) -> Option<(DescriptorPointer, Val, Option<Val>)> {
        let (handle, address) = (inst.arg(0), inst.arg(1));
        let view = self.resource(handle).kind.view();
        if let Some(View::Typed { .. }) = view {
            let (access, coordinates) = (self.access(handle), self.operand(address));
            return Some((access, coordinates, self.texel_in_range(access, coordinates)));
        }
        let element = matches!(view, Some(View::Structured { .. })).then(|| address.lane(0));
        let run = self.locate(handle, element, address.lane(usize::from(element.is_some())), 1);
        let (index, in_range) = (run.words > 0).then(|| self.word(&run, 0))?;
        Some((run.access, index, self.w.both(run.in_range, in_range)))
    }

    pub fn atomic(&mut self, inst: &Inst) -> Val {
        let found = match self.has_members(inst.arg(0)) {
            true => self.atomic_member(inst),
            false => self
                .atomic_word(inst)
                .map(|(access, index, in_range)| (self.word_pointer(access, index), in_range)),
        };
        let Some((pointer, in_range)) = found else { return self.w.uint(0) };
        if pointer.shape.num.bytes() == 8 {
            self.w.capability(spirv::Capability::Int64Atomics);
        }
        let condition = self.may_write(in_range);
        let guard = self.w.begin_if(condition);
        let operands = [inst.arg(2), inst.arg(3)]
            .map(|it| it.get().map(|it| self.operand_as(it, pointer.shape.num)));
        let op = match inst.atomic() {
            Atomic::Exchange => Spv::AtomicExchange,
            _ if pointer.shape.num == Num::Float => {
                self.fail("SPIR-V has no atomic arithmetic on a view of floats");
                Spv::AtomicExchange
            }
            atomic => super::sized::atomic_instruction(atomic),
        };
        let scope =
            if pointer.class != StorageClass::Workgroup { Scope::Device } else { Scope::Workgroup };
        let looped = operands[0].and_then(|it| self.atomic_of_other_sign(op, scope, pointer, it));
        let old = looped.unwrap_or_else(|| self.atomic_op(op, scope, pointer, operands));
        self.w.end_if_with(guard, old)
    }

    /// Direct3D's atomics order nothing but themselves.
    pub(super) fn atomic_op(
        &mut self,
        op: Spv,
        scope: Scope,
        pointer: Ptr,
        values: [Option<Val>; 2],
    ) -> Val {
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
            _ if self.dxc.is_some() => {
                let pointer = self.w.chain(access.to(Num::Int.into()), &[word.id]);
                self.mark(access, pointer.id);
                pointer
            }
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
