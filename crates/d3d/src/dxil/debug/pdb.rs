//! DXC's PDB file.

use ferrofx_base::Diagnostic;
use md5::{Digest, Md5};

use super::write_terminated;
use crate::bytes::Reader;
use crate::debug::msf::{self, Msf};
use crate::dxil::bitcode_of;
use crate::{Chunk, Container, ContainerWriter, Result, Tag};

const HEADER_STREAM: usize = 1;
const CONTAINER_STREAM: usize = 5;
/// The format of Visual C++ 7, no time, and the first age. The shader's hash follows, in place of a GUID.
const HEADER: [u32; 3] = [20000404, 0, 1];
/// An empty table of the names of streams.
const NO_NAMES: [u32; 7] = [0, 0, 1, 0, 0, 0, 0];

/// The contents of `VERS`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompilerVersion {
    /// The release of DXC: major, then minor.
    pub release: (u16, u16),
    /// `DxcVersionInfoFlags`.
    pub flags: u32,
    /// How many commits led to the compiler.
    pub commits: u32,
    /// The last of them.
    pub commit: String,
    /// The compiler's own name for its version.
    pub description: String,
}

impl CompilerVersion {
    /// Reads the part.
    pub fn read(part: Chunk<'_>) -> Result<CompilerVersion> {
        let mut reader = part.reader();
        let (release, [flags, commits, size]) = ((reader.u16()?, reader.u16()?), reader.words()?);
        let mut texts = reader.bytes(size as usize)?.split(|&byte| byte == 0);
        let mut text = || String::from_utf8_lossy(texts.next().unwrap_or_default()).into_owned();
        Ok(CompilerVersion { release, flags, commits, commit: text(), description: text() })
    }

    fn write(&self, out: &mut Vec<u8>) {
        let texts = format!("{}\0{}", self.commit, self.description);
        let release = u32::from(self.release.1) << u16::BITS | u32::from(self.release.0);
        let words = [release, self.flags, self.commits, texts.len() as u32 + 1];
        out.extend(words.into_iter().flat_map(u32::to_le_bytes));
        write_terminated(texts.as_bytes(), out);
    }
}

/// The PDB with the debug parts of `shader`. Without a module, it has the reflection data.
pub fn write_pdb(shader: &Container<'_>, version: &CompilerVersion) -> Result<Vec<u8>> {
    let mut parts = ContainerWriter::new();
    for tag in [Tag::ILDN, Tag::HASH, Tag::SRCI] {
        if let Some(part) = shader.find(&[tag]) {
            parts.chunk(part.tag, |out| out.extend_from_slice(part.data));
        }
    }
    parts.chunk(Tag::VERS, |out| version.write(out));
    if let Some(part) = shader.find(&[Tag::ILDB]).or_else(|| shader.find(&[Tag::STAT])) {
        parts.chunk(part.tag, |out| out.extend_from_slice(part.data));
    }
    let hash: [u8; 16] = match (shader.find(&[Tag::HASH]), shader.find(&[Tag::DXIL])) {
        (Some(part), _) => part.reader().at(4).array()?,
        (None, Some(code)) => Md5::digest(bitcode_of(code)?.data).into(),
        (None, None) => Default::default(),
    };
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
    let (header, parts) =
        ([words(&HEADER), hash.into(), words(&NO_NAMES)].concat(), parts.finish());
    let mut streams = [&[][..]; CONTAINER_STREAM + 1];
    streams[HEADER_STREAM] = &header;
    streams[CONTAINER_STREAM] = &parts;
    Ok(msf::write(&streams))
}

/// The hash of the shader that a PDB is for, and the container in it, which may lack a checksum.
pub fn pdb_container(pdb: &[u8]) -> Result<([u8; 16], Vec<u8>)> {
    let file = Msf::read(Reader::new(pdb, 0))?;
    match [HEADER_STREAM, CONTAINER_STREAM].map(|number| file.stream(number)) {
        [Some(header), Some(parts)] if Container::is_container(&parts.bytes) => {
            let hash = header.parse(|header| header.at(size_of_val(&HEADER) as u32).array())?;
            Ok((hash, parts.bytes.clone()))
        }
        _ => Err(Diagnostic::malformed(0, "this PDB is not for a shader of model 6")),
    }
}
