//! `cargo xtask dll` and `cargo xtask portable`: building for other systems, with a standard library
//! compiled from source, so that no `rustup` target is needed.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::pgo::Guide;
use crate::{Result, exports, packages, shell};

struct Windows {
    directory: &'static str,
    /// The `win7` targets import nothing that Windows 7 or Wine 8 lacks.
    target: &'static str,
    linker: &'static str,
    package: &'static str,
}

const WINDOWS: [Windows; 2] = [
    Windows {
        directory: "x64",
        target: "x86_64-win7-windows-gnu",
        linker: "x86_64-w64-mingw32-gcc",
        package: "gcc-mingw-w64-x86-64",
    },
    Windows {
        directory: "x86",
        target: "i686-win7-windows-gnu",
        linker: "i686-w64-mingw32-gcc",
        package: "gcc-mingw-w64-i686",
    },
];

/// The names under which the library is copied as it is.
const DLLS: [&str; 5] = [
    "d3dcompiler_47.dll",
    "d3dcompiler_46.dll",
    "dxcompiler.dll",
    "libvkd3d-shader-1.dll",
    "libvkd3d-utils-1.dll",
];

const JUNE_2010_DLL: &str = "d3dcompiler_43.dll";

/// What Microsoft's DLL of that name exports, in the order of its ordinals.
const JUNE_2010_EXPORTS: [&str; 17] = [
    "D3DAssemble",
    "DebugSetMute",
    "D3DCompile",
    "D3DCompressShaders",
    "D3DCreateBlob",
    "D3DDecompressShaders",
    "D3DDisassemble",
    "D3DDisassemble10Effect",
    "D3DGetBlobPart",
    "D3DGetDebugInfo",
    "D3DGetInputAndOutputSignatureBlob",
    "D3DGetInputSignatureBlob",
    "D3DGetOutputSignatureBlob",
    "D3DPreprocess",
    "D3DReflect",
    "D3DReturnFailure1",
    "D3DStripShader",
];

/// Takes `x64` or `x86` to build only that one, and `--debug` for a quick, unoptimised build.
pub fn dll(arguments: &[OsString]) -> Result {
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    if !arguments
        .iter()
        .all(|it| it == "--debug" || WINDOWS.iter().any(|windows| it == windows.directory))
    {
        return Err("usage: cargo xtask dll [x64] [x86] [--debug]".into());
    }
    let has_choice = WINDOWS.iter().any(|windows| has(windows.directory));
    let library = standard_library_source()?;
    let (profile, folder) = if has("--debug") { ("dev", "debug") } else { ("release", "release") };
    let guide = (!has("--debug")).then(Guide::train).transpose()?;
    for windows in WINDOWS.iter().filter(|windows| !has_choice || has(windows.directory)) {
        if shell::output(Command::new(windows.linker).arg("--version")).is_err() {
            packages::install(&[windows.package]);
        }
        let built = shell::target().join(windows.target);
        startup_objects(windows, &library, &built)?;
        let mut command = cargo_for("build", windows.target, &library);
        command.args([
            "--profile",
            profile,
            "--no-default-features",
            "-p",
            "ferrofx-c",
            "-p",
            "ferrofx-cli",
            "-p",
            "ferrofx-dxc",
        ]);
        command.args(["--lib", "--bin", "fxc", "--bin", "dxc"]);
        let setting = |name| {
            format!("CARGO_TARGET_{}_{name}", windows.target.to_uppercase().replace('-', "_"))
        };
        command.env(setting("LINKER"), windows.linker);
        command
            .arg("--config")
            .arg(format!("target.{}.rustflags=['-L', {:?}]", windows.target, built));
        if let Some(guide) = &guide {
            guide.apply(&mut command);
        }
        shell::run(&mut command)?;

        let (from, to) = (built.join(folder), shell::target().join("dll").join(windows.directory));
        for program in ["fxc.exe", "dxc.exe"] {
            shell::copy(&from.join(program), &to.join(program))?;
        }
        let dll = from.join("ferrofx_c.dll");
        DLLS.iter().try_for_each(|name| shell::copy(&dll, &to.join(name)))?;
        let mut image = fs::read(&dll)?;
        exports::replace(&mut image, JUNE_2010_DLL, &JUNE_2010_EXPORTS, "_43")?;
        shell::write(&to.join(JUNE_2010_DLL), image)?;
        println!("{}", to.display());
    }
    Ok(())
}

/// Checks that the library crates compile for systems that no test runs on.
pub fn portable(_: &[OsString]) -> Result {
    let library = standard_library_source()?;
    shell::run(cargo_for("check", "aarch64-apple-darwin", &library).args([
        "--no-default-features",
        "-p",
        "ferrofx",
        "-p",
        "ferrofx-c",
    ]))?;
    shell::run(cargo_for("check", "wasm32-unknown-unknown", &library).args(["-p", "ferrofx"]))
}

pub fn cargo_for(verb: &str, target: &str, library: &Path) -> Command {
    let mut command = shell::cargo(verb);
    command.args(["-Zbuild-std=std,panic_unwind,panic_abort", "--target", target]);
    // Cargo has no other way to use a copy of the source that is outside the toolchain.
    command.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
    command
}

/// The two objects that register a module's unwind tables. `-Zbuild-std` does not make them.
fn startup_objects(windows: &Windows, library: &Path, directory: &Path) -> Result {
    fs::create_dir_all(directory)?;
    ["rsbegin", "rsend"].into_iter().try_for_each(|name| {
        let mut command = Command::new("rustc");
        command.env("RUSTC_BOOTSTRAP", "1").args([
            "--emit=obj",
            "--cap-lints=allow",
            "--target",
            windows.target,
        ]);
        shell::run(
            command
                .arg(library.join(format!("rtstartup/{name}.rs")))
                .arg("-o")
                .arg(directory.join(format!("{name}.o"))),
        )
    })
}

/// From the toolchain if it has or can get `rust-src`, and otherwise from conda-forge.
pub fn standard_library_source() -> Result<PathBuf> {
    let rustc = |arguments: &[&str]| shell::output(Command::new("rustc").args(arguments));
    let version =
        rustc(&["--version"])?.split(' ').nth(1).ok_or("rustc gave no version")?.to_owned();
    let conda = shell::target().join(format!("rust-src-{version}"));
    let places = [rustc(&["--print", "sysroot"])?.trim().into(), conda.clone()];
    let found = || {
        places.iter().map(|root| root.join("lib/rustlib/src/rust/library")).find(|it| it.is_dir())
    };
    if found().is_none() {
        packages::add_component("rust-src");
    }
    if found().is_none() {
        packages::install_from_conda(&format!("rust-src={version}"), &conda, &["--no-deps"]);
    }
    Ok(found().ok_or("the standard library's source is needed: install rustup or micromamba")?)
}
