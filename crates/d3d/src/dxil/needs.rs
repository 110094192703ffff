//! Works out a module's flags from its code, by the rules of Microsoft's validator.

use ferrofx_base::Version;
use ferrofx_bitcode::{
    BinaryOp, Body, CastOp, Constant, FunctionId, Inst, Module, Op, Type, TypeId, Value,
};

use super::{
    Description, Entry, Operation, Properties, ResourceClass, ResourceKind, SemanticKind,
    ShaderFlags, ShaderKind,
};
use crate::Coded;

/// The address space of group-shared memory.
pub const GROUP_SHARED_SPACE: u32 = 3;
/// More UAVs than this need the feature.
const FEW_UAVS: u32 = 8;

/// The operation that an instruction calls, and its arguments after the opcode.
pub fn operation_of<'a>(
    module: &Module,
    body: &'a Body,
    inst: &Inst,
) -> Option<(Operation, &'a [Value])> {
    let Op::Call { callee, arguments, .. } = inst.op else { return None };
    let (&code, arguments) = body[arguments].split_first()?;
    let is_operation = module.functions[callee].name.starts_with("dx.op.");
    Some((Operation::from_code(module.as_int(code).filter(|_| is_operation)? as u32)?, arguments))
}

impl Description {
    /// The flags that options and attributes set, and that do not follow from the module.
    pub const CHOSEN_FLAGS: ShaderFlags = ShaderFlags::SKIP_OPTIMIZATION
        .union(ShaderFlags::NO_REFACTORING)
        .union(ShaderFlags::EARLY_DEPTH_STENCIL)
        .union(ShaderFlags::ALL_RESOURCES_BOUND)
        .union(ShaderFlags::NATIVE_LOW_PRECISION);

    /// What `flags` must be for this module. The chosen flags are kept. `may_alias` is DXC's `-res-may-alias`.
    pub fn module_flags(&self, module: &Module, may_alias: bool) -> ShaderFlags {
        let functions =
            module.functions.ids().map(|function| self.function_flags(module, function));
        let mut flags = functions.fold(self.flags & Self::CHOSEN_FLAGS, ShaderFlags::union);
        if matches!(self.kind, ShaderKind::Mesh | ShaderKind::Amplification) {
            flags.set(
                ShaderFlags::DERIVATIVES_IN_MESH,
                flags.contains(ShaderFlags::USES_DERIVATIVES),
            );
        }
        flags -= ShaderFlags::USES_DERIVATIVES | ShaderFlags::REQUIRES_GROUP;
        if may_alias {
            flags -= ShaderFlags::UAVS_DO_NOT_ALIAS;
        }
        if !self.follows(Version(1, 6)) {
            flags -= ShaderFlags::BARYCENTRICS;
        }
        flags | self.resource_flags()
    }

    /// What one function needs by itself, and by its signatures if it is an entry point.
    pub fn function_flags(&self, module: &Module, function: FunctionId) -> ShaderFlags {
        let Some(body) = &module.functions[function].body else { return ShaderFlags::empty() };
        let scan = Scan { description: self, module, function, body };
        let code = body.laid_out().map(|id| scan.instruction(&body[id]));
        let entries = self.entries.iter().filter(|entry| entry.function == Some(function));
        code.chain(entries.map(signature_flags)).collect()
    }

    fn resource_flags(&self) -> ShaderFlags {
        use ShaderKind::{Compute, Domain, Geometry, Hull, Pixel, Vertex};
        let (mut flags, mut uavs) = (ShaderFlags::empty(), 0);
        for (_, resource) in self.bindings() {
            let Properties { class, kind, is_rasterizer_ordered, .. } = resource.properties;
            if matches!(kind, ResourceKind::RawBuffer | ResourceKind::StructuredBuffer) {
                flags |= ShaderFlags::RAW_AND_STRUCTURED_BUFFERS;
            }
            if is_rasterizer_ordered {
                flags |= ShaderFlags::RASTERIZER_ORDERED_VIEWS;
            }
            if class == ResourceClass::Uav {
                let count = if self.follows(Version(1, 6)) { resource.count } else { 1 };
                uavs = count.saturating_add(uavs);
            }
        }
        let is_other_stage = match self.follows(Version(1, 8)) {
            true => matches!(self.kind, Vertex | Hull | Domain | Geometry),
            false => !matches!(self.kind, Pixel | Compute),
        };
        flags.set(ShaderFlags::UAV_SLOTS_64, uavs > FEW_UAVS);
        flags.set(ShaderFlags::UAVS_AT_EVERY_STAGE, uavs > 0 && is_other_stage);
        flags
    }
}

fn signature_flags(entry: &Entry) -> ShaderFlags {
    use {
        SemanticKind::*,
        ShaderKind::{Domain, Geometry, Hull, Vertex},
    };
    let inputs =
        entry.inputs.iter().map(|it| (it.kind, matches!(entry.kind, Hull | Domain | Geometry)));
    let outputs =
        entry.outputs.iter().map(|it| (it.kind, matches!(entry.kind, Vertex | Hull | Domain)));
    let flag = |(kind, feeds_rasterizer)| match kind {
        RenderTargetArrayIndex | ViewportArrayIndex if feeds_rasterizer => {
            ShaderFlags::ARRAY_INDEX_FROM_ANY_STAGE
        }
        ShadingRate => ShaderFlags::SHADING_RATE,
        Barycentrics => ShaderFlags::BARYCENTRICS,
        StencilRef => ShaderFlags::STENCIL_REF,
        InnerCoverage => ShaderFlags::INNER_COVERAGE,
        _ => ShaderFlags::empty(),
    };
    inputs.chain(outputs).map(flag).collect()
}

struct Scan<'a> {
    description: &'a Description,
    module: &'a Module,
    function: FunctionId,
    body: &'a Body,
}

/// What a handle stands for.
struct Handle {
    properties: Properties,
    is_from_heap: bool,
}

impl Scan<'_> {
    fn instruction(&self, inst: &Inst) -> ShaderFlags {
        let call = operation_of(self.module, self.body, inst);
        match inst.op {
            Op::Call { .. } if call.is_none() => return ShaderFlags::empty(),
            Op::ExtractElement { .. } | Op::InsertElement { .. } => return ShaderFlags::empty(),
            _ => {}
        }
        let mut flags = type_flags(inst.ty);
        self.body.for_each_operand(inst.op, |operand| {
            flags |= type_flags(self.module.type_in(self.function, self.body, operand));
        });
        let (has_doubles, is_wide) =
            (flags.contains(ShaderFlags::DOUBLES), flags.contains(ShaderFlags::INT64));
        flags |= match inst.op {
            Op::Binary { op: BinaryOp::FDiv, .. }
            | Op::Cast {
                op: CastOp::FpToSi | CastOp::FpToUi | CastOp::SiToFp | CastOp::UiToFp,
                ..
            } if has_doubles => ShaderFlags::DOUBLE_EXTENSIONS,
            Op::AtomicRmw { .. } | Op::CmpXchg { .. } if is_wide => {
                ShaderFlags::ATOMIC_64_ON_GROUP_SHARED | ShaderFlags::REQUIRES_GROUP
            }
            Op::Load { pointer, .. }
            | Op::Store { pointer, .. }
            | Op::Gep { pointer, .. }
            | Op::AtomicRmw { pointer, .. }
            | Op::CmpXchg { pointer, .. } => {
                let ty = &self.module.types[self.module.type_in(self.function, self.body, pointer)];
                when(
                    matches!(ty, Type::Pointer { space: GROUP_SHARED_SPACE, .. }),
                    ShaderFlags::REQUIRES_GROUP,
                )
            }
            _ => ShaderFlags::empty(),
        };
        call.map_or(flags, |(operation, arguments)| {
            flags | self.operation(operation, arguments, is_wide)
        })
    }

    fn operation(&self, operation: Operation, arguments: &[Value], is_wide: bool) -> ShaderFlags {
        use {Operation::*, ShaderFlags as F};
        let handle = || self.handle(*arguments.first()?);
        let constant = |index: usize| arguments.get(index).and_then(|&it| self.module.as_int(it));
        match operation {
            Sample | SampleBias | SampleCmp => {
                self.sample(operation, arguments) | F::USES_DERIVATIVES
            }
            SampleGrad | SampleLevel | SampleCmpLevelZero => self.sample(operation, arguments),
            SampleCmpGrad => self.sample(operation, arguments) | F::COMPARE_GRADIENT_OR_BIAS,
            SampleCmpBias => {
                self.sample(operation, arguments)
                    | F::COMPARE_GRADIENT_OR_BIAS
                    | F::USES_DERIVATIVES
            }
            DerivCoarseX | DerivCoarseY | DerivFineX | DerivFineY | CalculateLOD => {
                F::USES_DERIVATIVES
            }
            TextureLoad | BufferLoad => {
                let is_wide_uav = |it: Handle| {
                    it.properties.class == ResourceClass::Uav
                        && (it.properties.lanes > 1 || !self.description.follows(Version(1, 1)))
                };
                self.sample(operation, arguments)
                    | when(handle().is_some_and(is_wide_uav), F::TYPED_UAV_LOAD_FORMATS)
            }
            AtomicBinOp | AtomicCompareExchange if is_wide => handle().map_or(F::empty(), |it| {
                when(it.properties.kind.is_typed(), F::ATOMIC_64_ON_TYPED)
                    | when(it.is_from_heap, F::ATOMIC_64_ON_HEAP)
            }),
            AnnotateHandle if self.description.model >= Version(6, 7) => {
                let properties =
                    arguments.get(1).and_then(|&it| Properties::from_constant(self.module, it));
                properties.filter(|it| it.class == ResourceClass::Uav).map_or(F::empty(), |uav| {
                    F::UAVS_DO_NOT_ALIAS
                        | when(uav.kind.is_multisampled(), F::WRITABLE_MULTISAMPLED)
                })
            }
            CreateHandleFromHeap if constant(1) == Some(1) => F::SAMPLER_HEAP,
            CreateHandleFromHeap => F::RESOURCE_HEAP,
            CheckAccessFullyMapped => F::TILED_RESOURCES,
            Msad => F::MSAD,
            Fma => F::DOUBLE_EXTENSIONS,
            InnerCoverage => F::INNER_COVERAGE,
            ViewID => F::VIEW_ID,
            AttributeAtVertex => F::BARYCENTRICS,
            AllocateRayQuery | GeometryIndex => F::RAY_TRACING_1_1,
            TextureStoreSample => F::WRITABLE_MULTISAMPLED | F::ADVANCED_TEXTURE_OPERATIONS,
            SampleCmpLevel | TextureGatherRaw => F::ADVANCED_TEXTURE_OPERATIONS,
            StartVertexLocation | StartInstanceLocation => F::EXTENDED_COMMAND_INFO,
            Barrier | BarrierByMemoryType | BarrierByMemoryHandle => {
                when(barrier_needs_group(self.module, operation, arguments), F::REQUIRES_GROUP)
            }
            WaveAllBitCount | WavePrefixBitCount | QuadVote => F::WAVES,
            _ if (WaveIsFirstLane..=QuadOp).contains(&operation) => F::WAVES,
            _ if (WaveMatch..=WaveMultiPrefixBitCount).contains(&operation) => F::WAVES,
            _ => F::empty(),
        }
    }

    /// Offsets that are not constant, and a least level of detail, each need a feature.
    fn sample(&self, operation: Operation, arguments: &[Value]) -> ShaderFlags {
        let names = operation.info().class.info().parameter_names;
        let flag = |(&name, &argument): (&&str, &Value)| match name {
            "offset0" | "offset1" | "offset2" if argument.as_const().is_none() => {
                ShaderFlags::ADVANCED_TEXTURE_OPERATIONS
            }
            "clamp" if self.description.follows(Version(1, 8)) => {
                let is_absent = matches!(
                    self.module.as_constant(argument),
                    Some(Constant::Undef | Constant::Float(0))
                );
                when(!is_absent, ShaderFlags::TILED_RESOURCES)
            }
            _ => ShaderFlags::empty(),
        };
        names.iter().zip(arguments).map(flag).collect()
    }

    fn call(&self, value: Value) -> Option<(Operation, &[Value])> {
        operation_of(self.module, self.body, &self.body[value.as_inst()?])
    }

    fn handle(&self, handle: Value) -> Option<Handle> {
        let resource = match self.call(handle)? {
            (Operation::AnnotateHandle, &[inner, properties]) => {
                let is_from_heap =
                    matches!(self.call(inner), Some((Operation::CreateHandleFromHeap, _)));
                return Some(Handle {
                    properties: Properties::from_constant(self.module, properties)?,
                    is_from_heap,
                });
            }
            (Operation::CreateHandle, &[class, range, ..]) => {
                let class = ResourceClass::from_code(self.module.as_int(class)? as u32)?;
                self.description.resource(class, self.module.as_int(range)? as u32)?
            }
            (Operation::CreateHandleForLib, &[loaded]) => {
                let Op::Load { pointer, .. } = self.body[loaded.as_inst()?].op else { return None };
                // The validator does not follow an index into an array.
                self.description.resource_of(pointer.as_global()?)?.1
            }
            _ => return None,
        };
        Some(Handle { properties: resource.properties, is_from_heap: false })
    }
}

/// The one mode of `barrier` that concerns no group.
const GLOBAL_FENCE: u64 = 2;
/// `GROUP_SYNC` and `GROUP_SCOPE`.
const GROUP_SEMANTICS: u64 = 3;

/// Whether an operation is a barrier that concerns a thread group.
pub(super) fn barrier_needs_group(
    module: &Module,
    operation: Operation,
    arguments: &[Value],
) -> bool {
    let constant =
        |index: usize| arguments.get(index).and_then(|&it| module.as_int(it)).unwrap_or(0);
    match operation {
        Operation::Barrier => constant(0) & !GLOBAL_FENCE != 0,
        Operation::BarrierByMemoryType | Operation::BarrierByMemoryHandle => {
            constant(1) & GROUP_SEMANTICS != 0
        }
        _ => false,
    }
}

fn when(condition: bool, flags: ShaderFlags) -> ShaderFlags {
    if condition { flags } else { ShaderFlags::empty() }
}

#[inline]
fn type_flags(ty: TypeId) -> ShaderFlags {
    match ty {
        TypeId::DOUBLE => ShaderFlags::DOUBLES,
        TypeId::I64 => ShaderFlags::INT64,
        TypeId::HALF | TypeId::I16 => ShaderFlags::LOW_PRECISION,
        _ => ShaderFlags::empty(),
    }
}
