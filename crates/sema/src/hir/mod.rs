//! The checked unit: what the checker makes and lowering reads.
//!
//! Every name is resolved, every overload chosen and every implicit conversion of a value is a
//! node. Only a unit without errors is lowered. Nodes are small `Copy` records in arenas,
//! and [`Unit`] is indexed by every kind of id and [`List`].
//!
//! Three things nest without bound, and are walked with loops: [`Expr::chained_operand`], the
//! `otherwise` of [`ExprKind::Select`] and the `otherwise` of [`StmtKind::If`].

mod constant;
mod declaration;
mod effect;
mod expr;
mod intrinsic;
mod method;
mod model6;
mod receiver;
mod stmt;
mod vulkan;

use std::marker::PhantomData;
use std::ops::{Index, Range};
use std::sync::Arc;

use ferrofx_base::{
    Code, Diagnostic, Diagnostics, Dialect, Id, IdVec, Interner, Name, Symbol, ids,
};
use ferrofx_ir::types::{StructId, TypeTable};
use ferrofx_syntax::arena::{Arena, Pool};
use ferrofx_syntax::layered;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use crate::constant::Number;
pub use constant::*;
pub use declaration::*;
pub use effect::*;
pub use expr::*;
pub use intrinsic::*;
pub use method::*;
pub use model6::*;
pub use receiver::*;
pub use stmt::*;
pub use vulkan::*;

ids! {
    pub struct ExprId;
    pub struct StmtId;
    pub struct LoopId;
    /// A local variable or a parameter. Those of one function are consecutive.
    pub struct LocalId;
    pub struct GlobalId;
    pub struct BufferId;
    pub struct FunctionId;
    pub struct ObjectId;
}

#[derive(Clone, Default)]
pub struct Unit {
    pub dialect: Dialect,
    /// Whether DXC compiles this dialect for this profile, so that its quirks count too.
    pub is_like_dxc: bool,
    /// Whether it was checked for SPIR-V.
    pub is_for_spirv: bool,
    /// A cache shares them.
    pub symbols: Arc<Interner>,
    pub types: Arc<TypeTable>,
    /// What the type table does not say of each struct.
    pub structs: Arena<StructId, StructDetails>,
    /// In the order of their declaration.
    pub globals: Arena<GlobalId, Global>,
    pub buffers: IdVec<BufferId, Buffer>,
    pub functions: IdVec<FunctionId, Function>,
    pub locals: Arena<LocalId, Declaration>,
    pub exprs: Arena<ExprId, Expr>,
    pub stmts: Arena<StmtId, Stmt>,
    pub loops: Arena<LoopId, Loop>,
    pub objects: IdVec<ObjectId, Object>,
    pub groups: Vec<Group>,
    pub subobjects: Vec<ferrofx_base::Subobject>,
    /// The functions that are instances of templates.
    pub(crate) instances: FxHashSet<FunctionId>,
    /// Whether the word `precise` occurs at all.
    pub uses_precise: bool,
    /// What each declaration with `[[vk::...]]` attributes says.
    pub(crate) vulkan: Vec<Vulkan>,
    /// The first such attribute that was dropped, as the unit was not checked for SPIR-V.
    pub dropped_vulkan: Option<ferrofx_base::Span>,
    /// Messages that only count if the entry point reaches their function.
    pub(crate) deferred: Vec<(FunctionId, Diagnostic)>,
    /// The values of the constant expressions that are arrays or structs.
    pub(crate) aggregates: FxHashMap<ExprId, Constant>,
    pub(crate) pools: Pools,
    /// Set after the check, if the shaders are to have debug information.
    pub sources: Option<Arc<ferrofx_ir::debug::Sources>>,
}

// Not the functions, as most compiles write to most of them.
layered!(Unit: structs globals locals exprs stmts loops pools);

impl Unit {
    pub fn name(&self, symbol: Symbol) -> Name {
        self.symbols.name(symbol)
    }

    /// The functions of this name that have a body and are not methods, in the source's order.
    pub fn functions_named(&self, name: &[u8]) -> impl Iterator<Item = FunctionId> {
        let name = self.symbols.get(name);
        self.functions.enumerate().filter_map(move |(id, function)| {
            let is_free = function.owner == Owner::None && function.body.is_some();
            (is_free && Some(function.result.name) == name).then_some(id)
        })
    }

    /// Gives the checker's messages about `root` and all that it may call. After an error among
    /// them, it must not be lowered.
    pub fn report_reached(&self, root: FunctionId, diagnostics: &mut Diagnostics) {
        if self.deferred.is_empty() {
            return;
        }
        let mut is_reached = vec![false; self.functions.len()];
        let mut waiting = vec![root];
        while let Some(function) = waiting.pop() {
            if std::mem::replace(&mut is_reached[function.index()], true) {
                continue;
            }
            waiting.extend(self[self[function].writes].iter().filter_map(|write| match *write {
                Write::Call(callee) => Some(callee),
                _ => None,
            }));
            if let Owner::Interface(_) = self[function].owner {
                let pairs = self.structs.iter().flat_map(|class| &class.implementations);
                waiting.extend(pairs.filter(|pair| pair.0 == function).map(|pair| pair.1));
            }
        }
        // DXC's SPIR-V has the features of every shader model.
        let is_waived = |it: &Diagnostic| {
            it.code == Code::UnsupportedOperation && self.types.dxc_spirv.is_some()
        };
        for (owner, diagnostic) in &self.deferred {
            if is_reached[owner.index()] && !is_waived(diagnostic) {
                diagnostics.push(diagnostic.clone());
            }
        }
    }

    /// The statics that these writes may change, through any calls among them.
    pub fn statics_written(&self, roots: &[Write]) -> SmallVec<[GlobalId; 4]> {
        let (unit, mut statics) = (self, SmallVec::new());
        let mut seen = FxHashSet::default();
        let mut lists = SmallVec::<[&[Write]; 8]>::from_slice(&[roots]);
        while let Some(writes) = lists.pop() {
            for &write in writes {
                match write {
                    Write::Global(global) => statics.push(global),
                    Write::Call(function) if seen.insert(function) => {
                        lists.push(&unit[unit[function].writes]);
                        if let Owner::Interface(_) = unit[function].owner {
                            let pairs =
                                unit.structs.iter().flat_map(|class| &class.implementations);
                            let own = pairs.filter(|pair| pair.0 == function);
                            lists.extend(own.map(|pair| &unit[unit[pair.1].writes]));
                        }
                    }
                    Write::Call(_) | Write::Local(_) => {}
                }
            }
        }
        statics
    }

    pub fn is_instance(&self, function: FunctionId) -> bool {
        self.instances.contains(&function)
    }

    /// The qualified name of the enum that a declaration has, or has an array of.
    pub fn enum_name(&self, declaration: &Declaration) -> Option<Name> {
        self.name(declaration.alias?).strip_prefix("enum ").map(Name::new)
    }

    pub fn parameters(&self, function: FunctionId) -> &[Declaration] {
        &(*self.locals)[self.functions[function].parameters.range()]
    }
}

/// Consecutive items in one of the unit's pools.
#[derive(Debug, PartialEq, Eq)]
pub struct List<T> {
    start: u32,
    end: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    pub const EMPTY: List<T> = List { start: 0, end: 0, item: PhantomData };

    pub fn new(range: Range<usize>) -> Self {
        List { start: range.start as u32, end: range.end as u32, item: PhantomData }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl List<LocalId> {
    pub fn ids(self) -> impl DoubleEndedIterator<Item = LocalId> + ExactSizeIterator {
        (self.start..self.end).map(LocalId)
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

/// What a [`List`] can hold.
pub trait Pooled: Copy {
    fn pool(unit: &mut Unit) -> &mut Pool<Self>;
}

impl Unit {
    /// About how many bytes a copy of it takes while it is parked, besides those of its types.
    pub(crate) fn size_of_tables(&self) -> usize {
        size_of_val(self.functions.as_slice())
            + size_of_val(self.objects.as_slice())
            + size_of_val(self.buffers.as_slice())
            + self.aggregates.len() * 2 * size_of::<Constant>()
    }

    /// The table is shared only after checking, with the shaders that are lowered.
    pub(crate) fn types_mut(&mut self) -> &mut TypeTable {
        Arc::make_mut(&mut self.types)
    }

    /// The names are shared only after checking, with a cache.
    pub(crate) fn intern(&mut self, name: &[u8]) -> Symbol {
        Arc::make_mut(&mut self.symbols).intern(name)
    }

    pub(crate) fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        let pool = T::pool(self);
        pool.extend_from_slice(items);
        List::new(pool.len() - items.len()..pool.len())
    }
}

macro_rules! pools {
    ($($field:ident: $item:ty,)*) => {
        #[derive(Clone, Default)]
        pub(crate) struct Pools {
            $(pub $field: Pool<$item>,)*
        }
        layered!(Pools: $($field)*);
        $(
            impl Pooled for $item {
                fn pool(unit: &mut Unit) -> &mut Pool<Self> {
                    &mut unit.pools.$field
                }
            }

            impl Index<List<$item>> for Unit {
                type Output = [$item];

                #[inline]
                fn index(&self, list: List<$item>) -> &[$item] {
                    &self.pools.$field.as_slice()[list.range()]
                }
            }
        )*
    };
}

pools! {
    exprs: ExprId,
    numbers: Number,
    stmts: StmtId,
    arguments: Argument,
    cases: Case,
    writes: Write,
    registers: Register,
    attributes: Attribute,
    annotations: Declaration,
    states: State,
}

macro_rules! arenas {
    ($($field:ident[$id:ty]: $item:ty,)*) => {$(
        impl Index<$id> for Unit {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]
            }
        }
    )*};
}

arenas! {
    exprs[ExprId]: Expr,
    stmts[StmtId]: Stmt,
    loops[LoopId]: Loop,
    objects[ObjectId]: Object,
    locals[LocalId]: Declaration,
    globals[GlobalId]: Global,
    buffers[BufferId]: Buffer,
    functions[FunctionId]: Function,
    structs[StructId]: StructDetails,
}
