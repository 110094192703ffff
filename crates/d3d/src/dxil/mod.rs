//! What DXIL adds to LLVM's bitcode: its operations.

mod class;
mod operation;

pub use class::{Class, ClassInfo, Slot};
pub use operation::{Effect, Operation, OperationInfo, Overloads};
