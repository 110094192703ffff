//! What goes in and what comes out. The `ferrofx` crate makes all of it public.

mod binding_map;
mod fixed_function;
mod module;
mod options;

pub use binding_map::*;
pub use fixed_function::*;
pub use module::*;
pub use options::*;
