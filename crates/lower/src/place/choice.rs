//! Run-time indices into values that have no address: vectors, matrices, small members, and Direct3D 9's arrays.

use ferrofx_base::{Features, Span};
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Inst, Kind, Op, Operand, Table, Ty};
use smallvec::SmallVec;

use super::Places;
use super::{Place, Root};
use crate::Result;
use crate::value::kind_of;

/// One of the `count` parts of `parent`, each of type `part`.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    parent: Place,
    index: Operand,
    count: u32,
    part: TypeId,
}

impl Places<'_, '_> {
    pub fn choose(&mut self, place: &mut Place, index: Operand, count: u32, part: TypeId) {
        let id = self.choices.len() as u32;
        self.choices.push(Choice { parent: *place, index, count, part });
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
        let (start, size) =
            (self.values.stack.len() + offset as usize, self.values.components(choice.part));
        let first = self.values.stack.len();
        self.values.reset_flags();
        self.load(&choice.parent, span)?;
        for lane in first..self.values.stack.len() {
            self.values.stack[lane] = self.values.zero_if_unset(self.values.stack[lane]);
        }
        Ok(move |part: u32, at| start + part as usize * size + place.position(at))
    }

    pub fn load_choice(&mut self, id: u32, offset: u32, place: &Place, span: Span) -> Result<()> {
        let (choice, size) = (self.choices[id as usize], self.values.components(place.ty));
        let start = self.values.stack.len();
        let source = self.open_choice(&choice, offset, *place, span)?;
        let result = self.values.stack.len();
        if let Some(weights) = self.weights(&choice) {
            for at in 0..size {
                (0..choice.count)
                    .for_each(|part| self.values.stack.push(self.values.stack[source(part, at)]));
                let candidates = self.values.pop(choice.count as usize);
                let chosen = self.values.dot(candidates, weights);
                self.values.push(chosen);
            }
        } else if size <= 4 && self.may_sum(&choice) {
            let mut kept = self.values.zero(Ty::new(Kind::Float, 4));
            for first in (0..choice.count).step_by(4) {
                let parts = first..choice.count.min(first + 4);
                let width = parts.len();
                parts.for_each(|part| self.values.stack.push(self.values.stack[source(part, 0)]));
                let candidates = self.values.pop(width);
                let matches = self.test_indices(Op::IEq, &choice, first);
                let chosen = self.values.select(matches, candidates, kept.truncate(width));
                let lanes: SmallVec<[Operand; 4]> =
                    chosen.lanes().chain(kept.lanes().skip(width)).collect();
                kept = self.values.compose(&lanes);
            }
            let ones = self.values.float(1.0).splat(4);
            let chosen = self.values.dot(kept, ones);
            self.values.push(chosen.splat(size.min(4)));
        } else {
            (0..size).for_each(|at| self.values.stack.push(self.values.stack[source(0, at)]));
            for part in 1..choice.count {
                (0..size)
                    .for_each(|at| self.values.stack.push(self.values.stack[source(part, at)]));
                let differs = self.test_index(Op::INe, &choice, part);
                self.select_values(differs, place.ty, result);
            }
        }
        self.values.stack.drain(start..result);
        Ok(())
    }

    pub fn store_choice(&mut self, id: u32, offset: u32, place: &Place, span: Span) -> Result<()> {
        let (choice, size) = (self.choices[id as usize], self.values.components(place.ty));
        let top = self.values.stack.len();
        let target = self.open_choice(&choice, offset, *place, span)?;
        let scratch = self.values.stack.len();
        for part in 0..choice.count {
            self.values.stack.extend_from_within(top - size..top);
            (0..size).for_each(|at| self.values.stack.push(self.values.stack[target(part, at)]));
            let matches = self.test_index(Op::IEq, &choice, part);
            self.select_values(matches, place.ty, scratch);
            (0..size).for_each(|at| {
                self.values.stack[target(part, at)] = self.values.stack[scratch + at]
            });
            self.values.stack.truncate(scratch);
        }
        self.store(&choice.parent, span)?;
        self.values.stack.truncate(top);
        Ok(())
    }

    fn test_index(&mut self, op: Op, choice: &Choice, part: u32) -> Operand {
        self.test_indices(op, choice, part & !3).lane(part as usize & 3)
    }

    /// Compares the index with the numbers of up to four parts.
    fn test_indices(&mut self, op: Op, choice: &Choice, first: u32) -> Operand {
        let numbers = [0, 1, 2, 3].map(|at| u64::from(first + at));
        let numbers = self
            .values
            .builder
            .constant(Kind::Int, &numbers[..(choice.count - first).min(4) as usize]);
        self.values.binary(op, choice.index, numbers)
    }

    /// Whether the parts are floats that may pass through arithmetic. Only FXC lets an infinity in one spoil another.
    fn may_weigh(&self, choice: &Choice) -> bool {
        choice.part.numeric_scalar().map(kind_of) == Some(Kind::Float)
            && self.profile.has(Features::INDEXABLE_TEMPORARIES)
            && !self.values.is_exact()
            && self.unit.dialect.is_fxc()
    }

    /// Whether to choose among four scalars at a time, and add up the lanes, of which all but one are zero.
    fn may_sum(&self, choice: &Choice) -> bool {
        choice.count > 4 && self.values.components(choice.part) == 1 && self.may_weigh(choice)
    }

    /// As FXC does, chooses among floats by a dot product with a row of the identity matrix.
    fn weights(&mut self, choice: &Choice) -> Option<Operand> {
        let is_array_of_vectors =
            choice.parent.ty.numeric_scalar().is_none() && self.values.components(choice.part) > 1;
        if is_array_of_vectors || !self.may_weigh(choice) || !(2..=4).contains(&choice.count) {
            return None;
        }
        let table = *self.identity.get_or_insert_with(|| {
            let row = |one| std::array::from_fn(|at| if at == one { 1f32.to_bits() } else { 0 });
            self.values.builder.add_table(Table { lanes: 4, rows: (0..4).map(row).collect() })
        });
        let load = Inst::new(Op::LoadTable, Ty::new(Kind::Float, 4)).with_imm(table.0);
        Some(self.values.builder.emit(load, &[choice.index]).truncate(choice.count as usize))
    }
}
