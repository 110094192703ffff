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
mod names;
#[cfg(feature = "spirv-cross")]
mod spirv_cross;
#[cfg(any(feature = "spirv-cross", feature = "wgsl"))]
mod stack;
#[cfg_attr(not(feature = "spirv-cross"), allow(dead_code))]
mod translation;
#[cfg(feature = "wgsl")]
mod wgsl;

#[cfg(feature = "spirv-cross")]
pub use glsl::{GlslVersion, to_glsl};
#[cfg(feature = "spirv-cross")]
pub use msl::{MslOptions, to_msl};
pub use translation::{Binding, Translation};
#[cfg(feature = "wgsl")]
pub use wgsl::to_wgsl;
