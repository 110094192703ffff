//! `cargo xtask corpus`: lays out the files of `corpus/origins.tsv`.
//!
//! They are data. Each is read from Git's object store at a pinned commit, so nothing is checked out,
//! built or run, and no setting for line endings changes a byte.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Result, shell};

const USAGE: &str = "usage: cargo xtask corpus [--from FOLDER]... [--server URL]

  --from FOLDER  a local clone, or a folder with clones up to two levels below; nothing is downloaded
  --server URL   where OWNER/NAME is downloaded from, in place of https://github.com";

/// The files that come from one commit: their places here, and their paths there.
type Files<'a> = Vec<(&'a str, &'a str)>;

pub fn lay_out(arguments: &[OsString]) -> Result {
    let (mut clones, mut server) = (Vec::new(), "https://github.com");
    for pair in arguments.chunks(2) {
        match pair {
            [option, folder] if option == "--from" => add_folders(folder.as_ref(), 2, &mut clones),
            [option, url] if option == "--server" => server = url.to_str().ok_or(USAGE)?,
            _ => return Err(USAGE.into()),
        }
    }
    let folder = shell::root().join("corpus");
    let origins = fs::read_to_string(folder.join("origins.tsv"))?;
    let mut contents = Vec::new();
    for ((name, commit), files) in by_commit(&origins)? {
        let repository = match clones.iter().find(|clone| has_commit(clone, commit)) {
            Some(clone) => clone.clone(),
            None if clones.is_empty() => download(server, name, commit)?,
            None => return Err(format!("no clone under --from has {name} at {commit}").into()),
        };
        eprintln!("{name}: {} files", files.len());
        for (place, path) in files {
            contents.push((folder.join(place), read(&repository, commit, path)?));
        }
    }
    // The tests take the corpus as whole only while this file is the same as the origins.
    let mark = folder.join("laid-out.tsv");
    shell::write(&mark, "")?;
    contents.iter().try_for_each(|(path, bytes)| shell::write(path, bytes))?;
    shell::write(&mark, &origins)
}

/// Whether the tests will find a corpus, in one of the places that `crates/testing` tries.
pub fn is_there() -> bool {
    let read = |name| fs::read(shell::root().join("corpus").join(name)).ok();
    std::env::var_os("FERROFX_CORPUS").is_some()
        || read("laid-out.tsv") == read("origins.tsv")
        || shell::root().join("../shared/corpus").is_dir()
}

fn by_commit(origins: &str) -> Result<BTreeMap<(&str, &str), Files<'_>>> {
    let mut commits = BTreeMap::<_, Files>::new();
    for line in origins.lines() {
        let [place, name, commit, path] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("origins.tsv has a line without four fields: {line}").into());
        };
        commits.entry((name, commit)).or_default().push((place, path));
    }
    Ok(commits)
}

fn add_folders(folder: &Path, depth: usize, folders: &mut Vec<PathBuf>) {
    folders.push(folder.into());
    let is_clone = folder.join(".git").exists() || folder.join("HEAD").exists();
    if depth > 0 && !is_clone {
        let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        entries
            .filter(|path| path.is_dir())
            .for_each(|path| add_folders(&path, depth - 1, folders));
    }
}

fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    // A partial clone would otherwise go to its server for what it lacks.
    command.arg("-C").arg(repository).env("GIT_NO_LAZY_FETCH", "1").env_remove("GIT_DIR");
    command
}

fn has_commit(repository: &Path, commit: &str) -> bool {
    let status = git(repository).args(["cat-file", "-e", commit]).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
}

/// Fetches one commit, without its history, to a repository that is kept for the next time.
fn download(server: &str, name: &str, commit: &str) -> Result<PathBuf> {
    let repository = shell::target().join("corpus").join(name);
    fs::create_dir_all(&repository)?;
    shell::run(git(&repository).args(["init", "--bare", "--quiet"]))?;
    if !has_commit(&repository, commit) {
        let url = format!("{server}/{name}");
        eprintln!("Downloading {url}");
        shell::run(git(&repository).args(["fetch", "--quiet", "--depth=1", "--", &url, commit]))?;
    }
    Ok(repository)
}

fn read(repository: &Path, commit: &str, path: &str) -> Result<Vec<u8>> {
    let output =
        git(repository).args(["cat-file", "blob", &format!("{commit}:{path}")]).output()?;
    if !output.status.success() {
        let why = String::from_utf8_lossy(&output.stderr);
        return Err(
            format!("cannot read {path} in {}: {}", repository.display(), why.trim()).into()
        );
    }
    Ok(output.stdout)
}
