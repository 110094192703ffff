//! SPIRV-Cross and naga both recurse, on a stack that the caller may have little of.

use std::io;

/// Runs `work` with a stack of at least this many bytes. It starts no thread, which would leave state in the calling
/// one that outlives an unload of the C library.
#[cfg(feature = "spirv-cross")]
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl Fn() -> T + Sync) -> io::Result<T> {
    Ok(stacker::maybe_grow(bytes, bytes, work))
}

/// The same in Rust alone: on a thread, or on the caller's stack where there are none.
#[cfg(not(feature = "spirv-cross"))]
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl Fn() -> T + Sync) -> io::Result<T> {
    use std::{panic, thread};
    thread::scope(|scope| {
        match thread::Builder::new().stack_size(bytes).spawn_scoped(scope, &work) {
            Ok(thread) => Ok(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(work()),
            Err(error) => Err(error),
        }
    })
}
