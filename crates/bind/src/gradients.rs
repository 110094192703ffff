//! Refuses a gradient of what was read from a UAV, which helper pixels need not read.

use ferrofx_base::{Code, Diagnostic, IdVec};
use ferrofx_ir::{Mask, Op, Operand, Resource, ResourceKind, Shader, Traits, Usage, Value};

/// One walk forwards, so a value that comes back around a loop is not followed.
pub(super) fn check(shader: &Shader) -> Result<(), Diagnostic> {
    let resources = &shader.interface.resources;
    let is_read_uav = |resource: &Resource| {
        matches!(resource.kind, ResourceKind::Uav { .. })
            && resource.usage.intersects(Usage::READ | Usage::COUNTER)
    };
    let Some(body) = shader.bodies.first().filter(|_| resources.iter().any(is_read_uav)) else {
        return Ok(());
    };
    let mut from_uav: IdVec<Value, Mask> = vec![Mask::NONE; body.insts.len()].into();
    for (value, inst) in body.insts.enumerate() {
        let is_from_uav = |from_uav: &IdVec<Value, Mask>, lane: Operand| {
            let lane = body.origin(lane, 0);
            from_uav[lane.value()].has(lane.source(0))
        };
        let reads_uav = |at: usize| {
            body.operands(value).any(|arg| match inst.op.is(Traits::LANEWISE) {
                true => is_from_uav(&from_uav, arg.lane(at.min(arg.width() - 1))),
                false => arg.lanes().any(|lane| is_from_uav(&from_uav, lane)),
            })
        };
        let lanes = body.live[value].iter().filter(|&at| reads_uav(at));
        let lanes = lanes.fold(Mask::NONE, |lanes, at| lanes | Mask::lane(at));
        match inst.op {
            op if op.is(Traits::CONVERGENT) && !lanes.is_empty() => {
                let message = "a gradient cannot depend on a value that was read from a UAV";
                let help = "give the level or the gradients, as in `SampleLevel`";
                return Err(Diagnostic::error(
                    Code::GradientUnavailable,
                    body.span(value),
                    message,
                )
                .with_help(help));
            }
            Op::Yield | Op::Break => {
                for result in body.results(inst.link()) {
                    for at in body.live[result].iter() {
                        if is_from_uav(&from_uav, body.incoming(value, result, at)) {
                            from_uav[result] |= Mask::lane(at);
                        }
                    }
                }
            }
            Op::Atomic | Op::CounterIncrement | Op::CounterDecrement => from_uav[value] = Mask::ALL,
            Op::LoadRaw | Op::LoadStructured | Op::LoadTexel
                if body[inst.arg(0)].op == Op::Handle
                    && is_read_uav(&resources[body[inst.arg(0)].resource()]) =>
            {
                from_uav[value] = Mask::ALL;
            }
            Op::Handle => {}
            _ => from_uav[value] |= lanes,
        }
    }
    Ok(())
}
