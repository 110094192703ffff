//! The short way for a single job: calls that make a [`Compiler`] of their own, or need none.

use ferrofx_d3d::{Container, effect, listing, sm1};

use crate::{
    BytecodeOptions, CompileFlags, Compiler, Error, ListingOptions, Options, Output, Shader,
    Source, SourceLines, spirv,
};

/// Compiles HLSL to bytecode, an effect or a root signature, as [`Compiler::compile`] does.
pub fn compile(source: Source<'_>, options: &Options) -> Result<Output<Vec<u8>>, Error> {
    Compiler::new().compile(source, options)
}

/// Translates bytecode of any shader model from 1 to 5.1 to SPIR-V.
pub fn translate(bytecode: &[u8], options: &spirv::Options) -> Result<spirv::Module, Error> {
    Shader::from_bytecode(bytecode)?.to_spirv(options)
}

/// Expands macros and includes, as [`Compiler::preprocess`] does.
pub fn preprocess(source: Source<'_>) -> Result<Output<Vec<u8>>, Error> {
    Compiler::new().preprocess(source)
}

/// Turns a listing back into bytecode, as [`Compiler::assemble`] does.
pub fn assemble(source: Source<'_>, flags: CompileFlags) -> Result<Output<Vec<u8>>, Error> {
    Compiler::new().assemble(source, flags)
}

/// Lists bytecode as FXC's `/Fc` does, and DXIL as DXC's does.
pub fn disassemble(bytecode: &[u8], options: &ListingOptions) -> Result<String, Error> {
    Ok(listing::list(bytecode, options)?)
}

/// As [`disassemble`], with more or less of the source that the shader's debug information gives.
pub fn disassemble_with(
    bytecode: &[u8],
    options: &ListingOptions,
    source: SourceLines,
) -> Result<String, Error> {
    Ok(listing::list_as(bytecode, &listing::Request { options: *options, source })?)
}

/// Whether a file holds compiled code, not text.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    Container::is_container(bytes)
        || sm1::Program::is_bytecode(bytes)
        || effect::is_bare_effect(bytes)
        || effect::texture_shader::is_texture_shader(bytes)
}

impl Shader {
    /// Compiles HLSL, as [`Compiler::shader`] does.
    pub fn from_hlsl(source: Source<'_>, options: &Options) -> Result<Output<Shader>, Error> {
        Compiler::new().shader(source, options)
    }

    /// Reads bytecode.
    pub fn from_bytecode(bytecode: &[u8]) -> Result<Shader, Error> {
        Shader::from_bytecode_with(bytecode, &BytecodeOptions::default())
    }

    /// Reads bytecode, as [`Compiler::lift`] does.
    pub fn from_bytecode_with(bytecode: &[u8], options: &BytecodeOptions) -> Result<Shader, Error> {
        Compiler::new().lift(bytecode, options)
    }
}
