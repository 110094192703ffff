//! Constant buffers.
//!
//! For an engine, a block has the buffer's own members (`members`). Otherwise, and where the target cannot declare
//! those, it has whole registers or arrays of them, which is valid under every layout rule.

use ferrofx_base::Features;
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{
    ConstantBuffer, Inst, Operand, Origin, Resource, ResourceId, ResourceKind, Usage,
};
use smallvec::SmallVec;
use spirv::{Decoration, Op as Spv};

use super::descriptor::DescriptorPointer;
use super::members::NodeId;
use super::path::{Address, IndexGuard};
use crate::Conventions;
use crate::emitter::{Emitter, Pieces};
use crate::types::{Id, Num, Val};

/// The most registers that a bound buffer can have.
pub(super) const MOST_REGISTERS: u32 = 4096;

/// The registers from `first` up to `end`.
#[derive(Clone, Copy)]
pub(super) struct Member {
    first: u32,
    end: u32,
}

pub(super) fn registers(buffer: &ConstantBuffer) -> u32 {
    let read = if buffer.variables.is_empty() { buffer.registers_used } else { 0 };
    (buffer.bytes / REGISTER_BYTES).max(read).max(1)
}

/// Splits a buffer wherever no variable crosses from one register to the next.
fn named_members(buffer: &ConstantBuffer) -> Vec<(Member, String)> {
    let mut variables: Vec<_> = buffer.variables.iter().filter(|it| it.bytes > 0).collect();
    variables.sort_by_key(|variable| variable.offset);
    let mut members: Vec<(Member, String)> = Vec::with_capacity(variables.len());
    for variable in variables {
        let first = variable.offset / REGISTER_BYTES;
        let end = variable.offset.saturating_add(variable.bytes).div_ceil(REGISTER_BYTES);
        match members.last_mut() {
            _ if first >= registers(buffer) => break,
            Some((last, name)) if first < last.end => {
                last.end = last.end.max(end);
                name.extend(["_", &variable.name]);
            }
            Some((last, _)) => {
                last.end = first;
                members.push((Member { first, end }, variable.name.to_string()));
            }
            None => members.push((Member { first: 0, end }, variable.name.to_string())),
        }
    }
    if let Some((last, _)) = members.last_mut() {
        last.end = registers(buffer);
    }
    members
}

impl Emitter<'_> {
    /// Games index past the size that their bytecode declares, and a shader cannot ask how much is bound.
    fn reads_what_is_bound(&self, buffer: &Resource) -> bool {
        buffer.usage.contains(Usage::INDEXED)
            && self.shader.origin == Origin::Bytecode
            && !self.shader.profile.has(Features::REGISTER_SETS)
    }

    /// OpenGL wants blocks of one name alike in all stages, so a block that belongs to one stage is named after it.
    fn block_name(&self, resource: &Resource) -> String {
        let is_per_stage = self.shader.origin == Origin::Bytecode
            || self.shader.profile.has(Features::REGISTER_SETS)
            || resource.name == "$Params";
        match is_per_stage && self.conventions == Conventions::Engine {
            true => format!(
                "{}_{}",
                self.shader.profile.stage.prefix(),
                resource.name.trim_start_matches('$')
            ),
            false => resource.name.to_string(),
        }
    }

    pub(super) fn block_with_members(&mut self, id: ResourceId) -> Option<Id> {
        let resource = &self.shader.interface.resources[id];
        let buffer =
            resource.kind.constants().filter(|_| self.conventions == Conventions::Engine)?;
        let name = self.block_name(resource);
        let root = self.resources.members.constant_block(&name, resource, buffer)?;
        self.resources.own[id].root = Some(root);
        let block = self.node_type(root);
        self.w.decorate(block, Decoration::Block, &[]);
        Some(block)
    }

    pub(super) fn constant_block(&mut self, id: ResourceId, buffer: &ConstantBuffer) -> Id {
        if let Some(block) = self.block_with_members(id) {
            return block;
        }
        let resource = &self.shader.interface.resources[id];
        let name = self.block_name(resource);
        // An index may run from one variable into the next, so it needs the buffer as one array.
        let is_flat = resource.usage.contains(Usage::INDEXED)
            || self.options.strip_debug
            || self.conventions == Conventions::Engine;
        let mut members = if is_flat { Vec::new() } else { named_members(buffer) };
        if members.is_empty() {
            let stem = name.trim_start_matches('$');
            let end =
                if self.reads_what_is_bound(resource) { MOST_REGISTERS } else { registers(buffer) };
            members.push((Member { first: 0, end }, format!("{stem}_registers")));
        }
        let register = self.w.ty(Num::Float.by(4));
        let layout =
            Vec::from_iter(members.iter().map(|(Member { first, end }, _)| match end - first {
                1 => (register, first * REGISTER_BYTES),
                length => (
                    self.w.strided_array(register, Some(length), REGISTER_BYTES),
                    first * REGISTER_BYTES,
                ),
            }));
        let block = self.block(&name, &layout);
        for (member, (_, name)) in (0..).zip(&members) {
            self.w.member_name(block, member, name);
        }
        self.resources.own[id].registers = members.into_iter().map(|(member, _)| member).collect();
        block
    }

    pub fn load_constant(&mut self, inst: &Inst) -> Val {
        let (handle, shape) = (inst.arg(0), Num::Float.by(4));
        let resource = self.resource(handle);
        let (register, index) = match inst.arg(1).get().map(|index| (index, self.constant(index))) {
            Some((_, Some(index))) => (inst.imm.wrapping_add(index), None),
            Some((index, None)) => (inst.imm, Some(index)),
            None => (inst.imm, None),
        };
        if let Some(stages) = &self.options.fixed_function.bump
            && self.shader.is_bump_state(resource)
        {
            return self.bump_state(stages, register);
        }
        if let (ResourceKind::TextureBuffer(_), None) = (&resource.kind, self.dxc) {
            let index = self.register_index(register, index);
            return self.read_texel(handle, index, None);
        }
        let id = self.body[handle].resource();
        if self.pushed_range(id).is_some() {
            return self.load_pushed(id, register, index);
        }
        self.variable_of(id);
        if let Some(root) = self.resources.own[id].root {
            return self.load_from_members(handle, root, register, index);
        }
        let access = self.access(handle);
        let members = &self.resources.own[id].registers;
        let member = members.partition_point(|member| member.first <= register) - 1;
        let Member { first, end } = members[member];
        let is_robust = self.options.robust_device || self.reads_what_is_bound(resource);
        let must_check = !is_robust || end - first == 1;
        let Some((index, in_range)) =
            self.checked_index(register - first, index, end - first, must_check)
        else {
            return self.w.zero(shape);
        };
        let mut indices = SmallVec::<[Id; 2]>::from_slice(&[self.w.uint(member as u32).id]);
        indices.extend((end - first > 1).then_some(index.id));
        let pointer = self.w.chain(access.to(shape), &indices);
        self.mark(access, pointer.id);
        let value = self.w.load(pointer, &[]);
        self.w.zero_unless(in_range, value)
    }

    fn load_from_members(
        &mut self,
        handle: Operand,
        root: NodeId,
        register: u32,
        index: Option<Operand>,
    ) -> Val {
        let access = self.access(handle);
        let pieces = self.load_register(access, root, register, index);
        let Some(index) = index else { return self.in_pieces(pieces) };
        let gathered =
            self.resource(handle).kind.constants().into_iter().flat_map(|it| &it.gathered);
        let last = gathered.filter(|it| *it.start() == register).map(|it| *it.end()).max();
        let Some(last) = last else { return self.in_pieces(pieces) };
        let (value, step) = (self.join_pieces(pieces), self.moving(index, 1).multiple as usize);
        let load = |this: &mut Self, register| {
            let pieces = this.load_register(access, root, register, None);
            this.join_pieces(pieces)
        };
        self.pick_register(index, register, (register..=last).step_by(step).skip(1), value, load)
    }

    /// The live lanes of a register, from a block with members.
    pub(super) fn load_register(
        &mut self,
        access: DescriptorPointer,
        root: NodeId,
        register: u32,
        index: Option<Operand>,
    ) -> Pieces {
        let address = Address {
            access,
            indices: SmallVec::new(),
            node: root,
            fixed: register.saturating_mul(REGISTER_BYTES),
            moving: index.map(|index| self.moving(index, REGISTER_BYTES)),
            guard: if self.options.robust_device { IndexGuard::None } else { IndexGuard::Check },
        };
        self.load_members(&address, None)
    }

    /// The one of `candidates` that is `index` registers after `first`, or else `other`.
    pub(super) fn pick_register(
        &mut self,
        index: Operand,
        first: u32,
        candidates: impl Iterator<Item = u32>,
        other: Val,
        load: impl Fn(&mut Self, u32) -> Val,
    ) -> Val {
        let index = self.register_index(first, Some(index));
        candidates.fold(other, |picked, register| {
            let is_it = self.w.compare_with(Spv::IEqual, index, register);
            let value = load(self, register);
            let value = self.w.resize(value, picked.shape.lanes());
            let value = self.w.cast(value, picked.shape.num);
            self.w.select(is_it, value, picked)
        })
    }

    fn register_index(&mut self, register: u32, index: Option<Operand>) -> Val {
        match index.map(|index| self.operand(index)) {
            Some(index) => self.add(index, register),
            None => self.w.uint(register),
        }
    }

    /// An index that is safe to use, and whether it is the one asked for. None if it never can be.
    fn checked_index(
        &mut self,
        register: u32,
        index: Option<Operand>,
        length: u32,
        must_check: bool,
    ) -> Option<(Val, Option<Val>)> {
        if index.is_none() && register >= length {
            return None;
        }
        let sum = self.register_index(register, index);
        let may_pass_end = |&index: &Operand| {
            must_check && self.greatest(index) + u64::from(register) >= length.into()
        };
        let in_range =
            index.filter(may_pass_end).map(|_| self.w.compare_with(Spv::ULessThan, sum, length));
        Some((self.w.zero_unless(in_range, sum), in_range))
    }
}
