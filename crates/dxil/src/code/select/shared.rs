//! Group-shared memory, and the payload of a mesh shader.
//!
//! The IR reaches these by bytes, and DXIL by typed arrays. If every access to a variable has a constant offset within
//! its element, each offset gets an array of its own type, and the element's index is the address:
//!
//! ```text
//! groupshared struct { float2 uv; uint key; } cells[64];      [64 x float], [64 x float], [64 x i32]
//! ```
//!
//! Any other variable is one array of its narrowest numbers, in which wider ones lie in pieces. So is a payload, whose
//! bytes must lie as the other stage expects.

use ferrofx_base::Name;
use ferrofx_bitcode::{AtomicOp, TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::{Atomic, Body, Inst, Kind, Op, Operand, ResourceId, ResourceKind, Shader, View};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::arrays::Array;
use super::{Arguments, Selector, type_of};
use crate::code::scalar::{self, Sharing, Storage, Variable, integer_type, width};
use crate::code::write::GROUP_SHARED_SPACE;

#[derive(Default)]
pub(super) struct Memory {
    uses: FxHashMap<ResourceId, Uses>,
    /// The constant offsets that atomic operations reach.
    atomic_offsets: FxHashSet<(ResourceId, u32)>,
    /// By the offset; or, in a flat variable, by the width.
    arrays: FxHashMap<(ResourceId, u32), Array>,
    /// In all the arrays.
    bytes: u64,
}

/// What a body does with one variable.
#[derive(Clone, Copy)]
struct Uses {
    is_flat: bool,
    /// In bits, as is the next.
    narrowest: u32,
    widest_atomic: u32,
    /// How many more of the lanes that it moves are floats than integers.
    float_lead: i32,
}

impl Default for Uses {
    fn default() -> Self {
        Uses { is_flat: false, narrowest: 64, widest_atomic: 0, float_lead: 0 }
    }
}

/// The parts of a load, a store or an atomic operation.
struct Access {
    id: ResourceId,
    element: Operand,
    byte: Operand,
    /// What a store or an atomic operation writes.
    value: Operand,
    kind: Kind,
}

impl Access {
    fn of(shader: &Shader, body: &Body, inst: &Inst) -> Option<Access> {
        let none = Operand::NONE;
        let [element, byte, value] = match inst.op {
            Op::LoadRaw => [none, inst.arg(1), none],
            Op::LoadStructured => [inst.arg(1), inst.arg(2), none],
            Op::StoreRaw => [none, inst.arg(1), inst.arg(2)],
            Op::StoreStructured => [inst.arg(1), inst.arg(2), inst.arg(3)],
            Op::Atomic if inst.arg(1).width() == 1 => [none, inst.arg(1), inst.arg(2)],
            Op::Atomic => [inst.arg(1).lane(0), inst.arg(1).lane(1), inst.arg(2)],
            _ => return None,
        };
        let (id, kind) = (
            body[inst.arg(0)].resource(),
            value.get().map_or(inst.ty.kind(), |it| body.kind_of(it)),
        );
        shader.interface.resources[id].kind.class().is_none().then_some(Access {
            id,
            element,
            byte,
            value,
            kind,
        })
    }
}

impl Memory {
    pub(super) fn plan(shader: &Shader, body: &Body) -> Memory {
        let mut memory = Memory::default();
        if shader.interface.resources.iter().all(|resource| resource.kind.class().is_some()) {
            return memory;
        }
        for inst in body.insts.iter() {
            let Some(access) = Access::of(shader, body, inst) else { continue };
            let (uses, offset) =
                (memory.uses.entry(access.id).or_default(), body.constant(access.byte, 0));
            uses.is_flat |=
                offset.is_none() || shader.interface.settings.mesh_payload == Some(access.id);
            uses.narrowest = uses.narrowest.min(access.kind.width());
            let lanes = access.value.get().map_or(inst.ty.lanes(), Operand::width) as i32;
            uses.float_lead += if access.kind.is_float() { lanes } else { -lanes };
            if has_neighbours(shader) && shader.interface.settings.mesh_payload != Some(access.id) {
                *uses = Uses::AGREED;
            } else if inst.op == Op::Atomic {
                uses.widest_atomic = uses.widest_atomic.max(access.kind.width());
                memory.atomic_offsets.extend(offset.map(|offset| (access.id, offset as u32)));
            }
        }
        memory
    }
}

/// Whether other functions of a library may use the same variables.
fn has_neighbours(shader: &Shader) -> bool {
    shader.interface.links.as_ref().is_some_and(|links| links.has_neighbours())
}

impl Uses {
    /// What leads every function to the same arrays: one of integers for each width.
    const AGREED: Uses = Uses { is_flat: true, narrowest: 16, widest_atomic: 64, float_lead: 0 };

    /// The type of a flat array of numbers of `bits`.
    fn element_type(self, bits: u32) -> TypeId {
        match bits {
            _ if self.widest_atomic > 0 || self.float_lead <= 0 => integer_type(bits),
            16 => TypeId::HALF,
            32 => TypeId::FLOAT,
            _ => integer_type(bits),
        }
    }
}

impl Selector<'_> {
    pub(super) fn shared_memory(&mut self, inst: &Inst) {
        let Some(access) = Access::of(self.shader, self.body, inst) else {
            return self.dispatch_mesh(inst);
        };
        let ty = type_of(access.kind);
        match (inst.op, access.value.get()) {
            (Op::Atomic, _) => self.shared_atomic(inst, &access),
            (_, Some(value)) => {
                for lane in 0..value.width() {
                    let number = self.lane(value, lane);
                    let (array, index) = self.locate(&access, lane, self.natural_type(number));
                    for (at, piece) in (0..).zip(self.split_number(number, array.element)) {
                        let index = self.b.add_constant(index, at);
                        let index = self.hide_fixed_index(array, index, piece);
                        self.store_element(array, index, piece);
                    }
                }
            }
            (_, None) => self.each_lane(|this, lane| {
                let (array, index) = this.locate(&access, lane, ty);
                let load = |at| {
                    let index = this.b.add_constant(index, at);
                    this.load_element(array, index, Sharing::Unique)
                };
                let pieces: SmallVec<[_; 4]> =
                    (0..width(ty) / width(array.element)).map(load).collect();
                this.join_pieces(&pieces, ty)
            }),
        }
    }

    /// The validator calls it a race if every thread stores to a constant address a value that it cannot show to be
    /// uniform. It takes no account of the group's size, by which we fold addresses and branches.
    fn hide_fixed_index(&mut self, array: Array, index: Value, value: Value) -> Value {
        let is_fixed = self.b.bits(index).is_some_and(|index| index < array.length.into());
        let is_shared = !array.is_member || self.payload_storage() == Storage::GroupShared;
        if !is_fixed || !is_shared || value.as_const().is_some() || self.is_conditional() {
            return index;
        }
        self.b.disguise(index)
    }

    /// The bytes of a variable, and of each of its elements.
    fn extent(&self, id: ResourceId) -> (u32, u32) {
        match self.shader.interface.resources[id].kind {
            ResourceKind::GroupShared { view: View::Structured { stride }, bytes } => {
                (bytes, stride)
            }
            ResourceKind::GroupShared { bytes, .. } => (bytes, bytes),
            _ => unreachable!("only group-shared memory has no class"),
        }
    }

    /// The array that holds one lane of an access, and the index of its first piece. A new array may have type `ty`.
    fn locate(&mut self, access: &Access, lane: usize, ty: TypeId) -> (Array, Value) {
        let (id, uses, bits) = (access.id, self.shared.uses[&access.id], width(ty));
        let ((bytes, stride), offset) = (self.extent(id), lane as u32 * bits / 8);
        let element = match access.element.get() {
            Some(element) => self.scalar(element),
            None => self.b.int(0),
        };
        if !uses.is_flat {
            let offset = offset + self.body.constant(access.byte, 0).unwrap_or(0) as u32;
            let ty = if self.shared.atomic_offsets.contains(&(id, offset)) {
                integer_type(bits)
            } else {
                ty
            };
            return (self.shared_array(id, offset, ty, bytes.div_ceil(stride)), element);
        }
        // An atomic operation cannot work in pieces. Numbers of two widths never overlap, so each width has an array.
        let is_payload = self.shader.interface.settings.mesh_payload == Some(id);
        let unit =
            if uses.widest_atomic > uses.narrowest && !is_payload { bits } else { uses.narrowest }
                / 8;
        let array = match is_payload {
            true => self.payload(id),
            false => self.shared_array(id, unit, uses.element_type(8 * unit), bytes.div_ceil(unit)),
        };
        let (start, byte) = (self.b.multiply_by(element, stride / unit), self.scalar(access.byte));
        let within = self.b.divide_exactly(byte, unit);
        let (within, constant) = self.b.split_constant(within);
        let index = within.map_or(start, |within| self.b.add(start, within));
        (array, self.b.add_constant(index, (constant as u32).wrapping_add(offset / unit)))
    }

    fn shared_array(&mut self, id: ResourceId, part: u32, element: TypeId, length: u32) -> Array {
        if let Some(&array) = self.shared.arrays.get(&(id, part)) {
            return array;
        }
        let name = &self.shader.interface.resources[id].name;
        let name = if has_neighbours(self.shader) {
            format!("shared.{name}..{part}")
        } else {
            format!("shared.{name}.{}.{part}", id.0)
        };
        let limit = crate::rules::shared_memory_limit(self.shader.profile.stage);
        self.shared.bytes += u64::from(length) * u64::from(width(element) / 8);
        if self.shared.bytes > limit.into() {
            self.refuse(format!(
                "with this variable, group-shared memory is past its {limit} bytes"
            ));
        }
        let array = self.new_array(name.into(), element, length, Storage::GroupShared);
        *self.shared.arrays.entry((id, part)).or_insert(array)
    }

    /// The type of a pointer to the payload, and the type and count of its numbers.
    fn payload_type(&mut self, id: ResourceId) -> (TypeId, TypeId, u32) {
        let (bytes, uses) =
            (self.extent(id).0, self.shared.uses.get(&id).copied().unwrap_or_default());
        let unit = (uses.narrowest / 8).min(1 << bytes.trailing_zeros().min(3));
        let (element, types) = (uses.element_type(8 * unit), &mut self.b.module.types);
        let array = types.array(element, bytes / unit);
        (types.named_struct("struct.Payload", &[array]), element, bytes / unit)
    }

    fn payload_storage(&self) -> Storage {
        if self.shader.interface.settings.copies_payload {
            Storage::Local
        } else {
            Storage::GroupShared
        }
    }

    fn payload(&mut self, id: ResourceId) -> Array {
        if let Some(&array) = self.shared.arrays.get(&(id, 0)) {
            return array;
        }
        let (ty, element, length) = self.payload_type(id);
        let address = if self.shader.profile.stage == ferrofx_base::Stage::Mesh {
            let pointer = self.b.module.types.pointer(ty, 0);
            self.b.hoisted(|b| b.compute(Operation::GetMeshPayload, pointer, &[]))
        } else {
            let (name, storage) = (Name::new_static("shared.payload"), self.payload_storage());
            self.b.variable(Variable { name, ty, alignment: width(element) / 8, storage })
        };
        *self.shared.arrays.entry((id, 0)).or_insert(Array {
            address,
            element,
            length,
            is_member: true,
        })
    }

    fn dispatch_mesh(&mut self, inst: &Inst) {
        if self.is_in_construct() {
            return self.refuse(
                "every thread must reach `DispatchMesh`, so it cannot be in a branch or loop",
            );
        }
        let (id, mut args) = (self.body[inst.arg(0)].resource(), Arguments::new());
        self.push_padded(&mut args, inst.arg(1), 3, TypeId::I32);
        args.push(self.payload(id).address);
        let space = if self.payload_storage() == Storage::Local { 0 } else { GROUP_SHARED_SPACE };
        let ty = self.payload_type(id).0;
        let pointer = self.b.module.types.pointer(ty, space);
        self.b.act(Operation::DispatchMesh, pointer, &args);
    }

    fn shared_atomic(&mut self, inst: &Inst, access: &Access) {
        let ty = type_of(access.kind);
        let (array, index) = self.locate(access, 0, ty);
        if array.element != ty {
            return self.refuse(
                "an atomic operation on a payload that has narrower numbers is not implemented",
            );
        }
        let Some(address) = self.element_address(array, index) else {
            return self.lanes[self.at][0] = self.b.module.scalar(ty, 0);
        };
        let value = self.scalar(access.value);
        let op = match inst.atomic() {
            Atomic::Add => AtomicOp::Add,
            Atomic::And => AtomicOp::And,
            Atomic::Or => AtomicOp::Or,
            Atomic::Xor => AtomicOp::Xor,
            Atomic::SMin => AtomicOp::Min,
            Atomic::SMax => AtomicOp::Max,
            Atomic::UMin => AtomicOp::UMin,
            Atomic::UMax => AtomicOp::UMax,
            Atomic::Exchange => AtomicOp::Xchg,
            Atomic::CompareExchange => {
                let args = [address, self.scalar(inst.arg(3)), value];
                let pair =
                    self.b.push(scalar::Op::CompareExchange, TypeId::VOID, &args, Sharing::Effect);
                return self.lanes[self.at][0] = self.b.extract(pair, 0, ty);
            }
        };
        self.lanes[self.at][0] =
            self.b.push(scalar::Op::Atomic(op), ty, &[address, value], Sharing::Effect);
    }
}
