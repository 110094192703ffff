//! Listings of bytecode, and the formatting that they share with those of SPIR-V.

use std::fmt::Write;

use ferrofx::desc::{ParameterDesc, Signatures};
use ferrofx::{ListingOptions, Stage};

use super::abi::{CompileInfo, OptionName};
use super::call::Outcome;

/// `vkd3d_shader_compile_option_formatting_flags`.
#[derive(Clone, Copy)]
pub struct Formatting(u32);

impl Formatting {
    const COLOUR: u32 = 1;
    pub const INDENT: u32 = 2;
    pub const OFFSETS: u32 = 4;
    pub const HEADER: u32 = 8;
    #[cfg(feature = "spirv-text")]
    pub const RAW_IDS: u32 = 0x10;
    pub const IO_SIGNATURES: u32 = 0x20;

    pub unsafe fn of(info: &CompileInfo) -> Formatting {
        // SAFETY: `info` points to `option_count` options.
        let given = unsafe { info.option(OptionName::Formatting) };
        Formatting(given.unwrap_or(Self::INDENT | Self::HEADER))
    }

    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// Appends one line, in which a comment has this mark.
    pub fn add_line(self, text: &mut String, line: &str, comment_mark: &str) {
        const GREY: &str = "\x1b[90m";
        const CYAN: &str = "\x1b[96m";
        const PLAIN: &str = "\x1b[m";
        let line = if self.has(Self::INDENT) { line } else { line.trim_start() };
        let is_comment = line.trim_start().starts_with(comment_mark);
        // The operation is the first word that is no offset, result or equals sign.
        let mut words = line.split_inclusive(' ');
        let before = words.by_ref().take_while(|it| !it.starts_with(char::is_alphabetic));
        let (before, rest) = line.split_at(before.map(str::len).sum());
        let (operation, after) = rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()));
        match self.has(Self::COLOUR) {
            true if is_comment => text.extend([GREY, line, PLAIN]),
            true if !operation.is_empty() => text.extend([before, CYAN, operation, PLAIN, after]),
            _ => text.push_str(line),
        }
        text.push('\n');
    }
}

/// FXC's or DXC's listing, whose comments are the header. A `table` of signatures comes before the code.
pub fn list(bytecode: &[u8], mut table: Option<String>, formatting: Formatting) -> Outcome<String> {
    let offsets = formatting.has(Formatting::OFFSETS);
    let listing =
        ferrofx::disassemble(bytecode, &ListingOptions { offsets, ..Default::default() })?;
    let is_llvm = ferrofx::container::is_dxil(bytecode).unwrap_or(false);
    let comment_mark = if is_llvm { ";" } else { "//" };
    let mut text = String::with_capacity(listing.len());
    for line in listing.lines() {
        let is_code = !line.trim().is_empty() && !line.trim_start().starts_with(comment_mark);
        if is_code || formatting.has(Formatting::HEADER) {
            formatting.add_line(&mut text, line, comment_mark);
        }
        // The first line of code names the profile.
        text.extend(table.take_if(|_| is_code));
    }
    Ok(text)
}

/// The table that vkd3d's callers read, up to the line `.text`.
pub fn signature_table(all: &Signatures, stage: Stage) -> String {
    let is_domain = stage == Stage::Domain;
    let mut text = String::new();
    for (heading, elements, file) in [
        (".input\n", &all.inputs, if is_domain { "vicp" } else { "v" }),
        (".output\n", &all.outputs, "o"),
        (".patch_constant\n", &all.patch_constants, if is_domain { "vpc" } else { "o" }),
    ] {
        text.extend((!elements.is_empty()).then_some(heading));
        text.extend(elements.iter().map(|element| parameter(element, file)));
    }
    text + ".text\n"
}

fn parameter(element: &ParameterDesc, file: &str) -> String {
    const UNNUMBERED: [(&str, &str); 5] = [
        ("DEPTH", "oDepth"),
        ("COVERAGE", "oMask"),
        ("DEPTHGE", "oDepthGE"),
        ("DEPTHLE", "oDepthLE"),
        ("STENCILREF", "oStencilRef"),
    ];
    const PRECISIONS: [&str; 6] = ["NONE", "FLOAT_16", "FIXED_8_2", "", "INT_16", "UINT_16"];
    let lanes = |mask: u8| -> String {
        let letters = "xyzw".chars().enumerate().filter(|(lane, _)| mask >> lane & 1 != 0);
        (mask != 0).then_some('.').into_iter().chain(letters.map(|it| it.1)).collect()
    };
    let [system, scalar] = ferrofx::unstable::listed_names(element);
    let index = if element.semantic_index == 0 {
        String::new()
    } else {
        element.semantic_index.to_string()
    };
    let (mask, register) = match UNNUMBERED.iter().find(|row| row.0 == system) {
        Some(row) => (String::new(), row.1.into()),
        None => (lanes(element.mask), format!("{file}{}{}", element.register, lanes(element.used))),
    };
    let mut line = format!(".param {}{index}{mask}, {register}, {scalar}", element.semantic);
    let precision = PRECISIONS.get(element.min_precision as usize).copied().unwrap_or_default();
    let stream = format!("m{}", element.stream);
    let is_set = [element.system_value, element.min_precision, element.stream].map(|it| it != 0);
    let count = is_set.iter().rposition(|&it| it).map_or(0, |last| last + 1);
    for field in &[system, precision, &stream][..count] {
        write!(line, ", {field}").expect("a string takes any text");
    }
    line + "\n"
}
