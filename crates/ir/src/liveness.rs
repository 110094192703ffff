//! Which lanes of which values are used, and the removal of the rest.
//!
//! Effects are live from the start, and one sweep from the last instruction to the first marks the lanes that live
//! instructions read. A live instruction keeps the construct around it, and so that construct's condition and exits.
//!
//! ```text
//! %1: float4 = fmul a, b     x       only the lane that %3 reads
//! %2: float4 = fadd a, b     dead
//! %3 = sqrt %1.x            x
//! output %3                  an effect
//! ```
//!
//! Most marks land ahead of the sweep. Two kinds land behind it: a live `Param` needs what each `Continue` hands it,
//! and a live load of a local or group-shared array needs every store to that array. Those wait on a stack and are
//! visited at once. A value is visited again only when it gains a lane, so the work is linear, however loops nest.

use ferrofx_base::IdVec;

use crate::body::PREAMBLE;
use crate::{Body, Flags, Inst, Kind, Mask, Op, Operand, Traits, Ty, Value};

const WHOLE: Mask = Mask::lane(0);

impl Body {
    /// Fills `live`, in time linear in the body. A construct is live if it holds an effect or a polled read, or gives
    /// a live result.
    pub fn mark_live(&mut self) {
        let mut marker = LiveMarker::new(self);
        for kept in self.debug.iter().flat_map(|debug| debug.kept()) {
            marker.live[kept.value()] |= Mask::lane(kept.source(0));
        }
        marker.run();
        let mut live = marker.live;
        live.iter_mut().take(PREAMBLE).for_each(|live| *live = WHOLE);
        self.live = live;
    }

    /// Fills `live`, and removes every dead instruction. A dead lane of a `Compose` or an exit becomes undefined, an
    /// unused local gets length 0, and an unused table loses its rows.
    pub fn prune(&mut self) {
        self.mark_live();
        let mut kept = 0;
        let new: Vec<Value> = self
            .live
            .iter()
            .map(|live| {
                kept += u32::from(!live.is_empty());
                Value(kept - u32::from(!live.is_empty()))
            })
            .collect();
        if let Some(mut debug) = self.debug.take() {
            debug.prune(self, &new, Value(kept));
            self.debug = Some(debug);
        }
        let (mut locals, mut tables) =
            (vec![false; self.locals.len()], vec![false; self.tables.len()]);
        for value in self.insts.ids() {
            if !self.live[value].is_empty() {
                self.clear_dead_lanes(value);
            }
        }
        for old in self.insts.ids() {
            if self.live[old].is_empty() {
                continue;
            }
            for arg in self.args_mut(old).iter_mut().filter(|arg| !arg.is_none()) {
                *arg = arg.with_value(new[arg.value().0 as usize]);
            }
            let mut inst = self.insts[old];
            match inst.op {
                Op::LoadLocal => locals[inst.imm as usize] = true,
                Op::LoadTable => tables[inst.imm as usize] = true,
                Op::If => {
                    (inst.imm, inst.words[3].0) =
                        (new[inst.imm as usize].0, new[inst.words[3].0 as usize].0)
                }
                Op::Loop
                | Op::Switch
                | Op::Else
                | Op::Default
                | Op::End
                | Op::Yield
                | Op::Break
                | Op::Continue => {
                    inst.imm = new[inst.imm as usize].0;
                }
                _ => {}
            }
            let to = new[old.0 as usize];
            (self.insts[to], self.positions[to], self.live[to]) =
                (inst, self.positions[old], self.live[old]);
        }
        self.insts.truncate(kept as usize);
        self.positions.truncate(kept as usize);
        self.live.truncate(kept as usize);
        self.locals
            .iter_mut()
            .zip(locals)
            .filter(|(_, used)| !used)
            .for_each(|(local, _)| local.length = 0);
        self.tables
            .iter_mut()
            .zip(tables)
            .filter(|(_, used)| !used)
            .for_each(|(table, _)| table.rows.clear());
    }

    fn clear_dead_lanes(&mut self, value: Value) {
        let inst = self.insts[value];
        let (opener, after) = match inst.op {
            Op::Compose => {
                let dead = Mask::first(inst.ty.lanes()) & !self.live[value];
                let undefined = Operand::undefined(Ty::new(inst.ty.kind(), 1));
                return dead.iter().for_each(|lane| self.insts[value].words[lane] = undefined);
            }
            Op::StoreLocal => {
                let lanes = std::mem::replace(&mut self.live[value], WHOLE);
                self.insts[value].aux = lanes.0;
                return self.insts[value].words[1] =
                    inst.arg(1).swizzle(stored_places(&inst, lanes));
            }
            Op::Loop => (value, Op::Param),
            Op::Continue => (inst.link(), Op::Param),
            Op::Yield | Op::Break => (self.insts[inst.link()].link(), Op::Result),
            _ => return,
        };
        // The slots of a target that an earlier pruning removed are undefined already.
        let mut target = Value(opener.0 + 1);
        while let Some(&owner) = self.insts.get(target.0 as usize).filter(|inst| inst.op == after) {
            for lane in (Mask::first(owner.ty.lanes()) & !self.live[target]).iter() {
                self.args_mut(value)[owner.imm as usize + lane] =
                    Operand::undefined(Ty::new(Kind::Int, 1));
            }
            target.0 += 1;
        }
    }
}

/// The places in a `StoreLocal`'s value that go to `lanes`.
fn stored_places(store: &Inst, lanes: Mask) -> impl Iterator<Item = usize> + use<> {
    store
        .write_mask()
        .iter()
        .enumerate()
        .filter(move |&(_, lane)| lanes.has(lane))
        .map(|(at, _)| at)
}

/// Sweeps backwards. A mark behind the sweep, as from a loop's header to its last iteration, waits on a stack.
struct LiveMarker<'a> {
    body: &'a Body,
    live: IdVec<Value, Mask>,
    /// The construct that holds each instruction, or that a marker, `Param` or `Result` belongs to. 0 for none.
    owner: IdVec<Value, Value>,
    /// Lists, through `next`: the markers and exits of each opener, and the stores to each memory. 0 ends one.
    next: IdVec<Value, Value>,
    stores: Vec<Value>,
    /// The lanes of each local that some live load reads.
    loaded: Vec<Mask>,
    cursor: Value,
    behind: Vec<Value>,
}

const NONE: Value = Value(0);

/// The group-shared memory that `inst` accesses, numbered after the locals. Its stores too stay only if a load does.
#[inline]
fn shared_memory(body: &Body, inst: &Inst) -> Option<usize> {
    use Op::*;
    let accesses = matches!(
        inst.op,
        LoadRaw | LoadStructured | StoreRaw | StoreStructured | Atomic | DispatchMesh
    );
    let handle = (accesses && !body.has_neighbours).then(|| &body[inst.words[0]])?;
    handle.flags.contains(Flags::GROUP_SHARED).then(|| body.locals.len() + handle.imm as usize)
}

impl<'a> LiveMarker<'a> {
    fn new(body: &'a Body) -> Self {
        let count = body.insts.len();
        let (mut owner, mut next): (IdVec<_, _>, IdVec<_, _>) =
            (vec![NONE; count].into(), vec![NONE; count].into());
        let mut live: IdVec<Value, Mask> = vec![Mask::NONE; count].into();
        let mut stores = vec![NONE; body.locals.len()];
        let (mut inside, mut ended) = (NONE, NONE);
        for (value, inst) in body.insts.enumerate() {
            owner[value] = inside;
            if inst.is_polled() {
                live[inside] = WHOLE;
            }
            let mut list = |head: Value| (next[value], next[head]) = (next[head], value);
            match inst.op {
                Op::If | Op::Loop | Op::Switch => inside = value,
                Op::Else | Op::Default | Op::Yield | Op::Break | Op::Continue => list(inst.link()),
                Op::Case => list(inside),
                Op::End => {
                    list(inside);
                    (ended, inside) = (inside, owner[inside]);
                }
                Op::Result => owner[value] = ended,
                // It stands and falls with the construct before it, which the one around it cannot do without.
                Op::Unreachable if inside == NONE => (live[value], live[ended]) = (WHOLE, WHOLE),
                Op::Unreachable => list(inside),
                Op::StoreLocal => {
                    next[value] = std::mem::replace(&mut stores[inst.imm as usize], value)
                }
                Op::Const | Op::Undefined => owner[value] = NONE,
                Op::DispatchMesh => live[value] = WHOLE,
                op if op.is(Traits::EFFECT) => match shared_memory(body, inst) {
                    Some(memory) => {
                        stores.resize(stores.len().max(memory + 1), NONE);
                        next[value] = std::mem::replace(&mut stores[memory], value);
                    }
                    None => live[value] = WHOLE,
                },
                _ => {}
            }
        }
        let loaded = vec![Mask::NONE; stores.len()];
        LiveMarker { body, live, owner, next, stores, loaded, cursor: NONE, behind: Vec::new() }
    }

    fn run(&mut self) {
        for value in self.body.insts.ids().rev() {
            if !self.live[value].is_empty() {
                self.cursor = value;
                self.visit(value);
                while let Some(value) = self.behind.pop() {
                    self.visit(value);
                }
            }
        }
    }

    #[inline]
    fn mark(&mut self, value: Value, lanes: Mask) {
        let before = self.live[value];
        self.live[value] = before | lanes;
        if value >= self.cursor && before | lanes != before {
            self.behind.push(value);
        }
    }

    #[inline]
    fn read(&mut self, operand: Operand, places: Mask) {
        self.mark(operand.value(), operand.reads(places));
    }

    fn visit(&mut self, value: Value) {
        let (body, lanes) = (self.body, self.live[value]);
        let inst = &body[value];
        if self.owner[value] != NONE {
            self.mark(self.owner[value], WHOLE);
        }
        match inst.op {
            Op::Compose => lanes.iter().for_each(|lane| self.read(inst.words[lane], WHOLE)),
            Op::Param | Op::Result => self.visit_merge(value),
            Op::If | Op::Loop | Op::Switch => {
                if inst.op != Op::Loop {
                    self.read(inst.words[0], WHOLE);
                }
                self.mark_list(self.next[value]);
            }
            Op::Unreachable => self.mark(body[Value(value.0 - 1)].link(), WHOLE),
            Op::StoreLocal => {
                self.read(inst.arg(0), WHOLE);
                stored_places(inst, lanes).for_each(|at| self.read(inst.arg(1), Mask::lane(at)));
            }
            op if op.is(Traits::CONTROL) => {}
            op => {
                let places = if op.is(Traits::LANEWISE) { lanes } else { Mask::ALL };
                for &arg in body.args(value) {
                    if !arg.is_none() {
                        self.read(arg, places);
                    }
                }
                if op == Op::LoadLocal {
                    self.load_local(inst.imm as usize, lanes);
                } else if let Some(stores) =
                    shared_memory(body, inst).and_then(|at| self.stores.get_mut(at))
                {
                    let stores = std::mem::replace(stores, NONE);
                    self.mark_list(stores);
                }
            }
        }
    }

    /// A store is live in the lanes that it shares with some load.
    fn load_local(&mut self, local: usize, lanes: Mask) {
        if (lanes & !self.loaded[local]).is_empty() {
            return;
        }
        self.loaded[local] |= lanes;
        let mut store = self.stores[local];
        while store != NONE {
            self.mark(store, self.body[store].write_mask() & lanes);
            store = self.next[store];
        }
    }

    fn visit_merge(&mut self, target: Value) {
        let (body, opener) = (self.body, self.owner[target]);
        let is_param = body[target].op == Op::Param;
        let mut source = opener;
        while source != NONE {
            let op = body[source].op;
            if if is_param {
                matches!(op, Op::Loop | Op::Continue)
            } else {
                matches!(op, Op::Yield | Op::Break)
            } {
                self.live[target]
                    .iter()
                    .for_each(|lane| self.read(body.incoming(source, target, lane), WHOLE));
            }
            source = self.next[source];
        }
    }

    fn mark_list(&mut self, mut value: Value) {
        while value != NONE {
            self.mark(value, WHOLE);
            value = self.next[value];
        }
    }
}
