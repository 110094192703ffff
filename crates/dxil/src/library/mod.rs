//! A library: one module with a function for each export, which share their resources.

mod resources;
mod subobjects;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Name, Version};
use ferrofx_bitcode::{FunctionId, Linkage, Module, TypeId};
use ferrofx_d3d::dxil::{
    Description, Entry, ParameterAnnotation, ShaderKind, TypeSizes, add_initialisers,
};
use ferrofx_ir::{BodyKind, Library, Links, Op, RayStage, Role, Shader};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::{self, Signature};
use crate::container::{self, Functions};
use crate::resources::Resources;
use crate::signatures::Signatures;
use crate::{Options, code};

/// The container of a library whose shaders have been through `opt` and `bind`.
pub fn emit_library(library: &Library, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    let mut description = container::description(library.profile, library.flags, options)?;
    if library.profile.version == Version::OFFLINE {
        description.validator = Version(0, 0);
    }
    description.library.subobjects =
        library.subobjects.iter().map(subobjects::convert).collect::<Result<_, _>>()?;
    let mut module = Module::dxil(description.has_16_bit_types());
    let resources = resources::merge(library, options, &mut description, &mut module)?;
    let mut emitter = Emitter {
        context: code::Context::new(module),
        description,
        options,
        symbols: FxHashMap::default(),
    };
    for (definition, resources) in library.definitions.iter().zip(&resources) {
        definition
            .symbols
            .iter()
            .try_for_each(|symbol| emitter.define(&definition.shader, resources, symbol))?;
    }
    let Emitter { context: code::Context { mut module, traces, .. }, mut description, .. } =
        emitter;
    let has_qualifiers = options.payload_qualifiers.unwrap_or(library.profile.at_least(6, 7));
    if has_qualifiers && library.profile.at_least(6, 6) {
        describe_payloads(library, &mut description, &mut module);
    }
    let sizes = TypeSizes::new(&module, description.has_16_bit_types());
    if library.profile.version != Version::OFFLINE {
        description.check_registers()?;
        crate::rules::check_library_memory(sizes.shared_bytes(&module))?;
    }
    measure_records(&module, &sizes, &mut description);
    description.entries.sort_by(|a, b| a.name.cmp(&b.name));
    description.flags = description
        .module_flags(&module, library.flags.contains(CompileFlags::RESOURCES_MAY_ALIAS));
    let first = library.definitions.first().map(|it| &it.shader);
    Ok(crate::debug::container(module, &description, None, (first, &traces), options))
}

struct Emitter<'a> {
    context: code::Context,
    description: Description,
    options: &'a Options,
    /// The functions that are not DXIL's own.
    symbols: FxHashMap<Name, FunctionId>,
}

impl Emitter<'_> {
    fn define(
        &mut self,
        shader: &Shader,
        resources: &Resources,
        symbol: &Name,
    ) -> Result<(), Diagnostic> {
        let links = shader.interface.links.as_deref().expect("a function of a library");
        crate::rules::check(shader)?;
        let imports = self.imports(shader, links);
        let signatures = Signatures::new(shader)?;
        let source = code::Source { shader, signatures: &signatures, resources, imports: &imports };
        let (mut functions, signature) =
            (Functions::default(), Signature::new(shader, &links.prototype));
        for body in &shader.bodies {
            let is_own = matches!(body.kind, BodyKind::Main | BodyKind::ControlPoints);
            let symbol =
                if is_own { symbol.clone() } else { self.unused_symbol(&links.patch_symbol) };
            let id = self.declare(shader, &signature, &symbol);
            if self.context.module.functions[id].body.is_some() {
                let message = format!("two functions are exported as `{}`", symbol.escape_debug());
                return Err(Diagnostic::error(Code::Redefinition, shader.interface.span, message));
            }
            self.context.define(&source, body, id)?;
            *(if is_own { &mut functions.entry } else { &mut functions.patch_constants }) =
                Some(id);
        }
        container::set_attributes(&mut self.context.module, functions, shader, self.options);
        match (links.role, shader.interface.ray_shaders.first(), functions.entry) {
            (Role::Initialiser, _, Some(id)) => {
                self.context.module.functions[id].linkage = Linkage::Internal;
                add_initialisers(&mut self.context.module, &[id]);
            }
            (Role::EntryPoint, Some(ray), function) => {
                self.description
                    .entries
                    .push(Entry { function, ..Entry::new(symbol.clone(), ray_kind(ray.stage)) });
            }
            (Role::EntryPoint, None, _) => {
                let entry = container::entry(shader, &signatures, functions, self.options)?;
                let root_signature = container::unchecked_root_signature(shader)?;
                self.description.entries.push(Entry {
                    name: symbol.clone(),
                    root_signature,
                    ..entry
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// The function for each of a shader's imports. Those that no call is left for are not declared.
    fn imports(&mut self, shader: &Shader, links: &Links) -> Vec<Option<FunctionId>> {
        let mut functions = vec![None; links.imports.len()];
        for call in
            shader.bodies.iter().flat_map(|body| body.insts.iter()).filter(|it| it.op == Op::Call)
        {
            let (symbol, prototype) = &links.imports[call.imm as usize];
            functions[call.imm as usize].get_or_insert_with(|| {
                self.declare(shader, &Signature::new(shader, prototype), symbol)
            });
        }
        functions
    }

    fn declare(&mut self, shader: &Shader, signature: &Signature, symbol: &Name) -> FunctionId {
        *self.symbols.entry(symbol.clone()).or_insert_with(|| {
            let id = signature.declare(&mut self.context.module, shader, symbol);
            let annotations: Vec<ParameterAnnotation> = signature.annotations(shader);
            self.description.library.annotations.push((id, annotations));
            id
        })
    }

    /// Each hull shader has its own copy of its patch-constant function.
    fn unused_symbol(&self, symbol: &Name) -> Name {
        if self.symbols.contains_key(symbol) {
            format!("{symbol}.{}", self.symbols.len()).into()
        } else {
            symbol.clone()
        }
    }
}

fn ray_kind(stage: RayStage) -> ShaderKind {
    match stage {
        RayStage::Generation => ShaderKind::RayGeneration,
        RayStage::Intersection => ShaderKind::Intersection,
        RayStage::AnyHit => ShaderKind::AnyHit,
        RayStage::ClosestHit => ShaderKind::ClosestHit,
        RayStage::Miss => ShaderKind::Miss,
        RayStage::Callable => ShaderKind::Callable,
    }
}

/// Gives each ray's shader the sizes of the payload and the attributes that it takes.
fn measure_records(module: &Module, sizes: &TypeSizes, description: &mut Description) {
    for entry in &mut description.entries {
        let parameters = entry.function.map_or(&[][..], |function| module.parameters(function));
        let mut bytes =
            parameters.iter().filter_map(|&ty| Some(sizes.bytes(module.types.pointee(ty)?.0)));
        entry.payload_bytes = bytes.next().or(entry.payload_bytes);
        entry.attribute_bytes = bytes.next();
    }
}

/// A struct's fields are declared before it, so one pass finds the structs that hold payloads.
fn describe_payloads(library: &Library, description: &mut Description, module: &mut Module) {
    let (types, mut known) = (&*library.types, FxHashSet::default());
    let mut seen = FxHashSet::<TypeId>::default();
    for id in types.structs.ids().filter(|_| !types.payload_access.is_empty()) {
        let ty = types.id_of_struct(id);
        let fields = abi::payload_access(types, id, |ty| known.contains(&ty));
        if let Some(fields) = fields.filter(|_| types.holds_only_numbers(ty)) {
            known.insert(ty);
            let ty = abi::memory_type(module, types, ty);
            description.library.payloads.extend(seen.insert(ty).then_some((ty, fields)));
        }
    }
}
