//! A quick run of the random programs. `cargo xtask differ random` does a long one.

use ferrofx::CompileFlags;
use ferrofx_lab::generate::Case;
use ferrofx_probe::gpu::Gpu;
use ferrofx_testing::need;

#[test]
fn random_programs_are_right_in_every_form() {
    for seed in 0..300 {
        let case = Case::in_any_language(seed);
        if let Err(failure) = case.check() {
            panic!(
                "seed {seed}: {failure}\n{}",
                case.shrunk(|case| case.check().err()).shader_test()
            );
        }
    }
}

#[test]
fn random_programs_are_right_when_compiled_for_a_debugger() {
    let flags = CompileFlags::DEBUG | CompileFlags::SKIP_OPTIMIZATION;
    for seed in 0..30 {
        assert_eq!(Case::in_any_language(seed).check_with(flags).err(), None, "seed {seed}");
    }
}

#[test]
fn random_programs_are_right_on_vulkan() {
    let gpu = Gpu::open();
    need(gpu.is_ok(), "a Vulkan driver");
    let gpu = gpu.unwrap();
    for seed in 0..18 {
        assert_eq!(Case::in_any_language(seed).check_on(&gpu), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_failure_shrinks_to_a_few_lines() {
    let failure = |case: &Case| {
        (case.check().is_ok() && case.hlsl().contains("reversebits")).then(String::new)
    };
    let case =
        (0..).map(|seed| Case::new(4 * seed, false)).find(|case| failure(case).is_some()).unwrap();
    let small = case.shrunk(failure);
    assert!(
        failure(&small).is_some() && small.hlsl().len() * 2 < case.hlsl().len(),
        "{}",
        small.hlsl()
    );
}
