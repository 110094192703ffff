//! The texture instructions of `ps_1_4`, and its two phases.
//!
//! Each phase has texture instructions and then arithmetic. Sampler `s<n>` writes `r<n>`, from any set of coordinates
//! or from a register that the first phase computed. Only the second phase can read `v#`, and alpha does not survive
//! the first, so whatever needs it later is computed again or copied to a colour.

use ferrofx_base::{Code, Span};
use ferrofx_d3d::sm1::{Modifier, Opcode, Register, RegisterFile, Swizzle, WriteMask};

use super::Result;
use super::graph::Graph;
use super::homes::Vector;
use super::node::{COLOUR, Node, Operand, Pipe, Place};
use super::schedule::PHASE_SLOTS;
use super::select::Selector;
use super::terms::{Lane, Leaf, Operation, Term};

/// The selector that reads w in the place of z.
const WITH_W: Swizzle = Swizzle::new([0, 1, 3, 3]);
/// How often a shader can have `_dz`.
const MOST_DIVISIONS: usize = 2;

/// The stage of each read: the one that the source chose, or the first that is free.
pub(super) fn stages(
    graph: &Graph<'_>,
    reserved: impl Fn(usize) -> Option<u16>,
) -> Result<Vec<u16>> {
    let numbers = 0..graph.reads.len();
    let taken = Vec::from_iter(numbers.clone().filter_map(&reserved));
    let mut free = (0..graph.machine.stages()).filter(|it| !taken.contains(it));
    let what = "has no texture stage left for this read";
    let none_left =
        |number: usize| graph.error(Code::TooManySamplers, graph.reads[number].span, what);
    numbers
        .map(|number| reserved(number).or_else(|| free.next()).ok_or_else(|| none_left(number)))
        .collect()
}

/// The dividends and the divisor of coordinates that are a quotient.
fn projection(graph: &Graph<'_>, lanes: &[Lane]) -> Option<Vector> {
    let divisor = graph.terms[lanes[0]].args[1];
    let mut vector = Vector([None, None, Some(divisor)]);
    for (at, &lane) in lanes.iter().enumerate() {
        let Term { operation, args } = graph.terms[lane];
        let is_quotient =
            at < 2 && lane.is_bare() && operation == Operation::Quotient && args[1] == divisor;
        vector.0[at] = Some(is_quotient.then_some(args[0])?);
    }
    Some(vector)
}

/// Makes the nodes of the texture instructions, and of the coordinates that they need.
pub(super) fn select(selector: &mut Selector<'_>, stages: &[u16]) -> Result<()> {
    let graph = selector.graph;
    let sets = coordinates(selector)?;
    let mut divisions = 0;
    for (number, read) in graph.reads.iter().enumerate() {
        let projected = projection(graph, &read.coordinates);
        let own = graph.coordinate_set(&read.coordinates).map(|set| sets[usize::from(set)]);
        let source = match (own, projected) {
            (Some(set), _) if read.coordinates.len() < 3 || set.swizzle != WITH_W => set,
            (_, Some(Vector([x, y, w]))) => {
                let set = graph.coordinate_set(&Vec::from_iter(x.into_iter().chain(y)));
                let lanes = set.and_then(|set| graph.terms.find_leaf(Leaf::Coordinates(set)));
                match set.filter(|_| lanes.map(|it| it[3]) == w) {
                    Some(set) => Operand { modifier: Modifier::DivideW, ..sets[usize::from(set)] },
                    None if divisions == MOST_DIVISIONS => {
                        let what = "divides the coordinates of at most two reads";
                        return Err(graph.error(Code::TooManyDepthDivisions, read.span, what));
                    }
                    None => {
                        divisions += 1;
                        Operand {
                            modifier: Modifier::DivideZ,
                            ..selector.plain(Vector([x, y, w]))?
                        }
                    }
                }
            }
            _ => selector.plain(Vector::of(&read.coordinates))?,
        };
        check_early(selector, source, read.span)?;
        let node = Node::new(Opcode::TexLdStage, None, &[source]);
        let node = selector.push(Node { pin: Some(stages[number] as u8), ..node })?;
        let lanes = graph.terms.find_leaf(Leaf::Texel(number));
        lanes.into_iter().for_each(|it| selector.homes.add(Place::Node(node), it.map(Some)));
    }
    kills(selector)
}

/// Adds a `texcrd` for each set, which goes again if nothing reads it. Gives the operand that reads each set: all its
/// uses must have one selector.
fn coordinates(selector: &mut Selector<'_>) -> Result<Vec<Operand>> {
    let (graph, terms) = (selector.graph, &selector.graph.terms);
    let reached = terms.reached(graph.roots(), |_, term| match term.operation {
        Operation::Leaf(Leaf::Texel(number), _) => &graph.reads[number].coordinates,
        _ => &term.args,
    });
    let mut sets = Vec::new();
    for set in 0..graph.machine.stages() {
        let mut source = Operand::from(Place::Fixed(Register::new(RegisterFile::Texture, set)));
        if let Some([x, y, z, w]) = terms.find_leaf(Leaf::Coordinates(set)) {
            if reached[w.term] && reached[z.term] {
                let what = format!("can use z or w of `TEXCOORD{set}`, but not both");
                return Err(graph.error(Code::CoordinateOutOfReach, graph.span(w), &what));
            }
            let third;
            (source.swizzle, third) =
                if reached[w.term] { (WITH_W, w) } else { (Swizzle::IDENTITY, z) };
            let node = selector
                .push(Node { mask: COLOUR, ..Node::new(Opcode::TexCrd, None, &[source]) })?;
            selector.homes.add_result(node, Vector::of(&[x, y, third]), Pipe::Colour);
            let [u, v] = [x, y].map(|it| terms.find(Operation::Quotient, &[it, w]));
            if reached[w.term] && u.or(v).is_some() {
                let node = Node::new(
                    Opcode::TexCrd,
                    None,
                    &[Operand { modifier: Modifier::DivideW, ..source }],
                );
                let node = selector.push(Node { mask: WriteMask::first(2), ..node })?;
                let node = selector.complete(node)?;
                selector.homes.add_result(node, Vector([u, v, None]), Pipe::Colour);
            }
        }
        sets.push(source);
    }
    Ok(sets)
}

fn kills(selector: &mut Selector<'_>) -> Result<()> {
    let graph = selector.graph;
    let (mut sources, mut computed) = (Vec::new(), Vec::new());
    for &(lane, span) in &graph.kills {
        match graph.killed_set(lane) {
            Some(set) => {
                sources.push(Place::Fixed(Register::new(RegisterFile::Texture, set)).into())
            }
            None => computed.push((lane, span)),
        }
    }
    // That is the order of a vector's lanes.
    computed.sort_by_key(|kill| kill.0.term);
    for group in computed.chunks(3) {
        let source =
            selector.plain(Vector([0, 1, 2].map(|at| Some(group[at.min(group.len() - 1)].0))))?;
        check_early(selector, source, group[0].1)?;
        sources.push(source);
    }
    for (_, &source) in sources.iter().enumerate().filter(|(at, it)| !sources[..*at].contains(it)) {
        selector.push(Node { is_root: true, ..Node::new(Opcode::TexKill, None, &[source]) })?;
    }
    Ok(())
}

/// Which nodes cannot run in the first phase.
fn late(nodes: &[Node]) -> Vec<bool> {
    let mut late: Vec<bool> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let is_colour =
            |it: &Operand| matches!(it.place, Place::Fixed(it) if it.file == RegisterFile::Input);
        let follows = node.inputs().any(|(input, _)| node.pipe.is_none() || late[input]);
        late.push(node.is_root || follows || node.sources.iter().any(is_colour));
    }
    late
}

fn check_early(selector: &Selector<'_>, source: Operand, span: Span) -> Result<()> {
    match source.place {
        Place::Node(node) if late(&selector.nodes)[node] => {
            let what =
                "cannot sample or `clip` by a `COLOR` input, or by the result of a dependent read";
            Err(selector.graph.error(Code::DependentReadUnavailable, span, what))
        }
        _ => Ok(()),
    }
}

/// Sets of nodes that could move to the first phase, if the second has no room for them: ever more of the colour
/// nodes, and then all the nodes up to ever greater depths.
pub(super) fn moves(nodes: &[Node]) -> Vec<Vec<usize>> {
    let (late, mut depths) = (late(nodes), Vec::<u32>::new());
    for node in nodes {
        let deepest = node.inputs().map(|(input, _)| depths[input]).max();
        depths.push(deepest.unwrap_or(0) + u32::from(node.pipe.is_some()));
    }
    let is_read = |at: usize| nodes.iter().any(|it| it.inputs().any(|input| input.0 == at));
    let movable = Vec::from_iter(
        (0..nodes.len()).filter(|&at| !late[at] && nodes[at].pipe.is_some() && is_read(at)),
    );
    let colours =
        Vec::from_iter(movable.iter().copied().filter(|&at| nodes[at].pipe == Some(Pipe::Colour)));
    let by_depth =
        |depth| Vec::from_iter(movable.iter().copied().filter(|&at| depths[at] <= depth));
    let mut moves = Vec::from_iter((1..=colours.len()).map(|count| colours[..count].to_vec()));
    moves.extend((1..=PHASE_SLOTS).map(by_depth));
    moves.dedup();
    moves
}

/// The live nodes, in their phases. The first has the coordinates of dependent reads, and `moved`.
pub(super) fn split(nodes: &[Node], moved: &[usize]) -> Vec<Node> {
    let (mut early, mut late) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    moved.iter().for_each(|&at| early[at] = true);
    let dependent = nodes.iter().filter(|it| it.pipe.is_none()).flat_map(Node::inputs);
    dependent.for_each(|(input, _)| early[input] = true);
    for (at, node) in nodes.iter().enumerate().rev() {
        if early[at] {
            node.inputs().for_each(|(input, _)| early[input] = true);
        }
    }
    let is_carried = |user: &Node, input: usize| {
        user.pipe.is_none()
            || moved.contains(&input)
            || early[input] && nodes[input].pipe == Some(Pipe::Colour)
    };
    for (at, node) in nodes.iter().enumerate().rev() {
        late[at] |= node.is_root;
        if late[at] {
            node.inputs().filter(|it| !is_carried(node, it.0)).for_each(|it| late[it.0] = true);
        }
    }
    let (mut split, mut numbers) = (Vec::new(), [vec![0; nodes.len()], vec![0; nodes.len()]]);
    let mut carriers = vec![None; nodes.len()];
    for (phase, members) in [&early, &late].into_iter().enumerate() {
        for (at, node) in nodes.iter().enumerate().filter(|&(at, _)| members[at]) {
            let renumber =
                |input: usize| numbers[if is_carried(node, input) { 0 } else { phase }][input];
            let mut copy =
                Node { is_early: phase == 0, updates: node.updates.map(renumber), ..node.clone() };
            for source in &mut copy.sources {
                let Place::Node(input) = source.place else { continue };
                source.place = Place::Node(renumber(input));
                if phase == 1 && nodes[input].pipe == Some(Pipe::Alpha) && moved.contains(&input) {
                    let alpha = Operand { modifier: Modifier::None, ..*source };
                    let carrier = *carriers[input].get_or_insert_with(|| {
                        split.push(Node {
                            is_early: true,
                            ..Node::new(Opcode::Mov, Some(Pipe::Colour), &[alpha])
                        });
                        split.len() - 1
                    });
                    (source.place, source.swizzle) = (Place::Node(carrier), Swizzle::replicate(2));
                }
            }
            numbers[phase][at] = split.len();
            split.push(copy);
        }
    }
    split
}
