//! The statements of an arranged graph, as text.

mod expression;
mod operators;
mod statement;

use ferrofx_base::{IdVec, Name};
use rustc_hash::FxHashMap;

use self::expression::Fit;
use self::statement::Statement;
use crate::arrange::{Arrangement, Pack, PackId, Step, VariableId};
use crate::declare::Globals;
use crate::graph::*;
use crate::literal::{Context, literal};
use crate::names::type_name;

struct Printer<'a, 'g> {
    graph: &'a Graph,
    arrangement: &'a Arrangement,
    globals: &'a mut Globals<'g>,
    names: IdVec<VariableId, Option<Name>>,
    /// The variables that must be declared at each position, and are not yet.
    undeclared: FxHashMap<u32, Vec<VariableId>>,
    /// The variables that the expression at hand has read.
    read: Vec<VariableId>,
    /// The variable that it is assigned to.
    assigned: Option<Name>,
    /// The statements of each open arm.
    arms: Vec<Vec<Statement>>,
    /// For each open construct: a condition and its opposite, a selector, or the start and step of a `for`.
    heads: Vec<[String; 2]>,
}

/// One assignment of an exit.
struct Copy {
    target: VariableId,
    text: String,
    reads: Vec<VariableId>,
}

pub(crate) fn body(graph: &Graph, arrangement: &Arrangement, globals: &mut Globals<'_>) -> String {
    let mut undeclared: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (id, variable) in arrangement.variables.enumerate() {
        undeclared.entry(variable.declared_at).or_default().push(id);
    }
    let names = vec![None; arrangement.variables.len()].into();
    let (read, assigned, arms, heads) = Default::default();
    let mut printer =
        Printer { graph, arrangement, globals, names, undeclared, read, assigned, arms, heads };
    for (position, &step) in (0..).zip(&arrangement.order.steps) {
        match step {
            Step::Node(id) => {
                let pack = arrangement.pack_of[id]
                    .filter(|&it| arrangement.packs[it].position == position);
                pack.into_iter()
                    .filter(|&it| !arrangement.packs[it].is_inline)
                    .for_each(|it| printer.pack_statement(it));
            }
            Step::Arm(_) => printer.arms.push(Vec::new()),
            Step::End(construct) => printer.end(construct),
        }
    }
    statement::render(&printer.arms.pop().unwrap_or_default())
}

impl Printer<'_, '_> {
    fn push(&mut self, statement: Statement) {
        self.arms.last_mut().expect("the function's own block is open").push(statement);
    }

    fn line(&mut self, text: String) {
        self.push(Statement::Line(text + ";"));
    }

    /// A variable is named after what it first holds, or else after its type.
    fn name(&mut self, id: VariableId) -> Name {
        if let Some(name) = &self.names[id] {
            return name.clone();
        }
        let variable = &self.arrangement.variables[id];
        let nodes = || variable.members.iter().map(|&it| self.arrangement.packs[it].node());
        let counts = |node: NodeId| matches!(self.graph.nodes[node].action, Action::Phi(it) if self.graph.constructs[it].counter.is_some_and(|it| it.0 == node));
        let first = &self.graph.nodes[nodes().next().unwrap_or(NodeId(0))];
        let role = nodes().find_map(|it| self.graph.roles.get(&it)).filter(|_| variable.width == 2);
        let names = &mut self.globals.names;
        let name = match &first.action {
            _ if nodes().any(counts) => match ["i", "j", "k"].into_iter().find(|it| !names.has(it))
            {
                Some(letter) => names.claim(letter),
                None => names.numbered("i"),
            },
            Action::Formula(formula) if !formula.hint.is_empty() && variable.members.len() == 1 => {
                names.claim_local(&formula.hint)
            }
            Action::OutVariable(stem) => names.numbered(stem),
            _ if let Some(role) = role => names.numbered(role),
            _ if variable.scalar == ferrofx_ir::types::Scalar::Bool => names.numbered("test"),
            _ if !variable.scalar.is_float() => names.numbered("n"),
            _ => names.numbered(if variable.width > 1 { "v" } else { "f" }),
        };
        self.names[id].insert(name).clone()
    }

    /// Such as `float3 v1`.
    fn declaration(&mut self, id: VariableId) -> String {
        let variable = &self.arrangement.variables[id];
        let precise = if variable.is_precise { "precise " } else { "" };
        format!("{precise}{} {}", type_name(variable.scalar, variable.width), self.name(id))
    }

    /// `v = …` or `v += …`, with the type if the statement at `position` declares the variable.
    fn assignment(
        &mut self,
        id: VariableId,
        position: u32,
        value: impl FnOnce(&mut Self) -> expression::Expression,
    ) -> String {
        let waiting = self.undeclared.get_mut(&position);
        let is_new = waiting.is_some_and(|all| {
            all.iter().position(|&it| it == id).map(|at| all.swap_remove(at)).is_some()
        });
        self.assigned = self.names[id].clone();
        let (value, name) = (value(self), self.name(id));
        self.assigned = None;
        match value.applied_to(&name) {
            _ if is_new => format!("{} = {}", self.declaration(id), value.text),
            Some((operator, operand)) => format!("{name} {operator}= {operand}"),
            None => format!("{name} = {}", value.text),
        }
    }

    /// Declares those that the statement at `position` does not set at once.
    fn declare_rest(&mut self, position: u32) {
        for id in self.undeclared.remove(&position).unwrap_or_default() {
            let variable = &self.arrangement.variables[id];
            let mut text = self.declaration(id);
            if variable.starts_at_zero {
                text = format!("{text} = {}", literal(variable.scalar, 0, Context::Typed));
            }
            self.line(text);
        }
    }

    fn pack_statement(&mut self, id: PackId) {
        let (graph, pack) = (self.graph, &self.arrangement.packs[id]);
        match (&graph.nodes[pack.node()].action, pack.variable) {
            (&Action::Construct(construct), _) => self.begin(pack, &graph.constructs[construct]),
            (&Action::Exit(jump), _) => {
                self.copies(pack, None);
                match jump {
                    Jump::Yield => {}
                    Jump::Break => self.push(Statement::Break),
                    Jump::Continue => self.push(Statement::Continue),
                }
            }
            (Action::OutVariable(_), _) => self.declare_rest(pack.position),
            (_, Some(variable)) => {
                let text =
                    self.assignment(variable, pack.position, |this| this.computed(&pack.lanes));
                self.line(text);
            }
            (_, None) => {
                let text = self.formula(pack.node());
                self.line(text);
            }
        }
    }

    /// The copies of an exit happen at once, so each variable is set after the last that reads it.
    fn copies(&mut self, exit: &Pack, left_out: Option<VariableId>) {
        let mut copies = Vec::new();
        for (target, sources) in exit.copies() {
            let Some(target) =
                self.arrangement.packs[target].variable.filter(|&it| Some(it) != left_out)
            else {
                continue;
            };
            if !self.is_needless(target, sources) {
                self.read.clear();
                let scalar = self.arrangement.variables[target].scalar;
                let text = self.assignment(target, exit.position, |this| {
                    this.vector(sources, scalar, Fit::ASSIGNED)
                });
                let reads = self.read.iter().copied().filter(|&it| it != target).collect();
                copies.push((Copy { target, text, reads }, sources));
            }
        }
        let mut readers: FxHashMap<VariableId, usize> = FxHashMap::default();
        copies
            .iter()
            .flat_map(|it| &it.0.reads)
            .for_each(|&it| *readers.entry(it).or_default() += 1);
        const ROUNDS: usize = 4;
        for _ in 0..ROUNDS {
            for (copy, sources) in std::mem::take(&mut copies) {
                if readers.get(&copy.target).is_some_and(|&count| count > 0) {
                    copies.push((copy, sources));
                    continue;
                }
                copy.reads.iter().for_each(|&it| *readers.entry(it).or_default() -= 1);
                self.line(copy.text);
            }
        }
        let mut delayed = Vec::new();
        for (Copy { target, .. }, sources) in copies {
            let variable = &self.arrangement.variables[target];
            let (value, name) =
                (self.vector(sources, variable.scalar, Fit::ASSIGNED), self.name(target));
            let next = self.globals.names.claim(&format!("next_{name}"));
            self.line(format!(
                "{} {next} = {}",
                type_name(variable.scalar, variable.width),
                value.text
            ));
            delayed.push(format!("{name} = {next}"));
        }
        delayed.into_iter().for_each(|text| self.line(text));
    }

    /// Whether the variable holds the lanes already, or they may be anything.
    fn is_needless(&self, target: VariableId, sources: &Vector) -> bool {
        let holder =
            self.arrangement.pack_of[sources[0].node].map(|it| &self.arrangement.packs[it]);
        holder.is_some_and(|it| it.variable == Some(target) && it.lanes == *sources)
            || sources.iter().all(|&it| self.graph[it].action == Action::Undefined)
    }

    fn begin(&mut self, pack: &Pack, construct: &Construct) {
        let head = match construct.form {
            Form::If => self.conditions(pack.operands[0][0]),
            Form::Switch => {
                let selector = &pack.operands[0];
                [
                    self.vector(selector, self.graph[selector[0]].scalar, Fit::EXACT).text,
                    String::new(),
                ]
            }
            Form::Loop => self.loop_head(pack, construct),
        };
        self.declare_rest(pack.position);
        self.heads.push(head);
    }

    fn loop_head(&mut self, entry: &Pack, construct: &Construct) -> [String; 2] {
        let counter = construct.counter.and_then(|(phi, step)| {
            let pack = self.arrangement.pack_of[phi]?;
            Some((pack, self.arrangement.packs[pack].variable?, step))
        });
        let Some((pack, id, step)) = counter else {
            self.copies(entry, None);
            return Default::default();
        };
        let variable = &self.arrangement.variables[id];
        let first = entry.copies().find(|it| it.0 == pack).map(|it| it.1);
        // Alone in its variable, the counter is declared in the `for`, after the other copies. They must leave its source be.
        let is_plain = |lanes: &&Vector| {
            self.arrangement.pack_of[self.graph.unmodified(lanes[0]).node].is_none()
                || entry.targets.len() == 1
        };
        let first = first.filter(|_| variable.members.len() == 1).filter(is_plain);
        self.copies(entry, first.map(|_| id));
        let start = first.map(|first| {
            self.assignment(id, entry.position, |this| {
                this.vector(first, variable.scalar, Fit::ASSIGNED)
            })
        });
        let name = self.name(id);
        let step = match self.graph.number(step) {
            Some(1.0) => format!("{name}++"),
            Some(-1.0) => format!("{name}--"),
            Some(..0.0) => {
                format!("{name} -= {}", self.negative_constants(&[step], variable.scalar).text)
            }
            _ => format!("{name} += {}", self.vector(&[step], variable.scalar, Fit::ASSIGNED).text),
        };
        [start.unwrap_or_default(), step]
    }

    fn end(&mut self, id: ConstructId) {
        let construct = &self.graph.constructs[id];
        let (head, mut arms) = (
            self.heads.pop().unwrap_or_default(),
            self.arms.split_off(self.arms.len() - construct.arms.len()),
        );
        let statement = match construct.form {
            Form::If => {
                let (otherwise, then) =
                    (arms.pop().unwrap_or_default(), arms.pop().unwrap_or_default());
                let condition = self.graph[self.graph.nodes[construct.node].args[0][0]].function();
                let is_ordering = matches!(
                    condition,
                    Some(Function::Ir(ferrofx_ir::Op::FLt | ferrofx_ir::Op::FGe))
                );
                let may_turn =
                    !is_ordering || self.globals.is_dxil() || self.globals.is_direct3d_9();
                Statement::branch(construct.attribute, (head, may_turn), [then, otherwise])
            }
            Form::Loop => Some(Statement::repetition(
                construct.attribute,
                head,
                arms.pop().unwrap_or_default(),
            )),
            Form::Switch => {
                let scalar = self.graph[self.graph.nodes[construct.node].args[0][0]].scalar;
                let label = |it: &Option<u32>| {
                    it.map_or_else(
                        || "default:".into(),
                        |it| {
                            format!(
                                "case {}:",
                                literal(at_full_precision(scalar), it.into(), Context::Typed)
                            )
                        },
                    )
                };
                let labels = construct
                    .arms
                    .iter()
                    .map(|&arm| self.graph.blocks[arm].labels.iter().map(label).collect());
                let [selector, _] = head;
                Some(Statement::Switch { selector, arms: labels.zip(arms).collect() })
            }
        };
        statement.into_iter().for_each(|it| self.push(it));
    }
}
