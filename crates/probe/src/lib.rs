//! Runs `.shader_test` files on a Vulkan driver, for every shader model that they allow and by
//! every route; and the tests of LLVM's offload suite. It is a test tool, and is not published. It compiles only through `ferrofx`.
//!
//! [`script`] reads a file, a [`device`] such as [`gpu`] talks to a driver, and [`run`] joins the two. A driver can
//! crash, so [`isolate`] gives each file a process of its own. [`report`] counts the outcomes.

mod compare;
mod compile;
pub mod device;
pub mod gpu;
mod host;
pub mod isolate;
mod offload;
#[cfg(feature = "opengl")]
pub mod opengl;
pub mod report;
pub mod run;
mod scene;
pub mod script;
mod settings;
pub mod tools;
#[cfg(feature = "wgpu")]
pub mod webgpu;

pub use settings::{Route, Settings};

pub type Result<T = ()> = std::result::Result<T, String>;
