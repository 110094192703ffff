// ps_2_0 ps_3_0
// A projected sample keeps its depth, which a shadow map compares.
sampler2D shadow : register(s3);
sampler2D layers[2];
samplerCUBE sky;
sampler1D ramp;
float cutoff;

float4 main(float4 light : TEXCOORD1, float3 normal : TEXCOORD2_centroid, float4 tint : COLOR) : COLOR
{
    float4 colour = tex2D(layers[1], normal.xy) * tint;
    clip(colour.a - cutoff);
    float lit = colour.r > 0.5 || tint.g < cutoff ? tex2Dproj(shadow, light).x : tex1D(ramp, light.w).y;
    return lit * colour + pow(texCUBEbias(sky, float4(normal, 1)), 2.2);
}
