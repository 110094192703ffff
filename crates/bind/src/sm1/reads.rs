//! What live code reads of the uniforms, once its branches and loops are decided.

use ferrofx_base::{Code, Diagnostic, Target};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{Op, ResourceId, Sampling, Shader};

use super::{Branch, ControlFlow, Count, Result, UniformScalar};

/// A part of a uniform that takes one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Read {
    /// A row of a constant buffer, in a `c#`.
    Row {
        buffer: ResourceId,
        row: u32,
    },
    /// The scalar at a byte of a constant buffer, in a `b#`.
    Flag {
        buffer: ResourceId,
        byte: u32,
    },
    /// The same, in an `i#`.
    Count {
        buffer: ResourceId,
        byte: u32,
    },
    Sampler {
        texture: ResourceId,
        sampler: ResourceId,
    },
}

impl UniformScalar {
    pub fn as_flag(self) -> Read {
        Read::Flag { buffer: self.buffer, byte: self.byte }
    }

    pub fn as_count(self) -> Read {
        Read::Count { buffer: self.buffer, byte: self.byte }
    }
}

#[derive(Clone, Copy)]
pub struct Need {
    pub read: Read,
    /// How many rows further on a run-time index can reach.
    pub reach: u32,
}

/// In the order of the code.
pub(super) fn needs(shader: &Shader, flow: &ControlFlow) -> Result<Vec<Need>> {
    let (body, mut needs) = (&shader.bodies[0], Vec::with_capacity(32));
    let live = flow.live_lanes(body);
    for (value, inst) in body.insts.enumerate() {
        let mut add = |read, reach| needs.push(Need { read, reach });
        match inst.op {
            Op::LoadConstant if !live[value].is_empty() => {
                let reach = inst.arg(1).get().map_or(0, |index| flow.highest_index(body, index));
                add(Read::Row { buffer: body[inst.arg(0)].resource(), row: inst.imm }, reach);
            }
            Op::Sample | Op::SampleBias | Op::SampleLevel | Op::SampleGrad => {
                if Target::of(shader.profile).machine.samplers == 0 {
                    let message = format!("{} cannot read textures", shader.profile);
                    return Err(Diagnostic::error(
                        Code::TexturesUnsupported,
                        body.span(value),
                        message,
                    ));
                }
                let Sampling { texture, sampler, .. } = Sampling::from_args(body.args(value));
                let [texture, sampler] = [texture, sampler].map(|handle| body[handle].resource());
                add(Read::Sampler { texture, sampler }, 0);
            }
            Op::If => {
                if let Branch::Static { flag, is_also_number, .. } = flow.branch(value) {
                    if is_also_number {
                        add(Read::Row { buffer: flag.buffer, row: flag.byte / REGISTER_BYTES }, 0);
                    }
                    add(flag.as_flag(), 0);
                }
            }
            Op::Loop => {
                if let [Count::Uniform(count)] = flow.loop_plan(value).counts[..] {
                    add(count.as_count(), 0);
                }
            }
            _ => {}
        }
    }
    Ok(needs)
}
