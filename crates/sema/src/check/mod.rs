//! The type checker: a syntax tree in, a [`Unit`] out.
//!
//! One pass in source order. A failed expression abandons its statement or declaration, and a name
//! whose declaration failed is not complained of again.

mod access;
mod assign;
mod attribute;
mod binding;
mod call;
mod constant;
mod convert;
mod describe;
mod expr;
mod function;
mod global;
mod initialiser;
mod intrinsic;
mod method;
mod numeric;
mod object;
mod operator;
mod placement;
mod record;
mod scope;
mod state;
mod stmt;
mod technique;
mod temporary;
mod types;
mod variable;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, Diagnostics, IdVec, Profile, Span, Symbol, limits,
};
use ferrofx_ir::types::{InterfaceId, StructId};

use crate::hir::{BufferId, FunctionId, StmtId, Unit};
use ferrofx_syntax::ast::{self, Ast, Item};
use function::{Body, Overload};
use record::RecordFacts;
use scope::{ScopeId, Scopes};
pub use state::too_large;
pub use variable::half_global;

/// Checks every declaration and function. Returns nothing if there was an error.
pub fn check(
    mut ast: Ast,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &mut Diagnostics,
) -> Option<Unit> {
    let errors_before = diagnostics.error_count();
    let mut unit = Unit {
        symbols: std::mem::take(&mut ast.names),
        exprs: IdVec::with_capacity(ast.exprs.len()),
        stmts: IdVec::with_capacity(ast.stmts.len()),
        locals: IdVec::with_capacity(ast.decls.len() + 2 * ast.functions.len()),
        functions: IdVec::with_capacity(ast.functions.len()),
        ..Unit::default()
    };
    unit.pools.exprs.reserve(ast.exprs.len() / 2);
    unit.pools.stmts.reserve(ast.stmts.len());
    unit.pools.writes.reserve(ast.stmts.len());
    let this = unit.symbols.intern(b"this");
    let mut checker = Checker {
        ast: &ast,
        profile,
        flags,
        diagnostics,
        scopes: Scopes::new(unit.symbols.count()),
        unit,
        this,
        records: IdVec::default(),
        interface_scopes: IdVec::default(),
        overloads: IdVec::with_capacity(ast.functions.len()),
        buffer: None,
        body: Body::default(),
        pending: Vec::with_capacity(64),
        reads_variable: false,
        in_static_initialiser: false,
        copies: Vec::new(),
        unknown: state::Unknown::Error,
        block_home: None,
        default_components: 0,
        copied_states: 0,
    };
    checker.items(ast.items);
    checker.check_placements();
    (checker.diagnostics.error_count() == errors_before).then_some(checker.unit)
}

struct Checker<'a> {
    ast: &'a Ast,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &'a mut Diagnostics,
    unit: Unit,
    scopes: Scopes,
    this: Symbol,
    records: IdVec<StructId, RecordFacts>,
    interface_scopes: IdVec<InterfaceId, ScopeId>,
    overloads: IdVec<FunctionId, Overload>,
    buffer: Option<BufferId>,
    body: Body,
    /// The statements so far of every open block.
    pending: Vec<StmtId>,
    /// Set by whatever makes an expression other than a compile-time constant.
    reads_variable: bool,
    in_static_initialiser: bool,
    /// Those of the calls being checked.
    copies: Vec<temporary::Copy>,
    unknown: state::Unknown,
    /// What a state block is, in the value of the variable being declared.
    block_home: Option<ferrofx_states::Home>,
    /// See [`limits::DEFAULT_COMPONENTS`].
    default_components: u64,
    /// How many states `StateBlock = <variable>` has stood for.
    copied_states: u64,
}

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

/// Reports an error, and is the `Err` to return for it.
macro_rules! refuse {
    ($checker:expr, $code:expr, $span:expr, $($message:tt)+) => {{
        let message = format!($($message)+);
        Err($checker.report(ferrofx_base::Diagnostic::error($code, $span, message)))
    }};
}
use refuse;

impl Checker<'_> {
    fn items(&mut self, items: ast::List<Item>) {
        for item in &self.ast[items] {
            // The error is in the list, and the next item may have another.
            let _ = self.item(item);
        }
    }

    fn item(&mut self, item: &Item) -> Checked<()> {
        match *item {
            Item::Decl(decl) => self.declaration(decl, variable::Site::Global),
            Item::Function(function) => self.function(function),
            Item::Buffer(ref buffer) => self.constant_buffer(buffer),
            Item::Namespace { name, items } => {
                let scope = self.open_namespace(name)?;
                let outer = self.scopes.enter(scope);
                self.items(items);
                self.scopes.enter(outer);
                Ok(())
            }
            Item::Technique(ref technique) => self.loose_technique(technique),
            Item::Group { name, annotations, techniques } => {
                self.group(name, annotations, techniques)
            }
        }
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        if self.diagnostics.error_count() < limits::ERRORS {
            self.diagnostics.push(diagnostic);
        }
        Reported
    }

    #[cold]
    fn warn(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(code, span, message));
    }

    /// Keeps a message that FXC only gives if the entry point reaches this function.
    #[cold]
    fn defer(&mut self, diagnostic: Diagnostic) {
        match self.body.function {
            Some(function) => self.unit.deferred.push((function, diagnostic)),
            None => self.diagnostics.push(diagnostic),
        }
    }

    fn is_compatible(&self) -> bool {
        self.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY)
    }

    fn bytes(&self, symbol: Symbol) -> &[u8] {
        self.unit.symbols.bytes(symbol)
    }
}
