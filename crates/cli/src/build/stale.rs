//! Removes the outputs that a manifest no longer has.
//!
//! A file goes only if the state says that an earlier build wrote it, and it still has those bytes. Even then it
//! stays if it has become a source or an include, if it is a current output under another name, or if another
//! manifest with the same `out-dir` has written it too.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::plan::{Plan, without_dots};
use super::state::{State, hash};
use crate::{Result, files};

/// `places` are all that the build has looked at. Returns how many files it removed.
pub fn remove(state: &State, plan: &Plan<'_>, places: &BTreeSet<PathBuf>) -> Result<usize> {
    let stale = state.unwanted_files();
    if stale.is_empty() {
        return Ok(0);
    }
    // Resolving a path is slow, so it is done only for the outputs that could be one of these files.
    let names: HashSet<_> = stale.iter().map(|(path, _)| lower_case_name(path)).collect();
    let outputs = plan.outputs().chain(state.files_of_other_manifests());
    let outputs =
        outputs.filter(|path| names.contains(&lower_case_name(path)) || path.is_symlink());
    let inputs = places.iter().chain(&plan.inputs).map(ferrofx::native_path);
    let kept: HashSet<_> = outputs.chain(inputs).filter_map(|it| it.canonicalize().ok()).collect();
    let mut removed = 0;
    for (path, digest) in stale {
        let is_plain_file = fs::symlink_metadata(&path).is_ok_and(|it| it.is_file());
        if is_plain_file
            && path.canonicalize().is_ok_and(|real| !kept.contains(&real))
            && files::read(&path).is_ok_and(|bytes| hash(bytes) == digest)
        {
            fs::remove_file(&path).map_err(|error| files::failure("remove", &path, &error))?;
            remove_empty_directories(&path, &plan.manifest.out_dir);
            removed += 1;
        }
        state.forget(&path);
    }
    Ok(removed)
}

fn lower_case_name(path: &Path) -> OsString {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().into()
}

fn remove_empty_directories(removed: &Path, out_dir: &Path) {
    let (removed, out_dir) = (without_dots(removed), without_dots(out_dir));
    let is_below = |directory: &&Path| {
        directory.strip_prefix(&out_dir).is_ok_and(|rest| {
            rest.is_relative() && rest.file_name().is_some() && !rest.starts_with("..")
        })
    };
    _ = removed.ancestors().skip(1).take_while(is_below).try_for_each(fs::remove_dir);
}
