// cs_6_6
// Descriptor heaps, register spaces, waves, 64-bit integers and ray queries.
struct Draw { uint view; uint64_t key; float3 origin; };
ConstantBuffer<Draw> draws[4] : register(b1, space2);
Texture2D<float> textures[] : register(t0, space7);
RaytracingAccelerationStructure scene : register(t0);
RWByteAddressBuffer results : register(u0);

[numthreads(4, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    Draw draw = draws[id & 1];
    StructuredBuffer<float2> bindless = ResourceDescriptorHeap[NonUniformResourceIndex(draw.view)];
    float2 value = bindless[id] + textures[NonUniformResourceIndex(id)][uint2(id, 1)];
    RayQuery<RAY_FLAG_CULL_NON_OPAQUE> query;
    RayDesc ray = { draw.origin, 0, value.xyx, 100 };
    query.TraceRayInline(scene, 0, 0xff, ray);
    while (query.Proceed()) query.CommitNonOpaqueTriangleHit();
    if (id & 1) value = WaveActiveSum(value) + query.CommittedRayT();
    results.Store(32 * id, value);
    results.Store(32 * id + 8, draw.key * 3 + WavePrefixCountBits(id > 1));
    results.Store(32 * id + 16, WaveActiveMin(int(id) - 2) + WaveReadLaneAt(id, 1) + WaveActiveBallot(id != 2).x);
}
