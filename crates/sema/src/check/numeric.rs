//! The rules for scalars, vectors and matrices that need no other context.

use std::cmp::Ordering;

use ferrofx_ir::types::{Majority, Scalar, Type, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Scalar,
    Vector(u8),
    Matrix(u8, u8),
}

impl Shape {
    #[inline]
    pub fn of(ty: TypeId) -> Option<(Scalar, Shape)> {
        match ty.numeric()? {
            Type::Scalar(scalar) => Some((scalar, Shape::Scalar)),
            Type::Vector(scalar, lanes) => Some((scalar, Shape::Vector(lanes))),
            Type::Matrix { scalar, rows, columns, .. } => {
                Some((scalar, Shape::Matrix(rows, columns)))
            }
            _ => None,
        }
    }

    /// A scalar for one lane, and otherwise a vector.
    pub fn lanes(lanes: usize) -> Shape {
        if lanes == 1 { Shape::Scalar } else { Shape::Vector(lanes as u8) }
    }

    #[inline]
    pub fn with(self, scalar: Scalar) -> TypeId {
        match self {
            Shape::Scalar => TypeId::scalar(scalar),
            Shape::Vector(lanes) => TypeId::vector(scalar, lanes),
            Shape::Matrix(rows, columns) => TypeId::matrix(scalar, rows, columns, Majority::Column),
        }
    }

    /// Rows and columns. A vector is one row.
    #[inline]
    pub fn size(self) -> (u8, u8) {
        match self {
            Shape::Scalar => (1, 1),
            Shape::Vector(lanes) => (1, lanes),
            Shape::Matrix(rows, columns) => (rows, columns),
        }
    }

    #[inline]
    pub fn count(self) -> u8 {
        let (rows, columns) = self.size();
        rows * columns
    }

    /// Whether it is a single row or column.
    pub fn is_line(self) -> bool {
        let (rows, columns) = self.size();
        rows == 1 || columns == 1
    }

    /// The plainest shape of this size: one row is a vector, and one component a scalar.
    #[inline]
    pub fn plainest(self) -> Shape {
        match self {
            Shape::Vector(lanes) | Shape::Matrix(1, lanes) => Shape::lanes(lanes.into()),
            _ => self,
        }
    }

    pub fn converts_to(self, to: Shape) -> bool {
        match (self, to) {
            _ if self.count() == 1 || to.count() == 1 => true,
            (Shape::Matrix(rows, columns), Shape::Matrix(r, c)) => rows >= r && columns >= c,
            _ if self.count() == to.count() => true,
            _ => self.is_line() && to.size().0 == 1 && self.count() > to.count(),
        }
    }

    /// The shape in which an operator works on these two.
    #[inline]
    pub fn common(self, other: Shape) -> Option<Shape> {
        match other {
            _ if self == other || other.count() == 1 => Some(self),
            _ if self.count() == 1 => Some(other),
            _ if other.converts_to(self) => Some(self),
            _ => self.converts_to(other).then_some(other),
        }
    }
}

/// A scalar type, which may be that of a literal without a suffix. Such a literal adapts to what
/// it is used with, and is `int` or `float` if left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element {
    pub scalar: Scalar,
    pub is_untyped: bool,
}

impl Element {
    pub fn typed(scalar: Scalar) -> Element {
        Element { scalar, is_untyped: false }
    }

    /// The type in which an operator works on these two.
    #[inline]
    pub fn common(self, other: Element) -> Element {
        match (self.is_untyped, other.is_untyped) {
            _ if self == other => self,
            (true, true) if !self.scalar.is_float() && !other.scalar.is_float() => {
                Element { scalar: common_scalar(self.scalar, other.scalar), is_untyped: true }
            }
            (true, true) => Element { scalar: Scalar::Float, is_untyped: true },
            (true, false) => self.beside(other),
            (false, true) => other.beside(self),
            (false, false) => Element::typed(common_scalar(self.scalar, other.scalar)),
        }
    }

    fn beside(self, typed: Element) -> Element {
        let adapts = typed.scalar.is_float() || !self.scalar.is_float();
        if adapts && typed.scalar != Scalar::Bool { typed } else { Element::typed(self.scalar) }
    }

    /// The ranks, from 1, of the steps of this conversion. To overload resolution, any number of steps
    /// of one rank are better than one of the next.
    pub fn ranks(self, to: Scalar) -> impl Iterator<Item = u32> {
        // Widening, from unsigned, from signed, narrowing, and to another kind.
        const ORDER: &[u8] = b"WUSNK";
        // Rows and columns are in the order of `Scalar::ALL`. The last two rows are literals.
        const STEPS: [&[u8; 33]; 13] = [
            b"-  K  K  KN K  K  K  K  K  K  K  ",
            b"N  -  S  KN K  K  K  K  N  N  SN ",
            b"N  U  -  KN K  K  K  K  N  N  N  ",
            b"WN WN WN -  W  W  WN WN WN WN WN ",
            b"N  N  N  N  -  W  N  N  N  N  N  ",
            b"N  N  N  N  N  -  N  N  N  N  N  ",
            b"N  N  N  WN W  W  -  N  N  N  N  ",
            b"N  N  N  WN W  W  W  -  N  N  N  ",
            b"N  W  K  KN K  K  K  K  -  N  K  ",
            b"N  W  K  KN K  K  K  K  W  -  K  ",
            b"N  WU W  KN K  K  K  K  N  N  -  ",
            b"N  -  -  K  K  K  K  K  K  K  K  ",
            b"N  N  N  -  -  -  K  K  N  N  N  ",
        ];
        let row = match self.is_untyped {
            true => Scalar::OF_FXC + usize::from(self.scalar.is_float()),
            false => self.scalar as usize,
        };
        let steps = match self.scalar.is_sized() || to.is_sized() {
            true => sized_steps(self, to).iter(),
            false => STEPS[row][3 * to as usize..][..2].iter(),
        };
        steps.filter_map(|step| ORDER.iter().position(|it| it == step)).map(|at| at as u32 + 1)
    }

    /// Whether FXC warns that this conversion may lose data.
    pub fn narrows_to(self, to: Scalar) -> bool {
        let has_width = self.scalar != Scalar::Bool && to != Scalar::Bool;
        has_width && !self.is_untyped && bits(to) < bits(self.scalar)
    }
}

/// The steps of a conversion to or from a type that FXC lacks, as in the table of the others.
#[cold]
fn sized_steps(Element { scalar: from, is_untyped }: Element, to: Scalar) -> &'static [u8] {
    let (width, is_unsigned) = (bits(to).cmp(&bits(from)), from.is_unsigned_integer());
    match (from, to) {
        _ if from == to || is_untyped && from.is_float() == to.is_float() && to != Scalar::Bool => {
            b""
        }
        (Scalar::Bool, _) => b"K",
        (_, Scalar::Bool) => b"N",
        _ if from.is_float() && to.is_float() && width.is_gt() => b"W",
        (Scalar::Half, _) => b"WN",
        _ if from.is_float() => b"N",
        (_, Scalar::Half) => b"KN",
        _ if to.is_float() => b"K",
        (Scalar::Min16Int | Scalar::Min12Int, _) if to.is_unsigned_integer() => b"K",
        _ => match (width, is_unsigned, to.is_unsigned_integer()) {
            (Ordering::Greater, true, false) => b"WU",
            (Ordering::Greater, ..) => b"W",
            (Ordering::Equal, true, _) => b"U",
            (Ordering::Equal, false, _) => b"S",
            (Ordering::Less, false, true) => b"SN",
            (Ordering::Less, ..) => b"N",
        },
    }
}

pub(super) fn bits(scalar: Scalar) -> u8 {
    match scalar {
        Scalar::Bool => 1,
        Scalar::Min10Float => 10,
        Scalar::Min12Int => 12,
        Scalar::Min16Float | Scalar::Min16Int | Scalar::Min16Uint => 16,
        Scalar::Int | Scalar::Uint | Scalar::Half | Scalar::Float => 32,
        Scalar::Float16 | Scalar::Int16 | Scalar::Uint16 => 16,
        Scalar::Double | Scalar::Int64 | Scalar::Uint64 => 64,
    }
}

fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    use Scalar::*;
    let wider = if bits(a) >= bits(b) { a } else { b };
    match (a, b) {
        (Double, _) | (_, Double) => Double,
        (Float | Half, _) | (_, Float | Half) => Float,
        _ if a.is_float() && b.is_float() => wider,
        _ if a.is_float() => a,
        _ if b.is_float() => b,
        // Unlike in C, 16 bits are not promoted, and even a narrower type makes the result unsigned.
        _ if a.is_sized() || b.is_sized() => {
            match (bits(wider), a.is_unsigned_integer() || b.is_unsigned_integer()) {
                (64, true) => Uint64,
                (32, true) => Uint,
                (_, true) => Uint16,
                (_, false) => wider,
            }
        }
        (Bool, _) | (_, Bool) if wider != Uint => Int,
        _ if !a.is_unsigned_integer() && !b.is_unsigned_integer() => wider,
        _ if bits(wider) == 32 => Uint,
        _ => Min16Uint,
    }
}
