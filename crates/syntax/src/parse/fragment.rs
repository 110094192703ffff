//! What the parser keeps of half-typed text, for an editor.
//!
//! In `float3 n = normalize(input.` the statement is lost, but its nodes for `input` and `input.` are still in their
//! arena. They and the declaration of `n` become a [`Fragment`], which the checker looks at only for its table of
//! references. All of this runs after an error, or for an [outline](crate::outline).

use ferrofx_base::Span;

use super::parser::Parser;
use super::scopes::Container;
use crate::ast::*;
use crate::preprocess::NO_SYMBOL;

/// The height of a failed expression has not been checked, so its size bounds the checker's recursion.
const MOST_NODES: usize = 256;

impl Parser<'_> {
    /// `object.` without a name. The dot stands for it.
    #[cold]
    pub fn keep_member(&mut self, object: ExprId, dot: Span) {
        if self.source.outline.is_some() {
            let kind = ExprKind::Member(object, Ident { symbol: NO_SYMBOL, span: dot });
            self.node(kind, self.ast[object].span);
        }
    }

    /// A variable whose initial value has an error.
    #[cold]
    pub fn keep_declarator(&mut self, declarator: Declarator, container: Container) {
        if self.source.outline.is_some() && container == Container::Block {
            self.ast.fragments.declarator = Some(declarator);
        }
    }

    /// A declaration that has failed after these declarators.
    #[cold]
    pub fn keep_declaration(&mut self, ty: TypeSpecId, whole: List<Declarator>) {
        if self.source.outline.is_some() {
            let last = self.ast.fragments.declarator.take();
            let all = Vec::from_iter(self.ast[whole].iter().copied().chain(last));
            let declarators = self.ast.list(&all);
            self.ast.fragments.declaration = Some(self.ast.decls.push(Decl::new(ty, declarators)));
        }
    }

    /// The nodes of the statement or header that starts at `start`, and has just failed.
    #[cold]
    pub fn keep_fragment(&mut self, start: Span) {
        if self.source.outline.is_none() {
            return;
        }
        let text = start.start..=self.token.span.end.max(self.previous.end);
        let declaration = self.ast.fragments.declaration.take();
        let declaration =
            declaration.filter(|&it| text.contains(&self.ast[self.ast[it].ty].span.start));
        let newest = self.ast.exprs.ids().rev();
        let nodes =
            Vec::from_iter(newest.take_while(|&it| text.contains(&self.ast[it].span.start)));
        if nodes.len() > MOST_NODES {
            return;
        }
        // Operands come before what they are operands of, and lie within its span.
        let mut roots: Vec<ExprId> = Vec::new();
        for node in nodes {
            if roots.last().is_none_or(|&it| self.ast[node].span.start < self.ast[it].span.start) {
                roots.push(node);
            }
        }
        let expressions = self.ast.list(&roots);
        self.ast.fragments.by_start.insert(start.start, Fragment { declaration, expressions });
    }

    /// Call it at the `}` of the braces that start at `open`, or at what stands in its place.
    #[inline]
    pub fn note_braces(&mut self, open: Span) {
        if let Some(outline) = &mut self.source.outline {
            outline.braces.push(open.to(self.previous).to(self.token.span));
        }
    }
}
