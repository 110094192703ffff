//! What the examples cost, counted and not timed, so that a step back fails on any machine.
//!
//! `BLESS=1 cargo test -p ferrofx-lab budgets` writes `examples/budgets.tsv` anew.

use ferrofx_lab::jobs::{self, Job};

use crate::root;

const HEADER: &str = "job\tinstructions\tallocations\tpeak KB\n";

fn measure(job: &mut Job) -> [u64; 3] {
    let listing = ferrofx::disassemble(&job.compile().unwrap(), &Default::default()).unwrap();
    let counts = listing.lines().filter_map(|line| {
        line.to_lowercase()
            .split_once("// approximately ")?
            .1
            .split(' ')
            .next()?
            .parse::<u64>()
            .ok()
    });
    let instructions = counts.sum();
    // A compiler of its own, so that what other tests have compiled changes nothing.
    let memory = allocation_counter::measure(|| drop(job.compile_with(&ferrofx::Compiler::new())));
    [instructions, memory.count_total, memory.bytes_max.div_ceil(1024)]
}

/// The figures are those of a debug build, whose verifier and validator allocate too.
#[test]
#[cfg_attr(not(debug_assertions), ignore)]
fn the_examples_stay_within_their_budgets() {
    let path = root().join("examples/budgets.tsv");
    let measured: Vec<_> = jobs::read(&jobs::examples())
        .unwrap()
        .iter_mut()
        .map(|job| (job.to_string(), measure(job)))
        .collect();
    if std::env::var_os("BLESS").is_some() {
        let rows = measured.iter().map(|(job, [a, b, c])| format!("{job}\t{a}\t{b}\t{c}\n"));
        std::fs::write(&path, HEADER.to_owned() + &rows.collect::<String>()).unwrap();
    }
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(text.lines().count(), measured.len() + 1, "every example has a budget");
    for ((job, [instructions, allocations, peak]), row) in
        measured.into_iter().zip(text.lines().skip(1))
    {
        let budget: Vec<u64> =
            row.split('\t').skip(1).map(|figure| figure.parse().unwrap()).collect();
        assert_eq!(instructions, budget[0], "instructions of {job}");
        // The length of the checkout's path, and the standard library, move these a little.
        for (what, actual, budget) in
            [("allocations", allocations, budget[1]), ("peak KB", peak, budget[2])]
        {
            assert!(
                actual.abs_diff(budget) <= 2 + budget / 20,
                "{what} of {job}: {actual}, where the budget is {budget}"
            );
        }
    }
}
