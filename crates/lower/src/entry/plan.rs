//! Decides where each parameter of an entry point gets its value, and where its outputs go.

use ferrofx_base::{Code, Diagnostic, Features, Span, Stage};
use ferrofx_ir::Primitive;
use ferrofx_ir::types::{Type, TypeId};

use super::Entry;
use super::attributes::CONTROL_POINTS;
use crate::Result;
use crate::interface::UniformPart;
use crate::interface::io::Stream;
use crate::interface::semantic::Role;
use crate::interface::signature::Bundle;
use ferrofx_sema::hir::{Declaration, ExprId, FunctionId, LocalId, Modifiers, Unit};

const PRIMITIVES: [(Modifiers, &str, Primitive, u32); 5] = [
    (Modifiers::POINT, "point", Primitive::Point, 1),
    (Modifiers::LINE, "line", Primitive::Line, 2),
    (Modifiers::TRIANGLE, "triangle", Primitive::Triangle, 3),
    (Modifiers::LINE_ADJ, "lineadj", Primitive::LineAdjacency, 4),
    (Modifiers::TRIANGLE_ADJ, "triangleadj", Primitive::TriangleAdjacency, 6),
];

pub(super) struct Plan {
    pub function: FunctionId,
    pub result: Option<Bundle>,
    pub parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub supply: Supply,
    pub output: Option<Bundle>,
}

pub(super) enum Supply {
    Nothing,
    Given(ExprId),
    Uniform(UniformPart),
    Stream(u32),
    /// Outside the shader, so it is not copied in or out.
    Place(crate::place::Place),
    /// A mesh shader's payload.
    Payload(ferrofx_ir::ResourceId, TypeId),
    /// With the parameter as a uniform, for the objects in it.
    Input(Bundle, LocalId),
    /// The same bundle from each of so many vertices or control points.
    Points(Bundle, u32),
}

/// The type and wiring of a control point, on the way in and on the way out.
pub(super) struct Patches {
    pub input: Option<(TypeId, Bundle)>,
    pub output: Option<(TypeId, Bundle)>,
}

/// An object is a uniform even without the word.
pub(super) fn is_uniform(unit: &Unit, parameter: &Declaration) -> bool {
    let ty = unit.types.get(unit.types.innermost(parameter.ty).0);
    let is_object =
        matches!(ty, Type::Interface(_)) || ferrofx_ir::RegisterClass::of_type(ty).is_some();
    parameter.modifiers.contains(Modifiers::UNIFORM)
        || is_object && !parameter.modifiers.contains(Modifiers::OUT)
}

/// A stream, even inside an array or struct that holds nothing else.
fn lone_stream(unit: &Unit, mut ty: TypeId) -> Option<Type> {
    loop {
        ty = match unit.types.get(ty) {
            stream @ Type::Stream { .. } => return Some(stream),
            Type::Array { element, length: 1 } => element,
            Type::Struct(id) if let [field] = &unit.types.structs[id].fields[..] => field.ty,
            _ => return None,
        };
    }
}

fn is_in_struct(unit: &Unit, ty: TypeId) -> bool {
    matches!(unit.types.get(unit.types.innermost(ty).0), Type::Struct(_))
}

impl Entry<'_, '_> {
    /// `patches` are those of the control-point phase, when this is a patch-constant function.
    pub(super) fn plan(
        &mut self,
        function: FunctionId,
        inputs: Role,
        outputs: Option<Role>,
        uniform_arguments: &[ExprId],
        patches: Option<&Patches>,
    ) -> Result<Plan> {
        let unit = self.unit;
        let result = Some(&unit[function].result).filter(|result| result.ty != TypeId::VOID);
        let result = result.map(|result| self.output(result, outputs)).transpose()?;
        let mut given = uniform_arguments.iter().copied();
        let mut parameters = Vec::with_capacity(unit[function].parameters.len());
        for id in unit[function].parameters.ids() {
            let declaration = &unit[id];
            let supply = match is_uniform(unit, declaration) {
                true if patches.is_some() => {
                    let message = "a patch-constant function cannot have a uniform parameter";
                    return Err(Diagnostic::error(Code::PatchMismatch, declaration.span, message));
                }
                true if unit.is_like_dxc => {
                    let message = "in shader model 6, an entry point takes no resource; declare it as a global";
                    return Err(Diagnostic::error(
                        Code::MissingInputSemantic,
                        declaration.span,
                        message,
                    ));
                }
                true => given
                    .next()
                    .map_or_else(|| Supply::Uniform(self.uniforms.parameter(id)), Supply::Given),
                false if declaration.modifiers.intersects(super::mesh::MODIFIERS) => {
                    self.mesh_parameter(declaration)?
                }
                false => self.input(id, inputs, patches)?,
            };
            let is_output = declaration.modifiers.contains(Modifiers::OUT)
                && !matches!(supply, Supply::Stream(_) | Supply::Place(_) | Supply::Payload(..));
            let output = is_output.then(|| self.output(declaration, outputs)).transpose()?;
            parameters.push(Parameter { supply, output });
        }
        Ok(Plan { function, result, parameters })
    }

    fn output(&mut self, declaration: &Declaration, role: Option<Role>) -> Result<Bundle> {
        let Some(role) = role else {
            let message = match self.profile.stage {
                Stage::Geometry => "a geometry shader has no outputs but its streams",
                Stage::Mesh => {
                    "a mesh shader has no outputs but its vertices, indices and primitives"
                }
                _ => "a compute shader has no outputs; write to a UAV instead",
            };
            return Err(Diagnostic::error(Code::MissingResult, declaration.span, message));
        };
        self.io.signatures.declare(declaration, declaration.ty, role, 0)
    }

    fn input(&mut self, id: LocalId, role: Role, patches: Option<&Patches>) -> Result<Supply> {
        let declaration = &self.unit[id];
        let span = declaration.span;
        let ty =
            lone_stream(self.unit, declaration.ty).unwrap_or(self.unit.types.get(declaration.ty));
        let primitive = PRIMITIVES.iter().find(|row| declaration.modifiers.contains(row.0));
        match (ty, primitive) {
            (Type::Stream { topology, element }, _) => {
                let streams = &mut self.io.streams;
                if role != Role::GEOMETRY_IN
                    || !declaration.modifiers.contains(Modifiers::IN | Modifiers::OUT)
                {
                    let message = "a stream must be an `inout` parameter of a geometry shader";
                    return Err(Diagnostic::error(Code::BadGeometryInterface, span, message));
                }
                if !self.profile.has(Features::OBJECTS_IN_STRUCTS)
                    && is_in_struct(self.unit, declaration.ty)
                {
                    let message = format!("in {}, a struct cannot hold a stream", self.profile);
                    return Err(Diagnostic::error(Code::ObjectInStruct, span, message));
                }
                streams.push(Stream { declaration, vertex: element, topology, bundle: None });
                let number = streams.len() - 1;
                if self.profile.has(Features::DXIL)
                    && (number == 0 || self.unit.types.dxc_spirv.is_none())
                {
                    self.io.declare_stream(number, span)?;
                }
                Ok(Supply::Stream(number as u32))
            }
            (Type::Patch { element, points, is_output }, _)
                if primitive.is_none_or(|row| row.3 == points) =>
            {
                let patch = Patch { declaration, element, points, is_output };
                match patches {
                    Some(patches) => self.shared_patch(patch, patches),
                    None => self.patch(patch, role),
                }
            }
            (_, Some(_)) if role != Role::GEOMETRY_IN => Err(Diagnostic::error(
                Code::BadGeometryInterface,
                span,
                "only a geometry shader's input has a primitive type",
            )),
            (Type::Array { element, length }, Some(&(_, _, primitive, points)))
                if length == points =>
            {
                self.set_primitive(primitive, points, span)?;
                let bundle =
                    self.io.signatures.declare(declaration, element, Role::PRIMITIVE_IN, 0)?;
                Ok(Supply::Points(bundle, points))
            }
            (_, Some((_, name, _, points))) => Err(Diagnostic::error(
                Code::PrimitiveSize,
                span,
                format!("a `{name}` input must be an array of {points}"),
            )),
            _ if !declaration.modifiers.contains(Modifiers::IN) => Ok(Supply::Nothing),
            _ => self
                .io
                .signatures
                .declare(declaration, declaration.ty, role, 0)
                .map(|bundle| Supply::Input(bundle, id)),
        }
    }

    pub(super) fn patch(&mut self, patch: Patch<'_>, role: Role) -> Result<Supply> {
        let Patch { declaration, element, points, is_output } = patch;
        let refuse = |code, message: &str| Err(Diagnostic::error(code, declaration.span, message));
        let is_geometry = role == Role::GEOMETRY_IN && self.profile.has(Features::STREAMS);
        // DXC lets a domain shader call its patch either.
        let is_output = is_output || role == Role::DOMAIN_IN && self.unit.is_like_dxc;
        if is_output && role != Role::DOMAIN_IN {
            return refuse(
                Code::MisplacedPatch,
                "only a domain shader or a patch-constant function takes an `OutputPatch`",
            );
        } else if !is_output && !is_geometry && !role.intersects(Role::HULL_IN | Role::PATCH_IN) {
            return refuse(
                Code::MisplacedPatch,
                "only a hull shader, or a geometry shader of model 5, takes an `InputPatch`",
            );
        } else if !(1..=CONTROL_POINTS).contains(&points) {
            return refuse(Code::TooManyControlPoints, "a patch has from 1 to 32 control points");
        } else if is_geometry {
            self.set_primitive(Primitive::Patch, points, declaration.span)?;
        } else if std::mem::replace(&mut self.interface().settings.input_points, points) != 0 {
            return refuse(Code::MisplacedPatch, "an entry point takes only one patch");
        }
        let role = if is_geometry { Role::PRIMITIVE_IN } else { Role::POINT_IN };
        Ok(Supply::Points(self.io.signatures.declare(declaration, element, role, 0)?, points))
    }

    fn set_primitive(&mut self, primitive: Primitive, points: u32, span: Span) -> Result<()> {
        let settings = &mut self.interface().settings;
        if settings
            .input_primitive
            .is_some_and(|old| (old, settings.input_points) != (primitive, points))
        {
            return Err(Diagnostic::error(
                Code::BadGeometryInterface,
                span,
                "all inputs must have the same primitive type",
            ));
        }
        (settings.input_primitive, settings.input_points) = (Some(primitive), points);
        Ok(())
    }
}

/// An `InputPatch` or `OutputPatch` parameter.
#[derive(Clone, Copy)]
pub(super) struct Patch<'a> {
    pub declaration: &'a Declaration,
    pub element: TypeId,
    pub points: u32,
    pub is_output: bool,
}
