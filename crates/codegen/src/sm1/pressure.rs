//! Orders each stretch of straight-line code so that few values are live at once.
//!
//! It goes depth first from the results, and takes the operand that needs the most registers first,
//! as Sethi and Ullman do for trees. Values are shared here, so in between it also runs any
//! instruction that is ready and frees at least as many lanes as it fills.

use ferrofx_base::IdVec;
use smallvec::SmallVec;

use super::code::{MachineCode, Node, setters};
use crate::machine::{Role, Var};

type Nodes = SmallVec<[usize; 4]>;

struct Orderer<'a> {
    code: &'a MachineCode,
    /// For each node, those of its stretch that it reads and that read it.
    inputs: Vec<Nodes>,
    readers: Vec<Nodes>,
    /// How many places have yet to read each variable.
    uses: IdVec<Var, u32>,
    done: Vec<bool>,
    order: Vec<Node>,
}

pub(super) fn lower_pressure(code: &mut MachineCode) {
    let (uses, setters, count) = (code.prune(), setters(code), code.nodes.len());
    let (mut inputs, mut readers) = (vec![Nodes::new(); count], vec![Nodes::new(); count]);
    let (mut needs, mut start) = (vec![0; count], 0);
    for (at, node) in code.nodes.iter().enumerate() {
        if node.role != Role::Compute {
            start = at + 1;
            continue;
        }
        let own = &mut inputs[at];
        code.for_each_read(node, |var| {
            let setter = setters[var].map(|setter| setter.0 as usize);
            own.extend(setter.filter(|setter| *setter >= start && !own.contains(setter)));
        });
        own.sort_by_key(|&input| (std::cmp::Reverse(needs[input]), input));
        own.iter().for_each(|&input| readers[input].push(at));
        let need = own.iter().enumerate().map(|(waiting, &input)| waiting + needs[input]).max();
        needs[at] = need.unwrap_or(1);
    }
    let (done, order) = (vec![false; count], Vec::with_capacity(count));
    let mut pass = Orderer { code, inputs, readers, uses, done, order };
    for at in 0..count {
        if pass.readers[at].is_empty() {
            pass.demand(at);
        }
    }
    code.nodes = pass.order;
}

impl Orderer<'_> {
    fn waits_for(&self, at: usize) -> Option<usize> {
        self.inputs[at].iter().copied().find(|&input| !self.done[input])
    }

    fn demand(&mut self, root: usize) {
        let mut open = vec![root];
        while let Some(&at) = open.last() {
            match self.waits_for(at) {
                Some(input) => open.push(input),
                None => {
                    open.pop();
                    self.emit_with_followers(at);
                }
            }
        }
    }

    fn emit_with_followers(&mut self, first: usize) {
        let mut candidates = vec![first];
        while let Some(at) = candidates.pop() {
            if self.done[at] || at != first && (self.waits_for(at).is_some() || !self.is_free(at)) {
                continue;
            }
            let node = self.code.nodes[at];
            self.done[at] = true;
            self.order.push(node);
            self.code.for_each_read(&node, |var| self.uses[var] -= 1);
            candidates.extend(self.readers[at].iter().rev());
            // One of the few readers that an input has may now be its last.
            let shared = self.inputs[at].iter().map(|&input| &self.readers[input]);
            candidates.extend(shared.filter(|readers| !readers.spilled()).flatten());
        }
    }

    /// Whether the node frees as many lanes as it fills.
    fn is_free(&self, at: usize) -> bool {
        let (node, mut reads) = (&self.code.nodes[at], SmallVec::<[Var; 16]>::new());
        self.code.for_each_read(node, |var| reads.push(var));
        reads.sort_unstable();
        let is_last = |same: &&[Var]| self.uses[same[0]] as usize == same.len();
        reads.chunk_by(|a, b| a == b).filter(is_last).count() >= node.vars().count()
    }
}
