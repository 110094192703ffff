//! Runs a case in each form that it takes: in the interpreter, and as SPIR-V on Vulkan.

use ferrofx::{CompileFlags, Message, Options};
use ferrofx_base::Code;
use ferrofx_ir::interpret::{self, BoundRegister, Request, Word, World};
use ferrofx_ir::{Builtin, Shader};
use ferrofx_probe::Settings;
use ferrofx_probe::gpu::Gpu;
use ferrofx_probe::report::{Verdict, describe};
use ferrofx_probe::run::run;
use ferrofx_probe::script;

use super::program::Inputs;
use super::{Case, Dialect};
use crate::jobs::Job;
use crate::stages;

/// How far a case went without a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Bytecode,
    /// It needs more registers than Direct3D 9 has.
    IrOnly,
}

impl Case {
    /// Compiles and runs the case unoptimised, optimised, as bytecode lifted back, and decompiled.
    pub fn check(&self) -> Result<Reach, String> {
        self.check_with(CompileFlags::empty())
    }

    pub fn check_with(&self, flags: CompileFlags) -> Result<Reach, String> {
        crate::catch(|| {
            let mut options = Options::new(self.dialect().profile())
                .map_err(|error| error.to_string())?
                .flags(flags);
            options.dialect = self.program.is_2021.then_some(ferrofx::Dialect::Hlsl2021);
            options
                .flags
                .set(CompileFlags::ENABLE_16BIT_TYPES, self.dialect() == Dialect::Compute6);
            let trace = stages::trace(&mut Job::new("random.hlsl", self.hlsl(), options));
            trace.lowered.iter().try_for_each(|shader| self.run("unoptimised", shader))?;
            trace.optimised.iter().try_for_each(|shader| self.run("optimised", shader))?;
            match &trace.error {
                Some(error) if self.is_out_of_registers(error) => Ok(Reach::IrOnly),
                Some(error) => Err(stages::describe(error)),
                None => {
                    let lifted = stages::lift(&trace.bytecode[0]);
                    self.run("bytecode", &lifted.map_err(|error| stages::describe(&error))?)?;
                    self.check_decompiled(&trace.bytecode[0])?;
                    Ok(Reach::Bytecode)
                }
            }
        })
    }

    /// The decompiled source may need more of Direct3D 9's registers than there are, and then its IR will do.
    fn check_decompiled(&self, bytecode: &[u8]) -> Result<(), String> {
        let trace = stages::trace(&mut crate::decompiled::job(bytecode)?);
        let Some(error) = &trace.error else {
            let lifted = stages::lift(&trace.bytecode[0]).map_err(|it| stages::describe(&it))?;
            return self.run("decompiled", &lifted);
        };
        match (&trace.optimised[..], self.is_out_of_registers(error)) {
            ([shader], true) => self.run("decompiled", shader),
            _ => Err(format!("decompiled, it is refused: {}", stages::describe(error))),
        }
    }

    fn is_out_of_registers(&self, error: &ferrofx::Error) -> bool {
        let says_so = |message: &Message| message.code == Code::TooManyTemporaries.number();
        self.dialect().is_legacy() && error.messages.iter().any(says_so)
    }

    /// Runs its SPIR-V, made directly and from bytecode.
    pub fn check_on(&self, gpu: &Gpu) -> Result<(), String> {
        let script = script::parse(&self.shader_test()).map_err(|error| error.item)?;
        let (settings, mut outcomes) = (Settings { validate: false, ..Default::default() }, vec![]);
        run(gpu, &script, &settings, &mut |outcome| outcomes.push(outcome));
        let all_passed = outcomes.iter().all(|outcome| matches!(outcome.verdict, Verdict::Passed));
        if outcomes.len() > 2 && all_passed {
            return Ok(());
        }
        Err(format!("Vulkan gives other values: 4 wanted. {}", describe("", &outcomes).join("\n")))
    }

    fn run(&self, form: &str, shader: &Shader) -> Result<(), String> {
        for (inputs, expected) in &self.runs {
            let world = Constants { inputs: *inputs, holds_floats: self.dialect().is_legacy() };
            let outcome = interpret::run(shader, &world, 1, 200_000)
                .map_err(|halt| format!("{form} stops: {halt:?}"))?;
            let is_result = |word: &Word| match word {
                Word::Port { semantic: (name, _), .. } => {
                    !name.to_uppercase().ends_with("POSITION")
                }
                _ => matches!(word, Word::Memory { binding: BoundRegister('u', 0, 0), .. }),
            };
            let actual: Vec<f32> = outcome
                .written
                .iter()
                .filter(|entry| is_result(entry.0))
                .map(|entry| f32::from_bits(*entry.1))
                .collect();
            if actual != expected {
                return Err(format!(
                    "{form} gives other values: 4 wanted, {expected:?}, but {actual:?}"
                ));
            }
        }
        Ok(())
    }
}

/// The inputs, in the first four constant registers.
struct Constants {
    inputs: Inputs,
    holds_floats: bool,
}

impl World for Constants {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        let Word::Memory { binding: BoundRegister('b', 0, 0), index: index @ ..16 } = *word else {
            return 0xdead_beef;
        };
        let bits = self.inputs[index as usize / 4][index as usize % 4];
        if index >= 8 && self.holds_floats { (bits as i32 as f32).to_bits() } else { bits }
    }

    fn builtin(&self, _: u32, _: Builtin) -> [u32; 4] {
        [0; 4]
    }

    fn answer(&self, _: &Request) -> [u32; 4] {
        [0; 4]
    }
}
