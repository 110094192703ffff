//! The real compiles of an analysis.

use ferrofx::unstable::editor::{self, Depth};
use ferrofx::{Compiler, Severity, Stage};
use ferrofx_base::Span;

use super::entry_points::{self, EntryPoint};
use super::outcome::{Finding, Outcome};
use super::reading::Reading;
use super::{Analysis, Plan};
use crate::Build;
use crate::index::places::Place;

/// How many entry points and profiles of one source are compiled.
const MOST_COMPILES: usize = 64;

/// FXC's numbers for an index out of range, a missing `return` or output, and a variable without a value. DXC lets
/// some of these pass, but they are bugs all the same.
const BUGS: [u16; 4] = [3504, 3507, 3508, 4000];

impl Analysis {
    /// What the parser and the checker say.
    pub fn check(&self, compiler: &Compiler) -> Outcome {
        let check = || {
            let mut outcome = self.run(compiler, &self.build, Depth::Check, Span::NONE);
            outcome.add(self.about_settings());
            outcome
        };
        self.checked.get_or_init(check).clone()
    }

    /// What every stage says. It gives up once the analysis is abandoned.
    pub(super) fn compile(&self, compiler: &Compiler) -> Option<Outcome> {
        let is_effect = |reading: Reading| reading.profile.stage == Stage::Effect;
        let outcomes = match &self.context.plan {
            Plan::Manifest(builds) if builds.len() == 1 && self.has_errors() => Vec::new(),
            Plan::Manifest(builds) => {
                self.each(builds, |it| self.run(compiler, it, Depth::Compile, self.name_of(it)))?
            }
            Plan::Editor { .. } if self.has_errors() => Vec::new(),
            Plan::Editor { .. } if is_effect(self.reading) => {
                let build = |reading| is_effect(reading).then(|| reading.apply(&self.build));
                vec![self.first_that_compiles(compiler, Span::NONE, build)]
            }
            Plan::Editor { .. } => {
                self.each(&self.entry_points(), |it| self.compile_found(compiler, it))?
            }
        };
        if outcomes.is_empty() {
            return Some(self.check(compiler));
        }
        let mut all = self.about_settings();
        outcomes.into_iter().for_each(|it| all.add(it));
        Some(all)
    }

    fn each<T>(&self, jobs: &[T], compile: impl Fn(&T) -> Outcome) -> Option<Vec<Outcome>> {
        jobs.iter()
            .take(MOST_COMPILES)
            .map(|it| (!self.is_abandoned()).then(|| compile(it)))
            .collect()
    }

    fn about_settings(&self) -> Outcome {
        let warning = |(manifest, problem): &(Place, String)| Finding {
            notes: vec![(manifest.clone(), "this manifest".into())],
            ..Finding::new(
                self.whole(),
                Severity::Warning,
                format!("shaders.toml is not used: {problem}"),
            )
        };
        Outcome {
            findings: self.context.problem.iter().map(warning).collect(),
            shaders: Vec::new(),
        }
    }

    pub(super) fn whole(&self) -> Place {
        Place { text: self.root.clone(), bytes: self.root.line(0) }
    }

    fn name_of(&self, build: &Build) -> Span {
        let unit = &self.index.source.unit;
        let function = unit.functions_named(build.options.entry.as_bytes()).last();
        function.map_or(Span::NONE, |it| unit[it].result.span)
    }

    /// Whether the function with this name may be one of the entry points.
    pub fn may_compile(&self, name: Span) -> bool {
        matches!(self.build.options.profile.stage, Stage::Effect | Stage::Library)
            || match &self.context.plan {
                Plan::Manifest(builds) => builds.iter().any(|it| self.name_of(it) == name),
                Plan::Editor { .. } => {
                    self.name_of(&self.build) == name
                        || entry_points::find(&self.index).iter().any(|it| it.span == name)
                }
            }
    }

    /// Those that the editor's settings name, or else those of the source. A library is compiled once for all of its.
    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let Plan::Editor { has_profile, has_entry, .. } = self.context.plan else {
            return Vec::new();
        };
        let (mut all, options) = (entry_points::find(&self.index), &self.build.options);
        let given = has_profile.then_some(options.profile.stage);
        let (name, span) = (options.entry.clone(), self.name_of(&self.build));
        if given == Some(Stage::Library) {
            return vec![EntryPoint { name, span: Span::NONE, stage: given }];
        } else if has_entry && span != Span::NONE {
            let found = all.iter().find(|it| it.span == span).and_then(|it| it.stage);
            return vec![EntryPoint { name, span, stage: given.or(found) }];
        }
        let library =
            all.iter().position(|it| it.stage == Some(Stage::Library)).map(|it| all.remove(it));
        all.retain(|it| it.stage != Some(Stage::Library));
        all.extend(library);
        all
    }

    fn compile_found(&self, compiler: &Compiler, entry: &EntryPoint) -> Outcome {
        let stage = entry.stage.unwrap_or(self.build.options.profile.stage);
        self.first_that_compiles(compiler, entry.span, |reading| {
            let mut build = reading.apply(&self.build);
            build.options.profile = reading.profile_for(stage)?;
            build.options.entry.clone_from(&entry.name);
            Some(build)
        })
    }

    /// The checker does not know all that a profile lacks, so a reading that passed it may still be the wrong one.
    fn first_that_compiles(
        &self,
        compiler: &Compiler,
        entry: Span,
        build: impl Fn(Reading) -> Option<Build>,
    ) -> Outcome {
        let others = std::iter::once_with(|| self.candidates()).flatten();
        let others = others.filter(|&it| it != self.reading);
        let mut builds = [self.reading].into_iter().chain(others).filter_map(build);
        let run = |build| self.run(compiler, &build, Depth::Compile, entry);
        let Some(first) = builds.next().map(run) else { return self.check(compiler) };
        if !first.has_errors() {
            return first;
        }
        let mut errors = first.findings.iter().filter(|it| it.severity == Severity::Error);
        let has_only_bugs = errors.all(|it| it.code.is_some_and(|code| BUGS.contains(&code)));
        let builds = builds.filter(|it| !has_only_bugs || Reading::of(it).dialect.is_fxc());
        builds
            .take_while(|_| !self.is_abandoned())
            .map(run)
            .find(|it| !it.has_errors())
            .unwrap_or(first)
    }

    fn run(&self, compiler: &Compiler, build: &Build, depth: Depth, entry: Span) -> Outcome {
        let report = self.context.with_source(&self.root, &self.reads, build, |source| {
            editor::report(compiler, source, &build.options, build.route, depth)
        });
        let whole = self.index.places.place(entry).unwrap_or_else(|| self.whole());
        Outcome::new(&report, &self.root, &self.reads, &whole)
    }
}
