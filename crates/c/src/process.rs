//! What the library keeps between calls, and frees when it is unloaded.

use std::ffi::c_int;
use std::sync::{LazyLock, Once};

use ferrofx_allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

unsafe extern "C" {
    /// In a shared library, the C runtime calls `handler` when that library is unloaded.
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Runs one call's work with the memory that earlier calls freed.
pub fn serve<T>(work: impl FnOnce() -> T) -> T {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| _ = atexit(unload));
    ferrofx_allocator::recycling(work)
}

extern "C" fn unload() {
    if let Some(compiler) = LazyLock::get(&crate::COMPILER) {
        compiler.clear_cache();
    }
    // SAFETY: no call may be running when a library is unloaded, and Windows ends a process's other threads first.
    unsafe { ferrofx_allocator::release() }
}
