//! Finds the lanes that a preshader can compute.

use ferrofx_base::Id;
use ferrofx_ir::{Body, Op, Operand, Traits, Value};
use smallvec::SmallVec;

use crate::effect::expression::{Machine, recipe};

/// What a preshader may index an array by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Indexing {
    /// A variable, which is all that MojoShader can run.
    ByInput,
    Any,
}

/// An operation's lane is of the latest class among its sources, or later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Literal,
    /// A uniform, as the shader reads it without an instruction.
    Input,
    /// Arithmetic on uniforms.
    Computed,
    Varying,
}

pub(super) struct UniformLanes {
    indexing: Indexing,
    classes: Vec<[Class; 4]>,
}

/// The lanes that one lane of a value is computed from.
pub(super) fn sources(body: &Body, value: Value, at: usize) -> SmallVec<[Operand; 8]> {
    match body[value].op {
        Op::Compose => body.args(value)[at].get().into_iter().collect(),
        Op::LoadConstant => body[value].arg(1).get().into_iter().collect(),
        op if op.is(Traits::LANEWISE) => body.operands(value).map(|it| it.lane(at)).collect(),
        _ => body.operands(value).flat_map(Operand::lanes).collect(),
    }
}

impl UniformLanes {
    pub fn new(indexing: Indexing) -> Self {
        UniformLanes { indexing, classes: Vec::new() }
    }

    pub fn of(body: &Body, indexing: Indexing) -> Self {
        let mut lanes = Self::new(indexing);
        lanes.update(body);
        lanes
    }

    /// Takes in what has been added to a body that is being built.
    pub fn update(&mut self, body: &Body) {
        self.classes.truncate(body.insts.len());
        for value in (self.classes.len() as u32..body.insts.len() as u32).map(Value) {
            let mut classes = [Class::Varying; 4];
            if !body[value].op.is(Traits::CONTROL) {
                for (at, class) in classes.iter_mut().enumerate().take(body[value].ty.lanes()) {
                    *class = self.classify(body, value, at);
                }
            }
            self.classes.push(classes);
        }
    }

    fn classify(&self, body: &Body, value: Value, at: usize) -> Class {
        let inst = &body[value];
        let has_recipe = || {
            let kind = body.operands(value).next().map(|first| body.kind_of(first));
            kind.is_some_and(|kind| recipe(Machine::Reals, inst.op, kind).is_some())
        };
        let may_index = |index: Operand| {
            self.indexing == Indexing::Any
                || body[index].op == Op::LoadConstant && body[index].arg(1).is_none()
        };
        let least = match inst.op {
            Op::Const | Op::Undefined => return Class::Literal,
            Op::LoadConstant if inst.arg(1).is_none() => return Class::Input,
            Op::LoadConstant if may_index(inst.arg(1)) => Class::Computed,
            Op::LoadTable if self.indexing == Indexing::Any => Class::Computed,
            Op::Dot | Op::Noise => Class::Computed,
            Op::Compose | Op::FNeg | Op::INeg | Op::SToF | Op::UToF => Class::Literal,
            _ if has_recipe() => Class::Computed,
            _ => return Class::Varying,
        };
        sources(body, value, at).into_iter().map(|lane| self.class(lane)).fold(least, Class::max)
    }

    /// The latest class among the lanes.
    pub fn class(&self, operand: Operand) -> Class {
        let classes = self.classes.get(operand.value().index()).unwrap_or(&[Class::Varying; 4]);
        (0..operand.width()).map(|at| classes[operand.source(at)]).fold(Class::Literal, Class::max)
    }

    pub fn is_uniform(&self, operand: Operand) -> bool {
        self.class(operand) != Class::Varying
    }
}
