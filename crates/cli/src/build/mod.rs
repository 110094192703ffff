//! `ferrofx build`: every permutation of a manifest, on every core.

mod manifest;
mod ninja;
mod state;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{env, fs, io};

use ferrofx::{FileCache, Message, Severity, SourceFile};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::manifest::{Manifest, Permutation};
use self::ninja::NinjaFile;
use self::state::State;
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
    /// Ninja is writing its own file again, which the user called NAME
    #[arg(long, value_name = "NAME", hide = true, requires = "ninja")]
    regenerate: Option<PathBuf>,
}

struct Build<'a> {
    arguments: &'a Arguments,
    format: Format,
    state: State,
    sources: FileCache,
    progress: ProgressBar,
    /// An error in shared code is shown once, not once for each permutation.
    shown: Mutex<HashSet<u64>>,
    built: AtomicUsize,
    up_to_date: AtomicUsize,
    failed: AtomicUsize,
}

pub fn run(arguments: &Arguments, format: Format) -> Result {
    let path = files::absolute(&arguments.manifest)?;
    let ninja_file = arguments.ninja.as_deref().map(NinjaFile::new).transpose()?;
    let manifest = Manifest::read(&arguments.manifest)?;
    // Names in messages and in `__FILE__` are then the same wherever the build is started.
    let directory = path.parent().unwrap_or(&path);
    env::set_current_dir(directory).map_err(|error| files::failure("enter", directory, &error))?;
    let name = Path::new(path.file_name().unwrap_or_default());
    let inputs: Vec<_> = manifest.sources().chain([name.into()]).collect();
    let has_depfiles = arguments.depfiles || ninja_file.is_some();
    let directories = check_outputs(&manifest, &inputs, has_depfiles, directory)?;
    if let Some(file) = ninja_file {
        return file.write(&manifest, &path, &inputs, arguments.regenerate.as_deref());
    }
    for directory in directories.iter().chain([&manifest.out_dir]) {
        fs::create_dir_all(directory)
            .map_err(|error| files::failure("create", directory, &error))?;
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")
        .expect("the template is valid");
    let sources = FileCache::default();
    let build = Build {
        arguments,
        format,
        state: State::load(manifest.out_dir.join(format!(".{}.state", name.display())), &sources),
        sources,
        progress: match format {
            Format::Json => ProgressBar::hidden(),
            Format::Human | Format::Short => {
                ProgressBar::new(manifest.count() as u64).with_style(style)
            }
        },
        shown: Mutex::default(),
        built: AtomicUsize::new(0),
        up_to_date: AtomicUsize::new(0),
        failed: AtomicUsize::new(0),
    };
    build.all(&manifest)
}

/// Refuses outputs that clash with each other or with a source, and returns their directories.
fn check_outputs(
    manifest: &Manifest,
    inputs: &[PathBuf],
    has_depfiles: bool,
    directory: &Path,
) -> Result<HashSet<PathBuf>> {
    let identity = |path: &Path| identity(&directory.join(path));
    let inputs: HashSet<_> = inputs.iter().map(|path| identity(path)).collect();
    let (mut outputs, mut directories) = (HashSet::new(), HashSet::new());
    let files = |number| with_depfile(manifest.output(number), has_depfiles);
    for output in (0..manifest.count()).flat_map(files) {
        let key = identity(&output);
        if inputs.contains(&key) {
            return Err(refusal(format!("the output '{}' is an input", output.display())));
        }
        if !outputs.insert(key) {
            let first = (0..manifest.count()).flat_map(files).find(|it| identity(it) == key);
            let other = first.filter(|first| *first != output).map(|first| {
                format!(" and '{}', which are one file on Windows and macOS", first.display())
            });
            return Err(refusal(format!(
                "two permutations write '{}'{}; put what differs in `output`",
                output.display(),
                other.unwrap_or_default()
            )));
        }
        if let Some(directory) =
            output.parent().filter(|&directory| !directories.contains(directory))
        {
            directories.insert(directory.to_owned());
        }
    }
    Ok(directories)
}

fn with_depfile(output: PathBuf, has_depfile: bool) -> Vec<PathBuf> {
    let depfile = has_depfile.then(|| output.with_added_extension("d"));
    [output].into_iter().chain(depfile).collect()
}

/// The same for `a`, `A`, `./a` and `b/../a`.
fn identity(path: &Path) -> u64 {
    state::hash(without_dots(path).to_string_lossy().to_lowercase())
}

fn without_dots(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}

/// A flag that Ctrl-C or a request to terminate sets.
fn watch_for_interrupt() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(flag)
}

impl Build<'_> {
    fn all(self, manifest: &Manifest) -> Result {
        let interrupted = watch_for_interrupt().map_err(|error| refusal(error.to_string()))?;
        let threads = self.arguments.jobs.map_or(0, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|error| refusal(error.to_string()))?.install(|| {
            let numbers = (0..manifest.count()).into_par_iter();
            let one = |number| self.one(&manifest.permutation(number), interrupted.load(Relaxed));
            numbers.for_each(|number| ferrofx_allocator::recycling(|| one(number)));
        });
        self.progress.finish_and_clear();
        let [built, up_to_date, failed] =
            [self.built, self.up_to_date, self.failed].map(AtomicUsize::into_inner);
        let summary = format!("{built} built, {up_to_date} up to date, {failed} failed");
        self.state.finish()?;
        match (interrupted.load(Relaxed), failed) {
            (true, _) => Err(refusal(format!("interrupted: {summary}"))),
            (false, 0) => files::print(summary + "\n"),
            (false, _) => Err(refusal(summary)),
        }
    }

    fn one(&self, permutation: &Permutation, is_interrupted: bool) {
        let Permutation { input, output, options, .. } = permutation;
        let outputs = with_depfile(output.clone(), self.arguments.depfiles);
        let command = state::hash((input, &outputs, options));
        if self.state.is_up_to_date(command, &outputs) {
            self.up_to_date.fetch_add(1, Relaxed);
        } else if !is_interrupted && let Err(error) = self.compile(permutation, command, &outputs) {
            self.fail(permutation, error.messages);
        }
        self.progress.inc(1);
    }

    fn compile(&self, permutation: &Permutation, command: u64, outputs: &[PathBuf]) -> Result {
        let Permutation { input, output, job, .. } = permutation;
        // A path that is not a file in just this spelling is read as `ferrofx` alone would read it.
        let source = match self.sources.find(input) {
            Ok(Some(file)) if file.path() == input => file,
            _ => Arc::new(SourceFile::new(input.clone(), files::read(input)?)),
        };
        let mut includes = job.file_includes(input).cache(&self.sources);
        let made = job.run(input, source.text(), &mut includes)?;
        self.show(made.messages);
        let (inputs, mut contents) = (files::inputs(input, &includes), vec![made.value]);
        if self.arguments.depfiles {
            contents.push(depfile::rule(output, &inputs)?.into());
        }
        let mut staged = Outputs::new(&inputs);
        outputs.iter().zip(&contents).try_for_each(|(path, bytes)| staged.add(path, bytes))?;
        staged.commit()?;
        self.built.fetch_add(1, Relaxed);
        self.state.record(command, &source, &includes, (outputs, &contents));
        Ok(())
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
