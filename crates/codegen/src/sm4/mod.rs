//! IR to the code of shader models 4 to 5.1.

pub(crate) mod bias;
mod combine;
mod debug;
mod declare;
mod expand;
mod linkage;
mod op;
mod precision;
mod select;
mod tables;
mod tidy;
mod write;

use ferrofx_base::{Code, Diagnostic, Profile};
use ferrofx_d3d::sm4::Program;
use ferrofx_ir::{Body, Shader};

pub(crate) use self::declare::interpolation;
use self::op::{MachineCode, Node};
use self::tables::Tables;
use crate::machine::{self, Source, first_place};

/// Temporary registers in one body, indexable ones included.
const TEMPS: u32 = 4096;
/// Levels of flow control.
const NESTING: usize = 64;

/// A body whose registers are allocated.
struct Compiled<'a> {
    body: &'a Body,
    code: MachineCode,
    temps: u32,
}

/// The program, and with `/Zi` its PDB.
pub(crate) fn generate(shader: &Shader) -> Result<(Program, Option<Vec<u8>>), Diagnostic> {
    shader.refuse_kinds(ferrofx_ir::Kind::MODERN, "shader models 4 and 5")?;
    let expanded = shader.bodies.iter().map(|body| expand::expand(body, shader.profile));
    let expanded = expanded.collect::<Result<Vec<_>, _>>()?;
    let mut tables = Tables::default();
    let compiled = expanded.iter().map(|body| compile(shader, body, &mut tables));
    let compiled = compiled.collect::<Result<Vec<_>, _>>()?;

    let mut program = Program::new(shader.profile.stage, shader.profile.version);
    program.reserve(compiled.iter().map(|body| body.code.nodes.len() + 32).sum());
    declare::shader(&mut program, shader, &compiled, tables.rows)?;
    let (mut calls, declarations) = (linkage::Calls::default(), program.statements().len());
    for body in &compiled {
        declare::body(&mut program, shader, body);
        write::write(&mut program, shader, body, 0..body.code.nodes.len(), &mut calls);
    }
    let written = calls.finish(&mut program, shader, declarations);
    let sources = shader.interface.sources.as_ref();
    let pdb =
        sources.map(|it| debug::pdb(shader, it, &program, &compiled, &written)).transpose()?;
    Ok((program, pdb))
}

fn compile<'a>(
    shader: &Shader,
    body: &'a Body,
    tables: &mut Tables,
) -> Result<Compiled<'a>, Diagnostic> {
    let mut code = select::select(shader, body, tables)?;
    let is_steppable = ferrofx_ir::is_steppable(shader.profile, shader.flags);
    if is_steppable {
        code.prune();
    } else {
        combine::combine(&mut code, shader.profile);
        machine::vectorise(&mut code, |node, sources| has_one_count(node, sources, shader.profile));
    }
    precision::classify(&mut code);
    let indexable = body.locals.iter().fold(0u32, |sum, local| sum.saturating_add(local.length));
    let too_many = || {
        let message = format!("the shader needs more than {TEMPS} temporary registers");
        Diagnostic::error(Code::TooManyTemporaries, shader.interface.span, message)
            .with_help("each element of an array that is indexed at run time takes one")
    };
    let room = TEMPS.checked_sub(indexable).ok_or_else(too_many)?;
    let temps = machine::allocate(&mut code, room, shader.interface.span, too_many)?;
    if is_steppable {
        select::drop_placeholders(&mut code);
    } else {
        machine::drop_repeated_moves(&mut code, temps);
    }
    if tidy::tidy(&mut code) > NESTING {
        let message = format!("flow control is nested more than {NESTING} levels deep");
        return Err(Diagnostic::error(Code::BranchNotPossible, shader.interface.span, message));
    }
    Ok(Compiled { body, code, temps })
}

/// Before shader model 5, a shift moves all its lanes by one count.
fn has_one_count(node: &Node, sources: &[Source], profile: Profile) -> bool {
    match sources {
        [_, counts] if node.op.opcode.takes_one_lane(1, profile.version) => {
            node.mask.iter().all(|at| counts.lanes[at] == counts.lanes[first_place(node.mask)])
        }
        _ => true,
    }
}
