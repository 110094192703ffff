//! The instructions that make typed values and pointers.

use smallvec::SmallVec;
use spirv::{GLOp, Op, SelectionControl, StorageClass};

use crate::types::{Id, Num, Ptr, Val, ValueType};
use crate::writer::{GLSL_STD, Writer};

impl Writer {
    pub fn uint(&mut self, value: u32) -> Val {
        self.scalar(Num::Uint, value.into())
    }

    pub fn float(&mut self, value: f32) -> Val {
        self.scalar(Num::Float, value.to_bits().into())
    }

    pub fn splat(&mut self, shape: ValueType, bits: u64) -> Val {
        self.constant(shape.num, &[bits; 4][..shape.lanes()])
    }

    pub fn zero(&mut self, shape: ValueType) -> Val {
        self.splat(shape, 0)
    }

    /// `value` in every lane of a float or double shape.
    pub fn number(&mut self, shape: ValueType, value: f64) -> Val {
        let bits = match shape.num {
            Num::Double => value.to_bits(),
            Num::Half => ferrofx_ir::eval::from_number(ferrofx_ir::Kind::Float16, value),
            _ => (value as f32).to_bits().into(),
        };
        self.splat(shape, bits)
    }

    #[inline]
    pub fn op(&mut self, op: Op, shape: ValueType, operands: &[u32]) -> Val {
        let ty = self.ty(shape);
        Val { id: self.result(op, ty, operands), shape }
    }

    pub fn unary(&mut self, op: Op, a: Val) -> Val {
        self.op(op, a.shape, &[a.id])
    }

    #[inline]
    pub fn binary(&mut self, op: Op, a: Val, b: Val) -> Val {
        self.op(op, a.shape, &[a.id, b.id])
    }

    /// `a op bits`, with the constant in every lane.
    pub fn binary_with(&mut self, op: Op, a: Val, bits: u32) -> Val {
        let b = self.splat(a.shape, bits.into());
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, op: Op, a: Val, b: Val) -> Val {
        self.op(op, a.shape.of(Num::Bool), &[a.id, b.id])
    }

    pub fn compare_with(&mut self, op: Op, a: Val, bits: u32) -> Val {
        let b = self.splat(a.shape, bits.into());
        self.compare(op, a, b)
    }

    /// An extended instruction whose result is like its first argument.
    pub fn glsl(&mut self, op: GLOp, args: &[Val]) -> Val {
        self.glsl_to(op, args[0].shape, args)
    }

    pub fn glsl_to(&mut self, op: GLOp, shape: ValueType, args: &[Val]) -> Val {
        let id = |at: usize| args.get(at).map_or(0, |arg| arg.id);
        self.op(Op::ExtInst, shape, &[GLSL_STD, op as u32, id(0), id(1), id(2)][..2 + args.len()])
    }

    pub fn at_most(&mut self, value: Val, most: u32) -> Val {
        let most = self.splat(value.shape, most.into());
        self.glsl(GLOp::UMin, &[value, most])
    }

    /// A single condition stands for all lanes.
    pub fn select(&mut self, condition: Val, if_true: Val, if_false: Val) -> Val {
        let condition = self.broadcast(condition, if_true.shape.lanes());
        self.op(Op::Select, if_true.shape, &[condition.id, if_true.id, if_false.id])
    }

    /// `value` where the condition is true or there is none, and otherwise zero.
    pub fn zero_unless(&mut self, condition: Option<Val>, value: Val) -> Val {
        let Some(condition) = condition else { return value };
        let zero = self.zero(value.shape);
        self.select(condition, value, zero)
    }

    pub fn both(&mut self, a: Option<Val>, b: Option<Val>) -> Option<Val> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.binary(Op::LogicalAnd, a, b)),
            _ => a.or(b),
        }
    }

    /// Whether every lane of `a` is below that of `b`.
    pub fn all_below(&mut self, a: Val, b: Val) -> Val {
        match self.compare(Op::ULessThan, a, b) {
            below if below.shape.lanes() == 1 => below,
            below => self.op(Op::All, Num::Bool.into(), &[below.id]),
        }
    }

    /// The same bits as another type.
    #[inline]
    pub fn cast(&mut self, value: Val, num: Num) -> Val {
        if value.shape.num == num {
            value
        } else {
            self.op(Op::Bitcast, value.shape.of(num), &[value.id])
        }
    }

    #[inline]
    pub fn lane(&mut self, value: Val, lane: usize) -> Val {
        if value.shape.lanes() == 1 {
            return value;
        }
        self.op(Op::CompositeExtract, value.shape.num.into(), &[value.id, lane as u32])
    }

    /// A vector of scalars and vectors of one type.
    pub fn join(&mut self, parts: &[Val]) -> Val {
        if let &[only] = parts {
            return only;
        }
        let ids = [0, 1, 2, 3].map(|at| parts.get(at).map_or(0, |part| part.id));
        let lanes = parts.iter().map(|part| part.shape.lanes()).sum();
        self.op(Op::CompositeConstruct, parts[0].shape.num.by(lanes), &ids[..parts.len()])
    }

    pub fn broadcast(&mut self, value: Val, lanes: usize) -> Val {
        if value.shape.lanes() == lanes { value } else { self.join(&[value; 4][..lanes]) }
    }

    pub fn swizzle(&mut self, value: Val, lanes: &[u32]) -> Val {
        if lanes.iter().copied().eq(0..value.shape.lanes() as u32) {
            return value;
        }
        if lanes.len() == 1 || value.shape.lanes() == 1 {
            let lane = self.lane(value, lanes[0] as usize);
            return self.broadcast(lane, lanes.len());
        }
        self.shuffle(value, value, lanes)
    }

    /// Picks from the lanes of two vectors, numbered through both.
    pub fn shuffle(&mut self, a: Val, b: Val, lanes: &[u32]) -> Val {
        let shape = a.shape.num.by(lanes.len());
        let (ty, id) = (self.ty(shape), self.id());
        self.code.push_parts(Op::VectorShuffle, &[ty, id, a.id, b.id], lanes);
        Val { id, shape }
    }

    /// Drops lanes from the end, or adds zeros there.
    #[inline]
    pub fn resize(&mut self, value: Val, lanes: usize) -> Val {
        if lanes == value.shape.lanes() {
            return value;
        } else if lanes < value.shape.lanes() {
            return self.swizzle(value, &[0, 1, 2, 3][..lanes]);
        }
        let padding = self.zero(value.shape.num.by(lanes - value.shape.lanes()));
        self.join(&[value, padding])
    }

    /// Works lane by lane, for instructions that take no vectors.
    pub fn per_lane(&mut self, lanes: usize, mut make: impl FnMut(&mut Self, usize) -> Val) -> Val {
        let mut made = [make(self, 0); 4];
        (1..lanes).for_each(|lane| made[lane] = make(self, lane));
        self.join(&made[..lanes])
    }

    /// A variable of one value, or of nested arrays of them with the outermost length first.
    pub fn declare(&mut self, class: StorageClass, shape: ValueType, lengths: &[u32]) -> Ptr {
        let element = self.ty(shape);
        let ty = lengths.iter().rfold(element, |element, &length| self.array(element, length));
        Ptr { id: self.variable(class, ty, None), class, shape }
    }

    pub fn chain(&mut self, base: Ptr, indices: &[Id]) -> Ptr {
        if indices.is_empty() {
            return base;
        }
        let pointee = self.ty(base.shape);
        let (ty, id) = (self.pointer(base.class, pointee), self.id());
        self.code.push_parts(Op::AccessChain, &[ty, id, base.id], indices);
        Ptr { id, ..base }
    }

    pub fn load(&mut self, base: Ptr, indices: &[Id]) -> Val {
        let pointer = self.chain(base, indices);
        self.op(Op::Load, base.shape, &[pointer.id])
    }

    /// Keeps the bits of a value of another type.
    pub fn store(&mut self, base: Ptr, indices: &[Id], value: Val) {
        let (value, pointer) = (self.cast(value, base.shape.num), self.chain(base, indices));
        self.code.push(Op::Store, &[pointer.id, value.id]);
    }

    /// Stores the lanes of `value`, in order, to the lanes in `mask`.
    pub fn store_lanes(&mut self, base: Ptr, path: &[Id], mask: ferrofx_ir::Mask, value: Val) {
        if mask.count() == base.shape.lanes() {
            return self.store(base, path, value);
        }
        for (from, to) in mask.iter().enumerate() {
            let (lane, to) = (self.lane(value, from), self.uint(to as u32).id);
            let indices: SmallVec<[Id; 4]> = path.iter().copied().chain([to]).collect();
            self.store(base.to_lanes(), &indices, lane);
        }
    }

    /// Starts code that runs only if the condition is true, or always if there is none.
    pub fn begin_if(&mut self, condition: Option<Val>) -> Guard {
        Guard(condition.map(|condition| {
            let (inside, merge, header) = (self.id(), self.id(), self.block);
            self.code.push(Op::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
            self.code.push(Op::BranchConditional, &[condition.id, inside, merge]);
            self.start_block(inside);
            (header, merge)
        }))
    }

    pub fn end_if(&mut self, guard: Guard) {
        if let Some((_, merge)) = guard.0 {
            self.code.push(Op::Branch, &[merge]);
            self.start_block(merge);
        }
    }

    /// Gives `value` if the code ran, and otherwise zero.
    pub fn end_if_with(&mut self, guard: Guard, value: Val) -> Val {
        let Some((header, _)) = guard.0 else { return value };
        let (inside, zero) = (self.block, self.zero(value.shape));
        self.end_if(guard);
        self.op(Op::Phi, value.shape, &[value.id, inside, zero.id, header])
    }

    /// Ends the invocation if the condition is true.
    pub fn kill_if(&mut self, condition: Val) {
        self.end_invocation_if(condition, Op::Kill);
    }

    pub fn end_invocation_if(&mut self, condition: Val, how: Op) {
        if let Guard(Some((_, merge))) = self.begin_if(Some(condition)) {
            self.code.push(how, &[]);
            self.start_block(merge);
        }
    }
}

/// An open `if`: its header and merge blocks.
#[must_use]
pub(crate) struct Guard(Option<(Id, Id)>);
