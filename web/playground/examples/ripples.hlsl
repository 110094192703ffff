// Every texture is a test card in the preview.
// Move the pointer over the picture to move the ripples.

Texture2D picture : register(t0);
SamplerState smooth : register(s0);

cbuffer Water : register(b0)
{
    float2 resolution;
    float2 mouse;
    float time;
    float frequency = 50;
    float strength = 0.02;
    bool splitColors = true;
};

float4 main(float4 pixel : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    float2 away = (pixel.xy - mouse) / resolution.y;
    float radius = length(away) + 1e-4;
    float slope = cos(radius * frequency - time * 5) * exp(-radius * 3);
    float2 bend = away / radius * slope * strength;

    // Water bends blue light more than red.
    float spread = splitColors ? 0.3 : 0;
    float3 color;
    color.r = picture.Sample(smooth, uv + bend * (1 - spread)).r;
    color.g = picture.Sample(smooth, uv + bend).g;
    color.b = picture.Sample(smooth, uv + bend * (1 + spread)).b;
    return float4(color + slope * 0.12, 1);
}
