//! A Direct3D shader compiler: HLSL to Direct3D 9–12 bytecode and effects, and HLSL or bytecode to
//! SPIR-V.
//!
//! ```
//! use ferrofx::{Options, Source};
//!
//! let hlsl = "float4 main(float4 colour : COLOR) : SV_Target { return colour * GAIN; }";
//! let source = Source::new("tint.hlsl", hlsl).define("GAIN", "0.5");
//! let bytecode = ferrofx::compile(source, &Options::new("ps_5_0")?)?.value;
//! let module = ferrofx::translate(&bytecode, &Default::default())?;
//! assert_eq!(module.words[0], 0x0723_0203);
//! # Ok::<(), ferrofx::Error>(())
//! ```
//!
//! That is the short way, for a single job. A program that compiles many shaders keeps one [`Compiler`],
//! which also runs the stages one by one.
//!
//! This crate uses every stage's crate, and is the only one that knows their order. Every call may run on
//! many threads at once, and gives the same bytes for the same input. Files are read only through an
//! [`IncludeHandler`].

#![warn(missing_docs)]

mod caches;
mod compiler;
pub mod container;
mod decompile;
pub mod desc;
pub mod dxc;
mod file_cache;
mod files;
pub mod layout;
pub mod linking;
mod message;
mod options;
mod paths;
mod pipeline;
pub mod reflection;
mod reporter;
pub mod root_signature;
pub mod scan;
mod shader;
mod shortcuts;
pub mod unstable;

pub use compiler::{Compiler, Unit};
pub use decompile::{DecompileOptions, Decompiled, decompile};
pub use ferrofx_base::{CompileFlags, Dialect, Profile, Severity, Stage, Version};
pub use ferrofx_d3d::listing::Options as ListingOptions;
pub use ferrofx_d3d::listing::SourceLines;
pub use ferrofx_ir::DerivativeGroup;
pub use ferrofx_lift::{Options as BytecodeOptions, SamplerOptions, TextureType};
pub use ferrofx_syntax::preprocess::{IncludeHandler, IncludeRequest, IncludedFile};
pub use file_cache::{FileCache, SourceFile};
pub use files::{FileIncludes, Inclusion, Lookup};
pub use message::{Error, Location, Message, MessageKind, Output};
pub use options::{BinaryFormat, Options, Source};
pub use paths::native_path;
pub use reflection::reflect;
pub use shader::{Shader, link};
pub use shortcuts::{
    assemble, compile, disassemble, disassemble_with, is_bytecode, preprocess, translate,
};

/// What can be chosen about LLVM IR for AMD's GPUs, and what is told about it.
pub mod amdgpu {
    pub use ferrofx_amdgpu::{Entry, Generation, Module, Options};
}

/// What can be chosen about DXIL, the bytecode of shader model 6.
pub mod dxil {
    pub use ferrofx_dxil::{DebugForm, DebugOptions, Denormals, Exports, Options};
}

/// What can be chosen about a SPIR-V module, and what is told about it.
pub mod spirv {
    pub use ferrofx_spirv::api::*;
}
