//! Disjoint sets of small numbers.

pub(crate) struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Sets {
        Sets((0..count as u32).collect())
    }

    /// The member that stands for its set.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// The joined set keeps the representative of `kept`.
    pub fn join(&mut self, kept: usize, other: usize) {
        let (kept, other) = (self.find(kept), self.find(other));
        self.0[other] = kept as u32;
    }
}
