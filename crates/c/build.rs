//! Links the C++ runtime that SPIRV-Cross needs into the library, where the system has it as an archive.
//! A program that only calls `D3DCompile` then loads no further library.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-check-cfg=cfg(own_cxx_runtime)");
    let target = env::var("TARGET").unwrap_or_default();
    let is_native_gnu =
        target.ends_with("linux-gnu") && env::var("HOST").is_ok_and(|host| host == target);
    if env::var_os("CARGO_FEATURE_CROSS").is_none() || !is_native_gnu {
        return;
    }
    let compiler = env::var("CXX").unwrap_or_else(|_| "c++".into());
    let Ok(output) = Command::new(compiler).arg("-print-file-name=libstdc++.a").output() else {
        return;
    };
    let printed = String::from_utf8_lossy(&output.stdout);
    let archive = Path::new(printed.trim());
    if let Some(folder) = archive.parent().filter(|_| archive.is_absolute() && archive.is_file()) {
        println!("cargo:rustc-link-search=native={}", folder.display());
        println!("cargo:rustc-link-lib=static:-bundle=stdc++");
        println!("cargo:rustc-cfg=own_cxx_runtime");
    }
}
