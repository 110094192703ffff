//! Reads the signatures and feature flags in the comments before the code.

use ferrofx_base::Stage;

use super::cursor::Cursor;
use crate::chunk::signature::{ComponentType, Element, SystemValue};
use crate::chunk::{Features, Signature};
use crate::listing::interface::{FEATURE_NAMES, SIGNATURE_TITLES};
use crate::sm4::{Lane, Mask, Precision};
use crate::{Coded, Result};

#[derive(Default)]
pub(super) struct Tables {
    /// In the order of [`SIGNATURE_TITLES`]. `usage` holds the lanes in use until [`Tables::finish`].
    signatures: [Option<Signature>; 3],
    features: Features,
    current: Option<usize>,
    is_in_rows: bool,
}

impl Tables {
    pub fn read(&mut self, mut line: Cursor<'_>) -> Result<()> {
        line.eat("//");
        let text = line.rest().trim_end();
        let title = text.strip_suffix(" signature:");
        if let Some(which) = SIGNATURE_TITLES.iter().position(|&each| Some(each) == title) {
            (self.signatures[which], self.current) = (Some(Signature::default()), Some(which));
        } else if let Some((feature, _)) = FEATURE_NAMES.iter().find(|row| row.1 == text) {
            self.features |= *feature & Features::all();
        } else if text.starts_with("---") {
            self.is_in_rows = self.current.is_some();
        } else if self.is_in_rows && (text.is_empty() || text.starts_with("no ")) {
            (self.current, self.is_in_rows) = (None, false);
        } else if let (true, Some(which)) = (self.is_in_rows, self.current) {
            self.signatures[which].get_or_insert_default().elements.push(element(line)?);
        }
        Ok(())
    }

    pub fn finish(mut self, stage: Stage) -> ([Option<Signature>; 3], Features) {
        let is_written = [stage == Stage::Hull, false, true];
        for (signature, _) in self.signatures.iter_mut().zip(is_written).filter(|each| each.1) {
            for element in signature.iter_mut().flat_map(|signature| &mut signature.elements) {
                element.usage = !element.usage;
            }
        }
        (self.signatures, self.features)
    }
}

fn element(mut line: Cursor<'_>) -> Result<Element> {
    let mask = |line: &mut Cursor<'_>| {
        // A gap in a mask is a space.
        let letters = line.take_while(|letter| "xyzw ".contains(letter));
        letters
            .chars()
            .filter_map(|letter| "xyzw".find(letter))
            .map(|lane| Mask::of(Lane::new(lane)))
            .collect()
    };
    let (mut element, name) = (Element::default(), line.take_while(|letter| letter != ' '));
    let stream = name.strip_prefix('m').and_then(|name| name.split_once(':'));
    let stream = stream.and_then(|(number, name)| Some((number.parse().ok()?, name)));
    let (stream, name) = stream.unwrap_or((0, name));
    (element.stream, element.name, element.index) = (stream, name.into(), line.number()?);
    if line.eat("N/A") {
        line.word();
        (element.mask, element.register) = (Mask::X, Element::NO_REGISTER);
    } else {
        (element.mask, element.register) = (mask(&mut line), line.number()?);
    }
    // The file leaves those from `Target` on to the name.
    element.system_value =
        Some(line.named()?).filter(|&value| value < SystemValue::Target).unwrap_or_default();
    let (start, format) = (line, line.word());
    element.precision = Precision::from_name(format).unwrap_or_default();
    element.component_type = match element.precision {
        Precision::Full => {
            ComponentType::from_name(format).ok_or_else(|| start.expected("a format"))?
        }
        Precision::Float16 | Precision::Float10 => ComponentType::Float,
        Precision::Int16 => ComponentType::Int,
        Precision::Uint16 => ComponentType::Uint,
    };
    element.usage = if line.eat("YES") { Mask::X } else { mask(&mut line) };
    Ok(element)
}
