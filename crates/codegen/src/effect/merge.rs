//! Joins neighbouring instructions of an expression that do the same to consecutive components.

use ferrofx_d3d::effect::expression::{Instruction, Operand, Operation};

pub(super) fn merge_lanes(instructions: &mut Vec<Instruction>) {
    instructions.dedup_by(|next, whole| absorb(whole, next).is_some());
}

/// FXC gives the others one lane at a time, and D3DX refuses a wider `log`.
fn takes_lanes(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, Mov | Neg | Frc | Add | Mul | Min | Max | Lt | Ge | Cmp)
}

/// Makes `next`, which has one lane, the last lane of `whole`, if it can be.
fn absorb(whole: &mut Instruction, next: &Instruction) -> Option<()> {
    let (at, written) = (u32::from(whole.lanes), whole.destination);
    let is_written = |source: &Operand| {
        let mut slots = source.index.iter().chain([&source.slot]);
        slots.any(|slot| (0..at).filter_map(|at| written.lane(at)).any(|it| it.slot == *slot))
    };
    if whole.operation != next.operation
        || !takes_lanes(next.operation)
        || written.lane(at)? != next.destination
        || next.sources.iter().any(is_written)
    {
        return None;
    }
    let is_commutative =
        matches!(next.operation, Operation::Add | Operation::Mul | Operation::Min | Operation::Max);
    let mut sources = next.sources.clone();
    // Only the first of two sources can be a scalar.
    if is_commutative && at == 1 && whole.sources[1] == sources[1] {
        whole.sources.swap(0, 1);
    }
    if is_commutative && whole.sources[0] == sources[1] && whole.sources[0] != sources[0] {
        sources.swap(0, 1);
    }
    let is_scalar = whole.first_is_scalar && whole.sources[0] == sources[0];
    let mut vectors = whole.sources.iter().zip(&sources).skip(is_scalar.into());
    if at > 1 && is_scalar != whole.first_is_scalar
        || !vectors.all(|(first, &source)| first.lane(at) == Some(source))
    {
        return None;
    }
    (whole.lanes, whole.first_is_scalar) = (whole.lanes + 1, is_scalar);
    Some(())
}
