//! The DXBC container, its chunks and the instruction set of shader models 4 and 5.

mod corpus;
mod properties;
mod root_signatures;
mod text;
