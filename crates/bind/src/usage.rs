//! Marks the resources, variables and lanes that live code uses.

use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{
    Body, Builtin, ConstantBuffer, Count, Inst, Interface, Kind, Mask, Op, Operand, ResourceId,
    ResourceKind, Sampling, Shader, Side, SystemValue, Usage, Value,
};

/// Lanes of one register of a constant buffer that an instruction reads.
struct ConstantRead {
    buffer: ResourceId,
    register: u32,
    lanes: Mask,
    is_indexed: bool,
}

struct Marker<'a> {
    interface: &'a mut Interface,
    reads: Vec<ConstantRead>,
}

pub(super) fn mark(shader: &mut Shader) {
    let mut marker = Marker { interface: &mut shader.interface, reads: Vec::new() };
    for body in &shader.bodies {
        for (value, inst) in body.insts.enumerate() {
            if !body.live[value].is_empty() {
                marker.instruction(body, value, inst);
            }
        }
    }
    let Marker { interface, mut reads } = marker;
    reads.sort_unstable_by_key(|read| (read.buffer, read.register));
    for reads in reads.chunk_by(|one, other| one.buffer == other.buffer) {
        if let ResourceKind::ConstantBuffer(buffer) | ResourceKind::TextureBuffer(buffer) =
            &mut interface.resources[reads[0].buffer].kind
        {
            mark_variables(buffer, reads);
        }
    }
}

impl Marker<'_> {
    fn instruction(&mut self, body: &Body, value: Value, inst: &Inst) {
        let usage = match inst.op {
            Op::Input | Op::InputAtVertex | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                // A patch phase that reads an output does not make it written.
                if inst.port().side != Side::Output {
                    self.port(inst, body.live[value]);
                }
                return;
            }
            Op::Output => return self.port(inst, inst.write_mask()),
            Op::MeshOutput => {
                let port = inst.port();
                let element = &mut self.interface.signature_mut(port.side)[usize::from(port.index)];
                return element.used |= inst.write_mask();
            }
            Op::LoadSubpass | Op::GatherRaw => Usage::READ,
            Op::WriteFeedback => {
                self.add(body, Sampling::from_args(body.args(value)).reference, Usage::WRITTEN);
                Usage::READ
            }
            Op::Builtin if inst.builtin() == Builtin::PrimitiveId => {
                let inputs = self.interface.inputs.iter_mut();
                let named = inputs.filter(|input| input.system == SystemValue::PrimitiveId);
                return named.for_each(|input| input.used = Mask::first(1));
            }
            Op::Handle => return self.handle(body, inst),
            Op::LoadConstant => self.constant(body, inst, body.live[value]),
            Op::LoadRaw | Op::LoadStructured | Op::LoadTexel if inst.is_polled() => {
                Usage::READ | Usage::POLLED
            }
            Op::LoadRaw | Op::LoadStructured | Op::LoadTexel => Usage::READ,
            Op::Sample | Op::SampleBias | Op::SampleLevel | Op::SampleGrad | Op::Gather => {
                Usage::READ
            }
            Op::SampleCompare
            | Op::SampleCompareZero
            | Op::SampleCompareLevel
            | Op::SampleCompareBias
            | Op::SampleCompareGrad
            | Op::GatherCompare => {
                self.add(body, body.args(value)[1], Usage::COMPARED);
                Usage::READ | Usage::COMPARED
            }
            Op::StoreRaw | Op::StoreStructured | Op::StoreTexel => Usage::WRITTEN,
            Op::Atomic if inst.ty.kind() == Kind::Int64 => {
                Usage::READ | Usage::WRITTEN | Usage::ATOMIC | Usage::WIDE_ATOMIC
            }
            Op::Atomic => Usage::READ | Usage::WRITTEN | Usage::ATOMIC,
            Op::CounterIncrement | Op::CounterDecrement => Usage::COUNTER,
            _ => return,
        };
        self.add(body, body.args(value)[0], usage);
    }

    fn add(&mut self, body: &Body, handle: Operand, usage: Usage) {
        if body[handle].op == Op::Handle {
            self.interface.resources[body[handle].resource()].usage |= usage;
        }
    }

    fn handle(&mut self, body: &Body, inst: &Inst) {
        let resource = &mut self.interface.resources[inst.resource()];
        resource.usage |= Usage::USED;
        if resource.count != Count::One {
            resource.usage |= match inst.arg(0).get().and_then(|index| body.constant(index, 0)) {
                Some(0) => Usage::FROM_START,
                Some(_) => Usage::empty(),
                None => Usage::FROM_START | Usage::CHOSEN,
            };
        }
    }

    fn constant(&mut self, body: &Body, inst: &Inst, lanes: Mask) -> Usage {
        let (handle, index) = (&body[inst.arg(0)], inst.arg(1).get());
        let known = index.map_or(Some(0), |index| body.constant(index, 0));
        if handle.op == Op::Handle {
            let register = inst.imm.wrapping_add(known.unwrap_or(0) as u32);
            let (buffer, is_indexed) = (handle.resource(), known.is_none());
            self.reads.push(ConstantRead { buffer, register, lanes, is_indexed });
        }
        if known.is_some() { Usage::READ } else { Usage::READ | Usage::INDEXED }
    }

    fn port(&mut self, inst: &Inst, lanes: Mask) {
        let port = inst.port();
        let elements = self.interface.signature_mut(port.side);
        let first = &mut elements[usize::from(port.index)];
        first.used |= lanes;
        let index = (inst.op != Op::InputAtVertex).then(|| inst.arg(1)).and_then(Operand::get);
        let (Some(start), Some(_)) = (first.register, index) else { return };
        let (reach, step, stream) = (first.reach, first.step, first.stream);
        let lanes = first.in_register(lanes);
        for element in elements.iter_mut().filter(|element| element.stream == stream) {
            let distance = element.register.and_then(|register| register.checked_sub(start));
            if distance.is_some_and(|distance| distance < reach && distance % step == 0) {
                element.used |= Mask((lanes & element.mask()).0 >> element.first_lane);
            }
        }
    }
}

/// `reads` is sorted by register.
fn mark_variables(buffer: &mut ConstantBuffer, reads: &[ConstantRead]) {
    let mut end = reads.last().map_or(0, |read| read.register.saturating_add(1));
    for variable in buffer.variables.iter_mut().filter(|variable| variable.bytes > 0) {
        let bytes = variable.offset..variable.offset.saturating_add(variable.bytes);
        let registers = bytes.start / REGISTER_BYTES..bytes.end.div_ceil(REGISTER_BYTES);
        let first = reads.partition_point(|read| read.register < registers.start);
        for read in reads[first..].iter().take_while(|read| read.register < registers.end) {
            let byte = |lane: usize| read.register * REGISTER_BYTES + lane as u32 * 4;
            if read.lanes.iter().any(|lane| bytes.contains(&byte(lane))) {
                variable.used = true;
                if read.is_indexed {
                    end = end.max(registers.end);
                }
            }
        }
    }
    buffer.registers_used = buffer.registers_used.max(end);
}
