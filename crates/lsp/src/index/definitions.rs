//! Every declaration of a syntax tree, and where its name can be used.
//!
//! They come from the tree and not from the checker, so those with errors are among them, and those of templates that
//! have no instance.

use ferrofx_base::{Dialect, IdVec, Span, Symbol, ids};
use ferrofx_syntax::ast::{
    self, Ast, Declarator, ExprKind, Ident, Item, List, StmtKind, TypeSpecKind,
};
use rustc_hash::FxHashMap;

ids! {
    pub struct DefinitionId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Namespace,
    Record(ast::RecordKind),
    Enum,
    Enumerator,
    Typedef,
    TemplateParameter,
    Buffer,
    Global,
    Field,
    Function,
    Parameter,
    Local,
    /// Also a group of them, and a pass.
    Technique,
}

impl Kind {
    pub fn is_type(self) -> bool {
        matches!(self, Kind::Record(_) | Kind::Enum | Kind::Typedef | Kind::TemplateParameter)
    }

    /// The word before its name, if it has one.
    pub fn keyword(self) -> &'static str {
        match self {
            Kind::Namespace => "namespace",
            Kind::Record(ast::RecordKind::Struct) => "struct",
            Kind::Record(ast::RecordKind::Class) => "class",
            Kind::Record(ast::RecordKind::Interface) => "interface",
            Kind::Enum => "enum",
            Kind::Buffer => "cbuffer",
            Kind::Technique => "technique",
            _ => "",
        }
    }

    /// Whether `::` can follow its name.
    pub fn has_members(self) -> bool {
        matches!(self, Kind::Namespace | Kind::Record(_) | Kind::Enum)
    }
}

/// Where a declaration stands.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    /// The declaration whose text it is in.
    pub parent: Option<DefinitionId>,
    /// The namespace, record or scoped enum that it is a member of.
    pub home: Option<DefinitionId>,
    /// For what is declared in a function or a template's head: the text that can use it.
    pub block: Option<Span>,
    pub is_in_template: bool,
}

pub struct Definition {
    pub name: Ident,
    pub kind: Kind,
    pub within: Surroundings,
    /// The first declaration of the same thing, for a namespace or a record that has several.
    pub first: DefinitionId,
    /// Of a variable, a typedef or a function's result.
    pub syntax: Option<(ast::TypeSpecId, Declarator)>,
    /// Its braces.
    pub body: Option<Span>,
    pub bases: List<ast::TypeSpecId>,
}

#[derive(Default)]
pub struct Definitions {
    pub all: IdVec<DefinitionId, Definition>,
    by_name: FxHashMap<Symbol, Vec<DefinitionId>>,
    /// The namespaces that have no name, or that a `using` names.
    pub open_namespaces: Vec<DefinitionId>,
}

impl Definitions {
    /// `braces` are sorted, and `unnamed` is the empty name.
    pub fn new(ast: &Ast, braces: &[Span], unnamed: Symbol) -> Definitions {
        let mut collector = Collector { ast, braces, unnamed, found: Definitions::default() };
        collector.items(ast.items, Kind::Global, Surroundings::default());
        collector.found
    }

    pub fn named(&self, name: Symbol) -> &[DefinitionId] {
        self.by_name.get(&name).map_or(&[], |all| all)
    }
}

struct Collector<'a> {
    ast: &'a Ast,
    braces: &'a [Span],
    unnamed: Symbol,
    found: Definitions,
}

impl Collector<'_> {
    fn add(&mut self, name: Ident, kind: Kind, within: Surroundings) -> DefinitionId {
        let (name, id) = (self.ast.split_name(name).0, self.found.all.next_id());
        let can_repeat = kind.has_members() && name.symbol != self.unnamed
            || kind == Kind::Function && within.is_in_template;
        let is_same = |&it: &DefinitionId| {
            let old = &self.found.all[it];
            (old.kind, old.within.home, old.within.block) == (kind, within.home, within.block)
                && (kind != Kind::Function || old.within.is_in_template)
        };
        let earlier = if can_repeat { self.found.named(name.symbol) } else { &[] };
        let first = earlier.iter().copied().find(is_same).unwrap_or(id);
        self.found.by_name.entry(name.symbol).or_default().push(id);
        let (syntax, body, bases) = Default::default();
        self.found.all.push(Definition { name, kind, within, first, syntax, body, bases })
    }

    fn or_unnamed(&self, name: Option<Ident>, span: Span) -> Ident {
        name.unwrap_or(Ident { symbol: self.unnamed, span })
    }

    /// The first braces that open at or after an offset.
    fn braces_from(&self, offset: u32) -> Option<Span> {
        self.braces.get(self.braces.partition_point(|it| it.start < offset)).copied()
    }

    /// The surroundings of what a namespace, a record or a buffer holds.
    fn open(&mut self, id: DefinitionId) -> Surroundings {
        let body = self.braces_from(self.found.all[id].name.span.start);
        let owner = &mut self.found.all[id];
        owner.body = body;
        let home = if owner.kind.has_members() { Some(owner.first) } else { owner.within.home };
        Surroundings { parent: Some(id), home, block: None, ..owner.within }
    }

    /// The namespace or record that the last part of a path names.
    fn scope_named(&self, name: Ident) -> Option<DefinitionId> {
        let named = self.found.named(self.ast.split_name(name).0.symbol);
        named
            .iter()
            .map(|&it| &self.found.all[it])
            .rfind(|it| it.kind.has_members())
            .map(|it| it.first)
    }

    fn items(&mut self, items: List<Item>, variables: Kind, within: Surroundings) {
        self.ast[items].iter().for_each(|item| self.item(item, variables, within));
    }

    fn item(&mut self, item: &Item, variables: Kind, within: Surroundings) {
        match *item {
            Item::Decl(decl) => self.declaration(decl, variables, within),
            Item::Function(function) => self.function(function, within),
            Item::Template(template) => self.template(template, variables, within),
            Item::Directive(directive) => self.directive(directive),
            Item::Buffer(buffer) => {
                let id = self.add(buffer.name, Kind::Buffer, within);
                let inner = self.open(id);
                self.items(buffer.items, Kind::Global, inner);
            }
            Item::Namespace { name, items } => {
                let id = self.add(name, Kind::Namespace, within);
                self.found.open_namespaces.extend((name.symbol == self.unnamed).then_some(id));
                let inner = self.open(id);
                self.items(items, Kind::Global, inner);
            }
            Item::Technique(ref technique) => self.technique(technique, within),
            Item::Group { name, techniques, .. } => {
                let id = Some(self.add(name, Kind::Technique, within));
                let inner = Surroundings { parent: id, home: id, ..within };
                self.ast[techniques].iter().for_each(|it| self.technique(it, inner));
            }
            Item::Error | Item::Ignored | Item::Needs(_) | Item::Cached { .. } => {}
        }
    }

    fn technique(&mut self, technique: &ast::Technique, within: Surroundings) {
        let id = Some(self.add(
            self.or_unnamed(technique.name, technique.span),
            Kind::Technique,
            within,
        ));
        for pass in &self.ast[technique.passes] {
            let inner = Surroundings { parent: id, home: id, ..within };
            self.add(self.or_unnamed(pass.name, pass.span), Kind::Technique, inner);
        }
    }

    fn directive(&mut self, id: ast::DirectiveId) {
        if let ast::Directive::UsingNamespace(path) = self.ast[id] {
            let namespace = self.scope_named(path.name);
            self.found.open_namespaces.extend(namespace);
        }
    }

    fn template(&mut self, id: ast::TemplateId, variables: Kind, within: Surroundings) {
        let (template, first) = (&self.ast[id], self.found.all.next_id());
        let within = Surroundings { is_in_template: true, ..within };
        self.item(&template.item, variables, within);
        let inner = &self.found.all.as_slice()[first.0 as usize..];
        let ends = inner.iter().flat_map(|it| {
            let value = it.syntax.and_then(|it| it.1.init).map(|it| self.ast[it].span);
            [Some(it.name.span), it.body, it.syntax.map(|it| self.ast[it.0].span), value]
        });
        let block = Some(ends.flatten().fold(template.span, Span::to));
        for name in self.ast[template.parameters].iter().filter_map(|it| it.name) {
            self.add(name, Kind::TemplateParameter, Surroundings { block, ..within });
        }
    }

    fn declaration(&mut self, id: ast::DeclId, variables: Kind, within: Surroundings) {
        let decl = self.ast[id];
        match self.ast[decl.ty].kind {
            TypeSpecKind::Record(record) => {
                self.record(record, decl.declarators.is_empty(), within)
            }
            TypeSpecKind::Enum(id) => self.enumeration(id, within),
            _ => {}
        }
        let kind = if decl.is_typedef { Kind::Typedef } else { variables };
        // One with scopes gives a value to a member that is already declared.
        for declarator in self.ast[decl.declarators].iter().filter(|it| it.scopes.is_empty()) {
            self.variable(decl.ty, *declarator, kind, within);
        }
    }

    fn variable(
        &mut self,
        ty: ast::TypeSpecId,
        declarator: Declarator,
        kind: Kind,
        within: Surroundings,
    ) -> DefinitionId {
        let id = self.add(declarator.name, kind, within);
        self.found.all[id].syntax = Some((ty, declarator));
        id
    }

    fn record(&mut self, id: ast::RecordId, is_alone: bool, mut within: Surroundings) {
        let record = &self.ast[id];
        if record.name.is_none() && is_alone {
            return self.items(record.members, Kind::Field, within);
        } else if let Some(&scope) = self.ast[record.scopes].last() {
            within.home = self.scope_named(scope);
        }
        let id =
            self.add(self.or_unnamed(record.name, record.span), Kind::Record(record.kind), within);
        if !record.is_forward {
            let (inner, first) = (self.open(id), self.found.all[id].first);
            (self.found.all[id].bases, self.found.all[first].bases) = (record.bases, record.bases);
            self.items(record.members, Kind::Field, inner);
        }
    }

    fn enumeration(&mut self, id: ast::EnumId, within: Surroundings) {
        let syntax = &self.ast[id];
        let id = self.add(self.or_unnamed(syntax.name, syntax.span), Kind::Enum, within);
        let mut inner = Surroundings { parent: Some(id), ..within };
        if syntax.is_scoped {
            (inner.home, inner.block) = (Some(self.found.all[id].first), None);
        }
        for enumerator in &self.ast[syntax.enumerators] {
            self.add(enumerator.name, Kind::Enumerator, inner);
        }
    }

    fn function(&mut self, id: ast::FunctionId, mut within: Surroundings) {
        let function = &self.ast[id];
        if let Some(&scope) = self.ast[function.scopes].last() {
            within.home = self.scope_named(scope);
        }
        let ast::Function { name, dimensions, specifiers, .. } = *function;
        let declarator = Declarator { dimensions, specifiers, ..Declarator::plain(name) };
        let id = self.variable(function.result, declarator, Kind::Function, within);
        let body = function.body.and_then(|it| self.braces_from(self.ast[it].span.start));
        self.found.all[id].body = body;
        let parameters = &self.ast[function.parameters];
        let last = body.or(parameters.last().map(|it| it.declarator.name.span));
        let block = Some(name.span.to(last.unwrap_or(name.span)));
        let inner = Surroundings { parent: Some(id), home: None, block, ..within };
        for parameter in parameters {
            self.variable(parameter.ty, parameter.declarator, Kind::Parameter, inner);
        }
        function.body.into_iter().for_each(|body| self.statement(body, inner));
    }

    fn statements(&mut self, list: List<ast::StmtId>, within: Surroundings) {
        self.ast[list].iter().for_each(|&it| self.statement(it, within));
    }

    fn statement(&mut self, id: ast::StmtId, within: Surroundings) {
        let stmt = &self.ast[id];
        let in_braces = || Surroundings { block: self.braces_from(stmt.span.start), ..within };
        match stmt.kind {
            StmtKind::Decl(decl) => self.declaration(decl, Kind::Local, within),
            StmtKind::Error => {
                let fragment = self.ast.fragments.by_start.get(&stmt.span.start);
                let declaration = fragment.and_then(|it| it.declaration);
                declaration.into_iter().for_each(|it| self.declaration(it, Kind::Local, within));
            }
            StmtKind::Directive(directive) => self.directive(directive),
            StmtKind::Prototype(function) => self.function(function, within),
            StmtKind::Block(list) => self.statements(list, in_braces()),
            StmtKind::If { arms, otherwise } => {
                for arm in &self.ast[arms] {
                    self.condition(arm.condition, self.header(stmt.span, id, within));
                    self.statement(arm.body, within);
                }
                otherwise.into_iter().for_each(|it| self.statement(it, within));
            }
            StmtKind::For { init, body, .. } => {
                let has_scope = self.ast.dialect >= Dialect::Hlsl2021;
                let inner = if has_scope { self.header(stmt.span, body, within) } else { within };
                init.into_iter().chain([body]).for_each(|it| self.statement(it, inner));
            }
            StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => {
                self.condition(condition, self.header(stmt.span, body, within));
                self.statement(body, within);
            }
            StmtKind::Switch { selector, unreached, cases } => {
                self.condition(selector, within);
                self.statements(unreached, within);
                self.ast[cases].iter().for_each(|case| self.statements(case.body, within));
            }
            StmtKind::Empty
            | StmtKind::Expr(_)
            | StmtKind::Label(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Discard
            | StmtKind::Return(_) => {}
        }
    }

    /// The surroundings of what the header of a branch or loop declares. Only braces have a known end, so without
    /// them it lasts as long as the block around it.
    fn header(&self, start: Span, mut body: ast::StmtId, within: Surroundings) -> Surroundings {
        loop {
            body = match self.ast[body].kind {
                StmtKind::For { body, .. } | StmtKind::While { body, .. } => body,
                StmtKind::If { otherwise: Some(last), .. } => last,
                StmtKind::If { arms, .. } if let Some(arm) = self.ast[arms].last() => arm.body,
                kind => {
                    let braces = self.braces_from(self.ast[body].span.start);
                    let end =
                        if matches!(kind, StmtKind::Block(_)) { braces } else { within.block };
                    return Surroundings { block: end.map(|end| start.to(end)), ..within };
                }
            };
        }
    }

    fn condition(&mut self, condition: ast::ExprId, within: Surroundings) {
        if let ExprKind::Declared(decl) = self.ast[condition].kind {
            self.declaration(decl, Kind::Local, within);
        }
    }
}
