//! The methods of a ray query, the calls that hand a struct to another shader, and ray tracing's constants.

use ferrofx_base::{Code, Span};
use ferrofx_ir::types::{BufferType, Scalar, Type, TypeId};
use ferrofx_ir::{Kind, QueryStep, RayValue};
use ferrofx_syntax::ast::{self, Ident};

use super::UINT;
use crate::check::expr::{Node, Operand};
use crate::check::numeric::Shape;
use crate::check::{Checked, Checker, refuse};
use crate::hir::{BinaryOp, ExprKind, IntrinsicRow, Model6};

pub(super) const CONSTANTS: &[(&str, u32)] = &[
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 1),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("RAYQUERY_FLAG_NONE", 0),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS", 1),
    ("STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS", 4),
    // DXC has these spellings too.
    ("STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("RAYTRACING_PIPELINE_FLAG_NONE", 0),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("HIT_KIND_NONE", 0),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 0xfe),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 0xff),
];

/// By the end of the name that reads it.
pub(super) fn matrix_type(name: &[u8]) -> TypeId {
    if name.ends_with(b"4x3") { Shape::Matrix(4, 3) } else { Shape::Matrix(3, 4) }
        .with(Scalar::Float)
}

/// What a method of a query reads, and whether of the committed hit.
fn query_value(name: &[u8]) -> Option<(RayValue, bool)> {
    use RayValue::*;
    let of_hit = |name: &[u8]| {
        Some(match name {
            b"ObjectToWorld3x4" | b"ObjectToWorld4x3" => ObjectToWorld,
            b"WorldToObject3x4" | b"WorldToObject4x3" => WorldToObject,
            b"ObjectRayOrigin" => ObjectOrigin,
            b"ObjectRayDirection" => ObjectDirection,
            b"InstanceIndex" => InstanceIndex,
            b"InstanceID" => InstanceId,
            b"GeometryIndex" => GeometryIndex,
            b"PrimitiveIndex" => PrimitiveIndex,
            b"InstanceContributionToHitGroupIndex" => HitGroupOffset,
            b"TriangleBarycentrics" => Barycentrics,
            b"TriangleFrontFace" => IsFrontFace,
            _ => return None,
        })
    };
    Some(match name {
        b"RayFlags" => (Flags, false),
        b"RayTMin" => (TMin, false),
        b"WorldRayOrigin" => (WorldOrigin, false),
        b"WorldRayDirection" => (WorldDirection, false),
        b"CandidateType" => (Status, false),
        b"CandidateTriangleRayT" => (T, false),
        b"CandidateProceduralPrimitiveNonOpaque" => (IsNonOpaque, false),
        b"CommittedStatus" => (Status, true),
        b"CommittedRayT" => (T, true),
        _ => match name.strip_prefix(b"Committed") {
            Some(rest) => (of_hit(rest)?, true),
            None => (of_hit(name.strip_prefix(b"Candidate")?)?, false),
        },
    })
}

fn value_type(value: RayValue, name: &[u8]) -> TypeId {
    let scalar = match value.ty().kind() {
        _ if value.is_matrix() => return matrix_type(name),
        Kind::Bool => Scalar::Bool,
        Kind::Float => Scalar::Float,
        _ => Scalar::Uint,
    };
    Shape::lanes(value.ty().lanes()).with(scalar)
}

impl Checker<'_> {
    /// The ray's flags and the query's own, from the arguments of `RayQuery<..>`.
    pub(in crate::check) fn query_arguments(
        &self,
        both: Option<ast::ExprId>,
    ) -> [Option<ast::ExprId>; 2] {
        match both.map(|it| self.ast[it].kind) {
            Some(ast::ExprKind::Comma(of_ray, own)) => [Some(of_ray), Some(own)],
            _ => [both, None],
        }
    }

    pub(super) fn query_type(
        &mut self,
        arguments: Option<ast::ExprId>,
        span: Span,
    ) -> Checked<Type> {
        let [of_ray, own] = self.query_arguments(arguments).map(|argument| {
            match argument.map(|it| self.constant(it)).transpose()? {
                None => Ok(0),
                Some(Some((_, flags))) => Ok(flags as u32),
                Some(None) => {
                    refuse!(self, Code::NotConstant, span, "a query's flags must be a constant")
                }
            }
        });
        match (of_ray?, own?) {
            (flags, 0) => Ok(Type::RayQuery { flags }),
            _ => self.missing("the flags of shader model 6.9 for a ray query", span),
        }
    }

    /// `flags` are those in the query's type.
    pub(super) fn query_method(
        &mut self,
        query: Operand,
        flags: u32,
        name: Ident,
        arguments: &[Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        let (step, mut operands) = (Model6::StepQuery, vec![query]);
        let text = self.unit.name(name.symbol);
        let (which, ty) = match (text.as_bytes(), arguments) {
            (b"TraceRayInline", &[scene, more_flags, mask, ray]) => {
                let (own, more) =
                    (Operand::constant(flags.into(), UINT, span), self.convert(more_flags, UINT)?);
                let flags = self.binary(BinaryOp::BitOr, own, more, span)?;
                operands.extend([
                    self.scene(scene)?,
                    flags,
                    self.convert(mask, UINT)?,
                    self.ray(ray)?,
                ]);
                (Model6::StartQuery, TypeId::VOID)
            }
            (b"Proceed", []) => (step(QueryStep::Proceed), TypeId::scalar(Scalar::Bool)),
            (b"Abort", []) => (step(QueryStep::Abort), TypeId::VOID),
            (b"CommitNonOpaqueTriangleHit", []) => (step(QueryStep::CommitTriangle), TypeId::VOID),
            (b"CommitProceduralPrimitiveHit", &[distance]) => {
                operands.push(self.convert(distance, TypeId::scalar(Scalar::Float))?);
                (step(QueryStep::CommitProcedural), TypeId::VOID)
            }
            (name, []) if let Some((value, is_committed)) = query_value(name) => {
                (Model6::ReadRay(value, is_committed), value_type(value, name))
            }
            _ => return self.no_form(name, arguments).map(Some),
        };
        self.need(Model6::StartQuery.needs(), "RayQuery", span);
        Ok(Some(self.model6_node(which, &operands, ty, span)))
    }

    fn scene(&mut self, scene: Operand) -> Checked<Operand> {
        let ty = self.unit.types_mut().intern(Type::Buffer(BufferType::AccelerationStructure));
        self.convert(scene, ty)
    }

    fn ray(&mut self, ray: Operand) -> Checked<Operand> {
        let ty = self.ray_desc(ray.span);
        self.convert(ray, ty)
    }

    /// The last argument is a struct for another shader.
    pub(super) fn call_with_record(
        &mut self,
        which: Model6,
        row: &IntrinsicRow,
        arguments: &[Operand],
        span: Span,
    ) -> Checked<Operand> {
        let (mut operands, last) = (Vec::new(), arguments.len() - 1);
        for (at, (parameter, &argument)) in
            row.parameters.iter().zip(&arguments[..last]).enumerate()
        {
            operands.push(match parameter.scalar {
                Some(scalar) => self.convert(argument, TypeId::scalar(scalar))?,
                None if at == 0 => self.scene(argument)?,
                None => self.ray(argument)?,
            });
        }
        let record = self.contents(arguments[last]);
        if record.ty == TypeId::VOID || self.contains_objects(record.ty) {
            return refuse!(
                self,
                Code::BadElementType,
                record.span,
                "this must be a struct of numbers"
            );
        }
        operands.push(record);
        if matches!(which, Model6::TraceRay | Model6::CallShader) {
            if !self.is_fixed_place(record) {
                return self.missing(
                    "a payload at an index that is neither a variable nor a literal",
                    record.span,
                );
            }
            operands.push(self.output(record, record.ty, true)?);
        }
        let ty = row.result.scalar.map_or(TypeId::VOID, TypeId::scalar);
        Ok(self.model6_node(which, &operands, ty, span))
    }

    /// Whether finding the place twice gives the same, and has no effect.
    fn is_fixed_place(&self, place: Operand) -> bool {
        let Node::Expr(mut id) = place.node else { return true };
        loop {
            id = match self.unit[id].kind {
                ExprKind::Field { object, .. } => object,
                ExprKind::Index { object, index }
                | ExprKind::Element { resource: object, index } => {
                    if !matches!(self.unit[index].kind, ExprKind::Literal(_) | ExprKind::Local(_)) {
                        return false;
                    }
                    object
                }
                _ => return true,
            };
        }
    }
}
