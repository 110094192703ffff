//! Records: the structs that a ray's shaders share, and all that passes between the functions of libraries.

use ferrofx_base::Name;
use ferrofx_bitcode::{Predicate, TypeId, Value};
use ferrofx_ir::types::Type;
use ferrofx_ir::{self as ir, Inst, Kind, Op, RecordClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Arguments, Selector, type_of};
use crate::abi::{self, Component, Signature, Slot};
use crate::code::scalar::{self, Sharing, Storage, Variable, width};

#[derive(Default)]
pub(super) struct Records {
    homes: FxHashMap<u32, Home>,
    components: FxHashMap<u32, Vec<Component>>,
    /// By the record and the component.
    statics: FxHashMap<(u32, usize), Value>,
    /// The vector that the latest run of loads has read, by its address, and the last load of that run.
    loaded: Option<(Value, Value, ir::Value)>,
    /// The lanes that a run of stores has for one vector so far.
    stored: [Option<Value>; 4],
}

#[derive(Clone, Copy)]
enum Home {
    Memory(Value),
    /// A scalar or vector that goes by value. It is stored just before it goes, so it needs no memory.
    Lanes([Value; 4]),
    /// Each scalar that is used is a variable of the module.
    Static,
}

impl Selector<'_> {
    fn own_signature(&self) -> Option<Signature> {
        self.shader
            .interface
            .links
            .as_ref()
            .map(|links| Signature::new(self.shader, &links.prototype))
    }

    /// Makes the function's own parameters and result the homes of their records.
    pub(super) fn take_parameters(&mut self) {
        let Some(signature) = self.own_signature() else { return };
        for (index, &slot) in (0..).zip(&signature.parameters) {
            let ty = slot.ty(self.b.module, self.shader);
            let argument = self.b.shared(scalar::Op::Argument(index), ty, &[]);
            if slot.is_by_value {
                self.receive(slot, argument);
            } else {
                self.settle(slot.record, Home::Memory(argument), false);
            }
        }
        signature.result.into_iter().for_each(|slot| self.prepare(slot));
        for (_, prototype) in self.shader.interface.links.iter().flat_map(|links| &links.imports) {
            let signature = Signature::new(self.shader, prototype);
            let slots = signature.parameters.into_iter().chain(signature.result);
            slots.filter(|slot| slot.is_by_value).for_each(|slot| self.prepare(slot));
        }
    }

    pub(super) fn give_result(&mut self) {
        if let Some(slot) = self.own_signature().and_then(|signature| signature.result) {
            let value = self.send(slot);
            self.b.push(scalar::Op::Result, TypeId::VOID, &[value], Sharing::Effect);
        }
    }

    pub(super) fn call_import(&mut self, inst: &Inst) {
        let links =
            self.shader.interface.links.as_ref().expect("only a library's function has calls");
        let signature = Signature::new(self.shader, &links.imports[inst.imm as usize].1);
        let argument = |&slot: &Slot| {
            if slot.is_by_value { self.send(slot) } else { self.record_address(slot.record).0 }
        };
        let arguments: Arguments = signature.parameters.iter().map(argument).collect();
        let callee =
            self.source.imports[inst.imm as usize].expect("each import that is called is declared");
        let ty = self.b.module.functions[callee].result;
        let result = self.b.push(scalar::Op::Import(callee), ty, &arguments, Sharing::Effect);
        signature.result.into_iter().for_each(|slot| self.receive(slot, result));
    }

    fn settle(&mut self, id: u32, home: Home, is_by_value: bool) -> Home {
        self.records.components.entry(id).or_insert_with(|| {
            let (ty, mut components) = (self.shader.interface.records[id as usize].ty, Vec::new());
            abi::add_components(
                &self.shader.types,
                ty,
                is_by_value,
                &mut SmallVec::new(),
                &mut components,
            );
            components
        });
        self.records.homes.insert(id, home);
        home
    }

    fn memory_type(&mut self, id: u32) -> TypeId {
        abi::memory_type(
            self.b.module,
            &self.shader.types,
            self.shader.interface.records[id as usize].ty,
        )
    }

    fn local_record(&mut self, id: u32) -> Home {
        const ALIGNMENT: u32 = 8;
        let ty = self.memory_type(id);
        Home::Memory(self.b.variable(Variable {
            name: Name::default(),
            ty,
            alignment: ALIGNMENT,
            storage: Storage::Local,
        }))
    }

    /// Gives a record that goes by value a home, with nothing in it.
    fn prepare(&mut self, slot: Slot) {
        let home =
            match (slot.source_type(self.shader).numeric(), self.records.homes.get(&slot.record)) {
                (Some(Type::Matrix { .. }), Some(&home)) => home,
                (Some(Type::Matrix { .. }), None) => self.local_record(slot.record),
                _ => {
                    let ty = slot.ty(self.b.module, self.shader);
                    let element = self.b.module.types.scalar_of(ty);
                    Home::Lanes([self.b.module.null(element); 4])
                }
            };
        self.settle(slot.record, home, true);
    }

    /// Takes a value apart into its record.
    fn receive(&mut self, slot: Slot, value: Value) {
        self.prepare(slot);
        let mut lanes = match self.home(slot.record) {
            Home::Lanes(lanes) => lanes,
            Home::Memory(address) => return self.b.store(address, value),
            Home::Static => unreachable!("a static is not passed"),
        };
        match slot.source_type(self.shader).numeric() {
            Some(Type::Vector(_, count)) => {
                let element = self.b.ty(lanes[0]);
                (0..count).for_each(|at| {
                    lanes[usize::from(at)] = self.b.shared(scalar::Op::Lane(at), element, &[value])
                });
            }
            _ => lanes[0] = value,
        }
        self.records.homes.insert(slot.record, Home::Lanes(lanes));
    }

    /// Puts a value together from its record.
    fn send(&mut self, slot: Slot) -> Value {
        let (ty, home) = (slot.ty(self.b.module, self.shader), self.home(slot.record));
        self.prepare(slot);
        match (home, slot.source_type(self.shader).numeric()) {
            (Home::Lanes(lanes), Some(Type::Vector(_, count))) => {
                (0..count).fold(self.undef(ty), |vector, at| {
                    self.b.shared(scalar::Op::SetLane(at), ty, &[vector, lanes[usize::from(at)]])
                })
            }
            (Home::Lanes(lanes), _) => lanes[0],
            (Home::Memory(address), _) => self.b.load(address, ty, Sharing::Unique),
            (Home::Static, _) => unreachable!("a static is not passed"),
        }
    }

    fn home(&mut self, id: u32) -> Home {
        self.records.homes.get(&id).copied().unwrap_or_else(|| {
            let is_static = self.shader.interface.records[id as usize].class == RecordClass::Static;
            let home = if is_static { Home::Static } else { self.local_record(id) };
            self.settle(id, home, false)
        })
    }

    /// The address of a record that is passed by address, and the type of that.
    pub(super) fn record_address(&mut self, id: u32) -> (Value, TypeId) {
        let Home::Memory(address) = self.home(id) else {
            unreachable!("this record is not in memory")
        };
        let ty = self.memory_type(id);
        (address, self.b.module.types.pointer(ty, 0))
    }

    fn static_address(&mut self, id: u32, component: usize, ty: TypeId) -> Value {
        *self.records.statics.entry((id, component)).or_insert_with(|| {
            let mut statics = self.shader.interface.links.iter().flat_map(|links| &links.statics);
            let shared = statics.find(|it| it.record == id).expect("the static of this record");
            let source = self.records.components[&id][component].scalar;
            let bits = shared.initial.get(component).copied().unwrap_or(0);
            let initial = match Kind::of_scalar(source) {
                Kind::Bool => self.b.int((bits != 0).into()),
                kind => {
                    let computed = self.b.module.scalar(type_of(kind), bits);
                    if ty.is_float() {
                        self.b.resize_float(computed, ty)
                    } else {
                        self.b.module.scalar(ty, bits)
                    }
                }
            };
            let name = format!("{}.{}.{component}", shared.name, shared.number).into();
            self.b.variable(Variable {
                name,
                ty,
                alignment: width(ty) / 8,
                storage: Storage::Static(initial),
            })
        })
    }

    pub(super) fn record(&mut self, inst: &Inst) {
        let (id, number) = (inst.imm, self.body.constant(inst.arg(0), 0).unwrap_or(0) as usize);
        let home = self.home(id);
        if self.records.components[&id].is_empty() {
            let (address, handle) = (self.record_address(id).0, self.scalar(inst.arg(1)));
            return self.b.store(address, handle);
        }
        let Component { scalar, ref path, lanes } = self.records.components[&id][number];
        let (mut path, computed) = (path.clone(), type_of(Kind::of_scalar(scalar)));
        let stored = if let Home::Lanes(lanes) = home {
            self.b.ty(lanes[0])
        } else {
            abi::scalar_type(scalar)
        };
        let resize = |this: &mut Self, value, ty: TypeId| match ty {
            _ if this.b.ty(value) == ty => value,
            TypeId::I1 => {
                let zero = this.b.int(0);
                this.b.compare(Predicate::Ne, value, zero)
            }
            _ if ty.is_float() => this.b.resize_float(value, ty),
            _ => this.b.resize_integer(value, ty, scalar.is_signed_integer()),
        };
        let value = (inst.op == Op::StoreRecord).then(|| {
            let value = self.scalar(inst.arg(1));
            let value = self.b.bitcast(value, computed);
            resize(self, value, stored)
        });
        let address = match (home, value) {
            (Home::Lanes(lanes), None) => {
                return self.lanes[self.at][0] = resize(self, lanes[number], computed);
            }
            (Home::Lanes(mut lanes), Some(value)) => {
                lanes[number] = value;
                self.records.homes.insert(id, Home::Lanes(lanes));
                return;
            }
            (Home::Static, _) => self.static_address(id, number, stored),
            (Home::Memory(start), _) if lanes == 0 => self.part(start, &path),
            // As in DXC, a vector is loaded and stored whole.
            (Home::Memory(start), _) => {
                let lane = path.pop().expect("the index of a lane") as u8;
                let (address, ty) =
                    (self.part(start, &path), self.b.module.types.vector(stored, lanes.into()));
                if let Some(value) = value {
                    self.records.stored[usize::from(lane)] = Some(value);
                    if !self.next_stores_to(id, &path) {
                        self.store_vector(address, ty, lanes);
                    }
                    return;
                }
                let vector = self.load_vector(address, ty);
                let value = self.b.shared(scalar::Op::Lane(lane), stored, &[vector]);
                return self.lanes[self.at][0] = resize(self, value, computed);
            }
        };
        match value {
            Some(value) => self.b.store(address, value),
            None => {
                let value = self.b.load(address, stored, Sharing::Unique);
                self.lanes[self.at][0] = resize(self, value, computed);
            }
        }
    }

    fn part(&mut self, start: Value, path: &[u32]) -> Value {
        let operands: Arguments =
            [start].into_iter().chain(path.iter().map(|&index| self.b.int(index))).collect();
        if path.is_empty() {
            start
        } else {
            self.b.shared(scalar::Op::Address, TypeId::VOID, &operands)
        }
    }

    /// The instruction after `value`, but for those that make no code.
    fn next_after(&self, value: ir::Value) -> Option<ir::Value> {
        let mut later = (value.0 + 1..self.body.insts.len() as u32).map(ir::Value);
        later.find(|&it| !matches!(self.body[it].op, Op::Nop | Op::Const | Op::Undefined))
    }

    /// Whether the next instruction stores a lane of the vector at `path`.
    fn next_stores_to(&self, id: u32, path: &[u32]) -> bool {
        self.next_after(self.at).map(|next| &self.body[next]).is_some_and(|next| {
            let component = || {
                &self.records.components[&id]
                    [self.body.constant(next.arg(0), 0).unwrap_or(0) as usize]
            };
            next.op == Op::StoreRecord
                && next.imm == id
                && component().path.split_last().is_some_and(|it| it.1 == path)
        })
    }

    fn load_vector(&mut self, address: Value, ty: TypeId) -> Value {
        let earlier = self
            .records
            .loaded
            .filter(|it| it.0 == address && self.next_after(it.2) == Some(self.at));
        let vector = earlier.map_or_else(|| self.b.load(address, ty, Sharing::Unique), |it| it.1);
        self.records.loaded = Some((address, vector, self.at));
        vector
    }

    fn store_vector(&mut self, address: Value, ty: TypeId, count: u8) {
        let lanes = std::mem::take(&mut self.records.stored);
        let all: Option<Arguments> = lanes[..count.into()].iter().copied().collect();
        let vector = match all {
            Some(all) if all.iter().all(|lane| lane.as_const().is_some()) => {
                self.b.module.aggregate(ty, &all)
            }
            _ => {
                let start = if all.is_some() {
                    self.undef(ty)
                } else {
                    self.b.load(address, ty, Sharing::Unique)
                };
                let lanes = (0..).zip(lanes).filter_map(|(at, lane)| Some((at, lane?)));
                lanes.fold(start, |vector, (at, lane)| {
                    self.b.shared(scalar::Op::SetLane(at), ty, &[vector, lane])
                })
            }
        };
        self.b.store(address, vector);
    }
}
