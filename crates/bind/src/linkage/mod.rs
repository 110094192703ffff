//! Dynamic class linkage: its slots, their description, and code that does without them.

mod describe;
mod dispatch;
mod slots;

pub use self::describe::describe;
pub use self::dispatch::read_slots_from_buffer;
pub(crate) use self::slots::assign;
