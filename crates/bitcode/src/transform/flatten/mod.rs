//! Takes vectors, matrices and structs apart, which only a library may have, and keeps variables in registers.
//!
//! Each value becomes the list of its *leaves*: its scalars, and those structs that DXIL treats as one thing. A
//! variable that nothing else can reach becomes an [`Object`], and a pointer into it the number of a leaf.

mod memory;
mod shapes;

use ferrofx_base::IdVec;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::memory::{Address, Objects};
use self::shapes::Shapes;
use super::Refusal;
use super::ssa::Ssa;
use crate::{
    Attachment, BlockId, Body, Constant, FunctionId, Inst, InstId, List, Module, Op, OpFlags,
    Predicate,
};
use crate::{TypeId, Value, limits};

type Leaves = SmallVec<[Value; 4]>;

const MALFORMED: Refusal = "uses a value before it is defined";
const NOT_SCALAR: Refusal = "has a vector or a struct where a shader cannot";

/// `function` takes no parameters, and calls no function that has a body. `is_leaf` says which structs stay whole.
///
/// Each function gets its own copy of the module's internal variables, so they must not be for passing values on.
pub fn flatten(
    module: &mut Module,
    function: FunctionId,
    is_leaf: impl Fn(&Module, TypeId) -> bool,
) -> Result<(), Refusal> {
    let Some(old) = module.functions[function].body.take() else { return Ok(()) };
    let (order, mut body) = (reverse_post_order(&old), Body::with_capacity(old.insts.len()));
    let mut predecessors: IdVec<BlockId, Vec<BlockId>> = vec![Vec::new(); old.blocks.len()].into();
    order
        .iter()
        .for_each(|&block| old.for_each_successor(block, |next| predecessors[next].push(block)));
    (body.blocks, body.layout) = (vec![Default::default(); old.blocks.len()].into(), order.clone());
    let shapes = Shapes::new(module, is_leaf);
    let mut flattener = Flattener {
        objects: Objects::find(module, &old, &order),
        ssa: Ssa::new(predecessors, 4 * limits::BITCODE_INSTRUCTIONS),
        values: vec![None; old.insts.len()].into(),
        addresses: FxHashMap::default(),
        block: order[0],
        module,
        function,
        shapes,
        old: &old,
        body,
    };
    for &block in &order {
        flattener.block = block;
        old[block].insts.iter().try_for_each(|&id| flattener.instruction(id))?;
    }
    let body = flattener.finish(&order)?;
    module.functions[function].body = Some(body);
    Ok(())
}

/// The blocks that can be reached, each after those that dominate it.
fn reverse_post_order(body: &Body) -> Vec<BlockId> {
    let mut is_seen: IdVec<BlockId, bool> = vec![false; body.blocks.len()].into();
    let (mut order, mut pending) = (Vec::new(), vec![(body.layout[0], false)]);
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            order.push(block);
        } else if !std::mem::replace(&mut is_seen[block], true) {
            pending.push((block, true));
            body.for_each_successor(block, |next| pending.push((next, false)));
        }
    }
    order.reverse();
    order
}

struct Flattener<'a> {
    module: &'a mut Module,
    function: FunctionId,
    shapes: Shapes,
    old: &'a Body,
    body: Body,
    block: BlockId,
    values: IdVec<InstId, Option<Leaves>>,
    addresses: FxHashMap<Value, Address>,
    objects: Objects,
    ssa: Ssa,
}

impl Flattener<'_> {
    fn type_of(&self, old: Value) -> TypeId {
        self.module.type_in(self.function, self.old, old)
    }

    fn push(&mut self, ty: TypeId, op: Op) -> Value {
        self.body.push(self.block, ty, op).into()
    }

    fn leaves(&mut self, old: Value) -> Result<Leaves, Refusal> {
        let ty = self.type_of(old);
        self.ssa.spend(self.shapes.count(ty) as usize)?;
        match old.as_inst() {
            Some(id) => self.values[id].clone().ok_or(MALFORMED),
            None if self.shapes.is_leaf(ty) => Ok(smallvec![old]),
            None => {
                Ok((0..self.shapes.count(ty)).map(|leaf| self.constant_leaf(old, leaf)).collect())
            }
        }
    }

    /// The validator lets few instructions take `undef`, so a part that is undefined is zero.
    fn constant_leaf(&mut self, mut constant: Value, mut leaf: u32) -> Value {
        loop {
            let ty = self.module.type_of(constant);
            match self.module.as_constant(constant) {
                Some(Constant::Aggregate(parts)) if !self.shapes.is_leaf(ty) => {
                    let (member, _, within) = self.shapes.member_at(self.module, ty, leaf);
                    (constant, leaf) = (self.module.constants[parts][member as usize], within);
                }
                Some(Constant::Undef | Constant::Null) => {
                    return self.module.null(self.shapes.leaf_type(self.module, ty, leaf));
                }
                _ if self.shapes.is_leaf(ty) => return constant,
                _ => return self.module.null(self.shapes.leaf_type(self.module, ty, leaf)),
            }
        }
    }

    fn scalar(&mut self, old: Value) -> Result<Value, Refusal> {
        if self.shapes.is_leaf(self.type_of(old)) {
            Ok(self.leaves(old)?[0])
        } else {
            Err(NOT_SCALAR)
        }
    }

    fn instruction(&mut self, id: InstId) -> Result<(), Refusal> {
        let Inst { ty, op } = self.old[id];
        self.ssa.spend(1 + self.shapes.count(ty) as usize)?;
        if self.memory_instruction(id)? {
            return Ok(());
        }
        let leaves = match op {
            Op::Phi { .. } => {
                let (leaves, phi) = (0..self.shapes.count(ty), Op::Phi { incoming: List::EMPTY });
                leaves
                    .map(|leaf| self.push(self.shapes.leaf_type(self.module, ty, leaf), phi))
                    .collect()
            }
            Op::ExtractElement { vector, index } => smallvec![self.extract(vector, index)?],
            Op::InsertElement { vector, value, index } => self.insert(vector, value, index)?,
            Op::ShuffleVector { lhs, rhs, mask } => {
                let (lanes, mask) =
                    ([self.leaves(lhs)?, self.leaves(rhs)?].concat(), self.leaves(mask)?);
                let lane = |&index| lanes.get(self.module.as_int(index)? as usize).copied();
                mask.iter().map(lane).collect::<Option<_>>().ok_or(MALFORMED)?
            }
            Op::ExtractValue { aggregate, index }
                if !self.shapes.is_leaf(self.type_of(aggregate)) =>
            {
                let start =
                    self.shapes.offset_of(self.module, self.type_of(aggregate), index) as usize;
                self.leaves(aggregate)?[start..][..self.shapes.count(ty) as usize].into()
            }
            Op::InsertValue { aggregate, value, index } if !self.shapes.is_leaf(ty) => {
                let (mut leaves, part) = (self.leaves(aggregate)?, self.leaves(value)?);
                leaves[self.shapes.offset_of(self.module, ty, index) as usize..][..part.len()]
                    .copy_from_slice(&part);
                leaves
            }
            Op::Binary { .. } | Op::Compare { .. } | Op::Cast { .. } | Op::Select { .. } => {
                self.lanewise(ty, op)?
            }
            _ if !self.shapes.is_leaf(ty) => return Err(NOT_SCALAR),
            _ => {
                let mut operands = Vec::new();
                self.old.for_each_operand(op, |operand| operands.push(operand));
                let pairs =
                    operands.into_iter().map(|operand| Ok((operand, self.scalar(operand)?)));
                let new: FxHashMap<_, _> = pairs.collect::<Result<_, Refusal>>()?;
                let op = self.body.import(self.old, op, |operand| new[&operand], |block| block);
                smallvec![self.push(ty, op)]
            }
        };
        self.values[id] = Some(leaves);
        Ok(())
    }

    /// One instruction for each leaf. An operand of one leaf goes to all of them.
    fn lanewise(&mut self, ty: TypeId, op: Op) -> Result<Leaves, Refusal> {
        let (count, mut operands) = (self.shapes.count(ty), SmallVec::<[Value; 3]>::new());
        self.old.for_each_operand(op, |operand| operands.push(operand));
        let all: Vec<_> =
            operands.iter().map(|&operand| self.leaves(operand)).collect::<Result<_, _>>()?;
        if all.iter().any(|leaves| {
            leaves.len() != count as usize && (leaves.len() != 1 || matches!(op, Op::Cast { .. }))
        }) {
            return Err(NOT_SCALAR);
        }
        let lane = |leaf: u32| {
            let of = |operand| {
                &all[operands.iter().position(|&it| it == operand).expect("one of the operands")]
            };
            let op = self.body.import(
                self.old,
                op,
                |it| of(it)[leaf as usize % of(it).len()],
                |block| block,
            );
            self.push(self.shapes.leaf_type(self.module, ty, leaf), op)
        };
        Ok((0..count).map(lane).collect())
    }

    /// `if_equal` if `index` is `lane`.
    fn choose(&mut self, index: Value, lane: usize, if_equal: Value, otherwise: Value) -> Value {
        let type_of = |this: &Self, value| this.module.type_in(this.function, &this.body, value);
        if let Some(index) = self.module.as_int(index) {
            return if index == lane as u64 { if_equal } else { otherwise };
        }
        let rhs = self.module.int(type_of(self, index), lane as u64);
        let condition = self.push(
            TypeId::I1,
            Op::Compare { predicate: Predicate::Eq, flags: OpFlags::empty(), lhs: index, rhs },
        );
        self.push(
            type_of(self, if_equal),
            Op::Select { condition, if_true: if_equal, if_false: otherwise },
        )
    }

    fn extract(&mut self, vector: Value, index: Value) -> Result<Value, Refusal> {
        let (lanes, index) = (self.leaves(vector)?, self.scalar(index)?);
        Ok(lanes
            .iter()
            .enumerate()
            .skip(1)
            .fold(lanes[0], |chosen, (lane, &value)| self.choose(index, lane, value, chosen)))
    }

    fn insert(&mut self, vector: Value, value: Value, index: Value) -> Result<Leaves, Refusal> {
        let (lanes, value, index) =
            (self.leaves(vector)?, self.scalar(value)?, self.scalar(index)?);
        Ok(lanes
            .into_iter()
            .enumerate()
            .map(|(lane, old)| self.choose(index, lane, value, old))
            .collect())
    }

    fn finish(mut self, order: &[BlockId]) -> Result<Body, Refusal> {
        let old = self.old;
        for &block in order {
            for &id in &old[block].insts {
                let Op::Phi { incoming } = old[id].op else { break };
                let given: FxHashMap<_, _> =
                    old[incoming].iter().map(|&(value, from)| (from, value)).collect();
                let edges = self.ssa.predecessors[block].clone().into_iter();
                let edges =
                    edges.map(|from| Ok((self.leaves(*given.get(&from).ok_or(MALFORMED)?)?, from)));
                let edges: Vec<_> = edges.collect::<Result<_, Refusal>>()?;
                for (leaf, phi) in
                    self.leaves(id.into())?.into_iter().filter_map(Value::as_inst).enumerate()
                {
                    let incoming: Vec<_> =
                        edges.iter().map(|(leaves, from)| (leaves[leaf], *from)).collect();
                    self.body[phi].op = Op::Phi { incoming: self.body.edges(&incoming) };
                }
            }
        }
        for attachment in &old.attachments {
            let kept = std::mem::discriminant(&old[attachment.inst].op);
            let made =
                self.values[attachment.inst].iter().flatten().filter_map(|value| value.as_inst());
            let made =
                made.filter(|&inst| std::mem::discriminant(&self.body.insts[inst].op) == kept);
            self.body.attachments.extend(made.map(|inst| Attachment { inst, ..*attachment }));
        }
        self.body[order[0]].insts.splice(0..0, self.objects.arrays());
        self.ssa.finish(&mut self.body)?;
        Ok(self.body)
    }
}
