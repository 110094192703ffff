//! Lays out constant and texture buffers, with their default values.

use ferrofx_base::{Features, Name, Span};
use ferrofx_ir::layout::{Extent, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{ConstantBuffer, Resource, ResourceId, ResourceKind, Variable};

use super::{Uniform, Uniforms};
use ferrofx_sema::hir::{BufferId, Declaration, GlobalId, LocalId, Modifiers, Number, Storage};

impl Uniforms<'_> {
    /// The buffer that holds a uniform's numbers, and their offset in it.
    pub(super) fn home(&mut self, root: Uniform) -> (ResourceId, u32) {
        let number = self.number(root);
        if let Some(home) = self.homes[number] {
            return home;
        }
        let id = match root {
            _ if self.profile.has(Features::REGISTER_SETS) => return self.add_loose(root, true),
            Uniform::Parameter(_) => {
                let is_uniform =
                    |id: &LocalId| self.unit[*id].modifiers.contains(Modifiers::UNIFORM);
                let members = self
                    .parameters
                    .iter()
                    .copied()
                    .filter(is_uniform)
                    .map(Uniform::Parameter)
                    .collect();
                self.declare_implicit("$Params", 1, members)
            }
            Uniform::Global(id) => match self.unit[id].buffer {
                Some(buffer) => self.declare_block(buffer),
                None => self.declare_globals(),
            },
        };
        *self.homes[number].get_or_insert((id, 0))
    }

    /// A uniform's offset and its buffer's size. One without bytes lies where the next would.
    pub fn placement(&mut self, id: GlobalId) -> (u32, u32) {
        let (home, offset) = self.home(Uniform::Global(id));
        let Some(buffer) = self.resources[home].kind.constants() else { return (0, 0) };
        if self.layout.size(&self.unit.types, self.unit[id].declaration.ty) > 0 {
            return (offset, buffer.bytes);
        }
        let order = self.order(Uniform::Global(id));
        let before = buffer.variables.iter().rfind(|variable| variable.order < order);
        (before.map_or(0, |it| whole_registers(it.offset.saturating_add(it.bytes))), buffer.bytes)
    }

    fn declare_globals(&mut self) -> ResourceId {
        let globals = self.unit.globals.enumerate();
        let loose = globals.filter(|(_, it)| it.storage == Storage::Uniform && it.buffer.is_none());
        self.declare_implicit("$Globals", 0, loose.map(|(id, _)| Uniform::Global(id)).collect())
    }

    pub(super) fn declare_implicit(
        &mut self,
        name: &'static str,
        order: u32,
        members: Vec<Uniform>,
    ) -> ResourceId {
        let kind = ResourceKind::ConstantBuffer(self.lay_out(&members));
        let mut resource = Resource::new(Name::new_static(name), Span::NONE, kind);
        (resource.owner.order, resource.space) = (order, self.default_space());
        self.list_members(&mut resource, &members);
        self.resources.push(resource)
    }

    fn declare_block(&mut self, id: BufferId) -> ResourceId {
        let block = &self.unit[id];
        let members: Vec<_> = block.members.iter().copied().map(Uniform::Global).collect();
        let kind = buffer_kind(self.lay_out(&members), block.is_texture_buffer);
        let mut resource = Resource::new(self.unit.name(block.name), block.span, kind);
        resource.owner.order = members.first().map_or(0, |&first| self.order(first) - 1);
        let register = self.block_register(block);
        resource.reserved = register.map(|it| it.index);
        resource.space = self.space(block.registers, register);
        self.apply_vulkan(&mut resource, block.vulkan);
        self.list_members(&mut resource, &members);
        self.resources.push(resource)
    }

    /// The members of the next resource. Those with a place of their own come first, and the rest after them all.
    fn lay_out(&mut self, members: &[Uniform]) -> ConstantBuffer {
        let types = &self.unit.types;
        let (mut variables, mut sum) = (Vec::with_capacity(members.len()), Extent::default());
        for &root in members {
            if let Some(offset) = self.fixed_offset(root) {
                let end = offset.saturating_add(self.layout.size(types, self.declaration(root).ty));
                sum.bytes = sum.bytes.max(end);
                self.add_variable(&mut variables, root, offset);
            }
        }
        for &root in members {
            if self.fixed_offset(root).is_none() {
                let ty = self.declaration(root).ty;
                let offset = self.layout.append(types, &mut sum, ty);
                self.add_variable(&mut variables, root, offset);
            }
        }
        ConstantBuffer { bytes: whole_registers(sum.bytes), variables, ..ConstantBuffer::default() }
    }

    fn fixed_offset(&self, root: Uniform) -> Option<u32> {
        self.given_offset(root).filter(|_| self.unit.types.dxc_spirv.is_none())
    }

    pub(super) fn given_offset(&self, root: Uniform) -> Option<u32> {
        let Uniform::Global(id) = root else { return None };
        let global = &self.unit[id];
        if let Some(offset) = self.unit.vulkan(global.declaration.vulkan).and_then(|it| it.offset) {
            return Some(offset);
        }
        let (register, lane) = match (global.pack_offset, global.buffer) {
            (Some(offset), _) => (offset.register, offset.lane),
            (None, None) => (self.registers(global.declaration.registers, b'c').last()?.index, 0),
            (None, Some(_)) => return None,
        };
        Some(register.saturating_mul(REGISTER_BYTES).saturating_add(u32::from(lane) * 4))
    }

    fn add_variable(&mut self, variables: &mut Vec<Variable>, root: Uniform, offset: u32) {
        let declaration = self.declaration(root);
        let bytes = self.layout.size(&self.unit.types, declaration.ty);
        let types = &self.unit.types;
        let is_struct = || matches!(types.get(types.innermost(declaration.ty).0), Type::Struct(_));
        if bytes == 0 && !(types.has_dxil_layout && is_struct()) {
            return;
        }
        let number = self.number(root);
        self.homes[number] = Some((self.resources.next_id(), offset));
        let mut variable = Variable { offset, ..self.variable(root, declaration.ty) };
        variable.default = self.default_value(declaration, bytes);
        variables.push(variable);
    }

    pub(super) fn variable(&mut self, root: Uniform, ty: TypeId) -> Variable {
        let declaration = self.declaration(root);
        Variable {
            name: self.unit.name(declaration.name),
            span: declaration.span,
            ty,
            alias: declaration.alias.map(|alias| self.unit.name(alias)),
            offset: 0,
            bytes: self.layout.size(&self.unit.types, ty),
            default: None,
            order: self.order(root),
            registers: Vec::new(),
            used: false,
        }
    }

    /// A `ConstantBuffer<T>` or `TextureBuffer<T>`.
    pub(super) fn template_buffer(
        &mut self,
        root: Uniform,
        ty: TypeId,
        is_texture: bool,
    ) -> ResourceKind {
        let variable = Variable { alias: None, ..self.variable(root, ty) };
        let (bytes, variables) = (whole_registers(variable.bytes), vec![variable]);
        buffer_kind(ConstantBuffer { bytes, variables, ..ConstantBuffer::default() }, is_texture)
    }

    pub(super) fn default_value(
        &mut self,
        declaration: &Declaration,
        bytes: u32,
    ) -> Option<Box<[u32]>> {
        let initialiser =
            declaration.initialiser.filter(|_| bytes > 0 && !self.profile.has(Features::DXIL))?;
        let mut literals = self.unit.components(initialiser)?.into_iter();
        let mut words = vec![0; bytes as usize / 4].into_boxed_slice();
        let mut places: Vec<(Scalar, u32)> = Vec::new();
        self.layout.leaves(&self.unit.types, declaration.ty, 0, &mut |layout, leaf, offset| {
            places.clear();
            layout.numbers_of(leaf, offset, |scalar, byte| places.push((scalar, byte)));
            let has_doubles = layout.packing() == Packing::Constant;
            let (rows, columns) = match leaf {
                // From shader model 4 on, FXC stores a matrix's values column by column.
                Type::Matrix { rows, columns, .. } if has_doubles => (rows.into(), columns.into()),
                _ => (1, places.len()),
            };
            for (at, literal) in literals.by_ref().take(places.len().max(1)).enumerate() {
                if let Some(&(_, byte)) = places.get(at % rows * columns + at / rows) {
                    store(&mut words[byte as usize / 4..], literal, has_doubles);
                }
            }
        });
        Some(words)
    }
}

fn store(words: &mut [u32], (scalar, number): (Scalar, Number), has_doubles: bool) {
    match scalar {
        Scalar::Bool => words[0] = u32::from(number.is_true()).wrapping_neg(),
        Scalar::Double if has_doubles => {
            let bits = number.bits(scalar);
            words[..2].copy_from_slice(&[bits as u32, (bits >> 32) as u32]);
        }
        Scalar::Double => words[0] = number.bits(Scalar::Float) as u32,
        _ => words[0] = number.bits(scalar) as u32,
    }
}

pub(super) fn whole_registers(bytes: u32) -> u32 {
    bytes.div_ceil(REGISTER_BYTES).saturating_mul(REGISTER_BYTES)
}

fn buffer_kind(buffer: ConstantBuffer, is_texture: bool) -> ResourceKind {
    if is_texture {
        ResourceKind::TextureBuffer(buffer)
    } else {
        ResourceKind::ConstantBuffer(buffer)
    }
}
