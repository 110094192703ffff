//! The registers that binding gave the uniforms, and the samplers' true ones.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_bind::sm1::{Occupancy, Read, RegisterMap, Uniforms};
use ferrofx_d3d::sm1::{Register, RegisterFile};
use ferrofx_ir::{RegisterRun, RegisterSet};

use super::Result;
use super::graph::Graph;
use super::terms::Leaf;

pub(super) struct Registers<'a> {
    graph: &'a Graph<'a>,
    runs: &'a [RegisterRun],
    map: RegisterMap<'a>,
}

impl<'a> Registers<'a> {
    pub fn new(graph: &'a Graph<'a>, uniforms: &'a Uniforms<'a>) -> Self {
        let runs = &uniforms.shader.interface.register_runs;
        Registers { graph, runs, map: RegisterMap::new(uniforms, runs) }
    }

    /// That of a leaf which arithmetic can read directly.
    pub fn of(&self, leaf: Leaf) -> Option<Register> {
        match leaf {
            Leaf::Colour(index) => Some(Register::new(RegisterFile::Input, index)),
            Leaf::Uniform { buffer, row } => Some(Register::new(
                RegisterFile::Constant,
                self.map.register(Read::Row { buffer, row })?,
            )),
            Leaf::Coordinates(_) | Leaf::Clamped(_) | Leaf::Texel(_) => None,
        }
    }

    /// What a `def` must keep clear of.
    pub fn constants(&self) -> Occupancy {
        let mut taken = Occupancy::new(RegisterSet::Float, self.graph.shader.profile);
        for run in self.runs.iter().filter(|run| run.member.set == RegisterSet::Float) {
            taken.mark(run.first.into(), run.count);
        }
        taken
    }

    /// The run of a read's sampler, and the sampler's place in it.
    fn sampler(&self, read: usize) -> Option<(RegisterRun, u16)> {
        let register = self.map.register(self.graph.reads[read].sampler)?;
        let mut runs = self.runs.iter().filter(|run| run.member.set == RegisterSet::Sampler);
        runs.find_map(|&run| {
            Some((run, register.checked_sub(run.first).filter(|&at| u32::from(at) < run.count)?))
        })
    }

    /// The register that the source chose for a read's sampler.
    pub fn reserved(&self, read: usize) -> Option<u16> {
        self.sampler(read).filter(|(run, _)| run.is_reserved).map(|(run, at)| run.first + at)
    }

    /// The runs, with each sampler at the stages that read it. As in D3DX, one that two stages read is listed twice.
    pub fn at_stages(&self, stages: &[u16]) -> Result<Vec<RegisterRun>> {
        let is_sampler = |run: &RegisterRun| run.member.set == RegisterSet::Sampler;
        let mut runs = Vec::from_iter(self.runs.iter().copied().filter(|run| !is_sampler(run)));
        for (read, &stage) in stages.iter().enumerate() {
            let Some((run, at)) = self.sampler(read) else { continue };
            let run = RegisterRun {
                first: stage.checked_sub(at).ok_or_else(|| self.misfit(read))?,
                ..run
            };
            let end = |run: &RegisterRun| u32::from(run.first) + run.count;
            let overlaps = |it: &RegisterRun| {
                is_sampler(it) && u32::from(it.first) < end(&run) && u32::from(run.first) < end(it)
            };
            if runs.contains(&run) {
                continue;
            } else if runs.iter().any(overlaps) || end(&run) > self.graph.machine.stages().into() {
                return Err(self.misfit(read));
            }
            runs.push(run);
        }
        Ok(runs)
    }

    fn misfit(&self, read: usize) -> Diagnostic {
        let what = "needs the elements of an array of samplers in consecutive texture stages";
        self.graph.error(Code::SamplerInWrongStage, self.graph.reads[read].span, what)
    }
}
