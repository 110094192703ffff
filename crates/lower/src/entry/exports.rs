//! A DXIL library: which of a unit's functions it has, under what symbols, and a shader for each.

use std::sync::Arc;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, Diagnostics, Features, Name, Profile, Span, Stage, Version,
};
use ferrofx_ir::types::Type;
use ferrofx_ir::{
    Body, BodyKind, Definition, Exports, Interface, Library, Links, Parameter as Passed, RayShader,
    RayStage, Role, Shader,
};
use ferrofx_sema::hir::{AttributeKind, FunctionId, GlobalId, Modifiers, Owner, Unit};
use rustc_hash::FxHashSet;

use super::plan::{Parameter, Plan, Supply};
use super::{ClipPlanes, Entry, library, uniforms};
use crate::Result;
use crate::body::lower_body;
use crate::interface::links::{Linking, has_computed_value, is_passed_resource, unpassable};
use crate::interface::mangle::mangle;
use crate::interface::{Io, Uniforms};
use crate::place::Place;

const INITIALISER: &str = "_GLOBAL__sub_I_statics";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    Ray(RayStage),
    Stage(Stage),
}

struct Export {
    function: FunctionId,
    kind: Kind,
    symbols: Vec<Name>,
}

/// Lowers every function that a library exports.
pub fn lower_library(
    unit: &Unit,
    profile: Profile,
    flags: CompileFlags,
    exports: &Exports,
    diagnostics: &mut Diagnostics,
) -> Option<Library> {
    let exports = choose(unit, profile, exports).map_err(|error| diagnostics.push(error)).ok()?;
    let mut lowering = Lowering { unit, profile, flags, diagnostics };
    // The exported functions come first, as they decide which statics the entry points must share.
    let (functions, entry_points): (Vec<_>, Vec<_>) =
        exports.into_iter().partition(|it| it.kind == Kind::Function);
    let mut definitions: Vec<_> =
        functions.into_iter().map(|it| lowering.export(it, None)).collect::<Option<_>>()?;
    let links = definitions.iter().filter_map(|it: &Definition| it.shader.interface.links.as_ref());
    let shared: FxHashSet<_> =
        links.flat_map(|it| &it.statics).map(|it| GlobalId(it.number)).collect();
    for export in entry_points {
        definitions.push(lowering.export(export, Some(&shared))?);
    }
    if shared.iter().any(|&id| has_computed_value(unit, id)) {
        definitions.push(lowering.initialiser(&shared)?);
    }
    let (subobjects, types) = (unit.subobjects.clone(), Arc::clone(&unit.types));
    Some(Library { profile, flags, definitions, subobjects, types })
}

fn kind_of(unit: &Unit, function: FunctionId, profile: Profile) -> Result<Kind> {
    let Some((name, span)) = library::stage_attribute(unit, function) else {
        return Ok(Kind::Function);
    };
    let name = unit.name(name);
    if let Some(&(_, stage)) = RayStage::NAMES.iter().find(|row| row.0 == name) {
        return Ok(Kind::Ray(stage));
    }
    match Stage::of_attribute(&name) {
        Some(Stage::Mesh | Stage::Amplification) if !profile.has(Features::RAY_QUERIES) => {
            let message =
                format!("a `{name}` shader needs shader model 6.5, and this is {profile}");
            Err(Diagnostic::error(Code::UnsupportedOperation, span, message))
        }
        Some(stage) => Ok(Kind::Stage(stage)),
        None if name == "node" => Err(Diagnostic::not_implemented(span, "work graphs")),
        None => Err(Diagnostic::error(
            Code::BadAttribute,
            span,
            format!("`{name}` is no kind of shader"),
        )),
    }
}

fn choose(unit: &Unit, profile: Profile, exports: &Exports) -> Result<Vec<Export>> {
    let exports = match exports {
        Exports::ByProfile if profile.version == Version::OFFLINE => &Exports::External,
        Exports::ByProfile => &Exports::Marked,
        other => other,
    };
    let has_body = |&id: &FunctionId| unit[id].body.is_some();
    let patch_functions: FxHashSet<_> =
        unit.functions.ids().filter_map(|id| patch_function(unit, id)).collect();
    let (mut chosen, mut taken, mut found) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for function in unit.functions.ids().filter(has_body) {
        let (result, kind) = (&unit[function].result, kind_of(unit, function, profile)?);
        let is_marked = result.modifiers.contains(Modifiers::EXPORT);
        if unit[function].owner != Owner::None
            || unit.is_instance(function)
            || patch_functions.contains(&function)
        {
            if is_marked && !patch_functions.contains(&function) {
                return Err(Diagnostic::not_implemented(
                    result.span,
                    "exporting a method or a template",
                ));
            }
            continue;
        }
        let name = unit.name(result.name);
        let symbol = |name: &str| match kind {
            Kind::Function | Kind::Ray(_) if !name.starts_with('\x01') => {
                mangle(unit, function, name)
            }
            _ => name.into(),
        };
        let is_internal = result.modifiers.intersects(Modifiers::STATIC | Modifiers::INLINE);
        let symbols = match exports {
            Exports::Listed(list) => {
                let own = symbol(&name);
                let matches =
                    list.iter().filter(|(_, internal)| *internal == *name || *internal == *own);
                matches
                    .inspect(|pair| _ = found.insert(&pair.1))
                    .map(|pair| symbol(&pair.0))
                    .collect()
            }
            _ if kind != Kind::Function => vec![symbol(&name)],
            Exports::Marked | Exports::External if is_marked => vec![symbol(&name)],
            Exports::External
                if !is_internal
                    && unpassable(unit, function, profile.version == Version::OFFLINE)
                        .is_none() =>
            {
                vec![symbol(&name)]
            }
            _ => continue,
        };
        if !symbols.iter().all(|symbol| taken.insert(symbol.clone())) {
            let message =
                format!("another function is already exported under the name of `{name}`");
            return Err(Diagnostic::error(Code::Redefinition, result.span, message));
        }
        chosen.extend((!symbols.is_empty()).then_some(Export { function, kind, symbols }));
    }
    if let Exports::Listed(list) = exports
        && let Some((_, missing)) = list.iter().find(|pair| !found.contains(&pair.1))
    {
        let message = format!("there is no function `{}` to export", missing.escape_debug());
        return Err(Diagnostic::error(Code::EntryPointNotFound, Span::NONE, message));
    }
    Ok(chosen)
}

fn patch_function(unit: &Unit, hull: FunctionId) -> Option<FunctionId> {
    unit[unit[hull].attributes].iter().find_map(|attribute| match attribute.kind {
        AttributeKind::PatchConstantFunc(name) => {
            unit.functions_named(unit.symbols.bytes(name)).last()
        }
        _ => None,
    })
}

struct Lowering<'a, 'd> {
    unit: &'a Unit,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &'d mut Diagnostics,
}

impl Lowering<'_, '_> {
    fn export(
        &mut self,
        export: Export,
        shared: Option<&FxHashSet<GlobalId>>,
    ) -> Option<Definition> {
        let (unit, Export { function, kind, symbols }) = (self.unit, export);
        let role = if kind == Kind::Function { Role::Function } else { Role::EntryPoint };
        let patch_symbol = patch_function(unit, function)
            .map(|id| mangle(unit, id, &unit.name(unit[id].result.name)));
        let links =
            Links { role, patch_symbol: patch_symbol.unwrap_or_default(), ..Links::default() };
        let result = &unit[function].result;
        let (name, span) = (unit.name(result.name), result.span);
        let interface = Interface { name, span, links: Some(links.into()), ..Interface::default() };
        let (profile, uniforms) = match kind {
            Kind::Stage(stage) => {
                let profile = Profile {
                    stage,
                    version: self.profile.version.min(Version::LATEST),
                    ..self.profile
                };
                (profile, uniforms(unit, function, profile, &[]))
            }
            _ => {
                let resources = unit[function]
                    .parameters
                    .ids()
                    .filter(|&id| is_passed_resource(unit, &unit[id]));
                (self.profile, Uniforms::new(unit, self.profile, resources.collect()))
            }
        };
        let mut shader = self.shader(profile, uniforms, interface, shared, |entry| match kind {
            Kind::Stage(_) => entry.bodies(function, &[]),
            Kind::Ray(stage) => Ok(vec![entry.ray_shader(function, stage)?]),
            Kind::Function => Ok(vec![entry.exported_function(function)?]),
        })?;
        let Interface { resources, links: Some(links), .. } = &mut shader.interface else {
            unreachable!("it was given links")
        };
        for (parameter, declaration) in
            links.prototype.parameters.iter().zip(unit.parameters(function))
        {
            let is_own = |it: &ferrofx_ir::Resource| {
                it.span == declaration.span && it.name == unit.name(declaration.name)
            };
            let found = resources
                .ids()
                .find(|&id| is_passed_resource(unit, declaration) && is_own(&resources[id]));
            links.passed_resources.extend(found.map(|id| (id, parameter.record)));
        }
        Some(Definition { symbols, shader })
    }

    fn initialiser(&mut self, shared: &FxHashSet<GlobalId>) -> Option<Definition> {
        let links = Links { role: Role::Initialiser, ..Links::default() };
        let interface = Interface {
            name: INITIALISER.into(),
            links: Some(links.into()),
            ..Interface::default()
        };
        let uniforms = Uniforms::new(self.unit, self.profile, Vec::new());
        let shader = self.shader(self.profile, uniforms, interface, Some(shared), |entry| {
            let Entry { unit, profile, flags, uniforms, io, diagnostics } = entry;
            Ok(vec![lower_body(unit, *profile, *flags, uniforms, io, diagnostics, |it| {
                it.initialise_statics()
            })?])
        })?;
        Some(Definition { symbols: vec![INITIALISER.into()], shader })
    }

    fn shader<'a>(
        &'a mut self,
        profile: Profile,
        uniforms: Uniforms<'a>,
        interface: Interface,
        shared: Option<&'a FxHashSet<GlobalId>>,
        bodies: impl FnOnce(&mut Entry<'a, '_>) -> Result<Vec<Body>>,
    ) -> Option<Shader> {
        let Lowering { unit, flags, .. } = *self;
        let mut io = Io::new(unit, profile, flags, interface);
        io.linking = Some(Linking::new(shared, self.profile.version == Version::OFFLINE));
        Entry { unit, profile, flags, uniforms, io, diagnostics: self.diagnostics }
            .into_shader(bodies)
    }
}

impl Entry<'_, '_> {
    fn ray_shader(&mut self, function: FunctionId, stage: RayStage) -> Result<Body> {
        let (unit, plan) = (self.unit, self.ray_plan(function, stage)?);
        let (classes, declared) = (library::records(stage), unit.parameters(function));
        let records = &self.io.interface().records;
        let is_struct = |ty| matches!(unit.types.get(ty), Type::Struct(_));
        if !records.iter().map(|it| it.class).eq(classes.iter().copied())
            || !declared.iter().all(|it| is_struct(it.ty))
        {
            let wanted = [
                "an `inout` struct",
                "an `inout` struct for the payload, and a struct for the attributes",
            ];
            let message =
                format!("a `{}` shader takes {}", stage.name(), wanted[classes.len() - 1]);
            return Err(Diagnostic::error(Code::BadSemantic, unit[function].result.span, message));
        }
        let passed = |record| Passed { record, is_input: true, is_output: record == 0 };
        self.io.links().prototype.parameters = (0..classes.len() as u32).map(passed).collect();
        let name = self.interface().name.clone();
        self.interface().ray_shaders.push(RayShader { name, stage });
        self.body(&plan, BodyKind::Main, &ClipPlanes::default())
    }

    fn exported_function(&mut self, function: FunctionId) -> Result<Body> {
        let prototype = self.io.prototype(self.unit, function)?;
        let parameters = prototype.parameters.iter().zip(self.unit[function].parameters.ids());
        let parameters = parameters.map(|(parameter, id)| Parameter {
            supply: match is_passed_resource(self.unit, &self.unit[id]) {
                true => Supply::Uniform(self.uniforms.parameter(id)),
                false => Supply::Place(Place::record(parameter.record, self.unit[id].ty)),
            },
            output: None,
        });
        let plan = Plan { function, result: None, parameters: parameters.collect() };
        self.io.links().prototype = prototype;
        self.body(&plan, BodyKind::Main, &ClipPlanes::default())
    }
}
