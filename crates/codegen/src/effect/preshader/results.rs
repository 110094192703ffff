//! Has a shader read a preshader's results from constant registers, in place of computing them.

use std::sync::Arc;

use ferrofx_base::{IdVec, Name};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{
    Body, Builder, Inst, Kind, Mask, Op, Operand, Resource, ResourceId, ResourceKind, Rewrite,
    Settings, Shader, Traits, Ty, Value, Variable, rebuild,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::uniform::{Class, UniformLanes};

/// The uniform that holds the results while the shader's code is made.
pub(super) const VARIABLE: &str = "$preshader";

/// The lane of the original body that each component holds. A true `Bool` is -1, which suits `cmp`.
pub(super) type Register = [Option<Operand>; 4];

/// Who rearranges the lanes of a uniform. Which costs the shader less depends on where they go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Swizzles {
    Preshader,
    Shader,
}

type Lanes = SmallVec<[Operand; 4]>;

struct Reader<'a> {
    old: &'a Body,
    lanes: &'a UniformLanes,
    swizzles: Swizzles,
    /// Whether a scalar is free to read only from w, as before `ps_1_4`.
    needs_alpha: bool,
    globals: (ResourceId, &'a Resource),
    first_row: u32,
    /// The lanes that are replaced where they are defined, as control flow reads them.
    read_by_control: IdVec<Value, Mask>,
    registers: Vec<Register>,
    /// The register and first component of each scalar or vector.
    places: FxHashMap<Lanes, (usize, usize)>,
    /// The register that scalars are filling.
    scalars: Option<usize>,
}

/// The new shader, and what it expects in each register of [`VARIABLE`]. Nothing if it expects none.
pub(super) fn read_from_registers(
    shader: &Shader,
    lanes: &UniformLanes,
    swizzles: Swizzles,
) -> Option<(Shader, Vec<Register>)> {
    let old = &shader.bodies[0];
    let globals =
        shader.interface.resources.enumerate().find(|it| it.1.kind.constants().is_some())?;
    let mut reader = Reader {
        old,
        lanes,
        swizzles,
        needs_alpha: shader.profile.is_pixel_1() && !shader.profile.at_least(1, 4),
        globals,
        first_row: globals.1.kind.constants()?.bytes / REGISTER_BYTES,
        read_by_control: read_by_control(old),
        registers: Vec::new(),
        places: FxHashMap::default(),
        scalars: None,
    };
    let mut body = rebuild(old, Settings::hlsl(shader.profile, shader.flags), &mut reader).ok()?;
    if reader.registers.is_empty() {
        return None;
    }
    body.prune();
    let mut new = super::with_body(shader, body);
    declare(&mut new, globals.0, reader.registers.len() as u32);
    Some((new, reader.registers))
}

fn read_by_control(body: &Body) -> IdVec<Value, Mask> {
    let mut read: IdVec<Value, Mask> = vec![Mask::NONE; body.insts.len()].into();
    for (user, inst) in body.insts.enumerate().filter(|(_, inst)| inst.op.is(Traits::CONTROL)) {
        for lane in body.operands(user).map(|operand| body.origin(operand, 0)) {
            if inst.op != Op::If || !is_flag(body, lane) {
                read[lane.value()] |= Mask::lane(lane.source(0));
            }
        }
    }
    read
}

/// Whether a condition may be a `b#` register, which costs nothing to test.
fn is_flag(body: &Body, condition: Operand) -> bool {
    let test = &body[condition];
    match test.op {
        Op::INe | Op::IEq => {
            body[test.arg(0)].op == Op::LoadConstant && body.is_constant(test.arg(1))
        }
        Op::Not => is_flag(body, test.arg(0)),
        _ => false,
    }
}

fn declare(shader: &mut Shader, globals: ResourceId, length: u32) {
    let element = TypeId::vector(Scalar::Float, 4);
    let ty = Arc::make_mut(&mut shader.types).intern(Type::Array { element, length });
    if let ResourceKind::ConstantBuffer(buffer) = &mut shader.interface.resources[globals].kind {
        let (offset, bytes) = (buffer.bytes, length * REGISTER_BYTES);
        buffer.bytes = offset.saturating_add(bytes);
        buffer.variables.push(Variable {
            name: Name::new_static(VARIABLE),
            span: shader.interface.span,
            ty,
            alias: None,
            offset,
            bytes,
            default: None,
            order: u32::MAX,
            registers: Vec::new(),
            used: true,
        });
    }
}

impl Rewrite for Reader<'_> {
    fn rewrite(
        &mut self,
        b: &mut Builder,
        value: Value,
        inst: &Inst,
        args: &[Operand],
    ) -> Option<Operand> {
        let (old, live) = (self.old, self.old.live[value]);
        if args.is_empty() {
            return None;
        }
        let narrow = |it: Operand| match inst.op.is(Traits::LANEWISE) {
            true => it.swizzle(live.iter()),
            false => it,
        };
        let mut args = SmallVec::<[Operand; 8]>::from_slice(args);
        // What is uniform is emitted as it was, and dies unless the shader reads it for free.
        if inst.ty == Ty::VOID || !self.lanes.is_uniform(old.whole(value).swizzle(live.iter())) {
            for (arg, was) in args.iter_mut().zip(old.args(value)).filter(|it| !it.1.is_none()) {
                *arg = self.operand(b, narrow(*was), *arg);
            }
        }
        let made = b.emit(*inst, &args);
        let by_control = self.read_by_control[value];
        if by_control.is_empty() {
            return Some(made);
        }
        let was = narrow(old.whole(value));
        Some(self.each_lane(b, was, made, |lane| by_control.has(lane.source(0))))
    }
}

impl Reader<'_> {
    /// What to read for `was`, an operand in the old body whose copy is `copy`.
    fn operand(&mut self, b: &mut Builder, was: Operand, copy: Operand) -> Operand {
        let origins: Lanes = (0..was.width()).map(|at| self.old.origin(was, at)).collect();
        let is_splat = origins.iter().all(|&lane| lane == origins[0]);
        let is_plain = origins.iter().enumerate().all(|(at, it)| {
            it.value() == origins[0].value()
                && (self.swizzles == Swizzles::Shader || it.source(0) == at)
        });
        match self.lanes.class(was) {
            Class::Literal => copy,
            Class::Input if is_splat && self.needs_alpha && origins[0].source(0) != 3 => {
                self.load(b, &origins[..1]).splat(was.width())
            }
            // Any other swizzle or mixture may cost the shader moves.
            Class::Input if is_splat || is_plain => copy,
            Class::Computed if is_splat => self.load(b, &origins[..1]).splat(was.width()),
            Class::Input | Class::Computed => self.load(b, &origins),
            Class::Varying => self.each_lane(b, was, copy, |_| true),
        }
    }

    /// Replaces the computed lanes of `copy` that are chosen, one by one.
    fn each_lane(
        &mut self,
        b: &mut Builder,
        was: Operand,
        copy: Operand,
        is_chosen: impl Fn(Operand) -> bool,
    ) -> Operand {
        let mut parts: Lanes = copy.lanes().collect();
        for (at, part) in parts.iter_mut().enumerate() {
            let lane = self.old.origin(was, at);
            if self.lanes.class(lane) == Class::Computed && is_chosen(lane) {
                *part = self.load(b, &[lane]);
            }
        }
        if copy.lanes().eq(parts.iter().copied()) { copy } else { b.compose(&parts) }
    }

    fn load(&mut self, b: &mut Builder, lanes: &[Operand]) -> Operand {
        let (register, first) = self.place(lanes);
        let kind = self.old.kind_of(lanes[0]);
        let stored = if kind == Kind::Bool { Kind::Float } else { kind };
        let buffer = b.handle(self.globals.0, self.globals.1, Operand::NONE, false);
        let load = Inst::new(Op::LoadConstant, Ty::new(stored, 4));
        let row = b.emit(load.with_imm(self.first_row + register as u32), &[buffer, Operand::NONE]);
        let read = row.swizzle(first..first + lanes.len());
        if kind != Kind::Bool {
            return read;
        }
        let zero = b.float(0.0);
        b.binary(Op::FLt, read, zero)
    }

    /// A vector starts a register, since `ps_2_0` has few swizzles. Scalars share theirs.
    fn place(&mut self, lanes: &[Operand]) -> (usize, usize) {
        if let Some(&place) = self.places.get(lanes) {
            return place;
        }
        if self.needs_alpha
            && let [lane] = *lanes
        {
            let free = self.registers.iter().position(|register| register[3].is_none());
            let register = free.unwrap_or(self.registers.len());
            self.registers.resize(self.registers.len().max(register + 1), [None; 4]);
            self.registers[register][3] = Some(lane);
            return *self.places.entry(lanes.into()).or_insert((register, 3));
        }
        let has_room = |at: usize| Some((at, self.registers[at].iter().position(Option::is_none)?));
        let shared = self.scalars.filter(|_| lanes.len() == 1).and_then(has_room);
        let (register, first) = shared.unwrap_or_else(|| {
            self.registers.push([None; 4]);
            (self.registers.len() - 1, 0)
        });
        if lanes.len() == 1 {
            self.scalars = Some(register);
        }
        for (at, &lane) in (first..).zip(lanes) {
            self.registers[register][at] = Some(lane);
            self.places.entry(Lanes::from_slice(&[lane])).or_insert((register, at));
        }
        *self.places.entry(lanes.into()).or_insert((register, first))
    }
}
