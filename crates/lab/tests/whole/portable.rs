//! HLSL for shader models 1 to 3 has one interface and one meaning, whether or not it passes through bytecode.

use std::collections::BTreeSet;

use ferrofx::{CompileFlags, Options, spirv};
use ferrofx_base::Features;
use ferrofx_lab::compare::{self, Effort};
use ferrofx_lab::jobs::{self, Job};

fn agrees_with_its_bytecode(job: &mut Job) -> Result<(), String> {
    let mut options = spirv::Options::default();
    options.conventions = Some(spirv::Conventions::Direct3d);
    let [portable, lifted] = job.shaders()?.map(|shader| {
        let module = shader.to_spirv(&options).unwrap();
        // They are listed in the order of their first use, and only the source has their names.
        let mut descriptors =
            Vec::from_iter(module.descriptors.iter().map(|it| (it.register, it.slot, it.kind)));
        descriptors.sort_by_key(|it| it.1.binding);
        let attributes = [module.inputs, module.outputs].map(|list| {
            BTreeSet::from_iter(
                list.into_iter().map(|it| (it.location, it.mask, it.semantic, it.semantic_index)),
            )
        });
        (descriptors, attributes)
    });
    if portable != lifted {
        return Err(format!("the interface is {portable:?}, not {lifted:?}"));
    }
    compare::portable_with_bytecode(job, Effort::THOROUGH)?.into_result()
}

fn check(jobs: impl IntoIterator<Item = Job>) {
    let failure =
        |mut job: Job| agrees_with_its_bytecode(&mut job).err().map(|why| format!("{job}: {why}"));
    let failures: Vec<_> = jobs.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The rows of a table that start with a profile and end with a source, but those that must be refused.
fn jobs_of(table: &str) -> impl Iterator<Item = Job> {
    let rows = (1..).zip(table.lines()).filter(|(_, row)| !row.starts_with('#'));
    rows.filter_map(|(line, row)| {
        let columns: Vec<_> = row.split('\t').collect();
        let mut options = Options::new(columns[0]).unwrap();
        if let [_, flags, outcome, _] = columns[..] {
            options.flags = CompileFlags::from_bits_retain(u32::from_str_radix(flags, 16).unwrap());
            if outcome.starts_with('X') || !options.profile.has(Features::REGISTER_SETS) {
                return None;
            }
        }
        Some(Job::new(format!("line {line}"), *columns.last()?, options))
    })
}

#[test]
fn the_rules_of_the_device_are_kept() {
    check(jobs_of(include_str!("portable.tsv")));
}

#[test]
fn every_register_set_is_read() {
    // These have no one result: a register that not every device has, an index past a table, a division by zero.
    let undefined = ["register(c300)", "t[i]*c*s[i]", "return c/d;"];
    let is_defined =
        |job: &Job| !undefined.iter().any(|it| String::from_utf8_lossy(&job.text).contains(it));
    check(jobs_of(include_str!("../../../ferrofx/tests/direct3d9.tsv")).filter(is_defined));
}

#[test]
fn the_corpus_agrees() {
    let jobs = jobs::corpus("legacy.tsv");
    check(jobs.into_iter().filter(|job| job.options.profile.has(Features::REGISTER_SETS)));
}
