//! Ray queries, and the calls of a ray-tracing library's shaders.

use ferrofx_bitcode::{TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::analysis::Analysis;
use ferrofx_ir::types::Type;
use ferrofx_ir::{Inst, Op, Operand, QueryStep, RayValue};
use rustc_hash::FxHashMap;

use super::{Arguments, Selector, type_of};
use crate::code::scalar::{Exit, Sharing};

/// The ray flags that a query's type may have.
const QUERY_FLAGS: u32 = 0x3ff;

#[derive(Default)]
pub(super) struct State {
    /// Whether some path has ended the shader.
    pub has_ended: bool,
    /// By their numbers in the IR.
    queries: FxHashMap<u64, Value>,
    /// For each query, the flags that all of its rays are known to have.
    query_flags: Option<FxHashMap<u64, u32>>,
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
                self.rays.has_ended = true;
                return self.is_reachable = false;
            }
        };
        let mut args = Arguments::new();
        self.push_lanes(&mut args, self.body.args(self.at));
        if !matches!(
            self.shader.types.get(self.shader.interface.records[inst.imm as usize].ty),
            Type::Struct(_)
        ) {
            return self.refuse("what a ray's shaders pass to each other must be a struct");
        }
        let (address, pointer_type) = self.record_address(inst.imm);
        args.push(address);
        self.lanes[self.at][0] = self.b.act(operation, pointer_type, &args);
    }
}
