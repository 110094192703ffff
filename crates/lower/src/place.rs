//! Places: what an expression names, found without reading it.

use ferrofx_base::{Diagnostic, Span, Stage};
use ferrofx_ir::Operand;
use ferrofx_ir::types::{Type, TypeId};

use super::loops::Wish;
use super::memory::{Address, Space};
use super::variable::Variable;
use super::{Lowerer, Result, uniforms};
use ferrofx_sema::hir::{Conversion, Expr, ExprId, ExprKind, List, Modifiers};

/// In Direct3D 9, FXC unrolls a loop over an array no longer than this.
const SHORT_ARRAY: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub root: Root,
    pub ty: TypeId,
    /// Set if the place is some components of the scalar, vector or matrix at the root.
    pub picks: Option<Picks>,
    pub is_precise: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Root {
    /// Components that never change, from `start` in `Variables::saved`.
    Saved {
        start: u32,
        owner: Option<Variable>,
    },
    /// Lanes of the builder's variables, from `start` in `Variables::slots`.
    Slots {
        start: u32,
        owner: Option<Variable>,
    },
    Uniform(uniforms::Place),
    Memory(Address),
    /// A group-shared array, which is a structured buffer.
    Elements(Operand),
    /// An element of a typed UAV.
    Texel {
        handle: Operand,
        coordinates: Operand,
    },
    /// The components from `offset` in an element that selects choose.
    Choice {
        id: u32,
        offset: u32,
    },
    /// The places in a constructor that is assigned to, from `start` in `Variables::parts`.
    Parts {
        start: u32,
        count: u32,
    },
    /// Past the end of an array, as indexed at this span.
    OutOfRange(Span),
}

/// Up to 16 positions in a value of type `whole`, four bits each.
#[derive(Clone, Copy)]
pub(super) struct Picks {
    pub whole: TypeId,
    positions: u64,
}

impl Place {
    pub fn new(root: Root, ty: TypeId) -> Place {
        Place { root, ty, picks: None, is_precise: false }
    }

    /// The type that lies at the root.
    pub fn whole(&self) -> TypeId {
        self.picks.map_or(self.ty, |picks| picks.whole)
    }

    /// The position in the whole of this place's component `at`.
    #[inline]
    pub fn position(&self, at: usize) -> usize {
        self.picks.map_or(at, |picks| (picks.positions >> (4 * at) & 15) as usize)
    }

    pub fn pick(&mut self, ty: TypeId, components: impl Iterator<Item = usize>) {
        let nibbles =
            components.enumerate().map(|(at, old)| (self.position(old) as u64) << (4 * at));
        self.picks = Some(Picks { whole: self.whole(), positions: nibbles.sum() });
        self.ty = ty;
    }
}

impl Root {
    /// Moves on by `count` components, if the root is counted in those.
    fn skip(&mut self, count: usize) {
        if let Root::Saved { start, .. }
        | Root::Slots { start, .. }
        | Root::Choice { offset: start, .. } = self
        {
            *start += count as u32;
        }
    }
}

impl Lowerer<'_, '_> {
    /// An expression that names no storage is evaluated, and its value kept.
    pub(super) fn place(&mut self, id: ExprId, access: Access) -> Result<Place> {
        let expr = &self.unit[id];
        let object = match expr.kind {
            ExprKind::Local(local) => return self.local(local),
            ExprKind::Global(global) => return self.global(global, expr.span),
            ExprKind::Element { resource, index } => {
                return self.resource_element(expr, resource, index, access);
            }
            ExprKind::Field { object, .. }
            | ExprKind::Index { object, .. }
            | ExprKind::Swizzle { object, .. }
            | ExprKind::Contents(object) => object,
            ExprKind::Convert(object) if access == Access::Write => object,
            ExprKind::Construct(parts) if access == Access::Write => {
                return self.parts(expr, parts);
            }
            _ => return self.temporary(id),
        };
        self.descend(expr.span)?;
        // As in FXC, an index is evaluated before what it indexes.
        let index = match expr.kind {
            ExprKind::Index { index, .. } => Some(self.vector(index)?),
            _ => None,
        };
        let mut place = self.place(object, access)?;
        match index {
            Some(index) => self.index(&mut place, index, expr, access)?,
            None => self.narrow(&mut place, expr)?,
        }
        self.depth -= 1;
        Ok(place)
    }

    pub(super) fn temporary(&mut self, id: ExprId) -> Result<Place> {
        self.eval(id)?;
        Ok(self.save(self.unit[id].ty, None))
    }

    fn parts(&mut self, expr: &Expr, parts: List<ExprId>) -> Result<Place> {
        self.descend(expr.span)?;
        let places = self.unit[parts].iter().map(|&part| self.place(part, Access::Write));
        let places: Vec<Place> = places.collect::<Result<_>>()?;
        self.depth -= 1;
        let (start, count) = (self.variables.parts.len() as u32, places.len() as u32);
        self.variables.parts.extend(places);
        Ok(Place::new(Root::Parts { start, count }, expr.ty))
    }

    fn narrow(&mut self, place: &mut Place, expr: &Expr) -> Result<()> {
        match expr.kind {
            ExprKind::Field { index, .. } => self.field(place, index as usize, expr.span)?,
            ExprKind::Swizzle { components, .. } => {
                place.pick(expr.ty, components.as_slice().iter().map(|&at| at.into()));
            }
            ExprKind::Contents(_) => *place = self.contents(place, expr)?,
            _ => self.cast_place(place, expr)?,
        }
        Ok(())
    }

    pub(super) fn field(&mut self, place: &mut Place, index: usize, span: Span) -> Result<()> {
        let types = &self.unit.types;
        let Type::Struct(id) = types.get(place.ty) else { return Ok(()) };
        match &mut place.root {
            Root::Uniform(uniform) => {
                *uniform = self.pipeline.get(span)?.uniforms.field(*uniform, index as u32);
            }
            Root::Memory(address) => {
                address.byte += self.layout(address.space).field(types, id, index)
            }
            Root::Texel { .. } if types.structs[id].fields.len() > 1 => {
                return Err(super::access::partial_texel(span));
            }
            root => root.skip(self.components_before(id, index)),
        }
        place.ty = types.structs[id].fields[index].ty;
        place.is_precise |= self.unit[id].fields[index].modifiers.contains(Modifiers::PRECISE);
        Ok(())
    }

    /// A cast that is assigned to.
    fn cast_place(&mut self, place: &mut Place, cast: &Expr) -> Result<()> {
        let conversion = Conversion::between(&self.unit.types, place.ty, cast.ty);
        if place.ty.numeric_scalar().is_some() && cast.ty.numeric_scalar().is_some() {
            let (old, new) = (self.grid(place.ty, 0), self.grid(cast.ty, 0));
            let columns =
                if conversion == Conversion::Submatrix { old.columns } else { new.columns };
            let position = |at| match conversion {
                Conversion::Splat => 0,
                _ => at / new.columns * columns + at % new.columns,
            };
            place.pick(cast.ty, (0..new.end()).map(position));
        } else if place.picks.is_none() && !matches!(place.root, Root::Elements(_)) {
            place.ty = cast.ty;
        } else {
            return Err(Diagnostic::not_implemented(cast.span, "a store through this cast"));
        }
        Ok(())
    }

    fn index(
        &mut self,
        place: &mut Place,
        index: Operand,
        expr: &Expr,
        access: Access,
    ) -> Result<()> {
        let count = match self.as_array(place.ty) {
            Some((_, 0)) => u32::MAX,
            Some((_, length)) => length,
            None => (self.components(place.ty) / self.components(expr.ty)) as u32,
        };
        self.builder.locate(expr.span);
        self.set_precision(TypeId::VOID);
        match self.known(index) {
            Some(at) if at >= count && !self.may_overrun(place) => {
                self.note_overrun();
                // No valid run gets here, but an operation needs some object to name.
                let holds_objects = self.rows.extent(&self.unit.types, expr.ty).objects.all > 0;
                if holds_objects && self.loops.depth > 0 && self.is_conditional() {
                    return self.element(place, count - 1, expr.ty, expr.span);
                }
                *place = Place::new(Root::OutOfRange(expr.span), expr.ty);
                Ok(())
            }
            Some(at) => self.element(place, at, expr.ty, expr.span),
            // As in FXC, the only element is the one meant, and its index is not even read.
            None if matches!(place.root, Root::OutOfRange(_))
                || (count == 1 && !self.may_overrun(place)) =>
            {
                self.element(place, 0, expr.ty, expr.span)
            }
            None if place.ty.numeric_scalar().is_some() => {
                self.index_numbers(place, index, count, expr.ty);
                Ok(())
            }
            None => self.index_array(place, index, expr, access),
        }
    }

    /// Group-shared memory drops an access past its end, and unrolled reductions rely on that.
    /// A range of descriptors may be longer than the shader says.
    fn may_overrun(&mut self, place: &Place) -> bool {
        match place.root {
            Root::Elements(_) => self.conditions > 0 && self.loops.depth > 0,
            Root::Uniform(_) if self.profile.at_least(5, 1) => {
                self.rows.size(&self.unit.types, place.ty) == 0
            }
            _ => false,
        }
    }

    /// Narrows a place to its element, row or lane `at`, of type `ty`.
    pub(super) fn element(
        &mut self,
        place: &mut Place,
        at: u32,
        ty: TypeId,
        span: Span,
    ) -> Result<()> {
        let (types, size) = (&self.unit.types, self.components(ty));
        if place.ty.numeric_scalar().is_some() {
            place.pick(ty, at as usize * size..(at as usize + 1) * size);
            return Ok(());
        }
        match &mut place.root {
            Root::Uniform(_) | Root::Elements(_) => {
                let index = self.int(at);
                return self.address_element(place, index, ty, span);
            }
            Root::Memory(address) => {
                address.byte += at * self.layout(address.space).stride(types, ty);
            }
            root => root.skip(at as usize * size),
        }
        place.ty = ty;
        Ok(())
    }

    /// For the roots that take an index as it is.
    pub(super) fn address_element(
        &mut self,
        place: &mut Place,
        index: Operand,
        ty: TypeId,
        span: Span,
    ) -> Result<()> {
        let types = &self.unit.types;
        match &mut place.root {
            Root::Uniform(uniform) => {
                uniform.is_non_uniform |= self.is_non_uniform(index);
                let uniforms = &mut self.pipeline.get(span)?.uniforms;
                *uniform = uniforms.element(&mut self.builder, *uniform, index);
            }
            Root::Memory(address) => {
                let stride = self.layout(address.space).stride(types, ty);
                self.advance(address, index, stride);
            }
            Root::Elements(handle) => {
                place.root = Root::Memory(Address::new(Space::Structured(*handle, index)));
            }
            _ => unreachable!("only memory has addresses"),
        }
        place.ty = ty;
        Ok(())
    }

    /// A row or lane at a run-time index.
    fn index_numbers(&mut self, place: &mut Place, index: Operand, count: u32, ty: TypeId) {
        if !self.index_numbers_in_memory(place, index, count, ty) {
            self.wish(index, if self.is_legacy { Wish::Strong } else { Wish::Mild });
            self.choose(place, index, count, ty);
        }
    }

    /// An element at a run-time index.
    fn index_array(
        &mut self,
        place: &mut Place,
        index: Operand,
        expr: &Expr,
        access: Access,
    ) -> Result<()> {
        let length = self.as_array(place.ty).map_or(0, |array| array.1);
        let extent = self.rows.extent(&self.unit.types, expr.ty);
        let is_pixel_9 = self.is_legacy && self.profile.stage == Stage::Pixel;
        match place.root {
            Root::Uniform(_) if extent.bytes == 0 && extent.objects.all > 0 => {
                let index = self.resource_index(index, expr);
                return self.address_element(place, index, expr.ty, expr.span);
            }
            Root::Uniform(_) if !is_pixel_9 && extent.objects.all == 0 => {
                if self.is_legacy {
                    let wish = if length <= SHORT_ARRAY { Wish::Expected } else { Wish::Mild };
                    self.wish(index, wish);
                }
                return self.address_element(place, index, expr.ty, expr.span);
            }
            Root::Memory(_) | Root::Elements(_) => {
                return self.address_element(place, index, expr.ty, expr.span);
            }
            Root::Saved { .. } | Root::Slots { .. } if !is_pixel_9 && extent.objects.all == 0 => {
                if access == Access::Read && self.index_without_copy(place, index, expr)? {
                    return Ok(());
                }
                if self.can_spill(place) {
                    self.wish(index, Wish::Strong);
                    self.spill(place, expr.span)?;
                    return self.address_element(place, index, expr.ty, expr.span);
                }
            }
            _ => {}
        }
        let wish = match place.root {
            _ if extent.objects.all > 0 => Wish::Need,
            _ if !self.is_legacy => Wish::Strong,
            Root::Uniform(_) if length > SHORT_ARRAY => Wish::Strong,
            _ if access == Access::Write => Wish::Need,
            _ => Wish::Expected,
        };
        self.wish(index, wish);
        self.choose(place, index, length, expr.ty);
        Ok(())
    }

    /// Reads an array of constants as a table, and one of inputs or uniforms by its registers.
    fn index_without_copy(
        &mut self,
        place: &mut Place,
        index: Operand,
        expr: &Expr,
    ) -> Result<bool> {
        if let Some(table) = self.table_of(place, expr.span)? {
            self.wish(index, Wish::Mild);
            place.root = Root::Memory(Address::new(Space::Table(table)));
            self.address_element(place, index, expr.ty, expr.span)?;
            return Ok(true);
        }
        let (start, size) = (self.stack.len(), self.components(expr.ty));
        self.load(place, expr.span)?;
        let (pipeline, array) = (self.pipeline.get(expr.span)?, &self.stack[start..]);
        let lanes = pipeline.io.index_inputs(&mut self.builder, array, size, index);
        let lanes = lanes
            .or_else(|| pipeline.uniforms.index_constants(&mut self.builder, array, size, index));
        self.stack.truncate(start);
        let Some(lanes) = lanes else { return Ok(false) };
        self.wish(index, Wish::Mild);
        self.stack.extend(lanes);
        *place = self.save(expr.ty, None);
        Ok(true)
    }
}
