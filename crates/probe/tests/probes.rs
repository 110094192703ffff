//! Runs our `.shader_test` files and vkd3d's, and checks them against `tests/known-failures.txt`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ferrofx_probe::device::{Device, Driver};
use ferrofx_probe::gpu::Gpu;
use ferrofx_probe::isolate::run_in_worker;
use ferrofx_probe::report::{KnownFailures, Verdict, describe};
use ferrofx_testing::{Test, corpus, find_corpus, is_installed, need, need_tool, root, skip};

static DRIVER: LazyLock<Option<Driver>> =
    LazyLock::new(|| Gpu::open().ok().map(|gpu| gpu.info().driver.clone()));

static KNOWN: LazyLock<KnownFailures> = LazyLock::new(|| {
    let text = std::fs::read_to_string(root().join("tests/known-failures.txt")).unwrap();
    KnownFailures::parse(&text).unwrap()
});

/// How the names of the files begin whose GLSL differs the most in the oldest versions and from bytecode.
const FOR_OTHER_GLSL: [&str; 3] = ["probes/bit-", "probes/lookups-in-rows", "probes/reversebits"];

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
    let mut routes = vec!["direct", "bytecode"];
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
    let mut files = shader_tests(&root().join("tests/probes"));
    match find_corpus() {
        Some(corpus) => files.extend(shader_tests(&corpus.join("vkd3d"))),
        None => tests.push(Test::new("vkd3d/*.shader_test", || drop(corpus()))),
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
    let mut outcomes = run_in_worker(env!("CARGO_BIN_EXE_probe").as_ref(), options, file);
    KNOWN.excuse(name, DRIVER.as_ref().unwrap(), &mut outcomes);
    let skipped = outcomes.extract_if(.., |it| matches!(it.verdict, Verdict::Skipped(_)));
    let skipped = describe(name, &skipped.collect::<Vec<_>>());
    let failures = describe(name, &outcomes);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    if let Some(first) = skipped.first() {
        skip(first);
    }
}

/// The files in a folder, each with a name such as `vkd3d/abs.shader_test`.
fn shader_tests(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    let named = |path: PathBuf| {
        (path.strip_prefix(folder.parent().unwrap()).unwrap().display().to_string(), path)
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "shader_test")).map(named).collect()
}
