//! Makes the nodes that compute lanes, from the result backwards.
//!
//! [`Selector::operand`] is asked for a vector of lanes. It looks for a register that has them, perhaps through a
//! selector and a modifier. If none has, it picks an instruction ([`super::forms`]) and asks for that one's operands.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_bind::sm1::Occupancy;
use ferrofx_d3d::sm1::{Modifier, Opcode, Register, RegisterFile, Swizzle, WriteMask};
use smallvec::SmallVec;

use super::Result;
use super::forms::Form;
use super::graph::Graph;
use super::homes::{Homes, Strategy, Vector};
use super::machine::Machine;
use super::node::{Node, Operand, Pipe, Place};
use super::terms::{Inputs, Lane, RANGE};

/// Two phases of two pipes have fewer instructions, and shorter chains.
const MOST_NODES: usize = 56;
const LONGEST_CHAIN: usize = 20;

pub(super) struct Selector<'a> {
    pub graph: &'a Graph<'a>,
    machine: Machine,
    pub homes: Homes<'a>,
    pub nodes: Vec<Node>,
    /// The `def`s so far.
    pub literals: Vec<(u16, [Option<f32>; 4])>,
    constants: Occupancy,
    /// The nodes that put a condition in `r0.a`.
    conditions: Vec<(Lane, usize)>,
    depth: usize,
}

impl<'a> Selector<'a> {
    pub fn new(graph: &'a Graph<'a>, strategy: Strategy, constants: Occupancy) -> Self {
        let (nodes, literals, conditions) = Default::default();
        let (machine, homes) = (graph.machine, Homes::new(graph, strategy));
        Selector { graph, machine, homes, nodes, literals, constants, conditions, depth: 0 }
    }

    pub fn push(&mut self, node: Node) -> Result<usize> {
        if self.nodes.len() == MOST_NODES {
            return Err(self.too_long());
        }
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    fn too_long(&self) -> Diagnostic {
        let slots = self.machine.capabilities.arithmetic_slots;
        let what = format!("has {slots} arithmetic instruction slots, and the shader needs more");
        self.graph.error(Code::PhaseArithmeticSlots, Span::NONE, &what)
    }

    /// Puts the shader's colour in `r0`.
    pub fn result(&mut self) -> Result<()> {
        let [red, green, blue, alpha] = self.graph.colour;
        let halves = [Vector::of(&[red, green, blue]), Vector::splat(alpha)];
        for (vector, pipe) in halves.into_iter().zip(Pipe::BOTH) {
            let node = self.compute(vector, pipe)?;
            (self.nodes[node].pin, self.nodes[node].is_root) = (Some(0), true);
            // Alpha can compute anything else alongside the colour, and need not wait for it.
            if self.nodes[node].opcode == Opcode::Dp3 {
                self.homes.add_result(node, vector, pipe);
            }
        }
        Ok(())
    }

    /// A register that has exactly these lanes, as a texture instruction needs.
    pub fn plain(&mut self, vector: Vector) -> Result<Operand> {
        let found = self.homes.find(vector, Pipe::Colour);
        match found.filter(|&it| matches!(it.place, Place::Node(_)) && it == it.place.into()) {
            Some(operand) => Ok(operand),
            None => self.store(vector, Pipe::Colour).map(|node| Place::Node(node).into()),
        }
    }

    fn operand(&mut self, vector: Vector, pipe: Pipe) -> Result<Operand> {
        if vector.is_literal() {
            return self.literal(vector, pipe);
        } else if let Some(found) = self.homes.find(vector, pipe) {
            return Ok(found);
        }
        let unmodified = self.homes.unmodified(vector, pipe);
        match unmodified.as_scalar().map(Vector::splat) {
            Some(scalar) => self.store(scalar, self.homes.pipe_for(scalar)?),
            None => self.store(unmodified, Pipe::Colour),
        }?;
        Ok(self.homes.find(vector, pipe).expect("a modifier reads what was just computed"))
    }

    /// Computes a vector that other instructions will read.
    fn store(&mut self, vector: Vector, pipe: Pipe) -> Result<usize> {
        for lane in vector.lanes() {
            let reach = self.graph.terms.interval(lane, Inputs::Usual).magnitude();
            if reach > RANGE {
                let what =
                    format!("holds no number beyond {RANGE}, and this one can reach {reach}");
                return Err(self.graph.error(Code::OutOfRange, self.graph.span(lane), &what));
            }
        }
        let node = self.compute(vector, pipe)?;
        self.homes.add_result(node, vector, pipe);
        Ok(node)
    }

    /// Always makes a new node.
    fn compute(&mut self, vector: Vector, pipe: Pipe) -> Result<usize> {
        self.depth += 1;
        if self.depth > LONGEST_CHAIN {
            return Err(self.too_long());
        }
        let node = match self.homes.groups(vector, pipe)[..] {
            [_] => match self.homes.form(vector, pipe)? {
                form if form.opcode == Opcode::Dp3 && pipe == Pipe::Alpha => {
                    self.store(vector, Pipe::Colour)?;
                    self.instruction(Form::new(Opcode::Mov, &[vector]), pipe)
                }
                form => self.instruction(form, pipe),
            },
            ref groups if self.machine.is_1_4() => self.merge_by_masks(groups),
            ref groups => self.merge_by_products(vector, groups),
        };
        self.depth -= 1;
        node
    }

    /// The first instruction writes all three lanes, so that any can be read.
    fn merge_by_masks(&mut self, groups: &[Vector]) -> Result<usize> {
        let mut merged = self.compute(groups[0], Pipe::Colour)?;
        for &group in &groups[1..] {
            let node = self.compute(group, Pipe::Colour)?;
            (self.nodes[node].mask, self.nodes[node].updates) = (group.mask(), Some(merged));
            merged = node;
        }
        Ok(merged)
    }

    /// Without write masks, each group is multiplied by ones and zeros, and added.
    fn merge_by_products(&mut self, whole: Vector, groups: &[Vector]) -> Result<usize> {
        let numbers = whole.map(|lane| Lane::number(lane.as_number().unwrap_or(0.0)));
        let is_zero = numbers.lanes().all(|it| it.offset == 0.0);
        let mut sum = (!is_zero).then(|| self.operand(numbers, Pipe::Colour)).transpose()?;
        for group in groups.iter().map(|group| group.without_numbers()) {
            let ones = Vector([0, 1, 2].map(|at| Some(Lane::number(group.0[at].is_some().into()))));
            let factors = [self.operand(group, Pipe::Colour)?, self.literal(ones, Pipe::Colour)?];
            let sources = SmallVec::<[_; 3]>::from_iter(factors.into_iter().chain(sum));
            let opcode = if sum.is_some() { Opcode::Mad } else { Opcode::Mul };
            sum = Some(
                Place::Node(self.legal(Node::new(opcode, Some(Pipe::Colour), &sources))?).into(),
            );
        }
        Ok(self.nodes.len() - 1)
    }

    fn instruction(&mut self, form: Form, pipe: Pipe) -> Result<usize> {
        let mut node = Node::new(form.opcode, Some(pipe), &[]);
        (node.shift, node.saturates) = (form.shift, form.saturates);
        for (at, &arg) in form.args.iter().enumerate() {
            let source = match (form.opcode, at) {
                (Opcode::Cnd, 0) if !self.machine.is_1_4() => self.condition(arg)?,
                _ => self.operand(arg, pipe)?,
            };
            node.sources.push(source);
        }
        self.legal(node)
    }

    /// Before `ps_1_4`, `cnd` tests only `r0.a`.
    fn condition(&mut self, test: Vector) -> Result<Operand> {
        let lane = test.first();
        let node = match self.conditions.iter().find(|known| known.0 == lane) {
            Some(known) => known.1,
            None => {
                let node = self.compute(Vector::splat(lane), Pipe::Alpha)?;
                self.nodes[node].pin = Some(0);
                self.conditions.push((lane, node));
                node
            }
        };
        Ok(Operand { swizzle: Swizzle::replicate(3), ..Place::Node(node).into() })
    }

    /// Adds a node, after copying a source that it cannot read directly.
    fn legal(&mut self, mut node: Node) -> Result<usize> {
        let all_differ = |is_counted: &dyn Fn(Place) -> bool| match node.sources[..] {
            [a, b, c] => [(a, b), (b, c), (c, a)]
                .iter()
                .all(|(x, y)| is_counted(x.place) && x.place != y.place),
            _ => false,
        };
        let is_constant =
            |place| matches!(place, Place::Fixed(it) if it.file == RegisterFile::Constant);
        let is_texel = |place| matches!(place, Place::Node(it) if self.nodes[it].pipe.is_none());
        let lacks_ports =
            all_differ(&is_constant) || self.machine.minor == 1 && all_differ(&is_texel);
        let is_bad_weight = node.opcode == Opcode::Lrp
            && !self.machine.is_1_4()
            && !matches!(node.sources[0].modifier, Modifier::None | Modifier::Complement);
        if lacks_ports || is_bad_weight {
            let source = node.sources[0];
            let pipe = if source.swizzle.is_replicate() { Pipe::Alpha } else { Pipe::Colour };
            let copy = self.push(Node::new(Opcode::Mov, Some(pipe), &[source]))?;
            let swizzle =
                if pipe == Pipe::Alpha { Swizzle::replicate(3) } else { Swizzle::IDENTITY };
            node.sources[0] = Operand { swizzle, ..Place::Node(copy).into() };
        }
        self.push(node)
    }

    /// Finds room for numbers in the `def`s so far, or in a new one.
    fn literal(&mut self, vector: Vector, pipe: Pipe) -> Result<Operand> {
        let mut layouts = SmallVec::<[(Swizzle, [Option<f32>; 4]); 5]>::new();
        if pipe == Pipe::Colour {
            let [x, y, z] = vector.0.map(|lane| lane.map(|it| it.offset + 0.0));
            layouts.push((Swizzle::IDENTITY, [x, y, z, None]));
        }
        for &lane in self.machine.selectors(pipe).iter().filter(|_| vector.as_scalar().is_some()) {
            let mut layout = [None; 4];
            layout[usize::from(lane)] = Some(vector.first().offset + 0.0);
            layouts.push((Swizzle::replicate(lane), layout));
        }
        let added = |old: &[Option<f32>; 4], new: &[Option<f32>; 4]| {
            let changes = old.iter().zip(new).filter(|(old, new)| new.is_some() && old != new);
            changes.clone().all(|(old, _)| old.is_none()).then(|| changes.count())
        };
        let choices = self.literals.iter().enumerate().flat_map(|(at, (_, old))| {
            layouts.iter().filter_map(move |layout| Some((added(old, &layout.1)?, at, *layout)))
        });
        let (at, (swizzle, layout)) = match choices.min_by_key(|choice| choice.0) {
            Some((_, at, layout)) => (at, layout),
            None => {
                self.literals.push((self.constants.take(1, Span::NONE)?, [None; 4]));
                (self.literals.len() - 1, layouts[0])
            }
        };
        let (number, values) = &mut self.literals[at];
        values.iter_mut().zip(layout).for_each(|(old, new)| *old = old.or(new));
        let register = Register::new(RegisterFile::Constant, *number);
        Ok(Operand { swizzle, ..Place::Fixed(register).into() })
    }

    /// Fills z of a register whose x and y alone are written, so that an instruction may read all three.
    pub fn complete(&mut self, node: usize) -> Result<usize> {
        let source = Operand { swizzle: Swizzle::replicate(0), ..Place::Node(node).into() };
        let copy = Node::new(Opcode::Mov, Some(Pipe::Colour), &[source]);
        self.push(Node { mask: WriteMask(0b100), updates: Some(node), ..copy })
    }
}
