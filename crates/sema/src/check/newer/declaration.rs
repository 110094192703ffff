//! `using`, `_Static_assert`, and the variables that DXC starts at run time.

use ferrofx_base::{Code, Span, Symbol, limits};
use ferrofx_ir::types::{Scalar, StructId, Type, TypeId};
use ferrofx_syntax::ast::{self, Declarator, Directive, Ident, Path};

use super::Candidate;
use crate::check::expr::{Node, Operand};
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::{Checked, Checker, Reported, refuse};
use crate::hir::{
    BranchHint, Declaration, ExprKind, Function, FunctionId, Global, GlobalId, Modifiers, Owner,
    Stmt, StmtKind, Write,
};

impl Checker<'_> {
    #[inline(never)]
    pub fn directive(&mut self, id: ast::DirectiveId) -> Checked<()> {
        match self.ast[id] {
            Directive::UsingNamespace(path) => {
                let used = self.namespace_at(path)?;
                self.leave_cache();
                self.newer.used_namespaces.insert(used);
                if self.newer.used_namespaces.len() > limits::USED_NAMESPACES {
                    let limit = limits::USED_NAMESPACES;
                    return refuse!(
                        self,
                        Code::PastLimit,
                        path.name.span,
                        "this is past the limit of {limit} used namespaces"
                    );
                }
                let scope = self.scope_for_using();
                self.scopes.use_namespace(scope, used);
                Ok(())
            }
            Directive::NamespaceAlias(name, path) => {
                let scope = self.namespace_at(path)?;
                self.bind_again(name, NameKind::Types, Entity::Namespace(scope))
            }
            Directive::UsingName(path) => self.use_name(path),
            Directive::StaticAssert { condition, message } => {
                self.static_assert(condition, message)
            }
        }
    }

    fn namespace_at(&mut self, Path { is_rooted, scopes, name }: Path) -> Checked<ScopeId> {
        self.find_scope(is_rooted, &[&self.ast[scopes], &[name]].concat())
    }

    /// In a block it is a new one, which the end of the block leaves.
    fn scope_for_using(&mut self) -> ScopeId {
        if self.scopes.is_in_block() {
            let layer = self.scopes.add_layer(self.scopes.current());
            self.scopes.enter(layer);
        }
        self.scopes.current()
    }

    fn use_name(&mut self, Path { is_rooted, scopes, name }: Path) -> Checked<()> {
        let from = self.find_scope(is_rooted, &self.ast[scopes])?;
        let [ty, value] = [NameKind::Types, NameKind::Values]
            .map(|kind| self.scopes.member(from, name.symbol, kind));
        if let Some(entity) = ty {
            self.bind_again(name, NameKind::Types, entity)?;
        }
        match value {
            Some(Entity::Function(_) | Entity::Overloads) => {
                let scope = self.scope_for_using();
                self.candidates_in(from, name.symbol)
                    .into_iter()
                    .try_for_each(|it| self.add_candidate(scope, name, it))
            }
            Some(entity) => self.bind_again(name, NameKind::Values, entity),
            None if ty.is_some() => Ok(()),
            None => self.undeclared(name),
        }
    }

    /// Gives a second name to something. To do so twice is no error.
    fn bind_again(&mut self, name: Ident, kind: NameKind, entity: Entity) -> Checked<()> {
        match self.scopes.declared_here(name.symbol, kind) {
            Some(old) if old != entity => return self.redefinition(name),
            _ => self.scopes.bind(name.symbol, kind, entity),
        }
        Ok(())
    }

    /// `float f(float);` among statements. The block knows it, and the namespace once it declares it too.
    #[inline(never)]
    pub fn local_prototype(&mut self, id: ast::FunctionId) -> Checked<()> {
        self.leave_cache();
        let (syntax, namespace) =
            (&self.ast[id], self.scopes.namespace_around(self.scopes.current()));
        let (own, name) = (self.signature(syntax, Owner::None)?, syntax.name);
        let declared =
            self.candidates_in(namespace, name.symbol).into_iter().find_map(|it| match it {
                Candidate::Function(other) if self.same_parameters(&self.unit[other], &own) => {
                    Some(other)
                }
                _ => None,
            });
        let function = declared
            .or_else(|| self.prototype_in_block(namespace, name.symbol, &own))
            .unwrap_or_else(|| {
                let function = self.add_function(own, None);
                self.newer
                    .local_prototypes
                    .entry((namespace, name.symbol))
                    .or_default()
                    .push(function);
                function
            });
        let scope = self.scope_for_using();
        self.add_candidate(scope, name, Candidate::Function(function))
    }

    /// The same function as `like`, if so far only blocks have declared it.
    pub fn prototype_in_block(
        &self,
        namespace: ScopeId,
        name: Symbol,
        like: &Function,
    ) -> Option<FunctionId> {
        let prototypes = self.newer.local_prototypes.get(&(namespace, name))?;
        prototypes.iter().copied().find(|&it| self.same_parameters(&self.unit[it], like))
    }

    fn static_assert(
        &mut self,
        condition: ast::ExprId,
        message: Option<ast::ExprId>,
    ) -> Checked<()> {
        let span = self.ast[condition].span;
        match (self.constant(condition)?, message.map(|it| self.ast[it].kind)) {
            (None, _) => {
                refuse!(self, Code::NotConstant, span, "a static assertion needs a constant")
            }
            (Some((_, value)), _) if value != 0.0 => Ok(()),
            (_, Some(ast::ExprKind::String(text))) => {
                refuse!(
                    self,
                    Code::Unnumbered,
                    span,
                    "static assertion failed: {}",
                    self.unit.name(text)
                )
            }
            _ => refuse!(self, Code::Unnumbered, span, "static assertion failed"),
        }
    }

    /// `struct { float a; };` in a struct: a field without a name, whose own fields are found as the outer one's.
    #[inline(never)]
    pub fn anonymous_member(&mut self, id: StructId, inner: Named, span: Span) -> Checked<()> {
        let (index, scope) = (self.unit[id].fields.len() as u32, self.records[id].scope);
        for symbol in self.field_names(inner.ty) {
            if self.scopes.own_member(scope, symbol, NameKind::Values).is_some() {
                return self.redefinition(Ident { symbol, span });
            }
            self.scopes.bind_member(scope, symbol, NameKind::Values, Entity::InnerField(index));
        }
        let name = Ident { symbol: self.unit.intern(b""), span };
        self.add_field(id, Declaration::plain(name, inner));
        Ok(())
    }

    /// Also those of its bit-fields, and of its members without names.
    fn field_names(&self, ty: TypeId) -> Vec<Symbol> {
        let Type::Struct(id) = self.unit.types.get(ty) else { return Vec::new() };
        let mut names: Vec<_> = self.records[id]
            .bit_fields
            .iter()
            .map(|&at| self.newer.bit_fields[at as usize].name)
            .collect();
        for field in &self.unit[id].fields {
            match self.bytes(field.name) {
                b"" => names.extend(self.field_names(field.ty)),
                _ => names.push(field.name),
            }
        }
        names.retain(|&name| !self.bytes(name).is_empty());
        names.sort_unstable();
        names.dedup();
        names
    }

    /// A `static` local with an initial value. Unless that is a constant, it is worked out when first reached.
    #[inline(never)]
    pub fn newer_static_local(
        &mut self,
        declaration: Declaration,
        is_open: bool,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (name, Some(init)) = (declarator.name, declarator.init) else { return Err(Reported) };
        let id = self.add_static(declaration);
        self.scopes.bind(name.symbol, NameKind::Values, Entity::Global { id, is_literal: false });
        let (value, is_literal) =
            self.watch(|it| it.initial_value(name, declaration.ty, is_open, init));
        let value = value
            .inspect_err(|_| self.scopes.bind(name.symbol, NameKind::Values, Entity::Error))?;
        let value = self.as_dxc_stores(value, declaration, init)?;
        self.unit.globals[id].declaration.ty = if is_open { value.ty } else { declaration.ty };
        let first = self.id(value);
        let is_uniform_object =
            matches!(self.unit[first].kind, ExprKind::Global(it) if self.is_uniform(it));
        if !(is_literal && self.unit.constant(first).is_some() || is_uniform_object) {
            self.initialise_once(id, value, name.span);
            return Ok(());
        }
        self.unit.globals[id].declaration.initialiser = Some(first);
        if declaration.modifiers.contains(Modifiers::CONST) && is_literal {
            let entity = match value.node {
                Node::Constant(number) => {
                    Entity::Constant { ty: value.ty, value: number, defined_at: name.span.start }
                }
                Node::Expr(_) => Entity::Global { id, is_literal },
            };
            self.scopes.bind(name.symbol, NameKind::Values, entity);
        }
        Ok(())
    }

    fn add_static(&mut self, declaration: Declaration) -> GlobalId {
        self.unit.globals.push(Global::plain_static(declaration))
    }

    /// `if (!done) { variable = value; done = true; }`
    fn initialise_once(&mut self, variable: GlobalId, value: Operand, span: Span) {
        let (boolean, name) = (
            TypeId::scalar(Scalar::Bool),
            Ident { symbol: self.unit.intern(b"(initialised)"), span },
        );
        let flag = self.add_static(Declaration::plain(name, boolean.into()));
        let [first, second] =
            [(variable, value), (flag, Operand::constant(true.into(), boolean, span))].map(
                |(global, value)| {
                    self.unit.globals[global].is_assigned = true;
                    self.unit.pools.writes.push(Write::Global(global));
                    let target = self.node(ExprKind::Global(global), value.ty, span);
                    let kind = ExprKind::Assign { target: self.id(target), value: self.id(value) };
                    self.node(kind, value.ty, span)
                },
            );
        let (both, done) =
            (self.sequence(first, second), self.node(ExprKind::Global(flag), boolean, span));
        let [then, otherwise] =
            [StmtKind::Block(crate::hir::List::EMPTY), StmtKind::Expr(self.id(both))]
                .map(|kind| self.unit.stmts.push(Stmt { kind, span }));
        let condition = self.id(done);
        self.emit(
            StmtKind::If { condition, then, otherwise: Some(otherwise), hint: BranchHint::None },
            span,
        );
    }

    /// The `int a = b` of a condition: declares `a` before the statement, and assigns it at each test.
    #[inline(never)]
    pub fn declared_condition(&mut self, id: ast::DeclId, span: Span) -> Checked<Operand> {
        let (named, declarator) =
            (self.resolve(self.ast[id].ty)?, &self.ast[self.ast[id].declarators][0]);
        let value = self.expr(declarator.init.ok_or(Reported)?)?;
        let variable = self.temporary(named.ty, span)?;
        let assignment = self.assign(variable, value, span)?;
        if let Some(ExprKind::Local(id)) = self.kind_of(variable) {
            self.unit.locals[id] = Declaration::plain(declarator.name, named);
            self.scopes.bind(
                declarator.name.symbol,
                NameKind::Values,
                Entity::Local { id, is_literal: false },
            );
        }
        Ok(assignment)
    }
}
