//! SPIRV-Cross and naga both recurse, on a stack that the caller may have little of.

use std::{io, panic, thread};

/// Runs `work` with a stack of this many bytes, or on the caller's where there are no threads.
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl Fn() -> T + Sync) -> io::Result<T> {
    thread::scope(|scope| {
        match thread::Builder::new().stack_size(bytes).spawn_scoped(scope, &work) {
            Ok(thread) => Ok(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(work()),
            Err(error) => Err(error),
        }
    })
}
