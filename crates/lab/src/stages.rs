//! What the compiler makes of a job on the way to bytecode, for the interpreter to run.

use std::cell::RefCell;

use ferrofx::unstable::{self, Step};
use ferrofx::{Error, Severity};
use ferrofx_ir::Shader;

use crate::jobs::{COMPILER, Job};

/// The forms that a job's shaders took: one of each for an entry point, and many for an effect.
#[derive(Default)]
pub struct Trace {
    pub lowered: Vec<Shader>,
    pub optimised: Vec<Shader>,
    pub bytecode: Vec<Vec<u8>>,
    /// Why the compile stopped, if it failed. The forms before that stage are still here.
    pub error: Option<Error>,
}

pub fn trace(job: &mut Job) -> Trace {
    let trace = RefCell::new(Trace::default());
    let result = job.compile_observed(&|step| match step {
        Step::Parsed | Step::Checked => {}
        Step::Lowered(shader) => trace.borrow_mut().lowered.push(shader.clone()),
        Step::Optimised(shader) => trace.borrow_mut().optimised.push(shader.clone()),
        Step::Emitted(bytecode) => trace.borrow_mut().bytecode.push(bytecode.into()),
    });
    Trace { error: result.err(), ..trace.into_inner() }
}

/// The optimised IR and the bytecode of a job's entry point, or of each shader that its effect compiles.
pub fn shaders(job: &mut Job) -> Result<Vec<(Shader, Vec<u8>)>, String> {
    match trace(job) {
        Trace { error: Some(error), .. } => Err(describe(&error)),
        Trace { optimised, bytecode, .. } => Ok(optimised.into_iter().zip(bytecode).collect()),
    }
}

pub fn lift(bytecode: &[u8]) -> Result<Shader, Error> {
    COMPILER.lift(bytecode, &Default::default()).map(unstable::into_ir)
}

/// The first error without its place, so that it reads the same while a case is shrunk.
pub fn describe(error: &Error) -> String {
    let first = error.messages.iter().find(|message| message.severity == Severity::Error);
    first.map_or_else(String::new, |it| format!("X{}: {}", it.code.unwrap_or(0), it.text))
}
