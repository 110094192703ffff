//! Benchmarks and differential tests. Not published.
//!
//! It compiles only through `ferrofx`, and gets the IR from `ferrofx::unstable`. It uses `ir` for the
//! interpreter, and `d3d` to read what was compiled.

pub mod compare;
pub mod decompiled;
pub mod dxil;
pub mod excess;
pub mod generate;
pub mod interface;
pub mod jobs;
pub mod peer;
mod registers;
pub mod scaling;
pub mod stages;
mod world;

/// Runs `work` on the least stack that we promise to do with.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work);
        let outcome = thread.expect("a thread can be started").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `work`, and turns a panic into its message.
pub fn catch<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(format!(
            "panic: {}",
            message.and_then(|message| message.lines().next()).unwrap_or_default()
        ))
    })
}
