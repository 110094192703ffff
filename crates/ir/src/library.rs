//! A DXIL library, whose functions may call those of other libraries and be called by them.
//!
//! Each function is a [`Shader`] of its own, with every call inlined but those of functions that have no body. All
//! that crosses such a call is a [`Record`](crate::Record): the caller stores the inputs, and loads the outputs after it.

use std::sync::Arc;

use ferrofx_base::{CompileFlags, Name, Profile, Subobject};

use crate::Shader;
use crate::types::TypeTable;

#[derive(Clone, Debug)]
pub struct Library {
    pub profile: Profile,
    pub flags: CompileFlags,
    pub definitions: Vec<Definition>,
    pub subobjects: Vec<Subobject>,
    pub types: Arc<TypeTable>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// What it is exported as. Each of several is a copy.
    pub symbols: Vec<Name>,
    /// Its [`Interface::links`](crate::Interface::links) is set. Only an entry point of a stage that also exists outside
    /// libraries has that stage's profile.
    pub shader: Shader,
}

/// How one function of a library meets the others.
#[derive(Clone, Debug, Default)]
pub struct Links {
    pub role: Role,
    /// Its own parameters and result, unless those are signatures.
    pub prototype: Prototype,
    /// The functions that [`Op::Call`](crate::Op::Call) names, with their symbols.
    pub imports: Vec<(Name, Prototype)>,
    pub statics: Vec<SharedStatic>,
    /// The resources that are its own parameters, each with its record. Only `lib_6_x` has any.
    pub passed_resources: Vec<(crate::ResourceId, u32)>,
    /// That of a hull shader's patch-constant function.
    pub patch_symbol: Name,
}

impl Links {
    /// Whether other code may run before, during or after it, and use the same memory.
    pub fn has_neighbours(&self) -> bool {
        self.role != Role::EntryPoint || !self.imports.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    EntryPoint,
    /// An exported function, which any stage may call.
    Function,
    /// Gives the shared statics their first values, for entry points in other libraries.
    Initialiser,
}

/// Records, by their places in [`Interface::records`](crate::Interface::records).
#[derive(Clone, Debug, Default)]
pub struct Prototype {
    pub parameters: Vec<Parameter>,
    pub result: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub record: u32,
    pub is_input: bool,
    pub is_output: bool,
}

/// A static variable that an exported function uses, so that it outlives the call.
#[derive(Clone, Debug)]
pub struct SharedStatic {
    pub name: Name,
    /// The same in every function of the library.
    pub number: u32,
    pub record: u32,
    /// The bits of each component, or none if they are zeros or only code can compute them.
    pub initial: Vec<u64>,
}

/// Which functions a library exports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exports {
    /// [`Marked`](Self::Marked), or for `lib_6_x` [`External`](Self::External).
    #[default]
    ByProfile,
    /// `-default-linkage internal`: entry points, and functions with `export`.
    Marked,
    /// `-default-linkage external`: those, and every function that is not `static` or `inline`.
    External,
    /// `-export-shaders-only`: entry points alone.
    EntryPoints,
    /// `-exports`: only these. Each is a name to export, and the function's own name. Either may be a mangled symbol.
    Listed(Vec<(String, String)>),
}
