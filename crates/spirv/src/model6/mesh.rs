//! Mesh and amplification shaders.
//!
//! `SPV_EXT_mesh_shader` needs SPIR-V 1.4. Below that, DXC uses NVIDIA's extension, which has a flat list of indices and
//! one number of groups, and passes each member of the payload as an output and an input of its own.

use ferrofx_base::Stage;
use ferrofx_ir::{BarrierFlags, Inst, Primitive};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::types::Num;

const EXTENSION: &str = "SPV_EXT_mesh_shader";
const NVIDIA_EXTENSION: &str = "SPV_NV_mesh_shader";

impl Emitter<'_> {
    pub fn has_nvidia_meshes(&self) -> bool {
        self.dxc.is_some_and(|dxc| {
            dxc.environment.minor_version() < 4 && !dxc.names(EXTENSION)
                || dxc.names(NVIDIA_EXTENSION) && !dxc.names(EXTENSION)
        })
    }

    /// A mesh or amplification shader.
    pub fn mesh_stage(&mut self) {
        if self.has_nvidia_meshes() {
            self.w.extension(NVIDIA_EXTENSION, Capability::MeshShadingNV);
        } else {
            self.w.is_1_4 = true;
            self.w.extension(EXTENSION, Capability::MeshShadingEXT);
        }
        self.compute_modes();
        let settings = &self.shader.interface.settings;
        if let Some(primitive) = settings.mesh_primitive {
            let topology = match primitive {
                Primitive::Point => Mode::OutputPoints,
                Primitive::Line => Mode::OutputLinesEXT,
                _ => Mode::OutputTrianglesEXT,
            };
            self.w.mode(topology, &[]);
            self.w.mode(Mode::OutputVertices, &[settings.max_vertices.max(1)]);
            self.w.mode(Mode::OutputPrimitivesEXT, &[settings.max_primitives.max(1)]);
            self.declare_mesh_outputs();
        }
        self.shader.bodies.iter().for_each(|body| self.run(body));
        self.launch_meshes();
    }

    pub(super) fn set_mesh_counts(&mut self, inst: &Inst) {
        let [vertices, primitives] = [0, 1].map(|at| self.operand(inst.arg(at)));
        if !self.has_nvidia_meshes() {
            return self.w.code.push(Spv::SetMeshOutputsEXT, &[vertices.id, primitives.id]);
        }
        let count = self.mesh_builtin(BuiltIn::PrimitiveCountNV, primitives.shape, None);
        self.w.store(count, &[], primitives);
    }

    pub(super) fn dispatch_mesh(&mut self, inst: &Inst) {
        let groups = self.w.declare(StorageClass::Function, Num::Uint.by(3), &[]);
        let value = self.operand(inst.arg(1));
        self.w.store(groups, &[], value);
        self.model6.dispatch = Some((groups, self.shared_variable(inst.arg(0))));
    }

    /// This ends the shader, which in HLSL may go on after its call.
    fn launch_meshes(&mut self) {
        let Some((groups, payload)) = self.model6.dispatch.take() else { return };
        debug_assert!(self.shader.profile.stage == Stage::Amplification);
        self.barrier(BarrierFlags::THREADS | BarrierFlags::GROUP_SHARED);
        let groups = self.w.load(groups, &[]);
        let [x, y, z] = [0, 1, 2].map(|lane| self.w.lane(groups, lane));
        if self.has_nvidia_meshes() {
            let all =
                [y, z].into_iter().fold(x, |product, next| self.w.binary(Spv::IMul, product, next));
            let count = self.mesh_builtin(BuiltIn::TaskCountNV, all.shape, None);
            self.w.store(count, &[], all);
            return self.copy_payload_out(payload);
        }
        self.w.code.push(Spv::EmitMeshTasksEXT, &[x.id, y.id, z.id, payload]);
        let unreachable = self.w.id();
        self.w.start_block(unreachable);
    }
}
