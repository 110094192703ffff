//! Makes the element that a semantic stands for, and refuses what does not fit it.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{
    Builtin, Domain, Element, Interpolation, InterpolationMode, SamplePlace, SystemValue,
};

use super::{End, Leaf, Signatures, Walk};
use crate::Result;
use crate::interface::semantic::{Meaning, Role, Rule, Semantic, Shape, vulkan_rule};
use ferrofx_sema::hir::Modifiers;

impl Signatures<'_> {
    pub(super) fn rule(
        &self,
        role: Role,
        semantic: &Semantic,
        leaf: Leaf<'_>,
    ) -> Result<&'static Rule> {
        let (Semantic { name, index, .. }, span) = (semantic, leaf.declaration.span);
        let (profile, direction) = (self.profile, role.direction());
        if let Some(builtin) = self.unit.vulkan(leaf.declaration.vulkan).and_then(|it| it.builtin) {
            let rule = vulkan_rule(builtin, role)
                .filter(|&rule| leaf.vectors == 1 && check_shape(rule, role, leaf).is_ok());
            let message =
                || format!("this built-in is not an {direction} of {profile}, or not of this type");
            return rule.ok_or_else(|| Diagnostic::error(Code::BadSemantic, span, message()));
        }
        // Only Direct3D lets a later stage read the rate of each vertex.
        let is_vertex_rate = self.unit.types.has_dxil_layout
            && role.intersects(Role::PRIMITIVE_IN | Role::POINT_IN)
            && semantic.is("SV_ShadingRate");
        let Some(rule) =
            semantic.rule(if is_vertex_rate { Role::POINT_OUT } else { role }, profile)
        else {
            return Err(self.misplaced(role, semantic, span));
        };
        let is_lenient = profile.has(Features::DXIL);
        if is_lenient && leaf.scalar.width() == 64 {
            let is_plain = rule.meaning == Meaning::Element(SystemValue::None);
            let why = if is_plain { "in DXIL" } else { "as a system value" };
            let message = format!("a number of 64 bits cannot be an {direction} {why}");
            let error = Diagnostic::error(Code::DoubleInSignature, span, message);
            return if is_plain && self.unit.is_for_spirv { Ok(rule) } else { Err(error) };
        } else if is_lenient
            && rule.shape == Shape::Uint
            && !leaf.scalar.is_float()
            && leaf.lanes == 1
            && *index == 0
            && leaf.vectors == 1
        {
            return Ok(rule);
        }
        if self.unit.types.has_dxil_layout && role == Role::PIXEL_OUT && leaf.vectors > 1 {
            let message = "in DXIL, one output cannot be several render targets; use an array";
            return Err(Diagnostic::error(Code::BadElementShape, span, message));
        }
        let is_distance = matches!(
            rule.meaning,
            Meaning::Element(SystemValue::ClipDistance | SystemValue::CullDistance)
        );
        if index.saturating_add(u32::from(leaf.vectors) - 1) > rule.last_index
            && !(is_lenient && is_distance)
        {
            let message = format!("the index of `{name}` can be at most {}", rule.last_index);
            return Err(Diagnostic::error(Code::BadSemantic, span, message));
        }
        if leaf.scalar == Scalar::Double && !profile.has(Features::FIXED_SEMANTICS) {
            let message = format!("a `double` cannot be an {direction}");
            let help = "pass it as two `uint`s, with `asuint` and `asdouble`";
            return Err(Diagnostic::error(Code::DoubleInSignature, span, message).with_help(help));
        }
        check_shape(rule, role, leaf).map(|()| rule).map_err(|(code, wanted)| {
            Diagnostic::error(code, span, format!("the type of `{}` must be {wanted}", rule.name))
        })
    }

    fn misplaced(&self, role: Role, semantic: &Semantic, span: Span) -> Diagnostic {
        let (name, profile) = (&semantic.name, self.profile);
        let is_own_parameter = semantic.rule(Role::GEOMETRY_IN, profile).is_some();
        if role == Role::GEOMETRY_IN {
            let message =
                "this input needs a primitive type, such as `triangle`, and an array length";
            return Diagnostic::error(Code::BadGeometryInterface, span, message);
        } else if role == Role::PRIMITIVE_IN && is_own_parameter {
            return Diagnostic::error(
                Code::BadGeometryInterface,
                span,
                format!("`{name}` must be a parameter of its own"),
            );
        }
        let code = if role == Role::PIXEL_OUT && semantic.is("SV_Coverage") {
            Code::SemanticNeedsOwnParameter
        } else {
            Code::BadSemantic
        };
        let message = format!("`{name}` is not a valid {} semantic in {profile}", role.direction());
        let error = Diagnostic::error(code, span, message);
        match semantic.modern_name(role).filter(|_| !profile.has(Features::FIXED_SEMANTICS)) {
            Some(modern) => error.with_help(format!("write `{modern}`, or compile with /Gec")),
            None => error,
        }
    }

    pub(super) fn builtin(
        &mut self,
        role: Role,
        builtin: Builtin,
        semantic: &Semantic,
        leaf: Leaf<'_>,
    ) -> Result<End> {
        self.interface.settings.inner_coverage |= builtin == Builtin::InnerCoverage;
        self.takes_coverage |= builtin == Builtin::Coverage;
        if self.takes_coverage && self.interface.settings.inner_coverage {
            let message = "a shader takes `SV_Coverage` or `SV_InnerCoverage`, but not both";
            return Err(Diagnostic::error(Code::BothCoverages, leaf.declaration.span, message));
        }
        let settings = &mut self.interface.settings;
        settings.takes_instance_id |= builtin == Builtin::GsInstanceId;
        if builtin == Builtin::DomainLocation
            && leaf.lanes > 2
            && settings.domain != Some(Domain::Triangle)
        {
            let message = "only the `tri` domain has a location of three lanes";
            return Err(Diagnostic::error(Code::BadElementShape, leaf.declaration.span, message));
        }
        let inputs = &mut self.interface.inputs;
        let is_listed = inputs.iter().any(|input| input.system == SystemValue::PrimitiveId);
        if role == Role::GEOMETRY_IN && builtin == Builtin::PrimitiveId && !is_listed {
            inputs.push(Element {
                system: SystemValue::PrimitiveId,
                span: leaf.declaration.span,
                ..Element::new(semantic.name.clone(), 0, Scalar::Uint, 1)
            });
        }
        Ok(End::Builtin(builtin))
    }

    pub(super) fn element(
        &self,
        walk: &Walk,
        semantic: &Semantic,
        system: SystemValue,
        leaf: Leaf<'_>,
        vector: u8,
    ) -> Result<Element> {
        let index = semantic.index.saturating_add(vector.into());
        let mut interpolation = self.interpolation(walk.role, system, leaf)?;
        let is_plain = interpolation.mode != InterpolationMode::Constant
            && interpolation.place == SamplePlace::Centre;
        if semantic.is_centroid && is_plain && walk.role == Role::PIXEL_IN {
            interpolation.place = SamplePlace::Centroid;
        }
        Ok(Element {
            system,
            name: self.unit.name(leaf.declaration.name),
            span: leaf.declaration.span,
            interpolation,
            stream: walk.stream,
            vulkan: walk.vulkan,
            ..Element::new(semantic.name.clone(), index, leaf.scalar.as_word(), leaf.lanes)
        })
    }

    /// What the modifiers ask for. It decides the packing in every stage.
    pub(super) fn interpolation(
        &self,
        role: Role,
        system: SystemValue,
        leaf: Leaf<'_>,
    ) -> Result<Interpolation> {
        let has = |modifier| leaf.modifiers.contains(modifier);
        let refuse =
            |code, message: &str| Err(Diagnostic::error(code, leaf.declaration.span, message));
        let (is_pixel, is_fixed) =
            (role == Role::PIXEL_IN, self.profile.has(Features::FIXED_SEMANTICS));
        let is_integer = !leaf.scalar.is_float() && !is_fixed;
        let place = match (has(Modifiers::SAMPLE), has(Modifiers::CENTROID)) {
            (true, _) => SamplePlace::Sample,
            (false, true) => SamplePlace::Centroid,
            (false, false) => SamplePlace::Centre,
        };
        if role.intersects(Role::PATCH_CONSTANTS | Role::VERTEX_IN | Role::PIXEL_OUT) {
            return Ok(Interpolation::default());
        } else if is_pixel
            && place == SamplePlace::Sample
            && !self.profile.has(Features::PER_SAMPLE)
            && !is_fixed
        {
            return refuse(Code::BadInterpolation, "`sample` interpolation needs shader model 4.1");
        } else if is_pixel && system == SystemValue::Position && has(Modifiers::NO_INTERPOLATION) {
            return refuse(Code::BadInterpolation, "`SV_Position` cannot be `nointerpolation`");
        } else if has(Modifiers::NO_INTERPOLATION) && !is_fixed || is_integer {
            return Ok(Interpolation {
                mode: InterpolationMode::Constant,
                place: SamplePlace::Centre,
            });
        }
        let is_linear =
            has(Modifiers::NO_PERSPECTIVE) && !is_fixed || system == SystemValue::Position;
        let mode = if is_linear {
            InterpolationMode::NoPerspective
        } else {
            InterpolationMode::Perspective
        };
        Ok(Interpolation { mode, place })
    }
}

/// Gives FXC's code, and the type that is wanted.
fn check_shape(
    rule: &Rule,
    role: Role,
    leaf: Leaf<'_>,
) -> std::result::Result<(), (Code, &'static str)> {
    let (is_float, lanes) = (leaf.scalar.is_float(), usize::from(leaf.lanes));
    let most = match rule.meaning {
        Meaning::Builtin(builtin) => builtin.ty().lanes(),
        Meaning::System(input) => input.ty().lanes(),
        Meaning::Element(_) if rule.shape == Shape::Integers => 1,
        Meaning::Element(_) | Meaning::Zero | Meaning::Absent => 4,
    };
    let is_face = rule.meaning == Meaning::Element(SystemValue::IsFrontFace);
    match rule.shape {
        Shape::Float4 if lanes < 4 && role.is_output() => Err((Code::SystemValueSize, "`float4`")),
        Shape::Float4 if lanes < 4 || !is_float => Err((Code::BadSystemValue, "`float4`")),
        Shape::Floats if !is_float || lanes > most => {
            Err((Code::BadElementShape, "`float`, or a short vector of them"))
        }
        Shape::Float if !is_float || lanes > 1 => Err((Code::BadElementShape, "`float`")),
        Shape::Uint if is_float && !is_face => Err((Code::BadElementShape, "`uint`")),
        Shape::Uint if is_float || leaf.scalar.is_signed_integer() || lanes > 1 => {
            Err((Code::BadSystemValue, "`uint`"))
        }
        Shape::Integers if (is_float || lanes > most) && most > 1 => {
            Err((Code::BadElementShape, "up to three integers"))
        }
        Shape::Integers if is_float || lanes > most => Err((Code::BadElementShape, "one integer")),
        _ => Ok(()),
    }
}
