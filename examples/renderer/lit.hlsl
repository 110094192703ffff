// A textured surface under the sun, the sky and a few point lights. SHADOWS and FOG are 0 or 1.

#include "scene.hlsli"

Texture2D<float> shadow_map : register(t0);
Texture2D albedo_map : register(t1);
SamplerComparisonState shadow_sampler : register(s0);
SamplerState albedo_sampler : register(s1);

struct Varyings
{
    float4 clip_position : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD;
};

Varyings vertex(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD)
{
    float4 in_world = to_world(position);
    Varyings varyings;
    varyings.clip_position = mul(view_projection, in_world);
    varyings.position = in_world.xyz;
    varyings.normal = mul((float3x3)world, normal);
    varyings.uv = uv * uv_scale;
    return varyings;
}

// The share of the sun's light that reaches a place.
float sunlit(float3 position, float3 normal)
{
#if SHADOWS
    // Looking from just above the surface keeps it from shadowing itself.
    float3 from_sun = mul(sun_projection, float4(position + 0.04 * normal, 1)).xyz;
    if (any(abs(from_sun.xy) > 1))
        return 1;
    float2 uv = from_sun.xy * float2(0.5, -0.5) + 0.5;
    float sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += shadow_map.SampleCmpLevelZero(shadow_sampler, uv + float2(x, y) * shadow_texel, from_sun.z);
    return sum / 9;
#else
    return 1;
#endif
}

// Lambert's diffuse light, and Blinn's highlight.
float3 reflected(float3 albedo, float3 normal, float3 to_eye, float3 to_light)
{
    float sharpness = exp2(10 * (1 - roughness));
    float highlight = pow(saturate(dot(normal, normalize(to_eye + to_light))), sharpness);
    return (albedo + 0.005 * sharpness * highlight) * saturate(dot(normal, to_light));
}

float4 pixel(Varyings varyings) : SV_Target
{
    float3 albedo = tint * albedo_map.Sample(albedo_sampler, varyings.uv).rgb;
    float3 normal = normalize(varyings.normal);
    float3 to_eye = normalize(eye - varyings.position);

    float3 colour = albedo * sky_colour * (0.3 + 0.15 * normal.y);
    colour += sun_colour * sunlit(varyings.position, normal) * reflected(albedo, normal, to_eye, to_sun);
    for (uint i = 0; i < light_count; i++)
    {
        float3 to_light = lights[i].position - varyings.position;
        float strength = saturate(1 - length(to_light) / lights[i].reach);
        colour += lights[i].colour * strength * strength * reflected(albedo, normal, to_eye, normalize(to_light));
    }
#if FOG
    float thickness = fog_density * distance(eye, varyings.position);
    colour = lerp(sky_colour, colour, exp2(-thickness * thickness * thickness));
#endif
    return float4(colour, 1);
}
