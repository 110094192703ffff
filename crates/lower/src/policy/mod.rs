//! What is unrolled, what lives in memory, and what is computed exactly.
//!
//! Nothing here makes code. Each part is told what lowering has seen, and answers with what to do. A decision
//! belongs to one [`InlinedCopy`], so what one call of a function needs never changes the code of another.

mod copy;
mod makeup;
mod overrun;
mod progress;
mod rounds;
mod unrolling;
mod wish;

pub(crate) use copy::{InlinedCopy, Owner, Variable};
pub(crate) use overrun::{Overrun, Reach};
pub(crate) use progress::{Budget, Iteration, Outcome, Progress};
pub(crate) use rounds::{Findings, Member, Rounds};
pub(crate) use unrolling::{Action, Count, Plans, Rolled, Unrolling};
pub(crate) use wish::{Wish, Wishes};
