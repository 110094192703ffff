//! The interface of `libvkd3d-shader`, as `include/vkd3d_shader.h` declares it.
//!
//! A call takes one `vkd3d_shader_compile_info`, and any number of other structures chained to it. Each starts with
//! a tag and a pointer to the next, and `info.find::<T>()` looks for the one with `T`'s tag. Some are inputs, such as
//! the bindings; others are outputs that a scan fills in.
//!
//! `source` turns the source into bytecode, compiling it if it is HLSL. For SPIR-V that is lifted to a `Shader`, and
//! `target`, `bindings` and `parameters` turn the chain into `spirv::Options`. `text` writes GLSL, MSL and WGSL. `call` is the frame around every
//! export: it catches panics, and turns an error's kind into the result code.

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
mod parameters;
mod root_signature;
mod scan;
mod signature;
mod source;
mod target;
#[cfg(feature = "cross")]
mod text;

use std::ffi::{c_char, c_int, c_void};

use ferrofx::container::{Tag, chunks};
use ferrofx::{ListingOptions, Message, Shader};

use self::abi::{Chained, CompileInfo, OptionName, ShaderCode, source_type, target_type};
use self::call::{Failure, LOG_ALL, Outcome, call, free, required, result_place};
use crate::{COMPILER, raw};

const VERSION: &str = concat!("vkd3d-shader 2.0 (ferrofx ", env!("CARGO_PKG_VERSION"), ")\0");
const FORMAT_OFFSETS: u32 = 4;

fn targets(source: u32) -> &'static [u32] {
    use target_type::*;
    let all: &[u32] = match source {
        source_type::HLSL => &[SPIRV, ASM, D3D_BYTECODE, TPF, FX, GLSL, MSL, WGSL],
        source_type::TPF | source_type::D3D_BYTECODE | source_type::DXIL => {
            &[SPIRV, ASM, GLSL, MSL, WGSL]
        }
        source_type::FX => return &[ASM],
        _ => return &[],
    };
    if cfg!(feature = "cross") { all } else { &all[..all.len() - TEXTS.len()] }
}

unsafe fn compile(info: &CompileInfo, messages: &mut Vec<Message>) -> Outcome<ShaderCode> {
    if info.target_type == 0 {
        return Err(Failure::argument("target_type is not set"));
    }
    #[cfg(feature = "cross")]
    if target_type::TEXTS.contains(&info.target_type) {
        // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
        return unsafe { text::compile(info, messages) };
    }
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let bytecode = unsafe { source::bytecode(info, messages) }?;
    let mut shader = None;
    let code = match info.target_type {
        other if !targets(info.source_type).contains(&other) => {
            return Err(Failure::not_implemented(format!(
                "target type {other} for this source type"
            )));
        }
        target_type::SPIRV => {
            // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
            let shader = shader.insert(unsafe { lift(info, &bytecode) }?);
            // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
            let options = unsafe { target::options(info, &bytecode, shader) }?;
            let words = shader.to_spirv(&options)?.words;
            ShaderCode { bytes: call::copy(&words, 0).cast(), size: size_of_val(&words[..]) }
        }
        target_type::ASM => {
            // SAFETY: `info` points to `option_count` options.
            let offsets = unsafe { info.option(OptionName::Formatting) }
                .is_some_and(|it| it & FORMAT_OFFSETS != 0);
            ShaderCode::copied(
                ferrofx::disassemble(&bytecode, &ListingOptions { offsets, ..Default::default() })?
                    .as_bytes(),
            )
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
    Ok(match target_type::TEXTS.contains(&info.target_type) {
        true => COMPILER.lift(bytecode, &options)?,
        false => ferrofx::unstable::lift_without_names(&COMPILER, bytecode, &options)?,
    })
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
            if let Some(what) = info.unknown_request() {
                return Err(Failure::not_implemented(what));
            } else if isize::try_from(info.source.size).is_err() {
                return Err(Failure::argument("the source's size is past that of any memory"));
            }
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
        give_list(&[source_type::TPF, source_type::HLSL, source_type::D3D_BYTECODE, source_type::FX, source_type::DXIL], count)
    }

    fn vkd3d_shader_get_supported_target_types(source: u32, count: *mut u32) -> *const u32 {
        give_list(targets(source), count)
    }
}

/// The library logs nothing, so there is nothing to redirect.
#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_set_log_callback(_callback: *const c_void) {}
