//! Arrays, constant buffers, raw and structured memory, and atomics.

use ferrofx_base::{Code, Features};
use ferrofx_d3d::sm4::{Opcode, Register};
use ferrofx_ir::{self as ir, Atomic, Builtin, Flags, Inst, Mask, Operand, ResourceKind, Value};
use smallvec::SmallVec;

use super::ports::fixed_lanes;
use super::{Selector, ValueLanes};
use crate::machine::{AddressId, File, Rules, Source, first_place};
use crate::sm4::declare;
use crate::sm4::op::{Address, Op};

/// The instruction without and with a result.
fn atomic_opcodes(atomic: Atomic) -> (Option<Opcode>, Opcode) {
    match atomic {
        Atomic::Add => (Some(Opcode::AtomicIAdd), Opcode::ImmAtomicIAdd),
        Atomic::And => (Some(Opcode::AtomicAnd), Opcode::ImmAtomicAnd),
        Atomic::Or => (Some(Opcode::AtomicOr), Opcode::ImmAtomicOr),
        Atomic::Xor => (Some(Opcode::AtomicXor), Opcode::ImmAtomicXor),
        Atomic::SMin => (Some(Opcode::AtomicIMin), Opcode::ImmAtomicIMin),
        Atomic::SMax => (Some(Opcode::AtomicIMax), Opcode::ImmAtomicIMax),
        Atomic::UMin => (Some(Opcode::AtomicUMin), Opcode::ImmAtomicUMin),
        Atomic::UMax => (Some(Opcode::AtomicUMax), Opcode::ImmAtomicUMax),
        Atomic::Exchange => (None, Opcode::ImmAtomicExch),
        Atomic::CompareExchange => (Some(Opcode::AtomicCmpStore), Opcode::ImmAtomicCmpExch),
    }
}

impl<'a> Selector<'a> {
    pub(super) fn resource_kind(&self, handle: Operand) -> &'a ResourceKind {
        &self.shader.interface.resources[self.body[handle].resource()].kind
    }

    fn resource_address(&mut self, handle: Operand) -> Address {
        let inst = &self.body[handle];
        let resource = &self.shader.interface.resources[inst.resource()];
        let Some(class) = resource.kind.class() else {
            let number = self.group_shared[&inst.resource()];
            return Address::new(Register::GroupShared).at((number, None));
        };
        let index = self.index(0, inst.arg(0));
        if index.1.is_some()
            && !self.profile.has(Features::DESCRIPTOR_RANGES)
            && resource.count != ferrofx_ir::Count::Linked
        {
            self.fail(
                Code::IndexNotConstant,
                "an array of resources needs a literal index before shader model 5.1",
            );
        }
        let mut address = declare::address(self.profile, resource, class, index);
        address.register.non_uniform = index.1.is_some() && inst.flags.contains(Flags::NON_UNIFORM);
        address
    }

    pub(super) fn resource(&mut self, handle: Operand) -> AddressId {
        let address = self.resource_address(handle);
        self.code.address(address)
    }

    /// A resource as the source whose swizzle picks the result's lanes.
    pub(super) fn view(&mut self, handle: Operand) -> Source {
        Source::new(File::Fixed(self.resource(handle)), [0, 1, 2, 3])
    }

    /// A resource as a source that has one lane, or none.
    pub(super) fn object(&mut self, handle: Operand, lane: u32) -> Source {
        Source::new(File::Fixed(self.resource(handle)), [lane; 4]).at(Mask::lane(0))
    }

    /// `opcode`, knowing the resource that it reads.
    pub(super) fn reading(&self, opcode: Opcode, handle: Operand) -> Op {
        Op { detail: self.body[handle].resource().0, ..Op::new(opcode) }
    }

    fn local(&mut self, inst: &Inst) -> AddressId {
        let number = self.locals[inst.local().0 as usize];
        let (offset, relative) = self.index(0, inst.arg(0));
        let offset = offset.min(self.body.locals[inst.local()].length.saturating_sub(1));
        self.code.address(
            Address::new(Register::IndexableTemp).at((number, None)).at((offset, relative)),
        )
    }

    pub(super) fn load_local(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let element = Source::new(File::Fixed(self.local(inst)), [0, 1, 2, 3]);
        self.compute(Opcode::Mov, Rules::READS, live, &[element])
    }

    pub(super) fn store_local(&mut self, inst: &Inst) {
        let element = self.local(inst);
        self.move_to(element, inst.write_mask(), inst.arg(1), Rules::EFFECT);
    }

    pub(super) fn load_table(&mut self, inst: &Inst) -> ValueLanes {
        let (row, lane) = self.tables[inst.table().0 as usize];
        let index = self.index(row, inst.arg(0));
        fixed_lanes(
            self.code.address(Address::new(Register::ImmediateConstantBuffer).at(index)),
            lane,
        )
    }

    pub(super) fn load_constant(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let (buffer, index) = (inst.arg(0), inst.arg(1));
        if let ResourceKind::ConstantBuffer(_) = self.resource_kind(buffer) {
            let address = self.resource_address(buffer).at(self.index(inst.imm, index));
            return fixed_lanes(self.code.address(address), 0);
        }
        let register = ValueLanes::literal([inst.imm; 4]);
        let texel = match index.get().map(|index| index.splat(4)) {
            None => register,
            Some(index) if inst.imm == 0 => self.unmodified(index, Mask::ALL),
            Some(index) => self.lanewise(
                Opcode::IAdd.into(),
                Rules::MERGES,
                Mask::ALL,
                &[self.lanes_of(index), register],
            ),
        };
        let sources = [self.join(texel, Mask::ALL), self.view(buffer)];
        self.compute(self.reading(Opcode::Ld, buffer), Rules::empty(), live, &sources)
    }

    pub(super) fn load_buffer(&mut self, value: Value) -> ValueLanes {
        let (args, live) = (self.body.args(value), self.body.live[value]);
        let mut sources: SmallVec<[Source; 3]> =
            args[1..].iter().map(|&arg| self.plain(arg)).collect();
        let mut view = self.view(args[0]);
        // Starting at the first word in use keeps the reach of the load short.
        if let Some(offset) = sources.last_mut().filter(|offset| offset.file == File::Literal) {
            let skipped = first_place(live) as u32;
            offset.lanes[0] = offset.lanes[0].wrapping_add(skipped * 4);
            view.lanes = view.lanes.map(|word| word.saturating_sub(skipped));
        }
        sources.push(view);
        let opcodes = match self.body[value].op {
            ir::Op::LoadRaw => [Opcode::LdRaw, Opcode::LdRawS],
            _ => [Opcode::LdStructured, Opcode::LdStructuredS],
        };
        self.fetch(opcodes, args[0], [0; 3], live, &sources)
    }

    pub(super) fn store(&mut self, value: Value) {
        let (op, args) = (self.body[value].op, self.body.args(value));
        let target = self.resource(args[0]);
        if op == ir::Op::StoreStructured && !self.profile.has(Features::SHARED_MEMORY) {
            self.check_own_element(args[0], args[1], args[2]);
        }
        let mut sources: SmallVec<[Source; 3]> =
            args[1..].iter().map(|&arg| self.plain(arg)).collect();
        let (opcode, mask) = match op {
            ir::Op::StoreRaw => (Opcode::StoreRaw, sources[1].places),
            ir::Op::StoreStructured => (Opcode::StoreStructured, sources[2].places),
            _ => {
                sources.iter_mut().for_each(|source| *source = padded(*source));
                (Opcode::StoreUavTyped, Mask::ALL)
            }
        };
        self.write(opcode, Rules::EFFECT, target, mask, &sources);
    }

    /// Before shader model 5, a thread writes only its own element of group-shared memory, at a literal offset.
    fn check_own_element(&mut self, memory: Operand, element: Operand, offset: Operand) {
        let index = &self.body[element];
        let is_own = index.op == ir::Op::Builtin && index.builtin() == Builtin::GroupIndex;
        let (code, rule) = match (is_own, self.body.is_constant(offset)) {
            _ if self.resource_kind(memory).class().is_some() => return,
            (true, true) => return,
            (false, _) => (Code::StoreToOtherThread, "be indexed by `SV_GroupIndex`"),
            (true, false) => (Code::IndexNotConstant, "have literal indices within its element"),
        };
        self.fail(
            code,
            format!("in {}, a store to `groupshared` memory must {rule}", self.profile),
        );
    }

    /// `combine` drops a result that is not used.
    pub(super) fn atomic(&mut self, inst: &Inst) -> ValueLanes {
        let mut sources: SmallVec<[Source; 4]> = SmallVec::new();
        sources.push(self.object(inst.arg(0), 0));
        sources.extend(
            [1, 3, 2].into_iter().filter_map(|at| inst.arg(at).get()).map(|arg| self.plain(arg)),
        );
        self.compute(atomic_opcodes(inst.atomic()).1, Rules::EFFECT, Mask::lane(0), &sources)
    }

    pub(super) fn counter(&mut self, opcode: Opcode, inst: &Inst) -> ValueLanes {
        let uav = self.object(inst.arg(0), 0);
        self.compute(opcode, Rules::EFFECT, Mask::lane(0), &[uav])
    }
}

/// The form without a result of an atomic instruction that has one.
pub(in crate::sm4) fn without_result(opcode: Opcode) -> Option<Opcode> {
    Atomic::ALL.iter().map(|&atomic| atomic_opcodes(atomic)).find(|forms| forms.1 == opcode)?.0
}

/// `source`, which reads its first few places, with the last repeated to make four.
pub(super) fn padded(source: Source) -> Source {
    let last = source.places.count() - 1;
    Source { lanes: std::array::from_fn(|at| source.lanes[at.min(last)]), ..source.at(Mask::ALL) }
}
