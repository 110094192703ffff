//! Lowers one body, as often as it takes for the policy to have nothing more to learn.

use ferrofx_base::{CompileFlags, Diagnostics, Profile};
use ferrofx_ir::Body;
use ferrofx_sema::hir::Unit;

use crate::Result;
use crate::interface::{Io, Uniforms};
use crate::place::Places;
use crate::policy::Rounds;
use crate::value::Values;
use crate::walk::Walker;

/// `build` makes the body, and may run a few times.
pub(crate) fn lower_body<'a>(
    unit: &'a Unit,
    profile: Profile,
    flags: CompileFlags,
    uniforms: &mut Uniforms<'a>,
    io: &mut Io<'a>,
    diagnostics: &mut Diagnostics,
    mut build: impl FnMut(&mut Walker<'_, 'a>) -> Result<()>,
) -> Result<Body> {
    let mut rounds = Rounds::default();
    loop {
        let mut values = Values::new(unit, profile, flags, rounds.needs_exact_floats());
        values.has_derivative_group = io.signatures.interface.settings.derivative_group.is_some();
        values.is_for_any_stage = io.role() != ferrofx_ir::Role::EntryPoint;
        if values.is_for_any_stage {
            values.builder.add_neighbours();
        }
        let mut walker = Walker::new(Places::new(values, uniforms, io, &rounds));
        let outcome = build(&mut walker);
        match rounds.after(walker.places.findings()) {
            Some(next) => rounds = next,
            None => return walker.finish(outcome, diagnostics),
        }
    }
}
