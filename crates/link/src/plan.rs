//! A graph with its functions found, and what both kinds of code need to know of its values.

use std::collections::BTreeSet;

use ferrofx_base::{Code, Profile, Stage};
use ferrofx_d3d::library::{Function, Parameter};
use ferrofx_d3d::sm4::{Declaration, Mask, Register};
use rustc_hash::FxHashMap;

use crate::graph::{Feed, Graph, Role, Value};
use crate::signature::{Rows, Side};
use crate::{Instance, Result, refuse};

/// A function in one instance of its library.
pub(crate) struct Callee<'a> {
    pub instance: &'a Instance,
    pub function: &'a Function,
    /// The lanes that its code declares, by register.
    pub read: FxHashMap<u32, Mask>,
    pub written: FxHashMap<u32, Mask>,
}

pub(crate) struct Call {
    pub node: usize,
    pub callee: usize,
    pub feeds: Vec<Feed>,
}

pub(crate) struct Plan<'a> {
    pub profile: Profile,
    pub graph: &'a Graph,
    pub callees: Vec<Callee<'a>>,
    pub calls: Vec<Call>,
    pub inputs: Rows,
    pub outputs: Rows,
    /// For each of the graph's outputs. Here and in a call, a lane that nothing writes has no source.
    pub results: Vec<Feed>,
    /// The slot and row of each.
    pub clip_planes: &'a [(u32, u32)],
    /// The last node that reads a value, and how many registers it feeds.
    uses: FxHashMap<Value, (usize, usize)>,
}

impl<'a> Plan<'a> {
    pub fn new(
        graph: &'a Graph,
        libraries: &'a [Instance],
        clip_planes: &'a [(u32, u32)],
        profile: Profile,
    ) -> Result<Plan<'a>> {
        let (input, output) = match profile.stage {
            Stage::Pixel => (Side::PixelIn, Side::PixelOut),
            _ => (Side::VertexIn, Side::VertexOut),
        };
        let rows = |role, side| {
            Rows::new(profile, side, graph.node(&role).map_or(&[], |it| &it.parameters))
        };
        let (inputs, mut outputs) = (rows(Role::Inputs, input)?, rows(Role::Outputs, output)?);
        outputs.add_clip_planes(clip_planes.len())?;
        let (callees, calls, results, uses) = Default::default();
        let mut plan =
            Plan { profile, graph, callees, calls, inputs, outputs, results, clip_planes, uses };
        let (mut found, mut callee_of) = (FxHashMap::default(), Vec::new());
        for (at, node) in graph.nodes.iter().enumerate() {
            let feeds =
                node.feeds.iter().map(|feed| plan.take_feed(*feed, at, &callee_of)).collect();
            let Role::Call { namespace, function } = &node.role else {
                plan.results = feeds;
                callee_of.push(None);
                continue;
            };
            let callee = *found.entry((namespace, function)).or_insert(plan.callees.len());
            if callee == plan.callees.len() {
                plan.callees.push(Callee::find(libraries, namespace, function, profile)?);
            }
            let shape = |it: &Parameter| (it.ty, it.first_input, it.first_output);
            if !plan.callees[callee]
                .function
                .parameters
                .iter()
                .map(shape)
                .eq(node.parameters.iter().map(shape))
            {
                let message =
                    format!("`{function}` does not have the parameters that it was called with");
                return refuse(Code::FunctionNotLinked, message);
            }
            plan.calls.push(Call { node: at, callee, feeds });
            callee_of.push(Some(callee));
        }
        Ok(plan)
    }

    /// `callee_of` goes by node.
    fn take_feed(&mut self, feed: Feed, node: usize, callee_of: &[Option<usize>]) -> Feed {
        let feed = Feed(feed.0.map(|source| {
            source.filter(|&(value, lane)| {
                let written = |callee: usize| self.callees[callee].written.get(&value.register);
                callee_of[value.node]
                    .is_none_or(|callee| written(callee).is_some_and(|it| it.has(lane)))
            })
        }));
        for value in feed.parts(Mask::XYZW).iter().filter_map(|part| part.value) {
            let uses = self.uses.entry(value).or_default();
            *uses = (node, uses.1 + 1);
        }
        feed
    }

    pub fn is_dead_after(&self, value: Value, node: usize) -> bool {
        self.uses.get(&value).is_none_or(|uses| uses.0 <= node)
    }

    /// Whether something is written to one of the [`Self::outputs`].
    pub fn writes(&self, output: usize) -> bool {
        self.results.get(output).is_none_or(|feed| feed.values().next().is_some())
    }

    /// The values that a function may write straight to an output, each with its place among the outputs.
    pub fn forwarded(&self) -> FxHashMap<Value, usize> {
        let forward = |(at, feed): (usize, &Feed)| {
            let row = &self.outputs.all[at];
            let [part] = feed.parts(row.own_lanes())[..] else { return None };
            let (value, ty) = part.value.map(|value| (value, self.graph.type_of(value)))?;
            let is_alike = (ty.mask(), ty.precision()) == (row.element.mask, row.element.precision);
            let is_read_again =
                self.uses[&value].1 > 1 || row.is_position() && !self.clip_planes.is_empty();
            let is_input = self.graph.nodes[value.node].role == Role::Inputs;
            (is_alike && part.is_in_place() && row.is_numbered() && !is_read_again && !is_input)
                .then_some((value, at))
        };
        self.results.iter().enumerate().filter_map(forward).collect()
    }
}

impl<'a> Callee<'a> {
    fn find(
        libraries: &'a [Instance],
        namespace: &str,
        name: &str,
        profile: Profile,
    ) -> Result<Callee<'a>> {
        let mut instances = libraries.iter().filter(|instance| instance.namespace == namespace);
        let Some((instance, function)) =
            instances.find_map(|it| Some((it, it.module.function(name)?)))
        else {
            let message = format!("no library in use has `{}::{name}`", namespace.escape_debug());
            return refuse(Code::FunctionNotLinked, message);
        };
        let program = &function.shader.program;
        if profile.is_level_9() && function.level_9_for(profile.stage).is_none() {
            return refuse(
                Code::NoLevel9Code,
                format!("`{name}` has no Direct3D 9 code for {profile}"),
            );
        } else if program.version > profile.version {
            let own = Profile { version: program.version, ..Profile::new(Stage::Library, 0, 0) };
            return refuse(
                Code::FunctionTooNew,
                format!("`{name}` is compiled for {own}, which {profile} cannot run"),
            );
        }
        let mut callee = Callee {
            instance,
            function,
            read: FxHashMap::default(),
            written: FxHashMap::default(),
        };
        for declaration in program.declarations() {
            let (lanes, operand) = match declaration {
                Declaration::Input { operand, .. } if operand.register == Register::Input => {
                    (&mut callee.read, operand)
                }
                Declaration::Output { operand, .. } => (&mut callee.written, operand),
                _ => continue,
            };
            *lanes.entry(operand.values[0]).or_default() |= operand.write_mask();
        }
        Ok(callee)
    }
}

/// Hands out whole temporary registers.
#[derive(Default)]
pub(crate) struct Temporaries {
    free: BTreeSet<u32>,
    pub count: u32,
    /// No register is used again until there are this many.
    fresh: u32,
}

impl Temporaries {
    pub fn with_fresh(fresh: u32) -> Temporaries {
        Temporaries { fresh, ..Temporaries::default() }
    }

    pub fn take(&mut self) -> u32 {
        let used = (self.count >= self.fresh).then(|| self.free.pop_first()).flatten();
        used.unwrap_or_else(|| {
            self.count += 1;
            self.count - 1
        })
    }

    pub fn give_back(&mut self, registers: impl IntoIterator<Item = u32>) {
        self.free.extend(registers);
    }
}

/// The error for code that no compiler writes.
pub(crate) fn damaged<T>(function: &str, what: &str) -> Result<T> {
    refuse(Code::Malformed, format!("the code of `{function}` has {what}"))
}
