//! Calls of DXIL's operations: checks each against the table of operations, and hands it on by its class.
//!
//! Once a call has passed, its arguments and result have the types that the table gives, so the other modules take
//! those for granted.

use ferrofx_base::Stage;
use ferrofx_bitcode::{Body, FunctionId, Module, Op as Llvm, TypeId, Value};
use ferrofx_d3d::dxil::{Class, Operation, Overloads, Slot};
use ferrofx_ir::{DerivativeGroup, Operand};

use super::Lifter;
use super::values::Lifted;
use crate::Result;

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub operation: Operation,
    /// Those after the opcode.
    pub args: &'a [Value],
    /// The type that the function is declared for, or `VOID`.
    pub overload: TypeId,
    pub result: TypeId,
}

const OVERLOADS: [(TypeId, Overloads); 8] = [
    (TypeId::FLOAT, Overloads::F32),
    (TypeId::I32, Overloads::I32),
    (TypeId::HALF, Overloads::F16),
    (TypeId::DOUBLE, Overloads::F64),
    (TypeId::I1, Overloads::I1),
    (TypeId::I8, Overloads::I8),
    (TypeId::I16, Overloads::I16),
    (TypeId::I64, Overloads::I64),
];

/// The opcodes that only a node of a work graph has.
const WORK_GRAPHS: std::ops::RangeInclusive<u64> = 238..=253;

/// Whether an instruction's result depends on which threads run it together. A function's is taken to.
pub(super) fn is_convergent(module: &Module, body: &Body, op: Llvm) -> bool {
    use Operation::*;
    let Llvm::Call { callee, arguments, .. } = op else { return false };
    let code = body[arguments].first().and_then(|&it| module.as_int(it));
    let operation = code.and_then(|code| Operation::from_code(code as u32));
    module.functions[callee].body.is_some()
        || operation.is_some_and(|it| {
            takes_gradients(it)
                || super::wave::is_between_threads(it)
                || matches!(
                    it,
                    Barrier | BarrierByMemoryType | BarrierByMemoryHandle | DispatchMesh
                )
        })
}

fn takes_gradients(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Sample
            | SampleBias
            | SampleCmp
            | SampleCmpBias
            | CalculateLOD
            | WriteSamplerFeedback
            | WriteSamplerFeedbackBias
            | DerivCoarseX
            | DerivCoarseY
            | DerivFineX
            | DerivFineY
    )
}

/// Finds the overload of a declared function, while it checks each of its types.
struct Fitting<'a> {
    module: &'a Module,
    overload: Option<TypeId>,
    has_16_bit_types: bool,
}

impl Fitting<'_> {
    fn fits(&mut self, slot: Slot, ty: TypeId) -> bool {
        const I32: TypeId = TypeId::I32;
        let fields = self.module.types.fields(ty);
        let mut are_overload = |fields: &[TypeId], count: usize| {
            fields.len() == count && fields.iter().all(|&it| *self.overload.get_or_insert(it) == it)
        };
        match slot {
            Slot::Overload => are_overload(&[ty], 1),
            Slot::Void => ty == TypeId::VOID,
            Slot::I1 => ty == TypeId::I1,
            Slot::I8 => ty == TypeId::I8,
            Slot::I16 => ty == TypeId::I16,
            Slot::I32 => ty == I32,
            Slot::I64 => ty == TypeId::I64,
            Slot::Half => ty == TypeId::HALF,
            Slot::Float => ty == TypeId::FLOAT,
            Slot::Double => ty == TypeId::DOUBLE,
            Slot::FloatPointer => self.module.types.pointee(ty).is_some(),
            Slot::Handle => matches!(fields, &[it] if self.module.types.pointee(it).is_some()),
            Slot::Texel => matches!(fields, [lanes @ .., I32] if are_overload(lanes, 4)),
            Slot::FourOf => are_overload(fields, 4),
            Slot::ConstantRow => match fields.first().and_then(|&it| self.module.types.bits(it)) {
                Some(64) => are_overload(fields, 2),
                Some(16) if self.has_16_bit_types => are_overload(fields, 8),
                _ => are_overload(fields, 4),
            },
            Slot::Dimensions | Slot::FourI32 => fields == [I32; 4],
            Slot::SamplePosition => fields == [TypeId::FLOAT; 2],
            Slot::TwoI32 | Slot::SplitDouble | Slot::ResourceProperties => fields == [I32; 2],
            Slot::I32Carry => fields == [I32, TypeId::I1],
            Slot::ResourceBinding => fields == [I32, I32, I32, TypeId::I8],
        }
    }

    fn overload_of(mut self, function: FunctionId, operation: Operation) -> Option<TypeId> {
        let (info, module) = (operation.info(), self.module);
        let (class, [TypeId::I32, parameters @ ..]) =
            (info.class.info(), module.parameters(function))
        else {
            return None;
        };
        let fits = parameters.len() == class.parameters.len()
            && self.fits(class.result, module.functions[function].result)
            && class.parameters.iter().zip(parameters).all(|(&slot, &ty)| self.fits(slot, ty));
        let Some(overload) = self.overload else { return fits.then_some(TypeId::VOID) };
        let needed = match OVERLOADS.iter().find(|row| row.0 == overload) {
            // `SV_CullPrimitive` and its like are passed as they are.
            Some((TypeId::I1, _)) if super::io::moves_element(info.class) => Overloads::I32,
            Some(row) => row.1,
            None if module.types.pointee(overload).is_some() => Overloads::STRUCT,
            None if module.types.bits(overload).is_some() => return None,
            None => Overloads::OBJECT,
        };
        (fits && info.overloads.contains(needed)).then_some(overload)
    }
}

impl<'a> Lifter<'a> {
    /// `callee` has no body.
    pub(super) fn call(&mut self, callee: FunctionId, arguments: &'a [Value]) -> Result<Lifted> {
        let module = self.program.module;
        let code = arguments.first().and_then(|&it| module.as_int(it));
        let (operation, overload) = match self.shader.checked[callee] {
            Some(checked) if code == Some(checked.0 as u64) => checked,
            _ if module.functions[callee].name.starts_with("llvm.lifetime.") => {
                return Ok(Lifted::Undefined);
            }
            // The branch that keeps a `break`'s block in its loop, before DXC has made it a load.
            _ if module.functions[callee].name == "dx.break"
                && module.functions[callee].result == TypeId::I1 =>
            {
                return Ok(Lifted::Scalar(self.b.bool(true)));
            }
            _ => self.check(callee, code)?,
        };
        let result = module.functions[callee].result;
        self.operation(Call { operation, args: &arguments[1..], overload, result })
    }

    fn check(&mut self, callee: FunctionId, code: Option<u64>) -> Result<(Operation, TypeId)> {
        let (module, name) = (self.program.module, &self.program.module.functions[callee].name);
        let Some(code) = code.filter(|_| name.starts_with("dx.op.")) else {
            let name = name.trim_start_matches('\u{1}');
            return Err(self.error(format_args!("`{name}` has no body; link its library first")));
        };
        let Some(operation) = u32::try_from(code).ok().and_then(Operation::from_code) else {
            return Err(match WORK_GRAPHS.contains(&code) {
                true => self.program.not_implemented("work graphs"),
                false => {
                    self.program.not_implemented(format_args!("`{name}`, DXIL's operation {code}"))
                }
            });
        };
        let has_16_bit_types = self.program.description.has_16_bit_types();
        let fitting = Fitting { module, overload: None, has_16_bit_types };
        let overload = fitting.overload_of(callee, operation).ok_or_else(|| {
            self.error(format_args!("`{name}` has the wrong type for `{}`", operation.info().name))
        })?;
        if takes_gradients(operation) && self.shader.stage != Stage::Pixel {
            self.need_stage(operation, self.shader.stage.has_groups())?;
            self.form_quads()?;
        }
        Ok(*self.shader.checked[callee].insert((operation, overload)))
    }

    fn form_quads(&mut self) -> Result<()> {
        let settings = &mut self.shader.interface.settings;
        let is_row = settings.thread_group[1..] == [1, 1];
        let group = if is_row { DerivativeGroup::Linear } else { DerivativeGroup::Quads };
        settings.derivative_group = Some(group);
        group.misfit(settings.thread_group).map_or(Ok(()), |why| Err(self.error(why)))
    }

    fn operation(&mut self, call: Call<'a>) -> Result<Lifted> {
        use Class::*;
        let class = call.operation.info().class;
        let scalar = match class {
            Unary | IsSpecialFloat | UnaryBits | Binary | Tertiary | Quaternary => {
                self.arithmetic(call)
            }
            Dot2 | Dot3 | Dot4 | Dot2AddHalf | Dot4AddPacked => self.dot(call),
            MakeDouble | LegacyF32ToF16 | LegacyF16ToF32 => self.arithmetic(call),
            BitcastI16toF16 | BitcastF16toI16 | BitcastI32toF32 | BitcastF32toI32
            | BitcastI64toF64 | BitcastF64toI64 | LegacyDoubleToFloat | LegacyDoubleToSInt32
            | LegacyDoubleToUInt32 => self.legacy_cast(call),
            Pack4x8 => self.pack(call),
            Unpack4x8 => return self.unpack(call),
            BinaryWithTwoOuts | BinaryWithCarryOrBorrow | SplitDouble | CycleCounterLegacy => {
                return self.pair(call);
            }

            LoadInput
            | LoadOutputControlPoint
            | LoadPatchConstant
            | EvalSnapped
            | EvalSampleIndex
            | EvalCentroid
            | AttributeAtVertex => self.load_element(call),
            StoreOutput | StorePatchConstant | StoreVertexOutput | StorePrimitiveOutput => {
                self.store_element(call)
            }
            SampleIndex
            | Coverage
            | InnerCoverage
            | ThreadId
            | GroupId
            | ThreadIdInGroup
            | FlattenedThreadIdInGroup
            | GSInstanceID
            | DomainLocation
            | OutputControlPointID
            | PrimitiveID => self.builtin(call),
            ViewID
            | IsHelperLane
            | StartVertexLocation
            | StartInstanceLocation
            | WaveGetLaneIndex
            | WaveGetLaneCount => self.system_value(call),
            Discard | EmitStream | CutStream | EmitThenCutStream | SetMeshOutputCounts
            | EmitIndices => self.pipeline_effect(call),
            GetMeshPayload => return self.mesh_payload(call),
            DispatchMesh => self.dispatch_mesh(call),
            Barrier | BarrierByMemoryType | BarrierByMemoryHandle => self.barrier(call),

            CreateHandle
            | CreateHandleFromBinding
            | CreateHandleFromHeap
            | CreateHandleForLib
            | AnnotateHandle => return self.create_handle(call).map(Lifted::Reference),
            CBufferLoadLegacy => return self.load_constant_row(call),
            CBufferLoad => self.load_constant(call),
            BufferLoad | RawBufferLoad => return self.load_buffer(call),
            BufferStore | RawBufferStore => self.store_buffer(call),
            BufferUpdateCounter => self.update_counter(call),
            AtomicBinOp | AtomicCompareExchange => self.atomic(call),
            TextureLoad => return self.load_texture(call),
            TextureStore | TextureStoreSample => self.store_texture(call),
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCmp | SampleCmpLevelZero
            | SampleCmpLevel | SampleCmpGrad | SampleCmpBias | TextureGather | TextureGatherCmp
            | TextureGatherRaw => return self.sample(call),
            WriteSamplerFeedback
            | WriteSamplerFeedbackBias
            | WriteSamplerFeedbackLevel
            | WriteSamplerFeedbackGrad => self.write_feedback(call),
            CalculateLOD => self.level_of_detail(call),
            CheckAccessFullyMapped => self.arithmetic(call),
            GetDimensions => return self.dimensions(call),
            Texture2DMSGetSamplePosition
            | RenderTargetGetSamplePosition
            | RenderTargetGetSampleCount => {
                return self.query_samples(call);
            }

            WaveIsFirstLane
            | WaveAnyTrue
            | WaveAllTrue
            | WaveActiveAllEqual
            | WaveActiveBallot
            | WaveReadLaneAt
            | WaveReadLaneFirst
            | WaveActiveOp
            | WaveActiveBit
            | WavePrefixOp
            | QuadReadLaneAt
            | QuadOp
            | QuadVote
            | WaveAllOp
            | WavePrefixBitCount
            | WaveMatch
            | WaveMultiPrefixOp
            | WaveMultiPrefixBitCount => return self.wave(call),

            InstanceID
            | InstanceIndex
            | HitKind
            | RayFlags
            | DispatchRaysIndex
            | DispatchRaysDimensions
            | WorldRayOrigin
            | WorldRayDirection
            | ObjectRayOrigin
            | ObjectRayDirection
            | ObjectToWorld
            | WorldToObject
            | RayTMin
            | RayTCurrent
            | PrimitiveIndex
            | GeometryIndex
            | RayQueryStateScalar
            | RayQueryStateMatrix
            | RayQueryStateVector => self.read_ray(call),
            IgnoreHit | AcceptHitAndEndSearch | TraceRay | ReportHit | CallShader => {
                self.ray_call(call)
            }
            AllocateRayQuery
            | RayQueryTraceRayInline
            | RayQueryProceed
            | RayQueryAbort
            | RayQueryCommitNonOpaqueTriangleHit
            | RayQueryCommitProceduralPrimitiveHit => self.query(call),

            TempRegLoad | TempRegStore | MinPrecXRegLoad | MinPrecXRegStore => {
                let name = call.operation.info().name;
                Err(self.program.not_implemented(format_args!("`{name}`, which no valid DXIL has")))
            }
        };
        Ok(scalar?.get().map_or(Lifted::Undefined, Lifted::Scalar))
    }

    pub(super) fn need_stage(&self, operation: Operation, is_allowed: bool) -> Result<()> {
        let name = operation.info().name;
        if is_allowed {
            Ok(())
        } else {
            Err(self.error(format_args!("`{name}` is not for this stage")))
        }
    }

    /// An argument that must be a constant.
    pub(super) fn literal(&self, call: Call<'_>, at: usize) -> Result<u32> {
        let literal = self.program.module.as_int(call.args[at]);
        literal.map(|it| it as u32).ok_or_else(|| self.bad_argument(call, at))
    }

    /// The entry of `table` that a constant argument names.
    pub(super) fn choice<T: Copy>(&self, call: Call<'_>, at: usize, table: &[T]) -> Result<T> {
        table
            .get(self.literal(call, at)? as usize)
            .copied()
            .ok_or_else(|| self.bad_argument(call, at))
    }

    /// The lane of `vector` that a constant argument names.
    pub(super) fn chosen_lane(
        &self,
        call: Call<'_>,
        at: usize,
        vector: Operand,
    ) -> Result<Operand> {
        vector
            .lanes()
            .nth(self.literal(call, at)? as usize)
            .ok_or_else(|| self.bad_argument(call, at))
    }

    /// An argument, unless it is `undef`.
    pub(super) fn optional(&mut self, value: Value) -> Result<Option<Operand>> {
        if self.program.module.is_undef(value) { Ok(None) } else { self.scalar(value).map(Some) }
    }

    pub(super) fn or_zero(&mut self, value: Value) -> Result<Operand> {
        Ok(self.optional(value)?.unwrap_or_else(|| self.b.uint(0)))
    }

    #[cold]
    pub(super) fn bad_argument(&self, call: Call<'_>, at: usize) -> ferrofx_base::Diagnostic {
        let info = call.operation.info();
        let parameter = info.class.info().parameter_names[at];
        self.error(format_args!("the `{parameter}` of a `{}` is not valid", info.name))
    }
}
