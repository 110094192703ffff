//! What a function's body is made of.

use super::*;

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub attributes: List<Attribute>,
    /// The first token, after any attributes.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Empty,
    /// Text with a syntax error.
    Error,
    Expr(ExprId),
    Decl(DeclId),
    Directive(DirectiveId),
    /// It declares a function of the namespace around.
    Prototype(FunctionId),
    /// A `case`, or without a value a `default`, within a block of a case.
    Label(Option<ExprId>),
    Block(List<StmtId>),
    /// A whole `if … else if … else` chain. Each arm holds its own attributes; the statement's are
    /// the first arm's.
    If {
        arms: List<IfArm>,
        otherwise: Option<StmtId>,
    },
    For {
        init: Option<StmtId>,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    While {
        condition: ExprId,
        body: StmtId,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
    },
    Switch {
        selector: ExprId,
        /// The statements before the first label, which may declare variables.
        unreached: List<StmtId>,
        cases: List<Case>,
    },
    Break,
    Continue,
    Discard,
    Return(Option<ExprId>),
}

/// What can be used of a statement or a condition with a syntax error.
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    /// Without the initial value that has the error.
    pub declaration: Option<DeclId>,
    pub expressions: List<ExprId>,
}

/// Only a tree that comes with an [outline](crate::outline) has any.
#[derive(Clone, Default)]
pub struct Fragments {
    /// By the offset of their error node.
    pub by_start: FxHashMap<u32, Fragment>,
    /// These two wait for the statement that they are part of to fail.
    pub(crate) declarator: Option<Declarator>,
    pub(crate) declaration: Option<DeclId>,
}

#[derive(Clone, Copy, Debug)]
pub struct IfArm {
    pub attributes: List<Attribute>,
    pub condition: ExprId,
    pub body: StmtId,
    /// The `if` keyword.
    pub span: Span,
}

/// One label and the statements up to the next; `case 1: case 2:` makes a first case with none.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Nothing for `default`.
    pub value: Option<ExprId>,
    pub body: List<StmtId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// Parentheses leave no node.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// A condition with a syntax error.
    Error,
    Bool(bool),
    /// Also a character literal.
    Int(u64, IntSuffix),
    Float(f64, FloatSuffix),
    /// Adjacent literals joined, without quotes, with escapes replaced.
    String(Symbol),
    Null,
    Name(Symbol),
    /// The last of `parts` is the name, the others its scopes.
    Qualified {
        is_rooted: bool,
        parts: List<Ident>,
    },
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `target = value`, or `target op= value`.
    Assign {
        op: Option<BinaryOp>,
        target: ExprId,
        value: ExprId,
    },
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Comma(ExprId, ExprId),
    /// A field or a swizzle.
    Member(ExprId, Ident),
    /// `object.Base::name`. The last of the list is the name.
    BaseMember(ExprId, List<Ident>),
    Index(ExprId, ExprId),
    /// The callee is a `Name`, a `Qualified` or, for a method, a `Member`. An object with an `operator()` may be anything.
    Call(ExprId, List<ExprId>),
    /// `float3(a, b)`.
    Construct(TypeSpecId, List<ExprId>),
    /// `(float[2])operand`.
    Cast {
        ty: TypeSpecId,
        dimensions: List<ArraySize>,
        operand: ExprId,
    },
    /// `sizeof(float[2])`, and `sizeof value` with a [`TypeSpecKind::Of`].
    SizeOf(TypeSpecId, List<ArraySize>),
    /// The `int a = b` of `if (int a = b)`.
    Declared(DeclId),
    /// `{ a, b }`.
    InitList(List<ExprId>),
    /// `sampler_state { ... }`, `stateblock_state { ... }`, or the braces of a state object.
    StateBlock(StateBlockKind, List<StateAssignment>),
    /// `compile ps_2_0 main(1)`; `call` is a `Call`. `CompileShader` and `ConstructGSWithSO` are
    /// plain calls.
    Compile {
        profile: Ident,
        call: ExprId,
        /// Whether the word is `compile_fragment`.
        is_fragment: bool,
    },
    /// `asm { ... }` or `asm_fragment { ... }`: the preprocessed text between the braces.
    Asm {
        text: Symbol,
        is_fragment: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntSuffix {
    None,
    /// `u`.
    Unsigned,
    /// `l`.
    Long,
    /// `ul`.
    UnsignedLong,
    /// `ll`.
    LongLong,
    /// `ull`.
    UnsignedLongLong,
}

impl IntSuffix {
    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Unsigned | Self::UnsignedLong | Self::UnsignedLongLong)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatSuffix {
    None,
    Half,
    Float,
    /// `l`.
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    BitNot,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
}

impl BinaryOp {
    pub fn spelling(self) -> &'static str {
        use BinaryOp::*;
        match self {
            Add => "+",
            Subtract => "-",
            Multiply => "*",
            Divide => "/",
            Remainder => "%",
            ShiftLeft => "<<",
            ShiftRight => ">>",
            BitAnd => "&",
            BitOr => "|",
            BitXor => "^",
            And => "&&",
            Or => "||",
            Less => "<",
            Greater => ">",
            LessEqual => "<=",
            GreaterEqual => ">=",
            Equal => "==",
            NotEqual => "!=",
        }
    }
}
