//! Constant buffers, samplers, views and group-shared memory: their declarations, and handles to them.

use ferrofx_base::{Name, Span};
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::Binding;
use ferrofx_d3d::sm4::{
    self, Declaration, Program, Register, ResourceSlot, ReturnType, SamplerMode, SlotRange,
    Statement,
};
use ferrofx_d3d::{Coded, Container, Tag};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::{Lifter, error_at};
use crate::Result;

/// The 16-byte registers that a constant buffer can have.
pub(crate) const CONSTANT_REGISTERS: u32 = 4096;

/// Each resource by its register file and its number in the code.
pub(super) struct ResourceIds(FxHashMap<(Register, u32), ResourceId>);

impl ResourceIds {
    pub fn declare(
        container: &Container<'_>,
        program: &Program,
        interface: &mut Interface,
    ) -> Result<ResourceIds> {
        // Reflection data gives only names and widths, so a shader whose data is damaged still runs.
        let reflected =
            container.find(&[Tag::RDEF]).and_then(|chunk| Rdef::read_bindings(chunk).ok());
        let reflected: FxHashMap<_, _> = reflected
            .iter()
            .flatten()
            .map(|each| ((each.kind.register(), each.id), each))
            .collect();
        let mut bindings = FxHashMap::default();
        for (at, statement) in program.statements().iter().enumerate() {
            let Statement::Declaration(declaration) = statement else { continue };
            let (register, slot) = match *declaration {
                Declaration::GroupShared { number, .. } => {
                    (Register::GroupShared, ResourceSlot { id: number, range: None })
                }
                _ => match declaration.binding() {
                    Some(binding) => binding,
                    None => continue,
                },
            };
            let described = reflected.get(&(register, slot.id)).copied();
            let resource = kind_of(declaration, described)
                .and_then(|kind| resource(register, slot, kind, described));
            let resource = resource
                .ok_or_else(|| error_at(program, at, "this declaration describes no resource"))?;
            bindings
                .entry((register, slot.id))
                .or_insert_with(|| interface.resources.push(resource));
        }
        Ok(ResourceIds(bindings))
    }
}

fn resource(
    register: Register,
    slot: ResourceSlot,
    kind: ResourceKind,
    described: Option<&Binding>,
) -> Option<Resource> {
    let numbered = || Name::from(format!("{}{}", register.name(), slot.id));
    let name = described.map_or_else(numbered, |binding| binding.name.clone());
    let SlotRange { first, last, space } =
        slot.range.unwrap_or(SlotRange { first: slot.id, last: slot.id, space: 0 });
    let count = match last.checked_sub(first)? {
        0 => Count::One,
        _ if last == SlotRange::UNBOUNDED => Count::Unbounded,
        more => Count::Array(more + 1),
    };
    Some(Resource { count, space, slot: Some(first), ..Resource::new(name, Span::NONE, kind) })
}

fn kind_of(declaration: &Declaration, described: Option<&Binding>) -> Option<ResourceKind> {
    let lanes = described.map_or(4, |binding| binding.flags.components() as u8);
    Some(match *declaration {
        Declaration::ConstantBuffer { len, .. } => {
            let len = if len == 0 { CONSTANT_REGISTERS } else { len.min(CONSTANT_REGISTERS) };
            ResourceKind::ConstantBuffer(ConstantBuffer {
                bytes: len * 16,
                ..ConstantBuffer::default()
            })
        }
        Declaration::Sampler { mode, .. } => {
            ResourceKind::Sampler { comparison: mode == SamplerMode::Comparison }
        }
        Declaration::Resource { view, .. } => ResourceKind::ReadOnly(view_of(view, lanes)?),
        Declaration::Uav { view, flags: stored, .. } => {
            let mut flags = UavFlags::empty();
            for (from, to) in [
                (sm4::UavFlags::GLOBALLY_COHERENT, UavFlags::GLOBALLY_COHERENT),
                (sm4::UavFlags::RASTERIZER_ORDERED, UavFlags::RASTERIZER_ORDERED),
                (sm4::UavFlags::ORDER_PRESERVING_COUNTER, UavFlags::ORDER_PRESERVING_COUNTER),
            ] {
                flags.set(to, stored.contains(from));
            }
            ResourceKind::Uav { view: view_of(view, lanes)?, flags }
        }
        Declaration::GroupShared { stride, size: bytes @ 4.., .. } => {
            let view = stride.map_or(sm4::View::Raw, |stride| sm4::View::Structured { stride });
            ResourceKind::GroupShared { view: view_of(view, lanes)?, bytes }
        }
        _ => return None,
    })
}

fn view_of(view: sm4::View, lanes: u8) -> Option<View> {
    use sm4::Dimension as Stored;
    let (dimension, samples, [first, ..]) = match view {
        sm4::View::Raw => return Some(View::Raw),
        sm4::View::Structured { stride } => {
            return (stride > 0).then_some(View::Structured { stride });
        }
        sm4::View::Typed { dimension, samples, return_types } => (dimension, samples, return_types),
    };
    let dimension = match dimension {
        Stored::Buffer => Dimension::Buffer,
        Stored::Texture1D => Dimension::Texture1D,
        Stored::Texture1DArray => Dimension::Texture1DArray,
        Stored::Texture2D => Dimension::Texture2D,
        Stored::Texture2DArray => Dimension::Texture2DArray,
        Stored::Texture2DMs => Dimension::Texture2DMs,
        Stored::Texture2DMsArray => Dimension::Texture2DMsArray,
        Stored::Texture3D => Dimension::Texture3D,
        Stored::TextureCube => Dimension::Cube,
        Stored::TextureCubeArray => Dimension::CubeArray,
        Stored::Unknown | Stored::RawBuffer | Stored::StructuredBuffer => return None,
    };
    let (texel, lanes) = match first {
        ReturnType::Float => (TexelKind::Float, lanes),
        ReturnType::Unorm => (TexelKind::Unorm, lanes),
        ReturnType::Snorm => (TexelKind::Snorm, lanes),
        ReturnType::Int => (TexelKind::Int, lanes),
        ReturnType::Uint => (TexelKind::Uint, lanes),
        ReturnType::Mixed => (TexelKind::Uint, 4),
        ReturnType::Double => (TexelKind::Double, lanes.min(2)),
        ReturnType::None | ReturnType::Continued | ReturnType::Unused => return None,
    };
    Some(View::Typed { dimension, texel, lanes, samples: samples.into() })
}

impl Lifter<'_> {
    /// The resource that an operand names, which must be in one of these register files.
    pub(super) fn handle(
        &mut self,
        operand: &sm4::Operand,
        files: &[Register],
    ) -> Result<(Operand, ResourceId)> {
        let (register, number) = (operand.register, operand.index(0));
        let declared = self.shared.bindings.0.get(&(register, number.offset));
        let Some(&id) = declared.filter(|_| files.contains(&register) && number.relative.is_none())
        else {
            let name = register.name();
            return Err(self.error(format_args!(
                "`{name}{}` is not declared, or does not fit here",
                number.offset
            )));
        };
        let Resource { count, slot, .. } = self.interface.resources[id];
        let mut index = Operand::NONE;
        if count != Count::One {
            let mut within = operand.index(1);
            within.offset = within.offset.wrapping_sub(slot.unwrap_or(0));
            index = self.index(within)?;
        }
        let non_uniform = operand.non_uniform && count != Count::One;
        Ok((self.b.handle(id, &self.interface.resources[id], index, non_uniform), id))
    }

    pub(super) fn view(
        &mut self,
        operand: &sm4::Operand,
        files: &[Register],
    ) -> Result<(Operand, View)> {
        let (handle, id) = self.handle(operand, files)?;
        let view = self.interface.resources[id].kind.view();
        Ok((handle, view.ok_or_else(|| self.wrong_view())?))
    }

    pub(super) fn wrong_view(&self) -> ferrofx_base::Diagnostic {
        self.error("the instruction does not take this kind of resource")
    }
}
