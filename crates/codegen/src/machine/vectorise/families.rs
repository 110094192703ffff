//! A forecast of the variables that will share a register. A wrong one costs a move.

use ferrofx_base::IdVec;

use crate::machine::{File, MachineCode, Move, Role, Var, first_place};

pub(super) struct Families(IdVec<Var, Family>);

#[derive(Clone, Copy)]
struct Family {
    parent: Var,
    lanes: u32,
}

impl Families {
    pub(super) fn new<O: Copy, R>(code: &MachineCode<O, R>) -> Families {
        let singles: Vec<_> = code.vars.ids().map(|parent| Family { parent, lanes: 1 }).collect();
        let mut families = Families(singles.into());
        for node in &code.nodes {
            if node.role == Role::Copy {
                let leader = |step: &Move| code.vars[step.to].leader;
                for run in code.moves[node.span()].chunk_by(|a, b| leader(a) == leader(b)) {
                    families.unite_all(run.iter().map(|step| step.to));
                    let from = run.iter().filter_map(|step| step.from);
                    let from = from.filter(|from| from.file == File::Temp);
                    families.unite_all(from.map(|from| Var(from.lane)));
                }
                continue;
            }
            for source in code.sources_of(node).iter().filter(|source| source.file == File::Temp) {
                families.unite_all(source.read(node.mask).iter().map(|at| Var(source.lanes[at])));
            }
            if node.target.is_none() && node.mask.count() > 1 {
                let family = Family {
                    parent: node.results[first_place(node.mask)],
                    lanes: node.mask.count() as u32,
                };
                node.vars().for_each(|var| families.0[var] = family);
            }
        }
        families
    }

    /// No family has over four members, so no path is long.
    #[inline]
    fn root(&self, mut var: Var) -> Family {
        while self.0[var].parent != var {
            var = self.0[var].parent;
        }
        self.0[var]
    }

    /// How many families end, 0 or 1, if `a` and `b` share a register; None if they cannot.
    #[inline]
    pub(super) fn cost(&self, a: Var, b: Var) -> Option<u32> {
        let (a, b) = (self.root(a), self.root(b));
        if a.parent == b.parent { Some(0) } else { (a.lanes + b.lanes <= 4).then_some(1) }
    }

    pub(super) fn unite(&mut self, a: Var, b: Var) {
        let (a, b) = (self.root(a), self.root(b));
        if a.parent != b.parent && a.lanes + b.lanes <= 4 {
            self.0[a.parent].lanes += b.lanes;
            self.0[b.parent].parent = a.parent;
        }
    }

    #[inline]
    fn unite_all(&mut self, mut vars: impl Iterator<Item = Var>) {
        let Some(first) = vars.next() else { return };
        for var in vars {
            if self.0[var].parent != self.0[first].parent {
                self.unite(first, var);
            }
        }
    }
}
