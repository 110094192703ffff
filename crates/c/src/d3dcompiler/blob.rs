//! `ID3DBlob`, and blobs as files.

use std::ffi::c_void;
use std::io::Write;
use std::path::PathBuf;
use std::{fs, ptr};

use crate::com::windows::{add_ref, query_interface, release};
use crate::com::*;
use crate::raw;

const IID: Guid = Guid::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);

pub struct Bytes(Vec<u8>);

pub type Blob = Object<Bytes>;

/// Where a call leaves a blob. It may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct BlobOut(*mut *mut Blob);

impl Class for Bytes {
    fn implements(&self, interface: Guid) -> bool {
        interface == IID
    }
}

static METHODS: Methods<5> =
    methods![query_interface::<Bytes>, add_ref::<Bytes>, release::<Bytes>, pointer, size];

impl BlobOut {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The place after so many others, where this is the first of an array.
    pub fn in_array(self, index: usize) -> BlobOut {
        BlobOut(self.0.wrapping_add(index))
    }

    pub unsafe fn clear(self) {
        // SAFETY: the pointer is null or the caller's place for a blob.
        unsafe { raw::store(self.0, ptr::null_mut) }
    }

    /// Gives `work` a place of its own, so that a failure leaves the caller's as it was.
    pub unsafe fn unless_failed(self, work: impl FnOnce(BlobOut) -> HResult) -> HResult {
        let mut made = ptr::null_mut();
        let result = work(BlobOut(&raw mut made));
        if !made.is_null() {
            // SAFETY: the pointer is null or the caller's place for a blob.
            unsafe { raw::store(self.0, || made) };
        }
        result
    }

    pub unsafe fn give(self, bytes: Vec<u8>) -> HResult {
        // SAFETY: the pointer is null or the caller's place for a blob, who then owns the one
        // reference.
        unsafe { raw::store(self.0, || Object::create(&METHODS, Bytes(bytes))) };
        S_OK
    }

    /// A text blob counts its NUL.
    pub unsafe fn give_text(self, text: impl Into<Vec<u8>>) -> HResult {
        let mut bytes = text.into();
        bytes.push(0);
        // SAFETY: `give` asks for no more than this function does.
        unsafe { self.give(bytes) }
    }
}

/// Any `ID3DBlob`, which need not be ours.
#[repr(C)]
struct ForeignBlob {
    methods: *const ForeignMethods,
}

#[repr(C)]
struct ForeignMethods {
    unknown: [*const (); 3],
    pointer: windows_abi!(fn(*const ForeignBlob) -> *const u8),
    size: windows_abi!(fn(*const ForeignBlob) -> usize),
}

/// A `WCHAR` has 16 bits on every system.
pub unsafe fn wide_path(name: *const u16) -> PathBuf {
    // SAFETY: the string ends in a NUL, and the loop stops there.
    let length = (0..).take_while(|&index| unsafe { name.add(index).read() } != 0).count();
    // SAFETY: `length` units were just read.
    String::from_utf16_lossy(unsafe { raw::slice(name, length) }).into()
}

windows_abi! {
    fn pointer(this: *mut Blob) -> *mut c_void {
        // SAFETY: only a blob of ours has these methods, and the caller holds a reference to it.
        unsafe { (*this).state.0.as_mut_ptr().cast() }
    }

    fn size(this: *const Blob) -> usize {
        // SAFETY: as in `pointer`.
        unsafe { (*this).state.0.len() }
    }
}

exports! {
    fn D3DCreateBlob(size: usize, blob: BlobOut) -> HResult {
        if blob.is_null() {
            return D3DERR_INVALIDCALL;
        }
        let mut bytes = Vec::new();
        if bytes.try_reserve_exact(size).is_err() {
            return E_OUTOFMEMORY;
        }
        bytes.resize(size, 0);
        // SAFETY: `blob` is null or the caller's place for a blob.
        unsafe { blob.give(bytes) }
    }

    fn D3DReadFileToBlob(name: *const u16, blob: BlobOut) -> HResult {
        if name.is_null() {
            return PATH_NOT_FOUND;
        }
        // SAFETY: `name` is not null, so it is the caller's NUL-terminated string.
        match fs::read(ferrofx::native_path(unsafe { wide_path(name) })) {
            // SAFETY: `blob` is null or the caller's place for a blob.
            Ok(bytes) => unsafe { blob.give(bytes) },
            Err(error) => file_error(&error),
        }
    }

    fn D3DWriteBlobToFile(blob: *const ForeignBlob, name: *const u16, overwrite: i32) -> HResult {
        if blob.is_null() || name.is_null() {
            return E_INVALIDARG;
        }
        // SAFETY: neither is null. A live `ID3DBlob` starts with this table and gives its own bytes
        // and their size, and `name` ends in a NUL.
        let (bytes, path) = unsafe {
            let methods = &*(*blob).methods;
            (raw::slice((methods.pointer)(blob), (methods.size)(blob)), wide_path(name))
        };
        let file = if overwrite == 0 { fs::File::create_new(path) } else { fs::File::create(path) };
        file.and_then(|mut file| file.write_all(bytes)).map_or_else(|error| file_error(&error), |()| S_OK)
    }
}
