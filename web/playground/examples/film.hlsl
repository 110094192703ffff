// Old film for Direct3D 9, within the 64 arithmetic slots of ps_2_0.

sampler2D frame : register(s0);

float time;
float3 toneColor;
float fade;

float4 main(float2 uv : TEXCOORD0) : COLOR
{
    float3 color = tex2D(frame, uv).rgb;
    float grey = dot(color, float3(0.3, 0.59, 0.11));
    color = lerp(color, grey * toneColor, fade);

    float2 fromCenter = uv - 0.5;
    float vignette = 1 - 1.6 * dot(fromCenter, fromCenter);
    float flicker = 1 + 0.03 * sin(time * 9);
    return float4(color * vignette * flicker, 1);
}
