//! From the caller's source to bytecode.

use std::borrow::Cow;
use std::ffi::CString;
use std::{io, ptr};

use ferrofx::container;
use ferrofx::{
    BinaryFormat, BytecodeOptions, CompileFlags, Error, FileIncludes, IncludeHandler,
    IncludeRequest, IncludedFile, Message, MessageKind, Options, Output, Shader, Source,
    TextureType,
};

use super::abi::*;
use super::call::{Failure, Outcome};
use super::parameters::Parameters;
use crate::{COMPILER, raw};

struct Callbacks<'a> {
    info: &'a PreprocessInfo,
    open: OpenInclude,
    /// Innermost last.
    files: Vec<ShaderCode>,
}

impl IncludeHandler for Callbacks<'_> {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let (name, mut code) = (CString::new(request.path)?, ShaderCode::EMPTY);
        let parent = self.files.last().map_or(ptr::null(), |parent| parent.bytes);
        // SAFETY: the callback gets its own context, a name that outlives the call, and a parent
        // that it gave and that is not yet closed.
        let status = unsafe {
            (self.open)(name.as_ptr(), !request.is_system, parent, self.info.context, &mut code)
        };
        if status < 0 {
            return Err(io::Error::other(format!("the include callback answered {status}")));
        }
        self.files.push(code);
        // SAFETY: the callback's bytes last until `close`, which needs `&mut self` and so ends this
        // borrow.
        Ok(IncludedFile::new(&name.to_string_lossy(), unsafe { code.bytes() }))
    }

    fn close(&mut self) {
        if let (Some(code), Some(close)) = (self.files.pop(), self.info.close) {
            // SAFETY: `code` came from the matching `open`, and is closed once.
            unsafe { close(&code, self.info.context) };
        }
    }
}

/// Runs a pipeline on the caller's text, with its macros and includes.
pub unsafe fn run<T>(
    info: &CompileInfo,
    messages: &mut Vec<Message>,
    pipeline: impl FnOnce(Source<'_>) -> Result<Output<T>, Error>,
) -> Outcome<T> {
    // SAFETY: it is null or the caller's NUL-terminated string.
    let name = unsafe { raw::text(info.source_name) }.unwrap_or("<anonymous>".into());
    // SAFETY: each link of the chain in `info` has the type that its tag names.
    let preprocessing = unsafe { info.find::<PreprocessInfo>() };
    // SAFETY: the array is the caller's, and has its stated count.
    let macros = preprocessing.iter().flat_map(|it| unsafe { it.macros.items() });
    // SAFETY: a macro's strings are null or NUL-terminated.
    let defines = macros.filter_map(|it| unsafe { it.read() }).filter(raw::is_definition);
    // SAFETY: the source has its stated size for the whole call.
    let source = Source::new(&name, unsafe { bytes(info) }?).defines(defines);
    let output = match preprocessing
        .and_then(|info| Some(Callbacks { info, open: info.open?, files: Vec::new() }))
    {
        Some(mut callbacks) => pipeline(source.includes(&mut callbacks)),
        None => pipeline(source.includes(&mut FileIncludes::new(&*name).search([""]))),
    }?;
    // SAFETY: `info` points to `option_count` options.
    let hides_truncation = unsafe { info.option(OptionName::WarnOfTruncation) } == Some(0);
    messages.extend(
        output
            .messages
            .into_iter()
            .filter(|it| !hides_truncation || it.kind != MessageKind::ImplicitTruncation),
    );
    Ok(output.value)
}

/// The caller's source. Direct3D 9's calls take no size, so its bytecode may come with `~0` for one.
unsafe fn bytes(info: &CompileInfo) -> Outcome<&[u8]> {
    let mut code = info.source;
    if isize::try_from(code.size).is_err() {
        if info.source_type != source_type::D3D_BYTECODE || code.bytes.is_null() {
            return Err(Failure::argument("the source's size is past that of any memory"));
        }
        // SAFETY: without a size, the caller promises tokens up to the one that ends the program.
        let token = |at: usize| unsafe { code.bytes.cast::<u32>().add(at).read_unaligned() };
        let count = ferrofx::unstable::legacy_token_count(token);
        code.size = count * size_of::<u32>();
    }
    // SAFETY: the source has this size for the whole call.
    Ok(unsafe { code.bytes() })
}

/// The source itself, or what its HLSL compiles to.
pub unsafe fn bytecode<'a>(
    info: &'a CompileInfo,
    messages: &mut Vec<Message>,
) -> Outcome<Cow<'a, [u8]>> {
    // SAFETY: the source has its stated size for the whole call.
    let bytes = unsafe { bytes(info) }?;
    match (info.source_type, container::is_container(bytes)) {
        (source_type::HLSL, _) => {
            // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
            let options = unsafe { hlsl_options(info) }?;
            // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
            Ok(unsafe { run(info, messages, |source| COMPILER.compile(source, &options)) }?.into())
        }
        (source_type::TPF, true) | (source_type::D3D_BYTECODE, false) => Ok(bytes.into()),
        // A damaged container passes, so that its reader says what is wrong with it.
        (source_type::DXIL, true) if container::is_dxil(bytes).unwrap_or(true) => Ok(bytes.into()),
        (source_type::TX, false) if container::is_texture_shader(bytes) => Ok(bytes.into()),
        (source_type::TPF | source_type::D3D_BYTECODE | source_type::DXIL | source_type::TX, _) => {
            Err(Failure::argument("the code is not of the type that source_type names"))
        }
        (source_type::FX, _) if container::is_effect(bytes) => Ok(bytes.into()),
        (source_type::FX, _) => Err(Failure::argument("the code is no effect")),
        (0, _) => Err(Failure::argument("source_type is not set")),
        (other, _) => Err(Failure::not_implemented(format!("source type {other}"))),
    }
}

pub fn has_signatures(bytecode: &[u8]) -> bool {
    !container::is_effect(bytecode) && !container::is_texture_shader(bytecode)
}

pub unsafe fn hlsl_options(info: &CompileInfo) -> Outcome<Options> {
    let missing = || Failure::argument("HLSL needs a vkd3d_shader_hlsl_source_info with a profile");
    // SAFETY: each link of the chain in `info` has the type that its tag names.
    let hlsl = unsafe { info.find::<HlslSourceInfo>() }.ok_or_else(missing)?;
    // SAFETY: it is null or the caller's NUL-terminated string.
    let mut options = Options::new(&unsafe { raw::text(hlsl.profile) }.ok_or_else(missing)?)?;
    if hlsl.secondary_code.size != 0 {
        return Err(Failure::not_implemented("secondary code"));
    }
    let own_target = match BinaryFormat::of(options.profile) {
        BinaryFormat::Effect => target_type::FX,
        BinaryFormat::Direct3d9 | BinaryFormat::TextureShader => target_type::D3D_BYTECODE,
        _ => target_type::TPF,
    };
    let is_bytecode_target =
        matches!(info.target_type, target_type::FX | target_type::D3D_BYTECODE | target_type::TPF);
    if is_bytecode_target && (info.target_type != own_target || options.profile.at_least(6, 0)) {
        return Err(Failure::argument(format!(
            "{} does not compile to this target type",
            options.profile
        )));
    }
    // SAFETY: it is null or the caller's NUL-terminated string.
    if let Some(entry) = unsafe { raw::text(hlsl.entry_point) } {
        options.entry = entry.into();
    }
    // SAFETY: `info` points to `option_count` options.
    let option = |name| unsafe { info.option(name) }.unwrap_or(0);
    options
        .flags
        .set(CompileFlags::PACK_MATRIX_ROW_MAJOR, option(OptionName::PackMatrixOrder) & 1 != 0);
    options
        .flags
        .set(CompileFlags::PACK_MATRIX_COLUMN_MAJOR, option(OptionName::PackMatrixOrder) == 2);
    // Shader model 5.1 has no `/Gec`.
    let old_names = match options.profile.at_least(5, 1) {
        true => CompileFlags::LEGACY_SEMANTICS,
        false => CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY,
    };
    let by_bit = [old_names, CompileFlags::DOUBLE_AS_FLOAT, CompileFlags::CONST_UNIFORMS];
    for (bit, flag) in by_bit.into_iter().enumerate() {
        options.flags.set(flag, option(OptionName::BackwardCompatibility) >> bit & 1 != 0);
    }
    options.flags |= CompileFlags::LENIENT;
    options.effect_flags = u32::from(option(OptionName::ChildEffect) != 0);
    options.keeps_empty_buffers = option(OptionName::EmptyBuffersInEffects) != 0;
    Ok(options)
}

pub unsafe fn bytecode_options(info: &CompileInfo) -> Outcome<BytecodeOptions> {
    let mut options = BytecodeOptions::default();
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let projected = unsafe { Parameters::of(info) }.projected_textures()?;
    for (index, sampler) in options.samplers.iter_mut().enumerate() {
        sampler.projected = projected >> index & 1 != 0;
    }
    // SAFETY: each link of the chain in `info` has the type that its tag names.
    if let Some(legacy) = unsafe { info.find::<LegacySourceInfo>() } {
        for (index, sampler) in options.samplers.iter_mut().enumerate() {
            sampler.shadow = legacy.shadow_samplers >> index & 1 != 0;
            sampler.texture = match legacy.texture_dimensions.get(index) {
                Some(&resource_type::TEXTURE_3D) => TextureType::Volume,
                Some(&resource_type::CUBE) => TextureType::Cube,
                _ => TextureType::Flat,
            };
        }
    }
    Ok(options)
}

/// Refuses a dimension that Direct3D 9 does not have, for a texture whose dimension `ps_1_x` needs.
pub unsafe fn check_dimensions(info: &CompileInfo, shader: &Shader) -> Outcome {
    use resource_type::{CUBE, NONE, TEXTURE_2D, TEXTURE_3D};
    // SAFETY: each link of the chain in `info` has the type that its tag names.
    let legacy = unsafe { info.find::<LegacySourceInfo>() };
    let Some(legacy) = legacy.filter(|_| !shader.profile().at_least(2, 0)) else { return Ok(()) };
    for texture in shader.sampler_pairs().into_iter().map(|it| it.view.index) {
        let given = legacy.texture_dimensions.get(texture as usize);
        if given.is_some_and(|it| ![NONE, TEXTURE_2D, TEXTURE_3D, CUBE].contains(it)) {
            return Err(Failure::argument(format!("texture {texture} must be 2D, 3D or a cube")));
        }
    }
    Ok(())
}
