// Cook-Torrance lighting, shared by the examples.
#ifndef LIGHTING_HLSLI
#define LIGHTING_HLSLI

static const float PI = 3.14159265;

struct Surface
{
    float3 position;
    float3 normal;
    float3 albedo;
    float metalness;
    float roughness;
};

struct Light
{
    float3 position;
    float range;
    float3 colour;
    float intensity;
};

float distribution(float n_dot_h, float roughness)
{
    float alpha = roughness * roughness;
    float spread = n_dot_h * n_dot_h * (alpha * alpha - 1) + 1;
    return alpha * alpha / (PI * spread * spread);
}

float visibility(float n_dot_l, float n_dot_v, float roughness)
{
    float k = (roughness + 1) * (roughness + 1) / 8;
    return 0.25 / (lerp(n_dot_l, 1, k) * lerp(n_dot_v, 1, k));
}

float3 reflected(Surface surface, float3 to_light, float3 to_eye)
{
    float3 halfway = normalize(to_light + to_eye);
    float n_dot_l = saturate(dot(surface.normal, to_light));
    float n_dot_v = saturate(dot(surface.normal, to_eye));
    float3 head_on = lerp(0.04, surface.albedo, surface.metalness);
    float3 fresnel = lerp(head_on, 1, pow(1 - saturate(dot(halfway, to_eye)), 5));
    float3 specular = fresnel * distribution(saturate(dot(surface.normal, halfway)), surface.roughness)
        * visibility(n_dot_l, n_dot_v, surface.roughness);
    return (surface.albedo * (1 - surface.metalness) / PI + specular) * n_dot_l;
}

float3 point_light(Light light, Surface surface, float3 to_eye)
{
    float3 offset = light.position - surface.position;
    float distance_squared = dot(offset, offset);
    if (distance_squared > light.range * light.range)
        return 0;
    float falloff = saturate(1 - distance_squared / (light.range * light.range));
    float3 arriving = light.colour * light.intensity * falloff * falloff;
    return arriving * reflected(surface, offset * rsqrt(distance_squared), to_eye);
}

#endif
