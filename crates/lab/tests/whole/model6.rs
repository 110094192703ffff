//! The corpus's job lists for shader model 6: `dxc` takes every job that DXC takes, and its DXIL has DXC's interface.

use ferrofx_lab::jobs::corpus_list;
use ferrofx_lab::{catch, dxil, interface};

use crate::corpus::expect_known_failures;
use crate::on_small_stack;

/// The engine's shaders are large, and much alike.
const ENGINE_STEP: usize = 16;

fn check_list(list: &str, is_for_spirv: bool, step: usize) {
    let read = || std::fs::read_to_string(interface::digests_of(list)).unwrap();
    let digests = if is_for_spirv { String::new() } else { read() };
    let digests: Vec<_> = digests.lines().collect();
    let check = |job: &dxil::Job, index: usize| {
        let bytecode = job.compile()?;
        if is_for_spirv {
            return Ok(());
        }
        let (theirs, name) = digests[index].split_once('\t').unwrap();
        assert_eq!(name, job.to_string(), "the digests are those of another list");
        let ours = interface::digest(&interface::lines(&bytecode)?);
        if ours == theirs { Ok(()) } else { Err(format!("ours is {ours}, and DXC's {theirs}")) }
    };
    let outcome = |(index, job): (usize, dxil::Job)| {
        let job = if is_for_spirv { job.with("-spirv") } else { job };
        (job.to_string(), on_small_stack(|| catch(|| check(&job, index))))
    };
    let jobs = dxil::read_in(&corpus_list(list), &ferrofx_testing::corpus()).unwrap();
    expect_known_failures("dxc", list, jobs.into_iter().enumerate().step_by(step).map(outcome));
}

macro_rules! lists {
    ($($test:ident: $list:literal, $is_for_spirv:literal, $step:expr;)*) => {$(
        #[test]
        fn $test() {
            check_list($list, $is_for_spirv, $step);
        }
    )*};
}

lists! {
    language_to_dxil: "language6.tsv", false, 1;
    language_to_spirv: "language-spirv.tsv", true, 1;
    features_to_dxil: "features6.tsv", false, 1;
    samples_to_dxil: "samples6.tsv", false, 1;
    samples_to_spirv: "vulkan.tsv", true, 1;
    engine_to_dxil: "engine.tsv", false, ENGINE_STEP;
    engine_to_spirv: "engine-spirv.tsv", true, ENGINE_STEP;
}
