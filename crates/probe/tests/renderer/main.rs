//! Builds `examples/renderer`, and draws its picture on Vulkan, OpenGL ES and wgpu.
//!
//! The host in [`engine`] knows names alone. Every binding, offset and location comes from the reflection files.
//! `BLESS=1` writes the manual's picture anew.

#[macro_use]
extern crate ferrofx_testing;

mod engine;
mod picture;
mod reflection;
mod scene;

use std::process::{Command, ExitCode};
use std::{env, fs};

use ferrofx_probe::Route;
use ferrofx_probe::gpu::Gpu;
use ferrofx_probe::opengl::{Api, OpenGl};
use ferrofx_probe::webgpu::WebGpu;
use ferrofx_testing::{need, root};

use self::engine::{Engine, Permutation};
use self::picture::Picture;

/// With this set, the test's program is `ferrofx`, which is another package's.
const BE_FERROFX: &str = "FERROFX_TEST_IS_THE_PROGRAM";

fn main() -> ExitCode {
    match env::var_os(BE_FERROFX) {
        Some(_) => ferrofx_cli::program::main(),
        None => ferrofx_testing::main(),
    }
}

/// A copy of the example, after `ferrofx build`.
fn build() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in root().join("examples/renderer").read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
    }
    let mut ferrofx = Command::new(env::current_exe().unwrap());
    let output = ferrofx.env(BE_FERROFX, "1").arg("build").current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

fn open<D>(device: Result<D, String>) -> D {
    need(device.is_ok(), device.as_ref().err().map_or("", String::as_str));
    device.unwrap()
}

#[test]
fn every_api_draws_the_manuals_picture() {
    let folder = build();
    let permutations = [true, false].map(|is_on| Permutation { shadows: is_on, fog: is_on });
    let vulkan = Engine::new(open(Gpu::open()), folder.path());
    let expected = permutations.map(|it| vulkan.render(it));
    assert!(expected[0].compare(&expected[1]).is_err(), "shadows and fog change nothing");

    let file = root().join("docs/renderer.png");
    if env::var_os("BLESS").is_some() {
        expected[0].write(&file);
    }
    expected[0].compare(&Picture::read(&file)).expect("Vulkan beside the manual");

    let opengl = open(OpenGl::open(&[Route::Gles300], Api::Es, "300es"));
    let opengl = Engine::new(opengl, folder.path());
    let wgpu = Engine::new(open(WebGpu::open()), folder.path());
    for (permutation, expected) in permutations.into_iter().zip(&expected) {
        opengl.render(permutation).compare(expected).expect("OpenGL ES beside Vulkan");
        wgpu.render(permutation).compare(expected).expect("wgpu beside Vulkan");
    }
}
