//! Chooses instructions for the IR. Every lane is a float here: integers are whole ones, and booleans are [`Form`]s.
//!
//! It is one walk forwards, which remembers for each IR lane the [`Scalar`] that has it: a variable, a literal, or a
//! lane of an input or a constant, perhaps negated. So loads, swizzles and negations make no code. `lanes` emits each
//! operation once for every set of lanes that one instruction can read, folds literals, and reuses the results that
//! are still visible. Fusing a product with a sum, and obeying the machine's rules on operands, come later.
//!
//! The machines have no booleans. A comparison leaves a number and the form in which to read it, such as "true if not
//! negative", and `truth` makes a 0 or 1 of it only where one is needed:
//!
//! ```text
//! %1 = flt a, b             add t, a, -b        %1 is `t`, in the form `Negative`
//! %2 = select %1, x, y      cmp r, t, y, x
//! ```
//!
//! Which branches stay, and how loops are counted, was decided in binding ([`ControlFlow`]). Both arms of a flat
//! branch are selected in line, and a `discard` in them takes on the branch's condition.

mod arithmetic;
mod control;
mod lanes;
mod lighting;
mod loops;
mod masked;
mod stepping;
mod texture;
mod transfer;
mod truth;

use ferrofx_base::{Code, Diagnostic, IdVec};
use ferrofx_bind::sm1::{ControlFlow, Uniforms, Varyings, lacks, number};
use ferrofx_d3d::sm1::Opcode;
use ferrofx_ir::debug::{DebugInfo, Event};
use ferrofx_ir::{Body, Kind, Mask, Op, Operand, Traits, Value};
use rustc_hash::FxHashMap;

use self::lanes::{Key, Lanes, ZERO};
use self::truth::{Form, Truths};
use super::code::{MachineCode, Sm1Target};
use crate::machine::Scalar;
use crate::machine::trace::Site;

/// Which is saved where fewer instructions take more slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Economy {
    Instructions,
    Slots,
}

struct Selector<'a> {
    body: &'a Body,
    target: Sm1Target,
    economy: Economy,
    varyings: &'a Varyings,
    uniforms: &'a Uniforms<'a>,
    control_flow: &'a ControlFlow,
    code: MachineCode,
    values: IdVec<Value, Truths>,
    /// How many operands read each value.
    uses: IdVec<Value, u32>,
    /// The instruction being selected.
    at: Value,
    /// Results by what made them, each with its arm.
    known: FxHashMap<Key, (Scalar, u32)>,
    flow: control::Flow,
    /// For each output register, the lanes that are written and their values.
    outputs: Vec<(Mask, Lanes)>,
}

type Result<T> = std::result::Result<T, Diagnostic>;

pub(super) fn select(
    body: &Body,
    target: Sm1Target,
    economy: Economy,
    varyings: &Varyings,
    uniforms: &Uniforms<'_>,
    control_flow: &ControlFlow,
) -> Result<MachineCode> {
    let length = body.insts.len();
    let mut uses: IdVec<Value, u32> = vec![0; length].into();
    body.insts.ids().flat_map(|value| body.operands(value)).for_each(|arg| uses[arg.value()] += 1);
    let mut selector = Selector {
        body,
        target,
        economy,
        varyings,
        uniforms,
        control_flow,
        code: MachineCode::new(Opcode::Mov.into(), length),
        values: vec![Truths::numbers([ZERO; 4]); length].into(),
        uses,
        at: Value(0),
        known: FxHashMap::with_capacity_and_hasher(2 * length, Default::default()),
        flow: control::Flow::new(),
        outputs: vec![(Mask::NONE, [ZERO; 4]); varyings.outputs.len()],
    };
    // Constants are visible everywhere, so even before the place where they stand.
    for (value, inst) in body.insts.enumerate().filter(|(_, inst)| inst.op == Op::Const) {
        let bits = |at: usize| body.constant(body.whole(value), at.min(inst.ty.lanes() - 1));
        let lane = |at| lanes::literal(number(inst.ty.kind(), bits(at).unwrap_or(0)));
        selector.values[value] = Truths::numbers([0, 1, 2, 3].map(lane));
    }
    while (selector.at.0 as usize) < length {
        let value = selector.at;
        body.debug.iter().for_each(|debug| selector.bind_variables(debug));
        if !body.live[value].is_empty() {
            selector.instruction()?;
        }
        Site::of(body, value).into_iter().for_each(|site| selector.code.mark(site));
        selector.at.0 += 1;
    }
    selector.write_outputs();
    Site::of(body, Value(length as u32 - 1)).into_iter().for_each(|site| selector.code.mark(site));
    Ok(selector.code)
}

impl Selector<'_> {
    fn instruction(&mut self) -> Result<()> {
        let (value, inst) = (self.at, &self.body[self.at]);
        let live = self.body.live[value];
        self.values[value] = match inst.op {
            Op::Nop | Op::Const | Op::Undefined | Op::Handle => return Ok(()),
            op if op.is(Traits::CONTROL) => {
                self.control();
                return Ok(());
            }
            _ if self.flow.is_unused_counter(value) => return Ok(()),
            Op::Output => return self.output(),
            Op::Discard => return self.discard(),
            Op::Compose => self.compose(self.body.args(value)),
            Op::Input => Truths::numbers(self.input()?),
            Op::LoadConstant | Op::LoadTable => Truths::numbers(self.load()?),
            op if op.is(Traits::FETCH) => Truths::numbers(self.sample()?),
            _ if inst.ty.kind() == Kind::Bool => self.logic(live)?,
            _ => Truths::numbers(self.arithmetic(live)?),
        };
        Ok(())
    }

    /// Follows the debug notes before the current instruction.
    #[cold]
    fn bind_variables(&mut self, debug: &DebugInfo) {
        for note in debug.notes_before(self.at) {
            if let Event::Bind(binding) = note.event {
                let truths = binding.value.map(|lane| self.truths(lane));
                let number = truths.filter(|it| it.forms[0] == Form::Number).map(|it| it.lanes[0]);
                self.code.bind(binding.into(), number);
            }
        }
    }

    /// One place for each of `parts`, which are single lanes.
    fn compose(&self, parts: &[Operand]) -> Truths {
        let mut made = Truths::numbers([ZERO; 4]);
        for (at, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_none()) {
            let (from, lane) = (&self.values[part.value()], part.source(0));
            (made.lanes[at], made.forms[at]) = (from.lanes[lane], from.forms[lane]);
        }
        made
    }

    fn truths(&self, operand: Operand) -> Truths {
        let from = &self.values[operand.value()];
        let lanes = [0, 1, 2, 3].map(|at| operand.source(at));
        Truths { lanes: lanes.map(|at| from.lanes[at]), forms: lanes.map(|at| from.forms[at]) }
    }

    /// The lanes of an operand that is not a boolean.
    fn lanes(&self, operand: Operand) -> Lanes {
        let Truths { lanes, forms } = self.truths(operand);
        debug_assert!(forms == [Form::Number; 4]);
        lanes
    }

    fn literal(&self, lane: Operand) -> Option<f32> {
        (self.body[lane].op == Op::Const).then(|| lanes::value_of(self.lanes(lane)[0]))?
    }

    fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, self.body.span(self.at), message)
    }

    fn lacks(&self, what: impl std::fmt::Display) -> Diagnostic {
        lacks(self.target.profile, self.body.span(self.at), what)
    }
}
