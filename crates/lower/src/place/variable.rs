//! Where each local, parameter and static lives: as fixed components, as variables of the builder, or in memory.

use ferrofx_base::{Code, Diagnostic, Features, Span, Stage};
use ferrofx_ir::debug::VariableId;
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_ir::{Builder, DeferredError, Flags, Kind, Mask, Op, Operand, TableId, Ty, Var};
use ferrofx_sema::hir::{Declaration, GlobalId, Modifiers, Storage};
use smallvec::SmallVec;

use super::member::{Aggregate, MovedMember};
use super::root::{Address, OwnerId, Space};
use super::{Place, Places, Root};
use crate::Result;
use crate::journal::{JournalMap, journaled};
use crate::policy::{InlinedCopy, Member, Owner, Rounds, Variable};
use crate::value::kind_of;

/// One lane of one of the builder's variables.
#[derive(Clone, Copy)]
pub(crate) struct MutableLane {
    var: Var,
    lane: u8,
    is_object: bool,
}

impl MutableLane {
    /// The variable, if it holds an object.
    pub fn object(self) -> Option<Var> {
        self.is_object.then_some(self.var)
    }

    /// Has a component of a source variable follow this lane.
    pub fn watch(self, builder: &mut Builder, variable: VariableId, component: u32) {
        builder.watch(variable, component, self.var, self.lane.into());
    }

    #[inline]
    pub fn read(self, builder: &Builder) -> Operand {
        builder.lane(self.var, self.lane.into())
    }
}

journaled! {
    #[derive(Default)]
    pub(crate) struct Variables {
        rewound {
            pub saved: Vec<Operand>,
            pub mutable: Vec<MutableLane>,
            pub parts: Vec<Place>,
            /// The arrays and structs that are in registers.
            pub(super) aggregates: Vec<Aggregate>,
            pub(super) moved: Vec<MovedMember>,
            /// The arrays in registers that were indexed at run time, which makes the code of this round wrong.
            pub indexed: Vec<(Owner, Member)>,
            statics: JournalMap<GlobalId, Place>,
            /// By the start and type of the saved array.
            pub tables: JournalMap<(u32, TypeId), TableId>,
            /// The word that each `bool` from memory was read from.
            pub stored_truths: JournalMap<Operand, Operand>,
        }
    }
}

impl<'a> Places<'_, 'a> {
    pub(super) fn declaration(&self, variable: Variable) -> &'a Declaration {
        match variable {
            Variable::Local(local) => &self.unit[local],
            Variable::Global(global) => &self.unit[global].declaration,
        }
    }

    /// Whether a variable that never changes can take `place`, which holds its value, for its own.
    pub fn can_share(&self, variable: Variable, place: &Place) -> bool {
        let is_fixed = match place.root {
            Root::Saved { owner: Some(_), .. } | Root::Uniform(_) => true,
            Root::Memory(address) => address.is_fixed || self.is_indexable_element(address, place),
            _ => false,
        };
        is_fixed && !self.declaration(variable).modifiers.contains(Modifiers::PRECISE)
    }

    /// Whether it is in a read-only buffer and holds an array, which the buffer indexes better than a copy can.
    fn is_indexable_element(&self, address: Address, place: &Place) -> bool {
        let Space::Structured(buffer, _) = address.space else { return false };
        let handle = &self.values.builder.body()[buffer];
        let is_array = |ty| self.values.as_array(ty).is_some();
        let (mut pending, mut seen) =
            (SmallVec::<[TypeId; 8]>::from_slice(&[place.ty]), Vec::new());
        while let Some(ty) = pending.pop() {
            match self.unit.types.get(ty) {
                Type::Struct(id) if !seen.contains(&id) => {
                    seen.push(id);
                    pending.extend(self.unit.types.structs[id].fields.iter().map(|field| field.ty));
                }
                _ if is_array(ty) => {
                    return handle.op == Op::Handle && !handle.flags.contains(Flags::WRITABLE);
                }
                _ => {}
            }
        }
        false
    }

    pub fn push_unset(&mut self, variable: Variable) -> Result<()> {
        let &Declaration { name, span, ty, .. } = self.declaration(variable);
        self.values.afford(ty, span)?;
        if !self.values.follows_fxc() {
            self.push_unchecked(ty);
            return Ok(());
        }
        self.values
            .push_undefined(ty, &DeferredError::Uninitialised { name: self.unit.name(name), span });
        Ok(())
    }

    /// Pops a variable's first value into a new place.
    pub fn bind(&mut self, owner: Owner, changes: bool) -> Result<Place> {
        let &Declaration { name, span, ty, modifiers, .. } = self.declaration(owner.variable);
        let start = self.values.stack.len() - self.values.components(ty);
        let (is_precise, is_aggregate) =
            (modifiers.contains(Modifiers::PRECISE), ty.numeric_scalar().is_none());
        self.values.mark_precise(ty, is_precise, start);
        if is_aggregate && self.belongs_in_memory(owner, ty, changes) {
            let mut place = self.allocate(self.unit.name(name), ty);
            self.store(&place, span)?;
            self.values.stack.truncate(start);
            if let Root::Memory(address) = &mut place.root {
                address.is_fixed = !changes;
            }
            return Ok(Place { is_precise, ..place });
        }
        let owner = is_aggregate.then(|| self.add_aggregate(owner, changes)).transpose()?;
        Ok(Place {
            is_precise,
            ..if changes { self.make_mutable(ty, owner) } else { self.save(ty, owner) }
        })
    }

    fn belongs_in_memory(&mut self, owner: Owner, ty: TypeId, changes: bool) -> bool {
        let (size, bytes) = (self.values.components(ty), || self.rows.size(&self.unit.types, ty));
        let is_wanted = self.rounds.wants_in_memory(owner, ty)
            || (changes && Rounds::is_too_large_for_registers(size, bytes));
        let is_table = || !changes && self.values.is_constant_from(self.values.stack.len() - size);
        is_wanted && !is_table() && self.fits_in_memory(ty)
    }

    /// Memory holds no objects.
    fn fits_in_memory(&mut self, ty: TypeId) -> bool {
        self.profile.has(Features::INDEXABLE_TEMPORARIES)
            && self.rows.extent(&self.unit.types, ty).objects.all == 0
    }

    /// Moves an array that is indexed at run time to memory, if it can go there. That of a variable is only a
    /// stand-in until the next round.
    pub(super) fn spill(&mut self, array: &mut Place, span: Span) -> Result<bool> {
        if self.follow_member(array) {
            return Ok(true);
        }
        let indexed = self.aggregate_of(array).map(|(aggregate, start)| {
            (aggregate.owner, Member { offset: start - aggregate.start, ty: array.ty })
        });
        let whole = indexed.map_or(array.ty, |(owner, _)| self.declaration(owner.variable).ty);
        if !self.fits_in_memory(whole) {
            return Ok(false);
        }
        let copy = self.allocate(Default::default(), array.ty);
        if let Some(indexed) = indexed {
            self.variables.indexed.push(indexed);
        } else {
            self.load(array, span)?;
            self.store(&copy, span)?;
            self.values.drop_value(array.ty);
        }
        array.root = copy.root;
        Ok(true)
    }

    /// Pops a value that will not change.
    pub fn save(&mut self, ty: TypeId, owner: Option<OwnerId>) -> Place {
        let (start, top) = (
            self.variables.saved.len() as u32,
            self.values.stack.len() - self.values.components(ty),
        );
        self.variables.saved.extend_from_slice(&self.values.stack[top..]);
        self.values.stack.truncate(top);
        Place::new(Root::Saved { start, owner }, ty)
    }

    /// Variables for a result that several paths give.
    pub fn blank(&mut self, ty: TypeId, span: Span) -> Result<Place> {
        self.values.afford(ty, span)?;
        self.values.for_each_leaf(ty, &mut |values, leaf| {
            let lane =
                Operand::undefined(Ty::new(leaf.numeric_scalar().map_or(Kind::Int, kind_of), 1));
            values.stack.resize(values.stack.len() + values.components(leaf), lane);
        });
        Ok(self.make_mutable(ty, None))
    }

    /// Pops a value into new variables of the builder, one for each vector.
    fn make_mutable(&mut self, ty: TypeId, owner: Option<OwnerId>) -> Place {
        let (lanes, merges_objects) = (&mut self.variables.mutable, self.rounds.merges_objects());
        let (first, top) = (lanes.len(), self.values.stack.len() - self.values.components(ty));
        self.values.for_each_leaf(ty, &mut |values, leaf| {
            let kind = leaf.numeric_scalar().map(kind_of);
            let mut grid = values.grid(leaf, top + lanes.len() - first);
            if values.lies_in_columns(grid) {
                grid = grid.transposed();
            }
            let blank = MutableLane { var: Var(0), lane: 0, is_object: kind.is_none() };
            lanes.resize(first + grid.end() - top, blank);
            for row in 0..grid.rows {
                let width = grid.columns + usize::from(blank.is_object && merges_objects);
                let var = values.builder.declare(Ty::new(kind.unwrap_or(Kind::Int), width));
                for lane in 0..grid.columns {
                    let at = grid.at(row, lane);
                    values.builder.set_lanes(var, [lane], values.stack[at]);
                    lanes[first + at - top] = MutableLane { var, lane: lane as u8, ..blank };
                }
            }
        });
        if merges_objects {
            for at in 0..self.values.stack.len() - top {
                if let Some(var) = self.variables.mutable[first + at].object() {
                    self.write_object(var, self.values.stack[top + at], Span::NONE);
                }
            }
        }
        self.values.stack.truncate(top);
        Place::new(Root::Mutable { start: first as u32, owner }, ty)
    }

    #[inline]
    pub(super) fn write_lane(&mut self, target: MutableLane, value: Operand, span: Span) {
        match target.is_object {
            true => self.write_object(target.var, value, span),
            false => self.values.builder.set_lanes(target.var, [target.lane.into()], value),
        }
    }

    /// A loop has taken a variable that was known at its start to stay so, and a ray query to be one of those before it.
    fn write_object(&mut self, var: Var, mut number: Operand, span: Span) {
        if self.rounds.merges_objects() {
            number = self.split_object(var, number);
        }
        if self.wishes.is_outside_a_loop(var) {
            let old = self.first_lane(var);
            let is_changed = match self.values.known(old) {
                Some(old) => self.values.known(number) != Some(old),
                None => self.objects.has_queries && old != number && !self.values.is_unset(old),
            };
            if is_changed {
                if self.unrolls_for_objects() {
                    self.wishes.require_of_all();
                }
                self.objects.has_unresolved = true;
                return self.values.messages.push(super::object::unresolved(span));
            }
        }
        if self.rounds.merges_objects() {
            self.note_first_lane(var, number);
        }
        self.values.builder.set_lanes(var, [0], number);
    }

    /// Where the lanes of a place start among the mutable ones, and how many they are.
    pub fn mutable_run(&self, place: &Place) -> Option<(usize, usize)> {
        let Root::Mutable { start, .. } = place.root else { return None };
        Some((start as usize, self.values.components(place.ty)))
    }

    /// The lanes of the builder's variables in these runs. Those that hold known objects stay known, and are left out.
    pub fn changing_lanes(&mut self, mut runs: SmallVec<[(usize, usize); 16]>) -> Vec<(Var, Mask)> {
        runs.sort_unstable();
        runs.dedup();
        let mut lanes: Vec<(Var, Mask)> = Vec::new();
        for (start, count) in runs {
            for it in &self.variables.mutable[start..start + count] {
                let is_known = || self.values.known(it.read(&self.values.builder)).is_some();
                match lanes.last_mut() {
                    _ if it.is_object && self.rounds.merges_objects() => {
                        lanes.push((
                            it.var,
                            if is_known() { Mask::lane(1) } else { Mask::first(2) },
                        ));
                    }
                    _ if it.is_object && is_known() => {}
                    Some(last) if last.0 == it.var => last.1 |= Mask::lane(it.lane.into()),
                    _ => lanes.push((it.var, Mask::lane(it.lane.into()))),
                }
            }
            self.values.work += count;
        }
        lanes
    }

    pub fn global(&mut self, id: GlobalId) -> Result<Place> {
        let global = &self.unit[id];
        let ty = global.declaration.ty;
        if global.storage == Storage::Uniform && !global.is_assigned {
            return Ok(Place::new(Root::Uniform(self.uniforms.global(id)), ty));
        } else if self.io.shares(self.unit, id) {
            self.values.afford(ty, global.declaration.span)?;
            return Ok(Place::record(self.io.shared_static(self.unit, id)?, ty));
        } else if !self.is_group_shared(id) {
            if global.storage == Storage::GroupShared {
                self.warn_of_unshared(global.declaration.span);
            }
            return self.static_place(id).map_or_else(|| self.initialise_plain_static(id), Ok);
        }
        self.check_group_shared(id)?;
        let resource = self.uniforms.group_shared(id);
        let handle = self.handle_of(resource, Operand::NONE);
        Ok(match self.unit.types.get(ty) {
            Type::Array { .. } => Place::new(Root::Elements(handle), ty),
            _ => Place::new(Root::Memory(Address::new(Space::Raw(handle))), ty),
        })
    }

    pub fn static_place(&self, id: GlobalId) -> Option<Place> {
        self.variables.statics.get(&id).copied()
    }

    pub fn note_static(&mut self, id: GlobalId, place: Place) {
        self.variables.statics.insert(id, place);
    }

    /// One that starts as a uniform's value, a constant or zero. One that is read in its own initialiser is zero too.
    pub fn initialise_plain_static(&mut self, id: GlobalId) -> Result<Place> {
        let global = &self.unit[id];
        let Declaration { ty, span, initialiser, .. } = global.declaration;
        self.values.afford(ty, span)?;
        if global.storage == Storage::Uniform {
            self.load(&Place::new(Root::Uniform(self.uniforms.global(id)), ty), span)?;
        } else if let Some(components) = initialiser.and_then(|value| self.unit.components(value)) {
            self.values.push_components(&components);
        } else if self.values.follows_fxc() {
            self.values.push_zero(ty);
        } else {
            self.push_zero_or_unset(ty);
        }
        let owner = Owner { variable: Variable::Global(id), copy: InlinedCopy::default() };
        let place = self.bind(owner, global.is_assigned)?;
        self.note_static(id, place);
        Ok(place)
    }

    /// Numbers start as zero, and objects as in a local.
    fn push_zero_or_unset(&mut self, ty: TypeId) {
        let mut at = self.values.stack.len();
        self.push_unchecked(ty);
        self.values.for_each_leaf(ty, &mut |values, leaf| {
            let (count, top) = (values.components(leaf), values.stack.len());
            if leaf.numeric_scalar().is_some() {
                values.push_zero(leaf);
                values.stack.copy_within(top.., at);
                values.stack.truncate(top);
            }
            at += count;
        });
    }

    pub fn is_group_shared(&self, id: GlobalId) -> bool {
        self.unit[id].storage == Storage::GroupShared
            && self.may_have_groups()
            && !self.is_private_to_group(id)
    }

    /// FXC also warns of a variable that nothing uses, which is usual in a header and no bug.
    #[cold]
    fn warn_of_unshared(&mut self, span: Span) {
        let draws = !matches!(self.profile.stage, Stage::Library | Stage::Effect | Stage::Texture);
        if self.values.follows_fxc() && draws && !self.may_have_groups() {
            let message =
                "only a compute shader has `groupshared` memory, so each thread has its own copy";
            self.values.warn(Code::GroupSharedIgnored, span, message, None);
        }
    }

    /// In shader model 4, the one element of a group of one thread is a static variable.
    fn is_private_to_group(&self, id: GlobalId) -> bool {
        let length =
            self.values.as_array(self.unit[id].declaration.ty).map_or(1, |(_, length)| length);
        self.io.threads() == 1 && length == 1 && !self.profile.has(Features::SHARED_MEMORY)
    }

    /// Shader model 4 has only arrays with one element for each thread.
    fn check_group_shared(&mut self, id: GlobalId) -> Result<()> {
        let (Declaration { ty, span, .. }, threads) =
            (self.unit[id].declaration, self.io.threads());
        let code = match self.values.as_array(ty) {
            _ if self.profile.has(Features::SHARED_MEMORY) => return Ok(()),
            Some((_, length)) if length == threads => return Ok(()),
            Some(_) => Code::SharedArrayLength,
            None => Code::SharedNotArray,
        };
        let message = format!(
            "in {}, group-shared memory must be an array of {threads} elements, one for each thread",
            self.profile
        );
        Err(Diagnostic::error(code, span, message))
    }
}
