//! A function as a graph of scalars, in nested blocks.
//!
//! Arithmetic is one scalar to a node. Everything else is a [`Formula`]: HLSL with holes, which gives up to four lanes.

use ferrofx_base::{IdVec, Name, ids};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op};
use smallvec::SmallVec;

ids! {
    pub struct NodeId;
    pub struct BlockId;
    pub struct ConstructId;
}

/// One scalar that a node gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Lane {
    pub node: NodeId,
    pub index: u8,
}

impl From<NodeId> for Lane {
    fn from(node: NodeId) -> Lane {
        Lane { node, index: 0 }
    }
}

pub(crate) type Vector = SmallVec<[Lane; 4]>;

/// An operation that HLSL applies to each lane of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Ir(Op),
    Subtract,
    /// Of a float, as an `int`.
    Sign,
    /// Its operands have the type of its result.
    Intrinsic(&'static str),
}

/// The holes of a formula's text, which its arguments fill in order.
pub(crate) mod hole {
    /// Converts implicitly, as an index or the argument of a method does.
    pub const LOOSE: char = '$';
    /// Has exactly the wanted type, as an overload or a swizzle depends on it.
    pub const EXACT: char = '#';
    /// Is assigned, so one scalar will do for all its lanes.
    pub const ASSIGNED: char = '~';
    pub const ALL: [char; 3] = [LOOSE, EXACT, ASSIGNED];
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    pub text: Name,
    /// The type of each argument.
    pub wanted: SmallVec<[Scalar; 4]>,
    /// The text is a matrix, and the lanes are those of this column.
    pub column: Option<u8>,
    /// What a variable that holds it could be called.
    pub hint: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Jump {
    /// To the end of an `if`, which needs no statement.
    Yield,
    Break,
    Continue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Constant(u64),
    Undefined,
    Lanewise(Function),
    /// With no lanes, it is a statement.
    Formula(Formula),
    /// A variable that the next statement sets, as an `out` argument.
    OutVariable(&'static str),
    /// Its arguments are all that exits copy to it.
    Phi(ConstructId),
    /// The argument is the condition or selector.
    Construct(ConstructId),
    Exit(Jump),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Marks: u8 {
        const PRECISE = 1 << 0;
        /// It depends on memory or on other threads, so it moves past no effect and no branch.
        const PINNED = 1 << 1;
        const EFFECT = 1 << 2;
        /// An integer whose bits are the same with either sign.
        const ANY_SIGN = 1 << 3;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub action: Action,
    pub scalar: Scalar,
    pub width: u8,
    pub marks: Marks,
    pub args: SmallVec<[Vector; 2]>,
    /// What an exit, or the entry of a loop, assigns to each phi.
    pub copies: Vec<(NodeId, Lane)>,
    /// None for what is written out at each use: constants, plain reads, `-x` and `abs(x)`.
    pub block: Option<BlockId>,
}

impl Node {
    pub fn new(action: Action, scalar: Scalar, width: usize) -> Node {
        let (marks, args, copies, block) = Default::default();
        Node { action, scalar, width: width as u8, marks, args, copies, block }
    }

    pub fn function(&self) -> Option<Function> {
        match self.action {
            Action::Lanewise(function) => Some(function),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.action, Action::Constant(_) | Action::Undefined)
    }

    pub fn is_modifier(&self) -> bool {
        matches!(self.function(), Some(Function::Ir(Op::FNeg | Op::FAbs)))
    }

    pub fn is_dot(&self) -> bool {
        matches!(&self.action, Action::Formula(formula) if formula.text == "dot(#, #)")
    }

    /// Every lane that it reads.
    pub fn operands(&self) -> impl Iterator<Item = Lane> {
        self.args.iter().flatten().copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    If,
    Loop,
    Switch,
}

pub(crate) struct Construct {
    pub form: Form,
    pub node: NodeId,
    pub arms: Vec<BlockId>,
    /// The phis at the head of a loop.
    pub params: Vec<NodeId>,
    /// The phis after its end.
    pub results: Vec<NodeId>,
    /// Those that leave or repeat it.
    pub exits: Vec<NodeId>,
    /// The param that a `for` counts in, and what each iteration adds. A `continue` copies it to itself.
    pub counter: Option<(NodeId, Lane)>,
    /// Such as `[loop]`.
    pub attribute: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Block {
    pub nodes: Vec<NodeId>,
    /// None for the function's own.
    pub construct: Option<ConstructId>,
    pub depth: usize,
    /// The values of a `case`, with None for `default`.
    pub labels: Vec<Option<u32>>,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: IdVec<NodeId, Node>,
    /// The first is the function's own.
    pub blocks: IdVec<BlockId, Block>,
    pub constructs: IdVec<ConstructId, Construct>,
    /// What some nodes are used as, to name their variables after.
    pub roles: rustc_hash::FxHashMap<NodeId, &'static str>,
}

impl std::ops::Index<Lane> for Graph {
    type Output = Node;

    fn index(&self, lane: Lane) -> &Node {
        &self.nodes[lane.node]
    }
}

impl Graph {
    pub fn kind(&self, lane: Lane) -> Kind {
        Kind::of_scalar(self[lane].scalar)
    }

    pub fn constant(&self, lane: Lane) -> Option<u64> {
        match self[lane].action {
            Action::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a constant, with an integer as a signed one.
    pub fn number(&self, lane: Lane) -> Option<f64> {
        let (kind, bits) = (self.kind(lane), self.constant(lane)?);
        Some(match kind.is_float() {
            true => ferrofx_ir::eval::to_number(kind, bits),
            false => ferrofx_ir::eval::to_signed(kind, bits) as f64,
        })
    }

    /// The operands of `lane`, if it is made by `function`.
    pub fn made_by<const N: usize>(&self, function: Function, lane: Lane) -> Option<[Lane; N]> {
        let node = Some(&self[lane]).filter(|node| node.function() == Some(function))?;
        Some(std::array::from_fn(|at| node.args[at][0]))
    }

    pub fn is<const N: usize>(&self, op: Op, lane: Lane) -> Option<[Lane; N]> {
        self.made_by(Function::Ir(op), lane)
    }

    pub fn is_never_negative(&self, lane: Lane) -> bool {
        let least = self.is(Op::FMax, lane).map_or(lane, |[_, least]| least);
        self.number(least).is_some_and(|it| it >= 0.0)
            || matches!(
                self[lane].function(),
                Some(Function::Ir(Op::FAbs | Op::Saturate | Op::Exp2 | Op::Sqrt))
            )
    }

    /// Whether it is a constant or a plain read, with or without a modifier.
    pub fn is_plain(&self, lane: Lane) -> bool {
        self[self.unmodified(lane)].block.is_none()
    }

    /// What is under a `-` and an `abs`.
    pub fn unmodified(&self, mut lane: Lane) -> Lane {
        while self[lane].is_modifier() {
            lane = self[lane].args[0][0];
        }
        lane
    }

    /// The block that holds the construct of which `block` is an arm.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[self.constructs[self.blocks[block].construct?].node].block
    }
}

/// The plain type of a kind. An integer is signed.
pub(crate) fn scalar_of(kind: Kind) -> Scalar {
    match kind {
        Kind::Bool => Scalar::Bool,
        Kind::Float => Scalar::Float,
        Kind::Double => Scalar::Double,
        Kind::Float16 => Scalar::Float16,
        Kind::Int16 => Scalar::Int16,
        Kind::Int64 => Scalar::Int64,
        Kind::Int | Kind::Handle | Kind::Void => Scalar::Int,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn of(scalar: Scalar) -> Sign {
        if scalar.is_signed_integer() { Sign::Signed } else { Sign::Unsigned }
    }

    /// The sign with which an operation reads its integers, if that matters.
    pub fn of_operands(op: Op) -> Option<Sign> {
        use Op::*;
        match op {
            SDiv | SRem | SMin | SMax | SShr | SLt | SGe | SToF | SConvert | FirstBitSigned => {
                Some(Sign::Signed)
            }
            UDiv | URem | UMin | UMax | UShr | ULt | UGe | UToF | UConvert | CountBits
            | FirstBitLow | FirstBitHigh | ReverseBits | F16ToF32 | MakeDouble => {
                Some(Sign::Unsigned)
            }
            _ => None,
        }
    }

    pub fn of_result(op: Op) -> Option<Sign> {
        match op {
            Op::FToS => Some(Sign::Signed),
            Op::FToU | Op::F32ToF16 => Some(Sign::Unsigned),
            _ => Sign::of_operands(op),
        }
    }

    /// The type of a kind, with this sign if it is an integer.
    pub fn scalar(self, kind: Kind) -> Scalar {
        match (self, kind) {
            (Sign::Unsigned, Kind::Int) => Scalar::Uint,
            (Sign::Unsigned, Kind::Int16) => Scalar::Uint16,
            (Sign::Unsigned, Kind::Int64) => Scalar::Uint64,
            _ => scalar_of(kind),
        }
    }
}

/// The type without its minimum precision.
pub(crate) fn at_full_precision(scalar: Scalar) -> Scalar {
    Sign::of(scalar).scalar(Kind::of_scalar(scalar))
}
