//! Constant buffers.
//!
//! A block's members are whole registers or arrays of them, which is valid under every layout rule
//! of Vulkan, GLSL and Metal. Each is named after the variables that it holds.

use ferrofx_ir::{
    ConstantBuffer, Inst, Operand, Origin, Resource, ResourceId, ResourceKind, Usage,
};
use smallvec::SmallVec;
use spirv::Op as Spv;

use crate::emitter::Emitter;
use crate::slots::register_of;
use crate::types::{Id, Num, Ptr, Val};
use crate::writer::Writer;

const REGISTER_BYTES: u32 = 16;
/// The most registers that a bound buffer can have.
const MOST_REGISTERS: u32 = 4096;

/// The registers from `first` up to `end`.
#[derive(Clone, Copy)]
pub(super) struct Member {
    first: u32,
    end: u32,
}

fn registers(buffer: &ConstantBuffer) -> u32 {
    (buffer.bytes / REGISTER_BYTES).max(buffer.registers_used).max(1)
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
            && !self.shader.profile.has(ferrofx_base::Features::REGISTER_SETS)
    }

    pub(super) fn constant_block(&mut self, id: ResourceId, buffer: &ConstantBuffer) -> Id {
        let resource = &self.shader.interface.resources[id];
        // An index may run from one variable into the next, so it needs the buffer as one array.
        let is_flat = resource.usage.contains(Usage::INDEXED) || self.options.strip_debug;
        let mut members = if is_flat { Vec::new() } else { named_members(buffer) };
        if members.is_empty() {
            let stem = resource.name.trim_start_matches('$');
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
        let block = self.block(&resource.name, &layout);
        for (member, (_, name)) in (0..).zip(&members) {
            self.w.member_name(block, member, name);
        }
        self.resources.own[id].members = members.into_iter().map(|(member, _)| member).collect();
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
        if let ResourceKind::TextureBuffer(_) = resource.kind {
            let index = self.register_index(register, index);
            return self.read_texel(handle, index, None);
        }
        if let Some((block, member, length)) =
            register_of(resource).and_then(|it| self.pushed_buffer(it))
        {
            return self.load_pushed(block, member, length.min(MOST_REGISTERS), register, index);
        }
        let access = self.access(handle);
        let members = &self.resources.own[self.body[handle].resource()].members;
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

    /// Vulkan lets only uniform values index push constants, so a run-time index picks among all the registers.
    fn load_pushed(
        &mut self,
        block: Ptr,
        member: u32,
        length: u32,
        register: u32,
        index: Option<Operand>,
    ) -> Val {
        let (member, zero) = (self.w.uint(member).id, self.w.zero(block.shape));
        let load = |w: &mut Writer, register| {
            let register = w.uint(register).id;
            w.load(block, &[member, register])
        };
        if index.is_none() {
            return if register < length { load(&mut self.w, register) } else { zero };
        }
        let index = self.register_index(register, index);
        (0..length).fold(zero, |picked, register| {
            let is_it = self.w.compare_with(Spv::IEqual, index, register);
            let value = load(&mut self.w, register);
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
