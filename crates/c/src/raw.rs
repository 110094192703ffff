//! C's pointers as Rust's references.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ferrofx::{Error, Message, Severity};

/// A null pointer gives an empty slice.
pub unsafe fn slice<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: it is not null, and the caller promises `count` items that outlive `'a`.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

pub unsafe fn text<'a>(string: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: it is not null, and the caller promises a NUL-terminated string that outlives `'a`.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_string_lossy())
}

/// `D3D_SHADER_MACRO` and `vkd3d_shader_macro`.
#[repr(C)]
pub struct Macro {
    name: *const c_char,
    value: *const c_char,
}

impl Macro {
    pub unsafe fn read(&self) -> Option<(String, String)> {
        // SAFETY: a macro's name and value are each null or NUL-terminated, and are copied here.
        unsafe { Some((text(self.name)?.into(), text(self.value).unwrap_or_default().into())) }
    }
}

/// Both interfaces pass over a macro whose name is no identifier, such as `F(x)`.
pub fn is_definition((name, _): &(String, String)) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Stores a result, unless the caller passed null for it.
pub unsafe fn store<T>(place: *mut T, value: impl FnOnce() -> T) {
    if !place.is_null() {
        // SAFETY: it is not null, and the caller promises room for a `T`. What was there is not
        // read.
        unsafe { place.write(value()) }
    }
}

/// Runs `work`, and turns a panic into a refusal.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(|| crate::process::serve(work))).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        Err(refusal(format!("internal error in ferrofx: {cause}")))
    })
}

pub fn refusal(text: impl Into<String>) -> Error {
    Message::new(Severity::Error, text).into()
}

/// One message a line.
pub fn lines<'a>(messages: impl IntoIterator<Item = &'a Message>) -> String {
    let mut text = String::with_capacity(512);
    for message in messages {
        writeln!(text, "{message}").expect("a string takes any text");
    }
    text
}

#[test]
fn a_panic_becomes_a_refusal() {
    let error = guarded::<()>(|| panic!("broken")).unwrap_err();
    assert_eq!(lines(&error.messages), "error: internal error in ferrofx: broken\n");
}
