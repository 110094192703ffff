//! The choice among functions and templates. Conversions cost what they do in FXC's dialect.

use super::Candidate;
use crate::Referent;
use crate::check::call::Cost;
use crate::check::expr::{Node, Operand};
use crate::check::named::Named;
use crate::check::numeric::Shape;
use crate::check::template::{Given, TemplateArgument};
use crate::check::{Checked, Checker};
use crate::hir::{Declaration, FunctionId, Modifiers};
use ferrofx_base::Code;
use ferrofx_ir::types::Scalar;
use ferrofx_syntax::ast::Ident;
use smallvec::SmallVec;

/// How well a function fits a call. The least is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    cost: Cost,
    /// How many arguments have another type than their parameters, even at no cost.
    inexact: usize,
    /// How many have their parameters' types under other built-in names.
    renamed: usize,
    is_template: bool,
    generality: u32,
}

impl Checker<'_> {
    fn given(&mut self, arguments: &[Operand]) -> SmallVec<[Given; 4]> {
        let given = |&it: &Operand| Given {
            named: Named { alias: self.enum_of(it), ..it.ty.into() },
            is_literal: it.is_untyped,
        };
        arguments.iter().map(given).collect()
    }

    /// The best of the candidates, if any fits. A tie is an error.
    pub(super) fn best_fit(
        &mut self,
        candidates: &[Candidate],
        name: Ident,
        explicit: Option<&[TemplateArgument]>,
        arguments: &[Operand],
    ) -> Checked<Option<(FunctionId, Fit)>> {
        let (mut best, mut rival) = (None::<(FunctionId, Fit)>, None);
        let mut plain = SmallVec::<[FunctionId; 4]>::new();
        for &candidate in candidates {
            let (function, rank) = match candidate {
                Candidate::Function(_) if explicit.is_some() => continue,
                Candidate::Function(function) => (function, None),
                Candidate::Template(template) => {
                    let (given, explicit) = (self.given(arguments), explicit.unwrap_or_default());
                    let found = self.quietly(|this| {
                        this.deduce_function(template, explicit, &given, None, name.span)
                    });
                    let Some((function, rank)) = found else { continue };
                    (function, Some(rank))
                }
            };
            let Some(fit) = self.fit(function, rank, arguments, candidates.len() > 1) else {
                continue;
            };
            plain.extend(rank.is_none().then_some(function));
            match best {
                Some((_, least)) if fit > least => {}
                // The same function by two ways, or a template's prototype and its definition.
                Some((known, least)) if fit == least => {
                    let is_same = known == function
                        || fit.is_template
                            && self.same_parameters(&self.unit[known], &self.unit[function]);
                    rival = rival.or((!is_same).then_some(function));
                }
                _ => (best, rival) = (Some((function, fit)), None),
            }
        }
        if let Some((first, Fit { is_template: false, .. })) = best {
            rival = rival.or_else(|| {
                plain.into_iter().find(|&it| it != first && self.ties(first, it, arguments))
            });
        }
        match (best, rival) {
            (Some((first, _)), Some(second)) => self.no_overload(
                Code::AmbiguousCall,
                "more than one",
                &[first, second],
                name,
                arguments,
            ),
            _ => Ok(best),
        }
    }

    /// To DXC a literal is no nearer to one integer or float than to another, and a value no nearer to its own shape
    /// than to another of its size.
    fn ties(&self, first: FunctionId, second: FunctionId, arguments: &[Operand]) -> bool {
        let is_as_good = |((a, b), argument): ((&Declaration, &Declaration), &Operand)| {
            let (Some((x, p)), Some((y, q))) = (Shape::of(a.ty), Shape::of(b.ty)) else {
                return (a.ty, a.modifiers) == (b.ty, b.modifiers);
            };
            let is_like_literal = |it: Scalar| {
                argument.is_untyped
                    && argument
                        .ty
                        .numeric_scalar()
                        .is_some_and(|own| own.is_float() == it.is_float())
                    && it != Scalar::Bool
                    && !it.is_minimum_precision()
            };
            let are_matrices = matches!((p, q), (Shape::Matrix(..), Shape::Matrix(..)));
            a.modifiers & Modifiers::OUT == b.modifiers & Modifiers::OUT
                && self.distinct_alias(a.alias) == self.distinct_alias(b.alias)
                && (x == y || is_like_literal(x) && is_like_literal(y))
                && (p == q && (x != y || a.ty == b.ty) || p.count() == q.count() && !are_matrices)
        };
        let pairs = self.written_parameters(first).iter().zip(self.written_parameters(second));
        self.unit.is_like_dxc && pairs.zip(arguments).all(is_as_good)
    }

    fn fit(
        &self,
        function: FunctionId,
        rank: Option<u32>,
        arguments: &[Operand],
        has_rivals: bool,
    ) -> Option<Fit> {
        let mut fit = Fit {
            cost: 0,
            inexact: 0,
            renamed: 0,
            is_template: rank.is_some(),
            generality: u32::MAX - rank.unwrap_or(0),
        };
        for (parameter, argument) in self.written_parameters(function).iter().zip(arguments) {
            fit.cost = fit.cost.saturating_add(self.newer_cost(argument, parameter)?);
            fit.inexact += usize::from(
                argument.ty != parameter.ty
                    || self.enum_of(*argument) != self.enum_alias(parameter.alias),
            );
            if has_rivals && rank.is_none() {
                fit.renamed +=
                    usize::from(self.synonym_of(*argument) != self.synonym(parameter.alias));
            }
        }
        self.takes(function, arguments.len()).then_some(fit)
    }

    fn newer_cost(&self, argument: &Operand, parameter: &Declaration) -> Option<Cost> {
        if self
            .enum_alias(parameter.alias)
            .is_some_and(|wanted| self.enum_of(*argument) != Some(wanted))
            && !self.may_be_any_enum(*argument)
        {
            return None;
        }
        let is_output = parameter.modifiers.contains(Modifiers::OUT);
        if is_output && matches!(argument.node, Node::Constant(_)) {
            return None;
        } else if self.is_truncated_output(*argument, parameter) {
            return self.cost(
                &Operand { ty: parameter.ty, ..*argument },
                &Declaration { ty: argument.ty, modifiers: Modifiers::IN, ..*parameter },
            );
        }
        self.steps_to_base(argument.ty, parameter.ty)
            .map(Cost::from)
            .or_else(|| self.cost(argument, parameter))
    }

    /// Whether the argument takes only the first components of an output.
    pub(super) fn is_truncated_output(&self, argument: Operand, parameter: &Declaration) -> bool {
        parameter.modifiers.contains(Modifiers::OUT)
            && parameter.ty.numeric().is_some()
            && self.count(argument.ty) < self.count(parameter.ty)
            && self.converts(parameter.ty, argument.ty)
            && self.converts(argument.ty, parameter.ty)
    }

    /// The best function, or the reason why there is none.
    pub(super) fn fitting(
        &mut self,
        best: Option<(FunctionId, Fit)>,
        candidates: &[Candidate],
        name: Ident,
        explicit: Option<&[TemplateArgument]>,
        arguments: &[Operand],
    ) -> Checked<FunctionId> {
        if let Some((function, _)) = best {
            self.refer(name, Referent::Function(function));
            return Ok(function);
        }
        let mut functions = Vec::new();
        for &candidate in candidates {
            functions.extend(match candidate {
                Candidate::Function(function) => Some(function),
                Candidate::Template(template) => {
                    let (given, explicit) = (self.given(arguments), explicit.unwrap_or_default());
                    let deduce = |this: &mut Self| {
                        this.deduce_function(template, explicit, &given, None, name.span)
                    };
                    if candidates.len() == 1 { Some(deduce(self)?) } else { self.quietly(deduce) }
                        .map(|it| it.0)
                }
            });
        }
        self.no_overload(Code::NoMatchingOverload, "no", &functions, name, arguments)
    }
}
