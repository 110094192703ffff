//! What lies outside a shader's body: its inputs and outputs, and what the application supplies.
//!
//! Programs depend on these byte for byte, so the layout, the registers and the order are FXC's. Everything here
//! works on single declarations and on lanes of the IR, and knows nothing of statements.

pub(crate) mod io;
pub(crate) mod links;
pub(crate) mod mangle;
mod mesh;
mod packing;
pub(crate) mod semantic;
pub(crate) mod signature;
mod uniforms;

pub(crate) use io::Io;
pub(crate) use uniforms::{InterfaceSlot, UniformPart, Uniforms};
