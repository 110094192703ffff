//! What each lane depends on, through data and through control flow.
//!
//! The graph has four nodes for each instruction. Those of a value are its lanes. An `If`, `Loop` or `Switch` has
//! no lanes, so its nodes stand for questions about control, such as "is this loop left now?". At each place one
//! node, the *reach*, stands for all that decides whether control gets there from the start of the innermost loop
//! or switch. In
//!
//! ```text
//! loop  if a  continue  else  yield  end  break  end  %r = result
//! ```
//!
//! the reach of the `break` depends on `a`, so whether the loop is left does, and so does `%r`.

use ferrofx_base::IdVec;
use smallvec::SmallVec;

use crate::{Body, Op, Operand, Traits, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node(u32);

impl Node {
    /// Depends on nothing.
    const ALWAYS: Node = Node(0);

    pub fn lane(value: Value, lane: usize) -> Node {
        Node(value.0 * 4 + lane as u32)
    }

    pub fn of(lane: Operand) -> Node {
        Node::lane(lane.value(), lane.source(0))
    }

    /// Whether a loop or switch is left.
    pub fn leaves(opener: Value) -> Node {
        Node::lane(opener, 0)
    }

    /// Which `Continue` repeats a loop.
    fn repeats(opener: Value) -> Node {
        Node::lane(opener, 1)
    }

    /// Whether an iteration of a loop, or an arm of a switch, starts, from the start of the body.
    fn starts(opener: Value) -> Node {
        Node::lane(opener, 2)
    }

    /// The reach at the start of an arm of an `If`, or of a switch.
    fn inside(opener: Value) -> Node {
        Node::lane(opener, 3)
    }

    /// Whether a `Break` or `Continue` leaves an `If`.
    fn escapes(opener: Value) -> Node {
        Node::lane(opener, 0)
    }

    /// The reach after an `If`.
    fn after(opener: Value) -> Node {
        Node::lane(opener, 1)
    }

    pub fn value(self) -> Value {
        Value(self.0 / 4)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Stands for the body itself, as no construct starts there.
const BODY: Value = Value(0);

/// Where control is, just after an instruction.
#[derive(Clone, Copy)]
struct ControlState {
    construct: Value,
    breakable: Value,
    reach: Node,
}

/// Walks a body, which may still be growing, and names the edges of the graph.
#[derive(Default)]
pub(super) struct Dependences {
    scopes: IdVec<Value, ControlState>,
    /// The `Yield`s and `Break`s of the open constructs, which get their arguments only at the end.
    exits: Vec<Value>,
}

impl Dependences {
    /// The first instruction that has not been walked.
    pub fn next(&self) -> Value {
        self.scopes.next_id()
    }

    /// No construct that began before `first` may have ended since.
    pub fn forget_from(&mut self, first: Value) {
        self.scopes.truncate(first.0 as usize);
        while self.exits.pop_if(|exit| *exit >= first).is_some() {}
    }

    fn before(&self, value: Value) -> ControlState {
        let start = ControlState { construct: BODY, breakable: BODY, reach: Node::ALWAYS };
        value.0.checked_sub(1).map_or(start, |previous| self.scopes[Value(previous)])
    }

    /// Together, these decide whether `value` runs.
    pub fn control(&self, value: Value) -> [Node; 2] {
        let scope = self.before(value);
        [scope.reach, Node::starts(scope.breakable)]
    }

    /// The constructs that hold `value`, innermost first.
    pub fn enclosing(&self, value: Value) -> impl Iterator<Item = Value> {
        let around = |&value: &Value| Some(self.before(value).construct).filter(|&it| it != BODY);
        std::iter::successors(around(&value), around)
    }

    /// Walks the next instruction. `edge(from, to)` says that `to` depends on `from`.
    pub fn step(&mut self, body: &Body, edge: &mut impl FnMut(Node, Node)) {
        let value = self.next();
        let (inst, mut scope) = (&body[value], self.before(value));
        match inst.op {
            op if op.is(Traits::CONTROL) => scope = self.control_step(body, value, edge),
            Op::Compose => (0..inst.ty.lanes())
                .for_each(|lane| edge(Node::of(inst.arg(lane)), Node::lane(value, lane))),
            op if op.is(Traits::LANEWISE) => {
                for arg in body.operands(value) {
                    for (lane, source) in arg.lanes().enumerate() {
                        edge(Node::of(source), Node::lane(value, lane));
                    }
                }
            }
            Op::Builtin => {}
            _ => {
                let first = Node::lane(value, 0);
                let sources = body.operands(value).flat_map(Operand::lanes);
                sources.for_each(|source| edge(Node::of(source), first));
                (1..inst.ty.lanes()).for_each(|lane| edge(first, Node::lane(value, lane)));
            }
        }
        self.scopes.push(scope);
    }

    fn control_step(
        &mut self,
        body: &Body,
        value: Value,
        edge: &mut impl FnMut(Node, Node),
    ) -> ControlState {
        let (inst, scope) = (&body[value], self.before(value));
        if matches!(inst.op, Op::Break | Op::Continue) && scope.construct != scope.breakable {
            edge(scope.reach, Node::escapes(scope.construct));
        }
        match inst.op {
            Op::If => {
                edge(scope.reach, Node::inside(value));
                edge(Node::of(inst.arg(0)), Node::inside(value));
                return ControlState { construct: value, reach: Node::inside(value), ..scope };
            }
            Op::Loop | Op::Switch => {
                self.control(value).into_iter().for_each(|it| edge(it, Node::starts(value)));
                if inst.op == Op::Switch {
                    edge(Node::of(inst.arg(0)), Node::inside(value));
                }
                return ControlState {
                    construct: value,
                    breakable: value,
                    reach: Node::inside(value),
                };
            }
            Op::Else | Op::Case | Op::Default => {
                return ControlState { reach: Node::inside(scope.construct), ..scope };
            }
            Op::End => return self.end(body, inst.link(), edge),
            Op::Param => {
                for lane in 0..inst.ty.lanes() {
                    let first = body.incoming(scope.construct, value, lane);
                    edge(Node::of(first), Node::lane(value, lane));
                    edge(Node::repeats(scope.construct), Node::lane(value, lane));
                }
            }
            Op::Yield => self.exits.push(value),
            Op::Break => {
                edge(scope.reach, Node::leaves(inst.link()));
                self.exits.push(value);
            }
            Op::Continue => {
                let opener = inst.link();
                edge(scope.reach, Node::repeats(opener));
                edge(Node::repeats(opener), Node::starts(opener));
                for param in body.params(opener) {
                    for lane in 0..body[param].ty.lanes() {
                        edge(Node::of(body.incoming(value, param, lane)), Node::lane(param, lane));
                    }
                }
            }
            _ => {}
        }
        scope
    }

    /// Also names the edges to the construct's `Result`s.
    fn end(
        &mut self,
        body: &Body,
        opener: Value,
        edge: &mut impl FnMut(Node, Node),
    ) -> ControlState {
        let first = self.exits.partition_point(|&exit| exit < opener);
        let exits: SmallVec<[Value; 4]> =
            self.exits.extract_if(first.., |exit| body[*exit].link() == opener).collect();
        let is_branch = body[opener].op == Op::If;
        let choice = if is_branch { Node::of(body[opener].arg(0)) } else { Node::leaves(opener) };
        for result in body.results(opener) {
            for lane in 0..body[result].ty.lanes() {
                let sources = exits.iter().map(|&exit| body.incoming(exit, result, lane));
                let defined = sources.filter(|&source| body[source].op != Op::Undefined);
                let to = Node::lane(result, lane);
                let count = defined.map(|source| edge(Node::of(source), to)).count();
                if count > 1 || body[opener].op == Op::Loop {
                    edge(choice, to);
                }
            }
        }
        let outer = self.before(opener);
        if !is_branch {
            return outer;
        }
        if outer.construct != outer.breakable {
            edge(Node::escapes(opener), Node::escapes(outer.construct));
        }
        edge(outer.reach, Node::after(opener));
        edge(Node::escapes(opener), Node::after(opener));
        ControlState { reach: Node::after(opener), ..outer }
    }
}

/// A list of nodes for each node. The newest entries can be taken back.
#[derive(Default)]
pub(super) struct Lists {
    /// One more than the index of each node's newest entry.
    heads: Vec<u32>,
    entries: Vec<ListEntry>,
}

struct ListEntry {
    owner: Node,
    node: Node,
    earlier: u32,
}

impl Lists {
    /// Makes room for the nodes of this many instructions.
    pub fn resize(&mut self, instructions: usize) {
        self.heads.resize(4 * instructions, 0);
    }

    pub fn add(&mut self, owner: Node, node: Node) {
        self.entries.push(ListEntry { owner, node, earlier: self.heads[owner.index()] });
        self.heads[owner.index()] = self.entries.len() as u32;
    }

    pub fn of(&self, owner: Node) -> impl Iterator<Item = Node> {
        let entry = |link: u32| link.checked_sub(1).map(|at| &self.entries[at as usize]);
        std::iter::successors(entry(self.heads[owner.index()]), move |it| entry(it.earlier))
            .map(|entry| entry.node)
    }

    pub fn entry_count(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn keep_entries(&mut self, count: u32) {
        for entry in self.entries.drain(count as usize..).rev() {
            self.heads[entry.owner.index()] = entry.earlier;
        }
    }
}
