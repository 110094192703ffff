//! Removes the results that nothing reads.

use ferrofx_base::IdVec;
use ferrofx_ir::Mask;

use super::{MachineCode, Node, Role, Rules, Var, places_where};

type Uses = IdVec<Var, u32>;

/// The results that `node` must keep, or None if it can go.
#[inline]
fn needed<O>(node: &Node<O>, uses: &Uses) -> Option<Mask> {
    if node.role != Role::Compute || node.target.is_some() || node.rules.contains(Rules::EFFECT) {
        return (node.role != Role::Removed).then_some(node.mask);
    }
    let used = places_where(node.mask, |place| uses[node.results[place]] > 0);
    (!used.is_empty()).then_some(if node.rules.contains(Rules::WHOLE) { node.mask } else { used })
}

impl<O: Copy, R> MachineCode<O, R> {
    /// Returns how many places read each variable.
    pub(crate) fn prune(&mut self) -> Uses {
        let mut uses: Uses = vec![0; self.vars.len()].into();
        for at in (0..self.nodes.len()).rev() {
            if self.narrow(at, needed(&self.nodes[at], &uses)) {
                self.for_each_read(&self.nodes[at], |var| uses[var] += 1);
            }
        }
        self.nodes.retain(|node| node.role != Role::Removed);
        uses
    }

    /// As [`Self::prune`], for a pass that has kept its counts up to date.
    pub(crate) fn prune_counted(&mut self, mut uses: Uses) {
        for at in (0..self.nodes.len()).rev() {
            let node = &self.nodes[at];
            let mask = needed(node, &uses);
            if node.role == Role::Compute && mask != Some(node.mask) {
                self.for_each_read(node, |var| uses[var] -= 1);
                if self.narrow(at, mask) {
                    self.for_each_read(&self.nodes[at], |var| uses[var] += 1);
                }
            }
        }
        self.nodes.retain(|node| node.role != Role::Removed);
    }

    /// Returns whether the node stays.
    fn narrow(&mut self, at: usize, mask: Option<Mask>) -> bool {
        match mask {
            Some(mask) => self.nodes[at].mask = mask,
            None => self.nodes[at].role = Role::Removed,
        }
        mask.is_some()
    }
}
