//! `cargo xtask dist`: an archive for Linux, laid out as an install prefix.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::pgo::Guide;
use crate::{Result, shell};

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Library {
    soname: &'static str,
    /// What it exports, as a linker's version script.
    exports: &'static str,
    /// The name for pkg-config, and after `-l`.
    package: [&'static str; 2],
}

/// Programs that were linked to vkd3d ask for its version of each symbol.
const LIBRARIES: [Library; 3] = [
    Library {
        soname: "libferrofx_c.so",
        exports: "{ global: D3D*; Dxc*; vkd3d_shader_*; local: *; };",
        package: ["ferrofx", "ferrofx_c"],
    },
    Library {
        soname: "libvkd3d-shader.so.1",
        exports: "VKD3D_1_0 { global: vkd3d_shader_*; local: *; };",
        package: ["libvkd3d-shader", "vkd3d-shader"],
    },
    Library {
        soname: "libvkd3d-utils.so.1",
        exports: "VKD3D_1_0 { global: D3D*; vkd3d_shader_*; local: *; };",
        package: ["libvkd3d-utils", "vkd3d-utils"],
    },
];

/// A prefix of its own for what has DXC's names, so that installing the archive does not shadow a DXC.
const DXC_PREFIX: &str = "dxc";

const DXC_LIBRARY: Library = Library {
    soname: "libdxcompiler.so",
    exports: "{ global: Dxc*; local: *; };",
    package: ["dxcompiler", "dxcompiler"],
};

const CMAKE: &str = r#"get_filename_component(_ferrofx "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET ferrofx::c)
  add_library(ferrofx::c SHARED IMPORTED)
  set_target_properties(ferrofx::c PROPERTIES
    IMPORTED_LOCATION "${_ferrofx}/lib/libferrofx_c.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_ferrofx}/include/ferrofx")
  foreach(_program ferrofx fxc)
    add_executable(ferrofx::${_program} IMPORTED)
    set_target_properties(ferrofx::${_program} PROPERTIES IMPORTED_LOCATION "${_ferrofx}/bin/${_program}")
  endforeach()
  add_executable(ferrofx::dxc IMPORTED)
  set_target_properties(ferrofx::dxc PROPERTIES IMPORTED_LOCATION "${_ferrofx}/dxc/bin/dxc")
endif()
"#;

/// Takes `--debug` for a quick, unoptimised archive.
pub fn dist(arguments: &[OsString]) -> Result {
    let (profile, folder) = match arguments {
        [] => ("release", "release"),
        [only] if only == "--debug" => ("dev", "debug"),
        _ => return Err("usage: cargo xtask dist [--debug]".into()),
    };
    let guide = (profile == "release").then(Guide::train).transpose()?;
    let programs = ("build", &["-p", "ferrofx-cli", "-p", "ferrofx-dxc"][..]);
    for (verb, what) in [programs, ("rustc", &["-p", "ferrofx-c", "--crate-type", "staticlib"])] {
        let mut command = shell::cargo(verb);
        if let Some(guide) = &guide {
            guide.apply(&mut command);
        }
        shell::run(command.args(["--profile", profile]).args(what))?;
    }

    let name = format!("ferrofx-{VERSION}-{}-linux", std::env::consts::ARCH);
    let (built, dist) = (shell::target().join(folder), shell::target().join("dist"));
    let prefix = dist.join(&name);
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    for program in ["ferrofx", "fxc"] {
        shell::copy(&built.join(program), &prefix.join("bin").join(program))?;
    }
    for library in &LIBRARIES {
        link(library, &built, &prefix.join("lib"))?;
    }
    shell::copy(&built.join("dxc"), &prefix.join(DXC_PREFIX).join("bin/dxc"))?;
    link(&DXC_LIBRARY, &built, &prefix.join(DXC_PREFIX).join("lib"))?;
    shell::write(&prefix.join("lib/cmake/ferrofx/ferrofx-config.cmake"), CMAKE)?;
    shell::copy(&shell::root().join("crates/c/include"), &prefix.join("include/ferrofx"))?;
    for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "docs"] {
        shell::copy(&shell::root().join(file), &prefix.join("share/doc/ferrofx").join(file))?;
    }
    let archive = dist.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--sort=name", "--owner=0", "--group=0", "--mtime=@0", "-czf"]).arg(&archive);
    shell::run(tar.arg("-C").arg(&dist).arg(name))?;
    println!("{}", archive.display());
    Ok(())
}

fn link(library: &Library, built: &Path, directory: &Path) -> Result {
    let Library { soname, exports, package: [package, short_name] } = library;
    let pkg_config = format!(
        "prefix=${{pcfiledir}}/../..\n\nName: {package}\nDescription: The ferrofx shader compiler\n\
         Version: {}\nCflags: -I${{prefix}}/include/ferrofx\nLibs: -L${{prefix}}/lib -l{short_name}\n",
        if package.contains("vkd3d") { "1.17" } else { VERSION }
    );
    shell::write(&directory.join(format!("pkgconfig/{package}.pc")), &pkg_config)?;
    shell::write(&built.join("exports.map"), exports)?;
    let mut cc = Command::new("cc");
    cc.current_dir(built).args(["-shared", "-s", "-Wl,--gc-sections,--version-script=exports.map"]);
    cc.args([
        "-Wl,--whole-archive",
        "libferrofx_c.a",
        "-Wl,--no-whole-archive",
        "-lpthread",
        "-ldl",
        "-lm",
    ]);
    shell::run(cc.arg(format!("-Wl,-soname,{soname}")).arg("-o").arg(directory.join(soname)))?;
    if let Some(unversioned) = soname.strip_suffix(".1") {
        shell::run(Command::new("ln").args(["-s", soname, unversioned]).current_dir(directory))?;
    }
    Ok(())
}
