//! Resources and class instances as values.
//!
//! The IR cannot select or merge handles, so a component that holds an object is an integer: its
//! number in [`Objects`]. Where the object is used, that integer must have folded to a constant.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_ir::types::{TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Flags, Kind, Op, Operand, ResourceId, Traits, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::Wish;
use super::memory::{Address, Space};
use super::place::{Access, Place, Root};
use super::{Lowerer, Result, uniforms};
use ferrofx_sema::hir::{Expr, ExprId};

/// How far back an index is searched for `NonUniformResourceIndex`.
const INDEX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Index {
    None,
    Known(u32),
    RunTime(Operand),
}

#[derive(Clone, Copy)]
enum Object {
    Resource(ResourceId, Index),
    /// A place of a class's or a `ConstantBuffer`'s type.
    Place(Place),
}

#[derive(Default)]
pub(super) struct Objects {
    list: Vec<Object>,
    numbers: FxHashMap<(ResourceId, Index), u32>,
    /// The values that `NonUniformResourceIndex` has passed.
    pub non_uniform: FxHashSet<Value>,
    /// Which way each counter moves.
    pub counters: FxHashMap<ResourceId, Op>,
}

pub(super) fn unresolved(span: Span) -> Diagnostic {
    Diagnostic::error(
        Code::ResourceNotKnown,
        span,
        "which resource this is must be known when the shader is compiled",
    )
    .with_help("branch around each use of the resource, instead of choosing the resource")
}

impl Lowerer<'_, '_> {
    pub(super) fn load_uniform(
        &mut self,
        uniform: uniforms::Place,
        ty: TypeId,
        span: Span,
    ) -> Result<()> {
        if let Type::ConstantBuffer { .. } | Type::Interface(_) = self.unit.types.get(ty) {
            self.push_object(Object::Place(Place::new(Root::Uniform(uniform), ty)));
            return Ok(());
        }
        let start = self.stack.len();
        self.pipeline.get(span)?.uniforms.load(&mut self.builder, uniform, &mut self.stack)?;
        if ty.numeric_scalar().is_none() {
            for at in start..self.stack.len() {
                if self.builder.body().kind_of(self.stack[at]) == Kind::Handle {
                    self.stack[at] = self.number_resource(self.stack[at]);
                }
            }
        }
        Ok(())
    }

    fn number_resource(&mut self, handle: Operand) -> Operand {
        let inst = self.builder.body()[handle];
        let index = match inst.arg(0).get() {
            Some(index) => self.known(index).map_or(Index::RunTime(index), Index::Known),
            None => Index::None,
        };
        let Objects { list, numbers, .. } = &mut self.objects;
        let number = *numbers.entry((inst.resource(), index)).or_insert_with(|| {
            list.push(Object::Resource(inst.resource(), index));
            list.len() as u32 - 1
        });
        self.int(number)
    }

    fn push_object(&mut self, object: Object) {
        let number = self.int(self.objects.list.len() as u32);
        self.objects.list.push(object);
        self.stack.push(number);
    }

    /// Pushes an object of a class as one of its interfaces. It keeps its place, so methods can change it.
    pub(super) fn instance(&mut self, operand: ExprId) -> Result<()> {
        if let Type::Interface(_) = self.unit.types.get(self.unit[operand].ty) {
            return self.eval(operand);
        }
        let place = self.place(operand, Access::Read)?;
        self.push_object(Object::Place(place));
        Ok(())
    }

    pub(super) fn wrap_value_as_instance(&mut self, class: TypeId) {
        let place = self.save(class, None);
        self.push_object(Object::Place(place));
    }

    /// Pops an object. If it is not known, the enclosing loops are asked to unroll.
    fn pop_object(&mut self, span: Span) -> std::result::Result<Object, Diagnostic> {
        let number = self.stack.pop().unwrap_or(Operand::undefined(Ty::INT));
        if let Some(&object) = self.known(number).and_then(|at| self.objects.list.get(at as usize))
        {
            return Ok(object);
        }
        if self.is_unset(number) {
            return Err(Diagnostic::error(
                Code::Uninitialised,
                span,
                "this object is used before it is set",
            ));
        }
        if self.builder.body()[number].op == Op::Undefined {
            return Err(Diagnostic::error(
                Code::IndexOutOfRange,
                span,
                "this index is out of range",
            ));
        }
        self.require(number);
        Err(unresolved(span))
    }

    /// The place behind the interface or `ConstantBuffer` on top of the stack.
    pub(super) fn pop_place(&mut self, span: Span) -> Result<Place> {
        match self.pop_object(span)? {
            Object::Place(place) => Ok(place),
            Object::Resource(..) => Err(Diagnostic::not_implemented(span, "a copy of this object")),
        }
    }

    pub(super) fn contents(&mut self, buffer: &Place, expr: &Expr) -> Result<Place> {
        let buffer = match buffer.root {
            Root::Uniform(_) => *buffer,
            Root::OutOfRange(_) => return Ok(Place::new(buffer.root, expr.ty)),
            _ => self.load(buffer, expr.span).and_then(|()| self.pop_place(expr.span))?,
        };
        let Root::Uniform(uniform) = buffer.root else { return Err(unresolved(expr.span)) };
        let contents =
            self.pipeline.get(expr.span)?.uniforms.contents(&mut self.builder, uniform)?;
        Ok(Place::new(Root::Uniform(contents), expr.ty))
    }

    /// The handle of a resource. One that is not known is an error if the instruction is kept.
    pub(super) fn handle(&mut self, id: ExprId) -> Result<Operand> {
        let span = self.unit[id].span;
        self.eval(id)?;
        let is_unset = self.stack.last().is_some_and(|&number| self.is_unset(number));
        if is_unset && matches!(self.unit.types.get(self.unit[id].ty), Type::Sampler(_)) {
            return Err(Diagnostic::error(
                Code::SamplerNotUniform,
                span,
                "this sampler is no uniform, and is not set to one",
            ));
        }
        match self.pop_object(span) {
            Ok(Object::Resource(resource, index)) => {
                let index = match index {
                    Index::None => Operand::NONE,
                    Index::Known(at) => self.int(at),
                    Index::RunTime(index) => index,
                };
                self.handle_of(resource, index, span)
            }
            Ok(Object::Place(_)) => Err(unresolved(span)),
            Err(error) => Ok(self.fault(Ty::HANDLE, error)),
        }
    }

    pub(super) fn handle_of(
        &mut self,
        id: ResourceId,
        index: Operand,
        span: Span,
    ) -> Result<Operand> {
        let is_non_uniform = index.get().is_some_and(|index| self.is_non_uniform(index));
        let resource = self.pipeline.get(span)?.uniforms.resource(id);
        Ok(self.builder.handle(id, resource, index, is_non_uniform))
    }

    pub(super) fn is_writable(&self, handle: Operand) -> bool {
        self.builder.body()[handle].flags.contains(Flags::WRITABLE)
    }

    pub(super) fn mark_non_uniform(&mut self, start: usize) {
        let body = self.builder.body();
        let lanes = self.stack[start..].iter().filter(|&&lane| !body.is_constant(lane));
        self.objects.non_uniform.extend(lanes.map(|lane| lane.value()));
    }

    pub(super) fn is_non_uniform(&self, index: Operand) -> bool {
        self.comes_from_non_uniform(index, INDEX_DEPTH)
    }

    fn comes_from_non_uniform(&self, index: Operand, depth: u32) -> bool {
        let (body, marked) = (self.builder.body(), &self.objects.non_uniform);
        let is_in_arguments =
            || body.operands(index.value()).any(|arg| self.comes_from_non_uniform(arg, depth - 1));
        !marked.is_empty()
            && (marked.contains(&index.value())
                || depth > 0 && body[index].op.is(Traits::LANEWISE) && is_in_arguments())
    }

    /// A run-time index into an array of resources, which only shader model 5.1 has.
    pub(super) fn resource_index(&mut self, index: Operand, expr: &Expr) -> Operand {
        if self.profile.at_least(5, 1) || matches!(self.unit.types.get(expr.ty), Type::Interface(_))
        {
            self.wish(index, Wish::Mild);
            return index;
        }
        self.require(index);
        let message = format!("in {}, an index of resources must be a constant", self.profile);
        self.fault(Ty::INT, Diagnostic::error(Code::IndexNotConstant, expr.span, message))
    }

    /// `resource[index]`.
    pub(super) fn resource_element(
        &mut self,
        expr: &Expr,
        resource: ExprId,
        index: ExprId,
        access: Access,
    ) -> Result<Place> {
        let handle = self.handle(resource)?;
        let coordinates = self.vector(index)?;
        self.builder.locate(expr.span);
        let root = match self.unit.types.get(self.unit[resource].ty) {
            Type::Uav { view: UavType::Typed(..), .. } if access == Access::Write => {
                Root::Texel { handle, coordinates }
            }
            Type::Uav { view: UavType::Typed(..), .. } => {
                self.load_texel(expr.ty, &[handle, coordinates]);
                return Ok(self.save(expr.ty, None));
            }
            Type::Texture(TextureType::Typed { dimension, .. }) => {
                self.load_first_level(expr, dimension, handle, coordinates);
                return Ok(self.save(expr.ty, None));
            }
            _ => Root::Memory(Address::new(Space::Structured(handle, coordinates))),
        };
        Ok(Place::new(root, expr.ty))
    }
}
