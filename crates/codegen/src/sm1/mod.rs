//! Shader models 1 to 3, and the Direct3D 9 half of `level_9`.
//!
//! `select` makes machine code, `arrange` shortens it and makes it legal, the shared allocator gives it temporaries,
//! and `write` adds the `def`s and `dcl`s. The registers of uniforms, inputs and outputs come from the binding step;
//! only `level_9`, whose interface is that of shader model 4, maps its own here.
//!
//! `ps_1_x` is too different for that, and has [`pixel1`].
//!
//! Here code size is correctness, as each profile has only so many slots and registers. So when the first [`Plan`]
//! does not fit, all those steps run again with leaner ones. A `ps_2_0` shader with 13 live texels, say, fits its 12
//! temporaries under a plan that reads them in batches.

mod code;
mod constant_table;
mod debug;
mod fuse;
mod level9;
mod literals;
mod numbers;
pub(crate) mod pixel1;
mod plan;
mod pressure;
mod read_ports;
mod recompute;
mod schedule;
mod select;
mod swizzles;
mod write;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Profile, Stage};
use ferrofx_bind::sm1::{
    ControlFlow, Need, Read, RegisterMap, Uniforms, Varyings, located, place_uniforms,
};
use ferrofx_d3d::sm1::{Comment, ConstantTable, DebugComment, Program, validate, validate_slots};
use ferrofx_ir::{ResourceId, ResourceKind, Shader};
use rustc_hash::FxHashMap;

use self::code::{MachineCode, Sm1Target};
use self::constant_table::constant_table;
use self::numbers::RegisterNumbers;
use self::plan::Plan;
use self::schedule::Batches;
use crate::machine;

/// The bytecode of a shader model 1 to 3 profile.
pub(crate) fn emit(shader: &Shader) -> Result<Vec<u8>, Diagnostic> {
    let (program, table) = program(shader)?;
    encode(shader, program, &table, None)
}

/// The bytecode of a program, with its constant table and then perhaps a preshader.
pub(crate) fn encode(
    shader: &Shader,
    mut program: Program,
    table: &ConstantTable,
    preshader: Option<Comment>,
) -> Result<Vec<u8>, Diagnostic> {
    let too_large = || {
        Diagnostic::error(
            Code::TooManyInputs,
            shader.interface.span,
            "the constant table is over 128 KB",
        )
    };
    program.comments.push(table.to_comment().ok_or_else(too_large)?);
    program.comments.extend(preshader);
    DebugComment::relocate(&mut program)?;
    Ok(program.encode())
}

/// The code, and the constant table that is not yet in it.
pub(crate) fn program(shader: &Shader) -> Result<(Program, ConstantTable), Diagnostic> {
    let (uniforms, runs) = (Uniforms::new(shader), &shader.interface.register_runs);
    if shader.profile.is_pixel_1() {
        let (program, runs) = pixel1::generate(&uniforms)?;
        return Ok((program, constant_table(&uniforms, &runs)));
    }
    let map = RegisterMap::new(&uniforms, runs);
    let number =
        |code: &MachineCode| Ok((RegisterNumbers::bound(code, shader.profile, runs, &map), ()));
    let (program, ()) = generate(&uniforms, number)?;
    Ok((program, constant_table(&uniforms, runs)))
}

/// Registers for the rows that an effect's expression reads, some of them at an index. They are the
/// expression's own, so there are as many as a vertex shader has, and `register()` counts only in a texture shader.
pub(crate) fn expression_inputs(
    shader: &Shader,
    rows: impl Iterator<Item = (ResourceId, u32, bool)>,
) -> Result<(ConstantTable, FxHashMap<u32, u16>), Diagnostic> {
    let (interface, types) = (shader.interface.clone(), shader.types.clone());
    let profile = Profile::new(Stage::Vertex, 3, 0);
    let is_reserving = shader.profile.stage == Stage::Texture;
    let mut shader = Shader { profile, interface, types, bodies: Vec::new(), ..*shader };
    for resource in shader.interface.resources.iter_mut().filter(|_| !is_reserving) {
        if let ResourceKind::ConstantBuffer(buffer) = &mut resource.kind {
            buffer.variables.iter_mut().for_each(|variable| variable.registers.clear());
        }
    }
    let need = |(buffer, row, is_indexed): (_, _, bool)| Need {
        read: Read::Row { buffer, row },
        reach: if is_indexed { u32::MAX } else { 0 },
    };
    let (needs, uniforms) = (Vec::from_iter(rows.map(need)), Uniforms::new(&shader));
    let runs = place_uniforms(&uniforms, &needs)?;
    let map = RegisterMap::new(&uniforms, &runs);
    let registers = needs.iter().filter_map(|need| match need.read {
        Read::Row { row, .. } => Some((row, map.register(need.read)?)),
        _ => None,
    });
    Ok((constant_table(&uniforms, &runs), registers.collect()))
}

/// The body of a `level_9` shader's `Aon9` chunk.
pub(crate) fn emit_level_9(shader: &Shader) -> Result<Vec<u8>, Diagnostic> {
    let (uniforms, target) = (Uniforms::new(shader), Sm1Target::new(shader.profile, shader.flags));
    let (program, mut chunk) = generate(&uniforms, |code| level9::map(&uniforms, target, code))?;
    (chunk.program, chunk.is_function) = (program, shader.interface.is_function());
    DebugComment::relocate(&mut chunk.program)?;
    Ok(chunk.write())
}

/// No plan can save code that is this many times too long.
const HOPELESS: u32 = 2;
/// What any reader of the bytecode has room for.
const MOST_TEMPORARIES: u32 = 32;
/// Allocation goes on past a profile's limit, so that too many slots are reported first.
const TRACED_TEMPORARIES: u32 = 1024;

/// The program, and what `number` says of the registers that it gives the code.
fn generate<T>(
    uniforms: &Uniforms<'_>,
    number: impl Fn(&MachineCode) -> Result<(RegisterNumbers, T), Diagnostic>,
) -> Result<(Program, T), Diagnostic> {
    let (shader, body) = (uniforms.shader, &uniforms.shader.bodies[0]);
    let (target, span) = (Sm1Target::new(shader.profile, shader.flags), shader.interface.span);
    shader.refuse_kinds(ferrofx_ir::Kind::MODERN, "shader models 1 to 3")?;
    let varyings = Varyings::new(shader)?;
    let control_flow = ControlFlow::plan(uniforms).map_err(|error| located(error, span))?;
    let attempt = |plan: Plan| {
        let mut code =
            select::select(body, target, plan.economy, &varyings, uniforms, &control_flow)?;
        arrange(&mut code, target, plan);
        let temporaries =
            machine::allocate(&mut code, TRACED_TEMPORARIES, span, || out_of_temporaries(target))?;
        let (numbers, description) = number(&code)?;
        let (mut program, temporaries) =
            write::program(&code, temporaries, target, shader, &varyings, numbers)?;
        program.comments.extend(debug::comment(shader, &code, &varyings, &program)?);
        Ok((program, description, temporaries))
    };
    if target.flags.contains(CompileFlags::SKIP_OPTIMIZATION)
        && let Ok((program, description, temporaries)) = attempt(Plan::STEPPABLE)
        && let strict = (Sm1Target { flags: CompileFlags::empty(), ..target })
        && check(&program, temporaries, strict, shader.interface.is_function()).is_ok()
    {
        return Ok((program, description));
    }
    let mut errors: Vec<Diagnostic> = Vec::new();
    // What a lenient caller gets if no plan fits the profile.
    let mut oversized = None;
    let usual = Plan::usual(target);
    let frugal = std::iter::once_with(|| Plan::frugal(target)).flatten();
    for (number, plan) in usual.into_iter().chain(frugal).enumerate() {
        let lacks_room = |error: &Diagnostic| {
            matches!(error.code, Code::TooManyTemporaries | Code::DependentReadOrder)
        };
        if number == usual.len() && !errors.iter().any(lacks_room) {
            break;
        }
        let (program, description, temporaries) = match attempt(plan) {
            Ok(made) => made,
            Err(error) if number == 0 => return Err(located(error, span)),
            Err(error) => {
                errors.push(error);
                continue;
            }
        };
        match check(&program, temporaries, target, shader.interface.is_function()) {
            Ok(()) => return Ok((program, description)),
            Err(error) => errors.push(error),
        }
        let is_hopeless = program.slots().total() > HOPELESS * target.capabilities.slots;
        if target.flags.contains(CompileFlags::LENIENT) && temporaries <= MOST_TEMPORARIES {
            oversized.get_or_insert((program, description));
        }
        if number < usual.len() && is_hopeless {
            break;
        }
    }
    oversized.ok_or_else(|| located(explain(errors), span))
}

fn check(
    program: &Program,
    temporaries: u32,
    target: Sm1Target,
    is_function: bool,
) -> Result<(), Diagnostic> {
    validate_slots(program, &target.capabilities)?;
    if temporaries > target.capabilities.temporaries.into() {
        return Err(out_of_temporaries(target));
    }
    let is_skipped = target.flags.contains(CompileFlags::SKIP_VALIDATION);
    match is_function {
        _ if is_skipped => Ok(()),
        true => check_dependent_reads(program, target),
        false => validate(program, &target.capabilities),
    }
}

/// A function's parameters break the rules for a shader's registers, but a plan must still keep its chains short.
fn check_dependent_reads(function: &Program, target: Sm1Target) -> Result<(), Diagnostic> {
    let mut inner = function.clone();
    inner.instructions.retain(|it| it.destination.is_none_or(|it| !it.register.file.is_output()));
    match validate(&inner, &target.capabilities) {
        Err(error) if error.code == Code::DependentReadOrder => Err(error),
        _ => Ok(()),
    }
}

/// Of the errors of the plans in turn, the one that best says why none fits.
fn explain(mut errors: Vec<Diagnostic>) -> Diagnostic {
    if let Some(chain) = errors.iter().position(|error| error.code == Code::DependentReadOrder) {
        let mut error = errors.swap_remove(chain);
        error.code = Code::DependentReadsTooDeep;
        return error;
    }
    // The second plan has the fewest slots. If those fit, something else is the matter.
    errors.truncate(2);
    errors.pop().expect("the first plan is always tried")
}

/// Improves the selected code, and makes it legal but for its registers.
fn arrange(code: &mut MachineCode, target: Sm1Target, plan: Plan) {
    let capabilities = target.capabilities;
    if plan.fuses {
        fuse::fuse(code, target, plan.economy);
    } else {
        code.prune();
    }
    if plan.recomputes > 0 {
        recompute::recompute(code, plan.recomputes);
    }
    if plan.lowers_pressure {
        pressure::lower_pressure(code);
    }
    if plan.merges {
        let wishes =
            target.is_ps_2().then(|| swizzles::Wishes::new(code, capabilities.arbitrary_swizzles));
        machine::vectorise(code, |node, sources| {
            wishes.as_ref().is_none_or(|wishes| wishes.agree(node))
                && read_ports::stays_cheap(node, sources, target)
        });
    }
    if !capabilities.arbitrary_swizzles {
        swizzles::pin_lanes(code);
    }
    let has_chains = capabilities.limits_dependent_reads
        && code.nodes.iter().filter(|node| schedule::is_read(node)).count() > 1;
    if let Some(batches) = plan.batches.or(has_chains.then(|| Batches::leaving(0, target))) {
        schedule::schedule(code, batches);
    }
    read_ports::legalise(code, target, plan.reuse);
}

fn out_of_temporaries(target: Sm1Target) -> Diagnostic {
    let (profile, limit) = (target.profile, target.capabilities.temporaries);
    let message =
        format!("the shader needs more than the {limit} temporary registers of {profile}");
    Diagnostic::error(Code::TooManyTemporaries, ferrofx_base::DiagnosticPlace::Whole, message)
}
