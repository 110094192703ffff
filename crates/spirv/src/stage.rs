//! What each stage needs around its bodies: execution modes, hull phases, barriers and discards.

use ferrofx_base::Stage;
use ferrofx_ir::types::Topology;
use ferrofx_ir::{
    self as ir, BarrierFlags, Body, BodyKind, Builtin, DerivativeGroup, Domain, FragmentTests,
    Inst, Op, Operand, Partitioning, ResourceKind, UavFlags, Usage,
};
use spirv::{
    Capability, ExecutionMode as Mode, ExecutionModel, LoopControl, MemorySemantics, Op as Spv,
    Scope, StorageClass,
};

use crate::emitter::Emitter;
use crate::types::{Num, Val};
use crate::{Features, Spacing, Tessellator, TessellatorOutput};

const TEST_MODES: [(FragmentTests, Mode); 9] = [
    (FragmentTests::POST_DEPTH_COVERAGE, Mode::PostDepthCoverage),
    (FragmentTests::EARLY_AND_LATE, Mode::EarlyAndLateFragmentTestsAMD),
    (FragmentTests::DEPTH_UNCHANGED, Mode::DepthUnchanged),
    (FragmentTests::FRONT_UNCHANGED, Mode::StencilRefUnchangedFrontAMD),
    (FragmentTests::FRONT_GREATER, Mode::StencilRefGreaterFrontAMD),
    (FragmentTests::FRONT_LESS, Mode::StencilRefLessFrontAMD),
    (FragmentTests::BACK_UNCHANGED, Mode::StencilRefUnchangedBackAMD),
    (FragmentTests::BACK_GREATER, Mode::StencilRefGreaterBackAMD),
    (FragmentTests::BACK_LESS, Mode::StencilRefLessBackAMD),
];

impl<'a> Emitter<'a> {
    pub fn execution_model(&mut self) -> ExecutionModel {
        match self.shader.profile.stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Hull => ExecutionModel::TessellationControl,
            Stage::Domain => ExecutionModel::TessellationEvaluation,
            Stage::Geometry => ExecutionModel::Geometry,
            Stage::Pixel => ExecutionModel::Fragment,
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Mesh if self.has_nvidia_meshes() => ExecutionModel::MeshNV,
            Stage::Amplification if self.has_nvidia_meshes() => ExecutionModel::TaskNV,
            Stage::Mesh => ExecutionModel::MeshEXT,
            Stage::Amplification => ExecutionModel::TaskEXT,
            Stage::Library => crate::model6::ray_model(self.shader.interface.ray_shaders.last()),
            Stage::Effect | Stage::RootSignature | Stage::Texture => {
                self.fail(format!("{} has no SPIR-V form", self.shader.profile));
                ExecutionModel::GLCompute
            }
        }
    }

    pub fn entry_point(&mut self) {
        self.model6.has_widths = self.shader.profile.has(ferrofx_base::Features::DXIL);
        match self.shader.profile.stage {
            Stage::Library => return self.library(),
            Stage::Mesh | Stage::Amplification => return self.mesh_stage(),
            Stage::Pixel if self.model6.has_widths => self.declare_per_vertex_inputs(),
            _ => {}
        }
        self.declare_outputs();
        self.declare_control_points();
        match self.shader.profile.stage {
            Stage::Hull => return self.hull(),
            Stage::Pixel => return self.pixel(),
            Stage::Domain => self.tessellator_modes(self.options.tessellator),
            Stage::Geometry => self.geometry_modes(),
            Stage::Compute | Stage::Mesh | Stage::Amplification => self.compute_modes(),
            Stage::Vertex
            | Stage::Library
            | Stage::Effect
            | Stage::RootSignature
            | Stage::Texture => {}
        }
        self.shader.bodies.iter().for_each(|body| self.run(body));
        if self.shader.profile.stage != Stage::Geometry {
            self.export(0);
        }
    }

    pub fn compute_modes(&mut self) {
        let interface = &self.shader.interface;
        self.w.mode(Mode::LocalSize, &interface.settings.thread_group);
        let Some(group) = interface.settings.derivative_group else { return };
        let (capability, mode) = match group {
            DerivativeGroup::Quads => {
                (Capability::ComputeDerivativeGroupQuadsNV, Mode::DerivativeGroupQuadsNV)
            }
            DerivativeGroup::Linear => {
                (Capability::ComputeDerivativeGroupLinearNV, Mode::DerivativeGroupLinearNV)
            }
        };
        // The two are the same, but that only the later one has mesh and task shaders.
        let [earlier, later] =
            ["SPV_NV_compute_shader_derivatives", "SPV_KHR_compute_shader_derivatives"];
        let is_later = self.shader.profile.stage != Stage::Compute
            || self.dxc.is_some_and(|dxc| dxc.names(later));
        let name = if is_later { later } else { earlier };
        self.w.extension(name, capability);
        self.w.mode(mode, &[]);
    }

    pub fn need_derivatives(&mut self) {
        match self.shader.profile.stage {
            Stage::Pixel => {}
            _ if self.shader.interface.settings.derivative_group.is_some() => {}
            _ => self.fail(
                "only a pixel shader, or a compute shader with a derivative group, has gradients",
            ),
        }
    }

    fn pixel(&mut self) {
        let lower_left = self.options.origin_lower_left;
        self.w.mode(if lower_left { Mode::OriginLowerLeft } else { Mode::OriginUpperLeft }, &[]);
        let interface = &self.shader.interface;
        if interface.settings.early_depth_stencil {
            self.w.mode(Mode::EarlyFragmentTests, &[]);
        }
        self.fragment_tests(interface.settings.fragment_tests);
        let is_ordered = interface.resources.iter().any(|resource| {
            matches!(resource.kind, ResourceKind::Uav { flags, .. } if flags.contains(UavFlags::RASTERIZER_ORDERED))
                && resource.usage.contains(Usage::USED)
        });
        let discards = |body: &Body| body.insts.iter().any(|inst| inst.op == Op::Discard);
        if !self.has(Features::DEMOTE_TO_HELPER)
            && self.dxc.is_none()
            && self.shader.bodies.iter().any(discards)
        {
            let flag = self.w.declare(StorageClass::Function, Num::Bool.into(), &[]);
            let no = self.w.zero(flag.shape);
            self.w.name(flag.id, "discarded");
            self.w.store(flag, &[], no);
            self.discarded = Some(flag);
        }
        // The interlock may be taken only once, and outside all control flow.
        if is_ordered {
            self.w.code.push(Spv::BeginInvocationInterlockEXT, &[]);
        }
        self.shader.bodies.iter().for_each(|body| self.run(body));
        if is_ordered {
            self.w.code.push(Spv::EndInvocationInterlockEXT, &[]);
            self.interlock_mode();
        }
        self.export(0);
        if let Some(flag) = self.discarded {
            let discarded = self.w.load(flag, &[]);
            self.w.kill_if(discarded);
        }
    }

    fn fragment_tests(&mut self, tests: FragmentTests) {
        for (_, mode) in TEST_MODES.into_iter().filter(|it| tests.contains(it.0)) {
            self.w.mode(mode, &[]);
        }
        if tests.contains(FragmentTests::POST_DEPTH_COVERAGE) {
            self.w
                .extension("SPV_KHR_post_depth_coverage", Capability::SampleMaskPostDepthCoverage);
        }
        if tests.intersects(FragmentTests::EARLY_AND_LATE | FragmentTests::STENCIL) {
            self.w.extension("SPV_AMD_shader_early_and_late_fragment_tests", Capability::Shader);
        }
        if tests.intersects(FragmentTests::STENCIL) {
            self.w.extension("SPV_EXT_shader_stencil_export", Capability::StencilExportEXT);
        }
    }

    fn interlock_mode(&mut self) {
        let (capability, mode) = if self.w.has_capability(Capability::SampleRateShading) {
            (Capability::FragmentShaderSampleInterlockEXT, Mode::SampleInterlockOrderedEXT)
        } else {
            (Capability::FragmentShaderPixelInterlockEXT, Mode::PixelInterlockOrderedEXT)
        };
        self.need(Features::FRAGMENT_INTERLOCK);
        self.w.extension("SPV_EXT_fragment_shader_interlock", capability);
        self.w.mode(mode, &[]);
    }

    /// DXC ends a discarded pixel there and then, unless it may make it a helper.
    pub fn kills_at_once(&self) -> bool {
        self.dxc.is_some_and(|dxc| !dxc.demotes())
    }

    pub fn discard(&mut self, condition: Operand) {
        if self.kills_at_once() {
            let condition = self.operand(condition);
            return self.w.kill_if(condition);
        }
        let is_certain = self.constant(condition) == Some(1);
        let condition = (!is_certain).then(|| self.operand(condition));
        let guard = self.w.begin_if(condition);
        if let Some(flag) = self.discarded {
            let yes = self.w.scalar(Num::Bool, 1);
            self.w.store(flag, &[], yes);
        } else {
            self.w.extension(
                "SPV_EXT_demote_to_helper_invocation",
                Capability::DemoteToHelperInvocation,
            );
            self.w.code.push(Spv::DemoteToHelperInvocation, &[]);
        }
        self.w.end_if(guard);
    }

    /// The condition for a write: that it is in range, and that the pixel is not discarded.
    pub fn may_write(&mut self, in_range: Option<Val>) -> Option<Val> {
        let alive = self.discarded.map(|flag| {
            let discarded = self.w.load(flag, &[]);
            self.w.unary(Spv::LogicalNot, discarded)
        });
        self.w.both(in_range, alive)
    }

    pub fn barrier(&mut self, flags: BarrierFlags) {
        let mut semantics = MemorySemantics::empty();
        if flags.intersects(BarrierFlags::GROUP_UAV | BarrierFlags::GLOBAL_UAV) {
            semantics |= MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        }
        if flags.contains(BarrierFlags::GROUP_SHARED) {
            semantics |= MemorySemantics::WORKGROUP_MEMORY;
        }
        if !semantics.is_empty() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE;
        }
        // Only compute shaders have a group to limit a barrier to.
        let in_group = self.shader.profile.stage.has_groups();
        let is_global = flags.contains(BarrierFlags::GLOBAL_UAV) || !in_group;
        let scope = if is_global { Scope::Device } else { Scope::Workgroup };
        if flags.contains(BarrierFlags::THREADS) && in_group {
            self.control_barrier(scope, semantics);
        } else if !semantics.is_empty() {
            let operands = [scope as u32, semantics.bits()].map(|word| self.w.uint(word).id);
            self.w.code.push(Spv::MemoryBarrier, &operands);
        }
    }

    fn control_barrier(&mut self, scope: Scope, semantics: MemorySemantics) {
        let operands = [Scope::Workgroup as u32, scope as u32, semantics.bits()];
        let operands = operands.map(|word| self.w.uint(word).id);
        self.w.code.push(Spv::ControlBarrier, &operands);
    }

    fn geometry_modes(&mut self) {
        let interface = &self.shader.interface;
        let settings = &interface.settings;
        // A patch is taken as the primitive with as many vertices.
        let input = match settings.input_points {
            1 => Mode::InputPoints,
            2 => Mode::InputLines,
            3 => Mode::Triangles,
            4 => Mode::InputLinesAdjacency,
            6 => Mode::InputTrianglesAdjacency,
            points => {
                let message = format!("Vulkan has no geometry shader that takes {points} vertices");
                return self.fail_at(interface.span, message);
            }
        };
        let output = match settings.streams.iter().flatten().next() {
            Some(Topology::Points) | None => Mode::OutputPoints,
            Some(Topology::LineStrip) => Mode::OutputLineStrip,
            Some(Topology::TriangleStrip) => Mode::OutputTriangleStrip,
        };
        self.w.capability(Capability::Geometry);
        self.w.mode(input, &[]);
        self.w.mode(output, &[]);
        self.w.mode(Mode::OutputVertices, &[settings.max_vertices.max(1)]);
        self.w.mode(Mode::Invocations, &[settings.instances.unwrap_or(1)]);
    }

    pub fn emit_or_cut(&mut self, inst: &Inst) {
        let (plain, in_stream) = if inst.op == Op::Emit {
            self.export(inst.imm as u8);
            (Spv::EmitVertex, Spv::EmitStreamVertex)
        } else {
            (Spv::EndPrimitive, Spv::EndStreamPrimitive)
        };
        if inst.imm == 0 {
            return self.w.code.push(plain, &[]);
        }
        let stream = self.w.scalar(Num::Int, inst.imm.into());
        self.w.capability(Capability::GeometryStreams);
        self.w.code.push(in_stream, &[stream.id]);
    }

    fn tessellator_modes(&mut self, tessellator: Option<Tessellator>) {
        self.w.capability(Capability::Tessellation);
        match self.shader.interface.settings.domain {
            Some(Domain::Isoline) => self.w.mode(Mode::Isolines, &[]),
            Some(Domain::Triangle) => self.w.mode(Mode::Triangles, &[]),
            Some(Domain::Quad) => self.w.mode(Mode::Quads, &[]),
            None => {}
        }
        let Some(Tessellator { spacing, output }) = tessellator else { return };
        let spacing = match spacing {
            Spacing::Equal => Mode::SpacingEqual,
            Spacing::FractionalOdd => Mode::SpacingFractionalOdd,
            Spacing::FractionalEven => Mode::SpacingFractionalEven,
        };
        self.w.mode(spacing, &[]);
        match output {
            TessellatorOutput::Points => self.w.mode(Mode::PointMode, &[]),
            TessellatorOutput::Lines => {}
            // OpenGL's domain has its origin at the lower left, which mirrors it.
            TessellatorOutput::Clockwise if self.is_for_opengl() => {
                self.w.mode(Mode::VertexOrderCcw, &[])
            }
            TessellatorOutput::Counterclockwise if self.is_for_opengl() => {
                self.w.mode(Mode::VertexOrderCw, &[])
            }
            TessellatorOutput::Clockwise => self.w.mode(Mode::VertexOrderCw, &[]),
            TessellatorOutput::Counterclockwise => self.w.mode(Mode::VertexOrderCcw, &[]),
        }
    }

    /// Each invocation makes one control point. The first then runs every patch phase.
    fn hull(&mut self) {
        let shader = self.shader;
        self.module.tessellator = hull_tessellator(&shader.interface.settings);
        self.tessellator_modes(self.module.tessellator);
        self.w.mode(Mode::OutputVertices, &[self.io.output_points()]);
        match shader.bodies.iter().find(|body| body.kind == BodyKind::ControlPoints) {
            Some(body) => self.run(body),
            None => self.pass_control_points_through(),
        }
        self.control_barrier(Scope::Invocation, MemorySemantics::empty());
        let point = self.builtin(Builtin::OutputControlPointId);
        let is_first = self.w.compare_with(Spv::IEqual, point, 0);
        let guard = self.w.begin_if(Some(is_first));
        for body in &shader.bodies {
            if let BodyKind::Fork { instances } | BodyKind::Join { instances } = body.kind {
                self.phase(body, instances);
            }
        }
        self.export_patch();
        self.w.end_if(guard);
    }

    fn phase(&mut self, body: &'a Body, instances: u32) {
        let zero = self.w.uint(0);
        if instances <= 1 {
            self.io.phase_instance = Some(zero);
            return self.run(body);
        }
        let [header, inside, repeat, merge, next] = std::array::from_fn(|_| self.w.id());
        let before = self.w.block;
        self.w.code.push(Spv::Branch, &[header]);
        self.w.start_block(header);
        let instance = self.w.op(Spv::Phi, zero.shape, &[zero.id, before, next, repeat]);
        let goes_on = self.w.compare_with(Spv::ULessThan, instance, instances);
        self.w.code.push(Spv::LoopMerge, &[merge, repeat, LoopControl::UNROLL.bits()]);
        self.w.code.push(Spv::BranchConditional, &[goes_on.id, inside, merge]);
        self.w.start_block(inside);
        self.io.phase_instance = Some(instance);
        self.run(body);
        self.w.code.push(Spv::Branch, &[repeat]);
        self.w.start_block(repeat);
        let (ty, one) = (self.w.ty(zero.shape), self.w.uint(1));
        self.w.code.push(Spv::IAdd, &[ty, next, instance.id, one.id]);
        self.w.code.push(Spv::Branch, &[header]);
        self.w.start_block(merge);
    }
}

fn hull_tessellator(settings: &ir::StageSettings) -> Option<Tessellator> {
    let spacing = match settings.partitioning? {
        // Direct3D's tessellator treats these two alike; rounding to a power of two is the shader's job.
        Partitioning::Integer | Partitioning::Pow2 => Spacing::Equal,
        Partitioning::FractionalOdd => Spacing::FractionalOdd,
        Partitioning::FractionalEven => Spacing::FractionalEven,
    };
    let output = match settings.tessellator_output? {
        ir::TessellatorOutput::Point => TessellatorOutput::Points,
        ir::TessellatorOutput::Line => TessellatorOutput::Lines,
        ir::TessellatorOutput::TriangleClockwise => TessellatorOutput::Clockwise,
        ir::TessellatorOutput::TriangleCounterClockwise => TessellatorOutput::Counterclockwise,
    };
    Some(Tessellator { spacing, output })
}
