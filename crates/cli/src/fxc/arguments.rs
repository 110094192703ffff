//! What an `fxc` command line asks for.

use std::path::PathBuf;

use ferrofx::container::Part;
use ferrofx::{CompileFlags as Flags, ListingOptions};

#[derive(Default)]
pub struct Arguments {
    pub inputs: Vec<PathBuf>,
    pub response_files: Vec<PathBuf>,
    pub profile: Option<String>,
    pub entry: Option<String>,
    pub defines: Vec<(String, String)>,
    pub includes: Vec<PathBuf>,
    pub flags: Flags,
    pub effect_flags: u32,
    pub root_version: Option<String>,
    pub object: Option<PathBuf>,
    pub library: Option<PathBuf>,
    pub listing: Option<PathBuf>,
    pub hex_listing: Option<PathBuf>,
    pub header: Option<PathBuf>,
    pub errors: Option<PathBuf>,
    pub preprocessed: Option<PathBuf>,
    pub variable: Option<String>,
    pub listing_options: ListingOptions,
    pub stripped: Vec<Part>,
    pub set_private: Option<PathBuf>,
    pub get_private: Option<PathBuf>,
    pub set_root: Option<PathBuf>,
    pub verify_root: Option<PathBuf>,
    /// How many inputs came before `/extractrootsignature`.
    pub extract_root_at: Option<usize>,
    pub extracts_root: bool,
    pub debug_file: Option<PathBuf>,
    pub dumps_binary: bool,
    pub compresses: bool,
    pub decompresses: bool,
    pub shows_includes: bool,
    pub hides_logo: bool,
    pub wants_help: bool,
}
