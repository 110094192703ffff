//! What DXIL adds to LLVM's bitcode: its operations, the metadata that describes a shader, and the container's parts.
//!
//! A [`Description`] is the metadata as plain data. The writer, the lifter, reflection and the listing all go through it.

mod class;
mod compiled;
mod container;
mod counts;
mod debug;
mod description;
mod flags;
mod kinds;
mod library;
mod metadata;
mod needs;
mod operation;
mod pipeline_state;
mod program;
mod reflection;
mod resource;
mod signature;
mod view_state;

pub use class::{Class, ClassInfo, Slot};
pub use compiled::CompiledModule;
pub use container::{Parts, write_container};
pub use counts::{Count, Counts, TypeSizes};
pub use debug::{
    CompilerVersion, DebugData, DebugForm, DebugOptions, Recipe, pdb_container, write_pdb,
};
pub use description::{Description, Element, Entry, StageState, WaveSize};
pub use flags::ShaderFlags;
pub use kinds::{
    ComponentType, MeshTopology, ResourceClass, ResourceKind, SemanticKind, ShaderKind,
};
pub use library::{
    FunctionSummary, LibraryDetails, ParameterAnnotation, RuntimeData, Subobject, SubobjectData,
    add_initialisers, handle_type, initialisers, unmangled,
};
pub use metadata::{Detail, ResourceTypes, annotated_structs};
pub use needs::{GROUP_SHARED_SPACE, operation_of};
pub use operation::{Effect, Operation, OperationInfo, Overloads};
pub(crate) use pipeline_state::rows;
pub use program::{bitcode_of, holds_module, read_debug_module, read_module, write_program};
pub use resource::{BitField, Field, FieldType, Properties, Resource, Struct, TightLayout};
pub use view_state::{Dependence, Scalars, ViewState};

/// The attribute of an entry point's function that says what becomes of denormal numbers.
pub const DENORMALS_ATTRIBUTE: &str = "fp32-denorm-mode";
/// The attribute of one whose wave operations include helper lanes.
pub const HELPERS_ATTRIBUTE: &str = "waveops-include-helper-lanes";
