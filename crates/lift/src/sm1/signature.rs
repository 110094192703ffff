//! Inputs and outputs, declared or implied.
//!
//! Before shader model 3 the stages meet in fixed registers: `TEXCOORDn` in n, `COLORn` in 8 + n, `FOG` in 10.

use ferrofx_base::Name;
use ferrofx_d3d::sm1::{
    Declaration, Destination, Extra, Opcode, Register, RegisterFile, ResultFlags, Usage,
};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Lifter;
use crate::Result;

/// Rows of inputs, and of outputs.
pub(super) const ROWS: usize = 18;
const FIRST_COLOUR: usize = 8;
/// `oPos`, `oFog` and `oPts`.
const RASTERIZER_ROWS: [(usize, Usage); 3] =
    [(11, Usage::Position), (10, Usage::Fog), (12, Usage::PointSize)];
pub(super) const DEPTH_ROW: usize = 4;
/// `vPos`, then `vFace`.
const FIRST_MISC: usize = 16;

/// What Direct3D 8, which has no `dcl`, puts in each of a vertex shader's inputs.
const VERTEX_INPUTS: [(Usage, u8); 16] = {
    use Usage::*;
    [
        (Position, 0),
        (BlendWeight, 0),
        (BlendIndices, 0),
        (Normal, 0),
        (PointSize, 0),
        (Colour, 0),
        (Colour, 1),
        (TexCoord, 0),
        (TexCoord, 1),
        (TexCoord, 2),
        (TexCoord, 3),
        (TexCoord, 4),
        (TexCoord, 5),
        (TexCoord, 6),
        (TexCoord, 7),
        (Position, 1),
    ]
};

/// For inputs and for outputs, the element that holds each lane of each row.
#[derive(Default)]
pub(super) struct Ports([[[Option<u16>; 4]; ROWS]; 2]);

/// Where a register lies, and what it means if no `dcl` says.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub side: Side,
    pub number: usize,
    implied: Option<(Usage, u8)>,
}

impl Lifter<'_> {
    pub(super) fn row(&self, register: Register) -> Option<Row> {
        use RegisterFile as File;
        let (index, is_pixel, is_3) =
            (usize::from(register.index), self.model.is_pixel(), self.model.major == 3);
        let indexed = |usage| Some((usage, index as u8));
        let (number, implied) = match (register.file, index) {
            (File::Input, ..16) if !is_pixel => (index, Some(VERTEX_INPUTS[index])),
            (File::Input | File::Output, ..16) if is_3 => (index, None),
            (File::Input, ..2) => (FIRST_COLOUR + index, indexed(Usage::Colour)),
            (File::Attribute, ..2) if !is_pixel => (FIRST_COLOUR + index, indexed(Usage::Colour)),
            (File::Texture, ..8) => (index, indexed(Usage::TexCoord)),
            (File::TexCoordOut, ..8) if !is_pixel => (index, indexed(Usage::TexCoord)),
            (File::Rasterizer, ..3) if !is_pixel => {
                (RASTERIZER_ROWS[index].0, Some((RASTERIZER_ROWS[index].1, 0)))
            }
            (File::Colour, ..4) if is_pixel => (index, indexed(Usage::Colour)),
            (File::Depth, 0) if is_pixel => (DEPTH_ROW, Some((Usage::Depth, 0))),
            (File::Misc, ..2) if is_pixel => (FIRST_MISC + index, Some((Usage::Position, 0))),
            _ => return None,
        };
        Some(Row {
            side: if register.file.is_output() { Side::Output } else { Side::Input },
            number,
            implied,
        })
    }

    /// The row of a register, with an element in it if its meaning is fixed.
    pub(super) fn used_row(&mut self, register: Register) -> Result<Row> {
        let row = self.row(register).ok_or_else(|| self.no_register(register))?;
        if let (Some(semantic), [None, None, None, None]) =
            (row.implied, self.ports.0[row.side as usize][row.number])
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
        let semantic = row.implied.filter(|_| self.model.is_pixel()).unwrap_or(named);
        // With a register to itself it is four lanes wide, so that it fits the other stage whatever that declares.
        let is_alone = declared[row.side as usize][row.number] == mask;
        self.add_element(row, semantic, if is_alone { Mask::ALL } else { mask }, destination.flags);
        Ok(())
    }

    fn add_element(
        &mut self,
        row: Row,
        (usage, index): (Usage, u8),
        mask: Mask,
        flags: ResultFlags,
    ) {
        let upper = || Name::from(usage.name().to_ascii_uppercase());
        let (name, system, width) = match (self.model.is_pixel(), row.side, usage, index) {
            (true, Side::Input, ..) if row.number == FIRST_MISC => {
                ("VPOS".into(), SystemValue::PixelPosition, 2)
            }
            (true, Side::Input, ..) if row.number > FIRST_MISC => {
                ("VFACE".into(), SystemValue::Face, 1)
            }
            (true, Side::Output, Usage::Depth, _) => (upper(), SystemValue::Depth, 1),
            (true, Side::Output, ..) => (upper(), SystemValue::Target, 4),
            (false, Side::Output, Usage::Position | Usage::PositionT, 0) => {
                (upper(), SystemValue::Position, 4)
            }
            (false, Side::Output, Usage::PointSize, 0) => (upper(), SystemValue::PointSize, 1),
            _ => (upper(), SystemValue::None, 4),
        };
        let first_lane = mask.0.trailing_zeros() as u8;
        let lanes = (mask.0.ilog2() as u8 + 1 - first_lane).min(width);
        let mut element = Element {
            system,
            first_lane,
            ..Element::new(name, index.into(), Scalar::Float, lanes)
        };
        let has_register =
            !matches!(system, SystemValue::Depth | SystemValue::PixelPosition | SystemValue::Face);
        element.register = has_register.then_some(row.number as u32);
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
            let row = Row { side: Side::Output, number: 0, implied: None };
            self.add_element(row, (Usage::Colour, 0), Mask::ALL, ResultFlags::empty());
            self.b.set(self.registers.output(0), colour);
        }
        let clamps_colours = !self.model.is_pixel() && self.model.major < 3;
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
