//! Passes the IR's debug notes on to the machine code, and under `/Od` adds what a debugger needs to step.
//!
//! - Each statement starts with a `nop`, which goes again if the statement has other code.
//! - A variable whose value is a literal or a constant gets a `mov` to a temporary.
//! - A *hold* reads a variable's temporary when the variable changes, or its arm or scope ends, so that allocation keeps
//!   it until there. It is no instruction.

use std::collections::BTreeMap;

use ferrofx_d3d::sm4::Opcode;
use ferrofx_ir::debug::{Binding, DebugInfo, Event, Note, components};
use ferrofx_ir::{self as ir, Kind, Mask, Operand, Traits, Value};

use super::Selector;
use crate::machine::trace::{Component, Site};
use crate::machine::{File, Role, Rules, Scalar, Source, places_where};
use crate::sm4::op::{Controls, MachineCode, Node, Op};

/// A larger variable is shown only where the code itself has it in registers, of which there are only so many.
const MOST_COMPONENTS: usize = 256;

#[derive(Clone, Copy)]
struct Holding {
    value: Operand,
    /// The second is a double's high word.
    words: [Option<Scalar>; 2],
}

#[derive(Default)]
struct Stepper {
    holdings: BTreeMap<Component, Holding>,
    /// What each change in the open arms has replaced, and where each arm starts in that.
    replaced: Vec<(Component, Option<Holding>)>,
    arms: Vec<usize>,
    /// Whether each variable is to stay in registers.
    is_held: Vec<bool>,
}

impl Selector<'_> {
    #[cold]
    pub(super) fn select_with_notes(&mut self, debug: &DebugInfo) {
        let is_small = |ty| components(&self.shader.types, ty).len() <= MOST_COMPONENTS;
        let is_held = debug.variables.iter().map(|it| debug.keeps_values && is_small(it.ty));
        let mut stepper = Stepper { is_held: is_held.collect(), ..Stepper::default() };
        let mut last = None;
        for (value, inst) in self.body.insts.enumerate() {
            self.current = value;
            self.notes(&mut stepper, debug, value);
            if inst.op.is(Traits::EXIT) {
                self.end_arm(&mut stepper);
            } else if matches!(inst.op, ir::Op::If | ir::Op::Loop | ir::Op::Switch) {
                stepper.arms.push(stepper.replaced.len());
            } else if inst.op == ir::Op::End {
                stepper.arms.pop();
            }
            self.instruction(value);
            last = Site::of(self.body, value);
            last.into_iter().for_each(|site| self.code.mark(site));
        }
        self.notes(&mut stepper, debug, self.body.insts.next_id());
        self.hold(stepper.holdings.into_values());
        last.into_iter().for_each(|site| self.code.mark(site));
    }

    fn notes(&mut self, stepper: &mut Stepper, debug: &DebugInfo, next: Value) {
        let binding = |note: &Note| match note.event {
            Event::Bind(binding) => Some(binding),
            Event::Statement(_) => None,
        };
        let variable = |note: &Note| binding(note).map(|it| it.variable);
        let together = |a: &Note, b: &Note| variable(a).is_some() && variable(a) == variable(b);
        for notes in debug.notes_before(next).chunk_by(together).flat_map(|run| run.chunks(4)) {
            let bindings: Vec<Binding> = notes.iter().filter_map(binding).collect();
            let values = match bindings.first() {
                Some(first) if stepper.is_held[first.variable.0 as usize] => {
                    self.keep_in_registers(stepper, &bindings)
                }
                None if debug.keeps_values => {
                    self.code
                        .push(Node::new(Opcode::Nop.into(), Role::Compute, Rules::EFFECT), &[]);
                    Vec::new()
                }
                _ => bindings.iter().map(|it| self.words_of(it.value?)[0]).collect(),
            };
            self.code.mark(Site::statement(notes[0].context));
            bindings
                .into_iter()
                .zip(values)
                .for_each(|(it, value)| self.code.bind(it.into(), value));
        }
    }

    fn words_of(&self, lane: Operand) -> [Option<Scalar>; 2] {
        if self.body.kind_of(lane) != Kind::Double {
            return [self.scalar(lane), None];
        }
        let words = self.words(lane).map(|word| word[0].filter(|it| it.modifier.is_empty()));
        if words.contains(&None) { [None; 2] } else { words }
    }

    /// Gives up to four components of one variable registers, and returns those.
    fn keep_in_registers(
        &mut self,
        stepper: &mut Stepper,
        bindings: &[Binding],
    ) -> Vec<Option<Scalar>> {
        let (mut lanes, mut high_words) = ([None; 4], [None; 4]);
        for (at, binding) in bindings.iter().enumerate() {
            let old = stepper.holdings.get(&Component::from(*binding));
            let same = old.filter(|old| Some(old.value) == binding.value).map(|old| old.words);
            let words = same.or_else(|| Some(self.words_of(binding.value?)));
            [lanes[at], high_words[at]] = words.unwrap_or_default();
        }
        for kind in [Kind::Float, Kind::Int, Kind::Bool] {
            let is_elsewhere = |at: usize| {
                let has_kind = bindings[at].value.is_some_and(|it| self.body.kind_of(it) == kind);
                has_kind && lanes[at].is_some_and(|lane| !self.is_visible(lane))
            };
            let places = places_where(Mask::first(bindings.len()), is_elsewhere);
            lanes = self.move_to_temps(lanes, places, kind, Rules::empty());
        }
        let mut ended = Vec::new();
        for (at, &binding) in bindings.iter().enumerate() {
            let words = [lanes[at], high_words[at]];
            let old = stepper
                .replace(binding.into(), binding.value.map(|value| Holding { value, words }));
            stepper.replaced.push((binding.into(), old));
            ended.extend(old);
        }
        self.hold(ended);
        lanes[..bindings.len()].to_vec()
    }

    /// Whether a debugger can be told where it is.
    fn is_visible(&self, lane: Scalar) -> bool {
        lane.modifier.is_empty()
            && match lane.file {
                File::Temp => true,
                File::Literal => false,
                File::Fixed(id) => self.code.addresses[id].input().is_some(),
            }
    }

    /// The next arm starts with what this one started with.
    fn end_arm(&mut self, stepper: &mut Stepper) {
        let changes = stepper.replaced.split_off(stepper.arms.last().copied().unwrap_or(0));
        let ended = changes.into_iter().rev().filter_map(|(it, old)| stepper.replace(it, old));
        self.hold(ended);
    }

    fn hold(&mut self, holdings: impl IntoIterator<Item = Holding>) {
        let words = holdings.into_iter().flat_map(|holding| holding.words).flatten();
        let temps = words.filter(|word| word.file == File::Temp);
        let sources: Vec<Source> = temps.map(|it| Source::splat(it).at(Mask::lane(0))).collect();
        if !sources.is_empty() {
            let op = Op::new(Opcode::Nop).with(Controls::HOLD);
            self.code.push(Node::new(op, Role::Compute, Rules::EFFECT), &sources);
        }
    }
}

impl Stepper {
    fn replace(&mut self, component: Component, new: Option<Holding>) -> Option<Holding> {
        match new {
            Some(new) => self.holdings.insert(component, new),
            None => self.holdings.remove(&component),
        }
    }
}

/// Removes the holds from allocated code, and the `nop` of each statement that has an instruction to stop at.
pub(in crate::sm4) fn drop_placeholders(code: &mut MachineCode) {
    code.nodes.retain(|node| !node.op.has(Controls::HOLD));
    let Some(trace) = &code.trace else { return };
    let context = |node: &Node| trace.sites[node.origin as usize].context;
    let is_marker = |node: &Node| node.role == Role::Compute && node.op == Opcode::Nop.into();
    for at in 1..code.nodes.len() {
        // A lone `break` would become part of the test before it.
        let next = &code.nodes[at];
        let is_stop =
            matches!(next.role, Role::Compute | Role::If | Role::Switch) && !is_marker(next);
        if is_stop
            && is_marker(&code.nodes[at - 1])
            && context(next) == context(&code.nodes[at - 1])
        {
            code.nodes[at - 1].role = Role::Removed;
        }
    }
    code.nodes.retain(|node| node.role != Role::Removed);
}
