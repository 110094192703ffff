//! The container round a module, with its parts in DXC's order.

use ferrofx_base::Version;
use ferrofx_bitcode::{AttributeFlags, FunctionId, Module, TypeId};
use md5::{Digest, Md5};

use super::{Counts, Description, Detail, ShaderKind, StageState, TypeSizes, write_program};
use crate::{ContainerWriter, Tag};

/// What a container holds besides what follows from its module.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts<'a> {
    /// The data of `RTS0`.
    pub root_signature: Option<&'a [u8]>,
    /// Leaves out `STAT`.
    pub strips_reflection: bool,
}

/// Adds `description` to `module`, and gives the signed container. The description's flags must be the module's.
pub fn write_container(mut module: Module, description: &Description, parts: Parts<'_>) -> Vec<u8> {
    let mut container = ContainerWriter::new();
    let sizes = TypeSizes::new(&module, description.has_16_bit_types());
    container.chunk(Tag::SFI0, |out| description.flags.features().write(out));
    if let Some(entry) = description.entry() {
        let third = (!entry.patch_constants.is_empty()).then_some(Tag::PSG1);
        for tag in [Tag::ISG1, Tag::OSG1].into_iter().chain(third) {
            container.chunk(tag, |out| description.write_signature(entry, tag, out));
        }
        let shared_bytes = sizes.shared_bytes(&module);
        container
            .chunk(Tag::PSV0, |out| description.write_pipeline_state(entry, shared_bytes, out));
    }
    if let Some(data) = parts.root_signature {
        container.chunk(Tag::RTS0, |out| out.extend_from_slice(data));
    }
    let reflection = if description.kind == ShaderKind::Library {
        container.chunk(Tag::RDAT, |out| description.write_runtime_data(&module, out));
        // A linker needs the names and layouts of a library's resources, and reflection needs all of its functions.
        description.encode(&mut module, Detail::Reflection);
        (!parts.strips_reflection).then(|| ferrofx_bitcode::write_declarations(&module))
    } else {
        let reflect = || reflection_module(&module, description, &Counts::of_code(&module, &sizes));
        let reflection = (!parts.strips_reflection).then(|| ferrofx_bitcode::write(&reflect()));
        description.encode(&mut module, Detail::Stripped);
        reflection
    };
    if let Some(reflection) = reflection {
        container.chunk(Tag::STAT, |out| write_program(description, &reflection, out));
    }
    let bitcode = ferrofx_bitcode::write(&module);
    if description.follows(Version(1, 5)) {
        container.chunk(Tag::HASH, |out| {
            // The first word would say if the hash took in the source.
            out.extend_from_slice(&[0; 4]);
            out.extend_from_slice(&Md5::digest(&bitcode));
        });
    }
    container.chunk(Tag::DXIL, |out| write_program(description, &bitcode, out));
    container.finish()
}

/// A module without code, which has all the names and layouts.
fn reflection_module(code: &Module, description: &Description, counts: &Counts) -> Module {
    let mut module = Module::dxil(description.has_16_bit_types());
    let mut description = Description { validator: Version(0, 0), ..description.clone() };
    let mut declare = |function: &mut Option<FunctionId>| {
        let name = function.map(|id| &code.functions[id].name);
        *function = name.map(|name| {
            let known =
                module.functions.enumerate().find(|(_, it)| it.name == *name).map(|(id, _)| id);
            known.unwrap_or_else(|| {
                module.add_function(name.clone(), TypeId::VOID, &[], AttributeFlags::empty())
            })
        });
    };
    for entry in &mut description.entries {
        declare(&mut entry.function);
        if let StageState::Hull { patch_function, .. } = &mut entry.state {
            declare(patch_function);
        }
    }
    description.encode(&mut module, Detail::Reflection);
    counts.encode(&mut module);
    module
}
