//! Wraps a shader model 4 or 5 program in its container, with the chunks that describe its interface.

mod features;
pub(crate) mod library;
mod reflection;
mod signatures;
mod type_records;

use ferrofx_base::{CompileFlags, Diagnostic, Stage};
use ferrofx_d3d::chunk::{Features, SignatureKind, Statistics};
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::sm4::Program;
use ferrofx_d3d::{ContainerWriter, Tag, debug};
use ferrofx_ir::{Shader, Side};

pub(crate) use self::signatures::precision;

/// `level_9` is the data of an `Aon9` chunk. FXC orders the chunks differently in a container that has one.
pub(crate) fn assemble(
    shader: &Shader,
    program: &Program,
    level_9: Option<&[u8]>,
    pdb: Option<&[u8]>,
) -> Result<Vec<u8>, Diagnostic> {
    let reflection = reflection::describe(shader)?;
    let features = features::needed(shader, program);
    let write_interface = |out: &mut ContainerWriter| {
        out.chunk(Tag::RDEF, |data| reflection.write(data));
        write_signatures(shader, features, out);
        if let Some(linkage) = ferrofx_bind::describe_linkage(shader) {
            out.chunk(Tag::IFCE, |data| linkage.write(data));
        }
    };
    let write_code = |out: &mut ContainerWriter| {
        out.chunk(program.tag(), |data| program.write(data));
        if !features.is_empty() {
            out.chunk(Tag::SFI0, |data| features.write(data));
        }
        out.chunk(Tag::STAT, |data| Statistics::of(program).write(program.version, data));
    };
    let mut out = ContainerWriter::new();
    if let Some(level_9) = level_9 {
        out.chunk(Tag::AON9, |data| data.extend_from_slice(level_9));
        write_code(&mut out);
        write_interface(&mut out);
    } else {
        write_interface(&mut out);
        write_code(&mut out);
    }
    if let Some((text, span)) = &shader.interface.root_signature {
        let signature = RootSignature::parse(text.as_bytes(), RootVersion::V1_1, (*span).into())?;
        signature.check_bindings(shader.profile.stage, &reflection.bindings, (*span).into())?;
        out.chunk(Tag::RTS0, |data| signature.write(data));
    }
    if let Some(pdb) = pdb {
        write_debug_information(shader, program, pdb, &mut out);
    }
    Ok(out.finish())
}

/// A name for the source follows from all that the PDB holds; one for the binary, from the instructions alone.
fn write_debug_information(
    shader: &Shader,
    program: &Program,
    pdb: &[u8],
    out: &mut ContainerWriter,
) {
    out.chunk(Tag::SPDB, |data| data.extend_from_slice(pdb));
    let name = if shader.flags.contains(CompileFlags::DEBUG_NAME_FOR_SOURCE) {
        debug::name::from_contents(pdb)
    } else if shader.flags.contains(CompileFlags::DEBUG_NAME_FOR_BINARY) {
        let mut code = Vec::new();
        program.write(&mut code);
        debug::name::from_contents(&code)
    } else {
        return;
    };
    out.chunk(Tag::ILDN, |data| debug::name::write(name.as_bytes(), data));
}

fn write_signatures(shader: &Shader, features: Features, out: &mut ContainerWriter) {
    let profile = shader.profile;
    let sides: &[Side] = match profile.stage {
        Stage::Hull => &[Side::Input, Side::Output, Side::Patch],
        Stage::Domain => &[Side::Input, Side::Patch, Side::Output],
        _ => &[Side::Input, Side::Output],
    };
    let has_minimum = features.contains(Features::MINIMUM_PRECISION);
    let has_streams =
        profile.stage == Stage::Geometry && profile.has(ferrofx_base::Features::STREAMS);
    for &side in sides {
        let tag = match side {
            Side::Input => SignatureKind::Input,
            Side::Output if has_streams => SignatureKind::StreamOutput,
            Side::Output => SignatureKind::Output,
            Side::Patch => SignatureKind::PatchConstant,
        }
        .tag(has_minimum);
        out.chunk(tag, |data| signatures::describe(shader, side).write(tag, data));
    }
}
