//! Local arrays and constant tables. Each has a spare last element, where a wild index ends up.

use ferrofx_base::IdVec;
use ferrofx_ir::{Body, Inst, LocalId, TableId};
use spirv::{Op as Spv, StorageClass};

use crate::emitter::{Emitter, shape};
use crate::types::{Id, Num, Ptr, Val};

#[derive(Default)]
pub(crate) struct Arrays {
    locals: IdVec<LocalId, Option<Ptr>>,
    tables: IdVec<TableId, Option<Ptr>>,
}

impl Arrays {
    pub fn new(body: &Body) -> Arrays {
        Arrays {
            locals: vec![None; body.locals.len()].into(),
            tables: vec![None; body.tables.len()].into(),
        }
    }
}

impl Emitter<'_> {
    /// The array, and the index of the element.
    fn local_element(&mut self, inst: &Inst) -> (Ptr, Id) {
        let local = &self.body.locals[inst.local()];
        let array = *self.arrays.locals[inst.local()].get_or_insert_with(|| {
            let array =
                self.w.declare(StorageClass::Function, shape(local.ty), &[local.length + 1]);
            self.w.name(array.id, &local.name);
            array
        });
        (array, self.clamped(inst.arg(0), local.length).id)
    }

    pub fn load_local(&mut self, inst: &Inst) -> Val {
        let (array, index) = self.local_element(inst);
        self.w.load(array, &[index])
    }

    pub fn store_local(&mut self, inst: &Inst) {
        let (array, index) = self.local_element(inst);
        let value = self.operand_as(inst.arg(1), array.shape.num);
        self.w.store_lanes(array, &[index], inst.write_mask(), value);
        self.describe_store(inst);
    }

    /// Of an array that has been stored to.
    pub fn load_local_lane(&mut self, local: LocalId, row: u32, lane: usize) -> Val {
        let (array, row) =
            (self.arrays.locals[local].expect("it is declared"), self.w.uint(row).id);
        let whole = self.w.load(array, &[row]);
        self.w.lane(whole, lane)
    }

    pub fn load_table(&mut self, inst: &Inst) -> Val {
        let table = &self.body.tables[inst.table()];
        let array = self.arrays.tables[inst.table()]
            .unwrap_or_else(|| self.table(table.lanes.into(), &table.rows));
        self.arrays.tables[inst.table()] = Some(array);
        let index = self.clamped(inst.arg(0), table.rows.len() as u32).id;
        self.w.load(array, &[index])
    }

    /// A constant array of `rows` and then zero.
    pub(super) fn table(&mut self, lanes: usize, rows: &[[u32; 4]]) -> Ptr {
        // Shading languages cannot spell other bits as floats.
        let is_float = |&bits: &u32| bits == 0 || f32::from_bits(bits).is_normal();
        let all_floats = rows.iter().all(|row| row[..lanes].iter().all(is_float));
        let shape = if all_floats { Num::Float } else { Num::Uint }.by(lanes);
        let constant = |row: &[u32; 4]| self.w.constant(shape.num, &row.map(u64::from)[..lanes]).id;
        let elements: Vec<Id> = rows.iter().chain([&[0; 4]]).map(constant).collect();
        let element = self.w.ty(shape);
        let ty = self.w.array(element, elements.len() as u32);
        let (contents, class) =
            (self.w.global(Spv::ConstantComposite, ty, &elements), StorageClass::Private);
        Ptr { id: self.w.variable(class, ty, Some(contents)), class, shape }
    }
}
