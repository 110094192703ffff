//! Shader models 1 to 3: the token stream, its constant table, and the `level_9` chunk that wraps it.
//!
//! [`Opcode`] is the one table behind the decoder, encoder, listing, assembler and validator.
//! Decoding checks only that the tokens are well formed; [`validate`] holds a program to the rules
//! that Windows enforces.

mod assemble;
mod constant_listing;
pub mod constant_table;
mod debug;
pub mod level9;
mod listing;
mod model;
mod opcode;
mod operand;
mod program;
#[cfg(test)]
mod tests;
mod tokens;
mod validate;
mod varying;
mod vocabulary;

pub use assemble::assemble;
pub use constant_table::ConstantTable;
pub use debug::{DebugComment, DebugVariable};
pub use ferrofx_base::Capabilities;
pub use level9::Level9;
pub use listing::listing;
pub use model::{Model, Models, ShaderKind};
pub use opcode::{Opcode, Reads, Traits};
pub use operand::{
    Destination, Modifier, Register, RegisterFile, Relative, ResultFlags, Source, Swizzle,
    WriteMask,
};
pub use program::{
    Comment, Comparison, Declaration, Extra, Instruction, Program, Slots, TextureShape, Usage,
};
pub use tokens::token_count;
pub use validate::{ReadOrders, validate, validate_slots};
pub use varying::VaryingRow;
