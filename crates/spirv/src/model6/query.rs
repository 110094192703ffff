//! Ray queries.

use ferrofx_ir::{Inst, Operand, QueryStep, RayValue};
use spirv::{Capability, Op as Spv, StorageClass};

use crate::emitter::{Emitter, shape};
use crate::types::{Id, Num, Val};

/// `RAY_FLAG_SKIP_TRIANGLES` and `RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES`.
const SKIPS: u32 = 0x300;

impl Emitter<'_> {
    fn query_variable(&mut self, query: Operand) -> Id {
        self.w.extension("SPV_KHR_ray_query", Capability::RayQueryKHR);
        let number = self.constant(query).unwrap_or(0);
        *self.model6.queries.entry(number).or_insert_with(|| {
            let ty = self.w.shared_type(Spv::TypeRayQueryKHR, &[]);
            self.w.variable(StorageClass::Function, ty, None)
        })
    }

    pub(super) fn allow_ray_flags(&mut self, flags: Operand) {
        if self.constant(flags).is_none_or(|flags| flags & SKIPS != 0) {
            self.w.capability(Capability::RayTraversalPrimitiveCullingKHR);
        }
    }

    pub(super) fn start_query(&mut self) {
        let args = self.body.args(self.at);
        self.allow_ray_flags(args[2]);
        let mut operands = vec![self.query_variable(args[0]), self.scene(args[1])];
        operands.extend(args[2..].iter().map(|&arg| self.operand(arg).id));
        self.w.code.push(Spv::RayQueryInitializeKHR, &operands);
    }

    pub(super) fn step_query(&mut self, inst: &Inst) -> Option<Val> {
        let mut operands = vec![self.query_variable(inst.arg(0))];
        operands.extend(self.optional(inst.arg(1)).map(|distance| distance.id));
        let op = match inst.query_step() {
            QueryStep::Proceed => {
                return Some(self.w.op(Spv::RayQueryProceedKHR, Num::Bool.into(), &operands));
            }
            QueryStep::Abort => Spv::RayQueryTerminateKHR,
            QueryStep::CommitTriangle => Spv::RayQueryConfirmIntersectionKHR,
            QueryStep::CommitProcedural => Spv::RayQueryGenerateIntersectionKHR,
        };
        self.w.code.push(op, &operands);
        None
    }

    pub(super) fn read_query(&mut self, inst: &Inst) -> Val {
        let (read, shape) = (inst.ray_read(), shape(inst.ty));
        let (op, is_of_hit) = match read.value {
            RayValue::Flags => (Spv::RayQueryGetRayFlagsKHR, false),
            RayValue::TMin => (Spv::RayQueryGetRayTMinKHR, false),
            RayValue::WorldOrigin => (Spv::RayQueryGetWorldRayOriginKHR, false),
            RayValue::WorldDirection => (Spv::RayQueryGetWorldRayDirectionKHR, false),
            RayValue::IsNonOpaque => (Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, false),
            RayValue::T => (Spv::RayQueryGetIntersectionTKHR, true),
            RayValue::ObjectOrigin => (Spv::RayQueryGetIntersectionObjectRayOriginKHR, true),
            RayValue::ObjectDirection => (Spv::RayQueryGetIntersectionObjectRayDirectionKHR, true),
            RayValue::ObjectToWorld => (Spv::RayQueryGetIntersectionObjectToWorldKHR, true),
            RayValue::WorldToObject => (Spv::RayQueryGetIntersectionWorldToObjectKHR, true),
            RayValue::InstanceIndex => (Spv::RayQueryGetIntersectionInstanceIdKHR, true),
            RayValue::InstanceId => (Spv::RayQueryGetIntersectionInstanceCustomIndexKHR, true),
            RayValue::GeometryIndex => (Spv::RayQueryGetIntersectionGeometryIndexKHR, true),
            RayValue::PrimitiveIndex => (Spv::RayQueryGetIntersectionPrimitiveIndexKHR, true),
            RayValue::Status => (Spv::RayQueryGetIntersectionTypeKHR, true),
            RayValue::HitGroupOffset => {
                (Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, true)
            }
            RayValue::Barycentrics => (Spv::RayQueryGetIntersectionBarycentricsKHR, true),
            RayValue::IsFrontFace => (Spv::RayQueryGetIntersectionFrontFaceKHR, true),
            RayValue::DispatchIndex | RayValue::DispatchSize | RayValue::HitKind => {
                unreachable!("a query has no {:?}", read.value)
            }
        };
        let operands = [self.query_variable(inst.arg(0)), self.w.uint(read.is_committed.into()).id];
        let operands = &operands[..1 + usize::from(is_of_hit)];
        if read.value.is_matrix() {
            let ty = self.transform_type();
            let matrix = self.w.result(op, ty, operands);
            return self.w.op(Spv::CompositeExtract, shape, &[matrix, read.column.into()]);
        }
        let value = self.w.op(op, shape, operands);
        if read.value == RayValue::IsNonOpaque {
            self.w.unary(Spv::LogicalNot, value)
        } else {
            value
        }
    }

    /// Four columns of three floats.
    pub fn transform_type(&mut self) -> Id {
        let column = self.w.ty(Num::Float.by(3));
        self.w.shared_type(Spv::TypeMatrix, &[column, 4])
    }
}
