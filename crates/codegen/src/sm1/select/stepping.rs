//! Finds the constants that a vertex shader's loop can read through `aL`, with no index of its own.

use ferrofx_bind::sm1::{Count, Counter, MOST_ITERATIONS, Read};
use ferrofx_ir::{Op, Operand, Value};
use rustc_hash::FxHashMap;

use super::Selector;
use crate::sm1::code::FixedRegister;

/// The most that `aL` may hold, and grow by.
const LAST_INDEX: f32 = 255.0;
const LONGEST_STEP: f32 = 127.0;

const ROW_BYTES: u32 = 16;

pub(super) struct Stepping {
    /// What `aL` starts at, and grows by.
    pub first: u8,
    pub step: u8,
    /// For each load that goes through `aL`, the place that it is added to.
    bases: FxHashMap<Value, FixedRegister>,
    /// Whether the counter does nothing else but count the iterations.
    pub replaces_counter: bool,
}

/// A value that is `counter * scale + offset`.
#[derive(Clone, Copy)]
struct Linear {
    scale: f32,
    offset: f32,
}

impl Linear {
    const COUNTER: Linear = Linear { scale: 1.0, offset: 0.0 };
}

impl Selector<'_> {
    /// Only an innermost loop has one, so that `aL` means one thing all through it.
    pub(super) fn stepping(
        &self,
        opener: Value,
        count: &Count,
        counter: Counter,
    ) -> Option<Stepping> {
        let body = self.body;
        let inside = (opener.0 + 1..body[opener].imm).map(Value);
        if self.target.is_pixel()
            || body[counter.param].ty.lanes() > 1
            || inside.clone().any(|value| body[value].op == Op::Loop)
        {
            return None;
        }
        let (mut linears, mut loads) = (FxHashMap::default(), Vec::new());
        linears.insert(counter.param, Linear::COUNTER);
        for value in inside {
            let known = |lane: Operand| linears.get(&lane.get()?.value()).copied();
            if matches!(body[value].op, Op::LoadConstant | Op::LoadTable) {
                loads.extend(known(self.loaded(value).1).map(|index| (value, index)));
            } else if let Some(linear) = self.linear(value, known) {
                linears.insert(value, linear);
            }
        }
        let in_register = match count {
            // The application sets the `i#` to count from 0 by 1.
            Count::Uniform(_) => Linear::COUNTER,
            &Count::Fixed(iterations) => loop_register_index(&loads, iterations, counter)?,
        };
        let base = |&(load, index): &(Value, Linear)| {
            let rows =
                (index.scale == in_register.scale).then_some(index.offset - in_register.offset)?;
            Some((load, self.further(self.loaded(load).0, rows)?))
        };
        let bases: FxHashMap<Value, FixedRegister> = loads.iter().filter_map(base).collect();
        // Each but the counter reads another. Beyond that come the loads, the test and the `Continue`.
        let uses: usize = linears.keys().map(|&value| self.uses[value] as usize).sum();
        let replaces_counter =
            linears.contains_key(&counter.increment) && uses == linears.len() - 1 + bases.len() + 2;
        (!bases.is_empty()).then_some(Stepping {
            first: (counter.first * in_register.scale + in_register.offset) as u8,
            step: (counter.step * in_register.scale) as u8,
            bases,
            replaces_counter,
        })
    }

    /// The place that the present load adds `aL` to, if it does.
    pub(super) fn stepped_base(&self) -> Option<FixedRegister> {
        self.flow.loops.last()?.stepping.as_ref()?.bases.get(&self.at).copied()
    }

    fn linear(&self, value: Value, known: impl Fn(Operand) -> Option<Linear>) -> Option<Linear> {
        let inst = Some(&self.body[value])
            .filter(|inst| matches!(inst.op, Op::IAdd | Op::IMul) && inst.ty.lanes() == 1)?;
        let (Linear { scale, offset }, by) = (known(inst.arg(0))?, self.literal(inst.arg(1))?);
        Some(match inst.op {
            Op::IAdd => Linear { scale, offset: offset + by },
            _ => Linear { scale: scale * by, offset: offset * by },
        })
    }

    /// The place so many `rows` on, if that is in the same variable.
    fn further(&self, place: FixedRegister, rows: f32) -> Option<FixedRegister> {
        match place {
            _ if rows == 0.0 => Some(place),
            FixedRegister::Uniform(Read::Row { buffer, row }) if rows > 0.0 => {
                let variable = self.uniforms.variable_at(buffer, row.checked_mul(ROW_BYTES)?)?;
                let row = row.checked_add(rows as u32)?;
                (row < (variable.offset + variable.bytes).div_ceil(ROW_BYTES))
                    .then_some(FixedRegister::Uniform(Read::Row { buffer, row }))
            }
            _ => None,
        }
    }
}

/// The index that a `defi` has `aL` run through: the lowest of those that grow as the first does.
fn loop_register_index(
    loads: &[(Value, Linear)],
    iterations: u32,
    counter: Counter,
) -> Option<Linear> {
    let scale = loads.first()?.1.scale;
    let alike = loads.iter().filter(|load| load.1.scale == scale);
    let offset = alike.map(|load| load.1.offset).reduce(f32::min)?;
    let (first, step) = (counter.first * scale + offset, counter.step * scale);
    let fits = iterations <= MOST_ITERATIONS
        && first >= 0.0
        && (1.0..=LONGEST_STEP).contains(&step)
        && first + step * iterations as f32 <= LAST_INDEX;
    fits.then_some(Linear { scale, offset })
}
