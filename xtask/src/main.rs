//! The project's chores. This package only runs commands and installs what they need, so that it
//! builds in a second.

mod corpus;
mod dist;
mod exports;
mod foreign;
mod fuzz;
mod lab;
mod lint;
mod lsp;
mod node;
mod packages;
mod permutations;
mod pgo;
mod shell;
mod test;
mod training;
mod vsix;
mod web;

use std::ffi::OsString;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Task {
    name: &'static str,
    about: &'static str,
    run: fn(&[OsString]) -> Result,
}

const TASKS: &[Task] = &[
    Task { name: "test", about: "Run every test; arguments go to `cargo test`", run: test::all },
    Task { name: "lint", about: "Check the TypeScript and the Lua", run: lint::lint },
    Task { name: "corpus", about: "Lay out the public test files (--help)", run: corpus::lay_out },
    Task {
        name: "probe",
        about: "Run .shader_test and offload .test files on Vulkan (--help)",
        run: test::probe,
    },
    Task { name: "bench", about: "Time each phase of the compiler (--help)", run: lab::bench },
    Task {
        name: "differ",
        about: "Look for wrong code by differential runs (--help)",
        run: lab::differ,
    },
    Task {
        name: "bench-build",
        about: "Time `ferrofx build` on a large matrix",
        run: permutations::bench,
    },
    Task { name: "bench-lsp", about: "Time the language server", run: lsp::bench },
    Task {
        name: "replay-lsp",
        about: "Type over the corpus in the language server, looking for panics",
        run: lsp::replay,
    },
    Task { name: "fuzz", about: "Fuzz one reader, for 15 minutes", run: fuzz::fuzz },
    Task {
        name: "dll",
        about: "Build the DLLs, fxc.exe and dxc.exe for Windows",
        run: foreign::dll,
    },
    Task { name: "dist", about: "Make an archive for Linux", run: dist::dist },
    Task { name: "npm", about: "Build and pack the npm package", run: web::npm },
    Task { name: "playground", about: "Build the web page", run: web::playground },
    Task { name: "test-web", about: "Test the npm package and the web page", run: web::test },
    Task { name: "vsix", about: "Package the extension for VS Code", run: vsix::vsix },
    Task {
        name: "portable",
        about: "Check the library for macOS and WebAssembly",
        run: foreign::portable,
    },
];

fn main() -> ExitCode {
    if let Some(outcome) = pgo::wrap_rustc() {
        return exit("rustc", outcome);
    }
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let Some(task) = TASKS.iter().find(|task| arguments.first().is_some_and(|it| it == task.name))
    else {
        eprintln!("usage: cargo xtask TASK [ARGUMENTS]\n");
        for task in TASKS {
            eprintln!("  {:13}{}", task.name, task.about);
        }
        return ExitCode::from(2);
    };
    exit(task.name, (task.run)(&arguments[1..]))
}

fn exit(name: &str, outcome: Result) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask {name}: {error}");
            ExitCode::FAILURE
        }
    }
}
