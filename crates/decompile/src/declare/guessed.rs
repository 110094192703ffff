//! Layouts for memory that no reflection data describes, from how the code reads and writes it.

use std::collections::BTreeMap;
use std::rc::Rc;

use ferrofx_base::IdVec;
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::layout::{Layout, Member, Packing, bytes_of};
use crate::carriers::Carriers;
use crate::graph::Sign;
use crate::names::Names;

/// One number that is accessed at a constant offset.
#[derive(Clone, Copy)]
struct Cell {
    scalar: Scalar,
    /// An access of several lanes starts here.
    starts_vector: bool,
}

/// All the accesses to one resource.
#[derive(Default)]
pub(super) struct Accesses {
    cells: BTreeMap<u32, Cell>,
    /// The type of those whose offset is not a constant.
    indexed: Option<Scalar>,
    /// The least constant that is added to such an offset, in registers.
    pub first_indexed: Option<u32>,
    /// The most lanes that a load of a texel gives.
    pub texel_lanes: u8,
    pub increments: bool,
    /// The offsets of signed atomic operations, with None for one that is not a constant. The memory's type gives their sign.
    signed: Vec<Option<u32>>,
}

/// A type that keeps the bits of both.
fn common(a: Scalar, b: Scalar) -> Scalar {
    match a.width().min(b.width()) {
        _ if a == b => a,
        16 => Scalar::Uint16,
        32 => Scalar::Uint,
        _ => Scalar::Uint64,
    }
}

/// The constant in `x + constant`, or 0.
fn base_of(body: &Body, index: Operand) -> u32 {
    let lane = body.origin(index, 0);
    let sum = Some(&body[lane]).filter(|inst| inst.op == Op::IAdd);
    sum.and_then(|sum| body.constant(sum.arg(1), lane.source(0))).unwrap_or(0) as u32
}

pub(super) fn survey(shader: &Shader, carriers: &[Carriers]) -> IdVec<ResourceId, Accesses> {
    let all = shader.interface.resources.iter().map(|_| Accesses::default());
    let mut all: IdVec<ResourceId, Accesses> = Vec::from_iter(all).into();
    for (body, carriers) in shader.bodies.iter().zip(carriers) {
        for value in body.insts.ids() {
            let handle = body.args(value).first().and_then(|it| it.get()).map(|it| &body[it]);
            if let Some(handle) = handle.filter(|it| it.op == Op::Handle) {
                let view = shader.interface.resources[handle.resource()].kind.view();
                all[handle.resource()].instruction(body, value, view, carriers);
            }
        }
    }
    all.iter_mut().for_each(Accesses::make_signed);
    all
}

impl Accesses {
    fn instruction(&mut self, body: &Body, value: Value, view: Option<View>, carriers: &Carriers) {
        let (inst, args, live) = (&body[value], body.args(value), body.live[value]);
        let loaded = live.iter().map(|lane| (lane, carriers.scalar(body, value, lane)));
        let known = |byte| body.constant(byte, 0).map(|byte| byte as u32);
        match inst.op {
            Op::LoadConstant => {
                let register = args[1].get().map_or(Some(0), known);
                if register.is_none() {
                    let base = base_of(body, args[1]);
                    self.first_indexed = Some(self.first_indexed.map_or(base, |it| it.min(base)));
                }
                let register = register.map(|it| it.wrapping_add(inst.imm));
                self.add(register.map(|it| it.wrapping_mul(REGISTER_BYTES)), loaded);
            }
            Op::LoadRaw | Op::LoadStructured => self.add(known(args[args.len() - 1]), loaded),
            Op::StoreRaw | Op::StoreStructured => {
                let lanes = 0..args[args.len() - 1].width();
                let stored = lanes.map(|lane| (lane, carriers.stored_scalar(body, value, lane)));
                self.add(known(args[args.len() - 2]), stored);
            }
            Op::Atomic if matches!(view, Some(View::Raw | View::Structured { .. })) => {
                let is_signed = matches!(inst.atomic(), Atomic::SMin | Atomic::SMax);
                let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
                let byte = known(args[1].lane(args[1].width() - 1));
                self.add(byte, [(0, sign.scalar(inst.ty.kind()))].into_iter());
                self.signed.extend(is_signed.then_some(byte));
            }
            Op::CounterIncrement => self.increments = true,
            Op::LoadTexel | Op::Sample | Op::SampleBias | Op::SampleLevel | Op::SampleGrad => {
                let lanes = live.iter().last().map_or(0, |last| last as u8 + 1);
                self.texel_lanes = self.texel_lanes.max(lanes);
            }
            _ => {}
        }
    }

    fn add(&mut self, offset: Option<u32>, lanes: impl Iterator<Item = (usize, Scalar)> + Clone) {
        let is_vector = lanes.clone().count() > 1;
        for (nth, (lane, scalar)) in lanes.enumerate() {
            let Some(offset) = offset else {
                self.indexed = Some(self.indexed.map_or(scalar, |it| common(it, scalar)));
                continue;
            };
            let offset = offset.wrapping_add(lane as u32 * bytes_of(scalar));
            let cell = self.cells.entry(offset).or_insert(Cell { scalar, starts_vector: false });
            cell.scalar = common(cell.scalar, scalar);
            cell.starts_vector |= is_vector && nth == 0;
        }
    }

    fn make_signed(&mut self) {
        let signed = |scalar| Sign::Signed.scalar(Kind::of_scalar(scalar));
        for offset in &self.signed {
            match offset.and_then(|offset| self.cells.get_mut(&offset)) {
                Some(cell) => cell.scalar = signed(cell.scalar),
                None => self.indexed = self.indexed.map(signed),
            }
        }
    }

    fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.cells.values().map(|cell| cell.scalar).chain(self.indexed)
    }

    /// The type of an array of all the registers. Loading a float keeps any bits.
    pub fn register_scalar(&self) -> Scalar {
        match self.scalars().any(Scalar::is_float) {
            true => Scalar::Float,
            false => self.scalars().reduce(common).unwrap_or(Scalar::Float),
        }
    }

    /// The registers that are read at a constant index.
    pub fn registers(&self) -> Vec<u32> {
        let mut registers = Vec::from_iter(self.cells.keys().map(|it| it / REGISTER_BYTES));
        registers.dedup();
        registers
    }

    /// The variables of a constant buffer. Each register is one, unless its lanes differ in type.
    pub fn constants(&self, names: &mut Names, prefix: &str, bytes: u32) -> Vec<Member> {
        let registers = bytes.div_ceil(REGISTER_BYTES).max(1);
        if self.indexed.is_some() {
            let row = Layout::numbers(self.register_scalar(), 4);
            let rows = Layout::array(row, registers, Packing::Constant);
            return vec![Member::new(names.claim(prefix), 0, rows)];
        }
        let mut listed = self.registers();
        if listed.last().is_none_or(|&last| last + 1 < registers) {
            listed.push(registers - 1);
        }
        let mut members = Vec::new();
        for register in listed {
            let offset = |lane: u32| register * REGISTER_BYTES + 4 * lane;
            let read = [0, 1, 2, 3].map(|lane| self.cells.get(&offset(lane)).map(|it| it.scalar));
            let mut last = read.into_iter().flatten().next().unwrap_or(Scalar::Float);
            let scalars = read.map(|scalar| {
                last = scalar.unwrap_or(last);
                last
            });
            let mut first = 0;
            for run in scalars.chunk_by(|a, b| a == b) {
                let lanes = if run.len() == 4 { "" } else { &"xyzw"[first..][..run.len()] };
                let name = names.claim(&format!("{prefix}_{register}{lanes}"));
                let layout = Layout::numbers(run[0], run.len() as u8);
                members.push(Member::new(name, offset(first as u32), layout));
                first += run.len();
            }
        }
        members
    }

    /// The fields of one element of `bytes`, which they fill.
    pub fn fields(&self, bytes: u32) -> Vec<Member> {
        let cells = Vec::from_iter(self.cells.range(..bytes).map(|(&at, &cell)| (at, cell)));
        let fits = |&(at, cell): &(u32, Cell)| {
            let size = bytes_of(cell.scalar);
            at.is_multiple_of(size) && bytes.is_multiple_of(size)
        };
        let overlaps = cells.windows(2).any(|it| it[0].0 + bytes_of(it[0].1.scalar) > it[1].0);
        if self.indexed.is_some() || overlaps || !cells.iter().all(fits) {
            let mut scalar = self.scalars().reduce(common).unwrap_or(Scalar::Uint);
            if !self.signed.is_empty() {
                scalar = Sign::Signed.scalar(Kind::of_scalar(scalar));
            }
            let scalar =
                if bytes.is_multiple_of(bytes_of(scalar)) { scalar } else { Scalar::Uint16 };
            return vec![Member::new("values".into(), 0, words(scalar, bytes))];
        }
        let (mut members, mut end) = (Vec::new(), 0);
        let continues = |&(at, a): &(u32, Cell), &(next, b): &(u32, Cell)| {
            a.scalar == b.scalar && !b.starts_vector && at + bytes_of(a.scalar) == next
        };
        for vector in cells.chunk_by(continues).flat_map(|run| run.chunks(4)) {
            let (offset, cell) = vector[0];
            members.extend(padding(end, offset));
            let layout = Layout::numbers(cell.scalar, vector.len() as u8);
            end = offset + layout.bytes;
            members.push(Member::new(format!("at{offset}").into(), offset, layout));
        }
        members.extend(padding(end, bytes));
        members
    }
}

fn words(scalar: Scalar, bytes: u32) -> Rc<Layout> {
    match bytes / bytes_of(scalar) {
        ..=1 => Layout::numbers(scalar, 1),
        length => Layout::array(Layout::numbers(scalar, 1), length, Packing::Tight),
    }
}

fn padding(from: u32, to: u32) -> Option<Member> {
    let scalar = if (from | to).is_multiple_of(4) { Scalar::Uint } else { Scalar::Uint16 };
    (from < to).then(|| Member::new(format!("unused{from}").into(), from, words(scalar, to - from)))
}
