//! Links the C++ and unwinding libraries statically where GCC has them: loading them as shared libraries would be
//! half of a program's start-up, which a build pays for every shader.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    if !target.ends_with("linux-gnu") || env::var("HOST") != Ok(target) {
        return;
    }
    let linker = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    for library in ["stdc++", "gcc_eh"] {
        let answer = Command::new(&linker).arg(format!("-print-file-name=lib{library}.a")).output();
        // A library that it lacks comes back as a bare name.
        if answer
            .is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_absolute())
        {
            println!("cargo::rustc-link-lib=static:-bundle={library}");
        }
    }
}
