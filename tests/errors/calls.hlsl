// ps_5_0
Texture2D albedo;
StructuredBuffer<float> weights;
SamplerState smooth;
float level;
void pick(int a) {}
void pick(uint a) {}
void give(out float2 a) { a = 0; }
void late(int a = 1, int b) {} // error X3044: b)
void fixed(out const float a) {} // error X3046: a)
interface Shape { float area(); };
class Blob : Shape {}; // error X3108: class

float4 main(float4 v : TEXCOORD) : SV_Target
{
    pick(1); // error X3067: pick => `pick(uint)`
    pick(); // error X3013: pick
    give(v); // error X3017: v)
    give(v.xy + 1); // error X3025: v.xy
    cross(v.xy, v.xy); // error X3013: cross
    dot((float2x2)1, v); // error X3013: dot
    albedo.Sample(v.xy); // error X3013: Sample
    albedo.SampleLvel(smooth, v.xy, 0); // error X3088: SampleLvel => `SampleLevel`
    albedo[v.xy] = v; // error X3025: albedo => `RWTexture2D<float4>`
    weights[0] = 1; // error X3025: weights
    level = 1; // error X3025: level => `static`
    v.xx = 1; // error X3025: v.xx
    return v;
}
