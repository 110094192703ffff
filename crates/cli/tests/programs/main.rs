//! Runs the programs as users do.

#![cfg_attr(not(unix), allow(unused))]

#[macro_use]
extern crate ferrofx_testing;

#[cfg(unix)]
mod build;
#[cfg(unix)]
mod dxc;
#[cfg(unix)]
mod ferrofx;
#[cfg(unix)]
mod fxc;
#[cfg(unix)]
mod interface;
#[cfg(unix)]
mod lsp;
#[cfg(unix)]
mod manifest;
#[cfg(unix)]
mod neovim;
#[cfg(unix)]
mod ninja;
#[cfg(unix)]
mod rebuild;
#[cfg(unix)]
mod reflection;
#[cfg(unix)]
mod safety;
#[cfg(unix)]
mod stale;
#[cfg(unix)]
mod structs;
#[cfg(unix)]
mod watch;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use ferrofx_testing::main;

const FERROFX: &str = env!("CARGO_BIN_EXE_ferrofx");
const FXC: &str = env!("CARGO_BIN_EXE_fxc");

const SHADER: &str = "#include \"Common\\Gain.hlsli\"\n\
                      cbuffer Frame : register(b1) { float unused; float3 tint; }\n\
                      float3 main(float2 uv : TEXCOORD1) : SV_Target { return tint * uv.y * GAIN; }\n";
const GAIN: &str = "#ifndef GAIN\n#define GAIN 2\n#endif\n";

/// A directory that holds `a.hlsl` and its include, in another letter case.
struct Project(tempfile::TempDir);

struct Ended {
    status: Option<i32>,
    out: String,
    errors: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Ended {
        let [out, errors] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
        Ended { status: output.status.code(), out, errors }
    }
}

impl Ended {
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.errors);
        self.out
    }

    #[track_caller]
    fn fails(self, status: i32, wanted: &str) -> String {
        assert_eq!(self.status, Some(status), "{}", self.errors);
        assert!(self.errors.contains(wanted), "{}", self.errors);
        self.errors
    }
}

impl Project {
    fn new() -> Project {
        let project = Project(tempfile::Builder::new().prefix("é shaders").tempdir().unwrap());
        project.write("a.hlsl", SHADER);
        project.write("common/gain.hlsli", GAIN);
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    #[track_caller]
    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn names(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(directory)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(&self.0).env("NO_COLOR", "1");
        command
    }

    /// Checks that `output` is what a fresh compile of `a.hlsl` gives with this `GAIN`.
    #[track_caller]
    fn has_gain(&self, output: &str, gain: u32) {
        let fresh = Project::new();
        fresh.run(FERROFX, &format!("a.hlsl -T ps_5_0 -DGAIN={gain} -o a.cso")).ok();
        assert!(self.bytes(output) == fresh.bytes("a.cso"), "{output} is not built with {gain}");
    }

    /// A manifest that builds `src/a.hlsl` to `build/a.cso`, with its include from `common`.
    fn with_include_directory() -> Project {
        let project = Project::new();
        project.write("src/a.hlsl", SHADER.replace("Common\\Gain", "gain"));
        project.write(
            "shaders.toml",
            "[[shader]]\nfile = 'src/a.hlsl'\nprofile = 'ps_5_0'\noutput = 'a.cso'\ninclude = ['common']\n",
        );
        project
    }

    fn run(&self, program: &str, line: &str) -> Ended {
        self.command(program, line).output().unwrap().into()
    }
}
