//! Functions: their signatures, prototypes and bodies.

use ferrofx_base::{Code, Symbol, limits};
use ferrofx_ir::types::{Type, TypeId};

use super::named::Named;
use super::scope::{Entity, NameKind, ScopeId};
use super::{Checked, Checker, refuse};
use crate::Referent;
use crate::cache::CachedBody;
use crate::hir::{
    Case, Declaration, ExprId, ExprKind, Function, FunctionId, Jumps, List, LocalId, Modifiers,
    Owner, StmtId, StmtKind, Write,
};
use ferrofx_syntax::ast::{self, Ident};

const DIRECTION: Modifiers = Modifiers::IN.union(Modifiers::OUT);

/// What the checker knows of a function beyond what the unit holds.
#[derive(Clone)]
pub(super) struct Overload {
    /// The one before it of the same name and scope.
    pub previous: Option<FunctionId>,
    /// Whether it is a method that is known to assign its object.
    pub changes_object: bool,
    pub cached_body: Option<CachedBody>,
}

/// The state of the function whose body is being checked.
#[derive(Clone, Default)]
pub(super) struct Body {
    pub function: Option<FunctionId>,
    pub returns: u32,
    /// Those of the innermost loop so far.
    pub jumps: Jumps,
    pub in_loop: bool,
    /// Whether a `break` would leave a `switch`.
    pub in_switch: bool,
    /// The labels within the blocks and branches of the open `switch`es, each at an empty statement.
    pub inner_labels: Vec<(StmtId, Case)>,
    pub changes_object: bool,
    /// Whether a `switch` has a label for each value of an enum. DXC then asks for no `return` after it.
    pub covers_enum: bool,
    /// Whether a constant condition or a jump has come, so that Clang may take what follows for unreachable.
    pub may_have_dead_code: bool,
    /// Whether the result's type has an error.
    pub has_unknown_result: bool,
    /// Each is reported once in a function.
    pub undeclared: Vec<Symbol>,
}

impl Function {
    fn prototype(result: Declaration, owner: Owner, parameters: List<LocalId>) -> Function {
        let (attributes, writes) = (List::EMPTY, List::EMPTY);
        Function {
            result,
            owner,
            parameters,
            locals: parameters,
            attributes,
            body: None,
            writes,
            returns_early: false,
        }
    }
}

impl Checker<'_> {
    pub(super) fn function(&mut self, id: ast::FunctionId) -> Checked<()> {
        let syntax = &self.ast[id];
        if let Some(to_cache) = self.begin_item(syntax.key) {
            return self.function_to_cache(syntax, to_cache);
        }
        if syntax.scopes.is_empty() {
            let function = self.declare_free_function(syntax)?;
            self.define_function(function, syntax);
            return Ok(());
        }
        let scope = self.find_scope(false, &self.ast[syntax.scopes])?;
        let Some(Entity::Function(declared)) =
            self.scopes.own_member(scope, syntax.name.symbol, NameKind::Values)
        else {
            return self.not_declared_there(syntax.name);
        };
        let outer = self.scopes.enter(scope);
        let function = self.declare_function(syntax, self.unit[declared].owner, Some(scope));
        let outcome = function.map(|function| self.define_function(function, syntax));
        self.scopes.enter(outer);
        outcome
    }

    pub(super) fn declare_free_function(&mut self, syntax: &ast::Function) -> Checked<FunctionId> {
        self.declare_function(syntax, Owner::None, None)
            .inspect_err(|_| self.failed_function(syntax))
    }

    /// Silences the calls of a function whose signature has an error, and checks its body all the same.
    #[cold]
    fn failed_function(&mut self, syntax: &ast::Function) {
        if self.scopes.declared_here(syntax.name.symbol, NameKind::Values).is_none() {
            self.scopes.bind(syntax.name.symbol, NameKind::Values, Entity::Error);
        }
        self.lost_names.insert(syntax.name.symbol);
        let Some(statements) = self.body_of(syntax) else { return };
        let (block, reported) = (self.scopes.open_block(), self.diagnostics.len());
        let result = self.resolve(syntax.result);
        for parameter in &self.ast[syntax.parameters] {
            let entity = self.parameter(parameter).map_or(Entity::Error, |declaration| {
                Entity::Local { id: self.unit.locals.push(declaration), is_literal: false }
            });
            self.scopes.bind(parameter.declarator.name.symbol, NameKind::Values, entity);
        }
        // The signature has had its messages.
        self.diagnostics.truncate(reported);
        let declaration = Declaration::plain(syntax.name, result.unwrap_or(TypeId::VOID.into()));
        let id =
            self.unit.functions.push(Function::prototype(declaration, Owner::None, List::EMPTY));
        self.overloads.push(Overload { previous: None, changes_object: false, cached_body: None });
        let body =
            Body { function: Some(id), has_unknown_result: result.is_err(), ..Body::default() };
        let outer = std::mem::replace(&mut self.body, body);
        self.statements(statements);
        self.body = outer;
        self.scopes.close_block(block);
    }

    fn body_of(&self, syntax: &ast::Function) -> Option<ast::List<ast::StmtId>> {
        match self.ast[syntax.body?].kind {
            ast::StmtKind::Block(statements) => Some(statements),
            _ => None,
        }
    }

    #[cold]
    pub(super) fn not_declared_there<T>(&mut self, name: Ident) -> Checked<T> {
        self.unless_lost(name.symbol)?;
        let text = self.unit.name(name.symbol);
        refuse!(
            self,
            Code::NotDeclaredInScope,
            name.span,
            "no such `{text}` was declared in that scope"
        )
    }

    /// Adds the function to `scope` or the current one, or finds its prototype there.
    pub(super) fn declare_function(
        &mut self,
        syntax: &ast::Function,
        owner: Owner,
        scope: Option<ScopeId>,
    ) -> Checked<FunctionId> {
        let name = syntax.name;
        let function = self.signature(syntax, owner)?;
        let place = scope.unwrap_or(self.scopes.current());
        let previous = match self.scopes.own_member(place, name.symbol, NameKind::Values) {
            Some(Entity::Function(last)) => Some(last),
            Some(Entity::Error | Entity::Overloads) | None => None,
            Some(_) => return self.redefinition(name),
        };
        let prototype = previous.and_then(|last| {
            self.overloads_from(last).find(|&old| self.same_parameters(&self.unit[old], &function))
        });
        if let Some(prototype) = prototype {
            return self.redeclare_function(prototype, function, syntax).map(|()| prototype);
        }
        if !syntax.scopes.is_empty() {
            return self.not_declared_there(name);
        }
        if previous.is_some_and(|last| self.overloads_from(last).count() >= limits::OVERLOADS) {
            let (text, limit) = (self.unit.name(name.symbol), limits::OVERLOADS);
            return refuse!(
                self,
                Code::PastLimit,
                name.span,
                "`{text}` is past the limit of {limit} overloads"
            );
        }
        let id = match self.prototype_in_block(place, name.symbol, &function) {
            Some(id) => {
                self.overloads[id].previous = previous;
                self.redeclare_function(id, function, syntax).map(|()| id)?
            }
            None => self.add_function(function, previous),
        };
        match scope {
            Some(scope) => {
                self.scopes.bind_member(scope, name.symbol, NameKind::Values, Entity::Function(id));
            }
            None => self.scopes.bind(name.symbol, NameKind::Values, Entity::Function(id)),
        }
        self.annotations(syntax.annotations)?;
        self.function_attributes(id, syntax.attributes)?;
        Ok(id)
    }

    #[inline]
    pub(super) fn signature(&mut self, syntax: &ast::Function, owner: Owner) -> Checked<Function> {
        let result = self.result(syntax, owner)?;
        Ok(Function::prototype(result, owner, self.parameters(syntax, owner)?))
    }

    #[inline]
    pub(super) fn add_function(
        &mut self,
        function: Function,
        previous: Option<FunctionId>,
    ) -> FunctionId {
        self.overloads.push(Overload { previous, changes_object: false, cached_body: None });
        self.unit.functions.push(function)
    }

    fn result(&mut self, syntax: &ast::Function, owner: Owner) -> Checked<Declaration> {
        let span = syntax.name.span;
        let mut named = self.resolve_lazily(syntax.result)?;
        if !self.dialect.is_fxc() {
            named.ty = self.sized_array(named.ty, syntax.dimensions, span)?;
            named.modifiers -= Modifiers::EXTERN;
        }
        let forbidden =
            Modifiers::EXTERN | Modifiers::UNIFORM | Modifiers::GROUPSHARED | Modifiers::VOLATILE;
        self.forbid(named.modifiers & forbidden, "a function", span)?;
        self.forbid_string(named.ty, "a result", span)?;
        let semantic = self.specifiers(syntax.specifiers)?.semantic;
        let semantic = semantic.filter(|_| named.ty != TypeId::VOID || self.dialect.is_fxc());
        if named.ty == TypeId::VOID && semantic.is_some() {
            return refuse!(
                self,
                Code::VoidSemantic,
                span,
                "a `void` function has no result to give a semantic"
            );
        }
        let vulkan = self.vulkan_attributes(syntax.attributes, super::vulkan::Site::Varying)?;
        let mut result = Declaration { semantic, vulkan, ..Declaration::plain(syntax.name, named) };
        if owner == Owner::None {
            result.name = self.qualify(result.name);
        }
        Ok(result)
    }

    fn parameters(&mut self, syntax: &ast::Function, owner: Owner) -> Checked<List<LocalId>> {
        let mut start = self.unit.locals.len();
        let object = match owner {
            Owner::Struct(id) if syntax.is_const => {
                Some((Type::Struct(id), Modifiers::IN | Modifiers::CONST))
            }
            Owner::Struct(id) => Some((Type::Struct(id), DIRECTION)),
            Owner::Interface(id) => Some((Type::Interface(id), Modifiers::IN)),
            Owner::None | Owner::Static(_) => None,
        };
        if let Some((ty, modifiers)) = object {
            let named = Named { ty: self.unit.types_mut().intern(ty), modifiers, alias: None };
            let name = Ident { symbol: self.this, span: syntax.name.span };
            self.unit.locals.push(Declaration::plain(name, named));
        }
        let mut had_default = false;
        for parameter in &self.ast[syntax.parameters] {
            let end = self.unit.locals.len();
            let declaration = self.parameter(parameter)?;
            // An instance that its type needed has added the parameters of its methods.
            if self.unit.locals.len() > end {
                let earlier = std::mem::replace(&mut start, self.unit.locals.len())..end;
                for id in List::<LocalId>::new(earlier).ids() {
                    self.unit.locals.push(self.unit[id]);
                }
            }
            if had_default && declaration.initialiser.is_none() {
                let span = declaration.span;
                return refuse!(
                    self,
                    Code::MissingDefault,
                    span,
                    "after one with a default value, all need one"
                );
            }
            had_default = declaration.initialiser.is_some();
            self.unit.locals.push(declaration);
        }
        Ok(List::new(start..self.unit.locals.len()))
    }

    fn parameter(&mut self, parameter: &ast::Parameter) -> Checked<Declaration> {
        let declarator = &parameter.declarator;
        let (name, span) = (declarator.name, declarator.name.span);
        let mut named = self.resolve_lazily(parameter.ty)?;
        if named.ty == TypeId::VOID {
            return refuse!(self, Code::VoidVariable, span, "a parameter cannot be `void`");
        }
        named.ty = match self.dimensions(named.ty, declarator.dimensions, span)? {
            (ty, false) => ty,
            (element, true) if self.forms_ranges(element) || !self.dialect.is_fxc() => {
                self.complete(element, span)?;
                self.unit.types_mut().intern(Type::Array { element, length: 0 })
            }
            (_, true) => {
                return refuse!(self, Code::MissingLength, span, "this array needs a length");
            }
        };
        let mut forbidden = Modifiers::EXTERN | Modifiers::SHARED | Modifiers::GROUPSHARED;
        if named.modifiers.contains(Modifiers::GROUPSHARED) && !self.dialect.is_fxc() {
            forbidden -= Modifiers::GROUPSHARED;
            named.modifiers |= DIRECTION;
        }
        if named.modifiers.contains(Modifiers::STATIC) {
            return refuse!(self, Code::Syntax, span, "a parameter cannot be `static`");
        }
        if self.contains_stream(named.ty) && self.count(named.ty) > 1 {
            return refuse!(
                self,
                Code::NestedStream,
                span,
                "a stream cannot be one of several in an array or struct"
            );
        }
        self.forbid(named.modifiers & forbidden, "a parameter", span)?;
        self.forbid_string(named.ty, "a parameter", span)?;
        // DXC passes over the word, so an entry point's `uniform` parameter is an input.
        if self.unit.is_like_dxc && named.modifiers & DIRECTION != Modifiers::OUT {
            named.modifiers -= Modifiers::UNIFORM;
        }
        if !named.modifiers.contains(Modifiers::OUT) {
            named.modifiers |= Modifiers::IN;
        } else if self.unit.is_like_dxc && !named.modifiers.contains(Modifiers::UNIFORM) {
            // DXC lets an output be `const`, and have a default value.
        } else if named.modifiers & (DIRECTION | Modifiers::CONST)
            == Modifiers::OUT | Modifiers::CONST
        {
            return refuse!(self, Code::ConstOutput, span, "an output cannot be `const`");
        } else if named.modifiers.contains(Modifiers::UNIFORM) {
            return refuse!(self, Code::UniformOutput, span, "an output cannot be `uniform`");
        } else if declarator.init.is_some() {
            return refuse!(
                self,
                Code::OutputDefault,
                span,
                "an output cannot have a default value"
            );
        }
        let mut declaration = Declaration::plain(name, named);
        declaration.vulkan =
            self.vulkan_attributes(parameter.attributes, super::vulkan::Site::Varying)?;
        if !declarator.specifiers.is_empty() {
            let specifiers = self.specifiers(declarator.specifiers)?;
            (declaration.semantic, declaration.registers) =
                (specifiers.semantic, specifiers.registers);
        }
        if let Some(init) = declarator.init.filter(|_| !self.dialect.is_fxc()) {
            declaration.initialiser = Some(self.default_argument(name, named.ty, init)?);
        } else if let Some(init) = declarator.init {
            if self.contains_objects(named.ty) {
                return refuse!(
                    self,
                    Code::MisplacedInitialiser,
                    span,
                    "only numbers can have a default value"
                );
            }
            let value = self.literal_value(name, named.ty, false, init)?;
            declaration.initialiser = Some(self.id(value));
        }
        Ok(declaration)
    }

    /// In the newer dialects it need not be a constant. Each call evaluates it.
    #[inline(never)]
    fn default_argument(&mut self, name: Ident, ty: TypeId, init: ast::ExprId) -> Checked<ExprId> {
        self.complete(ty, name.span)?;
        let first_write = self.unit.pools.writes.len();
        let value = match self.templates.is_instantiating() {
            // It need only fit an instance whose caller leaves the argument out.
            true => self
                .quietly(|this| this.initial_value(name, ty, false, init))
                .unwrap_or_else(|| self.node(ExprKind::Null, TypeId::VOID, self.ast[init].span)),
            false => self.initial_value(name, ty, false, init)?,
        };
        let (value, writes) = (self.id(value), first_write..self.unit.pools.writes.len());
        if !writes.is_empty() {
            self.leave_cache();
            self.newer.default_writes.insert(value, writes);
        }
        Ok(value)
    }

    /// What a default argument changes, its caller changes.
    pub(super) fn repeat_writes_of_default(&mut self, value: ExprId) {
        if let Some(writes) = self.newer.default_writes.get(&value) {
            self.unit.pools.writes.extend_from_within(writes.clone());
        }
    }

    fn contains_stream(&self, ty: TypeId) -> bool {
        let is_stream =
            |run: &(TypeId, u64)| matches!(self.unit.types.get(run.0), Type::Stream { .. });
        self.contains_objects(ty) && self.runs(ty).iter().any(is_stream)
    }

    pub(super) fn same_parameters(&self, a: &Function, b: &Function) -> bool {
        let written = |function: &Function| {
            let parameters = function.parameters.ids().map(|id| &self.unit[id]);
            let written = parameters.filter(|parameter| parameter.name != self.this);
            written.map(|it| {
                (
                    it.ty,
                    it.modifiers & (DIRECTION | Modifiers::UNIFORM),
                    self.distinct_alias(it.alias).map(|alias| self.bytes(alias)),
                )
            })
        };
        // Conversions differ in their results alone.
        written(a).eq(written(b))
            && (a.result.ty == b.result.ty || self.bytes(a.result.name) != b"operator T")
    }

    pub(super) fn redeclare_function(
        &mut self,
        id: FunctionId,
        new: Function,
        syntax: &ast::Function,
    ) -> Checked<()> {
        let old = self.unit[id];
        if old.body.is_some() && syntax.body.is_some() {
            return self.redefinition(syntax.name);
        }
        self.refer(syntax.name, Referent::Function(id));
        self.refer(Ident { span: old.result.span, ..syntax.name }, Referent::Function(id));
        if old.result.ty != new.result.ty {
            let ty = self.spell(old.result.ty);
            return refuse!(
                self,
                Code::ReturnTypeDiffers,
                syntax.name.span,
                "the prototype returns `{ty}`"
            );
        }
        for (before, now) in old.parameters.ids().zip(new.parameters.ids()) {
            if self.unit[now].initialiser.is_some()
                && self.unit[before].initialiser.is_none()
                && !self.dialect.is_fxc()
            {
                self.unit.locals[before].initialiser = self.unit[now].initialiser;
            } else if self.unit[now].initialiser.is_some() {
                let span = self.unit[now].span;
                return refuse!(
                    self,
                    Code::RepeatedDefault,
                    span,
                    "only the first declaration has default values"
                );
            }
            self.unit.locals[now].initialiser = self.unit[before].initialiser;
        }
        if syntax.body.is_some() {
            self.unit.functions[id] = Function { attributes: old.attributes, ..new };
        }
        self.unit.functions[id].result.modifiers |=
            (old.result.modifiers | new.result.modifiers) & Modifiers::EXPORT;
        // To FXC, only the first declaration's attributes count. To DXC, all do up to the definition.
        if self.dialect.is_fxc() || old.body.is_some() {
            Ok(())
        } else {
            self.function_attributes(id, syntax.attributes)
        }
    }

    pub(super) fn define_function(&mut self, id: FunctionId, syntax: &ast::Function) {
        let Some(statements) = self.body_of(syntax) else { return };
        if !self.dialect.is_fxc() && self.complete_signature(id).is_err() {
            return;
        }
        let outer =
            std::mem::replace(&mut self.body, Body { function: Some(id), ..Body::default() });
        let block = self.scopes.open_block();
        let parameters = self.bind_parameters(id);
        let first_write = self.unit.pools.writes.len();
        let mut body = self.statements(statements);
        if self.body.covers_enum {
            body = self.with_last_return(id, body);
        }
        self.scopes.close_block(block);
        let state = std::mem::replace(&mut self.body, outer);

        let writes = List::new(first_write..self.unit.pools.writes.len());
        let last = self.unit[body].last().map(|&last| self.unit[last].kind);
        let ends_in_return = matches!(last, Some(StmtKind::Return(_)));
        let function = &mut self.unit.functions[id];
        function.returns_early = state.returns > u32::from(ends_in_return);
        function.locals = List::new(parameters.range().start..self.unit.locals.len());
        (function.parameters, function.body, function.writes) = (parameters, Some(body), writes);
        if let (Owner::Struct(_), Some(object)) = (function.owner, parameters.ids().next()) {
            let may_change = self.unit[writes].contains(&Write::Local(object));
            self.unit.locals[object].modifiers.set(Modifiers::OUT, may_change);
            self.overloads[id].changes_object = state.changes_object;
        }
    }

    /// Ends a body with the `return` of a variable that has no value.
    #[cold]
    fn with_last_return(&mut self, id: FunctionId, body: List<StmtId>) -> List<StmtId> {
        let (Declaration { ty, span, .. }, start) = (self.unit[id].result, self.pending.len());
        if ty == TypeId::VOID || self.unit[body].iter().any(|&it| self.leaves(it)) {
            return body;
        }
        self.pending.extend_from_slice(&self.unit[body]);
        if let Ok(unset) = self.temporary(ty, span) {
            let value = self.id(unset);
            self.emit(StmtKind::Return(Some(value)), span);
            self.body.returns += 1;
        }
        self.close_list(start)
    }

    #[inline(never)]
    fn complete_signature(&mut self, id: FunctionId) -> Checked<()> {
        let Function { result, parameters, .. } = self.unit[id];
        self.complete(result.ty, result.span)?;
        parameters.ids().try_for_each(|it| self.complete(self.unit[it].ty, self.unit[it].span))
    }

    /// Brings the parameters into scope, as the last of the locals so that the body's follow them.
    fn bind_parameters(&mut self, function: FunctionId) -> List<LocalId> {
        let mut parameters = self.unit[function].parameters;
        let start = self.unit.locals.len();
        if parameters.range().end != start {
            for id in parameters.ids() {
                self.unit.locals.push(self.unit.locals[id]);
            }
            parameters = List::new(start..self.unit.locals.len());
        }
        for id in parameters.ids() {
            let Declaration { name, span, .. } = self.unit[id];
            if self.scopes.declared_here(name, NameKind::Values).is_some()
                && !self.bytes(name).is_empty()
            {
                let _ = self.redefinition::<()>(Ident { symbol: name, span });
            }
            self.scopes.bind(name, NameKind::Values, Entity::Local { id, is_literal: false });
        }
        parameters
    }
}
