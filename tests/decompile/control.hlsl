// ps_4_0 ps_5_0 ps_6_0
// Loops whose variables swap, exits across several levels, and a switch.
Texture2D<float3> colours;
SamplerState nearest;
uint count, mode;
float limit;

float4 main(float2 uv : TEXCOORD, bool is_front : SV_IsFrontFace) : SV_Target
{
    float a = uv.x, b = uv.y;
    float3 sum = 0;
    bool found = false;
    [loop] for (uint i = 0; i < count; i++)
    {
        float swapped = a;
        a = b;
        b = swapped;
        if (i == mode) continue;
        [loop] for (int j = 3; j >= 0; j -= 2)
        {
            sum += colours.SampleLevel(nearest, uv + float2(a, j), 0, int2(1, -2));
            if (sum.x > 4 * limit + 3) return float4(sum, b);
            found = found || sum.y > limit;
        }
    }
    switch (mode)
    {
        case 0: case 3: sum = sum.zxy; break;
        case 1: sum *= a; if (found) break; sum += 1; break;
        default: clip(b + 0.2); break;
    }
    do a += 0.75; while (a < limit);
    return float4(sum, is_front && found ? a : b);
}
