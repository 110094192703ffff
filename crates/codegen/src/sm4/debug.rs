//! Describes a program for its PDB: the line and inlined call of each instruction, and where the variables are.

use std::ops::Range;

use ferrofx_base::{CompileFlags, Diagnostic, Span};
use ferrofx_d3d::debug::{self as pdb, CallId, Home, Location};
use ferrofx_d3d::sm4::{Lane, Mask, Program, Register, Select, Statement, Traits};
use ferrofx_d3d::{Chunk, Tag};
use ferrofx_ir::debug::{DebugInfo, Sources, Variable, VariableKind};
use ferrofx_ir::layout::{Packing, REGISTER_BYTES};
use ferrofx_ir::{Port, Shader};

use super::Compiled;
use super::declare::output_file;
use super::op::MachineCode;
use crate::debug::types::{PdbTypes, byte_in_array};
use crate::debug::{Files, outputs};
use crate::machine::trace::{Component, Site, Trace};
use crate::machine::{File, Scalar, Var};

/// From this statement of the program on, the code is that of one node.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub statement: usize,
    pub body: &'a Compiled<'a>,
    pub node: u32,
}

/// An instruction, with its bytes.
struct Placed {
    node: u32,
    code: Range<u32>,
    /// The temporary that is its first operand, and the lanes of it that it writes.
    written: Option<(u32, Mask)>,
}

impl Placed {
    fn overwrites(&self, home: Home) -> bool {
        let (is_temp, lane) = (home.register == Register::Temp, Lane::new(home.lane.into()));
        is_temp
            && self.written.is_some_and(|(number, mask)| number == home.number && mask.has(lane))
    }
}

/// The bytes of those instructions of `run` that belong to `nodes`. The last node may be several moves, of which one
/// overwrites `home` before the others have run.
fn code_within(run: &[Placed], nodes: &Range<u32>, home: Home) -> Option<Range<u32>> {
    let bounds = [nodes.start, nodes.end - 1, nodes.end];
    let [start, last, end] = bounds.map(|node| run.partition_point(|it| it.node < node));
    let end = (last..end).find(|&at| run[at].overwrites(home)).map_or(end, |at| at + 1);
    (start < end).then(|| run[start].code.start..run[end - 1].code.end)
}

struct Describer<'a> {
    shader: &'a Shader,
    info: pdb::DebugInfo<'a>,
    files: Files<'a>,
    tight: PdbTypes<'a>,
    in_arrays: PdbTypes<'a>,
}

pub(super) fn pdb(
    shader: &Shader,
    sources: &Sources,
    program: &Program,
    bodies: &[Compiled<'_>],
    written: &[Written<'_>],
) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    program.write(&mut bytes);
    let decoded = Program::read(Chunk::new(Tag::SHEX, &bytes))?;
    let mut placed = Vec::from_iter(bodies.iter().map(|_| Vec::new()));
    for (at, statement) in program.statements().iter().enumerate() {
        let operands = match statement {
            Statement::Instruction(it) if !it.opcode.has(Traits::HULL) => program.operands(it),
            Statement::Message(_) => &[],
            _ => continue,
        };
        let before = &written[..written.partition_point(|it| it.statement <= at)];
        if let Some(&Written { body, node, .. }) = before.last()
            && let Some(body) = bodies.iter().position(|it| std::ptr::eq(it, body))
        {
            let written = operands.first().and_then(|first| match (first.register, first.select) {
                (Register::Temp, Select::Mask(mask)) => Some((first.values[0], mask)),
                _ => None,
            });
            placed[body].push(Placed { node, code: decoded.bytes_of(at), written });
        }
    }
    let info = pdb::DebugInfo {
        compiler: crate::CREATOR,
        profile: shader.profile.to_string(),
        entry: shader.interface.name.clone(),
        flags: (shader.flags - CompileFlags::OWN).bits(),
        defines: &sources.defines,
        code_size: bytes.len() as u32,
        ..Default::default()
    };
    let [tight, in_arrays] =
        [Packing::Tight, Packing::Words].map(|it| PdbTypes::new(&shader.types, it));
    let mut describer =
        Describer { shader, info, files: Files::new(&sources.map), tight, in_arrays };
    for (compiled, placed) in bodies.iter().zip(&placed) {
        if let Some((debug, trace)) = compiled.body.debug.as_ref().zip(compiled.code.trace.as_ref())
        {
            describer.body(compiled, debug, trace, placed);
        }
    }
    describer.info.lines.sort_by_key(|line| line.offset);
    Ok(pdb::DebugInfo { files: describer.files.files, ..describer.info }.to_pdb())
}

impl Describer<'_> {
    fn body(
        &mut self,
        compiled: &Compiled<'_>,
        debug: &DebugInfo,
        trace: &Trace,
        placed: &[Placed],
    ) {
        let calls = self.calls(debug);
        for Placed { node, code, .. } in placed {
            let Site { position, context } = trace.sites[*node as usize];
            let position = self.files.position(context.statement, position);
            let call = calls[context.scope.0 as usize];
            self.info.lines.push(pdb::Line { offset: code.start, call, position });
        }

        // A class's method lies apart from its caller, so the nodes come in several runs.
        let runs =
            Vec::from_iter(placed.chunk_by(|a, b| a.node <= b.node && a.code.end == b.code.start));
        let mut homes: Vec<Vec<(u32, Home, Range<u32>)>> = vec![Vec::new(); debug.variables.len()];
        let mut add = |component: Component, home: Home, nodes: &Range<u32>| {
            let code = runs.iter().filter_map(|run| code_within(run, nodes, home));
            homes[component.variable.0 as usize].extend(code.map(|it| (component.index, home, it)));
        };
        let is_result = |it: Component| debug.variables[it.variable].kind == VariableKind::Result;
        for held in trace.held.iter().filter(|held| !is_result(held.component)) {
            if let Some(home) = home_of(&compiled.code, held.place) {
                add(held.component, home, &held.nodes);
            }
        }
        // A parameter is shown where it is worked on, and only at the end in its output.
        for (component, port, lane) in outputs(compiled.body, debug) {
            let first = if is_result(component) { 0 } else { trace.sites.len() as u32 - 1 };
            add(component, self.output(port, lane), &(first..u32::MAX));
        }
        // Those that were pruned have no register.
        let in_use = compiled.body.locals.iter().map(|local| local.length.min(1));
        let arrays = Vec::from_iter(
            in_use.scan(0, |next, used| Some(std::mem::replace(next, *next + used))),
        );
        let scopes = scope_code(debug, trace, placed);
        for (variable, homes) in debug.variables.iter().zip(homes) {
            let (call, scope) =
                (calls[variable.scope.0 as usize], &scopes[variable.scope.0 as usize]);
            self.variable(variable, call, homes, &arrays, scope);
        }
    }

    /// Adds a body's functions and calls. Returns the call of each scope.
    fn calls(&mut self, debug: &DebugInfo) -> Vec<CallId> {
        let first_function = self.info.functions.len() as u32;
        for function in debug.functions.iter() {
            let (file, line, _) = self.files.locate(function.span.start);
            let mut add = |&ty| self.tight.add(ty, &mut self.info.types);
            let (result, parameters) =
                (add(&function.result), function.parameters.iter().map(add).collect());
            self.info.functions.push(pdb::Function {
                name: function.name.clone(),
                file,
                line,
                result,
                parameters,
            });
        }
        let mut calls: Vec<CallId> = Vec::with_capacity(debug.scopes.len());
        for scope in debug.scopes.iter() {
            let outer = scope.parent.map(|parent| calls[parent.0 as usize]);
            let caller = match (outer, scope.call) {
                (Some(outer), None) => {
                    calls.push(outer);
                    continue;
                }
                (Some(outer), Some(site)) => Some((outer, site)),
                // A hull shader's patch function counts as called from its entry point.
                (None, _) if first_function > 0 => Some((CallId(0), self.shader.interface.span)),
                (None, _) => None,
            };
            let position = |(call, site): (_, Span)| (call, self.files.position(site, site.start));
            let function = pdb::FunctionId(first_function + scope.function.0);
            calls.push(self.info.calls.push(pdb::Call { function, caller: caller.map(position) }));
        }
        calls
    }

    fn output(&self, port: Port, lane: usize) -> Home {
        let element = self.shader.interface.element(port);
        let (number, lane) = (element.register.unwrap_or(0), element.first_lane + lane as u8);
        Home { register: output_file(element), point: None, number, lane }
    }

    /// `arrays` has the register of each local array, and `scope` the code in the variable's scope.
    fn variable(
        &mut self,
        variable: &Variable,
        call: CallId,
        mut homes: Vec<(u32, Home, Range<u32>)>,
        arrays: &[u32],
        scope: &Range<u32>,
    ) {
        let types = if variable.stored.is_empty() { &mut self.tight } else { &mut self.in_arrays };
        if homes.is_empty() && variable.stored.is_empty()
            || types.size(variable.ty) > pdb::LARGEST_TYPE
        {
            return;
        }
        let (ty, mut locations) =
            (types.add(variable.ty, &mut self.info.types), Vec::<Location>::new());
        let bytes = types.component_bytes(variable.ty);
        homes.sort_by_key(|(component, home, code)| (*component, *home, code.start));
        for (component, home, code) in homes {
            let bytes = bytes[component as usize].clone();
            match locations.last_mut() {
                Some(last)
                    if (&last.bytes, last.home) == (&bytes, home)
                        && last.code.end >= code.start =>
                {
                    last.code.end = last.code.end.max(code.end);
                }
                _ => locations.push(Location { bytes, code, home }),
            }
        }
        // Where two overlap, a debugger takes the later.
        locations.sort_by_key(|it| (it.code.start, it.bytes.start));
        for run in variable.stored.chunk_by(|a, b| a.local == b.local).filter(|_| !scope.is_empty())
        {
            let end = run.iter().map(|it| bytes[it.component as usize].end).max().unwrap_or(0);
            // An array can be given only from its first register on.
            let start = bytes[run[0].component as usize].start.checked_sub(byte_in_array(&run[0]));
            if let Some(start) = start.filter(|start| start % REGISTER_BYTES == 0) {
                let number = arrays[run[0].local.0 as usize];
                let home = Home { register: Register::IndexableTemp, point: None, number, lane: 0 };
                let is_whole =
                    start == 0 && run.len() == variable.stored.len() && locations.is_empty();
                let end =
                    if is_whole { bytes.iter().map(|it| it.end).max().unwrap_or(end) } else { end };
                locations.push(Location { bytes: start..end, code: scope.clone(), home });
            }
        }
        let role = match variable.kind {
            VariableKind::Local | VariableKind::Static => pdb::Role::Local,
            VariableKind::Parameter(_) => pdb::Role::Parameter,
            VariableKind::Result => pdb::Role::Result,
        };
        self.info.variables.push(pdb::Variable {
            name: variable.name.clone(),
            ty,
            role,
            call,
            locations,
        });
    }
}

/// For each scope, from its first instruction to its last.
fn scope_code(debug: &DebugInfo, trace: &Trace, placed: &[Placed]) -> Vec<Range<u32>> {
    let mut scopes = vec![0..0; debug.scopes.len()];
    let cover =
        |all: &mut Range<u32>, part: &Range<u32>| match (Range::is_empty(all), part.is_empty()) {
            (_, true) => {}
            (true, _) => *all = part.clone(),
            _ => *all = all.start.min(part.start)..all.end.max(part.end),
        };
    for Placed { node, code, .. } in placed {
        cover(&mut scopes[trace.sites[*node as usize].context.scope.0 as usize], code);
    }
    for (id, scope) in debug.scopes.enumerate().rev() {
        let inner = scopes[id.0 as usize].clone();
        scope.parent.into_iter().for_each(|parent| cover(&mut scopes[parent.0 as usize], &inner));
    }
    scopes
}

fn home_of(code: &MachineCode, place: Scalar) -> Option<Home> {
    let lane = Var(place.lane).lane() as u8;
    let File::Fixed(address) = place.file else {
        return Some(Home {
            register: Register::Temp,
            point: None,
            number: Var(place.lane).register(),
            lane,
        });
    };
    let input = code.addresses[address].input()?;
    let (point, number) = match input.dimensions {
        2 => (Some(input.indices[0]), input.indices[1]),
        _ => (None, input.indices[0]),
    };
    Some(Home { register: input.file, point, number, lane })
}
