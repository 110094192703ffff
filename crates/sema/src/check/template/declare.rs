//! Declarations of templates, and of their specialisations and members.

use super::{Head, Source, Template, TemplateId};
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::variable::DeclarationSite;
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::Owner;
use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::types::StructId;
use ferrofx_syntax::ast::{self, Ident, Item, TypeSpecKind};

impl<'a> Checker<'a> {
    /// Declares a template, or a specialisation or a member of one. `owner` is the struct that it stands in.
    #[inline(never)]
    pub fn template(&mut self, id: ast::TemplateId, owner: Option<StructId>) -> Checked<()> {
        self.leave_cache();
        let (syntax, source) = (&self.ast[id], Source { syntax: id, scope: self.scopes.current() });
        let head = self.head(id)?;
        let scopes = &self.ast[head.scopes];
        let instance = scopes.iter().position(|&it| self.ast.split_name(it).1.is_some());
        if let Some(at) = instance.filter(|_| !syntax.parameters.is_empty()) {
            if head.kind == NameKind::Types {
                let what = "a struct that is defined outside the template that it is a member of";
                return Err(self.report(Diagnostic::not_implemented(head.name.span, what)));
            }
            let template = self.template_named(&scopes[..at], scopes[at], NameKind::Types)?;
            self.templates.list[template].members.push(source);
            return Ok(());
        }
        let scope = self.find_scope(false, scopes)?;
        match syntax.item {
            Item::Function(function) if syntax.parameters.is_empty() => {
                self.specialise_function(function, scope)
            }
            Item::Function(function) => {
                self.function_template(Source { scope, ..source }, function, scope, owner)
            }
            Item::Template(inner) => self.member_template(inner, scope, scope),
            _ if self.ast.split_name(head.name).1.is_some() => {
                self.specialise(Source { scope, ..source }, &head)
            }
            Item::Decl(_) if !scopes.is_empty() && head.kind == NameKind::Types => {
                let outer = self.scopes.enter(scope);
                let outcome = self.type_or_variable_template(Source { scope, ..source }, &head);
                self.scopes.enter(outer);
                outcome
            }
            Item::Decl(decl) if !scopes.is_empty() => {
                self.declaration(decl, DeclarationSite::Global)
            }
            _ => self.type_or_variable_template(source, &head),
        }
    }

    pub(super) fn head(&mut self, id: ast::TemplateId) -> Checked<Head> {
        let mut item = self.ast[id].item;
        while let Item::Template(inner) = item {
            item = self.ast[inner].item;
        }
        match item {
            Item::Function(function) => {
                let ast::Function { scopes, name, .. } = self.ast[function];
                return Ok(Head { scopes, name, kind: NameKind::Values });
            }
            Item::Decl(decl) => match (
                &self.ast[self.ast[decl].declarators],
                self.record_of(id).and_then(|it| it.name),
            ) {
                (&[ast::Declarator { scopes, name, .. }], None) => {
                    let kind =
                        if self.ast[decl].is_typedef { NameKind::Types } else { NameKind::Values };
                    return Ok(Head { scopes, name, kind });
                }
                ([], Some(name)) => {
                    let scopes = self.record_of(id).map_or(ast::List::EMPTY, |it| it.scopes);
                    return Ok(Head { scopes, name, kind: NameKind::Types });
                }
                _ => {}
            },
            _ => {}
        }
        refuse!(
            self,
            Code::Syntax,
            self.ast[id].span,
            "a template declares one function, struct, alias or variable"
        )
    }

    pub(super) fn record_of(&self, id: ast::TemplateId) -> Option<&'a ast::Record> {
        let Item::Decl(decl) = self.ast[id].item else { return None };
        let TypeSpecKind::Record(record) = self.ast[self.ast[decl].ty].kind else { return None };
        Some(&self.ast[record]).filter(|it| it.kind != ast::RecordKind::Interface)
    }

    pub(super) fn add_template(
        &mut self,
        name: Ident,
        source: Source,
        home: ScopeId,
        owner: Owner,
    ) -> TemplateId {
        self.templates.list.push(Template {
            name,
            first: source,
            definition: source,
            owner,
            home,
            horizon: self.unit.functions.len(),
            partial_specialisations: Vec::new(),
            members: Vec::new(),
        })
    }

    fn type_or_variable_template(
        &mut self,
        source: Source,
        &Head { name, kind, .. }: &Head,
    ) -> Checked<()> {
        let is_forward =
            |this: &Self, it: Source| this.record_of(it.syntax).map(|it| it.is_forward);
        match self.scopes.declared_here(name.symbol, kind) {
            None => {
                let id = self.add_template(name, source, source.scope, Owner::None);
                self.scopes.bind(name.symbol, kind, Entity::Template(id));
            }
            Some(Entity::Template(id)) => match (
                is_forward(self, self.templates.list[id].definition),
                is_forward(self, source),
            ) {
                (Some(_), Some(true)) => {}
                (Some(true), Some(false)) => {
                    let template = &mut self.templates.list[id];
                    (template.definition, template.horizon) = (source, self.unit.functions.len());
                }
                _ => return self.redefinition(name),
            },
            Some(_) => return self.redefinition(name),
        }
        Ok(())
    }

    /// Of a struct or a variable.
    fn specialise(&mut self, source: Source, head: &Head) -> Checked<()> {
        let template = self.template_named(&self.ast[head.scopes], head.name, head.kind)?;
        if self.record_of(source.syntax).is_some_and(|it| it.is_forward) {
            return Ok(());
        } else if !self.ast[source.syntax].parameters.is_empty() {
            self.templates.list[template].partial_specialisations.push(source);
            return Ok(());
        }
        let given = self.arguments_of(head.name)?;
        let arguments = self.complete_arguments(template, &given, head.name.span)?;
        let key = self.instance_key(template, &arguments);
        let is_late = match self.templates.instances.get(&key) {
            Some(&Entity::Type(named)) => self.undefined_record(named.ty).is_none(),
            other => other.is_some(),
        };
        if is_late || self.templates.specialisations.insert(key, source).is_some() {
            let name = self.spell_instance(template, &arguments);
            return refuse!(
                self,
                Code::Redefinition,
                head.name.span,
                "`{name}` has already been defined or used"
            );
        }
        Ok(())
    }

    fn template_named(
        &mut self,
        scopes: &[Ident],
        name: Ident,
        kind: NameKind,
    ) -> Checked<TemplateId> {
        let name = self.ast.split_name(name).0;
        let entity = self.find_path(false, scopes, name.symbol, kind)?;
        self.as_template(entity, name)
    }

    /// Within an instance of a struct, the template's name stands for both.
    pub(super) fn as_template(
        &mut self,
        entity: Option<Entity>,
        name: Ident,
    ) -> Checked<TemplateId> {
        match entity {
            Some(Entity::Template(id)) => Ok(id),
            Some(Entity::Type(named)) if let Some(instance) = self.instance_of(named.ty) => {
                Ok(instance.template)
            }
            Some(Entity::Error) => Err(Reported),
            _ => {
                self.unless_lost(name.symbol)?;
                refuse!(
                    self,
                    Code::WrongKindOfName,
                    name.span,
                    "`{}` is not a template",
                    self.unit.name(name.symbol)
                )
            }
        }
    }
}
