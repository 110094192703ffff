//! The order of nodes, which can be compared and changed in constant time.

/// The gap between the ranks of neighbours, which moved nodes fill.
const RANK_STEP: u64 = 1 << 24;

/// The nodes as a ring, with one more link that stands before the first and after the last.
pub(super) struct Order(Vec<Link>);

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
    /// Grows along the ring.
    rank: u64,
    /// Whether a node that the walk has passed reads a result of this one.
    is_read: bool,
}

impl Order {
    pub(super) fn new(nodes: usize) -> Order {
        let count = nodes as u32 + 1;
        let link = |at: u32| Link {
            previous: at.checked_sub(1).unwrap_or(count - 1),
            next: if at + 1 == count { 0 } else { at + 1 },
            rank: if at + 1 == count { 0 } else { u64::from(at + 1) * RANK_STEP },
            is_read: false,
        };
        Order((0..count).map(link).collect())
    }

    pub(super) fn rank(&self, at: usize) -> u64 {
        self.0[at].rank
    }

    pub(super) fn is_read(&self, at: usize) -> bool {
        self.0[at].is_read
    }

    /// Returns the rank of the node.
    pub(super) fn note_read(&mut self, at: usize) -> u64 {
        self.0[at].is_read = true;
        self.0[at].rank
    }

    pub(super) fn gap_before(&self, at: usize) -> u64 {
        self.rank(at) - self.rank(self.0[at].previous as usize)
    }

    pub(super) fn move_before(&mut self, moved: usize, anchor: usize) {
        let Link { previous, next, .. } = self.0[moved];
        self.0[previous as usize].next = next;
        self.0[next as usize].previous = previous;
        let (previous, rank) =
            (self.0[anchor].previous, self.rank(anchor) - self.gap_before(anchor) / 2);
        self.0[moved] = Link { previous, next: anchor as u32, rank, ..self.0[moved] };
        self.0[previous as usize].next = moved as u32;
        self.0[anchor].previous = moved as u32;
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        let end = self.0.len() - 1;
        let after = |&at: &usize| Some(self.0[at].next as usize);
        std::iter::successors(after(&end), after).take_while(move |&at| at != end)
    }
}
