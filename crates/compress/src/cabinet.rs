//! As much of Microsoft's cabinet format as a set of shaders has: one volume, with no reserved areas.
//!
//! A file is a range of a folder, and a folder is a list of blocks of up to 32 KB that are packed in one way.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, limits};
use ferrofx_d3d::Result;
use ferrofx_d3d::bytes::Reader;
use lzxd::{Lzxd, WindowSize};
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

const MAGIC: &[u8; 4] = b"MSCF";
/// 1.3.
const VERSION: u16 = 0x0103;
const HEADER_BYTES: usize = 36;
const FOLDER_BYTES: usize = 8;
const BLOCK_BYTES: usize = 32 << 10;
/// A reader unpacks a whole folder for any of its files.
const FULL_FOLDER: usize = 8 * BLOCK_BYTES;

/// The ways of packing, in the low bits of a folder's method.
const STORED: u16 = 0;
const DEFLATE: u16 = 1;
const LZX: u16 = 3;
const DEFLATE_MARK: &[u8; 2] = b"CK";
const DEFLATE_LEVEL: u8 = 9;
/// By their bits, which the method's high byte has.
const LZX_WINDOWS: [(u16, WindowSize); 7] = [
    (15, WindowSize::KB32),
    (16, WindowSize::KB64),
    (17, WindowSize::KB128),
    (18, WindowSize::KB256),
    (19, WindowSize::KB512),
    (20, WindowSize::MB1),
    (21, WindowSize::MB2),
];

fn push_halves(out: &mut Vec<u8>, halves: &[u16]) {
    out.extend(halves.iter().flat_map(|half| half.to_le_bytes()));
}

fn push_words(out: &mut Vec<u8>, words: &[usize]) {
    out.extend(words.iter().flat_map(|&word| (word as u32).to_le_bytes()));
}

/// The bytes after the last whole word count in the reverse order.
fn checksum(data: &[u8], [packed, unpacked]: [u16; 2]) -> u32 {
    let (words, rest) = data.as_chunks();
    let rest = rest.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
    let sizes = u32::from(packed) | u32::from(unpacked) << 16;
    words.iter().fold(rest ^ sizes, |sum, &word| sum ^ u32::from_le_bytes(word))
}

fn past_limit(place: DiagnosticPlace) -> Diagnostic {
    let (files, megabytes) = (u16::MAX, limits::COMPRESSED_SET >> 20);
    Diagnostic::error(
        Code::PastLimit,
        place,
        format!("a set of shaders is over the limit of {files} chunks or {megabytes} MB"),
    )
}

/// Appends a cabinet of these names and contents.
pub(crate) fn write(files: &[(Vec<u8>, &[u8])], out: &mut Vec<u8>) -> Result<()> {
    let is_small = files.iter().map(|file| file.1.len()).sum::<usize>() <= limits::COMPRESSED_SET;
    let count = u16::try_from(files.len())
        .ok()
        .filter(|_| is_small)
        .ok_or_else(|| past_limit(DiagnosticPlace::Whole))?;
    let (mut folders, mut directory) = (Vec::<Vec<u8>>::new(), Vec::new());
    for (name, content) in files {
        if folders.last().is_none_or(|last| last.len() >= FULL_FOLDER) {
            folders.push(Vec::new());
        }
        let last = folders.len() - 1;
        push_words(&mut directory, &[content.len(), folders[last].len()]);
        // It has no date, time or attributes.
        push_halves(&mut directory, &[last as u16, 0, 0, 0]);
        directory.extend(name.iter().chain(&[0]));
        folders[last].extend_from_slice(content);
    }
    let directory_at = HEADER_BYTES + FOLDER_BYTES * folders.len();
    let (blocks_at, mut table, mut blocks) =
        (directory_at + directory.len(), Vec::new(), Vec::new());
    for folder in &folders {
        push_words(&mut table, &[blocks_at + blocks.len()]);
        push_halves(&mut table, &[folder.len().div_ceil(BLOCK_BYTES) as u16, DEFLATE]);
        for block in folder.chunks(BLOCK_BYTES) {
            let packed =
                [DEFLATE_MARK, &miniz_oxide::deflate::compress_to_vec(block, DEFLATE_LEVEL)[..]]
                    .concat();
            let sizes = [packed.len() as u16, block.len() as u16];
            blocks.extend(checksum(&packed, sizes).to_le_bytes());
            push_halves(&mut blocks, &sizes);
            blocks.extend(packed);
        }
    }
    out.extend(MAGIC);
    push_words(out, &[0, blocks_at + blocks.len(), 0, directory_at, 0]);
    push_halves(out, &[VERSION, folders.len() as u16, count, 0, 0, 0]);
    out.extend([table, directory, blocks].concat());
    Ok(())
}

#[derive(Clone, Copy)]
pub(crate) struct File<'a> {
    pub name: &'a [u8],
    /// Of its record, for errors.
    pub place: usize,
    folder: u16,
    start: u32,
    size: u32,
}

pub(crate) struct Cabinet<'a> {
    bytes: Reader<'a>,
    folders: u16,
    unpacked: BTreeMap<u16, Vec<u8>>,
    /// How many bytes may still be unpacked. Folders may share their blocks.
    budget: usize,
}

impl<'a> Cabinet<'a> {
    pub fn read(bytes: Reader<'a>) -> Result<(Cabinet<'a>, Vec<File<'a>>)> {
        let mut header = bytes;
        let (magic, [_, _, _, directory, _]) = (header.array()?, header.words()?);
        let [_version, folders, count, flags] =
            [header.u16()?, header.u16()?, header.u16()?, header.u16()?];
        if magic != *MAGIC || flags != 0 {
            return Err(bytes.error("this is no cabinet of shaders"));
        }
        let (mut record, mut files, mut total) = (bytes.at(directory), Vec::new(), 0);
        for _ in 0..count {
            let (place, [size, start], folder) =
                (record.file_offset(), record.words()?, record.u16()?);
            let (_date_time_and_attributes, name) = (record.bytes(6)?, record.c_string()?);
            record.bytes(name.len() + 1)?;
            total += u64::from(size);
            if total > limits::COMPRESSED_SET as u64 {
                return Err(past_limit(DiagnosticPlace::Offset(place)));
            }
            files.push(File { name, place, folder, start, size });
        }
        Ok((
            Cabinet { bytes, folders, unpacked: BTreeMap::new(), budget: limits::COMPRESSED_SET },
            files,
        ))
    }

    pub fn content(&mut self, file: &File<'_>) -> Result<Vec<u8>> {
        let outside = || Diagnostic::malformed(file.place, "a file is not within a folder");
        let folder = match self.unpacked.entry(file.folder) {
            _ if file.folder >= self.folders => return Err(outside()),
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let record = HEADER_BYTES + FOLDER_BYTES * usize::from(file.folder);
                new.insert(unpack(self.bytes.at(record as u32), &mut self.budget)?)
            }
        };
        let content =
            folder.get(file.start as usize..).and_then(|rest| rest.get(..file.size as usize));
        content.map(<[u8]>::to_vec).ok_or_else(outside)
    }
}

fn unpack(mut record: Reader<'_>, budget: &mut usize) -> Result<Vec<u8>> {
    let (first, count, method) = (record.u32()?, record.u16()?, record.u16()?);
    let window = LZX_WINDOWS.iter().find(|row| method == row.0 << 8 | LZX);
    let (mut lzx, mut blocks, mut out) =
        (window.map(|row| Lzxd::new(row.1)), record.at(first), Vec::new());
    for _ in 0..count {
        let (block, sum, sizes) = (blocks, blocks.u32()?, [blocks.u16()?, blocks.u16()?]);
        let (packed, size, start) =
            (blocks.bytes(sizes[0].into())?, usize::from(sizes[1]), out.len());
        let left = budget.checked_sub(size.max(packed.len()));
        *budget = left.ok_or_else(|| past_limit(DiagnosticPlace::Offset(block.file_offset())))?;
        if sum != 0 && sum != checksum(packed, sizes) {
            return Err(block.error("a block's checksum is wrong"));
        }
        match (method, &mut lzx) {
            _ if size > BLOCK_BYTES => {}
            (_, Some(lzx)) => {
                out.extend_from_slice(lzx.decompress_next(packed, size).unwrap_or_default())
            }
            (STORED, _) => out.extend_from_slice(packed),
            (DEFLATE, _) => inflate(packed, size, &mut out),
            _ => return Err(record.error(format!("unknown compression {method:#x}"))),
        }
        if out.len() != start + size {
            return Err(block.error("a block cannot be unpacked"));
        }
    }
    Ok(out)
}

/// Appends nothing if it fails. A block may refer back to those before it.
fn inflate(packed: &[u8], size: usize, out: &mut Vec<u8>) {
    let (Some(stream), start) = (packed.strip_prefix(DEFLATE_MARK), out.len()) else { return };
    out.resize(start + size, 0);
    let (status, _, written) = decompress(
        &mut Box::<DecompressorOxide>::default(),
        stream,
        out,
        start,
        TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
    );
    out.truncate(if status == TINFLStatus::Done { start + written } else { start });
}
