//! The parts that serve a debugger, and the PDB file that holds them apart from the shader.
//!
//! `ILDB` is the shader's module again, with debug information. The sources and the compiler's arguments are either
//! metadata of that module, or in `SRCI`. `ILDN` names the PDB, which is an MSF file with a container in one stream.

mod pdb;
mod recipe;

use ferrofx_bitcode::Module;

pub use self::pdb::{CompilerVersion, pdb_container, write_pdb};
pub use self::recipe::Recipe;

/// Where a container has its sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugForm {
    /// In the module of `ILDB`, which debuggers look for in a shader.
    #[default]
    InModule,
    /// In `SRCI`, beside `ILDB`, as in DXC's PDB.
    BesideModule,
    /// In `SRCI`, with no `ILDB`, as for `-Zs`.
    SourcesOnly,
}

/// DXC's switches for debug information.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugOptions {
    /// Where the sources are.
    pub form: DebugForm,
    /// `-Fd`: the name under which a debugger looks for the PDB. By default it is the shader's hash and `.pdb`.
    pub name: Option<String>,
    /// `-Zsb`: the container has that name even without debug information.
    pub is_always_named: bool,
    /// `-Zss`: the shader's hash takes in its sources.
    pub hashes_sources: bool,
    /// DXC's options for this compile, as names without `-`, and values. By default they follow from the other options.
    pub arguments: Vec<(String, String)>,
}

/// What a compile with debug information adds to a container.
#[derive(Clone, Copy)]
pub struct DebugData<'a> {
    pub recipe: &'a Recipe,
    /// Adds the locations and variables to a copy of the module.
    pub annotate: &'a dyn Fn(&mut Module),
}

/// With a NUL, and more of them up to a whole number of words.
fn write_terminated(text: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(text);
    out.resize(out.len() + 4 - text.len() % 4, 0);
}
