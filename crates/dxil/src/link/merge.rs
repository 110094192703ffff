//! Copies libraries into one module, and joins the symbols that they share.

use ferrofx_base::{Code, Name, Version};
use ferrofx_bitcode::transform::Copier;
use ferrofx_bitcode::{
    AttributesId, Body, CallFlags, FunctionId, GlobalId, Inst, Linkage, List, Module, Op, TypeId,
};
use ferrofx_d3d::dxil::{
    CompiledModule, Entry, LibraryDetails, Resource, Struct, initialisers, unmangled,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Result, error, functions_of};

/// Every id is of `module`.
#[derive(Default)]
pub(super) struct Merged<'a> {
    pub module: Module,
    pub has_16_bit_types: bool,
    pub entries: Vec<Entry>,
    pub details: LibraryDetails,
    /// Those of each library in turn, so one may be here twice.
    pub resources: Vec<Declared<'a>>,
    pub initialisers: Vec<Initialiser>,
    /// The library that defines each function.
    pub origins: FxHashMap<FunctionId, usize>,
}

/// A resource as one library has it.
pub(super) struct Declared<'a> {
    pub resource: Resource,
    pub structs: &'a [Struct],
    /// How many of its name the library has before it. Two `cbuffer`s may have one name.
    pub namesakes: u32,
}

pub(super) struct Initialiser {
    pub function: FunctionId,
    /// From validator 1.7 on, DXC puts a copy at the start of each entry point of the same library, and so do we.
    pub is_in_entry_points: bool,
}

#[derive(Default)]
struct Symbols {
    functions: FxHashMap<Name, FunctionId>,
    /// DXIL's own, whose names depend on their types.
    operations: FxHashMap<(Name, TypeId), FunctionId>,
    globals: FxHashMap<(Name, TypeId), GlobalId>,
}

pub(super) fn merge(libraries: &[CompiledModule]) -> Result<Merged<'_>> {
    let first =
        libraries.first().ok_or_else(|| error(Code::BadOptions, "there is no library to link"))?;
    let has_16_bit_types = first.description.has_16_bit_types();
    if libraries.iter().any(|it| it.description.has_16_bit_types() != has_16_bit_types) {
        return Err(error(
            Code::BadOptions,
            "either all of the libraries must have 16-bit types, or none",
        ));
    }
    let mut merged =
        Merged { module: Module::dxil(has_16_bit_types), has_16_bit_types, ..Merged::default() };
    let mut copiers: Vec<_> =
        libraries.iter().map(|it| Copier::new(&it.module, &mut merged.module)).collect();
    let mut symbols = Symbols::default();
    for (index, (library, copier)) in libraries.iter().zip(&mut copiers).enumerate() {
        merged.declare_definitions(&library.module, index, copier, &mut symbols)?;
    }
    for (library, copier) in libraries.iter().zip(&mut copiers) {
        merged.declare_the_rest(library, copier, &mut symbols)?;
        merged.copy_code(&library.module, copier);
        merged.copy_description(library, copier);
    }
    merged.drop_repeats()?;
    Ok(merged)
}

pub(super) fn callees(body: &Body) -> impl Iterator<Item = FunctionId> {
    body.laid_out().filter_map(|id| {
        if let Op::Call { callee, .. } = body[id].op { Some(callee) } else { None }
    })
}

impl<'a> Merged<'a> {
    /// Starts an entry point with the initialisers of the libraries that it can reach. Through a function that is
    /// still undefined, it can reach any.
    pub fn initialise_statics(&mut self, entry: FunctionId) {
        let functions = &self.module.functions;
        let (mut seen, mut pending) = (FxHashSet::from_iter([entry]), vec![entry]);
        let (mut reached, mut reaches_all) = (FxHashSet::default(), false);
        while let Some(function) = pending.pop().filter(|_| !self.initialisers.is_empty()) {
            pending.extend(
                functions[function]
                    .body
                    .iter()
                    .flat_map(callees)
                    .filter(|&callee| seen.insert(callee)),
            );
            match self.origins.get(&function) {
                Some(&origin) if reached.insert(origin) => {
                    let own = self
                        .initialisers
                        .iter()
                        .map(|it| it.function)
                        .filter(|it| self.origins[it] == origin);
                    pending.extend(own.filter(|&initialiser| seen.insert(initialiser)));
                }
                Some(_) => {}
                None => reaches_all |= !functions[function].name.starts_with("dx.op."),
            }
        }
        let needed = self.initialisers.iter().filter(|it| {
            let origin = self.origins.get(&it.function);
            (reaches_all || seen.contains(&it.function))
                && !(it.is_in_entry_points && origin == self.origins.get(&entry))
        });
        let Some(body) = &mut self.module.functions[entry].body else { return };
        let call = |callee| Op::Call {
            callee,
            arguments: List::EMPTY,
            attributes: AttributesId::NONE,
            flags: CallFlags::empty(),
        };
        let calls: Vec<_> = needed
            .map(|it| body.insts.push(Inst { ty: TypeId::VOID, op: call(it.function) }))
            .collect();
        let first = body.layout[0];
        body[first].insts.splice(0..0, calls);
    }

    fn declare_definitions(
        &mut self,
        from: &Module,
        index: usize,
        copier: &mut Copier,
        symbols: &mut Symbols,
    ) -> Result<()> {
        for (id, function) in from.functions.enumerate().filter(|(_, it)| it.body.is_some()) {
            let copy = copier.declare_function(&mut self.module, id);
            self.origins.insert(copy, index);
            if function.linkage != Linkage::External {
                self.module.functions[copy].linkage = Linkage::Internal;
            } else if symbols.functions.insert(function.name.clone(), copy).is_some() {
                let name = unmangled(&function.name).escape_debug();
                return Err(error(Code::Redefinition, format!("two libraries define `{name}`")));
            }
        }
        Ok(())
    }

    fn declare_the_rest(
        &mut self,
        library: &CompiledModule,
        copier: &mut Copier,
        symbols: &mut Symbols,
    ) -> Result<()> {
        let (from, to) = (&library.module, &mut self.module);
        for (id, function) in from.functions.enumerate().filter(|(_, it)| it.body.is_none()) {
            let signature = copier.ty(function.signature);
            let declare = || copier.declare_function(to, id);
            let copy = match function.name.starts_with("dx.op.") {
                true => *symbols
                    .operations
                    .entry((function.name.clone(), signature))
                    .or_insert_with(declare),
                false => *symbols.functions.entry(function.name.clone()).or_insert_with(declare),
            };
            if to.functions[copy].signature != signature && !self.origins.contains_key(&copy) {
                let name = unmangled(&function.name).escape_debug();
                return Err(error(
                    Code::Redefinition,
                    format!("two libraries declare `{name}` differently"),
                ));
            }
            copier.functions[id] = Some(copy);
            rename_overload(from, id, to, copy);
        }
        let resources: FxHashSet<_> =
            library.description.bindings().filter_map(|(_, it)| it.global).collect();
        for (id, global) in from.globals.enumerate() {
            let key = (global.name.clone(), copier.ty(global.ty));
            let mut declare = || copier.declare_global(to, id);
            let is_shared = global.linkage == Linkage::External && !resources.contains(&id);
            let copy = if is_shared {
                *symbols.globals.entry(key).or_insert_with(declare)
            } else {
                declare()
            };
            copier.globals[id] = Some(copy);
        }
        Ok(())
    }

    fn copy_code(&mut self, from: &Module, copier: &mut Copier) {
        for (global, copy) in from.globals.iter().zip(copier.globals.clone().iter()) {
            if let (Some(value), &Some(copy)) = (global.initializer, copy) {
                self.module.globals[copy].initializer = Some(copier.value(&mut self.module, value));
            }
        }
        for (function, copy) in from.functions.iter().zip(copier.functions.clone().iter()) {
            let (Some(body), &Some(copy)) = (&function.body, copy) else { continue };
            let mut code = copier.body(&mut self.module, body);
            // Only shader model 6.6 and later allow these markers, and nothing needs them.
            let is_marker = |op| matches!(op, Op::Call { callee, .. } if from.functions[callee].name.starts_with("llvm.lifetime."));
            code.blocks.iter_mut().for_each(|block| {
                block.insts.retain(|&id| !is_marker(body[id].op) || body[id].ty != TypeId::VOID)
            });
            code.attachments.sort_unstable();
            self.module.functions[copy].body = Some(code);
        }
    }

    fn copy_description(&mut self, library: &'a CompiledModule, copier: &Copier) {
        let description = &library.description;
        let copy_of =
            |id: FunctionId| copier.functions[id].expect("every function has been declared");
        for mut entry in description.entries.iter().cloned() {
            functions_of(&mut entry).for_each(|function| *function = copy_of(*function));
            self.entries.push(entry);
        }
        let mut counts = FxHashMap::default();
        for (_, resource) in description.bindings() {
            let namesakes =
                *counts.entry(&resource.name).and_modify(|count| *count += 1).or_insert(0);
            let global = resource.global.and_then(|id| copier.globals[id]);
            let resource = Resource { global, ..resource.clone() };
            self.resources.push(Declared { resource, structs: &description.structs, namesakes });
        }
        let (own, details) = (&description.library, &mut self.details);
        details.annotations.extend(
            own.annotations.iter().map(|(id, parameters)| (copy_of(*id), parameters.clone())),
        );
        details
            .payloads
            .extend(own.payloads.iter().map(|(ty, fields)| (copier.ty(*ty), fields.clone())));
        details.subobjects.extend(own.subobjects.iter().cloned());
        let is_in_entry_points = description.follows(Version(1, 7));
        let functions = initialisers(&library.module).into_iter().map(copy_of);
        self.initialisers
            .extend(functions.map(|function| Initialiser { function, is_in_entry_points }));
    }

    /// A header may give several libraries the same subobject or payload.
    fn drop_repeats(&mut self) -> Result<()> {
        let mut payloads = FxHashSet::default();
        self.details.payloads.retain(|(ty, _)| payloads.insert(*ty));
        let mut known = FxHashMap::default();
        for subobject in std::mem::take(&mut self.details.subobjects) {
            match known.get(&subobject.name).map(|&place: &usize| &self.details.subobjects[place]) {
                Some(earlier) if *earlier == subobject => {}
                Some(_) => {
                    let name = subobject.name.escape_debug();
                    return Err(error(
                        Code::Redefinition,
                        format!("two libraries have different subobjects named `{name}`"),
                    ));
                }
                None => {
                    known.insert(subobject.name.clone(), self.details.subobjects.len());
                    self.details.subobjects.push(subobject);
                }
            }
        }
        Ok(())
    }
}

/// An operation on a struct has the struct's name, which has changed if another library had taken it.
fn rename_overload(from: &Module, original: FunctionId, to: &mut Module, copy: FunctionId) {
    let overload = |module: &Module, id: FunctionId| {
        let types = module.parameters(id).iter().chain([&module.functions[id].result]);
        types
            .filter_map(|&ty| module.types.struct_name(module.types.pointee(ty)?.0))
            .next()
            .map(Name::new)
    };
    let name = &from.functions[original].name;
    if let (true, Some(old), Some(new)) =
        (name.starts_with("dx.op."), overload(from, original), overload(to, copy))
        && let Some(stem) = name.strip_suffix(old.as_str())
    {
        to.functions[copy].name = [stem, &new].concat().into();
    }
}
