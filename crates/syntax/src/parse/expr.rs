//! Expressions. Operators and parentheses wait on a stack of their own, so only brackets and argument lists recurse.
//!
//! The parser reads an operand, then looks at the operator after it. Those on the stack that bind tighter take the
//! operand first; then the new one waits too. In `a - b * c + d`, `a -` and `b *` are both waiting at the `+`,
//! which applies `b * c`, then `a - (b * c)`, and waits for `d`.

use ferrofx_base::{Code, Id, Span, limits};

use super::meaning::{Keyword, Meaning};
use super::operator::{Operation, Pending, Precedence, infix};
use super::parser::{Parsed, Parser, Reported};
use crate::ast::*;
use crate::preprocess::Kind;

impl Parser<'_> {
    #[inline]
    pub fn node(&mut self, kind: ExprKind, start: Span) -> ExprId {
        self.ast.exprs.push(Expr { kind, span: start.to(self.previous) })
    }

    /// A whole expression with no operator looser than `loosest` outside parentheses.
    #[inline]
    pub fn expression(&mut self, loosest: Precedence) -> Parsed<ExprId> {
        self.height_checked(|this| this.operations(loosest, None))
    }

    /// The rest of an expression that starts with a type, which has been read.
    #[cold]
    pub fn expression_from_constructor(&mut self, ty: TypeSpecId) -> Parsed<ExprId> {
        self.height_checked(|this| {
            let first = this.constructor(ty)?;
            this.operations(Precedence::Comma, Some(first))
        })
    }

    fn constructor(&mut self, ty: TypeSpecId) -> Parsed<ExprId> {
        let kind = ExprKind::Construct(ty, self.arguments()?);
        Ok(self.node(kind, self.ast[ty].span))
    }

    /// An expression inside another, whose height is checked with it.
    #[inline]
    pub fn inner_expression(&mut self, loosest: Precedence) -> Parsed<ExprId> {
        self.nested(|this| this.operations(loosest, None))
    }

    pub fn initializer(&mut self) -> Parsed<ExprId> {
        if !self.at(Kind::OpenBrace) {
            return self.expression(Precedence::Assignment);
        }
        let start = self.advance().span;
        let mut is_first = true;
        let items = self.collect(|this| {
            let is_empty = this.at(Kind::CloseBrace) && !this.dialect.is_fxc();
            let has_more = std::mem::take(&mut is_first) && !is_empty
                || this.eat(Kind::Comma) && !this.at(Kind::CloseBrace);
            has_more.then(|| this.nested(Self::initializer)).transpose()
        });
        if items.is_err() || self.expect(Kind::CloseBrace).is_err() {
            return Err(self.skip_initializer());
        }
        Ok(self.node(ExprKind::InitList(items?), start))
    }

    /// A tree is no higher than it has nodes, so only the large ones are measured.
    #[inline]
    fn height_checked(&mut self, read: impl FnOnce(&mut Self) -> Parsed<ExprId>) -> Parsed<ExprId> {
        let first = self.ast.exprs.next_id();
        let root = read(self)?;
        let room = limits::NESTING - self.depth;
        if root.index() - first.index() > room && self.ast.height(first, root) > room {
            return Err(self.too_deep(self.ast[root].span));
        }
        if self.templates.deepest.is_some() {
            self.note_nesting(self.ast.height(first, root));
        }
        Ok(root)
    }

    fn operations(&mut self, loosest: Precedence, first: Option<ExprId>) -> Parsed<ExprId> {
        let base = self.operators.len();
        let result = self.operations_above(base, loosest, first);
        self.operators.truncate(base);
        result
    }

    #[inline(always)]
    fn operations_above(
        &mut self,
        base: usize,
        loosest: Precedence,
        first: Option<ExprId>,
    ) -> Parsed<ExprId> {
        let mut operand = first.map_or_else(|| self.operand(), Ok)?;
        loop {
            operand = self.postfixes(operand)?;
            let (level, op) = infix(self.token.kind);
            operand = self.reduce(base, level, operand);
            let waiting = self.operators[base..].last().map(|pending| pending.operation);
            let operation = match (level, op, waiting) {
                (_, _, None) if level < loosest => return Ok(operand),
                (Precedence::None, _, Some(Operation::Parenthesis)) => {
                    self.close_parenthesis(operand)?;
                    continue;
                }
                (Precedence::None | Precedence::Comma, _, Some(Operation::Then(condition))) => {
                    if !self.at(Kind::Colon) {
                        return Err(self.missing(Kind::Colon));
                    }
                    self.operators.pop();
                    Operation::Otherwise(condition, operand)
                }
                (
                    Precedence::Assignment,
                    _,
                    Some(waiting @ (Operation::Binary(..) | Operation::Otherwise(..))),
                ) if self.dialect.is_fxc() || matches!(waiting, Operation::Binary(..)) => {
                    return Err(self.unexpected("parentheses around this assignment"));
                }
                (Precedence::Assignment, ..) => Operation::Assign(op, operand),
                (Precedence::Conditional, ..) => Operation::Then(operand),
                (_, Some(op), _) => Operation::Binary(op, operand),
                (_, None, _) => Operation::Comma(operand),
            };
            let (level, first) = match operation {
                Operation::Then(_) => (Precedence::None, operand),
                Operation::Otherwise(condition, _) => (Precedence::Conditional, condition),
                _ => (level, operand),
            };
            self.operators.push(Pending { level, start: self.ast[first].span, operation });
            self.advance();
            operand = self.operand()?;
        }
    }

    /// Applies the waiting operators that bind tighter than a next one of `level`.
    #[inline]
    fn reduce(&mut self, base: usize, level: Precedence, mut last: ExprId) -> ExprId {
        let floor = match level {
            Precedence::None => Precedence::Comma,
            Precedence::Assignment => Precedence::Prefix,
            Precedence::Conditional => Precedence::Or,
            _ => level,
        };
        while let Some(&pending) = self.operators[base..].last().filter(|top| top.level >= floor) {
            let kind = match pending.operation {
                Operation::Unary(op) => ExprKind::Unary(op, last),
                Operation::Cast(ty, dimensions) => ExprKind::Cast { ty, dimensions, operand: last },
                Operation::Binary(op, left) => ExprKind::Binary(op, left, last),
                Operation::Assign(op, target) => ExprKind::Assign { op, target, value: last },
                Operation::Comma(left) => ExprKind::Comma(left, last),
                Operation::Otherwise(condition, then) => {
                    ExprKind::Conditional { condition, then, otherwise: last }
                }
                Operation::Parenthesis | Operation::Then(_) => break,
            };
            self.operators.pop();
            last = self.node(kind, pending.start);
        }
        last
    }

    fn close_parenthesis(&mut self, inner: ExprId) -> Parsed<()> {
        self.expect(Kind::CloseParen)?;
        let open = self.operators.pop().map_or(Span::NONE, |pending| pending.start);
        let Expr { kind, span } = self.ast[inner];
        if let ExprKind::Name(name) = kind
            && matches!(self.token.kind, Kind::Word | Kind::Int | Kind::Float)
            && self.scopes.meaning(name) == Meaning::Unknown
        {
            if !self.ast.lost_names.insert(name) {
                return Err(Reported);
            }
            let message = format!("undeclared identifier '{}'", self.source.names.name(name));
            return Err(self.error(Code::Undeclared, span, message));
        }
        self.ast.exprs[inner].span = self.since(open);
        Ok(())
    }

    /// Puts prefix operators and open parentheses on the stack, and reads what follows them.
    #[inline(always)]
    fn operand(&mut self) -> Parsed<ExprId> {
        loop {
            let start = self.token.span;
            let op = match self.token.kind {
                Kind::Word => return self.word_operand(),
                Kind::ColonColon if !self.dialect.is_fxc() => return self.word_operand(),
                Kind::Minus => UnaryOp::Negate,
                Kind::Plus => UnaryOp::Plus,
                Kind::Bang => UnaryOp::Not,
                Kind::Tilde => UnaryOp::BitNot,
                Kind::PlusPlus => UnaryOp::PreIncrement,
                Kind::MinusMinus => UnaryOp::PreDecrement,
                Kind::OpenParen => match self.cast_or_parenthesis()? {
                    Some(constructor) => return Ok(constructor),
                    None => continue,
                },
                _ => return self.literal(),
            };
            self.advance();
            self.operators.push(Pending {
                level: Precedence::Prefix,
                start,
                operation: Operation::Unary(op),
            });
        }
    }

    /// Puts either on the stack. In `(vector<float, 2>(a, b)` only the type's end tells which it
    /// is, and then the constructor is read too.
    #[inline(never)]
    fn cast_or_parenthesis(&mut self) -> Parsed<Option<ExprId>> {
        let start = self.advance().span;
        let mut pending =
            Pending { level: Precedence::None, start, operation: Operation::Parenthesis };
        let (mut constructor, next) = (None, self.peek(1));
        let fits_cast = matches!(
            next.kind,
            Kind::CloseParen | Kind::OpenBracket | Kind::Less | Kind::Word | Kind::OpenBrace
        ) || self.may_be_newer_path()
            || self.at_keyword(Keyword::Decltype);
        if fits_cast && self.starts_type(self.token, next) {
            let ty = self.type_spec(Modifiers::OF_TYPES)?;
            if self.at(Kind::OpenParen) {
                constructor = Some(self.constructor(ty)?);
            } else {
                (pending.level, pending.operation) =
                    (Precedence::Prefix, Operation::Cast(ty, self.dimensions()?));
                self.expect(Kind::CloseParen)?;
            }
        }
        self.operators.push(pending);
        Ok(constructor)
    }
}

impl Ast {
    /// How deep a walker recurses below `root`, whose nodes start at `first`.
    #[cold]
    fn height(&self, first: ExprId, root: ExprId) -> usize {
        let mut heights: Vec<usize> = Vec::with_capacity(root.index() - first.index() + 1);
        for expr in &(*self.exprs)[first.index()..=root.index()] {
            let of = |id: ExprId| heights[id.index() - first.index()];
            let of_all =
                |list: List<ExprId>| self[list].iter().map(|&id| of(id)).max().unwrap_or(0);
            let same_kind = |id: ExprId| {
                std::mem::discriminant(&self[id].kind) == std::mem::discriminant(&expr.kind)
            };
            let chained = |id: ExprId| of(id) + usize::from(!same_kind(id));
            heights.push(match expr.kind {
                ExprKind::Binary(_, left, right) | ExprKind::Comma(left, right) => {
                    chained(left).max(of(right) + 1)
                }
                ExprKind::Conditional { condition, then, otherwise } => {
                    chained(otherwise).max(of(condition).max(of(then)) + 1)
                }
                ExprKind::Unary(_, operand)
                | ExprKind::Member(operand, _)
                | ExprKind::BaseMember(operand, _)
                | ExprKind::Cast { operand, .. }
                | ExprKind::Compile { call: operand, .. } => of(operand) + 1,
                ExprKind::Assign { target: a, value: b, .. } | ExprKind::Index(a, b) => {
                    of(a).max(of(b)) + 1
                }
                ExprKind::Call(callee, arguments) => of(callee).max(of_all(arguments)) + 1,
                ExprKind::Construct(_, items) | ExprKind::InitList(items) => of_all(items) + 1,
                _ => 0,
            });
        }
        heights.pop().unwrap_or(0)
    }
}
