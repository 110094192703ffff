//! Samples, gathers, texels and queries.

use ferrofx_ir::types::{Dimension, Scalar};
use ferrofx_ir::*;

use super::Translator;
use super::nodes::Phrase;
use crate::Result;
use crate::declare::Content;
use crate::graph::{Lane, Marks, Sign, Vector};
use crate::names::texel_name;

const CHANNELS: [&str; 4] = ["", "Green", "Blue", "Alpha"];

fn is_cube(dimension: Dimension) -> bool {
    matches!(dimension, Dimension::Cube | Dimension::CubeArray)
}

/// The method, and whether it takes a clamp.
fn method_of(inst: &Inst, has_status: bool) -> (String, bool) {
    let channel = match CHANNELS[usize::from(inst.aux) % 4] {
        "" if has_status => "Red",
        channel => channel,
    };
    let (name, has_clamp) = match inst.op {
        Op::Sample => ("Sample", true),
        Op::SampleBias => ("SampleBias", true),
        Op::SampleLevel => ("SampleLevel", false),
        Op::SampleGrad => ("SampleGrad", true),
        Op::SampleCompare => ("SampleCmp", true),
        Op::SampleCompareZero => ("SampleCmpLevelZero", false),
        Op::SampleCompareLevel => ("SampleCmpLevel", false),
        Op::SampleCompareBias => ("SampleCmpBias", true),
        Op::SampleCompareGrad => ("SampleCmpGrad", true),
        Op::Gather => return (format!("Gather{channel}"), false),
        Op::GatherCompare => return (format!("GatherCmp{channel}"), false),
        _ => ("GatherRaw", false),
    };
    (name.into(), has_clamp)
}

impl Translator<'_, '_> {
    pub(super) fn texture_operation(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        match inst.op {
            Op::LoadTexel if matches!(self.content(args[0]), Content::Variables(_)) => {
                self.load_constant(value, args[0], args[1], 0)?
            }
            Op::LoadTexel => self.load_texel(value),
            Op::StoreTexel => {
                let ((scalar, width), mut texel) =
                    (self.texel(args[0]), self.texel_at(args[0], args[1], Operand::NONE));
                let (words, kind) = (self.vector(args[2]), Kind::of_scalar(scalar));
                let stored = match kind {
                    Kind::Int64 => Vector::from_elem(self.join([words[0], words[1]], kind), 1),
                    _ => words[..width].iter().map(|&it| self.narrowed_to(it, kind)).collect(),
                };
                self.statement(texel.assign(&stored, scalar));
            }
            Op::Status => {
                let status = self.statuses.get(&args[0].value()).copied().flatten();
                self.values[value][0] =
                    status.ok_or_else(|| crate::inexpressible("the status of this load"))?;
            }
            Op::IsResident => {
                let status = self.vector(args[0]);
                let node = self.formula(
                    Phrase::new("CheckAccessFullyMapped(").then(&status, Scalar::Uint).text(")"),
                    Scalar::Bool,
                    1,
                );
                self.define(value, node);
            }
            Op::QueryLod => {
                for lane in self.body.live[value].iter() {
                    let (mut call, sampler, coordinates) =
                        (self.object(args[0]), self.object(args[1]), self.vector(args[2]));
                    call.text(
                        [".CalculateLevelOfDetail(", ".CalculateLevelOfDetailUnclamped("][lane],
                    )
                    .append(&sampler);
                    call.then(&coordinates, Scalar::Float).text(")").mark(Marks::PINNED).hint =
                        "level".into();
                    self.values[value][lane] = self.formula(&call, Scalar::Float, 1).into();
                }
            }
            Op::SamplePosition => {
                let mut call = match args[0].get() {
                    Some(texture) => self.object(texture).text(".GetSamplePosition(").clone(),
                    None => Phrase::new("GetRenderTargetSamplePosition("),
                };
                let sample = self.vector(args[1]);
                let node =
                    self.formula(call.then(&sample, Scalar::Int).text(")"), Scalar::Float, 2);
                self.define(value, node);
            }
            Op::QuerySamples if args[0].is_none() => {
                let node =
                    self.formula(&Phrase::new("GetRenderTargetSampleCount()"), Scalar::Uint, 1);
                self.define(value, node);
            }
            Op::QuerySize | Op::QueryLength | Op::QuerySamples => self.dimensions(value),
            Op::WriteFeedback => self.write_feedback(value),
            _ if self.globals.is_direct3d_9()
                || self.globals.old_samplers.contains(&self.body[args[0]].resource()) =>
            {
                self.sample_with_sampler(value)
            }
            _ => self.sample(value),
        }
        Ok(())
    }

    fn resource(&self, handle: Operand) -> &Resource {
        &self.shader.interface.resources[self.body[handle].resource()]
    }

    fn dimension(&self, view: Operand) -> Dimension {
        match self.resource(view).kind.view() {
            Some(View::Typed { dimension, .. }) => dimension,
            Some(View::Feedback { is_array: true, .. }) => Dimension::Texture2DArray,
            Some(View::Feedback { .. }) => Dimension::Texture2D,
            _ => Dimension::Buffer,
        }
    }

    fn is_uav(&self, view: Operand) -> bool {
        matches!(self.resource(view).kind, ResourceKind::Uav { .. })
    }

    /// The declared type and width.
    fn texel(&self, view: Operand) -> (Scalar, usize) {
        match self.content(view) {
            Content::Texels { scalar, lanes } => (scalar, lanes.into()),
            _ => (Scalar::Uint, 4),
        }
    }

    /// Ends a call that gives `value`, with a status if the code reads one.
    pub(super) fn fetch(&mut self, value: Value, mut call: Phrase, scalar: Scalar, width: usize) {
        if self.statuses.contains_key(&value) {
            let status = self.out_variable("status", Scalar::Uint, 1);
            call.then(&status, Scalar::Uint).mark(Marks::EFFECT);
            self.statuses.insert(value, Some(status[0]));
        }
        self.define_texel(value, call.text(")"), scalar, width);
    }

    fn define_texel(&mut self, value: Value, read: &Phrase, scalar: Scalar, width: usize) {
        let node = self.formula(read, scalar, width);
        self.define(value, node);
        let kind = self.body[value].ty.kind();
        // The lifter reads a texel of 64 bits as two words.
        self.values[value] = match scalar.width() > kind.width() && kind == Kind::Int {
            true => [false, true, false, true].map(|is_high| self.half(node.into(), is_high)),
            false => self.values[value].map(|lane| self.widened(lane, kind)),
        };
    }

    /// The hardware takes the low bits of an offset by itself.
    pub(super) fn texel_offset(&mut self, offset: Operand) -> Vector {
        let whole = |this: &Self, lane: Lane| match this.expansions.get(&lane) {
            Some(&(Op::SBitExtract, whole))
                if !this.globals.is_dxil() && !this.graph[lane].is_constant() =>
            {
                whole
            }
            _ => lane,
        };
        self.vector(offset).into_iter().map(|lane| whole(self, lane)).collect()
    }

    /// Adds the offset, or zeros if an argument after it is needed.
    fn then_offset(
        &mut self,
        call: &mut Phrase,
        offset: Operand,
        dimension: Dimension,
        is_followed: bool,
    ) {
        let offset = match offset.get() {
            Some(offset) => self.texel_offset(offset),
            None if is_followed && !is_cube(dimension) => {
                Vector::from_elem(self.int(0), dimension.axes())
            }
            None => return,
        };
        call.then(&offset, Scalar::Int);
    }

    fn then_floats(&mut self, call: &mut Phrase, operands: &[Operand]) {
        for operand in operands.iter().filter_map(|it| it.get()) {
            let floats = self.vector_as(operand, Kind::Float);
            call.then(&floats, Scalar::Float);
        }
    }

    fn sample(&mut self, value: Value) {
        let (inst, sampling) = (&self.body[value], Sampling::from_args(self.body.args(value)));
        let has_status = self.statuses.contains_key(&value);
        let ((method, has_clamp), sampler) =
            (method_of(inst, has_status), self.object(sampling.sampler));
        let mut call = self.object(sampling.texture);
        call.hint = texel_name(&call.hint);
        self.name_coordinates(sampling.coordinates);
        call.text(".").text(&method).text("(").append(&sampler);
        call.marks.set(
            Marks::PINNED,
            inst.op.is(Traits::CONVERGENT) || call.marks.contains(Marks::PINNED),
        );
        self.then_floats(
            &mut call,
            &[sampling.coordinates, sampling.reference, sampling.level, sampling.gradient_y],
        );
        self.then_offset(
            &mut call,
            sampling.offset,
            self.dimension(sampling.texture),
            has_status || !sampling.clamp.is_none(),
        );
        self.then_floats(&mut call, &[sampling.clamp]);
        if has_status && has_clamp && sampling.clamp.is_none() {
            call.text(", 0");
        }
        let (scalar, width) = match (inst.op, self.texel(sampling.texture)) {
            (Op::GatherRaw, _) => (Sign::Unsigned.scalar(inst.ty.kind()), 4),
            (Op::Gather, (scalar, _)) => (scalar, 4),
            (_, texel) if sampling.reference.is_none() => texel,
            _ => (Scalar::Float, inst.ty.lanes()),
        };
        self.fetch(value, call, scalar, width);
    }

    fn name_coordinates(&mut self, coordinates: Operand) {
        if coordinates.width() == 2 {
            let lanes = self.vector(coordinates);
            self.graph.roles.extend(lanes.iter().map(|lane| (lane.node, "uv")));
        }
    }

    /// `tex2D` and its family.
    fn sample_with_sampler(&mut self, value: Value) {
        let (inst, sampling) = (&self.body[value], Sampling::from_args(self.body.args(value)));
        let slot = self.resource(sampling.texture).slot.unwrap_or(0);
        let shape = match self.dimension(sampling.texture) {
            Dimension::Cube => "CUBE",
            Dimension::Texture3D => "3D",
            Dimension::Texture1D => "1D",
            _ if self.globals.samplers_1d.iter().any(|it| it.contains(&slot)) => "1D",
            _ => "2D",
        };
        let mut coordinates = self.vector(sampling.coordinates);
        coordinates.extend(sampling.reference.get().map(|depth| self.lane(depth, 0)));
        let quotients = coordinates.iter().map(|&it| self.graph.is::<2>(Op::FDiv, it));
        let quotients = quotients
            .collect::<Option<Vec<_>>>()
            .filter(|all| all.iter().all(|it| it[1] == all[0][1]));
        // The lifter gives a third coordinate only to a sample that has four.
        let has_four = coordinates.len() == 3
            && (!sampling.reference.is_none() || self.is_projected(sampling.coordinates));
        let zero = self.number(Kind::Float, 0.0);
        let (variant, last) = match (inst.op, quotients) {
            (Op::SampleBias, _) => ("bias", Some(self.lane(sampling.level, 0))),
            (Op::SampleLevel, _) => ("lod", Some(self.lane(sampling.level, 0))),
            (Op::SampleCompareZero, _) => ("lod", Some(zero)),
            (Op::SampleGrad, _) => ("grad", None),
            (_, Some(quotients)) if has_four => {
                coordinates = quotients.iter().map(|it| it[0]).collect();
                ("proj", Some(quotients[0][1]))
            }
            _ if !sampling.reference.is_none() => ("proj", Some(self.number(Kind::Float, 1.0))),
            _ => ("", None),
        };
        let axes = if shape == "1D" { 1 } else { sampling.coordinates.width() };
        match last {
            Some(last) => {
                coordinates.resize(3, zero);
                coordinates.push(last);
            }
            None => coordinates.truncate(axes),
        }
        let (sampler, mut call) =
            (self.object(sampling.texture), Phrase::new(&format!("tex{shape}{variant}(")));
        call.append(&sampler).text(", ").exact(&coordinates, Scalar::Float).hint =
            texel_name(&sampler.hint);
        self.name_coordinates(sampling.coordinates);
        call.marks.set(Marks::PINNED, inst.op.is(Traits::CONVERGENT));
        if inst.op == Op::SampleGrad {
            self.then_floats(
                &mut call,
                &[sampling.level.truncate(axes), sampling.gradient_y.truncate(axes)],
            );
        }
        self.fetch(value, call, Scalar::Float, 4);
    }

    fn is_projected(&self, coordinates: Operand) -> bool {
        coordinates.lanes().all(|lane| self.body[self.body.origin(lane, 0)].op == Op::FDiv)
    }

    fn write_feedback(&mut self, value: Value) {
        let sampling = Sampling::from_args(self.body.args(value));
        let variant = ["", "Bias", "Level", "Grad"][self.body[value].feedback_level() as usize];
        let [mut call, texture, sampler] =
            [sampling.reference, sampling.texture, sampling.sampler].map(|it| self.object(it));
        call.text(".WriteSamplerFeedback")
            .text(variant)
            .text("(")
            .append(&texture)
            .text(", ")
            .append(&sampler);
        self.then_floats(
            &mut call,
            &[sampling.coordinates, sampling.level, sampling.gradient_y, sampling.clamp],
        );
        self.statement(call.text(")"));
    }

    /// `view[coordinates]`. A store has its sample after its coordinates.
    fn texel_at(&mut self, view: Operand, coordinates: Operand, sample: Operand) -> Phrase {
        let (mut texel, mut lanes) = (self.object(view), self.vector(coordinates));
        lanes.extend(sample.get().map(|sample| self.lane(sample, 0)));
        let (lanes, sample) = lanes.split_at(self.dimension(view).coordinates());
        if !sample.is_empty() {
            texel.text(".sample[").loose(sample, Scalar::Uint).text("]");
        }
        texel.text("[").loose(lanes, Scalar::Uint).text("]");
        texel
    }

    fn load_texel(&mut self, value: Value) {
        let &[view, coordinates, level, offset] = self.body.args(value) else { return };
        let ((scalar, width), dimension) = (self.texel(view), self.dimension(view));
        let (has_status, is_plain) = (
            self.statuses.contains_key(&value),
            self.is_uav(view) || dimension == Dimension::Buffer,
        );
        if is_plain && !has_status {
            let mut texel = self.texel_at(view, coordinates, level);
            texel.hint = texel_name(&texel.hint);
            return self.define_texel(value, &texel, scalar, width);
        }
        let (mut call, mut lanes) = (self.object(view), self.vector(coordinates));
        call.hint = texel_name(&call.hint);
        let level = level.get().map(|level| self.lane(level, 0));
        lanes.extend(level.filter(|_| !dimension.is_multisampled()));
        call.text(".Load(").then(&lanes, Scalar::Int);
        if let Some(sample) = level.filter(|_| dimension.is_multisampled()) {
            call.then(&[sample], Scalar::Int);
        }
        self.then_offset(&mut call, offset, dimension, has_status && !is_plain);
        self.fetch(value, call, scalar, width);
    }

    fn dimensions(&mut self, value: Value) {
        let (inst, view) = (&self.body[value], self.body[value].arg(0));
        let (dimension, mut call) = (self.dimension(view), self.object(view));
        let sizes = dimension.coordinates() - usize::from(is_cube(dimension));
        let has_levels = inst.op == Op::QuerySize
            && !self.is_uav(view)
            && !dimension.is_multisampled()
            && (self.body.live[value].has(3) || self.body.constant(inst.arg(1), 0) != Some(0));
        let has_stride = matches!(self.resource(view).kind.view(), Some(View::Structured { .. }));
        call.text(".GetDimensions(");
        if has_levels {
            let level = self.vector(inst.arg(1));
            call.exact(&level, Scalar::Uint);
        }
        let has_last = has_levels || has_stride || dimension.is_multisampled();
        let outputs = self.out_variable("size", Scalar::Uint, sizes + usize::from(has_last));
        outputs.iter().for_each(|&output| _ = call.then(&[output], Scalar::Uint));
        self.statement(call.text(")"));
        let (zero, one, last) = (self.int(0), self.int(1), outputs[outputs.len() - 1]);
        self.values[value] = std::array::from_fn(|lane| match lane {
            _ if inst.op == Op::QuerySamples => last,
            _ if lane < sizes => outputs[lane],
            3 if has_levels => last,
            3 => one,
            _ => zero,
        });
    }
}
