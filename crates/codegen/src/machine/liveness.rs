//! Where each variable is live, exactly, as a list of segments of the flat code.
//!
//! Node n reads at position 2n and writes at 2n + 1, so a result may take the place of a source's last use.

use std::ops::Range;

use ferrofx_base::IdVec;
use ferrofx_base::limits::LIVE_AT_BRANCHES;

use super::{MachineCode, Role, Rules, Var};

/// A list of disjoint [`Segment`]s in ascending order, named by its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct List(u32);

impl List {
    pub(super) const EMPTY: List = List(0);
}

#[derive(Clone, Copy)]
struct Segment {
    start: u32,
    end: u32,
    /// Segments that hold one value may overlap without harm.
    value: Var,
    next: List,
}

/// Lists that take more steps than this to compare are taken to clash, which keeps the time linear.
const COMPARISON_STEPS: usize = 512;

/// The storage of all lists. The first segment is the empty list, and lies past everything.
pub(super) struct Segments(Vec<Segment>);

impl Segments {
    fn at(&self, list: List) -> &Segment {
        &self.0[list.0 as usize]
    }

    /// The start and end of the first segment.
    pub(super) fn bounds(&self, list: List) -> (u32, u32) {
        (self.at(list).start, self.at(list).end)
    }

    /// The start and end of each segment.
    pub(super) fn iter(&self, list: List) -> impl Iterator<Item = (u32, u32)> {
        let lists = std::iter::successors(Some(list), |&list| Some(self.at(list).next));
        lists.take_while(|&list| list != List::EMPTY).map(|list| self.bounds(list))
    }

    /// `list`, without the segments that are over by `position`.
    pub(super) fn after(&self, mut list: List, position: u32) -> List {
        while self.at(list).end <= position {
            list = self.at(list).next;
        }
        list
    }

    #[inline]
    pub(super) fn clash(&self, mut a: List, mut b: List) -> bool {
        for _ in 0..COMPARISON_STEPS {
            if a == List::EMPTY || b == List::EMPTY {
                return false;
            }
            let (first, second) = (self.at(a), self.at(b));
            if first.start < second.end && second.start < first.end && first.value != second.value {
                return true;
            }
            if first.end <= second.end { a = first.next } else { b = second.next }
        }
        true
    }

    /// Joins two lists that do not clash.
    #[inline]
    pub(super) fn join(&mut self, a: List, b: List) -> List {
        if a == List::EMPTY { b } else { self.interleave(a, b) }
    }

    fn interleave(&mut self, mut a: List, mut b: List) -> List {
        let (mut head, mut tail) = (List::EMPTY, List::EMPTY);
        loop {
            if self.at(b).start < self.at(a).start {
                (a, b) = (b, a);
            }
            let segment = *self.at(a);
            if tail == List::EMPTY {
                head = a;
            } else if segment.start < self.at(tail).end {
                let last = &mut self.0[tail.0 as usize];
                last.end = last.end.max(segment.end);
                a = segment.next;
                continue;
            } else {
                self.0[tail.0 as usize].next = a;
            }
            if b == List::EMPTY {
                return head;
            }
            (tail, a) = (a, segment.next);
        }
    }
}

/// A construct that the backward walk is inside. Its sets lie in [`Walk::saved`].
struct Frame {
    closer: Role,
    /// What is live after it.
    after: Range<usize>,
    /// The end of the set, next after that one, that is live at the top of a loop.
    head_end: usize,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// Where the segment that is being traced ends; 0 if the variable is not live.
    end: u32,
    /// Its place in [`Walk::live`].
    index: u32,
    /// The last position at which [`Walk::become_set`] kept it.
    kept: u32,
}

struct Walk<'a, O, R> {
    code: &'a MachineCode<O, R>,
    segments: Vec<Segment>,
    lists: IdVec<Var, List>,
    states: IdVec<Var, State>,
    live: Vec<Var>,
    saved: Vec<Var>,
    frames: Vec<Frame>,
}

/// None past [`LIVE_AT_BRANCHES`].
pub(super) fn live_ranges<O: Copy, R>(
    code: &MachineCode<O, R>,
) -> Option<(Segments, IdVec<Var, List>)> {
    let mut segments = Vec::with_capacity(code.vars.len() * 3 / 2 + 1);
    segments.push(Segment { start: u32::MAX, end: u32::MAX, value: Var(0), next: List::EMPTY });
    let mut walk = Walk {
        code,
        segments,
        lists: vec![List::EMPTY; code.vars.len()].into(),
        states: vec![State::default(); code.vars.len()].into(),
        live: Vec::with_capacity(64),
        saved: Vec::new(),
        frames: Vec::new(),
    };
    let (mut loops, mut room) = (Loops::find(code), LIVE_AT_BRANCHES);
    for (at, node) in code.nodes.iter().enumerate().rev() {
        let position = at as u32 * 2 + 1;
        match node.role {
            Role::Compute | Role::Copy => code.for_each_write(node, |var| walk.set(var, position)),
            role => {
                let live_after = walk.live.len();
                walk.pass_control(role, position, &mut loops);
                room = room.checked_sub(live_after.max(walk.live.len()))?;
            }
        }
        let outlives = node.rules.contains(Rules::KEEPS_SOURCES);
        code.for_each_read(node, |var| walk.open(var, position + u32::from(outlives)));
    }
    debug_assert!(walk.live.is_empty(), "{:?} are read before they are set", walk.live);
    Some((Segments(walk.segments), walk.lists))
}

impl<O, R> Walk<'_, O, R> {
    #[inline]
    fn open(&mut self, var: Var, end: u32) {
        let state = &mut self.states[var];
        if state.end == 0 {
            (state.end, state.index) = (end, self.live.len() as u32);
            self.live.push(var);
        }
    }

    #[inline]
    fn close(&mut self, var: Var, start: u32) {
        let State { end, index, .. } = self.states[var];
        self.states[var].end = 0;
        self.live.swap_remove(index as usize);
        if let Some(&moved) = self.live.get(index as usize) {
            self.states[moved].index = index;
        }
        let next = std::mem::replace(&mut self.lists[var], List(self.segments.len() as u32));
        self.segments.push(Segment { start, end, value: self.code.vars[var].value, next });
    }

    /// A result needs its lane for a moment even if nothing reads it.
    #[inline]
    fn set(&mut self, var: Var, position: u32) {
        self.open(var, position + 1);
        self.close(var, position);
    }

    fn add_set(&mut self, set: Range<usize>, position: u32) {
        for at in set {
            let var = self.saved[at];
            self.open(var, position);
            self.states[var].kept = position;
        }
    }

    fn become_set(&mut self, set: Range<usize>, position: u32) {
        self.add_set(set, position);
        for at in (0..self.live.len()).rev() {
            if self.states[self.live[at]].kept != position {
                self.close(self.live[at], position);
            }
        }
    }

    fn save_live(&mut self) -> Range<usize> {
        let start = self.saved.len();
        self.saved.extend_from_slice(&self.live);
        start..self.saved.len()
    }

    fn pass_control(&mut self, role: Role, position: u32, loops: &mut Loops) {
        match role {
            Role::EndIf | Role::EndSwitch => {
                let after = self.save_live();
                self.frames.push(Frame { closer: role, head_end: after.end, after });
            }
            Role::EndLoop => {
                let after = self.save_live();
                loops.pop_head(&self.live, &mut self.saved);
                self.become_set(after.end..self.saved.len(), position);
                self.frames.push(Frame { closer: role, head_end: self.saved.len(), after });
            }
            Role::Case => drop(self.save_live()),
            Role::Else => {
                self.save_live();
                let after = self.frames.last().map_or(0..0, |frame| frame.after.clone());
                self.become_set(after, position);
            }
            Role::If | Role::Switch | Role::Loop => {
                let Some(frame) = self.frames.pop() else { return };
                self.add_set(frame.after.end..self.saved.len(), position);
                self.saved.truncate(frame.after.start);
            }
            Role::Break => {
                let frame = self.frames.iter().rfind(|frame| frame.closer != Role::EndIf);
                self.become_set(frame.map_or(0..0, |frame| frame.after.clone()), position);
            }
            Role::Continue => {
                let frame = self.frames.iter().rfind(|frame| frame.closer == Role::EndLoop);
                let head = frame.map_or(0..0, |frame| frame.after.end..frame.head_end);
                self.become_set(head, position);
            }
            Role::Return => self.become_set(0..0, position),
            Role::Compute | Role::Copy | Role::Removed => {}
        }
    }
}

/// For each loop, the variables from outside that it reads.
#[derive(Default)]
struct Loops {
    /// The node that first sets each variable.
    first_set: IdVec<Var, u32>,
    /// Each loop's first node and variables, in the order of their ends.
    finished: Vec<(u32, Vec<Var>)>,
}

impl Loops {
    fn find<O: Copy, R>(code: &MachineCode<O, R>) -> Loops {
        if !code.nodes.iter().any(|node| node.role == Role::Loop) {
            return Loops::default();
        }
        let mut first_set: IdVec<Var, u32> = vec![u32::MAX; code.vars.len()].into();
        let mut last_read: IdVec<Var, u32> = vec![0; code.vars.len()].into();
        let (mut open, mut finished) = (Vec::<(u32, Vec<Var>)>::new(), Vec::new());
        for (at, node) in (0..).zip(&code.nodes) {
            if !open.is_empty() {
                code.for_each_read(node, |var| {
                    let seen = first_set[var].max(std::mem::replace(&mut last_read[var], at));
                    let entered = open.iter_mut().rev().take_while(|(start, _)| *start > seen);
                    entered.for_each(|(_, reads)| reads.push(var));
                });
            }
            code.for_each_write(node, |var| first_set[var] = first_set[var].min(at));
            match node.role {
                Role::Loop => open.push((at, Vec::with_capacity(16))),
                Role::EndLoop => finished.extend(open.pop()),
                _ => {}
            }
        }
        Loops { first_set, finished }
    }

    /// Adds to `head` what is live at the top of the last loop, given what is live after it.
    fn pop_head(&mut self, after: &[Var], head: &mut Vec<Var>) {
        let Some((start, reads)) = self.finished.pop() else { return };
        head.extend(after.iter().filter(|&&var| self.first_set[var] < start));
        head.extend(reads);
    }
}
