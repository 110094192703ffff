//! Packs constant arrays into the one immediate constant buffer.

use ferrofx_ir::Table;

/// Narrow tables lie side by side, in bands of rows.
#[derive(Default)]
pub(super) struct Tables {
    pub rows: Vec<[u32; 4]>,
    /// The first row of the last band, and the lanes that it has given out.
    band: usize,
    lanes: u8,
}

impl Tables {
    /// Returns the table's first row and first lane.
    pub(super) fn add(&mut self, table: &Table) -> (u32, u8) {
        if table.rows.is_empty() {
            return (0, 0);
        }
        if self.lanes + table.lanes > 4 {
            (self.band, self.lanes) = (self.rows.len(), 0);
        }
        let (first, width) = (self.lanes, usize::from(table.lanes));
        self.rows.resize(self.rows.len().max(self.band + table.rows.len()), [0; 4]);
        for (row, values) in self.rows[self.band..].iter_mut().zip(&table.rows) {
            row[first.into()..][..width].copy_from_slice(&values[..width]);
        }
        self.lanes += table.lanes;
        (self.band as u32, first)
    }
}
