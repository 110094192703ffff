//! DXC's arguments, search for includes, and messages. The `dxc` program and `DxcCreateInstance` are built on this.
//!
//! ```
//! use ferrofx::{Compiler, dxc};
//!
//! let arguments = dxc::Arguments::parse(["-T", "ps_6_0", "-spirv", "tint.hlsl"], dxc::Caller::Library)?;
//! let hlsl = b"float3 main(float4 colour : COLOR) : SV_Target { return colour; }";
//! let outcome = dxc::compile(&Compiler::new(), &arguments, hlsl, &mut dxc::Files);
//! assert!(outcome.products.is_some_and(|products| products.object.is_some()));
//! assert!(outcome.messages.starts_with("tint.hlsl:1:57: warning: "));
//! # Ok::<(), ferrofx::Error>(())
//! ```

mod arguments;
mod compile;
mod includes;
mod loose;
mod messages;
mod options;
mod parse;
mod pdb;
mod products;
mod spirv;

pub use arguments::{Arguments, Caller, Paths, Task};
pub use compile::{Outcome, compile, link, repackage};
pub use includes::{Files, Loader, Text};
pub use loose::whole_container;
pub use options::help;
pub use pdb::{CompilerVersion, Pdb};
pub use products::Products;

/// The release of DXC whose language and interfaces these are: major, then minor.
pub const VERSION: (u32, u32) = (1, 9);
