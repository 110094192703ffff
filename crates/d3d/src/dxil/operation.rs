//! The table of DXIL's operations, from shader model 6.0 to 6.8, less those of work graphs.

use bitflags::bitflags;

use super::Class;

bitflags! {
    /// The types for which an operation is declared.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Overloads: u16 {
        /// The function's name has no suffix.
        const NONE = 0;
        const F16 = 1 << 0;
        const F32 = 1 << 1;
        const F64 = 1 << 2;
        const I1 = 1 << 3;
        const I8 = 1 << 4;
        const I16 = 1 << 5;
        const I32 = 1 << 6;
        const I64 = 1 << 7;
        /// A pointer to any struct, whose name is the suffix.
        const STRUCT = 1 << 8;
        /// The struct of a resource, whose name is the suffix.
        const OBJECT = 1 << 9;
        const FLOATS = Self::F16.bits() | Self::F32.bits() | Self::F64.bits();
        const INTEGERS = Self::I16.bits() | Self::I32.bits() | Self::I64.bits();
        const NARROW = Self::F16.bits() | Self::F32.bits() | Self::I16.bits() | Self::I32.bits();
    }
}

/// What a call may do. It decides the attributes of the function, which always has `nounwind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// `readnone`.
    Pure,
    /// `readonly`.
    Reads,
    Writes,
    /// `noduplicate`.
    Barrier,
    /// `noreturn`.
    Ends,
}

#[derive(Debug)]
pub struct OperationInfo {
    /// As a listing's comments give it.
    pub name: &'static str,
    pub class: Class,
    pub effect: Effect,
    /// The x of the first shader model 6.x that has it.
    pub since: u8,
    pub overloads: Overloads,
}

macro_rules! operations {
    ($($code:literal $op:ident $name:literal $class:ident $effect:ident $since:literal $($overloads:ident)|+;)*) => {
        /// An operation is a call of `dx.op.*` whose first argument is this number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Operation { $($op = $code,)* }

        impl Operation {
            pub const ALL: &[Operation] = &[$(Self::$op),*];

            #[inline]
            pub fn from_code(code: u32) -> Option<Operation> {
                match code {
                    $($code => Some(Self::$op),)*
                    _ => None,
                }
            }

            #[inline]
            pub fn info(self) -> &'static OperationInfo {
                match self {
                    $(Self::$op => &const { OperationInfo {
                        name: $name,
                        class: Class::$class,
                        effect: Effect::$effect,
                        since: $since,
                        overloads: Overloads::empty()$(.union(Overloads::$overloads))+,
                    } },)*
                }
            }
        }
    };
}

// Opcode, variant, name, class, effect, first model and overloads.
operations! {
    0   TempRegLoad "TempRegLoad" TempRegLoad Reads 0 NARROW;
    1   TempRegStore "TempRegStore" TempRegStore Writes 0 NARROW;
    2   MinPrecXRegLoad "MinPrecXRegLoad" MinPrecXRegLoad Reads 0 F16 | I16;
    3   MinPrecXRegStore "MinPrecXRegStore" MinPrecXRegStore Writes 0 F16 | I16;
    4   LoadInput "LoadInput" LoadInput Pure 0 NARROW;
    5   StoreOutput "StoreOutput" StoreOutput Writes 0 NARROW;
    6   FAbs "FAbs" Unary Pure 0 FLOATS;
    7   Saturate "Saturate" Unary Pure 0 FLOATS;
    8   IsNaN "IsNaN" IsSpecialFloat Pure 0 F16 | F32;
    9   IsInf "IsInf" IsSpecialFloat Pure 0 F16 | F32;
    10  IsFinite "IsFinite" IsSpecialFloat Pure 0 F16 | F32;
    11  IsNormal "IsNormal" IsSpecialFloat Pure 0 F16 | F32;
    12  Cos "Cos" Unary Pure 0 F16 | F32;
    13  Sin "Sin" Unary Pure 0 F16 | F32;
    14  Tan "Tan" Unary Pure 0 F16 | F32;
    15  Acos "Acos" Unary Pure 0 F16 | F32;
    16  Asin "Asin" Unary Pure 0 F16 | F32;
    17  Atan "Atan" Unary Pure 0 F16 | F32;
    18  Hcos "Hcos" Unary Pure 0 F16 | F32;
    19  Hsin "Hsin" Unary Pure 0 F16 | F32;
    20  Htan "Htan" Unary Pure 0 F16 | F32;
    21  Exp "Exp" Unary Pure 0 F16 | F32;
    22  Frc "Frc" Unary Pure 0 F16 | F32;
    23  Log "Log" Unary Pure 0 F16 | F32;
    24  Sqrt "Sqrt" Unary Pure 0 F16 | F32;
    25  Rsqrt "Rsqrt" Unary Pure 0 F16 | F32;
    26  RoundNe "Round_ne" Unary Pure 0 F16 | F32;
    27  RoundNi "Round_ni" Unary Pure 0 F16 | F32;
    28  RoundPi "Round_pi" Unary Pure 0 F16 | F32;
    29  RoundZ "Round_z" Unary Pure 0 F16 | F32;
    30  Bfrev "Bfrev" Unary Pure 0 INTEGERS;
    31  Countbits "Countbits" UnaryBits Pure 0 INTEGERS;
    32  FirstbitLo "FirstbitLo" UnaryBits Pure 0 INTEGERS;
    33  FirstbitHi "FirstbitHi" UnaryBits Pure 0 INTEGERS;
    34  FirstbitSHi "FirstbitSHi" UnaryBits Pure 0 INTEGERS;
    35  FMax "FMax" Binary Pure 0 FLOATS;
    36  FMin "FMin" Binary Pure 0 FLOATS;
    37  IMax "IMax" Binary Pure 0 INTEGERS;
    38  IMin "IMin" Binary Pure 0 INTEGERS;
    39  UMax "UMax" Binary Pure 0 INTEGERS;
    40  UMin "UMin" Binary Pure 0 INTEGERS;
    41  IMul "IMul" BinaryWithTwoOuts Pure 0 I32;
    42  UMul "UMul" BinaryWithTwoOuts Pure 0 I32;
    43  UDiv "UDiv" BinaryWithTwoOuts Pure 0 I32;
    44  UAddc "UAddc" BinaryWithCarryOrBorrow Pure 0 I32;
    45  USubb "USubb" BinaryWithCarryOrBorrow Pure 0 I32;
    46  FMad "FMad" Tertiary Pure 0 FLOATS;
    47  Fma "Fma" Tertiary Pure 0 F64;
    48  IMad "IMad" Tertiary Pure 0 INTEGERS;
    49  UMad "UMad" Tertiary Pure 0 INTEGERS;
    50  Msad "Msad" Tertiary Pure 0 I32;
    51  Ibfe "Ibfe" Tertiary Pure 0 I32;
    52  Ubfe "Ubfe" Tertiary Pure 0 I32;
    53  Bfi "Bfi" Quaternary Pure 0 I32;
    54  Dot2 "Dot2" Dot2 Pure 0 F16 | F32;
    55  Dot3 "Dot3" Dot3 Pure 0 F16 | F32;
    56  Dot4 "Dot4" Dot4 Pure 0 F16 | F32;
    57  CreateHandle "CreateHandle" CreateHandle Reads 0 NONE;
    58  CBufferLoad "CBufferLoad" CBufferLoad Reads 0 FLOATS | I8 | INTEGERS;
    59  CBufferLoadLegacy "CBufferLoadLegacy" CBufferLoadLegacy Reads 0 FLOATS | INTEGERS;
    60  Sample "Sample" Sample Reads 0 NARROW;
    61  SampleBias "SampleBias" SampleBias Reads 0 NARROW;
    62  SampleLevel "SampleLevel" SampleLevel Reads 0 NARROW;
    63  SampleGrad "SampleGrad" SampleGrad Reads 0 NARROW;
    64  SampleCmp "SampleCmp" SampleCmp Reads 0 F16 | F32;
    65  SampleCmpLevelZero "SampleCmpLevelZero" SampleCmpLevelZero Reads 0 F16 | F32;
    66  TextureLoad "TextureLoad" TextureLoad Reads 0 NARROW;
    67  TextureStore "TextureStore" TextureStore Writes 0 NARROW;
    68  BufferLoad "BufferLoad" BufferLoad Reads 0 NARROW;
    69  BufferStore "BufferStore" BufferStore Writes 0 NARROW;
    70  BufferUpdateCounter "BufferUpdateCounter" BufferUpdateCounter Writes 0 NONE;
    71  CheckAccessFullyMapped "CheckAccessFullyMapped" CheckAccessFullyMapped Reads 0 I32;
    72  GetDimensions "GetDimensions" GetDimensions Reads 0 NONE;
    73  TextureGather "TextureGather" TextureGather Reads 0 NARROW;
    74  TextureGatherCmp "TextureGatherCmp" TextureGatherCmp Reads 0 NARROW;
    75  Texture2DMSGetSamplePosition "Texture2DMSGetSamplePosition" Texture2DMSGetSamplePosition Reads 0 NONE;
    76  RenderTargetGetSamplePosition "RenderTargetGetSamplePosition" RenderTargetGetSamplePosition Reads 0 NONE;
    77  RenderTargetGetSampleCount "RenderTargetGetSampleCount" RenderTargetGetSampleCount Reads 0 NONE;
    78  AtomicBinOp "AtomicBinOp" AtomicBinOp Writes 0 I64 | I32;
    79  AtomicCompareExchange "AtomicCompareExchange" AtomicCompareExchange Writes 0 I64 | I32;
    80  Barrier "Barrier" Barrier Barrier 0 NONE;
    81  CalculateLOD "CalculateLOD" CalculateLOD Reads 0 F32;
    82  Discard "Discard" Discard Writes 0 NONE;
    83  DerivCoarseX "DerivCoarseX" Unary Pure 0 F16 | F32;
    84  DerivCoarseY "DerivCoarseY" Unary Pure 0 F16 | F32;
    85  DerivFineX "DerivFineX" Unary Pure 0 F16 | F32;
    86  DerivFineY "DerivFineY" Unary Pure 0 F16 | F32;
    87  EvalSnapped "EvalSnapped" EvalSnapped Pure 0 F16 | F32;
    88  EvalSampleIndex "EvalSampleIndex" EvalSampleIndex Pure 0 F16 | F32;
    89  EvalCentroid "EvalCentroid" EvalCentroid Pure 0 F16 | F32;
    90  SampleIndex "SampleIndex" SampleIndex Pure 0 I32;
    91  Coverage "Coverage" Coverage Pure 0 I32;
    92  InnerCoverage "InnerCoverage" InnerCoverage Pure 0 I32;
    93  ThreadId "ThreadId" ThreadId Pure 0 I32;
    94  GroupId "GroupId" GroupId Pure 0 I32;
    95  ThreadIdInGroup "ThreadIdInGroup" ThreadIdInGroup Pure 0 I32;
    96  FlattenedThreadIdInGroup "FlattenedThreadIdInGroup" FlattenedThreadIdInGroup Pure 0 I32;
    97  EmitStream "EmitStream" EmitStream Writes 0 NONE;
    98  CutStream "CutStream" CutStream Writes 0 NONE;
    99  EmitThenCutStream "EmitThenCutStream" EmitThenCutStream Writes 0 NONE;
    100 GSInstanceID "GSInstanceID" GSInstanceID Pure 0 I32;
    101 MakeDouble "MakeDouble" MakeDouble Pure 0 F64;
    102 SplitDouble "SplitDouble" SplitDouble Pure 0 F64;
    103 LoadOutputControlPoint "LoadOutputControlPoint" LoadOutputControlPoint Pure 0 NARROW;
    104 LoadPatchConstant "LoadPatchConstant" LoadPatchConstant Pure 0 NARROW;
    105 DomainLocation "DomainLocation" DomainLocation Pure 0 F32;
    106 StorePatchConstant "StorePatchConstant" StorePatchConstant Writes 0 NARROW;
    107 OutputControlPointID "OutputControlPointID" OutputControlPointID Pure 0 I32;
    108 PrimitiveID "PrimitiveID" PrimitiveID Pure 0 I32;
    109 CycleCounterLegacy "CycleCounterLegacy" CycleCounterLegacy Writes 0 NONE;
    110 WaveIsFirstLane "WaveIsFirstLane" WaveIsFirstLane Writes 0 NONE;
    111 WaveGetLaneIndex "WaveGetLaneIndex" WaveGetLaneIndex Reads 0 NONE;
    112 WaveGetLaneCount "WaveGetLaneCount" WaveGetLaneCount Pure 0 NONE;
    113 WaveAnyTrue "WaveAnyTrue" WaveAnyTrue Writes 0 NONE;
    114 WaveAllTrue "WaveAllTrue" WaveAllTrue Writes 0 NONE;
    115 WaveActiveAllEqual "WaveActiveAllEqual" WaveActiveAllEqual Writes 0 FLOATS | I1 | I8 | INTEGERS;
    116 WaveActiveBallot "WaveActiveBallot" WaveActiveBallot Writes 0 NONE;
    117 WaveReadLaneAt "WaveReadLaneAt" WaveReadLaneAt Writes 0 FLOATS | I1 | I8 | INTEGERS;
    118 WaveReadLaneFirst "WaveReadLaneFirst" WaveReadLaneFirst Writes 0 FLOATS | I1 | I8 | INTEGERS;
    119 WaveActiveOp "WaveActiveOp" WaveActiveOp Writes 0 FLOATS | I1 | I8 | INTEGERS;
    120 WaveActiveBit "WaveActiveBit" WaveActiveBit Writes 0 I8 | INTEGERS;
    121 WavePrefixOp "WavePrefixOp" WavePrefixOp Writes 0 FLOATS | I8 | INTEGERS;
    122 QuadReadLaneAt "QuadReadLaneAt" QuadReadLaneAt Writes 0 FLOATS | I1 | I8 | INTEGERS;
    123 QuadOp "QuadOp" QuadOp Writes 0 FLOATS | I8 | INTEGERS;
    124 BitcastI16toF16 "BitcastI16toF16" BitcastI16toF16 Pure 0 NONE;
    125 BitcastF16toI16 "BitcastF16toI16" BitcastF16toI16 Pure 0 NONE;
    126 BitcastI32toF32 "BitcastI32toF32" BitcastI32toF32 Pure 0 NONE;
    127 BitcastF32toI32 "BitcastF32toI32" BitcastF32toI32 Pure 0 NONE;
    128 BitcastI64toF64 "BitcastI64toF64" BitcastI64toF64 Pure 0 NONE;
    129 BitcastF64toI64 "BitcastF64toI64" BitcastF64toI64 Pure 0 NONE;
    130 LegacyF32ToF16 "LegacyF32ToF16" LegacyF32ToF16 Pure 0 NONE;
    131 LegacyF16ToF32 "LegacyF16ToF32" LegacyF16ToF32 Pure 0 NONE;
    132 LegacyDoubleToFloat "LegacyDoubleToFloat" LegacyDoubleToFloat Pure 0 NONE;
    133 LegacyDoubleToSInt32 "LegacyDoubleToSInt32" LegacyDoubleToSInt32 Pure 0 NONE;
    134 LegacyDoubleToUInt32 "LegacyDoubleToUInt32" LegacyDoubleToUInt32 Pure 0 NONE;
    135 WaveAllBitCount "WaveAllBitCount" WaveAllOp Writes 0 NONE;
    136 WavePrefixBitCount "WavePrefixBitCount" WavePrefixBitCount Writes 0 NONE;
    137 AttributeAtVertex "AttributeAtVertex" AttributeAtVertex Pure 1 NARROW;
    138 ViewID "ViewID" ViewID Pure 1 I32;
    139 RawBufferLoad "RawBufferLoad" RawBufferLoad Reads 2 FLOATS | INTEGERS;
    140 RawBufferStore "RawBufferStore" RawBufferStore Writes 2 FLOATS | INTEGERS;
    141 InstanceID "InstanceID" InstanceID Pure 3 I32;
    142 InstanceIndex "InstanceIndex" InstanceIndex Pure 3 I32;
    143 HitKind "HitKind" HitKind Pure 3 I32;
    144 RayFlags "RayFlags" RayFlags Pure 3 I32;
    145 DispatchRaysIndex "DispatchRaysIndex" DispatchRaysIndex Pure 3 I32;
    146 DispatchRaysDimensions "DispatchRaysDimensions" DispatchRaysDimensions Pure 3 I32;
    147 WorldRayOrigin "WorldRayOrigin" WorldRayOrigin Pure 3 F32;
    148 WorldRayDirection "WorldRayDirection" WorldRayDirection Pure 3 F32;
    149 ObjectRayOrigin "ObjectRayOrigin" ObjectRayOrigin Pure 3 F32;
    150 ObjectRayDirection "ObjectRayDirection" ObjectRayDirection Pure 3 F32;
    151 ObjectToWorld "ObjectToWorld" ObjectToWorld Pure 3 F32;
    152 WorldToObject "WorldToObject" WorldToObject Pure 3 F32;
    153 RayTMin "RayTMin" RayTMin Pure 3 F32;
    154 RayTCurrent "RayTCurrent" RayTCurrent Reads 3 F32;
    155 IgnoreHit "IgnoreHit" IgnoreHit Ends 3 NONE;
    156 AcceptHitAndEndSearch "AcceptHitAndEndSearch" AcceptHitAndEndSearch Ends 3 NONE;
    157 TraceRay "TraceRay" TraceRay Writes 3 STRUCT;
    158 ReportHit "ReportHit" ReportHit Writes 3 STRUCT;
    159 CallShader "CallShader" CallShader Writes 3 STRUCT;
    160 CreateHandleForLib "CreateHandleForLib" CreateHandleForLib Reads 3 OBJECT;
    161 PrimitiveIndex "PrimitiveIndex" PrimitiveIndex Pure 3 I32;
    162 Dot2AddHalf "Dot2AddHalf" Dot2AddHalf Pure 4 F32;
    163 Dot4AddI8Packed "Dot4AddI8Packed" Dot4AddPacked Pure 4 I32;
    164 Dot4AddU8Packed "Dot4AddU8Packed" Dot4AddPacked Pure 4 I32;
    165 WaveMatch "WaveMatch" WaveMatch Writes 5 FLOATS | I8 | INTEGERS;
    166 WaveMultiPrefixOp "WaveMultiPrefixOp" WaveMultiPrefixOp Writes 5 FLOATS | I8 | INTEGERS;
    167 WaveMultiPrefixBitCount "WaveMultiPrefixBitCount" WaveMultiPrefixBitCount Writes 5 NONE;
    168 SetMeshOutputCounts "SetMeshOutputCounts" SetMeshOutputCounts Writes 5 NONE;
    169 EmitIndices "EmitIndices" EmitIndices Writes 5 NONE;
    170 GetMeshPayload "GetMeshPayload" GetMeshPayload Reads 5 STRUCT;
    171 StoreVertexOutput "StoreVertexOutput" StoreVertexOutput Writes 5 NARROW;
    172 StorePrimitiveOutput "StorePrimitiveOutput" StorePrimitiveOutput Writes 5 NARROW;
    173 DispatchMesh "DispatchMesh" DispatchMesh Writes 5 STRUCT;
    174 WriteSamplerFeedback "WriteSamplerFeedback" WriteSamplerFeedback Writes 5 NONE;
    175 WriteSamplerFeedbackBias "WriteSamplerFeedbackBias" WriteSamplerFeedbackBias Writes 5 NONE;
    176 WriteSamplerFeedbackLevel "WriteSamplerFeedbackLevel" WriteSamplerFeedbackLevel Writes 5 NONE;
    177 WriteSamplerFeedbackGrad "WriteSamplerFeedbackGrad" WriteSamplerFeedbackGrad Writes 5 NONE;
    178 AllocateRayQuery "AllocateRayQuery" AllocateRayQuery Writes 5 NONE;
    179 RayQueryTraceRayInline "RayQuery_TraceRayInline" RayQueryTraceRayInline Writes 5 NONE;
    180 RayQueryProceed "RayQuery_Proceed" RayQueryProceed Writes 5 I1;
    181 RayQueryAbort "RayQuery_Abort" RayQueryAbort Writes 5 NONE;
    182 RayQueryCommitNonOpaqueTriangleHit "RayQuery_CommitNonOpaqueTriangleHit" RayQueryCommitNonOpaqueTriangleHit Writes 5 NONE;
    183 RayQueryCommitProceduralPrimitiveHit "RayQuery_CommitProceduralPrimitiveHit" RayQueryCommitProceduralPrimitiveHit Writes 5 NONE;
    184 RayQueryCommittedStatus "RayQuery_CommittedStatus" RayQueryStateScalar Reads 5 I32;
    185 RayQueryCandidateType "RayQuery_CandidateType" RayQueryStateScalar Reads 5 I32;
    186 RayQueryCandidateObjectToWorld3x4 "RayQuery_CandidateObjectToWorld3x4" RayQueryStateMatrix Reads 5 F32;
    187 RayQueryCandidateWorldToObject3x4 "RayQuery_CandidateWorldToObject3x4" RayQueryStateMatrix Reads 5 F32;
    188 RayQueryCommittedObjectToWorld3x4 "RayQuery_CommittedObjectToWorld3x4" RayQueryStateMatrix Reads 5 F32;
    189 RayQueryCommittedWorldToObject3x4 "RayQuery_CommittedWorldToObject3x4" RayQueryStateMatrix Reads 5 F32;
    190 RayQueryCandidateProceduralPrimitiveNonOpaque "RayQuery_CandidateProceduralPrimitiveNonOpaque" RayQueryStateScalar Reads 5 I1;
    191 RayQueryCandidateTriangleFrontFace "RayQuery_CandidateTriangleFrontFace" RayQueryStateScalar Reads 5 I1;
    192 RayQueryCommittedTriangleFrontFace "RayQuery_CommittedTriangleFrontFace" RayQueryStateScalar Reads 5 I1;
    193 RayQueryCandidateTriangleBarycentrics "RayQuery_CandidateTriangleBarycentrics" RayQueryStateVector Reads 5 F32;
    194 RayQueryCommittedTriangleBarycentrics "RayQuery_CommittedTriangleBarycentrics" RayQueryStateVector Reads 5 F32;
    195 RayQueryRayFlags "RayQuery_RayFlags" RayQueryStateScalar Reads 5 I32;
    196 RayQueryWorldRayOrigin "RayQuery_WorldRayOrigin" RayQueryStateVector Reads 5 F32;
    197 RayQueryWorldRayDirection "RayQuery_WorldRayDirection" RayQueryStateVector Reads 5 F32;
    198 RayQueryRayTMin "RayQuery_RayTMin" RayQueryStateScalar Reads 5 F32;
    199 RayQueryCandidateTriangleRayT "RayQuery_CandidateTriangleRayT" RayQueryStateScalar Reads 5 F32;
    200 RayQueryCommittedRayT "RayQuery_CommittedRayT" RayQueryStateScalar Reads 5 F32;
    201 RayQueryCandidateInstanceIndex "RayQuery_CandidateInstanceIndex" RayQueryStateScalar Reads 5 I32;
    202 RayQueryCandidateInstanceID "RayQuery_CandidateInstanceID" RayQueryStateScalar Reads 5 I32;
    203 RayQueryCandidateGeometryIndex "RayQuery_CandidateGeometryIndex" RayQueryStateScalar Reads 5 I32;
    204 RayQueryCandidatePrimitiveIndex "RayQuery_CandidatePrimitiveIndex" RayQueryStateScalar Reads 5 I32;
    205 RayQueryCandidateObjectRayOrigin "RayQuery_CandidateObjectRayOrigin" RayQueryStateVector Reads 5 F32;
    206 RayQueryCandidateObjectRayDirection "RayQuery_CandidateObjectRayDirection" RayQueryStateVector Reads 5 F32;
    207 RayQueryCommittedInstanceIndex "RayQuery_CommittedInstanceIndex" RayQueryStateScalar Reads 5 I32;
    208 RayQueryCommittedInstanceID "RayQuery_CommittedInstanceID" RayQueryStateScalar Reads 5 I32;
    209 RayQueryCommittedGeometryIndex "RayQuery_CommittedGeometryIndex" RayQueryStateScalar Reads 5 I32;
    210 RayQueryCommittedPrimitiveIndex "RayQuery_CommittedPrimitiveIndex" RayQueryStateScalar Reads 5 I32;
    211 RayQueryCommittedObjectRayOrigin "RayQuery_CommittedObjectRayOrigin" RayQueryStateVector Reads 5 F32;
    212 RayQueryCommittedObjectRayDirection "RayQuery_CommittedObjectRayDirection" RayQueryStateVector Reads 5 F32;
    213 GeometryIndex "GeometryIndex" GeometryIndex Pure 5 I32;
    214 RayQueryCandidateInstanceContributionToHitGroupIndex "RayQuery_CandidateInstanceContributionToHitGroupIndex" RayQueryStateScalar Reads 5 I32;
    215 RayQueryCommittedInstanceContributionToHitGroupIndex "RayQuery_CommittedInstanceContributionToHitGroupIndex" RayQueryStateScalar Reads 5 I32;
    216 AnnotateHandle "AnnotateHandle" AnnotateHandle Pure 6 NONE;
    217 CreateHandleFromBinding "CreateHandleFromBinding" CreateHandleFromBinding Pure 6 NONE;
    218 CreateHandleFromHeap "CreateHandleFromHeap" CreateHandleFromHeap Pure 6 NONE;
    219 Unpack4x8 "Unpack4x8" Unpack4x8 Pure 6 I32 | I16;
    220 Pack4x8 "Pack4x8" Pack4x8 Pure 6 I32 | I16;
    221 IsHelperLane "IsHelperLane" IsHelperLane Reads 6 I1;
    222 QuadVote "QuadVote" QuadVote Writes 7 I1;
    223 TextureGatherRaw "TextureGatherRaw" TextureGatherRaw Reads 7 INTEGERS;
    224 SampleCmpLevel "SampleCmpLevel" SampleCmpLevel Reads 7 F16 | F32;
    225 TextureStoreSample "TextureStoreSample" TextureStoreSample Writes 7 NARROW;
    244 BarrierByMemoryType "BarrierByMemoryType" BarrierByMemoryType Barrier 8 NONE;
    245 BarrierByMemoryHandle "BarrierByMemoryHandle" BarrierByMemoryHandle Barrier 8 NONE;
    254 SampleCmpGrad "SampleCmpGrad" SampleCmpGrad Reads 8 F16 | F32;
    255 SampleCmpBias "SampleCmpBias" SampleCmpBias Reads 8 F16 | F32;
    256 StartVertexLocation "StartVertexLocation" StartVertexLocation Pure 8 I32;
    257 StartInstanceLocation "StartInstanceLocation" StartInstanceLocation Pure 8 I32;
}
