// Three errors and a warning, each marked in place.
// Hover over a mark, or press F8 to go to the next.

Texture2D<float4> albedo;
SamplerState smooth;
float3 sunDirection;

float4 main(float3 normal : NORMAL, float2 uv : TEXCOORD) : SV_Target
{
    float3 color = albedo.Sample(smooth, uv);
    float light = saturate(dot(normal, sunDirecton));
    albedo[uint2(0, 0)] = 1;
    return float4(color * uv.z, 1);
}
