//! A ray-tracing library: an entry point for each shader, and the records that they share.
//!
//! A record has its struct's own members, with DXC's types for them, so it matches that of a shader from DXC.

use ferrofx_ir::types::{Scalar, Type, TypeId, TypeTable};
use ferrofx_ir::{Inst, Op, RayShader, RayStage, RecordClass};
use spirv::{Capability, Decoration, ExecutionModel, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::types::{Id, Num, Ptr, Val};

pub(crate) fn ray_model(shader: Option<&RayShader>) -> ExecutionModel {
    match shader.map_or(RayStage::Generation, |it| it.stage) {
        RayStage::Generation => ExecutionModel::RayGenerationKHR,
        RayStage::Intersection => ExecutionModel::IntersectionKHR,
        RayStage::AnyHit => ExecutionModel::AnyHitKHR,
        RayStage::ClosestHit => ExecutionModel::ClosestHitKHR,
        RayStage::Miss => ExecutionModel::MissKHR,
        RayStage::Callable => ExecutionModel::CallableKHR,
    }
}

fn storage_class(class: RecordClass) -> StorageClass {
    match class {
        RecordClass::Payload => StorageClass::RayPayloadKHR,
        RecordClass::IncomingPayload => StorageClass::IncomingRayPayloadKHR,
        RecordClass::CallData => StorageClass::CallableDataKHR,
        RecordClass::IncomingCallData => StorageClass::IncomingCallableDataKHR,
        RecordClass::HitAttributes => StorageClass::HitAttributeKHR,
        RecordClass::Passed | RecordClass::Static => StorageClass::Private,
    }
}

fn declared_num(scalar: Scalar) -> Num {
    if scalar == Scalar::Bool { Num::Bool } else { Num::stored(scalar) }
}

/// Rows and columns. A single row or column is a vector, and a vector of one a scalar.
fn numbers(ty: Type) -> Option<(Scalar, u32, u32)> {
    Some(match ty {
        Type::Scalar(scalar) => (scalar, 1, 1),
        Type::Vector(scalar, lanes) | Type::Matrix { scalar, rows: lanes, columns: 1, .. } => {
            (scalar, 1, lanes.into())
        }
        Type::Matrix { scalar, rows, columns, .. } => (scalar, rows.into(), columns.into()),
        _ => return None,
    })
}

fn components(types: &TypeTable, ty: TypeId) -> u32 {
    match types.get(ty) {
        Type::Array { element, length } => components(types, element) * length,
        Type::Struct(id) => {
            types.structs[id].fields.iter().map(|it| components(types, it.ty)).sum()
        }
        other => numbers(other).map_or(0, |(_, rows, columns)| rows * columns),
    }
}

/// The indices that lead to a component, and its type.
fn path(types: &TypeTable, mut ty: TypeId, mut component: u32) -> (Vec<u32>, Scalar) {
    let mut indices = Vec::new();
    loop {
        match types.get(ty) {
            Type::Array { element, .. } => {
                let each = components(types, element).max(1);
                indices.push(component / each);
                (ty, component) = (element, component % each);
            }
            Type::Struct(id) => {
                let fields = &types.structs[id].fields;
                let mut index = 0;
                while let Some(rest) = component.checked_sub(components(types, fields[index].ty)) {
                    (index, component) = (index + 1, rest);
                }
                indices.push(index as u32);
                ty = fields[index].ty;
            }
            other => {
                let (scalar, rows, columns) = numbers(other).unwrap_or((Scalar::Uint, 1, 1));
                indices.extend((rows > 1).then_some(component / columns));
                indices.extend((columns > 1).then_some(component % columns));
                return (indices, scalar);
            }
        }
    }
}

impl Emitter<'_> {
    pub fn library(&mut self) {
        const NVIDIA_EXTENSION: &str = "SPV_NV_ray_tracing";
        if self
            .dxc
            .is_some_and(|dxc| dxc.names(NVIDIA_EXTENSION) && !dxc.names("SPV_KHR_ray_tracing"))
        {
            self.fail_as_not_implemented(NVIDIA_EXTENSION.into());
        }
        self.w.is_1_4 = true;
        self.w.extension("SPV_KHR_ray_tracing", Capability::RayTracingKHR);
        let (shaders, bodies) = (&self.shader.interface.ray_shaders, &self.shader.bodies);
        for (at, (shader, body)) in shaders.iter().zip(bodies).enumerate() {
            self.run(body);
            if at + 1 < shaders.len() {
                self.end_entry_point();
                let mut own = self.io.forget_builtins();
                own.extend(self.model6.records.drain().map(|record| record.1));
                self.model6.queries.clear();
                self.w
                    .next_function(ray_model(Some(shader)), &shader.name, |id| !own.contains(&id));
            }
        }
    }

    pub(super) fn ray_instruction(&mut self, inst: &Inst) -> Option<Val> {
        let args = self.body.args(self.at);
        match inst.op {
            Op::LoadRecord | Op::StoreRecord => {
                let record = self.shader.interface.records[inst.imm as usize];
                let (indices, scalar) =
                    path(&self.shader.types, record.ty, self.constant(args[0]).unwrap_or(0));
                let indices =
                    Vec::from_iter(indices.into_iter().map(|index| self.w.uint(index).id));
                let id = self.record_variable(inst.imm);
                let pointer = Ptr {
                    id,
                    class: storage_class(record.class),
                    shape: declared_num(scalar).into(),
                };
                let Some(&value) = args.get(1) else { return Some(self.w.load(pointer, &indices)) };
                let value = self.operand(value);
                self.w.store(pointer, &indices, value);
            }
            Op::TraceRay => {
                self.allow_ray_flags(args[1].lane(0));
                let mut operands = vec![self.scene(args[0])];
                operands.extend(
                    args[1]
                        .lanes()
                        .chain(args[2..7].iter().copied())
                        .map(|arg| self.operand(arg).id),
                );
                operands.push(self.record_variable(inst.imm));
                self.w.code.push(Spv::TraceRayKHR, &operands);
            }
            Op::CallShader => {
                let operands = [self.operand(args[0]).id, self.record_variable(inst.imm)];
                self.w.code.push(Spv::ExecuteCallableKHR, &operands);
            }
            Op::ReportHit => {
                let operands = [0, 1].map(|at| self.operand(args[at]).id);
                return Some(self.w.op(Spv::ReportIntersectionKHR, Num::Bool.into(), &operands));
            }
            Op::IgnoreHit | Op::EndSearch => {
                // These end their block, and the body goes on, so each gets a branch of its own.
                let always = self.w.scalar(Num::Bool, 1);
                let op = if inst.op == Op::IgnoreHit {
                    Spv::IgnoreIntersectionKHR
                } else {
                    Spv::TerminateRayKHR
                };
                self.w.end_invocation_if(always, op);
            }
            op => unreachable!("{op:?} is no operation of a library"),
        }
        None
    }

    fn record_variable(&mut self, number: u32) -> Id {
        if let Some(&id) = self.model6.records.get(&number) {
            return id;
        }
        let record = self.shader.interface.records[number as usize];
        let ty = self.record_type(record.ty);
        let variable = self.w.variable(storage_class(record.class), ty, None);
        // Vulkan does not look at it, but GLSL names such a record by its location.
        if matches!(record.class, RecordClass::Payload | RecordClass::CallData) {
            let before = &self.shader.interface.records[..number as usize];
            let location = before.iter().filter(|it| it.class == record.class).count();
            self.w.decorate(variable, Decoration::Location, &[location as u32]);
        }
        *self.model6.records.entry(number).or_insert(variable)
    }

    fn record_type(&mut self, ty: TypeId) -> Id {
        if let Some(&id) = self.model6.record_types.get(&ty) {
            return id;
        }
        let types = &self.shader.types;
        let id = match types.get(ty) {
            Type::Array { element, length } => {
                let element = self.record_type(element);
                self.w.array(element, length)
            }
            Type::Struct(id) => {
                let whole = &types.structs[id];
                let members =
                    Vec::from_iter(whole.fields.iter().map(|field| self.record_type(field.ty)));
                let id = self.w.distinct_type(Spv::TypeStruct, &members);
                self.w.name(id, &whole.name);
                (0..)
                    .zip(whole.fields.iter())
                    .for_each(|(at, field)| self.w.member_name(id, at, &field.name));
                id
            }
            other => {
                let (scalar, rows, columns) = numbers(other).unwrap_or((Scalar::Uint, 1, 1));
                let row = self.w.ty(declared_num(scalar).by(columns as usize));
                match rows {
                    1 => row,
                    _ if scalar.is_float() => self.w.shared_type(Spv::TypeMatrix, &[row, rows]),
                    _ => self.w.array(row, rows),
                }
            }
        };
        *self.model6.record_types.entry(ty).or_insert(id)
    }
}
