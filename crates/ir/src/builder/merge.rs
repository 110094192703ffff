//! Where paths meet: each variable that differs between them gets a `Result`, which is this IR's phi, or a select.
//!
//! Each `Yield` or `Break` is emitted without arguments, and an [`Edge`] records the variables that its path has
//! changed. At the construct's end the edges become a table, with a row for each variable that any of them changed.
//! An edge that left the variable alone has its value from before the construct:
//!
//! ```text
//! x = 1; y = 2                     then  else
//! if c { x = a; y = 2 }        x:   a     1      differs, so it gets slot 0
//! else { }                     y:   2     2      the same, so it stays a constant
//! ```
//!
//! Only then do the exits get their arguments: `if c  yield a  else  yield 1  end  x = result #0`. If the branch is
//! flattened, the same table gives `x = select c, a, 1`. The table has edges × variables cells, which a large `switch`
//! makes quadratic, so the lanes that exits hand on count against a limit.

use std::ops::Range;

use ferrofx_base::limits::{HANDED_AT_EXITS, HANDED_PER_INSTRUCTION};

use super::frames::{Frame, FrameKind};
use super::vars::VarLanes;
use super::{Builder, Var};
use crate::{Inst, Kind, Mask, Op, Operand, Ty, Value};

/// One way to the end of a construct.
pub(super) struct Edge {
    exit: Value,
    /// Its part of `Control::changes`: the outer variables that it has assigned.
    pub changes: Range<usize>,
    earlier: Option<u32>,
    /// Itself and the earlier ones.
    count: usize,
    /// It sets a flag by which the loop or switch around this construct is left too.
    pub goes_further: bool,
}

/// A variable that some edge has assigned. `Control::cells` has its lanes on each edge, the newest first.
#[derive(Clone, Copy)]
pub(super) struct MergedVar {
    var: Var,
    /// The lanes that get a `Result`: those that become `Float`s, and the others.
    groups: [Mask; 2],
}

impl Builder {
    pub(super) fn add_edge(&mut self, frame: usize, exit: Value, keeps_scope: bool) {
        let (mark, start, walk) =
            (self.control.frames[frame].vars, self.control.changes.len(), self.vars.new_walk());
        let assigned = self.vars.trail[mark.trail as usize..].iter().map(|change| change.var);
        let declared =
            if keeps_scope { &self.vars.in_scope[mark.in_scope as usize..] } else { &[] };
        for var in assigned.filter(|&var| var < mark.first_inner).chain(declared.iter().copied()) {
            let state = &mut self.vars.states[var.0 as usize];
            if std::mem::replace(&mut state.walk, walk) != walk {
                self.control.changes.push((var, state.lanes));
            }
        }
        let earlier = self.control.frames[frame].last_edge.replace(self.control.edges.len() as u32);
        let count = 1 + earlier.map_or(0, |edge| self.control.edges[edge as usize].count);
        if count > 2 {
            // The merge will have at least this many, and a refusal need not wait for it.
            self.can_hand_on(count * (self.control.changes.len() - start));
        }
        self.control.edges.push(Edge {
            exit,
            changes: start..self.control.changes.len(),
            earlier,
            count,
            goes_further: false,
        });
    }

    /// Whether exits may hand on this many more lanes. If not, the builder has failed.
    fn can_hand_on(&mut self, lanes: usize) -> bool {
        let allowance = HANDED_AT_EXITS + HANDED_PER_INSTRUCTION * self.body.insts.len();
        let fits = lanes.saturating_add(self.tally.handed as usize) <= allowance;
        if !fits {
            self.fail(ferrofx_base::Code::PastLimit, format!(
                "the scalars that the exits of loops and switches hand on are past the limit of {HANDED_AT_EXITS}"
            ));
        }
        fits
    }

    /// Counts lanes that exits hand on, if they are within the limit.
    pub(super) fn hand_on(&mut self, lanes: usize) -> bool {
        let fits = self.can_hand_on(lanes);
        self.tally.handed += if fits { lanes as u32 } else { 0 };
        fits
    }

    pub(super) fn merge_as_results(&mut self, frame: &Frame) {
        let (mut rows, cells, edges) = self.tabulate(frame);
        let is_branch = matches!(frame.kind, FrameKind::If | FrameKind::Guard(_)) && edges == 2;
        let mut chosen = Vec::new();
        let mut slots = 0;
        self.note_staying_values(frame, &rows, &cells, edges);
        for (row, cells) in rows.iter_mut().zip(cells.chunks_exact(edges)) {
            let ty = self.var_type(row.var);
            for lane in 0..ty.lanes() {
                let mut incoming = cells.iter().map(|lanes| lanes[lane]);
                let are_outer =
                    incoming.clone().all(|operand| self.is_visible_after(operand, frame.opener));
                if are_outer && incoming.all(|operand| self.is_same(operand, cells[0][lane])) {
                    self.set_lanes(row.var, [lane], cells[0][lane]);
                } else if are_outer && is_branch && ty.kind() == Kind::Bool {
                    chosen.push((row.var, lane, cells[1][lane], cells[0][lane]));
                } else {
                    row.groups[usize::from(!self.merges_as_float(ty, cells, lane))] |=
                        Mask::lane(lane);
                }
            }
            for (lanes, kind) in row
                .groups
                .into_iter()
                .zip([Kind::Float, ty.kind()])
                .filter(|group| !group.0.is_empty())
            {
                let result =
                    self.push(Inst::new(Op::Result, Ty::new(kind, lanes.count())).with_imm(slots));
                self.set_lanes(row.var, lanes.iter(), Operand::new(result, lanes.count()));
                slots += lanes.count() as u32;
            }
        }
        let mut next = frame.last_edge;
        for column in 0..edges {
            let Some(&Edge { exit, earlier, .. }) =
                next.map(|edge| &self.control.edges[edge as usize])
            else {
                break;
            };
            let args = rows.iter().zip(cells.chunks_exact(edges)).flat_map(|(row, cells)| {
                row.groups.into_iter().flat_map(Mask::iter).map(move |lane| cells[column][lane])
            });
            self.body.insts[exit].words = self.pool(args);
            next = earlier;
        }
        // A flag that each arm sets to a constant is the condition itself, or its opposite.
        for (var, lane, if_true, if_false) in chosen {
            let choice = self.select(self.body[frame.opener].words[0], if_true, if_false);
            self.set_lanes(var, [lane], choice);
        }
        (self.control.rows, self.control.cells) = (rows, cells);
    }

    pub(super) fn merge_as_selects(&mut self, frame: &Frame, condition: Operand) {
        let (rows, cells, edges) = self.tabulate(frame);
        for (row, cells) in rows.iter().zip(cells.chunks_exact(edges)) {
            let (ty, if_false, if_true) = (self.var_type(row.var), cells[0], cells[1]);
            let mut groups = [Mask::NONE; 2];
            for lane in 0..ty.lanes() {
                if self.is_same(if_true[lane], if_false[lane]) {
                    self.set_lanes(row.var, [lane], if_true[lane]);
                } else {
                    groups[usize::from(!self.merges_as_float(ty, cells, lane))] |= Mask::lane(lane);
                }
            }
            for (lanes, kind) in
                groups.into_iter().zip([Kind::Float, ty.kind()]).filter(|group| !group.0.is_empty())
            {
                let [if_true, if_false] = [if_true, if_false].map(|arm| {
                    let mut parts = [Operand::NONE; 4];
                    parts.iter_mut().zip(lanes.iter()).for_each(|(part, lane)| *part = arm[lane]);
                    self.compose_as(kind, &parts[..lanes.count()])
                });
                let choice = self.select(condition, if_true, if_false);
                self.set_lanes(row.var, lanes.iter(), choice);
            }
        }
        (self.control.rows, self.control.cells) = (rows, cells);
    }

    /// A lane that only the edges that go further have changed, such as a returned value, is as before on the others.
    fn note_staying_values(
        &mut self,
        frame: &Frame,
        rows: &[MergedVar],
        cells: &[VarLanes],
        edges: usize,
    ) {
        if !self.edges_of(frame).any(|edge| edge.goes_further) {
            return;
        }
        let staying: Vec<usize> = (0..)
            .zip(self.edges_of(frame))
            .filter(|(_, edge)| !edge.goes_further)
            .map(|edge| edge.0)
            .collect();
        for (row, cells) in rows.iter().zip(cells.chunks_exact(edges)) {
            for lane in Mask::first(self.var_type(row.var).lanes()).iter() {
                let before = self.lane(row.var, lane);
                if staying.iter().all(|&column| cells[column][lane] == before) {
                    self.control.staying.push((row.var, lane, before));
                }
            }
        }
    }

    fn edges_of(&self, frame: &Frame) -> impl Iterator<Item = &Edge> {
        edges_from(&self.control.edges, frame.last_edge)
    }

    /// The rows, their cells, and the number of edges. An edge that left a variable alone has its value from before.
    fn tabulate(&mut self, frame: &Frame) -> (Vec<MergedVar>, Vec<VarLanes>, usize) {
        let (mut rows, mut cells) =
            (std::mem::take(&mut self.control.rows), std::mem::take(&mut self.control.cells));
        rows.clear();
        cells.clear();
        let (count, walk) = (self.edges_of(frame).count(), self.vars.new_walk());
        let mut lanes = 0;
        for edge in edges_from(&self.control.edges, frame.last_edge) {
            for &(var, _) in &self.control.changes[edge.changes.clone()] {
                let state = self.vars.state_mut(var);
                if state.walk != walk {
                    (state.walk, state.row) = (walk, rows.len() as u32);
                    rows.push(MergedVar { var, groups: [Mask::NONE; 2] });
                    lanes += state.ty.lanes();
                }
            }
        }
        if count > 2 && !self.hand_on(lanes.saturating_mul(count)) {
            return (Vec::new(), cells, count);
        }
        for row in &rows {
            cells.extend(std::iter::repeat_n(self.vars.state(row.var).lanes, count));
        }
        for (column, edge) in self.edges_of(frame).enumerate() {
            for &(var, lanes) in &self.control.changes[edge.changes.clone()] {
                cells[self.vars.state(var).row as usize * count + column] = lanes;
            }
        }
        (rows, cells, count)
    }

    fn is_visible_after(&self, operand: Operand, opener: Value) -> bool {
        operand.value() < opener || matches!(self.body[operand].op, Op::Const | Op::Undefined)
    }

    fn is_same(&self, a: Operand, b: Operand) -> bool {
        a == b
            || self.body.constant(a, 0).is_some_and(|bits| self.body.constant(b, 0) == Some(bits))
    }

    /// An untyped register stays a `Float` if every path computed one.
    fn merges_as_float(&self, ty: Ty, cells: &[VarLanes], lane: usize) -> bool {
        let makers = cells.iter().map(|lanes| &self.body[lanes[lane]]);
        let mut computed =
            makers.filter(|inst| !matches!(inst.op, Op::Const | Op::Undefined)).peekable();
        ty.kind() == Kind::Float
            || (computed.peek().is_some() && computed.all(|inst| inst.ty.kind() == Kind::Float))
    }
}

fn edges_from(edges: &[Edge], last: Option<u32>) -> impl Iterator<Item = &Edge> + Clone {
    let edge = move |index: Option<u32>| index.map(|index| &edges[index as usize]);
    std::iter::successors(edge(last), move |later| edge(later.earlier))
}
