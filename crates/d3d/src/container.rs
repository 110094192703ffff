//! The DXBC container: a checksum and a list of tagged chunks.

use std::fmt;

use ferrofx_base::Diagnostic;
use smallvec::SmallVec;

use crate::Result;
use crate::bytes::{Reader, Writer};

const MAGIC: &[u8; 4] = b"DXBC";
const CHECKSUM_AT: usize = 4;
const HASHED_FROM: usize = 20;
const SIZE_AT: usize = 24;
const DIRECTORY_AT: usize = 32;
const CHUNK_HEADER: usize = 8;
/// No checksum, and the two that tell Direct3D 12 not to check it.
const UNSIGNED: [[u8; 16]; 3] = [[0; 16], [1; 16], [2; 16]];

/// The four characters that name a chunk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tag(pub [u8; 4]);

macro_rules! tags {
    ($($name:ident $text:literal)*) => {
        impl Tag {
            $(#[doc = concat!("The `", stringify!($name), "` chunk.")] pub const $name: Tag = Tag(*$text);)*
        }
    };
}

tags! {
    RDEF b"RDEF"  ISGN b"ISGN"  ISG1 b"ISG1"  OSGN b"OSGN"  OSG5 b"OSG5"  OSG1 b"OSG1"
    PCSG b"PCSG"  PSG1 b"PSG1"  SHDR b"SHDR"  SHEX b"SHEX"  STAT b"STAT"  SFI0 b"SFI0"
    IFCE b"IFCE"  RTS0 b"RTS0"  AON9 b"Aon9"  XNAS b"XNAS"  XNAP b"XNAP"  FX10 b"FX10"
    SDBG b"SDBG"  SPDB b"SPDB"  ILDN b"ILDN"  PRIV b"PRIV"  DXIL b"DXIL"  PSV0 b"PSV0"
    HASH b"HASH"  RDAT b"RDAT"  ILDB b"ILDB"  SRCI b"SRCI"  VERS b"VERS"
    LIBF b"LIBF"  LIBH b"LIBH"  LFS0 b"LFS0"
}

impl Tag {
    /// The tags that the code may have.
    pub const CODE: &[Tag] = &[Tag::SHEX, Tag::SHDR];
    /// The tags that the input signature may have.
    pub const INPUTS: &[Tag] = &[Tag::ISGN, Tag::ISG1];
    /// The tags that the output signature may have.
    pub const OUTPUTS: &[Tag] = &[Tag::OSGN, Tag::OSG5, Tag::OSG1];
    /// The tags that the patch-constant signature may have.
    pub const PATCH_CONSTANTS: &[Tag] = &[Tag::PCSG, Tag::PSG1];
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.escape_ascii())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk<'a> {
    pub tag: Tag,
    pub data: &'a [u8],
    /// Where `data` starts in the file, for errors.
    pub offset: usize,
}

impl<'a> Chunk<'a> {
    /// A chunk that is in no file yet.
    pub fn new(tag: Tag, data: &'a [u8]) -> Self {
        Chunk { tag, data, offset: 0 }
    }

    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.data, self.offset)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container<'a> {
    pub chunks: SmallVec<[Chunk<'a>; 8]>,
}

impl<'a> Container<'a> {
    pub fn is_container(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Reads the list of chunks, and checks the checksum. DXIL may have none, as DXC leaves it to a validator to sign.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let bytes = Self::trimmed(bytes)?;
        let container = Self::read_ignoring_checksum(bytes)?;
        let is_unsigned =
            Self::is_unsigned(bytes) && container.find(&[Tag::DXIL, Tag::ILDB]).is_some();
        if is_unsigned || Self::is_signed(bytes) {
            return Ok(container);
        }
        Err(Diagnostic::malformed(CHECKSUM_AT, "the container's checksum is wrong")
            .with_help("the file was damaged or edited after it was compiled"))
    }

    /// Whether a mark stands in place of the checksum.
    pub fn is_unsigned(bytes: &[u8]) -> bool {
        let digest = bytes.get(CHECKSUM_AT..HASHED_FROM).filter(|_| Self::is_container(bytes));
        digest.is_some_and(|digest| UNSIGNED.iter().any(|it| it == digest))
    }

    pub fn is_signed(bytes: &[u8]) -> bool {
        Self::trimmed(bytes).is_ok_and(|bytes| {
            let (stored, hashed) = (&bytes[CHECKSUM_AT..HASHED_FROM], &bytes[HASHED_FROM..]);
            [Seal::Retail, Seal::Debug].into_iter().any(|seal| checksum(hashed, seal) == stored)
        })
    }

    pub fn read_ignoring_checksum(bytes: &'a [u8]) -> Result<Self> {
        Self::read_chunks(Reader::new(Self::trimmed(bytes)?, 0))
    }

    /// A container that is the data of another's chunk, so that the checksum of that one covers it.
    pub(crate) fn read_within(chunk: Chunk<'a>) -> Result<Self> {
        match Self::trimmed(chunk.data) {
            Ok(bytes) => Self::read_chunks(Reader::new(bytes, chunk.offset)),
            Err(error) => Err(Diagnostic::malformed(chunk.offset, error.message.clone())),
        }
    }

    fn read_chunks(file: Reader<'a>) -> Result<Self> {
        let mut directory = file.at(DIRECTORY_AT as u32 - 4);
        let mut container = Container::default();
        for _ in 0..directory.u32()? {
            let mut chunk = file.at(directory.u32()?);
            let (tag, size) = (Tag(chunk.array()?), chunk.u32()?);
            let offset = chunk.file_offset();
            container.chunks.push(Chunk { tag, data: chunk.bytes(size as usize)?, offset });
        }
        Ok(container)
    }

    /// The bytes that the header claims. Callers often pass a longer buffer.
    fn trimmed(bytes: &[u8]) -> Result<&[u8]> {
        if !Self::is_container(bytes) {
            return Err(Diagnostic::malformed(0, "this is not a DXBC container"));
        }
        let size = Reader::new(bytes, 0).at(SIZE_AT as u32).u32()? as usize;
        bytes.get(..size).filter(|_| size >= DIRECTORY_AT).ok_or_else(|| {
            let len = bytes.len();
            let message = format!("truncated container: it has {len} bytes, but claims {size}");
            Diagnostic::malformed(SIZE_AT, message)
        })
    }

    /// The first chunk that has one of these tags.
    pub fn find(&self, tags: &[Tag]) -> Option<Chunk<'a>> {
        self.chunks.iter().find(|chunk| tags.contains(&chunk.tag)).copied()
    }

    pub fn write(&self) -> Vec<u8> {
        let mut writer = ContainerWriter::new();
        for chunk in &self.chunks {
            writer.chunk(chunk.tag, |out| out.extend_from_slice(chunk.data));
        }
        writer.finish()
    }
}

/// Builds a container in one buffer, chunk after chunk.
#[derive(Debug)]
pub struct ContainerWriter {
    out: Vec<u8>,
    starts: SmallVec<[u32; 12]>,
}

impl Default for ContainerWriter {
    fn default() -> Self {
        Self::new()
    }
}

impl ContainerWriter {
    pub fn new() -> Self {
        ContainerWriter { out: Vec::with_capacity(4096), starts: SmallVec::new() }
    }

    /// Adds the chunk whose data `write` appends.
    pub fn chunk(&mut self, tag: Tag, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.out.len();
        self.starts.push(start as u32);
        self.out.extend_from_slice(&tag.0);
        self.out.extend_from_slice(&[0; 4]);
        write(&mut self.out);
        let size = (self.out.len() - start - CHUNK_HEADER) as u32;
        self.out[start + 4..][..4].copy_from_slice(&size.to_le_bytes());
    }

    pub fn finish(self) -> Vec<u8> {
        let header = (DIRECTORY_AT + 4 * self.starts.len()) as u32;
        let size = header + self.out.len() as u32;
        let mut file = Vec::with_capacity(size as usize);
        let mut writer = Writer::new(&mut file);
        writer.bytes(MAGIC);
        writer.words(&[0, 0, 0, 0, 1, size, self.starts.len() as u32]);
        for start in &self.starts {
            writer.words(&[header + start]);
        }
        writer.bytes(&self.out);
        let sum = checksum(&file[HASHED_FROM..], Seal::Retail);
        file[CHECKSUM_AT..HASHED_FROM].copy_from_slice(&sum);
        file
    }
}

/// The two ways in which Microsoft's tools end the hash.
#[derive(Clone, Copy)]
enum Seal {
    Retail,
    Debug,
}

/// MD5, but with the length at both ends of the last block.
fn checksum(bytes: &[u8], seal: Seal) -> [u8; 16] {
    use md5::block_api::compress;

    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let (blocks, tail) = bytes.as_chunks::<64>();
    compress(&mut state, blocks);
    let padded_from = |at: usize| {
        let mut block = [0; 64];
        block[at..][..tail.len()].copy_from_slice(tail);
        block[at + tail.len()] = 0x80;
        block
    };
    let mut last = if tail.len() < 56 {
        padded_from(4)
    } else {
        compress(&mut state, &[padded_from(0)]);
        [0; 64]
    };
    let len = bytes.len() as u32;
    let (first_word, last_word) = match seal {
        Seal::Retail => (len << 3, (len << 3) >> 2 | 1),
        Seal::Debug => (len << 4 | 0xf, len << 2 | 0x1000_0000),
    };
    last[..4].copy_from_slice(&first_word.to_le_bytes());
    last[60..].copy_from_slice(&last_word.to_le_bytes());
    compress(&mut state, &[last]);
    std::array::from_fn(|at| state[at / 4].to_le_bytes()[at % 4])
}
