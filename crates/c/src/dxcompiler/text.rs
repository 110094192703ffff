//! Wide strings and code pages.

use std::borrow::Cow;
use std::ffi::c_void;

use crate::raw;

/// `wchar_t`.
#[cfg(windows)]
pub type Wide = u16;
#[cfg(not(windows))]
pub type Wide = u32;

/// Bytes of no known encoding. A byte-order mark may name one.
pub const CP_ACP: u32 = 0;
pub const CP_UTF8: u32 = 65001;
const CP_UTF16: u32 = 1200;
const CP_UTF16_BE: u32 = 1201;
const CP_UTF32: u32 = 12000;
pub const CP_WIDE: u32 = if cfg!(windows) { CP_UTF16 } else { CP_UTF32 };

/// UTF-32's comes before UTF-16's, which it begins with.
const MARKS: [(u32, &[u8]); 4] = [
    (CP_UTF8, b"\xef\xbb\xbf"),
    (CP_UTF32, b"\xff\xfe\0\0"),
    (CP_UTF16, b"\xff\xfe"),
    (CP_UTF16_BE, b"\xfe\xff"),
];

/// `DxcBuffer`.
#[repr(C)]
pub struct Buffer {
    data: *const u8,
    size: usize,
    pub code_page: u32,
}

impl Buffer {
    pub unsafe fn bytes<'a>(&self) -> &'a [u8] {
        // SAFETY: the caller promises that the buffer has `size` bytes, which outlive `'a`.
        unsafe { raw::slice(self.data, self.size) }
    }
}

/// The size of a character, in the two encodings that have string interfaces.
pub fn unit_size(code_page: u32) -> Option<usize> {
    match code_page {
        CP_UTF8 => Some(1),
        CP_WIDE => Some(size_of::<Wide>()),
        _ => None,
    }
}

/// Turns UTF-16 and UTF-32 into UTF-8, and drops a byte-order mark and a final NUL. Other bytes stay as they are.
pub fn decode(bytes: &[u8], code_page: u32) -> Cow<'_, [u8]> {
    let is_own = |page| code_page == CP_ACP || code_page == page;
    let marked = MARKS
        .iter()
        .find_map(|&(page, mark)| Some((page, bytes.strip_prefix(mark).filter(|_| is_own(page))?)));
    let text = match marked.unwrap_or((code_page, bytes)) {
        (CP_UTF16, bytes) => {
            from_utf16(bytes.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it)))
        }
        (CP_UTF16_BE, bytes) => {
            from_utf16(bytes.as_chunks().0.iter().map(|&it| u16::from_be_bytes(it)))
        }
        (CP_UTF32, bytes) => {
            from_utf32(bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)))
        }
        (_, bytes) => return bytes.strip_suffix(b"\0").unwrap_or(bytes).into(),
    };
    text.trim_end_matches('\0').as_bytes().to_vec().into()
}

fn from_utf16(units: impl Iterator<Item = u16>) -> String {
    char::decode_utf16(units).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn from_utf32(units: impl Iterator<Item = u32>) -> String {
    units.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// With a final NUL.
pub fn to_wide(text: &str) -> Vec<Wide> {
    #[cfg(windows)]
    let units = text.encode_utf16();
    #[cfg(not(windows))]
    let units = text.chars().map(u32::from);
    let mut wide = Vec::with_capacity(text.len() + 1);
    wide.extend(units.chain([0]));
    wide
}

pub unsafe fn from_wide(string: *const Wide) -> Option<String> {
    if string.is_null() {
        return None;
    }
    // SAFETY: the string ends in a NUL, and the reading stops there.
    let units = unsafe {
        raw::slice(string, (0..).take_while(|&index| string.add(index).read() != 0).count())
    };
    let units = units.iter().copied();
    #[cfg(windows)]
    return Some(from_utf16(units));
    #[cfg(not(windows))]
    Some(from_utf32(units))
}

/// An array of strings, without its null ones.
pub unsafe fn from_wide_array(strings: *const *const Wide, count: u32) -> Vec<String> {
    // SAFETY: the caller promises `count` pointers, each null or to a string that ends in a NUL.
    unsafe { raw::slice(strings, count as usize).iter().filter_map(|&it| from_wide(it)).collect() }
}

/// A copy that the caller frees with `CoTaskMemFree`, or null.
pub fn for_caller<T: Copy>(items: &[T]) -> *mut T {
    let copy = allocate(size_of_val(items)).cast::<T>();
    if !copy.is_null() {
        // SAFETY: the block is new, has the items' size, and is aligned for any of C's types.
        unsafe { copy.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    }
    copy
}

/// A `BSTR`, which has its size in bytes before it and which the caller frees with `SysFreeString`; or null.
#[cfg(not(windows))]
pub fn counted_for_caller(text: &str) -> *mut Wide {
    let units = to_wide(text);
    let copy = for_caller(&[&[size_of_val(&units[1..]) as Wide], &units[..]].concat());
    if copy.is_null() { copy } else { copy.wrapping_add(1) }
}

#[cfg(windows)]
pub fn counted_for_caller(text: &str) -> *mut Wide {
    type Allocate = unsafe extern "system" fn(*const Wide) -> *mut Wide;
    // SAFETY: `SysAllocString` has this type, and the string ends in a NUL.
    unsafe {
        let found = system_function(c"oleaut32.dll", c"SysAllocString");
        let found = std::mem::transmute::<*const c_void, Option<Allocate>>(found);
        found.map_or(std::ptr::null_mut(), |allocate| allocate(to_wide(text).as_ptr()))
    }
}

#[cfg(not(windows))]
fn allocate(size: usize) -> *mut c_void {
    unsafe extern "C" {
        safe fn malloc(size: usize) -> *mut c_void;
    }
    malloc(size)
}

#[cfg(windows)]
fn allocate(size: usize) -> *mut c_void {
    type Allocate = unsafe extern "system" fn(usize) -> *mut c_void;
    // SAFETY: `CoTaskMemAlloc` has this type.
    unsafe {
        let found = system_function(c"ole32.dll", c"CoTaskMemAlloc");
        let found = std::mem::transmute::<*const c_void, Option<Allocate>>(found);
        found.map_or(std::ptr::null_mut(), |allocate| allocate(size))
    }
}

/// COM's libraries are loaded only now, as they bring much of Windows with them.
#[cfg(windows)]
fn system_function(library: &std::ffi::CStr, name: &std::ffi::CStr) -> *const c_void {
    use std::ffi::c_char;

    unsafe extern "system" {
        fn LoadLibraryA(name: *const c_char) -> *mut c_void;
        #[allow(
            clashing_extern_declarations,
            reason = "each user gives the type that it looks for"
        )]
        fn GetProcAddress(library: *mut c_void, name: *const c_char) -> *const c_void;
    }
    // SAFETY: both names end in a NUL.
    unsafe { GetProcAddress(LoadLibraryA(library.as_ptr()), name.as_ptr()) }
}
