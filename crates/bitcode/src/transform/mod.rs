//! What a linker does to modules: copy between them, inline calls, take vectors apart, and drop dead code.

mod copy;
mod flatten;
mod inline;
mod prune;
mod ssa;

pub use copy::Copier;
pub use flatten::flatten;
pub use inline::inline_calls;
pub use prune::prune;

/// Why a function cannot be transformed. It continues a sentence that starts with the function's name.
pub type Refusal = &'static str;

const TOO_LARGE: Refusal = "is past the limit on instructions, once its calls are inlined";
