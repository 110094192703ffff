//! Copies the linked functions, and what they use, into a module that has nothing else.

use std::collections::BTreeSet;

use ferrofx_base::Name;
use ferrofx_bitcode::transform::Copier;
use ferrofx_bitcode::{FunctionId, Linkage, Module, Op, Value};
use ferrofx_d3d::dxil::{Description, ShaderKind, add_initialisers};
use rustc_hash::{FxHashMap, FxHashSet};

use super::functions_of;
use super::merge::Merged;

/// `description` names things of `merged` before, and of the new module after.
pub(super) fn finish(
    merged: &Merged,
    exports: &[(Name, FunctionId)],
    description: &mut Description,
) -> Module {
    let (from, mut to) = (&merged.module, Module::dxil(merged.has_16_bit_types));
    let mut copier = Copier::new(from, &mut to);
    let (mut names, mut copies) = (FxHashSet::default(), Vec::new());
    let mut claim = |name: &Name| {
        let mut unique = name.clone();
        while !names.insert(unique.clone()) {
            unique = format!("{name}.{}", names.len()).into();
        }
        unique
    };
    for (symbol, function) in exports {
        let copy = copier.declare_function(&mut to, *function);
        to.functions[copy].name = claim(symbol);
        copies.push((*function, copy));
    }
    // The same operation may have been declared by a library and by the linker.
    let (mut declared, mut globals) = (FxHashMap::default(), Vec::new());
    for value in symbols_used(from, exports) {
        if let Some(id) = value.as_global() {
            let copy = copier.declare_global(&mut to, id);
            to.globals[copy].name = claim(&from.globals[id].name);
            globals.push((id, copy));
        } else if let Some(id) = value.as_function().filter(|&id| from.functions[id].body.is_none())
        {
            let key = (&from.functions[id].name, from.functions[id].signature);
            let copy = *declared.entry(key).or_insert_with(|| {
                let copy = copier.declare_function(&mut to, id);
                to.functions[copy].name = claim(key.0);
                copies.push((id, copy));
                copy
            });
            copier.functions[id] = Some(copy);
        }
    }
    for (id, copy) in globals {
        to.globals[copy].initializer =
            from.globals[id].initializer.map(|value| copier.value(&mut to, value));
    }
    for &(id, copy) in &copies {
        to.functions[copy].body =
            from.functions[id].body.as_ref().map(|body| copier.body(&mut to, body));
    }
    describe(description, &copier, &to, &copies);
    if description.kind == ShaderKind::Library {
        let initialisers: Vec<_> =
            merged.initialisers.iter().filter_map(|it| copier.functions[it.function]).collect();
        add_initialisers(&mut to, &initialisers);
    } else {
        to.functions.iter_mut().for_each(|function| function.linkage = Linkage::External);
    }
    to
}

/// The globals and functions that these functions' code can reach.
fn symbols_used(module: &Module, exports: &[(Name, FunctionId)]) -> BTreeSet<Value> {
    let mut pending = Vec::new();
    for body in exports.iter().filter_map(|export| module.functions[export.1].body.as_ref()) {
        for op in body.laid_out().map(|id| body[id].op) {
            body.for_each_operand(op, |value| pending.extend((!value.is_local()).then_some(value)));
            if let Op::Call { callee, .. } = op {
                pending.push(callee.into());
            }
        }
    }
    let mut used = BTreeSet::new();
    while let Some(value) = pending.pop() {
        if used.insert(value) {
            pending
                .extend(value.as_const().into_iter().flat_map(|id| module.constants.operands(id)));
            pending.extend(value.as_global().and_then(|id| module.globals[id].initializer));
        }
    }
    used
}

fn describe(
    description: &mut Description,
    copier: &Copier,
    to: &Module,
    copies: &[(FunctionId, FunctionId)],
) {
    let by_name: FxHashMap<_, _> =
        to.functions.enumerate().map(|(id, function)| (&function.name, id)).collect();
    for entry in &mut description.entries {
        functions_of(entry).for_each(|id| {
            *id = copier.functions[*id].expect("an entry point's functions are exported")
        });
        // A function that is exported under several names has a copy for each.
        entry.function = entry.function.map(|id| by_name.get(&entry.name).copied().unwrap_or(id));
    }
    for resource in description.resources.iter_mut().flatten() {
        resource.global = resource.global.and_then(|id| copier.globals[id]);
    }
    let details = &mut description.library;
    let annotations: FxHashMap<_, _> =
        std::mem::take(&mut details.annotations).into_iter().collect();
    details.annotations = copies
        .iter()
        .filter_map(|(id, copy)| Some((*copy, annotations.get(id)?.clone())))
        .collect();
    details.payloads.iter_mut().for_each(|(ty, _)| *ty = copier.ty(*ty));
}
