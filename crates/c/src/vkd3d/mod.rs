//! The interface of `libvkd3d-shader`, as `include/vkd3d_shader.h` declares it.
//!
//! A call takes one `vkd3d_shader_compile_info`, and any number of other structures chained to it. Each starts with
//! a tag and a pointer to the next, and `info.find::<T>()` looks for the one with `T`'s tag. Some are inputs, such as
//! the bindings; others are outputs that a scan fills in.
//!
//! `source` turns the source into bytecode, compiling it if it is HLSL. For SPIR-V that is lifted to a `Shader`, and
//! `target`, `bindings` and `parameters` turn the chain into `spirv::Options`. `text` writes GLSL, MSL and WGSL, and
//! `listing` and `spirv_text` write assembly. `call` is the frame around every export: it catches panics, and turns an
//! error's kind into the result code. `request` refuses what none of them would obey.

/// Exports functions under their own names. Their bodies may use what the caller vouches for.
macro_rules! exports {
    ($(fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        // SAFETY: `vkd3d_shader.h` binds the C caller: each pointer is null or as it describes, and
        // what is freed came from this library.
        unsafe extern "C" fn $name $parameters $(-> $result)? { unsafe { $body } }
    )*};
}

mod abi;
mod bindings;
mod call;
mod container;
mod listing;
mod parameters;
mod request;
mod root_signature;
mod scan;
mod signature;
mod source;
#[cfg(feature = "spirv-text")]
mod spirv_text;
mod target;
#[cfg(feature = "cross")]
mod text;

use std::ffi::{c_char, c_int, c_void};

use ferrofx::container::{Tag, chunks};
use ferrofx::{Message, Shader};

use self::abi::{Chained, CompileInfo, ShaderCode, source_type, target_type};
use self::call::{Failure, LOG_ALL, Outcome, call, free, required, result_place};
use self::listing::Formatting;
use crate::{COMPILER, raw};

const VERSION: &str = concat!("vkd3d-shader 2.0 (ferrofx ", env!("CARGO_PKG_VERSION"), ")\0");
const SOURCES: &[u32] = {
    use source_type::*;
    &[TPF, HLSL, D3D_BYTECODE, FX, DXIL, TX]
};

/// The targets of HLSL. Bytecode has all but the last, which are bytecode themselves.
const TARGETS: &[u32] = &[
    target_type::SPIRV,
    #[cfg(feature = "spirv-text")]
    target_type::SPIRV_TEXT,
    target_type::ASM,
    #[cfg(feature = "cross")]
    target_type::GLSL,
    #[cfg(feature = "cross")]
    target_type::MSL,
    #[cfg(feature = "cross")]
    target_type::WGSL,
    target_type::D3D_BYTECODE,
    target_type::TPF,
    target_type::FX,
];

fn targets(source: u32) -> &'static [u32] {
    const BYTECODE_TARGETS: usize = 3;
    match source {
        source_type::HLSL => TARGETS,
        source_type::TPF | source_type::D3D_BYTECODE | source_type::DXIL => {
            &TARGETS[..TARGETS.len() - BYTECODE_TARGETS]
        }
        source_type::FX | source_type::TX => &[target_type::ASM],
        _ => &[],
    }
}

unsafe fn compile(info: &CompileInfo, messages: &mut Vec<Message>) -> Outcome<ShaderCode> {
    if info.target_type == 0 {
        return Err(Failure::argument("target_type is not set"));
    }
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    unsafe { request::check_target(info) }?;
    #[cfg(feature = "cross")]
    if target_type::TEXTS.contains(&info.target_type)
        && targets(info.source_type).contains(&info.target_type)
    {
        // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
        return unsafe { text::compile(info, messages) };
    }
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let bytecode = unsafe { source::bytecode(info, messages) }?;
    // SAFETY: `info` points to `option_count` options.
    let (mut shader, formatting) = (None, unsafe { Formatting::of(info) });
    let code = match info.target_type {
        other if !targets(info.source_type).contains(&other) => {
            return Err(Failure::not_implemented(format!(
                "target type {other} for this source type"
            )));
        }
        target_type::SPIRV | target_type::SPIRV_TEXT => {
            // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
            let words =
                unsafe { target::module(info, &bytecode, shader.insert(lift(info, &bytecode)?)) }?;
            match info.target_type {
                #[cfg(feature = "spirv-text")]
                target_type::SPIRV_TEXT => {
                    ShaderCode::copied(spirv_text::list(&words, formatting)?.as_bytes())
                }
                _ => ShaderCode {
                    bytes: call::copy(&words, 0).cast(),
                    size: size_of_val(&words[..]),
                },
            }
        }
        target_type::ASM => {
            let mut table = None;
            if formatting.has(Formatting::IO_SIGNATURES) && source::has_signatures(&bytecode) {
                // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
                let shader = shader.insert(unsafe { lift(info, &bytecode) }?);
                // SAFETY: as above.
                let all = unsafe { signature::signatures(info, &bytecode, shader) }?;
                table = Some(listing::signature_table(&all, shader.profile().stage));
            }
            ShaderCode::copied(listing::list(&bytecode, table, formatting)?.as_bytes())
        }
        // An effect comes without its container, and has nothing to scan.
        target_type::FX => {
            let effect =
                chunks(&bytecode).into_iter().flatten().find(|chunk| chunk.tag == Tag::FX10);
            return Ok(ShaderCode::copied(effect.map_or(&bytecode, |chunk| chunk.data)));
        }
        _ => ShaderCode::copied(&bytecode),
    };
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    if unsafe { scan::is_asked(info) } {
        // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
        let shader = shader.map_or_else(|| unsafe { lift(info, &bytecode) }, Ok);
        // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
        let scanned = shader.and_then(|shader| unsafe { scan::fill(info, &bytecode, &shader) });
        // SAFETY: `code` was allocated above, and the caller does not get it after a failure.
        scanned.inspect_err(|_| unsafe { free(code.bytes) })?;
    }
    Ok(code)
}

unsafe fn lift(info: &CompileInfo, bytecode: &[u8]) -> Outcome<Shader> {
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let options = unsafe { source::bytecode_options(info) }?;
    // Only text is bound by name.
    let shader = match target_type::TEXTS.contains(&info.target_type) {
        true => COMPILER.lift(bytecode, &options)?,
        false => ferrofx::unstable::lift_without_names(&COMPILER, bytecode, &options)?,
    };
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    unsafe { source::check_dimensions(info, &shader) }.map(|()| shader)
}

/// The frame of a call that takes a `vkd3d_shader_compile_info`.
unsafe fn with_info(
    info: *const CompileInfo,
    text: *mut *mut c_char,
    work: impl FnOnce(&CompileInfo, &mut Vec<Message>) -> Outcome,
) -> c_int {
    // SAFETY: `info` is null or a structure that starts with a `Link`, whose tag is checked before
    // its chain is followed. `text` is null or writable.
    unsafe {
        call(text, info.as_ref().map_or(LOG_ALL, |info| info.log_level), |messages| {
            let info = required(info)?;
            if info.link.tag != CompileInfo::TAG {
                return Err(Failure::argument(
                    "the first structure is no vkd3d_shader_compile_info",
                ));
            }
            scan::clear(info);
            request::check_names(info)?;
            work(info, messages)
        })
    }
}

unsafe fn give_list(list: &'static [u32], count: *mut u32) -> *const u32 {
    // SAFETY: `count` is null or points to an `unsigned int`.
    unsafe { raw::store(count, || list.len() as u32) };
    if list.is_empty() { std::ptr::null() } else { list.as_ptr() }
}

exports! {
    fn vkd3d_shader_compile(info: *const CompileInfo, code: *mut ShaderCode, messages: *mut *mut c_char) -> c_int {
        let code = result_place(code, ShaderCode::EMPTY);
        with_info(info, messages, |info, messages| {
            let code = code?;
            *code = compile(info, messages)?;
            Ok(())
        })
    }

    fn vkd3d_shader_scan(info: *const CompileInfo, messages: *mut *mut c_char) -> c_int {
        with_info(info, messages, |info, messages| {
            let bytecode = source::bytecode(info, messages)?;
            scan::fill(info, &bytecode, &lift(info, &bytecode)?)
        })
    }

    fn vkd3d_shader_preprocess(info: *const CompileInfo, code: *mut ShaderCode, messages: *mut *mut c_char) -> c_int {
        let code = result_place(code, ShaderCode::EMPTY);
        with_info(info, messages, |info, messages| {
            let code = code?;
            *code = ShaderCode::copied(&source::run(info, messages, |source| COMPILER.preprocess(source))?);
            Ok(())
        })
    }

    fn vkd3d_shader_free_shader_code(code: *mut ShaderCode) {
        if !code.is_null() {
            free((*code).bytes);
        }
    }

    fn ferrofx_shader_free_scan_text_binding_info(info: *mut abi::ScanTextBindings) {
        if let Some(info) = info.as_mut() {
            info.bindings.free();
            info.entry_name = std::ptr::null();
        }
    }

    fn vkd3d_shader_free_messages(messages: *mut c_char) {
        free(messages);
    }

    fn vkd3d_shader_get_version(major: *mut u32, minor: *mut u32) -> *const c_char {
        raw::store(major, || 2);
        raw::store(minor, || 0);
        VERSION.as_ptr().cast()
    }

    fn vkd3d_shader_get_supported_source_types(count: *mut u32) -> *const u32 {
        give_list(SOURCES, count)
    }

    fn vkd3d_shader_get_supported_target_types(source: u32, count: *mut u32) -> *const u32 {
        give_list(targets(source), count)
    }
}

/// The library logs nothing, so there is nothing to redirect.
#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_set_log_callback(_callback: *const c_void) {}

/// The same for `libvkd3d-utils`.
#[unsafe(no_mangle)]
extern "C" fn vkd3d_utils_set_log_callback(_callback: *const c_void) {}
