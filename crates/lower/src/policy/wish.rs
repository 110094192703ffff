//! What the code in a loop would gain from unrolling it.
//!
//! While a loop is lowered as a loop, each operation that would like a constant says so: an index of a local array
//! would stay out of memory, and a texel offset cannot do without. The wish goes to the loops whose counters the
//! value is made of.

use ferrofx_ir::{Body, Op, Operand, Traits, Value, Var};
use smallvec::SmallVec;

use crate::journal::journaled;

/// How many instructions are searched for the counters that a value depends on.
const SEARCH_STEPS: u32 = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wish {
    #[default]
    None,
    /// It would save an instruction or two.
    Mild,
    /// It would keep an array out of memory.
    Strong,
    /// FXC would unroll it, and the constant table shows that. Only a uniform count may keep it a loop.
    Expected,
    /// The profile has no good way, or none at all, to do without.
    Need,
}

/// An open loop of the IR.
pub(crate) struct Wishful {
    opener: Value,
    first_var: Var,
    /// It outlasts the trials of inner loops, whose needs are the outer loop's too.
    wish: Wish,
}

journaled! {
    #[derive(Default)]
    pub(crate) struct Wishes {
        rewound {
            loops: Vec<Wishful>,
        }
    }
}

impl Wishes {
    /// Returns how many loops are around this one.
    pub fn open(&mut self, opener: Value, first_var: Var) -> usize {
        self.loops.push(Wishful { opener, first_var, wish: Wish::None });
        self.loops.len() - 1
    }

    /// Ends the loop that `open` gave `depth` for, and any within it that an error left open.
    pub fn close(&mut self, depth: usize) -> Wish {
        self.loops.drain(depth..).next().map_or(Wish::None, |closed| closed.wish)
    }

    /// Whether `var` was declared before the innermost loop of the IR.
    pub fn is_outside_a_loop(&self, var: Var) -> bool {
        self.loops.last().is_some_and(|open| var < open.first_var)
    }

    /// Asks the loops whose counters alone make up `value` to unroll. Returns whether they do make it up.
    pub fn wish(&mut self, body: &Body, value: Operand, wish: Wish) -> bool {
        if self.loops.is_empty() {
            return false;
        }
        let mut open: SmallVec<[Operand; 16]> = SmallVec::from_slice(&[value]);
        let mut counters: SmallVec<[Value; 4]> = SmallVec::new();
        for _ in 0..SEARCH_STEPS {
            let Some(next) = open.pop() else { break };
            match body[next].op {
                Op::Const => {}
                Op::Param => counters.push(next.value()),
                Op::Compose => open.extend((0..next.width()).map(|at| body.origin(next, at))),
                op if op.is(Traits::LANEWISE) || matches!(op, Op::Dot | Op::LoadTable) => {
                    open.extend(body.operands(next.value()));
                }
                _ => return false,
            }
        }
        for &counter in counters.iter().filter(|_| open.is_empty()) {
            if let Some(owner) = self.loops.iter_mut().rfind(|it| it.opener < counter) {
                owner.wish = owner.wish.max(wish);
            }
        }
        open.is_empty()
    }

    /// `value` must be a constant, and is none so far.
    pub fn require(&mut self, body: &Body, value: Operand) {
        if !self.wish(body, value, Wish::Need) {
            self.require_of_all();
        }
    }

    pub fn require_of_all(&mut self) {
        self.loops.iter_mut().for_each(|open| open.wish = Wish::Need);
    }
}
