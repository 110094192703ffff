//! Textures and typed views.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Inst, Op, Operand, SAMPLE_POSITIONS, Sampling, Value, View};

use crate::arithmetic::divide;
use crate::buffer::Args;
use crate::emitter::{Emitter, Lanes};
use crate::llvm::{
    CONSTANT_POINTER, FLOAT, FLOAT2, FLOAT4, Function, INT, INT4, INT8, Type, V, VOID, boolean,
    float, int,
};
use crate::pixel::SAMPLES;

const ALL_CHANNELS: V = int(0xf);
const WITH_STATUS: Type = Type("{<4 x float>, i32}");
const POSITIONS: &str = "@sample_positions";

fn dimension_name(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Buffer | Dimension::Texture1D => "1d",
        Dimension::Texture1DArray => "1darray",
        Dimension::Texture2D => "2d",
        Dimension::Texture2DArray => "2darray",
        Dimension::Texture2DMs => "2dmsaa",
        Dimension::Texture2DMsArray => "2darraymsaa",
        Dimension::Texture3D => "3d",
        Dimension::Cube | Dimension::CubeArray => "cube",
    }
}

impl Emitter<'_> {
    fn dimension(&self, handle: Operand) -> Dimension {
        match self.resource(handle).kind.view() {
            Some(View::Typed { dimension, .. }) => dimension,
            _ => Dimension::Buffer,
        }
    }

    /// The first `Status` of a fetch, which keeps the value for all of them.
    fn status_of(&self, fetch: Value) -> Option<Value> {
        let first = self.statuses.get(self.statuses.partition_point(|&(it, _)| it < fetch))?;
        (first.0 == fetch).then_some(first.1)
    }

    /// A buffer has no status, and counts as resident.
    pub fn status(&mut self, inst: &Inst) -> V {
        let status = self.status_of(inst.arg(0).value());
        status.and_then(|status| self.values[status].first().copied()).unwrap_or(int(0))
    }

    /// Calls `image.NAME.DIMENSION`, which gives four channels. `overloads` are its argument types.
    fn fetch(&mut self, name: &str, handle: Operand, overloads: &str, mut args: Args) -> Lanes {
        let (dimension, status) = (dimension_name(self.dimension(handle)), self.status_of(self.at));
        let (ty, result) =
            if status.is_some() { (WITH_STATUS, "sl_v4f32i32s") } else { (FLOAT4, "v4f32") };
        args.extend([int(status.is_some().into()), self.cache_policy(handle)]);
        let mut texel = self.f.call(
            ty,
            format_args!("amdgcn.image.{name}.{dimension}.{result}.{overloads}"),
            &args,
        );
        if let Some(status) = status {
            self.values[status].push(self.f.define(INT, format_args!("extractvalue {texel}, 1")));
            texel = self.f.define(FLOAT4, format_args!("extractvalue {texel}, 0"));
        }
        (0..4).map(|lane| self.f.lane(FLOAT, texel, lane)).collect()
    }

    fn texel_address(&self, handle: Operand, coordinates: Operand) -> Lanes {
        let mut lanes = self.lanes(coordinates);
        lanes.resize(self.dimension(handle).coordinates().min(3), int(0));
        lanes
    }

    pub fn load_texel(&mut self, inst: &Inst) -> Lanes {
        let (handle, mut address) = (inst.arg(0), self.texel_address(inst.arg(0), inst.arg(1)));
        for (coordinate, offset) in address.iter_mut().zip(self.lanes(inst.arg(3))) {
            *coordinate = self.f.binary("add", *coordinate, offset);
        }
        let dimension = self.dimension(handle);
        if dimension == Dimension::Buffer {
            let descriptor = self.descriptor(handle, INT4);
            return self.load_formatted(descriptor, address[0], self.cache_policy(handle));
        }
        let mut last = self.lanes(inst.arg(2));
        let name = if last.is_empty() || dimension.is_multisampled() { "load" } else { "load.mip" };
        last.resize(last.len().max(dimension.is_multisampled().into()), int(0));
        let image = self.descriptor(handle, INT8);
        self.fetch(
            name,
            handle,
            "i32",
            [ALL_CHANNELS].into_iter().chain(address).chain(last).chain([image]).collect(),
        )
    }

    pub fn store_texel(&mut self, inst: &Inst) {
        let (handle, address) = (inst.arg(0), self.texel_address(inst.arg(0), inst.arg(1)));
        let channels: Lanes =
            self.lanes(inst.arg(2)).into_iter().map(|it| self.f.cast(it, FLOAT)).collect();
        let (texel, policy) = (self.f.vector(FLOAT4, &channels), self.cache_policy(handle));
        if self.dimension(handle) == Dimension::Buffer {
            let args = [texel, self.descriptor(handle, INT4), address[0], int(0), int(0), policy];
            self.f.call(VOID, "amdgcn.struct.buffer.store.format.v4f32", &args);
        } else {
            let (image, dimension) =
                (self.descriptor(handle, INT8), dimension_name(self.dimension(handle)));
            let args: Args = [texel, ALL_CHANNELS]
                .into_iter()
                .chain(address)
                .chain([image, int(0), policy])
                .collect();
            self.f.call(VOID, format_args!("amdgcn.image.store.{dimension}.v4f32.i32"), &args);
        }
    }

    pub fn image_atomic(
        &mut self,
        handle: Operand,
        name: &str,
        mut args: Args,
        address: Operand,
    ) -> V {
        args.extend(self.texel_address(handle, address));
        args.extend([self.descriptor(handle, INT8), int(0), int(0)]);
        let dimension = dimension_name(self.dimension(handle));
        self.f.call(INT, format_args!("amdgcn.image.atomic.{name}.{dimension}.i32.i32"), &args)
    }

    pub fn sample(&mut self, inst: &Inst) -> Lanes {
        let sampling = Sampling::from_args(self.body.args(self.at));
        let dimension = self.dimension(sampling.texture);
        let (base, mode, channels) = match inst.op {
            Op::Gather | Op::GatherCompare => ("gather4", ".lz", int(1 << inst.aux)),
            Op::SampleBias => ("sample", ".b", ALL_CHANNELS),
            Op::SampleLevel => ("sample", ".l", ALL_CHANNELS),
            Op::SampleGrad => ("sample", ".d", ALL_CHANNELS),
            Op::SampleCompareZero => ("sample", ".lz", ALL_CHANNELS),
            _ => ("sample", "", ALL_CHANNELS),
        };
        let part = |operand: Operand, text| if operand.is_none() { "" } else { text };
        let (compare, clamp) = (part(sampling.reference, ".c"), part(sampling.clamp, ".cl"));
        let name = format!("{base}{compare}{mode}{clamp}{}", part(sampling.offset, ".o"));
        let only_for =
            |op, operand| self.lanes(if inst.op == op { operand } else { Operand::NONE });
        let (bias, level) =
            (only_for(Op::SampleBias, sampling.level), only_for(Op::SampleLevel, sampling.level));
        let mut gradients =
            [sampling.level, sampling.gradient_y].map(|it| only_for(Op::SampleGrad, it));
        let coordinates = self.coordinates(dimension, sampling.coordinates, &mut gradients);

        let mut args = Args::from([channels]);
        args.extend(self.packed_offset(sampling.offset));
        args.extend(bias.into_iter().chain(self.lanes(sampling.reference)));
        args.extend(gradients.into_iter().flatten().chain(coordinates));
        args.extend(level.into_iter().chain(self.lanes(sampling.clamp)));
        args.extend(self.sampling_descriptors(sampling.texture, sampling.sampler));
        let overloads =
            if matches!(inst.op, Op::SampleBias | Op::SampleGrad) { "f32.f32" } else { "f32" };
        self.fetch(&name, sampling.texture, overloads, args)
    }

    /// The image, the sampler, and that coordinates are normalised.
    fn sampling_descriptors(&mut self, texture: Operand, sampler: Operand) -> [V; 3] {
        [self.descriptor(texture, INT8), self.descriptor(sampler, INT4), boolean(false)]
    }

    /// Six bits of each offset, a byte apart.
    fn packed_offset(&mut self, offset: Operand) -> Option<V> {
        let fields = self.lanes(offset.get()?).into_iter().zip([0, 8, 16]);
        Some(fields.fold(int(0), |packed, (offset, shift)| {
            let field = self.f.binary("and", offset, int(0x3f));
            let field = self.f.binary("shl", field, int(shift));
            self.f.binary("or", packed, field)
        }))
    }

    /// Coordinates as the sampler wants them: a whole layer, and for a cube, a place on a face.
    fn coordinates(
        &mut self,
        dimension: Dimension,
        operand: Operand,
        gradients: &mut [Lanes; 2],
    ) -> Lanes {
        let (mut lanes, f) = (self.lanes(operand), &mut self.f);
        lanes.resize(dimension.coordinates(), float(0.0));
        if let Some(layer) = lanes.last_mut().filter(|_| dimension.is_array()) {
            *layer = f.math("rint", &[*layer]);
        }
        if !matches!(dimension, Dimension::Cube | Dimension::CubeArray) {
            return lanes;
        }
        let [mut face, s, t, major] = ["id", "sc", "tc", "ma"]
            .map(|part| f.call(FLOAT, format_args!("amdgcn.cube{part}"), &lanes[..3]));
        let length = f.math("fabs", &[major]);
        let scale = divide(f, float(1.0), length);
        let place = [s, t].map(|it| f.binary("fmul contract", it, scale));
        for gradient in gradients.iter_mut().filter(|it| !it.is_empty()) {
            *gradient = gradient_on_face(f, gradient, face, major, scale, place);
        }
        if let Some(&layer) = lanes.get(3) {
            let layer = f.math("maxnum", &[layer, float(0.0)]);
            face = f.math("fma", &[layer, float(8.0), face]);
        }
        place
            .into_iter()
            .map(|it| f.binary("fadd contract", it, float(1.5)))
            .chain([face])
            .collect()
    }

    pub fn query_lod(&mut self, inst: &Inst) -> Lanes {
        let mut args = Args::from([int(0b11)]);
        args.extend(self.coordinates(
            self.dimension(inst.arg(0)),
            inst.arg(2),
            &mut Default::default(),
        ));
        args.extend(self.sampling_descriptors(inst.arg(0), inst.arg(1)));
        self.fetch("getlod", inst.arg(0), "f32", args)
    }

    pub fn query_size(&mut self, inst: &Inst) -> Lanes {
        let (handle, dimension) = (inst.arg(0), self.dimension(inst.arg(0)));
        let level = self.lanes(inst.arg(1)).first().copied().unwrap_or(int(0));
        let args = Args::from([ALL_CHANNELS, level, self.descriptor(handle, INT8)]);
        let mut size: Lanes = self
            .fetch("getresinfo", handle, "i32", args)
            .iter()
            .map(|&it| self.f.cast(it, INT))
            .collect();
        let is_cube = matches!(dimension, Dimension::Cube | Dimension::CubeArray);
        if is_cube {
            size[2] = self.f.binary("udiv", size[2], int(6));
        }
        size[dimension.coordinates() - usize::from(is_cube)..3].fill(int(0));
        size
    }

    /// The samples of a texture, or without one, of the rasterizer.
    pub fn query_samples(&mut self, texture: Operand) -> V {
        match texture.get() {
            None if self.shader.profile.stage == ferrofx_base::Stage::Pixel => SAMPLES,
            None => self.unsupported("the rasterizer's sample count outside a pixel shader"),
            Some(texture) if self.dimension(texture).is_multisampled() => {
                // Such an image keeps the logarithm of its count where others keep their last level.
                let descriptor = self.descriptor(texture, INT8);
                let word = self.f.lane(INT, descriptor, 3);
                let logarithm = self.f.bits(word, 16, 4);
                self.f.binary("shl", int(1), logarithm)
            }
            Some(_) => int(1),
        }
    }

    pub fn sample_position(&mut self, count: V, sample: V) -> [V; 2] {
        if !std::mem::replace(&mut self.has_sample_positions, true) {
            let words =
                SAMPLE_POSITIONS.as_flattened().iter().map(|&it| (f32::from(it) / 16.0).to_bits());
            self.define_table(format_args!("{POSITIONS}"), words);
        }
        let f = &mut self.f;
        let (first, exists) =
            (f.binary("sub", count, int(1)), f.compare("icmp ult", sample, count));
        let index = f.binary("add", first, sample);
        let is_standard = f.compare("icmp ult", index, int(SAMPLE_POSITIONS.len() as u32));
        let exists = f.binary("and", exists, is_standard);
        let index = f.select(exists, index, int(0));
        let address = f.offset(FLOAT2, V::word(CONSTANT_POINTER, POSITIONS), index);
        let position = f.load(FLOAT2, address);
        [0, 1].map(|lane| f.lane(FLOAT, position, lane))
    }
}

/// The gradient of a place on a cube's face, by the quotient rule from that of the direction.
fn gradient_on_face(
    f: &mut Function,
    gradient: &[V],
    face: V,
    major: V,
    scale: V,
    place: [V; 2],
) -> Lanes {
    let [x, y, z] = [gradient[0], gradient[1], gradient[2]];
    let [past_x, on_z] = [2.0, 4.0].map(|first| f.compare("fcmp oge", face, float(first)));
    let mut by_axis = |on: [V; 3]| {
        let y_or_z = f.select(on_z, on[2], on[1]);
        f.select(past_x, y_or_z, on[0])
    };
    let parts = [by_axis([z, x, x]), by_axis([y, z, y]), by_axis([x, y, z])];
    let sign = f.math("copysign", &[float(1.0), major]);
    let opposite = f.define(FLOAT, format_args!("fneg {sign}"));
    let signs = [[opposite, float(1.0), sign], [float(-1.0), sign, float(-1.0)]].map(|on| {
        let y_or_z = f.select(on_z, on[2], on[1]);
        f.select(past_x, y_or_z, on[0])
    });
    // `major` is twice the direction's largest component.
    let shrinking = f.binary("fmul", parts[2], opposite);
    let shrinking = f.binary("fmul", shrinking, float(2.0));
    Lanes::from_iter([0, 1].map(|axis| {
        let along = f.binary("fmul", parts[axis], signs[axis]);
        let change = f.math("fma", &[place[axis], shrinking, along]);
        f.binary("fmul", change, scale)
    }))
}
