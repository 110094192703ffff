// What every pass knows of the frame and of the object that it draws.

struct PointLight
{
    float3 position;
    float reach;
    float3 colour;
};

cbuffer Frame : register(b0)
{
    float4x4 view_projection;
    float4x4 sun_projection;
    float3 eye;
    float fog_density;
    float3 to_sun;
    uint light_count;
    float3 sun_colour;
    float shadow_texel;
    float3 sky_colour;
    PointLight lights[4];
};

cbuffer Object : register(b1)
{
    float4x4 world;
    float3 tint;
    float roughness;
    float2 uv_scale;
};

float4 to_world(float3 position)
{
    return mul(world, float4(position, 1));
}
