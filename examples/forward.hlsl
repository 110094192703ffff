// A forward pass: skinned meshes, a shadowed sun and a list of point lights.
#include "lighting.hlsli"

#ifndef SHADOW_RADIUS
#define SHADOW_RADIUS 1
#endif

cbuffer Frame : register(b0)
{
    float4x4 view_projection;
    float4x4 world_to_shadow;
    float3 eye;
    uint light_count;
    float3 to_sun;
    float shadow_texel;
    float3 sun_colour;
};

cbuffer Skeleton : register(b1)
{
    float4x3 bones[64];
};

Texture2D albedo_map : register(t0);
Texture2D<float2> normal_map : register(t1);
Texture2D<float2> material_map : register(t2);
Texture2D<float> shadow_map : register(t3);
StructuredBuffer<Light> lights : register(t4);
SamplerState anisotropic : register(s0);
SamplerComparisonState shadow_sampler : register(s1);

struct Vertex
{
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;
    float2 uv : TEXCOORD0;
    uint4 joints : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
};

struct Pixel
{
    float4 clip_position : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;
    float2 uv : TEXCOORD0;
};

Pixel vertex(Vertex input)
{
    float4x3 skin = 0;
    for (int i = 0; i < 4; ++i)
        skin += bones[input.joints[i]] * input.weights[i];

    Pixel output;
    output.position = mul(float4(input.position, 1), skin);
    output.clip_position = mul(float4(output.position, 1), view_projection);
    output.normal = mul(input.normal, (float3x3)skin);
    output.tangent = float4(mul(input.tangent.xyz, (float3x3)skin), input.tangent.w);
    output.uv = input.uv;
    return output;
}

float sunlit(float3 position)
{
    float3 place = mul(float4(position, 1), world_to_shadow).xyz;
    float lit = 0;
    [unroll] for (int y = -SHADOW_RADIUS; y <= SHADOW_RADIUS; ++y)
        [unroll] for (int x = -SHADOW_RADIUS; x <= SHADOW_RADIUS; ++x)
            lit += shadow_map.SampleCmpLevelZero(shadow_sampler, place.xy + float2(x, y) * shadow_texel, place.z);
    return lit / ((2 * SHADOW_RADIUS + 1) * (2 * SHADOW_RADIUS + 1));
}

float4 main(Pixel input) : SV_Target
{
    float4 albedo = albedo_map.Sample(anisotropic, input.uv);
    clip(albedo.a - 0.5);

    float3 normal = normalize(input.normal);
    float3x3 basis = float3x3(input.tangent.xyz, cross(normal, input.tangent.xyz) * input.tangent.w, normal);
    float2 slope = normal_map.Sample(anisotropic, input.uv) * 2 - 1;
    float2 material = material_map.Sample(anisotropic, input.uv);

    Surface surface;
    surface.position = input.position;
    surface.normal = normalize(mul(float3(slope, sqrt(saturate(1 - dot(slope, slope)))), basis));
    surface.albedo = albedo.rgb;
    surface.metalness = material.x;
    surface.roughness = material.y;

    float3 to_eye = normalize(eye - input.position);
    float3 colour = sun_colour * sunlit(input.position) * reflected(surface, to_sun, to_eye);
    for (uint i = 0; i < light_count; ++i)
        colour += point_light(lights[i], surface, to_eye);
    return float4(colour, 1);
}
