//! A [`Description`](super::Description) as LLVM metadata.
//!
//! Each record is a node whose first operands have fixed places. What came later is in a list of tags and values:
//!
//! ```text
//! !dx.entryPoints = !{!0}
//! !0 = !{void ()* @main, !"main", !signatures, !resources, !1}
//! !1 = !{i32 0, i64 16, i32 4, !2}            ; the flags, and the thread group
//! !2 = !{i32 8, i32 8, i32 1}
//! ```

mod annotations;
mod decode;
mod encode;
mod library;
mod node;
mod types;

pub use annotations::annotated_structs;
pub use encode::Detail;
pub use types::ResourceTypes;

const CREATOR: &str = "llvm.ident";
const VERSION: &str = "dx.version";
const VALIDATOR: &str = "dx.valver";
const MODEL: &str = "dx.shaderModel";
const RESOURCES: &str = "dx.resources";
const ANNOTATIONS: &str = "dx.typeAnnotations";
const VIEW_STATE: &str = "dx.viewIdState";
const ENTRY_POINTS: &str = "dx.entryPoints";

mod entry_tag {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREAD_GROUP: u32 = 4;
    pub const AUTO_BINDING_SPACE: u32 = 5;
    pub const PAYLOAD_BYTES: u32 = 6;
    pub const ATTRIBUTE_BYTES: u32 = 7;
    pub const KIND: u32 = 8;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
    pub const WAVE_SIZE: u32 = 11;
    pub const ROOT_SIGNATURE: u32 = 12;
    pub const WAVE_SIZE_RANGE: u32 = 23;
}

mod element_tag {
    pub const STREAM: u32 = 0;
    pub const INDEXED: u32 = 2;
    pub const USED: u32 = 3;
}

mod resource_tag {
    pub const COMPONENT: u32 = 0;
    pub const STRIDE: u32 = 1;
    pub const FEEDBACK: u32 = 2;
    pub const ATOMICS_64: u32 = 3;
}

mod field_tag {
    pub const MATRIX: u32 = 2;
    pub const OFFSET: u32 = 3;
    pub const NAME: u32 = 6;
    pub const COMPONENT: u32 = 7;
    pub const USED: u32 = 9;
    pub const BIT_FIELDS: u32 = 11;
    pub const WIDTH: u32 = 12;
    pub const LANES: u32 = 13;
}

/// The first operand of the node of `!dx.typeAnnotations` that lists structs.
const STRUCT_ANNOTATIONS: u32 = 0;
const ROW_MAJOR: u32 = 1;
const COLUMN_MAJOR: u32 = 2;
