//! Variables, and the loads, stores and addresses that reach them.

use rustc_hash::FxHashMap;

use super::{Flattener, Leaves, MALFORMED, NOT_SCALAR};
use crate::transform::Refusal;
use crate::transform::ssa::Variable;
use crate::{
    Align, BinaryOp, BlockId, Body, CastOp, Constant, Inst, InstId, Linkage, Module, Op, OpFlags,
    TypeId, Value,
};

/// A local or internal variable whose address is only loaded from and stored to.
///
/// If every index into it is constant, each leaf is a variable of [`Ssa`](super::Ssa). Otherwise a local one has an array
/// for each type of leaf, which they all index by their numbers.
#[derive(Clone, Copy)]
struct Object {
    ty: TypeId,
    is_indexed: bool,
}

#[derive(Default)]
pub(super) struct Objects {
    objects: FxHashMap<Value, Object>,
    variables: FxHashMap<(Value, u32), u32>,
    arrays: FxHashMap<(Value, TypeId), InstId>,
}

/// A leaf of an object: `offset`, and so many more as `index` says at run time.
#[derive(Clone, Copy)]
pub(super) struct Address {
    object: Value,
    offset: u32,
    index: Option<Value>,
}

/// The pointer from which a constant or an instruction makes another, and the indices.
fn derivation<'a>(
    module: &'a Module,
    body: &'a Body,
    value: Value,
) -> Option<(Value, &'a [Value])> {
    match (value.as_inst().map(|id| body[id].op), module.as_constant(value)) {
        (Some(Op::Gep { pointer, indices, .. }), _) => Some((pointer, &body[indices])),
        (Some(Op::Cast { op: CastOp::Bitcast, value }), _)
        | (_, Some(Constant::Cast { op: CastOp::Bitcast, value })) => Some((value, &[])),
        (_, Some(Constant::Gep { operands, .. })) => {
            module.constants[operands].split_first().map(|(&base, rest)| (base, rest))
        }
        _ => None,
    }
}

impl Objects {
    pub fn find(module: &Module, body: &Body, order: &[BlockId]) -> Self {
        let internal = module
            .globals
            .enumerate()
            .filter(|(_, it)| it.linkage == Linkage::Internal && it.space == 0);
        let globals =
            internal.map(|(id, it)| (id.into(), Object { ty: it.value_type, is_indexed: false }));
        let mut objects: FxHashMap<Value, Object> = globals.collect();
        let mut roots = FxHashMap::<Value, Value>::default();
        let root_of = |roots: &FxHashMap<Value, Value>, mut value: Value| {
            while let Some((base, _)) =
                derivation(module, body, value).filter(|_| !value.is_local())
            {
                value = base;
            }
            roots.get(&value).copied().unwrap_or(value)
        };
        let insts = || {
            order
                .iter()
                .flat_map(|&block| &body[block].insts)
                .map(|&id| (Value::from(id), body[id]))
        };
        for (value, Inst { ty, op }) in insts() {
            if let (Op::Alloca { count, .. }, Some((ty, _))) = (op, module.types.pointee(ty)) {
                objects.extend(
                    (module.as_int(count) == Some(1))
                        .then_some((value, Object { ty, is_indexed: false })),
                );
            } else if let Some((base, indices)) = derivation(module, body, value) {
                let root = root_of(&roots, base);
                roots.insert(value, root);
                objects.entry(root).and_modify(|it| {
                    it.is_indexed |= indices.iter().any(|&index| module.as_int(index).is_none())
                });
            }
        }
        for (_, Inst { op, .. }) in insts().filter(|(value, _)| !roots.contains_key(value)) {
            match op {
                Op::Load { .. } => {}
                Op::Store { value, .. } => _ = objects.remove(&root_of(&roots, value)),
                _ => body
                    .for_each_operand(op, |operand| _ = objects.remove(&root_of(&roots, operand))),
            }
        }
        objects.retain(|value, object| value.is_local() || !object.is_indexed);
        Self { objects, ..Self::default() }
    }

    pub fn arrays(&self) -> Vec<InstId> {
        let mut arrays: Vec<_> = self.arrays.values().copied().collect();
        arrays.sort_unstable();
        arrays
    }
}

impl Flattener<'_> {
    /// Deals with an instruction if it concerns an object, or moves more than a leaf. Returns whether it has.
    pub(super) fn memory_instruction(&mut self, id: InstId) -> Result<bool, Refusal> {
        let Inst { ty, op } = self.old[id];
        match op {
            Op::Load { pointer, .. } => {
                let Some(places) = self.places(pointer, ty)? else { return Ok(false) };
                let load =
                    |(leaf, place)| self.load(place, self.shapes.leaf_type(self.module, ty, leaf));
                self.values[id] = Some((0..).zip(places).map(load).collect::<Result<Leaves, _>>()?);
            }
            Op::Store { pointer, value, .. } => {
                let Some(places) = self.places(pointer, self.type_of(value))? else {
                    return Ok(false);
                };
                self.leaves(value)?
                    .into_iter()
                    .zip(places)
                    .try_for_each(|(leaf, place)| self.store(place, leaf))?;
            }
            Op::Alloca { .. } | Op::Gep { .. } | Op::Cast { .. } => {
                return Ok(self.derive(id.into())?.is_some());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Where a pointer leads, if that is into an object.
    fn address(&mut self, pointer: Value) -> Result<Option<Address>, Refusal> {
        if pointer.is_local() {
            Ok(self.addresses.get(&pointer).copied())
        } else {
            self.derive(pointer)
        }
    }

    fn derive(&mut self, pointer: Value) -> Result<Option<Address>, Refusal> {
        let mut address = Address { object: pointer, offset: 0, index: None };
        if !self.objects.objects.contains_key(&pointer) {
            let Some((base, indices)) = derivation(self.module, self.old, pointer) else {
                return Ok(None);
            };
            let indices = indices.to_vec();
            let (Some(start), Some((mut ty, _))) =
                (self.address(base)?, self.module.types.pointee(self.type_of(base)))
            else {
                return Ok(None);
            };
            address = start;
            for (depth, index) in indices.into_iter().enumerate() {
                let (outer, constant) = (ty, self.module.as_signed(index).map(|it| it as u32));
                if depth > 0 {
                    ty = self
                        .module
                        .types
                        .member(ty, constant.unwrap_or(0))
                        .filter(|_| !self.shapes.is_leaf(ty))
                        .ok_or(NOT_SCALAR)?;
                }
                let offset = match constant {
                    Some(member) if depth > 0 => self.shapes.offset_of(self.module, outer, member),
                    Some(count) => count.wrapping_mul(self.shapes.count(ty)),
                    None => {
                        self.add_index(&mut address, index, self.shapes.count(ty)).map(|()| 0)?
                    }
                };
                address.offset = address.offset.wrapping_add(offset);
            }
        }
        self.addresses.insert(pointer, address);
        Ok(Some(address))
    }

    fn arithmetic(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.push(TypeId::I32, Op::Binary { op, flags: OpFlags::empty(), lhs, rhs })
    }

    fn add_index(&mut self, address: &mut Address, old: Value, stride: u32) -> Result<(), Refusal> {
        let mut index = self.scalar(old)?;
        if let Some(bits) = self.module.types.bits(self.type_of(old)).filter(|&bits| bits != 32) {
            index = self.push(
                TypeId::I32,
                Op::Cast { op: if bits < 32 { CastOp::SExt } else { CastOp::Trunc }, value: index },
            );
        }
        if stride != 1 {
            let stride = self.module.i32(stride);
            index = self.arithmetic(BinaryOp::Mul, index, stride);
        }
        address.index =
            Some(address.index.map_or(index, |outer| self.arithmetic(BinaryOp::Add, outer, index)));
        Ok(())
    }

    /// The place of each leaf of the `ty` that `pointer` points to, unless an ordinary load or store will do.
    fn places(&mut self, pointer: Value, ty: TypeId) -> Result<Option<Vec<Place>>, Refusal> {
        let count = self.shapes.count(ty);
        self.ssa.spend(count as usize)?;
        match self.address(pointer)? {
            Some(address) => (0..count)
                .map(|leaf| self.place_in_object(address, leaf))
                .collect::<Result<_, _>>()
                .map(Some),
            None if self.shapes.is_leaf(ty) => Ok(None),
            None => (0..count)
                .map(|leaf| self.place_elsewhere(pointer, ty, leaf))
                .collect::<Result<_, _>>()
                .map(Some),
        }
    }

    fn place_in_object(
        &mut self,
        Address { object, offset, index }: Address,
        leaf: u32,
    ) -> Result<Place, Refusal> {
        let (Object { ty: whole, is_indexed }, leaf) =
            (self.objects.objects[&object], offset.wrapping_add(leaf));
        let count = self.shapes.count(whole);
        if leaf >= count {
            return Err("reaches past the end of a variable");
        }
        let ty = self.shapes.leaf_type(self.module, whole, leaf);
        if !is_indexed {
            let next = self.objects.variables.len() as u32;
            let number = *self.objects.variables.entry((object, leaf)).or_insert(next);
            let contents = object.as_global().and_then(|id| self.module.globals[id].initializer);
            let contents = contents.unwrap_or_else(|| self.module.null(whole));
            return Ok(Place::Variable(Variable {
                number,
                ty,
                initial: self.constant_leaf(contents, leaf),
            }));
        }
        let pointer = *self.objects.arrays.entry((object, ty)).or_insert_with(|| {
            let array = self.module.types.array(ty, count);
            let (ty, count) = (self.module.types.pointer(array, 0), self.module.i32(1));
            self.body.insts.push(Inst { ty, op: Op::Alloca { count, align: Align::UNSTATED } })
        });
        let constant = self.module.i32(leaf);
        let index = index.map_or(constant, |index| {
            if leaf == 0 { index } else { self.arithmetic(BinaryOp::Add, index, constant) }
        });
        let indices = [self.module.i32(0), index];
        self.element(pointer.into(), &indices, ty)
    }

    fn place_elsewhere(
        &mut self,
        pointer: Value,
        mut ty: TypeId,
        mut leaf: u32,
    ) -> Result<Place, Refusal> {
        let mut indices = vec![self.module.i32(0)];
        while !self.shapes.is_leaf(ty) {
            let member;
            (member, ty, leaf) = self.shapes.member_at(self.module, ty, leaf);
            indices.push(self.module.i32(member));
        }
        let pointer = self.scalar(pointer)?;
        self.element(pointer, &indices, ty)
    }

    fn element(&mut self, pointer: Value, indices: &[Value], ty: TypeId) -> Result<Place, Refusal> {
        let pointer_type = self.module.type_in(self.function, &self.body, pointer);
        let result = self.module.gep_type(pointer_type, indices).ok_or(MALFORMED)?;
        let op = Op::Gep { inbounds: false, pointer, indices: self.body.list(indices) };
        Ok(Place::Memory(self.push(result, op), ty))
    }

    /// Through a cast pointer, a leaf may be read or written as another type.
    fn convert(&mut self, value: Value, to: TypeId) -> Result<Value, Refusal> {
        let from = self.module.type_in(self.function, &self.body, value);
        if from == to {
            return Ok(value);
        }
        let op = match (from, to) {
            (TypeId::I1, TypeId::I32) => CastOp::ZExt,
            (TypeId::I32, TypeId::I1) => CastOp::Trunc,
            _ => CastOp::Bitcast,
        };
        self.module
            .types
            .can_cast(op, from, to)
            .then(|| self.push(to, Op::Cast { op, value }))
            .ok_or("reads memory as another type")
    }

    fn align(&self, ty: TypeId) -> Align {
        Align::new(
            self.module
                .types
                .bits(ty)
                .filter(|&bits| bits >= 16)
                .map_or(4, |bits| bits.next_power_of_two() / 8),
        )
    }

    fn load(&mut self, place: Place, ty: TypeId) -> Result<Value, Refusal> {
        let value = match place {
            Place::Variable(variable) => self.ssa.read(&mut self.body, self.block, variable)?,
            Place::Memory(pointer, ty) => {
                self.push(ty, Op::Load { pointer, align: self.align(ty), volatile: false })
            }
        };
        self.convert(value, ty)
    }

    fn store(&mut self, place: Place, value: Value) -> Result<(), Refusal> {
        match place {
            Place::Variable(variable) => {
                let value = self.convert(value, variable.ty)?;
                self.ssa.write(self.block, variable, value);
            }
            Place::Memory(pointer, ty) => {
                let value = self.convert(value, ty)?;
                self.push(
                    TypeId::VOID,
                    Op::Store { pointer, value, align: self.align(ty), volatile: false },
                );
            }
        }
        Ok(())
    }
}

/// Where one leaf is kept.
enum Place {
    Variable(Variable),
    Memory(Value, TypeId),
}
