//! The accesses that came with shader model 6: numbers of other widths in memory, meshes and rays.
//!
//! What a shader hands to a later one, such as a payload or the arguments of a `TraceRay`, is written as a port with a
//! name of its own. No shader is called, and no scene is searched: the world answers for them.

use super::memory::{Invocation, LaneBits, Memory, NOTHING, combine, defined, word};
use super::wave::WAVE_SIZE;
use super::{Halt, Request, Word};
use crate::{
    Body, Inst, Kind, Op, QueryStep, RayValue, ResourceId, ResourceKind, Side, SystemInput, Value,
    eval,
};

/// How many candidates each query has.
const CANDIDATES: u32 = 2;

/// A ray query: its ray, with the candidates so far as the last integer.
pub(super) type Query = Request;

fn named(thread: u32, side: Side, name: &str, index: u32, point: u32, lane: usize) -> Word {
    Word::Port { thread, side, point, semantic: (name.into(), index), lane: lane as u8 }
}

impl Memory<'_> {
    pub(super) fn access_model_6(
        &mut self,
        body: &Body,
        value: Value,
        args: &[LaneBits; 8],
        by: &mut Invocation,
    ) -> Result<LaneBits, Halt> {
        let inst = &body[value];
        match inst.op {
            Op::SystemInput => return Ok(self.system_input(inst, by)),
            Op::SpecConstant => return Ok(args[0]),
            Op::PackedDot => return Ok([packed_dot(inst.aux == 1, args); 4]),
            Op::LoadRecord => {
                let place = self.component(inst, args, by);
                let (kind, is_float) = (inst.ty.kind(), inst.ty.kind().is_float());
                return Ok([Some(of_word(kind, self.load(&place, is_float))); 4]);
            }
            Op::StoreRecord => {
                let stored = args[1][0].map(|bits| to_word(body.kind_of(inst.arg(1)), bits));
                self.store(Some(self.component(inst, args, by)), stored, by);
            }
            Op::MeshOutput | Op::MeshIndices => {
                let point = word(args[1][0]);
                for (lane, stored) in inst.write_mask().iter().zip(args[0]) {
                    let mut place = match inst.op {
                        Op::MeshOutput => self.port(inst, by, point, 0, lane).map(|it| it.0),
                        _ => Some(named(0, Side::Output, "indices", 0, point, lane)),
                    };
                    if let Some(Word::Port { thread, point: own, .. }) = &mut place {
                        (*thread, *own) = (0, point);
                    }
                    self.store(place, stored, by);
                }
            }
            Op::StartQuery => {
                let mut query = self.request(body, value, args);
                query.integers.remove(0);
                query.integers.push(0);
                by.queries.insert(word(args[0][0]), query);
            }
            Op::StepQuery | Op::ReadRay => return Ok(self.ask_ray(body, value, args, by)),
            Op::SetMeshCounts
            | Op::DispatchMesh
            | Op::TraceRay
            | Op::CallShader
            | Op::ReportHit
            | Op::IgnoreHit
            | Op::EndSearch
            | Op::WriteFeedback => {
                self.note_call(body, value, args, by);
                return Ok(defined([by.emitted % 2; 4]));
            }
            op if op.is(crate::Traits::FETCH) && op != Op::LoadAddress => {
                let texels = self.world.answer(&self.request(body, value, args));
                return Ok(defined(texels).map(|it| it.map(|bits| bits & inst.ty.kind().ones())));
            }
            op => return Err(Halt::Unsupported(op)),
        }
        Ok(NOTHING)
    }

    fn system_input(&self, inst: &Inst, by: &Invocation) -> LaneBits {
        match inst.system_input() {
            SystemInput::WaveLaneIndex => defined([by.id % WAVE_SIZE; 4]),
            SystemInput::WaveLaneCount => defined([WAVE_SIZE; 4]),
            SystemInput::IsHelperLane => defined([by.is_discarded.into(); 4]),
            input => std::array::from_fn(|lane| {
                let place =
                    named(by.id, Side::Input, "system", input as u32, inst.aux.into(), lane);
                Some(self.load(&place, inst.ty.kind().is_float()))
            }),
        }
    }

    fn component(&self, inst: &Inst, args: &[LaneBits; 8], by: &Invocation) -> Word {
        let class = self.interface.records[inst.imm as usize].class;
        named(by.id, Side::Output, self.shader_name, word(args[0][0]), 0, class as usize)
    }

    /// Writes the numbers that a call is given, and an amplification shader's payload.
    fn note_call(&mut self, body: &Body, value: Value, args: &[LaneBits; 8], by: &mut Invocation) {
        let (op, request) = (body[value].op, self.request(body, value, args));
        let mut words = request.integers;
        words.extend(request.floats.iter().map(|it| it.to_bits()).chain([op as u32]));
        if let (Op::DispatchMesh, Some(handle)) = (op, args[0][0])
            && let ResourceKind::GroupShared { bytes, .. } =
                self.interface.resources[ResourceId((handle >> 32) as u32)].kind
        {
            let binding = self.binding(args[0]);
            let payload = (0..bytes / 4).map(|index| Word::Memory { binding, index });
            words.extend(payload.map(|place| self.load(&place, false) as u32));
        }
        by.emitted += 1;
        for (index, bits) in (0..).zip(words) {
            let place = named(by.id, Side::Patch, self.shader_name, index, by.emitted, 0);
            self.store(Some(place), Some(bits.into()), by);
        }
        by.is_discarded |= matches!(op, Op::IgnoreHit | Op::EndSearch);
    }

    fn ask_ray(
        &self,
        body: &Body,
        value: Value,
        args: &[LaneBits; 8],
        by: &mut Invocation,
    ) -> LaneBits {
        let (inst, mut own) = (&body[value], self.request(body, value, &[NOTHING; 8]));
        own.integers.push(by.id);
        let query = match inst.arg(0).get() {
            Some(_) => by.queries.get_mut(&word(args[0][0])),
            None => Some(&mut own),
        };
        let Some(query) = query else { return NOTHING };
        if inst.op == Op::StepQuery {
            let step = inst.query_step();
            query.floats.extend(args[1][0].map(|bits| f32::from_bits(bits as u32)));
            query.channel = query.channel.wrapping_mul(5).wrapping_add(step as u8);
            let Some(candidates) = query.integers.last_mut() else { return NOTHING };
            *candidates += match step {
                QueryStep::Proceed => 1,
                QueryStep::Abort => CANDIDATES,
                QueryStep::CommitTriangle | QueryStep::CommitProcedural => 0,
            };
            return defined([(*candidates <= CANDIDATES).into(); 4]);
        }
        let (read, mut request) = (inst.ray_read(), query.clone());
        request.is_float = inst.ty.kind().is_float();
        request.integers.push(read.bits());
        let values = match (read.value, inst.ty.kind()) {
            (RayValue::Status, _) => 2 + u32::from(read.is_committed),
            (_, Kind::Bool) => 2,
            _ => u32::MAX,
        };
        defined(self.world.answer(&request).map(|it| it % values))
    }

    /// A load, store or atomic of 16-bit numbers or `Int64`s.
    pub(super) fn access_sized(
        &mut self,
        body: &Body,
        inst: &Inst,
        args: &[LaneBits; 8],
        by: &Invocation,
    ) -> LaneBits {
        let last = usize::from(inst.op.info().arity) - 1;
        let is_store = matches!(inst.op, Op::StoreRaw | Op::StoreStructured);
        let ty = if is_store { body.type_of(inst.arg(last)) } else { inst.ty };
        let (kind, mut results) = (ty.kind(), NOTHING);
        for (lane, result) in results.iter_mut().enumerate().take(ty.lanes()) {
            let byte = lane as u32 * kind.width() / 8;
            let words = [0, 4].map(|more| self.address(inst, args, byte + more));
            let [low, high] =
                words.each_ref().map(|it| it.as_ref().map_or(0, |it| self.load(&it.0, false)));
            let shift = words[0].as_ref().map_or(0, |it| 8 * it.1);
            let both = low | high << 32;
            let old = both >> shift & kind.ones();
            *result = Some(old);
            let new = match inst.op {
                Op::Atomic => {
                    args[2][0].and_then(|new| combine(inst.atomic(), kind, old, new, args[3][0]))
                }
                _ if is_store => args[last][lane],
                _ => continue,
            };
            let both = new.map(|new| both & !(kind.ones() << shift) | new << shift);
            for (at, place) in
                words.into_iter().enumerate().take(kind.width().div_ceil(32) as usize)
            {
                self.store(place.map(|it| it.0), both.map(|both| both >> (32 * at)), by);
            }
        }
        results
    }
}

/// A record's number as the word that stands for it.
fn to_word(kind: Kind, bits: u64) -> u64 {
    if kind.is_float() { eval::from_number(Kind::Float, eval::to_number(kind, bits)) } else { bits }
}

fn of_word(kind: Kind, word: u64) -> u64 {
    match kind.is_float() {
        true => eval::from_number(kind, eval::to_number(Kind::Float, word)),
        false => word & kind.ones(),
    }
}

fn packed_dot(is_signed: bool, args: &[LaneBits; 8]) -> Option<u64> {
    let [a, b] = [args[0][0]?, args[1][0]?].map(|it| (it as u32).to_le_bytes());
    let wide = |byte: u8| if is_signed { byte as i8 as u32 } else { byte.into() };
    let products = a.into_iter().zip(b).map(|(a, b)| wide(a).wrapping_mul(wide(b)));
    Some(products.fold(args[2][0]? as u32, u32::wrapping_add).into())
}
