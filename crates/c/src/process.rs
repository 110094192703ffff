//! What the library keeps between calls, and frees when it is unloaded.

use std::ffi::c_int;
use std::sync::{LazyLock, Once};

use ferrofx_allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

unsafe extern "C" {
    /// In a shared library, the C runtime calls `handler` when that library is unloaded.
    safe fn atexit(handler: extern "C" fn()) -> c_int;

    /// Frees the pool that the C++ runtime keeps for exceptions, which it has no destructor for.
    #[cfg(own_cxx_runtime)]
    #[link_name = "_ZN9__gnu_cxx9__freeresEv"]
    fn free_cxx_runtime();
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
    #[cfg(own_cxx_runtime)]
    // SAFETY: this copy of the runtime is the library's alone, and no call is running.
    unsafe {
        free_cxx_runtime();
    }
    // SAFETY: no call may be running when a library is unloaded, and Windows ends a process's other threads first.
    unsafe { ferrofx_allocator::release() }
}
