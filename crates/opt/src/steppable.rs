//! Under `/Od`, keeps the values of variables that nothing uses, for a debugger to show.
//!
//! FXC drops them, and with them the inputs, constants and resources that they read. The interface must stay the same,
//! so a value is kept only if plain arithmetic makes it from values that are alive anyway.

use ferrofx_base::IdVec;
use ferrofx_ir::{Body, Flags, Kind, Mask, Op, Operand, Traits, Value};

/// Chooses the values that the next pruning keeps. The other dead ones leave their variables.
pub(crate) fn keep_variables(body: &mut Body) {
    let Some(mut debug) = body.debug.take() else { return };
    body.mark_live();
    let free = free_lanes(body);
    for binding in debug.bindings_mut() {
        binding.value = binding.value.filter(|it| free[it.value()].has(it.source(0)));
    }
    debug.keeps_values = true;
    body.debug = Some(debug);
}

/// The lanes that can be kept at no cost to the interface.
fn free_lanes(body: &Body) -> IdVec<Value, Mask> {
    let mut free = body.live.clone();
    // For each open construct, whether it can be kept.
    let mut open: Vec<bool> = Vec::new();
    for (value, inst) in body.insts.enumerate() {
        // An unset variable may be alive without being an error, but not if arithmetic reads it.
        let is_free = |it: Operand, at: usize| {
            let lane = body.origin(it, at);
            free[lane.value()].has(lane.source(0)) && body.deferred_error(lane).is_none()
        };
        let may_stay = open.last().copied().unwrap_or(true);
        let where_free = |test: &dyn Fn(usize) -> bool| {
            let lanes = (0..inst.ty.lanes()).filter(|&lane| test(lane));
            lanes.fold(Mask::NONE, |mask, lane| mask | Mask::lane(lane))
        };
        let lanes = match inst.op {
            Op::If | Op::Loop | Op::Switch => {
                let is_kept = !body.live[value].is_empty()
                    || may_stay && inst.op == Op::If && is_free(inst.arg(0), 0);
                open.push(is_kept);
                Mask(is_kept.into())
            }
            Op::End => {
                open.pop();
                for result in body.results(inst.link()).filter(|_| may_stay) {
                    let lanes = free_result(body, &free, inst.link(), result);
                    free[result] |= lanes;
                }
                continue;
            }
            Op::Const if is_plain(inst.ty.kind()) => Mask::ALL,
            _ if !may_stay || !is_plain_arithmetic(body, value) => continue,
            Op::Dot => {
                let is_whole = |it: Operand| (0..it.width()).all(|at| is_free(it, at));
                Mask(body.operands(value).all(is_whole).into())
            }
            _ => where_free(&|lane| body.operands(value).all(|it| is_free(it, lane))),
        };
        free[value] |= lanes;
    }
    free
}

/// The lanes of a branch's result that both arms can give.
fn free_result(body: &Body, free: &IdVec<Value, Mask>, opener: Value, result: Value) -> Mask {
    if body[opener].op != Op::If || !is_plain(body[result].ty.kind()) {
        return Mask::NONE;
    }
    let ends = [body.else_of(opener), body[opener].link()].map(|marker| Value(marker.0 - 1));
    if body.live[opener].is_empty() && ends.iter().any(|&exit| body[exit].op != Op::Yield) {
        return Mask::NONE;
    }
    let can_give = |exit: Value, lane: usize| {
        let given = body.incoming(exit, result, lane);
        // A constant may stand after the exit that hands it on.
        body[given].op == Op::Const
            || body.is_unset(given)
            || free[given.value()].has(given.source(0))
    };
    let lanes = (0..body[result].ty.lanes()).filter(|&lane| {
        ends.iter().filter(|&&exit| body[exit].op == Op::Yield).all(|&exit| can_give(exit, lane))
    });
    lanes.fold(Mask::NONE, |mask, lane| mask | Mask::lane(lane))
}

/// Whether every profile has it, with no optional feature.
fn is_plain_arithmetic(body: &Body, value: Value) -> bool {
    let inst = &body[value];
    (inst.op.is(Traits::LANEWISE) || inst.op == Op::Dot)
        && !inst.op.is(Traits::CONVERGENT)
        && inst.op != Op::Msad
        && !inst.flags.intersects(Flags::PRECISION)
        && is_plain(inst.ty.kind())
        && body.operands(value).all(|it| is_plain(body.kind_of(it)))
}

fn is_plain(kind: Kind) -> bool {
    matches!(kind, Kind::Bool | Kind::Int | Kind::Float)
}
