//! The files that one compile can write beside its code: reflection, a C header with the code, and host structs.

use std::path::{Path, PathBuf};

use clap::Args;
use ferrofx::layout::{HostLanguage, host_structs};

use crate::job::{Compiled, Job};
use crate::output_format::OutputFormat;
use crate::{Result, refusal};

#[derive(Args, Clone, Debug, Default, Hash)]
#[command(next_help_heading = "Other files from the same compile")]
pub struct Extras {
    /// Write the pipeline's layout as JSON: bindings, buffers, vertex inputs and more
    #[arg(long, value_name = "FILE")]
    pub reflection: Option<PathBuf>,
    /// Write the code as an array in a C header
    #[arg(long, value_name = "FILE")]
    pub header: Option<PathBuf>,
    /// The array's name; unless given, g_ and the header's name
    #[arg(long, value_name = "NAME", requires = "header", value_parser = identifier)]
    pub header_name: Option<String>,
    /// Write a C struct for each constant and structured buffer
    #[arg(long, value_name = "FILE")]
    pub c_structs: Option<PathBuf>,
    /// Write a Rust struct for each constant and structured buffer
    #[arg(long, value_name = "FILE")]
    pub rust_structs: Option<PathBuf>,
    /// Put this before the name of each struct
    #[arg(long, value_name = "PREFIX", default_value = "", hide_default_value = true)]
    pub struct_prefix: String,
}

#[derive(Clone, Copy)]
enum Kind {
    Reflection,
    Header,
    Structs(HostLanguage),
}

fn identifier(text: &str) -> std::result::Result<String, &'static str> {
    (text == as_identifier(text)).then(|| text.into()).ok_or("write a name that C allows")
}

pub fn as_identifier(text: &str) -> String {
    let start = if text.starts_with(|first: char| !first.is_ascii_digit()) { "" } else { "g_" };
    start.to_owned() + &text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

impl Extras {
    fn files(&self) -> impl Iterator<Item = (Kind, &'static str, &PathBuf)> {
        let all = [
            (Kind::Reflection, "reflection", &self.reflection),
            (Kind::Header, "header", &self.header),
            (Kind::Structs(HostLanguage::C), "c-structs", &self.c_structs),
            (Kind::Structs(HostLanguage::Rust), "rust-structs", &self.rust_structs),
        ];
        all.into_iter().filter_map(|(kind, flag, path)| Some((kind, flag, path.as_ref()?)))
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files().map(|(.., path)| path)
    }

    pub fn need_layout(&self) -> bool {
        self.files().any(|(kind, ..)| !matches!(kind, Kind::Header))
    }

    /// The same as a command line, with each path as `name` gives it.
    pub fn arguments(&self, name: impl Fn(&Path) -> Result<String>) -> Result<Vec<String>> {
        let files = self.files().map(|(_, flag, path)| Ok(format!("--{flag}={}", name(path)?)));
        let header_name = self.header_name.iter().map(|name| Ok(format!("--header-name={name}")));
        let prefix = Some(&self.struct_prefix).filter(|prefix| !prefix.is_empty());
        files
            .chain(header_name)
            .chain(prefix.map(|it| Ok(format!("--struct-prefix={it}"))))
            .collect()
    }

    /// The bytes of each of the [`paths`](Self::paths).
    pub fn contents(&self, job: &Job, compiled: &Compiled) -> Result<Vec<Vec<u8>>> {
        let layout =
            || compiled.layout.as_ref().ok_or_else(|| refusal("this compile has no layout"));
        let text = |(kind, _, path): (_, _, &PathBuf)| match kind {
            Kind::Reflection => Ok(format!("{:#}\n", ferrofx_json::layout(layout()?))),
            Kind::Header => Ok(self.header(path, job, &compiled.codes)),
            Kind::Structs(language) => host_structs(language, [(&*self.struct_prefix, layout()?)]),
        };
        self.files().map(|file| text(file).map(String::into_bytes)).collect()
    }

    fn header(&self, path: &Path, job: &Job, codes: &[Vec<u8>]) -> String {
        let name = self.header_name.clone().unwrap_or_else(|| {
            as_identifier(&format!("g_{}", path.file_stem().unwrap_or_default().display()))
        });
        let mut text = String::from(
            "// Written by ferrofx. Do not edit.\n\n#pragma once\n\n#include <stdint.h>\n",
        );
        for (code, stage) in codes.iter().zip(job.stages()) {
            let name =
                stage.map_or_else(|| name.clone(), |stage| format!("{name}_{}", stage.name()));
            text += &array(&name, job, code);
        }
        text
    }
}

/// SPIR-V is words, as Vulkan takes it. A text is numbers too, as compilers limit the length of a string.
fn array(name: &str, job: &Job, code: &[u8]) -> String {
    let bytes = code.iter().map(|byte| format!("{byte},"));
    let (element, numbers, per_line): (_, Vec<_>, _) = if job.makes_text() {
        ("unsigned char", bytes.chain(["0".into()]).collect(), 24)
    } else if job.target() == OutputFormat::Spirv {
        let words =
            code.as_chunks().0.iter().map(|&word| format!("{:#010x},", u32::from_le_bytes(word)));
        ("uint32_t", words.collect(), 8)
    } else {
        ("unsigned char", bytes.collect(), 24)
    };
    let lines: String =
        numbers.chunks(per_line).map(|line| format!("    {}\n", line.join(" "))).collect();
    format!("\nstatic const {element} {name}[] = {{\n{lines}}};\n")
}
