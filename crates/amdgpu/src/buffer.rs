//! Descriptors, buffers, group-shared memory, atomics and barriers.
//!
//! The hardware checks every buffer and image access against its descriptor, as Direct3D demands.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Atomic, BarrierFlags, Count, Flags, Inst, Op, Operand, Resource, ResourceKind, UavFlags, Usage,
    View,
};

use crate::emitter::{Emitter, Lanes};
use crate::llvm::{
    CONSTANT_POINTER, FLOAT, FLOAT4, Form, INT, INT4, INT8, SHARED_POINTER, Type, V, VOID, int,
};

pub(crate) const DESCRIPTORS: V = V::word(CONSTANT_POINTER, "%descriptors");
/// The cache policy that goes past the caches of a single compute unit: `glc`, and volatile.
const COHERENT: u32 = 1 | 1 << 31;

pub(crate) type Args = Vec<V>;

/// A word of raw or structured memory.
enum Word {
    Shared(V),
    /// The kind of intrinsic, and its arguments from the descriptor on.
    Buffer(&'static str, Args),
}

impl<'a> Emitter<'a> {
    pub fn resource(&self, handle: Operand) -> &'a Resource {
        &self.shader.interface.resources[self.body[handle].resource()]
    }

    fn entry(&mut self, handle: Operand) -> V {
        let (inst, count) = (&self.body[handle], self.resource(handle).count);
        let entry = self.f.offset(INT8, DESCRIPTORS, int(self.entries[inst.resource()]));
        let Some(index) = inst.arg(0).get().filter(|_| count != Count::One) else { return entry };
        let mut index = self.scalar(index);
        // Given an index that may differ between threads, LLVM loops over its values.
        if !inst.flags.contains(Flags::NON_UNIFORM) && !matches!(index.form, Form::Constant(_)) {
            index = self.f.math("amdgcn.readfirstlane", &[index]);
        }
        let elements = self.f.load(CONSTANT_POINTER, entry);
        self.f.offset(INT8, elements, index)
    }

    pub fn descriptor(&mut self, handle: Operand, ty: Type) -> V {
        let entry = self.entry(handle);
        self.f.load(ty, entry)
    }

    pub fn cache_policy(&self, handle: Operand) -> V {
        match self.resource(handle).kind {
            _ if self.body[self.at].is_polled() => int(COHERENT),
            ResourceKind::Uav { flags, .. } if flags.contains(UavFlags::GLOBALLY_COHERENT) => {
                int(COHERENT)
            }
            _ => int(0),
        }
    }

    /// Each has a spare last word for a wild address.
    pub fn declare_shared_memory(&mut self) {
        for (id, resource) in self.shader.interface.resources.enumerate() {
            match resource.kind {
                _ if !resource.usage.contains(Usage::USED) => {}
                ResourceKind::GroupShared { bytes, .. } => {
                    let (id, words) = (id.0, bytes / 4 + 1);
                    self.globals += &format!(
                        "@shared{id} = internal addrspace(3) global [{words} x i32] undef, align 4\n"
                    );
                }
                ResourceKind::Uav { flags, .. } if flags.contains(UavFlags::RASTERIZER_ORDERED) => {
                    self.unsupported("rasterizer-ordered views");
                }
                _ => {}
            }
        }
    }

    pub fn load_constant(&mut self, inst: &Inst) -> Lanes {
        let index = self.lanes(inst.arg(1)).first().copied().unwrap_or(int(0));
        let register = self.f.binary("add", index, int(inst.imm));
        let descriptor = self.descriptor(inst.arg(0), INT4);
        if let ResourceKind::TextureBuffer(_) = self.resource(inst.arg(0)).kind {
            return self.load_formatted(descriptor, register, int(0));
        }
        // Beyond any buffer, but not so far that the byte offset wraps.
        let register = self.f.math("umin", &[register, int(1 << 24)]);
        let first = self.f.binary("shl", register, int(4));
        self.live_lanes(|this, lane| {
            let byte = this.f.binary("add", first, int(4 * lane as u32));
            this.f.call(INT, "amdgcn.s.buffer.load.i32", &[descriptor, byte, int(0)])
        })
    }

    fn word(
        &mut self,
        handle: Operand,
        element: Option<Operand>,
        byte: Operand,
        lane: usize,
    ) -> Word {
        let byte = self.f.binary("add", self.scalar(byte), int(4 * lane as u32));
        let element = element.map(|element| self.scalar(element));
        if let ResourceKind::GroupShared { view, bytes } = self.resource(handle).kind {
            let mut word = self.f.binary("lshr", byte, int(2));
            if let (Some(element), View::Structured { stride }) = (element, view) {
                let start = self.f.binary("mul", element, int(stride / 4));
                word = self.f.binary("add", start, word);
            }
            let word = self.f.math("umin", &[word, int(bytes / 4)]);
            let memory =
                V { ty: SHARED_POINTER, form: Form::Indexed("@shared", self.body[handle].imm) };
            return Word::Shared(self.f.offset(INT, memory, word));
        }
        let (descriptor, byte) =
            (self.descriptor(handle, INT4), self.f.binary("and", byte, int(!3)));
        let args = [descriptor].into_iter().chain(element).chain([byte, int(0)]).collect();
        Word::Buffer(if element.is_some() { "struct" } else { "raw" }, args)
    }

    /// The word that one lane of a load or store goes to.
    fn word_of(&mut self, inst: &Inst, lane: usize) -> Word {
        match inst.op {
            Op::LoadStructured | Op::StoreStructured => {
                self.word(inst.arg(0), Some(inst.arg(1)), inst.arg(2), lane)
            }
            _ => self.word(inst.arg(0), None, inst.arg(1), lane),
        }
    }

    pub fn load_words(&mut self, inst: &Inst) -> Lanes {
        self.live_lanes(|this, lane| match this.word_of(inst, lane) {
            Word::Shared(pointer) => this.f.load(INT, pointer),
            Word::Buffer(kind, mut args) => {
                args.push(this.cache_policy(inst.arg(0)));
                this.f.call(INT, format_args!("amdgcn.{kind}.buffer.load.i32"), &args)
            }
        })
    }

    pub fn store_words(&mut self, inst: &Inst) {
        let value = inst.arg(if inst.op == Op::StoreStructured { 3 } else { 2 });
        for (lane, value) in self.lanes(value).into_iter().enumerate() {
            match self.word_of(inst, lane) {
                Word::Shared(pointer) => self.f.store(pointer, value),
                Word::Buffer(kind, mut args) => {
                    args.insert(0, self.f.cast(value, INT));
                    args.push(self.cache_policy(inst.arg(0)));
                    self.f.call(VOID, format_args!("amdgcn.{kind}.buffer.store.i32"), &args);
                }
            }
        }
    }

    pub fn load_formatted(&mut self, descriptor: V, index: V, policy: V) -> Lanes {
        let args = [descriptor, index, int(0), int(0), policy];
        let texel = self.f.call(FLOAT4, "amdgcn.struct.buffer.load.format.v4f32", &args);
        (0..4).map(|lane| self.f.lane(FLOAT, texel, lane)).collect()
    }

    pub fn query_length(&mut self, inst: &Inst) -> V {
        let descriptor = self.descriptor(inst.arg(0), INT4);
        self.f.lane(INT, descriptor, 2)
    }

    pub fn atomic(&mut self, inst: &Inst) -> V {
        let (name, shared_name) = match inst.atomic() {
            Atomic::Add => ("add", "add"),
            Atomic::And => ("and", "and"),
            Atomic::Or => ("or", "or"),
            Atomic::Xor => ("xor", "xor"),
            Atomic::SMin => ("smin", "min"),
            Atomic::SMax => ("smax", "max"),
            Atomic::UMin => ("umin", "umin"),
            Atomic::UMax => ("umax", "umax"),
            Atomic::Exchange => ("swap", "xchg"),
            Atomic::CompareExchange => ("cmpswap", ""),
        };
        let (handle, address) = (inst.arg(0), inst.arg(1));
        let values = self.lanes(inst.arg(2)).into_iter().chain(self.lanes(inst.arg(3)));
        let mut args: Args = values.map(|value| self.f.cast(value, INT)).collect();
        let word = match self.resource(handle).kind.view() {
            Some(View::Typed { dimension: Dimension::Buffer, .. }) => {
                let place = [self.descriptor(handle, INT4), self.scalar(address), int(0), int(0)];
                Word::Buffer("struct", Args::from(place))
            }
            Some(View::Typed { .. }) => return self.image_atomic(handle, name, args, address),
            Some(View::Structured { .. }) => {
                self.word(handle, Some(address.lane(0)), address.lane(1), 0)
            }
            Some(View::Raw | View::AccelerationStructure | View::Feedback { .. }) | None => {
                self.word(handle, None, address, 0)
            }
        };
        let order = "syncscope(\"workgroup\") monotonic";
        match (word, &args[..]) {
            (Word::Shared(pointer), &[value, compared]) => {
                let exchange =
                    format_args!("cmpxchg {pointer}, {compared}, {value} {order} monotonic");
                let pair = self.f.define(Type("{i32, i1}"), exchange);
                self.f.define(INT, format_args!("extractvalue {pair}, 0"))
            }
            (Word::Shared(pointer), _) => self.f.define(
                INT,
                format_args!("atomicrmw {shared_name} {pointer}, {} {order}", args[0]),
            ),
            (Word::Buffer(kind, place), _) => {
                args.extend(place.into_iter().chain([int(0)]));
                self.f.call(INT, format_args!("amdgcn.{kind}.buffer.atomic.{name}.i32"), &args)
            }
        }
    }

    /// A counter's descriptor is the second half of its UAV's entry.
    pub fn count(&mut self, inst: &Inst) -> V {
        let entry = self.entry(inst.arg(0));
        let second_half = self.f.offset(INT4, entry, int(1));
        let step = int(if inst.op == Op::CounterIncrement { 1 } else { u32::MAX });
        let args = [step, self.f.load(INT4, second_half), int(0), int(0), int(0)];
        let before = self.f.call(INT, "amdgcn.raw.buffer.atomic.add.i32", &args);
        if inst.op == Op::CounterIncrement { before } else { self.f.binary("add", before, step) }
    }

    pub fn barrier(&mut self, flags: BarrierFlags) {
        let scope = if flags.contains(BarrierFlags::GLOBAL_UAV) { "agent" } else { "workgroup" };
        let fence = |this: &mut Self, order| {
            if flags != BarrierFlags::THREADS {
                this.f.line(format_args!("fence syncscope(\"{scope}\") {order}"));
            }
        };
        if !flags.contains(BarrierFlags::THREADS) {
            return fence(self, "acq_rel");
        }
        fence(self, "release");
        self.f.call(VOID, "amdgcn.s.barrier", &[]);
        fence(self, "acquire");
    }
}
