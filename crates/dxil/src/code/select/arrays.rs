//! Local arrays and tables of constants. Each lane is an array of its own, so that an index needs no arithmetic.

use ferrofx_base::Name;
use ferrofx_bitcode::{TypeId, Value};
use ferrofx_ir::{Inst, Op};
use rustc_hash::FxHashMap;

use super::{Selector, type_of};
use crate::code::scalar::{self, Sharing, Storage, Variable, width};

/// An array of numbers, which may be the only member of a struct.
#[derive(Clone, Copy)]
pub(super) struct Array {
    pub address: Value,
    pub element: TypeId,
    pub length: u32,
    pub is_member: bool,
}

/// By the number of the local or table, and the lane. The first access decides between integers and floats.
#[derive(Default)]
pub(super) struct Arrays {
    pub locals: FxHashMap<(u32, usize), Array>,
    tables: FxHashMap<(u32, usize), Array>,
}

impl Selector<'_> {
    pub(super) fn array(&mut self, inst: &Inst) {
        let (index, ty) = (self.scalar(inst.arg(0)), type_of(inst.ty.kind()));
        if inst.op == Op::StoreLocal {
            for (at, lane) in inst.write_mask().iter().enumerate() {
                let value = self.lane(inst.arg(1), at);
                let array = self.local(inst, lane, self.natural_type(value));
                self.store_element(array, index, value);
            }
            return;
        }
        self.each_lane(|this, lane| {
            let value = match inst.op {
                Op::LoadLocal => {
                    let array = this.local(inst, lane, ty);
                    this.load_element(array, index, Sharing::Unique)
                }
                _ => this.table_entry(inst, lane, index),
            };
            this.b.bitcast(value, ty)
        });
    }

    /// The type that a value had before the IR made a word of it.
    pub(super) fn natural_type(&self, value: Value) -> TypeId {
        self.b.ty(self.b.before_bitcast(value))
    }

    pub(super) fn new_array(
        &mut self,
        name: Name,
        element: TypeId,
        length: u32,
        storage: Storage,
    ) -> Array {
        let ty = self.b.module.types.array(element, length);
        let address =
            self.b.variable(Variable { name, ty, alignment: width(element) / 8, storage });
        Array { address, element, length, is_member: false }
    }

    fn local(&mut self, inst: &Inst, lane: usize, element: TypeId) -> Array {
        if let Some(&array) = self.arrays.locals.get(&(inst.imm, lane)) {
            return array;
        }
        let array = self.new_array(
            Name::default(),
            element,
            self.body.locals[inst.local()].length,
            Storage::Local,
        );
        *self.arrays.locals.entry((inst.imm, lane)).or_insert(array)
    }

    fn table_entry(&mut self, inst: &Inst, lane: usize, index: Value) -> Value {
        let (rows, element) = (&self.body.tables[inst.table()].rows, type_of(inst.ty.kind()));
        if let Some(index) = self.b.bits(index) {
            return self
                .b
                .module
                .scalar(element, rows.get(index as usize).map_or(0, |row| row[lane].into()));
        }
        let array = self.arrays.tables.get(&(inst.imm, lane)).copied().unwrap_or_else(|| {
            let (module, length) = (&mut *self.b.module, rows.len() as u32);
            let numbers: Vec<_> =
                rows.iter().map(|row| module.scalar(element, row[lane].into())).collect();
            let ty = module.types.array(element, length);
            let storage = Storage::Constant(module.aggregate(ty, &numbers));
            let array = self.new_array(
                format!("table.{}.{lane}", inst.imm).into(),
                element,
                length,
                storage,
            );
            *self.arrays.tables.entry((inst.imm, lane)).or_insert(array)
        });
        self.load_element(array, index, Sharing::Shared)
    }

    /// None for a constant index past the end, which the validator would refuse.
    pub(super) fn element_address(&mut self, array: Array, index: Value) -> Option<Value> {
        if self.b.bits(index).is_some_and(|index| index >= array.length.into()) {
            return None;
        }
        let path = [array.address, self.b.int(0), index];
        let path = if array.is_member { &path[..] } else { &[array.address, index] };
        Some(self.b.shared(scalar::Op::Address, TypeId::VOID, path))
    }

    pub(super) fn load_element(&mut self, array: Array, index: Value, sharing: Sharing) -> Value {
        match self.element_address(array, index) {
            Some(address) => self.b.load(address, array.element, sharing),
            None => self.b.module.scalar(array.element, 0),
        }
    }

    pub(super) fn store_element(&mut self, array: Array, index: Value, value: Value) {
        if let Some(address) = self.element_address(array, index) {
            let value = self.b.bitcast(value, array.element);
            self.b.store(address, value);
        }
    }
}
