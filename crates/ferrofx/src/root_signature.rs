//! Direct3D 12 root signatures as data. To make one from text, compile it with a `rootsig_*` profile.
//!
//! Each enum has Direct3D's numbers: `as u32` gives one, and [`Coded::from_code`] takes one.

use ferrofx_base::DiagnosticPlace;
pub use ferrofx_d3d::Coded;
pub use ferrofx_d3d::root_signature::{
    AddressMode, BorderColor, Comparison, DescriptorFlags, Parameter, ParameterKind, Range,
    RangeKind, RootFlags, RootSignature, RootVersion, StaticSampler, Visibility,
};

use crate::{Error, container};

/// Reads the root signature in a container, which may be a shader.
pub fn read(container: &[u8]) -> Result<RootSignature, Error> {
    Ok(RootSignature::read(container::root_chunk(container)?)?)
}

/// Checks a root signature against Direct3D's rules, and writes what `CreateRootSignature` takes.
pub fn write(signature: &RootSignature) -> Result<Vec<u8>, Error> {
    signature.validate(DiagnosticPlace::Whole)?;
    Ok(signature.to_container())
}
