//! Finds instructions that are the same in the lanes that are used.
//!
//! The builder numbers whole vectors, so `max(float4(c, 1), 0)` and `max(float4(c, a), 0)` differ even if only `.rgb`
//! is read of each. Rebuilding narrows both and makes them one, but is too slow to do on the off chance.

use std::hash::BuildHasher;

use ferrofx_ir::{Body, Mask, Traits, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// How many instructions with unused lanes are looked for.
const PARTIAL: usize = 16;

/// `body` is pruned. A wrong yes costs only time.
pub(crate) fn has_repeats(body: &Body) -> bool {
    let computes =
        |&value: &Value| body[value].op.is(Traits::LANEWISE) && !body[value].op.is(Traits::FREE);
    let is_partial = |&value: &Value| body.live[value] != Mask::first(body[value].ty.lanes());
    let shape = |value: Value| (body[value].op, body.live[value].count());
    let partial = body.insts.ids().filter(is_partial).filter(computes).take(PARTIAL);
    let partial: SmallVec<[(Value, u64); PARTIAL]> =
        partial.map(|value| (value, digest(body, value))).collect();
    !partial.is_empty()
        && body.insts.ids().filter(computes).any(|value| {
            partial.iter().any(|&(other, wanted)| {
                shape(other) == shape(value) && other != value && digest(body, value) == wanted
            })
        })
}

/// Of what the live lanes of an instruction read.
fn digest(body: &Body, value: Value) -> u64 {
    let reads =
        body.operands(value).flat_map(|arg| body.live[value].iter().map(move |at| (arg, at)));
    reads.fold(0, |digest, (arg, at)| match body.constant(arg, at) {
        Some(bits) => FxBuildHasher.hash_one((digest, bits)),
        None => FxBuildHasher.hash_one((digest, body.origin(arg, at))),
    })
}
