//! IR to DXIL, the bytecode of shader model 6.
//!
//! Uses `ir`, `bitcode` for LLVM's module, and `d3d` for DXIL's operations and its container. The interface is DXC's;
//! the instructions and their order are ours.
