//! Loads, stores and atomics through pointers.

use ferrofx_bitcode::{AtomicOp, TypeId, Value};
use ferrofx_ir::{Atomic, Inst, Kind, Mask, Op, Operand, ResourceId, Ty, View};
use smallvec::{SmallVec, smallvec};

use super::Lifter;
use super::types::bytes_of;
use super::values::{Lifted, Reference, Root, Scalars};
use crate::Result;

impl Lifter<'_> {
    pub(super) fn load(&mut self, pointer: Value, ty: TypeId) -> Result<Lifted> {
        match self.value(pointer)? {
            // A library loads a resource, and then makes a handle of it.
            resource @ Lifted::Reference(Reference { root: Root::Resource(_), .. })
                if self.program.layouts.get(ty).kind.is_none() =>
            {
                Ok(resource)
            }
            Lifted::Reference(reference) => {
                let scalars = self.load_all(reference, ty)?;
                Ok(self.assemble(ty, &scalars))
            }
            _ => Ok(Lifted::Undefined),
        }
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) -> Result<Lifted> {
        if let Lifted::Reference(reference) = self.value(pointer)? {
            let scalars = self.scalars(value)?;
            self.store_all(reference, self.type_of(value), &scalars)?;
        }
        Ok(Lifted::Undefined)
    }

    pub(super) fn copy(&mut self, from: Reference, to: Reference, ty: TypeId) -> Result<()> {
        let scalars = self.load_all(from, ty)?;
        self.store_all(to, ty, &scalars)
    }

    fn load_all(&mut self, from: Reference, ty: TypeId) -> Result<Scalars> {
        let leaves = self.leaves(ty)?.into_iter();
        leaves.map(|(byte, leaf)| self.load_scalar(further(from, byte), self.kind(leaf)?)).collect()
    }

    fn store_all(&mut self, to: Reference, ty: TypeId, scalars: &[Operand]) -> Result<()> {
        for ((byte, _), &scalar) in self.leaves(ty)?.into_iter().zip(scalars) {
            if self.b.body()[scalar].op != Op::Undefined {
                self.store_scalar(further(to, byte), scalar)?;
            }
        }
        Ok(())
    }

    fn load_scalar(&mut self, from: Reference, kind: Kind) -> Result<Operand> {
        let (op, id, unit) = match from.root {
            Root::Local { id, unit } => (Op::LoadLocal, id.0, unit),
            Root::Table { id, unit } => (Op::LoadTable, id.0, unit),
            Root::Record(record) => return self.load_record(record, from, kind),
            Root::Shared(id) => {
                let (handle, address) = self.shared_address(id, from, kind)?;
                let stored = self.load_numbers(handle, &address, self.shared_kind(id, kind), 1)[0];
                return Ok(self.recast(stored, kind));
            }
            Root::Resource(_) | Root::Heap => {
                return Err(self.error("a resource is read as a number"));
            }
        };
        let ty = if kind == Kind::Float { Ty::FLOAT } else { Ty::INT };
        let (index, load) = (self.in_units(from, unit.into()), Inst::new(op, ty).with_imm(id));
        let low = self.b.emit(load, &[index]);
        if kind.width() < 64 {
            return Ok(self.of_low_bits(low, kind));
        }
        let next = self.with_constant(Op::IAdd, index, 1);
        let high = self.b.emit(load, &[next]);
        Ok(self.join_halves(low, high, kind))
    }

    fn store_scalar(&mut self, to: Reference, value: Operand) -> Result<()> {
        let kind = self.kind_of(value);
        match to.root {
            Root::Local { id, unit } => {
                let first = self.in_units(to, unit.into());
                let store = Inst::new(Op::StoreLocal, Ty::VOID).with_imm(id.0);
                for (at, word) in (0..).zip(self.words(value)) {
                    let index = self.with_constant(Op::IAdd, first, at);
                    self.b.emit(store.with_aux(Mask::lane(0).0), &[index, word]);
                }
            }
            Root::Shared(id) => {
                let (handle, address) = self.shared_address(id, to, kind)?;
                let stored = self.recast(value, self.shared_kind(id, kind));
                self.store_numbers(handle, &address, &[stored]);
            }
            Root::Record(record) => self.store_record(record, to, value)?,
            Root::Table { .. } | Root::Resource(_) | Root::Heap => {
                return Err(self.error("a constant or a resource is stored to"));
            }
        }
        Ok(())
    }

    /// The same bits as another kind of that size in memory.
    pub(super) fn recast(&mut self, value: Operand, kind: Kind) -> Operand {
        match self.kind_of(value) {
            own if own == kind => value,
            Kind::Bool => {
                let word = self.resized(value, Kind::Int, false);
                self.b.bitcast(word, kind)
            }
            _ if kind == Kind::Bool => self.unword(value, kind),
            _ => self.b.bitcast(value, kind),
        }
    }

    /// The bits of a scalar, from the low word up. A `Float` stays one.
    pub(super) fn words(&mut self, value: Operand) -> SmallVec<[Operand; 2]> {
        match self.kind_of(value) {
            Kind::Int | Kind::Float => smallvec![value],
            Kind::Double => {
                [Op::DoubleLow, Op::DoubleHigh].map(|it| self.b.unary(it, value)).into()
            }
            Kind::Int64 => {
                let high = self.with_constant(Op::UShr, value, 32);
                [value, high].map(|it| self.resized(it, Kind::Int, false)).into()
            }
            kind => {
                let bits = if kind.is_float() { self.b.bitcast(value, Kind::Int16) } else { value };
                smallvec![self.resized(bits, Kind::Int, false)]
            }
        }
    }

    /// Numbers of at most 32 bits, from words that have their bits.
    pub(super) fn of_low_bits(&mut self, words: Operand, kind: Kind) -> Operand {
        let bits = if kind.width() == 16 { self.resized(words, Kind::Int16, false) } else { words };
        self.recast(bits, kind)
    }

    pub(super) fn join_halves(&mut self, low: Operand, high: Operand, kind: Kind) -> Operand {
        if kind == Kind::Double {
            return self.b.binary(Op::MakeDouble, low, high);
        }
        let [low, high] = [low, high].map(|it| self.resized(it, kind, false));
        let high = self.with_constant(Op::Shl, high, 32);
        self.b.binary(Op::Or, low, high)
    }

    /// A target may keep `Int64`s apart from words, so a `double` that is also read as one must be stored as one.
    fn shared_kind(&self, id: ResourceId, kind: Kind) -> Kind {
        match (self.shader.resources.shared_elements.get(&id), kind) {
            (Some(&element), Kind::Int64 | Kind::Double) => element,
            (_, Kind::Bool) => Kind::Int,
            _ => kind,
        }
    }

    /// The handle, and a byte or an element and byte.
    fn shared_address(
        &mut self,
        id: ResourceId,
        at: Reference,
        kind: Kind,
    ) -> Result<(Operand, SmallVec<[Operand; 2]>)> {
        let resource = &self.shader.interface.resources[id];
        let handle = self.b.handle(id, resource, Operand::NONE, false);
        let address = match resource.kind.view() {
            Some(View::Structured { stride }) if stride == bytes_of(kind) => {
                smallvec![self.in_units(at, stride), self.b.uint(0)]
            }
            Some(View::Raw) => smallvec![self.in_units(at, 1)],
            _ => {
                return Err(self
                    .program
                    .not_implemented("a group-shared array read at another width"));
            }
        };
        Ok((handle, address))
    }

    fn shared_atomic(
        &mut self,
        atomic: Atomic,
        pointer: Value,
        values: [Operand; 2],
    ) -> Result<Operand> {
        let (at, kind) = (self.reference(pointer)?, self.kind_of(values[0]));
        let is_whole = matches!(self.pointee(self.type_of(pointer))?, TypeId::I32 | TypeId::I64);
        let (Root::Shared(id), true) = (at.root, is_whole) else {
            return Err(self.error("an atomic instruction needs a group-shared `i32` or `i64`"));
        };
        if self.shared_kind(id, kind) != kind {
            return Err(self
                .program
                .not_implemented("an atomic operation on a group-shared `double`"));
        }
        let (handle, address) = self.shared_address(id, at, kind)?;
        let (inst, address) = (Inst::new(Op::Atomic, Ty::new(kind, 1)), self.b.compose(&address));
        Ok(self.b.emit(inst.with_aux(atomic as u8), &[handle, address, values[0], values[1]]))
    }

    pub(super) fn modify(&mut self, op: AtomicOp, pointer: Value, value: Value) -> Result<Lifted> {
        let mut value = self.scalar(value)?;
        let atomic = match op {
            AtomicOp::Xchg => Atomic::Exchange,
            AtomicOp::Add => Atomic::Add,
            AtomicOp::And => Atomic::And,
            AtomicOp::Or => Atomic::Or,
            AtomicOp::Xor => Atomic::Xor,
            AtomicOp::Max => Atomic::SMax,
            AtomicOp::Min => Atomic::SMin,
            AtomicOp::UMax => Atomic::UMax,
            AtomicOp::UMin => Atomic::UMin,
            AtomicOp::Sub if self.kind_of(value).is_int() => {
                value = self.b.unary(Op::INeg, value);
                Atomic::Add
            }
            _ => return Err(self.error(format_args!("DXIL has no atomic `{}`", op.keyword()))),
        };
        self.shared_atomic(atomic, pointer, [value, Operand::NONE]).map(Lifted::Scalar)
    }

    pub(super) fn exchange(
        &mut self,
        pointer: Value,
        expected: Value,
        value: Value,
    ) -> Result<Lifted> {
        let values = [self.scalar(value)?, self.scalar(expected)?];
        let old = self.shared_atomic(Atomic::CompareExchange, pointer, values)?;
        let is_exchanged = self.b.binary(Op::IEq, old, values[1]);
        Ok(self.parts([old, is_exchanged]))
    }
}

fn further(reference: Reference, bytes: u32) -> Reference {
    Reference { offset: reference.offset.wrapping_add(bytes), ..reference }
}
