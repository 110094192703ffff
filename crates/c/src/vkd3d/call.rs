//! How every call ends: a status, messages, and results in memory from `malloc`, which some callers
//! free themselves.

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use ferrofx::{Error, Message, MessageKind, Severity};

use super::abi::{Array, ShaderCode};
use crate::raw;

unsafe extern "C" {
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    #[link_name = "free"]
    fn c_free(block: *const c_void);
}

const INVALID_ARGUMENT: c_int = -3;
const INVALID_SHADER: c_int = -4;
const NOT_IMPLEMENTED: c_int = -5;

/// The log level at which every message is given.
pub const LOG_ALL: u32 = 3;

pub struct Failure {
    status: c_int,
    error: Error,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn argument(text: impl Into<String>) -> Failure {
        Failure { status: INVALID_ARGUMENT, error: raw::refusal(text) }
    }

    /// For an error in something that the caller describes, not in a shader.
    pub fn of_argument(error: impl Into<Error>) -> Failure {
        Failure { status: INVALID_ARGUMENT, error: error.into() }
    }

    pub fn not_implemented(what: impl std::fmt::Display) -> Failure {
        Error::not_implemented(what).into()
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        let error = error.into();
        let status = match error.kind() {
            MessageKind::NotImplemented => NOT_IMPLEMENTED,
            _ => INVALID_SHADER,
        };
        Failure { status, error }
    }
}

pub unsafe fn required<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    // SAFETY: the caller promises null or a `T` that outlives `'a`.
    unsafe { pointer.as_ref() }.ok_or_else(|| Failure::argument("a required pointer is null"))
}

/// Gives a result's place its empty value, so that the caller may free it even after a failure.
pub unsafe fn result_place<'a, T>(place: *mut T, empty: T) -> Outcome<&'a mut T> {
    if place.is_null() {
        return Err(Failure::argument("the place for the result is null"));
    }
    // SAFETY: it is not null and is ours alone during the call. It is initialised before it is
    // borrowed.
    unsafe {
        place.write(empty);
        Ok(&mut *place)
    }
}

/// Runs `work`, which collects any warnings.
pub unsafe fn call(
    text: *mut *mut c_char,
    log_level: u32,
    work: impl FnOnce(&mut Vec<Message>) -> Outcome,
) -> c_int {
    let mut messages = Vec::new();
    let status =
        match raw::guarded(|| Ok(work(&mut messages))).unwrap_or_else(|panic| Err(panic.into())) {
            Ok(()) => 0,
            Err(failure) => {
                messages.extend(failure.error.messages);
                failure.status
            }
        };
    let level = |severity| match severity {
        Severity::Error => 1,
        Severity::Warning => 2,
        Severity::Note => LOG_ALL,
    };
    let lines = raw::lines(messages.iter().filter(|message| level(message.severity) <= log_level));
    let copied =
        || if lines.is_empty() { ptr::null_mut() } else { copy(lines.as_bytes(), 1).cast() };
    // SAFETY: `text` is null or the caller's place for a string.
    unsafe { raw::store(text, copied) };
    status
}

/// A copy of `items`, with `spare` zero bytes after it.
pub fn copy<T: Copy>(items: &[T], spare: usize) -> *mut T {
    let block = calloc(1, (size_of_val(items) + spare).max(1)).cast::<T>();
    if block.is_null() {
        handle_alloc_error(Layout::for_value(items));
    }
    // SAFETY: the block is new, has room for `items`, and `calloc` aligns it for any C type.
    unsafe { block.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    block
}

pub unsafe fn free<T>(block: *const T) {
    // SAFETY: the caller promises null or a block from `copy` that is not yet freed.
    unsafe { c_free(block.cast()) }
}

impl ShaderCode {
    /// Text needs a NUL after its end, and other code does not mind one.
    pub fn copied(bytes: &[u8]) -> ShaderCode {
        ShaderCode { bytes: copy(bytes, 1), size: bytes.len() }
    }
}

impl<T: Copy> Array<T> {
    pub fn copied(items: &[T]) -> Self {
        if items.is_empty() {
            Self::EMPTY
        } else {
            Array { first: copy(items, 0), count: items.len() as u32 }
        }
    }

    pub unsafe fn free(&mut self) {
        // SAFETY: an array that we gave out is null or from `copy`, and emptying it prevents a
        // second free.
        unsafe { free(std::mem::replace(self, Self::EMPTY).first) }
    }
}
