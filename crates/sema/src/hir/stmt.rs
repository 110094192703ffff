//! Statements.

use ferrofx_base::Span;

use super::{ExprId, FunctionId, GlobalId, List, LocalId, LoopId, StmtId};

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// Conditions are scalar `bool`s.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Expr(ExprId),
    /// Gives the local its initialiser's value, or leaves it uninitialised.
    Declare(LocalId),
    Block(List<StmtId>),
    /// In an `else if` chain, `otherwise` is directly the next `If`.
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
        hint: BranchHint,
    },
    /// The selector is a scalar `int` or `uint`.
    Switch {
        selector: ExprId,
        cases: List<Case>,
        hint: BranchHint,
    },
    /// The first clause of a `for` is a statement before this one.
    Loop(LoopId),
    Break,
    Continue,
    Discard,
    Return(Option<ExprId>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BranchHint {
    #[default]
    None,
    Branch,
    Flatten,
    /// Only on a `switch`.
    ForceCase,
    /// Only on a `switch`.
    Call,
}

/// One label. With an empty body it shares that of the next case.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// `None` for `default`. No two are equal. It has as many bits as the selector.
    pub value: Option<u64>,
    pub body: List<StmtId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: StmtId,
    /// A `do` loop.
    pub tests_last: bool,
    pub hint: LoopHint,
    /// `[fastopt]`.
    pub is_fast: bool,
    /// `[allow_uav_condition]`.
    pub allows_uav_condition: bool,
    /// Those of the condition, the step and the body.
    pub writes: List<Write>,
    /// Those declared in the body.
    pub locals: List<LocalId>,
    pub jumps: Jumps,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoopHint {
    #[default]
    None,
    Loop,
    /// With the most iterations, if given.
    Unroll(Option<u32>),
}

bitflags::bitflags! {
    /// The jumps in a loop's body that end the loop or one of its iterations.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Jumps: u8 {
        const BREAK = 1;
        const CONTINUE = 2;
        const RETURN = 4;
    }
}

/// Something that may change a variable: an assignment to any part of it, its use as an `out`
/// argument, or a call. A declaration is not listed, and a variable may be listed many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    Local(LocalId),
    Global(GlobalId),
    /// The globals in that function's own writes. For an interface's method, in any class's.
    Call(FunctionId),
}
