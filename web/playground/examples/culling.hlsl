// Frustum culling, with one atomic for a whole wave.

struct Instance
{
    float3 center;
    float radius;
};

cbuffer View : register(b0)
{
    float4 planes[6];
    uint instanceCount;
};

StructuredBuffer<Instance> instances : register(t0);
RWStructuredBuffer<uint> visible : register(u0);
RWByteAddressBuffer visibleCount : register(u1);

bool isInside(Instance instance)
{
    float nearest = 1e30;
    for (int i = 0; i < 6; i++)
        nearest = min(nearest, dot(planes[i], float4(instance.center, 1)));
    return nearest > -instance.radius;
}

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    bool keep = id < instanceCount && isInside(instances[id]);

    // The first lane reserves room for all that pass.
    uint kept = WaveActiveCountBits(keep), first = 0;
    if (WaveIsFirstLane())
        visibleCount.InterlockedAdd(0, kept, first);

    uint slot = WaveReadLaneFirst(first) + WavePrefixCountBits(keep);
    if (keep)
        visible[slot] = id;
}
