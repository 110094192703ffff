//! Taking parts out of compiled shaders, and putting them in.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};
pub use ferrofx_d3d::Tag;
use ferrofx_d3d::dxil::CompiledModule;
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::{self as d3d, CompiledShader, Container, debug, sm1};

use crate::Error;

/// Where a container has its checksum. DXIL that no validator has signed has zeros there.
pub const DIGEST: std::ops::Range<usize> = 4..20;

/// One tagged section of a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk<'a> {
    /// What it is.
    pub tag: Tag,
    /// What follows its tag and size.
    pub data: &'a [u8],
}

/// A part that a shader runs without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// Names, types and statistics.
    Reflection,
    /// Debug information. The name of its file stays.
    Debug,
    /// The application's own data.
    Private,
    /// An embedded root signature.
    RootSignature,
}

impl Part {
    pub(crate) fn has(self, tag: Tag) -> bool {
        self.tags().contains(&tag)
    }

    fn tags(self) -> &'static [Tag] {
        match self {
            Part::Reflection => &[Tag::RDEF, Tag::STAT],
            Part::Debug => &[Tag::SDBG, Tag::SPDB, Tag::ILDB, Tag::SRCI],
            Part::Private => &[Tag::PRIV],
            Part::RootSignature => &[Tag::RTS0],
        }
    }
}

/// Whether the bytes begin as a DXBC container does. Those of shader models 1 to 3 and of `fx_2_0` do not.
pub fn is_container(bytes: &[u8]) -> bool {
    Container::is_container(bytes)
}

/// Whether a container is of shader model 6.
pub fn is_dxil(container: &[u8]) -> Result<bool, Error> {
    Ok(ferrofx_d3d::dxil::CompiledModule::is_in(&Container::read_ignoring_checksum(container)?))
}

/// Whether a container has the right digest. DXIL may lack one and still be read.
pub fn is_signed(container: &[u8]) -> bool {
    Container::is_signed(container)
}

/// Whether the bytes are an effect, bare or in a container.
pub fn is_effect(bytes: &[u8]) -> bool {
    ferrofx_d3d::effect::is_bare_effect(bytes)
        || chunks(bytes).is_ok_and(|all| all.iter().any(|chunk| chunk.tag == Tag::FX10))
}

/// Whether the bytes are a library of `lib_4_0` to `lib_5_0`.
pub fn is_function_library(bytes: &[u8]) -> bool {
    Container::read_ignoring_checksum(bytes).is_ok_and(|it| d3d::library::Library::is_in(&it))
}

/// Whether the bytes are the code of `tx_1_0`.
pub fn is_texture_shader(bytes: &[u8]) -> bool {
    ferrofx_d3d::effect::texture_shader::is_texture_shader(bytes)
}

/// A container's chunks, in its own order.
pub fn chunks(container: &[u8]) -> Result<Vec<Chunk<'_>>, Error> {
    Ok(chunks_of(&Container::read(container)?))
}

/// The same, for a container whose checksum may be wrong.
pub fn chunks_ignoring_checksum(container: &[u8]) -> Result<Vec<Chunk<'_>>, Error> {
    Ok(chunks_of(&Container::read_ignoring_checksum(container)?))
}

/// A container of these chunks, with its checksum.
pub fn from_chunks<'a>(chunks: impl IntoIterator<Item = Chunk<'a>>) -> Vec<u8> {
    let chunks = chunks.into_iter().map(|chunk| d3d::Chunk::new(chunk.tag, chunk.data));
    Container { chunks: chunks.collect() }.write()
}

/// The shader without these parts. That of models 1 to 3 has only [`Part::Debug`] to lose.
pub fn strip(bytecode: &[u8], parts: &[Part]) -> Result<Vec<u8>, Error> {
    let drop_comment = |program: &mut sm1::Program| {
        program.comments.retain(|comment| !comment.bytes.starts_with(&sm1::DebugComment::TAG));
    };
    if sm1::Program::is_bytecode(bytecode) && parts == [Part::Debug] {
        let mut program = sm1::Program::decode(bytecode)?;
        drop_comment(&mut program);
        return Ok(program.encode());
    }
    let mut container = Container::read(bytecode)?;
    container.chunks.retain(|chunk| !parts.iter().any(|part| part.has(chunk.tag)));
    if let Some(chunk) = container.find(&[Tag::AON9]).filter(|_| parts.contains(&Part::Debug)) {
        let mut level_9 = sm1::Level9::read(chunk.reader())?;
        if level_9.program.comment(sm1::DebugComment::TAG).is_some() {
            drop_comment(&mut level_9.program);
            return Ok(with_chunk(container, d3d::Chunk::new(Tag::AON9, &level_9.write())));
        }
    }
    Ok(container.write())
}

/// The contents of the `.pdb` file of a shader of model 4 or 5 that was compiled with
/// [`DEBUG`](crate::CompileFlags::DEBUG).
pub fn pdb(bytecode: &[u8]) -> Result<&[u8], Error> {
    Ok(required(&Container::read(bytecode)?, Tag::SPDB, "debug information")?.data)
}

/// The name of the file in which a debugger looks for the shader's PDB.
pub fn debug_name(bytecode: &[u8]) -> Result<&[u8], Error> {
    Ok(debug::name::read(required(&Container::read(bytecode)?, Tag::ILDN, "debug name")?)?)
}

/// The shader with that name added or replaced.
pub fn with_debug_name(bytecode: &[u8], name: &[u8]) -> Result<Vec<u8>, Error> {
    let mut data = Vec::new();
    debug::name::write(name, &mut data);
    Ok(with_chunk(Container::read(bytecode)?, d3d::Chunk::new(Tag::ILDN, &data)))
}

/// The application's own data in a shader.
pub fn private_data(bytecode: &[u8]) -> Result<&[u8], Error> {
    Ok(required(&Container::read(bytecode)?, Tag::PRIV, "private data")?.data)
}

/// The shader with the application's own data added or replaced.
pub fn with_private_data(bytecode: &[u8], data: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(with_chunk(Container::read(bytecode)?, d3d::Chunk::new(Tag::PRIV, data)))
}

/// A shader's root signature, in the form that `CreateRootSignature` takes.
pub fn root_signature(bytecode: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(with_chunk(Container::default(), root_chunk(bytecode)?))
}

/// The shader with the root signature of `signature` added or replaced.
pub fn with_root_signature(bytecode: &[u8], signature: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(with_chunk(Container::read(bytecode)?, root_chunk(signature)?))
}

/// Checks that a root signature gives a shader everything that it binds.
pub fn verify_root_signature(bytecode: &[u8], signature: &[u8]) -> Result<(), Error> {
    let signature = RootSignature::read(root_chunk(signature)?)?;
    let container = Container::read(bytecode)?;
    if CompiledModule::is_in(&container) {
        let description = CompiledModule::read(&container)?.description;
        return Ok(signature.check_module(&description, DiagnosticPlace::Whole)?);
    }
    required(&container, Tag::RDEF, "reflection data")?;
    let shader = CompiledShader::read(&container)?;
    let bindings = shader.rdef.map(|rdef| rdef.bindings).unwrap_or_default();
    Ok(signature.check_bindings(shader.program.stage, &bindings, DiagnosticPlace::Whole)?)
}

pub(crate) fn with_root_version(
    bytes: Vec<u8>,
    version: RootVersion,
) -> Result<Vec<u8>, Diagnostic> {
    let Ok(chunk) = root_chunk(&bytes) else { return Ok(bytes) };
    let mut data = Vec::new();
    RootSignature::read(chunk)?.converted(version).write(&mut data);
    Ok(with_chunk(Container::read(&bytes)?, d3d::Chunk::new(Tag::RTS0, &data)))
}

pub(crate) fn root_chunk(bytes: &[u8]) -> Result<d3d::Chunk<'_>, Diagnostic> {
    required(&Container::read(bytes)?, Tag::RTS0, "root signature")
}

fn chunks_of<'a>(container: &Container<'a>) -> Vec<Chunk<'a>> {
    container.chunks.iter().map(|chunk| Chunk { tag: chunk.tag, data: chunk.data }).collect()
}

fn required<'a>(
    container: &Container<'a>,
    tag: Tag,
    what: &str,
) -> Result<d3d::Chunk<'a>, Diagnostic> {
    let missing = || {
        Diagnostic::error(
            Code::MissingPart,
            DiagnosticPlace::Whole,
            format!("the file holds no {what}"),
        )
    };
    container.find(&[tag]).ok_or_else(missing)
}

fn with_chunk<'a>(mut container: Container<'a>, chunk: d3d::Chunk<'a>) -> Vec<u8> {
    match container.chunks.iter_mut().find(|old| old.tag == chunk.tag) {
        Some(old) => *old = chunk,
        None => container.chunks.push(chunk),
    }
    container.write()
}
