//! Moves a Direct3D 9 shader's arithmetic on uniforms into a preshader, which the effect's runtime
//! runs for it. This is only tried for a shader that does not fit its profile otherwise.
//!
//! `uniform` says which lanes a preshader can compute. `regroup` makes more of them, by bringing the
//! uniform terms of an expression together. `results` has the shader read them from constant
//! registers, and what that leaves dead in the shader becomes the preshader's code.
//!
//! ```text
//! c = t * gain / (1.5 - cut)      preshader: c0.x = gain * rcp(1.5 - cut)      shader: c = t * c0.x
//! ```

mod regroup;
mod results;
mod uniform;

use ferrofx_base::{Code, Diagnostic, IdVec};
use ferrofx_d3d::effect::expression::{Expression, Operation};
use ferrofx_d3d::sm1::{Comment, ConstantTable, Program};
use ferrofx_ir::{Body, Kind, Mask, Operand, Shader, Value};

use self::results::{Register, Swizzles, VARIABLE};
use self::uniform::{Indexing, UniformLanes, sources};
use super::Result;
use super::expression::{Machine, Translator};

/// A shader's code and constant table, and the comment that holds its preshader.
type Split = ((Program, ConstantTable), Comment);

/// Gives nothing if there is nothing to move.
pub(super) fn split(shader: &Shader) -> Option<Result<Split>> {
    let mut outcome = None;
    for (indexing, swizzles) in [
        (Indexing::ByInput, Swizzles::Preshader),
        (Indexing::ByInput, Swizzles::Shader),
        (Indexing::Any, Swizzles::Preshader),
    ] {
        // Regrouping saves instructions, but can cost registers.
        let regrouped = regroup::regroup(shader, indexing);
        for shader in regrouped.iter().chain([shader]) {
            match attempt(shader, indexing, swizzles) {
                Some(Ok(split)) => return Some(Ok(split)),
                refusal => outcome = outcome.or(refusal),
            }
        }
    }
    outcome
}

fn attempt(shader: &Shader, indexing: Indexing, swizzles: Swizzles) -> Option<Result<Split>> {
    let lanes = UniformLanes::of(&shader.bodies[0], indexing);
    let (mut reader, registers) = results::read_from_registers(shader, &lanes, swizzles)?;
    let results = registers.iter().flatten().flatten().copied();
    if shader.profile.is_pixel_1() && !crate::sm1::pixel1::are_in_range(shader, results) {
        return None;
    }
    let made = ferrofx_bind::bind(&mut reader).and_then(|()| crate::sm1::program(&reader));
    Some(made.and_then(|(program, mut table)| {
        let entry = table.constants.iter().position(|constant| constant.name == VARIABLE);
        let (first, count) = entry.map_or((0, 0), |at| {
            let constant = table.constants.remove(at);
            (u32::from(constant.register), u32::from(constant.count))
        });
        let preshader = compile(shader, &registers[..count as usize], first)?;
        let too_large = || {
            Diagnostic::error(
                Code::TooManyInputs,
                shader.interface.span,
                "the preshader is over 128 KB",
            )
        };
        Ok(((program, table), preshader.to_preshader(first..first + count).ok_or_else(too_large)?))
    }))
}

fn with_body(shader: &Shader, body: Body) -> Shader {
    let (interface, types) = (shader.interface.clone(), shader.types.clone());
    Shader { interface, types, bodies: vec![body], ..*shader }
}

/// The code that fills `registers`, of which the first is constant register `first`.
fn compile(shader: &Shader, registers: &[Register], first: u32) -> Result<Expression> {
    let body = &shader.bodies[0];
    let mut wanted: IdVec<Value, Mask> = vec![Mask::NONE; body.insts.len()].into();
    let mut pending: Vec<Operand> = registers.iter().flatten().flatten().copied().collect();
    while let Some(lane) = pending.pop() {
        let (value, at) = (lane.value(), lane.source(0));
        if !wanted[value].has(at) {
            wanted[value] |= Mask::lane(at);
            pending.extend(sources(body, value, at));
        }
    }
    let mut translator =
        Translator::new(shader, Machine::Reals, Expression::version(2, 1), &wanted)?;
    let mut run = || {
        body.insts.ids().try_for_each(|value| translator.step(value))?;
        for (component, &lane) in (4 * first..).zip(registers.iter().flatten()) {
            let Some(lane) = lane else { continue };
            let is_bool = body.kind_of(lane) == Kind::Bool;
            let operation = if is_bool { Operation::Neg } else { Operation::Mov };
            let source = translator.lane(lane, 0)?;
            translator.output(operation, component, source);
        }
        Some(())
    };
    run().ok_or_else(|| Diagnostic::not_implemented(shader.interface.span, "this preshader"))?;
    translator.finish(shader.interface.span)
}
