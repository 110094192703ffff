//! ferrofx behind the C interfaces of `d3dcompiler_47.dll` and `libvkd3d-shader`.
//!
//! This is the only crate of the product with `unsafe`. Every exported function has one contract:
//! each pointer is null or is what the interface's documentation says it is. Nothing outlives a call
//! but what the caller is given to free, and no panic crosses the boundary.

mod d3dcompiler;
mod raw;
mod vkd3d;
