//! The ways to compile a shader, in the order in which they are tried until one fits.

use super::code::Sm1Target;
use super::read_ports::Reuse;
use super::schedule::Batches;
use super::select::Economy;

/// The choices that trade one of a machine's resources for another.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub economy: Economy,
    pub reuse: Reuse,
    /// Whether to join an instruction with those that feed it, which may be of other statements.
    pub fuses: bool,
    /// Whether to merge scalar instructions, which lengthens the lives of their values.
    pub merges: bool,
    /// The most instructions that are run again to spare a value its register.
    pub recomputes: u32,
    /// Whether to give up the source's order for one with fewer live values.
    pub lowers_pressure: bool,
    /// Without these, texture reads are reordered only to keep their chains short.
    pub batches: Option<Batches>,
}

impl Plan {
    pub(super) const FIRST: Plan = Plan {
        economy: Economy::Instructions,
        reuse: Reuse(8),
        fuses: true,
        merges: true,
        recomputes: 0,
        lowers_pressure: false,
        batches: None,
    };

    /// For `/Od`: each instruction is of one statement.
    pub(super) const STEPPABLE: Plan = Plan { fuses: false, merges: false, ..Plan::FIRST };

    /// It has the fewest slots, as a rule.
    const LEAN: Plan = Plan { economy: Economy::Slots, ..Plan::FIRST };

    /// The few that nearly every shader fits by.
    pub(super) fn usual(target: Sm1Target) -> [Plan; 8] {
        let batched = |spare, reuse| Plan {
            batches: Some(Batches::leaving(spare, target)),
            reuse: Reuse(reuse),
            ..Plan::LEAN
        };
        [
            Plan::FIRST,
            Plan::LEAN,
            batched(1, 8),
            batched(2, 2),
            batched(3, 2),
            batched(4, 1),
            batched(6, 0),
            Plan { merges: false, ..batched(4, 0) },
        ]
    }

    /// For a shader that has slots to spare, but lacks temporaries. The cheapest in slots come first.
    pub(super) fn frugal(target: Sm1Target) -> Vec<Plan> {
        let batchings: &[Option<Batches>] = match target.capabilities.limits_dependent_reads {
            true => &[true, false].map(|hoists| Some(Batches { size: None, hoists })),
            false => &[None],
        };
        let mut plans = Vec::new();
        for recomputes in [0, 1, 2, 4, 12] {
            for (reuse, merges) in [(Reuse(2), true), (Reuse(2), false), (Reuse(0), false)] {
                for lowers_pressure in [false, true] {
                    let plan = Plan { recomputes, reuse, merges, lowers_pressure, ..Plan::LEAN };
                    plans.extend(batchings.iter().map(|&batches| Plan { batches, ..plan }));
                }
            }
        }
        plans
    }
}
