//! Runs our `.shader_test` files, vkd3d's and LLVM's offload tests, and checks them against `tests/known-failures.txt`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ferrofx_probe::device::{Device, Driver};
use ferrofx_probe::gpu::Gpu;
use ferrofx_probe::isolate::{current_lavapipe, run_in_workers};
use ferrofx_probe::report::{Kind, KnownFailures, Verdict, describe};
use ferrofx_testing::{Test, corpus, find_corpus, is_installed, need, need_tool, root, skip};

static DRIVER: LazyLock<Option<Driver>> =
    LazyLock::new(|| Gpu::open().ok().map(|gpu| gpu.info().driver.clone()));

static KNOWN: LazyLock<KnownFailures> = LazyLock::new(|| {
    let text = std::fs::read_to_string(root().join("tests/known-failures.txt")).unwrap();
    KnownFailures::parse(&text).unwrap()
});

/// How the names of the files begin whose GLSL differs the most in the oldest versions and from bytecode.
const FOR_OTHER_GLSL: [&str; 3] = ["probes/bit-", "probes/lookups-in-rows", "probes/reversebits"];

const OLDEST_MESA_FOR_OFFLOAD: u8 = 26;

fn has_opengl() -> bool {
    #[cfg(feature = "opengl")]
    return ferrofx_probe::opengl::Context::new(ferrofx_probe::opengl::Api::Desktop).is_ok();
    #[cfg(not(feature = "opengl"))]
    false
}

fn main() -> std::process::ExitCode {
    let (mut options, mut tests) = (Vec::<OsString>::new(), Vec::new());
    // What cannot run for want of a tool or of the corpus shows as one skipped test.
    if !is_installed("spirv-val") {
        options.push("--no-validate".into());
        tests.push(Test::new("validation of every module", || need_tool("spirv-val")));
    }
    let mut routes = vec!["direct", "bytecode", "dxil", "dxc"];
    match is_installed("llc-19") {
        true => routes.push("amdgpu"),
        false => tests.push(Test::new("the amdgpu route", || need_tool("llc-19"))),
    }
    let has_opengl = has_opengl();
    match has_opengl {
        true => routes.extend(["gl", "gles"]),
        false => tests.push(Test::new("the OpenGL routes", || need(false, "an OpenGL driver"))),
    }
    match cfg!(feature = "wgpu") {
        true => routes.push("wgpu"),
        false => tests.push(Test::new("the wgpu route", || need(false, "the feature `wgpu`"))),
    }
    let mut files = files_in(&root().join("tests"), "probes");
    match find_corpus() {
        Some(corpus) => {
            files.extend(["vkd3d", "offload"].into_iter().flat_map(|it| files_in(&corpus, it)))
        }
        None => tests.push(Test::new("vkd3d/*.shader_test and offload/*.test", || drop(corpus()))),
    }
    tests.extend(files.into_iter().map(|(name, file)| {
        let (mut options, mut routes) = (options.clone(), routes.clone());
        if has_opengl && FOR_OTHER_GLSL.iter().any(|it| name.starts_with(it)) {
            routes.extend(["gl-bytecode", "gl330", "gles300"]);
        }
        options.push(format!("--route={}", routes.join(",")).into());
        Test::new(name.clone(), move || run(&name, &file, &options))
    }));
    ferrofx_testing::main_with(tests)
}

fn run(name: &str, file: &Path, options: &[OsString]) {
    need(DRIVER.is_some(), "a Vulkan driver");
    let driver = DRIVER.as_ref().unwrap();
    let is_old = driver
        .0
        .iter()
        .any(|&(name, version)| name == "mesa" && version.0 < OLDEST_MESA_FOR_OFFLOAD);
    if name.starts_with("offload/") && is_old && current_lavapipe(driver).is_none() {
        skip(format!(
            "it needs Mesa {OLDEST_MESA_FOR_OFFLOAD}, which `cargo xtask test` installs with micromamba"
        ));
    }
    let mut outcomes = run_in_workers(env!("CARGO_BIN_EXE_probe").as_ref(), options, file, driver);
    KNOWN.excuse(name, driver, &mut outcomes);
    // An offload test says itself which routes it is not for.
    outcomes
        .retain(|it| it.kind != Kind::Offload || !matches!(it.verdict, Verdict::Unsupported(_)));
    let skipped = outcomes.extract_if(.., |it| matches!(it.verdict, Verdict::Skipped(_)));
    let skipped = describe(name, &skipped.collect::<Vec<_>>());
    let failures = describe(name, &outcomes);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    if let Some(first) = skipped.first() {
        skip(first);
    }
}

/// The tests in a folder and below it, each with a name such as `vkd3d/abs.shader_test`.
fn files_in(parent: &Path, folder: &str) -> Vec<(String, PathBuf)> {
    let (mut found, mut paths) = (Vec::new(), vec![parent.join(folder)]);
    while let Some(path) = paths.pop() {
        if path.extension().is_some_and(|it| it == "shader_test" || it == "test") {
            found.push((path.strip_prefix(parent).unwrap().display().to_string(), path));
        } else if !path.is_file() {
            let entries =
                path.read_dir().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        }
    }
    found
}
