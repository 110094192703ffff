//! The calls that list compiled shaders, and take parts out of them or put parts in.

use std::ffi::c_char;

use ferrofx::container::{self, Chunk, Part, Tag};
use ferrofx::{ListingOptions, SourceLines};

use super::blob::BlobOut;
use crate::com::*;
use crate::raw;

/// `D3D_DISASM_` flags.
const INSTRUCTION_NUMBERING: u32 = 0x04;
const DISABLE_DEBUG_INFO: u32 = 0x10;
const INSTRUCTION_OFFSET: u32 = 0x20;
const INSTRUCTION_ONLY: u32 = 0x40;
const HEX_LITERALS: u32 = 0x80;

pub(super) fn listing_options(flags: u32) -> ListingOptions {
    ListingOptions {
        numbers: flags & INSTRUCTION_NUMBERING != 0,
        offsets: flags & INSTRUCTION_OFFSET != 0,
        hex_literals: flags & HEX_LITERALS != 0,
        code_only: flags & INSTRUCTION_ONLY != 0,
    }
}

/// By `D3DCOMPILER_STRIP_` flag.
const STRIPPED: [(u32, Part); 4] =
    [(1, Part::Reflection), (2, Part::Debug), (8, Part::Private), (16, Part::RootSignature)];

/// How a `D3D_BLOB_PART` is handed out.
enum Extract {
    /// A container of these chunks, which must all be there.
    Container(&'static [&'static [Tag]]),
    /// The bare data of a chunk.
    Data(Tag),
    /// Parts that only Microsoft's own tests make.
    Absent,
}

const PRIVATE_DATA: u32 = 10;
const ROOT_SIGNATURE: u32 = 11;
const DEBUG_NAME: u32 = 12;

fn extraction(part: u32) -> Option<Extract> {
    Some(match part {
        0 => Extract::Container(&[Tag::INPUTS]),
        1 => Extract::Container(&[Tag::OUTPUTS]),
        2 => Extract::Container(&[Tag::INPUTS, Tag::OUTPUTS]),
        3 => Extract::Container(&[Tag::PATCH_CONSTANTS]),
        4 => Extract::Container(&[Tag::INPUTS, Tag::OUTPUTS, Tag::PATCH_CONSTANTS]),
        5 => Extract::Data(Tag::SDBG),
        6 => Extract::Data(Tag::AON9),
        7 => Extract::Data(Tag::XNAP),
        8 => Extract::Data(Tag::XNAS),
        9 => Extract::Data(Tag::SPDB),
        PRIVATE_DATA => Extract::Data(Tag::PRIV),
        ROOT_SIGNATURE => Extract::Container(&[&[Tag::RTS0]]),
        DEBUG_NAME => Extract::Data(Tag::ILDN),
        0x8000..=0x8003 => Extract::Absent,
        _ => return None,
    })
}

fn extract(chunks: &[Chunk<'_>], how: Extract) -> Option<Vec<u8>> {
    let find = |tags: &[Tag]| chunks.iter().copied().find(|chunk| tags.contains(&chunk.tag));
    match how {
        Extract::Container(groups) => {
            let found: Option<Vec<_>> = groups.iter().map(|tags| find(tags)).collect();
            found.map(container::from_chunks)
        }
        Extract::Data(tag) => Some(find(&[tag])?.data.into()),
        Extract::Absent => None,
    }
}

/// `part` is all of the chunk: flags, a length and the name.
fn with_debug_name_part(code: &[u8], part: &[u8]) -> Result<Vec<u8>, ferrofx::Error> {
    let others = container::chunks(code)?.into_iter().filter(|chunk| chunk.tag != Tag::ILDN);
    Ok(container::from_chunks(others.chain([Chunk { tag: Tag::ILDN, data: part }])))
}

/// The frame of a call that makes one blob from a container.
unsafe fn derive(
    (data, size): (*const u8, usize),
    result: BlobOut,
    make: impl FnOnce(&[u8], &[Chunk<'_>]) -> Option<Vec<u8>>,
) -> HResult {
    // SAFETY: `data` is null or has `size` bytes for the whole call.
    let bytes = unsafe { raw::slice(data, size) };
    let Ok(chunks) = container::chunks(bytes) else { return D3DERR_INVALIDCALL };
    match raw::guarded(|| Ok(make(bytes, &chunks))) {
        // SAFETY: `result` is the caller's place for a blob.
        Ok(Some(made)) if !result.is_null() => unsafe { result.give(made) },
        _ => E_FAIL,
    }
}

exports! {
    pub(super) fn D3DDisassemble(data: *const u8, size: usize, flags: u32, comment: *const c_char, result: BlobOut) -> HResult {
        if data.is_null() || result.is_null() {
            return D3DERR_INVALIDCALL;
        }
        if size == 0 {
            return E_INVALIDARG;
        }
        let options = listing_options(flags);
        let source = if flags & DISABLE_DEBUG_INFO != 0 { SourceLines::Hidden } else { SourceLines::Numbers };
        // SAFETY: `data` has `size` bytes, `comment` is null or NUL-terminated, and `result` is
        // writable.
        unsafe {
            let comment = raw::text(comment).unwrap_or_default();
            let listing = raw::guarded(|| ferrofx::disassemble_with(raw::slice(data, size), &options, source));
            listing.map_or(E_FAIL, |listing| result.give_text(comment.into_owned() + &listing))
        }
    }

    pub(super) fn D3DStripShader(data: *const u8, size: usize, flags: u32, result: BlobOut) -> HResult {
        if result.is_null() {
            return E_FAIL;
        }
        let parts: Vec<_> = STRIPPED.iter().filter(|row| flags & row.0 != 0).map(|row| row.1).collect();
        // SAFETY: `data` is null or has `size` bytes, and `result` is null or writable.
        unsafe { derive((data, size), result, |code, _| container::strip(code, &parts).ok()) }
    }

    pub(super) fn D3DGetBlobPart(data: *const u8, size: usize, part: u32, flags: u32, result: BlobOut) -> HResult {
        let (Some(how), 0, false) = (extraction(part), flags, result.is_null()) else {
            return D3DERR_INVALIDCALL;
        };
        // SAFETY: `data` is null or has `size` bytes, and `result` is null or writable.
        unsafe { derive((data, size), result, |_, chunks| extract(chunks, how)) }
    }

    fn D3DSetBlobPart(
        data: *const u8, size: usize, part: u32, flags: u32, value: *const u8, value_size: usize,
        result: BlobOut,
    ) -> HResult {
        let set = match (part, flags) {
            _ if value.is_null() => return D3DERR_INVALIDCALL,
            (PRIVATE_DATA, 0) => container::with_private_data,
            (ROOT_SIGNATURE, 0) => container::with_root_signature,
            (DEBUG_NAME, 0) => with_debug_name_part,
            _ => return D3DERR_INVALIDCALL,
        };
        // SAFETY: `data` and `value` each have as many bytes as their sizes say, and `result` is
        // null or writable.
        unsafe { derive((data, size), result, |code, _| set(code, raw::slice(value, value_size)).ok()) }
    }

    fn D3DGetInputSignatureBlob(data: *const u8, size: usize, result: BlobOut) -> HResult {
        // SAFETY: it has the same contract.
        unsafe { D3DGetBlobPart(data, size, 0, 0, result) }
    }

    fn D3DGetOutputSignatureBlob(data: *const u8, size: usize, result: BlobOut) -> HResult {
        // SAFETY: it has the same contract.
        unsafe { D3DGetBlobPart(data, size, 1, 0, result) }
    }

    fn D3DGetInputAndOutputSignatureBlob(data: *const u8, size: usize, result: BlobOut) -> HResult {
        // SAFETY: it has the same contract.
        unsafe { D3DGetBlobPart(data, size, 2, 0, result) }
    }

    fn D3DGetDebugInfo(data: *const u8, size: usize, result: BlobOut) -> HResult {
        // SAFETY: it has the same contract.
        unsafe { D3DGetBlobPart(data, size, 5, 0, result) }
    }
}
