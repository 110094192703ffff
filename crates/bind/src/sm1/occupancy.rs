//! Which registers of one set are taken.

use ferrofx_base::{Code, Diagnostic, Profile, Span, Target};
use ferrofx_d3d::sm1::Model;
use ferrofx_ir::RegisterSet;
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Occupancy {
    set: RegisterSet,
    profile: Profile,
    taken: SmallVec<[bool; 64]>,
    first_free: usize,
}

impl Occupancy {
    pub fn new(set: RegisterSet, profile: Profile) -> Occupancy {
        Occupancy { set, profile, taken: SmallVec::new(), first_free: 0 }
    }

    fn limit(&self) -> usize {
        match self.set {
            RegisterSet::Float => Target::of(self.profile).machine.constants.into(),
            RegisterSet::Sampler => Target::of(self.profile).machine.samplers.into(),
            _ => Model::of(self.profile).flow_constants().into(),
        }
    }

    /// Takes a run of registers, as far as they exist. False if one was taken already.
    pub fn mark(&mut self, first: u32, count: u32) -> bool {
        let end = (first.saturating_add(count) as usize).min(self.limit());
        self.taken.resize(self.taken.len().max(end), false);
        let run = &mut self.taken[(first as usize).min(end)..end];
        let was_free = !run.contains(&true);
        run.fill(true);
        self.first_free += self.taken[self.first_free..].iter().take_while(|&&taken| taken).count();
        was_free
    }

    /// Takes the first free run of `count` registers.
    pub fn take(&mut self, count: u32, span: Span) -> Result<u16, Diagnostic> {
        let mut first = self.first_free;
        let run = |first: usize| self.taken.iter().skip(first).take(count as usize);
        while let Some(last_taken) = run(first).rposition(|&taken| taken) {
            first += last_taken + 1;
        }
        self.check(first as u32, count, span)?;
        self.mark(first as u32, count);
        Ok(first as u16)
    }

    /// Refuses a run that goes past the last register.
    pub fn check(&self, first: u32, count: u32, span: Span) -> Result<(), Diagnostic> {
        let (needed, limit) = (u64::from(first) + u64::from(count), self.limit() as u64);
        let code = match self.set {
            _ if needed <= limit => return Ok(()),
            RegisterSet::Sampler => Code::TooManySamplers,
            RegisterSet::Float if span == Span::NONE => Code::TooManyConstants,
            RegisterSet::Float => Code::ConstantOutOfRange,
            _ => Code::TooManyRegisters,
        };
        let (prefix, profile) = (char::from(self.set.letter()), self.profile);
        let message =
            format!("the shader needs {needed} `{prefix}#` registers, and {profile} has {limit}");
        Err(Diagnostic::error(code, span, message))
    }
}
