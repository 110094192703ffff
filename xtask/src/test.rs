//! `cargo xtask test` and `cargo xtask probe`.

use std::ffi::OsString;
use std::process::Command;

use crate::{Result, corpus, packages, shell};

/// Debian packages, and the tests that skip themselves without them.
struct Need {
    packages: &'static [&'static str],
    tests: &'static str,
}

const VULKAN: Need =
    Need { packages: &["libvulkan1", "mesa-vulkan-drivers"], tests: "probes on a Vulkan driver" };
const SPIRV_TOOLS: Need = Need { packages: &["spirv-tools"], tests: "checks of our SPIR-V" };
const LLVM: Need = Need { packages: &["llvm-19"], tests: "checks of our LLVM IR for AMD GPUs" };
const GLSLANG: Need = Need { packages: &["glslang-tools", "g++"], tests: "checks of our GLSL" };
const OPENGL: Need = Need {
    packages: &["libegl1", "libegl-mesa0", "libgl1-mesa-dri"],
    tests: "probes and checks of our GLSL on OpenGL",
};
const CLANG: Need = Need { packages: &["clang-19"], tests: "checks of our MSL" };
const C_TOOLS: Need =
    Need { packages: &["directx-headers-dev", "valgrind"], tests: "the C interfaces' tests" };
const NINJA: Need = Need { packages: &["ninja-build"], tests: "the build through Ninja" };

const NEEDS: &[Need] = &[C_TOOLS, NINJA, VULKAN, SPIRV_TOOLS, LLVM, GLSLANG, OPENGL, CLANG];

/// wgpu is slow to build, so it is left out unless a command asks for it.
const WITH_WGPU: [&str; 2] = ["--features", "ferrofx-probe/wgpu"];

pub fn all(arguments: &[OsString]) -> Result {
    let wanted: Vec<_> = NEEDS.iter().flat_map(|need| need.packages).copied().collect();
    let absent = packages::install(&wanted);
    if std::env::var_os("CI").is_some() && !corpus::is_there() {
        corpus::lay_out(&[])?;
    }
    // The C library's tests would build it themselves, but with other features, and so every dependency again.
    shell::run(shell::cargo("build").args(["--workspace", "--lib", "--tests"]).args(WITH_WGPU))?;
    let mut test = shell::cargo("test");
    test.env("FERROFX_C_IS_BUILT", "1").arg("--workspace").args(WITH_WGPU);
    use_current_lavapipe(&mut test);
    use_current_neovim(&mut test);
    let outcome = shell::run(test.args(arguments));
    for need in NEEDS {
        if need.packages.iter().any(|package| absent.contains(package)) {
            let (tests, packages) = (need.tests, need.packages.join(" "));
            eprintln!("Skipped, unless their tools came another way: {tests} (needs {packages})");
        }
    }
    outcome
}

pub fn probe(arguments: &[OsString]) -> Result {
    // The runner itself reports a driver or validator that is still absent.
    packages::install(&[VULKAN.packages, SPIRV_TOOLS.packages, OPENGL.packages, &["g++"]].concat());
    let mut command = shell::cargo("run");
    command.args(WITH_WGPU).args(["--quiet", "--package", "ferrofx-probe", "--bin", "probe", "--"]);
    use_current_lavapipe(&mut command);
    shell::run(command.args(arguments))
}

/// Debian's lavapipe has no meshes, rays or 16-bit storage. Without conda-forge's, what needs those is skipped.
fn use_current_lavapipe(command: &mut Command) {
    const VARIABLE: &str = "FERROFX_LAVAPIPE";
    if [VARIABLE, "VK_DRIVER_FILES"].iter().any(|name| std::env::var_os(name).is_some()) {
        return;
    }
    let prefix = shell::target().join("lavapipe");
    let is_there =
        || prefix.join("lib/libvulkan_lvp.so").exists() && prefix.join("bin/spirv-val").exists();
    if !is_there() {
        packages::install_from_conda("mesa-lavapipe>=26", &prefix, &["spirv-tools"]);
    }
    if is_there() {
        command.env(VARIABLE, &prefix);
    }
}

/// Debian's Neovim is too old for the manual's lines.
fn use_current_neovim(command: &mut Command) {
    const VARIABLE: &str = "FERROFX_NVIM";
    if std::env::var_os(VARIABLE).is_some() {
        return;
    }
    let prefix = shell::target().join("neovim");
    let program = prefix.join("bin/nvim");
    if !program.exists() {
        packages::install_from_conda("nvim>=0.11", &prefix, &[]);
    }
    if program.exists() {
        command.env(VARIABLE, program);
    }
}
