//! What the threads that run a wave or quad operation together get from it.

use super::memory::LaneBits;
use crate::{Combine, Flags, Inst, Kind, Op, WaveOp, eval};

/// Thread n is lane `n % WAVE_SIZE` of its wave.
pub(super) const WAVE_SIZE: u32 = 32;

/// A thread that takes part: its lane, and the operation's two arguments there.
pub(super) struct Active {
    pub lane: u32,
    pub value: LaneBits,
    pub other: LaneBits,
}

/// The result for `own`, which is one of `all`. Those are in the order of their lanes. `kind` is that of the value.
pub(super) fn result(inst: &Inst, kind: Kind, own: &Active, all: &[Active]) -> LaneBits {
    use WaveOp::*;
    let (op, combine) = inst.wave();
    let of_lane = |lane: Option<u64>| {
        all.iter().find(|it| Some(it.lane.into()) == lane).map_or([None; 4], |it| it.value)
    };
    let ballot = |test: &dyn Fn(&Active) -> Option<bool>| {
        all.iter().try_fold(0u64, |mask, it| Some(mask | u64::from(test(it)?) << it.lane))
    };
    let truths = || ballot(&|it| Some(it.value[0]? != 0));
    let fold = |mask: Option<u64>| {
        std::array::from_fn(|at| {
            let mask = mask?;
            let values = all.iter().filter(|it| mask >> it.lane & 1 != 0).map(|it| it.value[at]);
            let joined = values.reduce(|a, b| join(combine, kind, a?, b?));
            joined.unwrap_or(Some(identity(combine, kind)))
        })
    };
    let (lane, below) = (u64::from(own.lane), (1u64 << own.lane) - 1);
    let (everyone, quad) = (ballot(&|_| Some(true)), 0b1111 << (lane & !3));
    let first = |bits: Option<u64>| [bits, Some(0), Some(0), Some(0)];
    match op {
        IsFirstLane => first(Some((all[0].lane == own.lane).into())),
        AnyTrue => first(truths().map(|it| (it != 0).into())),
        AllTrue => first(truths().map(|it| (Some(it) == everyone).into())),
        QuadAny => first(truths().map(|it| (it & quad != 0).into())),
        QuadAll => first(truths().zip(everyone).map(|(it, all)| (it & quad == all & quad).into())),
        Ballot => first(truths()),
        CountBits => first(truths().map(|it| it.count_ones().into())),
        PrefixCountBits => first(truths().map(|it| (it & below).count_ones().into())),
        Match => first(ballot(&|it| Some(it.value[0]? == own.value[0]? && it.value == own.value))),
        AllEqual => std::array::from_fn(|at| {
            Some((ballot(&|it| Some(it.value[at]? != own.value[at]?))? == 0).into())
        }),
        ReadLaneFirst => all[0].value,
        ReadLaneAt => of_lane(own.other[0]),
        QuadReadLaneAt => of_lane(own.other[0].map(|it| lane & !3 | it & 3)),
        QuadAcrossX => of_lane(Some(lane ^ 1)),
        QuadAcrossY => of_lane(Some(lane ^ 2)),
        QuadAcrossDiagonal => of_lane(Some(lane ^ 3)),
        Reduce => fold(everyone),
        Prefix => fold(Some(below)),
        MultiPrefix => fold(own.other[0].map(|mask| mask & below)),
    }
}

fn join(combine: Combine, kind: Kind, a: u64, b: u64) -> Option<u64> {
    let (of_integers, of_floats) = match combine {
        Combine::Sum => (Op::IAdd, Op::FAdd),
        Combine::Product => (Op::IMul, Op::FMul),
        Combine::SMin => (Op::SMin, Op::FMin),
        Combine::SMax => (Op::SMax, Op::FMax),
        Combine::UMin => (Op::UMin, Op::FMin),
        Combine::UMax => (Op::UMax, Op::FMax),
        Combine::And => return Some(a & b),
        Combine::Or => return Some(a | b),
        Combine::Xor => return Some(a ^ b),
    };
    let op = if kind.is_float() { of_floats } else { of_integers };
    eval::evaluate(op, Flags::empty(), kind, kind, [a, b, 0, 0])
}

/// What a prefix of no lanes is. There are no prefixes of minima or maxima.
fn identity(combine: Combine, kind: Kind) -> u64 {
    match combine {
        Combine::Product if kind.is_float() => eval::from_number(kind, 1.0),
        Combine::Product => 1,
        Combine::And => kind.ones(),
        _ => 0,
    }
}
