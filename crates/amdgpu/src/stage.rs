//! The arguments of each stage, its inputs and outputs, and a vertex shader's exports.

use ferrofx_base::Stage;
use ferrofx_ir::{Builtin, DerivativeGroup, Element, Inst, Port, Side, SystemValue};

use crate::emitter::{Emitter, Lanes, one};
use crate::llvm::{
    CONSTANT_POINTER, FLOAT, Form, INT, INT4, PRIVATE_POINTER, Type, V, VOID, boolean, fill, float,
    int,
};
use crate::pixel;

const VERTEX_ARGUMENTS: &str = "ptr addrspace(4) inreg %vertex_buffers, i32 inreg %base_vertex, \
    i32 %vertex_id, i32 %relative_id, i32 %primitive_id, i32 %instance_id";
const COMPUTE_ARGUMENTS: &str = "i32 inreg %group_x, i32 inreg %group_y, i32 inreg %group_z, \
    i32 %thread_x, i32 %thread_y, i32 %thread_z";
const VERTEX_ID: V = V::word(INT, "%vertex_id");
const GROUP: [V; 3] =
    [V::word(INT, "%group_x"), V::word(INT, "%group_y"), V::word(INT, "%group_z")];
const THREAD: [V; 3] =
    [V::word(INT, "%thread_x"), V::word(INT, "%thread_y"), V::word(INT, "%thread_z")];

/// The first export targets for positions and for a pixel shader's inputs.
const POSITION_TARGET: u32 = 12;
const PARAMETER_TARGET: u32 = 32;

/// The lanes that go to one export target.
pub(crate) type Export = [Option<V>; 4];

impl Emitter<'_> {
    pub fn signature(&self) -> String {
        let mut attributes = "\"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"".to_owned();
        let (convention, arguments) = match self.shader.profile.stage {
            Stage::Vertex => ("vs", VERTEX_ARGUMENTS),
            Stage::Pixel => ("ps", pixel::ARGUMENTS),
            _ => {
                let threads = self
                    .shader
                    .interface
                    .settings
                    .thread_group
                    .iter()
                    .fold(1u32, |all, &it| all.saturating_mul(it));
                attributes += &format!(" \"amdgpu-flat-work-group-size\"=\"{threads},{threads}\"");
                ("cs", COMPUTE_ARGUMENTS)
            }
        };
        format!(
            "amdgpu_{convention} void @main(ptr addrspace(4) inreg %descriptors, {arguments}) {attributes}"
        )
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Lanes {
        let size = self.shader.interface.settings.thread_group;
        match builtin {
            Builtin::GroupId => Lanes::from_slice(&GROUP),
            Builtin::GroupThreadId => Lanes::from_slice(&self.thread_id()),
            Builtin::GroupIndex => {
                let thread = self.thread_id();
                one(self.flatten(thread))
            }
            Builtin::DispatchThreadId => {
                let thread = self.thread_id();
                (0..3)
                    .map(|axis| self.multiply_add(GROUP[axis], size[axis], thread[axis]))
                    .collect()
            }
            Builtin::Coverage => one(pixel::COVERAGE),
            _ => one(self.unsupported(format_args!("the input {builtin:?}"))),
        }
    }

    fn multiply_add(&mut self, value: V, factor: u32, addend: V) -> V {
        let product = self.f.binary("mul", value, int(factor));
        self.f.binary("add", product, addend)
    }

    fn flatten(&mut self, [x, y, z]: [V; 3]) -> V {
        let [width, height, _] = self.shader.interface.settings.thread_group;
        let row = self.multiply_add(z, height, y);
        self.multiply_add(row, width, x)
    }

    /// The hardware's quads are runs of four threads, so for 2×2 blocks the ids are dealt out anew.
    fn thread_id(&mut self) -> [V; 3] {
        let settings = &self.shader.interface.settings;
        let given = [0, 1, 2]
            .map(|axis| if settings.thread_group[axis] == 1 { int(0) } else { THREAD[axis] });
        if settings.derivative_group != Some(DerivativeGroup::Quads) {
            return given;
        }
        let ([width, height, _], index) = (settings.thread_group, self.flatten(given));
        let quad = self.f.binary("lshr", index, int(2));
        let [column, row] = ["urem", "udiv"].map(|op| self.f.binary(op, quad, int(width / 2)));
        let [right, down] = [0, 1].map(|bit| self.f.bits(index, bit, 1));
        let (x, line) = (self.multiply_add(column, 2, right), self.multiply_add(row, 2, down));
        let [y, z] = ["urem", "udiv"].map(|op| self.f.binary(op, line, int(height)));
        [x, y, z]
    }

    /// With an index, reads all that it can reach and picks one.
    pub fn input(&mut self, inst: &Inst) -> Lanes {
        let (interface, port, ty) = (&self.shader.interface, inst.port(), Type::of(inst.ty.kind()));
        self.live_lanes(|this, lane| {
            let first = this.input_lane(inst, port, lane);
            let Some(index) = inst.arg(1).get().map(|index| this.scalar(index)) else {
                return first;
            };
            (1..interface.element(port).indices()).fold(this.f.cast(first, ty), |picked, step| {
                let found = interface.indexed_lane(port, lane, step);
                let value = found.map_or(int(0), |(port, lane)| this.input_lane(inst, port, lane));
                let (is_it, value) =
                    (this.f.compare("icmp eq", index, int(step)), this.f.cast(value, ty));
                this.f.select(is_it, value, picked)
            })
        })
    }

    fn input_lane(&mut self, inst: &Inst, port: Port, lane: usize) -> V {
        let element = self.shader.interface.element(port);
        match element.system {
            _ if self.shader.profile.stage == Stage::Pixel => self.pixel_input(inst, element, lane),
            SystemValue::VertexId => VERTEX_ID,
            SystemValue::InstanceId => V::word(INT, "%instance_id"),
            _ => {
                let buffers = V::word(CONSTANT_POINTER, "%vertex_buffers");
                let entry = self.f.offset(INT4, buffers, int(element.register.unwrap_or(0)));
                let (buffer, index) = (
                    self.f.load(INT4, entry),
                    self.f.binary("add", VERTEX_ID, V::word(INT, "%base_vertex")),
                );
                self.load_formatted(buffer, index, int(0))
                    [(usize::from(element.first_lane) + lane) % 4]
            }
        }
    }

    /// Each output lane has a variable, which LLVM turns into a register.
    pub fn declare_outputs(&mut self) {
        for output in 0..4 * self.shader.interface.outputs.len() {
            self.f.line(format_args!("%output{output} = alloca float, addrspace(5)"));
            self.f.store(output_variable(output / 4, output % 4), float(0.0));
        }
    }

    pub fn output(&mut self, inst: &Inst) {
        let (interface, port) = (&self.shader.interface, inst.port());
        for (lane, value) in inst.write_mask().iter().zip(self.lanes(inst.arg(0))) {
            let value = self.f.cast(value, FLOAT);
            let Some(index) = inst.arg(1).get().map(|index| self.scalar(index)) else {
                self.f.store(output_variable(port.index.into(), lane), value);
                continue;
            };
            for step in 0..interface.element(port).indices() {
                let Some((port, lane)) = interface.indexed_lane(port, lane, step) else { continue };
                let variable = output_variable(port.index.into(), lane);
                let (is_it, old) =
                    (self.f.compare("icmp eq", index, int(step)), self.f.load(FLOAT, variable));
                let new = self.f.select(is_it, value, old);
                self.f.store(variable, new);
            }
        }
    }

    pub fn export(&mut self) {
        let signature = self.shader.interface.signature(Side::Output).iter().enumerate();
        let outputs = Vec::from_iter(signature.map(|(index, element)| {
            let lanes = (0..element.lanes.into())
                .map(|lane| self.f.load(FLOAT, output_variable(index, lane)));
            (element, lanes.collect::<Lanes>())
        }));
        match self.shader.profile.stage {
            Stage::Vertex => self.export_vertex(&outputs),
            Stage::Pixel => self.export_pixel(&outputs),
            _ => {}
        }
    }

    fn export_vertex(&mut self, outputs: &[(&Element, Lanes)]) {
        // The position; the point size, layer and viewport; then the clip and cull distances.
        let mut positions = [[Some(float(0.0)); 4], [None; 4], [None; 4], [None; 4]];
        let mut parameters = [[None; 4]; 32];
        for (element, lanes) in outputs {
            let place = match element.system {
                SystemValue::Position => &mut positions[0][..],
                SystemValue::PointSize => &mut positions[1][..1],
                SystemValue::RenderTargetArrayIndex => &mut positions[1][2..3],
                SystemValue::ViewportArrayIndex => &mut positions[1][3..],
                _ => &mut [],
            };
            fill(place, lanes);
            if !matches!(element.system, SystemValue::Position | SystemValue::PointSize)
                && let Some(parameter) =
                    element.register.and_then(|it| parameters.get_mut(it as usize))
            {
                fill(&mut parameter[element.first_lane.into()..], lanes);
            }
        }
        let of = |system| {
            outputs.iter().filter(move |(it, _)| it.system == system).flat_map(|(_, lanes)| lanes)
        };
        let distances: Vec<V> =
            of(SystemValue::ClipDistance).chain(of(SystemValue::CullDistance)).copied().collect();
        fill(positions[2..].as_flattened_mut(), &distances);
        let positions = positions.into_iter().filter(|it| it.iter().any(Option::is_some));
        self.send((POSITION_TARGET..).zip(positions), true);
        self.send((PARAMETER_TARGET..).zip(parameters), false);
    }

    /// Exports to each target that has a lane, and perhaps marks the last as such.
    pub fn send(&mut self, exports: impl Iterator<Item = (u32, Export)>, marks_last: bool) {
        let mut exports = exports.filter(|(_, lanes)| lanes.iter().any(Option::is_some)).peekable();
        while let Some((target, lanes)) = exports.next() {
            self.send_one(target, lanes, marks_last && exports.peek().is_none());
        }
    }

    pub fn send_one(&mut self, target: u32, lanes: Export, is_last: bool) {
        let enabled = lanes.iter().rfold(0, |mask, lane| mask << 1 | u32::from(lane.is_some()));
        let [x, y, z, w] = lanes.map(|lane| lane.unwrap_or(V::word(FLOAT, "poison")));
        // A pixel shader's last export also says which pixels are still alive.
        let has_live_mask = is_last && self.shader.profile.stage == Stage::Pixel;
        let args =
            [int(target), int(enabled), x, y, z, w, boolean(is_last), boolean(has_live_mask)];
        self.f.call(VOID, "amdgcn.exp.f32", &args);
    }
}

fn output_variable(element: usize, lane: usize) -> V {
    V { ty: PRIVATE_POINTER, form: Form::Indexed("%output", (4 * element + lane) as u32) }
}
