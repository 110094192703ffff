//! Which instructions can run after a given one, and which run only in its place.
//!
//! A body is flat, so both are a few ranges: for each branch or switch around the instruction, the rest of its own
//! arm, and the other arms. In
//!
//! ```text
//! a  if  b  HERE  c  else  d  end  e
//! ```
//!
//! `c` and `e` follow, and `d` is in a sibling arm.

use std::ops::Range;

use ferrofx_base::IdVec;

use super::Uniformity;
use crate::{Body, Op, Value};

/// Some instructions of a body, added in order.
#[derive(Default)]
pub struct Occurrences(Vec<Value>);

impl Occurrences {
    pub fn push(&mut self, value: Value) {
        self.0.push(value);
    }

    pub fn any_in(&self, code: &Range<Value>) -> bool {
        let first = self.0.partition_point(|&it| it < code.start);
        self.0.get(first).is_some_and(|&it| it < code.end)
    }
}

pub struct Arms {
    /// For each instruction, the opener or marker that starts its arm.
    starts: IdVec<Value, Value>,
    /// For each of those, the marker that ends the arm.
    ends: IdVec<Value, Value>,
}

/// The code around one instruction.
pub struct Surroundings {
    following: Vec<Range<Value>>,
    /// From the innermost construct outwards.
    levels: Vec<Level>,
}

struct Level {
    own_arm: Range<Value>,
    construct: Range<Value>,
}

impl Arms {
    pub fn find(body: &Body) -> Arms {
        let mut starts: IdVec<Value, Value> = IdVec::with_capacity(body.insts.len());
        let mut ends: IdVec<Value, Value> = vec![Value(0); body.insts.len()].into();
        let mut start = Value(0);
        for (value, inst) in body.insts.enumerate() {
            starts.push(start);
            match inst.op {
                Op::If | Op::Loop | Op::Switch => start = value,
                Op::Else | Op::Case | Op::Default => (ends[start], start) = (value, value),
                Op::End => (ends[start], start) = (value, starts[inst.link()]),
                _ => {}
            }
        }
        Arms { starts, ends }
    }

    /// `value` is in no loop. A guard is no sibling of the arm that returns: in the source it comes after that arm.
    pub fn around(&self, body: &Body, uniformity: &Uniformity, value: Value) -> Surroundings {
        let (mut following, mut levels) = (Vec::new(), Vec::new());
        let (mut inner, mut from) = (value, value);
        for opener in uniformity.enclosing(value) {
            let own_arm = self.starts[inner]..self.ends[self.starts[inner]];
            let construct = opener..body[opener].link();
            inner = opener;
            if !body.is_in_guard(opener, construct.end) {
                following.push(from..own_arm.end);
                from = construct.end;
                levels.push(Level { own_arm, construct });
            }
        }
        following.push(from..body.insts.next_id());
        Surroundings { following, levels }
    }
}

impl Surroundings {
    pub fn leads_to(&self, occurrences: &Occurrences) -> bool {
        self.following.iter().any(|code| occurrences.any_in(code))
    }

    /// Whether some branch or switch has one of `occurrences` in a sibling arm, and none in the instruction's own.
    pub fn bypasses(&self, occurrences: &Occurrences) -> bool {
        self.levels
            .iter()
            .any(|it| occurrences.any_in(&it.construct) && !occurrences.any_in(&it.own_arm))
    }
}
