//! The values of variables.

use ferrofx_ir::debug::{Binding, DebugInfo, Event, Note, VariableId};
use ferrofx_ir::debug_layout::Place;
use ferrofx_ir::{Inst, Operand};
use smallvec::SmallVec;
use spirv::Op as Spv;

use super::Debugging;
use super::scopes::Scopes;
use super::set::Instruction;
use crate::emitter::{Emitter, num};
use crate::types::{Id, Num};

/// After a store at an index that is not known, this many of an array's numbers are read back for the debugger.
const MOST_READ_BACK: usize = 64;

impl<'a> Emitter<'a> {
    /// `notes` start with that of `first`. Those that set a whole vector are taken together; gives how many.
    pub(super) fn describe_binding(
        &mut self,
        info: &DebugInfo,
        first: Binding,
        notes: &[Note],
    ) -> usize {
        let Some(place) = self.place_in_variable(info, first.variable, first.component) else {
            return 1;
        };
        let Some(value) = first.value else {
            if self.scopes().is_some_and(|it| it.bound.remove(&(first.variable, first.component))) {
                let unknown = self.w.op(Spv::Undef, Num::Uint.into(), &[]).id;
                self.set_variable(info, first.variable, &place.path, unknown);
            }
            return 1;
        };
        let kind = self.body.kind_of(value);
        // A constant that no code uses must not make the module ask more of a device.
        if num(kind).bytes() != 4 && !self.w.has_type(num(kind)) {
            return 1;
        }
        let lanes =
            notes.iter().zip(first.component..).map_while(|(note, next)| match note.event {
                Event::Bind(it) if (it.variable, it.component) == (first.variable, next) => {
                    it.value.filter(|&lane| self.body.kind_of(lane) == kind)
                }
                _ => None,
            });
        let lanes: SmallVec<[Operand; 4]> = lanes.take(place.lanes.into()).collect();
        let single = [value];
        let (lanes, path) = match place.path.split_last() {
            Some((0, outer)) if place.lanes > 0 && lanes.len() == usize::from(place.lanes) => {
                (&lanes[..], outer)
            }
            _ => (&single[..], &place.path[..]),
        };
        let id = self.gather(lanes, num(kind)).id;
        self.set_variable(info, first.variable, path, id);
        if let Some(scopes) = self.scopes() {
            scopes
                .bound
                .extend((first.component..).take(lanes.len()).map(|it| (first.variable, it)));
        }
        lanes.len()
    }

    /// Shows a store to a local array. Its rows do not have the variable's type, so it cannot be declared as that.
    pub fn describe_store(&mut self, inst: &Inst) {
        let Some(info) = self.body.debug.as_deref() else { return };
        let (local, row, written) = (inst.local(), self.constant(inst.arg(0)), inst.write_mask());
        let Some(all) = self.scopes().and_then(|it| it.stored.get(&local)) else { return };
        let changed = match row {
            Some(row) => {
                let rest = &all[all.partition_point(|it| it.1.row < row)..];
                rest[..rest.partition_point(|it| it.1.row == row)].to_vec()
            }
            None => all[..all.len().min(MOST_READ_BACK)].to_vec(),
        };
        for (variable, stored) in changed {
            let at = written.iter().position(|lane| lane == usize::from(stored.lane));
            let place = self
                .place_in_variable(info, variable, stored.component)
                .filter(|it| it.scalar.width() == 32);
            let (Some(at), Some(place)) = (at, place) else { continue };
            let value = match row {
                Some(_) => self.operand(inst.arg(1).lane(at)),
                None => self.load_local_lane(local, stored.row, stored.lane.into()),
            };
            self.set_variable(info, variable, &place.path, value.id);
        }
    }

    fn scopes(&mut self) -> Option<&mut Scopes<'a>> {
        match &mut self.debugging {
            Some(Debugging::Full(full)) => full.scopes.as_mut(),
            _ => None,
        }
    }

    fn place_in_variable(
        &mut self,
        info: &DebugInfo,
        variable: VariableId,
        component: u32,
    ) -> Option<Place> {
        self.scopes()?.types.layouts.place(info.variables[variable].ty, component)
    }

    fn set_variable(&mut self, info: &DebugInfo, id: VariableId, path: &[u32], value: Id) {
        let Some(Debugging::Full(full)) = &mut self.debugging else { return };
        let (Some(scopes), files, w) = (&mut full.scopes, &full.files, &mut self.w) else { return };
        scopes.move_to_variable(w, files, &info.variables[id]);
        let mut operands = vec![scopes.variable(w, files, id), value, files.identity];
        operands.extend(path.iter().map(|&index| w.uint(index).id));
        w.annotate(Instruction::Value, &operands);
    }
}
