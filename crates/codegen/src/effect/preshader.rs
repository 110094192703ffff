//! Moves a Direct3D 9 shader's arithmetic on uniforms into a preshader, which the effect's runtime
//! runs for it. This is only tried for a shader that does not fit its profile otherwise.

use std::sync::Arc;

use ferrofx_base::{Diagnostic, Id, Name};
use ferrofx_d3d::effect::expression::{Expression, Table};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{
    Body, Inst, Kind, Op, Operand, ResourceKind, Shader, Traits, Ty, Value, Variable,
};

use super::Result;
use super::expression::{Machine, Translator};
use super::recipe::recipe;

/// The uniform that holds the preshader's results while the shader's code is made.
const RESULTS: &str = "$preshader";

/// What is known of a value that depends on uniforms alone.
#[derive(Clone, Copy, Default)]
struct Uniform {
    /// The handle of `$Globals`, which is visible wherever the value is.
    buffer: Option<Operand>,
    costs_code: bool,
}

/// Gives nothing if there is nothing to move.
pub(super) fn emit(shader: &Shader) -> Option<Result<Vec<u8>>> {
    let body = &shader.bodies[0];
    let uniforms = find_uniforms(body);
    let (results, is_moved) = choose(body, &uniforms);
    (!results.is_empty()).then(|| {
        let mut preshader = compile(shader, &results, &is_moved)?;
        let (mut program, mut table) = crate::sm1::program(&rewrite(shader, &results))?;
        let entry = table.constants.iter().position(|constant| constant.name == RESULTS);
        let first = entry.map_or(0, |at| table.constants.remove(at).register.into());
        for instruction in &mut preshader.instructions {
            let slot = &mut instruction.destination.slot;
            slot.offset += 4 * first * u32::from(slot.table == Table::Output);
        }
        let outputs = first..first + results.len() as u32;
        for comment in [table.to_comment(), preshader.to_preshader(outputs)] {
            let too_large =
                || Diagnostic::error(4506, shader.interface.span, "the preshader is over 128 KB");
            program.comments.push(comment.ok_or_else(too_large)?);
        }
        Ok(program.encode())
    })
}

fn find_uniforms(body: &Body) -> Vec<Option<Uniform>> {
    let mut uniforms: Vec<Option<Uniform>> = Vec::with_capacity(body.insts.len());
    for (value, inst) in body.insts.enumerate() {
        let of = |operand: Operand| uniforms[operand.value().index()];
        let is_plain_load =
            |it: Operand| body[it].op == Op::LoadConstant && body[it].arg(1).is_none();
        let is_known = |op| {
            body.operands(value)
                .next()
                .is_some_and(|it| recipe(Machine::Reals, op, body.kind_of(it)).is_some())
        };
        let uniform = match inst.op {
            Op::Const | Op::Undefined => Some(Uniform::default()),
            // MojoShader can only index by an input.
            Op::LoadConstant if inst.arg(1).get().is_none_or(is_plain_load) => {
                Some(Uniform { buffer: Some(inst.arg(0)), costs_code: !inst.arg(1).is_none() })
            }
            op if matches!(op, Op::Compose | Op::Dot) || is_known(op) => {
                let own = Uniform { buffer: None, costs_code: !op.is(Traits::FREE) };
                body.operands(value).try_fold(own, |sum, operand| {
                    let Uniform { buffer, costs_code } = of(operand)?;
                    Some(Uniform {
                        buffer: sum.buffer.or(buffer),
                        costs_code: sum.costs_code || costs_code,
                    })
                })
            }
            _ => None,
        };
        uniforms.push(uniform);
    }
    uniforms
}

/// The values that the shader will read instead of computing, and all that those need.
fn choose(body: &Body, uniforms: &[Option<Uniform>]) -> (Vec<(Value, Operand)>, Vec<bool>) {
    let mut stays: Vec<bool> = uniforms.iter().map(Option::is_none).collect();
    let (mut results, mut is_moved) = (Vec::new(), vec![false; stays.len()]);
    for value in body.insts.ids().rev() {
        let at = value.index();
        if let Some(Uniform { buffer: Some(buffer), costs_code: true }) = uniforms[at]
            && stays[at]
            && body[value].ty.kind() == Kind::Float
        {
            results.push((value, buffer));
            (stays[at], is_moved[at]) = (false, true);
        }
        for operand in body.operands(value).map(|operand| operand.value().index()) {
            stays[operand] |= stays[at];
            is_moved[operand] |= is_moved[at];
        }
    }
    (results, is_moved)
}

/// Result n goes to output register n.
fn compile(shader: &Shader, results: &[(Value, Operand)], is_moved: &[bool]) -> Result<Expression> {
    let (body, is_wanted) = (&shader.bodies[0], |value: Value| is_moved[value.index()]);
    let mut translator =
        Translator::new(shader, Machine::Reals, Expression::version(2, 1), &is_wanted)?;
    let mut run = || {
        body.insts.ids().filter(|&it| is_wanted(it)).try_for_each(|it| translator.step(it))?;
        for (register, &(value, _)) in (0..).zip(results) {
            for lane in body.live[value].iter() {
                let source = translator.lane(Operand::scalar(value, lane), 0)?;
                translator.output(register * 4 + lane as u32, source);
            }
        }
        Some(())
    };
    run().ok_or_else(|| Diagnostic::not_implemented(shader.interface.span, "this preshader"))?;
    Ok(translator.finish())
}

fn rewrite(shader: &Shader, results: &[(Value, Operand)]) -> Shader {
    let mut shader = shader.clone();
    let (element, length) = (TypeId::vector(Scalar::Float, 4), results.len() as u32);
    let ty = Arc::make_mut(&mut shader.types).intern(Type::Array { element, length });
    let body = &mut shader.bodies[0];
    let home = &mut shader.interface.resources[body[results[0].1].resource()];
    if let ResourceKind::ConstantBuffer(globals) = &mut home.kind {
        for (row, &(value, buffer)) in (globals.bytes / REGISTER_BYTES..).zip(results) {
            body.insts[value] = Inst::new(Op::LoadConstant, Ty::new(Kind::Float, 4)).with_imm(row);
            body.args_mut(value)[0] = buffer;
        }
        let (offset, bytes) = (globals.bytes, length * REGISTER_BYTES);
        globals.bytes += bytes;
        globals.variables.push(Variable {
            name: Name::new_static(RESULTS),
            span: shader.interface.span,
            ty,
            alias: None,
            offset,
            bytes,
            default: None,
            order: u32::MAX,
            registers: Vec::new(),
            used: true,
        });
    }
    body.prune();
    shader
}
