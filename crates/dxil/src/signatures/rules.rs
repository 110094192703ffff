//! The validator's rules for the elements of signatures that SPIR-V does not share.

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_d3d::dxil::{Element, SemanticKind};
use ferrofx_ir::{Side, SystemInput};

use super::Signatures;
use crate::rules::invalid;

/// In bytes.
const LONGEST_SEMANTIC: usize = 64;

impl Signatures {
    pub(super) fn check(&self, stage: Stage) -> Result<(), Diagnostic> {
        use SemanticKind::{RenderTargetArrayIndex, ShadingRate, ViewportArrayIndex};
        for side in Side::ALL {
            for (element, &span) in
                self.elements[side as usize].iter().zip(&self.spans[side as usize])
            {
                let message = if element.semantic.len() > LONGEST_SEMANTIC {
                    format!("a semantic has at most {LONGEST_SEMANTIC} characters")
                } else if (stage, side) == (Stage::Mesh, Side::Output)
                    && matches!(
                        element.kind,
                        RenderTargetArrayIndex | ViewportArrayIndex | ShadingRate
                    )
                {
                    format!(
                        "a mesh shader gives `{}` to primitives, not to vertices",
                        element.semantic
                    )
                } else {
                    continue;
                };
                return Err(Diagnostic::error(Code::BadSemantic, span, message));
            }
        }
        for kind in [SystemInput::Barycentrics, SystemInput::LinearBarycentrics] {
            if let Some((_, second)) = self.system_places.iter().filter(|it| it.0.0 == kind).nth(1)
            {
                let span = self.spans[Side::Input as usize][second.id as usize];
                return Err(invalid(
                    span,
                    "of two `SV_Barycentrics`, exactly one must be `noperspective`",
                ));
            }
        }
        Ok(())
    }
}

/// A mesh's vertices and primitives share the rows of the pixel shader's input.
pub(super) fn check_mesh_rows(packed: &[Vec<Element>; 3], span: Span) -> Result<(), Diagnostic> {
    let end = |element: &Element| Some(element.start?.0 + element.indices.len() as u32);
    let rows: u32 = packed.iter().filter_map(|side| side.iter().filter_map(end).max()).sum();
    let limit = Element::MAX_ROWS;
    if rows <= limit {
        return Ok(());
    }
    let message = format!("the vertices and primitives take {rows} rows, and the limit is {limit}");
    Err(Diagnostic::error(Code::TooManyOutputs, span, message))
}
