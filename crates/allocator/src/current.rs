//! The calling thread's free lists, or null.

pub use system::{get, release, set};

#[cfg(not(windows))]
mod system {
    use std::cell::Cell;

    use crate::FreeLists;

    thread_local!(static CURRENT: Cell<*mut FreeLists> = const { Cell::new(std::ptr::null_mut()) });

    #[inline]
    pub fn get() -> *mut FreeLists {
        CURRENT.get()
    }

    pub fn set(lists: *mut FreeLists) {
        CURRENT.set(lists);
    }

    pub unsafe fn release() {}
}

/// With MinGW, `thread_local!` takes one of the process's few slots each time that the DLL is loaded, and never gives
/// it back.
#[cfg(windows)]
mod system {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use crate::FreeLists;

    const NO_SLOT: u32 = u32::MAX;
    static SLOT: AtomicU32 = AtomicU32::new(NO_SLOT);

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetLastError() -> u32;
        safe fn SetLastError(error: u32);
        safe fn TlsAlloc() -> u32;
        fn TlsFree(slot: u32) -> i32;
        fn TlsGetValue(slot: u32) -> *mut u8;
        fn TlsSetValue(slot: u32, value: *mut u8) -> i32;
    }

    #[inline]
    pub fn get() -> *mut FreeLists {
        let slot = SLOT.load(Relaxed);
        if slot == NO_SLOT {
            return std::ptr::null_mut();
        }
        // Reading a slot clears the last error, which the code that is freeing memory may not have read yet.
        let error = GetLastError();
        // SAFETY: the slot is ours until `release`.
        let lists = unsafe { TlsGetValue(slot) };
        SetLastError(error);
        lists.cast()
    }

    /// Does nothing if the process has no slot left.
    pub fn set(lists: *mut FreeLists) {
        // SAFETY: both slots are ours, and the one that is freed was never shared.
        unsafe {
            if SLOT.load(Relaxed) == NO_SLOT
                && let new = TlsAlloc()
                && SLOT.compare_exchange(NO_SLOT, new, Relaxed, Relaxed).is_err()
            {
                TlsFree(new);
            }
            TlsSetValue(SLOT.load(Relaxed), lists.cast());
        }
    }

    /// No other thread may be using the allocator.
    pub unsafe fn release() {
        // SAFETY: the slot is ours, and nobody is between loading its number and reading it.
        unsafe { TlsFree(SLOT.swap(NO_SLOT, Relaxed)) };
    }
}
