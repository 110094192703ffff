//! The job lists of `../shared/corpus`. Each job's bytecode must compute what its IR does.

use std::collections::BTreeSet;

use ferrofx::Stage;
use ferrofx_lab::compare::{Verdict, compare};
use ferrofx_lab::jobs::{self, Job};
use ferrofx_lab::{catch, stages};

use crate::{on_small_stack, root};

/// Runs `check` on each job and its line, and holds the failures to the lines `LIST JOB: REASON` of the known ones.
fn hold(list: &str, check: fn(&mut Job, &str) -> Result<(), String>) {
    let Some(path) = jobs::corpus_list(list) else { return };
    let text = std::fs::read_to_string(&path).unwrap();
    let known = std::fs::read_to_string(root().join("tests/known-failures.txt")).unwrap();
    let mut known: BTreeSet<&str> = known
        .lines()
        .filter_map(|line| Some(line.strip_prefix(list)?.split_once(':')?.0.trim()))
        .collect();
    let mut faults = Vec::new();
    for (mut job, line) in jobs::read(&path).unwrap().into_iter().zip(text.lines()) {
        if let Err(why) = on_small_stack(|| catch(|| check(&mut job, line)))
            && !known.remove(job.to_string().as_str())
        {
            faults.push(format!("{list} {job}: {}", why.trim_end()));
        }
    }
    faults.extend(
        known
            .into_iter()
            .map(|job| format!("{list} {job} passes, but is listed as a known failure")),
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn compiles_and_keeps_its_values(job: &mut Job, _: &str) -> Result<(), String> {
    let bytecode = job.compile()?;
    ferrofx::disassemble(&bytecode, &Default::default()).map_err(|error| error.to_string())?;
    // Direct3D 9's registers are assigned after the IR, and class linkage is not lifted.
    if job.options.profile.is_d3d9() || job.options.profile.stage == Stage::Effect {
        return Ok(());
    }
    let lifted = match stages::lift(&bytecode) {
        Err(error) if error.contains("linkage") => return Ok(()),
        lifted => lifted?,
    };
    let source = stages::optimise(stages::unoptimised(job)?)?;
    match compare(&source, &source, &lifted, 1, 100_000) {
        Verdict::Differs(how) => Err(how),
        Verdict::Same | Verdict::NotComparable => Ok(()),
    }
}

#[test]
fn samples() {
    hold("samples.tsv", compiles_and_keeps_its_values);
}

#[test]
fn features() {
    hold("features.tsv", compiles_and_keeps_its_values);
}

#[test]
fn legacy() {
    hold("legacy.tsv", compiles_and_keeps_its_values);
}

#[test]
fn effects() {
    hold("effects.tsv", compiles_and_keeps_its_values);
}

#[test]
fn refused() {
    hold("refused.tsv", |job, line| {
        let code = line.rsplit('\t').next().unwrap_or_default();
        match job.compile() {
            Ok(_) => Err(format!("accepted, where FXC gives {code}")),
            Err(error) if error.contains(&format!("error {code}")) => Ok(()),
            Err(error) => {
                Err(format!("not {code}, but {}", error.lines().next().unwrap_or_default()))
            }
        }
    });
}
