//! ferrofx behind the C interfaces of `d3dcompiler_47.dll`, `dxcompiler.dll` and `libvkd3d-shader`.
//!
//! It compiles through the public API of `ferrofx` and `ferrofx-cross` alone, and only converts: structures, pointers and result codes.
//!
//! Only this crate and the allocator have `unsafe`. Every exported function has one contract:
//! each pointer is null or is what the interface's documentation says it is. An `unsafe fn` inside asks
//! the same of the pointers that it is handed. Unloading the library frees all but what the caller was
//! given to free, and no panic crosses the boundary.

#![allow(unsafe_code, reason = "this is the C boundary")]

#[macro_use]
mod abi;
mod com;
mod d3dcompiler;
mod dxcompiler;
mod process;
mod raw;
mod reflect;
mod vkd3d;

use std::sync::LazyLock;

use ferrofx::Compiler;

/// One for the process, which all interfaces and all threads share.
static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);
