//! The layout of an effect's buffers.

use ferrofx_base::{Profile, Stage};
use ferrofx_sema::hir::{GlobalId, Unit};

use crate::interface::Uniforms;

/// Where the shaders of an effect look for its variables.
pub(super) struct Placements<'a>(Uniforms<'a>);

impl<'a> Placements<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self(Uniforms::new(unit, Profile::new(Stage::Vertex, 4, 0), Vec::new()))
    }

    /// The variable's offset, and the size of its buffer.
    pub fn of(&mut self, id: GlobalId) -> (u32, u32) {
        self.0.placement(id)
    }
}
