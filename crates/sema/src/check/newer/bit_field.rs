//! Bit-fields. As in DXC, neighbours whose types have one size share a *word* while they fit, from its low bits up.
//!
//! Only the words are fields of the struct, each named after its first bit-field. A read is shifts and masks. It is
//! remembered, so that an assignment to it can become a change of its word.

use ferrofx_base::{Code, Span, Symbol};
use ferrofx_ir::types::{Scalar, StructId, Type, TypeId};
use ferrofx_syntax::ast::{self, BinaryOp, Ident};

use crate::check::expr::{Node, Operand, Operands};
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind};
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::{Declaration, ExprId, ExprKind, Number};

#[derive(Clone, Copy)]
pub(in crate::check) struct BitField {
    /// Its index among the fields.
    word: u32,
    offset: u32,
    width: u32,
    scalar: Scalar,
    alias: Option<Symbol>,
    pub name: Symbol,
}

impl BitField {
    /// The integer type of its word's size.
    fn integer(self, is_signed: bool) -> TypeId {
        let both = match self.scalar.width() {
            16 => [Scalar::Uint16, Scalar::Int16],
            64 => [Scalar::Uint64, Scalar::Int64],
            _ => [Scalar::Uint, Scalar::Int],
        };
        TypeId::scalar(both[usize::from(is_signed)])
    }

    fn mask(self) -> u64 {
        u64::MAX.unbounded_shr(u64::BITS - self.width)
    }

    fn constant(self, bits: u64, span: Span) -> Operand {
        Operand::constant(
            Number::Uint(bits & u64::MAX >> (u64::BITS - self.scalar.width())),
            self.integer(false),
            span,
        )
    }
}

impl Checker<'_> {
    #[inline(never)]
    pub fn declare_bit_field(
        &mut self,
        id: StructId,
        named: Named,
        name: Ident,
        width: ast::ExprId,
    ) -> Checked<()> {
        let (span, is_named) = (self.ast[width].span, !self.bytes(name.symbol).is_empty());
        let Some(scalar) = named
            .ty
            .numeric_scalar()
            .filter(|&it| !it.is_float() && named.ty == TypeId::scalar(it))
        else {
            return refuse!(
                self,
                Code::NotInteger,
                name.span,
                "a bit-field is an integer, not a `{}`",
                self.spell(named.ty)
            );
        };
        let (width, size) =
            (self.integer_constant(width, "a bit-field's width")?.1.as_integer(), scalar.width());
        if !(i128::from(is_named)..=size.into()).contains(&width) {
            return refuse!(
                self,
                Code::TypeMismatch,
                span,
                "this bit-field has from 1 to {size} bits"
            );
        }
        let (width, fields) = (width as u32, self.unit[id].fields.len() as u32);
        let last = self.records[id].bit_fields.last().map(|&at| self.newer.bit_fields[at as usize]);
        let inherited =
            self.unit.types.structs[id].base.map_or(0, |base| self.unit[base].fields.len() as u32);
        let open = last.filter(|last| {
            last.word + 1 == fields
                && fields > inherited
                && last.scalar.width() == size
                && last.offset + last.width + width <= size
        });
        let (word, offset) = open.map_or((fields, 0), |last| (last.word, last.offset + last.width));
        // One without bits fills its word.
        let width = if width == 0 { (size - offset) % size } else { width };
        if width == 0 && open.is_none() {
            return Ok(());
        }
        let field = BitField {
            word,
            offset,
            width,
            scalar,
            alias: self.enum_alias(named.alias),
            name: name.symbol,
        };
        if open.is_none() {
            let ty = if scalar == Scalar::Bool || scalar.is_minimum_precision() {
                field.integer(false)
            } else {
                named.ty
            };
            self.add_field(id, Declaration::plain(name, Named { ty, alias: None, ..named }));
        }
        if is_named {
            let listed =
                ferrofx_ir::types::BitField { name: self.unit.name(name.symbol), offset, width };
            self.unit.types_mut().bit_fields.entry((id, word)).or_default().push(listed);
        }
        let (at, facts) = (self.newer.bit_fields.len() as u32, &mut self.records[id]);
        facts.bit_fields.push(at);
        facts.has_bit_fields = true;
        self.newer.bit_fields.push(field);
        if is_named {
            self.scopes.bind_member(
                facts.scope,
                name.symbol,
                NameKind::Values,
                Entity::BitField(at),
            );
        }
        Ok(())
    }

    pub fn has_bit_fields(&self, ty: TypeId) -> bool {
        matches!(self.unit.types.get(self.innermost(ty).0), Type::Struct(id) if self.records[id].has_bit_fields)
    }

    pub fn read_bit_field(&mut self, object: Operand, at: u32, span: Span) -> Checked<Operand> {
        let field = self.newer.bit_fields[at as usize];
        let word = self.field_at(object, field.word, span)?;
        let value = self.extract_bits(word, field)?;
        let value = self.with_enum(value, field.alias);
        if let (Node::Expr(value), Node::Expr(word)) = (value.node, word.node) {
            self.newer.bit_reads.insert(value, (word, at));
        }
        Ok(value)
    }

    pub fn field_at(&mut self, object: Operand, index: u32, span: Span) -> Checked<Operand> {
        let Type::Struct(id) = self.unit.types.get(object.ty) else { return Err(Reported) };
        let kind = ExprKind::Field { object: self.id(object), index };
        Ok(self.node(kind, self.unit[id].fields[index as usize].ty, span))
    }

    fn bits(
        &mut self,
        op: BinaryOp,
        left: Operand,
        field: BitField,
        right: u64,
    ) -> Checked<Operand> {
        self.binary(op, left, field.constant(right, left.span), left.span)
    }

    fn extract_bits(&mut self, word: Operand, field: BitField) -> Checked<Operand> {
        let (is_signed, unused) =
            (field.scalar.is_signed_integer(), u64::from(field.scalar.width() - field.width));
        let word = self.coerce(word, field.integer(is_signed));
        let value = if is_signed {
            let top =
                self.bits(BinaryOp::ShiftLeft, word, field, unused - u64::from(field.offset))?;
            self.bits(BinaryOp::ShiftRight, top, field, unused)?
        } else {
            let low = self.bits(BinaryOp::ShiftRight, word, field, field.offset.into())?;
            self.bits(BinaryOp::BitAnd, low, field, field.mask())?
        };
        Ok(self.coerce(value, TypeId::scalar(field.scalar)))
    }

    /// The bits of `word`, with `value` in place of the bit-field's.
    fn insert_bits(&mut self, word: Operand, field: BitField, value: Operand) -> Checked<Operand> {
        let value = self.convert(value, TypeId::scalar(field.scalar))?;
        let [word, value] = [word, value].map(|it| self.coerce(it, field.integer(false)));
        let rest =
            self.bits(BinaryOp::BitAnd, word, field, !field.mask().unbounded_shl(field.offset))?;
        let low = self.bits(BinaryOp::BitAnd, value, field, field.mask())?;
        let placed = self.bits(BinaryOp::ShiftLeft, low, field, field.offset.into())?;
        self.binary(BinaryOp::BitOr, rest, placed, word.span)
    }

    /// The word and the bit-field, if the operand reads one.
    #[inline]
    pub fn as_bit_field(&self, operand: Operand) -> Option<(ExprId, u32)> {
        let (Node::Expr(id), false) = (operand.node, self.newer.bit_reads.is_empty()) else {
            return None;
        };
        self.newer.bit_reads.get(&id).copied()
    }

    /// `field = value`, or `field op= value`.
    #[inline(never)]
    pub fn store_bit_field(
        &mut self,
        (word, at): (ExprId, u32),
        op: Option<BinaryOp>,
        value: Operand,
        yields_old: bool,
    ) -> Checked<Operand> {
        let (field, mut steps) = (self.newer.bit_fields[at as usize], Operands::new());
        let value = self.repeatable(value, &mut steps)?;
        let word = self.repeatable_place(word, &mut steps)?;
        let copy = self.copied(word, &mut steps)?;
        let old = self.extract_bits(copy, field)?;
        let value = op.map_or(Ok(value), |op| self.binary(op, old, value, word.span))?;
        let bits = self.insert_bits(copy, field, value)?;
        let stored = self.assign(word, bits, word.span)?;
        let result =
            if yields_old { self.sequence(stored, old) } else { self.extract_bits(stored, field)? };
        Ok(self.after(&steps, result))
    }

    fn after(&mut self, steps: &[Operand], last: Operand) -> Operand {
        let all = steps.iter().copied().chain([last]);
        all.reduce(|first, second| self.sequence(first, second)).unwrap_or(last)
    }

    fn copied(&mut self, value: Operand, steps: &mut Operands) -> Checked<Operand> {
        let temporary = self.temporary(value.ty, value.span)?;
        steps.push(self.assign(temporary, value, value.span)?);
        Ok(temporary)
    }

    /// What gives the same value each time, after `steps`.
    fn repeatable(&mut self, value: Operand, steps: &mut Operands) -> Checked<Operand> {
        let is_constant = match value.node {
            Node::Expr(id) => {
                self.unit.constant(id).is_some()
                    || self.body.function.is_none() && self.is_plain(value)
            }
            Node::Constant(_) => true,
        };
        if is_constant { Ok(value) } else { self.copied(value, steps) }
    }

    /// The same place, with its indices worked out in `steps`.
    fn repeatable_place(&mut self, place: ExprId, steps: &mut Operands) -> Checked<Operand> {
        let mut expr = self.unit[place];
        let (whole, index) = match &mut expr.kind {
            ExprKind::Field { object, .. } | ExprKind::Convert(object) => (object, None),
            ExprKind::Index { object, index } | ExprKind::Element { resource: object, index } => {
                (object, Some(index))
            }
            _ if self.is_object(expr.ty) && !self.is_plain(self.operand(place)) => {
                return self.copied(self.operand(place), steps);
            }
            _ => return Ok(self.operand(place)),
        };
        let stable = self.repeatable_place(*whole, steps)?;
        *whole = self.id(stable);
        if let Some(index) = index {
            let stable = self.repeatable(self.operand(*index), steps)?;
            *index = self.id(stable);
        }
        let id = self.unit.exprs.push(expr);
        Ok(self.operand(id))
    }

    /// An initialiser list where some type has bit-fields, each of which, named or not, is one component. With
    /// `is_open`, `ty` is that of an element.
    #[inline(never)]
    pub fn list_with_bit_fields(
        &mut self,
        ty: TypeId,
        is_open: bool,
        parts: &[Operand],
        span: Span,
    ) -> Checked<Operand> {
        let (mut steps, mut components, mut packed) = (Operands::new(), Vec::new(), Vec::new());
        for &part in parts {
            let part = self.repeatable(part, &mut steps)?;
            self.spread(part, &mut components)?;
        }
        let (mut rest, mut length) = (components.iter().copied(), 0.0);
        while length == 0.0 || is_open && rest.len() > 0 && rest.len() < components.len() {
            self.pack(ty, &mut rest, &mut packed, span)?;
            length += 1.0;
        }
        if rest.len() > 0 {
            return refuse!(
                self,
                Code::CannotConvert,
                span,
                "this list has too many components for a `{}`",
                self.spell(ty)
            );
        }
        let ty = if is_open { self.array_of(ty, length, span)? } else { ty };
        let value = self.construct(ty, &mut packed, span)?;
        Ok(self.after(&steps, value))
    }

    /// `(S)scalar`, which gives the value to each bit-field.
    #[inline(never)]
    pub fn fill_bit_fields(&mut self, ty: TypeId, scalar: Operand) -> Checked<Operand> {
        if matches!(scalar.node, Node::Constant(number) if !number.is_true()) {
            return Ok(self.coerce(scalar, ty));
        }
        let (mut steps, mut packed) = (Operands::new(), Vec::new());
        let scalar = self.repeatable(scalar, &mut steps)?;
        self.pack(ty, &mut std::iter::repeat(scalar), &mut packed, scalar.span)?;
        let value = self.construct(ty, &mut packed, scalar.span)?;
        Ok(self.after(&steps, value))
    }

    /// Those in one field of a struct, which is a word unless there are none.
    fn bit_fields_in(&self, id: StructId, word: u32) -> Vec<BitField> {
        let own = &self.records[id].bit_fields;
        let field = |&at: &u32| self.newer.bit_fields[at as usize];
        own[own.partition_point(|it| field(it).word < word)..]
            .iter()
            .map(field)
            .take_while(|it| it.word == word)
            .collect()
    }

    fn spread(&mut self, value: Operand, components: &mut Vec<Operand>) -> Checked<()> {
        let span = value.span;
        match self.unit.types.get(value.ty) {
            Type::Struct(id) => {
                for index in 0..self.unit[id].fields.len() as u32 {
                    let (field, bit_fields) =
                        (self.field_at(value, index, span)?, self.bit_fields_in(id, index));
                    if bit_fields.is_empty() {
                        self.spread(field, components)?;
                    }
                    for bits in bit_fields {
                        components.push(self.extract_bits(field, bits)?);
                    }
                }
            }
            Type::Array { length, .. } => {
                for at in 0..length {
                    let element = self.subscript(
                        value,
                        Operand::constant(at.into(), TypeId::scalar(Scalar::Uint), span),
                        span,
                    )?;
                    self.spread(element, components)?;
                }
            }
            Type::Vector(..) | Type::Matrix { .. } => {
                (0..self.count(value.ty) as u8)
                    .for_each(|at| components.push(self.pick(value, at..=at)));
            }
            _ => components.push(value),
        }
        Ok(())
    }

    /// Takes the components that the source lists for a `ty`, and adds those that it stores.
    fn pack(
        &mut self,
        ty: TypeId,
        given: &mut dyn Iterator<Item = Operand>,
        packed: &mut Vec<Operand>,
        span: Span,
    ) -> Checked<()> {
        let too_few = |this: &mut Self| {
            refuse!(this, Code::CannotConvert, span, "this list has too few components")
        };
        let (inner, elements) = self.innermost(ty);
        let (Type::Struct(id), true) = (self.unit.types.get(inner), self.has_bit_fields(inner))
        else {
            let (count, before) = (self.count(ty) as usize, packed.len());
            packed.extend(given.take(count));
            return if packed.len() - before == count { Ok(()) } else { too_few(self) };
        };
        let fields = self.unit[id].fields.len() as u32;
        for index in (0..elements).flat_map(|_| 0..fields) {
            let bit_fields = self.bit_fields_in(id, index);
            let Some(first) = bit_fields.first() else {
                self.pack(self.unit[id].fields[index as usize].ty, given, packed, span)?;
                continue;
            };
            let mut word = first.constant(0, span);
            for &bits in &bit_fields {
                let Some(value) = given.next() else { return too_few(self) };
                word = self.insert_bits(word, bits, value)?;
            }
            packed.push(word);
        }
        Ok(())
    }
}
