//! The syntax tree: `Copy` nodes in dense tables, with pooled lists.
//!
//! `ast[id]` gives a node and `ast[list]` a slice. An expression's operands always have smaller ids
//! than it has. Nesting is bounded by the parser's depth budget, with two exceptions that a walker
//! must follow with a loop: the left operand of [`ExprKind::Binary`] and [`ExprKind::Comma`], and
//! the `otherwise` of [`ExprKind::Conditional`].

mod body;
mod declaration;
mod effect;
mod newer;

use std::marker::PhantomData;
use std::ops::Index;

use ferrofx_base::{Dialect, Interner, Span, Symbol, ids};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::body::*;
pub use self::declaration::*;
pub use self::effect::*;
pub use self::newer::*;
use crate::arena::{Arena, Pool};
use crate::cache::{CachedId, Key};
use crate::preamble::PreambleId;
use crate::warnings::WarningRules;

ids! {
    pub struct ExprId;
    pub struct StmtId;
    pub struct TypeSpecId;
    pub struct DeclId;
    pub struct FunctionId;
    pub struct RecordId;
    pub struct TemplateId;
    pub struct EnumId;
    pub struct DirectiveId;
}

/// A run of nodes in the pool for `T`.
#[derive(Debug)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    pub const EMPTY: Self = List { start: 0, len: 0, item: PhantomData };

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// A node type that has a pool in the tree.
pub trait Pooled: Copy {
    fn pool(ast: &Ast) -> &Pool<Self>;
    fn pool_mut(ast: &mut Ast) -> &mut Pool<Self>;
    fn stack(stacks: &mut Stacks) -> &mut Vec<Self>;
}

macro_rules! tree {
    (nodes { $($table:ident: $id:ty => $node:ty,)* } pools { $($pool:ident: $item:ty,)* }) => {
        /// Where lists grow until they are whole.
        #[derive(Default)]
        pub struct Stacks {
            $($pool: Vec<$item>,)*
        }

        /// One preprocessed and parsed source file, with all that it includes.
        #[derive(Clone, Default)]
        pub struct Ast {
            /// The spelling of every name and string.
            pub names: Interner,
            pub dialect: Dialect,
            /// Whether `[[vk::...]]` attributes count.
            pub is_for_spirv: bool,
            /// The file's top level.
            pub items: List<Item>,
            /// Whether the preprocessor or the parser reported an error.
            pub has_errors: bool,
            /// Names that text with an error may have declared. That one is missing is no new error.
            pub lost_names: FxHashSet<Symbol>,
            pub fragments: Fragments,
            /// How many items are [`Item::Cached`].
            pub cached_count: usize,
            /// The items that the checker should keep for later compiles: as what, and the text that each comes from.
            pub to_cache: FxHashMap<Key, (CachedId, Span)>,
            /// The preambles that the first items are, each with how many items there are at its end.
            pub preambles: Vec<(PreambleId, usize)>,
            pub warning_rules: WarningRules,
            /// The value of the macro that the caller named for it, and where that is defined.
            pub root_signature: Option<(Vec<u8>, Span)>,
            /// Whether anything is declared `globallycoherent`.
            pub has_coherent_type: bool,
            pub def_pragmas: Vec<DefPragma>,
            pub template_names: FxHashMap<Symbol, TemplateName>,
            $(pub $table: Arena<$id, $node>,)*
            $($pool: Pool<$item>,)*
        }

        crate::layered!(Ast: $($table)* $($pool)*);

        $(impl Index<$id> for Ast {
            type Output = $node;

            #[inline]
            fn index(&self, id: $id) -> &$node {
                &self.$table[id]
            }
        })*

        $(impl Pooled for $item {
            #[inline]
            fn pool(ast: &Ast) -> &Pool<Self> {
                &ast.$pool
            }

            #[inline]
            fn pool_mut(ast: &mut Ast) -> &mut Pool<Self> {
                &mut ast.$pool
            }

            #[inline]
            fn stack(stacks: &mut Stacks) -> &mut Vec<Self> {
                &mut stacks.$pool
            }
        })*
    };
}

tree! {
    nodes {
        exprs: ExprId => Expr,
        stmts: StmtId => Stmt,
        type_specs: TypeSpecId => TypeSpec,
        decls: DeclId => Decl,
        functions: FunctionId => Function,
        records: RecordId => Record,
        templates: TemplateId => Template,
        enums: EnumId => Enum,
        directives: DirectiveId => Directive,
    }
    pools {
        item_pool: Item,
        expr_pool: ExprId,
        stmt_pool: StmtId,
        decl_pool: DeclId,
        type_pool: TypeSpecId,
        ident_pool: Ident,
        declarator_pool: Declarator,
        dimension_pool: ArraySize,
        specifier_pool: Specifier,
        parameter_pool: Parameter,
        attribute_pool: Attribute,
        arm_pool: IfArm,
        case_pool: Case,
        state_pool: StateAssignment,
        pass_pool: Pass,
        technique_pool: Technique,
        path_pool: Path,
        template_parameter_pool: TemplateParameter,
        template_argument_pool: TemplateArgument,
        enumerator_pool: Enumerator,
    }
}

impl Ast {
    /// Makes room for a typical shader.
    pub(super) fn make_room(&mut self) {
        self.exprs.reserve(1024);
        self.stmts.reserve(256);
        self.type_specs.reserve(256);
        self.decls.reserve(128);
        self.functions.reserve(16);
        self.item_pool.reserve(64);
        self.expr_pool.reserve(256);
        self.stmt_pool.reserve(256);
        self.declarator_pool.reserve(128);
        self.specifier_pool.reserve(32);
        self.parameter_pool.reserve(32);
    }

    /// Copies `items` into their pool.
    #[inline]
    pub fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        let pool = T::pool_mut(self);
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        List { start, len: items.len() as u32, item: PhantomData }
    }
}

impl Stacks {
    /// With room for the lists that are open at one time.
    pub(super) fn with_room() -> Stacks {
        Stacks {
            item_pool: Vec::with_capacity(24),
            expr_pool: Vec::with_capacity(32),
            stmt_pool: Vec::with_capacity(64),
            ..Stacks::default()
        }
    }
}

impl<T: Pooled> Index<List<T>> for Ast {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &T::pool(self).as_slice()[list.start as usize..][..list.len as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub symbol: Symbol,
    pub span: Span,
}

/// `name`, `A::B::name` or `::name`.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub is_rooted: bool,
    pub scopes: List<Ident>,
    pub name: Ident,
}

/// `#pragma def(ps_2_0, c0, 1, 2, 3, 4)`.
#[derive(Clone, Copy, Debug)]
pub struct DefPragma {
    pub profile: Ident,
    pub register: Ident,
    pub value: [f32; 4],
}
