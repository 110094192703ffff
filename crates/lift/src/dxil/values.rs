//! What each of LLVM's values has become, and the variables that take one out of its scope.

use std::ops::Range;

use ferrofx_base::IdVec;
use ferrofx_bitcode::{self as bitcode, Constant, FunctionId, InstId, TypeId, Value, ValueKind};
use ferrofx_ir::{Kind, LocalId, Op, Operand, ResourceId, TableId, Ty, Var, eval};
use smallvec::SmallVec;

use super::{Lifter, Program};
use crate::Result;

#[derive(Clone, Copy)]
pub(super) enum Lifted {
    /// Of any type. An instruction that has not been lifted has this too.
    Undefined,
    Scalar(Operand),
    /// The scalars of a vector, array or struct, in `Lifter::parts`.
    Parts {
        start: u32,
        count: u32,
    },
    /// A pointer, a handle, or a resource that a library has loaded.
    Reference(Reference),
}

/// The place `offset + index * stride` in a root. It counts bytes, or the elements of an array of resources.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub root: Root,
    pub offset: u32,
    /// May be `NONE`.
    pub index: Operand,
    pub stride: u32,
    pub is_non_uniform: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    /// Each `unit` of bytes is a word of the array, as for the next.
    Local {
        id: LocalId,
        unit: u8,
    },
    Table {
        id: TableId,
        unit: u8,
    },
    Shared(ResourceId),
    Record(u32),
    Resource(ResourceId),
    /// A descriptor heap, until `annotateHandle` says what the entry is.
    Heap,
}

impl Reference {
    pub fn new(root: Root) -> Reference {
        Reference { root, offset: 0, index: Operand::NONE, stride: 1, is_non_uniform: false }
    }
}

pub(super) type Scalars = SmallVec<[Operand; 8]>;

/// One inlined copy of a function.
pub(super) struct Frame<'a> {
    pub function: FunctionId,
    pub body: &'a bitcode::Body,
    pub arguments: Vec<Lifted>,
    pub values: IdVec<InstId, Lifted>,
    /// The variables of the values that are used outside their scope. It is empty if there are none.
    pub escapes: IdVec<InstId, Option<Var>>,
}

impl<'a> Frame<'a> {
    pub fn new(program: &Program<'a>, function: FunctionId) -> Result<Frame<'a>> {
        let bitcode::Function { name, body, .. } = &program.module.functions[function];
        let Some(body) = body.as_ref().filter(|body| !body.layout.is_empty()) else {
            let name = name.trim_start_matches('\u{1}');
            return Err(program.error(format_args!("`{name}` has no body; link its library first")));
        };
        let values = vec![Lifted::Undefined; body.insts.len()].into();
        Ok(Frame { function, body, arguments: Vec::new(), values, escapes: IdVec::default() })
    }
}

/// The most scalars that a phi may have.
const CARRIED_SCALARS: u32 = 256;
/// Constant addresses within one another.
const CONSTANT_DEPTH: usize = 16;

impl Lifter<'_> {
    #[inline]
    pub(super) fn type_of(&self, value: Value) -> TypeId {
        self.program.module.type_in(self.frame.function, self.frame.body, value)
    }

    #[inline]
    pub(super) fn kind_of(&self, operand: Operand) -> Kind {
        self.b.body().kind_of(operand)
    }

    /// The number that an `Int` is known to be.
    pub(super) fn known(&self, operand: Operand) -> Option<u32> {
        self.b.body().constant(operand.get()?, 0).map(|bits| bits as u32)
    }

    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Result<Lifted> {
        match value.kind() {
            ValueKind::Inst(id) => match self.frame.escapes.get(id.0 as usize) {
                Some(&Some(var)) => {
                    self.read_vars(var, self.frame.body[id].ty, self.frame.values[id])
                }
                _ => Ok(self.frame.values[id]),
            },
            ValueKind::Argument(index) => Ok(self.frame.arguments[index as usize]),
            _ => self.constant(value, 0),
        }
    }

    #[inline]
    pub(super) fn scalar(&mut self, value: Value) -> Result<Operand> {
        match self.value(value)? {
            Lifted::Scalar(operand) => Ok(operand),
            _ => Ok(Operand::undefined(Ty::new(self.kind(self.type_of(value))?, 1))),
        }
    }

    /// One to four scalars of one type.
    pub(super) fn vector(&mut self, values: &[Value]) -> Result<Operand> {
        let mut lanes = [Operand::NONE; 4];
        for (lane, &value) in lanes.iter_mut().zip(values) {
            *lane = self.scalar(value)?;
        }
        Ok(self.b.compose(&lanes[..values.len()]))
    }

    pub(super) fn reference(&mut self, value: Value) -> Result<Reference> {
        match self.value(value)? {
            Lifted::Reference(reference) => Ok(reference),
            _ => Err(self.error("a pointer or handle leads to no variable or resource")),
        }
    }

    /// The scalars of a value of any type.
    pub(super) fn scalars(&mut self, value: Value) -> Result<Scalars> {
        match self.value(value)? {
            Lifted::Scalar(operand) => Ok(Scalars::from_elem(operand, 1)),
            Lifted::Parts { start, count } => {
                self.spend(count as usize)?;
                Ok(Scalars::from_slice(&self.parts[start as usize..][..count as usize]))
            }
            Lifted::Undefined => {
                let leaves = self.leaves(self.type_of(value))?;
                leaves
                    .iter()
                    .map(|it| Ok(Operand::undefined(Ty::new(self.kind(it.1)?, 1))))
                    .collect()
            }
            Lifted::Reference(_) => {
                Err(self.program.not_implemented("a pointer or handle in memory or in a struct"))
            }
        }
    }

    pub(super) fn parts(&mut self, scalars: impl IntoIterator<Item = Operand>) -> Lifted {
        let start = self.parts.len() as u32;
        self.parts.extend(scalars);
        Lifted::Parts { start, count: self.parts.len() as u32 - start }
    }

    /// The value of type `ty` that has these scalars.
    pub(super) fn assemble(&mut self, ty: TypeId, scalars: &[Operand]) -> Lifted {
        match (self.program.layouts.get(ty).kind, scalars) {
            (Some(_), &[only]) => Lifted::Scalar(only),
            _ => self.parts(scalars.iter().copied()),
        }
    }

    pub(super) fn constant(&mut self, value: Value, depth: usize) -> Result<Lifted> {
        let module = self.program.module;
        let Some(id) = value.as_const().filter(|_| depth < CONSTANT_DEPTH) else {
            let global =
                value.as_global().ok_or_else(|| self.error("this constant has no use in DXIL"))?;
            return self.global(global);
        };
        let ty = module.constants.ty(id);
        Ok(match module.constants[id] {
            Constant::Int(bits) | Constant::Float(bits) => {
                let kind = self.kind(ty)?;
                Lifted::Scalar(self.b.constant(kind, &[held_bits(ty, kind, bits)]))
            }
            Constant::Undef => Lifted::Undefined,
            Constant::Null if self.program.layouts.get(ty).scalars == 0 => Lifted::Undefined,
            Constant::Null | Constant::Aggregate(_) => {
                let scalars = self.constant_scalars(value)?.into_iter();
                let scalars = Scalars::from_iter(scalars.map(|(kind, bits)| match bits {
                    Some(bits) => self.b.constant(kind, &[bits]),
                    None => Operand::undefined(Ty::new(kind, 1)),
                }));
                self.assemble(ty, &scalars)
            }
            Constant::Gep { operands, .. } => {
                let operands = &module.constants[operands];
                let base = self.constant(operands[0], depth + 1)?;
                // An index that is an address itself would start the count of the depth anew.
                if operands[1..].iter().any(|&it| module.as_int(it).is_none()) {
                    return Err(self.error("a constant address has an index that is no number"));
                }
                self.element_pointer(base, module.type_of(operands[0]), &operands[1..])?
            }
            Constant::Cast { value, .. } if module.types.pointee(ty).is_some() => {
                match self.constant(value, depth + 1)? {
                    reference @ Lifted::Reference(_) => reference,
                    _ => Lifted::Undefined,
                }
            }
            Constant::Cast { .. } => {
                return Err(self.program.not_implemented("a constant cast to a number"));
            }
        })
    }

    /// The kind and the bits of each scalar of a constant, where it is defined.
    pub(super) fn constant_scalars(&mut self, value: Value) -> Result<Vec<(Kind, Option<u64>)>> {
        let (module, mut scalars, mut waiting) = (self.program.module, Vec::new(), vec![value]);
        self.bounded_layout(module.type_of(value))?;
        while let Some(value) = waiting.pop() {
            let ty = module.type_of(value);
            let bits = match module.as_constant(value) {
                Some(Constant::Aggregate(members)) => {
                    self.spend(members.len())?;
                    waiting.extend(module.constants[members].iter().rev());
                    continue;
                }
                Some(Constant::Int(bits) | Constant::Float(bits)) => Some(bits),
                Some(Constant::Null) => Some(0),
                Some(Constant::Undef) => None,
                _ => return Err(self.program.not_implemented("an address within a constant")),
            };
            for (_, leaf) in self.leaves(ty)? {
                let kind = self.kind(leaf)?;
                scalars.push((kind, bits.map(|bits| held_bits(leaf, kind, bits))));
            }
        }
        Ok(scalars)
    }

    /// An integer of type `ty`, with its sign or zeros in the bits that its kind has beyond that.
    #[inline]
    pub(super) fn extended(&mut self, operand: Operand, ty: TypeId, is_signed: bool) -> Operand {
        let kind = self.kind_of(operand);
        let spare = kind.width().saturating_sub(self.program.module.types.bits(ty).unwrap_or(64));
        if spare == 0 || !kind.is_int() {
            operand
        } else if is_signed {
            let count = self.b.constant(kind, &[spare.into()]);
            let raised = self.b.binary(Op::Shl, operand, count);
            self.b.binary(Op::SShr, raised, count)
        } else {
            let mask = self.b.constant(kind, &[kind.ones() >> spare]);
            self.b.binary(Op::And, operand, mask)
        }
    }

    /// Numbers of the same class, or `Bool`s and integers, at the width of `kind`.
    pub(super) fn resized(&mut self, operand: Operand, kind: Kind, is_signed: bool) -> Operand {
        match self.kind_of(operand) {
            own if own == kind => operand,
            Kind::Bool => {
                let truth = self.b.constant(kind, &[if is_signed { kind.ones() } else { 1 }]);
                let zero = self.b.constant(kind, &[0]);
                self.b.select(operand, truth, zero)
            }
            _ if kind == Kind::Bool => self.b.is_nonzero(operand),
            own if own.is_float() => self.b.convert(Op::FConvert, operand, kind),
            own if is_signed && own.width() < kind.width() => {
                self.b.convert(Op::SConvert, operand, kind)
            }
            _ => self.b.convert(Op::UConvert, operand, kind),
        }
    }

    /// A number as the `Int` or `Float` that a texel or a signature has for it.
    pub(super) fn word(&mut self, value: Value, is_signed: bool) -> Result<Operand> {
        let operand = self.scalar(value)?;
        let operand = self.extended(operand, self.type_of(value), is_signed);
        Ok(self.resized(operand, word_kind(self.kind_of(operand)), is_signed))
    }

    /// The reverse of [`Self::word`].
    pub(super) fn unword(&mut self, words: Operand, kind: Kind) -> Operand {
        let words = self.b.bitcast(words, word_kind(kind));
        self.resized(words, kind, false)
    }

    /// Consecutive variables for a value of `ty`. For what is no scalar, the first is for a reference's index.
    pub(super) fn declare_vars(&mut self, ty: TypeId) -> Result<Var> {
        let layout = self.program.layouts.get(ty);
        let first = self.b.declare(Ty::new(layout.kind.unwrap_or(Kind::Int), 1));
        if layout.kind.is_none() && layout.scalars <= CARRIED_SCALARS {
            for (_, leaf) in self.leaves(ty)? {
                self.b.declare(Ty::new(self.kind(leaf)?, 1));
            }
        }
        Ok(first)
    }

    pub(super) fn vars_of(&self, first: Var, ty: TypeId) -> Range<u32> {
        let layout = self.program.layouts.get(ty);
        let has_parts = layout.kind.is_none() && layout.scalars <= CARRIED_SCALARS;
        first.0..first.0 + 1 + if has_parts { layout.scalars } else { 0 }
    }

    pub(super) fn write_vars(&mut self, first: Var, value: Lifted) -> Result<()> {
        match value {
            Lifted::Undefined => {}
            Lifted::Scalar(operand) => self.b.set(first, operand),
            Lifted::Reference(reference) => {
                reference.index.get().into_iter().for_each(|index| self.b.set(first, index));
            }
            Lifted::Parts { count, .. } if count > CARRIED_SCALARS => {
                let what = "the scalars of a value that crosses a branch";
                return Err(self.program.past_limit(what, CARRIED_SCALARS as usize));
            }
            Lifted::Parts { start, count } => {
                for at in 0..count {
                    self.b.set(Var(first.0 + 1 + at), self.parts[(start + at) as usize]);
                }
            }
        }
        Ok(())
    }

    /// `like` is a value that was written to the variables. A reference has the rest of itself from that.
    pub(super) fn read_vars(&mut self, first: Var, ty: TypeId, like: Lifted) -> Result<Lifted> {
        Ok(match like {
            Lifted::Reference(reference) => {
                let index = reference.index.get().map_or(Operand::NONE, |_| self.b.get(first));
                Lifted::Reference(Reference { index, ..reference })
            }
            _ if self.program.layouts.get(ty).kind.is_some() => Lifted::Scalar(self.b.get(first)),
            Lifted::Parts { count, .. } => {
                self.spend(count as usize)?;
                let scalars =
                    Scalars::from_iter((1..=count).map(|at| self.b.get(Var(first.0 + at))));
                self.parts(scalars)
            }
            _ => Lifted::Undefined,
        })
    }

    /// A value that is to be chosen among others, of which `other` is one. A reference is left with nothing but its
    /// index to tell it from those.
    pub(super) fn joinable(&mut self, value: Lifted, other: Lifted) -> Result<Lifted> {
        let (reference, other) = match (value, other) {
            (Lifted::Reference(it), Lifted::Undefined) => (it, it),
            (Lifted::Reference(it), Lifted::Reference(other)) if it.root == other.root => {
                (it, other)
            }
            (Lifted::Undefined, _) => return Ok(value),
            (Lifted::Reference(_), _) | (_, Lifted::Reference(_)) => {
                let what = "a choice at run time between two variables or two ranges of resources";
                return Err(self.program.not_implemented(what));
            }
            _ => return Ok(value),
        };
        Ok(Lifted::Reference(Reference {
            index: self.in_units(reference, 1),
            is_non_uniform: reference.is_non_uniform || other.is_non_uniform,
            ..Reference::new(reference.root)
        }))
    }
}

fn word_kind(kind: Kind) -> Kind {
    if kind.is_float() { Kind::Float } else { Kind::Int }
}

/// A constant's bits in its kind.
fn held_bits(ty: TypeId, kind: Kind, bits: u64) -> u64 {
    match (ty, kind) {
        (TypeId::HALF, Kind::Float) => {
            eval::from_number(kind, eval::to_number(Kind::Float16, bits))
        }
        _ => bits,
    }
}
