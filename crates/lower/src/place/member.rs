//! Arrays that live in memory while the rest of their struct stays in registers.
//!
//! In `struct Curve { float3 low; float knots[40]; } curve`, a run-time index into `curve.knots` moves only `knots`.
//! The variable keeps all its components, so that positions in it still count the same. If it never changes, those of
//! `knots` stay true, and only a run-time index goes to the copy in memory. If it changes they are out of date: a
//! place that narrows to `knots` leaves for memory, and one that spans it is patched on each load and store.

use std::ops::Range;

use ferrofx_base::Span;
use ferrofx_ir::types::{Type, TypeId};

use super::root::OwnerId;
use super::{Place, Places, Root};
use crate::Result;
use crate::policy::{Member, Owner};

/// An array or struct variable in registers.
pub(crate) struct Aggregate {
    pub owner: Owner,
    /// Its first component, among the saved or the mutable ones.
    pub start: u32,
    /// Its part of `Variables::moved`.
    moved: Range<usize>,
}

/// A member in memory.
#[derive(Clone, Copy)]
pub(crate) struct MovedMember {
    /// Counted as `Aggregate::start` is.
    start: u32,
    place: Place,
}

impl Places<'_, '_> {
    /// Records a variable whose first value is on top of the stack, and stores the members that belong in memory.
    pub(super) fn add_aggregate(&mut self, owner: Owner, changes: bool) -> Result<OwnerId> {
        let declaration = self.declaration(owner.variable);
        let value = self.values.stack.len() - self.values.components(declaration.ty);
        let start =
            if changes { self.variables.mutable.len() } else { self.variables.saved.len() } as u32;
        let mut members = self.rounds.members_in_memory(owner).to_vec();
        members.sort_by_key(|it| (it.offset, !self.values.components(it.ty)));
        let (first, mut end) = (self.variables.moved.len(), 0);
        for Member { offset, ty } in members {
            // What changes can be in only one place, so an array within a moved one stays there.
            if changes && offset < end {
                continue;
            }
            end = offset + self.values.components(ty) as u32;
            let mut place = self.allocate(self.unit.name(declaration.name), ty);
            self.values.stack.extend_from_within(value + offset as usize..value + end as usize);
            self.store(&place, declaration.span)?;
            self.values.drop_value(ty);
            if let Root::Memory(address) = &mut place.root {
                address.is_fixed = !changes;
            }
            self.variables.moved.push(MovedMember { start: start + offset, place });
        }
        let moved = first..self.variables.moved.len();
        self.variables.aggregates.push(Aggregate { owner, start, moved });
        Ok(OwnerId(self.variables.aggregates.len() as u32 - 1))
    }

    /// The variable that a place in registers is part of, and where the place starts.
    pub(super) fn aggregate_of(&self, place: &Place) -> Option<(&Aggregate, u32)> {
        let (Root::Saved { start, owner } | Root::Mutable { start, owner }) = place.root else {
            return None;
        };
        Some((&self.variables.aggregates[owner?.0 as usize], start))
    }

    /// Whether an array in registers is within a struct, as against a variable or a row of one.
    pub(super) fn is_member(&self, array: &Place) -> bool {
        self.aggregate_of(array).is_some_and(|(aggregate, _)| {
            let element = |&ty: &TypeId| match self.unit.types.get(ty) {
                Type::Array { element, .. } => Some(element),
                _ => None,
            };
            let whole = self.declaration(aggregate.owner.variable).ty;
            std::iter::successors(Some(whole), element).all(|ty| ty != array.ty)
        })
    }

    /// Sends a place to memory if it is a member that has moved there.
    pub(super) fn follow_member(&self, place: &mut Place) -> bool {
        let member = self.aggregate_of(place).and_then(|(aggregate, start)| {
            let moved = &self.variables.moved[aggregate.moved.clone()];
            moved.iter().find(|it| it.start == start && it.place.ty == place.ty)
        });
        member.map(|member| place.root = member.place.root).is_some()
    }

    /// After a place has been narrowed to a field or an element.
    #[inline]
    pub(super) fn follow_changing_member(&self, place: &mut Place) {
        if self.has_moved_members() && matches!(place.root, Root::Mutable { .. }) {
            self.follow_member(place);
        }
    }

    #[inline]
    pub(super) fn has_moved_members(&self) -> bool {
        !self.variables.moved.is_empty()
    }

    /// For each moved member that `place` overlaps: its own place, and pairs of a component of `place` and the same
    /// one of the member.
    pub(super) fn overlaps(&self, place: &Place) -> Vec<(Place, Vec<(usize, usize)>)> {
        let Some((aggregate, start)) = self.aggregate_of(place) else { return Vec::new() };
        let overlap = |member: &MovedMember| {
            let size = self.values.components(member.place.ty);
            let pairs = (0..self.values.components(place.ty)).filter_map(|at| {
                let within =
                    (start as usize + place.position(at)).checked_sub(member.start as usize);
                within.filter(|&within| within < size).map(|within| (at, within))
            });
            let pairs: Vec<_> = pairs.collect();
            (!pairs.is_empty()).then_some((member.place, pairs))
        };
        self.variables.moved[aggregate.moved.clone()].iter().filter_map(overlap).collect()
    }

    /// Brings the value of a mutable place, on top of the stack, up to date.
    pub(super) fn load_moved_members(&mut self, place: &Place, span: Span) -> Result<()> {
        let top = self.values.stack.len();
        let value = top - self.values.components(place.ty);
        for (member, pairs) in self.overlaps(place) {
            self.load(&member, span)?;
            let stack = &mut self.values.stack;
            pairs.into_iter().for_each(|(at, within)| stack[value + at] = stack[top + within]);
            stack.truncate(top);
        }
        Ok(())
    }

    /// Stores what lies in moved members of the value on top of the stack.
    pub(super) fn store_moved_members(&mut self, place: &Place, span: Span) -> Result<()> {
        let top = self.values.stack.len();
        let value = top - self.values.components(place.ty);
        for (member, pairs) in self.overlaps(place) {
            // A cast may cover only part of the member. Otherwise this load is dead.
            self.load(&member, span)?;
            let stack = &mut self.values.stack;
            pairs.into_iter().for_each(|(at, within)| stack[top + within] = stack[value + at]);
            self.store(&member, span)?;
            self.values.stack.truncate(top);
        }
        Ok(())
    }
}
