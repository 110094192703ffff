//! The DXBC container, its chunks and the instruction set of shader models 4 and 5.

#[macro_use]
extern crate ferrofx_testing;

mod corpus;
mod properties;
mod root_signatures;
mod text;

use ferrofx_testing::main;
