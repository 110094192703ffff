//! The constant and sampler registers that are given out, in either kind of shader.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_d3d::sm1::RegisterFile;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{MachineCode, Place, Target};
use crate::machine::File;

/// A place that live code reads.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub place: Place,
    /// If it is indexed at run time: the last row of its buffer that the index can reach.
    pub last_row: Option<u32>,
}

/// See [`Need::last_row`].
pub(super) type LastRows = FxHashMap<Place, u32>;

pub(super) fn needs(code: &MachineCode, last_rows: &LastRows) -> Vec<Need> {
    let mut is_read = vec![false; code.addresses.len()];
    for source in code.nodes.iter().flat_map(|node| code.sources_of(node)) {
        if let File::Fixed(id) = source.file {
            is_read[id.0 as usize] = true;
        }
    }
    let read = code.addresses.iter().zip(is_read).filter(|pair| pair.1);
    read.map(|(address, _)| {
        let base = address.register.base(code);
        let (place, is_indexed) =
            (base.unwrap_or(address.register), base.is_some() || address.relative[0].is_some());
        Need {
            place,
            last_row: is_indexed.then(|| last_rows.get(&place).copied().unwrap_or(u32::MAX)),
        }
    })
    .collect()
}

/// Which registers of one file are taken.
#[derive(Clone)]
pub(super) struct Occupancy {
    file: RegisterFile,
    target: Target,
    taken: SmallVec<[bool; 64]>,
    first_free: usize,
}

impl Occupancy {
    pub(super) fn new(file: RegisterFile, target: Target) -> Occupancy {
        Occupancy { file, target, taken: SmallVec::new(), first_free: 0 }
    }

    pub(super) fn limit(&self) -> usize {
        match self.file {
            RegisterFile::Constant => self.target.capabilities.constants.into(),
            RegisterFile::Sampler => self.target.capabilities.samplers.into(),
            _ => 16,
        }
    }

    /// Takes a run of registers, as far as they exist. False if one was taken already.
    pub(super) fn mark(&mut self, first: u32, count: u32) -> bool {
        let end = (first.saturating_add(count) as usize).min(self.limit());
        self.taken.resize(self.taken.len().max(end), false);
        let run = &mut self.taken[(first as usize).min(end)..end];
        let was_free = !run.contains(&true);
        run.fill(true);
        self.first_free += self.taken[self.first_free..].iter().take_while(|&&taken| taken).count();
        was_free
    }

    /// Takes the first free run of `count` registers.
    pub(super) fn take(&mut self, count: u32, span: Span) -> Result<u16, Diagnostic> {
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
    pub(super) fn check(&self, first: u32, count: u32, span: Span) -> Result<(), Diagnostic> {
        let (needed, limit) = (u64::from(first) + u64::from(count), self.limit() as u64);
        let code = match self.file {
            _ if needed <= limit => return Ok(()),
            RegisterFile::Sampler => Code::TooManySamplers,
            RegisterFile::Constant if span == Span::NONE => Code::TooManyConstants,
            RegisterFile::Constant => Code::ConstantOutOfRange,
            _ => Code::TooManyRegisters,
        };
        let (prefix, profile) = (self.file.prefix(), self.target.profile);
        let message =
            format!("the shader needs {needed} `{prefix}#` registers, and {profile} has {limit}");
        Err(Diagnostic::error(code, span, message))
    }
}

pub(super) struct Bindings {
    /// The register number of each place that has one so far.
    pub numbers: FxHashMap<Place, u16>,
    /// What a `def` or `defi` must keep clear of.
    pub constants: Occupancy,
    pub integers: Occupancy,
}

impl Bindings {
    pub(super) fn new(target: Target) -> Bindings {
        let [constants, integers] = [RegisterFile::Constant, RegisterFile::Integer]
            .map(|file| Occupancy::new(file, target));
        Bindings { numbers: FxHashMap::default(), constants, integers }
    }
}
