//! The container round a module, with its parts in DXC's order.

use ferrofx_base::Version;
use ferrofx_bitcode::{AttributeFlags, FunctionId, Module, TypeId};
use md5::{Digest, Md5};

use super::{
    Counts, DebugData, DebugForm, DebugOptions, Description, Detail, Recipe, ShaderKind,
    StageState, TypeSizes, write_program,
};
use crate::{ContainerWriter, Tag, debug};

/// What a container holds besides what follows from its module.
#[derive(Clone, Copy, Default)]
pub struct Parts<'a> {
    /// The data of `RTS0`.
    pub root_signature: Option<&'a [u8]>,
    /// Leaves out `STAT`.
    pub strips_reflection: bool,
    pub debug_options: Option<&'a DebugOptions>,
    pub debug: Option<DebugData<'a>>,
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
    let default = DebugOptions::default();
    let options = parts.debug_options.unwrap_or(&default);
    if let Some(debug) = parts.debug {
        write_debug(&mut container, &module, description, debug, options.form);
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
    let sources = parts.debug.filter(|_| options.hashes_sources).map(|debug| debug.recipe);
    let hash = hash(&bitcode, sources);
    if parts.debug.is_some() || options.name.is_some() || options.is_always_named {
        let name = options
            .name
            .clone()
            .unwrap_or_else(|| format!("{:032x}.pdb", u128::from_be_bytes(hash)));
        container.chunk(Tag::ILDN, |out| debug::name::write(name.as_bytes(), out));
    }
    if description.follows(Version(1, 5)) {
        container.chunk(Tag::HASH, |out| {
            out.extend_from_slice(&u32::from(sources.is_some()).to_le_bytes());
            out.extend_from_slice(&hash);
        });
    }
    container.chunk(Tag::DXIL, |out| write_program(description, &bitcode, out));
    container.finish()
}

fn hash(bitcode: &[u8], sources: Option<&Recipe>) -> [u8; 16] {
    let mut digest = Md5::new_with_prefix(bitcode);
    for (name, text) in sources.iter().flat_map(|recipe| &recipe.files) {
        [name.as_bytes(), b"\0", text, b"\0"].into_iter().for_each(|part| digest.update(part));
    }
    digest.finalize().into()
}

/// It works on a copy of the module, so that the code is the same with debug information as without.
fn write_debug(
    container: &mut ContainerWriter,
    module: &Module,
    description: &Description,
    DebugData { recipe, annotate }: DebugData<'_>,
    form: DebugForm,
) {
    if form != DebugForm::SourcesOnly {
        let mut module = module.clone();
        annotate(&mut module);
        match form {
            DebugForm::InModule => recipe.encode(&mut module),
            _ => Recipe::default().encode(&mut module),
        }
        description.encode(&mut module, Detail::Reflection);
        container.chunk(Tag::ILDB, |out| {
            write_program(description, &ferrofx_bitcode::write(&module), out)
        });
    }
    if form != DebugForm::InModule {
        container.chunk(Tag::SRCI, |out| recipe.write(out));
    }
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
