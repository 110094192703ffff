//! The parameters of a mesh shader, and the one call that ends an amplification shader.

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{Body, Op, Primitive};
use ferrofx_sema::hir::{Declaration, Modifiers};

use super::Entry;
use super::plan::Supply;
use crate::Result;
use crate::interface::semantic::Role;
use crate::place::{Place, Root};

pub(super) const MODIFIERS: Modifiers = Modifiers::VERTICES
    .union(Modifiers::PRIMITIVES)
    .union(Modifiers::INDICES)
    .union(Modifiers::PAYLOAD);

/// The most vertices, and the most primitives, in one mesh.
const ELEMENTS: u32 = 256;

impl Entry<'_, '_> {
    pub(super) fn mesh_parameter(&mut self, declaration: &Declaration) -> Result<Supply> {
        let &Declaration { ty, span, modifiers, .. } = declaration;
        let refuse =
            |message: &str| Err(Diagnostic::error(Code::BadGeometryInterface, span, message));
        if self.profile.stage != Stage::Mesh {
            return refuse("only a mesh shader has such a parameter");
        } else if modifiers.contains(Modifiers::PAYLOAD) {
            let id = self.uniforms.payload(ty, span);
            return match self.interface().settings.mesh_payload.replace(id) {
                None if !modifiers.contains(Modifiers::OUT) => Ok(Supply::Payload(id, ty)),
                _ => refuse("a mesh shader has one payload, which is an input"),
            };
        }
        let (Type::Array { element, length: length @ 1..=ELEMENTS }, true) =
            (self.unit.types.get(ty), modifiers.contains(Modifiers::OUT))
        else {
            return refuse("this must be an `out` array of at most 256 elements");
        };
        let has_points = self.unit.types.dxc_spirv.is_some();
        let settings = &mut self.interface().settings;
        let indices = match settings.mesh_primitive {
            Some(Primitive::Point) if has_points => TypeId::scalar(Scalar::Uint),
            Some(Primitive::Line) => TypeId::vector(Scalar::Uint, 2),
            _ => TypeId::vector(Scalar::Uint, 3),
        };
        let is_vertices = modifiers.contains(Modifiers::VERTICES);
        let most =
            if is_vertices { &mut settings.max_vertices } else { &mut settings.max_primitives };
        if ![0, length].contains(&std::mem::replace(most, length)) {
            return refuse("the arrays of indices and of primitives must have the same length");
        }
        let bundle = if !modifiers.contains(Modifiers::INDICES) {
            let role = if is_vertices { Role::POINT_OUT } else { Role::PRIMITIVE_OUT };
            Some(self.io.signatures.declare(declaration, element, role, 0)?)
        } else if element != indices {
            return refuse(
                "the indices of a triangle are a `uint3`, and those of a line a `uint2`",
            );
        } else {
            None
        };
        if self.io.mesh_arrays.len() == 3 {
            return refuse("a mesh shader has one array each of vertices, indices and primitives");
        }
        self.io.mesh_arrays.push(bundle);
        Ok(Supply::Place(Place::new(Root::MeshArray(self.io.mesh_arrays.len() as u8 - 1), ty)))
    }
}

pub(super) fn check_dispatch(body: &Body, span: Span) -> Result<()> {
    if body.insts.iter().filter(|inst| inst.op == Op::DispatchMesh).count() == 1 {
        return Ok(());
    }
    let message = "an amplification shader must call `DispatchMesh` exactly once";
    Err(Diagnostic::error(Code::UnsupportedOperation, span, message))
}
