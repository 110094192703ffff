//! Another library's `D3DCompile`, for comparing speed. This is a C boundary.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use crate::jobs::Job;

/// Declares function types in the Windows calling convention, which `libvkd3d-utils` keeps on x86-64.
macro_rules! windows_functions {
    ($abi:literal) => {
        type Compile = unsafe extern $abi fn(
            *const u8, usize, *const c_char, *const [*const c_char; 2], usize,
            *const c_char, *const c_char, u32, u32, *mut *mut Blob, *mut *mut Blob,
        ) -> i32;
        type Release = unsafe extern $abi fn(*mut Blob) -> u32;
    };
}

#[cfg(target_arch = "x86_64")]
windows_functions!("win64");
#[cfg(not(target_arch = "x86_64"))]
windows_functions!("system");

#[repr(C)]
struct Blob {
    methods: *const BlobMethods,
}

#[repr(C)]
struct BlobMethods {
    query_interface_and_add_ref: [*const c_void; 2],
    release: Release,
}

const STANDARD_FILE_INCLUDE: usize = 1;

pub struct Peer {
    compile: Compile,
    _library: libloading::Library,
}

impl Peer {
    pub fn open(path: &Path) -> Result<Peer, libloading::Error> {
        // SAFETY: the user names the library, and so vouches for its start-up code and its `D3DCompile`.
        unsafe {
            let library = libloading::Library::new(path)?;
            Ok(Peer { compile: *library.get(b"D3DCompile")?, _library: library })
        }
    }

    /// Whether the library compiles the job. It reads included files itself.
    pub fn compile(&self, job: &Job) -> bool {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let (name, entry, profile) = (
            text(&job.path.to_string_lossy()),
            text(&job.options.entry),
            text(&job.options.profile.to_string()),
        );
        let defines: Vec<[CString; 2]> =
            job.defines.iter().map(|(name, value)| [text(name), text(value)]).collect();
        let macros: Vec<_> = defines
            .iter()
            .map(|pair| [pair[0].as_ptr(), pair[1].as_ptr()])
            .chain([[null(); 2]])
            .collect();
        let (mut code, mut messages) = (null_mut(), null_mut());
        // SAFETY: every pointer outlives the call, the macros end in nulls, and each blob is released once.
        unsafe {
            let status = (self.compile)(
                job.text.as_ptr(),
                job.text.len(),
                name.as_ptr(),
                macros.as_ptr(),
                STANDARD_FILE_INCLUDE,
                entry.as_ptr(),
                profile.as_ptr(),
                job.options.flags.bits(),
                0,
                &mut code,
                &mut messages,
            );
            for blob in [code, messages].into_iter().filter(|blob| !blob.is_null()) {
                ((*(*blob).methods).release)(blob);
            }
            status >= 0
        }
    }
}
