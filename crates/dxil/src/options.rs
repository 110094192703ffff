//! What the caller may choose about DXIL.

use ferrofx_base::Version;
pub use ferrofx_d3d::dxil::{DebugForm, DebugOptions};
pub use ferrofx_ir::Denormals;
pub use ferrofx_ir::Exports;

/// DXC's switches that concern only DXIL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// `-pack-optimized`: packs signatures into the fewest rows. Both stages must then declare the same elements.
    pub pack_optimized: bool,
    /// `-Qstrip_reflect`: leaves out the names of resources and the layouts of buffers.
    pub strip_reflection: bool,
    /// `-validator-version`: the release of Microsoft's validator that the container is for. Without one it is 1.8.
    pub validator: Option<Version>,
    /// `-auto-binding-space`: the space of the resources that name no register and no space.
    pub auto_binding_space: Option<u32>,
    /// `-flegacy-resource-reservation`: a resource with a `register()` keeps it even if it is not used.
    pub reserve_unused_registers: bool,
    /// `-denorm`, for 32-bit floats, from shader model 6.2.
    pub denormals: Denormals,
    /// Which functions a library has.
    pub exports: Exports,
    /// `-enable-payload-qualifiers` and `-disable-payload-qualifiers`. Without either, they count from shader model 6.7.
    pub payload_qualifiers: Option<bool>,
    /// What goes with [`CompileFlags::DEBUG`](ferrofx_base::CompileFlags::DEBUG).
    pub debug: DebugOptions,
}
