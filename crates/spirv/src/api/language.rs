//! The shading languages that a module can be written for.

use std::fmt;

/// The language that a module will be rewritten in. The module then avoids what that language lacks, and a shader
/// that cannot do without it is refused. Each version is a number such as 450, or 310 for MSL 3.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    Glsl(u32),
    GlslEs(u32),
    /// GLSL 450 with `GL_KHR_vulkan_glsl`.
    VulkanGlsl,
    Msl(u32),
}

impl Language {
    /// Whether OpenGL or OpenGL ES reads it.
    pub fn is_for_opengl(self) -> bool {
        matches!(self, Language::Glsl(_) | Language::GlslEs(_))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Language::Glsl(version) => write!(f, "GLSL {version}"),
            Language::GlslEs(version) => write!(f, "GLSL ES {version}"),
            Language::VulkanGlsl => f.write_str("GLSL for Vulkan"),
            Language::Msl(version) => write!(f, "MSL {}.{}", version / 100, version / 10 % 10),
        }
    }
}
