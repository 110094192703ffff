//! The declarations, in FXC's order.

mod ports;
mod resources;
mod stages;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Stage};
use ferrofx_d3d::sm4::{Declaration, GlobalFlags, Opcode, Program, Role, Traits};
use ferrofx_ir::types::{BufferType, Scalar, TextureType, Type, UavType};
use ferrofx_ir::{BodyKind, Flags, Resource, ResourceKind, Shader, Usage, View};

use self::ports::Ports;
pub(crate) use self::ports::interpolation;
pub(super) use self::ports::{builtin_register, input_file, output_file};
pub(super) use self::resources::{address, group_shared, resource_info};
use super::Compiled;

/// Rows of the immediate constant buffer.
const TABLE_ROWS: usize = 4096;

/// What comes before the first body.
pub(super) fn shader(
    program: &mut Program,
    shader: &Shader,
    bodies: &[Compiled],
    rows: Vec<[u32; 4]>,
) -> Result<(), Diagnostic> {
    if shader.profile.stage == Stage::Hull {
        program.push(Opcode::HsDecls, &[]);
    }
    stages::tessellation(program, shader);
    let flags = global_flags(shader, bodies);
    let is_implied = GlobalFlags::REFACTORING_ALLOWED | GlobalFlags::SKIP_OPTIMIZATION;
    let has_flags =
        shader.profile.has(Features::GLOBAL_FLAGS) || shader.profile.stage == Stage::Compute;
    if has_flags || !(flags - is_implied).is_empty() {
        program.declare(Declaration::GlobalFlags(flags));
    }
    if rows.len() > TABLE_ROWS {
        let message =
            format!("constant arrays have {} elements, and the limit is {TABLE_ROWS}", rows.len());
        return Err(Diagnostic::error(Code::TablesTooLarge, shader.interface.span, message));
    }
    if !rows.is_empty() {
        program.declare(Declaration::ImmediateConstantBuffer(rows));
    }
    resources::check_group_shared(shader)?;
    resources::declare(program, shader)
}

/// What comes before the instructions of one body.
pub(super) fn body(program: &mut Program, shader: &Shader, compiled: &Compiled) {
    let (body, stage) = (compiled.body, shader.profile.stage);
    begin_phase(program, body.kind);
    let ports = Ports::find(shader, body);
    ports.inputs(program);
    if stage != Stage::Geometry {
        ports.outputs(program, 0);
    }
    if compiled.temps > 0 {
        program.declare(Declaration::Temps(compiled.temps));
    }
    for (number, local) in (0..).zip(body.locals.iter().filter(|local| local.length > 0)) {
        program.declare(Declaration::IndexableTemp { number, len: local.length, lanes: 4 });
    }
    ports.index_ranges(program);
    if stage == Stage::Geometry {
        stages::geometry(program, shader, &ports);
    } else if stage == Stage::Compute {
        resources::declare_group_shared(program, shader);
        program.declare(Declaration::ThreadGroup(shader.interface.settings.thread_group));
    }
}

fn begin_phase(program: &mut Program, kind: BodyKind) {
    let (marker, count, instances): (_, fn(u32) -> Declaration, _) = match kind {
        BodyKind::Main => return,
        BodyKind::ControlPoints => return program.push(Opcode::HsControlPointPhase, &[]),
        BodyKind::Fork { instances } => {
            (Opcode::HsForkPhase, Declaration::ForkInstances, instances)
        }
        BodyKind::Join { instances } => {
            (Opcode::HsJoinPhase, Declaration::JoinInstances, instances)
        }
    };
    program.push(marker, &[]);
    if instances > 1 {
        program.declare(count(instances));
    }
}

fn global_flags(shader: &Shader, bodies: &[Compiled]) -> GlobalFlags {
    let (profile, interface, asked) = (shader.profile, &shader.interface, shader.flags);
    let nodes = bodies.iter().flat_map(|compiled| &compiled.code.nodes);
    let mut flags: GlobalFlags = nodes.map(|node| needed_by(node.op.opcode)).collect();
    let mut insts = bodies.iter().flat_map(|compiled| compiled.body.insts.iter());
    let mut elements =
        interface.inputs.iter().chain(&interface.outputs).chain(&interface.patch_constants);
    let has_minimum = insts.any(|inst| inst.flags.intersects(Flags::PRECISION))
        || elements.any(|element| element.scalar.is_minimum_precision())
        || interface.resources.iter().any(|resource| has_minimum_texels(shader, resource));
    let has_buffers = !profile.has(Features::UAVS)
        && interface.resources.iter().any(|resource| {
            resource.usage.contains(Usage::USED)
                && matches!(
                    resource.kind,
                    ResourceKind::ReadOnly(View::Raw | View::Structured { .. })
                )
        });
    // From model 5 on, each instruction says for itself that it is precise.
    let is_precise =
        asked.contains(CompileFlags::IEEE_STRICTNESS) || interface.settings.has_precise;
    let may_refactor = !is_precise || profile.has(Features::PRECISE_INSTRUCTIONS);
    // FXC moves a double with an instruction of its own, where we move its two words.
    if interface.settings.splits_doubles && profile.has(Features::DOUBLES) {
        flags |= GlobalFlags::DOUBLES;
    }
    flags.set(GlobalFlags::REFACTORING_ALLOWED, may_refactor);
    flags.set(GlobalFlags::SKIP_OPTIMIZATION, asked.contains(CompileFlags::SKIP_OPTIMIZATION));
    flags.set(GlobalFlags::EARLY_DEPTH_STENCIL, interface.settings.early_depth_stencil);
    flags.set(GlobalFlags::MINIMUM_PRECISION, has_minimum);
    flags.set(
        GlobalFlags::RAW_AND_STRUCTURED_BUFFERS,
        has_buffers && profile.stage != Stage::Compute,
    );
    let all_bound = asked.contains(CompileFlags::ALL_RESOURCES_BOUND)
        && profile.has(Features::DESCRIPTOR_RANGES);
    flags.set(GlobalFlags::ALL_RESOURCES_BOUND, all_bound);
    flags
}

fn has_minimum_texels(shader: &Shader, resource: &Resource) -> bool {
    match resource
        .ty
        .map(|ty| shader.types.get(ty))
        .filter(|_| resource.usage.intersects(Usage::READ | Usage::WRITTEN))
    {
        Some(
            Type::Texture(TextureType::Typed { texel, .. })
            | Type::Uav { view: UavType::Typed(_, texel, _), .. },
        ) => texel.ty.numeric_scalar().is_some_and(Scalar::is_minimum_precision),
        Some(
            Type::Buffer(BufferType::Structured(element))
            | Type::Uav { view: UavType::Structured(element), .. },
        ) => {
            resource.usage.contains(Usage::READ)
                && element.numeric_scalar().is_some_and(Scalar::is_minimum_precision)
        }
        _ => false,
    }
}

fn needed_by(opcode: Opcode) -> GlobalFlags {
    let info = opcode.info();
    let has_doubles = info.destinations.first() == Some(&Role::Double)
        || info.sources.first() == Some(&Role::Double);
    match (has_doubles, info.traits.contains(Traits::EXTENSION)) {
        (true, true) => GlobalFlags::DOUBLES | GlobalFlags::DOUBLE_EXTENSIONS,
        (true, false) => GlobalFlags::DOUBLES,
        (false, true) => GlobalFlags::SHADER_EXTENSIONS,
        (false, false) => GlobalFlags::empty(),
    }
}
