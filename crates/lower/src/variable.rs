//! Where each local, parameter and static lives.

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_ir::{Builder, Fault, Kind, Mask, Operand, TableId, Ty, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::Wish;
use super::memory::{Address, Space};
use super::place::{Access, Place, Root};
use super::value::kind_of;
use super::{Lowerer, Result};
use ferrofx_sema::hir::{Declaration, ExprId, ExprKind, GlobalId, LocalId, Modifiers, Storage};

/// A changing array with more components than this goes to memory at once, as every loop that
/// writes to it would carry them all.
const LARGE_ARRAY: usize = 1024;
/// But not one that Direct3D's 4,096 registers cannot hold: its indices may yet all be constant.
const LARGEST_IN_MEMORY: u32 = 4096 * REGISTER_BYTES;

/// After this many tries, every array of a body goes to memory.
const SPILL_ROUNDS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    pub place: Option<Place>,
    pub is_written: bool,
}

/// One lane of one of the builder's variables.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    var: Var,
    lane: u8,
    pub is_object: bool,
}

impl Slot {
    #[inline]
    pub fn read(self, builder: &Builder) -> Operand {
        builder.lane(self.var, self.lane.into())
    }

    pub fn lanes(self) -> (Var, Mask) {
        (self.var, Mask::lane(self.lane.into()))
    }
}

/// The variables that turned out to be indexed at run time.
#[derive(Default)]
pub(super) struct Spills {
    known: FxHashSet<Variable>,
    /// Met in this try, whose code is therefore wrong.
    pub found: Vec<Variable>,
    rounds: u32,
}

impl Spills {
    /// Whether the body must be lowered again.
    pub fn settle(&mut self) -> bool {
        let is_needed = !self.found.is_empty();
        self.known.extend(self.found.drain(..));
        self.rounds += 1;
        is_needed
    }
}

#[derive(Default)]
pub(super) struct Variables {
    pub saved: Vec<Operand>,
    pub slots: Vec<Slot>,
    pub parts: Vec<Place>,
    /// The locals of every open call.
    pub bindings: Vec<Binding>,
    pub globals: FxHashMap<GlobalId, Place>,
    /// The globals that were bound on first use, in that order.
    pub late_globals: Vec<GlobalId>,
    /// By the start and type of the saved array.
    pub tables: FxHashMap<(u32, TypeId), TableId>,
    /// The word that each `bool` from memory was read from.
    pub stored_truths: FxHashMap<Operand, Operand>,
    pub spills: Spills,
}

impl Lowerer<'_, '_> {
    pub(super) fn binding(&mut self, local: LocalId) -> Option<&mut Binding> {
        let at = self.calls.last()?.binding_of(local)?;
        Some(&mut self.variables.bindings[at])
    }

    pub(super) fn local(&mut self, local: LocalId) -> Result<Place> {
        match self.binding(local) {
            Some(Binding { place: Some(place), .. }) => Ok(*place),
            // A jump has passed over its declaration.
            Some(_) => self.declare_as(local, None),
            None => self.constant_local(local),
        }
    }

    /// A local in a constant expression, where no call is open.
    fn constant_local(&mut self, local: LocalId) -> Result<Place> {
        let declaration = &self.unit[local];
        match declaration.initialiser.filter(|_| declaration.modifiers.contains(Modifiers::CONST)) {
            Some(value) if !declaration.modifiers.contains(Modifiers::IN) => {
                self.eval(value)?;
                Ok(self.save(declaration.ty, None))
            }
            _ => Err(Diagnostic::error(
                Code::NotConstant,
                declaration.span,
                "this is not a constant",
            )),
        }
    }

    pub(super) fn unbind(&mut self, local: LocalId) {
        if let Some(binding) = self.binding(local) {
            binding.place = None;
        }
    }

    pub(super) fn declare(&mut self, local: LocalId) -> Result<()> {
        self.unbind(local);
        self.declare_as(local, self.unit[local].initialiser).map(drop)
    }

    fn declare_as(&mut self, local: LocalId, value: Option<ExprId>) -> Result<Place> {
        // The builder may close a guard, and then only its variables keep their values.
        let is_written = self.binding(local).is_some_and(|binding| binding.is_written);
        let changes = is_written || self.builder.is_in_guard();
        let place = self.initialise(Variable::Local(local), value, changes)?;
        if let Some(binding) = self.binding(local) {
            binding.place = Some(place);
        }
        Ok(place)
    }

    fn declaration(&self, variable: Variable) -> Declaration {
        match variable {
            Variable::Local(local) => self.unit[local],
            Variable::Global(global) => self.unit[global].declaration,
        }
    }

    /// Makes the place of a variable. One that never changes may share that of its value.
    pub(super) fn initialise(
        &mut self,
        variable: Variable,
        value: Option<ExprId>,
        changes: bool,
    ) -> Result<Place> {
        match value {
            Some(value) if !changes && self.unit[value].ty.numeric_scalar().is_none() => {
                let place = self.place(value, Access::Read)?;
                if let Some(place) = self.share(variable, place) {
                    return Ok(place);
                }
                self.load(&place, self.unit[value].span)?;
            }
            Some(value) => self.eval(value)?,
            None => self.push_unset(variable)?,
        }
        self.bind(variable, changes)
    }

    fn share(&mut self, variable: Variable, place: Place) -> Option<Place> {
        match place.root {
            _ if self.unit.uses_precise
                && self.declaration(variable).modifiers.contains(Modifiers::PRECISE) =>
            {
                None
            }
            Root::Saved { owner: Some(_), .. } | Root::Uniform(_) => Some(place),
            Root::Memory(address) if address.is_fixed => Some(place),
            _ => None,
        }
    }

    pub(super) fn push_unset(&mut self, variable: Variable) -> Result<()> {
        let Declaration { name, span, ty, .. } = self.declaration(variable);
        self.afford(ty, span)?;
        self.push_undefined(ty, &Fault::Uninitialised { name: self.unit.name(name), span });
        Ok(())
    }

    /// Pops a variable's first value into a new place.
    pub(super) fn bind(&mut self, variable: Variable, changes: bool) -> Result<Place> {
        let Declaration { name, span, ty, modifiers, .. } = self.declaration(variable);
        let start = self.stack.len() - self.components(ty);
        let is_precise = modifiers.contains(Modifiers::PRECISE);
        if self.unit.uses_precise {
            self.mark_precise_parts(ty, is_precise, start);
        }
        let place = if self.belongs_in_memory(variable, ty, changes) {
            let mut place = self.allocate(self.unit.name(name), ty);
            self.store(&place, span)?;
            self.stack.truncate(start);
            if let Root::Memory(address) = &mut place.root {
                address.is_fixed = !changes;
            }
            place
        } else if changes {
            self.make_slots(ty, Some(variable))
        } else {
            self.save(ty, Some(variable))
        };
        Ok(Place { is_precise, ..place })
    }

    fn belongs_in_memory(&mut self, variable: Variable, ty: TypeId, changes: bool) -> bool {
        if ty.numeric_scalar().is_some() || self.is_legacy {
            return false;
        }
        let spills = &self.variables.spills;
        let is_wanted = spills.known.contains(&variable)
            || spills.rounds >= SPILL_ROUNDS
            || (changes
                && self.components(ty) > LARGE_ARRAY
                && self.rows.size(&self.unit.types, ty) < LARGEST_IN_MEMORY);
        let is_table = || !changes && self.is_constant_from(self.stack.len() - self.components(ty));
        is_wanted && !is_table() && self.rows.extent(&self.unit.types, ty).objects.all == 0
    }

    /// Moves an array that is indexed at run time to memory. That of a variable is only a stand-in
    /// until the body is lowered again.
    pub(super) fn spill(&mut self, array: &mut Place, span: Span) -> Result<()> {
        let copy = self.allocate(Default::default(), array.ty);
        match array.root {
            Root::Saved { owner: Some(owner), .. } | Root::Slots { owner: Some(owner), .. } => {
                self.variables.spills.found.push(owner);
            }
            _ => {
                let start = self.stack.len();
                self.load(array, span)?;
                self.store(&copy, span)?;
                self.stack.truncate(start);
            }
        }
        array.root = copy.root;
        Ok(())
    }

    /// Whether the array at `place` can move to memory, which holds no objects.
    pub(super) fn can_spill(&mut self, place: &Place) -> bool {
        let ty = match place.root {
            Root::Saved { owner: Some(owner), .. } | Root::Slots { owner: Some(owner), .. } => {
                self.declaration(owner).ty
            }
            _ => place.ty,
        };
        !self.is_legacy && self.rows.extent(&self.unit.types, ty).objects.all == 0
    }

    /// Pops a value that will not change.
    pub(super) fn save(&mut self, ty: TypeId, owner: Option<Variable>) -> Place {
        let (start, top) =
            (self.variables.saved.len() as u32, self.stack.len() - self.components(ty));
        self.variables.saved.extend_from_slice(&self.stack[top..]);
        self.stack.truncate(top);
        Place::new(Root::Saved { start, owner }, ty)
    }

    /// Pops a value into new variables of the builder, one for each vector.
    pub(super) fn make_slots(&mut self, ty: TypeId, owner: Option<Variable>) -> Place {
        let (first, top) = (self.variables.slots.len(), self.stack.len() - self.components(ty));
        self.for_each_leaf(ty, &mut |this, leaf| {
            let kind = leaf.numeric_scalar().map(kind_of);
            let mut grid = this.grid(leaf, top + this.variables.slots.len() - first);
            if this.lies_in_columns(grid) {
                grid = grid.transposed();
            }
            let blank = Slot { var: Var(0), lane: 0, is_object: kind.is_none() };
            this.variables.slots.resize(first + grid.end() - top, blank);
            for row in 0..grid.rows {
                let var = this.builder.declare(Ty::new(kind.unwrap_or(Kind::Int), grid.columns));
                for lane in 0..grid.columns {
                    let at = grid.at(row, lane);
                    this.builder.set_lanes(var, [lane], this.stack[at]);
                    this.variables.slots[first + at - top] =
                        Slot { var, lane: lane as u8, ..blank };
                }
            }
        });
        self.stack.truncate(top);
        Place::new(Root::Slots { start: first as u32, owner }, ty)
    }

    #[inline]
    pub(super) fn write_slot(&mut self, slot: Slot, value: Operand, span: Span) {
        if slot.is_object && self.loops.is_outside_a_loop(slot.var) {
            let old = slot.read(&self.builder);
            if self.known(old).is_some_and(|old| self.known(value) != Some(old)) {
                self.wish_of_all(Wish::Need);
                return self.messages.push(super::object::unresolved(span));
            }
        }
        self.builder.set_lanes(slot.var, [slot.lane.into()], value);
    }

    pub(super) fn global(&mut self, id: GlobalId, span: Span) -> Result<Place> {
        let global = &self.unit[id];
        let ty = global.declaration.ty;
        if global.storage == Storage::Uniform && !global.is_assigned {
            return Ok(Place::new(Root::Uniform(self.pipeline.get(span)?.uniforms.global(id)), ty));
        }
        if self.is_group_shared(id) {
            self.check_group_shared(id)?;
            let resource = self.pipeline.get(span)?.uniforms.group_shared(id);
            let handle = self.handle_of(resource, Operand::NONE, span)?;
            return Ok(match self.unit.types.get(ty) {
                Type::Array { .. } => Place::new(Root::Elements(handle), ty),
                _ => Place::new(Root::Memory(Address::new(Space::Raw(handle))), ty),
            });
        }
        if let Some(&place) = self.variables.globals.get(&id) {
            return Ok(place);
        }
        if !global.declaration.modifiers.contains(Modifiers::CONST) {
            self.pipeline.get(span)?;
        }
        self.variables.late_globals.push(id);
        self.initialise_static(id)
    }

    fn is_group_shared(&self, id: GlobalId) -> bool {
        self.unit[id].storage == Storage::GroupShared
            && self.profile.stage == Stage::Compute
            && !self.is_private_to_group(id)
    }

    /// In shader model 4, the one element of a group of one thread is a static variable.
    fn is_private_to_group(&self, id: GlobalId) -> bool {
        let is_alone = self.pipeline.0.as_ref().is_some_and(|pipeline| pipeline.io.threads() == 1);
        let length = self.as_array(self.unit[id].declaration.ty).map_or(1, |(_, length)| length);
        is_alone && length == 1 && !self.profile.at_least(5, 0)
    }

    /// Shader model 4 has only arrays with one element for each thread.
    fn check_group_shared(&mut self, id: GlobalId) -> Result<()> {
        if self.profile.at_least(5, 0) {
            return Ok(());
        }
        let Declaration { ty, span, .. } = self.unit[id].declaration;
        let threads = self.io(span)?.1.threads();
        let code = match self.as_array(ty) {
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

    /// Gives the statics their first values, in order. Plain constants wait for their first use.
    pub(super) fn initialise_statics(&mut self) -> Result<()> {
        for (id, global) in self.unit.globals.enumerate() {
            let is_plain =
                || global.declaration.initialiser.is_none_or(|value| self.is_literal(value, 3));
            let waits = !global.is_assigned && (global.storage == Storage::Uniform || is_plain());
            if !waits && !self.is_group_shared(id) {
                self.initialise_static(id)?;
            }
        }
        Ok(())
    }

    fn is_literal(&self, id: ExprId, depth: u32) -> bool {
        let is_literal = |&operand: &ExprId| depth > 0 && self.is_literal(operand, depth - 1);
        match self.unit[id].kind {
            ExprKind::Literal(_) | ExprKind::Constant(_) => true,
            ExprKind::Construct(arguments) => self.unit[arguments].iter().all(is_literal),
            ExprKind::Convert(operand) | ExprKind::Unary(_, operand) => is_literal(&operand),
            _ => false,
        }
    }

    fn initialise_static(&mut self, id: GlobalId) -> Result<Place> {
        let (global, variable) = (&self.unit[id], Variable::Global(id));
        let Declaration { ty, span, initialiser, .. } = global.declaration;
        let place = if global.storage == Storage::Uniform {
            let uniform = self.pipeline.get(span)?.uniforms.global(id);
            self.load(&Place::new(Root::Uniform(uniform), ty), span)?;
            self.bind(variable, true)?
        } else if initialiser.is_some() {
            self.initialise(variable, initialiser, global.is_assigned)?
        } else {
            self.afford(ty, span)?;
            self.push_zero(ty);
            self.bind(variable, global.is_assigned)?
        };
        self.variables.globals.insert(id, place);
        Ok(place)
    }
}
