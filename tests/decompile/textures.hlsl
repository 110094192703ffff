// ps_5_0 ps_5_1 ps_6_0
// Each way to read a texture, arrays of resources, minimum precision, and the outputs without a register.
Texture2D maps[3] : register(t4);
Texture2DArray<float> shadows : register(t0);
TextureCubeArray skies : register(t1);
Texture2DMS<uint2, 4> samples : register(t2);
Buffer<int3> numbers : register(t3);
tbuffer Palette : register(t9) { float4 palette[8]; float gain; }
SamplerState smooth : register(s3);
SamplerComparisonState less : register(s1);
min16float4 tint;

struct Targets { float4 colour : SV_Target0; int2 ids : SV_Target2; float depth : SV_DepthLessEqual; uint mask : SV_Coverage; };

Targets main(noperspective centroid float4 position : SV_Position, centroid float3 uv : UV, min16float2 small : SMALL, uint2 at : AT)
{
    uint width, height, layers, levels;
    shadows.GetDimensions(at.x, width, height, layers, levels);
    Targets targets;
    targets.colour = maps[2].Sample(smooth, uv.xy) + maps[1].SampleGrad(smooth, uv.xy, ddx(uv.yz), ddy_fine(uv.yz))
        + maps[1].GatherBlue(smooth, uv.xy, int2(at)) + skies.SampleBias(smooth, uv.xyzx, gain)
        + shadows.SampleCmpLevelZero(less, uv, position.z) + shadows.GatherCmp(less, uv, 0.5, int2(-1, 1))
        + maps[2].Load(int3(at, 1)) + maps[2].CalculateLevelOfDetail(smooth, uv.xy) + palette[at.y] + tint * small.x;
    targets.ids = samples.Load(at, 2) + numbers[at.x].zx + width * layers + levels;
    targets.depth = EvaluateAttributeAtSample(uv, 1).x;
    targets.mask = at.y;
    return targets;
}
