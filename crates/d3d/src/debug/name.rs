//! The `ILDN` chunk: the name of the file in which a debugger looks for a shader's PDB.

use md5::{Digest, Md5};

use crate::{Chunk, Result};

/// A name that follows from these bytes alone.
pub fn from_contents(contents: &[u8]) -> String {
    format!("{:032x}.pdb", u128::from_be_bytes(Md5::digest(contents).into()))
}

/// Appends the chunk's data. A name has at most 65,535 bytes.
pub fn write(name: &[u8], out: &mut Vec<u8>) {
    let (name, flags) = (&name[..name.len().min(u16::MAX.into())], 0u16);
    out.extend([flags, name.len() as u16].into_iter().flat_map(u16::to_le_bytes));
    out.extend_from_slice(name);
    out.extend(std::iter::repeat_n(0, 4 - name.len() % 4));
}

pub fn read<'a>(chunk: Chunk<'a>) -> Result<&'a [u8]> {
    let mut reader = chunk.reader();
    let (_flags, length) = (reader.u16()?, reader.u16()?);
    reader.bytes(length.into())
}
