//! The corpus's job lists: FXC's interface, the IR's values, and FXC's refusals.

use ferrofx_lab::jobs::{self, Job};
use ferrofx_lab::{catch, compare, interface};
use ferrofx_probe::report::Excuse;

use crate::{on_small_stack, root};

/// Runs `check` on each job and its index.
fn check_list(
    name: &str,
    list: &str,
    check: impl Fn(&mut Job, usize) -> Result<(), String> + Sync,
) {
    let outcome = |(index, mut job): (usize, Job)| {
        let outcome = on_small_stack(|| catch(|| check(&mut job, index)));
        (job.to_string(), outcome)
    };
    expect_known_failures(name, list, jobs::corpus(list).into_iter().enumerate().map(outcome));
}

/// The jobs that fail must be those that `tests/known-failures.txt` lists as `NAME LIST JOB: [MESSAGE] REASON`.
pub fn expect_known_failures(
    name: &str,
    list: &str,
    outcomes: impl Iterator<Item = (String, Result<(), String>)>,
) {
    let text = std::fs::read_to_string(root().join("tests/known-failures.txt")).unwrap();
    let prefix = format!("{name} {list} ");
    let entry = |line: &str| {
        let (job, excuse) = line.split_once(": ")?;
        Some((job.to_owned(), Excuse::parse(excuse)?, false))
    };
    let lines = text.lines().filter_map(|line| line.strip_prefix(&prefix));
    let mut known: Vec<_> = lines.map(|line| entry(line).expect(line)).collect();
    let mut failures = Vec::new();
    for (job, outcome) in outcomes {
        let Err(why) = outcome else { continue };
        match known.iter_mut().find(|(listed, excuse, _)| *listed == job && excuse.covers(&why)) {
            Some((.., was_seen)) => *was_seen = true,
            None => failures.push(format!("{prefix}{job}: {}", why.trim_end())),
        }
    }
    for (job, ..) in known.iter().filter(|(.., was_seen)| !was_seen) {
        failures.push(format!("{prefix}{job} is listed as a known failure, but does not fail so"));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn compiles_and_keeps_its_values(list: &str) {
    check_list("values", list, |job, _| {
        let bytecode = job.compile()?;
        ferrofx::disassemble(&bytecode, &Default::default()).map_err(|error| error.to_string())?;
        compare::with_its_ir(job, compare::Effort::QUICK)?.into_result()
    });
}

fn has_the_interface_of_fxc(list: &str) {
    let digests = std::fs::read_to_string(interface::digests_of(list)).unwrap();
    let digests: Vec<_> = digests.lines().collect();
    check_list("interface", list, |job, index| {
        let (theirs, name) = digests[index].split_once('\t').unwrap();
        assert_eq!(name, job.to_string(), "the digests are those of another list");
        let ours = interface::digest(&interface::lines(&job.compile()?)?);
        if ours == theirs { Ok(()) } else { Err(format!("ours is {ours}, and FXC's {theirs}")) }
    });
}

macro_rules! lists {
    ($($list:ident)*) => {$(
        mod $list {
            const LIST: &str = concat!(stringify!($list), ".tsv");

            #[test]
            fn compiles_and_keeps_its_values() {
                super::compiles_and_keeps_its_values(LIST);
            }

            #[test]
            fn has_the_interface_of_fxc() {
                super::has_the_interface_of_fxc(LIST);
            }
        }
    )*};
}

lists!(samples features legacy effects);

#[test]
fn refused_with_the_code_of_fxc() {
    let text = std::fs::read_to_string(jobs::corpus_list("refused.tsv")).unwrap();
    let codes: Vec<_> = text.lines().filter_map(|line| line.rsplit('\t').next()).collect();
    check_list("refusal", "refused.tsv", |job, index| match (job.compile(), codes[index]) {
        (Ok(_), code) => Err(format!("accepted, where FXC gives {code}")),
        (Err(error), code) if error.contains(&format!("error {code}")) => Ok(()),
        (Err(error), code) => {
            let first = error.lines().find(|line| line.contains("error"));
            Err(format!("not {code}, but {}", first.unwrap_or_default()))
        }
    });
}
