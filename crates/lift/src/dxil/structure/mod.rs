//! The structuriser: turns a control-flow graph into a flat list of [`Step`]s that nest as the IR's constructs do.
//!
//! Every block is written once, so no convergent operation is copied. It is written in the innermost *scope* (an arm,
//! a loop's body or the function) that holds all the edges to it, as soon as the last of them has been. That is the
//! first place where its threads can meet again.
//!
//! An edge is no jump. It ends its arm, and control *falls* out of the scopes around it until it comes to the block.
//! If edges to other blocks fall past the same place, the block gets a guard, which tests one integer that says where
//! the thread is going. `if (a || b) X; Y;` becomes:
//!
//! ```text
//! A: br a, X, B        A; if a { going = X } else { B; if b { going = X } else { } }
//! B: br b, X, Y        if going == X { X }
//! X: br Y              Y
//! ```
//!
//! An edge that leaves a loop is a `break`, and falls on from the loop's end. So any number of exits, across any number
//! of levels, share that one integer, and there are at most a few steps for each block and each edge. `loops` decides
//! which blocks are written inside a loop.

mod graph;
mod loops;
#[cfg(test)]
mod tests;

use ferrofx_base::{IdVec, limits};
use smallvec::SmallVec;

use self::graph::Walk;
pub use self::graph::{Block, Contents, ENTRY, Graph};
use self::loops::Loops;

/// Within one loop, scopes nest this deep. A block that would be deeper follows the whole nest, behind a guard.
const DEEPEST_SCOPE: usize = 64;

ferrofx_base::ids! {
    /// Scopes are numbered in the order of the steps that open them, after the function's own.
    pub struct ScopeId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The block's instructions, without its terminator.
    Code(Block),
    /// Sets the phis of `to`, and says that the thread is going there if that [`Place::is_tested`].
    Edge {
        from: Block,
        to: Block,
    },
    Return(Block),
    /// Opens the scope in which the block's branch takes its successor number `arm`.
    If {
        block: Block,
        arm: usize,
    },
    /// Opens the scope of the other successor.
    Else,
    /// Opens a scope for the threads that are going to the block. It has no `Else`.
    Guard(Block),
    EndIf,
    Switch(Block),
    /// Opens the scope of the block's successor number `arm`.
    Case {
        block: Block,
        arm: usize,
    },
    EndSwitch,
    /// Opens the scope of a loop with this header. It repeats at its end.
    Loop(Block),
    EndLoop,
    Break,
    /// Breaks, unless the thread is going to this header.
    BreakUnless(Block),
    Continue,
}

impl Step {
    pub fn opens_scope(self) -> bool {
        use Step::*;
        matches!(self, If { .. } | Else | Guard(_) | Case { .. } | Loop(_))
    }
}

pub enum Refusal {
    /// A cycle can be entered at two blocks.
    Irreducible,
    TooDeep,
}

#[derive(Clone, Copy)]
pub struct Scope {
    pub parent: ScopeId,
    /// The number of the first step after it.
    pub end: u32,
}

/// Where a block was written.
#[derive(Clone, Copy)]
pub struct Place {
    /// The number of its `Code` step.
    pub step: u32,
    pub scope: ScopeId,
    /// The scope around the block and all the edges to it.
    pub meeting: ScopeId,
    /// Whether a `Guard` or `BreakUnless` names it.
    pub is_tested: bool,
}

pub struct Structure {
    pub steps: Vec<Step>,
    pub scopes: IdVec<ScopeId, Scope>,
    /// None for a block that control cannot reach.
    pub places: IdVec<Block, Option<Place>>,
}

/// `graph` has at least one block, and every successor is one of them.
pub fn structure(graph: &Graph) -> Result<Structure, Refusal> {
    let walk = Walk::of(graph);
    let loops = Loops::of(graph, &walk)?;
    let mut arrivals = graph.table(Arrivals::default());
    walk.order.iter().for_each(|&it| arrivals[it].expected = walk.predecessors(it).count() as u32);
    let structure = Structure {
        steps: Vec::with_capacity(4 * graph.len()),
        scopes: IdVec::with_capacity(graph.len()),
        places: graph.table(None),
    };
    let mut writer =
        Writer { graph, loops, arrivals, structure, open: Vec::new(), bodies: Vec::new() };
    writer.open(Opener::Function);
    writer.write(ENTRY);
    while let Some(scope) = writer.open.last_mut() {
        match scope.ready.pop() {
            Some(block) => writer.write(block),
            None => writer.close(),
        }
    }
    Ok(writer.structure)
}

/// The edges to a block, but for back edges.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    expected: u32,
    written: u32,
    first_step: u32,
}

#[derive(Clone, Copy)]
enum Opener {
    Function,
    /// `other` is the successor that is still to be written.
    Arm {
        block: Block,
        other: Option<usize>,
    },
    Case {
        block: Block,
        arm: usize,
    },
    Guard,
    Loop(Block),
}

struct OpenScope {
    id: ScopeId,
    opener: Opener,
    first_step: u32,
    /// How many edges fall to the place that is being written.
    falling: u32,
    /// The blocks to write here, all of whose edges have been written.
    ready: SmallVec<[Block; 2]>,
}

/// An open loop's body, or the function's.
struct OpenBody {
    header: Option<Block>,
    /// Its place in `Writer::open`.
    depth: usize,
    /// A `break` in a switch would leave that.
    switches: u32,
    breaks: u32,
    /// The back edges that fall to its end.
    repeats: u32,
}

struct Writer<'a> {
    graph: &'a Graph,
    loops: Loops,
    arrivals: IdVec<Block, Arrivals>,
    structure: Structure,
    open: Vec<OpenScope>,
    bodies: Vec<OpenBody>,
}

impl Writer<'_> {
    fn step(&mut self, step: Step) {
        self.structure.steps.push(step);
    }

    fn next_step(&self) -> u32 {
        self.structure.steps.len() as u32
    }

    fn scope(&mut self) -> &mut OpenScope {
        self.open.last_mut().expect("the function's scope is open")
    }

    fn body(&mut self) -> &mut OpenBody {
        self.bodies.last_mut().expect("the function's body is open")
    }

    fn open(&mut self, opener: Opener) {
        let parent = self.open.last().map_or(ScopeId(0), |scope| scope.id);
        let id = self.structure.scopes.push(Scope { parent, end: u32::MAX });
        if let Opener::Function | Opener::Loop(_) = opener {
            let header = if let Opener::Loop(header) = opener { Some(header) } else { None };
            let depth = self.open.len();
            self.bodies.push(OpenBody { header, depth, switches: 0, breaks: 0, repeats: 0 });
        }
        let first_step = self.next_step();
        self.open.push(OpenScope { id, opener, first_step, falling: 0, ready: SmallVec::new() });
    }

    fn write(&mut self, block: Block) {
        let (meeting, arriving) = (self.scope().id, self.arrivals[block].expected);
        self.scope().falling -= arriving;
        let is_tested = self.scope().falling > 0;
        if is_tested {
            self.step(Step::Guard(block));
            self.open(Opener::Guard);
        }
        if self.loops.is_header(block) {
            self.step(Step::Loop(block));
            self.open(Opener::Loop(block));
        }
        let (step, scope) = (self.next_step(), self.scope().id);
        self.structure.places[block] = Some(Place { step, scope, meeting, is_tested });
        self.step(Step::Code(block));
        match *self.graph.successors(block) {
            [] => {
                self.step(Step::Return(block));
                self.leave_loop();
            }
            [only] => self.edge(block, only),
            [first, second] if !self.graph.contents(block).ends_in_switch => {
                // If the first arm ends in a `break`, the second needs no scope.
                let header = self.body().header;
                let rank = |it| (self.loops.leaves(header, it), Some(it) != header);
                let arm =
                    usize::from(self.loops.leaves(header, second) && rank(second) > rank(first));
                self.step(Step::If { block, arm });
                self.open(Opener::Arm { block, other: Some(1 - arm) });
                self.edge(block, [first, second][arm]);
            }
            _ => {
                self.step(Step::Switch(block));
                self.body().switches += 1;
                self.case(block, 0);
            }
        }
    }

    fn case(&mut self, block: Block, arm: usize) {
        self.step(Step::Case { block, arm });
        self.open(Opener::Case { block, arm });
        self.edge(block, self.graph.successors(block)[arm]);
    }

    fn edge(&mut self, from: Block, to: Block) {
        let step = self.next_step();
        self.step(Step::Edge { from, to });
        let is_back_edge = self.structure.places[to].is_some();
        let home = self.loops.depth(if is_back_edge { Some(to) } else { self.loops.homes[to] });
        let is_in_home = home + 1 == self.bodies.len();
        if is_back_edge && is_in_home && self.body().switches == 0 {
            return self.step(Step::Continue);
        } else if is_in_home {
            self.scope().falling += 1;
        } else {
            self.leave_loop();
        }
        if is_back_edge {
            return self.bodies[home].repeats += 1;
        }
        let arrivals = &mut self.arrivals[to];
        arrivals.first_step = if arrivals.written == 0 { step } else { arrivals.first_step };
        arrivals.written += 1;
        if arrivals.written == arrivals.expected {
            let depth = self.meeting_depth(self.arrivals[to].first_step, home);
            self.open[depth].ready.push(to);
        }
    }

    /// The open scope for a block whose edges begin at `first_step`, and that belongs in `self.bodies[home]`.
    fn meeting_depth(&self, first_step: u32, home: usize) -> usize {
        let end = self.bodies.get(home + 1).map_or(self.open.len(), |inner| inner.depth);
        let depth = self.open[..end].partition_point(|scope| scope.first_step <= first_step) - 1;
        let body = self.bodies[home].depth;
        if depth > body + DEEPEST_SCOPE || depth > limits::BYTECODE_NESTING { body } else { depth }
    }

    /// Sends an edge towards the end of the innermost loop, or of the function.
    fn leave_loop(&mut self) {
        if self.body().header.is_some() && self.body().switches == 0 {
            self.body().breaks += 1;
            self.step(Step::Break);
        } else {
            self.scope().falling += 1;
        }
    }

    fn close(&mut self) {
        let Some(OpenScope { id, opener, mut falling, .. }) = self.open.pop() else { return };
        if let Opener::Loop(header) = opener {
            falling = self.end_iteration(header, falling);
        }
        self.structure.scopes[id].end = self.next_step();
        if let Some(around) = self.open.last_mut() {
            around.falling += falling;
        }
        match opener {
            Opener::Function => {}
            Opener::Arm { block, other: Some(arm) } => {
                if falling == 0 {
                    self.step(Step::EndIf);
                } else {
                    self.step(Step::Else);
                    self.open(Opener::Arm { block, other: None });
                }
                self.edge(block, self.graph.successors(block)[arm]);
            }
            Opener::Arm { other: None, .. } | Opener::Guard => self.step(Step::EndIf),
            Opener::Case { block, arm } if arm + 1 < self.graph.successors(block).len() => {
                self.case(block, arm + 1);
            }
            Opener::Case { .. } => {
                self.body().switches -= 1;
                self.step(Step::EndSwitch);
            }
            Opener::Loop(_) => self.step(Step::EndLoop),
        }
    }

    /// Parts the edges that fall to the end of a loop's body. Returns how many edges leave the loop.
    fn end_iteration(&mut self, header: Block, falling: u32) -> u32 {
        let OpenBody { breaks, repeats, .. } = self.bodies.pop().expect("a loop is open");
        if falling > repeats && repeats == 0 {
            self.step(Step::Break);
        } else if falling > repeats {
            self.step(Step::BreakUnless(header));
            self.structure.places[header].iter_mut().for_each(|place| place.is_tested = true);
        }
        breaks + falling - repeats
    }
}
