//! The calls in which `d3dcompiler_43.dll`, of June 2010, differs from later versions.
//!
//! Each has the suffix `_43` here. `cargo xtask dll` gives that DLL a table of exports in which they have their plain
//! names, so one build serves every version.

use std::ffi::{c_char, c_void};

use ferrofx::{CompileFlags, Error, Profile, Stage, Version, container, desc};

use super::blob::BlobOut;
use super::compile::with_call;
use super::include::Include;
use super::parts::{D3DDisassemble, D3DGetBlobPart, D3DStripShader};
use super::reflect::D3DReflect;
use super::system_compiler;
use crate::com::*;
use crate::raw::{self, Macro};
use crate::reflect::Interface;

/// What D3DX 9 asks for to read an effect's source. In place of a blob, it passes an object of its own to be filled.
const PRIVATE_TARGET: &str = "__fx_2_0__";

const HABITS: CompileFlags = CompileFlags::JUNE_2010.union(CompileFlags::DOUBLE_AS_FLOAT);

const LATER_FLAGS: CompileFlags = CompileFlags::RESOURCES_MAY_ALIAS
    .union(CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES)
    .union(CompileFlags::ALL_RESOURCES_BOUND)
    .union(CompileFlags::DEBUG_NAME_FOR_SOURCE)
    .union(CompileFlags::DEBUG_NAME_FOR_BINARY);

/// `D3D_BLOB_PDB`, and the parts after it that are not for Microsoft's own tests.
const LATER_PARTS: std::ops::Range<u32> = 9..0x8000;

/// FXC's X3506.
const UNKNOWN_TARGET: u16 = 3506;

const CONTAINER_HEADER_BYTES: usize = 32;

fn came_later(profile: Profile) -> bool {
    profile.version > Version(5, 0)
        || matches!(profile.stage, Stage::Library | Stage::RootSignature)
}

fn has_spaces(shader: &desc::ShaderDesc) -> bool {
    came_later(shader.profile) && !shader.bindings.is_empty()
}

/// Refuses what only a later version has.
fn objection(target: &str, flags: u32) -> Option<Error> {
    if flags & LATER_FLAGS.bits() != 0 {
        let later = flags & LATER_FLAGS.bits();
        return Some(raw::refusal(format!("the flags {later:#x} need d3dcompiler_47.dll")));
    }
    Profile::parse_fxc(target).filter(|&profile| came_later(profile))?;
    let mut error = raw::refusal(format!("the target '{target}' needs d3dcompiler_47.dll"));
    error.messages[0].code = Some(UNKNOWN_TARGET);
    Some(error)
}

/// A damaged container with a whole header is no invalid call here, but a failure.
unsafe fn as_in_june_2010(data: *const u8, size: usize, result: HResult) -> HResult {
    // SAFETY: `data` is null or has `size` bytes.
    let bytes = unsafe { raw::slice(data, size) };
    let is_damaged = || bytes.len() >= CONTAINER_HEADER_BYTES && container::chunks(bytes).is_err();
    if result == D3DERR_INVALIDCALL && is_damaged() { E_FAIL } else { result }
}

/// Defines calls that get one `D3D_BLOB_PART`.
macro_rules! part_getters {
    ($($name:ident = $part:literal,)*) => {
        exports! {$(
            fn $name(data: *const u8, size: usize, result: BlobOut) -> HResult {
                // SAFETY: it has the same contract.
                unsafe { D3DGetBlobPart_43(data, size, $part, 0, result) }
            }
        )*}
    };
}

part_getters! {
    D3DGetInputSignatureBlob_43 = 0,
    D3DGetOutputSignatureBlob_43 = 1,
    D3DGetInputAndOutputSignatureBlob_43 = 2,
    D3DGetDebugInfo_43 = 5,
}

exports! {
    fn D3DCompile_43(
        text: *const u8, size: usize, name: *const c_char, macros: *const Macro,
        include: *mut Include, entry: *const c_char, target: *const c_char, flags: u32,
        more_flags: u32, code: BlobOut, messages: BlobOut,
    ) -> HResult {
        // SAFETY: `target` is null or NUL-terminated. Every pointer is passed on as the caller gave it, in the same
        // role, and `code` is left alone unless it is the place for a blob.
        unsafe {
            let profile = raw::text(target).unwrap_or_default();
            if profile == PRIVATE_TARGET {
                return match system_compiler::find(D3DCompile_43) {
                    Some(compile) => {
                        compile(text, size, name, macros, include, entry, target, flags, more_flags, code, messages)
                    }
                    None => {
                        messages.give_text(system_compiler::MISSING);
                        E_NOTIMPL
                    }
                };
            }
            with_call((text, size, name), (macros, include), (code, messages), |call| {
                match objection(&profile, flags) {
                    Some(error) => {
                        call.run(|_| Err(error));
                        D3DERR_INVALIDCALL
                    }
                    None => call.compile(entry, target, [flags, more_flags], HABITS),
                }
            })
        }
    }

    fn D3DDisassemble_43(data: *const u8, size: usize, flags: u32, comment: *const c_char, result: BlobOut) -> HResult {
        // SAFETY: it has the same contract.
        match unsafe { D3DDisassemble(data, size, flags, comment, result) } {
            E_INVALIDARG => E_FAIL,
            other => other,
        }
    }

    fn D3DGetBlobPart_43(data: *const u8, size: usize, part: u32, flags: u32, result: BlobOut) -> HResult {
        if LATER_PARTS.contains(&part) || flags != 0 || result.is_null() {
            return D3DERR_INVALIDCALL;
        }
        // SAFETY: it has the same contract.
        unsafe { as_in_june_2010(data, size, D3DGetBlobPart(data, size, part, flags, result)) }
    }

    fn D3DStripShader_43(data: *const u8, size: usize, flags: u32, result: BlobOut) -> HResult {
        // SAFETY: it has the same contract.
        unsafe { as_in_june_2010(data, size, D3DStripShader(data, size, flags, result)) }
    }

    fn D3DReflect_43(data: *const u8, size: usize, interface: Option<&Guid>, result: *mut *mut c_void) -> HResult {
        // SAFETY: `data` is null or has `size` bytes.
        let bytecode = unsafe { raw::slice(data, size) };
        if !result.is_null() && container::chunks(bytecode).is_ok() {
            if interface.copied().and_then(Interface::find) != Some(Interface::D3d11Old) {
                return E_NOINTERFACE;
            } else if raw::guarded(|| desc::describe(bytecode)).is_ok_and(|it| has_spaces(&it)) {
                return E_INVALIDARG;
            }
        }
        // SAFETY: it has the same contract.
        unsafe { as_in_june_2010(data, size, D3DReflect(data, size, interface, result)) }
    }
}
