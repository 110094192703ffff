//! What a compile makes, and the options that put parts into a container or take them out.

use ferrofx_d3d::{Chunk, Container, Tag};

use super::arguments::Arguments;
use super::includes::{Loader, Text, place};
use super::parse::refusal;
use crate::{Error, container};

const HASH: Tag = Tag(*b"HASH");
const RDAT: Tag = Tag(*b"RDAT");

/// The outputs of a job that succeeded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Products {
    /// A container, or a SPIR-V module.
    pub object: Option<Vec<u8>>,
    /// The container to list, where that is not the object: `-Qstrip_...` has taken nothing out of it.
    pub unstripped: Option<Vec<u8>>,
    /// The text of `-P`.
    pub preprocessed: Option<Vec<u8>>,
    /// The parts that reflection needs, without a container. See [`whole_container`](super::whole_container).
    pub reflection: Option<Vec<u8>>,
    /// What `CreateRootSignature` takes.
    pub root_signature: Option<Vec<u8>>,
    /// A `DxcShaderHash`.
    pub hash: Option<Vec<u8>>,
    /// With `-Zi` or `-Zs`, or for `-Fd` from compiled code that has debug information.
    pub pdb: Option<Vec<u8>>,
    /// The name under which a debugger looks for that.
    pub pdb_name: Option<String>,
}

impl Products {
    pub(super) fn of_container(
        mut bytes: Vec<u8>,
        arguments: &Arguments,
        loader: &mut dyn Loader,
    ) -> Result<Products, Error> {
        let (paths, mut pdb, mut pdb_name) = (&arguments.paths, None, None);
        let parts = Container::read_ignoring_checksum(&bytes)?;
        let has_debug_parts = parts.find(&[Tag::ILDB, Tag::SRCI]).is_some();
        if arguments.wants_debug_information && parts.find(&[Tag::DXIL]).is_some()
            || has_debug_parts && paths.debug.is_some()
        {
            let (name, file) = super::pdb::of_container(&parts)?;
            (pdb_name, pdb) = (name, Some(file));
        }
        drop(parts);
        if has_debug_parts && arguments.wants_debug_information && !arguments.embeds_debug {
            bytes = container::strip(&bytes, &[container::Part::Debug])?;
        }
        if let Some(pdb) = pdb.as_ref().filter(|_| arguments.has_private_pdb) {
            bytes = container::with_private_data(&bytes, pdb)?;
        }
        if let Some(path) = &paths.set_private {
            bytes = container::with_private_data(&bytes, (*load(loader, path)?).as_ref())?;
        }
        if let Some(path) = &paths.set_root_signature {
            let signature = load(loader, path)?;
            container::verify_root_signature(&bytes, (*signature).as_ref())?;
            bytes = container::with_root_signature(&bytes, (*signature).as_ref())?;
        }
        if let Some(path) = &paths.verify_root_signature {
            container::verify_root_signature(&bytes, (*load(loader, path)?).as_ref())?;
        }
        let parts = Container::read_ignoring_checksum(&bytes)?;
        let is_shader = parts.find(&[Tag::DXIL]).is_some();
        let find = |tag| parts.find(&[tag]).filter(|_| is_shader);
        let mut products = Products {
            reflection: find(Tag::STAT).map(|it| bare_parts([it].into_iter().chain(find(RDAT)))),
            root_signature: find(Tag::RTS0)
                .map(|chunk| Container { chunks: [chunk].into_iter().collect() }.write()),
            hash: find(HASH).map(|chunk| chunk.data.into()),
            pdb,
            pdb_name,
            ..Products::default()
        };
        let is_stripped = |chunk: &Chunk<'_>| arguments.stripped.iter().any(|it| it.has(chunk.tag));
        let strips = parts.chunks.iter().any(is_stripped);
        drop(parts);
        (products.object, products.unstripped) = if arguments.extracts_root_signature {
            (Some(container::root_signature(&bytes)?), Some(bytes))
        } else if strips {
            (Some(container::strip(&bytes, &arguments.stripped)?), Some(bytes))
        } else {
            (Some(bytes), None)
        };
        Ok(products)
    }
}

fn load(loader: &mut dyn Loader, path: &str) -> Result<Text, Error> {
    let place = place("", path);
    let exact = loader.load_binary(&place);
    match if matches!(exact, Ok(None)) { loader.load_in_any_case(&place) } else { exact } {
        Ok(Some(text)) => Ok(text),
        Ok(None) => Err(refusal(format!("cannot read '{path}': file not found"))),
        Err(error) => Err(refusal(format!("cannot read '{path}': {error}"))),
    }
}

/// Each with its tag and size, as in a container.
fn bare_parts<'a>(chunks: impl Iterator<Item = Chunk<'a>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for chunk in chunks {
        bytes.extend(chunk.tag.0);
        bytes.extend((chunk.data.len() as u32).to_le_bytes());
        bytes.extend(chunk.data);
    }
    bytes
}
