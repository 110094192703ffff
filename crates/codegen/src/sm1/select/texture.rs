//! Texture reads and `texkill`.

use ferrofx_base::Code;
use ferrofx_bind::sm1::Read;
use ferrofx_d3d::sm1::{Opcode, RegisterFile};
use ferrofx_ir::{Mask, Op, Operand, Sampling};

use super::lanes::{Lanes, splat};
use super::truth::{Form, Truths};
use super::{Result, Selector};
use crate::machine::{File, Scalar, Source};
use crate::sm1::code::{FixedRegister, node, whole};

impl Selector<'_> {
    pub(super) fn sample(&mut self) -> Result<Lanes> {
        let (op, target) = (self.body[self.at].op, self.target);
        let opcode = match op {
            Op::Sample => Opcode::TexLd,
            Op::SampleCompare | Op::SampleCompareZero if target.is_level_9() => Opcode::TexLd,
            Op::SampleBias => Opcode::TexLdB,
            Op::SampleLevel => Opcode::TexLdL,
            Op::SampleGrad => Opcode::TexLdD,
            _ => return Err(self.lacks(format_args!("`{}` operation", op.info().name))),
        };
        if target.capabilities.samplers == 0 {
            return Err(self.error(
                Code::TexturesUnsupported,
                format!("{} cannot read textures", target.profile),
            ));
        }
        if !target.has(opcode) || opcode == Opcode::TexLdD && !target.capabilities.gradients {
            return Err(self.lacks(format_args!("`{}` instruction", opcode.mnemonic())));
        }
        let sampling = Sampling::from_args(self.body.args(self.at));
        if sampling.offset.get().is_some_and(|offset| self.body.splat_constant(offset) != Some(0)) {
            return Err(self.lacks("texel offsets"));
        }
        let [texture, sampler] =
            [sampling.texture, sampling.sampler].map(|it| self.body[it].resource());
        let sampler =
            whole(&mut self.code, FixedRegister::Uniform(Read::Sampler { texture, sampler }));
        let (opcode, coordinates) = self.coordinates(opcode, &sampling);
        let mut sources = [coordinates, sampler, sampler, sampler];
        if opcode == Opcode::TexLdD {
            for (source, gradient) in
                sources[2..].iter_mut().zip([sampling.level, sampling.gradient_y])
            {
                let (places, mut lanes) = (coordinates.places, self.axes(gradient));
                // Without swizzles, one lane cannot serve two sources in different places.
                if target.is_ps_2() {
                    lanes = self.copied(places, lanes);
                }
                *source = self.texture_source(places, lanes);
            }
        }
        let texel = self.pinned(node(opcode), Mask::ALL, &sources[..opcode.source_count()]);
        Ok(texel)
    }

    /// A line is read as a square whose second coordinate repeats the first.
    fn axes(&self, operand: Operand) -> Lanes {
        let lanes = self.lanes(operand);
        if operand.width() == 1 { [lanes[0]; 4] } else { lanes }
    }

    fn coordinates(&mut self, mut opcode: Opcode, sampling: &Sampling) -> (Opcode, Source) {
        let mut lanes = self.axes(sampling.coordinates);
        let mut last = sampling
            .level
            .get()
            .filter(|_| opcode != Opcode::TexLdD)
            .map(|level| self.lanes(level)[0]);
        let mut depth = sampling.reference.get();
        if opcode == Opcode::TexLd
            && let Some((over, under)) = self.quotient_of(sampling.coordinates)
            && let Some(undivided) = depth.map_or(Some(None), |depth| {
                self.quotient_of(depth).filter(|it| it.1 == under).map(|it| Some(it.0))
            })
        {
            (opcode, lanes, last, depth) =
                (Opcode::TexLdP, self.axes(over), Some(under), undivided);
        }
        let mut places = Mask::first(sampling.coordinates.width().max(2));
        for (at, lane) in [(2, depth.map(|depth| self.lanes(depth)[0])), (3, last)] {
            if let Some(lane) = lane {
                (places, lanes[at]) = (places | Mask::lane(at), lane);
            }
        }
        (opcode, self.texture_source(places, lanes))
    }

    /// The vector and the scalar whose quotient `operand` is.
    fn quotient_of(&self, operand: Operand) -> Option<(Operand, Scalar)> {
        let inst = Some(&self.body[operand]).filter(|inst| inst.op == Op::FDiv)?;
        let [over, under] = [0, 1].map(|at| inst.arg(at).through(operand));
        let divisor = self.lanes(under);
        divisor[..under.width()]
            .iter()
            .all(|&lane| lane == divisor[0])
            .then_some((over, divisor[0]))
    }

    fn texture_source(&mut self, places: Mask, lanes: Lanes) -> Source {
        if !self.target.is_ps_2() {
            let lanes = self.unmodified(places, lanes);
            return self.gathered(places, lanes);
        }
        let in_order = places.iter().all(|at| lanes[at] == Scalar::new(lanes[0].file, at as u32));
        if in_order && self.input_file(lanes[0]) == Some(RegisterFile::Texture) {
            return Source::new(lanes[0].file, [0, 1, 2, 3]).at(places);
        }
        self.in_place(places, lanes)
    }

    fn input_file(&self, scalar: Scalar) -> Option<RegisterFile> {
        let File::Fixed(id) = scalar.file else { return None };
        let FixedRegister::Input(varying) = self.code.addresses[id].register else { return None };
        Some(self.varyings.inputs[usize::from(varying)].register.file)
    }

    pub(super) fn discard(&mut self) -> Result<()> {
        if !self.target.is_pixel() {
            return Err(self.lacks("`discard`"));
        }
        let mut tests = self.alternatives(self.body[self.at].arg(0));
        for predicate in self.flow.predicates() {
            tests = self.both(Mask::ALL, tests, predicate);
        }
        let tests = tests.signs();
        let lanes = match tests.forms {
            [Form::Negative, Form::Negative, Form::Negative, Form::Negative] => tests.lanes,
            _ => self.choose(Mask::ALL, tests, splat(-1.0), splat(0.0)),
        };
        let source = self.in_place(Mask::ALL, lanes);
        self.code.push(node(Opcode::TexKill), &[source]);
        Ok(())
    }

    /// Lanes of which one is true exactly if `condition` is. Some drivers test only three.
    fn alternatives(&self, condition: Operand) -> Truths {
        let mut parts =
            smallvec::SmallVec::<[Operand; 4]>::from_slice(&[self.body.origin(condition, 0)]);
        while parts.len() < 3
            && let Some(at) = parts.iter().position(|&part| self.body[part].op == Op::Or)
        {
            let (part, inst) = (parts[at], self.body[parts[at]]);
            let [a, b] = [0, 1].map(|at| self.body.origin(inst.arg(at).through(part), 0));
            parts[at] = a;
            parts.insert(at + 1, b);
        }
        parts.resize(4, parts[parts.len() - 1]);
        let split = self.compose(&parts);
        let is_clip = split.forms == [Form::Negative; 4]
            && split.lanes.iter().all(|&lane| super::lanes::alike(lane, split.lanes[0]));
        if is_clip { split } else { self.truths(condition).lane(0) }
    }
}
