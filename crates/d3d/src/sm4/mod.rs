//! The instruction set of shader models 4 to 5.1.
//!
//! A [`Program`] is a list of declarations and instructions. [`Opcode::info`] is the one table behind
//! the decoder, encoder, lister, assembler, validator and statistics.

mod assemble;
mod declaration;
mod decode;
mod encode;
mod instruction;
mod opcode;
mod operand;
mod program;
mod token;
mod validate;

pub use assemble::{assemble, is_listing};
pub use declaration::*;
pub use instruction::{Instruction, QueryType, ResourceInfo, SyncFlags, Test};
pub use opcode::{Opcode, OpcodeInfo, Role, Traits};
pub use operand::{
    Index, Lane, Mask, Modifier, Operand, Precision, Register, RelativeId, Select, Swizzle,
};
pub use program::{Message, Program, Statement};
pub use validate::{MOST_SAMPLES, shared_bytes_per_thread};
