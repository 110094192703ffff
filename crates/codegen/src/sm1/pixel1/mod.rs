//! `ps_1_1` to `ps_1_4`.
//!
//! These machines have a few texture instructions and then eight slots, each with an instruction for colour and one for
//! alpha. They have almost no swizzles, and constants only from -1 to 1, but every operand and result can be scaled for
//! free. So they share nothing with the back end of the later profiles:
//!
//! 1. `graph` reads the IR into scalar `terms`, in which that scaling is explicit.
//! 2. `stages`, or for `ps_1_4` `phases`, makes the texture instructions. That decides the samplers' registers.
//! 3. `select` makes the arithmetic, once for each [`Strategy`].
//! 4. `schedule` searches for slots and registers, starting with the shortest selection.
//!
//! ```text
//! float4(saturate(dot(n * 2 - 1, l * 2 - 1)) * c.rgb * 2, 1 - c.a)      dp3_sat r0.xyz, t0_bx2, v0_bx2
//!                                                                       + mov r0.w, 1-t1.w
//!                                                                       mul_x2 r0.xyz, r0, t1
//! ```

mod addressing;
mod forms;
mod graph;
mod homes;
mod machine;
mod node;
mod phases;
mod registers;
mod schedule;
mod select;
mod stages;
mod terms;
mod write;

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_bind::sm1::{Uniforms, located};
use ferrofx_d3d::sm1::{Opcode, Program, validate};
use ferrofx_ir::{Kind, Operand, RegisterRun, Shader};

use self::graph::Graph;
use self::homes::Strategy;
use self::node::{Node, Pipe, Place};
use self::registers::Registers;
use self::schedule::{PHASE_SLOTS, least_slots, schedule};
use self::select::Selector;
use self::stages::Stages;
use self::terms::{Inputs, Operation};

type Result<T> = std::result::Result<T, Diagnostic>;

/// One way to compute the shader.
struct Selection {
    nodes: Vec<Node>,
    literals: Vec<(u16, [Option<f32>; 4])>,
    /// That of each texture read.
    stages: Vec<u16>,
}

impl Selection {
    /// A colour that is put together lane by lane takes `r0` early, where a texel may still be. This leaves it free.
    fn with_copied_result(&self) -> Option<Selection> {
        let result = self.nodes.iter().position(|it| it.is_root && it.updates.is_some())?;
        let mut nodes = self.nodes.clone();
        (nodes[result].pin, nodes[result].is_root) = (None, false);
        let copy = Node::new(Opcode::Mov, Some(Pipe::Colour), &[Place::Node(result).into()]);
        nodes.push(Node { pin: Some(0), is_root: true, ..copy });
        Some(Selection { nodes, literals: self.literals.clone(), stages: self.stages.clone() })
    }
}

/// The code, and the registers of its uniforms.
pub(super) fn generate(uniforms: &Uniforms<'_>) -> Result<(Program, Vec<RegisterRun>)> {
    let shader = uniforms.shader;
    shader.refuse_kinds(Kind::MODERN, "shader models 1 to 3")?;
    let graph = Graph::read(uniforms)?;
    fit(&graph, &Registers::new(&graph, uniforms)).map_err(|it| located(it, shader.interface.span))
}

fn fit(graph: &Graph<'_>, registers: &Registers<'_>) -> Result<(Program, Vec<RegisterRun>)> {
    let machine = graph.machine;
    let stages = (!machine.is_1_4())
        .then(|| Stages::plan(graph, |read| registers.reserved(read)))
        .transpose()?;
    let (mut selections, mut refusal) = (Vec::new(), None);
    for (scalars, splits_lanes) in
        Pipe::BOTH.into_iter().rev().flat_map(|it| [(it, false), (it, true)])
    {
        match select(graph, registers, stages.as_ref(), Strategy { scalars, splits_lanes }) {
            Ok(selection) => {
                selections.extend(selection.with_copied_result().into_iter().chain([selection]))
            }
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    let mut candidates = Vec::new();
    for selection in &selections {
        let nodes = if machine.is_1_4() {
            phases::split(&selection.nodes, &[])
        } else {
            selection.nodes.clone()
        };
        candidates.push((least_slots(&nodes, machine), nodes, selection));
    }
    candidates.sort_by_key(|(slots, nodes, _)| (*slots, nodes.len()));
    // Work moves to the first phase of `ps_1_4` only if none of those fits.
    let moved = selections.iter().filter(|_| machine.is_1_4()).flat_map(|selection| {
        phases::moves(&selection.nodes).into_iter().map(move |moved| {
            let nodes = phases::split(&selection.nodes, &moved);
            (least_slots(&nodes, machine), nodes, selection)
        })
    });
    let mut fewest = None;
    for (slots, nodes, selection) in candidates.into_iter().chain(moved) {
        fewest = Some(slots.min(fewest.unwrap_or(slots)));
        let Some(schedule) = (slots <= PHASE_SLOTS).then(|| schedule(&nodes, machine)).flatten()
        else {
            continue;
        };
        let program = write::program(machine, &selection.literals, &nodes, &schedule);
        match validate(&program, machine.capabilities) {
            Ok(()) => return Ok((program, registers.at_stages(&selection.stages)?)),
            Err(error) => refusal = Some(error),
        }
    }
    let each = if machine.is_1_4() { " in a phase" } else { "" };
    Err(match (fewest, refusal) {
        (Some(slots), _) if slots > PHASE_SLOTS => {
            let what = format!(
                "has {PHASE_SLOTS} arithmetic instruction slots{each}, and the shader needs {slots}"
            );
            graph.error(Code::PhaseArithmeticSlots, Span::NONE, &what)
        }
        (_, Some(error)) => error,
        (_, None) => {
            let what =
                format!("has too few registers to run the shader in {PHASE_SLOTS} slots{each}");
            graph.error(Code::TooManyTemporaries, Span::NONE, &what)
        }
    })
}

fn select(
    graph: &Graph<'_>,
    registers: &Registers<'_>,
    stages: Option<&Stages<'_>>,
    strategy: Strategy,
) -> Result<Selection> {
    let mut selector = Selector::new(graph, strategy, registers.constants());
    for (_, term) in graph.terms.all() {
        if let Operation::Leaf(leaf, 0) = term.operation
            && let (Some(register), Some(lanes)) = (registers.of(leaf), graph.terms.find_leaf(leaf))
        {
            selector.homes.add(Place::Fixed(register), lanes.map(Some));
        }
    }
    let stages = match stages {
        Some(stages) => stages.select(&mut selector, registers)?,
        None => {
            let stages = phases::stages(graph, |read| registers.reserved(read))?;
            phases::select(&mut selector, &stages)?;
            stages
        }
    };
    selector.result()?;
    Ok(Selection { nodes: selector.nodes, literals: selector.literals, stages })
}

/// The warning for a shader that computes with texture coordinates, where the machine clamps them.
pub(crate) fn warning(shader: &Shader) -> Option<Diagnostic> {
    let uniforms = Uniforms::new(shader);
    let graph = Graph::read(&uniforms).ok().filter(|graph| !graph.machine.is_1_4())?;
    let registers = Registers::new(&graph, &uniforms);
    Stages::plan(&graph, |read| registers.reserved(read)).ok()?.warning()
}

/// Whether constant registers can hold these lanes, as far as can be told while the uniforms are from -1 to 1.
pub(crate) fn are_in_range(shader: &Shader, mut lanes: impl Iterator<Item = Operand>) -> bool {
    Graph::read(&Uniforms::new(shader)).is_ok_and(|graph| {
        lanes
            .all(|lane| graph.terms.interval(graph.lane(lane, 0), Inputs::Usual).magnitude() <= 1.0)
    })
}
