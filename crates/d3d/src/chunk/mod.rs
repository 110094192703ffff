//! The chunks that describe a shader's interface. Each has a plain struct, `read` and `write`.

mod features;
pub mod linkage;
pub mod rdef;
pub mod signature;
mod statistics;

pub use features::Features;
pub use linkage::Linkage;
pub use rdef::Rdef;
pub use signature::{Signature, SignatureKind};
pub use statistics::{Counter, Statistics};
