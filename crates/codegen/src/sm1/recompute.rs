//! Computes a cheap value again where it is next needed, so that it holds no register meanwhile.
//!
//! Value numbering shares `uv + offset[k]` between two blurs, which keeps every tap's coordinates
//! live from the first blur to the second. A value that comes from inputs and constants can be had
//! again at any point, for a slot or two. So can one that also reads a *hub*: a value with so many
//! readers that it is likely to be live anyway, such as a distorted `uv`.

use ferrofx_base::IdVec;
use smallvec::SmallVec;

use super::code::{MachineCode, Node, setters};
use super::schedule::is_read;
use crate::machine::{File, Role, Rules, Source, Var};

/// A value stays in its register if it is needed again within this many instructions.
const NEARBY: usize = 8;

const HUB_READERS: u32 = 4;

/// The newest copy of a cheap node.
#[derive(Clone, Copy)]
struct Instance {
    results: [Var; 4],
    /// The old node that last set or read it.
    touched: usize,
}

struct Recomputer<'a> {
    code: &'a mut MachineCode,
    old: Vec<Node>,
    setters: IdVec<Var, Option<(u32, u8)>>,
    /// For each old node that is cheap.
    instances: Vec<Option<Instance>>,
    /// A copy from before this old node may lie in another arm.
    block_start: usize,
}

/// A value is cheap if it takes at most `most` instructions.
pub(super) fn recompute(code: &mut MachineCode, most: u32) {
    let (setters, old) = (setters(code), std::mem::take(&mut code.nodes));
    let inputs: Vec<Inputs> = old.iter().map(|node| inputs(code, &setters, node)).collect();
    let mut readers = vec![0; old.len()];
    inputs.iter().flatten().flatten().for_each(|&input| readers[input as usize] += 1);
    let mut costs = vec![u32::MAX; old.len()];
    let instances = vec![None; old.len()];
    let mut pass = Recomputer { code, old, setters, instances, block_start: 0 };
    for at in 0..pass.old.len() {
        let node = pass.old[at];
        if node.role != Role::Compute {
            pass.block_start = at;
            pass.code.nodes.push(node);
            continue;
        }
        if can_repeat(pass.code, &node) {
            let cost = |input: &Option<u32>| input.map_or(u32::MAX, |at| costs[at as usize]);
            costs[at] = inputs[at].iter().map(cost).fold(1, u32::saturating_add);
        }
        if readers[at] >= HUB_READERS && costs[at] > most {
            costs[at] = 0;
        } else if costs[at] <= most {
            pass.instances[at] = Some(Instance { results: node.results, touched: at });
        }
        pass.push(node, at);
    }
    code.prune();
}

/// The nodes whose results a node reads. `None` stands for a copy.
type Inputs = SmallVec<[Option<u32>; 4]>;

fn inputs(code: &MachineCode, setters: &IdVec<Var, Option<(u32, u8)>>, node: &Node) -> Inputs {
    let mut inputs = Inputs::new();
    code.for_each_read(node, |var| inputs.push(setters[var].map(|setter| setter.0)));
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

fn can_repeat(code: &MachineCode, node: &Node) -> bool {
    let is_indexed = |source: &Source| matches!(source.file, File::Fixed(id) if code.addresses[id].relative[0].is_some());
    let is_pure = !is_read(node) && node.target.is_none() && !node.rules.contains(Rules::EFFECT);
    is_pure && !code.sources_of(node).iter().any(is_indexed)
}

impl Recomputer<'_> {
    /// Pushes `node` for the old node at `now`, after new copies of its cheap inputs that lie far back.
    fn push(&mut self, node: Node, now: usize) {
        let mut sources = SmallVec::<[_; 4]>::from_slice(self.code.sources_of(&node));
        for source in sources.iter_mut().filter(|source| source.file == File::Temp) {
            for place in source.read(node.mask).iter() {
                source.lanes[place] = self.fresh(Var(source.lanes[place]), now).0;
            }
        }
        self.code.push(node, &sources);
    }

    fn fresh(&mut self, var: Var, now: usize) -> Var {
        let Some((setter, place)) = self.setters[var] else { return var };
        let (setter, place) = (setter as usize, usize::from(place));
        let Some(Instance { mut results, touched }) = self.instances[setter] else { return var };
        if touched + NEARBY < now || touched < self.block_start {
            let mut node = self.old[setter];
            results = self.code.new_vars(node.mask);
            for place in node.mask.iter() {
                self.code.vars[results[place]].pin = self.code.vars[node.results[place]].pin;
            }
            node.results = results;
            self.push(node, now);
        }
        self.instances[setter] = Some(Instance { results, touched: now });
        results[place]
    }
}
