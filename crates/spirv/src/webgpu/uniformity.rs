//! Checks that WGSL can tell that every thread reaches each barrier.
//!
//! WGSL's analysis is coarser than FXC's, and a shader cannot turn it off. It knows whole values and not their lanes,
//! and takes whatever is read from writable memory to differ between threads. naga does not apply it, but browsers do.
//!
//! This follows each barrier's dependences backwards, by WGSL's rules. The opener of a construct stands for the
//! control flow within it. A load from group-shared memory on the way is no error, for it can become a
//! `workgroupUniformLoad`. That needs a uniform address and uniform control flow, so the walk goes on through both.

use ferrofx_base::IdVec;
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Body, Builtin, Op, ResourceKind, Shader, Usage, Value, View};
use rustc_hash::FxHashSet;

use super::{Result, lacks};

/// Gives the loads from group-shared memory that must be uniform.
pub(super) fn check(shader: &Shader, body: &Body) -> Result<FxHashSet<Value>> {
    let mut uniform_loads = FxHashSet::default();
    let mut barriers = body.insts.ids().filter(|&it| body[it].op == Op::Barrier).peekable();
    if barriers.peek().is_none() {
        return Ok(uniform_loads);
    }
    let (mut sources, mut stores) = dependences(body);
    let mut is_seen: IdVec<Value, bool> = vec![false; body.insts.len()].into();
    for barrier in barriers {
        let mut pending = vec![barrier];
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut is_seen[value], true) {
                continue;
            }
            match spread(shader, body, value) {
                Spread::AsItsSources => {}
                Spread::GroupShared => uniform_loads.extend([value]),
                Spread::Varies(cause) => {
                    let help = format!("whether this one is reached depends on {cause}");
                    let what = "barriers that only some threads of a group may reach";
                    return Err(lacks(body.span(barrier), what).with_help(help));
                }
            }
            pending.append(&mut sources[value]);
            if body[value].op == Op::LoadLocal {
                pending.append(&mut stores[body[value].imm as usize]);
            }
        }
    }
    Ok(uniform_loads)
}

enum Spread {
    AsItsSources,
    GroupShared,
    Varies(String),
}

fn spread(shader: &Shader, body: &Body, value: Value) -> Spread {
    let inst = &body[value];
    match inst.op {
        Op::Builtin if inst.builtin() != Builtin::GroupId => Spread::Varies("a thread's ID".into()),
        Op::Atomic | Op::CounterIncrement | Op::CounterDecrement => {
            Spread::Varies("the result of an atomic operation".into())
        }
        Op::LoadRaw | Op::LoadStructured | Op::LoadTexel => {
            let resource = &shader.interface.resources[body[inst.arg(0)].resource()];
            // A UAV's buffer is always declared as writable, and its texture only if it is written.
            let is_writable = match resource.kind {
                ResourceKind::Uav { view: View::Typed { dimension, .. }, .. }
                    if dimension != Dimension::Buffer =>
                {
                    resource.usage.intersects(Usage::WRITTEN | Usage::POLLED)
                }
                ref kind => matches!(kind, ResourceKind::Uav { .. }),
            };
            match resource.kind {
                ResourceKind::GroupShared { .. } => Spread::GroupShared,
                _ if is_writable => Spread::Varies(format!(
                    "what is read from `{}`; pass that through a `groupshared` variable",
                    resource.name
                )),
                _ => Spread::AsItsSources,
            }
        }
        _ => Spread::AsItsSources,
    }
}

/// What each instruction depends on, and the stores to each local array.
fn dependences(body: &Body) -> (IdVec<Value, Vec<Value>>, Vec<Vec<Value>>) {
    let mut sources: IdVec<Value, Vec<Value>> = vec![Vec::new(); body.insts.len()].into();
    let (mut stores, mut open) = (vec![Vec::new(); body.locals.len()], Vec::new());
    let origins = |operand: ferrofx_ir::Operand| {
        (0..operand.width()).map(move |lane| body.origin(operand, lane).value())
    };
    for (value, inst) in body.insts.enumerate() {
        // A constant is written where it is used.
        if !matches!(inst.op, Op::Const | Op::Undefined | Op::Handle) {
            sources[value].extend(open.last());
        }
        let targets = match inst.op {
            Op::Loop => Some(body.params(value)),
            Op::Continue => Some(body.params(inst.link())),
            Op::Yield | Op::Break => Some(body.results(inst.link())),
            _ => None,
        };
        match targets {
            None => sources[value].extend(body.operands(value).flat_map(origins)),
            Some(targets) => targets.for_each(|target| {
                let lanes =
                    (0..body[target].ty.lanes()).map(|lane| body.incoming(value, target, lane));
                sources[target].extend(lanes.flat_map(origins).chain([value]));
            }),
        }
        match inst.op {
            Op::If | Op::Loop | Op::Switch => open.push(value),
            Op::End => open.truncate(open.len().saturating_sub(1)),
            // Threads that leave early are missing from the rest of the construct.
            Op::Break | Op::Continue => sources[inst.link()].push(value),
            Op::StoreLocal => stores[inst.imm as usize].push(value),
            _ => {}
        }
    }
    (sources, stores)
}
