//! The type checker: a syntax tree in, a [`Unit`] out.
//!
//! It makes one pass in source order, as HLSL declares every name before its use. Each expression becomes an
//! [`expr::Operand`], with its implicit conversions as nodes and its constants folded: in `float2 v = 1 + 2;` the
//! sum is the constant `3`, which the declaration converts to `float2`.
//!
//! An expression with an error has no type: it is `Err(Reported)`, and so is each one around it, without another
//! message. The parser's error nodes are the same. A name whose declaration failed stays bound, to
//! [`scope::Entity::Error`], which makes its uses silent too. So `Foo a = b; return a.x + c;` gives an error for
//! `Foo` and one for `c`. A failed statement is left out of the unit, and the next is checked.

mod access;
mod assign;
mod attribute;
mod call;
mod convert;
mod describe;
mod expr;
mod fold;
mod function;
mod global;
mod initialiser;
mod intrinsic;
mod method;
mod model6;
mod named;
mod newer;
mod numeric;
mod object;
mod operator;
mod placement;
mod preamble;
mod record;
mod recorder;
mod reuse;
mod scope;
mod specifier;
mod state;
mod stmt;
mod technique;
mod template;
mod temporary;
mod types;
mod variable;
mod vulkan;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, Diagnostics, Dialect, IdVec, Profile, SourceMap, Span, Symbol,
    limits,
};
use ferrofx_ir::types::{InterfaceId, StructId};
use rustc_hash::FxHashSet;

use crate::hir::{BufferId, FunctionId, StmtId, Unit};
use crate::{Cache, References};
use ferrofx_syntax::arena::Layered;
use ferrofx_syntax::ast::{Ast, Item};
use function::{Body, Overload};
pub(crate) use preamble::{CheckedPreamble, Outlook};
use record::RecordFacts;
use recorder::Recorder;
pub use reuse::Reuse;
use scope::{ScopeId, Scopes};
pub use state::too_large;
pub use variable::half_global;

/// FXC finds the errors from this code on after it has parsed the whole file, so none is ever the first of a file
/// with a syntax error.
const FIRST_LATE_ERROR: u16 = 3500;

/// Checks every declaration and function, and merges its messages with the parser's in the order of the source.
/// If any of them is an error, the unit lacks the parts with errors and must not be lowered.
pub fn check(
    ast: Ast,
    sources: &SourceMap,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &mut Diagnostics,
) -> Unit {
    check_with_cache(ast, sources, profile, flags, None, diagnostics)
}

/// Like [`check`], for a tree that was parsed with the cache.
pub fn check_with_cache(
    mut ast: Ast,
    sources: &SourceMap,
    profile: Profile,
    flags: CompileFlags,
    reuse: Option<Reuse<'_>>,
    diagnostics: &mut Diagnostics,
) -> Unit {
    run(&mut ast, sources, profile, flags, diagnostics, None, reuse)
}

/// Like [`check`], and also says what each name means. The unit takes the tree's names. It makes more of text with
/// errors than a compile does, so it may give more messages.
pub fn check_with_references(
    ast: &mut Ast,
    sources: &SourceMap,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &mut Diagnostics,
) -> (Unit, References) {
    let mut recorder = Recorder::default();
    let unit = run(ast, sources, profile, flags, diagnostics, Some(&mut recorder), None);
    (unit, References::new(recorder.references, recorder.accesses))
}

fn run(
    ast: &mut Ast,
    sources: &SourceMap,
    profile: Profile,
    flags: CompileFlags,
    diagnostics: &mut Diagnostics,
    recorder: Option<&mut Recorder>,
    reuse: Option<Reuse<'_>>,
) -> Unit {
    let (mut cache, entry) = reuse.map_or((None, None), |reuse| (Some(reuse.cache), reuse.entry));
    let syntax_messages = diagnostics.len();
    let mut unit = Unit {
        dialect: ast.dialect,
        is_like_dxc: !ast.dialect.is_fxc() && profile.has(ferrofx_base::Features::DXIL),
        is_for_spirv: ast.is_for_spirv,
        symbols: std::mem::take(&mut ast.names).into(),
        ..Unit::default()
    };
    if profile.has(ferrofx_base::Features::DXIL) && !ast.is_for_spirv {
        let types = unit.types_mut();
        types.has_dxil_layout = true;
        types.has_16_bit_types = flags.contains(CompileFlags::ENABLE_16BIT_TYPES);
        types.has_rows_by_default = flags.contains(CompileFlags::PACK_MATRIX_ROW_MAJOR);
    }
    let slots = cache.as_deref_mut().map_or(Vec::new(), Cache::begin);
    let this = unit.intern(b"this");
    let mut checker = Checker {
        ast,
        dialect: ast.dialect,
        profile,
        flags,
        diagnostics,
        scopes: Scopes::new(unit.symbols.count(), slots),
        unit,
        this,
        records: IdVec::default(),
        interface_scopes: IdVec::default(),
        overloads: IdVec::default(),
        buffer: None,
        body: Body::default(),
        pending: Vec::with_capacity(64),
        reads_variable: false,
        needs_constant: false,
        in_static_initialiser: false,
        copies: Vec::new(),
        lost_names: FxHashSet::default(),
        unknown: expr::Unknown::Error,
        block_home: None,
        default_components: 0,
        copied_states: 0,
        recorder,
        cache: cache.as_deref_mut(),
        late_errors: Vec::new(),
        newer: newer::Newer::default(),
        templates: template::Templates::default(),
        explicit: template::Arguments::new(),
        is_lazy: false,
        uncached_uses: 0,
        model6: model6::Declared::default(),
    };
    checker.file();
    checker.finish_instances();
    checker.settle_methods();
    if ast.has_errors {
        checker.diagnostics.merge_in_source_order(syntax_messages, sources);
        checker.late_errors.drain(..).for_each(|error| checker.diagnostics.push(error));
    } else {
        checker.check_placements();
    }
    checker.load_bodies(entry);
    let Checker { unit, scopes, .. } = checker;
    if let Some(cache) = cache {
        cache.end(&unit, scopes.into_slots());
        ast.park(&mut cache.syntax.spare);
    }
    unit
}

/// Declares the checker so that a copy of its [`State`] cannot leave out a field.
macro_rules! checker {
    ($($(#[$about:meta])* $field:ident: $ty:ty,)*) => {
        struct Checker<'a> {
            ast: &'a Ast,
            diagnostics: &'a mut Diagnostics,
            recorder: Option<&'a mut Recorder>,
            cache: Option<&'a mut Cache>,
            /// A cache serves every stage of a shader model, so nothing but an error may depend on which one this is.
            profile: Profile,
            $($(#[$about])* $field: $ty,)*
        }

        /// All that the checker owns.
        struct State {
            $($field: $ty,)*
        }

        impl Checker<'_> {
            fn copy_state(&self) -> State {
                State { $($field: Clone::clone(&self.$field),)* }
            }

            fn set_state(&mut self, state: &State) {
                $(self.$field = Clone::clone(&state.$field);)*
            }
        }
    };
}

checker! {
    dialect: Dialect,
    flags: CompileFlags,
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
    /// Whether the expression at hand may have to be a constant.
    needs_constant: bool,
    in_static_initialiser: bool,
    /// Those of the calls being checked.
    copies: Vec<temporary::ArgumentCopy>,
    /// The functions and members whose declarations failed. See [`Ast::lost_names`].
    lost_names: FxHashSet<Symbol>,
    unknown: expr::Unknown,
    /// What a state block is, in the value of the variable being declared.
    block_home: Option<ferrofx_states::Home>,
    /// See [`limits::DEFAULT_COMPONENTS`].
    default_components: u64,
    /// How many states `StateBlock = <variable>` has stood for.
    copied_states: u64,
    /// In a file with syntax errors, those from [`FIRST_LATE_ERROR`] on. They come last.
    late_errors: Vec<Diagnostic>,
    newer: newer::Newer,
    templates: template::Templates,
    /// The template arguments of the intrinsic or built-in method that is being called, for it to take.
    explicit: template::Arguments,
    /// Whether the next type that is named may stay incomplete.
    is_lazy: bool,
    /// See [`Self::leave_cache`].
    uncached_uses: usize,
    model6: model6::Declared,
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
    fn items(&mut self, items: &[Item]) {
        for item in items {
            // The error is in the list, and the next item may have another.
            let _ = self.item(item);
        }
    }

    fn item(&mut self, item: &Item) -> Checked<()> {
        match *item {
            Item::Error => Err(Reported),
            Item::Decl(decl) => match self.begin_item(self.ast[decl].key) {
                Some(to_cache) => self.global_to_cache(decl, to_cache),
                None => self.declaration(decl, variable::DeclarationSite::Global),
            },
            Item::Cached { id, start } => self.cached_item(id, start),
            Item::Function(function) => self.function(function),
            Item::Template(template) => self.template(template, None),
            Item::Directive(directive) => self.directive(directive),
            Item::Ignored | Item::Needs(_) => Ok(()),
            Item::Buffer(ref buffer) => self.constant_buffer(buffer),
            Item::Namespace { name, items } => {
                let scope = self.open_namespace(name)?;
                let outer = self.scopes.enter(scope);
                self.items(&self.ast[items]);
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
    fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        if let Some(instance) = &self.templates.current {
            diagnostic.message += &format!(", in `{instance}`");
        }
        if self.diagnostics.error_count() + self.late_errors.len() >= limits::ERRORS {
            return Reported;
        }
        match self.ast.has_errors && diagnostic.code.number() >= Some(FIRST_LATE_ERROR) {
            true => self.late_errors.push(diagnostic),
            false => self.diagnostics.push(diagnostic),
        }
        Reported
    }

    #[cold]
    fn warn(&mut self, code: Code, span: Span, message: impl Into<String>) {
        let is_of_fxc_alone =
            matches!(code, Code::NegatedUnsigned | Code::SignedComparedAsUnsigned);
        if self.dialect.is_fxc() || !is_of_fxc_alone {
            self.diagnostics.push(Diagnostic::warning(code, span, message));
        }
    }

    /// Keeps a message that FXC only gives if the entry point reaches this function.
    #[cold]
    fn defer(&mut self, diagnostic: Diagnostic) {
        match self.body.function {
            Some(function) => self.unit.deferred.push((function, diagnostic)),
            None => self.diagnostics.push(diagnostic),
        }
    }

    /// An error that DXC gives in any function, and FXC only if the entry point reaches it.
    #[cold]
    fn language_error(&mut self, error: Diagnostic) {
        match self.dialect.is_fxc() {
            true => self.defer(error),
            false => drop(self.report(error)),
        }
    }

    /// Fails silently if an earlier error may be why `name` is not what its use needs.
    #[cold]
    fn unless_lost(&self, name: Symbol) -> Checked<()> {
        let is_lost = self.lost_names.contains(&name) || self.ast.lost_names.contains(&name);
        if is_lost { Err(Reported) } else { Ok(()) }
    }

    fn is_compatible(&self) -> bool {
        self.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY)
    }

    fn bytes(&self, symbol: Symbol) -> &[u8] {
        self.unit.symbols.bytes(symbol)
    }
}
