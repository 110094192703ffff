//! Reading inputs, and outputs that an earlier phase wrote.

use ferrofx_base::Stage;
use ferrofx_ir::{Builtin, Inst, Op, Operand, Port, SamplePlace, Side, SystemValue};
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, GLOp, Op as Spv, StorageClass};

use super::{Link, is_named};
use crate::emitter::{Emitter, num};
use crate::types::{Id, Lanes, Num, Ptr, Val};
use crate::writer::GLSL_STD;
use crate::{Api, Features};

impl Emitter<'_> {
    pub fn input(&mut self, inst: &Inst) -> Val {
        let (side, point) = (inst.port().side, inst.arg(0));
        // DXC keeps every member of an array of vertices that is indexed at run time.
        if self.dxc.is_some()
            && side == Side::Input
            && self.points(side).is_some()
            && point.get().and_then(|it| self.constant(it)).is_none()
        {
            self.declare_inputs(side);
        }
        let point = self.point(side, point);
        self.indexed(inst, |this, port| this.read(port, point))
    }

    /// The index of a vertex, kept in range.
    fn point(&mut self, side: Side, point: Operand) -> Option<Id> {
        let last = self.points(side)? - 1;
        let index = match point.get() {
            Some(point) => self.clamped(point, last),
            None if self.stage() == Stage::Hull => {
                let index = self.builtin(Builtin::OutputControlPointId);
                let index = self.w.cast(index, Num::Uint);
                self.w.at_most(index, last)
            }
            None => self.w.uint(0),
        };
        Some(index.id)
    }

    /// Reads the instruction's port; with an index, reads all that it can reach and picks one.
    fn indexed(&mut self, inst: &Inst, mut read: impl FnMut(&mut Self, Port) -> Val) -> Val {
        let (port, first) = (inst.port(), read(self, inst.port()));
        let Some(index) = self.optional(inst.arg(1)) else { return first };
        let num = num(inst.ty.kind());
        let mut picked = self.w.cast(first, num);
        for step in 1..self.io.pin(port).element.indices() {
            let mut last: Option<(Port, Val)> = None;
            let lanes = Lanes::from_iter((0..picked.shape.lanes()).map(|lane| {
                let Some((port, lane)) = self.shader.interface.indexed_lane(port, lane, step)
                else {
                    return self.w.zero(num.into());
                };
                let known = last.filter(|&(last, _)| last == port);
                let (_, value) = *last.insert(known.unwrap_or_else(|| (port, read(self, port))));
                let value = self.w.lane(value, lane);
                self.w.cast(value, num)
            }));
            let (is_it, value) =
                (self.w.compare_with(Spv::IEqual, index, step), self.w.join(&lanes));
            picked = self.w.select(is_it, value, picked);
        }
        picked
    }

    /// Every lane of an element.
    pub(super) fn read(&mut self, port: Port, point: Option<Id>) -> Val {
        let pin = self.io.pin(port);
        let (link, lanes) = (pin.link, usize::from(pin.element.lanes));
        if let Some(home) = pin.home {
            let point = point.or_else(|| self.is_read_at_vertices(port).then(|| self.w.uint(0).id));
            return self.read_home(port, home, point);
        }
        let value = match link {
            Link::Location(_) if self.is_sprite_coordinate(port) => {
                let place = self.load_builtin(BuiltIn::PointCoord);
                self.place_in_point(place)
            }
            Link::Location(location) => {
                let home = self.declare_input(port, location);
                self.read_home(port, home, point)
            }
            Link::Builtin(builtin) => self.system_input(port, builtin, point),
            Link::Array(builtin, first) => {
                let length = self.io.array_length(port.side, builtin);
                let array = self.builtin_variable(port.side, builtin, Some(length));
                self.w.per_lane(lanes, |w, lane| {
                    let index = w.uint(first.saturating_add(lane as u32).min(length - 1)).id;
                    w.load(array, &SmallVec::<[Id; 2]>::from_iter(point.into_iter().chain([index])))
                })
            }
        };
        self.w.resize(value, lanes)
    }

    pub(super) fn read_home(&mut self, port: Port, home: Ptr, point: Option<Id>) -> Val {
        let path = self.path_to(port, point);
        let value = self.w.load(home, &path);
        self.own_lanes(port, home, value)
    }

    /// The element's part of a whole variable.
    fn own_lanes(&mut self, port: Port, home: Ptr, value: Val) -> Val {
        if value.shape.num.bytes() != 4 {
            return self.as_words(port, value);
        }
        let pin = self.io.pin(port);
        let lanes = usize::from(pin.element.lanes).min(value.shape.lanes());
        self.w.swizzle(value, &[0, 1, 2, 3][pin.offset_in(home)..][..lanes])
    }

    fn is_sprite_coordinate(&self, port: Port) -> bool {
        self.options.fixed_function.point_sprite
            && (self.stage(), port.side) == (Stage::Pixel, Side::Input)
            && is_named(&self.io.pin(port).element, "TEXCOORD")
    }

    fn declare_input(&mut self, port: Port, location: u32) -> Ptr {
        let variable = self.own_variable(port, location);
        self.io.pin_mut(port).home = Some(variable);
        variable
    }

    /// Metal lays out the control points in memory, so both ends must declare all of them.
    pub fn declare_control_points(&mut self) {
        if self.options.api != Api::Metal || !matches!(self.stage(), Stage::Hull | Stage::Domain) {
            return;
        }
        let patch =
            self.io.ports(Side::Patch).filter(|_| self.shader.profile.stage == Stage::Domain);
        for port in self.io.ports(Side::Input).chain(patch) {
            if let Link::Location(location) = self.io.pin(port).link {
                self.declare_input(port, location);
            }
            // SPIRV-Cross leaves out an input that nothing loads.
            let point = self.point(port.side, Operand::NONE);
            self.read(port, point);
        }
        if self.stage() == Stage::Domain {
            let points = self.shader.interface.settings.input_points.max(1);
            self.w.mode(spirv::ExecutionMode::OutputVertices, &[points]);
        }
    }

    pub(super) fn load_builtin(&mut self, builtin: BuiltIn) -> Val {
        let variable = self.builtin_variable(Side::Input, builtin, None);
        self.w.load(variable, &[])
    }

    /// A built-in, changed to what Direct3D would give.
    fn system_input(&mut self, port: Port, builtin: BuiltIn, point: Option<Id>) -> Val {
        let variable = self.builtin_variable(port.side, builtin, None);
        let value = self.w.load(
            variable,
            point.filter(|_| matches!(builtin, BuiltIn::Position | BuiltIn::PointSize)).as_slice(),
        );
        let element = &self.io.pin(port).element;
        match (element.system, builtin) {
            (SystemValue::PixelPosition, _) => {
                let centre = self.w.resize(value, 2);
                self.w.glsl(GLOp::Floor, &[centre])
            }
            (_, BuiltIn::FragCoord) => {
                if element.interpolation.place == SamplePlace::Sample {
                    // Reading this is what makes Vulkan run the shader for each sample.
                    self.load_builtin(BuiltIn::SampleId);
                }
                if self.dxc.is_some_and(|dxc| !dxc.inverts_position_w) {
                    return value;
                }
                let (one, reciprocal) = (self.w.float(1.0), self.w.lane(value, 3));
                let w = self.w.binary(Spv::FDiv, one, reciprocal);
                self.w.op(Spv::CompositeInsert, value.shape, &[w.id, value.id, 3])
            }
            (SystemValue::Face, _) => {
                let (front, back) = (self.w.float(1.0), self.w.float(-1.0));
                self.w.select(value, front, back)
            }
            (_, BuiltIn::SampleId) => self.at_high_precision(value),
            (_, BuiltIn::FrontFacing) => self.widen(value, u32::MAX),
            (_, BuiltIn::FullyCoveredEXT) => self.widen(value, 1),
            (_, BuiltIn::VertexIndex | BuiltIn::VertexId) => {
                self.less_base(value, BuiltIn::BaseVertex)
            }
            (_, BuiltIn::InstanceIndex) if !self.is_for_opengl() => {
                self.less_base(value, BuiltIn::BaseInstance)
            }
            _ => value,
        }
    }

    fn widen(&mut self, condition: Val, if_true: u32) -> Val {
        let if_true = self.w.uint(if_true);
        self.w.zero_unless(Some(condition), if_true)
    }

    fn less_base(&mut self, index: Val, base: BuiltIn) -> Val {
        let is_wanted = match self.dxc {
            Some(dxc) if base == BuiltIn::BaseVertex => dxc.subtracts_base_vertex,
            Some(dxc) => dxc.subtracts_base_instance,
            None => self.has(Features::DRAW_PARAMETERS),
        };
        if !is_wanted {
            return index;
        }
        let base = self.load_builtin(base);
        self.w.binary(Spv::ISub, index, base)
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Val {
        self.load_builtin(match builtin {
            Builtin::DispatchThreadId => BuiltIn::GlobalInvocationId,
            Builtin::GroupId => BuiltIn::WorkgroupId,
            Builtin::GroupThreadId => BuiltIn::LocalInvocationId,
            Builtin::GroupIndex => BuiltIn::LocalInvocationIndex,
            Builtin::PrimitiveId => BuiltIn::PrimitiveId,
            Builtin::GsInstanceId | Builtin::OutputControlPointId => BuiltIn::InvocationId,
            Builtin::DomainLocation => BuiltIn::TessCoord,
            Builtin::PhaseInstanceId => {
                return self.io.phase_instance.unwrap_or_else(|| self.w.uint(0));
            }
            Builtin::Coverage => {
                let masks = self.builtin_variable(Side::Input, BuiltIn::SampleMask, Some(1));
                let first = self.w.uint(0);
                return self.w.load(masks, &[first.id]);
            }
            Builtin::InnerCoverage => {
                let covered = self.load_builtin(BuiltIn::FullyCoveredEXT);
                return self.widen(covered, 1);
            }
        })
    }

    pub fn evaluate(&mut self, inst: &Inst) -> Val {
        let (op, place) = match inst.op {
            Op::EvalSample => {
                (GLOp::InterpolateAtSample, Some(self.operand_as(inst.arg(0), Num::Int)))
            }
            Op::EvalSnapped => (GLOp::InterpolateAtOffset, Some(self.snapped_offset(inst.arg(0)))),
            _ => (GLOp::InterpolateAtCentroid, None),
        };
        self.w.capability(Capability::InterpolationFunction);
        self.indexed(inst, |this, port| {
            let plain = this.read(port, None);
            match this.io.pin(port).home {
                Some(home) if home.class == StorageClass::Input && !this.is_flat(port) => {
                    let path = this.path_to(port, None);
                    let own = this.w.chain(home, &path);
                    let operands =
                        [GLSL_STD, op as u32, own.id].into_iter().chain(place.map(|it| it.id));
                    let operands = SmallVec::<[u32; 4]>::from_iter(operands);
                    let value = this.w.op(Spv::ExtInst, home.shape, &operands);
                    this.own_lanes(port, home, value)
                }
                _ => plain,
            }
        })
    }

    /// The low four bits of each lane are a signed number of sixteenths of a pixel.
    fn snapped_offset(&mut self, offset: Operand) -> Val {
        let offset = self.operand_as(offset.truncate(2), Num::Int);
        let at_top = self.w.binary_with(Spv::ShiftLeftLogical, offset, 28);
        let scaled = self.w.op(Spv::ConvertSToF, Num::Float.by(2), &[at_top.id]);
        let scale = self.w.number(scaled.shape, 0.5f64.powi(32));
        self.w.binary(Spv::FMul, scaled, scale)
    }
}
