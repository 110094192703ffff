//! Adds an element to its signature, and finds its register.

use ferrofx_base::{Code, Diagnostic, Features, Profile, Span, Stage};
use ferrofx_ir::types::Type;
use ferrofx_ir::{Element, Port, SamplePlace, Side, SystemValue};

use super::{End, Leaf, Signatures, Walk, Wire};
use crate::Result;
use crate::interface::packing::{Block, Class};
use crate::interface::semantic::Role;
use crate::value::precision_of;

/// Shader models 1 to 3 count only the elements in use, so here they need a bound of their own.
const DIRECT3D_9_ELEMENTS: usize = 256;
const UNPACKED_ELEMENTS: usize = 256;

impl Signatures<'_> {
    /// `place` is that of the matrix's last vector, if there was one.
    pub(super) fn add(
        &mut self,
        walk: &Walk,
        mut element: Element,
        leaf: Leaf<'_>,
        place: &mut Option<(u32, u8)>,
    ) -> Result<Port> {
        let side = side_of(walk.role);
        if let Some(index) = self.earlier_use(side, walk.role, &element)? {
            return Ok(Port { side, index });
        }
        if walk.role == Role::PIXEL_OUT {
            let is_numbered = element.system == SystemValue::Target
                && !self.profile.has(Features::FIXED_SEMANTICS);
            element.register = is_numbered.then_some(element.semantic_index);
        } else if self.unit.types.dxc_spirv.is_some() {
            // Nothing shares a location there, and only the device limits how many there are.
            let count = self.interface.signature(side).len();
            if count >= UNPACKED_ELEMENTS {
                return Err(too_many(walk.role, self.profile, UNPACKED_ELEMENTS, element.span));
            }
            element.register = Some(count as u32);
        } else if !self.profile.has(Features::FIXED_SEMANTICS) {
            let (register, lane) = match *place {
                Some((register, lane)) => (register + 1, lane),
                None => self.pack(walk, &element, leaf)?,
            };
            *place = Some((register, lane));
            (element.register, element.first_lane) = (Some(register), lane);
            if !self.profile.has(Features::DXIL) {
                self.join_register(side, walk, &mut element);
            }
        }
        let elements = self.interface.signature_mut(side);
        if self.profile.has(Features::FIXED_SEMANTICS) && elements.len() >= DIRECT3D_9_ELEMENTS {
            return Err(too_many(walk.role, self.profile, DIRECT3D_9_ELEMENTS, element.span));
        }
        elements.push(element);
        Ok(Port { side, index: elements.len() as u16 - 1 })
    }

    /// Except in DXIL, an input may be declared twice alike.
    fn earlier_use(&self, side: Side, role: Role, element: &Element) -> Result<Option<u16>> {
        let (Element { semantic, semantic_index: index, span, system, .. }, is_output) =
            (element, role.is_output());
        let is_depth = |system| {
            matches!(
                system,
                SystemValue::Depth | SystemValue::DepthGreaterEqual | SystemValue::DepthLessEqual
            )
        };
        // The elements of one variable lie together, so none of them can stand for another's.
        let is_part = |it: &Element| {
            let is_alone = |ty| match self.unit.types.get(ty) {
                Type::Scalar(scalar) | Type::Vector(scalar, _) => scalar.width() < 64,
                _ => false,
            };
            let may_overlap = matches!(
                it.system,
                SystemValue::None | SystemValue::ClipDistance | SystemValue::CullDistance
            );
            may_overlap && it.vulkan.variable.is_some_and(|it| !is_alone(it.ty))
        };
        for (at, other) in self.interface.signature(side).iter().enumerate() {
            if is_part(element) || is_part(other) {
                continue;
            }
            let is_same = other.semantic_index == *index && other.stream == element.stream;
            let (code, message) = if !(is_same && other.semantic.eq_ignore_ascii_case(semantic)) {
                if !(is_depth(*system) && is_depth(other.system)) {
                    continue;
                }
                (Code::SeveralDepthOutputs, "a pixel shader can have only one depth output".into())
            } else if is_output {
                let is_system =
                    *system != SystemValue::None && !self.profile.has(Features::FIXED_SEMANTICS);
                (
                    if is_system {
                        Code::RepeatedSemantic
                    } else {
                        Code::SemanticNeedsOwnParameter
                    },
                    format!("two outputs are both `{semantic}{index}`"),
                )
            } else if self.unit.types.has_dxil_layout {
                (Code::RepeatedSemantic, format!("two inputs are both `{semantic}{index}`"))
            } else if (other.ty(), precision_of(other.scalar))
                == (element.ty(), precision_of(element.scalar))
            {
                return Ok(Some(at as u16));
            } else if self.profile.has(Features::FIXED_SEMANTICS) {
                continue;
            } else {
                (
                    Code::ConflictingElements,
                    format!("two inputs are both `{semantic}{index}`, and differ in type"),
                )
            };
            return Err(Diagnostic::error(code, *span, message));
        }
        Ok(None)
    }

    /// Two inputs that start at one semantic must be laid out alike.
    pub(super) fn check_layout(&mut self, port: Port, leaf: Leaf<'_>) -> Result<()> {
        let layout = (leaf.vectors, leaf.is_row_major_matrix);
        match self.starts.iter().find(|start| start.0 == port) {
            Some(start) if start.1 != layout => {
                let message = "another input has this semantic, and is laid out differently";
                return Err(Diagnostic::error(
                    Code::ConflictingElements,
                    leaf.declaration.span,
                    message,
                ));
            }
            Some(_) => {}
            None => self.starts.push((port, layout)),
        }
        Ok(())
    }

    fn pack(&mut self, walk: &Walk, element: &Element, leaf: Leaf<'_>) -> Result<(u32, u8)> {
        let (role, span) = (walk.role, element.span);
        let class = if leaf.is_old_face { Class::Index } else { Class::of(element, role) };
        let block = Block {
            registers: leaf.vectors.into(),
            lanes: leaf.lanes,
            class,
            interpolation: self.interpolation(role, element.system, leaf)?,
            is_aligned: walk.is_aligned || role == Role::VERTEX_IN,
        };
        // DXIL is packed again, and more tightly. These registers then only tell the ports apart.
        let (limit, slack) = (
            register_limit(role, self.profile),
            if self.unit.types.has_dxil_layout { 4 } else { 1 },
        );
        let packer = &mut self.packers[match side_of(role) {
            Side::Input => 0,
            Side::Patch => 1,
            Side::Output => 2 + usize::from(walk.stream),
        }];
        let (register, lane) = packer.place(block);
        let is_generated = class == Class::Generated || leaf.is_old_face;
        if packer.register_count() > limit * slack {
            Err(too_many(role, self.profile, limit, span))
        } else if class == Class::Distance && packer.has_too_many_distances(self.profile) {
            Err(Diagnostic::error(
                Code::BadSystemValue,
                span,
                "clip and cull distances must fit in two registers",
            ))
        } else if role == Role::PIXEL_IN
            && !is_generated
            && !self.profile.has(Features::DXIL)
            && packer.follows_generated(register)
        {
            let message =
                format!("`{}` comes after a value that the rasterizer makes", element.name);
            let help = "declare `SV_IsFrontFace` and `SV_SampleIndex` last";
            Err(Diagnostic::error(Code::BadSystemValue, span, message).with_help(help))
        } else {
            Ok((register, lane))
        }
    }

    /// Members that inherit one semantic and share a register show as one element. A register is interpolated as a whole.
    fn join_register(&mut self, side: Side, walk: &Walk, element: &mut Element) {
        let own_port =
            |wire: &Wire| if let End::Port(port) = wire.end { Some(port.index) } else { None };
        for (at, other) in self.interface.signature_mut(side).iter_mut().enumerate() {
            if (other.register, other.stream) != (element.register, element.stream) {
                continue;
            }
            let is_sibling = other.semantic == element.semantic
                && walk.bundle.wires[walk.inherited_from..]
                    .iter()
                    .filter_map(own_port)
                    .any(|index| usize::from(index) == at);
            if is_sibling {
                element.semantic_index = other.semantic_index;
            }
            if element.interpolation.place == SamplePlace::Centroid {
                other.interpolation = element.interpolation;
            } else if other.interpolation.place == SamplePlace::Centroid {
                element.interpolation = other.interpolation;
            }
        }
    }
}

pub(super) fn side_of(role: Role) -> Side {
    match role {
        _ if role.intersects(Role::PATCH_CONSTANTS | Role::PRIMITIVE_OUT) => Side::Patch,
        _ if role.is_output() => Side::Output,
        _ => Side::Input,
    }
}

pub(super) fn register_limit(role: Role, profile: Profile) -> usize {
    let is_narrow = profile.stage == Stage::Vertex || role == Role::PRIMITIVE_IN;
    if is_narrow && !profile.has(Features::WIDE_SIGNATURES) { 16 } else { 32 }
}

pub(super) fn too_many(role: Role, profile: Profile, limit: usize, span: Span) -> Diagnostic {
    let message = format!("this is past the {limit} {} registers of {profile}", role.direction());
    Diagnostic::error(
        if role.is_output() { Code::TooManyOutputs } else { Code::TooManyInputs },
        span,
        message,
    )
}
