//! Builds the C programs beside this file against the library, and runs them under Valgrind.

#[macro_use]
extern crate ferrofx_testing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ferrofx_testing::{is_installed, main, need, need_tool, skip};

const DIRECTX_STUBS: &str = "/usr/include/wsl/stubs";

/// Cargo builds no `cdylib` for tests, so this does, unless `cargo xtask test` has.
static LIBRARY_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    if std::env::var_os("FERROFX_C_IS_BUILT").is_none() {
        run(Command::new(env!("CARGO"))
            .args(["build", "--package", "ferrofx-c", "--target-dir"])
            .arg(target));
    }
    target.join("debug")
});

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {}\n{text}", output.status);
    text
}

/// Returns the command that runs the program, in a directory of its own.
fn program(name: &str) -> Command {
    if !cfg!(target_os = "linux") {
        skip("the C programs are for Linux");
    }
    let (package, library) = (Path::new(env!("CARGO_MANIFEST_DIR")), LIBRARY_DIRECTORY.display());
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&directory).unwrap();
    run(Command::new("cc")
        .args(["-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-isystem", DIRECTX_STUBS, "-I"])
        .arg(package.join("include"))
        .arg(package.join(format!("tests/{name}.c")))
        .args([
            format!("-L{library}"),
            format!("-Wl,-rpath,{library}"),
            "-lferrofx_c".into(),
            "-o".into(),
        ])
        .arg(directory.join(name)));
    let mut command = Command::new("env");
    if is_installed("valgrind") {
        command.args(["valgrind", "--quiet", "--error-exitcode=1", "--leak-check=full"]);
        let suppressions = package.join("tests/valgrind.supp");
        command.arg("--num-callers=24").arg(format!("--suppressions={}", suppressions.display()));
    }
    command.arg(directory.join(name)).current_dir(directory);
    command
}

/// Without Valgrind the values are still checked, but the test is not whole.
fn passes_its_checks(name: &str) {
    assert_eq!(run(&mut program(name)), "0 failures\n");
    need_tool("valgrind");
}

fn need_directx_headers() {
    need(Path::new(DIRECTX_STUBS).is_dir(), "directx-headers-dev");
}

#[test]
fn d3dcompiler() {
    need_directx_headers();
    passes_its_checks("d3dcompiler");
}

#[test]
fn linking() {
    need_directx_headers();
    passes_its_checks("linking");
}

#[test]
fn june_2010() {
    need_directx_headers();
    passes_its_checks("june_2010");
}

/// `classes.txt` is what `reflect.c` prints with Microsoft's DLL, less what depends on the code.
#[test]
fn reflection_of_classes() {
    need_directx_headers();
    let source = ferrofx::Source::new("classes.hlsl", include_str!("classes.hlsl"));
    let bytecode =
        ferrofx::compile(source, &ferrofx::Options::new("ps_5_0").unwrap()).unwrap().value;
    let mut command = program("reflect");
    fs::write(command.get_current_dir().unwrap().join("classes.cso"), bytecode).unwrap();
    let text = run(command.arg("classes.cso"));
    let depends_on_code =
        |line: &&str| ["shader", "counts", "strip", "set"].iter().any(|it| line.starts_with(it));
    let lines: Vec<_> = text.lines().filter(|line| !depends_on_code(line)).collect();
    assert_eq!(lines, include_str!("classes.txt").lines().collect::<Vec<_>>());
}

#[test]
fn dxcompiler() {
    need_directx_headers();
    passes_its_checks("dxcompiler");
}

#[test]
fn vkd3d_shader() {
    passes_its_checks("vkd3d_shader");
    need_tool("spirv-as");
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vkd3d_shader");
    let assemble = |name: &str| {
        let arguments =
            ["--target-env", "vulkan1.0", "--preserve-numeric-ids", name, "-o", "again.spv"];
        run(Command::new("spirv-as").args(arguments).current_dir(&directory));
        fs::read(directory.join("again.spv")).unwrap()
    };
    // The headers name different generators, and named ids get other numbers.
    const HEADER_BYTES: usize = 20;
    let module = fs::read(directory.join("module.spv")).unwrap();
    assert_eq!(assemble("numbered.spvasm")[HEADER_BYTES..], module[HEADER_BYTES..]);
    assert_eq!(assemble("named.spvasm").len(), module.len());
    run(Command::new("spirv-val").arg(directory.join("again.spv")));
}

#[test]
fn text_targets() {
    passes_its_checks("text_targets");
}
