//! The arithmetic of an effect's states, which its runtime works out.

use std::sync::Arc;

use ferrofx_base::{CompileFlags, Diagnostics, Profile, Stage};
use ferrofx_ir::{Inst, Interface, Mask, Op, Operand, Origin, Shader, Ty};

use crate::Result;
use crate::body::lower_body;
use crate::interface::{Io, Uniforms};
use crate::walk::Walker;
use ferrofx_sema::hir::{ExprId, Unit};

/// The code of a [`ferrofx_ir::effect::Expression`]. `place` gives the output of each component.
pub(super) fn lower_expression(
    unit: &Unit,
    expr: ExprId,
    place: impl Fn(u32) -> u32,
    diagnostics: &mut Diagnostics,
) -> Result<Shader> {
    let (profile, flags) = (Profile::new(Stage::Vertex, 3, 0), CompileFlags::empty());
    let mut uniforms = Uniforms::new(unit, profile, Vec::new());
    let mut io = Io::new(unit, profile, flags, Interface::default());
    let build = |walker: &mut Walker<'_, '_>| {
        walker.initialise_statics()?;
        // In the order of their places, the lanes of a register can go out together.
        let mut outputs = Vec::from_iter((0..).map(&place).zip(walker.evaluate(expr)?));
        outputs.sort_by_key(|&(place, _)| place);
        for (place, lane) in outputs {
            let output = Inst::new(Op::Output, Ty::VOID).with_aux(Mask::first(1).0);
            walker.builder().emit(output.with_imm(place), &[lane, Operand::NONE]);
        }
        Ok(())
    };
    // The runtime's machine has integers and bit operations, so the rules are shader model 4's.
    let rules = Profile::new(Stage::Vertex, 4, 0);
    let mut body = lower_body(unit, rules, flags, &mut uniforms, &mut io, diagnostics, build)?;
    body.prune();
    let mut interface = Interface { span: unit[expr].span, ..Interface::default() };
    uniforms.finish_unreserved(&mut interface);
    let types = Arc::clone(&unit.types);
    Ok(Shader { profile, flags, origin: Origin::Hlsl, interface, bodies: vec![body], types })
}
