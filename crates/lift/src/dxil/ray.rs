//! The shaders of a ray-tracing library, and the records that those hand to each other.

use std::rc::Rc;

use ferrofx_base::Name;
use ferrofx_bitcode::{self as bitcode, FunctionId, Value};
use ferrofx_d3d::dxil::{Operation, ShaderKind};
use ferrofx_ir::types::{Field, Scalar, Struct, Type, TypeId};
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::Lifter;
use super::call::Call;
use super::types::bytes_of;
use super::values::{Lifted, Reference, Root};
use crate::Result;

#[derive(Default)]
pub(super) struct RecordTypes {
    converted: FxHashMap<bitcode::TypeId, TypeId>,
    numbers: FxHashMap<(u8, bitcode::TypeId), u32>,
    /// For each record, the offset and kind of each of its components.
    components: Vec<Rc<[(u32, Kind)]>>,
}

pub(super) fn stage_of(kind: ShaderKind) -> Option<RayStage> {
    Some(match kind {
        ShaderKind::RayGeneration => RayStage::Generation,
        ShaderKind::Intersection => RayStage::Intersection,
        ShaderKind::AnyHit => RayStage::AnyHit,
        ShaderKind::ClosestHit => RayStage::ClosestHit,
        ShaderKind::Miss => RayStage::Miss,
        ShaderKind::Callable => RayStage::Callable,
        _ => return None,
    })
}

/// `miss` for `\01?miss@@YAXUPayload@@@Z`.
pub(super) fn source_name(mangled: &str) -> Name {
    let name = mangled.strip_prefix("\u{1}?").and_then(|rest| rest.split('@').next());
    name.unwrap_or(mangled).into()
}

fn scalar_of(kind: Kind) -> Scalar {
    match kind {
        Kind::Bool => Scalar::Bool,
        Kind::Float => Scalar::Float,
        Kind::Double => Scalar::Double,
        Kind::Float16 => Scalar::Float16,
        Kind::Int16 => Scalar::Uint16,
        Kind::Int64 => Scalar::Uint64,
        Kind::Int | Kind::Handle | Kind::Void => Scalar::Uint,
    }
}

impl Lifter<'_> {
    /// Only the shaders of ray tracing have parameters, which point to their records.
    pub(super) fn entry_arguments(&mut self, function: FunctionId) -> Result<Vec<Lifted>> {
        let classes = stage_of(self.entry).map_or(&[][..], RayStage::parameters);
        let parameters = self.program.module.parameters(function);
        if parameters.len() > classes.len() {
            return Err(self.error("the entry point has more parameters than its stage gives it"));
        }
        let records = classes.iter().zip(parameters).map(|(&class, &pointer)| {
            Ok(Lifted::Reference(Reference::new(Root::Record(
                self.record(class, self.pointee(pointer)?)?,
            ))))
        });
        records.collect()
    }

    fn record(&mut self, class: RecordClass, ty: bitcode::TypeId) -> Result<u32> {
        if let Some(&known) = self.shader.records.numbers.get(&(class as u8, ty)) {
            return Ok(known);
        }
        let leaves = self.leaves(ty)?.into_iter();
        let components =
            leaves.map(|(byte, leaf)| Ok((byte, self.kind(leaf)?))).collect::<Result<_>>()?;
        let (record, number) = (
            Record { class, ty: self.record_type(ty)? },
            self.shader.interface.records.len() as u32,
        );
        self.shader.interface.records.push(record);
        self.shader.records.components.push(components);
        self.shader.records.numbers.insert((class as u8, ty), number);
        Ok(number)
    }

    /// The depth of `ty` has been checked.
    fn record_type(&mut self, ty: bitcode::TypeId) -> Result<TypeId> {
        let (types, layouts) = (&self.program.module.types, &self.program.layouts);
        if let Some(&known) = self.shader.records.converted.get(&ty) {
            return Ok(known);
        }
        let converted = match types[ty] {
            bitcode::Type::Vector { element, len: len @ 1..=4 } => {
                Type::Vector(scalar_of(self.kind(element)?), len as u8)
            }
            bitcode::Type::Array { element, len: length @ 1.. } => {
                Type::Array { element: self.record_type(element)?, length }
            }
            bitcode::Type::Struct(_) => {
                let mut fields = Vec::new();
                // A member without scalars changes no offset, and many of them would slow each access.
                for &field in types.fields(ty).iter().filter(|&&it| layouts.get(it).scalars > 0) {
                    let (name, ty) = (Name::default(), self.record_type(field)?);
                    fields.push(Field { name, ty, alias: None, semantic: None, offset: None });
                }
                let name =
                    types.struct_name(ty).unwrap_or_default().trim_start_matches("struct.").into();
                Type::Struct(self.shader.types.structs.push(Struct {
                    name,
                    fields: fields.into(),
                    ..Struct::default()
                }))
            }
            _ => Type::Scalar(scalar_of(self.kind(ty)?)),
        };
        let id = self.shader.types.intern(converted);
        self.shader.records.converted.insert(ty, id);
        Ok(id)
    }

    /// The numbers, offsets and kinds of the components that a number of `kind` at `place` may be.
    fn components(
        &mut self,
        record: u32,
        place: Reference,
        kind: Kind,
    ) -> Result<Vec<(u32, u32, Kind)>> {
        let all = self.shader.records.components[record as usize].clone();
        self.spend(all.len() / 4)?;
        let address = self.in_units(place, 1);
        let may_be_at = |byte: u32| match self.known(address) {
            Some(known) => byte == known,
            None => {
                (i64::from(byte) - i64::from(place.offset as i32)) % i64::from(place.stride) == 0
            }
        };
        let fitting = (0..)
            .zip(all.iter())
            .filter(|(_, it)| may_be_at(it.0) && bytes_of(it.1) == bytes_of(kind));
        let found = Vec::from_iter(fitting.map(|(number, it)| (number, it.0, it.1)));
        self.spend(found.len())?;
        if found.is_empty() {
            Err(self.error("a pointer leads to no member of a ray's data"))
        } else {
            Ok(found)
        }
    }

    /// The IR's records have no run-time index, so one chooses among the components that it can reach.
    pub(super) fn load_record(
        &mut self,
        record: u32,
        from: Reference,
        kind: Kind,
    ) -> Result<Operand> {
        let (address, mut chosen) = (self.in_units(from, 1), Operand::NONE);
        for (number, byte, own) in self.components(record, from, kind)? {
            let number = self.b.uint(number);
            let value =
                self.b.emit(Inst::new(Op::LoadRecord, Ty::new(own, 1)).with_imm(record), &[number]);
            let value = self.recast(value, kind);
            chosen = chosen.get().map_or(value, |other| self.if_equal(address, byte, value, other));
        }
        Ok(chosen)
    }

    pub(super) fn store_record(
        &mut self,
        record: u32,
        to: Reference,
        value: Operand,
    ) -> Result<()> {
        let class = self.shader.interface.records[record as usize].class;
        if class == RecordClass::HitAttributes && self.entry != ShaderKind::Intersection {
            return Err(self.program.not_implemented("a store to the attributes of a hit"));
        }
        let address = self.in_units(to, 1);
        for (number, byte, own) in self.components(record, to, self.kind_of(value))? {
            let is_it = self.with_constant(Op::IEq, address, byte);
            self.b.begin_if(is_it, Hint::None);
            let args = [self.b.uint(number), self.recast(value, own)];
            self.b.emit(Inst::new(Op::StoreRecord, Ty::VOID).with_imm(record), &args);
            self.b.end_if();
        }
        Ok(())
    }

    pub(super) fn scene(&mut self, call: Call<'_>, at: usize) -> Result<Operand> {
        let is_scene =
            |kind: &ResourceKind| kind.view().filter(|&it| it == View::AccelerationStructure);
        Ok(self.handle(call, at, is_scene)?.0.operand)
    }

    /// The origin, least distance, direction and greatest distance, from their eight scalars.
    pub(super) fn ray(&mut self, values: &[Value]) -> Result<[Operand; 4]> {
        Ok([
            self.vector(&values[..3])?,
            self.scalar(values[3])?,
            self.vector(&values[4..7])?,
            self.scalar(values[7])?,
        ])
    }

    pub(super) fn ray_call(&mut self, call: Call<'_>) -> Result<Operand> {
        use RayStage::*;
        let (op, class, stages): (_, _, &[RayStage]) = match call.operation {
            Operation::TraceRay => {
                (Op::TraceRay, Some(RecordClass::Payload), &[Generation, ClosestHit, Miss])
            }
            Operation::CallShader => (
                Op::CallShader,
                Some(RecordClass::CallData),
                &[Generation, ClosestHit, Miss, Callable],
            ),
            Operation::ReportHit => {
                (Op::ReportHit, Some(RecordClass::HitAttributes), &[Intersection])
            }
            Operation::IgnoreHit => (Op::IgnoreHit, None, &[AnyHit]),
            _ => (Op::EndSearch, None, &[AnyHit]),
        };
        self.need_stage(
            call.operation,
            stage_of(self.entry).is_some_and(|it| stages.contains(&it)),
        )?;
        let (Some(class), [values @ .., data]) = (class, call.args) else {
            return Ok(self.b.emit(Inst::new(op, Ty::VOID), &[]));
        };
        let args = match op {
            Op::TraceRay => {
                let head =
                    [self.scene(call, 0)?, self.vector(&values[1..5])?, self.scalar(values[5])?];
                [&head[..], &self.ray(&values[6..])?, &[Operand::NONE]].concat()
            }
            _ => values.iter().map(|&it| self.scalar(it)).collect::<Result<_>>()?,
        };
        let (data, ty) = (self.reference(*data)?, self.pointee(call.overload)?);
        let number = self.record(class, ty)?;
        let record = Reference::new(Root::Record(number));
        self.copy(data, record, ty)?;
        if op == Op::ReportHit {
            return Ok(self.b.emit(Inst::new(op, Ty::BOOL).with_imm(number), &args));
        }
        self.b.emit(Inst::new(op, Ty::VOID).with_imm(number), &args);
        self.copy(record, data, ty).map(|()| Operand::NONE)
    }
}
