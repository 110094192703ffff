// ps_5_0
// An unused resource keeps its register, a tbuffer goes first, and UAVs follow the render targets.
Texture2D a : register(t0); Texture2D b[3] : register(t2); Texture2D c; Texture2D d[2]; Texture2D e;
SamplerState one; SamplerState several[3];
cbuffer Kept : register(b0) { float4 x; }
cbuffer Free { float4 y; }
tbuffer Texels { float4 z; }
RWStructuredBuffer<uint> counted;
float4 main(float2 p : P, uniform Texture2D given) : SV_Target1 {
    return b[1].Sample(one, p) + c.Sample(several[1], p) + d[0][p] + e[p] + given[p] + y + z + counted.IncrementCounter();
}
