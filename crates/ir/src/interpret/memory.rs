//! Inputs, outputs and resources, as words of the world.

use std::collections::BTreeMap;

use super::model6::Query;
use super::{BoundRegister, Halt, Outcome, Request, Word, World};
use crate::{
    Atomic, Body, BodyKind, Builtin, Element, Inst, Interface, Kind, Mask, Op, ResourceId,
    ResourceKind, Side, Value, View, eval,
};

/// The lanes of a value. An undefined lane is None, and so is all that is computed from it.
pub(super) type LaneBits = [Option<u64>; 4];

/// What tells one thread's accesses from another's.
#[derive(Clone)]
pub(super) struct Invocation {
    pub id: u32,
    kind: BodyKind,
    /// Emits and cuts so far, or calls of other shaders.
    pub emitted: u32,
    pub is_discarded: bool,
    pub queries: BTreeMap<u32, Query>,
}

impl Invocation {
    pub fn new(kind: BodyKind) -> Self {
        Invocation { id: 0, kind, emitted: 0, is_discarded: false, queries: BTreeMap::new() }
    }
}

pub(super) struct Memory<'a> {
    pub interface: &'a Interface,
    pub world: &'a dyn World,
    pub outcome: Outcome,
    /// In a library, the shader that is running.
    pub shader_name: &'a str,
}

pub(super) const NOTHING: LaneBits = [None; 4];

pub(super) fn word(lane: Option<u64>) -> u32 {
    lane.unwrap_or(0) as u32
}

pub(super) fn defined(words: [u32; 4]) -> LaneBits {
    words.map(|word| Some(u64::from(word)))
}

impl Memory<'_> {
    pub fn access(
        &mut self,
        body: &Body,
        value: Value,
        args: &[LaneBits; 8],
        by: &mut Invocation,
    ) -> Result<LaneBits, Halt> {
        let inst = &body[value];
        Ok(match inst.op {
            Op::Input | Op::InputAtVertex | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                let point = if matches!(inst.op, Op::Input | Op::InputAtVertex) {
                    word(args[0][0])
                } else {
                    0
                };
                std::array::from_fn(|lane| {
                    let (place, element) = self.port(inst, by, point, word(args[1][0]), lane)?;
                    Some(self.load(&place, element.scalar.is_float()))
                })
            }
            Op::Output => {
                let point = if by.kind == BodyKind::ControlPoints { by.id } else { by.emitted };
                for (lane, stored) in inst.write_mask().iter().zip(args[0]) {
                    let place =
                        self.port(inst, by, point, word(args[1][0]), lane).map(|port| port.0);
                    self.store(place, stored, by);
                }
                NOTHING
            }
            Op::Builtin => match inst.builtin() {
                Builtin::OutputControlPointId | Builtin::PhaseInstanceId => defined([by.id; 4]),
                builtin => defined(
                    self.world.builtin(if by.kind == BodyKind::Main { by.id } else { 0 }, builtin),
                ),
            },
            Op::Discard => {
                if word(args[0][0]) != 0 {
                    self.store(Some(Word::Discarded { thread: by.id }), Some(1), by);
                    by.is_discarded = true;
                }
                NOTHING
            }
            Op::Emit | Op::Cut => {
                let event = u64::from(inst.imm * 2 + u32::from(inst.op == Op::Cut));
                self.store(Some(Word::Emitted { thread: by.id, nth: by.emitted }), Some(event), by);
                by.emitted += 1;
                NOTHING
            }
            Op::Handle => [Some(u64::from(inst.imm) << 32 | u64::from(word(args[0][0]))); 4],
            Op::LoadConstant | Op::LoadRaw | Op::LoadStructured | Op::LoadTexel => {
                // Bytecode reads a `tbuffer` as integers.
                let is_float = inst.ty.kind() == Kind::Float
                    && (inst.op != Op::LoadConstant || self.binding(args[0]).0 == 'b');
                let live = body.live.get(value.0 as usize).copied().unwrap_or(Mask::ALL);
                std::array::from_fn(|lane| {
                    // The world would take a lane that nothing reads for a use of that type.
                    live.has(lane).then_some(())?;
                    Some(
                        self.word_of(inst, args, lane)
                            .map_or(0, |place| self.load(&place, is_float)),
                    )
                })
            }
            Op::StoreRaw | Op::StoreStructured | Op::StoreTexel => {
                let last = usize::from(inst.op.info().arity) - 1;
                (0..inst.arg(last).width()).for_each(|lane| {
                    self.store(self.word_of(inst, args, lane), args[last][lane], by)
                });
                NOTHING
            }
            Op::Atomic => {
                let place = self.word_of(inst, args, 0);
                let old = place.as_ref().map_or(0, |place| self.load(place, false));
                self.store(
                    place,
                    args[2][0]
                        .and_then(|new| combine(inst.atomic(), Kind::Int, old, new, args[3][0])),
                    by,
                );
                [Some(old); 4]
            }
            Op::CounterIncrement | Op::CounterDecrement => {
                let counter = Word::Counter(self.binding(args[0]));
                let old = self.load(&counter, false) as u32;
                let new = if inst.op == Op::CounterIncrement {
                    old.wrapping_add(1)
                } else {
                    old.wrapping_sub(1)
                };
                self.store(Some(counter), Some(u64::from(new)), by);
                defined([if inst.op == Op::CounterIncrement { old } else { new }; 4])
            }
            Op::Status | Op::IsResident => defined([1; 4]),
            Op::Print => NOTHING,
            op if op.is(crate::Traits::FETCH) => {
                defined(self.world.answer(&self.request(body, value, args)))
            }
            op => return Err(Halt::Unsupported(op)),
        })
    }

    pub fn load(&self, place: &Word, is_float: bool) -> u64 {
        u64::from(
            self.outcome
                .written
                .get(place)
                .copied()
                .unwrap_or_else(|| self.world.initial(place, is_float)),
        )
    }

    pub fn store(&mut self, place: Option<Word>, stored: Option<u64>, by: &Invocation) {
        match (place.filter(|_| !by.is_discarded), stored) {
            (Some(place), Some(bits)) => drop(self.outcome.written.insert(place, bits as u32)),
            (Some(place), None) => drop(self.outcome.written.remove(&place)),
            (None, _) => {}
        }
    }

    /// The element and word that lane `lane` of a port comes to, `index` registers on.
    pub fn port(
        &self,
        inst: &Inst,
        by: &Invocation,
        point: u32,
        index: u32,
        lane: usize,
    ) -> Option<(Word, &Element)> {
        let (side, named) = (inst.port().side, self.interface.element(inst.port()));
        let place = named.first_lane + lane as u8;
        let covers = |element: &&Element| {
            let lanes = element.first_lane..element.first_lane + element.lanes;
            element.stream == named.stream
                && element.register == named.register.map(|first| first.wrapping_add(index))
                && lanes.contains(&place)
        };
        let element =
            if index == 0 { named } else { self.interface.signature(side).iter().find(covers)? };
        let thread = if by.kind == BodyKind::Main { by.id } else { 0 };
        let point = if side == Side::Patch { 0 } else { point };
        let semantic = (element.semantic.to_uppercase(), element.semantic_index);
        Some((
            Word::Port { thread, side, point, semantic, lane: place - element.first_lane },
            element,
        ))
    }

    pub fn binding(&self, handle: LaneBits) -> BoundRegister {
        let handle = handle[0].unwrap_or(0);
        let id = ResourceId((handle >> 32) as u32);
        let resource = &self.interface.resources[id];
        let class = match resource.kind {
            ResourceKind::ConstantBuffer(_) => 'b',
            ResourceKind::TextureBuffer(_) | ResourceKind::ReadOnly(_) => 't',
            ResourceKind::Sampler { .. } => 's',
            ResourceKind::Uav { .. } => 'u',
            ResourceKind::GroupShared { .. } => return BoundRegister('g', 0, id.0),
        };
        BoundRegister(
            class,
            resource.space,
            resource.slot.or(resource.reserved).unwrap_or(0).wrapping_add(handle as u32),
        )
    }

    /// The word that lane `lane` of a load, store or atomic touches.
    fn word_of(&self, inst: &Inst, args: &[LaneBits; 8], lane: usize) -> Option<Word> {
        self.address(inst, args, 4 * lane as u32).map(|it| it.0)
    }

    /// The word that is `bytes` on from the start of an access, and the byte in that word.
    pub fn address(&self, inst: &Inst, args: &[LaneBits; 8], bytes: u32) -> Option<(Word, u32)> {
        let lane = bytes as usize / 4;
        let (binding, [first, second, ..]) = (self.binding(args[0]), args[1].map(word));
        let kind = &self.interface.resources[ResourceId((args[0][0]? >> 32) as u32)].kind;
        let start = match kind.view() {
            None if binding.0 == 't' => {
                return Some((
                    Word::Texel {
                        binding,
                        at: [inst.imm.wrapping_add(first), 0, 0, 0],
                        lane: lane as u8,
                    },
                    0,
                ));
            }
            None => u64::from(inst.imm.wrapping_add(first)) * 16,
            Some(View::Raw) => first.into(),
            Some(View::AccelerationStructure | View::Feedback { .. }) => return None,
            Some(View::Structured { stride }) => {
                let byte = if inst.op == Op::Atomic { second } else { word(args[2][0]) };
                u64::from(first) * u64::from(stride) + u64::from(byte)
            }
            Some(View::Typed { dimension, lanes, .. }) => {
                let mut at = args[1].map(word);
                if inst.op == Op::LoadTexel {
                    at = std::array::from_fn(|axis| at[axis].wrapping_add(word(args[3][axis])));
                    at[3] = word(args[2][0]);
                } else if dimension == crate::types::Dimension::Texture2DMs {
                    at = [at[0], at[1], 0, at[2]];
                }
                let is_beyond_texel = inst.op == Op::StoreTexel && lane >= usize::from(lanes);
                return (!is_beyond_texel)
                    .then_some((Word::Texel { binding, at, lane: lane as u8 }, 0));
            }
        };
        let byte = start + u64::from(bytes);
        Some((Word::Memory { binding, index: (byte / 4).try_into().ok()? }, byte as u32 % 4))
    }

    pub fn request(&self, body: &Body, value: Value, args: &[LaneBits; 8]) -> Request {
        let inst = &body[value];
        let is_float = inst.ty.kind() == Kind::Float;
        let mut request = Request {
            op: inst.op,
            channel: inst.aux,
            bindings: Vec::new(),
            floats: Vec::new(),
            integers: Vec::new(),
            is_float,
        };
        for (&arg, lanes) in body.args(value).iter().zip(args).filter(|(arg, _)| !arg.is_none()) {
            let words = lanes[..arg.width()].iter().map(|&lane| word(lane));
            match body.kind_of(arg) {
                Kind::Handle => request.bindings.push(self.binding(*lanes)),
                Kind::Float => request.floats.extend(words.map(f32::from_bits)),
                _ => request.integers.extend(words),
            }
        }
        request
    }
}

pub(super) fn combine(
    atomic: Atomic,
    kind: Kind,
    old: u64,
    new: u64,
    compare: Option<u64>,
) -> Option<u64> {
    let op = match atomic {
        Atomic::Exchange => return Some(new),
        Atomic::CompareExchange => return Some(if compare? == old { new } else { old }),
        Atomic::Add => Op::IAdd,
        Atomic::And => Op::And,
        Atomic::Or => Op::Or,
        Atomic::Xor => Op::Xor,
        Atomic::SMin => Op::SMin,
        Atomic::SMax => Op::SMax,
        Atomic::UMin => Op::UMin,
        Atomic::UMax => Op::UMax,
    };
    eval::evaluate(op, crate::Flags::empty(), kind, kind, [old, new, 0, 0])
}
