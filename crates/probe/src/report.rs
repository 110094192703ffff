//! Outcomes, the list of known failures, and totals.

use std::collections::BTreeMap;
use std::fmt;

use ferrofx_base::Version;

use crate::device::{self, Driver};
use crate::script::Condition;
use crate::{Result, Route};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub line: usize,
    pub kind: Kind,
    pub model: Version,
    pub route: Route,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Block,
    Probe,
    Effect,
    Preprocess,
    /// A whole test of LLVM's offload suite.
    Offload,
    /// A draw, a dispatch or the whole file. Only their failures are told.
    Command,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
    /// A portable route cannot express it.
    Unsupported(String),
}

impl Kind {
    pub const ALL: [Kind; 6] =
        [Kind::Block, Kind::Probe, Kind::Effect, Kind::Preprocess, Kind::Offload, Kind::Command];
}

impl From<device::Result> for Verdict {
    fn from(result: device::Result) -> Verdict {
        match result {
            Ok(()) => Verdict::Passed,
            Err(device::Error::Failed(why)) => Verdict::Failed(why),
            Err(device::Error::Unsupported(why)) => Verdict::Unsupported(why),
        }
    }
}

/// The `[MESSAGE | MESSAGE] REASON` that ends each line of `tests/known-failures.txt`.
#[derive(Debug)]
pub struct Excuse {
    messages: Vec<String>,
    /// It is a race, so it may also pass.
    varies: bool,
}

impl Excuse {
    /// What the messages of our own bugs say.
    const NEVER_EXCUSED: [&str; 4] = ["panic", "the run ended", "invalid IR", "internal error"];

    pub fn parse(text: &str) -> Option<Excuse> {
        let (messages, reason) = text.trim().strip_prefix('[')?.split_once("] ")?;
        let messages: Vec<_> = messages.split('|').map(|it| it.trim().to_owned()).collect();
        let varies = reason.starts_with("Varies");
        messages.iter().all(|it| !it.is_empty()).then_some(Excuse { messages, varies })
    }

    /// Whether this is the failure that the line describes.
    pub fn covers(&self, failure: &str) -> bool {
        self.messages.iter().any(|message| failure.contains(message))
            && !Self::NEVER_EXCUSED.iter().any(|bug| failure.contains(bug))
    }
}

/// The lines of that file with the form `FILE LINES (CONDITION) [MESSAGE] REASON`. Those that start with
/// `*.shader_test` have no lines, and say what a route cannot express in any file.
#[derive(Debug, Default)]
pub struct KnownFailures(Vec<KnownFailure>);

#[derive(Debug)]
struct KnownFailure {
    file: String,
    lines: Vec<usize>,
    condition: Condition,
    excuse: Excuse,
}

const EVERY_FILE: &str = "*.shader_test";

impl KnownFailures {
    /// Takes the lines that name a `.shader_test` or an offload `.test`; other tests have theirs in the same list.
    pub fn parse(text: &str) -> Result<KnownFailures> {
        let entry = |text: &str| {
            let (file, rest) = text.split_once(' ')?;
            let (lines, rest) = rest.split_once('(')?;
            let (condition, rest) = rest.split_once(')')?;
            let lines = match file {
                EVERY_FILE => Vec::new(),
                _ => {
                    lines.split(',').map(|line| line.trim().parse().ok()).collect::<Option<_>>()?
                }
            };
            let (condition, excuse) = (Condition::parse(condition).ok()?, Excuse::parse(rest)?);
            Some(KnownFailure { file: file.into(), lines, condition, excuse })
        };
        let is_test = |file: &str| file.ends_with(".shader_test") || file.ends_with(".test");
        let ours = text
            .lines()
            .filter(|it| !it.starts_with('#') && it.split(' ').next().is_some_and(is_test));
        let wrong = |line| format!("not `FILE LINES (CONDITION) [MESSAGE] REASON`: {line}");
        ours.map(|line| entry(line).ok_or_else(|| wrong(line)))
            .collect::<Result<_>>()
            .map(KnownFailures)
    }

    /// Takes the listed failures out of `outcomes`. A listed line that passed is now the failure, and
    /// one that failed in another way stays one. Returns how many lines were taken out.
    pub fn excuse(&self, file: &str, driver: &Driver, outcomes: &mut Vec<Outcome>) -> usize {
        let entries: Vec<_> = self.0.iter().filter(|it| file.ends_with(&it.file)).collect();
        let mut excused = Vec::new();
        outcomes.retain_mut(|outcome| {
            let mut driver = driver.clone();
            driver.0.retain(|&(name, _)| name != "vulkan" || !outcome.route.is_portable());
            driver.0.push((outcome.route.name(), Version(0, 0)));
            let applies = |it: &KnownFailure| it.condition.is_met(outcome.model, &driver);
            if let Verdict::Unsupported(why) = &outcome.verdict {
                let mut limits = self.0.iter().filter(|it| it.file == EVERY_FILE && applies(it));
                return !limits.any(|it| it.excuse.covers(why));
            }
            let listed = entries.iter().find(|it| it.lines.contains(&outcome.line) && applies(it));
            let Some(KnownFailure { excuse, .. }) = listed else { return true };
            let is_excused = match &outcome.verdict {
                Verdict::Passed => excuse.varies,
                Verdict::Failed(why) | Verdict::Skipped(why) | Verdict::Unsupported(why) => {
                    excuse.covers(why)
                }
            };
            if is_excused {
                excused.push(outcome.line);
            } else if outcome.verdict == Verdict::Passed {
                outcome.verdict =
                    Verdict::Failed("passes, but is listed as a known failure".into());
            }
            !is_excused
        });
        excused.sort_unstable();
        excused.dedup();
        excused.len()
    }
}

/// One line for each different thing that went wrong, with the models and routes that it did in.
pub fn describe(file: &str, outcomes: &[Outcome]) -> Vec<String> {
    let mut groups: BTreeMap<_, BTreeMap<Route, Vec<String>>> = BTreeMap::new();
    for Outcome { line, model, route, verdict, .. } in outcomes {
        let message = match verdict {
            Verdict::Passed => continue,
            Verdict::Failed(why) => why.clone(),
            Verdict::Skipped(why) => format!("skipped: {why}"),
            Verdict::Unsupported(why) => format!("cannot run: {why}"),
        };
        let models = groups.entry((line, message)).or_default().entry(*route).or_default();
        models.push(format!("{}.{}", model.0, model.1));
    }
    let line = |((line, message), routes): (_, BTreeMap<Route, Vec<String>>)| {
        let runs =
            routes.iter().map(|(route, models)| format!("{} {}", route.name(), models.join(" ")));
        format!("{file}:{line}: [{}] {message}", runs.collect::<Vec<_>>().join("; "))
    };
    groups.into_iter().map(line).collect()
}

/// How many blocks and probes passed for every model of their family and by every route that can express them.
#[derive(Debug, Default)]
pub struct Totals(BTreeMap<(Kind, String), (usize, usize)>);

impl Totals {
    /// Adds the outcomes of one file.
    pub fn add(&mut self, outcomes: &[Outcome]) {
        let mut passed = BTreeMap::new();
        for outcome in outcomes {
            let route = outcome.route.name();
            let has_run = matches!(outcome.verdict, Verdict::Passed | Verdict::Failed(_));
            let row = match (outcome.kind, outcome.model.0) {
                (Kind::Block, ..4) => "SM1-3 blocks".into(),
                (Kind::Block, 4..6) => "SM4-5.1 blocks".into(),
                (Kind::Block, _) => format!("SM6 blocks, {route}"),
                (Kind::Probe, ..4) => "SM1-3 probes".into(),
                (Kind::Probe, 4..6) => "SM4-5.1 probes".into(),
                (Kind::Probe, _) => format!("SM6 probes, {route}"),
                (Kind::Effect, _) => "effect blocks".into(),
                (Kind::Preprocess, _) => "preprocessor cases".into(),
                (Kind::Offload, _) if has_run => format!("offload tests, {route}"),
                (Kind::Offload | Kind::Command, _) => continue,
            };
            *passed.entry(((outcome.kind, row), outcome.line)).or_insert(true) &=
                matches!(outcome.verdict, Verdict::Passed | Verdict::Unsupported(_));
        }
        for ((row, _), passed) in passed {
            let counts = self.0.entry(row).or_default();
            *counts = (counts.0 + usize::from(passed), counts.1 + 1);
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((_, row), &(passed, all))| {
            let share = 100.0 * passed as f64 / all as f64;
            writeln!(f, "{row:22}{passed:5} of {all:5} passed ({share:.1}%)")
        })
    }
}

#[test]
fn a_known_failure_excuses_only_what_it_describes() {
    let known = KnownFailures::parse("a.shader_test 7 (sm>=4.0) [got (1) | line 6] Why.").unwrap();
    let is_excused = |verdict| {
        let (kind, model, route) = (Kind::Probe, Version(4, 0), Route::Direct);
        let mut outcomes = vec![Outcome { line: 7, kind, model, route, verdict }];
        known.excuse("a.shader_test", &Driver(Vec::new()), &mut outcomes);
        outcomes.iter().all(|it| it.verdict == Verdict::Passed)
    };
    assert!(is_excused(Verdict::Failed("got (1), expected (2)".into())));
    assert!(!is_excused(Verdict::Failed("got (3), expected (2)".into())));
    assert!(!is_excused(Verdict::Failed("the compiler panicked: got (1)".into())));
    assert!(!is_excused(Verdict::Passed));
    assert!(KnownFailures::parse("a.shader_test 7 (sm) Any failure.").is_err());
}
