//! The numbers of the constant and sampler registers that the code reads.

use ferrofx_base::Profile;
use ferrofx_bind::sm1::{Occupancy, RegisterMap};
use ferrofx_ir::{RegisterRun, RegisterSet};
use rustc_hash::FxHashMap;

use super::code::{FixedRegister, MachineCode};

pub(super) struct RegisterNumbers {
    pub settled: FxHashMap<FixedRegister, u16>,
    /// What a `def` or `defi` must keep clear of.
    pub constants: Occupancy,
    pub integers: Occupancy,
}

impl RegisterNumbers {
    pub(super) fn new(profile: Profile) -> RegisterNumbers {
        let [constants, integers] =
            [RegisterSet::Float, RegisterSet::Integer].map(|set| Occupancy::new(set, profile));
        RegisterNumbers { settled: FxHashMap::default(), constants, integers }
    }

    /// Those that the binding step gave out.
    pub(super) fn bound(
        code: &MachineCode,
        profile: Profile,
        runs: &[RegisterRun],
        map: &RegisterMap<'_>,
    ) -> RegisterNumbers {
        let mut bound = RegisterNumbers::new(profile);
        for run in runs {
            match run.member.set {
                RegisterSet::Float => bound.constants.mark(run.first.into(), run.count),
                RegisterSet::Integer => bound.integers.mark(run.first.into(), run.count),
                RegisterSet::Boolean | RegisterSet::Sampler => continue,
            };
        }
        bound.settled.reserve(code.addresses.len());
        bound.settled.extend(code.addresses.iter().filter_map(|address| match address.register {
            FixedRegister::Uniform(read) => Some((address.register, map.register(read)?)),
            _ => None,
        }));
        bound
    }
}
