//! Class linkage, as code that reads its slots from the slot buffer.
//!
//! `this[n]` becomes register n of that buffer, and `fcall` a switch on the class there. A method reaches its
//! instance through registers whose numbers it computes, as in `cb[r0.x][r0.y + 2]` and `t[r0.z + 1]`. The IR has no
//! such operand, so the instruction is lifted once for each register that the number may name.

use ferrofx_d3d::chunk::Linkage as Described;
use ferrofx_d3d::sm4::{self, Declaration, Instruction, Opcode, Program, Register, Statement};
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::registers::mask_of;
use super::texture::compares;
use super::{Lifter, error_at};
use crate::Result;

pub(super) struct Classes<'a> {
    described: Described,
    buffer: ResourceId,
    /// For each interface's first slot, its place in `described`.
    interfaces: FxHashMap<u32, usize>,
    /// The bodies of each function table.
    tables: FxHashMap<u32, &'a [u32]>,
    constant_buffers: Vec<u32>,
    /// The declarations of textures and samplers.
    objects: FxHashMap<(Register, u32), &'a Declaration>,
}

impl<'a> Classes<'a> {
    /// `at` is a declaration of an interface.
    #[cold]
    pub fn declare(
        container: &Container<'_>,
        program: &'a Program,
        at: usize,
        interface: &mut Interface,
    ) -> Result<Classes<'a>> {
        let refuse = |message| error_at(program, at, message);
        let chunk = container.find(&[Tag::IFCE]);
        let described =
            Described::read(chunk.ok_or_else(|| refuse("the classes are not described"))?)?;
        let (mut interfaces, mut slots) = (FxHashMap::default(), 0u32);
        for (place, each) in described.slots.iter().enumerate() {
            interfaces.insert(slots, place);
            slots = slots.saturating_add(each.span);
        }
        if slots > Linkage::SLOTS || program.version != ferrofx_base::Version(5, 0) {
            return Err(refuse("these interfaces do not fit the shader model's slots"));
        }
        let (mut tables, mut objects) = (FxHashMap::default(), FxHashMap::default());
        let mut constant_buffers = Vec::new();
        for statement in program.statements() {
            let Statement::Declaration(declaration) = statement else { continue };
            if let Declaration::FunctionTable { number, bodies } = declaration {
                tables.insert(*number, &bodies[..]);
            }
            match declaration.binding() {
                Some((Register::ConstantBuffer, slot)) if slot.id >= Linkage::REGISTER => {
                    return Err(refuse("a constant buffer is past Direct3D's registers"));
                }
                Some((Register::ConstantBuffer, slot)) if !constant_buffers.contains(&slot.id) => {
                    constant_buffers.push(slot.id);
                }
                Some((register, slot)) => {
                    _ = objects.entry((register, slot.id)).or_insert(declaration)
                }
                None => {}
            }
        }
        let buffer = interface.resources.push(Resource::slot_buffer(program.stage, slots));
        Ok(Classes { described, buffer, interfaces, tables, constant_buffers, objects })
    }

    /// Whether the instruction can take this texture or sampler.
    fn suits(&self, instruction: &Instruction, register: Register, number: u32) -> bool {
        use sm4::{Dimension, SamplerMode, View};
        match (self.objects.get(&(register, number)), instruction.resource) {
            (Some(Declaration::Sampler { mode, .. }), _) => {
                (*mode == SamplerMode::Comparison) == compares(instruction.opcode)
            }
            (Some(Declaration::Resource { view, .. }), Some(stated)) => match *view {
                View::Typed { dimension, return_types, .. } => {
                    (dimension, return_types) == (stated.dimension, stated.return_types)
                }
                View::Raw => stated.dimension == Dimension::RawBuffer,
                View::Structured { stride } => stride == u32::from(stated.stride),
            },
            // Queries of samples and of the level of detail do not state their texture's type.
            (Some(Declaration::Resource { view: View::Typed { dimension, .. }, .. }), None) => {
                let asks_samples =
                    matches!(instruction.opcode, Opcode::SampleInfo | Opcode::SamplePos);
                let has_samples =
                    matches!(dimension, Dimension::Texture2DMs | Dimension::Texture2DMsArray);
                *dimension != Dimension::Buffer && asks_samples == has_samples
            }
            _ => false,
        }
    }
}

/// Where the operands of a texture and of a sampler stand, if their registers are computed.
pub(super) fn computed_objects(operands: &[sm4::Operand]) -> [Option<usize>; 2] {
    [Register::Resource, Register::Sampler].map(|register| {
        operands.iter().position(|it| it.register == register && it.relative[0].is_some())
    })
}

impl<'a> Lifter<'a> {
    fn classes(&self) -> Result<&'a Classes<'a>> {
        self.shared.classes.as_ref().ok_or_else(|| self.error("no interface is declared"))
    }

    fn slot(&mut self, first: u32, index: sm4::Index) -> Result<Operand> {
        let (id, index) = (self.classes()?.buffer, self.index(index)?);
        let buffer = self.b.handle(id, &self.interface.resources[id], Operand::NONE, false);
        let load = Inst::new(Op::LoadConstant, Ty::new(Kind::Int, 4)).with_imm(first);
        Ok(self.b.emit(load, &[buffer, index]))
    }

    /// The instance's buffer, and its first register, texture and sampler.
    pub(super) fn this(&mut self, operand: &sm4::Operand) -> Result<Operand> {
        let slot = self.slot(0, operand.index(0))?;
        let shift = self.b.uint(Linkage::BUFFER_ADDRESSES.ilog2());
        let mask = self.b.uint(Linkage::BUFFER_ADDRESSES - 1);
        let buffer = self.b.binary(Op::UShr, slot.lane(1), shift);
        let register = self.b.binary(Op::And, slot.lane(1), mask);
        Ok(self.b.compose(&[buffer, register, slot.lane(2), slot.lane(3)]))
    }

    /// The number and the function table of each class that an `fcall` may reach.
    fn callees(&self, interface: &sm4::Operand) -> Result<&'a [(u16, u32)]> {
        let (classes, first) = (self.classes()?, interface.values[0]);
        let callees =
            classes.interfaces.get(&first).map(|&it| &classes.described.slots[it].tables[..]);
        callees
            .filter(|it| !it.is_empty())
            .ok_or_else(|| self.error(format_args!("`fp{first}` has no classes")))
    }

    /// Opens the switch of an `fcall`. The last class is its default.
    pub(super) fn begin_dispatch(&mut self, interface: &sm4::Operand) -> Result<()> {
        let callees = self.callees(interface)?;
        self.spend(callees.len())?;
        let mut labels = Vec::from_iter(callees[..callees.len() - 1].iter().map(|it| it.0.into()));
        labels.sort_unstable();
        if labels.array_windows().any(|[a, b]| a == b) {
            return Err(self.error("this interface has the same class twice"));
        }
        let slot = self.slot(interface.values[0], interface.index(1))?;
        self.b.begin_switch(slot.lane(0), Hint::None, &labels);
        Ok(())
    }

    /// Starts an arm of that switch, and gives its function body. After the last arm, it ends the switch.
    pub(super) fn begin_class(
        &mut self,
        interface: &sm4::Operand,
        call_site: u32,
        arm: usize,
    ) -> Result<Option<u32>> {
        let callees = self.callees(interface)?;
        let Some(&(class, table)) = callees.get(arm) else {
            self.b.end_switch();
            return Ok(None);
        };
        let is_last = arm + 1 == callees.len();
        self.b.begin_case(&[u32::from(class)][usize::from(is_last)..], is_last);
        let body = self.classes()?.tables.get(&table).and_then(|it| it.get(call_site as usize));
        let missing = || self.error(format_args!("`ft{table}` has no function {call_site}"));
        body.map(|&body| Some(body)).ok_or_else(missing)
    }

    /// A register of a constant buffer whose number is computed. One that is not declared gives zero.
    #[cold]
    pub(super) fn member_constant(
        &mut self,
        operand: &sm4::Operand,
        kind: Kind,
    ) -> Result<Operand> {
        let (number, register) = (self.index(operand.index(0))?, self.index(operand.index(1))?);
        let (ty, zero) = (Ty::new(kind, 4), self.b.uint(0));
        let mut chosen = self.b.splat(ty, 0);
        for &candidate in &self.classes()?.constant_buffers {
            let named = sm4::Operand::new(Register::ConstantBuffer).at(candidate);
            let (buffer, _) = self.handle(&named, &[Register::ConstantBuffer])?;
            // The other buffers may be too short for the register.
            let index = self.if_index(number, candidate, register, zero);
            let value = self.b.emit(Inst::new(Op::LoadConstant, ty), &[buffer, index]);
            chosen = self.if_index(number, candidate, value, chosen);
        }
        Ok(chosen)
    }

    /// An instruction with [`computed_objects`] at `places`. Where no instance has them, it gives zero.
    #[cold]
    pub(super) fn member_fetch(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
        places: [Option<usize>; 2],
    ) -> Result<()> {
        let classes = self.classes()?;
        let mut bases = [self.b.uint(0); 2];
        for (base, place) in bases.iter_mut().zip(places) {
            if let Some(place) = place {
                *base = self.index(sm4::Index { offset: 0, ..operands[place].index(0) })?;
            }
        }
        let named = |bases: [u32; 2]| {
            let mut named = SmallVec::<[sm4::Operand; 8]>::from_slice(operands);
            for (place, base) in places.into_iter().zip(bases) {
                let Some(place) = place else { continue };
                let object = &mut named[place];
                (object.values[0], object.relative[0]) = (base + object.values[0], None);
                classes.suits(instruction, object.register, object.values[0]).then_some(())?;
            }
            // A second computed register of one kind would come back here.
            (computed_objects(&named) == [None; 2]).then_some((Described::key(bases), named))
        };
        let members = places.map(|place| Some(operands[place?].values[0]));
        let choices = classes.described.object_bases(members, bases[0].value() == bases[1].value());
        self.spend(choices.len() + classes.described.instances.len())?;
        let choices = Vec::from_iter(choices.into_iter().filter_map(named));
        let samplers = self.b.uint(Described::SAMPLERS);
        let scaled = self.b.binary(Op::IMul, bases[0], samplers);
        let key = self.b.binary(Op::IAdd, scaled, bases[1]);
        self.b.begin_switch(key, Hint::None, &Vec::from_iter(choices.iter().map(|it| it.0)));
        for (key, operands) in choices {
            self.b.begin_case(&[key], false);
            self.operation(instruction, &operands)?;
            self.registers.last_buffer = None;
        }
        self.b.begin_case(&[], true);
        let destinations = &operands[..instruction.opcode.info().destinations.len()];
        for destination in destinations.iter().filter(|it| !mask_of(it).is_empty()) {
            let zero = self.b.splat(Ty::new(Kind::Int, mask_of(destination).count()), 0);
            self.write(destination, zero)?;
        }
        self.b.end_switch();
        Ok(())
    }
}
