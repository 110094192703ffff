//! What a linked shader needs that a library's entry point lacks.

use ferrofx_base::{Code, Name, Version};
use ferrofx_bitcode::{FunctionId, Module, TypeId, Value, transform};
use ferrofx_d3d::dxil::{
    Dependence, Description, Element, Entry, Operation, Scalars, ShaderFlags, ShaderKind,
    ViewState, operation_of, unmangled,
};
use ferrofx_d3d::root_signature::RootSignature;
use ferrofx_d3d::{Chunk, Coded, Tag};
use rustc_hash::FxHashSet;

use super::merge::{Merged, callees};
use super::{Result, error, functions_of, inline_all, refusal};

/// Finds the entry point, and leaves it with scalar code and no calls. Gives its functions with their symbols.
pub(super) fn prepare(
    merged: &mut Merged,
    description: &mut Description,
    name: &str,
) -> Result<Vec<(Name, FunctionId)>> {
    let entry = merged.entries.iter().find(|entry| unmangled(&entry.name) == name);
    let missing =
        || error(Code::EntryPointNotFound, format!("no library has the entry point `{name}`"));
    let mut entry = entry.ok_or_else(missing)?.clone();
    let functions: Vec<_> = functions_of(&mut entry).map(|id| *id).collect();
    let module = &merged.module;
    let is_plain =
        |&id: &FunctionId| module.functions[id].body.is_some() && module.parameters(id).is_empty();
    if entry.kind != description.kind || !functions.iter().all(is_plain) {
        let (own, asked) = (entry.kind.name(), description.profile());
        return Err(error(
            Code::BadOptions,
            format!("`{name}` is a shader of the kind `{own}`, and not for {asked}"),
        ));
    }
    functions.iter().for_each(|&function| merged.initialise_statics(function));
    let module = &mut merged.module;
    let resource_types = merged.resources.iter().filter_map(|it| it.resource.global);
    let resource_types: FxHashSet<_> =
        resource_types.map(|id| innermost(module, module.globals[id].value_type)).collect();
    let is_leaf = |module: &Module, ty| {
        resource_types.contains(&ty)
            || module.types.struct_name(ty).is_none_or(|name| name.starts_with("dx.types."))
    };
    for &function in &functions {
        inline_all(module, [function].into_iter())?;
        check_resolved(module, function)?;
        transform::flatten(module, function, is_leaf)
            .map_err(|what| refusal(module, function, what))?;
    }
    description.flags |=
        entry.flags & (Description::CHOSEN_FLAGS - ShaderFlags::NATIVE_LOW_PRECISION);
    description.entries.push(entry);
    Ok(functions.into_iter().map(|id| (module.functions[id].name.clone(), id)).collect())
}

pub(super) fn innermost(module: &Module, mut ty: TypeId) -> TypeId {
    while let ferrofx_bitcode::Type::Array { element, .. } = module.types[ty] {
        ty = element;
    }
    ty
}

fn check_resolved(module: &Module, function: FunctionId) -> Result<()> {
    let mut names = module.functions[function]
        .body
        .iter()
        .flat_map(callees)
        .map(|callee| &module.functions[callee].name);
    names.find(|name| !name.starts_with("dx.op.")).map_or(Ok(()), |symbol| {
        let error = error(
            Code::MissingResult,
            format!("no library defines `{}`", unmangled(symbol).escape_debug()),
        );
        Err(error.with_help(format!(
            "its symbol is `{}`; a definition needs `export`",
            symbol.escape_debug()
        )))
    })
}

/// Checks the finished shader against its stage, and fills in what follows from its code. Gives its root signature.
pub(super) fn complete(module: &Module, description: &mut Description) -> Result<Option<Vec<u8>>> {
    let (kind, profile) = (description.kind, description.profile());
    for summary in description.summaries(module) {
        let name = unmangled(&summary.symbol).escape_debug();
        if summary.stages >> kind as u32 & 1 == 0 {
            return Err(error(
                Code::UnsupportedOperation,
                format!("`{name}` does what {profile} cannot"),
            ));
        } else if summary.model > description.model {
            let Version(major, minor) = summary.model;
            return Err(error(
                Code::UnsupportedOperation,
                format!("`{name}` needs shader model {major}.{minor}"),
            ));
        }
    }
    let has_vectors = |it: &&ferrofx_bitcode::Global| {
        module.types.scalar_of(innermost(module, it.value_type)) != innermost(module, it.value_type)
    };
    if let Some(global) = module.globals.iter().find(has_vectors) {
        let what = format!(
            "linking a library that keeps vectors in `{}`",
            unmangled(&global.name).escape_debug()
        );
        return Err(ferrofx_base::Diagnostic::not_implemented(
            ferrofx_base::DiagnosticPlace::Whole,
            what,
        ));
    }
    let entry = &mut description.entries[0];
    mark_usage(module, entry);
    description.view_state = view_state(entry, description.flags.contains(ShaderFlags::VIEW_ID));
    let Some(data) = entry.root_signature.take() else { return Ok(None) };
    let signature = RootSignature::read(Chunk { tag: Tag::RTS0, offset: 0, data: &data })?;
    signature.check_module(description, ferrofx_base::DiagnosticPlace::Whole)?;
    Ok(Some(data))
}

fn mark_usage(module: &Module, entry: &mut Entry) {
    use Operation::*;
    for body in module.functions.iter().filter_map(|function| function.body.as_ref()) {
        for (operation, arguments) in
            body.laid_out().filter_map(|id| operation_of(module, body, &body[id]))
        {
            let signature = match operation {
                LoadInput | EvalSnapped | EvalSampleIndex | EvalCentroid | AttributeAtVertex => {
                    &mut entry.inputs
                }
                StoreOutput | StoreVertexOutput => &mut entry.outputs,
                StorePatchConstant | LoadPatchConstant | StorePrimitiveOutput => {
                    &mut entry.patch_constants
                }
                _ => continue,
            };
            let number =
                |at: usize| arguments.get(at).and_then(|&value: &Value| module.as_int(value));
            if let Some(element) = number(0).and_then(|id| signature.get_mut(id as usize)) {
                element.used |= number(2).map_or(u8::MAX, |column| 1 << (column & 3))
                    & ((1 << element.columns) - 1);
            }
        }
    }
}

/// Says that each output depends on every input that is read, which may cost view instancing some reuse.
fn view_state(entry: &Entry, uses_view: bool) -> Option<ViewState> {
    let used = |signature: &[Element], stream: u8| -> Scalars {
        let elements = signature.iter().filter(|it| it.stream == stream);
        let cells =
            elements.flat_map(|it| (0..it.rows() * 4).map(move |at| (it, at / 4, at as u8 % 4)));
        let scalars = cells
            .filter(|(it, _, column)| it.used >> column & 1 != 0)
            .filter_map(|(it, row, column)| it.scalar(row, column));
        scalars.fold(0, |set, scalar| set | 1 << scalar)
    };
    let dependence = |inputs: &[Element], outputs: &[Element], stream: u8| {
        let (read, written) = (used(inputs, 0), used(outputs, stream));
        Dependence {
            outputs: Element::scalars(outputs, stream),
            on_view: if uses_view { written } else { 0 },
            by_input: (0..Element::scalars(inputs, 0))
                .map(|scalar| if read >> scalar & 1 != 0 { written } else { 0 })
                .collect(),
        }
    };
    let (streams, patch) = match entry.kind {
        ShaderKind::Compute | ShaderKind::Amplification => return None,
        ShaderKind::Geometry => (4, None),
        ShaderKind::Hull | ShaderKind::Mesh => {
            (1, Some(dependence(&entry.inputs, &entry.patch_constants, 0)))
        }
        ShaderKind::Domain => (
            1,
            Some(Dependence {
                on_view: 0,
                ..dependence(&entry.patch_constants, &entry.outputs, 0)
            }),
        ),
        _ => (1, None),
    };
    Some(ViewState {
        streams: (0..streams)
            .map(|stream| dependence(&entry.inputs, &entry.outputs, stream))
            .collect(),
        patch,
    })
}
