//! GLSL and Metal Shading Language by way of SPIRV-Cross, and WGSL by way of naga.
//!
//! Uses the `ferrofx` crate alone. It is apart from that crate because SPIRV-Cross is C++, and naga is large. It has
//! no back end of its own: it picks the SPIR-V options that suit each language, and binds resources.
//!
//! | Feature | Gives | Needs |
//! | --- | --- | --- |
//! | `spirv-cross` | `to_glsl` and `to_msl` | A C++ compiler |
//! | `wgsl` | `to_wgsl` | Only Rust |

#[cfg(feature = "spirv-cross")]
mod glsl;
#[cfg(feature = "spirv-cross")]
mod msl;
#[cfg(feature = "spirv-cross")]
mod spirv_cross;
#[cfg(feature = "wgsl")]
mod wgsl;

use ferrofx::layout::Layout;
use ferrofx::spirv::{Descriptor, Module};
#[cfg(feature = "spirv-cross")]
pub use glsl::{GlslVersion, to_glsl};
#[cfg(feature = "spirv-cross")]
pub use msl::to_msl;
#[cfg(feature = "wgsl")]
pub use wgsl::to_wgsl;

/// A shader's text, and where its resources were bound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    pub text: String,
    pub bindings: Vec<Binding>,
    /// All that a pipeline for the text needs.
    pub layout: Layout,
    /// The SPIR-V that the text was made from.
    pub module: Module,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binding {
    /// The resource, with its name and register.
    pub descriptor: Descriptor,
    /// The sampler that GLSL joins to a texture.
    pub sampler: Option<Descriptor>,
    /// The language's name for the run of indices that `index` is in, such as `texture`.
    pub table: &'static str,
    pub index: u32,
}
