//! Run-time indices into values that have no address: vectors, matrices, and Direct3D 9's arrays.

use ferrofx_base::Span;
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Inst, Kind, Op, Operand, Table, TableId, Ty};

use super::place::{Place, Root};
use super::value::kind_of;
use super::{Lowerer, Result};

#[derive(Default)]
pub(super) struct Choices {
    list: Vec<Choice>,
    /// The rows of the identity matrix.
    identity: Option<TableId>,
}

/// One of the `count` parts of `parent`, each of type `part`.
#[derive(Clone, Copy)]
struct Choice {
    parent: Place,
    index: Operand,
    count: u32,
    part: TypeId,
}

impl Lowerer<'_, '_> {
    pub(super) fn choose(&mut self, place: &mut Place, index: Operand, count: u32, part: TypeId) {
        let id = self.choices.list.len() as u32;
        self.choices.list.push(Choice { parent: *place, index, count, part });
        *place = Place { root: Root::Choice { id, offset: 0 }, ty: part, picks: None, ..*place };
    }

    /// Pushes the parent's value, and gives where component `at` of `place` is in its part `part`.
    fn open_choice(
        &mut self,
        choice: &Choice,
        offset: u32,
        place: Place,
        span: Span,
    ) -> Result<impl Fn(u32, usize) -> usize + use<>> {
        let (start, size) = (self.stack.len() + offset as usize, self.components(choice.part));
        let first = self.stack.len();
        self.load(&choice.parent, span)?;
        for lane in first..self.stack.len() {
            self.stack[lane] = self.zero_if_unset(self.stack[lane]);
        }
        Ok(move |part: u32, at| start + part as usize * size + place.position(at))
    }

    pub(super) fn load_choice(
        &mut self,
        id: u32,
        offset: u32,
        place: &Place,
        span: Span,
    ) -> Result<()> {
        let (choice, size) = (self.choices.list[id as usize], self.components(place.ty));
        let start = self.stack.len();
        let source = self.open_choice(&choice, offset, *place, span)?;
        let result = self.stack.len();
        if let Some(weights) = self.weights(&choice) {
            for at in 0..size {
                (0..choice.count).for_each(|part| self.stack.push(self.stack[source(part, at)]));
                let candidates = self.pop(choice.count as usize);
                let chosen = self.dot(candidates, weights);
                self.push(chosen);
            }
        } else {
            (0..size).for_each(|at| self.stack.push(self.stack[source(0, at)]));
            for part in 1..choice.count {
                (0..size).for_each(|at| self.stack.push(self.stack[source(part, at)]));
                let differs = self.test_index(Op::INe, &choice, part);
                self.select_values(differs, place.ty, result);
            }
        }
        self.stack.drain(start..result);
        Ok(())
    }

    pub(super) fn store_choice(
        &mut self,
        id: u32,
        offset: u32,
        place: &Place,
        span: Span,
    ) -> Result<()> {
        let (choice, size) = (self.choices.list[id as usize], self.components(place.ty));
        let top = self.stack.len();
        let target = self.open_choice(&choice, offset, *place, span)?;
        let scratch = self.stack.len();
        for part in 0..choice.count {
            self.stack.extend_from_within(top - size..top);
            (0..size).for_each(|at| self.stack.push(self.stack[target(part, at)]));
            let matches = self.test_index(Op::IEq, &choice, part);
            self.select_values(matches, place.ty, scratch);
            (0..size).for_each(|at| self.stack[target(part, at)] = self.stack[scratch + at]);
            self.stack.truncate(scratch);
        }
        self.store(&choice.parent, span)?;
        self.stack.truncate(top);
        Ok(())
    }

    /// Compares the index with four parts' numbers at a time.
    fn test_index(&mut self, op: Op, choice: &Choice, part: u32) -> Operand {
        let first = part & !3;
        let numbers = [0, 1, 2, 3].map(|at| u64::from(first + at));
        let numbers =
            self.builder.constant(Kind::Int, &numbers[..(choice.count - first).min(4) as usize]);
        self.binary(op, choice.index, numbers).lane((part - first) as usize)
    }

    /// As FXC does, chooses among floats by a dot product with a row of the identity matrix.
    fn weights(&mut self, choice: &Choice) -> Option<Operand> {
        let is_float = choice.parent.ty.numeric_scalar().map(kind_of) == Some(Kind::Float);
        if !is_float || self.is_legacy || self.is_strict || choice.count < 2 {
            return None;
        }
        let table = *self.choices.identity.get_or_insert_with(|| {
            let row = |one| std::array::from_fn(|at| if at == one { 1f32.to_bits() } else { 0 });
            self.builder.add_table(Table { lanes: 4, rows: (0..4).map(row).collect() })
        });
        let load = Inst::new(Op::LoadTable, Ty::new(Kind::Float, 4)).with_imm(table.0);
        Some(self.builder.emit(load, &[choice.index]).truncate(choice.count as usize))
    }
}
