//! A shader's interface as JSON, the same from the `ferrofx` program and from the npm package.
//!
//! Uses the `ferrofx` crate alone. `web/package/src/reflection.ts` has the type of each field.

mod layout;
mod reflection;

pub use layout::{descriptor_type, layout, snake_case};
pub use reflection::{lanes, reflection};
