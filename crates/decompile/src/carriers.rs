//! Types for the values that only carry bits: phis, arrays, and memory that no reflection data describes.
//!
//! Those that pass bits to each other form a class. A class holds floats only if all that enters it comes from floats, since a
//! compiler may flush or fold a float's bits. One that holds only the results of comparisons is `bool`. One whose bits
//! all come from memory takes the type of its uses.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use crate::graph::Sign;
use crate::literal::is_ordinary_float;
use crate::sets::Sets;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Evidence: u16 {
        const MADE_FLOAT = 1 << 0;
        const MADE_INTEGER = 1 << 1;
        /// All ones or zero.
        const MADE_MASK = 1 << 2;
        /// A constant or a load that could be of either type.
        const MADE_WORD = 1 << 3;
        const USED_FLOAT = 1 << 4;
        const USED_INTEGER = 1 << 5;
        const USED_SIGNED = 1 << 6;
        const USED_UNSIGNED = 1 << 7;
        /// By operations on the bits of floats, such as one that copies a sign.
        const MADE_FROM_FLOAT = 1 << 8;
        const USED_AS_BITS = 1 << 9;
    }
}

pub(crate) struct Carriers {
    /// For each lane of each value, and then for each local array: that of its class.
    evidence: Vec<Evidence>,
    first_local: usize,
    /// Direct3D 9's registers have types.
    are_typed: bool,
}

impl Carriers {
    pub fn of(shader: &Shader, body: &Body) -> Carriers {
        let first_local = 4 * body.insts.len();
        let count = first_local + body.locals.len();
        let mut survey = Survey {
            shader,
            body,
            sets: Sets::new(count),
            evidence: vec![Evidence::empty(); count],
            first_local,
            shared_words: FxHashMap::default(),
        };
        body.insts.ids().for_each(|value| survey.instruction(value));
        let Survey { mut sets, mut evidence, .. } = survey;
        for member in 0..count {
            let (own, class) = (evidence[member], sets.find(member));
            evidence[class] |= own;
        }
        let evidence = (0..count).map(|member| evidence[sets.find(member)]).collect();
        Carriers { evidence, first_local, are_typed: !shader.profile.at_least(4, 0) }
    }

    /// The type in which one lane of a phi or a load is best kept.
    pub fn scalar(&self, body: &Body, value: Value, lane: usize) -> Scalar {
        let evidence = self.evidence[member(value, lane)];
        let others = Evidence::MADE_FROM_FLOAT
            | Evidence::MADE_FLOAT
            | Evidence::MADE_INTEGER
            | Evidence::MADE_WORD;
        let is_phi = matches!(body[value].op, Op::Param | Op::Result);
        match body[value].ty.kind() {
            kind if self.are_typed => Sign::Signed.scalar(kind),
            Kind::Int | Kind::Float
                if is_phi && evidence & (others | Evidence::MADE_MASK) == Evidence::MADE_MASK =>
            {
                Scalar::Bool
            }
            Kind::Int | Kind::Float => decide(evidence),
            kind => Sign::Unsigned.scalar(kind),
        }
    }

    /// The same for what a store writes.
    pub fn stored_scalar(&self, body: &Body, store: Value, lane: usize) -> Scalar {
        match body.args(store).last().map(|&value| body.kind_of(value)) {
            Some(Kind::Int | Kind::Float) | None => decide(self.evidence[member(store, lane)]),
            Some(kind) => Sign::Unsigned.scalar(kind),
        }
    }

    pub fn local(&self, local: LocalId) -> Scalar {
        decide(self.evidence[self.first_local + local.0 as usize])
    }
}

fn decide(evidence: Evidence) -> Scalar {
    use Evidence as E;
    let is_float = !evidence.intersects(E::MADE_INTEGER | E::MADE_MASK)
        && (evidence & (E::MADE_FLOAT | E::MADE_FROM_FLOAT) == E::MADE_FLOAT
            || evidence & (E::USED_FLOAT | E::USED_INTEGER) == E::USED_FLOAT);
    match evidence & (E::USED_SIGNED | E::USED_UNSIGNED) {
        _ if is_float => Scalar::Float,
        E::USED_SIGNED => Scalar::Int,
        _ => Scalar::Uint,
    }
}

fn member(value: Value, lane: usize) -> usize {
    4 * value.0 as usize + lane
}

struct Survey<'a> {
    shader: &'a Shader,
    body: &'a Body,
    sets: Sets,
    evidence: Vec<Evidence>,
    first_local: usize,
    /// A member of the class of each word of an element of group-shared memory.
    shared_words: FxHashMap<(ResourceId, u64), usize>,
}

impl Survey<'_> {
    fn instruction(&mut self, value: Value) {
        let (body, inst) = (self.body, &self.body[value]);
        let args = body.args(value);
        let live = body.live[value].iter();
        match inst.op {
            Op::Compose | Op::Bitcast | Op::Param | Op::Result | Op::Const => {}
            Op::Select => {
                for lane in live {
                    let arms = [1, 2].map(|arm| body.constant(args[arm], lane));
                    let ones = Some(Kind::Int.ones());
                    if arms == [ones, Some(0)] || arms == [Some(0), ones] {
                        self.evidence[member(value, lane)] |= Evidence::MADE_MASK;
                    } else {
                        (1..=2)
                            .for_each(|arm| self.flow(args[arm].lane(lane), member(value, lane)));
                    }
                }
            }
            Op::Loop => self.copies(value, body.params(value)),
            Op::Continue => self.copies(value, body.params(inst.link())),
            Op::Yield | Op::Break => self.copies(value, body.results(inst.link())),
            Op::LoadLocal => {
                let local = self.first_local + inst.imm as usize;
                live.for_each(|lane| self.sets.join(local, member(value, lane)));
                self.evidence[local] |= Evidence::MADE_WORD;
                self.uses(inst.op, &args[..1]);
            }
            Op::StoreLocal => {
                let local = self.first_local + inst.imm as usize;
                args[1].lanes().for_each(|lane| self.flow(lane, local));
                self.uses(inst.op, &args[..1]);
            }
            Op::LoadConstant | Op::LoadTable | Op::LoadRaw | Op::LoadStructured => {
                for lane in live {
                    let evidence = self.loaded(inst, lane);
                    self.evidence[member(value, lane)] |= evidence;
                    self.share(value, lane);
                }
                self.uses(inst.op, args);
            }
            Op::StoreRaw | Op::StoreStructured => {
                let (address, stored) = (&args[..args.len() - 1], args[args.len() - 1]);
                for (at, lane) in stored.lanes().enumerate() {
                    self.flow(lane, member(value, at));
                    self.share(value, at);
                }
                self.uses(inst.op, address);
            }
            Op::Atomic => {
                self.evidence[member(value, 0)] |= Evidence::MADE_INTEGER;
                self.share(value, 0);
                self.uses(inst.op, args);
            }
            _ => self.uses(inst.op, args),
        }
    }

    /// A table's own numbers may rule out floats.
    fn loaded(&self, load: &Inst, lane: usize) -> Evidence {
        let is_odd = |row: &[u32; 4]| !is_ordinary_float(Kind::Float, row[lane].into());
        let rows =
            if load.op == Op::LoadTable { &self.body.tables[load.table()].rows[..] } else { &[] };
        // The first rows tell well enough: the table itself is written exactly in any case.
        if rows.iter().take(64).any(is_odd) { Evidence::MADE_INTEGER } else { Evidence::MADE_WORD }
    }

    /// Joins a lane of an access to group-shared memory with the other accesses to that word.
    fn share(&mut self, access: Value, lane: usize) {
        let (body, args) = (self.body, self.body.args(access));
        let handle = &body[args[0].get().unwrap_or(Operand::undefined(Ty::INT))];
        if handle.op != Op::Handle || !handle.flags.contains(Flags::GROUP_SHARED) {
            return;
        }
        let view = self.shader.interface.resources[handle.resource()].kind.view();
        let byte = match (body[access].op, view) {
            (Op::Atomic, Some(View::Structured { .. })) => args[1].lane(1),
            (_, Some(View::Structured { .. })) => args[2],
            _ => args[1],
        };
        let word = body.constant(byte, 0).map_or(u64::MAX, |byte| byte / 4 + lane as u64);
        let own = member(access, lane);
        let first = *self.shared_words.entry((handle.resource(), word)).or_insert(own);
        self.sets.join(first, own);
    }

    fn copies(&mut self, exit: Value, phis: impl Iterator<Item = Value>) {
        for phi in phis {
            for lane in self.body.live[phi].iter() {
                self.flow(self.body.incoming(exit, phi, lane), member(phi, lane));
            }
        }
    }

    /// Where the bits of a single lane are made.
    fn source(&self, mut lane: Operand) -> Operand {
        loop {
            lane = self.body.origin(lane, 0);
            match &self.body[lane] {
                inst if inst.op == Op::Bitcast => lane = inst.arg(0).lane(lane.source(0)),
                _ => return lane,
            }
        }
    }

    fn carrier(&self, source: Operand) -> Option<usize> {
        use Op::*;
        let op = self.body[source].op;
        let is_load = matches!(op, LoadLocal | LoadConstant | LoadTable | LoadRaw | LoadStructured);
        (is_load || matches!(op, Select | Param | Result))
            .then(|| member(source.value(), source.source(0)))
    }

    fn flow(&mut self, lane: Operand, into: usize) {
        let source = self.source(lane);
        if let Some(carrier) = self.carrier(source) {
            return self.sets.join(into, carrier);
        }
        let evidence = match (self.body.constant(source, 0), self.body[source].op) {
            (Some(0), _) | (_, Op::Undefined) => Evidence::empty(),
            (Some(bits), _) if bits == Kind::Int.ones() => Evidence::MADE_MASK,
            (Some(bits), _) if is_ordinary_float(Kind::Float, bits) => Evidence::MADE_WORD,
            (Some(bits), _) if f32::from_bits(bits as u32).is_infinite() => Evidence::MADE_WORD,
            (None, _) if self.body.kind_of(source) == Kind::Float => Evidence::MADE_FLOAT,
            (None, _) if self.is_made_from_float(source, 2) => Evidence::MADE_FROM_FLOAT,
            _ => Evidence::MADE_INTEGER,
        };
        self.evidence[into] |= evidence;
    }

    fn is_made_from_float(&self, source: Operand, depth: usize) -> bool {
        let inst = &self.body[source];
        let is_float = |at: usize| {
            let operand = self.source(inst.arg(at).lane(source.source(0)));
            let is_computed = self.body.kind_of(operand) == Kind::Float
                && self.carrier(operand).is_none()
                && self.body[operand].op != Op::Const;
            is_computed
                || (depth > 0 && self.is_made_from_float(operand, depth - 1))
                || self.body.constant(operand, 0) == Some(1 << 31)
        };
        match inst.op {
            Op::And | Op::Or | Op::Xor | Op::IAdd => is_float(0) || is_float(1),
            Op::BitInsert => is_float(2) || is_float(3),
            _ => false,
        }
    }

    fn uses(&mut self, op: Op, args: &[Operand]) {
        for arg in args.iter().filter_map(|arg| arg.get()) {
            let usage = match (self.body.kind_of(arg), Sign::of_operands(op)) {
                (Kind::Float, _) => Evidence::USED_FLOAT,
                (_, Some(Sign::Signed)) => Evidence::USED_INTEGER | Evidence::USED_SIGNED,
                (_, Some(Sign::Unsigned)) => Evidence::USED_INTEGER | Evidence::USED_UNSIGNED,
                _ if matches!(op, Op::And | Op::Or | Op::Xor | Op::BitInsert) => {
                    Evidence::USED_AS_BITS
                }
                (_, None) => Evidence::USED_INTEGER,
            };
            for lane in arg.lanes() {
                if let Some(carrier) = self.carrier(self.source(lane)) {
                    self.evidence[carrier] |= usage;
                }
            }
        }
    }
}
