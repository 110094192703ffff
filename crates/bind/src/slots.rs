//! Gives each resource in use the register that FXC would, or from shader model 6 on DXC.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ferrofx_base::{Code, Diagnostic, Features, Profile, RangeSet, Target};
use ferrofx_ir::types::{Type, TypeTable};
use ferrofx_ir::{
    Count, Interface, RegisterClass, Resource, ResourceId, ResourceKind, Shader, SystemValue, Usage,
};

/// Slots are `u64` here, so that a range can end after the last register.
const END_OF_SPACE: u64 = 1 << 32;

/// Which uniforms choose first. Those of one rank go in their order of declaration.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The longest first.
    Samplers(Reverse<u64>),
    /// The textures of old-style samplers: the longest first, then in order of use.
    SamplerTextures(Reverse<u64>, ResourceId),
    EarlyTextureBuffer,
    /// By [`Interface::buffer_order`].
    HullBuffer(usize),
    Plain,
    /// From shader model 6 on, a resource in a struct. Each has a register of its own.
    Member,
    /// The same for one that is declared inside a `cbuffer`.
    BufferMember,
    /// An array whose first element is not used.
    SparseArray,
    LateTextureBuffer,
    Unbounded,
}

/// The resources of one uniform in one class.
struct Group<'a> {
    parts: &'a [ResourceId],
    registers: u64,
    rank: Rank,
}

/// What is taken in each space. Most shaders have only space 0.
pub(crate) struct Spaces(RangeSet, BTreeMap<u32, RangeSet>);

impl Spaces {
    pub fn new(first: RangeSet) -> Spaces {
        Spaces(first, BTreeMap::new())
    }

    pub fn of(&mut self, space: u32) -> &mut RangeSet {
        if space == 0 { &mut self.0 } else { self.1.entry(space).or_default() }
    }
}

struct Allocator<'a> {
    interface: &'a mut Interface,
    types: &'a TypeTable,
    profile: Profile,
    class: RegisterClass,
}

pub(super) fn assign(shader: &mut Shader) -> Result<(), Diagnostic> {
    let interface = &mut shader.interface;
    let mut bound = interface.bindings();
    // A view of a descriptor heap has no register.
    bound.retain(|&id| {
        let resource = &mut interface.resources[id];
        let is_heap = resource.is_heap();
        resource.slot = resource.slot.or(is_heap.then_some(0));
        !is_heap
    });
    let class_of = |interface: &Interface, id: ResourceId| interface.resources[id].kind.class();
    bound.sort_by_key(|&id| {
        (class_of(interface, id), group_key(&interface.resources[id], &shader.types))
    });
    let mut rest = bound.as_mut_slice();
    for class in RegisterClass::ALL {
        let count = rest.partition_point(|&id| class_of(interface, id) == Some(class));
        let (members, after) = rest.split_at_mut(count);
        rest = after;
        if !members.is_empty() {
            let (types, profile) = (&*shader.types, shader.profile);
            let mut allocator = Allocator { interface, types, profile, class };
            allocator.place(members)?;
            allocator.number(members)?;
        }
    }
    Ok(())
}

/// The uniform, and whether the resource was declared as a sampler. The textures that those stand for go apart.
pub(crate) fn group_key(resource: &Resource, types: &TypeTable) -> (u32, bool) {
    (resource.owner.order, resource.ty.is_some_and(|ty| matches!(types.get(ty), Type::Sampler(_))))
}

/// DXC numbers its ranges in this order, and otherwise as declared.
fn dxc_rank(resource: &Resource) -> Rank {
    match resource.kind {
        ResourceKind::TextureBuffer(_) => Rank::LateTextureBuffer,
        _ if resource.owner.is_in_buffer => Rank::BufferMember,
        _ if resource.name.contains('.') => Rank::Member,
        _ => Rank::Plain,
    }
}

impl Allocator<'_> {
    fn has_spaces(&self) -> bool {
        self.profile.has(Features::DESCRIPTOR_RANGES)
    }

    fn place(&mut self, members: &[ResourceId]) -> Result<(), Diagnostic> {
        let key = |id: &ResourceId| group_key(&self.interface.resources[*id], self.types);
        let is_alone = |id: &ResourceId| self.is_loose_member(&self.interface.resources[*id]);
        let groups = members.chunk_by(|one, other| key(one) == key(other) && !is_alone(one));
        let mut groups: Vec<_> = groups.map(|parts| self.group(parts)).collect();
        let is_free = |group: &Group<'_>| self.first(group).reserved.is_none();
        groups.sort_by_key(|group| (is_free(group), group.rank));
        let mut spaces = groups.last().is_some_and(is_free).then(|| self.kept());
        for group in &groups {
            let first = self.first(group);
            let taken = spaces.as_mut().map(|spaces| spaces.of(first.space));
            let start = match (first.reserved, &taken) {
                (None, Some(taken)) => taken.gap_from(0, group.registers),
                (reserved, _) => u64::from(reserved.unwrap_or(0)),
            };
            self.check_range(group, start)?;
            if let Some(taken) = taken {
                taken.take(start, start + group.registers);
            }
            for &id in group.parts {
                let resource = &self.interface.resources[id];
                let position =
                    if self.is_loose_member(resource) { 0 } else { resource.owner.position };
                self.interface.resources[id].slot = Some(start as u32 + position);
            }
        }
        Ok(())
    }

    fn is_loose_member(&self, resource: &Resource) -> bool {
        self.profile.has(Features::DXIL)
            && resource.reserved.is_none()
            && resource.name.contains('.')
    }

    fn first(&self, group: &Group<'_>) -> &Resource {
        &self.interface.resources[group.parts[0]]
    }

    fn group<'p>(&self, parts: &'p [ResourceId]) -> Group<'p> {
        let resources = &self.interface.resources;
        let first = &resources[parts[0]];
        let last_used = parts.iter().map(|&id| resources[id].owner.position).max().unwrap_or(0);
        let (used, declared) = (u64::from(last_used) + 1, u64::from(first.owner.registers));
        let is_block = matches!(first.kind, ResourceKind::TextureBuffer(_)) && first.ty.is_none();
        let (_, is_sampler) = group_key(first, self.types);
        let (registers, rank) = match first.count {
            Count::Unbounded => (END_OF_SPACE / 2, Rank::Unbounded),
            _ if self.is_loose_member(first) => (1, dxc_rank(first)),
            _ if self.profile.has(Features::DXIL) => (declared, dxc_rank(first)),
            Count::Array(_)
                if !first.usage.contains(Usage::FROM_START) && first.kind.constants().is_none() =>
            {
                (declared, Rank::SparseArray)
            }
            _ if self.has_spaces() && is_block => (declared, Rank::LateTextureBuffer),
            _ if self.has_spaces() => (declared, Rank::Plain),
            _ if self.class == RegisterClass::Sampler => (used, Rank::Samplers(Reverse(declared))),
            _ if is_sampler => (used, Rank::SamplerTextures(Reverse(used), parts[0])),
            _ if is_block => (declared, Rank::EarlyTextureBuffer),
            _ => {
                let place = self.interface.buffer_order.iter().position(|&id| id == parts[0]);
                (declared, place.map_or(Rank::Plain, Rank::HullBuffer))
            }
        };
        Group { parts, registers, rank }
    }

    /// The registers that no resource gets without asking.
    fn kept(&self) -> Spaces {
        let mut taken = Spaces::new(RangeSet::default());
        for kept in self.interface.reservations.iter().filter(|kept| kept.class == self.class) {
            taken.of(kept.space).take(kept.slots.start.into(), kept.slots.end.into());
        }
        taken.of(0).take(0, self.render_targets());
        taken
    }

    /// Before shader model 5.1, UAVs come after the render targets.
    fn render_targets(&self) -> u64 {
        if self.class != RegisterClass::Uav || self.has_spaces() {
            return 0;
        }
        let targets = self.interface.outputs.iter().filter(|it| it.system == SystemValue::Target);
        targets.map(|target| u64::from(target.semantic_index) + 1).max().unwrap_or(0)
    }

    fn slot_count(&self) -> u64 {
        let limits = &Target::of(self.profile).resources;
        match self.class {
            RegisterClass::Sampler => limits.samplers,
            RegisterClass::ReadOnly => limits.textures,
            RegisterClass::ConstantBuffer => limits.constant_buffers,
            RegisterClass::Uav => limits.uavs,
        }
    }

    fn check_range(&self, group: &Group<'_>, start: u64) -> Result<(), Diagnostic> {
        let Resource { name, span, reserved, count, .. } = self.first(group);
        let (letter, profile) = (char::from(self.class.letter()), self.profile);
        let targets = self.render_targets();
        if start < targets {
            let message =
                format!("`{name}` cannot be in u{start}, which is a render target's slot");
            let help = format!("use u{targets} or a later register");
            return Err(
                Diagnostic::error(Code::RegisterUnavailable, *span, message).with_help(help)
            );
        }
        let registers = if *count == Count::Unbounded { 1 } else { group.registers };
        let (end, slots) = (start + registers, self.slot_count());
        if end <= slots {
            return Ok(());
        }
        let code = match self.class {
            _ if self.has_spaces() => Code::OverlappingRanges,
            RegisterClass::ConstantBuffer => Code::TooManyConstantBuffers,
            _ if reserved.is_some() => Code::RegisterUnavailable,
            RegisterClass::Sampler => Code::TooManySamplers,
            RegisterClass::ReadOnly | RegisterClass::Uav => Code::TooManyResources,
        };
        let last = end - 1;
        let message =
            format!("`{name}` needs {letter}{last}, and {profile} has {slots} such registers");
        Err(Diagnostic::error(code, *span, message))
    }

    /// Numbers the ranges, and refuses two that share a register.
    fn number(&mut self, members: &mut [ResourceId]) -> Result<(), Diagnostic> {
        let resources = &mut self.interface.resources;
        members.sort_by_key(|&id| (resources[id].space, resources[id].slot));
        for (range, &id) in members.iter().enumerate() {
            resources[id].range = range as u32;
        }
        for pair in members.windows(2) {
            let (earlier, later) =
                (&self.interface.resources[pair[0]], &self.interface.resources[pair[1]]);
            let slot = |resource: &Resource| u64::from(resource.slot.unwrap_or(0));
            let end = match earlier.count {
                Count::One | Count::Linked => slot(earlier) + 1,
                Count::Array(length) => slot(earlier) + u64::from(length),
                Count::Unbounded => END_OF_SPACE,
            };
            if earlier.space == later.space && slot(later) < end {
                return Err(self.clash(earlier, later));
            }
        }
        if self.profile.has(Features::DXIL) {
            let resources = &mut self.interface.resources;
            members.sort_by_key(|&id| (dxc_rank(&resources[id]), resources[id].owner.order, id));
            (0..).zip(members).for_each(|(range, id)| resources[*id].range = range);
        }
        Ok(())
    }

    fn clash(&self, earlier: &Resource, later: &Resource) -> Diagnostic {
        let (name, other) = (&later.name, &earlier.name);
        if earlier.count == Count::Unbounded && later.reserved.is_none() {
            let message = format!("no register is left for `{name}` after the unbounded `{other}`");
            let help = "give each unbounded array a space of its own";
            return Diagnostic::error(Code::OverlappingRanges, later.span, message).with_help(help);
        }
        let code = match self.class {
            _ if self.has_spaces() => Code::UnboundedRangeCollides,
            RegisterClass::ConstantBuffer => Code::OverlappingBuffers,
            _ => Code::OverlappingRegisters,
        };
        let (letter, slot) = (char::from(self.class.letter()), later.slot.unwrap_or(0));
        let message = format!("`{name}` and `{other}` are both used, and both in {letter}{slot}");
        Diagnostic::error(code, later.span, message)
    }
}
