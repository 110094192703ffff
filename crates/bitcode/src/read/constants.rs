//! Reads a block of constants. One may be made of others that come after it.

use super::reader::Reader;
use super::record::Record;
use crate::codes::{self, block, constant};
use crate::{CastOp, Constant, Result, Type, TypeId, Value, limits};

/// A constant whose parts are still value numbers.
struct Composite {
    number: usize,
    offset: usize,
    ty: TypeId,
    form: Form,
    parts: Vec<u64>,
}

#[derive(Clone, Copy)]
enum Form {
    Aggregate,
    Gep {
        inbounds: bool,
    },
    Cast(CastOp),
    /// Arithmetic, or a comparison. LLVM folds all of those but some of `undef`, which an unset variable gives.
    Unfolded,
    Select,
}

/// Until it is made, a composite's value is its index among the composites, in the guise of an argument.
fn placeholder(index: usize) -> Value {
    Value::argument(index as u32)
}

impl Reader<'_> {
    pub(super) fn constants(&mut self) -> Result<()> {
        let mut ty = TypeId::I32;
        let mut composites = Vec::new();
        self.records(block::CONSTANTS, |this, code, record| {
            if code == constant::SET_TYPE {
                ty = this.data_type(record)?;
            } else if let Some((form, parts)) = composite_record(code, record)? {
                let number = this.values.len();
                this.values.push(placeholder(composites.len()));
                composites.push(Composite { number, offset: record.offset, ty, form, parts });
            } else {
                let value = this.leaf(code, ty, record)?;
                this.values.push(value);
            }
            Ok(())
        })?;
        composites.iter().try_for_each(|composite| self.make(composite, &composites, 0).map(drop))
    }

    fn leaf(&mut self, code: u32, ty: TypeId, record: &mut Record) -> Result<Value> {
        let module = &mut self.module;
        Ok(match (code, &module.types[ty]) {
            (constant::UNDEF, _) => module.undef(ty),
            (constant::NULL, _) => module.null(ty),
            (constant::INTEGER, Type::Int(_)) => {
                module.int(ty, codes::unfold_sign(record.next()?) as u64)
            }
            (constant::FLOAT, _) if ty.is_float() => module.scalar(ty, record.next()?),
            (
                constant::DATA | constant::STRING | constant::C_STRING,
                &(Type::Array { element, len } | Type::Vector { element, len }),
            ) if module.types.bits(element).is_some() => {
                let bits =
                    record.rest.iter().copied().chain((code == constant::C_STRING).then_some(0));
                let elements: Vec<_> = bits.map(|bits| module.scalar(element, bits)).collect();
                record
                    .require(elements.len() == len as usize, "a constant does not fit its type")?;
                module.aggregate(ty, &elements)
            }
            _ => {
                return Err(
                    record.error(format!("DXIL has no constant of code {code} and this type"))
                );
            }
        })
    }

    /// Makes a composite after its parts. `depth` is how many wait for it, which also stops a cycle.
    fn make(
        &mut self,
        composite: &Composite,
        composites: &[Composite],
        depth: usize,
    ) -> Result<Value> {
        if !self.values[composite.number].is_local() {
            return Ok(self.values[composite.number]);
        }
        let record = Record { rest: &[], offset: composite.offset };
        let too_deep =
            || record.error(format!("constants nest more than {} deep", limits::BITCODE_NESTING));
        if depth > limits::BITCODE_NESTING {
            return Err(too_deep());
        }
        let mut parts = Vec::with_capacity(composite.parts.len());
        for &number in &composite.parts {
            let value = record.look_up(number, &self.values, "value")?;
            parts.push(
                match composites.binary_search_by_key(&number, |other| other.number as u64) {
                    Ok(index) => self.make(&composites[index], composites, depth + 1)?,
                    Err(_) => record.some(
                        (!value.is_local()).then_some(value),
                        "a constant uses a local value",
                    )?,
                },
            );
        }
        let value =
            record.some(self.assemble(composite, &parts), "a constant does not fit its type")?;

        self.constant_depths.resize(self.module.constants.ids().len(), 0);
        let slot = |value: &Value| value.as_const().map(|id| id.0 as usize);
        let nesting = parts
            .iter()
            .filter_map(slot)
            .map(|part| self.constant_depths[part] + 1)
            .max()
            .unwrap_or(0);
        if usize::from(nesting) > limits::BITCODE_NESTING {
            return Err(too_deep());
        }
        // A choice may give a global's address, or a constant that is there already.
        if let Some(slot) = slot(&value) {
            self.constant_depths[slot] = self.constant_depths[slot].max(nesting);
        }
        self.values[composite.number] = value;
        Ok(value)
    }

    fn assemble(
        &mut self,
        &Composite { ty, form, .. }: &Composite,
        parts: &[Value],
    ) -> Option<Value> {
        let module = &mut self.module;
        let is_undefined = |&part: &Value| module.as_constant(part) == Some(Constant::Undef);
        let value = match form {
            Form::Unfolded => parts.iter().any(is_undefined).then(|| module.undef(ty))?,
            Form::Select => is_undefined(&parts[0]).then_some(parts[1])?,
            Form::Cast(_) if is_undefined(&parts[0]) => module.undef(ty),
            Form::Aggregate => {
                let len = match &module.types[ty] {
                    Type::Array { len, .. } | Type::Vector { len, .. } => *len as usize,
                    Type::Struct(ty) => ty.fields.len(),
                    _ => return None,
                };
                let fits =
                    |(&part, index)| module.types.member(ty, index) == Some(module.type_of(part));
                (parts.len() == len && parts.iter().zip(0..).all(fits))
                    .then(|| module.aggregate(ty, parts))?
            }
            Form::Gep { inbounds } => {
                let is_index = |&part| matches!(module.types[module.type_of(part)], Type::Int(_));
                parts.iter().skip(1).all(is_index).then(|| module.const_gep(inbounds, parts))??
            }
            Form::Cast(op) => module
                .types
                .can_cast(op, module.type_of(parts[0]), ty)
                .then(|| module.const_cast(op, parts[0], ty))?,
        };
        (module.type_of(value) == ty).then_some(value)
    }
}

fn composite_record(code: u32, record: &mut Record) -> Result<Option<(Form, Vec<u64>)>> {
    Ok(Some(match code {
        constant::AGGREGATE => (Form::Aggregate, record.rest.to_vec()),
        constant::GEP | constant::INBOUNDS_GEP => {
            // Pairs of a type and a value, after the type that is pointed to if that is stated.
            let parts =
                record.rest.iter().skip(record.rest.len() % 2 + 1).step_by(2).copied().collect();
            (Form::Gep { inbounds: code == constant::INBOUNDS_GEP }, parts)
        }
        constant::CAST => {
            let (op, _type, value) =
                (record.coded(CastOp::from_code)?, record.next()?, record.next()?);
            (Form::Cast(op), vec![value])
        }
        constant::BINARY | constant::COMPARE => {
            let _operator_or_type = record.next()?;
            (Form::Unfolded, vec![record.next()?, record.next()?])
        }
        constant::SELECT => (Form::Select, vec![record.next()?, record.next()?, record.next()?]),
        _ => return Ok(None),
    }))
}
