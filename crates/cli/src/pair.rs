//! A vertex and a pixel shader that are compiled together, as in `-T vs_5_0+ps_5_0 -E VS+PS`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

/// The place of `{stage}` in an output's name.
pub const PLACEHOLDER: &str = "{stage}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum PairStage {
    /// The vertex shader
    Vs,
    /// The pixel shader
    Ps,
}

impl PairStage {
    pub const BOTH: [PairStage; 2] = [PairStage::Vs, PairStage::Ps];

    pub fn name(self) -> &'static str {
        match self {
            PairStage::Vs => "vs",
            PairStage::Ps => "ps",
        }
    }

    /// This stage's side of the `+` in a pair's profile or entry point.
    pub fn part_of(self, text: &str) -> Option<&str> {
        let (vertex, pixel) = text.split_once('+')?;
        Some(if self == PairStage::Vs { vertex } else { pixel })
    }

    /// The pair's output name with the stage in place of `{stage}`, or else before the extension: `lit.vs.spv`.
    pub fn output(self, pair: &Path) -> PathBuf {
        if let Some(name) = pair.to_str().filter(|name| name.contains(PLACEHOLDER)) {
            return name.replace(PLACEHOLDER, self.name()).into();
        }
        let mut extension = OsString::from(self.name());
        pair.extension().into_iter().for_each(|own| extension.extend([".".as_ref(), own]));
        pair.with_extension(extension)
    }
}
