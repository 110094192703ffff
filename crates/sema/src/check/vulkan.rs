//! The `[[vk::...]]` attributes. One that is unknown or out of place is an error, as ignoring it would change what a
//! program binds.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_ir::types::{TextureType, Type, TypeId};
use ferrofx_ir::{FragmentTests, RegisterClass, SystemInput, VulkanPlace};
use ferrofx_syntax::ast::{self, Declarator};

use super::expr::Operand;
use super::named::Named;
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, refuse};
use crate::hir::{GlobalId, Model6, Modifiers, Vulkan, VulkanBuiltin, VulkanId};

type Attributes = ast::List<ast::Attribute>;

/// What a list of attributes stands before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    Global,
    Buffer,
    Field,
    /// A parameter, or a function's result.
    Varying,
    Local,
}

const BUILTINS: [(&str, VulkanBuiltin); 7] = [
    ("PointSize", VulkanBuiltin::PointSize),
    ("ViewportMaskNV", VulkanBuiltin::ViewportMask),
    ("HelperInvocation", VulkanBuiltin::Input(SystemInput::IsHelperLane)),
    ("BaseVertex", VulkanBuiltin::Input(SystemInput::StartVertex)),
    ("BaseInstance", VulkanBuiltin::Input(SystemInput::StartInstance)),
    ("DrawIndex", VulkanBuiltin::Input(SystemInput::DrawIndex)),
    ("DeviceIndex", VulkanBuiltin::Input(SystemInput::DeviceIndex)),
];

const TESTS: [(&str, FragmentTests); 9] = [
    ("post_depth_coverage", FragmentTests::POST_DEPTH_COVERAGE),
    ("early_and_late_tests", FragmentTests::EARLY_AND_LATE),
    ("depth_unchanged", FragmentTests::DEPTH_UNCHANGED),
    ("stencil_ref_unchanged_front", FragmentTests::FRONT_UNCHANGED),
    ("stencil_ref_greater_equal_front", FragmentTests::FRONT_GREATER),
    ("stencil_ref_less_equal_front", FragmentTests::FRONT_LESS),
    ("stencil_ref_unchanged_back", FragmentTests::BACK_UNCHANGED),
    ("stencil_ref_greater_equal_back", FragmentTests::BACK_GREATER),
    ("stencil_ref_less_equal_back", FragmentTests::BACK_LESS),
];

fn named_test(name: &[u8]) -> Option<FragmentTests> {
    TESTS.iter().find(|it| it.0.as_bytes() == name).map(|it| it.1)
}

/// Where each attribute may stand, and its least and most arguments.
fn rule(name: &[u8]) -> Option<(&'static [Site], usize, usize)> {
    use Site::*;
    Some(match name {
        b"binding" => (&[Global, Buffer], 1, 2),
        b"push_constant" | b"shader_record_ext" | b"shader_record_nv" => (&[Global, Buffer], 0, 0),
        b"counter_binding" | b"input_attachment_index" | b"image_format" | b"constant_id" => {
            (&[Global], 1, 1)
        }
        b"combinedImageSampler" => (&[Global], 0, 0),
        b"location" | b"index" | b"builtin" => (&[Field, Varying], 1, 1),
        b"aliased_pointer" => (&[Global, Field, Varying, Local], 0, 0),
        b"offset" => (&[Field, Global], 1, 1),
        _ if named_test(name).is_some() => (&[Varying], 0, 0),
        _ => return None,
    })
}

impl Checker<'_> {
    #[inline]
    pub(super) fn vulkan_attributes(&mut self, list: Attributes, site: Site) -> Checked<VulkanId> {
        if list.is_empty() || self.dialect.is_fxc() {
            return Ok(VulkanId::default());
        }
        let vulkan = self.read_attributes(list, site)?;
        Ok(if vulkan == Vulkan::default() { VulkanId::default() } else { self.keep_vulkan(vulkan) })
    }

    pub(super) fn keep_vulkan(&mut self, vulkan: Vulkan) -> VulkanId {
        self.unit.vulkan.push(vulkan);
        VulkanId(self.unit.vulkan.len() as u32)
    }

    fn read_attributes(&mut self, list: Attributes, site: Site) -> Checked<Vulkan> {
        let mut vulkan = Vulkan::default();
        for attribute in &self.ast[list] {
            let (text, span) = (self.unit.name(attribute.name.symbol), attribute.name.span);
            let Some(name) = text.as_bytes().strip_prefix(b"vk::") else { continue };
            if !self.ast.is_for_spirv {
                // The entry keeps a cache from losing the note.
                self.unit.dropped_vulkan.get_or_insert(span);
                self.unit.vulkan.push(Vulkan::default());
                continue;
            }
            let Some((sites, least, most)) = rule(name) else {
                let kind = if name.starts_with(b"ext_") { "inline SPIR-V, as in " } else { "" };
                return Err(
                    self.report(Diagnostic::not_implemented(span, format!("{kind}`[[{text}]]`")))
                );
            };
            let arguments = &self.ast[attribute.arguments];
            if !sites.contains(&site) {
                return refuse!(self, Code::BadAttribute, span, "`[[{text}]]` cannot stand here");
            } else if !(least..=most).contains(&arguments.len()) {
                return refuse!(
                    self,
                    Code::BadAttribute,
                    span,
                    "`[[{text}]]` has the wrong number of arguments"
                );
            }
            self.apply_attribute(&mut vulkan, name, arguments, span)?;
        }
        Ok(vulkan)
    }

    fn apply_attribute(
        &mut self,
        vulkan: &mut Vulkan,
        name: &[u8],
        arguments: &[ast::ExprId],
        span: Span,
    ) -> Checked<()> {
        if let Some(test) = named_test(name) {
            let mut faces = [FragmentTests::FRONT, FragmentTests::BACK].into_iter();
            if faces.any(|face| face.contains(test) && face.intersects(vulkan.tests)) {
                return refuse!(
                    self,
                    Code::ConflictingAttributes,
                    span,
                    "a face has one rule for its stencil reference"
                );
            }
            vulkan.tests |= test;
            return Ok(());
        }
        let (resource, element) = (&mut vulkan.resource, &mut vulkan.element);
        let place = match name {
            b"binding" => {
                let set =
                    arguments.get(1).map_or(Ok(u32::MAX), |&it| self.bounded(it, u32::MAX - 1))?;
                VulkanPlace::Binding { set, binding: self.bounded(arguments[0], u32::MAX)? }
            }
            b"push_constant" => VulkanPlace::PushConstants,
            b"shader_record_ext" | b"shader_record_nv" => VulkanPlace::ShaderRecord,
            _ => {
                match name {
                    // Every pointer is taken to alias.
                    b"aliased_pointer" => {}
                    b"combinedImageSampler" => resource.is_combined = true,
                    b"counter_binding" => {
                        resource.counter_binding = Some(self.bounded(arguments[0], u32::MAX)?)
                    }
                    b"input_attachment_index" => {
                        resource.input_attachment = Some(self.bounded(arguments[0], u32::MAX)?)
                    }
                    b"image_format" => resource.format = Some(self.text(arguments[0])?),
                    b"constant_id" => {
                        vulkan.constant_id = Some(self.bounded(arguments[0], u32::MAX)?)
                    }
                    b"location" => {
                        element.location = Some(self.bounded(arguments[0], LAST_LOCATION)? as u16)
                    }
                    b"index" => element.index = Some(self.bounded(arguments[0], 1)? as u8),
                    b"offset" => vulkan.offset = Some(self.bounded(arguments[0], LAST_OFFSET)?),
                    _ => {
                        vulkan.builtin = Some(self.named_builtin(arguments[0])?);
                        element.is_viewport_mask =
                            vulkan.builtin == Some(VulkanBuiltin::ViewportMask);
                    }
                }
                return Ok(());
            }
        };
        match std::mem::replace(&mut resource.place, place) {
            VulkanPlace::Register => Ok(()),
            _ => refuse!(
                self,
                Code::ConflictingAttributes,
                span,
                "an attribute before this one gives it a place"
            ),
        }
    }

    fn bounded(&mut self, expr: ast::ExprId, most: u32) -> Checked<u32> {
        match self.constant(expr)? {
            Some((scalar, value)) if !scalar.is_float() && (0.0..=most.into()).contains(&value) => {
                Ok(value as u32)
            }
            _ => refuse!(
                self,
                Code::BadAttribute,
                self.ast[expr].span,
                "this must be a constant from 0 to {most}"
            ),
        }
    }

    fn text(&mut self, expr: ast::ExprId) -> Checked<ferrofx_base::Name> {
        match self.string(expr)? {
            Some(text) => Ok(self.unit.name(text)),
            None => refuse!(self, Code::BadAttribute, self.ast[expr].span, "this must be a string"),
        }
    }

    fn named_builtin(&mut self, expr: ast::ExprId) -> Checked<VulkanBuiltin> {
        let name = self.text(expr)?;
        BUILTINS.iter().find(|it| it.0 == name.as_str()).map(|it| it.1).ok_or_else(|| {
            self.report(Diagnostic::not_implemented(
                self.ast[expr].span,
                format!("the built-in `{name}`"),
            ))
        })
    }

    /// A global that has attributes.
    #[cold]
    pub(super) fn attributed_global(
        &mut self,
        list: Attributes,
        mut named: Named,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (name, vulkan) = (declarator.name, self.vulkan_attributes(list, Site::Global)?);
        let Some(Vulkan { resource, constant_id, offset, .. }) = self.unit.vulkan(vulkan).cloned()
        else {
            return self.global(named, declarator);
        };
        let is_block =
            matches!(resource.place, VulkanPlace::PushConstants | VulkanPlace::ShaderRecord);
        if is_block && matches!(self.unit.types.get(named.ty), Type::Struct(_)) {
            let buffer = Type::ConstantBuffer { element: named.ty, is_texture_buffer: false };
            named = Named { ty: self.unit.types_mut().intern(buffer), alias: None, ..named };
        }
        let inner = self.unit.types.get(self.innermost(named.ty).0);
        let class = RegisterClass::of_type(inner);
        let is_static = named.modifiers.intersects(Modifiers::STATIC | Modifiers::GROUPSHARED);
        let is_scalar =
            matches!(named.ty.numeric(), Some(Type::Scalar(_))) && declarator.dimensions.is_empty();
        let complaint = match constant_id {
            _ if is_static => Some("a uniform"),
            Some(_) => {
                (!is_scalar || declarator.init.is_none()).then_some("a scalar with a default value")
            }
            None if is_block => (class != Some(RegisterClass::ConstantBuffer)
                || !declarator.dimensions.is_empty())
            .then_some("one struct or `ConstantBuffer`"),
            None if resource.input_attachment.is_some() => {
                (!matches!(inner, Type::Texture(TextureType::Subpass { .. })))
                    .then_some("a `SubpassInput`")
            }
            None if offset.is_some() => self.buffer.is_none().then_some("a member of a buffer"),
            None => (!self.contains_objects(named.ty)).then_some("a resource"),
        };
        if let Some(wanted) = complaint {
            return refuse!(self, Code::BadAttribute, name.span, "these attributes need {wanted}");
        }
        if constant_id.is_some() {
            named.modifiers = (named.modifiers - Modifiers::UNIFORM - Modifiers::EXTERN)
                | Modifiers::STATIC
                | Modifiers::CONST;
        }
        let id = self.unit.globals.next_id();
        self.global(named, declarator)?;
        if id == self.unit.globals.next_id() {
            return Ok(());
        }
        self.unit.globals[id].declaration.vulkan = vulkan;
        constant_id.map_or(Ok(()), |number| self.specialisation_constant(id, number, declarator))
    }

    /// Turns a static constant into a value that the pipeline may replace.
    fn specialisation_constant(
        &mut self,
        id: GlobalId,
        number: u32,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (name, declaration) = (declarator.name, self.unit[id].declaration);
        let Some(default) = declaration.initialiser.filter(|&it| self.unit.constant(it).is_some())
        else {
            return refuse!(
                self,
                Code::NotConstant,
                name.span,
                "the default value must be a constant"
            );
        };
        let number = Operand::constant(
            number.into(),
            TypeId::scalar(ferrofx_ir::types::Scalar::Uint),
            name.span,
        );
        let value = self.model6_node(
            Model6::SpecConstant,
            &[number, self.operand(default)],
            declaration.ty,
            name.span,
        );
        self.unit.globals[id].declaration.initialiser = Some(self.id(value));
        self.scopes.bind(name.symbol, NameKind::Values, Entity::Global { id, is_literal: false });
        Ok(())
    }
}

const LAST_LOCATION: u32 = 4095;
const LAST_OFFSET: u32 = 1 << 24;
