//! Shortens flow control, once allocation has shown which arms are empty.

use ferrofx_d3d::sm4::Opcode;

use super::op::{Controls, MachineCode, Node};
use crate::machine::{Role, Rules};

/// An `if` that the walk is inside.
struct Branch {
    /// Its place in the new code, and that of its `else`.
    start: usize,
    otherwise: Option<usize>,
    /// Whether it has ended already, as its first arm leaves.
    is_closed: bool,
}

struct Tidier {
    nodes: Vec<Node>,
    branches: Vec<Branch>,
    /// That of the node that is being added.
    origin: u32,
}

/// Returns the deepest nesting that is left.
pub(super) fn tidy(code: &mut MachineCode) -> usize {
    if code.nodes.iter().all(|node| node.role == Role::Compute) {
        return 0;
    }
    let mut tidier =
        Tidier { nodes: Vec::with_capacity(code.nodes.len()), branches: Vec::new(), origin: 0 };
    code.nodes.iter().for_each(|&node| tidier.add(node));
    code.nodes = tidier.nodes;
    code.nodes.retain(|node| !matches!(node.role, Role::Removed | Role::Return));
    let depths = code.nodes.iter().scan(0usize, |depth, node| {
        *depth += usize::from(matches!(node.role, Role::If | Role::Loop | Role::Switch));
        *depth -= usize::from(matches!(node.role, Role::EndIf | Role::EndLoop | Role::EndSwitch));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

impl Tidier {
    fn add(&mut self, node: Node) {
        self.origin = node.origin;
        match node.role {
            Role::If => self.branches.push(Branch {
                start: self.nodes.len(),
                otherwise: None,
                is_closed: false,
            }),
            Role::Else => return self.begin_else(node),
            Role::EndIf => return self.end_if(),
            Role::EndLoop => self.drop_last_continue(),
            Role::Case | Role::EndSwitch => self.end_case(),
            _ => {}
        }
        self.nodes.push(node);
    }

    fn begin_else(&mut self, node: Node) {
        let Some(branch) = self.branches.last_mut() else { return };
        if self.nodes.len() == branch.start + 1 {
            self.nodes[branch.start].op.controls ^= Controls::IF_ZERO;
        } else if self.nodes.last().is_some_and(is_exit) {
            branch.is_closed = true;
            let start = branch.start;
            self.close(start);
        } else {
            branch.otherwise = Some(self.nodes.len());
            self.nodes.push(node);
        }
    }

    fn end_if(&mut self) {
        let Some(Branch { start, otherwise, is_closed: false }) = self.branches.pop() else {
            return;
        };
        match otherwise.map(|at| (at, &self.nodes[at + 1..])) {
            Some((at, [])) => self.nodes.truncate(at),
            Some((at, &[exit])) if is_exit(&exit) => {
                self.nodes[start].op.controls ^= Controls::IF_ZERO;
                make_conditional(&mut self.nodes[start], &exit);
                return self.nodes.truncate(at);
            }
            _ => {}
        }
        self.close(start);
    }

    /// Ends the `if` at `start`.
    fn close(&mut self, start: usize) {
        match self.nodes[start + 1..] {
            [] => self.nodes.truncate(start),
            [exit] if is_exit(&exit) => {
                make_conditional(&mut self.nodes[start], &exit);
                self.nodes.pop();
            }
            _ => self.push_marker(Opcode::EndIf, Role::EndIf),
        }
    }

    fn drop_last_continue(&mut self) {
        match &mut self.nodes[..] {
            [.., last] if last.role == Role::Continue => drop(self.nodes.pop()),
            [.., test, last] if test.op.opcode == Opcode::ContinueC && last.role == Role::Break => {
                test.op.opcode = Opcode::BreakC;
                test.op.controls ^= Controls::IF_ZERO;
                self.nodes.pop();
            }
            _ => {}
        }
    }

    /// Every arm of a `switch` must end in a `break`, and a default that does nothing else need not be there.
    fn end_case(&mut self) {
        match &self.nodes[..] {
            [.., before, default, exit]
                if before.role != Role::Case
                    && default.op.opcode == Opcode::Default
                    && exit.role == Role::Break =>
            {
                self.nodes.truncate(self.nodes.len() - 2);
            }
            [.., last] if !matches!(last.role, Role::Break | Role::Case | Role::Switch) => {
                self.push_marker(Opcode::Break, Role::Break);
            }
            _ => {}
        }
    }

    fn push_marker(&mut self, opcode: Opcode, role: Role) {
        let mut marker = Node::new(opcode.into(), role, Rules::empty());
        marker.origin = self.origin;
        self.nodes.push(marker);
    }
}

fn is_exit(node: &Node) -> bool {
    matches!(node.role, Role::Break | Role::Continue)
}

/// Turns an `if` into the conditional form of `exit`.
fn make_conditional(test: &mut Node, exit: &Node) {
    test.role = Role::Compute;
    test.op.opcode = if exit.role == Role::Break { Opcode::BreakC } else { Opcode::ContinueC };
}
