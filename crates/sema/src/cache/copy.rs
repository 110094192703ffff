//! Copies a function or a global from one unit to another, into the store or out of it.
//!
//! An item's own nodes are consecutive in each arena, so their ids only shift. Every match here names all its
//! cases: a new kind of node must not compile until it is copied.

use std::ops::Range;

use ferrofx_base::{DiagnosticPlace, Id, Span};
use ferrofx_ir::types::{BufferType, InterfaceId, StructId, TextureType, Type, TypeId, UavType};
use smallvec::SmallVec;

use super::{Effects, Nodes, Origins, Table};
use crate::hir::*;

/// In the store, an argument that is its parameter's default value, which belongs to the callee.
const DEFAULT_ARGUMENT: ExprId = ExprId(u32::MAX);

/// Larger constants are worked out anew, so that they count towards the limit on those of a file.
const MOST_NUMBERS: usize = 1024;

/// How long the arenas are that a function adds to.
#[derive(Clone, Copy)]
pub(crate) struct Lengths {
    exprs: u32,
    stmts: u32,
    locals: u32,
    loops: u32,
    pub(super) writes: u32,
    pub globals: u32,
}

impl Lengths {
    pub fn of(unit: &Unit) -> Lengths {
        Lengths {
            exprs: unit.exprs.len() as u32,
            stmts: unit.stmts.len() as u32,
            locals: unit.locals.len() as u32,
            loops: unit.loops.len() as u32,
            writes: unit.pools.writes.len() as u32,
            globals: unit.globals.len() as u32,
        }
    }

    pub(super) fn plus(self, Range { start, end }: Nodes) -> Lengths {
        Lengths {
            exprs: self.exprs + (end.exprs - start.exprs),
            stmts: self.stmts + (end.stmts - start.stmts),
            locals: self.locals + (end.locals - start.locals),
            loops: self.loops + (end.loops - start.loops),
            writes: self.writes + (end.writes - start.writes),
            globals: self.globals + (end.globals - start.globals),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    /// With the function's text.
    Store(Span),
    /// With the offset at which its text begins.
    Load(u32),
}

impl Direction {
    #[inline]
    fn span(self, span: Span) -> Option<Span> {
        match self {
            _ if span == Span::NONE => Some(span),
            Direction::Store(text) => {
                let inside =
                    |at: u32| (text.start..=text.end).contains(&at).then(|| at - text.start + 1);
                Some(Span::new(inside(span.start)?, inside(span.end)?))
            }
            Direction::Load(start) => Some(Span::new(start + span.start - 1, start + span.end - 1)),
        }
    }

    pub fn move_messages(self, effects: &mut Effects) -> Option<()> {
        for message in effects.warnings.iter_mut().chain(&mut effects.deferred) {
            let DiagnosticPlace::Source(span) = message.place else { return None };
            message.place = DiagnosticPlace::Source(self.span(span)?);
        }
        Some(())
    }
}

/// One arena's part of the function: where it is, and where it goes.
#[derive(Clone, Copy)]
struct Shift {
    from: u32,
    len: u32,
    to: u32,
}

impl Shift {
    fn new(nodes: &Nodes, to: &Lengths, arena: impl Fn(&Lengths) -> u32) -> Shift {
        let from = arena(&nodes.start);
        Shift { from, len: arena(&nodes.end) - from, to: arena(to) }
    }

    fn range(self) -> Range<usize> {
        self.from as usize..(self.from + self.len) as usize
    }

    #[inline]
    fn id<I: Id>(self, id: I) -> Option<I> {
        let offset = (id.index() as u32).wrapping_sub(self.from);
        (offset < self.len).then(|| I::new((self.to + offset) as usize))
    }

    fn optional<I: Id>(self, id: Option<I>) -> Option<Option<I>> {
        id.map_or(Some(None), |id| self.id(id).map(Some))
    }

    fn list<T: Copy>(self, list: List<T>) -> Option<List<T>> {
        let offset = list.range().start.checked_sub(self.from as usize)?;
        let start = self.to as usize + offset;
        (offset + list.len() <= self.len as usize).then(|| List::new(start..start + list.len()))
    }
}

/// Each method gives `None` for what cannot be stored. What is stored can always be loaded.
pub(super) struct Copier<'a> {
    from: &'a Unit,
    to: &'a mut Unit,
    origins: &'a mut Origins,
    direction: Direction,
    exprs: Shift,
    stmts: Shift,
    locals: Shift,
    loops: Shift,
    writes: Shift,
    globals: Shift,
    numbers: usize,
}

impl<'a> Copier<'a> {
    #[inline]
    pub fn new(
        from: &'a Unit,
        to: &'a mut Unit,
        origins: &'a mut Origins,
        direction: Direction,
        nodes: Nodes,
    ) -> Self {
        let end = Lengths::of(to);
        Copier {
            exprs: Shift::new(&nodes, &end, |it| it.exprs),
            stmts: Shift::new(&nodes, &end, |it| it.stmts),
            locals: Shift::new(&nodes, &end, |it| it.locals),
            loops: Shift::new(&nodes, &end, |it| it.loops),
            writes: Shift::new(&nodes, &end, |it| it.writes),
            globals: Shift::new(&nodes, &end, |it| it.globals),
            from,
            to,
            origins,
            direction,
            numbers: 0,
        }
    }

    /// The function with an empty body.
    pub fn signature(&mut self, function: &Function) -> Option<Function> {
        let parameters = self.locals.list(function.parameters)?;
        (function.owner == Owner::None && function.attributes.is_empty()).then_some(Function {
            result: self.declaration(&function.result)?,
            owner: Owner::None,
            parameters,
            locals: parameters,
            attributes: List::EMPTY,
            body: Some(List::EMPTY),
            writes: List::EMPTY,
            returns_early: function.returns_early,
        })
    }

    pub fn function(&mut self, function: &Function) -> Option<Function> {
        Some(Function {
            locals: self.locals.list(function.locals)?,
            body: Some(self.block(function.body?)?),
            writes: self.writes.list(function.writes)?,
            ..self.signature(function)?
        })
    }

    /// Copies all the nodes. A global's buffer is left for the caller to put right.
    pub fn nodes(&mut self) -> Option<()> {
        let from = self.from;
        for global in &from.globals.as_slice()[self.globals.range()] {
            let global = self.own_global(global)?;
            self.to.globals.push(global);
        }
        for local in &from.locals.as_slice()[self.locals.range()] {
            let local = self.declaration(local)?;
            self.to.locals.push(local);
        }
        for id in self.exprs.range().map(ExprId::new) {
            self.expr(id)?;
        }
        for stmt in &from.stmts.as_slice()[self.stmts.range()] {
            let stmt = Stmt { kind: self.stmt(stmt.kind)?, span: self.direction.span(stmt.span)? };
            self.to.stmts.push(stmt);
        }
        for &repeat in &from.loops.as_slice()[self.loops.range()] {
            self.to.loops.push(Loop {
                condition: self.exprs.optional(repeat.condition)?,
                step: self.exprs.optional(repeat.step)?,
                body: self.stmts.id(repeat.body)?,
                writes: self.writes.list(repeat.writes)?,
                locals: self.locals.list(repeat.locals)?,
                ..repeat
            });
        }
        for &write in &from.pools.writes.as_slice()[self.writes.range()] {
            let write = match write {
                Write::Local(local) => Write::Local(self.locals.id(local)?),
                Write::Global(global) => Write::Global(self.outer(global, Table::Globals)?),
                Write::Call(callee) => Write::Call(self.outer(callee, Table::Functions)?),
            };
            self.to.pools.writes.push(write);
        }
        Some(())
    }

    fn own_global(&mut self, global: &Global) -> Option<Global> {
        let Global {
            declaration,
            storage,
            buffer,
            pack_offset,
            is_assigned,
            texture,
            annotations,
            objects,
        } = *global;
        let pack_offset = match pack_offset {
            Some(at) => Some(PackOffset { span: self.direction.span(at.span)?, ..at }),
            None => None,
        };
        let declaration = self.declaration(&declaration)?;
        (texture.is_none() && annotations.is_empty() && objects.is_empty()).then_some(Global {
            declaration,
            storage,
            buffer,
            pack_offset,
            is_assigned,
            texture,
            annotations: List::EMPTY,
            objects: List::EMPTY,
        })
    }

    #[inline(always)]
    fn declaration(&mut self, declaration: &Declaration) -> Option<Declaration> {
        let direction = self.direction;
        let register = |it: Register| Some(Register { span: direction.span(it.span)?, ..it });
        Some(Declaration {
            span: direction.span(declaration.span)?,
            ty: self.ty(declaration.ty)?,
            registers: match declaration.registers {
                none if none.is_empty() => List::EMPTY,
                registers => append(self.to, &self.from[registers], register)?,
            },
            initialiser: self.exprs.optional(declaration.initialiser)?,
            ..*declaration
        })
    }

    fn stmt(&mut self, kind: StmtKind) -> Option<StmtKind> {
        let (from, exprs, stmts) = (self.from, self.exprs, self.stmts);
        Some(match kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Discard => kind,
            StmtKind::Expr(expr) => StmtKind::Expr(exprs.id(expr)?),
            StmtKind::Declare(local) => StmtKind::Declare(self.locals.id(local)?),
            StmtKind::Block(list) => StmtKind::Block(self.block(list)?),
            StmtKind::If { condition, then, otherwise, hint } => StmtKind::If {
                condition: exprs.id(condition)?,
                then: stmts.id(then)?,
                otherwise: stmts.optional(otherwise)?,
                hint,
            },
            StmtKind::Switch { selector, cases, hint } => {
                let cases = from[cases].iter().map(|case| {
                    let span = self.direction.span(case.span)?;
                    Some(Case { value: case.value, body: self.block(case.body)?, span })
                });
                let cases: SmallVec<[Case; 8]> = cases.collect::<Option<_>>()?;
                StmtKind::Switch {
                    selector: exprs.id(selector)?,
                    cases: self.to.list(&cases),
                    hint,
                }
            }
            StmtKind::Loop(id) => StmtKind::Loop(self.loops.id(id)?),
            StmtKind::Return(value) => StmtKind::Return(exprs.optional(value)?),
        })
    }

    fn block(&mut self, list: List<StmtId>) -> Option<List<StmtId>> {
        let stmts = self.stmts;
        append(self.to, &self.from[list], |stmt| stmts.id(stmt))
    }

    #[inline]
    fn expr(&mut self, id: ExprId) -> Option<()> {
        let Expr { kind, ty, span } = self.from[id];
        let (kind, span) = (self.expr_kind(kind)?, self.direction.span(span)?);
        let copy = Expr { kind, ty: self.ty(ty)?, span };
        let copy = self.to.exprs.push(copy);
        if ty > TypeId::VOID
            && let Some(&value) = self.from.aggregates.get(&id)
        {
            let value = match value {
                Constant::Repeated(..) => value,
                Constant::Listed(list) => Constant::Listed(self.numbers(list)?),
            };
            self.to.aggregates.insert(copy, value);
        }
        Some(())
    }

    #[inline]
    fn expr_kind(&mut self, mut kind: ExprKind) -> Option<ExprKind> {
        let (from, exprs) = (self.from, self.exprs);
        match &mut kind {
            ExprKind::Literal(_) | ExprKind::String(_) | ExprKind::Null => {}
            ExprKind::Object(_) => return None,
            ExprKind::Constant(list) => *list = self.numbers(*list)?,
            ExprKind::Local(local) => *local = self.locals.id(*local)?,
            ExprKind::Global(global) => *global = self.global(*global)?,
            ExprKind::Field { object: operand, index: _ }
            | ExprKind::Swizzle { object: operand, components: _ }
            | ExprKind::Contents(operand)
            | ExprKind::Convert(operand)
            | ExprKind::Unary(_, operand) => *operand = exprs.id(*operand)?,
            ExprKind::Index { object: first, index: second }
            | ExprKind::Element { resource: first, index: second }
            | ExprKind::Binary(_, first, second)
            | ExprKind::Sequence(first, second)
            | ExprKind::Assign { target: first, value: second }
            | ExprKind::Update { target: first, value: second, op: _, yields_old: _ } => {
                (*first, *second) = (exprs.id(*first)?, exprs.id(*second)?);
            }
            ExprKind::Select { condition, then, otherwise, is_lazy: _ } => {
                for operand in [condition, then, otherwise] {
                    *operand = exprs.id(*operand)?;
                }
            }
            ExprKind::Construct(arguments) | ExprKind::Intrinsic { arguments, intrinsic: _ } => {
                *arguments = append(self.to, &from[*arguments], |argument| exprs.id(argument))?;
            }
            ExprKind::Call { function, arguments } => {
                (*function, *arguments) = self.call(*function, *arguments)?;
            }
            ExprKind::Method { object, arguments, method: _ } => {
                *object = exprs.id(*object)?;
                *arguments = append(self.to, &from[*arguments], |argument| {
                    Some(Argument { value: exprs.id(argument.value)?, ..argument })
                })?;
            }
        }
        Some(kind)
    }

    fn call(
        &mut self,
        callee: FunctionId,
        arguments: List<ExprId>,
    ) -> Option<(FunctionId, List<ExprId>)> {
        let (from, copy) = (self.from, self.outer(callee, Table::Functions)?);
        let start = self.to.pools.exprs.len();
        for (index, &argument) in from[arguments].iter().enumerate() {
            let default = |unit: &Unit, function| unit.parameters(function).get(index)?.initialiser;
            let argument = self.exprs.id(argument).or_else(|| match self.direction {
                Direction::Store(_) => {
                    (default(from, callee) == Some(argument)).then_some(DEFAULT_ARGUMENT)
                }
                Direction::Load(_) => default(self.to, copy),
            })?;
            self.to.pools.exprs.push(argument);
        }
        Some((copy, List::new(start..start + arguments.len())))
    }

    fn global(&mut self, id: GlobalId) -> Option<GlobalId> {
        // A constant member may get its value later, which must stay unknown to this function.
        let lacks_value = |global: &Global| {
            global.storage == Storage::Static
                && global.declaration.modifiers.contains(Modifiers::CONST)
                && global.declaration.initialiser.is_none()
        };
        match self.direction {
            Direction::Store(_) if lacks_value(&self.from[id]) => None,
            _ => self.outer(id, Table::Globals),
        }
    }

    fn numbers(&mut self, list: List<Number>) -> Option<List<Number>> {
        self.numbers += list.len();
        (self.numbers <= MOST_NUMBERS).then(|| self.to.list(&self.from[list]))
    }

    /// An id of something outside the function.
    #[inline]
    fn outer<I: Id>(&mut self, id: I, table: Table) -> Option<I> {
        let id = match self.direction {
            Direction::Store(_) => self.origins.name(id.index() as u32, table)?,
            Direction::Load(_) => self.origins.resolve(id.index() as u32, table)?,
        };
        Some(I::new(id as usize))
    }

    #[inline(always)]
    fn ty(&mut self, id: TypeId) -> Option<TypeId> {
        if id <= TypeId::VOID { Some(id) } else { self.composite(id) }
    }

    #[inline(never)]
    fn composite(&mut self, id: TypeId) -> Option<TypeId> {
        let mut ty = self.from.types.get(id);
        match &mut ty {
            Type::Struct(id) => *id = self.outer::<StructId>(*id, Table::Structs)?,
            Type::Interface(id) => *id = self.outer::<InterfaceId>(*id, Table::Interfaces)?,
            Type::Array { element, .. }
            | Type::ConstantBuffer { element, .. }
            | Type::Stream { element, .. }
            | Type::Patch { element, .. }
            | Type::Buffer(BufferType::Structured(element))
            | Type::Uav {
                view:
                    UavType::Structured(element) | UavType::Append(element) | UavType::Consume(element),
                ..
            } => *element = self.ty(*element)?,
            Type::Texture(
                TextureType::Typed { texel, .. } | TextureType::Subpass { texel, .. },
            )
            | Type::Uav { view: UavType::Typed(_, texel, _), .. } => texel.ty = self.ty(texel.ty)?,
            Type::Void
            | Type::Scalar(_)
            | Type::Vector(..)
            | Type::Matrix { .. }
            | Type::String
            | Type::Sampler(_)
            | Type::Texture(TextureType::Untyped)
            | Type::Uav { view: UavType::Raw | UavType::Feedback { .. }, .. }
            | Type::Buffer(BufferType::Raw)
            | Type::State(_)
            | Type::RenderTargetView
            | Type::DepthStencilView
            | Type::Shader(_)
            | Type::RayQuery { .. }
            | Type::Heap { .. }
            | Type::Buffer(BufferType::AccelerationStructure)
            | Type::Technique
            | Type::Pass
            | Type::Group => {}
        }
        Some(self.to.types.find(ty).unwrap_or_else(|| self.to.types_mut().intern(ty)))
    }
}

fn append<T: Pooled>(
    unit: &mut Unit,
    items: &[T],
    copy: impl Fn(T) -> Option<T>,
) -> Option<List<T>> {
    let pool = T::pool(unit);
    let start = pool.len();
    for &item in items {
        pool.push(copy(item)?);
    }
    Some(List::new(start..pool.len()))
}
