//! Debug information for shader models 4 and 5: the PDB in an `SPDB` chunk, and the name in an `ILDN` chunk.
//!
//! [`DebugInfo`] is what a compiler knows, and is written as a PDB. [`Annotations`] is what a listing needs, and is read
//! from ours or Microsoft's. Offsets in code count bytes from the start of the `SHDR` or `SHEX` chunk's data.

pub mod msf;
pub mod name;
mod pdb;

use std::ops::Range;

use ferrofx_base::type_names::{Majority, Scalar};
use ferrofx_base::{IdVec, Name, ids};
pub use pdb::{Annotations, LARGEST_TYPE, Mapping};

use crate::sm4::Register;

ids! {
    pub struct FileId;
    pub struct TypeId;
    pub struct FunctionId;
    pub struct CallId;
}

#[derive(Clone, Debug, Default)]
pub struct DebugInfo<'a> {
    pub compiler: &'a str,
    pub profile: String,
    pub entry: Name,
    /// The `D3DCOMPILE_` flags.
    pub flags: u32,
    pub defines: &'a [(String, String)],
    /// The main one first. No two names differ only in case.
    pub files: IdVec<FileId, File<'a>>,
    /// Each comes after those that it is made of.
    pub types: IdVec<TypeId, Type>,
    pub functions: IdVec<FunctionId, Function>,
    /// The first is the entry point's own, and each other comes after its caller.
    pub calls: IdVec<CallId, Call>,
    /// One for each instruction, in order.
    pub lines: Vec<Line>,
    pub variables: Vec<Variable>,
    pub code_size: u32,
}

#[derive(Clone, Debug)]
pub struct File<'a> {
    pub name: String,
    /// None for a file that only a `#line` names.
    pub text: Option<&'a [u8]>,
}

/// A stretch of source. Lines and columns count from 1, and the last column is part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub last_line: u32,
    pub last_column: u32,
}

/// Where an instruction or a call is in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub statement: Extent,
    pub expression: Extent,
}

/// No size is over [`LARGEST_TYPE`].
#[derive(Clone, Debug)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Matrix { scalar: Scalar, rows: u8, columns: u8, majority: Majority, stride: u32, bytes: u32 },
    Array { element: TypeId, stride: u32, bytes: u32 },
    Struct { name: Name, fields: Vec<Field>, bytes: u32 },
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: TypeId,
    pub offset: u32,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub file: FileId,
    pub line: u32,
    pub result: TypeId,
    pub parameters: Vec<TypeId>,
}

/// One inlined copy of a function.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub function: FunctionId,
    /// The call that it is in, and where.
    pub caller: Option<(CallId, Position)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub offset: u32,
    pub call: CallId,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Local,
    Parameter,
    Result,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: TypeId,
    pub role: Role,
    pub call: CallId,
    pub locations: Vec<Location>,
}

/// Where some bytes of a variable are, before each instruction of a stretch of code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub bytes: Range<u32>,
    pub code: Range<u32>,
    pub home: Home,
}

/// A lane of a register, or all of an indexable temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    pub register: Register,
    /// The vertex or control point, for a register that has two indices.
    pub point: Option<u32>,
    pub number: u32,
    pub lane: u8,
}
