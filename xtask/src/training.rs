//! The shaders that profile-guided optimisation learns from: the project's own examples and tests, and none of
//! those that its speed is measured on.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use crate::{Result, shell};

/// The examples are most like real shaders, so each counts this many times.
const EXAMPLE_WEIGHT: usize = 40;
/// A probe's shader is tried with every profile of its stage, and not all take it.
const FEWEST_BUILT: usize = 300;
const PROBE_SECTIONS: [(&str, &str); 3] = [
    ("[pixel shader]", "profile = ['ps_2_b', 'ps_3_0', 'ps_4_0', 'ps_5_0']"),
    ("[vertex shader]", "profile = ['vs_2_0', 'vs_3_0', 'vs_5_0']"),
    ("[compute shader]", "profile = 'cs_5_0'"),
];

/// Writes a `shaders.toml` for them into an emptied `directory`.
pub fn lay_out(directory: &Path) -> Result {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    let (mut manifest, mut count) = (String::new(), 0);
    let mut add = |file: &Path, keys: &str, weight: usize| {
        let copies: Vec<_> = (0..weight).collect();
        count += 1;
        writeln!(manifest, "[[shader]]\nfile = {file:?}\n{keys}")?;
        writeln!(manifest, "matrix.COPY{count} = {copies:?}")
    };
    let root = shell::root();
    for line in fs::read_to_string(root.join("examples/jobs.tsv"))?.lines() {
        let [file, profile, entry, ..] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        let (file, keys) =
            (root.join("examples").join(file), format!("profile = '{profile}'\nentry = '{entry}'"));
        add(&file, &keys, EXAMPLE_WEIGHT)?;
        add(&file, &format!("{keys}\ntarget = 'spirv'"), 4)?;
    }
    for file in files(&root.join("tests"))? {
        let text = fs::read_to_string(&file).unwrap_or_default();
        match file.extension().and_then(|it| it.to_str()) {
            Some("fx") => add(&file, "profile = ['fx_2_0', 'fx_4_0', 'fx_5_0']", 4)?,
            Some("hlsl") if let Some(profile) = profile_in_first_line(&text) => {
                add(&file, &format!("profile = '{profile}'"), 2)?;
            }
            Some("shader_test") => {
                for (number, (keys, source)) in probe_shaders(&text).enumerate() {
                    let name = file.strip_prefix(root)?.with_extension(format!("{number}.hlsl"));
                    shell::write(&directory.join(&name), source)?;
                    add(&name, keys, 1)?;
                }
            }
            _ => {}
        }
    }
    shell::write(&directory.join("shaders.toml"), manifest)
}

/// Refuses a run that compiled too little to learn from.
pub fn check(run: &Output) -> Result {
    let text = String::from_utf8_lossy(&[&run.stderr[..], &run.stdout].concat()).into_owned();
    let summary = text.trim_end().lines().last().unwrap_or_default();
    let built =
        summary.split_once(" built,").and_then(|(start, _)| start.rsplit(' ').next()?.parse().ok());
    match built {
        Some(FEWEST_BUILT..) => Ok(()),
        _ => Err(format!("the training run failed: {summary}").into()),
    }
}

/// As in `// ps_5_0`.
fn profile_in_first_line(text: &str) -> Option<&str> {
    text.strip_prefix("// ")?.split_whitespace().next().filter(|word| word.get(1..3) == Some("s_"))
}

/// Each HLSL section, up to the next shader or test.
fn probe_shaders(text: &str) -> impl Iterator<Item = (&'static str, String)> {
    let is_header =
        |line: &str| line == "[test]" || line.starts_with('[') && line.contains(" shader");
    PROBE_SECTIONS.into_iter().flat_map(move |(header, keys)| {
        text.split(header).skip(1).map(move |rest| {
            (keys, rest.lines().take_while(|line| !is_header(line)).collect::<Vec<_>>().join("\n"))
        })
    })
}

/// All below a directory, in order.
fn files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() { found.extend(files(&path)?) } else { found.push(path) }
    }
    found.sort();
    Ok(found)
}
