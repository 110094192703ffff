//! Local arrays.
//!
//! DXIL keeps in memory whatever a call takes by pointer, such as a ray's payload. So a load at a constant index takes
//! the value that was stored, where that is certain, and a store that no load needs then is dropped.

use std::collections::BTreeMap;

use ferrofx_base::Name;
use ferrofx_ir::{Inst, Kind, LocalId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::nodes::Phrase;
use crate::graph::{BlockId, Form, Lane, Marks, NodeId};
use crate::names::type_name;

/// None is one that is not a constant.
type Index = Option<u64>;

pub(super) type Arrays = BTreeMap<LocalId, Array>;

#[derive(Default)]
pub(super) struct Array {
    name: Name,
    /// For each element and lane, the last store so far and its block.
    stored: FxHashMap<(u64, usize), (Lane, BlockId)>,
    has_indexed_store: bool,
    stores: Vec<(Index, NodeId)>,
    /// Of the loads that stay.
    loaded: FxHashSet<Index>,
}

impl Translator<'_, '_> {
    fn array(&mut self, local: LocalId) -> &mut Array {
        let names = &mut self.globals.names;
        let new = || Array { name: names.numbered("array"), ..Array::default() };
        self.arrays.entry(local).or_insert_with(new)
    }

    fn element(&mut self, inst: &Inst) -> (Phrase, Index) {
        let (mut index, length) =
            (self.lane(inst.arg(0), 0), self.body.locals[inst.local()].length);
        // A compiler refuses a constant index past the end, where any element will do.
        if self.graph.constant(index).is_some_and(|known| known >= length.into()) {
            index = self.int(i64::from(length) - 1);
        }
        let mut phrase = Phrase::new(&self.array(inst.local()).name);
        phrase.subscript(&self.graph, index);
        (phrase, self.graph.constant(index))
    }

    /// Whether all of `outer` so far has run since any later code has: it is open, with no loop between.
    fn comes_straight_from(&self, outer: BlockId) -> bool {
        let blocks = std::iter::successors(Some(self.block), |&it| self.graph.parent(it));
        let mut between = blocks.take_while(|&it| it != outer);
        let is_loop = |id| self.graph.constructs[id].form == Form::Loop;
        self.is_open[outer]
            && !between.any(|it| self.graph.blocks[it].construct.is_some_and(is_loop))
    }

    fn stored_lane(&self, local: LocalId, index: Index, lane: usize) -> Option<Lane> {
        let array = &self.arrays[&local];
        let unset = (!array.has_indexed_store).then_some((NodeId(0).into(), BlockId(0)));
        let (value, block) = array.stored.get(&(index?, lane)).copied().or(unset)?;
        self.comes_straight_from(block).then_some(value)
    }

    pub(super) fn load_local(&mut self, value: Value) {
        let inst = &self.body[value];
        let (local, (mut element, index)) = (inst.local(), self.element(inst));
        for lane in self.body.live[value].iter() {
            self.values[value][lane] = self.stored_lane(local, index, lane).unwrap_or_else(|| {
                self.array(local).loaded.insert(index);
                let (scalar, width) =
                    (self.carriers.local(local), self.body.locals[local].ty.lanes());
                let node = self.formula(element.mark(Marks::PINNED), scalar, width);
                Lane { node, index: lane as u8 }
            });
        }
    }

    pub(super) fn store_local(&mut self, inst: &Inst) {
        let (local, (element, index)) = (inst.local(), self.element(inst));
        let (scalar, width) = (self.carriers.local(local), self.body.locals[local].ty.lanes());
        let lanes = self.vector_as(inst.arg(1), Kind::of_scalar(scalar));
        let node = self.store(element, (scalar, width), inst.write_mask().iter().zip(lanes));
        let raw = Vec::from_iter(
            (0..inst.arg(1).width()).map(|at| (self.raw(inst.arg(1), at), self.block)),
        );
        let array = self.array(local);
        array.stores.extend(node.map(|node| (index, node)));
        match index {
            Some(index) => {
                array.stored.extend(inst.write_mask().iter().map(|lane| (index, lane)).zip(raw))
            }
            None => (array.stored, array.has_indexed_store) = (FxHashMap::default(), true),
        }
    }

    /// Declares those that are still read, and drops the stores that nothing reads.
    pub(super) fn finish_arrays(&mut self) {
        for (local, Array { name, stores, loaded, .. }) in std::mem::take(&mut self.arrays) {
            let is_read = |index: &Index| match index {
                Some(_) => loaded.contains(index) || loaded.contains(&None),
                None => !loaded.is_empty(),
            };
            for (_, store) in stores.into_iter().filter(|it| !is_read(&it.0)) {
                self.graph.nodes[store].marks = Marks::empty();
            }
            if !loaded.is_empty() {
                let (scalar, own) = (self.carriers.local(local), &self.body.locals[local]);
                let ty = type_name(scalar, own.ty.lanes());
                self.frame.variables.push(format!("{ty} {name}[{}]", own.length));
            }
        }
    }
}
