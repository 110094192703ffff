//! Reads instructions, and checks the types of their operands.
//!
//! An operand is stored as its distance back from the instruction, and may be defined later. Such an
//! operand is a placeholder with the type that its use implies, until the body is whole.

use super::reader::Reader;
use super::record::Record;
use crate::codes::{self, inst};
use crate::{
    AtomicOp, BinaryOp, BlockId, Body, CallFlags, CastOp, FunctionId, Inst, List, Module, Op,
    OpFlags,
};
use crate::{Ordering, Predicate, Result, Type, TypeId, Value, ValueKind};

const MISMATCH: &str = "an instruction's operand has the wrong type";
/// Placeholders are arguments from this index up, which is past the limit on operands.
const FIRST_PLACEHOLDER: u32 = 1 << 28;
const _: () = assert!(crate::limits::BITCODE_OPERANDS < FIRST_PLACEHOLDER as usize);

struct ForwardUse {
    number: u32,
    ty: TypeId,
    offset: usize,
}

pub(super) struct Decoder {
    pub body: Body,
    function: FunctionId,
    forward: Vec<ForwardUse>,
    values: Vec<Value>,
    edges: Vec<(Value, BlockId)>,
}

impl Decoder {
    pub(super) fn new(function: FunctionId, body: Body) -> Self {
        Self {
            body,
            function,
            forward: Vec::new(),
            values: Vec::with_capacity(32),
            edges: Vec::new(),
        }
    }

    /// Puts the values in place of their placeholders.
    pub(super) fn finish(mut self, reader: &Reader) -> Result<Body> {
        let resolve = |&ForwardUse { number, ty, offset }| {
            let record = Record { rest: &[], offset };
            let value = record.look_up(number.into(), &reader.values, "value")?;
            record.some((self.type_of(&reader.module, value) == ty).then_some(value), MISMATCH)
        };
        let values: Vec<_> = self.forward.iter().map(resolve).collect::<Result<_>>()?;
        if !values.is_empty() {
            self.body.map_operands(|value| match value.kind() {
                ValueKind::Argument(index @ FIRST_PLACEHOLDER..) => {
                    values[(index - FIRST_PLACEHOLDER) as usize]
                }
                _ => value,
            });
        }
        Ok(self.body)
    }

    #[inline]
    fn type_of(&self, module: &Module, value: Value) -> TypeId {
        module.type_in(self.function, &self.body, value)
    }

    /// The value of this number, which must have the type `ty`.
    #[inline]
    fn numbered(
        &mut self,
        reader: &Reader,
        record: &Record,
        number: u32,
        ty: TypeId,
    ) -> Result<Value> {
        match reader.values.get(number as usize) {
            Some(&value) => {
                record.some((self.type_of(&reader.module, value) == ty).then_some(value), MISMATCH)
            }
            None => {
                self.forward.push(ForwardUse { number, ty, offset: record.offset });
                Ok(Value::argument(FIRST_PLACEHOLDER + self.forward.len() as u32 - 1))
            }
        }
    }

    /// The next operand, which must have the type `ty`.
    #[inline]
    fn value(&mut self, reader: &Reader, record: &mut Record, ty: TypeId) -> Result<Value> {
        let number = (reader.values.len() as u32).wrapping_sub(record.next()? as u32);
        self.numbered(reader, record, number, ty)
    }

    /// The next operand, with its type.
    #[inline]
    fn typed(&mut self, reader: &Reader, record: &mut Record) -> Result<(Value, TypeId)> {
        let number = (reader.values.len() as u32).wrapping_sub(record.next()? as u32);
        if let Some(&value) = reader.values.get(number as usize) {
            return Ok((value, self.type_of(&reader.module, value)));
        }
        let ty = reader.data_type(record)?;
        Ok((self.numbered(reader, record, number, ty)?, ty))
    }

    /// As [`Self::typed`], for an operand whose type is known.
    fn typed_as(
        &mut self,
        reader: &Reader,
        record: &mut Record,
        expected: TypeId,
    ) -> Result<Value> {
        let (value, ty) = self.typed(reader, record)?;
        record.some((ty == expected).then_some(value), MISMATCH)
    }

    fn integer(&mut self, reader: &Reader, record: &mut Record) -> Result<Value> {
        let (value, ty) = self.typed(reader, record)?;
        record.some(matches!(reader.module.types[ty], Type::Int(_)).then_some(value), MISMATCH)
    }

    /// A pointer, and the type that it points to.
    fn pointer(&mut self, reader: &Reader, record: &mut Record) -> Result<(Value, TypeId)> {
        let (value, ty) = self.typed(reader, record)?;
        let pointee =
            reader.module.types.pointee(ty).filter(|&(pointee, _)| reader.is_data(pointee));
        Ok((value, record.some(pointee, MISMATCH)?.0))
    }

    /// A vector, its type and its elements' type.
    fn vector(&mut self, reader: &Reader, record: &mut Record) -> Result<(Value, TypeId, TypeId)> {
        let (value, ty) = self.typed(reader, record)?;
        match reader.module.types[ty] {
            Type::Vector { element, .. } => Ok((value, ty, element)),
            _ => Err(record.error(MISMATCH)),
        }
    }

    fn target(&self, record: &mut Record) -> Result<BlockId> {
        let block = record.entry(&self.body.layout, "block")?;
        record.some((block.0 != 0).then_some(block), "a branch goes to the entry block")
    }

    /// The instruction of a record, or none if it is debug information.
    #[inline]
    pub(super) fn decode(
        &mut self,
        reader: &mut Reader,
        code: u32,
        record: &mut Record,
    ) -> Result<Option<Inst>> {
        let (ty, op) = match code {
            inst::CALL => return self.call(reader, record),
            inst::BINARY => self.binary(reader, record)?,
            inst::COMPARE => self.compare(reader, record)?,
            inst::CAST => {
                let ((value, from), ty) = (self.typed(reader, record)?, reader.ty(record)?);
                let op = record.coded(CastOp::from_code)?;
                record.require(reader.module.types.can_cast(op, from, ty), MISMATCH)?;
                (ty, Op::Cast { op, value })
            }
            inst::SELECT => {
                let (if_true, ty) = self.typed(reader, record)?;
                let if_false = self.value(reader, record, ty)?;
                let (condition, condition_type) = self.typed(reader, record)?;
                let fits = condition_type == TypeId::I1
                    || condition_type == reader.module.types.condition_of(ty);
                record.require(fits, MISMATCH)?;
                (ty, Op::Select { condition, if_true, if_false })
            }
            inst::PHI => self.phi(reader, record)?,
            inst::EXTRACT_VALUE..=inst::INSERT_VALUE
            | inst::EXTRACT_ELEMENT..=inst::SHUFFLE_VECTOR => self.member(reader, code, record)?,
            inst::ALLOCA
            | inst::LOAD
            | inst::STORE
            | inst::GEP
            | inst::ATOMIC_RMW
            | inst::CMPXCHG => self.memory(reader, code, record)?,
            _ => (TypeId::VOID, self.terminator(reader, code, record)?),
        };
        Ok(Some(Inst { ty, op }))
    }

    fn binary(&mut self, reader: &Reader, record: &mut Record) -> Result<(TypeId, Op)> {
        let (lhs, ty) = self.typed(reader, record)?;
        let rhs = self.value(reader, record, ty)?;
        let scalar = reader.module.types.scalar_of(ty);
        let (code, offset) = (record.next()?, u64::from(BinaryOp::FLOAT_OFFSET));
        let op =
            BinaryOp::from_code(code.saturating_add(if scalar.is_float() { offset } else { 0 }));
        let op = record.some(
            op.filter(|_| code < offset && reader.module.types.bits(scalar).is_some()),
            MISMATCH,
        )?;
        let (allowed, shift) = op.flag_field();
        let flags =
            OpFlags::from_bits_truncate((record.optional().unwrap_or(0) << shift) as u8) & allowed;
        Ok((ty, Op::Binary { op, flags, lhs, rhs }))
    }

    fn compare(&mut self, reader: &mut Reader, record: &mut Record) -> Result<(TypeId, Op)> {
        let (lhs, ty) = self.typed(reader, record)?;
        let rhs = self.value(reader, record, ty)?;
        let predicate = record.coded(Predicate::from_code)?;
        let types = &mut reader.module.types;
        let scalar = types.scalar_of(ty);
        let is_integer = matches!(types[scalar], Type::Int(_) | Type::Pointer { .. });
        record
            .require(if predicate.is_float() { scalar.is_float() } else { is_integer }, MISMATCH)?;
        let flags =
            OpFlags::from_bits_truncate(record.optional().unwrap_or(0) as u8) & OpFlags::FAST;
        Ok((types.condition_of(ty), Op::Compare { predicate, flags, lhs, rhs }))
    }

    fn call(&mut self, reader: &Reader, record: &mut Record) -> Result<Option<Inst>> {
        let (attributes, form) =
            (record.entry(&reader.attributes, "the list of attributes")?, record.next()?);
        if form & codes::CALL_EXPLICIT_TYPE != 0 && reader.takes_metadata(reader.ty(record)?) {
            return Ok(None);
        }
        let (callee, _) = self.typed(reader, record)?;
        let callee = record.some(callee.as_function(), "DXIL has no indirect calls")?;
        self.values.clear();
        for &ty in reader.module.parameters(callee) {
            let argument = self.value(reader, record, ty)?;
            self.values.push(argument);
        }
        record.require(record.rest.is_empty(), "a call has too many arguments")?;
        let mut flags = CallFlags::empty();
        flags.set(CallFlags::TAIL, form & codes::CALL_TAIL != 0);
        flags.set(
            CallFlags::FAST_CONVENTION,
            (form >> codes::CALL_CONVENTION_SHIFT) as u8 == codes::FAST_CONVENTION as u8,
        );
        let op = Op::Call { callee, arguments: self.body.list(&self.values), attributes, flags };
        Ok(Some(Inst { ty: reader.module.functions[callee].result, op }))
    }

    fn phi(&mut self, reader: &Reader, record: &mut Record) -> Result<(TypeId, Op)> {
        let ty = reader.data_type(record)?;
        self.edges.clear();
        while let Some(distance) = record.optional() {
            let number =
                (reader.values.len() as u32).wrapping_sub(codes::unfold_sign(distance) as u32);
            let edge = (
                self.numbered(reader, record, number, ty)?,
                record.entry(&self.body.layout, "block")?,
            );
            self.edges.push(edge);
        }
        Ok((ty, Op::Phi { incoming: self.body.edges(&self.edges) }))
    }

    /// The operations on members of aggregates and elements of vectors.
    fn member(
        &mut self,
        reader: &mut Reader,
        code: u32,
        record: &mut Record,
    ) -> Result<(TypeId, Op)> {
        Ok(match code {
            inst::EXTRACT_VALUE => {
                let (aggregate, ty) = self.typed(reader, record)?;
                let (index, member) = member_index(&reader.module, record, ty)?;
                (member, Op::ExtractValue { aggregate, index })
            }
            inst::INSERT_VALUE => {
                let ((aggregate, ty), (value, value_type)) =
                    (self.typed(reader, record)?, self.typed(reader, record)?);
                let (index, member) = member_index(&reader.module, record, ty)?;
                record.require(member == value_type, MISMATCH)?;
                (ty, Op::InsertValue { aggregate, value, index })
            }
            inst::EXTRACT_ELEMENT => {
                let (vector, _, element) = self.vector(reader, record)?;
                (element, Op::ExtractElement { vector, index: self.integer(reader, record)? })
            }
            inst::INSERT_ELEMENT => {
                let (vector, ty, element) = self.vector(reader, record)?;
                let value = self.value(reader, record, element)?;
                (ty, Op::InsertElement { vector, value, index: self.integer(reader, record)? })
            }
            _ => {
                let (lhs, ty, element) = self.vector(reader, record)?;
                let (rhs, (mask, mask_type)) =
                    (self.value(reader, record, ty)?, self.typed(reader, record)?);
                let Type::Vector { element: TypeId::I32, len } = reader.module.types[mask_type]
                else {
                    return Err(record.error(MISMATCH));
                };
                (reader.module.types.vector(element, len), Op::ShuffleVector { lhs, rhs, mask })
            }
        })
    }

    fn memory(
        &mut self,
        reader: &mut Reader,
        code: u32,
        record: &mut Record,
    ) -> Result<(TypeId, Op)> {
        match code {
            inst::ALLOCA => return self.alloca(reader, record),
            inst::GEP => return self.gep(reader, record),
            _ => {}
        }
        let (pointer, ty) = self.pointer(reader, record)?;
        Ok(match code {
            inst::LOAD => {
                if let [_type, _align, _volatile] = record.rest {
                    record.next()?;
                }
                (ty, Op::Load { pointer, align: record.align()?, volatile: record.flag()? })
            }
            inst::STORE => {
                let value = self.typed_as(reader, record, ty)?;
                (
                    TypeId::VOID,
                    Op::Store { pointer, value, align: record.align()?, volatile: record.flag()? },
                )
            }
            inst::ATOMIC_RMW => {
                record.require(reader.module.types.bits(ty).is_some(), MISMATCH)?;
                let (value, op) =
                    (self.value(reader, record, ty)?, record.coded(AtomicOp::from_code)?);
                let (volatile, ordering) = (record.flag()?, record.coded(Ordering::from_code)?);
                (ty, Op::AtomicRmw { op, pointer, value, ordering, volatile })
            }
            _ => {
                record.require(reader.module.types.bits(ty).is_some(), MISMATCH)?;
                let (expected, value) =
                    (self.typed_as(reader, record, ty)?, self.value(reader, record, ty)?);
                let (volatile, success, _scope) =
                    (record.flag()?, record.coded(Ordering::from_code)?, record.next()?);
                let failure = record.coded(Ordering::from_code)?;
                let result = reader.module.types.literal_struct(&[ty, TypeId::I1]);
                (result, Op::CmpXchg { pointer, expected, value, success, failure, volatile })
            }
        })
    }

    fn alloca(&mut self, reader: &mut Reader, record: &mut Record) -> Result<(TypeId, Op)> {
        const ALIGN_MASK: u64 = 31;
        let (mut ty, count_type) = (reader.data_type(record)?, reader.ty(record)?);
        let (count, form) = (record.u32()?, record.next()?);
        if form & codes::ALLOCA_EXPLICIT_TYPE != 0 {
            ty = reader.module.types.pointer(ty, 0);
        }
        let types = &reader.module.types;
        record.require(
            types.pointee(ty).is_some() && matches!(types[count_type], Type::Int(_)),
            MISMATCH,
        )?;
        let count = self.numbered(reader, record, count, count_type)?;
        Ok((ty, Op::Alloca { count, align: record.align_from(form & ALIGN_MASK)? }))
    }

    fn gep(&mut self, reader: &mut Reader, record: &mut Record) -> Result<(TypeId, Op)> {
        let (inbounds, _pointee) = (record.flag()?, record.next()?);
        let (pointer, pointer_type) = self.typed(reader, record)?;
        self.values.clear();
        while !record.rest.is_empty() {
            let index = self.integer(reader, record)?;
            self.values.push(index);
        }
        let ty = record.some(reader.module.gep_type(pointer_type, &self.values), MISMATCH)?;
        Ok((ty, Op::Gep { inbounds, pointer, indices: self.body.list(&self.values) }))
    }

    fn terminator(&mut self, reader: &Reader, code: u32, record: &mut Record) -> Result<Op> {
        Ok(match code {
            inst::BR if record.rest.len() == 1 => Op::Br(self.target(record)?),
            inst::BR => {
                let (if_true, if_false) = (self.target(record)?, self.target(record)?);
                Op::CondBr { condition: self.value(reader, record, TypeId::I1)?, if_true, if_false }
            }
            inst::SWITCH => {
                let ty = reader.ty(record)?;
                record.require(matches!(reader.module.types[ty], Type::Int(_)), MISMATCH)?;
                let (value, default) = (self.value(reader, record, ty)?, self.target(record)?);
                Op::Switch { value, default, cases: self.cases(reader, record, ty)? }
            }
            inst::RET => match reader.module.functions[self.function].result {
                TypeId::VOID => {
                    record.some(record.rest.is_empty().then_some(Op::Ret(None)), MISMATCH)?
                }
                ty => Op::Ret(Some(self.typed_as(reader, record, ty)?)),
            },
            inst::UNREACHABLE => Op::Unreachable,
            _ => return Err(record.error(format!("DXIL has no instruction of code {code}"))),
        })
    }

    fn cases(
        &mut self,
        reader: &Reader,
        record: &mut Record,
        ty: TypeId,
    ) -> Result<List<(Value, BlockId)>> {
        self.edges.clear();
        while !record.rest.is_empty() {
            let label = record.entry(&reader.values, "value")?;
            record.require(
                reader.module.as_int(label).is_some() && reader.module.type_of(label) == ty,
                MISMATCH,
            )?;
            let target = self.target(record)?;
            self.edges.push((label, target));
        }
        Ok(self.body.edges(&self.edges))
    }
}

/// The index that ends the record, and the type of that member of `aggregate`.
fn member_index(module: &Module, record: &mut Record, aggregate: TypeId) -> Result<(u32, TypeId)> {
    let index = record.u32()?;
    record.require(record.rest.is_empty(), "DXIL has no values that are nested aggregates")?;
    let member = match module.types[aggregate] {
        Type::Array { element, len } => (index < len).then_some(element),
        _ => module.types.fields(aggregate).get(index as usize).copied(),
    };
    Ok((index, record.some(member, MISMATCH)?))
}
