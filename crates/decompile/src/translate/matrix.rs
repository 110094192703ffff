//! `mul`: a sum of products whose factors are one row or one column of a named matrix.

use ferrofx_ir::{Kind, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Translator;
use super::nodes::Phrase;
use crate::graph::{Lane, Vector};

/// The terms of a sum, each as two factors.
pub(super) type Products = SmallVec<[[Lane; 2]; 4]>;

#[derive(Clone, PartialEq)]
pub(super) struct Matrix {
    pub phrase: Phrase,
    /// Rows and columns.
    pub size: [u8; 2],
}

#[derive(Default)]
pub(super) struct Matrices {
    /// For a lane that reads one: the matrix, and the row and column.
    pub elements: FxHashMap<Lane, (Matrix, [u8; 2])>,
    /// For a sum of up to four products: its terms.
    pub sums: FxHashMap<Lane, Products>,
}

const ROW: usize = 0;
const COLUMN: usize = 1;

impl Translator<'_, '_> {
    pub(super) fn products_of_sum(&mut self, a: Lane, b: Lane) -> Option<Products> {
        let mut products = self.products(a)?;
        products.extend(self.products(b)?);
        Some(products).filter(|it| it.len() <= 4)
    }

    fn products(&mut self, term: Lane) -> Option<Products> {
        if let Some(products) = self.matrices.sums.get(&term) {
            return Some(products.clone());
        } else if self.matrices.elements.contains_key(&term) {
            return Some(smallvec![[term, self.number(self.graph.kind(term), 1.0)]]);
        }
        let Some([positive]) = self.graph.is(Op::FNeg, term) else {
            return self.graph.is(Op::FMul, term).map(|factors| smallvec![factors]);
        };
        let [a, b] = self.graph.is(Op::FMul, positive)?;
        let (element, other) =
            if self.matrices.elements.contains_key(&a) { (a, b) } else { (b, a) };
        Some(smallvec![[element, self.op(Op::FNeg, &[other])]])
    }

    pub(super) fn matrix_product(&mut self, kind: Kind, products: &Products) -> Option<Lane> {
        if self.is_precise {
            return None;
        }
        let first = products[0].map(|factor| self.matrices.elements.get(&factor).cloned());
        first.into_iter().rev().flatten().find_map(|(matrix, place)| {
            [ROW, COLUMN]
                .into_iter()
                .find_map(|along| self.product_along(kind, products, &matrix, (place, along)))
        })
    }

    /// The sum runs `along` the rows or the columns, through `place`.
    fn product_along(
        &mut self,
        kind: Kind,
        products: &Products,
        matrix: &Matrix,
        (place, along): ([u8; 2], usize),
    ) -> Option<Lane> {
        let (across, mut factors) = (1 - along, [None; 4]);
        for &[a, b] in products {
            let (at, other) = [(b, a), (a, b)].into_iter().find_map(|(element, other)| {
                let (same, at) = self.matrices.elements.get(&element)?;
                (same == matrix && at[across] == place[across]).then_some((at[along], other))
            })?;
            if factors[usize::from(at)].replace(other).is_some() {
                return None;
            }
        }
        let length = factors.iter().rposition(Option::is_some)? + 1;
        if products.len() < usize::from(matrix.size[along]).min(3) {
            return None;
        }
        let zero = self.number(kind, 0.0);
        let vector = Vector::from_iter(factors[..length].iter().map(|it| it.unwrap_or(zero)));
        let mut size = matrix.size;
        size[along] = length as u8;
        if size != matrix.size && place[across] < size[along] {
            size[across] = size[across].min(size[along]);
        }
        let scalar = self.float_scalar(kind);
        let cast = if size == matrix.size {
            String::new()
        } else {
            format!("({}{}x{})", scalar.name(), size[ROW], size[COLUMN])
        };
        let mut phrase = Phrase::new("mul(");
        match along {
            ROW => phrase.exact(&vector, scalar).text(", ").text(&cast).append(&matrix.phrase),
            _ => phrase.text(&cast).append(&matrix.phrase).text(", ").exact(&vector, scalar),
        };
        Some(Lane {
            node: self.formula(phrase.text(")"), scalar, size[across].into()),
            index: place[across],
        })
    }
}
