//! Lends the front end's caches to compiles.
//!
//! A compile has a cache to itself, so threads wait for each other only to take one and give it back. There are as
//! many caches as there have been compiles at one time.

use std::sync::{Mutex, PoisonError};

use ferrofx_base::limits;
use ferrofx_sema::Cache;

#[derive(Default)]
pub(crate) struct Caches {
    /// Each with its size. The last one used is the first to be lent.
    idle: Mutex<Vec<(Box<Cache>, usize)>>,
}

impl Caches {
    pub fn take(&self) -> Box<Cache> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(Box::default, |(cache, _)| cache)
    }

    pub fn give_back(&self, cache: Box<Cache>) {
        let size = cache.size();
        if size <= limits::CACHE_BYTES {
            let size = size + cache.syntax.preambles.size();
            let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            if size + idle.iter().map(|it| it.1).sum::<usize>() <= limits::IDLE_CACHE_BYTES {
                idle.push((cache, size));
            }
        }
    }

    /// It does not wait for the lock: a process that is ending may have stopped the thread that has it.
    pub fn clear(&self) {
        if let Ok(mut idle) = self.idle.try_lock() {
            *idle = Vec::new();
        }
    }
}

/// A cache that goes back when the compile is over. Until then, its unit shares the cache's names.
pub(crate) struct Loan<'a> {
    pub lender: &'a Caches,
    /// It is not here while it is being changed, so a panic drops it.
    pub cache: Option<Box<Cache>>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        if let Some(cache) = self.cache.take() {
            self.lender.give_back(cache);
        }
    }
}
