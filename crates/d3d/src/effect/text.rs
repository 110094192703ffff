//! What the listings of both formats share.

use std::fmt::Display;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, limits};

use crate::Result;

#[derive(Default)]
pub(super) struct Text {
    pub text: String,
    pub depth: usize,
}

impl Text {
    /// Starts a line.
    pub fn start(&mut self, words: impl Display) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.add(words);
    }

    pub fn add(&mut self, words: impl Display) {
        self.text += &words.to_string();
    }

    pub fn line(&mut self, words: impl Display) {
        self.start(words);
        self.text.push('\n');
    }

    pub fn open(&mut self, bracket: &str) {
        self.line(bracket);
        self.depth += 1;
    }

    /// Leaves the line open.
    pub fn close(&mut self, bracket: &str) {
        self.depth -= 1;
        self.start(bracket);
    }

    /// Fills the present line with spaces.
    pub fn pad_to(&mut self, column: usize) {
        let length = self.text.len() - self.text.rfind('\n').map_or(0, |at| at + 1);
        self.text.extend(std::iter::repeat_n(' ', column.saturating_sub(length)));
    }

    /// `asm { ... }` around a shader's listing.
    pub fn assembly(&mut self, listing: &str) -> Result<()> {
        self.add("asm {\n");
        self.depth += 1;
        listing.lines().for_each(|line| self.line(line));
        self.line("");
        self.close("}");
        match limits::LISTING {
            limit if self.text.len() > limit => {
                let message = format!("the listing is over the limit of {limit} bytes");
                Err(Diagnostic::error(Code::PastLimit, DiagnosticPlace::Whole, message))
            }
            _ => Ok(()),
        }
    }
}

/// As Microsoft's C library prints `%.9g`.
pub(super) fn float(value: f64) -> String {
    const DIGITS: i32 = 9;
    if !value.is_finite() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        return format!("{sign}1.#{}", if value.is_nan() { "QNAN" } else { "INF" });
    }
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let scientific = format!("{value:.8e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..DIGITS => trim(&format!("{value:.*}", (DIGITS - 1 - exponent) as usize)),
        exponent => format!("{}e{exponent:+04}", trim(digits)),
    }
}

pub(super) fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", String::from_utf8_lossy(bytes))
}

/// One value as it is, and several in braces.
pub(super) fn values(items: Vec<String>) -> String {
    if items.len() == 1 { items.concat() } else { format!("{{ {} }}", items.join(", ")) }
}
