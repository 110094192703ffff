//! Inputs and outputs, declared or implied.

use ferrofx_d3d::sm1::{
    Declaration, Destination, Extra, Opcode, Register, ResultFlags, Usage, VaryingRow,
};
use ferrofx_ir::*;

use super::Lifter;
use crate::Result;

pub(super) const ROWS: usize = VaryingRow::COUNT;
pub(super) const DEPTH_ROW: usize = VaryingRow::DEPTH;

/// For inputs and for outputs, the element that holds each lane of each row.
#[derive(Default)]
pub(super) struct Ports([[[Option<u16>; 4]; ROWS]; 2]);

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub side: Side,
    pub number: usize,
    varying: VaryingRow,
}

impl Lifter<'_> {
    pub(super) fn row(&self, register: Register) -> Option<Row> {
        let varying = VaryingRow::of(register, self.model)?;
        Some(Row {
            side: if register.file.is_output() { Side::Output } else { Side::Input },
            number: varying.number,
            varying,
        })
    }

    /// The row of a register, with an element in it if its meaning is fixed.
    pub(super) fn used_row(&mut self, register: Register) -> Result<Row> {
        let row = self.row(register).ok_or_else(|| self.no_register(register))?;
        if let (Some(semantic), [None, None, None, None]) =
            (row.varying.implied, self.ports.0[row.side as usize][row.number])
        {
            self.add_element(row, semantic, Mask::ALL, ResultFlags::empty());
        }
        Ok(row)
    }

    pub(super) fn port(&self, side: Side, row: usize, lane: usize) -> Option<Port> {
        Some(Port { side, index: self.ports.0[side as usize].get(row)?[lane]? })
    }

    /// Goes through the `dcl`s and `def`s, which apply to the whole program wherever they stand.
    pub(super) fn declare(&mut self) -> Result<()> {
        if self.model.clamps_colours() {
            let white = self.b.float(1.0).splat(4);
            self.b.set(self.registers.output(VaryingRow::DIFFUSE), white);
        }
        let instructions = self.program.instructions.iter().enumerate();
        let headers = instructions
            .filter_map(|(at, each)| Some((at, each.opcode, each.destination?, each.extra)));
        let mut declared = [[Mask::NONE; ROWS]; 2];
        for (_, _, destination, _) in headers.clone().filter(|header| header.1 == Opcode::Dcl) {
            if let Some(row) = self.row(destination.register) {
                declared[row.side as usize][row.number] |= Mask(destination.mask.0);
            }
        }
        for (at, _, destination, extra) in headers {
            self.at = at;
            match extra {
                Extra::Literal(bits) => self.registers.define(destination.register, bits),
                Extra::Declaration(Declaration::Sampler(shape)) => {
                    self.samplers.declare(destination.register, shape)
                }
                Extra::Declaration(Declaration::Semantic(usage, index)) => {
                    self.declare_semantic(destination, (usage, index), &declared)?;
                }
                Extra::None | Extra::Comparison(_) => {}
            }
        }
        Ok(())
    }

    fn declare_semantic(
        &mut self,
        destination: Destination,
        named: (Usage, u8),
        declared: &[[Mask; ROWS]; 2],
    ) -> Result<()> {
        let row =
            self.row(destination.register).ok_or_else(|| self.no_register(destination.register))?;
        let (mask, taken) = (Mask(destination.mask.0), self.ports.0[row.side as usize][row.number]);
        if mask.is_empty() || mask.iter().any(|lane| taken[lane].is_some()) {
            return Err(self.error("this declaration is empty, or repeats another"));
        }
        let semantic = row.varying.implied.filter(|_| self.model.is_pixel()).unwrap_or(named);
        // With a register to itself it is four lanes wide, so that it fits the other stage whatever that declares.
        let is_alone = declared[row.side as usize][row.number] == mask;
        self.add_element(row, semantic, if is_alone { Mask::ALL } else { mask }, destination.flags);
        Ok(())
    }

    fn add_element(&mut self, row: Row, usage: (Usage, u8), mask: Mask, flags: ResultFlags) {
        let (stage, semantic) = (self.model.profile().stage, row.varying.semantic(usage));
        let mut element = Element::of_register(stage, row.side, semantic, row.number as u32, mask);
        if flags.contains(ResultFlags::CENTROID) {
            element.interpolation.place = SamplePlace::Centroid;
        }
        let elements = self.interface.signature_mut(row.side);
        for lane in mask.iter() {
            self.ports.0[row.side as usize][row.number][lane] = Some(elements.len() as u16);
        }
        elements.push(element);
    }

    pub(super) fn write_outputs(&mut self) {
        if self.is_pixel_1() {
            let result = self.b.get(self.registers.temp(0));
            let colour = self.b.unary(Op::Saturate, result);
            let varying = VaryingRow { number: 0, implied: None };
            let row = Row { side: Side::Output, number: 0, varying };
            self.add_element(row, (Usage::Colour, 0), Mask::ALL, ResultFlags::empty());
            self.b.set(self.registers.output(0), colour);
        }
        let clamps_colours = self.model.clamps_colours();
        for (index, element) in (0..).zip(&self.interface.outputs) {
            let row = element.register.map_or(DEPTH_ROW, |register| register as usize);
            let mut value =
                self.b.get_lanes(self.registers.output(row), element.mask().iter(), Kind::Float);
            if clamps_colours && matches!(element.semantic.as_str(), "COLOR" | "FOG") {
                value = self.b.unary(Op::Saturate, value);
            }
            self.b.output(
                Port { side: Side::Output, index },
                Mask::first(value.width()),
                value,
                Operand::NONE,
            );
        }
    }
}
