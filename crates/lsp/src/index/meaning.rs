//! What one word of a file means.

use ferrofx_ir::types::TypeId;
use ferrofx_sema::Referent;

use super::definitions::{DefinitionId, Kind};
use super::macros::Define;
use super::types::{self, Ty};
use super::view::{Role, View};
use crate::reference::{self, Entry};
use crate::text::tokens;

/// How many members and indices of one chain are followed without the checker.
const LONGEST_CHAIN: usize = 16;

pub enum Meaning {
    /// Canonical ones. There are several where it depends on a macro's use or a template's instance, or cannot be told.
    Declared(Vec<DefinitionId>),
    /// A member of an object whose type is not known. These have its name.
    Doubtful(Vec<DefinitionId>),
    /// It need not be defined.
    Macro,
    /// With the token that declares it.
    MacroParameter(usize),
    Builtin(Entry),
    /// A swizzle, or a field of a built-in struct.
    Part(TypeId),
    Unknown,
}

impl Meaning {
    pub fn definitions(&self) -> &[DefinitionId] {
        match self {
            Meaning::Declared(all) | Meaning::Doubtful(all) => all,
            _ => &[],
        }
    }
}

impl View<'_> {
    pub fn meaning(&self, token: usize) -> Meaning {
        self.meaning_within(token, LONGEST_CHAIN)
    }

    fn meaning_within(&self, token: usize, budget: usize) -> Meaning {
        let (word, role) = (self.word(token), self.role(self.start(token)));
        let directive = self.tokens.directive_at(self.start(token));
        let define = directive.and_then(|it| Define::of(self.text, it));
        let mut parameters = define.iter().flat_map(|it| it.parameters.iter().flatten());
        match role {
            Role::Directive => return Meaning::Unknown,
            Role::Macro if word == "defined" => return Meaning::Unknown,
            Role::Macro => return Meaning::Macro,
            _ if let Some(&it) = parameters.find(|&&it| self.word(it) == word) => {
                return Meaning::MacroParameter(it);
            }
            _ if directive.is_some() && define.is_none() => return Meaning::Unknown,
            _ => {}
        }
        let holding = self.index.macro_at(word, self.offset(token));
        if holding.is_some_and(|it| !it.has_parameters || self.tokens.is(token + 1, b'(')) {
            return Meaning::Macro;
        }
        let is_pasted = define.is_some() && self.is_beside_paste(token);
        let meaning = match self.checked_meanings(token, role, define.as_ref()) {
            _ if is_pasted => return Meaning::Unknown,
            Some(all) if all.is_empty() => self.builtin(token, role, budget),
            Some(all) => self.declared(all),
            None => self.look_up(token, role, budget),
        };
        let may_be_macro = || {
            holding.is_some()
                || define.is_some()
                || self.inactive_region(self.start(token)).is_some()
        };
        match meaning {
            Meaning::Unknown
                if self.index.macros_named(word).next().is_some() && may_be_macro() =>
            {
                Meaning::Macro
            }
            _ => meaning,
        }
    }

    fn is_beside_paste(&self, token: usize) -> bool {
        let is_paste =
            |first: usize| self.tokens.is(first, b'#') && self.tokens.is(first + 1, b'#');
        is_paste(token + 1) || token.checked_sub(2).is_some_and(is_paste)
    }

    fn declared(&self, all: Vec<DefinitionId>) -> Meaning {
        let mut all = Vec::from_iter(all.into_iter().map(|it| self.index.canonical(it)));
        all.sort_unstable();
        all.dedup();
        if all.is_empty() { Meaning::Unknown } else { Meaning::Declared(all) }
    }

    /// What the parser or the checker found there. The list is empty for something built in.
    fn checked_meanings(
        &self,
        token: usize,
        role: Role,
        define: Option<&Define>,
    ) -> Option<Vec<DefinitionId>> {
        let (index, name) = (self.index, self.index.symbol(self.word(token))?);
        // The tokens of a macro's body have the places of its uses.
        let uses = define.into_iter().flat_map(|define| {
            let all = index.source.sources.macro_uses().iter();
            all.filter(|it| it.definition.start == self.offset(define.name)).map(|it| it.site.start)
        });
        let own = [token, self.path_start(token)].map(|it| self.offset(it));
        let (mut found, mut is_builtin) = (Vec::new(), false);
        for start in uses.chain(own) {
            let references = index.source.references.starting_at(start).iter();
            for reference in references.filter(|it| it.symbol == name) {
                is_builtin |= reference.referent == Referent::Intrinsic;
                found.extend(index.target(reference));
            }
            found.extend(index.declared_at(start, name));
        }
        if define.is_some() {
            let is_member = |it: &DefinitionId| index[*it].within.home.is_some();
            match role {
                Role::Member(_) | Role::Scoped(_) => found.retain(is_member),
                Role::Plain if found.iter().all(is_member) => {}
                Role::Plain => found.retain(|it| index[*it].kind != Kind::Field),
                _ => found.clear(),
            }
        }
        (is_builtin || !found.is_empty()).then_some(found)
    }

    /// The first token of the `a::b::c` that ends here.
    fn path_start(&self, token: usize) -> usize {
        let kind = |it: usize| self.tokens.list[it].kind;
        let mut first = token;
        while first > 0 && kind(first - 1) == tokens::Kind::Scope {
            first -= 1;
            if first > 0
                && kind(first - 1) == tokens::Kind::Word
                && self.word(first - 1) != "return"
            {
                first -= 1;
            }
        }
        first
    }

    fn look_up(&self, token: usize, role: Role, budget: usize) -> Meaning {
        let (index, word) = (self.index, self.word(token));
        let is_named = |&it: &DefinitionId| index.name(it) == word;
        let members = |owner| {
            let named = Vec::from_iter(index.members(owner).filter(is_named));
            let home = named.first().map(|&it| index[it].within.home);
            named.into_iter().filter(move |&it| Some(index[it].within.home) == home)
        };
        let found = match role {
            Role::Member(dot) => {
                let objects = self.objects_before(dot, budget);
                if objects.is_empty() {
                    let is_field = |&it: &DefinitionId| {
                        index[it]
                            .within
                            .home
                            .is_some_and(|it| matches!(index[it].kind, Kind::Record(_)))
                    };
                    let all = self.declared(index.named(word).filter(is_field).collect());
                    return Meaning::Doubtful(all.definitions().to_vec());
                }
                objects.into_iter().filter_map(|it| index.record_of(it)).flat_map(members).collect()
            }
            Role::Scoped(scope) => match self.owner_before(scope, budget) {
                Some(Some(owner)) => members(owner).collect(),
                Some(None) => Vec::new(),
                None => index
                    .named(word)
                    .filter(|&it| {
                        index[it].within.home.is_none() && index[it].within.block.is_none()
                    })
                    .collect(),
            },
            Role::Plain
                if self.declared_type(token).is_some()
                    && let Some(record) = self.record_around(token) =>
            {
                let records =
                    index.named(self.word(record)).filter(|&it| index[it].kind.has_members());
                records.take(1).flat_map(members).collect()
            }
            Role::Plain => self.visible(token),
            _ => Vec::new(),
        };
        match self.declared(found) {
            Meaning::Unknown => self.builtin(token, role, budget),
            meaning => meaning,
        }
    }

    fn visible(&self, token: usize) -> Vec<DefinitionId> {
        let (index, scope) = (
            self.index,
            self.index.scope_at(self.offset(self.shared_body(token).unwrap_or(token))),
        );
        let next = self.tokens.list.get(token + 1).map(|it| it.kind);
        let is_outside = !scope.is_in_function();
        // In `Texture = <colours>;` the first is a state's name.
        let starts_statement =
            self.previous(token).is_some_and(|it| matches!(self.word(it), "{" | ";"));
        if is_outside
            && starts_statement
            && next == Some(tokens::Kind::Symbol(b'='))
            && self.inactive_region(self.start(token)).is_none()
            && !self.tokens.list[token].is_in_directive
        {
            return Vec::new();
        }
        let is_declaring = |kind: Kind| {
            self.declared_type(token).is_some_and(|it| self.word(it) == kind.keyword())
        };
        let fits = |&it: &DefinitionId| match index[it].kind {
            kind @ (Kind::Buffer | Kind::Technique) => is_declaring(kind),
            kind if next == Some(tokens::Kind::Scope) => kind.has_members() || kind.is_type(),
            kind @ Kind::Namespace => is_declaring(kind),
            kind => kind.is_type() || next != Some(tokens::Kind::Word),
        };
        scope.nearest(index.named(self.word(token)).filter(fits))
    }

    /// For a word in an inactive head of a function, the `{` that another branch's head has.
    fn shared_body(&self, token: usize) -> Option<usize> {
        let is_inactive = |it: usize| self.inactive_region(self.start(it)).is_some();
        let mut rest =
            (token..self.tokens.list.len()).take_while(|&it| !matches!(self.word(it), ";" | "}"));
        is_inactive(token).then(|| rest.find(|&it| self.tokens.is(it, b'{') && !is_inactive(it)))?
    }

    fn builtin(&self, token: usize, role: Role, budget: usize) -> Meaning {
        let (index, word) = (self.index, self.word(token));
        let path =
            &self.text.as_str()[self.start(self.path_start(token))..self.tokens.list[token].end()];
        let entry = match role {
            Role::Member(dot) => {
                let Some(&Ty::Checked(ty)) = self.objects_before(dot, budget).first() else {
                    return Meaning::Unknown;
                };
                let method = index.methods_of(ty).into_iter().find(|it| it.name == word);
                let part = || index.part_of(ty, word).map(Meaning::Part);
                return method.map(Meaning::Builtin).or_else(part).unwrap_or(Meaning::Unknown);
            }
            Role::Plain | Role::Scoped(_) => {
                let name = path.trim_start_matches(':');
                reference::intrinsic(name).or_else(|| reference::constant(name))
            }
            Role::Semantic => reference::semantic(word),
            Role::Attribute => reference::attribute(path),
            Role::Directive | Role::Macro | Role::Other => None,
        };
        entry.cloned().map_or(Meaning::Unknown, Meaning::Builtin)
    }

    /// What the name before a `::` stands for, if there is such a name.
    pub fn owner(&self, scope: usize) -> Option<Option<DefinitionId>> {
        self.owner_before(scope, LONGEST_CHAIN)
    }

    fn owner_before(&self, scope: usize, budget: usize) -> Option<Option<DefinitionId>> {
        let (index, name) =
            (self.index, self.callee(scope).filter(|&it| self.word(it) != "return")?);
        let meaning = budget.checked_sub(1).map(|budget| self.meaning_within(name, budget));
        Some(meaning.and_then(|it| match *it.definitions().first()? {
            id if index[id].kind.has_members() => Some(id),
            id => index.record_of(index.type_of(id)?),
        }))
    }

    /// The types that the object before a dot may have.
    pub fn objects(&self, dot: usize) -> Vec<Ty> {
        self.objects_before(dot, LONGEST_CHAIN)
    }

    fn objects_before(&self, dot: usize, budget: usize) -> Vec<Ty> {
        let checked = self.index.source.references.objects_before(self.offset(dot));
        let is_checked = !self.tokens.list[dot].is_in_directive
            && self.inactive_region(self.start(dot)).is_none();
        let mut objects = Vec::from_iter(checked.filter(|_| is_checked).map(Ty::Checked));
        objects.dedup();
        if objects.is_empty() {
            objects.extend(self.previous(dot).and_then(|last| self.type_ending(last, budget)));
        }
        objects
    }

    /// The type of the chain of names, members, indices and calls that ends with this token.
    fn type_ending(&self, last: usize, budget: usize) -> Option<Ty> {
        let (index, budget) = (self.index, budget.checked_sub(1)?);
        match self.word(last) {
            "]" => {
                return index
                    .element_of(self.type_ending(self.previous(self.opening(last)?)?, budget)?);
            }
            ")" => {
                let callee =
                    self.callee(self.opening(last)?).filter(|&it| self.word(it) != "return");
                return self.type_ending(callee.or_else(|| self.previous(last))?, budget);
            }
            "this" => return index.scope_at(self.offset(last)).record().map(Ty::Record),
            word if let Some(ty) = types::numeric_named(word) => return Some(Ty::Checked(ty)),
            _ if self.tokens.list[last].kind != tokens::Kind::Word => return None,
            _ => {}
        }
        if let Some(declared) = self.inactive_declaration(last) {
            return self.type_ending(declared, budget);
        }
        match self.meaning_within(last, budget) {
            Meaning::Part(ty) => Some(Ty::Checked(ty)),
            Meaning::Builtin(entry) => {
                let result = entry.signatures.first()?.label.split(' ').next()?;
                match types::numeric_named(result) {
                    Some(ty) => Some(Ty::Checked(ty)),
                    None => {
                        index.type_of(index.named(result).find(|&it| index[it].kind.is_type())?)
                    }
                }
            }
            meaning => index.type_of(*meaning.definitions().first()?),
        }
    }

    /// The type's name in the nearest `Type name` for this word, within its own inactive region.
    fn inactive_declaration(&self, token: usize) -> Option<usize> {
        let region = self
            .inactive_region(self.start(token))
            .filter(|_| self.role(self.start(token)) == Role::Plain)?;
        let earlier =
            self.before(self.start(token)).take_while(|&it| region.contains(&self.start(it)));
        earlier
            .filter(|&it| self.word(it) == self.word(token))
            .find_map(|it| self.declared_type(it))
    }
}
