//! Conversions and constructors.

use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{Kind, Op, Operand, Ty};
use smallvec::SmallVec;

use super::Values;
use super::stack::kind_of;
use ferrofx_sema::hir::{Conversion, ExprId};

/// The scalar type of each component; None for an object.
type Scalars = Vec<Option<Scalar>>;

impl Values<'_> {
    pub fn convert_vector(&mut self, vector: Operand, from: Scalar, to: Scalar) -> Operand {
        let kind = kind_of(to);
        let op = match (kind_of(from), kind) {
            (old, new) if old == new => return vector,
            (_, Kind::Bool) => return self.builder.is_nonzero(vector),
            (Kind::Bool, _) => {
                let zero = self.constant(kind, 0);
                let one = self.builder.number_like(zero, 1.0);
                return self.select(vector, one, zero);
            }
            _ => match (from.is_float(), to.is_float()) {
                (true, true) => Op::FConvert,
                (true, false) if to.is_signed_integer() => Op::FToS,
                (true, false) => Op::FToU,
                (false, true) if from.is_signed_integer() => Op::SToF,
                (false, true) => Op::UToF,
                (false, false) if from.is_signed_integer() => Op::SConvert,
                (false, false) => Op::UConvert,
            },
        };
        self.builder.convert(op, vector, kind)
    }

    /// Converts the value on top of the stack.
    pub fn convert(&mut self, from: TypeId, to: TypeId) {
        if from == to {
            return;
        }
        let start = self.stack.len() - self.components(from);
        match Conversion::between(&self.unit.types, from, to) {
            Conversion::Splat => return self.splat(from, to),
            Conversion::ToInterface => unreachable!("an object needs a place to be an interface"),
            Conversion::Submatrix => {
                let (old, new) = (self.grid(from, start), self.grid(to, start));
                for row in 1..new.rows {
                    let kept = old.at(row, 0)..old.at(row, new.columns);
                    self.stack.copy_within(kept, new.at(row, 0));
                }
            }
            Conversion::Prefix => {}
        }
        self.stack.truncate(start + self.components(to));
        match (from.numeric_scalar(), to.numeric_scalar()) {
            (Some(old), Some(new)) if kind_of(old) == kind_of(new) => {}
            (Some(old), Some(new)) => {
                self.map(to, 1, &mut |this, [vector, ..]| this.convert_vector(vector, old, new));
            }
            _ => self.convert_components(start, &[from], to),
        }
    }

    pub fn push_zero(&mut self, ty: TypeId) {
        let zero = self.int(0);
        self.push(zero);
        self.splat(TypeId::scalar(Scalar::Int), ty);
    }

    fn splat(&mut self, from: TypeId, to: TypeId) {
        let (lane, from) = (self.pop(1), from.numeric_scalar().unwrap_or(Scalar::Int));
        let mut last = (from, lane);
        self.for_each_leaf(to, &mut |this, leaf| {
            let Some(scalar) = leaf.numeric_scalar() else {
                return this.stack.push(Operand::undefined(Ty::INT));
            };
            if scalar != last.0 {
                last = (scalar, this.convert_vector(lane, from, scalar));
            }
            this.stack.resize(this.stack.len() + this.components(leaf), last.1);
        });
    }

    /// Makes a value of type `ty` from those of `arguments`, which lie on the stack from `start`.
    pub fn construct(&mut self, ty: TypeId, arguments: &[ExprId], start: usize) {
        let unit = self.unit;
        let mut types = arguments.iter().map(|&argument| unit[argument].ty);
        let kind = |ty: TypeId| ty.numeric_scalar().map(kind_of);
        let mut element = ty;
        while let Some((inner, _)) = self.as_array(element) {
            element = inner;
        }
        if kind(element).is_none() || types.clone().any(|ty| kind(ty) != kind(element)) {
            let types: SmallVec<[TypeId; 8]> = types.by_ref().collect();
            self.convert_components(start, &types, ty);
        }
    }

    /// Converts the components from `start`, which are the first of those of `from`.
    fn convert_components(&mut self, start: usize, from: &[TypeId], to: TypeId) {
        let (old, new) = (self.scalars(from), self.scalars(&[to]));
        let mut at = 0;
        while at < new.len() {
            let is_alike = |next: &usize| (old[*next], new[*next]) == (old[at], new[at]);
            let width = (at..new.len()).take(4).take_while(is_alike).count();
            if let (Some(old), Some(new)) = (old[at], new[at])
                && kind_of(old) != kind_of(new)
            {
                let ty = TypeId::vector(new, width as u8);
                let convert =
                    &mut |this: &mut Self, [x, ..]: [Operand; 3]| this.convert_vector(x, old, new);
                self.map_at(ty, start + at, 1, convert);
            }
            at += width;
        }
    }

    pub fn scalars(&mut self, types: &[TypeId]) -> Scalars {
        let mut scalars = Scalars::new();
        for &ty in types {
            self.for_each_leaf(ty, &mut |this, leaf| {
                scalars.resize(scalars.len() + this.components(leaf), leaf.numeric_scalar());
            });
        }
        scalars
    }
}
