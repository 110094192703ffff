//! Follows a function's steps, with a construct of the builder for each scope and a variable for each phi.

use ferrofx_base::{IdVec, limits};
use ferrofx_bitcode::{BlockId, FunctionId, InstId, Op as Llvm, Value};
use ferrofx_ir::{Hint, Kind, Label, Mask, Op, Operand, Var};
use smallvec::SmallVec;

use super::Lifter;
use super::outline::{Outline, Variable, phis};
use super::structure::{Block, ENTRY, ScopeId, Step};
use super::values::{Frame, Lifted};
use crate::Result;

/// What `Walk::going` holds for a thread whose next block is not tested.
const NOWHERE: u32 = u32::MAX;

/// The state of the walk over one function.
struct Walk<'a> {
    outline: &'a Outline,
    next_scope: ScopeId,
    /// Those of the scopes that have not been opened.
    variables: &'a [(ScopeId, Variable)],
    phi_vars: IdVec<InstId, Var>,
    /// Whether an edge that can be taken has led to each block. One on a constant condition may not be.
    is_reached: IdVec<Block, bool>,
    /// The block that a thread is on its way to, if that is tested.
    going: Var,
    result: Var,
    returned: Lifted,
    loops: SmallVec<[Label; 4]>,
    /// For each open switch, its default and its cases, sorted by their targets.
    switches: Vec<(Block, Vec<(Block, u32)>)>,
}

impl Lifter<'_> {
    /// Lifts the function of `self.frame`, and gives its result.
    pub(super) fn run(&mut self) -> Result<Lifted> {
        let (body, ty) =
            (self.frame.body, self.program.module.functions[self.frame.function].result);
        let outline = Outline::of(self.program, body)?;
        self.spend(body.insts.len() + outline.uses)?;
        let nowhere = self.b.uint(NOWHERE);
        let mut walk = Walk {
            outline: &outline,
            next_scope: ScopeId(0),
            variables: &outline.variables,
            phi_vars: IdVec::default(),
            is_reached: outline.graph.table(false),
            going: self.b.declare_with(nowhere),
            result: self.declare_vars(ty)?,
            returned: Lifted::Undefined,
            loops: SmallVec::new(),
            switches: Vec::new(),
        };
        if !outline.variables.is_empty() {
            walk.phi_vars = vec![walk.going; body.insts.len()].into();
            self.frame.escapes = vec![None; body.insts.len()].into();
        }
        walk.is_reached[ENTRY] = true;
        self.open_scope(&mut walk)?;
        for &step in &outline.structure.steps {
            self.step(&mut walk, step)?;
            self.b.check()?;
        }
        self.read_vars(walk.result, ty, walk.returned)
    }

    #[inline(never)]
    pub(super) fn inline(&mut self, callee: FunctionId, arguments: &[Value]) -> Result<Lifted> {
        if self.calls == limits::DXIL_CALLS {
            return Err(self
                .program
                .past_limit("the calls within one another", limits::DXIL_CALLS));
        }
        self.spend(arguments.len())?;
        let mut frame = Frame::new(self.program, callee)?;
        frame.arguments = arguments.iter().map(|&it| self.value(it)).collect::<Result<_>>()?;
        self.flush_store();
        let caller = std::mem::replace(&mut self.frame, frame);
        self.calls += 1;
        let result = self.run();
        self.calls -= 1;
        self.frame = caller;
        result
    }

    fn open_scope(&mut self, walk: &mut Walk<'_>) -> Result<()> {
        while let [(scope, variable), rest @ ..] = walk.variables
            && *scope == walk.next_scope
        {
            let (Variable::Phi(id) | Variable::Escape(id)) = *variable;
            let var = self.declare_vars(self.frame.body[id].ty)?;
            match variable {
                Variable::Phi(_) => walk.phi_vars[id] = var,
                Variable::Escape(_) => self.frame.escapes[id] = Some(var),
            }
            walk.variables = rest;
        }
        walk.next_scope.0 += 1;
        Ok(())
    }

    fn step(&mut self, walk: &mut Walk<'_>, step: Step) -> Result<()> {
        let innermost = walk.loops.last().copied();
        match step {
            Step::Code(block) => self.code(walk, block)?,
            Step::Edge { from, to } => self.edge(walk, from, to)?,
            Step::Return(block) => self.give_result(walk, block)?,
            Step::If { block, arm } => self.begin_branch(walk, block, arm)?,
            Step::Else => self.b.begin_else(),
            Step::Guard(block) => {
                let is_going = match walk.is_reached[block] {
                    true => self.compare_going(walk, Op::IEq, block),
                    false => self.b.bool(false),
                };
                self.b.begin_if(is_going, Hint::None);
            }
            Step::EndIf => self.b.end_if(),
            Step::Switch(block) => self.begin_switch(walk, block)?,
            Step::Case { block, arm } => self.begin_case(walk, block, arm),
            Step::EndSwitch => {
                walk.switches.pop();
                self.b.end_switch();
            }
            Step::Loop(header) => self.begin_loop(walk, header),
            Step::EndLoop => {
                walk.loops.pop();
                self.b.end_loop();
            }
            Step::Break => innermost.into_iter().for_each(|end| self.b.exit(end)),
            Step::BreakUnless(header) => {
                let is_leaving = self.compare_going(walk, Op::INe, header);
                innermost.into_iter().for_each(|end| self.b.exit_if(is_leaving, end));
            }
            Step::Continue => innermost.into_iter().for_each(|end| self.b.exit(end.repeat())),
        }
        if step.opens_scope() { self.open_scope(walk) } else { Ok(()) }
    }

    fn compare_going(&mut self, walk: &Walk<'_>, op: Op, block: Block) -> Operand {
        let (going, mark) = (self.b.get(walk.going), self.b.uint(block.0));
        self.b.binary(op, going, mark)
    }

    fn code(&mut self, walk: &mut Walk<'_>, block: Block) -> Result<()> {
        walk.is_reached[block] &= self.b.is_reachable();
        let (body, nowhere) = (self.frame.body, self.b.uint(NOWHERE));
        self.b.set(walk.going, nowhere);
        if !walk.is_reached[block] {
            phis(body, block).for_each(|phi| self.frame.values[phi] = Lifted::Undefined);
            return Ok(());
        }
        let insts = &body[BlockId(block.0)].insts;
        for &id in &insts[..insts.len() - 1] {
            let value = match body[id].op {
                Llvm::Phi { .. } => {
                    self.read_vars(walk.phi_vars[id], body[id].ty, self.frame.values[id])?
                }
                Llvm::Call { callee, arguments, .. } if self.has_body(callee) => {
                    self.inline(callee, &body[arguments])?
                }
                _ => self.instruction(id)?,
            };
            self.frame.values[id] = value;
            if let Some(&Some(var)) = self.frame.escapes.get(id.0 as usize) {
                self.write_vars(var, value)?;
            }
        }
        self.flush_store();
        Ok(())
    }

    fn has_body(&self, function: FunctionId) -> bool {
        self.program.module.functions[function].body.is_some()
    }

    /// The phis of `to` took their values when it began, so one may be given to another here in any order.
    #[inline(never)]
    fn edge(&mut self, walk: &mut Walk<'_>, from: Block, to: Block) -> Result<()> {
        if !walk.is_reached[from] || !self.b.is_reachable() {
            return Ok(());
        }
        let place = |block| walk.outline.structure.places[block].expect("it has been written");
        let is_back_edge = place(to).step <= place(from).step;
        walk.is_reached[to] = true;
        for each in walk.outline.moves(from, to) {
            let (value, other) = (self.value(each.value)?, self.frame.values[each.phi]);
            let value = self.joinable(value, other)?;
            self.write_vars(walk.phi_vars[each.phi], value)?;
            match (value, other) {
                (Lifted::Undefined, _) => {}
                (Lifted::Parts { .. } | Lifted::Reference(_), Lifted::Undefined)
                    if is_back_edge =>
                {
                    let what =
                        "a pointer, handle or struct that a loop carries from no first value";
                    return Err(self.program.not_implemented(what));
                }
                _ if is_back_edge => {}
                _ => self.frame.values[each.phi] = value,
            }
        }
        if place(to).is_tested {
            let mark = self.b.uint(to.0);
            self.b.set(walk.going, mark);
        }
        Ok(())
    }

    #[inline(never)]
    fn give_result(&mut self, walk: &mut Walk<'_>, block: Block) -> Result<()> {
        if let Some(Llvm::Ret(Some(value))) = self.frame.body.terminator(BlockId(block.0)) {
            let value = self.value(value)?;
            let value = self.joinable(value, walk.returned)?;
            self.write_vars(walk.result, value)?;
            if !matches!(value, Lifted::Undefined) {
                walk.returned = value;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn begin_branch(&mut self, walk: &Walk<'_>, block: Block, arm: usize) -> Result<()> {
        let Some(Llvm::CondBr { condition, if_true, .. }) =
            self.frame.body.terminator(BlockId(block.0))
        else {
            unreachable!("no other terminator but a switch has two successors")
        };
        let mut condition = self.scalar(condition)?;
        if walk.outline.graph.successors(block)[arm].0 != if_true.0 {
            condition = self.b.exact_not(condition);
        }
        self.b.begin_if(condition, Hint::None);
        Ok(())
    }

    #[inline(never)]
    fn begin_loop(&mut self, walk: &mut Walk<'_>, header: Block) {
        let (body, mut carried) = (self.frame.body, Vec::new());
        for phi in phis(body, header) {
            let vars = self.vars_of(walk.phi_vars[phi], body[phi].ty);
            let count = vars.end - vars.start - 1;
            carried.extend(vars.map(|var| (Var(var), Mask::ALL)));
            match &mut self.frame.values[phi] {
                // The index of a later iteration is not known yet.
                Lifted::Reference(reference) => reference.is_non_uniform = true,
                // A vector may start undefined.
                first @ Lifted::Undefined if count > 0 => {
                    *first = Lifted::Parts { start: 0, count }
                }
                _ => {}
            }
        }
        walk.loops.push(self.b.begin_loop(Hint::None, carried));
    }

    #[inline(never)]
    fn begin_switch(&mut self, walk: &mut Walk<'_>, block: Block) -> Result<()> {
        let body = self.frame.body;
        let Some(Llvm::Switch { value, default, cases }) = body.terminator(BlockId(block.0)) else {
            unreachable!("the block ends in a switch")
        };
        let label = |case: &(Value, BlockId)| self.program.module.as_int(case.0).unwrap_or(0);
        let mut labels = Vec::from_iter(body[cases].iter().map(label));
        self.spend(labels.len())?;
        let selector = self.scalar(value)?;
        let mut selector = self.extended(selector, self.type_of(value), false);
        if self.kind_of(selector) == Kind::Int64 {
            selector = self.b.label_position(selector, &labels);
            (0..).zip(&mut labels).for_each(|(position, label)| *label = position);
        }
        let selector = self.resized(selector, Kind::Int, false);
        let mut values = Vec::from_iter(labels.into_iter().map(|label| label as u32));
        let targets = body[cases].iter().map(|case| Block(case.1.0));
        let mut arms = Vec::from_iter(targets.zip(values.iter().copied()));
        arms.sort_unstable();
        values.sort_unstable();
        if values.array_windows().any(|[one, next]| one == next) {
            return Err(self.error("a `switch` has the same label twice"));
        }
        self.b.begin_switch(selector, Hint::None, &values);
        walk.switches.push((Block(default.0), arms));
        Ok(())
    }

    #[inline(never)]
    fn begin_case(&mut self, walk: &Walk<'_>, block: Block, arm: usize) {
        let target = walk.outline.graph.successors(block)[arm];
        let (default, arms) = walk.switches.last().expect("a switch is open");
        let own = arms[arms.partition_point(|it| it.0 < target)..].iter();
        let values = own.take_while(|it| it.0 == target).map(|it| it.1);
        self.b.begin_case(&SmallVec::<[u32; 4]>::from_iter(values), target == *default);
    }
}
