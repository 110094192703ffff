//! Microsoft's own `d3dcompiler_43.dll`, for the one request whose answer has no public form.

use std::ffi::c_char;

use super::blob::BlobOut;
use super::include::Include;
use crate::com::HResult;
use crate::raw::Macro;

/// `D3DCompile`.
pub type Compile = windows_abi!(
    fn(
        *const u8,
        usize,
        *const c_char,
        *const Macro,
        *mut Include,
        *const c_char,
        *const c_char,
        u32,
        u32,
        BlobOut,
        BlobOut,
    ) -> HResult
);

pub const MISSING: &str = "error: to read an effect's source, D3DX needs Microsoft's compiler: keep its \
    d3dcompiler_43.dll in the system folder, under that name or as d3dcompiler_43_microsoft.dll\n";

#[cfg(not(windows))]
pub fn find(_own: Compile) -> Option<Compile> {
    None
}

/// The `D3DCompile` of the system's DLL, unless that is this one, whose `D3DCompile` is `own`.
#[cfg(windows)]
pub fn find(own: Compile) -> Option<Compile> {
    use std::ffi::c_void;
    use std::ptr;

    /// The first is for those who have put ours in its place.
    const NAMES: [&str; 2] = ["\\d3dcompiler_43_microsoft.dll", "\\d3dcompiler_43.dll"];
    const MAX_PATH: usize = 260;
    /// `GET_MODULE_HANDLE_EX_FLAG_PIN` and `GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS`.
    const PIN_BY_ADDRESS: u32 = 1 | 4;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetSystemDirectoryW(path: *mut u16, room: u32) -> u32;
        fn LoadLibraryW(path: *const u16) -> *mut c_void;
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> Option<Compile>;
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    }

    let (mut folder, mut this) = ([0; MAX_PATH], ptr::null_mut());
    // SAFETY: `folder` has the room that is stated, and `this` is writable.
    let length = unsafe {
        // The other DLL stays for good, as D3DX keeps pointers into it. If this one could go, then the next load by
        // name would find that one.
        GetModuleHandleExW(PIN_BY_ADDRESS, own as *const c_void, &mut this);
        GetSystemDirectoryW(folder.as_mut_ptr(), MAX_PATH as u32)
    };
    let folder = folder.get(..length as usize).filter(|it| !it.is_empty())?;
    NAMES.into_iter().find_map(|name| {
        let path = Vec::from_iter(folder.iter().copied().chain(name.encode_utf16()).chain([0]));
        // SAFETY: both strings end in a NUL, the module is loaded, and whatever it exports by this name has this type.
        unsafe {
            let module = LoadLibraryW(path.as_ptr());
            (!module.is_null() && module != this)
                .then(|| GetProcAddress(module, c"D3DCompile".as_ptr()))?
        }
    })
}
