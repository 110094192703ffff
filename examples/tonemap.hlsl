// Adds bloom and a vignette to a frame, and maps it to the screen.

cbuffer Grading : register(b1)
{
    float3x3 white_balance;
    float exposure;
    float bloom_amount;
    int bloom_levels;
};

Texture2D<float3> scene_map : register(t0);
Texture2D<float3> bloom_map : register(t1);
SamplerState bilinear : register(s0);

float3 bloom_at(float2 uv)
{
    float3 sum = 0;
    for (int level = 0; level < bloom_levels; level++)
        sum += bloom_map.SampleLevel(bilinear, uv, level);
    return sum / bloom_levels;
}

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    float3 colour = lerp(scene_map.Sample(bilinear, uv), bloom_at(uv), bloom_amount);
    colour = mul(white_balance, colour) * exposure;
    colour *= smoothstep(0.9, 0.4, length(uv - 0.5));
    return float4(pow(saturate(colour / (colour + 1)), 1 / 2.2), 1);
}
