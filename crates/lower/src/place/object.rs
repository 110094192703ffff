//! Resources and class instances as values.
//!
//! The IR cannot select or merge handles, so a component that holds an object is an integer: its
//! number in [`Objects`]. Where the object is used, that integer must have folded to a constant. In shader model 6,
//! [`merged`](super::merged) sees to that where only an index differs.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Flags, Kind, Op, Operand, ResourceId, Traits, Ty, Value, Var};

use super::Places;
use super::root::{Address, Space};
use super::{Access, Place, Root};
use crate::Result;
use crate::interface::UniformPart;
use crate::journal::{JournalMap, journaled};
use crate::policy::Wish;
use ferrofx_sema::hir::{Conversion, Expr, ExprId};

/// How far back an index is searched for `NonUniformResourceIndex`.
const INDEX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Index {
    None,
    Known(u32),
    RunTime(Operand),
    /// It is in the second lane of the variable that holds this object.
    Stored,
}

#[derive(Clone, Copy)]
pub(crate) enum Object {
    Resource(ResourceId, Index),
    /// A place of a class's or a `ConstantBuffer`'s type.
    Place(Place),
    /// A ray query. Its number names it in the IR too.
    Query(TypeId),
}

journaled! {
    #[derive(Default)]
    pub(crate) struct Objects {
        rewound {
            pub(super) list: Vec<Object>,
            numbers: JournalMap<(ResourceId, Index), u32>,
            /// The values that `NonUniformResourceIndex` has passed.
            non_uniform: JournalMap<Value, ()>,
            /// For each variable that holds an object: the only one that it has been given, if there is just one.
pub(super) sole: JournalMap<Var, Option<Operand>>,
/// The contents of some element of each `ConstantBuffer` that is a resource here, and no place.
contents: JournalMap<ResourceId, UniformPart>,
/// Whether an object was not known where it had to be.
pub(super) has_unresolved: bool,
pub(super) has_queries: bool,
/// Which way each counter moves.
            pub counters: JournalMap<ResourceId, Op>,
        }
    }
}

pub(super) fn unresolved(span: Span) -> Diagnostic {
    Diagnostic::error(
        Code::ResourceNotKnown,
        span,
        "which resource this is must be known when the shader is compiled",
    )
    .with_help("branch around each use of the resource, instead of choosing the resource")
}

impl Places<'_, '_> {
    pub fn load_uniform(&mut self, uniform: UniformPart, ty: TypeId) -> Result<()> {
        if self.rounds.merges_objects()
            && let Type::ConstantBuffer { .. } = self.unit.types.get(ty)
        {
            let contents = self.uniforms.contents(&mut self.values.builder, uniform)?;
            self.objects
                .contents
                .insert(self.values.builder.body()[contents.buffer].resource(), contents);
            let number = self.number_resource(contents.buffer);
            self.values.stack.push(number);
            return Ok(());
        } else if let Type::ConstantBuffer { .. } | Type::Interface(_) = self.unit.types.get(ty) {
            self.push_object(Object::Place(Place::new(Root::Uniform(uniform), ty)));
            return Ok(());
        }
        let start = self.values.stack.len();
        self.uniforms.load(&mut self.values.builder, uniform, &mut self.values.stack)?;
        if ty.numeric_scalar().is_none() {
            for at in start..self.values.stack.len() {
                if self.values.builder.body().kind_of(self.values.stack[at]) == Kind::Handle {
                    self.values.stack[at] = self.number_resource(self.values.stack[at]);
                }
            }
        }
        Ok(())
    }

    fn number_resource(&mut self, handle: Operand) -> Operand {
        let inst = self.values.builder.body()[handle];
        let index = match inst.arg(0).get() {
            Some(index) => self.values.known(index).map_or(Index::RunTime(index), Index::Known),
            None => Index::None,
        };
        self.number_element(inst.resource(), index)
    }

    pub(super) fn number_element(&mut self, resource: ResourceId, index: Index) -> Operand {
        let (Objects { list, numbers, .. }, key) = (&mut self.objects, (resource, index));
        let number = numbers.get(&key).copied().unwrap_or_else(|| {
            numbers.insert(key, list.len() as u32);
            list.push(Object::Resource(resource, index));
            list.len() as u32 - 1
        });
        self.values.int(number)
    }

    /// The element at an index that came through a variable or a select. If that made a new value, threads may differ in it.
    pub(super) fn number_merged(&mut self, resource: ResourceId, index: Operand) -> Operand {
        let key = self.values.known(index).map_or(Index::RunTime(index), Index::Known);
        if key == Index::RunTime(index) && !self.objects.numbers.contains_key(&(resource, key)) {
            self.objects.non_uniform.insert(index.value(), ());
        }
        self.number_element(resource, key)
    }

    pub(super) fn object_numbered(&self, number: Operand) -> Option<Object> {
        self.values.known(number).and_then(|at| self.objects.list.get(at as usize)).copied()
    }

    pub(super) fn index_value(&mut self, index: Index) -> Option<Operand> {
        match index {
            Index::None | Index::Stored => None,
            Index::Known(at) => Some(self.values.int(at)),
            Index::RunTime(index) => Some(index),
        }
    }

    pub(super) fn push_object(&mut self, object: Object) {
        let number = self.values.int(self.objects.list.len() as u32);
        self.objects.list.push(object);
        self.values.stack.push(number);
    }

    /// Pushes an object of a class as one of its interfaces.
    pub fn push_instance(&mut self, place: Place) {
        self.push_object(Object::Place(place));
    }

    /// Converts the value on top of the stack, which may be an object that becomes an interface.
    pub fn convert(&mut self, from: TypeId, to: TypeId) {
        self.values.set_precision(to);
        if from == to || Conversion::between(&self.unit.types, from, to) != Conversion::ToInterface
        {
            return self.values.convert(from, to);
        }
        let place = self.save(from, None);
        self.push_instance(place);
    }

    /// Whether loops are asked to unroll for an object that is not known. Shader model 6 first tries a round that
    /// merges objects, as unrolling can take long to fail.
    pub(super) fn unrolls_for_objects(&self) -> bool {
        !self.profile.has(Features::DXIL) || self.rounds.merges_objects()
    }

    /// Pops an object. If it is not known, the enclosing loops are asked to unroll.
    pub(super) fn pop_object(&mut self, span: Span) -> std::result::Result<Object, Diagnostic> {
        let number = self.values.stack.pop().unwrap_or(Operand::undefined(Ty::INT));
        if let Some(object) = self.object_numbered(number) {
            return Ok(object);
        }
        if self.values.is_unset(number) {
            return Err(Diagnostic::error(
                Code::Uninitialised,
                span,
                "this object is used before it is set",
            ));
        }
        if self.values.builder.body()[number].op == Op::Undefined {
            return Err(Diagnostic::error(
                Code::IndexOutOfRange,
                span,
                "this index is out of range",
            ));
        }
        if self.unrolls_for_objects() {
            self.require(number);
        }
        self.objects.has_unresolved = true;
        Err(unresolved(span))
    }

    /// The place behind the interface or `ConstantBuffer` on top of the stack.
    pub fn pop_instance(&mut self, span: Span) -> Result<Place> {
        match self.pop_object(span)? {
            Object::Place(place) => Ok(place),
            Object::Resource(..) | Object::Query(_) => {
                Err(Diagnostic::not_implemented(span, "a copy of this object"))
            }
        }
    }

    pub fn contents(&mut self, buffer: &Place, expr: &Expr) -> Result<Place> {
        let buffer = match buffer.root {
            Root::Uniform(_) => *buffer,
            Root::OutOfRange(_) => return Ok(Place::new(buffer.root, expr.ty)),
            _ => {
                self.load(buffer, expr.span)?;
                if let Some(contents) = self.pop_merged_buffer() {
                    return Ok(Place::new(Root::Uniform(contents), expr.ty));
                }
                self.pop_instance(expr.span)?
            }
        };
        let Root::Uniform(uniform) = buffer.root else { return Err(unresolved(expr.span)) };
        let contents = self.uniforms.contents(&mut self.values.builder, uniform)?;
        Ok(Place::new(Root::Uniform(contents), expr.ty))
    }

    /// Pops a `ConstantBuffer`, if it is a resource, and gives its contents.
    fn pop_merged_buffer(&mut self) -> Option<UniformPart> {
        let Object::Resource(resource, index) = self.object_numbered(*self.values.stack.last()?)?
        else {
            return None;
        };
        let (mut contents, index) =
            (*self.objects.contents.get(&resource)?, self.index_value(index));
        contents.buffer = self.handle_of(resource, index.unwrap_or(Operand::NONE));
        self.values.stack.pop();
        Some(contents)
    }

    /// Replaces the object on top of the stack, which is the value of `expr`, with its handle.
    pub fn resolve_handle(&mut self, expr: &Expr) -> Result<()> {
        let handle = self.pop_handle(expr)?;
        self.values.stack.push(handle);
        Ok(())
    }

    /// One that is not known is an error if the instruction is kept.
    pub(super) fn pop_handle(&mut self, &Expr { span, ty, .. }: &Expr) -> Result<Operand> {
        let is_unset = self.values.stack.last().is_some_and(|&number| self.values.is_unset(number));
        if is_unset
            && self.values.follows_fxc()
            && matches!(self.unit.types.get(ty), Type::Sampler(_))
        {
            return Err(Diagnostic::error(
                Code::SamplerNotUniform,
                span,
                "this sampler is no uniform, and is not set to one",
            ));
        }
        match self.pop_object(span) {
            Ok(Object::Resource(resource, index)) => {
                let index = self.index_value(index).unwrap_or(Operand::NONE);
                Ok(self.handle_of(resource, index))
            }
            Ok(Object::Place(_) | Object::Query(_)) => Err(unresolved(span)),
            Err(error) => Ok(self.values.deferred_error(Ty::HANDLE, error)),
        }
    }

    pub fn handle_of(&mut self, id: ResourceId, index: Operand) -> Operand {
        let is_non_uniform = index.get().is_some_and(|index| self.is_non_uniform(index));
        let resource = self.uniforms.resource(id);
        self.values.builder.handle(id, resource, index, is_non_uniform)
    }

    pub fn holds_objects(&mut self, ty: TypeId) -> bool {
        self.rows.extent(&self.unit.types, self.unit.types.innermost(ty).0).objects.all > 0
    }

    pub fn is_writable(&self, handle: Operand) -> bool {
        self.values.builder.body()[handle].flags.contains(Flags::WRITABLE)
    }

    pub fn mark_non_uniform(&mut self, start: usize) {
        let body = self.values.builder.body();
        let lanes = self.values.stack[start..].iter().filter(|&&lane| !body.is_constant(lane));
        lanes.for_each(|lane| self.objects.non_uniform.insert(lane.value(), ()));
    }

    pub fn is_non_uniform(&self, index: Operand) -> bool {
        self.comes_from_non_uniform(index, INDEX_DEPTH)
    }

    fn comes_from_non_uniform(&self, index: Operand, depth: u32) -> bool {
        let (body, marked) = (self.values.builder.body(), &self.objects.non_uniform);
        let is_in_arguments =
            || body.operands(index.value()).any(|arg| self.comes_from_non_uniform(arg, depth - 1));
        !marked.is_empty()
            && (marked.contains_key(&index.value())
                || depth > 0 && body[index].op.is(Traits::LANEWISE) && is_in_arguments())
    }

    /// A run-time index into an array of resources, which only shader model 5.1 has.
    pub fn resource_index(&mut self, index: Operand, expr: &Expr) -> Operand {
        if self.profile.has(Features::DESCRIPTOR_RANGES)
            || matches!(self.unit.types.get(expr.ty), Type::Interface(_))
        {
            self.wish(index, Wish::Mild);
            return index;
        }
        self.require(index);
        let message = format!("in {}, an index of resources must be a constant", self.profile);
        self.values
            .deferred_error(Ty::INT, Diagnostic::error(Code::IndexNotConstant, expr.span, message))
    }

    /// `resource[index]`. Pops the coordinates and the handle.
    pub fn resource_element(
        &mut self,
        expr: &Expr,
        resource: ExprId,
        index: ExprId,
        access: Access,
    ) -> Place {
        let coordinates = self.values.pop(self.values.components(self.unit[index].ty));
        let handle = self.values.stack.pop().unwrap_or(Operand::NONE);
        self.values.builder.locate(expr.span);
        let root = match self.unit.types.get(self.unit[resource].ty) {
            Type::Uav { view: UavType::Typed(dimension, ..), .. } => {
                let (lanes, mut sample) = (dimension.coordinates(), Operand::NONE);
                if dimension.is_multisampled() {
                    sample = coordinates.lanes().nth(lanes).unwrap_or_else(|| self.values.int(0));
                }
                let coordinates = coordinates.truncate(lanes);
                if access == Access::Write {
                    return Place::new(Root::Texel { handle, coordinates, sample }, expr.ty);
                }
                self.load_texel(expr.ty, &[handle, coordinates, sample]);
                return self.save(expr.ty, None);
            }
            Type::Texture(TextureType::Typed { dimension, .. }) => {
                self.load_first_level(expr, dimension, handle, coordinates);
                return self.save(expr.ty, None);
            }
            _ => Root::Memory(Address::new(Space::Structured(handle, coordinates))),
        };
        Place::new(root, expr.ty)
    }
}
