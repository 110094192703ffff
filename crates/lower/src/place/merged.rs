//! Resources that are chosen at run time, which shader model 6 allows among the elements of one array.
//!
//! ```text
//! Texture2D t = maps[0];  if (c) t = maps[i];  t.Load(at)
//! ```
//!
//! An object is a number that must be a constant where it is used, and here `t` has two. So once a round of lowering
//! has met such a use, the next takes each element apart as it goes into a variable: the first lane names the array,
//! which is the same on every path, and the second holds the index, which merges as any integer does. A read puts the
//! two together again, as a new object. A select does the same at once.

use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Operand, Var};

use super::Places;
use super::object::{Index, Object};

const INDEX_LANE: usize = 1;

impl Places<'_, '_> {
    /// What the variable's first lane is, if it has a value at all.
    pub(super) fn first_lane(&self, var: Var) -> Operand {
        let lane = self.values.builder.lane(var, 0);
        match self.objects.sole.get(&var) {
            Some(&Some(sole)) if !self.values.is_unset(lane) => sole,
            _ => lane,
        }
    }

    pub(super) fn read_object(&mut self, var: Var) -> Operand {
        let number = self.first_lane(var);
        match self.object_numbered(number) {
            Some(Object::Resource(array, Index::Stored)) => {
                let index = self.values.builder.lane(var, INDEX_LANE);
                self.number_merged(array, index)
            }
            _ => number,
        }
    }

    /// Stores the object's index, if it has one, and gives what belongs in the first lane.
    pub(super) fn split_object(&mut self, var: Var, number: Operand) -> Operand {
        let Some(Object::Resource(array, index)) = self.object_numbered(number) else {
            return number;
        };
        let Some(index) = self.index_value(index) else { return number };
        self.values.builder.set_lanes(var, [INDEX_LANE], index);
        self.number_element(array, Index::Stored)
    }

    /// A path on which a variable has no value does not count, so `if (c) t = a;` makes `t` known.
    pub(super) fn note_first_lane(&mut self, var: Var, number: Operand) {
        if self.values.is_unset(number) {
            return;
        }
        let is_resource = matches!(self.object_numbered(number), Some(Object::Resource(..)));
        let is_same = |old: Operand| self.values.known(old) == self.values.known(number);
        let is_sole = self.objects.sole.get(&var).is_none_or(|old| old.is_some_and(is_same));
        self.objects.sole.insert(var, (is_resource && is_sole).then_some(number));
    }

    /// Like [`Values::select_values`](crate::value::Values::select_values), for a type that may hold objects.
    pub fn select_values(&mut self, condition: Operand, ty: TypeId, start: usize) {
        self.merge_objects(condition, ty, start);
        self.values.select_values(condition, ty, start);
    }

    /// Where the two values from `start` have elements of one array, gives both the one that `condition` chooses.
    pub fn merge_objects(&mut self, condition: Operand, ty: TypeId, start: usize) {
        if !self.rounds.merges_objects() {
            return;
        }
        let (size, mut next, mut positions) = (self.values.components(ty), start, Vec::new());
        self.values.for_each_leaf(ty, &mut |values, leaf| {
            positions.extend(leaf.numeric_scalar().is_none().then_some(next));
            next += values.components(leaf);
        });
        for at in positions {
            if let Some(merged) =
                self.merged(condition, [at, at + size].map(|at| self.values.stack[at]))
            {
                (self.values.stack[at], self.values.stack[at + size]) = (merged, merged);
            }
        }
    }

    fn merged(&mut self, condition: Operand, numbers: [Operand; 2]) -> Option<Operand> {
        match numbers.map(|it| self.object_numbered(it)) {
            [Some(Object::Resource(array, a)), Some(Object::Resource(other, b))]
                if array == other =>
            {
                let (a, b) = (self.index_value(a)?, self.index_value(b)?);
                let index = self.values.builder.select(condition, a, b);
                Some(self.number_merged(array, index))
            }
            _ => None,
        }
    }
}
