//! Calls through interfaces. Each is compiled as a switch on the class; here its arms become function bodies.
//!
//! A body shares its caller's registers, so moving an arm out of line changes nothing else.

use std::ops::Range;

use ferrofx_d3d::sm4::{Declaration, Opcode, Operand, Program, Register};
use ferrofx_ir::Shader;

use super::debug::Written;
use super::{Compiled, write};
use crate::machine::Role;

/// The calls met so far.
#[derive(Default)]
pub(super) struct Calls<'a> {
    /// Each call's variable, and the first of its bodies. It has one for each class of the variable.
    sites: Vec<(usize, u32)>,
    bodies: Vec<(&'a Compiled<'a>, Range<usize>)>,
    /// For debug information, where the code of each node went.
    pub written: Vec<Written<'a>>,
}

impl<'a> Calls<'a> {
    /// Takes in the switch that opens at node `opener`. Returns its number among its variable's calls, and its end.
    pub fn add(
        &mut self,
        shader: &Shader,
        compiled: &'a Compiled<'a>,
        opener: usize,
    ) -> (u32, usize) {
        let (code, mut depth) = (&compiled.code, 0);
        // Each label's class, or `None` for the default, and where it stands.
        let (mut labels, mut end) = (Vec::new(), opener);
        for (at, node) in code.nodes.iter().enumerate().skip(opener) {
            match node.role {
                Role::Switch => depth += 1,
                Role::EndSwitch => depth -= 1,
                Role::Case if depth == 1 => {
                    labels.push((code.sources_of(node).first().map(|label| label.lanes[0]), at));
                }
                _ => {}
            }
            end = at;
            if depth == 0 {
                break;
            }
        }
        let arm = |label: Option<u32>| {
            let first = labels.iter().find(|row| row.0 == label)?.1;
            let start = (first..end).find(|&at| code.nodes[at].role != Role::Case).unwrap_or(end);
            Some(start..labels.iter().map(|row| row.1).find(|&at| at > start).unwrap_or(end))
        };
        let variable = code.nodes[opener].op.detail as usize;
        let number = self.sites.iter().filter(|site| site.0 == variable).count() as u32;
        self.sites.push((variable, self.bodies.len() as u32));
        for class in &shader.interface.linkage.variables[variable].classes {
            self.bodies
                .push((compiled, arm(Some(class.0)).or_else(|| arm(None)).unwrap_or(end..end)));
        }
        (number, end)
    }

    /// Appends the bodies, which may hold more calls, and puts the tables before statement `declarations`.
    pub fn finish(
        mut self,
        program: &mut Program,
        shader: &Shader,
        declarations: usize,
    ) -> Vec<Written<'a>> {
        let mut number = 0;
        while let Some((compiled, nodes)) = self.bodies.get(number).cloned() {
            program.push(Opcode::Label, &[Operand::new(Register::FunctionBody).at(number as u32)]);
            write::write(program, shader, compiled, nodes, &mut self);
            number += 1;
        }
        let mut tables: Vec<_> = (0..number as u32).map(Declaration::FunctionBody).collect();
        let (mut interfaces, mut next_table) = (Vec::new(), 0);
        for (slot, index) in shader.interface.linkage.bound() {
            let variable = &shader.interface.linkage.variables[index];
            let sites = self.sites.iter().filter(|site| site.0 == index).map(|site| site.1);
            let numbers = next_table..next_table + variable.classes.len() as u32;
            next_table = numbers.end;
            tables.extend((0..).zip(numbers.clone()).map(|(class, number)| {
                let bodies = sites.clone().map(|first| first + class).collect();
                Declaration::FunctionTable { number, bodies }
            }));
            interfaces.push(Declaration::Interface {
                number: slot,
                dynamic: variable.is_indexed,
                len: variable.length,
                call_sites: sites.count() as u32,
                tables: numbers.collect(),
            });
        }
        if !interfaces.is_empty() {
            self.written.iter_mut().for_each(|it| it.statement += tables.len() + interfaces.len());
            program.insert(declarations, tables.into_iter().chain(interfaces));
        }
        self.written
    }
}
