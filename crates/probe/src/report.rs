//! Outcomes, the list of known failures, and totals.

use std::collections::BTreeMap;
use std::fmt;

use ferrofx_base::Version;

use crate::script::{Condition, Driver};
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
    /// A draw, a dispatch or the whole file. Only their failures are told.
    Command,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Held,
    Failed(String),
    Skipped(String),
}

impl Kind {
    pub const ALL: [Kind; 5] =
        [Kind::Block, Kind::Probe, Kind::Effect, Kind::Preprocess, Kind::Command];
}

impl From<Result> for Verdict {
    fn from(result: Result) -> Verdict {
        result.map_or_else(Verdict::Failed, |()| Verdict::Held)
    }
}

/// `tests/known-failures.txt`, whose lines are `FILE LINES (CONDITION) REASON`.
#[derive(Debug, Default)]
pub struct KnownFailures(Vec<KnownFailure>);

#[derive(Debug)]
struct KnownFailure {
    file: String,
    lines: Vec<usize>,
    condition: Condition,
    /// It is a race, so it may also hold.
    varies: bool,
}

impl KnownFailures {
    /// Takes the lines that name a `.shader_test`; other tests have theirs in the same list.
    pub fn parse(text: &str) -> Result<KnownFailures> {
        let entry = |text: &str| {
            let (file, rest) = text.split_once(' ')?;
            let (lines, rest) = rest.split_once('(')?;
            let (condition, reason) = rest.split_once(')')?;
            let lines =
                lines.split(',').map(|line| line.trim().parse().ok()).collect::<Option<_>>()?;
            let condition = Condition::parse(condition).ok()?;
            let varies = reason.trim().starts_with("Varies");
            (!reason.trim().is_empty()).then(|| KnownFailure {
                file: file.into(),
                lines,
                condition,
                varies,
            })
        };
        let ours = text.lines().filter(|it| !it.starts_with('#') && it.contains(".shader_test "));
        ours.map(|line| entry(line).ok_or(format!("not `FILE LINES (CONDITION) REASON`: {line}")))
            .collect::<Result<_>>()
            .map(KnownFailures)
    }

    /// Takes the listed failures out of `outcomes`. A listed line that held is now the failure.
    /// Returns how many lines were taken out.
    pub fn excuse(&self, file: &str, driver: &Driver, outcomes: &mut Vec<Outcome>) -> usize {
        let entries: Vec<_> = self.0.iter().filter(|it| file.ends_with(&it.file)).collect();
        let listed = |outcome: &Outcome| {
            let mut driver = driver.clone();
            driver.0.push((outcome.route.name(), Version(0, 0)));
            let mut on_line = entries.iter().filter(|it| it.lines.contains(&outcome.line));
            on_line.find(|it| it.condition.holds(outcome.model, &driver))
        };
        let mut excused = Vec::new();
        outcomes.retain_mut(|outcome| match (listed(outcome), &outcome.verdict) {
            (None, _) => true,
            (Some(KnownFailure { varies: false, .. }), Verdict::Held) => {
                outcome.verdict = Verdict::Failed("held, but is listed as a known failure".into());
                true
            }
            (Some(_), _) => {
                excused.push(outcome.line);
                false
            }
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
            Verdict::Held => continue,
            Verdict::Failed(why) => why.clone(),
            Verdict::Skipped(why) => format!("skipped: {why}"),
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

/// How many blocks and probes held for every model of their family and by every route.
#[derive(Debug, Default)]
pub struct Totals(BTreeMap<(Kind, &'static str), (usize, usize)>);

impl Totals {
    /// Adds the outcomes of one file.
    pub fn add(&mut self, outcomes: &[Outcome]) {
        let mut held = BTreeMap::new();
        for outcome in outcomes {
            let row = match (outcome.kind, outcome.model.0) {
                (Kind::Block, ..4) => "SM1-3 blocks",
                (Kind::Block, _) => "SM4-5.1 blocks",
                (Kind::Probe, ..4) => "SM1-3 probes",
                (Kind::Probe, _) => "SM4-5.1 probes",
                (Kind::Effect, _) => "effect blocks",
                (Kind::Preprocess, _) => "preprocessor cases",
                (Kind::Command, _) => continue,
            };
            *held.entry(((outcome.kind, row), outcome.line)).or_insert(true) &=
                outcome.verdict == Verdict::Held;
        }
        for ((row, _), held) in held {
            let counts = self.0.entry(row).or_default();
            *counts = (counts.0 + usize::from(held), counts.1 + 1);
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((_, row), &(held, all))| {
            let share = 100.0 * held as f64 / all as f64;
            writeln!(f, "{row:20}{held:5} of {all:5} held ({share:.1}%)")
        })
    }
}
