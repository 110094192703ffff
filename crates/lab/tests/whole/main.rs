//! Tests of the compiler as a whole. They share one program, to keep the build short.

#[macro_use]
extern crate ferrofx_testing;

mod budgets;
mod cases;
mod corpus;
mod decompile;
mod dxil_in;
mod dxil_out;
mod idioms;
mod libraries;
mod limits;
mod linking;
mod model6;
mod portable;
mod profiles;
mod random;

use ferrofx_lab::on_small_stack;
use ferrofx_testing::{main, root};
