//! What only an effect uses: techniques, states, and shaders as values.
//!
//! Unless the profile is an effect's, these are checked and then dropped.

use ferrofx_base::{Profile, Span, Symbol};

use super::{Declaration, ExprId, FunctionId, List};

/// The value of a sampler, state or shader variable, or of a state.
#[derive(Clone, Copy, Debug)]
pub enum Object {
    States(List<State>),
    /// With one argument for each `uniform` parameter.
    Compiled {
        profile: Profile,
        function: FunctionId,
        arguments: List<ExprId>,
    },
    Assembly(Symbol),
    /// `compile_fragment` or `asm_fragment`, which is never compiled.
    Fragment,
    /// `ConstructGSWithSO`. The short form has one declaration and no stream.
    StreamOutput {
        shader: ExprId,
        declarations: [Option<Symbol>; 4],
        rasterized: Option<u32>,
    },
    /// `BindInterfaces`.
    Bound {
        shader: ExprId,
        instances: List<ExprId>,
    },
}

/// One assignment. No two in a block have the same state and index.
#[derive(Clone, Copy, Debug)]
pub struct State {
    /// The position in the profile's table of states.
    pub id: u32,
    pub index: u32,
    /// Of a kind that the state takes, but not converted to its scalar type.
    pub value: ExprId,
}

/// An `fxgroup`. The first has no name, and holds the techniques outside all others.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: Option<Symbol>,
    pub annotations: List<Declaration>,
    pub techniques: Vec<Technique>,
}

#[derive(Clone, Debug)]
pub struct Technique {
    pub name: Option<Symbol>,
    pub annotations: List<Declaration>,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: Option<Symbol>,
    pub annotations: List<Declaration>,
    pub states: List<State>,
    pub span: Span,
}
