//! The texture instructions of `ps_1_1` to `ps_1_3`.
//!
//! Stage n has one instruction. It alone can use `TEXCOORDn` and sampler `s<n>`, and its result is `t<n>`.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_d3d::sm1::{Modifier, Opcode};

use super::Result;
use super::addressing::{Addressing, Matcher};
use super::graph::Graph;
use super::node::{Node, Operand, Place};
use super::registers::Registers;
use super::select::Selector;
use super::terms::{Lane, Leaf, Operation, TermId};

#[derive(Clone, Copy)]
enum Task {
    Sample(usize, Option<Addressing>),
    Pad(Addressing),
    Dot(TermId, Addressing),
    Coordinates,
    Kill,
}

pub(super) struct Stages<'a> {
    graph: &'a Graph<'a>,
    tasks: [Option<Task>; 4],
    /// Where the shader computes with coordinates that it has not saturated, which `texcoord` does.
    clamped: Option<Span>,
}

impl<'a> Stages<'a> {
    /// `reserved` gives the register that the source chose for a read's sampler.
    pub fn plan(graph: &'a Graph<'a>, reserved: impl Fn(usize) -> Option<u16>) -> Result<Self> {
        let matcher = Matcher::new(graph);
        let plan = |has_dots| {
            Stages { graph, tasks: [None; 4], clamped: None }.fill(&matcher, &reserved, has_dots)
        };
        if graph.machine.minor > 1 { plan(true).or_else(|_| plan(false)) } else { plan(false) }
    }

    fn fill(
        mut self,
        matcher: &Matcher<'_>,
        reserved: &dyn Fn(usize) -> Option<u16>,
        has_dots: bool,
    ) -> Result<Self> {
        let graph = self.graph;
        self.kills()?;
        let dot = |id, operation| {
            (has_dots && operation == Operation::Dot).then(|| matcher.dot(id)).flatten()
        };
        let reached = graph.terms.reached(graph.colour, |id, term| match dot(id, term.operation) {
            Some(_) => &[],
            None => &term.args,
        });
        let mut unplaced = Vec::new();
        for (number, read) in graph.reads.iter().enumerate() {
            let (stage, addressing) = match graph.coordinate_set(&read.coordinates) {
                Some(set) => (Some(set), None),
                None => {
                    let addressing =
                        matcher.read(number).ok_or_else(|| self.no_instruction(read.span))?;
                    (addressing.stage.or(reserved(number)), Some(addressing))
                }
            };
            let Some(stage) = stage else {
                unplaced.extend(addressing.map(|it| (number, it)));
                continue;
            };
            let is_before_source = addressing.is_some_and(|it| stage <= self.stage_of(it.source));
            if is_before_source || reserved(number).is_some_and(|it| it != stage) {
                let what = match is_before_source {
                    true => "needs this sampler in a later register than the one that gives its coordinates".into(),
                    false => format!("needs this sampler in `s{stage}`, as it reads `TEXCOORD{stage}`"),
                };
                return Err(graph.error(Code::SamplerInWrongStage, read.span, &what));
            }
            self.claim(stage, Task::Sample(number, addressing), read.span)?;
            for it in addressing.into_iter() {
                (1..it.rows())
                    .try_for_each(|back| self.claim(stage - back, Task::Pad(it), read.span))?;
            }
        }
        for (id, term) in graph.terms.all().filter(|&(id, _)| reached[id]) {
            let span = graph.span(Lane::of(id));
            match (term.operation, dot(id, term.operation)) {
                (_, Some(it @ Addressing { stage: Some(stage), .. })) => {
                    self.claim(stage, Task::Dot(id, it), span)?
                }
                (Operation::Leaf(leaf @ (Leaf::Coordinates(set) | Leaf::Clamped(set)), _), _) => {
                    self.clamped =
                        self.clamped.or((leaf == Leaf::Coordinates(set)).then_some(span));
                    if !matches!(self.tasks[usize::from(set)], Some(Task::Coordinates)) {
                        self.claim(set, Task::Coordinates, span)?;
                    }
                }
                _ => {}
            }
        }
        for (number, it) in unplaced {
            let free =
                (self.stage_of(it.source) + 1..4).find(|&at| self.tasks[usize::from(at)].is_none());
            let (span, what) =
                (graph.reads[number].span, "has no texture stage left for this read");
            let stage = free.ok_or_else(|| graph.error(Code::TooManySamplers, span, what))?;
            self.claim(stage, Task::Sample(number, Some(it)), span)?;
        }
        Ok(self)
    }

    fn kills(&mut self) -> Result<()> {
        let graph = self.graph;
        for &(lane, span) in &graph.kills {
            let Some(set) = graph.killed_set(lane) else {
                let what = "can `clip` only by all of x, y and z of a `TEXCOORD`";
                return Err(graph.error(Code::DependentReadUnavailable, span, what));
            };
            self.tasks[usize::from(set)] = Some(Task::Kill);
        }
        Ok(())
    }

    fn claim(&mut self, stage: u16, task: Task, span: Span) -> Result<()> {
        if self.tasks[usize::from(stage)].replace(task).is_none() {
            return Ok(());
        }
        let what =
            format!("can use texture stage {stage}, with `TEXCOORD{stage}`, for only one purpose");
        let help = "pass the coordinates again in another `TEXCOORD`, or use ps_1_4";
        Err(self.graph.error(Code::StageTaken, span, &what).with_help(help))
    }

    fn no_instruction(&self, span: Span) -> Diagnostic {
        let what = "has no instruction that samples at these coordinates";
        let help = "use a `TEXCOORD` as it is, another texel's `.ar` or `.gb`, or a texel's dot products with \
            the `TEXCOORD`s after its own";
        self.graph.error(Code::DependentReadUnavailable, span, what).with_help(help)
    }

    /// That of a read at plain coordinates.
    fn stage_of(&self, read: usize) -> u16 {
        self.graph.coordinate_set(&self.graph.reads[read].coordinates).unwrap_or(0)
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        let profile = self.graph.shader.profile;
        let message = format!(
            "{profile} clamps a texture coordinate to between 0 and 1 before it computes with it"
        );
        let warning = Diagnostic::warning(Code::CoordinatesClamped, self.clamped?, message);
        Some(warning.with_help("if that is meant, write `saturate`"))
    }

    /// Makes the nodes, and gives the stage of each read.
    pub fn select(
        &self,
        selector: &mut Selector<'_>,
        registers: &Registers<'_>,
    ) -> Result<Vec<u16>> {
        let (terms, mut stages) = (&self.graph.terms, vec![0; self.graph.reads.len()]);
        let mut nodes = [0; 4];
        for (stage, task) in (0..).zip(self.tasks).filter_map(|(stage, task)| Some((stage, task?)))
        {
            let (opcode, addressing) = match task {
                Task::Sample(_, None) => (Opcode::Tex, None),
                Task::Sample(_, Some(it)) | Task::Dot(_, it) => (it.opcode, Some(it)),
                Task::Pad(it) if it.rows() == 2 => (Opcode::TexM3x2Pad, Some(it)),
                Task::Pad(it) => (Opcode::TexM3x3Pad, Some(Addressing { eye: None, ..it })),
                Task::Coordinates => (Opcode::TexCoord, None),
                Task::Kill => (Opcode::TexKill, None),
            };
            let mut node = Node::new(opcode, None, &[]);
            (node.pin, node.is_root) = (Some(self.graph.machine.stage_register(stage)), true);
            if let Some(it) = addressing {
                let modifier = if it.is_signed { Modifier::Signed } else { Modifier::None };
                let texel = Place::Node(nodes[usize::from(self.stage_of(it.source))]);
                node.sources.push(Operand { modifier, ..texel.into() });
                node.sources.extend(
                    it.eye.and_then(|eye| registers.of(eye)).map(|it| Place::Fixed(it).into()),
                );
            }
            nodes[usize::from(stage)] = selector.push(node)?;
            let mut add = |lanes| selector.homes.add(Place::Node(nodes[usize::from(stage)]), lanes);
            match task {
                Task::Sample(number, _) => {
                    stages[number] = stage;
                    terms
                        .find_leaf(Leaf::Texel(number))
                        .into_iter()
                        .for_each(|it| add(it.map(Some)));
                }
                Task::Dot(term, _) => add([Some(Lane::of(term)); 4]),
                Task::Coordinates => {
                    for leaf in [Leaf::Coordinates(stage), Leaf::Clamped(stage)] {
                        let lanes = terms.find_leaf(leaf).into_iter();
                        lanes.for_each(|[x, y, z, _]| add([Some(x), Some(y), Some(z), None]));
                    }
                }
                Task::Pad(_) | Task::Kill => {}
            }
        }
        Ok(stages)
    }
}
