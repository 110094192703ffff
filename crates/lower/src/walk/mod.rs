//! The walk over statements and expressions, which inlines calls on its way.
//!
//! Inlining stacks the nesting of every function in a chain of calls, which no thread's stack would hold. So the
//! walk does not recurse: it keeps a stack of [`Task`]s, and a task that needs others pushes them. For `a[i] = f(x)`:
//!
//! ```text
//! Value(a[i] = f(x))   pushes   Place(a[i]), Value(f(x)), Apply
//! Place(a[i])          pushes   Value(i), Place(a), Narrow
//! Value(f(x))          pushes   Pass(0), Pass(1), which pushes Statements(the body of f), Leave, CopyOutputs
//! Apply                pops the place, and stores the value that the call left
//! ```
//!
//! Values pass from task to task on the stack of [`Values`], and places on [`Walker::operands`]. An error drops the
//! tasks up to the innermost open loop, whose policy may want to try another form.

mod argument;
mod attempt;
mod branches;
mod call;
mod count;
mod debug;
mod declare;
mod dispatch;
mod expression;
mod import;
mod loops;
mod refuted;
mod statement;
mod switch;
mod task;
mod unroll;
mod unset;

pub(crate) use call::EntryArgument;
use ferrofx_base::{Code, Diagnostic, Diagnostics, Features, Severity, Span, Stage, limits};
use ferrofx_ir::{Body, Builder, Operand};
use ferrofx_sema::hir::{ExprId, FunctionId, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use task::Task;

use crate::Result;
use crate::divergence::Divergence;
use crate::journal::{JournalVec, journaled};
use crate::place::{Place, Places};
use crate::policy::{InlinedCopy, Plans};
use crate::value::Values;

journaled! {
    pub(crate) struct Walker<'p, 'a> {
        rewound {
            pub places: Places<'p, 'a>,
            /// What is still to do, the next last.
            tasks: Vec<Task>,
            /// The places that wait for an operation.
            operands: Vec<Place>,
            copy: InlinedCopy,
            calls: call::Calls,
            /// The locals of every call.
            locals: JournalVec<call::LocalState>,
            branches: branches::Branches,
            /// How many loops have stayed loops.
            kept_loops: u32,
            divergence: Divergence,
        }
        kept {
            unit: &'a Unit,
            /// The open loops of the source. Each holds the mark of its own trial.
            loops: Vec<loops::OpenLoop<'p, 'a>>,
            plans: Plans,
            /// How many guesses at a loop's count are under way.
            guesses: u32,
            /// The functions that the debug information has, with their spans.
            debug_functions: FxHashMap<FunctionId, (ferrofx_ir::debug::FunctionId, Span)>,
            /// How many parts of variables it has looked at.
            debug_parts: usize,
        }
    }
}

impl<'p, 'a> Walker<'p, 'a> {
    pub fn new(places: Places<'p, 'a>) -> Self {
        Walker {
            unit: places.unit,
            places,
            tasks: Vec::with_capacity(64),
            operands: Vec::new(),
            copy: InlinedCopy::default(),
            calls: Default::default(),
            locals: Default::default(),
            branches: Default::default(),
            kept_loops: 0,
            divergence: Default::default(),
            loops: Vec::new(),
            plans: Default::default(),
            guesses: 0,
            debug_functions: FxHashMap::default(),
            debug_parts: 0,
        }
    }

    /// The components of an expression's value.
    pub fn evaluate(&mut self, id: ExprId) -> Result<Vec<Operand>> {
        let start = self.stack_height();
        self.run(|walker| walker.value(id))?;
        Ok(self.values().stack.split_off(start as usize))
    }

    /// Reports each warning once, however often its code was inlined, and stops at the first error.
    pub fn finish(self, outcome: Result<()>, diagnostics: &mut Diagnostics) -> Result<Body> {
        let (Places { values, io, .. }, mut divergence) = (self.places, self.divergence);
        let (mut seen, follows_fxc) = (FxHashSet::default(), values.follows_fxc());
        for message in values.messages {
            if message.severity == Severity::Error {
                return Err(message);
            } else if seen.insert((message.code, message.place)) {
                diagnostics.push(message);
            }
        }
        outcome?;
        io.settings().expects_nans = values.builder.settings().expects_nans;
        io.settings().has_precise |= values.computes_precise;
        io.settings().splits_doubles |= values.splits_doubles;
        let mut body = values.builder.finish()?;
        for warning in unset::warnings(self.unit, &mut body, &self.branches.incomplete) {
            diagnostics.push(warning);
        }
        if values.profile.stage == Stage::Compute
            && let Err(mut error) = divergence.check_group(&mut body, io.interface(), values.flags)
        {
            if follows_fxc {
                return Err(error);
            }
            // DXC lets a race or a divergent barrier pass.
            error.severity = Severity::Warning;
            diagnostics.push(error.with_code(Code::Advice));
        }
        Ok(body)
    }

    /// Calls `begin`, and then does every task that it leads to.
    fn run(&mut self, begin: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (tasks, loops) = (self.tasks.len(), self.loops.len());
        let mut outcome = begin(self);
        loop {
            while outcome.is_ok()
                && self.tasks.len() > tasks
                && let Some(task) = self.tasks.pop()
            {
                outcome = self.perform(task);
            }
            match outcome {
                Err(error) if self.loops.len() > loops => outcome = self.fail_attempt(error),
                _ => break,
            }
        }
        self.tasks.truncate(tasks);
        outcome
    }

    #[inline]
    fn perform(&mut self, task: Task) -> Result<()> {
        match task {
            Task::Value(id) => return self.value(id),
            Task::ValueUnder { id, start, is_handle } => self.value_under(id, start, is_handle),
            Task::Sink { start, top } => {
                self.values().stack[start as usize..].rotate_left((top - start) as usize);
            }
            Task::Apply { id, start } => return self.apply(id, start as usize),
            Task::Place(id, access) => return self.place(id, access),
            Task::Narrow(id, access) => return self.narrow(id, access),
            Task::Load(id) => return self.load(id),
            Task::Save(id) => self.save(id),
            Task::Handle(id) => return self.places.resolve_handle(&self.unit[id]),
            Task::Guard => self.values().conditions += 1,
            Task::Choose(id) => return self.choose(id),
            Task::Chosen(id) => return self.chosen(id),
            Task::Truncate(height) => self.values().stack.truncate(height as usize),
            Task::StoreOutput { id, ty, at } => return self.store_output(id, ty, at as usize),

            Task::Bind { home, changes } => return self.bind(home, changes),
            Task::Share { home, value } => return self.share(home, value),
            Task::Unbind(local) => self.unbind(local),

            Task::Pass { site, at } => return self.pass(site, at as usize),
            Task::PassPlace { argument, at, may_refer } => {
                return self.pass_place(argument, at as usize, may_refer);
            }
            Task::PassReference { argument, at } => {
                return self.pass_reference(argument, at as usize);
            }
            Task::PassRange { argument, at } => return self.pass_range(argument, at as usize),
            Task::Leave { start } => return self.leave(start as usize),
            Task::CopyOutputs(site) => return self.copy_outputs(site),
            Task::Return { id, start } => return self.finish_return(id, start as usize),
            Task::Dispatch(site) => return self.dispatch(site),
            Task::OpenDispatch(site) => return self.open_dispatch(site),
            Task::CallClass { site, at } => return self.call_class(site, at as usize),
            Task::DropOperands(height) => self.operands.truncate(height as usize),

            Task::Statement(id) => return self.statement(id),
            Task::Statements(list) => return self.statements(list),
            Task::CloseScope => self.builder().close_scope(),
            Task::Record(id) if self.is_reachable() => self.record_statement(id),
            Task::Record(_) => {}
            Task::Branch(id) => return self.branch(id),
            Task::Then(id) => self.begin_then(id),
            Task::Refute { condition, first } => self.refute(condition, first as usize),
            Task::Else => self.begin_chained_else(),
            Task::EndChain => self.end_chain(),
            Task::Switch(id) => self.begin_switch(id),
            Task::Arm(at) => self.begin_arm(at as usize),
            Task::EndSwitch => self.end_switch(),

            Task::Test(id, end) => self.test(id, end),
            Task::ExitUnless(end) => drop(self.exit_unless(end)),
            Task::Step(id) => self.step(id),
            Task::Jump(label) => self.builder().exit(label),
            Task::Body(id, target) => self.begin_body(id, target),
            Task::EndBody => self.end_body(),
            Task::EndLoop => return self.end_rolled_loop(),
            Task::Iterate => return self.iterate(),
            Task::Tested => return self.after_test(),
            Task::Iterated => return self.after_iteration(),
        }
        Ok(())
    }

    /// Has these done next, in their order.
    #[inline]
    fn then<const N: usize>(&mut self, mut tasks: [Task; N]) {
        tasks.reverse();
        self.tasks.extend_from_slice(&tasks);
    }

    #[inline]
    fn values(&mut self) -> &mut Values<'a> {
        &mut self.places.values
    }

    #[inline]
    pub fn builder(&mut self) -> &mut Builder {
        &mut self.places.values.builder
    }

    #[inline]
    fn is_reachable(&self) -> bool {
        self.places.values.builder.is_reachable()
    }

    fn has(&self, features: Features) -> bool {
        self.places.profile.has(features)
    }

    #[inline]
    fn stack_height(&self) -> u32 {
        self.places.values.stack.len() as u32
    }

    #[inline]
    fn pop_place(&mut self) -> Place {
        self.operands.pop().expect("a `Place` task came before")
    }

    /// Counts one more statement or expression.
    #[inline]
    fn count_step(&mut self, span: Span) -> Result<()> {
        self.values().work += 1;
        match self.values().work > limits::INLINED_STEPS {
            true => Err(past_limit(span, limits::INLINED_STEPS, "statements and expressions")),
            false => Ok(()),
        }
    }
}

#[cold]
fn past_limit(span: Span, limit: usize, what: &str) -> Diagnostic {
    let message =
        format!("after inlining and unrolling, the shader is past the limit of {limit} {what}");
    Diagnostic::error(Code::PastLimit, span, message)
}
