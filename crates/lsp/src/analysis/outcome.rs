//! What the real compiles of a source said and made, at places in its files.

use std::sync::Arc;

use ferrofx::reflection::Binding;
use ferrofx::unstable::editor::{MadeCode, MadeShader, Report};
use ferrofx::{Message, MessageKind, Profile, Severity};
use ferrofx_base::Span;

use crate::files::Reads;
use crate::index::places::{Place, Places};
use crate::text::Text;

#[derive(Clone, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub shaders: Vec<Shader>,
}

#[derive(Clone)]
pub struct Finding {
    pub place: Place,
    pub severity: Severity,
    pub code: Option<u16>,
    pub text: String,
    pub notes: Vec<(Place, String)>,
    /// The name in each `#include` that leads here, the outermost first.
    pub includes: Vec<Place>,
}

/// An entry point that compiled.
#[derive(Clone)]
pub struct Shader {
    pub name: String,
    /// That of its name.
    pub place: Place,
    /// As in a [`Finding`].
    pub includes: Vec<Place>,
    /// As in `ps_5_0: 12 instructions`.
    pub summary: String,
    pub profile: Profile,
    /// Nothing where the code does not say.
    pub bindings: Option<Vec<Binding>>,
}

impl Finding {
    pub fn new(place: Place, severity: Severity, text: String) -> Finding {
        Finding { place, severity, code: None, text, notes: Vec::new(), includes: Vec::new() }
    }
}

impl Outcome {
    /// `whole` is where the messages go that have no place in a file.
    pub fn new(report: &Report, root: &Arc<Text>, reads: &Reads, whole: &Place) -> Outcome {
        let places = Places::new(&report.sources, root, reads);
        let finding = |(span, message): &(Span, Message)| {
            let notes = report.sources.macros_at(*span).into_iter().zip(&message.notes);

            let help = message.help.as_ref().map(|it| format!("\nhelp: {it}")).unwrap_or_default();
            let place = places.place(*span).unwrap_or_else(|| whole.clone());
            Finding {
                code: message.code,
                notes: notes
                    .filter_map(|(span, it)| Some((places.place(span)?, it.text.clone())))
                    .collect(),
                includes: includes(report, &places, *span),
                ..Finding::new(place, message.severity, format!("{}{help}", message.text))
            }
        };
        // The warning itself follows, as an error.
        let messages = report.messages.iter().filter(|it| it.1.kind != MessageKind::WarningAsError);
        let mut outcome =
            Outcome { findings: messages.map(finding).collect(), shaders: Vec::new() };
        if !outcome.has_errors() {
            outcome
                .shaders
                .extend(report.shaders.iter().filter_map(|it| Shader::new(it, report, &places)));
        }
        outcome
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|it| it.severity == Severity::Error)
    }

    /// Entry points have the messages of their source in common.
    pub fn add(&mut self, other: Outcome) {
        let known = self.findings.len();
        for finding in other.findings {
            let is_same = |it: &Finding| it.place == finding.place && it.text == finding.text;
            if !self.findings[..known].iter().any(is_same) {
                self.findings.push(finding);
            }
        }
        for shader in other.shaders {
            if !self
                .shaders
                .iter()
                .any(|it| it.place == shader.place && it.summary == shader.summary)
            {
                self.shaders.push(shader);
            }
        }
    }
}

fn includes(report: &Report, places: &Places, span: Span) -> Vec<Place> {
    let mut offsets = report.sources.reading_order(span.start);
    offsets.pop();
    offsets.into_iter().filter_map(|it| places.place(Span::new(it, it))).map(whole_token).collect()
}

fn whole_token(place: Place) -> Place {
    let tokens = place.text.tokens();
    let bytes =
        tokens.list.get(tokens.from(place.bytes.start)).map_or(place.bytes, |it| it.range());
    Place { bytes, text: place.text }
}

impl Shader {
    fn new(made: &MadeShader, report: &Report, places: &Places) -> Option<Shader> {
        let (count, unit, bindings) = match &made.code {
            Some(MadeCode::Bytecode(code)) => {
                let reflection = ferrofx::reflect(code).ok()?;
                let unit = if made.profile.is_d3d9() { "instruction slot" } else { "instruction" };
                (reflection.instructions, unit, Some(reflection.bindings))
            }
            Some(MadeCode::Spirv(words)) => (spirv_instructions(words), "SPIR-V instruction", None),
            None => (made.operations, "IR instruction", None),
        };
        let summary =
            format!("{}: {count} {unit}{}", made.profile, if count == 1 { "" } else { "s" });
        Some(Shader {
            name: made.name.clone(),
            includes: includes(report, places, made.span),
            place: places.place(made.span)?,
            summary,
            profile: made.profile,
            bindings,
        })
    }
}

/// Those of its functions.
fn spirv_instructions(words: &[u32]) -> usize {
    const HEADER_WORDS: usize = 5;
    const OP_FUNCTION: u32 = 54;
    let next =
        |&at: &usize| Some(at + (words[at] >> 16).max(1) as usize).filter(|&it| it < words.len());
    let starts = std::iter::successors(Some(HEADER_WORDS), next);
    starts.skip_while(|&at| words[at] & 0xffff != OP_FUNCTION).count()
}
