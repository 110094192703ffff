//! LLVM's debug information, in the form that DXC gives it and that PIX and RenderDoc read.
//!
//! It is added to a copy of the finished module, from the [`Trace`] of each function. A variable is described a
//! number at a time, each as a piece of its bits.

mod scopes;
mod types;
mod variables;

use ferrofx_base::SourceMap;
use ferrofx_bitcode::{Attachment, DebugKind, MetaId, MetaKind, Module, dwarf};
use ferrofx_d3d::dxil::{DebugData, Description, Parts, Recipe, write_container};
use ferrofx_ir::Shader;
use ferrofx_ir::debug_layout::dxc_arguments;
use rustc_hash::FxHashSet;

use self::scopes::{Files, Scopes};
use self::variables::{Intrinsics, Variables};
use crate::Options;
use crate::code::Trace;

const DWARF_VERSION: u32 = 4;
const METADATA_VERSION: u32 = 3;
/// What LLVM's linker does if two modules disagree on a flag.
const WARN: u32 = 2;
const FULL_DEBUG_INFORMATION: u32 = 1;

/// The container, with debug information if `shader` was compiled for that. In a library, any shader stands for all.
pub(crate) fn container(
    module: Module,
    description: &Description,
    root_signature: Option<&[u8]>,
    (shader, traces): (Option<&Shader>, &[Trace]),
    options: &Options,
) -> Vec<u8> {
    let parts = Parts {
        root_signature,
        strips_reflection: options.strip_reflection,
        debug_options: Some(&options.debug),
        debug: None,
    };
    let Some((shader, sources)) = shader.and_then(|it| Some((it, it.interface.sources.as_ref()?)))
    else {
        return write_container(module, description, parts);
    };
    let mut seen = FxHashSet::default();
    let files = sources.map.files().filter(|file| seen.insert(file.0));
    let recipe = Recipe {
        files: files.map(|(name, _, text)| (name.to_owned(), text.to_vec())).collect(),
        arguments: match &options.debug.arguments[..] {
            [] => dxc_arguments(shader),
            given => given.to_vec(),
        },
    };
    let annotate =
        |module: &mut Module| annotate(module, &sources.map, traces, &description.creator);
    let debug = Some(DebugData { recipe: &recipe, annotate: &annotate });
    write_container(module, description, Parts { debug, ..parts })
}

fn annotate(module: &mut Module, sources: &SourceMap, traces: &[Trace], producer: &str) {
    let (mut files, mut intrinsics) = (Files::new(module, sources), Intrinsics::default());
    let mut subprograms = Vec::new();
    for trace in traces {
        let mut scopes = Scopes::new(trace, &mut files);
        let mut body = module.functions[trace.function].body.take().unwrap_or_default();
        for &(inst, origin) in &trace.origins {
            let node = scopes.location(module, origin);
            body.attachments.push(Attachment { inst, kind: MetaKind::LOCATION, node });
        }
        body.debug_calls = Variables::new(module, &mut scopes, &mut intrinsics).describe(trace);
        subprograms.append(&mut scopes.subprograms);
        module.functions[trace.function].body = Some(body);
    }
    let mut seen = FxHashSet::default();
    subprograms.retain(|&it| seen.insert(it));
    let table = &mut module.metadata;
    let fields = [
        ("language", dwarf::C_PLUS_PLUS.into()),
        ("file", files.main.into()),
        ("producer", table.string(producer).into()),
        ("emissionKind", FULL_DEBUG_INFORMATION.into()),
        ("enums", table.node(&[]).into()),
        ("subprograms", table.node(&subprograms).into()),
    ];
    let unit = table.debug_node(DebugKind::CompileUnit, true, &fields);
    table.set_named("llvm.dbg.cu", &[unit]);
    let flags: [MetaId; 2] =
        [("Dwarf Version", DWARF_VERSION), ("Debug Info Version", METADATA_VERSION)].map(
            |(name, value)| {
                let flag =
                    [module.meta_i32(WARN), module.metadata.string(name), module.meta_i32(value)];
                module.metadata.node(&flag)
            },
        );
    module.metadata.set_named("llvm.module.flags", &flags);
}
