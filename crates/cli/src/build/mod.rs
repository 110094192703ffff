//! `ferrofx build`: every permutation of a manifest, on every core.

mod manifest;
mod ninja;
mod state;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use ferrofx::{Message, Severity};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use self::manifest::{Manifest, Permutation};
use self::state::{Record, State};
use crate::files::{self, Outputs};
use crate::report::Format;
use crate::{Result, depfile, refusal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The list of shaders; paths in it start from its directory
    #[arg(default_value = "shaders.toml")]
    manifest: PathBuf,
    /// How many threads to use; one for each core unless given
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write OUTPUT.d beside each output
    #[arg(long)]
    depfiles: bool,
    /// Compile nothing; write a Ninja file that does the work
    #[arg(long, value_name = "FILE", conflicts_with_all = ["jobs", "depfiles"])]
    ninja: Option<PathBuf>,
}

struct Build<'a> {
    arguments: &'a Arguments,
    format: Format,
    state: State,
    progress: ProgressBar,
    /// A fault in shared code is shown once, not once for each permutation.
    shown: Mutex<HashSet<u64>>,
    built: AtomicUsize,
    failed: AtomicUsize,
}

pub fn run(arguments: &Arguments, format: Format) -> Result {
    let absolute = |path: &Path| {
        std::path::absolute(path).map_err(|error| files::failure("find", path, &error))
    };
    let (path, ninja_file) =
        (absolute(&arguments.manifest)?, arguments.ninja.as_deref().map(absolute).transpose()?);
    let manifest = Manifest::read(&arguments.manifest)?;
    // Names in messages and in `__FILE__` are then the same wherever the build is started.
    let directory = path.parent().unwrap_or(&path);
    env::set_current_dir(directory).map_err(|error| files::failure("enter", directory, &error))?;
    let name = Path::new(path.file_name().unwrap_or_default());
    let inputs: Vec<_> = manifest.sources().chain([name.into()]).collect();
    let directories = check_outputs(&manifest, &inputs)?;
    if let Some(ninja_file) = ninja_file {
        return files::write(&ninja_file, ninja::text(&manifest)?.as_bytes(), &inputs);
    }
    for directory in directories.iter().chain([&manifest.out_dir]) {
        fs::create_dir_all(directory)
            .map_err(|error| files::failure("create", directory, &error))?;
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")
        .expect("the template is valid");
    let build = Build {
        arguments,
        format,
        state: State::load(manifest.out_dir.join(format!(".{}.state", name.display()))),
        progress: match format {
            Format::Json => ProgressBar::hidden(),
            Format::Human | Format::Short => {
                ProgressBar::new(manifest.count() as u64).with_style(style)
            }
        },
        shown: Mutex::default(),
        built: AtomicUsize::new(0),
        failed: AtomicUsize::new(0),
    };
    build.all(&manifest)
}

/// Refuses outputs that clash with each other or with a source, and returns their directories.
fn check_outputs(manifest: &Manifest, inputs: &[PathBuf]) -> Result<HashSet<PathBuf>> {
    let inputs: HashSet<_> = inputs.iter().map(|path| identity(path)).collect();
    let (mut outputs, mut directories) = (HashSet::new(), HashSet::new());
    for number in 0..manifest.count() {
        let output = manifest.output(number);
        let identity = identity(&output);
        if inputs.contains(&identity) {
            return Err(refusal(format!("the output '{}' is an input", output.display())));
        }
        if !outputs.insert(identity) {
            let text = format!(
                "two permutations write '{}'; put what differs in `output`",
                output.display()
            );
            return Err(refusal(text));
        }
        if let Some(directory) =
            output.parent().filter(|&directory| !directories.contains(directory))
        {
            directories.insert(directory.to_owned());
        }
    }
    Ok(directories)
}

/// The same for `a`, `./a` and `b/../a`.
fn identity(path: &Path) -> u64 {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    state::hash(parts)
}

impl Build<'_> {
    fn all(self, manifest: &Manifest) -> Result {
        let interrupted = Arc::new(AtomicBool::new(false));
        let flag = interrupted.clone();
        ctrlc::set_handler(move || flag.store(true, Relaxed))
            .map_err(|error| refusal(error.to_string()))?;
        let threads = self.arguments.jobs.map_or(0, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let records: Vec<_> = pool.map_err(|error| refusal(error.to_string()))?.install(|| {
            let numbers = (0..manifest.count()).into_par_iter();
            numbers
                .filter_map(|number| {
                    self.one(&manifest.permutation(number), interrupted.load(Relaxed))
                })
                .collect()
        });
        self.progress.finish_and_clear();
        let (built, failed) = (self.built.into_inner(), self.failed.into_inner());
        let summary =
            format!("{built} built, {} up to date, {failed} failed", records.len() - built);
        self.state.save(records)?;
        match (interrupted.load(Relaxed), failed) {
            (true, _) => Err(refusal(format!("interrupted: {summary}"))),
            (false, 0) => files::print(summary + "\n"),
            (false, _) => Err(refusal(summary)),
        }
    }

    fn one(&self, permutation: &Permutation, is_interrupted: bool) -> Option<Record> {
        let Permutation { input, output, options, .. } = permutation;
        let mut outputs = vec![output.clone()];
        outputs.extend(self.arguments.depfiles.then(|| output.with_added_extension("d")));
        let command = state::hash((input, &outputs, options));
        let mut record = self.state.up_to_date(command, &outputs);
        if record.is_none() && !is_interrupted {
            record = self
                .compile(permutation, command, &outputs)
                .map_err(|error| self.fail(permutation, error.messages))
                .ok();
        }
        self.progress.inc(1);
        record
    }

    fn compile(
        &self,
        permutation: &Permutation,
        command: u64,
        outputs: &[PathBuf],
    ) -> Result<Record> {
        let Permutation { input, output, job, .. } = permutation;
        let mut includes = job.file_includes(input);
        let made = job.run(input, &files::read(input)?, &mut includes)?;
        self.show(made.messages);
        let inputs = files::inputs(input, &includes);
        let mut staged = Outputs::new(&inputs);
        staged.add(output, &made.value)?;
        if let Some(path) = outputs.get(1) {
            staged.add(path, depfile::rule(output, &inputs)?.as_bytes())?;
        }
        staged.commit()?;
        self.built.fetch_add(1, Relaxed);
        let absent =
            includes.inclusions().iter().flat_map(|inclusion| inclusion.passed_over.clone());
        Ok(self.state.record(command, inputs.into_iter().chain(absent), outputs))
    }

    fn fail(&self, permutation: &Permutation, mut messages: Vec<Message>) {
        self.failed.fetch_add(1, Relaxed);
        let Permutation { input, output, options, .. } = permutation;
        let text = format!(
            "cannot build '{}' from {} {}",
            output.display(),
            input.display(),
            options.join(" ")
        );
        messages.push(Message::new(Severity::Error, text));
        self.show(messages);
    }

    fn show(&self, mut messages: Vec<Message>) {
        if !messages.is_empty() {
            let mut shown = self.shown.lock().expect("no holder panics");
            messages.retain(|message| shown.insert(state::hash(message.to_string())));
            self.progress.suspend(|| self.format.print(&messages));
        }
    }
}
