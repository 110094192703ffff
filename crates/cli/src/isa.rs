//! `ferrofx isa`: an AMD GPU's machine code for a shader, made by LLVM's programs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use clap::Args;
use ferrofx::{Shader, amdgpu};
use serde_json::{Map, Value};

use crate::{Result, refusal};

/// Each figure's label in `llc`'s comments, its key in JSON, and its title in the table.
const FIGURES: [(&str, &str, &str); 6] = [
    ("NumVgprs:", "vector_registers", "Vector registers"),
    ("NumSgprs:", "scalar_registers", "Scalar registers"),
    ("ScratchSize:", "scratch_bytes", "Scratch memory (bytes a thread)"),
    ("LDSByteSize:", "shared_bytes", "Shared memory (bytes a group)"),
    ("Occupancy:", "occupancy", "Occupancy (waves a SIMD)"),
    ("codeLenInByte =", "code_bytes", "Code (bytes)"),
];

/// What debug information adds to the function.
const DEBUG_DIRECTIVES: [&str; 5] = [".loc", ".file", ".cfi_", ".Ltmp", ".Lfunc_begin"];

#[derive(Args)]
pub struct Arguments {
    /// The folder of LLVM's opt and llc, 19 or later; by default they are found on PATH
    #[arg(long, value_name = "DIR")]
    llvm: Option<PathBuf>,
    /// Print JSON, not text
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn report(&self, shader: &Shader, gpu: &str) -> Result<String> {
        let (module, cpu) = (shader.to_amdgpu(&options(gpu))?, format!("-mcpu={gpu}"));
        let optimised = self.filter("opt", &["-O2", "-S", &cpu], &module.text)?;
        let listing = self.filter("llc", &["-O2", &cpu], &optimised)?;
        let code = machine_code(&listing, shader);
        let mut figures = Vec::new();
        for (label, key, title) in FIGURES {
            let found = figure(&listing, label)
                .ok_or_else(|| refusal(format!("llc did not print `{label}`")))?;
            figures.push((key, title, found));
        }
        if !self.json {
            let rows = figures.iter().map(|(_, title, figure)| format!("{title:32}{figure:>7}\n"));
            return Ok(format!("{code}\n{:32}{gpu:>7}\n{}", "GPU", rows.collect::<String>()));
        }
        let mut object: Map<_, _> =
            figures.iter().map(|&(key, _, figure)| (key.into(), figure.into())).collect();
        object.extend([("gpu".into(), gpu.into()), ("code".into(), code.into())]);
        Ok(format!("{:#}\n", Value::Object(object)))
    }

    /// Passes text through one of LLVM's programs, under Debian's name for it or its plain one.
    fn filter(&self, tool: &str, arguments: &[&str], input: &str) -> Result<String> {
        let run = |name: String| {
            let program =
                self.llvm.as_ref().map_or(OsString::from(&name), |it| it.join(&name).into());
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes())?;
            file.rewind()?;
            Command::new(program).args(arguments).stdin(file).output()
        };
        let output = run(format!("{tool}-19")).or_else(|_| run(tool.into())).map_err(|error| {
            refusal(format!(
                "cannot run LLVM's `{tool}`: {error}; install Debian's llvm-19, or name its folder with --llvm"
            ))
        })?;
        // For a processor that it does not know, LLVM complains and then goes on with another.
        let complaints = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() || complaints.contains("not a recognized processor") {
            let first = complaints.lines().next().unwrap_or("it gave no reason");
            return Err(refusal(format!("LLVM's `{tool}` failed: {first}")));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

pub fn options(gpu: &str) -> amdgpu::Options {
    let mut options = amdgpu::Options::default();
    options.generation = amdgpu::Generation::of(gpu);
    options
}

/// The function, without the directives around it. With debug information, source lines stand before their code.
fn machine_code(listing: &str, shader: &Shader) -> String {
    let text = |(name, text): (_, &[u8])| {
        (
            name,
            text.split(|&byte| byte == b'\n')
                .map(|it| String::from_utf8_lossy(it).into_owned())
                .collect(),
        )
    };
    let sources: HashMap<&str, Vec<String>> = shader.sources().map(text).collect();
    let lines = listing.lines().skip_while(|line| !line.starts_with("main:"));
    let (mut code, mut last) = (String::new(), None);
    for line in lines.take_while(|line| !line.starts_with(".Lfunc_end")) {
        let bare = line.trim_start();
        if !DEBUG_DIRECTIVES.iter().any(|it| bare.starts_with(it)) {
            code.extend([line, "\n"]);
        } else if let Some((file, number)) = place(bare).filter(|&it| last != Some(it))
            && let Some(text) =
                sources.get(file).and_then(|lines| lines.get(number.checked_sub(1)?))
        {
            code += &format!("; {file}:{number}: {}\n", text.trim());
            last = Some((file, number));
        }
    }
    code
}

/// From a `.loc`, whose comment is `file:line:column`.
fn place(directive: &str) -> Option<(&str, usize)> {
    let (_, comment) = directive.strip_prefix(".loc")?.split_once("; ")?;
    let (file, line) = comment.rsplit_once(':')?.0.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

fn figure(listing: &str, label: &str) -> Option<u64> {
    let after = listing
        .lines()
        .filter(|line| line.starts_with("; "))
        .find_map(|line| line.split_once(label))?
        .1;
    after.split_whitespace().next()?.parse().ok()
}
