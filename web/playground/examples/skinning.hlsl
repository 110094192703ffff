// A vertex shader. Try each target, and other profiles.

#define MAX_BONES 64

cbuffer Camera : register(b0)
{
    float4x4 viewProjection;
};

cbuffer Skeleton : register(b1)
{
    float4x3 bones[MAX_BONES];
};

struct Vertex
{
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD;
    uint4 joints : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
};

struct Varyings
{
    float4 position : SV_Position;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD;
};

Varyings main(Vertex input)
{
    float4x3 skin = 0;
    for (int i = 0; i < 4; i++)
        skin += bones[input.joints[i]] * input.weights[i];

    float3 world = mul(float4(input.position, 1), skin);

    Varyings output;
    output.position = mul(float4(world, 1), viewProjection);
    output.normal = normalize(mul(input.normal, (float3x3)skin));
    output.uv = input.uv;
    return output;
}
