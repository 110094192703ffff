//! Calls, and the choice among overloads.

use ferrofx_base::{Code, Diagnostic, Span, Symbol};
use ferrofx_ir::types::{Type, TypeId};

use super::assign::PlaceRoot;
use super::expr::{Operand, Operands};
use super::numeric::Shape;
use super::object::Maker;
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, Reported, refuse};
use crate::Referent;
use crate::hir::{Declaration, ExprKind, FunctionId, Modifiers, Owner, Write};
use ferrofx_syntax::ast::{self, ExprKind as Syntax, Ident};

/// How badly arguments fit: a counter of [`COUNTER_BITS`] bits for each rank of conversion.
pub(super) type Cost = u64;

const COUNTER_BITS: u32 = 8;
const SPLAT: Cost = 1;
const TRUNCATION: Cost = 1 << (7 * COUNTER_BITS);

enum Choice {
    One(FunctionId),
    Ambiguous,
    None,
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        arguments: ast::List<ast::ExprId>,
        span: Span,
    ) -> Checked<Operand> {
        // Calls nest, so this frame holds as little as it can.
        let mut operands = Operands::new();
        let object = match self.ast[callee].kind {
            Syntax::Member(object, name) => self.add_object(object, name, &mut operands),
            Syntax::Name(name) if let Some(maker) = self.maker(name) => {
                return self.make_shader(maker, arguments, span);
            }
            _ => Ok(()),
        };
        self.add_operands(arguments, &mut operands).and(object)?;
        self.resolve_call(callee, &mut operands, span)
    }

    #[inline]
    fn add_object(
        &mut self,
        expr: ast::ExprId,
        method: Ident,
        operands: &mut Operands,
    ) -> Checked<()> {
        self.expr(expr).map(|object| {
            self.note_access(&object, method);
            operands.push(object);
        })
    }

    fn maker(&self, name: Symbol) -> Option<Maker> {
        Maker::named(self.bytes(name))
            .filter(|_| self.scopes.find(name, NameKind::Values).is_none() && self.dialect.is_fxc())
    }

    /// A method's object is the first of the operands.
    #[inline(never)]
    fn resolve_call(
        &mut self,
        callee: ast::ExprId,
        operands: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        let first_copy = self.copies.len();
        let call = if !self.dialect.is_fxc() {
            self.newer_call(callee, operands, span)?
        } else if let Syntax::Member(_, name) = self.ast[callee].kind {
            let object = operands.remove(0);
            self.method_call(object, name, operands, span)?
        } else {
            let (name, entity) = self.callee(callee)?;
            self.free_call(name, entity, operands, span)?
        };
        if self.copies.len() > first_copy { self.with_copies(first_copy, call) } else { Ok(call) }
    }

    pub(super) fn callee(&mut self, callee: ast::ExprId) -> Checked<(Ident, Option<Entity>)> {
        let ast::Expr { kind, span } = self.ast[callee];
        match kind {
            Syntax::Name(symbol) => {
                Ok((Ident { symbol, span }, self.scopes.find(symbol, NameKind::Values)))
            }
            Syntax::Qualified { is_rooted, parts } => self.find_qualified(is_rooted, parts),
            _ => refuse!(self, Code::WrongKindOfName, span, "only a function can be called"),
        }
    }

    fn free_call(
        &mut self,
        name: Ident,
        entity: Option<Entity>,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        let last = match entity {
            Some(Entity::Function(last)) => last,
            None => {
                let call = self.intrinsic(name, arguments, span);
                return call.inspect(|_| self.refer(name, Referent::Intrinsic));
            }
            Some(Entity::Error) => return Err(Reported),
            Some(_) => {
                self.unless_lost(name.symbol)?;
                let text = self.unit.name(name.symbol);
                return refuse!(
                    self,
                    Code::WrongKindOfName,
                    name.span,
                    "`{text}` is not a function"
                );
            }
        };
        // Any function of the user's that fits is better than an intrinsic.
        let choice = self.choose(last, arguments);
        if matches!(choice, Choice::None) && !self.intrinsic_rows(name.symbol).is_empty() {
            return self.free_call(name, None, arguments, span);
        }
        let function = self.chosen(choice, last, name, arguments)?;
        let object = match self.unit[function].owner {
            Owner::None | Owner::Static(_) => None,
            Owner::Struct(_) | Owner::Interface(_) => Some(self.this(name)?),
        };
        self.finish_call(function, object, arguments, span)
    }

    fn method_call(
        &mut self,
        object: Operand,
        name: Ident,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        self.reads_variable = true;
        let object = self.contents(object);
        let Some(scope) = self.scope_of(object.ty) else {
            let call = self.object_method(object, name, arguments, span);
            return call.inspect(|_| self.refer(name, Referent::Intrinsic));
        };
        let Some(Entity::Function(last)) = self.scopes.member(scope, name.symbol, NameKind::Values)
        else {
            return self.no_method(object.ty, name);
        };
        let function = self.chosen(self.choose(last, arguments), last, name, arguments)?;
        if let Owner::Static(_) = self.unit[function].owner {
            let text = self.unit.name(name.symbol);
            return refuse!(
                self,
                Code::StaticCallOnObject,
                name.span,
                "`{text}` is static, so it takes no object"
            );
        }
        self.finish_call(function, Some(object), arguments, span)
    }

    /// The function and all its earlier overloads.
    pub(super) fn overloads_from(&self, last: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(last), |&function| self.overloads[function].previous)
    }

    /// The parameters that the source lists, without a method's object.
    pub(super) fn written_parameters(&self, function: FunctionId) -> &[Declaration] {
        let has_object =
            matches!(self.unit[function].owner, Owner::Struct(_) | Owner::Interface(_));
        &self.unit.parameters(function)[usize::from(has_object)..]
    }

    pub(super) fn takes(&self, function: FunctionId, count: usize) -> bool {
        let parameters = self.written_parameters(function);
        count <= parameters.len() && parameters.get(count).is_none_or(|it| it.initialiser.is_some())
    }

    fn choose(&self, last: FunctionId, arguments: &[Operand]) -> Choice {
        let (mut choice, mut least) = (Choice::None, Cost::MAX);
        for function in self.overloads_from(last).filter(|&it| self.takes(it, arguments.len())) {
            let pairs = self.written_parameters(function).iter().zip(arguments);
            let mut costs = pairs.map(|(parameter, argument)| self.cost(argument, parameter));
            match costs.try_fold(0, |sum: Cost, cost| Some(sum.saturating_add(cost?))) {
                Some(cost) if cost < least => (choice, least) = (Choice::One(function), cost),
                Some(cost) if cost == least => choice = Choice::Ambiguous,
                _ => {}
            }
        }
        choice
    }

    pub(super) fn cost(&self, argument: &Operand, parameter: &Declaration) -> Option<Cost> {
        if argument.ty == parameter.ty {
            return Some(0);
        } else if self.passes_as_range(argument.ty, parameter) {
            return Some(1);
        }
        let mut cost = 0;
        if parameter.modifiers.contains(Modifiers::IN) {
            cost += self.conversion_cost(argument, parameter.ty)?;
        }
        if parameter.modifiers.contains(Modifiers::OUT) {
            // An output is neither repeated nor truncated.
            if self.count(parameter.ty) != self.count(argument.ty) {
                return None;
            }
            cost +=
                self.conversion_cost(&Operand { ty: parameter.ty, ..*argument }, argument.ty)?;
        }
        Some(cost)
    }

    /// A range of descriptors is passed by name, so its length need not be the parameter's. So is any array, to a
    /// parameter without a length.
    fn passes_as_range(&self, argument: TypeId, parameter: &Declaration) -> bool {
        let types = [argument, parameter.ty].map(|ty| self.unit.types.get(ty));
        let [Type::Array { element, .. }, Type::Array { element: wanted, length }] = types else {
            return false;
        };
        let is_range = self.forms_ranges(element) && !parameter.modifiers.contains(Modifiers::OUT);
        element == wanted && (is_range || length == 0 && !self.dialect.is_fxc())
    }

    fn conversion_cost(&self, from: &Operand, to: TypeId) -> Option<Cost> {
        let (Some((element, have)), Some((scalar, want))) = (from.numeric(), Shape::of(to)) else {
            let from = match self.unit.types.get(from.ty) {
                Type::ConstantBuffer { element, .. } => element,
                _ => from.ty,
            };
            return self.converts(from, to).then_some(0);
        };
        let of_scalar: Cost = element.ranks(scalar).map(|rank| 1 << (rank * COUNTER_BITS)).sum();
        let of_shape = match have.count().cmp(&want.count()) {
            std::cmp::Ordering::Less => SPLAT,
            std::cmp::Ordering::Equal => 0,
            std::cmp::Ordering::Greater => TRUNCATION,
        };
        (have.converts_to(want) || self.shortens_to_column(have, want))
            .then_some(of_scalar + of_shape)
    }

    fn chosen(
        &mut self,
        choice: Choice,
        last: FunctionId,
        name: Ident,
        arguments: &[Operand],
    ) -> Checked<FunctionId> {
        let all = |this: &Self| this.overloads_from(last).collect::<Vec<_>>();
        match choice {
            Choice::One(function) => {
                self.refer(name, Referent::Function(function));
                Ok(function)
            }
            Choice::Ambiguous => {
                self.no_overload(Code::AmbiguousCall, "more than one", &all(self), name, arguments)
            }
            // The conversion of its arguments will say what is wrong.
            Choice::None => {
                self.unless_lost(name.symbol)?;
                let near = self.overloads_from(last).find(|&it| self.takes(it, arguments.len()));
                near.map_or_else(
                    || {
                        self.no_overload(
                            Code::NoMatchingOverload,
                            "no",
                            &all(self),
                            name,
                            arguments,
                        )
                    },
                    Ok,
                )
            }
        }
    }

    #[cold]
    pub(super) fn no_overload<T>(
        &mut self,
        code: Code,
        how_many: &str,
        functions: &[FunctionId],
        name: Ident,
        arguments: &[Operand],
    ) -> Checked<T> {
        self.unless_lost(name.symbol)?;
        const SHOWN: usize = 8;
        let text = self.unit.name(name.symbol);
        let given = self.spell_all(arguments.iter().map(|argument| argument.ty));
        let forms = functions.iter().take(SHOWN).map(|&function| {
            let types = self.written_parameters(function).iter().map(|it| {
                match self.enum_alias(it.alias) {
                    Some(alias) => self.unit.name(alias).into(),
                    None => self.spell(it.ty),
                }
            });
            format!("`{text}({})`", types.collect::<Vec<String>>().join(", "))
        });
        let help = format!("there is {}", forms.collect::<Vec<_>>().join(", and "));
        let message = format!("{how_many} `{text}` takes `({given})`");
        let error = Diagnostic::error(code, name.span, message);
        Err(self.report(if functions.is_empty() { error } else { error.with_help(help) }))
    }

    pub(super) fn finish_call(
        &mut self,
        function: FunctionId,
        object: Option<Operand>,
        arguments: &mut Operands,
        span: Span,
    ) -> Checked<Operand> {
        for index in 0..self.written_parameters(function).len() {
            let parameter = &self.written_parameters(function)[index];
            let Declaration { name, ty, modifiers, initialiser, .. } = *parameter;
            let Some(&argument) = arguments.get(index) else {
                let default = initialiser.ok_or(Reported)?;
                if modifiers.contains(Modifiers::OUT) {
                    let message = "an output needs an argument, even if it has a default value";
                    return refuse!(self, Code::OutputDefault, span, "{message}");
                }
                if self.unit[default].ty == TypeId::VOID {
                    let (name, ty) = (self.unit.name(name), self.spell(ty));
                    let message = format!("the default value of `{name}` gives no `{ty}`");
                    return refuse!(self, Code::NoMatchingOverload, span, "{message}");
                }
                self.repeat_writes_of_default(default);
                arguments.push(self.operand(default));
                continue;
            };
            if argument.ty != ty && self.passes_as_range(argument.ty, parameter) {
                if modifiers.contains(Modifiers::OUT) {
                    self.place(argument)?;
                }
                continue;
            }
            arguments[index] = if modifiers.contains(Modifiers::OUT) {
                self.output(argument, ty, modifiers.contains(Modifiers::IN))?
            } else {
                self.convert(argument, ty)?
            };
        }
        if let Some(object) = object {
            let object = self.method_object(function, object);
            arguments.insert(0, object);
        }
        self.reads_variable = true;
        self.unit.pools.writes.push(Write::Call(function));
        let kind = ExprKind::Call { function, arguments: self.ids(arguments) };
        Ok(self.node(kind, self.unit[function].result.ty, span))
    }

    fn method_object(&mut self, function: FunctionId, object: Operand) -> Operand {
        let Declaration { ty, modifiers, .. } = self.unit.parameters(function)[0];
        let root = self.root(object);
        let is_uniform = matches!(root, PlaceRoot::Global(id) if self.is_uniform(id));
        if modifiers.contains(Modifiers::OUT) && self.is_assignable(root) && !is_uniform {
            self.note_write(root);
        }
        if self.overloads[function].changes_object {
            self.body.changes_object |=
                matches!(root, PlaceRoot::Local(id) if self.unit[id].name == self.this);
            if is_uniform {
                let message = "this method changes its object, which is a uniform";
                self.defer(Diagnostic::error(Code::MethodChangesUniform, object.span, message));
            }
        }
        self.coerce(object, ty)
    }
}
