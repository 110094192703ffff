//! The walk over a body, and its branches, loops and switches.
//!
//! An `if` with an arm that leaves a loop becomes a guard, and its other arm follows it: `if (c) break; rest`.

use std::ops::Range;

use ferrofx_base::limits;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op, Operand, Value};

use super::Translator;
use crate::graph::*;
use crate::{Result, past_limit};

/// A phi, and the lane of a `Param` or `Result` that it stands for.
type Phi = (NodeId, Value, usize);

/// A construct that is being translated.
pub(super) struct Opened {
    construct: ConstructId,
    params: Vec<Phi>,
    results: Vec<Phi>,
    /// Only one arm comes out, and that is written after it.
    is_guard: bool,
    gradients_before: u32,
}

enum Task {
    Run(Range<u32>),
    /// Starts an arm of the construct at this opener, with its labels.
    Enter(Value, Vec<Option<u32>>),
    Leave,
    Close(Value),
}

impl Translator<'_, '_> {
    pub(super) fn walk(&mut self) -> Result<()> {
        let mut tasks = vec![Task::Run(0..self.body.insts.len() as u32)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Run(range) => self.run(range, &mut tasks)?,
                Task::Enter(opener, labels) => self.enter(opener, labels)?,
                Task::Leave => {
                    self.is_open[self.block] = false;
                    self.block = self.graph.parent(self.block).unwrap_or(BlockId(0));
                    (self.epoch, self.last_store) = (self.epoch + 1, None);
                }
                Task::Close(opener) => self.close(opener),
            }
        }
        Ok(())
    }

    fn run(&mut self, range: Range<u32>, tasks: &mut Vec<Task>) -> Result<()> {
        for value in range.clone().map(Value) {
            let inst = &self.body[value];
            (self.is_precise, self.has_minimum_precision) = (false, false);
            match inst.op {
                Op::If | Op::Loop | Op::Switch => {
                    tasks.push(Task::Run(inst.link().0 + 1..range.end));
                    tasks.extend(self.open(value).into_iter().rev());
                    break;
                }
                Op::Yield | Op::Break | Op::Continue => self.exit(value),
                Op::Param | Op::Result | Op::Case | Op::Default | Op::Unreachable => {}
                _ => self.instruction(value)?,
            }
        }
        Ok(())
    }

    /// The tasks of a construct, in their order.
    fn open(&mut self, opener: Value) -> Vec<Task> {
        let (body, inst) = (self.body, &self.body[opener]);
        let (construct, end) = (self.graph.constructs.next_id(), inst.link().0);
        let mut node = Node {
            marks: Marks::EFFECT,
            ..Node::new(Action::Construct(construct), Scalar::Bool, 0)
        };
        let (mut params, mut after) = (Vec::new(), None);
        let mut arms = Vec::new();
        let form = match inst.op {
            Op::If => {
                let middle = body.else_of(opener).0;
                let mut both = [opener.0 + 1..middle, middle + 1..end];
                let mut condition = self.lane(inst.arg(0), 0);
                if let Some([opposite]) = self.graph.is(Op::Not, condition) {
                    condition = opposite;
                    both.reverse();
                }
                after = self.arm_after_guard(&both).map(|at| std::mem::take(&mut both[at]));
                node.args.push([condition].into_iter().collect());
                arms.extend(both.map(|range| (range, Vec::new())));
                Form::If
            }
            Op::Loop => {
                params = self.params(opener, construct);
                node.copies = self.copies(opener, &params);
                arms.push((opener.0 + 1..end, Vec::new()));
                Form::Loop
            }
            _ => {
                node.args.push(self.vector(inst.arg(0)));
                for (label, starts_arm) in body.cases(opener) {
                    if starts_arm {
                        arms.last_mut()
                            .into_iter()
                            .for_each(|arm: &mut (Range<u32>, _)| arm.0.end = label.0);
                        arms.push((label.0..end, Vec::new()));
                    }
                    let case = (body[label].op == Op::Case).then_some(body[label].imm);
                    arms.last_mut().into_iter().for_each(|arm| arm.1.push(case));
                }
                Form::Switch
            }
        };
        let lanes =
            body.results(opener).flat_map(|it| body.live[it].iter().map(move |lane| (it, lane)));
        let results =
            Vec::from_iter(lanes.filter(|_| after.is_none()).map(|it| self.phi(construct, it)));
        let nodes = |phis: &[Phi]| phis.iter().map(|it| it.0).collect();
        let node = self.add(node);
        let (exits, counter, attribute) = Default::default();
        self.graph.constructs.push(Construct {
            form,
            node,
            arms: Vec::new(),
            params: nodes(&params),
            results: nodes(&results),
            exits,
            counter,
            attribute,
        });
        let (is_guard, gradients_before) = (after.is_some(), self.gradients);
        self.opened
            .insert(opener, Opened { construct, params, results, is_guard, gradients_before });
        let arms = arms.into_iter().flat_map(|(range, labels)| {
            [Task::Enter(opener, labels), Task::Run(range), Task::Leave]
        });
        arms.chain([Task::Close(opener)]).chain(after.map(Task::Run)).collect()
    }

    /// Which arm to write after the `if`, because the other never comes out.
    fn arm_after_guard(&self, arms: &[Range<u32>; 2]) -> Option<usize> {
        match [0, 1].map(|at| self.body[Value(arms[at].end - 1)].op) {
            [Op::Yield, Op::Yield] => None,
            [Op::Yield, _] | [Op::Continue | Op::Unreachable, Op::Break] => Some(0),
            [Op::Continue, Op::Continue] if arms[0].len() > arms[1].len() => Some(0),
            _ => Some(1),
        }
    }

    fn phi(&mut self, construct: ConstructId, (value, lane): (Value, usize)) -> Phi {
        let kind = Kind::of_scalar(self.carriers.scalar(self.body, value, lane));
        let marks = if kind.is_int() { Marks::ANY_SIGN } else { Marks::empty() };
        let node = Node {
            marks,
            block: Some(self.block),
            ..Node::new(Action::Phi(construct), scalar_of(kind), 1)
        };
        (self.graph.nodes.push(node), value, lane)
    }

    /// A lane that no iteration changes needs no phi.
    fn params(&mut self, opener: Value, construct: ConstructId) -> Vec<Phi> {
        let (body, repeats) = (self.body, self.repeats.remove(&opener).unwrap_or_default());
        let mut params = Vec::new();
        for param in body.params(opener) {
            for lane in body.live[param].iter() {
                let first = body.incoming(opener, param, lane);
                let keeps = |&exit: &Value| {
                    [Operand::scalar(param, lane), first]
                        .contains(&body.origin(body.incoming(exit, param, lane), 0))
                };
                self.values[param][lane] = if repeats.iter().all(keeps) {
                    self.raw(first, 0)
                } else {
                    params.push(self.phi(construct, (param, lane)));
                    params[params.len() - 1].0.into()
                };
            }
        }
        params
    }

    fn copies(&mut self, exit: Value, phis: &[Phi]) -> Vec<(NodeId, Lane)> {
        let copy = |&(phi, value, lane): &Phi| {
            let source = self.raw(self.body.incoming(exit, value, lane), 0);
            (phi, self.cast(source, self.graph.kind(phi.into())))
        };
        phis.iter().map(copy).collect()
    }

    fn enter(&mut self, opener: Value, labels: Vec<Option<u32>>) -> Result<()> {
        let (construct, depth) =
            (self.opened[&opener].construct, self.graph.blocks[self.block].depth + 1);
        if depth > limits::BYTECODE_NESTING {
            return Err(past_limit("branches and loops nest", limits::BYTECODE_NESTING));
        }
        self.block = self.graph.blocks.push(Block {
            nodes: Vec::new(),
            construct: Some(construct),
            depth,
            labels,
        });
        self.is_open.push(true);
        let construct = &mut self.graph.constructs[construct];
        construct.arms.push(self.block);
        construct.params.iter().for_each(|&param| self.graph.nodes[param].block = Some(self.block));
        Ok(())
    }

    fn exit(&mut self, exit: Value) {
        let (body, inst) = (self.body, &self.body[exit]);
        let Opened { construct, params, results, is_guard, .. } = &self.opened[&inst.link()];
        let (construct, is_guard) = (*construct, *is_guard);
        let (jump, phis) = match inst.op {
            Op::Yield => (Jump::Yield, results.clone()),
            Op::Break => (Jump::Break, results.clone()),
            _ => (Jump::Continue, params.clone()),
        };
        if is_guard {
            for result in body.results(inst.link()) {
                for lane in body.live[result].iter() {
                    self.values[result][lane] = self.raw(body.incoming(exit, result, lane), 0);
                }
            }
            return;
        }
        let copies = self.copies(exit, &phis);
        let node = self.add(Node {
            copies,
            marks: Marks::EFFECT,
            ..Node::new(Action::Exit(jump), Scalar::Bool, 0)
        });
        self.graph.constructs[construct].exits.push(node);
    }

    fn close(&mut self, opener: Value) {
        let Opened { construct, results, gradients_before, .. } = &self.opened[&opener];
        let (id, results, has_gradient) =
            (*construct, results.clone(), *gradients_before != self.gradients);
        if let Some(sources) = self.drop_guard_of_loop(id) {
            return results
                .iter()
                .zip(sources)
                .for_each(|(&(_, value, lane), source)| self.values[value][lane] = source);
        }
        for (at, &(phi, value, lane)) in results.iter().enumerate() {
            let exits = self.graph.constructs[id].exits.iter().map(|&exit| &self.graph.nodes[exit]);
            let mut sources = exits
                .filter(|it| it.action != Action::Exit(Jump::Continue))
                .map(|it| it.copies[at].1);
            let only = sources
                .next()
                .filter(|&first| self.is_in_sight(first) && sources.all(|it| it == first));
            self.values[value][lane] = only.unwrap_or(phi.into());
        }
        // Without these FXC would choose anew between a branch and both arms, and would try to unroll.
        let may_insist = self.globals.stored.level_9.is_none();
        let may_branch = !self.globals.is_dxil() && !has_gradient;
        let construct = &mut self.graph.constructs[id];
        construct.attribute = match construct.form {
            Form::Loop if may_insist => Some("[loop]"),
            Form::If if may_insist && may_branch => Some("[branch]"),
            _ => None,
        };
        if construct.form == Form::Loop {
            self.shape_loop(id);
        }
    }
}
