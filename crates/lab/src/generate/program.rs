//! A random program, as a tree that can be printed, evaluated and shrunk.

pub use super::operations::Scalar;
use super::operations::{Needs, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// One lane is a scalar.
    Vector(Scalar, usize),
    /// Of floats: rows, then columns.
    Matrix(usize, usize),
    /// An index in `Program::aggregates`.
    Aggregate(usize),
}

#[derive(Clone, Debug)]
pub enum Aggregate {
    Array(Type, usize),
    Struct(Vec<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Vertex3,
    Pixel3,
    Pixel5,
    Compute5,
    /// With 16-bit types. FXC lacks it, so it is not among [`Self::ALL`].
    Compute6,
}

impl Dialect {
    pub const ALL: [Dialect; 4] =
        [Dialect::Pixel5, Dialect::Compute5, Dialect::Pixel3, Dialect::Vertex3];

    /// Direct3D 9's integers are small and have no bits.
    pub fn is_legacy(self) -> bool {
        matches!(self, Dialect::Vertex3 | Dialect::Pixel3)
    }

    pub fn is_compute(self) -> bool {
        matches!(self, Dialect::Compute5 | Dialect::Compute6)
    }

    pub(super) fn has(self) -> Needs {
        match self {
            Dialect::Vertex3 | Dialect::Pixel3 => Needs::Any,
            Dialect::Pixel5 | Dialect::Compute5 => Needs::Bits,
            Dialect::Compute6 => Needs::Widths,
        }
    }

    pub fn profile(self) -> &'static str {
        match self {
            Dialect::Vertex3 => "vs_3_0",
            Dialect::Pixel3 => "ps_3_0",
            Dialect::Pixel5 => "ps_5_0",
            Dialect::Compute5 => "cs_5_0",
            Dialect::Compute6 => "cs_6_2",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Static,
    GroupShared,
    /// An array that is an `RWStructuredBuffer`.
    Buffer,
    /// One of the inputs, or a loop's counter: never assigned.
    Fixed,
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: Type,
    pub storage: Storage,
}

#[derive(Clone, Debug)]
pub enum Step {
    Field(usize),
    /// Of an array, a matrix's rows or a vector. The index is an `int`, and is clamped to the length.
    Index(Expr, usize),
    Swizzle(Vec<usize>),
    /// Rows and columns of a matrix.
    Elements(Vec<(usize, usize)>),
}

#[derive(Clone, Debug)]
pub struct Lvalue {
    pub variable: usize,
    pub steps: Vec<Step>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// The bits of each component.
    Literal(Vec<u32>),
    Read(Lvalue),
    /// Lane by lane; a scalar beside a vector is repeated.
    Operation(&'static Operation),
    /// A constructor, or an initialiser list.
    Construct,
    Swizzle(Vec<usize>),
    Dot,
    Any,
    All,
    /// `mul`, with a matrix on at least one side.
    Product,
    Transpose,
    /// Of a function without effects.
    Call(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopForm {
    For,
    While,
    DoWhile,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Value(Expr),
    Reference(Lvalue),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Declare(usize, Expr),
    /// With an operation, a compound assignment.
    Assign(Lvalue, Option<&'static Operation>, Expr),
    /// Mixes a vector into the result.
    Observe(Expr),
    Call {
        function: usize,
        args: Vec<Argument>,
        result: usize,
    },
    If {
        attribute: &'static str,
        condition: Expr,
        yes: Vec<Statement>,
        no: Vec<Statement>,
    },
    /// The counter runs from 0 while it is under the bound, which is read in every iteration and is at most 4.
    Loop {
        attribute: &'static str,
        form: LoopForm,
        counter: usize,
        bound: Expr,
        body: Vec<Statement>,
    },
    /// An arm without values is the default. Each ends with a `break` that the tree leaves out.
    Switch {
        selector: Expr,
        arms: Vec<(Vec<i32>, Vec<Statement>)>,
    },
    Break,
    Continue,
    /// In the entry, without a value.
    Return(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<usize>,
    pub body: Vec<Statement>,
    /// What it returns if it comes to its end.
    pub result: Expr,
    pub is_pure: bool,
}

/// Variables 0 and 1 are the `float4` inputs, and 2 and 3 the `int4` ones.
pub const INPUTS: usize = 4;

pub type Inputs = [[u32; 4]; INPUTS];

#[derive(Clone, Debug)]
pub struct Program {
    pub dialect: Dialect,
    /// Whether it is written in HLSL 2021, with its functions as templates.
    pub is_2021: bool,
    pub aggregates: Vec<Aggregate>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// It first assigns every global.
    pub entry: Vec<Statement>,
}

impl Program {
    /// The type of each component, in source order.
    pub fn components(&self, ty: Type) -> Vec<Scalar> {
        match ty {
            Type::Vector(scalar, lanes) => vec![scalar; lanes],
            Type::Matrix(rows, columns) => vec![Scalar::Float; rows * columns],
            Type::Aggregate(_) => {
                self.parts(ty).into_iter().flat_map(|part| self.components(part)).collect()
            }
        }
    }

    /// The fields, elements, rows or lanes of a type.
    pub fn parts(&self, ty: Type) -> Vec<Type> {
        match ty {
            Type::Vector(scalar, lanes) => vec![Type::Vector(scalar, 1); lanes],
            Type::Matrix(rows, columns) => vec![Type::Vector(Scalar::Float, columns); rows],
            Type::Aggregate(index) => match &self.aggregates[index] {
                Aggregate::Array(element, length) => vec![*element; *length],
                Aggregate::Struct(fields) => fields.clone(),
            },
        }
    }

    pub fn is_struct(&self, ty: Type) -> bool {
        matches!(ty, Type::Aggregate(index) if matches!(self.aggregates[index], Aggregate::Struct(_)))
    }
}
