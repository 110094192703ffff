//! Joins the libraries' resources by name, and makes each handle anew for the target.
//!
//! In a library, a handle is `createHandleForLib` of a load from the resource's variable.

use ferrofx_base::{Code, Version};
use ferrofx_bitcode::{
    Align, Attachment, BinaryOp, Body, Constant, FunctionId, GlobalId, Inst, InstId, Module, Op,
    Type, TypeId, Value, limits, transform,
};
use ferrofx_d3d::dxil::{
    Description, FieldType, Operation, Resource, ShaderKind, Slot, Struct, operation_of,
};
use rustc_hash::FxHashMap;

use super::editor::{Edit, Editor, edit};
use super::merge::{Declared, Merged};
use super::shader::innermost;
use super::{Result, error, refusal};
use crate::Options;
use crate::code::constant_struct;

/// Where a handle comes from.
struct Origin {
    global: GlobalId,
    /// Each index into the variable, with the number of resources that a step of it passes.
    indices: Vec<(Value, u32)>,
    is_non_uniform: bool,
}

/// Fills in the description's resources, with their registers unless it is of a library.
pub(super) fn resolve(
    merged: &mut Merged,
    functions: &[FunctionId],
    description: &mut Description,
    options: &Options,
) -> Result<()> {
    let mut origins = FxHashMap::default();
    for &function in functions {
        origins.insert(function, find_origins(&mut merged.module, function)?);
    }
    let used: rustc_hash::FxHashSet<_> =
        origins.values().flat_map(FxHashMap::values).map(|it: &Origin| it.global).collect();
    let places = join(merged, &used, description)?;
    let module = &mut merged.module;
    for &function in functions {
        note_uses(
            module,
            function,
            |call| places.get(&origins[&function].get(&call)?.global).copied(),
            description,
        );
    }
    if description.kind == ShaderKind::Library {
        description.auto_binding_space = options.auto_binding_space;
        options.auto_binding_space.map_or(Ok(()), |space| description.assign_registers(space))?;
        description.declare_resources(module);
    } else {
        description.assign_registers(options.auto_binding_space.unwrap_or(0))?;
    }
    for &function in functions {
        let outcome = edit(module, function, |editor, id| {
            let annotated = match (
                origins[&function].get(&id),
                operation_of(editor.module, &editor.body, &editor.body[id]),
            ) {
                (Some(origin), _) => {
                    return handle(editor, description, origin, *places.get(&origin.global)?)
                        .map(Edit::Replace);
                }
                (_, Some((Operation::AnnotateHandle, &[inner, _]))) => inner,
                _ => return Some(Edit::Keep),
            };
            // Such a handle has been given the annotation that the target needs.
            let source = annotated
                .as_inst()
                .and_then(|id| operation_of(editor.module, &editor.body, &editor.body[id]));
            let is_needless = matches!(
                source,
                Some((Operation::CreateHandleForLib | Operation::AnnotateHandle, _))
            );
            Some(if is_needless { Edit::Replace(annotated) } else { Edit::Keep })
        });
        outcome
            .map_err(|_| refusal(module, function, "makes a handle from what is no resource"))?;
    }
    Ok(())
}

/// A function that takes a resource as a parameter cannot say what it needs of that resource.
fn note_uses(
    module: &Module,
    function: FunctionId,
    resource_of: impl Fn(InstId) -> Option<(usize, usize)>,
    description: &mut Description,
) {
    let Some(body) = &module.functions[function].body else { return };
    for inst in body.laid_out().map(|id| &body[id]) {
        let (counts, mut handle) = match operation_of(module, body, inst) {
            Some((Operation::BufferUpdateCounter, &[handle, ..])) => (true, handle),
            Some((Operation::AtomicBinOp | Operation::AtomicCompareExchange, &[handle, ..]))
                if inst.ty == TypeId::I64 =>
            {
                (false, handle)
            }
            _ => continue,
        };
        for _ in 0..limits::BITCODE_NESTING {
            let operation = handle.as_inst().and_then(|id| operation_of(module, body, &body[id]));
            let Some((Operation::AnnotateHandle, &[inner, _])) = operation else { break };
            handle = inner;
        }
        if let Some((class, range)) = handle.as_inst().and_then(&resource_of) {
            let resource = &mut description.resources[class][range];
            *(if counts {
                &mut resource.properties.has_counter
            } else {
                &mut resource.has_atomics_64
            }) = true;
        }
    }
}

/// By the call that makes each handle. One that is made from another handle is replaced by that.
fn find_origins(module: &mut Module, function: FunctionId) -> Result<FxHashMap<InstId, Origin>> {
    let Some(mut body) = module.functions[function].body.take() else {
        return Ok(FxHashMap::default());
    };
    transform::prune(module, &mut body);
    body.attachments.sort_unstable();
    let (mut origins, mut same) = (FxHashMap::default(), FxHashMap::default());
    for id in body.laid_out() {
        let Some((Operation::CreateHandleForLib, &[loaded])) =
            operation_of(module, &body, &body[id])
        else {
            continue;
        };
        match loaded.as_inst().map(|it| body[it]) {
            Some(Inst { ty, op: Op::Call { .. } }) if ty == body[id].ty => {
                _ = same.insert(id.into(), loaded)
            }
            _ => {
                let unknown = || {
                    refusal(
                        module,
                        function,
                        "chooses or passes a resource in a way that the linker cannot follow",
                    )
                };
                origins.insert(id, origin(module, function, &body, loaded).ok_or_else(unknown)?);
            }
        }
    }
    body.substitute(same);
    module.functions[function].body = Some(body);
    Ok(origins)
}

fn origin(module: &Module, function: FunctionId, body: &Body, loaded: Value) -> Option<Origin> {
    let Op::Load { mut pointer, .. } = body[loaded.as_inst()?].op else { return None };
    let (mut indices, mut is_non_uniform) = (Vec::new(), false);
    for _ in 0..limits::BITCODE_NESTING {
        if let Some(global) = pointer.as_global() {
            return Some(Origin { global, indices, is_non_uniform });
        }
        let (base, steps) = match (pointer.as_inst(), module.as_constant(pointer)) {
            (Some(id), _) => {
                let Op::Gep { pointer, indices, .. } = body[id].op else { return None };
                is_non_uniform |= module
                    .metadata
                    .find_kind("dx.nonuniform")
                    .is_some_and(|kind| body.attachment(id, kind).is_some());
                (pointer, &body[indices])
            }
            (_, Some(Constant::Gep { operands, .. })) => {
                module.constants[operands].split_first().map(|(&base, rest)| (base, rest))?
            }
            _ => return None,
        };
        let (mut ty, _) = module.types.pointee(module.type_in(function, body, base))?;
        for (depth, &index) in steps.iter().enumerate() {
            if depth > 0 {
                let Type::Array { element, .. } = module.types[ty] else { return None };
                ty = element;
            }
            if module.as_int(index) != Some(0) {
                let index = module
                    .as_int(index)
                    .map(|_| index)
                    .or((module.type_in(function, body, index) == TypeId::I32).then_some(index))?;
                indices.push((index, elements(module, ty)));
            }
        }
        pointer = base;
    }
    None
}

fn elements(module: &Module, mut ty: TypeId) -> u32 {
    let mut count = 1u32;
    while let Type::Array { element, len } = module.types[ty] {
        (ty, count) = (element, count.wrapping_mul(len));
    }
    count
}

/// Adds each resource that is used once. Gives the class and the range id of each variable.
fn join(
    merged: &Merged,
    used: &rustc_hash::FxHashSet<GlobalId>,
    description: &mut Description,
) -> Result<FxHashMap<GlobalId, (usize, usize)>> {
    let (mut by_name, mut places) = (FxHashMap::default(), FxHashMap::default());
    let mut copies = FxHashMap::default();
    for Declared { resource, structs, namesakes } in &merged.resources {
        let Some(global) = resource.global.filter(|global| used.contains(global)) else { continue };
        let layout = resource
            .layout
            .map(|place| copy_layout(structs, place, &mut description.structs, &mut copies));
        let (resource, class) = (
            Resource { layout, global: None, ..resource.clone() },
            resource.properties.class as usize,
        );
        let next = (class, description.resources[class].len());
        let place = *by_name.entry((resource.name.clone(), *namesakes)).or_insert(next);
        if place == next {
            description.resources[class].push(resource);
        } else if !unite(
            &mut description.resources[place.0][place.1],
            &resource,
            &mut description.structs,
        ) {
            let message =
                format!("two libraries declare `{}` differently", resource.name.escape_debug());
            return Err(error(Code::Redefinition, message));
        }
        places.insert(global, place);
    }
    Ok(places)
}

/// Structs nest only as deeply as the reader of annotations allows. `copies` is by the address of the original.
fn copy_layout(
    from: &[Struct],
    place: usize,
    to: &mut Vec<Struct>,
    copies: &mut FxHashMap<*const Struct, usize>,
) -> usize {
    if let Some(&copy) = copies.get(&std::ptr::from_ref(&from[place])) {
        return copy;
    }
    let mut copy = from[place].clone();
    for field in &mut copy.fields {
        if let FieldType::Struct(inner) = &mut field.ty {
            *inner = copy_layout(from, *inner, to, copies);
        }
    }
    to.push(copy);
    copies.insert(&from[place], to.len() - 1);
    to.len() - 1
}

/// Adds what a second declaration of a resource says. Returns false if it contradicts the first.
fn unite(first: &mut Resource, second: &Resource, structs: &mut [Struct]) -> bool {
    let shape =
        |it: &Resource| (it.properties.class, it.properties.kind, it.properties.bytes, it.count);
    let agree = |first: &mut u32, second: u32| {
        *first = if *first == Resource::UNBOUND { second } else { *first };
        second == Resource::UNBOUND || second == *first
    };
    first.has_atomics_64 |= second.has_atomics_64;
    first.properties.has_counter |= second.properties.has_counter;
    if let (Some(own), Some(other)) = (first.layout, second.layout) {
        let other = structs[other].fields.clone();
        let member = |it: &ferrofx_d3d::dxil::Field| (it.name.clone(), it.offset);
        if !structs[own].fields.iter().map(member).eq(other.iter().map(member)) {
            return false;
        }
        structs[own]
            .fields
            .iter_mut()
            .zip(other)
            .for_each(|(field, other)| field.is_used |= other.is_used);
    }
    shape(first) == shape(second)
        && agree(&mut first.space, second.space)
        && agree(&mut first.lower, second.lower)
}

/// The sum of the indices and `constant`.
fn index(editor: &mut Editor<'_>, origin: &Origin, mut constant: u32) -> Value {
    let mut sum = None;
    for &(index, stride) in &origin.indices {
        if let Some(index) = editor.module.as_int(index) {
            constant = constant.wrapping_add((index as u32).wrapping_mul(stride));
            continue;
        }
        let factor = editor.module.i32(stride);
        let term = if stride == 1 { index } else { editor.binary(BinaryOp::Mul, index, factor) };
        sum = Some(sum.map_or(term, |sum| editor.binary(BinaryOp::Add, sum, term)));
    }
    let offset = editor.module.i32(constant);
    sum.map_or(
        offset,
        |sum| if constant == 0 { sum } else { editor.binary(BinaryOp::Add, sum, offset) },
    )
}

fn handle(
    editor: &mut Editor<'_>,
    description: &Description,
    origin: &Origin,
    (class, range): (usize, usize),
) -> Option<Value> {
    let resource = &description.resources[class][range];
    let (class, is_non_uniform) =
        (editor.module.i8(class as u8), editor.module.i1(origin.is_non_uniform));
    let is_annotated = description.model >= Version(6, 6);
    let index = index(editor, origin, if resource.global.is_some() { 0 } else { resource.lower });
    let handle = if let Some(global) = resource.global {
        library_handle(editor, global, index, origin.is_non_uniform)
    } else if is_annotated {
        let [lower, upper, space] =
            [resource.lower, resource.upper(), resource.space].map(|it| editor.module.i32(it));
        let binding =
            constant_struct(editor.module, Slot::ResourceBinding, &[lower, upper, space, class]);
        editor.call(
            Operation::CreateHandleFromBinding,
            TypeId::VOID,
            &[binding, index, is_non_uniform],
        )
    } else {
        let range = editor.module.i32(range as u32);
        editor.call(Operation::CreateHandle, TypeId::VOID, &[class, range, index, is_non_uniform])
    };
    if !is_annotated {
        return handle;
    }
    let words = resource.properties.words().map(|word| editor.module.i32(word));
    let properties = constant_struct(editor.module, Slot::ResourceProperties, &words);
    editor.call(Operation::AnnotateHandle, TypeId::VOID, &[handle?, properties])
}

fn library_handle(
    editor: &mut Editor<'_>,
    global: GlobalId,
    index: Value,
    is_non_uniform: bool,
) -> Option<Value> {
    let (whole, mut pointer) = (editor.module.globals[global].value_type, global.into());
    let (ty, first) = (innermost(editor.module, whole), editor.module.i32(0));
    if ty != whole && index.as_const().is_some() {
        // As an instruction, this would be past the end of an unbounded array.
        pointer = editor.module.const_gep(true, &[pointer, first, index])?;
    } else if ty != whole {
        let (indices, address) =
            (editor.body.list(&[first, index]), editor.module.types.pointer(ty, 0));
        let inst = editor.push(address, Op::Gep { inbounds: true, pointer, indices });
        if is_non_uniform {
            let (kind, node) =
                (editor.module.metadata.kind("dx.nonuniform"), editor.module.meta_i32s(&[1]));
            editor.body.attachments.push(Attachment { inst, kind, node });
        }
        pointer = inst.into();
    }
    let loaded = editor.push(ty, Op::Load { pointer, align: Align::new(4), volatile: false });
    editor.call(Operation::CreateHandleForLib, ty, &[loaded.into()])
}
