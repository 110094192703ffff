//! A short, seeded run of each target. `cargo xtask fuzz` does a long one, guided by coverage.

use ferrofx_fuzz::{Seeds, TARGETS};

#[test]
fn damaged_seeds_cause_no_panic() {
    let (all, mut rng) = (Seeds::gather(), fastrand::Rng::with_seed(1));
    for target in TARGETS {
        let seeds = (target.seeds)(all.clone());
        assert!(seeds.len() > 1, "{} has no seeds", target.name);
        for _ in 0..150 {
            let mut input = seeds[rng.usize(..seeds.len())].clone();
            let [to, from] = [(); 2].map(|()| rng.usize(..input.len()));
            input[to] = if rng.bool() { input[from] } else { rng.u8(..) };
            let outcome = std::panic::catch_unwind(|| (target.run)(&input));
            assert!(outcome.is_ok(), "{}: {}", target.name, input.escape_ascii());
        }
    }
}
