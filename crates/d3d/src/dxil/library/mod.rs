//! What only a library has: functions that are no entry points, subobjects, and the `RDAT` part that sums it up.

mod globals;
mod registers;
mod runtime_data;
mod subobject;
mod summary;

use ferrofx_base::PayloadAccess;
use ferrofx_bitcode::{FunctionId, TypeId};
pub use globals::{add_initialisers, handle_type, initialisers};
pub use runtime_data::RuntimeData;
pub use subobject::{Subobject, SubobjectData};
pub use summary::{FunctionSummary, unmangled};

use super::ComponentType;

/// The part of a [`Description`](super::Description) that is empty for a shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LibraryDetails {
    /// For each function that the source has: its result, and then its parameters.
    pub annotations: Vec<(FunctionId, Vec<ParameterAnnotation>)>,
    /// The structs that have payload access qualifiers, with those of each field.
    pub payloads: Vec<(TypeId, Vec<PayloadAccess>)>,
    /// These are in `RDAT`, and not in the module.
    pub subobjects: Vec<Subobject>,
}

/// What the source says of a parameter, beyond its type in LLVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParameterAnnotation {
    /// 0 for `in`, 1 for `out` and 2 for `inout`.
    pub direction: u32,
    /// Invalid for a struct.
    pub component: ComponentType,
    /// Its rows, its columns, and whether it is row-major.
    pub matrix: Option<(u32, u32, bool)>,
}

impl ParameterAnnotation {
    pub const IN: u32 = 0;
    pub const OUT: u32 = 1;
    pub const IN_OUT: u32 = 2;
}
