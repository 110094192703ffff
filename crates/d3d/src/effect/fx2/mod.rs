//! `fx_2_0`, which D3DX 9 and MojoShader load.
//!
//! The file numbers its objects, and lists their data at its end. Here each has its own.

mod list;
mod read;
mod write;

use ferrofx_base::Name;

use super::expression::Expression;
use crate::sm1::constant_table::{Base, Class};

pub(super) const TAG: u32 = 0xfeff_0901;

/// The index of every state in a sampler's block.
pub const IN_SAMPLER: u32 = 0x100;

/// In a state's address, for the technique of a parameter and for the element of a pass.
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub parameters: Vec<Parameter>,
    pub techniques: Vec<Technique>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub variable: Variable,
    pub is_shared: bool,
    pub annotations: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub base: Base,
    pub class: Class,
    pub name: Option<Name>,
    pub semantic: Option<Name>,
    /// 0 unless it is an array.
    pub elements: u32,
    /// A matrix's rows and columns. A vector has its lanes first.
    pub size: [u32; 2],
    pub members: Vec<Type>,
}

impl Type {
    pub fn is_sampler(&self) -> bool {
        (Base::Sampler..=Base::SamplerCube).contains(&self.base)
    }

    fn is_shader(&self) -> bool {
        matches!(self.base, Base::PixelShader | Base::VertexShader)
    }

    /// How many numbers or objects a value has.
    pub fn components(&self) -> u32 {
        let each = match self.class {
            Class::Object => 1,
            Class::Struct => self.members.iter().map(Type::components).fold(0, u32::saturating_add),
            _ => self.size[0].saturating_mul(self.size[1]),
        };
        each.saturating_mul(self.elements.max(1))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Numbers(Vec<u32>),
    /// Strings with their NUL, and shaders. A texture, or an object without a value, is empty.
    Objects(Vec<Vec<u8>>),
    Samplers(Vec<Vec<State>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The position in [`ferrofx_states::D3D9`].
    pub id: u32,
    pub index: u32,
    /// The type of the value, and the value itself if there is no source.
    pub variable: Variable,
    pub source: Option<Source>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Shader(Vec<u8>),
    Expression(Expression),
    /// A parameter's name, perhaps with a constant index.
    Parameter(Name),
    /// An array, and the code for the index.
    Element(Name, Expression),
}

/// How the file tells the kinds of [`Source`] apart.
const CODE: u32 = 0;
const PARAMETER: u32 = 1;
const ELEMENT: u32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Technique {
    pub name: Name,
    pub annotations: Vec<Variable>,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: Name,
    pub annotations: Vec<Variable>,
    pub states: Vec<State>,
}
