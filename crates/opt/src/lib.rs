//! Passes over the IR.
//!
//! Uses `ir`. The builder has done most of the work already, so this is a fixed list of linear passes; none runs
//! until nothing changes. What comes out is pruned: it has no dead instruction, and `Body::live` is up to date.

mod deferred;
mod overwritten;
mod precise;
mod repeats;
mod shared_memory;
mod steppable;

use ferrofx_base::{CompileFlags, Diagnostic, Diagnostics};
use ferrofx_ir::{
    Body, Interface, Op, Origin, Resource, ResourceKind, Settings, Shader, Unchanged, is_steppable,
    rebuild,
};

/// Optimises every body, and reports the deferred errors that survive.
pub fn run(shader: &mut Shader, diagnostics: &mut Diagnostics) {
    let expects_nans = shader.interface.settings.expects_nans;
    let settings = Settings { expects_nans, ..Settings::hlsl(shader.profile, shader.flags) };
    let has_writable = shader.interface.resources.iter().any(is_writable);
    // DXC's SPIR-V keeps a store that another overwrites, and with it the resources that it reads.
    let keeps_stores =
        shader.flags.contains(CompileFlags::SKIP_OPTIMIZATION) || shader.types.dxc_spirv.is_some();
    let keeps_variables = is_steppable(shader.profile, shader.flags);
    for body in &mut shader.bodies {
        debug_verify(body);
        if has_writable {
            body.mark_polled();
        }
        if keeps_variables {
            steppable::keep_variables(body);
        }
        // Bytecode has been through a compiler already, and only loses its dead code.
        if shader.origin != Origin::Hlsl {
            body.prune();
        } else if let Err(error) = simplify(body, settings) {
            return diagnostics.push(error);
        }
        if shader.origin == Origin::Hlsl && has_writable {
            drop_needless_stores(body, &shader.interface, keeps_stores);
        }
        // What the kept values read may have lost its other uses since.
        if keeps_variables {
            steppable::keep_variables(body);
            body.prune();
        }
        debug_verify(body);
        deferred::report(body, diagnostics);
    }
}

/// Prunes `body`, after rebuilding it if that may gain something.
fn simplify(body: &mut Body, settings: Settings) -> Result<(), Diagnostic> {
    if precise::spread(body) || gains_by_rebuilding(body) {
        body.mark_live();
    } else {
        body.prune();
        if !repeats::has_repeats(body) {
            return Ok(());
        }
    }
    *body = rebuild(body, settings, &mut Unchanged)?;
    debug_verify(body);
    body.prune();
    Ok(())
}

fn is_writable(resource: &Resource) -> bool {
    matches!(resource.kind, ResourceKind::Uav { .. } | ResourceKind::GroupShared { .. })
}

fn drop_needless_stores(body: &mut Body, interface: &Interface, keeps_overwritten: bool) {
    if !keeps_overwritten && overwritten::drop_stores(body) {
        body.prune();
    }
    let is_alone = interface.links.as_ref().is_none_or(|links| !links.has_neighbours());
    if is_alone && shared_memory::drop_unread(body, interface) {
        body.prune();
    }
}

/// Without its dead code a branch may be small enough to flatten, and a loop may carry less. The arms of a branch
/// that was flattened, which left a `Nop`, can now share values.
fn gains_by_rebuilding(body: &Body) -> bool {
    body.insts.iter().any(|inst| matches!(inst.op, Op::End | Op::Nop))
}

fn debug_verify(body: &Body) {
    if cfg!(debug_assertions)
        && let Err(broken) = body.verify()
    {
        panic!("invalid IR: {broken}\n{body}");
    }
}
