//! Direct3D's shader file formats alone: read, write, list, assemble and validate.
//!
//! Uses `base` and `states`. A reader never trusts its input: each error is a [`Diagnostic`] with the byte
//! offset, and no count is believed before the bytes behind it are seen. A writer appends to the
//! caller's buffer, and lays its data out as FXC does.

pub mod bytes;
pub mod chunk;
mod coded;
mod container;
pub mod debug;
pub mod dxil;
pub mod effect;
pub mod library;
pub mod listing;
pub mod root_signature;
mod shader;
pub mod sm1;
pub mod sm4;

use ferrofx_base::Diagnostic;

pub use coded::Coded;
pub use container::{Chunk, Container, ContainerWriter, Tag};
pub use shader::CompiledShader;

pub type Result<T> = std::result::Result<T, Diagnostic>;
