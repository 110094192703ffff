//! The operations and control flow that WebGPU lacks.

use ferrofx_base::{Code, Diagnostic, Stage};
use ferrofx_ir::{
    Body, Builtin, Kind, Op, Operand, ResourceId, Sampling, Shader, Traits, Usage, Value,
};
use rustc_hash::FxHashMap;

use super::{Result, lacks};

/// Browsers allow 127 levels of statements, and count two for a branch or loop and three for a switch. Guards and
/// atomics add a few of their own.
const DEEPEST_STATEMENT: usize = 116;

/// An open `If`, `Loop` or `Switch`.
struct Construct {
    opener: Value,
    depth: usize,
    has_break: bool,
    /// It does something besides reading.
    works: bool,
    polled_load: Option<Value>,
}

pub(super) fn check(shader: &Shader, body: &Body) -> Result {
    let mut compares = FxHashMap::default();
    for value in body.insts.ids() {
        check_operation(shader, body, value)?;
        if body[value].op.info().arity == 8 && body[value].op.is(Traits::FETCH) {
            check_sample(shader, body, value, &mut compares)?;
        }
    }
    check_constructs(body)
}

fn check_operation(shader: &Shader, body: &Body, value: Value) -> Result {
    use Op::*;
    let (inst, span) = (&body[value], body.span(value));
    let what = match (inst.op, inst.ty.kind()) {
        (Nop | Const | Undefined, _) => return Ok(()),
        (_, Kind::Double) | (DoubleLow | DoubleHigh, _) => "doubles",
        (_, Kind::Int16) => "16-bit integers",
        (_, Kind::Int64) => "64-bit integers",
        (_, Kind::Float16) => {
            return Err(Diagnostic::not_implemented(span, "16-bit floats in WGSL"));
        }
        (EvalCentroid | EvalSample | EvalSnapped, _) => {
            "way to evaluate an attribute at another place"
        }
        (QueryLod, _) => "query for the level of detail",
        (Status | IsResident, _) => "tiled resources, so a fetch has no status",
        (Barrier, _) if shader.profile.stage != Stage::Compute => {
            "barriers outside compute shaders"
        }
        (Builtin, _) => match inst.builtin() {
            self::Builtin::DispatchThreadId
            | self::Builtin::GroupId
            | self::Builtin::GroupThreadId
            | self::Builtin::GroupIndex
            | self::Builtin::Coverage => return Ok(()),
            self::Builtin::InnerCoverage => "conservative rasterization (`SV_InnerCoverage`)",
            _ => "such system value",
        },
        (DerivX | DerivY | Sample | SampleBias | SampleCompare, _) => match shader.profile.stage {
            Stage::Pixel => return Ok(()),
            _ => "derivatives outside pixel shaders",
        },
        (Compose | Dot | Input | Output | LoadLocal | StoreLocal | LoadTable | Handle, _)
        | (LoadConstant | LoadRaw | LoadStructured | StoreRaw | StoreStructured, _)
        | (LoadTexel | StoreTexel | Atomic | CounterIncrement | CounterDecrement, _)
        | (SampleLevel | SampleGrad | SampleCompareZero | Gather | GatherCompare, _)
        | (QuerySize | QueryLength | QuerySamples | SamplePosition, _)
        | (Barrier | Discard | Print | Abort, _) => return Ok(()),
        (op, _) if op.is(Traits::LANEWISE | Traits::CONTROL) && !op.is(Traits::CONVERGENT) => {
            return Ok(());
        }
        (op, _) => {
            return Err(Diagnostic::not_implemented(span, format!("`{}` in WGSL", op.info().name)));
        }
    };
    Err(lacks(span, what))
}

/// `compares` says of each sampler so far whether it was used with a comparison.
fn check_sample(
    shader: &Shader,
    body: &Body,
    value: Value,
    compares: &mut FxHashMap<ResourceId, bool>,
) -> Result {
    let (inst, sampling) = (&body[value], Sampling::from_args(body.args(value)));
    let refuse = |what: &str| Err(lacks(body.span(value), what));
    let compares_here =
        matches!(inst.op, Op::SampleCompare | Op::SampleCompareZero | Op::GatherCompare);
    if sampling.clamp.get().is_some() {
        return refuse("clamp on a sample's level of detail");
    }
    // naga would take any level to be zero.
    if sampling.reference.get().is_some() && sampling.level.get().is_some() {
        return refuse("comparison at a chosen level of detail");
    }
    if compares.insert(body[sampling.sampler].resource(), compares_here) == Some(!compares_here) {
        return refuse("samplers that work both with and without a comparison");
    }
    let texture = &shader.interface.resources[body[sampling.texture].resource()];
    let is_whole = |level: Operand| {
        body.constant(level, 0).is_some_and(|bits| f32::from_bits(bits as u32).fract() == 0.0)
    };
    let what = match inst.op {
        _ if inst.ty.kind() == Kind::Int && inst.op != Op::Gather => {
            return refuse("way to sample a texture of integers");
        }
        _ if !texture.usage.contains(Usage::COMPARED) => return Ok(()),
        _ if compares_here && texture.kind.view().is_some_and(is_volume) => "three dimensions",
        Op::SampleBias => "a bias",
        Op::SampleGrad => "gradients",
        Op::SampleLevel if !is_whole(sampling.level) => "a level that is not a whole constant",
        Op::Gather | Op::GatherCompare if inst.aux != 0 => "another channel than red",
        _ => return Ok(()),
    };
    let help =
        format!("`{}` is a depth texture, since it is sampled with a comparison", texture.name);
    Err(lacks(body.span(value), format!("samples of a depth texture with {what}")).with_help(help))
}

fn is_volume(view: ferrofx_ir::View) -> bool {
    matches!(
        view,
        ferrofx_ir::View::Typed { dimension: ferrofx_ir::types::Dimension::Texture3D, .. }
    )
}

fn check_constructs(body: &Body) -> Result {
    let mut open: Vec<Construct> = Vec::new();
    for (value, inst) in body.insts.enumerate() {
        match (inst.op, open.last_mut()) {
            (Op::If | Op::Loop | Op::Switch, outer) => {
                let depth = outer.map_or(0, |it| it.depth) + 2 + usize::from(inst.op == Op::Switch);
                if depth > DEEPEST_STATEMENT {
                    let message = "branches and loops nest more deeply than WGSL allows";
                    return Err(Diagnostic::error(Code::PastLimit, body.span(value), message));
                }
                let (has_break, works, polled_load) = (false, false, None);
                open.push(Construct { opener: value, depth, has_break, works, polled_load });
            }
            (Op::End, _) => {
                let Some(ended) = open.pop() else { continue };
                let is_branch = body[ended.opener].op == Op::If;
                if body[ended.opener].op == Op::Loop {
                    check_loop(body, &ended)?;
                }
                if let Some(outer) = open.last_mut() {
                    outer.has_break |= ended.has_break && is_branch;
                    outer.works |= ended.works;
                    outer.polled_load = outer.polled_load.or(ended.polled_load);
                }
            }
            (Op::Break, Some(inner)) => inner.has_break = true,
            (op, Some(inner)) if op == Op::Param || op.is(Traits::WRITES) => inner.works = true,
            (_, Some(inner)) if inst.is_polled() => inner.polled_load = Some(value),
            _ => {}
        }
    }
    Ok(())
}

fn check_loop(body: &Body, ended: &Construct) -> Result {
    match ended.polled_load {
        _ if !ended.has_break => Err(lacks(body.span(ended.opener), "loops without an exit")),
        Some(load) if !ended.works => Err(lacks(
            body.span(load),
            "volatile memory, so a loop cannot wait for another thread's write",
        )
        .with_help("read the value with an `Interlocked` function")),
        _ => Ok(()),
    }
}
