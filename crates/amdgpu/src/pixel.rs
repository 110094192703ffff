//! A pixel shader's interpolation, system values, discards and exports.

use ferrofx_ir::{
    Derivative, Element, Inst, InterpolationMode, Op, Operand, SamplePlace, SystemValue,
};

use crate::Generation;
use crate::arithmetic::{derivative, divide};
use crate::emitter::{Emitter, Lanes};
use crate::llvm::{FLOAT, FLOAT2, INT, V, VOID, boolean, fill, float, int};

/// The vector arguments are all those of the hardware, in its order. LLVM drops the unused ones.
pub(crate) const ARGUMENTS: &str = "i32 inreg %samples, i32 inreg %primitive_mask, \
    <2 x float> %perspective_sample, <2 x float> %perspective_centre, \
    <2 x float> %perspective_centroid, <3 x float> %pull_model, <2 x float> %linear_sample, \
    <2 x float> %linear_centre, <2 x float> %linear_centroid, float %stipple, \
    float %x, float %y, float %z, float %w, i32 %front_face, i32 %ancillary, i32 %coverage, \
    i32 %fixed_position";
pub(crate) const SAMPLES: V = V::word(INT, "%samples");
pub(crate) const COVERAGE: V = V::word(INT, "%coverage");
const PRIMITIVE_MASK: V = V::word(INT, "%primitive_mask");
const FRONT_FACE: V = V::word(INT, "%front_face");
const POSITION: [V; 4] =
    [V::word(FLOAT, "%x"), V::word(FLOAT, "%y"), V::word(FLOAT, "%z"), V::word(FLOAT, "%w")];

const DEPTH_TARGET: u32 = 8;
const NULL_TARGET: u32 = 9;

impl Emitter<'_> {
    pub fn pixel_input(&mut self, inst: &Inst, element: &Element, lane: usize) -> V {
        let f = &mut self.f;
        match element.system {
            SystemValue::Position if lane == 3 => divide(f, float(1.0), POSITION[3]),
            SystemValue::Position => POSITION[lane],
            SystemValue::PixelPosition if lane < 2 => f.math("floor", &[POSITION[lane]]),
            SystemValue::PixelPosition => float(0.0),
            SystemValue::IsFrontFace | SystemValue::Face => {
                let is_front = f.compare("icmp ne", FRONT_FACE, int(0));
                let is_float = element.system == SystemValue::Face;
                let [front, back] =
                    if is_float { [float(1.0), float(-1.0)] } else { [int(u32::MAX), int(0)] };
                f.select(is_front, front, back)
            }
            SystemValue::SampleIndex => f.bits(V::word(INT, "%ancillary"), 8, 4),
            SystemValue::Coverage => COVERAGE,
            SystemValue::InnerCoverage => self.unsupported("SV_InnerCoverage"),
            _ => {
                let is_flat = element.interpolation.mode == InterpolationMode::Constant
                    || !element.scalar.is_float();
                let weights = (!is_flat).then(|| self.weights(inst, element));
                let channel = u32::from(element.first_lane) + lane as u32;
                self.interpolate(
                    [int(channel), int(element.register.unwrap_or(0)), PRIMITIVE_MASK],
                    weights,
                )
            }
        }
    }

    /// The barycentric coordinates of the place that the instruction reads at.
    fn weights(&mut self, inst: &Inst, element: &Element) -> [V; 2] {
        let [centre, centroid, sample] = match element.interpolation.mode {
            InterpolationMode::NoPerspective => {
                ["%linear_centre", "%linear_centroid", "%linear_sample"]
            }
            _ => ["%perspective_centre", "%perspective_centroid", "%perspective_sample"],
        };
        let argument = match (inst.op, element.interpolation.place) {
            (Op::EvalCentroid, _) | (Op::Input, SamplePlace::Centroid) => centroid,
            (Op::Input, SamplePlace::Sample) => sample,
            _ => centre,
        };
        let weights = [0, 1].map(|lane| self.f.lane(FLOAT, V::word(FLOAT2, argument), lane));
        let offset = match inst.op {
            Op::EvalSample => self.sample_position(SAMPLES, self.scalar(inst.arg(0))),
            Op::EvalSnapped => [0, 1].map(|lane| {
                let sixteenths = self
                    .f
                    .math("amdgcn.sbfe", &[self.scalar(inst.arg(0).lane(lane)), int(0), int(4)]);
                let sixteenths = self.f.convert("sitofp", sixteenths, FLOAT);
                self.f.binary("fmul", sixteenths, float(1.0 / 16.0))
            }),
            _ => return weights,
        };
        weights.map(|weight| {
            (0..2).fold(weight, |moved, axis| {
                let slope = derivative(&mut self.f, weight, axis == 1, Derivative::Coarse);
                self.f.math("fma", &[slope, offset[axis], moved])
            })
        })
    }

    /// `attribute` is the channel, the register and the primitive. Without weights, takes the first vertex.
    fn interpolate(
        &mut self,
        attribute @ [channel, register, mask]: [V; 3],
        weights: Option<[V; 2]>,
    ) -> V {
        const FIRST_VERTEX: V = int(2);
        let f = &mut self.f;
        match (self.options.generation, weights) {
            (Generation::Gfx10, None) => {
                f.call(FLOAT, "amdgcn.interp.mov", &[FIRST_VERTEX, channel, register, mask])
            }
            (Generation::Gfx10, Some([i, j])) => {
                let partial = f.call(FLOAT, "amdgcn.interp.p1", &[i, channel, register, mask]);
                f.call(FLOAT, "amdgcn.interp.p2", &[partial, j, channel, register, mask])
            }
            (Generation::Gfx11, weights) => {
                // This spreads the three vertices over the threads of a quad.
                let vertices = f.call(FLOAT, "amdgcn.lds.param.load", &attribute);
                let Some([i, j]) = weights else {
                    let bits = f.cast(vertices, INT);
                    let first = f
                        .math("amdgcn.mov.dpp", &[bits, int(0), int(0xf), int(0xf), boolean(true)]);
                    return f.math("amdgcn.wqm", &[first]);
                };
                let partial = f.call(FLOAT, "amdgcn.interp.inreg.p10", &[vertices, i, vertices]);
                f.call(FLOAT, "amdgcn.interp.inreg.p2", &[vertices, j, partial])
            }
        }
    }

    pub fn discard(&mut self, condition: Operand) {
        let stays = self.f.binary("xor", self.scalar(condition), boolean(true));
        self.f.call(VOID, "amdgcn.wqm.demote", &[stays]);
    }

    pub fn export_pixel(&mut self, outputs: &[(&Element, Lanes)]) {
        let (mut depth, mut targets) = ([None; 4], [[None; 4]; 8]);
        for (element, lanes) in outputs {
            let place = match element.system {
                SystemValue::Depth
                | SystemValue::DepthGreaterEqual
                | SystemValue::DepthLessEqual => &mut depth[..1],
                SystemValue::StencilRef => &mut depth[1..2],
                SystemValue::Coverage => &mut depth[2..3],
                _ => &mut targets[element.semantic_index as usize % 8][element.first_lane.into()..],
            };
            fill(place, lanes);
        }
        if outputs.is_empty() {
            self.send_one(NULL_TARGET, [None; 4], true);
        }
        self.send([(DEPTH_TARGET, depth)].into_iter().chain((0..).zip(targets)), true);
    }
}
