//! What DXC's arguments ask for.

use ferrofx_base::{CompileFlags, Dialect};

use super::messages::Style;
use super::spirv::SpirvArguments;
use crate::container::Part;

/// Who gives the arguments. As in DXC, a library knows none of the options that only a program can obey.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// `IDxcCompiler3::Compile` and its like.
    Library,
    /// The `dxc` program.
    Program,
}

/// The main thing to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// Make DXIL, SPIR-V or a root signature.
    #[default]
    Compile,
    /// `-P`.
    Preprocess,
    /// `-M`: only find the included files.
    ListDependencies,
    /// `-dumpbin`: the input is compiled already.
    ReadBinary,
    /// `-link`: the input is libraries, with `;` between their names.
    Link,
    /// `-help`.
    Help,
    /// `--version`.
    Version,
}

/// The files that the arguments name, other than the input. Nothing in this crate writes them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Paths {
    /// `-Fo`.
    pub object: Option<String>,
    /// `-Fc`.
    pub listing: Option<String>,
    /// `-Fh`.
    pub header: Option<String>,
    /// `-Fe`.
    pub messages: Option<String>,
    /// `-Fd`.
    pub debug: Option<String>,
    /// `-Fre`.
    pub reflection: Option<String>,
    /// `-Frs`.
    pub root_signature: Option<String>,
    /// `-Fsh`.
    pub hash: Option<String>,
    /// `-Fi`.
    pub preprocessed: Option<String>,
    /// `-MF`.
    pub dependencies: Option<String>,
    /// `-getprivate`.
    pub get_private: Option<String>,
    /// `-setprivate`.
    pub set_private: Option<String>,
    /// `-setrootsignature`.
    pub set_root_signature: Option<String>,
    /// `-verifyrootsignature`.
    pub verify_root_signature: Option<String>,
}

/// A command line of DXC's, from [`Arguments::parse`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Arguments {
    /// The main thing to do.
    pub task: Task,
    /// The source's name.
    pub input: Option<String>,
    /// `-T`.
    pub profile: Option<String>,
    /// `-E`.
    pub entry: Option<String>,
    /// The other files.
    pub paths: Paths,
    /// `-Vn`.
    pub variable: Option<String>,
    /// `-spirv`.
    pub is_for_spirv: bool,
    /// `-MD` or `-MF`.
    pub writes_dependencies: bool,
    /// `-Vi` or `-H`.
    pub shows_includes: bool,
    /// `-Zi` or `-Zs`.
    pub wants_debug_information: bool,
    /// `-encoding wide`: text comes back as `wchar_t`.
    pub wants_wide_text: bool,
    pub(super) defines: Vec<(String, String)>,
    pub(super) include_directories: Vec<String>,
    pub(super) dialect: Option<Dialect>,
    pub(super) flags: CompileFlags,
    pub(super) root_signature_macro: Option<String>,
    pub(super) root_signature_1_0: bool,
    pub(super) extracts_root_signature: bool,
    /// `-Qembed_debug`.
    pub(super) embeds_debug: bool,
    /// `-Qpdb_in_private`.
    pub(super) has_private_pdb: bool,
    pub(super) stripped: Vec<Part>,
    pub(super) dxil: crate::dxil::Options,
    pub(super) style: Style,
    pub(super) spirv: SpirvArguments,
}

impl Arguments {
    /// What messages call the source.
    pub fn source_name(&self) -> &str {
        self.input.as_deref().unwrap_or("hlsl.hlsl")
    }

    /// The function to compile.
    pub fn entry_point(&self) -> &str {
        self.entry.as_deref().filter(|name| !name.is_empty()).unwrap_or("main")
    }
}
