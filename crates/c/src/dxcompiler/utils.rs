//! `IDxcUtils`, the older `IDxcLibrary`, and the include handler that reads files.

use std::ffi::c_void;
use std::fs;

use ferrofx::container::{self, Tag};
use ferrofx::dxc::{Files, Loader, Pdb};

use super::arguments::{self, Define, Parameters};
use super::blob::{self, Borrowed, Owner};
use super::container::{CONTAINER_INVALID, MISSING_PART, reflect};
use super::foreign::{Interface, Out, Reference, answer};
use super::name_as_missing;
use super::text::{self, Buffer, Wide};
use crate::com::*;
use crate::raw;

const UTILS: Guid = Guid::new(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);
const LIBRARY: Guid = Guid::new(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7);
const INCLUDE_HANDLER: Guid = Guid::new(0x7f61fc7d_950d_467f_b3e3_3c02fb49187c);

const FILE_NOT_FOUND: HResult = 0x8007_0002_u32 as i32;

struct Utils;
struct FileHandler;

/// Either interface. No method has any use for it.
type This = *const c_void;

#[rustfmt::skip]
static METHODS: Methods<16> = interface![
    Utils: part_of_blob, pinned_blob, moved_blob, copied_blob, load_file, stream, include_handler, as_utf8, as_wide,
    container_part, reflection, build_arguments, pdb_contents
];
#[rustfmt::skip]
static LIBRARY_METHODS: Methods<13> = interface![
    TearOff<Utils>: set_allocator, part_of_blob, load_file, pinned_blob, copied_blob, moved_blob, include_handler,
    stream, as_utf8, as_wide
];
static HANDLER_METHODS: Methods<4> = interface![FileHandler: load_source];

impl Class for Utils {
    fn implements(&self, interface: Guid) -> bool {
        interface == UTILS
    }

    fn tear_off(&self, interface: Guid) -> Option<&'static [*const ()]> {
        (interface == LIBRARY).then_some(&LIBRARY_METHODS.0)
    }
}

impl Class for FileHandler {
    fn implements(&self, interface: Guid) -> bool {
        interface == INCLUDE_HANDLER
    }
}

pub fn create() -> Reference {
    Reference::new(&METHODS, Utils)
}

pub fn is_file_handler(handler: Interface) -> bool {
    handler.table() == HANDLER_METHODS.0.as_ptr()
}

/// As in DXC, a string that the blob owns gets a NUL if it has none.
fn owning_blob(mut bytes: Vec<u8>, code_page: Option<u32>) -> Reference {
    if let Some(unit) = code_page.and_then(text::unit_size)
        && !blob::is_terminated(&bytes, unit)
    {
        bytes.resize(bytes.len() + unit, 0);
    }
    blob::create(Box::new(bytes), code_page)
}

unsafe fn string_in(blob: Option<Interface>) -> Result<String, HResult> {
    // SAFETY: the caller promises a blob.
    let text = unsafe { blob::text_of(blob.ok_or(E_POINTER)?) };
    Ok(String::from_utf8_lossy((*text).as_ref()).into())
}

native_abi! {
    fn part_of_blob(_this: This, whole: Option<Interface>, offset: u32, length: u32, out: Out) -> HResult {
        // SAFETY: `whole` is null or a blob, and `out` is null or the caller's place for one.
        unsafe {
            out.give(|| {
                let whole = whole.ok_or(E_POINTER)?;
                let mut view = Borrowed::of(whole);
                let rest = view.as_ref().get(offset as usize..);
                let part = rest.and_then(|rest| rest.get(..length as usize)).ok_or(E_INVALIDARG)?;
                (view.data, view.size) = (part.as_ptr(), part.len());
                Ok(blob::create(Box::new(view), blob::code_page_of(whole)))
            })
        }
    }

    fn pinned_blob(_this: This, data: *const u8, size: u32, code_page: u32, out: Out) -> HResult {
        let view = Borrowed { data, size: size as usize, owner: Owner::Caller };
        // SAFETY: the caller keeps the bytes for as long as the blob, and `out` is null or its place for one.
        unsafe { out.give(|| Ok(blob::create(Box::new(view), Some(code_page)))) }
    }

    fn moved_blob(
        _this: This, data: *const u8, allocator: Option<Interface>, size: u32, code_page: u32, out: Out,
    ) -> HResult {
        // SAFETY: the bytes came from the allocator, and `out` is null or the caller's place for a blob.
        unsafe {
            out.give(|| {
                let owner = Owner::Allocator(allocator.ok_or(E_POINTER)?.keep());
                Ok(blob::create(Box::new(Borrowed { data, size: size as usize, owner }), Some(code_page)))
            })
        }
    }

    fn copied_blob(_this: This, data: *const u8, size: u32, code_page: u32, out: Out) -> HResult {
        // SAFETY: `data` is null or has `size` bytes, and `out` is null or the caller's place for a blob.
        unsafe { out.give(|| Ok(owning_blob(raw::slice(data, size as usize).into(), Some(code_page)))) }
    }

    fn load_file(_this: This, name: *const Wide, code_page: Option<&u32>, out: Out) -> HResult {
        // SAFETY: `name` is null or ends in a NUL, and `out` is null or the caller's place for a blob.
        unsafe {
            out.give(|| {
                let path = ferrofx::native_path(text::from_wide(name).ok_or(E_POINTER)?);
                let bytes = fs::read(path).map_err(|error| file_error(&error))?;
                Ok(blob::create(Box::new(bytes), code_page.copied()))
            })
        }
    }

    fn include_handler(_this: This, out: Out) -> HResult {
        // SAFETY: `out` is null or the caller's place for a handler.
        unsafe { out.give(|| Ok(Reference::new(&HANDLER_METHODS, FileHandler))) }
    }

    fn load_source(_this: This, name: *const Wide, out: Out) -> HResult {
        // SAFETY: `name` is null or ends in a NUL, and `out` is null or the caller's place for a blob.
        unsafe {
            out.give(|| {
                let found = Files.load(&text::from_wide(name).ok_or(E_POINTER)?);
                Ok(blob::create(found.map_err(|error| file_error(&error))?.ok_or(FILE_NOT_FOUND)?, None))
            })
        }
    }

    fn as_utf8(_this: This, source: Option<Interface>, out: Out) -> HResult {
        // SAFETY: `source` is null or a blob, and `out` is null or the caller's place for one.
        unsafe { out.give(|| Ok(blob::utf8(string_in(source)?))) }
    }

    fn as_wide(_this: This, source: Option<Interface>, out: Out) -> HResult {
        // SAFETY: `source` is null or a blob, and `out` is null or the caller's place for one.
        unsafe { out.give(|| Ok(blob::wide(&string_in(source)?))) }
    }

    fn container_part(_this: This, object: Option<&Buffer>, tag: u32, data: *mut *const u8, size: *mut u32) -> HResult {
        let Some(object) = object.filter(|_| !size.is_null()) else { return E_INVALIDARG };
        // SAFETY: the buffer has its bytes, and each place is null or writable.
        unsafe {
            let Ok(chunks) = container::chunks_ignoring_checksum(object.bytes()) else { return CONTAINER_INVALID };
            let part = chunks.iter().find(|chunk| chunk.tag == Tag(tag.to_le_bytes()));
            size.write(part.map_or(0, |part| part.data.len() as u32));
            answer(data, part.map(|part| part.data.as_ptr()).ok_or(MISSING_PART))
        }
    }

    fn reflection(_this: This, object: Option<&Buffer>, interface: Option<&Guid>, out: Out) -> HResult {
        // SAFETY: the buffer has its bytes, and `out` is null or the caller's place for a reflector.
        unsafe { out.give(|| reflect(object.ok_or(E_INVALIDARG)?.bytes(), interface)) }
    }

    fn build_arguments(
        _this: This, source_name: *const Wide, entry: *const Wide, profile: *const Wide,
        words: *const *const Wide, word_count: u32, defines: *const Define, define_count: u32, out: Out,
    ) -> HResult {
        let (arguments, defines) = ((words, word_count), (defines, define_count));
        let parameters = Parameters { source_name, entry, profile, arguments, defines };
        // SAFETY: the strings and arrays are as the caller gave them, and `out` is null or writable.
        unsafe { out.give(|| Ok(arguments::create(parameters.words()))) }
    }

    /// See `DxcCreateInstance2`.
    fn set_allocator(_this: This, _allocator: Option<Interface>) -> HResult {
        S_OK
    }

    fn stream(_this: This, _blob: Option<Interface>, out: Out) -> HResult {
        name_as_missing("IDxcUtils::CreateReadOnlyStreamFromBlob");
        // SAFETY: `out` is null or the caller's place for a stream.
        unsafe { out.give(|| Err(E_NOTIMPL)) }
    }

    fn pdb_contents(_this: This, pdb: Option<Interface>, hash: Out, container: Out) -> HResult {
        // SAFETY: `pdb` is null or a blob, and each of the others is null or the caller's place for one.
        unsafe {
            hash.set(None);
            container.give(|| {
                let (digest, bytes) = Pdb::contents(Borrowed::of(pdb.ok_or(E_POINTER)?).as_ref()).or(Err(E_FAIL))?;
                hash.set(Some(blob::binary(digest.into())));
                Ok(blob::binary(bytes))
            })
        }
    }
}
