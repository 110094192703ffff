//! What each function of a library uses and needs. Microsoft's validator works out the same, and compares.

use ferrofx_base::{Name, Version};
use ferrofx_bitcode::{Body, FunctionId, Inst, Module, Op, TypeId, Value};
use rustc_hash::FxHashMap;

use crate::chunk::Features;
use crate::dxil::{Description, Entry, Operation, ShaderFlags, ShaderKind, operation_of};

/// One function that a library defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionSummary {
    pub symbol: Name,
    /// [`ShaderKind::Library`] for one that is no entry point.
    pub kind: ShaderKind,
    /// Places in [`Description::bindings`].
    pub resources: Vec<u32>,
    /// The symbols that it calls and that another library must define.
    pub imports: Vec<Name>,
    pub payload_bytes: u32,
    pub attribute_bytes: u32,
    pub features: Features,
    /// A bit for each [`ShaderKind`] that may call it.
    pub stages: u32,
    /// The first shader model that has all that it uses.
    pub model: Version,
    /// The least and the greatest wave size that it allows, or zeros.
    pub wave_sizes: [u8; 2],
}

/// The name in the source, without namespaces.
pub fn unmangled(symbol: &str) -> &str {
    symbol.strip_prefix("\x01?").and_then(|rest| rest.split('@').next()).unwrap_or(symbol)
}

/// The flags that imply a shader model 6.x, with that x.
const FLAG_MODELS: [(ShaderFlags, u8); 6] = {
    use ShaderFlags as F;
    let atomics =
        F::ATOMIC_64_ON_TYPED.union(F::ATOMIC_64_ON_GROUP_SHARED).union(F::ATOMIC_64_ON_HEAP);
    [
        (F::VIEW_ID.union(F::BARYCENTRICS), 1),
        (F::SHADING_RATE, 4),
        (F::RAY_TRACING_1_1.union(F::SAMPLER_FEEDBACK), 5),
        (atomics.union(F::RESOURCE_HEAP).union(F::SAMPLER_HEAP).union(F::DERIVATIVES_IN_MESH), 6),
        (F::ADVANCED_TEXTURE_OPERATIONS.union(F::WRITABLE_MULTISAMPLED), 7),
        (F::COMPARE_GRADIENT_OR_BIAS.union(F::EXTENDED_COMMAND_INFO), 8),
    ]
};

/// The kinds of shader that may use an operation, or none if all may.
fn stages_of(operation: Operation) -> Option<&'static [ShaderKind]> {
    use {Operation as O, ShaderKind::*};
    Some(match operation {
        O::Sample | O::SampleBias | O::SampleCmp | O::SampleCmpBias | O::CalculateLOD => WITH_QUADS,
        O::DerivCoarseX | O::DerivCoarseY | O::DerivFineX | O::DerivFineY => WITH_QUADS,
        O::QuadReadLaneAt | O::QuadOp | O::QuadVote => WITH_QUADS,
        O::RenderTargetGetSamplePosition | O::RenderTargetGetSampleCount | O::Discard => &[Pixel],
        O::EvalSnapped | O::EvalSampleIndex | O::EvalCentroid | O::AttributeAtVertex => &[Pixel],
        O::SampleIndex | O::Coverage | O::InnerCoverage => &[Pixel],
        O::WriteSamplerFeedback | O::WriteSamplerFeedbackBias => &[Library, Pixel],
        O::ThreadId | O::GroupId | O::ThreadIdInGroup | O::FlattenedThreadIdInGroup => {
            &WITH_GROUPS[1..]
        }
        O::EmitStream | O::CutStream | O::EmitThenCutStream | O::GSInstanceID => &[Geometry],
        O::LoadOutputControlPoint | O::LoadPatchConstant => &[Domain, Hull],
        O::DomainLocation => &[Domain],
        O::StorePatchConstant | O::OutputControlPointID => &[Hull],
        O::PrimitiveID => &[Geometry, Domain, Hull],
        O::ViewID => &[Vertex, Hull, Domain, Geometry, Pixel, Mesh],
        O::StartVertexLocation | O::StartInstanceLocation => &[Vertex],
        O::SetMeshOutputCounts | O::EmitIndices | O::GetMeshPayload => &[Mesh],
        O::StoreVertexOutput | O::StorePrimitiveOutput => &[Mesh],
        O::DispatchMesh => &[Amplification],
        O::InstanceID | O::InstanceIndex | O::PrimitiveIndex | O::GeometryIndex | O::HitKind => {
            &WITH_RAYS[..4]
        }
        O::ObjectRayOrigin | O::ObjectRayDirection | O::ObjectToWorld | O::WorldToObject => {
            &WITH_RAYS[..4]
        }
        O::RayFlags | O::WorldRayOrigin | O::WorldRayDirection | O::RayTMin | O::RayTCurrent => {
            &WITH_RAYS[..5]
        }
        O::DispatchRaysIndex | O::DispatchRaysDimensions => WITH_RAYS,
        O::IgnoreHit | O::AcceptHitAndEndSearch => &[AnyHit],
        O::TraceRay => &[Library, RayGeneration, ClosestHit, Miss],
        O::CallShader => &[Library, RayGeneration, ClosestHit, Miss, Callable],
        O::ReportHit => &[Library, Intersection],
        _ => return None,
    })
}

const WITH_GROUPS: &[ShaderKind] = {
    use ShaderKind::*;
    &[Library, Compute, Mesh, Amplification, Node]
};
const WITH_QUADS: &[ShaderKind] = {
    use ShaderKind::*;
    &[Library, Pixel, Compute, Mesh, Amplification, Node]
};
const WITH_RAYS: &[ShaderKind] = {
    use ShaderKind::*;
    &[Library, Intersection, AnyHit, ClosestHit, Miss, RayGeneration, Callable]
};

/// A linker can put some operations in the terms of an earlier model.
fn first_model(operation: Operation, inst: &Inst) -> u8 {
    use Operation::*;
    match operation {
        AtomicBinOp | AtomicCompareExchange if inst.ty == TypeId::I64 => 6,
        RawBufferLoad | RawBufferStore | QuadVote | BarrierByMemoryType => 0,
        CreateHandleForLib | AnnotateHandle | CreateHandleFromBinding => 0,
        _ => operation.info().since,
    }
}

fn mask(kinds: &[ShaderKind]) -> u32 {
    kinds.iter().fold(0, |mask, &kind| mask | 1 << kind as u32)
}

impl Description {
    /// One for each function that has a body, in the module's order.
    pub fn summaries(&self, module: &Module) -> Vec<FunctionSummary> {
        let globals = self
            .bindings()
            .zip(0..)
            .filter_map(|((_, it), place)| Some((it.global?.into(), place)));
        let entries = self.entries.iter().filter_map(|entry| Some((entry.function?, entry)));
        let scan = Scan {
            description: self,
            module,
            resources: globals.collect(),
            entries: entries.collect(),
        };
        module
            .functions
            .enumerate()
            .filter_map(|(id, it)| Some(scan.function(id, it.body.as_ref()?)))
            .collect()
    }

    /// The last kind of shader that the validator knows.
    fn last_kind(&self) -> ShaderKind {
        match () {
            _ if self.follows(Version(1, 8)) => ShaderKind::Node,
            _ if self.follows(Version(1, 5)) => ShaderKind::Amplification,
            _ => ShaderKind::Callable,
        }
    }
}

struct Scan<'a> {
    description: &'a Description,
    module: &'a Module,
    resources: FxHashMap<Value, u32>,
    entries: FxHashMap<FunctionId, &'a Entry>,
}

impl Scan<'_> {
    fn function(&self, id: FunctionId, body: &Body) -> FunctionSummary {
        let (module, entry) = (self.module, self.entries.get(&id).copied());
        let (mut resources, mut imports) = (Vec::new(), Vec::new());
        let (mut stages, mut minor) = ((2 << self.description.last_kind() as u32) - 1, 0);
        for inst in body.laid_out().map(|id| &body[id]) {
            if let Some((operation, arguments)) = operation_of(module, body, inst) {
                let needs_group = self.needs_group(operation, arguments).then_some(WITH_GROUPS);
                stages &= stages_of(operation).or(needs_group).map_or(u32::MAX, mask);
                minor = minor.max(first_model(operation, inst));
            } else if let Op::Call { callee, .. } = inst.op {
                let function = &module.functions[callee];
                imports.extend(
                    (function.body.is_none() && !function.name.starts_with("llvm."))
                        .then_some(callee),
                );
            } else if let Op::Load { pointer, .. } | Op::Gep { pointer, .. } = inst.op {
                let base = pointer
                    .as_const()
                    .and_then(|it| module.constants.operands(it).first().copied());
                resources.extend(self.resources.get(&base.unwrap_or(pointer)));
            }
        }
        resources.sort_unstable();
        resources.dedup();
        imports.sort_unstable();
        imports.dedup();
        let kind = entry.map_or(ShaderKind::Library, |entry| entry.kind);
        let flags = self.flags(id, kind);
        let is_ray = kind != ShaderKind::Library && kind.stage() == ferrofx_base::Stage::Library;
        let waves = entry.and_then(|entry| entry.wave_size);
        FunctionSummary {
            symbol: module.functions[id].name.clone(),
            kind,
            resources,
            imports: imports
                .into_iter()
                .map(|callee| module.functions[callee].name.clone())
                .collect(),
            payload_bytes: entry
                .and_then(|entry| entry.payload_bytes)
                .filter(|_| is_ray)
                .unwrap_or(0),
            attribute_bytes: entry.and_then(|entry| entry.attribute_bytes).unwrap_or(0),
            features: flags.features(),
            stages: if entry.is_some() { stages & mask(&[kind]) } else { stages },
            model: Version(6, minor.max(self.implied_model(flags, entry))),
            wave_sizes: waves
                .map_or([0; 2], |it| [it.min, it.max.max(it.min)].map(|size| size as u8)),
        }
    }

    fn flags(&self, function: FunctionId, kind: ShaderKind) -> ShaderFlags {
        let description = self.description;
        let mut flags = description.function_flags(self.module, function);
        flags |= description.flags & ShaderFlags::NATIVE_LOW_PRECISION;
        if !description.follows(Version(1, 8)) {
            flags -= ShaderFlags::USES_DERIVATIVES | ShaderFlags::REQUIRES_GROUP;
        }
        if matches!(kind, ShaderKind::Mesh | ShaderKind::Amplification)
            && flags.contains(ShaderFlags::USES_DERIVATIVES)
        {
            flags |= ShaderFlags::DERIVATIVES_IN_MESH;
        }
        flags
    }

    /// Whether it is a barrier that concerns a thread group.
    fn needs_group(&self, operation: Operation, arguments: &[Value]) -> bool {
        self.description.follows(Version(1, 8))
            && crate::dxil::needs::barrier_needs_group(self.module, operation, arguments)
    }

    fn implied_model(&self, flags: ShaderFlags, entry: Option<&Entry>) -> u8 {
        let has_16_bits =
            flags.contains(ShaderFlags::LOW_PRECISION | ShaderFlags::NATIVE_LOW_PRECISION);
        let is_recent = self.description.follows(Version(1, 8));
        let by_flags =
            FLAG_MODELS.iter().filter(|row| flags.intersects(row.0) && (is_recent || row.1 == 1));
        let by_flags = by_flags.map(|row| row.1).chain(has_16_bits.then_some(2)).max().unwrap_or(0);
        let by_entry = entry.filter(|_| is_recent).map_or(0, |entry| match entry.kind {
            _ if entry.wave_size.is_some_and(|it| it.max != 0) => 8,
            _ if entry.wave_size.is_some() => 6,
            kind if kind.stage().has_groups() && flags.contains(ShaderFlags::USES_DERIVATIVES) => 6,
            ShaderKind::Mesh | ShaderKind::Amplification => 5,
            kind if WITH_RAYS.contains(&kind) => 3,
            _ => 0,
        });
        by_flags.max(by_entry)
    }
}
