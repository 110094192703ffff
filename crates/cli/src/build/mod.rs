//! `ferrofx build`: every permutation of a manifest, on every core.
//!
//! `manifest` numbers the permutations, and `plan` checks the names of their files. Then either `ninja` writes them
//! down as commands, or a `round` builds those that the `state` does not have as up to date, and `stale` removes what
//! is left over. `watch` waits between rounds.

mod duplicates;
pub mod manifest;
mod ninja;
mod plan;
mod round;
mod stale;
mod state;
mod structs;
mod watch;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, io};

use ferrofx::FileCache;
use rayon::ThreadPool;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::manifest::Manifest;
use self::ninja::NinjaFile;
use self::plan::Plan;
use self::round::Round;
use self::state::State;
use self::watch::Watched;
use crate::job::Compiled;
use crate::report::Format;
use crate::{Result, files, refusal};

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
    /// Keep running, and build again whenever the manifest, a source or an include changes
    #[arg(long)]
    watch: bool,
    /// Compile nothing; write a Ninja file that does the work
    #[arg(long, value_name = "FILE", conflicts_with_all = ["jobs", "depfiles", "watch"])]
    ninja: Option<PathBuf>,
    /// Ninja is writing its own file again, which the user called NAME
    #[arg(long, value_name = "NAME", hide = true, requires = "ninja")]
    regenerate: Option<PathBuf>,
    /// Ninja wants only the files of structs that permutations share. DIGEST changes when one of those goes away
    #[arg(long, value_name = "DIGEST", hide = true, conflicts_with_all = ["ninja", "watch"])]
    gather_structs: Option<String>,
}

/// A compile, and the files that it read.
struct Finished {
    compiled: Compiled,
    inputs: Vec<PathBuf>,
    /// The state's key for them, if it can hold them.
    inputs_key: Option<u64>,
}

/// What stays the same from one round to the next.
struct Build<'a> {
    arguments: &'a Arguments,
    /// The manifest, whose directory is the current one.
    path: &'a Path,
    format: Format,
}

pub fn run(arguments: &Arguments, format: Format) -> Result {
    let path = files::absolute(&arguments.manifest)?;
    let ninja_file = arguments.ninja.as_deref().map(NinjaFile::new).transpose()?;
    // Names in messages and in `__FILE__` are then the same wherever the build is started.
    let directory = path.parent().unwrap_or(&path);
    env::set_current_dir(directory)
        .map_err(|error| files::failure("read", &arguments.manifest, &error))?;
    let build = Build { arguments, path: &path, format };
    if ninja_file.is_some() || arguments.gather_structs.is_some() {
        let manifest = build.read_manifest()?;
        let plan = Plan::new(&manifest, build.name(), true)?;
        let Some(file) = ninja_file else { return round::gather_structs(&plan) };
        format.print(&manifest.warnings);
        return file.write(&plan, &path, arguments.regenerate.as_deref());
    }
    let interrupted = watch_for_interrupt().map_err(|error| refusal(error.to_string()))?;
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, NonZeroUsize::get));
    let pool = threads.use_current_thread().build().map_err(|error| refusal(error.to_string()))?;
    if arguments.watch {
        return build.watch(&pool, &interrupted);
    }
    build.round(
        &build.read_manifest()?,
        &FileCache::default(),
        &pool,
        &interrupted,
        &mut BTreeSet::new(),
    )
}

/// A flag that Ctrl-C or a request to terminate sets.
fn watch_for_interrupt() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(flag)
}

fn digest(manifest: &Result<Manifest>) -> u64 {
    manifest
        .as_ref()
        .map_or_else(|error| state::hash(error.to_string()), |manifest| manifest.digest)
}

impl Build<'_> {
    fn name(&self) -> &Path {
        Path::new(self.path.file_name().unwrap_or_default())
    }

    fn read_manifest(&self) -> Result<Manifest> {
        ferrofx_allocator::recycling(|| Manifest::read(self.name(), &self.arguments.manifest))
    }

    fn round(
        &self,
        manifest: &Manifest,
        sources: &FileCache,
        pool: &ThreadPool,
        interrupted: &AtomicBool,
        places: &mut BTreeSet<PathBuf>,
    ) -> Result {
        self.format.print(&manifest.warnings);
        let plan = Plan::new(manifest, self.name(), self.arguments.depfiles)?;
        for directory in plan.directories.iter().chain([&manifest.out_dir]) {
            fs::create_dir_all(directory)
                .map_err(|error| files::failure("create", directory, &error))?;
        }
        let state = State::load(&manifest.out_dir, self.name(), sources);
        pool.install(|| Round::new(&plan, state, sources, self.format, interrupted).run(places))
    }

    /// No error ends it, as the next edit may mend that.
    fn watch(&self, pool: &ThreadPool, interrupted: &AtomicBool) -> Result {
        // A manifest that is not there at the start is a mistake on the command line.
        files::read(self.path)?;
        while !interrupted.load(Relaxed) {
            let (manifest, sources, mut places) =
                (self.read_manifest(), FileCache::default(), BTreeSet::new());
            let mut watched = Watched { manifest: digest(&manifest), ..Watched::default() };
            let outcome = manifest.and_then(|manifest| {
                watched
                    .manifest_paths
                    .extend(manifest.listed.iter().cloned().chain([self.path.into()]));
                self.round(&manifest, &sources, pool, interrupted, &mut places)
            });
            outcome.unwrap_or_else(|error| self.format.print(&error.messages));
            watched
                .places
                .extend(places.into_iter().map(|it| (it.clone(), watch::digest_at(&it, &sources))));
            watched.wait(interrupted, || digest(&self.read_manifest()));
            files::forget_real_paths();
        }
        Ok(())
    }
}
