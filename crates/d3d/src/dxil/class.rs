//! The classes of operations. The operations of one class share a declared function, and so its parameters.

/// The type of a parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Void,
    /// The type that the function is declared for. A struct is passed by pointer, and a resource by value.
    Overload,
    I1,
    I8,
    I16,
    I32,
    I64,
    Half,
    Float,
    Double,
    FloatPointer,
    /// `dx.types.Handle`: one `i8*`.
    Handle,
    /// `dx.types.ResRet.*`: four of the overload, and an `i32` status.
    Texel,
    /// `dx.types.CBufRet.*`: as many of the overload as fill 16 bytes.
    ConstantRow,
    /// `dx.types.fouri16` or `dx.types.fouri32`: four of the overload.
    FourOf,
    /// `dx.types.Dimensions`: four `i32`s.
    Dimensions,
    /// `dx.types.SamplePos`: two floats.
    SamplePosition,
    /// `dx.types.twoi32`.
    TwoI32,
    /// `dx.types.i32c`: an `i32` and an `i1`.
    I32Carry,
    /// `dx.types.fouri32`.
    FourI32,
    /// `dx.types.splitdouble`: the low word and the high.
    SplitDouble,
    /// `dx.types.ResourceProperties`: two `i32`s.
    ResourceProperties,
    /// `dx.types.ResBind`: the first register, the last, the space, and an `i8` class.
    ResourceBinding,
}

#[derive(Debug)]
pub struct ClassInfo {
    /// The function is `dx.op.NAME`, and then `.f32` or the like if it has overloads.
    pub name: &'static str,
    pub result: Slot,
    /// Those after the opcode, which is always the first argument.
    pub parameters: &'static [Slot],
    /// As a listing's comments give them.
    pub parameter_names: &'static [&'static str],
}

macro_rules! classes {
    ($($class:ident $name:literal $result:ident ($($parameter:ident: $slot:ident),*);)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Class { $($class,)* }

        static CLASSES: &[ClassInfo] = &[$(ClassInfo {
            name: $name,
            result: Slot::$result,
            parameters: &[$(Slot::$slot),*],
            parameter_names: &[$(stringify!($parameter)),*],
        },)*];

        impl Class {
            pub const COUNT: usize = [$($name),*].len();
        }
    };
}

impl Class {
    #[inline]
    pub fn info(self) -> &'static ClassInfo {
        &CLASSES[self as usize]
    }
}

classes! {
    TempRegLoad "tempRegLoad" Overload (index: I32);
    TempRegStore "tempRegStore" Void (index: I32, value: Overload);
    MinPrecXRegLoad "minPrecXRegLoad" Overload (regIndex: FloatPointer, index: I32, component: I8);
    MinPrecXRegStore "minPrecXRegStore" Void (regIndex: FloatPointer, index: I32, component: I8, value: Overload);
    LoadInput "loadInput" Overload (inputSigId: I32, rowIndex: I32, colIndex: I8, gsVertexAxis: I32);
    StoreOutput "storeOutput" Void (outputSigId: I32, rowIndex: I32, colIndex: I8, value: Overload);
    Unary "unary" Overload (value: Overload);
    IsSpecialFloat "isSpecialFloat" I1 (value: Overload);
    UnaryBits "unaryBits" I32 (value: Overload);
    Binary "binary" Overload (a: Overload, b: Overload);
    BinaryWithTwoOuts "binaryWithTwoOuts" TwoI32 (a: Overload, b: Overload);
    BinaryWithCarryOrBorrow "binaryWithCarryOrBorrow" I32Carry (a: Overload, b: Overload);
    Tertiary "tertiary" Overload (a: Overload, b: Overload, c: Overload);
    Quaternary "quaternary" Overload (width: Overload, offset: Overload, value: Overload, replacedValue: Overload);
    Dot2 "dot2" Overload (ax: Overload, ay: Overload, bx: Overload, by: Overload);
    Dot3 "dot3" Overload (ax: Overload, ay: Overload, az: Overload, bx: Overload, by: Overload, bz: Overload);
    Dot4 "dot4" Overload (ax: Overload, ay: Overload, az: Overload, aw: Overload, bx: Overload, by: Overload,
        bz: Overload, bw: Overload);
    CreateHandle "createHandle" Handle (resourceClass: I8, rangeId: I32, index: I32, nonUniformIndex: I1);
    CBufferLoad "cbufferLoad" Overload (handle: Handle, byteOffset: I32, alignment: I32);
    CBufferLoadLegacy "cbufferLoadLegacy" ConstantRow (handle: Handle, regIndex: I32);
    Sample "sample" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float, coord3: Float,
        offset0: I32, offset1: I32, offset2: I32, clamp: Float);
    SampleBias "sampleBias" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, offset2: I32, bias: Float, clamp: Float);
    SampleLevel "sampleLevel" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, offset2: I32, LOD: Float);
    SampleGrad "sampleGrad" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, offset2: I32, ddx0: Float, ddx1: Float, ddx2: Float, ddy0: Float,
        ddy1: Float, ddy2: Float, clamp: Float);
    SampleCmp "sampleCmp" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, offset2: I32, compareValue: Float, clamp: Float);
    SampleCmpLevelZero "sampleCmpLevelZero" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float,
        coord2: Float, coord3: Float, offset0: I32, offset1: I32, offset2: I32, compareValue: Float);
    TextureLoad "textureLoad" Texel (srv: Handle, mipLevelOrSampleCount: I32, coord0: I32, coord1: I32, coord2: I32,
        offset0: I32, offset1: I32, offset2: I32);
    TextureStore "textureStore" Void (srv: Handle, coord0: I32, coord1: I32, coord2: I32, value0: Overload,
        value1: Overload, value2: Overload, value3: Overload, mask: I8);
    BufferLoad "bufferLoad" Texel (srv: Handle, index: I32, wot: I32);
    BufferStore "bufferStore" Void (uav: Handle, coord0: I32, coord1: I32, value0: Overload, value1: Overload,
        value2: Overload, value3: Overload, mask: I8);
    BufferUpdateCounter "bufferUpdateCounter" I32 (uav: Handle, inc: I8);
    CheckAccessFullyMapped "checkAccessFullyMapped" I1 (status: Overload);
    GetDimensions "getDimensions" Dimensions (handle: Handle, mipLevel: I32);
    TextureGather "textureGather" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, channel: I32);
    TextureGatherCmp "textureGatherCmp" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float,
        coord2: Float, coord3: Float, offset0: I32, offset1: I32, channel: I32, compareValue: Float);
    Texture2DMSGetSamplePosition "texture2DMSGetSamplePosition" SamplePosition (srv: Handle, index: I32);
    RenderTargetGetSamplePosition "renderTargetGetSamplePosition" SamplePosition (index: I32);
    RenderTargetGetSampleCount "renderTargetGetSampleCount" I32 ();
    AtomicBinOp "atomicBinOp" Overload (handle: Handle, atomicOp: I32, offset0: I32, offset1: I32, offset2: I32,
        newValue: Overload);
    AtomicCompareExchange "atomicCompareExchange" Overload (handle: Handle, offset0: I32, offset1: I32,
        offset2: I32, compareValue: Overload, newValue: Overload);
    Barrier "barrier" Void (barrierMode: I32);
    CalculateLOD "calculateLOD" Float (handle: Handle, sampler: Handle, coord0: Overload, coord1: Overload,
        coord2: Overload, clamped: I1);
    Discard "discard" Void (condition: I1);
    EvalSnapped "evalSnapped" Overload (inputSigId: I32, inputRowIndex: I32, inputColIndex: I8, offsetX: I32,
        offsetY: I32);
    EvalSampleIndex "evalSampleIndex" Overload (inputSigId: I32, inputRowIndex: I32, inputColIndex: I8,
        sampleIndex: I32);
    EvalCentroid "evalCentroid" Overload (inputSigId: I32, inputRowIndex: I32, inputColIndex: I8);
    SampleIndex "sampleIndex" Overload ();
    Coverage "coverage" Overload ();
    InnerCoverage "innerCoverage" Overload ();
    ThreadId "threadId" Overload (component: I32);
    GroupId "groupId" Overload (component: I32);
    ThreadIdInGroup "threadIdInGroup" Overload (component: I32);
    FlattenedThreadIdInGroup "flattenedThreadIdInGroup" Overload ();
    EmitStream "emitStream" Void (streamId: I8);
    CutStream "cutStream" Void (streamId: I8);
    EmitThenCutStream "emitThenCutStream" Void (streamId: I8);
    GSInstanceID "gsInstanceID" Overload ();
    MakeDouble "makeDouble" Overload (lo: I32, hi: I32);
    SplitDouble "splitDouble" SplitDouble (value: Overload);
    LoadOutputControlPoint "loadOutputControlPoint" Overload (inputSigId: I32, row: I32, col: I8, index: I32);
    LoadPatchConstant "loadPatchConstant" Overload (inputSigId: I32, row: I32, col: I8);
    DomainLocation "domainLocation" Overload (component: I8);
    StorePatchConstant "storePatchConstant" Void (outputSigID: I32, row: I32, col: I8, value: Overload);
    OutputControlPointID "outputControlPointID" Overload ();
    PrimitiveID "primitiveID" Overload ();
    CycleCounterLegacy "cycleCounterLegacy" TwoI32 ();
    WaveIsFirstLane "waveIsFirstLane" I1 ();
    WaveGetLaneIndex "waveGetLaneIndex" I32 ();
    WaveGetLaneCount "waveGetLaneCount" I32 ();
    WaveAnyTrue "waveAnyTrue" I1 (cond: I1);
    WaveAllTrue "waveAllTrue" I1 (cond: I1);
    WaveActiveAllEqual "waveActiveAllEqual" I1 (value: Overload);
    WaveActiveBallot "waveActiveBallot" FourI32 (cond: I1);
    WaveReadLaneAt "waveReadLaneAt" Overload (value: Overload, lane: I32);
    WaveReadLaneFirst "waveReadLaneFirst" Overload (value: Overload);
    WaveActiveOp "waveActiveOp" Overload (value: Overload, op: I8, sop: I8);
    WaveActiveBit "waveActiveBit" Overload (value: Overload, op: I8);
    WavePrefixOp "wavePrefixOp" Overload (value: Overload, op: I8, sop: I8);
    QuadReadLaneAt "quadReadLaneAt" Overload (value: Overload, quadLane: I32);
    QuadOp "quadOp" Overload (value: Overload, op: I8);
    BitcastI16toF16 "bitcastI16toF16" Half (value: I16);
    BitcastF16toI16 "bitcastF16toI16" I16 (value: Half);
    BitcastI32toF32 "bitcastI32toF32" Float (value: I32);
    BitcastF32toI32 "bitcastF32toI32" I32 (value: Float);
    BitcastI64toF64 "bitcastI64toF64" Double (value: I64);
    BitcastF64toI64 "bitcastF64toI64" I64 (value: Double);
    LegacyF32ToF16 "legacyF32ToF16" I32 (value: Float);
    LegacyF16ToF32 "legacyF16ToF32" Float (value: I32);
    LegacyDoubleToFloat "legacyDoubleToFloat" Float (value: Double);
    LegacyDoubleToSInt32 "legacyDoubleToSInt32" I32 (value: Double);
    LegacyDoubleToUInt32 "legacyDoubleToUInt32" I32 (value: Double);
    WaveAllOp "waveAllOp" I32 (value: I1);
    WavePrefixBitCount "wavePrefixOp" I32 (value: I1);
    AttributeAtVertex "attributeAtVertex" Overload (inputSigId: I32, inputRowIndex: I32, inputColIndex: I8,
        VertexID: I8);
    ViewID "viewID" Overload ();
    RawBufferLoad "rawBufferLoad" Texel (srv: Handle, index: I32, elementOffset: I32, mask: I8, alignment: I32);
    RawBufferStore "rawBufferStore" Void (uav: Handle, index: I32, elementOffset: I32, value0: Overload,
        value1: Overload, value2: Overload, value3: Overload, mask: I8, alignment: I32);
    InstanceID "instanceID" Overload ();
    InstanceIndex "instanceIndex" Overload ();
    HitKind "hitKind" Overload ();
    RayFlags "rayFlags" Overload ();
    DispatchRaysIndex "dispatchRaysIndex" Overload (col: I8);
    DispatchRaysDimensions "dispatchRaysDimensions" Overload (col: I8);
    WorldRayOrigin "worldRayOrigin" Overload (col: I8);
    WorldRayDirection "worldRayDirection" Overload (col: I8);
    ObjectRayOrigin "objectRayOrigin" Overload (col: I8);
    ObjectRayDirection "objectRayDirection" Overload (col: I8);
    ObjectToWorld "objectToWorld" Overload (row: I32, col: I8);
    WorldToObject "worldToObject" Overload (row: I32, col: I8);
    RayTMin "rayTMin" Overload ();
    RayTCurrent "rayTCurrent" Overload ();
    IgnoreHit "ignoreHit" Void ();
    AcceptHitAndEndSearch "acceptHitAndEndSearch" Void ();
    TraceRay "traceRay" Void (AccelerationStructure: Handle, RayFlags: I32, InstanceInclusionMask: I32,
        RayContributionToHitGroupIndex: I32, MultiplierForGeometryContributionToShaderIndex: I32,
        MissShaderIndex: I32, Origin_X: Float, Origin_Y: Float, Origin_Z: Float, TMin: Float, Direction_X: Float,
        Direction_Y: Float, Direction_Z: Float, TMax: Float, payload: Overload);
    ReportHit "reportHit" I1 (THit: Float, HitKind: I32, Attributes: Overload);
    CallShader "callShader" Void (ShaderIndex: I32, Parameter: Overload);
    CreateHandleForLib "createHandleForLib" Handle (Resource: Overload);
    PrimitiveIndex "primitiveIndex" Overload ();
    Dot2AddHalf "dot2AddHalf" Overload (acc: Overload, ax: Half, ay: Half, bx: Half, by: Half);
    Dot4AddPacked "dot4AddPacked" Overload (acc: Overload, a: I32, b: I32);
    WaveMatch "waveMatch" FourI32 (value: Overload);
    WaveMultiPrefixOp "waveMultiPrefixOp" Overload (value: Overload, mask0: I32, mask1: I32, mask2: I32, mask3: I32,
        op: I8, sop: I8);
    WaveMultiPrefixBitCount "waveMultiPrefixBitCount" I32 (value: I1, mask0: I32, mask1: I32, mask2: I32, mask3: I32);
    SetMeshOutputCounts "setMeshOutputCounts" Void (numVertices: I32, numPrimitives: I32);
    EmitIndices "emitIndices" Void (PrimitiveIndex: I32, VertexIndex0: I32, VertexIndex1: I32, VertexIndex2: I32);
    GetMeshPayload "getMeshPayload" Overload ();
    StoreVertexOutput "storeVertexOutput" Void (outputSigId: I32, rowIndex: I32, colIndex: I8, value: Overload,
        vertexIndex: I32);
    StorePrimitiveOutput "storePrimitiveOutput" Void (outputSigId: I32, rowIndex: I32, colIndex: I8,
        value: Overload, primitiveIndex: I32);
    DispatchMesh "dispatchMesh" Void (threadGroupCountX: I32, threadGroupCountY: I32, threadGroupCountZ: I32,
        payload: Overload);
    WriteSamplerFeedback "writeSamplerFeedback" Void (feedbackTex: Handle, sampledTex: Handle, sampler: Handle,
        c0: Float, c1: Float, c2: Float, c3: Float, clamp: Float);
    WriteSamplerFeedbackBias "writeSamplerFeedbackBias" Void (feedbackTex: Handle, sampledTex: Handle,
        sampler: Handle, c0: Float, c1: Float, c2: Float, c3: Float, bias: Float, clamp: Float);
    WriteSamplerFeedbackLevel "writeSamplerFeedbackLevel" Void (feedbackTex: Handle, sampledTex: Handle,
        sampler: Handle, c0: Float, c1: Float, c2: Float, c3: Float, lod: Float);
    WriteSamplerFeedbackGrad "writeSamplerFeedbackGrad" Void (feedbackTex: Handle, sampledTex: Handle,
        sampler: Handle, c0: Float, c1: Float, c2: Float, c3: Float, ddx0: Float, ddx1: Float, ddx2: Float,
        ddy0: Float, ddy1: Float, ddy2: Float, clamp: Float);
    AllocateRayQuery "allocateRayQuery" I32 (constRayFlags: I32);
    RayQueryTraceRayInline "rayQuery_TraceRayInline" Void (rayQueryHandle: I32, accelerationStructure: Handle,
        rayFlags: I32, instanceInclusionMask: I32, origin_X: Float, origin_Y: Float, origin_Z: Float, tMin: Float,
        direction_X: Float, direction_Y: Float, direction_Z: Float, tMax: Float);
    RayQueryProceed "rayQuery_Proceed" Overload (rayQueryHandle: I32);
    RayQueryAbort "rayQuery_Abort" Void (rayQueryHandle: I32);
    RayQueryCommitNonOpaqueTriangleHit "rayQuery_CommitNonOpaqueTriangleHit" Void (rayQueryHandle: I32);
    RayQueryCommitProceduralPrimitiveHit "rayQuery_CommitProceduralPrimitiveHit" Void (rayQueryHandle: I32, t: Float);
    RayQueryStateScalar "rayQuery_StateScalar" Overload (rayQueryHandle: I32);
    RayQueryStateMatrix "rayQuery_StateMatrix" Overload (rayQueryHandle: I32, row: I32, col: I8);
    RayQueryStateVector "rayQuery_StateVector" Overload (rayQueryHandle: I32, component: I8);
    GeometryIndex "geometryIndex" Overload ();
    AnnotateHandle "annotateHandle" Handle (res: Handle, props: ResourceProperties);
    CreateHandleFromBinding "createHandleFromBinding" Handle (bind: ResourceBinding, index: I32, nonUniformIndex: I1);
    CreateHandleFromHeap "createHandleFromHeap" Handle (index: I32, samplerHeap: I1, nonUniformIndex: I1);
    Unpack4x8 "unpack4x8" FourOf (unpackMode: I8, pk: I32);
    Pack4x8 "pack4x8" I32 (packMode: I8, x: Overload, y: Overload, z: Overload, w: Overload);
    IsHelperLane "isHelperLane" Overload ();
    QuadVote "quadVote" I1 (cond: I1, op: I8);
    TextureGatherRaw "textureGatherRaw" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float,
        coord2: Float, coord3: Float, offset0: I32, offset1: I32);
    SampleCmpLevel "sampleCmpLevel" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float,
        coord2: Float, coord3: Float, offset0: I32, offset1: I32, offset2: I32, compareValue: Float, lod: Float);
    TextureStoreSample "textureStoreSample" Void (srv: Handle, coord0: I32, coord1: I32, coord2: I32,
        value0: Overload, value1: Overload, value2: Overload, value3: Overload, mask: I8, sampleIdx: I32);
    BarrierByMemoryType "barrierByMemoryType" Void (MemoryTypeFlags: I32, SemanticFlags: I32);
    BarrierByMemoryHandle "barrierByMemoryHandle" Void (object: Handle, SemanticFlags: I32);
    SampleCmpGrad "sampleCmpGrad" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, offset2: I32, compareValue: Float, ddx0: Float, ddx1: Float,
        ddx2: Float, ddy0: Float, ddy1: Float, ddy2: Float, clamp: Float);
    SampleCmpBias "sampleCmpBias" Texel (srv: Handle, sampler: Handle, coord0: Float, coord1: Float, coord2: Float,
        coord3: Float, offset0: I32, offset1: I32, offset2: I32, compareValue: Float, bias: Float, clamp: Float);
    StartVertexLocation "startVertexLocation" Overload ();
    StartInstanceLocation "startInstanceLocation" Overload ();
}
