//! `IDxcBlob`, and `IDxcBlobEncoding`, `IDxcBlobUtf8` and `IDxcBlobWide`, which extend it.

use std::borrow::Cow;
use std::ptr;

use ferrofx::dxc::Text;

use super::foreign::{FIRST_METHOD, Interface, Reference, answer, call};
use super::text::{self, CP_ACP, CP_UTF8, CP_WIDE, Wide};
use crate::com::*;
use crate::raw;

const BLOB: Guid = Guid::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
const ENCODING: Guid = Guid::new(0x7241d424_2646_4191_97c0_98e96e42fc68);
const UTF8: Guid = Guid::new(0x3da636c9_ba71_4024_a301_30cbf125305b);
const WIDE: Guid = Guid::new(0xa3f84eab_0faa_497e_a39c_ee6ed60b2d84);

const GET_POINTER: usize = FIRST_METHOD;
const GET_SIZE: usize = FIRST_METHOD + 1;
const GET_ENCODING: usize = FIRST_METHOD + 2;
/// In `IMalloc`.
const FREE: usize = FIRST_METHOD + 2;

struct Blob {
    storage: Text,
    code_page: Option<u32>,
}

type This = Object<Blob>;

/// Memory that a blob points into, and what keeps that alive.
pub struct Borrowed {
    pub data: *const u8,
    pub size: usize,
    pub owner: Owner,
}

pub enum Owner {
    Caller,
    /// Another blob.
    Blob(#[expect(dead_code, reason = "it is held for its release")] Reference),
    /// The `IMalloc` that frees it.
    Allocator(Reference),
}

impl AsRef<[u8]> for Borrowed {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: whoever made this promised `size` bytes for as long as the owner is held.
        unsafe { raw::slice(self.data, self.size) }
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        if let Owner::Allocator(allocator) = &self.owner {
            // SAFETY: the caller handed over memory from this `IMalloc`, and nothing uses it any more.
            unsafe { call!(**allocator, FREE, (self.data => *const u8) -> ()) }
        }
    }
}

impl Borrowed {
    /// All of any `IDxcBlob`.
    pub unsafe fn of(blob: Interface) -> Borrowed {
        // SAFETY: the caller promises a blob, which has these two methods.
        let (data, size) = unsafe {
            (call!(blob, GET_POINTER, () -> *const u8), call!(blob, GET_SIZE, () -> usize))
        };
        Borrowed { data, size, owner: Owner::Blob(blob.keep()) }
    }
}

/// The code page of any `IDxcBlob`, if it knows one.
pub fn code_page_of(blob: Interface) -> Option<u32> {
    let (blob, mut is_known, mut code_page) = (blob.query(Some(&ENCODING)).ok()?, 0, 0);
    // SAFETY: the object has just said that it has this interface.
    let result = unsafe {
        call!(*blob, GET_ENCODING, (&mut is_known => &mut i32, &mut code_page => &mut u32) -> HResult)
    };
    (result >= 0 && is_known != 0).then_some(code_page)
}

/// The text in any `IDxcBlob`, as [`text::decode`] gives it.
pub unsafe fn text_of(blob: Interface) -> Text {
    // SAFETY: the caller promises a blob.
    let mut whole = unsafe { Borrowed::of(blob) };
    match text::decode(whole.as_ref(), code_page_of(blob).unwrap_or(CP_ACP)) {
        Cow::Owned(decoded) => Box::new(decoded),
        Cow::Borrowed(part) => {
            (whole.data, whole.size) = (part.as_ptr(), part.len());
            Box::new(whole)
        }
    }
}

static METHODS: Methods<8> = interface![Blob: pointer, size, encoding, string, string_length];

pub fn create(storage: Text, code_page: Option<u32>) -> Reference {
    Reference::new(&METHODS, Blob { storage, code_page })
}

pub fn binary(bytes: Vec<u8>) -> Reference {
    create(Box::new(bytes), None)
}

/// A string's size counts its NUL, unless it is empty.
pub fn utf8(text: impl Into<Vec<u8>>) -> Reference {
    let mut bytes = text.into();
    bytes.extend((!bytes.is_empty()).then_some(0));
    create(Box::new(bytes), Some(CP_UTF8))
}

pub fn wide(text: &str) -> Reference {
    let units = if text.is_empty() { Vec::new() } else { text::to_wide(text) };
    let bytes: Vec<u8> = units.into_iter().flat_map(Wide::to_ne_bytes).collect();
    create(Box::new(bytes), Some(CP_WIDE))
}

/// Whether the bytes end in a NUL of `unit` bytes.
pub fn is_terminated(bytes: &[u8], unit: usize) -> bool {
    bytes.len().is_multiple_of(unit) && bytes.iter().rev().take(unit).all(|&byte| byte == 0)
}

impl Blob {
    fn bytes(&self) -> &[u8] {
        (*self.storage).as_ref()
    }

    fn unit_size(&self) -> Option<usize> {
        text::unit_size(self.code_page?).filter(|&unit| is_terminated(self.bytes(), unit))
    }
}

impl Class for Blob {
    fn implements(&self, interface: Guid) -> bool {
        match interface {
            BLOB | ENCODING => true,
            UTF8 => self.unit_size() == Some(1),
            WIDE => self.unit_size() == Some(size_of::<Wide>()),
            _ => false,
        }
    }
}

native_abi! {
    fn pointer(this: &This) -> *const u8 {
        if this.state.bytes().is_empty() { ptr::null() } else { this.state.bytes().as_ptr() }
    }

    fn size(this: &This) -> usize {
        this.state.bytes().len()
    }

    fn encoding(this: &This, is_known: *mut i32, code_page: *mut u32) -> HResult {
        // SAFETY: each is null or points to a 32-bit number.
        unsafe {
            raw::store(is_known, || this.state.code_page.is_some().into());
            answer(code_page, Ok(this.state.code_page.unwrap_or(CP_ACP)))
        }
    }

    fn string(this: &This) -> *const u8 {
        static EMPTY: Wide = 0;
        if this.state.bytes().is_empty() { ptr::from_ref(&EMPTY).cast() } else { this.state.bytes().as_ptr() }
    }

    fn string_length(this: &This) -> usize {
        this.state.unit_size().map_or(0, |unit| (this.state.bytes().len() / unit).saturating_sub(1))
    }
}
