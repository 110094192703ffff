//! Runs a body on the host, to compare one form of a shader with another.
//!
//! A [`World`] says what every input and resource holds at the start; the [`Outcome`] has all that was written. Places
//! are named by register and binding, so that HLSL and lifted bytecode meet the same world. The threads of one run
//! are a 2x2 quad of pixels or a thread group: each goes on alone until it needs the others. Of those that
//! wait, the ones that are furthest behind go first, so a wave's threads meet again as early as they can.

mod memory;
mod model6;
mod thread;
mod wave;

use std::collections::BTreeMap;

use thread::Thread;

use crate::{Builtin, Op, Shader, Side};

/// The register that a resource is bound to: its class letter, space and number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BoundRegister(pub char, pub u32, pub u32);

/// One 32-bit word that a shader can read or write.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word {
    /// A lane of a signature element, by its semantic in capitals. `point` is the vertex or control point; of a
    /// geometry shader's output, how many emits and cuts came before.
    Port {
        thread: u32,
        side: Side,
        point: u32,
        semantic: (String, u32),
        lane: u8,
    },
    /// Of a buffer without a format, a constant buffer, or group-shared memory.
    Memory {
        binding: BoundRegister,
        index: u32,
    },
    Texel {
        binding: BoundRegister,
        at: [u32; 4],
        lane: u8,
    },
    Counter(BoundRegister),
    /// 1 if the thread was discarded.
    Discarded {
        thread: u32,
    },
    /// The stream of a thread's nth emit or cut, and whether it was a cut.
    Emitted {
        thread: u32,
        nth: u32,
    },
}

/// A sample, gather or query, with every number that its answer may depend on.
#[derive(Clone, Debug)]
pub struct Request {
    pub op: Op,
    pub channel: u8,
    pub bindings: Vec<BoundRegister>,
    pub floats: Vec<f32>,
    pub integers: Vec<u32>,
    pub is_float: bool,
}

pub trait World {
    /// What a word holds before the run. `is_float` is a guess at how it will be used.
    fn initial(&self, word: &Word, is_float: bool) -> u32;
    fn builtin(&self, thread: u32, builtin: Builtin) -> [u32; 4];
    fn answer(&self, request: &Request) -> [u32; 4];
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Undefined values are left out.
    pub written: BTreeMap<Word, u32>,
    /// The first thing that the run did to which DXIL gives no one result.
    pub hazard: Option<Hazard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// For integers the result depends on the width, which minimum precision leaves open. For floats, fast
    /// arithmetic may assume that there is no infinity.
    DivisionByZero,
    /// Of a local array or a table.
    IndexOutOfRange,
    /// A NaN that became an integer or decided a comparison. Fast arithmetic may assume that there is none.
    Nan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    OutOfSteps,
    /// The threads wait at different barriers or derivatives.
    Diverged,
    Unsupported(Op),
}

/// Runs each body of `shader` in turn on `threads` threads, for at most `steps` instructions in all.
pub fn run(
    shader: &Shader,
    world: &dyn World,
    threads: u32,
    mut steps: u64,
) -> Result<Outcome, Halt> {
    let (interface, outcome) = (&shader.interface, Outcome::default());
    let mut memory = memory::Memory { interface, world, outcome, shader_name: "" };
    for (at, body) in shader.bodies.iter().enumerate() {
        memory.shader_name = interface.ray_shaders.get(at).map_or("", |it| &it.name);
        let count = match body.kind {
            crate::BodyKind::Main => threads,
            crate::BodyKind::ControlPoints => shader.interface.settings.output_points,
            crate::BodyKind::Fork { instances } | crate::BodyKind::Join { instances } => instances,
        };
        let mut threads = Thread::all(count, body);
        loop {
            threads.iter_mut().try_for_each(|thread| thread.run(&mut memory, &mut steps))?;
            if threads.iter().all(Thread::has_finished) {
                break;
            }
            Thread::meet(&mut threads)?;
        }
    }
    Ok(memory.outcome)
}
