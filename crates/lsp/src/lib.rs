//! Internal to ferrofx: the language server behind `ferrofx lsp`.
//!
//! It compiles only through the `ferrofx` crate, and reads the trees of `syntax` and `sema`. Each module uses only
//! those before it:
//!
//! | Module | Job |
//! | --- | --- |
//! | [`mod@reference`] | What the language has built in |
//! | `text` | One version of one file: its positions and tokens |
//! | `files` | Open buffers in front of the disk, and what a compile has read of them |
//! | `index` | What each name of a source means, also where the compiler could not tell |
//! | `analysis` | One source under its settings: its index, and its real compiles |
//! | `workspace` | Which settings and which includer a file has, and the analyses that still hold |
//! | `features` | One answer for each kind of request |
//! | `server` | The protocol, its threads, and the publishing of diagnostics |
//!
//! Only the thread that reads messages changes anything. Every other works on a snapshot, so no request waits for
//! another, and only a code lens waits for a slow compile.

mod analysis;
mod features;
mod files;
mod index;
pub mod reference;
mod server;
mod text;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ferrofx::Options;
pub use ferrofx::unstable::editor::Route;
pub use server::{Ending, serve};

const PANIC: &str = "internal error: this is a bug in ferrofx; its standard error says where";

/// One compile, as a manifest or a command line describes it.
#[derive(Clone, Debug)]
pub struct Build {
    pub options: Options,
    pub route: Route,
    pub defines: Vec<(String, String)>,
    pub includes: Vec<PathBuf>,
}

/// The program's own readers of options, so that the editor cannot understand them otherwise than a build does. An
/// error is a message for the user.
#[derive(Clone, Copy)]
pub struct Readers {
    pub manifest: fn(directory: &Path, text: &str) -> Result<Shaders, String>,
    pub command_line: fn(words: &[String]) -> Result<Build, String>,
}

/// The sources of a manifest, each with one permutation of each of its entry points. The paths are absolute.
pub type Shaders = Vec<(PathBuf, Build)>;

/// The server goes on after a panic, and what its locks guard is whole at every step.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread whose stack is ample for the compiler in a debug build too.
fn spawn(work: impl FnOnce() + Send + 'static) -> std::thread::JoinHandle<()> {
    let builder = std::thread::Builder::new().stack_size(16 << 20);
    builder.spawn(work).expect("the system has room for a thread")
}
