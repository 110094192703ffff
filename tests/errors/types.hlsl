// ps_5_0
struct Pair { float a, b; };
vector<float, 5> wide; // error X3052: 5
matrix<float, 1, 0> flat; // error X3053: 0>
row_major float scalar; // error X3077: float
half rough; // error X3650: rough => /Gec
Texture2D<float4x4> large; // error X3037: Texture2D
struct Nothing {};
StructuredBuffer<Nothing> empty; // error X3037: StructuredBuffer
globallycoherent Texture2D coherent; // error X3679: coherent;
typedef Pair Couple;
struct Couple tagged; // error X3003: struct
float count;
float sized[count]; // error X3058: count]
float none[0]; // error X3059: 0]
float open[]; // error X3074: open
float2 ragged[] = { 1, 2, 3 }; // error X3075: {
float derived = count * 2; // error X3011: count
float loose : packoffset(c0); // error X3091: c0
Texture2D spaced : register(t0, space1); // error X3721: space1
float twice : register(c0) : register(c1); // error X3115: c1

float4 main(float4 v : TEXCOORD) : SV_Target
{
    float3 narrow = v.xy; // error X3017: v.xy
    Pair p = 0; // error X3017: 0; => (Pair)
    float4 few = { 1, 2, 3 }; // error X3017: { => takes 4 components, not 3
    v = float4(v, 1); // error X3014: float4
    v = (float4)(float2x3)0; // error X3017: (float4)
    (float2x3)0 + (float3x2)0; // error X3020: (float2x3)
    p + p; // error X3022: p + p
    v.x & 1; // error X3082: v.x
    v.xy ? v : v; // error X3020: v.xy
    v[v.xy]; // error X3120: v.xy
    v.x[0]; // error X3121: v.x
    if (v) {} // error X3019: v) => `any` or `all`
    const float unset; // error X3012: unset
    uniform float inner; // error X3047: inner
    static float first = v.x; // error X3691: v.x
    return; // error X3080: return
}
