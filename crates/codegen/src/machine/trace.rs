//! Follows the source's statements and variables through the machine passes, for debug information.
//!
//! A selector gives each node the [`Site`] that it comes from, and lists which [`Scalar`] each component of a variable
//! is from which site on. The passes need not know: a node keeps its site when it moves, and a [`Var`] keeps its
//! meaning or loses its setter. Allocation then works out where a debugger finds each component. That is where
//!
//! - its binding is in force, as all the code of earlier sites has run, and
//! - its `Var` is live, or nothing has overwritten it since in straight-line code.

use std::ops::Range;

use ferrofx_base::IdVec;
use ferrofx_ir::debug::{Binding, Context, VariableId};
use ferrofx_ir::{Body, Value};
use rustc_hash::FxHashMap;

use super::liveness::live_ranges;
use super::{File, MachineCode, Role, Scalar, Var};

/// A place in the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub position: u32,
    pub context: Context,
}

impl Site {
    pub(crate) fn statement(context: Context) -> Site {
        Site { position: context.statement.start, context }
    }

    /// None without debug information.
    pub(crate) fn of(body: &Body, value: Value) -> Option<Site> {
        Some(Site {
            position: body.positions[value],
            context: body.debug.as_ref()?.contexts[value],
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Component {
    pub variable: VariableId,
    pub index: u32,
}

impl From<Binding> for Component {
    fn from(binding: Binding) -> Component {
        Component { variable: binding.variable, index: binding.component }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub component: Component,
    /// A temporary or a fixed register, without a modifier. Of a double, the low word.
    pub value: Option<Scalar>,
    /// The first site that comes after it.
    site: u32,
}

/// A component is in an allocated temporary, or a fixed register, before each of these nodes.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub component: Component,
    pub nodes: Range<u32>,
    pub place: Scalar,
}

#[derive(Debug, Default)]
pub(crate) struct Trace {
    /// Until allocation, a node's `origin` is one more than an index here, or 0. From then on it counts the nodes that
    /// allocation started with, and this has the site of each, and one more for the end.
    pub sites: Vec<Site>,
    pub bounds: Vec<Bound>,
    /// How many nodes have their sites.
    marked: usize,
    /// Allocation fills the rest.
    pub held: Vec<Held>,
    /// The `Var` that a node sets in a lane of a register.
    pub writes: FxHashMap<(u32, Var), Var>,
}

impl<O: Copy, R> MachineCode<O, R> {
    /// Gives this site to the nodes that have been added since the last call.
    pub(crate) fn mark(&mut self, site: Site) {
        let trace = self.trace.get_or_insert_default();
        trace.sites.push(site);
        self.nodes
            .iter_mut()
            .skip(trace.marked)
            .for_each(|it| it.origin = trace.sites.len() as u32);
        trace.marked = self.nodes.len();
    }

    /// From the next site on, a component has this value.
    pub(crate) fn bind(&mut self, component: Component, value: Option<Scalar>) {
        let is_register = |it: &Scalar| {
            it.modifier.is_empty()
                && match it.file {
                    File::Temp => true,
                    File::Literal => false,
                    File::Fixed(address) => self.addresses[address].relative == [None; 3],
                }
        };
        let (value, trace) = (value.filter(is_register), self.trace.get_or_insert_default());
        trace.bounds.push(Bound { component, value, site: trace.sites.len() as u32 + 1 });
    }
}

/// For code that is about to be rewritten to name the `homes` of its variables.
#[cold]
pub(super) fn resolve<O: Copy, R>(code: &mut MachineCode<O, R>, homes: &IdVec<Var, Var>) {
    let Some(mut trace) = code.trace.take() else { return };
    // A node that a pass has added serves the next one.
    let (mut origins, mut next) = (vec![trace.sites.len() as u32], trace.sites.len() as u32);
    for (at, node) in code.nodes.iter_mut().enumerate().rev() {
        next = Some(std::mem::replace(&mut node.origin, at as u32))
            .filter(|&it| it != 0)
            .unwrap_or(next);
        origins.push(next);
    }
    origins.reverse();
    trace.sites = origins.iter().map(|&origin| trace.sites[origin as usize - 1]).collect();
    // Before each node, the first site that still has code to run.
    let mut pending = origins;
    for at in (1..pending.len()).rev() {
        pending[at - 1] = pending[at - 1].min(pending[at]);
    }
    let first_node = |site: u32| pending.partition_point(|&it| it < site) as u32;

    let kept = kept_ranges(code, homes);
    let mut bounds = trace.bounds.clone();
    bounds.sort_by_key(|bound| bound.component);
    for (at, &Bound { component, value, site }) in bounds.iter().enumerate() {
        let next = bounds.get(at + 1).filter(|next| next.component == component);
        let nodes =
            first_node(site)..next.map_or(pending.len() as u32, |next| first_node(next.site));
        match value.filter(|_| !nodes.is_empty()) {
            None => {}
            Some(Scalar { file: File::Temp, lane, .. }) => {
                let (ranges, place) = (&kept[Var(lane)], Scalar::var(homes[Var(lane)]));
                let later = &ranges[ranges.partition_point(|range| range.end <= nodes.start)..];
                for range in later.iter().take_while(|range| range.start < nodes.end) {
                    let nodes = range.start.max(nodes.start)..range.end.min(nodes.end);
                    trace.held.push(Held { component, nodes, place });
                }
            }
            Some(place) => trace.held.push(Held { component, nodes, place }),
        }
    }
    for node in &code.nodes {
        code.for_each_write(node, |var| _ = trace.writes.insert((node.origin, homes[var]), var));
    }
    code.trace = Some(trace);
}

/// For each variable, the nodes before which its home holds it, in order.
fn kept_ranges<O: Copy, R>(
    code: &MachineCode<O, R>,
    homes: &IdVec<Var, Var>,
) -> IdVec<Var, Vec<Range<u32>>> {
    let (mut overwrites, mut joins) = (FxHashMap::<Var, Vec<u32>>::default(), Vec::new());
    for (at, node) in (0..).zip(&code.nodes) {
        let mut overwrite = |var: Var| overwrites.entry(homes[var]).or_default().push(at);
        match node.role {
            Role::Compute | Role::If => node.vars().for_each(overwrite),
            Role::Copy => {
                for step in &code.moves[node.span()] {
                    let from = step.from.filter(|from| from.file == File::Temp);
                    if from.is_none_or(|from| homes[Var(from.lane)] != homes[step.to]) {
                        overwrite(step.to);
                    }
                }
            }
            _ => joins.push(at),
        }
    }
    let end = code.nodes.len() as u32;
    let first_from = |nodes: &[u32], from: u32| {
        nodes.get(nodes.partition_point(|&node| node < from)).copied().unwrap_or(end)
    };
    let (segments, lists) = live_ranges(code).expect("allocation has found them");
    let kept = lists.enumerate().map(|(var, &list)| {
        let overwrites = overwrites.get(&homes[var]).map_or(&[][..], Vec::as_slice);
        let mut ranges: Vec<Range<u32>> = Vec::new();
        for (start, end) in segments.iter(list) {
            let (first, last) = (start.div_ceil(2), end.saturating_sub(1) / 2);
            let from = first.max(last);
            let end = 1 + first_from(overwrites, from).min(first_from(&joins, from));
            match ranges.last_mut() {
                Some(before) if before.end >= first => before.end = before.end.max(end),
                _ => ranges.push(first..end),
            }
        }
        ranges
    });
    Vec::from_iter(kept).into()
}
