//! Takes a parameter or result apart into the elements of a signature.

mod element;
mod leaf;
mod register;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Name, Profile, Span, limits};
use ferrofx_ir::types::{Majority, Scalar, Type, TypeId};
use ferrofx_ir::{
    Builtin, Element, Interface, Port, RegisterClass, SamplePlace, Side, SignatureMember,
    SystemInput, SystemValue, Varying, VulkanElement,
};
use register::{register_limit, too_many};
use smallvec::SmallVec;

use super::packing::Packer;
use super::semantic::{Role, Semantic};
use crate::Result;
use ferrofx_sema::hir::{Declaration, Modifiers, Unit};

pub(crate) const INTERPOLATION: Modifiers = Modifiers::LINEAR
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
    /// See [`Meaning::Absent`](super::semantic::Meaning::Absent).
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
                    && self.profile.has(Features::OBJECTS_IN_STRUCTS)
                    && !self.unit.is_like_dxc =>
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
}

/// FXC gives `[clipplanes]` a vector for every four planes, and DXC a scalar for each.
pub(crate) fn planes_per_port(profile: Profile) -> usize {
    if profile.has(Features::DXIL) { 1 } else { 4 }
}

fn missing_code(role: Role) -> Code {
    match role {
        Role::GEOMETRY_IN => Code::BadGeometryInterface,
        _ if role.is_output() => Code::MissingOutputSemantic,
        _ => Code::MissingInputSemantic,
    }
}
