// vs_2_0 vs_3_0 vs_5_0 vs_6_0
// Indices that a compiler folds the start of their arrays into.
float4 before[3];
float3 sides[2];
float4 near, far;
struct Light { float4 colour, place; } lights[4];
float4x3 bones[8];

void main(float4 position : POSITION, float3 normal : NORMAL, float4 packed : BLENDINDICES,
          out float4 projected : SV_Position, out float3 colour : COLOR)
{
    int3 is_negative = normal < 0;
    colour = sides[is_negative.x] * 0.3 + before[is_negative.y].xyz + (is_negative.z ? near : far).xyz;
    colour += lights[normal.x > 0.5 ? 3 : normal.y > 0.5 ? 1 : 2].place.xyz;
    projected = float4(mul(position, bones[D3DCOLORtoUBYTE4(saturate(packed) * 0.02).y]), 1);
}
