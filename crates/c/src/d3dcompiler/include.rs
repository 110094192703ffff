//! `ID3DInclude`.

use std::ffi::{CString, c_char};
use std::{io, ptr};

use ferrofx::{IncludeHandler, IncludeRequest, IncludedFile};

use crate::com::HResult;
use crate::raw;

#[repr(C)]
pub struct Include {
    methods: *const IncludeMethods,
}

#[repr(C)]
struct IncludeMethods {
    open: windows_abi!(
        fn(*mut Include, u32, *const c_char, *const u8, *mut *const u8, *mut u32) -> HResult
    ),
    close: windows_abi!(fn(*mut Include, *const u8) -> HResult),
}

/// `D3D_COMPILE_STANDARD_FILE_INCLUDE`.
pub const STANDARD: *mut Include = ptr::without_provenance_mut(1);

pub struct CallerIncludes {
    include: *mut Include,
    /// The data of the open files, innermost last.
    open: Vec<*const u8>,
}

impl CallerIncludes {
    pub unsafe fn new(include: *mut Include) -> Self {
        CallerIncludes { include, open: Vec::new() }
    }
}

impl IncludeHandler for CallerIncludes {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let name = CString::new(request.path)?;
        let parent = self.open.last().copied().unwrap_or(ptr::null());
        let (kind, mut data, mut size) = (request.is_system.into(), ptr::null(), 0);
        // SAFETY: `new` was promised a live `ID3DInclude`. `name` outlives the call, and `parent`
        // is data that the handler gave and that is not yet closed.
        let result = unsafe {
            let open = (*(*self.include).methods).open;
            open(self.include, kind, name.as_ptr(), parent, &mut data, &mut size)
        };
        if result < 0 {
            return Err(io::Error::other(format!("the include handler answered {result:#x}")));
        }
        self.open.push(data);
        // SAFETY: after a successful `Open`, `data` has `size` bytes until `Close`, which needs
        // `&mut self` and so ends this borrow.
        Ok(IncludedFile::new(&name.to_string_lossy(), unsafe { raw::slice(data, size as usize) }))
    }

    fn close(&mut self) {
        if let Some(data) = self.open.pop() {
            // SAFETY: the handler is alive, and `data` came from its `Open` and is closed once.
            unsafe { ((*(*self.include).methods).close)(self.include, data) };
        }
    }
}
