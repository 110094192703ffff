//! Finds the uniform that lies at a place in a constant buffer.

use std::cell::RefCell;

use ferrofx_base::Features;
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::{Scalar, Type};
use ferrofx_ir::{Op, Operand, ResourceId, Shader, Variable};

pub struct Uniforms<'a> {
    pub shader: &'a Shader,
    pub(super) layout: RefCell<Layout>,
    /// Those that hold numbers, by buffer and offset, each with its place in that buffer's list.
    sorted: Vec<(ResourceId, &'a Variable, usize)>,
}

/// One number of a uniform.
#[derive(Clone, Copy)]
pub struct UniformScalar {
    pub buffer: ResourceId,
    pub byte: u32,
    pub ty: Scalar,
    /// Whether an index is added to its place at run time.
    pub is_indexed: bool,
}

impl UniformScalar {
    /// Whether an `i#` can hold it.
    pub(super) fn is_count(&self) -> bool {
        !self.is_indexed && (self.ty.is_signed_integer() || self.ty.is_unsigned_integer())
    }
}

impl<'a> Uniforms<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        let packing = if shader.profile.has(Features::REGISTER_SETS) {
            Packing::Registers
        } else {
            Packing::Constant
        };
        let mut sorted = Vec::new();
        for (id, resource) in shader.interface.resources.enumerate() {
            let variables =
                resource.kind.constants().into_iter().flat_map(|buffer| &buffer.variables);
            sorted.extend(
                variables.enumerate().filter(|(_, it)| it.bytes > 0).map(|(at, it)| (id, it, at)),
            );
        }
        sorted.sort_by_key(|&(id, variable, _)| (id, variable.offset));
        Uniforms { shader, layout: RefCell::new(Layout::new(packing)), sorted }
    }

    /// The last uniform that starts at or before `byte`.
    pub fn variable_at(&self, buffer: ResourceId, byte: u32) -> Option<&'a Variable> {
        self.find(buffer, byte).map(|found| found.0)
    }

    /// The same, with its place in the buffer's list.
    pub(super) fn find(&self, buffer: ResourceId, byte: u32) -> Option<(&'a Variable, usize)> {
        let after = self
            .sorted
            .partition_point(|&(id, variable, _)| (id, variable.offset) <= (buffer, byte));
        self.sorted[..after]
            .last()
            .filter(|found| found.0 == buffer)
            .map(|found| (found.1, found.2))
    }

    pub fn scalar_at(&self, buffer: ResourceId, byte: u32) -> Option<UniformScalar> {
        let variable = self.variable_at(buffer, byte)?;
        let (types, mut layout) = (&*self.shader.types, self.layout.borrow_mut());
        let (mut ty, mut rest) = (variable.ty, byte - variable.offset);
        while rest < layout.size(types, ty) {
            match types.get(ty) {
                Type::Array { element, .. } => {
                    (ty, rest) = (element, rest % layout.stride(types, element).max(1))
                }
                Type::Struct(id) => {
                    let fields = &types.structs[id].fields;
                    let index =
                        (0..fields.len()).rfind(|&index| layout.field(types, id, index) <= rest)?;
                    (ty, rest) = (fields[index].ty, rest - layout.field(types, id, index));
                }
                _ => {
                    return Some(UniformScalar {
                        buffer,
                        byte,
                        ty: ty.numeric_scalar()?,
                        is_indexed: false,
                    });
                }
            }
        }
        None
    }

    /// The scalar of a uniform that `lane` is, if it is one.
    pub fn scalar_of(&self, lane: Operand) -> Option<UniformScalar> {
        let body = &self.shader.bodies[0];
        let inst = Some(&body[lane]).filter(|inst| inst.op == Op::LoadConstant)?;
        let byte = inst.imm.checked_mul(16)? + 4 * lane.source(0) as u32;
        let scalar = self.scalar_at(body[inst.arg(0)].resource(), byte)?;
        Some(UniformScalar { is_indexed: !inst.arg(1).is_none(), ..scalar })
    }

    /// The type and offset of each of a uniform's numbers, in source order.
    pub fn scalars(&self, variable: &Variable) -> Vec<(Scalar, u32)> {
        let (mut scalars, types) = (Vec::new(), &self.shader.types);
        self.layout
            .borrow_mut()
            .component_offsets(types, variable.ty, |ty, byte| scalars.push((ty, byte)));
        scalars
    }

    /// Whether the source gave `scalar`'s uniform a register with this letter.
    pub(super) fn reserves(&self, scalar: UniformScalar, letter: u8) -> bool {
        self.variable_at(scalar.buffer, scalar.byte)
            .is_some_and(|variable| variable.registers.iter().any(|it| it.0 == letter))
    }
}

/// FXC takes no notice of the number of a `b#` or `i#` that is named after a `c#`.
pub(super) fn reservation(variable: &Variable, letter: u8) -> Option<u32> {
    let counts = |register: &&(u8, u32)| register.0 != b'c' || !b"bi".contains(&letter);
    variable
        .registers
        .iter()
        .take_while(counts)
        .find(|register| register.0 == letter)
        .map(|register| register.1)
}
