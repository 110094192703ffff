//! Rewrites a bound shader so that it says all that a Direct3D 9 device implies. SPIR-V and AMD code are made from that.
//!
//! What comes out has the interface that `lift` gives the same shader's bytecode, but with the source's names:
//!
//! - The `c`, `i` and `b` registers are three constant buffers, and sampler n is texture `tn` with sampler `sn`.
//! - Each input and output is a whole register, under its plain semantic. Colours are clamped where the device does.
//! - Every number is a float, roots and logarithms take magnitudes, and zero times anything is zero (`values`).
//! - Branches and loops are as [`ControlFlow`] planned them, so a loop ends with its count (`control`).
//!
//! ```text
//! int n; bool lit; ...                    %0 = load_constant b[0]     %1 = ine %0.x, 0
//! if (lit) c *= sqrt(x) / n;              if %1 ... c * sqrt(fabs x) * rcp(load_constant c[0].x)
//! ```
//!
//! It is one walk that replays the body through a new builder. Each instruction keeps its place in the source.

mod control;
mod declared;
mod interface;
mod values;

use ferrofx_base::{Diagnostic, IdVec};
use ferrofx_ir::{
    Body, BodyKind, Builder, DebugReplay, Flags, Interface, Kind, NamedRegisters, Op, Operand,
    Settings, Shader, Traits, Ty, Value,
};

use self::control::Frame;
use self::interface::Registers;
use super::{ControlFlow, RegisterMap, Result, Uniforms, Varyings, lacks, located, number};

struct Rewriter<'a> {
    shader: &'a Shader,
    old: &'a Body,
    flow: &'a ControlFlow,
    map: RegisterMap<'a>,
    varyings: &'a Varyings,
    b: Builder,
    interface: Interface,
    registers: Registers,
    /// For each old value, an operand with the same lanes.
    new: IdVec<Value, Operand>,
    frames: Vec<Frame>,
    /// The old instruction being replayed.
    at: Value,
}

pub(crate) fn portable(shader: &Shader) -> Result<Shader> {
    shader.refuse_kinds(Kind::MODERN, "shader models 1 to 3")?;
    let (old, uniforms) = (&shader.bodies[0], Uniforms::new(shader));
    let (flow, varyings) = (ControlFlow::plan(&uniforms)?, Varyings::new(shader)?);
    let mut b = Builder::with_capacity(BodyKind::Main, Settings::BYTECODE, 2 * old.insts.len());
    let zero = b.splat(Ty::new(Kind::Float, 4), 0);
    let one = b.float(1.0);
    let mut interface = Interface {
        name: shader.interface.name.clone(),
        span: shader.interface.span,
        sources: shader.interface.sources.clone(),
        ..Interface::default()
    };
    interface.named_registers.extend(shader.interface.register_runs.iter().map(|run| {
        let name = shader.interface.variable(run.member).name.clone();
        NamedRegisters { name, set: run.member.set, first: run.first.into(), count: run.count }
    }));
    let mut rewriter = Rewriter {
        shader,
        old,
        flow: &flow,
        map: RegisterMap::new(&uniforms, &shader.interface.register_runs),
        varyings: &varyings,
        b,
        registers: Registers::declare(&mut interface, &varyings, shader, [zero.lane(0), one]),
        interface,
        new: vec![zero; old.insts.len()].into(),
        frames: Vec::new(),
        at: Value(0),
    };
    rewriter.run().map_err(|error| located(error, shader.interface.span))?;
    let mut body = rewriter.b.finish()?;
    body.prune();
    debug_assert!(body.verify().is_ok(), "invalid IR: {:?}\n{body}", body.verify());
    let (interface, types) = (rewriter.interface, shader.types.clone());
    let mut portable = Shader { interface, bodies: vec![body], types, ..*shader };
    crate::usage::mark(&mut portable);
    portable.interface.declared =
        declared::resources(shader, &portable.interface, &rewriter.registers);
    Ok(portable)
}

/// The type that stands for an old one.
fn float_or_bool(ty: Ty) -> Ty {
    if ty.kind() == Kind::Bool { ty } else { Ty::new(Kind::Float, ty.lanes()) }
}

impl Rewriter<'_> {
    fn run(&mut self) -> Result<()> {
        let (old, live) = (self.old, self.flow.live_lanes(self.old));
        // These are visible everywhere, so even before the place where they stand.
        for (value, _) in
            old.insts.enumerate().filter(|it| matches!(it.1.op, Op::Const | Op::Undefined))
        {
            self.new[value] = self.literal(value);
        }
        let mut debug = DebugReplay::new(old, &mut self.b);
        for (value, inst) in old.insts.enumerate().filter(|it| !live[it.0].is_empty()) {
            self.at = value;
            if let Some(debug) = &mut debug {
                // Integers become floats here, and so lose their variables.
                debug.advance(&mut self.b, value, |lane| {
                    let is_kept = live[lane.value()].has(lane.source(0));
                    let is_kept = is_kept && old.kind_of(lane) != Kind::Int;
                    is_kept.then(|| self.new[lane.value()].through(lane))
                });
            }
            self.b.locate(old.span(value));
            self.b.set_flags(Flags::D3D9 | inst.flags & Flags::PRECISE);
            match inst.op {
                Op::Nop | Op::Const | Op::Undefined | Op::Handle => {}
                op if op.is(Traits::CONTROL) => self.control(&live)?,
                Op::Output => self.output()?,
                Op::Discard => self.discard(),
                _ => self.new[value] = self.value(live[value])?,
            }
        }
        self.write_outputs();
        Ok(())
    }

    /// A constant. What is undefined is zero, as drivers make it, and zero has no sign, as in the bytecode.
    fn literal(&mut self, value: Value) -> Operand {
        let ty = self.old[value].ty;
        let bits = [0, 1, 2, 3].map(|at| {
            let bits =
                self.old.constant(self.old.whole(value), at.min(ty.lanes() - 1)).unwrap_or(0);
            if ty.kind() == Kind::Bool {
                bits
            } else {
                (number(ty.kind(), bits) + 0.0).to_bits().into()
            }
        });
        self.b.constant(float_or_bool(ty).kind(), &bits[..ty.lanes()])
    }

    fn mapped(&self, operand: Operand) -> Operand {
        if operand.is_none() { operand } else { self.new[operand.value()].through(operand) }
    }

    /// One old lane, where it is read as `ty`. An `Undefined` may have any kind.
    fn lane_as(&mut self, lane: Operand, ty: Ty) -> Operand {
        match self.old[lane].op {
            Op::Undefined => self.b.constant(float_or_bool(ty).kind(), &[0]),
            _ => self.mapped(lane),
        }
    }

    fn lacks(&self, what: impl std::fmt::Display) -> Diagnostic {
        lacks(self.shader.profile, self.old.span(self.at), what)
    }
}
