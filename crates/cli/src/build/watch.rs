//! `--watch`: waits until something that the last build read is different.
//!
//! It polls, which works on every file system, also across a network or into a container. Times and sizes only say
//! when to look again. Contents decide, and are compared with what the build itself read, so an edit during a build
//! starts the next.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use ferrofx::{FileCache, SourceFile};

use super::state::{hash, stamps};

const INTERVAL: Duration = Duration::from_millis(100);
/// With many files it polls less often, so that polling takes at most one part in this many of a core.
const REST_PER_POLL: u32 = 20;

/// What a build has read.
#[derive(Default)]
pub struct Watched {
    /// Places, each with the digest of the file found there, if any was.
    pub places: Vec<(PathBuf, Option<u64>)>,
    /// The manifest, and the directories in which its globs looked. Empty if it could not be read.
    pub manifest_paths: Vec<PathBuf>,
    /// A digest of what came of reading the manifest.
    pub manifest: u64,
}

pub fn digest_at(place: &Path, sources: &FileCache) -> Option<u64> {
    sources.find(place).ok()?.as_deref().map(SourceFile::digest)
}

impl Watched {
    /// Returns once there is a change or an interrupt. `read_manifest` gives a new digest of the manifest.
    pub fn wait(&self, interrupted: &AtomicBool, read_manifest: impl Fn() -> u64) {
        let mut compared = None;
        while !interrupted.load(Relaxed) {
            let start = Instant::now();
            let stamp = Some(self.stamp()).filter(|_| !self.manifest_paths.is_empty());
            // This also lets an editor finish saving, and the clock move on from the times in the stamp.
            sleep(INTERVAL.max(start.elapsed() * REST_PER_POLL));
            if stamp.is_none() || stamp != compared {
                let sources = FileCache::default();
                let has_changed =
                    |(place, then): &(PathBuf, _)| digest_at(place, &sources) != *then;
                if self.places.iter().any(has_changed) || read_manifest() != self.manifest {
                    return;
                }
                compared = stamp;
            }
        }
    }

    /// A file may be there in another letter case than its place, or may appear, so that goes by the directories.
    fn stamp(&self) -> u64 {
        let of_place = |(place, _): &(PathBuf, _)| {
            stamp(place).or_else(|| {
                let real = ferrofx::native_path(Path::new(".").join(place));
                real.ancestors().find_map(stamp)
            })
        };
        hash(Vec::from_iter(
            self.places.iter().map(of_place).chain(self.manifest_paths.iter().map(|it| stamp(it))),
        ))
    }
}

fn stamp(path: &Path) -> Option<u64> {
    let by_time = || fs::metadata(path).ok().map(|file| hash((file.len(), file.modified().ok())));
    if cfg!(unix) { stamps(&[path]) } else { by_time() }
}
