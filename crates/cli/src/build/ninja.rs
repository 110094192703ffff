//! A manifest as a Ninja file, for a build farm to distribute.
//!
//! Each permutation is one command with a depfile. A depfile cannot say that a file must stay absent,
//! so it misses a new header that hides an older one. The file therefore regenerates itself when
//! the manifest, a source, or a directory where a glob looked or an include was not found changes, and each command
//! has a digest of where its source's includes lead. Ninja runs a command again when it changes.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::manifest::Permutation;
use super::plan::{Plan, without_dots};
use super::state::hash;
use crate::{Result, depfile, files, refusal};

pub struct NinjaFile {
    as_given: PathBuf,
    path: PathBuf,
}

impl NinjaFile {
    /// `name` starts from the current directory as it is now.
    pub fn new(name: &Path) -> Result<NinjaFile> {
        Ok(NinjaFile { as_given: name.into(), path: files::absolute(name)? })
    }

    /// `first_name` is set when Ninja itself asks for the file, and is what the user called it.
    pub fn write(
        &self,
        plan: &Plan<'_>,
        manifest_path: &Path,
        first_name: Option<&Path>,
    ) -> Result {
        let Plan { manifest, inputs, .. } = plan;
        let program = std::env::current_exe()
            .map_err(|error| refusal(format!("cannot find this program: {error}")))?;
        let program = absolute(&program)?;
        let mut own_depfile = manifest.out_dir.join(".ninja");
        own_depfile.add_extension(format!("{:x}.d", hash(&self.path)));
        let mut text = format!(
            "# Written by `ferrofx build --ninja`.\n\
             pipe = |\n\
             rule ferrofx\n  command = {} $arguments\n  description = ferrofx $out\n  deps = gcc\n\n",
            escaped(&quoted(&program))?
        );
        let name = first_name.unwrap_or(&self.as_given);
        text += &self.regeneration(&program, manifest_path, name, &own_depfile)?;
        let mut includes = IncludeScan::default();
        for directory in &manifest.listed {
            includes.watched.insert(files::absolute(directory)?);
        }
        let mut gathered_from = Vec::new();
        for permutation in manifest.numbers().map(|number| manifest.permutation(number)) {
            if !permutation.files.gathered.is_empty() {
                gathered_from.push(permutation.files.codes[0].clone());
            }
            let digest = includes.digest(&permutation)?;
            text += &statement(&program, permutation, digest)?;
        }
        if !gathered_from.is_empty() {
            text += &gathering(&program, manifest_path, plan, &gathered_from)?;
        }
        if first_name.is_some() {
            fs::create_dir_all(&manifest.out_dir)
                .map_err(|error| files::failure("create", &manifest.out_dir, &error))?;
            let rule = depfile::rule(&["ninja".into()], &Vec::from_iter(includes.watched))?;
            files::write(&own_depfile, rule.as_bytes(), inputs)?;
            // Ninja goes on without loading the file again if its time is the same.
            if fs::read(&self.path).is_ok_and(|old| old == text.as_bytes()) {
                return Ok(());
            }
        }
        files::write(&self.path, text.as_bytes(), inputs)
    }

    /// Ninja finds the statement for its own file by the name that it was started with, so there is
    /// one for each likely name. None is a default target.
    fn regeneration(
        &self,
        program: &str,
        manifest: &Path,
        name: &Path,
        depfile: &Path,
    ) -> Result<String> {
        let (manifest, file) = (absolute(manifest)?, absolute(&self.path)?);
        let regenerate = format!("--regenerate={}", utf8(name)?);
        let mut text = format!(
            "rule regenerate\n  command = {}\n  description = Checking $out\n  depfile = {}\n  \
             deps = gcc\n  generator = 1\n  restat = 1\n",
            command_line(&[program, "build", &manifest, "--ninja", &file, &regenerate])?,
            escaped(&absolute(depfile)?)?
        );
        let names = [&*self.path, name, Path::new(self.path.file_name().unwrap_or_default())];
        for name in BTreeSet::from(names.map(without_dots)) {
            let (name, manifest, program) = (path(utf8(&name)?)?, path(&manifest)?, path(program)?);
            text += &format!("build {name}: regenerate {manifest} | {program}\n");
        }
        Ok(text + "\n")
    }
}

/// Where the includes of each source lead, whatever its macros are.
#[derive(Default)]
struct IncludeScan {
    /// By source and include directories.
    digests: HashMap<(PathBuf, Vec<PathBuf>), u64>,
    /// The files and directories whose change could change a digest.
    watched: BTreeSet<PathBuf>,
}

impl IncludeScan {
    fn digest(&mut self, Permutation { input, job, .. }: &Permutation) -> Result<u64> {
        let key = (input.clone(), job.includes.clone());
        if let Some(&digest) = self.digests.get(&key) {
            return Ok(digest);
        }
        let mut includes = job.file_includes(input);
        // A source that is missing is its own command's error.
        if let Ok(source) = files::read(input)
            && !ferrofx::is_bytecode(&source)
        {
            includes.read_all_reachable(&source);
            self.watched.insert(files::absolute(input)?);
        }
        let mut found = Vec::new();
        for lookup in includes.lookups() {
            let file = lookup.found.map(ferrofx::SourceFile::path);
            if file != Some(lookup.place) {
                let place = ferrofx::native_path(files::absolute(lookup.place)?);
                self.watched.extend(place.ancestors().find(|it| it.is_dir()).map(Path::to_owned));
            }
            if let Some(file) = file {
                self.watched.insert(files::absolute(file)?);
                found.push((lookup.place, file));
            }
        }
        Ok(*self.digests.entry(key).or_insert(hash(found)))
    }
}

/// Every path in it is absolute, so Ninja may run anywhere.
fn statement(program: &str, permutation: Permutation, digest: u64) -> Result<String> {
    let Permutation { input, files, .. } = &permutation;
    let (input, output, depfile) =
        (absolute(input)?, absolute(&files.output)?, absolute(&files.depfile())?);
    let outputs = paths(&files.own(false))?;
    // The manifest has been checked, and another of its targets may obey an option that this one cannot.
    let mut words = [&input, "-o", &output, "--depfile", &depfile, "--shared-options"]
        .map(String::from)
        .to_vec();
    words.extend(files.extras.arguments(absolute)?);
    for directory in &permutation.job.includes {
        words.push(format!("--include={}", absolute(&Path::new(".").join(directory))?));
    }
    let mut options = permutation.options.into_iter();
    while let Some(option) = options.next() {
        if option == "-I" || option == "--include" {
            options.next();
        } else if !option.starts_with("-I") && !option.starts_with("--include=") {
            words.push(option);
        }
    }
    words.push(format!("--include-digest={digest:x}"));
    let (input, program) = (path(&input)?, path(program)?);
    Ok(format!(
        "build {outputs}: ferrofx {input} | {program}\n  depfile = {}\n  arguments = {}\ndefault {outputs}\n",
        escaped(&depfile)?,
        command_line(&words)?
    ))
}

/// One command writes all the files of structs that permutations share. It runs whenever one of those has.
fn gathering(program: &str, manifest: &Path, plan: &Plan<'_>, after: &[PathBuf]) -> Result<String> {
    let (manifest, outputs) = (absolute(manifest)?, paths(plan.gathered.keys())?);
    Ok(format!(
        "rule structs\n  command = {}\n  description = Gathering $out\n\
         build {outputs}: structs {} | {}\ndefault {outputs}\n",
        command_line(&[
            program,
            "build",
            &manifest,
            &format!("--gather-structs={:x}", hash(after))
        ])?,
        paths(after)?,
        path(&manifest)?
    ))
}

fn paths<'a>(all: impl IntoIterator<Item = &'a PathBuf>) -> Result<String> {
    Ok(all.into_iter().map(|it| path(&absolute(it)?)).collect::<Result<Vec<_>>>()?.join(" "))
}

fn utf8(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| refusal(format!("{path:?} is not UTF-8")))
}

fn absolute(path: &Path) -> Result<String> {
    utf8(&files::absolute(path)?).map(String::from)
}

fn command_line(words: &[impl AsRef<str>]) -> Result<String> {
    escaped(&words.iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" "))
}

fn escaped(text: &str) -> Result<String> {
    if text.contains(['\n', '\r', '\0']) {
        return Err(refusal(format!("a Ninja file cannot hold the line break in {text:?}")));
    }
    Ok(text.replace('$', "$$"))
}

fn path(text: &str) -> Result<String> {
    Ok(escaped(text)?.replace(' ', "$ ").replace(':', "$:").replace('|', "${pipe}"))
}

/// One word for the shell that Ninja runs, or on Windows for `CreateProcess`.
fn quoted(word: &str) -> String {
    if !word.is_empty()
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=".contains(letter))
    {
        return word.into();
    }
    if !cfg!(windows) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    // There, backslashes count double before a quote.
    let doubled = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(doubled).collect::<Vec<_>>().join("\\\""))
}
