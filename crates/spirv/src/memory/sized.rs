//! Numbers of 16 bits and integers of 64 in raw, structured and group-shared memory.
//!
//! A buffer is declared again at the same binding, as an array of that width. Only an atomic operation needs that for
//! 64 bits, so other accesses take two words, and need no more alignment than those. Group-shared memory has an array
//! of its own for each width: it has types, so no byte is ever reached at two widths.

use ferrofx_ir::{Atomic, Inst, Kind, Op, Operand, ResourceKind, UavFlags, Usage, View};
use spirv::{Capability, Decoration, Op as Spv, Scope, StorageClass};

use super::descriptor::{DescriptorPointer, DescriptorType};
use crate::BufferKind;
use crate::emitter::{Emitter, num};
use crate::types::{Lanes, Num, Ptr, Val};

/// Consecutive units of one width.
struct Units {
    access: DescriptorPointer,
    num: Num,
    first: Val,
    end: End,
}

enum End {
    /// The device checks.
    None,
    Checked(Val),
    /// The last unit, which stands for any after it.
    Clamped(u32),
}

fn bytes(num: Num) -> u32 {
    match num {
        Num::Uint16 => 2,
        Num::Uint64 => 8,
        _ => 4,
    }
}

impl Emitter<'_> {
    pub fn view_of(&self, handle: Operand) -> Option<View> {
        self.resource(handle).kind.view()
    }

    fn is_bound_as_texels(&self, handle: Operand) -> bool {
        BufferKind::Texel
            == match self.resource(handle).kind {
                ResourceKind::ReadOnly(_) => self.options.raw_srvs,
                ResourceKind::Uav { .. } => self.options.raw_uavs,
                _ => return false,
            }
    }

    fn is_payload(&self, handle: Operand) -> bool {
        self.shader.interface.settings.mesh_payload == Some(self.body[handle].resource())
    }

    /// How many units a buffer has.
    fn unit_count(&mut self, access: DescriptorPointer, num: Num) -> Val {
        let length = self.length(access);
        match (access.contents.image, num) {
            (Some(_), Num::Uint16) => self.w.binary_with(Spv::ShiftLeftLogical, length, 1),
            _ => length,
        }
    }

    /// The memory as an array of `num`, or of words if it is bound as texels.
    fn sized_view(&mut self, handle: Operand, num: Num) -> DescriptorPointer {
        let (id, resource) = (self.body[handle].resource(), self.resource(handle));
        let which = usize::from(num == Num::Uint64);
        if num == Num::Uint || self.is_bound_as_texels(handle) {
            return self.access(handle);
        } else if let Some(known) = self.resources.own[id].sized[which] {
            return self.element(known, handle);
        }
        let (unit, name) = (self.w.ty(num.into()), format!("{}_{}", resource.name, 8 * bytes(num)));
        let bound = if let ResourceKind::GroupShared { bytes: size, .. } = resource.kind {
            if self.is_payload(handle) {
                self.fail_as_not_implemented("64-bit atomics in a mesh shader's payload".into());
            }
            let ty = self.w.array(unit, (size / bytes(num)).max(1));
            self.bind(
                &name,
                id,
                DescriptorType { ty, kind: None, class: StorageClass::Workgroup, image: None },
                None,
            )
        } else {
            let (words, contents) =
                (self.variable_of(id), self.storage_block(&name, unit, bytes(num)));
            let (binding, listed) = (self.binding(id, false), self.module.descriptors.len());
            let bound = self.bind(&name, id, contents, binding);
            self.module.descriptors.truncate(listed);
            if num == Num::Uint16 {
                self.w.capability(Capability::StorageBuffer16BitAccess);
            }
            match resource.kind {
                ResourceKind::Uav { flags, .. } => {
                    let is_first = self.resources.own[id].sized.iter().all(Option::is_none);
                    for variable in
                        is_first.then_some(words.variable).into_iter().chain([bound.variable])
                    {
                        self.w.decorate(variable, Decoration::Aliased, &[]);
                    }
                    if flags.intersects(UavFlags::GLOBALLY_COHERENT | UavFlags::RASTERIZER_ORDERED)
                        || resource.usage.contains(Usage::POLLED)
                    {
                        self.w.decorate(bound.variable, Decoration::Coherent, &[]);
                    }
                    if resource.usage.contains(Usage::POLLED) {
                        self.w.decorate(bound.variable, Decoration::Volatile, &[]);
                    }
                }
                _ => self.w.decorate_member(contents.ty, 0, Decoration::NonWritable, &[]),
            }
            bound
        };
        self.resources.own[id].sized[which] = Some(bound);
        self.element(bound, handle)
    }

    fn units(
        &mut self,
        handle: Operand,
        element: Option<Operand>,
        byte: Operand,
        num: Num,
    ) -> Units {
        let (access, kind) = (self.sized_view(handle, num), &self.resource(handle).kind);
        if num == Num::Uint64 && self.is_bound_as_texels(handle) {
            let what = "64-bit atomics on a raw or structured buffer that is bound as texels";
            self.fail_as_not_implemented(what.into());
        }
        let mut byte = self.operand(byte);
        if let (Some(element), Some(View::Structured { stride })) = (element, kind.view()) {
            // The address must not wrap around to a small one.
            let element = self.clamped(element, u32::MAX / stride.max(2) - 1);
            let start = self.w.binary_with(Spv::IMul, element, stride);
            byte = self.w.binary(Spv::IAdd, start, byte);
        }
        let end = match *kind {
            ResourceKind::GroupShared { bytes: size, .. } => {
                End::Clamped((size / bytes(num)).saturating_sub(1))
            }
            _ if self.options.robust_device => End::None,
            _ => End::Checked(self.unit_count(access, num)),
        };
        Units {
            access,
            num,
            first: self.w.binary_with(Spv::ShiftRightLogical, byte, bytes(num).ilog2()),
            end,
        }
    }

    /// Where a load or store of `kind` goes.
    fn units_of(&mut self, inst: &Inst, kind: Kind) -> Units {
        let (handle, is_structured) =
            (inst.arg(0), matches!(inst.op, Op::LoadStructured | Op::StoreStructured));
        let is_shared = self.resource(handle).kind.class().is_none() && !self.is_payload(handle);
        let num = match kind {
            Kind::Int64 if is_shared => Num::Uint64,
            Kind::Int64 => Num::Uint,
            _ => Num::Uint16,
        };
        self.units(
            handle,
            is_structured.then(|| inst.arg(1)),
            inst.arg(1 + usize::from(is_structured)),
            num,
        )
    }

    /// An index for unit `at` that is safe to read, and whether it is the one asked for.
    fn unit(&mut self, units: &Units, at: usize) -> (Val, Option<Val>) {
        let index = self.add(units.first, at as u32);
        match units.end {
            End::None => (index, None),
            End::Clamped(last) => (self.w.at_most(index, last), None),
            End::Checked(end) => {
                let in_range = Some(self.w.compare(Spv::ULessThan, index, end));
                (self.w.zero_unless(in_range, index), in_range)
            }
        }
    }

    fn unit_pointer(&mut self, units: &Units, index: Val) -> Ptr {
        let member = units.access.contents.kind.map(|_| self.w.uint(0).id);
        let pointer = self.w.chain(
            units.access.to(units.num.into()),
            &Vec::from_iter(member.into_iter().chain([index.id])),
        );
        self.mark(units.access, pointer.id);
        pointer
    }

    /// The word that has a 16-bit unit, and the unit's first bit there.
    fn half_of_word(&mut self, index: Val) -> [Val; 2] {
        let is_high = self.w.binary_with(Spv::BitwiseAnd, index, 1);
        let word = self.w.binary_with(Spv::ShiftRightLogical, index, 1);
        [word, self.w.binary_with(Spv::IMul, is_high, 16)]
    }

    fn read_unit(&mut self, units: &Units, index: Val) -> Val {
        if units.access.contents.image.is_none() {
            let pointer = self.unit_pointer(units, index);
            return self.w.load(pointer, &[]);
        }
        let half = (units.num == Num::Uint16).then(|| self.half_of_word(index));
        let image = self.image(units.access);
        let texel = self.fetch(image, half.map_or(index, |[word, _]| word), None);
        let word = self.w.lane(texel, 0);
        let Some([_, first_bit]) = half else { return word };
        let bits = self.w.binary(Spv::ShiftRightLogical, word, first_bit);
        self.w.op(Spv::UConvert, units.num.into(), &[bits.id])
    }

    fn write_unit(&mut self, units: &Units, index: Val, value: Val) {
        if units.access.contents.image.is_none() {
            let pointer = self.unit_pointer(units, index);
            return self.w.store(pointer, &[], value);
        } else if units.num != Num::Uint16 {
            let (image, texel) = (self.image(units.access), self.w.broadcast(value, 4));
            return self.write_texel(image, index, texel);
        }
        // Another thread may write the word's other half.
        let ([word, first_bit], value) = (self.half_of_word(index), self.w.cast(value, units.num));
        let (pointer, ones) = (self.texel_pointer(units.access, word), self.w.uint(0xffff));
        let value = self.w.op(Spv::UConvert, ones.shape, &[value.id]);
        let [own, value] =
            [ones, value].map(|it| self.w.binary(Spv::ShiftLeftLogical, it, first_bit));
        let other = self.w.unary(Spv::Not, own);
        self.atomic_op(Spv::AtomicAnd, Scope::Device, pointer, [Some(other), None]);
        self.atomic_op(Spv::AtomicOr, Scope::Device, pointer, [Some(value), None]);
    }

    /// DXC declares a raw buffer as words alone, so a device need not have 16-bit storage. A payload is one variable.
    fn has_only_words(&self, handle: Operand, kind: Kind) -> bool {
        let is_buffer_of_dxc = self.dxc.is_some() && self.resource(handle).kind.class().is_some();
        kind.width() == 16 && (is_buffer_of_dxc || self.is_payload(handle))
    }

    /// The word that holds number `at` of an access of 16 bits, and how far up in it that lies.
    fn half_word(&mut self, inst: &Inst, at: usize) -> (Ptr, Val) {
        let (access, first) = (self.access(inst.arg(0)), self.operand(inst.arg(1)));
        let mut byte = self.add(first, 2 * at as u32);
        if let ResourceKind::GroupShared { bytes, .. } = self.resource(inst.arg(0)).kind {
            byte = self.w.at_most(byte, bytes.saturating_sub(2));
        }
        let (word, within) = (
            self.w.binary_with(Spv::ShiftRightLogical, byte, 2),
            self.w.binary_with(Spv::BitwiseAnd, byte, 2),
        );
        (self.word_pointer(access, word), self.w.binary_with(Spv::ShiftLeftLogical, within, 3))
    }

    fn load_half_word(&mut self, inst: &Inst, at: usize) -> Val {
        let (pointer, shift) = self.half_word(inst, at);
        let word = self.w.load(pointer, &[]);
        let low = self.w.binary(Spv::ShiftRightLogical, word, shift);
        self.w.op(Spv::UConvert, Num::Uint16.into(), &[low.id])
    }

    /// Another thread may be writing the other half.
    fn store_half_word(&mut self, inst: &Inst, at: usize, value: Operand) {
        let ((pointer, shift), bits) =
            (self.half_word(inst, at), self.operand_as(value, Num::Uint16));
        let halves = [self.w.uint(0xffff), self.w.op(Spv::UConvert, pointer.shape, &[bits.id])];
        let [place, bits] = halves.map(|half| self.w.binary(Spv::ShiftLeftLogical, half, shift));
        let others = self.w.unary(Spv::Not, place);
        self.atomic_op(Spv::AtomicAnd, Scope::Device, pointer, [Some(others), None]);
        self.atomic_op(Spv::AtomicOr, Scope::Device, pointer, [Some(bits), None]);
    }

    pub fn load_sized(&mut self, inst: &Inst) -> Val {
        if self.has_only_words(inst.arg(0), inst.ty.kind()) {
            let lanes =
                Lanes::from_iter((0..inst.ty.lanes()).map(|at| self.load_half_word(inst, at)));
            return self.w.join(&lanes);
        }
        let (units, num) = (self.units_of(inst, inst.ty.kind()), num(inst.ty.kind()));
        let each = if units.num == Num::Uint { 2 } else { 1 };
        let lanes = Lanes::from_iter((0..inst.ty.lanes()).map(|lane| {
            if !self.live_lanes().has(lane) {
                return self.w.zero(num.into());
            }
            let parts = Lanes::from_iter((each * lane..each * (lane + 1)).map(|at| {
                let (index, in_range) = self.unit(&units, at);
                let value = self.read_unit(&units, index);
                self.w.zero_unless(in_range, value)
            }));
            let bits = self.w.join(&parts);
            if bits.shape.num == num {
                bits
            } else {
                self.w.op(Spv::Bitcast, num.into(), &[bits.id])
            }
        }));
        self.w.join(&lanes)
    }

    pub fn store_sized(&mut self, inst: &Inst) {
        let value = inst.arg(if inst.op == Op::StoreStructured { 3 } else { 2 });
        if self.has_only_words(inst.arg(0), self.body.kind_of(value)) {
            return value
                .lanes()
                .enumerate()
                .for_each(|(at, lane)| self.store_half_word(inst, at, lane));
        }
        let units = self.units_of(inst, self.body.kind_of(value));
        let each = if units.num == Num::Uint { 2 } else { 1 };
        for (lane, number) in value.lanes().enumerate() {
            let mut bits = self.operand(number);
            if each == 2 {
                bits = self.w.op(Spv::Bitcast, Num::Uint.by(2), &[bits.id]);
            }
            for part in 0..each {
                let (index, in_range) = self.unit(&units, each * lane + part);
                let (part, condition) = (self.w.lane(bits, part), self.may_write(in_range));
                let guard = self.w.begin_if(condition);
                self.write_unit(&units, index, part);
                self.w.end_if(guard);
            }
        }
    }

    pub fn wide_atomic(&mut self, inst: &Inst) -> Val {
        let (handle, address) = (inst.arg(0), inst.arg(1));
        self.w.capability(Capability::Int64Atomics);
        let (pointer, in_range) = if let Some(View::Typed { .. }) = self.view_of(handle) {
            let (access, coordinates) = (self.access(handle), self.operand(address));
            (self.texel_pointer(access, coordinates), self.texel_in_range(access, coordinates))
        } else {
            let element = (address.width() > 1).then(|| address.lane(0));
            let units = self.units(handle, element, address.lane(address.width() - 1), Num::Uint64);
            let (index, in_range) = self.unit(&units, 0);
            (self.unit_pointer(&units, index), in_range)
        };
        let values =
            [2, 3].map(|at| inst.arg(at).get().map(|it| self.operand_as(it, pointer.shape.num)));
        let condition = self.may_write(in_range);
        let scope =
            if pointer.class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
        let guard = self.w.begin_if(condition);
        let old = self.atomic_op(atomic_instruction(inst.atomic()), scope, pointer, values);
        self.w.end_if_with(guard, old)
    }

    /// The elements of a structured buffer whose stride is no multiple of a word.
    pub fn count_short_elements(&mut self, handle: Operand, stride: u32) -> Val {
        let access = self.sized_view(handle, Num::Uint16);
        let units = self.unit_count(access, Num::Uint16);
        self.w.binary_with(Spv::UDiv, units, stride / 2)
    }
}

pub(super) fn atomic_instruction(atomic: Atomic) -> Spv {
    match atomic {
        Atomic::Add => Spv::AtomicIAdd,
        Atomic::And => Spv::AtomicAnd,
        Atomic::Or => Spv::AtomicOr,
        Atomic::Xor => Spv::AtomicXor,
        Atomic::SMin => Spv::AtomicSMin,
        Atomic::SMax => Spv::AtomicSMax,
        Atomic::UMin => Spv::AtomicUMin,
        Atomic::UMax => Spv::AtomicUMax,
        Atomic::Exchange => Spv::AtomicExchange,
        Atomic::CompareExchange => Spv::AtomicCompareExchange,
    }
}
