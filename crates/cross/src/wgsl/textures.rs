//! Samples, loads and size queries, where WGSL's differ from SPIR-V's.

use naga::{
    Expression, ImageClass, ImageQuery, Literal, MathFunction, SampleLevel, ScalarKind, TypeInner,
};

use super::Result;
use super::rewrite::{Expr, Rewriter};

impl Rewriter<'_> {
    pub fn texture_operation(&mut self, mut operation: Expression) -> Result<Expr> {
        let gives_depth = match &mut operation {
            &mut Expression::ImageQuery { image, query: ImageQuery::Size { .. } } => {
                let size = self.add(operation)?;
                return self.size_and_layers(image, size);
            }
            Expression::ImageLoad { image, coordinate, .. } => {
                *coordinate = self.widen(*image, *coordinate, Literal::I32(0))?;
                self.is_depth(*image)
            }
            Expression::ImageSample {
                image,
                gather,
                coordinate,
                array_index,
                offset,
                level,
                depth_ref,
                ..
            } => {
                *coordinate = self.widen(*image, *coordinate, Literal::F32(0.5))?;
                *offset = offset.map(|it| self.widen(*image, it, Literal::I32(0))).transpose()?;
                *array_index = array_index.map(|it| self.nearest_layer(it)).transpose()?;
                match level {
                    SampleLevel::Gradient { x, y } => {
                        *x = self.widen(*image, *x, Literal::F32(0.0))?;
                        *y = self.widen(*image, *y, Literal::F32(0.0))?;
                    }
                    SampleLevel::Exact(level) if self.is_depth(*image) => {
                        *level = self.convert(*level, ScalarKind::Sint)?;
                    }
                    _ => {}
                }
                self.is_depth(*image) && gather.is_none() && depth_ref.is_none()
            }
            _ => false,
        };
        let texel = self.add(operation)?;
        if !gives_depth {
            return Ok(texel);
        }
        let (zero, one) = (self.literal(Literal::F32(0.0))?, self.literal(Literal::F32(1.0))?);
        self.join(&[texel, zero, zero, one])
    }

    /// Adds a `y`, if the texture was 1D.
    pub fn widen(&mut self, image: Expr, x: Expr, y: Literal) -> Result<Expr> {
        if !self.is_row(image) {
            return Ok(x);
        }
        let y = self.literal(y)?;
        self.join(&[x, y])
    }

    /// naga truncates a layer, where Direct3D and Vulkan round it.
    fn nearest_layer(&mut self, truncated: Expr) -> Result<Expr> {
        let Expression::As { expr: arg, .. } = self.new.expressions[truncated] else {
            return Err("a layer is no converted float".into());
        };
        let fun = MathFunction::Round;
        let rounded =
            self.add(Expression::Math { fun, arg, arg1: None, arg2: None, arg3: None })?;
        self.convert(rounded, ScalarKind::Sint)
    }

    fn size_and_layers(&mut self, image: Expr, mut size: Expr) -> Result<Expr> {
        if self.is_row(image) {
            size = self.add(Expression::AccessIndex { base: size, index: 0 })?;
        }
        if !matches!(self.ty(image), TypeInner::Image { arrayed: true, .. }) {
            return Ok(size);
        }
        let layers = self.add(Expression::ImageQuery { image, query: ImageQuery::NumLayers })?;
        self.join(&[size, layers])
    }

    fn is_row(&self, image: Expr) -> bool {
        let expression = &self.new.expressions[image];
        matches!(expression, Expression::GlobalVariable(it) if self.textures.rows.contains(it))
    }

    fn is_depth(&self, image: Expr) -> bool {
        matches!(self.ty(image), TypeInner::Image { class: ImageClass::Depth { .. }, .. })
    }
}
