//! Internal to ferrofx: a checked unit to IR, from one entry point, with calls inlined and loops unrolled.
//!
//! Uses `base`, `sema`, `states` and `ir`. The modules are layers, and each uses only those before it:
//!
//! | Module | Job |
//! | --- | --- |
//! | [`journal`] | Taking back a trial |
//! | [`policy`] | What is unrolled, what lives in memory, what is exact. It makes no code |
//! | [`value`] | Operators, conversions and pure intrinsics, on a stack of components |
//! | [`interface`] | Signatures and uniforms: what lies outside the body |
//! | [`place`] | Variables, memory and resources; loads and stores |
//! | [`divergence`] | Barriers and stores that threads must agree on |
//! | [`walk`] | The order of things: statements, calls and loops |
//! | [`body`] | Lowers one body, in as many rounds as the policy needs |
//! | [`entry`], [`mod@effect`] | A shader around its bodies, and an effect around its shaders |
//!
//! Nothing recurses with the nesting of the source, so any shader fits a small stack.

mod body;
mod divergence;
mod effect;
mod entry;
mod interface;
mod journal;
mod place;
mod policy;
mod value;
mod walk;

pub use effect::effect;
pub use entry::{
    declared_resources, entry_point, exported_functions, first_of_library, global_resources, lower,
    lower_function, lower_library, other_stages_of_library,
};

type Result<T> = std::result::Result<T, ferrofx_base::Diagnostic>;
