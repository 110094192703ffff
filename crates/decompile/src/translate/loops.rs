//! Gives a loop the shape of a `for`: a test at its head, and a counter.
//!
//! DXC moves the test to the end, behind one test before the loop. Where that one, or a constant, shows that the first
//! iteration would pass it too, the test goes back to the head. Direct3D 9 counts down, and its counter is turned round.

use ferrofx_ir::{Flags, Kind, Op, eval};

use super::Translator;
use super::simplify::opposite;
use crate::graph::*;

/// A comparison of two integers.
type Test = (Op, [Lane; 2]);

/// An `if` that does nothing but leave the loop.
#[derive(Clone, Copy)]
struct Guard {
    construct: ConstructId,
    exit: NodeId,
    condition: Lane,
    /// The value of the condition for which the loop goes on.
    stays_if: bool,
}

/// The most iterations that Direct3D 9 makes.
const MOST_ITERATIONS: u64 = 255;

impl Translator<'_, '_> {
    pub(super) fn shape_loop(&mut self, id: ConstructId) {
        let exits = self.graph.constructs[id].exits.iter().copied();
        let repeats = Vec::from_iter(
            exits.filter(|&it| self.graph.nodes[it].action == Action::Exit(Jump::Continue)),
        );
        match repeats[..] {
            [repeat] if self.globals.is_direct3d_9() => _ = self.count_upwards(id, repeat),
            [repeat] => _ = self.test_at_head(id, repeat),
            _ => {}
        }
        self.find_counter(id, &repeats);
    }

    fn effects(&self, id: ConstructId) -> impl DoubleEndedIterator<Item = NodeId> {
        let nodes = self.graph.blocks[self.graph.constructs[id].arms[0]].nodes.iter().copied();
        nodes.filter(|&it| self.graph.nodes[it].marks.intersects(Marks::EFFECT | Marks::PINNED))
    }

    fn as_guard(&self, node: NodeId) -> Option<Guard> {
        let Action::Construct(construct) = self.graph.nodes[node].action else { return None };
        let &Construct { form: Form::If, ref arms, .. } = &self.graph.constructs[construct] else {
            return None;
        };
        let (exit, stays_if) = match [0, 1].map(|at| &self.graph.blocks[arms[at]].nodes[..]) {
            [&[exit], []] => (exit, false),
            [[], &[exit]] => (exit, true),
            _ => return None,
        };
        let condition = self.graph.nodes[node].args[0][0];
        (self.graph.nodes[exit].action == Action::Exit(Jump::Break)).then_some(Guard {
            construct,
            exit,
            condition,
            stays_if,
        })
    }

    fn copy_to(&mut self, exit: NodeId, phi: NodeId) -> Option<&mut Lane> {
        self.graph.nodes[exit].copies.iter_mut().find(|it| it.0 == phi).map(|it| &mut it.1)
    }

    /// What is known where `condition` has this value.
    fn as_test(&self, condition: Lane, truth: bool) -> Option<Test> {
        let Function::Ir(op) = self.graph[condition].function()? else { return None };
        let (other, operands) = (opposite(op)?, self.graph.is(op, condition)?);
        self.graph.kind(operands[0]).is_int().then_some((if truth { op } else { other }, operands))
    }

    /// Makes `guard` the first thing in the loop, which goes on while `test` passes.
    fn put_at_head(&mut self, id: ConstructId, guard: Guard, (op, operands): Test) {
        let block = self.graph.constructs[id].arms[0];
        let mut test = Node::new(Action::Lanewise(Function::Ir(op)), scalar_of(Kind::Bool), 1);
        (test.args, test.block) =
            (operands.map(|it| Vector::from_slice(&[it])).into(), Some(block));
        let (test, construct) =
            (self.graph.nodes.push(test), &mut self.graph.constructs[guard.construct]);
        if !guard.stays_if {
            construct.arms.reverse();
        }
        self.graph.nodes[construct.node].args[0][0] = test.into();
        let nodes = &mut self.graph.blocks[block].nodes;
        nodes.retain(|&it| it != construct.node);
        nodes.splice(..0, [test, construct.node]);
    }

    fn count_upwards(&mut self, id: ConstructId, repeat: NodeId) -> Option<()> {
        let guard = self.as_guard(self.effects(id).next()?)?;
        let (Op::SLt, [_, left]) = self.as_test(guard.condition, guard.stays_if)? else {
            return None;
        };
        let entry = self.graph.constructs[id].node;
        let mut count = *self.copy_to(entry, left.node)?;
        if let Some([asked, most]) = self.graph.is(Op::SMin, count) {
            count = Some(asked).filter(|_| self.graph.constant(most) == Some(MOST_ITERATIONS))?;
        }
        let (zero, one) = (self.int(0), self.int(1));
        // `aL` may count just so already.
        let mut params = self.graph.constructs[id].params.clone().into_iter();
        let counter = params.find(|&param| {
            let next = self.copy_to(repeat, param).copied();
            self.copy_to(entry, param).copied() == Some(zero)
                && next.and_then(|it| self.graph.is(Op::IAdd, it)) == Some([param.into(), one])
        });
        if counter.is_none() {
            let next = *self.copy_to(repeat, left.node)?;
            self.graph.is::<2>(Op::IAdd, next)?;
            self.graph.nodes[next.node].args[1][0] = one;
            *self.copy_to(entry, left.node)? = zero;
        }
        self.put_at_head(id, guard, (Op::SLt, [counter.map_or(left, Lane::from), count]));
        Some(())
    }

    fn test_at_head(&mut self, id: ConstructId, repeat: NodeId) -> Option<()> {
        let (last, before) = {
            let mut effects = self.effects(id).rev();
            (effects.next()?, effects.next()?)
        };
        let guard = self.as_guard(before).filter(|_| last == repeat)?;
        // What follows the test will run in the last iteration too, where a read could be out of bounds.
        let nodes = self.graph.blocks[self.graph.constructs[id].arms[0]].nodes.iter().rev().skip(1);
        if nodes
            .take_while(|&&it| it != before)
            .any(|&it| self.graph.nodes[it].function().is_none())
        {
            return None;
        }
        let (op, operands) = self.as_test(guard.condition, guard.stays_if)?;
        let copies = self.graph.nodes[repeat].copies.clone();
        let (at, param) =
            (0..2).find_map(|at| Some((at, copies.iter().find(|it| it.1 == operands[at])?.0)))?;
        let (mut on_entry, mut at_head) = (operands, operands);
        (on_entry[at], at_head[at]) =
            (*self.copy_to(self.graph.constructs[id].node, param)?, param.into());
        let known = Some(on_entry)
            .filter(|_| self.is_in_sight(operands[1 - at]))
            .and_then(|it| self.passes((op, it)))?;
        let step =
            self.graph.is(Op::IAdd, operands[at]).filter(|it: &[Lane; 2]| it[0] == at_head[at]);
        let rises_by_one = at == 0 && step.is_some_and(|it| self.graph.constant(it[1]) == Some(1));
        for number in 0..self.graph.nodes[guard.exit].copies.len() {
            let source = self.graph.nodes[guard.exit].copies[number].1;
            if !self.is_in_sight(source) {
                let carrier = copies.iter().find(|it| it.1 == source).map(|it| it.0);
                let carrier = carrier.unwrap_or_else(|| self.carry(id, repeat, source));
                self.graph.nodes[guard.exit].copies[number].1 = carrier.into();
            }
        }
        if self.graph.constant(on_entry[1 - at]).is_none() && (rises_by_one || known == op) {
            self.guarded_loops.insert(id, guard.exit);
        }
        self.put_at_head(id, guard, (if rises_by_one { known } else { op }, at_head));
        Some(())
    }

    /// Takes a loop out of an `if` that only repeats its first test. This gives what the results of the `if` then are.
    pub(super) fn drop_guard_of_loop(&mut self, id: ConstructId) -> Option<Vec<Lane>> {
        let graph = &self.graph;
        let &Construct { form: Form::If, node: branch, ref arms, .. } = &graph.constructs[id]
        else {
            return None;
        };
        let (ahead, entry, taken, skipped) = match [0, 1]
            .map(|at| &graph.blocks[arms[at]].nodes[..])
        {
            [[ahead @ .., entry, taken], [skipped]] | [[skipped], [ahead @ .., entry, taken]] => {
                (ahead.to_vec(), *entry, *taken, *skipped)
            }
            _ => return None,
        };
        let Action::Construct(inner) = graph.nodes[entry].action else { return None };
        let first_exit = *self.guarded_loops.get(&inner)?;
        let is_arithmetic = |&it: &NodeId| {
            graph.nodes[it].function().is_some() && !graph.nodes[it].marks.contains(Marks::PINNED)
        };
        if !ahead.iter().all(is_arithmetic)
            || [taken, skipped]
                .iter()
                .any(|&it| graph.nodes[it].action != Action::Exit(Jump::Yield))
        {
            return None;
        }
        // Without an iteration the loop must give what the other arm does.
        let copied = |exit: NodeId, lane: Lane| {
            graph.nodes[exit].copies.iter().find(|it| it.0 == lane.node).map(|it| it.1)
        };
        let (mut sources, mut firsts) = (Vec::new(), Vec::<(NodeId, Lane)>::new());
        for (&(_, source), &(_, other)) in
            graph.nodes[taken].copies.iter().zip(&graph.nodes[skipped].copies)
        {
            let at_exit = copied(first_exit, source).unwrap_or(source);
            match copied(entry, at_exit) {
                Some(first)
                    if graph[first].action == Action::Undefined
                        && firsts.iter().all(|it| it.0 != at_exit.node) =>
                {
                    firsts.push((at_exit.node, other))
                }
                first
                    if first.unwrap_or(at_exit) == other
                        || graph[other].action == Action::Undefined => {}
                _ => return None,
            }
            sources.push(source);
        }
        for (param, first) in firsts {
            *self.copy_to(entry, param)? = first;
        }
        [branch, taken, skipped].iter().for_each(|&it| self.graph.nodes[it].marks = Marks::empty());
        for &moved in ahead.iter().chain([&entry]).chain(&self.graph.constructs[inner].results) {
            self.graph.nodes[moved].block = Some(self.block);
        }
        self.graph.blocks[self.block].nodes.extend(ahead.into_iter().chain([entry]));
        Some(sources)
    }

    /// Whether a test passes before the loop. For `a != b`, it gives `<` if that is known too.
    fn passes(&self, (op, [a, b]): Test) -> Option<Op> {
        if let (Some(x), Some(y)) = (self.graph.constant(a), self.graph.constant(b)) {
            let holds = |op| {
                eval::evaluate(op, Flags::empty(), self.graph.kind(a), Kind::Bool, [x, y, 0, 0])
                    == Some(1)
            };
            return holds(op).then_some(if op == Op::INe && holds(Op::SLt) { Op::SLt } else { op });
        }
        let around = &self.graph.constructs[self.graph.blocks[self.block].construct?];
        let condition =
            self.graph.nodes[around.node].operands().next().filter(|_| around.form == Form::If)?;
        let (known, operands) = self.as_test(condition, around.arms[0] == self.block)?;
        let (is_same, is_swapped) = (operands == [a, b], operands == [b, a]);
        match (op, known) {
            (Op::INe | Op::ULt, Op::INe)
                if (is_same || is_swapped) && self.graph.constant(a) == Some(0) =>
            {
                Some(Op::ULt)
            }
            (Op::INe, Op::SLt | Op::ULt) if is_same => Some(known),
            (Op::INe, Op::INe) if is_swapped => Some(op),
            _ => (is_same && op == known).then_some(op),
        }
    }

    /// A new param, which takes `source` to the head of the next iteration.
    fn carry(&mut self, id: ConstructId, repeat: NodeId, source: Lane) -> NodeId {
        let (kind, Construct { node: entry, arms, .. }) =
            (self.graph.kind(source), &self.graph.constructs[id]);
        let (entry, block) = (*entry, Some(arms[0]));
        let marks = if kind.is_int() { Marks::ANY_SIGN } else { Marks::empty() };
        let param = self.graph.nodes.push(Node {
            marks,
            block,
            ..Node::new(Action::Phi(id), scalar_of(kind), 1)
        });
        let undefined = self.cast(NodeId(0).into(), kind);
        self.graph.constructs[id].params.push(param);
        self.graph.nodes[entry].copies.push((param, undefined));
        self.graph.nodes[repeat].copies.push((param, source));
        param
    }

    /// The param that the first test reads, if every iteration adds the same to it.
    fn find_counter(&mut self, id: ConstructId, repeats: &[NodeId]) -> Option<()> {
        let guard = self.as_guard(self.effects(id).next()?)?;
        let tested = Vector::from_iter(self.graph[guard.condition].operands());
        let tested = tested.iter().map(|&it| {
            [Op::SToF, Op::UToF]
                .into_iter()
                .find_map(|op| self.graph.is(op, it))
                .map_or(it, |[it]| it)
        });
        let (counter, step) = Vector::from_iter(tested).into_iter().find_map(|counter| {
            let mut steps = Vec::new();
            for &repeat in repeats {
                let next = *self.copy_to(repeat, counter.node)?;
                let operands: [Lane; 2] =
                    self.graph.is(Op::IAdd, next).or(self.graph.is(Op::FAdd, next))?;
                let step = operands[1 - operands.iter().position(|&it| it == counter)?];
                steps
                    .push(Some(step).filter(|_| !self.graph[next].marks.contains(Marks::PRECISE))?);
            }
            let step = *steps.first().filter(|&&it| self.graph.is_plain(it))?;
            steps.iter().all(|&it| it == step).then_some((counter.node, step))
        })?;
        for &repeat in repeats {
            *self.copy_to(repeat, counter)? = counter.into();
        }
        self.graph.constructs[id].counter = Some((counter, step));
        Some(())
    }
}
