//! Bounds on the depth and the amount of lowering.
//!
//! Inlining stacks the nesting of every function in a chain of calls. A shader that goes too deep for
//! the caller's stack is lowered again on a thread with a large one.

use ferrofx_base::{Code, Diagnostic, Span, limits};

use super::{Lowerer, Result};

/// The levels that fit in about half of a 256 KB stack.
const CALLER_LEVELS: u32 = if cfg!(debug_assertions) { 40 } else { 80 };
/// More than one level takes in any build.
const LEVEL_BYTES: usize = 8 << 10;

/// How deep the present stack lets lowering go.
#[derive(Clone, Copy)]
pub(super) struct Room {
    levels: u32,
    /// Whether it has tried to go deeper, and a larger stack would let it.
    pub is_too_small: bool,
}

/// `lower` gives None if it ran out of room.
pub(super) fn with_enough_stack<T: Send>(
    mut lower: impl FnMut(Room) -> Option<T> + Send,
) -> Result<T> {
    let room = |levels| Room { levels, is_too_small: false };
    lower(room(CALLER_LEVELS))
        .or_else(|| {
            std::thread::scope(|scope| {
                let thread =
                    std::thread::Builder::new().stack_size(limits::INLINED_NESTING * LEVEL_BYTES);
                let running = thread
                    .spawn_scoped(scope, || lower(room(limits::INLINED_NESTING as u32)))
                    .ok()?;
                running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
        .ok_or_else(|| {
            let message = format!(
                "nesting past {CALLER_LEVELS} levels needs a thread, and none could be started"
            );
            Diagnostic::error(Code::Unnumbered, Span::NONE, message)
        })
}

impl Lowerer<'_, '_> {
    /// Counts one more level of recursion. The caller takes it off again unless it fails.
    #[inline]
    pub(super) fn descend(&mut self, span: Span) -> Result<()> {
        self.depth += 1;
        self.work += 1;
        if self.depth > self.room.levels || self.work > limits::INLINED_STEPS {
            return Err(self.past_limit(span));
        }
        Ok(())
    }

    #[cold]
    fn past_limit(&mut self, span: Span) -> Diagnostic {
        let (limit, what) = match self.work > limits::INLINED_STEPS {
            true => (limits::INLINED_STEPS, "statements and expressions"),
            false => (limits::INLINED_NESTING, "levels of calls, statements and expressions"),
        };
        if self.work <= limits::INLINED_STEPS && self.room.levels == CALLER_LEVELS {
            // No trial may take this back, so every step from here on fails.
            self.room = Room { levels: 0, is_too_small: true };
        }
        let message =
            format!("after inlining and unrolling, the shader is past the limit of {limit} {what}");
        Diagnostic::error(Code::PastLimit, span, message)
    }
}
