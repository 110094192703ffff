//! A module in memory: dense tables indexed by typed ids.

mod attributes;
mod body;
mod builder;
mod constants;
pub(crate) mod debug;
mod instruction;
mod metadata;
mod module;
mod pool;
mod types;
mod value;

pub use attributes::{AttributeFlags, AttributeGroup, AttributeTarget, Attributes};
pub use body::{Attachment, Block, Body};
pub use builder::Builder;
pub use constants::{Constant, Constants};
pub use debug::{DebugCall, DebugField, DebugKind, dwarf};
pub use instruction::{
    Align, AtomicOp, BinaryOp, CallFlags, CastOp, Inst, Op, OpFlags, Ordering, Predicate,
};
pub use metadata::{Meta, Metadata, NamedMetadata};
pub use module::{Function, Global, Linkage, Module};
pub use pool::List;
pub use types::{StructType, Type, Types};
pub use value::{
    AttributesId, BlockId, ConstId, FunctionId, GlobalId, InstId, MetaId, MetaKind, TypeId,
};
pub use value::{Value, ValueKind};
