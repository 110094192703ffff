//! `cargo xtask npm`, `playground` and `test-web`: the compiler as WebAssembly, and the TypeScript in `web` around it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, foreign, node, packages, shell};

pub const WEB: &str = "web";

const TARGET: &str = "wasm32-unknown-unknown";

/// naga recurses deeply. The pages that it does not reach cost nothing.
const STACK_BYTES: usize = 16 << 20;

/// Past this, Chromium does not let a page's main thread make an instance at once, as the package does after a trap.
const LARGEST_MODULE: u64 = 8 << 20;

/// Copied from `web/playground` as they are.
const STATIC_FILES: [&str; 2] = ["index.html", "icon.svg"];

#[derive(Clone, Copy, PartialEq)]
struct Build {
    profile: &'static str,
    /// Ends the names of the folders in `target`, so that a test never replaces what would be published.
    suffix: &'static str,
}

const OPTIMISED: Build = Build { profile: "wasm", suffix: "" };
const DEBUG: Build = Build { profile: "wasm-dev", suffix: "-debug" };

impl Build {
    fn chosen(
        task: &str,
        arguments: &[OsString],
        usual: Build,
        flag: &str,
        other: Build,
    ) -> Result<Build> {
        match arguments {
            [] => Ok(usual),
            [only] if only == flag => Ok(other),
            _ => Err(format!("usage: cargo xtask {task} [{flag}]").into()),
        }
    }

    /// An empty folder in `target`.
    fn folder(self, name: &str) -> Result<PathBuf> {
        let folder = shell::target().join(format!("{name}{}", self.suffix));
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }
}

pub fn npm(arguments: &[OsString]) -> Result {
    let package = package(Build::chosen("npm", arguments, OPTIMISED, "--debug", DEBUG)?)?;
    println!("{}", pack(&package)?.display());
    Ok(())
}

pub fn playground(arguments: &[OsString]) -> Result {
    let build = Build::chosen("playground", arguments, OPTIMISED, "--debug", DEBUG)?;
    println!("{}", page(build, &package(build)?)?.display());
    Ok(())
}

/// `FERROFX` may name the native program to compare with, and `CHROMIUM` the browser.
pub fn test(arguments: &[OsString]) -> Result {
    let build = Build::chosen("test-web", arguments, DEBUG, "--release", OPTIMISED)?;
    let package = package(build)?;
    let mut tests = node::command(WEB)?;
    tests.arg("test");
    tests.env("FERROFX_PACKAGE", &package).env("FERROFX_TARBALL", pack(&package)?);
    tests.env("FERROFX_PLAYGROUND", page(build, &package)?);
    let native = match std::env::var_os("FERROFX") {
        Some(program) => std::path::absolute(program)?,
        None => {
            shell::run(shell::cargo("build").args(["-p", "ferrofx-cli", "--bin", "ferrofx"]))?;
            shell::target().join("debug/ferrofx")
        }
    };
    if std::env::var_os("CHROMIUM").is_none() {
        packages::install(&["chromium"]);
    }
    shell::run(tests.env("FERROFX", native))
}

/// A program of `web/package.json`.
fn tool(name: &str) -> Result<Command> {
    let mut command = node::command(WEB)?;
    command.args(["exec", "--no", "--", name]);
    Ok(command)
}

/// Lays out the npm package, and returns its folder.
fn package(build: Build) -> Result<PathBuf> {
    node::install(WEB)?;
    let bound = bind(build, &module(build)?)?;

    let module = bound.join("ferrofx_bg.wasm");
    if build == OPTIMISED && fs::metadata(&module)?.len() > LARGEST_MODULE {
        return Err(format!("the module has grown past {} MB", LARGEST_MODULE >> 20).into());
    }

    let package = build.folder("npm")?.join("ferrofx");
    shell::run(tool("tsc")?.args(["--project", "package", "--outDir"]).arg(&package))?;
    shell::copy(&bound.join("ferrofx.js"), &package.join("bindings.js"))?;
    shell::copy(&module, &package.join("ferrofx.wasm"))?;
    for file in
        ["web/package/package.json", "web/package/README.md", "LICENSE-MIT", "LICENSE-APACHE"]
    {
        shell::copy(&shell::root().join(file), &package)?;
    }
    let version = concat!("version=", env!("CARGO_PKG_VERSION"));
    shell::run(node::command(WEB)?.args(["pkg", "set", version]).current_dir(&package))?;
    Ok(package)
}

fn module(build: Build) -> Result<PathBuf> {
    let mut command = foreign::cargo_for("rustc", TARGET, &foreign::standard_library_source()?);
    command.args(["-p", "ferrofx-wasm", "--lib", "--crate-type", "cdylib"]);
    // The messages of panics would otherwise name the builder's folders.
    command.args(["-Ztrim-paths", "--config", "profile.wasm.trim-paths=true"]);
    command.args(["--profile", build.profile, "--"]);
    shell::run(command.arg(format!("-Clink-arg=-zstack-size={STACK_BYTES}")))?;
    Ok(shell::target().join(TARGET).join(build.profile).join("ferrofx_wasm.wasm"))
}

/// Runs wasm-bindgen, and returns the folder of what it wrote.
fn bind(build: Build, module: &Path) -> Result<PathBuf> {
    let folder = build.folder("bindings")?;
    let mut command = shell::cargo_in(&shell::root().join("xtask/bindgen"), "run");
    command.args(["--locked", "--target-dir"]).arg(shell::target().join("bindgen"));
    shell::run(command.arg("--").arg(module).arg(&folder))?;
    Ok(folder)
}

/// Makes the tarball, beside the package's folder.
fn pack(package: &Path) -> Result<PathBuf> {
    let arguments = ["pack", "--loglevel=warn", "--pack-destination=.."];
    shell::run(node::command(WEB)?.args(arguments).current_dir(package))?;
    Ok(package.with_file_name(concat!("ferrofx-", env!("CARGO_PKG_VERSION"), ".tgz")))
}

fn page(build: Build, package: &Path) -> Result<PathBuf> {
    let page = build.folder("playground")?;
    let mut command = tool("esbuild")?;
    command.args(["main=playground/src/main.ts", "worker=playground/src/worker.ts"]);
    command.args(["style=playground/style/index.css", "--loader:.hlsl=text"]);
    command.args([
        "--bundle",
        "--minify",
        "--format=esm",
        "--target=es2022",
        "--log-level=warning",
    ]);
    command.arg(format!("--alias:ferrofx={}", package.join("index.js").display()));
    shell::run(command.arg(format!("--outdir={}", page.display())))?;
    shell::copy(&package.join("ferrofx.wasm"), &page)?;
    for file in STATIC_FILES {
        shell::copy(&shell::root().join("web/playground").join(file), &page)?;
    }
    shell::write(&page.join("licences.txt"), node::licences(WEB)?)?;
    Ok(page)
}
