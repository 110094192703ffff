//! The diagnostics that one open file gives to itself and to the files that it includes.

use std::ops::Range;
use std::sync::Arc;

use ferrofx::Severity;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString,
};

use crate::analysis::Analysis;
use crate::analysis::outcome::{Finding, Outcome};
use crate::index::places::Place;
use crate::text::{Encoding, Text};
use crate::workspace::Snapshot;

/// How many errors of its includes are shown at one `#include`, as related information.
const MOST_RELATED: usize = 16;

/// Each with the version of the file that it is in.
pub type Diagnostics = Vec<(Arc<Text>, Diagnostic)>;

/// Of a header that is analysed within another source, only what is in it or in what it includes.
pub fn diagnostics(
    snapshot: &Snapshot,
    text: &Arc<Text>,
    analysis: &Analysis,
    outcome: &Outcome,
) -> Diagnostics {
    let (key, encoding) = (&text.name.key, snapshot.encoding);
    let mut all = Diagnostics::new();
    let mut at_includes: Vec<(&Place, Vec<&Finding>)> = Vec::new();
    for finding in &outcome.findings {
        let below = finding.includes.iter().position(|it| it.text.name.key == *key);
        if finding.place.text.name.key != *key && below.is_none() && analysis.root.name.key != *key
        {
            continue;
        }
        all.push((finding.place.text.clone(), diagnostic(finding, encoding)));
        for include in finding
            .includes
            .iter()
            .skip(below.unwrap_or(0))
            .filter(|_| finding.severity == Severity::Error)
        {
            match at_includes.iter_mut().find(|it| it.0 == include) {
                Some(known) => known.1.push(finding),
                None => at_includes.push((include, vec![finding])),
            }
        }
    }
    all.extend(
        at_includes.into_iter().map(|(include, errors)| {
            (include.text.clone(), at_include(include, &errors, encoding))
        }),
    );
    if snapshot.settings.shows_inactive_regions {
        all.extend(inactive_regions(text, analysis).into_iter().map(|bytes| {
            let hint = plain(
                text.range(bytes, encoding),
                DiagnosticSeverity::HINT,
                "inactive code".into(),
            );
            (text.clone(), Diagnostic { tags: Some(vec![DiagnosticTag::UNNECESSARY]), ..hint })
        }));
    }
    all
}

fn plain(range: lsp_types::Range, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    Diagnostic::new(range, Some(severity), None, Some("ferrofx".into()), message, None, None)
}

fn related(place: &Place, message: &str, encoding: Encoding) -> DiagnosticRelatedInformation {
    DiagnosticRelatedInformation {
        location: place.text.location(place.bytes.clone(), encoding),
        message: message.into(),
    }
}

fn diagnostic(finding: &Finding, encoding: Encoding) -> Diagnostic {
    let severity = match finding.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    let notes = finding.notes.iter().map(|(place, note)| related(place, note, encoding));
    let includes = finding.includes.iter().rev().map(|it| related(it, "included here", encoding));
    Diagnostic {
        code: finding.code.map(|it| NumberOrString::String(format!("X{it}"))),
        related_information: Some(Vec::from_iter(notes.chain(includes)))
            .filter(|it| !it.is_empty()),
        ..plain(
            finding.place.text.range(finding.place.bytes.clone(), encoding),
            severity,
            finding.text.clone(),
        )
    }
}

fn at_include(include: &Place, errors: &[&Finding], encoding: Encoding) -> Diagnostic {
    let (first, file) = (errors[0], &errors[0].place.text);
    let more =
        if errors.len() > 1 { format!(" (and {} more)", errors.len() - 1) } else { String::new() };
    let (line, text) =
        (file.line_of(first.place.bytes.start) + 1, first.text.lines().next().unwrap_or_default());
    Diagnostic {
        range: include.text.range(include.bytes.clone(), encoding),
        message: format!("in included file {}:{line}: {text}{more}", file.file_name()),
        related_information: Some(
            errors
                .iter()
                .take(MOST_RELATED)
                .map(|it| related(&it.place, &it.text, encoding))
                .collect(),
        ),
        ..diagnostic(first, encoding)
    }
}

/// The whole lines that are inactive each time that the file is included.
fn inactive_regions(text: &Text, analysis: &Analysis) -> Vec<Range<usize>> {
    let (index, mut regions) = (&analysis.index, Vec::new());
    let inclusions = index.places.of_file(&text.name.key);
    for inclusion in inclusions.clone() {
        for bytes in index.source.outline.inactive.iter().filter_map(|&it| inclusion.bytes(it)) {
            let is_off = |it| {
                index.view_of(it).inactive_region(bytes.start).is_some_and(|it| bytes.end <= it.end)
            };
            // It starts on the line of one directive, and unless the file ends, ends on that of another.
            let (first, end) = (text.line_of(bytes.start) + 1, text.line_of(bytes.end));
            let last =
                if bytes.end == text.as_str().len() { Some(end) } else { end.checked_sub(1) };
            if let Some(last) = last.filter(|&last| first <= last && inclusions.clone().all(is_off))
            {
                regions.push(text.line(first).start..text.line(last).end);
            }
        }
    }
    regions.retain(|it| !text.as_str()[it.clone()].trim().is_empty());
    regions
}
