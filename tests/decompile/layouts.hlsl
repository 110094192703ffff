// vs_4_0 vs_5_0 vs_5_1 vs_6_0
// Members at run-time indices, matrices of both orders, and outputs that share registers.
struct Light { float3 position; float reach; row_major float3x4 cookie; float weights[3]; int kind; };
cbuffer Scene : register(b2) { float before[2]; float after[8]; Light lights[6]; float4x3 bones[6]; float4x4 projection; }
cbuffer Sparse : register(b5) { float2 late : packoffset(c3.z); uint early : packoffset(c0.y); }
float4 loose = float4(1, 2, 3, 0.1);
float2x3 unused = { 1, 2, 3, 4, 5, 6 };

struct Varyings
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    nointerpolation float flat : FLAT;
    noperspective float3 screen : SCREEN;
    float fog : FOG;
    uint kind : KIND;
    float2 layers[2] : LAYER;
    float clip : SV_ClipDistance;
    float unwritten : NEVER;
};

void main(float3 position : POSITION, uint2 index : INDEX, float2 unread : UNREAD, out Varyings result)
{
    static const float2 offsets[5] = { float2(0.1, 1), float2(2, 3), float2(-4, 5), float2(6, 1e-20), float2(8, 9) };
    float3 skinned = mul(float4(position, 1), bones[index.x]);
    result.position = mul(projection, float4(skinned, 1)) + loose;
    result.uv = offsets[index.y] + late;
    result.flat = lights[index.x].weights[index.y % 3] + before[index.y & 1] + after[index.x + 1];
    result.screen = mul(lights[index.y].cookie, float4(lights[index.y].position, 1));
    result.fog = lights[1].cookie[index.x % 3].y + projection[index.x & 3].z;
    result.kind = lights[index.x].kind + early;
    result.layers[0] = position.xy;
    result.layers[1] = position.zx;
    result.clip = position.y;
}
