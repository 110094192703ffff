//! Decides which packs are written within their user, and which get a variable.

use ferrofx_base::IdVec;
use ferrofx_ir::{Kind, Op};

use super::{Arrangement, PackId, Source};
use crate::graph::*;

/// Roughly in characters: the longest expression, the shortest that is worth a variable, and a name or a literal.
const LONGEST: usize = 84;
const WORTH_NAMING: usize = 16;
const WORD: usize = 5;
const CONSTRUCTOR: usize = 8;

/// For each pack, the positions of the statements that read it.
pub(super) type Uses = IdVec<PackId, Vec<u32>>;

pub(super) fn choose(graph: &Graph, arrangement: &mut Arrangement) -> Uses {
    let count = arrangement.packs.len();
    let mut users: IdVec<PackId, Vec<PackId>> = vec![Vec::new(); count].into();
    for (user, pack) in arrangement.packs.enumerate() {
        for operand in &pack.operands {
            arrangement.each_run(graph, operand, &mut |source, run| {
                let Source::Pack(used) = source else { return };
                // Written in place, a lane that is repeated would be computed again.
                let repeats = (1..run.len()).any(|at| run[..at].contains(&run[at]))
                    && run.iter().any(|&it| it != run[0]);
                users[used].extend(std::iter::repeat_n(user, 1 + usize::from(repeats)));
            });
        }
    }
    let mut in_order = Vec::from_iter(arrangement.packs.ids());
    in_order.sort_by_key(|&it| arrangement.packs[it].position);
    let mut sizes: IdVec<PackId, usize> = vec![0; count].into();
    let mut is_pinned: IdVec<PackId, bool> = vec![false; count].into();
    for &id in &in_order {
        let (mut size, mut inlined) = measure(graph, arrangement, &sizes, id);
        inlined.sort_by_key(|&it| sizes[it]);
        let is_long = |size, inlined: &[PackId]| {
            size > LONGEST
                && (graph.nodes[arrangement.packs[id].node()].width > 0 || inlined.len() > 1)
        };
        let mut named = Vec::new();
        while is_long(size, &inlined)
            && let Some(largest) = inlined.pop_if(|it| sizes[*it] > WORTH_NAMING)
        {
            size -= sizes[largest] - WORD;
            named.push(largest);
        }
        named.into_iter().for_each(|it| arrangement.packs[it].is_inline = false);
        let marks = graph.nodes[arrangement.packs[id].node()].marks;
        (sizes[id], is_pinned[id]) =
            (size, marks.contains(Marks::PINNED) || inlined.iter().any(|&it| is_pinned[it]));
        arrangement.packs[id].is_inline = matches!(users[id][..], [user] if may_inline(graph, arrangement, [id, user], is_pinned[id]));
    }
    let mut roots: IdVec<PackId, u32> = vec![0; count].into();
    for &id in in_order.iter().rev() {
        let pack = &arrangement.packs[id];
        roots[id] = if pack.is_inline { roots[users[id][0]] } else { pack.position };
    }
    Vec::from_iter(users.iter().map(|users| users.iter().map(|&user| roots[user]).collect())).into()
}

/// The length of a pack's text, and the packs that are written in it.
fn measure(
    graph: &Graph,
    arrangement: &Arrangement,
    sizes: &IdVec<PackId, usize>,
    id: PackId,
) -> (usize, Vec<PackId>) {
    let text = |node: NodeId| match &graph.nodes[node].action {
        Action::Formula(formula) => formula.text.len(),
        Action::Lanewise(Function::Intrinsic(name)) => name.len() + 3,
        _ => WORD,
    };
    let pack = &arrangement.packs[id];
    let (mut size, mut inlined) = (text(pack.node()), Vec::new());
    // Each copy is a statement of its own.
    for operand in &pack.operands[..pack.operands.len() - pack.targets.len()] {
        let mut runs = 0;
        arrangement.each_run(graph, operand, &mut |source, run| {
            runs += 1;
            size += match source {
                Source::Pack(used) if arrangement.packs[used].is_inline => {
                    inlined.push(used);
                    sizes[used]
                }
                Source::Read(node) => text(node) + 2,
                Source::Constants if run.iter().any(|&it| it != run[0]) => {
                    CONSTRUCTOR + WORD * run.len()
                }
                _ => WORD,
            };
        });
        size += if runs > 1 { CONSTRUCTOR } else { 0 };
    }
    (size, inlined)
}

fn may_inline(
    graph: &Graph,
    arrangement: &Arrangement,
    [id, user]: [PackId; 2],
    is_pinned: bool,
) -> bool {
    let [pack, user] = [id, user].map(|it| &arrangement.packs[it]);
    let [node, using] = [pack, user].map(|it| &graph.nodes[it.node()]);
    // In HLSL 2021 these evaluate an operand only if they need it.
    let is_conditional = match using.function() {
        Some(Function::Ir(Op::Select)) => true,
        Some(Function::Ir(Op::And | Op::Or)) => Kind::of_scalar(using.scalar) == Kind::Bool,
        _ => false,
    };
    let epochs = [pack, user].map(|it| arrangement.order.epoch(it.position));
    matches!(node.action, Action::Lanewise(_) | Action::Formula(_))
        && !node.marks.contains(Marks::EFFECT)
        && node.block == using.block
        // Only a variable can be `precise`, which then holds for all that it is computed from.
        && (!node.marks.contains(Marks::PRECISE) || using.marks.contains(Marks::PRECISE))
        && (!is_pinned || (epochs[0] == epochs[1] && !is_conditional && user.targets.len() <= 1))
}
