//! Links libraries into a shader, or into another library.
//!
//! 1. [`merge`] copies them all into one module, where a declaration has become its definition.
//! 2. Every call of a function that has a body is inlined. A shader then loses its vectors and structs.
//! 3. [`resources`] finds what the code still uses, and makes each handle as the target does.
//! 4. [`output`] copies what is left into the final module.

mod editor;
mod merge;
mod models;
mod output;
mod resources;
mod shader;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, Name, Profile, Stage, Version, limits,
};
use ferrofx_bitcode::{FunctionId, Linkage, Module, TypeId, transform};
use ferrofx_d3d::Container;
use ferrofx_d3d::dxil::{
    CompiledModule, Description, Entry, Parts, ShaderFlags, ShaderKind, StageState, unmangled,
    write_container,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::merge::Merged;
use crate::{Exports, Options, container};

type Result<T> = std::result::Result<T, Diagnostic>;

fn error(code: Code, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, DiagnosticPlace::Whole, message.into())
}

fn refusal(module: &Module, function: FunctionId, what: &str) -> Diagnostic {
    let name = unmangled(&module.functions[function].name);
    error(Code::UnsupportedOperation, format!("`{}` {what}", name.escape_debug()))
}

/// The signed container of what `profile` asks for: the entry point `entry`, or a library.
pub fn link(
    libraries: &[&[u8]],
    profile: Profile,
    entry: &str,
    flags: CompileFlags,
    options: &Options,
) -> Result<Vec<u8>> {
    let mut description =
        container::description(profile, flags - CompileFlags::ENABLE_16BIT_TYPES, options)?;
    let libraries: Vec<_> =
        libraries.iter().map(|bytes| read_library(bytes)).collect::<Result<_>>()?;
    let mut merged = merge::merge(&libraries)?;
    description.flags.set(ShaderFlags::NATIVE_LOW_PRECISION, merged.has_16_bit_types);
    if merged.has_16_bit_types && !profile.at_least(6, 2) {
        return Err(error(
            Code::BadOptions,
            format!("the libraries have 16-bit types, which {profile} lacks"),
        ));
    }
    let is_library = profile.stage == Stage::Library;
    let exports = match is_library {
        true => library(&mut merged, &mut description, options)?,
        false => shader::prepare(&mut merged, &mut description, entry)?,
    };
    let mut functions: Vec<_> = exports.iter().map(|export| export.1).collect();
    functions.sort_unstable();
    functions.dedup();
    if description.model != Version::OFFLINE {
        functions
            .iter()
            .try_for_each(|&function| models::fit(&mut merged.module, function, profile))?;
    } else {
        description.validator = Version(0, 0);
    }
    resources::resolve(&mut merged, &functions, &mut description, options)?;
    let module = output::finish(&merged, &exports, &mut description);
    check_uses(&module)?;
    description.flags =
        description.module_flags(&module, flags.contains(CompileFlags::RESOURCES_MAY_ALIAS));
    let root_signature =
        if is_library { None } else { shader::complete(&module, &mut description)? };
    let parts = Parts {
        debug_options: Some(&options.debug),
        debug: None,
        root_signature: root_signature.as_deref(),
        strips_reflection: options.strip_reflection,
    };
    Ok(write_container(module, &description, parts))
}

/// A damaged library may use a value ahead of the code that makes it, and linking may have dropped that code.
fn check_uses(module: &Module) -> Result<()> {
    for (function, it) in module.functions.enumerate() {
        let Some(body) = &it.body else { continue };
        let made: FxHashSet<_> =
            body.laid_out().filter(|&id| body[id].ty != TypeId::VOID).collect();
        let mut is_whole = true;
        for id in body.laid_out() {
            body.for_each_operand(body[id].op, |value| {
                is_whole &= value.as_inst().is_none_or(|used| made.contains(&used));
            });
        }
        if !is_whole {
            return Err(refusal(module, function, "uses a value that nothing computes"));
        }
    }
    Ok(())
}

fn read_library(bytes: &[u8]) -> Result<CompiledModule> {
    let container = Container::read(bytes)?;
    let has_code = container.find(&[ferrofx_d3d::Tag::DXIL]).is_some();
    let library = has_code.then(|| CompiledModule::read(&container)).transpose()?;
    let library = library.filter(|library| library.description.kind == ShaderKind::Library);
    library.ok_or_else(|| error(Code::BadOptions, "only a library of shader model 6 can be linked"))
}

/// An entry point's own function, and a hull shader's for its patch constants.
fn functions_of(entry: &mut Entry) -> impl Iterator<Item = &mut FunctionId> {
    let patch = if let StageState::Hull { patch_function, .. } = &mut entry.state {
        patch_function.as_mut()
    } else {
        None
    };
    entry.function.as_mut().into_iter().chain(patch)
}

/// Chooses what a library exports, and inlines its calls. Gives each function with its symbol.
fn library(
    merged: &mut Merged,
    description: &mut Description,
    options: &Options,
) -> Result<Vec<(Name, FunctionId)>> {
    let entries: FxHashMap<_, _> =
        merged.entries.iter().filter_map(|it| Some((it.function?, it))).collect();
    let (mut exports, mut taken, mut found) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    let defined = merged
        .module
        .functions
        .enumerate()
        .filter(|(_, it)| it.body.is_some() && it.linkage == Linkage::External);
    for (id, function) in defined {
        let (symbol, own) = (&function.name, unmangled(&function.name));
        let rename = |name: &str| match symbol.strip_prefix("\x01?") {
            Some(rest) if !name.starts_with('\x01') => {
                format!("\x01?{name}{}", &rest[own.len()..]).into()
            }
            _ => Name::new(name),
        };
        let symbols: Vec<Name> = match &options.exports {
            Exports::Listed(list) => {
                let matches = list.iter().filter(|pair| pair.1 == own || pair.1 == *symbol);
                matches
                    .inspect(|pair| _ = found.insert(&pair.1))
                    .map(|pair| rename(&pair.0))
                    .collect()
            }
            Exports::EntryPoints if !entries.contains_key(&id) => continue,
            _ => vec![symbol.clone()],
        };
        for symbol in symbols {
            if !taken.insert(symbol.clone()) {
                return Err(refusal(
                    &merged.module,
                    id,
                    "would be exported under a name that is taken",
                ));
            }
            description.entries.extend(
                entries.get(&id).map(|&entry| Entry { name: symbol.clone(), ..entry.clone() }),
            );
            exports.push((symbol, id));
        }
    }
    if let Exports::Listed(list) = &options.exports
        && let Some((_, missing)) = list.iter().find(|pair| !found.contains(&pair.1))
    {
        return Err(error(
            Code::EntryPointNotFound,
            format!("there is no function `{}` to export", missing.escape_debug()),
        ));
    }
    let mut exported: FxHashSet<_> = exports.iter().map(|export| export.1).collect();
    let needed = description.entries.iter_mut().flat_map(functions_of).map(|id| *id);
    let needed = needed
        .chain(merged.initialisers.iter().map(|it| it.function))
        .filter(|&id| exported.insert(id));
    exports.extend(needed.map(|id| (merged.module.functions[id].name.clone(), id)));
    description.entries.sort_by(|a, b| a.name.cmp(&b.name));
    let entry_functions: FxHashSet<_> =
        description.entries.iter_mut().flat_map(functions_of).map(|id| *id).collect();
    entry_functions.into_iter().for_each(|function| merged.initialise_statics(function));
    description.library = std::mem::take(&mut merged.details);
    inline_all(&mut merged.module, exports.iter().map(|export| export.1))?;
    Ok(exports)
}

/// Inlines every call that `roots` can reach, callees first.
fn inline_all(module: &mut Module, roots: impl Iterator<Item = FunctionId>) -> Result<()> {
    let (mut is_done, mut budget) = (FxHashMap::default(), 4 * limits::INSTRUCTIONS);
    let mut pending: Vec<_> = roots.map(|root| (root, false)).collect();
    while let Some((function, has_callees_done)) = pending.pop() {
        let Some(body) = &module.functions[function].body else { continue };
        if has_callees_done {
            models::split_vectors(module, function)?;
            transform::inline_calls(module, function, &mut budget)
                .map_err(|what| refusal(module, function, what))?;
            is_done.insert(function, true);
            continue;
        }
        match is_done.get(&function) {
            Some(true) => continue,
            Some(false) => {
                return Err(refusal(module, function, "calls itself, and a shader has no stack")
                    .with_code(Code::Recursion));
            }
            None => is_done.insert(function, false),
        };
        pending.push((function, true));
        pending.extend(merge::callees(body).map(|callee| (callee, false)));
    }
    Ok(())
}
