//! Tables of constants.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op, Value};

use super::Translator;
use super::nodes::Phrase;
use crate::declare::Section;
use crate::graph::Lane;
use crate::literal::{Context, is_ordinary_float, literal};
use crate::names::type_name;

impl Translator<'_, '_> {
    /// The bytecode has one table for all constant arrays, side by side. Each load gets an array of its own lanes.
    pub(super) fn load_table(&mut self, value: Value) {
        let (body, inst) = (self.body, &self.body[value]);
        let (table, mut index) = (&body.tables[inst.table()], self.lane(inst.arg(0), 0));
        let (mut rows, start) = (&table.rows[..], self.offset(index).constant);
        let is_direct3d_9 = self.globals.is_direct3d_9();
        let is_literal = |row: i64| {
            u32::try_from(row).is_ok_and(|row| self.globals.stored.literal_registers.contains(&row))
        };
        if is_direct3d_9 && (table.lanes == 1 || !is_literal(start)) {
            // Whether an index reaches a `def` or a uniform shows in the register that it starts from.
            self.values[value] = [self.int(is_literal(start).into()); 4];
            return;
        } else if is_direct3d_9 {
            let end = (start..).find(|&row| !is_literal(row)).unwrap_or(start);
            rows = &rows[start as usize..(end as usize).min(rows.len())];
            index = self.with(Op::IAdd, index, -start);
        }
        let lanes = Vec::from_iter(body.live[value].iter());
        let numbers = || rows.iter().flat_map(|row| lanes.iter().map(|&lane| u64::from(row[lane])));
        let scalar = match self.carriers.scalar(body, value, lanes[0]) {
            _ if is_direct3d_9 => Scalar::Float,
            Scalar::Float if !numbers().all(|bits| is_ordinary_float(Kind::Float, bits)) => {
                Scalar::Uint
            }
            scalar => scalar,
        };
        let ty = type_name(scalar, lanes.len());
        let texts = Vec::from_iter(numbers().map(|bits| literal(scalar, bits, Context::Typed)));
        let lines = match lanes.len() {
            1 => Vec::from_iter(texts.chunks(8).map(|line| format!("    {},\n", line.join(", ")))),
            width => Vec::from_iter(
                texts.chunks(width).map(|row| format!("    {ty}({}),\n", row.join(", "))),
            ),
        };
        let text = format!("static const {ty} @[{}] =\n{{\n{}}};\n", rows.len(), lines.concat());
        let mut phrase = Phrase::new(&self.globals.share(Section::Tables, "table", text));
        if let Some(known) = self.graph.constant(index) {
            let row = rows.get(known as usize).copied().unwrap_or_default();
            self.values[value] = row.map(|bits| self.constant(Kind::Int, bits.into()));
            return;
        }
        phrase.subscript(&self.graph, index);
        let node = self.formula(&phrase, scalar, lanes.len());
        (0..).zip(lanes).for_each(|(index, lane)| self.values[value][lane] = Lane { node, index });
    }
}
