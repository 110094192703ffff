//! Runs two forms of one shader in the interpreter, in the same seeded worlds.

use ferrofx_base::Stage;
use ferrofx_ir::interpret::{self, Binding, Outcome, Word};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::{ResourceKind, Shader};
use rustc_hash::FxHashSet;

use crate::world::Seeded;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// In no world does the reference finish and write something.
    NotComparable,
    Differs(String),
}

/// `source` is the shader as compiled from HLSL, which knows the types of its constants.
pub fn compare(
    source: &Shader,
    reference: &Shader,
    other: &Shader,
    worlds: u64,
    steps: u64,
) -> Verdict {
    let thread_group = source.interface.settings.thread_group;
    let threads =
        if source.profile.stage == Stage::Compute { thread_group.iter().product() } else { 4 };
    let mut world = Seeded { seed: 0, thread_group, integers: integer_constants(source) };
    let mut verdict = Verdict::NotComparable;
    for seed in 0..worlds {
        world.seed = seed;
        let Some(expected) = interpret::run(reference, &world, threads, steps)
            .ok()
            .filter(|outcome| !outcome.written.is_empty())
        else {
            continue;
        };
        let found =
            interpret::run(other, &world, threads, 8 * steps).map_err(|halt| format!("{halt:?}"));
        if let Some(difference) = found.map_or_else(Some, |actual| difference(&expected, &actual)) {
            return Verdict::Differs(format!("world {seed}: {difference}"));
        }
        verdict = Verdict::Same;
    }
    verdict
}

fn integer_constants(shader: &Shader) -> FxHashSet<(Binding, u32)> {
    let (mut words, mut layout) = (FxHashSet::default(), Layout::new(Packing::Constant));
    for resource in shader.interface.resources.iter() {
        let (ResourceKind::ConstantBuffer(buffer), Some(slot)) = (&resource.kind, resource.slot)
        else {
            continue;
        };
        for variable in &buffer.variables {
            layout.component_offsets(&shader.types, variable.ty, |scalar, byte| {
                words.extend(
                    (!scalar.is_float()).then_some((
                        Binding('b', resource.space, slot),
                        (variable.offset + byte) / 4,
                    )),
                );
            });
        }
    }
    words
}

/// A threshold may fall on the other side after other rounding, so one word in fifty may differ.
fn difference(expected: &Outcome, actual: &Outcome) -> Option<String> {
    let is_visible = |word: &&Word| !matches!(word, Word::Memory { binding: Binding('g', ..), .. });
    // An output that one side leaves undefined may be anything on the other.
    let extra = actual
        .written
        .keys()
        .filter(|word| !matches!(word, Word::Port { .. }) && !expected.written.contains_key(word));
    let words: Vec<&Word> = expected.written.keys().chain(extra).filter(is_visible).collect();
    let pair =
        |word: &Word| (expected.written.get(word).copied(), actual.written.get(word).copied());
    let wrong: Vec<&&Word> = words
        .iter()
        .filter(|word| !matches!(pair(word), (Some(a), Some(b)) if are_close(a, b)))
        .collect();
    (wrong.len() * 50 > words.len()).then(|| {
        format!(
            "{:?} is {:x?} ({} of {} words)",
            wrong[0],
            pair(wrong[0]),
            wrong.len(),
            words.len()
        )
    })
}

fn are_close(a: u32, b: u32) -> bool {
    let (x, y) = (f32::from_bits(a), f32::from_bits(b));
    let is_small_integer = |bits: u32| bits != 0 && bits.wrapping_add(1 << 16) < 1 << 23;
    let are_near =
        (x - y).abs() <= 1e-4 + 1e-3 * x.abs().max(y.abs()) || (x.is_nan() && y.is_nan());
    a == b || (are_near && !is_small_integer(a) && !is_small_integer(b))
}
