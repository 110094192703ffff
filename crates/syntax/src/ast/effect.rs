//! What only effects have.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateBlockKind {
    /// Braces alone.
    Bare,
    SamplerState,
    StateBlockState,
}

/// One entry of a state block or a pass.
#[derive(Clone, Copy, Debug)]
pub struct StateAssignment {
    pub name: Ident,
    /// The `0` of `BlendEnable[0] = true`.
    pub index: Option<ExprId>,
    pub value: StateValue,
}

#[derive(Clone, Copy, Debug)]
pub enum StateValue {
    /// `Filter = LINEAR`, `Filter = Point`, `Color = { 1, 0, 0, 1 }`. Keywords are names here.
    Plain(ExprId),
    /// `Texture = <tex>` or `Texture = (tex)`: names are variables, never the state's constants.
    Bracketed(ExprId),
    /// `SetBlendState(a, b, c)`.
    Call(List<ExprId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TechniqueKind {
    /// `technique`.
    D3d9,
    /// `technique10`.
    D3d10,
    /// `technique11`.
    D3d11,
}

#[derive(Clone, Copy, Debug)]
pub struct Technique {
    pub kind: TechniqueKind,
    pub name: Option<Ident>,
    pub annotations: List<DeclId>,
    pub passes: List<Pass>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: Option<Ident>,
    pub annotations: List<DeclId>,
    pub states: List<StateAssignment>,
    pub span: Span,
}
