//! The rules that Windows holds a program to before a driver sees it. Wine checks none of them.
//!
//! An error carries the number that Microsoft's validator gives it in the most common profile.

mod data;
mod flow;
mod operands;
mod pixel1;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};

pub use self::data::ReadOrders;
use super::{Capabilities, Instruction, Model, Models, Opcode, Program, Traits};

/// Checks `program` for a machine, and reports the first error at its instruction's offset.
pub fn validate(program: &Program, capabilities: &Capabilities) -> Result<(), Diagnostic> {
    let machine = Machine { model: program.model, capabilities };
    let mut data = data::Data::new(machine);
    let mut flow = flow::Flow::new(machine, program);
    let mut pixel1 = machine.is_ps_1().then(|| pixel1::Pixel1::new(machine, program));
    for line in &program.instructions {
        machine
            .has(line)
            .and_then(|()| operands::check(machine, line))
            .and_then(|()| flow.step(line))
            .and_then(|()| pixel1.iter_mut().try_for_each(|pixel1| pixel1.step(line)))
            .and_then(|()| data.step(line))
            .map_err(|mut error| {
                error.place = DiagnosticPlace::Offset(line.offset as usize);
                error
            })?;
    }
    flow.finish()?;
    pixel1.map_or(Ok(()), pixel1::Pixel1::finish)?;
    data.finish()?;
    validate_slots(program, capabilities)
}

/// Checks only that `program` is short enough.
pub fn validate_slots(program: &Program, capabilities: &Capabilities) -> Result<(), Diagnostic> {
    let (slots, model) = (program.slots(), program.model);
    let total_code = match model.major {
        _ if model.is_pixel() => Code::PixelSlots,
        1 => Code::Vertex1Slots,
        _ => Code::VertexSlots,
    };
    [
        (Code::TextureSlots, "texture ", slots.texture, capabilities.texture_slots),
        (
            if model.is_ps_1() { Code::PhaseArithmeticSlots } else { Code::ArithmeticSlots },
            "arithmetic ",
            slots.arithmetic,
            capabilities.arithmetic_slots,
        ),
        (total_code, "", slots.total(), capabilities.slots),
    ]
    .into_iter()
    .try_for_each(|(code, kind, used, limit)| {
        require!(
            used <= limit,
            code,
            "the shader needs {used} {kind}instruction slots, and {model} has {limit}"
        );
        Ok(())
    })
}

type Verdict = Result<(), Diagnostic>;

/// Returns an error with that number and message unless the condition is true.
macro_rules! require {
    ($holds:expr, $code:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => {
                let place = ferrofx_base::DiagnosticPlace::Whole;
                return Err(ferrofx_base::Diagnostic::error($code, place, format!($($message)*)));
            }
        }
    };
}
use require;

#[derive(Clone, Copy)]
struct Machine<'a> {
    model: Model,
    capabilities: &'a Capabilities,
}

impl Machine<'_> {
    fn is_ps_1(self) -> bool {
        self.model.is_ps_1()
    }

    fn is_ps_2(self) -> bool {
        self.model.is_in(Models::PS_2_0 | Models::PS_2_X)
    }

    fn has(self, line: &Instruction) -> Verdict {
        let Machine { model, capabilities } = self;
        let opcode = line.opcode;
        let capable = match opcode {
            Opcode::Dsx | Opcode::Dsy | Opcode::TexLdD => capabilities.gradients,
            _ if opcode.is(Traits::DYNAMIC) => capabilities.dynamic_flow,
            _ => !opcode.is(Traits::OPENS) || capabilities.loop_depth > 0,
        };
        let code = if model.is_pixel() {
            Code::PixelOpcodeUnavailable
        } else {
            Code::VertexOpcodeUnavailable
        };
        require!(opcode.is_in(model) && capable, code, "{model} has no `{}`", opcode.mnemonic());
        let can_predicate = Opcode::SetP.is_in(model) && opcode.has_destination();
        require!(line.predicate.is_none() || can_predicate, code, "this cannot be predicated");
        require!(
            !line.coissue || self.is_ps_1(),
            code,
            "{model} cannot issue two instructions together"
        );
        Ok(())
    }
}
