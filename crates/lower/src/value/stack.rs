//! Values as runs of components on the stack.

use std::cell::RefCell;

use ferrofx_base::{Code, Diagnostic, Span, limits};
use ferrofx_ir::types::{Scalar, StructId, Type, TypeId};
use ferrofx_ir::{Kind, Op, Operand};
use rustc_hash::FxHashMap;

use super::Values;
use crate::Result;

/// For each struct met so far, the components before each field, and then all of them.
#[derive(Default)]
pub(crate) struct ComponentCounts(RefCell<FxHashMap<StructId, Box<[usize]>>>);

/// Components on the stack, seen as rows and columns.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub start: usize,
    pub rows: usize,
    pub columns: usize,
    row_step: usize,
    column_step: usize,
}

impl Grid {
    pub fn new(start: usize, rows: usize, columns: usize) -> Grid {
        Grid { start, rows, columns, row_step: columns, column_step: 1 }
    }

    pub fn transposed(self) -> Grid {
        let Grid { start, rows, columns, row_step, column_step } = self;
        Grid { start, rows: columns, columns: rows, row_step: column_step, column_step: row_step }
    }

    pub fn at(self, row: usize, column: usize) -> usize {
        self.start + row * self.row_step + column * self.column_step
    }

    pub fn end(self) -> usize {
        self.start + self.rows * self.columns
    }
}

#[inline]
pub(crate) fn kind_of(scalar: Scalar) -> Kind {
    Kind::of_scalar(scalar)
}

/// An operation on up to three vectors of one width.
pub(crate) type Lanewise<'f, L> = &'f mut dyn FnMut(&mut L, [Operand; 3]) -> Operand;

impl Values<'_> {
    /// An object is one component, and a patch is an array.
    #[inline]
    pub fn components(&self, ty: TypeId) -> usize {
        match self.unit.types.get(ty) {
            Type::Vector(_, lanes) => lanes.into(),
            Type::Matrix { rows, columns, .. } => usize::from(rows * columns),
            Type::Void => 0,
            Type::Array { element, length } | Type::Patch { element, points: length, .. } => {
                self.components(element).saturating_mul(length as usize)
            }
            Type::Struct(id) => {
                self.components_before(id, self.unit.types.structs[id].fields.len())
            }
            _ => 1,
        }
    }

    pub fn components_before(&self, id: StructId, field: usize) -> usize {
        if let Some(sums) = self.counts.0.borrow().get(&id) {
            return sums[field];
        }
        let fields = &self.unit.types.structs[id].fields;
        let mut sums = vec![0usize; fields.len() + 1];
        for (at, field) in fields.iter().enumerate() {
            sums[at + 1] = sums[at].saturating_add(self.components(field.ty));
        }
        self.counts.0.borrow_mut().entry(id).or_insert(sums.into())[field]
    }

    /// Counts the work of making every component of an array or struct.
    #[inline]
    pub fn afford(&mut self, ty: TypeId, span: Span) -> Result<()> {
        if ty.numeric_scalar().is_some() {
            return Ok(());
        }
        let (count, limit) = (self.components(ty), limits::VALUE_COMPONENTS);
        if count > limit {
            let message = format!("this value is past the limit of {limit} components");
            return Err(Diagnostic::error(Code::TypeTooLarge, span, message));
        }
        self.work += count;
        Ok(())
    }

    /// The element type and length of an array or patch.
    pub fn as_array(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self.unit.types.get(ty) {
            Type::Array { element, length } | Type::Patch { element, points: length, .. } => {
                Some((element, length))
            }
            _ => None,
        }
    }

    /// Visits each scalar, vector, matrix and object in `ty`.
    pub fn for_each_leaf(&mut self, ty: TypeId, visit: &mut dyn FnMut(&mut Self, TypeId)) {
        let types = &self.unit.types;
        match types.get(ty) {
            Type::Array { element, length } | Type::Patch { element, points: length, .. } => {
                if self.components(element) > 0 {
                    (0..length).for_each(|_| self.for_each_leaf(element, visit));
                }
            }
            Type::Struct(id) if self.components(ty) > 0 => {
                types.structs[id]
                    .fields
                    .iter()
                    .for_each(|field| self.for_each_leaf(field.ty, visit));
            }
            Type::Struct(_) | Type::Void => {}
            _ => visit(self, ty),
        }
    }

    #[inline]
    pub fn push(&mut self, vector: Operand) {
        for at in 0..vector.width() {
            self.stack.push(self.builder.body().origin(vector, at));
        }
    }

    #[inline]
    pub fn pop(&mut self, width: usize) -> Operand {
        let start = self.stack.len() - width;
        let vector = self.gather(start, width);
        self.stack.truncate(start);
        vector
    }

    pub fn drop_value(&mut self, ty: TypeId) {
        self.stack.truncate(self.stack.len() - self.components(ty));
    }

    #[inline]
    pub fn gather(&mut self, start: usize, width: usize) -> Operand {
        self.row(Grid::new(start, 1, width), 0)
    }

    pub fn row(&mut self, grid: Grid, row: usize) -> Operand {
        let mut lanes = [Operand::NONE; 4];
        for (column, lane) in lanes.iter_mut().enumerate().take(grid.columns) {
            *lane = self.stack[grid.at(row, column)];
            if self.loop_depth > 0 {
                *lane = self.zero_if_unset(*lane);
            }
        }
        if grid.columns == 1 { lanes[0] } else { self.builder.compose(&lanes[..grid.columns]) }
    }

    /// FXC lets a loop add to a variable that nothing has set, and starts it at zero.
    pub fn zero_if_unset(&mut self, lane: Operand) -> Operand {
        if self.is_unset(lane) { self.zero(self.builder.body().type_of(lane)) } else { lane }
    }

    #[inline]
    pub fn is_unset(&self, lane: Operand) -> bool {
        let body = self.builder.body();
        body.is_unset(lane)
    }

    pub fn set_row(&mut self, grid: Grid, row: usize, vector: Operand) {
        for column in 0..grid.columns {
            self.stack[grid.at(row, column)] = self.builder.body().origin(vector, column);
        }
    }

    /// A scalar or vector is one row.
    #[inline]
    pub fn grid(&self, ty: TypeId, start: usize) -> Grid {
        match self.unit.types.get(ty) {
            Type::Matrix { rows, columns, .. } => Grid::new(start, rows.into(), columns.into()),
            Type::Vector(_, lanes) => Grid::new(start, 1, lanes.into()),
            _ => Grid::new(start, 1, 1),
        }
    }

    /// About how many moves it takes to gather every row.
    pub fn scatter_of(&self, grid: Grid) -> usize {
        let source = |row, column| {
            let lane = self.stack[grid.at(row, column)];
            (self.builder.body()[lane].op != Op::Const).then_some(lane.value())
        };
        let changes =
            |row| (1..grid.columns).filter(|&at| source(row, at) != source(row, at - 1)).count();
        (0..grid.rows).map(changes).map(|changes| changes + changes.min(1)).sum()
    }

    /// Whether a matrix is cheaper to work on by columns.
    pub fn lies_in_columns(&self, grid: Grid) -> bool {
        grid.rows > 1
            && grid.columns + self.scatter_of(grid.transposed()) < grid.rows + self.scatter_of(grid)
    }

    pub fn is_constant_from(&self, start: usize) -> bool {
        self.stack[start..].iter().all(|&lane| self.builder.body().is_constant(lane))
    }

    /// Replaces the `count` values of the shape of `ty` on top of the stack with one.
    #[inline]
    pub fn map(&mut self, ty: TypeId, count: usize, operation: Lanewise<'_, Self>) {
        let size = self.components(ty);
        let start = self.stack.len() - count * size;
        self.map_at(ty, start, count, operation);
        self.stack.truncate(start + size);
    }

    /// Overwrites the first of the `count` values that lie from `start`.
    pub fn map_at(
        &mut self,
        ty: TypeId,
        start: usize,
        count: usize,
        operation: Lanewise<'_, Self>,
    ) {
        let mut grid = self.grid(ty, start);
        let size = grid.end() - start;
        if self.lies_in_columns(grid) {
            grid = grid.transposed();
        }
        for row in 0..grid.rows {
            let mut vectors = [Operand::NONE; 3];
            for (at, vector) in vectors.iter_mut().enumerate().take(count) {
                *vector = self.row(Grid { start: start + at * size, ..grid }, row);
            }
            let result = operation(self, vectors);
            self.set_row(grid, row, result);
        }
    }
}
