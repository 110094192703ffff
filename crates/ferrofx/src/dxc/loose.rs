//! The forms other than a signed container in which DXC's callers pass code.

use ferrofx_base::Diagnostic;
use ferrofx_d3d::debug::msf;
use ferrofx_d3d::dxil::pdb_container;
use ferrofx_d3d::{Chunk, Container, Tag};

use crate::Error;

/// A container with a right checksum, as [`describe`](crate::desc::describe) and [`disassemble`](crate::disassemble)
/// need, of whatever DXC reads as code: a container with any digest, a PDB, [`Products::reflection`](super::Products::reflection), or the contents of one
/// `DXIL` or `STAT` part. The code is not validated, so the result is for reading only.
pub fn whole_container(code: &[u8]) -> Result<Vec<u8>, Error> {
    let unpacked = msf::is_msf(code).then(|| pdb_container(code)).transpose()?;
    let code = unpacked.as_ref().map_or(code, |it| &it.1);
    match loose_parts(code) {
        Some(parts) => Ok(parts.write()),
        None => {
            let parts = Container::read_ignoring_checksum(code)?;
            // Parts that overlap could be many times the size of their file.
            if parts.chunks.iter().map(|it| it.data.len() as u64).sum::<u64>() > code.len() as u64 {
                return Err(Diagnostic::malformed(0, "the container's parts overlap").into());
            }
            Ok(parts.write())
        }
    }
}

fn loose_parts(mut bytes: &[u8]) -> Option<Container<'_>> {
    let mut parts = Container::default();
    // A program's header has its version and size, and then the bitcode's own header.
    if bytes.get(8..12) == Some(b"DXIL") {
        parts.chunks.push(Chunk::new(Tag::DXIL, std::mem::take(&mut bytes)));
    }
    while let Some((&tag, rest)) = bytes.split_first_chunk() {
        let (&size, rest) = rest.split_first_chunk()?;
        let (data, rest) = rest.split_at_checked(u32::from_le_bytes(size) as usize)?;
        if ![Tag::STAT, Tag::DXIL, Tag::RDAT].contains(&Tag(tag)) {
            return None;
        }
        parts.chunks.push(Chunk::new(Tag(tag), data));
        bytes = rest;
    }
    (!parts.chunks.is_empty()).then_some(parts)
}
