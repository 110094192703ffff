// ps_5_0
void fill(out float4 v) { v = 1.5; }
void uncalled() { int4 i = 0; fill((float4)i); }

float4 main() : SV_Target
{
    int4 i = 0, unset;
    float2x2 m;
    fill((float4)m);
    fill((float4)unset);
    fill((float4)i); // error X4555: (float4)i
    return i + m[0][0];
}
