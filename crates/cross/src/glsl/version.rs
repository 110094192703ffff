//! The versions of GLSL.

use std::str::FromStr;

use ferrofx::spirv::Language;
use spirv_cross2::compile::glsl::GlslVersion as Number;

/// A version of GLSL, read from a name such as `450`, `320es` or `vulkan`. The default is 450.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlslVersion {
    pub(super) number: Number,
    pub(super) language: Language,
}

const VERSIONS: [(&str, Number, Language); 12] = [
    ("330", Number::Glsl330, Language::Glsl(330)),
    ("400", Number::Glsl400, Language::Glsl(400)),
    ("410", Number::Glsl410, Language::Glsl(410)),
    ("420", Number::Glsl420, Language::Glsl(420)),
    ("430", Number::Glsl430, Language::Glsl(430)),
    ("440", Number::Glsl440, Language::Glsl(440)),
    ("450", Number::Glsl450, Language::Glsl(450)),
    ("460", Number::Glsl460, Language::Glsl(460)),
    ("300es", Number::Glsl300Es, Language::GlslEs(300)),
    ("310es", Number::Glsl310Es, Language::GlslEs(310)),
    ("320es", Number::Glsl320Es, Language::GlslEs(320)),
    ("vulkan", Number::Glsl450, Language::VulkanGlsl),
];

impl GlslVersion {
    /// Whether it matches the outputs of one stage to the inputs of the next by name, not by location.
    pub(super) fn links_by_name(self) -> bool {
        matches!(self.language, Language::Glsl(..410) | Language::GlslEs(..310))
    }

    pub(super) fn is_es(self) -> bool {
        matches!(self.language, Language::GlslEs(_))
    }

    /// Whether it is for Vulkan, which obeys the options that OpenGL does not.
    pub fn is_for_vulkan(self) -> bool {
        self.language == Language::VulkanGlsl
    }
}

impl Default for GlslVersion {
    fn default() -> Self {
        GlslVersion { number: Number::Glsl450, language: Language::Glsl(450) }
    }
}

impl FromStr for GlslVersion {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match VERSIONS.into_iter().find(|(known, ..)| *known == name) {
            Some((_, number, language)) => Ok(GlslVersion { number, language }),
            None => Err(format!("the versions are {}", VERSIONS.map(|(name, ..)| name).join(", "))),
        }
    }
}
