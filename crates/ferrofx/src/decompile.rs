//! Bytecode back to HLSL.

use crate::pipeline::Pipeline;
use crate::reporter::Reporter;
use crate::{BytecodeOptions, Error, Options};

/// What can be chosen about a decompiled source.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DecompileOptions {
    /// The entry point's name, which is otherwise `main`. In a DXIL library it chooses one shader; without it, a
    /// library of ray-tracing shaders is decompiled whole.
    pub entry: Option<String>,
    /// What the bytecode itself does not say.
    pub bytecode: BytecodeOptions,
}

/// A decompiled source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decompiled {
    /// The HLSL.
    pub text: String,
    /// The profile, entry point and flags that compile it to a shader that can replace the bytecode.
    pub options: Options,
}

/// Decompiles bytecode of any shader model from 1 to 6.8.
///
/// ```
/// use ferrofx::{Options, Source};
///
/// let hlsl = "float3 sun; float main(float3 n : NORMAL) : SV_Target { return dot(normalize(n), sun); }";
/// let bytecode = ferrofx::compile(Source::new("lit.hlsl", hlsl), &Options::new("ps_5_0")?)?.value;
///
/// let source = ferrofx::decompile(&bytecode, &Default::default())?;
/// assert!(source.text.contains("dot(normalize(input.normal), sun)"));
/// let edited = source.text.replace("dot(", "2 * dot(");
/// ferrofx::compile(Source::new("brighter.hlsl", &edited), &source.options)?;
/// # Ok::<(), ferrofx::Error>(())
/// ```
pub fn decompile(bytecode: &[u8], options: &DecompileOptions) -> Result<Decompiled, Error> {
    let mut pipeline = Pipeline::default();
    let source = pipeline.decompile(bytecode, options);
    let source = pipeline.finish(&Reporter::default(), source)?.value;
    let entry = options.entry.as_deref().unwrap_or("main");
    let mut compile = Options::new(&source.profile.to_string())?.entry(entry).flags(source.flags);
    compile.dxil.payload_qualifiers = source.payload_qualifiers;
    (compile.dxil.pack_optimized, compile.dxil.denormals) =
        (source.pack_optimized, source.denormals);
    Ok(Decompiled { text: source.text, options: compile })
}
