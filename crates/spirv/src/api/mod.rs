//! What goes in and what comes out. The `ferrofx` crate makes all of it public.

mod binding_layout;
mod binding_map;
mod fixed_function;
mod image_format;
mod language;
mod module;
mod options;

pub use binding_layout::*;
pub use binding_map::*;
pub use fixed_function::*;
pub use image_format::*;
pub use language::*;
pub use module::*;
pub use options::*;
