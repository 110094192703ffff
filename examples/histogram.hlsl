// Counts a frame's pixels into bins of log luminance, for automatic exposure.

#define SIDE 16
#define BINS (SIDE * SIDE)

cbuffer Settings
{
    float least_log;
    float log_range;
};

Texture2D<float3> frame;
RWByteAddressBuffer histogram;
groupshared uint counts[BINS];

uint bin_of(float3 colour)
{
    float luminance = dot(colour, float3(0.2126, 0.7152, 0.0722));
    if (luminance < 0.001)
        return 0;
    return 1 + (uint)(saturate((log2(luminance) - least_log) / log_range) * (BINS - 2));
}

[numthreads(SIDE, SIDE, 1)]
void main(uint2 pixel : SV_DispatchThreadID, uint thread : SV_GroupIndex)
{
    counts[thread] = 0;
    GroupMemoryBarrierWithGroupSync();

    uint2 size;
    frame.GetDimensions(size.x, size.y);
    if (all(pixel < size))
        InterlockedAdd(counts[bin_of(frame[pixel])], 1);
    GroupMemoryBarrierWithGroupSync();

    histogram.InterlockedAdd(thread * 4, counts[thread]);
}
