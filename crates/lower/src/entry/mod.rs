//! Turns a function into a shader: its parameters and result become signatures, and its body is lowered between
//! the reading of the inputs and the writing of the outputs.

mod attributes;
mod exports;
mod function;
mod hull;
mod library;
mod mesh;
mod plan;

use std::sync::Arc;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Diagnostics, Features, Profile, Span, Stage};
use ferrofx_ir::{
    Body, BodyKind, DerivativeGroup, Flags, Interface, Mask, Op, Operand, Origin, Port, Primitive,
    Resource, ResourceId, Shader, SystemValue,
};

use crate::interface::semantic::Role;
use crate::interface::signature::{Bundle, End, planes_per_port};
pub use exports::lower_library;
pub use function::{exported_functions, lower_function};
pub use library::{first_of_library, other_stages_of_library};
use plan::{Plan, Supply};

use crate::Result;
use crate::body::lower_body;
use crate::interface::{Io, Uniforms, io};
use crate::walk::{EntryArgument, Walker};
use ferrofx_sema::hir::{Declaration, ExprId, FunctionId, Modifiers, Unit};

/// The most scalars that one run of a geometry shader may write.
const GEOMETRY_SCALARS: u32 = 1024;

/// The function that a caller names as the entry point. Of several overloads, the last counts.
pub fn entry_point(unit: &Unit, name: &str) -> Result<FunctionId> {
    unit.functions_named(name.as_bytes()).last().ok_or_else(|| {
        Diagnostic::error(
            Code::EntryPointNotFound,
            Span::NONE,
            format!("the entry point `{name}` is not defined"),
        )
    })
}

/// Every resource that an entry point could use. None has a slot yet.
pub fn declared_resources(
    unit: &Unit,
    function: FunctionId,
    profile: Profile,
    flags: CompileFlags,
) -> Vec<Resource> {
    uniforms(unit, function, profile, &[]).declare_all(flags)
}

/// Those of them that are no parameters.
pub fn global_resources(unit: &Unit, profile: Profile, flags: CompileFlags) -> Vec<Resource> {
    Uniforms::new(unit, profile, Vec::new()).declare_all(flags)
}

/// Any parameter may hold objects, but those that an effect supplies are no uniforms.
fn uniforms<'a>(
    unit: &'a Unit,
    function: FunctionId,
    profile: Profile,
    uniform_arguments: &[ExprId],
) -> Uniforms<'a> {
    let mut given = uniform_arguments.iter();
    let parameters = unit[function].parameters.ids();
    let parameters = parameters.filter(|&id| match plan::is_uniform(unit, &unit[id]) {
        true => given.next().is_none(),
        false => {
            unit[id].ty.numeric_scalar().is_none() && profile.has(Features::OBJECTS_IN_STRUCTS)
        }
    });
    Uniforms::new(unit, profile, parameters.collect())
}

/// `uniform_arguments` are an effect's values for the `uniform` parameters. Without them, the application supplies those.
pub fn lower(
    unit: &Unit,
    function: FunctionId,
    profile: Profile,
    flags: CompileFlags,
    uniform_arguments: &[ExprId],
    derivative_group: Option<DerivativeGroup>,
    diagnostics: &mut Diagnostics,
) -> Option<Shader> {
    let result = &unit[function].result;
    let mut interface =
        Interface { name: unit.name(result.name), span: result.span, ..Interface::default() };
    interface.settings.derivative_group = derivative_group;
    let entry = Entry {
        unit,
        profile,
        flags,
        uniforms: uniforms(unit, function, profile, uniform_arguments),
        io: Io::new(unit, profile, flags, interface),
        diagnostics,
    };
    entry.into_shader(|entry| entry.bodies(function, uniform_arguments))
}

struct Entry<'a, 'd> {
    unit: &'a Unit,
    profile: Profile,
    flags: CompileFlags,
    uniforms: Uniforms<'a>,
    io: Io<'a>,
    diagnostics: &'d mut Diagnostics,
}

/// The planes of a `[clipplanes]`, and the outputs for their distances.
#[derive(Default)]
struct ClipPlanes<'a> {
    planes: &'a [ExprId],
    ports: Vec<Port>,
}

impl<'a> Entry<'a, '_> {
    fn into_shader(
        mut self,
        bodies: impl FnOnce(&mut Self) -> Result<Vec<Body>>,
    ) -> Option<Shader> {
        let bodies = bodies(&mut self);
        let Entry { unit, profile, flags, uniforms, io: Io { signatures, .. }, diagnostics } = self;
        signatures.warnings.into_iter().for_each(|warning| diagnostics.push(warning));
        let bodies = bodies.map_err(|error| diagnostics.push(error)).ok()?;
        let mut interface = signatures.interface;
        if let Some(message) = interface
            .settings
            .derivative_group
            .and_then(|it| it.misfit(interface.settings.thread_group))
        {
            diagnostics.push(Diagnostic::error(Code::BadOptions, interface.span, message));
        }
        uniforms.finish(&mut interface);
        interface.sources = unit.sources.clone();
        Some(Shader {
            profile,
            flags,
            origin: Origin::Hlsl,
            interface,
            bodies,
            types: Arc::clone(&unit.types),
        })
    }

    fn interface(&mut self) -> &mut Interface {
        &mut self.io.signatures.interface
    }

    fn bodies(&mut self, function: FunctionId, uniform_arguments: &[ExprId]) -> Result<Vec<Body>> {
        let (unit, profile) = (self.unit, self.profile);
        let result = &unit[function].result;
        if unit.is_like_dxc
            && profile.stage != Stage::Library
            && result.modifiers.intersects(Modifiers::STATIC | Modifiers::INLINE)
            && unit.types.has_dxil_layout
        {
            let message = "in DXIL, an entry point cannot be `static` or `inline`";
            return Err(Diagnostic::error(Code::EntryPointNotFound, result.span, message));
        }
        let references = attributes::apply(unit, &unit[function], profile, self.interface())?;
        let (inputs, outputs) = match profile.stage {
            Stage::Pixel => (Role::PIXEL_IN, Some(Role::PIXEL_OUT)),
            Stage::Compute | Stage::Mesh | Stage::Amplification => (Role::COMPUTE_IN, None),
            Stage::Geometry => (Role::GEOMETRY_IN, None),
            Stage::Hull => (Role::HULL_IN, Some(Role::POINT_OUT)),
            Stage::Domain => (Role::DOMAIN_IN, Some(Role::POINT_OUT)),
            Stage::Library => return self.library(),
            Stage::Vertex | Stage::Texture | Stage::Effect | Stage::RootSignature => {
                (Role::VERTEX_IN, Some(Role::POINT_OUT))
            }
        };
        let plan = self.plan(function, inputs, outputs, uniform_arguments, None)?;
        if let Some((name, span)) = references.patch_function {
            return self.hull_phases(&plan, name, span);
        }
        let span = unit[function].result.span;
        if profile.stage == Stage::Domain && !profile.has(Features::DXIL) {
            self.check_tess_factors(span)?;
        }
        let clip = self.clip_planes(references.clip_planes, span)?;
        let body = self.body(&plan, BodyKind::Main, &clip)?;
        if profile.stage == Stage::Geometry {
            self.check_geometry(span)?;
        } else if profile.stage == Stage::Amplification {
            mesh::check_dispatch(&body, span)?;
        }
        Ok(vec![body])
    }

    fn body(&mut self, plan: &Plan, kind: BodyKind, clip: &ClipPlanes<'_>) -> Result<Body> {
        let Entry { unit, profile, flags, .. } = *self;
        let mut reached = Diagnostics::default();
        unit.report_reached(plan.function, &mut reached);
        for message in reached.into_vec() {
            if message.severity == ferrofx_base::Severity::Error {
                return Err(message);
            }
            self.diagnostics.push(message);
        }
        let mut incomplete: Vec<(&Declaration, Port)> = Vec::new();
        let run = |walker: &mut Walker<'_, 'a>| {
            let arguments = plan.parameters.iter().map(|it| argument(walker, &it.supply));
            let arguments = arguments.collect::<Result<_>>()?;
            let (result, finals) = walker.run_entry(plan.function, arguments)?;
            let function = &unit[plan.function];
            let results = plan.result.iter().map(|bundle| (&function.result, bundle, &result));
            let parameters =
                unit.parameters(plan.function).iter().zip(&plan.parameters).zip(&finals);
            let parameters = parameters.filter_map(|((declaration, parameter), values)| {
                Some((declaration, parameter.output.as_ref()?, values))
            });
            let mut outputs = Vec::new();
            incomplete.clear();
            for (declaration, bundle, values) in results.chain(parameters) {
                let (b, io) = (&mut walker.places.values.builder, &mut *walker.places.io);
                // To a debugger, the outputs are written by the last statement.
                if !b.is_debugging() {
                    b.locate(declaration.span);
                }
                incomplete.extend(io.write(b, bundle, values).map(|port| (declaration, port)));
                outputs.push((bundle, values.as_slice()));
            }
            write_clip_distances(walker, clip, &outputs)
        };
        let mut body = lower_body(
            unit,
            profile,
            flags,
            &mut self.uniforms,
            &mut self.io,
            self.diagnostics,
            run,
        )?;
        body.kind = kind;
        incomplete
            .into_iter()
            .try_for_each(|(declaration, port)| self.report_incomplete(declaration, port))?;
        Ok(body)
    }

    fn report_incomplete(&mut self, declaration: &Declaration, port: Port) -> Result<()> {
        let element = self.io.signatures.interface.element(port);
        let (name, semantic, index) =
            (self.unit.name(declaration.name), &element.semantic, element.semantic_index);
        let message = format!("`{name}` does not set all of the output `{semantic}{index}`");
        if self.profile.has(Features::FIXED_SEMANTICS)
            && !declaration.modifiers.contains(Modifiers::OUT)
        {
            return Err(Diagnostic::error(Code::Uninitialised, declaration.span, message));
        }
        // DXC warns of a render target only.
        let is_advice = self.profile.has(Features::DXIL) && element.system != SystemValue::Target;
        let code = if is_advice { Code::Advice } else { Code::OutputIncomplete };
        self.diagnostics.push(Diagnostic::warning(code, declaration.span, message));
        if self.io.is_required(port) && !self.profile.has(Features::DXIL) {
            let message =
                format!("`{semantic}` is a system value, so every lane of it must be written");
            return Err(Diagnostic::error(Code::SystemValueIncomplete, element.span, message));
        }
        Ok(())
    }

    fn clip_planes(&mut self, planes: &'a [ExprId], span: Span) -> Result<ClipPlanes<'a>> {
        let Some(&first) = planes.first() else { return Ok(ClipPlanes::default()) };
        let mut outputs = self.interface().outputs.iter();
        if let Some(distance) = outputs.find(|output| output.system == SystemValue::ClipDistance) {
            let message = "a shader with `[clipplanes]` cannot write `SV_ClipDistance` itself";
            return Err(Diagnostic::error(Code::ConflictingElements, distance.span, message));
        }
        if !self.interface().outputs.iter().any(|output| output.system == SystemValue::Position) {
            return Err(Diagnostic::error(
                Code::ConflictingElements,
                span,
                "`[clipplanes]` needs an `SV_Position` output",
            ));
        }
        let ports = self.io.signatures.declare_clip_planes(planes.len(), self.unit[first].span);
        Ok(ClipPlanes { planes, ports })
    }

    fn check_geometry(&mut self, span: Span) -> Result<()> {
        let may_lack_input = self.profile.has(Features::DXIL);
        let Interface { settings, outputs, .. } = self.interface();
        if settings.input_primitive.is_none() && may_lack_input {
            (settings.input_primitive, settings.input_points) = (Some(Primitive::Point), 1);
        } else if settings.input_primitive.is_none() {
            let message =
                "a geometry shader needs an input with a primitive type, such as `triangle`";
            return Err(Diagnostic::error(Code::BadGeometryInterface, span, message));
        }
        // The streams share the output registers, so a lane that several use counts once.
        let lanes = outputs.iter().flat_map(|output| {
            (0..output.lanes).map(move |lane| (output.register, output.first_lane + lane))
        });
        let scalars = lanes.collect::<rustc_hash::FxHashSet<_>>().len() as u32;
        let vertices = settings.max_vertices;
        if scalars * vertices > GEOMETRY_SCALARS {
            let message = format!(
                "{vertices} vertices of {scalars} scalars are past the limit of {GEOMETRY_SCALARS} scalars"
            );
            return Err(Diagnostic::error(Code::InvalidBytecode, span, message));
        }
        Ok(())
    }
}

fn argument(walker: &mut Walker<'_, '_>, supply: &Supply) -> Result<EntryArgument> {
    let mut lanes = Vec::new();
    match supply {
        Supply::Nothing => return Ok(EntryArgument::Out),
        Supply::Given(value) => return Ok(EntryArgument::Expr(*value)),
        Supply::Uniform(place) => return Ok(EntryArgument::Uniform(*place)),
        Supply::Place(place) => return Ok(EntryArgument::Place(*place)),
        Supply::Payload(id, ty) => {
            return Ok(EntryArgument::Place(walker.places.shared_place(*id, *ty)));
        }
        Supply::Stream(number) => lanes.push(walker.builder().uint(*number)),
        Supply::Input(bundle, parameter) => {
            let (b, io) = (&mut walker.places.values.builder, &mut *walker.places.io);
            io.read(b, bundle, Operand::NONE, &mut lanes);
            for (number, &component) in (0..).zip(&bundle.objects) {
                let place = walker.places.uniforms.object_in(*parameter, number);
                walker.places.load_uniform(place, place.ty)?;
                lanes[component as usize] = walker.places.values.pop(1);
            }
        }
        Supply::Points(bundle, count) => {
            let (b, io) = (&mut walker.places.values.builder, &mut *walker.places.io);
            for point in 0..*count {
                let point = b.uint(point);
                io.read(b, bundle, point, &mut lanes);
            }
        }
    }
    Ok(EntryArgument::Lanes(lanes))
}

/// The buffer and row that `vector` is all of.
fn uniform_row(body: &Body, vector: Operand) -> Option<(ResourceId, u32)> {
    let load = &body[vector];
    let is_row = load.op == Op::LoadConstant && vector == body.whole(vector.value());
    (is_row && load.arg(1).is_none()).then(|| (body[load.arg(0)].resource(), load.imm))
}

fn write_clip_distances(
    walker: &mut Walker<'_, '_>,
    clip: &ClipPlanes<'_>,
    outputs: &[(&Bundle, &[Operand])],
) -> Result<()> {
    // A body may be lowered more than once.
    walker.places.io.signatures.interface.settings.clip_rows.clear();
    for (planes, &port) in
        clip.planes.chunks(planes_per_port(walker.places.profile)).zip(&clip.ports)
    {
        let mut distances = Vec::new();
        for &plane in planes {
            let (span, plane) = (walker.places.unit[plane].span, walker.evaluate(plane)?);
            let needs_rows = !walker.places.profile.has(Features::CLIP_DISTANCES);
            let (b, io) = (&mut walker.places.values.builder, &mut *walker.places.io);
            let is_position = |end| matches!(end, End::Port(port) if io.signatures.interface.element(port).system == SystemValue::Position);
            let position = outputs.iter().flat_map(|&(bundle, values)| {
                let wires = bundle.wires.iter().filter(|wire| is_position(wire.end));
                wires.flat_map(io::components).map(|component| values[component])
            });
            let (position, plane) = (b.compose(&position.collect::<Vec<_>>()), b.compose(&plane));
            if needs_rows {
                let message = "in `level_9`, a clip plane must be a `float4` uniform";
                let row = uniform_row(b.body(), plane)
                    .ok_or_else(|| Diagnostic::error(Code::BadAttribute, span, message))?;
                io.signatures.interface.settings.clip_rows.push(row);
            }
            // FXC binds the planes even where a constant position makes the distance zero.
            let mode = b.flags();
            if b.body().is_constant(position) {
                b.set_flags(mode | Flags::PRECISE);
            }
            distances.push(b.binary(Op::Dot, position, plane));
            b.set_flags(mode);
        }
        let (b, io) = (&mut walker.places.values.builder, &mut *walker.places.io);
        io.output(b, port, Mask::first(distances.len()), &distances);
    }
    Ok(())
}
