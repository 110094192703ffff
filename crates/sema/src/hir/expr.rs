//! Expressions.
//!
//! The components of a value are its scalars and objects in source order: fields, then elements,
//! and a matrix row by row whatever its majority. Matrices that differ only in majority are the
//! same to an expression, with no conversion between them.

use ferrofx_base::{Span, Symbol};
use ferrofx_ir::types::{Type, TypeId, TypeTable};

use super::{Argument, ExprId, FunctionId, GlobalId, Intrinsic, List, LocalId, Method, Number};
pub use ferrofx_syntax::ast::BinaryOp;

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

/// The kinds from `Local` to `Contents` are places if their operand is one, and so is a `Convert`
/// that keeps the first components unchanged, and a `Construct` of places.
/// What is assigned is always a place that may be.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// Of any numeric type, with this value in every component.
    Literal(Number),
    /// A vector or matrix with a number for each component.
    Constant(List<Number>),
    /// Without quotes or escapes.
    String(Symbol),
    /// `NULL`, as an object in an effect.
    Null,
    /// Never in a function.
    Object(super::ObjectId),
    Local(LocalId),
    Global(GlobalId),
    Field {
        object: ExprId,
        index: u32,
    },
    /// An element of an array or patch, a row of a matrix or a lane of a vector. The index is a
    /// scalar `int` or `uint`.
    Index {
        object: ExprId,
        index: ExprId,
    },
    /// Components of a scalar, vector or matrix. One gives a scalar, and more a vector.
    Swizzle {
        object: ExprId,
        components: Components,
    },
    /// `resource[index]`, for a texture, UAV or structured buffer. The index is `uint`s.
    Element {
        resource: ExprId,
        index: ExprId,
    },
    /// The `T` in a `ConstantBuffer<T>`.
    Contents(ExprId),
    /// See [`Conversion`].
    Convert(ExprId),
    /// A constructor or initialiser list. The components of the arguments, each converted to the
    /// scalar type in its position, are those of the result. Their numbers agree.
    Construct(List<ExprId>),
    /// The operand has the result's type.
    Unary(UnaryOp, ExprId),
    /// Both operands have the same type, and both are evaluated, even for `&&` and `||`. The result
    /// has that type, or for a comparison its shape. Arithmetic is never on `bool`s, and `And` and
    /// `Or` are only on them.
    Binary(BinaryOp, ExprId, ExprId),
    /// The condition is `bool`s of the result's shape, or one `bool`.
    Select {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        /// Whether only the chosen operand is evaluated, by one `bool`. Otherwise all three are.
        is_lazy: bool,
    },
    /// The comma operator.
    Sequence(ExprId, ExprId),
    /// The value has the target's type.
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// `+=`, `++` and their like. The target's value is converted to the type of `value`, and the
    /// operation's result back. With `yields_old` the expression is the value from before.
    Update {
        op: BinaryOp,
        target: ExprId,
        value: ExprId,
        yields_old: bool,
    },
    /// One argument for each parameter. That of an `OUT` parameter is a place of its own type,
    /// converted on the way in and out. The exception is a method's object, which may be a uniform
    /// or no place at all, and then is not written back. The function may be an interface's method.
    Call {
        function: FunctionId,
        arguments: List<ExprId>,
    },
    /// Inputs have the types that the row gives. Outputs are places of their own types.
    Intrinsic {
        intrinsic: Intrinsic,
        arguments: List<ExprId>,
    },
    Method {
        method: Method,
        object: ExprId,
        arguments: List<Argument>,
    },
}

impl Expr {
    /// The operand that is evaluated first, where such operands can nest without bound.
    pub fn chained_operand(&self) -> Option<ExprId> {
        match self.kind {
            ExprKind::Binary(_, left, _)
            | ExprKind::Sequence(left, _)
            | ExprKind::Convert(left) => Some(left),
            _ => None,
        }
    }
}

/// Up to four components of a value, by their position in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Components {
    positions: [u8; 4],
    len: u8,
}

impl Components {
    /// Returns `None` for a fifth.
    pub fn with(mut self, position: u8) -> Option<Components> {
        *self.positions.get_mut(usize::from(self.len))? = position;
        self.len += 1;
        Some(self)
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.positions[..usize::from(self.len)]
    }
}

/// Which components of its operand a conversion takes. Each is then converted to the scalar type
/// in its new position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// The only one, for every component of the result.
    Splat,
    /// The first ones, as many as the result has.
    Prefix,
    /// The top left corner of a matrix.
    Submatrix,
    /// None: an object of a class is taken as one of its interfaces.
    ToInterface,
}

impl Conversion {
    pub fn between(types: &TypeTable, from: TypeId, to: TypeId) -> Conversion {
        match (types.get(from), types.get(to)) {
            (Type::Struct(_), Type::Interface(_)) => Conversion::ToInterface,
            (
                Type::Scalar(_) | Type::Vector(_, 1) | Type::Matrix { rows: 1, columns: 1, .. },
                _,
            ) => Conversion::Splat,
            (Type::Matrix { rows, columns, .. }, Type::Matrix { rows: r, columns: c, .. })
                if r <= rows && c < columns =>
            {
                Conversion::Submatrix
            }
            _ => Conversion::Prefix,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// `!`, on `bool`s.
    Not,
    /// `~`, on integers.
    Complement,
}
