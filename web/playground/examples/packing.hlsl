// The same numbers in two orders. Reflection shows the padding.

cbuffer Loose : register(b0)
{
    float2 offset;
    float3 tint;       // A vector never straddles a register.
    float weights[3];  // Each element starts a register...
    float gain;        // ...but the last one's can be shared.
    float3x3 basis;    // So does each column of a matrix.
    float2 scale;
};

cbuffer Tight : register(b1)
{
    float3 tint2;
    float gain2;
    float2 offset2;
    float2 scale2;
    float4x3 basis2;   // The weights ride in the fourth row.
};

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float3 loose = mul(float3(uv * scale + offset, 1), basis) * tint * gain;
    loose *= float3(weights[0], weights[1], weights[2]);

    float3 tight = mul(float3(uv * scale2 + offset2, 1), (float3x3)basis2);
    tight *= tint2 * gain2 * basis2[3];

    return float4(uv.x < 0.5 ? loose : tight, 1);
}
