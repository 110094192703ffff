//! The branches, loops and switches that are still being written.

use smallvec::SmallVec;

use crate::types::Id;

/// The open constructs, innermost last.
#[derive(Default)]
pub(crate) struct Constructs(pub Vec<Construct>);

impl Constructs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Construct {
    pub merge: Join,
    /// An `If`'s second arm, or a `Loop`'s header.
    pub target: Id,
    /// A `Loop`'s continue block.
    pub repeat: Join,
    /// The ids that a `Loop`'s header takes from its continue block.
    pub carried: SmallVec<[Id; 4]>,
}

/// A block that several others branch to.
#[derive(Default)]
pub(crate) struct Join {
    pub label: Id,
    /// For each branch, its block and then one value for each phi.
    pub edges: SmallVec<[Id; 8]>,
}
