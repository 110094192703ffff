//! SPIR-V as text, with vkd3d's formatting options.

use ferrofx_spirv_text::Ids;

use super::call::Outcome;
use super::listing::Formatting;
use crate::raw;

pub fn list(words: &[u32], formatting: Formatting) -> Outcome<String> {
    let ids = if formatting.has(Formatting::RAW_IDS) { Ids::Raw } else { Ids::Named };
    let listing = ferrofx_spirv_text::list(words, ids).map_err(raw::refusal)?;
    let mut text = String::new();
    for line in listing.header.lines().filter(|_| formatting.has(Formatting::HEADER)) {
        formatting.add_line(&mut text, line, ";");
    }
    for (offset, mut line) in listing.instructions {
        if formatting.has(Formatting::OFFSETS) {
            line += &format!(" ; {offset:#010x}");
        }
        formatting.add_line(&mut text, &line, ";");
    }
    Ok(text)
}
