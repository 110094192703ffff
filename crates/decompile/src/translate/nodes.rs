//! Making nodes: constants, arithmetic as it stands, casts, and formulas.

use ferrofx_base::Name;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op, eval};
use smallvec::{SmallVec, smallvec};

use super::Translator;
use crate::graph::*;
use crate::literal::is_ordinary_float;

/// A formula that is being written.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Phrase {
    pub text: String,
    pub args: SmallVec<[Vector; 2]>,
    wanted: SmallVec<[Scalar; 4]>,
    pub marks: Marks,
    pub column: Option<u8>,
    pub hint: Name,
}

impl Phrase {
    pub fn new(text: &str) -> Phrase {
        Phrase { text: text.into(), ..Phrase::default() }
    }

    pub fn text(&mut self, text: &str) -> &mut Phrase {
        self.text += text;
        self
    }

    fn hole(&mut self, hole: char, lanes: &[Lane], wanted: Scalar) -> &mut Phrase {
        self.text.push(hole);
        self.args.push(lanes.into());
        self.wanted.push(wanted);
        self
    }

    pub fn loose(&mut self, lanes: &[Lane], wanted: Scalar) -> &mut Phrase {
        self.hole(hole::LOOSE, lanes, wanted)
    }

    pub fn exact(&mut self, lanes: &[Lane], wanted: Scalar) -> &mut Phrase {
        self.hole(hole::EXACT, lanes, wanted)
    }

    pub fn assign(&mut self, lanes: &[Lane], wanted: Scalar) -> &mut Phrase {
        self.text(" = ").hole(hole::ASSIGNED, lanes, wanted)
    }

    /// One more argument of a call.
    pub fn then(&mut self, lanes: &[Lane], wanted: Scalar) -> &mut Phrase {
        let gap = if self.text.ends_with('(') { "" } else { ", " };
        self.text(gap).loose(lanes, wanted)
    }

    pub fn append(&mut self, other: &Phrase) -> &mut Phrase {
        self.text += &other.text;
        self.args.extend(other.args.iter().cloned());
        self.wanted.extend_from_slice(&other.wanted);
        self.marks |= other.marks;
        self
    }

    pub fn mark(&mut self, marks: Marks) -> &mut Phrase {
        self.marks |= marks;
        self
    }

    pub fn subscript(&mut self, graph: &Graph, index: Lane) {
        match graph.constant(index) {
            Some(known) => self.text(&format!("[{known}]")),
            None => self.text("[").loose(&[index], Scalar::Uint).text("]"),
        };
    }
}

/// How deep a cast looks into choices, for arms that need none.
const CAST_DEPTH: usize = 4;

impl Translator<'_, '_> {
    /// Adds a node to the end of the block.
    pub(super) fn add(&mut self, mut node: Node) -> NodeId {
        if node.marks.intersects(Marks::EFFECT | Marks::PINNED) {
            self.last_store = None;
        }
        self.epoch += u32::from(node.marks.contains(Marks::EFFECT));
        let is_plain_read = matches!(node.action, Action::Formula(_))
            && node.args.is_empty()
            && node.marks.is_empty();
        let floats = node.is_constant() || node.is_modifier() || is_plain_read;
        node.block = (!floats).then_some(self.block);
        let id = self.graph.nodes.push(node);
        if !floats {
            self.graph.blocks[self.block].nodes.push(id);
        }
        id
    }

    /// Adds a node, unless an equal one is in sight.
    fn share(&mut self, node: Node) -> NodeId {
        if node.marks.contains(Marks::EFFECT) {
            return self.add(node);
        }
        let epoch = if node.marks.contains(Marks::PINNED) { self.epoch } else { 0 };
        let key = (node, epoch);
        match self.known.get(&key) {
            Some(&known) if self.is_in_sight(known.into()) => known,
            _ => {
                let id = self.add(key.0.clone());
                self.known.insert(key, id);
                id
            }
        }
    }

    pub(super) fn is_in_sight(&self, lane: Lane) -> bool {
        self.graph[self.graph.unmodified(lane)].block.is_none_or(|block| self.is_open[block])
    }

    pub(super) fn constant(&mut self, kind: Kind, bits: u64) -> Lane {
        self.share(Node::new(Action::Constant(bits & kind.ones()), scalar_of(kind), 1)).into()
    }

    pub(super) fn number(&mut self, kind: Kind, number: f64) -> Lane {
        let bits =
            if kind.is_float() { eval::from_number(kind, number) } else { number as i64 as u64 };
        self.constant(kind, bits)
    }

    pub(super) fn int(&mut self, number: i64) -> Lane {
        self.constant(Kind::Int, number as u64)
    }

    /// The type in which the instruction at hand computes floats of `kind`.
    pub(super) fn float_scalar(&self, kind: Kind) -> Scalar {
        if self.has_minimum_precision && kind == Kind::Float {
            Scalar::Min16Float
        } else {
            scalar_of(kind)
        }
    }

    pub(super) fn float_marks(&self) -> Marks {
        if self.is_precise { Marks::PRECISE } else { Marks::empty() }
    }

    /// One scalar of arithmetic, just as it is given.
    pub(super) fn make(
        &mut self,
        function: Function,
        scalar: Scalar,
        marks: Marks,
        args: &[Lane],
    ) -> Lane {
        let mut node = Node::new(Action::Lanewise(function), scalar, 1);
        node.args = args.iter().map(|&arg| smallvec![arg]).collect();
        node.marks = if node.is_modifier() { Marks::empty() } else { marks };
        self.share(node).into()
    }

    /// The same, with the type and marks that the operation and the instruction at hand give it. If it ends the
    /// formula of an intrinsic, this gives that.
    pub(super) fn plain(&mut self, function: Function, kind: Kind, args: &[Lane]) -> Lane {
        let sign = match function {
            Function::Ir(op) => Sign::of_result(op),
            _ => None,
        };
        let (scalar, marks) = match (function, sign) {
            (Function::Ir(Op::FNeg | Op::FAbs), _) => (self.graph[args[0]].scalar, Marks::empty()),
            (Function::Ir(Op::Select | Op::Bitcast), _) if !kind.is_int() => {
                (scalar_of(kind), Marks::empty())
            }
            (_, None) if kind.is_int() => (scalar_of(kind), Marks::ANY_SIGN),
            (_, Some(sign)) if kind.is_int() => (sign.scalar(kind), Marks::empty()),
            _ if !self.graph.kind(args[0]).is_float() => (self.float_scalar(kind), Marks::empty()),
            _ => (self.float_scalar(kind), self.float_marks()),
        };
        let made = self.make(function, scalar, marks, args);
        self.long_formula(made).unwrap_or(made)
    }

    pub(super) fn formula(&mut self, phrase: &Phrase, scalar: Scalar, width: usize) -> NodeId {
        let Phrase { text, args, wanted, marks, column, hint } = phrase.clone();
        let formula = Formula { text: text.into(), wanted, column, hint };
        self.share(Node { args, marks, ..Node::new(Action::Formula(formula), scalar, width) })
    }

    pub(super) fn statement(&mut self, phrase: &mut Phrase) -> NodeId {
        self.formula(phrase.mark(Marks::EFFECT), Scalar::Bool, 0)
    }

    /// A variable for the next statement to set.
    pub(super) fn out_variable(
        &mut self,
        stem: &'static str,
        scalar: Scalar,
        width: usize,
    ) -> Vector {
        let node = self.add(Node::new(Action::OutVariable(stem), scalar, width));
        (0..width as u8).map(|index| Lane { node, index }).collect()
    }

    /// Whether `lane` can be had in `kind` with no cast in the source.
    fn fits(&self, lane: Lane, kind: Kind, depth: usize) -> bool {
        if let Some(bits) = self.graph.constant(lane) {
            let number = if kind.is_float() { eval::to_number(kind, bits) } else { 0.0 };
            return !kind.is_float()
                || is_ordinary_float(kind, bits)
                || number == 0.0
                || number.is_infinite()
                || self.globals.is_direct3d_9();
        } else if self.graph.kind(lane) == kind || self.graph[lane].action == Action::Undefined {
            return true;
        } else if let Some([source]) = self.graph.is(Op::Bitcast, lane) {
            return self.graph.kind(source) == kind;
        }
        let arms = self.graph.is::<3>(Op::Select, lane).filter(|_| depth < CAST_DEPTH);
        arms.is_some_and(|[_, a, b]| self.both_fit([a, b], kind, depth + 1))
    }

    /// The same for the arms of a choice. FXC takes a choice between 0 and -0 for no choice.
    pub(super) fn both_fit(&self, arms: [Lane; 2], kind: Kind, depth: usize) -> bool {
        let is_zero = |&arm: &Lane| {
            self.graph.constant(arm).is_some_and(|bits| eval::to_number(kind, bits) == 0.0)
        };
        let are_zeros =
            kind.is_float() && arms.iter().all(is_zero) && !self.globals.is_direct3d_9();
        !are_zeros && arms.iter().all(|&arm| self.fits(arm, kind, depth))
    }

    /// The same bits in another kind of their width. A `bool` is all ones or zero.
    pub(super) fn cast(&mut self, lane: Lane, kind: Kind) -> Lane {
        let own = self.graph.kind(lane);
        if self.graph[lane].action == Action::Undefined {
            return self.share(Node::new(Action::Undefined, scalar_of(kind), 1)).into();
        } else if own == kind {
            return lane;
        } else if own == Kind::Bool {
            let mask = self.mask(lane);
            return self.cast(mask, kind);
        } else if kind == Kind::Bool {
            let (word, zero) = (self.cast(lane, Kind::Int), self.int(0));
            return self.op(Op::INe, &[word, zero]);
        } else if let Some(bits) = self.graph.constant(lane) {
            return self.constant(kind, bits);
        } else if let Some([source]) = self.graph.is(Op::Bitcast, lane) {
            return self.cast(source, kind);
        } else if let Some([condition, a, b]) = self.graph.is(Op::Select, lane)
            && self.fits(lane, kind, 0)
        {
            let [a, b] = [a, b].map(|arm| self.cast(arm, kind));
            return self.select(condition, a, b);
        } else if own.width() == 64 {
            let halves = [false, true].map(|is_high| self.half(lane, is_high));
            return self.join(halves, kind);
        }
        let bits = self.plain(Function::Ir(Op::Bitcast), kind, &[lane]);
        if kind == Kind::Int && self.may_drag_array(lane) {
            let zero = self.int(0);
            return self.plain(Function::Ir(Op::Or), kind, &[bits, zero]);
        }
        bits
    }

    /// If a loop reads the bare `asint` of an element of an array of constants, FXC no longer indexes that array. It
    /// compares each index with every element's, which for a large one takes it minutes. Any operation prevents that.
    fn may_drag_array(&self, lane: Lane) -> bool {
        let is_element =
            matches!(&self.graph[lane].action, Action::Formula(read) if read.text.ends_with(']'));
        self.has_loop_and_indexed_constants && is_element && self.graph.is_plain(lane)
    }

    /// All ones or zero.
    pub(super) fn mask(&mut self, condition: Lane) -> Lane {
        let (ones, zero) = (self.int(-1), self.int(0));
        self.select(condition, ones, zero)
    }
}
