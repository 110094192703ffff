//! Loads from places and stores to them.

use std::ops::Range;

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_ir::{Builtin, Hint, Mask, Op, Operand, ResourceKind};

use super::memory::Space;
use super::place::{Place, Root};
use super::{Lowerer, Result};
use ferrofx_sema::hir::Modifiers;

/// An array this long is filled by a loop. Drivers take minutes over thousands of stores.
const LONG_FILL: u32 = 64;

impl Lowerer<'_, '_> {
    /// Pushes the value of a place.
    pub(super) fn load(&mut self, place: &Place, span: Span) -> Result<()> {
        self.afford(place.ty, span)?;
        let (start, count) = (self.stack.len(), self.components(place.ty));
        let positions = (0..count).map(|at| place.position(at));
        match place.root {
            Root::Saved { start: first, .. } => {
                let saved = &self.variables.saved[first as usize..];
                self.stack.extend(positions.map(|at| saved[at]));
            }
            Root::Slots { start: first, .. } => {
                let slots = &self.variables.slots[first as usize..];
                self.stack.extend(positions.map(|at| slots[at].read(&self.builder)));
            }
            Root::Uniform(uniform) => {
                self.builder.locate(span);
                self.load_uniform(uniform, place.ty, span)?;
                self.keep_picks(place, start);
            }
            Root::Memory(address) => {
                self.builder.locate(span);
                self.load_memory(&address, place);
            }
            Root::Elements(_) => self.for_each_element(place, span, Self::load)?,
            Root::Texel { handle, coordinates } => {
                self.load_texel(place.whole(), &[handle, coordinates]);
                self.keep_picks(place, start);
            }
            Root::Choice { id, offset } => self.load_choice(id, offset, place, span)?,
            Root::Parts { start: first, count } => {
                self.load_parts(first..first + count, span)?;
                self.keep_picks(place, start);
            }
            Root::OutOfRange(_) if self.loops.depth > 0 && self.is_conditional() => {
                self.push_zero(place.ty)
            }
            Root::OutOfRange(span) => self.push_fault(place.ty, out_of_range(span)),
        }
        Ok(())
    }

    /// Cuts the whole value, which lies on the stack from `start`, down to the place's part.
    fn keep_picks(&mut self, place: &Place, start: usize) {
        if place.picks.is_some() {
            let end = self.stack.len();
            for at in 0..self.components(place.ty) {
                self.stack.push(self.stack[start + place.position(at)]);
            }
            self.stack.drain(start..end);
        }
    }

    /// Stores the value on top of the stack, and leaves it there.
    pub(super) fn store(&mut self, place: &Place, span: Span) -> Result<()> {
        let start = self.stack.len() - self.components(place.ty);
        if self.stack.len() - start > 1 && place.position(0) == place.position(1) {
            return self.store_last_component(*place, span);
        }
        if self.unit.uses_precise {
            self.mark_precise_parts(place.ty, place.is_precise, start);
        }
        self.builder.locate(span);
        match place.root {
            Root::Slots { start: first, .. } => {
                for at in 0..self.stack.len() - start {
                    let slot = self.variables.slots[first as usize + place.position(at)];
                    self.write_slot(slot, self.stack[start + at], span);
                }
            }
            Root::Memory(_) | Root::Elements(_) if self.is_long_fill(place.ty, start) => {
                self.fill(place, span)?
            }
            Root::Memory(address) => {
                self.check_own_element(address.space, span)?;
                self.store_memory(&address, place);
            }
            Root::Elements(_) => {
                let mut next = start;
                self.for_each_element(place, span, |this, element, span| {
                    let (top, count) = (this.stack.len(), this.components(element.ty));
                    this.stack.extend_from_within(next..next + count);
                    next += count;
                    this.store(element, span).map(|()| this.stack.truncate(top))
                })?;
            }
            Root::Texel { handle, coordinates } => {
                let texel = self.whole_texel(place, start, span)?;
                self.act(Op::StoreTexel, &[handle, coordinates, texel]);
            }
            Root::Choice { id, offset } => self.store_choice(id, offset, place, span)?,
            Root::Parts { start, count } => self.store_parts(start..start + count, place, span)?,
            // A condition may keep it from running, and then it has nothing to change.
            Root::OutOfRange(_) if self.is_conditional() => {}
            Root::OutOfRange(span) => self.messages.push(out_of_range(span)),
            Root::Saved { .. } | Root::Uniform(_) => {
                return Err(Diagnostic::error(
                    Code::NotAssignable,
                    span,
                    "this stores to something that is constant",
                ));
            }
        }
        Ok(())
    }

    /// A scalar that is cast to a vector or matrix is every component of it, so the last one stays.
    #[cold]
    fn store_last_component(&mut self, mut place: Place, span: Span) -> Result<()> {
        place.pick(place.ty.numeric_scalar().map_or(place.ty, TypeId::scalar), 0..1);
        self.store(&place, span)
    }

    /// In shader model 4, a thread can store only to its own element of group-shared memory.
    fn check_own_element(&mut self, space: Space, span: Span) -> Result<()> {
        let (Space::Structured(handle, element), false) = (space, self.profile.at_least(5, 0))
        else {
            return Ok(());
        };
        let (handle, element) = (self.builder.body()[handle], self.builder.body()[element]);
        let is_own = element.op == Op::Builtin && element.builtin() == Builtin::GroupIndex;
        let uniforms = &self.pipeline.get(span)?.uniforms;
        let is_shared = || {
            matches!(uniforms.resource(handle.resource()).kind, ResourceKind::GroupShared { .. })
        };
        if handle.op == Op::Handle && !is_own && is_shared() {
            let message = format!(
                "in {}, a store to group-shared memory must be indexed by `SV_GroupIndex`",
                self.profile
            );
            return Err(Diagnostic::error(Code::StoreToOtherThread, span, message));
        }
        Ok(())
    }

    /// Whether the value from `start` is a long array whose elements are all the same.
    fn is_long_fill(&self, ty: TypeId, start: usize) -> bool {
        self.as_array(ty).is_some_and(|(element, length)| {
            let (lanes, size) = (&self.stack[start..], self.components(element));
            length >= LONG_FILL
                && lanes[size..] == lanes[..lanes.len() - size]
                && !lanes[..size].iter().all(|&lane| self.is_unset(lane))
        })
    }

    /// Stores the last element of the value on top of the stack to every element, with a loop.
    fn fill(&mut self, array: &Place, span: Span) -> Result<()> {
        let Some((ty, length)) = self.as_array(array.ty) else { return Ok(()) };
        self.builder.set_flags(self.mode);
        let first = self.int(0);
        let counter = self.builder.declare_with(first);
        let end = self.builder.begin_loop(Hint::Keep, [(counter, Mask::ALL)]);
        let (index, mut element) = (self.builder.get(counter), *array);
        let is_done = self.binary(Op::UGe, index, length);
        self.builder.exit_if(is_done, end);
        self.address_element(&mut element, index, ty, span)?;
        self.store(&element, span)?;
        let next = self.binary(Op::IAdd, index, 1);
        self.builder.set(counter, next);
        self.builder.end_loop();
        Ok(())
    }

    fn load_parts(&mut self, mut parts: Range<u32>, span: Span) -> Result<()> {
        parts.try_for_each(|at| self.load(&{ self.variables.parts[at as usize] }, span))
    }

    fn store_parts(&mut self, parts: Range<u32>, place: &Place, span: Span) -> Result<()> {
        let (top, count) = (self.stack.len(), self.components(place.ty));
        self.load_parts(parts.clone(), span)?;
        (0..count)
            .for_each(|at| self.stack[top + place.position(at)] = self.stack[top - count + at]);
        for at in parts.rev() {
            let part = self.variables.parts[at as usize];
            self.store(&part, span)?;
            self.stack.truncate(self.stack.len() - self.components(part.ty));
        }
        Ok(())
    }

    fn for_each_element(
        &mut self,
        array: &Place,
        span: Span,
        mut visit: impl FnMut(&mut Self, &Place, Span) -> Result<()>,
    ) -> Result<()> {
        let Some((ty, length)) = self.as_array(array.ty) else { return Ok(()) };
        (0..length).try_for_each(|at| {
            let mut element = *array;
            self.element(&mut element, at, ty, span)?;
            visit(self, &element, span)
        })
    }

    /// The four lanes to store for the value from `start`, which must cover the texel.
    fn whole_texel(&mut self, place: &Place, start: usize, span: Span) -> Result<Operand> {
        let (top, count) = (self.stack.len(), self.components(place.whole()));
        if top - start < count {
            return Err(partial_texel(span));
        }
        self.stack.resize(top + count, Operand::NONE);
        for at in 0..count {
            self.stack[top + place.position(at)] = self.stack[start + at];
        }
        Ok(self.pack_texel(place.whole()))
    }

    /// For a value from `start`: marks it all if `is_precise`, and else its precise fields.
    pub(super) fn mark_precise_parts(&mut self, ty: TypeId, is_precise: bool, start: usize) {
        let unit = self.unit;
        match unit.types.get(ty) {
            _ if is_precise => {
                let lanes = &self.stack[start..start + self.components(ty)];
                lanes.iter().for_each(|&lane| self.builder.mark_precise(lane));
                let is_computed = lanes.iter().any(|&lane| self.is_computed(lane));
                if let Some(settings) = self.stage_settings() {
                    settings.has_precise |= is_computed;
                }
            }
            Type::Array { element, length } if element.numeric_scalar().is_none() => {
                let size = self.components(element);
                for at in 0..if size == 0 { 0 } else { length as usize } {
                    self.mark_precise_parts(element, false, start + at * size);
                }
            }
            Type::Struct(id) => {
                for (at, field) in unit[id].fields.iter().enumerate() {
                    let is_precise = field.modifiers.contains(Modifiers::PRECISE);
                    self.mark_precise_parts(
                        field.ty,
                        is_precise,
                        start + self.components_before(id, at),
                    );
                }
            }
            _ => {}
        }
    }
}

fn out_of_range(span: Span) -> Diagnostic {
    Diagnostic::error(Code::IndexOutOfRange, span, "this index is out of range")
}

pub(super) fn partial_texel(span: Span) -> Diagnostic {
    Diagnostic::error(
        Code::PartialTexelStore,
        span,
        "a store to a typed UAV must write every component",
    )
    .with_help("load the element, change it, and store it whole")
}
