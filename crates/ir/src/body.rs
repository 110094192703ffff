//! A body: one array of instructions in program order.

use std::ops::{Index, Range};

use ferrofx_base::{Diagnostic, IdVec, Name, Span};

use crate::{Inst, Kind, LocalId, Mask, Op, Operand, Sampling, TableId, Ty, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BodyKind {
    #[default]
    Main,
    /// A hull shader without one passes its control points through.
    ControlPoints,
    Fork {
        instances: u32,
    },
    Join {
        instances: u32,
    },
}

/// An array that is indexed at run time. Loads and stores may be `Int` or `Float`, and keep their bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub name: Name,
    pub ty: Ty,
    pub length: u32,
}

/// An array of constants that is indexed at run time.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub lanes: u8,
    pub rows: Vec<[u32; 4]>,
}

/// An error that is reported only if the `Undefined` that stands for it survives dead-code removal.
#[derive(Clone, Debug, PartialEq)]
pub enum DeferredError {
    /// A read of a variable that nothing has set.
    Uninitialised {
        name: Name,
        span: Span,
    },
    Other(Diagnostic),
}

/// Structured SSA, laid out flat.
///
/// ```text
/// if c … exit  else … exit  end  result*
/// loop(first values)  param* … exit  end  result*
/// switch s  (case+ … exit)*  end  result*
/// ```
///
/// Every arm ends in one exit, and no arm falls into the next. There is no `return`: a body runs to its
/// last instruction. A value is defined before its uses and is not visible outside its arm, but for `Const` and
/// `Undefined`, which are visible everywhere. A body opens with one plain `Undefined` of each kind.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub kind: BodyKind,
    /// How many threads, control points or geometry instances run together, which bounds their ids. 0 if unknown.
    pub group_size: [u32; 3],
    /// Other functions of a library may load what it stores in group-shared memory.
    pub has_neighbours: bool,
    pub insts: IdVec<Value, Inst>,
    /// The offset in the source of each instruction, or 0.
    pub positions: IdVec<Value, u32>,
    /// The lanes of each value that are used; x for an instruction without a result. [`Body::prune`] fills it.
    pub live: IdVec<Value, Mask>,
    pub locals: IdVec<LocalId, Local>,
    pub tables: IdVec<TableId, Table>,
    pub deferred_errors: Vec<DeferredError>,
    pub strings: Vec<Name>,
    /// Present with `/Zi`, and where [`crate::is_steppable`].
    pub debug: Option<Box<crate::debug::DebugInfo>>,
    pub(crate) pool: Vec<Operand>,
}

/// A run of instructions.
pub type Values = std::iter::Map<Range<u32>, fn(u32) -> Value>;

/// How many `Undefined`s open a body.
pub(crate) const PREAMBLE: usize = Kind::SCALARS.len();

impl Body {
    #[inline]
    pub fn args(&self, value: Value) -> &[Operand] {
        let inst = &self.insts[value];
        match inst.words.get(..usize::from(inst.op.info().arity)) {
            Some(inline) => inline,
            None => &self.pool[pooled(inst)],
        }
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Operand] {
        let inst = &mut self.insts[value];
        match usize::from(inst.op.info().arity) {
            arity @ 0..=4 => &mut inst.words[..arity],
            _ => &mut self.pool[pooled(inst)],
        }
    }

    /// The arguments that are present.
    #[inline]
    pub fn operands(&self, value: Value) -> impl Iterator<Item = Operand> + Clone {
        self.args(value).iter().filter_map(|arg| arg.get())
    }

    #[inline]
    pub fn kind_of(&self, operand: Operand) -> Kind {
        self[operand].ty.kind()
    }

    #[inline]
    pub fn type_of(&self, operand: Operand) -> Ty {
        Ty::new(self.kind_of(operand), operand.width())
    }

    /// Every lane of `value`.
    #[inline]
    pub fn whole(&self, value: Value) -> Operand {
        Operand::new(value, self.insts[value].ty.lanes())
    }

    /// Lane `at` of `operand`, followed through a `Compose` to where it is made.
    #[inline]
    pub fn origin(&self, operand: Operand, at: usize) -> Operand {
        let inst = &self[operand];
        if inst.op == Op::Compose { inst.words[operand.source(at)] } else { operand.lane(at) }
    }

    /// The bits of lane `at`, if it is a constant. A true `Bool` is 1.
    #[inline]
    pub fn constant(&self, operand: Operand, at: usize) -> Option<u64> {
        let lane = self.origin(operand, at);
        let inst = &self[lane];
        // Only a scalar has room for 64 bits.
        (inst.op == Op::Const).then(|| match inst.ty.lanes() {
            1 => u64::from(inst.words[0].0) | u64::from(inst.words[1].0) << 32,
            _ => u64::from(inst.words[lane.source(0)].0),
        })
    }

    /// The bits that every lane has, if they are all one constant.
    #[inline]
    pub fn splat_constant(&self, operand: Operand) -> Option<u64> {
        let first = self.constant(operand, 0)?;
        (1..operand.width()).all(|at| self.constant(operand, at) == Some(first)).then_some(first)
    }

    #[inline]
    pub fn is_constant(&self, operand: Operand) -> bool {
        (0..operand.width()).all(|at| self[self.origin(operand, at)].op == Op::Const)
    }

    /// The error that `operand` stands for, if it reads such an `Undefined`.
    pub fn deferred_error(&self, operand: Operand) -> Option<&DeferredError> {
        let inst = Some(&self[operand]).filter(|inst| inst.op == Op::Undefined)?;
        self.deferred_errors.get(inst.imm.checked_sub(1)? as usize)
    }

    /// Whether `operand` is undefined only because nothing has set it.
    #[inline]
    pub fn is_unset(&self, operand: Operand) -> bool {
        self[operand].op == Op::Undefined
            && !matches!(self.deferred_error(operand), Some(DeferredError::Other(_)))
    }

    /// Whether a gradient is of one input or constant as it stands, which Direct3D 9 allows where pixels diverge.
    pub fn differences_register(&self, gradient: Value) -> bool {
        let mut operands = match self[gradient].op {
            Op::Sample | Op::SampleBias => {
                let sampling = Sampling::from_args(self.args(gradient));
                [sampling.coordinates, sampling.reference, sampling.level]
            }
            Op::DerivX | Op::DerivY => [self[gradient].arg(0), Operand::NONE, Operand::NONE],
            _ => return false,
        };
        // `texldp` divides by itself.
        let quotient = |it: Operand| Some(&self[it]).filter(|inst| inst.op == Op::FDiv);
        if let (Op::Sample, Some(division)) = (self[gradient].op, quotient(operands[0])) {
            let divisor = division.arg(1).through(operands[0]);
            let undivided = |it: Operand| {
                let own = quotient(it)?;
                let mut divisors = own.arg(1).through(it).lanes();
                divisors.all(|lane| lane == divisor.lane(0)).then(|| own.arg(0))
            };
            let parts = [operands[0], operands[1]].map(|it| it.get().map_or(Some(it), undivided));
            let [Some(coordinates), Some(depth)] = parts else { return false };
            operands = [coordinates, depth, divisor];
        }
        let first = &self[operands[0]];
        let is_register = matches!(first.op, Op::Input | Op::Const)
            || (first.op == Op::LoadConstant && first.arg(1).is_none());
        is_register
            && operands.iter().filter_map(|it| it.get()).all(|it| it.value() == operands[0].value())
    }

    pub fn span(&self, value: Value) -> Span {
        match self.positions[value] {
            0 => Span::NONE,
            start => Span::new(start, start + 1),
        }
    }

    /// The first instruction that makes a value of one of `kinds`.
    pub(crate) fn find_kind(&self, kinds: &[Kind]) -> Option<Value> {
        let set = kinds.iter().fold(0u32, |set, &kind| set | 1 << kind as u32);
        let mut code = self.insts.iter().skip(PREAMBLE);
        let at = code.position(|inst| set >> inst.ty.kind() as u32 & 1 != 0)?;
        Some(Value((PREAMBLE + at) as u32))
    }

    /// The `Else` of an `If`.
    #[inline]
    pub fn else_of(&self, opener: Value) -> Value {
        Value(self.insts[opener].words[3].0)
    }

    /// Whether `value`, in an `If`, is there only because the other arm has left by `return` or the like.
    pub fn is_in_guard(&self, opener: Value, value: Value) -> bool {
        let inst = &self.insts[opener];
        inst.op == Op::If && inst.words[1] == guarded_arm(value > self.else_of(opener))
    }

    /// The `Result`s of an `If`, `Loop` or `Switch`.
    pub fn results(&self, opener: Value) -> Values {
        self.run_after(self.insts[opener].link(), Op::Result)
    }

    pub fn params(&self, opener: Value) -> Values {
        self.run_after(opener, Op::Param)
    }

    /// The `Case`s and the `Default` of a `Switch`.
    pub fn labels(&self, switch: Value) -> impl Iterator<Item = Value> + Clone {
        let over_nested = move |&value: &Value| {
            let inst = &self.insts[value];
            Some(Value(
                1 + if matches!(inst.op, Op::If | Op::Loop | Op::Switch) {
                    inst.imm
                } else {
                    value.0
                },
            ))
        };
        let arms = std::iter::successors(Some(Value(switch.0 + 1)), over_nested);
        let end = self.insts[switch].link();
        arms.take_while(move |&value| value < end)
            .filter(|&value| matches!(self.insts[value].op, Op::Case | Op::Default))
    }

    /// The `Case`s and the `Default` of a `Switch`, each with whether it starts an arm.
    pub fn cases(&self, opener: Value) -> impl Iterator<Item = (Value, bool)> {
        let (mut at, end) = (opener, self.insts[opener].link());
        let mut starts_arm = true;
        std::iter::from_fn(move || {
            loop {
                at.0 += 1;
                match self.insts[at].op {
                    _ if at >= end => return None,
                    Op::Case | Op::Default => return Some((at, std::mem::take(&mut starts_arm))),
                    Op::If | Op::Loop | Op::Switch => at = self.insts[at].link(),
                    op => starts_arm |= op.is(crate::Traits::EXIT),
                }
            }
        })
    }

    /// What `exit` (or a `Loop`) hands to one lane of a `Result` or `Param`.
    #[inline]
    pub fn incoming(&self, exit: Value, target: Value, lane: usize) -> Operand {
        self.args(exit)[self.insts[target].imm as usize + lane]
    }

    fn run_after(&self, marker: Value, op: Op) -> Values {
        let first = marker.0 + 1;
        let count =
            self.insts.as_slice()[first as usize..].iter().take_while(|inst| inst.op == op).count();
        (first..first + count as u32).map(Value)
    }
}

/// What the second word of an `If` holds, if one of its arms is a guard.
pub(crate) fn guarded_arm(is_else: bool) -> Operand {
    Operand(is_else.into())
}

#[inline]
fn pooled(inst: &Inst) -> Range<usize> {
    let start = inst.words[0].0 as usize;
    start..start + inst.words[1].0 as usize
}

impl Index<Value> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

/// The instruction that an operand reads.
impl Index<Operand> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, operand: Operand) -> &Inst {
        &self.insts[operand.value()]
    }
}
