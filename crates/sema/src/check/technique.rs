//! Techniques, passes, groups and annotations.

use ferrofx_base::{Code, Features, Stage, Symbol};
use ferrofx_ir::types::Type;
use ferrofx_states::Home;

use super::named::Named;
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, refuse};
use crate::hir::{Declaration, Group, List, Modifiers, Pass, Technique};
use ferrofx_syntax::ast::{self, Ident, TechniqueKind, TypeSpecKind};

impl Checker<'_> {
    pub(super) fn is_effect(&self) -> bool {
        self.profile.stage == Stage::Effect
    }

    fn reserve_name(&mut self, name: Option<Ident>) -> Checked<Option<Symbol>> {
        let Some(name) = name else { return Ok(None) };
        let is_taken = |space| self.scopes.declared_here(name.symbol, space).is_some();
        if is_taken(NameKind::Values) || is_taken(NameKind::Types) {
            return self.redefinition(name);
        }
        self.scopes.bind(name.symbol, NameKind::Values, Entity::Technique);
        Ok(Some(name.symbol))
    }

    pub(super) fn loose_technique(&mut self, syntax: &ast::Technique) -> Checked<()> {
        let Some(technique) = self.technique(syntax)? else { return Ok(()) };
        if self.unit.groups.first().is_none_or(|group| group.name.is_some()) {
            let group = Group { name: None, annotations: List::EMPTY, techniques: Vec::new() };
            self.unit.groups.insert(0, group);
        }
        self.unit.groups[0].techniques.push(technique);
        Ok(())
    }

    pub(super) fn group(
        &mut self,
        name: Ident,
        annotations: ast::List<ast::DeclId>,
        techniques: ast::List<ast::Technique>,
    ) -> Checked<()> {
        let techniques = &self.ast[techniques];
        if techniques.is_empty() || techniques.iter().any(|it| it.kind == TechniqueKind::D3d9) {
            return refuse!(
                self,
                Code::Syntax,
                name.span,
                "a group contains `technique10`s or `technique11`s"
            );
        }
        let name = self.reserve_name(Some(name))?;
        let annotations = self.annotations(annotations)?;
        let block = self.scopes.open_block();
        let techniques: Checked<Vec<_>> = techniques.iter().map(|it| self.technique(it)).collect();
        self.scopes.close_block(block);
        let techniques = techniques?.into_iter().flatten().collect();
        self.unit.groups.push(Group { name, annotations, techniques });
        Ok(())
    }

    /// Returns nothing for a technique that is meant for another version of Direct3D.
    fn technique(&mut self, syntax: &ast::Technique) -> Checked<Option<Technique>> {
        let is_kept = self.is_effect()
            && match syntax.kind {
                TechniqueKind::D3d9 => self.profile.has(Features::PASS_STATES),
                TechniqueKind::D3d10 => !self.profile.has(Features::PASS_STATES),
                TechniqueKind::D3d11 if self.profile.has(Features::PASS_STATES) => {
                    return refuse!(
                        self,
                        Code::Unnumbered,
                        syntax.span,
                        "`technique11` needs `fx_4_0` or later"
                    );
                }
                TechniqueKind::D3d11 => self.profile.has(Features::CLASS_LINKAGE),
            };
        let name = self.reserve_name(syntax.name)?;
        let annotations = self.annotations(syntax.annotations)?;
        let mut passes = Vec::<Pass>::with_capacity(syntax.passes.len());
        let mut names = rustc_hash::FxHashSet::default();
        for pass in &self.ast[syntax.passes] {
            if let Some(name) = pass.name
                && is_kept
                && !self.profile.has(Features::PASS_STATES)
                && !names.insert(name.symbol)
            {
                return self.redefinition(name);
            }
            passes.push(Pass {
                name: pass.name.map(|name| name.symbol),
                annotations: self.annotations(pass.annotations)?,
                states: self.states(pass.states, is_kept.then_some(Home::Pass)),
                span: pass.span,
            });
        }
        Ok(is_kept.then_some(Technique { name, annotations, passes }))
    }

    #[inline]
    pub(super) fn annotations(
        &mut self,
        list: ast::List<ast::DeclId>,
    ) -> Checked<List<Declaration>> {
        if list.is_empty() {
            return Ok(List::EMPTY);
        }
        let mut annotations = Vec::new();
        let block = self.scopes.open_block();
        let outcome = self.ast[list].iter().try_for_each(|&it| self.annotate(it, &mut annotations));
        self.scopes.close_block(block);
        outcome.map(|()| self.unit.list(&annotations))
    }

    fn annotate(&mut self, decl: ast::DeclId, annotations: &mut Vec<Declaration>) -> Checked<()> {
        let decl = self.ast[decl];
        let spec = &self.ast[decl.ty];
        if matches!(spec.kind, TypeSpecKind::Record(_)) {
            return refuse!(self, Code::Syntax, spec.span, "an annotation cannot define a type");
        }
        let named = self.resolve(decl.ty)?;
        let storage = Modifiers::STATIC | Modifiers::EXTERN | Modifiers::SHARED;
        self.forbid(named.modifiers & storage, "an annotation", spec.span)?;
        for declarator in &self.ast[decl.declarators] {
            let name = declarator.name;
            if self.scopes.declared_here(name.symbol, NameKind::Values).is_some() {
                return self.redefinition(name);
            }
            let (ty, is_open) = self.dimensions(named.ty, declarator.dimensions, name.span)?;
            let Some(init) = declarator.init else { return self.missing_value(name, false) };
            if self.contains_objects(ty)
                && self.unit.types.get(self.innermost(ty).0) != Type::String
            {
                if self.is_effect() {
                    return refuse!(
                        self,
                        Code::Unnumbered,
                        name.span,
                        "an annotation is numbers or strings"
                    );
                }
                continue;
            }
            let value = self.literal_value(name, ty, is_open, init)?;
            let ty = if is_open { value.ty } else { ty };
            if self.is_effect() {
                self.count_default(ty, name.span)?;
            }
            let mut annotation = Declaration::plain(name, Named { ty, ..named });
            annotation.initialiser = Some(self.id(value));
            annotations.push(annotation);
            self.scopes.bind(name.symbol, NameKind::Values, Entity::Annotation);
        }
        Ok(())
    }
}
