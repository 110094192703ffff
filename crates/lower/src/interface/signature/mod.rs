//! Takes a parameter or result apart into the elements of a signature.

mod element;
mod register;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Name, Profile, Span, limits};
use ferrofx_ir::types::{Majority, Scalar, Type, TypeId};
use ferrofx_ir::{
    Builtin, Element, Interface, Port, RegisterClass, SamplePlace, Side, SignatureMember,
    SystemInput, SystemValue, Varying, VulkanElement,
};
use register::{register_limit, side_of, too_many};
use smallvec::SmallVec;

use super::packing::Packer;
use super::semantic::{Meaning, Role, Semantic};
use crate::Result;
use ferrofx_sema::hir::{Declaration, Modifiers, Unit};

const INTERPOLATION: Modifiers = Modifiers::LINEAR
    .union(Modifiers::CENTROID)
    .union(Modifiers::SAMPLE)
    .union(Modifiers::NO_INTERPOLATION)
    .union(Modifiers::NO_PERSPECTIVE);

/// How the components of one parameter or result reach the pipeline.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bundle {
    pub wires: Vec<Wire>,
    pub components: u32,
    /// The components that are textures or samplers, which the application binds.
    pub objects: Vec<u32>,
}

/// One scalar or vector. Its lane n is component `first + n * step`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wire {
    pub end: End,
    pub scalar: Scalar,
    pub lanes: u8,
    pub first: u32,
    pub step: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum End {
    Port(Port),
    /// `VFACE` under backwards compatibility: the front-face flag, as 1 or -1.
    SignedFace(Port),
    Builtin(Builtin),
    System(SystemInput, SamplePlace),
    Zero,
    /// See [`Meaning::Absent`].
    Absent(Span),
}

pub(crate) struct Signatures<'a> {
    unit: &'a Unit,
    profile: Profile,
    is_compatible: bool,
    takes_coverage: bool,
    pub interface: Interface,
    /// The inputs, the patch constants, and the outputs of each stream.
    packers: [Packer; 6],
    /// The port at which each leaf starts, with its `vectors` and `is_row_major_matrix`.
    starts: SmallVec<[(Port, (u8, bool)); 16]>,
    /// How many [`Varying`]s there have been.
    varyings: u16,
    pub warnings: Vec<Diagnostic>,
}

/// The state of the walk over one declaration.
struct Walk<'d> {
    parameter: &'d Declaration,
    role: Role,
    stream: u8,
    bundle: Bundle,
    /// The semantic of an enclosing declaration, with the next index.
    semantic: Option<Semantic>,
    /// The first wire that has that semantic.
    inherited_from: usize,
    /// It is a geometry shader's primitive's, which before shader model 6 serves only the members that have none.
    is_default: bool,
    is_aligned: bool,
    /// From `[[vk::location]]`, for the next element.
    vulkan: VulkanElement,
    /// The member that the next leaf belongs to. Each element of an array starts again at the array's first.
    member: usize,
}

/// A scalar, vector or matrix.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    declaration: &'a Declaration,
    modifiers: Modifiers,
    scalar: Scalar,
    vectors: u8,
    lanes: u8,
    majority: Majority,
    is_row_major_matrix: bool,
    /// It is `VFACE`, under backwards compatibility.
    is_old_face: bool,
}

impl<'a> Signatures<'a> {
    pub fn new(
        unit: &'a Unit,
        profile: Profile,
        flags: CompileFlags,
        interface: Interface,
    ) -> Self {
        let is_compatible = flags.intersects(
            CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY | CompileFlags::LEGACY_SEMANTICS,
        ) && !profile.has(Features::FIXED_SEMANTICS);
        let (packers, warnings) = Default::default();
        Signatures {
            unit,
            profile,
            is_compatible,
            takes_coverage: false,
            interface,
            packers,
            starts: SmallVec::new(),
            varyings: 0,
            warnings,
        }
    }

    /// `ty` is the declaration's type, or that of one of its vertices.
    pub fn declare(
        &mut self,
        declaration: &Declaration,
        ty: TypeId,
        role: Role,
        stream: u8,
    ) -> Result<Bundle> {
        let mut walk = Walk {
            role,
            stream,
            bundle: Bundle::default(),
            semantic: None,
            inherited_from: 0,
            is_default: false,
            parameter: declaration,
            is_aligned: false,
            vulkan: VulkanElement::default(),
            member: self.interface.members.len(),
        };
        self.declaration(&mut walk, declaration, ty, Modifiers::empty())?;
        Ok(walk.bundle)
    }

    /// Adds `SV_ClipDistance`s after the other outputs.
    pub fn declare_clip_planes(&mut self, planes: usize, span: Span) -> Vec<Port> {
        self.interface.settings.clip_planes = planes as u32;
        let first = self.packers[2].register_count() as u32;
        let (Interface { outputs, members, .. }, each) =
            (&mut self.interface, planes_per_port(self.profile));
        let declare = |index: u32| {
            let (plane, port) = (index * each as u32, outputs.len() as u16);
            let lanes = (planes - plane as usize).min(each) as u8;
            outputs.push(Element {
                system: SystemValue::ClipDistance,
                register: Some(first + plane / 4),
                first_lane: plane as u8 % 4,
                span,
                ..Element::new(Name::new_static("SV_ClipDistance"), index, Scalar::Float, lanes)
            });
            if self.profile.has(Features::DXIL) {
                let ports = SmallVec::from_elem(port, 1);
                members.push(SignatureMember::Ports {
                    side: Side::Output,
                    scalar: Scalar::Float,
                    ports,
                });
            }
            Port { side: Side::Output, index: port }
        };
        (0..planes.div_ceil(each) as u32).map(declare).collect()
    }

    fn declaration(
        &mut self,
        walk: &mut Walk,
        declaration: &Declaration,
        ty: TypeId,
        outer: Modifiers,
    ) -> Result<()> {
        let Some(vulkan) = self
            .unit
            .vulkan(declaration.vulkan)
            .filter(|it| it.element != VulkanElement::default())
        else {
            return self.with_semantic(walk, declaration, ty, outer);
        };
        let before = std::mem::replace(&mut walk.vulkan, vulkan.element);
        self.with_semantic(walk, declaration, ty, outer)?;
        walk.vulkan = before;
        Ok(())
    }

    fn with_semantic(
        &mut self,
        walk: &mut Walk,
        declaration: &Declaration,
        ty: TypeId,
        outer: Modifiers,
    ) -> Result<()> {
        let mut modifiers = outer | declaration.modifiers;
        // To DXC, a member that says how it is interpolated says it all.
        if self.profile.has(Features::DXIL) && declaration.modifiers.intersects(INTERPOLATION) {
            modifiers = (outer - INTERPOLATION) | declaration.modifiers;
        }
        let Some(symbol) = declaration.semantic else {
            return self.value(walk, declaration, ty, modifiers);
        };
        // To DXC, the semantic of a primitive or a patch is like any other.
        let is_parameter =
            std::ptr::eq(declaration, walk.parameter) && !self.profile.has(Features::DXIL);
        if walk.semantic.is_some() && !walk.is_default
            || is_parameter && walk.role == Role::POINT_IN
        {
            if self.warnings.is_empty() {
                let message = "this semantic is ignored, as another declaration gives one";
                self.warnings.push(Diagnostic::warning(
                    Code::SemanticIgnored,
                    declaration.span,
                    message,
                ));
            }
            return self.value(walk, declaration, ty, modifiers);
        }
        let text = self.unit.name(symbol);
        let outer = (
            walk.semantic.replace(Semantic::parse(&text, self.profile)),
            walk.inherited_from,
            walk.is_default,
        );
        walk.inherited_from = walk.bundle.wires.len();
        walk.is_default =
            is_parameter && walk.role == Role::PRIMITIVE_IN && !self.profile.has(Features::DXIL);
        self.value(walk, declaration, ty, modifiers)?;
        (walk.semantic, walk.inherited_from, walk.is_default) = outer;
        Ok(())
    }

    fn value(
        &mut self,
        walk: &mut Walk,
        declaration: &Declaration,
        ty: TypeId,
        modifiers: Modifiers,
    ) -> Result<()> {
        let types = &self.unit.types;
        if self.unit.is_for_spirv
            && walk.vulkan.variable.is_none()
            && let Some(scalar) = types.innermost(ty).0.numeric_scalar()
            && (types.dxc_spirv.is_some()
                || scalar.width() == 64 && self.profile.has(Features::DXIL))
        {
            let spells_index = walk.semantic.as_ref().is_some_and(|it| it.spells_index);
            self.varyings = self.varyings.saturating_add(1);
            walk.vulkan.variable =
                Some(Varying { ty, order: self.varyings, part: 0, spells_index });
            let plain = walk.semantic.as_ref().filter(|it| !it.is_system());
            let next =
                plain.filter(|_| types.dxc_spirv.is_some()).map(|it| it.index.saturating_add(1));
            self.value(walk, declaration, ty, modifiers)?;
            // There, the members that inherit a semantic count variables and not rows.
            if let (Some(semantic), Some(next)) = (&mut walk.semantic, next) {
                semantic.index = next;
            }
            walk.vulkan.variable = None;
            return Ok(());
        }
        let (scalar, rows, columns, majority) = match types.get(ty) {
            Type::Scalar(scalar) => (scalar, 1, 1, Majority::Row),
            Type::Vector(scalar, lanes) => (scalar, 1, lanes, Majority::Row),
            // In DXC's SPIR-V each row has a location, and a single column is a vector.
            Type::Matrix { scalar, rows, columns, .. } if walk.vulkan.variable.is_some() => {
                (scalar, rows, columns, if columns == 1 { Majority::Column } else { Majority::Row })
            }
            Type::Matrix { scalar, rows, columns, majority } => (scalar, rows, columns, majority),
            Type::Array { element, length } => {
                let first = walk.member;
                for _ in 0..length {
                    let before = walk.bundle.components;
                    (walk.is_aligned, walk.member) = (true, first);
                    self.value(walk, declaration, element, modifiers)?;
                    if walk.bundle.components == before {
                        break;
                    } else if walk.bundle.components as usize > limits::VALUE_COMPONENTS {
                        return Err(too_many(
                            walk.role,
                            self.profile,
                            register_limit(walk.role, self.profile),
                            declaration.span,
                        ));
                    }
                }
                return Ok(());
            }
            Type::Struct(id) => {
                walk.is_aligned = true;
                let mut fields = self.unit[id].fields.iter();
                return fields
                    .try_for_each(|field| self.declaration(walk, field, field.ty, modifiers));
            }
            object
                if RegisterClass::of_type(object).is_some()
                    && walk.role.intersects(Role::PLAIN_INPUTS)
                    && self.profile.has(Features::OBJECTS_IN_STRUCTS) =>
            {
                walk.bundle.objects.push(walk.bundle.components);
                walk.bundle.components += 1;
                return Ok(());
            }
            _ => {
                let (name, direction) = (self.unit.name(declaration.name), walk.role.direction());
                let message = format!("`{name}` is an object, which cannot be an {direction} here");
                return Err(Diagnostic::error(missing_code(walk.role), declaration.span, message));
            }
        };
        let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
        self.leaf(
            walk,
            Leaf {
                declaration,
                modifiers,
                scalar,
                vectors,
                lanes,
                majority,
                is_row_major_matrix: majority == Majority::Row
                    && matches!(self.unit.types.get(ty), Type::Matrix { .. }),
                is_old_face: false,
            },
        )
    }

    fn leaf(&mut self, walk: &mut Walk, leaf: Leaf<'_>) -> Result<()> {
        let Some(next) = &mut walk.semantic else {
            let (name, direction) = (self.unit.name(leaf.declaration.name), walk.role.direction());
            let message = format!("the {direction} `{name}` has no semantic");
            return Err(Diagnostic::error(missing_code(walk.role), leaf.declaration.span, message));
        };
        let mut semantic = next.clone();
        next.index = next.index.saturating_add(leaf.vectors.into());
        let modern = semantic.modern_name(walk.role).filter(|_| self.is_compatible);
        let is_old_face = modern.is_some() && semantic.is("VFACE");
        let is_signed_face = is_old_face && leaf.scalar != Scalar::Bool;
        semantic.name = modern.map_or(semantic.name, Name::new_static);
        let declared =
            if is_old_face { Leaf { scalar: Scalar::Bool, is_old_face, ..leaf } } else { leaf };
        let rule = self.rule(walk.role, &semantic, declared)?;
        if leaf.scalar.width() == 64 && walk.vulkan.variable.is_some() {
            return self.wide_leaf(walk, &semantic, leaf);
        }
        let (mut place, first_wire) = (None, walk.bundle.wires.len());
        let ports = Side::ALL.map(|side| self.interface.signature(side).len());
        for vector in 0..leaf.vectors {
            let end = match rule.meaning {
                Meaning::Builtin(builtin) => {
                    self.builtin(walk.role, builtin, &semantic, declared)?
                }
                Meaning::System(input) => system_end(input, leaf.modifiers),
                Meaning::Zero => End::Zero,
                Meaning::Absent => {
                    self.interface.settings.inner_coverage |= semantic.is("SV_InnerCoverage");
                    End::Absent(leaf.declaration.span)
                }
                Meaning::Element(system) => {
                    let element = self.element(walk, &semantic, system, declared, vector)?;
                    walk.vulkan.location = walk.vulkan.location.map(|it| it.saturating_add(1));
                    walk.vulkan.variable.iter_mut().for_each(|it| it.part += 1);
                    let port = self.add(walk, element, declared, &mut place)?;
                    if vector == 0 && !self.profile.has(Features::FIXED_SEMANTICS) {
                        self.check_layout(port, leaf)?;
                    }
                    if is_signed_face { End::SignedFace(port) } else { End::Port(port) }
                }
            };
            let (first, step) = match leaf.majority {
                Majority::Row => (vector * leaf.lanes, 1),
                Majority::Column => (vector, leaf.vectors),
            };
            let first = walk.bundle.components + u32::from(first);
            walk.bundle.wires.push(Wire {
                end,
                scalar: leaf.scalar,
                lanes: leaf.lanes,
                first,
                step,
            });
        }
        if self.profile.has(Features::DXIL) {
            let end = walk.bundle.wires[first_wire].end;
            self.add_member(walk, end, &semantic, declared, ports);
        }
        walk.bundle.components += u32::from(leaf.vectors * leaf.lanes);
        walk.is_aligned = false;
        Ok(())
    }

    /// Numbers of 64 bits pass as words, so an element holds two of them. Each vector is a row, or the only column.
    fn wide_leaf(&mut self, walk: &mut Walk, semantic: &Semantic, leaf: Leaf<'_>) -> Result<()> {
        for vector in 0..leaf.vectors {
            for first in (0..leaf.lanes).step_by(2) {
                let lanes = (leaf.lanes - first).min(2);
                let words = Leaf { scalar: Scalar::Uint, lanes: 2 * lanes, vectors: 1, ..leaf };
                let element = self.element(walk, semantic, SystemValue::None, words, vector)?;
                walk.vulkan.location = walk.vulkan.location.map(|it| it.saturating_add(1));
                walk.vulkan.variable.iter_mut().for_each(|it| it.part += 1);
                let end = End::Port(self.add(walk, element, words, &mut None)?);
                let first = walk.bundle.components;
                walk.bundle.wires.push(Wire { end, scalar: leaf.scalar, lanes, first, step: 1 });
                walk.bundle.components += u32::from(lanes);
            }
        }
        Ok(())
    }

    /// `before` has the length of each signature before the leaf was added.
    fn add_member(
        &mut self,
        walk: &mut Walk,
        end: End,
        semantic: &Semantic,
        leaf: Leaf<'_>,
        before: [usize; 3],
    ) {
        let side = side_of(walk.role);
        let side = if let End::Builtin(_) = end { Side::Input } else { side };
        let added = before[side as usize] as u16..self.interface.signature(side).len() as u16;
        let members = &mut self.interface.members;
        match (members.get_mut(walk.member), end) {
            (Some(SignatureMember::Ports { ports, .. }), _) => ports.extend(added),
            (Some(SignatureMember::System { .. }), _) => {}
            (None, End::System(input, place)) => {
                let element =
                    Element::new(semantic.name.clone(), semantic.index, leaf.scalar, leaf.lanes);
                let element = Box::new(Element { span: leaf.declaration.span, ..element });
                members.push(SignatureMember::System { input, place, element });
            }
            (None, _) => members.push(SignatureMember::Ports {
                side,
                scalar: leaf.scalar,
                ports: added.collect(),
            }),
        }
        walk.member += 1;
    }
}

/// FXC gives `[clipplanes]` a vector for every four planes, and DXC a scalar for each.
pub(crate) fn planes_per_port(profile: Profile) -> usize {
    if profile.has(Features::DXIL) { 1 } else { 4 }
}

/// Only barycentrics are interpolated.
fn system_end(input: SystemInput, modifiers: Modifiers) -> End {
    let place =
        match (modifiers.contains(Modifiers::SAMPLE), modifiers.contains(Modifiers::CENTROID)) {
            _ if input != SystemInput::Barycentrics => {
                return End::System(input, SamplePlace::Centre);
            }
            (true, _) => SamplePlace::Sample,
            (false, true) => SamplePlace::Centroid,
            (false, false) => SamplePlace::Centre,
        };
    let is_linear = modifiers.contains(Modifiers::NO_PERSPECTIVE);
    End::System(if is_linear { SystemInput::LinearBarycentrics } else { input }, place)
}

fn missing_code(role: Role) -> Code {
    match role {
        Role::GEOMETRY_IN => Code::BadGeometryInterface,
        _ if role.is_output() => Code::MissingOutputSemantic,
        _ => Code::MissingInputSemantic,
    }
}
