//! The options that decide how a text is read.

use ferrofx_base::{CompileFlags, Dialect, Profile, Stage};

/// A dialect, and what its reserved words and predefined macros depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language {
    pub dialect: Dialect,
    pub profile: Profile,
    pub flags: CompileFlags,
    /// Whether the code goes to SPIR-V, which a source can ask with `__spirv__`.
    pub is_for_spirv: bool,
}

impl Default for Language {
    fn default() -> Language {
        Language {
            dialect: Dialect::Fxc,
            profile: Profile::new(Stage::Pixel, 5, 0),
            flags: CompileFlags::empty(),
            is_for_spirv: false,
        }
    }
}
