//! Warns of a variable that only some arms of a branch set, and that is used afterwards.
//!
//! Where FXC flattens the branch, the variable gets the value of the arm that sets it, and there is no warning. So
//! this looks only at branches that FXC is sure to keep. It leaves out loops, where an earlier iteration may have set it.

use ferrofx_base::{Code, Diagnostic, Features, Name, Span};
use ferrofx_ir::types::Type;
use ferrofx_ir::{Body, Builder, DeferredError, Hint, Op, Operand, Value};
use ferrofx_sema::hir::Unit;

use super::Walker;

impl Walker<'_, '_> {
    /// Ends a branch or a switch through `end`, and notes it if an arm hands on a variable without a value.
    pub(super) fn end_construct(&mut self, end: fn(&mut Builder)) {
        let values = &mut self.places.values;
        let first = values.builder.body().insts.next_id();
        end(&mut values.builder);
        if !values.trusts_constants() || !values.profile.has(Features::INTEGERS) {
            return;
        }
        let body = values.builder.body();
        let mut made = body.insts.iter().skip(first.0 as usize);
        if let Some(opener) = made.find(|inst| inst.op == Op::End).map(|it| it.link())
            && exits(body, opener).flat_map(|it| body.args(it)).any(|&it| unset(body, it).is_some())
            // An arm that has left by `return` need not set anything.
            && !values.builder.is_in_guard()
        {
            self.branches.incomplete.push(opener);
        }
    }
}

/// The warnings for constructs that `end_construct` has noted.
pub(super) fn warnings(unit: &Unit, body: &mut Body, openers: &[Value]) -> Vec<Diagnostic> {
    if !openers.is_empty() {
        body.mark_live();
    }
    let body = &*body;
    let warning = |&opener: &Value| {
        let lanes =
            body.results(opener).flat_map(|it| body.live[it].iter().map(move |at| (it, at)));
        let handed = lanes.flat_map(|(result, lane)| {
            exits(body, opener).map(move |exit| body.incoming(exit, result, lane))
        });
        let (name, _) =
            handed.filter_map(|lane| unset(body, lane)).find(|it| is_in_registers(unit, it.1))?;
        let message = format!("`{name}` is used later, but not every way through here sets it");
        let warning = Diagnostic::warning(Code::Uninitialised, body.span(opener), message);
        Some(warning.with_help("give it a value where it is declared"))
    };
    openers.iter().filter(|&&it| is_kept_by_fxc(body, it)).filter_map(warning).collect()
}

/// The variable whose lack of a value `lane` stands for.
fn unset(body: &Body, lane: Operand) -> Option<(&Name, Span)> {
    match body.deferred_error(lane)? {
        DeferredError::Uninitialised { name, span } => Some((name, *span)),
        DeferredError::Other(_) => None,
    }
}

/// FXC does not follow what the elements of an array hold.
fn is_in_registers(unit: &Unit, declared_at: Span) -> bool {
    unit.locals.iter().find(|it| it.span == declared_at).is_some_and(|it| {
        match unit.types.get(it.ty) {
            Type::Struct(id) => {
                unit.types.structs[id].fields.iter().all(|it| it.ty.numeric().is_some())
            }
            _ => it.ty.numeric().is_some(),
        }
    })
}

/// Those at the ends of the arms that lead to the construct's results.
fn exits(body: &Body, opener: Value) -> impl Iterator<Item = Value> {
    let is_switch = body[opener].op == Op::Switch;
    let labels = is_switch.then(|| body.labels(opener)).into_iter().flatten();
    let markers = labels.chain((!is_switch).then(|| body.else_of(opener)));
    let last = markers.chain([body[opener].link()]).map(|marker| Value(marker.0 - 1));
    last.filter(move |&it| {
        matches!(body[it].op, Op::Yield | Op::Break) && body[it].link() == opener
    })
}

fn is_kept_by_fxc(body: &Body, opener: Value) -> bool {
    let fetches = |value: Value| {
        matches!(body[value].op, Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::LoadTexel)
            && !body.live[value].is_empty()
    };
    match body[opener].op {
        // The default is a label too.
        Op::Switch => body.cases(opener).filter(|&(_, starts_arm)| starts_arm).count() > 2,
        Op::If if body[opener].hint() == Hint::Keep => true,
        Op::If => (opener.0..body[opener].link().0).map(Value).any(fetches),
        _ => false,
    }
}
