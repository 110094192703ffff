//! Shader models 1 to 3, and the Direct3D 9 half of `level_9`.
//!
//! Here code size is correctness, as each profile has only so many slots and registers. So when the
//! first [`Plan`] does not fit, leaner ones are tried.

mod bindings;
mod code;
mod constant_table;
mod constants;
mod fuse;
mod level9;
mod literals;
mod plan;
mod ports;
mod pressure;
mod recompute;
mod schedule;
mod select;
mod semantics;
mod swizzles;
mod uniforms;
mod write;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Place};
use ferrofx_base::{Profile, Stage};
use ferrofx_d3d::sm1::ConstantTable;
use ferrofx_d3d::sm1::{Comment, Program, validate, validate_slots};
use ferrofx_ir::{ResourceId, ResourceKind, Shader};
use rustc_hash::FxHashMap;

use self::bindings::{Bindings, Need, needs};
use self::code::{MachineCode, Target};
use self::plan::Plan;
use self::schedule::Batches;
use self::semantics::Ports;
use self::uniforms::Uniforms;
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
    Ok(program.encode())
}

/// The code, and the constant table that is not yet in it.
pub(crate) fn program(shader: &Shader) -> Result<(Program, ConstantTable), Diagnostic> {
    generate(shader, constants::bind)
}

/// Registers for the rows that an effect's expression reads, some of them at an index. They are the
/// expression's own, so no `register()` counts and there are as many as a vertex shader has.
pub(crate) fn expression_inputs(
    shader: &Shader,
    rows: impl Iterator<Item = (ResourceId, u32, bool)>,
) -> Result<(ConstantTable, FxHashMap<u32, u16>), Diagnostic> {
    let (interface, types) = (shader.interface.clone(), shader.types.clone());
    let profile = Profile::new(Stage::Vertex, 3, 0);
    let mut shader = Shader { profile, interface, types, bodies: Vec::new(), ..*shader };
    for resource in shader.interface.resources.iter_mut() {
        if let ResourceKind::ConstantBuffer(buffer) = &mut resource.kind {
            buffer.variables.iter_mut().for_each(|variable| variable.registers.clear());
        }
    }
    let need = |(buffer, row, is_indexed): (_, _, bool)| Need {
        place: code::Place::Uniform { buffer, row },
        last_row: is_indexed.then_some(u32::MAX),
    };
    let needs: Vec<Need> = rows.map(need).collect();
    let target = Target::new(profile, shader.flags);
    let (bindings, table) = constants::bind(&Uniforms::new(&shader), target, &needs)?;
    let registers = bindings.numbers.into_iter().filter_map(|(place, register)| match place {
        code::Place::Uniform { row, .. } => Some((row, register)),
        _ => None,
    });
    Ok((table, registers.collect()))
}

/// The body of a `level_9` shader's `Aon9` chunk.
pub(crate) fn emit_level_9(shader: &Shader) -> Result<Vec<u8>, Diagnostic> {
    let (program, mut chunk) = generate(shader, level9::bind)?;
    chunk.program = program;
    Ok(chunk.write())
}

/// No plan can save code that is this many times too long.
const HOPELESS: u32 = 2;
/// Allocation goes on past a profile's limit, so that too many slots are reported first.
const TRACED_TEMPORARIES: u32 = 1024;

type Bind<T> = fn(&Uniforms<'_>, Target, &[Need]) -> Result<(Bindings, T), Diagnostic>;

/// The program, and what `bind` says of its registers.
fn generate<T>(shader: &Shader, bind: Bind<T>) -> Result<(Program, T), Diagnostic> {
    shader.refuse_kinds(ferrofx_ir::Kind::MODERN, "shader models 1 to 3")?;
    let target = Target::new(shader.profile, shader.flags);
    let (ports, uniforms) = (Ports::new(shader, target)?, Uniforms::new(shader));
    let body = &shader.bodies[0];
    let attempt = |plan: Plan| {
        let (mut code, last_rows) = select::select(body, target, plan.economy, &ports, &uniforms)?;
        arrange(&mut code, target, plan);
        let temporaries =
            machine::allocate(&mut code, TRACED_TEMPORARIES, shader.interface.span, || {
                out_of_temporaries(target)
            })?;
        let (bindings, description) = bind(&uniforms, target, &needs(&code, &last_rows))?;
        let (program, temporaries) =
            write::program(&code, temporaries, target, shader, &ports, bindings)?;
        Ok((program, description, temporaries))
    };
    let mut errors: Vec<Diagnostic> = Vec::new();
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
            Err(error) if number == 0 => return Err(located(error, shader)),
            Err(error) => {
                errors.push(error);
                continue;
            }
        };
        match check(&program, temporaries, target) {
            Ok(()) => return Ok((program, description)),
            Err(error) => errors.push(error),
        }
        if number < usual.len() && program.slots().total() > HOPELESS * target.capabilities.slots {
            break;
        }
    }
    Err(located(explain(errors), shader))
}

fn check(program: &Program, temporaries: u32, target: Target) -> Result<(), Diagnostic> {
    validate_slots(program, &target.capabilities)?;
    if temporaries > target.capabilities.temporaries.into() {
        return Err(out_of_temporaries(target));
    }
    let is_skipped = target.flags.contains(CompileFlags::SKIP_VALIDATION);
    if is_skipped { Ok(()) } else { validate(program, &target.capabilities) }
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

fn located(mut error: Diagnostic, shader: &Shader) -> Diagnostic {
    if !matches!(error.place, Place::Source(_)) {
        error.place = shader.interface.span.into();
    }
    error
}

/// Improves the selected code, and makes it legal but for its registers.
fn arrange(code: &mut MachineCode, target: Target, plan: Plan) {
    let capabilities = target.capabilities;
    fuse::fuse(code, target, plan.economy);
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
                && ports::stays_cheap(node, sources, target)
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
    ports::legalise(code, target, plan.reuse);
}

fn out_of_temporaries(target: Target) -> Diagnostic {
    let (profile, limit) = (target.profile, target.capabilities.temporaries);
    let message =
        format!("the shader needs more than the {limit} temporary registers of {profile}");
    Diagnostic::error(Code::TooManyTemporaries, Place::Whole, message)
}
