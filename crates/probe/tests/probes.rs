//! Runs our `.shader_test` files and vkd3d's, and holds them to `tests/known-failures.txt`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferrofx_probe::gpu::Gpu;
use ferrofx_probe::isolate::run_in_worker;
use ferrofx_probe::report::{KnownFailures, Verdict, describe};
use ferrofx_probe::tools::{has_tool, skip};
use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let known = std::fs::read_to_string(root.join("tests/known-failures.txt")).unwrap();
    let known = Arc::new(KnownFailures::parse(&known).unwrap());
    let driver = match Gpu::open() {
        Ok(gpu) => gpu.driver.clone(),
        Err(error) => {
            skip("every probe", &error);
            return std::process::ExitCode::SUCCESS;
        }
    };
    let mut options = Vec::new();
    if !has_tool("spirv-val") {
        options.push("--no-validate".into());
    }
    if has_tool("llc-19") {
        options.push("--route=direct,bytecode,amdgpu".into());
    }
    let mut files = shader_tests(&root.join("tests/probes")).unwrap();
    match shader_tests(&root.join("../shared/corpus/vkd3d")) {
        Ok(corpus) => files.extend(corpus),
        Err(error) => skip("vkd3d's probes in ../shared", &error.to_string()),
    }
    let trials = files.into_iter().map(|(name, file)| {
        let (known, driver, options) = (known.clone(), driver.clone(), options.clone());
        Trial::test(name.clone(), move || {
            let mut outcomes = run_in_worker(env!("CARGO_BIN_EXE_probe").as_ref(), &options, &file);
            known.excuse(&name, &driver, &mut outcomes);
            // What a device lacks is no fault of ours, but it is said.
            let skipped = outcomes.extract_if(.., |it| matches!(it.verdict, Verdict::Skipped(_)));
            if let Some(first) = describe(&name, &skipped.collect::<Vec<_>>()).first() {
                eprintln!("{first}");
            }
            let faults = describe(&name, &outcomes);
            if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// The files in a folder, each with a name such as `vkd3d/abs.shader_test`.
fn shader_tests(folder: &Path) -> std::io::Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "shader_test") {
            let name = path.strip_prefix(folder.parent().unwrap()).unwrap();
            files.push((name.display().to_string(), path));
        }
    }
    files.sort();
    Ok(files)
}
