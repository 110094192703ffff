//! Rewrites class linkage as code that reads its slots from the slot buffer, for the targets that have none.
//!
//! No target can choose a constant buffer or a texture by its register at run time. So each access to a member goes to
//! every declared instance that the slot may hold, and the slot picks one:
//!
//! ```text
//! this.colour                  slot.y == lamp's address ? lamp.colour : slot.y == sun's ? sun.colour : 0
//! this.map.Sample(s, uv)       switch (slot.z) { case 0: t0.Sample(s, uv); case 3: t3.Sample(s, uv) }
//! ```
//!
//! Constants are read as members of the instance's own variable, so a buffer can keep its members in the target.

use ferrofx_base::Diagnostic;
use ferrofx_d3d::chunk::Linkage as Described;
use ferrofx_ir::types::StructId;
use ferrofx_ir::{
    Body, Builder, Count, Hint, Inst, Interface, Kind, Linkage, Op, Operand, RegisterClass,
    Resource, ResourceId, Rewrite, Settings, Shader, Ty, Value, rebuild,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Does nothing to a bound shader that has no slots.
pub fn read_slots_from_buffer(shader: &mut Shader) -> Result<(), Diagnostic> {
    let Some(described) = super::describe(shader) else { return Ok(()) };
    let buffer = Resource::slot_buffer(shader.profile.stage, described.slot_count());
    let buffer = shader.interface.resources.push(buffer);
    let interface = &shader.interface;
    let register = |id: ResourceId| {
        let resource = &interface.resources[id];
        Some(((resource.kind.class()?, resource.slot?), id))
    };
    let registers = interface.bindings().into_iter().filter_map(register).collect();
    let shared =
        Shared { interface, classes: interface.linkage.classes(), described, buffer, registers };
    for body in &mut shader.bodies {
        let asked = body.insts.iter().filter(|inst| inst.op == Op::Status);
        let statuses = asked.map(|inst| (inst.arg(0).value(), None)).collect();
        let mut dispatcher = Dispatcher { shared: &shared, old: body, statuses };
        *body = rebuild(body, Settings::BYTECODE, &mut dispatcher)?;
        body.prune();
    }
    for resource in shader.interface.resources.iter_mut().filter(|it| it.count == Count::Linked) {
        resource.slot = None;
    }
    crate::usage::mark(shader);
    Ok(())
}

struct Shared<'a> {
    interface: &'a Interface,
    /// By their numbers.
    classes: Vec<StructId>,
    described: Described,
    buffer: ResourceId,
    registers: FxHashMap<(RegisterClass, u32), ResourceId>,
}

struct Dispatcher<'a> {
    shared: &'a Shared<'a>,
    old: &'a Body,
    /// Each old fetch whose residency is asked for, and the answer once the fetch has become a switch.
    statuses: FxHashMap<Value, Option<Operand>>,
}

/// An argument that is a member of whichever instance is bound.
#[derive(Clone, Copy)]
struct Member {
    resource: ResourceId,
    /// The instance's address, first texture or first sampler.
    base: Operand,
}

impl Rewrite for Dispatcher<'_> {
    fn rewrite(
        &mut self,
        b: &mut Builder,
        value: Value,
        inst: &Inst,
        args: &[Operand],
    ) -> Option<Operand> {
        let shared = self.shared;
        match inst.op {
            Op::ClassOf => Some(shared.class(b, inst, args[0])),
            Op::Instance => {
                // The address goes whole to the buffer's handle, so the code adds nothing to a member's register.
                let (slot, zero) = (shared.slot(b, inst, args[0]), b.uint(0));
                Some(b.compose(&[slot.lane(1), zero, slot.lane(2), slot.lane(3)]))
            }
            Op::Status => self.statuses[&self.old[value].arg(0).value()],
            Op::LoadConstant => {
                let member = shared.member(b, args[0])?;
                Some(shared.constant(b, inst, member, args[1]))
            }
            _ => {
                let members = [0, 1].map(|at| shared.member(b, *args.get(at)?));
                members
                    .iter()
                    .any(Option::is_some)
                    .then(|| self.fetch(b, value, inst, args, members))
            }
        }
    }
}

impl Dispatcher<'_> {
    /// An instruction whose texture, sampler or both are members.
    fn fetch(
        &mut self,
        b: &mut Builder,
        value: Value,
        inst: &Inst,
        args: &[Operand],
        members: [Option<Member>; 2],
    ) -> Operand {
        let shared = self.shared;
        let bases = members.map(|it| it.map_or_else(|| b.uint(0), |member| member.base));
        let is_one_instance = bases[0].value() == bases[1].value();
        let positions = members.map(|it| shared.interface.resources[it?.resource].slot);
        let choices = shared.described.object_bases(positions, is_one_instance).into_iter();
        let choices: Vec<_> = choices
            .filter_map(|bases| Some((Described::key(bases), shared.objects(members, bases)?)))
            .collect();
        let [result, status] = [inst.ty, Ty::INT].map(|ty| {
            let zero = b.splat(ty, 0);
            b.declare_with(zero)
        });
        let samplers = b.uint(Described::SAMPLERS);
        let scaled = b.binary(Op::IMul, bases[0], samplers);
        let key = b.binary(Op::IAdd, scaled, bases[1]);
        b.begin_switch(key, Hint::None, &Vec::from_iter(choices.iter().map(|it| it.0)));
        let has_status = self.statuses.contains_key(&value);
        for (key, objects) in choices {
            b.begin_case(&[key], false);
            let mut args = SmallVec::<[Operand; 8]>::from_slice(args);
            for (arg, id) in args.iter_mut().zip(objects) {
                *arg = id.map_or(*arg, |id| shared.handle(b, id));
            }
            let fetched = b.emit(*inst, &args);
            b.set(result, fetched);
            if has_status {
                let resident = b.emit(Inst::new(Op::Status, Ty::INT), &[fetched]);
                b.set(status, resident);
            }
        }
        b.begin_case(&[], true);
        b.end_switch();
        if has_status {
            self.statuses.insert(value, Some(b.get(status)));
        }
        b.get(result)
    }
}

impl Shared<'_> {
    fn handle(&self, b: &mut Builder, id: ResourceId) -> Operand {
        b.handle(id, &self.interface.resources[id], Operand::NONE, false)
    }

    fn member(&self, b: &Builder, arg: Operand) -> Option<Member> {
        let handle = Some(&b.body()[arg.get()?]).filter(|it| it.op == Op::Handle)?;
        let resource = handle.resource();
        let is_linked = self.interface.resources[resource].count == Count::Linked;
        is_linked.then(|| Member { resource, base: handle.arg(0) })
    }

    /// The four words of one element of the variable that `inst` names.
    fn slot(&self, b: &mut Builder, inst: &Inst, index: Operand) -> Operand {
        let first = self.interface.linkage.variables[inst.imm as usize].slot.unwrap_or(0);
        let buffer = self.handle(b, self.buffer);
        b.emit(Inst::new(Op::LoadConstant, Ty::new(Kind::Int, 4)).with_imm(first), &[buffer, index])
    }

    /// The slot has the class's number, where the switch's labels are types.
    fn class(&self, b: &mut Builder, inst: &Inst, index: Operand) -> Operand {
        let (bound, mut chosen) = (self.slot(b, inst, index).lane(0), b.uint(u32::MAX));
        let fitting = &self.interface.linkage.variables[inst.imm as usize].classes;
        for (number, class) in (0..).zip(&self.classes).filter(|it| fitting.contains(it.1)) {
            let (number, label) = (b.uint(number), b.uint(class.0));
            let is_it = b.binary(Op::IEq, bound, number);
            chosen = b.select(is_it, label, chosen);
        }
        chosen
    }

    fn constant(&self, b: &mut Builder, load: &Inst, member: Member, index: Operand) -> Operand {
        let owner = self.interface.linkage.members.iter().find(|it| it.1 == member.resource);
        let number = owner.and_then(|owner| self.classes.iter().position(|&it| it == owner.0));
        let mut chosen = b.splat(load.ty, 0);
        for instance in self.described.instances.iter().filter(|it| Some(it.class.into()) == number)
        {
            let register = (RegisterClass::ConstantBuffer, instance.buffer.into());
            let Some(&buffer) = self.registers.get(&register) else { continue };
            let stride = u32::from(self.described.classes[usize::from(instance.class)].stride);
            let first = u32::from(instance.offset);
            let [start, length, stride, zero] = [
                register.1 * Linkage::BUFFER_ADDRESSES + first,
                u32::from(instance.count) * stride,
                stride,
                0,
            ]
            .map(|number| b.uint(number));
            let distance = b.subtract(member.base, start);
            let is_it = b.binary(Op::ULt, distance, length);
            let mut index = index;
            if instance.count > 1 {
                // As a product, so that a back end sees which array it steps through.
                let element = b.binary(Op::UDiv, distance, stride);
                let element = b.select(is_it, element, zero);
                let step = b.binary(Op::IMul, element, stride);
                index = index.get().map_or(step, |within| b.binary(Op::IAdd, step, within));
            }
            let buffer = self.handle(b, buffer);
            let value = b.emit(load.with_imm(first + load.imm), &[buffer, index]);
            chosen = b.select(is_it, value, chosen);
        }
        chosen
    }

    /// What the members are in instances with these first registers, unless one is of another type there.
    fn objects(
        &self,
        members: [Option<Member>; 2],
        bases: [u32; 2],
    ) -> Option<[Option<ResourceId>; 2]> {
        let resources = &self.interface.resources;
        let [texture, sampler] = [0, 1].map(|at| {
            let Some(member) = members[at] else { return Some(None) };
            let Resource { kind, slot, .. } = &resources[member.resource];
            let id = *self.registers.get(&(kind.class()?, bases[at] + (*slot)?))?;
            (resources[id].kind == *kind).then_some(Some(id))
        });
        Some([texture?, sampler?])
    }
}
