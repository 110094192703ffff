//! What a word can stand for.

use ferrofx_base::type_names::Scalar;

use crate::ast::{Modifiers, ObjectClass, RecordKind, TechniqueKind};

/// What a word stands for at some place in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Not declared; also every token that is no word.
    Unknown,
    /// A variable or function.
    Value,
    UserType,
    /// Of a record or an alias.
    TypeTemplate,
    VariableTemplate,
    /// `a::b`.
    Qualified,
    Keyword(Keyword),
    Modifier(Modifiers),
    /// A modifier before a type, and a plain name elsewhere.
    SoftModifier(Modifiers),
    Builtin(Builtin, Standing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Builtin {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Matrix(Scalar, u8, u8),
    /// A number type under a name that only overloads tell from its own, with its rows and columns.
    Synonym(Scalar, (u8, u8)),
    VectorTemplate,
    MatrixTemplate,
    Object(ObjectClass),
}

/// How firmly a built-in type holds its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Keyword,
    /// As if declared in the global scope, so inner scopes may take the name.
    Global,
    /// Any declaration may take the name.
    Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    Asm,
    AsmFragment,
    Break,
    Case,
    CBuffer,
    Compile,
    CompileFragment,
    CompileShader,
    Continue,
    Decl,
    Default,
    Discard,
    Do,
    Else,
    False,
    For,
    FxGroup,
    If,
    Namespace,
    Null,
    PackOffset,
    Pass,
    Record(RecordKind),
    Register,
    Return,
    SamplerState,
    StateBlockState,
    Switch,
    TBuffer,
    Technique(TechniqueKind),
    True,
    Typedef,
    Unsigned,
    While,
    Decltype,
    Enum,
    Operator,
    SizeOf,
    StaticAssert,
    Template,
    Typename,
    Using,
    /// Has no use, and cannot be a name.
    Reserved,
    /// An old spelling that strict mode refuses.
    Deprecated,
}

impl Meaning {
    pub fn can_be_name(self) -> bool {
        !matches!(self, Self::Keyword(_) | Self::Modifier(_) | Self::Builtin(_, Standing::Keyword))
    }
}

/// The name of the scalar, then the rows and columns. Each is 0 where the word has none.
#[inline]
pub(super) fn split_shape(word: &[u8]) -> (&[u8], (u8, u8)) {
    match *word {
        [ref name @ .., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (name, (rows - b'0', columns - b'0'))
        }
        [ref name @ .., lanes @ b'1'..=b'4'] => (name, (0, lanes - b'0')),
        _ => (word, (0, 0)),
    }
}

impl Builtin {
    #[inline]
    pub fn shaped(scalar: Scalar, shape: (u8, u8)) -> Builtin {
        match shape {
            (0, 0) => Builtin::Scalar(scalar),
            (0, lanes) => Builtin::Vector(scalar, lanes),
            (rows, columns) => Builtin::Matrix(scalar, rows, columns),
        }
    }
}
