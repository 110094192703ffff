//! What threads may not disagree on: leaving a loop that takes gradients, reaching a group barrier, and the value
//! of a store that they all make to one place.
//!
//! The last two are errors, but only where FXC has them too. It lets some through, and compiles some others by
//! dropping the barrier or by flattening the branch around it, so that every thread waits. So do we.

use std::collections::BTreeMap;
use std::ops::Range;

use ferrofx_base::{Code, CompileFlags, Diagnostic};
use ferrofx_ir::analysis::{Arms, Occurrences, Spread, Uniformity};
use ferrofx_ir::{
    BarrierFlags, Body, Builtin, Flags, Hint, Inst, Interface, Op, Operand, ResourceId, Traits, Ty,
    Value,
};

use crate::Result;
use crate::journal::Rewind;
use ferrofx_sema::hir::{Jumps, Loop, LoopHint};

#[derive(Default)]
pub(crate) struct Divergence {
    uniformity: Uniformity,
    /// The finished loops of a compute shader, in the order of their ends. FXC unrolls others than we do.
    loops: Vec<SourceLoop>,
}

struct SourceLoop {
    code: Range<Value>,
    returns: bool,
    /// Whether it has `[unroll]`.
    is_unrolled: bool,
}

impl Divergence {
    pub fn forget_from(&mut self, first: Value) {
        self.uniformity.forget_from(first);
        while self.loops.pop_if(|it| it.code.end > first).is_some() {}
    }

    /// Checks the finished body of a compute shader.
    pub fn check_group(
        &mut self,
        body: &mut Body,
        interface: &Interface,
        flags: CompileFlags,
    ) -> Result<()> {
        if interface.settings.thread_group == [1; 3] || is_plainly_safe(body) {
            return Ok(());
        }
        self.uniformity.update(body, interface);
        if self.check_stores(body, flags).is_ok() && self.divergent_barriers(body).is_empty() {
            return Ok(());
        }
        self.uniformity = Uniformity::with_ranges();
        self.uniformity.update(body, interface);
        self.check_stores(body, flags)?;
        self.check_barriers(body)
    }

    fn check_stores(&self, body: &Body, flags: CompileFlags) -> Result<()> {
        let uniformity = &self.uniformity;
        let mut excused = None;
        for (store, inst) in body.insts.enumerate() {
            let Some(place) = stored_place(inst) else { continue };
            let is_shared = is_shared(body, inst);
            if inst.op == Op::StoreRaw && !is_shared && flags.contains(CompileFlags::JUNE_2010) {
                continue;
            }
            // FXC looks at the first lane of each store, and splits a store to a structure into lanes.
            let value = match inst.arg(place) {
                value if is_shared || inst.op == Op::StoreStructured => value,
                value => value.lane(0),
            };
            let races = (0..place).all(|at| uniformity.of(inst.arg(at)) == Spread::Uniform)
                && uniformity.of_control(store) == Spread::Uniform
                && uniformity.of(value) == Spread::Varying;
            if races
                && !excused
                    .get_or_insert_with(|| self.excused(body))
                    .covers(body, uniformity, store)
            {
                let (code, what) = if is_shared {
                    (Code::SharedMemoryRace, "group-shared memory")
                } else {
                    (Code::UavRace, "a UAV")
                };
                let message = format!("every thread stores its own value to one place in {what}");
                return Err(Diagnostic::error(code, body.span(store), message).with_help(
                    "let one thread store, index by the thread, or use an `Interlocked` function",
                ));
            }
        }
        Ok(())
    }

    fn excused(&self, body: &Body) -> Excused {
        let mut is_in_loop = vec![false; body.insts.len()];
        let mut filled_from = body.insts.next_id();
        for SourceLoop { code, .. } in self.loops.iter().rev().filter(|it| !it.is_unrolled) {
            if code.start < filled_from {
                is_in_loop[code.start.0 as usize..code.end.0 as usize].fill(true);
                filled_from = code.start;
            }
        }
        let returning = self.loops.iter().filter(|it| it.is_unrolled && it.returns);
        let starts = returning.map(|it| it.code.start);
        let first_return = starts.filter(|it| is_in_loop.get(it.0 as usize) == Some(&false)).min();
        Excused { is_in_loop, first_return }
    }

    fn diverges(&self, value: Value) -> bool {
        self.uniformity.of_control(value) == Spread::Varying
    }

    fn divergent_barriers(&self, body: &Body) -> Vec<Value> {
        body.insts.ids().filter(|&it| is_group_barrier(&body[it]) && self.diverges(it)).collect()
    }

    fn check_barriers(&self, body: &mut Body) -> Result<()> {
        let (uniformity, barriers) = (&self.uniformity, self.divergent_barriers(body));
        if barriers.is_empty() {
            return Ok(());
        }
        body.mark_live();
        let accesses = Accesses::find(body, uniformity);
        let hidden_returns = self.hidden_returns(body);
        let arms = Arms::find(body);
        let (mut settled_until, mut unflattened) = (Value(0), None);
        for barrier in barriers {
            let around = || uniformity.enclosing(barrier);
            let start = around().filter(|&it| body[it].op == Op::Loop).last().unwrap_or(barrier);
            let waits_for_uavs = body[barrier].barrier().contains(BarrierFlags::GLOBAL_UAV);
            let waits_for_shared = body[barrier].barrier().contains(BarrierFlags::GROUP_SHARED);
            let has_later_read = accesses.shared_reads.any_in(&(start..body.insts.next_id()));
            if !(waits_for_uavs && !accesses.uavs.is_empty() || waits_for_shared && has_later_read)
            {
                body.insts[barrier] = Inst::new(Op::Nop, Ty::VOID);
                continue;
            }
            let split = around().find(|&it| !self.diverges(it));
            let Some(split) = split.filter(|_| barrier > settled_until) else { continue };
            if unflattened != Some(split) && flatten(body, split) {
                settled_until = body[split].link();
                continue;
            }
            unflattened = Some(split);
            let near = arms.around(body, uniformity, start);
            // FXC forgets what a barrier did for a UAV that another arm accesses.
            let orders_uavs = waits_for_uavs && accesses.uavs.values().any(|it| !near.bypasses(it));
            let orders = |reads| orders_uavs || waits_for_shared && near.leads_to(reads);
            if !orders(&accesses.shared_reads) {
                body.insts[barrier] = Inst::new(Op::Nop, Ty::VOID);
            } else if orders(&accesses.foreign_reads) {
                if self.is_seen(body, split, barrier, &hidden_returns) {
                    return Err(divergent_barrier(body, split, barrier));
                }
                settled_until = body[split].link();
            }
        }
        Ok(())
    }

    /// The loops and switches that some threads may leave by a `return` which FXC then loses track of.
    fn hidden_returns(&self, body: &Body) -> Vec<Range<Value>> {
        let loops = self.loops.iter().filter(|it| it.returns && !it.is_unrolled);
        let switches = body.insts.enumerate().filter(|&(opener, inst)| {
            inst.op == Op::Switch
                && self.uniformity.of_exit(opener) == Spread::Varying
                && self.uniformity.of(inst.arg(0)) != Spread::Varying
        });
        let switches = switches.map(|(opener, inst)| opener..inst.link());
        loops.map(|it| it.code.clone()).chain(switches).collect()
    }

    /// Whether FXC sees that threads part at `split`. It may know how often a loop under `[unroll]` runs where we do not.
    fn is_seen(&self, body: &Body, split: Value, barrier: Value, hidden: &[Range<Value>]) -> bool {
        match body[split].op {
            Op::Loop => {
                !hidden.iter().any(|code| split < code.start && code.end < body[split].link())
                    && !self.loops.iter().any(|it| it.is_unrolled && it.code.contains(&split))
            }
            Op::Switch => !hidden.iter().any(|code| code.start == split),
            _ => {
                !body.is_in_guard(split, barrier)
                    || !hidden.iter().any(|code| code.start < split && code.end <= barrier)
            }
        }
    }
}

/// Where FXC looks for no races.
struct Excused {
    /// For each instruction, whether it is in a loop that FXC has not yet unrolled when it looks.
    is_in_loop: Vec<bool>,
    /// The start of the first `[unroll]` loop with a `return`. FXC does not see that every thread takes it alike.
    first_return: Option<Value>,
}

impl Excused {
    fn covers(&self, body: &Body, uniformity: &Uniformity, store: Value) -> bool {
        self.is_in_loop[store.0 as usize]
            || self.first_return.is_some_and(|first| {
                uniformity.enclosing(store).any(|it| it >= first && body.is_in_guard(it, store))
            })
    }
}

/// What a barrier could order.
#[derive(Default)]
struct Accesses {
    uavs: BTreeMap<ResourceId, Occurrences>,
    shared_reads: Occurrences,
    /// Those of elements that the thread does not store to itself. FXC may do without the others.
    foreign_reads: Occurrences,
}

impl Accesses {
    fn find(body: &Body, uniformity: &Uniformity) -> Accesses {
        let mut found = Accesses::default();
        for (value, inst) in body.insts.enumerate() {
            let reads =
                matches!(inst.op, Op::LoadRaw | Op::LoadStructured | Op::LoadTexel | Op::Atomic);
            if !reads && stored_place(inst).is_none() {
                continue;
            }
            if !is_shared(body, inst) {
                let is_counted =
                    matches!(body[inst.arg(1)].op, Op::CounterIncrement | Op::CounterDecrement);
                let handle = &body[inst.arg(0)];
                if handle.flags.contains(Flags::WRITABLE) && !is_counted {
                    found.uavs.entry(handle.resource()).or_default().push(value);
                }
            } else if reads && !body.live[value].is_empty() {
                found.shared_reads.push(value);
                if uniformity.own_store(body, value).is_none() {
                    found.foreign_reads.push(value);
                }
            }
        }
        found
    }
}

fn is_group_barrier(inst: &Inst) -> bool {
    inst.op == Op::Barrier && inst.barrier().contains(BarrierFlags::THREADS)
}

/// Whether every barrier is outside control flow, and every store's place comes from the thread's id. That is so in
/// most shaders, and spares the analysis.
fn is_plainly_safe(body: &Body) -> bool {
    let mut nested_until = Value(0);
    body.insts.enumerate().all(|(value, inst)| match (inst.op, stored_place(inst)) {
        (Op::If | Op::Loop | Op::Switch, _) => {
            nested_until = nested_until.max(inst.link());
            true
        }
        (_, Some(place)) => (1..place)
            .flat_map(|at| inst.arg(at).lanes())
            .any(|lane| follows_thread_id(body, lane, 5)),
        _ => !is_group_barrier(inst) || value > nested_until,
    })
}

/// Whether a lane is made from a thread's id in at most `steps` operations, and so is not [`Spread::Uniform`].
fn follows_thread_id(body: &Body, lane: Operand, steps: u32) -> bool {
    let lane = body.origin(lane, 0);
    match body[lane].op {
        Op::Builtin => body[lane].builtin() != Builtin::GroupId,
        op if op.is(Traits::LANEWISE) && steps > 0 => body
            .operands(lane.value())
            .any(|operand| follows_thread_id(body, operand.lane(lane.source(0)), steps - 1)),
        _ => false,
    }
}

/// For a store to a UAV or to group-shared memory, the argument that is stored. Those before it say where.
fn stored_place(inst: &Inst) -> Option<usize> {
    match inst.op {
        Op::StoreRaw | Op::StoreTexel => Some(2),
        Op::StoreStructured => Some(3),
        _ => None,
    }
}

fn is_shared(body: &Body, access: &Inst) -> bool {
    body[access.arg(0)].flags.contains(Flags::GROUP_SHARED)
}

/// Asks for a branch to be flattened, with those in it, if barriers are all that it does.
fn flatten(body: &mut Body, opener: Value) -> bool {
    let code = opener.0 as usize..body[opener].link().0 as usize;
    let is_harmless = |inst: &Inst| match inst.op {
        Op::Barrier => true,
        Op::StoreLocal => body.is_constant(inst.arg(0)),
        Op::Loop | Op::Switch | Op::Break | Op::Continue => false,
        op => !op.is(Traits::EFFECT | Traits::WRITES),
    };
    if body[opener].hint() == Hint::Keep
        || !body.insts.as_slice()[code.clone()].iter().all(is_harmless)
    {
        return false;
    }
    let inside = body.insts.iter_mut().take(code.end).skip(code.start);
    inside.filter(|inst| inst.op == Op::If).for_each(|inst| inst.aux = Hint::Flatten as u8);
    true
}

#[cold]
fn divergent_barrier(body: &Body, split: Value, barrier: Value) -> Diagnostic {
    let (code, cause) = match body[split].op {
        Op::Loop => (
            Code::BarrierInVaryingFlow,
            "they leave or repeat the loop around it at different times",
        ),
        Op::Switch => (
            Code::BarrierAfterVaryingExit,
            "they take different ways through the `switch` around it",
        ),
        _ if body.is_in_guard(split, barrier) => {
            (Code::BarrierAfterVaryingExit, "the others have left before it")
        }
        _ => (Code::BarrierInVaryingFlow, "a condition around it depends on the thread"),
    };
    let message = format!("only some threads of the group reach this barrier: {cause}");
    Diagnostic::error(code, body.span(barrier), message).with_help(
        "let every thread reach the barrier, and put the work around it under the condition",
    )
}

impl Divergence {
    /// Whether neighbouring pixels may leave a loop, which has just ended, at different times.
    pub fn may_diverge(&mut self, body: &Body, interface: &Interface, opener: Value) -> bool {
        self.uniformity.update(body, interface);
        self.uniformity.of_exit(opener) == Spread::Varying
    }

    /// Of a compute shader's loop that has just been lowered.
    pub fn note_loop(&mut self, looping: &Loop, code: Range<Value>) {
        let is_unrolled = matches!(looping.hint, LoopHint::Unroll(_));
        self.loops.push(SourceLoop {
            code,
            returns: looping.jumps.contains(Jumps::RETURN),
            is_unrolled,
        });
    }
}

impl Rewind for Divergence {
    type Mark = Value;

    fn mark(&mut self, next: Value) -> Value {
        next
    }

    fn rewind(&mut self, first: Value) {
        self.forget_from(first);
    }
}
