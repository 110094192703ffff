//! One numbering for the input and output registers of every model.
//!
//! Before shader model 3 the stages meet in fixed rows: `TEXCOORDn` in n, `COLORn` in 8 + n, `FOG` in 10.

use ferrofx_base::Name;

use super::{Model, Register, RegisterFile, Usage};

const FIRST_COLOUR: usize = 8;
/// `oPos`, `oFog` and `oPts`.
const RASTERIZER_ROWS: [(usize, Usage); 3] =
    [(11, Usage::Position), (10, Usage::Fog), (12, Usage::PointSize)];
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

/// Where a register lies among the inputs or the outputs.
#[derive(Clone, Copy, Debug)]
pub struct VaryingRow {
    pub number: usize,
    /// What it means if no `dcl` says.
    pub implied: Option<(Usage, u8)>,
}

impl VaryingRow {
    pub const COUNT: usize = 18;
    pub const DEPTH: usize = 4;
    /// `oD0`. Where a vertex shader does not write it, it is 1; every other output is 0.
    pub const DIFFUSE: usize = FIRST_COLOUR;

    pub fn of(register: Register, model: Model) -> Option<VaryingRow> {
        use RegisterFile as File;
        let (index, is_pixel, is_3) =
            (usize::from(register.index), model.is_pixel(), model.major == 3);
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
            (File::Depth, 0) if is_pixel => (VaryingRow::DEPTH, Some((Usage::Depth, 0))),
            (File::Misc, ..2) if is_pixel => (FIRST_MISC + index, Some((Usage::Position, 0))),
            _ => return None,
        };
        Some(VaryingRow { number, implied })
    }

    /// The semantic, in upper case, of a row that has this usage.
    pub fn semantic(self, (usage, index): (Usage, u8)) -> (Name, u8) {
        let name = match self.number.checked_sub(FIRST_MISC) {
            Some(0) => "VPOS".into(),
            Some(_) => "VFACE".into(),
            None => usage.name().to_ascii_uppercase().into(),
        };
        (name, index)
    }
}
