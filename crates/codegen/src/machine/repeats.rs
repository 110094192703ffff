//! Drops moves of what a lane still holds from an earlier move, as when loads in a row each set their mip level.

use ferrofx_ir::Mask;

use super::{File, MachineCode, Role, Rules, Scalar, places_where};

#[derive(Clone, Copy, Default)]
struct Lane {
    /// One past the node that last wrote it.
    written: usize,
    /// What that node moved to it.
    contents: Option<Scalar>,
}

/// For allocated code with this many `registers`.
pub(crate) fn drop_repeated_moves<O: Copy + Eq, R>(code: &mut MachineCode<O, R>, registers: u32) {
    if code
        .nodes
        .iter()
        .filter(|node| node.target.is_none() && node.op == code.mov)
        .nth(1)
        .is_none()
    {
        return;
    }
    let mut lanes = vec![Lane::default(); registers as usize * 4];
    let (mut block_start, mut any_dropped) = (0, false);
    for (at, node) in code.nodes.iter_mut().enumerate() {
        if node.role != Role::Compute {
            block_start = at;
        }
        if node.target.is_some() || node.mask == Mask::NONE {
            continue;
        }
        let is_move = node.op == code.mov && !node.rules.intersects(Rules::READS | Rules::EFFECT);
        let source =
            is_move.then(|| code.sources[node.span().start]).filter(|source| match source.file {
                File::Fixed(address) => code.addresses[address].relative == [None; 3],
                File::Temp | File::Literal => true,
            });
        if let Some(source) = source {
            node.mask = places_where(node.mask, |place| {
                let (lane, from) = (lanes[node.results[place].0 as usize], source.scalar(place));
                let has_changed =
                    from.file == File::Temp && lanes[from.lane as usize].written >= lane.written;
                lane.contents != Some(from) || lane.written <= block_start || has_changed
            });
            if node.mask.is_empty() {
                (node.role, any_dropped) = (Role::Removed, true);
            }
        }
        for place in node.mask.iter() {
            let contents = source.map(|source| source.scalar(place));
            lanes[node.results[place].0 as usize] = Lane { written: at + 1, contents };
        }
    }
    if any_dropped {
        code.nodes.retain(|node| node.role != Role::Removed);
    }
}
