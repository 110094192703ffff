//! Ray queries, and the calls and records of a ray-tracing library's shaders.

use ferrofx_base::Name;
use ferrofx_bitcode::{Module, Predicate, TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::analysis::Analysis;
use ferrofx_ir::types::{self, Majority, Scalar, Type, TypeTable};
use ferrofx_ir::{Inst, Op, Operand, QueryStep, RayValue};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Arguments, Selector, type_of};
use crate::code::scalar::{self, Exit, Sharing, Storage, Variable};

/// The ray flags that a query's type may have.
const QUERY_FLAGS: u32 = 0x3ff;

#[derive(Default)]
pub(super) struct State {
    /// By their numbers in the IR.
    queries: FxHashMap<u64, Value>,
    /// For each query, the flags that all of its rays are known to have.
    query_flags: Option<FxHashMap<u64, u32>>,
    records: FxHashMap<u32, Record>,
}

struct Record {
    address: Value,
    pointer_type: TypeId,
    /// Each scalar of the struct, in source order.
    components: Vec<Component>,
}

struct Component {
    scalar: Scalar,
    path: SmallVec<[u32; 4]>,
}

/// The operations that read a value: of the shader's own ray, of a query's candidate, and of its committed hit.
fn readers(value: RayValue) -> [Option<Operation>; 3] {
    use Operation::*;
    let all = |own, candidate, committed| [Some(own), Some(candidate), Some(committed)];
    let of_query = |candidate, committed| [None, Some(candidate), Some(committed)];
    match value {
        RayValue::DispatchIndex => [Some(DispatchRaysIndex), None, None],
        RayValue::DispatchSize => [Some(DispatchRaysDimensions), None, None],
        RayValue::HitKind => [Some(HitKind), None, None],
        RayValue::Flags => all(RayFlags, RayQueryRayFlags, RayQueryRayFlags),
        RayValue::TMin => all(RayTMin, RayQueryRayTMin, RayQueryRayTMin),
        RayValue::T => all(RayTCurrent, RayQueryCandidateTriangleRayT, RayQueryCommittedRayT),
        RayValue::WorldOrigin => {
            all(WorldRayOrigin, RayQueryWorldRayOrigin, RayQueryWorldRayOrigin)
        }
        RayValue::WorldDirection => {
            all(WorldRayDirection, RayQueryWorldRayDirection, RayQueryWorldRayDirection)
        }
        RayValue::ObjectOrigin => {
            all(ObjectRayOrigin, RayQueryCandidateObjectRayOrigin, RayQueryCommittedObjectRayOrigin)
        }
        RayValue::ObjectDirection => all(
            ObjectRayDirection,
            RayQueryCandidateObjectRayDirection,
            RayQueryCommittedObjectRayDirection,
        ),
        RayValue::ObjectToWorld => {
            all(ObjectToWorld, RayQueryCandidateObjectToWorld3x4, RayQueryCommittedObjectToWorld3x4)
        }
        RayValue::WorldToObject => {
            all(WorldToObject, RayQueryCandidateWorldToObject3x4, RayQueryCommittedWorldToObject3x4)
        }
        RayValue::InstanceIndex => {
            all(InstanceIndex, RayQueryCandidateInstanceIndex, RayQueryCommittedInstanceIndex)
        }
        RayValue::InstanceId => {
            all(InstanceID, RayQueryCandidateInstanceID, RayQueryCommittedInstanceID)
        }
        RayValue::GeometryIndex => {
            all(GeometryIndex, RayQueryCandidateGeometryIndex, RayQueryCommittedGeometryIndex)
        }
        RayValue::PrimitiveIndex => {
            all(PrimitiveIndex, RayQueryCandidatePrimitiveIndex, RayQueryCommittedPrimitiveIndex)
        }
        RayValue::Status => of_query(RayQueryCandidateType, RayQueryCommittedStatus),
        RayValue::HitGroupOffset => of_query(
            RayQueryCandidateInstanceContributionToHitGroupIndex,
            RayQueryCommittedInstanceContributionToHitGroupIndex,
        ),
        RayValue::Barycentrics => {
            of_query(RayQueryCandidateTriangleBarycentrics, RayQueryCommittedTriangleBarycentrics)
        }
        RayValue::IsFrontFace => {
            of_query(RayQueryCandidateTriangleFrontFace, RayQueryCommittedTriangleFrontFace)
        }
        RayValue::IsNonOpaque => [None, Some(RayQueryCandidateProceduralPrimitiveNonOpaque), None],
    }
}

fn memory_type(scalar: Scalar) -> TypeId {
    match scalar {
        Scalar::Double => TypeId::DOUBLE,
        Scalar::Int64 | Scalar::Uint64 => TypeId::I64,
        _ => super::io::stored_type(scalar),
    }
}

/// The type of a record or of a part of it, which lies at `path`. Appends its scalars.
fn record_type(
    module: &mut Module,
    types: &TypeTable,
    ty: types::TypeId,
    path: &mut SmallVec<[u32; 4]>,
    components: &mut Vec<Component>,
) -> TypeId {
    let mut add = |scalar, indices: &[u32]| {
        components.push(Component { scalar, path: path.iter().chain(indices).copied().collect() });
    };
    match types.get(ty) {
        Type::Scalar(scalar) => {
            add(scalar, &[]);
            memory_type(scalar)
        }
        Type::Vector(scalar, lanes) => {
            (0..lanes.into()).for_each(|lane| add(scalar, &[lane]));
            module.types.vector(memory_type(scalar), lanes.into())
        }
        Type::Matrix { scalar, rows, columns, majority } => {
            let (rows, columns) = (u32::from(rows), u32::from(columns));
            for at in 0..rows * columns {
                add(
                    scalar,
                    &[
                        0,
                        if majority == Majority::Row {
                            at
                        } else {
                            at % columns * rows + at / columns
                        },
                    ],
                );
            }
            let numbers = module.types.array(memory_type(scalar), rows * columns);
            module.types.named_struct("struct.Matrix", &[numbers])
        }
        Type::Array { element, length } => {
            // DXIL's arrays have one dimension.
            let (element, count) = types.innermost(element);
            let (mut each, count) = (TypeId::I32, length * count as u32);
            for at in 0..count {
                path.push(at);
                each = record_type(module, types, element, path, components);
                path.pop();
            }
            module.types.array(each, count)
        }
        Type::Struct(id) => {
            let mut fields = Vec::new();
            for (at, field) in (0..).zip(&types.structs[id].fields) {
                path.push(at);
                fields.push(record_type(module, types, field.ty, path, components));
                path.pop();
            }
            module.types.named_struct(&format!("struct.{}", types.structs[id].name), &fields)
        }
        other => unreachable!("a record holds only numbers, and no {other:?}"),
    }
}

impl Selector<'_> {
    /// Each query is allocated at the start, with the flags that are constant for it.
    fn query_handle(&mut self, query: Operand) -> Value {
        let (body, number) = (self.body, self.body.constant(query, 0).unwrap_or(0));
        let known = self.rays.query_flags.get_or_insert_with(|| {
            let (mut known, analysis) =
                (FxHashMap::default(), Analysis { body, assumes_finite: false, is_legacy: false });
            for (value, _) in body.insts.enumerate().filter(|(_, inst)| inst.op == Op::StartQuery) {
                let args = body.args(value);
                *known.entry(body.constant(args[0], 0).unwrap_or(0)).or_insert(QUERY_FLAGS) &=
                    analysis.facts(args[2]).ones;
            }
            known
        });
        let flags = self.b.int(known.get(&number).copied().unwrap_or(0));
        let allocate =
            || self.b.hoisted(|b| b.read(Operation::AllocateRayQuery, TypeId::VOID, &[flags]));
        *self.rays.queries.entry(number).or_insert_with(allocate)
    }

    /// Appends every lane of the operands that are present.
    fn push_lanes(&mut self, args: &mut Arguments, operands: &[Operand]) {
        for operand in operands.iter().filter_map(|operand| operand.get()) {
            args.extend((0..operand.width()).map(|at| self.lane(operand, at)));
        }
    }

    pub(super) fn ray_query(&mut self, inst: &Inst) {
        let operands = self.body.args(self.at);
        let mut args = Arguments::from_slice(&[self.query_handle(operands[0])]);
        self.push_lanes(&mut args, &operands[1..]);
        let (operation, overload) = match (inst.op == Op::StepQuery).then(|| inst.query_step()) {
            None => (Operation::RayQueryTraceRayInline, TypeId::VOID),
            Some(QueryStep::Proceed) => (Operation::RayQueryProceed, TypeId::I1),
            Some(QueryStep::Abort) => (Operation::RayQueryAbort, TypeId::VOID),
            Some(QueryStep::CommitTriangle) => {
                (Operation::RayQueryCommitNonOpaqueTriangleHit, TypeId::VOID)
            }
            Some(QueryStep::CommitProcedural) => {
                (Operation::RayQueryCommitProceduralPrimitiveHit, TypeId::VOID)
            }
        };
        self.lanes[self.at][0] = self.b.act(operation, overload, &args);
    }

    pub(super) fn read_ray(&mut self, inst: &Inst) {
        let (read, query) =
            (inst.ray_read(), inst.arg(0).get().map(|query| self.query_handle(query)));
        let Some(operation) =
            readers(read.value)[query.map_or(0, |_| 1 + usize::from(read.is_committed))]
        else {
            return self.refuse("DXIL cannot read this of a ray");
        };
        // What a shader knows of its own ray stays the same, but for the distance.
        let is_fixed = query.is_none() && read.value != RayValue::T;
        self.each_lane(|this, lane| {
            let (b, mut args) = (&mut this.b, Arguments::from_slice(query.as_slice()));
            if read.value.is_matrix() {
                args.extend([b.int(lane as u32), b.module.i8(read.column)]);
            } else if inst.ty.lanes() > 1 {
                args.push(b.module.i8(lane as u8));
            }
            b.call(
                operation,
                type_of(inst.ty.kind()),
                &args,
                if is_fixed { Sharing::Shared } else { Sharing::Unique },
            )
        });
    }

    /// Makes the function's parameters the records with these numbers, and gives their types.
    pub(super) fn take_records(&mut self, ids: &[u32]) -> Vec<TypeId> {
        (0..)
            .zip(ids)
            .map(|(at, &id)| self.declare_record(id, Some(Value::argument(at))).pointer_type)
            .collect()
    }

    /// One that is no parameter is a local variable.
    fn declare_record(&mut self, id: u32, parameter: Option<Value>) -> &Record {
        let (shader, b) = (self.shader, &mut self.b);
        self.rays.records.entry(id).or_insert_with(|| {
            let (declared, mut components) = (shader.interface.records[id as usize].ty, Vec::new());
            let mut ty = record_type(
                b.module,
                &shader.types,
                declared,
                &mut SmallVec::new(),
                &mut components,
            );
            if !matches!(shader.types.get(declared), Type::Struct(_)) {
                ty = b.module.types.named_struct("struct.Record", &[ty]);
                components.iter_mut().for_each(|component| component.path.insert(0, 0));
            }
            let alignment = components.iter().map(|it| it.scalar.width() / 8).max().unwrap_or(4);
            let local = Variable { name: Name::default(), ty, alignment, storage: Storage::Local };
            let address = parameter.unwrap_or_else(|| b.variable(local));
            Record { address, pointer_type: b.module.types.pointer(ty, 0), components }
        })
    }

    pub(super) fn record(&mut self, inst: &Inst) {
        let number = self.body.constant(inst.arg(0), 0).unwrap_or(0) as usize;
        let record = self.declare_record(inst.imm, None);
        let (start, scalar, path) = (
            record.address,
            record.components[number].scalar,
            record.components[number].path.clone(),
        );
        let path: Arguments =
            std::iter::once(start).chain(path.into_iter().map(|index| self.b.int(index))).collect();
        let (address, stored) =
            (self.b.shared(scalar::Op::Address, TypeId::VOID, &path), memory_type(scalar));
        let resize = |this: &mut Self, value, ty: TypeId| match ty {
            TypeId::I1 => {
                let zero = this.b.int(0);
                this.b.compare(Predicate::Ne, value, zero)
            }
            _ if ty.is_float() => this.b.resize_float(value, ty),
            _ => this.b.resize_integer(value, ty, scalar.is_signed_integer()),
        };
        let computed = type_of(ferrofx_ir::Kind::of_scalar(scalar));
        if inst.op == Op::LoadRecord {
            let value = self.b.load(address, stored, Sharing::Unique);
            self.lanes[self.at][0] = resize(self, value, computed);
        } else {
            let value = self.scalar(inst.arg(1));
            let value = self.b.bitcast(value, computed);
            let value = resize(self, value, stored);
            self.b.store(address, value);
        }
    }

    pub(super) fn ray_call(&mut self, inst: &Inst) {
        let operation = match inst.op {
            Op::TraceRay => Operation::TraceRay,
            Op::CallShader => Operation::CallShader,
            Op::ReportHit => Operation::ReportHit,
            _ => {
                let end = if inst.op == Op::IgnoreHit {
                    Operation::IgnoreHit
                } else {
                    Operation::AcceptHitAndEndSearch
                };
                self.b.act(end, TypeId::VOID, &[]);
                self.b.end_block(Exit::Unreachable, []);
                return self.is_reachable = false;
            }
        };
        let mut args = Arguments::new();
        self.push_lanes(&mut args, self.body.args(self.at));
        let &Record { address, pointer_type, .. } = self.declare_record(inst.imm, None);
        args.push(address);
        self.lanes[self.at][0] = self.b.act(operation, pointer_type, &args);
    }
}
