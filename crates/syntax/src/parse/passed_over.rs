//! The declarations that DXC reads without giving them a meaning, most of which are those of effects.

use ferrofx_base::type_names::Dimension;

use super::meaning::{Keyword, Meaning};
use super::parser::{Parsed, Parser};
use crate::ast::{ExprKind, Modifiers, ObjectClass, TypeSpecId, TypeSpecKind};
use crate::preprocess::Kind;

impl Parser<'_> {
    pub fn is_effect_object(&self, ty: TypeSpecId) -> bool {
        use ObjectClass::{DepthStencilView, RenderTargetView, Shader, State, UntypedTexture};
        matches!(
            self.ast[ty].kind,
            TypeSpecKind::Object {
                class: State(_) | Shader(_) | UntypedTexture | RenderTargetView | DepthStencilView,
                ..
            }
        )
    }

    /// Whether globals of this type stay undeclared. Besides an effect's, DXC takes two that no code can use: a patch
    /// of no points, and a writable buffer whose element is a bare `Texture2D`.
    pub fn is_passed_over(&self, ty: TypeSpecId) -> bool {
        let TypeSpecKind::Object { class, element: Some(element), count } = self.ast[ty].kind
        else {
            return self.is_effect_object(ty);
        };
        let is_useless = match class {
            ObjectClass::InputPatch | ObjectClass::OutputPatch => {
                count.is_some_and(|it| matches!(self.ast[it].kind, ExprKind::Int(0, _)))
            }
            ObjectClass::RwTexture(Dimension::Buffer, _) | ObjectClass::RwStructuredBuffer(_) => {
                matches!(
                    self.ast[element].kind,
                    TypeSpecKind::Object { class: ObjectClass::Texture(_), element: None, .. }
                )
            }
            _ => false,
        };
        is_useless && !self.ast[ty].modifiers.contains(Modifiers::STATIC)
    }

    /// Passes over anything up to the `;`, and that too.
    pub fn skip_declarators(&mut self) -> Parsed<()> {
        loop {
            match self.token.kind {
                Kind::OpenBrace => self.skip_braces()?,
                Kind::Less => _ = self.annotations()?,
                Kind::Semicolon | Kind::CloseBrace | Kind::End => return self.semicolon(),
                _ => _ = self.advance(),
            }
        }
    }

    /// Passes over the states of an effect's object, and says whether any were here.
    pub fn skip_states(&mut self) -> Parsed<bool> {
        if self.at(Kind::Equal)
            && self.scopes.meaning(self.peek(1).symbol) == Meaning::Keyword(Keyword::SamplerState)
        {
            self.advance();
            self.advance();
        } else if !self.at(Kind::OpenBrace) {
            return Ok(false);
        }
        self.skip_braces().map(|()| true)
    }

    pub fn skip_braces(&mut self) -> Parsed<()> {
        self.expect(Kind::OpenBrace)?;
        let mut open = 1usize;
        while open > 0 {
            match self.token.kind {
                Kind::OpenBrace => open += 1,
                Kind::CloseBrace => open -= 1,
                Kind::End => return Err(self.missing(Kind::CloseBrace)),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }
}
