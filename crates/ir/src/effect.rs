//! An effect: variables, techniques and states, around the shaders that they name.
//!
//! It holds only the variables and techniques that its profile has a use for.

use std::sync::Arc;

use ferrofx_base::{IdVec, Name, Profile, Span, ids};

use crate::Shader;
use crate::types::{Scalar, TypeId, TypeTable};

ids! {
    pub struct ProgramId;
    pub struct BufferId;
}

pub struct Effect {
    pub profile: Profile,
    /// Whether its `shared` variables belong to a pool.
    pub is_child: bool,
    pub types: Arc<TypeTable>,
    /// None in `fx_2_0`.
    pub buffers: IdVec<BufferId, Buffer>,
    /// In order of declaration.
    pub variables: Vec<Variable>,
    /// The first may have no name, and holds the techniques outside all groups.
    pub groups: Vec<Group>,
    /// The bytecode of each shader.
    pub programs: IdVec<ProgramId, Vec<u8>>,
}

/// A shader on its way to bytecode.
pub enum Program {
    Compiled(Box<Shader>),
    Assembly(Vec<u8>, Span),
}

pub struct Buffer {
    pub name: Name,
    pub bytes: u32,
    pub is_texture_buffer: bool,
    pub is_single: bool,
    pub is_shared: bool,
    pub register: Option<u32>,
    pub annotations: Vec<Variable>,
}

/// Also an annotation.
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    pub semantic: Option<Name>,
    pub is_shared: bool,
    pub placement: Option<Placement>,
    /// One for each object, or one with all the numbers; or none.
    pub values: Vec<Value>,
    pub annotations: Vec<Variable>,
}

#[derive(Clone, Copy)]
pub struct Placement {
    pub buffer: BufferId,
    pub offset: u32,
    /// Whether the source chose the offset.
    pub is_fixed: bool,
}

pub enum Value {
    Null,
    /// In source order.
    Numbers(Vec<Number>),
    String(Vec<u8>),
    States(Vec<State>),
    Shader(ShaderValue),
    Reference(Reference),
    Expression(Expression),
}

/// A true `bool` is 1, and every float has 32 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u32,
}

impl Number {
    pub fn value(self) -> f64 {
        match self.scalar {
            scalar if scalar.is_float() => f32::from_bits(self.bits).into(),
            scalar if scalar.is_signed_integer() => (self.bits as i32).into(),
            _ => self.bits.into(),
        }
    }
}

#[derive(Clone)]
pub struct ShaderValue {
    pub program: ProgramId,
    /// The declaration of each stream: none, one or four.
    pub streams: Vec<Option<Vec<u8>>>,
    pub rasterized_stream: u32,
    /// For each interface parameter, a variable and perhaps one element of it.
    pub instances: Vec<(Name, Option<u32>)>,
}

pub struct Reference {
    pub variable: Name,
    pub index: Index,
}

pub enum Index {
    None,
    Constant(u32),
    Variable(Name),
    Expression(Expression),
}

/// Arithmetic on the variables, which the runtime does whenever they change.
pub struct Expression {
    /// Its `$Globals` has the variables that it reads, laid out as for Direct3D 9. It has no signature: each
    /// `Output` writes the one component of the runtime's output registers that its `imm` numbers.
    pub code: Box<Shader>,
    pub ty: TypeId,
    pub span: Span,
}

pub struct State {
    /// The position in the profile's table of states.
    pub id: u32,
    pub index: u32,
    pub ty: TypeId,
    /// Whether it is written as `{ 1, 2, 3 }`, which has an array's type but a vector's layout.
    pub is_list: bool,
    pub value: Value,
}

pub struct Group {
    pub name: Option<Name>,
    pub annotations: Vec<Variable>,
    pub techniques: Vec<Technique>,
}

pub struct Technique {
    pub name: Option<Name>,
    pub annotations: Vec<Variable>,
    pub passes: Vec<Pass>,
}

pub struct Pass {
    pub name: Option<Name>,
    pub annotations: Vec<Variable>,
    pub states: Vec<State>,
}
