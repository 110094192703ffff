//! Decides which temporaries have minimum precision.
//!
//! A mark on an operand says how its register holds the number, so every access must agree with the write. Variables
//! that may come to share a register form a *cluster*: those of one result, of one source, and of the two ends of a move.
//! A cluster gets a precision if all that is computed into it asks for that one, all that is moved into it loses nothing,
//! and all that reads it takes a number of that kind, not bits. Otherwise it has full precision, which is always right.
//! The allocator then gives each precision registers of its own.
//!
//! In `asuint(a * b) + (a * c > 0)`, of `min16float`s, the second product is marked and the first is not.

use ferrofx_base::IdVec;
use ferrofx_d3d::sm4::{Opcode, Precision, Register, Role, Traits};
use ferrofx_ir::Mask;

use super::op::{Controls, MachineCode, Node};
use crate::machine::{self, File, Scalar, Var};

/// The precision of each class of register.
pub(super) const CLASSES: [Precision; 5] =
    [Precision::Full, Precision::Float16, Precision::Float10, Precision::Int16, Precision::Uint16];

fn is_float(precision: Precision) -> bool {
    matches!(precision, Precision::Float16 | Precision::Float10)
}

/// Whether an operation of this precision may have it as `opcode`. What works on bits needs all 32.
pub(super) fn suits(opcode: Opcode, precision: Precision) -> bool {
    use Opcode::*;
    match opcode {
        IAdd | IMad | IMul | IMin | IMax | UMin | UMax | FtoI | FtoU => !is_float(precision),
        MovC => is_float(precision),
        _ if opcode.has(Traits::INDEXABLE) || opcode == DtoF => false,
        _ => is_float(precision) && opcode.info().destinations.first() == Some(&Role::Float),
    }
}

struct Clusters {
    parents: IdVec<Var, Var>,
    /// Of each root. None while nothing has asked for one.
    precisions: IdVec<Var, Option<Precision>>,
}

/// Sets the class of every variable.
pub(super) fn classify(code: &mut MachineCode) {
    if code.nodes.iter().all(|node| node.op.precision == Precision::Full || node.target.is_some()) {
        return;
    }
    let parents = code.vars.ids().collect::<Vec<_>>().into();
    let mut clusters = Clusters { parents, precisions: vec![None; code.vars.len()].into() };
    code.vars.enumerate().for_each(|(var, info)| clusters.unite(var, info.leader));
    code.nodes.iter().for_each(|node| clusters.connect(code, node));
    code.nodes.iter().for_each(|node| clusters.ask(node));
    for node in code.nodes.iter().filter(|node| !node.op.has(Controls::HOLD)) {
        for_each_move(code, node, |to, from| clusters.check_move(code, to, from));
        clusters.check_reads(code, node);
    }
    for var in code.vars.ids() {
        let precision = clusters.precision(var);
        code.vars[var].class = CLASSES.iter().position(|&it| it == precision).unwrap_or(0) as u8;
    }
}

/// The sources that a `mov` or `movc` hands on.
fn moved_sources(node: &Node) -> std::ops::Range<usize> {
    match node.op.opcode {
        Opcode::Mov => 0..1,
        Opcode::MovC => 1..3,
        _ => 0..0,
    }
}

/// Those of them that must share a cluster with the result. A `movc` with a precision converts its sources.
fn linked_sources(node: &Node) -> std::ops::Range<usize> {
    if node.op.precision == Precision::Full { moved_sources(node) } else { 0..0 }
}

/// Visits each lane that `node` may move to a temporary.
fn for_each_move(code: &MachineCode, node: &Node, mut visit: impl FnMut(Var, Scalar)) {
    if node.role == machine::Role::Copy {
        for step in &code.moves[node.span()] {
            step.from.into_iter().for_each(|from| visit(step.to, from));
        }
    } else if node.role == machine::Role::Compute && node.target.is_none() {
        for source in &code.sources_of(node)[linked_sources(node)] {
            for place in node.mask.iter() {
                let reads = if source.follows() { Mask::lane(place) } else { source.places };
                reads.iter().for_each(|at| visit(node.results[place], source.scalar(at)));
            }
        }
    }
}

impl Clusters {
    fn root(&mut self, mut var: Var) -> Var {
        while self.parents[var] != var {
            self.parents[var] = self.parents[self.parents[var]];
            var = self.parents[var];
        }
        var
    }

    fn unite(&mut self, a: Var, b: Var) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a] = b;
    }

    fn unite_all(&mut self, mut vars: impl Iterator<Item = Var>) {
        if let Some(first) = vars.next() {
            vars.for_each(|var| self.unite(var, first));
        }
    }

    fn precision(&mut self, var: Var) -> Precision {
        let root = self.root(var);
        self.precisions[root].unwrap_or(Precision::Full)
    }

    fn widen(&mut self, var: Var) {
        let root = self.root(var);
        self.precisions[root] = Some(Precision::Full);
    }

    fn connect(&mut self, code: &MachineCode, node: &Node) {
        for_each_move(code, node, |to, from| {
            if from.file == File::Temp {
                self.unite(to, Var(from.lane));
            }
        });
        if node.role != machine::Role::Copy {
            self.unite_all(node.vars());
            for source in code.sources_of(node).iter().filter(|source| source.file == File::Temp) {
                self.unite_all(source.read(node.mask).iter().map(|at| Var(source.lanes[at])));
            }
        }
    }

    fn ask(&mut self, node: &Node) {
        if let Some(var) = node.vars().next().filter(|_| linked_sources(node).is_empty()) {
            let (root, asked) = (self.root(var), node.op.precision);
            if *self.precisions[root].get_or_insert(asked) != asked {
                self.widen(var);
            }
        }
    }

    /// The variable may be of a wider type on the path that moves an input or a literal to it.
    fn check_move(&mut self, code: &MachineCode, to: Var, from: Scalar) {
        let precision = self.precision(to);
        let is_kept = match from.file {
            File::Temp => true,
            File::Literal => fits(from.lane, precision),
            File::Fixed(address) => code.addresses[address].register.precision == precision,
        };
        if !is_kept {
            self.widen(to);
        }
    }

    fn check_reads(&mut self, code: &MachineCode, node: &Node) {
        if node.role == machine::Role::Copy {
            let addresses = code.moves[node.span()].iter().filter_map(|step| step.from);
            return addresses.for_each(|from| self.widen_indices(code, from.file));
        }
        node.target.into_iter().for_each(|target| self.widen_indices(code, File::Fixed(target)));
        for (index, source) in code.sources_of(node).iter().enumerate() {
            self.widen_indices(code, source.file);
            if source.file == File::Temp {
                let var = Var(source.lanes[machine::first_place(source.read(node.mask))]);
                let precision = self.precision(var);
                let is_plain = source.modifier.is_empty() || node.op.precision == precision;
                if !(can_read(code, node, index, precision) && (is_plain || is_float(precision))) {
                    self.widen(var);
                }
            }
        }
        let is_modified = |index: usize| !code.sources_of(node)[index].modifier.is_empty();
        if moved_sources(node).any(|index| is_modified(index) || node.op.has(Controls::SATURATE))
            && let Some(var) = node.vars().next()
            && !is_float(self.precision(var))
        {
            self.widen(var);
        }
    }

    fn widen_indices(&mut self, code: &MachineCode, file: File) {
        if let File::Fixed(address) = file {
            code.addresses[address].relative.iter().flatten().for_each(|&var| self.widen(var));
        }
    }
}

/// Whether source `index` of `node` may have `precision`.
fn can_read(code: &MachineCode, node: &Node, index: usize, precision: Precision) -> bool {
    let (opcode, info) = (node.op.opcode, node.op.opcode.info());
    if moved_sources(node).contains(&index) {
        let target = node.target.map(|target| code.addresses[target].register);
        let converts = |target: super::op::Register| {
            matches!(target.file, Register::Output | Register::IndexableTemp)
                && [Precision::Full, precision].contains(&target.precision)
        };
        let asked = node.op.precision;
        return target.is_none_or(converts)
            && (asked == Precision::Full || is_float(asked) == is_float(precision))
            && (is_float(precision) || !node.op.has(Controls::SATURATE));
    }
    match info.sources.get(index) {
        _ if node.op.has(Controls::PARTNER) => true,
        _ if node.op.has(Controls::PRECISE) || info.destinations.contains(&Role::Double) => false,
        Some(Role::Bits) => {
            opcode == Opcode::StoreUavTyped && is_float(precision) && is_float(node.op.precision)
        }
        Some(Role::Float) => is_float(precision),
        Some(Role::Int | Role::Uint) => !is_float(precision) && opcode.has(Traits::LANES),
        _ => false,
    }
}

/// Whether a register of this precision holds a literal exactly.
fn fits(bits: u32, precision: Precision) -> bool {
    let number = f32::from_bits(bits);
    match precision {
        Precision::Full => true,
        Precision::Float16 => {
            bits == 0 || bits.trailing_zeros() >= 13 && (6.2e-5..=65504.0).contains(&number.abs())
        }
        Precision::Float10 => number.abs() < 2.0 && (number * 256.0).fract() == 0.0,
        Precision::Int16 => i16::try_from(bits as i32).is_ok(),
        Precision::Uint16 => u16::try_from(bits).is_ok(),
    }
}
