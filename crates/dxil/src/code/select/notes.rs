//! What the IR's debug information asks of selection: marks for a debugger, and under `-Od` code to stop at.

use ferrofx_base::Name;
use ferrofx_bitcode::{TypeId, Value};
use ferrofx_ir::debug::{Binding, DebugInfo, Event};
use ferrofx_ir::{LocalId, Op};

use super::{Selector, type_of};
use crate::code::scalar::{self, Sharing, Storage};
use crate::code::trace::{ArrayLane, Assignment, Held, Origin, Step};

impl Selector<'_> {
    /// Before the instruction at hand, or after the last.
    pub(super) fn follow_notes(&mut self, info: &DebugInfo) {
        for note in info.notes_before(self.at) {
            match note.event {
                Event::Statement(context) => {
                    self.step(Origin { scope: context.scope, position: context.statement.start });
                    if info.keeps_values {
                        self.do_nothing();
                    }
                }
                Event::Bind(binding) if info.is_scope_end(binding, self.at) => {}
                Event::Bind(binding) => self.assign(binding, info.keeps_values),
            }
        }
        // An arm's last jump belongs to the statement before it.
        let at = self.at.0 as usize;
        if let Some(context) = info.contexts.get(at)
            && !matches!(self.body[self.at].op, Op::Yield | Op::Nop | Op::Const | Op::Undefined)
            && self.body.positions[self.at] != 0
        {
            self.step(Origin { scope: context.scope, position: self.body.positions[self.at] });
        }
    }

    fn step(&mut self, origin: Origin) {
        let (node, edge) = (self.b.code.nodes.next_id(), self.b.code.edges.len() as u32);
        self.marks.steps.push(Step { node, edge, origin });
    }

    fn assign(&mut self, Binding { variable, component, value }: Binding, is_kept: bool) {
        let held = value.map_or(Held::Nothing, |lane| {
            match (type_of(self.body.kind_of(lane)), self.body.constant(lane, 0)) {
                (TypeId::VOID, _) => Held::Nothing,
                (ty, Some(bits)) => Held::Constant(ty, bits),
                (_, None) => Held::Value(self.lanes[lane.value()][lane.source(0)]),
            }
        });
        if let (Held::Value(value), true) = (held, is_kept)
            && let Some(id) = value.as_inst()
        {
            self.b.code.nodes[id].uses += 1;
        }
        let point = (self.b.current_block(), self.b.code.nodes.next_id());
        self.marks.assignments.push((point, Assignment { variable, component, held }));
    }

    /// A load that debuggers and drivers know by its name to mean nothing.
    fn do_nothing(&mut self) {
        let address: Value = match self.nothing {
            Some(address) => address,
            None => {
                let (ty, zero) = (self.b.module.types.array(TypeId::I32, 1), self.b.int(0));
                let storage = Storage::Constant(self.b.module.null(ty));
                let array =
                    self.new_array(Name::new_static("dx.nothing.a"), TypeId::I32, 1, storage);
                let path = [array.address, zero];
                let address =
                    self.b.hoisted(|b| b.shared(scalar::Op::Address, TypeId::VOID, &path));
                *self.nothing.insert(address)
            }
        };
        self.b.load(address, TypeId::I32, Sharing::Effect);
    }

    pub(super) fn note_arrays(&mut self) {
        let lanes = self.arrays.locals.iter().map(|(&(local, lane), array)| ArrayLane {
            local: LocalId(local),
            lane: lane as u8,
            address: array.address,
        });
        self.marks.arrays.extend(lanes);
        self.marks.arrays.sort_unstable_by_key(|it| (it.local, it.lane));
    }
}
