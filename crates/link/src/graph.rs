//! What a shader is to do: its inputs, calls in order, and its outputs.
//!
//! Each of those is a [`Node`] with parameters. The shader's inputs are the first node's outputs, and its outputs are
//! the last node's inputs. Passing a value fills in lanes of a later node's [`Feed`]s.

use ferrofx_base::{Code, Name, limits};
use ferrofx_d3d::library::{Parameter, ParameterType};
use ferrofx_d3d::sm4::{Interpolation, Lane, Mask, Swizzle};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Module, Result, refuse};

const LANE_LETTERS: [&str; 2] = ["xyzw", "rgba"];

/// An input or output of the shader.
#[derive(Clone, Debug)]
pub struct Varying {
    pub name: Option<Name>,
    pub semantic: Name,
    pub ty: ParameterType,
    pub interpolation: Interpolation,
}

/// One end of a value's way.
#[derive(Clone, Copy, Debug)]
pub struct Port<'a> {
    pub node: usize,
    /// None for a function's result.
    pub parameter: Option<usize>,
    pub swizzle: Option<&'a str>,
}

/// One output register of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub node: usize,
    pub register: u32,
}

/// Where each lane of an input register comes from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Feed(pub [Option<(Value, Lane)>; 4]);

/// Lanes of a [`Feed`] that have one source, or that have none.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub value: Option<Value>,
    pub mask: Mask,
    /// The other places repeat the first of the mask's.
    pub swizzle: Swizzle,
}

impl Feed {
    pub fn parts(&self, lanes: Mask) -> SmallVec<[Part; 4]> {
        let mut parts = SmallVec::<[Part; 4]>::new();
        for lane in lanes.lanes() {
            let (value, from) = self.0[lane as usize].unzip();
            let from = from.unwrap_or(lane);
            match parts.iter_mut().find(|part| part.value == value) {
                Some(part) => {
                    let pick = |at| {
                        if at == lane as usize { from } else { part.swizzle.get(Lane::new(at)) }
                    };
                    (part.swizzle, part.mask) =
                        (Swizzle::new(std::array::from_fn(pick)), part.mask | Mask::of(lane));
                }
                None => {
                    parts.push(Part { value, mask: Mask::of(lane), swizzle: Swizzle::splat(from) })
                }
            }
        }
        parts
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.0.into_iter().flatten().map(|(value, _)| value)
    }
}

impl Part {
    /// Whether each lane comes from the same lane.
    pub fn is_in_place(&self) -> bool {
        self.mask.lanes().all(|lane| self.swizzle.get(lane) == lane)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Inputs,
    Call { namespace: Name, function: Name },
    Outputs,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub role: Role,
    /// A call has its result first.
    pub parameters: Vec<Parameter>,
    /// By input register.
    pub feeds: Vec<Feed>,
}

impl Node {
    /// The place among the parameters of the one that has this output register.
    pub fn writer_of(&self, register: u32) -> usize {
        let found = self.parameters.iter().position(|it| it.outputs().contains(&register));
        found.expect("a value is a register of some parameter")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
}

impl Graph {
    /// Each of these three returns the number of the new node.
    pub fn set_inputs(&mut self, inputs: &[Varying]) -> Result<usize> {
        if !self.nodes.is_empty() {
            return refuse(Code::InputsNotFirst, "the inputs must be the first node of a graph");
        }
        self.add_signature(Role::Inputs, inputs)
    }

    pub fn call(&mut self, namespace: &str, module: &Module, function: &str) -> Result<usize> {
        if self.node(&Role::Outputs).is_some() {
            return refuse(Code::OutputsNotLast, "nothing can be called after the outputs are set");
        }
        let Some(prototype) = module.function(function) else {
            let message = format!("the library exports no `{}`", function.escape_debug());
            return refuse(Code::NoSuchPrototype, message);
        };
        let role = Role::Call { namespace: namespace.into(), function: function.into() };
        Ok(self.add(role, prototype.parameters.clone()))
    }

    pub fn set_outputs(&mut self, outputs: &[Varying]) -> Result<usize> {
        if self.nodes.is_empty() || self.node(&Role::Outputs).is_some() {
            return refuse(Code::OutputsNotLast, "the outputs are set once, after the other nodes");
        }
        self.add_signature(Role::Outputs, outputs)
    }

    /// The inputs or the outputs.
    pub(crate) fn node(&self, role: &Role) -> Option<&Node> {
        self.nodes.first().into_iter().chain(self.nodes.last()).find(|node| node.role == *role)
    }

    fn add_signature(&mut self, role: Role, varyings: &[Varying]) -> Result<usize> {
        let inputs = self.node(&Role::Inputs).into_iter().flat_map(|node| &node.parameters);
        let mut names: FxHashSet<_> = inputs.map(|it| it.name.clone()).collect();
        let (mut parameters, mut registers, is_input) = (Vec::new(), 0, role == Role::Inputs);
        for (at, varying) in varyings.iter().enumerate() {
            let side = if is_input { "Input" } else { "Output" };
            let unnamed = || format!("__{side}_n{}_{at}", self.nodes.len()).into();
            let name = varying.name.clone().unwrap_or_else(unnamed);
            if !crate::hlsl::is_identifier(&varying.semantic) {
                let message =
                    format!("`{}` needs a semantic, such as `TEXCOORD1`", name.escape_debug());
                return refuse(Code::BadSemanticName, message);
            } else if !names.insert(name.clone()) {
                let message =
                    format!("two inputs or outputs are both called `{}`", name.escape_debug());
                return refuse(Code::RepeatedParameter, message);
            } else if registers as usize >= limits::FUNCTION_REGISTERS {
                let limit = limits::FUNCTION_REGISTERS;
                return refuse(
                    Code::PastLimit,
                    format!("a signature is over the limit of {limit} registers"),
                );
            }
            parameters.push(Parameter {
                name,
                semantic: Some(varying.semantic.clone()),
                ty: varying.ty,
                interpolation: varying.interpolation,
                first_input: (!is_input).then_some(registers),
                first_output: is_input.then_some(registers),
            });
            registers += varying.ty.registers();
        }
        Ok(self.add(role, parameters))
    }

    fn add(&mut self, role: Role, parameters: Vec<Parameter>) -> usize {
        let registers = parameters.iter().map(|it| it.inputs().end).max().unwrap_or(0);
        self.nodes.push(Node {
            role,
            parameters,
            feeds: vec![Feed::default(); registers as usize],
        });
        self.nodes.len() - 1
    }

    /// Changes nothing if it fails.
    pub fn pass(&mut self, from: Port<'_>, to: Port<'_>) -> Result<()> {
        let (source, target) = (self.parameter(from)?, self.parameter(to)?);
        let (from_name, to_name) = (source.name.escape_debug(), target.name.escape_debug());
        let misfit = |why: &str| {
            refuse(
                Code::ValueDoesNotFit,
                format!("`{from_name}` cannot be passed to `{to_name}`: {why}"),
            )
        };
        if from.node >= to.node {
            return refuse(Code::PassedBackwards, "a value can only be passed to a later node");
        } else if source.first_output.is_none() || target.first_input.is_none() {
            return misfit("a value goes from a result, `out` or `inout` to an `in` or `inout`");
        } else if source.ty.full_type() != target.ty.full_type() {
            return misfit(&format!("a `{}` is not converted to a `{}`", source.ty, target.ty));
        } else if source.ty.is_matrix() || target.ty.is_matrix() {
            let is_alike = ParameterType { base: target.ty.base, ..source.ty } == target.ty;
            if !is_alike || from.swizzle.or(to.swizzle).is_some() {
                return misfit("a matrix is passed whole, to one of the same shape and order");
            }
        }
        let (mut read, written) = (lanes(source, from.swizzle)?, lanes(target, to.swizzle)?);
        if from.swizzle.is_none() && read.len() == 1 {
            read.resize(written.len(), Lane::X);
        } else if read.len() < written.len() {
            return misfit("it has too few components");
        }
        let rows = target.inputs().start as usize..target.inputs().end as usize;
        let mut feeds = SmallVec::<[Feed; 4]>::from_slice(&self.nodes[to.node].feeds[rows.clone()]);
        for (feed, register) in feeds.iter_mut().zip(source.outputs()) {
            for (&lane, &place) in read.iter().zip(&written) {
                if feed.0[place as usize]
                    .replace((Value { node: from.node, register }, lane))
                    .is_some()
                {
                    let message = format!("a component of `{to_name}` is given two values");
                    return refuse(Code::PassedTwice, message);
                }
            }
        }
        self.nodes[to.node].feeds[rows].copy_from_slice(&feeds);
        Ok(())
    }

    fn parameter(&self, port: Port<'_>) -> Result<&Parameter> {
        let find = |node: usize| {
            let node = self.nodes.get(node)?;
            node.parameters.get(match node.role {
                Role::Call { .. } => port.parameter.map_or(Some(0), |at| at.checked_add(1))?,
                Role::Inputs | Role::Outputs => port.parameter?,
            })
        };
        find(port.node)
            .map_or_else(|| refuse(Code::NoSuchParameter, "the node has no such parameter"), Ok)
    }

    pub(crate) fn type_of(&self, value: Value) -> ParameterType {
        let node = &self.nodes[value.node];
        node.parameters[node.writer_of(value.register)].ty
    }
}

/// Those that a swizzle names, or else all.
fn lanes(parameter: &Parameter, swizzle: Option<&str>) -> Result<SmallVec<[Lane; 4]>> {
    let Some(text) = swizzle else { return Ok(parameter.ty.mask().lanes().collect()) };
    let parse = |letters: &&str| -> Option<SmallVec<_>> {
        text.chars().map(|letter| letters.find(letter).map(Lane::new)).collect()
    };
    match LANE_LETTERS.iter().find_map(parse).filter(|lanes| !lanes.is_empty()) {
        None => refuse(Code::BadPassedSwizzle, format!("`{}` is no swizzle", text.escape_debug())),
        Some(lanes) if lanes.iter().all(|&lane| parameter.ty.mask().has(lane)) => Ok(lanes),
        Some(_) => refuse(Code::BadGraphArgument, format!("a `{}` has no `.{text}`", parameter.ty)),
    }
}
