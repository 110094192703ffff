// Each lookup of each kind of texture.
Texture1D row; Texture1DArray rows; Texture2D plane; Texture2DArray planes; Texture3D volume; TextureCube cube;
TextureCubeArray cubes; Texture2DMS<float4> samples; Texture2DMSArray<uint4> sampleLayers; Buffer<int4> typed;
Texture1DArray<float> rowDepths; Texture2D<float> depth; Texture2DArray<float> depths; TextureCube<float> cubeDepth;
TextureCubeArray<float> cubeDepths; Texture1D<float> rowDepth;
SamplerState s; SamplerComparisonState c;

float4 Rows(float4 p : P) : SV_Target {
    uint width, layers;
    rows.GetDimensions(width, layers);
    return row.Sample(s, p.x, 1) + row.SampleGrad(s, p.x, p.y, p.z) + row.SampleLevel(s, p.x, p.y) + row.Load(p.xy, 1)
        + rows.SampleBias(s, p.xy, p.z, -1) + rows.SampleGrad(s, p.xy, p.z, p.w) + rows.Load(p.xyz) + width + layers;
}

float4 Planes(float4 p : P) : SV_Target {
    return plane.Sample(s, p.xy, int2(1, -1)) + plane.SampleGrad(s, p.xy, p.zw, p.yx) + planes.SampleBias(s, p.xyz, p.w)
        + planes.Load(p) + volume.SampleLevel(s, p.xyz, p.w, 1) + volume.Load(p) + cube.SampleGrad(s, p.xyz, p.yzw, p.zwx);
}

float4 Shadows(float4 p : P) : SV_Target {
    return depth.SampleCmp(c, p.xy, p.z, 1) + depth.SampleCmpLevelZero(c, p.xy, p.z, 1) + depth.Sample(s, p.xy) + depth[p.xy]
        + depths.SampleCmp(c, p.xyz, p.w) + depths.SampleCmpLevelZero(c, p.xyz, p.w, 1) + depths.SampleCmp(c, p.xyz, p.w, 1)
        + cubeDepth.SampleCmp(c, p.xyz, p.w) + cubeDepth.SampleCmpLevelZero(c, p.xyz, p.w);
}

float4 RowShadows(float4 p : P) : SV_Target {
    return rowDepth.SampleCmp(c, p.x, p.y, 1) + rowDepth.SampleCmpLevelZero(c, p.x, p.y)
        + rowDepths.SampleCmp(c, p.xy, p.z, 1) + rowDepths.SampleCmpLevelZero(c, p.xy, p.z);
}

float4 Counts() : SV_Target {
    uint4 counts;
    plane.GetDimensions(0, counts.x, counts.y, counts.z);
    samples.GetDimensions(counts.x, counts.y, counts.w);
    return counts;
}

[numthreads(2, 1, 1)] void Waits() { AllMemoryBarrierWithGroupSync(); }

float4 Later(float4 p : P) : SV_Target {
    return cubes.Sample(s, p) + cubeDepths.SampleCmp(c, p, p.x) + cubeDepths.SampleCmpLevelZero(c, p, p.x)
        + samples.Load(p.xy, p.z) + sampleLayers.Load(p.xyz, p.w) + typed[p.x] + plane.CalculateLevelOfDetail(s, p.xy)
        + plane.GatherGreen(s, p.xy, (int2)p.zw) + cube.Gather(s, p.xyz) + depths.GatherCmp(c, p.xyz, p.w, 1);
}

float4 Interpolated(noperspective float4 a : A, sample float4 b : B, centroid float4 d : D, uint covered : SV_Coverage,
    uint primitive : SV_PrimitiveID, uint index : SV_SampleIndex, bool front : SV_IsFrontFace,
    out uint coverage : SV_Coverage, out float z : SV_DepthLessEqual) : SV_Target {
    coverage = covered >> index;
    z = a.z;
    clip(b);
    return EvaluateAttributeAtSample(a, 1) + EvaluateAttributeSnapped(d, index) + ddx_fine(b) + primitive + front;
}

RWTexture1D<float> rowOut; RWTexture2DArray<float2> planesOut; RWTexture3D<int> volumeOut; RWBuffer<uint> typedOut;
RWStructuredBuffer<int2> pairs; AppendStructuredBuffer<float3> list; RWByteAddressBuffer bytes;
groupshared int lowest;

[numthreads(8, 1, 1)] void Stores(uint3 id : SV_DispatchThreadID) {
    int before, old;
    InterlockedMin(lowest, (int)id.x, before);
    GroupMemoryBarrierWithGroupSync();
    rowOut[id.x] += before;
    planesOut[id] = f16tof32(id.xy) + firstbithigh(id.xy) + countbits(id.yx);
    InterlockedMax(volumeOut[id], lowest);
    InterlockedCompareExchange(typedOut[id.x], 1, 2, old);
    InterlockedMax(pairs[id.x].y, old);
    bytes.InterlockedMin(4, (int)id.y);
    list.Append(id);
    AllMemoryBarrier();
}
