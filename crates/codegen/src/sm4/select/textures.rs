//! Samples, gathers, texel loads and queries.

use ferrofx_base::{Code, Features};
use ferrofx_d3d::sm4::{Opcode, Register, Traits};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{self as ir, Inst, Mask, Operand, ResourceKind, Sampling, Value, View};
use smallvec::SmallVec;

use super::memory::padded;
use super::{Selector, ValueLanes};
use crate::machine::{File, Rules, Scalar, Source};
use crate::sm4::bias;
use crate::sm4::op::{Address, Op};

type Sources = SmallVec<[Source; 6]>;

/// After the coordinates, the texture and the sampler.
const BIAS_SOURCE: usize = 3;

impl Selector<'_> {
    /// The first of `opcodes`, or the second if the current instruction's status is used.
    pub(super) fn fetch(
        &mut self,
        opcodes: [Opcode; 2],
        handle: Operand,
        offset: [i8; 3],
        live: Mask,
        sources: &[Source],
    ) -> ValueLanes {
        let status = self.statuses.get(&self.current).copied();
        let op = Op { offset, ..self.reading(opcodes[usize::from(status.is_some())], handle) };
        let Some(status) = status else {
            let is_constant = matches!(self.resource_kind(handle), ResourceKind::ReadOnly(_));
            return self.compute(
                op,
                if is_constant { Rules::empty() } else { Rules::READS },
                live,
                sources,
            );
        };
        let texel = self.compute(op, Rules::EFFECT, live, sources);
        self.values[status] = ValueLanes::vars(self.partner(Mask::lane(0)));
        texel
    }

    /// An offset that fits in the instruction itself.
    fn immediate_offset(&self, offset: Operand) -> Option<[i8; 3]> {
        let mut texels = [0; 3];
        for (at, texel) in
            texels.iter_mut().enumerate().take(offset.get().map_or(0, Operand::width))
        {
            let number = self.body.constant(offset, at)? as i32;
            *texel = (-8..8).contains(&number).then_some(number as i8)?;
        }
        Some(texels)
    }

    fn required_offset(&mut self, offset: Operand) -> [i8; 3] {
        self.immediate_offset(offset).unwrap_or_else(|| {
            self.fail(Code::OffsetNotConstant, "a texel offset must be a literal from -8 to 7");
            [0; 3]
        })
    }

    pub(super) fn load_texel(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let (view, coordinates, level) = (inst.arg(0), inst.arg(1), inst.arg(2));
        let (offset, kind) = (self.required_offset(inst.arg(3)), self.resource_kind(view));
        let Some(level) = level.get() else {
            let sources = [padded(self.plain(coordinates)), self.view(view)];
            let opcodes = match kind {
                ResourceKind::Uav { .. } => [Opcode::LdUavTyped, Opcode::LdUavTypedS],
                _ => [Opcode::Ld, Opcode::LdS],
            };
            return self.fetch(opcodes, view, offset, live, &sources);
        };
        let is_multisampled = matches!(kind.view(), Some(View::Typed { dimension, .. }) if Dimension::is_multisampled(dimension));
        // `ld` reads the mip level from .w whatever the texture's dimension.
        let mip = if is_multisampled { Some(Scalar::literal(0)) } else { self.plain_scalar(level) };

        let places = Mask::first(coordinates.width());
        let address =
            ValueLanes::Mixed([mip; 4]).with(self.unmodified(coordinates, places), places);
        let mut sources = Sources::from_slice(&[self.join(address, Mask::ALL), self.view(view)]);
        if !is_multisampled {
            return self.fetch([Opcode::Ld, Opcode::LdS], view, offset, live, &sources);
        }
        if !self.profile.has(Features::PER_SAMPLE) && !self.body.is_constant(level) {
            self.fail(
                Code::OffsetNotConstant,
                "a sample index must be a literal before shader model 4.1",
            );
        }
        sources.push(self.plain(level));
        self.fetch([Opcode::LdMs, Opcode::LdMsS], view, offset, live, &sources)
    }

    pub(super) fn sample(&mut self, value: Value) -> ValueLanes {
        let sampling = Sampling::from_args(self.body.args(value));
        let [plain, extended] = match self.body[value].op {
            ir::Op::Sample => [Opcode::Sample, Opcode::SampleClS],
            ir::Op::SampleBias => [Opcode::SampleB, Opcode::SampleBClS],
            ir::Op::SampleLevel => [Opcode::SampleL, Opcode::SampleLS],
            ir::Op::SampleGrad => [Opcode::SampleD, Opcode::SampleDClS],
            ir::Op::SampleCompare => [Opcode::SampleC, Opcode::SampleCClS],
            _ => [Opcode::SampleCLz, Opcode::SampleCLzS],
        };
        let mut texture = self.view(sampling.texture);
        if !sampling.reference.is_none() {
            texture.lanes = [0; 4];
        }
        let mut sources = Sources::from_slice(&[
            self.plain(sampling.coordinates),
            texture,
            self.object(sampling.sampler, 0),
        ]);
        let optional = [sampling.reference, sampling.level, sampling.gradient_y, sampling.clamp];
        sources.extend(optional.into_iter().filter_map(Operand::get).map(|arg| self.plain(arg)));
        if let Some(bias) = bias::clamped(self.body, value) {
            sources[BIAS_SOURCE] = Source::splat(Scalar::literal(bias.to_bits())).at(Mask::lane(0));
        }
        if self.statuses.contains_key(&value) && sources.len() < extended.info().sources.len() {
            sources.push(Source::splat(Scalar::literal(0)).at(Mask::lane(0)));
        }
        let opcodes = [if sampling.clamp.is_none() { plain } else { extended }, extended];
        let offset = self.required_offset(sampling.offset);
        self.fetch(opcodes, sampling.texture, offset, self.body.live[value], &sources)
    }

    pub(super) fn gather(&mut self, value: Value) -> ValueLanes {
        let (sampling, channel) =
            (Sampling::from_args(self.body.args(value)), self.body[value].aux);
        if channel != 0 && !self.profile.has(Features::EXTENDED_GATHER) {
            self.refuse("gather4 of a channel other than red");
        }
        let offset = self.immediate_offset(sampling.offset);
        let opcodes = match (offset.is_some(), sampling.reference.is_none()) {
            (true, true) => [Opcode::Gather4, Opcode::Gather4S],
            (true, false) => [Opcode::Gather4C, Opcode::Gather4CS],
            (false, true) => [Opcode::Gather4Po, Opcode::Gather4PoS],
            (false, false) => [Opcode::Gather4PoC, Opcode::Gather4PoCS],
        };
        debug_assert_eq!(opcodes[0].has(Traits::OFFSET), offset.is_some());
        let mut sources = Sources::from_slice(&[self.plain(sampling.coordinates)]);
        sources.extend(offset.is_none().then(|| self.plain(sampling.offset)));
        sources
            .extend([self.view(sampling.texture), self.object(sampling.sampler, channel.into())]);
        sources.extend(sampling.reference.get().map(|reference| self.plain(reference)));
        self.fetch(
            opcodes,
            sampling.texture,
            offset.unwrap_or_default(),
            self.body.live[value],
            &sources,
        )
    }

    pub(super) fn query_lod(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let mut levels = [None; 4];
        for lane in live.iter() {
            let texture = self.object(inst.arg(0), lane as u32);
            let sources = [self.plain(inst.arg(2)), texture, self.object(inst.arg(1), 0)];
            levels[lane] =
                self.compute(Opcode::Lod, Rules::empty(), Mask::lane(0), &sources).lanes()[0];
        }
        levels.into()
    }

    pub(super) fn query(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let handle = inst.arg(0);
        let view = match handle.get() {
            Some(handle) => self.view(handle),
            None => Source::new(
                File::Fixed(self.code.address(Address::new(Register::Rasterizer))),
                [0, 1, 2, 3],
            ),
        };
        let (op, sources): (Op, &[Source]) = match inst.op {
            ir::Op::QuerySize => {
                let zero = Source::splat(Scalar::literal(0)).at(Mask::lane(0));
                let level = inst.arg(1).get().map_or(zero, |level| self.plain(level));
                (self.reading(Opcode::ResInfo, handle), &[level, view])
            }
            ir::Op::QueryLength => (self.reading(Opcode::BufInfo, handle), &[view]),
            ir::Op::QuerySamples => (Opcode::SampleInfo.into(), &[view.at(Mask::lane(0))]),
            _ => (Opcode::SamplePos.into(), &[view, self.plain(inst.arg(1))]),
        };
        self.compute(op, Rules::empty(), live, sources)
    }
}
