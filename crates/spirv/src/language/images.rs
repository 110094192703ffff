//! The textures and lookups that a language lacks, or spells in a way of its own.

use ferrofx_ir::Op;
use ferrofx_ir::types::Dimension;
use spirv::Op as Spv;

use super::Need;
use crate::Language;
use crate::emitter::Emitter;
use crate::types::{Num, Val};

impl Emitter<'_> {
    /// Whether this is a 1D texture that is declared as a 2D one of one row.
    pub fn is_row(&self, dimension: Dimension) -> bool {
        matches!(dimension, Dimension::Texture1D | Dimension::Texture1DArray)
            && !self.is_core(Need::RowTextures)
    }

    /// Gives a coordinate, offset or gradient of such a texture a y of zero.
    pub fn in_row(&mut self, dimension: Dimension, value: Val) -> Val {
        if !self.is_row(dimension) {
            return value;
        }
        let y = self.w.zero(value.shape.num.into());
        self.with_y(value, y)
    }

    fn with_y(&mut self, value: Val, y: Val) -> Val {
        let x = self.w.lane(value, 0);
        if value.shape.lanes() == 1 {
            return self.w.join(&[x, y]);
        }
        let layer = self.w.lane(value, 1);
        self.w.join(&[x, y, layer])
    }

    /// The gradients to spell out for a comparison that the language has only with them.
    pub fn gradients_of_comparison(
        &mut self,
        op: Op,
        dimension: Dimension,
        coordinates: Val,
        has_offset: bool,
    ) -> Option<[Val; 2]> {
        let is_plane_array = dimension == Dimension::Texture2DArray
            || dimension.is_array() && self.is_row(dimension);
        match op {
            Op::SampleCompare
                if has_offset && is_plane_array && !self.is_core(Need::ArrayComparisonOffset) =>
            {
                let place = self.w.resize(coordinates, 2);
                Some([Spv::DPdx, Spv::DPdy].map(|derivative| self.w.unary(derivative, place)))
            }
            // For OpenGL, SPIRV-Cross does this itself.
            Op::SampleCompareZero
                if (is_plane_array || dimension == Dimension::Cube)
                    && self.options.language == Some(Language::VulkanGlsl) =>
            {
                Some([self.w.zero(Num::Float.by(dimension.axes())); 2])
            }
            _ => None,
        }
    }

    /// The instruction and the coordinates of a sample, if they are not the usual ones.
    pub fn sample_of_row(&mut self, op: Op, dimension: Dimension, x: Val) -> (Option<Spv>, Val) {
        if self.is_row(dimension) {
            // The middle of the row, which no border colour reaches.
            let y = self.w.number(Num::Float.into(), 0.5);
            return (None, self.with_y(x, y));
        }
        let is_glsl =
            matches!(self.options.language, Some(Language::Glsl(_) | Language::VulkanGlsl));
        // `sampler1DShadow` takes an unused y, which SPIRV-Cross supplies only in a projective lookup.
        let projective = match op {
            _ if !is_glsl || dimension != Dimension::Texture1D => return (None, x),
            Op::SampleCompare => Spv::ImageSampleProjDrefImplicitLod,
            Op::SampleCompareZero => Spv::ImageSampleProjDrefExplicitLod,
            _ => return (None, x),
        };
        let divisor = self.w.float(1.0);
        (Some(projective), self.with_y(x, divisor))
    }
}
