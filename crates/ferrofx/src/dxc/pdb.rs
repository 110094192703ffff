//! The PDB of a shader of model 6, and what `IDxcPdbUtils` tells of one.

use ferrofx_base::Diagnostic;
use ferrofx_d3d::debug::{self, msf};
pub use ferrofx_d3d::dxil::CompilerVersion;
use ferrofx_d3d::dxil::{Recipe, pdb_container, read_module, write_pdb};
use ferrofx_d3d::{Container, Tag};

use super::VERSION;
use super::arguments::{Arguments, Caller};
use super::loose::whole_container;
use crate::Error;

/// What a debugger finds out about a compile, from our PDB or DXC's, or from a shader.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pdb {
    /// The name and text of each file. The main one is first.
    pub sources: Vec<(String, Vec<u8>)>,
    /// The compiler's options, as names without `-`, and values.
    pub arguments: Vec<(String, String)>,
    /// The name of the PDB, as the shader gives it.
    pub name: Option<String>,
    /// A `DxcShaderHash`.
    pub hash: Option<Vec<u8>>,
    /// Whether it has the code with its lines and variables, as from `-Zi` and not from `-Zs`.
    pub is_full: bool,
    /// The compiler that made it. A shader does not say.
    pub version: Option<CompilerVersion>,
}

impl Pdb {
    /// Reads a PDB, a container, or the contents of an `ILDB` part.
    pub fn read(bytes: &[u8]) -> Result<Pdb, Error> {
        let is_module = !Container::is_container(bytes) && !Pdb::is_pdb(bytes);
        let whole = whole_container(bytes)?;
        let parts = Container::read(&whole)?;
        let module = parts.find(&[if is_module { Tag::DXIL } else { Tag::ILDB }]);
        let recipe = match (parts.find(&[Tag::SRCI]), module) {
            (Some(part), _) => Recipe::read(part)?,
            (None, Some(part)) => {
                let (recipe, words) = Recipe::decode(&read_module(part)?.0);
                Recipe { arguments: Arguments::pairs(&words, Caller::Program), ..recipe }
            }
            (None, None) => Recipe::default(),
        };
        Ok(Pdb {
            sources: recipe.files,
            arguments: recipe.arguments,
            name: name_in(&parts)?,
            hash: parts.find(&[Tag::HASH]).map(|part| part.data.into()),
            is_full: module.is_some(),
            version: parts.find(&[Tag::VERS]).map(CompilerVersion::read).transpose()?,
        })
    }

    /// Whether the bytes begin as a PDB does.
    pub fn is_pdb(bytes: &[u8]) -> bool {
        msf::is_msf(bytes)
    }

    /// The hash of the shader that a PDB is for, and the container in it.
    pub fn contents(pdb: &[u8]) -> Result<([u8; 16], Vec<u8>), Error> {
        Ok(pdb_container(pdb)?)
    }

    /// The options as words of a command line.
    pub fn words(arguments: &[(String, String)]) -> Vec<String> {
        Recipe::words(arguments).collect()
    }
}

/// The name and the bytes of the PDB for a container.
pub(super) fn of_container(parts: &Container<'_>) -> Result<(Option<String>, Vec<u8>), Diagnostic> {
    let name = concat!("ferrofx-", env!("CARGO_PKG_VERSION"));
    let version = CompilerVersion {
        release: (VERSION.0 as u16, VERSION.1 as u16),
        commit: name.into(),
        description: name.into(),
        ..Default::default()
    };
    Ok((name_in(parts)?, write_pdb(parts, &version)?))
}

fn name_in(parts: &Container<'_>) -> Result<Option<String>, Diagnostic> {
    let name = parts.find(&[Tag::ILDN]).map(debug::name::read).transpose()?;
    Ok(name.map(|it| String::from_utf8_lossy(it).into_owned()))
}
