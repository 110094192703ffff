//! Makes the `DBUG` comment.

use std::collections::BTreeMap;

use ferrofx_base::{Code, Diagnostic};
use ferrofx_bind::sm1::Varyings;
use ferrofx_d3d::sm1::{
    Comment, DebugComment, DebugVariable, Instruction, Opcode, Program, Register, RegisterFile,
};
use ferrofx_ir::Shader;
use ferrofx_ir::debug::{DebugInfo, VariableId, VariableKind};
use rustc_hash::FxHashMap;

use super::code::{FixedRegister, MachineCode};
use crate::debug::types::CommentTypes;
use crate::debug::{Files, outputs};
use crate::machine::trace::{Component, Trace};
use crate::machine::{File, Var};

/// None without `/Zi`. The `offset` of each instruction but the declarations is the `origin` of its node.
pub(super) fn comment(
    shader: &Shader,
    code: &MachineCode,
    varyings: &Varyings,
    program: &Program,
) -> Result<Option<Comment>, Diagnostic> {
    let (Some(sources), Some(debug), Some(trace)) =
        (&shader.interface.sources, &shader.bodies[0].debug, &code.trace)
    else {
        return Ok(None);
    };
    let (mut files, mut types) = (Files::new(&sources.map), CommentTypes::default());
    let lines = program.instructions.iter().map(|instruction| {
        let site =
            (!is_declaration(instruction)).then(|| trace.sites[instruction.offset as usize])?;
        let at = files.position(site.context.statement, site.position).expression;
        Some((at.file.0.try_into().ok()?, at.line.try_into().unwrap_or(u16::MAX)))
    });
    let lines = lines.collect();
    let writes = writes(shader, code, varyings, program, debug, trace);
    let variables = writes.into_iter().map(|(id, writes)| {
        let variable = &debug.variables[id];
        let function = &debug.functions[debug.scopes[variable.scope].function];
        DebugVariable {
            function: matches!(variable.kind, VariableKind::Parameter(_))
                .then(|| function.name.clone()),
            name: variable.name.clone(),
            ty: types.add(&shader.types, variable.ty),
            writes: writes.into_iter().collect(),
        }
    });
    let mut comment = DebugComment {
        creator: crate::CREATOR.into(),
        entry: shader.interface.name.clone(),
        files: files.files.iter().map(|file| file.name.as_str().into()).collect(),
        lines,
        variables: variables.collect(),
        types: types.types,
    };
    // The lines matter most.
    let made = comment.to_comment().or_else(|| {
        comment.variables.clear();
        comment.to_comment()
    });
    made.map(Some).ok_or_else(|| {
        let message = "the shader has too many instructions for the 128 KB of a `DBUG` comment";
        Diagnostic::error(Code::PastLimit, shader.interface.span, message)
            .with_help("compile it without /Zi")
    })
}

fn is_declaration(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Dcl | Opcode::Def | Opcode::DefI | Opcode::DefB)
}

type Writes = BTreeMap<u32, [Option<u16>; 4]>;

/// For each variable, the instructions that write or declare a part of it.
fn writes(
    shader: &Shader,
    code: &MachineCode,
    varyings: &Varyings,
    program: &Program,
    debug: &DebugInfo,
    trace: &Trace,
) -> BTreeMap<VariableId, Writes> {
    // As in FXC, a value that several variables have is named by the first.
    let mut in_temps = FxHashMap::<Var, Component>::default();
    let mut in_ports = FxHashMap::<(Register, usize), Component>::default();
    for (value, component) in trace.bounds.iter().filter_map(|it| Some((it.value?, it.component))) {
        match value.file {
            File::Fixed(address) => {
                if let FixedRegister::Input(varying) = code.addresses[address].register {
                    let register = varyings.inputs[usize::from(varying)].register;
                    in_ports.entry((register, value.lane as usize)).or_insert(component);
                }
            }
            _ => drop(in_temps.entry(Var(value.lane)).or_insert(component)),
        }
    }
    for (component, port, lane) in outputs(&shader.bodies[0], debug) {
        if let Some(placement) = varyings.placement(port) {
            let register = varyings.outputs[usize::from(placement.varying)].register;
            in_ports.insert((register, placement.lanes[lane].into()), component);
        }
    }
    let mut found = BTreeMap::<VariableId, Writes>::new();
    for (number, instruction) in (0..).zip(&program.instructions) {
        let Some(to) = instruction.destination.filter(|_| instruction.opcode != Opcode::TexKill)
        else {
            continue;
        };
        for lane in to.mask.lanes() {
            let component = match to.register.file {
                RegisterFile::Temporary => {
                    let home = Var(u32::from(to.register.index) * 4 + lane as u32);
                    trace.writes.get(&(instruction.offset, home)).and_then(|var| in_temps.get(var))
                }
                RegisterFile::Output if is_declaration(instruction) => None,
                _ => in_ports.get(&(to.register, lane)),
            };
            if let Some(&Component { variable, index }) = component {
                found.entry(variable).or_default().entry(number).or_default()[lane] =
                    index.try_into().ok();
            }
        }
    }
    found
}
