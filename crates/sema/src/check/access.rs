//! Fields, swizzles and indexing.

use ferrofx_base::{Code, Diagnostic, Dialect, Span};
use ferrofx_ir::types::{BufferType, Dimension, Scalar, TextureType, Type, TypeId, UavType};

use super::expr::{Node, Operand};
use super::numeric::Shape;
use super::{Checked, Checker, describe, refuse};
use crate::Referent;
use crate::hir::{Argument, Components, ExprId, ExprKind, Method, Role};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident};

fn vector_swizzle(text: &[u8], lanes: u8) -> Option<Components> {
    let names = if b"rgba".contains(text.first()?) { b"rgba" } else { b"xyzw" };
    text.iter().try_fold(Components::default(), |components, letter| {
        let lane = names.iter().position(|name| name == letter)? as u8;
        components.with(lane).filter(|_| lane < lanes)
    })
}

/// `_m00_m11`, or `_11_22`.
fn matrix_swizzle(text: &[u8], rows: u8, columns: u8) -> Option<Components> {
    let (prefix, first): (&[u8], u8) =
        if text.starts_with(b"_m") { (b"_m", b'0') } else { (b"_", b'1') };
    text.chunks(prefix.len() + 2).try_fold(Components::default(), |components, name| {
        let &[row, column] = name.strip_prefix(prefix)? else { return None };
        let (row, column) = (row.wrapping_sub(first), column.wrapping_sub(first));
        (row < rows && column < columns).then(|| components.with(row * columns + column))?
    })
}

impl Checker<'_> {
    pub(super) fn member(
        &mut self,
        object: ast::ExprId,
        name: Ident,
        span: Span,
    ) -> Checked<Operand> {
        let object = self.expr(object)?;
        self.note_access(&object, name);
        let Some((element, shape)) = object.numeric() else {
            return self.field(object, name, span);
        };
        let text = self.bytes(name.symbol);
        let components = match shape {
            Shape::Matrix(rows, columns) => matrix_swizzle(text, rows, columns),
            _ => vector_swizzle(text, shape.count()),
        };
        let Some(components) = components else { return self.length(object, name, span) };
        let ty = Shape::lanes(components.as_slice().len()).with(element.scalar);
        let result = match object.node {
            Node::Constant(value) => Operand::constant(value, ty, span),
            Node::Expr(object) => self.node(ExprKind::Swizzle { object, components }, ty, span),
        };
        Ok(result.untyped_if(object.is_untyped))
    }

    /// A `ConstantBuffer<T>` as its `T`, and anything else as it is.
    pub(super) fn contents(&mut self, object: Operand) -> Operand {
        let Type::ConstantBuffer { element, .. } = self.unit.types.get(object.ty) else {
            return object;
        };
        let kind = ExprKind::Contents(self.id(object));
        self.node(kind, element, object.span)
    }

    pub(super) fn field(&mut self, object: Operand, name: Ident, span: Span) -> Checked<Operand> {
        let object = self.contents(object);
        if let Type::Struct(id) = self.unit.types.get(object.ty)
            && let Some(index) = self.field_index(id, name.symbol)
        {
            self.refer(name, Referent::Field(id, index));
            let ty = self.unit[id].fields[index as usize].ty;
            if let Some(part) = self.part_of_repeated_scalar(object, ty, span) {
                return Ok(part);
            }
            let object = self.id(object);
            return Ok(self.node(ExprKind::Field { object, index }, ty, span));
        }
        if !self.dialect.is_fxc()
            && let Some(member) = self.newer_member(object, name, span)
        {
            return member;
        }
        self.length(object, name, span)
    }

    /// `((S)x).field` as `(Field)x`, which may be assigned.
    #[inline]
    fn part_of_repeated_scalar(
        &mut self,
        whole: Operand,
        ty: TypeId,
        span: Span,
    ) -> Option<Operand> {
        let scalar = self.repeated_scalar(whole)?;
        Some(self.coerce(Operand { span, ..scalar }, ty))
    }

    /// `.Length`, the last thing that a member can be.
    fn length(&mut self, object: Operand, name: Ident, span: Span) -> Checked<Operand> {
        let is_patch = matches!(self.unit.types.get(object.ty), Type::Patch { .. });
        if self.bytes(name.symbol) != b"Length" || self.dialect > Dialect::Hlsl2016 && !is_patch {
            return self.no_member(object.ty, name);
        }
        let length = match self.unit.types.get(object.ty) {
            Type::Texture(TextureType::Typed { dimension, .. })
            | Type::Uav { view: UavType::Typed(dimension, ..), .. }
                if !matches!(dimension, Dimension::Cube | Dimension::CubeArray) =>
            {
                return self.resource_length(object, Some(dimension), span);
            }
            Type::Buffer(BufferType::Structured(_))
            | Type::Uav { view: UavType::Structured(_), .. } => {
                return self.resource_length(object, None, span);
            }
            Type::Array { length, .. } | Type::Patch { points: length, .. } => length,
            Type::Vector(_, lanes) | Type::Matrix { rows: lanes, .. } => lanes.into(),
            _ => 0,
        };
        if length == 0 {
            return self.no_member(object.ty, name);
        }
        Ok(Operand::constant(length.into(), TypeId::scalar(Scalar::Uint), span))
    }

    #[cold]
    fn no_member(&mut self, ty: TypeId, name: Ident) -> Checked<Operand> {
        self.unless_lost(name.symbol)?;
        let (text, owner) = (self.unit.name(name.symbol), self.spell(ty));
        let mut error =
            Diagnostic::error(Code::NoSuchMember, name.span, format!("`{owner}` has no `{text}`"));
        match self.unit.types.get(ty) {
            Type::Struct(id) => {
                let fields = self.unit[id].fields.iter().map(|field| self.bytes(field.name));
                error = describe::suggest(error, &text, fields);
            }
            Type::Texture(_) if text == "mips" || text == "sample" => {
                let message = format!("`.{text}` needs a texture that has them, and two indices");
                error = Diagnostic::error(Code::BadMipsAccess, name.span, message);
            }
            _ => {}
        }
        Err(self.report(error))
    }

    pub(super) fn index(
        &mut self,
        object: ast::ExprId,
        index: ast::ExprId,
        span: Span,
    ) -> Checked<Operand> {
        if let Syntax::Index(member, first) = self.ast[object].kind
            && let Syntax::Member(texture, name) = self.ast[member].kind
            && matches!(self.bytes(name.symbol), b"mips" | b"sample")
        {
            return self.double_index(texture, name, [first, index], span);
        }
        let (object, index) = (self.expr(object), self.expr(index));
        self.subscript(object?, index?, span)
    }

    pub(super) fn subscript(
        &mut self,
        object: Operand,
        index: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let ty = match self.unit.types.get(object.ty) {
            Type::Array { element, .. } | Type::Patch { element, .. } => element,
            Type::Vector(scalar, _) => TypeId::scalar(scalar),
            Type::Matrix { scalar, columns, .. } => TypeId::vector(scalar, columns),
            _ => return self.element(object, index, span),
        };
        let Some((element, _)) = index.numeric().filter(|&(_, shape)| {
            shape == Shape::Scalar || shape.count() == 1 && !self.dialect.is_fxc()
        }) else {
            return self.wrong_index(index, Shape::Scalar);
        };
        let scalar = if element.scalar.is_signed_integer() { Scalar::Int } else { Scalar::Uint };
        let index = self.coerce(index, TypeId::scalar(scalar));
        if let (Node::Constant(at), Type::Array { length, .. }) =
            (index.node, self.unit.types.get(object.ty))
            && (0..length.into()).contains(&at.as_integer())
            && let Some(part) = self.part_of_repeated_scalar(object, ty, span)
        {
            return Ok(part);
        }
        let kind = ExprKind::Index { object: self.id(object), index: self.id(index) };
        Ok(self.node(kind, ty, span))
    }

    fn element(&mut self, resource: Operand, index: Operand, span: Span) -> Checked<Operand> {
        let (ty, lanes) = match self.unit.types.get(resource.ty) {
            Type::Texture(TextureType::Typed { dimension, texel, .. })
            | Type::Uav { view: UavType::Typed(dimension, texel, _), .. }
                if !matches!(dimension, Dimension::Cube | Dimension::CubeArray) =>
            {
                (texel.ty, dimension.coordinates())
            }
            Type::Buffer(BufferType::Structured(element))
            | Type::Uav { view: UavType::Structured(element), .. } => (element, 1),
            Type::Heap { has_samplers, is_entry: false } => {
                return self.heap_entry(has_samplers, index, span);
            }
            _ if let Some(nothing) = self.missing_element(resource, index, span) => return nothing,
            _ if let Some(call) = self.call_operator("[]", resource, &[index], span) => {
                return call;
            }
            _ => {
                let ty = self.spell(resource.ty);
                return refuse!(
                    self,
                    Code::NotIndexable,
                    resource.span,
                    "a `{ty}` cannot be indexed"
                );
            }
        };
        let index = self.address(index, lanes)?;
        let resource = self.id(resource);
        Ok(self.node(ExprKind::Element { resource, index }, ty, span))
    }

    fn address(&mut self, index: Operand, lanes: usize) -> Checked<ExprId> {
        let shape = Shape::lanes(lanes);
        if index.numeric().is_none_or(|(_, given)| given != shape) {
            if !self.dialect.is_fxc()
                && self.count(index.ty) == lanes as u64
                && self.converts(index.ty, shape.with(Scalar::Uint))
            {
                return self.converted(index, shape.with(Scalar::Uint));
            }
            return self.wrong_index(index, shape);
        }
        let index = self.coerce(index, shape.with(Scalar::Uint));
        Ok(self.id(index))
    }

    #[cold]
    fn wrong_index<T>(&mut self, index: Operand, shape: Shape) -> Checked<T> {
        let (given, wanted) = (self.spell(index.ty), self.spell(shape.with(Scalar::Uint)));
        refuse!(
            self,
            Code::BadIndexType,
            index.span,
            "the index must be a `{wanted}`, not a `{given}`"
        )
    }

    /// `.mips[level][at]` and `.sample[n][at]`, or a field that has one of those names.
    fn double_index(
        &mut self,
        object: ast::ExprId,
        name: Ident,
        indices: [ast::ExprId; 2],
        span: Span,
    ) -> Checked<Operand> {
        let object = self.expr(object)?;
        let (first, second) = (self.expr(indices[0])?, self.expr(indices[1])?);
        if let Type::Uav { view: UavType::Typed(dimension, texel, _), .. } =
            self.unit.types.get(object.ty)
            && dimension.is_multisampled()
            && self.bytes(name.symbol) == b"sample"
        {
            let lanes = dimension.coordinates();
            let parts = [self.address(second, lanes)?, self.address(first, 1)?];
            let both = ExprKind::Construct(self.unit.list(&parts));
            let both = self.node(both, Shape::lanes(lanes + 1).with(Scalar::Uint), span);
            let kind = ExprKind::Element { resource: self.id(object), index: self.id(both) };
            return Ok(self.node(kind, texel.ty, span));
        }
        let Type::Texture(TextureType::Typed { dimension, texel, .. }) =
            self.unit.types.get(object.ty)
        else {
            let field = self.field(object, name, span)?;
            let row = self.subscript(field, first, span)?;
            return self.subscript(row, second, span);
        };
        let role = match (self.bytes(name.symbol), dimension) {
            (_, Dimension::Buffer | Dimension::Cube | Dimension::CubeArray) => None,
            (b"sample", _) => dimension.is_multisampled().then_some(Role::SampleIndex),
            _ => (!dimension.is_multisampled()).then_some(Role::Level),
        };
        let Some(role) = role else { return self.no_member(object.ty, name) };
        let arguments = [
            Argument { role, value: self.address(first, 1)? },
            Argument { role: Role::Address, value: self.address(second, dimension.coordinates())? },
        ];
        let (object, arguments) = (self.id(object), self.unit.list(&arguments));
        Ok(self.node(ExprKind::Method { method: Method::Load, object, arguments }, texel.ty, span))
    }
}
