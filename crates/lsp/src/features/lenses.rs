//! The instruction count above each entry point, or above the `#include` that has it.

use std::time::Duration;

use lsp_types::{CodeLens, CodeLensParams, Command};

use super::document;
use crate::analysis::outcome::Shader;
use crate::index::places::Place;
use crate::workspace::{Answer, Snapshot};

pub fn lenses(snapshot: &Snapshot, params: CodeLensParams) -> Answer<Option<Vec<CodeLens>>> {
    if !snapshot.settings.shows_instruction_counts {
        return Ok(Some(Vec::new()));
    }
    let text = document(snapshot, &params.text_document)?;
    let mut analysis = snapshot.analysis(&text)?;
    let outcome = loop {
        if let Some(outcome) = snapshot.outcome(&analysis, Duration::from_millis(50)) {
            break outcome;
        } else if analysis.is_abandoned() {
            analysis = snapshot.latest_analysis(&text)?;
        } else if snapshot.is_cancelled() {
            return Ok(None);
        }
    };
    let lens = |shader: &Shader| {
        let is_here = |it: &&Place| it.text.name.key == text.name.key;
        let (place, title) = match Some(&shader.place).filter(is_here) {
            Some(name) => (name, shader.summary.clone()),
            None => (
                shader.includes.iter().find(is_here)?,
                format!("{}, {}", shader.name, shader.summary),
            ),
        };
        let range = place.text.range(place.bytes.clone(), snapshot.encoding);
        Some(CodeLens {
            range,
            command: Some(Command::new(title, String::new(), None)),
            data: None,
        })
    };
    Ok(Some(outcome.shaders.iter().filter_map(lens).collect()))
}
