//! Narrowing a place to a field, an element or some components.

use ferrofx_base::{Diagnostic, Features, Span};
use ferrofx_ir::Operand;
use ferrofx_ir::types::{Type, TypeId};

use ferrofx_sema::hir::{Conversion, Expr, ExprKind, Modifiers};

use super::root::{Address, Space};
use super::{Access, Place, Places, Root};
use crate::Result;
use crate::policy::Wish;

/// In Direct3D 9, FXC unrolls a loop over an array no longer than this.
const SHORT_ARRAY: u32 = 4;
/// A small member has at most this many components; or few elements, and four times as many.
const SMALL_MEMBER_COMPONENTS: usize = 16;
const FEW_ELEMENTS: u32 = 8;

impl Places<'_, '_> {
    /// The place of a constructor that is assigned to.
    pub fn join_parts(&mut self, parts: impl ExactSizeIterator<Item = Place>, ty: TypeId) -> Place {
        let (start, count) = (self.variables.parts.len() as u32, parts.len() as u32);
        self.variables.parts.extend(parts);
        Place::new(Root::Parts { start, count }, ty)
    }

    /// To the field, swizzle, contents or cast that `expr` is.
    #[inline]
    pub fn narrow(&mut self, place: &mut Place, expr: &Expr) -> Result<()> {
        match expr.kind {
            ExprKind::Field { index, .. } => self.field(place, index as usize, expr.span)?,
            ExprKind::Swizzle { components, .. } => {
                place.pick(expr.ty, components.as_slice().iter().map(|&at| at.into()));
            }
            ExprKind::Contents(_) if self.unit.types.pointee(place.ty).is_some() => {
                self.load(place, expr.span)?;
                let address = Address::new(Space::Device(self.values.pop(1)));
                *place = Place::new(Root::Memory(address), expr.ty);
            }
            ExprKind::Contents(_) => *place = self.contents(place, expr)?,
            _ => self.cast_place(place, expr)?,
        }
        Ok(())
    }

    pub fn field(&mut self, place: &mut Place, index: usize, span: Span) -> Result<()> {
        let types = &self.unit.types;
        let Type::Struct(id) = types.get(place.ty) else { return Ok(()) };
        match &mut place.root {
            Root::Uniform(uniform) => {
                *uniform = self.uniforms.field(*uniform, index as u32);
            }
            Root::Memory(address) => {
                address.byte += self.layout(address.space).field(types, id, index)
            }
            Root::Texel { .. } if types.structs[id].fields.len() > 1 => {
                return Err(super::access::partial_texel(span));
            }
            root => root.skip(self.values.components_before(id, index)),
        }
        place.ty = types.structs[id].fields[index].ty;
        place.is_precise |= self.unit[id].fields[index].modifiers.contains(Modifiers::PRECISE);
        self.follow_changing_member(place);
        Ok(())
    }

    /// A cast that is assigned to.
    fn cast_place(&mut self, place: &mut Place, cast: &Expr) -> Result<()> {
        let conversion = Conversion::between(&self.unit.types, place.ty, cast.ty);
        if place.ty.numeric_scalar().is_some() && cast.ty.numeric_scalar().is_some() {
            let (old, new) = (self.values.grid(place.ty, 0), self.values.grid(cast.ty, 0));
            let columns =
                if conversion == Conversion::Submatrix { old.columns } else { new.columns };
            let position = |at| match conversion {
                Conversion::Splat => 0,
                _ => at / new.columns * columns + at % new.columns,
            };
            place.pick(cast.ty, (0..new.end()).map(position));
        } else if place.picks.is_none()
            && !matches!(place.root, Root::Elements(_) | Root::MeshArray(_))
        {
            place.ty = cast.ty;
            self.follow_changing_member(place);
        } else {
            return Err(Diagnostic::not_implemented(cast.span, "a store through this cast"));
        }
        Ok(())
    }

    /// Pops the index.
    pub fn index(&mut self, place: &mut Place, expr: &Expr, access: Access) -> Result<()> {
        let index = self.values.pop(1);
        let count = match self.values.as_array(place.ty) {
            Some((_, 0)) => u32::MAX,
            Some((_, length)) => length,
            None => (self.values.components(place.ty) / self.values.components(expr.ty)) as u32,
        };
        self.values.builder.locate(expr.span);
        self.values.set_precision(TypeId::VOID);
        // DXC looks only at the last index.
        if matches!(place.root, Root::OutOfRange(_))
            && !self.values.follows_fxc()
            && self.rows.extent(&self.unit.types, expr.ty).objects.all == 0
        {
            place.root = Root::OutOfRange(Span::NONE);
        }
        match self.values.known(index) {
            Some(at) if at >= count && !self.may_overrun(place) => {
                self.overruns.push(self.reach());
                // No valid run gets here, but an operation needs some object to name. FXC names the first.
                let holds_objects = self.rows.extent(&self.unit.types, expr.ty).objects.all > 0;
                if holds_objects && self.values.loop_depth > 0 && self.values.is_conditional() {
                    self.element(place, 0, expr.ty);
                    return Ok(());
                }
                // DXC looks only at what the source spells, and not at the rows of a matrix.
                let is_literal = matches!(expr.kind, ExprKind::Index { index, .. } if self.unit.constant(index).is_some());
                let is_row = matches!(self.unit.types.get(place.ty), Type::Matrix { .. });
                let is_error = self.values.follows_fxc() || holds_objects || is_literal && !is_row;
                *place = Place::new(
                    Root::OutOfRange(if is_error { expr.span } else { Span::NONE }),
                    expr.ty,
                );
            }
            Some(at) => self.element(place, at, expr.ty),
            None if matches!(place.root, Root::OutOfRange(_)) => self.element(place, 0, expr.ty),
            // As in FXC, the only element is the one meant, and its index is not even read.
            None if count == 1 && !self.may_overrun(place) && !self.is_open_ended(place) => {
                if self.profile.has(Features::COUNTED_LOOPS) {
                    self.wish(index, Wish::Expected);
                }
                self.element(place, 0, expr.ty);
            }
            None if place.ty.numeric_scalar().is_some() => {
                self.index_numbers(place, index, count, expr.ty);
            }
            None => self.index_array(place, index, expr, access)?,
        }
        Ok(())
    }

    /// Group-shared memory drops an access past its end, and unrolled reductions rely on that.
    /// A range of descriptors may be longer than the shader says.
    fn may_overrun(&mut self, place: &Place) -> bool {
        match place.root {
            Root::Elements(_) => self.values.conditions > 0 && self.values.loop_depth > 0,
            Root::Uniform(_) if self.profile.has(Features::DESCRIPTOR_RANGES) => {
                self.rows.size(&self.unit.types, place.ty) == 0
            }
            _ => false,
        }
    }

    /// In DXIL an index into a buffer's array is only an offset, so `T rest[1]` reaches what lies after it.
    fn is_open_ended(&self, place: &Place) -> bool {
        self.unit.types.has_dxil_layout
            && matches!(place.root, Root::Memory(_) | Root::Uniform(_))
            && place.ty.numeric_scalar().is_none()
            && self.unit.types.holds_only_numbers(place.ty)
    }

    /// Narrows a place to its element, row or lane `at`, of type `ty`.
    pub fn element(&mut self, place: &mut Place, at: u32, ty: TypeId) {
        let (types, size) = (&self.unit.types, self.values.components(ty));
        if place.ty.numeric_scalar().is_some() {
            place.pick(ty, at as usize * size..(at as usize + 1) * size);
            return;
        }
        match &mut place.root {
            Root::MeshArray(_) | Root::Uniform(_) | Root::Elements(_) => {
                let index = self.values.int(at);
                return self.address_element(place, index, ty);
            }
            Root::Memory(address) => {
                address.byte += at * self.layout(address.space).stride(types, ty);
            }
            root => root.skip(at as usize * size),
        }
        place.ty = ty;
        self.follow_changing_member(place);
    }

    /// For the roots that take an index as it is.
    pub fn address_element(&mut self, place: &mut Place, index: Operand, ty: TypeId) {
        let types = &self.unit.types;
        match &mut place.root {
            Root::Uniform(uniform) => {
                uniform.is_non_uniform |= self.is_non_uniform(index);
                *uniform = self.uniforms.element(&mut self.values.builder, *uniform, index);
            }
            Root::Memory(address) => {
                let stride = self.layout(address.space).stride(types, ty);
                self.advance(address, index, stride);
            }
            Root::Elements(handle) => {
                place.root = Root::Memory(Address::new(Space::Structured(*handle, index)));
            }
            Root::MeshArray(array) => {
                place.root = Root::MeshElement { array: *array, element: index, offset: 0 }
            }
            _ => unreachable!("only memory has addresses"),
        }
        place.ty = ty;
    }

    /// A row or lane at a run-time index.
    fn index_numbers(&mut self, place: &mut Place, index: Operand, count: u32, ty: TypeId) {
        if !self.index_numbers_in_memory(place, index, count, ty) {
            let has_tables = self.profile.has(Features::INDEXABLE_TEMPORARIES);
            self.wish(index, if has_tables { Wish::Mild } else { Wish::Strong });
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
        let length = self.values.as_array(place.ty).map_or(0, |array| array.1);
        let extent = self.rows.extent(&self.unit.types, expr.ty);
        let can_index = self.profile.has(Features::INDEXED_CONSTANTS);
        match place.root {
            Root::Uniform(_) if extent.bytes == 0 && extent.objects.all > 0 => {
                let index = self.resource_index(index, expr);
                self.address_element(place, index, expr.ty);
                return Ok(());
            }
            Root::Uniform(_) if can_index && extent.objects.all == 0 => {
                if self.profile.has(Features::COUNTED_LOOPS) {
                    let wish = if length <= SHORT_ARRAY { Wish::Expected } else { Wish::Mild };
                    self.wish(index, wish);
                }
                self.address_element(place, index, expr.ty);
                return Ok(());
            }
            Root::MeshArray(_) | Root::Memory(_) | Root::Elements(_) => {
                self.address_element(place, index, expr.ty);
                return Ok(());
            }
            Root::Saved { .. } | Root::Mutable { .. } if can_index && extent.objects.all == 0 => {
                if access == Access::Read && self.index_without_copy(place, index, expr)? {
                    return Ok(());
                }
                let is_chosen = access == Access::Read && self.is_small_member(place, length);
                if !is_chosen && self.spill(place, expr.span)? {
                    self.wish(index, Wish::Strong);
                    self.address_element(place, index, expr.ty);
                    return Ok(());
                }
            }
            _ => {}
        }
        let wish = match place.root {
            _ if extent.objects.all > 0 => Wish::Need,
            _ if self.profile.has(Features::INDEXABLE_TEMPORARIES) => Wish::Strong,
            Root::Uniform(_) if length > SHORT_ARRAY => Wish::Strong,
            _ if access == Access::Write => Wish::Need,
            _ => Wish::Expected,
        };
        self.wish(index, wish);
        self.choose(place, index, length, expr.ty);
        Ok(())
    }

    /// FXC reads every member by selects. For a small one, those also cost less than memory.
    fn is_small_member(&self, array: &Place, length: u32) -> bool {
        let size = self.values.components(array.ty);
        (size <= SMALL_MEMBER_COMPONENTS
            || length <= FEW_ELEMENTS && size <= 4 * SMALL_MEMBER_COMPONENTS)
            && self.is_member(array)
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
            self.address_element(place, index, expr.ty);
            return Ok(true);
        }
        let (start, size) = (self.values.stack.len(), self.values.components(expr.ty));
        self.load(place, expr.span)?;
        let (builder, array) = (&mut self.values.builder, &self.values.stack[start..]);
        let lanes = self.io.index_inputs(builder, array, size, index);
        let lanes = lanes.or_else(|| self.uniforms.index_constants(builder, array, size, index));
        self.values.stack.truncate(start);
        let Some(lanes) = lanes else { return Ok(false) };
        self.wish(index, Wish::Mild);
        self.values.stack.extend(lanes);
        *place = self.save(expr.ty, None);
        Ok(true)
    }
}
