//! The methods of `IDxcVersionInfo`, and of its versions 2 and 3.

use std::ffi::c_void;

use ferrofx::dxc::VERSION;

use super::foreign::answer;
use super::text::for_caller;
use crate::com::*;
use crate::raw;

pub const INFO_1: Guid = Guid::new(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e);
pub const INFO_2: Guid = Guid::new(0xfb6904c4_42f0_4b62_9c46_983af7da7c83);
pub const INFO_3: Guid = Guid::new(0x5e13e843_9d25_473c_9ad2_03b2d0b44b1e);

/// `DxcVersionInfoFlags_Internal`: a validator that does not sign.
const INTERNAL: u32 = 2;

/// Engines put the commit in the keys of their shader caches, so it must differ from any of DXC's.
const NAME: &str = concat!("ferrofx-", env!("CARGO_PKG_VERSION"), "\0");

native_abi! {
    pub fn number(_this: *const c_void, major: *mut u32, minor: *mut u32) -> HResult {
        // SAFETY: each is null or points to a `UINT32`.
        unsafe { answer(major, Ok(VERSION.0)).min(answer(minor, Ok(VERSION.1))) }
    }

    pub fn compiler_flags(_this: *const c_void, flags: *mut u32) -> HResult {
        // SAFETY: it is null or points to a `UINT32`.
        unsafe { answer(flags, Ok(0)) }
    }

    pub fn validator_flags(_this: *const c_void, flags: *mut u32) -> HResult {
        // SAFETY: it is null or points to a `UINT32`.
        unsafe { answer(flags, Ok(INTERNAL)) }
    }

    pub fn commit(this: *const c_void, count: *mut u32, hash: *mut *mut u8) -> HResult {
        // SAFETY: each is null or the caller's place for its value.
        unsafe {
            raw::store(count, || 0);
            description(this, hash)
        }
    }

    pub fn description(_this: *const c_void, text: *mut *mut u8) -> HResult {
        // SAFETY: it is null or the caller's place for a string, who then frees it.
        unsafe { raw::store(text, || for_caller(NAME.as_bytes())) };
        if text.is_null() { E_POINTER } else { S_OK }
    }
}
