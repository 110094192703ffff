//! One pass over a manifest's permutations.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ferrofx::layout::{HostLanguage, Layout};
use ferrofx::{FileCache, FileIncludes, Message, Output, Severity, SourceFile};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::duplicates::Duplicates;
use super::manifest::{Manifest, Permutation};
use super::plan::Plan;
use super::state::{State, hash};
use super::structs::Gatherer;
use super::{Finished, stale};
use crate::files::{self, Outputs};
use crate::report::Format;
use crate::{Result, depfile, refusal};

pub struct Round<'a> {
    plan: &'a Plan<'a>,
    format: Format,
    interrupted: &'a AtomicBool,
    sources: &'a FileCache,
    state: State,
    duplicates: Duplicates<'a>,
    structs: Gatherer,
    progress: ProgressBar,
    /// An error in shared code is shown once, not once for each permutation.
    shown: Mutex<HashSet<u64>>,
    /// The places that failed compiles looked at, which the state does not have.
    failed_places: Mutex<BTreeSet<PathBuf>>,
    built: AtomicUsize,
    up_to_date: AtomicUsize,
    failed: AtomicUsize,
}

impl<'a> Round<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        state: State,
        sources: &'a FileCache,
        format: Format,
        interrupted: &'a AtomicBool,
    ) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")
            .expect("the template is valid");
        Round {
            plan,
            format,
            interrupted,
            sources,
            state,
            duplicates: Duplicates::new(plan.manifest.varying_macros()),
            structs: Gatherer::default(),
            // Left to itself, the bar would ask the system at every step whether it can be seen.
            progress: match format != Format::Json && std::io::stderr().is_terminal() {
                true => ProgressBar::new(plan.count).with_style(style),
                false => ProgressBar::hidden(),
            },
            shown: Mutex::default(),
            failed_places: Mutex::default(),
            built: AtomicUsize::new(0),
            up_to_date: AtomicUsize::new(0),
            failed: AtomicUsize::new(0),
        }
    }

    /// Builds on the threads of the current pool. Gives `places` all that the build has looked at.
    pub fn run(self, places: &mut BTreeSet<PathBuf>) -> Result {
        let numbers = self.plan.manifest.parallel_numbers();
        numbers.for_each(|number| ferrofx_allocator::recycling(|| self.permutation(number)));
        let inputs = LazyCell::new(|| self.state.files_read());
        for (path, &language) in &self.plan.gathered {
            if let Err(error) = self.gathered_structs(path, language, &inputs) {
                self.failed.fetch_add(1, Relaxed);
                self.show(error.messages);
            }
        }
        self.progress.finish_and_clear();
        places.extend(self.state.drop_unwanted_records());
        places.extend(self.plan.manifest.sources().map(Path::to_owned));
        places.append(&mut self.failed_places.lock().expect("no holder panics"));
        // An interrupted build has not seen all of its includes.
        let is_interrupted = self.interrupted.load(Relaxed);
        let removed =
            if is_interrupted { Ok(0) } else { stale::remove(&self.state, self.plan, places) };
        self.state.write()?;
        let [built, up_to_date, failed] =
            [self.built, self.up_to_date, self.failed].map(AtomicUsize::into_inner);
        let mut summary = format!("{built} built, {up_to_date} up to date, {failed} failed");
        if let count @ 1.. = removed? {
            summary += &format!(", {count} removed");
        }
        match (is_interrupted, failed) {
            (true, _) => Err(refusal(format!("interrupted: {summary}"))),
            (false, 0) => files::print(summary + "\n"),
            (false, _) => Err(refusal(summary)),
        }
    }

    fn permutation(&self, number: usize) {
        let permutation = self.plan.manifest.permutation(number);
        let Permutation { input, files, options, .. } = &permutation;
        let outputs = files.own(self.plan.has_depfiles);
        let names = Vec::from_iter(outputs.iter().chain([input]).map(|path| path.as_os_str()));
        let command = hash((names, options.join("\0"), &files.extras, files.gathered.is_empty()));
        self.state.want(&outputs);
        let buffers = match self.state.up_to_date(command, &outputs) {
            Some(record) => {
                self.up_to_date.fetch_add(1, Relaxed);
                record.buffers
            }
            None if self.interrupted.load(Relaxed) => None,
            None => self.build(&permutation, command, &outputs).unwrap_or_else(|error| {
                self.fail(&permutation, error.messages);
                None
            }),
        };
        self.structs.add(number, files, buffers);
        self.progress.inc(1);
    }

    /// Returns the digest of its buffers, if a file of structs gathers them.
    fn build(
        &self,
        permutation: &Permutation,
        command: u64,
        outputs: &[PathBuf],
    ) -> Result<Option<u64>> {
        let Permutation { files, job, .. } = permutation;
        let finished = self.finished(permutation)?;
        let Finished { compiled, inputs, inputs_key } = &*finished;
        let write = || {
            let mut more = files.extras.contents(job, compiled)?;
            if self.plan.has_depfiles {
                more.push(depfile::rule(&files.codes, inputs)?.into());
            }
            let contents = Vec::from_iter(compiled.codes.iter().chain(&more).map(Vec::as_slice));
            let mut staged = Outputs::new(inputs);
            outputs.iter().zip(&contents).try_for_each(|(path, bytes)| staged.add(path, bytes))?;
            staged.commit()?;
            let layout = compiled.layout.as_ref().filter(|_| !files.gathered.is_empty());
            let buffers = layout.map(|layout| self.structs.keep(layout));
            self.state.record(command, *inputs_key, (outputs, &contents), buffers);
            self.built.fetch_add(1, Relaxed);
            Ok(buffers)
        };
        write().inspect_err(|_| self.note_places(inputs.iter().map(PathBuf::as_path)))
    }

    /// Compiles it, unless a duplicate has been compiled. That one's messages have been shown.
    fn finished(&self, permutation: &Permutation) -> Result<Arc<Finished>> {
        let Permutation { input, files, job, .. } = permutation;
        let has_layout = files.extras.need_layout() || !files.gathered.is_empty();
        let key = self.duplicates.key(permutation, has_layout);
        if let Some(duplicate) = key.as_ref().and_then(|key| self.duplicates.find(key)) {
            return Ok(duplicate);
        }
        let (source, mut includes) = open(permutation, self.sources)?;
        let Output { value: compiled, messages, .. } = job
            .run(input, source.text(), &mut includes, has_layout)
            .inspect_err(|_| self.note_places(includes.lookups().map(|lookup| lookup.place)))?;
        self.show(messages);
        let (inputs, inputs_key) =
            (files::inputs(input, &includes), self.state.add_inputs(&source, &includes));
        let finished = Arc::new(Finished { compiled, inputs, inputs_key });
        key.iter().for_each(|key| self.duplicates.add(key, &includes, &finished));
        Ok(finished)
    }

    /// A file keeps its old structs while one of its permutations fails.
    fn gathered_structs(&self, path: &Path, language: HostLanguage, inputs: &[PathBuf]) -> Result {
        let outputs = [path.to_owned()];
        self.state.want(&outputs);
        let Some(parts) = self.structs.parts(path) else { return Ok(()) };
        let command = hash((path, language, Vec::from_iter(parts.iter().map(|(_, part)| part))));
        if self.state.up_to_date(command, &outputs).is_none() {
            let compile = |number| layout_of(self.plan.manifest, number, self.sources);
            let text = self.structs.text((path, language), &parts, compile)?;
            files::write(path, text.as_bytes(), inputs)?;
            self.state.record(
                command,
                Some(self.state.no_inputs()),
                (&outputs, &[text.as_bytes()]),
                None,
            );
        }
        Ok(())
    }

    fn note_places<'p>(&self, places: impl Iterator<Item = &'p Path>) {
        self.failed_places.lock().expect("no holder panics").extend(places.map(Path::to_owned));
    }

    fn fail(&self, permutation: &Permutation, mut messages: Vec<Message>) {
        self.failed.fetch_add(1, Relaxed);
        let Permutation { input, files, options, .. } = permutation;
        let outputs =
            Vec::from_iter(files.codes.iter().map(|path| format!("'{}'", path.display())));
        let text = format!(
            "cannot build {} from {} {}",
            outputs.join(" and "),
            input.display(),
            options.join(" ")
        );
        messages.push(Message::new(Severity::Error, text));
        self.show(messages);
    }

    fn show(&self, mut messages: Vec<Message>) {
        if !messages.is_empty() {
            let mut shown = self.shown.lock().expect("no holder panics");
            messages.retain(|Message { severity, code, text, help, location, offset, .. }| {
                let place =
                    location.as_ref().map(|it| (&it.file, it.line, it.column, it.last_column));
                shown.insert(hash((*severity as u8, code, text, help, place, offset)))
            });
            if !messages.is_empty() {
                self.progress.suspend(|| self.format.print(&messages));
            }
        }
    }
}

fn open(
    Permutation { input, job, .. }: &Permutation,
    sources: &FileCache,
) -> Result<(Arc<SourceFile>, FileIncludes)> {
    // A path that is not a file in just this spelling is read as `ferrofx` alone would read it.
    let source = match sources.find(input) {
        Ok(Some(file)) if file.path() == input => file,
        _ => Arc::new(SourceFile::new(input.clone(), files::read(input)?)),
    };
    Ok((source, job.file_includes(input).cache(sources)))
}

/// Compiles a permutation only for its layout. Its messages are shown where it is built.
fn layout_of(manifest: &Manifest, number: usize, sources: &FileCache) -> Result<Layout> {
    let permutation = manifest.permutation(number);
    let (source, mut includes) = open(&permutation, sources)?;
    let compiled = permutation.job.run(&permutation.input, source.text(), &mut includes, true)?;
    Ok(compiled.value.layout.unwrap_or_default())
}

/// Writes the files of gathered structs and nothing else, as one command of a Ninja file.
pub fn gather_structs(plan: &Plan<'_>) -> Result {
    let (manifest, sources, structs) = (plan.manifest, FileCache::default(), Gatherer::default());
    manifest.parallel_numbers().try_for_each(|number| -> Result {
        let files = manifest.files(number);
        if !files.gathered.is_empty() {
            structs.add(
                number,
                &files,
                Some(structs.keep(&layout_of(manifest, number, &sources)?)),
            );
        }
        Ok(())
    })?;
    let mut outputs = Outputs::new(&plan.inputs);
    for (path, &language) in &plan.gathered {
        let parts = structs.parts(path).unwrap_or_default();
        let text = structs
            .text((path, language), &parts, |number| layout_of(manifest, number, &sources))?;
        outputs.add(path, text.as_bytes())?;
    }
    outputs.commit()
}
