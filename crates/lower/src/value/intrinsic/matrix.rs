//! Products, transposes and determinants.

use ferrofx_ir::Operand;
use ferrofx_ir::types::{Scalar, Type, TypeId};

use super::geometry::has_dot_product;
use crate::value::Values;
use crate::value::stack::Grid;

impl Values<'_> {
    /// A matrix is only its components here, so this takes the form in which they already lie
    /// together: dot products, or sums of the rows of one side or of the columns of the other.
    pub fn matrix_product(&mut self, left: TypeId, right: TypeId) {
        let scalar = left.numeric_scalar().unwrap_or(Scalar::Float);
        let right_start = self.stack.len() - self.components(right);
        let start = right_start - self.components(left);
        let (a, mut b) = (self.grid(left, start), self.grid(right, right_start));
        if !matches!(self.unit.types.get(right), Type::Matrix { .. }) {
            b = b.transposed();
        }
        let result = Grid::new(self.stack.len(), a.rows, b.columns);
        self.stack.resize(result.end(), Operand::NONE);

        let by_rows = a.rows * a.columns + self.scatter_of(b);
        let by_columns = b.columns * a.columns + self.scatter_of(a.transposed());
        let dots = self.distinct_rows(a) * self.distinct_rows(b.transposed());
        let by_dots = dots + self.scatter_of(a) + self.scatter_of(b.transposed());
        if has_dot_product(scalar) && by_dots <= by_rows.min(by_columns) {
            self.dot_products(a, b.transposed(), result);
        } else if by_rows <= by_columns {
            self.weighted_rows(scalar, a, b, result);
        } else {
            self.weighted_rows(scalar, b.transposed(), a.transposed(), result.transposed());
        }
        self.stack.drain(start..result.start);
    }

    /// Equal rows share one dot product. Another form would round otherwise, and shaders compare such results.
    fn distinct_rows(&self, grid: Grid) -> usize {
        let lane = |row, column| self.stack[grid.at(row, column)];
        let are_equal = |a, b| (0..grid.columns).all(|column| lane(a, column) == lane(b, column));
        (0..grid.rows).filter(|&row| !(0..row).any(|earlier| are_equal(earlier, row))).count()
    }

    fn dot_products(&mut self, rows: Grid, columns: Grid, result: Grid) {
        let mut gathered = [Operand::NONE; 4];
        for (at, column) in gathered.iter_mut().enumerate().take(result.columns) {
            *column = self.row(columns, at);
        }
        for i in 0..result.rows {
            let row = self.row(rows, i);
            for (j, &column) in gathered.iter().enumerate().take(result.columns) {
                self.stack[result.at(i, j)] = self.dot(row, column);
            }
        }
    }

    fn weighted_rows(&mut self, scalar: Scalar, weights: Grid, rows: Grid, result: Grid) {
        for i in 0..result.rows {
            let mut sum = Operand::NONE;
            for k in 0..rows.rows {
                let row = self.row(rows, k);
                let term = self.product(scalar, self.stack[weights.at(i, k)], row);
                sum = if k == 0 { term } else { self.sum(scalar, sum, term) };
            }
            self.set_row(result, i, sum);
        }
    }

    pub fn transpose(&mut self, ty: TypeId) {
        let start = self.stack.len() - self.components(ty);
        let grid = self.grid(ty, start).transposed();
        for row in 0..grid.rows {
            for column in 0..grid.columns {
                self.stack.push(self.stack[grid.at(row, column)]);
            }
        }
        self.stack.drain(start..grid.end());
    }

    pub fn determinant(&mut self, start: usize) {
        let size = (self.stack.len() - start).isqrt();
        let mut grid = Grid::new(start, size, size);
        if self.scatter_of(grid.transposed()) < self.scatter_of(grid) {
            grid = grid.transposed();
        }
        let [a, b, c, d] = std::array::from_fn(|at| self.row(grid, at.min(size - 1)));
        let determinant = match size {
            1 => a,
            2 => {
                let (down, up) = (self.mul(a.lane(0), b.lane(1)), self.mul(a.lane(1), b.lane(0)));
                self.sub(down, up)
            }
            3 => self.triple_product([a, b, c]),
            _ => {
                // The odd cofactors have two lanes swapped, which gives them their sign.
                let cofactors = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]]
                    .map(|lanes| self.triple_product([b, c, d].map(|row| row.swizzle(lanes))));
                let cofactors = self.compose(&cofactors);
                self.dot(a, cofactors)
            }
        };
        self.stack.truncate(start);
        self.push(determinant);
    }

    fn triple_product(&mut self, [a, b, c]: [Operand; 3]) -> Operand {
        let normal = self.cross(b, c);
        self.dot(a, normal)
    }
}
