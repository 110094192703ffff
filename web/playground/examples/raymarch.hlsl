// Sphere tracing, for Direct3D 12. The listing is DXIL.

cbuffer Frame : register(b0)
{
    float2 resolution;
    float time;
    float blend;
    float3 clayColor;
};

float smoothMin(float a, float b)
{
    float overlap = max(blend - abs(a - b), 0);
    return min(a, b) - overlap * overlap / (4 * blend + 1e-6);
}

// The distance to the nearest surface.
float scene(float3 p)
{
    float ring = length(float2(length(p.xz) - 0.9, p.y - 0.25)) - 0.25;
    float ball = length(p - float3(0, 0.9 + 0.5 * cos(time * 1.5), 0)) - 0.5;
    return min(smoothMin(ring, ball), p.y);
}

float3 normalAt(float3 p)
{
    const float2 e = float2(0.002, 0);
    float3 nearby = { scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx) };
    return normalize(nearby - scene(p));
}

float softShadow(float3 p, float3 toLight)
{
    float light = 1, t = 0.05;
    [loop] for (int i = 0; i < 24 && t < 4; i++)
    {
        float d = scene(p + toLight * t);
        light = min(light, 8 * d / t);
        t += max(d, 0.04);
    }
    return saturate(light);
}

float4 main(float4 pixel : SV_Position) : SV_Target
{
    float2 uv = (pixel.xy - resolution / 2) / resolution.y;
    float3 eye = float3(0, 2, -4);
    float3 ray = normalize(float3(uv.x, -uv.y - 0.42, 1.3));

    float t = 0;
    [loop] for (int i = 0; i < 64 && t < 20; i++)
    {
        float d = scene(eye + ray * t);
        if (d < 0.001)
            break;
        t += d;
    }

    float3 p = eye + ray * t, normal = normalAt(p);
    float3 sun = normalize(float3(0.7, 0.8, -0.4)), sky = float3(0.55, 0.7, 0.9);
    float checker = frac(dot(floor(p.xz), 0.5));
    float3 albedo = p.y < 0.005 ? 0.3 + 0.3 * checker : clayColor;

    float direct = saturate(dot(normal, sun)) * softShadow(p, sun);
    float3 color = albedo * (direct + sky * (0.2 + 0.1 * normal.y));
    color += direct * pow(saturate(dot(reflect(ray, normal), sun)), 40) * 0.5;
    return float4(sqrt(lerp(color, sky, smoothstep(4, 18, t))), 1);
}
