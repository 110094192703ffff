//! From types as written to types in the table.

use std::ops::RangeInclusive;

use ferrofx_base::{Code, CompileFlags, Features, Span, limits};
use ferrofx_ir::types::{
    BufferType, Majority, Normalisation, SamplerType, Scalar, Texel, TextureType, Type, TypeId,
    UavType,
};

use super::named::{MAJORITY, Named};
use super::numeric::Shape;
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, Reported, refuse};
use crate::hir::Modifiers;
use ferrofx_syntax::ast::{self, ArraySize, ObjectClass, Order, TypeSpecKind};

const NORMALISED: Modifiers = Modifiers::UNORM.union(Modifiers::SNORM);
const INTERPOLATED: Modifiers =
    Modifiers::LINEAR.union(Modifiers::CENTROID).union(Modifiers::NO_PERSPECTIVE);

impl Checker<'_> {
    pub(super) fn resolve(&mut self, id: ast::TypeSpecId) -> Checked<Named> {
        let spec = &self.ast[id];
        let mut named = match spec.kind {
            TypeSpecKind::Scalar(scalar) => TypeId::scalar(scalar).into(),
            TypeSpecKind::Vector(scalar, lanes) => TypeId::vector(scalar, lanes).into(),
            _ => self.resolve_kind(spec)?,
        };
        named.modifiers |= spec.modifiers;
        if named.modifiers.contains(Modifiers::NO_INTERPOLATION)
            && named.modifiers.intersects(INTERPOLATED)
        {
            return refuse!(
                self,
                Code::ConflictingModifiers,
                spec.span,
                "`nointerpolation` excludes the other modes"
            );
        }
        self.unit.uses_precise |= named.modifiers.contains(Modifiers::PRECISE);
        let is_plain = matches!(spec.kind, TypeSpecKind::Scalar(_) | TypeSpecKind::Vector(..));
        if !is_plain || named.modifiers.intersects(MAJORITY | NORMALISED) {
            self.apply_modifiers(&mut named, spec)?;
        }
        Ok(named)
    }

    /// Like [`Self::resolve`], where a struct need not be complete.
    #[inline]
    pub(super) fn resolve_lazily(&mut self, id: ast::TypeSpecId) -> Checked<Named> {
        self.is_lazy =
            matches!(self.ast[id].kind, TypeSpecKind::Named(_) | TypeSpecKind::Tagged(_));
        self.resolve(id)
    }

    fn resolve_kind(&mut self, spec: &ast::TypeSpec) -> Checked<Named> {
        let ty = match spec.kind {
            TypeSpecKind::Error => return Err(Reported),
            TypeSpecKind::Void => TypeId::VOID,
            TypeSpecKind::Scalar(scalar) => TypeId::scalar(scalar),
            TypeSpecKind::Vector(scalar, lanes) => TypeId::vector(scalar, lanes),
            TypeSpecKind::Matrix(scalar, rows, columns) => {
                Shape::Matrix(rows, columns).with(scalar)
            }
            TypeSpecKind::VectorOf { element, lanes } => {
                let (scalar, modifiers) = self.scalar_argument(element, Code::VectorElementType)?;
                let ty = TypeId::vector(
                    scalar,
                    self.size_argument(lanes, 1..=4, Code::VectorSize)? as u8,
                );
                return Ok(Named { ty, modifiers, alias: None });
            }
            TypeSpecKind::MatrixOf { element, rows, columns } => {
                let (scalar, _) = self.scalar_argument(element, Code::MatrixElementType)?;
                let rows = self.size_argument(rows, 1..=4, Code::MatrixSize)? as u8;
                Shape::Matrix(rows, self.size_argument(columns, 1..=4, Code::MatrixSize)? as u8)
                    .with(scalar)
            }
            TypeSpecKind::Object { class, element, count } => {
                let ty = self.object_type(class, element, count, spec.span)?;
                self.unit.types_mut().intern(ty)
            }
            TypeSpecKind::Synonym { name, scalar, rows, columns } => {
                let shape = match (rows, columns) {
                    (0, 0) => Shape::Scalar,
                    (0, lanes) => Shape::Vector(lanes),
                    _ => Shape::Matrix(rows, columns),
                };
                return Ok(Named { alias: Some(name), ..shape.with(scalar).into() });
            }
            TypeSpecKind::Array(element, dimensions) => {
                let element = self.resolve(element)?.ty;
                self.sized_array(element, dimensions, spec.span)?
            }
            TypeSpecKind::Record(record) => self.record(record)?,
            TypeSpecKind::Enum(id) => return self.enumeration(id),
            TypeSpecKind::Of(value) => return self.type_of(value),
            TypeSpecKind::Named(path) => return self.named_type(path),
            TypeSpecKind::Tagged(path) => match self.tagged_type(path)? {
                Named { alias: None, ty, .. } => ty,
                _ => {
                    return refuse!(
                        self,
                        Code::Redefinition,
                        spec.span,
                        "this is a typedef, not a struct"
                    );
                }
            },
            TypeSpecKind::Unsigned(path) => match self.named_type(path)?.ty {
                ty if ty.numeric_scalar() == Some(Scalar::Int) => ty.with_scalar(Scalar::Uint),
                _ => {
                    return refuse!(
                        self,
                        Code::BadTypeModifier,
                        spec.span,
                        "only `int` types can be `unsigned`"
                    );
                }
            },
        };
        Ok(ty.into())
    }

    /// As in C++, `struct S` in a prototype declares `S` if nothing has.
    fn tagged_type(&mut self, path: ast::Path) -> Checked<Named> {
        let is_plain = path.scopes.is_empty() && !path.is_rooted && !self.dialect.is_fxc();
        if is_plain && self.scopes.find(path.name.symbol, NameKind::Types).is_none() {
            self.declare_in_passing(path.name);
        }
        self.named_type(path)
    }

    fn named_type(&mut self, path: ast::Path) -> Checked<Named> {
        let is_lazy = std::mem::take(&mut self.is_lazy);
        let named = self.type_at(path)?;
        if !is_lazy && !self.dialect.is_fxc() {
            self.complete(named.ty, path.name.span)?;
        }
        Ok(named)
    }

    #[inline]
    pub(super) fn type_at(&mut self, path: ast::Path) -> Checked<Named> {
        let scopes = &self.ast[path.scopes];
        let entity = match self.dialect.is_fxc() {
            true => self.find_path(path.is_rooted, scopes, path.name.symbol, NameKind::Types)?,
            false => self.find_instance(path.is_rooted, scopes, path.name, NameKind::Types)?,
        };
        match entity {
            Some(Entity::Type(named)) => {
                self.refer_to_type(path.name, named);
                Ok(named)
            }
            Some(Entity::Error) => Err(Reported),
            _ => {
                self.unless_lost(path.name.symbol)?;
                let name = self.unit.name(path.name.symbol);
                refuse!(self, Code::Syntax, path.name.span, "there is no type `{name}`")
            }
        }
    }

    fn apply_modifiers(&mut self, named: &mut Named, spec: &ast::TypeSpec) -> Checked<()> {
        let inner = self.innermost(named.ty).0;
        if named.modifiers.intersects(NORMALISED)
            && (!inner.numeric_scalar().is_some_and(Scalar::is_float)
                || named.modifiers.contains(NORMALISED))
        {
            return refuse!(
                self,
                Code::BadTypeModifier,
                spec.span,
                "only floats can be `unorm`, or else `snorm`"
            );
        }
        // An array's typedef has fixed the majority of its elements for good.
        let Some(Type::Matrix { scalar, rows, columns, .. }) = named.ty.numeric() else {
            if spec.modifiers.intersects(MAJORITY) {
                return refuse!(
                    self,
                    Code::MajorityOfNonMatrix,
                    spec.span,
                    "only a matrix has a majority"
                );
            }
            return Ok(());
        };
        if named.modifiers.contains(MAJORITY) {
            return refuse!(
                self,
                Code::ConflictingModifiers,
                spec.span,
                "a matrix is either row- or column-major"
            );
        }
        if !named.modifiers.intersects(MAJORITY) {
            named.modifiers |= match spec.pack_matrix {
                Some(Majority::Row) => Modifiers::ROW_MAJOR,
                Some(Majority::Column) => Modifiers::COLUMN_MAJOR,
                None => Modifiers::empty(),
            };
        }
        let is_row_major = named.modifiers.contains(Modifiers::ROW_MAJOR)
            || !named.modifiers.contains(Modifiers::COLUMN_MAJOR)
                && self.flags.contains(CompileFlags::PACK_MATRIX_ROW_MAJOR);
        let majority = if is_row_major { Majority::Row } else { Majority::Column };
        named.ty = TypeId::matrix(scalar, rows, columns, majority);
        Ok(())
    }

    /// A matrix, or an array of matrices, as the options alone would pack it.
    pub(super) fn with_default_majority(&mut self, ty: TypeId) -> TypeId {
        match self.unit.types.get(ty) {
            Type::Matrix { scalar, rows, columns, .. } => {
                let is_row_major = self.flags.contains(CompileFlags::PACK_MATRIX_ROW_MAJOR);
                let majority = if is_row_major { Majority::Row } else { Majority::Column };
                TypeId::matrix(scalar, rows, columns, majority)
            }
            Type::Array { element, length } => {
                let element = self.with_default_majority(element);
                self.unit.types_mut().intern(Type::Array { element, length })
            }
            _ => ty,
        }
    }

    fn scalar_argument(&mut self, id: ast::TypeSpecId, code: Code) -> Checked<(Scalar, Modifiers)> {
        let named = self.resolve(id)?;
        match named.ty.numeric() {
            Some(Type::Scalar(scalar)) => Ok((scalar, named.modifiers & NORMALISED)),
            _ => refuse!(self, code, self.ast[id].span, "the element type must be a scalar"),
        }
    }

    fn size_argument(
        &mut self,
        expr: ast::ExprId,
        range: RangeInclusive<u32>,
        code: Code,
    ) -> Checked<u32> {
        let span = self.ast[expr].span;
        match self.constant(expr)? {
            Some((_, value)) if range.contains(&(value as u32)) => Ok(value as u32),
            Some(_) => {
                refuse!(self, code, span, "this must be from {} to {}", range.start(), range.end())
            }
            None => refuse!(self, Code::TypeMismatch, span, "this must be a constant number"),
        }
    }

    fn object_type(
        &mut self,
        class: ObjectClass,
        element: Option<ast::TypeSpecId>,
        count: Option<ast::ExprId>,
        span: Span,
    ) -> Checked<Type> {
        use ObjectClass as C;
        let named = match element {
            Some(pointee) if class == C::Model6(ast::Model6Type::BufferPointer) => {
                let pointee = self.resolve_lazily(pointee)?;
                return self.model6_type(ast::Model6Type::BufferPointer, pointee, count, span);
            }
            Some(element) => self.resolve(element)?,
            None => TypeId::vector(Scalar::Float, 4).into(),
        };
        let mut element = self.sized_array(named.ty, ast::List::EMPTY, span)?;
        // DXC's DXIL, unlike its SPIR-V, heeds no majority that is written outside a struct.
        if !self.dialect.is_fxc() && self.profile.has(Features::DXIL) && !self.ast.is_for_spirv {
            element = self.with_default_majority(element);
        }
        let may_hold_resources = matches!(class, C::ConstantBuffer | C::TextureBuffer)
            && self.unit.is_like_dxc
            && self.unit.types.has_dxil_layout;
        if self.contains_objects(element) && !(may_hold_resources && self.has_only_views(element)) {
            let name = self.spell(element);
            let code =
                if self.is_aggregate(element) { Code::BadElementType } else { Code::BadTexelType };
            return refuse!(self, code, span, "an element is made of numbers, unlike `{name}`");
        }
        if self.count(element) == 0
            && self.dialect.is_fxc()
            && !matches!(class, C::InputPatch | C::OutputPatch)
        {
            return refuse!(
                self,
                Code::NoConstructor,
                span,
                "an element must have at least one number"
            );
        }
        let is_old = matches!(class, C::UntypedTexture | C::Sampler(SamplerType::Legacy(_)));
        if is_old && self.flags.contains(CompileFlags::ENABLE_STRICTNESS) && self.dialect.is_fxc() {
            return refuse!(
                self,
                Code::OldSpelling,
                span,
                "strict mode (/Ges) forbids this Direct3D 9 type"
            );
        }
        let uav = |view, order| Type::Uav { view, rasterizer_ordered: order == Order::Rasterizer };
        Ok(match class {
            C::String => Type::String,
            C::Sampler(sampler) => Type::Sampler(sampler),
            C::UntypedTexture => Type::Texture(TextureType::Untyped),
            C::Texture(dimension) => {
                let (samples, texel) = (self.sample_count(count)?, self.texel(named, span)?);
                Type::Texture(TextureType::Typed { dimension, texel, samples })
            }
            C::RwTexture(dimension, order) => {
                let (samples, texel) = (self.sample_count(count)?, self.texel(named, span)?);
                uav(UavType::Typed(dimension, texel, samples), order)
            }
            C::ByteAddressBuffer => Type::Buffer(BufferType::Raw),
            C::RwByteAddressBuffer(order) => uav(UavType::Raw, order),
            C::StructuredBuffer => Type::Buffer(BufferType::Structured(element)),
            C::RwStructuredBuffer(order) => uav(UavType::Structured(element), order),
            C::AppendStructuredBuffer => uav(UavType::Append(element), Order::Unordered),
            C::ConsumeStructuredBuffer => uav(UavType::Consume(element), Order::Unordered),
            C::ConstantBuffer | C::TextureBuffer => {
                if !matches!(self.unit.types.get(element), Type::Struct(_)) {
                    return refuse!(
                        self,
                        Code::BufferContentsNotStruct,
                        span,
                        "the contents of this buffer must be a struct"
                    );
                }
                Type::ConstantBuffer { element, is_texture_buffer: class == C::TextureBuffer }
            }
            C::Stream(topology) => Type::Stream { topology, element },
            C::InputPatch | C::OutputPatch => {
                let points = count.map_or(Ok(1), |it| {
                    self.size_argument(it, 1..=limits::ARRAY_LENGTH, Code::TypeMismatch)
                })?;
                Type::Patch { element, points, is_output: class == C::OutputPatch }
            }
            C::State(state) => Type::State(state),
            C::RenderTargetView => Type::RenderTargetView,
            C::DepthStencilView => Type::DepthStencilView,
            C::Shader(stage) => Type::Shader(stage),
            C::Model6(which) => self.model6_type(which, named, count, span)?,
        })
    }

    /// Whether each object in the type is a texture, a sampler, a UAV or a buffer of elements.
    fn has_only_views(&self, ty: TypeId) -> bool {
        self.runs(ty).iter().all(|&(part, _)| {
            let is_view = matches!(
                self.unit.types.get(part),
                Type::Texture(_) | Type::Sampler(_) | Type::Uav { .. } | Type::Buffer(_)
            );
            is_view || part.numeric().is_some()
        })
    }

    /// A count below one means none.
    fn sample_count(&mut self, count: Option<ast::ExprId>) -> Checked<u32> {
        match count {
            Some(it) if self.constant(it)?.is_none_or(|(_, count)| count >= 1.0) => {
                self.size_argument(it, 1..=128, Code::TypeMismatch)
            }
            _ => Ok(0),
        }
    }

    pub(super) fn texel(&mut self, named: Named, span: Span) -> Checked<Texel> {
        if self.innermost(named.ty).0 != named.ty {
            return refuse!(self, Code::NoConstructor, span, "a texel cannot be an array");
        }
        let is_plain = matches!(named.ty.numeric(), Some(Type::Scalar(_) | Type::Vector(..)));
        if !is_plain
            && self.profile.has(Features::DXIL)
            && !self.dialect.is_fxc()
            && !self.ast.is_for_spirv
        {
            return refuse!(
                self,
                Code::BadTexelType,
                span,
                "in shader model 6, a texel is a scalar or a vector"
            );
        }
        let is_double = named.ty.numeric_scalar().is_some_and(|it| it.width() == 64);
        if self.count(named.ty) > if is_double { 2 } else { 4 } {
            return refuse!(
                self,
                Code::NoConstructor,
                span,
                "a texel must fit in four 32-bit components"
            );
        }
        let normalisation = match named.modifiers & NORMALISED {
            Modifiers::UNORM => Normalisation::Unorm,
            Modifiers::SNORM => Normalisation::Snorm,
            _ => Normalisation::None,
        };
        Ok(Texel { ty: named.ty, normalisation })
    }

    /// Applies `[a][b]`. If the first has no length, it is left out and the flag is set.
    #[inline]
    pub(super) fn dimensions(
        &mut self,
        mut ty: TypeId,
        dimensions: ast::List<ArraySize>,
        span: Span,
    ) -> Checked<(TypeId, bool)> {
        for (index, size) in self.ast[dimensions].iter().enumerate().rev() {
            let Some(size) = size.0 else {
                if index == 0 {
                    return Ok((ty, true));
                }
                return refuse!(
                    self,
                    Code::InnerLengthMissing,
                    span,
                    "only the first dimension can have no length"
                );
            };
            let span = self.ast[size].span;
            let length =
                self.constant(size)?.filter(|it| !it.0.is_float() || self.dialect.is_fxc());
            let Some((_, length)) = length else {
                let wanted = if self.dialect.is_fxc() { "number" } else { "integer" };
                return refuse!(
                    self,
                    Code::LengthNotConstant,
                    span,
                    "an array's length must be a constant {wanted}"
                );
            };
            ty = match length == 0.0 && self.unit.is_like_dxc {
                true if index == 0 && self.forms_ranges(ty) => return Ok((ty, true)),
                true => self.empty_array(ty, span)?,
                false => self.array_of(ty, length.trunc(), span)?,
            };
        }
        // A typedef may have left the length out.
        if ty > TypeId::VOID
            && let Type::Array { element, length: 0 } = self.unit.types.get(ty)
        {
            return Ok((element, true));
        }
        Ok((ty, false))
    }

    pub(super) fn sized_array(
        &mut self,
        element: TypeId,
        dimensions: ast::List<ArraySize>,
        span: Span,
    ) -> Checked<TypeId> {
        match self.dimensions(element, dimensions, span)? {
            (ty, false) => Ok(ty),
            (_, true) => refuse!(self, Code::MissingLength, span, "this array needs a length"),
        }
    }

    /// Like [`Self::sized_array`], where the first length may be missing. It is then 0.
    pub(super) fn any_array(
        &mut self,
        element: TypeId,
        dimensions: ast::List<ArraySize>,
        span: Span,
    ) -> Checked<TypeId> {
        Ok(match self.dimensions(element, dimensions, span)? {
            (ty, false) => ty,
            (element, true) => {
                self.complete(element, span)?;
                self.unit.types_mut().intern(Type::Array { element, length: 0 })
            }
        })
    }

    /// From shader model 5.1 on, an array of resources is a range of descriptors, which may have no length.
    pub(super) fn forms_ranges(&self, element: TypeId) -> bool {
        self.profile.has(Features::DESCRIPTOR_RANGES)
            && matches!(
                self.unit.types.get(self.innermost(element).0),
                Type::Texture(_)
                    | Type::Uav { .. }
                    | Type::Buffer(_)
                    | Type::Sampler(_)
                    | Type::ConstantBuffer { .. }
            )
    }

    pub(super) fn array_of(&mut self, element: TypeId, length: f64, span: Span) -> Checked<TypeId> {
        if !self.dialect.is_fxc() {
            self.complete(element, span)?;
        }
        let elements = length * self.innermost(element).1 as f64;
        let limit = if self.profile.has(Features::DXIL) {
            limits::TYPE_COMPONENTS as u32
        } else {
            limits::ARRAY_LENGTH
        };
        if !(1.0..=limit.into()).contains(&elements) {
            return refuse!(
                self,
                Code::TypeTooLarge,
                span,
                "an array has from 1 to the limit of {limit} elements"
            );
        }
        let ty = self.unit.types_mut().intern(Type::Array { element, length: length as u32 });
        self.within_limits(ty, span)?;
        Ok(ty)
    }

    pub(super) fn within_limits(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        let (components, depth) = (limits::TYPE_COMPONENTS, limits::TYPE_DEPTH);
        if self.count(ty) > components {
            return refuse!(
                self,
                Code::TypeTooLarge,
                span,
                "this type is past the limit of {components} components"
            );
        }
        if self.depth(ty) > depth {
            return refuse!(
                self,
                Code::TypeTooLarge,
                span,
                "this type is nested over {depth} deep"
            );
        }
        Ok(())
    }

    pub(super) fn depth(&self, ty: TypeId) -> usize {
        match self.unit.types.get(ty) {
            Type::Array { element, .. } => self.depth(element) + 1,
            Type::Struct(id) => self.records[id].depth,
            _ => 0,
        }
    }

    #[inline]
    pub(super) fn innermost(&self, ty: TypeId) -> (TypeId, u64) {
        self.unit.types.innermost(ty)
    }

    /// The number of components. An object is one.
    #[inline]
    pub(super) fn count(&self, ty: TypeId) -> u64 {
        if let Some((_, shape)) = Shape::of(ty) {
            return shape.count().into();
        }
        let (inner, elements) = self.innermost(ty);
        match self.unit.types.get(inner) {
            Type::Struct(id) => elements * self.records[id].components,
            _ => elements * Shape::of(inner).map_or(1, |(_, shape)| shape.count().into()),
        }
    }

    pub(super) fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.unit.types.get(ty), Type::Array { .. } | Type::Struct(_))
    }

    pub(super) fn is_object(&self, ty: TypeId) -> bool {
        ty > TypeId::VOID && !self.is_aggregate(ty)
    }

    #[inline]
    pub(super) fn contains_objects(&self, ty: TypeId) -> bool {
        if ty.numeric_scalar().is_some() {
            return false;
        }
        let inner = self.innermost(ty).0;
        match self.unit.types.get(inner) {
            Type::Struct(id) => self.records[id].contains_objects,
            _ => inner.numeric_scalar().is_none(),
        }
    }
}
