// ps_6_6
// has OpDecorate %ResourceDescriptorHeap_1 DescriptorSet 1
// has OpDecorate %ResourceDescriptorHeap_1 Binding 0
// has OpDecorate %SamplerDescriptorHeap Binding 1
// has UniformBufferArrayDynamicIndexing
// has SampledImageArrayNonUniformIndexing
struct Material { uint paint; };
uint material;

float4 main(float2 uv : UV) : SV_Target
{
    ConstantBuffer<Material> own = ResourceDescriptorHeap[material];
    Texture2D paint = ResourceDescriptorHeap[NonUniformResourceIndex(own.paint + uint(uv.x))];
    return paint.Sample(SamplerDescriptorHeap[2], uv);
}
// ----
// ps_6_6
// has BuiltIn BaryCoordKHR
// has OpDecorate %colour PerVertexKHR
// has BuiltIn ViewIndex
// has BuiltIn ShadingRateKHR
// has OpIsHelperInvocationEXT
// has OpGroupNonUniformPartition
// has PartitionedExclusiveScan
float4 main(nointerpolation float4 colour : COLOR, float3 weights : SV_Barycentrics,
            uint view : SV_ViewID, uint rate : SV_ShadingRate) : SV_Target
{
    float4 mixed = colour * weights.x + GetAttributeAtVertex(colour, 2) * weights.z;
    return IsHelperLane() ? 0 : WaveMultiPrefixSum(mixed, WaveMatch(uint2(view, rate)));
}
// ----
// vs_6_8
// has BuiltIn PrimitiveShadingRateKHR
// has BuiltIn BaseVertex
float4 main(int first : SV_StartVertexLocation, out uint rate : SV_ShadingRate) : SV_Position
{
    rate = 5;
    return first;
}
// ----
// cs_6_8
// has DerivativeGroupQuads
// has OpImageSampleDrefExplicitLod
// has Lod %float_2
// has Bias %float_3
// has Grad
Texture2D<float> shadow;
SamplerComparisonState less;
RWStructuredBuffer<float> results;

[numthreads(4, 2, 1)]
void main(uint2 id : SV_GroupThreadID)
{
    results[id.x + 4 * id.y] = shadow.SampleCmpLevel(less, id, 0.5, 2) + shadow.SampleCmpBias(less, id, 0.5, 3)
        + shadow.SampleCmpGrad(less, id, 0.5, 1, 1) + QuadAny(id.x == 1);
}
// ----
// cs_6_6
// has DerivativeGroupLinear
RWStructuredBuffer<float> results;
[numthreads(8, 1, 1)] void main(uint id : SV_GroupIndex) { results[id] = ddx(float(id * id)); }
// ----
// cs_6_6
// has LocalSize 8 8 1
// lacks Derivative
RWStructuredBuffer<float> results;
[numthreads(8, 8, 1)] void main(uint id : SV_GroupIndex) { results[id] = id; }
// ----
// cs_6_0
// has OpDecorate %placed Binding 1
// has OpDecorate %unplaced DescriptorSet 2
// has OpDecorate %unplaced Binding 6
// has OpImageRead
Texture2D unplaced : register(space2);
Texture2D placed : register(t0, space2);
RWTexture2D<float4> image;

[numthreads(1, 1, 1)]
void main(uint2 id : SV_DispatchThreadID)
{
    image[id].y = unplaced[id].x + placed[id].x;
}
// ----
// lib_6_6
// has OpEntryPoint Miss
struct [raypayload] Payload { float4 colour : read(caller) : write(miss, caller); };

[shader("miss")]
void sky(inout Payload payload) { payload.colour = 1; }
