//! Constant, raw and structured buffers, and atomic operations on any view.

use ferrofx_bitcode::{BinaryOp, CastOp, TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::{Atomic, BarrierFlags, Inst, Kind, Op, Precision, ResourceKind, Role};
use smallvec::SmallVec;

use super::{Arguments, Selector, type_of};
use crate::code::scalar::{self, width};

/// The flags of DXIL's `barrier`.
const SYNC_THREADS: u32 = 1;
const FENCE_DEVICE: u32 = 2;
const FENCE_GROUP_UAVS: u32 = 4;
const FENCE_GROUP_SHARED: u32 = 8;

/// A place in a raw or structured buffer.
#[derive(Clone, Copy)]
struct Place {
    handle: Value,
    element: Option<Value>,
    byte: Value,
}

impl Selector<'_> {
    pub(super) fn load_constants(&mut self, inst: &Inst) {
        let (handle, ty) = (self.scalar(inst.arg(0)), type_of(inst.ty.kind()));
        let index = match inst.arg(1).get() {
            Some(index) => self.scalar(index),
            None => self.b.int(0),
        };
        let register = self.b.add_constant(index, inst.imm);
        if let ResourceKind::TextureBuffer(_) = self.resource(inst.arg(0)).kind {
            let args = [handle, register, self.undef(TypeId::I32)];
            let row = self.b.compute(Operation::BufferLoad, TypeId::I32, &args);
            return self.each_lane(|this, lane| {
                let word = this.b.extract(row, lane, TypeId::I32);
                this.b.bitcast(word, ty)
            });
        }
        // Drivers differ in which bits of the word they take, so minimum precision is read as DXC reads it.
        let precision = inst.flags.precision();
        let stored = match (precision, ty) {
            (Precision::Float16 | Precision::Float10, TypeId::FLOAT) => TypeId::HALF,
            (Precision::Int16 | Precision::Uint16, TypeId::I32) => TypeId::I16,
            _ => ty,
        };
        let row = self.b.compute(Operation::CBufferLoadLegacy, stored, &[handle, register]);
        self.each_lane(|this, lane| {
            let number = this.b.extract(row, lane, stored);
            match stored {
                _ if stored == ty => number,
                TypeId::HALF => this.b.resize_float(number, ty),
                _ => this.b.resize_integer(number, ty, precision == Precision::Int16),
            }
        });
    }

    /// The handle and register of the constant that `value` is, and its place among those of its type there.
    fn constant_place(&self, value: Value) -> Option<([Value; 2], usize)> {
        let op @ scalar::Op::Extract(place) = self.b.op_of(value)? else { return None };
        let [row] = self.b.parts(value, op)?;
        let load = scalar::Op::Call(Operation::CBufferLoadLegacy, self.b.ty(value));
        Some((self.b.parts(row, load)?, place.into()))
    }

    fn constant_at(&mut self, register: [Value; 2], place: usize, ty: TypeId) -> Value {
        let row = self.b.compute(Operation::CBufferLoadLegacy, ty, &register);
        self.b.extract(row, place, ty)
    }

    /// The IR reads constants as words, and DXIL at any width. This is the half of a word that is cut to 16 bits.
    pub(super) fn narrow_constant(&mut self, value: Value, ty: TypeId) -> Option<Value> {
        let shifted = self.b.parts(value, scalar::Op::Binary(BinaryOp::LShr));
        let high =
            shifted.filter(|&[_, count]| self.b.bits(count) == Some(16)).map(|[word, _]| word);
        let (register, word) = self.constant_place(high.unwrap_or(value))?;
        (ty == TypeId::I16 && self.b.ty(value) == TypeId::I32)
            .then(|| self.constant_at(register, 2 * word + usize::from(high.is_some()), ty))
    }

    /// A 16-bit constant that is read as the other type of that width.
    pub(super) fn retyped_constant(&mut self, value: Value, ty: TypeId) -> Option<Value> {
        let (register, place) = self.constant_place(value).filter(|_| width(ty) == 16)?;
        Some(self.constant_at(register, place, ty))
    }

    /// The 64-bit constant whose words these are.
    pub(super) fn constant_pair(&mut self, low: Value, high: Value, ty: TypeId) -> Option<Value> {
        let (register, word) =
            self.constant_place(low).filter(|_| self.b.ty(low) == TypeId::I32)?;
        (word % 2 == 0
            && self.b.ty(high) == TypeId::I32
            && self.constant_place(high) == Some((register, word + 1)))
        .then(|| self.constant_at(register, word / 2, ty))
    }

    /// The same, for the two sides of the `Or` that joins an integer's words.
    pub(super) fn wide_constant(&mut self, low: Value, high: Value) -> Option<Value> {
        let [low] = self.b.parts(low, scalar::Op::Cast(CastOp::ZExt))?;
        let [high, count] = self.b.parts(high, scalar::Op::Binary(BinaryOp::Shl))?;
        let [high] = self
            .b
            .parts(high, scalar::Op::Cast(CastOp::ZExt))
            .filter(|_| self.b.bits(count) == Some(32))?;
        self.constant_pair(low, high, TypeId::I64)
    }

    fn place(&mut self, inst: &Inst) -> Place {
        let is_structured = matches!(inst.op, Op::LoadStructured | Op::StoreStructured);
        let element = is_structured.then(|| self.scalar(inst.arg(1)));
        let byte = self.scalar(inst.arg(1 + usize::from(is_structured)));
        Place { handle: self.scalar(inst.arg(0)), element, byte }
    }

    /// The first three arguments of an access, `offset` bytes on.
    fn buffer_address(&mut self, place: Place, offset: u32) -> Arguments {
        let byte = self.b.add_constant(place.byte, offset);
        Arguments::from_slice(&match place.element {
            Some(element) => [place.handle, element, byte],
            None => [place.handle, byte, self.undef(TypeId::I32)],
        })
    }

    /// Appends the mask of `count` numbers and, where the operation has one, their alignment.
    fn push_extent(&mut self, args: &mut Arguments, place: Place, count: usize, ty: TypeId) {
        args.push(self.b.module.i8((1 << count) - 1));
        if self.has_model(2) {
            let most = if place.element.is_some() { 8 } else { 4 };
            args.push(self.b.int((width(ty) / 8).min(most)));
        }
    }

    /// Whether a number must pass as two words.
    fn is_split(&self, kind: Kind) -> bool {
        kind.width() == 64 && !self.has_model(3)
    }

    fn load_run(&mut self, place: Place, offset: u32, count: usize, ty: TypeId) -> Value {
        let mut args = self.buffer_address(place, offset);
        let loaded = if self.has_model(2) {
            self.push_extent(&mut args, place, count, ty);
            self.b.read(Operation::RawBufferLoad, ty, &args)
        } else {
            self.b.read(Operation::BufferLoad, ty, &args)
        };
        self.fetches.push((self.at, loaded));
        loaded
    }

    pub(super) fn load_buffer(&mut self, inst: &Inst) {
        let (place, kind, live) = (self.place(inst), inst.ty.kind(), self.body.live[self.at]);
        let (ty, size) = (type_of(kind), kind.width() / 8);
        if self.is_split(kind) {
            return self.each_lane(|this, lane| {
                let words = this.load_run(place, lane as u32 * size, 2, TypeId::I32);
                let words = [0, 1].map(|at| this.b.extract(words, at, TypeId::I32));
                this.join_pieces(&words, ty)
            });
        }
        // Lanes before the first live one are left out if that takes no addition.
        let first = live.iter().next().filter(|_| place.byte.as_const().is_some()).unwrap_or(0);
        let count = live.iter().last().unwrap_or(0) + 1 - first;
        let loaded = self.load_run(place, first as u32 * size, count, ty);
        self.each_lane(|this, lane| this.b.extract(loaded, lane - first, ty));
    }

    pub(super) fn store_buffer(&mut self, inst: &Inst) {
        let (place, value) = (self.place(inst), inst.arg(usize::from(inst.op.info().arity) - 1));
        let mut numbers = SmallVec::<[Value; 8]>::new();
        for at in 0..value.width() {
            let number = self.lane(value, at);
            match self.is_split(self.body.kind_of(value)) {
                true => numbers.extend(self.split_number(number, TypeId::I32)),
                false => numbers.push(number),
            }
        }
        // Floats that the IR stores as words are stored as they are, unless the buffer is raw, and so of words.
        let is_float = |&it: &Value| {
            it.as_const().is_some() || self.b.ty(self.b.before_bitcast(it)) == TypeId::FLOAT
        };
        if place.element.is_some()
            && self.b.ty(numbers[0]) == TypeId::I32
            && numbers.iter().any(|it| it.as_inst().is_some())
            && numbers.iter().all(is_float)
        {
            numbers.iter_mut().for_each(|number| *number = self.b.bitcast(*number, TypeId::FLOAT));
        }
        let ty = self.b.ty(numbers[0]);
        let operation =
            if self.has_model(2) { Operation::RawBufferStore } else { Operation::BufferStore };
        for (offset, run) in (0..).step_by(16).zip(numbers.chunks(4)) {
            let mut args = self.buffer_address(place, offset);
            args.extend_from_slice(run);
            args.extend(std::iter::repeat_n(self.undef(ty), 4 - run.len()));
            self.push_extent(&mut args, place, run.len(), ty);
            self.b.act(operation, ty, &args);
        }
    }

    /// The number whose bits lie in `pieces`, from the lowest.
    pub(super) fn join_pieces(&mut self, pieces: &[Value], ty: TypeId) -> Value {
        if let [whole] = *pieces {
            return self.b.bitcast(whole, ty);
        }
        let (each, integer) = (width(self.b.ty(pieces[0])), scalar::integer_type(width(ty)));
        let mut bits = self.b.module.scalar(integer, 0);
        for (at, &piece) in (0..).zip(pieces) {
            let piece = self.b.bitcast(piece, scalar::integer_type(each));
            let piece = self.b.resize_integer(piece, integer, false);
            let placed = self.b.shift_by(BinaryOp::Shl, piece, at * each);
            bits = self.b.bitwise(BinaryOp::Or, bits, placed);
        }
        self.b.bitcast(bits, ty)
    }

    /// The bits of a number as values of type `piece`, from the lowest.
    pub(super) fn split_number(&mut self, number: Value, piece: TypeId) -> SmallVec<[Value; 4]> {
        let (bits, each) = (width(self.b.ty(number)), width(piece));
        if bits == each {
            return SmallVec::from_slice(&[self.b.bitcast(number, piece)]);
        }
        let number = self.b.bitcast(number, scalar::integer_type(bits));
        let cut = |at| {
            let part = match self.b.bits(number) {
                Some(known) => self.b.module.scalar(self.b.ty(number), known >> (at * each)),
                None => self.b.shift_by(BinaryOp::LShr, number, at * each),
            };
            let part = self.b.resize_integer(part, scalar::integer_type(each), false);
            self.b.bitcast(part, piece)
        };
        (0..bits / each).map(cut).collect()
    }

    pub(super) fn atomic(&mut self, inst: &Inst) {
        let mut args = Arguments::from_slice(&[self.scalar(inst.arg(0))]);
        let operation = match inst.atomic() {
            Atomic::CompareExchange => Operation::AtomicCompareExchange,
            atomic => {
                args.push(self.b.int(atomic_code(atomic)));
                Operation::AtomicBinOp
            }
        };
        self.push_padded(&mut args, inst.arg(1), 3, TypeId::I32);
        args.extend(inst.arg(3).get().map(|expected| self.scalar(expected)));
        args.push(self.scalar(inst.arg(2)));
        self.lanes[self.at][0] = self.b.act(operation, type_of(inst.ty.kind()), &args);
    }

    pub(super) fn count(&mut self, inst: &Inst) {
        let step: i8 = if inst.op == Op::CounterIncrement { 1 } else { -1 };
        let args = [self.scalar(inst.arg(0)), self.b.module.i8(step as u8)];
        self.lanes[self.at][0] = self.b.act(Operation::BufferUpdateCounter, TypeId::VOID, &args);
    }

    pub(super) fn barrier(&mut self, flags: BarrierFlags) {
        let links = self.shader.interface.links.as_ref();
        let is_exported = links.is_some_and(|it| it.role != Role::EntryPoint);
        let has_groups = is_exported || self.shader.profile.stage.has_groups();
        let mut mode = match () {
            _ if flags.contains(BarrierFlags::GLOBAL_UAV) => FENCE_DEVICE,
            _ if !flags.contains(BarrierFlags::GROUP_UAV) => 0,
            _ if has_groups => FENCE_GROUP_UAVS,
            _ => FENCE_DEVICE,
        };
        if has_groups {
            // A barrier must name some memory.
            mode |= if flags.contains(BarrierFlags::GROUP_SHARED) || mode == 0 {
                FENCE_GROUP_SHARED
            } else {
                0
            };
            mode |= if flags.contains(BarrierFlags::THREADS) { SYNC_THREADS } else { 0 };
        }
        if mode != 0 {
            let mode = self.b.int(mode);
            self.b.act(Operation::Barrier, TypeId::VOID, &[mode]);
        }
    }
}

/// The argument of `atomicBinOp`.
fn atomic_code(atomic: Atomic) -> u32 {
    match atomic {
        Atomic::Add => 0,
        Atomic::And => 1,
        Atomic::Or => 2,
        Atomic::Xor => 3,
        Atomic::SMin => 4,
        Atomic::SMax => 5,
        Atomic::UMin => 6,
        Atomic::UMax => 7,
        Atomic::Exchange | Atomic::CompareExchange => 8,
    }
}
