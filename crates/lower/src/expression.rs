//! What an effect needs besides its shaders: its states' arithmetic, and its buffers' layout.

use std::sync::Arc;

use ferrofx_base::{CompileFlags, Diagnostics, Profile, Stage};
use ferrofx_ir::{Inst, Interface, Mask, Op, Operand, Origin, Shader, Ty};

use super::entry::Io;
use super::uniforms::Uniforms;
use super::{Lowerer, Result, lower_body};
use ferrofx_sema::hir::{ExprId, GlobalId, Unit};

/// The code of a [`ferrofx_ir::effect::Expression`]. `place` gives the output of each component.
pub(crate) fn lower_expression(
    unit: &Unit,
    expr: ExprId,
    place: impl Fn(u32) -> u32 + Sync,
    diagnostics: &mut Diagnostics,
) -> Result<Shader> {
    let (profile, flags) = (Profile::new(Stage::Vertex, 3, 0), CompileFlags::empty());
    let mut uniforms = Uniforms::new(unit, profile, Vec::new());
    let mut io = Io::new(unit, profile, flags, Interface::default());
    let build = |lowerer: &mut Lowerer<'_, '_>| {
        lowerer.initialise_statics()?;
        // In the order of their places, the lanes of a register can go out together.
        let mut outputs = Vec::from_iter((0..).map(&place).zip(lowerer.rvalue(expr)?));
        outputs.sort_by_key(|&(place, _)| place);
        for (place, lane) in outputs {
            let output = Inst::new(Op::Output, Ty::VOID).with_aux(Mask::first(1).0);
            lowerer.builder.emit(output.with_imm(place), &[lane, Operand::NONE]);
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

/// Where the shaders of an effect look for its variables.
pub(crate) struct Placements<'a>(Uniforms<'a>);

impl<'a> Placements<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self(Uniforms::new(unit, Profile::new(Stage::Vertex, 4, 0), Vec::new()))
    }

    /// The variable's offset, and the size of its buffer.
    pub fn of(&mut self, id: GlobalId) -> (u32, u32) {
        self.0.placement(id)
    }
}
