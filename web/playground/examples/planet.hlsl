// Edit anything: it is compiled as you type, in this page.
// Click a line to find its instructions, or the reverse.

float time;        // The preview sets these two by name.
float2 resolution;
float3 airColor = float3(0.3, 0.55, 1.0);
float seaLevel = 0.5;

float hash(float3 p)
{
    p = frac(p * float3(0.1371, 0.2713, 0.1937));
    p += dot(p, p.zxy + 23.17);
    return frac((p.x + p.z) * p.y);
}

float valueNoise(float3 p)
{
    float3 cell = floor(p), t = smoothstep(0, 1, frac(p));
    float2 layers;
    for (int z = 0; z < 2; z++)
    {
        float a = hash(cell + float3(0, 0, z));
        float b = hash(cell + float3(1, 0, z));
        float c = hash(cell + float3(0, 1, z));
        float d = hash(cell + float3(1, 1, z));
        layers[z] = lerp(lerp(a, b, t.x), lerp(c, d, t.x), t.y);
    }
    return lerp(layers.x, layers.y, t.z);
}

float fractalNoise(float3 p)
{
    float sum = 0, weight = 0.52;
    [loop] for (int octave = 0; octave < 5; octave++)
    {
        sum += weight * valueNoise(p);
        p = p.yzx * 2.1 + 5;
        weight *= 0.5;
    }
    return sum;
}

float3 surface(float3 normal, float3 sun)
{
    float s, c;
    sincos(time * 0.15, s, c);
    float3 p = normal;
    p.xz = mul(float2x2(c, -s, s, c), p.xz);

    float height = fractalNoise(p * 2.2 + 9) - seaLevel;
    float3 sea = float3(0, 0.02, 0.1) + float3(0, 0.2, 0.2) * exp(height * 20);
    float3 land = float3(0.05, 0.2, 0.03) + float3(2.2, 0.8, 0.8) * height;
    float cloud = smoothstep(0.52, 0.75, fractalNoise(p * float3(3, 7, 3)));
    float3 albedo = lerp(height > 0 ? land : sea, 1, cloud);
    return albedo * (saturate(dot(normal, sun)) * 1.3 + 0.01);
}

float4 main(float4 pixel : SV_Position) : SV_Target
{
    float2 p = (pixel.xy - resolution / 2) / resolution.y * float2(2.4, -2.4);
    float radius = length(p);
    float3 normal = float3(p, sqrt(saturate(1 - radius * radius)));
    float3 sun = normalize(float3(-0.8, 0.4, 0.5));

    float3 color = pow(hash(floor(pixel.xyx) * 7), 900) * 0.6;
    if (radius < 1)
        color = surface(normal, sun);

    float glow = exp(-abs(radius - 1) * (radius < 1 ? 9 : 28));
    color += airColor * glow * saturate(dot(normal, sun) + 0.3) * 0.7;
    return float4(sqrt(saturate(color)), 1);
}
