//! Loads from places and stores to them.

use std::ops::Range;

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Builtin, Hint, Mask, Op, Operand, ResourceKind};

use super::Places;
use super::root::Space;
use super::{Place, Root};
use crate::Result;
use ferrofx_sema::hir::{Expr, ExprKind};

/// An array this long is filled by a loop. Drivers take minutes over thousands of stores.
const LONG_FILL: u32 = 64;

impl Places<'_, '_> {
    /// Pushes the value of a place.
    pub fn load(&mut self, place: &Place, span: Span) -> Result<()> {
        self.values.afford(place.ty, span)?;
        let (start, count) = (self.values.stack.len(), self.values.components(place.ty));
        let positions = (0..count).map(|at| place.position(at));
        match place.root {
            Root::Saved { start: first, .. } => {
                let saved = &self.variables.saved[first as usize..];
                self.values.stack.extend(positions.map(|at| saved[at]));
            }
            Root::Mutable { start: first, .. } => {
                let slots = &self.variables.mutable[first as usize..];
                self.values.stack.extend(positions.map(|at| slots[at].read(&self.values.builder)));
                if self.rounds.merges_objects() {
                    for at in 0..count {
                        if let Some(var) =
                            self.variables.mutable[first as usize + place.position(at)].object()
                        {
                            self.values.stack[start + at] = self.read_object(var);
                        }
                    }
                }
                if self.has_moved_members() {
                    self.load_moved_members(place, span)?;
                }
            }
            Root::Uniform(uniform) => {
                self.values.builder.locate(span);
                self.load_uniform(uniform, place.ty)?;
                self.keep_picks(place, start);
            }
            Root::Memory(address) => {
                self.values.builder.locate(span);
                self.load_memory(&address, place);
            }
            Root::Elements(_) => self.for_each_element(place, span, Self::load)?,
            Root::Texel { handle, coordinates, sample } => {
                self.load_texel(place.whole(), &[handle, coordinates, sample]);
                self.keep_picks(place, start);
            }
            Root::Choice { id, offset } => self.load_choice(id, offset, place, span)?,
            Root::Record { id, offset } => self.load_record(id, offset, place),
            Root::MeshArray(_) | Root::MeshElement { .. } => {
                return Err(self.values.lacks(
                    Code::UnsupportedOperation,
                    span,
                    "reading an output",
                ));
            }
            Root::Parts { start: first, count } => {
                self.load_parts(first..first + count, span)?;
                self.keep_picks(place, start);
            }
            Root::OutOfRange(_) if self.values.loop_depth > 0 && self.values.is_conditional() => {
                self.values.push_zero(place.ty)
            }
            Root::OutOfRange(Span::NONE) => self.values.push_zero(place.ty),
            Root::OutOfRange(span) => self.values.push_deferred_error(place.ty, out_of_range(span)),
        }
        Ok(())
    }

    /// Cuts the whole value, which lies on the stack from `start`, down to the place's part.
    fn keep_picks(&mut self, place: &Place, start: usize) {
        if place.picks.is_some() {
            let end = self.values.stack.len();
            for at in 0..self.values.components(place.ty) {
                self.values.stack.push(self.values.stack[start + place.position(at)]);
            }
            self.values.stack.drain(start..end);
        }
    }

    /// Stores the value on top of the stack, and leaves it there.
    pub fn store(&mut self, place: &Place, span: Span) -> Result<()> {
        let start = self.values.stack.len() - self.values.components(place.ty);
        if self.values.stack.len() - start > 1 && place.position(0) == place.position(1) {
            return self.store_last_component(*place, span);
        }
        self.values.mark_precise(place.ty, place.is_precise, start);
        self.values.builder.locate(span);
        match place.root {
            Root::Mutable { start: first, .. } => {
                for at in 0..self.values.stack.len() - start {
                    let slot = self.variables.mutable[first as usize + place.position(at)];
                    self.write_lane(slot, self.values.stack[start + at], span);
                }
                if self.has_moved_members() {
                    self.store_moved_members(place, span)?;
                }
            }
            Root::Memory(_) | Root::Elements(_) if self.is_long_fill(place.ty, start) => {
                self.fill(place, span)?
            }
            Root::Memory(address) => {
                self.check_own_element(address.space, span)?;
                self.store_memory(&address, place);
            }
            Root::Record { id, offset } => self.store_record(id, offset, place),
            Root::MeshElement { array, element, offset } => {
                self.store_to_mesh(array, element, offset, place)
            }
            Root::MeshArray(_) | Root::Elements(_) => {
                let mut next = start;
                self.for_each_element(place, span, |this, element, span| {
                    let (top, count) =
                        (this.values.stack.len(), this.values.components(element.ty));
                    this.values.stack.extend_from_within(next..next + count);
                    next += count;
                    this.store(element, span).map(|()| this.values.stack.truncate(top))
                })?;
            }
            Root::Texel { handle, mut coordinates, sample } => {
                let texel = self.whole_texel(place, [handle, coordinates, sample], start, span)?;
                if !sample.is_none() {
                    if !self.profile.has(Features::ADVANCED_TEXTURES) {
                        let what = "stores to multisampled textures, which need shader model 6.7";
                        return Err(self.values.lacks(Code::UnsupportedOperation, span, what));
                    }
                    coordinates = self.values.compose(&[coordinates, sample]);
                }
                self.values.act(Op::StoreTexel, &[handle, coordinates, texel]);
            }
            Root::Choice { id, offset } => self.store_choice(id, offset, place, span)?,
            Root::Parts { start, count } => self.store_parts(start..start + count, place, span)?,
            // A condition may keep it from running, and then it has nothing to change.
            Root::OutOfRange(_) if self.values.is_conditional() => {}
            Root::OutOfRange(Span::NONE) => {}
            Root::OutOfRange(span) => self.values.messages.push(out_of_range(span)),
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

    /// `+=` and its like. As in FXC, the value, which lies from `start`, is evaluated before the target is read.
    pub fn update(&mut self, expr: &Expr, target: &Place, start: usize) -> Result<()> {
        let ExprKind::Update { op, value, yields_old, .. } = expr.kind else { return Ok(()) };
        let (working, old) = (self.unit[value].ty, self.values.stack.len());
        self.load(target, expr.span)?;
        let (new, values) = (self.values.stack.len(), &mut self.values);
        values.stack.extend_from_within(old..);
        values.enter(expr);
        values.convert(target.ty, working);
        values.stack.extend_from_within(start..old);
        values.apply_binary(op, working, expr.span)?;
        values.convert(working, target.ty);
        self.store(target, expr.span)?;
        self.values
            .stack
            .copy_within(if yields_old { old..new } else { new..2 * new - old }, start);
        self.values.stack.truncate(start + new - old);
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
        let (Space::Structured(handle, element), false) =
            (space, self.profile.has(Features::SHARED_MEMORY))
        else {
            return Ok(());
        };
        let (handle, element) =
            (self.values.builder.body()[handle], self.values.builder.body()[element]);
        let is_own = element.op == Op::Builtin && element.builtin() == Builtin::GroupIndex;
        let is_shared = || {
            matches!(
                self.uniforms.resource(handle.resource()).kind,
                ResourceKind::GroupShared { .. }
            )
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
        self.values.as_array(ty).is_some_and(|(element, length)| {
            let (lanes, size) = (&self.values.stack[start..], self.values.components(element));
            length >= LONG_FILL
                && lanes[size..] == lanes[..lanes.len() - size]
                && !lanes[..size].iter().all(|&lane| self.values.is_unset(lane))
        })
    }

    /// Stores the last element of the value on top of the stack to every element, with a loop.
    fn fill(&mut self, array: &Place, span: Span) -> Result<()> {
        let Some((ty, length)) = self.values.as_array(array.ty) else { return Ok(()) };
        self.values.reset_flags();
        let first = self.values.int(0);
        let counter = self.values.builder.declare_with(first);
        let end = self.values.builder.begin_loop(Hint::Keep, [(counter, Mask::ALL)]);
        let (index, mut element) = (self.values.builder.get(counter), *array);
        let is_done = self.values.binary(Op::UGe, index, length);
        self.values.builder.exit_if(is_done, end);
        self.address_element(&mut element, index, ty);
        self.store(&element, span)?;
        let next = self.values.binary(Op::IAdd, index, 1);
        self.values.builder.set(counter, next);
        self.values.builder.end_loop();
        Ok(())
    }

    fn load_parts(&mut self, mut parts: Range<u32>, span: Span) -> Result<()> {
        parts.try_for_each(|at| self.load(&{ self.variables.parts[at as usize] }, span))
    }

    fn store_parts(&mut self, parts: Range<u32>, place: &Place, span: Span) -> Result<()> {
        let (top, count) = (self.values.stack.len(), self.values.components(place.ty));
        self.load_parts(parts.clone(), span)?;
        (0..count).for_each(|at| {
            self.values.stack[top + place.position(at)] = self.values.stack[top - count + at]
        });
        for at in parts.rev() {
            let part = self.variables.parts[at as usize];
            self.store(&part, span)?;
            self.values.stack.truncate(self.values.stack.len() - self.values.components(part.ty));
        }
        Ok(())
    }

    fn for_each_element(
        &mut self,
        array: &Place,
        span: Span,
        mut visit: impl FnMut(&mut Self, &Place, Span) -> Result<()>,
    ) -> Result<()> {
        let Some((ty, length)) = self.values.as_array(array.ty) else { return Ok(()) };
        (0..length).try_for_each(|at| {
            let mut element = *array;
            self.element(&mut element, at, ty);
            visit(self, &element, span)
        })
    }

    /// The four lanes to store for the value from `start`, which for FXC must cover the texel.
    fn whole_texel(
        &mut self,
        place: &Place,
        texel: [Operand; 3],
        start: usize,
        span: Span,
    ) -> Result<Operand> {
        let (top, count) = (self.values.stack.len(), self.values.components(place.whole()));
        if top - start >= count {
            self.values.stack.resize(top + count, Operand::NONE);
        } else if self.values.follows_fxc() {
            return Err(partial_texel(span));
        } else {
            self.load_texel(place.whole(), &texel);
        }
        for at in 0..count.min(top - start) {
            self.values.stack[top + place.position(at)] = self.values.stack[start + at];
        }
        Ok(self.pack_texel(place.whole()))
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
