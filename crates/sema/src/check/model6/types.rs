//! The built-in types of shader model 6.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span};
use ferrofx_ir::types::{
    BufferType, FeedbackKind, Field, Scalar, Struct, TextureType, Type, TypeId, UavType,
};
use ferrofx_syntax::ast::{self, Ident, Model6Type};

use super::lacking;
use crate::check::named::Named;
use crate::check::record::RecordFacts;
use crate::check::scope::{Entity, NameKind};
use crate::check::{Checked, Checker, refuse};
use crate::hir::{Declaration, StructDetails};

const FLOAT: TypeId = TypeId::scalar(Scalar::Float);
const FLOAT2: TypeId = TypeId::vector(Scalar::Float, 2);
const FLOAT3: TypeId = TypeId::vector(Scalar::Float, 3);

impl Checker<'_> {
    pub(in crate::check) fn model6_type(
        &mut self,
        which: Model6Type,
        element: Named,
        count: Option<ast::ExprId>,
        span: Span,
    ) -> Checked<Type> {
        let (needs, what) = match which {
            Model6Type::Unavailable(scalar) => {
                return self.check_available(scalar, span).map(|()| Type::Scalar(scalar));
            }
            Model6Type::SamplerFeedback { .. } => (Features::SAMPLER_FEEDBACK, "sampler feedback"),
            Model6Type::BufferPointer => return self.written_pointer(element.ty, count, span),
            Model6Type::SampledTexture => return self.missing("`vk::SampledTexture`", span),
            Model6Type::InlineSpirv => return self.missing("inline SPIR-V", span),
            Model6Type::WorkGraph => return self.missing("work graphs", span),
            Model6Type::Subobject(kind) => {
                let name = kind.name();
                return refuse!(
                    self,
                    Code::Syntax,
                    span,
                    "only a global variable can be a `{name}`"
                );
            }
            Model6Type::RayQuery => (Features::RAY_QUERIES, "a ray query"),
            Model6Type::Subpass { .. } => (Features::DXIL, "an input attachment"),
            Model6Type::AccelerationStructure
            | Model6Type::RayDesc
            | Model6Type::TriangleAttributes => (Features::RAY_TRACING, "ray tracing"),
        };
        // A header may declare what the entry point never uses, and DXC lets it in every model 6.
        if !self.profile.has(Features::DXIL) {
            return Err(self.report(lacking(self.profile, needs, what, span)));
        }
        Ok(match which {
            Model6Type::Subpass { is_multisampled } => Type::Texture(TextureType::Subpass {
                texel: self.texel(element, span)?,
                is_multisampled,
            }),
            Model6Type::SamplerFeedback { is_array } => {
                let kind = match count.map(|it| self.constant(it)).transpose()?.flatten() {
                    Some((_, 0.0)) => FeedbackKind::MinMip,
                    Some((_, 1.0)) => FeedbackKind::MipRegionUsed,
                    _ => {
                        return refuse!(
                            self,
                            Code::NotConstant,
                            span,
                            "a feedback map records `SAMPLER_FEEDBACK_MIN_MIP` or `SAMPLER_FEEDBACK_MIP_REGION_USED`"
                        );
                    }
                };
                Type::Uav { view: UavType::Feedback { kind, is_array }, rasterizer_ordered: false }
            }
            Model6Type::RayQuery => self.query_type(count, span)?,
            Model6Type::RayDesc => {
                let ty = self.ray_desc(span);
                self.unit.types.get(ty)
            }
            Model6Type::TriangleAttributes => {
                self.leave_cache();
                let ty = self.model6.triangle_attributes.unwrap_or_else(|| {
                    let name = "BuiltInTriangleIntersectionAttributes";
                    self.builtin_struct(name, &[("barycentrics", FLOAT2)], span)
                });
                self.model6.triangle_attributes = Some(ty);
                self.unit.types.get(ty)
            }
            _ => Type::Buffer(BufferType::AccelerationStructure),
        })
    }

    pub(super) fn check_available(&mut self, scalar: Scalar, span: Span) -> Checked<()> {
        let (what, is_short) = (format!("`{}`", scalar.name()), scalar.width() == 16);
        let needs = if is_short { Features::NATIVE_16_BIT } else { Features::INT64 };
        let error = if !self.profile.has(needs) {
            lacking(self.profile, needs, &what, span)
        } else if is_short && !self.flags.contains(CompileFlags::ENABLE_16BIT_TYPES) {
            Diagnostic::error(Code::UnsupportedOperation, span, format!("{what} is not enabled"))
                .with_help("pass --enable-16bit-types")
        } else {
            return Ok(());
        };
        Err(self.report(error))
    }

    pub(super) fn ray_desc(&mut self, span: Span) -> TypeId {
        self.leave_cache();
        let fields = [("Origin", FLOAT3), ("TMin", FLOAT), ("Direction", FLOAT3), ("TMax", FLOAT)];
        let ty =
            self.model6.ray_desc.unwrap_or_else(|| self.builtin_struct("RayDesc", &fields, span));
        *self.model6.ray_desc.insert(ty)
    }

    pub(super) fn builtin_struct(
        &mut self,
        name: &str,
        fields: &[(&str, TypeId)],
        span: Span,
    ) -> TypeId {
        let field = |&(name, ty): &(&str, TypeId)| Field {
            name: name.into(),
            ty,
            alias: None,
            semantic: None,
            offset: None,
        };
        let whole = Struct {
            name: name.into(),
            fields: fields.iter().map(field).collect(),
            ..Struct::default()
        };
        let (id, qualifier) =
            (self.unit.types_mut().structs.push(whole), self.unit.intern(name.as_bytes()));
        let scope = self.scopes.add_scope(Some(qualifier), None);
        self.unit.structs.push(StructDetails::default());
        self.records.push(RecordFacts::complete(scope));
        for (index, &(name, ty)) in (0..).zip(fields) {
            let symbol = self.unit.intern(name.as_bytes());
            self.scopes.bind_member(scope, symbol, NameKind::Values, Entity::Field(index));
            self.add_field(id, Declaration::plain(Ident { symbol, span }, ty.into()));
        }
        self.unit.types_mut().intern(Type::Struct(id))
    }
}
