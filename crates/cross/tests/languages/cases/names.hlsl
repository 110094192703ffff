// Names that mean something else in GLSL or MSL.
cbuffer filter { float4 input, mix, spvNMin, GL_ES, device, constant, thread, ushort, or; };
Texture2D barrier, level, access;
SamplerState bias;
struct Twin { float4 first; };
cbuffer Outer { Twin inner; };
cbuffer Twin { float4 second; };
struct Varyings { float4 position : SV_Position; float2 smooth : UV; float4 clamp : COLOR; float4 fragment : F; };

Varyings VS(float4 attribute : POSITION, float4 vertex : V, float4 main : M) {
    Varyings varying = { attribute + input, mix.xy, vertex + main, or + inner.first + second };
    return varying;
}

float4 PS(Varyings select) : SV_Target {
    float4 fast[2] = { spvNMin + GL_ES + select.fragment, device + constant + thread + ushort };
    fast[select.smooth.x > 0] *= 2;
    float4 texels = barrier.SampleLevel(bias, select.smooth, 1) + level.SampleBias(bias, select.smooth, 1) + access[select.position.xy];
    return min(saturate(texels), select.clamp) * fast[select.smooth.y > 0];
}
