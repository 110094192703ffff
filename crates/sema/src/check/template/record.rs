//! Instances of struct templates.
//!
//! One instance may need a long chain of others, as `Factorial<20>` does. So they are completed on a stack of their
//! own: before each member, the parser has listed the instances that it needs, and those are completed first.

use ferrofx_base::{Code, Span, limits};
use ferrofx_ir::types::{StructId, Type, TypeId};
use ferrofx_syntax::ast::{self, Ident, Item};

use super::{Arguments, OWN_NESTING, Source, TemplateArgument, TemplateId};
use crate::check::record::{Members, Progress};
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::variable::DeclarationSite;
use crate::check::{Checked, Checker, Reported, refuse};

#[derive(Clone)]
pub(in crate::check) struct Instance {
    pub(super) template: TemplateId,
    pub(super) arguments: Arguments,
    /// That of the specialisation that defines it, or 0.
    rank: u32,
}

/// An instance that is being completed.
struct Frame<'a> {
    id: StructId,
    record: &'a ast::Record,
    nesting: usize,
    needs: &'a [ast::Path],
    /// Those still to come, once the bases are done.
    rest: Option<&'a [Item]>,
    members: Members<'a>,
}

impl<'a> Checker<'a> {
    pub fn instance_of(&self, ty: TypeId) -> Option<&Instance> {
        let Type::Struct(id) = self.unit.types.get(ty) else { return None };
        self.templates.records.get(&id)
    }

    pub(super) fn declare_instance(
        &mut self,
        template: TemplateId,
        arguments: Arguments,
        kind: ast::RecordKind,
    ) -> Entity {
        let name = self.spell_instance(template, &arguments);
        let (name, outer) = (
            self.unit.intern(name.as_bytes()),
            self.scopes.enter(self.templates.list[template].home),
        );
        let name = self.qualify(name);
        let id = self.declare_record(kind, name, self.unit.name(name));
        self.scopes.enter(outer);
        self.templates.records.insert(id, Instance { template, arguments, rank: 0 });
        Entity::Type(self.unit.types.id_of_struct(id).into())
    }

    /// The struct, if it is only declared so far.
    pub fn undefined_record(&self, ty: TypeId) -> Option<StructId> {
        let Type::Struct(id) = self.unit.types.get(ty) else { return None };
        (self.records[id].progress == Progress::Declared).then_some(id)
    }

    /// Makes sure that a type has its members.
    #[inline(never)]
    pub fn complete(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        let Type::Struct(id) = self.unit.types.get(ty) else { return Ok(()) };
        match (self.templates.records.get(&id).map(|it| it.template), self.records[id].progress) {
            (Some(template), Progress::Declared) => {
                let source = self.templates.list[template].definition;
                self.detached(source, span, |this| {
                    this.complete_with_needs(id, span);
                    Ok(())
                })?;
            }
            (Some(_), _) => self.leave_cache(),
            (None, Progress::Declared) => {
                return refuse!(
                    self,
                    Code::Undeclared,
                    span,
                    "`{}` is declared, and not defined yet",
                    self.spell(ty)
                );
            }
            (None, _) => {}
        }
        if self.records[id].progress == Progress::Failed { Err(Reported) } else { Ok(()) }
    }

    fn complete_with_needs(&mut self, first: StructId, span: Span) {
        let outer = (self.templates.nesting, self.templates.current.take(), self.templates.horizon);
        let errors = self.diagnostics.error_count();
        // A struct cannot be tried again, so the chains in its members are their own.
        let is_in_chain = std::mem::take(&mut self.templates.is_in_chain);
        let mut frames = Vec::from_iter(self.begin_instance(first, span));
        while let Some(frame) = frames.last_mut() {
            self.scopes.enter(self.records[frame.id].scope);
            self.templates.nesting = outer.0.max(frame.nesting + outer.0 - OWN_NESTING);
            self.templates.current = Some(self.unit.types.structs[frame.id].name.clone());
            self.templates.horizon =
                Some(self.templates.list[self.templates.records[&frame.id].template].horizon);
            if let Some(&path) = frame.needs.split_off_first() {
                let needed = self
                    .quietly(|this| this.type_at(path))
                    .and_then(|it| self.undefined_record(it.ty));
                let Some(id) = needed.filter(|id| self.templates.records.contains_key(id)) else {
                    continue;
                };
                if frames.len() >= limits::TEMPLATE_DEPTH {
                    self.exhaust(
                        path.name.span,
                        limits::TEMPLATE_DEPTH,
                        "instances within one another",
                    );
                }
                frames.extend(self.begin_instance(id, path.name.span));
            } else if !self.advance_instance(frame)
                && let Some(done) = frames.pop()
            {
                self.finish_instance(done);
            }
        }
        self.templates.is_in_chain = is_in_chain;
        self.templates.hard_errors += self.diagnostics.error_count() - errors;
        (self.templates.nesting, self.templates.current, self.templates.horizon) = outer;
    }

    #[inline(never)]
    fn begin_instance(&mut self, id: StructId, span: Span) -> Checked<Frame<'a>> {
        self.records[id].progress = Progress::Failed;
        let Instance { template, ref arguments, .. } = self.templates.records[&id];
        let (source, rank) = self.choose_definition(template, &arguments.clone(), span)?;
        let ty = self.unit.types.id_of_struct(id);
        let Some(record) = self.record_of(source.syntax).filter(|it| !it.is_forward) else {
            return refuse!(
                self,
                Code::Undeclared,
                span,
                "`{}` is declared, and not defined yet",
                self.spell(ty)
            );
        };
        let (scope, name) = (self.records[id].scope, self.templates.list[template].name.symbol);
        self.records[id].progress = Progress::Open;
        self.templates.records.entry(id).and_modify(|it| it.rank = rank);
        self.scopes.set_parent(scope, source.scope);
        self.scopes.bind_member(scope, name, NameKind::Types, Entity::Type(ty.into()));
        let (nesting, needs) = (self.ast[source.syntax].nesting, &self.ast[record.needs]);
        Ok(Frame { id, record, nesting, needs, rest: None, members: Members::default() })
    }

    /// Checks the bases or the next member. Returns false once there are no more.
    fn advance_instance(&mut self, frame: &mut Frame<'a>) -> bool {
        let Some(rest) = &mut frame.rest else {
            match self.bases(frame.record) {
                Ok(bases) => self.open_record(frame.id, bases),
                Err(error) => frame.members.outcome = Err(error),
            }
            frame.rest = Some(&self.ast[frame.record.members]);
            return frame.members.outcome.is_ok();
        };
        match rest.split_off_first() {
            Some(&Item::Needs(needs)) => frame.needs = &self.ast[needs],
            Some(member) => self.add_member(frame.id, frame.record, member, &mut frame.members),
            None => return false,
        }
        true
    }

    #[inline(never)]
    fn finish_instance(&mut self, frame: Frame<'a>) {
        match self.close_record(frame.id, frame.record, frame.members) {
            Ok(()) => self.templates.completed.push(frame.id),
            Err(_) => self.records[frame.id].progress = Progress::Failed,
        }
    }

    /// The most specialised text for these arguments, in a scope that binds its parameters, and its rank.
    pub(super) fn choose_definition(
        &mut self,
        template: TemplateId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<(Source, u32)> {
        if let Some(&source) =
            self.templates.specialisations.get(&self.instance_key(template, arguments))
        {
            return Ok((Source { scope: self.scopes.add_layer(source.scope), ..source }, u32::MAX));
        }
        let (mut best, mut is_tied) = (None::<(Source, u32)>, false);
        for at in 0..self.templates.list[template].partial_specialisations.len() {
            let source = self.templates.list[template].partial_specialisations[at];
            let pattern = self.head(source.syntax)?.name;
            let Some((scope, rank)) =
                self.match_specialisation(source, pattern, template, arguments, span)
            else {
                continue;
            };
            if best.is_none_or(|best| rank >= best.1) {
                is_tied = best.is_some_and(|best| rank == best.1);
                best = Some((Source { scope, ..source }, rank));
            }
        }
        if is_tied {
            let name = self.spell_instance(template, arguments);
            return refuse!(
                self,
                Code::AmbiguousCall,
                span,
                "more than one specialisation fits `{name}`"
            );
        } else if let Some(best) = best {
            return Ok(best);
        }
        let source = self.templates.list[template].definition;
        let given: Vec<_> = arguments.iter().copied().map(Some).collect();
        Ok((Source { scope: self.substitute(source, &given, span)?.0, ..source }, 0))
    }

    /// If `pattern` can stand for the instance, gives the scope in which it does, and its rank.
    fn match_specialisation(
        &mut self,
        source: Source,
        pattern: Ident,
        template: TemplateId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Option<(ScopeId, u32)> {
        let mut deduction = self.deduction(source, &[]);
        self.match_all(&mut deduction, self.ast.split_name(pattern).1?, arguments);
        let (scope, spelled) = self.quietly(|this| {
            let (scope, _) = this.substitute(source, &deduction.found, span)?;
            let given =
                this.detached(Source { scope, ..source }, span, |this| this.arguments_of(pattern))?;
            Ok((scope, this.complete_arguments(template, &given, span)?))
        })?;
        (self.instance_key(template, &spelled) == self.instance_key(template, arguments))
            .then_some((scope, deduction.rank))
    }

    /// Gives an instance the members that are defined outside its template.
    pub(super) fn define_outer_members(&mut self, id: StructId) -> Checked<()> {
        let Instance { template, ref arguments, rank } = self.templates.records[&id];
        let arguments = arguments.clone();
        for source in self.templates.list[template].members.clone() {
            let (head, span) = (self.head(source.syntax)?, self.ast[source.syntax].span);
            let scopes = &self.ast[head.scopes];
            let Some(at) = scopes.iter().position(|&it| self.ast.split_name(it).1.is_some()) else {
                continue;
            };
            let found = self.match_specialisation(source, scopes[at], template, &arguments, span);
            let Some((parameters, _)) = found.filter(|found| found.1 == rank) else { continue };
            self.detached(Source { scope: parameters, ..source }, span, |this| {
                let home = this.find_scope(false, scopes)?;
                // It sees its own parameters, and then the members.
                let layer = this.scopes.add_layer(home);
                this.copy_parameters(source, parameters, layer);
                match this.ast[source.syntax].item {
                    Item::Function(function) => this.outer_method(function, home, layer),
                    Item::Template(inner) => this.member_template(inner, home, layer),
                    Item::Decl(decl) if head.kind == NameKind::Values => {
                        this.declaration(decl, DeclarationSite::Global)
                    }
                    _ => Ok(()),
                }
            })?;
        }
        Ok(())
    }

    fn copy_parameters(&mut self, source: Source, from: ScopeId, to: ScopeId) {
        for parameter in &self.ast[self.ast[source.syntax].parameters] {
            let kind = if parameter.ty.is_some() { NameKind::Values } else { NameKind::Types };
            if let Some(name) = parameter.name
                && let Some(entity) = self.scopes.own_member(from, name.symbol, kind)
            {
                self.scopes.bind_member(to, name.symbol, kind, entity);
            }
        }
    }
}
