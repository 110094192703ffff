//! Reads the table of types.

use ferrofx_base::Name;

use super::reader::Reader;
use super::record::Record;
use crate::codes::{block, types};
use crate::{Result, Type, TypeId, limits};

impl Reader<'_> {
    pub(super) fn type_table(&mut self) -> Result<()> {
        if !self.types.is_empty() {
            return Err(self.stream.error("the module has two tables of types"));
        }
        let mut name = Name::default();
        let mut depths = Vec::new();
        self.records(block::TYPES, |this, code, record| {
            match code {
                types::COUNT => {}
                types::STRUCT_NAME => name = record.name()?,
                _ => {
                    let ty = this.type_record(code, record, &mut name)?;
                    depths.resize(this.module.types.ids().len(), 0);
                    let mut depth = 0;
                    this.module
                        .types
                        .for_each_part(ty, |part| depth = depth.max(depths[part.0 as usize] + 1));
                    if depth > limits::BITCODE_NESTING {
                        return Err(record.error(format!(
                            "types nest more than {} deep",
                            limits::BITCODE_NESTING
                        )));
                    }
                    depths[ty.0 as usize] = depth;
                    this.types.push(ty);
                }
            }
            Ok(())
        })
    }

    fn type_record(&mut self, code: u32, record: &mut Record, name: &mut Name) -> Result<TypeId> {
        Ok(match code {
            types::VOID => TypeId::VOID,
            types::HALF => TypeId::HALF,
            types::FLOAT => TypeId::FLOAT,
            types::DOUBLE => TypeId::DOUBLE,
            types::LABEL => TypeId::LABEL,
            types::METADATA => TypeId::METADATA,
            types::INTEGER => match record.u32()? {
                bits @ 1..=64 => self.module.types.int(bits),
                bits => return Err(record.error(format!("DXIL has no integers of {bits} bits"))),
            },
            types::POINTER => {
                let pointee = self.ty(record)?;
                let space = if record.rest.is_empty() { 0 } else { record.u32()? };
                self.module.types.pointer(pointee, space)
            }
            types::ARRAY => {
                let (len, element) = (record.u32()?, self.data_type(record)?);
                self.module.types.array(element, len)
            }
            types::VECTOR => {
                let (len, element) = (record.u32()?, self.ty(record)?);
                record.require(
                    len != 0 && self.module.types.bits(element).is_some(),
                    "a vector type is malformed",
                )?;
                self.module.types.vector(element, len)
            }
            types::OPAQUE => self.module.types.structure(Some(&std::mem::take(name)), None, false),
            types::LITERAL_STRUCT | types::NAMED_STRUCT => {
                let packed = record.flag()?;
                let fields: Vec<_> = (0..record.rest.len())
                    .map(|_| self.data_type(record))
                    .collect::<Result<_>>()?;
                let name = (code == types::NAMED_STRUCT).then(|| std::mem::take(name));
                self.module.types.structure(name.as_deref(), Some(&fields), packed)
            }
            types::FUNCTION => {
                let is_variadic = record.flag()?;
                record.require(!is_variadic, "DXIL has no variadic functions")?;
                let (result, parameters) = (self.ty(record)?, record.entries(&self.types, "type")?);
                let is_debug =
                    parameters.first() == Some(&TypeId::METADATA) && result == TypeId::VOID;
                let is_valid = (result == TypeId::VOID || self.is_data(result))
                    && (is_debug || parameters.iter().all(|&ty| self.is_data(ty)));
                record.require(is_valid, "a function type is malformed")?;
                self.module.types.function(result, &parameters)
            }
            _ => return Err(record.error(format!("DXIL has no type of code {code}"))),
        })
    }

    /// Whether a value can have this type.
    pub(super) fn is_data(&self, ty: TypeId) -> bool {
        !matches!(
            self.module.types[ty],
            Type::Void | Type::Label | Type::Metadata | Type::Function { .. }
        )
    }

    pub(super) fn data_type(&self, record: &mut Record) -> Result<TypeId> {
        let ty = self.ty(record)?;
        record.some(self.is_data(ty).then_some(ty), "no value can have this type")
    }
}
