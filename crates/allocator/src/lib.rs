//! An allocator that hands one compile's freed blocks to the next. It uses no other crate.
//!
//! A compile makes a few thousand short-lived allocations, of much the same sizes as the compile before it. Inside
//! [`recycling`], a freed block goes on the calling thread's list for its size, and an allocation takes the first
//! block of that list: a few instructions, with no lock and no fresh pages from the kernel.
//!
//! Every block is still one allocation of the system's, with its size rounded up to its class. So any thread may
//! free any block at any time, and [`release`] can give everything back. The lists belong to a call, not to a
//! thread: between calls they wait in a pool. That leaves no destructor to run when a thread ends, which is what
//! would keep a library from being unloaded.

#![allow(unsafe_code, reason = "this is the allocator")]

mod current;
mod free_lists;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use free_lists::{FreeLists, SizeClass};

/// The lists that no call is using. There are as many as calls have ever run at once.
#[expect(clippy::vec_box, reason = "a call takes one out, and they are too large to copy")]
static POOL: Mutex<Vec<Box<FreeLists>>> = Mutex::new(Vec::new());

/// For `#[global_allocator]`. Outside [`recycling`] it only passes calls on to the system.
pub struct Allocator;

/// Runs `work` with free lists for this thread.
pub fn recycling<T>(work: impl FnOnce() -> T) -> T {
    let _loan = current::get().is_null().then(Loan::begin);
    work()
}

/// Frees all that is kept, before a library is unloaded.
///
/// # Safety
///
/// No other thread may use the allocator at the same time, except on Unix, where that is harmless.
pub unsafe fn release() {
    // At the end of a process, a thread may have been killed with the lock.
    if let Ok(mut pool) = POOL.try_lock() {
        *pool = Vec::new();
    }
    // SAFETY: the caller's promise is the same.
    unsafe { current::release() }
}

/// A thread's use of one set of lists, which only [`current`] points to meanwhile.
struct Loan(*mut FreeLists);

impl Loan {
    fn begin() -> Loan {
        let spare = POOL.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let lists = Box::into_raw(spare.unwrap_or_default());
        current::set(lists);
        Loan(lists)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        current::set(ptr::null_mut());
        // SAFETY: it came from `Box::into_raw`, and the only other copy has just been cleared.
        let lists = unsafe { Box::from_raw(self.0) };
        POOL.lock().unwrap_or_else(PoisonError::into_inner).push(lists);
    }
}

// SAFETY: a layout with a class always gets a block that the system allocated with that class's layout, which is at
// least as large and as aligned. Any other layout goes to the system as it is. A block on a list has no owner.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match SizeClass::of(layout) {
            Some(class) => take(class),
            // SAFETY: the caller's promise is the same.
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block that was allocated with this layout, and so with its class.
        unsafe {
            match SizeClass::of(layout) {
                Some(class) => give(block, class),
                None => System.dealloc(block, layout),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(class) = SizeClass::of(layout) else {
            // SAFETY: the caller's promise is the same.
            return unsafe { System.alloc_zeroed(layout) };
        };
        let block = take(class);
        if !block.is_null() {
            // SAFETY: the block is at least this large.
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a valid new size, and a block that was allocated with `old`. A new block does
        // not overlap it, and both hold the bytes that are copied.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (SizeClass::of(old), SizeClass::of(new)) {
                (None, None) => System.realloc(block, old, size),
                (before, after) if before == after => block,
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, old.size().min(size));
                        self.dealloc(block, old);
                    }
                    moved
                }
            }
        }
    }
}

#[inline(never)]
fn take(class: SizeClass) -> *mut u8 {
    // SAFETY: only this thread can reach its lists, and nothing here calls back into this allocator.
    match unsafe { current::get().as_mut() }.and_then(|lists| lists.pop(class)) {
        Some(block) => block,
        // SAFETY: no class is empty.
        None => unsafe { System.alloc(class.layout()) },
    }
}

/// `block` must be of `class`, and have no other owner.
#[inline(never)]
unsafe fn give(block: *mut u8, class: SizeClass) {
    // SAFETY: the lists are this thread's as in `take`, and the caller vouches for the block.
    unsafe {
        if !current::get().as_mut().is_some_and(|lists| lists.push(block, class)) {
            System.dealloc(block, class.layout());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[global_allocator]
    static ALLOCATOR: Allocator = Allocator;

    #[test]
    fn a_freed_block_is_used_again_and_zeroed_on_request() {
        recycling(|| {
            let first = std::hint::black_box(vec![7u8; 1000]);
            let address = first.as_ptr();
            drop(first);
            let second = std::hint::black_box(vec![0u8; 990]);
            assert_eq!(second.as_ptr(), address);
            assert!(second.iter().all(|&byte| byte == 0));
        });
    }

    #[test]
    fn contents_survive_growing_and_shrinking_through_every_class() {
        recycling(|| {
            let mut numbers = Vec::new();
            for number in 0..40_000u32 {
                numbers.reserve_exact(1);
                numbers.push(number);
            }
            while numbers.len() > 1 {
                assert!(numbers.iter().copied().eq(0..numbers.len() as u32));
                numbers.truncate(numbers.len() * 7 / 8);
                numbers.shrink_to_fit();
            }
        });
    }

    #[test]
    fn blocks_may_be_freed_by_other_threads_and_outside_a_call() {
        let make = |seed: usize| (0..500).map(|size| vec![seed; size]).collect::<Vec<_>>();
        let exchange = |seed| {
            let mut blocks = make(seed);
            for _ in 0..20 {
                let renew = move || {
                    assert!(blocks.into_iter().flatten().all(|word| word == seed));
                    recycling(|| make(seed))
                };
                blocks = thread::spawn(|| recycling(renew)).join().unwrap();
            }
        };
        thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || exchange(seed)))));
    }

    #[test]
    fn a_panic_returns_the_lists() {
        assert!(std::panic::catch_unwind(|| recycling(|| panic!())).is_err());
        assert!(current::get().is_null());
    }
}
