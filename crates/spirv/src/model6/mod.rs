//! The operations and stages of shader model 6. Its inputs and outputs are in `io`, and its memory in `memory`.

mod helpers;
mod mesh;
mod query;
mod ray;
mod sized;
mod wave;

use ferrofx_base::{Code, Diagnostic, Features, Stage};
use ferrofx_ir::{Element, Inst, Kind, Op, Resource, Shader, SystemValue, Traits, Usage, View};
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Op as Spv};

pub(crate) use self::ray::ray_model;
use crate::emitter::{Emitter, num};
use crate::types::{Id, Num, Ptr, Val};
use crate::{Api, Environment, Options};

/// What has been declared so far.
#[derive(Default)]
pub(crate) struct Variables {
    /// Whether the shader may have numbers of 16 bits, or integers of 64.
    pub has_widths: bool,
    pub asks_for_helpers: bool,
    /// Whether a pixel may be discarded and go on, once that has been asked.
    discards: Option<bool>,
    constants: FxHashMap<u32, Val>,
    /// An amplification shader's groups, and its payload.
    dispatch: Option<(Ptr, Id)>,
    record_types: FxHashMap<ferrofx_ir::types::TypeId, Id>,
    /// These two are of the entry point at hand, by their numbers in the IR.
    queries: FxHashMap<u32, Id>,
    records: FxHashMap<u32, Id>,
}

impl Variables {
    /// Keeps what belongs to the module, and not to the earlier entry point.
    pub fn take_over(&mut self, earlier: Variables) {
        let Variables { constants, record_types, asks_for_helpers, .. } = earlier;
        *self = Variables { constants, record_types, asks_for_helpers, ..Variables::default() };
    }
}

/// Refuses what only Vulkan 1.1 and later has.
pub(crate) fn check_target(shader: &Shader, options: &Options) -> Result<(), Diagnostic> {
    let is_feedback = |it: &&Resource| {
        matches!(it.kind.view(), Some(View::Feedback { .. })) && it.usage.contains(Usage::USED)
    };
    if let Some(map) = shader.interface.resources.iter().find(is_feedback) {
        let message = format!("`{}` is for sampler feedback, which only Direct3D 12 has", map.name);
        return Err(Diagnostic::error(Code::UnsupportedOperation, map.span, message));
    }
    let is_rate = |it: &&Element| it.system == SystemValue::ShadingRate && !it.used.is_empty();
    let rate = shader.interface.inputs.iter().find(is_rate);
    if let Some(input) = rate.filter(|_| shader.profile.stage == Stage::Geometry) {
        let message = "Vulkan gives a geometry shader no `SV_ShadingRate` to read";
        return Err(Diagnostic::error(Code::UnsupportedOperation, input.span, message));
    }
    let is_lifted = shader.origin == ferrofx_ir::Origin::Bytecode;
    let target = match (options.api, options.environment) {
        _ if is_lifted && !shader.profile.has(Features::DXIL) => return Ok(()),
        (Api::Vulkan, Environment::Vulkan1_1) => return Ok(()),
        (Api::Metal, Environment::Vulkan1_1) => "Metal",
        (Api::WebGpu, _) => "WebGPU",
        (Api::OpenGl, _) | (_, Environment::OpenGl) => "OpenGL",
        _ => "Vulkan 1.0",
    };
    if matches!(shader.profile.stage, Stage::Mesh | Stage::Amplification | Stage::Library) {
        let what = format!("{} for {target}", shader.profile);
        return Err(Diagnostic::not_implemented(shader.interface.span, what));
    }
    let is_metal = options.api == Api::Metal;
    let is_missing = |op: Op| match op {
        Op::SampleCompareLevel | Op::SampleCompareBias | Op::SampleCompareGrad => false,
        Op::Wave | Op::SystemInput | Op::SpecConstant => !is_metal,
        _ => op.is(Traits::MODEL_6),
    };
    for body in &shader.bodies {
        if let Some((value, inst)) = body.insts.enumerate().find(|it| is_missing(it.1.op)) {
            let what = format!("the operation `{}` for {target}", inst.op.info().name);
            return Err(Diagnostic::not_implemented(body.span(value), what));
        }
    }
    match (options.api, options.environment) {
        (Api::Metal, _) => Ok(()),
        (Api::Vulkan, Environment::Vulkan1_0) if is_lifted => {
            shader.refuse_kinds(&[Kind::Int16, Kind::Float16], target)
        }
        _ => shader.refuse_kinds(Kind::MODERN, target),
    }
}

impl Emitter<'_> {
    #[inline(never)]
    pub fn model6_instruction(&mut self, inst: &Inst) -> Option<Val> {
        match inst.op {
            Op::Wave => return Some(self.wave(inst)),
            Op::SystemInput => return Some(self.system(inst.system_input(), inst.aux)),
            Op::InputAtVertex => return Some(self.input_at_vertex(inst)),
            Op::SpecConstant => return Some(self.spec_constant(inst)),
            Op::PackedDot => return Some(self.packed_dot(inst)),
            Op::SampleCompareLevel | Op::SampleCompareBias | Op::SampleCompareGrad => {
                return Some(self.sample(inst));
            }
            Op::GatherRaw => return Some(self.gather_raw(inst)),
            Op::ReadClock => {
                self.w.extension("SPV_KHR_shader_clock", Capability::ShaderClockKHR);
                let scope = self.w.uint(inst.imm);
                return Some(self.w.op(Spv::ReadClockKHR, Num::Uint64.into(), &[scope.id]));
            }
            Op::LoadSubpass => return Some(self.load_subpass(inst)),
            Op::LoadAddress | Op::StoreAddress | Op::AtomicAddress => {
                return self.access_address(inst);
            }
            Op::StartQuery => self.start_query(),
            Op::StepQuery => return self.step_query(inst),
            Op::ReadRay if inst.arg(0).is_none() => return Some(self.read_ray(inst.ray_read())),
            Op::ReadRay => return Some(self.read_query(inst)),
            Op::SetMeshCounts => self.set_mesh_counts(inst),
            Op::MeshOutput => self.mesh_output(inst),
            Op::MeshIndices => self.mesh_indices(inst),
            Op::DispatchMesh => self.dispatch_mesh(inst),
            _ => return self.ray_instruction(inst),
        }
        None
    }

    fn spec_constant(&mut self, inst: &Inst) -> Val {
        let mut all = self.shader.interface.spec_constants.iter();
        let declared =
            all.find(|it| it.id == inst.imm && Kind::of_scalar(it.scalar) == inst.ty.kind());
        let num = match declared {
            Some(it) if it.scalar.is_signed_integer() => Num::stored(it.scalar),
            _ => num(inst.ty.kind()),
        };
        if let Some(&known) = self.model6.constants.get(&inst.imm) {
            if known.shape.num != num {
                self.fail(format!("two specialisation constants have the id {}", inst.imm));
            }
            return known;
        }
        let bits = self.body.constant(inst.arg(0), 0).unwrap_or(0);
        let op = match num {
            Num::Bool if bits == 0 => Spv::SpecConstantFalse,
            Num::Bool => Spv::SpecConstantTrue,
            _ => Spv::SpecConstant,
        };
        let words = if num == Num::Bool { 0 } else { inst.ty.kind().width().div_ceil(32) as usize };
        let ty = self.w.ty(num.into());
        let low = if num == Num::Int16 { bits as i16 as u32 } else { bits as u32 };
        let id = self.w.global(op, ty, &[low, (bits >> 32) as u32][..words]);
        self.w.name(id, declared.map_or("", |it| &it.name));
        self.w.decorate(id, Decoration::SpecId, &[inst.imm]);
        *self.model6.constants.entry(inst.imm).or_insert(Val { id, shape: num.into() })
    }

    fn packed_dot(&mut self, inst: &Inst) -> Val {
        const FOUR_BYTES: u32 = 0;
        self.w.extension("SPV_KHR_integer_dot_product", Capability::DotProduct);
        self.w.capability(Capability::DotProductInput4x8BitPacked);
        let [a, b, sum] = [0, 1, 2].map(|at| self.operand(inst.arg(at)));
        let product = self.w.op(
            if inst.aux == 1 { Spv::SDot } else { Spv::UDot },
            a.shape,
            &[a.id, b.id, FOUR_BYTES],
        );
        self.w.binary(Spv::IAdd, product, sum)
    }

    /// As Vulkan's validation layer reads it. Other conventions leave messages out, as they need an extension.
    pub fn print(&mut self, inst: &Inst) {
        const DEBUG_PRINTF: u32 = 1;
        self.w.extension("SPV_KHR_non_semantic_info", Capability::Shader);
        let format = self.w.string(&self.body.strings[inst.imm as usize]);
        let mut operands = vec![self.w.debug_printf(), DEBUG_PRINTF, format];
        operands.extend(self.body.args(self.at).iter().map(|&value| self.operand(value).id));
        let void = self.w.shared_type(Spv::TypeVoid, &[]);
        self.w.result(Spv::ExtInst, void, &operands);
    }
}
