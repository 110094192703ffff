interface Light { float3 shine(); };
class Ambient : Light { float3 colour; float3 shine() { return colour; } };
class Sun : Ambient { int2 steps[2]; float3 shine() { return colour * steps[1].y; } };

Sun sun;
Light lights[2];
float2x2 turn = { 1, 2, 3, 4 };
StructuredBuffer<uint3> cells : register(t4);

float4 main(float2 uv : TEXCOORD3) : SV_Target1
{
    return float4(lights[1].shine() + sun.shine() + cells[0], mul(turn, uv).x);
}
